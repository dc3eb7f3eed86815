/* Planning the output of a whole model: its header, its graph and its functions. */
#include <sys/param.h>

#include "model/onnx/writer.h"

static bool has_name(const void *node, const void *name)
{
    return rc_str_equal(((const rc_node *)node)->name, *(const rc_str *)name);
}

static void rename_duplicates(rc_arena *parent, rc_graph *graph)
{
    rc_arena *scratch = rc_arena_new(parent);
    rc_table taken = {.arena = scratch};
    rc_nodes repeated = {0};
    RC_EACH_NODE (node, graph) {
        if (node->name.length == 0)
            continue;
        void **first = rc_table_place(&taken, rc_name_hash(node->name), has_name, &node->name);
        if (*first)
            RC_PUSH(scratch, &repeated, node);
        else
            *first = node;
    }
    size_t suffix = 0;
    for (size_t i = 0; i < repeated.count; i++) {
        rc_node *node = repeated.items[i];
        rc_text text = {.arena = scratch};
        rc_str name;
        do {
            text.length = 0;
            rc_text_add(&text, node->name);
            rc_text_printf(&text, "_%zu", ++suffix);
            name = rc_text_str(&text);
        } while (rc_table_find(&taken, rc_name_hash(name), has_name, &name));
        node->name = rc_str_copy(graph->model->arena, name);
        node->is_edited = true;
    }
    rc_arena_free(scratch);
}

/* ONNX Runtime refuses a graph in which two nodes have one name, as inlining can leave them. */
static void make_node_names_unique(rc_arena *scratch, rc_graph *graph)
{
    rename_duplicates(scratch, graph);
    if (!rc_may_have_subgraphs(graph->model))
        return;
    RC_EACH_NODE (node, graph)
        RC_EACH_SUBGRAPH (subgraph, node)
            make_node_names_unique(scratch, subgraph);
}

static bool opsets_are_equal(const rc_opsets *a, const rc_opsets *b)
{
    for (size_t i = 0; a->count == b->count && i < a->count; i++)
        if (a->items[i].version != b->items[i].version ||
            !rc_str_equal(a->items[i].domain, b->items[i].domain))
            return false;
    return a->count == b->count;
}

static void write_opsets(rc_writer *writer, uint32_t number, const rc_opsets *opsets)
{
    for (size_t i = 0; i < opsets->count; i++) {
        Rc__Opset message = RC__OPSET__INIT;
        rc_set_text(&message.has_domain, &message.domain, opsets->items[i].domain);
        message.has_version = true;
        message.version = opsets->items[i].version;
        rc_output_pack_field(&writer->plan, number, &message.base);
    }
}

static void write_ir_version(rc_writer *writer)
{
    Rc__Model message = RC__MODEL__INIT;
    message.has_ir_version = true;
    message.ir_version = writer->model->ir_version;
    rc_output_pack(&writer->plan, &message.base);
}

static void write_body(rc_writer *writer, const rc_function *function)
{
    RC_EACH_NODE (node, function->body)
        rc_write_node(writer, RC_FUNCTION_NODE, node);
    write_opsets(writer, RC_FUNCTION_OPSET, &function->opsets);
}

static void write_new_function(rc_writer *writer, const rc_function *function)
{
    const rc_graph *body = function->body;
    Rc__Function message = RC__FUNCTION__INIT;
    rc_set_text(&message.has_name, &message.name, function->name);
    rc_set_text(&message.has_domain, &message.domain, function->domain);
    rc_set_text(&message.has_overload, &message.overload, function->overload);
    message.input = RC_NEW_ARRAY(writer->arena, ProtobufCBinaryData, body->inputs.count);
    for (size_t i = 0; i < body->inputs.count; i++)
        message.input[message.n_input++] = rc_bytes_of_str(body->inputs.items[i]->name);
    message.output = RC_NEW_ARRAY(writer->arena, ProtobufCBinaryData, body->results->input_count);
    for (size_t i = 0; i < body->results->input_count; i++)
        message.output[message.n_output++] = rc_bytes_of_str(rc_node_input(body->results, i)->name);
    message.attribute =
        RC_NEW_ARRAY(writer->arena, ProtobufCBinaryData, function->attribute_names.count);
    for (size_t i = 0; i < function->attribute_names.count; i++)
        message.attribute[message.n_attribute++] =
            rc_bytes_of_str(function->attribute_names.items[i]);

    rc_mark mark = rc_output_begin(&writer->plan, RC_MODEL_FUNCTION);
    rc_output_pack(&writer->plan, &message.base);
    write_body(writer, function);
    rc_output_end(&writer->plan, mark);
}

