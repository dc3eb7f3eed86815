/* Whether two results agree, up to rounding. */
#ifndef RC_MODEL_OPS_COMPARE_H
#define RC_MODEL_OPS_COMPARE_H

#include "model/graph/fact.h"

typedef enum rc_strictness {
    RC_SAME_BITS, /* but any NaN is like another */
    RC_SAME_NUMBERS,
    RC_SAME_REALS,          /* up to f64's rounding; what is not finite is just undefined */
    RC_WITHIN_ROUNDING,     /* of the result's own type */
    RC_WITHIN_F16_ROUNDING, /* or of its own type, if that is coarser */
} rc_strictness;

/* NULL if they agree. Otherwise how `found` differs, to follow the result's name: "is 2, not 3".
 * Numbers may be `slack` further apart than the strictness allows. */
const char *rc_result_difference(rc_arena *arena, const rc_symbols *symbols, const rc_fact *wanted,
                                 const rc_fact *found, rc_strictness strictness, double slack);
/* The widest gap between finite numbers in the same place. 0 unless both are tensors of one type.
 */
double rc_result_distance(rc_arena *arena, const rc_fact *a, const rc_fact *b);

#endif
