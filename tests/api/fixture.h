/* What the tests of the public interface share. */
#ifndef RC_TESTS_API_FIXTURE_H
#define RC_TESTS_API_FIXTURE_H

#include "base/text.h"
#include "tests/support/support.h"

#define ASSERT_OK(call) ck_assert_msg((call) == RC_OK, "%s", rc_context_message(test_context))

/* The path of examples/models/NAME.onnx. */
const char *example_path(const char *name);
/* A new folder, removed with all that it holds when the test ends. */
const char *temporary_folder(void);

/* The stock rules, with options given as a name and a value in turn, then NULL. */
rc_status new_optimizer(rc_context *context, const char *const *options, rc_optimizer **optimizer);

#endif
