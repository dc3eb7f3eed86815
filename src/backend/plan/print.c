/* A plan as text. */
#include "model/graph/print.h"

#include "backend/plan/plan.h"

static void print_values(rc_text *text, const rc_values *values)
{
    for (size_t i = 0; i < values->count; i++)
        rc_text_printf(text, "%s%s", i ? ", " : "", rc_value_label(text->arena, values->items[i]));
}

static void print_call(rc_text *text, const char *name, const rc_values *in, const rc_values *out)
{
    rc_text_printf(text, "%s(", name);
    print_values(text, in);
    rc_text_printf(text, ") -> ");
    print_values(text, out);
}

void rc_plan_dump(const rc_plan *plan)
{
    rc_text text = {.arena = rc_arena_new(plan->model->context->call)};
    for (size_t i = 0; i < plan->kernels.count; i++)
        rc_kernel_print(plan->kernels.items[i], &text);
    for (size_t i = 0; i < plan->launches.count; i++) {
        const rc_launch *launch = &plan->launches.items[i];
        print_call(&text,
                   launch->kernel ? rc_format(text.arena, "launch kernel%zu", launch->kernel->index)
                                  : "launch host",
                   &launch->inputs, &launch->outputs);
        rc_text_printf(&text, "\n");
    }
    rc_log(plan->model->context, RC_LOG_DUMP, "# after plan\n%s", rc_text_string(&text));
    rc_arena_free(text.arena);
}
