/* What the solver is told about the functions and folds in a claim, which it takes as unknowns. */
#include "checker/prove/symbolic.h"

enum { MAX_SQUARED = 3, MAX_EXTREMES = 4 };

/* A positive factor that two products share does not change their order. */
static void assume_scaled_order(smt_store *s, smt a, smt b)
{
    for (size_t i = 0; smt_is_named(a, "*") && smt_is_named(b, "*") && i < 4; i++) {
        if (a->args[i / 2] != b->args[i % 2])
            continue;
        smt is_positive = smt_lt(s, smt_real(s, SMT_REAL, 0), a->args[i / 2]);
        smt before = smt_le(s, a->args[1 - i / 2], b->args[1 - i % 2]);
        smt_assume(s, smt_implies(s, is_positive, smt_same(s, before, smt_le(s, a, b))));
    }
}

/* exp and log are increasing, which the solver is told for each pair of their arguments.
 * It is also told that a product of positive numbers has a logarithm. */
static void assume_monotony(sym_case *c, smt claim)
{
    smt_store *s = c->s;
    smt_list calls = {0};
    smt_collect(s, claim, SMT_CALL, &calls);
    for (size_t i = 0; i < calls.count; i++) {
        smt x = calls.items[i]->args[0], zero = smt_real(s, SMT_REAL, 0);
        if (!smt_is_named(calls.items[i], "log") || !smt_is_named(x, "*"))
            continue;
        smt is_positive = smt_lt(s, zero, x->args[0]);
        is_positive = smt_and(s, is_positive, smt_lt(s, zero, x->args[1]));
        smt_assume(s, smt_implies(s, is_positive, smt_lt(s, zero, x)));
    }
    for (size_t i = 0; i < calls.count * calls.count; i++) {
        smt a = calls.items[i / calls.count], b = calls.items[i % calls.count];
        if (a == b || a->sort != SMT_REAL || !smt_is_named(b, a->name) ||
            !rc_str_is_among(rc_str_of(a->name), "exp log"))
            continue;
        smt zero = smt_real(s, SMT_REAL, 0), before = smt_le(s, a->args[0], b->args[0]);
        assume_scaled_order(s, a->args[0], b->args[0]);
        smt is_defined = smt_lt(s, zero, a->args[0]);
        is_defined = smt_is_named(a, "exp") ? smt_bool(s, true)
                                            : smt_and(s, is_defined, smt_lt(s, zero, b->args[0]));
        smt_assume(s, smt_implies(s, is_defined, smt_same(s, before, smt_le(s, a, b))));
    }
}

/* The logarithm of a product, in terms of those of its factors, if they are all positive. */
static smt expand_log(smt_store *s, smt x, smt *is_positive)
{
    if (smt_is_named(x, "exp"))
        return x->args[0];
    if (smt_is_named(x, "inverse"))
        return smt_sub(s, smt_real(s, SMT_REAL, 0), expand_log(s, x->args[0], is_positive));
    if (smt_is_named(x, "*")) {
        smt first = expand_log(s, x->args[0], is_positive);
        return smt_add(s, first, expand_log(s, x->args[1], is_positive));
    }
    *is_positive = smt_and(s, *is_positive, smt_lt(s, smt_real(s, SMT_REAL, 0), x));
    return smt_call(s, SMT_REAL, "log", &x, 1);
}

static bool is_tanh(sym_case *c, smt call)
{
    return call->sort == SMT_REAL && smt_is_named(call, "opaque") && call->count == 2 &&
           call->args[0] == sym_string(c, rc_str_of("tanh"))->term &&
           call->args[1]->sort == SMT_REAL;
}

static void assume_squares(smt_store *s, const smt_list *exps)
{
    for (size_t i = 0; exps->count <= MAX_SQUARED && i < exps->count * exps->count; i++) {
        smt root = exps->items[i / exps->count], square = exps->items[i % exps->count];
        smt is_twice = smt_same(s, square->args[0], smt_add(s, root->args[0], root->args[0]));
        if (root != square)
            smt_assume(s, smt_implies(s, is_twice, smt_same(s, square, smt_mul(s, root, root))));
    }
}

