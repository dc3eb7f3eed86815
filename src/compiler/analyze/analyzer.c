/* The order of analysis: every declaration, then every body, then the program as a whole. */
#include "compiler/analyze/statement.h"

typedef RC_VECTOR(rc_task) task_list;

static void declare_def(rc_analyzer *a, const rc_statement *statement, rc_name_scope *scope)
{
    const rc_syntax *name = statement->name;
    if (rc_op_named(rc_str_of(name->name)))
        rc_complain(a, name->place, "ONNX already has an operator named %s", name->name);
    if (statement->arguments && statement->arguments->parts.count > RC_MAX_PARAMETERS) {
        rc_complain(a, name->place, "this def has more than %d arguments, which is the limit",
                    RC_MAX_PARAMETERS);
        a->has_given_up = true;
    }
    rc_name *def = rc_declare_name(a, scope, name, RC_NAME_DEF);
    def->def = statement;
    if (statement->clauses)
        rc_declare_fields(a, statement->clauses);
    if (def->scope)
        RC_PUSH(a->arena, &a->defs, def);
}

/* Makes a file's defs visible in `scope`, where those at the least distance win. */
static void import_defs(rc_analyzer *a, const rc_name_scope *file, rc_name_scope *scope,
                        size_t distance)
{
    for (rc_name *def = file->latest; def; def = def->previous) {
        rc_name *alias = rc_find_name(a, scope, def->text);
        if (!alias || alias->kind != RC_NAME_DEF) {
            alias = rc_declare_name(a, scope, def->def->name, RC_NAME_DEF);
            alias->def = def->def;
            alias->original = def;
            alias->distance = distance;
        } else if (alias->distance == distance) {
            alias->conflict = def;
        }
    }
}

/* A name is sought in its own file, then in those that it uses, and only then in the others. */
static void connect_file(rc_analyzer *a, const rc_source *source, rc_name_scope *const *scopes)
{
    rc_arena *work = rc_arena_new(a->arena);
    size_t *distances = RC_NEW_ARRAY(work, size_t, a->program->sources.count);
    RC_VECTOR(const rc_source *) reached = {0};
    RC_PUSH(work, &reached, source);
    distances[source->index] = 1;
    for (size_t i = 0; i < reached.count; i++) {
        const rc_source *user = reached.items[i];
        for (size_t j = 0; j < user->used.count; j++) {
            const rc_source *used = user->used.items[j];
            if (distances[used->index])
                continue;
            distances[used->index] = distances[user->index] + 1;
            RC_PUSH(work, &reached, used);
            import_defs(a, scopes[used->index], scopes[source->index]->parent,
                        distances[used->index]);
        }
    }
    if (!source->is_prelude)
        import_defs(a, scopes[source->index], a->global, 0);
    /* Every proof trusts the prelude, so a user's def must not hide a function that it calls. */
    for (size_t i = 0; source->is_prelude && i < reached.count; i++)
        scopes[reached.items[i]->index]->parent->parent = NULL;
    rc_arena_free(work);
}

static void declare_body(rc_analyzer *a, rc_task block, task_list *tasks)
{
    bool is_given = block.statement->place.source->is_given;
    bool is_file = !block.statement->name;
    for (size_t i = 0; i < block.statement->body.count; i++) {
        const rc_statement *statement = block.statement->body.items[i];
        if (is_file && is_given && statement->kind == RC_STATEMENT_RULE && !block.pass)
            block.pass = rc_open_file_pass(a, statement);
    }

    for (size_t i = 0; i < block.statement->body.count; i++) {
        rc_task task = {block.statement->body.items[i], block.scope, block.pass};
        switch (task.statement->kind) {
        case RC_STATEMENT_USE:
            break;
        case RC_STATEMENT_DEF:
            declare_def(a, task.statement, task.scope);
            break;
        case RC_STATEMENT_CHIP:
            rc_declare_chip(a, task.statement);
            RC_PUSH(a->arena, tasks, task);
            break;
        case RC_STATEMENT_OP:
            rc_declare_op(a, task.statement);
            RC_PUSH(a->arena, tasks, task);
            break;
        case RC_STATEMENT_PASS:
            task.scope = rc_name_scope_new(a, block.scope);
            if (is_given)
                task.pass = rc_open_pass(a, task.statement, is_file ? NULL : block.pass);
            declare_body(a, task, tasks);
            break;
        case RC_STATEMENT_DEFAULT:
        case RC_STATEMENT_MEANING:
            RC_PUSH(a->arena, tasks, task);
            break;
        case RC_STATEMENT_RULE:
        case RC_STATEMENT_TEST:
            if (is_given)
                RC_PUSH(a->arena, tasks, task);
            break;
        }
    }
}

