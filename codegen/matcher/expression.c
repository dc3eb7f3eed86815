/* Expressions as calls to librulec. They have no effects and cannot fail, so any part of one may be
 * computed ahead, in a statement of its own. */
#include <math.h>

#include "codegen/matcher/emit.h"

/* A longer part gets a name. That also keeps within the nesting that C compilers allow. */
enum { LONGEST_PART = 120 };

const char *rc_operator_constant(rc_c_emitter *e, const rc_operator *op)
{
    return rc_format(e->arena, "OP_%s", op->name);
}

const char *rc_output_constant(rc_c_emitter *e, const rc_expr *node)
{
    return node->output == RC_ALL_OUTPUTS ? "RC_ALL_OUTPUTS"
                                          : rc_format(e->arena, "%d", node->output);
}

static const char *part(rc_c_emitter *e, const rc_expr *expr)
{
    const char *value = rc_emit_expression(e, expr);
    if (expr->kind == RC_EXPR_NODE)
        return rc_emit_temporary(e, expr->op->name, value);
    return strlen(value) > LONGEST_PART ? rc_emit_temporary(e, "part", value) : value;
}

static void add_item(rc_text *list, const char *item)
{
    rc_text_add(list, rc_str_of(list->length ? ", " : ""));
    rc_text_add(list, rc_str_of(item));
}

static const char *parts(rc_c_emitter *e, rc_expr *const *items, size_t count)
{
    rc_text list = {.arena = e->arena};
    for (size_t i = 0; i < count; i++)
        add_item(&list, part(e, items[i]));
    return rc_text_string(&list);
}

static const char *call_on_array(rc_c_emitter *e, const char *function, const char *items,
                                 size_t count)
{
    if (!count)
        return rc_format(e->arena, "%s(m, NULL, 0)", function);
    return rc_format(e->arena, "%s(m, (rc_term[]){%s}, %zu)", function, items, count);
}

const char *rc_c_list(rc_c_emitter *e, const char *items, size_t count)
{
    return call_on_array(e, "rc_list", items, count);
}

static const char *emit_real(rc_c_emitter *e, double number)
{
    if (!isfinite(number))
        return isnan(number) ? "NAN" : number < 0 ? "-INFINITY" : "INFINITY";
    rc_text text = {.arena = e->arena};
    rc_text_real(&text, number, false);
    return text.bytes;
}

static const char *emit_list(rc_c_emitter *e, const rc_expr *list)
{
    rc_text pieces = {.arena = e->arena};
    size_t piece_count = 0;
    for (size_t first = 0, end; first < list->count; first = end, piece_count++) {
        end = first + 1;
        if (list->items[first]->kind == RC_EXPR_SPLICE) {
            add_item(&pieces, part(e, list->items[first]->items[0]));
            continue;
        }
        while (end < list->count && list->items[end]->kind != RC_EXPR_SPLICE)
            end++;
        const char *run = rc_c_list(e, parts(e, list->items + first, end - first), end - first);
        if (end - first == list->count)
            return run;
        add_item(&pieces, run);
    }
    return call_on_array(e, piece_count ? "rc_join" : "rc_list", pieces.bytes, piece_count);
}

static void emit_filter(rc_c_emitter *e, const char *collector, const rc_expr *filter)
{
    if (filter->kind != RC_EXPR_IS) {
        rc_emit_unless(e,
                       rc_format(e->arena, "!rc_collect_if(m, %s, %s)", collector, part(e, filter)),
                       "continue;");
        return;
    }
    bool was_inside = e->is_in_comprehension;
    e->is_in_comprehension = true;
    rc_emit_match(e, &(rc_clause){RC_CLAUSE_IS, filter->place, filter->items[0],
                                  .pattern = filter->items[1]});
    e->is_in_comprehension = was_inside;
}

