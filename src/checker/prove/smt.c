/* Constructing terms. */
#include "checker/prove/smt.h"

#include <math.h>

smt_store *smt_store_new(rc_arena *arena)
{
    smt_store *s = RC_NEW(arena, smt_store);
    *s = (smt_store){arena, .terms.arena = arena};
    for (int truth = 0; truth < 2; truth++)
        s->truths[truth] = smt_intern(s, (struct smt_term){SMT_CONSTANT, .integer = truth});
    return s;
}

static uint64_t bits_of(double number)
{
    uint64_t bits;
    memcpy(&bits, &number, sizeof bits);
    return bits;
}

static bool is_same_term(const void *item, const void *key)
{
    const struct smt_term *a = item, *b = key;
    bool is_same = a->kind == b->kind && a->sort == b->sort && a->integer == b->integer &&
                   bits_of(a->real) == bits_of(b->real) && a->dtype == b->dtype &&
                   a->count == b->count && !a->name == !b->name &&
                   (!a->name || strcmp(a->name, b->name) == 0);
    for (size_t i = 0; is_same && i < a->count; i++)
        is_same = a->args[i] == b->args[i];
    return is_same;
}

static void summarize(smt_store *s, smt term)
{
    bool are_sizes = true;
    for (size_t i = 0; i < term->count; i++) {
        smt arg = term->args[i];
        term->symbols |= arg->symbols;
        term->surface |= arg->surface;
        term->has_bound |= arg->has_bound;
        are_sizes &= arg->is_size || (term->kind == SMT_ITE && i == 0);
    }
    if (term->kind == SMT_ADD || term->kind == SMT_MUL || term->kind == SMT_ITE)
        term->is_size = are_sizes;
    if (term->kind == SMT_FOLD && strncmp(term->name, "argmax", strlen("argmax")) == 0)
        term->is_size = true;
    if (term->kind == SMT_VARIABLE || term->kind == SMT_READ)
        term->symbols |= (uint64_t)1 << term->integer % 64;
    if (term->kind == SMT_VARIABLE)
        term->surface = term->symbols;
    if (term->kind == SMT_READ || term->kind == SMT_FOLD)
        term->surface = (uint64_t)1 << s->symbol_count++ % 64;
    for (size_t i = 2; term->kind == SMT_FOLD && i < term->count; i += 2)
        term->surface |= term->args[i]->surface;
}

smt smt_intern(smt_store *s, struct smt_term term)
{
    uint64_t hash = rc_hash_word(term.kind * 16U + term.sort, (uint64_t)term.integer);
    hash = rc_hash_word(hash, bits_of(term.real));
    for (size_t i = 0; i < term.count; i++)
        hash = rc_hash_word(hash, term.args[i]->id);
    smt found = rc_table_find(&s->terms, hash, is_same_term, &term);
    if (found)
        return found;
    found = RC_COPY(s->arena, struct smt_term, &term, 1);
    found->args = term.count ? RC_COPY(s->arena, smt, term.args, term.count) : NULL;
    found->id = s->terms.count;
    summarize(s, found);
    rc_table_add(&s->terms, hash, found);
    return found;
}

static smt make(smt_store *s, smt_kind kind, smt_sort sort, smt *args, size_t count)
{
    return smt_intern(s, (struct smt_term){kind, sort, .args = args, .count = count});
}

/* ---- Leaves ---- */

smt smt_bool(smt_store *s, bool truth)
{
    return s->truths[truth];
}

smt smt_int(smt_store *s, int64_t number)
{
    return smt_intern(
        s, (struct smt_term){SMT_CONSTANT, SMT_INT, .integer = number, .is_size = number >= 0});
}

rc_dtype smt_float_dtype(smt_sort format)
{
    static const rc_dtype dtypes[] = {RC_F16, RC_BF16, RC_F32, RC_F64};
    return dtypes[format - SMT_F16];
}

smt smt_real(smt_store *s, smt_sort sort, double number)
{
    number = sort == SMT_REAL ? number + 0.0 : rc_dtype_round(smt_float_dtype(sort), number);
    return smt_intern(s,
                      (struct smt_term){SMT_CONSTANT, sort, .real = isnan(number) ? NAN : number});
}

