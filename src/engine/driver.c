/* Taking a model through the stages, each to a fixed point. */
#include "engine/driver.h"

#include "engine/passes/hide.h"
#include "engine/passes/passes.h"
#include "model/graph/print.h"
#include "model/onnx/onnx.h"
#include "model/ops/infer.h"

enum {
    MAX_RETRY_ROUNDS = 16, /* in one stage */
    MAX_EXPANSIONS = 32,   /* of a meaning within a meaning; rules could make that endless */
    PROGRESS_INTERVAL = 4096,
    SMALL_GRAPH = 1000 /* nodes; a larger one is verified only now and then, or it would be slow */
};

rc_rewriter *rc_rewriter_new(rc_arena *arena, rc_model *model, rc_rulebook *book,
                             const rc_rewrite_settings *settings)
{
    rc_rewriter *rewriter = RC_NEW(arena, rc_rewriter);
    int64_t opset = rc_opset_version(&model->opsets, (rc_str){0});
    *rewriter = (rc_rewriter){
        .arena = arena,
        .scratch = rc_arena_new(arena),
        .model = model,
        .book = book,
        .settings = *settings,
        .stage = RC_STAGE_CLEAN,
        .goal = RC_GOAL_OPTIMIZE,
        .opset = opset,
        .build_opset = opset,
        .expressions.arena = arena,
        .constants.arena = arena,
        .shapes.arena = arena,
        .warned.table.arena = arena,
    };
    rewriter->matcher = rc_matcher_new(rewriter);
    model->is_checked |= settings->self_check;
    return rewriter;
}

static void touch_outputs(rc_rewriter *rewriter, const rc_node *node, int distance)
{
    for (size_t i = 0; i < node->output_count; i++)
        if (node->outputs[i])
            rc_touch_users(rewriter, node->outputs[i], distance);
}

static void touch_body_inputs(rc_rewriter *rewriter, const rc_node *node)
{
    RC_EACH_SUBGRAPH (body, node)
        for (size_t i = 0; i < body->inputs.count; i++)
            rc_touch_users(rewriter, body->inputs.items[i], 0);
}

/* Says whether the users have been touched. */
__attribute__((always_inline)) static inline bool infer(rc_rewriter *rewriter, rc_node *node)
{
    if (node->has_subgraphs && rc_infer_body_inputs(rewriter->scratch, node))
        touch_body_inputs(rewriter, node);
    bool has_changed = rc_infer(rewriter->scratch, node);
    if (has_changed)
        touch_outputs(rewriter, node, 0);
    if (node->graph->invalid_node == node)
        rc_touch(rewriter, node->graph->results, 0);
    return has_changed;
}

static inline bool may_run(const rc_rewriter *rewriter, rc_engine_pass pass)
{
    return rc_engine_pass_runs(rewriter, pass) && rc_may_rewrite(rewriter);
}

static bool has_elements(const rc_node *node)
{
    return node->outputs[0] && node->outputs[0]->fact.elements;
}

/* These see a node before any rule does. Says whether the node is gone. */
static bool run_node_passes(rc_rewriter *r, rc_node *node)
{
    if (rc_node_is(node, RC_OP_Constant) && may_run(r, RC_PASS_EXTRACT_CONSTANTS) &&
        rc_extract_constant(r, node))
        return true;
    if (may_run(r, RC_PASS_FOLD) && rc_fold(r, node))
        return true;
    if (node->has_subgraphs && may_run(r, RC_PASS_KNOWN_BRANCHES) &&
        rc_resolve_control_flow(r, node))
        return true;
    if (has_elements(node) && may_run(r, RC_PASS_SHARE_SHAPES) && rc_share_shape(r, node))
        return true;
    if (may_run(r, RC_PASS_COMMON_NODES) && rc_merge_with_equal(r, node))
        return true;
    if (node->has_subgraphs && may_run(r, RC_PASS_DEAD_NODES) && rc_prune_outputs(r, node))
        return true;
    return !node->is_linked;
}

/* Most arithmetic on shapes dies when the sweep reaches the Reshape that it feeds. So rules are
 * tried on it after the sweep, if it is still there. */
static bool can_wait(const rc_rewriter *rewriter, const rc_node *node, const rc_node_state *state)
{
    return state->is_unswept && rewriter->stage == RC_STAGE_CLEAN && has_elements(node);
}

