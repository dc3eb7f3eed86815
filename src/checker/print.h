/* Graphs and tensors in the syntax of tests. */
#ifndef RC_CHECKER_PRINT_H
#define RC_CHECKER_PRINT_H

#include "model/ops/signature.h"

/* "Add(t1, t1) let t1 = Neg(x)". With `declares`, each input has its type where it first occurs. */
const char *rc_graph_source(rc_arena *arena, const rc_values *outputs, bool declares);
/* "with x = [1.0, 2.0], " for the inputs of a graph, or "" if none has anything to show. */
const char *rc_feed_source(rc_arena *arena, const rc_graph *graph, const rc_tensor *const *inputs);

#endif
