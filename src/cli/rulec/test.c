/* `rulec test`. */
#include <stdio.h>
#include <stdlib.h>

#include "checker/test/test.h"
#include "cli/rulec/module.h"

static size_t print_problem(const char *problem)
{
    if (problem)
        (void)fputs(problem, stderr);
    return problem != NULL;
}

static size_t report_gaps(rc_arena *arena, const rc_harness *harness, const rc_tally *tally)
{
    const rc_program *program = harness->program;
    size_t gaps = 0;
    for (size_t i = 0; i < program->rules.count; i = rc_end_of_variants(program, i))
        if (rc_harness_selects(harness, program->rules.items[i]->pass))
            gaps += print_problem(rc_coverage_gap(arena, program, i, tally));
    return gaps;
}

static bool run_tests(rc_arena *arena, rc_harness *harness, bool wants_coverage)
{
    const rc_program *program = harness->program;
    rc_tally tally = {.coverage = RC_NEW_ARRAY(arena, rc_coverage, program->rules.count)};
    rc_arena *scratch = rc_arena_new(arena);
    size_t count = 0, failures = 0;
    for (size_t i = 0; i < program->tests.count; i++) {
        if (!rc_harness_selects(harness, program->tests.items[i]->pass))
            continue;
        count++;
        failures += print_problem(rc_run_test(scratch, harness, program->tests.items[i], &tally));
        rc_arena_clear(scratch);
    }
    size_t gaps = wants_coverage && !failures ? report_gaps(arena, harness, &tally) : 0;

    if (failures)
        (void)fprintf(stderr, "%zu of %s failed", failures, rc_counted(arena, count, "test"));
    else
        (void)fprintf(stderr, "%s passed, in %s", rc_counted(arena, count, "test"),
                      rc_counted(arena, tally.runs, "run"));
    if (tally.unevaluated)
        (void)fprintf(stderr, "; %zu could not be evaluated", tally.unevaluated);
    if (gaps)
        (void)fprintf(stderr, "; tests are missing for %s", rc_counted(arena, gaps, "rule"));
    (void)fputs("\n", stderr);
    return !failures && !gaps;
}

int rc_test_command(rc_command *command)
{
    const char *pass = NULL, *coverage = NULL;
    const rc_command_option options[] = {
        {"pass", 'p', "NAME", &pass, "only the tests of this pass"},
        {"coverage", 0, NULL, &coverage,
         "require of each rule a test where it fires, and one where it must not"},
        {0}};
    rc_read_options(
        command,
        "rulec test FILE.rule...\n\n"
        "Runs the files' `test` lines, for each opset and chip that can express them, and\n"
        "evaluates each graph before and after it is rewritten.",
        options);
    rc_harness *harness = rc_load_harness(command, pass);
    return harness && run_tests(command->arena, harness, coverage) ? EXIT_SUCCESS : EXIT_FAILURE;
}
