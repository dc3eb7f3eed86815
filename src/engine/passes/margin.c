/* Whether an index depends on the last bit of a constant logarithm or the like.
 *
 * Runtimes approximate these functions each in its own way, so Cast(Log(343) / Log(7)) is 2 in one
 * and 3 in another. Such a node is folded only if a slightly smaller and a slightly larger result
 * both lead to the same integers.
 *
 * ONNX Runtime also computes f16 in f32, and does not round between such operators. So on the way
 * to an integer, an f16 result is folded only if it is exact. */
#include <math.h>

#include "engine/passes/passes.h"
#include "model/ops/infer.h"
#include "model/tensor/derive.h"
#include "model/tensor/kernel.h"

enum { MAX_EVALUATIONS = 512, MAX_COUNT = 1 << 22 };

static bool is_approximated(const rc_node *node)
{
    static const rc_op_id ids[] = {
        RC_OP_Acos,      RC_OP_Acosh, RC_OP_Asin,  RC_OP_Asinh, RC_OP_Atan,    RC_OP_Atanh,
        RC_OP_Celu,      RC_OP_Cos,   RC_OP_Cosh,  RC_OP_Elu,   RC_OP_Erf,     RC_OP_Exp,
        RC_OP_Expm1,     RC_OP_Gelu,  RC_OP_Log,   RC_OP_Log1p, RC_OP_Mish,    RC_OP_HardSigmoid,
        RC_OP_HardSwish, RC_OP_Selu,  RC_OP_Sin,   RC_OP_Sinh,  RC_OP_Sigmoid, RC_OP_Softplus,
        RC_OP_Softsign,  RC_OP_Tan,   RC_OP_Swish, RC_OP_Tanh};
    for (size_t i = 0; i < RC_COUNT(ids); i++)
        if (rc_node_is(node, ids[i]))
            return true;
    return false;
}

/* Runtimes agree on a round result at 0, and on the logarithm of a small power of two, which they
 * take from its exponent. T5's buckets begin at those. */
static bool is_agreed(double argument, double result, bool is_log)
{
    int exponent;
    if (is_log)
        return frexp(argument, &exponent) == 0.5 && exponent > -12 && exponent <= 13;
    return argument == 0 && 2 * result == trunc(2 * result);
}

RC_REAL_FUNCTION(nudge, 2, is_agreed(x, y, beta != 0) ? y : y *(1 + alpha));

typedef struct margin {
    rc_arena *arena;
    const rc_value *source;
    const rc_tensor *nudged[2];
    int side; /* that is being evaluated */
    int evaluations_left;
} margin;

static rc_contents_fn small_contents_of;

/* The value's contents if the source is nudged to one side. NULL unless they are constant. */
static const rc_tensor *contents_of(margin *margin, const rc_value *value)
{
    if (value == margin->source)
        return margin->nudged[margin->side];
    const rc_node *node = value->producer;
    if (value->fact.tensor || !node || !node->op || node->has_subgraphs ||
        margin->evaluations_left-- <= 0)
        return value->fact.tensor;
    rc_arena *arena = margin->arena;
    const rc_fact **inputs = rc_constant_inputs(arena, node, small_contents_of, margin);
    if (!inputs)
        return NULL;
    rc_fact *results = RC_NEW_ARRAY(arena, rc_fact, node->output_count);
    rc_outcome outcome = rc_evaluate_node(arena, node, inputs, results);
    /* An undefined element, as in the cast of log(0), is undefined on both sides. */
    if (outcome == RC_INVALID && rc_node_is(node, RC_OP_Cast))
        return rc_tensor_cast(arena, inputs[0]->tensor, RC_I64);
    return outcome == RC_EVALUATED ? results[value->index].tensor : NULL;
}

static const rc_tensor *small_contents_of(void *user, const rc_value *value)
{
    const rc_tensor *tensor = contents_of(user, value);
    return tensor && tensor->count <= MAX_COUNT ? tensor : NULL;
}

/* Whether the difference dies out before it reaches an integer or leaves the constants. */
static bool dies_out(margin *margin, const rc_value *value)
{
    margin->side = 0;
    const rc_tensor *low = small_contents_of(margin, value);
    margin->side = 1;
    const rc_tensor *high = small_contents_of(margin, value);
    if (!low || !high)
        return false;
    if (rc_tensor_identical(margin->arena, low, high))
        return true;
    if (!rc_dtype_is_float(low->dtype) || !value->is_rounded_later)
        return rc_dtype_is_float(low->dtype) && !rc_rounds_inputs(margin->arena, value->producer);
    RC_EACH_USE (use, value) {
        const rc_node *user = use->node;
        if (rc_node_is_results(user) && user->graph->owner)
            return false;
        for (size_t i = 0; i < user->output_count; i++)
            if (user->outputs[i] && !dies_out(margin, user->outputs[i]))
                return false;
    }
    return true;
}

static const rc_tensor *widened_contents_of(void *arena, const rc_value *value)
{
    const rc_tensor *tensor = value->fact.tensor;
    return tensor && tensor->dtype == RC_F16 ? rc_tensor_cast(arena, tensor, RC_F32) : tensor;
}

/* Whether the node's first result, an f16, is what it would be in f32. */
static bool is_exact(rc_arena *arena, const rc_node *node, const rc_tensor *result)
{
    const rc_fact **inputs = rc_constant_inputs(arena, node, widened_contents_of, arena);
    rc_fact *wide = RC_NEW_ARRAY(arena, rc_fact, node->output_count);
    if (inputs && rc_node_is(node, RC_OP_Cast))
        wide[0] = *inputs[0];
    else if (!inputs || rc_evaluate_node(arena, node, inputs, wide) != RC_EVALUATED)
        return false;
    const rc_tensor *unrounded = rc_tensor_cast(arena, wide[0].tensor, RC_F32);
    return unrounded &&
           rc_tensor_identical(arena, unrounded, rc_tensor_cast(arena, result, RC_F32));
}

/* A value in a body may not have been inferred yet, and then it may be an f16. */
static bool may_decide_integer(const rc_node *node)
{
    RC_EACH_SUBGRAPH (subgraph, node)
        RC_EACH_NODE (inner, subgraph)
            if (may_decide_integer(inner))
                return true;
    const rc_value *output = rc_node_output(node, 0);
    return output && output->is_rounded_later &&
           (is_approximated(node) || output->fact.dtype == RC_F16 ||
            output->fact.dtype == RC_NO_DTYPE);
}

bool rc_last_bit_matters(rc_arena *arena, const rc_node *node, const rc_tensor *result)
{
    if (!may_decide_integer(node))
        return false;
    if (node->has_subgraphs ||
        (result && result->dtype == RC_F16 && !is_exact(arena, node, result)))
        return true;
    if (!is_approximated(node))
        return false;
    double error = result->dtype == RC_F64 ? 0x1p-49 : result->dtype == RC_F32 ? 0x1p-20 : 0x1p-7;
    const rc_tensor *operands[] = {node->inputs[0].value->fact.tensor, result};
    margin margin = {arena, node->outputs[0], .evaluations_left = MAX_EVALUATIONS};
    for (int side = 0; side < 2; side++)
        margin.nudged[side] =
            rc_tensor_map(arena, &nudge, result->dtype, operands, 2,
                          (double[]){side ? error : -error, rc_node_is(node, RC_OP_Log)});
    return !dies_out(&margin, margin.source);
}
