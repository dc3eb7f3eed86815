/* Resize and Upsample, one axis at a time. */
#include "model/ops/numeric.h"

typedef enum mode { NEAREST, LINEAR, CUBIC } mode;
typedef enum rounding { PREFER_FLOOR, PREFER_CEIL, FLOOR, CEIL } rounding;
typedef enum policy { STRETCH, NOT_LARGER, NOT_SMALLER } policy;
typedef enum transform {
    HALF_PIXEL,
    SYMMETRIC,
    PYTORCH,
    CORNERS,
    ASYMMETRIC,
    TF_NEAREST,
    CROP
} transform;

static transform transform_of(rc_call *call)
{
    static const char *const names[] = {
        "half_pixel", "half_pixel_symmetric", "pytorch_half_pixel", "align_corners",
        "asymmetric", "tf_half_pixel_for_nn", "tf_crop_and_resize"};
    if (call->version < 11)
        return ASYMMETRIC;
    return (transform)rc_call_choice(call, "coordinate_transformation_mode", names,
                                     RC_COUNT(names));
}

/* How one axis is resized. Coordinates are f32, as in ONNX Runtime, because rounding decides which
 * element is nearest at a tie. */
typedef struct axis_scale {
    rc_dim from, to;
    float scale; /* 0 if it is unknown */
    float start, end;
} axis_scale;

/* NULL if the operand is absent or is not constant. An empty one is absent. */
static const double *reals_of(rc_call *call, const char *operand, int64_t count)
{
    const rc_attribute *attribute = rc_node_attribute(call->node, operand);
    const rc_tensor *tensor = rc_call_tensor(call, operand);
    int64_t given = attribute ? attribute->count : tensor ? tensor->count : 0;
    if (!given || !rc_require(call, given == count))
        return NULL;
    if (!attribute)
        return rc_tensor_reals(call->arena, tensor);
    double *numbers = RC_NEW_ARRAY(call->arena, double, (size_t)count);
    for (int64_t i = 0; i < count; i++)
        numbers[i] = attribute->floats[i];
    return numbers;
}

static rc_dim scaled(rc_call *call, rc_dim size, float scale)
{
    enum { MAX_DENOMINATOR = 64 };
    bool is_valid = rc_node_is(call->node, RC_OP_Upsample) ? scale >= 1 : scale > 0;
    if (!rc_require(call, is_valid) || scale > 0x1p24)
        return RC_DIM_UNKNOWN;
    if (rc_dim_is_constant(size)) {
        /* Some runtimes multiply in f32 and some in f64. */
        double exact = floor((double)size.constant * scale);
        double in_f32 = floorf((float)size.constant * scale);
        bool is_sure = exact < 0x1p53 && (exact == in_f32 || call->leniency);
        return is_sure ? rc_dim_of((int64_t)in_f32) : RC_DIM_UNKNOWN;
    }
    if (scale * MAX_DENOMINATOR != floorf(scale * MAX_DENOMINATOR))
        return RC_DIM_UNKNOWN;
    int64_t numerator = (int64_t)(scale * MAX_DENOMINATOR), denominator = MAX_DENOMINATOR;
    for (; numerator % 2 == 0 && denominator > 1; numerator /= 2)
        denominator /= 2;
    return rc_dim_floor_div(call->symbols, rc_dim_mul(call->symbols, size, rc_dim_of(numerator)),
                            rc_dim_of(denominator));
}

static float ratio(rc_dim to, rc_dim from)
{
    bool is_known = rc_dim_is_constant(to) && rc_dim_is_constant(from) && from.constant > 0;
    return is_known ? (float)to.constant / (float)from.constant : 0;
}

static void read_sizes(rc_call *call, axis_scale *all, const int *axes, rc_int_list sizes)
{
    static const char *const names[] = {"stretch", "not_larger", "not_smaller"};
    policy policy = rc_call_choice(call, "keep_aspect_ratio_policy", names, RC_COUNT(names));
    float least = INFINITY, most = 0;
    for (int64_t i = 0; i < sizes.count; i++) {
        axis_scale *axis = &all[axes[i]];
        axis->to = sizes.dims[i];
        axis->scale = ratio(axis->to, axis->from);
        least = fminf(least, axis->scale);
        most = fmaxf(most, axis->scale);
    }
    for (int64_t i = 0; policy != STRETCH && i < sizes.count; i++) {
        axis_scale *axis = &all[axes[i]];
        axis->scale = policy == NOT_LARGER ? least : most;
        float size = roundf(axis->scale * (float)axis->from.constant);
        axis->to = least > 0 && size < 0x1p24 ? rc_dim_of((int64_t)size) : RC_DIM_UNKNOWN;
    }
}

