/* Whether two results agree, up to rounding. */
#ifndef RC_MODEL_OPS_COMPARE_H
#define RC_MODEL_OPS_COMPARE_H

#include "model/graph/fact.h"

typedef enum rc_strictness {
    RC_SAME_BITS, /* except that all NaNs are equal */
    RC_SAME_NUMBERS,
    RC_SAME_REALS,          /* up to f64's rounding; all values that are not finite are equal */
    RC_WITHIN_ROUNDING,     /* of the result's own type */
    RC_WITHIN_F16_ROUNDING, /* or that of the result's type, if it is coarser */
} rc_strictness;

typedef struct rc_tolerance {
    rc_strictness strictness;
    double relative; /* unless 0, it replaces the relative error that the strictness allows */
    double slack;    /* an absolute error that is allowed on top of that */
} rc_tolerance;

/* NULL if they agree. Otherwise how `found` differs, to follow the result's name: "is 2, not 3". */
const char *rc_result_difference(rc_arena *arena, const rc_symbols *symbols, const rc_fact *wanted,
                                 const rc_fact *found, rc_tolerance tolerance);
/* The largest finite difference between corresponding elements, or 0 if the types differ. */
double rc_result_distance(rc_arena *arena, const rc_fact *a, const rc_fact *b);

/* 0 unless it is a tensor with a finite number. */
double rc_largest_magnitude(rc_arena *arena, const rc_tensor *tensor);
/* The 90th percentile of the finite magnitudes. Rounding errors follow the size of a tensor's
 * larger elements, and a percentile keeps a few huge ones, such as a mask's, from hiding errors. */
double rc_typical_magnitude(rc_arena *arena, const double *numbers, int64_t count);

#endif
