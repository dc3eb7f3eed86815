/* Padding for the operators that take indices. An index in the padding becomes 0, so that it
 * passes the check at run time. */
#include "backend/pad/padder.h"

/* An index counts from the true end, and one beyond that must still fail its check, even if the
 * axis is given one more place. `sizes` has one item, or one for each column of the indices. */
static void wrap_indices(rc_padder *p, rc_padded *indices, const rc_dim *sizes, size_t count)
{
    int64_t beyond = 0;
    for (size_t i = 0; i < count; i++)
        beyond = rc_capacity(p, sizes[i]) >= beyond ? rc_capacity(p, sizes[i]) + 1 : beyond;
    const rc_fact *held = &indices->value->fact;
    rc_value *ends = rc_pad_sizes(p, RC_F32, sizes, count), *zero = rc_pad_number(p, RC_F32, 0);
    rc_value *stray = rc_pad_number(p, RC_F32, (double)beyond);
    rc_value *given = rc_pad_cast(p, indices->value, RC_F32);
    rc_value *wrapped = RC_NODE(p, Add, given, ends);
    rc_value *is_negative = RC_NODE(p, Less, given, zero);
    rc_value *index = RC_NODE(p, Where, is_negative, wrapped, given);
    rc_value *is_early = RC_NODE(p, Less, index, zero), *is_inside = RC_NODE(p, Less, index, ends);
    index = RC_NODE(p, Where, is_inside, index, stray);
    index = RC_NODE(p, Where, is_early, stray, index);
    index = rc_pad_reshape(p, index, rc_fact_shape(p->scratch, held), held->rank);
    indices->value = index;
    indices->is_zeroed = false;
    rc_fill_padding(p, indices, RC_ALL_AXES, 0);
    indices->value = rc_pad_cast(p, indices->value, held->dtype);
    indices->is_zeroed = true;
}

static void count_from_start(rc_padder *p, rc_padded *indices, const rc_dim *sizes, size_t count)
{
    if (rc_free_axes(&(rc_padded){.rank = (int)count, .dims = sizes}, RC_ALL_AXES))
        wrap_indices(p, indices, sizes, count);
}

/* Whether the indices are numbers that lie inside the axis at every size. */
static bool are_inside(const rc_padder *p, const rc_padded *indices, rc_dim size)
{
    const rc_tensor *tensor = indices->value->fact.tensor;
    const int64_t *numbers = tensor ? rc_tensor_ints(p->scratch, tensor) : NULL;
    int64_t least = rc_dim_range(p->symbols, size).low;
    for (int64_t i = 0; tensor && i < tensor->count; i++)
        if (numbers[i] < 0 || numbers[i] >= least)
            return false;
    return tensor;
}

static void pad_gather(rc_padder *p)
{
    const rc_dim *size = &p->operands[0].dims[rc_operand_axis(p, 0)];
    if (!are_inside(p, &p->operands[1], *size))
        count_from_start(p, &p->operands[1], size, 1);
    rc_fill_padding(p, &p->operands[1], RC_ALL_AXES, 0);
}

/* Indices of elements may be shorter than the data along the other axes. */
static void require_within(rc_padder *p, const rc_padded *indices, const rc_padded *x, int along)
{
    for (int axis = 0; axis < x->rank; axis++) {
        rc_dim length = indices->dims[axis];
        if (axis == along)
            continue;
        if (rc_capacity(p, length) > rc_capacity(p, x->dims[axis]))
            rc_refuse_node(p);
        rc_require_size(p, length, rc_dim_min(p->symbols, length, x->dims[axis]), false);
    }
}

static void pad_gather_elements(rc_padder *p)
{
    require_within(p, &p->operands[1], &p->operands[0], rc_operand_axis(p, 0));
    pad_gather(p);
}

