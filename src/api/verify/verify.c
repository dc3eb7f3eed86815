#include "api/verify/verify.h"

#include <inttypes.h>

#include "api/render/render.h"
#include "api/verify/feed.h"
#include "model/ops/compare.h"
#include "model/ops/infer.h"
#include "model/tensor/derive.h"

enum {
    WANTED_SAMPLES = 2,
    NOISE_FACTOR = 4 /* a difference within this many times a model's own noise blames no rule */
};

/* Tried in turn, since a model does not say which sizes and indices it accepts. */
static const rc_feed_style styles[] = {
    {.batch = 2, .length = 5, .step = 2, .levels = 8},
    {.batch = 2, .length = 5, .levels = 2},
    {.batch = 1, .length = 1, .lowest = 1, .levels = 1, .is_positive = true},
    {.batch = 1, .length = 32, .levels = 2},
    {.batch = 1, .length = 224, .levels = 2},
};

typedef struct sample {
    rc_map feed;
    const rc_fact *outputs;
    double *slack; /* by output: 0, until the model's own noise has been measured */
} sample;

struct rc_reference {
    sample samples[WANTED_SAMPLES];
    size_t count;
};

static rc_outcome evaluate(rc_arena *arena, const rc_graph *graph, const rc_map *feed, bool in_f64,
                           rc_evaluation *evaluation)
{
    const rc_tensor **inputs = RC_NEW_ARRAY(arena, const rc_tensor *, graph->inputs.count);
    for (size_t i = 0; i < graph->inputs.count; i++)
        inputs[i] = rc_map_get(feed, graph->inputs.items[i]->name);
    *evaluation = (rc_evaluation){
        .inputs = inputs,
        .in_f64 = in_f64,
        .outputs = RC_NEW_ARRAY(arena, rc_fact, graph->results->input_count),
    };
    return rc_evaluate(arena, graph, evaluation);
}

static _Noreturn void fail_unsupported(rc_context *context, const rc_node *node)
{
    rc_arena *scratch = context->call;
    rc_fail(context, RC_ERROR_UNSUPPORTED, "cannot verify: the evaluator cannot run %s (%s)%s",
            rc_operator_name(scratch, node), rc_node_describe(scratch, node),
            node->op || node->domain.length ? "" : " as this opset has it");
}

const rc_reference *rc_reference_new(rc_model *model)
{
    rc_context *context = model->context;
    rc_reference *reference = RC_NEW(context->call, rc_reference);
    const rc_node *first_refusal = NULL;
    for (size_t i = 0; i < RC_COUNT(styles) && reference->count < WANTED_SAMPLES; i++) {
        rc_progress(context, "verifying", reference->count, (uint64_t)2 * WANTED_SAMPLES);
        rc_arena *arena = rc_arena_new(context->call);
        rc_map feed = rc_feed_new(arena, model, &styles[i]);
        rc_evaluation evaluation;
        rc_outcome outcome = evaluate(arena, model->graph, &feed, false, &evaluation);
        if (outcome == RC_UNSUPPORTED)
            fail_unsupported(context, evaluation.stopped_at);
        if (outcome == RC_EVALUATED) {
            double *slack = RC_NEW_ARRAY(arena, double, model->graph->results->input_count);
            reference->samples[reference->count++] = (sample){feed, evaluation.outputs, slack};
        } else {
            first_refusal = first_refusal ? first_refusal : evaluation.stopped_at;
            rc_arena_free(arena);
        }
    }
    if (reference->count == 0)
        rc_fail(context, RC_ERROR_UNSUPPORTED,
                "cannot verify: %s refuses every input that was tried; --dim and --shape choose "
                "the sizes",
                rc_node_describe(context->call, first_refusal));
    return reference;
}

static rc_strictness strictness_of(const rc_job *job)
{
    if (job->options.fp16_matmuls)
        return RC_WITHIN_F16_ROUNDING;
    return job->options.rewrite.exact && !job->chip ? RC_SAME_NUMBERS : RC_WITHIN_ROUNDING;
}

/* NULL if the job's model gives the sample's outputs. */
static const char *difference_on(rc_arena *arena, const sample *sample, const rc_job *job)
{
    const rc_model *model = job->model;
    rc_evaluation evaluation;
    rc_outcome outcome = evaluate(arena, model->graph, &sample->feed, false, &evaluation);
    if (outcome == RC_UNSUPPORTED)
        fail_unsupported(model->context, evaluation.stopped_at);
    if (outcome == RC_INVALID)
        return rc_format(arena, "%s fails", rc_node_describe(arena, evaluation.stopped_at));

    const rc_node *results = model->graph->results;
    for (size_t i = 0; i < results->input_count; i++) {
        const char *difference =
            rc_result_difference(arena, model->symbols, &sample->outputs[i], &evaluation.outputs[i],
                                 strictness_of(job), sample->slack[i]);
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
    if (copy->chip)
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
    if (!rc_job_rehearse(job, run_probe, &wrong) || !wrong.differs)
        return "";

    uint64_t total = wrong.limit = wrong.rewrites;
    for (uint64_t lowest = 0; lowest < wrong.limit;) {
        rc_progress(context, "bisecting", total - (wrong.limit - lowest), total);
        probe middle = {sample, context->call, .limit = lowest + (wrong.limit - lowest) / 2};
        if (!rc_job_rehearse(job, run_probe, &middle))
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

/* How far the original's outputs move if it computes in f64. */
static void measure_noise(rc_job *copy, void *data)
{
    sample *sample = data;
    rc_arena *arena = copy->model->context->call;
    rc_evaluation precise;
    rc_job_begin(copy);
    if (evaluate(arena, copy->model->graph, &sample->feed, true, &precise) != RC_EVALUATED)
        return;
    for (size_t i = 0; i < copy->model->graph->results->input_count; i++) {
        const rc_tensor *tensor = sample->outputs[i].tensor;
        if (tensor && rc_dtype_is_float(tensor->dtype) && rc_dtype_is_arithmetic(tensor->dtype)) {
            rc_fact wide = rc_fact_of_tensor(arena, rc_tensor_cast(arena, tensor, RC_F64));
            sample->slack[i] = NOISE_FACTOR * rc_result_distance(arena, &wide, &precise.outputs[i]);
        }
    }
}

static _Noreturn void fail_mismatch(sample sample, const rc_job *job, const char *difference)
{
    rc_context *context = job->model->context;
    if (strictness_of(job) != RC_SAME_NUMBERS && rc_job_rehearse(job, measure_noise, &sample) &&
        !difference_on(context->call, &sample, job))
        rc_fail(
            context, RC_ERROR_UNSUPPORTED,
            "cannot verify: %s, but the model amplifies rounding: computing it in f64 moves its "
            "outputs about as far\n  with --exact, no rewrite changes the rounding",
            difference);
    rc_fail(context, RC_ERROR_MISMATCH, "verification failed: %s%s", difference,
            bisect(&sample, job));
}

void rc_verify(const rc_reference *reference, const rc_job *job)
{
    rc_context *context = job->model->context;
    for (size_t i = 0; i < reference->count; i++) {
        rc_progress(context, "verifying", reference->count + i, 2 * reference->count);
        rc_arena *scratch = rc_arena_new(context->call);
        const char *difference = difference_on(scratch, &reference->samples[i], job);
        if (difference)
            fail_mismatch(reference->samples[i], job, difference);
        rc_arena_free(scratch);
    }
    rc_log(context, RC_LOG_NOTE, "verified: the outputs agree on %zu set%s of seeded inputs",
           reference->count, reference->count == 1 ? "" : "s");
}
