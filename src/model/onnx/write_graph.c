/* Writing a graph. An unchanged one is copied whole; any other is written part by part. */
#include "model/onnx/writer.h"

static bool is_initializer_of(const rc_graph *graph, const rc_value *value)
{
    return value->is_initializer && value->graph == graph;
}

static bool lists_initializers(int64_t ir_version)
{
    return ir_version <= RC_LAST_LISTING_IR;
}

static bool lies_in(rc_str part, rc_str whole)
{
    return part.bytes && part.bytes >= whole.bytes && part.bytes <= whole.bytes + whole.length;
}

static bool was_initializer_of(const rc_graph *graph, const rc_value *value)
{
    return graph->wire && value->wire && lies_in(value->wire->initializer, graph->wire->span);
}

static bool nodes_are_unchanged(rc_writer *writer, const rc_graph *graph)
{
    size_t count = 0;
    RC_EACH_NODE (node, graph) {
        if (!lies_in(node->wire, graph->wire->span) || !rc_node_is_unchanged(writer, node) ||
            (node->previous && node->previous->wire.bytes > node->wire.bytes))
            return false;
        count++;
    }
    return count == graph->wire->node_count;
}

static bool initializers_are_unchanged(const rc_graph *graph)
{
    for (size_t i = 0; i < graph->initializers.count; i++) {
        const rc_value *value = graph->initializers.items[i];
        if (!is_initializer_of(graph, value) || !was_initializer_of(graph, value) ||
            value->is_renamed || value->initializer != value->wire->tensor)
            return false;
    }
    return graph->initializers.count == graph->wire->initializer_count;
}

static bool port_is_unchanged(rc_writer *writer, const rc_port *port, const rc_value *value)
{
    return value == port->value && !value->is_renamed && !rc_port_is_stale(writer, port);
}

static bool ports_are_unchanged(rc_writer *writer, const rc_graph *graph)
{
    const struct rc_graph_wire *wire = graph->wire;
    size_t next = 0;
    for (size_t i = 0; i < wire->inputs.count; i++) {
        const rc_port *port = &wire->inputs.items[i];
        if (port->is_constant ? !lists_initializers(writer->model->ir_version)
                              : next == graph->inputs.count ||
                                    !port_is_unchanged(writer, port, graph->inputs.items[next++]))
            return false;
    }
    if (next != graph->inputs.count || wire->has_lost_outputs ||
        graph->results->input_count != wire->outputs.count)
        return false;
    for (size_t i = 0; i < wire->outputs.count; i++)
        if (!port_is_unchanged(writer, &wire->outputs.items[i], rc_node_input(graph->results, i)))
            return false;
    return true;
}

static bool has_stale_value_info(rc_writer *writer, const rc_graph *graph)
{
    RC_EACH_NODE (node, graph)
        for (size_t i = 0; i < node->output_count; i++)
            if (rc_value_info_is_stale(writer, node->outputs[i]))
                return true;
    return false;
}

bool rc_graph_is_unchanged(rc_writer *writer, const rc_graph *graph)
{
    return graph->wire && !writer->encodes_afresh && writer->binding == RC_UNBOUND &&
           ports_are_unchanged(writer, graph) && initializers_are_unchanged(graph) &&
           nodes_are_unchanged(writer, graph) && !has_stale_value_info(writer, graph);
}

/* Up to IR version 3 an initializer must be an input, and a subgraph cannot gain inputs. */
static bool needs_constant_node(const rc_writer *writer, const rc_value *value)
{
    return lists_initializers(writer->model->ir_version) && value->graph->owner &&
           value->initializer && !value->is_input && !was_initializer_of(value->graph, value);
}

static void write_constant_node(rc_writer *writer, rc_value *value)
{
    rc_attribute attribute = {.name = rc_str_of("value"),
                              .type = RC_ATTRIBUTE_TENSOR,
                              .count = 1,
                              .tensors = &value->initializer};
    rc_write_node(writer, RC_GRAPH_NODE,
                  &(rc_node){.label = &(rc_label){.type = rc_str_of("Constant")},
                             .outputs = &value,
                             .output_count = 1,
                             .attributes = &attribute,
                             .attribute_count = 1});
}

/* The graph's list may hold removed initializers, and repeats. The result has neither. */
static rc_values live_initializers(rc_writer *writer, const rc_graph *graph)
{
    rc_values live = {0};
    for (size_t i = 0; i < graph->initializers.count; i++) {
        rc_value *value = graph->initializers.items[i];
        if (is_initializer_of(graph, value) && !writer->is_listed[value->id]) {
            writer->is_listed[value->id] = true;
            RC_PUSH(writer->arena, &live, value);
        }
    }
    for (size_t i = 0; i < live.count; i++)
        writer->is_listed[live.items[i]->id] = false;
    return live;
}

