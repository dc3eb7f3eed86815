/* Inline tests. */
#include "compiler/analyze/statement.h"

/* Reads `f32`, `f32[N, 8]` or `NZ(f32[2, 3])`. */
static void analyze_type(rc_analyzer *a, rc_phrase type, rc_input_def *input)
{
    type = rc_expand(a, type);
    if (type.syntax->kind == RC_SYNTAX_CALL && strcmp(type.syntax->name, "NZ") == 0 &&
        type.syntax->parts.count == 1) {
        input->format = type.syntax->name;
        type = rc_expand(a, rc_part(type, 0));
    }
    if (type.syntax->kind == RC_SYNTAX_SUBSCRIPT) {
        rc_expr *shape = rc_analyze_expression(a, rc_part(type, 1), RC_IN_SHAPE);
        for (size_t i = 0; i < shape->count; i++) {
            const rc_expr *size = shape->items[i];
            rc_expect_type(a, size, RC_TYPE_NUMBER, "a dimension");
            if (size->kind == RC_EXPR_REAL || (size->kind == RC_EXPR_INT && size->integer < 0))
                rc_complain(a, size->place, "a dimension is a whole number, 0 or more")->hint =
                    "write a name or '_' for one that is not known";
        }
        input->shape = shape;
        type = rc_part(type, 0);
    }
    const rc_expr *dtype = rc_analyze_expression(a, type, 0);
    if (dtype->kind == RC_EXPR_DTYPE)
        input->dtype = (rc_dtype)dtype->integer;
    else if (dtype->kind != RC_EXPR_INVALID)
        rc_complain(a, dtype->place, "expected a type, such as f32[2, 3]");
}

static bool is_input(const rc_expr *expr, void *unused)
{
    (void)unused;
    return expr->kind == RC_EXPR_VARIABLE && expr->type == RC_TYPE_TENSOR;
}

rc_expr *rc_analyze_input(rc_analyzer *a, rc_phrase typed)
{
    const rc_syntax *syntax = typed.syntax;
    rc_name *name = rc_find_name(a, typed.scope, syntax->name);
    if (!a->test) {
        rc_complain(a, syntax->place, "only a test declares the types of its inputs")->hint =
            rc_format(a->arena, "in a rule, write a guard on %s.dtype or %s.shape", syntax->name,
                      syntax->name);
        if (!name)
            rc_declare_variable(a, typed.scope, syntax, RC_TYPE_ANY, RC_NEEDS_GRAPH);
        return rc_expr_invalid(a, syntax->place);
    }
    if (name && name->declaration == syntax)
        return rc_expr_of_variable(a, name->variable, syntax->place);

    rc_input_def input = {0};
    analyze_type(a, rc_part(typed, 0), &input);
    if (syntax->parts.count == 2) {
        input.value = rc_analyze_expression(a, rc_part(typed, 1), 0);
        if (input.value->needs & RC_NEEDS_GRAPH)
            rc_complain(a, input.value->place,
                        "the value of a constant cannot depend on the graph");
    }
    if (rc_expr_find(input.shape, is_input, NULL))
        rc_complain(a, input.shape->place, "a shape cannot depend on another input")->hint =
            "give their dimensions the same names";
    name = rc_declare_variable(a, typed.scope, syntax, RC_TYPE_TENSOR, RC_NEEDS_GRAPH);
    name->declaration = syntax;
    input.variable = name->variable;
    RC_PUSH(a->arena, &a->test->inputs, input);
    return rc_expr_of_variable(a, input.variable, syntax->place);
}

/* Inputs come first, so that any part of a test can use one that another part declares. */
static void declare_inputs(rc_analyzer *a, rc_phrase phrase)
{
    if (phrase.syntax->kind == RC_SYNTAX_TYPED)
        rc_analyze_expression(a, phrase, 0);
    else if (phrase.syntax->kind != RC_SYNTAX_FOR)
        for (size_t i = 0; i < phrase.syntax->parts.count; i++)
            declare_inputs(a, rc_part(phrase, i));
}

static void analyze_clause(rc_analyzer *a, rc_phrase clause, rc_test_def *test)
{
    const rc_syntax *syntax = clause.syntax;
    rc_clauses clauses = {0};
    if (syntax->kind == RC_SYNTAX_FOR) {
        rc_complain(a, syntax->parts.items[0]->place,
                    "in a test, 'for' needs a list that is written out");
    } else if (syntax->kind == RC_SYNTAX_LET) {
        rc_analyze_let(a, clause, clause.scope, RC_MAY_BUILD, &clauses);
    } else if (syntax->parts.count == 2) {
        rc_complain(a, syntax->place, "a test has no patterns")->hint =
            "write the expected graph after '->'";
    } else {
        rc_analyze_guards(a, rc_part(clause, 0), &clauses);
    }

    for (size_t i = 0; i < clauses.count; i++) {
        rc_clause added = clauses.items[i];
        unsigned needs = added.value->needs;
        if (added.kind == RC_CLAUSE_IF)
            RC_PUSH(a->arena, needs == RC_NEEDS_TARGET ? &test->filters : &test->assertions, added);
        else
            RC_PUSH(a->arena, needs & RC_NEEDS_OUT ? &test->assertions : &test->lets, added);
        if (added.variable && strcmp(added.variable->name, "tile") == 0)
            test->tile = rc_expr_of_variable(a, added.variable, added.place);
    }
}

static void refuse_out(rc_analyzer *a, const rc_expr *expr)
{
    if (expr && expr->needs & RC_NEEDS_OUT)
        rc_complain(a, expr->place, "in a test, only an 'if' can depend on 'out'");
}

void rc_analyze_test(rc_analyzer *a, const rc_variant *variant)
{
    const rc_statement *statement = variant->task.statement;
    rc_name_scope *scope = variant->task.scope;
    rc_phrase graph = {statement->head, scope}, clauses = {statement->clauses, scope};
    rc_test_def *test = a->test = RC_NEW(a->arena, rc_test_def);
    *test = (rc_test_def){statement->place, variant->description, variant->task.pass,
                          .outcome = statement->outcome};

    declare_inputs(a, graph);
    declare_inputs(a, clauses);
    test->out = rc_declare_out(a, scope, statement->head->place, RC_TYPE_ANY);
    for (size_t i = 0; i < statement->clauses->parts.count; i++)
        if (!variant->is_expanded[i])
            analyze_clause(a, rc_part(clauses, i), test);

    size_t errors = a->complaint_count;
    test->graph = rc_analyze_expression(a, graph, RC_MAY_BUILD);
    if (errors == a->complaint_count && !(test->graph->needs & RC_NEEDS_GRAPH))
        rc_complain(a, test->graph->place, "a test must begin with a graph")->hint =
            "write nodes and typed inputs, such as Relu(x: f32[2])";
    if (statement->tail)
        test->expected =
            rc_analyze_expression(a, (rc_phrase){statement->tail, scope}, RC_MAY_BUILD);
    refuse_out(a, test->graph);
    refuse_out(a, test->expected);
    refuse_out(a, test->tile);

    a->test = NULL;
    if (rc_has_room(a, a->program->tests.count, "tests"))
        RC_PUSH(a->arena, &a->program->tests, test);
}
