/* Lists and arrays. An array is a shape, and a function from an index to a term. */
#include "checker/prove/symbolic.h"

sym *sym_new(sym_case *c, sym value)
{
    return RC_COPY(c->arena, sym, &value, 1);
}

sym *sym_unknown(sym_case *c)
{
    return sym_new(c, (sym){.kind = SYM_UNKNOWN});
}

sym *sym_scalar(sym_case *c, smt term)
{
    return sym_new(c, (sym){.kind = SYM_SCALAR, term});
}

sym *sym_int(sym_case *c, int64_t number)
{
    return sym_scalar(c, smt_int(c->s, number));
}

sym *sym_string(sym_case *c, rc_str text)
{
    size_t number = 0;
    while (number < c->strings.count && !rc_str_is(text, c->strings.items[number]))
        number++;
    if (number == c->strings.count)
        RC_PUSH(c->arena, &c->strings, rc_str_copy(c->arena, text).bytes);
    return sym_new(c, (sym){.kind = SYM_STRING, smt_int(c->s, (int64_t)number)});
}

sym *sym_list_of(sym_case *c, sym **items, size_t count)
{
    return sym_new(c, (sym){.kind = SYM_LIST, .items = items, .count = count});
}

sym *sym_list_of_terms(sym_case *c, const smt *terms, size_t count)
{
    sym **items = RC_NEW_ARRAY(c->arena, sym *, count + 1);
    for (size_t i = 0; i < count; i++)
        items[i] = sym_scalar(c, smt_simplify(c->s, terms[i]));
    return sym_list_of(c, items, count);
}

sym *sym_array(sym_case *c, sym_element *element, sym *operand, smt *dims, size_t rank)
{
    return sym_new(c, (sym){.kind = SYM_ARRAY,
                            .items = RC_COPY(c->arena, sym *, &operand, 1),
                            .count = !!operand,
                            .dims = dims,
                            .rank = rank,
                            .element = element});
}

static smt input_element(sym_case *c, sym *input, sym *const *index)
{
    smt *args = RC_NEW_ARRAY(c->arena, smt, input->rank + 1);
    for (size_t i = 0; i < input->rank; i++)
        args[i] = smt_is(smt_simplify(c->s, input->dims[i]), 1)
                      ? smt_int(c->s, 0)
                      : smt_simplify(c->s, index[i]->term);
    smt_sort sort = sym_sort(c, input->type);
    rc_dtype range = sort == SMT_INT ? sym_decide_dtype(c, input->type) : RC_NO_DTYPE;
    return smt_intern(c->s, (struct smt_term){SMT_READ, sort, .integer = input->detail,
                                              .dtype = range, args, input->rank});
}

sym *sym_input(sym_case *c, sym_type *type, smt *dims, size_t rank)
{
    sym *input = sym_array(c, input_element, NULL, dims, rank);
    input->type = type;
    input->is_value = true;
    input->detail = (int64_t)c->s->symbol_count++;
    RC_PUSH(c->arena, &c->inputs, input);
    return input;
}

/* ---- From one kind to another ---- */

smt sym_at(sym_case *c, sym *array, sym *const *index)
{
    c->element_depth++;
    smt element = array->element(c, array, index);
    c->element_depth--;
    return smt_simplify(c->s, element);
}

smt sym_in_bounds(sym_case *c, const sym *array, sym *const *index)
{
    smt inside = smt_bool(c->s, true);
    for (size_t i = 0; i < array->rank; i++)
        inside = smt_and(c->s, inside, smt_below(c->s, index[i]->term, array->dims[i]));
    return inside;
}

static smt scalar_element(sym_case *c, sym *array, sym *const *index)
{
    (void)c, (void)index;
    return array->items[0]->term;
}

static smt list_element(sym_case *c, sym *list, sym *const *index)
{
    if (!list->count)
        return smt_int(c->s, 0);
    smt position = smt_simplify(c->s, index[0]->term);
    if (position->kind == SMT_CONSTANT && (uint64_t)position->integer < list->count)
        return sym_at(c, list->items[position->integer], index + 1);
    smt element = sym_at(c, list->items[list->count - 1], index + 1);
    for (size_t i = list->count - 1; i-- > 0;) {
        smt args[] = {smt_equals(c->s, position, (int64_t)i), NULL, element};
        args[1] = sym_at(c, list->items[i], index + 1);
        element = sym_compute(c, &(sym_frame){0}, SYM_WHERE, args, 3);
    }
    return element;
}

