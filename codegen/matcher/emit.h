/* Writing a checked program (compiler/syntax/ast.h) as C that calls only rulec_match.h: a function
 * for each rule or declaration, and then the tables of an rc_rules.
 *
 * An rc_c_emitter holds the text so far and the C names that are taken. An rc_emit_ function
 * appends statements, and an rc_c_ function only returns an expression. Text from a rule file
 * reaches the C only escaped, as an identifier, a string literal or a comment. */
#ifndef RC_CODEGEN_MATCHER_EMIT_H
#define RC_CODEGEN_MATCHER_EMIT_H

#include "base/table.h"
#include "compiler/syntax/ast.h"

typedef struct rc_c_emitter {
    rc_arena *arena;
    const rc_program *program;
    rc_text text;
    rc_text line; /* the one being wrapped */
    int indent;
    rc_map globals;             /* the names taken in the file */
    rc_map locals;              /* and in the current function */
    struct rc_local *variables; /* by rc_variable.index */
    bool is_in_comprehension;   /* so a mismatch goes on to the next try */
    size_t function;            /* counts those begun */
} rc_c_emitter;

rc_c_emitter *rc_emitter_new(rc_arena *arena, const rc_program *program);

/* A whole C file that defines `const rc_rules *NAME(void)`. More may be emitted after it. */
void rc_emit_rules(rc_c_emitter *emitter, const char *name);

/* ---- Lines and names ---- */

/* An indented line, wrapped if it is long. A final `{` or a leading `}` moves the indent. */
void rc_emit_line(rc_c_emitter *emitter, const char *format, ...) RC_PRINTF(2);
void rc_emit_blank(rc_c_emitter *emitter);
/* `if (failure)`, with one statement under it. */
void rc_emit_unless(rc_c_emitter *emitter, const char *failure, const char *statement);
/* A comment with the file, the line, `variant` unless it is empty, and what is written there. */
void rc_emit_quote(rc_c_emitter *emitter, rc_place place, const char *variant);
/* Writes the heading and the opening brace, and forgets the names of the function before. The
 * names `m`, `root` and `node` are left for parameters. End it with the line "}". */
void rc_emit_function(rc_c_emitter *emitter, const char *format, ...) RC_PRINTF(2);
/* The same without the heading. */
void rc_emit_body(rc_c_emitter *emitter);
bool rc_is_reserved_in_c(const char *name);
/* An unused identifier that resembles `wanted`, which may be any text. */
const char *rc_global_name(rc_c_emitter *emitter, const char *wanted);
const char *rc_local_name(rc_c_emitter *emitter, const char *wanted);
/* A string literal in ASCII, or NULL in C for NULL. */
const char *rc_c_string(rc_c_emitter *emitter, const char *text);
/* A string literal of what is written there, on one line. */
const char *rc_c_quote(rc_c_emitter *emitter, rc_place place);

/* ---- Variables ---- */

/* Notes the variables that `expr` reads. It may be NULL. Call it at the start of a function for all
 * that the function will compute: C compilers warn about a variable that is never read. */
void rc_note_reads(rc_c_emitter *emitter, const rc_expr *expr);
void rc_note_clause_reads(rc_c_emitter *emitter, const rc_clauses *clauses);
bool rc_is_read(const rc_c_emitter *emitter, const rc_variable *variable);
/* Gives the variable the value of a C expression, declaring it if need be. If the variable is not
 * read, the expression is only evaluated. */
void rc_emit_assignment(rc_c_emitter *emitter, const rc_variable *variable, const char *value);
/* Declares it ahead of branches that assign to it, if it is read and not yet declared. */
void rc_emit_declaration(rc_c_emitter *emitter, const rc_variable *variable);
const char *rc_variable_name(rc_c_emitter *emitter, const rc_variable *variable);
/* Gives it a new name, which the caller declares. */
const char *rc_name_variable(rc_c_emitter *emitter, const rc_variable *variable);
/* A name for the value of a C expression, unless that is a name already. */
const char *rc_emit_temporary(rc_c_emitter *emitter, const char *wanted, const char *value);

/* ---- Expressions ---- */

/* A C expression of type rc_term, which needs `rc_match *m`. The statements that it depends on, for
 * nodes and comprehensions, are emitted first. A wildcard gives an unknown term. */
const char *rc_emit_expression(rc_c_emitter *emitter, const rc_expr *expr);
/* A list of `count` C expressions, which `items` has with commas between them. */
const char *rc_c_list(rc_c_emitter *emitter, const char *items, size_t count);
/* The same value, noted under the variable's name for --explain. */
const char *rc_c_binding(rc_c_emitter *emitter, const rc_variable *variable, const char *value);
/* The constant for its index in rc_rules.ops. */
const char *rc_operator_constant(rc_c_emitter *emitter, const rc_operator *op);
/* The argument `output` of rc_build, rc_root and rc_producer. */
const char *rc_output_constant(rc_c_emitter *emitter, const rc_expr *node);

/* ---- The parts of rc_emit_rules ---- */

/* Statements that return false unless the pattern matches: at `root`, or in a clause. */
void rc_emit_root_pattern(rc_c_emitter *emitter, const rc_rule_def *rule);
void rc_emit_match(rc_c_emitter *emitter, const rc_clause *clause);
/* A C expression for rc_rule.outline. */
const char *rc_c_outline(rc_c_emitter *emitter, const rc_rule_def *rule);
/* Each returns the C name of what it defines: an rc_declaration, or a function. */
const char *rc_emit_op(rc_c_emitter *emitter, const rc_operator *op);
const char *rc_emit_chip(rc_c_emitter *emitter, const rc_chip_def *chip);
const char *rc_emit_default(rc_c_emitter *emitter, const rc_default_def *def);

#endif
