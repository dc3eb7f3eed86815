/* The operators of object detectors: pooling over regions, and suppressing overlapping boxes. */
#include "model/ops/numeric.h"

enum { MAX_SAMPLES = 1 << 12 }; /* along one side of a bin */

static void set_regions(rc_call *call, rc_dim height, rc_dim width)
{
    rc_call_set_shape(call, 0,
                      RC_DIMS(rc_call_dims(call, call->inputs[1], 2)[0],
                              rc_call_dims(call, call->inputs[0], 4)[1], height, width));
}

static void infer_roi_align(rc_call *call)
{
    set_regions(call, rc_dim_of(rc_call_int(call, "output_height", 1)),
                rc_dim_of(rc_call_int(call, "output_width", 1)));
}

static void infer_max_roi_pool(rc_call *call)
{
    rc_int_list shape = rc_call_ints(call, "pooled_shape");
    if (rc_require(call, shape.count == 2))
        set_regions(call, shape.dims[0], shape.dims[1]);
}

static void infer_non_max_suppression(rc_call *call)
{
    rc_call_set_shape(call, 0, RC_DIMS(RC_DIM_UNKNOWN, rc_dim_of(3)));
}

/* One channel of one region. Each pair is a row and then a column. */
typedef struct region {
    const double *plane;
    const int64_t *sides; /* of the plane */
    double start[2], end[2];
    int64_t bins[2];
} region;

typedef double bin_fn(rc_call *call, const region *region, const int64_t *bin);

/* A row of `rois` ends with x1, y1, x2, y2. Without `batch_indices`, it starts with its image. */
static void pool_regions(rc_call *call, bin_fn *pool)
{
    const rc_tensor *image = call->inputs[0]->tensor, *rois = call->inputs[1]->tensor;
    const rc_tensor *indices = rc_call_tensor(call, "batch_indices");
    int64_t width = indices ? 4 : 5, channels = image->dims[1];
    if (!rc_require(call,
                    rois->dims[1] == width && (!indices || indices->count == rois->dims[0])) ||
        !rc_call_begin(call) ||
        !rc_require(call, image->count > 0 && rc_tensor_is_finite(call->arena, rois)))
        return;
    const double *x = rc_tensor_reals(call->arena, image),
                 *boxes = rc_tensor_reals(call->arena, rois);
    const double *images = rc_call_reals(call, "batch_indices");
    const int64_t *shape = rc_call_result_shape(call);
    double scale = rc_call_float(call, "spatial_scale", 1), *y = rc_call_zeros(call, 0), *next = y;
    for (int64_t i = 0; i < shape[0] * channels && call->outcome == RC_EVALUATED; i++) {
        const double *row = boxes + i / channels * width, *box = row + width - 4;
        double item = images ? images[i / channels] : row[0];
        if (!rc_require(call, item >= 0 && item < (double)image->dims[0]))
            return;
        region region = {x + ((int64_t)item * channels + i % channels) * rc_axes_span(image, 2, 4),
                         image->dims + 2,
                         {box[1] * scale, box[0] * scale},
                         {box[3] * scale, box[2] * scale},
                         {shape[2], shape[3]}};
        for (int64_t k = 0; k < shape[2] * shape[3]; k++)
            *next++ = pool(call, &region, (int64_t[]){k / shape[3], k % shape[3]});
    }
    rc_call_return_reals(call, 0, y);
}

/* RoiAlign's "max" takes the largest of the four weighted corners, and not of their sum. */
static double largest_corner(const region *region, const double *place)
{
    double largest = -INFINITY;
    for (int corner = 0; corner < 4; corner++) {
        double weight = 1;
        int64_t offset = 0;
        for (int k = 0; k < 2; k++) {
            double index = floor(place[k]) + (corner >> k & 1);
            weight *= 1 - fabs(index - place[k]);
            offset = offset * region->sides[k] + MIN((int64_t)index, region->sides[k] - 1);
        }
        largest = fmax(largest, weight * region->plane[offset]);
    }
    return largest;
}

static double sample_region(const region *region, double *place, bool takes_max)
{
    for (int k = 0; k < 2; k++) {
        double side = (double)region->sides[k];
        if (place[k] < -1 || place[k] > side)
            return 0;
        place[k] = fmin(fmax(place[k], 0), side - 1);
    }
    return takes_max ? largest_corner(region, place)
                     : rc_sample_linear(region->plane, 2, region->sides, place);
}

static double align_bin(rc_call *call, const region *region, const int64_t *bin)
{
    bool is_half_pixel =
        rc_str_is(rc_call_string(call, "coordinate_transformation_mode", ""), "half_pixel");
    bool takes_max = rc_str_is(rc_call_string(call, "mode", "avg"), "max");
    double ratio = (double)rc_call_int(call, "sampling_ratio", 0), first[2], step[2];
    int64_t samples[2];
    for (int k = 0; k < 2; k++) {
        double length = region->end[k] - region->start[k];
        double size = (is_half_pixel ? length : fmax(length, 1)) / (double)region->bins[k];
        double count = ratio > 0 ? ratio : ceil(size);
        if (count > MAX_SAMPLES)
            rc_unsupported(call);
        if (count > MAX_SAMPLES || count < 1)
            return 0;
        samples[k] = (int64_t)count;
        step[k] = size / count;
        first[k] =
            region->start[k] - (is_half_pixel ? 0.5 : 0) + (double)bin[k] * size + step[k] / 2;
    }
    double result = takes_max ? -INFINITY : 0;
    for (int64_t row = 0; row < samples[0]; row++) {
        for (int64_t column = 0; column < samples[1]; column++) {
            double place[] = {first[0] + (double)row * step[0],
                              first[1] + (double)column * step[1]};
            double sample = sample_region(region, place, takes_max);
            result = takes_max ? fmax(result, sample) : result + sample;
        }
    }
    return takes_max ? result : result / (double)(samples[0] * samples[1]);
}

