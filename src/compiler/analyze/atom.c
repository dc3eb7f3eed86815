/* Numbers, strings and names. */
#include <math.h>

#include "compiler/analyze/expression.h"

rc_expr *rc_analyze_number(rc_analyzer *a, const rc_syntax *number, bool is_negative)
{
    rc_str digits =
        rc_str_of(is_negative ? rc_format(a->arena, "-%s", number->name) : number->name);
    bool is_real = strpbrk(number->name, ".eE");
    rc_expr *expr =
        rc_expr_new(a, is_real ? RC_EXPR_REAL : RC_EXPR_INT, RC_TYPE_NUMBER, number->place, 0);
    if (is_real && !rc_parse_real(a->arena, digits, &expr->real))
        rc_complain(a, number->place, "this number is too large for f64")->hint =
            "write 'inf' for infinity";
    if (!is_real && !rc_parse_int(digits, &expr->integer))
        rc_complain(a, number->place, "this integer does not fit in 64 bits");
    return expr;
}

static rc_expr *text_of(rc_analyzer *a, rc_text *text, rc_place place)
{
    rc_expr *expr = rc_expr_new(a, RC_EXPR_STRING, RC_TYPE_STRING, place, 0);
    expr->name = rc_text_string(text);
    *text = (rc_text){.arena = a->arena};
    return expr;
}

rc_expr *rc_analyze_string(rc_analyzer *a, rc_phrase string)
{
    rc_place place = string.syntax->place;
    size_t count = string.syntax->parts.count;
    rc_expr *whole = rc_expr_new(a, RC_EXPR_INTERPOLATION, RC_TYPE_STRING, place, count);
    rc_text text = {.arena = a->arena};
    whole->count = 0;
    for (size_t i = 0; i < count; i++) {
        rc_phrase piece = rc_part(string, i);
        if (piece.syntax->kind == RC_SYNTAX_TEXT) {
            rc_text_add(&text, rc_str_of(piece.syntax->name));
            continue;
        }
        if (text.length)
            whole->items[whole->count++] = text_of(a, &text, place);
        whole->items[whole->count++] = rc_analyze_expression(a, piece, 0);
    }
    /* A string counts towards the expansion limit by its length, at each use of its def. */
    a->phrase_count += (place.end - place.begin) / sizeof(rc_expr) + count;
    if (!whole->count)
        return text_of(a, &text, place);
    if (text.length)
        whole->items[whole->count++] = text_of(a, &text, place);
    return rc_expr_inherit(whole);
}

static const struct builtin {
    const char *name;
    rc_expr value;
} builtins[] = {
    {"true", {.kind = RC_EXPR_BOOL, .type = RC_TYPE_TRUTH, .integer = 1}},
    {"false", {.kind = RC_EXPR_BOOL, .type = RC_TYPE_TRUTH}},
    {"none", {.kind = RC_EXPR_NONE}},
    {"inf", {.kind = RC_EXPR_REAL, .type = RC_TYPE_NUMBER, .real = INFINITY}},
    {"nan", {.kind = RC_EXPR_REAL, .type = RC_TYPE_NUMBER, .real = NAN}},
    {"opset", {.kind = RC_EXPR_OPSET, .type = RC_TYPE_NUMBER, .needs = RC_NEEDS_TARGET}},
    {"chip", {.kind = RC_EXPR_CURRENT_CHIP, .type = RC_TYPE_CHIP, .needs = RC_NEEDS_TARGET}},
};

rc_expr *rc_builtin_value(rc_analyzer *a, const rc_syntax *name)
{
    for (size_t i = 0; i < RC_COUNT(builtins); i++)
        if (strcmp(name->name, builtins[i].name) == 0)
            return RC_COPY(a->arena, rc_expr, &builtins[i].value, 1);
    rc_dtype dtype = rc_dtype_named(rc_str_of(name->name));
    if (!dtype)
        return NULL;
    rc_expr *expr = rc_expr_new(a, RC_EXPR_DTYPE, RC_TYPE_DTYPE, name->place, 0);
    expr->integer = dtype;
    return expr;
}

