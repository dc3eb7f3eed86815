/* manifest.json, which docs/ascend.md describes. */
#include "codegen/pypto/emitter.h"

enum { FORMAT_VERSION = 1 };

static const char *comma(size_t index)
{
    return index ? "," : "";
}

/* Leaves the object open. */
static void add_port(rc_text *text, const rc_value *value, size_t index)
{
    rc_text_printf(text, "%s\n    {\"name\": ", comma(index));
    rc_text_json(text, value->name);
    if (value->fact.dtype || value->is_input)
        rc_text_printf(text, ", \"dtype\": \"%s\"", rc_spell_dtype(value)->torch);
    rc_text_printf(text, ", \"shape\": ");
    rc_add_shape(text, &value->fact, "null");
}

static void add_ports(const rc_pypto_emitter *emitter, rc_text *text)
{
    const rc_plan *plan = emitter->plan;
    const rc_graph *graph = plan->model->graph;
    rc_text_printf(text, "  \"inputs\": [");
    for (size_t i = 0; i < graph->inputs.count; i++) {
        const rc_value *input = graph->inputs.items[i];
        add_port(text, input, i);
        if (plan->input_bounds[i])
            rc_text_printf(text, ", \"bound\": %jd", (intmax_t)plan->input_bounds[i]);
        if (emitter->weight_names[input->id])
            rc_text_printf(text, ", \"default\": \"%s\"", emitter->weight_names[input->id]);
        rc_text_printf(text, "}");
    }
    rc_text_printf(text, "\n  ],\n  \"outputs\": [");
    for (size_t i = 0; i < graph->results->input_count; i++) {
        add_port(text, graph->results->inputs[i].value, i);
        rc_text_printf(text, "}");
    }
    rc_text_printf(text, "\n  ],\n");
}

static void add_source_nodes(rc_text *text, const rc_launch *launch)
{
    rc_arena *scratch = rc_arena_new(text->arena);
    rc_names names = rc_source_names(scratch, &launch->nodes);
    rc_text_printf(text, "\"nodes\": [");
    for (size_t i = 0; i < names.count; i++) {
        rc_text_printf(text, "%s", i ? ", " : "");
        rc_text_json(text, names.items[i]);
    }
    rc_text_printf(text, "]");
    rc_arena_free(scratch);
}

static void add_bytes(rc_text *text, const rc_target *target, const int64_t *bytes)
{
    rc_text_printf(text, "\"bytes\": {");
    for (size_t i = 0, listed = 0; i < target->memories.count; i++) {
        if (!bytes[i])
            continue;
        rc_text_printf(text, "%s", listed++ ? ", " : "");
        rc_text_json(text, rc_str_of(target->memories.items[i].name));
        rc_text_printf(text, ": %jd", (intmax_t)bytes[i]);
    }
    rc_text_printf(text, "}");
}

static void add_step(rc_text *text, const rc_target *target, const rc_step *step)
{
    rc_text_printf(text, "\n        {\"node\": ");
    rc_text_json(text, step->node->name);
    rc_text_printf(text, ", \"primitive\": \"%s\", \"cuts\": [", step->node->op->name);
    rc_add_extents(text, step->cuts, ", ");
    rc_text_printf(text, "], \"tile\": [");
    rc_add_extents(text, step->tile, ", ");
    rc_text_printf(text, "], \"tiles\": %jd, ", (intmax_t)step->tile_count);
    add_bytes(text, target, step->bytes);
    rc_text_printf(text, "}");
}

static void add_kernel(const rc_pypto_emitter *emitter, const rc_kernel *kernel, rc_text *text)
{
    const rc_target *target = &emitter->plan->target;
    int64_t *peaks = RC_NEW_ARRAY(emitter->arena, int64_t, target->memories.count);
    for (size_t i = 0; i < target->memories.count; i++)
        peaks[i] = rc_peak_bytes(kernel, i);
    rc_text_printf(text, "%s\n    {\n      \"name\": \"%s\",\n      ", comma(kernel->index),
                   emitter->kernel_names[kernel->index]);
    add_source_nodes(text, rc_launch_of(emitter->plan, kernel));
    rc_text_printf(text, ",\n      ");
    add_bytes(text, target, peaks);
    rc_text_printf(text, ",\n      \"steps\": [");
    for (size_t i = 0, listed = 0; i < kernel->steps.count; i++) {
        if (kernel->steps.items[i].unit == RC_UNIT_VIEW)
            continue;
        rc_text_printf(text, "%s", comma(listed++));
        add_step(text, target, &kernel->steps.items[i]);
    }
    rc_text_printf(text, "\n      ]\n    }");
}

static void add_launches(const rc_pypto_emitter *emitter, rc_text *text)
{
    const rc_plan *plan = emitter->plan;
    rc_text_printf(text, "  \"launches\": [");
    for (size_t i = 0; i < plan->launches.count; i++) {
        const rc_launch *launch = &plan->launches.items[i];
        if (launch->kernel)
            rc_text_printf(text, "%s\n    {\"kernel\": \"%s\", ", comma(i),
                           emitter->kernel_names[launch->kernel->index]);
        else
            rc_text_printf(text, "%s\n    {\"host\": \"host_%zu.onnx\", ", comma(i), i);
        add_source_nodes(text, launch);
        rc_text_printf(text, "}");
    }
    rc_text_printf(text, "\n  ],\n  \"host\": [");
    for (size_t i = 0; i < plan->leftovers.count; i++) {
        const rc_leftover *leftover = &plan->leftovers.items[i];
        rc_text_printf(text, "%s\n    {\"node\": ", comma(i));
        rc_text_json(text, leftover->node->name);
        rc_text_printf(text, ", \"operator\": ");
        rc_text_json(text, leftover->node->type);
        rc_text_printf(text, ", \"reason\": ");
        rc_text_json(text, rc_str_of(leftover->reasons));
        rc_text_printf(text, "}");
    }
    rc_text_printf(text, "%s]\n", plan->leftovers.count ? "\n  " : "");
}

void rc_emit_manifest(const rc_pypto_emitter *emitter, rc_text *text)
{
    const rc_plan *plan = emitter->plan;
    rc_text_printf(text, "{\n  \"format_version\": %d,\n  \"chip\": \"%s\",\n", FORMAT_VERSION,
                   plan->target.name);
    add_ports(emitter, text);
    rc_text_printf(text, "  \"kernels\": [");
    for (size_t i = 0; i < plan->kernels.count; i++)
        add_kernel(emitter, plan->kernels.items[i], text);
    rc_text_printf(text, "\n  ],\n");
    add_launches(emitter, text);
    rc_text_printf(text, "}\n");
}
