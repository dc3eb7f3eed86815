/* Finds what is cheaper to compute again than to pass from one launch to another.
 *
 * A broadcast operand or a causal mask is shared by every layer. Inside a layer's kernel it is part
 * of a task that runs anyway, and a loop may avoid the whole of it. */
#include "backend/plan/planner.h"

enum { MOST_STEPS = 8 };

typedef struct derivation {
    int64_t elements; /* of the tensors that a cheap value is made from */
    int steps;
} derivation;

bool *rc_find_cheap(rc_arena *arena, const rc_target *target, const rc_graph *graph,
                    const rc_primitive *primitives)
{
    bool *is_cheap = RC_NEW_ARRAY(arena, bool, graph->model->node_count);
    derivation *derivations = RC_NEW_ARRAY(arena, derivation, graph->model->node_count);
    RC_EACH_NODE (node, graph) {
        const rc_primitive *primitive = &primitives[node->id];
        bool is_view = primitive->unit == RC_UNIT_VIEW;
        if (primitive->stored.rank ||
            !(is_view || (primitive->unit == RC_UNIT_VECTOR && primitive->splits.rank)))
            continue;
        derivation *own = &derivations[node->id];
        own->steps = !is_view;
        for (size_t i = 0; i < node->input_count; i++) {
            const rc_value *input = node->inputs[i].value;
            derivation from = {input ? rc_fact_count(&input->fact) : 0, 0};
            if (input && input->producer && is_cheap[input->producer->id])
                from = derivations[input->producer->id];
            *own = (derivation){own->elements + from.elements, own->steps + from.steps};
        }
        is_cheap[node->id] = own->steps <= MOST_STEPS &&
                             2 * own->elements <= rc_fact_count(&node->outputs[0]->fact) &&
                             (node->input_count == 1 || rc_is_large(target, node->outputs[0]));
    }
    return is_cheap;
}

/* Whether each user could read it from within its own kernel. */
static bool can_stay_in_kernels(const rc_planner *planner, const rc_value *value)
{
    RC_EACH_USE (use, value) {
        if (rc_node_is_results(use->node) || use->node->graph != planner->graph)
            return false;
        const rc_primitive *user = &planner->primitives[use->node->id];
        if (user->unit == RC_UNIT_HOST || rc_lists(user->stored, use - use->node->inputs) ||
            (user->unit == RC_UNIT_VIEW && !can_stay_in_kernels(planner, use->node->outputs[0])))
            return false;
    }
    return true;
}

void rc_find_recomputed(rc_planner *planner)
{
    rc_arena *scratch = rc_arena_new(planner->arena);
    const rc_target *target = &planner->plan->target;
    const bool *is_cheap = rc_find_cheap(scratch, target, planner->graph, planner->primitives);
    RC_EACH_NODE (node, planner->graph) {
        rc_primitive *primitive = &planner->primitives[node->id];
        primitive->is_recomputed =
            is_cheap[node->id] && primitive->unit != RC_UNIT_VIEW && !primitive->override &&
            (!planner->lowering->settings.no_fuse || rc_is_large(target, node->outputs[0])) &&
            can_stay_in_kernels(planner, node->outputs[0]);
    }
    rc_arena_free(scratch);
}

/* `placed_in` is by node id. */
static void place(const rc_planner *planner, const rc_launch **placed_in, rc_launch *launch,
                  rc_node *node)
{
    for (size_t i = 0; i < node->input_count; i++) {
        const rc_value *input = node->inputs[i].value;
        rc_node *source = input ? rc_base_of(planner->plan, input)->producer : NULL;
        if (source && planner->primitives[source->id].is_recomputed &&
            placed_in[source->id] != launch)
            place(planner, placed_in, launch, source);
    }
    placed_in[node->id] = launch;
    RC_PUSH(planner->arena, &launch->nodes, node);
}

void rc_place_recomputed(rc_planner *planner)
{
    const rc_plan *plan = planner->plan;
    const rc_launch **placed_in =
        RC_NEW_ARRAY(planner->arena, const rc_launch *, plan->model->node_count);
    for (size_t i = 0; i < plan->launches.count; i++) {
        rc_launch *launch = &plan->launches.items[i];
        rc_nodes scheduled = launch->nodes;
        launch->nodes = (rc_nodes){0};
        for (size_t j = 0; j < scheduled.count; j++)
            place(planner, placed_in, launch, scheduled.items[j]);
    }
}
