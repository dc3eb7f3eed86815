/* The losses of classifiers. */
#include "model/ops/numeric.h"

static void infer_loss(rc_call *call)
{
    if (rc_str_is(rc_call_string(call, "reduction", "mean"), "none"))
        rc_call_same_shape(call, 0, call->inputs[1]);
    else
        rc_call_shape(call, 0, 0);
    if (call->output_count > 1)
        rc_call_same_shape(call, 1, call->inputs[0]);
}

static const rc_tensor *log_probabilities(const rc_call *call, const rc_tensor *x)
{
    if (rc_node_is(call->node, RC_OP_NegativeLogLikelihoodLoss))
        return x;
    const bool *classes = rc_axes_between(call->arena, x->rank, 1, 2);
    return rc_tensor_apply(call->arena, &rc_map_sub, x,
                           rc_tensor_reduce(call->arena, x, classes, rc_log_sum_exp));
}

static void evaluate_loss(rc_call *call)
{
    static const char *const reductions[] = {"mean", "sum", "none"};
    enum { MEAN, SUM, NONE };
    const rc_tensor *x = call->inputs[0]->tensor, *labels = call->inputs[1]->tensor;
    const rc_tensor *weights = rc_call_input_at(call, 2) ? call->inputs[2]->tensor : NULL;
    int reduction = rc_call_choice(call, "reduction", reductions, RC_COUNT(reductions));
    if (!rc_require(call, x->rank >= 2 && x->dims[1] > 0 &&
                              labels->count == x->count / x->dims[1] &&
                              (!weights || weights->count == x->dims[1])) ||
        !rc_call_begin(call))
        return;
    const rc_tensor *logs = log_probabilities(call, x);
    const double *numbers = rc_tensor_reals(call->arena, logs);
    const double *factors = weights ? rc_tensor_reals(call->arena, weights) : NULL;
    const int64_t *targets = rc_tensor_ints(call->arena, labels);
    int64_t classes = x->dims[1], inner = rc_axes_span(x, 2, x->rank);
    int64_t ignored = rc_call_int(call, "ignore_index", INT64_MIN);
    double *losses = RC_NEW_ARRAY(call->arena, double, (size_t)labels->count), total_weight = 0;
    for (int64_t i = 0; i < labels->count; i++) {
        if (targets[i] == ignored)
            continue;
        if (!rc_require(call, targets[i] >= 0 && targets[i] < classes))
            return;
        double weight = factors ? factors[targets[i]] : 1;
        losses[i] = -weight * numbers[(i / inner * classes + targets[i]) * inner + i % inner];
        total_weight += weight;
    }
    double total = rc_sum(losses, labels->count) / (reduction == MEAN ? total_weight : 1);
    rc_call_return_reals(call, 0,
                         reduction == NONE ? losses : RC_COPY(call->arena, double, &total, 1));
    rc_call_return(call, 1, logs);
}

const rc_family rc_loss_family = {
    [RC_OP_NegativeLogLikelihoodLoss] = {.infer = infer_loss, .evaluate = evaluate_loss},
    [RC_OP_SoftmaxCrossEntropyLoss] = {.infer = infer_loss, .evaluate = evaluate_loss},
};
