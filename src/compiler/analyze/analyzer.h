/* From syntax to a checked program: what the parts of the analyzer share.
 *
 * Defs and `for` lists are macros. A name stands for a phrase, which is syntax together with the
 * scope that it was written in, and is analyzed anew wherever the name appears. After an error the
 * analyzer goes on with an invalid tree, about which nothing more is said. */
#ifndef RC_COMPILER_ANALYZE_ANALYZER_H
#define RC_COMPILER_ANALYZE_ANALYZER_H

#include "compiler/syntax/syntax.h"

typedef struct rc_parsed_file {
    rc_source *source;
    const rc_statement *contents;
} rc_parsed_file;

typedef RC_VECTOR(rc_parsed_file) rc_files;

const rc_program *rc_analyze(rc_arena *arena, const rc_files *files, rc_diagnostics *diagnostics);

typedef struct rc_name_scope {
    struct rc_name_scope *parent;
    struct rc_name_scope *op; /* in a def of clauses: the op's scope, searched before `parent` */
    struct rc_name *latest;
    size_t serial; /* in order of creation */
    /* For the body of a def: that def, and the scope that it was used in. */
    const struct rc_name *def;
    const struct rc_name_scope *caller;
    bool is_open; /* to keeping the values of its parameters, for an RC_EXPR_LET */
} rc_name_scope;

typedef struct rc_phrase {
    const rc_syntax *syntax;
    rc_name_scope *scope;
} rc_phrase;

typedef RC_VECTOR(rc_phrase) rc_phrases;

typedef enum rc_name_kind {
    RC_NAME_VARIABLE, /* variable */
    RC_NAME_MACRO,    /* phrase: an argument of a def, or an item of a `for` list */
    RC_NAME_DEF,      /* def */
    RC_NAME_VALUE     /* value: a chip, or an alias for a tree that is already analyzed */
} rc_name_kind;

typedef struct rc_name {
    const char *text;
    rc_place place;
    rc_name_kind kind;
    rc_name_scope *scope;
    struct rc_name *previous; /* in the same scope */
    rc_variable *variable;    /* a macro has one once a pattern has matched its phrase */
    rc_phrase phrase;
    const rc_statement *def;
    rc_expr *value;
    /* For a def of another file: that def, one as near that has its name, and how many `use`s away.
     */
    struct rc_name *original, *rival;
    size_t distance;
    const rc_syntax *declaration; /* of a test's input */
    bool is_bound, is_used;
    size_t tally; /* of the alternatives that bind it */
} rc_name;

typedef RC_VECTOR(rc_name *) rc_name_list;

/* A statement, with what surrounds it. */
typedef struct rc_task {
    const rc_statement *statement;
    rc_name_scope *scope;
    rc_pass_def *pass;
} rc_task;

typedef struct rc_field_set {
    rc_map map;
    RC_VECTOR(const char *) list;
} rc_field_set;

typedef struct rc_analyzer {
    rc_arena *arena;
    rc_diagnostics *diagnostics;
    rc_program *program;

    rc_table names; /* by scope and text */
    rc_name_scope *global;
    size_t scope_count;
    rc_name_list locals; /* in order of declaration, to forget them again */
    rc_name_list bound;  /* in the order that a pattern bound them */
    rc_name_list defs;
    rc_map operators;
    rc_map passes;
    rc_field_set chip_fields, op_fields;
    RC_VECTOR(rc_rule_def *) rules; /* the program's, while they can still change */

    const rc_statement *statement; /* the one at hand */
    rc_place expansion;            /* the last def in it that was expanded */
    rc_test_def *test;             /* if it is a test */
    int depth;
    size_t phrase_count, complaint_count;
    bool has_given_up;
} rc_analyzer;

/* ---- scope.c ---- */

rc_name_scope *rc_name_scope_new(rc_analyzer *a, rc_name_scope *parent);
/* Only in that very scope. */
rc_name *rc_find_name(rc_analyzer *a, const rc_name_scope *scope, const char *text);
/* What a name means where it is not called. */
rc_name *rc_look_up_name(rc_analyzer *a, rc_phrase name);
/* Reports a name that its scope has already, but declares it all the same. */
rc_name *rc_declare_name(rc_analyzer *a, rc_name_scope *scope, const rc_syntax *name,
                         rc_name_kind kind);
rc_variable *rc_variable_new(rc_analyzer *a, const char *name, rc_place place, rc_expr_type type,
                             unsigned needs);
