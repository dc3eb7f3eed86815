/* Builds the nodes that keep padding from reaching true elements. */
#include "backend/pad/padder.h"
#include "backend/plan/planner.h"
#include "model/ops/infer.h"

static rc_arena *model_arena(const rc_padder *p)
{
    return p->graph->model->arena;
}

static int64_t held_length(const rc_value *x, int axis)
{
    return x->fact.dims[axis].constant;
}

static rc_node *new_node(const rc_padder *p, const rc_op *op, rc_value *const *inputs, size_t count,
                         size_t output_count)
{
    rc_node *node = rc_node_new(p->graph, count, output_count);
    node->name = p->node->name;
    node->op = op;
    rc_node_set_label(node, (rc_label){.type = rc_str_of(op->name)});
    node->schema = rc_op_schema(op, RC_NEWEST_OPSET);
    for (size_t i = 0; i < count; i++)
        rc_node_set_input(node, i, inputs[i]);
    for (size_t i = 0; i < output_count; i++)
        rc_node_set_output(node, i, rc_value_new(p->graph, (rc_str){0}));
    return node;
}

static rc_value *add_node(const rc_padder *p, rc_node *node)
{
    rc_node_link(node, p->node);
    rc_infer(p->scratch, node);
    if (rc_fact_count(&node->outputs[0]->fact) < 0)
        rc_refuse_node(p);
    return node->outputs[0];
}

rc_value *rc_pad_build(rc_padder *p, rc_op_id op, const char *attribute, int64_t number,
                       rc_value *const *inputs, size_t count)
{
    rc_node *node = new_node(p, &rc_ops[op], inputs, count, 1);
    if (attribute) {
        node->attribute_count = 1;
        node->attributes = RC_NEW(model_arena(p), rc_attribute);
        *node->attributes = (rc_attribute){rc_str_of(attribute), RC_ATTRIBUTE_INT, 1,
                                           .ints = RC_COPY(model_arena(p), int64_t, &number, 1)};
    }
    return add_node(p, node);
}

rc_value *rc_pad_rebuild(rc_padder *p, rc_value *const *inputs, size_t count)
{
    rc_node *node = new_node(p, p->node->op, inputs, count, p->node->output_count);
    node->schema = p->node->schema;
    node->attributes = p->node->attributes;
    node->attribute_count = p->node->attribute_count;
    return add_node(p, node);
}

rc_value *rc_pad_number(rc_padder *p, rc_dtype dtype, double number)
{
    return rc_value_new_constant(p->graph,
                                 rc_tensor_from_reals(model_arena(p), dtype, 0, NULL, &number));
}

rc_value *rc_pad_list(rc_padder *p, const int64_t *numbers, int count)
{
    return rc_value_new_constant(
        p->graph, rc_tensor_from_ints(model_arena(p), RC_I64, 1, &(int64_t){count}, numbers));
}

rc_value *rc_pad_iota(rc_padder *p, rc_dtype dtype, int64_t length, int axis, int rank)
{
    if (length > RC_NARROW_LIMIT)
        rc_refuse_node(p);
    int64_t *numbers = RC_NEW_ARRAY(p->scratch, int64_t, (size_t)length);
    int64_t *dims = RC_NEW_ARRAY(p->scratch, int64_t, (size_t)rank);
    for (int64_t i = 0; i < length; i++)
        numbers[i] = i;
    for (int i = 0; i < rank; i++)
        dims[i] = i == axis ? length : 1;
    return rc_value_new_constant(p->graph,
                                 rc_tensor_from_ints(model_arena(p), dtype, rank, dims, numbers));
}

static rc_str key_of(rc_arena *arena, uint32_t number, const rc_dim *dims, size_t count)
{
    rc_text key = {.arena = arena};
    rc_text_printf(&key, "%u", number);
    for (size_t i = 0; i < count; i++)
        rc_text_printf(&key, " %u+%jd", dims[i].terms, (intmax_t)dims[i].constant);
    return rc_text_str(&key);
}

rc_value *rc_size_input(rc_padding *padding, rc_dtype dtype, const rc_dim *dims, size_t count)
{
    rc_graph *graph = padding->graph;
    rc_arena *arena = padding->size_inputs.table.arena;
    void **slot = rc_map_slot(&padding->size_inputs, key_of(arena, dtype, dims, count));
    if (*slot)
        return *slot;

    rc_value *input = *slot = rc_value_new(graph, (rc_str){0});
    rc_dim length = rc_dim_of((int64_t)count);
    rc_fact fact = {dtype, 1, .dims = RC_COPY(graph->model->arena, rc_dim, &length, 1)};
    input->is_input = true;
    input->fact = fact;
    fact.elements = RC_COPY(arena, rc_dim, dims, count);
    RC_PUSH(graph->model->arena, &graph->inputs, input);
    RC_PUSH(arena, &padding->inputs, fact);
    return input;
}

rc_value *rc_pad_sizes(rc_padder *p, rc_dtype dtype, const rc_dim *dims, size_t count)
{
    return rc_size_input(p->padding, dtype, dims, count);
}

rc_value *rc_pad_size(rc_padder *p, rc_dim dim)
{
    if (!rc_dim_is_bounded(p->symbols, dim))
        rc_refuse_node(p);
    return rc_dim_is_constant(dim) ? rc_pad_number(p, RC_F32, (double)dim.constant)
                                   : rc_pad_sizes(p, RC_F32, &dim, 1);
}

rc_value *rc_pad_cast(rc_padder *p, rc_value *x, rc_dtype dtype)
{
    return x->fact.dtype == dtype ? x : RC_NODE_WITH(p, Cast, "to", dtype, x);
}

