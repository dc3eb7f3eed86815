/* The declarations of operators. */
#include <limits.h>

#include "compiler/analyze/statement.h"

const rc_expr *rc_analyze_constant(rc_analyzer *a, rc_phrase phrase, const char *what)
{
    const rc_expr *value = rc_analyze_expression(a, phrase, 0);
    if (value->needs || rc_expr_has(value, RC_EXPR_CHIP, NULL))
        rc_complain(a, value->place, "%s cannot depend on a chip or an opset", what);
    return value;
}

/* ---- The signature of an op ---- */

static const char *analyze_type(rc_analyzer *a, const rc_syntax *type)
{
    const char *name = type->kind == RC_SYNTAX_NAME ? type->name : "";
    rc_suggestion suggestion = {.word = rc_str_of(name)};
    if (rc_parameter_type_named(name, &suggestion))
        return name;
    rc_complain(a, type->place, "this is not the type of an operand")->hint = rc_did_you_mean(
        a->arena, &suggestion,
        "the types are tensor, tensors, constant, int, ints, axis, axes, float, floats, string, "
        "strings and dtype");
    return "tensor";
}

/* The syntax that has a parameter's name: `x`, `x: type`, `x = default`, or the `x` of `*x`. */
static const rc_syntax *parameter_name(const rc_syntax *parameter)
{
    if (parameter->kind == RC_SYNTAX_SPLICE && parameter->parts.items[0]->kind == RC_SYNTAX_NAME)
        return parameter->parts.items[0];
    bool has_name = parameter->kind == RC_SYNTAX_NAME || parameter->kind == RC_SYNTAX_TYPED ||
                    parameter->kind == RC_SYNTAX_NAMED;
    return has_name ? parameter : NULL;
}

static const rc_syntax *parameter_default(const rc_syntax *parameter)
{
    size_t count = parameter->kind == RC_SYNTAX_NAMED   ? 1
                   : parameter->kind == RC_SYNTAX_TYPED ? 2
                                                        : 0;
    return count && parameter->parts.count == count ? parameter->parts.items[count - 1] : NULL;
}

static bool declare_parameters(rc_analyzer *a, rc_operator *op, const rc_syntax *list)
{
    size_t count = list->parts.count;
    if (count > RC_MAX_PARAMETERS) {
        rc_complain(a, list->place, "this op has more than %d operands, which is the limit",
                    RC_MAX_PARAMETERS);
        return false;
    }
    rc_operand *operands = RC_NEW_ARRAY(a->arena, rc_operand, count);
    op->operands = operands;
    op->operand_count = (int)count;
    op->def->parameters = RC_NEW_ARRAY(a->arena, rc_parameter_def, count);
    bool may_be_input = true, has_attribute = false;
    for (size_t i = 0; i < count; i++) {
        const rc_syntax *syntax = list->parts.items[i], *name = parameter_name(syntax);
        if (!name) {
            rc_complain(a, syntax->place, "expected an operand's name")->hint =
                "write x for a tensor, or n: int for an attribute";
            return false;
        }
        const char *written = syntax->kind == RC_SYNTAX_TYPED
                                  ? analyze_type(a, syntax->parts.items[0])
                              : syntax->kind == RC_SYNTAX_SPLICE ? "tensors"
                                                                 : "tensor";
        if (has_attribute && strcmp(written, "tensor") == 0 && syntax->kind == RC_SYNTAX_TYPED)
            written = "constant";
        const rc_parameter_type *type = rc_parameter_type_named(written, NULL);
        bool is_input = !type->attribute, is_variadic = strcmp(written, "tensors") == 0;
        has_attribute |= !is_input;
        operands[i] =
            (rc_operand){.name = name->name, .type = type->operand, .is_variadic = is_variadic};
        op->def->parameters[i] = (rc_parameter_def){
            .type = type->name, .is_input = is_input, .is_optional = parameter_default(syntax)};
        if (is_input && !may_be_input)
            rc_complain(a, syntax->place, "this tensor is out of order")->hint =
                "single tensors come first, then variadic ones, then attributes";
        may_be_input &= is_input && !is_variadic;
    }
    return true;
}

/* A meaning that is written as a list of values gives an output for each. */
static size_t count_unnamed_outputs(const rc_syntax *meaning)
{
    for (size_t i = 0; meaning && meaning->kind == RC_SYNTAX_LIST && i < meaning->parts.count; i++)
        if (meaning->parts.items[i]->kind == RC_SYNTAX_CALL ||
            meaning->parts.items[i]->kind == RC_SYNTAX_NAME)
            return meaning->parts.count;
    return 1;
}

