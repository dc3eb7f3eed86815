/* Bounded sizes: turning a graph whose sizes are free within bounds into one of fixed shapes.
 *
 * A dimension's *capacity* is the most that it can be. Every tensor is held at its capacities, with
 * its true elements at the start of each axis and *padding* after them:
 *
 *   f32[batch, length] at 2x3, with capacities 3x4      a b c .
 *                                                       d e f .
 *                                                       . . . .
 *
 * The caller pads the inputs with zeros and crops the outputs. Whatever the graph computed from
 * sizes alone, such as the result of a Shape, arrives in further inputs, the *size inputs*.
 *
 * A cache, which is an input that the graph only appends to, is held at the capacity of the result,
 * so that the new elements can be written into it.
 *
 * Invariant: padding may hold anything, a NaN too, and no true element depends on it. */
#ifndef RC_BACKEND_PAD_PAD_H
#define RC_BACKEND_PAD_PAD_H

#include "model/graph/graph.h"

/* A symbol that --dim NAME=LOW..HIGH left free, and an axis of an input that has it as its size. */
typedef struct rc_bounded_size {
    rc_dim symbol;
    rc_str name; /* unique among the sizes */
    size_t input;
    int axis;
} rc_bounded_size;

/* What a node demands of the sizes, where that could not be proved. */
typedef struct rc_size_condition {
    rc_str node;
    rc_dim size, wanted;
    bool may_be_one; /* the node broadcasts */
} rc_size_condition;

/* The result of an Identity, whose only users put a number in place of the padding. It tells the
 * planner that the padding need not be computed, so no rule may remove it. */
typedef struct rc_filled {
    const rc_value *value;
    const rc_dim *dims; /* the true sizes of the axes that are filled, and the others' capacities */
} rc_filled;

typedef struct rc_padding {
    rc_graph *graph;
    RC_VECTOR(rc_bounded_size) sizes;
    RC_VECTOR(rc_size_condition) conditions;
    size_t own_input_count; /* the size inputs follow the model's own */
    /* The true facts of the graph's inputs and outputs. A size input's has its elements. */
    RC_VECTOR(rc_fact) inputs, outputs;
    rc_map size_inputs; /* by their dtypes and elements */
    RC_VECTOR(rc_filled) filled;
} rc_padding;

/* Whether the dim is a number, or is computed only from sizes that have bounds. */
bool rc_dim_is_bounded(const rc_symbols *symbols, rc_dim dim);
/* Whether a tensor with that true fact has padding. */
bool rc_is_padded(const rc_symbols *symbols, const rc_fact *fact);

/* Pads a sorted, inferred model in place. One without free sizes stays as it is. Fails, naming the
 * node and the size, if a node needs a size to be fixed. */
rc_padding *rc_pad_model(rc_arena *arena, rc_model *model);
/* The size input that lists those sizes. A new one has no name yet. */
rc_value *rc_size_input(rc_padding *padding, rc_dtype dtype, const rc_dim *dims, size_t count);

/* ---- feed.c: what a lowered folder's runtime does, for evaluating a padded graph ---- */

/* The padded graph's inputs, from the model's own. */
const rc_tensor **rc_pad_inputs(rc_arena *arena, const rc_padding *padding,
                                const rc_tensor *const *inputs);
/* Crops the padded graph's outputs in place, given the model's own inputs. */
void rc_crop_outputs(rc_arena *arena, const rc_padding *padding, const rc_tensor *const *inputs,
                     rc_fact *outputs);

#endif
