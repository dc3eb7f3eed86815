/* The grammar of the rule language. It declares no precedence, so nothing can hide a conflict.
 * Patterns, guards and results are all expressions here: the analyzer, which can explain itself
 * better than a parser, decides what is allowed where. */

%require "3.6"
%expect 0
%define api.pure full
%define api.prefix {rc_yy}
%define api.token.prefix {TOKEN_}
%define api.location.type {rc_place}
%define parse.error custom
%define parse.lac full
%locations
%parse-param {rc_parser *parser}
%param {void *scanner}
%initial-action { @$ = parser->token; }

%code requires {
#include "compiler/syntax/parser.h"
}

%code provides {
int rc_yylex(RC_YYSTYPE *value, RC_YYLTYPE *place, void *scanner);
}

%code {
/* The stacks never grow, so a failure that jumps out of an action leaks nothing. */
#define YYINITDEPTH (8 * RC_MAX_NESTING)
#define YYMAXDEPTH YYINITDEPTH
#define YYLLOC_DEFAULT(whole, parts, count)                                            \
    ((whole) = (rc_place){parser->source,                                              \
                          (count) ? YYRHSLOC(parts, 1).begin : YYRHSLOC(parts, 0).end, \
                          YYRHSLOC(parts, count).end})

#define NEW(kind, place, first, second) rc_syntax_new(parser, RC_SYNTAX_##kind, place, first, second)
#define LIST(place, first) NEW(LIST, place, first, NULL)
#define ADD(syntax, part) rc_syntax_add(parser, syntax, part)
#define CLOSE(kind, place, syntax) rc_syntax_close(parser, syntax, RC_SYNTAX_##kind, place)
#define OPERATION(name, place, a, b) rc_syntax_operation(parser, RC_OPERATION_##name, place, a, b)
#define STATEMENT(name, ...) \
    rc_statement_new(parser, (rc_statement){.kind = RC_STATEMENT_##name, __VA_ARGS__})

/* Syntax errors go to yyreport_syntax_error, so bison calls this only if its stack overflows. */
static void yyerror(const rc_place *place, rc_parser *parser, void *scanner, const char *message)
{
    (void)scanner, (void)message;
    rc_report_deep_nesting(parser, *place);
}
}

%union {
    rc_syntax *syntax;
    rc_statement *statement;
    rc_operation operation;
    unsigned flags;
}

%token END 0 "end"
%token <syntax> NAME "name" NUMBER "number" TEXT "text"
%token USE "use" DEF "def" OP "op" CHIP "chip" PASS "pass" NOP "nop"
%token DEFAULT "default" SHARED "shared" TEST "test" STAYS "stays" FAILS "fails"
%token IF "if" IS "is" LET "let" FOR "for" IN "in" REQUIRE "require"
%token ELSE "else" AND "and" OR "or" NOT "not" WITHIN "within" MEANING "meaning"
%token EXACT "->" INEXACT "~>" REST "..." EQ "==" NE "!=" LE "<=" GE ">="

%type <statement> body block statement simple rewrite outcome origin signature
%type <syntax> outputs version limits some_limits limit clauses matches match let for binder names
%type <syntax> expr conjunction negation comparison choice alternatives sum product unary postfix
%type <syntax> bound atom string pieces indices some_indices index element entries some_entries entry
%type <syntax> arguments some_arguments argument typed
%type <operation> relation
%type <flags> arrow

%%

file: body { parser->file = $1; };

body
    : %empty          { $$ = STATEMENT(PASS, .place = @$); }
    | body statement  { RC_PUSH(parser->arena, &$1->body, $2); $$ = $1; }
    | body error ';'  { parser->has_lost_declaration |= parser->last_declaration > @2.begin;
                        yyerrok;
                        $$ = $1; }
    ;

block
    : open body '}'        { parser->open_passes--; $$ = $2; }
    | open body error '}'  { parser->has_lost_declaration |= parser->last_declaration > @3.begin;
                             parser->open_passes--;
                             $$ = $2; }
    ;

open: '{'  { parser->skipped_braces--;
             if (++parser->open_passes > RC_MAX_NESTING)
                 rc_report_deep_nesting(parser, @1); };

statement
    : simple ';'                           { $$ = $1; $$->place = @$; }
    | "pass" NAME block                    { $$ = $3; $$->place = @$; $$->name = $2; }
    | "pass" NAME '(' arguments ')' block  { $$ = $6; $$->place = @$; $$->name = $2;
                                             $$->arguments = $4; }
    | "pass" error block                   { $$ = $3; parser->has_lost_declaration = true; }
    ;

simple
    : "use" string                       { $$ = STATEMENT(USE, .head = $2); }
    | "def" NAME '=' expr                { $$ = STATEMENT(DEF, .name = $2, .head = $4); }
    | "def" NAME '(' names ')' '=' expr  { $$ = STATEMENT(DEF, .name = $2, .arguments = $4,
                                                          .head = $7); }
    | "def" NAME '(' names ')' some_limits
                                         { $$ = STATEMENT(DEF, .name = $2, .arguments = $4,
                                                          .clauses = $6); }
    | "chip" NAME '(' arguments ')'      { $$ = STATEMENT(CHIP, .name = $2, .arguments = $4); }
    | signature limits                   { $$ = $1; $$->clauses = $2; }
    | signature limits '=' expr limits   { $$ = $1; $$->lets = $2; $$->head = $4;
                                           $$->clauses = $5; }
    | "default" NAME '(' arguments ')' '.' NAME '=' expr clauses
                                         { rc_syntax *node = CLOSE(CALL, @2, $4);
                                           $$ = STATEMENT(DEFAULT, .head = rc_syntax_named(node, $2),
                                                          .name = $7, .tail = $expr,
                                                          .clauses = $clauses); }
    | "meaning" NAME '(' arguments ')' clauses arrow expr
                                         { rc_syntax *node = CLOSE(CALL, @2, $4);
                                           $$ = STATEMENT(MEANING, .head = rc_syntax_named(node, $2),
                                                          .clauses = $clauses, .flags = $arrow,
                                                          .tail = $expr); }
    | "nop" expr clauses                 { $$ = STATEMENT(RULE, .head = $2, .clauses = $3); }
    | rewrite
    | "shared" rewrite                   { $$ = $2; $$->flags |= RC_RULE_SHARED; }
    | "test" expr clauses outcome        { $$ = $4; $$->head = $2; $$->clauses = $3; }
    ;

rewrite
    : expr clauses arrow expr  { $$ = STATEMENT(RULE, .head = $1, .clauses = $2, .flags = $3,
                                                .tail = $4); }
    | rewrite "within" NUMBER      { $$ = $1; $$->tolerance = $3; }
    | rewrite "within" NUMBER '%'  { $$ = $1; $$->tolerance = $3; $$->is_percentage = true; }
    ;

arrow
    : "->"  { $$ = 0; }
    | "~>"  { $$ = RC_RULE_INEXACT; }
    ;

outcome
    : "->" expr       { $$ = STATEMENT(TEST, .outcome = RC_TEST_BECOMES, .tail = $2); }
    | "stays"         { $$ = STATEMENT(TEST, .outcome = RC_TEST_STAYS); }
    | "fails" string  { $$ = STATEMENT(TEST, .outcome = RC_TEST_FAILS, .tail = $2); }
    ;

signature
    : "op" NAME '(' arguments ')' outputs origin  { $$ = $origin; $$->name = $2; $$->arguments = $4;
                                                    $$->outputs = $outputs; }
    ;

outputs
    : %empty                       { $$ = NULL; }
    | "->" '(' some_arguments ')'  { $$ = CLOSE(LIST, @$, $3); }
    ;

origin
    : %empty                           { $$ = STATEMENT(OP, .domain = NULL); }
    | "in" string version              { $$ = STATEMENT(OP, .domain = $2, .version = $3); }
    | "is" string "in" string version  { $$ = STATEMENT(OP, .tail = $2, .domain = $4,
                                                        .version = $5); }
    ;

/* `version` is not a keyword, so that it stays free as the name of an operand. */
version
    : %empty       { $$ = NULL; }
    | NAME NUMBER  { $$ = rc_syntax_named(NEW(NAMED, @$, $2, NULL), $1); }
    ;

limits
    : %empty  { $$ = LIST(@$, NULL); }
    | some_limits
    ;

some_limits
    : limit              { $$ = LIST(@$, $1); }
    | some_limits limit  { $$ = ADD($1, $2); }
    ;

limit
    : let
    | "require" expr "else" string  { $$ = NEW(REQUIRE, @2, $2, $4); }
    | "use" NAME '(' arguments ')'  { $$ = rc_syntax_named(CLOSE(CALL, @$, $4), $2); }
    ;

clauses
    : %empty             { $$ = LIST(@$, NULL); }
    | clauses "if" expr  { $$ = ADD($1, NEW(IF, @3, $3, NULL)); }
    | clauses let        { $$ = ADD($1, $2); }
    | clauses for        { $$ = ADD($1, $2); }
    | matches
    ;

/* Clauses whose last one is `if value is pattern`. There, each `and` begins a new clause. */
matches
    : clauses "if" match                    { $$ = ADD($1, $3); }
    | clauses "if" conjunction "and" match  { $$ = ADD(ADD($1, NEW(IF, @3, $3, NULL)), $5); }
    | matches "and" match                   { $$ = ADD($1, $3); }
    | matches "and" negation                { $$ = ADD($1, NEW(IF, @3, $3, NULL)); }
    ;

match: choice "is" choice  { $$ = NEW(IF, @$, $1, $3); };

let: "let" binder '=' expr   { $$ = NEW(LET, @$, $4, $2); };
for: "for" binder "in" expr  { $$ = NEW(FOR, @$, $4, $2); };

binder
    : NAME
    | '[' names ']'  { $$ = CLOSE(LIST, @$, $2); }
    ;

names
    : NAME            { $$ = LIST(@$, $1); }
    | names ',' NAME  { $$ = ADD($1, $3); }
    ;

/* Expressions, from the loosest to the tightest. */

expr
    : conjunction
    | expr "or" conjunction  { $$ = OPERATION(OR, @$, $1, $3); }
    ;

conjunction
    : negation
    | conjunction "and" negation  { $$ = OPERATION(AND, @$, $1, $3); }
    ;

negation
    : comparison
    | "not" negation  { $$ = OPERATION(NOT, @$, $2, NULL); }
    ;

comparison
    : choice
    | choice relation choice    { $$ = rc_syntax_operation(parser, $2, @$, $1, $3); }
    | choice "not" "in" choice  { $$ = OPERATION(NOT, @$, OPERATION(IN, @$, $1, $4), NULL); }
    ;

relation
    : "=="  { $$ = RC_OPERATION_EQ; }
    | "!="  { $$ = RC_OPERATION_NE; }
    | '<'   { $$ = RC_OPERATION_LT; }
    | "<="  { $$ = RC_OPERATION_LE; }
    | '>'   { $$ = RC_OPERATION_GT; }
    | ">="  { $$ = RC_OPERATION_GE; }
    | "in"  { $$ = RC_OPERATION_IN; }
    ;

choice
    : sum
    | alternatives  { $$ = CLOSE(ALTERNATIVES, @$, $1); }
    ;

alternatives
    : sum '|' sum           { $$ = NEW(LIST, @$, $1, $3); }
    | alternatives '|' sum  { $$ = ADD($1, $3); }
    ;

sum
    : product
    | sum '+' product  { $$ = OPERATION(ADD, @$, $1, $3); }
    | sum '-' product  { $$ = OPERATION(SUB, @$, $1, $3); }
    ;

product
    : unary
    | product '*' unary  { $$ = OPERATION(MUL, @$, $1, $3); }
    | product '/' unary  { $$ = OPERATION(DIV, @$, $1, $3); }
    | product '%' unary  { $$ = OPERATION(MOD, @$, $1, $3); }
    ;

unary
    : postfix
    | '-' unary  { $$ = OPERATION(NEG, @$, $2, NULL); }
    ;

postfix
    : atom
    | postfix '.' NAME                 { $$ = rc_syntax_named(CLOSE(FIELD, @$, LIST(@$, $1)), $3); }
    | postfix '[' indices ']'          { $$ = CLOSE(SUBSCRIPT, @$, NEW(LIST, @$, $1, $3)); }
    ;

bound
    : %empty  { $$ = rc_syntax_word(parser, RC_SYNTAX_NAME, rc_str_of("none")); }
    | expr
    ;

atom
    : NAME
    | NUMBER
    | string
    | "chip"                          { $$ = rc_syntax_word(parser, RC_SYNTAX_NAME, rc_str_of("chip"));
                                        $$->place = $$->name_place = @1; }
    | NAME '(' arguments ')'          { $$ = rc_syntax_named(CLOSE(CALL, @$, $3), $1); }
    | '(' expr ')'                    { $$ = rc_syntax_close(parser, $2, $2->kind, @$); }
    | '[' entries ']'                 { $$ = CLOSE(LIST, @$, $2); }
    | '[' expr for clauses ']'        { $$ = CLOSE(COMPREHENSION, @$,
                                                   ADD(NEW(LIST, @$, $3, $2), $4)); }
    ;

string: '"' pieces '"'  { $$ = CLOSE(STRING, @$, $2); };

pieces
    : %empty               { $$ = LIST(@$, NULL); }
    | pieces TEXT          { $$ = ADD($1, $2); }
    | pieces '{' expr '}'  { $$ = ADD($1, $3); }
    ;

/* A subscript has indices, a list has entries, and a call has arguments. */

indices: %empty { $$ = LIST(@$, NULL); } | some_indices;
entries: %empty { $$ = LIST(@$, NULL); } | some_entries | some_entries ',' { $$ = $1; };
arguments: %empty { $$ = LIST(@$, NULL); } | some_arguments | some_arguments ',' { $$ = $1; };

some_indices: index { $$ = LIST(@$, $1); } | some_indices ',' index { $$ = ADD($1, $3); };
some_entries: entry { $$ = LIST(@$, $1); } | some_entries ',' entry { $$ = ADD($1, $3); };
some_arguments: argument { $$ = LIST(@$, $1); } | some_arguments ',' argument { $$ = ADD($1, $3); };

element
    : expr
    | '*' postfix  { $$ = NEW(SPLICE, @$, $2, NULL); }
    ;

index
    : element
    | bound ':' bound            { $$ = CLOSE(SLICE, @$, NEW(LIST, @$, $1, $3)); }
    | bound ':' bound ':' bound  { $$ = CLOSE(SLICE, @$, ADD(NEW(LIST, @$, $1, $3), $5)); }
    ;

entry: element | typed;

argument
    : entry
    | NAME '=' expr   { $$ = rc_syntax_named(NEW(NAMED, @$, $3, NULL), $1); }
    | NAME '=' typed  { $$ = rc_syntax_named(NEW(NAMED, @$, $3, NULL), $1); }
    | "..."           { $$ = NEW(REST, @$, NULL, NULL); }
    | "..." NAME      { $$ = NEW(REST, @$, $2, NULL); }
    ;

typed
    : NAME ':' postfix           { $$ = rc_syntax_named(NEW(TYPED, @$, $3, NULL), $1); }
    | NAME ':' postfix '=' expr  { $$ = rc_syntax_named(NEW(TYPED, @$, $3, $5), $1); }
    ;

%%

static int yyreport_syntax_error(const yypcontext_t *context, rc_parser *parser, void *scanner)
{
    (void)scanner;
    yysymbol_kind_t tokens[YYNTOKENS];
    const char *names[YYNTOKENS];
    int count = yypcontext_expected_tokens(context, tokens, YYNTOKENS);
    for (int i = 0; i < count; i++)
        names[i] = yysymbol_name(tokens[i]);
    rc_report_syntax_error(parser, names, count > 0 ? (size_t)count : 0);
    return 0;
}
