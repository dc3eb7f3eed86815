/* Comparing floats in a proof over the reals. The compiled rule compares in IEEE arithmetic
 * whatever its arrow, so a constant may be a NaN or infinite, and what the rule computes is
 * rounded. A comparison says of the reals only what holds in spite of that. An infinity stands for
 * a very large real, and a NaN for any real at all. */
#include <math.h>

#include "checker/prove/symbolic.h"

static const char is_number_name[] = "is a number";

static bool is_source(smt term)
{
    return term->sort == SMT_REAL && (term->kind == SMT_READ || term->kind == SMT_VARIABLE ||
                                      term->kind == SMT_FOLD || smt_is_named(term, "value"));
}

/* Whether it comes from a float of the graph, and not only from sizes and literals. */
static bool has_source(smt term)
{
    for (size_t i = 0; i < term->count && !is_source(term); i++)
        if (has_source(term->args[i]))
            return true;
    return is_source(term);
}

/* Whether it is a float of the graph, at most with another sign or without its fraction. */
static bool is_unrounded(smt term)
{
    smt *args = term->args;
    if (is_source(term) || !has_source(term))
        return true;
    if (term->kind == SMT_ITE)
        return is_unrounded(args[1]) && is_unrounded(args[2]);
    if (term->count == 2 && (term->kind == SMT_MUL || smt_is_named(term, "*")))
        return smt_is(args[0], -1) ? is_unrounded(args[1])
                                   : smt_is(args[1], -1) && is_unrounded(args[0]);
    return term->name && rc_str_is_among(rc_str_of(term->name), "to_real to_int whole") &&
           is_unrounded(args[0]);
}

/* Whether f64 computes it from sizes and literals without rounding, unlike `0.1 * n`. */
static bool is_exact_arithmetic(smt term)
{
    smt *args = term->args;
    int exponent;
    if (term->kind == SMT_CONSTANT)
        return rc_dtype_round(RC_F32, term->real) == term->real;
    if (smt_is_named(term, "/"))
        return fabs(frexp(args[1]->real, &exponent)) == 0.5;
    if (term->kind == SMT_ITE || smt_is_named(term, "+") || smt_is_named(term, "*"))
        return is_exact_arithmetic(args[term->count - 2]) &&
               is_exact_arithmetic(args[term->count - 1]);
    return smt_is_named(term, "to_real");
}

/* Whether the number that the rule computes may differ from the real. */
static bool may_round(smt term)
{
    return has_source(term) ? !is_unrounded(term)
                            : term->kind != SMT_CONSTANT && !is_exact_arithmetic(term);
}

/* Whether rounding changes it only by a small share of itself, short of underflow. */
static bool is_product(smt term)
{
    if (term->name && rc_str_is_among(rc_str_of(term->name), "* inverse sqrt"))
        return is_product(term->args[0]) && is_product(term->args[term->count - 1]);
    return is_unrounded(term);
}

/* Whether the comparison is true of the reals, up to rounding, whenever the rule finds it true. */
static bool survives_rounding(int function, smt computed, smt other)
{
    if (has_source(other))
        return false;
    if (smt_is_named(computed, "+"))
        return smt_is(other, 0) && is_unrounded(computed->args[0]) &&
               is_unrounded(computed->args[1]);
    return is_product(computed) && (function == RC_OPERATION_LT || !smt_is(other, 0));
}

static smt is_number(sym_case *c, smt term)
{
    return has_source(term) ? smt_call(c->s, SMT_BOOL, is_number_name, &term, 1)
                            : smt_bool(c->s, true);
}

static smt unknown_answer(sym_case *c, int function, smt a, smt b, smt tag)
{
    smt args[] = {smt_int(c->s, function), a, b, tag ? tag : smt_int(c->s, 0)};
    return smt_call(c->s, SMT_BOOL, "compare", args, RC_COUNT(args));
}

/* ---- Rounding that a rule could see ---- */

bool sym_hides_rounding(const sym_case *c, const sym_frame *frame)
{
    return !c->is_exact && !frame->is_formula && !c->search->judge;
}

static bool is_cast(const rc_expr *expr)
{
    return expr->kind == RC_EXPR_FUNCTION && strcmp(expr->name, "cast") == 0;
}

