/* Expanding defs and `for` lists. */
#include "compiler/analyze/expression.h"

static rc_phrase invalid(rc_analyzer *a, rc_phrase phrase)
{
    rc_syntax *syntax = RC_NEW(a->arena, rc_syntax);
    syntax->place = syntax->name_place = phrase.syntax->place;
    syntax->name = "";
    return (rc_phrase){syntax, phrase.scope};
}

/* ---- Defs ---- */

/* A variable does not hide a def or a function of its name from a call. */
static rc_name *look_up_callee(rc_analyzer *a, rc_phrase name)
{
    for (const rc_name_scope *scope = name.scope; scope; scope = scope->parent) {
        rc_name *found = rc_find_name(a, scope, name.syntax->name);
        if (found && scope == a->global && rc_find_operator(a, found->text))
            return NULL;
        if (found && (found->kind == RC_NAME_MACRO || found->kind == RC_NAME_DEF))
            return found;
    }
    return NULL;
}

/* The def itself, where `name` may be its alias in another file. */
static rc_name *use_def(rc_analyzer *a, rc_name *name, rc_place place)
{
    if (name->conflict) {
        rc_diagnostic *error =
            rc_complain(a, place, "both %s and %s define '%s'", name->original->place.source->path,
                        name->conflict->place.source->path, name->text);
        error->hint = "rename one, or 'use' only the file that you mean";
    }
    rc_name *def = name->original ? name->original : name;
    def->is_used = true;
    return def;
}

rc_phrase rc_callee(rc_analyzer *a, rc_phrase call)
{
    rc_phrase callee = call;
    for (int steps = 0; steps <= RC_MAX_NESTING; steps++) {
        rc_name *name = look_up_callee(a, callee);
        if (!name || (name->kind == RC_NAME_DEF && name->def->arguments))
            return callee;
        if (name->kind == RC_NAME_DEF)
            name = use_def(a, name, callee.syntax->name_place);
        name->is_used = true;
        rc_phrase meaning = name->def ? (rc_phrase){name->def->head, name->scope} : name->phrase;
        if (meaning.syntax->kind != RC_SYNTAX_NAME) {
            rc_add_note(
                rc_complain(a, callee.syntax->name_place, "'%s' cannot be called", name->text),
                meaning.syntax->place, "it stands for this");
            return invalid(a, call);
        }
        callee = meaning;
    }
    rc_complain(a, call.syntax->name_place, "'%s' is defined in terms of itself",
                call.syntax->name);
    return invalid(a, call);
}

static bool is_recursive(rc_analyzer *a, const rc_name *def, rc_phrase use)
{
    int depth = 0;
    for (const rc_name_scope *scope = use.scope; scope->def; scope = scope->caller) {
        if (scope->def == def) {
            rc_complain(a, use.syntax->name_place, "'%s' is defined in terms of itself", def->text)
                ->hint = "a def cannot be recursive";
            return true;
        }
        if (++depth >= RC_MAX_NESTING) {
            rc_complain(a, use.syntax->name_place,
                        "defs are nested more than %d deep here, which is the limit",
                        RC_MAX_NESTING);
            return a->has_given_up = true;
        }
    }
    return false;
}

static bool bind_arguments(rc_analyzer *a, const rc_name *def, rc_phrase call, rc_name_scope *body)
{
    const rc_syntax *parameters = def->def->arguments;
    size_t count = parameters->parts.count;
    if (call.syntax->parts.count != count) {
        rc_add_note(rc_complain(a, call.syntax->place, "'%s' takes %zu argument%s, not %zu",
                                def->text, count, count == 1 ? "" : "s", call.syntax->parts.count),
                    def->place, "it is defined here");
        return false;
    }
    for (size_t i = 0; i < count; i++) {
        rc_phrase argument = rc_part(call, i);
        rc_syntax_kind kind = argument.syntax->kind;
        if (kind == RC_SYNTAX_NAMED || kind == RC_SYNTAX_SPLICE || kind == RC_SYNTAX_REST) {
            rc_complain(a, argument.syntax->place,
                        "a def takes its arguments one by one, in order");
            return false;
        }
        rc_declare_name(a, body, parameters->parts.items[i], RC_NAME_MACRO)->phrase = argument;
        a->phrase_count++;
    }
    return true;
}

static rc_phrase enter_def(rc_analyzer *a, rc_name *name, rc_phrase use)
{
    const rc_name *def = use_def(a, name, use.syntax->name_place);
    if (!use.scope->def)
        a->expansion = use.syntax->place;
    if (is_recursive(a, def, use))
        return invalid(a, use);
    rc_name_scope *body = rc_name_scope_new(a, def->scope);
    body->def = def;
    body->caller = use.scope;
    if (def->def->arguments && !bind_arguments(a, def, use, body))
        return invalid(a, use);
    return (rc_phrase){def->def->clauses ? def->def->clauses : def->def->head, body};
}

