/* Comparisons, logic on truths and on bits, and Where. */
#include "model/ops/elementwise.h"

static rc_dim element_of(rc_truth truth)
{
    return truth == RC_MAYBE ? RC_DIM_UNKNOWN : rc_dim_of(truth == RC_TRUE);
}

static rc_dim not_element(const rc_call *call, const rc_dim *operands)
{
    return rc_dim_sub(call->symbols, rc_dim_of(1), operands[0]);
}

static rc_dim equal_element(const rc_call *call, const rc_dim *operands)
{
    return element_of(rc_dim_equal(call->symbols, operands[0], operands[1]));
}

RC_INFER_ELEMENTS(equal)

/* Strings are not numbers, so they are compared, and chosen by Where, outside rc_tensor_map. */
static const rc_str *broadcast_strings(const rc_call *call, size_t input, const rc_tensor *output)
{
    const rc_tensor *strings =
        rc_tensor_expand(call->arena, call->inputs[input]->tensor, output->rank, output->dims);
    return rc_tensor_store(call->arena, strings)->bytes;
}

static const rc_tensor *new_output(rc_call *call, void **bytes)
{
    rc_fact *output = &call->outputs[0];
    output->tensor = rc_tensor_new(call->arena, output->dtype, output->rank,
                                   rc_fact_shape(call->arena, output), bytes);
    return output->tensor;
}

static void evaluate_equal(rc_call *call)
{
    if (call->inputs[0]->dtype != RC_STRING) {
        rc_evaluate_map(call, &rc_map_equal, 0, 0);
        return;
    }
    void *truths;
    const rc_tensor *output = new_output(call, &truths);
    const rc_str *a = broadcast_strings(call, 0, output), *b = broadcast_strings(call, 1, output);
    for (int64_t i = 0; i < output->count; i++)
        ((unsigned char *)truths)[i] = rc_str_equal(a[i], b[i]);
}

/* Each of the four orderings is < or <=, perhaps with its operands swapped. */
static bool is_swapped(const rc_call *call)
{
    return rc_node_is(call->node, RC_OP_Greater) || rc_node_is(call->node, RC_OP_GreaterOrEqual);
}

static bool is_strict(const rc_call *call)
{
    return rc_node_is(call->node, RC_OP_Less) || rc_node_is(call->node, RC_OP_Greater);
}

static rc_dim order_element(const rc_call *call, const rc_dim *operands)
{
    rc_dim low = operands[is_swapped(call)], high = operands[!is_swapped(call)];
    if (is_strict(call))
        return element_of(rc_dim_less(call->symbols, low, high));
    rc_dim opposite = element_of(rc_dim_less(call->symbols, high, low));
    return not_element(call, &opposite);
}

RC_INFER_ELEMENTS(order)

static void evaluate_order(rc_call *call)
{
    const rc_tensor *operands[] = {call->inputs[is_swapped(call)]->tensor,
                                   call->inputs[!is_swapped(call)]->tensor};
    call->outputs[0].tensor =
        rc_tensor_map(call->arena, is_strict(call) ? &rc_map_less : &rc_map_less_equal, RC_BOOL,
                      operands, 2, NULL);
}

RC_EVALUATE_MAP(is_nan, &rc_is_nan)

RC_REAL_FUNCTION(is_inf, 1, x == INFINITY ? alpha : x == -INFINITY ? beta : 0);

static void evaluate_is_inf(rc_call *call)
{
    rc_evaluate_map(call, &is_inf, rc_call_int(call, "detect_positive", 1) != 0,
                    rc_call_int(call, "detect_negative", 1) != 0);
}

/* And or Or. One operand of 0 decides an And, and one of 1 decides an Or. */
static rc_dim connective_element(const rc_call *call, const rc_dim *operands)
{
    int deciding = rc_node_is(call->node, RC_OP_Or);
    rc_dim a = operands[0], b = operands[1];
    if (rc_dim_is(a, deciding) || rc_dim_is(b, !deciding) || rc_dim_same(a, b))
        return a;
    return rc_dim_is(b, deciding) || rc_dim_is(a, !deciding) ? b : RC_DIM_UNKNOWN;
}

static rc_dim xor_element(const rc_call *call, const rc_dim *operands)
{
    rc_dim same = equal_element(call, operands);
    return not_element(call, &same);
}

RC_INFER_ELEMENTS(not )
RC_INFER_ELEMENTS(connective)
RC_INFER_ELEMENTS(xor)

