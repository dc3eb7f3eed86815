/* Writing a model and its data file so that, at every moment, the model at the path is whole and
 * the data that it names is its own. */
#include <limits.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "model/onnx/onnx.h"
#include "model/onnx/writer.h"

typedef struct output {
    rc_model *model;
    const rc_write_settings *settings;
    const char *path;
    rc_sink *sink; /* instead of a path */
    rc_arena *arena;
    uint64_t size;
} output;

static rc_writer *lay_out(const output *job, const char *data_path)
{
    rc_arena *arena = rc_arena_new(job->arena);
    rc_writer *writer = RC_NEW(arena, rc_writer);
    *writer = (rc_writer){.model = job->model,
                          .arena = arena,
                          .encodes_afresh = job->settings->encode_afresh,
                          .data_location = data_path ? rc_path_name(data_path) : NULL};
    rc_lay_out_model(writer);
    return writer;
}

/* Protobuf's readers take no more. */
static bool fits(const rc_writer *writer)
{
    return writer->plan.size < INT_MAX;
}

static void check_fit(const rc_writer *writer)
{
    if (!fits(writer))
        rc_fail(writer->model->context, RC_ERROR_LIMIT, "%s",
                writer->data_location
                    ? "the model passes the limit of 2 GiB even without its weights"
                    : "the model passes ONNX's limit of 2 GiB for a single file; write it to a "
                      "path, with external data");
}

/* Writes everything, but leaves the file to be committed. */
static rc_sink *prepare(const output *job, const char *path, rc_output_plan *plan)
{
    rc_sink *sink = rc_sink_open(job->arena, path);
    rc_output_write(plan, sink);
    rc_sink_flush(sink);
    return sink;
}

static bool exists(const char *path)
{
    struct stat status;
    return lstat(path, &status) == 0;
}

static bool is_same_file(const char *a, const char *b, int (*examine)(const char *, struct stat *))
{
    struct stat first, second;
    return examine(a, &first) == 0 && stat(b, &second) == 0 && first.st_dev == second.st_dev &&
           first.st_ino == second.st_ino;
}

/* Whether they are one name in one folder, and not merely links to one file. */
static bool is_same_entry(rc_arena *arena, const char *a, const char *b)
{
    return strcmp(rc_path_name(a), rc_path_name(b)) == 0 &&
           is_same_file(rc_path_folder(arena, a), rc_path_folder(arena, b), stat);
}

/* Whether replacing what is at the path would change what the input file holds. */
static bool would_replace(rc_arena *arena, const char *path, const rc_file *input)
{
    return is_same_file(path, input->path, lstat) || is_same_entry(arena, path, input->path);
}

static bool holds_input_data(const rc_model *model, const char *path)
{
    const rc_onnx_source *source = model->wire;
    for (size_t i = 0; source && i < source->data_files.count; i++)
        if (would_replace(model->context->call, path, source->data_files.items[i]))
            return true;
    return false;
}

void rc_onnx_spare_data(const rc_model *model, const char *path)
{
    if (!rc_path_is_stream(path) && holds_input_data(model, path))
        rc_fail(model->context, RC_ERROR_ARGUMENT,
                "cannot write '%s': it holds the input's weights",
                rc_printable(model->context->call, rc_str_of(path)));
}

static bool must_spare(const output *job, const char *data_path)
{
    const rc_onnx_source *source = job->model->wire;
    if (!source || source->is_borrowed)
        return holds_input_data(job->model, data_path);
    const rc_file *input = source->decoder.file;
    return would_replace(job->arena, data_path, input) ||
           (holds_input_data(job->model, data_path) &&
            !is_same_entry(job->arena, job->path, input->path));
}

static const char *numbered_data_path(const output *job, unsigned number)
{
    return number == 0 ? rc_format(job->arena, "%s.data", job->path)
                       : rc_format(job->arena, "%s.%u.data", job->path, number);
}

/* The first name that the input can do without, whatever lies there now. */
static const char *choose_data_path(const output *job)
{
    for (unsigned number = 0;; number++) {
        const char *path = numbered_data_path(job, number);
        if (!must_spare(job, path))
            return path;
    }
}

