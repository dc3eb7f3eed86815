/* The end of a rule: deciding whether its result is legal and pays, and putting it in place. */
#include "engine/match/attempt.h"
#include "model/ops/equal.h"

typedef struct replacement {
    rc_match *m;
    rc_attempt *attempt;
    rc_value **targets;
    rc_value **results; /* parallel to the targets; NULL where there is nothing to do */
    size_t count;
    rc_nodes roots;
    rc_survey survey;
} replacement;

static bool check_type(const replacement *r, const rc_fact *before, const rc_fact *after)
{
    rc_match *m = r->m;
    if (!rc_facts_conflict(m->symbols, before, after))
        return true;
    bool is_dtype = before->dtype && after->dtype && before->dtype != after->dtype;
    rc_text text = {.arena = m->arena};
    rc_text_printf(&text, "this rule changes the %s of its result, from ",
                   is_dtype ? "dtype" : "shape");
    rc_fact_print(m->symbols, before, &text);
    rc_text_printf(&text, " to ");
    rc_fact_print(m->symbols, after, &text);
    if (r->attempt->rewriter->settings.strict && !r->attempt->inquiry)
        rc_fail(rc_arena_context(m->arena), RC_ERROR_MISMATCH, "%s:%d: %s",
                r->attempt->rule->rule->file, r->attempt->rule->rule->line, rc_text_string(&text));
    return rc_refuse(m, "%s", rc_text_string(&text));
}

static bool find_results(replacement *r, rc_term result)
{
    rc_match *m = r->m;
    size_t length = 1;
    if (result->kind == RC_TERM_UNKNOWN)
        return false;
    if (r->attempt->wants_list && (!rc_length(m, result, &length) || length != r->count))
        return rc_refuse(m, "the result is not a list of %zu values", r->count);
    for (size_t i = 0; i < r->count; i++) {
        rc_value *target = r->targets[i];
        rc_term term = r->attempt->wants_list ? rc_item(m, result, i) : result;
        if (!target)
            continue;
        if (term->kind == RC_TERM_VALUE || target->fact.dtype)
            r->results[i] = rc_value_of_term(m, term, target->fact.dtype);
        if (!r->results[i])
            return rc_refuse(m, "the result is not a constant that its dtype can hold");
        if (!check_type(r, &target->fact, &r->results[i]->fact))
            return false;
        if (!rc_value_is_used(target) && r->count > 1)
            r->results[i] = NULL;
        rc_survey_value(m, &r->survey, r->results[i]);
    }
    return true;
}

static bool is_same_value(rc_match *m, const rc_value *old, rc_value *value)
{
    if (old == value)
        return true;
    if (!old || !rc_as_draft(value))
        return false;
    const rc_node *a = old->producer, *b = value->producer;
    if (!b)
        return old->fact.tensor &&
               rc_tensor_identical(m->arena, old->fact.tensor, value->fact.tensor);
    if (!a || old->index != value->index || !rc_same_operation(m->arena, a, b))
        return false;
    for (size_t i = 0; i < a->input_count || i < b->input_count; i++)
        if (!is_same_value(m, rc_node_input(a, i), rc_node_input(b, i)))
            return false;
    return true;
}

static bool changes_something(const replacement *r)
{
    bool changes = false;
    for (size_t i = 0; i < r->count; i++) {
        rc_value *target = r->targets[i], *result = r->results[i];
        if (!result)
            continue;
        if (!rc_as_draft(result) && !rc_can_redirect(r->attempt->rewriter, target, result))
            return rc_refuse(r->m, "the node has to stay, to keep the name of its output");
        const char *obstacle =
            result->fact.tensor
                ? rc_constant_obstacle(r->attempt->rewriter, target, result->fact.tensor)
                : NULL;
        if (obstacle)
            return rc_refuse(r->m, "%s", obstacle);
        changes |= !result->producer || !is_same_value(r->m, target, result);
    }
    return changes || rc_refuse(r->m, "it would rebuild the same node");
}

/* Dropping one node that does nothing, such as the addition of a zero, moves no number. */
static bool keeps_sizes_and_indices(const replacement *r)
{
    const rc_attempt *attempt = r->attempt;
    unsigned flags = attempt->rule->rule->flags;
    if (!(flags & RC_RULE_INEXACT) || !rc_stage_is_optional(attempt->rule->stage) ||
        (flags & RC_RULE_NOP && !attempt->sites->next))
        return true;
    for (size_t i = 0; i < r->count; i++)
        if (r->results[i] && r->targets[i]->is_rounded_later)
            return rc_refuse(r->m, "it is inexact, and a size or an index depends on its result");
    return true;
}

