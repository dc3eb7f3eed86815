/* The last step of a rule: deciding whether its result is legal and profitable. */
#include "engine/match/attempt.h"
#include "model/ops/equal.h"

#define TOO_MUCH_GROWTH "its constants would pass the growth limit"

static bool check_type(const rc_replacement *r, const rc_fact *before, const rc_fact *after)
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

static bool is_main(rc_attempt *attempt, const rc_site *site)
{
    return rc_main_site(attempt, site->node) == site;
}

static bool is_used_outside(rc_attempt *attempt, const rc_value *value)
{
    RC_EACH_USE (use, value)
        if (!rc_main_site(attempt, use->node))
            return true;
    return value->is_kept;
}

/* Whether a target needs a replacement. An unused one does not, but if the new node has the same
 * operator it keeps that output, which may be part of its meaning. */
static bool needs_result(const rc_replacement *r, size_t index)
{
    const rc_value *target = r->targets[index];
    rc_value *result = r->results[index];
    if (rc_as_draft(result) && result->producer && result->producer->op == target->producer->op)
        rc_as_draft(result)->is_surveyed = true;
    return r->count == 1 || is_used_outside(r->attempt, target);
}

static bool find_results(rc_replacement *r, rc_term result)
{
    rc_match *m = r->m;
    size_t length = 1;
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
        if (!needs_result(r, i))
            r->results[i] = NULL;
        rc_survey_value(m, &r->survey, r->results[i]);
    }
    return true;
}

bool rc_is_same_value(rc_match *m, const rc_value *old, rc_value *value)
{
    if (old == value)
        return true;
    if (!old || !rc_as_draft(value))
        return false;
    const rc_node *a = old->producer, *b = value->producer;
    if (!b)
        return old->fact.tensor &&
               rc_tensor_identical(m->arena, old->fact.tensor, value->fact.tensor);
    if (!a || old->index != value->index ||
        (rc_writes_defaults(m->attempt) && a->attribute_count < b->attribute_count) ||
        !rc_same_operation(m->arena, a, b))
        return false;
    for (size_t i = 0; i < a->input_count || i < b->input_count; i++)
        if (!rc_is_same_value(m, rc_node_input(a, i), rc_node_input(b, i)))
            return false;
    return true;
}

static bool changes_something(const rc_replacement *r)
{
    bool changes = false;
    for (size_t i = 0; i < r->count; i++) {
        rc_value *target = r->targets[i], *result = r->results[i];
        if (!result)
            continue;
        if (r->attempt->rewriter->settings.shadows && rc_is_approximate(r->attempt->rule->rule) &&
            rc_has_shadow(r->attempt->rewriter, target))
            return false;
        if (!rc_as_draft(result) && !rc_can_redirect(r->attempt->rewriter, target, result))
            return rc_refuse(r->m, "the node has to stay, to keep the name of its output");
        const char *obstacle =
            result->fact.tensor
                ? rc_constant_obstacle(r->attempt->rewriter, target, result->fact.tensor)
                : NULL;
        if (obstacle)
            return rc_refuse(r->m, "%s", obstacle);
        changes |= !result->producer || !rc_is_same_value(r->m, target, result);
    }
    return changes || rc_refuse(r->m, "it would rebuild the same node");
}

/* An inexact rule may not change a float that a size or an index depends on. Removing a single nop,
 * such as the addition of a zero, is still allowed, since no value changes. */
static bool keeps_sizes_and_indices(const rc_replacement *r)
{
    const rc_attempt *attempt = r->attempt;
    unsigned flags = attempt->rule->rule->flags;
    if (!(flags & RC_RULE_INEXACT) || !rc_stage_is_optional(attempt->rule->stage) ||
        rc_stages[attempt->rule->stage].is_binding ||
        (flags & RC_RULE_NOP && !attempt->sites->next))
        return true;
    for (size_t i = 0; i < r->count; i++)
        if (r->results[i] && r->targets[i]->is_rounded_later)
            return rc_refuse(r->m, "it is inexact, and a size or an index depends on its result");
    return true;
}

