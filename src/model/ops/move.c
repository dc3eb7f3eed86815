#include "model/ops/move.h"

void rc_call_needs_at_least(rc_call *call, rc_dim dim, int64_t low)
{
    const rc_node *node = call->node;
    if (rc_dim_is_constant(dim))
        rc_require(call, dim.constant >= low);
    else if (node->is_linked && node->graph == node->graph->model->graph)
        rc_dim_assume_at_least(call->symbols, dim, low);
}

rc_dim rc_call_unify(rc_call *call, rc_dim a, rc_dim b)
{
    if (rc_dim_same(a, b) || rc_dim_is_unknown(b))
        return a;
    if (rc_dim_is_constant(b)) {
        rc_require(call, !rc_dim_is_constant(a));
        return b;
    }
    bool says_less =
        rc_dim_is_anonymous(call->symbols, a) && !rc_dim_is_anonymous(call->symbols, b);
    return says_less || rc_dim_is_unknown(a) ? b : a;
}

const int *rc_call_axes(rc_call *call, const rc_int_list *axes, int rank, int64_t count)
{
    if (!axes->is_absent) {
        if (!axes->numbers || !rc_require(call, count < 0 || count == axes->count))
            return NULL;
        count = axes->count;
    }
    if (count < 0)
        return NULL;
    int *normalized = RC_NEW_ARRAY(call->arena, int, count);
    bool *is_taken = RC_NEW_ARRAY(call->arena, bool, rank);
    for (int64_t i = 0; i < count; i++) {
        if (!rc_call_axis(call, axes->is_absent ? i : axes->numbers[i], rank, &normalized[i]) ||
            !rc_require_by_spec(call, !is_taken[normalized[i]]))
            return NULL;
        is_taken[normalized[i]] = true;
    }
    return normalized;
}

rc_dim *rc_call_shape_like(rc_call *call, size_t output, const rc_fact *fact)
{
    rc_dim *dims = RC_COPY(call->arena, rc_dim, fact->dims, fact->rank);
    call->outputs[output].rank = fact->rank;
    call->outputs[output].dims = dims;
    return dims;
}

void rc_call_return_reshaped(rc_call *call, const rc_tensor *tensor)
{
    const int64_t *shape = rc_call_result_shape(call);
    if (shape)
        call->outputs[0].tensor =
            rc_tensor_reshape(call->arena, tensor, call->outputs[0].rank, shape);
}

/* The other sizes of an empty tensor may be too large to multiply. Nothing reads such a product. */
int64_t rc_axes_span(const rc_tensor *tensor, int first, int end)
{
    uint64_t span = 1;
    for (int i = first; i < end; i++)
        span *= (uint64_t)tensor->dims[i];
    return (int64_t)span;
}

bool rc_wrap_index(int64_t *index, int64_t size)
{
    if (*index < 0)
        *index += size;
    return *index >= 0 && *index < size;
}

const rc_tensor *rc_tensor_zero(rc_arena *arena, rc_dtype dtype)
{
    void *bytes;
    /* f8e8m0 has no zero. */
    bool has_zero = dtype == RC_STRING || (rc_dtype_bits(dtype) > 0 && dtype != RC_F8E8M0);
    return has_zero ? rc_tensor_new(arena, dtype, 0, NULL, &bytes) : NULL;
}

const rc_tensor *rc_tensor_swap(rc_arena *arena, const rc_tensor *tensor, int a, int b)
{
    int64_t *perm = RC_NEW_ARRAY(arena, int64_t, tensor ? tensor->rank : 0);
    for (int i = 0; tensor && i < tensor->rank; i++)
        perm[i] = i == a ? b : i == b ? a : i;
    return rc_tensor_transpose(arena, tensor, perm);
}

const rc_tensor *rc_tensor_append(rc_arena *arena, const rc_tensor *a, const rc_tensor *b)
{
    if (!a || !b)
        return NULL;
    const rc_tensor *parts[] = {rc_tensor_reshape(arena, a, 1, &a->count),
                                rc_tensor_reshape(arena, b, 1, &b->count)};
    return rc_tensor_concat(arena, RC_COPY(arena, const rc_tensor *, parts, 2), 2, 0);
}

/* The destination starts zeroed. */
static void copy_bits(unsigned char *to, uint64_t to_bit, const unsigned char *from,
                      uint64_t from_bit, uint64_t count)
{
    if ((to_bit | from_bit | count) % 8 == 0) {
        memcpy(to + to_bit / 8, from + from_bit / 8, count / 8);
        return;
    }
    for (; count > 0; count--, to_bit++, from_bit++)
        to[to_bit / 8] |= (from[from_bit / 8] >> from_bit % 8 & 1) << to_bit % 8;
}

static bool is_evenly_spaced(const int64_t *offsets, int64_t count)
{
    for (int64_t i = 2; i < count; i++)
        if (offsets[i] - offsets[i - 1] != offsets[1] - offsets[0])
            return false;
    return true;
}

const rc_tensor *rc_tensor_pick(rc_arena *arena, const rc_tensor *tensor, const int64_t *offsets,
                                int64_t count, int64_t length)
{
    if (!tensor || !offsets)
        return NULL;
    int64_t total = count * length;
    if (total > 0 && is_evenly_spaced(offsets, count)) {
        const int64_t dims[] = {count, length};
        const int64_t strides[] = {count > 1 ? offsets[1] - offsets[0] : 0, 1};
        const rc_tensor *runs = rc_tensor_view(arena, tensor, 2, dims, strides, offsets[0]);
        return rc_tensor_reshape(arena, runs, 1, &total);
    }

    uint64_t bits =
        tensor->dtype == RC_STRING ? 8 * sizeof(rc_str) : (uint64_t)rc_dtype_bits(tensor->dtype);
    if (bits == 0)
        return NULL;
    void *bytes;
    const rc_tensor *result = rc_tensor_new(arena, tensor->dtype, 1, &total, &bytes);
    /* A derived tensor can be far larger than what is picked from it. */
    bool is_sparse = !tensor->bytes && bits % 8 == 0 && total < tensor->count / 16;
    if (!tensor->bytes && !is_sparse)
        tensor = rc_tensor_store(arena, tensor);
    for (int64_t i = 0; i < count && length > 0; i++) {
        if (is_sparse)
            rc_tensor_read(arena, tensor, offsets[i], length,
                           (char *)bytes + i * length * bits / 8);
        else
            copy_bits(bytes, i * length * bits, tensor->bytes, offsets[i] * bits, length * bits);
    }
    return result;
}