#define BIT_OPERATOR(name, arity, formula)                               \
    RC_INT_KERNEL_OF(int64_t, arity, name##_ints, formula)               \
    static const rc_elementwise name##_function = {.ints = name##_ints}; \
    RC_EVALUATE_MAP(name, &name##_function)

BIT_OPERATOR(not, 1, !x)
BIT_OPERATOR(complement, 1, ~x)
BIT_OPERATOR(and, 2, (x & y))
BIT_OPERATOR(or, 2, x | y)
BIT_OPERATOR(xor, 2, x ^ y)

/* A shift by the type's width or more leaves only the sign, as it does here in 64 bits. */
RC_UNSIGNED_KERNEL2(shift_left_ints, y < 64 ? x << y : 0)
RC_INT_KERNEL2(shift_right_ints, x >> (y >= 0 && y < 64 ? y : 63))
RC_UNSIGNED_KERNEL2(shift_right_uints, y < 64 ? x >> y : 0)

static void evaluate_bit_shift(rc_call *call)
{
    static const rc_elementwise left = {.ints = shift_left_ints};
    static const rc_elementwise right = {.ints = shift_right_ints, .uints = shift_right_uints};
    rc_str direction = rc_call_string(call, "direction", NULL);
    bool is_left = rc_str_is(direction, "LEFT");
    if (rc_require(call, is_left || rc_str_is(direction, "RIGHT")))
        rc_evaluate_map(call, is_left ? &left : &right, 0, 0);
}

static rc_dim where_element(const rc_call *call, const rc_dim *operands)
{
    (void)call;
    if (rc_dim_is_constant(operands[0]))
        return operands[operands[0].constant ? 1 : 2];
    return rc_dim_same(operands[1], operands[2]) ? operands[1] : RC_DIM_UNKNOWN;
}

RC_INFER_ELEMENTS(where)

static void choose_strings(rc_call *call)
{
    void *chosen;
    const rc_tensor *output = new_output(call, &chosen);
    const int64_t *condition =
        rc_tensor_ints(call->arena, rc_tensor_expand(call->arena, call->inputs[0]->tensor,
                                                     output->rank, output->dims));
    const rc_str *x = broadcast_strings(call, 1, output), *y = broadcast_strings(call, 2, output);
    for (int64_t i = 0; i < output->count; i++)
        ((rc_str *)chosen)[i] = condition[i] ? x[i] : y[i];
}

RC_REAL_KERNEL3(where_reals, x != 0 ? y : z)
RC_INT_KERNEL3(where_ints, x ? y : z)
RC_REAL_FUNCTION(takes_minus_zero, 3, x != 0 && y == 0 && signbit(y));

static void evaluate_where(rc_call *call)
{
    static const rc_elementwise where = {.reals = where_reals, .ints = where_ints};
    if (call->outputs[0].dtype == RC_STRING)
        choose_strings(call);
    /* ONNX Runtime turns a -0 from the first branch into 0, so that is not folded. A whole run,
     * which is when there is a seed, follows the specification. */
    else if (!call->seed && rc_some_inputs(call, &takes_minus_zero))
        rc_unsupported(call);
    else
        rc_evaluate_map(call, &where, 0, 0);
}

const rc_family rc_logic_family = {
    [RC_OP_And] = {infer_connective, evaluate_and},
    [RC_OP_BitShift] = {rc_infer_broadcast, evaluate_bit_shift},
    [RC_OP_BitwiseAnd] = {rc_infer_broadcast, evaluate_and},
    [RC_OP_BitwiseNot] = {rc_infer_like_input, evaluate_complement},
    [RC_OP_BitwiseOr] = {rc_infer_broadcast, evaluate_or},
    [RC_OP_BitwiseXor] = {rc_infer_broadcast, evaluate_xor},
    [RC_OP_Equal] = {infer_equal, evaluate_equal},
    [RC_OP_Greater] = {infer_order, evaluate_order},
    [RC_OP_GreaterOrEqual] = {infer_order, evaluate_order},
    [RC_OP_IsInf] = {rc_infer_like_input, evaluate_is_inf},
    [RC_OP_IsNaN] = {rc_infer_like_input, evaluate_is_nan},
    [RC_OP_Less] = {infer_order, evaluate_order},
    [RC_OP_LessOrEqual] = {infer_order, evaluate_order},
    [RC_OP_Not] = {infer_not, evaluate_not},
    [RC_OP_Or] = {infer_connective, evaluate_or},
    [RC_OP_Where] = {infer_where, evaluate_where, .bounds = rc_bound_max},
    [RC_OP_Xor] = {infer_xor, evaluate_xor},
};
