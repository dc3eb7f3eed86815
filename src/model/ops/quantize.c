/* Linear quantization: by tensor, by axis and by block. */
#include "model/ops/numeric.h"

/* Repeats each element `block` times along the axis, and cuts the last block short to fit `x`. */
static const rc_tensor *repeat_blocks(rc_arena *arena, const rc_tensor *tensor, const rc_tensor *x,
                                      int axis, int64_t block)
{
    int64_t length = x->dims[axis], blocks = length / block + (length % block != 0);
    int64_t *expected = RC_COPY(arena, int64_t, x->dims, (size_t)x->rank);
    expected[axis] = blocks;
    if (!rc_tensor_has_shape(tensor, x->rank, expected))
        return NULL;
    if (x->count == 0)
        return rc_tensor_reshape(arena, tensor, x->rank, x->dims);

    int64_t outer;
    rc_count_elements(axis, x->dims, &outer);
    int64_t inner = x->count / outer / length;
    block = block < length ? block : length;
    tensor = rc_tensor_view(arena, tensor, 3, (int64_t[]){outer * blocks, block, inner},
                            (int64_t[]){inner, 0, 1}, 0);
    if (tensor)
        tensor = rc_tensor_view(arena, tensor, 2, (int64_t[]){outer, length * inner},
                                (int64_t[]){tensor->count / outer, 1}, 0);
    return rc_tensor_reshape(arena, tensor, x->rank, x->dims);
}

/* A scale or a zero point, in a shape that broadcasts to the first input. NULL if it is invalid. */
static const rc_tensor *broadcastable(rc_call *call, const rc_tensor *tensor)
{
    const rc_tensor *x = call->inputs[0]->tensor;
    int64_t block = rc_call_int(call, "block_size", 0);
    if (tensor->count == 1 && tensor->rank <= 1 && block == 0)
        return rc_tensor_reshape(call->arena, tensor, 0, NULL);
    int axis;
    if (call->version < 13 || block < 0 ||
        !rc_call_axis(call, rc_call_int(call, "axis", 1), x->rank, &axis))
        return NULL;
    if (block > 0)
        return repeat_blocks(call->arena, tensor, x, axis, block);
    if (!rc_tensor_has_shape(tensor, 1, &x->dims[axis]))
        return NULL;
    return rc_tensor_on_axis(call->arena, tensor, axis, x->rank);
}

typedef struct quantization {
    const rc_tensor *scale, *zero_point;
} quantization;

static bool read_quantization(rc_call *call, rc_dtype quantized, quantization *quantization)
{
    const rc_fact *zero_point = rc_call_input_at(call, 2);
    quantization->scale = broadcastable(call, call->inputs[1]->tensor);
    quantization->zero_point =
        zero_point ? broadcastable(call, zero_point->tensor)
                   : rc_tensor_new(call->arena, quantized, 0, NULL, &(void *){NULL});
    if (!rc_require(call, quantization->scale && quantization->zero_point &&
                              rc_dtype_is_arithmetic(quantized)))
        return false;
    /* ONNX Runtime ignores the zero point of these types, and the reference does not. */
    if ((rc_dtype_is_float(quantized) || quantized == RC_I32) &&
        rc_tensor_any(call->arena, rc_tensor_cast(call->arena, quantization->zero_point, RC_BOOL)))
        rc_unsupported(call);
    return call->outcome == RC_EVALUATED;
}

RC_REAL_FUNCTION(round_and_clamp, 2, fmin(fmax(rint(x) + y, alpha), beta));

/* Rounds a number of steps from the zero point to the nearest value of its dtype. */
static const rc_tensor *round_to_dtype(rc_call *call, const rc_tensor *steps,
                                       const rc_tensor *zero_point)
{
    rc_dtype dtype = zero_point->dtype;
    if (rc_dtype_is_float(dtype))
        return rc_narrow(call, steps, dtype);
    rc_require(call, !rc_some_element(call, &rc_is_nan, steps, 0, 0));
    bool is_signed = rc_dtype_is_signed(dtype);
    double beyond = ldexp(1, rc_dtype_bits(dtype) - is_signed);
    return rc_tensor_map(call->arena, &round_and_clamp, dtype,
                         (const rc_tensor *[]){steps, zero_point}, 2,
                         (double[]){is_signed ? -beyond : 0, beyond - 1});
}

/* `precision` is the dtype to divide in. */
static const rc_tensor *quantize(rc_call *call, quantization quantization, rc_dtype precision)
{
    rc_arena *arena = call->arena;
    const rc_tensor *steps = rc_tensor_combine(
        arena, &rc_map_div, rc_tensor_cast(arena, call->inputs[0]->tensor, precision),
        rc_tensor_cast(arena, quantization.scale, precision));
    return round_to_dtype(call, steps, quantization.zero_point);
}

void rc_call_return_requantized(rc_call *call, const rc_tensor *sums, const rc_tensor *scale)
{
    rc_arena *arena = call->arena;
    rc_dtype dtype = rc_call_working_dtype(call, RC_F32);
    const rc_tensor *divisor = rc_tensor_reshape(arena, rc_call_tensor(call, "y_scale"), 0, NULL);
    const rc_tensor *zero = rc_tensor_reshape(arena, rc_call_tensor(call, "y_zero_point"), 0, NULL);
    if (!sums || !scale || !divisor || !zero || rc_dtype_is_float(zero->dtype))
        return;
    scale = rc_tensor_combine(arena, &rc_map_div, rc_tensor_cast(arena, scale, dtype), divisor);
    const rc_tensor *steps =
        rc_tensor_combine(arena, &rc_map_mul, rc_tensor_cast(arena, sums, dtype), scale);
    rc_call_return_reshaped(call, round_to_dtype(call, steps, zero));
}

