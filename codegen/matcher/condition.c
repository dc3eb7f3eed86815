/* Conditions as C of type rc_truth, which stops as soon as the answer is certain. */
#include "codegen/matcher/emit.h"

const char *rc_c_relation(const rc_expr *comparison)
{
    static const char *const names[] = {"RC_EQ", "RC_NE", "RC_LT", "RC_LE", "RC_GT", "RC_GE"};
    return names[comparison->operation];
}

static const char *negated(rc_c_emitter *e, const char *truth)
{
    return rc_format(e->arena, "rc_truth_not(%s)", truth);
}

static const char *emit_relation(rc_c_emitter *e, const char *function, const rc_expr *comparison,
                                 rc_c_type type)
{
    const char *left = rc_emit_part(e, comparison->items[0], type);
    const char *right = rc_emit_part(e, comparison->items[1], type);
    return rc_format(e->arena, "%s(m, %s, %s, %s)", function, left, rc_c_relation(comparison),
                     right);
}

static const char *emit_pair(rc_c_emitter *e, const char *function, const rc_expr *a,
                             const rc_expr *b)
{
    const char *left = rc_emit_part(e, a, RC_C_TERM), *right = rc_emit_part(e, b, RC_C_TERM);
    return rc_format(e->arena, "%s(m, %s, %s)", function, left, right);
}

/* Dtypes and whole shapes are compared where they lie, without a term for either side. */
static const char *emit_comparison(rc_c_emitter *e, const rc_expr *expr)
{
    const rc_expr *left = expr->items[0], *right = expr->items[1];
    rc_dtype_set dtypes;
    const rc_expr *typed = rc_dtype_test(expr, &dtypes);
    const char *equal;
    if (typed)
        equal = rc_format(e->arena, "rc_has_dtype(m, %s, %s)", rc_emit_part(e, typed, RC_C_TERM),
                          rc_c_dtype_set(e, dtypes));
    else if (expr->operation == RC_OPERATION_IN)
        return emit_pair(e, "rc_in", left, right);
    else if (expr->operation <= RC_OPERATION_NE && rc_owner_of(left, "shape") &&
             rc_owner_of(right, "shape"))
        equal = emit_pair(e, "rc_same_shape", left->items[0], right->items[0]);
    else if (rc_c_type_of(e, left) == RC_C_DIM && rc_c_type_of(e, right) == RC_C_DIM)
        return emit_relation(e, "rc_compare_dims", expr, RC_C_DIM);
    else
        return emit_relation(e, "rc_compare", expr, RC_C_TERM);
    return expr->operation == RC_OPERATION_NE ? negated(e, equal) : equal;
}

/* ---- and, or ---- */

static bool is_connective(const rc_expr *expr)
{
    return rc_is_operation(expr, RC_OPERATION_AND) || rc_is_operation(expr, RC_OPERATION_OR);
}

bool rc_is_surely(rc_c_emitter *e, const rc_expr *expr)
{
    return rc_is_operation(expr, RC_OPERATION_AND) && rc_is_call_of(expr->items[0], "known") &&
           rc_are_alike(e, expr->items[0]->items[0], expr->items[1]);
}

static const char *emit_connective(rc_c_emitter *e, const rc_expr *expr)
{
    if (rc_is_surely(e, expr))
        return rc_format(e->arena, "rc_surely(%s)", rc_emit_part(e, expr->items[1], RC_C_TRUTH));
    bool is_and = expr->operation == RC_OPERATION_AND;
    const char *truth = rc_emit_as(e, expr->items[0], RC_C_TRUTH);
    /* A chain gathers its answer in one variable. */
    if (!is_connective(expr->items[0]) || strchr(truth, '('))
        truth = rc_emit_local(e, RC_C_TRUTH, "truth", truth);
    rc_c_branch rest = rc_c_branch_of(e, expr->items[1], RC_C_TRUTH);
    rest.value =
        rc_format(e->arena, "rc_truth_%s(%s, %s)", is_and ? "and" : "or", truth, rest.value);
    rc_emit_branch(e, rc_format(e->arena, "if (%s != %s)", truth, is_and ? "RC_FALSE" : "RC_TRUE"),
                   truth, rest);
    return truth;
}

/* ---- all, any ---- */

/* A filter that is unknown makes the whole list so, and then no item can settle the answer. */
static bool is_list_of_truths(rc_c_emitter *e, const rc_expr *expr)
{
    return expr->kind == RC_EXPR_COMPREHENSION && expr->count == 2 &&
           rc_c_type_of(e, expr->items[1]) == RC_C_TRUTH;
}

static const char *emit_search(rc_c_emitter *e, const rc_expr *list, bool is_all)
{
    const char *source = rc_emit_part(e, list->items[0], RC_C_TERM);
    const char *walk = rc_local_name(e, "walk");
    rc_emit_line(e, "rc_collector *%s = rc_collect(m, %s);", walk, source);
    const char *truth = rc_emit_local(
        e, RC_C_TRUTH, is_all ? "all" : "any",
        rc_format(e->arena, "rc_collect_start(%s, %s)", walk, is_all ? "RC_TRUE" : "RC_FALSE"));
    const char *item = rc_name_variable(e, list->variable, RC_C_TERM);
    rc_emit_line(e, "for (rc_term %s; %s != %s && rc_collect_next(%s, &%s);) {", item, truth,
                 is_all ? "RC_FALSE" : "RC_TRUE", walk, item);
    rc_emit_line(e, "%s = rc_truth_%s(%s, %s);", truth, is_all ? "and" : "or", truth,
                 rc_emit_as(e, list->items[1], RC_C_TRUTH));
    rc_emit_line(e, "}");
    return truth;
}

static const char *emit_quantifier(rc_c_emitter *e, const rc_expr *call)
{
    const rc_expr *subject = call->items[0];
    bool is_all = rc_is_call_of(call, "all");
    if (is_list_of_truths(e, subject))
        return emit_search(e, subject, is_all);
    if (rc_c_type_of(e, subject) == RC_C_TRUTH)
        return rc_emit_as(e, subject, RC_C_TRUTH);
    if (is_all && subject->is_elementwise)
        return emit_relation(e, "rc_compare_all", subject, RC_C_TERM);
    return rc_format(e->arena, "rc_%s(m, %s)", call->name, rc_emit_part(e, subject, RC_C_TERM));
}

const char *rc_emit_condition(rc_c_emitter *e, const rc_expr *expr)
{
    if (rc_is_call_of(expr, "known"))
        return rc_format(e->arena, "rc_known(m, %s)", rc_emit_part(e, expr->items[0], RC_C_TERM));
    if (rc_is_call_of(expr, "assume"))
        return rc_c_converted(e, emit_pair(e, "rc_fn_assume", expr->items[0], expr->items[1]),
                              RC_C_TERM, RC_C_TRUTH);
    if (expr->kind == RC_EXPR_FUNCTION)
        return emit_quantifier(e, expr);
    if (expr->operation == RC_OPERATION_NOT)
        return negated(e, rc_emit_part(e, expr->items[0], RC_C_TRUTH));
    return is_connective(expr) ? emit_connective(e, expr) : emit_comparison(e, expr);
}
