/* The cone of a node: everything that its inputs are computed from. */
#ifndef RC_API_VERIFY_CONE_H
#define RC_API_VERIFY_CONE_H

#include "model/graph/graph.h"

typedef enum rc_dependence { RC_INDEPENDENT, RC_ON_SHAPE, RC_ON_CONTENTS } rc_dependence;

typedef struct rc_cone {
    rc_dependence *inputs;       /* parallel to the model's inputs */
    RC_VECTOR(double) constants; /* a few of the small ones, nearest to the node first */
} rc_cone;

rc_cone rc_cone_of(rc_arena *arena, const rc_node *node);

#endif
