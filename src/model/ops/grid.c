/* Grids of coordinates from -1 to 1, and sampling an image at them. */
#include "model/ops/numeric.h"

static void infer_affine_grid(rc_call *call)
{
    rc_int_list size = rc_call_ints(call, "size");
    if (size.count < 0 || !rc_require(call, size.count == 4 || size.count == 5))
        return;
    int rank = (int)size.count;
    rc_dim *dims = rc_call_shape(call, 0, rank);
    dims[0] = size.dims[0];
    memcpy(dims + 1, size.dims + 2, (size_t)(rank - 2) * sizeof *dims);
    dims[rank - 1] = rc_dim_of(rank - 2);
}

/* Where an element's centre lies. */
static double coordinate_of(int64_t index, int64_t size, bool aligns_corners)
{
    if (aligns_corners)
        return size > 1 ? 2 * (double)index / (double)(size - 1) - 1 : -1;
    return (2 * (double)index + 1) / (double)size - 1;
}

static void evaluate_affine_grid(rc_call *call)
{
    if (!rc_call_begin(call))
        return;
    const int64_t *shape = rc_call_result_shape(call);
    int axes = call->outputs[0].rank - 2;
    if (!rc_require(
            call, rc_tensor_has_shape(call->inputs[0]->tensor, RC_SIZES(shape[0], axes, axes + 1))))
        return;
    bool aligns_corners = rc_call_int(call, "align_corners", 0);
    const double *theta = rc_call_reals(call, "theta");
    double *y = rc_call_zeros(call, 0);
    int64_t count = rc_fact_count(&call->outputs[0]);
    for (int64_t i = 0; i < count; i++) {
        const double *row = theta + (i / (count / shape[0]) * axes + i % axes) * (axes + 1);
        int64_t point = i / axes;
        y[i] = row[axes];
        for (int k = 0; k < axes; point /= shape[axes - k], k++)
            y[i] +=
                row[k] * coordinate_of(point % shape[axes - k], shape[axes - k], aligns_corners);
    }
    rc_call_return_reals(call, 0, y);
}

static void infer_grid_sample(rc_call *call)
{
    int rank = MAX(call->inputs[0]->rank, call->inputs[1]->rank);
    if (rank == RC_NO_RANK || !rc_require(call, rank > 2))
        return;
    const rc_dim *x = rc_call_dims(call, call->inputs[0], rank);
    const rc_dim *grid = rc_call_dims(call, call->inputs[1], rank);
    rc_dim *dims = rc_call_shape(call, 0, rank);
    dims[0] = rc_call_unify(call, x[0], grid[0]);
    dims[1] = x[1];
    rc_call_unify(call, grid[rank - 1], rc_dim_of(rank - 2));
    memcpy(dims + 2, grid + 1, (size_t)(rank - 2) * sizeof *dims);
}

typedef enum padding { ZEROS, BORDER, REFLECTION } padding;

typedef struct sampler {
    const rc_tensor *image;
    padding padding;
    bool is_nearest, is_cubic, aligns_corners;
} sampler;

/* The element that stands at an index. It is outside the image only where that is padded with
 * zeros. */
static double padded_index(const sampler *sampler, double index, double last)
{
    if (sampler->padding != REFLECTION || last == 0)
        return sampler->padding == ZEROS ? index : fmin(fmax(index, 0), last);
    double period = sampler->aligns_corners ? 2 * last : 2 * last + 2;
    double phase = index - period * floor(index / period);
    return phase <= last ? phase : period - phase - !sampler->aligns_corners;
}

/* Blends along one axis and those after it. A point lists its coordinates from the last axis. */
static double sample(const sampler *sampler, const double *plane, const double *point, int axis)
{
    const rc_tensor *image = sampler->image;
    if (axis == image->rank)
        return *plane;
    double last = (double)image->dims[axis] - 1, along = (point[image->rank - 1 - axis] + 1) / 2;
    double place = sampler->aligns_corners ? along * last : along * (last + 1) - 0.5;
    place = sampler->is_nearest ? rint(place) : place;
    double sum = 0;
    for (int tap = -1; tap <= 2; tap++) {
        double index = padded_index(sampler, floor(place) + tap, last);
        double weight = rc_filter_weight(floor(place) + tap - place, sampler->is_cubic, -0.75);
        if (index >= 0 && index <= last && weight != 0)
            sum +=
                weight * sample(sampler,
                                plane + (int64_t)index * rc_axes_span(image, axis + 1, image->rank),
                                point, axis + 1);
    }
    return sum;
}

static void evaluate_grid_sample(rc_call *call)
{
    static const char *const modes[] = {"linear", "bilinear", "nearest", "cubic", "bicubic"};
    static const char *const paddings[] = {"zeros", "border", "reflection"};
    enum { NEAREST = 2 };
    const rc_tensor *image = call->inputs[0]->tensor, *grid = call->inputs[1]->tensor;
    int mode = rc_call_choice(call, "mode", modes, RC_COUNT(modes));
    sampler sampler = {image,
                       (padding)rc_call_choice(call, "padding_mode", paddings, RC_COUNT(paddings)),
                       mode == NEAREST, mode > NEAREST, rc_call_int(call, "align_corners", 0)};
    /* Runtimes disagree on whether a cubic sample's place is clamped to the border, or only its
     * taps. */
    if ((sampler.is_cubic && sampler.padding == BORDER && !call->leniency) || image->rank > 5 ||
        !rc_dtype_is_float(image->dtype) || !rc_call_begin(call) ||
        !rc_require(call, image->count > 0) || !rc_tensor_is_finite(call->arena, grid))
        return;
    int64_t plane = rc_axes_span(image, 2, image->rank),
            count = rc_axes_span(grid, 1, grid->rank - 1);
    const double *x = rc_tensor_reals(call->arena, image),
                 *points = rc_tensor_reals(call->arena, grid);
    double *y = rc_call_zeros(call, 0);
    for (int64_t i = 0; i < rc_fact_count(&call->outputs[0]); i++) {
        int64_t point = i / count / image->dims[1] * count + i % count;
        y[i] = sample(&sampler, x + i / count * plane, points + point * (image->rank - 2), 2);
    }
    rc_call_return_reals(call, 0, y);
}

const rc_family rc_grid_family = {
    [RC_OP_AffineGrid] = {infer_affine_grid, evaluate_affine_grid},
    [RC_OP_GridSample] = {infer_grid_sample, evaluate_grid_sample},
};
