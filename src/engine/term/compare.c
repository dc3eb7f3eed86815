/* Comparisons in guards, and the stricter equality of patterns. */
#include "engine/term/array.h"
#include "model/tensor/arithmetic.h"

static rc_truth truth_of(bool truth)
{
    return truth ? RC_TRUE : RC_FALSE;
}

static bool is_number(rc_term term)
{
    return term->kind == RC_TERM_BOOL || term->kind == RC_TERM_INT || term->kind == RC_TERM_REAL;
}

/* Rounds a literal to the dtype that it is compared with, so that `epsilon == 1e-5` holds for an
 * f32. A literal that would become 0 or infinite is left as it is. */
static double round_literal(double literal, rc_dtype dtype)
{
    double rounded = rc_dtype_is_float(dtype) ? rc_dtype_round(dtype, literal) : literal;
    return rounded != 0 && isfinite(rounded) ? rounded : literal;
}

/* A long double holds every i64. False if the number is symbolic. */
static bool comparable(rc_term number, rc_term other, long double *value)
{
    rc_dim dim = rc_scalar_dim(number);
    if (number->kind != RC_TERM_REAL)
        *value = (long double)dim.constant;
    else
        *value = number->is_literal ? round_literal(number->real, other->dtype) : number->real;
    return number->kind == RC_TERM_REAL || rc_dim_is_constant(dim);
}

static inline rc_truth compare_dims(rc_match *m, rc_dim a, rc_relation relation, rc_dim b)
{
    /* For each relation, a bit for whether it holds if a is less, equal and greater. */
    static const uint8_t holds[] = {
        [RC_EQ] = 2, [RC_NE] = 5, [RC_LT] = 1, [RC_LE] = 3, [RC_GT] = 4, [RC_GE] = 6};
    if (rc_dim_is_constant(a) && rc_dim_is_constant(b))
        return truth_of(
            holds[relation] >> ((a.constant >= b.constant) + (a.constant > b.constant)) & 1);
    rc_truth truth = relation <= RC_NE                        ? rc_dim_equal(m->symbols, a, b)
                     : relation == RC_LT || relation == RC_GE ? rc_dim_less(m->symbols, a, b)
                                                              : rc_dim_less(m->symbols, b, a);
    return relation == RC_NE || relation == RC_LE || relation == RC_GE ? rc_truth_not(truth)
                                                                       : truth;
}

/* The relation is one of ==, < and <=, here and in compare_scalars. */
static rc_truth compare_numbers(rc_match *m, rc_term a, rc_relation relation, rc_term b)
{
    if (a->kind != RC_TERM_REAL && b->kind != RC_TERM_REAL)
        return compare_dims(m, rc_scalar_dim(a), relation, rc_scalar_dim(b));
    long double x, y;
    if (!comparable(a, b, &x) || !comparable(b, a, &y))
        return RC_MAYBE;
    return truth_of(relation == RC_EQ ? x == y : relation == RC_LT ? x < y : x <= y);
}

static rc_truth compare_scalars(rc_match *m, rc_term a, rc_relation relation, rc_term b)
{
    if (is_number(a) && is_number(b))
        return compare_numbers(m, a, relation, b);
    if (relation != RC_EQ || a->kind == RC_TERM_UNKNOWN || b->kind == RC_TERM_UNKNOWN)
        return RC_MAYBE;
    if (a->kind != b->kind)
        return RC_FALSE;
    switch (a->kind) {
    case RC_TERM_NONE:
        return RC_TRUE;
    case RC_TERM_STRING:
        return truth_of(rc_str_equal(a->string, b->string));
    case RC_TERM_DTYPE:
        return truth_of(a->element_type == b->element_type);
    case RC_TERM_CHIP:
        return truth_of(strcmp(a->chip->name, b->chip->name) == 0);
    default:
        return RC_MAYBE;
    }
}

