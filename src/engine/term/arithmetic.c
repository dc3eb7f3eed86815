/* Arithmetic and reductions. Integers may be symbolic, and reals are doubles. */
#include <sys/param.h>

#include "engine/term/array.h"
#include "model/tensor/arithmetic.h"

static double real_result(const rc_pointwise *operation, double a, double b)
{
    double result, parameters[RC_MAP_PARAMETERS] = {0};
    operation->blocks->reals((const double *[]){&a, &b}, parameters, &result, 1);
    return result;
}

/* Whether an infinity or a NaN arose here, rather than being passed on. */
static bool is_overflow(double result, double a, double b)
{
    if (isnan(result))
        return !isnan(a) && !isnan(b);
    return isinf(result) && isfinite(a) && isfinite(b);
}

static rc_term compute(rc_match *m, const rc_pointwise *operation, const rc_term *scalars)
{
    rc_term a = scalars[0], b = scalars[operation->arity - 1];
    if (operation->dims && a->kind != RC_TERM_REAL && b->kind != RC_TERM_REAL)
        return rc_term_of_dim(m, operation->dims(m->symbols, rc_scalar_dim(a), rc_scalar_dim(b)));
    double x, y;
    if (!rc_scalar_real(a, &x) || !rc_scalar_real(b, &y))
        return rc_unknown(m);
    double result = real_result(operation, x, y);
    return is_overflow(result, x, y) ? rc_unknown(m) : rc_typed_real(m, RC_NO_DTYPE, result);
}

static double python_mod(double a, double b)
{
    double remainder = fmod(a, b);
    return remainder != 0 && (remainder < 0) != (b < 0) ? remainder + b : remainder;
}

static rc_dim negate_dim(rc_symbols *symbols, rc_dim a, rc_dim unused)
{
    (void)unused;
    return rc_dim_sub(symbols, rc_dim_of(0), a);
}

static rc_dim absolute_dim(rc_symbols *symbols, rc_dim a, rc_dim unused)
{
    return rc_dim_max(symbols, a, negate_dim(symbols, a, unused));
}

RC_REAL_FUNCTION(map_floor_div, 2, floor(x / y));
RC_REAL_FUNCTION(map_mod, 2, python_mod(x, y));

static const rc_pointwise sum = {compute, 2, &rc_map_add, .dims = rc_dim_add};
static const rc_pointwise difference = {compute, 2, &rc_map_sub, .dims = rc_dim_sub};
static const rc_pointwise product = {compute, 2, &rc_map_mul, .dims = rc_dim_mul};
static const rc_pointwise quotient = {compute, 2, &rc_map_div, .dims = rc_dim_exact_div};
static const rc_pointwise floor_quotient = {compute, 2, &map_floor_div, .dims = rc_dim_floor_div};
static const rc_pointwise modulus = {compute, 2, &map_mod, .dims = rc_dim_mod};
static const rc_pointwise maximum = {compute, 2, &rc_map_max, .dims = rc_dim_max};
static const rc_pointwise minimum = {compute, 2, &rc_map_min, .dims = rc_dim_min};
static const rc_pointwise negation = {compute, 1, &rc_map_neg, .dims = negate_dim};

static inline rc_term apply_to_pair(rc_match *m, const rc_pointwise *operation, rc_term a,
                                    rc_term b)
{
    if (a->kind == RC_TERM_INT && b->kind == RC_TERM_INT)
        return rc_term_of_dim(m, operation->dims(m->symbols, a->integer, b->integer));
    return rc_apply(m, operation, (rc_term[]){a, b});
}

#define BINARY_FUNCTION(name, operation)                     \
    rc_term rc_##name(rc_match *m, rc_term a, rc_term b)     \
    {                                                        \
        return apply_to_pair(m, &(operation), a, b);         \
    }                                                        \
    rc_dim rc_##name##_dims(rc_match *m, rc_dim a, rc_dim b) \
    {                                                        \
        return (operation).dims(m->symbols, a, b);           \
    }

BINARY_FUNCTION(add, sum)
BINARY_FUNCTION(sub, difference)
BINARY_FUNCTION(mul, product)
BINARY_FUNCTION(div, quotient)
BINARY_FUNCTION(mod, modulus)

rc_term rc_fn_floordiv(rc_match *m, rc_term a, rc_term b)
{
    return apply_to_pair(m, &floor_quotient, a, b);
}

rc_term rc_neg(rc_match *m, rc_term a)
{
    return a->is_literal ? rc_real(m, -a->real) : rc_apply(m, &negation, &a);
}

static rc_dim same_dim(rc_symbols *symbols, rc_dim a, rc_dim unused)
{
    (void)symbols, (void)unused;
    return a;
}