static void evaluate_roi_align(rc_call *call)
{
    pool_regions(call, align_bin);
}

/* The edges of a bin are computed in f32, as in ONNX Runtime, since they are then rounded. */
static double max_of_bin(rc_call *call, const region *region, const int64_t *bin)
{
    (void)call;
    int64_t from[2], to[2];
    for (int k = 0; k < 2; k++) {
        float start = roundf((float)region->start[k]), side = (float)region->sides[k];
        float size = fmaxf(roundf((float)region->end[k]) - start + 1, 1) / (float)region->bins[k];
        from[k] = (int64_t)fminf(fmaxf(start + floorf((float)bin[k] * size), 0), side);
        to[k] = (int64_t)fminf(fmaxf(start + ceilf((float)(bin[k] + 1) * size), 0), side);
    }
    double largest = from[0] < to[0] && from[1] < to[1] ? -INFINITY : 0;
    for (int64_t row = from[0]; row < to[0] && from[1] < to[1]; row++)
        largest = fmax(
            largest, rc_largest(region->plane + row * region->sides[1] + from[1], to[1] - from[1]));
    return largest;
}

static void evaluate_max_roi_pool(rc_call *call)
{
    pool_regions(call, max_of_bin);
}

/* Intersection over union, in f32 as in ONNX Runtime, since it is compared with a threshold. */
static float overlap(const double *a, const double *b, bool is_centered)
{
    float shared = 1, areas[] = {1, 1};
    for (int k = 0; k < 2; k++) {
        float low = -INFINITY, high = INFINITY;
        for (int i = 0; i < 2; i++) {
            float p = (float)(i ? b : a)[k], q = (float)(i ? b : a)[k + 2];
            float from = is_centered ? p - q / 2 : fminf(p, q),
                  to = is_centered ? p + q / 2 : fmaxf(p, q);
            areas[i] *= to - from;
            low = fmaxf(low, from);
            high = fminf(high, to);
        }
        shared *= fmaxf(high - low, 0);
    }
    return shared > 0 ? shared / (areas[0] + areas[1] - shared) : 0;
}

static void evaluate_non_max_suppression(rc_call *call)
{
    rc_arena *arena = call->arena;
    const rc_tensor *boxes = call->inputs[0]->tensor, *scores = call->inputs[1]->tensor;
    double most, threshold, least_score;
    if (!rc_require(call,
                    scores->rank == 3 &&
                        rc_tensor_has_shape(boxes, RC_SIZES(scores->dims[0], scores->dims[2], 4)) &&
                        rc_call_real(call, "max_output_boxes_per_class", 0, &most) &&
                        rc_call_real(call, "iou_threshold", 0, &threshold) &&
                        rc_call_real(call, "score_threshold", NAN, &least_score) &&
                        threshold >= 0 && threshold <= 1) ||
        scores->count > RC_MAX_WORKING_COUNT || rc_some_element(call, &rc_is_nan, scores, 0, 0))
        return;
    bool is_centered = rc_call_int(call, "center_point_box", 0);
    int64_t classes = scores->dims[1], count = scores->dims[2];
    const double *corners = rc_tensor_reals(arena, boxes),
                 *all_scores = rc_tensor_reals(arena, scores);
    rc_ranked *order = RC_NEW_ARRAY(arena, rc_ranked, (size_t)(scores->count ? count : 0));
    RC_VECTOR(int64_t) selected = {0}; /* an image, a class and a box in each row */
    for (int64_t lane = 0; lane * count < scores->count; lane++) {
        const double *image = corners + lane / classes * count * 4;
        rc_argsort(order, all_scores + lane * count, count, -1);
        /* The boxes that are kept move to the front of `order`. */
        for (int64_t i = 0, kept = 0;
             i < count && (double)kept < most && !(-order[i].key <= least_score); i++) {
            int64_t box = order[i].index, k = 0;
            while (k < kept &&
                   overlap(image + 4 * box, image + 4 * order[k].index, is_centered) <= threshold)
                k++;
            if (k < kept)
                continue;
            order[kept++].index = box;
            RC_PUSH(arena, &selected, lane / classes);
            RC_PUSH(arena, &selected, lane % classes);
            RC_PUSH(arena, &selected, box);
        }
    }
    call->outputs[0].tensor = rc_tensor_from_ints(
        arena, RC_I64, RC_SIZES((int64_t)selected.count / 3, 3), selected.items);
}

const rc_family rc_detect_family = {
    [RC_OP_MaxRoiPool] = {.infer = infer_max_roi_pool, .evaluate = evaluate_max_roi_pool},
    [RC_OP_NonMaxSuppression] = {.infer = infer_non_max_suppression,
                                 .evaluate = evaluate_non_max_suppression},
    [RC_OP_RoiAlign] = {.infer = infer_roi_align, .evaluate = evaluate_roi_align},
};
