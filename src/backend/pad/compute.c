/* Padding for the operators that compute. One that combines elements along a free axis first gets
 * its neutral element there. */
#include <math.h>

#include "backend/pad/padder.h"
#include "model/ops/einsum.h"

static void require_fixed_operands(const rc_padder *p, size_t first)
{
    for (size_t i = first; i < p->node->input_count; i++)
        rc_require_fixed(p, &p->operands[i], RC_ALL_AXES);
}

/* ---- Element by element ---- */

static void pad_elementwise(rc_padder *p)
{
    for (size_t i = 0; i < p->node->input_count; i++)
        rc_match_broadcast(p, &p->operands[i], &p->out, 0);
}

/* For an operator whose other operands are parameters. */
static void pad_unary(rc_padder *p)
{
    require_fixed_operands(p, 1);
}

static void pad_keeping_zeros(rc_padder *p)
{
    p->out.is_zeroed = p->operands[0].is_zeroed;
}

/* A float that becomes an index or a count may be checked. */
static void pad_cast(rc_padder *p)
{
    rc_dtype to = p->out.value->fact.dtype;
    if (rc_dtype_is_float(p->operands[0].value->fact.dtype) && (to == RC_I32 || to == RC_I64))
        rc_fill_padding(p, &p->operands[0], RC_ALL_AXES, 0);
    pad_keeping_zeros(p);
}

static bool is_finite_number(const rc_padder *p, const rc_value *value)
{
    const rc_tensor *tensor = value->fact.tensor;
    return tensor && tensor->count == 1 && isfinite(*rc_tensor_reals(p->scratch, tensor));
}

static void pad_mul(rc_padder *p)
{
    pad_elementwise(p);
    for (int i = 0; i < 2; i++)
        p->out.is_zeroed |=
            p->operands[i].is_zeroed && is_finite_number(p, p->operands[1 - i].value);
}

/* An integer must not be divided by 0, even in the padding. */
static void pad_division(rc_padder *p)
{
    pad_elementwise(p);
    if (rc_dtype_is_integer(p->operands[1].value->fact.dtype))
        rc_fill_padding(p, &p->operands[1], RC_ALL_AXES, 1);
}

/* For an operator that padding must not upset, such as one whose argument is checked. */
static void pad_with_zeros(rc_padder *p)
{
    rc_fill_padding(p, &p->operands[0], RC_ALL_AXES, 0);
}

/* ---- Along axes ---- */

static rc_axes reduced_axes(const rc_padder *p)
{
    rc_dim_list list = rc_operand_dims(p, "axes");
    int rank = p->operands[0].rank;
    if (!list.count)
        return rc_operand_int(p, "noop_with_empty_axes", 0) ? 0 : RC_ALL_AXES;
    rc_axes axes = 0;
    for (size_t i = 0; i < list.count; i++) {
        int64_t axis = list.items[i].constant;
        if (!rc_dim_is_constant(list.items[i]) || axis < -rank || axis >= rank)
            rc_refuse_node(p);
        axes |= RC_AXIS(axis < 0 ? axis + rank : axis);
    }
    return axes;
}

/* Integers have no infinity, but a copy of a true element changes no extreme. */
static void fill_for_extreme(rc_padder *p, rc_axes axes, double infinity)
{
    rc_padded *x = &p->operands[0];
    if (rc_dtype_is_float(x->value->fact.dtype)) {
        rc_fill_padding(p, x, axes, infinity);
        return;
    }
    for (int axis = 0; axis < x->rank; axis++) {
        if (!rc_free_axes(x, axes & RC_AXIS(axis)))
            continue;
        if (rc_dim_range(p->symbols, x->dims[axis]).low < 1)
            rc_refuse_size(p, x->dims[axis]);
        rc_value *is_true = rc_true_positions(p, x, RC_AXIS(axis));
        rc_value *first = rc_pad_window(p, x->value, axis, 0, 1);
        x->value = RC_NODE(p, Where, is_true, x->value, first);
    }
}

static void pad_sum(rc_padder *p)
{
    rc_fill_padding(p, &p->operands[0], reduced_axes(p), 0);
}