static rc_term compare_pair(rc_match *m, const rc_pointwise *operation, const rc_term *scalars);

static const rc_pointwise comparisons[] = {
    [RC_EQ] = {compare_pair, 2, &rc_map_equal, .gives = RC_BOOL},
    [RC_LT] = {compare_pair, 2, &rc_map_less, .gives = RC_BOOL},
    [RC_LE] = {compare_pair, 2, &rc_map_less_equal, .gives = RC_BOOL},
};

static rc_term compare_pair(rc_match *m, const rc_pointwise *operation, const rc_term *scalars)
{
    rc_relation relation = (rc_relation)(operation - comparisons);
    return rc_term_of_truth(m, compare_scalars(m, scalars[0], relation, scalars[1]));
}

/* A large tensor is compared in doubles, so a literal is first rounded to the tensor's dtype. */
static rc_term meeting(rc_match *m, rc_term term, rc_term other)
{
    if (!term->is_literal || other->kind != RC_TERM_TENSOR)
        return term;
    return rc_typed_real(m, RC_NO_DTYPE, round_literal(term->real, other->dtype));
}

static void observe(rc_match *m, rc_term a, rc_term b)
{
    if (m->observer && m->observer->compared)
        m->observer->compared(m->observer, m, a, b);
}

rc_term rc_compare_each(rc_match *m, rc_term a, rc_relation relation, rc_term b)
{
    if (relation == RC_NE)
        return rc_not(m, rc_compare_each(m, a, RC_EQ, b));
    if (relation == RC_GT || relation == RC_GE)
        return rc_compare_each(m, b, relation == RC_GT ? RC_LT : RC_LE, a);
    if (a->kind == RC_TERM_NONE || b->kind == RC_TERM_NONE)
        return relation == RC_EQ && a->kind == b->kind ? rc_bool(m, true) : rc_unknown(m);
    observe(m, a, b);
    a = rc_term_contents(m, a);
    b = rc_term_contents(m, b);
    if (a->kind == RC_TERM_UNKNOWN || b->kind == RC_TERM_UNKNOWN)
        return rc_unknown(m);
    if (is_number(a) && is_number(b))
        return rc_term_of_truth(m, compare_numbers(m, a, relation, b));
    return rc_apply(m, &comparisons[relation], (rc_term[]){meeting(m, a, b), meeting(m, b, a)});
}

/* Most tensors that are not all zeros or all ones show it at once. */
static bool first_element_differs(rc_match *m, rc_term a, rc_term b)
{
    const rc_tensor *tensor = a->kind == RC_TERM_VALUE ? a->value->fact.tensor : NULL;
    if (!tensor || !tensor->count || !rc_dtype_is_float(tensor->dtype) ||
        !rc_dtype_is_arithmetic(tensor->dtype) || !is_number(b))
        return false;
    double first;
    rc_tensor_read_reals(m->arena, tensor, 0, 1, &first);
    return compare_numbers(m, rc_typed_real(m, tensor->dtype, first), RC_EQ, b) == RC_FALSE;
}

rc_truth rc_compare_all(rc_match *m, rc_term a, rc_relation relation, rc_term b)
{
    if (m->observer)
        return rc_all(m, rc_compare_each(m, a, relation, b));
    if (relation == RC_EQ && first_element_differs(m, a, b))
        return RC_FALSE;
    a = rc_term_contents(m, a);
    if (b->kind != RC_TERM_INT || !rc_is_int_list(a))
        return rc_all(m, rc_compare_each(m, a, relation, b));
    rc_truth truth = RC_TRUE;
    for (size_t i = 0; i < a->list.count && truth != RC_FALSE; i++)
        truth =
            rc_truth_and(truth, compare_dims(m, a->list.items[i]->integer, relation, b->integer));
    return truth;
}

static bool are_same_value(rc_term a, rc_term b)
{
    return a->kind == RC_TERM_VALUE && b->kind == RC_TERM_VALUE && a->value == b->value;
}