rc_name *rc_declare_variable(rc_analyzer *a, rc_name_scope *scope, const rc_syntax *name,
                             rc_expr_type type, unsigned needs);
const rc_variable *rc_declare_out(rc_analyzer *a, rc_name_scope *scope, rc_place place,
                                  rc_expr_type type);
/* Forgets all but the first `count` of the locals. */
void rc_forget_locals(rc_analyzer *a, size_t count);
void rc_suggest_names(const rc_name_scope *scope, rc_suggestion *suggestion);

/* An error that also shows where the def that it lies in was used. */
rc_diagnostic *rc_complain(rc_analyzer *a, rc_place place, const char *format, ...) RC_PRINTF(3);
/* Counts a phrase and a level of nesting against the limits. If it is true, call rc_ascend. */
bool rc_descend(rc_analyzer *a, rc_place place);
void rc_ascend(rc_analyzer *a);

static inline rc_phrase rc_part(rc_phrase whole, size_t index)
{
    return (rc_phrase){whole.syntax->parts.items[index], whole.scope};
}

/* ---- expand.c ---- */

/* The name that a call comes to, once macros are followed. */
rc_phrase rc_callee(rc_analyzer *a, rc_phrase call);
/* Replaces a macro or a def by what it stands for. False if the phrase is neither. */
bool rc_expand_once(rc_analyzer *a, rc_phrase *phrase);
rc_phrase rc_expand(rc_analyzer *a, rc_phrase phrase);
/* The def's parameter that the phrase names, if the def repeats it and it has no value yet. Like
 * any repeated name, it stands for one value. */
rc_name *rc_repeated_parameter(rc_analyzer *a, rc_phrase phrase);
/* The clauses that `use name(...)` stands for. Unlike other defs, they see the op's own names. */
rc_phrase rc_expand_use(rc_analyzer *a, rc_phrase use, rc_name_scope *op_scope);

/* One choice from each `for` list that is known now. */
typedef struct rc_variant {
    rc_task task;            /* with a scope of its own */
    const char *description; /* "F = Relu" */
    const bool *is_expanded; /* by clause */
} rc_variant;

void rc_each_variant(rc_analyzer *a, rc_task task,
                     void (*analyze)(rc_analyzer *a, const rc_variant *variant));

/* ---- expression.c ---- */

enum {
    RC_MAY_BUILD = 1,
    RC_ELEMENTWISE = 2,
    RC_IN_SHAPE = 4, /* of a test's input, where a new name is a dimension */
    RC_IN_PATTERN = 8
};

rc_expr *rc_expr_new(rc_analyzer *a, rc_expr_kind kind, rc_expr_type type, rc_place place,
                     size_t count);
rc_expr *rc_expr_invalid(rc_analyzer *a, rc_place place);
/* A tree with one item, and its type. */
rc_expr *rc_expr_around(rc_analyzer *a, rc_expr_kind kind, rc_expr *item);
rc_expr *rc_expr_of_variable(rc_analyzer *a, const rc_variable *variable, rc_place place);
/* list[index] */
rc_expr *rc_expr_item(rc_analyzer *a, const rc_expr *list, size_t index);
/* Gives a tree the needs of its items, and makes it a pattern if one of them is. */
rc_expr *rc_expr_inherit(rc_expr *expr);

rc_expr *rc_analyze_expression(rc_analyzer *a, rc_phrase phrase, unsigned mode);
/* The same for an item of a list, which may be spliced. */
rc_expr *rc_analyze_item(rc_analyzer *a, rc_phrase phrase, unsigned mode);
rc_expr *rc_analyze_condition(rc_analyzer *a, rc_phrase phrase, unsigned mode);

/* ---- atom.c ---- */

rc_expr *rc_analyze_number(rc_analyzer *a, const rc_syntax *number, bool is_negative);
rc_expr *rc_analyze_string(rc_analyzer *a, rc_phrase string);
/* `true`, `f32`, `opset` and their like. NULL for any other name. */
rc_expr *rc_builtin_value(rc_analyzer *a, const rc_syntax *name);
/* Our spelling of a word from numpy or Python, such as `float32`, if that is of this type. */
const char *rc_foreign_word(const char *name, rc_expr_type type);
rc_expr *rc_analyze_name(rc_analyzer *a, rc_phrase name, unsigned mode);

/* ---- function.c ---- */

rc_expr *rc_analyze_function(rc_analyzer *a, rc_phrase call, rc_phrase callee, unsigned mode);
rc_expr *rc_analyze_field(rc_analyzer *a, rc_phrase field, unsigned mode);
bool rc_is_builtin_field(const char *name);
void rc_add_field(rc_analyzer *a, rc_field_set *set, const char *name);

