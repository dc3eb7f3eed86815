/* Making terms. The commonest ones are static, so a guard on small integers allocates little. */
#include "engine/term/array.h"

enum { SMALLEST_INT = -8, SMALL_INT_COUNT = 32 };

#define INT1(type, n)                                                        \
    {                                                                        \
        .kind = RC_TERM_INT, .dtype = (type), .integer = {(n), RC_NO_TERMS } \
    }
#define INT4(type, n) INT1(type, n), INT1(type, (n) + 1), INT1(type, (n) + 2), INT1(type, (n) + 3)
#define INT16(type, n) INT4(type, n), INT4(type, (n) + 4), INT4(type, (n) + 8), INT4(type, (n) + 12)

static const struct rc_term_data small_ints[2][SMALL_INT_COUNT] = {
    {INT16(RC_NO_DTYPE, SMALLEST_INT), INT16(RC_NO_DTYPE, SMALLEST_INT + 16)},
    {INT16(RC_I64, SMALLEST_INT), INT16(RC_I64, SMALLEST_INT + 16)},
};

static const struct rc_term_data truths[] = {
    [RC_FALSE] = {.kind = RC_TERM_BOOL, .truth = false},
    [RC_TRUE] = {.kind = RC_TERM_BOOL, .truth = true},
    [RC_MAYBE] = {.kind = RC_TERM_UNKNOWN},
};

rc_term rc_term_of_truth(rc_match *m, rc_truth truth)
{
    (void)m;
    return &truths[truth];
}

rc_term rc_unknown(rc_match *m)
{
    return rc_term_of_truth(m, RC_MAYBE);
}

rc_term rc_bool(rc_match *m, bool truth)
{
    return rc_term_of_truth(m, truth ? RC_TRUE : RC_FALSE);
}

rc_term rc_none(rc_match *m)
{
    static const struct rc_term_data none = {.kind = RC_TERM_NONE};
    (void)m;
    return &none;
}

static inline rc_term plain_int(rc_match *m, rc_dtype dtype, rc_dim number)
{
    uint64_t index = (uint64_t)number.constant - (uint64_t)SMALLEST_INT;
    if (rc_dim_is_constant(number) && index < SMALL_INT_COUNT && (!dtype || dtype == RC_I64))
        return &small_ints[dtype == RC_I64][index];
    if (rc_dim_is_unknown(number))
        return &truths[RC_MAYBE];
    return RC_TERM(m, RC_TERM_INT, .dtype = dtype, .integer = number);
}

rc_term rc_typed_int(rc_match *m, rc_dtype dtype, rc_dim number)
{
    if (dtype == RC_BOOL)
        return rc_term_of_truth(m, rc_truth_not(rc_dim_equal(m->symbols, number, rc_dim_of(0))));
    if (dtype == RC_U64 && rc_dim_is_constant(number) && number.constant < 0)
        return rc_unknown(m); /* the number is too large for an i64 */
    return plain_int(m, dtype, number);
}

rc_term rc_term_of_dim(rc_match *m, rc_dim dim)
{
    return plain_int(m, RC_NO_DTYPE, dim);
}

rc_term rc_int(rc_match *m, int64_t number)
{
    return plain_int(m, RC_NO_DTYPE, rc_dim_of(number));
}

rc_term rc_typed_real(rc_match *m, rc_dtype dtype, double number)
{
    return RC_TERM(m, RC_TERM_REAL, .dtype = dtype, .real = number);
}

rc_term rc_real(rc_match *m, double number)
{
    return RC_TERM(m, RC_TERM_REAL, .is_literal = true, .real = number);
}

rc_term rc_term_of_string(rc_match *m, rc_str string)
{
    return RC_TERM(m, RC_TERM_STRING, .string = string);
}

rc_term rc_string(rc_match *m, const char *text)
{
    return RC_TERM(m, RC_TERM_STRING, .string = rc_str_of(text), .is_code = true);
}

rc_term rc_element_type(rc_match *m, int onnx_number)
{
    if (onnx_number == RC_NO_DTYPE)
        return rc_unknown(m);
    return RC_TERM(m, RC_TERM_DTYPE, .element_type = (rc_dtype)onnx_number);
}