static bool is_acyclic(const replacement *r)
{
    const rc_values *leaves = &r->survey.leaves;
    bool has_cycle = false;
    if (r->attempt->has_looked_down)
        has_cycle = rc_may_depend(r->attempt->rewriter, leaves, &r->roots);
    for (size_t i = 0; i < leaves->count && !has_cycle; i++)
        has_cycle = leaves->items[i]->producer == r->roots.items[0];
    return !has_cycle || rc_refuse(r->m, "the result depends on a value that it would replace");
}

static rc_site *site_of_node(const rc_attempt *attempt, const rc_node *node)
{
    rc_site *site = attempt->sites;
    while (site && site->node != node)
        site = site->next;
    return site;
}

static void mark_survivor(const rc_attempt *attempt, const rc_value *value)
{
    const rc_node *node = value ? value->producer : NULL;
    const rc_site *first = node ? site_of_node(attempt, node) : NULL;
    if (!first || first->survives)
        return;
    for (rc_site *site = attempt->sites; site; site = site->next)
        site->survives |= site->node == node;
    for (size_t i = 0; i < node->input_count; i++)
        mark_survivor(attempt, node->inputs[i].value);
}

static bool has_outside_user(const rc_attempt *attempt, const rc_node *node)
{
    for (size_t i = 0; i < node->output_count; i++) {
        if (!node->outputs[i])
            continue;
        if (node->outputs[i]->is_kept)
            return true;
        RC_EACH_USE (use, node->outputs[i])
            if (!site_of_node(attempt, use->node))
                return true;
    }
    return false;
}

static bool is_profitable(const replacement *r)
{
    rc_attempt *attempt = r->attempt;
    for (size_t i = 0; i < r->survey.leaves.count; i++)
        mark_survivor(attempt, r->survey.leaves.items[i]);
    bool needs_profit = r->survey.nodes.count && !(attempt->rule->rule->flags & RC_RULE_SHARED);
    for (rc_site *site = attempt->sites; site; site = site->next) {
        if (site->is_root || site->survives || rc_node_is(site->node, RC_OP_Constant))
            continue;
        /* Its work would move into a loop's body. */
        if (needs_profit && site->node->graph != attempt->graph)
            return rc_refuse(r->m, "the %s is in an outer graph", site->op->name);
        if (!has_outside_user(attempt, site->node))
            continue;
        site->survives = true;
        if (needs_profit) {
            attempt->rewriter->matcher->should_retry = true;
            return rc_refuse(r->m, "the %s has another user, so it would stay", site->op->name);
        }
    }
    return true;
}

static bool runtime_runs_match(const rc_attempt *attempt)
{
    for (const rc_site *site = attempt->sites; site; site = site->next)
        if (!site->survives && !rc_runtime_can_run(site->node))
            return false;
    return true;
}

/* A model that ONNX Runtime cannot run is meant for another runtime, as a user's rule may be. */
static bool suits_the_runtime(const replacement *r)
{
    const rc_attempt *attempt = r->attempt;
    if (attempt->rewriter->settings.any_runtime || !rc_stage_is_optional(attempt->rule->stage) ||
        !attempt->set->rules->is_stock)
        return true;
    for (size_t i = 0; i < r->survey.nodes.count; i++) {
        const rc_node *node = r->survey.nodes.items[i];
        if (!rc_runtime_can_run(node) && runtime_runs_match(attempt))
            return rc_refuse(r->m, "ONNX Runtime has no %s for these dtypes", node->op->name);
    }
    return true;
}

static bool is_leaf(const replacement *r, const rc_value *value)
{
    for (size_t i = 0; i < r->survey.leaves.count; i++)
        if (r->survey.leaves.items[i] == value)
            return true;
    return false;
}

static bool fits_growth_limit(const replacement *r)
{
    int64_t cost = 0, credit = 0;
    for (size_t i = 0; i < r->survey.constants.count; i++)
        cost += rc_constant_cost(r->survey.constants.items[i]->value.fact.tensor);
    if (rc_can_grow(r->attempt->rewriter, cost, 0))
        return true;
    for (const rc_site *site = r->attempt->sites; site; site = site->next) {
        const rc_node *node = site->node;
        if (site->survives || site_of_node(r->attempt, node) != site)
            continue;
        for (size_t i = 0; i < node->input_count; i++)
            if (!is_leaf(r, node->inputs[i].value))
                credit += rc_input_credit(&node->inputs[i]);
    }
    return rc_can_grow(r->attempt->rewriter, cost, credit) ||
           rc_refuse(r->m, "its constants would pass the growth limit");
}