/* One for each axis of the input, whose rank must be known. NULL if the axes are invalid. */
static axis_scale *read_axis_scales(rc_call *call)
{
    const rc_fact *x = call->inputs[0];
    rc_int_list list = rc_call_ints(call, "axes"), sizes = rc_call_ints(call, "sizes");
    list.is_absent |= list.count == 0;
    int64_t count = list.is_absent ? x->rank : list.count;
    const int *axes = rc_call_axes(call, &list, x->rank, count);
    if (!axes)
        return NULL;
    axis_scale *all = RC_NEW_ARRAY(call->arena, axis_scale, (size_t)x->rank);
    for (int i = 0; i < x->rank; i++)
        all[i] = (axis_scale){x->dims[i], x->dims[i], 1, 0, 1};

    bool crops = transform_of(call) == CROP;
    const double *scales = reals_of(call, "scales", count);
    const double *roi = crops ? reals_of(call, "roi", 2 * count) : NULL;
    for (int64_t i = 0; i < count; i++) {
        axis_scale *axis = &all[axes[i]];
        axis->scale = scales ? (float)scales[i] : 0;
        /* The specification scales the cropped size, and ONNX Runtime the whole. */
        axis->to = scales && !crops ? scaled(call, axis->from, axis->scale) : RC_DIM_UNKNOWN;
        axis->start = roi ? (float)roi[i] : 0;
        axis->end = roi ? (float)roi[count + i] : 1;
    }
    if (sizes.count > 0 && rc_require(call, sizes.count == count && !scales))
        read_sizes(call, all, axes, sizes);
    return all;
}

static void infer_resize(rc_call *call)
{
    int rank = call->inputs[0]->rank;
    const axis_scale *all = rank == RC_NO_RANK ? NULL : read_axis_scales(call);
    rc_dim *dims = all ? rc_call_shape(call, 0, rank) : NULL;
    for (int i = 0; dims && i < rank; i++)
        dims[i] = all[i].to;
}

/* Where an element of the output lies in the input. */
static float source_of(transform transform, axis_scale axis, float x)
{
    float from = (float)axis.from.constant, to = (float)axis.to.constant;
    switch (transform) {
    case SYMMETRIC: /* here alone, ONNX Runtime goes on in f64 after the offset */
        return (float)(from / 2 * (1 - to / (axis.scale * from)) + (x + 0.5) / axis.scale - 0.5);
    case PYTORCH:
        return to > 1 ? (x + 0.5F) / axis.scale - 0.5F : 0;
    case CORNERS:
        return to > 1 ? x * (from - 1) / (to - 1) : 0;
    case ASYMMETRIC:
        return x / axis.scale;
    case TF_NEAREST:
        return (x + 0.5F) / axis.scale;
    case CROP:
        if (to > 1)
            return axis.start * (from - 1) + x * (axis.end - axis.start) * (from - 1) / (to - 1);
        return 0.5F * (axis.start + axis.end) * (from - 1);
    default:
        return (x + 0.5F) / axis.scale - 0.5F;
    }
}

typedef struct filter {
    mode mode;
    transform transform;
    rounding rounding;
    double cubic;
    bool excludes_outside, antialiases;
} filter;

static filter read_filter(rc_call *call)
{
    static const char *const modes[] = {"nearest", "linear", "cubic"};
    static const char *const roundings[] = {"round_prefer_floor", "round_prefer_ceil", "floor",
                                            "ceil"};
    return (filter){
        .mode = rc_call_choice(call, "mode", modes, RC_COUNT(modes)),
        .transform = transform_of(call),
        .rounding = rc_call_choice(call, "nearest_mode", roundings, RC_COUNT(roundings)),
        .cubic = rc_call_float(call, "cubic_coeff_a", 0),
        .excludes_outside = rc_call_int(call, "exclude_outside", 0),
        .antialiases = rc_call_int(call, "antialias", 0),
    };
}

