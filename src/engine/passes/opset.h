/* What the files that change the opset share. */
#ifndef RC_ENGINE_PASSES_OPSET_H
#define RC_ENGINE_PASSES_OPSET_H

#include "engine/match/attempt.h"

/* Converts a node from rewriter->opset to build_opset, which is the next or the one before, in
 * place or by replacing it. Returns NULL, or the reason why it cannot, in rewriter->scratch. */
const char *rc_convert_node(rc_rewriter *rewriter, rc_node *node);
/* Why the dtypes of a node are not allowed by its schema, or NULL. */
const char *rc_dtype_obstacle(rc_arena *arena, const rc_node *node);
/* As rc_convert_node, for a Scan of opset 8, which has a batch axis that later ones lack. */
const char *rc_upgrade_batched_scan(rc_rewriter *rewriter, rc_node *node);

#endif
