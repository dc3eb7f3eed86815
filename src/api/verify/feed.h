/* Seeded inputs for a model of which only the types are known. */
#ifndef RC_API_VERIFY_FEED_H
#define RC_API_VERIFY_FEED_H

#include "model/graph/graph.h"

typedef struct rc_feed_style {
    int64_t batch, length;  /* for a dimension first met on axis 0, and on a later axis */
    int64_t step;           /* by which each further dimension is longer than the last */
    int64_t lowest, levels; /* of integers */
    bool is_positive;       /* floats are, so that roots and logarithms are numbers */
} rc_feed_style;

/* Maps the name of each input that has no initializer to a tensor. Fails with RC_ERROR_UNSUPPORTED
 * if one is not a numeric tensor of known rank. */
rc_map rc_feed_new(rc_arena *arena, const rc_model *model, const rc_feed_style *style);

#endif
