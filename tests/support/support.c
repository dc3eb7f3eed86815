#include "tests/support/support.h"

#include <stdlib.h>
#include <string.h>

rc_context *test_context;
rc_arena *test_arena;

static jmp_buf uncaught;

static void set_up(void)
{
    test_context = rc_context_new(NULL, NULL);
    ck_assert_ptr_nonnull(test_context);
    test_context->handler = &uncaught;
    test_arena = test_context->call = test_context->arena;
}

static void tear_down(void)
{
    rc_context_free(test_context);
}

TCase *test_case(Suite *suite, const char *name)
{
    TCase *tests = tcase_create(name);
    tcase_add_checked_fixture(tests, set_up, tear_down);
    tcase_set_timeout(tests, 300);
    suite_add_tcase(suite, tests);
    return tests;
}

void assert_fails(void (*body)(void *data), void *data, rc_status status, const char *text)
{
    ck_assert_int_eq(rc_protect(test_context, body, data), status);
    const char *message = rc_context_message(test_context);
    ck_assert_msg(strstr(message, text), "'%s' lacks '%s'", message, text);
}

int main(int argc, char **argv)
{
    (void)argc;
    /* Only a forked test comes back here, with a failure that it did not catch. */
    if (setjmp(uncaught))
        ck_abort_msg("%s", rc_context_message(test_context));

    Suite *suite = suite_create(argv[0]);
    add_tests(suite);
    SRunner *runner = srunner_create(suite);
    srunner_run_all(runner, CK_ENV);
    int failed = srunner_ntests_failed(runner);
    srunner_free(runner);
    return failed ? EXIT_FAILURE : EXIT_SUCCESS;
}
