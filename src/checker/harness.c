#include "checker/harness.h"

#include "codegen/matcher/emit.h"

static const rc_pass_def *pass_named(rc_arena *arena, const rc_program *program, const char *name)
{
    rc_suggestion suggestion = {.word = rc_str_of(name)};
    for (size_t i = 0; i < program->passes.count; i++) {
        if (strcmp(program->passes.items[i]->name, name) == 0)
            return program->passes.items[i];
        rc_suggest(&suggestion, program->passes.items[i]->name);
    }
    rc_fail(rc_arena_context(arena), RC_ERROR_ARGUMENT, "these files have no pass named '%s'%s",
            rc_printable(arena, suggestion.word),
            suggestion.best ? rc_format(arena, "; did you mean '%s'?", suggestion.best) : "");
}

rc_harness *rc_harness_new(rc_arena *arena, const rc_program *program, const char *pass)
{
    rc_harness *harness = RC_NEW(arena, rc_harness);
    harness->arena = harness->snippet_numbers.table.arena = arena;
    harness->program = program;
    harness->pass = pass ? pass_named(arena, program, pass) : NULL;
    harness->variables = RC_NEW_ARRAY(arena, rc_term, program->variable_count);
    return harness;
}

const rc_chip *rc_harness_chip(const rc_harness *harness, const char *const *families, size_t index)
{
    const rc_chip *chip;
    for (size_t i = 0; (chip = rc_rulebook_chip(harness->book, i)); i++)
        if (rc_runs_for(RC_STAGE_LOWER, families, chip) && index-- == 0)
            break;
    return chip;
}

size_t rc_harness_chip_count(const rc_harness *harness, const char *const *families)
{
    size_t count = 0;
    while (rc_harness_chip(harness, families, count))
        count++;
    return count;
}

static void describe_nothing(rc_match *m)
{
    (void)m;
}

/* A pass may name a family whose chips its file does not see. It is tried on a bare one. */
static void add_missing_chips(rc_harness *harness)
{
    for (size_t i = 0; i < harness->program->passes.count; i++) {
        const char *const *families = harness->program->passes.items[i]->families;
        if (!families || rc_harness_chip(harness, families, 0))
            continue;
        rc_chip bare = {*families, describe_nothing, *families,
                        "onnx",    *families,        .runs_onnx = true};
        RC_PUSH(harness->arena, &harness->book->chips, RC_COPY(harness->arena, rc_chip, &bare, 1));
    }
}

void rc_harness_attach(rc_harness *harness, const rc_rules *rules, rc_snippet *const *snippets)
{
    harness->rules = rules;
    harness->snippets = snippets;
    harness->book = rc_rulebook_new(harness->arena, &rules, 1);
    add_missing_chips(harness);
}

bool rc_pass_contains(const rc_pass_def *outer, const rc_pass_def *inner)
{
    while (inner && inner != outer)
        inner = inner->parent;
    return inner;
}

bool rc_harness_selects(const rc_harness *harness, const rc_pass_def *pass)
{
    return !harness->pass || rc_pass_contains(harness->pass, pass);
}

const rc_op *rc_harness_op(const rc_harness *harness, const rc_operator *op)
{
    return harness->book->sets->ops[op->index];
}

size_t rc_end_of_variants(const rc_program *program, size_t first)
{
    rc_place place = program->rules.items[first]->place;
    size_t end = first + 1;
    while (end < program->rules.count && program->rules.items[end]->place.source == place.source &&
           program->rules.items[end]->place.begin == place.begin)
        end++;
    return end;
}

const char *rc_place_name(rc_arena *arena, rc_place place)
{
    return rc_format(arena, "%s:%d", rc_printable(arena, rc_str_of(place.source->path)),
                     rc_place_line(place));
}

const char *rc_report_start(rc_arena *arena, rc_place place, const char *severity,
                            const char *variant)
{
    return rc_format(arena, variant[0] ? "%s: %s: with %s, " : "%s: %s: %s",
                     rc_place_name(arena, place), severity, variant);
}

/* ---- Calling snippets ---- */

/* NULL if the expression has no snippet yet. The key is the expression's address. */
static const size_t *snippet_number(const rc_harness *harness, const rc_expr *expr)
{
    uintptr_t address = (uintptr_t)expr;
    return rc_map_get(&harness->snippet_numbers, (rc_str){(const char *)&address, sizeof address});
}

static bool call(rc_harness *harness, rc_match *m, const rc_expr *expr, rc_term *result)
{
    return harness->snippets[*snippet_number(harness, expr)](m, harness->variables, result);
}

rc_term rc_compute(rc_harness *harness, rc_match *m, const rc_expr *expr)
{
    rc_term result;
    call(harness, m, expr, &result);
    return result;
}

static bool run_clause(rc_harness *harness, rc_match *m, const rc_clause *clause)
{
    if (clause->pattern)
        return call(harness, m, clause->pattern, NULL);
    rc_term value = rc_compute(harness, m, clause->value);
    if (clause->kind == RC_CLAUSE_LET)
        harness->variables[clause->variable->index] = value;
    return clause->kind == RC_CLAUSE_LET || rc_term_truth(m, value) == RC_TRUE;
}

const rc_clause *rc_run_clauses(rc_harness *harness, rc_match *m, const rc_clauses *clauses)
{
    for (size_t i = 0; i < clauses->count; i++)
        if (!run_clause(harness, m, &clauses->items[i]))
            return &clauses->items[i];
    return NULL;
}

/* ---- Writing snippets ---- */