sym *sym_as_array(sym_case *c, sym *value)
{
    if (value->kind == SYM_ARRAY)
        return value;
    if (value->kind == SYM_SCALAR)
        return sym_array(c, scalar_element, value, NULL, 0);
    if (value->kind != SYM_LIST)
        sym_give_up(c, "an array of anything but known numbers is not modelled");
    sym *array = sym_array(c, list_element, NULL, NULL, 1);
    array->items = RC_NEW_ARRAY(c->arena, sym *, value->count + 1);
    array->count = value->count;
    for (size_t i = 0; i < value->count; i++)
        array->items[i] = sym_as_array(c, value->items[i]);
    const sym *first = array->items[0];
    array->rank += first ? first->rank : 0;
    array->dims = RC_NEW_ARRAY(c->arena, smt, array->rank);
    array->dims[0] = smt_int(c->s, (int64_t)value->count);
    for (size_t i = 0; i < value->count; i++) {
        const sym *row = array->items[i];
        bool is_alike = row->rank == first->rank;
        for (size_t j = 0; is_alike && j < row->rank; j++)
            is_alike =
                sym_entails(c, smt_same(c->s, array->dims[j + 1] = first->dims[j], row->dims[j]));
        if (!is_alike)
            sym_give_up(c, "a ragged list is not modelled");
    }
    return array;
}

static smt row_element(sym_case *c, sym *row, sym *const *index)
{
    sym **whole = RC_NEW_ARRAY(c->arena, sym *, row->rank + 1);
    whole[0] = sym_scalar(c, row->term);
    for (size_t i = 0; i < row->rank; i++)
        whole[i + 1] = index[i];
    return sym_at(c, row->items[0], whole);
}

sym *sym_row(sym_case *c, sym *array, smt position)
{
    sym *row = sym_array(c, row_element, array, array->dims + 1, array->rank - 1);
    row->term = position;
    row->type = array->type;
    return row;
}

sym *sym_as_list(sym_case *c, sym *value)
{
    if (value->kind == SYM_LIST)
        return value;
    if (value->kind != SYM_ARRAY || !value->rank)
        return sym_unknown(c);
    int64_t count = sym_decide_int(c, value->dims[0], 0, (int64_t)c->search->max_rank);
    if (count > SYM_MAX_LIST || count < 0)
        sym_give_up(c, "a list of more than %d items is not modelled", SYM_MAX_LIST);
    sym **items = RC_NEW_ARRAY(c->arena, sym *, (size_t)count + 1);
    for (int64_t i = 0; i < count; i++)
        items[i] = sym_row(c, value, smt_int(c->s, i));
    return sym_list_of(c, items, (size_t)count);
}

smt sym_term(sym_case *c, sym *value)
{
    if (value->kind == SYM_SCALAR || value->kind == SYM_STRING)
        return smt_simplify(c->s, value->term);
    if (value->kind != SYM_ARRAY || value->rank)
        sym_give_up(c, "anything but one number is not modelled where one is expected");
    return sym_at(c, value, NULL);
}

smt sym_integer(sym_case *c, sym *value)
{
    smt term = sym_term(c, value);
    if (term->sort == SMT_OPAQUE && !c->search->splits_dtypes)
        sym_end(c, SYM_NEEDS_DTYPES, NULL);
    if (term->sort > SMT_INT)
        sym_give_up(c, "a float is not modelled where an integer is expected");
    return term->sort == SMT_INT ? term : sym_store_as(c, term, sym_type_of(c, RC_I64));
}

smt *sym_integers(sym_case *c, sym *value, size_t *count)
{
    sym *list = sym_as_list(c, value);
    *count = list->kind == SYM_LIST ? list->count : 1;
    smt *terms = RC_NEW_ARRAY(c->arena, smt, *count + 1);
    for (size_t i = 0; i < *count; i++)
        terms[i] = sym_integer(c, list->kind == SYM_LIST ? list->items[i] : value);
    return terms;
}

bool sym_has_unknown(const sym *value)
{
    for (size_t i = 0; value->kind == SYM_LIST && i < value->count; i++)
        if (sym_has_unknown(value->items[i]))
            return true;
    return value->kind == SYM_UNKNOWN;
}

