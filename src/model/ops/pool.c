/* Pools. */
#include "model/ops/window.h"

static bool read_window(rc_call *call, rc_window *window)
{
    int64_t rank = rc_call_ints(call, "kernel_shape").count;
    return rc_require(call, rank < INT16_MAX) && rc_window_read(call, (int)rank, NULL, window);
}

/* Where the specification is silent, this is what ONNX Runtime does. */
static rc_dim count_steps(rc_call *call, const rc_window *window, rc_window_axis axis, rc_dim image)
{
    rc_symbols *symbols = call->symbols;
    rc_dim one = rc_dim_of(1), stride = rc_dim_of(axis.stride);
    if (rc_window_is_same(window))
        return axis.dilation == 1 ? rc_dim_ceil_div(symbols, image, axis.stride) : RC_DIM_UNKNOWN;
    rc_dim travel = rc_window_travel(call, axis, image);
    if (rc_call_int(call, "ceil_mode", 0)) {
        /* No window starts in the padding at the end. The specification says so from opset 22. */
        rc_dim all = rc_dim_ceil_div(symbols, rc_dim_add(symbols, travel, stride), axis.stride);
        rc_dim starts = rc_dim_add(symbols, image, rc_dim_of(axis.before));
        rc_dim kept = rc_dim_ceil_div(
            symbols, rc_dim_min(symbols, rc_dim_add(symbols, travel, stride), starts), axis.stride);
        return call->version >= 22 || call->leniency || rc_dim_same(all, kept) ? kept
                                                                               : RC_DIM_UNKNOWN;
    }
    /* The division rounds toward zero, so a window a little larger than the image fits once. */
    rc_dim overhang = rc_dim_max(symbols, rc_dim_sub(symbols, rc_dim_of(0), travel), rc_dim_of(0));
    rc_dim steps = rc_dim_floor_div(symbols, rc_dim_max(symbols, travel, rc_dim_of(0)), stride);
    return rc_dim_sub(symbols, rc_dim_add(symbols, steps, one),
                      rc_dim_floor_div(symbols, overhang, stride));
}

static void infer_pool(rc_call *call)
{
    rc_window window;
    if (!read_window(call, &window))
        return;
    const rc_dim *x = rc_call_dims(call, call->inputs[0], window.rank + 2);
    rc_dim *dims = rc_call_set_shape(call, 0, window.rank + 2, x);
    for (int i = 0; i < window.rank; i++)
        dims[2 + i] = count_steps(call, &window, window.axes[i], x[2 + i]);
    rc_call_same_shape(call, 1, &call->outputs[0]);
}

/* What one step of the window covers. */
typedef struct patch {
    double *numbers;
    int64_t *offsets;
    int64_t count, padding;
} patch;

static void read_patch(patch *patch, const double *plane, rc_taps taps, int64_t step)
{
    patch->count = patch->padding = 0;
    for (int64_t k = 0; k < taps.size; k++) {
        int64_t offset = taps.offsets[k * taps.steps + step];
        patch->padding += offset == RC_IN_PADDING;
        if (offset >= 0) {
            patch->numbers[patch->count] = plane[offset];
            patch->offsets[patch->count++] = offset;
        }
    }
}

static double norm(const double *numbers, int64_t count, double p)
{
    double sum = 0;
    for (int64_t i = 0; i < count; i++)
        sum += pow(fabs(numbers[i]), p);
    return pow(sum, 1 / p);
}

/* Where a row-major offset in a plane of `x` lies in column-major order. */
static int64_t column_major(const rc_tensor *x, int64_t offset)
{
    int64_t result = 0;
    for (int i = x->rank - 1; i >= 2; i--) {
        result = result * x->dims[i] + offset % x->dims[i];
        offset /= x->dims[i];
    }
    return result;
}

static int64_t place_of_largest(const rc_call *call, patch patch, double largest)
{
    int64_t k = 0;
    while (patch.numbers[k] != largest)
        k++;
    return rc_call_int(call, "storage_order", 0)
               ? column_major(call->inputs[0]->tensor, patch.offsets[k])
               : patch.offsets[k];
}

static void slide(rc_call *call, rc_taps taps)
{
    const rc_tensor *input = call->inputs[0]->tensor;
    bool counts_padding = rc_call_int(call, "count_include_pad", 0);
    double p = (double)rc_call_int(call, "p", 2);
    int64_t plane = rc_axes_span(input, 2, input->rank), count = rc_fact_count(&call->outputs[0]);
    double *x = rc_tensor_reals(call->arena, input), *y = rc_call_zeros(call, 0);
    double *indices = call->output_count > 1 ? rc_call_zeros(call, 1) : NULL;
    patch patch = {.numbers = RC_NEW_ARRAY(call->arena, double, (size_t)taps.size),
                   .offsets = RC_NEW_ARRAY(call->arena, int64_t, (size_t)taps.size)};
    for (int64_t i = 0; i < count; i++) {
        int64_t start = i / taps.steps * plane;
        read_patch(&patch, x + start, taps, i % taps.steps);
        if (patch.count == 0)
            return;
        if (rc_node_is(call->node, RC_OP_MaxPool))
            y[i] = rc_largest(patch.numbers, patch.count);
        else if (rc_node_is(call->node, RC_OP_LpPool))
            y[i] = norm(patch.numbers, patch.count, p);
        else
            y[i] = rc_sum(patch.numbers, patch.count) /
                   (double)(patch.count + (counts_padding ? patch.padding : 0));
        if (indices)
            indices[i] = (double)(start + place_of_largest(call, patch, y[i]));
    }
    rc_call_return_reals(call, 0, y);
    rc_call_return_reals(call, 1, indices);
}

