#include "api/verify/verify.h"

#include <inttypes.h>
#include <math.h>

#include "api/history.h"
#include "api/verify/search.h"
#include "api/verify/shadows.h"

struct rc_reference {
    rc_samples samples;
};

/* What a rewritten model is compared with. */
typedef struct sample {
    const rc_model_run *run;
    const rc_model_run *precise; /* the same in f64; NULL until a difference calls for it */
    bool allows_any_noise;       /* even so much that the comparison says nothing */
} sample;

const rc_reference *rc_reference_new(const rc_job *job)
{
    rc_resolve_declared_nodes(
        rc_rewriter_new(job->model->context->call, job->model, job->book, &job->options.rewrite));
    rc_input_space space = rc_input_space_of(job->model, &job->options.verify);
    rc_reference reference = {rc_find_samples(&space)};
    return RC_COPY(job->model->context->call, rc_reference, &reference, 1);
}

static rc_tolerance tolerance_of(const rc_job *job)
{
    const rc_options *options = &job->options;
    rc_tolerance tolerance = {.strictness = RC_WITHIN_ROUNDING,
                              .relative = options->verify.tolerance};
    if (options->verify.has_tolerance)
        tolerance.strictness = tolerance.relative > 0 ? RC_WITHIN_ROUNDING : RC_SAME_NUMBERS;
    else if (options->fp16 && job->chip)
        tolerance.strictness = RC_WITHIN_F16_ROUNDING;
    else if (options->rewrite.exact && !rc_job_lowers(job))
        tolerance.strictness = RC_SAME_NUMBERS;
    return tolerance;
}

/* NULL if the job's model gives the sample's outputs. */
static const char *difference_on(rc_arena *arena, const sample *sample, const rc_job *job)
{
    const rc_model *model = job->model;
    rc_tolerance tolerance = tolerance_of(job);
    rc_model_run run = {arena, sample->run->feed, .original = sample->run,
                        .precise = sample->precise, .tolerance = tolerance};
    rc_run_model(&run, model);
    if (run.outcome == RC_UNSUPPORTED)
        rc_fail_to_evaluate(model->context, run.stopped_at);
    if (run.outcome == RC_INVALID)
        return rc_format(arena, "%s fails", rc_node_describe(arena, run.stopped_at));
    if (run.leniency.has_stood_in && !sample->run->leniency.has_stood_in)
        return "a float is cast to an integer that cannot hold it";

    const rc_node *results = model->graph->results;
    for (size_t i = 0; i < results->input_count; i++) {
        if (sample->precise)
            tolerance.slack =
                rc_noise_slack(arena, &sample->run->outputs[i], &sample->precise->outputs[i],
                               !sample->allows_any_noise);
        const char *difference = rc_result_difference(
            arena, model->symbols, &sample->run->outputs[i], &run.outputs[i], tolerance);
        if (difference)
            return rc_format(arena, "output '%s' %s",
                             rc_printable(arena, rc_node_input(results, i)->name), difference);
    }
    return NULL;
}

/* The job done again, with only its first rewrites. */
typedef struct probe {
    const sample *sample;
    rc_arena *arena; /* for `last_rewrite` */
    uint64_t limit;
    /* The findings: */
    bool differs;
    uint64_t rewrites;
    const char *last_rewrite;
} probe;

static void run_probe(rc_job *copy, void *data)
{
    probe *probe = data;
    copy->options.rewrite.stop_after = probe->limit;
    rc_job_begin(copy);
    rc_job_optimize(copy);
    if (rc_job_lowers(copy))
        rc_rewrite_to_primitives(copy->rewriter);
    probe->rewrites = copy->rewriter->rewrites;
    probe->last_rewrite = rc_last_rewrite(probe->arena, copy->rewriter);
    probe->differs = difference_on(copy->model->context->call, probe->sample, copy) != NULL;
}

