/* Writing nodes. One that has changed starts from the message that it was read from, so that its
 * doc string, its metadata and the fields that we do not know all survive. */
#include <math.h>

#include "model/onnx/writer.h"

bool rc_node_is_unchanged(rc_writer *writer, const rc_node *node)
{
    if (!node->wire.bytes || node->is_edited || writer->encodes_afresh)
        return false;
    for (size_t i = 0; i < node->input_count; i++)
        if (node->inputs[i].value && node->inputs[i].value->is_renamed)
            return false;
    for (size_t i = 0; i < node->output_count; i++)
        if (node->outputs[i] && node->outputs[i]->is_renamed)
            return false;
    RC_EACH_SUBGRAPH (subgraph, node)
        if (!rc_graph_is_unchanged(writer, subgraph))
            return false;
    return true;
}

static void set_plain_value(rc_arena *scratch, Rc__Attribute *message,
                            const rc_attribute *attribute)
{
    bool is_new = !attribute->wire.bytes;
    switch (attribute->type) {
    case RC_ATTRIBUTE_FLOAT:
        message->has_f |= is_new || attribute->floats[0] != 0 || signbit(attribute->floats[0]);
        memcpy(&message->f, attribute->floats, sizeof(float));
        break;
    case RC_ATTRIBUTE_INT:
        message->has_i |= is_new || attribute->ints[0] != 0;
        message->i = attribute->ints[0];
        break;
    case RC_ATTRIBUTE_STRING:
        message->has_s |= is_new;
        rc_set_text(&message->has_s, &message->s, attribute->strings[0]);
        break;
    case RC_ATTRIBUTE_FLOATS:
        message->n_floats = attribute->count;
        message->floats = (float *)attribute->floats;
        break;
    case RC_ATTRIBUTE_INTS:
        message->n_ints = attribute->count;
        message->ints = (int64_t *)attribute->ints;
        break;
    case RC_ATTRIBUTE_STRINGS:
        message->n_strings = attribute->count;
        message->strings = RC_NEW_ARRAY(scratch, ProtobufCBinaryData, attribute->count);
        for (size_t i = 0; i < attribute->count; i++)
            message->strings[i] = rc_bytes_of_str(attribute->strings[i]);
        break;
    default:
        break;
    }
}

static void write_bulky_value(rc_writer *writer, const rc_attribute *attribute)
{
    const rc_message_type *type = &rc__attribute__descriptor;
    uint32_t number = rc_held_field(attribute);
    /* If any tensor is opaque, the loop at the end copies them all from the input. */
    for (size_t i = 0;
         number && rc_item_type_of(attribute) != RC_ATTRIBUTE_GRAPH && i < attribute->count; i++)
        if (!attribute->tensors[i])
            number = 0;
    for (size_t i = 0; number && i < attribute->count; i++) {
        if (rc_item_type_of(attribute) == RC_ATTRIBUTE_GRAPH)
            rc_write_graph(writer, number, attribute->graphs[i]);
        else
            rc_write_tensor(writer, number, attribute->tensors[i], NULL);
    }
    RC_EACH_FIELD (field, writer->decoder, type, attribute->wire)
        if (field.number != number && rc_field_is_bulky(type, field.number))
            rc_pass_through(writer, &field);
}

/* Most of the attributes that rules make, without the cost of protobuf-c. */
static void write_new_ints(rc_output_plan *plan, const rc_attribute *attribute)
{
    enum { NAME = 1, TYPE = 20 }; /* the values' field is numbered one above their type */
    rc_mark mark = rc_output_begin(plan, RC_NODE_ATTRIBUTE);
    rc_output_text(plan, NAME, attribute->name);
    for (size_t i = 0; i < attribute->count; i++)
        rc_output_int(plan, attribute->type + 1, attribute->ints[i]);
    rc_output_int(plan, TYPE, attribute->type);
    rc_output_end(plan, mark);
}

static void write_attribute(rc_writer *writer, const rc_attribute *attribute)
{
    if (!attribute->wire.bytes && !attribute->reference.length &&
        rc_item_type_of(attribute) == RC_ATTRIBUTE_INT) {
        write_new_ints(&writer->plan, attribute);
        return;
    }
    Rc__Attribute *message = rc_unpack_to_edit(writer, &rc__attribute__descriptor, attribute->wire);
    rc_set_text(&message->has_name, &message->name, attribute->name);
    if (!attribute->wire.bytes || message->type != 0) {
        message->has_type = true;
        message->type = (int32_t)attribute->type;
    }
    if (!rc_str_equal(rc_str_of_bytes(message->ref_attr_name), attribute->reference)) {
        message->has_ref_attr_name = false;
        rc_set_text(&message->has_ref_attr_name, &message->ref_attr_name, attribute->reference);
    }
    if (attribute->reference.length == 0)
        set_plain_value(writer->scratch, message, attribute);

    rc_mark mark = rc_output_begin(&writer->plan, RC_NODE_ATTRIBUTE);
    rc_output_pack(&writer->plan, &message->base);
    write_bulky_value(writer, attribute);
    rc_output_end(&writer->plan, mark);
}

static rc_str name_of(const rc_value *value)
{
    return value ? value->name : (rc_str){0};
}

/* The fields that few nodes have: the doc string, the domain, the metadata and unknown ones. */
static void write_rare_fields(rc_writer *writer, const rc_node *node)
{
    Rc__Node *message = rc_unpack_to_edit(writer, &rc__node__descriptor, node->wire);
    message->n_input = message->n_output = 0;
    message->has_name = message->has_op_type = false;
    rc_set_text(&message->has_overload, &message->overload, node->label->overload);
    if (!rc_str_equal(rc_plain_domain(message->domain), node->label->domain))
        rc_set_text(&message->has_domain, &message->domain, node->label->domain);
    rc_output_pack(&writer->plan, &message->base);
}

void rc_write_node(rc_writer *writer, uint32_t number, const rc_node *node)
{
    if (rc_node_is_unchanged(writer, node)) {
        rc_pass_message_through(writer, number, &rc__node__descriptor, node->wire);
        return;
    }
    bool has_name = node->name.length, has_type = node->label->type.length;
    bool has_rare_fields = node->label->domain.length || node->label->overload.length;
    RC_EACH_PART (part, writer->decoder, &rc__node__descriptor, node->wire) {
        has_name |= part.number == RC_NODE_NAME;
        has_type |= part.number == RC_NODE_TYPE;
        has_rare_fields |= part.number > RC_NODE_ATTRIBUTE;
    }

    rc_output_plan *plan = &writer->plan;
    rc_mark mark = rc_output_begin(plan, number);
    for (size_t i = 0; i < node->input_count; i++)
        rc_output_text(plan, RC_NODE_INPUT, name_of(node->inputs[i].value));
    for (size_t i = 0; i < node->output_count; i++)
        rc_output_text(plan, RC_NODE_OUTPUT, name_of(node->outputs[i]));
    if (has_name)
        rc_output_text(plan, RC_NODE_NAME, node->name);
    if (has_type)
        rc_output_text(plan, RC_NODE_TYPE, node->label->type);
    if (has_rare_fields)
        write_rare_fields(writer, node);
    for (size_t i = 0; i < node->attribute_count; i++)
        write_attribute(writer, &node->attributes[i]);
    rc_output_end(plan, mark);
    rc_decoder_done_with(writer->decoder, node->wire);
}
