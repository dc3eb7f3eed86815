/* What the files that raise the opset share. */
#ifndef RC_ENGINE_PASSES_UPGRADE_H
#define RC_ENGINE_PASSES_UPGRADE_H

#include "engine/match/attempt.h"

/* Converts a node from the opset before rewriter->build_opset to that opset, in place or by
 * replacing it. Returns NULL, or the reason why it cannot, in rewriter->scratch. */
const char *rc_upgrade_node(rc_rewriter *rewriter, rc_node *node);
/* The same for a Scan of opset 8, which has a batch axis that later ones lack. */
const char *rc_upgrade_batched_scan(rc_rewriter *rewriter, rc_node *node);

#endif
