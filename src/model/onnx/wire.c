#include "model/onnx/wire.h"

#include <limits.h>

#include "model/graph/graph.h"

enum {
    MAX_UNPACKED_DEPTH = 64, /* protobuf-c takes a kilobyte of stack for each level */
    /* A subgraph lies three messages below the graph that holds it. */
    MAX_VISITED_DEPTH = 3 * RC_MAX_GRAPH_DEPTH + MAX_UNPACKED_DEPTH
};

size_t rc_decoder_offset(const rc_decoder *decoder, rc_str span)
{
    return (size_t)((const unsigned char *)span.bytes - decoder->file->bytes);
}

void rc_decoder_release(rc_decoder *decoder)
{
    decoder->unreleased = 0;
    rc_file_release(decoder->file, decoder->file->bytes, decoder->file->size);
}

static _Noreturn void fail_at(const rc_decoder *decoder, rc_str place, const char *problem)
{
    rc_fail(decoder->context, RC_ERROR_INPUT, "not a valid ONNX model: %s at byte %zu", problem,
            rc_decoder_offset(decoder, place));
}

static rc_str take(rc_str *rest, size_t length)
{
    rc_str taken = {rest->bytes, length};
    rest->bytes += length;
    rest->length -= length;
    return taken;
}

static uint64_t next_long_varint(const rc_decoder *decoder, rc_str *rest)
{
    uint64_t number = 0;
    for (size_t i = 0; i < rest->length && i < 10; i++) {
        unsigned char byte = (unsigned char)rest->bytes[i];
        number |= (uint64_t)(byte & 0x7f) << (7 * i);
        if (byte < 0x80) {
            take(rest, i + 1);
            return number;
        }
    }
    fail_at(decoder, *rest, rest->length < 10 ? "a number is cut short" : "a number is too long");
}

uint64_t rc_next_varint(const rc_decoder *decoder, rc_str *rest)
{
    if (rest->length > 0 && (unsigned char)rest->bytes[0] < 0x80)
        return (unsigned char)take(rest, 1).bytes[0];
    return next_long_varint(decoder, rest);
}

static const ProtobufCFieldDescriptor *find_field(const rc_message_type *type, uint32_t number)
{
    /* Most messages number their fields from 1 without gaps. */
    if (number <= type->n_fields && type->fields[number - 1].id == number)
        return &type->fields[number - 1];
    return protobuf_c_message_descriptor_get_field(type, number);
}

static bool may_encode(const ProtobufCFieldDescriptor *known, ProtobufCWireType encoding)
{
    bool has_length = encoding == PROTOBUF_C_WIRE_TYPE_LENGTH_PREFIXED;
    if (known->type == PROTOBUF_C_TYPE_BYTES || known->type == PROTOBUF_C_TYPE_MESSAGE)
        return has_length;
    if (has_length)
        return known->label == PROTOBUF_C_LABEL_REPEATED;
    if (known->type == PROTOBUF_C_TYPE_FLOAT)
        return encoding == PROTOBUF_C_WIRE_TYPE_32BIT;
    if (known->type == PROTOBUF_C_TYPE_DOUBLE)
        return encoding == PROTOBUF_C_WIRE_TYPE_64BIT;
    return encoding == PROTOBUF_C_WIRE_TYPE_VARINT;
}

/* Returns the length of the field's contents. If it has a length prefix, takes that off `rest`. */
static uint64_t next_length(const rc_decoder *decoder, const rc_field *field, rc_str *rest)
{
    rc_str after = *rest;
    switch (field->encoding) {
    case PROTOBUF_C_WIRE_TYPE_LENGTH_PREFIXED:
        return rc_next_varint(decoder, rest);
    case PROTOBUF_C_WIRE_TYPE_VARINT:
        rc_next_varint(decoder, &after);
        return rest->length - after.length;
    case PROTOBUF_C_WIRE_TYPE_32BIT:
        return 4;
    case PROTOBUF_C_WIRE_TYPE_64BIT:
        return 8;
    }
    fail_at(decoder, field->whole, "a field has an unknown encoding");
}

__attribute__((noinline)) static bool next_any_field(const rc_decoder *decoder,
                                                     const rc_message_type *type, rc_str *rest,
                                                     rc_field *field)
{
    field->whole = *rest;
    uint64_t tag = rc_next_varint(decoder, rest);
    if (tag >> 3 == 0 || tag > UINT32_MAX)
        fail_at(decoder, field->whole, "a field has an impossible number");
    field->number = (uint32_t)(tag >> 3);
    field->encoding = (ProtobufCWireType)(tag & 7);
    field->known = find_field(type, field->number);

    uint64_t length = next_length(decoder, field, rest);
    if (field->known && !may_encode(field->known, field->encoding))
        fail_at(decoder, field->whole, "a field has the wrong encoding");
    if (length > rest->length) {
        bool at_end = rc_decoder_offset(decoder, *rest) + rest->length == decoder->file->size;
        fail_at(decoder, field->whole,
                at_end ? "the file is truncated; it ends inside the field"
                       : "a field is longer than its message");
    }
    field->contents = take(rest, (size_t)length);
    field->whole.length -= rest->length;
    return true;
}

