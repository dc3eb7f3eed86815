/* Terms of SMT-LIB, and the facts that are assumed of them.
 *
 * Terms are hash-consed, so equal ones have one address, and their constructors simplify. Most
 * goals become `true` that way, and never reach the solver. */
#ifndef RC_CHECKER_PROVE_SMT_H
#define RC_CHECKER_PROVE_SMT_H

#include "base/table.h"
#include "base/text.h"
#include "model/tensor/dtype.h"

/* Integers of every width are SMT_INT, and wrap by SMT_WRAP. SMT_BITS has their 64 bits, for
 * conversions to and from floats. SMT_OPAQUE is an element that is only moved. */
typedef enum smt_sort {
    SMT_BOOL,
    SMT_INT,
    SMT_REAL,
    SMT_F16,
    SMT_BF16,
    SMT_F32,
    SMT_F64,
    SMT_BITS,
    SMT_OPAQUE
} smt_sort;

typedef enum smt_kind {
    SMT_CONSTANT,
    SMT_VARIABLE,
    SMT_READ,    /* an element of the input that `integer` numbers, at the index in `args` */
    SMT_CALL,    /* of an uninterpreted function */
    SMT_BUILTIN, /* of the solver's function `name` */
    SMT_FOLD,    /* `name` over a box: the body, then a variable and its length for each axis.
                  * Over an empty box, two are equal only if they have the same `integer`. */
    SMT_NOT,
    SMT_AND,
    SMT_ITE,
    SMT_SAME, /* SMT-LIB's `=`, which tells the zeros apart and has one NaN */
    SMT_LE,
    SMT_ADD,
    SMT_MUL,
    SMT_WRAP,   /* into `dtype` */
    SMT_CONVERT /* from one float format to another */
} smt_kind;

typedef struct smt_term *smt;

struct smt_term {
    smt_kind kind;
    smt_sort sort;
    const char *name;
    int64_t integer;
    double real;
    rc_dtype dtype; /* of an integer: it lies in that range */
    smt *args;
    size_t count;

    size_t id;
    bool is_size;   /* it cannot be negative */
    bool has_bound; /* it mentions the variable of a fold */
    /* A bit for each symbol in it, hashed; in `surface`, a read is a symbol of its own. */
    uint64_t symbols, surface;

    smt replacement; /* what the facts make of it */
    smt memo;        /* of the traversal numbered `visit` */
    size_t visit, label;
};

typedef RC_VECTOR(smt) smt_list;

typedef struct smt_store {
    rc_arena *arena;
    rc_table terms;
    size_t symbol_count, visit, simplifying;
    smt truths[2];
    smt_list facts, replaced;
    bool is_contradictory;
} smt_store;

/* Sizes are at most this, so that the sum of two cannot overflow. */
#define SMT_MAX_SIZE (INT64_MAX / 2)

/* Aligned as an arena's memory is. */
__extension__ typedef __int128 smt_wide __attribute__((aligned(8)));

/* ---- smt.c ---- */

smt_store *smt_store_new(rc_arena *arena);
smt smt_intern(smt_store *s, struct smt_term term);
/* The term with other arguments, simplified. */
smt smt_rebuild(smt_store *s, smt term, smt *args);

smt smt_bool(smt_store *s, bool truth);
smt smt_int(smt_store *s, int64_t number);
smt smt_real(smt_store *s, smt_sort sort, double number);
smt smt_variable(smt_store *s, smt_sort sort, rc_dtype range);
smt smt_size(smt_store *s);
smt smt_bound_variable(smt_store *s);

smt smt_call(smt_store *s, smt_sort sort, const char *name, smt *args, size_t count);
/* `b` may be NULL. */
smt smt_builtin(smt_store *s, smt_sort sort, const char *name, smt a, smt b);
smt smt_not(smt_store *s, smt a);
smt smt_and(smt_store *s, smt a, smt b);
smt smt_or(smt_store *s, smt a, smt b);
smt smt_implies(smt_store *s, smt a, smt b);
smt smt_ite(smt_store *s, smt condition, smt a, smt b);
smt smt_same(smt_store *s, smt a, smt b);
smt smt_equals(smt_store *s, smt a, int64_t number);
/* These take integers or reals. */
smt smt_le(smt_store *s, smt a, smt b);
smt smt_lt(smt_store *s, smt a, smt b);
smt smt_add(smt_store *s, smt a, smt b);
smt smt_sub(smt_store *s, smt a, smt b);
smt smt_mul(smt_store *s, smt a, smt b);
smt smt_product(smt_store *s, const smt *factors, size_t count);
/* NULL unless the divisor's factors are among the dividend's. */
smt smt_cancel(smt_store *s, smt dividend, smt divisor);
/* 0 <= index < length */
smt smt_below(smt_store *s, smt index, smt length);
smt smt_fits(smt_store *s, smt integer, rc_dtype dtype);
smt smt_wrap(smt_store *s, smt integer, rc_dtype dtype);
smt smt_convert(smt_store *s, smt number, smt_sort format);
rc_dtype smt_float_dtype(smt_sort format);

static inline bool smt_is_float(smt_sort sort)
{
    return sort >= SMT_F16 && sort <= SMT_F64;
}

static inline bool smt_is(smt term, int64_t number)
{
    return term->kind == SMT_CONSTANT &&
           (term->sort <= SMT_INT ? term->integer == number : term->real == (double)number);
}

static inline bool smt_is_named(smt term, const char *name)
{
    return term->name && strcmp(term->name, name) == 0;
}

/* ---- facts.c ---- */

void smt_assume(smt_store *s, smt fact);
/* Puts `value` for a variable from now on, whatever is forgotten. */
void smt_define(smt_store *s, smt variable, smt value);
/* Draws what follows at once from the earlier facts, given the later ones. */
void smt_propagate(smt_store *s);
/* An equal term, given the facts. */
smt smt_simplify(smt_store *s, smt term);
/* A fact in terms of the others, since smt_simplify would make it `true`. */
smt smt_restate(smt_store *s, smt fact);
smt smt_substitute(smt_store *s, smt term, const smt *from, const smt *to, size_t count);
bool smt_mentions(smt_store *s, smt term, const smt *parts, size_t count);
/* Adds the parts of that kind, inner ones first, unless they are there or lie within a fold. */
void smt_collect(smt_store *s, smt term, smt_kind kind, smt_list *found);

typedef struct smt_mark {
    size_t facts, replaced;
    bool is_contradictory;
} smt_mark;

smt_mark smt_remember(const smt_store *s);
/* Drops the facts that were assumed since. */
void smt_forget(smt_store *s, smt_mark mark);

#endif
