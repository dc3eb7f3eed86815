/* Reshape. A solver gets nowhere with `div` and `mod` by symbolic sizes, so an index is carried as
 * the digits of a mixed-radix number, which a Reshape deals out to the axes of its input. */
#include "checker/prove/symbolic.h"

static sym *number_of(sym_case *c, const sym_digit *digits, size_t count)
{
    smt value = smt_int(c->s, 0);
    for (size_t i = 0; i < count; i++)
        value = smt_add(c->s, smt_mul(c->s, value, digits[i].radix), digits[i].value);
    sym_digits *copy = RC_NEW(c->arena, sym_digits);
    *copy = (sym_digits){count ? RC_COPY(c->arena, sym_digit, digits, count) : NULL, count, count};
    return sym_new(c, (sym){.kind = SYM_SCALAR, value, copy});
}

sym *sym_flat_index(sym_case *c, const sym *array, const smt *index)
{
    sym_digit *digits = RC_NEW_ARRAY(c->arena, sym_digit, array->rank + 1);
    for (size_t i = 0; i < array->rank; i++)
        digits[i] = (sym_digit){index[i], .radix = array->dims[i]};
    return number_of(c, digits, array->rank);
}

/* ---- Counters ---- */

sym_counter *sym_count(sym_case *c, smt variable, smt radix)
{
    sym_counter *counter =
        RC_COPY(c->arena, sym_counter, (&(sym_counter){variable, .radix = radix}), 1);
    RC_PUSH(c->arena, &c->counters, counter);
    smt_assume(c->s, smt_lt(c->s, variable, radix));
    return counter;
}

static void assume_parts(sym_case *c, const sym_counter *counter)
{
    smt_assume(c->s, smt_lt(c->s, counter->value, counter->radix));
    if (counter->high) {
        assume_parts(c, counter->high);
        assume_parts(c, counter->low);
    }
}

void sym_leave_scope(sym_case *c, smt_mark mark, size_t counters)
{
    smt_forget(c->s, mark);
    c->counters.count = counters;
    for (size_t i = 0; i < counters; i++)
        assume_parts(c, c->counters.items[i]);
}

static sym_counter *part_valued(sym_case *c, sym_counter *counter, smt value)
{
    if (!counter || smt_simplify(c->s, counter->value) == value)
        return counter;
    sym_counter *found = part_valued(c, counter->high, value);
    return found ? found : part_valued(c, counter->low, value);
}

static sym_counter *counter_valued(sym_case *c, smt value)
{
    sym_counter *found = NULL;
    value = smt_simplify(c->s, value);
    for (size_t i = 0; i < c->counters.count && !found && value->kind != SMT_CONSTANT; i++)
        found = part_valued(c, c->counters.items[i], value);
    return found;
}

/* The counter that a digit is, if any. */
static sym_counter *counter_of(sym_case *c, sym_digit digit)
{
    sym_counter *counter = counter_valued(c, digit.value);
    return counter && smt_simplify(c->s, counter->radix) == digit.radix ? counter : NULL;
}

static void part_counter(sym_case *c, sym_counter *counter, smt high, smt low)
{
    smt (*fresh)(smt_store *) = counter->value->has_bound ? smt_bound_variable : smt_size;
    sym_counter *parts = RC_NEW_ARRAY(c->arena, sym_counter, 2);
    *(counter->high = &parts[0]) = (sym_counter){fresh(c->s), .radix = high};
    *(counter->low = &parts[1]) = (sym_counter){fresh(c->s), .radix = low};
    smt_define(c->s, counter->value,
               smt_add(c->s, smt_mul(c->s, parts[0].value, low), parts[1].value));
    assume_parts(c, counter);
}

sym **sym_any_index(sym_case *c, const sym *array)
{
    sym **index = RC_NEW_ARRAY(c->arena, sym *, array->rank + 1);
    for (size_t i = 0; i < array->rank; i++)
        smt_assume(c->s, smt_not(c->s, smt_equals(c->s, array->dims[i], 0)));
    smt_propagate(c->s);
    for (size_t i = 0; i < array->rank; i++) {
        smt size = smt_simplify(c->s, array->dims[i]);
        index[i] = smt_is(size, 1) ? sym_int(c, 0)
                                   : sym_scalar(c, sym_count(c, smt_size(c->s), size)->value);
    }
    return index;
}

/* ---- Digits ---- */

