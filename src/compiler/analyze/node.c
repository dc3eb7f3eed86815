/* Nodes, matched or built: which operand each argument is for. */
#include "compiler/analyze/expression.h"

void rc_add_operator(rc_analyzer *a, rc_operator *op)
{
    op->index = a->program->operators.count;
    RC_PUSH(a->arena, &a->program->operators, op);
    *rc_map_slot(&a->operators, rc_str_of(op->name)) = op;
}

rc_operator *rc_find_operator(rc_analyzer *a, const char *name)
{
    rc_operator *op = rc_map_get(&a->operators, rc_str_of(name));
    const rc_op *onnx = op ? NULL : rc_op_named(rc_str_of(name));
    if (onnx) {
        op = RC_NEW(a->arena, rc_operator);
        *op = (rc_operator){.name = onnx->name,
                            .operands = onnx->operands,
                            .outputs = onnx->outputs,
                            .operand_count = onnx->operand_count,
                            .output_count = onnx->output_count,
                            .onnx = onnx};
        rc_add_operator(a, op);
    }
    return op;
}

/* ---- Signatures ---- */

static bool is_required(const rc_operator *op, int operand)
{
    if (op->def)
        return !op->def->parameters[operand].is_optional;
    for (int i = 0; i < op->onnx->schema_count; i++)
        if (!op->onnx->schemas[i].operands[operand].is_required)
            return false;
    return true;
}

/* ONNX gives attributes no order, so one goes without its name only if no other could be meant. */
static bool has_position(const rc_operator *op, int operand)
{
    if (op->def || rc_is_ever_input(op, operand))
        return true;
    for (int i = 0; i < op->operand_count; i++)
        if (i != operand && !rc_is_ever_input(op, i) &&
            (is_required(op, i) || !is_required(op, operand)))
            return false;
    return true;
}

static const char *list_names(rc_arena *arena, const char *what, const rc_operand *operands,
                              int count)
{
    rc_text text = {.arena = arena};
    rc_text_printf(&text, "its %s%s", what, count == 1 ? " is" : "s are");
    for (int i = 0; i < count; i++)
        rc_text_printf(&text, "%s %s", i ? "," : "", operands[i].name);
    return count ? rc_text_string(&text) : NULL;
}

/* Finds an operand or an output, or else reports it and returns -1. */
static int find_named(rc_analyzer *a, const rc_operator *op, const rc_syntax *name,
                      const char *what, const rc_operand *operands, int count)
{
    rc_suggestion suggestion = {.word = rc_str_of(name->name)};
    for (int i = 0; i < count; i++)
        if (strcmp(operands[i].name, name->name) == 0 ||
            (operands[i].old_name && strcmp(operands[i].old_name, name->name) == 0))
            return i;
    for (int i = 0; i < count; i++)
        rc_suggest(&suggestion, operands[i].name);
    rc_complain(a, name->name_place, "%s has no %s named '%s'", op->name, what, name->name)->hint =
        rc_did_you_mean(a->arena, &suggestion, list_names(a->arena, what, operands, count));
    return -1;
}

/* ---- Arguments ---- */

typedef struct node_call {
    rc_analyzer *analyzer;
    rc_phrase phrase;
    rc_expr *node;
    bool *is_given; /* by operand */
    bool has_rest;
    bool has_unmatched; /* an argument that fits no operand, and may be meant for a missing one */
} node_call;

static rc_expr *analyze_value(node_call *c, rc_phrase value, rc_expr_type type)
{
    return c->node->is_pattern ? rc_analyze_pattern(c->analyzer, value, type)
                               : rc_analyze_expression(c->analyzer, value, RC_MAY_BUILD);
}

static void add_argument(node_call *c, int operand, rc_expr *value, rc_place place)
{
    rc_expr *argument = rc_expr_around(c->analyzer, RC_EXPR_ARGUMENT, value);
    argument->place = place;
    argument->operand = operand;
    argument->is_pattern = c->node->is_pattern;
    if (operand >= 0) {
        argument->name = c->node->op->operands[operand].name;
        c->is_given[operand] = true;
    }
    c->node->items[c->node->count++] = argument;
}

