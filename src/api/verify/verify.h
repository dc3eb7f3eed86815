/* --verify: evaluating a model before and after, on the same seeded inputs. */
#ifndef RC_API_VERIFY_VERIFY_H
#define RC_API_VERIFY_VERIFY_H

#include "api/job.h"

/* Some inputs, and what the model computed from them. It lasts until the public call returns. */
typedef struct rc_reference rc_reference;

/* Fails with RC_ERROR_UNSUPPORTED, naming the node, if the model cannot be evaluated. */
const rc_reference *rc_reference_new(rc_model *model);
/* Fails with RC_ERROR_MISMATCH, naming the first rewrite at fault, if the job's model differs. */
void rc_verify(const rc_reference *reference, const rc_job *job);

#endif