sym_frame *sym_frame_after_casts(sym_case *c, sym_frame *frame, const rc_expr *expr)
{
    if (!sym_hides_rounding(c, frame) || !sym_depends_on(frame, expr, is_cast))
        return frame;
    frame = sym_frame_in(c, frame);
    frame->rounding = smt_variable(c->s, SMT_INT, RC_NO_DTYPE);
    return frame;
}

smt sym_as_computed(sym_case *c, const sym_frame *frame, smt term)
{
    if (term->sort != SMT_REAL || c->has_ideal_guards || !(frame->rounding || may_round(term)))
        return term;
    smt args[] = {term, frame->rounding ? frame->rounding : smt_int(c->s, 0)};
    smt computed = smt_call(c->s, SMT_REAL, "as computed", args, RC_COUNT(args));
    if (!term->has_bound)
        RC_PUSH(c->arena, &c->ideals, smt_same(c->s, computed, term));
    return computed;
}

static sym *as_computed(sym_case *c, sym_frame *frame, sym *value)
{
    if (value->kind == SYM_LIST) {
        sym **items = RC_NEW_ARRAY(c->arena, sym *, value->count + 1);
        for (size_t i = 0; i < value->count; i++)
            items[i] = as_computed(c, frame, value->items[i]);
        return sym_list_of(c, items, value->count);
    }
    bool is_stored = value->is_value && !frame->rounding;
    bool may_be_real = value->kind == SYM_SCALAR
                           ? value->term->sort == SMT_REAL
                           : value->kind == SYM_ARRAY && !is_stored &&
                                 (!value->type ||
                                  sym_root(value->type)->set & sym_dtypes_where(rc_dtype_is_float));
    return may_be_real ? sym_map(c, frame, SYM_AS_COMPUTED, &value, 1) : value;
}

sym *sym_decisive_contents(sym_case *c, sym_frame *frame, const rc_expr *expr)
{
    sym *value = sym_contents(c, frame, expr);
    return sym_hides_rounding(c, frame)
               ? as_computed(c, sym_frame_after_casts(c, frame, expr), value)
               : value;
}

static bool is_twin(const rc_expr *expr, void *literal)
{
    double own = *(double *)literal;
    double other = expr->kind == RC_EXPR_INT ? (double)expr->integer : expr->real;
    if ((expr->kind != RC_EXPR_INT && expr->kind != RC_EXPR_REAL) || other == own)
        return false;
    double half = rc_dtype_round(RC_F16, own);
    return rc_dtype_round(RC_BF16, other) == rc_dtype_round(RC_BF16, own) ||
           (half != 0 && isfinite(half) && rc_dtype_round(RC_F16, other) == half);
}

/* A literal is rounded to the dtype that it meets. A constant can still stand for that literal,
 * unless the rule has another one that rounds alike, as 1 and 1.0001 do in f16. */
static bool is_ambiguous_literal(const sym_case *c, smt term)
{
    const rc_rule_def *rule = c->search->rule;
    if (term->kind != SMT_CONSTANT || rc_dtype_round(RC_BF16, term->real) == term->real)
        return false;
    for (size_t i = 0; i < rule->clauses.count; i++)
        if (rc_expr_find(rule->clauses.items[i].value, is_twin, &term->real))
            return true;
    return rc_expr_find(rule->result, is_twin, &term->real);
}

/* ---- Rules that ask whether a constant is finite ---- */

static void note_question(sym_case *c, smt asked, smt is_not_finite)
{
    smt_list sources = {0};
    if (c->is_instantiating) /* the question was noted when its witness was made */
        return;
    smt_collect(c->s, asked, SMT_READ, &sources);
    smt_collect(c->s, asked, SMT_VARIABLE, &sources);
    for (size_t i = 0; i < sources.count; i++)
        if (is_source(sources.items[i]))
            RC_PUSH(c->arena, &c->questions, (sym_question){sources.items[i], is_not_finite});
}

smt sym_is_not_finite(sym_case *c, smt source)
{
    smt found = smt_bool(c->s, false);
    for (size_t i = 0; i < c->questions.count; i++) {
        const sym_question *asked = &c->questions.items[i];
        if (asked->source->kind == source->kind && asked->source->integer == source->integer)
            found = smt_or(c->s, found,
                           smt_substitute(c->s, asked->is_not_finite, &asked->source, &source, 1));
    }
    return found;
}

/* Every real lies between the infinities. But a rule that asks about a constant expects that it
 * may be infinite, and must be right with either answer. */
