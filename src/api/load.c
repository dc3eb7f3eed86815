/* Loading and freeing a model. */
#include "api/history.h"
#include "model/onnx/onnx.h"

typedef struct load_call {
    rc_context *context;
    rc_history source;
    rc_model *model;
} load_call;

static const char *keep_path(rc_arena *arena, const char *path)
{
    return path ? rc_str_copy(arena, rc_str_of(path)).bytes : NULL;
}

static rc_history *new_history(const rc_model *model, const rc_history *source)
{
    rc_history *history = RC_NEW(model->arena, rc_history);
    history->path = keep_path(model->arena, source->path);
    history->bytes = source->bytes;
    history->data_folder = keep_path(model->arena, source->data_folder);
    history->buffer = rc_arena_new(model->arena);
    history->description = rc_arena_new(model->arena);

    /* A pipe cannot be read a second time, but the model holds what came through it. */
    if (source->path && rc_path_is_stream(source->path)) {
        const rc_file *file = rc_onnx_file(model, 0);
        history->path = NULL;
        history->bytes = (rc_str){(const char *)file->bytes, file->size};
        history->data_folder = ".";
    }
    return history;
}

static void count_as_loaded(rc_model *model)
{
    rc_history *history = model->history;
    rc_history_count_nodes(model);
    history->statistics.nodes_before = history->statistics.nodes_after;
    for (size_t i = 0; i < history->operators.count; i++)
        history->operators.items[i]->before = history->operators.items[i]->after;
    history->statistics.bytes_before = rc_onnx_input_size(model);
}

static void load(void *data)
{
    load_call *call = data;
    double start = rc_seconds();
    rc_model *model = call->model = rc_history_read(call->context->arena, &call->source);
    model->history = new_history(model, &call->source);
    count_as_loaded(model);
    model->history->statistics.load_seconds = rc_seconds() - start;
}

static rc_status load_from(rc_context *context, rc_history source, rc_model **model)
{
    load_call call = {context, source, NULL};
    rc_status status = rc_protect(context, load, &call);
    if (status != RC_OK)
        rc_model_free(call.model);
    *model = status == RC_OK ? call.model : NULL;
    return status;
}

rc_status rc_model_load(rc_context *context, const char *path, rc_model **model)
{
    return load_from(context, (rc_history){.path = path}, model);
}

rc_status rc_model_load_buffer(rc_context *context, const void *bytes, size_t size,
                               const char *data_folder, rc_model **model)
{
    return load_from(context, (rc_history){.bytes = {bytes, size}, .data_folder = data_folder},
                     model);
}

void rc_model_free(rc_model *model)
{
    if (model)
        rc_arena_free(model->arena);
}

const rc_statistics *rc_model_statistics(const rc_model *model)
{
    return &model->history->statistics;
}
