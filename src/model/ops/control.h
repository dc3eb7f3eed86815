/* How the operands of If, Loop, Scan and SequenceMap line up with their subgraphs. */
#ifndef RC_MODEL_OPS_CONTROL_H
#define RC_MODEL_OPS_CONTROL_H

#include "model/ops/call.h"

/* The branch that an If takes. NULL if it is not a graph with an output for each of the node's. */
rc_graph *rc_if_branch(const rc_node *node, bool condition);

/* A Loop, a Scan or a SequenceMap. Carried values pass from one iteration to the next, scanned
 * inputs give one slice to each iteration, and the body's other outputs are collected. */
typedef struct rc_loop {
    rc_graph *body;
    size_t first_input;  /* where the carried values start, among both the node's and the body's */
    size_t first_result; /* where they start among the body's outputs */
    size_t carried, scanned, collected;
    rc_int_list input_axes, output_axes, input_directions, output_directions;
} rc_loop;

/* False if the node is no such loop, or does not fit its body. */
bool rc_loop_of(const rc_call *call, rc_loop *loop);

/* An item of one of the loop's lists, which are all zeros if they are absent. */
static inline int64_t rc_loop_setting(rc_int_list list, size_t index)
{
    return list.count ? list.numbers[index] : 0;
}

/* Whether a bool tensor has one element, and that is true. */
rc_truth rc_fact_truth(const rc_fact *fact);

#endif
