/* Optimizing and lowering a model, from the options to the statistics. */
#include "api/history.h"
#include "api/ports.h"
#include "api/verify/verify.h"
#include "backend/plan/plan.h"
#include "codegen/pypto/pypto.h"

typedef struct optimize_call {
    rc_job job;
    const char *folder;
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

static rc_lowering *lower(const rc_job *job)
{
    const rc_options *options = &job->options;
    rc_lower_settings settings = {
        .chip = job->chip,
        .no_fuse = options->no_fuse,
        .fp16_matmuls = options->fp16_matmuls,
        .host_fallback = options->host_fallback,
        .overrides = options->tiles.items,
        .override_count = options->tiles.count,
        .rewrite = options->rewrite,
    };
    settings.rewrite.stop_after =
        UINT64_MAX; /* a model that is only partly lowered cannot be emitted */
    return rc_lower(job->model->arena, job->model, job->book, &settings);
}

static void write_kernels(rc_model *model, const rc_plan *plan, const char *folder)
{
    rc_text summary = {.arena = model->arena};
    rc_plan_summary(plan, &summary);
    model->history->statistics.program = rc_text_string(&summary);
    model->history->output_path = rc_str_copy(model->arena, rc_str_of(folder)).bytes;
    rc_pypto_write(model->context->call, plan, folder);
}

static void check_call(const rc_job *job)
{
    const rc_options *options = &job->options;
    rc_require_onnx(job->model);
    if (job->chip)
        rc_rulebook_chip_named(job->optimizer->book, rc_str_of(job->chip));
    else if (options->no_fuse || options->fp16_matmuls || options->host_fallback ||
             options->tiles.count)
        rc_fail(job->model->context, RC_ERROR_ARGUMENT,
                "--no-fuse, --tile, --precision and --host-fallback need a --target to lower for");
}

static void optimize(void *data)
{
    optimize_call *call = data;
    rc_job *job = &call->job;
    rc_model *model = job->model;
    rc_statistics *statistics = &model->history->statistics;
    if (model->context != job->optimizer->context)
        rc_fail(model->context, RC_ERROR_ARGUMENT, "the optimizer belongs to another context");
    check_call(job);
    if (job->chip)
        rc_pypto_check_folder(model, call->folder);

    model->is_broken = true;
    rc_job_begin(job);
    const rc_reference *reference = job->options.verify.is_on ? rc_reference_new(job) : NULL;
    lap(call, reference ? &statistics->verify_seconds : &statistics->optimize_seconds);

    rc_job_optimize(job);
    rc_history_count_nodes(model);
    suggest_freezing(job);
    if (job->options.outputs.count)
        rc_warn_of_untyped_outputs(model);
    lap(call, &statistics->optimize_seconds);

    const rc_plan *plan = NULL;
    if (job->chip) {
        plan = rc_plan_kernels(lower(job));
        if (job->options.rewrite.print_after >> RC_AFTER_PLAN & 1)
            rc_plan_dump(plan);
        lap(call, &statistics->lower_seconds);
    }
    if (reference) {
        rc_verify(reference, job);
        lap(call, &statistics->verify_seconds);
    }
    if (plan) {
        write_kernels(model, plan, call->folder);
        lap(call, &statistics->save_seconds);
    }
    rc_history_add_rewrites(model, job->book);
    model->history->is_optimized = true;
    model->is_broken = false;
}

rc_status rc_model_lower(rc_model *model, const rc_optimizer *optimizer, const char *chip,
                         const char *folder)
{
    rc_job job = {
        .optimizer = optimizer, .options = optimizer->options, .chip = chip, .model = model};
    return rc_protect(model->context, optimize, &(optimize_call){job, folder, rc_seconds()});
}

rc_status rc_model_optimize(rc_model *model, const rc_optimizer *optimizer)
{
    return rc_model_lower(model, optimizer, NULL, NULL);
}
