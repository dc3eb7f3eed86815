/* Pack and Unpack: small codes, stored a few bits each in bytes or words. */
#include "model/ops/move.h"

/* Each group of digits is one number, `width` bits wide. */
typedef struct packing {
    int64_t radix, group, width;
    int axis;
} packing;

static bool read_packing(rc_call *call, packing *pack)
{
    int64_t bits = rc_call_int(call, "bits", 0), values = 1;
    bool is_grouped = !rc_call_has(call, "bits");
    if (!rc_require(call, is_grouped || (bits >= 1 && bits <= 8)))
        return false;
    pack->radix = is_grouped ? rc_call_int(call, "radix", 0) : 1 << bits;
    pack->group = is_grouped ? rc_call_int(call, "group_size", 0) : 1;
    if (!rc_require(call, pack->radix >= 2 && pack->radix <= 256 && pack->group >= 1))
        return false;
    for (int64_t i = 0; i < pack->group; i++)
        if (!rc_require(call, !__builtin_mul_overflow(values, pack->radix, &values)))
            return false;
    pack->width = 64 - __builtin_clzll((uint64_t)values - 1);
    int rank = call->inputs[0]->rank;
    return rank != RC_NO_RANK &&
           rc_call_axis(call, rc_call_int(call, "axis", -1), rank, &pack->axis);
}

static rc_dim words_for(rc_call *call, const packing *pack, rc_dim codes, rc_dtype word)
{
    rc_dim groups = rc_dim_ceil_div(call->symbols, codes, pack->group);
    return rc_dim_ceil_div(call->symbols, rc_dim_mul(call->symbols, groups, rc_dim_of(pack->width)),
                           rc_dtype_bits(word));
}

static void infer_pack(rc_call *call)
{
    rc_dtype word = (rc_dtype)rc_call_int(call, "output_type", RC_U8);
    packing pack;
    call->outputs[0].dtype = word;
    if (rc_require(call, word == RC_U8 || word == RC_U32) && read_packing(call, &pack)) {
        rc_dim *dim = &rc_call_shape_like(call, 0, call->inputs[0])[pack.axis];
        *dim = words_for(call, &pack, *dim, word);
    }
}

static void infer_unpack(rc_call *call)
{
    const rc_fact *x = call->inputs[0];
    rc_int_list count = rc_call_ints(call, "count");
    packing pack;
    if (!read_packing(call, &pack))
        return;
    rc_dim codes = count.count == 1 ? count.dims[0] : RC_DIM_UNKNOWN;
    rc_call_shape_like(call, 0, x)[pack.axis] = codes;
    if (x->dtype)
        rc_call_unify(call, x->dims[pack.axis], words_for(call, &pack, codes, x->dtype));
}

/* One row of codes and its words. The neighbours in each are `stride` apart. */
typedef struct row {
    int64_t *codes, *words;
    int64_t count, stride;
    int word_bits;
} row;

static bool pack_row(const packing *pack, const row *row)
{
    for (int64_t first = 0, bit = 0; first < row->count; first += pack->group) {
        int64_t number = 0;
        for (int64_t i = first + pack->group - 1; i >= first; i--) {
            int64_t code = i < row->count ? row->codes[i * row->stride] : 0;
            if (code >= pack->radix)
                return false;
            number = number * pack->radix + code;
        }
        for (int k = 0; k < pack->width; k++, bit++)
            row->words[bit / row->word_bits * row->stride] |= (number >> k & 1)
                                                              << bit % row->word_bits;
    }
    return true;
}

static bool unpack_row(const packing *pack, const row *row)
{
    for (int64_t first = 0, bit = 0; first < row->count; first += pack->group) {
        int64_t number = 0;
        for (int k = 0; k < pack->width; k++, bit++)
            number |= (row->words[bit / row->word_bits * row->stride] >> bit % row->word_bits & 1)
                      << k;
        for (int64_t i = first; i < first + pack->group; i++, number /= pack->radix)
            if (i < row->count)
                row->codes[i * row->stride] = number % pack->radix;
        if (number != 0)
            return false;
    }
    return true;
}

static void evaluate_packing(rc_call *call)
{
    const rc_tensor *x = call->inputs[0]->tensor;
    rc_fact *y = &call->outputs[0];
    const int64_t *shape = rc_call_result_shape(call);
    packing pack;
    if (!shape || !read_packing(call, &pack))
        return;
    int64_t *in = rc_tensor_ints(call->arena, x);
    int64_t *out = RC_NEW_ARRAY(call->arena, int64_t, rc_fact_count(y));
    int64_t stride = rc_axes_span(x, pack.axis + 1, x->rank), length = x->dims[pack.axis];
    bool is_pack = rc_node_is(call->node, RC_OP_Pack);
    for (int64_t i = 0; i * length < x->count; i++) {
        int64_t *from = in + i / stride * length * stride + i % stride;
        int64_t *to = out + i / stride * shape[pack.axis] * stride + i % stride;
        bool is_valid =
            is_pack ? pack_row(&pack, &(row){from, to, length, stride, rc_dtype_bits(y->dtype)})
                    : unpack_row(&pack, &(row){to, from, shape[pack.axis], stride,
                                               rc_dtype_bits(x->dtype)});
        if (!rc_require(call, is_valid))
            return;
    }
    y->tensor = rc_tensor_from_ints(call->arena, y->dtype, y->rank, shape, out);
}

const rc_family rc_pack_family = {
    [RC_OP_Pack] = {infer_pack, evaluate_packing},
    [RC_OP_Unpack] = {infer_unpack, evaluate_packing},
};
