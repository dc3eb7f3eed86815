/* rulec-opt, and every program that `rulec build` makes. It uses the public interface alone. */
#include <errno.h>
#include <stdio.h>
#include <string.h>
#ifdef __GLIBC__
#include <malloc.h>
#endif

#include "cli/opt/arguments.h"
#include "cli/opt/console.h"

enum { SUCCEEDED, FAILED, WRONG_CALL };

static void list_passes(const rc_optimizer *optimizer)
{
    const rc_pass_info *pass;
    for (size_t i = 0; (pass = rc_optimizer_pass(optimizer, i)); i++) {
        printf("%-40s %s", pass->name, pass->is_enabled ? "" : "(off) ");
        if (pass->parent)
            printf("(in %s) ", pass->parent);
        for (const char *help = pass->help; *help; help++)
            putchar(*help == '\n' ? ' ' : *help);
        putchar('\n');
    }
}

static int write_to_stream(void *stream, const void *bytes, size_t size)
{
    return fwrite(bytes, 1, size, stream) != size;
}

static rc_status transform(const rc_arguments *a, const rc_optimizer *optimizer, rc_model *model)
{
    const char *folder = a->writes_folder ? a->output : NULL;
    rc_destination outputs[] = {
        /* The model is saved as late as possible, so that an earlier failure leaves it unwritten.
         * The depfile and the report describe the saved model, so they follow it. */
        {RC_OUTPUT_TEXT, a->print ? "-" : NULL},
        {RC_OUTPUT_DOT, a->dot},
        {a->external_data ? RC_OUTPUT_ONNX_EXTERNAL
         : a->single_file ? RC_OUTPUT_ONNX_SINGLE
                          : RC_OUTPUT_ONNX,
         folder ? NULL : a->output},
        {RC_OUTPUT_DEPFILE, a->depfile},
        {RC_OUTPUT_REPORT, a->report},
    };
    size_t count = 0;
    for (size_t i = 0; i < sizeof outputs / sizeof *outputs; i++)
        if (outputs[i].path)
            outputs[count++] = outputs[i];

    rc_status status = rc_model_check_outputs(model, folder, outputs, count);
    if (status == RC_OK)
        status = a->target ? rc_model_lower(model, optimizer, a->target, folder)
                           : rc_model_optimize(model, optimizer);
#ifdef __GLIBC__
    malloc_trim(0); /* or what optimizing has freed would add to the peak of writing */
#endif
    for (size_t i = 0; status == RC_OK && i < count; i++)
        status = rc_model_save(model, outputs[i].output, outputs[i].path);
    return status;
}

static rc_status act(const rc_arguments *a, rc_context *context, const rc_optimizer *optimizer,
                     rc_console *console)
{
    rc_status status = RC_OK;
    if (a->help) {
        rc_print_help(a->program, optimizer);
    } else if (a->version) {
        printf("%s (rulec) %s\n", a->program, rc_version());
    } else if (a->list_passes) {
        list_passes(optimizer);
    } else if (a->list_ops) {
        status = rc_optimizer_list_ops(optimizer, a->target, write_to_stream, stdout);
    } else {
        rc_model *model;
        status = rc_model_load(context, a->input, &model);
        if (status == RC_OK)
            status = transform(a, optimizer, model);
        if (status == RC_OK && !a->quiet)
            rc_console_summarize(console, a->output, rc_model_statistics(model));
        if (status == RC_OK && a->counts_proved)
            rc_console_count_proved(rc_model_statistics(model));
    }
    return status;
}

static int run(rc_context *context, const char *program, int argc, char **argv,
               const rc_rules *own_rules)
{
    const rc_rules *sets[] = {own_rules, rc_stock_rules()};
    rc_optimizer *optimizer;
    if (rc_optimizer_new(context, own_rules ? sets : sets + 1, own_rules ? 2 : 1, &optimizer)) {
        fprintf(stderr, "%s: error: %s\n", program, rc_context_message(context));
        return FAILED;
    }
    rc_arguments arguments = {.program = program};
    if (!rc_parse_arguments(&arguments, argc, argv, context, optimizer))
        return WRONG_CALL;

    rc_console console;
    rc_console_attach(&console, context, arguments.input ? arguments.input : program,
                      arguments.quiet);
    rc_status status = act(&arguments, context, optimizer, &console);
    if (status != RC_OK) {
        rc_console_error(&console, rc_context_message(context));
        return status == RC_ERROR_ARGUMENT ? WRONG_CALL : FAILED;
    }
    if (fflush(stdout) != 0 || ferror(stdout)) {
        fprintf(stderr, "%s: error: cannot write to standard output: %s\n", program,
                strerror(errno));
        return FAILED;
    }
    return SUCCEEDED;
}

int rc_optimizer_main(int argc, char **argv, const rc_rules *own_rules)
{
    const char *program = argc > 0 ? argv[0] : "rulec-opt";
    const char *slash = strrchr(program, '/');
    program = slash ? slash + 1 : program;

#ifdef __GLIBC__
    /* The heap grows in fewer steps, and freed tables are reused rather than unmapped. */
    mallopt(M_TOP_PAD, 2 << 20);
    mallopt(M_MMAP_THRESHOLD, 2 << 20);
#endif
    rc_context *context = rc_context_new(NULL, NULL);
    if (!context) {
        fprintf(stderr, "%s: error: out of memory\n", program);
        return FAILED;
    }
    int status = run(context, program, argc, argv, own_rules);
    rc_context_free(context);
    return status;
}
