/* Satisfying guards, and probing their edges. Chance would rarely make `p == range(len(p))` true,
 * but the comparison itself shows both what p is and what it should be. */
#include "checker/search/generator.h"

static const rc_tensor *side_of(rc_arena *arena, rc_match *m, rc_term term)
{
    if (term->kind == RC_TERM_DTYPE)
        term = rc_int(m, term->element_type);
    rc_dtype dtype = rc_term_natural_dtype(m, term);
    const rc_tensor *tensor =
        dtype ? rc_term_to_tensor(m, term, dtype == RC_STRING ? dtype : RC_F64) : NULL;
    if (!tensor || !rc_fits_a_case(tensor) || (dtype == RC_STRING && tensor->rank))
        return NULL;
    tensor = rc_tensor_store(arena, tensor);
    if (dtype == RC_STRING)
        *(rc_str *)tensor->bytes = rc_str_copy(arena, *(const rc_str *)tensor->bytes);
    return tensor;
}

bool rc_hint_of(rc_arena *arena, rc_match *m, rc_term a, rc_term b, rc_hint *hint)
{
    *hint = (rc_hint){{side_of(arena, m, a), side_of(arena, m, b)}, a->kind == RC_TERM_DTYPE};
    return hint->sides[0] && hint->sides[1] && hint->sides[0]->dtype == hint->sides[1]->dtype;
}

/* A try at finding `from` in a leaf, and changing it to `to`. */
typedef struct hint_try {
    rc_generator *gen;
    rc_case *test_case;
    rc_case_value *leaf;
    const rc_tensor *from, *to;
    const double *old, *new; /* their elements */
} hint_try;

static bool is_a_size(double number)
{
    return number >= 0 && number <= RC_CASE_MAX_ELEMENTS && number == (double)(int)number;
}

static bool as_contents(const hint_try *h)
{
    rc_generator *gen = h->gen;
    const rc_tensor *tensor = h->leaf->fact.tensor;
    if (tensor->count != h->from->count || !rc_dtype_is_arithmetic(tensor->dtype) ||
        (tensor->count && memcmp(rc_tensor_reals(gen->arena, tensor), h->old,
                                 (size_t)tensor->count * sizeof(double)) != 0))
        return false;
    rc_case_shape shape = rc_shape_of(h->to->rank ? h->to : tensor);
    if (h->to->rank) {
        rc_leaf_fill(gen->arena, h->leaf, h->to);
    } else {
        double number = rc_near(gen->random, tensor->dtype, h->new[0]);
        bool is_a_flag = !h->leaf->is_free && !shape.rank && !rc_dtype_is_float(tensor->dtype);
        if (!rc_leaf_reshape(h->gen->arena, h->leaf, (rc_case_shape){0}) ||
            !rc_set_element(gen, h->leaf, 0, is_a_flag ? h->new[0] : number))
            return false;
    }
    return rc_leaf_convert(gen->arena, h->leaf, tensor->dtype, shape);
}

static bool as_element(const hint_try *h)
{
    const rc_tensor *tensor = h->leaf->fact.tensor;
    if (h->from->rank || h->to->rank || !h->leaf->is_constant || !tensor->rank || !tensor->count ||
        !rc_dtype_is_arithmetic(tensor->dtype))
        return false;
    const double *numbers = rc_tensor_reals(h->gen->arena, tensor);
    int64_t start = (int64_t)rc_below(h->gen->random, (size_t)tensor->count);
    for (int64_t i = start; i < start + tensor->count; i++)
        if (numbers[i % tensor->count] == h->old[0])
            return rc_set_element(h->gen, h->leaf, i % tensor->count,
                                  rc_near(h->gen->random, tensor->dtype, h->new[0]));
    return false;
}

