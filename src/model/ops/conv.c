/* Convolutions, as matrix products (im2col), a block of output positions at a time. */
#include "model/ops/window.h"

enum { BLOCK_STEPS = 192 };

static const rc_fact *weights_of(const rc_call *call)
{
    return rc_node_is(call->node, RC_OP_QLinearConv) ? rc_call_input(call, "w") : call->inputs[1];
}

typedef struct layer {
    const rc_dim *x, *w;
    rc_dim groups;
    rc_window window;
} layer;

static bool read_layer(rc_call *call, layer *layer)
{
    int rank = MAX(call->inputs[0]->rank, weights_of(call)->rank);
    layer->groups = rc_dim_of(rc_call_int(call, "group", 1));
    if (rank == RC_NO_RANK || !rc_require(call, rank > 2 && layer->groups.constant > 0))
        return false;
    layer->x = rc_call_dims(call, call->inputs[0], rank);
    layer->w = rc_call_dims(call, weights_of(call), rank);
    rc_call_unify(call, rc_dim_mod(call->symbols, layer->w[0], layer->groups), rc_dim_of(0));
    return rc_window_read(call, rank - 2, layer->w + 2, &layer->window);
}

/* Returns the spatial dims to fill in. */
static rc_dim *start_shape(rc_call *call, const layer *layer, rc_dim channels)
{
    rc_dim *dims = rc_call_shape(call, 0, layer->window.rank + 2);
    dims[0] = layer->x[0];
    dims[1] = rc_call_unify(call, channels, rc_call_dims(call, rc_call_input(call, "B"), 1)[0]);
    return dims + 2;
}

static void infer_conv(rc_call *call)
{
    layer layer;
    if (!read_layer(call, &layer))
        return;
    rc_symbols *symbols = call->symbols;
    rc_call_unify(call, layer.x[1], rc_dim_mul(symbols, layer.w[1], layer.groups));
    rc_dim *steps = start_shape(call, &layer, layer.w[0]);
    for (int i = 0; i < layer.window.rank; i++) {
        rc_window_axis axis = layer.window.axes[i];
        rc_dim travel = rc_window_is_same(&layer.window)
                            ? rc_dim_sub(symbols, layer.x[2 + i], rc_dim_of(1))
                            : rc_window_travel(call, axis, layer.x[2 + i]);
        rc_call_needs_at_least(call, travel, 0);
        steps[i] = rc_dim_add(symbols, rc_dim_floor_div(symbols, travel, rc_dim_of(axis.stride)),
                              rc_dim_of(1));
    }
}

/* im2col: a row for each channel and tap, and a column for each step from `first` on. */
static void gather_columns(rc_matrix columns, rc_matrix image, rc_taps taps, int64_t first)
{
    for (int64_t row = 0; row < columns.rows; row++) {
        const double *plane = image.numbers + row / taps.size * image.stride;
        const int64_t *offsets = taps.offsets + row % taps.size * taps.steps + first;
        for (int64_t i = 0; i < columns.columns; i++)
            columns.numbers[row * columns.stride + i] = offsets[i] < 0 ? 0 : plane[offsets[i]];
    }
}

/* col2im: adds such columns into the image. */
static void scatter_columns(rc_matrix columns, rc_matrix image, rc_taps taps, int64_t first)
{
    for (int64_t row = 0; row < columns.rows; row++) {
        double *plane = image.numbers + row / taps.size * image.stride;
        const int64_t *offsets = taps.offsets + row % taps.size * taps.steps + first;
        for (int64_t i = 0; i < columns.columns; i++)
            if (offsets[i] >= 0)
                plane[offsets[i]] += columns.numbers[row * columns.stride + i];
    }
}

/* A tensor is a run of equal matrices, one for each batch item and group. This is the first. */
static rc_matrix first_matrix(double *numbers, const rc_tensor *tensor, int64_t groups)
{
    int64_t plane = rc_axes_span(tensor, 2, tensor->rank);
    return (rc_matrix){numbers, tensor->dims[1] / groups, plane, plane};
}

