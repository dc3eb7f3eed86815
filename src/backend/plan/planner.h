/* The state that the stages of lowering and planning share. Private to backend/.
 *
 * An rc_lowering lasts from rc_lower until the plan is made. An rc_planner adds the plan under
 * construction, and an rc_primitive for each node of one graph: the lowered model's, or while tiles
 * are chosen, a kernel's own. */
#ifndef RC_BACKEND_PLAN_PLANNER_H
#define RC_BACKEND_PLAN_PLANNER_H

#include "backend/plan/plan.h"
#include "model/ops/bounds.h"

struct rc_lowering {
    rc_arena *arena;
    rc_model *model;
    rc_padding *padding;
    const rc_value **pasts;
    rc_rulebook *book;
    rc_rewriter *rewriter;
    rc_lower_settings settings;
    rc_target target;
    rc_str *overridden; /* the name of the node that each of the settings' overrides is for */
    int64_t *input_bounds;
    rc_bound *bounds; /* by value id, for the values from before lowering */
    size_t bound_count;
    rc_checks checks;
    size_t output_count; /* the model's own; the flags of checks follow them */
};

/* The model's input that the value is or is a view of, or NULL. */
const rc_value *rc_viewed_input(rc_lowering *lowering, const rc_value *value);

/* For each of the graph's outputs, the input that a declared operator takes it as in the next run,
 * or NULL. */
const rc_value **rc_find_pasts(rc_arena *arena, const rc_graph *graph);

/* Replaces each Checked primitive by a proof, a check on the host or a flag. Returns
 * whether there was one. */
bool rc_place_checks(rc_lowering *lowering);
/* Moves the flags from the graph's outputs into their checks. */
void rc_detach_flags(rc_lowering *lowering);

/* ---- primitive.c: reading the `let`s of declarations, which docs/ascend-extending.md lists ----
 */

typedef struct rc_kernel_loop rc_kernel_loop; /* loop/loop.h has both */
typedef struct rc_value_demand rc_value_demand;

/* Block begins a loop, and Collect ends one. So do StepInput and StepStates, for a recurrence,
 * whose StepState is made before the loop and changes within it. */
typedef enum rc_loop_role {
    RC_COMPUTES,
    RC_BEGINS_LOOP,
    RC_HOLDS_STATE,
    RC_ENDS_LOOP
} rc_loop_role;

typedef struct rc_primitive {
    rc_unit unit;
    const char *unit_name; /* NULL for the first of the chip's units */
    rc_extents cuts;
    const int64_t *grain;   /* a tile's lengths are multiples of these */
    rc_extents stored;      /* the inputs that must come from the device's memory */
    bool reorders;          /* its result's axes are not those that its tile cuts */
    bool is_lazy;           /* it runs only in the tiles of whatever reads it */
    bool overwrites;        /* its result takes the memory of its first operand */
    rc_extents splits;      /* the result's axes along which it can be computed in parts */
    rc_extents sources;     /* by input and then by result's axis: the input's axis, or -1 */
    rc_extents view_at;     /* the offsets, if it is a window on its operand */
    rc_extents joins_along; /* the axis, if storing its operands side by side makes its result */
    bool by_matrix;         /* a loop has to take it a matrix at a time */
    bool forgets_valid;     /* its result counts as whole, even if only some rows are valid */
    rc_loop_role role;
    const rc_kernel_loop *loop; /* the innermost that it is in, in a kernel's graph */
    bool is_recomputed;         /* it is in each launch that reads it */
    const rc_tile_override *override;
    const rc_node *first_alike; /* the first node with the same operation on the same types */

    rc_step *step;        /* NULL except while the node's kernel is being tiled */
    unsigned readers;     /* a bit for each rc_unit that reads the result in that kernel */
    bool is_needed_whole; /* the result leaves the kernel or is viewed, so it has to be stored */
} rc_primitive;

static inline int64_t rc_ceil_div(int64_t a, int64_t b)
{
    return (a + b - 1) / b;
}

static inline bool rc_lists(rc_extents list, int64_t number)
{
    while (list.rank && list.lengths[list.rank - 1] != number)
        list.rank--;
    return list.rank;
}

static inline bool rc_is_large(const rc_target *target, const rc_value *value)
{
    return rc_fact_count(&value->fact) > target->large_tensor;
}

/* A node of the stock primitive with that name, with one input, and not linked yet. */
rc_node *rc_new_primitive(const rc_rewriter *rewriter, const char *name, rc_value *x);
/* A View of x, likewise. */
rc_node *rc_new_view(const rc_rewriter *rewriter, rc_value *x, const rc_fact *shape);
/* Why the chip cannot hold the value in one piece, or NULL. */
const rc_refusal *rc_check_whole(rc_rewriter *rewriter, rc_value *value);
void rc_enable_pass(rc_rulebook *book, const char *name, bool is_enabled);

