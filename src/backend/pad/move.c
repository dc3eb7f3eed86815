/* Padding for the operators that move elements to places which follow from the sizes. Where such a
 * place differs between the true shape and the capacities, a Gather finds it at run time. */
#include "backend/pad/padder.h"

static rc_dim add(const rc_padder *p, rc_dim a, rc_dim b)
{
    return rc_dim_add(p->symbols, a, b);
}

static rc_value *output_shape(rc_padder *p)
{
    return rc_pad_list(p, rc_capacities(p, &p->out), p->out.rank);
}

/* ---- Reshaping ---- */

/* A free axis and the fixed ones after it. In memory their true elements come first, as if they
 * were one axis. The fixed axes before the first free one are a run too. */
typedef struct axis_run {
    rc_dim size;
    int64_t capacity;
    int64_t fixed; /* the product of its fixed axes */
} axis_run;

typedef struct runs {
    axis_run *items;
    int count;
} runs;

static runs runs_of(const rc_padder *p, const rc_padded *x)
{
    runs all = {RC_NEW_ARRAY(p->scratch, axis_run, (size_t)x->rank + 1), 1};
    all.items[0] = (axis_run){rc_dim_of(1), 1, 1};
    for (int axis = 0; axis < x->rank; axis++) {
        rc_dim dim = x->dims[axis];
        if (!rc_dim_is_constant(dim) && !rc_dim_is(all.items[all.count - 1].size, 1))
            all.items[all.count++] = (axis_run){rc_dim_of(1), 1, 1};
        axis_run *last = &all.items[all.count - 1];
        last->size = rc_dim_mul(p->symbols, last->size, dim);
        last->capacity *= rc_capacity(p, dim);
        last->fixed *= rc_dim_is_constant(dim) ? dim.constant : 1;
    }
    return all;
}

static bool are_same_runs(runs a, runs b)
{
    for (int i = 0; i < a.count && a.count == b.count; i++)
        if (!rc_dim_same(a.items[i].size, b.items[i].size) ||
            a.items[i].capacity != b.items[i].capacity)
            return false;
    return a.count == b.count;
}

/* Takes from both the longest row of elements that stay together, and returns its length. */
static int64_t split_off_rows(const rc_padder *p, runs a, runs b)
{
    axis_run *lasts[] = {&a.items[a.count - 1], &b.items[b.count - 1]};
    int64_t row = lasts[0]->fixed;
    for (int64_t other = lasts[1]->fixed, rest; other; row = other, other = rest)
        rest = row % other;
    if (!row)
        rc_refuse_node(p);
    for (size_t i = 0; i < RC_COUNT(lasts); i++) {
        lasts[i]->size = rc_dim_exact_div(p->symbols, lasts[i]->size, rc_dim_of(row));
        lasts[i]->capacity /= row;
    }
    return row;
}

/* For each place of a padded tensor, how many true elements come before it. */
static rc_value *true_offsets(rc_padder *p, runs all)
{
    rc_value *offsets = rc_pad_iota(p, RC_F32, all.items[0].capacity, 0, all.count);
    for (int i = 1; i < all.count; i++) {
        rc_value *outer = RC_NODE(p, Mul, offsets, rc_pad_size(p, all.items[i].size));
        rc_value *inner = rc_pad_iota(p, RC_F32, all.items[i].capacity, i, all.count);
        offsets = RC_NODE(p, Add, outer, inner);
    }
    return offsets;
}

/* The inverse. Each whole run before an element moves it on by that run's padding. */
static rc_value *padded_offsets(rc_padder *p, runs all, rc_value *offsets)
{
    rc_value *places = offsets;
    int64_t stride = 1;
    for (int i = all.count - 1; i > 0; stride *= all.items[i--].capacity) {
        rc_dim size = all.items[i].size;
        rc_dim gap = rc_dim_sub(p->symbols, rc_dim_of(all.items[i].capacity), size);
        rc_value *divisor = rc_pad_size(p, rc_dim_max(p->symbols, size, rc_dim_of(1)));
        rc_value *quotients = RC_NODE(p, Div, offsets, divisor);
        offsets = RC_NODE(p, Floor, quotients);
        rc_value *step = rc_pad_size(p, rc_dim_mul(p->symbols, gap, rc_dim_of(stride)));
        rc_value *skipped = RC_NODE(p, Mul, offsets, step);
        places = RC_NODE(p, Add, places, skipped);
    }
    return places;
}

