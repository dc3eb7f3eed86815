/* [item for name in list if condition if value is pattern] */
#include "compiler/analyze/expression.h"

static rc_expr *analyze_filter(rc_analyzer *a, rc_phrase clause, unsigned mode)
{
    const rc_syntax *syntax = clause.syntax;
    if (syntax->kind != RC_SYNTAX_IF) {
        rc_complain(a, syntax->place, "a comprehension has one 'for', and then only 'if's");
        return rc_expr_invalid(a, syntax->place);
    }
    if (syntax->parts.count == 1)
        return rc_analyze_condition(a, rc_part(clause, 0), mode);
    size_t bound = a->bound.count;
    rc_expr *match = rc_expr_new(a, RC_EXPR_IS, RC_TYPE_TRUTH, syntax->place, 2);
    match->items[0] = rc_analyze_expression(a, rc_part(clause, 0), 0);
    match->items[1] = rc_analyze_pattern(a, rc_part(clause, 1), match->items[0]->type);
    /* Its names belong to the comprehension, which is computed even if it lies in a pattern. */
    a->bound.count = bound;
    match->needs = RC_NEEDS_GRAPH;
    return match;
}

rc_expr *rc_analyze_comprehension(rc_analyzer *a, rc_phrase phrase, unsigned mode)
{
    const rc_syntax *syntax = phrase.syntax;
    rc_phrase loop = rc_part(phrase, 0);
    const rc_syntax *binder = loop.syntax->parts.items[1];
    rc_expr *expr = rc_expr_new(a, RC_EXPR_COMPREHENSION, RC_TYPE_ANY, syntax->place,
                                2 + syntax->parts.items[2]->parts.count);
    rc_expr *source = expr->items[0] = rc_analyze_expression(a, rc_part(loop, 0), mode);
    rc_expr_type type = rc_item_type(source->type);

    phrase.scope = rc_name_scope_new(a, phrase.scope);
    if (binder->kind == RC_SYNTAX_NAME) {
        rc_name *name = rc_declare_variable(a, phrase.scope, binder, type, source->needs);
        name->is_used = true;
        expr->variable = name->variable;
    } else {
        expr->variable = rc_variable_new(a, "item", binder->place, type, source->needs);
        rc_expr *item = rc_expr_of_variable(a, expr->variable, binder->place);
        for (size_t i = 0; i < binder->parts.count; i++)
            rc_declare_name(a, phrase.scope, binder->parts.items[i], RC_NAME_VALUE)->value =
                rc_expr_item(a, item, i);
    }
    for (size_t i = 2; i < expr->count; i++)
        expr->items[i] = analyze_filter(a, rc_part(rc_part(phrase, 2), i - 2), mode & RC_MAY_BUILD);
    expr->items[1] = rc_analyze_expression(a, rc_part(phrase, 1), mode & RC_MAY_BUILD);
    expr->type = rc_common_type(&expr->items[1], 1);
    return rc_expr_inherit(expr);
}
