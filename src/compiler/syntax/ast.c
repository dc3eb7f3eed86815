#include "compiler/syntax/ast.h"

const rc_expr *rc_expr_find(const rc_expr *expr, bool (*visit)(const rc_expr *expr, void *data),
                            void *data)
{
    if (!expr || visit(expr, data))
        return expr;
    for (size_t i = 0; i < expr->count; i++) {
        const rc_expr *found = rc_expr_find(expr->items[i], visit, data);
        if (found)
            return found;
    }
    return NULL;
}

size_t rc_expr_node_count(const rc_expr *expr)
{
    if (expr->kind == RC_EXPR_IS)
        return 0;
    bool is_choice = expr->kind == RC_EXPR_ALTERNATIVES;
    size_t total = is_choice ? SIZE_MAX : expr->kind == RC_EXPR_NODE;
    for (size_t i = 0; i < expr->count; i++) {
        size_t count = rc_expr_node_count(expr->items[i]);
        total = !is_choice ? total + count : count < total ? count : total;
    }
    return total;
}

bool rc_expr_is_variable(const rc_expr *expr, const rc_variable *variable)
{
    return (expr->kind == RC_EXPR_VARIABLE || expr->kind == RC_EXPR_BINDING) &&
           expr->variable == variable;
}

bool rc_expr_has(const rc_expr *expr, rc_expr_kind kind, const rc_variable *variable)
{
    bool has = expr->kind == kind && (!variable || expr->variable == variable);
    for (size_t i = 0; i < expr->count && !has; i++)
        has = rc_expr_has(expr->items[i], kind, variable);
    return has;
}

const rc_expr *rc_expr_body(const rc_expr *expr)
{
    return expr->kind == RC_EXPR_LET ? rc_expr_body(expr->items[1]) : expr;
}

bool rc_binds_nothing(const rc_expr *pattern)
{
    return !rc_expr_has(pattern, RC_EXPR_BINDING, NULL);
}

bool rc_is_ever_input(const rc_operator *op, int operand)
{
    if (op->def)
        return op->def->parameters[operand].is_input;
    for (int i = 0; i < op->onnx->schema_count; i++)
        if (op->onnx->schemas[i].operands[operand].spelling == RC_AS_INPUT)
            return true;
    return false;
}

static bool is_input(const rc_operator *op, int operand)
{
    if (operand < 0 || op->def)
        return operand >= 0 && rc_is_ever_input(op, operand);
    return op->onnx->schemas[op->onnx->schema_count - 1].operands[operand].spelling == RC_AS_INPUT;
}

static const rc_expr *anchor_among(const rc_expr *root, const rc_expr *pattern)
{
    if (pattern->kind == RC_EXPR_VARIABLE)
        return rc_expr_has(root, RC_EXPR_BINDING, pattern->variable) ? NULL : pattern;
    if (pattern->kind == RC_EXPR_NODE)
        return pattern->output == 0 && rc_root_anchor(root, pattern) ? pattern : NULL;
    if (!pattern->is_pattern || pattern->kind == RC_EXPR_ALTERNATIVES)
        return NULL;
    return rc_root_anchor(root, pattern);
}

const rc_expr *rc_root_anchor(const rc_expr *root, const rc_expr *node)
{
    for (size_t i = 0; i < node->count; i++) {
        if (node->kind == RC_EXPR_NODE && !is_input(node->op, node->items[i]->operand))
            continue;
        const rc_expr *anchor = anchor_among(root, node->items[i]);
        if (anchor)
            return anchor;
    }
    return NULL;
}
