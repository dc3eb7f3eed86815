/* The graphs that an inline test spells out. */
#ifndef RC_CHECKER_SEARCH_EXAMPLE_H
#define RC_CHECKER_SEARCH_EXAMPLE_H

#include "checker/test_model.h"

/* Whether the test's `if`s on `opset` and `chip` hold for the model. */
bool rc_example_applies(rc_test_model *tm, const rc_test_def *test);
/* These return NULL, or why the model's opset cannot express the graph. */
/* Fills an empty model, and binds the test's variables to its values. */
const char *rc_build_example(rc_test_model *tm, const rc_test_def *test);
/* Adds the graph after the arrow to the model that was built last. */
const char *rc_build_expectation(rc_test_model *tm, const rc_test_def *test, rc_values *expected);

#endif