static void visit(rc_rewriter *rewriter, rc_node *node)
{
    rc_node_state *kept = rc_state_of(rewriter, node), state = *kept;
    kept->distance = RC_UNTOUCHED;
    kept->is_waiting = kept->is_unswept = false;
    if (!node->is_linked || node->stays_on_host || rc_graph_is_foreign(node->graph))
        return;
    if (!node->op && state.is_unswept && rewriter->stage == RC_STAGE_CLEAN)
        rc_resolve_declared(rewriter, node);
    if (!node->op) {
        if (state.distance == 0)
            infer(rewriter, node); /* it may call a local function */
        return;
    }
    uint64_t rewrites = rewriter->rewrites;
    bool has_told_users = false;
    /* An owner's second turn in a sweep comes after its subgraphs, which may have changed. */
    bool follows_subgraphs = node->has_subgraphs && !state.is_unswept;
    if (state.distance == 0 || follows_subgraphs) {
        has_told_users = infer(rewriter, node);
        if (run_node_passes(rewriter, node))
            return;
    }
    if (can_wait(rewriter, node, &state)) {
        rc_touch(rewriter, node, 0);
        return;
    }
    /* No tile can be chosen for it, so the host gets it whole. */
    if (rewriter->settings.has_tile && !rc_reads_sized(node))
        return;
    if (rc_run_rules(rewriter, node, &state) && !node->is_linked)
        return;
    has_told_users &= rewriter->rewrites == rewrites;
    if (!has_told_users && state.distance + 1 < rewriter->deepest_rule)
        touch_outputs(rewriter, node, state.distance + 1);
}

static void self_check(rc_rewriter *rewriter, uint64_t interval)
{
    if (rewriter->rewrites < rewriter->checked_rewrites + interval)
        return;
    rewriter->checked_rewrites = rewriter->rewrites;
    const char *problem = rc_graph_verify(rewriter->scratch, rewriter->model->graph);
    const char *rewrite = problem ? rc_last_rewrite(rewriter->scratch, rewriter) : NULL;
    if (problem)
        rc_fail(rewriter->model->context, RC_ERROR_INTERNAL, "internal error after %s: %s",
                rewrite ? rewrite : "reading", problem);
}

static void drain(rc_rewriter *rewriter)
{
    const rc_worklist *list = &rewriter->worklist;
    const rc_model *model = rewriter->model;
    rc_node *node;
    for (size_t visits = 1; (node = rc_next_node(rewriter)); visits++) {
        visit(rewriter, node);
        if (model->is_checked)
            self_check(rewriter, model->node_count < SMALL_GRAPH ? 1 : model->node_count / 16);
        rc_arena_clear(rewriter->scratch);
        if (visits % PROGRESS_INTERVAL == 0)
            rc_progress(model->context, rewriter->goal == RC_GOAL_LOWER ? "lowering" : "optimizing",
                        list->next_in_sweep, list->sweep.count);
    }
}

static void retry_rules(rc_rewriter *rewriter)
{
    rc_retries *retries = &rewriter->retries;
    size_t count = retries->count;
    for (size_t i = 0; i < count && rc_may_rewrite(rewriter); i++) {
        rc_retry retry = retries->items[i];
        if (retry.node->is_linked && rc_run_rule(rewriter, retry.rule, retry.node))
            drain(rewriter);
    }
    retries->count -= count;
    if (retries->count)
        memmove(retries->items, retries->items + count, retries->count * sizeof *retries->items);
}

/* `distance` is 0 to try all passes and rules at each node, or RC_UNTOUCHED to try only the rules
 * of the new stage. */
static void run_to_fixed_point(rc_rewriter *rewriter, int distance)
{
    uint64_t before = rewriter->rewrites;
    rc_begin_sweep(rewriter, distance);
    drain(rewriter);
    if (rewriter->layout_rules)
        rc_choose_layouts(rewriter, drain);
    for (int round = 0; round < MAX_RETRY_ROUNDS && rewriter->rewrites != before; round++) {
        before = rewriter->rewrites;
        retry_rules(rewriter);
    }
}

static void end_stage(rc_rewriter *rewriter, rc_stage stage)
{
    rc_onnx_release_pages(rewriter->model); /* reading a small weight leaves its pages mapped */
    if (rewriter->model->is_checked)
        self_check(rewriter, 0);
    if (rewriter->settings.print_after >> stage & 1) {
        rc_model_sort(rewriter->model);
        rc_model_dump(rewriter->model, rc_stages[stage].name);
    }
}

