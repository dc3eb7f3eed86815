/* The language's functions and fields. */
#include "compiler/analyze/expression.h"

static const struct function {
    const char *name;
    const char *types; /* as rulec_functions.def explains */
} functions[] = {
#define RC_FUNCTION1(name, types) {#name, types},
#define RC_FUNCTION2 RC_FUNCTION1
#define RC_FUNCTION3 RC_FUNCTION1
#include "rulec_functions.def"
};

/* Only a `meaning` can call these. */
static const struct function formula_functions[] = {
    {"indices", "a:*"},    {"at", "**:a"},    {"convert", "*dA:a"},     {"opaque", "*aAA:a"},
    {"unmodelled", "*:*"}, {"argmax", "*:a"}, {"each", "*:*"},          {"over_reals", "**:*"},
    {"combine", "**:a"},   {"whole", "a:a"},  {"function_of", "*d*:a"}, {"evident", "t:t"},
    {"roughly", "**:*"}};

static const struct function *find_function(const rc_analyzer *a, const char *name)
{
    for (size_t i = 0; i < RC_COUNT(formula_functions); i++)
        if (a->statement && a->statement->kind == RC_STATEMENT_MEANING &&
            strcmp(formula_functions[i].name, name) == 0)
            return &formula_functions[i];
    for (size_t i = 0; i < RC_COUNT(functions); i++)
        if (strcmp(functions[i].name, name) == 0)
            return &functions[i];
    return NULL;
}

static rc_expr_type type_of_letter(char letter)
{
    static const rc_expr_type types[128] = {
        ['a'] = RC_TYPE_NUMBER, ['A'] = RC_TYPE_NUMBER, ['t'] = RC_TYPE_TRUTH,
        ['T'] = RC_TYPE_TRUTH,  ['d'] = RC_TYPE_DTYPE,  ['D'] = RC_TYPE_DTYPE,
        ['*'] = RC_TYPE_ANY};
    return types[(int)letter];
}

static void report_unknown_callee(rc_analyzer *a, rc_phrase callee)
{
    const char *name = callee.syntax->name;
    bool is_operator = name[0] >= 'A' && name[0] <= 'Z';
    rc_suggestion suggestion = {.word = rc_str_of(name)};
    for (size_t i = 0; i < RC_COUNT(functions) && !is_operator; i++)
        rc_suggest(&suggestion, functions[i].name);
    for (size_t i = 0; i < a->defs.count; i++)
        if (a->defs.items[i]->def->arguments && strcmp(a->defs.items[i]->text, name) != 0)
            rc_suggest(&suggestion, a->defs.items[i]->text);
    for (size_t i = 0; i < a->program->operators.count; i++)
        rc_suggest(&suggestion, a->program->operators.items[i]->name);
    for (size_t i = 0; i < RC_OP_COUNT; i++)
        rc_suggest(&suggestion, rc_ops[i].name);

    const char *hint = rc_did_you_mean(a->arena, &suggestion,
                                       is_operator ? "declare it with 'op', or 'use' its file"
                                                   : "define it with 'def', or 'use' its file");
    if (rc_is_builtin_field(name))
        hint = rc_format(a->arena, "it is a field: write x.%s", name);
    rc_complain(a, callee.syntax->name_place, "there is no %s named '%s'",
                is_operator ? "operator" : "function", name)
        ->hint = hint;
}

static bool has_arity(rc_analyzer *a, const struct function *function, const rc_syntax *call)
{
    size_t most = strcspn(function->types, ":"), least = strcspn(function->types, ":ATD");
    size_t count = call->parts.count;
    if (count >= least && count <= most)
        return true;
    const char *range = least == most ? rc_format(a->arena, "%zu", most)
                                      : rc_format(a->arena, "%zu to %zu", least, most);
    rc_complain(a, call->place, "%s() takes %s argument%s, not %zu", function->name, range,
                most == 1 ? "" : "s", count);
    return false;
}

static unsigned mode_within(const char *function, unsigned mode)
{
    if (rc_str_is_among(rc_str_of(function), "all any each"))
        return mode | RC_ELEMENTWISE;
    return strcmp(function, "known") == 0 ? mode & ~RC_ELEMENTWISE : mode;
}

/* sum(a, axis = k), and likewise for three more. NULL for any other call. */
static rc_expr *analyze_reduction(rc_analyzer *a, rc_phrase call, const char *name, unsigned mode)
{
    const rc_syntax *axis = call.syntax->parts.count == 2 ? call.syntax->parts.items[1] : NULL;
    if (!axis || axis->kind != RC_SYNTAX_NAMED || strcmp(axis->name, "axis") != 0 ||
        !rc_str_is_among(rc_str_of(name), "sum prod max min"))
        return NULL;
    rc_expr *expr = rc_expr_new(a, RC_EXPR_FUNCTION, RC_TYPE_NUMBER, call.syntax->place, 2);
    expr->name = rc_format(a->arena, "%s_along", name);
    expr->items[0] = rc_analyze_expression(a, rc_part(call, 0), mode);
    expr->items[1] = rc_analyze_expression(a, rc_part(rc_part(call, 1), 0), mode);
    for (size_t i = 0; i < expr->count; i++)
        rc_expect_type(a, expr->items[i], RC_TYPE_NUMBER, rc_format(a->arena, "%s()", name));
    return rc_expr_inherit(expr);
}

