/* Reading the contents of terms, and moving between nested lists and the flat view. */
#include "engine/term/array.h"

bool rc_scalar_real(rc_term scalar, double *number)
{
    rc_dim dim = rc_scalar_dim(scalar);
    *number = scalar->kind == RC_TERM_REAL ? scalar->real : (double)dim.constant;
    return scalar->kind == RC_TERM_REAL || rc_dim_is_constant(dim);
}

static bool has_items(const rc_tensor *tensor)
{
    return tensor->count <= RC_MAX_ELEMENTS &&
           (rc_dtype_is_arithmetic(tensor->dtype) || tensor->dtype == RC_STRING);
}

/* The tensor's elements as terms, each marked as read from `dtype`. */
static const rc_term *read_items(rc_match *m, rc_dtype dtype, const rc_tensor *tensor)
{
    union {
        double reals[RC_MAX_ELEMENTS];
        int64_t ints[RC_MAX_ELEMENTS];
        rc_str strings[RC_MAX_ELEMENTS];
    } block;
    int64_t count = tensor->count;
    rc_term *items = RC_NEW_ARRAY(m->arena, rc_term, (size_t)count + 1);
    if (tensor->dtype == RC_STRING) {
        rc_tensor_read(m->arena, tensor, 0, count, block.strings);
        for (int64_t i = 0; i < count; i++)
            items[i] = rc_term_of_string(m, block.strings[i]);
    } else if (rc_dtype_is_float(tensor->dtype)) {
        rc_tensor_read_reals(m->arena, tensor, 0, count, block.reals);
        for (int64_t i = 0; i < count; i++)
            items[i] = rc_typed_real(m, dtype, block.reals[i]);
    } else {
        rc_tensor_read_ints(m->arena, tensor, 0, count, block.ints);
        for (int64_t i = 0; i < count; i++)
            items[i] = tensor->dtype == RC_BOOL ? rc_bool(m, block.ints[i])
                                                : rc_typed_int(m, dtype, rc_dim_of(block.ints[i]));
    }
    return items;
}

static rc_array array_of_tensor(rc_match *m, rc_dtype dtype, const rc_tensor *tensor)
{
    return (rc_array){.dtype = dtype,
                      .rank = tensor->rank,
                      .dims = tensor->dims,
                      .count = tensor->count,
                      .items = has_items(tensor) ? read_items(m, dtype, tensor) : NULL,
                      .tensor = tensor};
}

static bool array_of_fact(rc_match *m, const rc_fact *fact, rc_array *array)
{
    if (!fact->elements) {
        if (fact->tensor)
            *array = array_of_tensor(m, fact->tensor->dtype, fact->tensor);
        return fact->tensor;
    }
    int64_t count = rc_fact_count(fact);
    rc_term *items = RC_NEW_ARRAY(m->arena, rc_term, (size_t)count + 1);
    for (int64_t i = 0; i < count; i++)
        items[i] = rc_typed_int(m, fact->dtype, fact->elements[i]);
    const int64_t *dims = fact->tensor ? fact->tensor->dims : rc_fact_shape(m->arena, fact);
    *array = (rc_array){fact->dtype, fact->rank, dims, count, items, fact->tensor};
    return true;
}

/* Stacks rows into one tensor with the array's dims. This is for rows too large to be lists. */
static bool stack_tensors(rc_match *m, rc_array *rows, size_t count, rc_array *array)
{
    int64_t *dims = RC_COPY(m->arena, int64_t, array->dims, (size_t)array->rank);
    dims[0] = 1;
    for (size_t i = 0; i < count; i++)
        rows[i].tensor =
            rc_tensor_reshape(m->arena, rc_array_tensor(m, &rows[i]), array->rank, dims);
    rc_term stacked = rc_concat_tensors(m, rows, count, 0);
    return stacked->kind == RC_TERM_TENSOR && rc_array_of(m, stacked, array);
}

/* An unknown item counts as one unknown number, and so does a rank-0 value. */
static bool array_of_row(rc_match *m, const rc_term *item, rc_array *row)
{
    if (rc_array_of(m, *item, row))
        return true;
    rc_term unknown = rc_unknown(m);
    *row = (rc_array){.count = 1, .items = RC_COPY(m->arena, rc_term, &unknown, 1)};
    return *item == unknown || ((*item)->kind == RC_TERM_VALUE && (*item)->value->fact.rank == 0);
}

