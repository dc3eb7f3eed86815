/* Writes the files into a folder of their own, and then moves them into place. */
#include "codegen/pypto/pypto.h"

#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "codegen/pypto/emitter.h"
#include "model/onnx/onnx.h"

/* Its first line marks a folder as ours. */
static const char *const runtime_lines[] = {
#include "codegen/pypto/runtime.py.inc"
};

/* With a host_N.onnx for each launch on the host, these are a lowered folder's files. */
static const char *const fixed_names[] = {"runtime.py", "__init__.py",         "kernels.py",
                                          "model.py",   "weights.safetensors", "manifest.json",
                                          "report.html"};
/* The manifest's name while files are being replaced. A mixed folder then never looks whole, yet
 * after a kill the next lowering can tell which files are ours. */
static const char pending_manifest[] = ".rulec-manifest.json";

typedef struct staging {
    rc_arena *arena;
    const char *folder;
    const char *path;              /* of the temporary folder */
    RC_VECTOR(const char *) files; /* their paths, in the order that they are put in place */
} staging;

static _Noreturn void fail_to_write(const staging *s)
{
    rc_fail_on_path(s->arena, "write the folder", s->folder);
}

static const char *add_file(staging *s, const char *name)
{
    const char *path = rc_format(s->arena, "%s/%s", s->path, name);
    RC_PUSH(s->arena, &s->files, path);
    return path;
}

static void write_text(staging *s, const rc_pypto_emitter *emitter, const char *name,
                       void (*emit)(const rc_pypto_emitter *emitter, rc_text *text))
{
    rc_text text = {.arena = rc_arena_new(s->arena)};
    emit(emitter, &text);
    rc_file_write(text.arena, add_file(s, name), rc_text_str(&text));
    rc_arena_free(text.arena);
}

static void emit_runtime(const rc_pypto_emitter *emitter, rc_text *text)
{
    (void)emitter;
    for (size_t i = 0; i < RC_COUNT(runtime_lines); i++)
        rc_text_printf(text, "%s\n", runtime_lines[i]);
}

static void emit_package(const rc_pypto_emitter *emitter, rc_text *text)
{
    rc_text_printf(text,
                   "\"\"\"A model lowered for %s. `run(inputs)` runs it on an NPU.\"\"\"\n\n"
                   "from .model import run, session\n\n__all__ = [\"run\", \"session\"]\n",
                   emitter->plan->target.name);
}

static void write_host_model(staging *s, const rc_plan *plan, size_t launch)
{
    rc_arena *arena = rc_arena_new(s->arena);
    rc_sink *sink = rc_sink_open(arena, add_file(s, rc_format(arena, "host_%zu.onnx", launch)));
    rc_onnx_write_sink(rc_host_model(arena, plan, &plan->launches.items[launch]), sink);
    rc_sink_commit(sink);
    rc_arena_free(arena);
}

static void write_files(staging *s, const rc_plan *plan)
{
    rc_pypto_emitter emitter = {.arena = s->arena, .plan = plan};
    rc_name_kernels_and_weights(&emitter);
    write_text(s, &emitter, "runtime.py", emit_runtime);
    write_text(s, &emitter, "__init__.py", emit_package);
    write_text(s, &emitter, "kernels.py", rc_emit_kernels);
    write_text(s, &emitter, "model.py", rc_emit_model);
    for (size_t i = 0; i < plan->launches.count; i++)
        if (!plan->launches.items[i].kernel)
            write_host_model(s, plan, i);
    rc_sink *weights = rc_sink_open(s->arena, add_file(s, "weights.safetensors"));
    rc_emit_weights(&emitter, weights);
    rc_sink_commit(weights);
    write_text(s, &emitter, "manifest.json", rc_emit_manifest);
    write_text(s, &emitter, "report.html", rc_emit_report);
}

/* ---- What the folder holds already ---- */

static bool is_host_model(const char *name)
{
    size_t stem = strlen("host_");
    if (strncmp(name, "host_", stem) != 0)
        return false;
    size_t digits = strspn(name + stem, "0123456789");
    return digits && strcmp(name + stem + digits, ".onnx") == 0;
}

static bool is_fixed_name(const char *name)
{
    for (size_t i = 0; i < RC_COUNT(fixed_names); i++)
        if (strcmp(name, fixed_names[i]) == 0)
            return true;
    return false;
}

/* Empty unless there is such a regular file. */
static const char *read_text(rc_arena *arena, const char *folder, const char *name)
{
    const char *path = rc_format(arena, "%s/%s", folder, name);
    if (rc_path_id(path).size == 0 || access(path, R_OK) != 0)
        return "";
    const rc_file *file = rc_file_open(arena, path);
    return rc_str_copy(arena, (rc_str){(const char *)file->bytes, file->size}).bytes;
}

/* NULL unless an earlier lowering wrote the folder. */
static const char *earlier_manifest(rc_arena *arena, const char *folder)
{
    const char *marker = runtime_lines[0];
    if (strncmp(read_text(arena, folder, "runtime.py"), marker, strlen(marker)) != 0)
        return NULL;
    const char *manifest = read_text(arena, folder, "manifest.json");
    if (!*manifest)
        manifest = read_text(arena, folder, pending_manifest);
    return strstr(manifest, "\"format_version\"") ? manifest : NULL;
}

