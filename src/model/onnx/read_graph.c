/* Reading a graph: its initializers, inputs, outputs and value_info. */
#include "model/onnx/reader.h"

typedef struct graph_reader {
    rc_reader *reader;
    rc_graph *graph;
    struct rc_graph_wire *wire;
    rc_str value_infos; /* the span from the first value_info to the last */
} graph_reader;

static struct rc_value_wire *wire_of(rc_value *value)
{
    if (!value->wire)
        value->wire = RC_NEW(value->graph->model->wire_arena, struct rc_value_wire);
    return value->wire;
}

static rc_value *add_initializer(graph_reader *reading, const Rc__Tensor *message, rc_str span)
{
    rc_graph *graph = reading->graph;
    rc_value *value = rc_define(reading->reader, graph, rc_str_of_bytes(message->name), span);
    value->is_initializer = true;
    wire_of(value)->initializer = span;
    RC_PUSH(graph->model->arena, &graph->initializers, value);
    reading->wire->initializer_count++;
    return value;
}

/* Gives a dtype and a shape to an initializer whose contents rulec cannot read. */
static void learn_shape(rc_reader *reader, rc_value *value, int32_t dtype, const int64_t *sizes,
                        size_t rank)
{
    rc_dim *dims = RC_NEW_ARRAY(reader->scratch, rc_dim, rank);
    for (size_t i = 0; i < rank; i++)
        dims[i] = sizes[i] < 0 ? RC_DIM_UNKNOWN : rc_dim_of(sizes[i]);
    rc_fact news = {.dtype = rc_dtype_of_number(dtype), .rank = (int)rank, .dims = dims};
    rc_fact_learn(reader->model->arena, reader->model->symbols, &value->fact, &news);
}

static void read_initializer(graph_reader *reading, rc_str span)
{
    rc_reader *reader = reading->reader;
    const Rc__Tensor *message = rc_read_message(reader, &rc__tensor__descriptor, span);
    rc_value *value = add_initializer(reading, message, span);
    rc_stored *stored = rc_read_tensor(reader->model->arena, reader->source, message, span);
    if (stored->is_opaque) {
        learn_shape(reader, value, message->data_type, message->dims, message->n_dims);
        return;
    }
    value->initializer = value->wire->tensor = &stored->tensor;
    value->fact = rc_fact_of_tensor(reader->model->arena, &stored->tensor);
}

static void read_sparse_initializer(graph_reader *reading, rc_str span)
{
    rc_reader *reader = reading->reader;
    const rc_message_type *type = &rc__sparse_tensor__descriptor;
    rc_check_opaque(reader, type, span);
    rc_str values = {0};
    bool seen = false;
    RC_EACH_FIELD (field, reader->decoder, type, span) {
        if (field.number == RC_SPARSE_VALUES) {
            rc_read_once(reader, &field, &seen);
            values = field.contents;
        }
    }
    const Rc__SparseTensor *sparse = rc_read_message(reader, type, span);
    const Rc__Tensor *message =
        rc_unpack(reader->scratch, reader->decoder, &rc__tensor__descriptor, values);
    rc_value *value = add_initializer(reading, message, span);
    value->wire->is_sparse = true;
    learn_shape(reader, value, message->data_type, sparse->dims, sparse->n_dims);
}

/* Defines the value of an initializer or the outputs of a node. Any other field is only located
 * now, and is read later. */
static void read_field(graph_reader *reading, const rc_part *field)
{
    rc_arena *arena = reading->graph->model->wire_arena;
    struct rc_graph_wire *wire = reading->wire;
    switch (field->number) {
    case RC_GRAPH_NODE:
        rc_declare_node(reading->reader, reading->graph, field->contents);
        wire->node_count++;
        break;
    case RC_GRAPH_INITIALIZER:
        read_initializer(reading, field->contents);
        break;
    case RC_GRAPH_SPARSE_INITIALIZER:
        read_sparse_initializer(reading, field->contents);
        break;
    case RC_GRAPH_INPUT:
        RC_PUSH(arena, &wire->inputs, (rc_port){.span = field->contents});
        break;
    case RC_GRAPH_OUTPUT:
        RC_PUSH(arena, &wire->outputs, (rc_port){.span = field->contents});
        break;
    case RC_GRAPH_VALUE_INFO:
        if (!reading->value_infos.bytes)
            reading->value_infos.bytes = field->whole.bytes;
        reading->value_infos.length =
            (size_t)(field->whole.bytes - reading->value_infos.bytes) + field->whole.length;
        break;
    default:
        RC_PUSH(arena, &wire->other_fields,
                rc_first_field(reading->reader->decoder, &rc__graph__descriptor, field->whole));
    }
}

