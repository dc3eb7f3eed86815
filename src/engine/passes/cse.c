/* Common subexpressions: nodes that apply one operator to the same inputs. */
#include "engine/passes/passes.h"
#include "model/ops/equal.h"

/* A sum does not depend on the order of a commutative node's inputs. */
static uint64_t hash_node(rc_arena *scratch, const rc_node *node)
{
    uint64_t hash = rc_hash_word(rc_operation_hash(scratch, node), node->graph->results->id);
    for (size_t i = 0; i < node->input_count; i++)
        if (node->inputs[i].value)
            hash += rc_hash_word(node->op->is_commutative ? 0 : (uint64_t)i << 32,
                                 node->inputs[i].value->id + 1);
    return rc_hash_word(1, hash);
}

static bool same_inputs(const rc_node *a, const rc_node *b)
{
    if (a->op->is_commutative && rc_node_input(a, 0) == rc_node_input(b, 1) &&
        rc_node_input(a, 1) == rc_node_input(b, 0))
        return true;
    for (size_t i = 0; i < a->input_count || i < b->input_count; i++)
        if (rc_node_input(a, i) != rc_node_input(b, i))
            return false;
    return true;
}

/* Which outputs a node has can be part of its meaning, as it is for BatchNormalization. */
static bool same_outputs(const rc_node *a, const rc_node *b)
{
    for (size_t i = 0; i < a->output_count || i < b->output_count; i++)
        if (!rc_node_output(a, i) != !rc_node_output(b, i))
            return false;
    return a->output_count == b->output_count;
}

typedef struct node_key {
    rc_arena *scratch;
    const rc_node *node;
} node_key;

static bool is_equal(const void *item, const void *key)
{
    const node_key *search = key;
    const rc_node *a = item, *b = search->node;
    return a->graph == b->graph && rc_same_operation(search->scratch, a, b) && same_inputs(a, b) &&
           same_outputs(a, b);
}

static bool merge(rc_rewriter *rewriter, rc_node *later, const rc_node *earlier)
{
    for (size_t i = 0; i < later->output_count; i++)
        if (rc_value_is_used(later->outputs[i]) &&
            !rc_can_redirect(rewriter, later->outputs[i], earlier->outputs[i]))
            return false;
    rc_record_on_node(rewriter, RC_PASS_COMMON_NODES, later);
    for (size_t i = 0; i < later->output_count; i++)
        if (rc_value_is_used(later->outputs[i]))
            rc_redirect(rewriter, later->outputs[i], earlier->outputs[i]);
    return rc_remove_if_dead(rewriter, later);
}

/* Merging a copy that is a graph output would only replace it by another copy. */
static bool is_only_a_copy(const rc_rewriter *rewriter, const rc_node *node)
{
    return (rc_node_is(node, RC_OP_Identity) || rewriter->goal == RC_GOAL_LOWER) &&
           node->outputs[0] && rc_value_is_pinned(node->outputs[0]);
}

bool rc_merge_with_equal(rc_rewriter *rewriter, rc_node *node)
{
    rc_node_state before = *rc_state_of(rewriter, node);
    if (before.is_listed)
        rc_forget_expression(rewriter, node);
    if (node->has_subgraphs || before.is_shadow || rc_node_is_random(node) ||
        is_only_a_copy(rewriter, node))
        return false;
    uint64_t hash = hash_node(rewriter->scratch, node);
    rc_node *equal =
        rc_table_find(&rewriter->expressions, hash, is_equal, &(node_key){rewriter->scratch, node});
    if (equal && equal->order <= node->order)
        return merge(rewriter, node, equal);
    if (!equal || merge(rewriter, equal, node)) {
        rc_node_state *state = rc_state_of(rewriter, node);
        state->hash = hash;
        state->is_listed = true;
        rc_table_add(&rewriter->expressions, hash, node);
    }
    return false;
}
