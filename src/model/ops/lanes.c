/* Operators that work on each lane separately. A lane is the run of elements along one axis. */
#include <math.h>

#include "model/ops/numeric.h"

/* A copy of the input as [outer, inner, length], so that each lane is contiguous. */
typedef struct lanes {
    double *numbers;
    int64_t outer, inner, length;
} lanes;

/* A lane spans the axes [first, end). */
static lanes lanes_of(const rc_call *call, int first, int end)
{
    const rc_tensor *x = call->inputs[0]->tensor;
    lanes all = {.outer = rc_axes_span(x, 0, first),
                 .inner = rc_axes_span(x, end, x->rank),
                 .length = rc_axes_span(x, first, end)};
    x = rc_tensor_reshape(call->arena, x, RC_SIZES(all.outer, all.length, all.inner));
    all.numbers = rc_tensor_reals(call->arena, rc_tensor_swap(call->arena, x, 1, 2));
    return all;
}

static void return_lanes(rc_call *call, size_t output, lanes all)
{
    const rc_tensor *y =
        rc_tensor_wrap(call->arena, all.numbers, RC_SIZES(all.outer, all.inner, all.length));
    rc_call_return(call, output, rc_tensor_swap(call->arena, y, 1, 2));
}

/* -1 if it is unknown or invalid. */
static int axis_of(rc_call *call)
{
    rc_dim given = rc_call_scalar(call, "axis", RC_DIM_UNKNOWN);
    int axis = -1;
    if (rc_dim_is_constant(given) && call->inputs[0]->rank != RC_NO_RANK)
        rc_call_axis(call, given.constant, call->inputs[0]->rank, &axis);
    return axis;
}

static void infer_along_axis(rc_call *call)
{
    axis_of(call);
    rc_infer_like_input(call);
}

typedef void lane_fn(rc_call *call, double *lane, int64_t length);

static void map_lanes(rc_call *call, lane_fn *function, bool flattens)
{
    if (!rc_call_begin(call))
        return;
    int axis = axis_of(call);
    lanes all = lanes_of(call, axis, flattens ? call->inputs[0]->rank : axis + 1);
    for (int64_t i = 0; i < all.outer * all.inner; i++)
        function(call, all.numbers + i * all.length, all.length);
    return_lanes(call, 0, all);
}

static void softmax(rc_call *call, double *lane, int64_t length)
{
    bool is_log = rc_node_is(call->node, RC_OP_LogSoftmax);
    double largest = rc_largest(lane, length), sum = 0;
    for (int64_t i = 0; i < length; i++) {
        double power = exp(lane[i] - largest);
        sum += power;
        lane[i] = is_log ? lane[i] - largest : power;
    }
    double log_sum = log(sum);
    for (int64_t i = 0; i < length; i++)
        lane[i] = is_log ? lane[i] - log_sum : lane[i] / sum;
}

static void evaluate_softmax(rc_call *call)
{
    map_lanes(call, softmax, call->version < 13);
}

static void hardmax(rc_call *call, double *lane, int64_t length)
{
    (void)call;
    double largest = rc_largest(lane, length);
    int64_t first = 0;
    while (lane[first] != largest)
        first++;
    for (int64_t i = 0; i < length; i++)
        lane[i] = i == first;
}

static void evaluate_hardmax(rc_call *call)
{
    if (rc_call_begin(call) && rc_call_has_no_nan(call))
        map_lanes(call, hardmax, call->version < 13);
}

static void normalize(rc_call *call, double *lane, int64_t length)
{
    int64_t p = rc_call_int(call, "p", 2);
    rc_require(call, p == 1 || p == 2);
    double norm =
        p == 1 ? rc_sum_of_magnitudes(lane, length) : sqrt(rc_sum_of_squares(lane, length));
    for (int64_t i = 0; i < length; i++)
        lane[i] = norm == 0 ? 0 : lane[i] / norm;
}

static void evaluate_lp_normalization(rc_call *call)
{
    map_lanes(call, normalize, false);
}

