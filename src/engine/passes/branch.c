/* Removing control flow whose path is known, from its condition or because a subgraph cannot run.
 * The second case is needed for correctness: runtimes infer the shapes in every subgraph as they
 * load a model, and refuse the model once a rewrite has made the failure visible to them. */
#include "engine/passes/passes.h"
#include "model/onnx/declared.h"
#include "model/ops/control.h"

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
        rc_state_of(rewriter, node)->is_listed = false;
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

/* Redirects the If's outputs to the branch's results. A value that the branch returns twice is
 * still a graph output at its first turn, so the If's output cannot take it over then. */
static void hand_over(rc_rewriter *rewriter, rc_node *node, rc_graph *branch)
{
    for (size_t i = 0; i < node->output_count; i++) {
        rc_value *result = rc_node_input(branch->results, i);
        rc_node_set_input(branch->results, i, NULL);
        if (rc_value_is_used(node->outputs[i]))
            rc_redirect(rewriter, node->outputs[i], result);
        rc_remove_if_unused(rewriter, result);
    }
}

static void warn_of_removal(rc_rewriter *rewriter, const char *part, const rc_graph *graph)
{
    rc_log(rewriter->model->context, RC_LOG_WARNING,
           "%s of %s is removed, because %s would always fail there", part,
           rc_node_describe(rewriter->scratch, graph->owner),
           rc_node_describe(rewriter->scratch, graph->invalid_node));
}

static bool inline_branch(rc_rewriter *rewriter, rc_node *node)
{
    rc_graph *branch = rc_known_branch(node), *failing = NULL;
    for (size_t i = 0; i < 2 && !branch; i++) {
        failing = rc_if_branch(node, i);
        branch = failing && failing->invalid_node ? rc_if_branch(node, !i) : NULL;
    }
    if (!branch || !can_hand_over(rewriter, node, branch))
        return false;
    rc_record_on_node(rewriter, RC_PASS_KNOWN_BRANCHES, node);
    if (failing)
        warn_of_removal(rewriter, "a branch", failing);
    if (!node->graph->invalid_node)
        node->graph->invalid_node = branch->invalid_node;
    rc_nodes moved = move_nodes(rewriter, branch, node);
    move_constants(rewriter, branch, node->graph);
    hand_over(rewriter, node, branch);
    rc_touch_fresh(rewriter, moved.items, moved.count);
    return rc_remove_if_dead(rewriter, node);
}

/* The output that a Loop collects in zero iterations. As in ONNX Runtime, an unknown size of an
 * item counts as 0. */
static const rc_tensor *no_items(rc_arena *arena, const rc_fact *item)
{
    if (!item->dtype || item->rank == RC_NO_RANK)
        return NULL;
    int64_t *shape = RC_NEW_ARRAY(arena, int64_t, (size_t)item->rank + 1);
    for (int i = 0; i < item->rank; i++)
        shape[i + 1] = rc_dim_is_constant(item->dims[i]) ? item->dims[i].constant : 0;
    void *bytes;
    return rc_tensor_new(arena, item->dtype, item->rank + 1, shape, &bytes);
}

static bool never_starts(const rc_node *loop)
{
    const rc_value *limit = rc_node_input(loop, 0), *condition = rc_node_input(loop, 1);
    return (limit && rc_fact_truth(&limit->fact) == RC_FALSE) ||
           (condition && rc_fact_truth(&condition->fact) == RC_FALSE);
}

/* A Loop whose body cannot run succeeds only if it has zero iterations. */
static bool skip_loop(rc_rewriter *rewriter, rc_node *node)
{
    enum { FIRST_CARRIED_INPUT = 2 };
    const rc_graph *body = rc_node_subgraph(node, 0);
    if (!body || !(body->invalid_node || never_starts(node)) ||
        body->results->input_count != node->output_count + 1)
        return false;
    const rc_tensor **empty =
        RC_NEW_ARRAY(rewriter->scratch, const rc_tensor *, node->output_count);
    for (size_t i = 0; i < node->output_count; i++) {
        const rc_value *initial = rc_node_input(node, FIRST_CARRIED_INPUT + i);
        if (!rc_value_is_used(node->outputs[i]))
            continue;
        if (!initial && body->invalid_node) {
            rc_fact item = rc_onnx_declared_output(rewriter->scratch, body, i + 1);
            const rc_fact *inferred = &rc_node_input(body->results, i + 1)->fact;
            empty[i] = no_items(rewriter->scratch, inferred->rank == RC_NO_RANK ? &item : inferred);
        }
        if (initial ? !rc_can_redirect(rewriter, node->outputs[i], initial) : !empty[i])
            return false;
    }
    rc_record_on_node(rewriter, RC_PASS_KNOWN_BRANCHES, node);
    if (!never_starts(node))
        warn_of_removal(rewriter, "the body", body);
    for (size_t i = 0; i < node->output_count; i++) {
        if (empty[i])
            rc_replace_by_constant(rewriter, node->outputs[i], rewriter->scratch, empty[i]);
        else if (rc_value_is_used(node->outputs[i]))
            rc_redirect(rewriter, node->outputs[i], rc_node_input(node, FIRST_CARRIED_INPUT + i));
    }
    return rc_remove_if_dead(rewriter, node);
}

bool rc_resolve_control_flow(rc_rewriter *rewriter, rc_node *node)
{
    if (!node->has_subgraphs || rc_node_is_dead(node))
        return false;
    if (rc_node_is(node, RC_OP_Loop))
        return skip_loop(rewriter, node);
    return rc_node_is(node, RC_OP_If) && inline_branch(rewriter, node);
}
