/* Inputs for the graph of a test. */
#ifndef RC_CHECKER_FEED_H
#define RC_CHECKER_FEED_H

#include "checker/random.h"
#include "checker/test_model.h"

/* A tensor for each input, with small sizes for what its type leaves open. They may well be
 * invalid for the graph. NULL if a value would have more than `limit` elements. */
const rc_tensor **rc_draw_feed(rc_arena *arena, rc_random *random, rc_distribution distribution,
                               const rc_test_model *tm, const rc_test_def *test, int64_t limit);

#endif
