/* Numbers, nested lists and tensors under one flat view. Private to the engine.
 *
 * To add a function to the language, list it in rulec_functions.def and define rc_fn_NAME: with an
 * rc_pointwise if it goes element by element, on an rc_array otherwise, or from other functions. */
#ifndef RC_ENGINE_TERM_ARRAY_H
#define RC_ENGINE_TERM_ARRAY_H

#include "engine/term/term.h"
#include "model/tensor/kernel.h"

enum {
    RC_MAX_LIST = 1 << 20,  /* the items that an expression may spell out; more is unknown */
    RC_MAX_LIST_DEPTH = 32, /* of lists */
    RC_STREAM_BLOCK = 128   /* elements read at a time, into a buffer on the stack */
};

/* An array has items, a tensor, or both. A large one has only a tensor. */
typedef struct rc_array {
    rc_dtype dtype; /* as in a term */
    int rank;
    const int64_t *dims;
    int64_t count;
    const rc_term *items; /* in row-major order; an item may be symbolic or unknown */
    const rc_tensor *tensor;
} rc_array;

static inline bool rc_term_is_scalar(rc_term term)
{
    return term->kind != RC_TERM_LIST && term->kind != RC_TERM_TENSOR &&
           term->kind != RC_TERM_VALUE;
}

/* A list whose items the caller fills in, through `*items`. */
static inline rc_term rc_new_list(rc_match *m, rc_dtype dtype, size_t count, rc_term **items)
{
    *items = rc_alloc_raw(m->arena, count, sizeof(rc_term));
    return RC_TERM(m, RC_TERM_LIST, .dtype = dtype, .list = {*items, count});
}

static inline bool rc_is_int_list(rc_term term)
{
    for (size_t i = 0; term->kind == RC_TERM_LIST && i < term->list.count; i++)
        if (term->list.items[i]->kind != RC_TERM_INT)
            return false;
    return term->kind == RC_TERM_LIST;
}

/* The fact of a graph value whose rank is known. NULL for any other term. */
static inline const rc_fact *rc_ranked_fact(rc_term term)
{
    bool is_ranked = term->kind == RC_TERM_VALUE && term->value->fact.rank != RC_NO_RANK;
    return is_ranked ? &term->value->fact : NULL;
}

/* Whether the term is a constant int below `length`, counting from the end if it is negative. */
static inline bool rc_is_position(rc_term index, size_t length, size_t *position)
{
    if (index->kind != RC_TERM_INT || !rc_dim_is_constant(index->integer))
        return false;
    *position = (size_t)index->integer.constant + (index->integer.constant < 0 ? length : 0);
    return *position < length;
}

/* An int or a real that was read from a tensor of that dtype. */
rc_term rc_typed_int(rc_match *m, rc_dtype dtype, rc_dim number);
rc_term rc_typed_real(rc_match *m, rc_dtype dtype, double number);
rc_term rc_typed_list(rc_match *m, rc_dtype dtype, const rc_term *items, size_t count);
rc_term rc_typed_dims(rc_match *m, rc_dtype dtype, const rc_dim *dims, size_t count);
/* Unknown if the tensor is NULL. */
rc_term rc_typed_tensor(rc_match *m, rc_dtype dtype, const rc_tensor *tensor);

/* False unless the scalar is a constant number. */
bool rc_scalar_real(rc_term scalar, double *number);

/* False if the contents are unknown or ragged. */
bool rc_array_of(rc_match *m, rc_term term, rc_array *array);
/* The array as nested lists if it has items, and otherwise as a tensor. */
rc_term rc_array_term(rc_match *m, const rc_array *array);
/* The array's tensor, or its items as bool, i64 or f64. NULL unless they are constant numbers. */
const rc_tensor *rc_array_tensor(rc_match *m, const rc_array *array);
/* Joins arrays as tensors, in the dtype that they share or else in i64 or f64. */
rc_term rc_concat_tensors(rc_match *m, const rc_array *parts, size_t count, int axis);
/* rc_term_items, for a term that is not a list. */
rc_term rc_read_rows(rc_match *m, rc_term term);

/* The items along the first axis, as a list, or else unknown. */
static inline rc_term rc_term_items(rc_match *m, rc_term term)
{
    return term->kind == RC_TERM_LIST ? term : rc_read_rows(m, term);
}

/* An index or an axis, where a negative one counts from the end. False unless it is in range. */
bool rc_read_index(rc_match *m, rc_term term, int64_t length, int64_t *index);
/* A bound of a slice, wrapped and clamped as in Python. `none` leaves `*position` as it is. */
bool rc_read_bound(rc_match *m, rc_term bound, int64_t length, int64_t step, int64_t *position);

/* A function that goes element by element, with broadcasting. */
typedef struct rc_pointwise {
    /* On scalars, which may be symbolic, unknown or not numbers at all. */
    rc_term (*each)(rc_match *m, const struct rc_pointwise *operation, const rc_term *scalars);
    int arity;                    /* at most 3 */
    const rc_elementwise *blocks; /* on large tensors; `ints` is used only to give truths */
    rc_dtype gives; /* RC_BOOL, RC_F64, or none for i64 from integers and f64 otherwise */
    rc_dim (*dims)(rc_symbols *symbols, rc_dim a, rc_dim b); /* for arithmetic's `each` */
} rc_pointwise;

rc_term rc_apply(rc_match *m, const rc_pointwise *operation, const rc_term *operands);

/* Folds every element with a binary operation. `empty` is the result if there is no element. */
rc_term rc_reduce(rc_match *m, const rc_pointwise *operation, rc_term a, rc_term empty);
/* The same along one axis or a list of axes, which the result lacks. */
rc_term rc_reduce_along(rc_match *m, const rc_pointwise *operation, rc_term a, rc_term axes,
                        rc_term empty);
/* Whether `test` is true of some element of the tensor, read as f64. `parameter` is its alpha. */
bool rc_tensor_flags(rc_match *m, const rc_tensor *tensor, const rc_elementwise *test,
                     double parameter);

#endif
