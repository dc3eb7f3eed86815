/* Operators that read a shape, or change it and leave the elements in order. */
#include "model/ops/move.h"

static int clamp_axis(int64_t axis, int rank)
{
    if (axis < 0)
        axis += rank;
    return axis < 0 ? 0 : axis > rank ? rank : (int)axis;
}

static void infer_shape(rc_call *call)
{
    const rc_fact *data = call->inputs[0];
    rc_dim *length = rc_call_shape(call, 0, 1);
    if (data->rank == RC_NO_RANK)
        return;
    int start = clamp_axis(rc_call_int(call, "start", 0), data->rank);
    int end = clamp_axis(rc_call_int(call, "end", data->rank), data->rank);
    *length = rc_dim_of(end > start ? end - start : 0);
    call->outputs[0].elements = end > start ? data->dims + start : length;
    /* A size such as N - 2 is not negative, though nothing in the expression says so. */
    for (int i = start; i < end; i++)
        rc_call_needs_at_least(call, data->dims[i], 0);
}

static void infer_size(rc_call *call)
{
    const rc_fact *data = call->inputs[0];
    rc_call_shape(call, 0, 0);
    if (data->rank == RC_NO_RANK)
        return;
    rc_dim size = rc_dim_product(call->symbols, data->dims, data->rank);
    call->outputs[0].elements = RC_COPY(call->arena, rc_dim, &size, 1);
}

static void evaluate_from_elements(rc_call *call)
{
    call->outputs[0].tensor = rc_inferred_tensor(call->arena, &call->outputs[0]);
}

static void keep_elements(rc_call *call)
{
    const rc_fact *data = call->inputs[0];
    if (data->elements && rc_fact_count(data) == rc_fact_count(&call->outputs[0]))
        call->outputs[0].elements = data->elements;
}

static void evaluate_in_order(rc_call *call)
{
    rc_call_return_reshaped(call, call->inputs[0]->tensor);
}

static bool has_dim(const rc_fact *fact, rc_dim dim)
{
    for (int i = 0; i < fact->rank; i++)
        if (rc_dim_same(fact->dims[i], dim))
            return true;
    return false;
}

/* The size that an element of Reshape's shape gives, where it is not -1. */
static rc_dim requested_size(rc_call *call, rc_dim element, int axis, bool allows_zero)
{
    const rc_fact *data = call->inputs[0];
    bool can_copy = !allows_zero && (data->rank == RC_NO_RANK || axis < data->rank);
    rc_call_needs_at_least(call, element, allows_zero || can_copy ? 0 : 1);
    if (!can_copy)
        return element;
    return rc_dim_if_zero(call->symbols, element,
                          axis < data->rank ? data->dims[axis] : RC_DIM_UNKNOWN);
}

/* The size of one axis that makes the element count match, assuming that no other axis is empty. */
static rc_dim remaining_size(rc_call *call, int axis)
{
    const rc_fact *data = call->inputs[0], *result = &call->outputs[0];
    if (data->rank == RC_NO_RANK)
        return RC_DIM_UNKNOWN;

    /* Cancelling equal dims first keeps the polynomials small. */
    rc_dim *have = RC_COPY(call->arena, rc_dim, data->dims, data->rank);
    rc_dim taken = rc_dim_of(1);
    for (int i = 0; i < result->rank; i++) {
        if (i == axis)
            continue;
        int k = 0;
        while (k < data->rank && !rc_dim_same(have[k], result->dims[i]))
            k++;
        if (k < data->rank)
            have[k] = rc_dim_of(1);
        else
            taken = rc_dim_mul(call->symbols, taken, result->dims[i]);
    }
    return rc_dim_floor_div(call->symbols, rc_dim_product(call->symbols, have, data->rank), taken);
}

static bool others_are_positive(rc_call *call, int axis)
{
    const rc_fact *result = &call->outputs[0];
    for (int i = 0; i < result->rank; i++)
        if (i != axis && rc_dim_range(call->symbols, result->dims[i]).low < 1)
            return false;
    return true;
}

static void resolve_minus_one(rc_call *call, rc_dim *dims, int axis, bool allows_zero)
{
    /* -1 cannot be resolved if another size is 0. ONNX Runtime accepts that with allowzero, so
     * there it gives no lower bound. */
    for (int i = 0; i < call->outputs[0].rank; i++) {
        if (i != axis && allows_zero)
            rc_require_by_spec(call, !rc_dim_is(dims[i], 0));
        else if (i != axis)
            rc_call_needs_at_least(call, dims[i], 1);
    }
    dims[axis] = remaining_size(call, axis);
}

