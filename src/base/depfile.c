#include "base/depfile.h"

static void add_path(rc_text *text, const char *path)
{
    /* Make and ninja share no escape for these, and make would run what follows a semicolon. */
    const char *unwritable = strpbrk(path, "\t\n\r;|=\\");
    if (unwritable)
        rc_fail(rc_arena_context(text->arena), RC_ERROR_ARGUMENT,
                "a depfile cannot name '%s', because of the '%s' in it; rename the file",
                rc_printable(text->arena, rc_str_of(path)),
                rc_printable(text->arena, (rc_str){unwritable, 1}));

    for (; *path; path++) {
        if (*path == '$')
            rc_text_add(text, rc_str_of("$"));
        else if (strchr(" #:", *path))
            rc_text_add(text, rc_str_of("\\"));
        rc_text_add(text, (rc_str){path, 1});
    }
}

void rc_text_depfile(rc_text *text, const char *target, const char *const *sources, size_t count)
{
    add_path(text, target);
    rc_text_printf(text, ":");
    for (size_t i = 0; i < count; i++) {
        rc_text_printf(text, " \\\n  ");
        add_path(text, sources[i]);
    }
    rc_text_printf(text, "\n");

    /* With a rule of its own, a source that has been deleted does not stop make. */
    for (size_t i = 0; i < count; i++) {
        add_path(text, sources[i]);
        rc_text_printf(text, ":\n");
    }
}
