/* The representation of dims, which dim.h describes. Private to dim/. */
#ifndef RC_MODEL_DIM_POLYNOMIAL_H
#define RC_MODEL_DIM_POLYNOMIAL_H

#include "base/table.h"
#include "model/dim/dim.h"

enum {
    RC_MAX_DEGREE = 7,
    RC_MAX_MONOMIALS = 12,
    RC_MAX_ATOMS = 96 /* in an expression, written out; this also bounds every recursion */
};

#define RC_ANY_INTEGER ((rc_range){INT64_MIN, INT64_MAX})

typedef enum rc_atom_kind {
    RC_ATOM_SYMBOL,
    RC_ATOM_FLOOR_DIV, /* a constant divisor is at least 2 */
    RC_ATOM_MOD,
    /* The rest always equal one of their operands. */
    RC_ATOM_MIN,
    RC_ATOM_MAX,
    RC_ATOM_BROADCAST,
    RC_ATOM_IF_ZERO
} rc_atom_kind;

/* What an atom or a sum contains, at any depth. */
typedef struct rc_contents {
    uint32_t atom_count;
    bool is_anonymous;
    bool is_large; /* the opposite of rc_dim_is_small */
} rc_contents;

typedef struct rc_atom {
    rc_atom_kind kind;
    uint32_t id; /* greater than the ids of the atoms in its operands */
    rc_dim left, right;
    rc_str name;
    rc_range range;
    rc_contents contents;
    rc_dim dim; /* the atom alone */
} rc_atom;

/* The struct has no padding and unused atoms are 0, so it can be hashed and compared as bytes. */
typedef struct rc_monomial {
    int64_t coefficient;
    uint32_t degree;
    uint32_t atoms[RC_MAX_DEGREE]; /* ascending, with repeats */
} rc_monomial;

/* The part of a dim that is not constant. */
typedef struct rc_monomial_sum {
    uint32_t id;
    uint32_t count;
    const rc_monomial *monomials;
    rc_contents contents;
} rc_monomial_sum;

struct rc_symbols {
    rc_arena *arena;
    RC_VECTOR(rc_atom *) atoms;
    RC_VECTOR(rc_monomial_sum *) sums; /* by rc_dim.terms */
    rc_table atom_table, sum_table;
    rc_map names;
    uint64_t narrowings;
};

/* A dim while it is being computed, before it is interned. A zeroed struct is the number 0. */
typedef struct rc_polynomial {
    bool is_unknown;
    uint32_t count;
    rc_monomial monomials[RC_MAX_MONOMIALS]; /* highest degree first, so any constant is last */
} rc_polynomial;

static inline rc_monomial rc_monomial_of(int64_t number)
{
    return (rc_monomial){.coefficient = number};
}

/* False unless the quotient is a monomial with a whole coefficient. */
bool rc_monomial_divide(const rc_monomial *a, const rc_monomial *b, rc_monomial *quotient);
/* The monomial without one of its factors. */
rc_monomial rc_monomial_without(const rc_monomial *monomial, uint32_t index);

void rc_polynomial_add(rc_polynomial *sum, const rc_monomial *monomial);
/* Adds factor * monomial, or factor * dim. */
void rc_polynomial_add_product(rc_polynomial *sum, const rc_monomial *factor,
                               const rc_monomial *monomial);
void rc_polynomial_add_dim(const rc_symbols *symbols, rc_polynomial *sum, rc_monomial factor,
                           rc_dim dim);
rc_dim rc_polynomial_intern(rc_symbols *symbols, const rc_polynomial *polynomial);

/* Empty for a constant or unknown dim. */
static inline const rc_monomial_sum *rc_dim_sum(const rc_symbols *symbols, rc_dim dim)
{
    return symbols->sums.items[dim.terms];
}

/* The atom, if the dim is one atom plus any constant. */
const rc_atom *rc_dim_atom(const rc_symbols *symbols, rc_dim dim);
/* Interns an operation without simplifying it. */
rc_dim rc_dim_of_atom(rc_symbols *symbols, rc_atom_kind kind, rc_dim left, rc_dim right);
rc_range rc_atom_range(const rc_symbols *symbols, const rc_atom *atom);
/* The greatest common divisor of `number` and the sum's coefficients, or 1 if that overflows. */
int64_t rc_sum_divisor(const rc_monomial_sum *sum, int64_t number);

/* The divisor must be positive. */
static inline int64_t rc_floor_divide(int64_t number, int64_t divisor)
{
    return number / divisor - (number % divisor < 0);
}

#endif
