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
    if (!tensor || !rc_fits_a_sketch(tensor) || (dtype == RC_STRING && tensor->rank))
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

/* One way to make something that is `from` into `to`. */
typedef struct lead {
    rc_studio *studio;
    rc_sketch *sketch;
    rc_case_value *leaf;
    const rc_tensor *from, *to;
    const double *old, *new; /* their elements */
} lead;

static bool is_a_size(double number)
{
    return number >= 0 && number <= RC_SKETCH_ELEMENTS && number == (double)(int)number;
}

static bool reshape(const lead *l, rc_case_shape box)
{
    return rc_leaf_convert(l->studio->arena, l->leaf, l->leaf->fact.dtype, box);
}

static bool as_contents(const lead *l)
{
    rc_studio *studio = l->studio;
    const rc_tensor *tensor = l->leaf->fact.tensor;
    if (tensor->count != l->from->count || !rc_dtype_is_arithmetic(tensor->dtype) ||
        (tensor->count && memcmp(rc_tensor_reals(studio->arena, tensor), l->old,
                                 (size_t)tensor->count * sizeof(double)) != 0))
        return false;
    rc_case_shape box = rc_box_of(l->to->rank ? l->to : tensor);
    if (l->to->rank) {
        rc_leaf_fill(studio->arena, l->leaf, l->to);
    } else {
        double number = rc_near(studio->random, tensor->dtype, l->new[0]);
        bool is_a_flag = !l->leaf->is_free && !box.rank && !rc_dtype_is_float(tensor->dtype);
        if (!reshape(l, (rc_case_shape){0}) ||
            !rc_set_element(studio, l->leaf, 0, is_a_flag ? l->new[0] : number))
            return false;
    }
    return rc_leaf_convert(studio->arena, l->leaf, tensor->dtype, box);
}

static bool as_element(const lead *l)
{
    const rc_tensor *tensor = l->leaf->fact.tensor;
    if (l->from->rank || l->to->rank || !l->leaf->is_constant || !tensor->rank || !tensor->count ||
        !rc_dtype_is_arithmetic(tensor->dtype))
        return false;
    const double *numbers = rc_tensor_reals(l->studio->arena, tensor);
    int64_t start = (int64_t)rc_below(l->studio->random, (size_t)tensor->count);
    for (int64_t i = start; i < start + tensor->count; i++)
        if (numbers[i % tensor->count] == l->old[0])
            return rc_set_element(l->studio, l->leaf, i % tensor->count,
                                  rc_near(l->studio->random, tensor->dtype, l->new[0]));
    return false;
}

/* A whole shape, a part of one, or one dimension. */
static bool as_dims(const lead *l)
{
    rc_case_shape box = rc_box_of(l->leaf->fact.tensor), wanted = {.rank = (int)l->to->count};
    int count = (int)l->from->count;
    if (!l->leaf->is_free || count > box.rank || wanted.rank > RC_SKETCH_RANK ||
        (!count && box.rank))
        return false;
    for (int i = 0; i < wanted.rank; i++) {
        if (!is_a_size(l->new[i]))
            return false;
        wanted.dims[i] = (int64_t)l->new[i];
    }
    if (!l->to->rank && l->from->rank)
        for (wanted.rank = 0; wanted.rank < count; wanted.rank++)
            wanted.dims[wanted.rank] = wanted.dims[0];
    if (!l->from->rank && rc_one_in(l->studio->random, 3))
        return rc_resize_all(l->studio, l->sketch, (int64_t)(is_a_size(l->old[0]) ? l->old[0] : -1),
                             wanted.dims[0]);

    int places = box.rank - count + 1, start = (int)rc_below(l->studio->random, (size_t)places);
    for (int i = start; i < start + places; i++) {
        int first = i % places, same = 0;
        while (same < count && (double)box.dims[first + same] == l->old[same])
            same++;
        if (same == count)
            return reshape(l, rc_box_splice(box, first, count, wanted.dims, wanted.rank));
    }
    return false;
}

static bool as_rank_or_size(const lead *l)
{
    rc_case_shape box = rc_box_of(l->leaf->fact.tensor);
    if (l->from->rank || l->to->rank || !l->leaf->is_free || !is_a_size(l->new[0]))
        return false;
    int wanted = (int)l->new[0];
    if ((double)rc_box_count(box) == l->old[0] && box.rank && rc_one_in(l->studio->random, 2)) {
        for (int i = 0; i < box.rank; i++)
            box.dims[i] = i ? 1 : wanted;
        return reshape(l, box);
    }
    wanted = (int)rc_near(l->studio->random, RC_I64, wanted);
    if (box.rank != l->old[0] || wanted < 0 || wanted > RC_SKETCH_RANK)
        return false;
    while (box.rank < wanted)
        box = rc_box_splice(box, 0, 0, &(int64_t){rc_between(l->studio->random, 1, 2)}, 1);
    return reshape(l, rc_box_splice(box, 0, box.rank - wanted, NULL, 0));
}

static bool as_opset(const lead *l)
{
    if (l->from->rank || l->to->rank || l->old[0] != (double)l->sketch->platform.opset)
        return false;
    rc_range opsets = rc_opsets_for(l->studio->pass);
    double opset = rc_near(l->studio->random, RC_I64, l->new[0]);
    if (!(opset >= (double)opsets.low && opset <= (double)opsets.high))
        return false;
    l->sketch->platform.opset = (int64_t)opset;
    return true;
}

static bool as_dtype(const lead *l)
{
    if (l->leaf->is_free)
        return rc_retype_all(l->studio, l->sketch, (rc_dtype)l->old[0], (rc_dtype)l->new[0]);
    return as_contents(l);
}

static bool as_string(const lead *l)
{
    if (!rc_tensor_identical(l->studio->arena, l->leaf->fact.tensor, l->from))
        return false;
    rc_leaf_fill(l->studio->arena, l->leaf, l->to);
    return true;
}

rc_sketch *rc_follow_hint(rc_studio *studio, const rc_sketch *sketch, const rc_hint *hint)
{
    enum { TRIES_PER_LEAF = 6 };
    static bool (*const ways[])(const lead *) = {as_contents, as_contents,     as_element,
                                                 as_dims,     as_rank_or_size, as_opset};
    bool are_strings = hint->sides[0]->dtype == RC_STRING;
    lead l = {.studio = studio, .sketch = rc_sketch_copy(studio->arena, sketch, false)};
    for (size_t i = 0; i < TRIES_PER_LEAF * sketch->leaves.count; i++) {
        size_t side = rc_one_in(studio->random, 4);
        l.from = hint->sides[side];
        l.to = hint->sides[!side];
        l.old = l.from->bytes;
        l.new = l.to->bytes;
        l.leaf = rc_pick_leaf(studio, l.sketch);
        if ((are_strings          ? as_string
             : hint->is_of_dtypes ? as_dtype
                                  : RC_PICK(studio->random, ways))(&l))
            return rc_settle(studio, l.sketch, true, l.leaf) ? l.sketch : NULL;
    }
    return NULL;
}