static bool is_acyclic(const rc_replacement *r)
{
    const rc_values *leaves = &r->survey.leaves;
    bool has_cycle = false;
    if (r->attempt->has_looked_down)
        has_cycle = rc_may_depend(r->attempt->rewriter, leaves, &r->roots);
    for (size_t i = 0; i < leaves->count && !has_cycle; i++)
        has_cycle = leaves->items[i]->producer == r->roots.items[0];
    return !has_cycle || rc_refuse(r->m, "the result depends on a value that it would replace");
}

static void mark_survivor(rc_attempt *attempt, const rc_value *value)
{
    const rc_node *node = value ? value->producer : NULL;
    rc_site *site = node ? rc_main_site(attempt, node) : NULL;
    if (!site || site->survives)
        return;
    site->survives = true;
    for (size_t i = 0; i < node->input_count; i++)
        mark_survivor(attempt, node->inputs[i].value);
}

static bool has_outside_user(rc_attempt *attempt, const rc_node *node)
{
    for (size_t i = 0; i < node->output_count; i++)
        if (node->outputs[i] && is_used_outside(attempt, node->outputs[i]))
            return true;
    return false;
}

static bool is_wholly_replaced(rc_attempt *attempt, const rc_node *node)
{
    for (size_t i = 0; i < node->output_count; i++)
        if (rc_value_is_used(node->outputs[i]) && !rc_is_target(attempt, node->outputs[i]))
            return false;
    return true;
}

static bool covers_roots(rc_attempt *attempt)
{
    for (const rc_site *site = attempt->sites; site; site = site->next) {
        if (site->goes_whole && !is_wholly_replaced(attempt, site->node)) {
            attempt->rewriter->matcher->should_retry = true;
            return rc_refuse(&attempt->match, "another output of the %s is in use", site->op->name);
        }
    }
    return true;
}

/* A subgraph is moved and not copied, so its old node has to go, and it can go to one place. */
static bool can_move_subgraphs(const rc_replacement *r)
{
    RC_VECTOR(const rc_graph *) moved = {0};
    for (size_t i = 0; i < r->survey.nodes.count; i++) {
        RC_EACH_SUBGRAPH (graph, r->survey.nodes.items[i]) {
            bool can_move = r->roots.count == 1 && graph->owner == r->roots.items[0] &&
                            is_wholly_replaced(r->attempt, graph->owner);
            for (size_t k = 0; k < moved.count; k++)
                can_move &= moved.items[k] != graph;
            if (!can_move)
                return rc_refuse(
                    r->m, "a subgraph can be passed on only once, and only from the one root");
            RC_PUSH(r->m->arena, &moved, graph);
        }
    }
    return true;
}

static bool undoes_nothing(const rc_replacement *r)
{
    rc_rewriter *rewriter = r->attempt->rewriter;
    if (!rc_stages[rewriter->stage].is_binding || rc_stages[r->attempt->rule->stage].is_binding)
        return true;
    for (const rc_site *site = r->attempt->sites; site; site = site->next)
        for (size_t i = 0; i < r->survey.nodes.count; i++)
            if (rc_state_of(rewriter, site->node)->origin == r->survey.nodes.items[i]->op->id + 1u)
                return rc_refuse(r->m, "it would bring back the %s that was legalized",
                                 r->survey.nodes.items[i]->op->name);
    return true;
}

/* Marks the matched nodes that have other users. With `needs_profit`, there may be none, apart from
 * those that are marked already. */
