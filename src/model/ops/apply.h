/* Applying an operator's behavior to facts: what inference and evaluation share. Private to ops/.
 */
#ifndef RC_MODEL_OPS_APPLY_H
#define RC_MODEL_OPS_APPLY_H

#include "model/ops/call.h"

/* `inputs` is parallel to the node's. */
rc_call rc_call_new(rc_arena *arena, const rc_node *node, const rc_fact *const *inputs);
/* These return whether all went well; call->outcome says what did not. */
bool rc_call_infer(rc_call *call);
bool rc_call_evaluate(rc_call *call);
/* Whether inference found the operands invalid in a way that ONNX Runtime refuses too. */
bool rc_call_fails_at_run_time(const rc_call *call);

/* The same fact with a tensor, if it has one or all its elements are numbers; otherwise NULL. */
const rc_fact *rc_fact_as_constant(rc_arena *arena, const rc_fact *fact);

/* The facts of a graph's outputs, supposing that `inputs` hold of its inputs. It changes nothing.
 */
const rc_fact *rc_suppose(rc_arena *arena, const rc_graph *graph, const rc_fact *inputs);

#endif
