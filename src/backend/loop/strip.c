/* Replaces a region by a loop: each member by a copy that works on one iteration's block. */
#include "backend/loop/loop.h"

typedef struct stripper {
    rc_body *body;
    const rc_region *region;
    const rc_kernel_loop *loop;
    rc_value **blocks; /* by node id: the result of a member's copy */
    rc_node *place;    /* the member that is being replaced */
} stripper;

static rc_arena *arena_of(const stripper *s)
{
    return s->body->graph->model->arena;
}

static rc_value *add(const stripper *s, rc_node *node, rc_fact fact)
{
    rc_value *result = rc_value_new(s->body->graph, (rc_str){0});
    result->fact = fact;
    node->name = s->place->name;
    rc_node_set_output(node, 0, result);
    rc_node_link(node, s->place);
    return result;
}

static rc_value *view(const stripper *s, rc_value *x, rc_fact fact)
{
    return rc_same_type(&x->fact, &fact) ? x
                                         : add(s, rc_new_view(s->body->rewriter, x, &fact), fact);
}

/* A Block or a Collect. */
static rc_value *border(const stripper *s, const char *name, rc_value *x, int axis, rc_fact fact)
{
    static const char *const names[] = {"loop", "axis", "length"};
    const int64_t numbers[] = {(int64_t)s->loop->index, axis, fact.dims[axis].constant};
    rc_node *node = rc_new_primitive(s->body->rewriter, name, x);
    node->attribute_count = RC_COUNT(names);
    node->attributes = RC_NEW_ARRAY(arena_of(s), rc_attribute, RC_COUNT(names));
    for (size_t i = 0; i < RC_COUNT(names); i++)
        node->attributes[i] = (rc_attribute){rc_str_of(names[i]), RC_ATTRIBUTE_INT, 1,
                                             .ints = RC_COPY(arena_of(s), int64_t, numbers + i, 1)};
    return add(s, node, fact);
}

static rc_fact block_of(const stripper *s, rc_fact fact, rc_slicing cut)
{
    rc_dim *dims = RC_COPY(arena_of(s), rc_dim, fact.dims, (size_t)fact.rank);
    rc_dim *length = &dims[rc_cut_axis(&fact, cut)];
    length->constant = length->constant / cut.count * s->loop->block;
    return (rc_fact){fact.dtype, fact.rank, dims, .format = fact.format};
}

/* The tensor as a matrix in which each slice is a band of rows or of columns. A list stays one. */
static rc_fact as_matrix(const stripper *s, rc_fact fact, rc_slicing cut, bool is_list)
{
    int64_t count = rc_fact_count(&fact), span = cut.stride * cut.count;
    int64_t row = fact.dims[fact.rank - 1].constant;
    if (span < count || cut.stride % row != 0)
        row = span;
    rc_dim dims[] = {rc_dim_of(count / row), rc_dim_of(row)};
    if (is_list && span == count)
        dims[0] = rc_dim_of(count);
    return (rc_fact){fact.dtype, is_list && span == count ? 1 : 2,
                     .dims = RC_COPY(arena_of(s), rc_dim, dims, 2)};
}

static rc_value *block_operand(const stripper *s, rc_value *operand, rc_slicing cut)
{
    rc_value *base = rc_base_in(s->body, operand), *block;
    if (rc_is_member(s->region, base->producer)) {
        block = s->blocks[base->producer->id];
    } else {
        rc_fact whole = s->loop->block > 1 ? operand->fact
                                           : as_matrix(s, base->fact, cut, operand->fact.rank == 1);
        block = border(s, "Block", view(s, base, whole), rc_cut_axis(&whole, cut),
                       block_of(s, whole, cut));
    }
    return view(s, block, block_of(s, operand->fact, cut));
}

static void copy_member(stripper *s, rc_node *node)
{
    const rc_primitive *primitive = rc_primitive_in(s->body, node);
    rc_slicing cut = s->region->cuts[node->id];
    rc_node *copy = rc_node_clone(s->body->graph, node);
    s->place = node;
    for (size_t i = 0; i < node->input_count; i++) {
        rc_value *operand = rc_node_input(node, i);
        rc_slicing input = rc_input_cut(primitive, node, i, cut);
        rc_node_set_input(copy, i, input.count ? block_operand(s, operand, input) : operand);
    }
    rc_value *block = s->blocks[node->id] = add(s, copy, block_of(s, node->outputs[0]->fact, cut));
    rc_value_demand demand = rc_slice_demand(rc_demand_in(s->body, node->outputs[0]), cut);
    *rc_demand_in(s->body, block) = demand;
}

/* The value keeps its users, and comes from the loop. */
static void collect(stripper *s, rc_node *node)
{
    rc_value *result = node->outputs[0];
    rc_slicing cut = s->region->cuts[node->id];
    rc_fact whole = as_matrix(s, result->fact, cut, false);
    s->place = node;
    rc_value *block = view(s, s->blocks[node->id], block_of(s, whole, cut));
    rc_value *collected = border(s, "Collect", block, rc_cut_axis(&whole, cut), whole);
    collected->producer->stays_on_host = true; /* so that it is not merged with another */
    rc_value_demand demand = *rc_demand_in(s->body, result);
    *rc_demand_in(s->body, collected) = demand;
    rc_node_set_output(view(s, collected, result->fact)->producer, 0, result);
}

void rc_strip(rc_body *body, const rc_region *region)
{
    rc_kernel_loop *loop = RC_COPY(body->arena, rc_kernel_loop, &region->loop, 1);
    loop->index = body->loops.count;
    int64_t most = rc_dim_range(body->graph->model->symbols, loop->size).high;
    loop->most_iterations = rc_ceil_div(most, loop->block);
    RC_PUSH(body->arena, &body->loops, loop);
    stripper s = {body, region, loop,
                  .blocks = RC_NEW_ARRAY(body->arena, rc_value *, body->graph->model->node_count)};
    for (size_t i = 0; i < body->order.count; i++)
        if (rc_is_member(region, body->order.items[i]))
            copy_member(&s, body->order.items[i]);

    for (size_t i = body->order.count; i-- > 0;) {
        rc_node *node = body->order.items[i];
        bool is_used = node->outputs[0]->uses;
        if (is_used && rc_is_member(region, node))
            collect(&s, node);
        if (!is_used || rc_is_member(region, node))
            rc_node_unlink(node);
    }
}
