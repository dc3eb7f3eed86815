/* The wording of syntax errors. */
#include "compiler/syntax/parser.h"

typedef struct expectation {
    const char *const *tokens;
    size_t count;
} expectation;

static bool expects(expectation expected, const char *token)
{
    for (size_t i = 0; i < expected.count; i++)
        if (strcmp(expected.tokens[i], token) == 0)
            return true;
    return false;
}

static rc_str text_at(rc_place place)
{
    return (rc_str){place.source->text.bytes + place.begin, place.end - place.begin};
}

static const char *shortened(rc_arena *arena, rc_str token)
{
    enum { LONGEST = 40 };
    bool is_long = token.length > LONGEST;
    return rc_format(arena, "%.*s%s", is_long ? LONGEST : (int)token.length, token.bytes,
                     is_long ? "..." : "");
}

/* An operator could follow most things, so only the tokens that would end them are worth naming. */
static const char *describe(rc_arena *arena, expectation expected, bool is_in_pass)
{
    static const char *const endings[][2] = {
        {"name", "a name"},   {"number", "a number"}, {"'\"'", "a string"}, {"','", "','"},
        {"')'", "')'"},       {"']'", "']'"},         {"->", "'->'"},       {"~>", "'~>'"},
        {"stays", "'stays'"}, {"fails", "'fails'"},   {"else", "'else'"},   {"';'", "';'"},
        {"'{'", "'{'"},       {"'}'", "'}'"}};
    if (expects(expected, "nop"))
        return is_in_pass ? "a rule, a test or '}'" : "a rule or a declaration";
    if (expects(expected, "number") && expects(expected, "name"))
        return "an expression";

    const char *found[RC_COUNT(endings)];
    size_t count = 0;
    for (size_t i = 0; i < RC_COUNT(endings); i++)
        if (expects(expected, endings[i][0]))
            found[count++] = endings[i][1];
    if (!count && expected.count) {
        const char *token = expects(expected, "'='") ? "'='" : expected.tokens[0];
        return token[0] == '\'' ? token : rc_format(arena, "'%s'", token);
    }
    rc_text text = {.arena = arena};
    for (size_t i = 0; i < count; i++)
        rc_text_printf(&text, "%s%s", i == 0 ? "" : i + 1 < count ? ", " : " or ", found[i]);
    return rc_text_string(&text);
}

static const char *advise(rc_str token, rc_str previous, expectation expected)
{
    bool follows_expression = expects(expected, "and");
    if (rc_str_is(token, "=") && expects(expected, "=="))
        return "did you mean '=='?";
    if (rc_str_is_among(token, "== != < <= > >=") && follows_expression)
        return "comparisons do not chain; join them with 'and'";
    if (rc_str_is(token, "~>") && expects(expected, "stays"))
        return "a test uses '->', even for an inexact rule";
    if (rc_str_is_among(token, "-> ~>") && expects(expected, "';'") && expects(expected, "if"))
        return "a nop has no result; remove this, or the word 'nop'";
    if (rc_str_is_among(token, "if let for") && follows_expression && expects(expected, "';'") &&
        !expects(expected, "require"))
        return "clauses go before the arrow";
    if (rc_str_is(token, "if") && expects(expected, "require"))
        return "an op has requirements: require CONDITION else \"why\"";
    if (rc_str_is(token, "is") && follows_expression)
        return "'is' belongs in an 'if', joined to the rest by 'and' alone";
    if (rc_str_is(token, "or") && expects(expected, "if"))
        return "between patterns, write '|'";
    if (rc_str_is(token, "else") && expects(expected, "if"))
        return "a rule has no 'else'; write another rule, or use where(condition, a, b)";
    if (rc_str_is(token, ";") && expects(expected, "~>"))
        return "a rule needs a result, or the word 'nop' before it";
    if (rc_str_is_among(token, "where when") && expects(expected, "if"))
        return "a guard begins with 'if'";
    if (rc_str_is(token, "for") && expects(expected, "')'"))
        return "a comprehension needs brackets of its own";
    if (rc_str_is(token, ",") && expects(expected, "')'") && follows_expression)
        return "a list takes brackets";
    if (rc_str_is(token, "not") && rc_str_is(previous, "is"))
        return "a pattern cannot be negated; to compare, write '!='";
    if (rc_str_is(token, "nop") && rc_str_is(previous, "shared"))
        return "a nop builds no node, so it needs no 'shared'";
    if (rc_str_is(token, ";") && expects(expected, "nop"))
        return "remove it";
    if (expects(expected, "name") && !expects(expected, "nop") &&
        rc_str_is_among(token,
                        "use def op chip pass nop shared test stays fails require else in is"))
        return "this word is reserved";
    return NULL;
}