rc_expr *rc_analyze_function(rc_analyzer *a, rc_phrase call, rc_phrase callee, unsigned mode)
{
    rc_expr *reduction = analyze_reduction(a, call, callee.syntax->name, mode);
    if (reduction)
        return reduction;
    rc_place place = call.syntax->place;
    const struct function *function = find_function(a, callee.syntax->name);
    if (!function)
        report_unknown_callee(a, callee);
    if (!function || !has_arity(a, function, call.syntax))
        return rc_expr_invalid(a, place);

    size_t count = strcspn(function->types, ":");
    rc_expr *expr =
        rc_expr_new(a, RC_EXPR_FUNCTION, type_of_letter(function->types[count + 1]), place, count);
    expr->name = function->name;
    const char *user = rc_format(a->arena, "%s()", function->name);
    for (size_t i = 0; i < count; i++) {
        expr->items[i] =
            i < call.syntax->parts.count
                ? rc_analyze_expression(a, rc_part(call, i), mode_within(function->name, mode))
                : rc_expr_new(a, RC_EXPR_NONE, RC_TYPE_ANY, place, 0);
        rc_expect_type(a, expr->items[i], type_of_letter(function->types[i]), user);
    }
    return rc_expr_inherit(expr);
}

/* ---- Fields ---- */

static const struct field {
    const char *name;
    rc_expr_type type;
} fields[] = {{"shape", RC_TYPE_NUMBER},   {"rank", RC_TYPE_NUMBER},  {"size", RC_TYPE_NUMBER},
              {"dtype", RC_TYPE_DTYPE},    {"bytes", RC_TYPE_NUMBER}, {"format", RC_TYPE_STRING},
              {"op_type", RC_TYPE_STRING}, {"name", RC_TYPE_STRING},  {"users", RC_TYPE_RUN}};

enum { FIRST_OF_NODE = 6 }; /* from here on, a `let` of the same name comes first */

static const struct field *find_field(const char *name)
{
    for (size_t i = 0; i < RC_COUNT(fields); i++)
        if (strcmp(fields[i].name, name) == 0)
            return &fields[i];
    return NULL;
}

bool rc_is_builtin_field(const char *name)
{
    return find_field(name);
}

static void report_unknown_field(rc_analyzer *a, const rc_syntax *field, bool is_of_chip)
{
    rc_suggestion suggestion = {.word = rc_str_of(field->name)};
    for (size_t i = 0; i < RC_COUNT(fields) && !is_of_chip; i++)
        rc_suggest(&suggestion, fields[i].name);
    const rc_field_set *declared = is_of_chip ? &a->chip_fields : &a->op_fields;
    for (size_t i = 0; i < declared->list.count; i++)
        rc_suggest(&suggestion, declared->list.items[i]);
    if (is_of_chip)
        rc_complain(a, field->name_place, "no chip has a field named '%s'", field->name)->hint =
            rc_did_you_mean(a->arena, &suggestion, NULL);
    else
        rc_complain(a, field->name_place, "there is no field named '%s'", field->name)->hint =
            rc_did_you_mean(
                a->arena, &suggestion,
                "a value has shape, rank, size, dtype, bytes, format, op_type, name and users");
}

rc_expr *rc_analyze_field(rc_analyzer *a, rc_phrase field, unsigned mode)
{
    const char *name = field.syntax->name;
    rc_expr *owner = rc_analyze_expression(a, rc_part(field, 0), mode & ~RC_ELEMENTWISE);
    rc_expr *expr = rc_expr_around(a, RC_EXPR_FIELD, owner);
    expr->name = name;
    expr->type = RC_TYPE_ANY;
    *rc_map_slot(&a->fields_read, rc_str_of(name)) = expr;

    const struct field *builtin = find_field(name);
    if (builtin && builtin - fields >= FIRST_OF_NODE &&
        rc_map_get(&a->op_fields.map, rc_str_of(name)))
        builtin = NULL;
    bool is_of_chips = rc_map_get(&a->chip_fields.map, rc_str_of(name));
    if (owner->type == RC_TYPE_CHIP) {
        /* With no chip in sight, the rules are meant for the chips of another set. */
        if (a->chip_fields.list.count && !is_of_chips)
            report_unknown_field(a, field.syntax, true);
    } else if (builtin) {
        expr->type = builtin->type;
        if (owner->type != RC_TYPE_DTYPE || strcmp(name, "bytes") != 0)
            rc_expect_type(a, owner, RC_TYPE_TENSOR, rc_format(a->arena, "'.%s'", name));
    } else if (!rc_map_get(&a->op_fields.map, rc_str_of(name)) &&
               !(owner->type == RC_TYPE_ANY && is_of_chips)) {
        report_unknown_field(a, field.syntax, false);
    }
    return expr;
}

void rc_add_field(rc_analyzer *a, rc_field_set *set, const char *name)
{
    set->map.table.arena = a->arena;
    void **slot = rc_map_slot(&set->map, rc_str_of(name));
    if (!*slot)
        RC_PUSH(a->arena, &set->list, name);
    *slot = set;
}
