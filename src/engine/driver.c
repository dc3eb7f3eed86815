/* Taking a model through the stages, each to a fixed point. */
#include "engine/match/attempt.h"
#include "model/ops/infer.h"

enum {
    BASE_BUDGET = 10000,
    BUDGET_PER_EDGE = 16,
    LOWERING_BUDGET_PER_EDGE = 256, /* one Gelu becomes thirty primitives, each in steps */
    MAX_SECOND_CHANCES = 16,        /* rounds of them, in one stage */
    PROGRESS_INTERVAL = 4096
};

typedef struct node_pass {
    rc_engine_pass pass;
    bool (*take)(rc_rewriter *rewriter, rc_node *node);
} node_pass;

/* These see a node before any rule does. */
static const node_pass node_passes[] = {
    {RC_PASS_EXTRACT_CONSTANTS, rc_extract_constant},  {RC_PASS_FOLD, rc_fold},
    {RC_PASS_KNOWN_BRANCHES, rc_resolve_control_flow}, {RC_PASS_SHARE_SHAPES, rc_share_shape},
    {RC_PASS_COMMON_NODES, rc_merge_with_equal},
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
        .opset = opset,
        .build_opset = opset,
        .expressions.arena = arena,
        .constants.arena = arena,
        .shapes.arena = arena,
        .warned.table.arena = arena,
    };
    rewriter->matcher = rc_matcher_new(rewriter);
    return rewriter;
}

bool rc_engine_pass_runs(const rc_rewriter *rewriter, rc_engine_pass pass)
{
    if (rewriter->settings.only || rewriter->settings.only_pass)
        return false;
    return rewriter->stage == RC_STAGE_LOWER ||
           (rewriter->stage != RC_STAGE_UPGRADE && rewriter->book->passes.items[pass]->is_enabled);
}

/* Recognizing a large pattern is wasted if the model's opset has no operator for it. */
static bool can_be_built(const rc_rewriter *rewriter, const rc_rule_entry *entry)
{
    const rc_op *op = entry->rule->builds < 0 ? NULL : entry->set->ops[entry->rule->builds];
    return !op || rc_as_declared(op) || rc_op_schema(op, rewriter->build_opset);
}

static bool is_in_force(const rc_rewriter *rewriter, const rc_rule_entry *entry)
{
    const rc_rewrite_settings *settings = &rewriter->settings;
    if (settings->only)
        return entry->rule == settings->only;
    if (settings->only_pass)
        return rc_pass_implies(settings->only_pass, entry->pass);
    bool is_optional = rc_stage_is_optional(entry->stage);
    bool is_barred =
        (settings->exact && entry->rule->flags & RC_RULE_INEXACT) || !can_be_built(rewriter, entry);
    return rc_rule_is_enabled(entry) && !(is_optional && is_barred);
}

/* The recognize and fold stages add their rules to those before them. Says whether it has any. */
static bool enter_stage(rc_rewriter *rewriter, rc_stage stage)
{
    const rc_rulebook *book = rewriter->book;
    rewriter->stage = stage;
    if (stage != RC_STAGE_RECOGNIZE && stage != RC_STAGE_FOLD) {
        rewriter->rules =
            RC_NEW_ARRAY(rewriter->arena, rc_rule_list, RC_OP_COUNT + book->declared.count);
        rewriter->deepest_rule = 0;
        rewriter->second_chances.count = 0;
    }
    bool has_rules = false;
    for (size_t i = 0; i < book->rules.count; i++) {
        const rc_rule_entry *entry = &book->rules.items[i];
        if (entry->stage != stage || !is_in_force(rewriter, entry))
            continue;
        has_rules = true;
        uint64_t traits = rewriter->settings.observer ? 0 : rc_rule_traits(entry);
        RC_PUSH(rewriter->arena, &rewriter->rules[entry->root->id], (rc_candidate){traits, entry});
        if (entry->rule->depth > rewriter->deepest_rule)
            rewriter->deepest_rule = entry->rule->depth;
    }
    return has_rules;
}

static bool try_rule(rc_rewriter *rewriter, const rc_rule_entry *rule, rc_node *node)
{
    if (rc_try_rule(rewriter, rule, node, NULL))
        return true;
    if (rewriter->matcher->deserves_second_chance)
        RC_PUSH(rewriter->arena, &rewriter->second_chances, (rc_second_chance){node, rule});
    return false;
}

