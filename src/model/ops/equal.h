/* Whether two nodes do the same to their inputs, whichever values those are. */
#ifndef RC_MODEL_OPS_EQUAL_H
#define RC_MODEL_OPS_EQUAL_H

#include "model/ops/signature.h"

/* They have the same type and contents, whatever their names. */
bool rc_same_attribute(rc_arena *scratch, const rc_attribute *a, const rc_attribute *b);
/* They have the same operator, version and attributes. An attribute that is written out at its
 * default equals an absent one. Both nodes must have an `op`, and a subgraph equals only itself. */
bool rc_same_operation(rc_arena *scratch, const rc_node *a, const rc_node *b);
uint64_t rc_operation_hash(rc_arena *scratch, const rc_node *node);
/* The first node given with `seen` that has the same operation, and inputs and a first output of
 * the same dtypes and shapes. It is the node itself if there was none. */
const rc_node *rc_first_alike(rc_table *seen, rc_node *node);

#endif
