/* Reading nodes and their attributes. */
#include "model/onnx/reader.h"
#include "model/ops/signature.h"

enum { LONGEST_SHARED_ATTRIBUTE = 96, MOST_SHARED_ATTRIBUTES = 1024 };

/* In IR version 1 an attribute states no type, which follows from the field that is set. */
static int32_t type_of(const rc_reader *reader, const Rc__Attribute *message, rc_str span)
{
    if (message->type != 0)
        return message->type;
    /* Each of the ten oldest types has the field numbered one above it. */
    RC_EACH_FIELD (field, reader->decoder, &rc__attribute__descriptor, span)
        if (field.number > RC_ATTRIBUTE_FLOAT && field.number <= RC_HELD_GRAPHS)
            return (int32_t)field.number - 1;
    return 0;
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
    rc_source_remember(reader->source, stored);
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

static rc_attribute decode_attribute(rc_reader *reader, rc_node *owner, rc_str span)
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

/* Short attributes are decoded once and cached, because
 * exporters repeat the same few axes, perms and small constants thousands of times. */
rc_attribute rc_read_attribute(rc_reader *reader, rc_node *owner, rc_str span)
{
    bool is_short = span.length <= LONGEST_SHARED_ATTRIBUTE;
    const rc_attribute *same = is_short ? rc_map_get(&reader->attributes, span) : NULL;
    rc_attribute attribute = same ? *same : decode_attribute(reader, owner, span);
    attribute.wire = span;
    if (is_short && !same && reader->attributes.table.count < MOST_SHARED_ATTRIBUTES &&
        rc_item_type_of(&attribute) != RC_ATTRIBUTE_GRAPH && attribute.reference.length == 0)
        *rc_map_slot(&reader->attributes, span) =
            RC_COPY(reader->work, rc_attribute, &attribute, 1);
    return attribute;
}

static void define_outputs(rc_reader *reader, rc_node *node)
{
    rc_str rest = node->wire;
    rc_field field;
    for (size_t index = 0; index < node->output_count;) {
        rc_next_field(reader->decoder, &rc__node__descriptor, &rest, &field);
        if (field.number != RC_NODE_OUTPUT)
            continue;
        if (field.contents.length > 0)
            rc_node_set_output(node, index,
                               rc_define(reader, node->graph, field.contents, node->wire));
        index++;
    }
}

/* A node's own fields are all strings, so they are read in place, without protobuf-c. */
void rc_declare_node(rc_reader *reader, rc_graph *graph, rc_str span)
{
    rc_arena *arena = graph->model->arena;
    size_t counts[RC_NODE_OVERLOAD + 1] = {0};
    rc_str last[RC_NODE_OVERLOAD + 1] = {{0}};
    RC_EACH_FIELD (field, reader->decoder, &rc__node__descriptor, span) {
        if (field.number < RC_COUNT(counts)) {
            counts[field.number]++;
            last[field.number] = field.contents;
        }
    }
    rc_node *node = rc_node_new(graph, counts[RC_NODE_INPUT], counts[RC_NODE_OUTPUT]);
    node->wire = span;
    node->name = last[RC_NODE_NAME].length ? rc_str_copy(arena, last[RC_NODE_NAME]) : (rc_str){0};
    node->type = rc_intern(reader, last[RC_NODE_TYPE]);
    node->domain = rc_intern(reader, rc_plain_domain(rc_bytes_of_str(last[RC_NODE_DOMAIN])));
    node->overload = rc_intern(reader, last[RC_NODE_OVERLOAD]);
    if (counts[RC_NODE_ATTRIBUTE] > 0)
        node->attributes = RC_NEW_ARRAY(arena, rc_attribute, counts[RC_NODE_ATTRIBUTE]);
    define_outputs(reader, node);
    rc_node_link(node, NULL);
}

static void connect_input(rc_reader *reader, rc_node *node, size_t index, rc_str name)
{
    if (name.length == 0)
        return;
    rc_value *value = rc_look_up(node->graph, name);
    if (!value)
        rc_fail(reader->model->context, RC_ERROR_INPUT, "%s reads '%s', which nothing defines",
                rc_node_describe(reader->work, node), rc_printable(reader->work, name));
    rc_node_set_input(node, index, value);
}

static void keep_sharded_names(rc_reader *reader, rc_node *node, rc_str span)
{
    const Rc__Placement *placement = rc_read_message(reader, &rc__placement__descriptor, span);
    for (size_t i = 0; i < placement->n_sharding_spec; i++)
        rc_keep_name(reader, node->graph,
                     rc_str_of_bytes(placement->sharding_spec[i]->tensor_name));
}

/* Runtimes disagree on which of two attributes with the same name counts. */
static void refuse_repeated_attributes(rc_reader *reader, const rc_node *node)
{
    rc_arena_clear(reader->scratch);
    rc_map seen = {.table.arena = reader->scratch};
    for (size_t i = 0; i < node->attribute_count; i++) {
        rc_attribute *attribute = &node->attributes[i];
        void **slot = rc_map_slot(&seen, attribute->name);
        if (*slot)
            rc_fail(reader->model->context, RC_ERROR_INPUT, "%s has the attribute '%s' twice",
                    rc_node_describe(reader->work, node),
                    rc_printable(reader->work, attribute->name));
        *slot = attribute;
    }
}

static void complete_node(rc_reader *reader, rc_node *node)
{
    size_t input_count = 0;
    RC_EACH_FIELD (field, reader->decoder, &rc__node__descriptor, node->wire) {
        if (field.number == RC_NODE_INPUT) {
            connect_input(reader, node, input_count++, field.contents);
        } else if (field.number == RC_NODE_ATTRIBUTE) {
            node->attributes[node->attribute_count] =
                rc_read_attribute(reader, node, field.contents);
            node->attribute_count++;
        } else if (field.number == RC_NODE_PLACEMENT) {
            keep_sharded_names(reader, node, field.contents);
        } else if (rc_field_message(&field)) {
            rc_check_opaque(reader, rc_field_message(&field), field.contents);
        }
    }
    if (node->attribute_count > 1)
        refuse_repeated_attributes(reader, node);
}

void rc_complete_nodes(rc_reader *reader, rc_graph *graph)
{
    RC_EACH_NODE (node, graph) {
        complete_node(reader, node);
        rc_resolve(node, reader->opsets);
        node->is_edited = false;
        rc_decoder_done_with(reader->decoder, node->wire);
    }
}
