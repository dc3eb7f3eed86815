/* Reading an attribute, with any tensors and graphs that it holds. */
#include "model/onnx/reader.h"

/* In IR version 1 an attribute states no type, which follows from the field that is set. */
static int32_t type_of(const rc_reader *reader, const Rc__Attribute *message, rc_str span)
{
    if (message->type != 0)
        return message->type;
    /* Each of the ten oldest types has the field numbered one above it. As in protobuf, neither the
     * order of the fields nor an empty run of numbers makes a difference. */
    int32_t first = 0;
    RC_EACH_FIELD (field, reader->decoder, &rc__attribute__descriptor, span) {
        int32_t type = field.number <= RC_HELD_GRAPHS ? (int32_t)field.number - 1 : 0;
        bool is_empty_run =
            (type == RC_ATTRIBUTE_FLOATS || type == RC_ATTRIBUTE_INTS) && !field.contents.length;
        if (type && !is_empty_run && (!first || type < first))
            first = type;
    }
    return first;
}

static const rc_str *read_strings(rc_reader *reader, const ProtobufCBinaryData *items, size_t count)
{
    rc_str *strings = RC_NEW_ARRAY(reader->model->arena, rc_str, count);
    for (size_t i = 0; i < count; i++)
        strings[i] = rc_str_copy(reader->model->arena, rc_str_of_bytes(items[i]));
    return strings;
}

/* An absent value reads as protobuf's default, as it does in a runtime. */
static void read_plain_value(rc_reader *reader, const Rc__Attribute *message,
                             rc_attribute *attribute)
{
    rc_arena *arena = reader->model->arena;
    size_t count = 1;
    switch (attribute->type) {
    case RC_ATTRIBUTE_FLOAT:
        attribute->floats = RC_COPY(arena, float, &message->f, count);
        break;
    case RC_ATTRIBUTE_INT:
        attribute->ints = RC_COPY(arena, int64_t, &message->i, count);
        break;
    case RC_ATTRIBUTE_STRING:
        attribute->strings = read_strings(reader, &message->s, count);
        break;
    case RC_ATTRIBUTE_FLOATS:
        count = message->n_floats;
        attribute->floats = RC_COPY(arena, float, message->floats, count);
        break;
    case RC_ATTRIBUTE_INTS:
        count = message->n_ints;
        attribute->ints = RC_COPY(arena, int64_t, message->ints, count);
        break;
    case RC_ATTRIBUTE_STRINGS:
        count = message->n_strings;
        attribute->strings = read_strings(reader, message->strings, count);
        break;
    default:
        count = 0;
    }
    attribute->count = (uint32_t)count;
}

static const rc_tensor *read_held_tensor(rc_reader *reader, rc_str span)
{
    const Rc__Tensor *message = rc_read_message(reader, &rc__tensor__descriptor, span);
    rc_stored *stored = rc_read_tensor(reader->model->arena, reader->source, message, span);
    return stored->is_opaque ? NULL : &stored->tensor;
}

static void read_bulky_value(rc_reader *reader, rc_node *owner, rc_attribute *attribute)
{
    const rc_message_type *type = &rc__attribute__descriptor;
    rc_arena *arena = reader->model->arena;
    uint32_t number = rc_held_field(attribute);
    size_t count = 0;
    bool seen = false;
    RC_EACH_FIELD (field, reader->decoder, type, attribute->wire) {
        if (field.number == number) {
            rc_read_once(reader, &field, &seen);
            count++;
        } else if (rc_field_is_bulky(type, field.number)) {
            rc_check_opaque(reader, rc_field_message(&field), field.contents);
        }
    }
    if (number == 0)
        return;
    if (count == 0 && number == RC_HELD_GRAPH)
        rc_fail(reader->model->context, RC_ERROR_INPUT,
                "the attribute '%s' at byte %zu has no graph",
                rc_printable(reader->work, attribute->name),
                rc_decoder_offset(reader->decoder, attribute->wire));
    /* A tensor attribute that lacks its tensor gets a NULL item, and is copied as it is. */
    attribute->count = number == RC_HELD_TENSOR ? 1 : (uint32_t)count;

    if (rc_item_type_of(attribute) != RC_ATTRIBUTE_GRAPH) {
        const rc_tensor **next = RC_NEW_ARRAY(arena, const rc_tensor *, attribute->count);
        attribute->tensors = next;
        RC_EACH_FIELD (field, reader->decoder, type, attribute->wire)
            if (field.number == number)
                *next++ = read_held_tensor(reader, field.contents);
    } else {
        rc_graph **next = RC_NEW_ARRAY(arena, rc_graph *, count);
        attribute->graphs = next;
        RC_EACH_FIELD (field, reader->decoder, type, attribute->wire)
            if (field.number == number)
                *next++ = rc_read_graph(reader, owner, field.contents);
        if (owner && count > 0)
            owner->has_subgraphs = true;
    }
}

rc_attribute rc_read_attribute(rc_reader *reader, rc_node *owner, rc_str span)
{
    const Rc__Attribute *message = rc_read_message(reader, &rc__attribute__descriptor, span);
    rc_attribute attribute = {.name = rc_intern(reader, rc_str_of_bytes(message->name)),
                              .type = (rc_attribute_type)type_of(reader, message, span),
                              .reference =
                                  rc_intern(reader, rc_str_of_bytes(message->ref_attr_name)),
                              .wire = span};
    if (attribute.reference.length > 0 && reader->opsets == &reader->model->opsets)
        rc_fail(reader->model->context, RC_ERROR_INPUT,
                "the attribute '%s' at byte %zu refers to a caller's, but is not in a function",
                rc_printable(reader->work, attribute.name),
                rc_decoder_offset(reader->decoder, span));
    if (attribute.reference.length == 0)
        read_plain_value(reader, message, &attribute);
    read_bulky_value(reader, owner, &attribute);
    return attribute;
}
