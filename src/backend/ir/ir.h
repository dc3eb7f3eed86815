/* The kernel IR, which is all that an emitter sees of a kernel.
 *
 *   kernel(x: f32[256, 64], size n, out y: f32[256, 64]) {
 *     for i < ceil(n / 128) {
 *       rows = view x at [128*i, 0] as f32[128, 64] valid [min(128, n - 128*i), 64]
 *       powers = TileExp(rows) tile 8x64
 *       store powers to y at [128*i, 0] valid [min(128, n - 128*i), 64]
 *     }
 *   }
 *
 * Every value has a fixed shape. Offsets, valid extents and the counts of loops are rc_sizes over
 * the kernel's sizes and the indices of the loops around them. A kernel of fixed sizes is the case
 * in which the kernel has no size, and usually no loop.
 *
 * These invariants hold, and rc_kernel_verify checks all but the last:
 *   - A value is defined once, before its uses, and is visible only in its own block.
 *   - A store writes to an output or to an allocated buffer, and every output is written.
 *   - The valid part of a view or a store lies within both the buffer and the value.
 *   - The iterations of a loop are independent, so they may run in any order, unless it carries a
 *     value from each to the next.
 *
 * What lies outside a view's valid part, or was never stored, may hold anything. */
#ifndef RC_BACKEND_IR_IR_H
#define RC_BACKEND_IR_IR_H

#include "model/ops/infer.h"

/* How a primitive is tiled: as a matmul on the unit named "cube", and as a vector on any other. */
typedef enum rc_unit { RC_UNIT_VIEW, RC_UNIT_VECTOR, RC_UNIT_CUBE, RC_UNIT_HOST } rc_unit;

typedef struct rc_extents {
    const int64_t *lengths;
    size_t rank;
} rc_extents;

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

/* A box within a buffer. Both arrays have an item for each of the buffer's axes. */
typedef struct rc_box {
    const rc_value *buffer;
    rc_dim *offsets, *valid;
} rc_box;

typedef enum rc_ir_kind {
    RC_FOR,      /* runs `body` for each `index` below `count` */
    RC_ALLOCATE, /* defines `value` as a buffer that stores fill */
    RC_VIEW,     /* defines `value` as a window on `box` */
    RC_OP,       /* defines `value` as the result of the step's primitive */
    RC_STORE,    /* writes `value` into `box` */
    RC_CARRY /* ends an iteration. In the next, `box`, which is from before the loop, is `value` */
} rc_ir_kind;

typedef struct rc_ir_statement rc_ir_statement;
typedef RC_VECTOR(rc_ir_statement) rc_ir_block;

struct rc_ir_statement {
    rc_ir_kind kind;
    const rc_value *value;
    const rc_step
        *step; /* NULL for a loop, an allocation, a carry and the store of a whole output */
    rc_box box;

    rc_dim index, count;
    bool is_unrolled; /* its iterations are compiled one by one, and so its count is a number */
    rc_ir_block body;
};

typedef enum rc_parameter_kind {
    RC_INPUT,
    RC_SIZE, /* an input of one i32, which dims call `symbol` */
    RC_OUTPUT,
    RC_UPDATE /* an output in the memory of `old`. The primitive that reads `old` defines it */
} rc_parameter_kind;

/* Several parameters may be one argument in different shapes. */
typedef struct rc_ir_parameter {
    rc_parameter_kind kind;
    const rc_value *value, *old;
    size_t argument; /* among the launch's inputs, or among its outputs */
    rc_dim symbol;
    bool may_have_gaps; /* a loop stores to it, and may skip its padding */
} rc_ir_parameter;

/* The planner's own estimate, at the largest sizes. */
typedef struct rc_cost {
    double multiply_adds;
    double bytes; /* to and from the device's memory */
    double cycles;
} rc_cost;

/* Steps on one unit that wait for the same earlier stages. */
typedef struct rc_kernel_stage {
    rc_unit unit;
    rc_nodes nodes;
    double start; /* in cycles */
    rc_cost cost;
} rc_kernel_stage;

typedef struct rc_kernel {
    size_t index;
    size_t first_launch, launch_count;
    rc_model *model;                       /* of its own, to which its values and nodes belong */
    struct rc_rewriter *rewriter;          /* for reading the `let`s of its primitives */
    RC_VECTOR(rc_ir_parameter) parameters; /* inputs and sizes first */
    RC_VECTOR(rc_step) steps;              /* in the order of the statements */
    rc_ir_block body;
    RC_VECTOR(rc_kernel_stage) stages;
    rc_cost cost; /* of one launch */
} rc_kernel;

/* A constant that is written into a kernel, and not passed to it. */
static inline bool rc_is_literal(const rc_value *value)
{
    return value->fact.rank == 0 && value->fact.tensor;
}

static inline bool rc_is_written(const rc_ir_parameter *parameter)
{
    return parameter->kind == RC_OUTPUT || parameter->kind == RC_UPDATE;
}

/* Whether the valid part is less than the value, or may be. */
static inline bool rc_has_edge(const rc_ir_statement *statement)
{
    return !rc_dims_same(statement->box.valid, statement->value->fact.dims,
                         statement->value->fact.rank);
}

void rc_kernel_print(const rc_kernel *kernel, rc_text *text);
/* The first broken invariant, in words, or NULL. */
const char *rc_kernel_verify(rc_arena *arena, const rc_kernel *kernel);

/* Runs the kernel by its primitives' meanings. `inputs` and `outputs` are the launch's, in any
 * shapes of the right sizes, and an output to be updated arrives with its old contents. The outputs
 * are made in `arena`, and the parts that nothing wrote are NaN. Of `evaluation` it reads the
 * settings, and sets `stopped_at`. */
rc_outcome rc_kernel_evaluate(rc_arena *arena, const rc_kernel *kernel,
                              const rc_tensor *const *inputs, const rc_tensor **outputs,
                              rc_evaluation *evaluation);

#endif