rc_value *rc_pad_reshape(rc_padder *p, rc_value *x, const int64_t *dims, int rank)
{
    return RC_NODE_WITH(p, Reshape, "allowzero", 1, x, rc_pad_list(p, dims, rank));
}

rc_value *rc_pad_take(rc_padder *p, rc_value *x, int axis, rc_value *positions)
{
    if (held_length(x, axis) > RC_NARROW_LIMIT)
        rc_refuse_node(p);
    positions = RC_NODE(p, Max, positions, rc_pad_number(p, RC_F32, 0));
    positions =
        RC_NODE(p, Min, positions, rc_pad_number(p, RC_F32, (double)held_length(x, axis) - 1));
    return RC_NODE_WITH(p, Gather, "axis", axis, x, rc_pad_cast(p, positions, RC_I32));
}

rc_value *rc_pad_window(rc_padder *p, rc_value *x, int axis, int64_t start, int64_t length)
{
    int rank = x->fact.rank;
    int64_t end = start + length;
    if (end > held_length(x, axis)) {
        int64_t *pads = RC_NEW_ARRAY(p->scratch, int64_t, 2 * (size_t)rank);
        pads[rank + axis] = end - held_length(x, axis);
        x = RC_NODE(p, Pad, x, rc_pad_list(p, pads, 2 * rank));
    }
    if (length == held_length(x, axis))
        return x;
    return RC_NODE(p, Slice, x, rc_pad_list(p, &start, 1), rc_pad_list(p, &end, 1),
                   rc_pad_list(p, &(int64_t){axis}, 1));
}

rc_value *rc_repeat_last(rc_padder *p, const rc_padded *x, int axis, int64_t length)
{
    rc_value *positions = rc_pad_iota(p, RC_F32, length, 0, 1);
    rc_value *last = rc_pad_size(p, rc_dim_sub(p->symbols, x->dims[axis], rc_dim_of(1)));
    return rc_pad_take(p, x->value, axis, RC_NODE(p, Min, positions, last));
}

rc_value *rc_true_positions(rc_padder *p, const rc_padded *x, rc_axes axes)
{
    rc_value *all = NULL;
    for (int axis = 0; axis < x->rank; axis++) {
        if (!rc_free_axes(x, axes & RC_AXIS(axis)))
            continue;
        rc_value *positions = rc_pad_iota(p, RC_F32, held_length(x->value, axis), axis, x->rank);
        rc_value *is_true = RC_NODE(p, Less, positions, rc_pad_size(p, x->dims[axis]));
        all = all ? RC_NODE(p, And, all, is_true) : is_true;
    }
    return all;
}

/* x, as an rc_filled. Only floats are computed at enough cost for that to matter. */
static rc_value *marked_as_filled(rc_padder *p, const rc_padded *x, rc_axes axes)
{
    if (!rc_dtype_is_float(x->value->fact.dtype) || !x->value->producer)
        return x->value;
    rc_dim *dims = RC_NEW_ARRAY(p->arena, rc_dim, (size_t)x->rank);
    for (int axis = 0; axis < x->rank; axis++)
        dims[axis] =
            rc_free_axes(x, axes & RC_AXIS(axis)) ? x->dims[axis] : x->value->fact.dims[axis];
    void **slot = rc_map_slot(&p->markers,
                              key_of(p->markers.table.arena, x->value->id, dims, (size_t)x->rank));
    if (!*slot) {
        *slot = RC_NODE(p, Identity, x->value);
        RC_PUSH(p->arena, &p->padding->filled, (rc_filled){*slot, dims});
    }
    return *slot;
}

/* A multiplication by 0 would not do, since padding may hold a NaN. */
void rc_fill_padding(rc_padder *p, rc_padded *x, rc_axes axes, double number)
{
    if (!rc_free_axes(x, axes) || (number == 0 && x->is_zeroed))
        return;
    rc_value *is_true = rc_true_positions(p, x, axes);
    rc_value *filler = rc_pad_number(p, x->value->fact.dtype, number);
    rc_value *marked = marked_as_filled(p, x, axes);
    x->value = RC_NODE(p, Where, is_true, marked, filler);
    x->is_zeroed = number == 0 && !rc_free_axes(x, ~axes);
}

static void set_size(const rc_padder *p, rc_padded *x, int axis, rc_dim size)
{
    rc_dim *dims = RC_COPY(p->scratch, rc_dim, x->dims, (size_t)x->rank);
    dims[axis] = size;
    x->dims = dims;
}

void rc_match_size(rc_padder *p, rc_padded *x, int axis, rc_dim size)
{
    rc_require_size(p, x->dims[axis], size, false);
    x->value = rc_pad_window(p, x->value, axis, 0, rc_capacity(p, size));
    set_size(p, x, axis, size);
}

void rc_match_broadcast(rc_padder *p, rc_padded *x, const rc_padded *to, int skipped)
{
    if (x->rank > to->rank)
        rc_refuse_node(p);
    for (int axis = 0; axis < x->rank - skipped; axis++) {
        rc_dim size = x->dims[axis], wanted = to->dims[to->rank - x->rank + axis];
        if (rc_dim_is(size, 1) || rc_dim_same(size, wanted))
            continue;
        if (rc_dim_equal(p->symbols, size, rc_dim_of(1)) == RC_FALSE) {
            rc_match_size(p, x, axis, wanted);
            continue;
        }
        /* Only a run shows whether the size is 1. Repeating the last element suits both cases. */
        rc_require_size(p, size, wanted, true);
        x->value = rc_repeat_last(p, x, axis, rc_capacity(p, wanted));
        x->is_zeroed = false;
        set_size(p, x, axis, wanted);
    }
}