static bool expand_call(rc_analyzer *a, rc_phrase *call)
{
    rc_phrase callee = rc_callee(a, *call);
    if (callee.syntax->kind == RC_SYNTAX_INVALID) {
        *call = callee;
        return true;
    }
    rc_name *def = look_up_callee(a, callee);
    if (def && def->def->clauses) {
        rc_complain(a, call->syntax->name_place, "'%s' is a def of clauses, not a value", def->text)
            ->hint = "among the clauses of an op, write 'use' before it";
        *call = invalid(a, *call);
    } else if (def) {
        *call = enter_def(a, def, *call);
    }
    return def;
}

rc_phrase rc_expand_use(rc_analyzer *a, rc_phrase use, rc_name_scope *op_scope)
{
    rc_name *def = look_up_callee(a, use);
    if (def && def->def && def->def->clauses) {
        rc_phrase clauses = enter_def(a, def, use);
        if (clauses.scope != use.scope)
            clauses.scope->op = op_scope;
        return clauses;
    }
    rc_suggestion suggestion = {.word = rc_str_of(use.syntax->name)};
    rc_suggest_names(use.scope, &suggestion);
    rc_complain(a, use.syntax->name_place, "there is no def of clauses named '%s'",
                use.syntax->name)
        ->hint = rc_did_you_mean(a->arena, &suggestion, NULL);
    return invalid(a, use);
}

static bool expand_name(rc_analyzer *a, rc_phrase *phrase)
{
    rc_name *name = rc_look_up_name(a, *phrase);
    if (name && name->kind == RC_NAME_DEF) {
        *phrase = enter_def(a, name, *phrase);
        return true;
    }
    if (!name || name->kind != RC_NAME_MACRO || name->is_bound)
        return false;
    name->is_used = true;
    *phrase = name->phrase;
    return true;
}

bool rc_expand_once(rc_analyzer *a, rc_phrase *phrase)
{
    rc_syntax_kind kind = phrase->syntax->kind;
    if (kind != RC_SYNTAX_CALL && kind != RC_SYNTAX_NAME)
        return false;
    if (!rc_descend(a, phrase->syntax->place)) {
        *phrase = invalid(a, *phrase);
        return true;
    }
    rc_ascend(a);
    return kind == RC_SYNTAX_CALL ? expand_call(a, phrase) : expand_name(a, phrase);
}

rc_phrase rc_expand(rc_analyzer *a, rc_phrase phrase)
{
    while (rc_expand_once(a, &phrase))
        continue;
    return phrase;
}

static size_t count_mentions(const rc_syntax *syntax, const char *name)
{
    size_t count = syntax->kind == RC_SYNTAX_NAME && strcmp(syntax->name, name) == 0;
    for (size_t i = 0; i < syntax->parts.count && count < 2; i++)
        count += count_mentions(syntax->parts.items[i], name);
    return count;
}

rc_name *rc_repeated_parameter(rc_analyzer *a, rc_phrase phrase)
{
    rc_name *name = phrase.syntax->kind == RC_SYNTAX_NAME ? rc_look_up_name(a, phrase) : NULL;
    if (!name || name->kind != RC_NAME_MACRO || !name->scope->def || name->is_bound)
        return NULL;
    const rc_syntax *body = name->scope->def->def->head;
    return body && count_mentions(body, name->text) > 1 ? name : NULL;
}

/* ---- `for` lists ---- */

static bool is_integer(rc_analyzer *a, rc_phrase phrase, int64_t *number)
{
    const rc_syntax *syntax = rc_expand(a, phrase).syntax;
    return syntax->kind == RC_SYNTAX_NUMBER && rc_parse_int(rc_str_of(syntax->name), number);
}

/* range(n) and range(m, n), if they are written in digits. */
static bool list_range(rc_analyzer *a, rc_phrase call, rc_phrases *items)
{
    size_t count = call.syntax->parts.count;
    int64_t start = 0, stop;
    if (strcmp(call.syntax->name, "range") != 0 || count < 1 || count > 2 ||
        !is_integer(a, rc_part(call, count - 1), &stop) ||
        (count == 2 && !is_integer(a, rc_part(call, 0), &start)))
        return false;
    for (int64_t i = start; i < stop && rc_descend(a, call.syntax->place); i++) {
        rc_syntax number = {.kind = RC_SYNTAX_NUMBER,
                            .place = call.syntax->place,
                            .name = rc_format(a->arena, "%lld", (long long)i)};
        RC_PUSH(a->arena, items, (rc_phrase){RC_COPY(a->arena, rc_syntax, &number, 1), call.scope});
        rc_ascend(a);
    }
    return true;
}

/* Adds the items of a list that is written out. False for one that has to be computed. */
static bool list_items(rc_analyzer *a, rc_phrase list, rc_phrases *items)
{
    list = rc_expand(a, list);
    if (list.syntax->kind == RC_SYNTAX_CALL)
        return list_range(a, list, items);
    if (list.syntax->kind != RC_SYNTAX_LIST || !rc_descend(a, list.syntax->place))
        return false;
    bool is_written_out = true;
    a->phrase_count += list.syntax->parts.count;
    for (size_t i = 0; i < list.syntax->parts.count && is_written_out; i++) {
        rc_phrase item = rc_part(list, i);
        if (item.syntax->kind == RC_SYNTAX_SPLICE)
            is_written_out = list_items(a, rc_part(item, 0), items);
        else
            RC_PUSH(a->arena, items, item);
    }
    rc_ascend(a);
    return is_written_out;
}

