/* Evaluating a Where whose operands have undefined elements, none of which it selects.
 *
 * T5 casts the logarithm of every distance to an integer, 0 included, and then keeps only the
 * results for long distances. */
#include "model/ops/elementwise.h"

enum { MAX_NODES = 16 }; /* that are evaluated for one operand */

typedef struct chain {
    rc_arena *arena;
    int nodes_left;
    const rc_tensor *is_undefined; /* bools that broadcast to the operand's shape */
} chain;

/* Each element of the result depends on one element of each input, and no element is refused. */
static bool is_total_and_elementwise(const rc_node *node)
{
    static const rc_op_id ids[] = {RC_OP_Abs, RC_OP_Add, RC_OP_Cast, RC_OP_Clip, RC_OP_Identity,
                                   RC_OP_Max, RC_OP_Min, RC_OP_Mul,  RC_OP_Neg,  RC_OP_Sub};
    for (size_t i = 0; i < RC_COUNT(ids); i++)
        if (rc_node_is(node, ids[i]))
            return true;
    return false;
}

/* The value's contents, with arbitrary numbers where they are undefined. NULL if unknown, as for an
 * f16 that was not folded, which a runtime may compute in f32. */
static const rc_tensor *contents_of(void *user, const rc_value *value)
{
    chain *chain = user;
    const rc_node *node = value->producer;
    if (value->fact.tensor || value->fact.dtype == RC_F16 || !is_total_and_elementwise(node) ||
        chain->nodes_left-- <= 0)
        return value->fact.tensor;
    rc_arena *arena = chain->arena;
    const rc_fact **inputs = rc_constant_inputs(arena, node, contents_of, chain);
    if (!inputs)
        return NULL;

    rc_fact result;
    rc_outcome outcome = rc_evaluate_node(arena, node, inputs, &result);
    rc_dtype dtype = value->fact.dtype;
    if (outcome != RC_INVALID || !rc_node_is(node, RC_OP_Cast) || !rc_dtype_is_integer(dtype))
        return outcome == RC_EVALUATED ? result.tensor : NULL;
    chain->is_undefined = rc_tensor_combine(arena, &rc_map_max, chain->is_undefined,
                                            rc_out_of_range(arena, inputs[0]->tensor, dtype));
    return rc_tensor_cast(arena, inputs[0]->tensor, dtype);
}

const rc_tensor *rc_evaluate_discarding(rc_arena *arena, const rc_node *node)
{
    const rc_fact *condition = rc_node_is(node, RC_OP_Where) ? &node->inputs[0].value->fact : NULL;
    if (!condition || !condition->tensor)
        return NULL;
    const rc_tensor *no = rc_tensor_from_ints(arena, RC_BOOL, 0, NULL, (int64_t[]){0});
    rc_fact operands[2], flags[2], selected;
    for (int i = 0; i < 2; i++) {
        chain chain = {arena, MAX_NODES, no};
        const rc_tensor *tensor = contents_of(&chain, node->inputs[1 + i].value);
        if (!tensor || !chain.is_undefined)
            return NULL;
        operands[i] = rc_fact_of_tensor(arena, tensor);
        flags[i] = rc_fact_of_tensor(arena, chain.is_undefined);
    }

    /* The same Where, applied to the flags, says which elements of the result are undefined. */
    if (rc_evaluate_node(arena, node, (const rc_fact *[]){condition, &flags[0], &flags[1]},
                         &selected) != RC_EVALUATED ||
        rc_tensor_any(arena, selected.tensor) ||
        rc_evaluate_node(arena, node, (const rc_fact *[]){condition, &operands[0], &operands[1]},
                         &selected) != RC_EVALUATED)
        return NULL;
    return selected.tensor;
}
