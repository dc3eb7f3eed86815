/* Whether a rewritten model still computes what the original does. */
#ifndef RC_CHECKER_COMPARE_VALUES_H
#define RC_CHECKER_COMPARE_VALUES_H

#include "checker/random.h"
#include "model/ops/infer.h"
#include "rulec_match.h"

typedef enum rc_agreement {
    RC_AGREES,
    RC_DIFFERS,
    RC_INPUTS_INVALID, /* for the original */
    RC_CANNOT_EVALUATE
} rc_agreement;

typedef struct rc_value_comparison {
    rc_agreement agreement;
    /* If the models differ, how: "the result has 2.0 at element 0, not 3.0". If one cannot be
     * evaluated, the operator at fault. */
    const char *reason;
} rc_value_comparison;

/* Exact means the same bits. Otherwise both run in f64, and may differ by as much as the rounding
 * of their constants explains, and by the tolerance. The models have the same inputs, and are left
 * as they were. */
rc_value_comparison rc_compare_values(rc_arena *arena, rc_model *original, rc_model *rewritten,
                                      bool is_exact, rc_approximation tolerance,
                                      const rc_tensor *const *inputs);

#endif
