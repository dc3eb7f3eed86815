/* Sums, products and exact quotients of dims. */
#include "model/dim/polynomial.h"

/* Graded lexicographic order. Multiplication preserves it, which long division relies on. */
static int compare_monomials(const rc_monomial *a, const rc_monomial *b)
{
    if (a->degree != b->degree)
        return a->degree > b->degree ? -1 : 1;
    for (uint32_t k = 0; k < a->degree; k++)
        if (a->atoms[k] != b->atoms[k])
            return a->atoms[k] < b->atoms[k] ? -1 : 1;
    return 0;
}

bool rc_monomial_divide(const rc_monomial *a, const rc_monomial *b, rc_monomial *quotient)
{
    if (b->coefficient == 0 || (b->coefficient == -1 && a->coefficient == INT64_MIN) ||
        a->coefficient % b->coefficient != 0)
        return false;
    *quotient = rc_monomial_of(a->coefficient / b->coefficient);
    uint32_t matched = 0;
    for (uint32_t k = 0; k < a->degree; k++) {
        if (matched < b->degree && a->atoms[k] == b->atoms[matched])
            matched++;
        else
            quotient->atoms[quotient->degree++] = a->atoms[k];
    }
    return matched == b->degree;
}

rc_monomial rc_monomial_without(const rc_monomial *monomial, uint32_t index)
{
    rc_monomial rest = rc_monomial_of(monomial->coefficient);
    for (uint32_t k = 0; k < monomial->degree; k++)
        if (k != index)
            rest.atoms[rest.degree++] = monomial->atoms[k];
    return rest;
}

void rc_polynomial_add(rc_polynomial *sum, const rc_monomial *monomial)
{
    if (monomial->coefficient == 0)
        return;
    rc_monomial *at = sum->monomials, *end = at + sum->count;
    int order = -1;
    while (at < end && (order = compare_monomials(at, monomial)) < 0)
        at++;
    if (order == 0) {
        sum->is_unknown |=
            __builtin_add_overflow(at->coefficient, monomial->coefficient, &at->coefficient);
        if (at->coefficient == 0) {
            memmove(at, at + 1, (size_t)(end - at - 1) * sizeof *at);
            sum->count--;
        }
    } else if (sum->count == RC_MAX_MONOMIALS) {
        sum->is_unknown = true;
    } else {
        memmove(at + 1, at, (size_t)(end - at) * sizeof *at);
        *at = *monomial;
        sum->count++;
    }
}

void rc_polynomial_add_product(rc_polynomial *sum, const rc_monomial *factor,
                               const rc_monomial *monomial)
{
    rc_monomial product = {.degree = factor->degree + monomial->degree};
    if (product.degree > RC_MAX_DEGREE ||
        __builtin_mul_overflow(factor->coefficient, monomial->coefficient, &product.coefficient)) {
        sum->is_unknown = true;
        return;
    }
    for (uint32_t i = 0, j = 0, k = 0; k < product.degree; k++) {
        bool is_from_factor =
            j == monomial->degree || (i < factor->degree && factor->atoms[i] < monomial->atoms[j]);
        product.atoms[k] = is_from_factor ? factor->atoms[i++] : monomial->atoms[j++];
    }
    rc_polynomial_add(sum, &product);
}

void rc_polynomial_add_dim(const rc_symbols *symbols, rc_polynomial *sum, rc_monomial factor,
                           rc_dim dim)
{
    sum->is_unknown |= rc_dim_is_unknown(dim);
    const rc_monomial_sum *terms = rc_dim_sum(symbols, dim);
    for (uint32_t i = 0; i < terms->count; i++)
        rc_polynomial_add_product(sum, &factor, &terms->monomials[i]);
    if (dim.constant != 0)
        rc_polynomial_add_product(sum, &factor, &(rc_monomial){.coefficient = dim.constant});
}

int64_t rc_sum_divisor(const rc_monomial_sum *sum, int64_t number)
{
    uint64_t divisor = number < 0 ? -(uint64_t)number : (uint64_t)number;
    for (uint32_t i = 0; i < sum->count; i++) {
        int64_t coefficient = sum->monomials[i].coefficient;
        uint64_t other = coefficient < 0 ? -(uint64_t)coefficient : (uint64_t)coefficient;
        while (other != 0) {
            uint64_t remainder = divisor % other;
            divisor = other;
            other = remainder;
        }
    }
    return divisor > INT64_MAX ? 1 : (int64_t)divisor;
}

static rc_dim add_multiple(rc_symbols *symbols, rc_dim a, int64_t factor, rc_dim b)
{
    rc_polynomial sum = {0};
    rc_polynomial_add_dim(symbols, &sum, rc_monomial_of(1), a);
    rc_polynomial_add_dim(symbols, &sum, rc_monomial_of(factor), b);
    return rc_polynomial_intern(symbols, &sum);
}

