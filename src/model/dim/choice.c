/* Min, max, broadcast and if_zero, which each equal one of their operands; substitution; and
 * implications, which are proved by cases. */
#include "model/dim/polynomial.h"

enum { MAX_CANDIDATES = 6 };

/* The operands of nested calls of min, of max or of broadcast: sorted, and none redundant. */
typedef struct candidates {
    rc_atom_kind kind;
    bool is_unknown;
    size_t count;
    rc_dim dims[MAX_CANDIDATES];
} candidates;

/* Whether the operation on a and b always gives a. */
static bool absorbs(rc_symbols *symbols, rc_atom_kind kind, rc_dim a, rc_dim b)
{
    if (kind == RC_ATOM_BROADCAST)
        return rc_dim_implies(symbols, a, 1, b, 1);
    return kind == RC_ATOM_MIN ? rc_dim_at_most(symbols, a, b) : rc_dim_at_most(symbols, b, a);
}

/* The canonical order of operands, in which constants come last. */
static bool precedes(rc_dim a, rc_dim b)
{
    return a.terms != b.terms ? a.terms - 1 < b.terms - 1 : a.constant < b.constant;
}

static void add_candidate(rc_symbols *symbols, candidates *all, rc_dim dim)
{
    for (size_t i = 0; i < all->count; i++)
        if (absorbs(symbols, all->kind, all->dims[i], dim))
            return;
    size_t at = 0;
    for (size_t i = 0; i < all->count; i++)
        if (!absorbs(symbols, all->kind, dim, all->dims[i]))
            all->dims[at++] = all->dims[i];
    if (at == MAX_CANDIDATES || rc_dim_is_unknown(dim)) {
        all->is_unknown = true;
        return;
    }
    all->count = at + 1;
    for (; at > 0 && precedes(dim, all->dims[at - 1]); at--)
        all->dims[at] = all->dims[at - 1];
    all->dims[at] = dim;
}

static void add_operand(rc_symbols *symbols, candidates *all, rc_dim dim)
{
    const rc_atom *atom = rc_dim_atom(symbols, dim);
    if (!atom || atom->kind != all->kind ||
        (atom->kind == RC_ATOM_BROADCAST && dim.constant != 0)) {
        add_candidate(symbols, all, dim);
        return;
    }
    add_operand(symbols, all, rc_dim_add(symbols, atom->left, rc_dim_of(dim.constant)));
    add_operand(symbols, all, rc_dim_add(symbols, atom->right, rc_dim_of(dim.constant)));
}

static rc_dim choose(rc_symbols *symbols, rc_atom_kind kind, rc_dim a, rc_dim b)
{
    if (rc_dim_is_unknown(a) || rc_dim_is_unknown(b))
        return RC_DIM_UNKNOWN;
    if (absorbs(symbols, kind, a, b))
        return a;
    if (absorbs(symbols, kind, b, a))
        return b;
    candidates all = {.kind = kind};
    add_operand(symbols, &all, a);
    add_operand(symbols, &all, b);
    if (all.is_unknown)
        return RC_DIM_UNKNOWN;

    /* min(N + 1, 65) is written min(N, 64) + 1. */
    rc_dim shift = rc_dim_of(kind == RC_ATOM_BROADCAST ? 0 : all.dims[0].constant);
    rc_dim nested = rc_dim_sub(symbols, all.dims[0], shift);
    for (size_t i = 1; i < all.count; i++)
        nested = rc_dim_of_atom(symbols, kind, nested, rc_dim_sub(symbols, all.dims[i], shift));
    return rc_dim_add(symbols, nested, shift);
}

rc_dim rc_dim_min(rc_symbols *symbols, rc_dim a, rc_dim b)
{
    return choose(symbols, RC_ATOM_MIN, a, b);
}

rc_dim rc_dim_max(rc_symbols *symbols, rc_dim a, rc_dim b)
{
    return choose(symbols, RC_ATOM_MAX, a, b);
}

rc_dim rc_dim_broadcast(rc_symbols *symbols, rc_dim a, rc_dim b)
{
    if (rc_dim_same(a, b) || rc_dim_is(b, 1))
        return a;
    if (rc_dim_is(a, 1))
        return b;
    if (rc_dim_is_constant(a))
        return rc_dim_is_constant(b) ? RC_DIM_UNKNOWN : a;
    if (rc_dim_is_constant(b))
        return b;
    /* If either operand could be the result, prefer the simpler: it is likelier to match other
     * dims. */
    uint32_t left = rc_dim_sum(symbols, a)->contents.atom_count;
    uint32_t right = rc_dim_sum(symbols, b)->contents.atom_count;
    bool is_swapped = left != right ? right < left : precedes(b, a);
    return choose(symbols, RC_ATOM_BROADCAST, is_swapped ? b : a, is_swapped ? a : b);
}

rc_dim rc_dim_if_zero(rc_symbols *symbols, rc_dim dim, rc_dim fallback)
{
    if (rc_dim_is(dim, 0))
        return fallback;
    if (rc_dim_implies(symbols, dim, 0, fallback, 0))
        return dim;
    return rc_dim_of_atom(symbols, RC_ATOM_IF_ZERO, dim, fallback);
}

static rc_dim replace(rc_symbols *symbols, rc_dim dim, const rc_atom *old, rc_dim value);