rc_term rc_typed_list(rc_match *m, rc_dtype dtype, const rc_term *items, size_t count)
{
    /* In an rc_array, NULL items mean a large tensor, so an empty list needs a real pointer. */
    static const rc_term no_items[1];
    return RC_TERM(m, RC_TERM_LIST, .dtype = dtype, .list = {count ? items : no_items, count});
}

rc_term rc_term_of_items(rc_match *m, const rc_term *items, size_t count)
{
    return rc_typed_list(m, RC_NO_DTYPE, items, count);
}

rc_term rc_list(rc_match *m, const rc_term *items, size_t count)
{
    rc_term *copies, list = rc_new_list(m, RC_NO_DTYPE, count, &copies);
    for (size_t i = 0; i < count; i++)
        copies[i] = items[i];
    return list;
}

rc_term rc_term_of_ints(rc_match *m, const int64_t *numbers, size_t count)
{
    rc_term *items, list = rc_new_list(m, RC_NO_DTYPE, count, &items);
    for (size_t i = 0; i < count; i++)
        items[i] = plain_int(m, RC_NO_DTYPE, rc_dim_of(numbers[i]));
    return list;
}

rc_term rc_typed_dims(rc_match *m, rc_dtype dtype, const rc_dim *dims, size_t count)
{
    rc_term *items, list = rc_new_list(m, dtype, count, &items);
    for (size_t i = 0; i < count; i++)
        items[i] =
            dtype == RC_I64 ? plain_int(m, RC_I64, dims[i]) : rc_typed_int(m, dtype, dims[i]);
    return list;
}

rc_term rc_term_of_dims(rc_match *m, const rc_dim *dims, size_t count)
{
    rc_term *items, list = rc_new_list(m, RC_NO_DTYPE, count, &items);
    for (size_t i = 0; i < count; i++)
        items[i] = plain_int(m, RC_NO_DTYPE, dims[i]);
    return list;
}

rc_term rc_typed_tensor(rc_match *m, rc_dtype dtype, const rc_tensor *tensor)
{
    if (!tensor)
        return rc_unknown(m);
    return RC_TERM(m, RC_TERM_TENSOR, .dtype = dtype, .tensor = tensor);
}

rc_term rc_term_of_tensor(rc_match *m, const rc_tensor *tensor)
{
    return rc_typed_tensor(m, tensor ? tensor->dtype : RC_NO_DTYPE, tensor);
}

static rc_term attribute_item(rc_match *m, const rc_attribute *attribute, size_t index)
{
    switch (rc_item_type_of(attribute)) {
    case RC_ATTRIBUTE_FLOAT:
        return rc_typed_real(m, RC_F32, attribute->floats[index]);
    case RC_ATTRIBUTE_INT:
        return plain_int(m, RC_I64, rc_dim_of(attribute->ints[index]));
    case RC_ATTRIBUTE_STRING:
        return rc_term_of_string(m, attribute->strings[index]);
    case RC_ATTRIBUTE_TENSOR:
        return rc_term_of_tensor(m, attribute->tensors[index]);
    case RC_ATTRIBUTE_GRAPH:
        return RC_TERM(m, RC_TERM_GRAPH, .graph = attribute->graphs[index]);
    default:
        return rc_unknown(m);
    }
}

rc_term rc_term_of_attribute(rc_match *m, const rc_attribute *attribute)
{
    rc_attribute_type type = attribute->type;
    if (type == RC_ATTRIBUTE_INT && attribute->count)
        return plain_int(m, RC_I64, rc_dim_of(attribute->ints[0]));
    if (attribute->reference.length || type < RC_ATTRIBUTE_FLOAT || type >= RC_ATTRIBUTE_GRAPHS)
        return rc_unknown(m);
    if (type < RC_ATTRIBUTE_FLOATS)
        return attribute->count ? attribute_item(m, attribute, 0) : rc_unknown(m);

    rc_dtype dtype = type == RC_ATTRIBUTE_FLOATS ? RC_F32
                     : type == RC_ATTRIBUTE_INTS ? RC_I64
                                                 : RC_NO_DTYPE;
    rc_term *items, list = rc_new_list(m, dtype, attribute->count, &items);
    for (size_t i = 0; i < attribute->count; i++)
        items[i] = dtype == RC_I64 ? plain_int(m, RC_I64, rc_dim_of(attribute->ints[i]))
                                   : attribute_item(m, attribute, i);
    return list;
}