static rc_dim read_dim(rc_reader *reader, const Rc__Dimension *dim)
{
    /* Some producers write 0 or -1 for a size that the caller chooses. */
    if (dim->value_case == RC__DIMENSION__VALUE_DIM_VALUE && dim->dim_value > 0)
        return rc_dim_of(dim->dim_value);
    if (dim->value_case != RC__DIMENSION__VALUE_DIM_PARAM)
        return RC_DIM_UNKNOWN;
    /* Exporters write these for every size that they do not know, equal or not. */
    static const char *const placeholders[] = {"", "?", "*", "-1", "None"};
    rc_str name = rc_str_of_bytes(dim->dim_param);
    for (size_t i = 0; i < RC_COUNT(placeholders); i++)
        if (rc_str_is(name, placeholders[i]))
            return RC_DIM_UNKNOWN;
    return rc_dim_named(reader->model->symbols, rc_intern(reader, name));
}

static void learn_declared(rc_reader *reader, rc_value *value, const Rc__ValueInfo *message,
                           bool trusts_shape)
{
    const Rc__TensorType *type = rc_declared_tensor(message);
    if (!type)
        return;
    rc_fact news = RC_NO_FACT;
    news.dtype = rc_dtype_of_number(type->elem_type);
    if (trusts_shape && type->shape) {
        rc_dim *dims = RC_NEW_ARRAY(reader->scratch, rc_dim, type->shape->n_dim);
        for (size_t i = 0; i < type->shape->n_dim; i++)
            dims[i] = read_dim(reader, type->shape->dim[i]);
        news.rank = (int)type->shape->n_dim;
        news.dims = dims;
    }
    rc_fact_learn(reader->model->arena, reader->model->symbols, &value->fact, &news);
}

static void read_input(graph_reader *reading, rc_port *port)
{
    rc_reader *reader = reading->reader;
    rc_graph *graph = reading->graph;
    const Rc__ValueInfo *message = rc_read_message(reader, &rc__value_info__descriptor, port->span);
    rc_str name = rc_str_of_bytes(message->name);
    rc_value *value = rc_look_up(reader, graph, name);
    bool has_default =
        value && value->graph == graph && value->is_initializer && !value->wire->declaration.bytes;
    if (!has_default)
        value = rc_define(reader, graph, name, port->span);
    wire_of(value)->declaration = port->span;
    port->value = value;
    port->name = value->name;
    port->is_constant = has_default && reader->model->ir_version <= RC_LAST_LISTING_IR;
    if (port->is_constant)
        return;

    /* A caller may override the default with anything that the declaration allows. */
    value->fact = RC_NO_FACT;
    value->is_input = true;
    RC_PUSH(graph->model->arena, &graph->inputs, value);
    learn_declared(reader, value, message, graph == reader->model->graph);
}

/* Only an unknown operator's output takes its declared dtype. Inference finds all the others. */
static void learn_dtype_if_foreign(graph_reader *reading, rc_value *value, rc_str span)
{
    rc_reader *reader = reading->reader;
    if (value->graph == reading->graph && value->producer && !value->producer->op)
        learn_declared(reader, value, rc_read_message(reader, &rc__value_info__descriptor, span),
                       false);
}

static void read_outputs(graph_reader *reading)
{
    rc_reader *reader = reading->reader;
    rc_ports *ports = &reading->wire->outputs;
    rc_value **values = RC_NEW_ARRAY(reader->work, rc_value *, ports->count);
    for (size_t i = 0; i < ports->count; i++) {
        rc_port *port = &ports->items[i];
        const Rc__ValueInfo *message =
            rc_read_message(reader, &rc__value_info__descriptor, port->span);
        rc_str name = rc_str_of_bytes(message->name);
        rc_value *value = rc_look_up(reader, reading->graph, name);
        if (!value)
            rc_fail(reader->model->context, RC_ERROR_INPUT,
                    "nothing defines the output '%s', declared at byte %zu",
                    rc_printable(reader->work, name),
                    rc_decoder_offset(reader->decoder, port->span));
        values[i] = port->value = value;
        port->name = value->name;
        if (!wire_of(value)->declaration.bytes)
            value->wire->declaration = port->span;
        learn_dtype_if_foreign(reading, value, port->span);
    }
    rc_graph_set_outputs(reading->graph, values, ports->count);
}

