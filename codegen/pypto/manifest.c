/* manifest.json, which docs/ascend.md describes. */
#include "base/json.h"
#include "codegen/pypto/emitter.h"

enum { FORMAT_VERSION = 1 };

/* A number, the name of a size, or [operation, operand, operand]. Null if it is not known. */
static void add_dim(rc_json *parent, const char *key, const rc_padding *padding, rc_dim dim)
{
    rc_symbols *symbols = padding->graph->model->symbols;
    if (!rc_dim_is_bounded(symbols, dim)) {
        rc_text_printf(rc_json_item(parent, key), "null");
        return;
    }
    rc_dim operands[2];
    const char *operation = rc_dim_operation(symbols, dim, operands);
    if (operation) {
        rc_json formula = rc_json_array(parent, key, RC_JSON_INLINE);
        rc_json_string(&formula, NULL, rc_str_of(operation));
        add_dim(&formula, NULL, padding, operands[0]);
        add_dim(&formula, NULL, padding, operands[1]);
        rc_json_close(&formula);
    } else if (rc_dim_is_constant(dim)) {
        rc_json_int(parent, key, dim.constant);
    }
    for (size_t i = 0; i < padding->sizes.count; i++)
        if (rc_dim_same(padding->sizes.items[i].symbol, dim))
            rc_json_string(parent, key, padding->sizes.items[i].name);
}

static void add_dims(rc_json *parent, const char *key, const rc_padding *padding,
                     const rc_dim *dims, int64_t count)
{
    rc_json list = rc_json_array(parent, key, RC_JSON_INLINE);
    for (int64_t i = 0; i < count; i++)
        add_dim(&list, NULL, padding, dims[i]);
    rc_json_close(&list);
}

static void add_sizes(rc_json *manifest, const rc_padding *padding)
{
    rc_json sizes =
        rc_json_array(manifest, "sizes", padding->sizes.count ? RC_JSON_LINES : RC_JSON_INLINE);
    for (size_t i = 0; i < padding->sizes.count; i++) {
        const rc_bounded_size *size = &padding->sizes.items[i];
        rc_range bounds = rc_dim_range(padding->graph->model->symbols, size->symbol);
        rc_json entry = rc_json_object(&sizes, NULL, RC_JSON_INLINE);
        rc_json_string(&entry, "name", size->name);
        rc_json_int(&entry, "min", bounds.low);
        rc_json_int(&entry, "max", bounds.high);
        rc_json_close(&entry);
    }
    rc_json_close(&sizes);
}

static void add_conditions(rc_json *manifest, const rc_padding *padding)
{
    size_t count = padding->conditions.count;
    rc_json list = rc_json_array(manifest, "conditions", count ? RC_JSON_LINES : RC_JSON_INLINE);
    for (size_t i = 0; i < count; i++) {
        const rc_size_condition *condition = &padding->conditions.items[i];
        rc_json entry = rc_json_object(&list, NULL, RC_JSON_INLINE);
        rc_json_string(&entry, "node", condition->node);
        add_dim(&entry, "size", padding, condition->size);
        rc_dim allowed[] = {condition->wanted, rc_dim_of(1)};
        add_dims(&entry, "allowed", padding, allowed, 1 + condition->may_be_one);
        rc_json_close(&entry);
    }
    rc_json_close(&list);
}

/* `fact` is the value's true one. */
static rc_json open_port(rc_json *ports, const rc_padding *padding, const rc_value *value,
                         const rc_fact *fact)
{
    bool is_padded = rc_is_padded(padding->graph->model->symbols, fact);
    rc_json port = rc_json_object(ports, NULL, RC_JSON_INLINE);
    rc_json_string(&port, "name", value->name);
    if (value->fact.dtype || value->is_input)
        rc_json_string(&port, "dtype", rc_str_of(rc_spell_dtype(value)->torch));
    rc_add_shape(rc_json_item(&port, "shape"), is_padded ? fact : &value->fact, "null");
    if (is_padded) {
        add_dims(&port, "dims", padding, fact->dims, fact->rank);
        rc_add_shape(rc_json_item(&port, "capacity"), &value->fact, "null");
    }
    return port;
}