/* The node that takes over from the root keeps its name. Primitives all do, to say where they
 * come from. */
static void name_nodes(const replacement *r, const rc_node *root, const rc_nodes *made)
{
    rc_arena *arena = root->graph->model->arena;
    if (r->attempt->rewriter->goal == RC_GOAL_LOWER)
        return;
    for (size_t i = 0; i < made->count; i++) {
        rc_node *node = made->items[i];
        if (r->targets[0] && node == r->targets[0]->producer) {
            if (node->op == root->op)
                node->wire = root->wire; /* for its doc string and its metadata */
            node->is_edited = true;
        } else if (root->name.length) {
            rc_text name = {.arena = r->m->arena};
            rc_text_add(&name, root->name);
            rc_text_printf(&name, "/%s", node->op->name);
            node->name = rc_str_copy(arena, rc_text_str(&name));
        }
    }
}

/* Redirects the target to the first of the results. If that makes the target take its place at its
 * producer, the target stands for it among the later results too. */
static void redirect(rc_rewriter *rewriter, rc_value **results, size_t count, rc_value *target)
{
    rc_value *result = results[0];
    const rc_node *producer = result->producer;
    rc_redirect(rewriter, target, result);
    for (size_t i = 1; producer && !result->producer && i < count; i++)
        if (results[i] == result)
            results[i] = target;
}

static void carry_out(const replacement *r)
{
    rc_match *m = r->m;
    rc_rewriter *rewriter = r->attempt->rewriter;
    rc_node *root = r->attempt->root->node;
    if (r->attempt->rule->pass)
        rc_record_rule(rewriter, r->attempt->rule, root);
    if (r->attempt->assumption.length)
        rc_record_assumption(rewriter, r->attempt->rule, r->attempt->assumption);

    /* A new node takes over the value that it replaces, with its name, its users and its facts. */
    for (size_t i = 0; i < r->count; i++) {
        rc_draft_value *draft = rc_as_draft(r->results[i]);
        if (draft && draft->value.producer && !draft->made)
            draft->made = r->targets[i];
    }
    rc_nodes made = {0};
    for (size_t i = 0; i < r->count; i++)
        if (r->results[i] && r->results[i]->producer)
            r->results[i] = rc_commit_value(m, r->results[i], root, &made);
    name_nodes(r, root, &made);
    rc_touch_fresh(rewriter, made.items, made.count);
    for (size_t i = made.count; i-- > 0;)
        rc_mark_rounded_inputs(m->arena, made.items[i]);

    for (size_t i = 0; i < r->count; i++) {
        rc_value *target = r->targets[i], *result = r->results[i];
        if (rc_as_draft(result))
            rc_replace_by_constant(rewriter, target, m->arena, result->fact.tensor);
        else if (result && result != target)
            redirect(rewriter, r->results + i, r->count - i, target);
    }
    for (size_t i = 0; r->attempt->has_looked_down && i < made.count; i++)
        rc_restore_order(rewriter, made.items[i]);
    for (size_t i = 0; i < r->roots.count; i++)
        rc_remove_if_dead(rewriter, r->roots.items[i]);
}

bool rc_replace(rc_match *m, rc_term result)
{
    rc_attempt *attempt = m->attempt;
    replacement r = {.m = m,
                     .attempt = attempt,
                     .targets = attempt->targets.items,
                     .results = RC_NEW_ARRAY(m->arena, rc_value *, attempt->targets.count),
                     .count = attempt->targets.count};
    for (const rc_site *site = attempt->sites; site; site = site->next)
        if (site->is_root)
            RC_PUSH(m->arena, &r.roots, site->node);
    if (result->kind != RC_TERM_UNKNOWN)
        attempt->refusal = NULL; /* it was about a node that the result does without */

    if (!find_results(&r, result) || !keeps_sizes_and_indices(&r) || !is_acyclic(&r) ||
        !changes_something(&r) || !is_profitable(&r) || !suits_the_runtime(&r) ||
        !fits_growth_limit(&r) || !rc_settle_constants(m, &r.survey))
        return rc_decline_result(m);
    if (!attempt->inquiry)
        carry_out(&r);
    return true;
}
