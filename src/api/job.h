/* One run of an optimizer over a model, in steps that can be repeated on a fresh copy. */
#ifndef RC_API_JOB_H
#define RC_API_JOB_H

#include "api/options.h"

typedef struct rc_job {
    const rc_optimizer *optimizer;
    rc_options options; /* the optimizer's, or a variation on them */
    const char *chip;   /* NULL unless the model is to be lowered */

    rc_model *model;
    rc_rulebook *book;     /* set by rc_job_begin */
    rc_rewriter *rewriter; /* set by rc_job_optimize */
} rc_job;

/* NULL without a target. Fails, listing the chips, if the target is none of them. */
const rc_chip *rc_job_chip(const rc_job *job);

/* Chooses the passes, and applies the options that change the model's inputs and outputs. Later
 * steps must preserve what the model computes at this point. */
void rc_job_begin(rc_job *job);
void rc_job_optimize(rc_job *job);
/* Whether the lower stage follows. */
bool rc_job_lowers(const rc_job *job);

/* Runs `body` on the same job with its model loaded anew, and with nothing logged. The copy is
 * freed afterwards. Returns false if `body` fails, or if an earlier call has changed the model. */
bool rc_job_rerun(const rc_job *job, void (*body)(rc_job *copy, void *data), void *data);

#endif
