/* Operators that make a tensor from a description of it. */
#include <math.h>

#include "model/ops/float_sizes.h"
#include "model/ops/move.h"

/* Gives the first output an array for its symbolic elements. NULL if it is too large for one. */
static rc_dim *room_for_elements(rc_call *call, int64_t *count)
{
    *count = rc_fact_count(&call->outputs[0]);
    if (*count < 0 || *count > RC_MAX_ELEMENTS)
        return NULL;
    rc_dim *elements = RC_NEW_ARRAY(call->arena, rc_dim, *count);
    call->outputs[0].elements = elements;
    return elements;
}

/* A scalar, or NULL if we cannot read it. */
static const rc_tensor *fill_value(rc_call *call)
{
    const rc_attribute *value = rc_node_attribute(call->node, "value");
    if (!value)
        return rc_tensor_zero(call->arena, RC_F32);
    if (value->type != RC_ATTRIBUTE_TENSOR || value->count != 1)
        return NULL;
    return rc_tensor_reshape(call->arena, value->tensors[0], 0, NULL);
}

static void infer_constant_of_shape(rc_call *call)
{
    const rc_tensor *value = fill_value(call);
    rc_int_list shape = rc_call_ints(call, "input");
    if (value)
        call->outputs[0].dtype = rc_call_working_dtype(call, value->dtype);
    if (shape.count < 0)
        return;
    rc_dim *dims = rc_call_shape(call, 0, (int)shape.count);
    for (int64_t i = 0; i < shape.count; i++) {
        rc_call_needs_at_least(call, shape.dims[i], 0);
        dims[i] = shape.dims[i];
    }
    const rc_dim *element = value ? rc_fact_of_tensor(call->arena, value).elements : NULL;
    int64_t count;
    rc_dim *elements = element ? room_for_elements(call, &count) : NULL;
    for (int64_t i = 0; elements && i < count; i++)
        elements[i] = *element;
}

static void evaluate_constant_of_shape(rc_call *call)
{
    rc_fact *result = &call->outputs[0];
    const rc_tensor *value = fill_value(call);
    if (value && value->dtype != result->dtype)
        value = rc_tensor_cast(call->arena, value, result->dtype);
    result->tensor = rc_tensor_expand(call->arena, value, result->rank, rc_call_result_shape(call));
}

static rc_dim only_element(const rc_fact *fact)
{
    return fact->elements && rc_fact_count(fact) == 1 ? fact->elements[0] : RC_DIM_UNKNOWN;
}

static rc_dim range_length(rc_call *call, rc_dim start, rc_dim limit, rc_dim delta)
{
    rc_symbols *symbols = call->symbols;
    if (!rc_dim_is_constant(delta) ||
        !rc_require(call, delta.constant != 0 && delta.constant != INT64_MIN))
        return RC_DIM_UNKNOWN;
    bool is_rising = delta.constant > 0;
    rc_dim span = is_rising ? rc_dim_sub(symbols, limit, start) : rc_dim_sub(symbols, start, limit);
    return rc_dim_ceil_div(symbols, rc_dim_max(symbols, span, rc_dim_of(0)),
                           is_rising ? delta.constant : -delta.constant);
}

static void infer_integer_range(rc_call *call, rc_dim *length)
{
    rc_symbols *symbols = call->symbols;
    rc_dim start = only_element(call->inputs[0]), delta = only_element(call->inputs[2]);
    *length = range_length(call, start, only_element(call->inputs[1]), delta);
    int64_t count;
    rc_dim *elements = room_for_elements(call, &count);
    for (int64_t i = 0; elements && i < count; i++)
        elements[i] = i == 0 ? start : rc_dim_add(symbols, elements[i - 1], delta);
}

/* The dtype that a range of floats is computed in. */
static rc_dtype stash_dtype(const rc_call *call)
{
    return call->outputs[0].dtype == RC_F64 ? RC_F64 : RC_F32;
}

static void infer_range(rc_call *call)
{
    rc_dim *length = rc_call_shape(call, 0, 1);
    double start, limit, delta;
    if (!rc_dtype_is_float(call->outputs[0].dtype)) {
        infer_integer_range(call, length);
    } else if (rc_call_real(call, "start", 0, &start) && rc_call_real(call, "limit", 0, &limit) &&
               rc_call_real(call, "delta", 0, &delta) && rc_require(call, delta != 0)) {
        /* Runtimes subtract in different precisions, and may then disagree on the length. */
        double count = ceil((limit - start) / delta);
        if (count == ceil(rc_dtype_round(stash_dtype(call), limit - start) / delta) &&
            fabs(count) < 0x1p53)
            *length = rc_dim_of(count > 0 ? (int64_t)count : 0);
    } else {
        *length =
            range_length(call, rc_float_element(call, 0, 0, false),
                         rc_float_element(call, 1, 0, false), rc_float_element(call, 2, 0, false));
    }
}

/* NULL if adding up the steps, as ONNX Runtime does, drifts from the specification's formula. */
static const rc_tensor *real_range(rc_call *call, int64_t count)
{
    double start, delta;
    rc_call_real(call, "start", 0, &start);
    rc_call_real(call, "delta", 0, &delta);
    double *numbers = RC_NEW_ARRAY(call->arena, double, count), sum = start;
    double tolerance = 2e-6 * (fabs(start) + fabs(delta) * (double)count);
    for (int64_t i = 0; i < count; i++) {
        numbers[i] = start + (double)i * delta;
        if (fabs(sum - numbers[i]) > tolerance && !call->leniency)
            return NULL;
        sum = rc_dtype_round(stash_dtype(call), sum + delta);
    }
    return rc_tensor_from_reals(call->arena, call->outputs[0].dtype, 1, &count, numbers);
}

