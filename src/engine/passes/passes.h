/* The engine's own passes: the rewrites that no pattern can express.
 *
 * To add one, give it an rc_engine_pass and a row in rulebook.c, and call it in the driver's
 * run_node_passes. It records each rewrite before making it, and edits through rewriter.h. */
#ifndef RC_ENGINE_PASSES_PASSES_H
#define RC_ENGINE_PASSES_PASSES_H

#include "engine/rewriter.h"

/* Enters the first stage of a goal, marks the values to protect, and removes what nothing uses. */
void rc_begin_run(rc_rewriter *rewriter, rc_stage stage);
/* Converts every node to the opset, or fails and names one that it cannot convert. */
void rc_convert_model(rc_rewriter *rewriter, int64_t opset);
/* A function has no initializers, so the constants that rules have made become nodes. */
void rc_make_constant_nodes(rc_graph *body, int64_t opset);
/* Removes the graph's unused and duplicate initializers. */
void rc_sweep_constants(rc_rewriter *rewriter, rc_graph *graph);
/* Moves the constants that an old model's subgraphs cannot hold to its main graph. */
void rc_hoist_constants(rc_rewriter *rewriter);
/* Mends the subgraphs that a runtime would refuse now that it can infer more shapes. */
void rc_keep_loadable(rc_rewriter *rewriter);
/* Runs the stage's layout rules on each region where they save Transposes, and then `settle`. */
void rc_choose_layouts(rc_rewriter *rewriter, void (*settle)(rc_rewriter *rewriter));

/* Whether the node is of a declared operator with a meaning, and is not a primitive. */
bool rc_has_meaning(const rc_node *node);
/* Whether the shapes of the node's inputs follow from those of the model's. */
bool rc_reads_sized(const rc_node *node);
/* Replaces such nodes of the main graph by their meanings. Says whether it replaced any. */
bool rc_expand_meanings(rc_rewriter *rewriter);

/* Whether an integer could change if a runtime computed the node's `result` a little otherwise. */
bool rc_last_bit_matters(rc_arena *arena, const rc_node *node, const rc_tensor *result);

/* A short cut for a node whose output is a list of sizes that is an initializer already. */
bool rc_merge_with_recent_constant(rc_rewriter *rewriter, rc_engine_pass pass, rc_node *node);

/* The passes that look at one node, of the kind that the driver tests for. Each says whether the
 * node is gone. */
bool rc_extract_constant(rc_rewriter *rewriter, rc_node *node);
bool rc_fold(rc_rewriter *rewriter, rc_node *node);
bool rc_resolve_control_flow(rc_rewriter *rewriter, rc_node *node);
bool rc_prune_outputs(rc_rewriter *rewriter, rc_node *node);
bool rc_share_shape(rc_rewriter *rewriter, rc_node *node);
bool rc_merge_with_equal(rc_rewriter *rewriter, rc_node *node);

#endif