rc_target rc_target_of(rc_arena *arena, rc_rewriter *rewriter, rc_graph *graph);
/* Fails if the chip lacks the primitive's unit. */
int64_t rc_cores_for(rc_arena *arena, const rc_target *target, const rc_primitive *primitive);
bool rc_is_primitive(const rc_node *node);
/* Any other node is described as one for the host. */
rc_primitive rc_primitive_of(rc_arena *arena, rc_rewriter *rewriter, rc_node *node);
/* These read the primitive that was checked last. */
int64_t rc_exported_int(rc_arena *arena, rc_rewriter *rewriter, const char *name, int64_t fallback);
rc_extents rc_exported_extents(rc_arena *arena, rc_rewriter *rewriter, const char *name);
/* For rc_rewrite_settings: whether the smallest tile is legal. `user` is an arena. */
bool rc_has_some_tile(rc_rewriter *rewriter, rc_node *node, void *user);
/* "message (file:line)" */
const char *rc_refusal_text(rc_arena *arena, const rc_refusal *refusal);

/* ---- ranges.c ---- */

/* The integers that both int32 and float32 hold exactly. */
enum { RC_NARROW_LIMIT = 1 << 24 };

/* Sets input_bounds so that narrowed integers stay within the limit, and stays_on_host for each
 * node that no bound can help. */
void rc_bound_integers(rc_lowering *lowering);

/* ---- The stages of planning, in order ---- */

typedef struct rc_planner {
    rc_arena *arena;
    rc_lowering *lowering;
    rc_plan *plan;
    rc_graph *graph;
    rc_rewriter *rewriter;    /* of the graph */
    rc_primitive *primitives; /* by node id */
    rc_value_demand *demands; /* by value id; NULL if no size is free */
} rc_planner;

/* NULL unless a step of the kernel that is being tiled makes the value, which may be absent. */
static inline rc_primitive *rc_producer_in_kernel(const rc_planner *planner, const rc_value *value)
{
    rc_primitive *primitive =
        value && value->producer ? &planner->primitives[value->producer->id] : NULL;
    return primitive && primitive->step ? primitive : NULL;
}

/* What a node reads: its inputs, then the outer values that its subgraphs use. */
rc_values rc_node_reads(rc_arena *arena, const rc_node *node);

/* The version of the default domain under which a node that stays on the host is valid. */
int64_t rc_host_opset(const rc_node *node);

typedef RC_VECTOR(rc_dim) rc_sizes;

/* By node id: whether it makes a tensor in a few steps from much smaller ones, as a mask is made.
 */
bool *rc_find_cheap(rc_arena *arena, const rc_target *target, const rc_graph *graph,
                    const rc_primitive *primitives);
/* Sets is_recomputed. */
void rc_find_recomputed(rc_planner *planner);
/* Adds each recomputed node to the launches that read it. */
void rc_place_recomputed(rc_planner *planner);
/* Gives the tile to those primitives of the named node that it suits best. */
void rc_assign_override(const rc_planner *planner, const rc_tile_override *override, rc_str name);

/* Sets `demands`. */
void rc_find_demands(rc_planner *planner);
/* Adds the launches, with nothing but their nodes and reasons. */
void rc_schedule(rc_planner *planner);
/* Marks each of the nodes at which a repeated layer begins, or that follows the last repeat. */
void rc_find_layers(rc_planner *planner, rc_node *const *nodes, size_t count, bool *is_boundary);
/* Gives each launch its inputs, outputs and kernel. Launches that do the same share one. */
void rc_make_kernels(rc_planner *planner);
/* Gives a kernel its loops, tiles and statements. Returns the sizes that its launches must add to
 * their inputs. */
rc_sizes rc_build_kernel(const rc_planner *planner, rc_kernel *kernel);
void rc_choose_tiles(rc_planner *planner, rc_kernel *kernel);
/* Sets `stages` and `cost`, given the tiles. */
void rc_find_stages(const rc_planner *planner, rc_kernel *kernel);
/* Sets `readers` and `is_needed_whole` for each step. */
void rc_find_readers(const rc_planner *planner, const rc_kernel *kernel);
/* The step's copy_tile. Its primitive must be the one that was checked last, with its tile. */
rc_extents rc_copy_tile(const rc_planner *planner, const rc_step *step);
/* That of a view of the source's result, once all other steps have their tiles. */
rc_extents rc_view_copy_tile(const rc_planner *planner, const rc_step *view, const rc_step *source);
/* Lists the weights and assigns the buffers. */
void rc_place_values(rc_planner *planner);

#endif