static void add_inputs(rc_json *manifest, const rc_pypto_emitter *emitter)
{
    const rc_plan *plan = emitter->plan;
    const rc_padding *padding = plan->padding;
    const rc_values *values = &plan->model->graph->inputs;
    bool *is_overwritten = RC_NEW_ARRAY(emitter->arena, bool, plan->model->value_count);
    RC_EACH_NODE (node, plan->model->graph)
        if (rc_node_output(node, 0) && rc_overwritten(plan, node->outputs[0]))
            is_overwritten[rc_overwritten(plan, node->outputs[0])->id] = true;

    rc_json inputs = rc_json_array(manifest, "inputs", RC_JSON_LINES);
    for (size_t i = 0; i < padding->own_input_count; i++) {
        const rc_value *input = values->items[i];
        rc_json port = open_port(&inputs, padding, input, &padding->inputs.items[i]);
        if (plan->input_bounds[i])
            rc_json_int(&port, "bound", plan->input_bounds[i]);
        if (emitter->weight_names[input->id])
            rc_json_string(&port, "default", rc_str_of(emitter->weight_names[input->id]));
        if (is_overwritten[input->id])
            rc_text_printf(rc_json_item(&port, "overwritten"), "true");
        rc_json_close(&port);
    }
    rc_json_close(&inputs);
}

static void add_size_inputs(rc_json *manifest, const rc_padding *padding)
{
    const rc_values *values = &padding->graph->inputs;
    size_t first = padding->own_input_count;
    rc_json inputs = rc_json_array(manifest, "size_inputs",
                                   values->count > first ? RC_JSON_LINES : RC_JSON_INLINE);
    for (size_t i = first; i < values->count; i++) {
        const rc_fact *fact = &padding->inputs.items[i];
        rc_json port = open_port(&inputs, padding, values->items[i], fact);
        add_dims(&port, "elements", padding, fact->elements, rc_fact_count(fact));
        rc_json_close(&port);
    }
    rc_json_close(&inputs);
}

static void add_outputs(rc_json *manifest, const rc_plan *plan)
{
    const rc_node *results = plan->model->graph->results;
    rc_json outputs = rc_json_array(manifest, "outputs", RC_JSON_LINES);
    for (size_t i = 0; i < results->input_count; i++) {
        const rc_value *output = results->inputs[i].value;
        const rc_value *cache = rc_overwritten(plan, rc_base_of(plan, output));
        rc_json port = open_port(&outputs, plan->padding, output, &plan->padding->outputs.items[i]);
        if (cache && cache->fact.rank == output->fact.rank &&
            !rc_facts_conflict(plan->model->symbols, &cache->fact, &output->fact))
            rc_json_string(&port, "cache", cache->name);
        else if (plan->pasts[i])
            rc_json_string(&port, "cache", plan->pasts[i]->name);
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

/* The outputs that may be written only in part. */
static void add_updates(rc_json *entry, const rc_kernel *kernel)
{
    rc_json updated = rc_json_array(entry, "updates", RC_JSON_INLINE);
    for (size_t i = 0; i < kernel->parameters.count; i++) {
        const rc_ir_parameter *parameter = &kernel->parameters.items[i];
        if (parameter->kind == RC_UPDATE || parameter->may_have_gaps)
            rc_json_int(&updated, NULL, (int64_t)parameter->argument);
    }
    rc_json_close(&updated);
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
    add_updates(&entry, kernel);
    rc_text_printf(rc_json_item(&entry, "multiply_adds"), "%.0f", kernel->cost.multiply_adds);
    rc_text_printf(rc_json_item(&entry, "moved_bytes"), "%.0f", kernel->cost.bytes);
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
        rc_json_string(&entry, "operator", host_node->node->label->type);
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
    add_sizes(&manifest, plan->padding);
    add_conditions(&manifest, plan->padding);
    add_inputs(&manifest, emitter);
    add_size_inputs(&manifest, plan->padding);
    add_outputs(&manifest, plan);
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