smt smt_variable(smt_store *s, smt_sort sort, rc_dtype range)
{
    int64_t number = (int64_t)s->symbol_count++;
    return smt_intern(s, (struct smt_term){SMT_VARIABLE, sort, .integer = number, .dtype = range});
}

smt smt_size(smt_store *s)
{
    smt size = smt_variable(s, SMT_INT, RC_NO_DTYPE);
    size->is_size = true;
    return size;
}

smt smt_bound_variable(smt_store *s)
{
    smt variable = smt_size(s);
    variable->has_bound = true;
    return variable;
}

/* ---- Functions ---- */

smt smt_call(smt_store *s, smt_sort sort, const char *name, smt *args, size_t count)
{
    return smt_intern(s, (struct smt_term){SMT_CALL, sort, name, .args = args, .count = count});
}

static smt fold_builtin(smt_store *s, const char *name, smt a, smt b)
{
    bool is_div = strcmp(name, "div") == 0, is_mod = strcmp(name, "mod") == 0;
    if ((is_div || is_mod) && a->kind == SMT_CONSTANT && b->kind == SMT_CONSTANT &&
        b->integer > 0) {
        int64_t rest = a->integer % b->integer, quotient = a->integer / b->integer - (rest < 0);
        return smt_int(s, is_div ? quotient : rest + (rest < 0 ? b->integer : 0));
    }
    /* The facts may have made a product of a size since it was divided. */
    smt is_zero = (is_div || is_mod) && smt_cancel(s, a, b) ? smt_equals(s, b, 0) : NULL;
    if (is_zero && smt_is(is_zero->replacement ? is_zero->replacement : is_zero, false))
        return is_div ? smt_cancel(s, a, b) : smt_int(s, 0);
    if (b && smt_is(b, 1) && (is_div || rc_str_is_among(rc_str_of(name), "* fp.mul fp.div")))
        return a;
    /* A sign goes outside a product of floats. */
    for (int side = 0; side < 2 && strcmp(name, "fp.mul") == 0; side++) {
        smt own = side ? b : a, other = side ? a : b;
        if (smt_is(own, -1) || smt_is_named(own, "fp.neg"))
            return smt_builtin(
                s, a->sort, "fp.neg",
                own->count ? smt_builtin(s, a->sort, name, own->args[0], other) : other, NULL);
    }
    if (strcmp(name, "fp.neg") == 0 && smt_is_named(a, name))
        return a->args[0];
    if (is_mod && smt_is(b, 1))
        return smt_int(s, 0);
    if (smt_is(a, 1) && rc_str_is_among(rc_str_of(name), "* fp.mul"))
        return b;
    if (strcmp(name, "+") == 0 && (smt_is(a, 0) || smt_is(b, 0)))
        return smt_is(a, 0) ? b : a;
    if (strcmp(name, "to_real") == 0 && a->kind == SMT_CONSTANT && fabs((double)a->integer) < 1e15)
        return smt_real(s, SMT_REAL, (double)a->integer);
    return strcmp(name, "to_int") == 0 && smt_is_named(a, "to_real") ? a->args[0] : NULL;
}

smt smt_builtin(smt_store *s, smt_sort sort, const char *name, smt a, smt b)
{
    smt folded = fold_builtin(s, name, a, b);
    if (folded)
        return folded;
    bool swaps = b && a->id > b->id && rc_str_is_among(rc_str_of(name), "+ * fp.add fp.mul fp.eq");
    smt args[] = {swaps ? b : a, swaps ? a : b};
    return smt_intern(s,
                      (struct smt_term){SMT_BUILTIN, sort, name, .args = args, .count = 1 + !!b});
}

smt smt_convert(smt_store *s, smt number, smt_sort format)
{
    if (number->sort == format)
        return number;
    if (number->kind == SMT_CONSTANT)
        return smt_real(s, format, number->real);
    bool was_exact = number->kind == SMT_CONVERT && number->sort >= SMT_F32 &&
                     number->sort > number->args[0]->sort;
    return was_exact ? smt_convert(s, number->args[0], format)
                     : make(s, SMT_CONVERT, format, &number, 1);
}

/* ---- Logic ---- */

smt smt_not(smt_store *s, smt a)
{
    if (a->kind == SMT_CONSTANT)
        return smt_bool(s, !a->integer);
    return a->kind == SMT_NOT ? a->args[0] : make(s, SMT_NOT, SMT_BOOL, &a, 1);
}

