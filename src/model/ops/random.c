/* Random operators. Only a whole run evaluates them, and their numbers are not a runtime's. */
#include "base/random.h"
#include "model/ops/numeric.h"

static void infer_random(rc_call *call)
{
    rc_int_list shape = rc_call_ints(call, "shape");
    call->outputs[0].dtype = rc_call_dtype(call, "dtype", RC_F32);
    if (shape.numbers)
        rc_call_set_shape(call, 0, (int)shape.count, shape.dims);
}

static void infer_random_like(rc_call *call)
{
    call->outputs[0].dtype = rc_call_dtype(call, "dtype", call->inputs[0]->dtype);
    rc_infer_like_input(call);
}

static void evaluate_uniform(rc_call *call)
{
    if (!call->seed || !rc_call_begin(call))
        return;
    double low = rc_call_float(call, "low", 0), high = rc_call_float(call, "high", 1);
    double *y = rc_call_zeros(call, 0);
    for (int64_t i = 0; i < rc_fact_count(&call->outputs[0]); i++)
        y[i] = low + (high - low) * rc_random_at(*call->seed, i);
    rc_call_return_reals(call, 0, y);
}

static void evaluate_normal(rc_call *call)
{
    if (!call->seed || !rc_call_begin(call))
        return;
    double mean = rc_call_float(call, "mean", 0), scale = rc_call_float(call, "scale", 1);
    double *y = rc_call_zeros(call, 0);
    for (int64_t i = 0; i < rc_fact_count(&call->outputs[0]); i++)
        y[i] = mean + scale * sqrt(-2 * log(rc_random_at(*call->seed, 2 * i))) *
                          cos(2 * M_PI * rc_random_at(*call->seed, 2 * i + 1));
    rc_call_return_reals(call, 0, y);
}

static void evaluate_bernoulli(rc_call *call)
{
    if (!call->seed || !rc_call_begin(call))
        return;
    double *y = rc_tensor_reals(call->arena, call->inputs[0]->tensor);
    for (int64_t i = 0; i < call->inputs[0]->tensor->count; i++)
        y[i] = rc_random_at(*call->seed, i) < y[i];
    rc_call_return_reals(call, 0, y);
}

static void infer_multinomial(rc_call *call)
{
    call->outputs[0].dtype = rc_call_dtype(call, "dtype", RC_I32);
    rc_call_set_shape(call, 0,
                      RC_DIMS(rc_call_dims(call, call->inputs[0], 2)[0],
                              rc_dim_of(rc_call_int(call, "sample_size", 1))));
}

/* The class whose logit is largest once Gumbel noise is added has the right distribution. */
static void evaluate_multinomial(rc_call *call)
{
    const rc_tensor *x = call->inputs[0]->tensor;
    if (!call->seed || !rc_call_begin(call) || !rc_require(call, x->count > 0))
        return;
    int64_t classes = x->dims[1], samples = call->outputs[0].dims[1].constant;
    double *logits = rc_tensor_reals(call->arena, x), *y = rc_call_zeros(call, 0);
    for (int64_t i = 0; i < x->dims[0] * samples; i++) {
        double best = -INFINITY;
        for (int64_t k = 0; k < classes; k++) {
            double noisy = logits[i / samples * classes + k] -
                           log(-log(rc_random_at(*call->seed, i * classes + k)));
            y[i] = noisy > best ? (double)k : y[i];
            best = fmax(best, noisy);
        }
    }
    rc_call_return_reals(call, 0, y);
}

static void infer_dropout(rc_call *call)
{
    rc_call_same_shape(call, 0, call->inputs[0]);
    rc_call_same_shape(call, 1, call->inputs[0]);
}

static void drop_some(rc_call *call, double ratio)
{
    if (!call->seed || !rc_require(call, ratio > 0 && ratio < 1) || !rc_call_begin(call))
        return;
    double *y = rc_tensor_reals(call->arena, call->inputs[0]->tensor),
           *mask = rc_call_zeros(call, 0);
    for (int64_t i = 0; i < call->inputs[0]->tensor->count; i++) {
        mask[i] = rc_random_at(*call->seed, i) >= ratio;
        y[i] *= mask[i] / (1 - ratio);
    }
    rc_call_return_reals(call, 0, y);
    rc_call_return_reals(call, 1, mask);
}

static void evaluate_dropout(rc_call *call)
{
    const rc_tensor *x = call->inputs[0]->tensor;
    double training, ratio;
    if (!rc_require(call, rc_call_real(call, "training_mode", 0, &training) &&
                              rc_call_real(call, "ratio", 0.5, &ratio)))
        return;
    if (training != 0 && ratio != 0) {
        drop_some(call, ratio);
        return;
    }
    call->outputs[0].tensor = x;
    /* Before opset 12 nothing says what the mask is, and ONNX Runtime leaves it all zeros. */
    if (rc_call_wants(call, 1) && (call->version >= 12 || call->leniency)) {
        const rc_tensor *kept = rc_tensor_from_ints(call->arena, call->outputs[1].dtype, 0, NULL,
                                                    (int64_t[]){call->version >= 12});
        call->outputs[1].tensor = rc_tensor_expand(call->arena, kept, x->rank, x->dims);
    }
}

const rc_family rc_random_family = {
    [RC_OP_Bernoulli] = {infer_random_like, evaluate_bernoulli},
    [RC_OP_Dropout] = {infer_dropout, evaluate_dropout},
    [RC_OP_Multinomial] = {infer_multinomial, evaluate_multinomial},
    [RC_OP_RandomNormal] = {infer_random, evaluate_normal},
    [RC_OP_RandomNormalLike] = {infer_random_like, evaluate_normal},
    [RC_OP_RandomUniform] = {infer_random, evaluate_uniform},
    [RC_OP_RandomUniformLike] = {infer_random_like, evaluate_uniform},
};
