/* Keeping rc_node.order true when a rewrite joins distant parts of a graph. */
#include "engine/rewriter.h"

/* A search that goes further than this gives up, so that many roots cannot cost n squared. */
enum { MAX_SEARCHED = 512 };

static void reach(rc_rewriter *rewriter, rc_nodes *found, const rc_value *value, uint32_t earliest)
{
    rc_node *node = value ? value->producer : NULL;
    if (!node || node->order < earliest || rc_state_of(rewriter, node)->is_marked)
        return;
    rc_state_of(rewriter, node)->is_marked = true;
    RC_PUSH(rewriter->scratch, found, node);
}

bool rc_may_depend(rc_rewriter *rewriter, const rc_values *values, const rc_nodes *nodes)
{
    uint32_t earliest = UINT32_MAX;
    for (size_t i = 0; i < nodes->count; i++)
        if (nodes->items[i]->order < earliest)
            earliest = nodes->items[i]->order;

    rc_nodes found = {0};
    for (size_t i = 0; i < values->count; i++)
        reach(rewriter, &found, values->items[i], earliest);
    bool may_depend = false;
    for (size_t next = 0; next < found.count && !may_depend; next++) {
        const rc_node *node = found.items[next];
        may_depend = node->has_subgraphs || next == MAX_SEARCHED;
        for (size_t i = 0; i < node->input_count; i++)
            reach(rewriter, &found, node->inputs[i].value, earliest);
    }
    for (size_t i = 0; i < nodes->count; i++)
        may_depend |= rc_state_of(rewriter, nodes->items[i])->is_marked;
    for (size_t i = 0; i < found.count; i++)
        rc_state_of(rewriter, found.items[i])->is_marked = false;
    return may_depend;
}

static void raise_to(rc_arena *arena, rc_nodes *raised, rc_node *node, uint32_t order)
{
    if (node && rc_node_is_results(node))
        node = node->graph->owner;
    if (node && node->order < order) {
        node->order = order;
        RC_PUSH(arena, raised, node);
    }
}

void rc_restore_order(rc_rewriter *rewriter, rc_node *node)
{
    for (size_t i = 0; i < node->input_count; i++) {
        const rc_value *input = node->inputs[i].value;
        if (input && input->producer && input->producer->order > node->order)
            node->order = input->producer->order;
    }
    rc_nodes raised = {0};
    for (; node; node = raised.count ? raised.items[--raised.count] : NULL) {
        raise_to(rewriter->scratch, &raised, node->graph->owner, node->order);
        for (size_t i = 0; i < node->output_count; i++)
            if (node->outputs[i])
                RC_EACH_USE (use, node->outputs[i])
                    raise_to(rewriter->scratch, &raised, use->node, node->order);
    }
}