/* Binds the argument's names all the same, so that their uses cause no further errors. */
static void skip_unmatched(node_call *c, rc_phrase argument)
{
    rc_syntax_kind kind = argument.syntax->kind;
    bool is_wrapped = kind == RC_SYNTAX_NAMED || kind == RC_SYNTAX_SPLICE;
    analyze_value(c, is_wrapped ? rc_part(argument, 0) : argument, RC_TYPE_ANY);
    c->has_unmatched = true;
}

/* ONNX's own documentation gives a dtype by its number, as in `stash_type = 1`. */
static void read_as_dtype(rc_expr *expr)
{
    if (expr->kind == RC_EXPR_INT && expr->integer > 0 && expr->integer < RC_HF8 &&
        rc_dtype_name((rc_dtype)expr->integer)) {
        expr->kind = RC_EXPR_DTYPE;
        expr->type = RC_TYPE_DTYPE;
    }
}

static void add_operand(node_call *c, int index, rc_phrase value, rc_place place)
{
    const rc_operator *op = c->node->op;
    const rc_operand *operand = &op->operands[index];
    rc_expr *expr =
        analyze_value(c, value, operand->is_variadic ? RC_TYPE_RUN : rc_operand_expr_type(operand));
    if (operand->type == RC_OPERAND_DTYPE)
        read_as_dtype(expr);
    if (!operand->is_variadic)
        rc_expect_operand(c->analyzer, expr, op, operand);
    if (expr->kind == RC_EXPR_NODE && expr->is_pattern && !rc_is_ever_input(op, index))
        rc_complain(c->analyzer, place, "the operand '%s' of %s never comes from a node",
                    operand->name, op->name);
    if (expr->kind == RC_EXPR_NONE && c->node->is_pattern && is_required(op, index))
        rc_complain(c->analyzer, place, "this never matches: %s always has its operand '%s'",
                    op->name, operand->name)
            ->hint = "write '_' to match any";
    if (operand->is_variadic && expr->kind != RC_EXPR_LIST)
        expr = rc_expr_around(c->analyzer, RC_EXPR_LIST,
                              rc_analyze_splice(c->analyzer, expr, expr->place));
    add_argument(c, index, expr, place);
}

static bool is_positional(const rc_syntax *argument)
{
    return argument->kind != RC_SYNTAX_NAMED && argument->kind != RC_SYNTAX_REST;
}

/* The arguments [first, end) are the variadic inputs. */
static void add_run(node_call *c, int operand, size_t first, size_t end)
{
    rc_analyzer *a = c->analyzer;
    const rc_operator *op = c->node->op;
    rc_place place = c->node->place;
    if (first < end) {
        place.begin = rc_part(c->phrase, first).syntax->place.begin;
        place.end = rc_part(c->phrase, end - 1).syntax->place.end;
    }
    rc_expr *run = rc_expr_new(a, RC_EXPR_LIST, RC_TYPE_RUN, place, end - first);
    run->is_pattern = c->node->is_pattern;
    for (size_t i = 0; i < run->count; i++) {
        rc_phrase item = rc_part(c->phrase, first + i);
        run->items[i] = run->is_pattern ? rc_analyze_item_pattern(a, item, RC_TYPE_RUN)
                                        : rc_analyze_item(a, item, RC_MAY_BUILD);
        rc_expect_operand(a, run->items[i], op, &op->operands[operand]);
    }
    if (run->count == 1 && run->items[0]->kind == RC_EXPR_LIST && run->items[0]->count > 1 &&
        run->items[0]->items[0]->type == RC_TYPE_TENSOR)
        rc_complain(a, place, "%s takes its inputs one by one, not as a list", op->name)->hint =
            "remove the brackets";
    add_argument(c, operand, rc_expr_inherit(run), place);
}

