/* Common subexpressions: nodes that apply one operator to the same inputs. */
#include <math.h>

#include "engine/rewriter.h"

static bool same_items(rc_arena *scratch, const rc_attribute *a, const rc_attribute *b)
{
    if (a->type != b->type || a->count != b->count)
        return false;
    for (size_t i = 0; i < a->count; i++) {
        bool is_same = false;
        if (a->type == RC_ATTRIBUTE_INT || a->type == RC_ATTRIBUTE_INTS)
            is_same = a->ints[i] == b->ints[i];
        else if (a->type == RC_ATTRIBUTE_FLOAT || a->type == RC_ATTRIBUTE_FLOATS)
            is_same =
                a->floats[i] == b->floats[i] && !signbit(a->floats[i]) == !signbit(b->floats[i]);
        else if (a->type == RC_ATTRIBUTE_STRING || a->type == RC_ATTRIBUTE_STRINGS)
            is_same = rc_str_equal(a->strings[i], b->strings[i]);
        else if (a->type == RC_ATTRIBUTE_TENSOR && a->tensors[i] && b->tensors[i])
            is_same = rc_tensor_identical(scratch, a->tensors[i], b->tensors[i]);
        if (!is_same)
            return false;
    }
    return a->type <= RC_ATTRIBUTE_STRINGS;
}

static bool is_at_default(rc_arena *scratch, const rc_node *node, const rc_attribute *attribute)
{
    for (int i = 0; i < node->op->operand_count; i++) {
        const rc_attribute *known = node->schema->operands[i].attribute;
        if (known && known->count && rc_str_equal(known->name, attribute->name))
            return same_items(scratch, known, attribute);
    }
    return false;
}

static bool covers_attributes(rc_arena *scratch, const rc_node *a, const rc_node *b)
{
    for (size_t i = 0; i < a->attribute_count; i++) {
        const rc_attribute *own = &a->attributes[i], *other = NULL;
        for (size_t j = 0; j < b->attribute_count && !other; j++)
            if (rc_str_equal(b->attributes[j].name, own->name))
                other = &b->attributes[j];
        if (other ? !same_items(scratch, own, other) : !is_at_default(scratch, a, own))
            return false;
    }
    return true;
}

bool rc_same_attributes(rc_arena *scratch, const rc_node *a, const rc_node *b)
{
    return covers_attributes(scratch, a, b) && covers_attributes(scratch, b, a);
}

static uint64_t hash_attribute(rc_arena *scratch, const rc_attribute *attribute)
{
    uint64_t hash = rc_hash_bytes(0, attribute->name.bytes, attribute->name.length);
    switch (attribute->count ? attribute->type : 0) {
    case RC_ATTRIBUTE_INT:
    case RC_ATTRIBUTE_INTS:
        return rc_hash_bytes(hash, attribute->ints, attribute->count * sizeof(int64_t));
    case RC_ATTRIBUTE_FLOAT:
    case RC_ATTRIBUTE_FLOATS:
        return rc_hash_bytes(hash, attribute->floats, attribute->count * sizeof(float));
    case RC_ATTRIBUTE_STRING:
    case RC_ATTRIBUTE_STRINGS:
        return rc_hash_bytes(hash, attribute->strings->bytes, attribute->strings->length);
    case RC_ATTRIBUTE_TENSOR:
        return attribute->tensors[0] ? rc_tensor_hash(scratch, attribute->tensors[0]) : hash;
    default:
        return hash;
    }
}

/* Sums leave out the order of attributes, and that of a commutative node's inputs. */
static uint64_t hash_node(rc_arena *scratch, const rc_node *node)
{
    uint64_t hash = rc_hash_word(node->op->id + 1, node->graph->results->id);
    for (size_t i = 0; i < node->input_count; i++)
        if (node->inputs[i].value)
            hash += rc_hash_word(node->op->is_commutative ? 0 : (uint64_t)i << 32,
                                 node->inputs[i].value->id + 1);
    for (size_t i = 0; i < node->attribute_count; i++)
        if (!is_at_default(scratch, node, &node->attributes[i]))
            hash += hash_attribute(scratch, &node->attributes[i]);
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
    return a->op == b->op && a->schema == b->schema && a->graph == b->graph && same_inputs(a, b) &&
           same_outputs(a, b) && rc_same_attributes(search->scratch, a, b);
}

void rc_forget_expression(rc_rewriter *rewriter, rc_node *node)
{
    rc_node_state *state = rc_state_of(rewriter, node);
    if (state->is_listed)
        rc_table_remove(&rewriter->expressions, state->hash, node);
    state->is_listed = false;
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

/* Merging two that are both outputs would only put another copy in the place of one. */
static bool is_only_a_copy(const rc_rewriter *rewriter, const rc_node *node)
{
    return (rc_node_is(node, RC_OP_Identity) || rewriter->stage == RC_STAGE_LOWER) &&
           node->outputs[0] && rc_value_is_pinned(node->outputs[0]);
}

bool rc_merge_with_equal(rc_rewriter *rewriter, rc_node *node)
{
    rc_forget_expression(rewriter, node);
    if (node->has_subgraphs || rc_node_is_random(node) || is_only_a_copy(rewriter, node))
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
