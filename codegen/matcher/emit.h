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

/* What cannot be proved to be one truth value or one integer is a term. */
typedef enum rc_c_type { RC_C_TERM, RC_C_TRUTH, RC_C_DIM } rc_c_type;

/* A variable of the program, as the current function has it. */
typedef struct rc_local {
    const char *name;
    rc_c_type type;
    size_t declared_function, read_function; /* the last to do so, by number */
    size_t fingerprint, position;            /* the last that met it, and where; see share.c */
    size_t first_reader;                     /* of a `let`: an index among the rule's clauses */
    bool is_of_pattern;                      /* the rule's own pattern binds it */
    bool is_root_input, is_of_root_types;    /* see rc_reads_only_root_types */
} rc_local;

typedef struct rc_c_emitter {
    rc_arena *arena;
    const rc_program *program;
    rc_text text;
    rc_text line; /* the one being wrapped */
    int indent;
    rc_map globals;      /* the names taken in the file */
    rc_map locals;       /* and in the current function */
    rc_local *variables; /* by rc_variable.index; those of defs' parameters come last */
    size_t variable_count, variable_capacity;
    bool is_in_comprehension; /* so a mismatch goes on to the next try */
    const char *outer_sizes;  /* in a `meaning`: a C list of those of the indices() around */
    size_t function, function_count, fingerprint_count;

    /* What the functions turn out to need. It comes before them in the file. */
    rc_dtype_set dtypes;
    rc_text slots, defs;
    rc_map slot_numbers, def_names, outline_names;
} rc_c_emitter;

rc_c_emitter *rc_emitter_new(rc_arena *arena, const rc_program *program);

/* Defines `const rc_rules *NAME(void)`. More may be emitted after it. */
void rc_emit_rules(rc_c_emitter *emitter, const char *name);
/* The whole C file, terminated. Nothing may be emitted after it. */
rc_str rc_c_source(rc_c_emitter *emitter);

/* ---- Lines and names ---- */

/* An indented line, wrapped if it is long. A final `{` or a leading `}` moves the indent. */
void rc_emit_line(rc_c_emitter *emitter, const char *format, ...) RC_PRINTF(2);
void rc_emit_blank(rc_c_emitter *emitter);
/* `if (failure)`, with one statement under it. */
void rc_emit_unless(rc_c_emitter *emitter, const char *failure, const char *statement);
/* Sends what is emitted to a new text, until rc_end_aside returns that. */
rc_text rc_begin_aside(rc_c_emitter *emitter);
const char *rc_end_aside(rc_c_emitter *emitter, rc_text before);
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
/* The same for the function of a def. No local name can hide it. */
const char *rc_def_name(rc_c_emitter *emitter, const char *wanted);
/* The word that a tree begins with in its rule. As a name, it is the same in every variant. */
const char *rc_word_at(rc_c_emitter *emitter, const rc_expr *expr);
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
bool rc_is_declared(const rc_c_emitter *emitter, const rc_variable *variable);
/* Gives the variable the value of a term, declaring it if need be. If the variable is not read, the
 * expression is only evaluated. */
void rc_emit_assignment(rc_c_emitter *emitter, const rc_variable *variable, const char *value);
/* Declares it ahead of branches that assign to it, if it is read and not yet declared. */
void rc_emit_declaration(rc_c_emitter *emitter, const rc_variable *variable);
const char *rc_variable_name(rc_c_emitter *emitter, const rc_variable *variable);
/* Gives it a new name, which the caller declares. */
const char *rc_name_variable(rc_c_emitter *emitter, const rc_variable *variable, rc_c_type type);
/* Declares a new name, with the value of a C expression. */
const char *rc_emit_local(rc_c_emitter *emitter, rc_c_type type, const char *wanted,
                          const char *value);
/* The same, unless the expression is a name already. */
const char *rc_emit_temporary(rc_c_emitter *emitter, rc_c_type type, const char *wanted,
                              const char *value);

