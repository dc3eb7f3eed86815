/* Helpers for the operators that rearrange elements. Private to ops/. */
#ifndef RC_MODEL_OPS_MOVE_H
#define RC_MODEL_OPS_MOVE_H

#include "model/ops/call.h"
#include "model/tensor/derive.h"

/* Records that the node fails unless dim >= low. A node of the main graph always runs, so the bound
 * then holds on every run that the model completes. */
void rc_call_needs_at_least(rc_call *call, rc_dim dim, int64_t low);
/* Requires two sizes to be equal, and returns the more informative one. */
rc_dim rc_call_unify(rc_call *call, rc_dim a, rc_dim b);
/* A list of axes, counted from the front; the first `count` if it is absent. NULL if it is not
 * constant, or if it is invalid: out of range, repeated, or not `count` long (-1 allows any). */
const int *rc_call_axes(rc_call *call, const rc_int_list *axes, int rank, int64_t count);
/* Gives an output the shape of `fact`, whose rank must be known, and returns the dims to edit. */
rc_dim *rc_call_shape_like(rc_call *call, size_t output, const rc_fact *fact);
/* Sets the first output's shape to that of the parts, joined along the axis `given`. */
void rc_call_concat_shape(rc_call *call, const rc_fact *const *parts, size_t count, int64_t given);

/* The rest are for evaluation. As in derive.h, a NULL operand gives a NULL result. */

static inline const int64_t *rc_call_result_shape(const rc_call *call)
{
    return rc_fact_shape(call->arena, &call->outputs[0]);
}

/* The attribute `axis`, counted from the front, once inference has accepted it. */
static inline int rc_call_checked_axis(const rc_call *call, int rank)
{
    int axis = (int)rc_call_int(call, "axis", 0);
    return axis < 0 ? axis + rank : axis;
}

/* Sets the first output to the tensor's elements, in the shape that was inferred. */
void rc_call_return_reshaped(rc_call *call, const rc_tensor *tensor);

/* The number of elements that axes [first, end) span. */
int64_t rc_axes_span(const rc_tensor *tensor, int first, int end);
/* Makes an index count from the front, and says whether it lies in [0, size). */
bool rc_wrap_index(int64_t *index, int64_t size);

/* A scalar that is zero, false or the empty string. */
const rc_tensor *rc_tensor_zero(rc_arena *arena, rc_dtype dtype);
/* Transposes two axes. */
const rc_tensor *rc_tensor_swap(rc_arena *arena, const rc_tensor *tensor, int a, int b);
/* The elements of `a` and then those of `b`, as a vector. */
const rc_tensor *rc_tensor_append(rc_arena *arena, const rc_tensor *a, const rc_tensor *b);
/* A vector of `count` runs of the tensor's elements, each `length` long, from the given offsets. */
const rc_tensor *rc_tensor_pick(rc_arena *arena, const rc_tensor *tensor, const int64_t *offsets,
                                int64_t count, int64_t length);

/* The offset in `data` of each element that GatherElements or ScatterElements addresses, and of
 * each slice that GatherND or ScatterND does. NULL, after rc_invalid, if one is out of range. */
const int64_t *rc_element_offsets(rc_call *call, const rc_tensor *data, const rc_tensor *indices);
const int64_t *rc_slice_offsets(rc_call *call, const rc_tensor *data, const rc_tensor *indices,
                                int batch_dims);

#endif
