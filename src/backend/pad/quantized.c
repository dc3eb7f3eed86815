/* Padding for the products of quantized tensors. What adds nothing to a sum is here the zero point,
 * and since integers have no NaN, one side needs it. */
#include "backend/pad/padder.h"

enum { ZERO_POINT = 2 }; /* of the first operand, in all four operators */

static void fill_with_zero_point(rc_padder *p, rc_axes axes)
{
    rc_padded *x = &p->operands[0];
    rc_value *zero_point = rc_node_input(p->node, ZERO_POINT);
    if (!zero_point) {
        rc_fill_padding(p, x, axes, 0);
    } else if (rc_free_axes(x, axes)) {
        if (rc_fact_count(&zero_point->fact) != 1)
            rc_require_fixed(p, x, axes);
        x->value = RC_NODE(p, Where, rc_true_positions(p, x, axes), x->value, zero_point);
    }
}

static void pad_integer_matmul(rc_padder *p)
{
    bool has_scales = rc_node_is(p->node, RC_OP_QLinearMatMul);
    rc_padded *left = &p->operands[0], *right = &p->operands[has_scales ? ZERO_POINT + 1 : 1];
    for (size_t i = 1; i < p->node->input_count; i++)
        if (&p->operands[i] != right)
            rc_require_fixed(p, &p->operands[i], RC_ALL_AXES);
    if (left->rank > 1 && right->rank > 1) {
        rc_match_broadcast(p, left, &p->out, 2);
        rc_match_broadcast(p, right, &p->out, 2);
    }
    int left_axis = left->rank - 1, right_axis = right->rank > 1 ? right->rank - 2 : 0;
    rc_dim size = left->dims[left_axis];
    if (!rc_dim_is_constant(size))
        size = right->dims[right_axis];
    rc_match_size(p, left, left_axis, size);
    rc_match_size(p, right, right_axis, size);
    fill_with_zero_point(p, RC_AXIS(left_axis));
}

static void pad_integer_conv(rc_padder *p)
{
    bool pads_itself =
        !rc_has_mode(p, "auto_pad", "NOTSET") && !rc_has_mode(p, "auto_pad", "VALID");
    rc_require_fixed(p, &p->operands[0], pads_itself ? RC_AXES_FROM(1) : RC_AXIS(1));
    for (size_t i = 1; i < p->node->input_count; i++)
        rc_require_fixed(p, &p->operands[i], RC_ALL_AXES);
    fill_with_zero_point(p, RC_AXES_FROM(2));
}

rc_pad_function *const rc_quantized_pads[RC_OP_COUNT] = {
    [RC_OP_ConvInteger] = pad_integer_conv,
    [RC_OP_MatMulInteger] = pad_integer_matmul,
    [RC_OP_QLinearConv] = pad_integer_conv,
    [RC_OP_QLinearMatMul] = pad_integer_matmul,
};
