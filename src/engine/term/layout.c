/* Functions that move elements without computing with them. A list, whose items may be symbolic,
 * is moved by applying the same change to a tensor of its positions. */
#include <math.h>

#include "engine/term/array.h"

static const rc_tensor *positions(rc_match *m, const rc_array *array, int64_t first)
{
    int64_t *numbers = RC_NEW_ARRAY(m->arena, int64_t, (size_t)array->count);
    for (int64_t i = 0; i < array->count; i++)
        numbers[i] = first + i;
    return rc_tensor_from_ints(m->arena, RC_I64, array->rank, array->dims, numbers);
}

static rc_term items_at(rc_match *m, rc_dtype dtype, const rc_term *source, const rc_tensor *moved)
{
    if (!moved || moved->count > RC_MAX_LIST)
        return rc_unknown(m);
    const int64_t *from = rc_tensor_ints(m->arena, moved);
    rc_term *items = RC_NEW_ARRAY(m->arena, rc_term, (size_t)moved->count + 1);
    for (int64_t i = 0; i < moved->count; i++)
        items[i] = source[from[i]];
    return rc_array_term(m,
                         &(rc_array){dtype, moved->rank, moved->dims, moved->count, items, NULL});
}

static const rc_tensor *movable(rc_match *m, const rc_array *array)
{
    return array->tensor ? array->tensor : positions(m, array, 0);
}

/* Turns `moved`, which is movable(array) after a rearrangement, back into a term. */
static rc_term after_move(rc_match *m, const rc_array *array, const rc_tensor *moved)
{
    if (array->tensor)
        return rc_term_contents(m, rc_typed_tensor(m, array->dtype, moved));
    return items_at(m, array->dtype, array->items, moved);
}

/* A list of constant integers that the caller may change; one number is a list of one. */
static int64_t *read_dims(rc_match *m, rc_term term, int *rank)
{
    const int64_t *numbers;
    size_t count;
    term = rc_term_contents(m, term);
    if (rc_term_is_scalar(term))
        term = rc_list(m, &term, 1);
    if (!rc_term_ints(m, term, &numbers, &count) || count > RC_MAX_LIST_DEPTH)
        return NULL;
    *rank = (int)count;
    return memcpy(RC_NEW_ARRAY(m->arena, int64_t, count + 1), numbers, count * sizeof *numbers);
}

/* Replaces a -1 by the size that gives `count` elements. Unlike in ONNX, a 0 means a size of 0. */
static bool complete_shape(int64_t *dims, int rank, int64_t count)
{
    int64_t *open = NULL, rest;
    for (int axis = 0; axis < rank && !open; axis++)
        if (dims[axis] == -1)
            *(open = &dims[axis]) = 1;
    if (!rc_count_elements(rank, dims, &rest) || (open && !rest))
        return false;
    if (open)
        *open = count / rest;
    return open ? count % rest == 0 : count == rest;
}

rc_term rc_fn_reshape(rc_match *m, rc_term a, rc_term shape)
{
    rc_array array;
    int rank;
    int64_t *dims = read_dims(m, shape, &rank);
    if (!dims || !rc_array_of(m, a, &array) || !complete_shape(dims, rank, array.count))
        return rc_unknown(m);
    return after_move(m, &array, rc_tensor_reshape(m->arena, movable(m, &array), rank, dims));
}

rc_term rc_fn_expand(rc_match *m, rc_term a, rc_term shape)
{
    rc_array array;
    int rank;
    int64_t count;
    if (rc_term_is_scalar(shape))
        shape = rc_list(m, &shape, 1);
    const int64_t *dims = read_dims(m, rc_fn_broadcast(m, rc_shape(m, a), shape), &rank);
    if (!dims || !rc_count_elements(rank, dims, &count) || !rc_array_of(m, a, &array))
        return rc_unknown(m);
    if (count > RC_MAX_ELEMENTS && !array.tensor) {
        /* Without a dtype, an infinity would later be taken for an overflow. */
        double number;
        if (!array.dtype && rc_term_real(m, a, &number) && !isfinite(number))
            array.dtype = RC_F32;
        rc_dtype dtype = array.dtype;
        array.tensor = dtype ? rc_term_to_tensor(m, a, dtype) : rc_array_tensor(m, &array);
    }
    return after_move(m, &array, rc_tensor_expand(m->arena, movable(m, &array), rank, dims));
}

static rc_term filled(rc_match *m, rc_term number, rc_term shape)
{
    int64_t count;
    shape = rc_term_contents(m, shape);
    if (shape->kind != RC_TERM_INT || !rc_term_int(m, shape, &count) || count < 1 ||
        count > RC_MAX_ELEMENTS)
        return rc_fn_expand(m, number, shape);
    /* A fast path for short lists: every match of a Conv or a Slice computes such defaults. */
    rc_term *items = rc_alloc_raw(m->arena, (size_t)count, sizeof *items);
    for (int64_t i = 0; i < count; i++)
        items[i] = number;
    return rc_term_of_items(m, items, (size_t)count);
}