static void pad_product(rc_padder *p)
{
    rc_fill_padding(p, &p->operands[0], reduced_axes(p), 1);
}

static void pad_extreme(rc_padder *p)
{
    bool is_min = rc_node_is(p->node, RC_OP_ReduceMin);
    fill_for_extreme(p, reduced_axes(p), is_min ? INFINITY : -INFINITY);
}

static void pad_log_sum_exp(rc_padder *p)
{
    if (!rc_dtype_is_float(p->operands[0].value->fact.dtype))
        rc_require_fixed(p, &p->operands[0], reduced_axes(p));
    pad_extreme(p);
}

static void pad_arg_extreme(rc_padder *p)
{
    rc_axes axis = RC_AXIS(rc_operand_axis(p, 0));
    if (rc_operand_int(p, "select_last_index", 0))
        rc_require_fixed(p, &p->operands[0], axis);
    fill_for_extreme(p, axis, rc_node_is(p->node, RC_OP_ArgMin) ? INFINITY : -INFINITY);
}

/* The padding loses every tie, since it comes last. A free K has its capacity. */
static void pad_top_k(rc_padder *p)
{
    rc_padded *x = &p->operands[0];
    int axis = rc_operand_axis(p, -1);
    rc_dim count = p->out.dims[axis];
    if (!rc_dtype_is_float(x->value->fact.dtype))
        rc_require_fixed(p, x, RC_AXIS(axis));
    rc_require_size(p, count, rc_dim_min(p->symbols, count, x->dims[axis]), false);
    rc_fill_padding(p, x, RC_AXIS(axis), rc_operand_int(p, "largest", 1) ? -INFINITY : INFINITY);
    if (p->node->input_count > 1)
        p->operands[1].value = rc_pad_list(p, &(int64_t){rc_capacity(p, count)}, 1);
}

/* The mean of the true elements, in f32, with the axes kept. */
static rc_value *true_mean(rc_padder *p, rc_padded x, rc_axes axes)
{
    rc_fill_padding(p, &x, axes, 0);
    int64_t *listed = RC_NEW_ARRAY(p->scratch, int64_t, (size_t)x.rank);
    int count = 0;
    rc_dim terms = rc_dim_of(1);
    for (int axis = 0; axis < x.rank; axis++)
        if (axes & RC_AXIS(axis)) {
            listed[count++] = axis;
            terms = rc_dim_mul(p->symbols, terms, x.dims[axis]);
        }
    rc_value *wide = rc_pad_cast(p, x.value, RC_F32);
    rc_value *sum = RC_NODE(p, ReduceSum, wide, rc_pad_list(p, listed, count));
    return RC_NODE(p, Div, sum, rc_pad_size(p, terms));
}

/* Whether any of the axes is free. Then f32 must do for a mean over them. */
static bool needs_true_mean(const rc_padder *p, rc_axes axes)
{
    const rc_padded *x = &p->operands[0];
    if (!rc_dtype_is_float(x->value->fact.dtype) || x->value->fact.dtype == RC_F64)
        rc_require_fixed(p, x, axes);
    return rc_free_axes(x, axes);
}

static void take_mean(rc_padder *p, rc_axes axes)
{
    const rc_padded *x = &p->operands[0];
    if (needs_true_mean(p, axes))
        p->results[0] = rc_pad_cast(p, true_mean(p, *x, axes), x->value->fact.dtype);
}

static void pad_mean(rc_padder *p)
{
    take_mean(p, reduced_axes(p));
}

static rc_axes softmax_axes(const rc_padder *p)
{
    enum { ONE_AXIS_SINCE = 13 };
    return p->node->schema->since >= ONE_AXIS_SINCE ? RC_AXIS(rc_operand_axis(p, -1))
                                                    : RC_AXES_FROM(rc_operand_axis(p, 1));
}

static void pad_softmax(rc_padder *p)
{
    rc_fill_padding(p, &p->operands[0], softmax_axes(p), -INFINITY);
}

static void pad_cumsum(rc_padder *p)
{
    if (rc_operand_int(p, "reverse", 0))
        rc_fill_padding(p, &p->operands[0], RC_AXIS(rc_operand_axis(p, 0)), 0);
}