rc_dim rc_dim_add(rc_symbols *symbols, rc_dim a, rc_dim b)
{
    if (rc_dim_is_unknown(a) || rc_dim_is_unknown(b))
        return RC_DIM_UNKNOWN;
    if (!rc_dim_is_constant(a) && !rc_dim_is_constant(b))
        return add_multiple(symbols, a, 1, b);
    rc_dim sum = rc_dim_is_constant(a) ? b : a;
    return __builtin_add_overflow(a.constant, b.constant, &sum.constant) ? RC_DIM_UNKNOWN : sum;
}

rc_dim rc_dim_sub(rc_symbols *symbols, rc_dim a, rc_dim b)
{
    if (rc_dim_is_unknown(a) || rc_dim_is_unknown(b))
        return RC_DIM_UNKNOWN;
    if (!rc_dim_is_constant(b) && a.terms != b.terms)
        return add_multiple(symbols, a, -1, b);
    rc_dim rest = rc_dim_is_constant(b) ? a : rc_dim_of(0);
    return __builtin_sub_overflow(a.constant, b.constant, &rest.constant) ? RC_DIM_UNKNOWN : rest;
}

static rc_dim multiply(rc_symbols *symbols, rc_dim a, rc_dim b)
{
    rc_polynomial product = {0};
    const rc_monomial_sum *sum = rc_dim_sum(symbols, a);
    for (uint32_t i = 0; i < sum->count; i++)
        rc_polynomial_add_dim(symbols, &product, sum->monomials[i], b);
    rc_polynomial_add_dim(symbols, &product, rc_monomial_of(a.constant), b);
    return rc_polynomial_intern(symbols, &product);
}

rc_dim rc_dim_mul(rc_symbols *symbols, rc_dim a, rc_dim b)
{
    if (rc_dim_is_unknown(a) || rc_dim_is_unknown(b))
        return RC_DIM_UNKNOWN;
    if (rc_dim_is(a, 1) || rc_dim_is(b, 1))
        return rc_dim_is(a, 1) ? b : a;
    if (!rc_dim_is_constant(a) || !rc_dim_is_constant(b))
        return multiply(symbols, a, b);
    return __builtin_mul_overflow(a.constant, b.constant, &a.constant) ? RC_DIM_UNKNOWN : a;
}

rc_dim rc_dim_product(rc_symbols *symbols, const rc_dim *dims, size_t count)
{
    rc_dim constant = rc_dim_of(1), symbolic = rc_dim_of(1);
    for (size_t i = 0; i < count; i++) {
        if (rc_dim_is(dims[i], 0))
            return dims[i];
        rc_dim *part = rc_dim_is_constant(dims[i]) ? &constant : &symbolic;
        *part = rc_dim_mul(symbols, *part, dims[i]);
    }
    return rc_dim_mul(symbols, constant, symbolic);
}

static rc_dim long_divide(rc_symbols *symbols, rc_dim a, rc_dim b)
{
    const rc_monomial_sum *divisor = rc_dim_sum(symbols, b);
    rc_monomial leading = divisor->count > 0 ? divisor->monomials[0] : rc_monomial_of(b.constant);
    rc_polynomial rest = {0}, quotient = {0};
    rc_polynomial_add_dim(symbols, &rest, rc_monomial_of(1), a);
    while (rest.count > 0 && !rest.is_unknown && !quotient.is_unknown) {
        rc_monomial step;
        if (!rc_monomial_divide(&rest.monomials[0], &leading, &step) ||
            step.coefficient == INT64_MIN)
            return RC_DIM_UNKNOWN;
        rc_polynomial_add(&quotient, &step);
        step.coefficient = -step.coefficient;
        rc_polynomial_add_dim(symbols, &rest, step, b);
    }
    return rest.is_unknown ? RC_DIM_UNKNOWN : rc_polynomial_intern(symbols, &quotient);
}

rc_dim rc_dim_exact_div(rc_symbols *symbols, rc_dim a, rc_dim b)
{
    if (rc_dim_is_unknown(a) || rc_dim_is_unknown(b) || rc_dim_is(b, 0))
        return RC_DIM_UNKNOWN;
    if (rc_dim_is(b, 1))
        return a;
    if (rc_dim_is_constant(a) && rc_dim_is_constant(b) && b.constant > 0)
        return a.constant % b.constant == 0 ? rc_dim_of(a.constant / b.constant) : RC_DIM_UNKNOWN;
    return long_divide(symbols, a, b);
}
