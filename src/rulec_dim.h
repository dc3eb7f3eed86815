/* Truths and symbolic integers, which both librulec and generated matchers hold by value. This is
 * a part of rulec_match.h. */
#ifndef RULEC_DIM_H
#define RULEC_DIM_H

#include <stdint.h>

typedef enum rc_truth { RC_FALSE, RC_TRUE, RC_MAYBE } rc_truth;

enum { RC_NO_TERMS, RC_UNKNOWN_TERMS };

/* An integer that may depend on symbolic sizes. */
typedef struct rc_dim {
    int64_t constant;
    uint32_t terms; /* RC_NO_TERMS, RC_UNKNOWN_TERMS, or the id of an interned sum */
} rc_dim;

#define RC_DIM(number) ((rc_dim){number, RC_NO_TERMS})
/* An unknown dim equals no dim, not even itself. */
#define RC_DIM_UNKNOWN ((rc_dim){0, RC_UNKNOWN_TERMS})

#endif
