/* Expressions that are computed: guards, lets and results. */
#include "compiler/analyze/expression.h"

rc_expr *rc_expr_new(rc_analyzer *a, rc_expr_kind kind, rc_expr_type type, rc_place place,
                     size_t count)
{
    rc_expr *expr = RC_NEW(a->arena, rc_expr);
    *expr = (rc_expr){.kind = kind, .type = type, .place = place, .count = count};
    if (count)
        expr->items = RC_NEW_ARRAY(a->arena, rc_expr *, count);
    return expr;
}

rc_expr *rc_expr_invalid(rc_analyzer *a, rc_place place)
{
    return rc_expr_new(a, RC_EXPR_INVALID, RC_TYPE_ANY, place, 0);
}

rc_expr *rc_expr_inherit(rc_expr *expr)
{
    for (size_t i = 0; i < expr->count; i++) {
        expr->needs |= expr->items[i]->needs;
        expr->is_pattern |= expr->items[i]->is_pattern;
    }
    return expr;
}

rc_expr *rc_expr_around(rc_analyzer *a, rc_expr_kind kind, rc_expr *item)
{
    rc_expr *expr = rc_expr_new(a, kind, item->type, item->place, 1);
    expr->items[0] = item;
    return rc_expr_inherit(expr);
}

rc_expr *rc_expr_of_variable(rc_analyzer *a, const rc_variable *variable, rc_place place)
{
    rc_expr *expr = rc_expr_new(a, RC_EXPR_VARIABLE, variable->type, place, 0);
    expr->variable = variable;
    expr->needs = variable->needs;
    return expr;
}

rc_expr *rc_expr_let(rc_analyzer *a, const rc_variable *variable, rc_expr *value, rc_expr *body)
{
    rc_expr *let = rc_expr_new(a, RC_EXPR_LET, body->type, body->place, 2);
    let->variable = variable;
    let->items[0] = value;
    let->items[1] = body;
    return rc_expr_inherit(let);
}

size_t rc_plain_length(const rc_expr *list)
{
    for (size_t i = 0; i < list->count; i++)
        if (list->items[i]->kind == RC_EXPR_SPLICE)
            return 0;
    return list->kind == RC_EXPR_LIST ? list->count : 0;
}

static rc_expr *negated(rc_analyzer *a, rc_phrase phrase, unsigned mode)
{
    /* The least integer has no positive counterpart to negate. */
    if (phrase.syntax->kind == RC_SYNTAX_NUMBER)
        return rc_analyze_number(a, phrase.syntax, true);
    rc_expr *operand = rc_analyze_expression(a, phrase, mode);
    if (operand->kind == RC_EXPR_REAL) {
        operand->real = -operand->real;
        return operand;
    }
    if (operand->kind == RC_EXPR_INT && operand->integer != INT64_MIN) {
        operand->integer = -operand->integer;
        return operand;
    }
    rc_expect_type(a, operand, RC_TYPE_NUMBER, "'-'");
    rc_expr *expr = rc_expr_around(a, RC_EXPR_OPERATION, operand);
    expr->operation = RC_OPERATION_NEG;
    expr->type = RC_TYPE_NUMBER;
    return expr;
}

static void type_arithmetic(rc_analyzer *a, rc_expr *expr)
{
    static const char *const signs[] = {"'+'", "'-'", "'*'", "'/'", "'%'"};
    static const char *const nodes[] = {"Add", "Sub", "Mul", "Div", "Mod"};
    size_t which = expr->operation - RC_OPERATION_ADD;
    expr->type = RC_TYPE_NUMBER;
    for (size_t i = 0; i < expr->count; i++) {
        rc_expect_type(a, expr->items[i], RC_TYPE_NUMBER, signs[which]);
        if (expr->items[i]->kind == RC_EXPR_NODE)
            rc_complain(a, expr->place, "%s computes with constants, not with nodes", signs[which])
                ->hint = rc_format(a->arena, "write %s(a, b) for a node", nodes[which]);
    }
}

