/* Constant folding: from what inference has found out, or else by evaluating the node. */
#include "engine/passes/passes.h"
#include "model/ops/infer.h"

static bool infer_results(rc_arena *arena, const rc_node *node, rc_fact *results)
{
    for (size_t i = 0; i < node->output_count; i++)
        if (rc_value_is_used(node->outputs[i]) &&
            !(results[i].tensor = rc_inferred_tensor(arena, &node->outputs[i]->fact)))
            return false;
    return true;
}

static bool has_constant_inputs(const rc_node *node)
{
    for (size_t i = 0; i < node->input_count; i++)
        if (node->inputs[i].value && !node->inputs[i].value->fact.tensor)
            return false;
    return true;
}

static int64_t credit_of(const rc_node *node)
{
    int64_t credit = 0;
    for (size_t i = 0; i < node->input_count; i++)
        credit += rc_input_credit(&node->inputs[i]);
    return credit;
}

/* The cost in bytes of the outputs whose size is known before they are computed. */
static int64_t foreseen_cost(const rc_node *node)
{
    int64_t cost = 0;
    for (size_t i = 0; i < node->output_count; i++) {
        const rc_fact *fact = node->outputs[i] ? &node->outputs[i]->fact : NULL;
        int64_t count = fact ? rc_fact_count(fact) : -1;
        if (count >= 0)
            cost += rc_constant_cost(&(rc_tensor){.dtype = fact->dtype, .count = count});
    }
    return cost;
}

/* Whether folding would grow the model by a tensor of over 2^31 elements. Lowering has no growth
 * limit, but no kernel could take such a tensor, and computing it would take too long. */
static bool would_swell(const rc_node *node)
{
    for (size_t i = 0; i < node->output_count; i++)
        if (node->outputs[i] && rc_fact_count(&node->outputs[i]->fact) > INT32_MAX)
            return foreseen_cost(node) > credit_of(node);
    return false;
}

/* DequantizeLinear stays, for a runtime or for the chip's rules. A kernel gains nothing from a
 * quantized number or list, and a shape may depend on one. */
static bool keeps_weights_small(const rc_rewriter *rewriter, const rc_node *node)
{
    const rc_chip *chip = rewriter->settings.chip;
    if (!rc_node_is(node, RC_OP_DequantizeLinear) ||
        (rc_leaves_onnx(chip) && node->inputs[0].value->fact.rank < 2))
        return false;
    return !rc_lowers_to_kernels(rewriter) || rc_rulebook_lowers(rewriter->book, chip, node->op);
}

static bool evaluate_results(rc_rewriter *rewriter, const rc_node *node, rc_fact *results)
{
    bool is_constant = has_constant_inputs(node);
    bool may_discard = rc_node_is(node, RC_OP_Where) && node->inputs[0].value->fact.tensor;
    if (!(is_constant || may_discard) || rc_node_is(node, RC_OP_If) ||
        keeps_weights_small(rewriter, node) || would_swell(node) ||
        !rc_can_grow(rewriter, foreseen_cost(node), credit_of(node)))
        return false;
    const rc_fact **inputs = rc_input_facts(rewriter->scratch, node);
    if (!is_constant)
        results[0].tensor = rc_evaluate_discarding(rewriter->scratch, node);
    else if ((node->has_subgraphs ? rc_evaluate_loop : rc_evaluate_node)(
                 rewriter->scratch, node, inputs, results) != RC_EVALUATED)
        return false;

    int64_t cost = 0;
    for (size_t i = 0; i < node->output_count; i++) {
        if (!rc_value_is_used(node->outputs[i]))
            continue;
        if (!results[i].tensor || results[i].tensor->rank > RC_MAX_ELEMENTS)
            return false;
        cost += rc_constant_cost(results[i].tensor);
    }
    /* A chip's last bit would differ from a runtime's too. */
    if (!rc_lowers_to_kernels(rewriter) &&
        rc_last_bit_matters(rewriter->scratch, node, results[0].tensor))
        return false;
    return rc_can_grow(rewriter, cost, credit_of(node));
}

__attribute__((noinline)) static bool fold(rc_rewriter *rewriter, rc_node *node)
{
    rc_fact *results = RC_NEW_ARRAY(rewriter->scratch, rc_fact, node->output_count);
    if (!infer_results(rewriter->scratch, node, results) &&
        (rc_node_is_random(node) || !evaluate_results(rewriter, node, results)))
        return false;

    for (size_t i = 0; i < node->output_count; i++)
        if (rc_value_is_used(node->outputs[i]) &&
            rc_constant_obstacle(rewriter, node->outputs[i], results[i].tensor))
            return false;

    rc_record_on_node(rewriter, RC_PASS_FOLD, node);
    for (size_t i = 0; i < node->output_count; i++)
        if (rc_value_is_used(node->outputs[i]))
            rc_replace_by_constant(rewriter, node->outputs[i], rewriter->scratch,
                                   results[i].tensor);
    return rc_remove_if_dead(rewriter, node);
}

/* A quick test, which most nodes fail. */
static bool may_fold(const rc_node *node)
{
    const rc_value *output = rc_node_output(node, 0);
    return !rc_value_is_used(output) || rc_has_inferred_contents(&output->fact) ||
           has_constant_inputs(node) || rc_node_is(node, RC_OP_Where);
}

bool rc_fold(rc_rewriter *rewriter, rc_node *node)
{
    return may_fold(node) && !rc_node_is(node, RC_OP_Constant) && !rc_as_declared(node->op) &&
           !rc_node_is_dead(node) &&
           (rc_merge_with_recent_constant(rewriter, RC_PASS_FOLD, node) || fold(rewriter, node));
}
