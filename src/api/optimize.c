/* Optimizing and lowering a model, from the options to the statistics. */
#include "api/backends.h"
#include "api/history.h"
#include "api/ports.h"
#include "api/verify/verify.h"

typedef struct optimize_call {
    rc_job job;
    const char *path;
    double lap_start;
} optimize_call;

/* Adds the time since the last lap to `total`. */
static void lap(optimize_call *call, double *total)
{
    double now = rc_seconds();
    *total += now - call->lap_start;
    call->lap_start = now;
}

static void count_when_frozen(rc_job *copy, void *count)
{
    copy->options.freeze_inputs = true;
    rc_job_begin(copy);
    rc_job_optimize(copy);
    *(size_t *)count = rc_graph_all_nodes(copy->model->context->call, copy->model->graph).count;
}

static void suggest_freezing(const rc_job *job)
{
    rc_context *context = job->model->context;
    size_t overridable = rc_count_overridable(job->model);
    size_t frozen;
    if (!context->log || !overridable || !rc_job_rerun(job, count_when_frozen, &frozen))
        return;
    size_t now = rc_graph_all_nodes(context->call, job->model->graph).count;
    if (frozen < now)
        rc_log(context, RC_LOG_NOTE,
               "--freeze-inputs would leave %zu node%s, not %zu: a caller may override an "
               "initializer that is also an input, and this model has %zu",
               frozen, frozen == 1 ? "" : "s", now, overridable);
}

/* Rewrites rely on the bounds, and an ONNX model has no way to refuse other sizes. */
static void refuse_bounds(const rc_job *job)
{
    const rc_sizes_list *dims = &job->options.dims;
    for (size_t i = 0; i < dims->count; i++)
        if (dims->items[i].sizes.count > 1)
            rc_fail(job->model->context, RC_ERROR_ARGUMENT,
                    "--dim NAME=LOW..HIGH needs a --target that takes kernels; an ONNX model "
                    "keeps '%s' free without it",
                    rc_printable(job->model->context->call, dims->items[i].name));
}

/* NULL without a target. */
static const rc_backend *check_call(const optimize_call *call)
{
    const rc_job *job = &call->job;
    const rc_options *options = &job->options;
    rc_require_onnx(job->model);
    if (!rc_leaves_onnx(rc_job_chip(job)))
        refuse_bounds(job);
    if (job->chip) {
        const rc_backend *backend = rc_backend_of(job->model->context, rc_job_chip(job));
        backend->check(job, call->path);
        return backend;
    }
    if (options->no_fuse || options->host_fallback || options->tiles.count)
        rc_fail(job->model->context, RC_ERROR_ARGUMENT,
                "--no-fuse, --tile and --host-fallback need a --target to lower for");
    if (options->fp16 && options->rewrite.exact)
        rc_fail(job->model->context, RC_ERROR_ARGUMENT,
                "--precision fp16 changes the results, which --exact forbids");
    return NULL;
}

static void optimize(void *data)
{
    optimize_call *call = data;
    rc_job *job = &call->job;
    rc_model *model = job->model;
    rc_statistics *statistics = &model->history->statistics;
    if (model->context != job->optimizer->context)
        rc_fail(model->context, RC_ERROR_ARGUMENT, "the optimizer belongs to another context");
    const rc_backend *backend = check_call(call);

    model->is_broken = true;
    model->history->partitions.count = 0;
    rc_job_begin(job);
    const rc_reference *reference = job->options.verify.is_on ? rc_reference_new(job) : NULL;
    lap(call, reference ? &statistics->verify_seconds : &statistics->optimize_seconds);

    rc_job_optimize(job);
    rc_history_count_nodes(model);
    suggest_freezing(job);
    if (job->options.outputs.count)
        rc_warn_of_untyped_outputs(model);
    lap(call, &statistics->optimize_seconds);

    const void *prepared = NULL;
    if (backend) {
        prepared = backend->prepare(job);
        lap(call, &statistics->lower_seconds);
    }
    if (reference) {
        rc_verify(reference, job);
        lap(call, &statistics->verify_seconds);
    }
    if (backend && backend->write) {
        backend->write(model, prepared, call->path);
        lap(call, &statistics->save_seconds);
    }
    rc_history_add_rewrites(model, job->book);
    model->history->is_optimized = true;
    model->is_broken = false;
}

rc_status rc_model_lower(rc_model *model, const rc_optimizer *optimizer, const char *chip,
                         const char *path)
{
    rc_job job = {
        .optimizer = optimizer, .options = optimizer->options, .chip = chip, .model = model};
    rc_status status =
        rc_protect(model->context, optimize, &(optimize_call){job, path, rc_seconds()});
    bool is_unsaved = status == RC_OK && chip && path && !rc_leaves_onnx(rc_job_chip(&job));
    return is_unsaved ? rc_model_save(model, RC_OUTPUT_ONNX, path) : status;
}

rc_status rc_model_optimize(rc_model *model, const rc_optimizer *optimizer)
{
    return rc_model_lower(model, optimizer, NULL, NULL);
}