/* The end of the last token that was read, which is not always the last that was scanned. */
static rc_place after(rc_place token)
{
    return (rc_place){token.source, token.end, token.end};
}

void rc_report_syntax_error(rc_parser *parser, const char *const *expected, size_t count)
{
    if (parser->has_given_up)
        return;
    expectation wanted = {expected, count};
    rc_str token = text_at(parser->token);
    if (rc_str_is(token, "}") && parser->skipped_braces && expects(wanted, "nop")) {
        parser->skipped_braces--;
        parser->has_lost_declaration = true;
        return;
    }
    const char *hint = advise(token, text_at(parser->previous_token), wanted);
    const char *what = describe(parser->arena, wanted, parser->open_passes > 0);
    rc_place last = after(parser->previous_token);

    /* What is missing at the end of a line is best shown there. */
    bool is_on_later_line = rc_place_line(parser->token) > rc_place_line(last);
    if (!token.length)
        rc_error_at(parser->diagnostics, last, "expected %s before the end of the file", what);
    else if (!hint && is_on_later_line && expects(wanted, "';'"))
        rc_error_at(parser->diagnostics, last, "expected ';' at the end of the line");
    else
        rc_error_at(parser->diagnostics, parser->token, "expected %s, not '%s'", what,
                    shortened(parser->arena, token))
            ->hint = hint;
}

void rc_report_stray_token(rc_parser *parser)
{
    static const char *const advice[][2] = {
        {"//", "comments begin with '#', and floordiv(a, b) divides"},
        {"/*", "comments begin with '#'"},
        {"&", "write 'and'"},
        {"||", "write 'or'"},
        {"!", "write 'not'"},
        {"=>", "did you mean '->'?"},
        {"~", "did you mean '~>'?"},
        {"**", "multiply, or use sqrt()"},
        {"?", "write where(condition, a, b), or _ for an unknown dimension"},
        {"'", "strings take double quotes"}};
    rc_place place = parser->token;
    rc_str token = text_at(place);
    if (token.bytes[0] == '/')
        place.end = place.begin + (uint32_t)(token.length = 2);

    const char *hint = token.bytes[0] & 0x80 ? "outside strings and comments, use ASCII" : NULL;
    for (size_t i = 0; i < RC_COUNT(advice); i++)
        if (strncmp(token.bytes, advice[i][0], strlen(advice[i][0])) == 0)
            hint = advice[i][1];
    const char *shown = shortened(parser->arena, token);
    if (strchr("0123456789.", token.bytes[0]))
        rc_error_at(parser->diagnostics, place, "'%s' is not a number", shown);
    else if (token.bytes[0] == '\'')
        rc_error_at(parser->diagnostics, place, "unexpected single quote")->hint = hint;
    else
        rc_error_at(parser->diagnostics, place, "unexpected '%s'", shown)->hint = hint;
}

void rc_report_deep_nesting(rc_parser *parser, rc_place place)
{
    if (!parser->has_given_up)
        rc_error_at(parser->diagnostics, place,
                    "this is nested more than %d deep, which is the limit", RC_MAX_NESTING);
    parser->has_given_up = true;
}