static void add_positional(node_call *c, size_t count)
{
    rc_analyzer *a = c->analyzer;
    const rc_operator *op = c->node->op;
    for (size_t i = 0; i < count; i++) {
        rc_phrase argument = rc_part(c->phrase, i);
        rc_place place = argument.syntax->place;
        bool exists = i < (size_t)op->operand_count;
        if (exists && op->operands[i].is_variadic && !c->has_unmatched) {
            add_run(c, (int)i, i, count);
            return;
        }
        if (exists && argument.syntax->kind != RC_SYNTAX_SPLICE && has_position(op, (int)i) &&
            !c->has_unmatched) {
            add_operand(c, (int)i, argument, place);
            continue;
        }
        const char *operands = list_names(a->arena, "operand", op->operands, op->operand_count);
        if (!c->has_unmatched)
            rc_complain(a, place,
                        argument.syntax->kind == RC_SYNTAX_SPLICE ? "%s has no variadic inputs here"
                        : exists ? "this operand of %s needs its name"
                                 : "%s has too many operands",
                        op->name)
                ->hint = operands;
        skip_unmatched(c, argument);
    }
}

int rc_find_operand(rc_analyzer *a, const rc_operator *op, const rc_syntax *name)
{
    return find_named(a, op, name, "operand", op->operands, op->operand_count);
}

static void add_named(node_call *c, rc_phrase argument)
{
    const rc_operator *op = c->node->op;
    const rc_syntax *syntax = argument.syntax;
    int operand = rc_find_operand(c->analyzer, op, syntax);
    if (operand >= 0 && !c->is_given[operand]) {
        add_operand(c, operand, rc_part(argument, 0), syntax->place);
        return;
    }
    if (operand >= 0)
        rc_complain(c->analyzer, syntax->name_place, "the operand '%s' of %s is given twice",
                    op->operands[operand].name, op->name);
    skip_unmatched(c, argument);
}

static void add_rest(node_call *c, rc_phrase rest)
{
    rc_analyzer *a = c->analyzer;
    rc_place place = rest.syntax->place;
    rc_expr *bundle = rest.syntax->parts.count
                          ? analyze_value(c, rc_part(rest, 0), RC_TYPE_BUNDLE)
                          : rc_expr_new(a, RC_EXPR_WILDCARD, RC_TYPE_BUNDLE, place, 0);
    if (bundle->kind == RC_EXPR_WILDCARD && !c->node->is_pattern)
        rc_complain(a, place, "a bare '...' belongs in a pattern")->hint =
            a->test ? NULL : "to pass operands on, write '...rest' on both sides";
    else if (bundle->type != RC_TYPE_BUNDLE && bundle->kind != RC_EXPR_INVALID)
        rc_complain(a, bundle->place, "'...' needs a bundle of operands, not %s",
                    rc_type_name(bundle->type))
            ->hint = bundle->type == RC_TYPE_RUN ? "splice it with '*'" : NULL;
    add_argument(c, -1, bundle, place);
}

/* An operand that is left out must have its default, and `...` does not cover variadic inputs. */
static void add_missing(node_call *c, size_t positional)
{
    const rc_operator *op = c->node->op;
    bool is_pattern = c->node->is_pattern;
    for (int i = 0; i < op->operand_count && !c->has_unmatched; i++) {
        bool is_run = op->operands[i].is_variadic;
        if (c->is_given[i] || (c->has_rest && !is_run))
            continue;
        if (is_required(op, i)) {
            const char *name = op->operands[i].name;
            rc_complain(c->analyzer, c->phrase.syntax->name_place, "%s needs its operand '%s'",
                        op->name, name)
                ->hint = !is_pattern ? NULL
                         : is_run    ? "write '*_' to match any inputs"
                                     : rc_format(c->analyzer->arena,
                                                 "write '%s = _' or '...' to match any", name);
        } else if (is_run && is_pattern) {
            add_run(c, i, positional, positional);
        }
    }
}

