/* Reductions. */
#include <math.h>

#include "model/ops/numeric.h"

static bool is_arg(const rc_call *call)
{
    return rc_node_is(call->node, RC_OP_ArgMax) || rc_node_is(call->node, RC_OP_ArgMin);
}

static rc_int_list axes_of(const rc_call *call)
{
    return rc_call_ints(call, is_arg(call) ? "axis" : "axes");
}

/* NULL if the axes are unknown or invalid. */
static const bool *reduced_axes(rc_call *call, int rank)
{
    rc_int_list axes = axes_of(call);
    if (!axes.numbers)
        return NULL;
    bool is_all = axes.count == 0 && !rc_call_int(call, "noop_with_empty_axes", 0);
    bool *is_reduced = rc_axes_between(call->arena, rank, 0, is_all ? rank : 0);
    for (int64_t i = 0; i < axes.count; i++) {
        int axis;
        if (!rc_require_by_spec(call, rank > 0) ||
            !rc_call_axis(call, axes.numbers[i], rank, &axis))
            return NULL;
        is_reduced[axis] = true;
    }
    return is_reduced;
}

/* Exporters reduce a shape to one number, such as its product. */
static void infer_single_element(rc_call *call)
{
    static rc_dim (*const operations[RC_OP_COUNT])(rc_symbols *, rc_dim,
                                                   rc_dim) = {[RC_OP_ReduceSum] = rc_dim_add,
                                                              [RC_OP_ReduceProd] = rc_dim_mul,
                                                              [RC_OP_ReduceMax] = rc_dim_max,
                                                              [RC_OP_ReduceMin] = rc_dim_min};
    rc_op_id id = call->node->op->id;
    const rc_fact *x = call->inputs[0];
    rc_fact *y = &call->outputs[0];
    if (!operations[id] || !x->elements || rc_fact_count(x) < 1 || rc_fact_count(y) != 1)
        return;
    rc_dim element = x->elements[0];
    for (int64_t i = 1; i < rc_fact_count(x); i++)
        element = rc_element_within(call, y->dtype,
                                    operations[id](call->symbols, element, x->elements[i]));
    y->elements = RC_COPY(call->arena, rc_dim, &element, 1);
}

static void infer_reduce(rc_call *call)
{
    const rc_fact *x = call->inputs[0];
    bool keeps = rc_call_int(call, "keepdims", 1);
    if (x->rank == RC_NO_RANK) {
        if (!keeps && axes_of(call).count == 0 && !rc_call_int(call, "noop_with_empty_axes", 0))
            rc_call_shape(call, 0, 0);
        return;
    }
    const bool *is_reduced = reduced_axes(call, x->rank);
    if (!is_reduced && !keeps)
        return;
    rc_dim *dims = rc_call_shape(call, 0, x->rank);
    int rank = 0;
    for (int i = 0; i < x->rank; i++) {
        if (!is_reduced)
            dims[rank++] = rc_dim_is(x->dims[i], 1) ? x->dims[i] : RC_DIM_UNKNOWN;
        else if (!is_reduced[i] || keeps)
            dims[rank++] = is_reduced[i] ? rc_dim_of(1) : x->dims[i];
    }
    call->outputs[0].rank = rank;
    infer_single_element(call);
}

static double smallest(const double *numbers, int64_t count)
{
    double least = INFINITY;
    for (int64_t i = 0; i < count; i++)
        least = numbers[i] < least ? numbers[i] : least;
    return least;
}

static double product(const double *numbers, int64_t count)
{
    double product = 1;
    for (int64_t i = 0; i < count; i++)
        product *= numbers[i];
    return product;
}

static double root_sum_of_squares(const double *numbers, int64_t count)
{
    return sqrt(rc_sum_of_squares(numbers, count));
}

static double log_sum(const double *numbers, int64_t count)
{
    return log(rc_sum(numbers, count));
}

static double first_largest(const double *numbers, int64_t count)
{
    int64_t best = 0;
    for (int64_t i = 1; i < count; i++)
        best = numbers[i] > numbers[best] ? i : best;
    return (double)best;
}

static double last_largest(const double *numbers, int64_t count)
{
    int64_t best = 0;
    for (int64_t i = 1; i < count; i++)
        best = numbers[i] >= numbers[best] ? i : best;
    return (double)best;
}

/* Whether runtimes differ on an integer result, or f64 may have rounded it. */
static bool is_disputed_integer(const rc_call *call, const rc_tensor *result)
{
    return rc_node_is(call->node, RC_OP_ReduceLogSum) ||
           rc_node_is(call->node, RC_OP_ReduceLogSumExp) ||
           rc_some_element(call, &rc_is_as_large, result, 0x1p53, 0);
}

