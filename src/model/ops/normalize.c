/* Normalizations. The second and third inputs of each are its scale and its bias. */
#include "model/ops/numeric.h"

typedef struct moments {
    const rc_tensor *mean, *variance;
} moments;

static double variance(const double *numbers, int64_t count)
{
    double mean = rc_mean(numbers, count), sum = 0;
    for (int64_t i = 0; i < count; i++)
        sum += (numbers[i] - mean) * (numbers[i] - mean);
    return sum / (double)count;
}

static double mean_square(const double *numbers, int64_t count)
{
    return rc_sum_of_squares(numbers, count) / (double)count;
}

static moments moments_of(rc_arena *arena, const rc_tensor *x, const bool *axes)
{
    return (moments){rc_tensor_reduce(arena, x, axes, rc_mean),
                     rc_tensor_reduce(arena, x, axes, variance)};
}

RC_REAL_FUNCTION(map_inverse_deviation, 1, 1 / sqrt(x + alpha));

static const rc_tensor *inverse_deviation(const rc_call *call, moments of)
{
    const rc_tensor *result =
        rc_tensor_map(call->arena, &map_inverse_deviation, RC_F64, &of.variance, 1,
                      (double[]){rc_call_float(call, "epsilon", 0), 0});
    return rc_tensor_store(call->arena, result);
}

static const rc_tensor *standardize(const rc_call *call, const rc_tensor *x, moments of)
{
    return rc_tensor_apply(call->arena, &rc_map_mul,
                           rc_tensor_apply(call->arena, &rc_map_sub, x, of.mean),
                           inverse_deviation(call, of));
}

/* A vector lies along the channels of a tensor of that rank; anything else broadcasts as it is. */
static const rc_tensor *per_channel(const rc_call *call, size_t index, int rank)
{
    const rc_fact *fact = rc_call_input_at(call, index);
    if (!fact)
        return NULL;
    return fact->rank == 1 && rank > 1 ? rc_tensor_on_axis(call->arena, fact->tensor, 1, rank)
                                       : fact->tensor;
}

/* Applies the scale and the bias. `rank` is 0 if they broadcast as they are, and not by channel. */
static void return_scaled(rc_call *call, const rc_tensor *y, int rank)
{
    y = rc_tensor_apply(call->arena, &rc_map_mul, y, per_channel(call, 1, rank));
    rc_call_return(call, 0,
                   rc_tensor_apply(call->arena, &rc_map_add, y, per_channel(call, 2, rank)));
}

static void infer_by_channel(rc_call *call)
{
    const rc_fact *x = call->inputs[0];
    bool is_batch = rc_node_is(call->node, RC_OP_BatchNormalization);
    if (x->rank == RC_NO_RANK || !rc_require(call, x->rank >= (is_batch ? 1 : 2)))
        return;
    rc_dim *dims = rc_call_shape_like(call, 0, x);
    const rc_dim *channels = x->rank > 1 ? &dims[1] : &(rc_dim){1, RC_NO_TERMS};
    int rank = rc_call_int(call, "spatial", 1) ? 1 : MAX(x->rank - 1, 1);
    if (x->rank > 1)
        dims[1] = rc_call_unify(call, dims[1], rc_call_dims(call, call->inputs[1], rank)[0]);
    for (size_t i = 1; i < call->input_count; i++)
        rc_call_expect(call, call->inputs[i], rank, channels);
    for (size_t i = 1; i < call->output_count; i++)
        rc_call_set_shape(call, i, rank, channels);
}

RC_REAL_FUNCTION(running, 2, alpha *x + (1 - alpha) * y);

static void return_running(rc_call *call, size_t output, const rc_tensor *old, const rc_tensor *new)
{
    rc_call_return(call, output,
                   rc_tensor_map(call->arena, &running, RC_F64, (const rc_tensor *[]){old, new}, 2,
                                 (double[]){rc_call_float(call, "momentum", 0), 0}));
}

static void evaluate_batch(rc_call *call)
{
    bool is_training = rc_call_int(call, "training_mode", 0);
    /* Before opset 14 more outputs meant training, with saved values that were never defined. */
    if ((call->output_count > 1 && !is_training) || !rc_call_begin(call))
        return;
    const rc_tensor *x = call->inputs[0]->tensor;
    moments of = {per_channel(call, 3, x->rank), per_channel(call, 4, x->rank)};
    if (is_training) {
        bool *axes = rc_axes_between(call->arena, x->rank, 2, x->rank);
        axes[0] = true;
        moments batch = moments_of(call->arena, x, axes);
        return_running(call, 1, of.mean, batch.mean);
        return_running(call, 2, of.variance, batch.variance);
        of = batch;
    }
    return_scaled(call, standardize(call, x, of), x->rank);
}

static const rc_tensor *standardize_from(const rc_call *call, const rc_tensor *x, int axis)
{
    const bool *axes = rc_axes_between(call->arena, x->rank, axis, x->rank);
    return standardize(call, x, moments_of(call->arena, x, axes));
}

static void evaluate_instance(rc_call *call)
{
    const rc_tensor *x = call->inputs[0]->tensor;
    if (rc_call_begin(call))
        return_scaled(call, standardize_from(call, x, 2), x->rank);
}