static rc_matrix nth_matrix(rc_matrix first, int64_t index)
{
    first.numbers += index * first.rows * first.stride;
    return first;
}

static rc_matrix some_columns(rc_matrix matrix, int64_t first)
{
    return (rc_matrix){matrix.numbers + first, matrix.rows,
                       MIN(BLOCK_STEPS, matrix.columns - first), matrix.stride};
}

static const rc_tensor *with_bias(const rc_call *call, const rc_tensor *y)
{
    return rc_tensor_apply(call->arena, &rc_map_add, y,
                           rc_tensor_on_axis(call->arena, rc_call_tensor(call, "B"), 1, y->rank));
}

/* The convolution with its bias, in f64. NULL if it is too large. */
static const rc_tensor *convolve(rc_call *call, const rc_tensor *x, const rc_tensor *w)
{
    rc_arena *arena = call->arena;
    layer layer;
    if (!read_layer(call, &layer))
        return NULL;
    double *sums = rc_call_zeros(call, 0);
    const rc_tensor *y = rc_tensor_wrap(arena, sums, x->rank, rc_call_result_shape(call));
    if (rc_window_is_same(&layer.window))
        rc_window_fit(call, &layer.window, x->dims + 2, y->dims + 2);
    rc_taps taps = rc_window_taps(arena, &layer.window, x->dims + 2, y->dims + 2);
    if (!taps.offsets)
        return NULL;

    int64_t groups = layer.groups.constant, depth = w->dims[1] * taps.size;
    rc_matrix images = first_matrix(rc_tensor_reals(arena, x), x, groups);
    rc_matrix results = first_matrix(sums, y, groups);
    rc_matrix filters = {rc_tensor_reals(arena, w), results.rows, depth, depth};
    double *buffer =
        rc_alloc_raw(arena, (size_t)(depth * MIN(BLOCK_STEPS, taps.steps)), sizeof *buffer);
    for (int64_t i = 0; i < x->dims[0] * groups; i++) {
        for (int64_t first = 0; first < taps.steps; first += BLOCK_STEPS) {
            rc_matrix block = some_columns(nth_matrix(results, i), first);
            rc_matrix columns = {buffer, depth, block.columns, block.columns};
            gather_columns(columns, nth_matrix(images, i), taps, first);
            rc_multiply_add(block, nth_matrix(filters, i % groups), columns);
        }
    }
    return with_bias(call, y);
}

static void evaluate_conv(rc_call *call)
{
    if (rc_call_begin(call))
        rc_call_return(call, 0, convolve(call, call->inputs[0]->tensor, call->inputs[1]->tensor));
}

/* A zero point or a scale that is one number, or `count` of them along an axis of the result or of
 * the weights. NULL if it is absent or invalid. */
static const rc_tensor *broadcastable(rc_call *call, const char *operand, int64_t count, int axis)
{
    const rc_tensor *tensor = rc_call_tensor(call, operand);
    if (!tensor || !rc_require(call, tensor->count == 1 || tensor->count == count))
        return NULL;
    return rc_tensor_on_axis(call->arena, tensor, axis, call->inputs[0]->rank);
}

static const rc_tensor *convolve_shifted(rc_call *call)
{
    const rc_tensor *x = call->inputs[0]->tensor, *w = weights_of(call)->tensor;
    return convolve(
        call,
        rc_tensor_apply(call->arena, &rc_map_sub, x, broadcastable(call, "x_zero_point", 1, 0)),
        rc_tensor_apply(call->arena, &rc_map_sub, w,
                        broadcastable(call, "w_zero_point", w->dims[0], 0)));
}

static void evaluate_conv_integer(rc_call *call)
{
    if (rc_call_begin(call))
        rc_call_return(call, 0, convolve_shifted(call));
}

static void evaluate_qlinear_conv(rc_call *call)
{
    if (!rc_call_begin(call))
        return;
    const rc_tensor *scale =
        rc_tensor_apply(call->arena, &rc_map_mul, broadcastable(call, "x_scale", 1, 0),
                        broadcastable(call, "w_scale", weights_of(call)->tensor->dims[0], 1));
    rc_call_return_requantized(call, convolve_shifted(call), scale);
}