static rc_truth equal_others(rc_match *m, rc_term a, rc_term b);

static inline rc_truth equal_wholes(rc_match *m, rc_term a, rc_term b)
{
    if (a->kind == RC_TERM_INT && b->kind == RC_TERM_INT)
        return compare_dims(m, a->integer, RC_EQ, b->integer);
    return equal_others(m, a, b);
}

static rc_truth equal_lists(rc_match *m, rc_term a, rc_term b)
{
    rc_truth truth = truth_of(a->list.count == b->list.count);
    for (size_t i = 0; i < a->list.count && truth != RC_FALSE; i++)
        truth = rc_truth_and(truth, equal_wholes(m, a->list.items[i], b->list.items[i]));
    return truth;
}

static rc_truth equal_others(rc_match *m, rc_term a, rc_term b)
{
    if (rc_term_is_scalar(a) && rc_term_is_scalar(b))
        return compare_scalars(m, a, RC_EQ, b);
    if (a->kind == RC_TERM_UNKNOWN || b->kind == RC_TERM_UNKNOWN)
        return RC_MAYBE;
    if (a->kind == RC_TERM_LIST && b->kind == RC_TERM_LIST)
        return equal_lists(m, a, b);
    if (are_same_value(a, b))
        return RC_TRUE;
    if (a->kind == RC_TERM_NONE || b->kind == RC_TERM_NONE)
        return RC_FALSE;
    const rc_fact *fact = rc_ranked_fact(a);
    if (fact && fact->elements && fact->rank == 1 && rc_is_int_list(b) && !m->observer)
        return equal_lists(m, rc_term_contents(m, a), b);
    rc_truth same_shape = equal_wholes(m, rc_shape(m, a), rc_shape(m, b));
    if (same_shape != RC_TRUE)
        return same_shape;
    return rc_all(m, rc_compare_each(m, a, RC_EQ, b));
}

rc_truth rc_compare(rc_match *m, rc_term a, rc_relation relation, rc_term b)
{
    if (a->kind == RC_TERM_INT && b->kind == RC_TERM_INT && !m->observer)
        return compare_dims(m, a->integer, relation, b->integer);
    if (relation == RC_EQ || relation == RC_NE) {
        observe(m, a, b);
        rc_truth truth = equal_wholes(m, a, b);
        return relation == RC_EQ ? truth : rc_truth_not(truth);
    }
    /* Only numbers have an order. */
    a = rc_term_contents(m, a);
    b = rc_term_contents(m, b);
    return is_number(a) && is_number(b) ? rc_term_truth(m, rc_compare_each(m, a, relation, b))
                                        : RC_MAYBE;
}

/* An observer wants to see terms, here and in the next two. */
rc_truth rc_compare_dims(rc_match *m, rc_dim a, rc_relation relation, rc_dim b)
{
    if (m->observer)
        return rc_compare(m, rc_term_of_dim(m, a), relation, rc_term_of_dim(m, b));
    return compare_dims(m, a, relation, b);
}

rc_truth rc_has_dtype(rc_match *m, rc_term a, uint64_t dtypes)
{
    if (a->kind == RC_TERM_VALUE && a->value->fact.dtype && !m->observer)
        return truth_of(rc_dtype_in(a->value->fact.dtype, dtypes));
    rc_term own = rc_dtype_of(m, a);
    rc_truth truth = RC_FALSE;
    for (; dtypes && truth != RC_TRUE; dtypes &= dtypes - 1)
        truth = rc_compare(m, own, RC_EQ, rc_element_type(m, __builtin_ctzll(dtypes)));
    return truth;
}

