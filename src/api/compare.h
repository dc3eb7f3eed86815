/* Whether two results agree, up to rounding. */
#ifndef RC_API_COMPARE_H
#define RC_API_COMPARE_H

#include "graph/fact.h"

typedef enum rc_strictness {
    RC_SAME_NUMBERS,
    RC_WITHIN_ROUNDING,     /* of the result's own type */
    RC_WITHIN_F16_ROUNDING, /* or of its own type, if that is coarser */
} rc_strictness;

/* NULL if they agree. Otherwise how `found` differs, to follow the result's name: "is 2, not 3". */
const char *rc_result_difference(rc_arena *arena, const rc_symbols *symbols, const rc_fact *wanted,
                                 const rc_fact *found, rc_strictness strictness);

#endif
