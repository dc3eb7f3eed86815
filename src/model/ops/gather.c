/* Operators that select elements by index or by condition. */
#include <stdlib.h>

#include "model/ops/numeric.h"

static rc_dim *copy_dims(rc_dim *to, const rc_fact *fact, int first, int end)
{
    for (int i = first; i < end; i++)
        *to++ = fact->dims[i];
    return to;
}

static const rc_dim *gather_from_vector(rc_call *call, const rc_fact *data, const rc_fact *indices)
{
    int64_t count = rc_fact_count(indices);
    rc_dim *elements = RC_NEW_ARRAY(call->arena, rc_dim, count);
    for (int64_t i = 0; i < count; i++) {
        rc_dim index = indices->elements[i];
        bool is_known =
            rc_dim_is_constant(index) && rc_wrap_index(&index.constant, data->dims[0].constant);
        elements[i] = is_known ? data->elements[index.constant] : RC_DIM_UNKNOWN;
    }
    return elements;
}

static void infer_gather(rc_call *call)
{
    const rc_fact *data = call->inputs[0], *indices = call->inputs[1];
    int axis;
    if (data->rank == RC_NO_RANK || indices->rank == RC_NO_RANK ||
        !rc_call_axis(call, rc_call_int(call, "axis", 0), data->rank, &axis))
        return;
    rc_dim *dims = rc_call_shape(call, 0, data->rank - 1 + indices->rank);
    dims = copy_dims(dims, data, 0, axis);
    dims = copy_dims(dims, indices, 0, indices->rank);
    copy_dims(dims, data, axis + 1, data->rank);
    if (data->rank == 1 && data->elements && indices->elements)
        call->outputs[0].elements = gather_from_vector(call, data, indices);
}

/* The slices of one axis at the given positions, in row-major order but in no particular shape. */
static const rc_tensor *gather(rc_arena *arena, const rc_tensor *data, int axis,
                               const int64_t *positions, int64_t count)
{
    int64_t step = count > 1 ? positions[1] - positions[0] : 1, regular = 1;
    while (regular < count && positions[regular] - positions[regular - 1] == step)
        regular++;
    if (regular >= count)
        return rc_tensor_take(arena, data, axis, count > 0 ? positions[0] : 0, count, step);

    int64_t rows = data->count == 0 ? 0 : rc_axes_span(data, 0, axis);
    int64_t run = rc_axes_span(data, axis + 1, data->rank);
    int64_t *offsets = RC_NEW_ARRAY(arena, int64_t, rows * count);
    for (int64_t i = 0; i < rows * count; i++)
        offsets[i] = (i / count * data->dims[axis] + positions[i % count]) * run;
    return rc_tensor_pick(arena, data, offsets, rows * count, run);
}

static void evaluate_gather(rc_call *call)
{
    const rc_tensor *data = call->inputs[0]->tensor, *indices = call->inputs[1]->tensor;
    int axis = rc_call_checked_axis(call, data->rank);
    int64_t *positions = rc_tensor_ints(call->arena, indices);
    for (int64_t i = 0; i < indices->count; i++)
        if (!rc_require(call, rc_wrap_index(&positions[i], data->dims[axis])))
            return;
    rc_call_return_reshaped(call, gather(call->arena, data, axis, positions, indices->count));
}

static void infer_gather_elements(rc_call *call)
{
    const rc_fact *data = call->inputs[0], *indices = call->inputs[1];
    if (indices->rank != RC_NO_RANK)
        rc_call_same_shape(call, 0, indices);
    else if (data->rank != RC_NO_RANK)
        rc_call_shape(call, 0, data->rank);
}

