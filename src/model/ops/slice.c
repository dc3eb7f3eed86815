/* Slice, Split and Concat. */
#include "model/ops/move.h"

/* No axis is this long, so a larger position means "to the end". */
#define BEYOND_ANY_AXIS (INT64_MAX / 2)

/* The elements that Slice takes from one axis. */
typedef struct axis_slice {
    rc_dim first; /* meaningful if all is constant and the count is not 0 */
    rc_dim count;
    int64_t step;
} axis_slice;

/* Counts a position from the front. It may still lie outside the axis. */
static rc_dim from_front(rc_symbols *symbols, rc_dim position, rc_dim size)
{
    rc_range range = rc_dim_range(symbols, position);
    if (range.low >= 0)
        return range.low >= BEYOND_ANY_AXIS ? size : position;
    if (range.high <= -BEYOND_ANY_AXIS)
        return rc_dim_of(-1);
    rc_dim negated = rc_dim_sub(symbols, rc_dim_of(0), position);
    rc_dim is_negative =
        rc_dim_min(symbols, rc_dim_max(symbols, negated, rc_dim_of(0)), rc_dim_of(1));
    return rc_dim_add(symbols, position, rc_dim_mul(symbols, is_negative, size));
}

/* The length of the part of [low, high) that lies in [0, size). One flat min simplifies best. */
static rc_dim overlap(rc_symbols *symbols, rc_dim low, rc_dim high, rc_dim size)
{
    rc_dim length = rc_dim_min(symbols, size, high);
    if (!rc_dim_is(low, 0)) {
        length = rc_dim_min(symbols, length, rc_dim_sub(symbols, size, low));
        length = rc_dim_min(symbols, length, rc_dim_sub(symbols, high, low));
    }
    return rc_dim_max(symbols, length, rc_dim_of(0));
}

static axis_slice slice_axis(rc_symbols *symbols, rc_dim size, rc_dim start, rc_dim end,
                             int64_t step)
{
    /* ONNX Runtime takes either to mean "to the end" going backwards too, unlike the standard. */
    bool is_open = rc_dim_is(end, INT32_MAX) || rc_dim_is(end, INT64_MAX);
    if (is_open && step < 0)
        return (axis_slice){.count = RC_DIM_UNKNOWN};
    start = from_front(symbols, start, size);
    end = is_open ? size : from_front(symbols, end, size);
    rc_dim zero = rc_dim_of(0), one = rc_dim_of(1);
    rc_dim first = rc_dim_max(symbols, start, zero);
    if (step > 0)
        return (axis_slice){
            first, rc_dim_ceil_div(symbols, overlap(symbols, start, end, size), step), step};

    rc_dim length =
        overlap(symbols, rc_dim_add(symbols, end, one), rc_dim_add(symbols, first, one), size);
    return (axis_slice){rc_dim_min(symbols, first, rc_dim_sub(symbols, size, one)),
                        rc_dim_ceil_div(symbols, length, step == INT64_MIN ? INT64_MAX : -step),
                        step};
}

/* What is taken from each axis of the input. NULL if even the axes are unknown. */
static const axis_slice *slice_axes(rc_call *call)
{
    const rc_fact *data = call->inputs[0];
    rc_int_list starts = rc_call_ints(call, "starts"), ends = rc_call_ints(call, "ends");
    rc_int_list steps = rc_call_ints(call, "steps"), listed = rc_call_ints(call, "axes");
    const int *axes = rc_call_axes(call, &listed, data->rank, starts.count);
    if (!axes)
        return NULL;
    int64_t count = listed.is_absent ? starts.count : listed.count;
    bool are_counted = starts.count >= 0 && ends.count >= 0 && steps.count >= 0;
    if (are_counted &&
        !rc_require(call, ends.count == count && (steps.is_absent || steps.count == count)))
        return NULL;

    axis_slice *all = RC_NEW_ARRAY(call->arena, axis_slice, data->rank);
    for (int i = 0; i < data->rank; i++)
        all[i] = (axis_slice){rc_dim_of(0), data->dims[i], 1};
    for (int64_t i = 0; i < count; i++) {
        rc_dim step = !are_counted      ? RC_DIM_UNKNOWN
                      : steps.is_absent ? rc_dim_of(1)
                                        : steps.dims[i];
        axis_slice *one = &all[axes[i]];
        if (rc_dim_is_constant(step) && rc_require(call, step.constant != 0))
            *one =
                slice_axis(call->symbols, one->count, starts.dims[i], ends.dims[i], step.constant);
        else
            one->count = RC_DIM_UNKNOWN;
    }
    return all;
}

