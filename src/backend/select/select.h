/* Instruction selection for a chip that takes ONNX.
 *
 * The lowering rules run at the model's own opset, and sizes may stay symbolic. Each primitive then
 * becomes a call of a local function in the chip's domain, whose body is the primitive's meaning.
 * So the result is an ordinary model, which any runtime can run. */
#ifndef RC_BACKEND_SELECT_SELECT_H
#define RC_BACKEND_SELECT_SELECT_H

#include "engine/driver.h"

/* Nodes that run in one place, and read only the model's inputs and what earlier partitions make.
 */
typedef struct rc_partition {
    const char *place;         /* the chip's name, or "host" */
    rc_nodes nodes;            /* in topological order */
    rc_values inputs, outputs; /* the values that cross its edge, apart from constants */
} rc_partition;

typedef RC_VECTOR(rc_partition) rc_partitions;

/* Lowers the rewriter's model for its chip. Fails if a node is left, unless there is a
 * `host_fallback` or the chip runs ONNX. The partitions live as long as the model. */
rc_partitions rc_select(rc_rewriter *rewriter, bool host_fallback);

/* ---- Its steps ---- */

/* Whether it is a primitive, or an operator that is declared in the chip's domain. */
bool rc_is_instruction(const rc_chip *chip, const rc_node *node);
/* As few as the dependencies allow. */
rc_partitions rc_partition_graph(rc_arena *arena, const rc_chip *chip, const rc_graph *graph);
/* Turns each instruction into a call. Raises the model's opset if a meaning needs that. */
void rc_write_meanings_as_functions(rc_rewriter *rewriter);

#endif