static void infer_group(rc_call *call)
{
    const rc_fact *x = call->inputs[0];
    rc_dim groups = rc_dim_of(rc_call_int(call, "num_groups", 0));
    rc_infer_like_input(call);
    if (x->rank == RC_NO_RANK || !rc_require(call, x->rank >= 2 && groups.constant > 0))
        return;
    rc_call_unify(call, rc_dim_mod(call->symbols, x->dims[1], groups), rc_dim_of(0));
    call->is_tolerated = call->outcome == RC_EVALUATED; /* ONNX Runtime broadcasts these two */
    for (size_t i = 1; i <= 2; i++)
        rc_call_expect(call, call->inputs[i], RC_DIMS(call->version < 21 ? groups : x->dims[1]));
}

static void evaluate_group(rc_call *call)
{
    if (!rc_call_begin(call))
        return;
    const rc_tensor *x = call->inputs[0]->tensor;
    int64_t batch = x->dims[0], groups = rc_call_int(call, "num_groups", 0);
    const rc_tensor *y = standardize_from(
        call, rc_tensor_reshape(call->arena, x, RC_SIZES(batch, groups, x->count / batch / groups)),
        2);
    if (call->version >= 21)
        y = rc_tensor_reshape(call->arena, y, x->rank, x->dims);
    return_scaled(call, y, y->rank);
}

static void infer_layer(rc_call *call)
{
    const rc_fact *x = call->inputs[0];
    rc_infer_like_input(call);
    for (size_t i = 1; i < call->output_count; i++)
        call->outputs[i].dtype = rc_call_dtype(call, "stash_type", RC_F32);
    int axis;
    if (x->rank == RC_NO_RANK || !rc_call_axis(call, rc_call_int(call, "axis", -1), x->rank, &axis))
        return;
    rc_call_expect_broadcast(call, rc_call_input_at(call, 1), x);
    rc_call_expect_broadcast(call, rc_call_input_at(call, 2), x);
    for (size_t i = 1; i < call->output_count; i++) {
        rc_dim *dims = rc_call_shape_like(call, i, x);
        for (int k = axis; k < x->rank; k++)
            dims[k] = rc_dim_of(1);
    }
}

static void evaluate_layer(rc_call *call)
{
    const rc_tensor *x = call->inputs[0]->tensor;
    if (!rc_call_begin(call))
        return;
    const bool *axes =
        rc_axes_between(call->arena, x->rank, rc_call_checked_axis(call, x->rank), x->rank);
    moments of = rc_node_is(call->node, RC_OP_RMSNormalization)
                     ? (moments){NULL, rc_tensor_reduce(call->arena, x, axes, mean_square)}
                     : moments_of(call->arena, x, axes);
    return_scaled(call, standardize(call, x, of), 0);
    rc_call_return(call, 1, of.mean);
    rc_call_return(call, 2, inverse_deviation(call, of));
}

RC_REAL_FUNCTION(over_deviation, 2, x / (sqrt(y) + alpha));

static void evaluate_mean_variance(rc_call *call)
{
    const rc_tensor *x = call->inputs[0]->tensor;
    rc_int_list list = rc_call_ints(call, "axes");
    const int *axes = rc_call_axes(call, &list, x->rank, -1);
    if (!axes || !rc_call_begin(call))
        return;
    bool *is_reduced = rc_axes_between(call->arena, x->rank, 0, list.count ? 0 : x->rank);
    for (int64_t i = 0; i < list.count; i++)
        is_reduced[axes[i]] = true;
    moments of = moments_of(call->arena, x, is_reduced);
    const rc_tensor *operands[] = {rc_tensor_apply(call->arena, &rc_map_sub, x, of.mean),
                                   of.variance};
    rc_call_return(call, 0,
                   rc_tensor_map(call->arena, &over_deviation, RC_F64, operands, 2,
                                 (double[]){rc_call_float(call, "epsilon", 1e-9), 0}));
}

static void evaluate_local_response(rc_call *call)
{
    const rc_tensor *input = call->inputs[0]->tensor;
    int64_t size = rc_call_int(call, "size", 0);
    if (!rc_require(call, input->rank >= 2 && size > 0) || !rc_call_begin(call))
        return;
    int64_t channels = input->dims[1], plane = rc_axes_span(input, 2, input->rank);
    double alpha = rc_call_float(call, "alpha", 0) / (double)size;
    double beta = rc_call_float(call, "beta", 0), bias = rc_call_float(call, "bias", 0);
    double *x = rc_tensor_reals(call->arena, input), *y = rc_call_zeros(call, 0);
    for (int64_t i = 0; i < input->count; i++) {
        int64_t channel = i / plane % channels, last = MIN(size / 2, channels - 1 - channel);
        double sum = 0;
        for (int64_t k = -MIN((size - 1) / 2, channel); k <= last; k++)
            sum += x[i + k * plane] * x[i + k * plane];
        y[i] = x[i] / pow(bias + alpha * sum, beta);
    }
    rc_call_return_reals(call, 0, y);
}

const rc_family rc_normalize_family = {
    [RC_OP_BatchNormalization] = {infer_by_channel, evaluate_batch},
    [RC_OP_GroupNormalization] = {infer_group, evaluate_group},
    [RC_OP_InstanceNormalization] = {infer_by_channel, evaluate_instance},
    [RC_OP_LRN] = {rc_infer_like_input, evaluate_local_response},
    [RC_OP_LayerNormalization] = {infer_layer, evaluate_layer},
    [RC_OP_MeanVarianceNormalization] = {rc_infer_like_input, evaluate_mean_variance},
    [RC_OP_RMSNormalization] = {infer_layer, evaluate_layer},
};
