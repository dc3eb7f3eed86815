/* Changing who uses what, and removing what that leaves unused. */
#include "engine/rewriter.h"

enum { SMALL_CONSTANT = 1024 };

static const rc_schema *identity_schema(const rc_rewriter *rewriter, const rc_fact *fact)
{
    const rc_schema *schema = rc_op_schema(&rc_ops[RC_OP_Identity], rewriter->build_opset);
    if (schema && fact->dtype && !fact->sequence &&
        !(rc_dtype_in(fact->dtype, schema->dtypes[0]) &&
          (rewriter->settings.any_runtime || rc_runtime_can_run_on(schema, fact->dtype))))
        return NULL;
    if (!schema || schema->dtypes[0] & RC_NOT_A_TENSOR)
        return schema;
    return fact->dtype && !fact->sequence ? schema : NULL;
}

/* Whether the producer of `equal` can make `old` instead. */
static bool can_take_over(const rc_value *old, const rc_value *equal)
{
    return equal->producer && equal->graph == old->graph && !rc_value_is_pinned(equal);
}

static bool can_copy_constant(const rc_value *equal)
{
    return equal->fact.tensor && rc_tensor_size(equal->fact.tensor) <= SMALL_CONSTANT;
}

static bool has_movable_use(const rc_value *value)
{
    /* Graph outputs come first among the uses, and the first use's `previous` is the last one. */
    return !value->is_kept && value->uses && !rc_node_is_results(value->uses->previous->node);
}

static bool is_alias_of(const rc_value *value, const rc_value *source)
{
    return rc_node_is(value->producer, RC_OP_Identity) &&
           rc_node_input(value->producer, 0) == source;
}

bool rc_can_redirect(const rc_rewriter *rewriter, const rc_value *old, const rc_value *equal)
{
    if (old == equal)
        return false;
    if (!rc_value_is_pinned(old) || can_take_over(old, equal) || can_copy_constant(equal))
        return true;
    if (is_alias_of(old, equal))
        return has_movable_use(old);
    return identity_schema(rewriter, &old->fact);
}

/* Graph outputs stay as they are. */
static void move_uses(rc_rewriter *rewriter, rc_value *from, rc_value *to)
{
    for (rc_use *use = from->uses, *next; use; use = next) {
        next = use->next;
        rc_node *user = use->node;
        if (rc_node_is_results(user))
            continue;
        rc_node_set_input(user, (size_t)(use - user->inputs), to);
        rc_touch(rewriter, user, 0);
        if (to->producer && to->producer->order > user->order)
            rc_restore_order(rewriter, user);
    }
}

static void take_over(rc_rewriter *rewriter, rc_value *old, rc_value *equal)
{
    rc_node *producer = equal->producer;
    size_t index = equal->index;
    rc_touch_users(rewriter, old, 0);
    rc_node_set_output(old->producer, old->index, NULL);
    rc_node_set_output(producer, index, old);
    equal->producer = NULL;
    old->fact = equal->fact;
    move_uses(rewriter, equal, old);
    RC_EACH_USE (use, old)
        if (producer->order > use->node->order)
            rc_restore_order(rewriter, use->node);
    rc_touch(rewriter, producer, 0);
}

static void make_alias(rc_rewriter *rewriter, rc_value *old, rc_value *equal)
{
    rc_node *place = old->producer, *identity = rc_node_new(old->graph, 1, 1);
    identity->op = &rc_ops[RC_OP_Identity];
    identity->schema = identity_schema(rewriter, &old->fact);
    rc_node_set_label(identity, (rc_label){.type = rc_str_of(identity->op->name)});
    identity->name = place->name;
    rc_node_set_input(identity, 0, equal);
    rc_node_set_output(place, old->index, NULL);
    rc_node_set_output(identity, 0, old);
    rc_node_link(identity, place);
    rc_restore_order(rewriter, identity);
    rc_touch_fresh(rewriter, &identity, 1);
}

void rc_redirect(rc_rewriter *rewriter, rc_value *old, rc_value *equal)
{
    RC_ASSERT(rewriter->model, rc_can_redirect(rewriter, old, equal));
    RC_ASSERT(rewriter->model, rc_graph_contains(equal->graph, old->graph));
    if (old->is_rounded_later != equal->is_rounded_later) {
        rc_mark_rounded(rewriter->scratch, equal);
        old->is_rounded_later = true;
    }
    if (!rc_value_is_pinned(old)) {
        move_uses(rewriter, old, equal);
    } else if (can_take_over(old, equal)) {
        take_over(rewriter, old, equal);
    } else if (can_copy_constant(equal)) {
        rc_replace_by_constant(rewriter, old, rewriter->scratch, equal->fact.tensor);
    } else {
        if (!old->is_kept)
            move_uses(rewriter, old, equal);
        if (!is_alias_of(old, equal))
            make_alias(rewriter, old, equal);
    }
}

void rc_remove_constant(rc_rewriter *rewriter, rc_value *value)
{
    RC_ASSERT(rewriter->model, !value->producer && !value->is_input);
    value->is_initializer = false;
    if (value->initializer)
        rewriter->growth -= rc_constant_cost(value->initializer);
}

static void release_captures(rc_rewriter *rewriter, const rc_node *owner);

/* The node has just been unlinked. */
__attribute__((always_inline)) static inline void release_inputs(rc_rewriter *rewriter,
                                                                 rc_node *node)
{
    for (size_t i = 0; i < node->input_count; i++) {
        rc_value *input = node->inputs[i].value;
        if (!input || rc_value_is_used(input))
            continue;
        if (input->producer)
            RC_PUSH(rewriter->arena, &rewriter->dying, input->producer);
        else if (input->is_initializer && !input->is_input)
            rc_remove_constant(rewriter, input);
    }
    if (node->has_subgraphs)
        release_captures(rewriter, node);
}

static void release_captures(rc_rewriter *rewriter, const rc_node *owner)
{
    RC_EACH_SUBGRAPH (subgraph, owner) {
        RC_EACH_NODE (inner, subgraph)
            release_inputs(rewriter, inner);
        release_inputs(rewriter, subgraph->results);
    }
}

bool rc_remove_if_dead(rc_rewriter *rewriter, rc_node *node)
{
    rc_nodes *dying = &rewriter->dying;
    for (rc_node *next = node; next; next = dying->count ? dying->items[--dying->count] : NULL) {
        if (!rc_node_is_dead(next)) {
            if (next->has_subgraphs && next->is_linked)
                rc_touch(rewriter, next, 0); /* it may have an output to drop */
            continue;
        }
        const rc_value *output = rc_node_output(next, 0);
        if (rc_node_is(next, RC_OP_Constant) && output && output->fact.tensor)
            rewriter->growth -= rc_constant_cost(output->fact.tensor);
        rc_node_unlink(next);
        release_inputs(rewriter, next);
    }
    return !node->is_linked;
}

void rc_remove_if_unused(rc_rewriter *rewriter, rc_value *value)
{
    if (value->producer)
        rc_remove_if_dead(rewriter, value->producer);
    else if (value->is_initializer && !value->is_input && !rc_value_is_used(value))
        rc_remove_constant(rewriter, value);
}