static void pad_reshape(rc_padder *p)
{
    const rc_padded *x = &p->operands[0];
    runs from = runs_of(p, x), to = runs_of(p, &p->out);
    if (are_same_runs(from, to)) {
        p->results[0] = x->value;
        p->out.is_zeroed = x->is_zeroed;
        return;
    }
    rc_require_size(p, rc_dim_product(p->symbols, x->dims, (size_t)x->rank),
                    rc_dim_product(p->symbols, p->out.dims, (size_t)p->out.rank), false);
    int64_t row = split_off_rows(p, from, to);
    int64_t table[] = {rc_fact_count(&x->value->fact) / row, row};
    rc_value *places = padded_offsets(p, from, true_offsets(p, to));
    p->results[0] = rc_pad_take(p, rc_pad_reshape(p, x->value, table, 2), 0, places);
}

/* ---- Cutting and joining ---- */

/* `length` elements along the axis, from `first` on. */
static rc_value *cut(rc_padder *p, rc_value *x, int axis, rc_dim first, int64_t step, rc_dim length)
{
    int64_t capacity = rc_capacity(p, length);
    if (rc_dim_is_constant(first) && step == 1)
        return rc_pad_window(p, x, axis, first.constant, capacity);
    rc_value *steps = RC_NODE(p, Mul, rc_pad_iota(p, RC_F32, capacity, 0, 1),
                              rc_pad_number(p, RC_F32, (double)step));
    return rc_pad_take(p, x, axis, RC_NODE(p, Add, steps, rc_pad_size(p, first)));
}

/* Where a slice of an axis of that size begins, if it is not empty. */
static rc_dim first_of(const rc_padder *p, rc_dim start, int64_t step, rc_dim size)
{
    rc_truth is_negative = rc_dim_less(p->symbols, start, rc_dim_of(0));
    if (is_negative == RC_MAYBE)
        rc_refuse_size(p, start);
    if (is_negative == RC_TRUE)
        start = rc_dim_max(p->symbols, add(p, start, size), rc_dim_of(0));
    return step > 0 ? start : rc_dim_min(p->symbols, start, add(p, size, rc_dim_of(-1)));
}

static int64_t number_at(const rc_padder *p, rc_dim_list list, size_t index, int64_t fallback)
{
    if (index < list.count && !rc_dim_is_constant(list.items[index]))
        rc_refuse_size(p, list.items[index]);
    return index < list.count ? list.items[index].constant : fallback;
}

static void pad_slice(rc_padder *p)
{
    const rc_padded *x = &p->operands[0];
    rc_dim_list starts = rc_operand_dims(p, "starts"), axes = rc_operand_dims(p, "axes");
    rc_dim_list steps = rc_operand_dims(p, "steps");
    p->results[0] = x->value;
    for (size_t i = 0; i < starts.count; i++) {
        int axis = (int)(number_at(p, axes, i, (int64_t)i) + x->rank) % x->rank;
        int64_t step = number_at(p, steps, i, 1);
        rc_dim first = first_of(p, starts.items[i], step, x->dims[axis]);
        p->results[0] = cut(p, p->results[0], axis, first, step, p->out.dims[axis]);
    }
}

static void pad_split(rc_padder *p)
{
    const rc_padded *x = &p->operands[0];
    int axis = rc_operand_axis(p, 0);
    bool is_fixed = rc_dim_is_constant(x->dims[axis]);
    for (size_t i = 0; i < p->node->output_count; i++) {
        if (!p->node->outputs[i])
            rc_refuse_node(p);
        is_fixed &= rc_dim_is_constant(p->node->outputs[i]->fact.dims[axis]);
    }
    if (is_fixed &&
        (p->node->input_count == 1 || !p->operands[1].value || p->operands[1].value->fact.tensor))
        return;
    rc_dim first = rc_dim_of(0);
    for (size_t i = 0; i < p->node->output_count; i++) {
        rc_dim length = p->node->outputs[i]->fact.dims[axis];
        p->results[i] = cut(p, x->value, axis, first, 1, length);
        first = add(p, first, length);
    }
    rc_require_size(p, first, x->dims[axis], false);
}

