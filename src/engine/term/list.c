/* Lists, and tensors seen as lists along their first axis. A graph value that is an item of a list
 * is passed along as it is; its contents are read only when it is used as a list itself. */
#include <stdlib.h>

#include "engine/term/array.h"

/* Rows [first, first + count) of a tensor; without the first axis if `drop_axis`. */
static rc_term rows_of(rc_match *m, rc_term term, size_t first, size_t count, bool drop_axis)
{
    const rc_tensor *rows =
        rc_tensor_take(m->arena, term->tensor, 0, (int64_t)first, (int64_t)count, 1);
    if (rows && drop_axis)
        rows = rc_tensor_reshape(m->arena, rows, rows->rank - 1, rows->dims + 1);
    return rc_term_contents(m, rc_typed_tensor(m, term->dtype, rows));
}

/* A list, a tensor that has a first axis, or unknown. */
static rc_term as_rows(rc_match *m, rc_term term, size_t *length)
{
    rc_term rows = rc_term_contents(m, term);
    *length = 0;
    if (rows->kind == RC_TERM_LIST) {
        *length = rows->list.count;
        return rows;
    }
    if (rows->kind == RC_TERM_TENSOR && rows->tensor->rank > 0) {
        *length = (size_t)rows->tensor->dims[0];
        return rows;
    }
    const rc_fact *fact = term->kind == RC_TERM_VALUE ? &term->value->fact : NULL;
    int64_t count = fact && fact->rank == 1 ? rc_fact_count(fact) : -1;
    if (count < 0 || count > RC_MAX_ELEMENTS)
        return rc_unknown(m);
    rc_term *items = RC_NEW_ARRAY(m->arena, rc_term, (size_t)count);
    for (int64_t i = 0; i < count; i++)
        items[i] = rc_unknown(m);
    *length = (size_t)count;
    return rc_typed_list(m, fact->dtype, items, *length);
}

bool rc_length(rc_match *m, rc_term list, size_t *length)
{
    if (list->kind == RC_TERM_LIST) {
        *length = list->list.count;
        return true;
    }
    return as_rows(m, list, length)->kind != RC_TERM_UNKNOWN;
}

rc_term rc_item(rc_match *m, rc_term list, size_t index)
{
    if (list->kind == RC_TERM_LIST && index < list->list.count)
        return list->list.items[index];
    size_t length;
    list = as_rows(m, list, &length);
    if (index >= length)
        return rc_unknown(m);
    return list->kind == RC_TERM_LIST ? list->list.items[index] : rows_of(m, list, index, 1, true);
}

rc_term rc_run(rc_match *m, rc_term list, size_t first, size_t count)
{
    size_t length;
    list = as_rows(m, list, &length);
    if (list->kind == RC_TERM_UNKNOWN || first > length || count > length - first)
        return rc_unknown(m);
    if (list->kind == RC_TERM_TENSOR)
        return rows_of(m, list, first, count, false);
    return rc_typed_list(m, list->dtype, list->list.items + first, count);
}

rc_term rc_read_rows(rc_match *m, rc_term term)
{
    size_t length;
    rc_term rows = as_rows(m, term, &length);
    if (rows->kind != RC_TERM_TENSOR)
        return rows;
    if (length > RC_MAX_LIST)
        return rc_unknown(m);
    rc_term *items = RC_NEW_ARRAY(m->arena, rc_term, length);
    for (size_t first = 0; first < length; first += RC_MAX_ELEMENTS) {
        size_t count = length - first < RC_MAX_ELEMENTS ? length - first : RC_MAX_ELEMENTS;
        rc_term block = rc_run(m, rows, first, count);
        for (size_t i = 0; i < count; i++)
            items[first + i] = rc_item(m, block, i);
    }
    return rc_typed_list(m, rows->dtype, items, length);
}

rc_term rc_join(rc_match *m, const rc_term *lists, size_t count)
{
    rc_term *parts = rc_alloc_raw(m->arena, count, sizeof(rc_term));
    size_t length = 0;
    for (size_t i = 0; i < count; i++) {
        parts[i] = rc_term_items(m, lists[i]);
        if (parts[i]->kind != RC_TERM_LIST || count == 1)
            return parts[i];
        length += parts[i]->list.count;
    }
    rc_term *next, joined = rc_new_list(m, RC_NO_DTYPE, length, &next);
    for (size_t i = 0; i < count; i++)
        for (size_t j = 0; j < parts[i]->list.count; j++)
            *next++ = parts[i]->list.items[j];
    return joined;
}

bool rc_read_index(rc_match *m, rc_term term, int64_t length, int64_t *index)
{
    if (!rc_term_int(m, term, index))
        return false;
    *index += *index < 0 ? length : 0;
    return *index >= 0 && *index < length;
}