static void pad_lp_norm(rc_padder *p)
{
    rc_fill_padding(p, &p->operands[0], RC_AXIS(rc_operand_axis(p, -1)), 0);
}

static void pad_dft(rc_padder *p)
{
    enum { AXIS_IS_INPUT_SINCE = 20 };
    int axis = rc_operand_axis(p, p->node->schema->since >= AXIS_IS_INPUT_SINCE ? -2 : 1);
    rc_require_fixed(p, &p->operands[0], RC_AXIS(axis) | RC_AXIS(p->operands[0].rank - 1));
    rc_require_fixed(p, &p->out, RC_AXIS(axis));
}

/* No true frame reaches the padding. */
static void pad_stft(rc_padder *p)
{
    rc_require_fixed(p, &p->operands[0], RC_AXES_FROM(2));
    rc_require_fixed(p, &p->out, RC_AXES_FROM(2));
    rc_operand_int(p, "frame_step", 1);
    require_fixed_operands(p, 1);
}

static void pad_one_hot(rc_padder *p)
{
    int64_t axis = rc_operand_int(p, "axis", -1);
    rc_dim depth = p->out.dims[axis < 0 ? axis + p->out.rank : axis];
    if (!rc_dim_is_constant(depth))
        rc_refuse_size(p, depth);
}

static void pad_layer_norm(rc_padder *p)
{
    rc_require_fixed(p, &p->operands[0], RC_AXES_FROM(rc_operand_axis(p, -1)));
    pad_elementwise(p);
}

/* ---- Matrices ---- */

/* A Softmax's padding along its axis is exp(-inf) / sum, which is 0 unless the row is all NaN. */
static bool is_softmax_along_rows(const rc_padded *x)
{
    const rc_node *node = x->value->producer;
    if (!rc_node_is(node, RC_OP_Softmax))
        return false;
    const rc_attribute *axis = rc_node_attribute(node, "axis");
    return !axis ? x->rank > 1 : axis->ints[0] == -1 || axis->ints[0] == x->rank - 1;
}

/* Both sides need zeros, since 0 times a NaN is a NaN. */
static void contract(rc_padder *p, int left_axis, int right_axis)
{
    rc_padded *left = &p->operands[0], *right = &p->operands[1];
    rc_dim size = right->dims[right_axis];
    if (rc_dim_is_constant(left->dims[left_axis]))
        size = left->dims[left_axis];
    rc_match_size(p, left, left_axis, size);
    rc_match_size(p, right, right_axis, size);
    if (left_axis != left->rank - 1 || !is_softmax_along_rows(left) ||
        rc_dim_range(p->symbols, size).low < 1)
        rc_fill_padding(p, left, RC_AXIS(left_axis), 0);
    rc_fill_padding(p, right, RC_AXIS(right_axis), 0);
}

static void pad_matmul(rc_padder *p)
{
    rc_padded *left = &p->operands[0], *right = &p->operands[1];
    if (left->rank > 1 && right->rank > 1) {
        rc_match_broadcast(p, left, &p->out, 2);
        rc_match_broadcast(p, right, &p->out, 2);
    }
    contract(p, left->rank - 1, right->rank > 1 ? right->rank - 2 : 0);
}

static void pad_gemm(rc_padder *p)
{
    contract(p, !rc_operand_int(p, "transA", 0), rc_operand_int(p, "transB", 0) != 0);
    if (p->node->input_count > 2)
        rc_match_broadcast(p, &p->operands[2], &p->out, 0);
}

