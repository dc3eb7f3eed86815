/* Applying an operator's behavior to facts, for both inference and evaluation. Private to ops/. */
#ifndef RC_MODEL_OPS_APPLY_H
#define RC_MODEL_OPS_APPLY_H

#include "model/ops/call.h"

/* `inputs` is parallel to the node's. */
rc_call rc_call_new(rc_arena *arena, const rc_node *node, const rc_fact *const *inputs);
/* These return whether they succeeded. If not, call->outcome says why. */
bool rc_call_infer(rc_call *call);
bool rc_call_evaluate(rc_call *call);
/* Whether inference found the operands invalid in a way that ONNX Runtime refuses too. */
bool rc_call_fails_at_run_time(const rc_call *call);

/* Infers a graph's outputs from the given facts of its inputs, without changing the graph. */
const rc_fact *rc_infer_assuming(rc_arena *arena, const rc_graph *graph, const rc_fact *inputs);

#endif