static const char *choose_unused_path(const output *job)
{
    for (unsigned number = 0;; number++) {
        const char *path = numbered_data_path(job, number);
        if (!exists(path))
            return path;
    }
}

static void remove_if_set(void *data)
{
    const char *const *path = data;
    if (*path)
        unlink(*path);
}

/* Commits data under a new name, then the model that names it. */
static void commit_pair(const output *job, rc_sink *data, const char *data_path, rc_sink *model)
{
    const char **orphan = RC_NEW(job->arena, const char *);
    rc_arena_defer(job->arena, remove_if_set, (void *)orphan);
    rc_sink_commit(data);
    *orphan = data_path;
    rc_sink_commit(model);
    *orphan = NULL;
}

static void commit(void *sink)
{
    rc_sink_commit(sink);
}

/* No system replaces two files at once, and the old model needs the old data until it is gone. So
 * the first to go in is a model whose data has an unused name. The data then gets its proper name
 * as well, and the proper model follows. From the first on the output is whole, so if a later step
 * cannot be taken, as where there are no hard links, we stop there. */
static void replace_pair(const output *job, rc_writer *writer, const char *data_path)
{
    const char *interim_path = choose_unused_path(job);
    rc_writer *interim = lay_out(job, interim_path);
    check_fit(interim);
    rc_sink *data = prepare(job, interim_path, &writer->data);
    rc_sink *interim_model = prepare(job, job->path, &interim->plan);
    rc_sink *model = prepare(job, job->path, &writer->plan);

    commit_pair(job, data, interim_path, interim_model);
    if (unlink(data_path) != 0 || link(interim_path, data_path) != 0)
        return;
    bool is_done = rc_protect(job->model->context, commit, model) == RC_OK;
    unlink(is_done ? interim_path : data_path);
}

static void write_with_data(output *job)
{
    const char *data_path = choose_data_path(job);
    rc_writer *writer = lay_out(job, data_path);
    check_fit(writer);
    job->size = writer->plan.size + writer->data.size;
    if (writer->data.size == 0) {
        rc_sink_commit(prepare(job, job->path, &writer->plan));
    } else if (exists(data_path)) {
        replace_pair(job, writer, data_path);
    } else {
        rc_sink *data = prepare(job, data_path, &writer->data);
        commit_pair(job, data, data_path, prepare(job, job->path, &writer->plan));
    }
}

static void write_output(void *data)
{
    output *job = data;
    rc_context *context = job->model->context;
    job->arena = context->call;
    rc_weights_place place = job->settings->weights;
    bool is_stream = job->sink || rc_path_is_stream(job->path);
    if (is_stream && place == RC_WEIGHTS_EXTERNAL)
        rc_fail(context, RC_ERROR_ARGUMENT, "external data needs an output that is a file");
    if (job->path)
        rc_onnx_spare_data(job->model, job->path);

    bool may_go_outside = !is_stream && place != RC_WEIGHTS_INSIDE;
    bool was_outside = job->model->wire && job->model->wire->data_files.count > 0;
    if (may_go_outside && (was_outside || place == RC_WEIGHTS_EXTERNAL)) {
        write_with_data(job);
        return;
    }
    rc_writer *writer = lay_out(job, NULL);
    if (may_go_outside && !fits(writer)) {
        rc_arena_free(writer->arena);
        write_with_data(job);
        return;
    }
    check_fit(writer);
    job->size = writer->plan.size;
    if (job->sink)
        rc_output_write(&writer->plan, job->sink);
    else
        rc_sink_commit(prepare(job, job->path, &writer->plan));
}

static uint64_t run(output job)
{
    if (rc_protect(job.model->context, write_output, &job) != RC_OK)
        rc_fail_again(job.model->context);
    return job.size;
}

uint64_t rc_onnx_write(rc_model *model, const char *path, const rc_write_settings *settings)
{
    return run((output){.model = model, .settings = settings, .path = path});
}

uint64_t rc_onnx_write_sink(rc_model *model, rc_sink *sink, const rc_write_settings *settings)
{
    return run((output){.model = model, .settings = settings, .sink = sink});
}
