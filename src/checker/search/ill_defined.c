#include "checker/search/ill_defined.h"

static bool has_odd_spelling(const rc_node *node, int operand)
{
    const rc_operand *named = &node->op->operands[operand];
    rc_spelled spelled = rc_node_operand(node, operand);
    if (spelled.inputs && (named->type == RC_OPERAND_AXES || named->type == RC_OPERAND_INTS))
        return spelled.inputs->value->fact.rank != 1;
    if (spelled.inputs)
        return named->is_scalar && spelled.inputs->value->fact.rank != 0;
    return spelled.attribute && spelled.attribute->type == RC_ATTRIBUTE_INT &&
           (uint64_t)spelled.attribute->ints[0] > 1 && (named->is_flag || named->is_bit);
}

static rc_term operand_of(rc_match *m, rc_node *node, const char *name)
{
    return rc_operand_of(m, rc_site_of(m, node), name);
}

static bool repeats_an_axis(rc_match *m, rc_node *node)
{
    const int64_t *axes;
    size_t count;
    if (rc_op_operand(node->op, "axes") < 0 ||
        !rc_term_ints(m, operand_of(m, node, "axes"), &axes, &count))
        return false;
    for (size_t i = 0; i < count; i++)
        for (size_t j = 0; j < i; j++)
            if (axes[i] == axes[j])
                return true;
    return false;
}

static bool is_odd_gemm(rc_match *m, rc_node *node)
{
    const rc_fact *a = &rc_node_input(node, 0)->fact;
    bool is_scaled = !rc_matches(m, operand_of(m, node, "alpha"), rc_int(m, 1)) ||
                     !rc_matches(m, operand_of(m, node, "beta"), rc_int(m, 1));
    return (a->rank != 2 && node->schema->since < 29) || rc_node_input(node, 1)->fact.rank != 2 ||
           (is_scaled && !rc_dtype_is_float(a->dtype));
}

/* ONNX Runtime lets an empty operand have any shape, which the specification does not. */
static bool joins_unlike_shapes(rc_match *m, rc_node *node)
{
    const rc_fact *first = &rc_node_input(node, 0)->fact;
    int64_t axis;
    bool are_unlike = false;
    if (!rc_term_int(m, operand_of(m, node, "axis"), &axis))
        return false;
    for (size_t i = 1; i < node->input_count; i++) {
        const rc_fact *other = &rc_node_input(node, i)->fact;
        for (int j = 0; j < first->rank && j < other->rank; j++)
            are_unlike |= j != axis && !rc_dim_same(first->dims[j], other->dims[j]);
    }
    return are_unlike;
}

/* With ceil_mode there may be a result, though not even one window fits. */
static bool outgrows_its_input(rc_match *m, rc_node *node)
{
    const int64_t *kernel, *dilations, *pads;
    size_t rank, dilation_count, pad_count;
    const rc_fact *x = &rc_node_input(node, 0)->fact;
    for (int i = 2; i < x->rank; i++)
        if (!x->dims[i].constant)
            return true;
    if (!rc_term_ints(m, operand_of(m, node, "kernel_shape"), &kernel, &rank) ||
        !rc_term_ints(m, operand_of(m, node, "dilations"), &dilations, &dilation_count) ||
        !rc_term_ints(m, operand_of(m, node, "pads"), &pads, &pad_count) ||
        dilation_count != rank || pad_count != 2 * rank || x->rank != (int)rank + 2)
        return false;
    for (size_t i = 0; i < rank; i++)
        if (((double)kernel[i] - 1) * (double)dilations[i] >=
            (double)x->dims[i + 2].constant + (double)pads[i] + (double)pads[rank + i])
            return true;
    return false;
}

/* ONNX Runtime refuses an empty one, in which the evaluator does not look at the heads. */
static bool is_odd_attention(rc_match *m, rc_node *node)
{
    return rc_fact_count(&rc_node_input(node, 0)->fact) == 0 ||
           rc_fact_count(&rc_node_input(node, 2)->fact) == 0 ||
           rc_compare(m, operand_of(m, node, "softcap"), RC_LT, rc_int(m, 0)) == RC_TRUE;
}

static bool is_zero(rc_match *m, rc_term number)
{
    return rc_compare(m, number, RC_EQ, rc_int(m, 0)) == RC_TRUE;
}

