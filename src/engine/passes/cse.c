/* Common subexpressions: nodes that apply one operator to the same inputs.
 *
 * An equal node is among the users of each input, and most values have few. Only a node whose
 * inputs have many goes into a hash table, which in a large graph is slow to reach. */
#include "engine/passes/passes.h"
#include "model/ops/equal.h"

enum { FEW_USES = 8, INPUTS_SEARCHED = 2 };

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

static inline bool is_listed_equal(rc_rewriter *rewriter, const rc_node *a, const rc_node *b)
{
    return a != b && a->op == b->op && a->graph == b->graph && a->is_linked && same_inputs(a, b) &&
           rc_state_of(rewriter, a)->is_listed && same_outputs(a, b) &&
           rc_same_operation(rewriter->scratch, a, b);
}

static rc_node *find_among_first_users(rc_rewriter *rewriter, const rc_value *value,
                                       const rc_node *node)
{
    const rc_use *use = value->uses;
    for (int i = 0; use && i < FEW_USES; i++, use = use->next)
        if (is_listed_equal(rewriter, use->node, node))
            return use->node;
    return NULL;
}

/* The table has one node for each hash. That node may since have changed or gone. */
static rc_node *find_or_put_in_table(rc_rewriter *rewriter, rc_node *node)
{
    void **place = rc_table_place(&rewriter->expressions, hash_node(rewriter->scratch, node),
                                  rc_any_item, NULL);
    rc_node *equal = *place && is_listed_equal(rewriter, *place, node) ? *place : NULL;
    if (!equal || equal->order > node->order)
        *place = node;
    return equal;
}

static rc_node *find_equal(rc_rewriter *rewriter, rc_node *node)
{
    for (size_t i = 0; i < INPUTS_SEARCHED; i++) {
        const rc_value *input = rc_node_input(node, i);
        if (input && input->use_count <= FEW_USES)
            return find_among_first_users(rewriter, input, node);
    }
    /* A node that was listed while an input had few uses is still among the first of them. */
    rc_node *equal = find_or_put_in_table(rewriter, node);
    for (size_t i = 0; i < INPUTS_SEARCHED && !equal; i++)
        if (rc_node_input(node, i))
            equal = find_among_first_users(rewriter, rc_node_input(node, i), node);
    return equal;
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
    rc_node_state *state = rc_state_of(rewriter, node);
    state->is_listed = false;
    if (node->has_subgraphs || state->is_shadow || rc_node_is_random(node) ||
        is_only_a_copy(rewriter, node))
        return false;
    rc_node *equal = find_equal(rewriter, node);
    if (equal && equal->order <= node->order)
        return merge(rewriter, node, equal);
    if (!equal || merge(rewriter, equal, node))
        rc_state_of(rewriter, node)->is_listed = true;
    return false;
}