static void touch_outputs(rc_rewriter *rewriter, const rc_node *node, int distance)
{
    for (size_t i = 0; i < node->output_count; i++)
        if (node->outputs[i])
            rc_touch_users(rewriter, node->outputs[i], distance);
}

static void infer(rc_rewriter *rewriter, rc_node *node)
{
    if (node->has_subgraphs && rc_infer_body_inputs(rewriter->scratch, node)) {
        const rc_graph *body;
        for (size_t i = 0; (body = rc_node_subgraph(node, i)); i++)
            for (size_t j = 0; j < body->inputs.count; j++)
                rc_touch_users(rewriter, body->inputs.items[j], 0);
    }
    if (rc_infer(rewriter->scratch, node))
        touch_outputs(rewriter, node, 0);
    if (node->graph->invalid_node == node)
        rc_touch(rewriter, node->graph->results, 0);
}

static bool run_node_passes(rc_rewriter *rewriter, rc_node *node)
{
    for (size_t i = 0; i < RC_COUNT(node_passes) && rc_may_rewrite(rewriter); i++)
        if (rc_engine_pass_runs(rewriter, node_passes[i].pass) &&
            node_passes[i].take(rewriter, node))
            return true;
    return !node->is_linked;
}

static bool may_match(const rc_rewriter *rewriter, const rc_rule_entry *rule, const rc_node *node)
{
    if (rc_fits_outline(rewriter->scratch, rule, node))
        return true;
    rc_observer *observer = rewriter->settings.observer;
    if (!observer)
        return false;
    /* The search for counterexamples learns from attempts that fail. */
    if (!rewriter->settings.only)
        observer->attempted(observer, rule->rule, 0, false);
    return rewriter->settings.only;
}

static bool run_rules(rc_rewriter *rewriter, rc_node *node, const rc_node_state *state)
{
    const rc_rule_list *rules = &rewriter->rules[node->op->id];
    if (!rules->count || !rc_may_rewrite(rewriter))
        return false;
    uint64_t traits = rc_node_traits(rewriter->scratch, node);
    /* Only the stage's own rules, which come last, are due at a node that nothing has touched. */
    size_t first = state->distance < RC_UNTOUCHED ? 0 : rules->count;
    while (first && rules->items[first - 1].rule->stage == rewriter->stage)
        first--;
    for (size_t i = first; i < rules->count; i++) {
        if (!(rules->items[i].traits & traits) && rules->items[i].traits)
            continue;
        const rc_rule_entry *rule = rules->items[i].rule;
        bool is_due = rule->rule->depth > state->distance ||
                      (state->is_unswept && rule->stage == rewriter->stage);
        if (is_due && may_match(rewriter, rule, node) && try_rule(rewriter, rule, node))
            return true;
    }
    return false;
}

static void visit(rc_rewriter *rewriter, rc_node *node)
{
    rc_node_state *kept = rc_state_of(rewriter, node), state = *kept;
    kept->distance = RC_UNTOUCHED;
    kept->is_waiting = kept->is_unswept = false;
    if (!node->is_linked || rc_graph_is_foreign(node->graph))
        return;
    if (!node->op && state.is_unswept && rewriter->stage == RC_STAGE_CLEAN)
        rc_resolve_declared(rewriter, node);
    if (!node->op)
        return;
    if (state.distance == 0 || node->has_subgraphs) {
        infer(rewriter, node);
        if (run_node_passes(rewriter, node))
            return;
    }
    if (run_rules(rewriter, node, &state) && !node->is_linked)
        return;
    if (state.distance + 1 < rewriter->deepest_rule)
        touch_outputs(rewriter, node, state.distance + 1);
}

static void drain(rc_rewriter *rewriter)
{
    const rc_worklist *list = &rewriter->worklist;
    rc_node *node;
    for (size_t visits = 1; (node = rc_next_node(rewriter)); visits++) {
        visit(rewriter, node);
        rc_arena_clear(rewriter->scratch);
        if (visits % PROGRESS_INTERVAL == 0)
            rc_progress(rewriter->model->context,
                        rewriter->stage == RC_STAGE_LOWER ? "lowering" : "optimizing",
                        list->next_in_sweep, list->sweep.count);
    }
}

static void give_second_chances(rc_rewriter *rewriter)
{
    rc_second_chances *chances = &rewriter->second_chances;
    size_t count = chances->count;
    for (size_t i = 0; i < count && rc_may_rewrite(rewriter); i++) {
        rc_second_chance chance = chances->items[i];
        if (chance.node->is_linked && try_rule(rewriter, chance.rule, chance.node))
            drain(rewriter);
    }
    chances->count -= count;
    if (chances->count)
        memmove(chances->items, chances->items + count, chances->count * sizeof *chances->items);
}

