/* Reading Einsum's equation. */
#ifndef RC_MODEL_OPS_EINSUM_H
#define RC_MODEL_OPS_EINSUM_H

#include "base/text.h"

/* A label is a letter's code, or one of the axes that "..." stands for, counted from the last. */
enum { RC_FIRST_DOT = 128, RC_MAX_DOTS = 32, RC_LABEL_COUNT = RC_FIRST_DOT + RC_MAX_DOTS };

/* A term of an equation: the label of each axis of a tensor. */
typedef RC_VECTOR(int) rc_labels;

/* The terms of inputs of those ranks, and then the result's. NULL if the equation is malformed, or
 * does not fit the ranks. */
rc_labels *rc_einsum_terms(rc_arena *arena, rc_str equation, const int64_t *ranks, size_t count);

#endif
