/* Improving a trial by hill climbing. Private to the search.
 *
 * A move changes some sizes or fills of a trial, and is kept if the model then gets further. Most
 * moves are refuted by a dry run, which reads no weights. */
#ifndef RC_API_VERIFY_CLIMB_H
#define RC_API_VERIFY_CLIMB_H

#include "api/verify/search.h"

enum { RC_WANTED_RUNS = 2 }; /* before any that are needed to enter a subgraph */

/* From worst to best. */
typedef enum rc_grade {
    RC_OUT_OF_BOUNDS, /* not worth running */
    RC_FAILS_DRY_RUN,
    RC_FAILS,
    RC_DEGENERATE, /* it runs, but its outputs are all empty, hold a NaN, or are undefined */
    RC_GOOD
} rc_grade;

typedef struct rc_graded_trial {
    rc_trial trial; /* in run.arena, like the attempt itself */
    rc_model_run run;
    rc_grade grade;
    bool enters_goal;
    bool is_undefined;
} rc_graded_trial;

typedef struct rc_search {
    const rc_input_space *space;
    rc_arena *arena;
    RC_VECTOR(rc_graded_trial *) found;
    /* The climb in progress: */
    const rc_graph *goal; /* the graph to enter */
    rc_graded_trial *best;
    int64_t work_left;
    uint64_t moves;
    bool is_last_resort; /* so a size of 0 is allowed even if it empties every output */
} rc_search;

/* An attempt at a copy of the trial, to be edited and then graded. */
rc_graded_trial *rc_graded_trial_new(const rc_search *s, const rc_trial *trial);
/* Runs the attempt, and takes the work that this costs from the search's budget. */
rc_grade rc_grade_trial(rc_search *s, rc_graded_trial *a);
bool rc_is_better_trial(const rc_graded_trial *a, const rc_graded_trial *best);
/* Climbs from the attempt. Adds the best to `found` if it enters the goal and runs to its end. */
bool rc_climb(rc_search *s, rc_graded_trial *start);

/* 0 unless there is a tensor, and it is of floats. */
int64_t rc_count_nans(rc_arena *parent, const rc_tensor *tensor);

#endif