typedef struct walk {
    rc_analyzer *analyzer;
    rc_task task;
    bool *is_expanded;
    rc_text description;
    void (*analyze)(rc_analyzer *a, const rc_variant *variant);
} walk;

static bool bind_name(walk *w, const rc_syntax *name, rc_phrase item)
{
    rc_analyzer *a = w->analyzer;
    if (item.scope == w->task.scope && item.syntax->kind == RC_SYNTAX_NAME &&
        strcmp(item.syntax->name, name->name) == 0) {
        rc_complain(a, item.syntax->place, "'%s' is defined in terms of itself", name->name);
        return false;
    }
    rc_declare_name(a, w->task.scope, name, RC_NAME_MACRO)->phrase = item;
    bool is_word = item.syntax->kind == RC_SYNTAX_NUMBER || item.syntax->kind == RC_SYNTAX_NAME;
    rc_text_printf(&w->description, "%s%s = %s", w->description.length ? ", " : "", name->name,
                   is_word ? item.syntax->name : rc_place_excerpt(a->arena, item.syntax->place));
    return true;
}

static bool bind_item(walk *w, const rc_syntax *binder, rc_phrase item)
{
    if (binder->kind == RC_SYNTAX_NAME)
        return bind_name(w, binder, item);
    rc_phrases parts = {0};
    if (!list_items(w->analyzer, item, &parts) || parts.count != binder->parts.count) {
        rc_complain(w->analyzer, item.syntax->place, "expected a list of %zu, to match %s",
                    binder->parts.count, rc_place_excerpt(w->analyzer->arena, binder->place));
        return false;
    }
    for (size_t i = 0; i < parts.count; i++)
        if (!bind_name(w, binder->parts.items[i], parts.items[i]))
            return false;
    return true;
}

/* Whether the list is a variable that shadows a def. Lists are expanded before variables are bound,
 * so an ordinary lookup would find the def. */
static bool names_variable(const walk *w, size_t clause, rc_phrase list)
{
    const rc_name *def =
        list.syntax->kind == RC_SYNTAX_NAME ? rc_look_up_name(w->analyzer, list) : NULL;
    if (!def || def->kind != RC_NAME_DEF)
        return false;
    const rc_statement *rule = w->task.statement;
    bool is_unimported = def->scope == w->analyzer->global;
    for (size_t i = 0; i < clause; i++) {
        const rc_syntax *earlier = rule->clauses->parts.items[i];
        if (earlier->parts.count == 2 && (is_unimported || earlier->kind == RC_SYNTAX_LET) &&
            count_mentions(earlier->parts.items[1], def->text))
            return true;
    }
    return is_unimported && count_mentions(rule->head, def->text);
}

static void expand_from(walk *w, size_t first);

static void expand_list(walk *w, size_t clause, const rc_phrases *items)
{
    rc_analyzer *a = w->analyzer;
    const rc_syntax *loop = w->task.statement->clauses->parts.items[clause];
    if (!items->count)
        rc_complain(a, loop->parts.items[0]->place, "this list is empty, so nothing is left");
    size_t locals = a->locals.count, described = w->description.length;
    for (size_t i = 0; i < items->count && rc_descend(a, loop->place); i++) {
        if (bind_item(w, loop->parts.items[1], items->items[i]))
            expand_from(w, clause + 1);
        rc_forget_locals(a, locals);
        w->description.length = described;
        rc_ascend(a);
    }
}

static void expand_from(walk *w, size_t first)
{
    rc_analyzer *a = w->analyzer;
    rc_phrase clauses = {w->task.statement->clauses, w->task.scope};
    for (size_t i = first; i < clauses.syntax->parts.count; i++) {
        rc_phrase clause = rc_part(clauses, i);
        rc_phrases items = {0};
        w->is_expanded[i] = clause.syntax->kind == RC_SYNTAX_FOR &&
                            !names_variable(w, i, rc_part(clause, 0)) &&
                            list_items(a, rc_part(clause, 0), &items);
        if (w->is_expanded[i]) {
            expand_list(w, i, &items);
            return;
        }
    }
    const char *description = rc_str_copy(a->arena, rc_text_str(&w->description)).bytes;
    w->analyze(a, &(rc_variant){w->task, description, w->is_expanded});
}

void rc_each_variant(rc_analyzer *a, rc_task task,
                     void (*analyze)(rc_analyzer *a, const rc_variant *variant))
{
    task.scope = rc_name_scope_new(a, task.scope);
    bool *is_expanded = RC_NEW_ARRAY(a->arena, bool, task.statement->clauses->parts.count);
    expand_from(&(walk){a, task, is_expanded, {.arena = a->arena}, analyze}, 0);
}