smt sym_compare_with_infinity(sym_case *c, const sym_frame *frame, int function, smt a, smt b)
{
    bool is_first = a->sort == SMT_F64;
    smt other = is_first ? b : a;
    bool is_ordered = is_first ? a->real < 0 : b->real > 0;
    if (frame->is_formula || other->sort != SMT_REAL)
        return smt_bool(c->s, function != RC_OPERATION_EQ && is_ordered);
    smt answer = unknown_answer(c, function, a, b, NULL);
    note_question(c, other,
                  function != RC_OPERATION_EQ && is_ordered ? smt_not(c->s, answer) : answer);
    return answer;
}

/* ---- Comparisons ---- */

static smt compare_in_rule(sym_case *c, const sym_frame *frame, int function, smt a, smt b,
                           smt plain)
{
    if (frame->rounding)
        return unknown_answer(c, function, a, b, frame->rounding);
    if (has_source(a) || has_source(b) ? is_ambiguous_literal(c, a) || is_ambiguous_literal(c, b)
                                       : may_round(a) || may_round(b))
        return unknown_answer(c, function, a, b, NULL);
    /* A NaN can stand for a real that is none of those that the rule names. */
    if (function == RC_OPERATION_EQ &&
        (has_source(a) ? is_source(a) && !has_source(b) : is_source(b)))
        return plain;
    if (a == b)
        note_question(c, a, smt_not(c->s, is_number(c, a)));
    bool holds = is_unrounded(a) ? is_unrounded(b) || survives_rounding(function, b, a)
                                 : survives_rounding(function, a, b);
    if (!holds)
        return unknown_answer(c, function, a, b, NULL);
    plain = smt_and(c->s, plain, is_number(c, a));
    return smt_and(c->s, plain, is_number(c, b));
}

/* A graph makes a NaN from finite numbers where it divides by zero or leaves a domain. */
static smt compare_in_graph(sym_case *c, int function, smt a, smt b, smt plain)
{
    smt undefined = sym_undefined(c, a, false);
    undefined = smt_or(c->s, undefined, sym_undefined(c, b, false));
    return smt_ite(c->s, undefined, unknown_answer(c, function, a, b, NULL), plain);
}

smt sym_compare_reals(sym_case *c, const sym_frame *frame, int function, smt a, smt b, smt plain)
{
    if (c->search->judge || (!frame->is_rule && !frame->site))
        return plain;
    if (!frame->is_formula) {
        smt answer = c->has_ideal_guards ? plain : compare_in_rule(c, frame, function, a, b, plain);
        if (answer != plain && !plain->has_bound)
            RC_PUSH(c->arena, &c->ideals, smt_same(c->s, answer, plain));
        return answer;
    }
    rc_str name = rc_str_of(frame->site->op->name);
    bool is_comparison = rc_str_is_among(name, "Equal Greater GreaterOrEqual Less LessOrEqual");
    if (is_comparison && a == b) /* which is a way to find a NaN */
        return unknown_answer(c, function, a, b, NULL);
    /* Other operators may pass the element on, and then it is seen to be undefined. */
    return is_comparison || rc_str_is_among(name, "IsInf IsNaN Sign")
               ? compare_in_graph(c, function, a, b, plain)
               : plain;
}

smt sym_real_truth(sym_case *c, smt real)
{
    smt zero = smt_real(c->s, SMT_REAL, 0), is_zero = smt_same(c->s, real, zero);
    if (!c->search->judge)
        is_zero = compare_in_graph(c, RC_OPERATION_EQ, real, zero, is_zero);
    return smt_not(c->s, is_zero);
}

/* ---- For counterexamples ---- */

bool sym_idealize_guards(sym_case *c)
{
    c->has_ideal_guards = true;
    for (size_t i = 0; i < c->ideals.count; i++)
        smt_assume(c->s, c->ideals.items[i]);
    return c->ideals.count;
}

smt sym_asks_if_number(sym_case *c, smt source)
{
    smt_list calls = {0};
    for (size_t i = 0; !c->has_ideal_guards && is_source(source) && i < c->ideals.count; i++)
        smt_collect(c->s, c->ideals.items[i], SMT_CALL, &calls);
    for (size_t i = 0; i < calls.count; i++)
        if (smt_is_named(calls.items[i], is_number_name) &&
            smt_simplify(c->s, calls.items[i]->args[0]) == smt_simplify(c->s, source))
            return calls.items[i];
    return NULL;
}
