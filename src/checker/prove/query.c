/* Writing queries in SMT-LIB. Names are numbered in order of appearance, so that queries which
 * differ only in their variables have the same text. No name from a rule file is written. */
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

#include "checker/prove/solver.h"

typedef struct query {
    smt_store *s;
    smt_context context;
    rc_text declarations, lets, claims;
    rc_text limits; /* of i64, which slow the solver, and matter only beside large numbers */
    size_t let_count;
    smt_list terms, claimed; /* by label, and those that are asserted */
    smt_list functions;      /* a call of each */
    bool has_floats, needs_limits, is_weakened;
} query;

static const char *const formats[] = {
    [SMT_F16] = "5 11", [SMT_BF16] = "8 8", [SMT_F32] = "8 24", [SMT_F64] = "11 53"};

static const char *sort_name(query *p, smt_sort sort)
{
    static const char *const names[] = {[SMT_BOOL] = "Bool",
                                        [SMT_INT] = "Int",
                                        [SMT_REAL] = "Real",
                                        [SMT_BITS] = "(_ BitVec 64)",
                                        [SMT_OPAQUE] = "Element"};
    return names[sort] ? names[sort]
                       : rc_format(p->s->arena, "(_ FloatingPoint %s)", formats[sort]);
}

/* The shortest decimal that reads as the number, so that 0.1 is a tenth. */
static void print_real(rc_text *text, double number)
{
    rc_text digits = {.arena = text->arena};
    rc_text_real(&digits, fabs(number), false);
    const char *mantissa = rc_text_string(&digits), *mark = strchr(mantissa, 'e');
    long exponent = mark ? strtol(mark + 1, NULL, 10) : 0;
    rc_text_printf(text, "(%s (%s %.*s%s 1%.*d.0))", number < 0 ? "- 0.0" : "+ 0.0",
                   exponent < 0 ? "/" : "*", (int)strcspn(mantissa, "e"), mantissa,
                   strchr(mantissa, '.') ? "" : ".0", (int)labs(exponent), 0);
}

static void print_constant(rc_text *text, smt term)
{
    uint64_t bits;
    memcpy(&bits, &term->real, sizeof bits);
    if (term->sort == SMT_BOOL)
        rc_text_printf(text, term->integer ? "true" : "false");
    else if (term->sort == SMT_BITS)
        rc_text_printf(text, "#x%016" PRIx64, (uint64_t)term->integer);
    else if (term->sort == SMT_INT)
        rc_text_printf(text, "(- %" PRIu64 ")", -(uint64_t)term->integer);
    else if (term->sort == SMT_REAL)
        print_real(text, term->real);
    else
        rc_text_printf(text, "((_ to_fp %s) RNE ((_ to_fp 11 53) #x%016" PRIx64 "))",
                       formats[term->sort], bits);
}

/* Most of a query is written by these two, since printf would take a third of the prover's time. */
static void put(rc_text *text, const char *words)
{
    rc_text_add(text, rc_str_of(words));
}

static void put_number(rc_text *text, const char *prefix, uint64_t number)
{
    char digits[20], *first = digits + sizeof digits;
    do
        *--first = (char)('0' + number % 10);
    while (number /= 10);
    put(text, prefix);
    rc_text_add(text, (rc_str){first, (size_t)(digits + sizeof digits - first)});
}

static void print_name(rc_text *text, smt term)
{
    if (term->kind != SMT_CONSTANT)
        put_number(text, "t", term->label);
    else if (term->sort == SMT_INT && term->integer >= 0)
        put_number(text, "", (uint64_t)term->integer);
    else
        print_constant(text, term);
}

static bool is_same_function(smt a, smt b)
{
    bool is_same = a->kind == b->kind && a->sort == b->sort && a->integer == b->integer &&
                   a->count == b->count && (!a->name || smt_is_named(b, a->name));
    for (size_t i = 0; is_same && i < a->count; i++)
        is_same = a->args[i]->sort == b->args[i]->sort;
    return is_same;
}

