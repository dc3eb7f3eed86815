/* Runs the stages of planning. */
#include "backend/plan/planner.h"
#include "model/ops/equal.h"

static rc_value *input_to_overwrite(const rc_planner *planner, const rc_node *node)
{
    rc_value *value = rc_node_input(node, 0), *base = rc_base_of(planner->plan, value);
    while (value != base && value->use_count == 1)
        value = rc_node_input(value->producer, 0);
    if (!value->is_input || value->use_count != 1)
        rc_fail(rc_arena_context(planner->arena), RC_ERROR_UNSUPPORTED,
                "%s became %s, which may overwrite only an input that nothing else reads",
                rc_node_describe(planner->arena, node), node->op->name);
    return base;
}

static void read_primitives(rc_planner *planner)
{
    rc_plan *plan = planner->plan;
    rc_graph *graph = plan->model->graph;
    rc_table seen = {.arena = planner->arena};
    RC_EACH_NODE (node, graph) {
        rc_primitive primitive = rc_primitive_of(planner->arena, planner->lowering->rewriter, node);
        if (primitive.unit != RC_UNIT_HOST)
            primitive.first_alike = rc_first_alike(&seen, node);
        planner->primitives[node->id] = primitive;
        for (size_t i = 0; i < node->output_count; i++)
            if (node->outputs[i])
                plan->bases[node->outputs[i]->id] = primitive.unit == RC_UNIT_VIEW
                                                        ? rc_base_of(plan, rc_node_input(node, 0))
                                                        : node->outputs[i];
        if (primitive.overwrites)
            plan->overwritten[node->outputs[0]->id] = input_to_overwrite(planner, node);
    }
}

static void report_host_nodes(const rc_planner *planner)
{
    const rc_lowering *lowering = planner->lowering;
    rc_nodes nodes = {0};
    RC_EACH_NODE (node, lowering->model->graph)
        if (planner->primitives[node->id].unit == RC_UNIT_HOST)
            RC_PUSH(planner->arena, &nodes, node);
    planner->plan->host_nodes = rc_report_unlowered(planner->arena, lowering->rewriter, &nodes,
                                                    lowering->settings.host_fallback);
}

/* How well a --tile suits one of its node's primitives; 0 if that takes no tile. */
static int suitability(const rc_primitive *primitive, const rc_tile_override *override)
{
    if (!primitive->cuts.rank || primitive->role != RC_COMPUTES)
        return 0;
    return 1 + (primitive->cuts.rank == override->rank) + 2 * (primitive->unit == RC_UNIT_CUBE);
}

/* A node may have become several primitives. The tile is for its matmuls, or else for those of the
 * tile's rank. */
void rc_assign_override(const rc_planner *planner, const rc_tile_override *override, rc_str name)
{
    const rc_graph *graph = planner->graph;
    int best = 0;
    RC_EACH_NODE (node, graph) {
        int fit = suitability(&planner->primitives[node->id], override);
        best = rc_str_equal(node->name, name) && fit > best ? fit : best;
    }
    if (!best)
        rc_fail(graph->model->context, RC_ERROR_ARGUMENT,
                "--tile names '%s', which needs no tile: it is a view, or was merged away",
                rc_printable(planner->arena, override->node));
    RC_EACH_NODE (node, graph) {
        rc_primitive *primitive = &planner->primitives[node->id];
        if (rc_str_equal(node->name, name) && suitability(primitive, override) == best)
            primitive->override = override;
    }
}

static void build_kernels(const rc_planner *planner)
{
    rc_plan *plan = planner->plan;
    rc_sizes *sizes = RC_NEW_ARRAY(planner->arena, rc_sizes, plan->kernels.count);
    for (size_t i = 0; i < plan->kernels.count; i++) {
        rc_progress(plan->model->context, "building kernels", i, plan->kernels.count);
        sizes[i] = rc_build_kernel(planner, plan->kernels.items[i]);
    }
    for (size_t i = 0; i < plan->launches.count; i++) {
        rc_launch *launch = &plan->launches.items[i];
        const rc_sizes *own = launch->kernel ? &sizes[launch->kernel->index] : &(rc_sizes){0};
        for (size_t j = 0; j < own->count; j++)
            RC_PUSH(planner->arena, &launch->inputs,
                    rc_size_input(planner->lowering->padding, RC_I32, &own->items[j], 1));
    }
    if (plan->padding->sizes.count)
        rc_model_name_values(plan->model);
}

rc_plan *rc_plan_kernels(rc_lowering *lowering)
{
    rc_arena *arena = lowering->arena;
    rc_model *model = lowering->model;
    rc_plan *plan = RC_NEW(arena, rc_plan);
    *plan = (rc_plan){.model = model,
                      .padding = lowering->padding,
                      .pasts = lowering->pasts,
                      .overwritten = RC_NEW_ARRAY(arena, rc_value *, model->value_count),
                      .target = lowering->target,
                      .input_bounds = lowering->input_bounds,
                      .bases = RC_NEW_ARRAY(arena, rc_value *, model->value_count)};
    rc_planner planner = {arena,
                          lowering,
                          plan,
                          model->graph,
                          lowering->rewriter,
                          .primitives = RC_NEW_ARRAY(arena, rc_primitive, model->node_count)};
    read_primitives(&planner);
    report_host_nodes(&planner);
    for (size_t i = 0; i < lowering->settings.override_count; i++)
        rc_assign_override(&planner, &lowering->settings.overrides[i], lowering->overridden[i]);
    rc_find_demands(&planner);
    rc_find_recomputed(&planner);
    rc_schedule(&planner);
    rc_place_recomputed(&planner);
    rc_make_kernels(&planner);
    build_kernels(&planner);
    rc_place_values(&planner);
    rc_detach_flags(lowering);
    plan->checks = lowering->checks;
    return plan;
}

void rc_plan_summary(const rc_plan *plan, rc_text *text)
{
    size_t kernels = plan->kernels.count, launches = 0;
    for (size_t i = 0; i < kernels; i++)
        launches += plan->kernels.items[i]->launch_count;
    uintmax_t bytes = 0;
    for (size_t i = 0; i < plan->weights.count; i++)
        bytes += rc_tensor_size(plan->weights.items[i]->initializer);
    uintmax_t tenths = (bytes + 50000) / 100000;
    rc_text_printf(text, "%zu kernel%s, %zu launch%s, %ju.%ju MB of weights", kernels,
                   kernels == 1 ? "" : "s", launches, launches == 1 ? "" : "es", tenths / 10,
                   tenths % 10);
    if (plan->host_nodes.count)
        rc_text_printf(text, ", %zu node%s on the host", plan->host_nodes.count,
                       plan->host_nodes.count == 1 ? "" : "s");
}