const int64_t *rc_element_offsets(rc_call *call, const rc_tensor *data, const rc_tensor *indices)
{
    int axis;
    if (!rc_require(call, data->rank == indices->rank) ||
        !rc_call_axis(call, rc_call_int(call, "axis", 0), data->rank, &axis))
        return NULL;
    for (int k = 0; k < data->rank; k++)
        if (!rc_require(call, k == axis || indices->dims[k] <= data->dims[k]))
            return NULL;

    const int64_t *strides = rc_strides_of(call->arena, data->rank, data->dims);
    int64_t *offsets = rc_tensor_ints(call->arena, indices);
    for (int64_t i = 0; i < indices->count; i++) {
        if (!rc_require(call, rc_wrap_index(&offsets[i], data->dims[axis])))
            return NULL;
        offsets[i] *= strides[axis];
        for (int64_t k = data->rank - 1, rest = i; k >= 0; rest /= indices->dims[k--])
            offsets[i] += k == axis ? 0 : rest % indices->dims[k] * strides[k];
    }
    return offsets;
}

static void evaluate_gather_elements(rc_call *call)
{
    const rc_tensor *data = call->inputs[0]->tensor, *indices = call->inputs[1]->tensor;
    const int64_t *offsets = rc_element_offsets(call, data, indices);
    rc_call_return_reshaped(call, rc_tensor_pick(call->arena, data, offsets, indices->count, 1));
}

static void infer_gather_nd(rc_call *call)
{
    const rc_fact *data = call->inputs[0], *indices = call->inputs[1];
    int64_t batch = rc_call_int(call, "batch_dims", 0);
    if (data->rank == RC_NO_RANK || indices->rank == RC_NO_RANK ||
        !rc_require(call, batch >= 0 && batch < indices->rank))
        return;
    rc_dim depth = indices->dims[indices->rank - 1];
    if (!rc_dim_is_constant(depth) || !rc_require(call, depth.constant <= data->rank - batch))
        return;
    int indexed = (int)(batch + depth.constant);
    rc_dim *dims = rc_call_shape(call, 0, indices->rank - 1 + data->rank - indexed);
    copy_dims(copy_dims(dims, indices, 0, indices->rank - 1), data, indexed, data->rank);
}

const int64_t *rc_slice_offsets(rc_call *call, const rc_tensor *data, const rc_tensor *indices,
                                int batch_dims)
{
    for (int k = 0; k < batch_dims; k++)
        if (!rc_require(call, data->dims[k] == indices->dims[k]))
            return NULL;
    int64_t depth = indices->dims[indices->rank - 1];
    if (!rc_require(call, depth > 0))
        return NULL;
    int64_t count = indices->count / depth;
    int64_t per_batch = rc_axes_span(indices, batch_dims, indices->rank - 1);
    const int64_t *strides = rc_strides_of(call->arena, data->rank, data->dims);
    int64_t *index = rc_tensor_ints(call->arena, indices);
    int64_t *offsets = RC_NEW_ARRAY(call->arena, int64_t, count);
    for (int64_t i = 0; i < count; i++) {
        offsets[i] = batch_dims == 0 ? 0 : i / per_batch * strides[batch_dims - 1];
        for (int64_t k = batch_dims; k < batch_dims + depth; k++, index++) {
            if (!rc_require(call, rc_wrap_index(index, data->dims[k])))
                return NULL;
            offsets[i] += data->count == 0 ? 0 : *index * strides[k];
        }
    }
    return offsets;
}

static void evaluate_gather_nd(rc_call *call)
{
    const rc_tensor *data = call->inputs[0]->tensor, *indices = call->inputs[1]->tensor;
    int batch = (int)rc_call_int(call, "batch_dims", 0), last = indices->rank - 1;
    const int64_t *offsets = rc_slice_offsets(call, data, indices, batch);
    int64_t run = rc_axes_span(data, batch + (int)indices->dims[last], data->rank);
    rc_call_return_reshaped(
        call, rc_tensor_pick(call->arena, data, offsets, rc_axes_span(indices, 0, last), run));
}

