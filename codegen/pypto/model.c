/* Writes model.py, which allocates the buffers and launches the kernels. */
#include "codegen/pypto/emitter.h"

static const char head[] =
    "\"\"\"The model, as launches of kernels.py. Written by rulec-opt.\"\"\"\n"
    "\n"
    "import torch\n"
    "\n"
    "from . import kernels, runtime\n"
    "\n"
    "\n"
    "def run(inputs, device=\"npu:0\"):\n"
    "    \"\"\"Runs the model on an NPU. Takes and returns tensors by the model's own "
    "names.\"\"\"\n"
    "    return runtime.run(forward, inputs, runtime.npu(device))\n"
    "\n"
    "\n"
    "def session(device=\"npu:0\"):\n"
    "    \"\"\"A series of runs, between which the model's caches stay on the NPU.\"\"\"\n"
    "    return runtime.Session(forward, runtime.npu(device))\n"
    "\n"
    "\n";

typedef struct writer {
    const rc_pypto_emitter *emitter;
    rc_text *text;
    rc_scope scope;
    const char **names; /* by value id: of the model's inputs and the host's results */
} writer;

/* `shaped` gives the shape, and may be the value itself. */
static void add_tensor(const writer *w, const rc_value *value, const rc_value *shaped)
{
    const rc_plan *plan = w->emitter->plan;
    const rc_value *base = rc_base_of(plan, value);
    if (rc_overwritten(plan, base))
        base = rc_overwritten(plan, base);
    bool is_buffer = base->producer && !w->names[base->id];
    if (is_buffer)
        rc_text_printf(w->text, "buffer%zu", plan->buffer_of[base->id]);
    else if (w->names[base->id])
        rc_text_printf(w->text, "%s", w->names[base->id]);
    else
        rc_text_printf(w->text, "weights[\"%s\"]", w->emitter->weight_names[base->id]);
    if (is_buffer ||
        (!rc_same_type(&base->fact, &shaped->fact) && rc_fact_count(&shaped->fact) >= 0)) {
        rc_text_printf(w->text, ".view(");
        rc_add_shape(w->text, &shaped->fact, "");
        rc_text_printf(w->text, ")");
    }
}

static void add_tensors(const writer *w, const rc_values *values, const rc_values *shaped)
{
    bool is_long = values->count > 1;
    rc_text_printf(w->text, "        [");
    for (size_t i = 0; i < values->count; i++) {
        rc_text_printf(w->text, "%s", is_long ? "\n            " : "");
        add_tensor(w, values->items[i], shaped->items[i]);
        rc_text_printf(w->text, "%s", is_long ? "," : "");
    }
    rc_text_printf(w->text, "%s],\n", is_long ? "\n        " : "");
}

static void add_arguments(const writer *w, const rc_launch *launch, bool are_outputs)
{
    rc_values arguments = {0}, parameters = {0};
    for (size_t i = 0; i < launch->kernel->parameters.count; i++) {
        const rc_ir_parameter *parameter = &launch->kernel->parameters.items[i];
        if (rc_is_written(parameter) != are_outputs)
            continue;
        const rc_values *all = are_outputs ? &launch->outputs : &launch->inputs;
        RC_PUSH(w->scope.arena, &arguments, all->items[parameter->argument]);
        RC_PUSH(w->scope.arena, &parameters, (rc_value *)parameter->value);
    }
    add_tensors(w, &arguments, &parameters);
}

static void add_host_call(writer *w, const rc_launch *launch, size_t index)
{
    rc_text_printf(w->text, "    [");
    for (size_t i = 0; i < launch->outputs.count; i++) {
        const rc_value *result = launch->outputs.items[i];
        w->names[result->id] = rc_scope_name(&w->scope, result->name, "result");
        rc_text_printf(w->text, "%s%s", i ? ", " : "", w->names[result->id]);
    }
    rc_text_printf(w->text, "] = device.on_host(\n        \"host_%zu.onnx\",\n", index);
    add_tensors(w, &launch->inputs, &launch->inputs);
}

static void add_launch(writer *w, const rc_launch *launch, size_t index)
{
    rc_text_printf(w->text, "\n    # Up to ");
    rc_add_comment_text(w->text, launch->nodes.items[launch->nodes.count - 1]->name);
    rc_text_printf(w->text, "\n");
    if (launch->kernel) {
        rc_text_printf(w->text, "    device.launch(\n        kernels.%s,\n",
                       w->emitter->kernel_names[launch->kernel->index]);
        add_arguments(w, launch, false);
        add_arguments(w, launch, true);
    } else {
        add_host_call(w, launch, index);
    }
    rc_text_printf(w->text, "    )\n");
}

static void add_buffers(writer *w)
{
    const rc_plan *plan = w->emitter->plan;
    for (size_t i = 0; i < plan->buffers.count; i++) {
        const rc_value *first = plan->buffers.items[i].first;
        rc_text_printf(w->text, "    buffer%zu = device.empty(%jd, torch.%s)\n", i,
                       (intmax_t)rc_fact_count(&first->fact), rc_spell_dtype(first)->torch);
    }
}

/* Reading a flag waits for the device, so all are read after the last launch. */
static void add_checks(const writer *w)
{
    const rc_checks *checks = &w->emitter->plan->checks;
    for (size_t i = 0; i < checks->count; i++) {
        if (!checks->items[i].flag)
            continue;
        rc_text_printf(w->text, "    runtime.check_flag(%zu, ", i);
        add_tensor(w, checks->items[i].flag, checks->items[i].flag);
        rc_text_printf(w->text, ")\n");
    }
}

/* A result is the caller's to change, so it may share no memory with an input or a weight. */
static void add_results(const writer *w)
{
    const rc_plan *plan = w->emitter->plan;
    const rc_node *results = plan->model->graph->results;
    rc_text_printf(w->text, "    return [\n");
    for (size_t i = 0; i < results->input_count; i++) {
        const rc_value *result = results->inputs[i].value;
        rc_text_printf(w->text, "        ");
        add_tensor(w, result, result);
        rc_text_printf(w->text, "%s,\n", rc_base_of(plan, result)->producer ? "" : ".clone()");
    }
    rc_text_printf(w->text, "    ]\n");
}

void rc_emit_model(const rc_pypto_emitter *emitter, rc_text *text)
{
    const rc_plan *plan = emitter->plan;
    rc_arena *arena = rc_arena_new(emitter->arena);
    writer w = {emitter, text, rc_scope_new(arena),
                RC_NEW_ARRAY(arena, const char *, plan->model->value_count)};
    for (size_t i = 0; i < plan->buffers.count; i++)
        rc_scope_name(&w.scope, rc_str_of(rc_format(arena, "buffer%zu", i)), "");

    rc_text_printf(text, "%sdef forward(device, weights", head);
    const rc_values *inputs = &plan->model->graph->inputs;
    for (size_t i = 0; i < inputs->count; i++) {
        w.names[inputs->items[i]->id] = rc_scope_name(&w.scope, inputs->items[i]->name, "x");
        rc_text_printf(text, ", %s", w.names[inputs->items[i]->id]);
    }
    rc_text_printf(text, "):\n");
    add_buffers(&w);
    for (size_t i = 0; i < plan->launches.count; i++)
        add_launch(&w, &plan->launches.items[i], i);
    add_checks(&w);
    add_results(&w);
    rc_arena_free(arena);
}
