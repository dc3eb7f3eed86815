/* Converting terms to tensors. A rule's arithmetic is rounded here, and its range is checked. */
#include "engine/term/array.h"

/* bool, i64 or f64, whichever is the first to hold all the items; string if they are strings. */
static rc_dtype working_dtype(const rc_array *array)
{
    if (!array->count)
        return array->dtype ? array->dtype : RC_I64;
    rc_dtype dtype = RC_BOOL;
    for (int64_t i = 0; i < array->count; i++) {
        rc_term_kind kind = array->items[i]->kind;
        if (kind == RC_TERM_STRING)
            return RC_STRING;
        if (kind == RC_TERM_REAL)
            return RC_F64;
        if (kind != RC_TERM_BOOL)
            dtype = RC_I64;
    }
    return dtype;
}

static const rc_tensor *tensor_of_strings(rc_match *m, const rc_array *array)
{
    void *bytes;
    const rc_tensor *tensor = rc_tensor_new(m->arena, RC_STRING, array->rank, array->dims, &bytes);
    rc_str *strings = bytes;
    for (int64_t i = 0; i < array->count; i++) {
        if (array->items[i]->kind != RC_TERM_STRING)
            return NULL;
        strings[i] = array->items[i]->string;
    }
    return tensor;
}

static bool fits_float(rc_dtype dtype, double number)
{
    /* The narrowest floats may have neither an infinity nor a NaN. */
    return isfinite(number) ? isfinite(rc_dtype_round(dtype, number)) : rc_dtype_bits(dtype) >= 16;
}

static const rc_tensor *tensor_of_reals(rc_match *m, const rc_array *array, rc_dtype dtype)
{
    double *numbers = RC_NEW_ARRAY(m->arena, double, (size_t)array->count);
    for (int64_t i = 0; i < array->count; i++)
        if (!rc_scalar_real(array->items[i], &numbers[i]) || !fits_float(dtype, numbers[i]))
            return NULL;
    return rc_tensor_from_reals(m->arena, dtype, array->rank, array->dims, numbers);
}

static bool is_whole(double number)
{
    return number >= -0x1p63 && number < 0x1p63 && number == trunc(number);
}

static const rc_tensor *tensor_of_ints(rc_match *m, const rc_array *array, rc_dtype dtype)
{
    int64_t *numbers = RC_NEW_ARRAY(m->arena, int64_t, (size_t)array->count);
    for (int64_t i = 0; i < array->count; i++) {
        rc_term item = array->items[i];
        rc_dim dim = rc_scalar_dim(item);
        if (item->kind == RC_TERM_REAL && is_whole(item->real))
            dim = rc_dim_of((int64_t)item->real);
        if (!rc_dim_is_constant(dim) || !rc_dtype_holds(dtype, dim.constant))
            return NULL;
        numbers[i] = dim.constant;
    }
    return rc_tensor_from_ints(m->arena, dtype, array->rank, array->dims, numbers);
}

static const rc_tensor *tensor_of_items(rc_match *m, const rc_array *array, rc_dtype dtype)
{
    if (dtype == RC_STRING)
        return tensor_of_strings(m, array);
    if (!rc_dtype_is_arithmetic(dtype))
        return NULL;
    return (rc_dtype_is_float(dtype) ? tensor_of_reals : tensor_of_ints)(m, array, dtype);
}

const rc_tensor *rc_array_tensor(rc_match *m, const rc_array *array)
{
    return array->tensor ? array->tensor : tensor_of_items(m, array, working_dtype(array));
}

RC_REAL_FUNCTION(misfits_float, 1, !fits_float((rc_dtype)alpha, x));
RC_REAL_FUNCTION(misfits_int, 1,
                 !is_whole(x) || fabs(x) >= 0x1p53 || !rc_dtype_holds((rc_dtype)alpha, (int64_t)x));

static const rc_tensor *round_tensor(rc_match *m, const rc_array *array, rc_dtype dtype)
{
    const rc_tensor *tensor = array->tensor;
    bool is_float = rc_dtype_is_float(dtype);
    bool is_computed = !array->dtype && rc_dtype_is_float(tensor->dtype);
    if (tensor->dtype == dtype && !is_computed)
        return tensor;
    if (!rc_dtype_is_arithmetic(dtype) || !rc_dtype_is_arithmetic(tensor->dtype))
        return NULL;

    const rc_tensor *rounded = rc_tensor_cast(m->arena, tensor, dtype);
    /* An infinity in a derived tensor may come from an overflow, so none is accepted. */
    if (!rounded || (is_computed && is_float && !rc_tensor_is_finite(m->arena, rounded)))
        return NULL;
    bool may_saturate = rc_dtype_bits(dtype) < 16;
    if (is_computed && is_float && !may_saturate)
        return rounded;
    return rc_tensor_flags(m, tensor, is_float ? &misfits_float : &misfits_int, dtype) ? NULL
                                                                                       : rounded;
}

