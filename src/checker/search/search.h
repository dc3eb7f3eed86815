/* Searching for a graph on which a rule goes wrong. This is testing, not proof. */
#ifndef RC_CHECKER_SEARCH_SEARCH_H
#define RC_CHECKER_SEARCH_SEARCH_H

#include "checker/search/run_case.h"

typedef struct rc_search_settings {
    uint64_t seed;
    size_t budget;       /* of cases; it grows while the rule has seldom fired */
    size_t waived_guard; /* as in rc_run_settings */
    bool shrinks;
} rc_search_settings;

typedef struct rc_search_result {
    size_t fired, compared;
    const char *unsupported; /* an operator that the evaluator refused, or NULL */
    /* If the rule is refuted: */
    const rc_case *counterexample;
    rc_verdict verdict; /* or else, if it never fired, that of the nearest miss */
    rc_range opsets;    /* around the counterexample's, at none of which the rule is sound on it */
} rc_search_result;

/* `rule` is an index into the program's, so one variant. The result depends on its text and on the
 * tests of its pass, but not on where it stands. */
rc_search_result rc_search(rc_arena *arena, rc_harness *harness, size_t rule,
                           const rc_search_settings *settings);

#endif
