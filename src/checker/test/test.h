/* Running inline tests. */
#ifndef RC_CHECKER_TEST_TEST_H
#define RC_CHECKER_TEST_TEST_H

#include "checker/harness.h"

typedef struct rc_coverage {
    bool has_fired;
    bool has_declined; /* it was tried in a test, and never fired there */
} rc_coverage;

typedef struct rc_tally {
    size_t runs;           /* a test runs once for each opset and chip */
    size_t unevaluated;    /* tests whose rewritten graph could never be compared by value */
    rc_coverage *coverage; /* parallel to the program's rules */
} rc_tally;

/* NULL if it passes. Otherwise a report that starts with its place, and ends its last line. */
const char *rc_run_test(rc_arena *arena, rc_harness *harness, const rc_test_def *test,
                        rc_tally *tally);
/* The same kind of report, if the tests so far leave out the rule whose first variant that is. */
const char *rc_coverage_gap(rc_arena *arena, const rc_program *program, size_t rule,
                            const rc_tally *tally);

#endif