static bool array_of_rows(rc_match *m, rc_term list, rc_array *array)
{
    size_t count = list->list.count;
    rc_array *rows = RC_NEW_ARRAY(m->arena, rc_array, count);
    bool is_spelled_out = true;
    for (size_t i = 0; i < count; i++) {
        if (!array_of_row(m, &list->list.items[i], &rows[i]) ||
            !rc_tensor_has_shape(&(rc_tensor){.rank = rows->rank, .dims = rows->dims}, rows[i].rank,
                                 rows[i].dims))
            return false;
        is_spelled_out &= rows[i].items != NULL;
    }
    int64_t *dims = RC_NEW_ARRAY(m->arena, int64_t, (size_t)rows->rank + 1);
    dims[0] = (int64_t)count;
    for (int axis = 0; axis < rows->rank; axis++)
        dims[axis + 1] = rows->dims[axis];
    *array = (rc_array){.dtype = list->dtype, .rank = rows->rank + 1, .dims = dims};
    if (!rc_count_elements(array->rank, dims, &array->count))
        return false;
    if (!is_spelled_out || array->count > RC_MAX_LIST)
        return stack_tensors(m, rows, count, array);

    size_t width = (size_t)rows->count;
    rc_term *items = RC_NEW_ARRAY(m->arena, rc_term, count * width + 1);
    for (size_t i = 0; i < count; i++)
        memcpy(items + i * width, rows[i].items, width * sizeof(rc_term));
    array->items = items;
    return true;
}

static bool array_of_list(rc_match *m, rc_term list, rc_array *array)
{
    for (size_t i = 0; i < list->list.count; i++)
        if (!rc_term_is_scalar(list->list.items[i]))
            return array_of_rows(m, list, array);
    int64_t count = (int64_t)list->list.count;
    *array = (rc_array){.dtype = list->dtype,
                        .rank = 1,
                        .dims = RC_COPY(m->arena, int64_t, &count, 1),
                        .count = count,
                        .items = list->list.items};
    return true;
}

bool rc_array_of(rc_match *m, rc_term term, rc_array *array)
{
    switch (term->kind) {
    case RC_TERM_UNKNOWN:
        return false;
    case RC_TERM_LIST:
        return array_of_list(m, term, array);
    case RC_TERM_TENSOR:
        *array = array_of_tensor(m, term->dtype, term->tensor);
        return true;
    case RC_TERM_VALUE:
        return array_of_fact(m, &term->value->fact, array);
    default:
        *array = (rc_array){
            .dtype = term->dtype, .count = 1, .items = RC_COPY(m->arena, rc_term, &term, 1)};
        return true;
    }
}

static rc_term nest(rc_match *m, const rc_array *array, int axis, int64_t first, int64_t count)
{
    size_t length = (size_t)array->dims[axis];
    if (axis == array->rank - 1)
        return rc_typed_list(m, array->dtype, array->items + first, length);
    int64_t width = count / array->dims[axis];
    rc_term *rows = RC_NEW_ARRAY(m->arena, rc_term, length);
    for (size_t i = 0; i < length; i++)
        rows[i] = nest(m, array, axis + 1, first + (int64_t)i * width, width);
    return rc_typed_list(m, array->dtype, rows, length);
}

rc_term rc_array_term(rc_match *m, const rc_array *array)
{
    /* Lists cannot tell an empty [0, 3] from an empty [0]. */
    if (!array->items || array->rank > RC_MAX_LIST_DEPTH || (array->rank > 1 && !array->count))
        return rc_typed_tensor(m, array->dtype, rc_array_tensor(m, array));
    return array->rank ? nest(m, array, 0, 0, array->count) : array->items[0];
}

rc_term rc_read_contents(rc_match *m, rc_term term)
{
    const rc_fact *fact = term->kind == RC_TERM_VALUE ? &term->value->fact : NULL;
    if (fact && fact->elements && fact->rank == 0)
        return rc_typed_int(m, fact->dtype, fact->elements[0]);
    if (fact && fact->elements && fact->rank == 1)
        return rc_typed_dims(m, fact->dtype, fact->elements, (size_t)fact->dims[0].constant);
    if (fact && !fact->elements && !fact->tensor)
        return rc_unknown(m);
    const rc_tensor *tensor = term->kind == RC_TERM_VALUE ? term->value->fact.tensor : term->tensor;
    if (tensor && (tensor->rank > 1 || !has_items(tensor)))
        return term->kind == RC_TERM_TENSOR ? term : rc_term_of_tensor(m, tensor);
    rc_array array;
    return rc_array_of(m, term, &array) ? rc_array_term(m, &array) : rc_unknown(m);
}

rc_truth rc_term_truth(rc_match *m, rc_term term)
{
    if (term->kind == RC_TERM_BOOL)
        return term->truth ? RC_TRUE : RC_FALSE;
    term = rc_term_contents(m, term);
    if (term->kind == RC_TERM_REAL)
        return term->real != 0 ? RC_TRUE : RC_FALSE;
    return rc_truth_not(rc_dim_equal(m->symbols, rc_scalar_dim(term), rc_dim_of(0)));
}

bool rc_term_real(rc_match *m, rc_term term, double *number)
{
    return rc_scalar_real(rc_term_contents(m, term), number);
}

bool rc_term_ints(rc_match *m, rc_term term, const int64_t **numbers, size_t *count)
{
    rc_term list = rc_term_items(m, term);
    if (list->kind != RC_TERM_LIST)
        return false;
    int64_t *found = rc_alloc_raw(m->arena, list->list.count, sizeof *found);
    for (size_t i = 0; i < list->list.count; i++)
        if (!rc_term_int(m, list->list.items[i], &found[i]))
            return false;
    *numbers = found;
    *count = list->list.count;
    return true;
}