/* An element of no one dtype is rounded when a constant takes it, unless it has that dtype. */
smt sym_round_opaque(sym_case *c, smt element, sym_type *type)
{
    if (element->kind == SMT_ITE) {
        smt first = sym_round_opaque(c, element->args[1], type);
        return smt_ite(c->s, element->args[0], first, sym_round_opaque(c, element->args[2], type));
    }
    smt number = sym_type_number(c, type);
    for (size_t i = 0; element->kind == SMT_READ && i < c->inputs.count; i++)
        if (c->inputs.items[i]->detail == element->integer &&
            sym_type_number(c, c->inputs.items[i]->type) == number)
            return element;
    if ((smt_is_named(element, "store") && element->args[1] == number) ||
        (smt_is_named(element, "cast") && element->args[2] == number))
        return element;
    c->is_abstract = true;
    return smt_call(c->s, SMT_OPAQUE, "store", (smt[]){element, number}, 2);
}

static smt stored_element(sym_case *c, sym *array, sym *const *index)
{
    smt element = sym_at(c, array->items[0], index);
    if (!array->is_value) {
        /* The engine builds no constant that is not finite, or not whole for an integer dtype. */
        smt undefined = sym_undefined(c, element, true);
        if (array->detail && !smt_is(undefined, false))
            sym_assume(c, smt_not(c->s, smt_and(c->s, sym_in_bounds(c, array, index), undefined)));
        if (!array->rank && element->kind == SMT_CONSTANT && element->real < 1e9 &&
            element->real > -1e9 && element->real != (double)(int)element->real &&
            sym_sort(c, array->type) == SMT_INT)
            sym_end(c, SYM_DECLINES, NULL);
        if (element->sort == SMT_OPAQUE && sym_sort(c, array->type) == SMT_OPAQUE)
            return sym_round_opaque(c, element, array->type);
    }
    return sym_store_as(c, element, array->type);
}

/* `detail` may then be set, to say that the engine has computed the contents. */
sym *sym_with_type(sym_case *c, sym *value, sym_type *type)
{
    value = sym_as_array(c, value);
    sym *array = sym_array(c, stored_element, value, value->dims, value->rank);
    array->type = type;
    return array;
}

/* ---- Broadcasting ---- */

static void split_broadcast(sym_case *c, smt *x, smt *y)
{
    c->has_broadcast = true;
    if (!c->search->splits_broadcasts || c->scope_depth)
        return;
    if (sym_decide(c, smt_same(c->s, *x, *y)))
        *x = *y = smt_simplify(c->s, *y);
    else if (sym_decide(c, smt_equals(c->s, *x, 1)))
        *x = smt_int(c->s, 1);
    else if (sym_decide(c, smt_equals(c->s, *y, 1)))
        *y = smt_int(c->s, 1);
}

smt *sym_broadcast(sym_case *c, const sym_frame *frame, const sym *a, const sym *b, size_t *rank)
{
    smt_store *s = c->s;
    *rank = a->rank > b->rank ? a->rank : b->rank;
    smt *dims = RC_NEW_ARRAY(c->arena, smt, *rank + 1), one = smt_int(s, 1),
        fits = smt_bool(s, true);
    for (size_t i = 1; i <= *rank; i++) {
        smt x = i <= a->rank ? smt_simplify(s, a->dims[a->rank - i]) : one;
        smt y = i <= b->rank ? smt_simplify(s, b->dims[b->rank - i]) : one;
        if (frame->is_rule && x != y && x != one && y != one && !c->element_depth)
            split_broadcast(c, &x, &y);
        if (x->id > y->id) {
            smt other = x;
            x = y;
            y = other;
        }
        smt is_one = smt_same(s, x, one), either = smt_or(s, is_one, smt_same(s, y, one));
        dims[*rank - i] = y == one ? x : smt_simplify(s, smt_ite(s, is_one, y, x));
        fits = smt_and(s, fits, smt_or(s, smt_same(s, x, y), either));
    }
    if (!frame->is_formula)
        return sym_decide(c, fits) ? dims : NULL;
    sym_require(c, frame, fits);
    return dims;
}