/* ---- Types and constants ---- */

rc_c_type rc_c_type_of(rc_c_emitter *emitter, const rc_expr *expr);
const char *rc_c_type_name(rc_c_type type);
/* The C expression `value` as a term, or as a truth. */
const char *rc_c_converted(rc_c_emitter *emitter, const char *value, rc_c_type from, rc_c_type to);
bool rc_is_call_of(const rc_expr *expr, const char *function);
bool rc_is_operation(const rc_expr *expr, rc_operation operation);
/* The `x` of `x.field`, for a field that values have. NULL for any other tree. */
const rc_expr *rc_owner_of(const rc_expr *expr, const char *field);
/* For `x.dtype == f32` and `x.dtype in [...]`: returns `x`, and sets the dtypes. Otherwise NULL.
 * It reads `!=` as `==`. */
const rc_expr *rc_dtype_test(const rc_expr *expr, rc_dtype_set *dtypes);
const char *rc_c_dtype_set(rc_c_emitter *emitter, rc_dtype_set dtypes);
/* The constant for its index in rc_rules.ops. */
const char *rc_operator_constant(rc_c_emitter *emitter, const rc_operator *op);
/* The constant for an operand: its number, or a name for that if it may be an attribute. */
const char *rc_slot_constant(rc_c_emitter *emitter, const rc_operator *op, int operand);
/* The argument `output` of rc_build, rc_root and rc_producer. */
const char *rc_output_constant(rc_c_emitter *emitter, const rc_expr *node);

/* ---- Expressions ---- */

/* A C expression of that type, which needs `rc_match *m`. The statements that it depends on are
 * emitted first. A wildcard is unknown. Only a tree whose type is RC_C_DIM can be had as one. */
const char *rc_emit_as(rc_c_emitter *emitter, const rc_expr *expr, rc_c_type type);
/* The same as a term. */
const char *rc_emit_expression(rc_c_emitter *emitter, const rc_expr *expr);
/* The same for a part of a larger expression. A long part gets a name. */
const char *rc_emit_part(rc_c_emitter *emitter, const rc_expr *expr, rc_c_type type);
/* The same in place, even if the tree is the body of a def. */
const char *rc_emit_inline(rc_c_emitter *emitter, const rc_expr *expr, rc_c_type type);
/* The same for a tree of type RC_C_TRUTH that compares or combines. */
const char *rc_emit_condition(rc_c_emitter *emitter, const rc_expr *expr);
/* A list of the C expressions that `items` has, with commas between them. */
const char *rc_c_list(rc_c_emitter *emitter, const char *items);
/* Whether the tree builds nodes or has a loop. */
bool rc_is_costly(const rc_expr *expr);
const char *rc_c_relation(const rc_expr *comparison);
/* Whether the tree is `known(c) and c`, which is how the rules define surely(c). */
bool rc_is_surely(rc_c_emitter *emitter, const rc_expr *expr);

/* An expression that is computed only under an `if`. */
typedef struct rc_c_branch {
    const char *statements; /* already indented; may be empty */
    const char *value;
} rc_c_branch;

rc_c_branch rc_c_branch_of(rc_c_emitter *emitter, const rc_expr *expr, rc_c_type type);
/* `heading`, such as "if (c)", and under it the assignment of the branch to `target`. If that is
 * NULL, the branch is returned. */
void rc_emit_branch(rc_c_emitter *emitter, const char *heading, const char *target,
                    rc_c_branch branch);

/* ---- Shared functions ---- */

/* A function that computes a tree. Its parameters are the variables that the tree reads. */
typedef struct rc_c_function {
    const char *name, *type;
    rc_place place; /* to quote */
    /* Emits the statements, and returns the value to return. */
    const char *(*emit)(rc_c_emitter *emitter, const rc_expr *tree);
} rc_c_function;

