/* The nodes that no rule lowered, and why. */
#ifndef RC_BACKEND_LOWER_UNLOWERED_H
#define RC_BACKEND_LOWER_UNLOWERED_H

#include "engine/driver.h"

typedef struct rc_host_node {
    rc_node *node;
    /* Why, in lines without a final line end: in the model's terms, and in those of the rules. */
    const char *summary, *details;
    const char *cause; /* the same for nodes that the same limits or rule stopped */
} rc_host_node;

typedef RC_VECTOR(rc_host_node) rc_host_nodes;

/* Sums the nodes up by operator and reason: in warnings with `host_fallback`, or else by failing.
 */
rc_host_nodes rc_report_unlowered(rc_arena *arena, rc_rewriter *rewriter, const rc_nodes *nodes,
                                  bool host_fallback);
/* Keeps subgraphs and their owners from being lowered, since no chip has control flow. */
void rc_keep_control_flow_on_host(rc_arena *arena, const rc_graph *graph);

/* The node's name, or else that of its first output. */
rc_str rc_node_label(const rc_node *node);

#endif