static rc_expr *analyze_operation(rc_analyzer *a, rc_phrase phrase, unsigned mode)
{
    const rc_syntax *syntax = phrase.syntax;
    rc_operation operation = syntax->operation;
    if (operation == RC_OPERATION_NEG)
        return negated(a, rc_part(phrase, 0), mode);

    rc_expr *expr =
        rc_expr_new(a, RC_EXPR_OPERATION, RC_TYPE_TRUTH, syntax->place, syntax->parts.count);
    expr->operation = operation;
    for (size_t i = 0; i < expr->count; i++)
        expr->items[i] = rc_analyze_expression(a, rc_part(phrase, i), mode);

    if (operation <= RC_OPERATION_IN) {
        expr->is_elementwise = operation != RC_OPERATION_IN && mode & RC_ELEMENTWISE;
        rc_expect_comparable(a, expr);
    } else if (operation <= RC_OPERATION_NOT) {
        for (size_t i = 0; i < expr->count; i++)
            rc_expect_truth(a, expr->items[i]);
    } else {
        type_arithmetic(a, expr);
    }
    return rc_expr_inherit(expr);
}

rc_expr *rc_analyze_item(rc_analyzer *a, rc_phrase phrase, unsigned mode)
{
    if (phrase.syntax->kind != RC_SYNTAX_SPLICE)
        return rc_analyze_expression(a, phrase, mode);
    rc_expr *item = rc_analyze_expression(a, rc_part(phrase, 0), mode);
    return rc_analyze_splice(a, item, phrase.syntax->place);
}

static rc_expr *analyze_list(rc_analyzer *a, rc_phrase phrase, unsigned mode)
{
    const rc_syntax *syntax = phrase.syntax;
    rc_expr *list = rc_expr_new(a, RC_EXPR_LIST, RC_TYPE_ANY, syntax->place, syntax->parts.count);
    for (size_t i = 0; i < list->count; i++)
        list->items[i] = rc_analyze_item(a, rc_part(phrase, i), mode);
    list->type = rc_common_type(list->items, list->count);
    return rc_expr_inherit(list);
}

static rc_expr *analyze_call_or_field(rc_analyzer *a, rc_phrase phrase, unsigned mode)
{
    rc_expr *node = rc_analyze_node(a, phrase, mode);
    if (node)
        return node;
    return phrase.syntax->kind == RC_SYNTAX_FIELD
               ? rc_analyze_field(a, phrase, mode)
               : rc_analyze_function(a, phrase, rc_callee(a, phrase), mode);
}

static rc_expr *analyze_expanded(rc_analyzer *a, rc_phrase phrase, unsigned mode)
{
    const rc_syntax *syntax = phrase.syntax;
    switch (syntax->kind) {
    case RC_SYNTAX_NAME:
        return rc_analyze_name(a, phrase, mode);
    case RC_SYNTAX_NUMBER:
        return rc_analyze_number(a, syntax, false);
    case RC_SYNTAX_STRING:
        return rc_analyze_string(a, phrase);
    case RC_SYNTAX_CALL:
    case RC_SYNTAX_FIELD:
        return analyze_call_or_field(a, phrase, mode);
    case RC_SYNTAX_SUBSCRIPT:
        return rc_analyze_subscript(a, phrase, mode);
    case RC_SYNTAX_LIST:
        return analyze_list(a, phrase, mode & ~RC_ELEMENTWISE);
    case RC_SYNTAX_COMPREHENSION:
        return rc_analyze_comprehension(a, phrase, mode & ~RC_ELEMENTWISE);
    case RC_SYNTAX_OPERATION:
        return analyze_operation(a, phrase, mode);
    case RC_SYNTAX_TYPED:
        return rc_analyze_input(a, phrase);
    case RC_SYNTAX_ALTERNATIVES:
        /* A test takes the first alternative, so it can use a def written for patterns. */
        if (a->test && phrase.scope->def)
            return rc_analyze_expression(a, rc_part(phrase, 0), mode);
        rc_complain(a, syntax->place, "'|' belongs in a pattern")->hint =
            a->test ? "use 'for' to repeat a test" : "in a condition, write 'or', or 'x in [a, b]'";
        break;
    case RC_SYNTAX_NAMED:
        rc_complain(a, syntax->name_place, "only the operands of a node have names");
        break;
    case RC_SYNTAX_SLICE:
        rc_complain(a, syntax->place, "a type has sizes, not slices");
        break;
    case RC_SYNTAX_SPLICE:
        rc_complain(a, syntax->place, "'*' belongs in a list, or among variadic inputs");
        break;
    case RC_SYNTAX_REST:
        rc_complain(a, syntax->place, "'...' belongs among the operands of a node");
        break;
    default:
        break;
    }
    return rc_expr_invalid(a, syntax->place);
}

