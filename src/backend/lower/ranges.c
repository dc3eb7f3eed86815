/* Proves that narrowing is safe.
 *
 * The chip has no int64 arithmetic, and compares and divides only floats, so the lowering rules
 * compute such integers in float32. This bounds every integer of the model by a bound on
 * its inputs, and finds the widest such bound under which nothing that is narrowed can be harmed.
 */
#include <math.h>

#include "backend/plan/planner.h"

/* A bound on the inputs that is any tighter would be of no use. */
enum { TIGHTEST_INPUT_BOUND = 16 };

typedef struct range {
    double magnitude;
    uint64_t inputs; /* those that it grows with: input i sets bit i % 64 */
} range;

typedef struct analysis {
    const rc_graph *graph;
    range *ranges; /* by value id */
} analysis;

static bool is_integer(const rc_value *value)
{
    return value && rc_dtype_is_integer(value->fact.dtype);
}

static double largest_of_dtype(rc_dtype dtype)
{
    return rc_dtype_is_integer(dtype) ? ldexp(1, rc_dtype_bits(dtype))
           : dtype == RC_BOOL         ? 1
                                      : INFINITY;
}

static double largest_element(rc_arena *scratch, const rc_tensor *tensor)
{
    enum { BLOCK = 128 };
    double block[BLOCK], largest = 0;
    for (int64_t first = 0; first < tensor->count; first += BLOCK) {
        int64_t count = tensor->count - first < BLOCK ? tensor->count - first : BLOCK;
        rc_tensor_read_reals(scratch, tensor, first, count, block);
        for (int64_t i = 0; i < count; i++)
            largest = fmax(largest, fabs(block[i]));
    }
    return largest;
}

/* Whether the input's elements go into the result, rather than saying where to look. */
static bool is_data(const rc_node *node, size_t input)
{
    switch (node->op->id) {
    case RC_OP_CumSum:
    case RC_OP_Expand:
    case RC_OP_Gather:
    case RC_OP_GatherElements:
    case RC_OP_GatherND:
    case RC_OP_ReduceMax:
    case RC_OP_ReduceMin:
    case RC_OP_ReduceSum:
    case RC_OP_Reshape:
    case RC_OP_Slice:
    case RC_OP_Split:
    case RC_OP_Squeeze:
    case RC_OP_Tile:
    case RC_OP_Trilu:
    case RC_OP_Unsqueeze:
    case RC_OP_CastLike:
        return input == 0;
    case RC_OP_Pad:
        return input == 0 || (input == 2 && rc_node_input(node, input));
    default:
        return rc_node_input(node, input) != NULL;
    }
}

static range largest_operand(const analysis *a, const rc_node *node)
{
    range largest = {0};
    for (size_t i = 0; i < node->input_count; i++) {
        if (!node->inputs[i].value || !is_data(node, i))
            continue;
        range operand = a->ranges[node->inputs[i].value->id];
        largest.magnitude = fmax(largest.magnitude, operand.magnitude);
        largest.inputs |= operand.inputs;
    }
    return largest;
}

static double operand_magnitude(const analysis *a, const rc_node *node, size_t input)
{
    const rc_value *value = rc_node_input(node, input);
    return value ? a->ranges[value->id].magnitude : INFINITY;
}

static double longest_axis(const rc_fact *fact)
{
    double longest = fact->rank == RC_NO_RANK ? INFINITY : 1;
    for (int axis = 0; axis < fact->rank; axis++) {
        rc_dim dim = fact->dims[axis];
        longest = fmax(longest, rc_dim_is_constant(dim) ? (double)dim.constant : INFINITY);
    }
    return longest;
}

static double terms_in_each_sum(const rc_node *node)
{
    int64_t terms = rc_fact_count(&rc_node_input(node, 0)->fact);
    int64_t sums = rc_fact_count(&node->outputs[0]->fact);
    return terms < 0 || sums <= 0 ? INFINITY : (double)terms / (double)sums;
}