static size_t declare_function(query *p, smt call)
{
    for (size_t i = 0; i < p->functions.count; i++)
        if (is_same_function(p->functions.items[i], call))
            return i;
    rc_text_printf(&p->declarations, "(declare-fun f%zu (", p->functions.count);
    for (size_t i = 0; i < call->count; i++)
        rc_text_printf(&p->declarations, " %s", sort_name(p, call->args[i]->sort));
    rc_text_printf(&p->declarations, ") %s)\n", sort_name(p, call->sort));
    RC_PUSH(p->s->arena, &p->functions, call);
    return p->functions.count - 1;
}

static void print_wrap(rc_text *text, smt term)
{
    double half = ldexp(1, rc_dtype_bits(term->dtype) - 1);
    double offset = rc_dtype_is_signed(term->dtype) ? half : 0;
    rc_text_printf(text, "(- (mod (+ ");
    print_name(text, term->args[0]);
    rc_text_printf(text, " %.0f) %.0f) %.0f)", offset, 2 * half, offset);
}

/* By a symbol. The solver does better with a function of which it is told the essentials. */
static bool is_division(smt term)
{
    return term->kind == SMT_BUILTIN && (smt_is_named(term, "div") || smt_is_named(term, "mod")) &&
           term->args[1]->kind != SMT_CONSTANT;
}

static bool is_nonlinear(smt term)
{
    return term->kind == SMT_MUL && (term->count > 2 || term->args[0]->kind != SMT_CONSTANT);
}

static void print_application(query *p, smt term)
{
    static const char *const names[] = {
        [SMT_NOT] = "not", [SMT_AND] = "and", [SMT_ITE] = "ite", [SMT_SAME] = "=",
        [SMT_LE] = "<=",   [SMT_ADD] = "+",   [SMT_MUL] = "*"};
    rc_text *text = &p->lets;
    if (term->kind == SMT_READ || term->kind == SMT_CALL || is_division(term) ||
        (p->context == SMT_LINEAR && is_nonlinear(term))) {
        put_number(text, "(f", declare_function(p, term));
    } else if (term->kind == SMT_CONVERT) {
        rc_text_printf(text, "((_ to_fp %s) RNE", formats[term->sort]);
    } else {
        put(text, "(");
        put(text, term->name ? term->name : names[term->kind]);
    }
    if (term->kind == SMT_BUILTIN && smt_is_float(term->sort) &&
        rc_str_is_among(rc_str_of(term->name), "fp.add fp.sub fp.mul fp.div fp.sqrt"))
        put(text, " RNE");
    for (size_t i = 0; i < term->count; i++) {
        put(text, " ");
        print_name(text, term->args[i]);
    }
    put(text, ")");
}

static void define(query *p, smt term);
static void claim(query *p, smt condition);

/* What is known of the real functions that the solver takes as uninterpreted. */
static void claim_properties(query *p, smt call)
{
    smt_store *s = p->s;
    smt x = call->args[0], zero = smt_real(s, SMT_REAL, 0), one = smt_real(s, SMT_REAL, 1);
    if (smt_is_named(call, "inverse")) {
        smt is_zero = smt_same(s, x, zero);
        claim(p, smt_or(s, is_zero, smt_same(s, smt_mul(s, x, call), one)));
        smt is_positive = smt_lt(s, zero, x);
        claim(p, smt_implies(s, is_positive, smt_lt(s, zero, call)));
    } else if (smt_is_named(call, "sqrt")) {
        smt is_negative = smt_lt(s, x, zero), is_root = smt_same(s, smt_mul(s, call, call), x);
        claim(p, smt_or(s, is_negative, smt_and(s, is_root, smt_le(s, zero, call))));
    } else if (smt_is_named(call, "exp")) {
        smt is_zero = smt_same(s, x, zero);
        claim(p, smt_lt(s, zero, call));
        claim(p, smt_same(s, is_zero, smt_same(s, call, one)));
        smt is_low = smt_le(s, x, zero);
        claim(p, smt_same(s, is_low, smt_le(s, call, one)));
    }
}

