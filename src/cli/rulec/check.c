/* `rulec check`. */
#include <errno.h>
#include <glob.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "checker/search/check.h"
#include "cli/rulec/module.h"
#include "model/onnx/onnx.h"

enum { MAX_EFFORT = 1000000 };

typedef struct check_request {
    const char *pass, *folder, *cases;
    rc_check_settings settings;
    bool drops_guards;
} check_request;

static check_request read_request(rc_command *command)
{
    check_request wanted = {0};
    const char *effort = "500", *seed = "0", *guards = NULL;
    const rc_command_option options[] = {
        {"pass", 'p', "NAME", &wanted.pass, "only the rules of this pass"},
        {"effort", 0, "N", &effort, "hundreds of graphs to try for each rule; by default, 500"},
        {"seed", 0, "N", &seed, "another number gives other graphs; by default, 0"},
        {"save", 0, "FOLDER", &wanted.folder, "also write each counterexample there, as ONNX"},
        {"guards", 0, NULL, &guards, "also drop each guard in turn; fail if nothing goes wrong"},
        {"cases", 0, "PATTERN", &wanted.cases, "also test the meanings on these ONNX files"},
        {0}};
    rc_read_options(
        command,
        "rulec check FILE.rule...\n\n"
        "Searches for small graphs on which a rule changes what is computed, and prints each as a\n"
        "`test` line. A rule that never fires fails too. This is testing, not proof.",
        options);
    wanted.settings.effort = (size_t)rc_read_number(command, "--effort", effort, 1, MAX_EFFORT);
    wanted.settings.seed = (uint64_t)rc_read_number(command, "--seed", seed, 0, INT64_MAX);
    wanted.drops_guards = guards != NULL;
    return wanted;
}

static bool has_primitives(const rc_model *model)
{
    RC_EACH_NODE (node, model->graph)
        if (!node->op->domain)
            return true;
    return false;
}

/* Writes FOLDER/PASS_N.onnx, for the pass's Nth rule. */
static void save(rc_arena *arena, const rc_program *program, size_t rule, rc_model *model,
                 const char *folder)
{
    if (has_primitives(model)) {
        (void)fputs("  it is not saved, since ONNX has no tile primitives\n", stderr);
        return;
    }
    const rc_pass_def *pass = program->rules.items[rule]->pass;
    size_t number = 0;
    for (size_t i = 0; i <= rule; i = rc_end_of_variants(program, i))
        number += program->rules.items[i]->pass == pass;
    if (mkdir(folder, 0777) != 0 && errno != EEXIST)
        rc_fail_on_path(arena, "make the folder", folder);
    const char *path = rc_format(arena, "%s/%s_%zu.onnx", folder, pass->name, number);
    rc_onnx_write(model, path, &(rc_write_settings){0});
    (void)fprintf(stderr, "  saved as %s\n", rc_printable(arena, rc_str_of(path)));
}

static void summarize_guards(rc_arena *arena, rc_guard_tally guards)
{
    (void)fprintf(stderr, "of %s, %zu proved needed, %zu explained and %zu idle\n",
                  rc_counted(arena, guards.needed + guards.explained + guards.idle, "guard"),
                  guards.needed, guards.explained, guards.idle);
}

static bool check_rules(rc_arena *arena, rc_harness *harness, const check_request *wanted)
{
    const rc_program *program = harness->program;
    size_t standings[RC_UNCHECKED + 1] = {0}, count = 0, compared = 0;
    rc_guard_tally guards = {0};
    rc_arena *scratch = rc_arena_new(arena);
    for (size_t i = 0; i < program->rules.count; i = rc_end_of_variants(program, i)) {
        if (!rc_harness_selects(harness, program->rules.items[i]->pass))
            continue;
        rc_check_result result = rc_check_rule(scratch, harness, i, &wanted->settings);
        (void)fputs(result.report, stderr);
        if (result.counterexample && wanted->folder)
            save(scratch, program, i, result.counterexample, wanted->folder);
        if (result.status == RC_PASSED && wanted->drops_guards)
            (void)fputs(rc_check_guards(scratch, harness, i, &wanted->settings, &guards), stderr);
        standings[result.status]++;
        count++;
        compared += result.compared;
        rc_arena_clear(scratch);
    }

    if (standings[RC_PASSED] == count)
        (void)fprintf(stderr, "%s passed, on %s\n", rc_counted(arena, count, "rule"),
                      rc_counted(arena, compared, "graph"));
    else
        (void)fprintf(stderr, "of %s, %zu passed, %zu refuted and %zu unchecked\n",
                      rc_counted(arena, count, "rule"), standings[RC_PASSED], standings[RC_REFUTED],
                      standings[RC_UNCHECKED]);
    if (wanted->drops_guards)
        summarize_guards(arena, guards);
    return standings[RC_PASSED] == count && !guards.idle;
}