static const char *emit_comprehension(rc_c_emitter *e, const rc_expr *expr)
{
    const char *source = part(e, expr->items[0]);
    const char *found = rc_local_name(e, "found"), *item = rc_name_variable(e, expr->variable);
    rc_emit_line(e, "rc_collector *%s = rc_collect(m, %s);", found, source);
    rc_emit_line(e, "for (rc_term %s; rc_collect_next(m, %s, &%s);) {", item, found, item);
    const char *tries = NULL;
    for (size_t i = 2; i < expr->count && !tries; i++)
        tries = expr->items[i]->kind == RC_EXPR_IS ? rc_local_name(e, "tries") : NULL;
    if (tries)
        rc_emit_line(e, "for (rc_tries *%s = rc_begin_tries(m); rc_next_try(m, %s);) {", tries,
                     tries);
    for (size_t i = 2; i < expr->count; i++)
        emit_filter(e, found, expr->items[i]);
    rc_emit_line(e, "rc_collect_add(m, %s, %s);", found, part(e, expr->items[1]));
    if (tries) {
        rc_emit_line(e, "rc_end_tries(m, %s, %s);", tries, item);
        rc_emit_line(e, "break;");
        rc_emit_line(e, "}");
    }
    rc_emit_line(e, "}");
    return rc_format(e->arena, "rc_collected(m, %s)", found);
}

static const char *emit_operation(rc_c_emitter *e, const rc_expr *expr)
{
    static const char *const names[] = {
        [RC_OPERATION_EQ] = "RC_EQ",       [RC_OPERATION_NE] = "RC_NE",
        [RC_OPERATION_LT] = "RC_LT",       [RC_OPERATION_LE] = "RC_LE",
        [RC_OPERATION_GT] = "RC_GT",       [RC_OPERATION_GE] = "RC_GE",
        [RC_OPERATION_IN] = "rc_in",       [RC_OPERATION_AND] = "rc_and",
        [RC_OPERATION_OR] = "rc_or",       [RC_OPERATION_NOT] = "rc_not",
        [RC_OPERATION_ADD] = "rc_add",     [RC_OPERATION_SUB] = "rc_sub",
        [RC_OPERATION_MUL] = "rc_mul",     [RC_OPERATION_DIV] = "rc_div",
        [RC_OPERATION_MOD] = "rc_mod",     [RC_OPERATION_NEG] = "rc_neg",
        [RC_OPERATION_INDEX] = "rc_index", [RC_OPERATION_SLICE] = "rc_slice"};
    const char *name = names[expr->operation];
    if (expr->operation > RC_OPERATION_GE)
        return rc_format(e->arena, "%s(m, %s)", name, parts(e, expr->items, expr->count));
    const char *left = part(e, expr->items[0]), *right = part(e, expr->items[1]);
    return rc_format(e->arena, "rc_compare%s(m, %s, %s, %s)", expr->is_elementwise ? "_each" : "",
                     left, name, right);
}

static const char *emit_field(rc_c_emitter *e, const rc_expr *expr)
{
    static const char *const readers[][2] = {{"shape", "rc_shape"}, {"rank", "rc_rank"},
                                             {"size", "rc_size"},   {"dtype", "rc_dtype_of"},
                                             {"bytes", "rc_bytes"}, {"format", "rc_format_of"}};
    const char *owner = part(e, expr->items[0]);
    for (size_t i = 0; i < RC_COUNT(readers) && expr->items[0]->type != RC_TYPE_CHIP; i++)
        if (strcmp(expr->name, readers[i][0]) == 0)
            return rc_format(e->arena, "%s(m, %s)", readers[i][1], owner);
    return rc_format(e->arena, "rc_field(m, %s, %s)", owner, rc_c_string(e, expr->name));
}

static const char *emit_node(rc_c_emitter *e, const rc_expr *node)
{
    rc_text arguments = {.arena = e->arena};
    for (size_t i = 0; i < node->count; i++) {
        const char *value = part(e, node->items[i]->items[0]);
        add_item(&arguments,
                 rc_format(e->arena, "{%s, %s}", rc_c_string(e, node->items[i]->name), value));
    }
    return rc_format(e->arena, "rc_build(m, %s, %s, %s, %zu)", rc_operator_constant(e, node->op),
                     rc_output_constant(e, node),
                     node->count ? rc_format(e->arena, "(rc_argument[]){%s}", arguments.bytes)
                                 : "NULL",
                     node->count);
}

