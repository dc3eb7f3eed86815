/* Finding the floats that a size or an index is computed from.
 *
 * Such a float often lies exactly on an integer, as in ceil(H * 256 / 224), so a change in its last
 * bit changes the result by a whole step. Inexact rules leave these values alone. */
#include "engine/rewriter.h"

static bool is_zero(rc_arena *scratch, const rc_value *value)
{
    const rc_tensor *tensor = value->fact.tensor;
    if (rc_node_is(value->producer, RC_OP_Constant) && rc_node_attribute(value->producer, "value"))
        tensor = rc_node_attribute(value->producer, "value")->tensors[0];
    return tensor && tensor->count == 1 && rc_dtype_is_arithmetic(tensor->dtype) &&
           rc_tensor_reals(scratch, tensor)[0] == 0;
}

static bool casts_to_integer(const rc_node *node)
{
    const rc_attribute *to = rc_node_attribute(node, "to");
    if (to)
        return to->count && !rc_dtype_is_float((rc_dtype)to->ints[0]);
    return !rc_dtype_is_float(node->inputs[1].value->fact.dtype);
}

/* These also end many networks, whose last layer should still be fused. So they count only for a
 * value whose every bit is reproducible. */
static size_t unless_after_sum(const rc_node *node)
{
    return node->inputs[0].value->follows_sum ? SIZE_MAX : 0;
}

/* The first of the inputs that the node rounds or compares; the later ones follow it. */
static size_t first_rounded_input(rc_arena *scratch, const rc_node *node)
{
    if (!node->op)
        return rc_model_function(node->graph->model, node) ? 0 : SIZE_MAX;
    switch (node->op->id) {
    case RC_OP_Ceil:
    case RC_OP_Floor:
    case RC_OP_Mod:
    case RC_OP_NonZero:
    case RC_OP_OneHot:
    case RC_OP_Range:
    case RC_OP_Round:
    case RC_OP_Unique:
        return 0;
    case RC_OP_ArgMax:
    case RC_OP_ArgMin:
    case RC_OP_Hardmax:
    case RC_OP_Shrink:
    case RC_OP_Sign:
    case RC_OP_ThresholdedRelu:
    case RC_OP_TopK:
        return unless_after_sum(node);
    case RC_OP_Resize:
    case RC_OP_Upsample:
        return 1;
    case RC_OP_Cast:
    case RC_OP_CastLike:
        return casts_to_integer(node) ? 0 : SIZE_MAX;
    case RC_OP_Equal:
    case RC_OP_Greater:
    case RC_OP_GreaterOrEqual:
    case RC_OP_Less:
    case RC_OP_LessOrEqual: /* A comparison with zero may be an activation, like LeakyRelu. */
        return is_zero(scratch, node->inputs[1].value) ? unless_after_sum(node) : 0;
    default:
        return SIZE_MAX;
    }
}

bool rc_rounds_inputs(rc_arena *scratch, const rc_node *node)
{
    return first_rounded_input(scratch, node) < node->input_count;
}

/* The result of a long sum already depends on the order in which a runtime adds, so no model can
 * rely on its last bit. The search ends there, or it would cover the whole network. */
static bool sums_many_terms(const rc_op *op)
{
    static const bool sums[RC_OP_COUNT] = {[RC_OP_Attention] = true,
                                           [RC_OP_AveragePool] = true,
                                           [RC_OP_Conv] = true,
                                           [RC_OP_ConvTranspose] = true,
                                           [RC_OP_Einsum] = true,
                                           [RC_OP_Gemm] = true,
                                           [RC_OP_GlobalAveragePool] = true,
                                           [RC_OP_GRU] = true,
                                           [RC_OP_InstanceNormalization] = true,
                                           [RC_OP_LayerNormalization] = true,
                                           [RC_OP_LSTM] = true,
                                           [RC_OP_MatMul] = true,
                                           [RC_OP_RNN] = true,
                                           [RC_OP_Softmax] = true};
    return op->id < RC_OP_COUNT && sums[op->id];
}

static bool passes_bits_on(const rc_node *node, size_t output)
{
    if (!node->op || sums_many_terms(node->op))
        return false;
    if (node->op->id == RC_OP_Optional)
        return true;
    const rc_form *form = &node->schema->outputs[rc_schema_output(node->op, node->schema, output)];
    return rc_dtype_in(RC_F32, node->schema->dtypes[form->type_variable]);
}

static void push_inputs(rc_arena *scratch, rc_values *stack, const rc_node *node, size_t first)
{
    size_t end = rc_node_is(node, RC_OP_CastLike) ? 1 : node->input_count; /* skips the type */
    for (size_t i = first; i < end; i++) {
        rc_value *input = node->inputs[i].value;
        if (input && !input->is_rounded_later)
            RC_PUSH(scratch, stack, input);
    }
}

static void mark_sources(rc_arena *scratch, rc_values *stack)
{
    while (stack->count) {
        rc_value *value = stack->items[--stack->count];
        if (value->is_rounded_later)
            continue;
        value->is_rounded_later = true;
        const rc_node *source = value->is_input ? value->graph->owner : value->producer;
        if (!source || (value->producer && !passes_bits_on(source, value->index)))
            continue;
        push_inputs(scratch, stack, source, 0);
        RC_EACH_SUBGRAPH (subgraph, source)
            push_inputs(scratch, stack, subgraph->results, 0);
    }
}

void rc_mark_rounded(rc_arena *scratch, rc_value *value)
{
    if (value->is_rounded_later)
        return;
    rc_values stack = {0};
    RC_PUSH(scratch, &stack, value);
    mark_sources(scratch, &stack);
}

static bool follows_sum(const rc_node *node)
{
    if (!node->op || sums_many_terms(node->op))
        return true;
    for (size_t i = 0; i < node->input_count; i++)
        if (node->inputs[i].value && node->inputs[i].value->follows_sum)
            return true;
    return false;
}

/* Not inlined, since few nodes need it. */
__attribute__((noinline)) static void mark_inputs_from(rc_arena *scratch, const rc_node *node,
                                                       size_t first)
{
    rc_values stack = {0};
    push_inputs(scratch, &stack, node, first);
    mark_sources(scratch, &stack);
}

void rc_mark_rounded_inputs(rc_arena *scratch, const rc_node *node)
{
    bool reads_only_sizes = rc_node_is(node, RC_OP_Shape) || rc_node_is(node, RC_OP_Size);
    bool is_after_sum = !reads_only_sizes && follows_sum(node);
    size_t first = first_rounded_input(scratch, node);
    for (size_t i = 0; i < node->output_count; i++) {
        rc_value *output = node->outputs[i];
        if (output && !reads_only_sizes)
            output->follows_sum = is_after_sum;
        if (output && output->is_rounded_later && passes_bits_on(node, i))
            first = 0;
    }
    if (first < node->input_count)
        mark_inputs_from(scratch, node, first);
}
