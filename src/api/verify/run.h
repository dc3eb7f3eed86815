/* One evaluation of a model, with a record of what it did. */
#ifndef RC_API_VERIFY_RUN_H
#define RC_API_VERIFY_RUN_H

#include "model/ops/compare.h"
#include "model/ops/infer.h"

typedef struct rc_model_run {
    /* Set by the caller. All but the first two may be left zero. */
    rc_arena *arena;
    rc_map feed;
    bool is_dry_run, in_f64; /* as in rc_evaluation */
    rc_leniency leniency;
    /* A run of the original model. Rounding errors would flip some results of a quantization or a
     * ranking, so such a node takes the input that it had there, if its own is close enough. */
    const struct rc_model_run *original;
    const struct rc_model_run *precise; /* the same in f64, if its noise is to be allowed for */
    rc_tolerance tolerance;

    /* Set by rc_run_model. */
    rc_outcome outcome;
    const rc_fact *outputs;
    const rc_node *stopped_at;     /* unless the outcome is RC_EVALUATED */
    bool *has_run;                 /* by node id; a graph that was entered marks its `results` */
    uint64_t steps;                /* the nodes that were begun */
    uint64_t work;                 /* an estimate of the time taken, in elements read */
    RC_VECTOR(int64_t) last_sizes; /* the dims and first integers of the last node's inputs */
    rc_map ranked_inputs;          /* for a later run's `original` */
} rc_model_run;

/* The feed's tensors, in the order of the graph's inputs. */
const rc_tensor **rc_inputs_from(rc_arena *arena, const rc_graph *graph, const rc_map *feed);
void rc_run_model(rc_model_run *run, const rc_model *model);

/* The absolute error that rounding may explain in a value, given the same value computed in f64.
 * With `only_if_small`, it is 0 if allowing that much would hide a real fault. */
double rc_noise_slack(rc_arena *arena, const rc_fact *value, const rc_fact *precise,
                      bool only_if_small);

/* For a run of the graph's model that was made before any rewrite. */
static inline bool rc_run_entered(const rc_model_run *run, const rc_graph *graph)
{
    return run->has_run[graph->results->id];
}

/* Fails with RC_ERROR_UNSUPPORTED: the evaluator cannot run this node. */
_Noreturn void rc_fail_to_evaluate(rc_context *context, const rc_node *node);

#endif
