/* What the search works on: a small graph in which every value is known, together with how much of
 * that the rule is shown. Operands have no spelling yet, so one sketch suits many opsets. */
#ifndef RC_CHECKER_SEARCH_CASE_H
#define RC_CHECKER_SEARCH_CASE_H

#include "checker/random.h"
#include "checker/test_model.h"
#include "model/ops/infer.h"

enum {
    RC_SKETCH_RANK = 8,           /* the most axes, */
    RC_SKETCH_ELEMENTS = 1 << 15, /* elements of a value, */
    RC_SKETCH_OUTPUTS = 8         /* and outputs of a step */
};

typedef struct rc_case_shape {
    int rank;
    int64_t dims[RC_SKETCH_RANK];
} rc_case_shape;

typedef enum rc_dim_visibility {
    RC_SHOWN,
    RC_NAMED, /* by the one symbol that stands for that size */
    RC_UNNAMED
} rc_dim_visibility;

typedef struct rc_case_node rc_case_node;

/* A leaf, or an output of a step. */
typedef struct rc_case_value {
    rc_fact fact; /* with a tensor or a sequence */
    rc_case_node *step;
    size_t output;
    size_t number, use_count; /* as of rc_sketch_list */

    /* For a leaf. */
    bool is_constant;
    bool is_free; /* any contents would do, as they would not for a shape or indices */
    bool hides_rank;
    rc_dim_visibility veils[RC_SKETCH_RANK];
} rc_case_value;

typedef RC_VECTOR(rc_case_value *) rc_data;

/* A variadic operand has a link for each item. */
typedef struct rc_link {
    int operand;
    rc_case_value *datum;
} rc_link;

struct rc_case_node {
    const rc_op *op;
    RC_VECTOR(rc_link) links;
    bool wants_all; /* of its outputs, and not just the first */
    rc_case_value *outputs[RC_SKETCH_OUTPUTS];
    size_t output_count;
    size_t number;
};

typedef struct rc_sketch {
    rc_arena *arena;
    rc_platform platform;
    rc_data outputs;
    /* All that the outputs need, as of rc_sketch_list. Steps come after those that they use. */
    rc_data leaves;
    RC_VECTOR(rc_case_node *) steps;
} rc_sketch;

/* ---- sketch.c ---- */

rc_case_shape rc_box_of(const rc_tensor *tensor);
int64_t rc_box_count(rc_case_shape box);
/* Replaces `count` dimensions from `first` on. The box stays as it is if they do not fit. */
rc_case_shape rc_box_splice(rc_case_shape box, int first, int count, const int64_t *dims,
                            int dim_count);
bool rc_fits_a_sketch(const rc_tensor *tensor);

/* The elements of all its values. */
int64_t rc_sketch_weight(const rc_sketch *sketch);

rc_sketch *rc_sketch_new(rc_arena *arena, rc_platform platform);
void rc_sketch_list(rc_sketch *sketch);
/* A deep copy needs nothing of the original's arena. Another shares its tensors. */
rc_sketch *rc_sketch_copy(rc_arena *arena, const rc_sketch *sketch, bool is_deep);

rc_case_value *rc_leaf_new(rc_arena *arena, const rc_tensor *tensor);
void rc_leaf_fill(rc_arena *arena, rc_case_value *leaf, const rc_tensor *tensor);
/* Keeps the elements, repeating them if there are too few. False if that cannot be done. */
bool rc_leaf_convert(rc_arena *arena, rc_case_value *leaf, rc_dtype dtype, rc_case_shape box);

rc_case_node *rc_step_new(rc_arena *arena, const rc_op *op);
rc_case_value *rc_step_output(rc_arena *arena, rc_case_node *step, size_t index);
/* The first datum of the operand, or NULL. */
rc_case_value *rc_step_operand(const rc_case_node *step, int operand);
void rc_step_link(rc_arena *arena, rc_case_node *step, int operand, rc_case_value *datum);
void rc_step_unlink(rc_case_node *step, size_t link);

/* ---- realize.c ---- */

/* Gives the step's outputs their values. `bench` is any specimen for the sketch's platform. */
rc_outcome rc_step_evaluate(rc_arena *arena, rc_specimen *bench, rc_case_node *step);
/* The graph as a rule sees it, or NULL if the opset cannot express it. Lists the leaves that
 * became its inputs. */
rc_specimen *rc_realize(rc_arena *arena, rc_harness *harness, const rc_sketch *sketch,
                        rc_data *inputs);
/* The reverse, given a tensor for each input, which it borrows. The steps have no values yet. NULL
 * if the graph is too large. */
rc_sketch *rc_sketch_of(rc_arena *arena, const rc_specimen *specimen, const rc_tensor *const *feed);

#endif
