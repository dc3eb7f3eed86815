/* Choosing the rules to try at a node. */
#include "engine/match/attempt.h"

/* Recognizing a large pattern is wasted if the model's opset has no operator for it. */
static bool can_be_built(const rc_rewriter *rewriter, const rc_rule_entry *entry)
{
    const rc_op *op = entry->rule->builds < 0 ? NULL : entry->set->ops[entry->rule->builds];
    return !op || rc_as_declared(op) || rc_op_schema(op, rewriter->build_opset);
}

static bool is_in_force(const rc_rewriter *rewriter, const rc_rule_entry *entry)
{
    const rc_rewrite_settings *settings = &rewriter->settings;
    if (!rc_rule_is_for(entry, settings->chip))
        return false;
    if (settings->only)
        return entry->rule == settings->only;
    if (settings->only_pass)
        return rc_pass_implies(settings->only_pass, entry->pass);
    /* A conversion stays in force, since its presence tells that the operator has changed. */
    if (rc_lacks_proof(settings, entry) && !entry->opset)
        return false;
    bool is_optional = rc_stage_is_optional(entry->stage) || rc_is_approximate(entry->rule);
    bool is_barred =
        (settings->exact && entry->rule->flags & RC_RULE_INEXACT) || !can_be_built(rewriter, entry);
    return rc_rule_is_enabled(entry) && !(is_optional && is_barred);
}

static rc_rule_list *new_lists(rc_rewriter *rewriter)
{
    size_t op_count = RC_OP_COUNT + rewriter->book->declared.count;
    return RC_NEW_ARRAY(rewriter->arena, rc_rule_list, op_count);
}

static void add_layout_rule(rc_rewriter *rewriter, const rc_rule_entry *entry)
{
    if (!rewriter->layout_rules)
        rewriter->layout_rules = new_lists(rewriter);
    RC_PUSH(rewriter->arena, &rewriter->layout_rules[entry->root->id],
            (rc_candidate){.rule = entry});
}

static bool is_foreign(const rc_op *op)
{
    return rc_as_declared(op) && op->domain;
}

/* Nops are there to drop the Reshapes and Casts by which a meaning suits any operands. */
static bool helps_expansion(const rc_rule_entry *entry)
{
    if (entry->stage != RC_STAGE_LOWER)
        return entry->stage == RC_STAGE_CLEAN && entry->rule->flags & RC_RULE_NOP &&
               entry->rule->depth == 1;
    const rc_outline *outline = entry->rule->outline;
    for (int i = 0; outline && i < outline->size; i++)
        if (outline[i].op >= 0 && is_foreign(entry->set->ops[outline[i].op]))
            return true;
    return is_foreign(entry->root);
}

static bool add_candidates(rc_rewriter *rewriter, rc_stage stage)
{
    const rc_rulebook *book = rewriter->book;
    bool has_rules = false;
    for (size_t i = 0; i < book->rules.count; i++) {
        const rc_rule_entry *entry = &book->rules.items[i];
        bool is_wanted = rewriter->is_expanding ? helps_expansion(entry) : entry->stage == stage;
        if (!is_wanted || !is_in_force(rewriter, entry))
            continue;
        has_rules = true;
        if (entry->rule->flags & RC_RULE_LAYOUT && !rewriter->settings.only) {
            if (stage == rewriter->stage)
                add_layout_rule(rewriter, entry);
            /* Elsewhere it would only decline, which matters to none but an observer. */
            if (!rewriter->settings.observer)
                continue;
        }
        rc_traits traits = rewriter->settings.observer ? RC_ALL_TRAITS : rc_rule_traits(entry);
        RC_PUSH(rewriter->arena, &rewriter->rules[entry->root->id],
                (rc_candidate){traits, entry, entry->rule->depth, stage, 0});
        if (entry->rule->depth > rewriter->deepest_rule)
            rewriter->deepest_rule = entry->rule->depth;
    }
    rewriter->stages_in_force |= 1u << stage;
    return has_rules;
}

static unsigned engine_passes_for(const rc_rewriter *rewriter, rc_goal goal)
{
    if (goal == RC_GOAL_CONVERT || rewriter->settings.only || rewriter->settings.only_pass)
        return 0;
    unsigned passes = 0;
    for (rc_engine_pass pass = 0; pass < RC_PASS_NOPS; pass++)
        if (rc_lowers_to_kernels(rewriter) || rewriter->book->passes.items[pass]->is_enabled)
            passes |= 1u << pass;
    return passes;
}

