/* Functions along an axis. Each moves the axis to where a function on lists can work on it. */
#include "engine/term/array.h"

static rc_term move_axis(rc_match *m, rc_term a, int64_t from, int64_t to)
{
    int64_t rank, perm[RC_MAX_ELEMENTS];
    if (from == to || !rc_term_int(m, rc_rank(m, a), &rank) || rank > RC_MAX_ELEMENTS)
        return from == to ? a : rc_unknown(m);
    for (int64_t i = 0, next = 0; i < rank; i++) {
        next += i != to && next == from;
        perm[i] = i == to ? from : next++;
    }
    return rc_fn_transpose(m, a, rc_term_of_ints(m, perm, (size_t)rank));
}

/* Axis 0 is accepted without a rank, since a list of graph values has none. */
static bool find_axis(rc_match *m, rc_term a, rc_term along, int64_t *axis)
{
    int64_t rank;
    return (rc_term_int(m, along, axis) && *axis == 0) ||
           (rc_term_int(m, rc_rank(m, a), &rank) && rc_read_index(m, along, rank, axis));
}

rc_term rc_fn_take(rc_match *m, rc_term a, rc_term indices, rc_term along)
{
    int64_t axis, index_rank;
    if (!find_axis(m, a, along, &axis) || !rc_term_int(m, rc_rank(m, indices), &index_rank) ||
        index_rank > 1)
        return rc_unknown(m);
    rc_term taken = rc_index(m, move_axis(m, a, axis, 0), indices);
    return index_rank ? move_axis(m, taken, 0, axis) : taken;
}

rc_term rc_fn_slice_along(rc_match *m, rc_term a, rc_term bounds, rc_term along)
{
    const rc_term *given = bounds->list.items;
    int64_t axis, length, step = 1;
    bool has_step = bounds->list.count > 2 && given[2]->kind != RC_TERM_NONE;
    if (!find_axis(m, a, along, &axis) || (has_step && !rc_term_int(m, given[2], &step)) || !step ||
        !rc_term_int(m, axis ? rc_item(m, rc_shape(m, a), (size_t)axis) : rc_fn_len(m, a), &length))
        return rc_unknown(m);
    int64_t start = step < 0 ? length - 1 : 0, end = step < 0 ? -1 : length;
    if (!rc_read_bound(m, given[0], length, step, &start) ||
        !rc_read_bound(m, given[1], length, step, &end))
        return rc_unknown(m);

    a = rc_term_contents(m, a);
    if (a->kind != RC_TERM_TENSOR)
        return rc_fn_take(m, a, rc_fn_range(m, rc_int(m, start), rc_int(m, end), rc_int(m, step)),
                          along);
    int64_t last = step < 0 ? end + 1 : end - 1;
    int64_t count = (step < 0 ? start > end : start < end) ? (last - start) / step + 1 : 0;
    return rc_term_contents(
        m, rc_typed_tensor(m, a->dtype,
                           rc_tensor_take(m->arena, a->tensor, (int)axis, start, count, step)));
}

/* Lays the elements out with a row for each result, and reduces each row. */
rc_term rc_reduce_along(rc_match *m, const rc_pointwise *operation, rc_term a, rc_term axes,
                        rc_term empty)
{
    const int64_t *dims;
    size_t rank, axis_count, kept_count = 0;
    if (rc_term_is_scalar(rc_term_contents(m, axes)))
        axes = rc_list(m, &axes, 1);
    if (!rc_term_ints(m, rc_shape(m, a), &dims, &rank) || rank > RC_MAX_ELEMENTS ||
        !rc_length(m, axes, &axis_count) || axis_count > rank)
        return rc_unknown(m);
    int64_t perm[RC_MAX_ELEMENTS], kept[RC_MAX_ELEMENTS], layout[] = {1, 1}, axis;
    uint64_t reduced = 0;
    for (size_t i = 0; i < axis_count; i++) {
        if (!rc_read_index(m, rc_item(m, axes, i), (int64_t)rank, &axis) || reduced >> axis & 1)
            return rc_unknown(m);
        reduced |= (uint64_t)1 << axis;
        perm[rank - axis_count + i] = axis;
        layout[1] *= dims[axis];
    }
    for (size_t i = 0; i < rank; i++) {
        if (reduced >> i & 1)
            continue;
        perm[kept_count] = (int64_t)i;
        layout[0] *= kept[kept_count++] = dims[i];
    }
    rc_term rows = rc_fn_reshape(m, rc_fn_transpose(m, a, rc_term_of_ints(m, perm, rank)),
                                 rc_term_of_ints(m, layout, 2)),
            row;
    rc_collector *results = rc_collect(m, rows);
    while (rc_collect_next(results, &row))
        rc_collect_add(results, rc_reduce(m, operation, row, empty));
    return rc_fn_reshape(m, rc_collected(m, results), rc_term_of_ints(m, kept, kept_count));
}
