/* Reshape. A solver gets nowhere with `div` and `mod` by symbolic sizes, so an index is carried as
 * the digits of a mixed-radix number, which a Reshape deals out to the axes of its input. */
#include "checker/prove/symbolic.h"

smt sym_cancel(sym_case *c, smt dividend, smt divisor)
{
    size_t count = dividend->kind == SMT_MUL ? dividend->count : 1;
    smt *left =
        RC_COPY(c->arena, smt, dividend->kind == SMT_MUL ? dividend->args : &dividend, count);
    for (size_t i = 0; i < (divisor->kind == SMT_MUL ? divisor->count : 1); i++) {
        smt factor = divisor->kind == SMT_MUL ? divisor->args[i] : divisor;
        if (factor->kind == SMT_CONSTANT && factor->integer > 0 && left[0]->kind == SMT_CONSTANT &&
            left[0]->integer % factor->integer == 0) {
            left[0] = smt_int(c->s, left[0]->integer / factor->integer);
            continue;
        }
        size_t j = 0;
        while (j < count && left[j] != factor)
            j++;
        if (j == count && !smt_is(factor, 1))
            return NULL;
        if (j < count)
            left[j] = smt_int(c->s, 1);
    }
    return smt_product(c->s, left, count);
}

static sym *number_of(sym_case *c, const sym_digit *digits, size_t count)
{
    smt value = smt_int(c->s, 0);
    for (size_t i = 0; i < count; i++)
        value = smt_add(c->s, smt_mul(c->s, value, digits[i].radix), digits[i].value);
    sym_digits *copy = RC_NEW(c->arena, sym_digits);
    *copy = (sym_digits){count ? RC_COPY(c->arena, sym_digit, digits, count) : NULL, count, count};
    return sym_new(c, (sym){.kind = SYM_SCALAR, value, copy});
}

sym **sym_any_index(sym_case *c, const sym *array)
{
    sym **index = RC_NEW_ARRAY(c->arena, sym *, array->rank + 1);
    for (size_t i = 0; i < array->rank; i++)
        smt_assume(c->s, smt_not(c->s, smt_equals(c->s, array->dims[i], 0)));
    smt_propagate(c->s);
    for (size_t i = 0; i < array->rank; i++) {
        smt size = smt_simplify(c->s, array->dims[i]);
        bool is_product = size->kind == SMT_MUL && size->is_size;
        sym_digits digits = {0};
        for (size_t j = 0; j < (is_product ? size->count : 1); j++) {
            smt radix = is_product ? size->args[j] : size;
            smt value = smt_is(radix, 1) ? smt_int(c->s, 0) : smt_size(c->s);
            RC_PUSH(c->arena, &digits, (sym_digit){value, .radix = radix});
            smt_assume(c->s, smt_lt(c->s, value, radix));
        }
        index[i] = number_of(c, digits.items, digits.count);
    }
    return index;
}

/* Where all the parts of a number that was divided come together again, it takes their place. */
static void push_digit(sym_case *c, sym_digits *digits, sym_digit digit)
{
    digit.radix = smt_simplify(c->s, digit.radix);
    if (smt_is(digit.radix, 1) && !digit.whole)
        return;
    RC_PUSH(c->arena, digits, digit);
    if (!digit.whole || digit.part + 1 != digit.part_count || digits->count < digit.part_count)
        return;
    const sym_digit *parts = digits->items + digits->count - digit.part_count;
    for (size_t i = 0; i < digit.part_count; i++)
        if (parts[i].whole != digit.whole || parts[i].part != i)
            return;
    digits->count -= digit.part_count;
    for (size_t i = 0; i < digit.whole->count; i++)
        push_digit(c, digits, digit.whole->items[i]);
}

/* How many of the digits, from one end, make up that size. 0 if no number of them does. */
static size_t count_digits(sym_case *c, const sym_digit *digits, size_t count, smt size,
                           bool from_end)
{
    for (int asks = 0; asks <= c->tries_harder; asks++) {
        smt product = smt_int(c->s, 1);
        for (size_t taken = 1; taken <= count; taken++) {
            product = smt_mul(c->s, product, digits[from_end ? count - taken : taken - 1].radix);
            smt same = smt_simplify(c->s, smt_same(c->s, product, size));
            if (smt_is(same, true) || (asks && sym_entails(c, same)))
                return taken;
        }
    }
    return 0;
}

/* Gives an index to each axis that still lacks one, by division. */
static void divide(sym_case *c, const sym_digit *digits, size_t count, const sym *array,
                   sym **index)
{
    size_t open = 0;
    for (size_t i = 0; i < array->rank; i++)
        open += !index[i];
    sym *whole = number_of(c, digits, count);
    smt rest = whole->term;
    for (size_t i = array->rank, part = open; i-- > 0;) {
        if (index[i])
            continue;
        smt size = smt_simplify(c->s, array->dims[i]);
        smt value = --part ? smt_builtin(c->s, SMT_INT, "mod", rest, size) : rest;
        rest = smt_builtin(c->s, SMT_INT, "div", rest, size);
        index[i] = open == 1
                       ? whole
                       : number_of(c, &(sym_digit){value, size, whole->digits, part, open}, 1);
    }
}

