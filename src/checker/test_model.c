#include "checker/test_model.h"

#include "backend/plan/planner.h"

enum { IR_VERSION = 14 };

/* A primitive can be tested before it says how it is tiled. */
static bool has_tile(rc_rewriter *rewriter, rc_node *node, void *arena)
{
    if (rc_check_primitive(rewriter, node, NULL, 0))
        return false;
    return rc_exported(rewriter, "grain")->kind == RC_TERM_UNKNOWN ||
           rc_has_some_tile(rewriter, node, arena);
}

rc_rewrite_settings rc_test_model_settings(const rc_test_model *tm)
{
    rc_rewrite_settings settings = RC_DEFAULT_REWRITE_SETTINGS;
    settings.self_check = true;
    settings.strict = settings.any_runtime = settings.may_assume = true;
    settings.chip = tm->platform.chip;
    if (rc_leaves_onnx(settings.chip)) {
        settings.growth_limit = UINT64_MAX;
        settings.has_tile = has_tile;
        settings.has_tile_user = rc_arena_new(tm->model->arena);
    }
    return settings;
}

const rc_refusal *rc_test_model_refusal(const rc_test_model *tm, rc_node *node, const int64_t *tile,
                                        size_t rank)
{
    static const rc_refusal no_tile = {.message = "no tile fits the chip"};
    const rc_refusal *refusal = rc_check_primitive(tm->builder, node, tile, rank);
    if (refusal || tile || has_tile(tm->builder, node, rc_arena_new(tm->model->arena)))
        return refusal;
    return &no_tile;
}

const char *rc_platform_name(rc_arena *arena, rc_platform platform)
{
    return rc_format(arena, "at opset %d%s%s", (int)platform.opset, platform.chip ? " on " : "",
                     platform.chip ? platform.chip->name : "");
}

rc_test_model *rc_test_model_new(rc_arena *arena, rc_harness *harness, rc_platform platform)
{
    rc_model *model = rc_model_new(arena);
    model->ir_version = IR_VERSION;
    model->graph->name = rc_str_of("test");
    RC_PUSH(model->arena, &model->opsets, (rc_opset){.version = platform.opset});

    rc_test_model *tm = RC_NEW(model->arena, rc_test_model);
    *tm = (rc_test_model){.harness = harness, .platform = platform, .model = model};
    rc_rewrite_settings settings = rc_test_model_settings(tm);
    tm->builder = rc_rewriter_new(model->arena, model, harness->book, &settings);
    tm->m = rc_begin_attempt(tm->builder, harness->rules, model->graph);
    rc_attempt_allow_illegal(tm->m);
    return tm;
}

rc_value *rc_test_model_input(rc_test_model *tm, const char *name, const rc_fact *fact)
{
    rc_model *model = tm->model;
    rc_value *input = rc_value_new(model->graph, rc_str_copy(model->arena, rc_str_of(name)));
    input->is_input = true;
    rc_fact_learn(model->arena, model->symbols, &input->fact, fact);
    input->fact.format = fact->format;
    RC_PUSH(model->arena, &model->graph->inputs, input);
    return input;
}

void rc_test_model_set_outputs(rc_test_model *tm, const rc_values *outputs)
{
    rc_graph_set_outputs(tm->model->graph, outputs->items, outputs->count);
    rc_model_sort(tm->model);
    rc_model_name_values(tm->model);
}

static rc_values inputs_of(rc_arena *arena, const rc_node *node)
{
    rc_values inputs = {0};
    for (size_t i = 0; i < node->input_count; i++)
        RC_PUSH(arena, &inputs, rc_node_input(node, i));
    return inputs;
}

rc_values rc_test_model_outputs(rc_arena *arena, const rc_test_model *tm)
{
    return inputs_of(arena, tm->model->graph->results);
}

const rc_schema *rc_schema_at(const rc_op *op, int64_t opset)
{
    return op->id >= RC_OP_COUNT ? op->schemas : rc_op_schema(op, opset);
}

rc_range rc_opsets_for(const rc_pass_def *pass)
{
    if (pass && pass->stage == RC_STAGE_UPGRADE)
        return (rc_range){pass->opset - 1, pass->opset - 1};
    if (pass && pass->stage == RC_STAGE_DOWNGRADE)
        return (rc_range){pass->opset, pass->opset};
    return (rc_range){RC_OLDEST_OPSET, RC_NEWEST_OPSET};
}

int64_t rc_built_opset(const rc_pass_def *pass, rc_platform platform)
{
    if (pass && pass->stage == RC_STAGE_UPGRADE)
        return pass->opset;
    if (pass && pass->stage == RC_STAGE_DOWNGRADE)
        return pass->opset - 1;
    bool is_lowering = pass && pass->stage == RC_STAGE_LOWER;
    return is_lowering && (!platform.chip || rc_leaves_onnx(platform.chip)) ? RC_NEWEST_OPSET
                                                                            : platform.opset;
}

/* An output has to keep its name, which would leave an Identity in place of a nop. So the outputs
 * go to a node that no rule knows instead. */
static rc_node *divert_outputs(rc_graph *graph)
{
    rc_node *sink = rc_node_new(graph, graph->results->input_count, 0);
    rc_node_set_label(sink, (rc_label){.type = rc_str_of("Sink"), .domain = rc_str_of("rulec")});
    for (size_t i = 0; i < sink->input_count; i++)
        rc_node_set_input(sink, i, rc_node_input(graph->results, i));
    rc_node_link(sink, NULL);
    rc_graph_set_outputs(graph, NULL, 0);
    rc_model_sort(graph->model);
    return sink;
}

typedef struct run {
    rc_rewriter *rewriter;
    const rc_pass_def *pass;
} run;

static void run_stage(void *data)
{
    const run *job = data;
    if (job->pass->opset)
        rc_change_opset(job->rewriter, rc_built_opset(job->pass, (rc_platform){0}));
    else if (job->pass->stage == RC_STAGE_LOWER)
        rc_rewrite_to_primitives(job->rewriter);
    else
        rc_rewrite(job->rewriter);
}

rc_failure rc_test_model_rewrite(rc_test_model *tm, const rc_pass_def *pass,
                                 const rc_rewrite_settings *settings)
{
    rc_model *model = tm->model;
    rc_node *sink = divert_outputs(model->graph);
    tm->rewriter = rc_rewriter_new(model->arena, model, tm->harness->book, settings);
    run job = {tm->rewriter, pass};
    rc_status status = rc_protect(model->context, run_stage, &job);
    if (status == RC_ERROR_MEMORY || status == RC_ERROR_INTERNAL)
        rc_fail_again(model->context);
    if (status != RC_OK)
        return (rc_failure){status,
                            rc_format(model->arena, "%s", rc_context_message(model->context))};

    rc_values outputs = inputs_of(model->arena, sink);
    rc_node_unlink(sink);
    rc_graph_set_outputs(model->graph, outputs.items, outputs.count);
    return (rc_failure){RC_OK, NULL};
}

const char *rc_test_model_explain(rc_arena *arena, const rc_test_model *tm, size_t rule)
{
    const rc_rule_entry *entry = &tm->harness->book->rules.items[rule];
    rc_node *node = tm->model->graph->last;
    while (node && node->op != entry->root)
        node = node->previous;
    return node ? rc_why_not(tm->rewriter, arena, entry, node) : NULL;
}
