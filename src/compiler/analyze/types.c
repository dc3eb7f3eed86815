/* Type checking. Tensors, numbers and booleans are all arrays, and mix freely. */
#include "compiler/analyze/expression.h"

const char *rc_type_name(rc_expr_type type)
{
    static const char *const names[] = {[RC_TYPE_ANY] = "a value",
                                        [RC_TYPE_TENSOR] = "a tensor",
                                        [RC_TYPE_RUN] = "a run of values",
                                        [RC_TYPE_NUMBER] = "a number",
                                        [RC_TYPE_TRUTH] = "a truth",
                                        [RC_TYPE_STRING] = "a string",
                                        [RC_TYPE_DTYPE] = "a dtype",
                                        [RC_TYPE_CHIP] = "a chip",
                                        [RC_TYPE_BUNDLE] = "a bundle of operands"};
    return names[type];
}

rc_expr_type rc_operand_expr_type(const rc_operand *operand)
{
    switch (operand->type) {
    case RC_OPERAND_TENSOR:
        return RC_TYPE_TENSOR;
    case RC_OPERAND_STRING:
    case RC_OPERAND_STRINGS:
        return RC_TYPE_STRING;
    case RC_OPERAND_DTYPE:
        return RC_TYPE_DTYPE;
    case RC_OPERAND_GRAPH:
    case RC_OPERAND_OTHER:
        return RC_TYPE_ANY;
    default:
        return RC_TYPE_NUMBER;
    }
}

rc_expr_type rc_item_type(rc_expr_type list)
{
    return list == RC_TYPE_RUN ? RC_TYPE_TENSOR : list;
}

static bool is_array(rc_expr_type type)
{
    return type == RC_TYPE_TENSOR || type == RC_TYPE_NUMBER || type == RC_TYPE_TRUTH;
}

/* A list of tensors may be variadic inputs or the rows of a constant, so its type is any. */
rc_expr_type rc_common_type(rc_expr *const *items, size_t count)
{
    rc_expr_type type = count ? items[0]->type : RC_TYPE_ANY;
    for (size_t i = 1; i < count; i++)
        if (items[i]->type != type)
            return RC_TYPE_ANY;
    return type == RC_TYPE_TENSOR || type == RC_TYPE_RUN ? RC_TYPE_ANY : type;
}

static bool agree(rc_expr_type a, rc_expr_type b)
{
    return a == b || a == RC_TYPE_ANY || b == RC_TYPE_ANY || (is_array(a) && is_array(b));
}

static const char *advise(rc_analyzer *a, const rc_expr *expr, rc_expr_type wanted)
{
    if (wanted == RC_TYPE_DTYPE)
        return expr->type == RC_TYPE_TENSOR ? "add '.dtype'"
                                            : "a dtype is a bare word, such as f32";
    if (wanted == RC_TYPE_CHIP)
        return "a chip is a bare word, as it was declared";
    if (expr->kind != RC_EXPR_VARIABLE)
        return NULL;
    if (expr->type == RC_TYPE_BUNDLE)
        return rc_format(a->arena, "pass it on as '...%s'", expr->variable->name);
    return NULL;
}

void rc_expect_type(rc_analyzer *a, const rc_expr *expr, rc_expr_type wanted, const char *user)
{
    if (!agree(expr->type, wanted))
        rc_complain(a, expr->place, "%s needs %s, not %s", user, rc_type_name(wanted),
                    rc_type_name(expr->type))
            ->hint = advise(a, expr, wanted);
}

void rc_expect_truth(rc_analyzer *a, const rc_expr *expr)
{
    if (expr->type != RC_TYPE_ANY && expr->type != RC_TYPE_TRUTH && expr->type != RC_TYPE_TENSOR)
        rc_complain(a, expr->place, "a condition needs a truth, not %s", rc_type_name(expr->type))
            ->hint = "compare it with something";
}

static bool is_list_and_number(const rc_expr *list, const rc_expr *number)
{
    bool is_list = list->kind == RC_EXPR_FIELD && list->items[0]->type != RC_TYPE_CHIP &&
                   (list->type == RC_TYPE_RUN || strcmp(list->name, "shape") == 0);
    return is_list && (number->kind == RC_EXPR_INT || number->kind == RC_EXPR_REAL);
}

void rc_expect_comparable(rc_analyzer *a, const rc_expr *comparison)
{
    const rc_expr *left = comparison->items[0], *right = comparison->items[1];
    rc_operation operation = comparison->operation;
    if (!agree(rc_item_type(left->type), rc_item_type(right->type))) {
        bool is_left_odd = right->type == RC_TYPE_DTYPE || right->type == RC_TYPE_CHIP;
        rc_complain(a, comparison->place, "cannot compare %s with %s", rc_type_name(left->type),
                    rc_type_name(right->type))
            ->hint = is_left_odd ? advise(a, left, right->type) : advise(a, right, left->type);
    } else if (operation < RC_OPERATION_IN && !comparison->is_elementwise &&
               (is_list_and_number(left, right) || is_list_and_number(right, left))) {
        rc_complain(a, comparison->place, "cannot compare a list with a number")->hint =
            "write len(...) for its length, or all(...) to compare each item";
    } else if (operation >= RC_OPERATION_LT && operation <= RC_OPERATION_GE) {
        rc_expect_type(a, agree(left->type, RC_TYPE_NUMBER) ? right : left, RC_TYPE_NUMBER,
                       "an ordering");
    }
}

/* What is wrong with a literal's form, which its type does not tell. NULL if nothing is. */
static const char *wanted_form(const rc_expr *expr, rc_operand_type type, bool is_in_test)
{
    bool is_number = expr->kind == RC_EXPR_INT || expr->kind == RC_EXPR_REAL;
    /* A test may spell a number as a model does, which for TopK's K is a list of one. */
    bool is_list = expr->kind == RC_EXPR_LIST && !(is_in_test && expr->count == 1);
    switch (type) {
    case RC_OPERAND_INTS:
    case RC_OPERAND_AXES:
    case RC_OPERAND_FLOATS:
        return is_number ? "a list" : NULL;
    case RC_OPERAND_INT:
    case RC_OPERAND_AXIS:
        return is_list || expr->kind == RC_EXPR_REAL ? "an integer" : NULL;
    case RC_OPERAND_FLOAT:
        return is_list ? "a single number" : NULL;
    default:
        return NULL;
    }
}

void rc_expect_operand(rc_analyzer *a, const rc_expr *expr, const rc_operator *op,
                       const rc_operand *operand)
{
    if (expr->kind == RC_EXPR_ALTERNATIVES) {
        for (size_t i = 0; i < expr->count; i++)
            rc_expect_operand(a, expr->items[i], op, operand);
        return;
    }
    rc_expr_type wanted = rc_operand_expr_type(operand);
    rc_expr_type type = expr->kind == RC_EXPR_SPLICE ? rc_item_type(expr->type) : expr->type;
    const char *form = wanted_form(expr, operand->type, a->test);
    if (!agree(type, wanted))
        rc_complain(a, expr->place, "the operand '%s' of %s needs %s, not %s", operand->name,
                    op->name, rc_type_name(wanted), rc_type_name(type))
            ->hint = type == RC_TYPE_RUN && operand->is_variadic ? "splice it with '*'"
                                                                 : advise(a, expr, wanted);
    else if (form)
        rc_complain(a, expr->place, "the operand '%s' of %s needs %s", operand->name, op->name,
                    form)
            ->hint = strcmp(form, "a list") == 0 ? "put it in brackets" : NULL;
}
