/* A rule file as it is written, before defs are expanded and names resolved. */
#ifndef RC_COMPILER_SYNTAX_SYNTAX_H
#define RC_COMPILER_SYNTAX_SYNTAX_H

#include "compiler/syntax/ast.h"
#include "compiler/syntax/diagnostic.h"

typedef enum rc_syntax_kind {
    RC_SYNTAX_INVALID, /* its error has been reported */
    RC_SYNTAX_NAME,
    RC_SYNTAX_NUMBER,        /* `name` has its digits */
    RC_SYNTAX_TEXT,          /* `name` has it, without escapes */
    RC_SYNTAX_STRING,        /* texts and expressions */
    RC_SYNTAX_CALL,          /* name(parts) */
    RC_SYNTAX_FIELD,         /* parts[0].name */
    RC_SYNTAX_SUBSCRIPT,     /* parts[0][...], with a list in parts[1] */
    RC_SYNTAX_LIST,          /* [parts], or any other sequence */
    RC_SYNTAX_COMPREHENSION, /* [parts[1] parts[0] parts[2]]: a `for`, then a list of clauses */
    RC_SYNTAX_OPERATION,
    RC_SYNTAX_ALTERNATIVES,

    RC_SYNTAX_SLICE,  /* parts[0]:parts[1]:parts[2] */
    RC_SYNTAX_SPLICE, /* *parts[0] */
    RC_SYNTAX_NAMED,  /* name = parts[0] */
    RC_SYNTAX_TYPED,  /* name: parts[0] = parts[1] */
    RC_SYNTAX_REST,   /* ...parts[0] */

    RC_SYNTAX_IF,     /* if parts[0] is parts[1] */
    RC_SYNTAX_LET,    /* let parts[1] = parts[0] */
    RC_SYNTAX_FOR,    /* for parts[1] in parts[0] */
    RC_SYNTAX_REQUIRE /* require parts[0] else parts[1] */
} rc_syntax_kind;

/* A last part that is not written is left out. */
typedef struct rc_syntax {
    rc_syntax_kind kind;
    rc_operation operation;
    int depth;
    rc_place place;
    const char *name;
    rc_place name_place;
    RC_VECTOR(struct rc_syntax *) parts;
} rc_syntax;

typedef enum rc_statement_kind {
    RC_STATEMENT_USE,     /* use head; */
    RC_STATEMENT_DEF,     /* def name(arguments) = head; or, for ops to use, def name(arguments)
                             clauses; */
    RC_STATEMENT_CHIP,    /* chip name(arguments); */
    RC_STATEMENT_OP,      /* op name(arguments) -> (outputs) is tail in domain version lets = head
                             clauses; */
    RC_STATEMENT_DEFAULT, /* default head.name = tail clauses; */
    RC_STATEMENT_MEANING, /* meaning head clauses -> tail; */
    RC_STATEMENT_PASS,    /* pass name(arguments) { body }; a whole file has only the body */
    RC_STATEMENT_RULE,    /* head clauses -> tail within tolerance; a nop has no tail */
    RC_STATEMENT_TEST     /* test head clauses outcome tail; */
} rc_statement_kind;

/* What is not written is NULL. */
typedef struct rc_statement {
    rc_statement_kind kind;
    rc_place place;
    const rc_syntax *name, *arguments, *head, *clauses, *tail;
    const rc_syntax *outputs, *domain, *version, *lets, *tolerance;
    bool is_percentage;
    unsigned flags; /* as in rc_rule */
    rc_test_outcome outcome;
    RC_VECTOR(const struct rc_statement *) body;
} rc_statement;

/* NULL if an error cost the file a declaration, so that checking the rest would only mislead. */
const rc_statement *rc_parse(rc_arena *arena, const rc_source *source, rc_diagnostics *diagnostics);

/* What a string says. NULL, after an error, if it has an expression in it. */
const char *rc_plain_text(rc_diagnostics *diagnostics, const rc_syntax *string);

#endif
