/* Patterns: where names are bound. Whatever binds nothing is an ordinary expression. */
#include "compiler/analyze/expression.h"

static rc_expr *pattern_new(rc_analyzer *a, rc_expr_kind kind, rc_expr_type type, rc_place place,
                            size_t count)
{
    rc_expr *pattern = rc_expr_new(a, kind, type, place, count);
    pattern->is_pattern = true;
    return pattern;
}

/* `inner` is what the value must match too, or NULL. */
static rc_expr *bind(rc_analyzer *a, rc_name *name, rc_expr *inner, rc_place place)
{
    rc_expr *binding = pattern_new(a, RC_EXPR_BINDING, name->variable->type, place, inner != NULL);
    binding->variable = name->variable;
    if (inner)
        binding->items[0] = inner;
    name->is_bound = true;
    RC_PUSH(a->arena, &a->bound, name);
    return binding;
}

static rc_expr *bind_new(rc_analyzer *a, rc_phrase name, rc_expr_type type)
{
    rc_name *variable = rc_declare_variable(a, name.scope, name.syntax, type, RC_NEEDS_GRAPH);
    return bind(a, variable, NULL, name.syntax->place);
}

/* Where no dtype could be meant, a name such as `i2` is free for a variable. */
static bool is_taken(rc_analyzer *a, const rc_syntax *name, rc_expr_type type)
{
    const rc_expr *builtin = rc_builtin_value(a, name);
    if (builtin)
        return builtin->type != RC_TYPE_DTYPE || type == RC_TYPE_DTYPE || type == RC_TYPE_ANY;
    return rc_find_operator(a, name->name) || rc_translate_word(name->name, type);
}

static rc_expr *analyze_name(rc_analyzer *a, rc_phrase phrase, rc_expr_type type)
{
    const rc_syntax *syntax = phrase.syntax;
    if (strcmp(syntax->name, "_") == 0)
        return pattern_new(a, RC_EXPR_WILDCARD, type, syntax->place, 0);
    rc_name *name = rc_look_up_name(a, phrase);
    if (!name && !is_taken(a, syntax, type))
        return bind_new(a, phrase, type);
    if (name && name->kind == RC_NAME_VARIABLE && !name->is_bound)
        return bind(a, name, NULL, syntax->place);
    return rc_analyze_name(a, phrase, 0);
}

static rc_expr *analyze_parameter(rc_analyzer *a, rc_name *parameter, rc_expr_type type)
{
    rc_expr *argument = rc_analyze_pattern(a, parameter->phrase, type);
    if (!argument->is_pattern || argument->kind == RC_EXPR_BINDING)
        return argument;
    if (!parameter->variable)
        parameter->variable =
            rc_variable_new(a, parameter->text, parameter->place, type, RC_NEEDS_GRAPH);
    return bind(a, parameter, argument, argument->place);
}

rc_expr *rc_analyze_item_pattern(rc_analyzer *a, rc_phrase phrase, rc_expr_type list_type)
{
    if (phrase.syntax->kind != RC_SYNTAX_SPLICE)
        return rc_analyze_pattern(a, phrase, rc_item_type(list_type));
    rc_expr *run = rc_analyze_pattern(a, rc_part(phrase, 0), list_type);
    return rc_analyze_splice(a, run, phrase.syntax->place);
}

static rc_expr *analyze_list(rc_analyzer *a, rc_phrase phrase, rc_expr_type type)
{
    const rc_syntax *syntax = phrase.syntax;
    rc_expr *list = rc_expr_new(a, RC_EXPR_LIST, type, syntax->place, syntax->parts.count);
    for (size_t i = 0; i < list->count; i++)
        list->items[i] = rc_analyze_item_pattern(a, rc_part(phrase, i), type);
    list->type = rc_common_type(list->items, list->count);
    return rc_expr_inherit(list);
}

