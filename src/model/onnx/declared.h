/* What a file declares about a value. It may be stale, so inference does not use it. */
#ifndef RC_MODEL_ONNX_DECLARED_H
#define RC_MODEL_ONNX_DECLARED_H

#include "model/graph/graph.h"

/* The dtype and the fixed sizes of a graph's output; its other sizes are unknown. */
rc_fact rc_onnx_declared_output(rc_arena *arena, const rc_graph *graph, size_t index);
/* Forgets the declarations of the outputs that are about to go: those from `first` on that are not
 * needed. */
void rc_onnx_drop_outputs(rc_graph *graph, size_t first, const bool *is_needed);

#endif