/* A call of the function. Trees that differ only in those variables share one. */
const char *rc_c_shared_call(rc_c_emitter *emitter, const rc_expr *expr, rc_c_function function);
/* Bytes that are equal for expressions that compute the same from the same variables. */
rc_str rc_key_of(rc_c_emitter *emitter, const rc_expr *expr);
/* Whether two expressions compute the same, or two patterns match and bind the same. */
bool rc_are_alike(rc_c_emitter *emitter, const rc_expr *a, const rc_expr *b);

/* Whether the tree is the body of a def, and large enough to have a function. */
bool rc_has_function(rc_c_emitter *emitter, const rc_expr *expr);
/* A call of that function, in the tree's own type. */
const char *rc_emit_def_call(rc_c_emitter *emitter, const rc_expr *body);

/* ---- The parts of rc_emit_rules ---- */

/* A rule's clauses in the order of its C, of which `next` have been emitted. */
typedef struct rc_agenda {
    const rc_clause **clauses;
    size_t count, next;
} rc_agenda;

/* Guards and matches keep their order, and each `let` comes just before the first to need it. */
rc_agenda rc_agenda_of(rc_c_emitter *emitter, const rc_rule_def *rule);
/* Emits the next guards, as long as they read only what the pattern has bound so far, and the
 * first `root_count` items of `out`. */
void rc_emit_ready_guards(rc_c_emitter *emitter, rc_agenda *agenda, const rc_variable *out,
                          size_t root_count);
/* Emits the remaining clauses, and then the result. */
void rc_emit_remainder(rc_c_emitter *emitter, rc_agenda *agenda, const rc_rule_def *rule);

/* Whether the rule needs RC_RULE_ROOTS. */
bool rc_chooses_roots(const rc_rule_def *rule);
/* Statements that return false unless the pattern matches: at `root`, or in a clause. */
void rc_emit_root_pattern(rc_c_emitter *emitter, const rc_rule_def *rule, rc_agenda *agenda);
void rc_emit_match(rc_c_emitter *emitter, const rc_clause *clause);

/* What a value has to be for a rule's guards to hold, as in rc_outline. */
typedef struct rc_demand {
    uint32_t ranks;
    rc_dtype_set dtypes;
    bool has_contents;
} rc_demand;

rc_demand rc_demand_on(const rc_clauses *clauses, const rc_variable *variable);
/* Whether the operand is an input that every version of the operator requires. `op` may be NULL. */
bool rc_is_always_an_input(const rc_op *op, int operand);
/* Whether a tree of the current rule depends on the graph only through the dtypes and the shapes of
 * the root's inputs. It notes the answer for the variables that the tree defines. */
bool rc_reads_only_root_types(rc_c_emitter *emitter, const rc_expr *expr);
/* Returns a C expression for rc_rule.outline, and emits the array that it names. */
const char *rc_emit_outline(rc_c_emitter *emitter, const rc_rule_def *rule);

/* A rule's function, and the initializer of rc_rule.variant, or NULL. */
typedef struct rc_rule_code {
    const char *function, *variant;
} rc_rule_code;

/* Emits the functions of the program's rules, given the body of each. */
const rc_rule_code *rc_emit_variants(rc_c_emitter *emitter, const char *const *bodies);

/* The `meaning` of a declared operator, if it has one that gives a number for each element. */
const rc_meaning_def *rc_formula_for(const rc_program *program, const rc_operator *op);
/* The statements of a function that drafts it for `node`. */
void rc_emit_formula(rc_c_emitter *emitter, const rc_meaning_def *meaning);
/* As rc_emit_expression, for a part of it. NULL if that is written as it would be in a rule. */
const char *rc_emit_in_formula(rc_c_emitter *emitter, const rc_expr *expr);

/* Each returns the C name of what it defines: an rc_declaration, or a function. */
const char *rc_emit_op(rc_c_emitter *emitter, const rc_operator *op);
const char *rc_emit_chip(rc_c_emitter *emitter, const rc_chip_def *chip);
const char *rc_emit_default(rc_c_emitter *emitter, const rc_default_def *def);

#endif
