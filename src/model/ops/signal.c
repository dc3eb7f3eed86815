/* Windows and Fourier transforms. The transforms are plain sums, which take quadratic time. */
#include "model/ops/numeric.h"

static void infer_window(rc_call *call)
{
    call->outputs[0].dtype = rc_call_dtype(call, "output_datatype", RC_F32);
    rc_call_set_shape(call, 0, RC_DIMS(rc_call_scalar(call, "size", RC_DIM_UNKNOWN)));
}

static double window_at(const rc_call *call, double angle)
{
    if (rc_node_is(call->node, RC_OP_BlackmanWindow))
        return 0.42 - 0.5 * cos(angle) + 0.08 * cos(2 * angle);
    if (rc_node_is(call->node, RC_OP_HannWindow))
        return 0.5 - 0.5 * cos(angle);
    return rc_call_float(call, "alpha", 25.0 / 46) -
           rc_call_float(call, "beta", 21.0 / 46) * cos(angle);
}

static void evaluate_window(rc_call *call)
{
    int64_t size = rc_fact_count(&call->outputs[0]);
    int64_t period = rc_call_int(call, "periodic", 1) ? size : size - 1;
    if (!rc_dtype_is_float(call->outputs[0].dtype) || !rc_call_begin(call) || period == 0)
        return;
    double *y = rc_call_zeros(call, 0);
    for (int64_t i = 0; i < size; i++)
        y[i] = window_at(call, 2 * M_PI * (double)i / (double)period);
    rc_call_return_reals(call, 0, y);
}

/* The frequencies that a real signal of that length has. */
static rc_dim unique_bins(const rc_call *call, rc_dim length)
{
    return rc_dim_add(call->symbols, rc_dim_floor_div(call->symbols, length, rc_dim_of(2)),
                      rc_dim_of(1));
}

static void infer_mel_weights(rc_call *call)
{
    call->outputs[0].dtype = rc_call_dtype(call, "output_datatype", RC_F32);
    rc_call_set_shape(call, 0,
                      RC_DIMS(unique_bins(call, rc_call_scalar(call, "dft_length", RC_DIM_UNKNOWN)),
                              rc_call_scalar(call, "num_mel_bins", RC_DIM_UNKNOWN)));
}

/* The bin at each corner of the triangular filters. NULL if one is out of range, or so near the
 * next bin that rounding could move it. */
static const int64_t *mel_corners(rc_call *call, int64_t count, int64_t bins)
{
    double rate = *rc_call_reals(call, "sample_rate"), length = *rc_call_reals(call, "dft_length");
    double low = log1p(*rc_call_reals(call, "lower_edge_hertz") / 700);
    double high = log1p(*rc_call_reals(call, "upper_edge_hertz") / 700);
    int64_t *corners = RC_NEW_ARRAY(call->arena, int64_t, (size_t)count);
    for (int64_t i = 0; i < count; i++) {
        double hertz = 700 * expm1(low + (high - low) * (double)i / (double)count);
        double place = (length + 1) * hertz / rate;
        if (!(place >= 0 && place < (double)bins) ||
            floor(place * (1 - 1e-6)) != floor(place * (1 + 1e-6)))
            return NULL;
        corners[i] = (int64_t)place;
    }
    return high >= low ? corners : NULL;
}

static void evaluate_mel_weights(rc_call *call)
{
    for (size_t i = 0; i < call->input_count; i++)
        rc_require(call, rc_fact_count(call->inputs[i]) == 1);
    if (call->outcome != RC_EVALUATED || !rc_call_begin(call))
        return;
    const int64_t *shape = rc_call_result_shape(call);
    const int64_t *corners = mel_corners(call, shape[1] + 2, shape[0]);
    if (!corners)
        return;
    double *y = rc_call_zeros(call, 0);
    for (int64_t band = 0; band < shape[1]; band++) {
        int64_t peak = corners[band + 1];
        y[peak * shape[1] + band] = 1;
        for (int64_t bin = corners[band] + 1; bin < corners[band + 2]; bin++) {
            int64_t foot = corners[bin < peak ? band : band + 2];
            y[bin * shape[1] + band] = (double)(bin - foot) / (double)(peak - foot);
        }
    }
    rc_call_return_reals(call, 0, y);
}

