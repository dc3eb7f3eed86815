/* A case is what the search runs a rule on: a small graph in which every value is known, with a
 * record of how much of that the rule may see.
 *
 *   rc_case        an opset, a chip, and the output values, from which all else is reached
 *   rc_case_node   an operator, with a link to a value for each operand that it is given
 *   rc_case_value  a node's output, or a leaf: a constant, an attribute or an input of the model
 *
 * Operands become inputs or attributes only in rc_case_to_model, so one case suits many opsets.
 * After an edit, the lists and the nodes' results are stale until rc_validate_case succeeds. */
#ifndef RC_CHECKER_SEARCH_CASE_H
#define RC_CHECKER_SEARCH_CASE_H

#include "checker/random.h"
#include "checker/test_model.h"
#include "model/ops/infer.h"

enum { RC_CASE_MAX_RANK = 8, RC_CASE_MAX_ELEMENTS = 1 << 16, RC_CASE_MAX_OUTPUTS = 8 };

typedef struct rc_case_shape {
    int rank;
    int64_t dims[RC_CASE_MAX_RANK];
} rc_case_shape;

typedef enum rc_dim_visibility {
    RC_SHOWN,
    RC_NAMED, /* by the one symbol that stands for that size */
    RC_UNNAMED
} rc_dim_visibility;

typedef struct rc_case_node rc_case_node;

typedef struct rc_case_value {
    rc_fact fact;           /* with a tensor or a sequence */
    rc_case_node *producer; /* NULL for a leaf */
    size_t output;
    size_t number, use_count; /* as of rc_case_update_lists */

    /* For a leaf. */
    bool is_constant;
    bool is_free; /* any contents are valid, unlike those of a shape or of indices */
    bool hides_rank;
    rc_dim_visibility visibility[RC_CASE_MAX_RANK];
} rc_case_value;

typedef RC_VECTOR(rc_case_value *) rc_case_values;

/* A variadic operand has a link for each item. */
typedef struct rc_link {
    int operand;
    rc_case_value *value;
} rc_link;

struct rc_case_node {
    const rc_op *op;
    RC_VECTOR(rc_link) links;
    bool has_all_outputs; /* otherwise it has only the first */
    rc_case_value *outputs[RC_CASE_MAX_OUTPUTS];
    size_t output_count;
    size_t number;
};

typedef struct rc_case {
    rc_arena *arena;
    rc_platform platform;
    rc_case_values outputs;
    /* What the outputs need, as of rc_case_update_lists. Nodes are in topological order. */
    rc_case_values leaves;
    RC_VECTOR(rc_case_node *) nodes;
} rc_case;

/* ---- case.c ---- */

int64_t rc_shape_count(rc_case_shape shape);
/* Replaces `count` dimensions from `first` on. The shape stays as it is if they do not fit. */
rc_case_shape rc_shape_splice(rc_case_shape shape, int first, int count, const int64_t *dims,
                              int dim_count);
bool rc_fits_a_case(const rc_tensor *tensor);

static inline rc_case_shape rc_shape_of_dims(const int64_t *dims, int rank)
{
    return rc_shape_splice((rc_case_shape){0}, 0, 0, dims, rank);
}

static inline rc_case_shape rc_shape_of(const rc_tensor *tensor)
{
    return rc_shape_of_dims(tensor->dims, tensor->rank);
}

int64_t rc_case_element_count(const rc_case *test_case);

rc_case *rc_case_new(rc_arena *arena, rc_platform platform);
void rc_case_update_lists(rc_case *test_case);
/* A shallow copy shares the original's tensors, so it must not outlive their arena. */
rc_case *rc_case_copy(rc_arena *arena, const rc_case *test_case, bool is_deep);

rc_case_value *rc_leaf_new(rc_arena *arena, const rc_tensor *tensor);
rc_case_value *rc_leaf_of_int(rc_arena *arena, rc_dtype dtype, int64_t number);
void rc_leaf_fill(rc_arena *arena, rc_case_value *leaf, const rc_tensor *tensor);
/* Keeps the elements, repeating them if there are too few. False if that cannot be done. */
bool rc_leaf_convert(rc_arena *arena, rc_case_value *leaf, rc_dtype dtype, rc_case_shape shape);
bool rc_leaf_reshape(rc_arena *arena, rc_case_value *leaf, rc_case_shape shape);

rc_case_node *rc_case_node_new(rc_arena *arena, const rc_op *op);
rc_case_value *rc_case_output(rc_arena *arena, rc_case_node *node, size_t index);
/* The first value of the operand, or NULL. */
rc_case_value *rc_case_operand(const rc_case_node *node, int operand);
void rc_link_add(rc_arena *arena, rc_case_node *node, int operand, rc_case_value *value);
void rc_link_remove(rc_case_node *node, size_t link);

/* ---- case_graph.c ---- */

/* Computes the node's outputs. `scratch` is any test model for the case's platform. */
rc_outcome rc_case_node_evaluate(rc_arena *arena, rc_test_model *scratch, rc_case_node *node);
/* The graph as a rule sees it, or NULL if the opset cannot express it. Lists the leaves that
 * became its inputs. */
rc_test_model *rc_case_to_model(rc_arena *arena, rc_harness *harness, const rc_case *test_case,
                                rc_case_values *inputs);
/* The reverse, given a tensor for each input, which it borrows. The nodes are not yet evaluated.
 * NULL if the graph is too large. */
rc_case *rc_case_of_model(rc_arena *arena, const rc_test_model *tm, const rc_tensor *const *feed);

#endif