static void claim_sign_of_sum(query *p, smt sum)
{
    smt_store *s = p->s;
    smt body = sum->args[0];
    if (smt_is_named(body, "*") && body->args[0] == body->args[1])
        claim(p, smt_le(s, smt_real(s, SMT_REAL, 0), sum));
    if (!smt_is_named(body, "exp"))
        return;
    smt has_terms = smt_bool(s, true);
    for (size_t i = 2; i < sum->count; i += 2)
        has_terms = smt_and(s, has_terms, smt_lt(s, smt_int(s, 0), sum->args[i]));
    claim(p, smt_implies(s, has_terms, smt_lt(s, smt_real(s, SMT_REAL, 0), sum)));
}

static void claim_division(query *p, smt term)
{
    smt_store *s = p->s;
    smt a = term->args[0], b = term->args[1], zero = smt_int(s, 0);
    smt quotient = smt_builtin(s, SMT_INT, "div", a, b);
    if (term != quotient) {
        define(p, quotient);
        return;
    }
    smt rest = smt_builtin(s, SMT_INT, "mod", a, b), is_natural = smt_le(s, zero, a);
    smt is_positive = smt_lt(s, zero, b), is_small = smt_below(s, a, b),
        is_one = smt_equals(s, b, 1);
    smt size = smt_ite(s, is_positive, b, smt_sub(s, zero, b));
    smt divides = smt_same(s, a, smt_add(s, rest, smt_mul(s, b, quotient)));
    smt halves = smt_le(s, smt_mul(s, smt_int(s, 2), quotient), a);
    halves = smt_and(s, smt_le(s, zero, quotient), smt_or(s, is_one, halves));
    p->is_weakened = true;
    divides = smt_and(s, p->context == SMT_LINEAR ? smt_bool(s, true) : divides,
                      smt_below(s, rest, size));
    claim(p, smt_or(s, smt_equals(s, b, 0), divides));
    claim(p, smt_implies(s, smt_and(s, is_natural, is_positive), halves));
    claim(p, smt_implies(s, is_small, smt_equals(s, quotient, 0)));
    claim(p, smt_implies(s, is_one, smt_same(s, quotient, a)));
}

/* Whether the query takes the term as a variable, though it has parts. */
static bool is_left_out(query *p, smt term)
{
    bool has_others =
        p->context == SMT_ALGEBRA && (term->kind == SMT_CALL || term->kind == SMT_READ);
    for (size_t i = 0; i < term->count; i++) {
        smt_sort sort = term->args[i]->sort;
        has_others |= p->context == SMT_LINEAR
                          ? sort > SMT_INT
                          : p->context == SMT_ALGEBRA && sort != SMT_REAL && sort != SMT_BOOL;
    }
    p->is_weakened |= has_others || is_nonlinear(term) || (term->count && term->kind <= SMT_FOLD);
    return has_others;
}

/* What is lost of a real, where algebra takes it as a variable. */
static void claim_origin(query *p, smt term)
{
    smt_store *s = p->s;
    smt zero = smt_real(s, SMT_REAL, 0);
    if (smt_is_named(term, "to_real")) {
        smt is_zero = smt_same(s, term, zero);
        claim(p, smt_same(s, is_zero, smt_equals(s, term->args[0], 0)));
        claim(p, term->args[0]->is_size ? smt_le(s, zero, term) : smt_bool(s, true));
    }
    for (size_t i = 0; term->kind == SMT_CALL && i < term->label; i++) {
        smt other = p->terms.items[i], is_alike = smt_bool(s, true);
        if (!is_same_function(term, other))
            continue;
        for (size_t j = 0; j < term->count; j++)
            is_alike = smt_and(s, is_alike, smt_same(s, term->args[j], other->args[j]));
        claim(p, smt_implies(s, is_alike, smt_same(s, term, other)));
    }
}

