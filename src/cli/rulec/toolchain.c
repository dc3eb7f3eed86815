#include "cli/rulec/toolchain.h"

#include <errno.h>
#include <limits.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/file.h"
#include "base/text.h"

/* ---- Finding the headers, the stock rules and the libraries ---- */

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

/* ---- Scratch space ---- */

/* `purpose` is the path that an error names. */
static const char *private_folder(rc_arena *arena, const char *parent, const char *purpose)
{
    const char *path = rc_temporary_folder(arena, parent, 0700);
    if (!path)
        rc_fail_on_path(arena, "write", purpose);
    return path;
}

const char *rc_scratch_folder(rc_arena *arena)
{
    const char *parent = getenv("TMPDIR");
    parent = parent && parent[0] ? parent : "/tmp";
    return private_folder(arena, parent, parent);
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

/* Links statically where possible, so that the program runs wherever it is copied to. */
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

static void run_compiler(rc_arena *arena, const char *const *arguments)
{
    rc_context *context = rc_arena_context(arena);
    pid_t child;
    int status, error = posix_spawnp(&child, arguments[0], NULL, NULL, (char **)arguments, environ);
    if (error)
        rc_fail(context, RC_ERROR_IO,
                "cannot run '%s': %s; rulec needs a C compiler, which the variable CC can name",
                rc_printable(arena, rc_str_of(arguments[0])), strerror(error));
    while (waitpid(child, &status, 0) < 0)
        if (errno != EINTR)
            rc_fail_on_path(arena, "wait for", arguments[0]);
    if (!WIFEXITED(status))
        rc_fail(context, RC_ERROR_IO, "the C compiler was killed: %s", strsignal(WTERMSIG(status)));
    if (WEXITSTATUS(status) != 0)
        rc_fail(context, RC_ERROR_IO, "the C compiler failed, with status %d", WEXITSTATUS(status));
}

void rc_compile_c(rc_arena *arena, rc_str source, rc_product product, const char *output)
{
    if (rc_path_is_stream(output))
        rc_fail(rc_arena_context(arena), RC_ERROR_ARGUMENT,
                "a program needs an ordinary file, not '%s'",
                rc_printable(arena, rc_str_of(output)));

    /* Beside the output, so that the result can be renamed into place. */
    rc_arena *work = rc_arena_new(arena);
    const char *folder = private_folder(work, rc_path_folder(work, output), output);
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
    add_words(work, &command, product == RC_PRODUCT_PROGRAM ? "-O1" : "-O0 -shared -fPIC");
    const char *const files[] = {"-I", places.headers, "-o", result, input};
    for (size_t i = 0; i < RC_COUNT(files); i++)
        RC_PUSH(work, &command, files[i]);
    if (product == RC_PRODUCT_PROGRAM)
        add_libraries(work, &command, places);
    RC_PUSH(work, &command, NULL);

    run_compiler(work, command.items);
    rc_file_inherit(result, output);
    if (rename(result, output) != 0)
        rc_fail_on_path(work, "write", output);
    rc_arena_free(work);
}