/* `distance` is 0 to show every node to everything, or RC_UNTOUCHED for the new rules alone. */
static void run_stage(rc_rewriter *rewriter, int distance)
{
    uint64_t before = rewriter->rewrites;
    rc_begin_sweep(rewriter, distance);
    drain(rewriter);
    for (int round = 0; round < MAX_SECOND_CHANCES && rewriter->rewrites != before; round++) {
        before = rewriter->rewrites;
        give_second_chances(rewriter);
    }
}

/* A foreign subgraph reads outer values by name, so those have to stay as they are. */
static void keep_outer_inputs(const rc_node *node)
{
    for (size_t i = 0; i < node->input_count; i++) {
        rc_value *input = node->inputs[i].value;
        if (input && !rc_graph_is_foreign(input->graph))
            input->is_kept = true;
    }
}

static void mark_values(rc_rewriter *rewriter, const rc_graph *graph, bool is_foreign)
{
    RC_EACH_NODE (node, graph) {
        if (is_foreign)
            keep_outer_inputs(node);
        rc_mark_rounded_inputs(rewriter->scratch, node);
        rc_arena_clear(rewriter->scratch);
        const rc_graph *subgraph;
        for (size_t i = 0; (subgraph = rc_node_subgraph(node, i)); i++)
            mark_values(rewriter, subgraph, is_foreign || !node->op);
    }
    if (is_foreign)
        keep_outer_inputs(graph->results);
}

/* Returns the graph's size, as a number of edges. */
static uint64_t remove_unused(rc_rewriter *rewriter, rc_graph *graph)
{
    rc_arena *arena = rc_arena_new(rewriter->arena);
    rc_nodes nodes = rc_graph_all_nodes(arena, graph);
    uint64_t size = 0;
    for (size_t i = nodes.count; i-- > 0;) {
        rc_node *node = nodes.items[i];
        size += 1 + node->input_count;
        if (rc_graph_is_foreign(node->graph))
            continue;
        if (rc_engine_pass_runs(rewriter, RC_PASS_DEAD_NODES) && rc_may_rewrite(rewriter) &&
            rc_node_is_dead(node)) {
            rc_record_on_node(rewriter, RC_PASS_DEAD_NODES, node);
            rc_remove_if_dead(rewriter, node);
        }
        rc_graph *subgraph;
        for (size_t j = 0; node->is_linked && node->op && (subgraph = rc_node_subgraph(node, j));
             j++)
            rc_sweep_constants(rewriter, subgraph);
    }
    rc_arena_free(arena);
    rc_sweep_constants(rewriter, graph);
    return size;
}

void rc_begin_run(rc_rewriter *rewriter, rc_stage stage)
{
    enter_stage(rewriter, stage);
    mark_values(rewriter, rewriter->model->graph, false);
    uint64_t size = remove_unused(rewriter, rewriter->model->graph);
    uint64_t per_edge = stage == RC_STAGE_LOWER ? LOWERING_BUDGET_PER_EDGE : BUDGET_PER_EDGE;
    rewriter->rule_budget = rewriter->rule_rewrites + BASE_BUDGET + per_edge * size;
}

static void tidy(rc_rewriter *rewriter)
{
    if (!rewriter->rewrites)
        return;
    rc_hoist_constants(rewriter);
    rc_model_sort(rewriter->model);
    rc_model_name_values(rewriter->model);
}

void rc_rewrite(rc_rewriter *rewriter)
{
    rc_begin_run(rewriter, RC_STAGE_CLEAN);
    run_stage(rewriter, 0);
    for (rc_stage stage = RC_STAGE_RECOGNIZE; stage <= RC_STAGE_FOLD; stage++) {
        if (!enter_stage(rewriter, stage))
            continue;
        if (rewriter->rewrites)
            rc_model_sort(rewriter->model);
        run_stage(rewriter, RC_UNTOUCHED);
    }
    tidy(rewriter);
    rc_explain(rewriter, RC_STAGE_CLEAN, RC_STAGE_FOLD);
}

void rc_rewrite_to_primitives(rc_rewriter *rewriter)
{
    rewriter->build_opset = RC_NEWEST_OPSET;
    rc_begin_run(rewriter, RC_STAGE_LOWER);
    run_stage(rewriter, 0);
    tidy(rewriter);
    rc_explain(rewriter, RC_STAGE_LOWER, RC_STAGE_LOWER);
}