static rc_dim replace_in_atom(rc_symbols *symbols, const rc_atom *atom, const rc_atom *old,
                              rc_dim value)
{
    static rc_dim (*const operations[])(rc_symbols *, rc_dim,
                                        rc_dim) = {[RC_ATOM_FLOOR_DIV] = rc_dim_floor_div,
                                                   [RC_ATOM_MOD] = rc_dim_mod,
                                                   [RC_ATOM_MIN] = rc_dim_min,
                                                   [RC_ATOM_MAX] = rc_dim_max,
                                                   [RC_ATOM_BROADCAST] = rc_dim_broadcast,
                                                   [RC_ATOM_IF_ZERO] = rc_dim_if_zero};
    if (atom == old)
        return value;
    if (atom->kind == RC_ATOM_SYMBOL || atom->id < old->id)
        return atom->dim;
    rc_dim left = replace(symbols, atom->left, old, value);
    rc_dim right = replace(symbols, atom->right, old, value);
    if (rc_dim_same(left, atom->left) && rc_dim_same(right, atom->right))
        return atom->dim;
    return operations[atom->kind](symbols, left, right);
}

static rc_dim replace(rc_symbols *symbols, rc_dim dim, const rc_atom *old, rc_dim value)
{
    const rc_monomial_sum *sum = rc_dim_sum(symbols, dim);
    rc_dim total = sum->count == 0 ? dim : rc_dim_of(dim.constant);
    for (uint32_t i = 0; i < sum->count; i++) {
        const rc_monomial *monomial = &sum->monomials[i];
        rc_dim factors[RC_MAX_DEGREE + 1] = {rc_dim_of(monomial->coefficient)};
        for (uint32_t k = 0; k < monomial->degree; k++)
            factors[k + 1] =
                replace_in_atom(symbols, symbols->atoms.items[monomial->atoms[k]], old, value);
        total = rc_dim_add(symbols, total, rc_dim_product(symbols, factors, monomial->degree + 1));
    }
    return total;
}

rc_dim rc_dim_substitute(rc_symbols *symbols, rc_dim dim, rc_dim symbol, rc_dim value)
{
    const rc_atom *atom = rc_dim_atom(symbols, symbol);
    return atom && symbol.constant == 0 ? replace(symbols, dim, atom, value) : RC_DIM_UNKNOWN;
}

/* Simplifies b on the assumption that the atom equals `number`. */
static rc_dim assuming_atom(rc_symbols *symbols, const rc_atom *atom, int64_t number, rc_dim b)
{
    b = replace(symbols, b, atom, rc_dim_of(number));
    bool are_both = (atom->kind == RC_ATOM_BROADCAST && number == 1) ||
                    (atom->kind == RC_ATOM_IF_ZERO && number == 0);
    for (int side = 0; are_both && side < 2; side++) {
        rc_dim operand = side == 0 ? atom->left : atom->right;
        const rc_atom *inner = rc_dim_atom(symbols, operand);
        if (inner && operand.constant == 0)
            b = assuming_atom(symbols, inner, number, b);
    }
    return b;
}

static bool atom_implies(rc_symbols *symbols, const rc_atom *atom, int64_t number, rc_dim b,
                         int64_t result)
{
    if (number < atom->range.low || number > atom->range.high)
        return true;
    b = assuming_atom(symbols, atom, number, b);
    return rc_dim_is(b, result) ||
           (atom->kind >= RC_ATOM_MIN && rc_dim_implies(symbols, atom->left, number, b, result) &&
            rc_dim_implies(symbols, atom->right, number, b, result));
}

/* As rc_dim_implies, where the product of the monomial's atoms is `number`. */
static bool product_implies(rc_symbols *symbols, const rc_monomial *monomial, int64_t number,
                            rc_dim b, int64_t result)
{
    bool is_by_cases = number == 0 || monomial->degree == 1;
    for (uint32_t k = 0; k < monomial->degree; k++) {
        const rc_atom *atom = symbols->atoms.items[monomial->atoms[k]];
        if (is_by_cases && !atom_implies(symbols, atom, number, b, result))
            return false;
        if (!is_by_cases && number == 1 && atom->range.low >= 0)
            b = assuming_atom(symbols, atom, 1, b);
    }
    return is_by_cases || rc_dim_is(b, result);
}

/* Simplifies b on the assumption that a sum of sizes is 0, so that each of them is. */
static rc_dim assuming_zero_sum(rc_symbols *symbols, const rc_monomial_sum *sum, rc_dim b)
{
    rc_dim known = b;
    for (uint32_t i = 0; i < sum->count; i++) {
        const rc_monomial *monomial = &sum->monomials[i];
        const rc_atom *atom = symbols->atoms.items[monomial->atoms[0]];
        if (monomial->degree != 1 || monomial->coefficient < 0 || atom->range.low < 0)
            return b;
        known = assuming_atom(symbols, atom, 0, known);
    }
    return known;
}

bool rc_dim_implies(rc_symbols *symbols, rc_dim a, int64_t number, rc_dim b, int64_t result)
{
    if (rc_dim_is(b, result) || (rc_dim_same(a, b) && number == result) ||
        rc_dim_equal(symbols, a, rc_dim_of(number)) == RC_FALSE)
        return true;
    const rc_monomial_sum *sum = rc_dim_sum(symbols, a);
    rc_dim target = rc_dim_sub(symbols, rc_dim_of(number), rc_dim_of(a.constant));
    if (sum->count == 1) {
        target = rc_dim_exact_div(symbols, target, rc_dim_of(sum->monomials->coefficient));
        return rc_dim_is_constant(target) &&
               product_implies(symbols, sum->monomials, target.constant, b, result);
    }
    return rc_dim_is(target, 0) && rc_dim_is(assuming_zero_sum(symbols, sum, b), result);
}