/* Most entries of value_info are never needed, so only the name is read now. */
static void read_value_info(graph_reader *reading, rc_str span)
{
    rc_str name = {0};
    RC_EACH_FIELD (field, reading->reader->decoder, &rc__value_info__descriptor, span)
        if (field.number == RC_VALUE_INFO_NAME)
            name = field.contents;
    rc_value *value = rc_look_up(reading->reader, reading->graph, name);
    if (!value || value->graph != reading->graph || wire_of(value)->declaration.bytes)
        return;
    value->wire->declaration = span;
    value->wire->is_in_value_info = true;
    learn_dtype_if_foreign(reading, value, span);
}

static void read_other_field(graph_reader *reading, const rc_field *field)
{
    rc_reader *reader = reading->reader;
    if (field->number == RC_GRAPH_NAME)
        reading->graph->name = rc_str_copy(reader->model->wire_arena, field->contents);
    if (!rc_field_message(field))
        return;
    const void *message = rc_read_message(reader, rc_field_message(field), field->contents);
    if (field->number != RC_GRAPH_ANNOTATION)
        return;
    const Rc__Annotation *annotation = message;
    rc_keep_name(reader, reading->graph, rc_str_of_bytes(annotation->tensor_name));
    for (size_t i = 0; i < annotation->n_quant_parameter_tensor_names; i++)
        rc_keep_name(reader, reading->graph,
                     rc_str_of_bytes(annotation->quant_parameter_tensor_names[i]->value));
}

static void read_fields(graph_reader *reading)
{
    rc_decoder *decoder = reading->reader->decoder;
    RC_EACH_PART (field, decoder, &rc__graph__descriptor, reading->wire->span) {
        read_field(reading, &field);
        rc_decoder_done_with(decoder, field.whole);
    }
}

static void read_value_infos(graph_reader *reading)
{
    rc_decoder *decoder = reading->reader->decoder;
    RC_EACH_PART (field, decoder, &rc__graph__descriptor, reading->value_infos) {
        if (field.number == RC_GRAPH_VALUE_INFO)
            read_value_info(reading, field.contents);
        rc_decoder_done_with(decoder, field.whole);
    }
}

/* Its frame stays on the stack for each level of subgraphs, so the loops over fields are apart. */
static void read_contents(graph_reader *reading)
{
    struct rc_graph_wire *wire = reading->wire;
    read_fields(reading);
    for (size_t i = 0; i < wire->inputs.count; i++)
        read_input(reading, &wire->inputs.items[i]);
    rc_complete_nodes(reading->reader, reading->graph);
    read_value_infos(reading);
    read_outputs(reading);
    for (size_t i = 0; i < wire->other_fields.count; i++)
        read_other_field(reading, &wire->other_fields.items[i]);
}

rc_graph *rc_read_graph(rc_reader *reader, rc_node *owner, rc_str span)
{
    rc_model *model = reader->model;
    if (reader->depth > RC_MAX_GRAPH_DEPTH)
        rc_fail(model->context, RC_ERROR_LIMIT,
                "subgraphs at byte %zu nest deeper than the limit of %d",
                rc_decoder_offset(reader->decoder, span), RC_MAX_GRAPH_DEPTH);
    /* The first graph to be read is the model's own, which rc_model_new has made. */
    rc_graph *graph = model->graph->wire ? rc_graph_new(model, owner) : model->graph;
    graph->wire = RC_NEW(model->wire_arena, struct rc_graph_wire);
    graph->wire->span = span;

    size_t scope = rc_enter_scope(reader);
    reader->needs_sort |= owner != NULL;
    reader->depth++;
    read_contents(&(graph_reader){reader, graph, graph->wire, {0}});
    reader->depth--;
    rc_leave_scope(reader, scope);
    return graph;
}
