/* A back end takes an optimized model the rest of the way to a chip, whose `emit` field names it.
 */
#ifndef RC_API_BACKENDS_H
#define RC_API_BACKENDS_H

#include "api/job.h"

typedef struct rc_backend {
    const char *name;
    /* Fails, before any work, on options or a path that it cannot honor. */
    void (*check)(const rc_job *job, const char *path);
    /* Lowers the job's model in place, so that --verify can evaluate it. Returns what `write`
     * needs. */
    const void *(*prepare)(const rc_job *job);
    /* NULL if the result is still a model, which rc_model_save writes. */
    void (*write)(rc_model *model, const void *prepared, const char *folder);
} rc_backend;

/* Fails, listing the back ends, if the chip names none of them. */
const rc_backend *rc_backend_of(rc_context *context, const rc_chip *chip);

#endif