/* Finds a rewrite before which the model is right and after which it is wrong. */
static const char *bisect(const sample *sample, const rc_job *job)
{
    rc_context *context = job->model->context;
    probe wrong = {sample, context->call, .limit = job->options.rewrite.stop_after};
    if (!rc_job_rerun(job, run_probe, &wrong) || !wrong.differs)
        return "";

    uint64_t total = wrong.limit = wrong.rewrites;
    for (uint64_t lowest = 0; lowest < wrong.limit;) {
        rc_progress(context, "bisecting", total - (wrong.limit - lowest), total);
        probe middle = {sample, context->call, .limit = lowest + (wrong.limit - lowest) / 2};
        if (!rc_job_rerun(job, run_probe, &middle))
            return "";
        if (middle.differs)
            wrong = middle;
        else
            lowest = middle.limit + 1;
    }
    if (wrong.limit == 0)
        return "\n  it goes wrong before any rewrite, in inlining or in raising the opset";
    return rc_format(context->call, "\n  it goes wrong at rewrite %" PRIu64 " of %" PRIu64 ": %s",
                     wrong.limit, total, wrong.last_rewrite);
}

static void run_original(rc_job *copy, void *run)
{
    rc_job_begin(copy);
    rc_run_model(run, copy->model);
}

/* From best to worst. */
typedef enum agreement { WITHIN_TOLERANCE, WITHIN_NOISE, HIDDEN_BY_NOISE } agreement;

/* In f64 neither model has noise of its own, and only the rounding of new constants is left. */
static agreement compare_in_f64(rc_arena *arena, const rc_model_run *precise, const rc_model *model)
{
    rc_tolerance tolerance = {.strictness = RC_WITHIN_F16_ROUNDING};
    rc_model_run run = {arena, precise->feed, .in_f64 = true, .original = precise,
                        .tolerance = tolerance};
    rc_run_model(&run, model);
    const rc_node *results = model->graph->results;
    for (size_t i = 0; run.outcome == RC_EVALUATED && i < results->input_count; i++) {
        const char *difference = rc_result_difference(arena, model->symbols, &precise->outputs[i],
                                                      &run.outputs[i], tolerance);
        if (!difference)
            continue;
        rc_log(model->context, RC_LOG_WARNING,
               "not checked: rounding noise may hide a fault, since in f64 output '%s' %s",
               rc_printable(arena, rc_node_input(results, i)->name), difference);
        return HIDDEN_BY_NOISE;
    }
    return WITHIN_NOISE;
}

static agreement require_agreement(rc_arena *arena, const rc_model_run *run, const rc_job *job)
{
    rc_context *context = job->model->context;
    sample sample = {.run = run};
    const char *difference = difference_on(arena, &sample, job);
    if (!difference)
        return WITHIN_TOLERANCE;

    /* A tolerance that the user gave is meant as it stands. */
    rc_model_run precise = {arena, run->feed, .in_f64 = true};
    if (tolerance_of(job).strictness != RC_SAME_NUMBERS && !job->options.verify.has_tolerance &&
        rc_job_rerun(job, run_original, &precise) && precise.outcome == RC_EVALUATED) {
        sample.precise = &precise;
        if (!(difference = difference_on(arena, &sample, job)))
            return compare_in_f64(arena, &precise, job->model);
        sample.allows_any_noise = true;
        if (!difference_on(arena, &sample, job))
            rc_fail(
                context, RC_ERROR_UNSUPPORTED,
                "cannot verify: %s, but the model amplifies rounding: computing it in f64 "
                "moves its outputs about as far\n  with --exact, no rewrite changes the rounding",
                difference);
    }
    rc_fail(context, RC_ERROR_MISMATCH, "verification failed: %s%s", difference,
            bisect(&sample, job));
}

/* No tolerance of single rules bounds the error of a whole model. So the job is done again with
 * each approximation beside the value that it stands for, which leaves the outputs as they were. */
