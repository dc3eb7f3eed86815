/* A plan: how a lowered graph runs on a chip. Emitters read it, and it names no output language.
 *
 * A plan is a list of launches, in an order in which each reads only the model's inputs, weights
 * and the results of earlier launches. A launch runs a kernel (backend/ir/ir.h), or nodes on the
 * host, and launches that do the same work share a kernel. A view gives its base's elements another
 * shape, and has no memory of its own. Each output of a kernel lives in a buffer, which no input of
 * the same launch shares, or else it overwrites an input of the model that nothing else reads. */
#ifndef RC_BACKEND_PLAN_PLAN_H
#define RC_BACKEND_PLAN_PLAN_H

#include "backend/ir/ir.h"
#include "backend/lower/lower.h"
#include "backend/lower/unlowered.h"
#include "backend/pad/pad.h"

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
    int64_t large_tensor;    /* one with more elements is made in blocks, if it can be */
    RC_VECTOR(rc_memory) memories;
} rc_target;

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
    const rc_padding *padding;
    rc_target target;
    RC_VECTOR(rc_kernel *) kernels;
    RC_VECTOR(rc_launch) launches;
    RC_VECTOR(rc_buffer) buffers;
    rc_host_nodes host_nodes;
    rc_checks checks;
    rc_values weights;
    const int64_t *input_bounds; /* by model's input: the magnitude it must keep within, or 0 */
    rc_value **bases;            /* see rc_base_of */
    rc_value **overwritten;      /* see rc_overwritten */
    const rc_value **pasts; /* by graph output: the input that it is in the next run, or NULL */
    size_t *buffer_of;      /* by the id of a kernel's output */
};

/* The value that owns this one's memory: the value itself, unless it is a view. */
static inline rc_value *rc_base_of(const rc_plan *plan, const rc_value *value)
{
    return value->producer ? plan->bases[value->id] : (rc_value *)value;
}

/* The model's input whose memory the value takes, or NULL. */
static inline rc_value *rc_overwritten(const rc_plan *plan, const rc_value *value)
{
    return value->producer ? plan->overwritten[value->id] : NULL;
}

/* Runs the launches, in place of rc_evaluate on the model's graph. */
rc_outcome rc_plan_evaluate(rc_arena *arena, const rc_plan *plan, rc_evaluation *evaluation);

/* Logs the kernels and the launches, for --print-after plan. */
void rc_plan_dump(const rc_plan *plan);

/* The nodes of a launch on the host as a model of their own, with inputs and outputs in the
 * launch's order. It borrows from the plan's model, and is only fit to be written. */
rc_model *rc_host_model(rc_arena *arena, const rc_plan *plan, const rc_launch *launch);

#endif