/* -1 if it is unknown or invalid. */
static int dft_axis(rc_call *call, int rank)
{
    rc_dim given = rc_call_scalar(call, "axis", rc_dim_of(-2));
    int axis;
    if (!rc_dim_is_constant(given) || !rc_call_axis(call, given.constant, rank, &axis))
        return -1;
    return rc_require(call, axis < rank - 1) ? axis : -1;
}

static void infer_dft(rc_call *call)
{
    const rc_fact *x = call->inputs[0];
    if (x->rank == RC_NO_RANK || !rc_require(call, x->rank >= 2))
        return;
    bool is_onesided = rc_call_int(call, "onesided", 0);
    bool gives_reals = is_onesided && rc_call_int(call, "inverse", 0);
    int axis = dft_axis(call, x->rank);
    rc_dim *dims = axis < 0 ? rc_call_shape(call, 0, x->rank) : rc_call_shape_like(call, 0, x);
    dims[x->rank - 1] = rc_dim_of(gives_reals ? 1 : 2);
    if (axis < 0)
        return;
    rc_dim whole = rc_dim_add(call->symbols, dims[axis], dims[axis]);
    rc_dim length =
        rc_call_scalar(call, "dft_length",
                       gives_reals ? rc_dim_sub(call->symbols, whole, rc_dim_of(2)) : dims[axis]);
    dims[axis] = is_onesided && !gives_reals ? unique_bins(call, length) : length;
}

/* Samples that lie `stride` numbers apart, each with a real part and perhaps an imaginary one. */
typedef struct samples {
    double *numbers;
    int64_t count, stride;
    bool is_complex;
} samples;

typedef struct roots {
    int64_t length;
    double *cosines, *sines;
} roots;

/* The roots of unity of that order. Their length is 0 if the transform would take too long. */
static roots roots_of(const rc_call *call, int64_t length, double sign)
{
    if (length <= 0 || length > 8LL * RC_MAX_WORKING_COUNT / rc_fact_count(&call->outputs[0]) ||
        length > RC_MAX_WORKING_COUNT)
        return (roots){0};
    roots roots = {length, RC_NEW_ARRAY(call->arena, double, (size_t)length),
                   RC_NEW_ARRAY(call->arena, double, (size_t)length)};
    for (int64_t i = 0; i < length; i++) {
        roots.cosines[i] = cos(2 * M_PI * (double)i / (double)length);
        roots.sines[i] = sign * sin(2 * M_PI * (double)i / (double)length);
    }
    return roots;
}

static void transform(samples y, samples x, const double *weights, roots roots)
{
    for (int64_t k = 0; k < y.count; k++) {
        double *sum = y.numbers + k * y.stride;
        for (int64_t i = 0; i < MIN(x.count, roots.length); i++) {
            double real = x.numbers[i * x.stride] * weights[i];
            double imaginary = x.is_complex ? x.numbers[i * x.stride + 1] * weights[i] : 0;
            int64_t root = i * k % roots.length;
            sum[0] += real * roots.cosines[root] - imaginary * roots.sines[root];
            if (y.is_complex)
                sum[1] += real * roots.sines[root] + imaginary * roots.cosines[root];
        }
    }
}

static double *even_weights(rc_arena *arena, int64_t count, double weight)
{
    double *weights = RC_NEW_ARRAY(arena, double, (size_t)count);
    for (int64_t i = 0; i < count; i++)
        weights[i] = weight;
    return weights;
}