const char *rc_translate_word(const char *name, rc_expr_type type)
{
    static const char *const words[][2] = {
        {"float", "f32"},  {"float16", "f16"}, {"float32", "f32"},   {"float64", "f64"},
        {"double", "f64"}, {"half", "f16"},    {"bfloat16", "bf16"}, {"int", "i64"},
        {"int8", "i8"},    {"int16", "i16"},   {"int32", "i32"},     {"int64", "i64"},
        {"uint8", "u8"},   {"null", "none"},   {"True", "true"},     {"False", "false"},
        {"None", "none"}};
    for (size_t i = 0; i < RC_COUNT(words); i++)
        if (strcmp(name, words[i][0]) == 0 &&
            (type == RC_TYPE_DTYPE || !rc_dtype_named(rc_str_of(words[i][1]))))
            return words[i][1];
    return NULL;
}

static void report_unknown(rc_analyzer *a, rc_phrase phrase)
{
    const char *text = phrase.syntax->name;
    rc_place place = phrase.syntax->name_place;
    if (strcmp(text, "_") == 0) {
        rc_complain(a, place, "'_' belongs in a pattern");
        return;
    }
    if (strcmp(text, "tile") == 0) {
        rc_complain(a, place, "only the requirements of a tile primitive have a 'tile'");
        return;
    }
    if (rc_find_operator(a, text)) {
        rc_complain(a, place, "the operator %s needs operands", text)->hint =
            rc_format(a->arena, "write %s(...)", text);
        return;
    }

    /* Any one-letter name is one edit from any other, so those get no suggestion. */
    rc_suggestion suggestion = {.word = rc_str_of(text),
                                .best = rc_translate_word(text, RC_TYPE_DTYPE)};
    if (!suggestion.best && suggestion.word.length > 1) {
        rc_suggest_names(phrase.scope, &suggestion);
        for (size_t i = 0; i < RC_COUNT(builtins); i++)
            rc_suggest(&suggestion, builtins[i].name);
        for (int dtype = 0; dtype <= RC_HF8; dtype++)
            if (rc_dtype_name((rc_dtype)dtype))
                rc_suggest(&suggestion, rc_dtype_name((rc_dtype)dtype));
    }
    const char *otherwise = NULL;
    if (phrase.scope->def)
        otherwise = "a def sees only its own arguments";
    else if (a->test)
        otherwise =
            rc_format(a->arena, "declare an input with its type, as in %s: f32[2, 3]", text);
    else if (a->statement->kind == RC_STATEMENT_RULE)
        otherwise = "bind it in the pattern, or with 'let'";
    rc_complain(a, place, "'%s' is not defined", text)->hint =
        rc_did_you_mean(a->arena, &suggestion, otherwise);
}

static rc_expr *dimension(rc_analyzer *a, const rc_syntax *name, rc_name_scope *scope)
{
    if (strcmp(name->name, "_") == 0)
        return rc_expr_new(a, RC_EXPR_WILDCARD, RC_TYPE_NUMBER, name->place, 0);
    rc_name *symbol = rc_declare_variable(a, scope, name, RC_TYPE_NUMBER, RC_NEEDS_GRAPH);
    RC_PUSH(a->arena, &a->test->symbols, symbol->variable);
    return rc_expr_of_variable(a, symbol->variable, name->place);
}

rc_expr *rc_analyze_name(rc_analyzer *a, rc_phrase name, unsigned mode)
{
    const rc_syntax *syntax = name.syntax;
    rc_name *found = rc_look_up_name(a, name);
    if (found) {
        found->is_used = true;
        if (found->kind == RC_NAME_VALUE)
            return RC_COPY(a->arena, rc_expr, found->value, 1);
        if (found->is_bound)
            return rc_expr_of_variable(a, found->variable, syntax->place);
        rc_complain(a, syntax->place, "'%s' is not bound in this alternative", syntax->name);
        return rc_expr_invalid(a, syntax->place);
    }

    rc_expr *builtin = rc_builtin_value(a, syntax);
    if (builtin)
        return builtin;
    if (mode & RC_IN_SHAPE)
        return dimension(a, syntax, name.scope);
    report_unknown(a, name);
    return rc_expr_invalid(a, syntax->place);
}
