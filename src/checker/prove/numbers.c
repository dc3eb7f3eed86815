#include "checker/prove/numbers.h"

#include <math.h>

enum { MAX_ARGUMENTS = 16 };

typedef struct smt_loop {
    smt variable;
    smt_wide value;
    struct smt_loop *outer;
} smt_loop;

static const smt_number unknown = {0};

static smt_number integer(smt_wide number)
{
    return (smt_number){number, (double)number, true};
}

static smt_number real(smt_sort sort, double number)
{
    /* A real has no infinity: it comes from dividing by zero, which a proof takes to be unknown. */
    if (sort == SMT_REAL)
        return (smt_number){0, number, isfinite(number)};
    return (smt_number){0, rc_dtype_round(smt_float_dtype(sort), number), true};
}

static smt_wide wrap(smt_wide number, rc_dtype dtype)
{
    int spare = 64 - rc_dtype_bits(dtype);
    uint64_t bits = (uint64_t)number << spare;
    return rc_dtype_is_signed(dtype) ? (smt_wide)((int64_t)bits >> spare)
                                     : (smt_wide)(bits >> spare);
}

static bool is_less(smt_sort sort, smt_number a, smt_number b)
{
    return sort <= SMT_INT ? a.integer < b.integer : a.real < b.real;
}

/* ---- Folds ---- */

typedef struct total {
    smt_number value;
    smt_wide count, place; /* of the terms so far, and of the largest */
} total;

static void add_term(smt fold, total *t, smt_number next)
{
    smt_sort sort = fold->args[0]->sort;
    smt_number *sum = &t->value;
    bool is_known = next.is_known && (!t->count || sum->is_known);
    if (!t->count) {
        *sum = next;
    } else if (smt_is_named(fold, "sum")) {
        *sum = sort == SMT_INT ? integer(sum->integer + next.integer)
                               : real(sort, sum->real + next.real);
    } else if (smt_is_named(fold, "prod") && sort == SMT_INT) {
        is_known &= !__builtin_mul_overflow(sum->integer, next.integer, &sum->integer);
    } else if (smt_is_named(fold, "prod")) {
        *sum = real(sort, sum->real * next.real);
    } else if (smt_is_named(fold, "min") ? is_less(sort, next, *sum) : is_less(sort, *sum, next)) {
        *sum = next;
        t->place = t->count;
    }
    sum->is_known &= is_known;
    t->count++;
}

static bool run_loops(smt_calculator *k, smt fold, size_t axis, total *t)
{
    if (1 + 2 * axis == fold->count) {
        add_term(fold, t, smt_calculate(k, fold->args[0]));
        return t->value.is_known;
    }
    smt_number length = smt_calculate(k, fold->args[2 + 2 * axis]);
    smt_loop loop = {fold->args[1 + 2 * axis], 0, k->loops};
    k->loops = &loop;
    bool is_known = length.is_known;
    for (; is_known && loop.value < length.integer; loop.value++)
        is_known = run_loops(k, fold, axis + 1, t);
    k->loops = loop.outer;
    return is_known;
}

static smt_number calculate_fold(smt_calculator *k, smt fold)
{
    total t = {0};
    if (!rc_str_is_among(rc_str_of(fold->name), "sum prod max min argmax") ||
        !run_loops(k, fold, 0, &t))
        return unknown;
    if (!t.count)
        return smt_is_named(fold, "sum")    ? integer(0)
               : smt_is_named(fold, "prod") ? integer(1)
                                            : unknown;
    return smt_is_named(fold, "argmax") ? integer(t.place) : t.value;
}

/* ---- Functions ---- */

static smt_number calculate_real(smt term, const char *name, const smt_number *x)
{
    static const struct {
        const char *names;
        double (*function)(double);
    } unary[] = {{"sqrt fp.sqrt", sqrt}, {"fp.abs", fabs}};
    static const struct {
        const char *name;
        double (*function)(double);
    } inexact[] = {{"exp", exp},   {"log", log}, {"erf", erf},
                   {"tanh", tanh}, {"sin", sin}, {"cos", cos}};
    rc_str word = rc_str_of(name);
    double a = x[0].real, b = x[1].real;
    for (size_t i = 0; i < RC_COUNT(unary); i++)
        if (rc_str_is_among(word, unary[i].names))
            return real(term->sort, unary[i].function(a));
    for (size_t i = 0; i < RC_COUNT(inexact) && term->sort == SMT_REAL; i++)
        if (rc_str_is(word, inexact[i].name))
            return real(term->sort, inexact[i].function(a));
    if (strncmp(name, "fp.roundToIntegral", strlen("fp.roundToIntegral")) == 0)
        return real(term->sort, strstr(name, "RNE")   ? rint(a)
                                : strstr(name, "RTN") ? floor(a)
                                                      : ceil(a));
    if (strncmp(name, "(_ to_fp", strlen("(_ to_fp")) == 0) {
        smt_wide number = wrap(x[0].integer, strstr(name, "unsigned") ? RC_U64 : RC_I64);
        return (smt_wide)(double)number == number ? real(term->sort, (double)number) : unknown;
    }
    return rc_str_is_among(word, "+ fp.add")   ? real(term->sort, a + b)
           : rc_str_is_among(word, "* fp.mul") ? real(term->sort, a * b)
           : rc_str_is_among(word, "/ fp.div") ? real(term->sort, a / b)
           : rc_str_is(word, "fp.neg")         ? real(term->sort, -a)
           : rc_str_is(word, "inverse")        ? real(term->sort, 1 / a)
           : rc_str_is(word, "to_real")        ? real(term->sort, (double)x[0].integer)
           : rc_str_is(word, "pow") && term->sort == SMT_REAL ? real(term->sort, pow(a, b))
                                                              : unknown;
}

