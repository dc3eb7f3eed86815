/* Pad and CenterCropPad. */
#include "model/ops/move.h"

typedef enum pad_mode { CONSTANT, EDGE, REFLECT, WRAP } pad_mode;

/* What is added before each axis, then what is added after each. NULL if the axes are unknown. */
static const rc_dim *pads_of(rc_call *call, int rank)
{
    rc_int_list pads = rc_call_ints(call, "pads"), listed = rc_call_ints(call, "axes");
    int64_t count = listed.is_absent ? rank : listed.count;
    const int *axes = rc_call_axes(call, &listed, rank, count);
    if (!axes || !rc_require(call, pads.count < 0 || pads.count == 2 * count))
        return NULL;
    rc_dim *all = RC_NEW_ARRAY(call->arena, rc_dim, 2 * rank);
    for (int64_t i = 0; i < 2 * count; i++)
        all[axes[i % count] + i / count * rank] = pads.dims ? pads.dims[i] : RC_DIM_UNKNOWN;
    return all;
}

static void infer_pad(rc_call *call)
{
    const rc_fact *data = call->inputs[0];
    if (data->rank == RC_NO_RANK) {
        int64_t count = rc_call_ints(call, "pads").count;
        if (count >= 0 && !rc_call_has(call, "axes"))
            rc_call_shape(call, 0, (int)(count / 2));
        return;
    }
    rc_dim *dims = rc_call_shape(call, 0, data->rank);
    const rc_dim *pads = pads_of(call, data->rank);
    for (int i = 0; pads && i < data->rank; i++)
        dims[i] = rc_dim_add(call->symbols, data->dims[i],
                             rc_dim_add(call->symbols, pads[i], pads[data->rank + i]));
}

typedef struct padding {
    rc_arena *arena;
    pad_mode mode;
    const rc_tensor *value; /* a scalar */
} padding;

/* The `count` slices that go before or after a tensor. NULL where runtimes differ: if they would
 * reflect or wrap more than once. */
static const rc_tensor *margin(const padding *pad, const rc_tensor *tensor, int axis, int64_t count,
                               bool is_after)
{
    int64_t size = tensor->dims[axis];
    if (count == 0)
        return rc_tensor_take(pad->arena, tensor, axis, 0, 0, 1);
    if (pad->mode == EDGE && size > 0)
        return rc_tensor_take(pad->arena, tensor, axis, is_after ? size - 1 : 0, count, 0);
    if (pad->mode == REFLECT && count < size)
        return rc_tensor_take(pad->arena, tensor, axis, is_after ? size - 2 : count, count, -1);
    if (pad->mode == WRAP && count <= size)
        return rc_tensor_take(pad->arena, tensor, axis, is_after ? 0 : size - count, count, 1);
    if (pad->mode != CONSTANT)
        return NULL;
    int64_t *dims = RC_COPY(pad->arena, int64_t, tensor->dims, tensor->rank);
    dims[axis] = count;
    return rc_tensor_expand(pad->arena, pad->value, tensor->rank, dims);
}

/* A negative amount crops, and cropping comes before padding. */
static const rc_tensor *pad_axis(const padding *pad, const rc_tensor *tensor, int axis,
                                 int64_t before, int64_t after)
{
    if (!tensor || (before == 0 && after == 0))
        return tensor;
    int64_t size = tensor->dims[axis];
    if (before < -size || after < -size)
        return NULL;
    int64_t first = before < 0 ? -before : 0, end = after < 0 ? size + after : size;
    const rc_tensor *kept =
        first <= end ? rc_tensor_take(pad->arena, tensor, axis, first, end - first, 1) : NULL;
    if (!kept)
        return NULL;
    const rc_tensor *parts[] = {margin(pad, kept, axis, before > 0 ? before : 0, false), kept,
                                margin(pad, kept, axis, after > 0 ? after : 0, true)};
    return rc_tensor_concat(pad->arena, parts, RC_COUNT(parts), axis);
}

static const rc_tensor *pad_value(rc_call *call, rc_dtype dtype)
{
    const rc_fact *input = rc_call_input(call, "constant_value");
    if (input)
        return rc_tensor_reshape(call->arena, input->tensor, 0, NULL);
    if (!rc_call_has(call, "constant_value"))
        return rc_tensor_zero(call->arena, dtype);
    double value = rc_call_float(call, "constant_value", 0);
    return rc_dtype_is_float(dtype) ? rc_tensor_from_reals(call->arena, dtype, 0, NULL, &value)
                                    : NULL;
}

static void evaluate_pad(rc_call *call)
{
    const rc_tensor *result = call->inputs[0]->tensor;
    int rank = result->rank;
    const rc_dim *pads = pads_of(call, rank);
    static const char *const modes[] = {"constant", "edge", "reflect", "wrap"};
    padding pad = {call->arena, (pad_mode)rc_call_choice(call, "mode", modes, RC_COUNT(modes)),
                   pad_value(call, result->dtype)};
    for (int i = 0; pads && i < rank; i++)
        result = pad_axis(&pad, result, i, pads[i].constant, pads[rank + i].constant);
    call->outputs[0].tensor = pads ? result : NULL;
}

static void infer_center_crop_pad(rc_call *call)
{
    const rc_fact *input = call->inputs[0];
    rc_int_list shape = rc_call_ints(call, "shape"), listed = rc_call_ints(call, "axes");
    if (input->rank == RC_NO_RANK)
        return;
    int64_t count = listed.is_absent ? input->rank : listed.count;
    const int *axes = rc_call_axes(call, &listed, input->rank, count);
    if (!axes || !rc_require(call, shape.count < 0 || shape.count == count))
        return;
    rc_dim *dims = rc_call_shape_like(call, 0, input);
    for (int64_t i = 0; i < count; i++)
        dims[axes[i]] = shape.dims ? shape.dims[i] : RC_DIM_UNKNOWN;
}

static void evaluate_center_crop_pad(rc_call *call)
{
    const rc_tensor *input = call->inputs[0]->tensor, *result = input;
    const int64_t *shape = rc_call_result_shape(call);
    padding pad = {call->arena, CONSTANT, rc_tensor_zero(call->arena, input->dtype)};
    for (int i = 0; shape && i < input->rank; i++) {
        int64_t growth = shape[i] - input->dims[i];
        result = pad_axis(&pad, result, i, growth / 2, growth - growth / 2);
    }
    rc_call_return_reshaped(call, result);
}

const rc_family rc_pad_family = {
    [RC_OP_CenterCropPad] = {infer_center_crop_pad, evaluate_center_crop_pad, 1, rc_bound_max},
    [RC_OP_Pad] = {infer_pad, evaluate_pad, 1, rc_bound_max},
};
