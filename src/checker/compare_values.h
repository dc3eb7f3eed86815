/* Whether a rewritten model still computes what the original does. */
#ifndef RC_CHECKER_COMPARE_VALUES_H
#define RC_CHECKER_COMPARE_VALUES_H

#include "checker/random.h"
#include "model/ops/infer.h"

typedef enum rc_ruling {
    RC_AGREES,
    RC_DIFFERS,
    RC_INPUTS_INVALID, /* for the original */
    RC_CANNOT_EVALUATE
} rc_ruling;

typedef struct rc_judgment {
    rc_ruling ruling;
    /* If it differs, how: "the result has 2.0 at element 0, not 3.0". If it cannot be evaluated,
     * the operator. */
    const char *reason;
} rc_judgment;

/* Exact means the same bits. Otherwise both run in f64, and may differ by as much as the rounding
 * of their constants explains. The models have the same inputs, and are left as they were. */
rc_judgment rc_judge(rc_arena *arena, rc_model *original, rc_model *rewritten, bool is_exact,
                     const rc_tensor *const *inputs);

#endif