smt sym_at_broadcast(sym_case *c, sym *array, const sym *whole, sym *const *index)
{
    smt_store *s = c->s;
    sym **own = RC_NEW_ARRAY(c->arena, sym *, array->rank + 1);
    for (size_t i = 0, j = whole->rank - array->rank; i < array->rank; i++, j++) {
        smt size = smt_simplify(s, array->dims[i]),
            is_one = smt_simplify(s, smt_equals(s, size, 1));
        bool is_full = smt_is(is_one, false) || size == smt_simplify(s, whole->dims[j]) ||
                       (!smt_is(is_one, true) && sym_entails(c, smt_same(s, size, whole->dims[j])));
        own[i] =
            is_full ? index[j] : sym_scalar(c, smt_ite(s, is_one, smt_int(s, 0), index[j]->term));
    }
    return sym_at(c, array, own);
}

static smt mapped_element(sym_case *c, sym *array, sym *const *index)
{
    smt args[4];
    for (size_t i = 0; i < array->count; i++) {
        args[i] = sym_at_broadcast(c, array->items[i], array, index);
        if (array->detail == SYM_WHERE && i == 0 && args[0]->kind == SMT_CONSTANT &&
            args[0]->sort == SMT_BOOL)
            return sym_at_broadcast(c, array->items[args[0]->integer ? 1 : 2], array, index);
    }
    return sym_compute(c, array->frame, (int)array->detail, args, array->count);
}

static sym *map_arrays(sym_case *c, sym_frame *frame, int function, sym **operands, size_t count)
{
    sym *result = sym_array(c, mapped_element, NULL, NULL, 0);
    result->items = RC_NEW_ARRAY(c->arena, sym *, count);
    result->count = count;
    result->frame = frame;
    result->detail = function;
    for (size_t i = 0; i < count; i++) {
        result->items[i] = sym_as_array(c, operands[i]);
        size_t rank;
        if (!(result->dims = sym_broadcast(c, frame, result, result->items[i], &rank)))
            return sym_unknown(c);
        result->rank = rank;
    }
    return result;
}

/* A rule's quotient of integers is unknown unless it is exact. */
static sym *map_scalars(sym_case *c, sym_frame *frame, int function, sym **operands, size_t count)
{
    smt args[4];
    for (size_t i = 0; i < count; i++)
        args[i] = sym_term(c, operands[i]);
    if ((function == RC_OPERATION_MOD || function == SYM_FLOORDIV) && frame->is_rule &&
        !c->element_depth && args[1]->sort == SMT_INT && args[0]->sort == SMT_INT &&
        sym_decide(c, smt_equals(c->s, args[1], 0)))
        return sym_unknown(c);
    if (function != RC_OPERATION_DIV || args[0]->sort != SMT_INT || args[1]->sort != SMT_INT ||
        frame->is_formula)
        return sym_scalar(c, sym_compute(c, frame, function, args, count));
    smt_store *s = c->s;
    smt quotient = smt_cancel(s, args[0], args[1]), is_zero = smt_equals(s, args[1], 0);
    if (sym_decide(c, is_zero))
        return sym_unknown(c);
    if (quotient)
        return sym_scalar(c, quotient);
    if (!sym_decide(c, smt_equals(s, smt_builtin(s, SMT_INT, "mod", args[0], args[1]), 0)))
        return sym_unknown(c);
    quotient = smt_simplify(s, smt_builtin(s, SMT_INT, "div", args[0], args[1]));
    if (quotient->kind != SMT_CONSTANT) {
        quotient = args[0]->is_size && args[1]->is_size ? smt_size(s)
                                                        : smt_variable(s, SMT_INT, RC_NO_DTYPE);
        sym_assume(c, smt_same(s, args[0], smt_mul(s, args[1], quotient)));
    }
    return sym_scalar(c, quotient);
}

static bool is_flat(const sym *value)
{
    for (size_t i = 0; value->kind == SYM_LIST && i < value->count; i++)
        if (value->items[i]->kind == SYM_LIST || value->items[i]->rank)
            return false;
    return !value->rank;
}

static sym *map_lists(sym_case *c, sym_frame *frame, int function, sym **operands, size_t count)
{
    size_t length = 1;
    for (size_t i = 0; i < count; i++) {
        if (operands[i]->kind != SYM_LIST || operands[i]->count == 1)
            continue;
        if (length != 1 && length != operands[i]->count)
            return sym_unknown(c);
        length = operands[i]->count;
    }
    sym **items = RC_NEW_ARRAY(c->arena, sym *, length + 1), *row[4];
    for (size_t j = 0; j < length; j++) {
        for (size_t i = 0; i < count; i++)
            row[i] = operands[i]->kind != SYM_LIST
                         ? operands[i]
                         : operands[i]->items[operands[i]->count > 1 ? j : 0];
        items[j] = sym_map(c, frame, function, row, count);
    }
    return sym_list_of(c, items, length);
}