bool rc_enter_stage(rc_rewriter *rewriter, rc_stage stage)
{
    unsigned keeps = rc_stages[stage].keeps;
    rewriter->stage = stage;
    rewriter->layout_rules = NULL;
    rewriter->goal = rc_stages[stage].goal;
    rewriter->engine_passes = engine_passes_for(rewriter, rewriter->goal);
    if (!keeps || keeps != rewriter->stages_in_force) {
        rewriter->rules = new_lists(rewriter);
        rewriter->stages_in_force = 0;
        rewriter->deepest_rule = 0;
        rewriter->retries.count = 0;
        for (rc_stage earlier = 0; earlier < stage; earlier++)
            if (keeps >> earlier & 1)
                add_candidates(rewriter, earlier);
    }
    return add_candidates(rewriter, stage);
}

bool rc_run_rule(rc_rewriter *rewriter, const rc_rule_entry *rule, rc_node *node)
{
    rc_matcher *matcher = rewriter->matcher;
    matcher->prefers_order = true;
    bool has_fired = rc_try_rule(rewriter, rule, node, NULL);
    matcher->prefers_order = false;
    /* Roots that could be taken in any order are taken in the order of the graph. */
    rc_node *earliest = matcher->earliest_root;
    if (earliest)
        has_fired =
            rc_try_rule(rewriter, rule, earliest, NULL) || rc_try_rule(rewriter, rule, node, NULL);
    if (has_fired)
        return true;
    if (matcher->should_retry)
        RC_PUSH(rewriter->arena, &rewriter->retries, (rc_retry){node, rule});
    return false;
}

/* The search for counterexamples learns from attempts that fail. It also checks that an outline
 * rules out no node at which the rule fires, unless a guard was waived. */
static bool observe_misfit(rc_rewriter *rewriter, const rc_rule_entry *rule, rc_node *node)
{
    rc_observer *observer = rewriter->settings.observer;
    if (!rewriter->settings.only) {
        observer->attempted(observer, rule->rule, 0, false);
        return false;
    }
    bool has_fired = rc_run_rule(rewriter, rule, node);
    RC_ASSERT(rewriter->model, !has_fired || observer->waives);
    return has_fired;
}

static bool run_candidate(rc_rewriter *rewriter, rc_candidate *candidate, rc_node *node,
                          uint64_t *types)
{
    rc_rule_list *rules = &rewriter->rules[node->op->id];
    if (!rc_fits_outline(rewriter->scratch, candidate->rule, node))
        return rewriter->settings.observer && observe_misfit(rewriter, candidate->rule, node);
    if (candidate->wrong_types && !*types)
        *types = rc_bit_of_types(rewriter, rules, node);
    if (candidate->wrong_types & *types)
        return false;
    if (rc_run_rule(rewriter, candidate->rule, node))
        return true;
    if (rewriter->matcher->fails_on_types && !rewriter->settings.observer) {
        *types = *types ? *types : rc_bit_of_types(rewriter, rules, node);
        candidate->wrong_types |= *types;
    }
    return false;
}

static bool is_due(const rc_rewriter *rewriter, const rc_candidate *candidate,
                   const rc_node_state *state)
{
    return candidate->depth > state->distance ||
           (state->is_unswept && candidate->stage == rewriter->stage);
}

bool rc_run_rules(rc_rewriter *rewriter, rc_node *node, const rc_node_state *state)
{
    rc_rule_list *rules = &rewriter->rules[node->op->id];
    if (!rules->count || !rc_may_rewrite(rewriter))
        return false;
    /* A node that no rewrite has affected needs only this stage's own rules, which come last. */
    rc_candidate *end = rules->items + rules->count;
    rc_candidate *next = state->distance < RC_UNTOUCHED ? rules->items : end;
    while (next > rules->items && next[-1].stage == rewriter->stage)
        next--;
    while (next < end && !is_due(rewriter, next, state))
        next++;
    if (next == end)
        return false;
    rc_traits traits = rc_node_traits(rewriter->scratch, node);
    uint64_t types = 0; /* found when it is first needed */
    for (; next < end; next++) {
        if (next->wrong_types & types || !rc_traits_meet(next->traits, traits) ||
            !is_due(rewriter, next, state))
            continue;
        if (run_candidate(rewriter, next, node, &types))
            return true;
    }
    return false;
}