rc_truth rc_same_shape(rc_match *m, rc_term a, rc_term b)
{
    const rc_fact *x = rc_ranked_fact(a), *y = rc_ranked_fact(b);
    if (!x || !y || m->observer)
        return rc_compare(m, rc_shape(m, a), RC_EQ, rc_shape(m, b));
    rc_truth truth = truth_of(x->rank == y->rank);
    /* The last dims are the likeliest to be numbers, which are quick to tell apart. */
    for (int axis = x->rank; axis-- > 0 && truth != RC_FALSE;)
        truth = rc_truth_and(truth, compare_dims(m, x->dims[axis], RC_EQ, y->dims[axis]));
    return truth;
}

rc_truth rc_in(rc_match *m, rc_term item, rc_term list)
{
    if (item->kind == RC_TERM_STRING && list->kind == RC_TERM_STRING) {
        rc_str part = item->string, whole = list->string;
        return truth_of(!part.length || (whole.length && memmem(whole.bytes, whole.length,
                                                                part.bytes, part.length)));
    }
    list = rc_term_items(m, list);
    if (list->kind != RC_TERM_LIST)
        return RC_MAYBE;
    rc_truth truth = RC_FALSE;
    for (size_t i = 0; i < list->list.count && truth != RC_TRUE; i++) {
        observe(m, item, list->list.items[i]);
        truth = rc_truth_or(truth, equal_wholes(m, item, list->list.items[i]));
    }
    return truth;
}

/* A number without a dtype is rounded to the other number's float dtype, unless it overflows. */
static double as_met(rc_term number, rc_term other)
{
    double value;
    rc_scalar_real(number, &value);
    if (number->dtype || !rc_dtype_is_float(other->dtype))
        return value;
    double rounded = rc_dtype_round(other->dtype, value);
    return isfinite(rounded) ? rounded : value;
}

static bool scalars_match(rc_match *m, rc_term a, rc_term b)
{
    double x, y;
    bool has_real = a->kind == RC_TERM_REAL || b->kind == RC_TERM_REAL;
    if (!has_real || !rc_scalar_real(a, &x) || !rc_scalar_real(b, &y))
        return compare_scalars(m, a, RC_EQ, b) == RC_TRUE;
    x = as_met(a, b);
    y = as_met(b, a);
    return isnan(x) ? isnan(y) : x == y && !signbit(x) == !signbit(y);
}

static bool tensor_matches(rc_match *m, rc_term tensor, rc_term other)
{
    rc_dtype dtype = tensor->dtype ? tensor->dtype : rc_term_natural_dtype(m, other);
    if (other->dtype && other->dtype != dtype)
        return false;
    if (equal_wholes(m, rc_shape(m, tensor), rc_shape(m, other)) != RC_TRUE)
        return false;
    const rc_tensor *a = rc_term_to_tensor(m, tensor, dtype);
    const rc_tensor *b = rc_term_to_tensor(m, other, dtype);
    return a && b && rc_tensor_identical(m->arena, a, b);
}

bool rc_matches(rc_match *m, rc_term found, rc_term wanted)
{
    if (found->kind == RC_TERM_INT && wanted->kind == RC_TERM_INT)
        return compare_dims(m, found->integer, RC_EQ, wanted->integer) == RC_TRUE;
    if (are_same_value(found, wanted))
        return true;
    if (found->kind == RC_TERM_VALUE && wanted->kind == RC_TERM_VALUE &&
        found->value->fact.dtype != wanted->value->fact.dtype)
        return false;
    found = rc_term_contents(m, found);
    wanted = rc_term_contents(m, wanted);
    if (found->kind == RC_TERM_TENSOR)
        return tensor_matches(m, found, wanted);
    if (wanted->kind == RC_TERM_TENSOR)
        return tensor_matches(m, wanted, found);
    if (found->kind != RC_TERM_LIST || wanted->kind != RC_TERM_LIST)
        return scalars_match(m, found, wanted);
    if (found->list.count != wanted->list.count)
        return false;
    for (size_t i = 0; i < found->list.count; i++)
        if (!rc_matches(m, found->list.items[i], wanted->list.items[i]))
            return false;
    return true;
}