smt smt_and(smt_store *s, smt a, smt b)
{
    if (smt_is(a, false) || smt_is(b, true) || a == b)
        return a;
    if (smt_is(b, false) || smt_is(a, true))
        return b;
    return make(s, SMT_AND, SMT_BOOL, (smt[]){a, b}, 2);
}

smt smt_or(smt_store *s, smt a, smt b)
{
    smt not_a = smt_not(s, a);
    return smt_not(s, smt_and(s, not_a, smt_not(s, b)));
}

smt smt_implies(smt_store *s, smt a, smt b)
{
    return smt_or(s, smt_not(s, a), b);
}

smt smt_ite(smt_store *s, smt condition, smt a, smt b)
{
    if (condition->kind == SMT_CONSTANT || a == b)
        return condition->integer ? a : b;
    if (condition->kind == SMT_NOT)
        return smt_ite(s, condition->args[0], b, a);
    if (condition->kind == SMT_SAME && condition->args[0] == b && condition->args[1] == a)
        return b;
    if (a->kind == SMT_ITE && a->args[2] == b && a->sort != SMT_INT)
        return smt_ite(s, smt_and(s, condition, a->args[0]), a->args[1], b);
    if (a->sort == SMT_BOOL && a->kind == SMT_CONSTANT && b->kind == SMT_CONSTANT)
        return a->integer ? condition : smt_not(s, condition);
    return make(s, SMT_ITE, a->sort, (smt[]){condition, a, b}, 3);
}

/* A product of sizes is 0 if some factor is, and 1 if all are. This keeps such tests linear. */
static smt product_equals(smt_store *s, smt product, int64_t number)
{
    smt truth = smt_bool(s, number);
    for (size_t i = 0; i < product->count; i++)
        truth = (number ? smt_and : smt_or)(s, truth, smt_equals(s, product->args[i], number));
    return truth;
}

static smt *factors_of(smt_store *s, smt product, size_t *count)
{
    *count = product->kind == SMT_MUL ? product->count : 1;
    return RC_COPY(s->arena, smt, product->kind == SMT_MUL ? product->args : &product, *count);
}

smt smt_cancel(smt_store *s, smt dividend, smt divisor)
{
    size_t count, divisor_count;
    smt *left = factors_of(s, dividend, &count), *factors = factors_of(s, divisor, &divisor_count);
    for (size_t i = 0; i < divisor_count; i++) {
        smt factor = factors[i];
        if (factor->kind == SMT_CONSTANT && factor->integer > 0 && left[0]->kind == SMT_CONSTANT &&
            left[0]->integer % factor->integer == 0) {
            left[0] = smt_int(s, left[0]->integer / factor->integer);
            continue;
        }
        size_t j = 0;
        while (j < count && left[j] != factor)
            j++;
        if (j == count && !smt_is(factor, 1))
            return NULL;
        if (j < count)
            left[j] = smt_int(s, 1);
    }
    return smt_product(s, left, count);
}

/* Two products with a common factor are equal if it is 0, or the rest are. NULL if there is none.
 */
static smt same_products(smt_store *s, smt a, smt b)
{
    size_t count;
    smt *factors = factors_of(s, b, &count);
    for (size_t i = 0; i < count; i++) {
        smt rest = smt_is(factors[i], 1) ? NULL : smt_cancel(s, a, factors[i]);
        if (rest) {
            smt is_empty = smt_equals(s, factors[i], 0);
            return smt_or(s, is_empty, smt_same(s, rest, smt_cancel(s, b, factors[i])));
        }
    }
    return NULL;
}

smt smt_same(smt_store *s, smt a, smt b)
{
    if (a == b)
        return smt_bool(s, true);
    if (b->kind != SMT_CONSTANT && (a->kind == SMT_CONSTANT || a->id < b->id))
        return smt_same(s, b, a);
    if (b->kind == SMT_CONSTANT && a->sort == SMT_BOOL)
        return b->integer ? a : smt_not(s, a);
    if (b->kind == SMT_CONSTANT && (a->kind == SMT_CONSTANT || (a->is_size && b->integer < 0)))
        return smt_bool(s, smt_is_float(a->sort) && bits_of(a->real) == bits_of(b->real));
    if (a->kind == SMT_MUL && (smt_is(b, 0) || (a->is_size && smt_is(b, 1))))
        return product_equals(s, a, b->integer);
    smt cancelled = a->kind == SMT_MUL || b->kind == SMT_MUL ? same_products(s, a, b) : NULL;
    return cancelled ? cancelled : make(s, SMT_SAME, SMT_BOOL, (smt[]){a, b}, 2);
}