static void infer_reshape(rc_call *call)
{
    const rc_fact *data = call->inputs[0];
    rc_int_list shape = rc_call_ints(call, "shape");
    if (shape.count < 0)
        return;
    bool allows_zero = rc_call_int(call, "allowzero", 0);
    int rank = (int)shape.count, minus_one = -1, uncertain = -1;
    for (int i = 0; i < rank; i++)
        if (rc_dim_is(shape.dims[i], -1))
            minus_one = i;

    rc_dim *dims = rc_call_shape(call, 0, rank);
    for (int i = 0; i < rank; i++) {
        rc_dim element = shape.dims[i];
        if (i == minus_one)
            continue;
        if (minus_one >= 0 || rc_dim_is_constant(element) || has_dim(data, element) ||
            rc_dim_range(call->symbols, element).low >= 0)
            dims[i] = requested_size(call, element, i, allows_zero);
        if (!rc_dim_is_constant(element) && !rc_dim_same(dims[i], element))
            uncertain = i;
    }
    if (minus_one >= 0) {
        resolve_minus_one(call, dims, minus_one, allows_zero);
    } else if (uncertain >= 0 && others_are_positive(call, uncertain)) {
        rc_dim size = remaining_size(call, uncertain);
        dims[uncertain] = rc_dim_is_unknown(size) ? dims[uncertain] : size;
    }

    int64_t before = rc_fact_count(data), after = rc_fact_count(&call->outputs[0]);
    if (rc_require(call, before < 0 || after < 0 || before == after))
        keep_elements(call);
}

static void infer_flatten(rc_call *call)
{
    const rc_fact *input = call->inputs[0];
    int64_t axis = rc_call_int(call, "axis", 1);
    rc_dim *dims = rc_call_shape(call, 0, 2);
    if (axis == 0)
        dims[0] = rc_dim_of(1);
    if (input->rank == RC_NO_RANK || !rc_require(call, axis >= -input->rank && axis <= input->rank))
        return;
    int outer = clamp_axis(axis, input->rank);
    dims[0] = rc_dim_product(call->symbols, input->dims, outer);
    dims[1] = outer == input->rank
                  ? rc_dim_of(1)
                  : rc_dim_product(call->symbols, input->dims + outer, input->rank - outer);
    keep_elements(call);
}

/* A flag for each axis; NULL if that cannot be known. */
static const bool *listed_axes(rc_call *call, const rc_int_list *list, int rank)
{
    const int *axes = rc_call_axes(call, list, rank, -1);
    bool *is_listed = axes ? RC_NEW_ARRAY(call->arena, bool, rank) : NULL;
    for (int64_t i = 0; axes && i < list->count; i++)
        is_listed[axes[i]] = true;
    return is_listed;
}

static const bool *unit_axes(rc_call *call, const rc_int_list *list, const rc_fact *data)
{
    bool *is_unit = RC_NEW_ARRAY(call->arena, bool, data->rank);
    for (int i = 0; i < data->rank; i++) {
        rc_truth is_one = rc_dim_equal(call->symbols, data->dims[i], rc_dim_of(1));
        /* Runtimes disagree on whether an empty list means every such axis or none. */
        if (is_one == RC_MAYBE || (is_one == RC_TRUE && !list->is_absent))
            return NULL;
        is_unit[i] = is_one == RC_TRUE;
    }
    return is_unit;
}

static void infer_squeeze(rc_call *call)
{
    const rc_fact *data = call->inputs[0];
    rc_int_list list = rc_call_ints(call, "axes");
    if (data->rank == RC_NO_RANK)
        return;
    const bool *is_dropped =
        list.count == 0 ? unit_axes(call, &list, data) : listed_axes(call, &list, data->rank);
    if (!is_dropped) {
        /* ONNX Runtime lets an axis be repeated, so a longer list may drop fewer than it says. */
        if (list.count == 1 && data->rank > 0)
            rc_call_shape(call, 0, data->rank - 1);
        return;
    }
    rc_dim *dims = rc_call_shape(call, 0, data->rank);
    int rank = 0;
    for (int i = 0; i < data->rank; i++) {
        if (is_dropped[i])
            rc_call_unify(call, data->dims[i], rc_dim_of(1));
        else
            dims[rank++] = data->dims[i];
    }
    call->outputs[0].rank = rank;
    keep_elements(call);
}

static void infer_unsqueeze(rc_call *call)
{
    const rc_fact *data = call->inputs[0];
    rc_int_list list = rc_call_ints(call, "axes");
    if (data->rank == RC_NO_RANK || list.count < 0)
        return;
    int rank = data->rank + (int)list.count;
    rc_dim *dims = rc_call_shape(call, 0, rank);
    const bool *is_new = listed_axes(call, &list, rank);
    for (int i = 0, from = 0; is_new && i < rank; i++)
        dims[i] = is_new[i] ? rc_dim_of(1) : data->dims[from++];
    keep_elements(call);
}

const rc_family rc_reshape_family = {
    [RC_OP_Flatten] = {infer_flatten, evaluate_in_order, .bounds = rc_bound_max},
    [RC_OP_Reshape] = {infer_reshape, evaluate_in_order, .bounds = rc_bound_max},
    [RC_OP_Shape] = {infer_shape, evaluate_from_elements},
    [RC_OP_Size] = {infer_size, evaluate_from_elements},
    [RC_OP_Squeeze] = {infer_squeeze, evaluate_in_order, .bounds = rc_bound_max},
    [RC_OP_Unsqueeze] = {infer_unsqueeze, evaluate_in_order, .bounds = rc_bound_max},
};