/* The positions of the elements that are not zero. */
static int64_t *true_positions(rc_arena *arena, const rc_tensor *tensor, int64_t *count)
{
    const double *numbers = rc_tensor_reals(arena, tensor);
    int64_t *positions = RC_NEW_ARRAY(arena, int64_t, tensor->count);
    *count = 0;
    for (int64_t i = 0; i < tensor->count; i++)
        if (numbers[i] != 0)
            positions[(*count)++] = i;
    return positions;
}

static void infer_compress(rc_call *call)
{
    const rc_fact *input = call->inputs[0];
    int axis;
    if (!rc_call_has(call, "axis"))
        rc_call_shape(call, 0, 1);
    else if (input->rank != RC_NO_RANK &&
             rc_call_axis(call, rc_call_int(call, "axis", 0), input->rank, &axis))
        rc_call_shape_like(call, 0, input)[axis] = RC_DIM_UNKNOWN;
}

static void evaluate_compress(rc_call *call)
{
    const rc_tensor *input = call->inputs[0]->tensor, *condition = call->inputs[1]->tensor;
    if (!rc_call_has(call, "axis"))
        input = rc_tensor_reshape(call->arena, input, 1, &input->count);
    if (!input)
        return;
    int axis = rc_call_checked_axis(call, input->rank);
    int64_t count, *positions = true_positions(call->arena, condition, &count);
    if (!rc_require(call, condition->rank == 1 &&
                              (count == 0 || positions[count - 1] < input->dims[axis])))
        return;
    rc_call_shape_like(call, 0, &call->outputs[0])[axis] = rc_dim_of(count);
    rc_call_return_reshaped(call, gather(call->arena, input, axis, positions, count));
}

/* Runtimes disagree on whether a scalar has one row of indices or none. */
static void infer_non_zero(rc_call *call)
{
    rc_dim *dims = rc_call_shape(call, 0, 2);
    if (call->inputs[0]->rank > 0)
        dims[0] = rc_dim_of(call->inputs[0]->rank);
}

static void evaluate_non_zero(rc_call *call)
{
    const rc_tensor *x = call->inputs[0]->tensor;
    if (x->rank == 0 || !rc_dtype_is_arithmetic(x->dtype))
        return;
    int64_t count, *positions = true_positions(call->arena, x, &count);
    const int64_t *strides = rc_strides_of(call->arena, x->rank, x->dims);
    int64_t *indices = RC_NEW_ARRAY(call->arena, int64_t, x->rank * count);
    for (int k = 0; k < x->rank; k++)
        for (int64_t i = 0; i < count; i++)
            indices[k * count + i] = positions[i] / strides[k] % x->dims[k];
    call->outputs[0].tensor =
        rc_tensor_from_ints(call->arena, RC_I64, 2, (int64_t[]){x->rank, count}, indices);
}

static void infer_unique(rc_call *call)
{
    const rc_fact *x = call->inputs[0];
    rc_dim *inverse = rc_call_shape(call, 2, 1);
    rc_call_shape(call, 1, 1);
    rc_call_shape(call, 3, 1);
    int axis;
    if (!rc_call_has(call, "axis")) {
        rc_call_shape(call, 0, 1);
        if (x->rank != RC_NO_RANK)
            *inverse = rc_dim_product(call->symbols, x->dims, x->rank);
    } else if (x->rank != RC_NO_RANK &&
               rc_call_axis(call, rc_call_int(call, "axis", 0), x->rank, &axis)) {
        rc_call_shape_like(call, 0, x)[axis] = RC_DIM_UNKNOWN;
        *inverse = x->dims[axis];
    }
}

/* One slice of Unique's input. */
typedef struct slice {
    const double *numbers;
    int64_t length, index;
} slice;

static int compare_contents(const slice *a, const slice *b)
{
    for (int64_t i = 0; i < a->length; i++)
        if (a->numbers[i] != b->numbers[i])
            return a->numbers[i] < b->numbers[i] ? -1 : 1;
    return 0;
}