/* A whole shape, a part of one, or one dimension. */
static bool as_dims(const hint_try *h)
{
    rc_case_shape shape = rc_shape_of(h->leaf->fact.tensor), wanted = {.rank = (int)h->to->count};
    int count = (int)h->from->count;
    if (!h->leaf->is_free || count > shape.rank || wanted.rank > RC_CASE_MAX_RANK ||
        (!count && shape.rank))
        return false;
    for (int i = 0; i < wanted.rank; i++) {
        if (!is_a_size(h->new[i]))
            return false;
        wanted.dims[i] = (int64_t)h->new[i];
    }
    if (!h->to->rank && h->from->rank)
        for (wanted.rank = 0; wanted.rank < count; wanted.rank++)
            wanted.dims[wanted.rank] = wanted.dims[0];
    if (!h->from->rank && rc_one_in(h->gen->random, 3))
        return rc_resize_all(h->gen, h->test_case, (int64_t)(is_a_size(h->old[0]) ? h->old[0] : -1),
                             wanted.dims[0]);

    int places = shape.rank - count + 1, start = (int)rc_below(h->gen->random, (size_t)places);
    for (int i = start; i < start + places; i++) {
        int first = i % places, same = 0;
        while (same < count && (double)shape.dims[first + same] == h->old[same])
            same++;
        if (same == count)
            return rc_leaf_reshape(h->gen->arena, h->leaf,
                                   rc_shape_splice(shape, first, count, wanted.dims, wanted.rank));
    }
    return false;
}

static bool as_rank_or_size(const hint_try *h)
{
    rc_case_shape shape = rc_shape_of(h->leaf->fact.tensor);
    if (h->from->rank || h->to->rank || !h->leaf->is_free || !is_a_size(h->new[0]))
        return false;
    int wanted = (int)h->new[0];
    if ((double)rc_shape_count(shape) == h->old[0] && shape.rank && rc_one_in(h->gen->random, 2)) {
        for (int i = 0; i < shape.rank; i++)
            shape.dims[i] = i ? 1 : wanted;
        return rc_leaf_reshape(h->gen->arena, h->leaf, shape);
    }
    wanted = (int)rc_near(h->gen->random, RC_I64, wanted);
    if (shape.rank != h->old[0] || wanted < 0 || wanted > RC_CASE_MAX_RANK)
        return false;
    while (shape.rank < wanted)
        shape = rc_shape_splice(shape, 0, 0, &(int64_t){rc_between(h->gen->random, 1, 2)}, 1);
    return rc_leaf_reshape(h->gen->arena, h->leaf,
                           rc_shape_splice(shape, 0, shape.rank - wanted, NULL, 0));
}

static bool as_opset(const hint_try *h)
{
    if (h->from->rank || h->to->rank || h->old[0] != (double)h->test_case->platform.opset)
        return false;
    rc_range opsets = rc_opsets_for(h->gen->pass);
    double opset = rc_near(h->gen->random, RC_I64, h->new[0]);
    if (!(opset >= (double)opsets.low && opset <= (double)opsets.high))
        return false;
    h->test_case->platform.opset = (int64_t)opset;
    return true;
}

static bool as_dtype(const hint_try *h)
{
    if (h->leaf->is_free)
        return rc_retype_all(h->gen, h->test_case, (rc_dtype)h->old[0], (rc_dtype)h->new[0]);
    return as_contents(h);
}

static bool as_string(const hint_try *h)
{
    if (!rc_tensor_identical(h->gen->arena, h->leaf->fact.tensor, h->from))
        return false;
    rc_leaf_fill(h->gen->arena, h->leaf, h->to);
    return true;
}

rc_case *rc_follow_hint(rc_generator *gen, const rc_case *test_case, const rc_hint *hint)
{
    enum { TRIES_PER_LEAF = 6 };
    static bool (*const ways[])(const hint_try *) = {as_contents, as_contents,     as_element,
                                                     as_dims,     as_rank_or_size, as_opset};
    bool are_strings = hint->sides[0]->dtype == RC_STRING;
    hint_try h = {.gen = gen, .test_case = rc_case_copy(gen->arena, test_case, false)};
    for (size_t i = 0; i < TRIES_PER_LEAF * test_case->leaves.count; i++) {
        size_t side = rc_one_in(gen->random, 4);
        h.from = hint->sides[side];
        h.to = hint->sides[!side];
        h.old = h.from->bytes;
        h.new = h.to->bytes;
        h.leaf = rc_pick_leaf(gen, h.test_case);
        if ((are_strings          ? as_string
             : hint->is_of_dtypes ? as_dtype
                                  : RC_PICK(gen->random, ways))(&h))
            return rc_validate_case(gen, h.test_case, true, h.leaf) ? h.test_case : NULL;
    }
    return NULL;
}
