#include "api/backends.h"

#include "api/destination.h"
#include "backend/plan/plan.h"
#include "codegen/pypto/pypto.h"

/* ---- ONNX ---- */

static void check_onnx(const rc_job *job, const char *path)
{
    const rc_options *options = &job->options;
    if (options->no_fuse || options->fp16 || options->tiles.count)
        rc_fail(job->model->context, RC_ERROR_ARGUMENT,
                "--no-fuse, --tile and --precision are for kernels, and %s takes an ONNX model",
                job->chip);
    if (path)
        rc_check_destination(job->model, (rc_destination){RC_OUTPUT_ONNX, path});
}

static const void *prepare_onnx(const rc_job *job)
{
    if (rc_job_lowers(job)) {
        job->model->history->partitions = rc_select(job->rewriter, job->options.host_fallback);
        rc_history_count_nodes(job->model);
    }
    return NULL;
}

/* ---- PyPTO ---- */

static void check_pypto(const rc_job *job, const char *folder)
{
    if (!folder)
        rc_fail(job->model->context, RC_ERROR_ARGUMENT,
                "%s takes a folder of kernels, not an ONNX model", job->chip);
    rc_pypto_check_folder(job->model, folder);
}

static const void *prepare_pypto(const rc_job *job)
{
    const rc_options *options = &job->options;
    rc_lower_settings settings = {
        .chip = job->chip,
        .no_fuse = options->no_fuse,
        .fp16_matmuls = options->fp16,
        .host_fallback = options->host_fallback,
        .overrides = options->tiles.items,
        .override_count = options->tiles.count,
        .rewrite = options->rewrite,
    };
    settings.rewrite.stop_after = UINT64_MAX; /* a partly lowered model cannot be emitted */
    const rc_plan *plan =
        rc_plan_kernels(rc_lower(job->model->arena, job->model, job->book, &settings));
    job->model->history->plan = plan;
    if (options->rewrite.print_after >> RC_AFTER_PLAN & 1)
        rc_plan_dump(plan);
    return plan;
}

static void write_pypto(rc_model *model, const void *plan, const char *folder)
{
    rc_text summary = {.arena = model->arena};
    rc_plan_summary(plan, &summary);
    model->history->statistics.program = rc_text_string(&summary);
    model->history->output_path = rc_str_copy(model->arena, rc_str_of(folder)).bytes;
    rc_pypto_write(model->context->call, plan, folder);
}

static const rc_backend backends[] = {
    {"onnx", check_onnx, prepare_onnx, NULL},
    {"pypto", check_pypto, prepare_pypto, write_pypto},
};

const rc_backend *rc_backend_of(rc_context *context, const rc_chip *chip)
{
    rc_text names = {.arena = context->call};
    for (size_t i = 0; i < RC_COUNT(backends); i++) {
        if (strcmp(backends[i].name, chip->emit) == 0)
            return &backends[i];
        rc_text_printf(&names, "%s%s", i ? ", " : "", backends[i].name);
    }
    rc_fail(context, RC_ERROR_INPUT, "chip %s has emit = \"%s\", but the back ends are %s",
            chip->name, rc_printable(context->call, rc_str_of(chip->emit)), rc_text_string(&names));
}
