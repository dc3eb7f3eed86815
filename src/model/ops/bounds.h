/* Upper bounds on the magnitudes of integers, and how operators pass them on. */
#ifndef RC_MODEL_OPS_BOUNDS_H
#define RC_MODEL_OPS_BOUNDS_H

#include "model/ops/signature.h"

typedef struct rc_bound {
    double magnitude; /* no element's absolute value is larger */
    uint64_t sources; /* the caller's own marks, which reach each bound that grows with this one */
} rc_bound;

/* A bound on the node's integer results, given those of its inputs by value id. It ignores
 * overflow, and is infinite for an operator that has no `bounds` in its rc_behavior. */
typedef rc_bound rc_bound_function(const rc_node *node, const rc_bound *bounds);
rc_bound_function rc_node_bound;

/* Whether the node computes with that input's elements. False only for an omitted input, or for
 * one that is known to hold indices, axes or sizes. */
bool rc_is_data_input(const rc_node *node, size_t input);

/* For the operators' tables: the largest, the sum and the product of the data inputs' bounds. */
rc_bound_function rc_bound_max, rc_bound_sum, rc_bound_product;
/* The length of the longest axis, which may be infinite. */
double rc_longest_axis(const rc_value *value);

#endif
