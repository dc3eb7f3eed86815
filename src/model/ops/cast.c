/* Operators that keep their input's values, or its bits. */
#include <math.h>

#include "model/ops/elementwise.h"
#include "model/ops/float_sizes.h"

/* A NaN counts as outside the range. */
RC_REAL_FUNCTION(is_outside, 1, trunc(x) >= alpha && x < beta ? 0.0 : 1.0);
RC_REAL_FUNCTION(is_fraction, 1, x != trunc(x) ? 1.0 : 0.0);

const rc_tensor *rc_out_of_range(rc_arena *arena, const rc_tensor *tensor, rc_dtype dtype)
{
    bool is_signed = rc_dtype_is_signed(dtype);
    double beyond = ldexp(1, rc_dtype_bits(dtype) - is_signed);
    return rc_tensor_map(arena, &is_outside, RC_BOOL, &tensor, 1,
                         (double[]){is_signed ? -beyond : 0, beyond});
}

RC_REAL_FUNCTION(map_replace, 2, y != 0 ? alpha : x);

const rc_tensor *rc_truncate(rc_call *call, const rc_tensor *tensor, rc_dtype dtype)
{
    const rc_tensor *is_undefined = rc_out_of_range(call->arena, tensor, dtype);
    bool overflows = is_undefined && rc_tensor_any(call->arena, is_undefined);
    rc_leniency *leniency = call->leniency;
    /* Into the types of under 8 bits ONNX Runtime rounds, and the reference truncates and wraps. */
    if (rc_dtype_bits(dtype) < 8) {
        if (overflows || rc_some_element(call, &is_fraction, tensor, 0, 0))
            rc_unsupported(call);
    } else if (rc_require(call, !overflows || leniency) && overflows) {
        leniency->has_stood_in = true;
        tensor = rc_tensor_map(call->arena, &map_replace, RC_F64,
                               (const rc_tensor *[]){tensor, is_undefined}, 2,
                               (double[]){leniency->stand_in, 0});
    }
    return rc_tensor_cast(call->arena, tensor, dtype);
}

/* Rounds to a power of two: up if the significand of `x`, from 1 to 2, exceeds the threshold. */
static double round_exponent(double x, double threshold, bool saturates)
{
    if (isnan(x) || x < 0x1p-127 || x > 0x1p127)
        return isnan(x) || !saturates ? NAN : x < 1 ? 0x1p-127 : 0x1p127;
    double below = ldexp(1, ilogb(x));
    return x / below > threshold ? 2 * below : below;
}

RC_REAL_FUNCTION(map_round_exponent, 1, round_exponent(x, alpha, beta != 0));
RC_REAL_FUNCTION(has_sign, 1, signbit(x) && !isnan(x));

static const rc_tensor *narrow_to_exponent(rc_call *call, const rc_tensor *tensor, bool saturates)
{
    rc_str mode = rc_call_string(call, "round_mode", "up");
    double threshold = rc_str_is(mode, "up") ? 1 : rc_str_is(mode, "down") ? 2 : nextafter(1.5, 1);
    rc_require(call, threshold == 1 || threshold == 2 || rc_str_is(mode, "nearest"));
    tensor = rc_tensor_cast(call->arena, tensor, RC_F64);
    rc_require(call, !rc_some_element(call, &has_sign, tensor, 0, 0));
    return rc_tensor_map(call->arena, &map_round_exponent, RC_F8E8M0, &tensor, 1,
                         (double[]){threshold, saturates});
}

RC_REAL_FUNCTION(map_same, 1, x);

const rc_tensor *rc_narrow(rc_call *call, const rc_tensor *tensor, rc_dtype dtype)
{
    int bits = rc_dtype_bits(dtype);
    if (bits >= 16)
        return rc_tensor_cast(call->arena, tensor, dtype);
    bool saturates = bits < 8 || rc_call_int(call, "saturate", 1);
    if (dtype == RC_F8E8M0)
        return narrow_to_exponent(call, tensor, saturates);
    /* Under 8 bits there is no NaN. Until opset 24, an infinity saturated in some types only. */
    if (bits < 8
            ? rc_some_element(call, &rc_is_nan, tensor, 0, 0)
            : saturates && call->version < 24 && (dtype == RC_F8E4M3UZ || dtype == RC_F8E5M2UZ) &&
                  !rc_tensor_is_finite(call->arena, tensor))
        rc_unsupported(call);
    return saturates ? rc_tensor_cast(call->arena, tensor, dtype)
                     : rc_tensor_map(call->arena, &map_same, dtype, &tensor, 1, NULL);
}

/* Whether every value of one integer type, or of bool, is one of another. */
static bool widens(rc_dtype from, rc_dtype to)
{
    if (from == RC_BOOL || from == to)
        return true;
    return to != RC_BOOL && rc_dtype_bits(from) < rc_dtype_bits(to) &&
           (rc_dtype_is_signed(to) || !rc_dtype_is_signed(from));
}