static const char *emit_let(rc_c_emitter *e, const rc_expr *let)
{
    const char *value = rc_emit_expression(e, let->items[0]);
    if (rc_is_read(e, let->variable))
        rc_emit_line(e, "rc_term %s = %s;", rc_name_variable(e, let->variable), value);
    else
        rc_emit_assignment(e, let->variable, value);
    return rc_emit_expression(e, let->items[1]);
}

static bool is_costly(const rc_expr *expr)
{
    return rc_expr_has(expr, RC_EXPR_NODE, NULL) || rc_expr_has(expr, RC_EXPR_COMPREHENSION, NULL);
}

/* Only the branch that is taken builds nodes, so that --explain reports its failure alone. */
static const char *emit_branch(rc_c_emitter *e, const char *condition, bool truth,
                               const rc_expr *expr)
{
    if (!is_costly(expr))
        return part(e, expr);
    const char *name = rc_emit_temporary(e, truth ? "if_true" : "if_false", "rc_unknown(m)");
    rc_emit_line(e, "if (rc_may_be(m, %s, %s)) {", condition, truth ? "true" : "false");
    rc_emit_line(e, "%s = %s;", name, rc_emit_expression(e, expr));
    rc_emit_line(e, "}");
    return name;
}

static const char *emit_function(rc_c_emitter *e, const rc_expr *call)
{
    if (strcmp(call->name, "where") != 0 || !is_costly(call))
        return rc_format(e->arena, "rc_fn_%s(m, %s)", call->name,
                         parts(e, call->items, call->count));
    const char *condition =
        rc_emit_temporary(e, "condition", rc_emit_expression(e, call->items[0]));
    const char *if_true = emit_branch(e, condition, true, call->items[1]);
    const char *if_false = emit_branch(e, condition, false, call->items[2]);
    return rc_format(e->arena, "rc_fn_where(m, %s, %s, %s)", condition, if_true, if_false);
}

const char *rc_emit_expression(rc_c_emitter *e, const rc_expr *expr)
{
    rc_arena *arena = e->arena;
    switch (expr->kind) {
    case RC_EXPR_NONE:
        return "rc_none(m)";
    case RC_EXPR_BOOL:
        return expr->integer ? "rc_bool(m, true)" : "rc_bool(m, false)";
    case RC_EXPR_INT:
        return expr->integer == INT64_MIN
                   ? "rc_int(m, INT64_MIN)"
                   : rc_format(arena, "rc_int(m, %lld)", (long long)expr->integer);
    case RC_EXPR_REAL:
        return rc_format(arena, "rc_real(m, %s)", emit_real(e, expr->real));
    case RC_EXPR_STRING:
        return rc_format(arena, "rc_string(m, %s)", rc_c_string(e, expr->name));
    case RC_EXPR_DTYPE:
        return rc_format(arena, "rc_element_type(m, %d /* %s */)", (int)expr->integer,
                         rc_dtype_name((rc_dtype)expr->integer));
    case RC_EXPR_CHIP:
        return rc_format(arena, "rc_chip_named(m, %s)", rc_c_string(e, expr->name));
    case RC_EXPR_OPSET:
        return "rc_current_opset(m)";
    case RC_EXPR_CURRENT_CHIP:
        return "rc_current_chip(m)";
    case RC_EXPR_TILE:
        return "rc_tile(m)";
    case RC_EXPR_VARIABLE:
        return rc_variable_name(e, expr->variable);
    case RC_EXPR_LIST:
        return emit_list(e, expr);
    case RC_EXPR_COMPREHENSION:
        return emit_comprehension(e, expr);
    case RC_EXPR_INTERPOLATION:
        return call_on_array(e, "rc_interpolate", parts(e, expr->items, expr->count), expr->count);
    case RC_EXPR_FUNCTION:
        return emit_function(e, expr);
    case RC_EXPR_OPERATION:
        return emit_operation(e, expr);
    case RC_EXPR_FIELD:
        return emit_field(e, expr);
    case RC_EXPR_LET:
        return emit_let(e, expr);
    case RC_EXPR_NODE:
        return emit_node(e, expr);
    default:
        return "rc_unknown(m)";
    }
}
