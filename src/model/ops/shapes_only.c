/* Operators on strings and encoded images, whose shapes we infer but which we do not evaluate. */
#include "model/ops/numeric.h"

static void infer_image_decoder(rc_call *call)
{
    bool is_gray = rc_str_is(rc_call_string(call, "pixel_format", "RGB"), "Grayscale");
    rc_call_set_shape(call, 0, RC_DIMS(RC_DIM_UNKNOWN, RC_DIM_UNKNOWN, rc_dim_of(is_gray ? 1 : 3)));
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
    [RC_OP_ImageDecoder] = {infer_image_decoder, NULL},
    [RC_OP_RegexFullMatch] = {rc_infer_like_input, NULL},
    [RC_OP_StringConcat] = {rc_infer_broadcast, NULL},
    [RC_OP_StringNormalizer] = {infer_string_normalizer, NULL},
    [RC_OP_StringSplit] = {infer_string_split, NULL},
    [RC_OP_TfIdfVectorizer] = {infer_tf_idf, NULL},
};
