#include "model/ops/elementwise.h"

rc_dim rc_call_broadcast(rc_call *call, rc_dim a, rc_dim b)
{
    if (rc_dim_is(a, 1) || rc_dim_same(a, b))
        return b;
    if (rc_dim_is(b, 1))
        return a;
    rc_require(call, !rc_dim_is_constant(a) || !rc_dim_is_constant(b));
    return rc_dim_broadcast(call->symbols, a, b);
}

void rc_infer_broadcast(rc_call *call)
{
    int rank = 0;
    for (size_t k = 0; k < call->input_count; k++) {
        if (call->inputs[k]->rank == RC_NO_RANK)
            return;
        rank = call->inputs[k]->rank > rank ? call->inputs[k]->rank : rank;
    }
    rc_dim *dims = rc_call_shape(call, 0, rank);
    for (int i = 0; i < rank; i++)
        dims[i] = rc_dim_of(1);
    for (size_t k = 0; k < call->input_count; k++) {
        const rc_fact *input = call->inputs[k];
        rc_dim *aligned = dims + rank - input->rank;
        for (int i = 0; i < input->rank; i++)
            aligned[i] = rc_call_broadcast(call, aligned[i], input->dims[i]);
    }
}

void rc_infer_same_shapes(rc_call *call)
{
    const rc_fact *output = &call->outputs[0];
    call->is_tolerated = call->version >= 8; /* it may be expanded into nodes that broadcast */
    for (size_t k = 0; k < call->input_count; k++) {
        const rc_fact *input = call->inputs[k];
        if (output->rank == RC_NO_RANK)
            rc_call_same_shape(call, 0, input);
        else if (input->rank != RC_NO_RANK && rc_require(call, input->rank == output->rank))
            for (int i = 0; i < input->rank; i++)
                rc_require(call, rc_dim_equal(call->symbols, input->dims[i], output->dims[i]) !=
                                     RC_FALSE);
    }
}

/* The element of `input` that broadcasting puts at `index` of `output`. */
static rc_dim element_at(const rc_fact *input, const rc_fact *output, int64_t index)
{
    if (!input || !input->elements || rc_fact_count(input) == 0)
        return RC_DIM_UNKNOWN;
    int64_t place = 0, stride = 1;
    for (int from = input->rank - 1, to = output->rank - 1; from >= 0 && to >= 0; from--, to--) {
        place += index % input->dims[from].constant * stride;
        stride *= input->dims[from].constant;
        index /= output->dims[to].constant;
    }
    return input->elements[place];
}

void rc_infer_elements(rc_call *call, rc_element_fn *element)
{
    rc_fact *output = &call->outputs[0];
    if (call->outcome != RC_EVALUATED ||
        !(rc_dtype_is_integer(output->dtype) || output->dtype == RC_BOOL))
        return;
    int64_t count = rc_fact_count(output);
    if (count < 0 || count > RC_MAX_ELEMENTS)
        return;

    rc_dim *elements =
        rc_alloc_raw(call->arena, (size_t)count + call->input_count, sizeof *elements);
    rc_dim *operands = elements + count;
    for (int64_t i = 0; i < count; i++) {
        for (size_t k = 0; k < call->input_count; k++)
            operands[k] = element_at(call->inputs[k], output, i);
        elements[i] = element(call, operands);
        if (!rc_dim_is_unknown(elements[i]))
            output->elements = elements;
    }
}

rc_dim rc_element_within(const rc_call *call, rc_dtype dtype, rc_dim dim)
{
    if (dtype == RC_I64 || (dtype == RC_I32 && rc_dim_is_small(call->symbols, dim)))
        return dim;
    rc_range range = rc_dim_range(call->symbols, dim);
    return rc_dtype_holds(dtype, range.low) && rc_dtype_holds(dtype, range.high) ? dim
                                                                                 : RC_DIM_UNKNOWN;
}

static const rc_tensor *map_inputs(const rc_call *call, const rc_elementwise *function,
                                   rc_dtype dtype, const double *parameters)
{
    const rc_tensor **operands = RC_NEW_ARRAY(call->arena, const rc_tensor *, call->input_count);
    for (size_t k = 0; k < call->input_count; k++)
        operands[k] = call->inputs[k]->tensor;
    return rc_tensor_map(call->arena, function, dtype, operands, call->input_count, parameters);
}

void rc_evaluate_map(rc_call *call, const rc_elementwise *function, double alpha, double beta)
{
    call->outputs[0].tensor =
        map_inputs(call, function, call->outputs[0].dtype, (double[]){alpha, beta});
}

bool rc_some_element(const rc_call *call, const rc_elementwise *test, const rc_tensor *tensor,
                     double alpha, double beta)
{
    const rc_tensor *results =
        rc_tensor_map(call->arena, test, RC_BOOL, &tensor, 1, (double[]){alpha, beta});
    return results && rc_tensor_any(call->arena, results);
}

bool rc_some_inputs(const rc_call *call, const rc_elementwise *test)
{
    const rc_tensor *results = map_inputs(call, test, RC_BOOL, NULL);
    return results && rc_tensor_any(call->arena, results);
}

RC_REAL_KERNEL(is_nan_reals, isnan(x) ? 1.0 : 0.0)
const rc_elementwise rc_is_nan = {.reals = is_nan_reals};
RC_REAL_KERNEL(is_as_large_reals, fabs(x) >= alpha ? 1.0 : 0.0)
const rc_elementwise rc_is_as_large = {.reals = is_as_large_reals};