static void declare_outputs(rc_analyzer *a, rc_operator *op, const rc_statement *statement)
{
    const rc_syntax *list = statement->outputs;
    size_t count = list ? list->parts.count : count_unnamed_outputs(statement->head);
    if (count > RC_MAX_PARAMETERS) {
        rc_complain(a, statement->place, "this op has more than %d outputs, which is the limit",
                    RC_MAX_PARAMETERS);
        count = 1;
    }
    rc_operand *outputs = RC_NEW_ARRAY(a->arena, rc_operand, count);
    op->outputs = outputs;
    op->output_count = (int)count;
    op->def->is_output_optional = RC_NEW_ARRAY(a->arena, bool, count);
    for (size_t i = 0; i < count; i++) {
        const rc_syntax *name = list ? list->parts.items[i] : NULL;
        bool is_optional = name && name->kind == RC_SYNTAX_NAMED && i > 0 &&
                           name->parts.items[0]->kind == RC_SYNTAX_NAME &&
                           strcmp(name->parts.items[0]->name, "none") == 0;
        bool is_named = name && (is_optional || name->kind == RC_SYNTAX_NAME);
        if (name && !is_named)
            rc_complain(a, name->place, "expected an output's name")->hint =
                "write y, or y = none for an optional one after the first";
        outputs[i].name = is_named ? name->name : rc_format(a->arena, "output%zu", i);
        op->def->is_output_optional[i] = list ? is_optional : i > 0;
    }
    if (count > 1 && !statement->domain)
        rc_complain(a, statement->name->place, "a tile primitive has one output");
}

static void declare_domain(rc_analyzer *a, rc_op_def *def, const rc_statement *statement)
{
    def->domain = rc_plain_text(a->diagnostics, statement->domain);
    if (def->domain && strcmp(def->domain, "ai.onnx") == 0)
        def->domain = "";
    /* In ONNX's own domain, a version means an operator that was withdrawn after that opset, and no
     * version means a plugin. */
    const rc_syntax *version = statement->version;
    bool is_plugin = def->domain && !def->domain[0] && !version;
    if (is_plugin && def->op_type && rc_op_named(rc_str_of(def->op_type)))
        rc_complain(a, statement->domain->place, "the operators of ONNX's own domain are built in");
    int64_t number = !is_plugin;
    if (version && (strcmp(version->name, "version") != 0 ||
                    !rc_parse_int(rc_str_of(version->parts.items[0]->name), &number) ||
                    number < 1 || number > INT_MAX))
        rc_complain(a, version->place, "expected the domain's version, as in 'version 1'");
    def->version = (int)number;
}

static bool has_fresh_name(rc_analyzer *a, const rc_syntax *name)
{
    const rc_operator *earlier = rc_find_operator(a, name->name);
    if (earlier && earlier->onnx)
        rc_complain(a, name->place, "ONNX already has an operator named %s", name->name)->hint =
            rc_format(a->arena, "for another domain's, write op My%s(...) is \"%s\" in \"DOMAIN\"",
                      name->name, name->name);
    else if (earlier)
        rc_add_note(rc_complain(a, name->place, "the operator %s is already declared", name->name),
                    earlier->def->place, "it is first declared here");
    else if (name->name[0] < 'A' || name->name[0] > 'Z')
        rc_complain(a, name->place, "the name of an operator begins with a capital");
    return !earlier;
}

void rc_declare_op(rc_analyzer *a, const rc_statement *statement)
{
    rc_operator *op = RC_NEW(a->arena, rc_operator);
    op->name = statement->name->name;
    op->def = RC_NEW(a->arena, rc_op_def);
    op->def->place = statement->place;
    op->def->op_type = statement->tail ? rc_plain_text(a->diagnostics, statement->tail) : op->name;
    if (statement->domain)
        declare_domain(a, op->def, statement);
    declare_outputs(a, op, statement);
    if (has_fresh_name(a, statement->name) && declare_parameters(a, op, statement->arguments))
        rc_add_operator(a, op);
    rc_declare_fields(a, statement->clauses);
}

/* ---- Its meaning and requirements ---- */

static void analyze_parameters(rc_analyzer *a, const rc_operator *op, rc_task task,
                               rc_name_scope *scope)
{
    for (int i = 0; i < op->operand_count; i++) {
        const rc_syntax *syntax = task.statement->arguments->parts.items[i];
        const rc_operand *operand = &op->operands[i];
        rc_parameter_def *parameter = &op->def->parameters[i];
        if (parameter->is_optional) {
            rc_phrase fallback = {parameter_default(syntax), task.scope};
            parameter->fallback = rc_analyze_constant(a, fallback, "a default");
            if (syntax->kind == RC_SYNTAX_NAMED && parameter->fallback->kind != RC_EXPR_NONE)
                rc_complain(a, syntax->name_place, "an operand with a default needs a type")->hint =
                    rc_format(a->arena, "write %s: TYPE = ...", operand->name);
            else
                rc_expect_operand(a, parameter->fallback, op, operand);
        }
        rc_expr_type type = operand->is_variadic ? RC_TYPE_RUN : rc_operand_expr_type(operand);
        parameter->variable =
            rc_declare_variable(a, scope, parameter_name(syntax), type, RC_NEEDS_GRAPH)->variable;
    }
}