static rc_dim cast_element(const rc_call *call, const rc_dim *operands)
{
    rc_dtype from = call->inputs[0]->dtype, to = call->outputs[0].dtype;
    rc_dim x = operands[0];
    if (widens(from, to))
        return x;
    if (to == RC_BOOL && rc_dim_equal(call->symbols, x, rc_dim_of(0)) == RC_FALSE)
        return rc_dim_of(1);
    if (from == RC_U64 && rc_dim_range(call->symbols, x).high == INT64_MAX)
        return RC_DIM_UNKNOWN;
    return rc_element_within(call, to, x);
}

static rc_dtype target_of(rc_call *call)
{
    if (rc_node_is(call->node, RC_OP_CastLike))
        return call->inputs[1]->dtype;
    int64_t to = rc_call_int(call, "to", 0);
    return rc_require(call, to > 0 && to <= INT32_MAX) ? (rc_dtype)to : RC_NO_DTYPE;
}

/* Exporters write some integers as floats, or compute them so, and then cast them. */
static void infer_from_floats(rc_call *call)
{
    const rc_fact *x = call->inputs[0];
    rc_fact *y = &call->outputs[0];
    int64_t count = rc_fact_count(x);
    if (count < 0 || count > RC_MAX_ELEMENTS || !rc_dtype_is_float(x->dtype) ||
        (y->dtype != RC_I32 && y->dtype != RC_I64))
        return;
    if (x->tensor) {
        rc_call trial = *call;
        trial.leniency = NULL;
        const rc_tensor *truncated = rc_truncate(&trial, x->tensor, y->dtype);
        if (truncated && trial.outcome == RC_EVALUATED)
            y->elements = rc_fact_of_tensor(call->arena, truncated).elements;
        return;
    }
    rc_dim *elements = rc_unknown_dims(call->arena, count);
    for (int64_t i = 0; i < count; i++) {
        elements[i] = rc_float_element(call, 0, i, true);
        y->elements = rc_dim_is_unknown(elements[i]) ? y->elements : elements;
    }
}

static void infer_cast(rc_call *call)
{
    call->outputs[0].dtype = rc_call_working_dtype(call, target_of(call));
    rc_infer_like_input(call);
    rc_infer_elements(call, cast_element);
    infer_from_floats(call);
}

/* Runtimes write and read numbers as text each in its own way, so strings are left alone. */
static void evaluate_cast(rc_call *call)
{
    const rc_tensor *x = call->inputs[0]->tensor;
    rc_fact *output = &call->outputs[0];
    if (x->dtype != output->dtype && rc_dtype_is_float(output->dtype))
        output->tensor = rc_narrow(call, x, output->dtype);
    else if (rc_dtype_is_float(x->dtype) && rc_dtype_is_integer(output->dtype))
        output->tensor = rc_truncate(call, x, output->dtype);
    else
        output->tensor = rc_tensor_cast(call->arena, x, output->dtype);
}

static void infer_bit_cast(rc_call *call)
{
    call->outputs[0].dtype = target_of(call);
    rc_infer_like_input(call);
}

static void evaluate_bit_cast(rc_call *call)
{
    const rc_tensor *x = call->inputs[0]->tensor;
    rc_dtype to = call->outputs[0].dtype;
    if (call->in_f64 && (rc_dtype_is_float(x->dtype) || rc_dtype_is_float(to))) {
        rc_unsupported(call);
        return;
    }
    call->outputs[0].tensor = rc_tensor_bitcast(call->arena, x, to);
    if (!rc_require(call, call->outputs[0].tensor != NULL) || to != RC_BOOL)
        return;
    const rc_tensor *bytes =
        rc_tensor_cast(call->arena, rc_tensor_bitcast(call->arena, x, RC_U8), RC_F32);
    rc_require(call, !rc_some_element(call, &is_outside, bytes, 0, 2));
}

static void copy_input(rc_call *call)
{
    call->outputs[0] = *call->inputs[0];
}

/* A negative number wraps around to a large unsigned one. */
static rc_bound bound_cast(const rc_node *node, const rc_bound *bounds)
{
    return rc_dtype_is_signed(node->outputs[0]->fact.dtype) ? bounds[rc_node_input(node, 0)->id]
                                                            : (rc_bound){INFINITY, 0};
}

const rc_family rc_cast_family = {
    [RC_OP_BitCast] = {infer_bit_cast, evaluate_bit_cast},
    [RC_OP_Cast] = {infer_cast, evaluate_cast, 0, bound_cast},
    [RC_OP_CastLike] = {infer_cast, evaluate_cast, 0, bound_cast},
    [RC_OP_Identity] = {copy_input, copy_input, .bounds = rc_bound_max},
};