static void evaluate_pool(rc_call *call)
{
    rc_window window;
    if (!rc_call_begin(call) || !read_window(call, &window) ||
        (rc_node_is(call->node, RC_OP_MaxPool) && !rc_call_has_no_nan(call)))
        return;
    const int64_t *image = call->inputs[0]->tensor->dims + 2,
                  *steps = rc_call_result_shape(call) + 2;
    /* Runtimes disagree on negative pads, and on a window that is larger than the padded image. */
    if (rc_window_is_same(&window) && !rc_window_fit(call, &window, image, steps))
        return;
    for (int i = 0; i < window.rank; i++)
        if (rc_window_travel(call, window.axes[i], rc_dim_of(image[i])).constant < 0 &&
            !rc_call_int(call, "ceil_mode", 0))
            return;
    rc_taps taps = rc_window_taps(call->arena, &window, image, steps);
    if (taps.offsets)
        slide(call, taps);
}

static void infer_global_pool(rc_call *call)
{
    const rc_fact *x = call->inputs[0];
    if (x->rank == RC_NO_RANK || !rc_require(call, x->rank > 2))
        return;
    rc_dim *dims = rc_call_shape_like(call, 0, x);
    for (int i = 2; i < x->rank; i++)
        dims[i] = rc_dim_of(1);
}

static void evaluate_global_pool(rc_call *call)
{
    const rc_tensor *input = call->inputs[0]->tensor;
    bool is_max = rc_node_is(call->node, RC_OP_GlobalMaxPool);
    if (!rc_call_begin(call) || !rc_require(call, input->count > 0) ||
        (is_max && !rc_call_has_no_nan(call)))
        return;
    int64_t plane = rc_axes_span(input, 2, input->rank);
    double *x = rc_tensor_reals(call->arena, input), *y = rc_call_zeros(call, 0);
    for (int64_t i = 0; i < input->count / plane; i++, x += plane) {
        if (rc_node_is(call->node, RC_OP_GlobalLpPool))
            y[i] = norm(x, plane, (double)rc_call_int(call, "p", 2));
        else
            y[i] = is_max ? rc_largest(x, plane) : rc_mean(x, plane);
    }
    rc_call_return_reals(call, 0, y);
}

/* The shape that MaxPool would have reduced to that of the input. NULL if the window is invalid. */
static const rc_dim *unpooled_dims(rc_call *call, int *rank)
{
    rc_window window;
    if (!read_window(call, &window))
        return NULL;
    *rank = window.rank + 2;
    rc_dim *dims = RC_COPY(call->arena, rc_dim, rc_call_dims(call, call->inputs[0], *rank), *rank);
    for (int i = 0; i < window.rank; i++) {
        rc_window_axis axis = window.axes[i];
        int64_t rest = axis.size.constant - axis.stride - axis.before - axis.after;
        dims[2 + i] = rc_dim_add(call->symbols,
                                 rc_dim_mul(call->symbols, dims[2 + i], rc_dim_of(axis.stride)),
                                 rc_dim_of(rest));
    }
    return dims;
}

static void infer_max_unpool(rc_call *call)
{
    int rank;
    const rc_dim *dims = unpooled_dims(call, &rank);
    rc_int_list shape = rc_call_ints(call, "output_shape");
    if (dims && (shape.is_absent || shape.count == rank))
        rc_call_set_shape(call, 0, rank, shape.is_absent ? dims : shape.dims);
}

/* With another `output_shape`, ONNX Runtime reads the indices as places in that shape, and the
 * reference as places in the usual one. */
static void evaluate_max_unpool(rc_call *call)
{
    const rc_tensor *input = call->inputs[0]->tensor, *indices = call->inputs[1]->tensor;
    if (!rc_call_begin(call) || !rc_require(call, indices->count == input->count))
        return;
    int rank;
    const rc_dim *usual = unpooled_dims(call, &rank);
    if (!call->leniency && !rc_dims_same(usual, call->outputs[0].dims, rank))
        return;
    const double *x = rc_tensor_reals(call->arena, input);
    const int64_t *places = rc_tensor_ints(call->arena, indices);
    double *y = rc_call_zeros(call, 0);
    for (int64_t i = 0; i < input->count; i++) {
        if (!rc_require(call, places[i] >= 0 && places[i] < rc_fact_count(&call->outputs[0])))
            return;
        y[places[i]] = x[i];
    }
    rc_call_return_reals(call, 0, y);
}

const rc_family rc_pool_family = {
    [RC_OP_AveragePool] = {infer_pool, evaluate_pool},
    [RC_OP_GlobalAveragePool] = {infer_global_pool, evaluate_global_pool},
    [RC_OP_GlobalLpPool] = {infer_global_pool, evaluate_global_pool},
    [RC_OP_GlobalMaxPool] = {infer_global_pool, evaluate_global_pool},
    [RC_OP_LpPool] = {infer_pool, evaluate_pool},
    [RC_OP_MaxPool] = {infer_pool, evaluate_pool},
    [RC_OP_MaxUnpool] = {infer_max_unpool, evaluate_max_unpool},
};
