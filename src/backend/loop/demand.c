/* Finds the padding that nothing depends on, which a loop can then skip.
 *
 * The caller needs only the true part of each output, and so does a Where that fills the padding of
 * its operand. From there the demand goes backward, through each primitive that splits along it. */
#include "backend/loop/loop.h"

bool rc_has_limit(const rc_value_demand *demand, rc_limit limit)
{
    for (size_t i = 0; i < demand->count; i++)
        if (rc_same_cut(demand->limits[i].cut, limit.cut) &&
            rc_dim_same(demand->limits[i].size, limit.size))
            return true;
    return false;
}

/* Forgetting a limit is always safe. */
static void add_limit(rc_value_demand *demand, rc_limit limit)
{
    if (limit.cut.count > 1 && demand->count < RC_MAX_LIMITS && !rc_has_limit(demand, limit))
        demand->limits[demand->count++] = limit;
}

void rc_add_use(rc_value_demand *demand, const rc_value_demand *use)
{
    rc_value_demand shared = {.is_used = true};
    for (size_t i = 0; i < use->count; i++)
        if (!demand->is_used || rc_has_limit(demand, use->limits[i]))
            add_limit(&shared, use->limits[i]);
    *demand = shared;
}

static rc_value_demand input_demand(const rc_value_demand *result, const rc_primitive *primitive,
                                    const rc_node *node, size_t input)
{
    if (primitive->unit == RC_UNIT_VIEW)
        return *result;
    /* Only a recurrence ends outside a kernel, and its next iteration needs all of this one. */
    if (primitive->role == RC_ENDS_LOOP && primitive->loop) {
        const rc_fact *part = &rc_node_input(node, input)->fact, *whole = &node->outputs[0]->fact;
        rc_slicing slices = rc_cut_along(part, (int)rc_node_attribute(node, "axis")->ints[0]);
        return rc_slice_demand(result, (rc_slicing){slices.stride * slices.count,
                                                    rc_fact_count(whole) / rc_fact_count(part)});
    }
    rc_value_demand demand = {0};
    for (size_t i = 0; i < result->count; i++) {
        rc_limit limit = result->limits[i];
        if (rc_splits(primitive, node, limit.cut))
            add_limit(&demand,
                      (rc_limit){rc_input_cut(primitive, node, input, limit.cut), limit.size});
    }
    return demand;
}

void rc_demand_inputs(rc_value_demand *demands, const rc_primitive *primitive, const rc_node *node)
{
    for (size_t i = 0; i < node->input_count; i++) {
        if (!node->inputs[i].value)
            continue;
        rc_value_demand use = input_demand(&demands[node->outputs[0]->id], primitive, node, i);
        rc_add_use(&demands[node->inputs[i].value->id], &use);
    }
}

rc_value_demand rc_slice_demand(const rc_value_demand *whole, rc_slicing cut)
{
    rc_value_demand slice = {0};
    for (size_t i = 0; i < whole->count; i++) {
        rc_limit limit = whole->limits[i];
        if (limit.cut.stride % (cut.stride * cut.count) == 0)
            add_limit(&slice,
                      (rc_limit){{limit.cut.stride / cut.count, limit.cut.count}, limit.size});
        else if (cut.stride % (limit.cut.stride * limit.cut.count) == 0)
            add_limit(&slice, limit);
    }
    return slice;
}

/* A fixed first axis is a limit too, since a loop over an inner one has to be inside its loop. */
static void add_true_part(rc_value_demand *demand, const rc_value *held, const rc_dim *dims)
{
    if (rc_fact_count(&held->fact) <= 0 || rc_dims_same(dims, held->fact.dims, held->fact.rank))
        return;
    for (int axis = 0; axis < held->fact.rank; axis++)
        if (axis == 0 || !rc_dim_is_constant(dims[axis]))
            add_limit(demand, (rc_limit){rc_cut_along(&held->fact, axis), dims[axis]});
}

static void demand_outputs(const rc_planner *planner)
{
    const rc_padding *padding = planner->plan->padding;
    const rc_node *results = planner->plan->model->graph->results;
    for (size_t i = 0; i < results->input_count; i++) {
        const rc_value *output = rc_node_input(results, i);
        rc_value_demand use = {0};
        if (i < padding->outputs.count && padding->outputs.items[i].rank == output->fact.rank)
            add_true_part(&use, output, padding->outputs.items[i].dims);
        rc_add_use(&planner->demands[output->id], &use);
    }
}

void rc_find_demands(rc_planner *planner)
{
    const rc_padding *padding = planner->plan->padding;
    const rc_model *model = planner->plan->model;
    if (!padding->sizes.count)
        return;
    rc_arena *scratch = rc_arena_new(planner->arena);
    const rc_dim **true_dims = RC_NEW_ARRAY(scratch, const rc_dim *, model->value_count);
    for (size_t i = 0; i < padding->filled.count; i++)
        true_dims[padding->filled.items[i].value->id] = padding->filled.items[i].dims;

    rc_value_demand *demands = planner->demands =
        RC_NEW_ARRAY(planner->arena, rc_value_demand, model->value_count);
    demand_outputs(planner);
    for (const rc_node *node = model->graph->last; node; node = node->previous) {
        const rc_primitive *primitive = &planner->primitives[node->id];
        if (primitive->unit == RC_UNIT_HOST) {
            rc_values reads = rc_node_reads(scratch, node);
            for (size_t i = 0; i < reads.count; i++)
                rc_add_use(&demands[reads.items[i]->id], &(rc_value_demand){0});
            continue;
        }
        const rc_value *result = node->outputs[0];
        if (true_dims[result->id] && rc_node_is(node, RC_OP_Identity))
            add_true_part(&demands[result->id], result, true_dims[result->id]);
        rc_demand_inputs(demands, primitive, node);
    }
    rc_arena_free(scratch);
}
