/* Holding each approximation to its tolerance, on the values that it meets in the model. */
#ifndef RC_API_VERIFY_SHADOWS_H
#define RC_API_VERIFY_SHADOWS_H

#include "api/verify/run.h"
#include "engine/rewriter.h"

/* Runs a model that was rewritten with `shadows`. Says which rule is too far off, or gives NULL. */
const char *rc_check_shadows(rc_arena *arena, const rc_rewriter *rewriter, const rc_map *feed);

#endif
