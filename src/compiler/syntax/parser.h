/* What the scanner and the parser in grammar/ share, and the work that their actions leave to C. */
#ifndef RC_COMPILER_SYNTAX_PARSER_H
#define RC_COMPILER_SYNTAX_PARSER_H

#include "compiler/syntax/syntax.h"

typedef struct rc_parser {
    rc_arena *arena;
    const rc_source *source;
    rc_diagnostics *diagnostics;
    rc_place token, previous_token;
    uint32_t offset;
    uint32_t string_start; /* of the innermost string that was opened last */
    int open_strings;      /* those that an expression in braces has interrupted */
    int open_passes;
    int skipped_braces;        /* those that were scanned, but opened no pass because of an error */
    uint32_t last_declaration; /* where the last def, op, chip or use ends its keyword */
    size_t syntax_count;
    bool has_lost_declaration;
    bool has_given_up;
    rc_statement *file;
} rc_parser;

/* Runs the scanner and the parser, and sets `file` if they reach the end. */
void rc_run_parser(rc_parser *parser);

/* Either part may be NULL. */
rc_syntax *rc_syntax_new(rc_parser *parser, rc_syntax_kind kind, rc_place place, rc_syntax *first,
                         rc_syntax *second);
rc_syntax *rc_syntax_add(rc_parser *parser, rc_syntax *syntax, rc_syntax *part);
/* A name, a number or a text: the current token. */
rc_syntax *rc_syntax_word(rc_parser *parser, rc_syntax_kind kind, rc_str word);
rc_syntax *rc_syntax_operation(rc_parser *parser, rc_operation operation, rc_place place,
                               rc_syntax *left, rc_syntax *right);
/* These return `syntax`. Closing is for brackets: it counts them as a level of nesting. */
rc_syntax *rc_syntax_named(rc_syntax *syntax, const rc_syntax *name);
rc_syntax *rc_syntax_close(rc_parser *parser, rc_syntax *syntax, rc_syntax_kind kind,
                           rc_place place);
rc_statement *rc_statement_new(rc_parser *parser, rc_statement statement);

/* `expected` has the tokens that could have come, as the grammar spells them. */
void rc_report_syntax_error(rc_parser *parser, const char *const *expected, size_t count);
void rc_report_stray_token(rc_parser *parser);
void rc_report_deep_nesting(rc_parser *parser, rc_place place);

#endif