static smt reshaped_element(sym_case *c, sym *result, sym *const *index)
{
    sym *source = result->items[0];
    sym_digits all = {0};
    for (size_t i = 0; i < result->rank; i++) {
        const sym_digits *own = index[i]->digits;
        for (size_t j = 0; j < (own ? own->count : 1); j++)
            push_digit(c, &all,
                       own ? own->items[j] : (sym_digit){index[i]->term, .radix = result->dims[i]});
    }
    sym **dealt = RC_NEW_ARRAY(c->arena, sym *, source->rank + 1);
    for (size_t i = 0; i < source->rank; i++)
        if (smt_is(smt_simplify(c->s, source->dims[i]), 1))
            dealt[i] = number_of(c, NULL, 0);
    const sym_digit *digits = all.items;
    size_t count = all.count;
    for (int from_end = 0; from_end < 2; from_end++) {
        for (size_t step = 0; step < source->rank; step++) {
            size_t axis = from_end ? source->rank - 1 - step : step;
            if (dealt[axis])
                continue;
            size_t taken = count_digits(c, digits, count, source->dims[axis], from_end);
            if (!taken)
                break;
            count -= taken;
            dealt[axis] = number_of(c, from_end ? digits + count : digits, taken);
            digits += from_end ? 0 : taken;
        }
    }
    divide(c, digits, count, source, dealt);
    return sym_at(c, source, dealt);
}

sym *sym_reshape(sym_case *c, sym *array, smt *dims, size_t rank)
{
    sym *result = sym_array(c, reshaped_element, array, dims, rank);
    result->type = array->type;
    return result;
}

static smt keeps_count(sym_case *c, const sym *array, const smt *dims, size_t rank)
{
    smt before = smt_product(c->s, array->dims, array->rank);
    return smt_same(c->s, before, smt_product(c->s, dims, rank));
}

/* Whether a Reshape of the array by `shape` runs, and gives `dims`. */
static smt spells(sym_case *c, const sym *array, const smt *shape, smt allows_zero, const smt *dims,
                  size_t rank)
{
    smt_store *s = c->s;
    smt truth = keeps_count(c, array, dims, rank);
    for (size_t i = 0; i < rank; i++) {
        smt is_open = smt_equals(s, shape[i], -1), rest_is_fixed = smt_bool(s, true);
        for (size_t j = 0; j < rank && !smt_is(is_open, false); j++) {
            smt is_empty = smt_equals(s, dims[j], 0);
            if (j != i)
                rest_is_fixed = smt_and(
                    s, rest_is_fixed, smt_not(s, smt_or(s, is_empty, smt_equals(s, shape[j], -1))));
        }
        smt copies = smt_and(s, smt_not(s, allows_zero), smt_equals(s, shape[i], 0));
        smt copied = i < array->rank ? smt_same(s, dims[i], array->dims[i]) : smt_bool(s, false);
        smt fixed = smt_ite(s, copies, copied, smt_same(s, dims[i], shape[i]));
        truth = smt_and(s, smt_and(s, truth, smt_le(s, smt_int(s, 0), dims[i])),
                        smt_ite(s, is_open, rest_is_fixed, fixed));
    }
    return truth;
}

static smt *work_out(sym_case *c, const sym *array, const smt *shape, smt allows_zero, size_t rank)
{
    smt_store *s = c->s;
    smt *dims = RC_NEW_ARRAY(c->arena, smt, rank + 1), rest = smt_int(s, 1);
    for (size_t i = 0; i < rank; i++) {
        smt copies = smt_and(s, smt_not(s, allows_zero), smt_equals(s, shape[i], 0));
        dims[i] = i < array->rank ? smt_ite(s, smt_simplify(s, copies), array->dims[i], shape[i])
                                  : shape[i];
        rest = smt_mul(s, rest, smt_ite(s, smt_equals(s, shape[i], -1), smt_int(s, 1), dims[i]));
    }
    smt count = smt_simplify(s, smt_product(s, array->dims, array->rank));
    smt open = sym_cancel(c, count, rest = smt_simplify(s, rest));
    open = open ? open : smt_builtin(s, SMT_INT, "div", count, rest);
    for (size_t i = 0; i < rank; i++)
        dims[i] = smt_simplify(s, smt_ite(s, smt_equals(s, shape[i], -1), open, dims[i]));
    return dims;
}

sym *sym_reshape_as_spelled(sym_case *c, const sym_frame *frame, sym *array, sym *shape,
                            smt allows_zero)
{
    size_t rank;
    smt *spelled = sym_integers(c, shape, &rank),
        *dims = work_out(c, array, spelled, allows_zero, rank);
    bool is_plain = true;
    for (size_t i = 0; i < rank; i++)
        is_plain &= dims[i]->kind != SMT_ITE && !smt_is_named(dims[i], "div");
    if (!is_plain && frame->is_given) {
        for (size_t i = 0; i < rank; i++)
            dims[i] = smt_size(c->s);
    } else if (!is_plain && c->out && c->out->kind == SYM_ARRAY && c->out->rank == rank &&
               sym_entails(c, spells(c, array, spelled, allows_zero, c->out->dims, rank))) {
        return sym_reshape(c, array, c->out->dims, rank);
    }
    smt runs = spells(c, array, spelled, allows_zero, dims, rank);
    if (frame->is_formula)
        sym_require(c, frame, runs);
    return frame->is_formula || sym_decide(c, runs) ? sym_reshape(c, array, dims, rank)
                                                    : sym_unknown(c);
}