static range range_of_result(const analysis *a, const rc_node *node)
{
    if (!node->op || !rc_node_input(node, 0))
        return (range){INFINITY, 0};
    range result = largest_operand(a, node);
    switch (node->op->id) {
    case RC_OP_Add:
    case RC_OP_Sub:
    case RC_OP_Mod: /* on the way to its result */
        return (range){operand_magnitude(a, node, 0) + operand_magnitude(a, node, 1),
                       result.inputs};
    case RC_OP_Mul:
        return (range){operand_magnitude(a, node, 0) * operand_magnitude(a, node, 1),
                       result.inputs};
    case RC_OP_CumSum:
        return (range){result.magnitude * longest_axis(&node->inputs[0].value->fact),
                       result.inputs};
    case RC_OP_ReduceSum:
        return (range){result.magnitude * terms_in_each_sum(node), result.inputs};
    case RC_OP_ArgMax:
    case RC_OP_ArgMin:
    case RC_OP_TopK:
        return (range){node->op->id == RC_OP_TopK && is_integer(node->inputs[0].value)
                           ? INFINITY
                           : longest_axis(&node->inputs[0].value->fact) - 1,
                       0};
    case RC_OP_Cast:
    case RC_OP_CastLike:
        /* A negative number wraps around to a large one. */
        return rc_dtype_is_signed(node->outputs[0]->fact.dtype) ? result : (range){INFINITY, 0};
    case RC_OP_Abs:
    case RC_OP_Clip:
    case RC_OP_Concat:
    case RC_OP_Div:
    case RC_OP_Flatten:
    case RC_OP_Identity:
    case RC_OP_Max:
    case RC_OP_Min:
    case RC_OP_Neg:
    case RC_OP_Pad:
    case RC_OP_Relu:
    case RC_OP_Sign:
    case RC_OP_Squeeze:
    case RC_OP_Transpose:
    case RC_OP_Trilu:
    case RC_OP_Where:
    case RC_OP_Expand:
    case RC_OP_Gather:
    case RC_OP_GatherElements:
    case RC_OP_GatherND:
    case RC_OP_ReduceMax:
    case RC_OP_ReduceMin:
    case RC_OP_Reshape:
    case RC_OP_Slice:
    case RC_OP_Split:
    case RC_OP_Tile:
    case RC_OP_Unsqueeze:
        return result;
    default:
        return (range){INFINITY, 0};
    }
}

/* Whether the rules keep the node's integers as they are. */
static bool is_exact(const rc_node *node, rc_dtype dtype)
{
    switch (node->op->id) {
    case RC_OP_Cast:
    case RC_OP_CastLike:
    case RC_OP_Flatten:
    case RC_OP_Identity:
    case RC_OP_Reshape:
    case RC_OP_Squeeze:
    case RC_OP_Unsqueeze:
        return true;
    case RC_OP_Add:
    case RC_OP_Clip:
    case RC_OP_Concat:
    case RC_OP_Expand:
    case RC_OP_Gather:
    case RC_OP_GatherElements:
    case RC_OP_GatherND:
    case RC_OP_Max:
    case RC_OP_Min:
    case RC_OP_Mul:
    case RC_OP_Neg:
    case RC_OP_Pad:
    case RC_OP_Relu:
    case RC_OP_Slice:
    case RC_OP_Split:
    case RC_OP_Sub:
    case RC_OP_Tile:
    case RC_OP_Transpose:
        return dtype != RC_I64;
    default:
        return dtype != RC_I64 && dtype != RC_I32;
    }
}

static void include_if_narrowed(const analysis *a, const rc_node *node, const rc_value *value,
                                range *narrowed)
{
    if (!is_integer(value) || is_exact(node, value->fact.dtype))
        return;
    narrowed->magnitude = fmax(narrowed->magnitude, a->ranges[value->id].magnitude);
    narrowed->inputs |= a->ranges[value->id].inputs;
}

/* What the node would hold in floats. An operator that this file cannot bound has no lowering for
 * integers either, which is the better thing to report. */
