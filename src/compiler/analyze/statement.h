/* From statements to a checked program: rules, tests, declarations and passes. */
#ifndef RC_COMPILER_ANALYZE_STATEMENT_H
#define RC_COMPILER_ANALYZE_STATEMENT_H

#include "compiler/analyze/expression.h"

typedef struct rc_parsed_file {
    rc_source *source;
    const rc_statement *contents;
} rc_parsed_file;

typedef RC_VECTOR(rc_parsed_file) rc_files;

const rc_program *rc_analyze(rc_arena *arena, const rc_files *files, rc_diagnostics *diagnostics);

/* The place of a `let`, a `for` or an `is`, without its keyword. */
rc_place rc_clause_place(const rc_syntax *clause);
/* These add clauses. `if a and b` gives two, as does `let [a, b] = c`. */
void rc_analyze_guards(rc_analyzer *a, rc_phrase condition, rc_clauses *clauses);
void rc_analyze_let(rc_analyzer *a, rc_phrase let, rc_name_scope *scope, unsigned mode,
                    rc_clauses *clauses);

/* Whether it is `let [a, b] = [*Op(...)]`, which may leave the later outputs out. */
bool rc_takes_first_outputs(rc_analyzer *a, const rc_expr *value, const rc_syntax *binder);

void rc_analyze_rule(rc_analyzer *a, const rc_variant *variant);
void rc_analyze_default(rc_analyzer *a, const rc_variant *variant);
void rc_analyze_meaning(rc_analyzer *a, const rc_variant *variant);
void rc_analyze_test(rc_analyzer *a, const rc_variant *variant);
/* False, after an error, if there are `count` rules or tests already and that is the limit. */
bool rc_has_room(rc_analyzer *a, size_t count, const char *what);

/* Everything is declared before anything is analyzed, so the order of declarations is free. */
void rc_declare_chip(rc_analyzer *a, const rc_statement *statement);
void rc_declare_op(rc_analyzer *a, const rc_statement *statement);
void rc_analyze_chip(rc_analyzer *a, rc_task task);
void rc_analyze_op(rc_analyzer *a, rc_task task);
const rc_expr *rc_analyze_constant(rc_analyzer *a, rc_phrase phrase, const char *what);
void rc_refuse_circular_meanings(rc_analyzer *a);
/* The `let`s among an op's clauses can be read as fields of its result. */
void rc_declare_fields(rc_analyzer *a, const rc_syntax *clauses);
void rc_analyze_requirements(rc_analyzer *a, rc_phrase clauses, rc_name_scope *op_scope,
                             rc_clauses *found);

rc_pass_def *rc_open_pass(rc_analyzer *a, const rc_statement *statement, rc_pass_def *parent);
/* The pass, named after the file, for the rules outside any pass. `rule` is the first of them. */
rc_pass_def *rc_open_file_pass(rc_analyzer *a, const rc_statement *rule);
/* Gives passes the settings that they inherit, or that their rules imply. */
void rc_settle_passes(rc_analyzer *a);
/* For a lowering pass that names no family: those that own its primitives, or else those of the
 * chips nearest to its file. NULL if there are none. */
const char *const *rc_implied_families(rc_analyzer *a, const rc_pass_def *pass);
/* Gives primitives and tests their families, once passes have theirs. */
void rc_settle_families(rc_analyzer *a);

/* ---- lint/ ---- */

void rc_find_misspelt_fields(rc_analyzer *a);
void rc_find_hidden_rules(rc_analyzer *a);
void rc_find_loops(rc_analyzer *a);

#endif
