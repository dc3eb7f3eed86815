/* Writing a model and its data file so that, at every moment, the model at the path is whole and
 * the data that it names is its own. */
#include <limits.h>
#include <sys/stat.h>
#include <unistd.h>

#include "model/onnx/onnx.h"
#include "model/onnx/survey.h"
#include "model/onnx/writer.h"

typedef struct output {
    rc_model *model;
    rc_arena *arena;
    rc_write_settings settings;
    const char *path;

    rc_file_survey old;      /* of the file at `path`, which is to be replaced */
    bool may_replace_input;  /* in which case it may be the user's only copy */
    const char *unused_note; /* to log once the output is in place, or NULL */
} output;

static rc_writer *lay_out(const output *job, const char *data_path)
{
    rc_arena *arena = rc_arena_new(job->arena);
    rc_writer *writer = RC_NEW(arena, rc_writer);
    *writer = (rc_writer){.model = job->model,
                          .arena = arena,
                          .encodes_afresh = job->settings.encode_afresh,
                          .data_location = data_path ? rc_path_name(data_path) : NULL};
    rc_lay_out_model(writer);
    return writer;
}

/* Protobuf cannot read a message of 2 GiB or more. */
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

static const char *printable(const output *job, const char *path)
{
    return rc_printable(job->arena, rc_str_of(path));
}

/* Writes everything, but leaves the file to be committed. `original` is the file that it stands in
 * for, whose permissions it takes. */
static rc_sink *prepare(const output *job, const char *path, const char *original,
                        rc_output_plan *plan)
{
    rc_sink *sink = rc_sink_open(job->arena, path);
    rc_sink_inherit(sink, original);
    if (job->may_replace_input)
        rc_sink_make_durable(sink);
    rc_output_write(plan, sink);
    rc_sink_flush(sink);
    return sink;
}

static rc_sink *prepare_model(const output *job, rc_writer *writer)
{
    return prepare(job, job->path, job->path, &writer->plan);
}

/* ---- The data file's name ---- */

static const char *numbered_data_path(const output *job, unsigned number)
{
    return number == 0 ? rc_format(job->arena, "%s.data", job->path)
                       : rc_format(job->arena, "%s.%u.data", job->path, number);
}

bool rc_onnx_may_be_data_of(rc_arena *arena, const char *path, const char *model_path)
{
    const char *name = rc_path_name(path), *stem = rc_path_name(model_path);
    size_t length = strlen(stem);
    if (strncmp(name, stem, length) != 0 || name[length] != '.')
        return false;
    const char *rest = name + length + 1;
    size_t digits = strspn(rest, "0123456789");
    return strcmp(rest + digits, digits ? ".data" : "data") == 0 &&
           rc_is_same_file(arena, rc_path_folder(arena, path), rc_path_folder(arena, model_path));
}

/* Whether the data belongs to the old output alone. A model that is reached through a link outlives
 * its replacement, and the input may have a backup that cannot be seen from here. */
static bool may_replace_data(const output *job, const char *data_path)
{
    struct stat old;
    return rc_survey_names(job->arena, &job->old, data_path) && lstat(job->path, &old) == 0 &&
           S_ISREG(old.st_mode) && old.st_nlink == 1 && !job->may_replace_input &&
           !rc_onnx_is_own_file(job->model, data_path) &&
           !rc_onnx_is_data_file(job->model, data_path) &&
           !rc_find_data_user(job->arena, data_path, job->path);
}

static const char *choose_data_path(const output *job, bool must_be_new)
{
    for (unsigned number = 0;; number++) {
        const char *path = numbered_data_path(job, number);
        if (!rc_path_exists(path) || (!must_be_new && may_replace_data(job, path)))
            return path;
    }
}

/* Tells which of the old output's data files are left behind. `data_path` may be NULL. */
static const char *describe_unused(const output *job, const char *data_path)
{
    bool is_in_place = rc_onnx_is_own_file(job->model, job->path);
    const char *first = NULL;
    size_t count = 0;
    for (size_t i = 0; i < job->old.data_paths.count; i++) {
        const char *path = job->old.data_paths.items[i];
        if (!rc_path_exists(path) || (data_path && rc_is_same_file(job->arena, path, data_path)) ||
            (!is_in_place && rc_onnx_is_data_file(job->model, path)))
            continue;
        if (count++ == 0)
            first = path;
    }
    if (!first)
        return NULL;
    rc_text note = {.arena = job->arena};
    rc_text_printf(&note, "'%s' ", printable(job, first));
    if (count > 1)
        rc_text_printf(&note, "and %zu more ", count - 1);
    rc_text_printf(&note, "%s no longer used by '%s'", count > 1 ? "are" : "is",
                   printable(job, job->path));
    if (data_path)
        rc_text_printf(&note, ", whose weights are now in '%s'", printable(job, data_path));
    rc_text_printf(&note, "; delete %s unless another model needs %s", count > 1 ? "them" : "it",
                   count > 1 ? "them" : "it");
    return rc_text_string(&note);
}