/* An axis of a free size does not broadcast. */
static void pad_einsum(rc_padder *p)
{
    size_t count = p->node->input_count;
    int64_t *ranks = RC_NEW_ARRAY(p->scratch, int64_t, count);
    for (size_t i = 0; i < count; i++)
        ranks[i] = p->operands[i].rank;
    rc_str equation = rc_node_attribute(p->node, "equation")->strings[0];
    const rc_labels *terms = rc_einsum_terms(p->scratch, equation, ranks, count);
    const rc_dim *sizes[RC_LABEL_COUNT] = {0};
    bool is_kept[RC_LABEL_COUNT] = {0};
    for (int axis = 0; axis < p->out.rank; axis++) {
        sizes[terms[count].items[axis]] = &p->out.dims[axis];
        is_kept[terms[count].items[axis]] = true;
    }
    for (size_t i = 0; i < count; i++) {
        rc_padded *x = &p->operands[i];
        rc_axes summed = 0;
        for (int axis = 0; axis < x->rank; axis++) {
            int label = terms[i].items[axis];
            if (rc_dim_is(x->dims[axis], 1))
                continue;
            sizes[label] = sizes[label] ? sizes[label] : &x->dims[axis];
            rc_match_size(p, x, axis, *sizes[label]);
            summed |= is_kept[label] ? 0 : RC_AXIS(axis);
        }
        rc_fill_padding(p, x, summed, 0);
    }
}

/* The mask, or a new one, hides the padding of the keys. */
static void pad_attention(rc_padder *p)
{
    enum { QUERIES, KEYS, VALUES, MASK };
    rc_node *node = p->node;
    for (size_t i = MASK + 1; i < node->input_count; i++)
        if (p->operands[i].value)
            rc_refuse_node(p);
    for (size_t i = 1; i < node->output_count; i++)
        if (node->outputs[i])
            rc_refuse_node(p);
    rc_padded *queries = &p->operands[QUERIES], *keys = &p->operands[KEYS];
    int along = keys->rank - 2;
    for (int i = QUERIES; i <= VALUES; i++) {
        rc_require_fixed(p, &p->operands[i], ~(RC_AXIS(0) | RC_AXIS(along)));
        rc_match_size(p, &p->operands[i], 0, p->out.dims[0]);
    }
    rc_match_size(p, &p->operands[VALUES], along, keys->dims[along]);
    rc_fill_padding(p, keys, RC_AXIS(along), 0);
    rc_fill_padding(p, &p->operands[VALUES], RC_AXIS(along), 0);

    rc_padded mask = node->input_count > MASK ? p->operands[MASK] : (rc_padded){0};
    rc_dim scores[] = {p->out.dims[0], RC_DIM_UNKNOWN, queries->dims[along], keys->dims[along]};
    if (mask.value) {
        scores[1] = mask.rank > 2 ? mask.dims[mask.rank - 3] : scores[1];
        rc_match_broadcast(p, &mask, &(rc_padded){.rank = 4, .dims = scores}, 1);
        if (!mask.rank || (!rc_free_axes(&mask, RC_AXIS(mask.rank - 1)) &&
                           !rc_dim_same(mask.dims[mask.rank - 1], scores[3])))
            rc_refuse_node(p);
        rc_match_size(p, &mask, mask.rank - 1, scores[3]);
        bool is_bool = mask.value->fact.dtype == RC_BOOL;
        rc_fill_padding(p, &mask, RC_AXIS(mask.rank - 1), is_bool ? 0 : -INFINITY);
        p->operands[MASK] = mask;
    } else if (rc_free_axes(keys, RC_AXIS(along))) {
        rc_value *is_true = rc_true_positions(p, keys, RC_AXIS(along));
        int64_t shape[] = {rc_capacity(p, scores[2]), rc_capacity(p, scores[3])};
        is_true = rc_pad_reshape(p, is_true, shape + 1, 1);
        is_true = RC_NODE(p, Expand, is_true, rc_pad_list(p, shape, 2));
        p->results[0] = rc_pad_rebuild(
            p, (rc_value *[]){queries->value, keys->value, p->operands[VALUES].value, is_true}, 4);
    }
}

/* A token whose operands are all 0 leaves the state as it is. */
static void pad_linear_attention(rc_padder *p)
{
    enum { STATE = 3 };
    for (size_t i = 0; i < p->node->input_count; i++) {
        rc_padded *x = &p->operands[i];
        if (!x->value)
            continue;
        rc_require_fixed(p, x, RC_AXES_FROM(i == STATE ? 1 : 2));
        rc_match_size(p, x, 0, p->out.dims[0]);
        if (i != STATE) {
            rc_match_size(p, x, 1, p->out.dims[1]);
            rc_fill_padding(p, x, RC_AXIS(1), 0);
        }
    }
}

