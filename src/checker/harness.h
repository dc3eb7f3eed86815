/* The checker runs rules on small models, for `rulec test` (test/) and `rulec check` (search/).
 *
 *   rc_harness     a program's syntax tree, with its rules compiled to the C that an optimizer runs
 *   rc_snippet     one expression of a test or a pattern, compiled to a function beside the rules
 *   rc_test_model  a model to rewrite, made from an inline test or from a case (search/case.h)
 *
 * The checker never interprets a rule, so what it tests is what ships. Snippets share the harness's
 * `variables`, so only one test or pattern is computed at a time. */
#ifndef RC_CHECKER_HARNESS_H
#define RC_CHECKER_HARNESS_H

#include "compiler/syntax/ast.h"
#include "engine/driver.h"

/* The symbols that the compiled source defines. */
#define RC_HARNESS_RULES "harness_rules"
#define RC_HARNESS_SNIPPETS "harness_snippets"

/* Reads and binds `variables`. False if it is a clause whose pattern does not match. */
typedef bool rc_snippet(rc_match *m, rc_term *variables, rc_term *result);

typedef struct rc_harness {
    rc_arena *arena;
    const rc_program *program;
    const rc_pass_def *pass; /* the one to test, or NULL for all */
    const rc_rules *rules;
    rc_rulebook *book;
    rc_term *variables; /* by rc_variable.index */
    rc_map snippet_numbers;
    rc_snippet *const *snippets;
} rc_harness;

/* Fails, with a suggestion, if `pass` is neither NULL nor the name of one. */
rc_harness *rc_harness_new(rc_arena *arena, const rc_program *program, const char *pass);
/* The C to compile and load, before rc_harness_attach. */
rc_str rc_harness_source(rc_harness *harness);
void rc_harness_attach(rc_harness *harness, const rc_rules *rules, rc_snippet *const *snippets);

/* Whether `inner`, which may be NULL, is `outer` or lies inside it. */
bool rc_pass_contains(const rc_pass_def *outer, const rc_pass_def *inner);
bool rc_harness_selects(const rc_harness *harness, const rc_pass_def *pass);
/* The `index`th of the chips that lowering for `families` is tried on, or NULL past the end. */
const rc_chip *rc_harness_chip(const rc_harness *harness, const char *const *families,
                               size_t index);
size_t rc_harness_chip_count(const rc_harness *harness, const char *const *families);
const rc_op *rc_harness_op(const rc_harness *harness, const rc_operator *op);
/* The variants of a rule are next to each other. Returns the index after the last. */
size_t rc_end_of_variants(const rc_program *program, size_t first);
/* "pad.rule:2" */
const char *rc_place_name(rc_arena *arena, rc_place place);
/* "pad.rule:2: error: with Op = Add, " */
const char *rc_report_start(rc_arena *arena, rc_place place, const char *severity,
                            const char *variant);

/* For the parts of a test, and what a pattern compares its operands with. */
rc_term rc_compute(rc_harness *harness, rc_match *m, const rc_expr *expr);
/* Runs a test's clauses in turn. Returns the first that does not hold, or NULL. */
const rc_clause *rc_run_clauses(rc_harness *harness, rc_match *m, const rc_clauses *clauses);

#endif
