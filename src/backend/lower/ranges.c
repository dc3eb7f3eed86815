/* Proves that integers survive being computed in f32.
 *
 * The chip has no int64 arithmetic, and compares and divides only floats, so the lowering rules
 * narrow such integers to f32. This file bounds every integer of the model in terms of a bound on
 * the inputs, and finds the widest input bound under which each narrowed value stays exact. A float
 * that is cast to an integer counts as an input, and is checked where it is computed. */
#include <math.h>

#include "backend/plan/planner.h"

/* A bound on the inputs that is any tighter would be of no use. */
enum { TIGHTEST_INPUT_BOUND = 16 };

/* The rules narrow no integer for the first list, only i64 for the second, and i32 too otherwise.
 */
static const rc_op_id exact_for_i64[] = {
    RC_OP_Cast,     RC_OP_CastLike,    RC_OP_DequantizeLinear, RC_OP_Flatten,
    RC_OP_Identity, RC_OP_QLinearConv, RC_OP_QuantizeLinear,   RC_OP_Reshape,
    RC_OP_Squeeze,  RC_OP_Unsqueeze};
static const rc_op_id exact_for_i32[] = {
    RC_OP_Add,      RC_OP_Clip,  RC_OP_Concat, RC_OP_Expand, RC_OP_Gather, RC_OP_GatherElements,
    RC_OP_GatherND, RC_OP_Max,   RC_OP_Min,    RC_OP_Mul,    RC_OP_Neg,    RC_OP_Pad,
    RC_OP_Relu,     RC_OP_Slice, RC_OP_Split,  RC_OP_Sub,    RC_OP_Tile,   RC_OP_Transpose};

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

/* Reading one would take long, and its dtype bounds it well enough. */
static bool is_quantized_weight(const rc_tensor *tensor)
{
    return rc_dtype_bits(tensor->dtype) <= 8 && tensor->count > 4096;
}

static bool is_one_of(const rc_node *node, const rc_op_id *ids, size_t count)
{
    while (count && !rc_node_is(node, ids[count - 1]))
        count--;
    return count;
}

static bool casts_to_bytes(const rc_node *node)
{
    return (rc_node_is(node, RC_OP_Cast) || rc_node_is(node, RC_OP_CastLike)) &&
           is_integer(node->outputs[0]) && rc_dtype_bits(node->outputs[0]->fact.dtype) == 8;
}

static bool is_narrowed(const rc_node *node, const rc_value *value)
{
    if (!value || rc_is_primitive(node) ||
        (is_one_of(node, exact_for_i64, RC_COUNT(exact_for_i64)) && !casts_to_bytes(node)))
        return false;
    return value->fact.dtype == RC_I64 ||
           (value->fact.dtype == RC_I32 &&
            !is_one_of(node, exact_for_i32, RC_COUNT(exact_for_i32)));
}

/* A bound on the integers that the node would hold in f32. A result without a bound is left out:
 * such an operator has no lowering for integers, which is the better error to report. */
static rc_bound narrowed_bound(const rc_node *node, const rc_bound *bounds)
{
    rc_bound all = {0};
    for (size_t i = 0; node->op && i <= node->input_count; i++) {
        bool is_result = i == node->input_count;
        const rc_value *value = is_result ? rc_node_output(node, 0) : rc_node_input(node, i);
        if (is_narrowed(node, value) && (is_result ? isfinite(rc_node_bound(node, bounds).magnitude)
                                                   : rc_is_data_input(node, i))) {
            all.magnitude = fmax(all.magnitude, bounds[value->id].magnitude);
            all.sources |= bounds[value->id].sources;
        }
    }
    return all;
}

static rc_bound bound_of_sizes(const rc_symbols *symbols, const rc_fact *sizes)
{
    double largest = 0;
    for (int64_t i = 0; i < rc_fact_count(sizes); i++) {
        rc_range range = rc_dim_range(symbols, sizes->elements[i]);
        largest = fmax(largest, fmax(-(double)range.low, (double)range.high));
    }
    return (rc_bound){largest, 0};
}

static bool truncates_float(const rc_node *node)
{
    if (!rc_node_is(node, RC_OP_Cast) && !rc_node_is(node, RC_OP_CastLike))
        return false;
    rc_dtype from = rc_node_input(node, 0)->fact.dtype, to = node->outputs[0]->fact.dtype;
    return (from == RC_F32 || from == RC_F16 || from == RC_BF16) && (to == RC_I32 || to == RC_I64);
}

/* Input i marks the bounds that depend on `input_bound` with bit i % 64, and the casts of floats
 * with the bits that follow. */