static void evaluate_dft(rc_call *call)
{
    const rc_tensor *input = call->inputs[0]->tensor;
    int64_t parts = input->dims[input->rank - 1];
    if (!rc_require(call, parts == 1 || parts == 2) || !rc_call_begin(call))
        return;
    int axis = dft_axis(call, input->rank);
    bool is_inverse = rc_call_int(call, "inverse", 0);
    const int64_t *shape = rc_call_result_shape(call);
    int64_t from = input->dims[axis], to = shape[axis], result_parts = shape[input->rank - 1];
    int64_t length = is_inverse ? to : rc_call_scalar(call, "dft_length", rc_dim_of(from)).constant;
    roots roots = roots_of(call, length, is_inverse ? 1 : -1);
    if (!roots.length)
        return;
    double *weights = even_weights(call->arena, length, is_inverse ? 1 / (double)length : 1);
    /* In a one-sided spectrum, most bins also stand for their conjugates. */
    for (int64_t i = 1; result_parts == 1 && i < length; i++)
        weights[i] *= 2 * i < length ? 2 : 2 * i == length;

    int64_t inner = rc_axes_span(input, axis + 1, input->rank - 1);
    double *x = rc_tensor_reals(call->arena, input), *y = rc_call_zeros(call, 0);
    for (int64_t i = 0; i < rc_axes_span(input, 0, axis) * inner; i++) {
        int64_t outer = i / inner * inner, rest = i % inner;
        transform((samples){y + (outer * to + rest) * result_parts, to, inner * result_parts,
                            result_parts == 2},
                  (samples){x + (outer * from + rest) * parts, from, inner * parts, parts == 2},
                  weights, roots);
    }
    rc_call_return_reals(call, 0, y);
}

static rc_dim frame_length(rc_call *call, rc_dim signal)
{
    const rc_fact *window = rc_call_input(call, "window");
    rc_dim length = rc_call_scalar(call, "frame_length", window ? RC_DIM_UNKNOWN : signal);
    return rc_call_unify(call, length, rc_call_dims(call, window, 1)[0]);
}

static void infer_stft(rc_call *call)
{
    /* ONNX Runtime also takes a real signal without its last axis. */
    const rc_dim *x = rc_call_dims(call, call->inputs[0], call->inputs[0]->rank == 2 ? 2 : 3);
    rc_dim length = frame_length(call, x[1]), slack = rc_dim_sub(call->symbols, x[1], length);
    rc_dim step = rc_call_scalar(call, "frame_step", RC_DIM_UNKNOWN);
    rc_call_needs_at_least(call, slack, 0);
    rc_call_needs_at_least(call, step, 1);
    rc_dim frames =
        rc_dim_add(call->symbols, rc_dim_floor_div(call->symbols, slack, step), rc_dim_of(1));
    rc_call_set_shape(call, 0,
                      RC_DIMS(x[0], frames,
                              rc_call_int(call, "onesided", 1) ? unique_bins(call, length) : length,
                              rc_dim_of(2)));
}

static void evaluate_stft(rc_call *call)
{
    const rc_tensor *input = call->inputs[0]->tensor;
    int64_t parts = input->rank == 2 ? 1 : input->dims[2];
    if (!rc_require(call, parts == 1 || parts == 2) || !rc_call_begin(call))
        return;
    int64_t length = frame_length(call, rc_dim_of(input->dims[1])).constant;
    int64_t step = rc_call_scalar(call, "frame_step", RC_DIM_UNKNOWN).constant;
    roots roots = roots_of(call, length, -1);
    if (!roots.length)
        return;
    const double *window = rc_call_has(call, "window") ? rc_call_reals(call, "window")
                                                       : even_weights(call->arena, length, 1);
    const int64_t *shape = rc_call_result_shape(call);
    double *x = rc_tensor_reals(call->arena, input), *y = rc_call_zeros(call, 0);
    for (int64_t i = 0; i < shape[0] * shape[1]; i++) {
        int64_t start = i / shape[1] * input->dims[1] + i % shape[1] * step;
        transform((samples){y + i * shape[2] * 2, shape[2], 2, true},
                  (samples){x + start * parts, length, parts, parts == 2}, window, roots);
    }
    rc_call_return_reals(call, 0, y);
}

const rc_family rc_signal_family = {
    [RC_OP_BlackmanWindow] = {infer_window, evaluate_window},
    [RC_OP_DFT] = {infer_dft, evaluate_dft},
    [RC_OP_HammingWindow] = {infer_window, evaluate_window},
    [RC_OP_HannWindow] = {infer_window, evaluate_window},
    [RC_OP_MelWeightMatrix] = {infer_mel_weights, evaluate_mel_weights},
    [RC_OP_STFT] = {infer_stft, evaluate_stft},
};