static bool others_disappear(rc_attempt *attempt, bool needs_profit)
{
    for (rc_site *site = attempt->sites; site; site = site->next) {
        if (site->is_root || site->survives || rc_node_is(site->node, RC_OP_Constant) ||
            !is_main(attempt, site))
            continue;
        /* The outer node's work would be repeated inside a subgraph, such as a loop's body. */
        if (needs_profit && site->node->graph != attempt->graph)
            return rc_refuse(&attempt->match, "the %s is in an outer graph", site->op->name);
        if (!has_outside_user(attempt, site->node))
            continue;
        site->survives = true;
        if (needs_profit) {
            attempt->rewriter->matcher->should_retry = true;
            return rc_refuse(&attempt->match, "the %s has another user, so it would stay",
                             site->op->name);
        }
    }
    return true;
}

static bool is_profitable(const rc_replacement *r)
{
    rc_attempt *attempt = r->attempt;
    for (size_t i = 0; i < r->survey.leaves.count; i++)
        mark_survivor(attempt, r->survey.leaves.items[i]);
    return others_disappear(attempt, r->survey.nodes.count &&
                                         !(attempt->rule->rule->flags & RC_RULE_SHARED));
}

/* Marks what the graph values in the term would keep. False if it has a draft, which hides some. */
static bool mark_survivors(rc_attempt *attempt, rc_term term)
{
    bool is_clear = term->kind != RC_TERM_VALUE || !rc_as_draft(term->value);
    if (term->kind == RC_TERM_VALUE && is_clear)
        mark_survivor(attempt, term->value);
    for (size_t i = 0; term->kind == RC_TERM_LIST && i < term->list.count; i++)
        is_clear &= mark_survivors(attempt, term->list.items[i]);
    for (size_t i = 0; term->kind == RC_TERM_BUNDLE && i < term->bundle->count; i++)
        is_clear &= mark_survivors(attempt, term->bundle->arguments[i].term);
    return is_clear;
}

bool rc_may_pay(rc_match *m, const rc_term *terms, size_t count)
{
    rc_attempt *attempt = m->attempt;
    /* Whoever is looking for faults in the rule should hear of those in its result first. */
    if (attempt->inquiry || attempt->rewriter->settings.strict)
        return true;
    const rc_site *shared = attempt->sites;
    while (shared && (shared->is_root || !has_outside_user(attempt, shared->node)))
        shared = shared->next;
    if (!shared)
        return true;
    bool is_clear = true;
    for (size_t i = 0; i < count; i++)
        is_clear &= mark_survivors(attempt, terms[i]);
    bool may_pay = !is_clear || others_disappear(attempt, true);
    for (rc_site *site = attempt->sites; site; site = site->next)
        site->survives = false;
    return may_pay || rc_decline_result(m);
}

static bool runtime_runs_match(rc_attempt *attempt)
{
    for (const rc_site *site = attempt->sites; site; site = site->next)
        if (!site->survives && is_main(attempt, site) &&
            !rc_runtime_can_run(site->node, attempt->opset))
            return false;
    return true;
}

/* A stock rule may not build a node that ONNX Runtime cannot run, unless it could not run the
 * matched nodes either. A user's rule may be meant for another runtime, so it is not checked. */
static bool suits_the_runtime(const rc_replacement *r)
{
    rc_attempt *attempt = r->attempt;
    if (attempt->rewriter->settings.any_runtime || !rc_stage_is_optional(attempt->rule->stage) ||
        !attempt->set->rules->is_stock)
        return true;
    for (size_t i = 0; i < r->survey.nodes.count; i++) {
        const rc_node *node = r->survey.nodes.items[i];
        if (!rc_runtime_can_run(node, attempt->build_opset) && runtime_runs_match(attempt))
            return rc_refuse(r->m, "ONNX Runtime has no %s for these dtypes", node->op->name);
    }
    return true;
}

static bool is_leaf(const rc_replacement *r, const rc_value *value)
{
    for (size_t i = 0; i < r->survey.leaves.count; i++)
        if (r->survey.leaves.items[i] == value)
            return true;
    return false;
}

