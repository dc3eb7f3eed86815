/* program MODEL OUTPUT FOLDER: uses each function of rulec.h on the decoder layer. */
#include <rulec.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

const rc_rules *legacy_rules(void);

#define EXPECT(condition) expect((condition) != 0, #condition)

static rc_context *context;

static void expect(int holds, const char *condition)
{
    if (holds)
        return;
    fprintf(stderr, "not true: %s\n%s\n", condition, context ? rc_context_message(context) : "");
    exit(1);
}

static void *allocate(void *blocks, void *block, size_t size)
{
    *(long *)blocks += (size != 0) - (block != NULL);
    if (size)
        return realloc(block, size);
    free(block);
    return NULL;
}

static void count_notes(void *count, rc_log_level level, const char *message)
{
    *(size_t *)count += level == RC_LOG_NOTE && *message;
}

static int count_steps(void *count, const char *task, uint64_t done, uint64_t total)
{
    *(size_t *)count += *task && (total == 0 || done <= total);
    return 0;
}

static int count_bytes(void *count, const void *bytes, size_t size)
{
    *(size_t *)count += bytes ? size : 0;
    return 0;
}

static rc_optimizer *set_up(void)
{
    const rc_rules *sets[] = {legacy_rules(), rc_stock_rules()};
    rc_optimizer *optimizer;
    EXPECT(rc_optimizer_new(context, sets, 2, &optimizer) == RC_OK);
    EXPECT(rc_optimizer_set(optimizer, "verify", NULL) == RC_OK);
    EXPECT(rc_optimizer_set(optimizer, "shape", "x=1x4x8") == RC_OK);
    EXPECT(rc_optimizer_set(optimizer, "skip", "eliminate_nop_pad") == RC_OK);
    EXPECT(rc_optimizer_set(optimizer, "no-such-option", NULL) == RC_ERROR_ARGUMENT);
    EXPECT(rc_option(0)->name && rc_option(0)->help);

    size_t index = 0;
    while (strcmp(rc_optimizer_pass(optimizer, index)->name, "eliminate_nop_pad") != 0)
        index++;
    EXPECT(!rc_optimizer_pass(optimizer, index)->is_enabled);
    size_t listed = 0;
    const char *chip = rc_optimizer_chip(optimizer, 0);
    EXPECT(rc_optimizer_list_ops(optimizer, chip, count_bytes, &listed) == RC_OK && listed);
    return optimizer;
}

static void inspect(rc_model *model)
{
    const rc_statistics *statistics = rc_model_statistics(model);
    EXPECT(statistics->nodes_after < statistics->nodes_before);
    uint64_t own_rewrites = 0;
    for (size_t i = 0; i < statistics->pass_count; i++)
        if (strcmp(statistics->passes[i]->name, "legacy_sigmoid") == 0)
            own_rewrites = statistics->passes[i]->rewrites;
    EXPECT(own_rewrites == 1);

    const rc_graph_info *graph;
    EXPECT(rc_model_describe(model, &graph) == RC_OK);
    EXPECT(graph->node_count == statistics->nodes_after);
    EXPECT(graph->outputs[0]->dtype == 1 && graph->outputs[0]->rank == 3);
    EXPECT(graph->outputs[0]->dims[1] == 4);

    size_t index = 0;
    while (strcmp(graph->nodes[index]->type, "MatMul") != 0)
        index++;
    const rc_value_info *weights = graph->nodes[index]->inputs[1];
    void *data = malloc(weights->data_size);
    EXPECT(weights->has_data && rc_model_read_data(model, weights, data) == RC_OK);
    free(data);
}

int main(int argc, char **argv)
{
    long blocks = 0;
    size_t notes = 0, steps = 0, streamed = 0, size;
    EXPECT(argc == 4 && *rc_version());
    context = rc_context_new(allocate, &blocks);
    rc_context_set_log(context, count_notes, &notes);
    rc_context_set_progress(context, count_steps, &steps);
    rc_optimizer *optimizer = set_up();

    rc_model *model, *copy;
    const void *bytes;
    EXPECT(rc_model_load(context, argv[1], &model) == RC_OK);
    EXPECT(rc_model_optimize(model, optimizer) == RC_OK && notes && steps);
    inspect(model);
    EXPECT(rc_model_save(model, RC_OUTPUT_ONNX, argv[2]) == RC_OK);
    EXPECT(rc_model_save_stream(model, RC_OUTPUT_ONNX, count_bytes, &streamed) == RC_OK);
    EXPECT(rc_model_save_buffer(model, RC_OUTPUT_ONNX, &bytes, &size) == RC_OK && size == streamed);

    EXPECT(rc_model_load_buffer(context, bytes, size, NULL, &copy) == RC_OK);
    EXPECT(rc_model_lower(copy, optimizer, "atlas_a2", argv[3]) == RC_OK);
    EXPECT(rc_model_statistics(copy)->program);

    rc_model_free(copy);
    rc_model_free(model);
    rc_optimizer_free(optimizer);
    rc_context_free(context);
    context = NULL;
    EXPECT(blocks == 0);
    return 0;
}