static bool is_earlier_file(rc_arena *arena, const char *manifest, const char *name)
{
    return manifest &&
           (is_fixed_name(name) ||
            (is_host_model(name) && strstr(manifest, rc_format(arena, "\"host\": \"%s\"", name))));
}

bool rc_pypto_wrote(rc_arena *arena, const char *path)
{
    const char *name = rc_path_name(path);
    return (is_fixed_name(name) || is_host_model(name)) &&
           is_earlier_file(arena, earlier_manifest(arena, rc_path_folder(arena, path)), name);
}

bool rc_pypto_may_write(rc_arena *arena, const char *folder, const char *path)
{
    const char *name = rc_path_name(path);
    if ((is_fixed_name(name) || is_host_model(name)) &&
        rc_is_same_file(arena, rc_path_folder(arena, path), folder))
        return true;
    rc_listing present = rc_list_folder(arena, folder);
    for (size_t i = 0; i < present.count; i++)
        if (rc_is_same_file(arena, present.items[i], path) &&
            rc_pypto_wrote(arena, present.items[i]))
            return true;
    return false;
}

/* Fails unless lowering may replace or delete the file, which exists. */
static void check_replaceable(const rc_model *model, const char *manifest, const char *path)
{
    rc_arena *arena = model->context->call;
    const char *base = rc_printable(arena, rc_str_of(path));
    struct stat status;
    if (!is_earlier_file(arena, manifest, rc_path_name(path)) ||
        (lstat(path, &status) == 0 && S_ISDIR(status.st_mode)))
        rc_fail(model->context, RC_ERROR_IO,
                "'%s' is in the way, and is not from an earlier lowering; choose another folder",
                base);
    bool is_input = rc_onnx_is_own_file(model, path);
    if (is_input || rc_onnx_is_data_file(model, path))
        rc_fail(model->context, RC_ERROR_ARGUMENT,
                "lowering would replace '%s', which %s; choose another folder", base,
                is_input ? "is the input" : "holds the input's weights");
}

void rc_pypto_check_folder(const rc_model *model, const char *folder)
{
    rc_arena *arena = model->context->call;
    const char *manifest = earlier_manifest(arena, folder);
    rc_listing present = rc_list_folder(arena, folder);
    for (size_t i = 0; i < present.count; i++) {
        const char *name = rc_path_name(present.items[i]);
        if (is_fixed_name(name) || is_earlier_file(arena, manifest, name))
            check_replaceable(model, manifest, present.items[i]);
    }
}

/* ---- Moving the files in ---- */

static const char *destination(const staging *s, const char *path)
{
    return rc_format(s->arena, "%s/%s", s->folder, rc_path_name(path));
}

static void move(const staging *s, const char *from, const char *to)
{
    if (rename(from, to) != 0)
        fail_to_write(s);
}

static void move_files_in(const staging *s, const rc_model *model)
{
    const char *earlier = earlier_manifest(s->arena, s->folder);
    const char **places = RC_NEW_ARRAY(s->arena, const char *, s->files.count);
    for (size_t i = 0; i < s->files.count; i++) {
        places[i] = destination(s, s->files.items[i]);
        if (rc_path_exists(places[i]))
            check_replaceable(model, earlier, places[i]);
        rc_file_inherit(s->files.items[i], places[i]);
    }
    rc_listing present = rc_list_folder(s->arena, s->folder), hosts = {0};
    for (size_t i = 0; i < present.count; i++) {
        const char *name = rc_path_name(present.items[i]);
        if (is_host_model(name) && is_earlier_file(s->arena, earlier, name))
            RC_PUSH(s->arena, &hosts, present.items[i]);
    }
    const char *staged = rc_format(s->arena, "%s/manifest.json", s->path);
    const char *manifest = destination(s, staged), *pending = destination(s, pending_manifest);

    if (rc_path_exists(manifest))
        move(s, manifest, pending);
    for (size_t i = 0; i < hosts.count; i++)
        unlink(hosts.items[i]);
    move(s, staged, pending);
    for (size_t i = 0; i < s->files.count; i++)
        if (strcmp(s->files.items[i], staged) != 0)
            move(s, s->files.items[i], places[i]);
    move(s, pending, manifest);
}

void rc_pypto_write(rc_arena *arena, const rc_plan *plan, const char *folder)
{
    rc_arena *scratch = rc_arena_new(arena);
    size_t length = strlen(folder);
    while (length > 1 && folder[length - 1] == '/')
        length--;
    folder = rc_str_copy(scratch, (rc_str){folder, length}).bytes;

    bool exists = access(folder, F_OK) == 0;
    staging s = {.arena = scratch, .folder = folder};
    s.path = rc_temporary_folder(scratch, exists ? folder : rc_path_folder(scratch, folder), 0777);
    if (!s.path)
        fail_to_write(&s);
    write_files(&s, plan);
    if (exists)
        move_files_in(&s, plan->model);
    else
        move(&s, s.path, folder);
    rc_arena_free(scratch);
}
