/* Shows what rulec knows about a model, for tests/interop to compare with ONNX Runtime.
 *
 * usage: facts MODEL            a line for each value: name, dtype, dims and elements, with tabs
 *        facts MODEL FOLDER     evaluates a model that needs no inputs, and writes output N's bytes
 *                               to FOLDER/N; the lines are then those of the outputs */
#include <stdio.h>

#include "engine/driver.h"
#include "model/onnx/onnx.h"
#include "model/ops/infer.h"

enum { NOT_EVALUATED = 3, REFUSED = 4 };

typedef struct job {
    rc_context *context;
    const char *model, *folder;
    int status;
} job;

static void add_dims(rc_text *line, const rc_model *model, const rc_dim *dims, int64_t count)
{
    rc_text_printf(line, count < 0 ? "\tNone" : "\t[");
    for (int64_t i = 0; i < count; i++) {
        rc_dim_print(model->symbols, dims[i], line);
        rc_text_printf(line, i + 1 < count ? "; " : "");
    }
    rc_text_printf(line, count < 0 ? "" : "]");
}

static void show(const rc_model *model, rc_str name, const rc_fact *fact)
{
    rc_text line = {.arena = model->arena};
    rc_text_add(&line, name);
    rc_text_printf(&line, "\t%d", fact->sequence ? 0 : (int)fact->dtype);
    add_dims(&line, model, fact->dims, fact->rank);
    add_dims(&line, model, fact->elements, fact->elements ? rc_fact_count(fact) : -1);
    puts(rc_text_string(&line));
}

static void show_facts(rc_model *model)
{
    const rc_graph *graph = model->graph;
    rc_infer_graph(model->arena, model->graph);
    for (size_t i = 0; i < graph->inputs.count; i++)
        show(model, graph->inputs.items[i]->name, &graph->inputs.items[i]->fact);
    RC_EACH_NODE (node, graph)
        for (size_t i = 0; i < node->output_count; i++)
            if (node->outputs[i])
                show(model, node->outputs[i]->name, &node->outputs[i]->fact);
}

static void save(rc_model *model, const char *path, const rc_tensor *tensor)
{
    tensor = rc_tensor_store(model->arena, tensor);
    size_t size = rc_tensor_size(tensor);
    FILE *file = fopen(path, "wb");
    bool is_written = file && (size == 0 || fwrite(tensor->bytes, 1, size, file) == size);
    if (!file || fclose(file) != 0 || !is_written)
        rc_fail(model->context, RC_ERROR_INPUT, "cannot write %s", path);
}

static int show_results(rc_model *model, const char *folder)
{
    const rc_node *results = model->graph->results;
    rc_evaluation run = {0};
    rc_outcome outcome = rc_evaluate(model->arena, model->graph, &run);
    if (outcome != RC_EVALUATED) {
        puts(rc_printable(model->arena, run.stopped_at->label->type));
        return outcome == RC_INVALID ? REFUSED : NOT_EVALUATED;
    }
    for (size_t i = 0; i < results->input_count; i++) {
        show(model, rc_node_input(results, i)->name, &run.outputs[i]);
        if (run.outputs[i].tensor)
            save(model, rc_format(model->arena, "%s/%zu", folder, i), run.outputs[i].tensor);
    }
    return 0;
}

static void run(void *data)
{
    job *job = data;
    rc_model *model = rc_onnx_read(job->context->call, job->model);
    const rc_rules *stock = rc_stock_rules();
    rc_rulebook *book = rc_rulebook_new(model->arena, &stock, 1);
    rc_resolve_declared_nodes(
        rc_rewriter_new(job->context->call, model, book, &(rc_rewrite_settings){0}));
    if (job->folder)
        job->status = show_results(model, job->folder);
    else
        show_facts(model);
}

int main(int argc, char **argv)
{
    if (argc < 2)
        return 2;
    job job = {.context = rc_context_new(NULL, NULL), .model = argv[1], .folder = argv[2]};
    if (rc_protect(job.context, run, &job) != RC_OK) {
        puts(rc_context_message(job.context));
        job.status = 1;
    }
    rc_context_free(job.context);
    return job.status;
}
