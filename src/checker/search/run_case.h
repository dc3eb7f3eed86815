/* Trying one rule on one case. */
#ifndef RC_CHECKER_SEARCH_RUN_CASE_H
#define RC_CHECKER_SEARCH_RUN_CASE_H

#include "checker/search/generator.h"

enum { RC_MAX_HINTS = 12 };

typedef enum rc_finding {
    RC_DECLINED,
    RC_NOT_COMPARED, /* it fired, but the graphs could not be compared */
    RC_SOUND,
    RC_CHANGES_TYPE, /* this one and those below refute the rule */
    RC_CHANGES_VALUE,
    RC_CANNOT_RUN,
    RC_LOOPS
} rc_finding;

typedef struct rc_run_settings {
    rc_harness *harness;
    size_t rule;         /* an index into the program's */
    size_t waived_guard; /* the guard to ignore, counting from 1; or 0 */
    size_t feeds;        /* how many random inputs to try after the case's own */
    bool runs_pass;      /* whether to run the rule's whole pass too, which may loop */
    bool explains;       /* whether to say, as the verdict's reason, why the rule declines */
    RC_VECTOR(const char *) names; /* the strings in the rule, if it reads a node's name */
} rc_run_settings;

typedef struct rc_verdict {
    rc_finding finding;
    const char *reason; /* why the rule is refuted, or the operator that could not be evaluated */
    rc_test_model *original, *rewritten;
    const rc_tensor **feed; /* on which the values differ */

    size_t progress;             /* how far the best attempt got; 0 if there was none */
    rc_hint hints[RC_MAX_HINTS]; /* from that attempt, the latest first */
    size_t hint_count;
} rc_verdict;

/* If the values differ, the case is left with the inputs that show it. */
rc_verdict rc_run_case(rc_arena *arena, rc_random *random, const rc_run_settings *run,
                       rc_case *test_case);

static inline bool rc_refutes(rc_finding finding)
{
    return finding >= RC_CHANGES_TYPE;
}

#endif