/* `names` were each bound by one of the alternatives. Those that all of them bind stay bound. */
static void merge_bindings(rc_analyzer *a, const rc_name_list *names, const rc_expr *choice,
                           size_t outer_scopes)
{
    for (size_t i = 0; i < names->count; i++)
        names->items[i]->binding_count++;
    for (size_t i = 0; i < names->count; i++) {
        rc_name *name = names->items[i];
        bool is_visible =
            name->kind == RC_NAME_VARIABLE && name->scope && name->scope->serial < outer_scopes;
        if (name->binding_count && name->binding_count < choice->count && is_visible)
            rc_complain(a, name->place, "'%s' is not bound by every alternative", name->text)
                ->hint = "bind it in all of them, or write '_'";
        if (name->binding_count == choice->count || (name->binding_count && is_visible)) {
            name->is_bound = true;
            RC_PUSH(a->arena, &a->bound, name);
        }
        name->binding_count = 0;
    }
}

static rc_expr *analyze_alternatives(rc_analyzer *a, rc_phrase phrase, rc_expr_type type)
{
    const rc_syntax *syntax = phrase.syntax;
    rc_expr *choice =
        pattern_new(a, RC_EXPR_ALTERNATIVES, type, syntax->place, syntax->parts.count);
    size_t already_bound = a->bound.count, outer_scopes = a->scope_count;
    rc_name_list names = {0};
    for (size_t i = 0; i < choice->count; i++) {
        choice->items[i] = rc_analyze_pattern(a, rc_part(phrase, i), type);
        while (a->bound.count > already_bound) {
            rc_name *name = a->bound.items[--a->bound.count];
            name->is_bound = false;
            RC_PUSH(a->arena, &names, name);
        }
    }
    merge_bindings(a, &names, choice, outer_scopes);
    return rc_expr_inherit(choice);
}

/* After a call to an unknown operator, binds the names in it, so that they are not reported too. */
static void bind_within(rc_analyzer *a, rc_phrase call)
{
    for (size_t i = 0; i < call.syntax->parts.count; i++) {
        rc_phrase argument = rc_part(call, i);
        rc_syntax_kind kind = argument.syntax->kind;
        if (kind == RC_SYNTAX_NAMED || kind == RC_SYNTAX_SPLICE)
            rc_analyze_pattern(a, rc_part(argument, 0), RC_TYPE_ANY);
        else if (kind != RC_SYNTAX_REST)
            rc_analyze_pattern(a, argument, RC_TYPE_ANY);
        else if (argument.syntax->parts.count)
            rc_analyze_pattern(a, rc_part(argument, 0), RC_TYPE_BUNDLE);
    }
}

/* A def from a file that is not `use`d must not turn a pattern's variable into a constant. */
static bool names_unimported_def(rc_analyzer *a, rc_phrase phrase)
{
    const rc_name *name = phrase.syntax->kind == RC_SYNTAX_NAME ? rc_look_up_name(a, phrase) : NULL;
    return name && name->kind == RC_NAME_DEF && name->scope == a->global;
}

static rc_expr *analyze(rc_analyzer *a, rc_phrase phrase, rc_expr_type type)
{
    do {
        if (names_unimported_def(a, phrase))
            return bind_new(a, phrase, type);
        rc_name *parameter = rc_repeated_parameter(a, phrase);
        if (parameter)
            return analyze_parameter(a, parameter, type);
    } while (rc_expand_once(a, &phrase));

    switch (phrase.syntax->kind) {
    case RC_SYNTAX_NAME:
        return analyze_name(a, phrase, type);
    case RC_SYNTAX_LIST:
        return analyze_list(a, phrase, type);
    case RC_SYNTAX_ALTERNATIVES:
        return analyze_alternatives(a, phrase, type);
    default:
        break;
    }
    rc_expr *node = rc_analyze_node(a, phrase, RC_IN_PATTERN);
    if (node)
        return node;
    rc_expr *computed = rc_analyze_expression(a, phrase, 0);
    if (computed->kind == RC_EXPR_INVALID && phrase.syntax->kind == RC_SYNTAX_CALL)
        bind_within(a, phrase);
    return computed;
}

rc_expr *rc_analyze_pattern(rc_analyzer *a, rc_phrase phrase, rc_expr_type type)
{
    rc_place place = phrase.syntax->place;
    if (!rc_descend(a, place))
        return rc_expr_invalid(a, place);
    rc_expr *pattern = analyze(a, phrase, type);
    pattern->place = place;
    rc_ascend(a);
    return pattern;
}