/* Runs the stage, and those after it and before `end` that have the same goal. */
static void run_stages(rc_rewriter *rewriter, rc_stage stage, rc_stage end)
{
    rc_begin_run(rewriter, stage);
    rc_hidden hidden =
        rc_find_hidden(rewriter->arena, rewriter->model, rewriter->settings.fixes_sizes);
    run_to_fixed_point(rewriter, 0);
    end_stage(rewriter, stage);
    uint64_t rewrites_when_sorted = 0;
    while (++stage < end && rc_stages[stage].goal == rewriter->goal) {
        if (rc_enter_stage(rewriter, stage)) {
            if (rewriter->rewrites != rewrites_when_sorted)
                rc_model_sort(rewriter->model);
            rewrites_when_sorted = rewriter->rewrites;
            run_to_fixed_point(rewriter, RC_UNTOUCHED);
        }
        end_stage(rewriter, stage);
    }
    if (rewriter->rewrites || rewriter->settings.fixes_sizes) {
        rc_keep_loadable(rewriter);
        if (!rc_leaves_onnx(rewriter->settings.chip) && !rc_lowers_to_kernels(rewriter))
            rc_hide_revealed(rewriter, &hidden);
    }
    if (rewriter->model->is_rewritten) {
        rc_hoist_constants(rewriter);
        rc_model_sort(rewriter->model);
        rc_model_name_values(rewriter->model);
    }
    if (end == RC_STAGE_COUNT)
        rc_explain(rewriter, rewriter->goal);
}

void rc_resolve_declared_nodes(rc_rewriter *rewriter)
{
    rc_graph *graph = rewriter->model->graph;
    rc_nodes nodes = rc_graph_all_nodes(rewriter->arena, graph);
    const rc_rulebook *book = rewriter->book;
    bool has_candidate = false;
    for (size_t i = 0; i < nodes.count; i++)
        for (size_t k = 0; !nodes.items[i]->op && k < book->declared.count; k++)
            has_candidate |=
                rc_str_is(nodes.items[i]->label->type, book->declared.items[k]->op.name);
    if (!has_candidate)
        return;
    rc_infer_graph(rewriter->scratch, graph);
    for (size_t i = 0; i < nodes.count; i++) {
        rc_resolve_declared(rewriter, nodes.items[i]);
        rc_infer(rewriter->scratch, nodes.items[i]);
        rc_arena_clear(rewriter->scratch);
    }
}

void rc_change_opset(rc_rewriter *rewriter, int64_t opset)
{
    /* Older opsets want attributes where newer ones take inputs, so what can be is folded first. */
    bool is_lowering = opset < rewriter->opset;
    if (is_lowering)
        run_stages(rewriter, RC_STAGE_CLEAN, RC_STAGE_CLEAN + 1);
    rc_convert_model(rewriter, opset);
    end_stage(rewriter, is_lowering ? RC_STAGE_DOWNGRADE : RC_STAGE_UPGRADE);
}

void rc_rewrite(rc_rewriter *rewriter)
{
    run_stages(rewriter, RC_STAGE_CLEAN, RC_STAGE_COUNT);
}

void rc_expand_declared(rc_rewriter *rewriter)
{
    rc_model *model = rewriter->model;
    bool has_declared = false;
    RC_EACH_NODE (node, model->graph)
        has_declared |= rc_has_meaning(node);
    if (!has_declared)
        return;
    rewriter->is_expanding = true;
    rewriter->build_opset = RC_NEWEST_OPSET;
    int depth = 0;
    do {
        rc_begin_run(rewriter, RC_STAGE_LOWER);
        run_to_fixed_point(rewriter, 0);
        rc_model_sort(model);
    } while (depth++ < MAX_EXPANSIONS && rc_expand_meanings(rewriter));
    rewriter->is_expanding = false;
    rc_model_name_values(model);
}

void rc_rewrite_to_primitives(rc_rewriter *rewriter)
{
    rewriter->goal = RC_GOAL_LOWER;
    if (rc_lowers_to_kernels(rewriter))
        rewriter->build_opset = RC_NEWEST_OPSET;
    run_stages(rewriter, RC_STAGE_LOWER, RC_STAGE_COUNT);
}