/* Where all the parts of a number that was divided come together again, it takes their place. */
static void push_digit(sym_case *c, sym_digits *digits, sym_digit digit)
{
    digit.radix = smt_simplify(c->s, digit.radix);
    if (smt_is(digit.radix, 1) && !digit.whole)
        return;
    const sym_counter *counter = digit.whole ? NULL : counter_of(c, digit);
    if (counter && counter->high) {
        push_digit(c, digits, (sym_digit){counter->high->value, .radix = counter->high->radix});
        push_digit(c, digits, (sym_digit){counter->low->value, .radix = counter->low->radix});
        return;
    }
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

/* Parts the counter that straddles the end of a run of digits of that size, if one does. */
static void make_boundary(sym_case *c, sym_digits *digits, smt size, bool from_end)
{
    smt rest = smt_simplify(c->s, size);
    for (size_t i = 0; i < digits->count && !smt_is(rest, 1); i++) {
        sym_digit digit = digits->items[from_end ? digits->count - 1 - i : i];
        smt next = smt_cancel(c->s, rest, digit.radix);
        if (next) {
            rest = next;
            continue;
        }
        smt other = smt_cancel(c->s, digit.radix, rest);
        sym_counter *counter = other && !other->has_bound ? counter_of(c, digit) : NULL;
        if (!counter || counter->value->replacement ||
            !sym_entails(c, smt_le(c->s, smt_int(c->s, 0), rest)))
            return;
        part_counter(c, counter, from_end ? other : rest, from_end ? rest : other);
        sym_digits old = *digits;
        *digits = (sym_digits){0};
        for (size_t j = 0; j < old.count; j++)
            push_digit(c, digits, old.items[j]);
        return;
    }
}

/* Takes from one end the digits that make up that size. NULL if no number of them does. */
static sym *take_digits(sym_case *c, sym_digits *digits, smt size, bool from_end)
{
    make_boundary(c, digits, size, from_end);
    for (int asks = 0; asks <= c->tries_harder; asks++) {
        smt product = smt_int(c->s, 1);
        for (size_t taken = 1; taken <= digits->count; taken++) {
            const sym_digit *next = &digits->items[from_end ? digits->count - taken : taken - 1];
            product = smt_mul(c->s, product, next->radix);
            smt same = smt_simplify(c->s, smt_same(c->s, product, size));
            if (!smt_is(same, true) && !(asks && sym_entails(c, same)))
                continue;
            sym *number = number_of(c, from_end ? next : digits->items, taken);
            digits->items += from_end ? 0 : taken;
            digits->capacity = digits->count -= taken;
            return number;
        }
    }
    return NULL;
}

/* For a sum of multiples of the divisor, and of a rest that is smaller than it. */
static smt divide_sum(sym_case *c, smt sum, smt divisor, bool wants_remainder)
{
    smt_store *s = c->s;
    smt quotient = smt_int(s, 0), rest = quotient;
    for (size_t i = 0; i < (sum->kind == SMT_ADD ? sum->count : 1); i++) {
        smt term = sum->kind == SMT_ADD ? sum->args[i] : sum, part = smt_cancel(s, term, divisor);
        quotient = part ? smt_add(s, quotient, part) : quotient;
        rest = part ? rest : smt_add(s, rest, term);
    }
    if ((rest == sum && !smt_is(sum, 0)) || !sym_entails(c, smt_below(s, rest, divisor)))
        return NULL;
    return wants_remainder ? rest : quotient;
}

smt sym_divide_exactly(sym_case *c, smt dividend, smt divisor, bool wants_remainder)
{
    smt_store *s = c->s;
    const sym_counter *counter = counter_valued(c, dividend);
    if (!counter)
        return divide_sum(c, smt_simplify(s, dividend), smt_simplify(s, divisor), wants_remainder);
    sym_digits digits = {0};
    push_digit(c, &digits, (sym_digit){counter->value, .radix = counter->radix});
    sym *low = take_digits(c, &digits, divisor, true);
    return !low              ? NULL
           : wants_remainder ? low->term
                             : number_of(c, digits.items, digits.count)->term;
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
        smt value = rest, quotient = --part ? divide_sum(c, rest, size, false) : rest;
        if (part)
            value = quotient ? divide_sum(c, rest, size, true)
                             : smt_builtin(c->s, SMT_INT, "mod", rest, size);
        rest = quotient ? quotient : smt_builtin(c->s, SMT_INT, "div", rest, size);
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
    for (int from_end = 0; from_end < 2; from_end++) {
        for (size_t step = 0; step < source->rank; step++) {
            size_t axis = from_end ? source->rank - 1 - step : step;
            if (!dealt[axis] && !(dealt[axis] = take_digits(c, &all, source->dims[axis], from_end)))
                break;
        }
    }
    divide(c, all.items, all.count, source, dealt);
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
        rest = smt_mul(
            s, rest,
            smt_simplify(s, smt_ite(s, smt_equals(s, shape[i], -1), smt_int(s, 1), dims[i])));
    }
    smt count = smt_simplify(s, smt_product(s, array->dims, array->rank));
    smt open = smt_cancel(s, count, rest = smt_simplify(s, rest));
    open = open ? open : smt_builtin(s, SMT_INT, "div", count, rest);
    for (size_t i = 0; i < rank; i++)
        dims[i] = smt_simplify(s, smt_ite(s, smt_equals(s, shape[i], -1), open, dims[i]));
    return dims;
}