static void propagate(const rc_padding *padding, rc_bound *bounds, double input_bound)
{
    const rc_graph *graph = padding->graph;
    for (size_t i = padding->own_input_count; i < graph->inputs.count; i++)
        bounds[graph->inputs.items[i]->id] =
            bound_of_sizes(graph->model->symbols, &padding->inputs.items[i]);
    for (size_t i = 0; i < padding->own_input_count; i++) {
        const rc_value *input = graph->inputs.items[i];
        double largest = largest_of_dtype(input->fact.dtype);
        bounds[input->id] = is_integer(input) && largest > input_bound
                                ? (rc_bound){input_bound, UINT64_C(1) << i % 64}
                                : (rc_bound){largest, 0};
    }
    size_t source = padding->own_input_count;
    RC_EACH_NODE (node, graph)
        for (size_t i = 0; i < node->output_count; i++) {
            const rc_value *result = node->outputs[i];
            if (!result)
                continue;
            rc_bound of_dtype = {largest_of_dtype(result->fact.dtype), 0};
            rc_bound found = !is_integer(result) ? of_dtype
                             : truncates_float(node)
                                 ? (rc_bound){input_bound, UINT64_C(1) << source++ % 64}
                                 : rc_node_bound(node, bounds);
            bounds[result->id] = found.magnitude < of_dtype.magnitude ? found : of_dtype;
        }
}

/* A bound on all that the nodes to be lowered would hold in f32. */
static rc_bound narrowed_in_graph(const rc_lowering *lowering, double input_bound)
{
    rc_bound all = {0};
    propagate(lowering->padding, lowering->bounds, input_bound);
    RC_EACH_NODE (node, lowering->model->graph) {
        rc_bound own = node->stays_on_host ? (rc_bound){0} : narrowed_bound(node, lowering->bounds);
        all = (rc_bound){fmax(all.magnitude, own.magnitude), all.sources | own.sources};
    }
    return all;
}

static void limit_operand(const rc_lowering *lowering, rc_node *cast, int64_t limit)
{
    rc_arena *arena = lowering->model->arena;
    rc_value *operand = rc_node_input(cast, 0), *limited = rc_value_new(cast->graph, (rc_str){0});
    rc_node *node = rc_new_primitive(lowering->rewriter, "Limited", operand);
    node->name = cast->name;
    node->attribute_count = 1;
    node->attributes = RC_NEW(arena, rc_attribute);
    *node->attributes = (rc_attribute){rc_str_of("limit"), RC_ATTRIBUTE_INT, 1,
                                       .ints = RC_COPY(arena, int64_t, &limit, 1)};
    limited->fact = (rc_fact){operand->fact.dtype, operand->fact.rank, .dims = operand->fact.dims};
    rc_node_set_output(node, 0, limited);
    rc_node_link(node, cast);
    rc_node_set_input(cast, 0, limited);
}

void rc_bound_integers(rc_lowering *lowering)
{
    rc_model *model = lowering->model;
    rc_graph *graph = model->graph;
    rc_arena *scratch = rc_arena_new(lowering->arena);
    lowering->bound_count = model->value_count;
    rc_bound *bounds = lowering->bounds =
        RC_NEW_ARRAY(lowering->arena, rc_bound, model->value_count);
    for (size_t i = 0; i < graph->initializers.count; i++) {
        const rc_value *value = graph->initializers.items[i];
        const rc_tensor *tensor = value->fact.tensor;
        bounds[value->id].magnitude = is_integer(value) && tensor && !is_quantized_weight(tensor)
                                          ? largest_element(scratch, tensor)
                                          : largest_of_dtype(value->fact.dtype);
    }

    propagate(lowering->padding, bounds, TIGHTEST_INPUT_BOUND);
    RC_EACH_NODE (node, graph)
        node->stays_on_host = narrowed_bound(node, bounds).magnitude > RC_NARROW_LIMIT;

    int64_t limit = RC_NARROW_LIMIT;
    rc_bound narrowed;
    while ((narrowed = narrowed_in_graph(lowering, (double)limit)).magnitude > RC_NARROW_LIMIT)
        limit /= 2;

    lowering->input_bounds = RC_NEW_ARRAY(lowering->arena, int64_t, graph->inputs.count);
    for (size_t i = 0; i < graph->inputs.count; i++) {
        const rc_value *input = graph->inputs.items[i];
        if (!(bounds[input->id].sources & narrowed.sources))
            continue;
        lowering->input_bounds[i] = limit;
        rc_log(model->context, RC_LOG_WARNING,
               "input '%s' must stay between -%jd and %jd, since the chip will hold its %s in f32",
               rc_printable(scratch, input->name), (intmax_t)limit, (intmax_t)limit,
               rc_dtype_name(input->fact.dtype));
    }
    RC_EACH_NODE (node, graph)
        if (truncates_float(node) && bounds[node->outputs[0]->id].sources & narrowed.sources)
            limit_operand(lowering, node, limit);
    rc_arena_free(scratch);
}