smt smt_equals(smt_store *s, smt a, int64_t number)
{
    return smt_same(s, a, smt_int(s, number));
}

/* ---- Arithmetic ---- */

smt smt_le(smt_store *s, smt a, smt b)
{
    if (a->kind == SMT_CONSTANT && b->kind == SMT_CONSTANT)
        return smt_bool(s, a->sort == SMT_INT ? a->integer <= b->integer : a->real <= b->real);
    if (a == b || (b->is_size && a->kind == SMT_CONSTANT && a->integer <= 0))
        return smt_bool(s, true);
    if (a->is_size && b->kind == SMT_CONSTANT && b->integer <= 0)
        return smt_same(s, a, b);
    if (b->is_size && smt_is(a, 1))
        return smt_not(s, smt_equals(s, b, 0));
    return make(s, SMT_LE, SMT_BOOL, (smt[]){a, b}, 2);
}

smt smt_lt(smt_store *s, smt a, smt b)
{
    return smt_not(s, smt_le(s, b, a));
}

smt smt_below(smt_store *s, smt index, smt length)
{
    smt is_natural = smt_le(s, smt_int(s, 0), index);
    return smt_and(s, is_natural, smt_lt(s, index, length));
}

static void add_operands(smt_store *s, smt_kind kind, smt term, smt_list *operands)
{
    for (size_t i = 0; i < (term->kind == kind ? term->count : 1); i++)
        RC_PUSH(s->arena, operands, term->kind == kind ? term->args[i] : term);
}

/* A sum or a product of integers: flat and sorted, after a constant if there is one. */
static smt combine(smt_store *s, smt_kind kind, smt a, smt b)
{
    smt_list all = {0};
    int64_t unit = kind == SMT_MUL, constant = unit, next;
    RC_PUSH(s->arena, &all, NULL);
    add_operands(s, kind, a, &all);
    add_operands(s, kind, b, &all);
    size_t count = 1;
    for (size_t i = 1; i < all.count; i++) {
        smt operand = all.items[i];
        if (operand->kind == SMT_CONSTANT &&
            !(unit ? __builtin_mul_overflow(constant, operand->integer, &next)
                   : __builtin_add_overflow(constant, operand->integer, &next))) {
            constant = next;
            continue;
        }
        size_t place = count++;
        for (; place > 1 && all.items[place - 1]->id > operand->id; place--)
            all.items[place] = all.items[place - 1];
        all.items[place] = operand;
    }
    all.items[0] = smt_int(s, constant);
    if (count == 1 || (unit && !constant))
        return all.items[0];
    size_t first = constant == unit;
    return count - first == 1 ? all.items[first]
                              : make(s, kind, SMT_INT, all.items + first, count - first);
}

smt smt_add(smt_store *s, smt a, smt b)
{
    if (a->sort == SMT_REAL)
        return smt_builtin(s, SMT_REAL, "+", a, b);
    return smt_is(a, 0) ? b : smt_is(b, 0) ? a : combine(s, SMT_ADD, a, b);
}

smt smt_mul(smt_store *s, smt a, smt b)
{
    if (a->sort == SMT_REAL)
        return smt_builtin(s, SMT_REAL, "*", a, b);
    return smt_is(a, 1) ? b : smt_is(b, 1) ? a : combine(s, SMT_MUL, a, b);
}

smt smt_sub(smt_store *s, smt a, smt b)
{
    if (a->sort == SMT_INT)
        return a == b ? smt_int(s, 0) : smt_add(s, a, smt_mul(s, smt_int(s, -1), b));
    return smt_add(s, a,
                   b->kind == SMT_CONSTANT ? smt_real(s, SMT_REAL, -b->real)
                                           : smt_mul(s, smt_real(s, SMT_REAL, -1), b));
}

