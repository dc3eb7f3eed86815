/* The tokens of the rule language. */

%option reentrant bison-bridge bison-locations prefix="rc_yy" extra-type="rc_parser *"
%option 8bit never-interactive nodefault warn
%option noyywrap noinput nounput noyyalloc noyyrealloc noyyfree

%top{
#include "grammar/rule.tab.h"

#define YYSTYPE RC_YYSTYPE
#define YYLTYPE RC_YYLTYPE
}

%{
#define YY_USER_ACTION advance(yyextra, yylloc, (size_t)yyleng);
#define YY_FATAL_ERROR(message) \
    ((void)yy_fatal_error,      \
     rc_fail(rc_arena_context(yyget_extra(yyscanner)->arena), RC_ERROR_INPUT, "%s", message))

#define WORD(kind, bytes, length) \
    (yylval->syntax = rc_syntax_word(yyextra, kind, (rc_str){bytes, (size_t)(length)}))

static void advance(rc_parser *parser, rc_place *place, size_t length)
{
    *place = (rc_place){parser->source, parser->offset, parser->offset + (uint32_t)length};
    parser->token = *place;
    parser->offset = place->end;
}

static int declaration(rc_parser *parser, int keyword)
{
    parser->last_declaration = parser->offset;
    return keyword;
}

static int unclosed_string(rc_parser *parser)
{
    rc_place quote = {parser->source, parser->string_start, parser->string_start + 1};
    rc_error_at(parser->diagnostics, quote, "this string is not closed on its line");
    parser->open_strings = 0;
    return TOKEN_RC_YYerror;
}

#define YY_DECL static int scan(YYSTYPE *yylval_param, YYLTYPE *yylloc_param, yyscan_t yyscanner)
%}

%x STRING

/* Text that is pasted from a web page often has no-break spaces. */
BLANK    [ \t\f\v]|"\xc2\xa0"
DIGITS   [0-9]+
EXPONENT [eE][-+]?{DIGITS}
NUMBER   ({DIGITS}("."[0-9]*)?|"."{DIGITS}){EXPONENT}?
NAME     [A-Za-z_][A-Za-z0-9_]*

%%

{BLANK}+   |
"#".*      ;
\n         { if (yyextra->open_strings) return unclosed_string(yyextra); }

"use"      return declaration(yyextra, TOKEN_USE);
"def"      return declaration(yyextra, TOKEN_DEF);
"op"       return declaration(yyextra, TOKEN_OP);
"chip"     return declaration(yyextra, TOKEN_CHIP);
"pass"     return TOKEN_PASS;
"nop"      return TOKEN_NOP;
"shared"   return TOKEN_SHARED;
"test"     return TOKEN_TEST;
"stays"    return TOKEN_STAYS;
"fails"    return TOKEN_FAILS;
"if"       return TOKEN_IF;
"is"       return TOKEN_IS;
"let"      return TOKEN_LET;
"for"      return TOKEN_FOR;
"in"       return TOKEN_IN;
"require"  return TOKEN_REQUIRE;
"else"     return TOKEN_ELSE;
"and"      return TOKEN_AND;
"or"       return TOKEN_OR;
"not"      return TOKEN_NOT;

    /* These are keywords only in their place, so that they stay free as names. */
"default"/({BLANK}|\n)+[A-Z] return TOKEN_DEFAULT;
"meaning"/({BLANK}|\n)+[A-Z] return TOKEN_MEANING;
"within"/({BLANK}|\n)+[0-9.] return TOKEN_WITHIN;

{NAME}     { WORD(RC_SYNTAX_NAME, yytext, yyleng); return TOKEN_NAME; }
{NUMBER}   { WORD(RC_SYNTAX_NUMBER, yytext, yyleng); return TOKEN_NUMBER; }

"->"       return TOKEN_EXACT;
"~>"       return TOKEN_INEXACT;
"..."      return TOKEN_REST;
"=="       return TOKEN_EQ;
"!="       return TOKEN_NE;
"<="       return TOKEN_LE;
">="       return TOKEN_GE;
"{"        { yyextra->skipped_braces++; return '{'; }
[-+*/%<>=|.,:;()[\]] return yytext[0];

\"         { yyextra->string_start = yylloc->begin; BEGIN(STRING); return '"'; }
"}"        {
               if (yyextra->open_strings) {
                   yyextra->open_strings--;
                   BEGIN(STRING);
               }
               return '}';
           }

<STRING>{
[^"{\\\n]+ { WORD(RC_SYNTAX_TEXT, yytext, yyleng); return TOKEN_TEXT; }
\\["{}\\]  { WORD(RC_SYNTAX_TEXT, yytext + 1, 1); return TOKEN_TEXT; }
\\n        { WORD(RC_SYNTAX_TEXT, "\n", 1); return TOKEN_TEXT; }
\\t        { WORD(RC_SYNTAX_TEXT, "\t", 1); return TOKEN_TEXT; }
\\         {
               rc_error_at(yyextra->diagnostics, *yylloc, "unknown escape in a string")->hint =
                   "the escapes are \\\", \\\\, \\{, \\}, \\n and \\t";
           }
"{"        { yyextra->open_strings++; BEGIN(INITIAL); return '{'; }
\"         { BEGIN(INITIAL); return '"'; }
\n         { BEGIN(INITIAL); return unclosed_string(yyextra); }
<<EOF>>    { BEGIN(INITIAL); return unclosed_string(yyextra); }
}

    /* Comments and operators from other languages get an error that suggests the right syntax. */
("//"|"/*").* { rc_report_stray_token(yyextra); }
"&&"|"||"|"=>"|"**"|'[^'\n]*'|{NUMBER}{NAME}|[\x80-\xff]+|. {
               rc_report_stray_token(yyextra);
               return TOKEN_RC_YYerror;
           }

<<EOF>>    { advance(yyextra, yylloc, 0); return TOKEN_END; }

%%

int rc_yylex(YYSTYPE *value, YYLTYPE *place, void *scanner)
{
    rc_parser *parser = yyget_extra(scanner);
    parser->previous_token = parser->token;
    parser->has_given_up |= rc_has_too_many_errors(parser->diagnostics);
    return parser->has_given_up ? TOKEN_END : scan(value, place, scanner);
}

/* All memory is the arena's, so that a failure leaks nothing. */
void *yyalloc(yy_size_t size, yyscan_t scanner)
{
    return rc_alloc(yyget_extra(scanner)->arena, size, 1);
}

/* flex reallocates only for input from a stream or from several buffers, which we never use. */
void *yyrealloc(void *block, yy_size_t size, yyscan_t scanner)
{
    (void)block, (void)size, (void)scanner;
    return NULL;
}

void yyfree(void *block, yyscan_t scanner)
{
    (void)block, (void)scanner;
}

void rc_run_parser(rc_parser *parser)
{
    /* flex writes into its buffer, and needs two NULs at the end of it. */
    rc_str text = parser->source->text;
    char *buffer = rc_alloc(parser->arena, text.length + 2, 1);
    memcpy(buffer, text.bytes, text.length);

    yyscan_t scanner;
    yylex_init_extra(parser, &scanner);
    yy_scan_buffer(buffer, text.length + 2, scanner);
    rc_yyparse(parser, scanner);
}
