/* Operators of vision, training and text, whose shapes we infer but which we do not evaluate. */
#include "model/ops/numeric.h"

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

static void infer_image_decoder(rc_call *call)
{
    bool is_gray = rc_str_is(rc_call_string(call, "pixel_format", "RGB"), "Grayscale");
    rc_call_set_shape(call, 0, RC_DIMS(RC_DIM_UNKNOWN, RC_DIM_UNKNOWN, rc_dim_of(is_gray ? 1 : 3)));
}

static void infer_loss(rc_call *call)
{
    if (rc_str_is(rc_call_string(call, "reduction", "mean"), "none"))
        rc_call_same_shape(call, 0, call->inputs[1]);
    else
        rc_call_shape(call, 0, 0);
    if (call->output_count > 1)
        rc_call_same_shape(call, 1, call->inputs[0]);
}

/* The first input's dims, of which the last gives way to `last`. */
static void set_last_dim(rc_call *call, rc_dim last)
{
    const rc_fact *x = call->inputs[0];
    if (x->rank != RC_NO_RANK && rc_require(call, x->rank == 1 || x->rank == 2))
        rc_call_shape_like(call, 0, x)[x->rank - 1] = last;
}

static void infer_string_normalizer(rc_call *call)
{
    set_last_dim(call, RC_DIM_UNKNOWN);
}

static void infer_tf_idf(rc_call *call)
{
    rc_int_list indexes = rc_call_ints(call, "ngram_indexes");
    int64_t largest = -1;
    for (int64_t i = 0; i < indexes.count; i++)
        largest = MAX(largest, indexes.numbers[i]);
    set_last_dim(call, rc_dim_add(call->symbols, rc_dim_of(largest), rc_dim_of(1)));
}

static void infer_string_split(rc_call *call)
{
    const rc_fact *x = call->inputs[0];
    rc_call_same_shape(call, 1, x);
    rc_dim *dims = x->rank == RC_NO_RANK ? NULL : rc_call_shape(call, 0, x->rank + 1);
    for (int i = 0; i < x->rank; i++)
        dims[i] = x->dims[i];
}

const rc_family rc_shapes_only_family = {
    [RC_OP_ImageDecoder] = {infer_image_decoder, NULL, 0},
    [RC_OP_MaxRoiPool] = {infer_max_roi_pool, NULL, 0},
    [RC_OP_NegativeLogLikelihoodLoss] = {infer_loss, NULL, 0},
    [RC_OP_NonMaxSuppression] = {infer_non_max_suppression, NULL, 0},
    [RC_OP_RegexFullMatch] = {rc_infer_like_input, NULL, 0},
    [RC_OP_RoiAlign] = {infer_roi_align, NULL, 0},
    [RC_OP_SoftmaxCrossEntropyLoss] = {infer_loss, NULL, 0},
    [RC_OP_StringConcat] = {rc_infer_broadcast, NULL, 0},
    [RC_OP_StringNormalizer] = {infer_string_normalizer, NULL, 0},
    [RC_OP_StringSplit] = {infer_string_split, NULL, 0},
    [RC_OP_TfIdfVectorizer] = {infer_tf_idf, NULL, 0},
};