smt smt_product(smt_store *s, const smt *factors, size_t count)
{
    smt product = smt_int(s, 1);
    for (size_t i = 0; i < count; i++)
        product = smt_mul(s, product, factors[i]);
    return product;
}

smt smt_fits(smt_store *s, smt integer, rc_dtype dtype)
{
    int bits = rc_dtype_bits(dtype);
    bool is_signed = rc_dtype_is_signed(dtype);
    smt half = smt_int(s, INT64_MAX >> (64 - bits));
    smt low = smt_int(s, is_signed ? -half->integer - 1 : 0);
    smt high = is_signed ? half : smt_add(s, smt_add(s, half, half), smt_int(s, 1));
    smt is_above = smt_le(s, low, integer);
    return smt_and(s, is_above, smt_le(s, integer, high));
}

/* Wrapping commutes with sums and products, so once at the end is enough. */
static smt without_wraps(smt_store *s, smt term, rc_dtype dtype)
{
    if (term->kind == SMT_WRAP && rc_dtype_bits(term->dtype) >= rc_dtype_bits(dtype))
        return term->args[0];
    if (term->kind == SMT_ITE) {
        smt first = without_wraps(s, term->args[1], dtype);
        return smt_ite(s, term->args[0], first, without_wraps(s, term->args[2], dtype));
    }
    bool is_sum = term->kind == SMT_FOLD && smt_is_named(term, "sum");
    if (!is_sum && term->kind != SMT_ADD && term->kind != SMT_MUL)
        return term;
    smt_list args = {0};
    for (size_t i = 0; i < term->count; i++)
        RC_PUSH(s->arena, &args,
                i && is_sum ? term->args[i] : without_wraps(s, term->args[i], dtype));
    smt inner = args.items[0];
    if (!is_sum || inner->kind != SMT_FOLD || !smt_is_named(inner, "sum"))
        return smt_rebuild(s, term, args.items);
    args.items[0] = inner->args[0];
    for (size_t i = 1; i < inner->count; i++)
        RC_PUSH(s->arena, &args, inner->args[i]);
    return smt_intern(
        s, (struct smt_term){SMT_FOLD, SMT_INT, "sum", .args = args.items, .count = args.count});
}

smt smt_wrap(smt_store *s, smt integer, rc_dtype dtype)
{
    integer = without_wraps(s, integer, dtype);
    if (integer->dtype == dtype ||
        (integer->kind == SMT_CONSTANT && rc_dtype_holds(dtype, integer->integer)))
        return integer;
    return smt_intern(
        s, (struct smt_term){SMT_WRAP, SMT_INT, .dtype = dtype, .args = &integer, .count = 1});
}

smt smt_rebuild(smt_store *s, smt term, smt *args)
{
    smt result = args[0];
    switch (term->kind) {
    case SMT_BUILTIN:
        return smt_builtin(s, term->sort, term->name, args[0], term->count > 1 ? args[1] : NULL);
    case SMT_NOT:
        return smt_not(s, args[0]);
    case SMT_AND:
        return smt_and(s, args[0], args[1]);
    case SMT_ITE:
        return smt_ite(s, args[0], args[1], args[2]);
    case SMT_SAME:
        return smt_same(s, args[0], args[1]);
    case SMT_LE:
        return smt_le(s, args[0], args[1]);
    case SMT_ADD:
    case SMT_MUL:
        for (size_t i = 1; i < term->count; i++)
            result = (term->kind == SMT_ADD ? smt_add : smt_mul)(s, result, args[i]);
        return result;
    case SMT_WRAP:
        return smt_wrap(s, args[0], term->dtype);
    case SMT_CONVERT:
        return smt_convert(s, args[0], term->sort);
    default:
        if (smt_is_named(term, "whole") && smt_is_named(result, "to_real"))
            return result->args[0];
        if (smt_is_named(term, "inverse") && smt_is(result, 1))
            return result;
        if (smt_is_named(term, "inverse") && result->kind == SMT_CONSTANT && result->real != 0)
            return smt_builtin(s, SMT_REAL, "/", smt_real(s, SMT_REAL, 1), result);
        return smt_intern(s, (struct smt_term){term->kind, term->sort, term->name, term->integer,
                                               .dtype = term->dtype, args, term->count});
    }
}