static void define(query *p, smt term)
{
    smt_store *s = p->s;
    p->needs_limits |=
        term->kind == SMT_WRAP || (term->kind == SMT_CONSTANT && term->integer / INT32_MAX);
    if (term->visit == s->visit || term->kind == SMT_CONSTANT)
        return;
    bool is_symbol = !term->count || term->kind == SMT_FOLD || (smt_is_named(term, "bits")) ||
                     (term->kind == SMT_READ && p->context <= SMT_SURFACE) || is_left_out(p, term);
    for (size_t i = 0; i < term->count && !is_symbol; i++)
        define(p, term->args[i]);
    if (term->visit == s->visit) /* by a property of an argument */
        return;
    term->visit = s->visit;
    term->label = p->terms.count;
    RC_PUSH(s->arena, &p->terms, term);
    p->has_floats |= term->kind != SMT_READ && term->kind != SMT_ITE && term->count &&
                     term->kind != SMT_FOLD && (smt_is_float(term->sort) || term->sort == SMT_BITS);
    if (is_symbol) {
        put_number(&p->declarations, "(declare-const t", term->label);
        put(&p->declarations, " ");
        put(&p->declarations, sort_name(p, term->sort));
        put(&p->declarations, ")\n");
    } else {
        put_number(&p->lets, "(let ((t", term->label);
        put(&p->lets, " ");
        if (term->kind == SMT_WRAP)
            print_wrap(&p->lets, term);
        else
            print_application(p, term);
        put(&p->lets, "))\n");
        p->let_count++;
    }

    if (p->context == SMT_ALGEBRA && term->sort == SMT_REAL)
        claim_origin(p, term);
    if (term->is_size && (term->kind == SMT_VARIABLE || is_nonlinear(term))) {
        put_number(&p->claims, " (<= 0 t", term->label);
        put(&p->claims, ")");
    }
    if (term->kind == SMT_VARIABLE && term->is_size) {
        put_number(&p->limits, " (<= t", term->label);
        put_number(&p->limits, " ", SMT_MAX_SIZE);
        put(&p->limits, ")");
    } else if (term->dtype == RC_I64 && term->kind != SMT_WRAP) {
        put_number(&p->limits, " (<= (- 9223372036854775808) t", term->label);
        put(&p->limits, " 9223372036854775807)");
    } else if (term->kind == SMT_FOLD && term->sort == SMT_REAL && smt_is_named(term, "sum"))
        claim_sign_of_sum(p, term);
    else if (is_division(term))
        claim_division(p, term);
    else if (term->dtype && term->kind != SMT_WRAP)
        claim(p, smt_fits(s, term, term->dtype));
    else if (term->kind == SMT_CALL && term->sort == SMT_REAL && term->count == 1 &&
             term->args[0]->sort == SMT_REAL)
        claim_properties(p, term);
}

static void claim(query *p, smt condition)
{
    define(p, condition);
    RC_PUSH(p->s->arena, &p->claimed, condition);
    put(&p->claims, " ");
    print_name(&p->claims, condition);
}

static uint64_t symbols_of(smt term, smt_context context)
{
    return context <= SMT_ALGEBRA ? term->surface : term->symbols;
}

static query begin(smt_store *s, smt condition, smt_context context)
{
    smt *facts = RC_NEW_ARRAY(s->arena, smt, s->facts.count + 1);
    for (size_t i = 0; i < s->facts.count; i++)
        facts[i] = smt_restate(s, s->facts.items[i]);
    uint64_t reached = context == SMT_ALONE ? 0 : symbols_of(condition, context);
    for (uint64_t before = 0; before != reached;) {
        before = reached;
        for (size_t i = 0; i < s->facts.count; i++)
            if (symbols_of(facts[i], context) & reached)
                reached |= symbols_of(facts[i], context);
    }

    query p = {s,
               context,
               {.arena = s->arena},
               {.arena = s->arena},
               .claims.arena = s->arena,
               .limits.arena = s->arena,
               .needs_limits = context == SMT_WHOLE};
    s->visit++;
    claim(&p, condition);
    for (size_t i = 0; i < s->facts.count; i++)
        if (context == SMT_WHOLE || symbols_of(facts[i], context) & reached ||
            smt_is(facts[i], false))
            claim(&p, facts[i]);
    return p;
}