static void evaluate_range(rc_call *call)
{
    rc_fact *result = &call->outputs[0];
    int64_t count = rc_fact_count(result);
    if (count < 0)
        return;
    if (rc_dtype_is_float(result->dtype)) {
        result->tensor = real_range(call, count);
        return;
    }
    int64_t start = only_element(call->inputs[0]).constant;
    int64_t delta = only_element(call->inputs[2]).constant;
    int64_t *numbers = RC_NEW_ARRAY(call->arena, int64_t, count);
    for (int64_t i = 0; i < count; i++)
        numbers[i] = start + i * delta;
    result->tensor = rc_tensor_from_ints(call->arena, result->dtype, 1, &count, numbers);
}

static void infer_eye_like(rc_call *call)
{
    const rc_fact *input = call->inputs[0];
    call->outputs[0].dtype =
        rc_call_working_dtype(call, (rc_dtype)rc_call_int(call, "dtype", input->dtype));
    if (input->rank == RC_NO_RANK)
        rc_call_shape(call, 0, 2);
    else if (rc_require(call, input->rank == 2))
        rc_call_same_shape(call, 0, input);
}

static void evaluate_eye_like(rc_call *call)
{
    const rc_tensor *input = call->inputs[0]->tensor;
    rc_fact *result = &call->outputs[0];
    if (!rc_dtype_is_arithmetic(result->dtype))
        return;
    int64_t diagonal = rc_call_int(call, "k", 0), columns = input->dims[1];
    double *numbers = RC_NEW_ARRAY(call->arena, double, input->count);
    for (int64_t i = 0; i < input->count; i++)
        numbers[i] = i % columns - i / columns == diagonal;
    result->tensor = rc_tensor_from_reals(call->arena, result->dtype, 2, input->dims, numbers);
}

static void infer_one_hot(rc_call *call)
{
    const rc_fact *indices = call->inputs[0];
    int axis;
    if (indices->rank == RC_NO_RANK ||
        !rc_call_axis(call, rc_call_int(call, "axis", -1), indices->rank + 1, &axis))
        return;
    rc_dim *dims = rc_call_shape(call, 0, indices->rank + 1);
    for (int i = 0; i < indices->rank; i++)
        dims[i + (i >= axis)] = indices->dims[i];
    double depth;
    dims[axis] = only_element(call->inputs[1]);
    if (rc_dim_is_unknown(dims[axis]) && rc_call_real(call, "depth", 0, &depth) &&
        fabs(depth) < 0x1p53)
        dims[axis] = rc_dim_of((int64_t)depth);
}

static void evaluate_one_hot(rc_call *call)
{
    const rc_tensor *indices = call->inputs[0]->tensor, *values = call->inputs[2]->tensor;
    int64_t count = rc_fact_count(&call->outputs[0]);
    if (count < 0 || !rc_require(call, values->count == 2))
        return;
    int axis = rc_call_checked_axis(call, indices->rank + 1);
    int64_t depth = call->outputs[0].dims[axis].constant;
    int64_t inner = rc_axes_span(indices, axis, indices->rank);
    const double *numbers = rc_tensor_reals(call->arena, indices);
    int64_t *is_hot = RC_NEW_ARRAY(call->arena, int64_t, count);
    for (int64_t i = 0; i < indices->count; i++) {
        /* Runtimes disagree on fractions, and on negative indices before opset 11. */
        if (numbers[i] != trunc(numbers[i]) || (numbers[i] < 0 && call->version < 11))
            return;
        int64_t index = fabs(numbers[i]) < 0x1p53 ? (int64_t)numbers[i] : depth;
        if (rc_wrap_index(&index, depth))
            is_hot[(i / inner * depth + index) * inner + i % inner] = 1;
    }
    rc_call_return_reshaped(call, rc_tensor_pick(call->arena, values, is_hot, count, 1));
}

static rc_bound bound_constant_of_shape(const rc_node *node, const rc_bound *bounds)
{
    (void)bounds;
    const rc_attribute *value = rc_node_attribute(node, "value");
    double number = INFINITY;
    if (value && value->type == RC_ATTRIBUTE_TENSOR && value->tensors[0]->count == 1)
        rc_tensor_read_reals(node->graph->model->arena, value->tensors[0], 0, 1, &number);
    return (rc_bound){fabs(number), 0};
}

static rc_bound bound_one_hot(const rc_node *node, const rc_bound *bounds)
{
    const rc_value *values = rc_node_input(node, 2);
    return values ? bounds[values->id] : (rc_bound){INFINITY, 0};
}

const rc_family rc_generate_family = {
    [RC_OP_ConstantOfShape] = {infer_constant_of_shape, evaluate_constant_of_shape, 0,
                               bound_constant_of_shape},
    [RC_OP_EyeLike] = {infer_eye_like, evaluate_eye_like},
    [RC_OP_OneHot] = {infer_one_hot, evaluate_one_hot, 0, bound_one_hot},
    [RC_OP_Range] = {infer_range, evaluate_range},
};