static void pad_rotary_embedding(rc_padder *p)
{
    enum { X, COSINES, SINES, POSITIONS };
    const rc_padded *x = &p->operands[X];
    int along = x->rank - 2;
    bool has_positions = p->node->input_count > POSITIONS && p->operands[POSITIONS].value;
    rc_require_fixed(p, x, ~(RC_AXIS(0) | RC_AXIS(along)));
    for (int i = COSINES; i <= (has_positions ? POSITIONS : SINES); i++) {
        rc_padded *operand = &p->operands[i];
        if (has_positions && i != POSITIONS) {
            rc_require_fixed(p, operand, RC_ALL_AXES);
            continue;
        }
        if (operand->rank < 2)
            rc_refuse_node(p);
        rc_match_size(p, operand, 0, x->dims[0]);
        rc_match_size(p, operand, 1, x->dims[along]);
    }
    if (has_positions)
        rc_fill_padding(p, &p->operands[POSITIONS], RC_ALL_AXES, 0);
}

/* ---- Sequences ---- */

/* The steps in the padding lie beyond each item's length. */
static void pad_recurrence(rc_padder *p)
{
    enum { X, LENGTHS = 4, INITIAL_H, INITIAL_C, MOST_INPUTS = 8 };
    rc_node *node = p->node;
    rc_padded *x = &p->operands[X];
    int along = rc_operand_int(p, "layout", 0) != 0;
    if (x->rank != 3 || node->input_count > MOST_INPUTS)
        rc_refuse_node(p);
    rc_require_fixed(p, x, RC_AXIS(2));
    rc_dim steps = x->dims[along], batch = x->dims[!along];
    rc_value *inputs[MOST_INPUTS] = {x->value};
    for (size_t i = X + 1; i < node->input_count; i++) {
        rc_padded *operand = &p->operands[i];
        int axis = i == LENGTHS ? 0 : !along;
        bool has_batch = operand->rank > axis && i >= LENGTHS && i <= INITIAL_C;
        rc_require_fixed(p, operand, has_batch ? ~RC_AXIS(axis) : RC_ALL_AXES);
        if (has_batch)
            rc_match_size(p, operand, axis, batch);
        if (i == LENGTHS)
            rc_fill_padding(p, operand, RC_ALL_AXES, 1);
        inputs[i] = operand->value;
    }
    if (inputs[LENGTHS] || rc_dim_is_constant(steps))
        return;
    inputs[LENGTHS] = RC_NODE(p, Expand, rc_pad_sizes(p, RC_I32, &steps, 1),
                              rc_pad_list(p, &(int64_t){rc_capacity(p, batch)}, 1));
    size_t count = node->input_count > LENGTHS ? node->input_count : LENGTHS + 1;
    const rc_node *rebuilt = rc_pad_rebuild(p, inputs, count)->producer;
    memcpy(p->results, rebuilt->outputs, node->output_count * sizeof *p->results);
}

/* ---- Images ---- */

enum { FIRST_SPATIAL_AXIS = 2 };

/* For an operator that treats each item of a batch alone. */
static void pad_by_item(rc_padder *p)
{
    rc_require_fixed(p, &p->operands[0], RC_AXES_FROM(1));
    require_fixed_operands(p, 1);
}

static void pad_batch_norm(rc_padder *p)
{
    bool is_training = rc_operand_int(p, "training_mode", 0) || p->node->output_count > 1;
    rc_require_fixed(p, &p->operands[0], is_training ? RC_ALL_AXES : RC_AXIS(1));
    require_fixed_operands(p, 1);
}

/* x as [batch, groups, channels of a group, sides...]. */
static rc_padded by_group(rc_padder *p, rc_padded x, int64_t groups)
{
    rc_dim *dims = RC_NEW_ARRAY(p->scratch, rc_dim, (size_t)x.rank + 1);
    memcpy(dims + 1, x.dims, (size_t)x.rank * sizeof *dims);
    dims[0] = x.dims[0];
    dims[1] = rc_dim_of(groups);
    dims[2] = rc_dim_of(x.dims[1].constant / groups);
    rc_padded grouped = {.rank = x.rank + 1, .dims = dims, .is_zeroed = x.is_zeroed};
    grouped.value = rc_pad_reshape(p, rc_pad_cast(p, x.value, RC_F32), rc_capacities(p, &grouped),
                                   grouped.rank);
    return grouped;
}