sym *sym_map(sym_case *c, sym_frame *frame, int function, sym **operands, size_t count)
{
    bool are_flat = true, has_list = false, has_array = false, has_unknown = false,
         has_other = false;
    for (size_t i = 0; i < count; i++) {
        sym_kind kind = operands[i]->kind;
        are_flat &= is_flat(operands[i]);
        has_list |= kind == SYM_LIST;
        has_array |= kind == SYM_ARRAY;
        has_unknown |= kind == SYM_UNKNOWN;
        has_other |= kind != SYM_SCALAR && kind != SYM_LIST && kind != SYM_ARRAY;
    }
    bool is_logic =
        function == SYM_WHERE || function == RC_OPERATION_AND || function == RC_OPERATION_OR;
    if (has_unknown && is_logic)
        sym_give_up(c, "logic on arrays that are partly unknown is not modelled");
    if (has_unknown)
        return sym_unknown(c);
    if (are_flat && has_list)
        return map_lists(c, frame, function, operands, count);
    if (has_other && (function == RC_OPERATION_EQ || function == RC_OPERATION_NE) && are_flat) {
        sym *equal = sym_equal(c, frame, operands[0], operands[1]);
        return function == RC_OPERATION_EQ ? equal : sym_map(c, frame, RC_OPERATION_NOT, &equal, 1);
    }
    for (size_t i = 0; i < count && !is_logic; i++)
        if (operands[i]->kind == SYM_NONE)
            return sym_unknown(c);
    if (has_other)
        sym_give_up(c, "arithmetic on anything but numbers is not modelled");
    /* An operator's elements are read as late as can be, when the guards have had their say. */
    bool is_lazy = !are_flat || (has_array && frame->is_formula && !c->element_depth);
    return (is_lazy ? map_arrays : map_scalars)(c, frame, function, operands, count);
}

/* ---- Whole values ---- */

static sym *conjoin(sym_case *c, smt known, bool has_unknown)
{
    return has_unknown && sym_decide(c, known) ? sym_unknown(c)
                                               : sym_scalar(c, smt_simplify(c->s, known));
}

/* A flag, with a witness if it is false. If it is true, the goals instantiate it where they read.
 */
static smt all_elements(sym_case *c, sym *array)
{
    smt_store *s = c->s;
    if (c->element_depth)
        sym_give_up(c, "all() and any() inside an element's formula are not modelled");
    sym **witness = RC_NEW_ARRAY(c->arena, sym *, array->rank);
    if (smt_is(smt_simplify(s, smt_product(s, array->dims, array->rank)), 1)) {
        for (size_t i = 0; i < array->rank; i++)
            witness[i] = sym_int(c, 0);
        return sym_truth(c, sym_at(c, array, witness));
    }
    smt flag = smt_variable(s, SMT_BOOL, RC_NO_DTYPE);
    for (size_t i = 0; i < array->rank; i++) {
        witness[i] = sym_scalar(c, smt_size(s));
    }
    smt holds = sym_truth(c, sym_at(c, array, witness));
    sym_assume(c, smt_or(s, flag, smt_and(s, sym_in_bounds(c, array, witness), smt_not(s, holds))));
    sym_universal universal = {flag, array, holds->symbols};
    RC_PUSH(c->arena, &c->universals, universal);
    return flag;
}

sym *sym_all(sym_case *c, sym *value)
{
    if (value->kind == SYM_UNKNOWN || value->kind == SYM_NONE)
        return sym_unknown(c);
    if (value->kind != SYM_LIST)
        return sym_scalar(c,
                          value->rank ? all_elements(c, value) : sym_truth(c, sym_term(c, value)));
    smt known = smt_bool(c->s, true);
    bool has_unknown = false;
    for (size_t i = 0; i < value->count; i++) {
        sym *item = sym_all(c, value->items[i]);
        has_unknown |= item->kind == SYM_UNKNOWN;
        known = item->term ? smt_and(c->s, known, item->term) : known;
    }
    return conjoin(c, known, has_unknown);
}

