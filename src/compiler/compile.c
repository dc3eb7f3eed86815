/* Finding and reading the files of a compilation. */
#include "compiler/compile.h"

#include <sys/stat.h>

#include "base/file.h"
#include "compiler/analyze/statement.h"

typedef struct loader {
    rc_arena *arena;
    const rc_compile_options *options;
    rc_diagnostics *diagnostics;
    rc_map loaded; /* by rc_file_id, so that a file counts once however it is reached */
    rc_files files;
    bool is_incomplete; /* a file is missing or unparsed, so analysis would report false errors */
} loader;

/* Generated code must not depend on where the sources lie. */
static const char *portable_name(const char *path, const char *root)
{
    size_t length = root ? strlen(root) : 0;
    if (length && strncmp(path, root, length) == 0 &&
        (path[length] == '/' || root[length - 1] == '/'))
        path += length + strspn(path + length, "/");
    while (strncmp(path, "./", 2) == 0)
        path += 1 + strspn(path + 1, "/");
    return path[0] == '/' ? rc_path_name(path) : path;
}

static void add_source(loader *l, rc_source *source, const char *name, bool is_given)
{
    source->name = name;
    source->index = l->files.count;
    source->is_given = is_given;
    rc_parsed_file file = {source, rc_parse(l->arena, source, l->diagnostics)};
    RC_PUSH(l->arena, &l->files, file);
    l->is_incomplete |= !file.contents;
}

static rc_source *load(loader *l, const char *path, const char *name, bool is_given)
{
    rc_file_id id = rc_path_id(path);
    rc_str key = id.inode ? (rc_str){(const char *)&id, sizeof id} : rc_str_of(path);
    void **loaded = rc_map_slot(&l->loaded, rc_str_copy(l->arena, key));
    if (!*loaded) {
        rc_arena *reading = rc_arena_new(l->arena);
        const rc_file *file = rc_file_open(reading, path);
        *loaded =
            rc_source_of_text(l->arena, path, (rc_str){(const char *)file->bytes, file->size});
        rc_arena_free(reading);
        add_source(l, *loaded, portable_name(name, l->options->root), is_given);
    }
    return *loaded;
}

static const rc_source *load_from(loader *l, const char *folder, const char *wanted,
                                  const char *name)
{
    struct stat status;
    const char *path = rc_path_join(l->arena, folder, wanted);
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode))
        return NULL;
    return load(l, strcmp(path, "-") == 0 ? "./-" : path, name, false);
}

static const rc_source *find_and_load(loader *l, const rc_source *user, const char *wanted)
{
    if (!l->options->files.count)
        return NULL;
    const char *name = rc_path_join(l->arena, rc_path_folder(l->arena, user->name), wanted);
    const rc_source *found = load_from(l, rc_path_folder(l->arena, user->path), wanted, name);
    for (size_t i = 0; i < l->options->folders.count && !found; i++)
        found = load_from(l, l->options->folders.items[i], wanted, wanted);
    return found;
}

static void follow_uses(loader *l, rc_source *user, const rc_statement *statement)
{
    for (size_t i = 0; i < statement->body.count; i++)
        follow_uses(l, user, statement->body.items[i]);
    if (statement->kind != RC_STATEMENT_USE)
        return;

    const char *wanted = rc_plain_text(l->diagnostics, statement->head);
    const rc_source *found = wanted ? find_and_load(l, user, wanted) : NULL;
    l->is_incomplete |= !found;
    if (found)
        RC_PUSH(l->arena, &user->used, found);
    else if (wanted)
        rc_error_at(l->diagnostics, statement->head->place, "cannot find the file '%s'", wanted)
            ->hint = strstr(wanted, ".rule") ? "add its folder with -I"
                                             : "write the whole name, with its .rule";
}

static const rc_program *finish(loader *l)
{
    for (size_t i = 0; i < l->files.count; i++)
        if (l->files.items[i].contents)
            follow_uses(l, l->files.items[i].source, l->files.items[i].contents);
    if (l->is_incomplete)
        return NULL;
    const rc_program *program = rc_analyze(l->arena, &l->files, l->diagnostics);
    return l->diagnostics->error_count ? NULL : program;
}

const rc_program *rc_compile(rc_arena *arena, const rc_compile_options *options,
                             rc_diagnostics *diagnostics)
{
    loader l = {.arena = arena, .options = options, .diagnostics = diagnostics};
    l.loaded.table.arena = arena;
    for (size_t i = 0; i < options->files.count; i++)
        load(&l, options->files.items[i], options->files.items[i], true);
    if (options->prelude) {
        rc_source *prelude = load(&l, options->prelude, options->prelude, false);
        prelude->is_prelude = !prelude->is_given;
    }
    return finish(&l);
}

const rc_program *rc_compile_text(rc_arena *arena, const char *path, rc_str text,
                                  rc_diagnostics *diagnostics)
{
    static const rc_compile_options no_files;
    loader l = {.arena = arena, .options = &no_files, .diagnostics = diagnostics};
    add_source(&l, rc_source_of_text(arena, path, text), portable_name(path, NULL), true);
    return finish(&l);
}