static void analyze_task(rc_analyzer *a, rc_task task)
{
    size_t locals = a->locals.count;
    a->statement = task.statement;
    a->expansion = (rc_place){0};
    if (task.statement->kind == RC_STATEMENT_CHIP)
        rc_analyze_chip(a, task);
    else if (task.statement->kind == RC_STATEMENT_OP)
        rc_analyze_op(a, task);
    else if (task.statement->kind == RC_STATEMENT_DEFAULT)
        rc_each_variant(a, task, rc_analyze_default);
    else if (task.statement->kind == RC_STATEMENT_MEANING)
        rc_each_variant(a, task, rc_analyze_meaning);
    else if (task.statement->kind == RC_STATEMENT_RULE)
        rc_each_variant(a, task, rc_analyze_rule);
    else
        rc_each_variant(a, task, rc_analyze_test);
    rc_forget_locals(a, locals);
    a->statement = NULL;
}

/* A file with no rules and no tests is a library, whose defs are there for others. */
static void warn_of_unused_defs(rc_analyzer *a, const task_list *tasks)
{
    bool *has_rules = RC_NEW_ARRAY(a->arena, bool, a->program->sources.count);
    for (size_t i = 0; i < tasks->count; i++) {
        const rc_statement *statement = tasks->items[i].statement;
        has_rules[statement->place.source->index] |= statement->kind == RC_STATEMENT_RULE;
    }
    for (size_t i = 0; i < a->defs.count; i++) {
        const rc_name *def = a->defs.items[i];
        if (!def->is_used && has_rules[def->place.source->index])
            rc_warn_at(a->diagnostics, RC_WARN_UNUSED_DEF, def->place, "the def '%s' is never used",
                       def->text);
    }
}

const rc_program *rc_analyze(rc_arena *arena, const rc_files *files, rc_diagnostics *diagnostics)
{
    rc_analyzer analyzer = {.arena = arena,
                            .diagnostics = diagnostics,
                            .program = RC_NEW(arena, rc_program),
                            .names.arena = arena,
                            .operators.table.arena = arena,
                            .fields_read.table.arena = arena,
                            .passes.table.arena = arena};
    rc_analyzer *a = &analyzer;
    bool has_syntax_errors = diagnostics->error_count;
    a->global = rc_name_scope_new(a, NULL);

    task_list tasks = {0};
    rc_name_scope **scopes = RC_NEW_ARRAY(arena, rc_name_scope *, files->count);
    for (size_t i = 0; i < files->count; i++) {
        RC_PUSH(arena, &a->program->sources, files->items[i].source);
        scopes[i] = rc_name_scope_new(a, rc_name_scope_new(a, a->global));
        declare_body(a, (rc_task){files->items[i].contents, scopes[i], NULL}, &tasks);
    }
    for (size_t i = 0; i < files->count; i++)
        connect_file(a, files->items[i].source, scopes);
    for (size_t i = 0; i < tasks.count && !a->has_given_up; i++)
        analyze_task(a, tasks.items[i]);
    rc_refuse_circular_meanings(a);
    rc_settle_passes(a);
    rc_settle_families(a);

    if (!has_syntax_errors && !a->complaint_count) {
        warn_of_unused_defs(a, &tasks);
        rc_find_hidden_rules(a);
        rc_find_loops(a);
        rc_find_misspelt_fields(a);
    }
    return a->program;
}
