/* A declared operator's `meaning`, as calls that draft it as a graph (engine/match/formula.c). */
#include "codegen/matcher/emit.h"

static bool is_call(const rc_expr *expr, const char *names)
{
    return expr->kind == RC_EXPR_FUNCTION && rc_str_is_among(rc_str_of(expr->name), names);
}

static bool has_no_value(const rc_expr *expr, void *unused)
{
    (void)unused;
    return is_call(expr, "opaque function_of unmodelled combine");
}

const rc_meaning_def *rc_formula_for(const rc_program *program, const rc_operator *op)
{
    const rc_meaning_def *meaning = NULL;
    for (size_t i = 0; i < program->meanings.count; i++)
        if (program->meanings.items[i].node->op == op)
            meaning = &program->meanings.items[i];
    for (size_t i = 0; meaning && i < meaning->clauses.count; i++)
        if (rc_expr_find(meaning->clauses.items[i].value, has_no_value, NULL))
            return NULL;
    return meaning && !rc_expr_find(meaning->result, has_no_value, NULL) ? meaning : NULL;
}

static const char *part(rc_c_emitter *e, const rc_expr *expr)
{
    return rc_emit_temporary(e, RC_C_TERM, "part", rc_emit_expression(e, expr));
}

/* `b` and `c` may be NULL. */
static const char *apply(rc_c_emitter *e, const char *name, const char *a, const char *b,
                         const char *c)
{
    return rc_format(e->arena, "rc_formula(m, \"%s\", RC_ITEMS(rc_term, %s%s%s%s%s))", name, a,
                     b ? ", " : "", b ? b : "", c ? ", " : "", c ? c : "");
}

static bool is_array(const rc_expr *expr)
{
    return expr->kind == RC_EXPR_COMPREHENSION && is_call(expr->items[0], "indices");
}

/* `expr` is a comprehension over indices(), perhaps inside `let`s. */
static const char *emit_array(rc_c_emitter *e, const rc_expr *expr, const char *fold)
{
    for (; expr->kind == RC_EXPR_LET; expr = expr->items[1])
        rc_emit_assignment(e, expr->variable, rc_emit_expression(e, expr->items[0]));
    const char *shape = part(e, expr->items[0]->items[0]), *outer = e->outer_sizes;
    rc_emit_assignment(e, expr->variable,
                       rc_format(e->arena, "rc_formula_index(m, %s, %s)", shape, outer));
    e->outer_sizes = rc_format(e->arena, "RC_JOIN(m, %s, %s)", shape, outer);
    const char *element = expr->count > 2 ? "rc_unknown(m)" : part(e, expr->items[1]);
    e->outer_sizes = outer;
    return rc_format(e->arena, "rc_formula_array(m, %s, %s, %s, %s)", rc_c_string(e, fold), element,
                     shape, outer);
}

static const char *emit_operation(rc_c_emitter *e, const rc_expr *expr)
{
    static const char *const names[] = {
        [RC_OPERATION_EQ] = "==",       [RC_OPERATION_NE] = "==",   [RC_OPERATION_LT] = "<",
        [RC_OPERATION_LE] = "<=",       [RC_OPERATION_GT] = "<",    [RC_OPERATION_GE] = "<=",
        [RC_OPERATION_AND] = "and",     [RC_OPERATION_OR] = "or",   [RC_OPERATION_NOT] = "not",
        [RC_OPERATION_ADD] = "+",       [RC_OPERATION_SUB] = "-",   [RC_OPERATION_MUL] = "*",
        [RC_OPERATION_DIV] = "/",       [RC_OPERATION_MOD] = "%",   [RC_OPERATION_NEG] = "neg",
        [RC_OPERATION_INDEX] = "index", [RC_OPERATION_SLICE] = NULL};
    rc_operation operation = expr->operation;
    if (!names[operation])
        return NULL;
    const char *a = part(e, expr->items[0]), *b = expr->count > 1 ? part(e, expr->items[1]) : NULL;
    bool swaps = operation == RC_OPERATION_GT || operation == RC_OPERATION_GE;
    bool is_whole = operation <= RC_OPERATION_NE && !expr->is_elementwise;
    const char *value =
        apply(e, is_whole ? "equal" : names[operation], swaps ? b : a, swaps ? a : b, NULL);
    return operation == RC_OPERATION_NE ? apply(e, "not", value, NULL, NULL) : value;
}

static const char *emit_call(rc_c_emitter *e, const rc_expr *call)
{
    if (is_call(call, "each evident over_reals")) {
        for (size_t i = 1; i < call->count; i++)
            rc_emit_line(e, "(void)%s;", part(e, call->items[i]));
        return part(e, call->items[0]);
    }
    if (!is_call(call, "sum prod max min all any argmax abs sqrt exp log round floor ceil floordiv "
                       "where at convert cast whole reshape expand transpose concat"))
        return is_call(call, "indices") ? "rc_unknown(m)" : NULL;
    size_t count = is_call(call, "convert") ? 2 : call->count;
    count -= is_call(call, "max min") && call->items[1]->kind == RC_EXPR_NONE;
    if (count == 1 && is_call(call, "sum prod max min all any argmax") &&
        is_array(rc_expr_body(call->items[0])))
        return emit_array(e, call->items[0], call->name);
    const char *parts[3] = {0};
    for (size_t i = 0; i < count; i++)
        parts[i] = part(e, call->items[i]);
    return apply(e, is_call(call, "cast") ? "convert" : call->name, parts[0], parts[1], parts[2]);
}

const char *rc_emit_in_formula(rc_c_emitter *e, const rc_expr *expr)
{
    if (expr->kind == RC_EXPR_FIELD && rc_str_is_among(rc_str_of(expr->name), "shape size"))
        return apply(e, expr->name, part(e, expr->items[0]), NULL, NULL);
    return is_array(expr)                    ? emit_array(e, expr, NULL)
           : expr->kind == RC_EXPR_OPERATION ? emit_operation(e, expr)
           : expr->kind == RC_EXPR_FUNCTION  ? emit_call(e, expr)
                                             : NULL;
}

void rc_emit_formula(rc_c_emitter *e, const rc_meaning_def *meaning)
{
    rc_note_clause_reads(e, &meaning->clauses);
    rc_note_reads(e, meaning->result);
    for (size_t i = 0; i < meaning->node->count; i++) {
        const rc_expr *argument = meaning->node->items[i];
        const rc_expr *binding = argument->items[0];
        if (binding->kind == RC_EXPR_LIST)
            binding = binding->items[0]->items[0];
        if (argument->operand < 0)
            continue;
        const char *value = rc_format(e->arena, "rc_operand_at(m, node, %s)",
                                      rc_slot_constant(e, meaning->node->op, argument->operand));
        if (binding->kind == RC_EXPR_BINDING)
            rc_emit_assignment(e, binding->variable, value);
        else
            rc_emit_line(e, "%s;", value);
    }
    e->outer_sizes = "rc_list(m, NULL, 0)";
    rc_text conditions = {.arena = e->arena};
    for (size_t i = 0; i < meaning->clauses.count; i++) {
        const rc_clause *clause = &meaning->clauses.items[i];
        if (clause->kind == RC_CLAUSE_LET)
            rc_emit_assignment(e, clause->variable, rc_emit_expression(e, clause->value));
        else
            rc_text_printf(&conditions, "%s%s", conditions.length ? ", " : "",
                           part(e, clause->value));
    }
    const char *result = part(e, meaning->result);
    rc_emit_line(e, "return rc_formula_result(m, node, %s, %s);", result,
                 rc_c_list(e, rc_text_string(&conditions)));
    e->outer_sizes = NULL;
}
