/* Trying one rule on one sketch. */
#ifndef RC_CHECKER_SEARCH_RUN_CASE_H
#define RC_CHECKER_SEARCH_RUN_CASE_H

#include "checker/search/generator.h"

enum { RC_MAX_HINTS = 12 };

typedef enum rc_finding {
    RC_DECLINED,
    RC_UNJUDGED, /* it fired, but the graphs could not be compared */
    RC_SOUND,
    RC_CHANGES_TYPE, /* this one and those below refute the rule */
    RC_CHANGES_VALUE,
    RC_CANNOT_RUN,
    RC_LOOPS
} rc_finding;

typedef struct rc_trial {
    rc_harness *harness;
    size_t rule;         /* an index into the program's */
    size_t waived_guard; /* counting from 1: one to do without; or 0 */
    size_t feeds;        /* to try, after the sketch's own values */
    bool runs_pass;      /* as well, to see whether its rules loop together */
} rc_trial;

typedef struct rc_verdict {
    rc_finding finding;
    const char *reason; /* if it is refuted; or the operator that could not be evaluated */
    rc_specimen *original, *rewritten;
    const rc_tensor **feed; /* on which the values differ */

    size_t progress;             /* how far the best attempt got; 0 if there was none */
    rc_hint hints[RC_MAX_HINTS]; /* from that attempt, the latest first */
    size_t hint_count;
} rc_verdict;

/* If the values differ, the sketch is left with the inputs that show it. */
rc_verdict rc_try_sketch(rc_arena *arena, rc_random *random, const rc_trial *trial,
                         rc_sketch *sketch);

static inline bool rc_refutes(rc_finding finding)
{
    return finding >= RC_CHANGES_TYPE;
}

#endif
