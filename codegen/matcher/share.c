/* Functions that several trees share. The checked tree has a copy of a def's body or clauses for
 * each use, and the copies that have the same fingerprint need only one function. */
#include "codegen/matcher/emit.h"

/* ---- Fingerprints ---- */

typedef struct mention {
    const rc_variable *variable;
    bool is_bound; /* within the tree */
} mention;

/* All that decides the C for a tree, with the variables numbered in order of appearance. */
typedef struct fingerprint {
    rc_c_emitter *emitter;
    rc_text bytes;
    RC_VECTOR(mention) mentions;
} fingerprint;

static uint64_t position_of(fingerprint *print, const rc_expr *expr)
{
    rc_c_emitter *e = print->emitter;
    rc_local *local = &e->variables[expr->variable->index];
    if (local->fingerprint != e->fingerprint_count) {
        local->fingerprint = e->fingerprint_count;
        local->position = print->mentions.count;
        RC_PUSH(e->arena, &print->mentions, (mention){.variable = expr->variable});
    }
    print->mentions.items[local->position].is_bound |= expr->kind != RC_EXPR_VARIABLE;
    return local->position;
}

static uint64_t detail_of(fingerprint *print, const rc_expr *expr)
{
    switch (expr->kind) {
    case RC_EXPR_BOOL:
    case RC_EXPR_INT:
    case RC_EXPR_REAL: /* its bits */
    case RC_EXPR_DTYPE:
        return (uint64_t)expr->integer;
    case RC_EXPR_VARIABLE:
    case RC_EXPR_BINDING:
    case RC_EXPR_LET:
    case RC_EXPR_COMPREHENSION:
        return position_of(print, expr);
    case RC_EXPR_OPERATION:
        return expr->operation;
    case RC_EXPR_FIELD:
        return expr->items[0]->type == RC_TYPE_CHIP;
    case RC_EXPR_ARGUMENT:
        return (uint64_t)expr->operand;
    case RC_EXPR_NODE:
        return (uint64_t)expr->op->index << 32 | (uint32_t)expr->output;
    default:
        return 0;
    }
}

static bool add_tree(const rc_expr *expr, void *data)
{
    fingerprint *print = data;
    rc_str name = rc_str_of(expr->name && expr->kind != RC_EXPR_ARGUMENT ? expr->name : "");
    uint64_t words[] = {(uint64_t)expr->count << 16 | expr->kind << 2 | expr->is_pattern << 1 |
                            expr->is_elementwise,
                        detail_of(print, expr), name.length};
    rc_text_add(&print->bytes, (rc_str){(const char *)words, sizeof words});
    rc_text_add(&print->bytes, name);
    return false;
}

static fingerprint fingerprint_of(rc_c_emitter *e, const rc_expr *expr)
{
    fingerprint print = {.emitter = e, .bytes.arena = e->arena};
    e->fingerprint_count++;
    rc_expr_find(expr, add_tree, &print);
    return print;
}

rc_str rc_key_of(rc_c_emitter *e, const rc_expr *expr)
{
    fingerprint print = fingerprint_of(e, expr);
    for (size_t i = 0; i < print.mentions.count; i++)
        if (!print.mentions.items[i].is_bound)
            rc_text_printf(&print.bytes, "%zu,", print.mentions.items[i].variable->index);
    return rc_text_str(&print.bytes);
}

bool rc_are_alike(rc_c_emitter *e, const rc_expr *a, const rc_expr *b)
{
    if (a->kind != b->kind || a->count != b->count)
        return false;
    fingerprint first = fingerprint_of(e, a), second = fingerprint_of(e, b);
    if (!rc_str_equal(rc_text_str(&first.bytes), rc_text_str(&second.bytes)))
        return false;
    for (size_t i = 0; i < first.mentions.count; i++) {
        const rc_variable *x = first.mentions.items[i].variable;
        const rc_variable *y = second.mentions.items[i].variable;
        bool is_seen_outside = !first.mentions.items[i].is_bound ||
                               (a->is_pattern && (rc_is_read(e, x) || rc_is_read(e, y)));
        if (x != y && is_seen_outside)
            return false;
    }
    return true;
}

/* ---- Functions ---- */

static void emit_function(rc_c_emitter *e, const rc_expr *expr, const fingerprint *print,
                          rc_c_function function)
{
    rc_text before = rc_begin_aside(e), parameters = {.arena = e->arena};
    rc_emit_body(e);
    rc_note_reads(e, expr);
    for (size_t i = 0; i < print->mentions.count; i++) {
        const rc_variable *variable = print->mentions.items[i].variable;
        rc_c_type own = e->variables[variable->index].type;
        if (!print->mentions.items[i].is_bound)
            rc_text_printf(&parameters, ", %s %s", rc_c_type_name(own),
                           rc_name_variable(e, variable, own));
    }
    const char *value = function.emit(e, expr);
    if (!strstr(value, "(m") && !strstr(rc_text_string(&e->text), "(m"))
        rc_emit_line(e, "(void)m;");
    rc_emit_line(e, "return %s;", value);
    rc_emit_line(e, "}");
    const char *body = rc_end_aside(e, before);

    before = rc_begin_aside(e);
    rc_emit_quote(e, function.place, "");
    rc_emit_line(e, "static %s %s(rc_match *m%s)", function.type, function.name,
                 rc_text_string(&parameters));
    rc_text_printf(&e->defs, "%s%s\n", rc_end_aside(e, before), body);
}

/* Writes the function in the middle of another, whose names and variables are put back after. */
static const char *define(rc_c_emitter *e, const rc_expr *expr, const fingerprint *print,
                          rc_c_function function)
{
    function.name = rc_def_name(e, function.name);
    const rc_c_emitter caller = *e;
    rc_local *locals = RC_NEW_ARRAY(e->arena, rc_local, print->mentions.count);
    for (size_t i = 0; i < print->mentions.count; i++)
        locals[i] = e->variables[print->mentions.items[i].variable->index];
    e->locals = (rc_map){.table.arena = e->arena};
    e->indent = 0;
    e->is_in_comprehension = false;

    emit_function(e, expr, print, function);

    for (size_t i = 0; i < print->mentions.count; i++)
        e->variables[print->mentions.items[i].variable->index] = locals[i];
    e->locals = caller.locals;
    e->indent = caller.indent;
    e->is_in_comprehension = caller.is_in_comprehension;
    e->function = caller.function;
    return function.name;
}

const char *rc_c_shared_call(rc_c_emitter *e, const rc_expr *expr, rc_c_function function)
{
    fingerprint print = fingerprint_of(e, expr);
    rc_text arguments = {.arena = e->arena};
    for (size_t i = 0; i < print.mentions.count; i++) {
        const rc_local *local = &e->variables[print.mentions.items[i].variable->index];
        if (print.mentions.items[i].is_bound)
            continue;
        rc_text_printf(&arguments, ", %s", local->name);
        rc_text_add(&print.bytes, rc_str_of(rc_c_type_name(local->type)));
    }
    rc_text_add(&print.bytes, rc_str_of(function.type));
    const char **name = (const char **)rc_map_slot(&e->def_names, rc_text_str(&print.bytes));
    if (!*name)
        *name = define(e, expr, &print, function);
    return rc_format(e->arena, "%s(m%s)", *name, rc_text_string(&arguments));
}
