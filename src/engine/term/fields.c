/* Shapes, ranks and dtypes. None of these reads a weight. */
#include "engine/term/array.h"

rc_term rc_shape(rc_match *m, rc_term a)
{
    rc_array array;
    switch (a->kind) {
    case RC_TERM_VALUE: {
        const rc_fact *fact = &a->value->fact;
        return fact->rank == RC_NO_RANK ? rc_unknown(m)
                                        : rc_term_of_dims(m, fact->dims, (size_t)fact->rank);
    }
    case RC_TERM_TENSOR:
        return rc_term_of_ints(m, a->tensor->dims, (size_t)a->tensor->rank);
    case RC_TERM_NONE:
    case RC_TERM_BUNDLE:
        return rc_unknown(m);
    default:
        return rc_array_of(m, a, &array) ? rc_term_of_ints(m, array.dims, (size_t)array.rank)
                                         : rc_unknown(m);
    }
}

rc_term rc_shape_at(rc_match *m, rc_term a, rc_term index)
{
    const rc_fact *fact = rc_ranked_fact(a);
    size_t axis;
    if (fact && rc_is_position(index, (size_t)fact->rank, &axis))
        return rc_term_of_dim(m, fact->dims[axis]);
    return rc_index(m, rc_shape(m, a), index);
}

rc_dim rc_dim_at(rc_match *m, rc_term a, rc_dim axis)
{
    const rc_fact *fact = rc_ranked_fact(a);
    if (fact && rc_dim_is_constant(axis) && axis.constant >= -fact->rank &&
        axis.constant < fact->rank)
        return fact->dims[axis.constant + (axis.constant < 0 ? fact->rank : 0)];
    return rc_scalar_dim(rc_index(m, rc_shape(m, a), rc_term_of_dim(m, axis)));
}

rc_dim rc_rank_of(rc_match *m, rc_term a)
{
    const rc_fact *fact = rc_ranked_fact(a);
    return fact ? rc_dim_of(fact->rank) : rc_len_of(m, rc_shape(m, a));
}

rc_dim rc_size_of(rc_match *m, rc_term a)
{
    int64_t count = a->kind == RC_TERM_VALUE ? rc_fact_count(&a->value->fact) : -1;
    return count >= 0 ? rc_dim_of(count) : rc_scalar_dim(rc_fn_prod(m, rc_shape(m, a)));
}

rc_term rc_rank(rc_match *m, rc_term a)
{
    return rc_term_of_dim(m, rc_rank_of(m, a));
}

rc_term rc_size(rc_match *m, rc_term a)
{
    return rc_term_of_dim(m, rc_size_of(m, a));
}

rc_term rc_dtype_of(rc_match *m, rc_term a)
{
    if (a->kind == RC_TERM_NONE || a->kind == RC_TERM_BUNDLE)
        return rc_unknown(m);
    return rc_element_type(m, (int)rc_term_natural_dtype(m, a));
}

rc_term rc_bytes(rc_match *m, rc_term dtype)
{
    if (dtype->kind == RC_TERM_UNKNOWN)
        return dtype;
    if (dtype->kind != RC_TERM_DTYPE)
        return rc_mul(m, rc_size(m, dtype), rc_bytes(m, rc_dtype_of(m, dtype)));
    int bits = rc_dtype_bits(dtype->element_type);
    return bits && bits % 8 == 0 ? rc_int(m, bits / 8) : rc_unknown(m);
}

rc_term rc_format_of(rc_match *m, rc_term a)
{
    if (a->kind == RC_TERM_UNKNOWN || a->kind == RC_TERM_NONE)
        return rc_unknown(m);
    bool is_nz = a->kind == RC_TERM_VALUE && a->value->fact.format == RC_FORMAT_NZ;
    return rc_string(m, is_nz ? "NZ" : "ND");
}

/* The dimension that is `back` from the end, or 1 beyond the front. */
static rc_dim trailing_dim(rc_match *m, rc_term shape, size_t back)
{
    if (back > shape->list.count)
        return rc_dim_of(1);
    return rc_scalar_dim(rc_term_contents(m, shape->list.items[shape->list.count - back]));
}

rc_term rc_fn_broadcast(rc_match *m, rc_term a, rc_term b)
{
    a = rc_term_items(m, a);
    b = rc_term_items(m, b);
    if (a->kind != RC_TERM_LIST || b->kind != RC_TERM_LIST)
        return rc_unknown(m);
    size_t rank = a->list.count > b->list.count ? a->list.count : b->list.count;
    rc_term *dims, shape = rc_new_list(m, RC_NO_DTYPE, rank, &dims);
    for (size_t back = 1; back <= rank; back++) {
        rc_dim dim =
            rc_dim_broadcast(m->symbols, trailing_dim(m, a, back), trailing_dim(m, b, back));
        dims[rank - back] = rc_term_of_dim(m, dim);
    }
    return shape;
}