static void declare_tile(rc_analyzer *a, rc_name_scope *scope, rc_place place)
{
    rc_expr *tile = rc_expr_new(a, RC_EXPR_TILE, RC_TYPE_NUMBER, place, 0);
    tile->needs = RC_NEEDS_TILE;
    rc_declare_name(a, scope, &(rc_syntax){.name = "tile", .name_place = place}, RC_NAME_VALUE)
        ->value = tile;
}

/* The meaning, inside the `let`s that come before it, from `first` on. */
static rc_expr *analyze_meaning(rc_analyzer *a, const rc_statement *statement, rc_name_scope *scope,
                                size_t first)
{
    if (first == statement->lets->parts.count)
        return rc_analyze_expression(a, (rc_phrase){statement->head, scope}, RC_MAY_BUILD);
    rc_phrase let = rc_part((rc_phrase){statement->lets, scope}, first);
    if (!rc_descend(a, let.syntax->place))
        return rc_expr_invalid(a, let.syntax->place);
    rc_clauses lets = {0};
    if (let.syntax->kind == RC_SYNTAX_LET)
        rc_analyze_let(a, let, scope, RC_MAY_BUILD, &lets);
    else
        rc_complain(a, let.syntax->place, "requirements come after the meaning");
    rc_expr *meaning = analyze_meaning(a, statement, scope, first + 1);
    for (size_t i = lets.count; i-- > 0;)
        meaning = rc_expr_let(a, lets.items[i].variable,
                              RC_COPY(a->arena, rc_expr, lets.items[i].value, 1), meaning);
    rc_ascend(a);
    return meaning;
}

static void check_meaning(rc_analyzer *a, const rc_operator *op)
{
    const rc_expr *meaning = rc_expr_body(op->def->meaning);
    size_t given = meaning->kind == RC_EXPR_NODE ? 1 : rc_plain_length(meaning);
    bool is_list_of_nodes = meaning->kind == RC_EXPR_LIST && rc_expr_node_count(meaning);
    if (op->output_count == 1 && is_list_of_nodes)
        rc_complain(a, meaning->place, "this is a list, but %s has one output", op->name)->hint =
            "name its outputs after the operands, as in -> (y, z)";
    else if (op->output_count == 1)
        rc_expect_type(a, meaning, RC_TYPE_TENSOR, "a meaning");
    else if (given && given != (size_t)op->output_count)
        rc_complain(a, meaning->place, "%s has %d outputs, but its meaning gives %zu", op->name,
                    op->output_count, given);
}

void rc_analyze_op(rc_analyzer *a, rc_task task)
{
    const rc_statement *statement = task.statement;
    const rc_operator *op = rc_find_operator(a, statement->name->name);
    rc_op_def *def = op ? op->def : NULL;
    if (!def || !rc_is_same_place(def->place, statement->place))
        return;

    rc_name_scope *scope = rc_name_scope_new(a, task.scope);
    scope->is_signature = true;
    analyze_parameters(a, op, task, scope);
    scope->is_signature = false;
    if (statement->head) {
        def->meaning = analyze_meaning(a, statement, rc_name_scope_new(a, scope), 0);
        check_meaning(a, op);
    }
    def->out = rc_declare_out(a, scope, statement->name->place, RC_TYPE_TENSOR);
    if (!statement->domain)
        declare_tile(a, scope, statement->name->place);
    rc_analyze_requirements(a, (rc_phrase){statement->clauses, scope}, scope, &def->clauses);
}

typedef struct descent {
    rc_analyzer *analyzer;
    int *heights; /* by operator: 0 until it is visited, and -1 while it is */
    int depth;
    int height; /* of the meaning at hand, so far */
} descent;

static bool visit_node(const rc_expr *expr, void *data);

static int meaning_height(descent *d, const rc_operator *op)
{
    if (!d->heights[op->index] && d->depth < RC_MAX_MEANING_DEPTH) {
        descent inner = {d->analyzer, d->heights, d->depth + 1, 0};
        d->heights[op->index] = -1;
        rc_expr_find(op->def->meaning, visit_node, &inner);
        d->heights[op->index] = inner.height + 1;
    }
    return d->heights[op->index] ? d->heights[op->index] : RC_MAX_MEANING_DEPTH;
}

static bool visit_node(const rc_expr *expr, void *data)
{
    descent *d = data;
    if (expr->kind != RC_EXPR_NODE || !expr->op->def)
        return false;
    int height = meaning_height(d, expr->op);
    if (height < 0)
        rc_complain(d->analyzer, expr->place, "the meaning of %s leads back to itself",
                    expr->op->name);
    else if (height >= RC_MAX_MEANING_DEPTH)
        rc_complain(d->analyzer, expr->place,
                    "meanings are nested more than %d deep here, which is the limit",
                    RC_MAX_MEANING_DEPTH);
    else if (height > d->height)
        d->height = height;
    return false;
}

void rc_refuse_circular_meanings(rc_analyzer *a)
{
    descent d = {a, .heights = RC_NEW_ARRAY(a->arena, int, a->program->operators.count)};
    for (size_t i = 0; i < a->program->operators.count; i++)
        if (a->program->operators.items[i]->def)
            meaning_height(&d, a->program->operators.items[i]);
}