/* A def's argument is computed once however often the def repeats it, so a node is built once. */
static rc_expr *analyze_parameter(rc_analyzer *a, rc_name *parameter, unsigned mode)
{
    rc_expr *argument = rc_analyze_expression(a, parameter->phrase, mode);
    /* What a comparison means depends on whether it ends up inside all() or any(). */
    if (!argument->count || argument->type == RC_TYPE_TRUTH)
        return argument;
    parameter->value = argument;
    parameter->is_bound = true;
    parameter->variable =
        rc_variable_new(a, parameter->text, parameter->place, argument->type, argument->needs);
    return rc_expr_of_variable(a, parameter->variable, argument->place);
}

/* Puts the arguments that analyze_parameter has kept ahead of the def's body. */
static rc_expr *with_arguments(rc_analyzer *a, const rc_name_scope *scope, rc_expr *body)
{
    for (const rc_name *parameter = scope->latest; parameter; parameter = parameter->previous)
        if (parameter->kind == RC_NAME_MACRO && parameter->value)
            body = rc_expr_let(a, parameter->variable, parameter->value, body);
    return body;
}

/* `earliest` gets the serial of the oldest scope that the phrase is written in, once a def's
 * parameters have been replaced by its arguments. */
static rc_expr *expand_and_analyze(rc_analyzer *a, rc_phrase phrase, unsigned mode,
                                   size_t *earliest)
{
    for (;;) {
        if (phrase.scope->serial < *earliest)
            *earliest = phrase.scope->serial;
        rc_name *parameter = mode == RC_MAY_BUILD ? rc_repeated_parameter(a, phrase) : NULL;
        if (parameter && parameter->scope->is_open)
            return analyze_parameter(a, parameter, mode);
        bool is_call = phrase.syntax->kind == RC_SYNTAX_CALL;
        if (!rc_expand_once(a, &phrase))
            return analyze_expanded(a, phrase, mode);
        if (is_call && phrase.syntax->kind != RC_SYNTAX_INVALID)
            break;
    }
    phrase.scope->is_open = true;
    rc_expr *body = rc_analyze_expression(a, phrase, mode);
    if (phrase.scope->def && body->scope > phrase.scope->serial) {
        body->def = phrase.scope->def->def;
        body->def_scope = phrase.scope->serial + 1;
    }
    return with_arguments(a, phrase.scope, body);
}

rc_expr *rc_analyze_expression(rc_analyzer *a, rc_phrase phrase, unsigned mode)
{
    rc_place place = phrase.syntax->place;
    if (!rc_descend(a, place))
        return rc_expr_invalid(a, place);
    size_t earliest = SIZE_MAX;
    rc_expr *expr = expand_and_analyze(a, phrase, mode, &earliest);
    if (!expr->scope || earliest < expr->scope)
        expr->scope = earliest + 1;
    expr->place = place;
    rc_ascend(a);
    return expr;
}

rc_expr *rc_analyze_condition(rc_analyzer *a, rc_phrase phrase, unsigned mode)
{
    rc_expr *condition = rc_analyze_expression(a, phrase, mode);
    rc_expect_truth(a, condition);
    return condition;
}
