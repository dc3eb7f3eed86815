/* Replacing an If whose condition is known by the branch that it takes. */
#include "engine/rewriter.h"
#include "model/ops/infer.h"

/* Another scope may have the same name, so a value gets a new one when it moves out. */
static void move_value(rc_value *value, rc_graph *graph)
{
    value->graph = graph;
    if (!value->is_kept)
        rc_value_rename(value, (rc_str){0});
}

static void move_constants(rc_rewriter *rewriter, rc_graph *branch, rc_graph *graph)
{
    for (size_t i = 0; i < branch->initializers.count; i++) {
        rc_value *value = branch->initializers.items[i];
        if (!value->is_initializer || value->graph != branch)
            continue;
        move_value(value, graph);
        if (value->fact.tensor) {
            rc_remove_constant(rewriter, value);
            rc_replace_by_constant(rewriter, value, rewriter->scratch, value->fact.tensor);
        } else {
            RC_PUSH(graph->model->arena, &graph->initializers, value);
        }
    }
    branch->initializers.count = 0;
}

/* Splices the list, since unlinking a node would take its subgraphs' nodes out of use too. */
static rc_nodes move_nodes(rc_rewriter *rewriter, rc_graph *branch, rc_node *place)
{
    rc_graph *graph = place->graph;
    rc_nodes moved = {0};
    RC_EACH_NODE (node, branch) {
        rc_forget_expression(rewriter, node);
        node->graph = graph;
        node->is_edited = true;
        for (size_t i = 0; i < node->output_count; i++)
            if (node->outputs[i])
                move_value(node->outputs[i], graph);
        RC_PUSH(rewriter->scratch, &moved, node);
    }
    if (branch->first) {
        branch->first->previous = place->previous;
        *(place->previous ? &place->previous->next : &graph->first) = branch->first;
        branch->last->next = place;
        place->previous = branch->last;
        branch->first = branch->last = NULL;
    }
    return moved;
}

static bool can_hand_over(const rc_rewriter *rewriter, const rc_node *node, const rc_graph *branch)
{
    for (size_t i = 0; i < node->output_count; i++)
        if (rc_value_is_used(node->outputs[i]) &&
            !rc_can_redirect(rewriter, node->outputs[i], rc_node_input(branch->results, i)))
            return false;
    return true;
}

/* A result that comes twice is still a result the first time, so nothing takes its place then. */
static void hand_over(rc_rewriter *rewriter, rc_node *node, rc_graph *branch)
{
    for (size_t i = 0; i < node->output_count; i++) {
        rc_value *result = rc_node_input(branch->results, i);
        rc_node_set_input(branch->results, i, NULL);
        if (rc_value_is_used(node->outputs[i]))
            rc_redirect(rewriter, node->outputs[i], result);
        if (result->producer)
            rc_remove_if_dead(rewriter, result->producer);
        else if (result->is_initializer && !result->is_input && !rc_value_is_used(result))
            rc_remove_constant(rewriter, result);
    }
}

bool rc_inline_known_branch(rc_rewriter *rewriter, rc_node *node)
{
    rc_graph *branch = rc_known_branch(node);
    if (!branch || rc_node_is_dead(node) || !can_hand_over(rewriter, node, branch))
        return false;
    rc_record_on_node(rewriter, RC_PASS_KNOWN_BRANCHES, node);
    rc_nodes moved = move_nodes(rewriter, branch, node);
    move_constants(rewriter, branch, node->graph);
    hand_over(rewriter, node, branch);
    rc_touch_fresh(rewriter, moved.items, moved.count);
    return rc_remove_if_dead(rewriter, node);
}