static void write_input(rc_writer *writer, const rc_value *value)
{
    if (writer->is_listed[value->id])
        return;
    writer->is_listed[value->id] = true;
    bool is_declared = value->wire && value->graph->wire &&
                       lies_in(value->wire->declaration, value->graph->wire->span);
    rc_write_port(writer, RC_GRAPH_INPUT, value,
                  is_declared ? value->wire->declaration : (rc_str){0});
}

static void write_inputs(rc_writer *writer, const rc_graph *graph, const rc_values *initializers)
{
    bool lists = lists_initializers(writer->model->ir_version);
    size_t next = 0;
    /* Constants that were listed keep their places among the true inputs. */
    for (size_t i = 0; lists && graph->wire && i < graph->wire->inputs.count; i++) {
        const rc_port *port = &graph->wire->inputs.items[i];
        if (port->is_constant && is_initializer_of(graph, port->value))
            write_input(writer, port->value);
        else if (!port->is_constant && next < graph->inputs.count)
            write_input(writer, graph->inputs.items[next++]);
    }
    for (; next < graph->inputs.count; next++)
        write_input(writer, graph->inputs.items[next]);
    for (size_t i = 0; lists && !graph->owner && i < initializers->count; i++)
        write_input(writer, initializers->items[i]);
}

/* A subgraph's outputs match their old declarations by position, and the model's by name. */
static void write_outputs(rc_writer *writer, const rc_graph *graph)
{
    rc_ports ports = graph->wire ? graph->wire->outputs : (rc_ports){0};
    size_t count = graph->results->input_count;
    bool by_position = graph->owner && ports.count == count;
    rc_map by_name = {.table.arena = writer->arena};
    for (size_t i = 0; !by_position && i < ports.count; i++)
        *rc_map_slot(&by_name, ports.items[i].name) = &ports.items[i];

    for (size_t i = 0; i < count; i++) {
        const rc_value *value = rc_node_input(graph->results, i);
        const rc_port *port = by_position ? &ports.items[i] : rc_map_get(&by_name, value->name);
        rc_write_port(writer, RC_GRAPH_OUTPUT, value, port ? port->span : (rc_str){0});
    }
}

static void write_value_infos(rc_writer *writer, const rc_graph *graph,
                              const rc_values *initializers)
{
    for (size_t i = 0; i < initializers->count; i++)
        if (!writer->is_listed[initializers->items[i]->id])
            rc_write_value_info(writer, initializers->items[i]);
    RC_EACH_NODE (node, graph)
        for (size_t i = 0; i < node->output_count; i++)
            rc_write_value_info(writer, node->outputs[i]);
}

static void write_other_fields(rc_writer *writer, const rc_graph *graph)
{
    if (graph->wire) {
        for (size_t i = 0; i < graph->wire->other_fields.count; i++)
            rc_output_copy(&writer->plan, graph->wire->other_fields.items[i].whole);
        return;
    }
    /* ONNX wants every graph to have a name. */
    Rc__Graph message = RC__GRAPH__INIT;
    rc_set_text(&message.has_name, &message.name,
                graph->name.length ? graph->name : rc_str_of("graph"));
    rc_output_pack(&writer->plan, &message.base);
}

void rc_write_graph(rc_writer *writer, uint32_t number, const rc_graph *graph)
{
    if (rc_graph_is_unchanged(writer, graph)) {
        rc_pass_message_through(writer, number, &rc__graph__descriptor, graph->wire->span);
        return;
    }
    rc_mark mark = rc_output_begin(&writer->plan, number);
    rc_values initializers = live_initializers(writer, graph);
    for (size_t i = 0; i < initializers.count; i++)
        if (needs_constant_node(writer, initializers.items[i]))
            write_constant_node(writer, initializers.items[i]);
    RC_EACH_NODE (node, graph)
        rc_write_node(writer, RC_GRAPH_NODE, node);
    write_other_fields(writer, graph);
    for (size_t i = 0; i < initializers.count; i++)
        if (!needs_constant_node(writer, initializers.items[i]))
            rc_write_initializer(writer, initializers.items[i]);
    write_inputs(writer, graph, &initializers);
    write_outputs(writer, graph);
    write_value_infos(writer, graph, &initializers);
    rc_output_end(&writer->plan, mark);
}