/* ---- Putting the files in place ---- */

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
    const char *interim_path = choose_data_path(job, true);
    rc_writer *interim = lay_out(job, interim_path);
    check_fit(interim);
    rc_sink *data = prepare(job, interim_path, data_path, &writer->data);
    rc_sink *interim_model = prepare_model(job, interim);
    rc_sink *model = prepare_model(job, writer);

    commit_pair(job, data, interim_path, interim_model);
    if (unlink(data_path) != 0 || link(interim_path, data_path) != 0)
        return;
    bool is_done = rc_protect(job->model->context, commit, model) == RC_OK;
    unlink(is_done ? interim_path : data_path);
}

static uint64_t write_alone(output *job, rc_writer *writer)
{
    check_fit(writer);
    job->unused_note = describe_unused(job, NULL);
    rc_sink_commit(prepare_model(job, writer));
    return writer->plan.size;
}

static uint64_t write_with_data(output *job)
{
    const char *data_path = choose_data_path(job, false);
    rc_writer *writer = lay_out(job, data_path);
    if (writer->data.size == 0)
        return write_alone(job, writer);
    check_fit(writer);
    job->unused_note = describe_unused(job, data_path);
    if (rc_path_exists(data_path)) {
        replace_pair(job, writer, data_path);
    } else {
        /* Weights that were private stay so, whichever file held them. */
        const char *original = job->old.data_paths.count ? job->old.data_paths.items[0] : job->path;
        rc_sink *data = prepare(job, data_path, original, &writer->data);
        commit_pair(job, data, data_path, prepare_model(job, writer));
    }
    return writer->plan.size + writer->data.size;
}

static void examine_old_output(output *job)
{
    job->old = rc_survey_file(job->arena, job->path);
    /* A model that came from memory or a pipe may have been read from any file. */
    const rc_onnx_source *source = job->model->wire;
    bool has_unknown_origin = source && !source->decoder.file->id.inode;
    job->may_replace_input =
        job->old.is_model && (has_unknown_origin || rc_onnx_is_own_file(job->model, job->path));
}

static uint64_t write_files(output *job)
{
    rc_weights_place place = job->settings.weights;
    if (rc_path_is_stream(job->path)) {
        if (place == RC_WEIGHTS_EXTERNAL)
            rc_fail(job->model->context, RC_ERROR_ARGUMENT,
                    "external data needs an output that is a file");
        return write_alone(job, lay_out(job, NULL));
    }

    examine_old_output(job);
    bool was_external = job->model->wire && job->model->wire->data_files.count > 0;
    if (place == RC_WEIGHTS_EXTERNAL || (place == RC_WEIGHTS_AS_READ && was_external))
        return write_with_data(job);
    rc_writer *writer = lay_out(job, NULL);
    if (place == RC_WEIGHTS_INSIDE || fits(writer))
        return write_alone(job, writer);
    rc_arena_free(writer->arena);
    return write_with_data(job);
}

static void log_unused(void *data)
{
    const output *job = data;
    rc_log(job->model->context, RC_LOG_NOTE, "%s", job->unused_note);
}

uint64_t rc_onnx_write(rc_model *model, const char *path, const rc_write_settings *settings)
{
    output job = {model, rc_arena_new(model->context->call), *settings, .path = path};
    uint64_t size = write_files(&job);
    /* The output is in place, so a lack of memory for the note must not fail the call. */
    if (job.unused_note)
        (void)rc_protect(model->context, log_unused, &job);
    rc_arena_free(job.arena);
    return size;
}

void rc_onnx_write_sink(rc_model *model, rc_sink *sink)
{
    rc_writer *writer = lay_out(&(output){.model = model, .arena = model->context->call}, NULL);
    check_fit(writer);
    rc_output_write(&writer->plan, sink);
    rc_arena_free(writer->arena);
}
