/* Arithmetic on two or more tensors. */
#include <math.h>

#include "model/ops/elementwise.h"

/* A double holds every integer up to this one. ONNX Runtime computes Pow and fmod in doubles. */
#define EXACT_IN_DOUBLES ((int64_t)1 << 53)

typedef rc_dim dim_operation(rc_symbols *symbols, rc_dim a, rc_dim b);

static bool is_huge(rc_dim dim)
{
    return !rc_dtype_holds(RC_I32, dim.constant);
}

/* Arithmetic on sizes is assumed not to overflow, which is unsafe with a huge constant, such as a
 * hash's multiplier. */
static rc_dim ring_element(const rc_call *call, dim_operation *operation, rc_dim a, rc_dim b)
{
    rc_dim result = operation(call->symbols, a, b);
    if (!rc_dim_is_constant(result) && (is_huge(a) || is_huge(b)))
        return RC_DIM_UNKNOWN;
    return rc_element_within(call, call->outputs[0].dtype, result);
}

#define RING_OPERATOR(name)                                                   \
    static rc_dim name##_element(const rc_call *call, const rc_dim *operands) \
    {                                                                         \
        return ring_element(call, rc_dim_##name, operands[0], operands[1]);   \
    }                                                                         \
    RC_INFER_ELEMENTS(name)                                                   \
    RC_EVALUATE_MAP(name, &rc_map_##name)

RING_OPERATOR(add)
RING_OPERATOR(sub)
RING_OPERATOR(mul)

/* 1 if the dim is surely not negative, -1 if it is surely not positive, and otherwise 0. */
static int sign_of(rc_symbols *symbols, rc_dim dim)
{
    return rc_dim_at_most(symbols, rc_dim_of(0), dim)
               ? 1
               : -(int)rc_dim_at_most(symbols, dim, rc_dim_of(0));
}

static rc_dim times(rc_symbols *symbols, int sign, rc_dim dim)
{
    return sign == 0 ? RC_DIM_UNKNOWN : rc_dim_mul(symbols, rc_dim_of(sign), dim);
}

static rc_dim div_element(const rc_call *call, const rc_dim *operands)
{
    rc_symbols *symbols = call->symbols;
    rc_dim a = operands[0], b = operands[1];
    if (rc_dim_is(b, 0))
        return RC_DIM_UNKNOWN;
    if (rc_dim_is(b, -1))
        return rc_element_within(call, call->outputs[0].dtype, times(symbols, -1, a));
    rc_dim exact = rc_dim_exact_div(symbols, a, b);
    if (!rc_dim_is_unknown(exact))
        return exact;
    /* Div truncates, which is the floor of the magnitudes. */
    int a_sign = sign_of(symbols, a), b_sign = sign_of(symbols, b);
    rc_dim quotient =
        rc_dim_floor_div(symbols, times(symbols, a_sign, a), times(symbols, b_sign, b));
    return rc_element_within(call, call->outputs[0].dtype,
                             times(symbols, a_sign * b_sign, quotient));
}

RC_INFER_ELEMENTS(div)

/* z is -x. Only 0 and the lowest integer of a type are their own negation. */
RC_INT_KERNEL3(is_undefined_ints, y == 0 || (y == -1 && x != 0 && x == z))
RC_UNSIGNED_KERNEL2(is_undefined_uints, y == 0)

/* Integer division by zero has no result, nor has that of the lowest integer by -1. */
static bool require_quotients(rc_call *call)
{
    static const rc_elementwise is_undefined = {.ints = is_undefined_ints,
                                                .uints = is_undefined_uints};
    const rc_tensor *a = call->inputs[0]->tensor, *b = call->inputs[1]->tensor;
    if (rc_dtype_is_float(a->dtype))
        return true;
    const rc_tensor *operands[] = {a, b,
                                   rc_tensor_map(call->arena, &rc_map_neg, a->dtype, &a, 1, NULL)};
    return rc_require(call, !rc_tensor_any(call->arena, rc_tensor_map(call->arena, &is_undefined,
                                                                      RC_BOOL, operands, 3, NULL)));
}

static void evaluate_div(rc_call *call)
{
    if (require_quotients(call))
        rc_evaluate_map(call, &rc_map_div, 0, 0);
}

static rc_dim mod_element(const rc_call *call, const rc_dim *operands)
{
    rc_symbols *symbols = call->symbols;
    rc_dim a = operands[0], b = operands[1];
    if (rc_dim_is(b, 0))
        return RC_DIM_UNKNOWN;
    if (rc_call_int(call, "fmod", 0) == 0)
        return rc_dim_mod(symbols, a, b);
    if (is_huge(a) || is_huge(b))
        return RC_DIM_UNKNOWN;
    int a_sign = sign_of(symbols, a);
    return times(
        symbols, a_sign,
        rc_dim_mod(symbols, times(symbols, a_sign, a), times(symbols, sign_of(symbols, b), b)));
}

RC_INFER_ELEMENTS(mod)

static int64_t truncated_remainder(int64_t x, int64_t y)
{
    return y == 0 || y == -1 ? 0 : x % y;
}

static int64_t floored_remainder(int64_t x, int64_t y)
{
    int64_t remainder = truncated_remainder(x, y);
    return remainder != 0 && (remainder < 0) != (y < 0) ? remainder + y : remainder;
}

static double floored_real_remainder(double x, double y)
{
    double remainder = fmod(x, y);
    if (remainder == 0)
        return copysign(0, y);
    return (remainder < 0) != (y < 0) ? remainder + y : remainder;
}

RC_REAL_KERNEL2(fmod_reals, fmod(x, y))
RC_INT_KERNEL2(fmod_ints, truncated_remainder(x, y))
RC_REAL_KERNEL2(mod_reals, floored_real_remainder(x, y))
RC_INT_KERNEL2(mod_ints, floored_remainder(x, y))
RC_UNSIGNED_KERNEL2(mod_uints, y == 0 ? 0 : x % y)
RC_INT_KERNEL2(is_inexact_ints, x > EXACT_IN_DOUBLES || x < -EXACT_IN_DOUBLES ||
                                    y > EXACT_IN_DOUBLES || y < -EXACT_IN_DOUBLES)
RC_UNSIGNED_KERNEL2(is_inexact_uints, x > EXACT_IN_DOUBLES || y > EXACT_IN_DOUBLES)

static void evaluate_mod(rc_call *call)
{
    static const rc_elementwise floored = {mod_reals, mod_ints, mod_uints, NULL};
    static const rc_elementwise truncated = {fmod_reals, fmod_ints, mod_uints, NULL};
    static const rc_elementwise is_inexact = {.ints = is_inexact_ints, .uints = is_inexact_uints};
    bool truncates = rc_call_int(call, "fmod", 0);
    bool may_floor = !rc_dtype_is_float(call->outputs[0].dtype) || call->version >= 28;
    if (!rc_require(call, truncates || may_floor) || !require_quotients(call))
        return;
    if (truncates && rc_some_inputs(call, &is_inexact))
        rc_unsupported(call);
    else
        rc_evaluate_map(call, truncates ? &truncated : &floored, 0, 0);
}

/* Runtimes square by multiplying, and pow may differ from that in the last bit. */
RC_REAL_FUNCTION(map_pow, 2, y == 2 ? x * x : pow(x, y));
RC_REAL_FUNCTION(is_disputed_power, 2, y<0 || y> 0x1p53 || fabs(pow(x, y)) >= 0x1p53);

static void evaluate_pow(rc_call *call)
{
    rc_dtype dtype = call->outputs[0].dtype;
    if (rc_dtype_is_float(dtype)) {
        rc_evaluate_map(call, &map_pow, 0, 0);
        return;
    }
    const rc_tensor *operands[] = {rc_tensor_cast(call->arena, call->inputs[0]->tensor, RC_F64),
                                   call->inputs[1]->tensor};
    if (rc_tensor_any(call->arena,
                      rc_tensor_map(call->arena, &is_disputed_power, RC_BOOL, operands, 2, NULL)))
        rc_unsupported(call);
    else
        call->outputs[0].tensor = rc_truncate(
            call, rc_tensor_map(call->arena, &map_pow, RC_F64, operands, 2, NULL), dtype);
}

static void infer_variadic(rc_call *call)
{
    if (call->version >= 8)
        rc_infer_broadcast(call);
    else
        rc_infer_same_shapes(call);
}

static const rc_tensor *combine_inputs(const rc_call *call, const rc_elementwise *function,
                                       rc_dtype dtype)
{
    const rc_tensor *result = rc_tensor_cast(call->arena, call->inputs[0]->tensor, dtype);
    for (size_t k = 1; k < call->input_count; k++)
        result = rc_tensor_combine(call->arena, function, result, call->inputs[k]->tensor);
    return result;
}

static rc_dim extreme_element(const rc_call *call, const rc_dim *operands)
{
    dim_operation *choose = rc_node_is(call->node, RC_OP_Min) ? rc_dim_min : rc_dim_max;
    rc_dim result = operands[0];
    for (size_t k = 1; k < call->input_count; k++)
        result = choose(call->symbols, result, operands[k]);
    return result;
}

static void infer_extreme(rc_call *call)
{
    infer_variadic(call);
    rc_infer_elements(call, extreme_element);
}

static void evaluate_extreme(rc_call *call)
{
    const rc_elementwise *choose = rc_node_is(call->node, RC_OP_Min) ? &rc_map_min : &rc_map_max;
    call->outputs[0].tensor = combine_inputs(call, choose, call->outputs[0].dtype);
}

static void evaluate_sum(rc_call *call)
{
    rc_dtype dtype = call->outputs[0].dtype, total_dtype = dtype == RC_F64 ? RC_F64 : RC_F32;
    const rc_tensor *total = combine_inputs(call, &rc_map_add, total_dtype);
    if (rc_node_is(call->node, RC_OP_Mean)) {
        double count = (double)call->input_count;
        total = rc_tensor_combine(call->arena, &rc_map_div, total,
                                  rc_tensor_from_reals(call->arena, total_dtype, 0, NULL, &count));
    }
    call->outputs[0].tensor = rc_tensor_cast(call->arena, total, dtype);
}

static rc_dim clip_element(const rc_call *call, const rc_dim *operands)
{
    rc_dim result = operands[0];
    if (rc_call_input_at(call, 1))
        result = rc_dim_max(call->symbols, result, operands[1]);
    if (rc_call_input_at(call, 2))
        result = rc_dim_min(call->symbols, result, operands[2]);
    return result;
}

static void infer_clip(rc_call *call)
{
    rc_infer_like_input(call);
    for (size_t k = 1; k < call->input_count; k++) {
        int64_t count = call->inputs[k] ? rc_fact_count(call->inputs[k]) : 1;
        rc_require(call, count == 1 || count < 0);
    }
    if (call->node->attribute_count == 0)
        rc_infer_elements(call, clip_element);
}

/* A bound as a scalar, or NULL if there is none. A float's default bound is finite, so it clips
 * infinities. */
static const rc_tensor *clip_bound(const rc_call *call, const char *name, double side)
{
    rc_dtype dtype = call->outputs[0].dtype;
    const rc_fact *input = rc_call_input(call, name);
    if (input)
        return rc_tensor_reshape(call->arena, input->tensor, 0, NULL);
    if (!rc_dtype_is_float(dtype) && !rc_call_has(call, name))
        return NULL;
    double bound = rc_call_float(call, name, side * rc_dtype_largest(dtype));
    return rc_tensor_from_reals(call->arena, dtype, 0, NULL, &bound);
}

static void evaluate_clip(rc_call *call)
{
    const rc_tensor *bounds[] = {clip_bound(call, "min", -1), clip_bound(call, "max", 1)};
    const rc_tensor *result = call->inputs[0]->tensor;
    for (int i = 0; i < 2; i++) {
        if (!bounds[i])
            continue;
        /* ONNX Runtime ignores a NaN bound, and ONNX's reference implementation returns NaN. */
        if (rc_some_element(call, &rc_is_nan, bounds[i], 0, 0))
            rc_unsupported(call);
        /* The bound goes first, so that -0 is not clipped to 0. */
        result =
            rc_tensor_combine(call->arena, i == 0 ? &rc_map_max : &rc_map_min, bounds[i], result);
    }
    call->outputs[0].tensor = result;
}

static rc_bound bound_pow(const rc_node *node, const rc_bound *bounds)
{
    const rc_value *exponent = rc_node_input(node, 1);
    if (!exponent || !exponent->fact.tensor || !rc_dtype_is_integer(exponent->fact.dtype))
        return (rc_bound){INFINITY, 0};
    rc_bound base = bounds[rc_node_input(node, 0)->id];
    double power = pow(fmax(base.magnitude, 1), bounds[exponent->id].magnitude);
    return (rc_bound){fmin(power, 0x1p64), base.sources};
}

const rc_family rc_binary_family = {
    [RC_OP_Add] = {infer_add, evaluate_add, .bounds = rc_bound_sum},
    [RC_OP_Clip] = {infer_clip, evaluate_clip, .bounds = rc_bound_max},
    [RC_OP_Div] = {infer_div, evaluate_div, .bounds = rc_bound_max},
    [RC_OP_Max] = {infer_extreme, evaluate_extreme, .bounds = rc_bound_max},
    [RC_OP_Mean] = {infer_variadic, evaluate_sum},
    [RC_OP_Min] = {infer_extreme, evaluate_extreme, .bounds = rc_bound_max},
    [RC_OP_Mod] = {infer_mod, evaluate_mod, .bounds = rc_bound_sum},
    [RC_OP_Mul] = {infer_mul, evaluate_mul, .bounds = rc_bound_product},
    [RC_OP_Pow] = {rc_infer_broadcast, evaluate_pow, .bounds = bound_pow},
    [RC_OP_Sub] = {infer_sub, evaluate_sub, .bounds = rc_bound_sum},
    [RC_OP_Sum] = {infer_variadic, evaluate_sum},
};
