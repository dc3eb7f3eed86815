/* Symbolic integers: dimensions, and the elements of small tensors that are computed from them.
 *
 * An rc_dim is a constant plus a sum of monomials. A monomial is a coefficient times a product of
 * atoms. An atom is a symbol, or an operation that a polynomial cannot express, such as min(N, 64).
 * A model's rc_symbols interns every atom and sum, and keeps each atom's known range.
 *
 * Invariants: dims are in a normal form, so equal polynomials are equal structs. An atom's range
 * only ever narrows. An unknown operand, a coefficient that overflows and an expression that grows
 * too large all give RC_DIM_UNKNOWN. Expressions are assumed not to overflow at run time. */
#ifndef RC_MODEL_DIM_DIM_H
#define RC_MODEL_DIM_DIM_H

#include "base/table.h"
#include "base/text.h"
#include "rulec_dim.h"

typedef struct rc_symbols rc_symbols;

static inline rc_dim rc_dim_of(int64_t number)
{
    return (rc_dim){number, RC_NO_TERMS};
}

static inline bool rc_dim_is_constant(rc_dim dim)
{
    return dim.terms == RC_NO_TERMS;
}

static inline bool rc_dim_is_unknown(rc_dim dim)
{
    return dim.terms == RC_UNKNOWN_TERMS;
}

static inline bool rc_dim_is(rc_dim dim, int64_t number)
{
    return rc_dim_is_constant(dim) && dim.constant == number;
}

/* True only if they are the same expression. */
static inline bool rc_dim_same(rc_dim a, rc_dim b)
{
    return a.terms == b.terms && a.constant == b.constant && !rc_dim_is_unknown(a);
}

/* Whether rc_dim_same holds for each of the first `count` pairs. */
static inline bool rc_dims_same(const rc_dim *a, const rc_dim *b, int64_t count)
{
    for (int64_t i = 0; i < count; i++)
        if (!rc_dim_same(a[i], b[i]))
            return false;
    return true;
}

rc_symbols *rc_symbols_new(rc_arena *arena);
/* How often a range has been narrowed. Each function of dims keeps its results until that changes.
 */
uint64_t rc_symbols_narrowings(const rc_symbols *symbols);

/* The symbol of that name, which is made on first use. It is a size, so at least 0. */
rc_dim rc_dim_named(rc_symbols *symbols, rc_str name);
/* A new size that prints as `name`, but is independent of every other symbol of that name. */
rc_dim rc_dim_fresh_named(rc_symbols *symbols, rc_str name);
/* Reads a formula such as "past + 2*length": names and whole numbers, joined by +, - and *. `names`
 * maps each name to an rc_dim. Unknown if the text has no operator, no name, or any other word. */
rc_dim rc_dim_parse(rc_symbols *symbols, rc_str text, const rc_map *names);
/* A new symbol without a name: a size, or an integer of either sign. */
rc_dim rc_dim_fresh_size(rc_symbols *symbols);
rc_dim rc_dim_fresh_integer(rc_symbols *symbols);
/* Empty unless the dim is one named symbol. */
rc_str rc_dim_name(const rc_symbols *symbols, rc_dim dim);
/* Whether the expression involves a symbol without a name. */
bool rc_dim_is_anonymous(const rc_symbols *symbols, rc_dim dim);
/* Whether the dim is made only of sizes and of numbers up to 65,536. Such a dim is assumed to fit
 * in 32 bits: a model that casts sizes to i32 cannot take tensors large enough to break that. */
bool rc_dim_is_small(const rc_symbols *symbols, rc_dim dim);

rc_dim rc_dim_add(rc_symbols *symbols, rc_dim a, rc_dim b);
rc_dim rc_dim_sub(rc_symbols *symbols, rc_dim a, rc_dim b);
rc_dim rc_dim_mul(rc_symbols *symbols, rc_dim a, rc_dim b);
rc_dim rc_dim_product(rc_symbols *symbols, const rc_dim *dims, size_t count);
/* Unknown unless b divides a as a polynomial. The result holds wherever b is not 0. */
rc_dim rc_dim_exact_div(rc_symbols *symbols, rc_dim a, rc_dim b);
rc_dim rc_dim_floor_div(rc_symbols *symbols, rc_dim a, rc_dim b);
rc_dim rc_dim_ceil_div(rc_symbols *symbols, rc_dim a, int64_t positive);
rc_dim rc_dim_mod(rc_symbols *symbols, rc_dim a, rc_dim b); /* with the sign of b */
rc_dim rc_dim_min(rc_symbols *symbols, rc_dim a, rc_dim b);
rc_dim rc_dim_max(rc_symbols *symbols, rc_dim a, rc_dim b);
/* The size that a and b broadcast to, given that they do. Unknown if they cannot. */
rc_dim rc_dim_broadcast(rc_symbols *symbols, rc_dim a, rc_dim b);
/* `dim`, or `fallback` where that is 0: how Reshape reads an element of its shape. */
rc_dim rc_dim_if_zero(rc_symbols *symbols, rc_dim dim, rc_dim fallback);
/* `dim` with `value` in place of `symbol`. */
rc_dim rc_dim_substitute(rc_symbols *symbols, rc_dim dim, rc_dim symbol, rc_dim value);

/* Inclusive bounds. INT64_MIN and INT64_MAX mean that a side is unbounded. */
typedef struct rc_range {
    int64_t low, high;
} rc_range;

rc_range rc_dim_range(const rc_symbols *symbols, rc_dim dim);
/* Records that dim >= low on every run that succeeds. Later comparisons may use it. */
void rc_dim_assume_at_least(rc_symbols *symbols, rc_dim dim, int64_t low);
/* Narrows the range of a dim that is one symbol. */
void rc_dim_restrict(rc_symbols *symbols, rc_dim symbol, rc_range range);

/* These return RC_MAYBE unless the answer is the same for every value of the symbols. */
rc_truth rc_dim_equal(rc_symbols *symbols, rc_dim a, rc_dim b);
rc_truth rc_dim_less(rc_symbols *symbols, rc_dim a, rc_dim b);
/* Whether `a == number` implies `b == result`. */
bool rc_dim_implies(rc_symbols *symbols, rc_dim a, int64_t number, rc_dim b, int64_t result);

/* Whether a <= b for every value of the symbols. */
static inline bool rc_dim_at_most(rc_symbols *symbols, rc_dim a, rc_dim b)
{
    return rc_dim_less(symbols, b, a) == RC_FALSE;
}

/* The outermost operation of a dim, such as "add", "mul" or "min", and its two operands. NULL for a
 * number or a symbol. */
const char *rc_dim_operation(rc_symbols *symbols, rc_dim dim, rc_dim operands[2]);
/* "2*batch + 1"; an unknown dim is "?". */
void rc_dim_print(const rc_symbols *symbols, rc_dim dim, rc_text *text);

#endif