static void write_function(rc_writer *writer, const rc_field *original, size_t index)
{
    /* Functions are only ever marked as removed, so they are still in the order of the file. */
    const rc_model *model = writer->model;
    if (index >= model->functions.count || model->functions.items[index].is_removed)
        return;
    const rc_function *function = &model->functions.items[index];
    if (!function->is_edited) {
        rc_pass_through(writer, original);
        return;
    }
    make_node_names_unique(writer->arena, function->body);
    rc_mark mark = rc_output_begin(&writer->plan, RC_MODEL_FUNCTION);
    RC_EACH_FIELD (field, writer->decoder, &rc__function__descriptor, function->wire)
        if (field.number != RC_FUNCTION_NODE && field.number != RC_FUNCTION_OPSET)
            rc_pass_through(writer, &field);
    write_body(writer, function);
    rc_output_end(&writer->plan, mark);
}

static void write_fields(rc_writer *writer)
{
    const rc_model *model = writer->model;
    const rc_file *file = writer->decoder->file;
    bool same_ir_version = model->ir_version == writer->source->ir_version;
    bool same_opsets = opsets_are_equal(&model->opsets, &writer->source->opsets);
    if (!same_ir_version)
        write_ir_version(writer);

    size_t function = 0;
    rc_str contents = {(const char *)file->bytes, file->size};
    RC_EACH_FIELD (field, writer->decoder, &rc__model__descriptor, contents) {
        bool is_replaced = (field.number == RC_MODEL_IR_VERSION && !same_ir_version) ||
                           (field.number == RC_MODEL_OPSET && !same_opsets);
        if (field.number == RC_MODEL_GRAPH)
            rc_write_graph(writer, RC_MODEL_GRAPH, model->graph);
        else if (field.number == RC_MODEL_FUNCTION)
            write_function(writer, &field, function++);
        else if (!is_replaced)
            rc_pass_through(writer, &field);
    }
    for (; function < model->functions.count; function++)
        if (!model->functions.items[function].is_removed)
            write_new_function(writer, &model->functions.items[function]);
    if (!same_opsets)
        write_opsets(writer, RC_MODEL_OPSET, &model->opsets);
}

void rc_lay_out_model(rc_writer *writer)
{
    rc_model *model = writer->model;
    rc_arena *arena = writer->arena;
    writer->source = model->wire ? model->wire : rc_source_new(model);
    writer->decoder = &writer->source->decoder;
    writer->scratch = rc_arena_new(arena);
    writer->plan = writer->data =
        (rc_output_plan){.input = writer->decoder->file, .bytes.arena = arena};
    /* Room that is never used costs nothing, and growing would copy the plan several times. */
    rc_text *bytes = &writer->plan.bytes;
    bytes->bytes =
        rc_reserve(arena, NULL, &bytes->capacity, MIN(writer->decoder->file->size, 2 << 20), 1);
    writer->placed.arena = arena;
    writer->is_listed = RC_NEW_ARRAY(arena, bool, model->value_count);
    writer->binding = rc_find_binding(writer);
    make_node_names_unique(arena, model->graph);
    if (model->graph->wire) {
        write_fields(writer);
        return;
    }
    /* The model was built in memory, although it may share subgraphs with one that was read. */
    write_ir_version(writer);
    rc_write_graph(writer, RC_MODEL_GRAPH, model->graph);
    write_opsets(writer, RC_MODEL_OPSET, &model->opsets);
}
