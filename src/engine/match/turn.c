/* Running the rules that call best_layout(), in the layout that passes/layout.c has chosen. */
#include "engine/match/attempt.h"

static bool try_layout(rc_rewriter *rewriter, rc_node *node, rc_layout layout, rc_inquiry *inquiry)
{
    const rc_rule_list *rules = &rewriter->layout_rules[node->op->id];
    bool has_fired = false;
    rewriter->layout = layout;
    for (size_t i = 0; i < rules->count && !has_fired; i++)
        has_fired = rc_try_rule(rewriter, rules->items[i].rule, node, inquiry);
    rewriter->layout.perm = NULL;
    return has_fired;
}

bool rc_can_turn(rc_rewriter *rewriter, rc_node *node, rc_layout layout)
{
    return try_layout(rewriter, node, layout, &(rc_inquiry){.arena = rewriter->scratch});
}

void rc_turn(rc_rewriter *rewriter, rc_node *node, rc_layout layout)
{
    try_layout(rewriter, node, layout, NULL);
}

/* A rule that is checked alone has no region. It is tried once, with the first axis moved last. */
static rc_term trial_layout(rc_match *m, int64_t rank)
{
    int64_t *perm = RC_NEW_ARRAY(m->arena, int64_t, rank);
    for (int64_t i = 0; i + 1 < rank; i++)
        perm[i] = i + 1;
    return rc_term_of_ints(m, perm, (size_t)rank);
}

rc_term rc_fn_best_layout(rc_match *m, rc_term value)
{
    const rc_rewriter *rewriter = m->attempt->rewriter;
    int64_t rank;
    if (!rc_term_int(m, rc_rank(m, value), &rank))
        return rc_unknown(m);
    if (rewriter->settings.only && !rewriter->rewrites && rank > 1)
        return trial_layout(m, rank);
    return rewriter->layout.perm && rewriter->layout.rank == rank
               ? rc_term_of_ints(m, rewriter->layout.perm, (size_t)rank)
               : rc_unknown(m);
}
