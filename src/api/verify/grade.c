/* Running a trial, and grading how far it got. */
#include <math.h>
#include <sys/param.h>

#include "api/verify/climb.h"
#include "model/ops/call.h"

enum { OTHER_STAND_IN = 100 }; /* for an undefined value, to see whether it reaches an output */

rc_graded_trial *rc_graded_trial_new(const rc_search *s, const rc_trial *trial)
{
    rc_arena *arena = rc_arena_new(s->arena);
    rc_graded_trial *a = RC_NEW(arena, rc_graded_trial);
    a->run.arena = arena;
    a->trial =
        (rc_trial){RC_COPY(arena, int64_t, trial->sizes, s->space->sizes.count),
                   RC_COPY(arena, rc_fill, trial->fills, s->space->input_count), trial->seed};
    return a;
}

static size_t output_count(const rc_search *s)
{
    return s->space->model->graph->results->input_count;
}

int64_t rc_count_nans(rc_arena *parent, const rc_tensor *tensor)
{
    if (!tensor || !rc_dtype_is_float(tensor->dtype))
        return 0;
    rc_arena *arena = rc_arena_new(parent);
    const double *numbers = rc_tensor_reals(arena, tensor);
    int64_t count = 0;
    for (int64_t i = 0; i < tensor->count; i++)
        count += isnan(numbers[i]) != 0;
    rc_arena_free(arena);
    return count;
}

static bool has_only_empty_outputs(const rc_search *s, const rc_model_run *run)
{
    for (size_t i = 0; i < output_count(s); i++)
        if (rc_fact_count(&run->outputs[i]) != 0)
            return false;
    return true;
}

/* An undefined value was discarded if another stand-in gives the same outputs. */
static bool has_undefined_outputs(const rc_search *s, const rc_model_run *run)
{
    if (!run->leniency.has_stood_in)
        return false;
    const rc_model *model = s->space->model;
    rc_model_run other = {rc_arena_new(s->arena), run->feed, .leniency.stand_in = OTHER_STAND_IN};
    rc_run_model(&other, model);
    bool differs = other.outcome != RC_EVALUATED;
    for (size_t i = 0; i < output_count(s) && !differs; i++)
        differs =
            rc_result_difference(other.arena, model->symbols, &run->outputs[i], &other.outputs[i],
                                 (rc_tolerance){.strictness = RC_SAME_NUMBERS});
    rc_arena_free(other.arena);
    return differs;
}

/* A dry run skips a node whose condition it cannot compute, and enters none of its subgraphs. */
static bool may_enter(const rc_model_run *dry_run, const rc_graph *graph)
{
    if (rc_run_entered(dry_run, graph) || !graph->owner)
        return true;
    if (!dry_run->has_run[graph->owner->id])
        return may_enter(dry_run, graph->owner->graph);
    RC_EACH_SUBGRAPH (sibling, graph->owner)
        if (rc_run_entered(dry_run, sibling))
            return false;
    return true;
}

static bool has_evaluator(const rc_node *node)
{
    const rc_behavior *behavior = node->op ? rc_behavior_of(node->op) : NULL;
    return node->op && (node->has_subgraphs || (behavior && behavior->evaluate));
}

static bool run_trial(rc_search *s, rc_graded_trial *a, bool is_dry_run)
{
    const rc_model *model = s->space->model;
    rc_progress(model->context, "verifying", MIN(s->found.count, RC_WANTED_RUNS),
                2UL * RC_WANTED_RUNS);
    a->run = (rc_model_run){.arena = a->run.arena, .is_dry_run = is_dry_run};
    if (!rc_trial_feed(a->run.arena, s->space, &a->trial, is_dry_run, &a->run.feed))
        return false;
    rc_run_model(&a->run, model);
    s->work_left -= (int64_t)a->run.work;
    a->enters_goal = rc_run_entered(&a->run, s->goal);
    if (a->run.outcome == RC_UNSUPPORTED && !has_evaluator(a->run.stopped_at))
        rc_fail_to_evaluate(model->context, a->run.stopped_at);
    return true;
}

rc_grade rc_grade_trial(rc_search *s, rc_graded_trial *a)
{
    bool has_zero = false;
    for (size_t i = 0; i < s->space->sizes.count; i++)
        has_zero |= a->trial.sizes[i] == 0;
    if (!run_trial(s, a, true) || !may_enter(&a->run, s->goal))
        return RC_OUT_OF_BOUNDS;
    /* An empty tensor gets past most nodes, so that alone is no progress. */
    if (has_zero && (a->run.outcome != RC_EVALUATED ||
                     (!s->is_last_resort && has_only_empty_outputs(s, &a->run))))
        return RC_OUT_OF_BOUNDS;
    if (a->run.outcome != RC_EVALUATED)
        return RC_FAILS_DRY_RUN;
    if (!run_trial(s, a, false) || a->run.outcome != RC_EVALUATED)
        return RC_FAILS;

    a->is_undefined = has_undefined_outputs(s, &a->run);
    bool is_degenerate = a->is_undefined || has_only_empty_outputs(s, &a->run);
    for (size_t i = 0; i < output_count(s); i++)
        is_degenerate |= rc_count_nans(s->arena, a->run.outputs[i].tensor) > 0;
    return is_degenerate ? RC_DEGENERATE : RC_GOOD;
}

bool rc_is_better_trial(const rc_graded_trial *a, const rc_graded_trial *best)
{
    if (a->grade == RC_OUT_OF_BOUNDS || !a->enters_goal)
        return false;
    if (!best->enters_goal || a->grade != best->grade)
        return !best->enters_goal || a->grade > best->grade;
    return a->grade < RC_DEGENERATE && a->run.steps > best->run.steps;
}