static void pad_gather_nd(rc_padder *p)
{
    rc_padded *x = &p->operands[0], *indices = &p->operands[1];
    int batch_axes = (int)rc_operand_int(p, "batch_dims", 0);
    rc_require_fixed(p, indices, RC_AXIS(indices->rank - 1));
    for (int axis = 0; axis < batch_axes; axis++) {
        rc_match_size(p, x, axis, p->out.dims[axis]);
        rc_match_size(p, indices, axis, p->out.dims[axis]);
    }
    count_from_start(p, indices, x->dims + batch_axes,
                     (size_t)indices->dims[indices->rank - 1].constant);
    rc_fill_padding(p, indices, RC_ALL_AXES, 0);
}

/* Updates in the padding go to a spare place after the end of the first axis. */
static void pad_scatter_nd(rc_padder *p)
{
    rc_padded *x = &p->operands[0], *indices = &p->operands[1], *updates = &p->operands[2];
    int outer = indices->rank - 1;
    if (outer < 0 || !rc_dim_is_constant(indices->dims[outer]))
        rc_refuse_node(p);
    int depth = (int)indices->dims[outer].constant;
    if (depth < 1 || depth > x->rank || updates->rank != outer + x->rank - depth)
        rc_refuse_node(p);
    for (int axis = 0; axis < updates->rank; axis++)
        rc_match_size(p, updates, axis,
                      axis < outer ? indices->dims[axis] : x->dims[depth + axis - outer]);
    if (!rc_free_axes(indices, RC_ALL_AXES)) {
        count_from_start(p, indices, x->dims, (size_t)depth);
        return;
    }
    wrap_indices(p, indices, x->dims, (size_t)depth);
    int64_t *spare = RC_NEW_ARRAY(p->scratch, int64_t, (size_t)depth);
    spare[0] = rc_capacity(p, x->dims[0]);
    rc_value *is_true = rc_true_positions(p, indices, RC_ALL_AXES);
    rc_value *places = RC_NODE(p, Where, is_true, rc_pad_cast(p, indices->value, RC_F32),
                               rc_pad_cast(p, rc_pad_list(p, spare, depth), RC_F32));
    places = rc_pad_cast(p, places, RC_I64);
    rc_value *longer = rc_pad_window(p, x->value, 0, 0, spare[0] + 1);
    longer = rc_pad_rebuild(p, (rc_value *[]){longer, places, updates->value}, 3);
    p->results[0] = rc_pad_window(p, longer, 0, 0, spare[0]);
}

/* Here too, updates in the padding go to a spare place. */
static void pad_scatter_elements(rc_padder *p)
{
    rc_padded *x = &p->operands[0], *indices = &p->operands[1], *updates = &p->operands[2];
    int along = rc_operand_axis(p, 0);
    if (indices->rank != x->rank || updates->rank != x->rank)
        rc_refuse_node(p);
    for (int axis = 0; axis < x->rank; axis++)
        rc_match_size(p, updates, axis, indices->dims[axis]);
    require_within(p, indices, x, along);
    wrap_indices(p, indices, &x->dims[along], 1);
    int64_t spare = rc_capacity(p, x->dims[along]);
    rc_fill_padding(p, indices, RC_ALL_AXES, (double)spare);
    rc_value *longer = rc_pad_window(p, x->value, along, 0, spare + 1);
    longer = rc_pad_rebuild(p, (rc_value *[]){longer, indices->value, updates->value}, 3);
    p->results[0] = rc_pad_window(p, longer, along, 0, spare);
}

rc_pad_function *const rc_indexing_pads[RC_OP_COUNT] = {
    [RC_OP_Gather] = pad_gather,
    [RC_OP_GatherElements] = pad_gather_elements,
    [RC_OP_GatherND] = pad_gather_nd,
    [RC_OP_Scatter] = pad_scatter_elements,
    [RC_OP_ScatterElements] = pad_scatter_elements,
    [RC_OP_ScatterND] = pad_scatter_nd,
};