static void evaluate_reduce(rc_call *call)
{
    static rc_reducer *const reducers[RC_OP_COUNT] = {
        [RC_OP_ReduceL1] = rc_sum_of_magnitudes,
        [RC_OP_ReduceL2] = root_sum_of_squares,
        [RC_OP_ReduceLogSum] = log_sum,
        [RC_OP_ReduceLogSumExp] = rc_log_sum_exp,
        [RC_OP_ReduceMax] = rc_largest,
        [RC_OP_ReduceMean] = rc_mean,
        [RC_OP_ReduceMin] = smallest,
        [RC_OP_ReduceProd] = product,
        [RC_OP_ReduceSum] = rc_sum,
        [RC_OP_ReduceSumSquare] = rc_sum_of_squares,
    };
    rc_reducer *reducer = reducers[call->node->op->id];
    bool compares = reducer == rc_largest || reducer == smallest;
    if (!rc_call_begin(call) || (compares && !rc_call_has_no_nan(call)))
        return;
    const rc_tensor *x = call->inputs[0]->tensor;
    /* The mean of no elements is undefined, and runtimes differ on their integer extremes. */
    if (x->count == 0 && (reducer == rc_mean || (compares && !rc_dtype_is_float(x->dtype))))
        return;
    const rc_tensor *result =
        rc_tensor_reduce(call->arena, x, reduced_axes(call, x->rank), reducer);
    if (!rc_dtype_is_integer(x->dtype) || !is_disputed_integer(call, result))
        rc_call_return(call, 0, result);
}

static void evaluate_arg(rc_call *call)
{
    const rc_tensor *x = call->inputs[0]->tensor;
    if (!rc_call_begin(call) || !rc_require(call, x->count > 0) || !rc_call_has_no_nan(call))
        return;
    if (rc_node_is(call->node, RC_OP_ArgMin))
        x = rc_tensor_apply(call->arena, &rc_map_mul, x,
                            rc_tensor_from_reals(call->arena, RC_F64, 0, NULL, &(double){-1}));
    rc_reducer *reducer = rc_call_int(call, "select_last_index", 0) ? last_largest : first_largest;
    rc_call_return(call, 0, rc_tensor_reduce(call->arena, x, reduced_axes(call, x->rank), reducer));
}

static rc_bound bound_arg(const rc_node *node, const rc_bound *bounds)
{
    (void)bounds;
    return (rc_bound){rc_longest_axis(rc_node_input(node, 0)) - 1, 0};
}

static double terms_of_each_result(const rc_node *node)
{
    int64_t terms = rc_fact_count(&rc_node_input(node, 0)->fact);
    int64_t results = rc_fact_count(&node->outputs[0]->fact);
    return terms < 0 || results <= 0 ? INFINITY : (double)terms / (double)results;
}

static rc_bound bound_sum(const rc_node *node, const rc_bound *bounds)
{
    rc_bound sum = rc_bound_max(node, bounds);
    sum.magnitude *= terms_of_each_result(node);
    return sum;
}

/* It stays finite, since an infinite bound says that the operator has none. */
static rc_bound bound_product(const rc_node *node, const rc_bound *bounds)
{
    rc_bound factor = rc_bound_max(node, bounds);
    return (rc_bound){fmin(pow(factor.magnitude, terms_of_each_result(node)), 0x1p64),
                      factor.sources};
}

const rc_family rc_reduce_family = {
    [RC_OP_ArgMax] = {infer_reduce, evaluate_arg, 0, bound_arg},
    [RC_OP_ArgMin] = {infer_reduce, evaluate_arg, 0, bound_arg},
    [RC_OP_ReduceL1] = {infer_reduce, evaluate_reduce},
    [RC_OP_ReduceL2] = {infer_reduce, evaluate_reduce},
    [RC_OP_ReduceLogSum] = {infer_reduce, evaluate_reduce},
    [RC_OP_ReduceLogSumExp] = {infer_reduce, evaluate_reduce},
    [RC_OP_ReduceMax] = {infer_reduce, evaluate_reduce, .bounds = rc_bound_max},
    [RC_OP_ReduceMean] = {infer_reduce, evaluate_reduce},
    [RC_OP_ReduceMin] = {infer_reduce, evaluate_reduce, .bounds = rc_bound_max},
    [RC_OP_ReduceProd] = {infer_reduce, evaluate_reduce, 0, bound_product},
    [RC_OP_ReduceSum] = {infer_reduce, evaluate_reduce, 0, bound_sum},
    [RC_OP_ReduceSumSquare] = {infer_reduce, evaluate_reduce},
};