bool rc_next_field(const rc_decoder *decoder, const rc_message_type *type, rc_str *rest,
                   rc_field *field)
{
    const unsigned char *bytes = (const unsigned char *)rest->bytes;
    if (rest->length < 2 || (bytes[0] | bytes[1]) >= 0x80)
        return rest->length > 0 && next_any_field(decoder, type, rest, field);

    /* Most fields are short texts and messages, with one byte each for the tag and the length. */
    uint32_t index = (bytes[0] >> 3) - 1U;
    const ProtobufCFieldDescriptor *known = index < type->n_fields ? &type->fields[index] : NULL;
    ProtobufCWireType encoding = (ProtobufCWireType)(bytes[0] & 7);
    if (encoding != PROTOBUF_C_WIRE_TYPE_LENGTH_PREFIXED || !known || known->id != index + 1 ||
        (known->type != PROTOBUF_C_TYPE_BYTES && known->type != PROTOBUF_C_TYPE_MESSAGE) ||
        bytes[1] > rest->length - 2)
        return next_any_field(decoder, type, rest, field);
    rc_str whole = take(rest, 2U + bytes[1]);
    *field = (rc_field){index + 1, encoding, known, whole, {whole.bytes + 2, whole.length - 2}};
    return true;
}

rc_field rc_first_field(const rc_decoder *decoder, const rc_message_type *type, rc_str span)
{
    rc_field field;
    next_any_field(decoder, type, &span, &field);
    return field;
}

static void visit_to_depth(const rc_decoder *decoder, const rc_message_type *type, rc_str span,
                           rc_visit_fn *visit, void *data, int depth_left)
{
    if (depth_left == 0)
        rc_fail(decoder->context, RC_ERROR_LIMIT,
                "messages at byte %zu nest deeper than the limit of %d",
                rc_decoder_offset(decoder, span), visit ? MAX_VISITED_DEPTH : MAX_UNPACKED_DEPTH);
    if (visit)
        visit(data, type, span);
    RC_EACH_FIELD (field, decoder, type, span)
        if (rc_field_message(&field))
            visit_to_depth(decoder, rc_field_message(&field), field.contents, visit, data,
                           depth_left - 1);
}

void rc_visit_messages(const rc_decoder *decoder, const rc_message_type *type, rc_str span,
                       rc_visit_fn *visit, void *data)
{
    visit_to_depth(decoder, type, span, visit, data, MAX_VISITED_DEPTH);
}

static uint32_t bulky_fields(const rc_message_type *type)
{
    if (type == &rc__node__descriptor)
        return 1U << RC_NODE_ATTRIBUTE;
    if (type == &rc__attribute__descriptor)
        return 1U << RC_HELD_TENSOR | 1U << RC_HELD_TENSORS | 1U << RC_HELD_GRAPH |
               1U << RC_HELD_GRAPHS | 1U << RC_HELD_SPARSE_TENSOR | 1U << RC_HELD_SPARSE_TENSORS;
    if (type == &rc__tensor__descriptor)
        return 1U << RC_DATA_FLOAT | 1U << RC_DATA_INT32 | 1U << RC_DATA_STRING |
               1U << RC_DATA_INT64 | 1U << RC_DATA_RAW | 1U << RC_DATA_DOUBLE |
               1U << RC_DATA_UINT64;
    if (type == &rc__sparse_tensor__descriptor)
        return 1U << RC_SPARSE_VALUES | 1U << RC_SPARSE_INDICES;
    if (type == &rc__function__descriptor)
        return 1U << RC_FUNCTION_NODE | 1U << RC_FUNCTION_DEFAULT | 1U << RC_FUNCTION_VALUE_INFO;
    if (type == &rc__model__descriptor)
        return 1U << RC_MODEL_GRAPH | 1U << RC_MODEL_TRAINING | 1U << RC_MODEL_FUNCTION;
    return 0;
}

bool rc_field_is_bulky(const rc_message_type *type, uint32_t number)
{
    return number < 32 && (bulky_fields(type) >> number & 1);
}

/* Copies the message only if a bulky field comes before a small one. */
static rc_str without_bulky_fields(rc_arena *scratch, const rc_decoder *decoder,
                                   const rc_message_type *type, rc_str span)
{
    size_t length = 0;
    bool has_gaps = false;
    RC_EACH_FIELD (field, decoder, type, span) {
        if (rc_field_is_bulky(type, field.number))
            continue;
        if (rc_field_message(&field))
            visit_to_depth(decoder, rc_field_message(&field), field.contents, NULL, NULL,
                           MAX_UNPACKED_DEPTH);
        has_gaps |= field.whole.bytes != span.bytes + length;
        length += field.whole.length;
    }
    if (length > INT_MAX)
        rc_fail(decoder->context, RC_ERROR_LIMIT,
                "the message at byte %zu passes the limit of 2 GiB for a model without its weights",
                rc_decoder_offset(decoder, span));
    if (!has_gaps)
        return (rc_str){span.bytes, length};

    char *copy = rc_alloc_raw(scratch, length, 1);
    char *next = copy;
    RC_EACH_FIELD (field, decoder, type, span)
        if (!rc_field_is_bulky(type, field.number))
            next = (char *)memcpy(next, field.whole.bytes, field.whole.length) + field.whole.length;
    return (rc_str){copy, length};
}

static void *allocate(void *arena, size_t size)
{
    return rc_alloc_raw(arena, size, 1);
}

static void free_nothing(void *arena, void *block)
{
    (void)arena;
    (void)block;
}

void *rc_unpack(rc_arena *scratch, const rc_decoder *decoder, const rc_message_type *type,
                rc_str span)
{
    rc_str small = without_bulky_fields(scratch, decoder, type, span);
    ProtobufCAllocator allocator = {allocate, free_nothing, scratch};
    void *message =
        protobuf_c_message_unpack(type, &allocator, small.length, (const uint8_t *)small.bytes);
    if (!message)
        fail_at(decoder, span, "a message is malformed");
    return message;
}