static smt_number calculate_integer(smt term, const smt_number *x)
{
    rc_str word = rc_str_of(term->name);
    smt_wide a = x[0].integer, b = x[1].integer;
    if (rc_str_is_among(word, "div mod") && b && term->kind == SMT_BUILTIN) {
        smt_wide rest = a % b < 0 ? a % b + (b < 0 ? -b : b) : a % b;
        return integer(rc_str_is(word, "mod") ? rest : (a - rest) / b);
    }
    if (rc_str_is_among(word, "to_int whole") || strstr(term->name, "fp.to_")) {
        double (*direction)(double) = rc_str_is(word, "to_int")  ? floor
                                      : rc_str_is(word, "whole") ? rint
                                                                 : trunc;
        return fabs(x[0].real) < 0x1p100 ? integer((smt_wide)direction(x[0].real)) : unknown;
    }
    if (rc_str_is_among(word, "bvashr bvlshr"))
        return integer(wrap(a, rc_str_is(word, "bvashr") ? RC_I64 : RC_U64) >> b);
    return rc_str_is(word, "bits")        ? x[0]
           : rc_str_is(word, "from bits") ? integer(wrap(a, term->dtype))
           : rc_str_is(word, "bvshl")     ? integer((uint64_t)a << b)
           : rc_str_is(word, "fp.eq")     ? integer(x[0].real == x[1].real)
           : rc_str_is(word, "fp.lt")     ? integer(x[0].real < x[1].real)
           : rc_str_is(word, "fp.leq")    ? integer(x[0].real <= x[1].real)
                                          : unknown;
}

static smt_number calculate_function(smt_calculator *k, smt term, const smt_number *x)
{
    if (term->sort <= SMT_INT || term->sort == SMT_BITS)
        return calculate_integer(term, x);
    if (term->sort == SMT_OPAQUE)
        return unknown;
    return smt_is_named(term, "opaque")
               ? calculate_real(term, k->name(k, (int64_t)x[0].integer), x + 1)
               : calculate_real(term, term->name, x);
}

static bool is_same(smt_sort sort, smt_number a, smt_number b)
{
    if (sort <= SMT_INT)
        return a.integer == b.integer;
    return isnan(a.real)
               ? isnan(b.real)
               : a.real == b.real && (sort == SMT_REAL || !signbit(a.real) == !signbit(b.real));
}

static smt_number apply(smt_calculator *k, smt term, const smt_number *x)
{
    smt_wide result = x[0].integer;
    switch (term->kind) {
    case SMT_READ:
        return k->symbol(k, term, x);
    case SMT_NOT:
        return integer(!result);
    case SMT_SAME:
        return integer(is_same(term->args[0]->sort, x[0], x[1]));
    case SMT_LE:
        return integer(!is_less(term->args[0]->sort, x[1], x[0]));
    case SMT_ADD:
    case SMT_MUL:
        for (size_t i = 1; i < term->count; i++)
            if (term->kind == SMT_ADD ? __builtin_add_overflow(result, x[i].integer, &result)
                                      : __builtin_mul_overflow(result, x[i].integer, &result))
                return unknown;
        return integer(result);
    case SMT_WRAP:
        return integer(wrap(result, term->dtype));
    case SMT_CONVERT:
        return real(term->sort, x[0].real);
    default:
        return calculate_function(k, term, x);
    }
}

smt_number smt_calculate(smt_calculator *k, smt term)
{
    if (!k->budget || (term->count > MAX_ARGUMENTS && term->kind != SMT_FOLD))
        return unknown;
    k->budget--;
    if (term->kind == SMT_CONSTANT)
        return term->sort <= SMT_INT || term->sort == SMT_BITS ? integer(term->integer)
                                                               : real(term->sort, term->real);
    for (const smt_loop *loop = k->loops; loop && term->kind == SMT_VARIABLE; loop = loop->outer)
        if (loop->variable == term)
            return integer(loop->value);
    if (term->kind == SMT_VARIABLE)
        return k->symbol(k, term, NULL);
    if (term->kind == SMT_FOLD)
        return calculate_fold(k, term);

    smt_number x[MAX_ARGUMENTS + 1] = {0};
    if (term->kind == SMT_ITE || term->kind == SMT_AND) {
        x[0] = smt_calculate(k, term->args[0]);
        if (x[0].is_known && (x[0].integer || term->kind == SMT_ITE))
            return smt_calculate(k, term->args[x[0].integer ? 1 : 2]);
        return x[0];
    }
    /* A mask of 0 stands beside a read that may be out of bounds. */
    bool is_known = true, is_masked = false;
    for (size_t i = 0; i < term->count; i++) {
        x[i] = smt_calculate(k, term->args[i]);
        is_known &= x[i].is_known;
        is_masked |= x[i].is_known && x[i].real == 0 && smt_is_named(term, "*");
    }
    return is_masked ? real(SMT_REAL, 0) : is_known ? apply(k, term, x) : unknown;
}
