/* Steps of a kernel that share a tile. */
#ifndef RC_BACKEND_PLAN_GROUPS_H
#define RC_BACKEND_PLAN_GROUPS_H

#include "backend/plan/planner.h"

/* The steps of a group that have the same operator and types, and so the same cost for a tile. */
typedef struct rc_work {
    rc_node *node;
    int64_t count;
    int64_t loads, stores; /* of tiles that enter or leave the group, in all */
    bool feeds_cube;
} rc_work;

typedef struct rc_group {
    rc_extents domain; /* what the tile divides: the steps' cuts, broadcast together */
    RC_VECTOR(rc_step *) steps;
    RC_VECTOR(rc_work) work;
    const rc_step *matmul; /* one whose result it reads, or NULL */
    int64_t *seams;        /* by axis: what divides the edges of all windows on a result, or 0 */
    int64_t head_width;    /* for the cube: of the small windows that other matmuls read, or 0 */
} rc_group;

typedef RC_VECTOR(rc_group *) rc_groups;

/* A step for the cube, or with a tile from the user, is alone in its group. Views are in none. */
rc_groups rc_group_steps(rc_arena *arena, const rc_planner *planner, rc_kernel *kernel);

#endif
