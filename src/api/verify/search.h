/* Finding inputs that a model accepts, and that between them enter all its subgraphs. */
#ifndef RC_API_VERIFY_SEARCH_H
#define RC_API_VERIFY_SEARCH_H

#include "api/verify/inputs.h"
#include "api/verify/run.h"

typedef struct rc_samples {
    RC_VECTOR(const rc_model_run *) runs; /* at least one, and each ran to its end */
    /* What these runs leave untested, each as a sentence for a warning. */
    RC_VECTOR(const char *) gaps;
} rc_samples;

/* Fails with RC_ERROR_UNSUPPORTED, naming a node, if no run comes to its end. The result lasts
 * until the public call returns. */
rc_samples rc_find_samples(const rc_input_space *space);

#endif