/* Those of declared operators have no evaluator to differ from. */
static bool check_meanings(rc_arena *arena, rc_harness *harness, const check_request *wanted)
{
    const rc_program *program = harness->program;
    size_t count = 0, failures = 0;
    rc_meaning_tally total = {0};
    rc_arena *scratch = rc_arena_new(arena);
    for (size_t i = 0; i < program->meanings.count && !wanted->pass; i++) {
        const rc_meaning_def *meaning = &program->meanings.items[i];
        if (!meaning->node->op->onnx || !meaning->node->place.source->is_given)
            continue;
        size_t before = total.nodes;
        const char *report = rc_check_meaning(scratch, harness, meaning, &wanted->settings, &total);
        if (report)
            (void)fputs(report, stderr);
        else if (total.nodes == before)
            (void)fprintf(stderr, "%s: warning: no %s was found to test this meaning on\n",
                          rc_place_name(scratch, meaning->node->place), meaning->node->op->name);
        failures += report != NULL;
        count++;
        rc_arena_clear(scratch);
    }
    if (count)
        (void)fprintf(stderr, "of %s, %zu agreed with the evaluator, on %s\n",
                      rc_counted(arena, count, "meaning"), count - failures,
                      rc_counted(arena, total.elements, "element"));
    return !failures;
}

static void free_paths(void *paths)
{
    globfree(paths);
}

static bool check_cases(rc_arena *arena, rc_harness *harness, const char *pattern)
{
    glob_t *paths = RC_NEW(arena, glob_t);
    if (glob(pattern, 0, NULL, paths) != 0)
        rc_fail(rc_arena_context(arena), RC_ERROR_ARGUMENT, "no file matches '%s'",
                rc_printable(arena, rc_str_of(pattern)));
    rc_arena_defer(arena, free_paths, paths);
    size_t agreed = 0, failures = 0;
    rc_arena *scratch = rc_arena_new(arena);
    for (size_t i = 0; i < paths->gl_pathc; i++) {
        rc_meaning_tally tally = {0};
        const char *report = rc_check_meaning_on(scratch, harness, paths->gl_pathv[i], &tally);
        (void)fputs(report ? report : "", stderr);
        failures += report != NULL;
        agreed += !report && tally.elements;
        rc_arena_clear(scratch);
    }
    (void)fprintf(stderr,
                  "of %s, %zu agreed, %zu differed and %zu had no element that is modelled\n",
                  rc_counted(arena, paths->gl_pathc, "case"), agreed, failures,
                  paths->gl_pathc - agreed - failures);
    return !failures;
}

int rc_check_command(rc_command *command)
{
    rc_arena *arena = command->arena;
    check_request wanted = read_request(command);
    rc_check_operand_tables(rc_arena_context(arena));
    rc_harness *harness = rc_load_harness(command, wanted.pass);
    if (!harness)
        return EXIT_FAILURE;
    bool has_passed = check_meanings(arena, harness, &wanted);
    if (wanted.cases)
        has_passed &= check_cases(arena, harness, wanted.cases);
    if (harness->program->rules.count || !harness->program->meanings.count)
        has_passed &= check_rules(arena, harness, &wanted);
    return has_passed ? EXIT_SUCCESS : EXIT_FAILURE;
}