/* The laws of exp and log, for the sums and products that a claim has. */
static void assume_exponents(sym_case *c, smt claim)
{
    smt_store *s = c->s;
    smt_list calls = {0}, exps = {0}, logs = {0};
    smt zero = smt_real(s, SMT_REAL, 0), one = smt_real(s, SMT_REAL, 1);
    smt_collect(s, claim, SMT_CALL, &calls);
    for (size_t i = 0; i < calls.count; i++) {
        smt call = calls.items[i];
        if (call->sort == SMT_REAL && call->count == 1 && call->args[0]->sort == SMT_REAL &&
            (smt_is_named(call, "exp") || smt_is_named(call, "log")))
            RC_PUSH(c->arena, smt_is_named(call, "exp") ? &exps : &logs, call);
        if (is_tanh(c, call)) {
            smt twice = smt_mul(s, smt_real(s, SMT_REAL, 2), call->args[1]);
            smt e = smt_call(s, SMT_REAL, "exp", &twice, 1);
            smt_assume(s, smt_same(s, smt_mul(s, call, smt_add(s, e, one)), smt_sub(s, e, one)));
            RC_PUSH(c->arena, &exps, e);
        }
    }
    assume_squares(s, &exps);
    for (size_t i = 0; i < logs.count; i++) {
        smt is_positive = smt_bool(s, true),
            expanded = expand_log(s, logs.items[i]->args[0], &is_positive);
        smt_assume(s, smt_implies(s, is_positive, smt_same(s, logs.items[i], expanded)));
    }
    for (size_t i = 0; i < exps.count; i++) {
        smt e = exps.items[i], power = e->args[0];
        if (smt_is_named(power, "+")) {
            smt first = smt_call(s, SMT_REAL, "exp", &power->args[0], 1);
            smt_assume(
                s, smt_same(s, e,
                            smt_mul(s, first, smt_call(s, SMT_REAL, "exp", &power->args[1], 1))));
        }
        for (size_t j = 0; j < i; j++) {
            smt cancel = smt_same(s, smt_add(s, power, exps.items[j]->args[0]), zero);
            smt_assume(s, smt_implies(s, cancel, smt_same(s, smt_mul(s, e, exps.items[j]), one)));
        }
        for (size_t j = 0; j < logs.count * logs.count; j++) {
            smt a = logs.items[j / logs.count], b = logs.items[j % logs.count];
            smt is_scaled = smt_same(s, a->args[0], smt_mul(s, b->args[0], e));
            is_scaled = smt_and(s, is_scaled, smt_lt(s, zero, b->args[0]));
            if (a != b)
                smt_assume(s, smt_implies(s, is_scaled, smt_same(s, a, smt_add(s, b, power))));
        }
    }
}

static bool is_extreme(sym_case *c, smt fold)
{
    return rc_str_is_among(rc_str_of(fold->name), "max min") && fold->sort != SMT_BOOL &&
           smt_is(sym_undefined(c, fold->args[0], false), false);
}

static smt is_within(sym_case *c, smt fold, const smt *place)
{
    smt truth = smt_bool(c->s, true);
    for (size_t i = 0; i < fold->count / 2; i++)
        truth = smt_and(c->s, truth, smt_lt(c->s, place[i], sym_fold_length(fold, i)));
    return truth;
}

static void assume_bounded_at(sym_case *c, smt fold, const smt *place)
{
    smt term = sym_fold_body(c, fold, place);
    smt is_bounded =
        smt_is_named(fold, "max") ? smt_le(c->s, term, fold) : smt_le(c->s, fold, term);
    sym_instantiate_at_reads(c, term);
    smt_assume(c->s, smt_implies(c->s, is_within(c, fold, place), is_bounded));
}

/* The largest of some terms is one of them, and is no less than the one where another extreme is
 * reached. So a function that keeps their order, or reverses it, can pass the extreme. */
static void assume_extremes(sym_case *c, smt claim)
{
    smt_store *s = c->s;
    smt_list folds = {0}, extremes = {0};
    smt_collect(s, claim, SMT_FOLD, &folds);
    for (size_t i = 0; i < folds.count; i++)
        if (is_extreme(c, folds.items[i]))
            RC_PUSH(c->arena, &extremes, folds.items[i]);
    for (size_t i = 0; extremes.count <= MAX_EXTREMES && i < extremes.count; i++) {
        smt fold = extremes.items[i], *place = RC_NEW_ARRAY(c->arena, smt, fold->count);
        for (size_t j = 0; j < fold->count / 2; j++)
            place[j] = smt_bound_variable(s);
        smt is_reached = smt_same(s, fold, sym_fold_body(c, fold, place));
        is_reached = smt_and(s, is_reached, is_within(c, fold, place));
        smt_assume(s, smt_implies(s, sym_fold_has_terms(c, fold), is_reached));
        for (size_t j = 0; j < extremes.count; j++)
            if (j != i && extremes.items[j]->count == fold->count)
                assume_bounded_at(c, extremes.items[j], place);
    }
}

void sym_assume_laws(sym_case *c, smt claim)
{
    assume_monotony(c, claim);
    if (c->tries_harder) {
        assume_exponents(c, claim);
        assume_extremes(c, claim);
    }
}