static int compare_slices(const void *left, const void *right)
{
    const slice *a = left, *b = right;
    int order = compare_contents(a, b);
    return order ? order : (a->index > b->index) - (a->index < b->index);
}

static const slice *sorted_slices(rc_arena *arena, const rc_tensor *x, int axis)
{
    int64_t count = x->dims[axis], length = count ? x->count / count : 0;
    x = rc_tensor_reshape(
        arena, x, RC_SIZES(rc_axes_span(x, 0, axis), count, rc_axes_span(x, axis + 1, x->rank)));
    const double *numbers = rc_tensor_reals(arena, rc_tensor_swap(arena, x, 0, 1));
    slice *slices = RC_NEW_ARRAY(arena, slice, count);
    for (int64_t i = 0; i < count; i++)
        slices[i] = (slice){numbers + i * length, length, i};
    qsort(slices, (size_t)count, sizeof *slices, compare_slices);
    return slices;
}

static void evaluate_unique(rc_call *call)
{
    rc_arena *arena = call->arena;
    const rc_tensor *x = call->inputs[0]->tensor;
    if (!rc_call_has(call, "axis"))
        x = rc_tensor_reshape(arena, x, 1, &x->count);
    /* The slices are compared as doubles, so those must hold them exactly. */
    if (!rc_dtype_is_arithmetic(x->dtype) || x->count > RC_MAX_WORKING_COUNT ||
        !rc_call_has_no_nan(call) ||
        !rc_tensor_identical(arena, x,
                             rc_tensor_cast(arena, rc_tensor_cast(arena, x, RC_F64), x->dtype)))
        return;
    int axis = rc_call_checked_axis(call, x->rank);
    int64_t total = x->dims[axis], count = 0;
    if (total > RC_MAX_WORKING_COUNT)
        return;
    const slice *slices = sorted_slices(arena, x, axis);
    int64_t *first_equal = RC_NEW_ARRAY(arena, int64_t, total);
    for (int64_t i = 0, first = 0; i < total; i++) {
        first = compare_contents(&slices[first], &slices[i]) ? i : first;
        first_equal[slices[i].index] = slices[first].index;
    }

    /* In either order, the first of some equal slices is met before the rest. */
    bool is_sorted = rc_call_int(call, "sorted", 1);
    int64_t *firsts = RC_NEW_ARRAY(arena, int64_t, total),
            *inverse = RC_NEW_ARRAY(arena, int64_t, total);
    int64_t *counts = RC_NEW_ARRAY(arena, int64_t, total);
    for (int64_t k = 0; k < total; k++) {
        int64_t i = is_sorted ? slices[k].index : k;
        if (first_equal[i] == i) {
            firsts[count] = i;
            inverse[i] = count++;
        }
        inverse[i] = inverse[first_equal[i]];
        counts[inverse[i]]++;
    }
    rc_call_shape_like(call, 0, &call->outputs[0])[axis] = rc_dim_of(count);
    rc_call_return_reshaped(call, gather(arena, x, axis, firsts, count));
    call->outputs[1].tensor = rc_tensor_from_ints(arena, RC_I64, 1, &count, firsts);
    call->outputs[2].tensor = rc_tensor_from_ints(arena, RC_I64, 1, &total, inverse);
    call->outputs[3].tensor = rc_tensor_from_ints(arena, RC_I64, 1, &count, counts);
}

const rc_family rc_gather_family = {
    [RC_OP_Compress] = {infer_compress, evaluate_compress},
    [RC_OP_Gather] = {infer_gather, evaluate_gather, 1, rc_bound_max},
    [RC_OP_GatherElements] = {infer_gather_elements, evaluate_gather_elements, 1, rc_bound_max},
    [RC_OP_GatherND] = {infer_gather_nd, evaluate_gather_nd, 1, rc_bound_max},
    [RC_OP_NonZero] = {infer_non_zero, evaluate_non_zero},
    [RC_OP_Unique] = {infer_unique, evaluate_unique},
};
