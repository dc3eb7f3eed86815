/* Floor division and remainders of dims. */
#include "model/dim/polynomial.h"

static rc_dim negate(rc_symbols *symbols, rc_dim dim)
{
    return rc_dim_sub(symbols, rc_dim_of(0), dim);
}

/* A term of the dim that is floor(x / c) for a constant c, with a coefficient of 1; or NULL. */
static const rc_atom *inner_quotient(const rc_symbols *symbols, rc_dim dim)
{
    const rc_monomial_sum *sum = rc_dim_sum(symbols, dim);
    for (uint32_t i = 0; i < sum->count; i++) {
        const rc_monomial *monomial = &sum->monomials[i];
        const rc_atom *atom = symbols->atoms.items[monomial->atoms[0]];
        if (monomial->degree == 1 && monomial->coefficient == 1 &&
            atom->kind == RC_ATOM_FLOOR_DIV && rc_dim_is_constant(atom->right))
            return atom;
    }
    return NULL;
}

/* floor(a / divisor), where no coefficient is a multiple of the divisor and the constant is in [0,
 * divisor). */
static rc_dim divide_remainder(rc_symbols *symbols, rc_dim a, int64_t divisor)
{
    if (rc_dim_is_constant(a) || rc_dim_is_unknown(a))
        return rc_dim_is_unknown(a) ? a : rc_dim_of(0);
    const rc_monomial_sum *sum = rc_dim_sum(symbols, a);
    rc_dim b = rc_dim_of(divisor);

    /* floor(-x / b) = -floor((x + b - 1) / b), so that a ceiling has one spelling. */
    if (sum->monomials[0].coefficient < 0) {
        rc_dim flipped = rc_dim_sub(symbols, rc_dim_of(divisor - 1), a);
        return negate(symbols, rc_dim_floor_div(symbols, flipped, b));
    }
    int64_t common = rc_sum_divisor(sum, divisor);
    if (common > 1) {
        a.constant -= a.constant % common;
        return rc_dim_floor_div(symbols, rc_dim_exact_div(symbols, a, rc_dim_of(common)),
                                rc_dim_of(divisor / common));
    }
    /* floor((floor(x / c) + y) / b) = floor((x + c*y) / (c*b)), so strides do not nest. */
    const rc_atom *inner = inner_quotient(symbols, a);
    if (inner) {
        rc_dim rest = rc_dim_mul(symbols, rc_dim_sub(symbols, a, inner->dim), inner->right);
        return rc_dim_floor_div(symbols, rc_dim_add(symbols, inner->left, rest),
                                rc_dim_mul(symbols, b, inner->right));
    }
    return rc_dim_of_atom(symbols, RC_ATOM_FLOOR_DIV, a, b);
}

/* Splits `a` into divisor * quotient + remainder. */
static void split_multiples(rc_symbols *symbols, rc_dim a, int64_t divisor, rc_dim *quotient,
                            rc_dim *remainder)
{
    rc_polynomial whole = {0}, rest = {0};
    const rc_monomial_sum *sum = rc_dim_sum(symbols, a);
    for (uint32_t i = 0; i < sum->count; i++) {
        rc_monomial monomial = sum->monomials[i];
        bool is_multiple = monomial.coefficient % divisor == 0;
        if (is_multiple)
            monomial.coefficient /= divisor;
        rc_polynomial_add(is_multiple ? &whole : &rest, &monomial);
    }
    *quotient = rc_polynomial_intern(symbols, &whole);
    quotient->constant = rc_floor_divide(a.constant, divisor);
    *remainder = rc_polynomial_intern(symbols, &rest);
    remainder->constant = a.constant % divisor + (a.constant % divisor < 0 ? divisor : 0);
}

/* A factor other than 1 of both dims, or else 1. */
static rc_dim common_factor(rc_symbols *symbols, rc_dim a, rc_dim b)
{
    const rc_monomial_sum *sum = rc_dim_sum(symbols, b);
    for (uint32_t k = 0; k < sum->monomials[0].degree; k++) {
        rc_dim atom = symbols->atoms.items[sum->monomials[0].atoms[k]]->dim;
        if (!rc_dim_is_unknown(rc_dim_exact_div(symbols, a, atom)) &&
            !rc_dim_is_unknown(rc_dim_exact_div(symbols, b, atom)))
            return atom;
    }
    int64_t number = rc_sum_divisor(rc_dim_sum(symbols, a), rc_sum_divisor(sum, 0));
    return rc_dim_of(a.constant % number == 0 && b.constant % number == 0 ? number : 1);
}

static rc_dim divide_by_symbolic(rc_symbols *symbols, rc_dim a, rc_dim b)
{
    rc_dim exact = rc_dim_exact_div(symbols, a, b);
    if (!rc_dim_is_unknown(exact))
        return exact;
    rc_dim factor = common_factor(symbols, a, b);
    if (rc_dim_is(factor, 1))
        return rc_dim_of_atom(symbols, RC_ATOM_FLOOR_DIV, a, b);
    return rc_dim_floor_div(symbols, rc_dim_exact_div(symbols, a, factor),
                            rc_dim_exact_div(symbols, b, factor));
}

rc_dim rc_dim_floor_div(rc_symbols *symbols, rc_dim a, rc_dim b)
{
    if (rc_dim_is_unknown(a) || rc_dim_is_unknown(b) || rc_dim_is(b, 0))
        return RC_DIM_UNKNOWN;
    if (!rc_dim_is_constant(b))
        return divide_by_symbolic(symbols, a, b);
    if (b.constant < 0)
        return rc_dim_floor_div(symbols, negate(symbols, a), negate(symbols, b));
    if (rc_dim_is_constant(a))
        return rc_dim_of(rc_floor_divide(a.constant, b.constant));
    if (b.constant == 1)
        return a;
    rc_dim quotient, remainder;
    split_multiples(symbols, a, b.constant, &quotient, &remainder);
    return rc_dim_add(symbols, quotient, divide_remainder(symbols, remainder, b.constant));
}

rc_dim rc_dim_ceil_div(rc_symbols *symbols, rc_dim a, int64_t positive)
{
    rc_dim one = rc_dim_of(1), before = rc_dim_sub(symbols, a, one);
    return rc_dim_add(symbols, rc_dim_floor_div(symbols, before, rc_dim_of(positive)), one);
}

rc_dim rc_dim_mod(rc_symbols *symbols, rc_dim a, rc_dim b)
{
    /* As a - b * floor(a / b), so that H + mod(-H, 7) is seen to be a multiple of 7. */
    if (rc_dim_is_constant(b))
        return rc_dim_sub(symbols, a, rc_dim_mul(symbols, b, rc_dim_floor_div(symbols, a, b)));
    if (!rc_dim_is_unknown(rc_dim_exact_div(symbols, a, b)))
        return rc_dim_of(0);
    return rc_dim_of_atom(symbols, RC_ATOM_MOD, a, b);
}