static rc_str finish(query *p)
{
    rc_text *text = &p->declarations;
    put(text, "(assert\n");
    put(text, rc_text_string(&p->lets));
    put(text, "(and true");
    put(text, rc_text_string(&p->claims));
    put(text, p->needs_limits ? rc_text_string(&p->limits) : "");
    for (size_t i = 0; i < p->let_count; i++)
        put(text, ")");
    put(text, "))\n");
    return rc_text_str(text);
}

static smt_answer answer_to(smt_solver *solver, query p)
{
    rc_str text = finish(&p);
    const smt_answer *known = smt_recall(solver, text);
    if (known && (*known != SMT_UNKNOWN || solver->is_hasty))
        return *known;
    if (known) /* it is tried once more, under another name */
        text = rc_str_of(rc_format(p.s->arena, "; again\n%.*s", (int)text.length, text.bytes));
    if (p.context != SMT_ALGEBRA &&
        smt_find_witness(solver, p.s->arena, &p.terms, &p.claimed, p.context == SMT_LINEAR))
        return smt_keep_answer(solver, text, SMT_SAT);
    return smt_solve(solver, p.s->arena, text, p.has_floats || p.context == SMT_ALGEBRA, NULL, 0);
}

smt_answer smt_check(smt_solver *solver, smt_store *s, smt condition, smt_context context)
{
    condition = smt_simplify(s, condition);
    if (s->is_contradictory || smt_is(condition, false))
        return SMT_UNSAT;
    if (smt_is(condition, true) && context != SMT_WHOLE)
        return SMT_SAT;
    if (!solver)
        return SMT_UNKNOWN;
    /* What follows without products follows with them, and is much quicker to find. */
    query p = begin(s, condition, context == SMT_NEARBY ? SMT_LINEAR : context);
    smt_answer answer = answer_to(solver, p);
    if (context != SMT_NEARBY || answer == SMT_UNSAT || !p.is_weakened)
        return answer;
    return answer_to(solver, begin(s, condition, context));
}

/* A float comes back as the bits of a double. */
static void name_value(query *p, smt term, size_t number)
{
    bool is_float = smt_is_float(term->sort);
    term = is_float ? smt_convert(p->s, term, SMT_F64) : term;
    define(p, term);
    rc_text_printf(&p->declarations, "(declare-const v%zu %s)\n", number,
                   sort_name(p, is_float ? SMT_BITS : term->sort));
    rc_text_printf(&p->claims, is_float ? " (= ((_ to_fp 11 53) v%zu) " : " (= v%zu ", number);
    print_name(&p->claims, term);
    rc_text_printf(&p->claims, ")");
}

smt_answer smt_find_model(smt_solver *solver, smt_store *s, const smt_list *wanted,
                          smt_value *values)
{
    if (s->is_contradictory)
        return SMT_UNSAT;
    /* Constants stay out of the query, where an integer would slow the solver of floats. */
    smt *terms = RC_NEW_ARRAY(s->arena, smt, wanted->count + 1);
    for (size_t i = 0; i < wanted->count; i++)
        terms[i] = smt_simplify(s, wanted->items[i]);
    query p = begin(s, smt_bool(s, true), SMT_WHOLE);
    size_t count = 0;
    for (size_t i = 0; i < wanted->count; i++)
        if (terms[i]->kind != SMT_CONSTANT)
            name_value(&p, terms[i], count++);
    smt_value *found = RC_NEW_ARRAY(s->arena, smt_value, count + 1);
    smt_answer answer = smt_solve(solver, s->arena, finish(&p), p.has_floats, found, count);
    for (size_t i = 0; i < wanted->count; i++)
        values[i] = terms[i]->kind == SMT_CONSTANT ? (smt_value){terms[i]->integer, terms[i]->real}
                                                   : *found++;
    return answer;
}
