/* Puts loops into a kernel, and turns it into the kernel IR. Private to backend/.
 *
 * A kernel's *body* is a graph of its own, copied from its first launch. A loop in it is marked by
 * two primitives. Block takes one iteration's part of a tensor, and Collect puts the parts of a
 * result together. What depends on a Block, up to a Collect, is in the loop:
 *
 *   x: f32[256, 64] -> Block -> f32[128, 64] -> TileExp -> Collect -> y: f32[256, 64]
 *
 * The body thus stays flat, and rules and the choice of tiles need not know of loops.
 *
 * Invariant: between edits `order` is topological, and the nodes of each loop are together in it.
 */
#ifndef RC_BACKEND_LOOP_LOOP_H
#define RC_BACKEND_LOOP_LOOP_H

#include "backend/plan/planner.h"

/* ---- cut.c ---- */

/* A division of a tensor into `count` slices: element e, in row-major order, is in the slice
 * e / stride % count. Unlike an axis, it means the same for every view of the tensor. */
typedef struct rc_slicing {
    int64_t stride, count; /* a count of 0 is no cut */
} rc_slicing;

static inline bool rc_same_cut(rc_slicing a, rc_slicing b)
{
    return a.stride == b.stride && a.count == b.count;
}

rc_slicing rc_cut_along(const rc_fact *fact, int axis);
/* The axis that the cut divides, or -1 if it straddles several. */
int rc_cut_axis(const rc_fact *fact, rc_slicing cut);
/* Whether the primitive can compute each slice of its result alone. */
bool rc_splits(const rc_primitive *primitive, const rc_node *node, rc_slicing cut);
/* The slices of an input that those of the result need, given that the primitive splits. It is no
 * cut if each needs the whole input. */
rc_slicing rc_input_cut(const rc_primitive *primitive, const rc_node *node, size_t input,
                        rc_slicing cut);
/* The inverse, or no cut. */
rc_slicing rc_result_cut(const rc_primitive *primitive, const rc_node *node, size_t input,
                         rc_slicing cut);

/* ---- demand.c ---- */

enum { RC_MAX_LIMITS = 4 };

/* Only the first `size` slices are needed. The others are padding that nothing depends on. */
typedef struct rc_limit {
    rc_slicing cut;
    rc_dim size;
} rc_limit;

/* The part of a value that is needed: that within all the limits. */
struct rc_value_demand {
    rc_limit limits[RC_MAX_LIMITS];
    size_t count;
    bool is_used; /* while it is being found: some user has been counted */
};

bool rc_has_limit(const rc_value_demand *demand, rc_limit limit);
/* Counts one more user of the value. */
void rc_add_use(rc_value_demand *demand, const rc_value_demand *use);
/* Counts the node as a user of its inputs. `demands` is by value id. */
void rc_demand_inputs(rc_value_demand *demands, const rc_primitive *primitive, const rc_node *node);
/* The demand on one slice, given that on the whole. */
rc_value_demand rc_slice_demand(const rc_value_demand *whole, rc_slicing cut);

/* ---- body.c ---- */

struct rc_kernel_loop {
    const rc_kernel_loop *parent;
    size_t index;  /* in the body's list */
    rc_dim size;   /* the slices that are needed */
    int64_t block; /* the slices that an iteration takes; if more than 1, they are matrix rows */
    int64_t most_iterations;
    bool is_unrolled;
    bool is_recurrence; /* rules built it, and it is the only loop of its kernel */
};

typedef struct rc_body {
    rc_arena *arena; /* for all but the graph */
    const rc_planner *planner;
    rc_graph *graph; /* its inputs are the launch's, and then those that it overwrites */
    rc_rewriter *rewriter;
    RC_VECTOR(rc_primitive) primitives; /* by node id */
    RC_VECTOR(rc_value_demand) demands; /* by value id */
    RC_VECTOR(rc_kernel_loop *) loops;
    rc_nodes order;
} rc_body;

static inline rc_primitive *rc_primitive_in(const rc_body *body, const rc_node *node)
{
    return &body->primitives.items[node->id];
}

static inline int64_t rc_element_count(const rc_value *value)
{
    return rc_fact_count(&value->fact);
}

rc_body rc_body_of(rc_arena *arena, const rc_planner *planner, const rc_launch *launch);
/* Like rc_base_of. */
rc_value *rc_base_in(const rc_body *body, rc_value *value);
/* The value's entry, for which the table grows if need be. */
rc_value_demand *rc_demand_in(rc_body *body, const rc_value *value);
/* Describes the new nodes, and restores the invariant. False if a node is no legal primitive. */
bool rc_refresh(rc_body *body);
/* Runs the lowering rules again, with those for loops' bodies. False if the result is unusable. */
bool rc_simplify(rc_body *body);

/* ---- nest.c ---- */

/* Sets each primitive's loop, and the order. */
void rc_nest(rc_body *body);
/* The loop directly inside `outer` that is or holds `loop`; NULL if there is none. */
const rc_kernel_loop *rc_loop_toward(const rc_kernel_loop *outer, const rc_kernel_loop *loop);
/* How many copies of its body the loop and those around it unroll to. */
int64_t rc_unrolled_copies(const rc_kernel_loop *loop);
/* How often its body runs in all, at the largest sizes. */
double rc_iterations(const rc_kernel_loop *loop);

/* ---- region.c ---- */

/* The nodes that one loop could hold, beside the node that it was grown from. */
typedef struct rc_region {
    rc_kernel_loop loop;
    bool is_for_matrices; /* it leaves out nodes that have no axis but a matrix's two */
    bool is_seed_alone;
    rc_slicing *cuts; /* by node id: that of its result; no cut if it is outside */
} rc_region;

static inline bool rc_is_member(const rc_region *region, const rc_node *node)
{
    return node && region->cuts[node->id].count;
}

/* Sets `cuts`, given the rest. False if the seed itself cannot be cut in that way. */
bool rc_grow_region(rc_arena *arena, const rc_body *body, rc_region *region, rc_node *seed,
                    rc_slicing cut);

/* ---- strip.c, choose.c and statements.c ---- */

/* Replaces the region by a loop. The body then needs rc_refresh. */
void rc_strip(rc_body *body, const rc_region *region);
/* Adds the loops that pay. False if that left the body unusable. */
bool rc_add_loops(rc_body *body);
/* Whether the node is computed wrongly unless a loop takes it a matrix at a time. */
bool rc_needs_loop(const rc_primitive *primitive, const rc_node *node);
/* Like rc_add_loops, but only for such nodes. */
bool rc_add_needed_loops(rc_body *body);
/* Sets the kernel's parameters and statements, given its steps. Each of its sizes is an argument
 * after the launch's own, and is added to `sizes`. */
void rc_write_statements(const rc_body *body, rc_kernel *kernel, rc_sizes *sizes);

#endif
