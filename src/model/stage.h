/* The stages in which rules run. The compiler and the engine both read this one table.
 *
 * Stages with the same goal run in the order of rc_stage. CONTRIBUTING.md says how to add one. */
#ifndef RC_MODEL_STAGE_H
#define RC_MODEL_STAGE_H

#include "base/str.h"
#include "rulec_match.h"

/* What a stage is for. Only optimizations can be turned off, by name or by --exact. */
typedef enum rc_goal { RC_GOAL_CONVERT, RC_GOAL_OPTIMIZE, RC_GOAL_LOWER } rc_goal;

typedef struct rc_stage_info {
    const char *name;
    const char *help; /* for the page of passes */
    rc_goal goal;
    unsigned keeps;        /* a bit for each earlier stage whose rules stay in force */
    bool sweeps_backwards; /* from the outputs to the inputs */
    bool is_binding;       /* the rules that it keeps may not undo what its own rules do */
    int budget;            /* the rewrites that it adds to the limit, for each edge of the graph */
} rc_stage_info;

extern const rc_stage_info rc_stages[RC_STAGE_COUNT];

/* RC_STAGE_COUNT if there is none of that name. */
rc_stage rc_stage_named(rc_str name);
/* "upgrade, clean, ..." */
const char *rc_stage_names(rc_arena *arena);

/* `families` is as in rc_pass. False if it is NULL. */
bool rc_has_family(const char *const *families, const char *family);
/* Whether a pass runs for a target, which may be NULL. A lowering pass that is for no family in
 * particular leaves alone the chips that need no lowering. */
bool rc_runs_for(rc_stage stage, const char *const *families, const rc_chip *chip);

static inline bool rc_stage_is_optional(rc_stage stage)
{
    return rc_stages[stage].goal == RC_GOAL_OPTIMIZE;
}

#endif