static sym *equal_lists(sym_case *c, sym_frame *frame, sym *a, sym *b)
{
    smt known = smt_bool(c->s, a->count == b->count);
    bool has_unknown = false;
    for (size_t i = 0; i < a->count && !smt_is(known, false); i++) {
        sym *item = sym_equal(c, frame, a->items[i], b->items[i]);
        has_unknown |= item->kind == SYM_UNKNOWN;
        known = item->term ? smt_and(c->s, known, item->term) : known;
    }
    return conjoin(c, known, has_unknown);
}

static bool may_be_nan(rc_dtype dtype)
{
    return dtype != RC_BOOL && !rc_dtype_is_integer(dtype);
}

static sym *equal_arrays(sym_case *c, sym_frame *frame, sym *a, sym *b)
{
    if (a->kind == SYM_LIST || b->kind == SYM_LIST) {
        sym *list = a->kind == SYM_LIST ? a : b, *array = a->kind == SYM_LIST ? b : a;
        if (!array->rank || !sym_decide(c, smt_equals(c->s, array->dims[0], (int64_t)list->count)))
            return sym_scalar(c, smt_bool(c->s, false));
        sym counted = *array;
        counted.dims = RC_COPY(c->arena, smt, array->dims, array->rank);
        counted.dims[0] = smt_int(c->s, (int64_t)list->count);
        return !list->count && array->rank > 1
                   ? sym_scalar(c, smt_variable(c->s, SMT_BOOL, RC_NO_DTYPE))
                   : equal_lists(c, frame, list, sym_as_list(c, sym_new(c, counted)));
    }
    sym *shapes[] = {sym_list_of_terms(c, a->dims, a->rank),
                     sym_list_of_terms(c, b->dims, b->rank)};
    if (!sym_decide(c, equal_lists(c, frame, shapes[0], shapes[1])->term))
        return sym_scalar(c, smt_bool(c->s, false));
    sym *equal = sym_all(c, sym_map(c, frame, RC_OPERATION_EQ, (sym *[]){a, b}, 2));
    if (!a->is_value || !b->is_value || !c->is_exact || !equal->term ||
        !(sym_root(a->type)->set & sym_dtypes_where(may_be_nan)))
        return equal;
    /* Two names may stand for one value, which equals itself even if it holds a NaN. */
    smt is_identical = sym_all(c, sym_map(c, frame, SYM_IDENTICAL, (sym *[]){a, b}, 2))->term;
    if (!a->rank && !sym_decide(c, is_identical))
        return equal;
    smt is_one_value = smt_and(c->s, is_identical, smt_variable(c->s, SMT_BOOL, RC_NO_DTYPE));
    return sym_scalar(c, smt_or(c->s, equal->term, is_one_value));
}

static bool is_numeric(const sym *value)
{
    return value->kind == SYM_SCALAR || value->kind == SYM_LIST || value->kind == SYM_ARRAY;
}

sym *sym_equal(sym_case *c, sym_frame *frame, sym *a, sym *b)
{
    smt_store *s = c->s;
    if (a == b && (a->is_value || a->run_time_value))
        return sym_scalar(c, smt_bool(s, true));
    if ((a->run_time_value && b->kind == SYM_NONE) || (b->run_time_value && a->kind == SYM_NONE))
        return sym_scalar(c, smt_bool(s, false));
    if (a->kind == SYM_UNKNOWN || b->kind == SYM_UNKNOWN)
        return sym_unknown(c);
    if (a->kind == SYM_LIST && b->kind == SYM_LIST)
        return equal_lists(c, frame, a, b);
    if (is_numeric(a) && is_numeric(b))
        return equal_arrays(c, frame, a, b);
    if (a->kind != b->kind && (a->kind == SYM_STRING || b->kind == SYM_STRING) &&
        (a->type || b->type))
        sym_give_up(c, "tensors of strings are not modelled");
    if (a->kind != b->kind || a->kind == SYM_NONE)
        return sym_scalar(c, smt_bool(s, a->kind == b->kind));
    if (a->kind == SYM_DTYPE)
        return sym_scalar(c, smt_bool(s, sym_decide_same(c, a->type, b->type)));
    if (a->kind == SYM_BUNDLE)
        sym_give_up(c, "comparing `...rest` is not modelled");
    return sym_scalar(c, smt_same(s, a->term, b->term));
}
