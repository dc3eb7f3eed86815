/* manifest.json, which docs/ascend.md describes. */
#include "base/json.h"
#include "codegen/pypto/emitter.h"

enum { FORMAT_VERSION = 1 };

static rc_json open_port(rc_json *ports, const rc_value *value)
{
    rc_json port = rc_json_object(ports, NULL, RC_JSON_INLINE);
    rc_json_string(&port, "name", value->name);
    if (value->fact.dtype || value->is_input)
        rc_json_string(&port, "dtype", rc_str_of(rc_spell_dtype(value)->torch));
    rc_add_shape(rc_json_item(&port, "shape"), &value->fact, "null");
    return port;
}

static void add_ports(rc_json *manifest, const rc_pypto_emitter *emitter)
{
    const rc_plan *plan = emitter->plan;
    const rc_graph *graph = plan->model->graph;
    rc_json inputs = rc_json_array(manifest, "inputs", RC_JSON_LINES);
    for (size_t i = 0; i < graph->inputs.count; i++) {
        const rc_value *input = graph->inputs.items[i];
        rc_json port = open_port(&inputs, input);
        if (plan->input_bounds[i])
            rc_json_int(&port, "bound", plan->input_bounds[i]);
        if (emitter->weight_names[input->id])
            rc_json_string(&port, "default", rc_str_of(emitter->weight_names[input->id]));
        rc_json_close(&port);
    }
    rc_json_close(&inputs);

    rc_json outputs = rc_json_array(manifest, "outputs", RC_JSON_LINES);
    for (size_t i = 0; i < graph->results->input_count; i++) {
        rc_json port = open_port(&outputs, graph->results->inputs[i].value);
        rc_json_close(&port);
    }
    rc_json_close(&outputs);
}

static void add_source_nodes(rc_json *parent, const rc_launch *launch)
{
    rc_arena *scratch = rc_arena_new(parent->text->arena);
    rc_names names = rc_source_names(scratch, &launch->nodes);
    rc_json nodes = rc_json_array(parent, "nodes", RC_JSON_INLINE);
    for (size_t i = 0; i < names.count; i++)
        rc_json_string(&nodes, NULL, names.items[i]);
    rc_json_close(&nodes);
    rc_arena_free(scratch);
}

static void add_bytes(rc_json *parent, const rc_target *target, const int64_t *bytes)
{
    rc_json memories = rc_json_object(parent, "bytes", RC_JSON_INLINE);
    for (size_t i = 0; i < target->memories.count; i++)
        if (bytes[i])
            rc_json_int(&memories, target->memories.items[i].name, bytes[i]);
    rc_json_close(&memories);
}

static void add_extents(rc_json *parent, const char *key, rc_extents extents)
{
    rc_json lengths = rc_json_array(parent, key, RC_JSON_INLINE);
    rc_add_extents(lengths.text, extents, ", ");
    rc_json_close(&lengths);
}

static void add_checks(rc_json *manifest, const rc_checks *checks)
{
    rc_json list = rc_json_array(manifest, "checks", RC_JSON_LINES);
    for (size_t i = 0; i < checks->count; i++) {
        const rc_check *check = &checks->items[i];
        rc_json entry = rc_json_object(&list, NULL, RC_JSON_INLINE);
        rc_json_string(&entry, "node", check->node);
        rc_json_string(&entry, "noun", check->noun);
        if (check->input)
            rc_json_string(&entry, "input", check->input->name);
        add_extents(&entry, "min", (rc_extents){check->low, check->count});
        add_extents(&entry, "max", (rc_extents){check->high, check->count});
        rc_json_close(&entry);
    }
    rc_json_close(&list);
}