/* An item of a list that has one for each spatial axis, perhaps after two more. */
static rc_dim spatial_item(rc_call *call, const char *operand, const layer *layer, int axis)
{
    rc_int_list list = rc_call_ints(call, operand);
    int64_t skipped = list.count - layer->window.rank;
    if (list.count == 0 || !rc_require(call, list.numbers && (skipped == 0 || skipped == 2)))
        return rc_dim_of(0);
    rc_require(call, list.numbers[skipped + axis] >= 0);
    return list.dims[skipped + axis];
}

/* The size of a transposed convolution's output before its pads are removed. */
static rc_dim full_size(rc_call *call, const layer *layer, int i)
{
    rc_symbols *symbols = call->symbols;
    rc_window_axis axis = layer->window.axes[i];
    rc_dim strides = rc_dim_mul(symbols, rc_dim_sub(symbols, layer->x[2 + i], rc_dim_of(1)),
                                rc_dim_of(axis.stride));
    return rc_dim_add(symbols, rc_dim_add(symbols, strides, rc_window_extent(call, axis)),
                      spatial_item(call, "output_padding", layer, i));
}

static rc_dim transposed_size(rc_call *call, const layer *layer, int i)
{
    rc_window_axis axis = layer->window.axes[i];
    rc_dim full = full_size(call, layer, i);
    if (rc_call_ints(call, "output_shape").count)
        return spatial_item(call, "output_shape", layer, i);
    if (!rc_window_is_same(&layer->window))
        return rc_dim_sub(call->symbols, full, rc_dim_of(axis.before + axis.after));
    /* Where the window is too small to cover this size, ONNX Runtime gives less. */
    rc_dim same = rc_dim_mul(call->symbols, layer->x[2 + i], rc_dim_of(axis.stride));
    return rc_dim_at_most(call->symbols, same, full) ? same : RC_DIM_UNKNOWN;
}

static void infer_conv_transpose(rc_call *call)
{
    layer layer;
    if (!read_layer(call, &layer))
        return;
    rc_call_unify(call, layer.x[1], layer.w[0]);
    rc_dim *dims = start_shape(call, &layer, rc_dim_mul(call->symbols, layer.w[1], layer.groups));
    for (int i = 0; i < layer.window.rank; i++) {
        dims[i] = transposed_size(call, &layer, i);
        rc_call_needs_at_least(call, dims[i], 1);
    }
}

static rc_taps transposed_taps(rc_call *call, layer *layer, const rc_tensor *x, const rc_tensor *y)
{
    if (rc_window_is_same(&layer->window) || rc_call_ints(call, "output_shape").count) {
        int64_t *covered = RC_COPY(call->arena, int64_t, y->dims + 2, (size_t)layer->window.rank);
        for (int i = 0; i < layer->window.rank; i++)
            covered[i] -= spatial_item(call, "output_padding", layer, i).constant;
        rc_window_fit(call, &layer->window, covered, x->dims + 2);
    }
    return rc_window_taps(call->arena, &layer->window, y->dims + 2, x->dims + 2);
}

static void evaluate_conv_transpose(rc_call *call)
{
    rc_arena *arena = call->arena;
    layer layer;
    if (!rc_call_begin(call) || !read_layer(call, &layer))
        return;
    const rc_tensor *x = call->inputs[0]->tensor, *w = call->inputs[1]->tensor;
    double *sums = rc_call_zeros(call, 0);
    const rc_tensor *y = rc_tensor_wrap(arena, sums, x->rank, rc_call_result_shape(call));
    rc_taps taps = transposed_taps(call, &layer, x, y);
    if (!taps.offsets)
        return;

    int64_t groups = layer.groups.constant, depth = w->dims[1] * taps.size;
    rc_matrix images = first_matrix(rc_tensor_reals(arena, x), x, groups);
    w = rc_tensor_swap(arena, rc_tensor_reshape(arena, w, RC_SIZES(groups, images.rows, depth)), 1,
                       2);
    rc_matrix filters = {rc_tensor_reals(arena, w), depth, images.rows, images.rows};
    double *buffer =
        rc_alloc_raw(arena, (size_t)(depth * MIN(BLOCK_STEPS, taps.steps)), sizeof *buffer);
    for (int64_t i = 0; i < x->dims[0] * groups; i++) {
        for (int64_t first = 0; first < taps.steps; first += BLOCK_STEPS) {
            rc_matrix block = some_columns(nth_matrix(images, i), first);
            rc_matrix columns = {buffer, depth, block.columns, block.columns};
            memset(buffer, 0, (size_t)(depth * block.columns) * sizeof *buffer);
            rc_multiply_add(columns, nth_matrix(filters, i % groups), block);
            scatter_columns(columns, nth_matrix(first_matrix(sums, y, groups), i), taps, first);
        }
    }
    rc_call_return(call, 0, with_bias(call, y));
}

