/* Accounts for what was not lowered, then runs the stages of planning. */
#include "backend/plan/planner.h"

static const char *unmatched_reason(rc_arena *arena, const rc_node *node)
{
    rc_text text = {.arena = arena};
    rc_text_printf(&text, "no rule lowers %s%s%s(", rc_printable(arena, node->domain),
                   node->domain.length ? "." : "", rc_printable(arena, node->type));
    for (size_t i = 0; i < node->input_count; i++) {
        rc_text_printf(&text, "%s", i ? ", " : "");
        if (node->inputs[i].value)
            rc_fact_print(node->graph->model->symbols, &node->inputs[i].value->fact, &text);
        else
            rc_text_printf(&text, "none");
    }
    rc_text_printf(&text, ")%s", node->attribute_count ? " with these attributes" : "");
    return rc_text_string(&text);
}

static const char *reasons_for(rc_lowering *lowering, rc_node *node)
{
    rc_arena *arena = lowering->arena;
    if (node->id < lowering->source_node_count && lowering->is_too_wide[node->id])
        return rc_format(arena, "its integers may pass %d, and the chip would compute them in f32",
                         RC_NARROW_LIMIT);
    rc_refusals refusals = rc_why_not_lowered(arena, lowering->rewriter, node);
    if (!refusals.count)
        return unmatched_reason(arena, node);
    if (!refusals.items[0].file && node->outputs[0] && rc_fact_count(&node->outputs[0]->fact) < 0)
        return "the shape of its result is not known until it runs";
    rc_text text = {.arena = arena};
    for (size_t i = 0; i < refusals.count; i++)
        rc_text_printf(&text, "%s%s", i ? "\n" : "", rc_refusal_text(arena, &refusals.items[i]));
    return rc_text_string(&text);
}

static void add_indented(rc_text *text, const char *lines)
{
    for (const char *end; *lines; lines = end + (*end != '\0')) {
        end = lines + strcspn(lines, "\n");
        rc_text_printf(text, "\n  %.*s", (int)(end - lines), lines);
    }
}

/* A node that was lowered in part may have left several. It is reported once. */
static void report_leftovers(const rc_planner *planner)
{
    rc_arena *arena = planner->arena;
    const rc_plan *plan = planner->plan;
    rc_map reported = {.table.arena = arena};
    rc_text errors = {.arena = arena};
    for (size_t i = 0; i < plan->leftovers.count; i++) {
        const rc_leftover *leftover = &plan->leftovers.items[i];
        void **slot = rc_map_slot(&reported, leftover->node->name);
        if (*slot)
            continue;
        *slot = leftover->node;
        const char *node = rc_node_describe(arena, leftover->node);
        rc_text reasons = {.arena = arena};
        add_indented(&reasons, leftover->reasons);
        if (planner->lowering->settings.host_fallback)
            rc_log(plan->model->context, RC_LOG_WARNING, "%s stays on the host%s", node,
                   rc_text_string(&reasons));
        else
            rc_text_printf(&errors, "cannot lower %s for %s%s\n", node, plan->target.name,
                           rc_text_string(&reasons));
    }
    if (errors.length)
        rc_fail(plan->model->context, RC_ERROR_UNSUPPORTED,
                "%s--host-fallback leaves such nodes to ONNX Runtime", rc_text_string(&errors));
}

static void see_as_itself(rc_plan *plan, rc_value *const *values, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (values[i])
            plan->viewed[values[i]->id] = values[i];
}

static void describe_nodes(rc_planner *planner)
{
    rc_plan *plan = planner->plan;
    rc_graph *graph = plan->model->graph;
    see_as_itself(plan, graph->inputs.items, graph->inputs.count);
    see_as_itself(plan, graph->initializers.items, graph->initializers.count);
    RC_EACH_NODE (node, graph) {
        rc_primitive primitive = rc_primitive_of(planner->arena, planner->lowering->rewriter, node);
        planner->primitives[node->id] = primitive;
        if (primitive.unit == RC_UNIT_VIEW)
            plan->viewed[node->outputs[0]->id] = rc_viewed(plan, rc_node_input(node, 0));
        else
            see_as_itself(plan, node->outputs, node->output_count);
        if (primitive.unit == RC_UNIT_HOST)
            RC_PUSH(planner->arena, &plan->leftovers,
                    (rc_leftover){node, reasons_for(planner->lowering, node)});
    }
}

/* How well a primitive answers to a tile that the user gave for its node. 0 is not at all. */
static int suitability(const rc_primitive *primitive, const rc_tile_override *override)
{
    if (!primitive->cuts.rank)
        return 0;
    return 1 + (primitive->cuts.rank == override->rank) + 2 * (primitive->unit == RC_UNIT_CUBE);
}

/* A node may have become several primitives. The tile is for its matmuls, or else for those of the
 * tile's rank. */
static void assign_override(const rc_planner *planner, const rc_tile_override *override,
                            rc_str name)
{
    const rc_graph *graph = planner->plan->model->graph;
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

rc_plan *rc_plan_kernels(rc_lowering *lowering)
{
    rc_arena *arena = lowering->arena;
    rc_model *model = lowering->model;
    rc_plan *plan = RC_NEW(arena, rc_plan);
    *plan = (rc_plan){.model = model,
                      .target = lowering->target,
                      .input_bounds = lowering->input_bounds,
                      .viewed = RC_NEW_ARRAY(arena, rc_value *, model->value_count)};
    rc_planner planner = {arena, lowering, plan,
                          RC_NEW_ARRAY(arena, rc_primitive, model->node_count)};
    describe_nodes(&planner);
    report_leftovers(&planner);
    for (size_t i = 0; i < lowering->settings.override_count; i++)
        assign_override(&planner, &lowering->settings.overrides[i], lowering->overridden[i]);
    rc_schedule(&planner);
    rc_make_kernels(&planner);
    for (size_t i = 0; i < plan->kernels.count; i++) {
        rc_progress(model->context, "choosing tiles", i, plan->kernels.count);
        rc_choose_tiles(&planner, plan->kernels.items[i]);
        rc_add_copies(&planner, plan->kernels.items[i]);
    }
    rc_place_values(&planner);
    rc_detach_flags(lowering);
    plan->checks = lowering->checks;
    return plan;
}

size_t rc_plan_kernel_count(const rc_plan *plan)
{
    return plan->kernels.count;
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
    if (plan->leftovers.count)
        rc_text_printf(text, ", %zu node%s on the host", plan->leftovers.count,
                       plan->leftovers.count == 1 ? "" : "s");
}