static range narrowed_by(const analysis *a, const rc_node *node)
{
    range narrowed = {0};
    if (!node->op)
        return narrowed;
    for (size_t i = 0; i < node->input_count; i++)
        if (is_data(node, i))
            include_if_narrowed(a, node, node->inputs[i].value, &narrowed);
    const rc_value *result = rc_node_output(node, 0);
    if (result && isfinite(range_of_result(a, node).magnitude))
        include_if_narrowed(a, node, result, &narrowed);
    return narrowed;
}

static void propagate(const analysis *a, double input_bound)
{
    for (size_t i = 0; i < a->graph->inputs.count; i++) {
        const rc_value *input = a->graph->inputs.items[i];
        double largest = largest_of_dtype(input->fact.dtype);
        bool is_bounded = is_integer(input) && largest > input_bound;
        a->ranges[input->id] =
            is_bounded ? (range){input_bound, UINT64_C(1) << i % 64} : (range){largest, 0};
    }
    RC_EACH_NODE (node, a->graph)
        for (size_t i = 0; i < node->output_count; i++) {
            const rc_value *result = node->outputs[i];
            if (!result)
                continue;
            range *found = &a->ranges[result->id];
            *found = is_integer(result) ? range_of_result(a, node) : (range){INFINITY, 0};
            double largest = largest_of_dtype(result->fact.dtype);
            if (!(found->magnitude < largest))
                *found = (range){largest, 0};
        }
}

static bool fits(range narrowed)
{
    return narrowed.magnitude <= RC_NARROW_LIMIT;
}

/* Whether the bound protects every node that is to be lowered. Adds the inputs that matter. */
static bool is_safe(const analysis *a, const bool *is_too_wide, int64_t bound, uint64_t *inputs)
{
    propagate(a, (double)bound);
    RC_EACH_NODE (node, a->graph) {
        range narrowed = is_too_wide[node->id] ? (range){0} : narrowed_by(a, node);
        if (!fits(narrowed))
            return false;
        *inputs |= narrowed.inputs;
    }
    return true;
}

static void measure_constants(rc_arena *scratch, const analysis *a)
{
    for (size_t i = 0; i < a->graph->initializers.count; i++) {
        const rc_value *value = a->graph->initializers.items[i];
        a->ranges[value->id].magnitude = is_integer(value) && value->fact.tensor
                                             ? largest_element(scratch, value->fact.tensor)
                                             : largest_of_dtype(value->fact.dtype);
    }
}

void rc_bound_integers(rc_lowering *lowering)
{
    rc_model *model = lowering->model;
    rc_arena *scratch = rc_arena_new(lowering->arena);
    analysis a = {model->graph, RC_NEW_ARRAY(scratch, range, model->value_count)};
    measure_constants(scratch, &a);

    lowering->source_node_count = model->node_count;
    lowering->is_too_wide = RC_NEW_ARRAY(lowering->arena, bool, model->node_count);
    propagate(&a, TIGHTEST_INPUT_BOUND);
    RC_EACH_NODE (node, model->graph)
        lowering->is_too_wide[node->id] = !fits(narrowed_by(&a, node));

    int64_t bound = RC_NARROW_LIMIT;
    uint64_t inputs = 0;
    while (!is_safe(&a, lowering->is_too_wide, bound, &inputs))
        bound /= 2;

    lowering->source_value_count = model->value_count;
    lowering->magnitudes = RC_NEW_ARRAY(lowering->arena, double, model->value_count);
    for (size_t i = 0; i < model->value_count; i++)
        lowering->magnitudes[i] = a.ranges[i].inputs ? INFINITY : a.ranges[i].magnitude;

    lowering->input_bounds = RC_NEW_ARRAY(lowering->arena, int64_t, model->graph->inputs.count);
    for (size_t i = 0; i < model->graph->inputs.count; i++) {
        const rc_value *input = model->graph->inputs.items[i];
        if (!(a.ranges[input->id].inputs & inputs))
            continue;
        lowering->input_bounds[i] = bound;
        rc_log(model->context, RC_LOG_WARNING,
               "input '%s' must stay between -%jd and %jd, since the chip will hold its %s in f32",
               rc_printable(scratch, input->name), (intmax_t)bound, (intmax_t)bound,
               rc_dtype_name(input->fact.dtype));
    }
    rc_arena_free(scratch);
}
