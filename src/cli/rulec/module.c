#include "cli/rulec/module.h"

#include <dlfcn.h>

#include "base/file.h"
#include "cli/rulec/toolchain.h"

static void *loaded(rc_arena *arena, void *address)
{
    if (!address)
        rc_fail(rc_arena_context(arena), RC_ERROR_IO,
                "cannot load the compiled rules: %s; the variable TMPDIR says where they go",
                dlerror());
    return address;
}

void rc_compile_harness(rc_harness *harness)
{
    rc_arena *arena = harness->arena;
    /* The module stays loaded until we exit, but its file can go at once. */
    rc_arena *scratch = rc_arena_new(arena);
    const char *path = rc_format(scratch, "%s/rules.so", rc_scratch_folder(scratch));
    rc_compile_c(scratch, rc_harness_source(harness), RC_PRODUCT_MODULE, path);
    void *module = loaded(arena, dlopen(path, RTLD_NOW));
    rc_arena_free(scratch);

    const rc_rules *(*rules)(void) = loaded(arena, dlsym(module, RC_HARNESS_RULES));
    rc_harness_attach(harness, rules(), loaded(arena, dlsym(module, RC_HARNESS_SNIPPETS)));
}

rc_harness *rc_load_harness(rc_command *command, const char *pass)
{
    rc_arena *arena = command->arena;
    /* librulec has the defaults among its stock rules, which rulec itself is built without. */
    command->options.prelude = rc_path_join(arena, rc_stock_rules_folder(arena), "defaults.rule");
    const rc_program *program = rc_load_program(command);
    if (!program)
        return NULL;
    rc_harness *harness = rc_harness_new(arena, program, pass);
    rc_compile_harness(harness);
    return harness;
}

const char *rc_counted(rc_arena *arena, size_t count, const char *noun)
{
    return rc_format(arena, "%zu %s%s", count, noun, count == 1 ? "" : "s");
}
