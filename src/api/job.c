#include "api/job.h"

#include "api/constants.h"
#include "api/history.h"
#include "api/ports.h"
#include "api/sizes.h"
#include "engine/passes/inline.h"
#include "model/graph/print.h"

const rc_chip *rc_job_chip(const rc_job *job)
{
    return job->chip ? rc_rulebook_chip_named(job->optimizer->book, rc_str_of(job->chip)) : NULL;
}

void rc_job_begin(rc_job *job)
{
    /* In the model's arena, because nodes come to point at the operators that it declares. */
    job->book = rc_rulebook_new(job->model->arena, job->optimizer->sets, job->optimizer->set_count);
    rc_rulebook_add_defaults(job->book, rc_stock_rules()); /* even without the stock rules */
    rc_options_select(&job->options, job->book);
    if (job->options.fp16 && !job->chip)
        rc_rulebook_enable(job->book, rc_str_of("half_precision"), true);
    rc_edit_ports(job->model, &job->options);
    if (rc_set_input_sizes(job->model, &job->options))
        rc_check_replaced_sizes(job->model, &job->options);
    rc_set_constant_inputs(job->model, &job->options);
    if (job->options.rewrite.print_after >> RC_AFTER_LOAD & 1)
        rc_model_dump(job->model, "load");
}

static void make_rewriter(rc_job *job)
{
    const rc_options *options = &job->options;
    rc_rewrite_settings settings = options->rewrite;
    settings.chip = rc_job_chip(job);
    if (rc_leaves_onnx(settings.chip)) {
        settings.growth_limit = UINT64_MAX;
        settings.any_runtime |= !options->host_fallback;
    }
    settings.fixes_sizes = options->dims.count || options->shapes.count;
    settings.may_assume =
        settings.any_runtime || options->opset || (settings.chip && settings.chip->min_opset);

    /* Local functions came with opset 15, and older toolchains do not know them. */
    bool lowers_opset =
        options->opset && options->opset < rc_opset_version(&job->model->opsets, (rc_str){0});
    if (options->inline_functions || lowers_opset || (settings.chip && !settings.chip->runs_onnx))
        rc_inline_functions(job->model, false);
    job->rewriter = rc_rewriter_new(job->model->context->call, job->model, job->book, &settings);
}

static void try_raising(rc_job *copy, void *unused)
{
    (void)unused;
    rc_job_begin(copy);
    make_rewriter(copy);
    rc_change_opset(copy->rewriter, rc_job_chip(copy)->min_opset);
}

/* The opset to raise the model to, or 0. A failure to raise it would leave it half converted, so
 * the one that the chip prefers is tried on a copy. */
static int64_t choose_opset(const rc_job *job)
{
    const rc_chip *chip = rc_job_chip(job);
    if (job->options.opset || !chip || job->rewriter->opset >= chip->min_opset)
        return job->options.opset;
    if (rc_job_rerun(job, try_raising, NULL))
        return chip->min_opset;
    rc_log(job->model->context, RC_LOG_NOTE,
           "the model keeps its opset, although %s prefers %d; --opset %d says why", chip->name,
           chip->min_opset, chip->min_opset);
    return 0;
}

void rc_job_optimize(rc_job *job)
{
    rc_progress(job->model->context, "optimizing", 0, 1);
    make_rewriter(job);
    rc_check_explained(job->rewriter);
    int64_t opset = choose_opset(job);
    if (opset)
        rc_change_opset(job->rewriter, opset);
    rc_rewrite(job->rewriter);
}

bool rc_job_lowers(const rc_job *job)
{
    const rc_chip *chip = rc_job_chip(job);
    return chip && (!chip->runs_onnx || rc_rulebook_lowers(job->book, chip, NULL));
}

typedef struct rerun_call {
    const rc_job *job;
    void (*body)(rc_job *copy, void *data);
    void *data;
} rerun_call;

static void rerun(void *data)
{
    const rerun_call *call = data;
    rc_job copy = *call->job;
    copy.model = rc_history_read(copy.model->context->call, copy.model->history);
    copy.model->history = call->job->model->history; /* so that it can be rerun in turn */
    call->body(&copy, call->data);
}

bool rc_job_rerun(const rc_job *job, void (*body)(rc_job *copy, void *data), void *data)
{
    rc_context *context = job->model->context;
    if (job->model->history->is_optimized)
        return false;

    rc_log_fn *log = context->log;
    context->log = NULL;
    rc_status status = rc_protect(context, rerun, &(rerun_call){job, body, data});
    context->log = log;
    if (status == RC_ERROR_MEMORY || status == RC_ERROR_CANCELLED)
        rc_fail_again(context);
    return status == RC_OK;
}