/* Whether the Concat is `present = Concat(past, new)`, and nothing else needs the past. */
static bool appends_to_cache(const rc_padder *p, int axis)
{
    const rc_padded *past = &p->operands[0];
    return p->node->input_count == 2 && past->value->is_input && past->value->use_count == 1 &&
           !past->value->initializer && rc_dtype_is_float(past->value->fact.dtype) &&
           !rc_dim_is_constant(past->dims[axis]) && rc_value_is_output(p->out.value) &&
           rc_capacity(p, p->out.dims[axis]) ==
               rc_capacity(p, past->dims[axis]) + rc_capacity(p, p->operands[1].dims[axis]);
}

/* A batch of one, so that one offset serves all of x. */
static rc_value *as_one_batch(rc_padder *p, rc_value *x, int axis)
{
    int64_t shape[] = {1, 1, 1, 1};
    for (int i = 0; i < x->fact.rank; i++)
        shape[2 + (i > axis) - (i < axis)] *= x->fact.dims[i].constant;
    return rc_pad_reshape(p, x, shape, 4);
}

/* The new part is written with its padding, which is zeroed so that the cache's stays so. */
static void append_to_cache(rc_padder *p, int axis)
{
    rc_padded *past = &p->operands[0], *added = &p->operands[1];
    rc_fact *held = &past->value->fact;
    rc_dim *dims = RC_COPY(p->graph->model->arena, rc_dim, held->dims, (size_t)held->rank);
    dims[axis] = rc_dim_of(rc_capacity(p, p->out.dims[axis]));
    held->dims = dims;
    rc_fill_padding(p, added, RC_ALL_AXES, 0);
    rc_value *cache = as_one_batch(p, past->value, axis);
    rc_value *update = as_one_batch(p, added->value, axis);
    p->results[0] =
        RC_NODE(p, TensorScatter, cache, update, rc_pad_sizes(p, RC_I64, &past->dims[axis], 1));
    p->out.is_zeroed = true;
}

static void pad_concat(rc_padder *p)
{
    size_t count = p->node->input_count;
    int axis = rc_operand_axis(p, 0);
    rc_value **parts = RC_NEW_ARRAY(p->scratch, rc_value *, count);
    bool has_gaps = false;
    for (size_t i = 0; i < count; i++) {
        rc_padded *part = &p->operands[i];
        for (int other = 0; other < part->rank; other++)
            if (other != axis)
                rc_match_size(p, part, other, p->out.dims[other]);
        parts[i] = part->value;
        has_gaps |= i + 1 < count && !rc_dim_is_constant(part->dims[axis]);
    }
    if (!has_gaps)
        return;
    if (appends_to_cache(p, axis)) {
        append_to_cache(p, axis);
        return;
    }

    /* A position that lies after a part has to skip that part's padding. */
    rc_value *positions = rc_pad_iota(p, RC_F32, rc_capacity(p, p->out.dims[axis]), 0, 1);
    rc_value *places = positions;
    rc_dim end = rc_dim_of(0);
    for (size_t i = 0; i + 1 < count; i++) {
        rc_dim size = p->operands[i].dims[axis];
        rc_dim gap = rc_dim_sub(p->symbols, rc_dim_of(rc_capacity(p, size)), size);
        end = add(p, end, size);
        if (rc_dim_is(gap, 0))
            continue;
        rc_value *is_before = RC_NODE(p, Less, positions, rc_pad_size(p, end));
        rc_value *skipped = RC_NODE(p, Add, places, rc_pad_size(p, gap));
        places = RC_NODE(p, Where, is_before, places, skipped);
    }
    rc_value *joined = rc_pad_build(p, RC_OP_Concat, "axis", axis, parts, count);
    p->results[0] = rc_pad_take(p, joined, axis, places);
}