static smt decide_choices(sym_case *c, smt term)
{
    while ((term = smt_simplify(c->s, term))->kind == SMT_ITE)
        term = term->args[sym_decide(c, term->args[0]) ? 1 : 2];
    return term;
}

void sym_decide_broadcasts(sym_case *c, const sym *array)
{
    smt_list choices = {0};
    for (size_t i = 0; i < (array ? array->rank : c->s->facts.count); i++) {
        smt term =
            array ? smt_simplify(c->s, array->dims[i]) : smt_restate(c->s, c->s->facts.items[i]);
        if (array || (term->kind == SMT_SAME &&
                      (term->args[0]->kind == SMT_MUL || term->args[1]->kind == SMT_MUL)))
            smt_collect(c->s, term, SMT_ITE, &choices);
    }
    for (size_t i = 0; i < choices.count; i++) {
        smt condition = choices.items[i]->args[0];
        if (condition->kind == SMT_SAME && smt_is(condition->args[1], 1))
            sym_decide(c, condition);
    }
    for (int round = 0; round < 2; round++)
        smt_propagate(c->s);
    sym_assume(c, smt_bool(c->s, true));
}

static bool are_alike(sym_case *c, const smt *a, const smt *b, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (!sym_entails(c, smt_same(c->s, a[i], b[i])))
            return false;
    return true;
}

/* The sizes of a matched Reshape with the same operands, apart from the elements. Or NULL. */
static smt *as_matched(sym_case *c, const sym *array, const smt *spelled, smt allows_zero,
                       size_t rank)
{
    for (size_t i = 0; i < c->reshapings.count; i++) {
        const sym_reshaping *matched = &c->reshapings.items[i];
        if (matched->rank == rank && matched->array->rank == array->rank &&
            are_alike(c, matched->spelled, spelled, rank) &&
            are_alike(c, &matched->allows_zero, &allows_zero, 1) &&
            are_alike(c, matched->array->dims, array->dims, array->rank))
            return matched->dims;
    }
    return NULL;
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
    smt *matched = is_plain ? NULL : as_matched(c, array, spelled, allows_zero, rank);
    if (matched)
        return sym_reshape(c, array, matched, rank);
    if (!is_plain && frame->is_given) {
        for (size_t i = 0; i < rank; i++)
            dims[i] = smt_size(c->s);
        if (!c->scope_depth)
            RC_PUSH(c->arena, &c->reshapings,
                    (sym_reshaping){array, spelled, dims, allows_zero, rank});
    } else if (!is_plain && c->out && c->out->kind == SYM_ARRAY && c->out->rank == rank &&
               sym_follows(c, spells(c, array, spelled, allows_zero, c->out->dims, rank))) {
        return sym_reshape(c, array, c->out->dims, rank);
    }
    if (!is_plain && !frame->is_given && !c->element_depth) {
        /* A case for each way to read the shape has plain products, which can be cancelled. */
        sym_decide(c, allows_zero);
        for (size_t i = 0; i < rank; i++) {
            spelled[i] = decide_choices(c, spelled[i]);
            if (!sym_decide(c, smt_equals(c->s, spelled[i], -1)))
                sym_decide(c, smt_equals(c->s, spelled[i], 0));
            spelled[i] = smt_simplify(c->s, spelled[i]);
        }
        sym_decide_broadcasts(c, NULL);
        dims = work_out(c, array, spelled, allows_zero, rank);
    }
    smt runs = spells(c, array, spelled, allows_zero, dims, rank);
    if (frame->is_formula)
        sym_require(c, frame, runs);
    return frame->is_formula || sym_decide(c, runs) ? sym_reshape(c, array, dims, rank)
                                                    : sym_unknown(c);
}