static void infer_quantize(rc_call *call)
{
    const rc_fact *zero_point = rc_call_input_at(call, 2);
    rc_dtype dtype = rc_call_dtype(call, "output_dtype", zero_point ? zero_point->dtype : RC_U8);
    rc_require(call, !zero_point || !zero_point->dtype || zero_point->dtype == dtype);
    call->outputs[0].dtype = dtype;
    rc_infer_like_input(call);
}

static void evaluate_quantize(rc_call *call)
{
    quantization quantization;
    if (!read_quantization(call, call->outputs[0].dtype, &quantization))
        return;
    const rc_tensor *result = call->outputs[0].tensor =
        quantize(call, quantization, rc_call_working_dtype(call, RC_F32));
    /* ONNX Runtime always divides in f32, where the specification may ask for another type. */
    rc_dtype precision = rc_call_dtype(call, "precision", quantization.scale->dtype);
    if (call->in_f64 || call->leniency || precision == RC_F32 || !rc_dtype_is_float(precision) ||
        rc_dtype_bits(precision) < 16)
        return;
    if (!rc_tensor_identical(call->arena, result, quantize(call, quantization, precision)))
        rc_unsupported(call);
}

static void infer_dequantize(rc_call *call)
{
    rc_dtype dtype = rc_call_dtype(call, "output_dtype", call->inputs[1]->dtype);
    call->outputs[0].dtype = call->in_f64 ? RC_F64 : dtype;
    rc_infer_like_input(call);
}

static void evaluate_dequantize(rc_call *call)
{
    const rc_tensor *x = call->inputs[0]->tensor;
    rc_dtype dtype = call->outputs[0].dtype;
    quantization quantization;
    if (!read_quantization(call, x->dtype, &quantization) ||
        !rc_require(call, rc_dtype_is_float(dtype) && rc_dtype_bits(dtype) >= 16))
        return;
    const rc_tensor *steps =
        rc_tensor_map(call->arena, &rc_map_sub, rc_call_working_dtype(call, RC_F32),
                      (const rc_tensor *[]){x, quantization.zero_point}, 2, NULL);
    call->outputs[0].tensor = rc_tensor_cast(
        call->arena, rc_tensor_combine(call->arena, &rc_map_mul, steps, quantization.scale), dtype);
}

static void infer_dynamic_quantize(rc_call *call)
{
    rc_infer_like_input(call);
    rc_call_shape(call, 1, 0);
    rc_call_shape(call, 2, 0);
}

/* Widens [low, high] to include every element. */
static void widen_range(rc_arena *arena, const rc_tensor *tensor, double *low, double *high)
{
    const int64_t limit = tensor->count < 4096 ? tensor->count : 4096;
    double *numbers = rc_alloc_raw(arena, (size_t)limit, sizeof *numbers);
    for (int64_t first = 0; first < tensor->count; first += limit) {
        int64_t count = tensor->count - first < limit ? tensor->count - first : limit;
        rc_tensor_read_reals(arena, tensor, first, count, numbers);
        for (int64_t i = 0; i < count; i++) {
            *low = numbers[i] < *low ? numbers[i] : *low;
            *high = numbers[i] > *high ? numbers[i] : *high;
        }
    }
}

static void evaluate_dynamic_quantize(rc_call *call)
{
    rc_dtype dtype = rc_call_working_dtype(call, RC_F32);
    double low = 0, high = 0;
    widen_range(call->arena, call->inputs[0]->tensor, &low, &high);
    double scale = low == high ? 1 : rc_dtype_round(dtype, rc_dtype_round(dtype, high - low) / 255);
    if (!rc_require(call, scale > 0 && isfinite(scale)))
        return;
    double zero_point = rint(fmin(rc_dtype_round(dtype, -low / scale), 255));
    quantization quantization = {rc_tensor_from_reals(call->arena, dtype, 0, NULL, &scale),
                                 rc_tensor_from_reals(call->arena, RC_U8, 0, NULL, &zero_point)};
    call->outputs[0].tensor = quantize(call, quantization, dtype);
    call->outputs[1].tensor = quantization.scale;
    call->outputs[2].tensor = quantization.zero_point;
}

static void infer_dequantize_packed(rc_call *call)
{
    rc_int_list shape = rc_call_ints(call, "shape");
    call->outputs[0].dtype = rc_call_dtype(call, "output_dtype", RC_F32);
    if (shape.numbers)
        rc_call_set_shape(call, 0, (int)shape.count, shape.dims);
}

const rc_family rc_quantize_family = {
    [RC_OP_DequantizeLinear] = {infer_dequantize, evaluate_dequantize},
    [RC_OP_DequantizePacked] = {infer_dequantize_packed, NULL},
    [RC_OP_DynamicQuantizeLinear] = {infer_dynamic_quantize, evaluate_dynamic_quantize},
    [RC_OP_QuantizeLinear] = {infer_quantize, evaluate_quantize},
};