rc_term rc_fn_ones(rc_match *m, rc_term shape)
{
    return filled(m, rc_int(m, 1), shape);
}

rc_term rc_fn_zeros(rc_match *m, rc_term shape)
{
    return filled(m, rc_int(m, 0), shape);
}

rc_term rc_fn_transpose(rc_match *m, rc_term a, rc_term order)
{
    rc_array array;
    int rank;
    int64_t *perm = read_dims(m, order, &rank);
    if (!perm || !rc_array_of(m, a, &array) || rank != array.rank)
        return rc_unknown(m);
    uint64_t seen = 0;
    for (int i = 0; i < rank; i++) {
        perm[i] += perm[i] < 0 ? rank : 0;
        if (perm[i] < 0 || perm[i] >= rank || (seen >> perm[i] & 1))
            return rc_unknown(m);
        seen |= (uint64_t)1 << perm[i];
    }
    return after_move(m, &array, rc_tensor_transpose(m->arena, movable(m, &array), perm));
}

static rc_dtype common_dtype(const rc_array *parts, size_t count)
{
    for (size_t i = 1; i < count; i++)
        if (parts[i].dtype != parts->dtype)
            return RC_NO_DTYPE;
    return parts->dtype;
}

rc_term rc_concat_tensors(rc_match *m, const rc_array *parts, size_t count, int axis)
{
    const rc_tensor **tensors = RC_NEW_ARRAY(m->arena, const rc_tensor *, count);
    rc_dtype common = common_dtype(parts, count), working = RC_I64;
    for (size_t i = 0; i < count; i++) {
        if (!(tensors[i] = rc_array_tensor(m, &parts[i])))
            return rc_unknown(m);
        if (rc_dtype_is_float(tensors[i]->dtype))
            working = RC_F64;
    }
    if (common)
        working = common;
    for (size_t i = 0; i < count; i++)
        if (tensors[i]->dtype != working)
            tensors[i] = rc_tensor_cast(m->arena, tensors[i], working);
    return rc_typed_tensor(m, common, rc_tensor_concat(m->arena, tensors, count, axis));
}

static rc_term concat_items(rc_match *m, const rc_array *parts, size_t count, int axis)
{
    RC_VECTOR(rc_term) items = {0};
    const rc_tensor **places = RC_NEW_ARRAY(m->arena, const rc_tensor *, count);
    for (size_t i = 0; i < count; i++) {
        places[i] = positions(m, &parts[i], (int64_t)items.count);
        for (int64_t j = 0; j < parts[i].count; j++)
            RC_PUSH(m->arena, &items, parts[i].items[j]);
    }
    return items_at(m, common_dtype(parts, count), items.items,
                    rc_tensor_concat(m->arena, places, count, axis));
}

/* Constants of one float dtype that are too many for a list are joined without being read. */
static bool are_weights(rc_term list, rc_array *parts)
{
    int64_t total = 0;
    for (size_t i = 0; i < list->list.count; i++) {
        rc_term item = list->list.items[i];
        const rc_tensor *tensor = item->kind == RC_TERM_VALUE ? item->value->fact.tensor : NULL;
        if (!tensor || (tensor->dtype != RC_F32 && tensor->dtype != RC_F16))
            return false;
        parts[i] =
            (rc_array){tensor->dtype, tensor->rank, tensor->dims, tensor->count, NULL, tensor};
        total += tensor->count < RC_MAX_LIST ? tensor->count : RC_MAX_LIST;
    }
    return total > RC_MAX_ELEMENTS && common_dtype(parts, list->list.count);
}

rc_term rc_fn_concat(rc_match *m, rc_term list, rc_term along)
{
    int64_t axis;
    list = rc_term_items(m, list);
    if (list->kind != RC_TERM_LIST || !list->list.count)
        return rc_unknown(m);
    size_t count = list->list.count;
    rc_array *parts = RC_NEW_ARRAY(m->arena, rc_array, count);
    bool needs_reading = !are_weights(list, parts), have_items = needs_reading;
    for (size_t i = 0; needs_reading && i < count; i++) {
        if (!rc_array_of(m, list->list.items[i], &parts[i]))
            return rc_unknown(m);
        have_items &= parts[i].items != NULL;
    }
    if (!rc_read_index(m, along, parts->rank, &axis))
        return rc_unknown(m);
    return (have_items ? concat_items : rc_concat_tensors)(m, parts, count, (int)axis);
}
