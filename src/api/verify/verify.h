/* --verify: evaluating a model before and after it is rewritten, on the same inputs.
 *
 * An input space (inputs.h) is what the model's types and the user's options leave open: some
 * sizes, and the contents of some inputs. A trial chooses all of those. A run (run.h) is one
 * evaluation of a model on a trial's tensors. The search (search.h) adjusts trials until the
 * original model runs to its end and has entered each subgraph, and keeps those runs.
 *
 * Invariants: the original is evaluated before any rewrite. The search is deterministic. Only the
 * original decides which inputs are used, so no rewrite can steer the search away from a fault. */
#ifndef RC_API_VERIFY_VERIFY_H
#define RC_API_VERIFY_VERIFY_H

#include "api/job.h"

/* The runs of the original model. It lasts until the public call returns. */
typedef struct rc_reference rc_reference;

/* Fails with RC_ERROR_UNSUPPORTED, naming the node, if the job's model cannot be evaluated. */
const rc_reference *rc_reference_new(const rc_job *job);
/* Fails with RC_ERROR_MISMATCH, naming the first rewrite at fault, if the job's model differs. */
void rc_verify(const rc_reference *reference, const rc_job *job);

#endif
