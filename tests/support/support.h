/* What every Check program shares. */
#ifndef RC_TESTS_SUPPORT_H
#define RC_TESTS_SUPPORT_H

#include <check.h>

#include "base/arena.h"

/* Made afresh for each test. A failure that the test does not catch fails it. */
extern rc_context *test_context;
extern rc_arena *test_arena;

/* Each program defines this, and calls test_case once for each group of tests. */
void add_tests(Suite *suite);
TCase *test_case(Suite *suite, const char *name);

/* Asserts that `body` fails with that status, and a message that contains `text`. */
void assert_fails(void (*body)(void *data), void *data, rc_status status, const char *text);

#endif
