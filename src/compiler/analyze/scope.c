/* Names and their scopes, and the limits on expansion. */
#include "compiler/analyze/expression.h"

rc_name_scope *rc_name_scope_new(rc_analyzer *a, rc_name_scope *parent)
{
    rc_name_scope *scope = RC_NEW(a->arena, rc_name_scope);
    scope->parent = parent;
    scope->serial = a->scope_count++;
    if (parent) {
        scope->def = parent->def;
        scope->caller = parent->caller;
    }
    return scope;
}

static uint64_t hash_name(const rc_name_scope *scope, const char *text)
{
    return rc_hash_bytes(scope->serial, text, strlen(text));
}

typedef struct name_key {
    const rc_name_scope *scope;
    const char *text;
} name_key;

static bool has_key(const void *item, const void *key)
{
    const rc_name *name = item;
    const name_key *wanted = key;
    return name->scope == wanted->scope && strcmp(name->text, wanted->text) == 0;
}

rc_name *rc_find_name(rc_analyzer *a, const rc_name_scope *scope, const char *text)
{
    name_key key = {scope, text};
    return scope->latest ? rc_table_find(&a->names, hash_name(scope, text), has_key, &key) : NULL;
}

rc_name *rc_look_up_name(rc_analyzer *a, rc_phrase name)
{
    for (const rc_name_scope *scope = name.scope; scope; scope = scope->parent) {
        rc_name *found = rc_find_name(a, scope, name.syntax->name);
        if (!found && scope->op)
            found = rc_find_name(a, scope->op, name.syntax->name);
        if (found && !(found->kind == RC_NAME_DEF && found->def->arguments))
            return found;
    }
    return NULL;
}

static void refuse_out(rc_analyzer *a, rc_place place)
{
    rc_complain(a, place, "'out' already names the value being replaced")->hint =
        "choose another name";
}

/* The operands of an op have the names that models give them, as QLinearSoftmax's `opset` does. */
static bool may_hide(const rc_expr *builtin, const rc_name_scope *scope, rc_name_kind kind)
{
    return builtin->type == RC_TYPE_DTYPE ? kind != RC_NAME_DEF
                                          : builtin->kind == RC_EXPR_OPSET && scope->is_signature;
}

rc_name *rc_declare_name(rc_analyzer *a, rc_name_scope *scope, const rc_syntax *name,
                         rc_name_kind kind)
{
    rc_name *declared = RC_NEW(a->arena, rc_name);
    *declared = (rc_name){.text = name->name, .place = name->name_place, .kind = kind};
    if (strcmp(name->name, "_") == 0)
        return declared;

    const rc_expr *builtin = rc_builtin_value(a, name);
    const rc_name *earlier = rc_find_name(a, scope, name->name);
    if (earlier && earlier->kind == RC_NAME_VARIABLE && strcmp(name->name, "out") == 0) {
        refuse_out(a, name->name_place);
    } else if (earlier) {
        rc_add_note(rc_complain(a, name->name_place, "'%s' is already defined", name->name),
                    earlier->place, "it is first defined here");
    } else if (builtin && !may_hide(builtin, scope, kind)) {
        rc_complain(a, name->name_place, "'%s' already has a meaning", name->name)->hint =
            "choose another name";
    } else {
        declared->scope = scope;
        declared->previous = scope->latest;
        scope->latest = declared;
        rc_table_add(&a->names, hash_name(scope, name->name), declared);
        RC_PUSH(a->arena, &a->locals, declared);
    }
    return declared;
}

void rc_forget_locals(rc_analyzer *a, size_t count)
{
    while (a->locals.count > count) {
        rc_name *name = a->locals.items[--a->locals.count];
        rc_table_remove(&a->names, hash_name(name->scope, name->text), name);
        name->scope->latest = name->previous;
    }
    a->bound.count = 0;
}

rc_variable *rc_variable_new(rc_analyzer *a, const char *name, rc_place place, rc_expr_type type,
                             unsigned needs)
{
    rc_variable variable = {name, a->program->variable_count++, place, type, needs};
    return RC_COPY(a->arena, rc_variable, &variable, 1);
}

rc_name *rc_declare_variable(rc_analyzer *a, rc_name_scope *scope, const rc_syntax *name,
                             rc_expr_type type, unsigned needs)
{
    rc_name *declared = rc_declare_name(a, scope, name, RC_NAME_VARIABLE);
    declared->variable = rc_variable_new(a, name->name, name->name_place, type, needs);
    declared->is_bound = true;
    return declared;
}

const rc_variable *rc_declare_out(rc_analyzer *a, rc_name_scope *scope, rc_place place,
                                  rc_expr_type type)
{
    const rc_name *taken = rc_find_name(a, scope, "out");
    if (taken)
        refuse_out(a, taken->place);
    rc_syntax name = {.name = "out", .name_place = place}, anonymous = {.name = "_"};
    rc_name *out = rc_declare_variable(a, scope, taken ? &anonymous : &name, type,
                                       RC_NEEDS_GRAPH | RC_NEEDS_OUT);
    out->is_used = true;
    return out->variable;
}

void rc_suggest_names(const rc_name_scope *scope, rc_suggestion *suggestion)
{
    for (; scope; scope = scope->parent)
        for (const rc_name *name = scope->latest; name; name = name->previous)
            if (!rc_str_is(suggestion->word, name->text))
                rc_suggest(suggestion, name->text);
}

rc_diagnostic *rc_complain(rc_analyzer *a, rc_place place, const char *format, ...)
{
    a->complaint_count++;
    if (a->has_given_up)
        return &a->diagnostics->dropped;
    va_list arguments;
    va_start(arguments, format);
    rc_diagnostic *error = rc_verror_at(a->diagnostics, place, format, arguments);
    va_end(arguments);
    /* Finding a suggestion is slow, and a def may repeat one mistake a million times. */
    enum { MOST_REPEATS = 2000 };
    a->has_given_up = rc_has_too_many_errors(a->diagnostics) || a->complaint_count > MOST_REPEATS;

    const rc_place *whole = a->statement ? &a->statement->place : &place;
    bool is_elsewhere =
        place.source != whole->source || place.begin < whole->begin || place.end > whole->end;
    if (is_elsewhere && a->expansion.source)
        rc_add_note(error, a->expansion, "the def is used here");
    return error;
}

bool rc_descend(rc_analyzer *a, rc_place place)
{
    /* Beyond what a file may nest, there are the levels that a statement itself takes. */
    enum { MARGIN = 4 };
    if (a->has_given_up)
        return false;
    if (a->depth >= RC_MAX_NESTING + MARGIN)
        rc_complain(a, place, "this expands to more than %d levels, which is the limit",
                    RC_MAX_NESTING);
    else if (++a->phrase_count > RC_MAX_PHRASES)
        rc_complain(a, a->statement->place,
                    "the rules expand to more than %d names, literals and operations, which is "
                    "the limit",
                    RC_MAX_PHRASES);
    else
        return ++a->depth;
    a->has_given_up = true;
    return false;
}

void rc_ascend(rc_analyzer *a)
{
    a->depth--;
}