/* Fills a row for each channel and tap of one image, with a column for each step of the window.
 * `shifts` and `mask` have such rows too, for each group of channels that is shifted alike. */
static void gather_deformed(rc_call *call, const layer *layer, rc_matrix columns,
                            const double *image, const double *shifts, const double *mask)
{
    const rc_tensor *x = call->inputs[0]->tensor;
    const int64_t *steps = rc_call_result_shape(call) + 2;
    int rank = layer->window.rank;
    int64_t taps = columns.rows / x->dims[1];
    int64_t group_size = x->dims[1] / rc_call_int(call, "offset_group", 1);
    double *place = RC_NEW_ARRAY(call->arena, double, (size_t)rank);
    for (int64_t i = 0; i < columns.rows * columns.columns; i++) {
        int64_t column = i % columns.columns, channel = i / columns.columns / taps;
        int64_t tap = i / columns.columns % taps, row = channel / group_size * taps + tap;
        for (int64_t k = rank - 1, step = column; k >= 0; k--) {
            rc_window_axis axis = layer->window.axes[k];
            place[k] = (double)(step % steps[k] * axis.stride +
                                tap % axis.size.constant * axis.dilation - axis.before) +
                       shifts[(row * rank + k) * columns.columns + column];
            step /= steps[k];
            tap /= axis.size.constant;
        }
        columns.numbers[i] = rc_sample_linear(image + channel * rc_axes_span(x, 2, x->rank), rank,
                                              x->dims + 2, place) *
                             (mask ? mask[row * columns.columns + column] : 1);
    }
}

static void evaluate_deform_conv(rc_call *call)
{
    rc_arena *arena = call->arena;
    layer layer;
    if (!rc_call_begin(call) || !read_layer(call, &layer))
        return;
    const rc_tensor *x = call->inputs[0]->tensor, *w = call->inputs[1]->tensor;
    const rc_tensor *offset = rc_call_tensor(call, "offset"), *mask = rc_call_tensor(call, "mask");
    double *sums = rc_call_zeros(call, 0);
    const rc_tensor *y = rc_tensor_wrap(arena, sums, x->rank, rc_call_result_shape(call));
    int64_t batch = x->dims[0], groups = layer.groups.constant;
    int64_t taps = rc_axes_span(w, 2, w->rank), steps = rc_axes_span(y, 2, y->rank);
    int64_t shifted = rc_call_int(call, "offset_group", 1), places, count;
    if (!rc_require(call, x->count > 0 && shifted > 0 && x->dims[1] % shifted == 0 &&
                              rc_count_elements(RC_SIZES(batch, shifted, taps, steps), &places) &&
                              offset->count / layer.window.rank == places &&
                              (!mask || mask->count == places)) ||
        !rc_count_elements(RC_SIZES(x->dims[1], taps, steps), &count) ||
        count > RC_MAX_WORKING_COUNT)
        return;

    const double *images = rc_tensor_reals(arena, x), *shifts = rc_tensor_reals(arena, offset);
    const double *weights = rc_call_reals(call, "mask");
    int64_t depth = w->dims[1] * taps;
    rc_matrix results = first_matrix(sums, y, groups);
    rc_matrix filters = {rc_tensor_reals(arena, w), results.rows, depth, depth};
    rc_matrix columns = {RC_NEW_ARRAY(arena, double, (size_t)count), depth * groups, steps, steps};
    for (int64_t i = 0; i < batch; i++) {
        gather_deformed(call, &layer, columns, images + i * (x->count / batch),
                        shifts + i * (offset->count / batch),
                        weights ? weights + i * (places / batch) : NULL);
        for (int64_t k = 0; k < groups; k++)
            rc_multiply_add(nth_matrix(results, i * groups + k), nth_matrix(filters, k),
                            nth_matrix((rc_matrix){columns.numbers, depth, steps, steps}, k));
    }
    rc_call_return(call, 0, with_bias(call, y));
}

