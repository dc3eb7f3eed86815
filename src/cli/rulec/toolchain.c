#include "cli/rulec/toolchain.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/file.h"
#include "base/text.h"

/* ---- Where our files are ---- */

typedef struct layout {
    const char *headers, *rules;
    const char *archives, *libraries; /* of librulec-opt.a, and of librulec */
    const char *compiler;
} layout;

static const char *own_folder(rc_arena *arena)
{
    char path[PATH_MAX];
    ssize_t length = readlink("/proc/self/exe", path, sizeof path);
    if (length <= 0 || (size_t)length == sizeof path)
        return RC_BINDIR;
    return rc_path_folder(arena, rc_str_copy(arena, (rc_str){path, (size_t)length}).bytes);
}

/* Where a configured folder is, if the whole installation has been moved. */
static const char *relocated(rc_arena *arena, const char *here, const char *configured)
{
    const char *bin = RC_BINDIR "/";
    size_t shared = 0;
    for (size_t i = 0; bin[i] && bin[i] == configured[i]; i++)
        shared = bin[i] == '/' ? i + 1 : shared;
    const char *top = here;
    for (size_t i = shared; bin[i]; i++)
        if (bin[i] == '/' && i > 0 && bin[i - 1] != '/')
            top = rc_path_folder(arena, top);
    const char *path = rc_format(arena, "%s/%s", top, configured + shared);
    return access(path, F_OK) == 0 ? path : configured;
}

/* In a build tree, make leaves a link to the sources beside the program. */
static layout find_layout(rc_arena *arena)
{
    const char *here = own_folder(arena);
    char sources[PATH_MAX];
    if (realpath(rc_format(arena, "%s/.sources", here), sources))
        return (layout){rc_format(arena, "%s/src", sources), rc_format(arena, "%s/rules", sources),
                        here, rc_format(arena, "%s/.libs", here), RC_BUILD_CC};
    const char *libraries = relocated(arena, here, RC_LIBDIR);
    return (layout){relocated(arena, here, RC_INCLUDEDIR), relocated(arena, here, RC_RULESDIR),
                    libraries, libraries, "cc"};
}

const char *rc_stock_rules_folder(rc_arena *arena)
{
    return find_layout(arena).rules;
}

/* ---- Scratch space and other programs ---- */

static void remove_folder(void *data)
{
    const char *path = data;
    DIR *folder = path[0] ? opendir(path) : NULL;
    if (!folder)
        return;
    for (const struct dirent *entry; (entry = readdir(folder));)
        unlinkat(dirfd(folder), entry->d_name, 0);
    closedir(folder);
    rmdir(path);
}

static const char *folder_within(rc_arena *arena, const char *parent, const char *what)
{
    rc_text path = {.arena = arena};
    rc_text_printf(&path, "%s%s/.rulec-XXXXXX", parent[0] == '/' ? "" : "./", parent);
    rc_arena_defer(arena, remove_folder, path.bytes);
    if (mkdtemp(path.bytes))
        return path.bytes;
    path.bytes[0] = '\0';
    const char *reason = strerror(errno);
    rc_fail(rc_arena_context(arena), RC_ERROR_IO, "cannot write '%s': %s",
            rc_printable(arena, rc_str_of(what)), reason);
}

const char *rc_scratch_folder(rc_arena *arena)
{
    const char *parent = getenv("TMPDIR");
    parent = parent && parent[0] ? parent : "/tmp";
    return folder_within(arena, parent, parent);
}

int rc_run_program(rc_arena *arena, const char *const *arguments)
{
    rc_context *context = rc_arena_context(arena);
    const char *name = rc_printable(arena, rc_str_of(arguments[0]));
    pid_t child;
    int status, error = posix_spawnp(&child, arguments[0], NULL, NULL, (char **)arguments, environ);
    if (error)
        rc_fail(context, RC_ERROR_IO, "cannot run '%s': %s", name, strerror(error));
    while (waitpid(child, &status, 0) < 0)
        if (errno != EINTR)
            rc_fail(context, RC_ERROR_IO, "lost track of '%s': %s", name, strerror(errno));
    if (!WIFEXITED(status))
        rc_fail(context, RC_ERROR_IO, "'%s' was killed: %s", name, strsignal(WTERMSIG(status)));
    return WEXITSTATUS(status);
}

