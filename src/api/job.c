#include "api/job.h"

#include "api/history.h"
#include "api/ports.h"
#include "api/sizes.h"
#include "engine/passes/inline.h"
#include "model/graph/print.h"

void rc_job_begin(rc_job *job)
{
    /* In the model's arena, because nodes come to point at the operators that it declares. */
    job->book = rc_rulebook_new(job->model->arena, job->optimizer->sets, job->optimizer->set_count);
    rc_rulebook_add_defaults(job->book, rc_stock_rules()); /* even without the stock rules */
    rc_options_select(&job->options, job->book);
    rc_edit_ports(job->model, &job->options);
    rc_set_input_sizes(job->model, &job->options);
    if (job->options.rewrite.print_after >> RC_AFTER_LOAD & 1)
        rc_model_dump(job->model, "load");
}

void rc_job_optimize(rc_job *job)
{
    const rc_options *options = &job->options;
    rc_rewrite_settings settings = options->rewrite;
    if (job->chip) {
        settings.chip = rc_rulebook_chip_named(job->book, rc_str_of(job->chip));
        settings.growth_limit = UINT64_MAX;
        settings.any_runtime |= !options->host_fallback;
    }
    settings.may_assume = settings.any_runtime || options->opset;

    rc_progress(job->model->context, "optimizing", 0, 1);
    if (options->inline_functions || job->chip)
        rc_inline_functions(job->model, false);
    job->rewriter = rc_rewriter_new(job->model->context->call, job->model, job->book, &settings);
    rc_check_explained(job->rewriter);
    if (options->opset)
        rc_raise_opset(job->rewriter, options->opset);
    rc_rewrite(job->rewriter);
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