static void infer_causal_conv(rc_call *call)
{
    const rc_dim *x = rc_call_dims(call, call->inputs[0], 3);
    rc_dim taps =
        rc_dim_sub(call->symbols, rc_call_dims(call, call->inputs[1], 3)[2], rc_dim_of(1));
    rc_dim state = rc_dim_mul(call->symbols, taps, rc_dim_of(rc_call_int(call, "dilation", 1)));
    rc_call_set_shape(call, 0, 3, x);
    rc_call_set_shape(call, 1, RC_DIMS(x[0], x[1], state));
}

static void evaluate_causal_conv(rc_call *call)
{
    static const char *const activations[] = {"none", "silu", "swish"};
    rc_arena *arena = call->arena;
    bool is_gated = rc_call_choice(call, "activation", activations, RC_COUNT(activations)) != 0;
    const rc_tensor *x = call->inputs[0]->tensor, *w = call->inputs[1]->tensor;
    const rc_tensor *bias = rc_call_tensor(call, "bias"),
                    *past = rc_call_tensor(call, "past_state");
    const int64_t *state = rc_fact_shape(arena, &call->outputs[1]);
    int64_t channels = x->dims[1], length = x->dims[2], taps = w->dims[2];
    int64_t dilation = rc_call_int(call, "dilation", 1);
    if (!rc_require(call, state && dilation > 0 && taps > 0 &&
                              rc_tensor_has_shape(w, RC_SIZES(channels, 1, taps)) &&
                              (!bias || bias->count == channels) &&
                              (!past || rc_tensor_has_shape(past, 3, state))) ||
        !rc_call_begin(call))
        return;
    const rc_tensor *parts[] = {
        past ? past : rc_tensor_expand(arena, rc_tensor_zero(arena, x->dtype), 3, state), x};
    const rc_tensor *joined =
        rc_tensor_concat(arena, RC_COPY(arena, const rc_tensor *, parts, 2), 2, 2);
    if (!joined || joined->count > RC_MAX_WORKING_COUNT)
        return;
    const double *samples = rc_tensor_reals(arena, joined), *weights = rc_tensor_reals(arena, w);
    const double *biases = rc_call_reals(call, "bias");
    double *y = rc_call_zeros(call, 0);
    for (int64_t i = 0; i < x->count; i++) {
        int64_t row = i / length, channel = row % channels;
        for (int64_t k = 0; k < taps; k++)
            y[i] += weights[channel * taps + k] *
                    samples[row * joined->dims[2] + i % length + k * dilation];
        y[i] += biases ? biases[channel] : 0;
        y[i] = is_gated ? y[i] / (1 + exp(-y[i])) : y[i];
    }
    rc_call_return_reals(call, 0, y);
    rc_call_return(call, 1, rc_tensor_take(arena, joined, 2, length, state[2], 1));
}

const rc_family rc_conv_family = {
    [RC_OP_CausalConvWithState] = {infer_causal_conv, evaluate_causal_conv},
    [RC_OP_Conv] = {infer_conv, evaluate_conv},
    [RC_OP_ConvInteger] = {infer_conv, evaluate_conv_integer},
    [RC_OP_ConvTranspose] = {infer_conv_transpose, evaluate_conv_transpose},
    [RC_OP_DeformConv] = {infer_conv, evaluate_deform_conv},
    [RC_OP_QLinearConv] = {infer_conv, evaluate_qlinear_conv},
};