static rc_expr *analyze_call(rc_analyzer *a, rc_phrase phrase, const rc_operator *op,
                             bool is_pattern)
{
    size_t count = phrase.syntax->parts.count, positional = 0;
    rc_expr *node = rc_expr_new(a, RC_EXPR_NODE, RC_TYPE_TENSOR, phrase.syntax->place, count + 1);
    node->op = op;
    node->needs = RC_NEEDS_GRAPH;
    node->is_pattern = is_pattern;
    node->count = 0;
    node_call c = {a, phrase, node,
                   .is_given = RC_NEW_ARRAY(a->arena, bool, (size_t)op->operand_count)};
    a->phrase_count += op->def ? (size_t)op->operand_count : 0;

    while (positional < count && is_positional(rc_part(phrase, positional).syntax))
        positional++;
    add_positional(&c, positional);
    rc_phrase rest = {0};
    for (size_t i = positional; i < count; i++) {
        rc_phrase argument = rc_part(phrase, i);
        if (argument.syntax->kind == RC_SYNTAX_NAMED) {
            add_named(&c, argument);
        } else if (argument.syntax->kind == RC_SYNTAX_REST) {
            if (c.has_rest)
                rc_complain(a, argument.syntax->place, "a node has one '...' at most");
            c.has_rest = true;
            rest = argument;
        } else {
            rc_complain(a, argument.syntax->place, "an operand without a name must come first");
            skip_unmatched(&c, argument);
        }
    }
    add_missing(&c, positional);
    if (c.has_rest)
        add_rest(&c, rest);
    return rc_expr_inherit(node);
}

/* Any other field of a declared operator's node is one of its `let`s. */
static bool has_output(const rc_operator *op, const char *name)
{
    for (int i = 0; i < op->output_count; i++)
        if (strcmp(op->outputs[i].name, name) == 0)
            return true;
    return false;
}

rc_expr *rc_analyze_node(rc_analyzer *a, rc_phrase phrase, unsigned mode)
{
    const rc_syntax *whole = phrase.syntax, *field = whole->kind == RC_SYNTAX_FIELD ? whole : NULL;
    if (field && rc_is_builtin_field(field->name))
        return NULL;
    if (field)
        phrase = rc_expand(a, rc_part(phrase, 0));
    bool is_call = phrase.syntax->kind == RC_SYNTAX_CALL;
    const rc_operator *op = is_call ? rc_find_operator(a, rc_callee(a, phrase).syntax->name) : NULL;
    if (!op || (field && op->def && !has_output(op, field->name)))
        return NULL;
    if (!(mode & (RC_IN_PATTERN | RC_MAY_BUILD))) {
        rc_complain(a, whole->place, "a node cannot be built here")->hint =
            a->statement->kind == RC_STATEMENT_RULE ? "to match one, write 'if x is Op(...)'"
                                                    : NULL;
        return rc_expr_invalid(a, whole->place);
    }

    rc_expr *node = analyze_call(a, phrase, op, mode & RC_IN_PATTERN);
    if (field) {
        int output = find_named(a, op, field, "output", op->outputs, op->output_count);
        node->output = output < 0 ? 0 : output;
    }
    return node;
}

rc_expr *rc_analyze_splice(rc_analyzer *a, rc_expr *item, rc_place place)
{
    rc_expr *node = item;
    while (node->kind == RC_EXPR_LET)
        node = node->items[1];
    if (node->kind == RC_EXPR_NODE) {
        if (node->output != 0)
            rc_complain(a, place, "'*' takes all of a node's outputs, not one");
        node->output = RC_ALL_OUTPUTS;
        item->type = RC_TYPE_RUN;
    } else if (item->kind >= RC_EXPR_NONE && item->kind <= RC_EXPR_CURRENT_CHIP) {
        rc_complain(a, place, "'*' needs a list, not %s", rc_type_name(item->type));
    } else if (item->type == RC_TYPE_BUNDLE) {
        rc_expect_type(a, item, RC_TYPE_RUN, "'*'");
    }
    rc_expr *splice = rc_expr_around(a, RC_EXPR_SPLICE, item);
    splice->place = place;
    return splice;
}