static rc_value *per_channel(rc_padder *p, rc_value *list, const rc_padded *grouped)
{
    int64_t *shape = RC_NEW_ARRAY(p->scratch, int64_t, (size_t)grouped->rank);
    for (int axis = 0; axis < grouped->rank; axis++)
        shape[axis] = axis == 1 || axis == 2 ? grouped->dims[axis].constant : 1;
    return rc_pad_reshape(p, rc_pad_cast(p, list, RC_F32), shape, grouped->rank);
}

/* InstanceNormalization has a group for each channel. */
static void pad_group_norm(rc_padder *p)
{
    enum { X, GAIN, BIAS };
    rc_require_fixed(p, &p->operands[X], RC_AXIS(1));
    require_fixed_operands(p, GAIN);
    if (!needs_true_mean(p, RC_AXES_FROM(FIRST_SPATIAL_AXIS)))
        return;
    int64_t channels = p->operands[X].dims[1].constant;
    int64_t groups = rc_operand_int(p, "num_groups", channels);
    if (groups < 1 || channels % groups ||
        rc_fact_count(&p->operands[GAIN].value->fact) != channels ||
        rc_fact_count(&p->operands[BIAS].value->fact) != channels)
        rc_refuse_node(p);
    rc_padded x = by_group(p, p->operands[X], groups), squares = {.rank = x.rank, .dims = x.dims};
    rc_value *centered = RC_NODE(p, Sub, x.value, true_mean(p, x, RC_AXES_FROM(2)));
    squares.value = RC_NODE(p, Mul, centered, centered);
    const rc_attribute *epsilon = rc_node_attribute(p->node, "epsilon");
    rc_value *variance = true_mean(p, squares, RC_AXES_FROM(2));
    variance =
        RC_NODE(p, Add, variance, rc_pad_number(p, RC_F32, epsilon ? epsilon->floats[0] : 1e-5));
    rc_value *y = RC_NODE(p, Div, centered, RC_NODE(p, Sqrt, variance));
    y = RC_NODE(p, Mul, y, per_channel(p, p->operands[GAIN].value, &x));
    y = RC_NODE(p, Add, y, per_channel(p, p->operands[BIAS].value, &x));
    p->results[0] = rc_pad_cast(p, y, p->operands[X].value->fact.dtype);
}

/* A window that passes the true edge has to find there what the operator itself pads with. */
static void slide_over(rc_padder *p, double border)
{
    if (!rc_has_mode(p, "auto_pad", "NOTSET") && !rc_has_mode(p, "auto_pad", "VALID"))
        pad_by_item(p);
    if (rc_operand_int(p, "ceil_mode", 0))
        pad_by_item(p);
    rc_require_fixed(p, &p->operands[0], RC_AXIS(1));
    require_fixed_operands(p, 1);
    rc_fill_padding(p, &p->operands[0], RC_AXES_FROM(FIRST_SPATIAL_AXIS), border);
}

static void pad_conv(rc_padder *p)
{
    slide_over(p, 0);
}

static void pad_conv_transpose(rc_padder *p)
{
    if (rc_operand_dims(p, "output_shape").count)
        pad_by_item(p);
    slide_over(p, 0);
}

static void pad_grid_sample(rc_padder *p)
{
    rc_padded *image = &p->operands[0], *grid = &p->operands[1];
    rc_require_fixed(p, image, RC_AXES_FROM(FIRST_SPATIAL_AXIS));
    rc_require_fixed(p, grid, RC_AXIS(grid->rank - 1));
    rc_match_size(p, image, 0, p->out.dims[0]);
    rc_match_size(p, grid, 0, p->out.dims[0]);
    rc_fill_padding(p, grid, RC_ALL_AXES, 0);
}

