/* Applies acme.rule, and no other rule, to the model on standard input. */
#include <rulec.h>
#include <stdio.h>

const rc_rules *acme_rules(void);

static int write_bytes(void *stream, const void *bytes, size_t size)
{
    return fwrite(bytes, 1, size, stream) != size;
}

static rc_status filter(rc_context *context)
{
    const rc_rules *rules = acme_rules();
    rc_optimizer *optimizer;
    rc_model *model;
    rc_status status = rc_optimizer_new(context, &rules, 1, &optimizer);
    if (status == RC_OK)
        status = rc_model_load(context, "-", &model);
    if (status == RC_OK)
        status = rc_model_optimize(model, optimizer);
    if (status == RC_OK)
        status = rc_model_save_stream(model, RC_OUTPUT_ONNX, write_bytes, stdout);
    return status;
}

int main(void)
{
    rc_context *context = rc_context_new(NULL, NULL);
    if (!context)
        return 1;
    rc_status status = filter(context);
    if (status != RC_OK)
        fprintf(stderr, "acme-filter: %s\n", rc_context_message(context));
    rc_context_free(context);
    return status != RC_OK || fflush(stdout) != 0;
}