static void add_step(rc_json *steps, const rc_target *target, const rc_step *step)
{
    rc_json entry = rc_json_object(steps, NULL, RC_JSON_INLINE);
    rc_json_string(&entry, "node", step->node->name);
    rc_json_string(&entry, "primitive", rc_str_of(step->node->op->name));
    add_extents(&entry, "cuts", step->cuts);
    add_extents(&entry, "tile", step->tile);
    rc_json_int(&entry, "tiles", step->tile_count);
    add_bytes(&entry, target, step->bytes);
    rc_json_close(&entry);
}

static void add_kernel(rc_json *kernels, const rc_pypto_emitter *emitter, const rc_kernel *kernel)
{
    const rc_target *target = &emitter->plan->target;
    int64_t *peaks = RC_NEW_ARRAY(emitter->arena, int64_t, target->memories.count);
    for (size_t i = 0; i < target->memories.count; i++)
        peaks[i] = rc_peak_bytes(kernel, i);
    rc_json entry = rc_json_object(kernels, NULL, RC_JSON_LINES);
    rc_json_string(&entry, "name", rc_str_of(emitter->kernel_names[kernel->index]));
    add_source_nodes(&entry, rc_launch_of(emitter->plan, kernel));
    add_bytes(&entry, target, peaks);
    rc_json steps = rc_json_array(&entry, "steps", RC_JSON_LINES);
    for (size_t i = 0; i < kernel->steps.count; i++)
        if (kernel->steps.items[i].unit != RC_UNIT_VIEW)
            add_step(&steps, target, &kernel->steps.items[i]);
    rc_json_close(&steps);
    rc_json_close(&entry);
}

static void add_launches(rc_json *manifest, const rc_pypto_emitter *emitter)
{
    rc_json launches = rc_json_array(manifest, "launches", RC_JSON_LINES);
    for (size_t i = 0; i < emitter->plan->launches.count; i++) {
        const rc_launch *launch = &emitter->plan->launches.items[i];
        rc_json entry = rc_json_object(&launches, NULL, RC_JSON_INLINE);
        if (launch->kernel)
            rc_json_string(&entry, "kernel",
                           rc_str_of(emitter->kernel_names[launch->kernel->index]));
        else
            rc_text_printf(rc_json_item(&entry, "host"), "\"host_%zu.onnx\"", i);
        add_source_nodes(&entry, launch);
        rc_json_close(&entry);
    }
    rc_json_close(&launches);
}

static void add_host_nodes(rc_json *manifest, const rc_plan *plan)
{
    size_t count = plan->host_nodes.count;
    rc_json nodes = rc_json_array(manifest, "host", count ? RC_JSON_LINES : RC_JSON_INLINE);
    for (size_t i = 0; i < count; i++) {
        const rc_host_node *host_node = &plan->host_nodes.items[i];
        rc_json entry = rc_json_object(&nodes, NULL, RC_JSON_INLINE);
        rc_json_string(&entry, "node", host_node->node->name);
        rc_json_string(&entry, "operator", host_node->node->type);
        rc_json_string(&entry, "reason", rc_str_of(host_node->details));
        rc_json_close(&entry);
    }
    rc_json_close(&nodes);
}

void rc_emit_manifest(const rc_pypto_emitter *emitter, rc_text *text)
{
    const rc_plan *plan = emitter->plan;
    rc_json manifest = rc_json_begin(text, RC_JSON_LINES);
    rc_json_int(&manifest, "format_version", FORMAT_VERSION);
    rc_json_string(&manifest, "chip", rc_str_of(plan->target.name));
    add_ports(&manifest, emitter);
    add_checks(&manifest, &plan->checks);
    rc_json kernels = rc_json_array(&manifest, "kernels", RC_JSON_LINES);
    for (size_t i = 0; i < plan->kernels.count; i++)
        add_kernel(&kernels, emitter, plan->kernels.items[i]);
    rc_json_close(&kernels);
    add_launches(&manifest, emitter);
    add_host_nodes(&manifest, plan);
    rc_json_close(&manifest);
    rc_text_printf(text, "\n");
}
