/* Defining the loops of an rc_elementwise by a formula.
 *
 * A formula calls the operands x, y and z, and the parameters alpha and beta. The digit in a
 * macro's name is the number of operands, if that is more than one. */
#ifndef RC_MODEL_TENSOR_KERNEL_H
#define RC_MODEL_TENSOR_KERNEL_H

#include <math.h>

#include "model/tensor/derive.h"

#define RC_KERNEL_LOOP(type, arity, statement)                                          \
    const __typeof__(**operands) *xs = operands[0], *ys = operands[(arity) > 1],        \
                                 *zs = operands[(arity)-1];                             \
    for (size_t i = 0; i < count; i++) {                                                \
        __attribute__((unused)) type x = (type)xs[i], y = (type)ys[i], z = (type)zs[i]; \
        statement;                                                                      \
    }

#define RC_REAL_KERNEL_OF(arity, name, formula)                                     \
    static void name(const double *const *operands, const double *parameters,       \
                     double *restrict result, size_t count)                         \
    {                                                                               \
        __attribute__((unused)) double alpha = parameters[0], beta = parameters[1]; \
        RC_KERNEL_LOOP(double, arity, result[i] = (formula))                        \
    }

#define RC_INT_KERNEL_OF(type, arity, name, formula)                                         \
    static void name(const int64_t *const *operands, int64_t *restrict result, size_t count) \
    {                                                                                        \
        RC_KERNEL_LOOP(type, arity, result[i] = (int64_t)(formula))                          \
    }

#define RC_REAL_KERNEL(name, formula) RC_REAL_KERNEL_OF(1, name, formula)
#define RC_REAL_KERNEL2(name, formula) RC_REAL_KERNEL_OF(2, name, formula)
#define RC_REAL_KERNEL3(name, formula) RC_REAL_KERNEL_OF(3, name, formula)

#define RC_INT_KERNEL(name, formula) RC_INT_KERNEL_OF(int64_t, 1, name, formula)
#define RC_INT_KERNEL2(name, formula) RC_INT_KERNEL_OF(int64_t, 2, name, formula)
#define RC_INT_KERNEL3(name, formula) RC_INT_KERNEL_OF(int64_t, 3, name, formula)

/* With unsigned operands: for `uints`, and for `ints` that must wrap. */
#define RC_UNSIGNED_KERNEL(name, formula) RC_INT_KERNEL_OF(uint64_t, 1, name, formula)
#define RC_UNSIGNED_KERNEL2(name, formula) RC_INT_KERNEL_OF(uint64_t, 2, name, formula)

#define RC_FLOAT_KERNEL2(name, formula)                                 \
    static void name(const rc_unaligned_float *const *operands,         \
                     rc_unaligned_float *restrict result, size_t count) \
    {                                                                   \
        RC_KERNEL_LOOP(float, 2, float number = (formula);              \
                       result[i] = isnan(number) ? NAN : number)        \
    }

/* Defines the rc_elementwise `name`, of `arity` operands, which has only the loop for reals. */
#define RC_REAL_FUNCTION(name, arity, formula)      \
    RC_REAL_KERNEL_OF(arity, name##_reals, formula) \
    static const rc_elementwise name = {.reals = name##_reals}

#endif