static void pad_max_pool(rc_padder *p)
{
    if (rc_node_output(p->node, 1)) /* the indices count the padding */
        rc_refuse_node(p);
    if (!rc_dtype_is_float(p->operands[0].value->fact.dtype))
        pad_by_item(p);
    slide_over(p, -INFINITY);
}

static void pad_average_pool(rc_padder *p)
{
    rc_dim_list pads = rc_operand_dims(p, "pads");
    for (size_t i = pads.count / 2; i < pads.count; i++)
        if (!rc_dim_is(pads.items[i], 0) && !rc_operand_int(p, "count_include_pad", 0))
            pad_by_item(p);
    slide_over(p, 0);
}

static void pad_global_average_pool(rc_padder *p)
{
    take_mean(p, RC_AXES_FROM(FIRST_SPATIAL_AXIS));
}

static void pad_global_lp_pool(rc_padder *p)
{
    rc_fill_padding(p, &p->operands[0], RC_AXES_FROM(FIRST_SPATIAL_AXIS), 0);
}

static void pad_global_max_pool(rc_padder *p)
{
    fill_for_extreme(p, RC_AXES_FROM(FIRST_SPATIAL_AXIS), -INFINITY);
}

rc_pad_function *const rc_computing_pads[RC_OP_COUNT] = {
    [RC_OP_Abs] = pad_unary,
    [RC_OP_Acos] = pad_unary,
    [RC_OP_Acosh] = pad_unary,
    [RC_OP_Add] = pad_elementwise,
    [RC_OP_And] = pad_elementwise,
    [RC_OP_ArgMax] = pad_arg_extreme,
    [RC_OP_ArgMin] = pad_arg_extreme,
    [RC_OP_Asin] = pad_unary,
    [RC_OP_Asinh] = pad_unary,
    [RC_OP_Atan] = pad_unary,
    [RC_OP_Atanh] = pad_unary,
    [RC_OP_Attention] = pad_attention,
    [RC_OP_AveragePool] = pad_average_pool,
    [RC_OP_BatchNormalization] = pad_batch_norm,
    [RC_OP_Cast] = pad_cast,
    [RC_OP_CastLike] = pad_cast,
    [RC_OP_Ceil] = pad_unary,
    [RC_OP_Celu] = pad_unary,
    [RC_OP_Clip] = pad_unary,
    [RC_OP_Col2Im] = pad_by_item,
    [RC_OP_Conv] = pad_conv,
    [RC_OP_ConvTranspose] = pad_conv_transpose,
    [RC_OP_Cos] = pad_with_zeros,
    [RC_OP_Cosh] = pad_unary,
    [RC_OP_CumSum] = pad_cumsum,
    [RC_OP_DFT] = pad_dft,
    [RC_OP_DepthToSpace] = pad_by_item,
    [RC_OP_DequantizeLinear] = pad_unary,
    [RC_OP_Div] = pad_division,
    [RC_OP_Dropout] = pad_unary,
    [RC_OP_DynamicQuantizeLinear] = pad_with_zeros,
    [RC_OP_Einsum] = pad_einsum,
    [RC_OP_Elu] = pad_unary,
    [RC_OP_Equal] = pad_elementwise,
    [RC_OP_Erf] = pad_unary,
    [RC_OP_Exp] = pad_unary,
    [RC_OP_Expm1] = pad_unary,
    [RC_OP_EyeLike] = pad_unary,
    [RC_OP_Floor] = pad_unary,
    [RC_OP_GRU] = pad_recurrence,
    [RC_OP_GeGLU] = pad_elementwise,
    [RC_OP_Gelu] = pad_unary,
    [RC_OP_Gemm] = pad_gemm,
    [RC_OP_GlobalAveragePool] = pad_global_average_pool,
    [RC_OP_GlobalLpPool] = pad_global_lp_pool,
    [RC_OP_GlobalMaxPool] = pad_global_max_pool,
    [RC_OP_Greater] = pad_elementwise,
    [RC_OP_GreaterOrEqual] = pad_elementwise,
    [RC_OP_GridSample] = pad_grid_sample,
    [RC_OP_GroupNormalization] = pad_group_norm,
    [RC_OP_HardSigmoid] = pad_unary,
    [RC_OP_HardSwish] = pad_unary,
    [RC_OP_Hardmax] = pad_softmax,
    [RC_OP_Identity] = pad_keeping_zeros,
    [RC_OP_InstanceNormalization] = pad_group_norm,
    [RC_OP_IsInf] = pad_unary,
    [RC_OP_IsNaN] = pad_unary,
    [RC_OP_LRN] = pad_by_item,
    [RC_OP_LSTM] = pad_recurrence,
    [RC_OP_LayerNormalization] = pad_layer_norm,
    [RC_OP_LeakyRelu] = pad_unary,
    [RC_OP_Less] = pad_elementwise,
    [RC_OP_LessOrEqual] = pad_elementwise,
    [RC_OP_LinearAttention] = pad_linear_attention,
    [RC_OP_Log] = pad_unary,
    [RC_OP_Log1p] = pad_unary,
    [RC_OP_LogSoftmax] = pad_softmax,
    [RC_OP_LpNormalization] = pad_lp_norm,
    [RC_OP_LpPool] = pad_conv,
    [RC_OP_MatMul] = pad_matmul,
    [RC_OP_Max] = pad_elementwise,
    [RC_OP_MaxPool] = pad_max_pool,
    [RC_OP_Mean] = pad_elementwise,
    [RC_OP_Min] = pad_elementwise,
    [RC_OP_Mish] = pad_unary,
    [RC_OP_Mod] = pad_division,
    [RC_OP_Mul] = pad_mul,
    [RC_OP_Neg] = pad_unary,
    [RC_OP_Not] = pad_unary,
    [RC_OP_OneHot] = pad_one_hot,
    [RC_OP_Or] = pad_elementwise,
    [RC_OP_PRelu] = pad_elementwise,
    [RC_OP_Pow] = pad_elementwise,
    [RC_OP_QuantizeLinear] = pad_unary,
    [RC_OP_RMSNormalization] = pad_layer_norm,
    [RC_OP_RNN] = pad_recurrence,
    [RC_OP_Reciprocal] = pad_unary,
    [RC_OP_ReduceL1] = pad_sum,
    [RC_OP_ReduceL2] = pad_sum,
    [RC_OP_ReduceLogSum] = pad_sum,
    [RC_OP_ReduceLogSumExp] = pad_log_sum_exp,
    [RC_OP_ReduceMax] = pad_extreme,
    [RC_OP_ReduceMean] = pad_mean,
    [RC_OP_ReduceMin] = pad_extreme,
    [RC_OP_ReduceProd] = pad_product,
    [RC_OP_ReduceSum] = pad_sum,
    [RC_OP_ReduceSumSquare] = pad_sum,
    [RC_OP_Relu] = pad_unary,
    [RC_OP_RotaryEmbedding] = pad_rotary_embedding,
    [RC_OP_Round] = pad_unary,
    [RC_OP_STFT] = pad_stft,
    [RC_OP_Selu] = pad_unary,
    [RC_OP_Shrink] = pad_unary,
    [RC_OP_Sigmoid] = pad_unary,
    [RC_OP_Sign] = pad_unary,
    [RC_OP_Sin] = pad_with_zeros,
    [RC_OP_Sinh] = pad_unary,
    [RC_OP_Softmax] = pad_softmax,
    [RC_OP_Softplus] = pad_unary,
    [RC_OP_Softsign] = pad_unary,
    [RC_OP_SpaceToDepth] = pad_by_item,
    [RC_OP_Sqrt] = pad_unary,
    [RC_OP_Sub] = pad_elementwise,
    [RC_OP_Sum] = pad_elementwise,
    [RC_OP_SwiGLU] = pad_elementwise,
    [RC_OP_Swish] = pad_unary,
    [RC_OP_Tan] = pad_with_zeros,
    [RC_OP_Tanh] = pad_unary,
    [RC_OP_ThresholdedRelu] = pad_unary,
    [RC_OP_TopK] = pad_top_k,
    [RC_OP_Transpose] = pad_keeping_zeros,
    [RC_OP_Where] = pad_elementwise,
    [RC_OP_Xor] = pad_elementwise,
};
