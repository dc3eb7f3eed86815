/* Takes one kernel from its first launch to the kernel IR: loops, then tiles, then statements. */
#include "backend/loop/loop.h"
#include "model/ops/equal.h"

/* Loops leave matrices of most tensors, so a --tile of more axes asks for a kernel without them. */
static bool may_have_loops(const rc_planner *planner, const rc_launch *launch)
{
    bool is_unwanted = false, is_needed = false;
    for (size_t i = 0; i < launch->nodes.count; i++) {
        const rc_primitive *primitive = &planner->primitives[launch->nodes.items[i]->id];
        is_needed |= primitive->by_matrix;
        is_unwanted |= primitive->override && primitive->unit != RC_UNIT_CUBE &&
                       primitive->cuts.rank > 2 && primitive->override->rank > 2;
    }
    return is_needed || !is_unwanted;
}

static const rc_node *lacking_loop(const rc_body *body)
{
    RC_EACH_NODE (node, body->graph)
        if (rc_needs_loop(rc_primitive_in(body, node), node))
            return node;
    return NULL;
}

/* With the loops that pay if it can have them, and otherwise with those that it needs. */
static rc_body make_body(rc_arena *scratch, const rc_planner *planner, const rc_launch *launch)
{
    rc_body body = rc_body_of(scratch, planner, launch);
    bool is_recurrence = body.loops.count;
    if (!is_recurrence && may_have_loops(planner, launch)) {
        if (rc_add_loops(&body) && !lacking_loop(&body))
            return body;
        rc_arena_free(body.graph->model->arena);
        body = rc_body_of(scratch, planner, launch);
    }
    const rc_node *node = lacking_loop(&body);
    const char *name = node ? rc_node_describe(scratch, node) : NULL;
    if (node && (is_recurrence || !rc_add_needed_loops(&body) || lacking_loop(&body)))
        rc_fail(
            rc_arena_context(scratch), RC_ERROR_UNSUPPORTED,
            "cannot lower %s for %s\n"
            "  its batch must be taken a matrix at a time, and its kernel cannot have that loop",
            name, planner->plan->target.name);
    return body;
}

static void require_whole(const rc_body *body, const rc_node *node, rc_value *value)
{
    const rc_target *target = &body->planner->plan->target;
    const rc_refusal *refusal =
        value && rc_is_large(target, value) ? rc_check_whole(body->rewriter, value) : NULL;
    if (refusal)
        rc_fail(rc_arena_context(body->arena), RC_ERROR_UNSUPPORTED, "cannot lower %s for %s\n  %s",
                rc_node_describe(body->arena, node), target->name,
                rc_refusal_text(body->arena, refusal));
}

static void add_steps(const rc_body *body, rc_kernel *kernel)
{
    rc_table seen = {.arena = body->arena};
    for (size_t i = 0; i < body->order.count; i++) {
        rc_node *node = body->order.items[i];
        for (size_t j = 0; j < node->input_count; j++)
            require_whole(body, node, rc_node_input(node, j));
        require_whole(body, node, node->outputs[0]);
        rc_primitive *primitive = rc_primitive_in(body, node);
        primitive->first_alike = rc_first_alike(&seen, node);
        RC_PUSH(kernel->model->arena, &kernel->steps,
                (rc_step){node, primitive->unit, primitive->cuts,
                          .is_overridden = primitive->override != NULL});
    }
}

static void require_valid(rc_arena *scratch, const rc_kernel *kernel)
{
    const char *problem = rc_kernel_verify(scratch, kernel);
    if (!problem)
        return;
    rc_text text = {.arena = scratch};
    rc_kernel_print(kernel, &text);
    rc_fail(kernel->model->context, RC_ERROR_INTERNAL, "internal error: %s, in\n%s", problem,
            rc_text_string(&text));
}

rc_sizes rc_build_kernel(const rc_planner *planner, rc_kernel *kernel)
{
    rc_arena *scratch = rc_arena_new(planner->arena);
    const rc_launch *launch = &planner->plan->launches.items[kernel->first_launch];
    rc_body body = make_body(scratch, planner, launch);
    kernel->model = body.graph->model;
    kernel->rewriter = body.rewriter;

    rc_planner own = {kernel->model->arena, planner->lowering,     planner->plan, body.graph,
                      body.rewriter,        body.primitives.items, NULL};
    for (size_t i = 0; i < launch->nodes.count; i++) {
        const rc_node *node = launch->nodes.items[i];
        if (planner->primitives[node->id].override)
            rc_assign_override(&own, planner->primitives[node->id].override, node->name);
    }
    add_steps(&body, kernel);
    rc_choose_tiles(&own, kernel);
    rc_find_stages(&own, kernel);
    rc_sizes sizes = {0};
    rc_write_statements(&body, kernel, &sizes);

    require_valid(scratch, kernel);
    rc_arena_free(scratch);
    return sizes;
}
