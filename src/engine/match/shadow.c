/* Shadows: an approximation is added beside the exact value, so that --verify can compare them. */
#include "engine/match/attempt.h"

bool rc_has_shadow(rc_rewriter *rewriter, const rc_value *value)
{
    RC_EACH_USE (use, value)
        if (rc_state_of(rewriter, use->node)->is_shadow && use == use->node->inputs)
            return true;
    return false;
}

void rc_add_shadow(rc_match *m, rc_value *value, rc_value *approximation)
{
    rc_rewriter *rewriter = m->attempt->rewriter;
    rc_node *place = m->attempt->root->node, *pair = rc_node_new(value->graph, 2, 1);
    rc_nodes made = {0};
    pair->op = &rc_ops[RC_OP_SequenceConstruct];
    pair->schema = pair->op->schemas;
    rc_node_set_label(pair, (rc_label){.type = rc_str_of(pair->op->name)});
    rc_node_set_input(pair, 0, value);
    rc_node_set_input(pair, 1, rc_commit_value(m, approximation, place, &made));
    rc_node_set_output(pair, 0, rc_value_new(value->graph, (rc_str){0}));
    pair->outputs[0]->is_kept = true;
    rc_node_link(pair, place);
    RC_PUSH(m->arena, &made, pair);
    for (size_t i = 0; i < made.count; i++)
        rc_restore_order(rewriter, made.items[i]);
    rc_touch_fresh(rewriter, made.items, made.count);
    rc_state_of(rewriter, pair)->is_shadow = true;
    RC_PUSH(rewriter->arena, &rewriter->shadows, (rc_shadow){pair, m->attempt->rule});
}
