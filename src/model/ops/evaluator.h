/* The state of one run of a graph. Private to ops/. */
#ifndef RC_MODEL_OPS_EVALUATOR_H
#define RC_MODEL_OPS_EVALUATOR_H

#include "model/ops/call.h"

typedef struct rc_evaluator {
    rc_evaluation *evaluation;
    struct rc_slot **slots;      /* by value id; NULL for a constant */
    const rc_node *caller;       /* of the function being run, if any */
    const rc_function *function; /* the function that `caller` calls */
    uint64_t seed;               /* differs on each iteration of a loop */
    uint64_t runs;               /* how many graphs have been run */
    int64_t *budget;             /* the elements that may still be computed; NULL for no limit */
    int depth;
} rc_evaluator;

/* `inputs` is parallel to the graph's. A NULL one takes its initializer, or else is omitted. The
 * outputs are made in `arena`, and borrow nothing. */
rc_outcome rc_run_graph(rc_evaluator *evaluator, rc_arena *arena, const rc_graph *graph,
                        const rc_fact *const *inputs, rc_fact *outputs);
/* Evaluates an If, a Loop, a Scan or a SequenceMap. */
void rc_run_control(rc_evaluator *evaluator, rc_call *call);

#endif
