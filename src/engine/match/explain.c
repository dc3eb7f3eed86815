/* Saying why rules do not take a node. */
#include "engine/match/attempt.h"

static rc_node *find_explained(rc_rewriter *rewriter, rc_arena *arena)
{
    rc_nodes nodes = rc_graph_all_nodes(arena, rewriter->model->graph);
    for (size_t i = 0; i < nodes.count; i++)
        if (rc_is_explained(rewriter, nodes.items[i]))
            return nodes.items[i];
    return NULL;
}

void rc_check_explained(rc_rewriter *rewriter)
{
    if (rewriter->settings.explain.length && !find_explained(rewriter, rewriter->scratch))
        rc_fail(rewriter->model->context, RC_ERROR_ARGUMENT,
                "there is nothing to explain: no node is named '%s' or makes a value of that name",
                rc_printable(rewriter->scratch, rewriter->settings.explain));
}

const char *rc_why_not(rc_rewriter *rewriter, rc_arena *arena, const rc_rule_entry *rule,
                       rc_node *node)
{
    rc_inquiry inquiry = {.arena = arena};
    if (!rc_try_rule(rewriter, rule, node, &inquiry))
        return inquiry.reason ? inquiry.reason : "the pattern does not match";
    if (!rc_rule_is_enabled(rule))
        return "it would fire, but its pass is off";
    if (rc_lacks_proof(&rewriter->settings, rule))
        return "it would fire, but it is not proved";
    return rewriter->settings.exact && rule->rule->flags & RC_RULE_INEXACT
               ? "it would fire, but it is inexact"
               : "it would fire, but the run had stopped";
}

void rc_explain(rc_rewriter *rewriter, rc_goal goal)
{
    if (!rewriter->settings.explain.length)
        return;
    rc_context *context = rewriter->model->context;
    rc_arena *arena = rc_arena_new(rewriter->arena);
    rc_node *node = find_explained(rewriter, arena);
    const char *misfit = node && !node->op ? rc_why_undeclared(rewriter, node) : NULL;
    if (!node)
        rc_log(context, RC_LOG_NOTE, "'%s' is not in the result",
               rc_printable(arena, rewriter->settings.explain));
    else if (misfit)
        rc_log(context, RC_LOG_NOTE, "%s is left alone, because %s", rc_node_describe(arena, node),
               misfit);
    else if (!node->op)
        rc_log(context, RC_LOG_NOTE, "%s is left alone, as an operator that rulec does not know",
               rc_node_describe(arena, node));
    else
        rc_log(context, RC_LOG_NOTE, "%s stays a %s", rc_node_describe(arena, node),
               node->op->name);

    for (size_t i = 0; node && i < rewriter->book->rules.count; i++) {
        const rc_rule_entry *rule = &rewriter->book->rules.items[i];
        if (rule->root == node->op && rc_stages[rule->stage].goal == goal &&
            rc_rule_is_for(rule, rewriter->settings.chip))
            rc_log(context, RC_LOG_NOTE, "%s: %s", rc_rule_describe(arena, rule),
                   rc_why_not(rewriter, arena, rule, node));
    }
    rc_arena_free(arena);
}

rc_refusals rc_why_not_lowered(rc_arena *arena, rc_rewriter *rewriter, rc_node *node)
{
    rc_inquiry inquiry = {.arena = arena};
    const rc_rule_entry *nearest = NULL;
    for (size_t i = 0; i < rewriter->book->rules.count; i++) {
        const rc_rule_entry *rule = &rewriter->book->rules.items[i];
        const char *before = inquiry.reason;
        if (rule->root == node->op && rule->stage == RC_STAGE_LOWER && rc_rule_is_enabled(rule) &&
            rc_rule_is_for(rule, rewriter->settings.chip))
            rc_try_rule(rewriter, rule, node, &inquiry);
        if (inquiry.reason != before)
            nearest = rule;
    }
    /* No rule got as far as building, so the best reason is the clause that stopped the nearest. */
    if (!inquiry.refusals.count && nearest)
        RC_PUSH(arena, &inquiry.refusals,
                (rc_refusal){inquiry.reason, nearest->rule->file, .line = nearest->rule->line});
    return inquiry.refusals;
}
