/* Testing the meanings of ONNX's operators, on nodes that are drawn as a rule's graphs are, or that
 * come from files with their results. */
#include "checker/print.h"
#include "checker/search/check.h"
#include "checker/search/generator.h"
#include "model/onnx/onnx.h"

enum { NODES_PER_EFFORT = 2, MAX_SHOWN = 8 };

static const char *report(rc_arena *arena, const rc_meaning_def *meaning, const char *problem,
                          const char *example)
{
    return rc_format(arena, "%s%s\n    %s\n",
                     rc_report_start(arena, meaning->node->place, "error", ""), problem, example);
}

static const char *source_of(rc_arena *arena, rc_harness *harness, rc_case *test_case)
{
    for (size_t i = 0; i < test_case->leaves.count; i++)
        if (test_case->leaves.items[i]->fact.tensor->count <= MAX_SHOWN)
            test_case->leaves.items[i]->is_constant = true;
    rc_case_values inputs;
    const rc_test_model *tm = rc_case_to_model(arena, harness, test_case, &inputs);
    rc_values outputs = tm ? rc_test_model_outputs(arena, tm) : (rc_values){0};
    return rc_format(arena, "%s %s", rc_graph_source(arena, &outputs, true),
                     rc_platform_name(arena, test_case->platform));
}

/* The node is that of the meaning, with all its outputs and any value for each operand. */
static rc_rule_def rule_for(rc_arena *arena, const rc_meaning_def *meaning)
{
    static const rc_pass_def pass = {.stage = RC_STAGE_CLEAN};
    const rc_operator *op = meaning->node->op;
    rc_expr *node = RC_COPY(arena, rc_expr, meaning->node, 1);
    node->items = RC_NEW_ARRAY(arena, rc_expr *, node->count + 1);
    node->count = 0;
    for (size_t i = 0; i < meaning->node->count; i++)
        if (op->operands[meaning->node->items[i]->operand].is_variadic)
            node->items[node->count++] = meaning->node->items[i];
    rc_expr *any = RC_COPY(arena, rc_expr, (&(rc_expr){RC_EXPR_WILDCARD, .is_pattern = true}), 1);
    rc_expr others = {RC_EXPR_ARGUMENT, .is_pattern = true, .operand = -1,
                      .items = RC_COPY(arena, rc_expr *, &any, 1), .count = 1};
    node->items[node->count++] = RC_COPY(arena, rc_expr, &others, 1);
    return (rc_rule_def){.pass = &pass, .root = op, .pattern = node};
}

const char *rc_check_meaning(rc_arena *arena, rc_harness *harness, const rc_meaning_def *meaning,
                             const rc_check_settings *settings, rc_meaning_tally *tally)
{
    rc_rule_def rule = rule_for(arena, meaning);
    rc_random random = {.state = rc_random_seed(settings->seed, rc_str_of(rule.root->name))};
    rc_operator_log log = {.has_run = RC_NEW_ARRAY(arena, bool, RC_OP_COUNT)};
    rc_arena *scratch = rc_arena_new(arena);
    for (size_t i = 0; i < settings->effort * NODES_PER_EFFORT; i++) {
        rc_arena_clear(scratch);
        random.is_moderate = !meaning->is_exact || i % 2;
        rc_generator *gen = rc_generator_new(scratch, &random, harness, rule.pass, &log);
        rc_case *test_case = rc_generate(gen, &rule);
        if (test_case && i % 4 >= 2)
            test_case = rc_mutate(gen, test_case);
        rc_case_node *node = test_case ? test_case->outputs.items[0]->producer : NULL;
        if (node && i % 8 >= 4 && !node->has_all_outputs) {
            node->has_all_outputs = true;
            node = rc_validate_node(gen, node) ? node : NULL;
        }
        const char *problem = node ? rc_compare_meaning(scratch, harness->program, meaning,
                                                        test_case->platform.opset, node, tally)
                                   : NULL;
        if (problem)
            return report(arena, meaning, problem, source_of(scratch, harness, test_case));
    }
    return NULL;
}

static const rc_tensor *expected_for(const rc_graph *graph, const rc_value *output)
{
    const char *name = rc_format(graph->model->arena, "expected %.*s", (int)output->name.length,
                                 output->name.bytes);
    for (size_t i = 0; i < graph->initializers.count; i++)
        if (rc_str_is(graph->initializers.items[i]->name, name))
            return graph->initializers.items[i]->initializer;
    return NULL;
}

const char *rc_check_meaning_on(rc_arena *arena, rc_harness *harness, const char *path,
                                rc_meaning_tally *tally)
{
    rc_model *model = rc_onnx_read(arena, path);
    rc_node *node = NULL;
    size_t count = 0;
    RC_EACH_NODE (each, model->graph) {
        rc_resolve(node = each, &model->opsets);
        count++;
    }
    path = rc_printable(arena, rc_str_of(path));
    if (count != 1 || model->graph->inputs.count)
        rc_fail(model->context, RC_ERROR_ARGUMENT, "%s is not one node on initializers", path);
    const rc_meaning_def *meaning = NULL;
    for (size_t i = 0; node->op && i < harness->program->meanings.count; i++)
        if (harness->program->meanings.items[i].node->op->onnx == node->op)
            meaning = &harness->program->meanings.items[i];
    if (!meaning)
        return NULL;

    int64_t opset = rc_opset_version(&model->opsets, rc_str_of(""));
    rc_test_model tm = *rc_test_model_new(arena, harness, (rc_platform){opset, NULL});
    tm.model = model;
    rc_case *test_case = rc_case_of_model(arena, &tm, NULL);
    if (!test_case || !test_case->nodes.count)
        return NULL;
    rc_case_node *known = test_case->nodes.items[0];
    known->output_count =
        node->output_count < RC_CASE_MAX_OUTPUTS ? node->output_count : RC_CASE_MAX_OUTPUTS;
    for (size_t i = 0; i < known->output_count; i++)
        if (node->outputs[i])
            rc_case_output(arena, known, i)->fact.tensor =
                expected_for(model->graph, node->outputs[i]);
    const char *problem =
        rc_compare_meaning(arena, harness->program, meaning, tm.platform.opset, known, tally);
    return problem ? report(arena, meaning, problem, path) : NULL;
}
