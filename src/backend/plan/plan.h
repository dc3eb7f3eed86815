/* A plan: how a lowered graph runs on a chip. Emitters read it, and it names no output language.
 *
 * A plan is a list of launches, in an order in which each reads only the model's inputs, weights
 * and the results of earlier launches. A launch runs a kernel, or nodes on the host. A kernel is a
 * list of steps, each one primitive with its tile, and launches that do the same work share a
 * kernel. A view gives its base's elements another shape, and has no memory of its own. Each output
 * of a kernel lives in a buffer, which no input of the same launch shares, or else it overwrites an
 * input of the model that nothing else reads. */
#ifndef RC_BACKEND_PLAN_PLAN_H
#define RC_BACKEND_PLAN_PLAN_H

#include "backend/lower/lower.h"
#include "backend/lower/unlowered.h"
#include "backend/pad/pad.h"

/* How a primitive is tiled: as a matmul on the unit named "cube", and as a vector on any other. */
typedef enum rc_unit { RC_UNIT_VIEW, RC_UNIT_VECTOR, RC_UNIT_CUBE, RC_UNIT_HOST } rc_unit;

typedef struct rc_extents {
    const int64_t *lengths;
    size_t rank;
} rc_extents;

/* One of a core's own memories. */
typedef struct rc_memory {
    const char *name;
    int64_t capacity;
} rc_memory;

/* One of the chip's `units`. */
typedef struct rc_cores {
    const char *name;
    int64_t count;
} rc_cores;

/* A chip, as its declaration describes it. */
typedef struct rc_target {
    const char *name, *title;
    RC_VECTOR(rc_cores) units;
    int64_t dispatch_cycles; /* to hand a tile to a core, which is done one at a time */
    int64_t start_cycles;    /* for a core to start on a tile */
    RC_VECTOR(rc_memory) memories;
} rc_target;

/* One primitive in a kernel. Its node bears the name of the model's node that it came from. */
typedef struct rc_step {
    rc_node *node;
    rc_unit unit;
    rc_extents cuts;   /* the lengths of the axes that the tile divides */
    rc_extents tile;   /* empty for a view */
    rc_extents staged; /* for the cube: the larger tile that is brought in at a time */
    /* For the cube and for views: the tile of any copy that PyPTO makes on their behalf. */
    rc_extents vector_tile;
    rc_extents copy_tile; /* unless it is empty, the result is then copied, in these tiles */
    int64_t tile_count;   /* the tasks that are spread over the cores */
    const int64_t *bytes; /* that a tile takes in each of the target's memories */
    bool is_overridden;
} rc_step;

/* The values and nodes are those of its first launch. */
typedef struct rc_kernel {
    size_t index;
    rc_values inputs, outputs;
    RC_VECTOR(rc_step) steps;
    size_t first_launch, launch_count;
} rc_kernel;

/* A call of a kernel, or of ONNX Runtime. An input may be a view: see rc_base_of. */
typedef struct rc_launch {
    const rc_kernel *kernel; /* NULL for the host */
    rc_nodes nodes;          /* without views */
    rc_values inputs, outputs;
    const char *why; /* the reason that it is not part of the launch before */
} rc_launch;

/* Device memory that holds one launch's result, and then a later one's. */
typedef struct rc_buffer {
    const rc_value *first; /* later values have the same dtype and size */
} rc_buffer;

/* A range that a value must lie in at run time. Exactly one of `input` and `flag` is set. */
typedef struct rc_check {
    rc_str node, noun;         /* for the message: the model's node, and "an index" or the like */
    const int64_t *low, *high; /* inclusive; elements in row-major order take the limits in turn */
    size_t count;
    const rc_value *input; /* the model's input, if the host can check that before any launch */
    const rc_value *flag;  /* one number, which a kernel sets to 1 if the check fails */
} rc_check;

typedef RC_VECTOR(rc_check) rc_checks;

struct rc_plan {
    rc_model *model;
    rc_rewriter *rewriter; /* for reading the `let`s of a primitive, such as its spelling */
    const rc_padding *padding;
    rc_target target;
    RC_VECTOR(rc_kernel *) kernels;
    RC_VECTOR(rc_launch) launches;
    RC_VECTOR(rc_buffer) buffers;
    rc_host_nodes host_nodes;
    rc_checks checks;
    rc_values weights;
    const int64_t *input_bounds; /* by graph input: the magnitude it must keep within, or 0 */
    rc_value **bases;            /* by value id */
    rc_value **overwritten;      /* by value id: the input whose memory it takes, or NULL */
    const rc_value **pasts; /* by graph output: the input that it is in the next run, or NULL */
    size_t *buffer_of;      /* by the id of a kernel's output */
};

/* The value that owns this one's memory: the value itself, unless it is a view. */
static inline rc_value *rc_base_of(const rc_plan *plan, const rc_value *value)
{
    return plan->bases[value->id];
}

/* A constant that is written into a kernel, and not passed to it. */
static inline bool rc_is_literal(const rc_value *value)
{
    return value->fact.rank == 0 && value->fact.tensor;
}

/* Logs the kernels and the launches, for --print-after plan. */
void rc_plan_dump(const rc_plan *plan);

/* The nodes of a launch on the host as a model of their own, with inputs and outputs in the
 * launch's order. It borrows from the plan's model, and is only fit to be written. */
rc_model *rc_host_model(rc_arena *arena, const rc_plan *plan, const rc_launch *launch);

#endif
