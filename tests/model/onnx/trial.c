#include "tests/model/onnx/trial.h"

#include <dirent.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/text.h"

enum { LARGEST_BLOCK = 64 << 20 };

typedef struct trial {
    rc_context *context;
    const void *bytes;
    size_t size;
    bool is_model;
} trial;

static void *allocate_modestly(void *user, void *block, size_t size)
{
    (void)user;
    if (size == 0)
        free(block);
    return size == 0 || size > LARGEST_BLOCK ? NULL : realloc(block, size);
}

static void ignore_log(void *user, rc_log_level level, const char *message)
{
    (void)user;
    (void)level;
    (void)message;
}

static void require(const trial *t, rc_status status)
{
    if (status == RC_OK || status == RC_ERROR_MEMORY)
        return;
    fprintf(stderr, "%s\n", rc_context_message(t->context));
    abort();
}

static rc_optimizer *new_optimizer(const trial *t)
{
    static const struct {
        const char *name, *value;
    } options[] = {{"opset", "23"}, {"inline-functions", NULL}, {"exact", NULL}, {"trace", NULL}};
    const rc_rules *rules = rc_stock_rules();
    rc_optimizer *optimizer;
    require(t, rc_optimizer_new(t->context, &rules, 1, &optimizer));
    size_t choice = t->size % RC_COUNT(options);
    require(t, rc_optimizer_set(optimizer, options[choice].name, options[choice].value));
    return optimizer;
}

static void optimize_and_write(const trial *t, rc_model *model)
{
    if (rc_model_optimize(model, new_optimizer(t)) != RC_OK)
        return;
    const void *bytes;
    size_t size;
    require(t, rc_model_save_buffer(model, RC_OUTPUT_TEXT, &bytes, &size));
    require(t, rc_model_save_buffer(model, RC_OUTPUT_DOT, &bytes, &size));
    if (rc_model_save_buffer(model, RC_OUTPUT_ONNX, &bytes, &size) == RC_OK)
        require(t, rc_model_load_buffer(t->context, bytes, size, NULL, &model));
}

static void fix_shapes(const trial *t, rc_model *model, rc_optimizer *optimizer)
{
    const rc_graph_info *graph;
    if (rc_model_describe(model, &graph) != RC_OK)
        return;
    for (size_t i = 0; i < graph->input_count; i++) {
        const rc_value_info *input = graph->inputs[i];
        rc_text shape = {.arena = t->context->call};
        rc_text_printf(&shape, "%s=", input->name);
        for (int axis = 0; axis < input->rank; axis++)
            rc_text_printf(&shape, "%s%lld", axis ? "x" : "",
                           input->dims[axis] < 0 ? 3 : (long long)input->dims[axis]);
        if (input->rank > 0)
            rc_optimizer_set(optimizer, "shape", rc_text_string(&shape));
    }
}

static void remove_folder(const char *folder)
{
    DIR *listing = opendir(folder);
    for (const struct dirent *entry; listing && (entry = readdir(listing));)
        unlinkat(dirfd(listing), entry->d_name, 0);
    if (listing)
        closedir(listing);
    rmdir(folder);
}

static void lower(const trial *t, rc_model *model)
{
    rc_optimizer *optimizer = new_optimizer(t);
    fix_shapes(t, model, optimizer);
    if (t->size % 5 == 0)
        require(t, rc_optimizer_set(optimizer, "host-fallback", NULL));
    char folder[] = P_tmpdir "/rulec-trial-XXXXXX";
    if (!mkdtemp(folder))
        abort();
    rc_model_lower(model, optimizer, rc_optimizer_chip(optimizer, t->size % 3), folder);
    remove_folder(folder);
}

static void run(void *data)
{
    trial *t = data;
    rc_model *model;
    t->is_model = rc_model_load_buffer(t->context, t->bytes, t->size, NULL, &model) == RC_OK;
    if (!t->is_model)
        return;
    optimize_and_write(t, model);
    if (rc_model_load_buffer(t->context, t->bytes, t->size, NULL, &model) == RC_OK)
        lower(t, model);
}

bool try_model(const void *bytes, size_t size)
{
    trial t = {rc_context_new(allocate_modestly, NULL), bytes, size, false};
    rc_context_set_log(t.context, ignore_log, NULL);
    require(&t, rc_protect(t.context, run, &t));
    rc_context_free(t.context);
    return t.is_model;
}
