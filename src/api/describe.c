/* rc_model_describe copies the graph into public structs, so that the internal ones can change. */
#include "api/history.h"

typedef struct described_value {
    rc_value_info info; /* first, so that a pointer to it can be cast to this struct */
    const rc_tensor *tensor;
} described_value;

typedef struct describer {
    rc_model *model;
    rc_arena *arena;
    const rc_value_info **by_id;
    const rc_graph_info *result;
} describer;

static const char *terminated(describer *d, rc_str name)
{
    return rc_str_copy(d->arena, name).bytes;
}

static const rc_value_info *describe_fact(describer *d, rc_str name, const rc_fact *fact,
                                          const rc_tensor *tensor)
{
    int64_t *dims = RC_NEW_ARRAY(d->arena, int64_t, fact->rank > 0 ? (size_t)fact->rank : 0);
    for (int axis = 0; axis < fact->rank; axis++)
        dims[axis] = rc_dim_is_constant(fact->dims[axis]) ? fact->dims[axis].constant : -1;

    described_value *value = RC_NEW(d->arena, described_value);
    value->info = (rc_value_info){terminated(d, name), (int)fact->dtype, fact->rank, dims, 0, 0};
    if (tensor && rc_dtype_bits(tensor->dtype)) {
        value->tensor = tensor;
        value->info.has_data = true;
        value->info.data_size = rc_tensor_size(tensor);
    }
    return &value->info;
}

static const rc_value_info *describe_value(describer *d, const rc_value *value)
{
    if (value && !d->by_id[value->id])
        d->by_id[value->id] = describe_fact(d, value->name, &value->fact, value->initializer);
    return value ? d->by_id[value->id] : NULL;
}

static const rc_value_info **describe_values(describer *d, rc_value *const *values, size_t count)
{
    const rc_value_info **infos = RC_NEW_ARRAY(d->arena, const rc_value_info *, count);
    for (size_t i = 0; i < count; i++)
        infos[i] = describe_value(d, values[i]);
    return infos;
}

static const rc_value_info **describe_inputs(describer *d, const rc_node *node)
{
    const rc_value_info **infos = RC_NEW_ARRAY(d->arena, const rc_value_info *, node->input_count);
    for (size_t i = 0; i < node->input_count; i++)
        infos[i] = describe_value(d, rc_node_input(node, i));
    return infos;
}

static const char **describe_strings(describer *d, const rc_attribute *attribute)
{
    const char **strings = RC_NEW_ARRAY(d->arena, const char *, attribute->count);
    for (size_t i = 0; i < attribute->count; i++)
        strings[i] = terminated(d, attribute->strings[i]);
    return strings;
}

static const rc_value_info **describe_tensors(describer *d, const rc_attribute *attribute)
{
    const rc_value_info **infos = RC_NEW_ARRAY(d->arena, const rc_value_info *, attribute->count);
    for (size_t i = 0; i < attribute->count; i++) {
        const rc_tensor *tensor = attribute->tensors[i];
        rc_fact fact = tensor ? rc_fact_of_tensor(d->arena, tensor) : RC_NO_FACT;
        infos[i] = describe_fact(d, (rc_str){0}, &fact, tensor);
    }
    return infos;
}

static const rc_graph_info *describe_graph(describer *d, const rc_graph *graph);

static const rc_graph_info **describe_graphs(describer *d, const rc_attribute *attribute)
{
    const rc_graph_info **infos = RC_NEW_ARRAY(d->arena, const rc_graph_info *, attribute->count);
    for (size_t i = 0; i < attribute->count; i++)
        infos[i] = describe_graph(d, attribute->graphs[i]);
    return infos;
}

static const rc_attribute_info *describe_attribute(describer *d, const rc_attribute *attribute)
{
    rc_attribute_info *info = RC_NEW(d->arena, rc_attribute_info);
    rc_attribute_type type = rc_item_type_of(attribute);
    info->name = terminated(d, attribute->name);
    info->type = (int)attribute->type;
    info->count = attribute->count;
    if (type == RC_ATTRIBUTE_FLOAT)
        info->floats = attribute->floats;
    else if (type == RC_ATTRIBUTE_INT)
        info->ints = attribute->ints;
    else if (type == RC_ATTRIBUTE_STRING)
        info->strings = describe_strings(d, attribute);
    else if (type == RC_ATTRIBUTE_TENSOR)
        info->tensors = describe_tensors(d, attribute);
    else if (type == RC_ATTRIBUTE_GRAPH)
        info->graphs = describe_graphs(d, attribute);
    else
        info->count = 0;
    return info;
}

static const rc_node_info *describe_node(describer *d, const rc_node *node)
{
    const rc_attribute_info **attributes =
        RC_NEW_ARRAY(d->arena, const rc_attribute_info *, node->attribute_count);
    for (size_t i = 0; i < node->attribute_count; i++)
        attributes[i] = describe_attribute(d, &node->attributes[i]);

    rc_node_info *info = RC_NEW(d->arena, rc_node_info);
    *info = (rc_node_info){
        .name = terminated(d, node->name),
        .type = terminated(d, node->label->type),
        .domain = terminated(d, node->label->domain),
        .inputs = describe_inputs(d, node),
        .outputs = describe_values(d, node->outputs, node->output_count),
        .attributes = attributes,
        .input_count = node->input_count,
        .output_count = node->output_count,
        .attribute_count = node->attribute_count,
    };
    return info;
}

static const rc_graph_info *describe_graph(describer *d, const rc_graph *graph)
{
    RC_VECTOR(const rc_node_info *) nodes = {0};
    RC_EACH_NODE (node, graph)
        RC_PUSH(d->arena, &nodes, describe_node(d, node));

    rc_graph_info *info = RC_NEW(d->arena, rc_graph_info);
    *info = (rc_graph_info){
        .inputs = describe_values(d, graph->inputs.items, graph->inputs.count),
        .outputs = describe_inputs(d, graph->results),
        .nodes = nodes.items,
        .input_count = graph->inputs.count,
        .output_count = graph->results->input_count,
        .node_count = nodes.count,
    };
    return info;
}

static void describe(void *data)
{
    describer *d = data;
    rc_require_intact(d->model);
    rc_arena_clear(d->arena);
    d->by_id = RC_NEW_ARRAY(d->model->context->call, const rc_value_info *, d->model->value_count);
    d->result = describe_graph(d, d->model->graph);
}

rc_status rc_model_describe(rc_model *model, const rc_graph_info **graph)
{
    describer d = {.model = model, .arena = model->history->description};
    rc_status status = rc_protect(model->context, describe, &d);
    *graph = d.result;
    return status;
}

typedef struct read_call {
    rc_context *context;
    const described_value *value;
    void *bytes;
} read_call;

static void read_data(void *data)
{
    const read_call *call = data;
    const rc_tensor *tensor = call->value->tensor;
    if (!tensor)
        rc_fail(call->context, RC_ERROR_ARGUMENT, "'%s' has no data; check has_data first",
                rc_printable(call->context->call, rc_str_of(call->value->info.name)));
    rc_tensor_read(call->context->call, tensor, 0, tensor->count, call->bytes);
}

rc_status rc_model_read_data(rc_model *model, const rc_value_info *value, void *bytes)
{
    return rc_protect(model->context, read_data,
                      &(read_call){model->context, (const described_value *)value, bytes});
}
