#include "tests/api/fixture.h"

#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>

const char *example_path(const char *name)
{
    const char *top = getenv("top_srcdir");
    return rc_format(test_arena, "%s/examples/models/%s.onnx", top ? top : ".", name);
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place)
{
    (void)status, (void)kind, (void)place;
    return remove(path);
}

static void remove_tree(void *path)
{
    nftw(path, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}

const char *temporary_folder(void)
{
    char *path = (char *)rc_format(test_arena, "%s/rulec-test-XXXXXX", P_tmpdir);
    ck_assert_ptr_nonnull(mkdtemp(path));
    rc_arena_defer(test_arena, remove_tree, path);
    return path;
}

rc_status new_optimizer(rc_context *context, const char *const *options, rc_optimizer **optimizer)
{
    const rc_rules *stock = rc_stock_rules();
    rc_status status = rc_optimizer_new(context, &stock, 1, optimizer);
    for (; status == RC_OK && options && *options; options += 2)
        status = rc_optimizer_set(*optimizer, options[0], options[1]);
    return status;
}
