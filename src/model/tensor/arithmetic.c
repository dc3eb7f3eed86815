#include "model/tensor/arithmetic.h"

#include "model/tensor/kernel.h"

RC_REAL_KERNEL(neg_reals, -x)
RC_UNSIGNED_KERNEL(neg_ints, -x)
const rc_elementwise rc_map_neg = {.reals = neg_reals, .ints = neg_ints};

RC_REAL_KERNEL(abs_reals, fabs(x))
RC_UNSIGNED_KERNEL(abs_ints, x >> 63 ? -x : x)
RC_UNSIGNED_KERNEL(abs_uints, x)
const rc_elementwise rc_map_abs = {abs_reals, abs_ints, abs_uints, NULL};

RC_REAL_KERNEL(sqrt_reals, sqrt(x))
const rc_elementwise rc_map_sqrt = {.reals = sqrt_reals};

/* A double has over twice the digits of a float, so for these operations rounding first to a double
 * and then to a float gives the same result as computing in floats. */
#define RING_OPERATION(name, formula)         \
    RC_REAL_KERNEL2(name##_reals, formula)    \
    RC_UNSIGNED_KERNEL2(name##_ints, formula) \
    RC_FLOAT_KERNEL2(name##_floats, formula)  \
    const rc_elementwise rc_map_##name = {name##_reals, name##_ints, NULL, name##_floats}

RING_OPERATION(add, x + y);
RING_OPERATION(sub, x - y);
RING_OPERATION(mul, (x * y));

RC_REAL_KERNEL2(div_reals, x / y)
RC_INT_KERNEL2(div_ints, y == 0 ? 0 : y == -1 ? -(uint64_t)x : (uint64_t)(x / y))
RC_UNSIGNED_KERNEL2(div_uints, y == 0 ? 0 : x / y)
RC_FLOAT_KERNEL2(div_floats, x / y)
const rc_elementwise rc_map_div = {div_reals, div_ints, div_uints, div_floats};

#define ORDER_OPERATION(name, real_formula, formula) \
    RC_REAL_KERNEL2(name##_reals, real_formula)      \
    RC_INT_KERNEL2(name##_ints, formula)             \
    RC_UNSIGNED_KERNEL2(name##_uints, formula)       \
    const rc_elementwise rc_map_##name = {name##_reals, name##_ints, name##_uints, NULL}

ORDER_OPERATION(min, x < y || isnan(x) ? x : y, y < x ? y : x);
ORDER_OPERATION(max, x > y || isnan(x) ? x : y, y > x ? y : x);
ORDER_OPERATION(equal, x == y ? 1.0 : 0.0, x == y);
ORDER_OPERATION(less, x < y ? 1.0 : 0.0, x < y);
ORDER_OPERATION(less_equal, x <= y ? 1.0 : 0.0, x <= y);

const rc_tensor *rc_tensor_combine(rc_arena *arena, const rc_elementwise *function,
                                   const rc_tensor *a, const rc_tensor *b)
{
    return a ? rc_tensor_map(arena, function, a->dtype, (const rc_tensor *[]){a, b}, 2, NULL)
             : NULL;
}