RC_REAL_FUNCTION(is_normal_f16, 1, fabs(x) >= 0x1p-14);
RC_REAL_FUNCTION(rounds_in_f16, 1, rc_dtype_round(RC_F16, x) != x);

/* Whether all the numbers are subnormal in f16, and some would be rounded. A few tiny weights among
 * larger ones do no harm, but a tensor of only tiny ones loses most of its bits. */
static bool vanishes_in_f16(rc_match *m, const rc_array *array)
{
    const rc_tensor *tensor = array->rank && !array->dtype ? rc_array_tensor(m, array) : NULL;
    return tensor && rc_dtype_is_float(tensor->dtype) &&
           !rc_tensor_flags(m, tensor, &is_normal_f16, 0) &&
           rc_tensor_flags(m, tensor, &rounds_in_f16, 0);
}

/* Shapes and axes, which are most of the constants that rules make. NULL for any other list. */
static const rc_tensor *tensor_of_int_list(rc_match *m, rc_term list)
{
    size_t count = list->list.count;
    int64_t *numbers = rc_alloc_raw(m->arena, count + 1, sizeof *numbers);
    for (size_t i = 0; i < count; i++) {
        rc_term item = rc_term_contents(m, list->list.items[i]);
        if (item->kind != RC_TERM_INT || !rc_dim_is_constant(item->integer))
            return NULL;
        numbers[i] = item->integer.constant;
    }
    numbers[count] = (int64_t)count;
    rc_tensor *tensor = rc_alloc_raw(m->arena, 1, sizeof *tensor);
    *tensor = (rc_tensor){RC_I64, 1, &numbers[count], (int64_t)count, .bytes = numbers};
    return tensor;
}

const rc_tensor *rc_term_to_tensor(rc_match *m, rc_term term, rc_dtype dtype)
{
    const rc_tensor *stored = term->kind == RC_TERM_VALUE ? term->value->fact.tensor : NULL;
    if (stored && stored->dtype == dtype)
        return stored;
    const rc_tensor *sizes =
        dtype == RC_I64 && term->kind == RC_TERM_LIST ? tensor_of_int_list(m, term) : NULL;
    if (sizes)
        return sizes;
    rc_array array;
    if (!rc_array_of(m, term, &array) || (dtype == RC_F16 && vanishes_in_f16(m, &array)))
        return NULL;
    return array.tensor && (!array.items || !array.dtype || array.dtype == dtype)
               ? round_tensor(m, &array, dtype)
               : tensor_of_items(m, &array, dtype);
}

/* The dtype that all the items were read from, if they agree. */
static rc_dtype shared_dtype(const rc_array *array)
{
    for (int64_t i = 1; i < array->count; i++)
        if (array->items[i]->dtype != array->items[0]->dtype)
            return RC_NO_DTYPE;
    return array->count ? array->items[0]->dtype : RC_NO_DTYPE;
}

rc_dtype rc_term_natural_dtype(rc_match *m, rc_term term)
{
    if (term->kind == RC_TERM_VALUE)
        return term->value->fact.dtype;
    rc_array array;
    if (term->dtype || !rc_array_of(m, term, &array))
        return term->dtype;
    rc_dtype dtype = array.dtype || array.tensor ? array.dtype : shared_dtype(&array);
    if (dtype)
        return dtype;
    dtype = array.tensor ? array.tensor->dtype : working_dtype(&array);
    return dtype == RC_F64 ? RC_F32 : dtype;
}

RC_REAL_FUNCTION(map_truncate, 1, trunc(x));

static rc_term truncate_scalar(rc_match *m, const rc_pointwise *operation, const rc_term *scalars)
{
    (void)operation;
    return scalars[0]->kind == RC_TERM_REAL ? rc_typed_real(m, RC_NO_DTYPE, trunc(scalars[0]->real))
                                            : scalars[0];
}

/* As ONNX's Cast, except that a number which does not fit gives unknown. */
rc_term rc_fn_cast(rc_match *m, rc_term a, rc_term to)
{
    static const rc_pointwise truncation = {truncate_scalar, 1, .blocks = &map_truncate};
    if (to->kind != RC_TERM_DTYPE)
        return rc_unknown(m);
    rc_dtype dtype = to->element_type;
    rc_dtype from = rc_term_natural_dtype(m, a);
    if (dtype == RC_BOOL)
        a = rc_compare_each(m, a, RC_NE, rc_int(m, 0));
    else if (rc_dtype_is_integer(dtype) && rc_dtype_is_float(from))
        a = rc_apply(m, &truncation, &a);
    const rc_tensor *tensor = rc_term_to_tensor(m, a, dtype);
    bool stays_symbolic = !tensor && dtype == RC_I64 && from == RC_I64;
    return rc_term_contents(m, stays_symbolic ? a : rc_term_of_tensor(m, tensor));
}