/* x with its edge repeated or reflected at the true ends of the axis. */
static rc_value *extend(rc_padder *p, rc_value *x, int axis, int64_t before, int64_t after)
{
    rc_dim size = p->operands[0].dims[axis], last = add(p, size, rc_dim_of(-1));
    if (before < 0 || after < 0)
        rc_refuse_node(p);
    rc_value *positions = rc_pad_iota(p, RC_F32, rc_capacity(p, p->out.dims[axis]), 0, 1);
    positions = RC_NODE(p, Sub, positions, rc_pad_number(p, RC_F32, (double)before));
    bool reflects = rc_has_mode(p, "mode", "reflect");
    rc_dim least = rc_dim_of(reflects ? 1 + (before > after ? before : after) : 1);
    rc_require_size(p, size, rc_dim_max(p->symbols, size, least), false);
    if (!reflects)
        return rc_pad_take(p, x, axis, RC_NODE(p, Min, positions, rc_pad_size(p, last)));
    rc_value *mirrored = RC_NODE(p, Sub, rc_pad_size(p, add(p, last, last)), positions);
    return rc_pad_take(p, x, axis, RC_NODE(p, Min, RC_NODE(p, Abs, positions), mirrored));
}

/* Zeros in the padding become the zeros that are added after a free axis. */
static void pad_pad(rc_padder *p)
{
    rc_padded *x = &p->operands[0];
    rc_dim_list pads = rc_operand_dims(p, "pads"), axes = rc_operand_dims(p, "axes");
    const rc_value *filler = rc_node_input(p->node, 2);
    const rc_attribute *old_filler = rc_node_attribute(p->node, "value");
    double number = old_filler ? old_filler->floats[0] : 0;
    if (filler && filler->fact.tensor && filler->fact.tensor->count == 1)
        number = *rc_tensor_reals(p->scratch, filler->fact.tensor);
    bool is_constant = rc_has_mode(p, "mode", "constant");
    rc_axes padded = 0;
    for (size_t i = 0, half = pads.count / 2; i < half; i++)
        if (number_at(p, pads, i, 0) || number_at(p, pads, half + i, 0))
            padded |= RC_AXIS((number_at(p, axes, i, (int64_t)i) + x->rank) % x->rank);
    bool extends = !is_constant && !rc_has_mode(p, "mode", "wrap") && rc_free_axes(x, padded);
    p->results[0] = extends ? x->value : NULL;
    for (size_t i = 0, half = pads.count / 2; i < half; i++) {
        int axis = (int)(number_at(p, axes, i, (int64_t)i) + x->rank) % x->rank;
        int64_t before = number_at(p, pads, i, 0), after = number_at(p, pads, half + i, 0);
        if (!before && !after)
            continue;
        if (extends)
            p->results[0] = extend(p, p->results[0], axis, before, after);
        else if (!is_constant || (filler && !filler->fact.tensor))
            rc_require_fixed(p, x, RC_AXIS(axis));
        else if (after > 0)
            rc_fill_padding(p, x, RC_AXIS(axis), number);
    }
}

/* ---- Repeating and generating ---- */

static void pad_expand(rc_padder *p)
{
    rc_padded *x = &p->operands[0];
    rc_match_broadcast(p, x, &p->out, 0);
    p->operands[1].value = output_shape(p);
    p->out.is_zeroed = x->is_zeroed;
    for (int axis = 0, added = p->out.rank - x->rank; axis < p->out.rank; axis++)
        if (!rc_dim_is_constant(p->out.dims[axis]))
            p->out.is_zeroed &= axis >= added && !rc_dim_is(x->dims[axis - added], 1);
}

static void pad_tile(rc_padder *p)
{
    const rc_padded *x = &p->operands[0];
    rc_dim_list repeats = rc_operand_dims(p, "repeats");
    int64_t *most = RC_NEW_ARRAY(p->scratch, int64_t, repeats.count);
    for (size_t axis = 0; axis < repeats.count; axis++) {
        if (!rc_dim_is(repeats.items[axis], 1))
            rc_require_fixed(p, x, RC_AXIS(axis));
        most[axis] = rc_capacity(p, repeats.items[axis]);
    }
    p->operands[1].value = rc_pad_list(p, most, (int)repeats.count);
}

static void pad_constant_of_shape(rc_padder *p)
{
    p->operands[0].value = output_shape(p);
}

static void pad_range(rc_padder *p)
{
    rc_value *start = p->operands[0].value, *step = p->operands[2].value;
    rc_value *counts = rc_pad_iota(p, start->fact.dtype, rc_capacity(p, p->out.dims[0]), 0, 1);
    rc_value *steps = RC_NODE(p, Mul, counts, step);
    p->results[0] = RC_NODE(p, Add, steps, start);
}

