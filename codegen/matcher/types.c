/* The C types of expressions, and the constants that stand for operators, operands and dtypes. */
#include "codegen/matcher/emit.h"

bool rc_is_call_of(const rc_expr *expr, const char *function)
{
    return expr->kind == RC_EXPR_FUNCTION && strcmp(expr->name, function) == 0;
}

bool rc_is_operation(const rc_expr *expr, rc_operation operation)
{
    return expr->kind == RC_EXPR_OPERATION && expr->operation == operation;
}

const rc_expr *rc_owner_of(const rc_expr *expr, const char *field)
{
    bool is_field = expr->kind == RC_EXPR_FIELD && strcmp(expr->name, field) == 0;
    return is_field && expr->items[0]->type != RC_TYPE_CHIP ? expr->items[0] : NULL;
}

/* ---- Types ---- */

/* `type` if all the items have it, and otherwise a term. */
static rc_c_type if_all_are(rc_c_emitter *e, rc_expr *const *items, size_t count, rc_c_type type)
{
    for (size_t i = 0; i < count; i++)
        if (rc_c_type_of(e, items[i]) != type)
            return RC_C_TERM;
    return type;
}

static rc_c_type type_of_operation(rc_c_emitter *e, const rc_expr *expr)
{
    rc_operation operation = expr->operation;
    if (operation <= RC_OPERATION_IN)
        return !expr->is_elementwise || if_all_are(e, expr->items, 2, RC_C_DIM) == RC_C_DIM
                   ? RC_C_TRUTH
                   : RC_C_TERM;
    if (operation <= RC_OPERATION_NOT)
        return if_all_are(e, expr->items, expr->count, RC_C_TRUTH);
    if (operation <= RC_OPERATION_MOD)
        return if_all_are(e, expr->items, 2, RC_C_DIM);
    if (operation == RC_OPERATION_INDEX && rc_owner_of(expr->items[0], "shape"))
        return if_all_are(e, expr->items + 1, 1, RC_C_DIM);
    return RC_C_TERM;
}

static rc_c_type type_of_call(rc_c_emitter *e, const rc_expr *call)
{
    if (rc_str_is_among(rc_str_of(call->name), "all any known"))
        return RC_C_TRUTH;
    if (rc_is_call_of(call, "len"))
        return RC_C_DIM;
    if (rc_is_call_of(call, "assume"))
        return if_all_are(e, call->items, 1, RC_C_TRUTH);
    if (rc_is_call_of(call, "where") && rc_c_type_of(e, call->items[0]) == RC_C_TRUTH)
        return if_all_are(e, call->items + 2, 1, rc_c_type_of(e, call->items[1]));
    return RC_C_TERM;
}

rc_c_type rc_c_type_of(rc_c_emitter *e, const rc_expr *expr)
{
    if (e->outer_sizes) /* any part of a formula may be a value of the graph */
        return RC_C_TERM;
    switch (expr->kind) {
    case RC_EXPR_BOOL:
        return RC_C_TRUTH;
    case RC_EXPR_INT:
        return RC_C_DIM;
    case RC_EXPR_VARIABLE:
        return e->variables[expr->variable->index].type;
    case RC_EXPR_LET:
        e->variables[expr->variable->index].type = rc_c_type_of(e, expr->items[0]);
        return rc_c_type_of(e, expr->items[1]);
    case RC_EXPR_FIELD:
        return rc_owner_of(expr, "rank") || rc_owner_of(expr, "size") ? RC_C_DIM : RC_C_TERM;
    case RC_EXPR_OPERATION:
        return type_of_operation(e, expr);
    case RC_EXPR_FUNCTION:
        return type_of_call(e, expr);
    default:
        return RC_C_TERM;
    }
}

const char *rc_c_type_name(rc_c_type type)
{
    return type == RC_C_TRUTH ? "rc_truth" : type == RC_C_DIM ? "rc_dim" : "rc_term";
}

const char *rc_c_converted(rc_c_emitter *e, const char *value, rc_c_type from, rc_c_type to)
{
    if (from == to)
        return value;
    if (from != RC_C_TERM)
        value =
            rc_format(e->arena, "rc_term_of_%s(m, %s)", from == RC_C_DIM ? "dim" : "truth", value);
    return to == RC_C_TRUTH ? rc_format(e->arena, "rc_term_truth(m, %s)", value) : value;
}

/* ---- Dtypes ---- */

static bool add_dtype(const rc_expr *expr, rc_dtype_set *dtypes)
{
    if (expr->kind == RC_EXPR_DTYPE)
        *dtypes |= (rc_dtype_set)1 << expr->integer;
    return expr->kind == RC_EXPR_DTYPE;
}

static bool add_dtypes(const rc_expr *list, rc_dtype_set *dtypes)
{
    bool is_written_out = list->kind == RC_EXPR_LIST;
    for (size_t i = 0; i < list->count && is_written_out; i++) {
        const rc_expr *item = list->items[i];
        is_written_out = item->kind == RC_EXPR_SPLICE ? add_dtypes(item->items[0], dtypes)
                                                      : add_dtype(item, dtypes);
    }
    return is_written_out;
}

const rc_expr *rc_dtype_test(const rc_expr *expr, rc_dtype_set *dtypes)
{
    *dtypes = 0;
    bool is_literal;
    if (rc_is_operation(expr, RC_OPERATION_EQ) || rc_is_operation(expr, RC_OPERATION_NE))
        is_literal = add_dtype(expr->items[1], dtypes);
    else
        is_literal = rc_is_operation(expr, RC_OPERATION_IN) && add_dtypes(expr->items[1], dtypes);
    return is_literal && *dtypes ? rc_owner_of(expr->items[0], "dtype") : NULL;
}

const char *rc_c_dtype_set(rc_c_emitter *e, rc_dtype_set dtypes)
{
    rc_text names = {.arena = e->arena};
    for (rc_dtype dtype = 0; dtype <= RC_HF8; dtype++)
        if (rc_dtype_in(dtype, dtypes))
            rc_text_printf(&names, "%sIS_%s", names.length ? " | " : "", rc_dtype_name(dtype));
    e->dtypes |= dtypes;
    return rc_text_string(&names);
}

/* ---- Operators and operands ---- */

const char *rc_operator_constant(rc_c_emitter *e, const rc_operator *op)
{
    return rc_format(e->arena, "OP_%s", op->name);
}

const char *rc_slot_constant(rc_c_emitter *e, const rc_operator *op, int operand)
{
    const char *number = rc_format(e->arena, "%d", operand);
    if (op->operands[operand].type == RC_OPERAND_TENSOR && rc_is_ever_input(op, operand))
        return number;
    const char *name = rc_format(e->arena, "SLOT_%s_%s", op->name, op->operands[operand].name);
    void **known = rc_map_slot(&e->slot_numbers, rc_str_of(name));
    if (!*known) {
        *known = RC_COPY(e->arena, int, &operand, 1);
        rc_text_printf(&e->slots, "\t%s = %d,\n", name, operand);
    }
    /* Underscores can make two operands' names equal. */
    return *(const int *)*known == operand ? name : number;
}

const char *rc_output_constant(rc_c_emitter *e, const rc_expr *node)
{
    return node->output == RC_ALL_OUTPUTS ? "RC_ALL_OUTPUTS"
                                          : rc_format(e->arena, "%d", node->output);
}