static void infer_slice(rc_call *call)
{
    const rc_fact *data = call->inputs[0];
    if (data->rank == RC_NO_RANK)
        return;
    rc_dim *dims = rc_call_shape(call, 0, data->rank);
    const axis_slice *all = slice_axes(call);
    for (int i = 0; all && i < data->rank; i++)
        dims[i] = all[i].count;
    if (all && data->elements && data->rank == 1 && all->step == 1 &&
        rc_dim_is_constant(all->first) && rc_dim_is_constant(all->count) && all->count.constant > 0)
        call->outputs[0].elements = data->elements + all->first.constant;
}

static void evaluate_slice(rc_call *call)
{
    const rc_tensor *result = call->inputs[0]->tensor;
    const axis_slice *all = slice_axes(call);
    for (int i = 0; all && i < call->inputs[0]->rank; i++) {
        if (!rc_dim_is_constant(all[i].count))
            return;
        result = rc_tensor_take(call->arena, result, i, all[i].first.constant,
                                all[i].count.constant, all[i].step);
    }
    call->outputs[0].tensor = all ? result : NULL;
}

static const rc_dim *equal_parts(rc_call *call, rc_dim size)
{
    rc_symbols *symbols = call->symbols;
    int64_t count = (int64_t)call->output_count;
    rc_require(call, rc_call_int(call, "num_outputs", count) == count);
    bool is_even = !rc_call_has(call, "num_outputs");
    rc_dim part = is_even ? rc_dim_floor_div(symbols, size, rc_dim_of(count))
                          : rc_dim_ceil_div(symbols, size, count);
    rc_dim *parts = RC_NEW_ARRAY(call->arena, rc_dim, count);
    for (int64_t i = 0; i < count; i++)
        parts[i] = part;
    if (!is_even)
        parts[count - 1] =
            rc_dim_sub(symbols, size, rc_dim_mul(symbols, part, rc_dim_of(count - 1)));
    return parts;
}

static void infer_split(rc_call *call)
{
    const rc_fact *input = call->inputs[0];
    rc_int_list split = rc_call_ints(call, "split");
    int axis;
    if (input->rank == RC_NO_RANK || !rc_require(call, call->output_count > 0) ||
        !rc_call_axis(call, rc_call_int(call, "axis", 0), input->rank, &axis) ||
        !rc_require(call, split.count <= 0 || (size_t)split.count == call->output_count))
        return;
    const rc_dim *parts = split.count == 0 ? equal_parts(call, input->dims[axis]) : split.dims;
    rc_dim total = rc_dim_of(0);
    for (size_t i = 0; i < call->output_count; i++) {
        rc_dim part = parts ? parts[i] : RC_DIM_UNKNOWN;
        rc_call_shape_like(call, i, input)[axis] = part;
        total = rc_dim_add(call->symbols, total, part);
    }
    rc_call_unify(call, total, input->dims[axis]);
}

static void evaluate_split(rc_call *call)
{
    int axis = rc_call_checked_axis(call, call->outputs[0].rank);
    int64_t start = 0;
    for (size_t i = 0; i < call->output_count; i++) {
        rc_dim count = call->outputs[i].dims[axis];
        if (!rc_dim_is_constant(count) ||
            !rc_require(call, count.constant <= call->inputs[0]->tensor->dims[axis] - start))
            return;
        call->outputs[i].tensor =
            rc_tensor_take(call->arena, call->inputs[0]->tensor, axis, start, count.constant, 1);
        start += count.constant;
    }
}

static bool may_be_zero(const rc_call *call, rc_dim dim)
{
    return rc_dim_range(call->symbols, dim).low < 1;
}

static bool may_be_empty(const rc_call *call, const rc_fact *part)
{
    for (int i = 0; i < part->rank; i++)
        if (may_be_zero(call, part->dims[i]))
            return true;
    return part->rank == RC_NO_RANK;
}

