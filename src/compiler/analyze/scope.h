/* The analyzer's state, its names and scopes, and the expansion of macros.
 *
 *   rc_name_scope  the names declared in a file, a pass, a rule or one use of a def
 *   rc_name        what a name stands for: a variable, a def, a macro argument or a value
 *   rc_phrase      syntax with the scope that it was written in, where its names are looked up
 *
 * Defs and `for` lists are macros, whose phrases are analyzed anew at each use. After an error the
 * analyzer goes on with an invalid tree, which causes no further errors. */
#ifndef RC_COMPILER_ANALYZE_SCOPE_H
#define RC_COMPILER_ANALYZE_SCOPE_H

#include "compiler/syntax/syntax.h"

typedef struct rc_name_scope {
    struct rc_name_scope *parent;
    struct rc_name_scope *op; /* in a def of clauses: the op's scope, searched before `parent` */
    struct rc_name *latest;
    size_t serial; /* in order of creation */
    /* For the body of a def: that def, and the scope that it was used in. */
    const struct rc_name *def;
    const struct rc_name_scope *caller;
    bool is_open; /* its def is being analyzed, so a parameter may still become an RC_EXPR_LET */
    bool is_signature; /* while the operands of an op are declared in it */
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
    /* If imported: the def, another as near with its name, and how many `use`s away it is. */
    struct rc_name *original, *conflict;
    size_t distance;
    const rc_syntax *declaration; /* of a test's input */
    bool is_bound, is_used;
    size_t binding_count; /* how many of a pattern's alternatives bind it */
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
    rc_map fields_read;             /* has an entry for each name that follows a dot */
    RC_VECTOR(rc_rule_def *) rules; /* the program's, while they can still change */

    const rc_statement *statement; /* the one being analyzed */
    rc_place expansion;            /* the last def in it that was expanded */
    rc_test_def *test;             /* if it is a test */
    int depth;
    size_t phrase_count, complaint_count;
    bool has_given_up;
} rc_analyzer;

/* ---- scope.c ---- */

rc_name_scope *rc_name_scope_new(rc_analyzer *a, rc_name_scope *parent);
/* Looks in that scope alone, and not in its parents. */
rc_name *rc_find_name(rc_analyzer *a, const rc_name_scope *scope, const char *text);
/* Looks through the enclosing scopes, skipping defs that take arguments. */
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

/* The name that a call refers to, after following macros. */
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

#endif
