/* Testing a meaning: the prover's reading of it is computed on numbers, and compared with what the
 * evaluator gives. That covers both the text of the meaning and how the prover encodes it. */
#ifndef RC_CHECKER_PROVE_MEANING_H
#define RC_CHECKER_PROVE_MEANING_H

#include "checker/search/case.h"

typedef struct rc_meaning_tally {
    size_t nodes;    /* that the meaning models, and whose shapes were compared */
    size_t elements; /* that it gives a number for */
} rc_meaning_tally;

/* The node's operands and outputs have their tensors. Returns how the meaning differs, or NULL. */
const char *rc_compare_meaning(rc_arena *arena, const rc_program *program,
                               const rc_meaning_def *meaning, int64_t opset,
                               const rc_case_node *node, rc_meaning_tally *tally);

#endif