/* ---- types.c ---- */

const char *rc_type_name(rc_expr_type type);
rc_expr_type rc_operand_expr_type(const rc_operand *operand);
rc_expr_type rc_item_type(rc_expr_type list);
rc_expr_type rc_common_type(rc_expr *const *items, size_t count);
/* These report a tree of another type. `user` is what wants it, such as "'+'" or "sum()". */
void rc_expect_type(rc_analyzer *a, const rc_expr *expr, rc_expr_type wanted, const char *user);
void rc_expect_truth(rc_analyzer *a, const rc_expr *expr);
void rc_expect_comparable(rc_analyzer *a, const rc_expr *comparison);
void rc_expect_operand(rc_analyzer *a, const rc_expr *expr, const rc_operator *op,
                       const rc_operand *operand);

/* ---- node.c ---- */

/* NULL if there is none of that name. */
rc_operator *rc_find_operator(rc_analyzer *a, const char *name);
void rc_add_operator(rc_analyzer *a, rc_operator *op);
/* Reports an operand that the operator lacks, and returns -1 for it. */
int rc_find_operand(rc_analyzer *a, const rc_operator *op, const rc_syntax *name);
/* For Op(...) and Op(...).output, matched or built. NULL for any other phrase. */
rc_expr *rc_analyze_node(rc_analyzer *a, rc_phrase phrase, unsigned mode);
/* A splice of `item`, in which a node stands for all its outputs. */
rc_expr *rc_analyze_splice(rc_analyzer *a, rc_expr *item, rc_place place);

/* ---- pattern.c ---- */

/* `type` is that of the value that it will meet. */
rc_expr *rc_analyze_pattern(rc_analyzer *a, rc_phrase phrase, rc_expr_type type);
/* The same for an item of a list of that type, which may be spliced. */
rc_expr *rc_analyze_item_pattern(rc_analyzer *a, rc_phrase phrase, rc_expr_type list_type);

/* ---- Statements: clause.c, rule.c, test.c, op.c, requirement.c and pass.c ---- */

/* Of a clause with two parts, without its keyword. */
rc_place rc_clause_place(const rc_syntax *clause);
/* These add clauses. `if a and b` gives two, as does `let [a, b] = c`. */
void rc_analyze_guards(rc_analyzer *a, rc_phrase condition, rc_clauses *clauses);
void rc_analyze_let(rc_analyzer *a, rc_phrase let, rc_name_scope *scope, unsigned mode,
                    rc_clauses *clauses);

void rc_analyze_rule(rc_analyzer *a, const rc_variant *variant);
void rc_analyze_default(rc_analyzer *a, const rc_variant *variant);
void rc_analyze_test(rc_analyzer *a, const rc_variant *variant);
/* `x: f32[2]`. Meeting the same syntax again gives the same input. */
rc_expr *rc_analyze_input(rc_analyzer *a, rc_phrase typed);
/* False, after an error, if there are `count` rules or tests already and that is the limit. */
bool rc_has_room(rc_analyzer *a, size_t count, const char *what);

/* Everything is declared before anything is analyzed, so the order of declarations is free. */
void rc_declare_chip(rc_analyzer *a, const rc_statement *statement);
void rc_declare_op(rc_analyzer *a, const rc_statement *statement);
void rc_analyze_chip(rc_analyzer *a, rc_task task);
void rc_analyze_op(rc_analyzer *a, rc_task task);
void rc_refuse_circular_meanings(rc_analyzer *a);
/* The `let`s among an op's clauses can be read as fields of its result. */
void rc_declare_fields(rc_analyzer *a, const rc_syntax *clauses);
void rc_analyze_requirements(rc_analyzer *a, rc_phrase clauses, rc_name_scope *op_scope,
                             rc_clauses *found);

rc_pass_def *rc_open_pass(rc_analyzer *a, const rc_statement *statement, rc_pass_def *parent);
/* The pass of the rules that a file has outside any, of which `rule` is the first. */
rc_pass_def *rc_open_file_pass(rc_analyzer *a, const rc_statement *rule);
/* Gives passes the settings that they inherit, or that their rules imply. */
void rc_settle_passes(rc_analyzer *a);

/* ---- lint.c ---- */

void rc_find_hidden_rules(rc_analyzer *a);
void rc_find_loops(rc_analyzer *a);

#endif
