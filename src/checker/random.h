/* Seeded choices, and the numbers that tend to break rules. */
#ifndef RC_CHECKER_RANDOM_H
#define RC_CHECKER_RANDOM_H

#include "base/random.h"
#include "model/tensor/tensor.h"

enum { RC_MAX_NOTABLE = 16 };

typedef struct rc_random {
    uint64_t state;
    /* Floats stay small and short, so that f64 computes with them almost as the reals would. */
    bool is_moderate;
    bool has_casts; /* then even moderate integers should sometimes overflow a narrow dtype */
    /* Numbers that the rule or the graph mentions, near which behavior is likely to change. */
    double notable[RC_MAX_NOTABLE];
    size_t notable_count;
} rc_random;

/* From 0 up to `count`, which must be positive. */
size_t rc_below(rc_random *random, size_t count);
/* Inclusive. `low` if the range is empty. */
int64_t rc_between(rc_random *random, int64_t low, int64_t high);
/* From -1 to 1. */
double rc_random_real(rc_random *random);
int64_t *rc_permutation(rc_arena *arena, rc_random *random, size_t count);

static inline bool rc_one_in(rc_random *random, size_t count)
{
    return rc_below(random, count) == 0;
}

#define RC_PICK(random, array) ((array)[rc_below(random, RC_COUNT(array))])

void rc_note_number(rc_random *random, double number);
/* The number itself, or one just beside it in that dtype. */
double rc_near(rc_random *random, rc_dtype dtype, double number);

double rc_draw_notable(rc_random *random, rc_dtype dtype);

typedef enum rc_distribution {
    RC_DISTINCT, /* so that moving one is seen */
    RC_TIED,     /* a few small integers */
    RC_POSITIVE,
    RC_NEGATIVE,
    RC_UNIFORM, /* all one number, such as 0 or 1 */
    RC_NOTABLE,
    RC_ROUGH,   /* every bit in use, so that rounding is seen */
    RC_EXTREME, /* both zeros, infinities, NaN and the dtype's limits */
    RC_ANY_DISTRIBUTION
} rc_distribution;

const rc_tensor *rc_draw_tensor(rc_arena *arena, rc_random *random, rc_distribution distribution,
                                rc_dtype dtype, int rank, const int64_t *dims);

#endif