static void verify_with_shadows(rc_job *copy, void *data)
{
    const rc_samples *samples = data;
    rc_context *context = copy->model->context;
    copy->options.rewrite.shadows = true;
    copy->options.verify.has_tolerance = false;
    copy->options.verify.tolerance = 0;
    rc_job_begin(copy);
    rc_job_optimize(copy);
    if (rc_job_lowers(copy))
        rc_rewrite_to_primitives(copy->rewriter);
    for (size_t i = 0; i < samples->runs.count; i++) {
        rc_arena *scratch = rc_arena_new(context->call);
        require_agreement(scratch, samples->runs.items[i], copy);
        const char *problem =
            rc_check_shadows(scratch, copy->rewriter, &samples->runs.items[i]->feed);
        if (problem)
            rc_fail(context, RC_ERROR_MISMATCH, "verification failed: %s", problem);
        rc_arena_free(scratch);
    }
}

/* The largest error of an output, as a share of that output's largest element. */
static double largest_error(const rc_samples *samples, const rc_model *model)
{
    double largest = 0;
    for (size_t i = 0; i < samples->runs.count; i++) {
        const rc_model_run *original = samples->runs.items[i];
        rc_model_run run = {rc_arena_new(model->context->call), .feed = original->feed};
        rc_run_model(&run, model);
        if (run.outcome != RC_EVALUATED)
            rc_fail(model->context, RC_ERROR_MISMATCH, "verification failed: %s fails",
                    rc_node_describe(run.arena, run.stopped_at));
        for (size_t j = 0; j < model->graph->results->input_count; j++)
            largest = fmax(largest,
                           rc_result_distance(run.arena, &original->outputs[j], &run.outputs[j]) /
                               rc_largest_magnitude(run.arena, original->outputs[j].tensor));
        rc_arena_free(run.arena);
    }
    return largest;
}

static void verify_approximations(const rc_samples *samples, const rc_job *job)
{
    rc_context *context = job->model->context;
    if (job->model->history->is_optimized)
        rc_fail(context, RC_ERROR_UNSUPPORTED,
                "cannot verify approximations in a model that was optimized before");
    if (!rc_job_rerun(job, verify_with_shadows, (void *)samples))
        rc_fail_again(context);
    rc_log(context, RC_LOG_NOTE,
           "each approximation keeps to its tolerance; together they move an output by up to "
           "%.2g%% of its largest element",
           100 * largest_error(samples, job->model));
}

void rc_verify(const rc_reference *reference, const rc_job *job)
{
    rc_context *context = job->model->context;
    const rc_samples *samples = &reference->samples;
    size_t count = samples->runs.count;
    agreement worst = WITHIN_TOLERANCE;
    bool is_approximate = job->model->is_approximate;
    if (is_approximate)
        verify_approximations(samples, job);
    for (size_t i = 0; i < count && (!is_approximate || job->options.verify.has_tolerance); i++) {
        rc_progress(context, "verifying", count + i, 2 * count);
        rc_arena *scratch = rc_arena_new(context->call);
        agreement found = require_agreement(scratch, samples->runs.items[i], job);
        worst = found > worst ? found : worst;
        rc_arena_free(scratch);
    }
    for (size_t i = 0; i < samples->gaps.count; i++)
        rc_log(context, RC_LOG_WARNING, "not checked: %s; --verify-input gives other inputs",
               samples->gaps.items[i]);
    rc_log(context, RC_LOG_NOTE, "verified%s: the outputs agree on %zu set%s of %s inputs%s",
           samples->gaps.count || worst == HIDDEN_BY_NOISE ? " in part" : "", count,
           count == 1 ? "" : "s", job->options.verify.inputs.count ? "given" : "seeded",
           is_approximate              ? ", apart from the approximations"
           : worst != WITHIN_TOLERANCE ? ", within the model's own rounding noise"
                                       : "");
}
