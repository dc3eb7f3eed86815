/* Building the syntax tree, within the limits on its size and depth. */
#include "compiler/syntax/parser.h"

rc_syntax *rc_syntax_new(rc_parser *parser, rc_syntax_kind kind, rc_place place, rc_syntax *first,
                         rc_syntax *second)
{
    if (++parser->syntax_count == RC_MAX_PHRASES) {
        rc_error_at(parser->diagnostics, place,
                    "the file has more than %d names, literals and operations, which is the limit",
                    RC_MAX_PHRASES);
        parser->has_given_up = true;
    }
    rc_syntax *syntax = RC_NEW(parser->arena, rc_syntax);
    syntax->kind = kind;
    syntax->place = syntax->name_place = place;
    return rc_syntax_add(parser, rc_syntax_add(parser, syntax, first), second);
}

/* A tree's depth is that of its deepest part, until rc_syntax_close adds a level for it. */
rc_syntax *rc_syntax_add(rc_parser *parser, rc_syntax *syntax, rc_syntax *part)
{
    if (part) {
        RC_PUSH(parser->arena, &syntax->parts, part);
        syntax->depth = part->depth > syntax->depth ? part->depth : syntax->depth;
    }
    return syntax;
}

rc_syntax *rc_syntax_close(rc_parser *parser, rc_syntax *syntax, rc_syntax_kind kind,
                           rc_place place)
{
    syntax->kind = kind;
    syntax->place = place;
    if (++syntax->depth > RC_MAX_NESTING)
        rc_report_deep_nesting(parser, place);
    return syntax;
}

rc_syntax *rc_syntax_word(rc_parser *parser, rc_syntax_kind kind, rc_str word)
{
    rc_syntax *syntax = rc_syntax_new(parser, kind, parser->token, NULL, NULL);
    syntax->name = rc_str_copy(parser->arena, word).bytes;
    return syntax;
}

rc_syntax *rc_syntax_operation(rc_parser *parser, rc_operation operation, rc_place place,
                               rc_syntax *left, rc_syntax *right)
{
    rc_syntax *syntax = rc_syntax_new(parser, RC_SYNTAX_OPERATION, place, left, right);
    syntax->operation = operation;
    return rc_syntax_close(parser, syntax, syntax->kind, place);
}

rc_syntax *rc_syntax_named(rc_syntax *syntax, const rc_syntax *name)
{
    syntax->name = name->name;
    syntax->name_place = name->place;
    return syntax;
}

rc_statement *rc_statement_new(rc_parser *parser, rc_statement statement)
{
    return RC_COPY(parser->arena, rc_statement, &statement, 1);
}

const rc_statement *rc_parse(rc_arena *arena, const rc_source *source, rc_diagnostics *diagnostics)
{
    rc_parser parser = {
        .arena = arena, .source = source, .diagnostics = diagnostics, .token = {source, 0, 0}};
    rc_run_parser(&parser);
    return parser.has_given_up || parser.has_lost_declaration ? NULL : parser.file;
}

const char *rc_plain_text(rc_diagnostics *diagnostics, const rc_syntax *string)
{
    rc_text text = {.arena = diagnostics->arena};
    for (size_t i = 0; i < string->parts.count; i++) {
        const rc_syntax *piece = string->parts.items[i];
        if (piece->kind != RC_SYNTAX_TEXT) {
            rc_error_at(diagnostics, piece->place, "this string cannot hold an expression")->hint =
                "write \\{ for a brace";
            return NULL;
        }
        rc_text_add(&text, rc_str_of(piece->name));
    }
    return rc_text_string(&text);
}