/* Not inlined, so that the usual case of rc_index has no registers to save. */
__attribute__((noinline)) static rc_term index_rows(rc_match *m, rc_term a, rc_term index)
{
    size_t length;
    int64_t position;
    a = as_rows(m, a, &length);
    index = rc_term_contents(m, index);
    if (rc_term_is_scalar(index))
        return rc_read_index(m, index, (int64_t)length, &position) ? rc_item(m, a, (size_t)position)
                                                                   : rc_unknown(m);
    rc_array indices;
    if (a->kind == RC_TERM_UNKNOWN || !rc_array_of(m, index, &indices))
        return rc_unknown(m);
    if (!indices.count)
        return indices.rank == 1 ? rc_run(m, a, 0, 0) : rc_unknown(m);

    index = rc_term_items(m, index);
    if (index->kind != RC_TERM_LIST)
        return index;
    rc_term *items, list = rc_new_list(m, a->dtype, index->list.count, &items);
    for (size_t i = 0; i < index->list.count; i++)
        items[i] = rc_index(m, a, index->list.items[i]);
    return list;
}

rc_term rc_index(rc_match *m, rc_term a, rc_term index)
{
    size_t position;
    if (a->kind == RC_TERM_LIST && rc_is_position(index, a->list.count, &position))
        return a->list.items[position];
    const rc_fact *fact = rc_ranked_fact(a);
    if (fact && fact->elements && fact->rank == 1 &&
        rc_is_position(index, (size_t)fact->dims[0].constant, &position))
        return rc_typed_int(m, fact->dtype, fact->elements[position]);
    return index_rows(m, a, index);
}

bool rc_read_bound(rc_match *m, rc_term bound, int64_t length, int64_t step, int64_t *position)
{
    if (bound->kind == RC_TERM_NONE)
        return true;
    if (!rc_term_int(m, bound, position))
        return false;
    int64_t lowest = step < 0 ? -1 : 0, highest = step < 0 ? length - 1 : length;
    *position += *position < 0 ? length : 0;
    *position = *position < lowest ? lowest : *position > highest ? highest : *position;
    return true;
}

rc_term rc_slice(rc_match *m, rc_term a, rc_term start, rc_term end)
{
    size_t length;
    a = as_rows(m, a, &length);
    int64_t first = 0, last = (int64_t)length;
    if (!rc_read_bound(m, start, (int64_t)length, 1, &first) ||
        !rc_read_bound(m, end, (int64_t)length, 1, &last))
        return rc_unknown(m);
    return rc_run(m, a, (size_t)first, last > first ? (size_t)(last - first) : 0);
}

rc_dim rc_len_of(rc_match *m, rc_term a)
{
    size_t length;
    if (a->kind != RC_TERM_VALUE)
        return rc_length(m, a, &length) ? rc_dim_of((int64_t)length) : RC_DIM_UNKNOWN;
    const rc_fact *fact = &a->value->fact;
    if (fact->sequence)
        return rc_dim_of((int64_t)fact->sequence->count);
    return fact->rank > 0 ? fact->dims[0] : RC_DIM_UNKNOWN;
}

rc_term rc_fn_len(rc_match *m, rc_term a)
{
    return rc_term_of_dim(m, rc_len_of(m, a));
}

rc_term rc_fn_range(rc_match *m, rc_term first, rc_term second, rc_term third)
{
    bool has_start = second->kind != RC_TERM_NONE;
    int64_t start = 0, stop, step = 1;
    if ((has_start && !rc_term_int(m, first, &start)) ||
        !rc_term_int(m, has_start ? second : first, &stop) ||
        (third->kind != RC_TERM_NONE && !rc_term_int(m, third, &step)) || step == 0)
        return rc_unknown(m);
    /* Unsigned, since the distance between two i64s may not fit in one. */
    uint64_t distance =
        step > 0 ? (uint64_t)stop - (uint64_t)start : (uint64_t)start - (uint64_t)stop;
    uint64_t stride = step > 0 ? (uint64_t)step : -(uint64_t)step;
    uint64_t count = (step > 0 ? start < stop : start > stop) ? (distance - 1) / stride + 1 : 0;
    if (count > RC_MAX_LIST)
        return rc_unknown(m);
    rc_term *items, list = rc_new_list(m, RC_NO_DTYPE, count, &items);
    for (uint64_t i = 0; i < count; i++)
        items[i] = rc_int(m, (int64_t)((uint64_t)start + i * (uint64_t)step));
    return list;
}