static void pad_trilu(rc_padder *p)
{
    const rc_padded *x = &p->operands[0];
    rc_dim_list diagonal = rc_operand_dims(p, "k");
    if (!diagonal.count || rc_dim_is_constant(diagonal.items[0]))
        return;
    const int64_t *lengths = rc_capacities(p, x) + x->rank - 2;
    rc_value *rows = rc_pad_iota(p, RC_F32, lengths[0], 0, 2);
    rc_value *columns = rc_pad_iota(p, RC_F32, lengths[1], 1, 2);
    rc_value *edge = RC_NODE(p, Add, rows, rc_pad_size(p, diagonal.items[0]));
    rc_value *is_kept = rc_operand_int(p, "upper", 1) ? RC_NODE(p, GreaterOrEqual, columns, edge)
                                                      : RC_NODE(p, LessOrEqual, columns, edge);
    p->results[0] = RC_NODE(p, Where, is_kept, x->value, rc_pad_number(p, x->value->fact.dtype, 0));
}

static bool has_transform(const rc_padder *p, const char *name)
{
    return rc_has_mode(p, "coordinate_transformation_mode", name) &&
           (rc_node_attribute(p->node, "coordinate_transformation_mode") ||
            !strcmp(name, "half_pixel"));
}

/* Whether the taps of an element follow from the scale alone, and not from the sizes. */
static bool resizes_evenly(const rc_padder *p, bool is_whole_factor)
{
    return !rc_operand_int(p, "exclude_outside", 0) &&
           (has_transform(p, "half_pixel") || has_transform(p, "asymmetric") ||
            (has_transform(p, "pytorch_half_pixel") && is_whole_factor));
}

/* A free axis needs a scale that is the same at every size. Its padding repeats the last element,
 * as the operator does beyond the edge. */
static void pad_resize(rc_padder *p)
{
    enum { SIZES = 3 };
    rc_padded *x = &p->operands[0];
    bool has_sizes = p->node->input_count > SIZES && p->operands[SIZES].value &&
                     rc_fact_count(&p->operands[SIZES].value->fact);
    bool repeats = rc_has_mode(p, "mode", "nearest") &&
                   rc_node_attribute(p->node, "nearest_mode") &&
                   rc_has_mode(p, "nearest_mode", "floor") && has_transform(p, "asymmetric");
    if (has_transform(p, "tf_crop_and_resize") ||
        (has_sizes && rc_node_attribute(p->node, "axes")) ||
        !rc_has_mode(p, "keep_aspect_ratio_policy", "stretch"))
        rc_refuse_node(p);
    for (int axis = 0; axis < x->rank; axis++) {
        rc_dim factor = rc_dim_exact_div(p->symbols, p->out.dims[axis], x->dims[axis]);
        bool is_whole = rc_dim_is_constant(factor);
        if (rc_dim_is(factor, 1) || (repeats && is_whole))
            continue;
        if (!resizes_evenly(p, is_whole) || (has_sizes && !is_whole)) {
            rc_require_fixed(p, x, RC_AXIS(axis));
            rc_require_fixed(p, &p->out, RC_AXIS(axis));
        }
        if (rc_free_axes(x, RC_AXIS(axis)))
            x->value = rc_repeat_last(p, x, axis, rc_capacity(p, x->dims[axis]));
    }
    if (has_sizes)
        p->operands[SIZES].value = output_shape(p);
}

rc_pad_function *const rc_moving_pads[RC_OP_COUNT] = {
    [RC_OP_Concat] = pad_concat,   [RC_OP_ConstantOfShape] = pad_constant_of_shape,
    [RC_OP_Expand] = pad_expand,   [RC_OP_Flatten] = pad_reshape,
    [RC_OP_Pad] = pad_pad,         [RC_OP_Range] = pad_range,
    [RC_OP_Reshape] = pad_reshape, [RC_OP_Resize] = pad_resize,
    [RC_OP_Slice] = pad_slice,     [RC_OP_Split] = pad_split,
    [RC_OP_Squeeze] = pad_reshape, [RC_OP_Tile] = pad_tile,
    [RC_OP_Trilu] = pad_trilu,     [RC_OP_Unsqueeze] = pad_reshape,
};