static bool all_have_dim(const rc_fact *const *parts, size_t count, int axis)
{
    for (size_t k = 0; k < count; k++)
        if (parts[k]->rank == RC_NO_RANK ||
            !rc_dim_same(parts[k]->dims[axis], parts[0]->dims[axis]))
            return false;
    return true;
}

/* Whether the first part being empty implies that all are. */
static bool first_is_empty_last(const rc_call *call, const rc_fact *const *parts, size_t count)
{
    size_t empty = 0;
    while (empty < count && rc_fact_count(parts[empty]) == 0)
        empty++;
    for (int i = 0; i < parts[0]->rank && empty < count; i++)
        if (may_be_zero(call, parts[0]->dims[i]) && !all_have_dim(parts, count, i))
            return false;
    return true;
}

/* ONNX Runtime does not check an empty part's sizes on the other axes. The result has those of the
 * parts that are not empty, or of the first part if all are. */
void rc_call_concat_shape(rc_call *call, const rc_fact *const *parts, size_t count, int64_t given)
{
    int rank = RC_NO_RANK, axis;
    for (size_t k = 0; k < count && rank == RC_NO_RANK; k++)
        rank = parts[k]->rank;
    if (rank == RC_NO_RANK || !rc_call_axis(call, given, rank, &axis))
        return;
    for (size_t k = 0; k < count; k++)
        if (!rc_require(call, parts[k]->rank == rank || parts[k]->rank == RC_NO_RANK))
            return;

    rc_dim *dims = rc_call_shape(call, 0, rank), total = rc_dim_of(0);
    for (size_t k = 0; k < count; k++) {
        const rc_fact *part = parts[k];
        total = rc_dim_add(call->symbols, total,
                           part->rank == RC_NO_RANK ? RC_DIM_UNKNOWN : part->dims[axis]);
        if (rank > 1 && !may_be_empty(call, part))
            for (int i = 0; i < rank; i++)
                dims[i] = i == axis ? dims[i] : rc_call_unify(call, dims[i], part->dims[i]);
    }
    for (int i = 0; i < parts[0]->rank; i++)
        if (i != axis && rc_dim_is_unknown(dims[i]) &&
            (all_have_dim(parts, count, i) || first_is_empty_last(call, parts, count)))
            dims[i] = parts[0]->dims[i];
    dims[axis] = total;
}

static void infer_concat(rc_call *call)
{
    rc_call_concat_shape(call, call->inputs, call->input_count, rc_call_int(call, "axis", 0));
    rc_fact *result = &call->outputs[0];
    int64_t count = rc_fact_count(result);
    if (call->outcome != RC_EVALUATED || result->rank != 1 || count < 0 || count > RC_MAX_ELEMENTS)
        return;
    rc_dim *elements = RC_NEW_ARRAY(call->arena, rc_dim, count), *next = elements;
    for (size_t k = 0; k < call->input_count; k++) {
        const rc_fact *part = call->inputs[k];
        if (!part->elements || !rc_dim_is_constant(part->dims[0]))
            return;
        for (int64_t i = 0; i < part->dims[0].constant; i++)
            *next++ = part->elements[i];
    }
    result->elements = elements;
}

static void evaluate_concat(rc_call *call)
{
    int axis = rc_call_checked_axis(call, call->outputs[0].rank);
    const rc_tensor **parts = RC_NEW_ARRAY(call->arena, const rc_tensor *, call->input_count);
    size_t count = 0;
    for (size_t k = 0; k < call->input_count; k++)
        if (call->inputs[k]->tensor->dims[axis] > 0)
            parts[count++] = call->inputs[k]->tensor;
    rc_call_return_reshaped(call, count ? rc_tensor_concat(call->arena, parts, count, axis)
                                        : call->inputs[0]->tensor);
}

const rc_family rc_slice_family = {
    [RC_OP_Concat] = {infer_concat, evaluate_concat, -1, rc_bound_max},
    [RC_OP_Slice] = {infer_slice, evaluate_slice, 1, rc_bound_max},
    [RC_OP_Split] = {infer_split, evaluate_split, 1, rc_bound_max},
};