bool rc_may_afford(rc_match *m, const rc_node *draft)
{
    const rc_attempt *attempt = m->attempt;
    if (!attempt->is_drafting || rc_stages[attempt->rule->stage].is_binding)
        return true;
    int64_t largest = 0, credit = 0;
    for (size_t i = 0; i < draft->input_count; i++) {
        rc_value *input = draft->inputs[i].value;
        int64_t cost =
            rc_as_draft(input) && !input->producer ? rc_constant_cost(input->fact.tensor) : 0;
        largest = cost > largest ? cost : largest;
    }
    if (rc_can_grow(attempt->rewriter, largest, 0))
        return true;
    for (const rc_site *site = attempt->sites; site; site = site->next)
        for (size_t i = 0; i < site->node->input_count; i++)
            credit += rc_input_credit(&site->node->inputs[i]);
    return rc_can_grow(attempt->rewriter, largest, credit) || rc_refuse(m, TOO_MUCH_GROWTH);
}

static bool fits_growth_limit(const rc_replacement *r)
{
    /* What a toolchain needs is not optional, and a shared weight grows until all users agree. */
    if (rc_stages[r->attempt->rule->stage].is_binding)
        return true;
    int64_t cost = 0, credit = 0;
    for (size_t i = 0; i < r->survey.constants.count; i++)
        cost += rc_constant_cost(r->survey.constants.items[i]->value.fact.tensor);
    if (rc_can_grow(r->attempt->rewriter, cost, 0))
        return true;
    for (const rc_site *site = r->attempt->sites; site; site = site->next) {
        const rc_node *node = site->node;
        if (site->survives || !is_main(r->attempt, site))
            continue;
        for (size_t i = 0; i < node->input_count; i++)
            if (!is_leaf(r, node->inputs[i].value))
                credit += rc_input_credit(&node->inputs[i]);
    }
    return rc_can_grow(r->attempt->rewriter, cost, credit) || rc_refuse(r->m, TOO_MUCH_GROWTH);
}

static bool yields_to_earlier_root(const rc_attempt *attempt)
{
    rc_matcher *matcher = attempt->rewriter->matcher;
    const rc_node *first = attempt->root->node, *earliest = first;
    for (const rc_site *site = attempt->sites; matcher->prefers_order && site; site = site->next)
        if (site->is_root && site->op == first->op && site->node->order < earliest->order)
            earliest = matcher->earliest_root = site->node;
    return earliest != first;
}

bool rc_may_replace(rc_match *m)
{
    m->attempt->is_drafting = true;
    return covers_roots(m->attempt) ? !yields_to_earlier_root(m->attempt) : rc_decline_result(m);
}

bool rc_replace(rc_match *m, rc_term result)
{
    rc_attempt *attempt = m->attempt;
    if (result->kind == RC_TERM_UNKNOWN)
        return rc_decline_result(m);
    attempt->refusal = NULL; /* the refused node is not part of the result */
    rc_node *roots[RC_FEW], *nodes[RC_FEW];
    rc_value *leaves[RC_FEW];
    rc_draft_value *constants[RC_FEW];
    rc_replacement r = {
        .m = m,
        .attempt = attempt,
        .targets = attempt->targets.items,
        .results = RC_NEW_ARRAY(m->arena, rc_value *, attempt->targets.count),
        .count = attempt->targets.count,
        .roots = {roots, 0, RC_FEW},
        .survey = {{nodes, 0, RC_FEW}, {constants, 0, RC_FEW}, {leaves, 0, RC_FEW}}};
    for (const rc_site *site = attempt->sites; site; site = site->next)
        if (site->is_root && is_main(attempt, site))
            RC_PUSH(m->arena, &r.roots, site->node);

    if (!find_results(&r, result) || !keeps_sizes_and_indices(&r) || !is_acyclic(&r) ||
        !changes_something(&r) || !is_profitable(&r) || !can_move_subgraphs(&r) ||
        !undoes_nothing(&r) || !suits_the_runtime(&r) || !fits_growth_limit(&r))
        return rc_decline_result(m);
    if (!rc_settle_constants(m, &r.survey))
        return rc_decline_result(m);
    if (!attempt->inquiry)
        rc_carry_out(&r);
    return true;
}
