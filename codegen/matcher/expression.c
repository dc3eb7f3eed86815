/* Expressions as C. They have no effects and cannot fail, so any part of one may be
 * computed ahead, in a statement of its own. */
#include <math.h>

#include "codegen/matcher/emit.h"

/* A longer part gets a name. That also keeps within the nesting that C compilers allow. */
enum { LONGEST_PART = 120 };

const char *rc_emit_part(rc_c_emitter *e, const rc_expr *expr, rc_c_type type)
{
    const char *value = rc_emit_as(e, expr, type);
    /* C does not order the arguments of a call, and nodes must be built in the rule's order. */
    const rc_expr *body = rc_expr_body(expr);
    if (body->kind == RC_EXPR_NODE || ((expr->def || body->def) && rc_expr_node_count(expr)))
        return rc_emit_temporary(e, type, rc_word_at(e, expr), value);
    return strlen(value) > LONGEST_PART ? rc_emit_local(e, type, "part", value) : value;
}

static const char *part(rc_c_emitter *e, const rc_expr *expr)
{
    return rc_emit_part(e, expr, RC_C_TERM);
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

const char *rc_c_list(rc_c_emitter *e, const char *items)
{
    return *items ? rc_format(e->arena, "RC_LIST(m, %s)", items) : "rc_list(m, NULL, 0)";
}

static const char *emit_integer(rc_c_emitter *e, int64_t number)
{
    return number == INT64_MIN ? "INT64_MIN" : rc_format(e->arena, "%lld", (long long)number);
}

static const char *emit_real(rc_c_emitter *e, double number)
{
    if (!isfinite(number))
        return isnan(number) ? "NAN" : number < 0 ? "-INFINITY" : "INFINITY";
    rc_text text = {.arena = e->arena};
    rc_text_real(&text, number, false);
    return text.bytes;
}

/* A list of items that are not spliced. */
static const char *emit_run(rc_c_emitter *e, rc_expr *const *items, size_t count)
{
    rc_text numbers = {.arena = e->arena};
    for (size_t i = 0; i < count; i++) {
        if (items[i]->kind != RC_EXPR_INT)
            return rc_c_list(e, parts(e, items, count));
        add_item(&numbers, emit_integer(e, items[i]->integer));
    }
    return count ? rc_format(e->arena, "RC_INTS(m, %s)", numbers.bytes) : rc_c_list(e, "");
}

static const char *emit_list(rc_c_emitter *e, const rc_expr *list)
{
    rc_text pieces = {.arena = e->arena};
    for (size_t first = 0, end; first < list->count; first = end) {
        end = first + 1;
        if (list->items[first]->kind == RC_EXPR_SPLICE) {
            add_item(&pieces, part(e, list->items[first]->items[0]));
            continue;
        }
        while (end < list->count && list->items[end]->kind != RC_EXPR_SPLICE)
            end++;
        const char *run = emit_run(e, list->items + first, end - first);
        if (end - first == list->count)
            return run;
        add_item(&pieces, run);
    }
    return list->count ? rc_format(e->arena, "RC_JOIN(m, %s)", pieces.bytes) : rc_c_list(e, "");
}

static void emit_filter(rc_c_emitter *e, const char *collector, const rc_expr *filter)
{
    if (filter->kind != RC_EXPR_IS) {
        rc_emit_unless(e,
                       rc_format(e->arena, "!rc_collect_if(%s, %s)", collector,
                                 rc_emit_part(e, filter, RC_C_TRUTH)),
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
    const char *found = rc_local_name(e, "found"),
               *item = rc_name_variable(e, expr->variable, RC_C_TERM);
    rc_emit_line(e, "rc_collector *%s = rc_collect(m, %s);", found, source);
    rc_emit_line(e, "for (rc_term %s; rc_collect_next(%s, &%s);) {", item, found, item);
    const char *tries = NULL;
    for (size_t i = 2; i < expr->count && !tries; i++)
        tries = expr->items[i]->kind == RC_EXPR_IS ? rc_local_name(e, "tries") : NULL;
    if (tries)
        rc_emit_line(e, "for (rc_tries *%s = rc_begin_tries(m); rc_next_try(m, %s);) {", tries,
                     tries);
    for (size_t i = 2; i < expr->count; i++)
        emit_filter(e, found, expr->items[i]);
    rc_emit_line(e, "rc_collect_add(%s, %s);", found, part(e, expr->items[1]));
    if (tries) {
        rc_emit_line(e, "rc_end_tries(m, %s, %s);", tries, item);
        rc_emit_line(e, "break;");
        rc_emit_line(e, "}");
    }
    rc_emit_line(e, "}");
    return rc_format(e->arena, "rc_collected(m, %s)", found);
}

static const char *operation_name(const rc_expr *expr)
{
    static const char *const names[] = {
        [RC_OPERATION_AND] = "and",     [RC_OPERATION_OR] = "or",      [RC_OPERATION_NOT] = "not",
        [RC_OPERATION_ADD] = "add",     [RC_OPERATION_SUB] = "sub",    [RC_OPERATION_MUL] = "mul",
        [RC_OPERATION_DIV] = "div",     [RC_OPERATION_MOD] = "mod",    [RC_OPERATION_NEG] = "neg",
        [RC_OPERATION_INDEX] = "index", [RC_OPERATION_SLICE] = "slice"};
    return names[expr->operation];
}

static const char *emit_operation(rc_c_emitter *e, const rc_expr *expr)
{
    const rc_expr *shaped =
        expr->operation == RC_OPERATION_INDEX ? rc_owner_of(expr->items[0], "shape") : NULL;
    if (!shaped && !expr->is_elementwise)
        return rc_format(e->arena, "rc_%s(m, %s)", operation_name(expr),
                         parts(e, expr->items, expr->count));
    const char *left = part(e, shaped ? shaped : expr->items[0]), *right = part(e, expr->items[1]);
    if (shaped)
        return rc_format(e->arena, "rc_shape_at(m, %s, %s)", left, right);
    return rc_format(e->arena, "rc_compare_each(m, %s, %s, %s)", left, rc_c_relation(expr), right);
}

static const char *emit_field(rc_c_emitter *e, const rc_expr *expr)
{
    static const char *const readers[][2] = {{"shape", "rc_shape"}, {"rank", "rc_rank"},
                                             {"size", "rc_size"},   {"dtype", "rc_dtype_of"},
                                             {"bytes", "rc_bytes"}, {"format", "rc_format_of"}};
    const char *owner = part(e, expr->items[0]);
    for (size_t i = 0; i < RC_COUNT(readers); i++)
        if (rc_owner_of(expr, readers[i][0]))
            return rc_format(e->arena, "%s(m, %s)", readers[i][1], owner);
    return rc_format(e->arena, "rc_field(m, %s, %s)", owner, rc_c_string(e, expr->name));
}

static const char *emit_node(rc_c_emitter *e, const rc_expr *node)
{
    rc_text arguments = {.arena = e->arena};
    for (size_t i = 0; i < node->count; i++) {
        const char *value = part(e, node->items[i]->items[0]);
        int operand = node->items[i]->operand;
        const char *slot = operand < 0 ? "RC_OTHERS" : rc_slot_constant(e, node->op, operand);
        add_item(&arguments, rc_format(e->arena, "{%s, %s}", slot, value));
    }
    const char *op = rc_operator_constant(e, node->op), *output = rc_output_constant(e, node);
    if (!node->count)
        return rc_format(e->arena, "rc_build(m, %s, %s, NULL, 0)", op, output);
    return rc_format(e->arena, "RC_BUILD(m, %s, %s, %s)", op, output, arguments.bytes);
}

static const char *emit_let(rc_c_emitter *e, const rc_expr *let, rc_c_type type)
{
    const rc_variable *variable = let->variable;
    if (rc_is_read(e, variable)) {
        rc_c_type own = rc_c_type_of(e, let->items[0]);
        const char *value = rc_emit_as(e, let->items[0], own);
        rc_emit_line(e, "%s %s = %s;", rc_c_type_name(own), rc_name_variable(e, variable, own),
                     value);
    } else {
        rc_emit_assignment(e, variable, rc_emit_expression(e, let->items[0]));
    }
    return rc_emit_as(e, let->items[1], type);
}

/* ---- Choices ---- */

rc_c_branch rc_c_branch_of(rc_c_emitter *e, const rc_expr *expr, rc_c_type type)
{
    rc_text before = rc_begin_aside(e);
    e->indent++;
    const char *value = rc_emit_as(e, expr, type);
    e->indent--;
    return (rc_c_branch){rc_end_aside(e, before), value};
}

void rc_emit_branch(rc_c_emitter *e, const char *heading, const char *target, rc_c_branch branch)
{
    bool is_block = *branch.statements;
    rc_emit_line(e, "%s%s", heading, is_block ? " {" : "");
    e->indent += !is_block;
    rc_text_add(&e->text, rc_str_of(branch.statements));
    rc_emit_line(e, "%s%s %s;", target ? target : "return", target ? " =" : "", branch.value);
    e->indent -= !is_block;
    if (is_block)
        rc_emit_line(e, "}");
}

/* where() on one truth value computes only the branch that it takes. */
static const char *emit_choice(rc_c_emitter *e, const rc_expr *call, rc_c_type type)
{
    static const char *const unknowns[] = {
        [RC_C_TERM] = "rc_unknown(m)", [RC_C_TRUTH] = "RC_MAYBE", [RC_C_DIM] = "RC_DIM_UNKNOWN"};
    const char *truth =
        rc_emit_temporary(e, RC_C_TRUTH, "truth", rc_emit_as(e, call->items[0], RC_C_TRUTH));
    const char *chosen = rc_emit_local(e, type, "chosen", unknowns[type]);
    rc_emit_branch(e, rc_format(e->arena, "if (%s == RC_TRUE)", truth), chosen,
                   rc_c_branch_of(e, call->items[1], type));
    rc_emit_branch(e, rc_format(e->arena, "if (%s == RC_FALSE)", truth), chosen,
                   rc_c_branch_of(e, call->items[2], type));
    return chosen;
}

bool rc_is_costly(const rc_expr *expr)
{
    return rc_expr_has(expr, RC_EXPR_NODE, NULL) || rc_expr_has(expr, RC_EXPR_COMPREHENSION, NULL);
}

/* The condition may be a list, and then both branches count. If it is not, only the branch that is
 * taken builds nodes, so that --explain reports its failure alone. */
static const char *emit_side(rc_c_emitter *e, const char *condition, bool truth,
                             const rc_expr *expr)
{
    if (!rc_is_costly(expr))
        return part(e, expr);
    const char *name = rc_emit_local(e, RC_C_TERM, truth ? "if_true" : "if_false", "rc_unknown(m)");
    rc_emit_branch(
        e, rc_format(e->arena, "if (rc_may_be(m, %s, %s))", condition, truth ? "true" : "false"),
        name, rc_c_branch_of(e, expr, RC_C_TERM));
    return name;
}

static const char *emit_function(rc_c_emitter *e, const rc_expr *call)
{
    if (!rc_is_call_of(call, "where") || !rc_is_costly(call))
        return rc_format(e->arena, "rc_fn_%s(m, %s)", call->name,
                         parts(e, call->items, call->count));
    const char *condition =
        rc_emit_temporary(e, RC_C_TERM, "condition", rc_emit_expression(e, call->items[0]));
    const char *if_true = emit_side(e, condition, true, call->items[1]);
    const char *if_false = emit_side(e, condition, false, call->items[2]);
    return rc_format(e->arena, "rc_fn_where(m, %s, %s, %s)", condition, if_true, if_false);
}

/* ---- By type ---- */

static const char *emit_dim(rc_c_emitter *e, const rc_expr *expr)
{
    if (expr->kind == RC_EXPR_INT)
        return rc_format(e->arena, "RC_DIM(%s)", emit_integer(e, expr->integer));
    if (expr->kind != RC_EXPR_OPERATION) /* rank, size or len */
        return rc_format(e->arena, "rc_%s_of(m, %s)", expr->name, part(e, expr->items[0]));
    bool is_index = expr->operation == RC_OPERATION_INDEX;
    const char *left =
        is_index ? part(e, expr->items[0]->items[0]) : rc_emit_part(e, expr->items[0], RC_C_DIM);
    const char *right = rc_emit_part(e, expr->items[1], RC_C_DIM);
    if (is_index)
        return rc_format(e->arena, "rc_dim_at(m, %s, %s)", left, right);
    return rc_format(e->arena, "rc_%s_dims(m, %s, %s)", operation_name(expr), left, right);
}

static const char *emit_term(rc_c_emitter *e, const rc_expr *expr)
{
    rc_arena *arena = e->arena;
    const char *drafted = e->outer_sizes ? rc_emit_in_formula(e, expr) : NULL;
    if (drafted)
        return drafted;
    switch (expr->kind) {
    case RC_EXPR_NONE:
        return "rc_none(m)";
    case RC_EXPR_BOOL:
        return expr->integer ? "rc_bool(m, true)" : "rc_bool(m, false)";
    case RC_EXPR_INT:
        return rc_format(arena, "rc_int(m, %s)", emit_integer(e, expr->integer));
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
    case RC_EXPR_LIST:
        return emit_list(e, expr);
    case RC_EXPR_COMPREHENSION:
        return emit_comprehension(e, expr);
    case RC_EXPR_INTERPOLATION:
        return rc_format(arena, "RC_INTERPOLATE(m, %s)", parts(e, expr->items, expr->count));
    case RC_EXPR_FUNCTION:
        return emit_function(e, expr);
    case RC_EXPR_OPERATION:
        return emit_operation(e, expr);
    case RC_EXPR_FIELD:
        return emit_field(e, expr);
    case RC_EXPR_NODE:
        return emit_node(e, expr);
    default:
        return "rc_unknown(m)";
    }
}

const char *rc_emit_inline(rc_c_emitter *e, const rc_expr *expr, rc_c_type type)
{
    if (expr->kind == RC_EXPR_LET)
        return emit_let(e, expr, type);
    rc_c_type own = rc_c_type_of(e, expr);
    if (expr->kind == RC_EXPR_VARIABLE)
        return rc_c_converted(e, rc_variable_name(e, expr->variable), own, type);
    if (rc_is_call_of(expr, "where") && rc_c_type_of(e, expr->items[0]) == RC_C_TRUTH)
        return emit_choice(e, expr, type);
    if (expr->kind == RC_EXPR_BOOL && type == RC_C_TRUTH)
        return expr->integer ? "RC_TRUE" : "RC_FALSE";
    if (expr->kind != RC_EXPR_BOOL && own == RC_C_TRUTH)
        return rc_c_converted(e, rc_emit_condition(e, expr), own, type);
    if (type == RC_C_DIM)
        return emit_dim(e, expr);
    return rc_c_converted(e, emit_term(e, expr), RC_C_TERM, type);
}

const char *rc_emit_as(rc_c_emitter *e, const rc_expr *expr, rc_c_type type)
{
    if (!rc_has_function(e, expr))
        return rc_emit_inline(e, expr, type);
    rc_c_type own = rc_c_type_of(e, expr);
    return rc_c_converted(e, rc_emit_def_call(e, expr), own, type);
}

const char *rc_emit_expression(rc_c_emitter *e, const rc_expr *expr)
{
    return rc_emit_as(e, expr, RC_C_TERM);
}