#define UNARY_FUNCTION(name, formula, ...)                                       \
    RC_REAL_KERNEL(name##_reals, formula)                                        \
    rc_term rc_fn_##name(rc_match *m, rc_term a)                                 \
    {                                                                            \
        static const rc_elementwise blocks = {.reals = name##_reals};            \
        static const rc_pointwise function = {compute, 1, &blocks, __VA_ARGS__}; \
        return rc_apply(m, &function, &a);                                       \
    }

UNARY_FUNCTION(abs, fabs(x), .dims = absolute_dim)
UNARY_FUNCTION(sqrt, sqrt(x), .gives = RC_F64)
UNARY_FUNCTION(exp, exp(x), .gives = RC_F64)
UNARY_FUNCTION(log, log(x), .gives = RC_F64)
UNARY_FUNCTION(round, nearbyint(x), .dims = same_dim)
UNARY_FUNCTION(floor, floor(x), .dims = same_dim)
UNARY_FUNCTION(ceil, ceil(x), .dims = same_dim)

rc_term rc_fn_align(rc_match *m, rc_term a, rc_term step)
{
    rc_term last = rc_add(m, a, rc_sub(m, step, rc_int(m, 1)));
    return rc_mul(m, rc_fn_floordiv(m, last, step), step);
}

/* Adds in the same order as reduce_reals would. False if the total is not finite, and then it is
 * left for that to find out why. */
static bool add_block(const double *block, int64_t count, bool is_first, double *total)
{
    double next = is_first ? block[0] : *total + block[0];
    for (int64_t i = 1; i < count; i++)
        next += block[i];
    if (isfinite(next))
        *total = next;
    return isfinite(next);
}

static rc_term reduce_reals(rc_match *m, const rc_pointwise *operation, const rc_tensor *tensor)
{
    double block[RC_STREAM_BLOCK], total = 0;
    for (int64_t first = 0; first < tensor->count; first += RC_STREAM_BLOCK) {
        int64_t count = MIN(tensor->count - first, RC_STREAM_BLOCK);
        rc_tensor_read_reals(m->arena, tensor, first, count, block);
        if (operation == &sum && add_block(block, count, first == 0, &total))
            continue;
        for (int64_t i = 0; i < count; i++) {
            double next = first + i ? real_result(operation, total, block[i]) : block[i];
            if (is_overflow(next, total, block[i]))
                return rc_unknown(m);
            total = next;
        }
    }
    return rc_typed_real(m, RC_NO_DTYPE, total);
}

static rc_term reduce_ints(rc_match *m, const rc_pointwise *operation, const rc_tensor *tensor)
{
    int64_t block[RC_STREAM_BLOCK];
    rc_dim total = RC_DIM_UNKNOWN;
    for (int64_t first = 0; first < tensor->count; first += RC_STREAM_BLOCK) {
        int64_t count = MIN(tensor->count - first, RC_STREAM_BLOCK);
        rc_tensor_read_ints(m->arena, tensor, first, count, block);
        for (int64_t i = 0; i < count; i++) {
            if (tensor->dtype == RC_U64 && block[i] < 0)
                return rc_unknown(m);
            rc_dim next = rc_dim_of(block[i]);
            total = first + i ? operation->dims(m->symbols, total, next) : next;
        }
    }
    return rc_term_of_dim(m, total);
}

rc_term rc_reduce(rc_match *m, const rc_pointwise *operation, rc_term a, rc_term empty)
{
    rc_array array;
    if (!rc_array_of(m, a, &array))
        return rc_unknown(m);
    if (!array.count)
        return empty;
    if (!array.items) {
        rc_dtype dtype = array.tensor->dtype;
        if (!rc_dtype_is_arithmetic(dtype))
            return rc_unknown(m);
        return (rc_dtype_is_float(dtype) ? reduce_reals : reduce_ints)(m, operation, array.tensor);
    }
    rc_term total = array.items[0];
    int64_t i = 1;
    if (total->kind != RC_TERM_REAL) {
        rc_dim whole = rc_scalar_dim(total); /* and no term, which would take memory at each step */
        for (; i < array.count && operation->dims && array.items[i]->kind != RC_TERM_REAL; i++)
            whole = operation->dims(m->symbols, whole, rc_scalar_dim(array.items[i]));
        total = rc_term_of_dim(m, whole);
    }
    for (; i < array.count; i++)
        total = compute(m, operation, (rc_term[]){total, array.items[i]});
    return total;
}

rc_term rc_fn_sum(rc_match *m, rc_term a)
{
    return rc_reduce(m, &sum, a, rc_int(m, 0));
}

rc_term rc_fn_prod(rc_match *m, rc_term a)
{
    return rc_reduce(m, &product, a, rc_int(m, 1));
}

static rc_term extreme(rc_match *m, const rc_pointwise *operation, rc_term a, rc_term b)
{
    if (b->kind == RC_TERM_NONE)
        return rc_reduce(m, operation, a, rc_unknown(m));
    return apply_to_pair(m, operation, a, b);
}

rc_term rc_fn_max(rc_match *m, rc_term a, rc_term b)
{
    return extreme(m, &maximum, a, b);
}

rc_term rc_fn_min(rc_match *m, rc_term a, rc_term b)
{
    return extreme(m, &minimum, a, b);
}

rc_term rc_fn_sum_along(rc_match *m, rc_term a, rc_term axes)
{
    return rc_reduce_along(m, &sum, a, axes, rc_int(m, 0));
}

rc_term rc_fn_prod_along(rc_match *m, rc_term a, rc_term axes)
{
    return rc_reduce_along(m, &product, a, axes, rc_int(m, 1));
}

rc_term rc_fn_max_along(rc_match *m, rc_term a, rc_term axes)
{
    return rc_reduce_along(m, &maximum, a, axes, rc_unknown(m));
}

rc_term rc_fn_min_along(rc_match *m, rc_term a, rc_term axes)
{
    return rc_reduce_along(m, &minimum, a, axes, rc_unknown(m));
}
