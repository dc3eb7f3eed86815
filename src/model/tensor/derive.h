/* Making derived tensors, for the evaluator and for constant arithmetic in rules. Each function
 * borrows its operands. It returns NULL if an operand is NULL, if the shapes do not fit, or if the
 * dtype does not support the operation.
 *
 * Nothing is computed until it is read, with two exceptions that are stored at once: a tiny result,
 * and an operand whose chain of recipes has grown too long to follow at every read. */
#ifndef RC_MODEL_TENSOR_DERIVE_H
#define RC_MODEL_TENSOR_DERIVE_H

#include "model/tensor/tensor.h"

/* The row-major strides, in elements, of a tensor's dims. */
int64_t *rc_strides_of(rc_arena *arena, int rank, const int64_t *dims);

const rc_tensor *rc_tensor_reshape(rc_arena *arena, const rc_tensor *tensor, int rank,
                                   const int64_t *dims);
/* Element (i, j, ...) is the operand's element offset + i * strides[0] + j * strides[1] + ...,
 * counted in row-major order. This covers transposing, slicing and repeating. */
const rc_tensor *rc_tensor_view(rc_arena *arena, const rc_tensor *tensor, int rank,
                                const int64_t *dims, const int64_t *strides, int64_t offset);
/* Along one axis, `count` slices from `start` on, `step` apart. */
const rc_tensor *rc_tensor_take(rc_arena *arena, const rc_tensor *tensor, int axis, int64_t start,
                                int64_t count, int64_t step);
const rc_tensor *rc_tensor_transpose(rc_arena *arena, const rc_tensor *tensor, const int64_t *perm);
const rc_tensor *rc_tensor_expand(rc_arena *arena, const rc_tensor *tensor, int rank,
                                  const int64_t *dims);
const rc_tensor *rc_tensor_concat(rc_arena *arena, const rc_tensor *const *parts, size_t count,
                                  int axis);
/* As ONNX's Cast: one rounding, floats truncate to integers, integers wrap, and floats of under 16
 * bits saturate. */
const rc_tensor *rc_tensor_cast(rc_arena *arena, const rc_tensor *tensor, rc_dtype dtype);
/* The same bits, as another dtype of that width. */
const rc_tensor *rc_tensor_bitcast(rc_arena *arena, const rc_tensor *tensor, rc_dtype dtype);

/* A float at any address, since weights are not aligned in their file. */
typedef float rc_unaligned_float __attribute__((aligned(1), may_alias));

/* An elementwise function, on blocks. Floats are computed as doubles and integers as int64_t, and
 * the result is then rounded or wrapped into its dtype. `operands[k]` is a block of operand k.
 * Every NaN in a result has the same bits, since machines differ in which one they make. */
typedef struct rc_elementwise {
    void (*reals)(const double *const *operands, const double *parameters, double *result,
                  size_t count);
    void (*ints)(const int64_t *const *operands, int64_t *result, size_t count); /* may be NULL */
    /* Takes the place of `ints` if an operand is u64. NULL if the sign makes no difference. */
    void (*uints)(const int64_t *const *operands, int64_t *result, size_t count);
    /* A faster version of `reals` with the same results, for when all is f32. May be NULL. */
    void (*floats)(const rc_unaligned_float *const *operands, rc_unaligned_float *result,
                   size_t count);
} rc_elementwise;

enum { RC_MAP_PARAMETERS = 2 };

/* Broadcasts the operands. It uses `reals` if any of them is a float, or if `dtype` is one and
 * there is no `ints`. `function` must be static, and `parameters` may be NULL. */
const rc_tensor *rc_tensor_map(rc_arena *arena, const rc_elementwise *function, rc_dtype dtype,
                               const rc_tensor *const *operands, size_t count,
                               const double parameters[RC_MAP_PARAMETERS]);

/* Whether every element is finite. It reads the whole tensor, in bounded memory. */
bool rc_tensor_is_finite(rc_arena *scratch, const rc_tensor *tensor);
/* Whether a bool tensor has a true element. Stops at the first. */
bool rc_tensor_any(rc_arena *scratch, const rc_tensor *tensor);

#endif