typedef struct snippet_writer {
    rc_harness *harness;
    rc_c_emitter *emitter;
    RC_VECTOR(const char *) names;
} snippet_writer;

static bool load_variable(const rc_expr *expr, void *emitter)
{
    rc_c_emitter *e = emitter;
    if (expr->kind == RC_EXPR_VARIABLE && !rc_is_read(e, expr->variable)) {
        rc_note_reads(e, expr);
        rc_emit_assignment(e, expr->variable,
                           rc_format(e->arena, "rc_variables[%zu]", expr->variable->index));
    }
    return false;
}

static bool load_binding(const rc_expr *expr, void *emitter)
{
    if (expr->kind == RC_EXPR_BINDING)
        load_variable(&(rc_expr){.kind = RC_EXPR_VARIABLE, .variable = expr->variable}, emitter);
    return load_variable(expr, emitter);
}

static bool store_binding(const rc_expr *expr, void *emitter)
{
    if (expr->kind == RC_EXPR_BINDING)
        rc_emit_line(emitter, "rc_variables[%zu] = %s;", expr->variable->index,
                     rc_variable_name(emitter, expr->variable));
    return false;
}

/* False if there is nothing to write. */
static bool begin_snippet(snippet_writer *w, const rc_expr *key, const rc_expr *value)
{
    rc_harness *harness = w->harness;
    if (!key || snippet_number(harness, key))
        return false;
    uintptr_t address = (uintptr_t)key;
    rc_str bytes = rc_str_copy(harness->arena, (rc_str){(const char *)&address, sizeof address});
    *rc_map_slot(&harness->snippet_numbers, bytes) =
        RC_COPY(harness->arena, size_t, &w->names.count, 1);
    const char *name = rc_format(harness->arena, "rc_snippet_%zu", w->names.count);
    RC_PUSH(harness->arena, &w->names, name);
    rc_emit_function(
        w->emitter, "static bool %s(rc_match *m, rc_term *rc_variables, rc_term *rc_result)", name);
    rc_expr_find(value, load_variable, w->emitter);
    return true;
}

static void end_snippet(snippet_writer *w)
{
    rc_emit_line(w->emitter, "return true;");
    rc_emit_line(w->emitter, "}");
}

static void write_expression(snippet_writer *w, const rc_expr *expr)
{
    if (!begin_snippet(w, expr, expr))
        return;
    rc_emit_line(w->emitter, "*rc_result = %s;", rc_emit_expression(w->emitter, expr));
    end_snippet(w);
}

static void write_clauses(snippet_writer *w, const rc_clauses *clauses)
{
    for (size_t i = 0; i < clauses->count; i++) {
        const rc_clause *clause = &clauses->items[i];
        if (!clause->pattern) {
            write_expression(w, clause->value);
        } else if (begin_snippet(w, clause->pattern, clause->value)) {
            rc_expr_find(clause->pattern, load_binding, w->emitter);
            rc_emit_match(w->emitter, clause);
            rc_expr_find(clause->pattern, store_binding, w->emitter);
            end_snippet(w);
        }
    }
}

static void write_test(snippet_writer *w, const rc_test_def *test)
{
    for (size_t i = 0; i < test->inputs.count; i++) {
        write_expression(w, test->inputs.items[i].shape);
        write_expression(w, test->inputs.items[i].value);
    }
    write_clauses(w, &test->filters);
    write_clauses(w, &test->lets);
    write_clauses(w, &test->assertions);
    write_expression(w, test->tile);
    write_expression(w, test->graph);
    write_expression(w, test->expected);
}

static void write_computed_parts(snippet_writer *w, const rc_expr *pattern)
{
    if (!pattern || pattern->kind == RC_EXPR_VARIABLE)
        return;
    if (!pattern->is_pattern && pattern->kind != RC_EXPR_ARGUMENT) {
        write_expression(w, pattern);
        return;
    }
    for (size_t i = 0; i < pattern->count; i++)
        write_computed_parts(w, pattern->items[i]);
}

/* The search for a rule also starts from the tests of the passes around its own. */
static bool needs_test(const rc_harness *harness, const rc_test_def *test)
{
    return rc_harness_selects(harness, test->pass) || rc_pass_contains(test->pass, harness->pass);
}

rc_str rc_harness_source(rc_harness *harness)
{
    const rc_program *program = harness->program;
    snippet_writer w = {.harness = harness, .emitter = rc_emitter_new(harness->arena, program)};
    rc_global_name(w.emitter, RC_HARNESS_SNIPPETS);
    rc_emit_rules(w.emitter, RC_HARNESS_RULES);
    for (size_t i = 0; i < program->tests.count; i++)
        if (needs_test(harness, program->tests.items[i]))
            write_test(&w, program->tests.items[i]);
    for (size_t i = 0; i < program->rules.count; i++) {
        const rc_rule_def *rule = program->rules.items[i];
        if (!rc_harness_selects(harness, rule->pass))
            continue;
        write_computed_parts(&w, rule->pattern);
        for (size_t j = 0; j < rule->clauses.count; j++)
            write_computed_parts(&w, rule->clauses.items[j].pattern);
    }

    rc_emit_line(w.emitter, "bool (*const %s[])(rc_match *, rc_term *, rc_term *) = {",
                 RC_HARNESS_SNIPPETS);
    for (size_t i = 0; i < w.names.count; i++)
        rc_emit_line(w.emitter, "%s,", w.names.items[i]);
    rc_emit_line(w.emitter, "NULL");
    rc_emit_line(w.emitter, "};");
    return rc_c_source(w.emitter);
}