static double nearest(rounding rounding, double place)
{
    if (rounding == FLOOR || rounding == CEIL)
        return rounding == FLOOR ? floor(place) : ceil(place);
    return rounding == PREFER_FLOOR ? ceil(place - 0.5) : floor(place + 0.5);
}

/* Sets `y`, a row of the output, to a blend of the rows of `x` around `place`. */
static void blend(const filter *filter, double *y, rc_matrix x, double place, double scale)
{
    if (filter->mode == NEAREST) {
        double row = fmin(fmax(nearest(filter->rounding, place), 0), (double)x.rows - 1);
        memcpy(y, x.numbers + (int64_t)row * x.stride, (size_t)x.columns * sizeof *y);
        return;
    }
    scale = filter->antialiases ? fmin(scale, 1) : 1;
    double radius = (filter->mode == CUBIC ? 2 : 1) / scale, total = 0;
    for (int64_t i = (int64_t)floor(place - radius) + 1; (double)i < place + radius; i++) {
        if (filter->excludes_outside && (i < 0 || i >= x.rows))
            continue;
        double weight =
            rc_filter_weight(((double)i - place) * scale, filter->mode == CUBIC, filter->cubic);
        const double *row = x.numbers + MIN(MAX(i, 0), x.rows - 1) * x.stride;
        for (int64_t j = 0; j < x.columns; j++)
            y[j] += weight * row[j];
        total += weight;
    }
    for (int64_t j = 0; j < x.columns; j++)
        y[j] /= total;
}

static const rc_tensor *resize_axis(rc_call *call, filter filter, const rc_tensor *x, int index,
                                    axis_scale axis)
{
    int64_t outer = rc_axes_span(x, 0, index), inner = rc_axes_span(x, index + 1, x->rank);
    int64_t from = axis.from.constant, to = axis.to.constant;
    if (outer * inner > RC_MAX_WORKING_COUNT / to)
        return NULL;
    double *input = rc_tensor_reals(call->arena, x);
    double *output = RC_NEW_ARRAY(call->arena, double, (size_t)(outer * to * inner));
    double outside = rc_call_float(call, "extrapolation_value", 0);
    if (call->version < 11)
        filter.rounding = axis.scale < 1 ? CEIL : FLOOR;
    for (int64_t i = 0; i < outer * to; i++) {
        float place = source_of(filter.transform, axis, (float)(i % to));
        if (filter.transform != CROP || (place >= 0 && place <= (float)(from - 1)))
            blend(&filter, output + i * inner,
                  (rc_matrix){input + i / to * from * inner, from, inner, inner}, place,
                  axis.scale);
        else
            for (int64_t j = 0; j < inner; j++)
                output[i * inner + j] = outside;
    }
    int64_t *dims = RC_COPY(call->arena, int64_t, x->dims, (size_t)x->rank);
    dims[index] = to;
    return rc_tensor_wrap(call->arena, output, x->rank, dims);
}

/* Whether ONNX Runtime and ONNX's reference implementation resize the axis alike. They differ if a
 * scale leaves the size unchanged, and with align_corners if the scaled size is a fraction. */
static bool is_undisputed(const filter *filter, axis_scale axis)
{
    if (axis.to.constant == axis.from.constant)
        return false;
    if (filter->transform == PYTORCH && axis.to.constant == 1)
        return false;
    return filter->transform != CORNERS || axis.scale == ratio(axis.to, axis.from);
}

static void evaluate_resize(rc_call *call)
{
    const rc_tensor *y = call->inputs[0]->tensor;
    filter filter = read_filter(call);
    if (!rc_call_begin(call) || !rc_require(call, y->count > 0) ||
        (filter.mode != NEAREST && !rc_dtype_is_float(y->dtype)))
        return;
    const axis_scale *all = read_axis_scales(call);
    for (int i = 0; y && i < y->rank; i++) {
        if (all[i].scale == 1 && all[i].start == 0 && all[i].end == 1)
            continue;
        y = call->leniency || is_undisputed(&filter, all[i])
                ? resize_axis(call, filter, y, i, all[i])
                : NULL;
    }
    rc_call_return(call, 0, y);
}

const rc_family rc_resize_family = {
    [RC_OP_Resize] = {infer_resize, evaluate_resize},
    [RC_OP_Upsample] = {infer_resize, evaluate_resize},
};