static void accumulate(rc_call *call, double *lane, int64_t length)
{
    bool multiplies = rc_node_is(call->node, RC_OP_CumProd);
    bool is_exclusive = rc_call_int(call, "exclusive", 0),
         is_reversed = rc_call_int(call, "reverse", 0);
    double total = multiplies;
    for (int64_t i = 0; i < length; i++) {
        double *x = &lane[is_reversed ? length - 1 - i : i], before = total;
        total = i == 0 ? *x : multiplies ? total * *x : total + *x;
        /* The order is given, so runtimes agree on each rounding, and an index may depend on it. */
        if (call->outputs[0].dtype == RC_F32)
            total = (float)total;
        *x = is_exclusive ? before : total;
        if (fabs(total) >= 0x1p53 && rc_dtype_is_integer(call->outputs[0].dtype))
            rc_unsupported(call);
    }
}

static void evaluate_cumulative(rc_call *call)
{
    map_lanes(call, accumulate, false);
}

static void accumulate_powers(rc_call *call, double *lane, int64_t length)
{
    (void)call;
    for (int64_t i = 1; i < length; i++) {
        double a = lane[i - 1], b = lane[i];
        lane[i] = a == b ? a + M_LN2 : fmax(a, b) + log1p(exp(-fabs(a - b)));
    }
}

static void evaluate_log_cum_sum_exp(rc_call *call)
{
    map_lanes(call, accumulate_powers, false);
}

static void infer_top_k(rc_call *call)
{
    const rc_fact *x = call->inputs[0];
    int axis = axis_of(call);
    if (axis < 0)
        return;
    rc_dim k = rc_call_scalar(call, "K", RC_DIM_UNKNOWN);
    rc_require(call, rc_dim_less(call->symbols, x->dims[axis], k) != RC_TRUE);
    rc_call_shape_like(call, 0, x)[axis] = k;
    rc_call_same_shape(call, 1, &call->outputs[0]);
}

static void evaluate_top_k(rc_call *call)
{
    if (!rc_call_begin(call) || !rc_call_has_no_nan(call))
        return;
    int axis = axis_of(call);
    int64_t k = call->outputs[0].dims[axis].constant;
    /* Unsorted results come in whichever order suits a runtime. */
    if (!rc_call_int(call, "sorted", 1) && k > 1 && !call->leniency)
        return;
    double sign = rc_call_int(call, "largest", 1) ? -1 : 1;
    lanes all = lanes_of(call, axis, axis + 1);
    lanes values = {rc_call_zeros(call, 0), all.outer, all.inner, k};
    lanes indices = {rc_call_zeros(call, 0), all.outer, all.inner, k};
    rc_ranked *order = RC_NEW_ARRAY(call->arena, rc_ranked, (size_t)all.length);
    for (int64_t lane = 0; lane < all.outer * all.inner; lane++) {
        rc_argsort(order, all.numbers + lane * all.length, all.length, sign);
        for (int64_t i = 0; i < k; i++) {
            values.numbers[lane * k + i] = sign * order[i].key;
            indices.numbers[lane * k + i] = (double)order[i].index;
        }
    }
    return_lanes(call, 0, values);
    return_lanes(call, 1, indices);
}

static rc_bound bound_cum_sum(const rc_node *node, const rc_bound *bounds)
{
    rc_bound term = rc_bound_max(node, bounds);
    return (rc_bound){term.magnitude * rc_longest_axis(rc_node_input(node, 0)), term.sources};
}

/* One bound serves both the values and the indices. */
static rc_bound bound_top_k(const rc_node *node, const rc_bound *bounds)
{
    const rc_value *x = rc_node_input(node, 0);
    rc_bound values = rc_dtype_is_integer(x->fact.dtype) ? bounds[x->id] : (rc_bound){0};
    return (rc_bound){fmax(values.magnitude, rc_longest_axis(x) - 1), values.sources};
}

const rc_family rc_lanes_family = {
    [RC_OP_CumProd] = {infer_along_axis, evaluate_cumulative},
    [RC_OP_CumSum] = {infer_along_axis, evaluate_cumulative, 0, bound_cum_sum},
    [RC_OP_Hardmax] = {infer_along_axis, evaluate_hardmax},
    [RC_OP_LogCumSumExp] = {infer_along_axis, evaluate_log_cum_sum_exp},
    [RC_OP_LogSoftmax] = {infer_along_axis, evaluate_softmax},
    [RC_OP_LpNormalization] = {infer_along_axis, evaluate_lp_normalization},
    [RC_OP_Softmax] = {infer_along_axis, evaluate_softmax},
    [RC_OP_TopK] = {infer_top_k, evaluate_top_k, 0, bound_top_k},
};
