/* Applying a function element by element: at once to small operands, and lazily to large ones. */
#include "engine/term/array.h"

enum {
    MAX_ARITY = 3,
    MAX_EAGER = 4096,  /* the most elements of a constant result that is computed at once */
    MAX_STORED = 65536 /* the most elements of a derived operand stored before broadcasting */
};

/* The shape that the operands broadcast to. False if they do not. */
static bool broadcast_shape(rc_match *m, const rc_array *operands, int arity, rc_array *result)
{
    *result = (rc_array){0};
    for (int k = 0; k < arity; k++)
        if (operands[k].rank > result->rank)
            result->rank = operands[k].rank;
    int64_t *dims = RC_NEW_ARRAY(m->arena, int64_t, (size_t)result->rank);
    for (int axis = 0; axis < result->rank; axis++)
        dims[axis] = 1;
    for (const rc_array *operand = operands; operand < operands + arity; operand++) {
        for (int axis = 0; axis < operand->rank; axis++) {
            int64_t *dim = &dims[result->rank - operand->rank + axis];
            if (*dim == 1)
                *dim = operand->dims[axis];
            else if (operand->dims[axis] != 1 && operand->dims[axis] != *dim)
                return false;
        }
    }
    result->dims = dims;
    return rc_count_elements(result->rank, dims, &result->count);
}

/* The item of an operand that lands at `index` in the result. */
static rc_term broadcast_item(const rc_array *operand, const rc_array *result, int64_t index)
{
    if (operand->count == result->count)
        return operand->items[index];
    int64_t position = 0, stride = 1;
    for (int back = 1; back <= operand->rank; back++) {
        int64_t length = result->dims[result->rank - back];
        if (operand->dims[operand->rank - back] != 1) {
            position += index % length * stride;
            stride *= length;
        }
        index /= length;
    }
    return operand->items[position];
}

static rc_term apply_to_items(rc_match *m, const rc_pointwise *operation, const rc_array *operands,
                              rc_array *result)
{
    rc_term *items = RC_NEW_ARRAY(m->arena, rc_term, (size_t)result->count + 1);
    for (int64_t i = 0; i < result->count; i++) {
        rc_term scalars[MAX_ARITY];
        for (int k = 0; k < operation->arity; k++)
            scalars[k] = broadcast_item(&operands[k], result, i);
        items[i] = operation->each(m, operation, scalars);
    }
    result->items = items;
    return rc_array_term(m, result);
}

bool rc_tensor_flags(rc_match *m, const rc_tensor *tensor, const rc_elementwise *test,
                     double parameter)
{
    const double parameters[RC_MAP_PARAMETERS] = {parameter};
    const rc_tensor *reals = rc_tensor_cast(m->arena, tensor, RC_F64);
    const rc_tensor *flags = rc_tensor_map(m->arena, test, RC_BOOL, &reals, 1, parameters);
    return !flags || rc_tensor_any(m->arena, flags);
}

RC_REAL_FUNCTION(is_inexact_integer, 1, fabs(x) >= 0x1p53 || x != trunc(x));

static bool holds_exact_integers(rc_match *m, const rc_tensor *tensor)
{
    return !rc_tensor_flags(m, tensor, &is_inexact_integer, 0);
}

/* An operand as a tensor that the block functions can read, or NULL. */
static const rc_tensor *lazy_operand(rc_match *m, const rc_array *operand, const rc_array *result,
                                     bool as_ints)
{
    const rc_tensor *tensor = rc_array_tensor(m, operand);
    if (!tensor || !rc_dtype_is_arithmetic(tensor->dtype))
        return NULL;
    bool may_be_misread = tensor->dtype == RC_U64 || (tensor->dtype == RC_I64 && !as_ints);
    if (may_be_misread && !holds_exact_integers(m, tensor))
        return NULL;
    if (tensor->recipe && tensor->count < result->count && tensor->count <= MAX_STORED)
        tensor = rc_tensor_store(m->arena, tensor);
    if (rc_dtype_is_float(tensor->dtype))
        return tensor;
    return rc_tensor_cast(m->arena, tensor, as_ints ? RC_I64 : RC_F64);
}

static bool has_reals(rc_match *m, const rc_array *operands, int arity)
{
    for (int k = 0; k < arity; k++) {
        const rc_tensor *tensor = rc_array_tensor(m, &operands[k]);
        if (tensor && rc_dtype_is_float(tensor->dtype))
            return true;
    }
    return false;
}

static rc_term apply_to_tensors(rc_match *m, const rc_pointwise *operation,
                                const rc_array *operands, const rc_array *result)
{
    bool is_real = operation->gives == RC_F64 || has_reals(m, operands, operation->arity);
    bool as_ints = !is_real && operation->gives == RC_BOOL;
    const rc_tensor *tensors[MAX_ARITY];
    for (int k = 0; k < operation->arity; k++)
        if (!(tensors[k] = lazy_operand(m, &operands[k], result, as_ints)))
            return rc_unknown(m);

    rc_dtype dtype = operation->gives ? operation->gives : RC_F64;
    const rc_tensor *tensor =
        rc_tensor_map(m->arena, operation->blocks, dtype, tensors, (size_t)operation->arity, NULL);
    /* Overflow and inexact division show in f64, where in i64 they would wrap or truncate. */
    if (dtype == RC_F64 && !is_real)
        tensor = holds_exact_integers(m, tensor) ? rc_tensor_cast(m->arena, tensor, RC_I64) : NULL;
    return rc_typed_tensor(m, RC_NO_DTYPE, tensor);
}

rc_term rc_apply(rc_match *m, const rc_pointwise *operation, const rc_term *operands)
{
    int arity = operation->arity;
    rc_term contents[MAX_ARITY];
    bool are_scalars = true;
    for (int k = 0; k < arity; k++) {
        contents[k] = rc_term_contents(m, operands[k]);
        are_scalars &= rc_term_is_scalar(contents[k]);
    }
    if (are_scalars)
        return operation->each(m, operation, contents);

    rc_array arrays[MAX_ARITY], result;
    bool have_items = true, are_constant = true;
    for (int k = 0; k < arity; k++) {
        if (!rc_array_of(m, contents[k], &arrays[k]))
            return rc_unknown(m);
        have_items &= arrays[k].items != NULL;
    }
    if (!broadcast_shape(m, arrays, arity, &result))
        return rc_unknown(m);
    for (int k = 0; k < arity && result.count > MAX_EAGER; k++)
        are_constant &= rc_array_tensor(m, &arrays[k]) != NULL;
    if (have_items && result.count <= (are_constant ? MAX_EAGER : RC_MAX_LIST))
        return apply_to_items(m, operation, arrays, &result);
    return apply_to_tensors(m, operation, arrays, &result);
}
