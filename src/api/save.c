/* Saving a model, or a report on it, to a path, a callback or a buffer. */
#include "api/destination.h"
#include "api/render/render.h"
#include "base/depfile.h"
#include "model/onnx/onnx.h"

typedef struct save_call {
    rc_model *model;
    rc_output output;
    const char *path;
    rc_write_fn *write;
    void *user;
} save_call;

static void render_depfile(const rc_model *model, rc_text *text)
{
    const char *output_path = model->history->output_path;
    if (!output_path || rc_path_is_stream(output_path))
        rc_fail(
            model->context, RC_ERROR_ARGUMENT,
            "a depfile needs an output that is a file; save or lower the model to a path first");

    RC_VECTOR(const char *) sources = {0};
    const rc_file *file;
    for (size_t i = 0; (file = rc_onnx_file(model, i)); i++)
        if (!rc_path_is_stream(file->path))
            RC_PUSH(text->arena, &sources, file->path);
    rc_text_depfile(text, output_path, sources.items, sources.count);
}

static rc_str render(const rc_model *model, rc_output output)
{
    rc_require_intact(model);
    rc_text text = {.arena = model->context->call};
    if (output == RC_OUTPUT_TEXT)
        rc_model_print(model, &text);
    else if (output == RC_OUTPUT_DOT)
        rc_render_dot(model, &text);
    else if (output == RC_OUTPUT_REPORT)
        rc_render_report(model, &text);
    else if (output == RC_OUTPUT_DEPFILE)
        render_depfile(model, &text);
    else
        rc_fail(model->context, RC_ERROR_ARGUMENT, "there is no kind of output %d", (int)output);
    return rc_text_str(&text);
}

static void record_save(rc_model *model, uint64_t size, double start)
{
    model->history->statistics.bytes_after = size;
    model->history->statistics.save_seconds += rc_seconds() - start;
}

static void save_rendering(rc_model *model, rc_output output, const char *path)
{
    rc_history *history = model->history;
    /* The list grows first, because nothing may fail once the file is in place. */
    RC_PUSH(model->arena, &history->renderings, (rc_file_id){0});
    rc_file_write(model->context->call, path, render(model, output));
    if (!rc_path_is_stream(path))
        history->renderings.items[history->renderings.count - 1] = rc_path_id(path);
}

static void save_to_path(void *data)
{
    const save_call *call = data;
    rc_model *model = call->model;
    rc_check_destination(model, (rc_destination){call->output, call->path});
    if (!rc_output_is_onnx(call->output)) {
        save_rendering(model, call->output, call->path);
        return;
    }

    rc_require_onnx(model);
    double start = rc_seconds();
    const char *output_path = rc_str_copy(model->arena, rc_str_of(call->path)).bytes;
    rc_write_settings settings = {
        .weights = call->output == RC_OUTPUT_ONNX_SINGLE     ? RC_WEIGHTS_INSIDE
                   : call->output == RC_OUTPUT_ONNX_EXTERNAL ? RC_WEIGHTS_EXTERNAL
                                                             : RC_WEIGHTS_AS_READ,
    };
    record_save(model, rc_onnx_write(model, call->path, &settings), start);
    model->history->output_path = output_path;
}

rc_status rc_model_save(rc_model *model, rc_output output, const char *path)
{
    return rc_protect(model->context, save_to_path,
                      &(save_call){.model = model, .output = output, .path = path});
}

static void give_to_callback(void *data, const void *bytes, size_t size)
{
    const save_call *call = data;
    if (call->write(call->user, bytes, size))
        rc_fail(call->model->context, RC_ERROR_IO, "the write callback failed");
}

static void save_to_callback(void *data)
{
    save_call *call = data;
    rc_model *model = call->model;
    if (call->output == RC_OUTPUT_ONNX_EXTERNAL)
        rc_fail(model->context, RC_ERROR_ARGUMENT,
                "external data needs a path to be saved beside; use rc_model_save");

    double start = rc_seconds();
    rc_sink *sink = rc_sink_new(model->context->call, give_to_callback, call);
    if (rc_output_is_onnx(call->output)) {
        rc_require_onnx(model);
        rc_onnx_write_sink(model, sink);
        record_save(model, rc_sink_size(sink), start);
    } else {
        rc_str text = render(model, call->output);
        rc_sink_write(sink, text.bytes, text.length);
    }
    rc_sink_commit(sink);
}

rc_status rc_model_save_stream(rc_model *model, rc_output output, rc_write_fn *write, void *user)
{
    return rc_protect(model->context, save_to_callback,
                      &(save_call){.model = model, .output = output, .write = write, .user = user});
}

static int add_to_buffer(void *buffer, const void *bytes, size_t size)
{
    rc_text_add(buffer, (rc_str){bytes, size});
    return 0;
}

rc_status rc_model_save_buffer(rc_model *model, rc_output output, const void **bytes, size_t *size)
{
    rc_text buffer = {.arena = model->history->buffer};
    rc_arena_clear(buffer.arena);
    rc_status status = rc_model_save_stream(model, output, add_to_buffer, &buffer);
    *bytes = status == RC_OK ? rc_text_string(&buffer) : NULL;
    *size = status == RC_OK ? buffer.length : 0;
    return status;
}