/* ---- The C compiler ---- */

typedef RC_VECTOR(const char *) command_line;

static void add_words(rc_arena *arena, command_line *command, const char *words)
{
    static const char blanks[] = " \t\n";
    for (size_t length; *(words += strspn(words, blanks)); words += length) {
        length = strcspn(words, blanks);
        RC_PUSH(arena, command, rc_str_copy(arena, (rc_str){words, length}).bytes);
    }
}

static const char *existing(rc_arena *arena, const char *folder, const char *name)
{
    const char *path = rc_format(arena, "%s/%s", folder, name);
    if (access(path, R_OK) != 0)
        rc_fail(rc_arena_context(arena), RC_ERROR_IO,
                "rulec is not fully built or installed: '%s' is missing",
                rc_printable(arena, rc_str_of(path)));
    return path;
}

/* Statically where we can, so that the program runs wherever it is copied to. */
static void add_libraries(rc_arena *arena, command_line *command, layout places)
{
    RC_PUSH(arena, command, existing(arena, places.archives, "librulec-opt.a"));
    const char *shared = rc_format(arena, "%s/librulec.so", places.libraries);
    if (access(rc_format(arena, "%s/librulec.a", places.libraries), R_OK) == 0 ||
        access(shared, R_OK) != 0) {
        RC_PUSH(arena, command, existing(arena, places.libraries, "librulec.a"));
    } else {
        RC_PUSH(arena, command, shared);
        add_words(arena, command, "-Xlinker -rpath -Xlinker");
        RC_PUSH(arena, command, places.libraries);
    }
    add_words(arena, command, RC_LIBS);
}

typedef struct compilation {
    rc_arena *arena;
    const char *const *arguments;
    int status;
} compilation;

static void run_compiler(void *data)
{
    compilation *job = data;
    job->status = rc_run_program(job->arena, job->arguments);
}

void rc_compile_c(rc_arena *arena, rc_str source, rc_product product, const char *output)
{
    static const char *const flags[] = {[RC_PRODUCT_PROGRAM] = "-O1",
                                        [RC_PRODUCT_SCRATCH] = "-O0",
                                        [RC_PRODUCT_MODULE] = "-O0 -shared -fPIC"};
    rc_context *context = rc_arena_context(arena);
    const char *shown = rc_printable(arena, rc_str_of(output));
    if (rc_path_is_stream(output))
        rc_fail(context, RC_ERROR_ARGUMENT, "a program needs an ordinary file, not '%s'", shown);

    /* Beside the output, so that the result can be renamed into place. */
    rc_arena *work = rc_arena_new(arena);
    const char *folder = folder_within(work, rc_path_folder(work, output), output);
    const char *input = rc_format(work, "%s/rules.c", folder),
               *result = rc_format(work, "%s/out", folder);
    rc_file_write(work, input, source);

    layout places = find_layout(work);
    existing(work, places.headers, "rulec_match.h");
    command_line command = {0};
    const char *chosen = getenv("CC");
    add_words(work, &command, chosen ? chosen : "");
    if (!command.count)
        add_words(work, &command, places.compiler);
    add_words(work, &command, flags[product]);
    const char *const files[] = {"-I", places.headers, "-o", result, input};
    for (size_t i = 0; i < RC_COUNT(files); i++)
        RC_PUSH(work, &command, files[i]);
    if (product != RC_PRODUCT_MODULE)
        add_libraries(work, &command, places);
    RC_PUSH(work, &command, NULL);

    compilation job = {work, command.items, 0};
    if (rc_protect(context, run_compiler, &job) != RC_OK)
        rc_fail(context, RC_ERROR_IO,
                "%s; rulec needs a C compiler, which the variable CC can name",
                rc_format(work, "%s", rc_context_message(context)));
    if (job.status != 0)
        rc_fail(context, RC_ERROR_IO, "the C compiler failed, with status %d", job.status);
    rc_file_inherit(result, output);
    if (rename(result, output) != 0)
        rc_fail(context, RC_ERROR_IO, "cannot write '%s': %s", shown, strerror(errno));
    rc_arena_free(work);
}