static bool is_odd_resize(rc_match *m, rc_node *node)
{
    rc_term rank = rc_rank(m, operand_of(m, node, "scales"));
    return rc_compare(m, rank, RC_NE, rc_int(m, 1)) == RC_TRUE ||
           (node->schema->since < 19 &&
            rc_matches(m, operand_of(m, node, "coordinate_transformation_mode"),
                       rc_string(m, "half_pixel_symmetric")));
}

static bool is_padded_twice(rc_match *m, rc_node *node)
{
    int pads = rc_op_operand(node->op, "pads");
    rc_term mode = operand_of(m, node, "auto_pad");
    return pads >= 0 && rc_node_operand(node, pads).attribute &&
           (rc_matches(m, mode, rc_string(m, "SAME_UPPER")) ||
            rc_matches(m, mode, rc_string(m, "SAME_LOWER")));
}

/* If the result is empty, the evaluator does not look at the lengths of scales and zero points. */
static bool is_empty_with_lists(const rc_node *node)
{
    size_t lists = 0;
    for (size_t i = 0; i < node->input_count; i++)
        lists += node->inputs[i].value && rc_fact_count(&node->inputs[i].value->fact) != 1;
    return lists > 2 && rc_fact_count(&node->outputs[0]->fact) == 0;
}

static bool has_nested_number(const rc_node *node)
{
    return rc_node_input(node, 6)->fact.rank > 1 || rc_node_input(node, 7)->fact.rank > 1 ||
           (rc_node_is(node, RC_OP_QLinearConv) && rc_node_input(node, 1)->fact.rank > 1);
}

static bool has_odd_output(const rc_node *node)
{
    rc_dtype dtype = node->outputs[0]->fact.dtype;
    return dtype && !rc_dtype_in(dtype, node->schema->dtypes[node->schema->outputs->type_variable]);
}

bool rc_is_ill_defined(rc_match *m, rc_node *node)
{
    for (int i = 0; i < node->op->operand_count; i++)
        if (has_odd_spelling(node, i))
            return true;
    /* The bounds that an old Clip defaults to suit f32 alone. */
    if (rc_node_is(node, RC_OP_Clip) && node->schema->since < 11)
        return node->attribute_count < 2 && rc_node_input(node, 0)->fact.dtype != RC_F32;
    if (rc_node_is(node, RC_OP_Attention))
        return is_odd_attention(m, node);
    if ((rc_node_is(node, RC_OP_Resize) || rc_node_is(node, RC_OP_Upsample)) &&
        is_odd_resize(m, node))
        return true;
    if (rc_node_is(node, RC_OP_QuantizeLinear) || rc_node_is(node, RC_OP_DequantizeLinear))
        return has_odd_output(node);
    if ((rc_node_is(node, RC_OP_QLinearMatMul) || rc_node_is(node, RC_OP_QLinearConv)) &&
        has_nested_number(node))
        return true;
    if (rc_node_is(node, RC_OP_MatMulInteger) || rc_node_is(node, RC_OP_QLinearMatMul))
        return is_empty_with_lists(node);
    if (is_padded_twice(m, node))
        return true;
    if (rc_node_is(node, RC_OP_GridSample))
        return node->schema->since < 20 && rc_node_input(node, 0)->fact.rank != 4;
    if (rc_node_is(node, RC_OP_DFT))
        return is_zero(m, operand_of(m, node, "dft_length"));
    if (rc_node_is(node, RC_OP_ConvTranspose))
        return is_zero(m, rc_fn_len(m, operand_of(m, node, "output_shape")));
    if (rc_node_is(node, RC_OP_Concat))
        return joins_unlike_shapes(m, node);
    return repeats_an_axis(m, node) || (node->op->is_pool && outgrows_its_input(m, node)) ||
           (rc_node_is(node, RC_OP_Gemm) && is_odd_gemm(m, node));
}

const char *rc_runtime_refusal(rc_match *m, rc_node *node)
{
    if (!node->op->is_pool)
        return NULL;
    const int64_t *pads, *kernel;
    size_t pad_count, rank;
    if (!rc_term_ints(m, operand_of(m, node, "pads"), &pads, &pad_count) ||
        !rc_term_ints(m, operand_of(m, node, "kernel_shape"), &kernel, &rank))
        return NULL;
    for (size_t i = 0; i < pad_count && rank; i++)
        if (pads[i] >= kernel[i % rank])
            return "this rule builds a pool whose pads are as wide as its kernel, which ONNX "
                   "Runtime refuses";
    return NULL;
}
