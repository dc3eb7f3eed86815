/* Making initializers of Constant nodes, and removing unused and duplicate ones. */
#include "engine/passes/passes.h"

bool rc_merge_with_recent_constant(rc_rewriter *rewriter, rc_engine_pass pass, rc_node *node)
{
    rc_value *value = node->output_count == 1 ? node->outputs[0] : NULL;
    rc_value *known = value && value->uses ? rc_recall_constant(rewriter, value) : NULL;
    /* A Constant of i64 is valid as an initializer, so only a new constant can meet an obstacle. */
    if (!known ||
        (!value->fact.tensor && rc_constant_obstacle(rewriter, value, known->initializer)))
        return false;
    rc_record_on_node(rewriter, pass, node);
    rc_redirect(rewriter, value, known);
    return rc_remove_if_dead(rewriter, node);
}

bool rc_extract_constant(rc_rewriter *rewriter, rc_node *node)
{
    if (rc_merge_with_recent_constant(rewriter, RC_PASS_EXTRACT_CONSTANTS, node))
        return true;
    rc_value *value = node->outputs[0];
    if (!value || !value->fact.tensor || !rc_value_is_used(value) ||
        rc_constant_obstacle(rewriter, value, value->fact.tensor))
        return false;
    rc_record_on_node(rewriter, RC_PASS_EXTRACT_CONSTANTS, node);
    rc_replace_by_constant(rewriter, value, rewriter->scratch, value->fact.tensor);
    return rc_remove_if_dead(rewriter, node);
}

static void merge_duplicate(rc_rewriter *rewriter, rc_value *value)
{
    rc_value *equal = rc_list_constant(rewriter, value);
    if (equal && equal != value && !rc_value_is_pinned(value)) {
        rc_record_on_value(rewriter, RC_PASS_DUPLICATE_CONSTANTS, value);
        rc_redirect(rewriter, value, equal);
        rc_remove_constant(rewriter, value);
    }
}

void rc_sweep_constants(rc_rewriter *rewriter, rc_graph *graph)
{
    for (size_t i = 0; i < graph->initializers.count && rc_may_rewrite(rewriter); i++) {
        rc_value *value = graph->initializers.items[i];
        if (!value->is_initializer || value->is_input)
            continue;
        if (rc_value_is_used(value)) {
            if (value->fact.tensor)
                merge_duplicate(rewriter, value);
        } else if (rc_engine_pass_runs(rewriter, RC_PASS_UNUSED_CONSTANTS)) {
            rc_record_on_value(rewriter, RC_PASS_UNUSED_CONSTANTS, value);
            rc_remove_constant(rewriter, value);
        }
        rc_arena_clear(rewriter->scratch);
    }
}