rc_term rc_fn_swap(rc_match *m, rc_term a, rc_term i, rc_term j)
{
    a = rc_term_items(m, a);
    int64_t first, second;
    if (a->kind != RC_TERM_LIST || !rc_read_index(m, i, (int64_t)a->list.count, &first) ||
        !rc_read_index(m, j, (int64_t)a->list.count, &second))
        return rc_unknown(m);
    rc_term *items = RC_COPY(m->arena, rc_term, a->list.items, a->list.count);
    items[first] = a->list.items[second];
    items[second] = a->list.items[first];
    return rc_typed_list(m, a->dtype, items, a->list.count);
}

typedef struct sort_key {
    double real;
    int64_t integer; /* tells apart integers that round to the same double */
    int64_t index;
} sort_key;

static int compare_keys(const void *left, const void *right)
{
    const sort_key *a = left, *b = right;
    if (a->real != b->real)
        return a->real < b->real ? -1 : 1;
    if (a->integer != b->integer)
        return a->integer < b->integer ? -1 : 1;
    return a->index < b->index ? -1 : 1;
}

/* Most lists are a few axes or sizes, for which qsort takes several times as long. */
static void sort_keys(sort_key *keys, size_t count)
{
    enum { FEW = 8 };
    if (count > FEW) {
        qsort(keys, count, sizeof *keys, compare_keys);
        return;
    }
    for (size_t i = 1, j; i < count; i++) {
        sort_key key = keys[i];
        for (j = i; j > 0 && compare_keys(&key, &keys[j - 1]) < 0; j--)
            keys[j] = keys[j - 1];
        keys[j] = key;
    }
}

/* NULL unless the items of the list are all numbers that have an order. */
static const sort_key *sorted_keys(rc_match *m, rc_term list)
{
    if (list->kind != RC_TERM_LIST)
        return NULL;
    sort_key *keys = rc_alloc_raw(m->arena, list->list.count, sizeof *keys);
    for (size_t i = 0; i < list->list.count; i++) {
        rc_term item = rc_term_contents(m, list->list.items[i]);
        if (!rc_scalar_real(item, &keys[i].real) || isnan(keys[i].real))
            return NULL;
        keys[i].integer = rc_scalar_dim(item).constant;
        keys[i].index = (int64_t)i;
    }
    sort_keys(keys, list->list.count);
    return keys;
}

rc_term rc_fn_argsort(rc_match *m, rc_term a)
{
    a = rc_term_items(m, a);
    const sort_key *keys = sorted_keys(m, a);
    if (!keys || !a->list.count)
        return keys ? a : rc_unknown(m);
    rc_term *items, list = rc_new_list(m, RC_NO_DTYPE, a->list.count, &items);
    for (size_t i = 0; i < a->list.count; i++)
        items[i] = rc_int(m, keys[i].index);
    return list;
}

rc_term rc_fn_sort(rc_match *m, rc_term a)
{
    a = rc_term_items(m, a);
    const sort_key *keys = sorted_keys(m, a);
    if (!keys)
        return rc_unknown(m);
    rc_term *items, list = rc_new_list(m, a->dtype, a->list.count, &items);
    for (size_t i = 0; i < a->list.count; i++)
        items[i] = a->list.items[keys[i].index];
    return list;
}

struct rc_collector {
    const rc_term *next, *end; /* the items of the source that are left */
    bool is_unknown;
    size_t count;
    rc_term items[]; /* with room for as many as the source has */
};

rc_collector *rc_collect(rc_match *m, rc_term source)
{
    source = rc_term_items(m, source);
    size_t room = source->kind == RC_TERM_LIST ? source->list.count : 0;
    rc_collector *collector = rc_alloc_raw(m->arena, 1, sizeof *collector + room * sizeof(rc_term));
    collector->is_unknown = source->kind != RC_TERM_LIST;
    collector->next = room ? source->list.items : NULL;
    collector->end = room ? source->list.items + room : NULL;
    collector->count = 0;
    return collector;
}

bool rc_collect_next(rc_collector *collector, rc_term *item)
{
    if (collector->next == collector->end)
        return false;
    *item = *collector->next++;
    return true;
}

bool rc_collect_if(rc_collector *collector, rc_truth condition)
{
    if (condition == RC_MAYBE) {
        collector->is_unknown = true;
        collector->next = collector->end;
    }
    return condition == RC_TRUE;
}

void rc_collect_add(rc_collector *collector, rc_term item)
{
    collector->items[collector->count++] = item;
}

rc_term rc_collected(rc_match *m, rc_collector *collector)
{
    if (collector->is_unknown)
        return rc_unknown(m);
    return rc_term_of_items(m, collector->items, collector->count);
}

rc_truth rc_collect_start(const rc_collector *collector, rc_truth truth)
{
    return collector->is_unknown ? RC_MAYBE : truth;
}
