/* Writes the files into a folder of their own, and then moves them into place. */
#include "codegen/pypto/pypto.h"

#include <dirent.h>
#include <errno.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "codegen/pypto/emitter.h"
#include "model/onnx/onnx.h"

/* Its first line marks a folder as ours. */
static const char *const runtime_lines[] = {
#include "codegen/pypto/runtime.py.inc"
};

typedef struct staging {
    rc_arena *arena;
    const char *folder;
    const char *path;              /* NULL unless it is there to be cleaned up */
    RC_VECTOR(const char *) files; /* their paths, in the order that they are put in place */
} staging;

static _Noreturn void fail_to_write(const staging *s)
{
    int error = errno;
    rc_fail(rc_arena_context(s->arena), RC_ERROR_IO, "cannot write the folder '%s': %s",
            rc_printable(s->arena, rc_str_of(s->folder)), strerror(error));
}

static void clean_up(void *data)
{
    const staging *s = data;
    for (size_t i = 0; s->path && i < s->files.count; i++)
        unlink(s->files.items[i]);
    if (s->path)
        rmdir(s->path);
}

static void begin(staging *s, const char *parent)
{
    rc_arena_defer(s->arena, clean_up, s);
    for (unsigned attempt = 0; !s->path; attempt++) {
        const char *path = rc_format(s->arena, "%s/.rulec-%ld-%u", parent, (long)getpid(), attempt);
        if (mkdir(path, 0777) == 0)
            s->path = path;
        else if (errno != EEXIST)
            fail_to_write(s);
    }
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
                   "from .model import run\n\n__all__ = [\"run\"]\n",
                   emitter->plan->target.name);
}

static void write_host_model(staging *s, const rc_plan *plan, size_t launch)
{
    rc_arena *arena = rc_arena_new(s->arena);
    rc_sink *sink = rc_sink_open(arena, add_file(s, rc_format(arena, "host_%zu.onnx", launch)));
    rc_onnx_write_sink(rc_host_model(arena, plan, &plan->launches.items[launch]), sink,
                       &(rc_write_settings){.weights = RC_WEIGHTS_INSIDE});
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

static const char *destination(const staging *s, const char *path)
{
    return rc_format(s->arena, "%s/%s", s->folder, rc_path_name(path));
}

static bool is_earlier_output(const staging *s)
{
    const char *path = destination(s, "runtime.py");
    struct stat status;
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode))
        return false;
    const rc_file *file = rc_file_open(s->arena, path);
    size_t length = strlen(runtime_lines[0]);
    return file->size >= length && memcmp(file->bytes, runtime_lines[0], length) == 0;
}

static bool is_host_model(const char *name)
{
    size_t stem = strlen("host_");
    if (strncmp(name, "host_", stem) != 0)
        return false;
    size_t digits = strspn(name + stem, "0123456789");
    return digits && strcmp(name + stem + digits, ".onnx") == 0;
}

/* The manifest goes first and comes back after the rest, so a mixed folder never looks whole. */
static void remove_earlier_output(const staging *s)
{
    unlink(destination(s, "manifest.json"));
    DIR *listing = opendir(s->folder);
    if (!listing)
        fail_to_write(s);
    for (const struct dirent *entry; (entry = readdir(listing));)
        if (is_host_model(entry->d_name))
            unlinkat(dirfd(listing), entry->d_name, 0);
    closedir(listing);
}

static void move_files_in(const staging *s)
{
    bool is_ours = is_earlier_output(s);
    const char **places = RC_NEW_ARRAY(s->arena, const char *, s->files.count);
    for (size_t i = 0; i < s->files.count; i++) {
        struct stat status;
        places[i] = destination(s, s->files.items[i]);
        if (lstat(places[i], &status) == 0 && (!is_ours || S_ISDIR(status.st_mode)))
            rc_fail(
                rc_arena_context(s->arena), RC_ERROR_IO,
                "'%s' is in the way, and is not from an earlier lowering; choose another folder",
                rc_printable(s->arena, rc_str_of(places[i])));
    }
    if (is_ours)
        remove_earlier_output(s);
    for (size_t i = 0; i < s->files.count; i++)
        if (rename(s->files.items[i], places[i]) != 0)
            fail_to_write(s);
}

void rc_pypto_write(rc_arena *arena, const rc_plan *plan, const char *folder)
{
    rc_arena *scratch = rc_arena_new(arena);
    staging *s = RC_NEW(scratch, staging);
    size_t length = strlen(folder);
    while (length > 1 && folder[length - 1] == '/')
        length--;
    *s =
        (staging){.arena = scratch, .folder = rc_str_copy(scratch, (rc_str){folder, length}).bytes};

    struct stat status;
    bool exists = stat(s->folder, &status) == 0;
    begin(s, exists ? s->folder : rc_path_folder(scratch, s->folder));
    write_files(s, plan);
    if (exists)
        move_files_in(s);
    else if (rename(s->path, s->folder) != 0)
        fail_to_write(s);
    rc_arena_free(scratch);
}
