/* Decoding a file one message at a time.
 *
 * protobuf-c copies all that it unpacks, has no limit on nesting, and does not say why it failed.
 * So each message is first walked and checked here, and protobuf-c gets only its small fields. */
#ifndef RC_MODEL_ONNX_WIRE_H
#define RC_MODEL_ONNX_WIRE_H

#include "base/file.h"
#include "grammar/onnx.pb-c.h"

/* The fields that we handle outside protobuf-c, as numbered in grammar/onnx.proto. */
enum {
    RC_MODEL_IR_VERSION = 1,
    RC_MODEL_GRAPH = 7,
    RC_MODEL_OPSET = 8,
    RC_MODEL_TRAINING = 20,
    RC_MODEL_FUNCTION = 25,

    RC_FUNCTION_NODE = 7,
    RC_FUNCTION_OPSET = 9,
    RC_FUNCTION_DEFAULT = 11,
    RC_FUNCTION_VALUE_INFO = 12,

    RC_GRAPH_NODE = 1,
    RC_GRAPH_NAME = 2,
    RC_GRAPH_INITIALIZER = 5,
    RC_GRAPH_INPUT = 11,
    RC_GRAPH_OUTPUT = 12,
    RC_GRAPH_VALUE_INFO = 13,
    RC_GRAPH_ANNOTATION = 14,
    RC_GRAPH_SPARSE_INITIALIZER = 15,

    RC_NODE_INPUT = 1,
    RC_NODE_OUTPUT = 2,
    RC_NODE_NAME = 3,
    RC_NODE_TYPE = 4,
    RC_NODE_ATTRIBUTE = 5,
    RC_NODE_DOMAIN = 7,
    RC_NODE_OVERLOAD = 8,
    RC_NODE_METADATA = 9,
    RC_NODE_PLACEMENT = 10,

    RC_HELD_TENSOR = 5, /* by an attribute */
    RC_HELD_GRAPH = 6,
    RC_HELD_TENSORS = 10,
    RC_HELD_GRAPHS = 11,
    RC_HELD_SPARSE_TENSOR = 22,
    RC_HELD_SPARSE_TENSORS = 23,

    RC_DATA_FLOAT = 4, /* of a tensor */
    RC_DATA_INT32 = 5,
    RC_DATA_STRING = 6,
    RC_DATA_INT64 = 7,
    RC_DATA_RAW = 9,
    RC_DATA_DOUBLE = 10,
    RC_DATA_UINT64 = 11,

    RC_SPARSE_VALUES = 1,
    RC_SPARSE_INDICES = 2,

    RC_TENSOR_DIM = 1,
    RC_TENSOR_DTYPE = 2,
    RC_TENSOR_NAME = 8,
    RC_ENTRY_KEY = 1,
    RC_VALUE_INFO_NAME = 1
};

enum { RC_DATA_IS_EXTERNAL = 1 }; /* as a tensor's data_location */

typedef ProtobufCMessageDescriptor rc_message_type;

typedef struct rc_decoder {
    rc_context *context;
    const rc_file *file;  /* every span lies in it */
    const char *position; /* where the span last read ends */
    size_t unreleased;    /* bytes read since the file's pages were last released */
} rc_decoder;

typedef struct rc_field {
    uint32_t number;
    ProtobufCWireType encoding;
    const ProtobufCFieldDescriptor *known; /* NULL if the message's type has no such field */
    rc_str whole;                          /* from the tag on */
    rc_str contents;                       /* after the tag and any length */
} rc_field;

/* Takes the first field off `rest`, the unread part of a message. False if `rest` is empty. */
bool rc_next_field(const rc_decoder *decoder, const rc_message_type *type, rc_str *rest,
                   rc_field *field);
/* The span must not be empty. */
rc_field rc_first_field(const rc_decoder *decoder, const rc_message_type *type, rc_str span);
/* Takes a varint off `rest`. */
uint64_t rc_next_varint(const rc_decoder *decoder, rc_str *rest);

#define RC_EACH_FIELD(field, decoder, type, span)                                   \
    for (rc_str field##_rest = (span), *field##_once = &field##_rest; field##_once; \
         field##_once = NULL)                                                       \
        for (rc_field field; rc_next_field(decoder, type, &field##_rest, &field);)

/* A field of a graph or a node. Those have only texts and messages, so a field with a length is
 * valid whatever its number, and the usual one can be taken without a look at the descriptor. */
typedef struct rc_part {
    uint32_t number;
    rc_str whole, contents;
} rc_part;

static inline bool rc_take_part(rc_str *rest, uint32_t number, size_t header, size_t length,
                                rc_part *part)
{
    *part = (rc_part){number, {rest->bytes, header + length}, {rest->bytes + header, length}};
    rest->bytes += header + length;
    rest->length -= header + length;
    return true;
}

/* As rc_next_field, and several times as fast. */
__attribute__((always_inline)) static inline bool
rc_next_part(const rc_decoder *decoder, const rc_message_type *type, rc_str *rest, rc_part *part)
{
    /* The usual field has one byte for its tag, and one or two for its length. */
    const unsigned char *bytes = (const unsigned char *)rest->bytes;
    if (__builtin_expect(rest->length > 2 &&
                             (bytes[0] & 0x87) == PROTOBUF_C_WIRE_TYPE_LENGTH_PREFIXED &&
                             bytes[0] >= 8,
                         1)) {
        size_t length = bytes[1];
        if (__builtin_expect(length < 0x80 && 2 + length <= rest->length, 1))
            return rc_take_part(rest, bytes[0] >> 3, 2, length, part);
        length += ((size_t)bytes[2] << 7) - 0x80;
        if (bytes[1] >= 0x80 && bytes[2] < 0x80 && 3 + length <= rest->length)
            return rc_take_part(rest, bytes[0] >> 3, 3, length, part);
    }
    if (rest->length == 0)
        return false;
    rc_field field = rc_first_field(decoder, type, *rest);
    return rc_take_part(rest, field.number, field.whole.length - field.contents.length,
                        field.contents.length, part);
}

#define RC_EACH_PART(part, decoder, type, span)                                 \
    for (rc_str part##_rest = (span), *part##_once = &part##_rest; part##_once; \
         part##_once = NULL)                                                    \
        for (rc_part part; rc_next_part(decoder, type, &part##_rest, &part);)

/* The type of the message that a field holds, or NULL. */
static inline const rc_message_type *rc_field_message(const rc_field *field)
{
    bool is_message = field->known && field->known->type == PROTOBUF_C_TYPE_MESSAGE;
    return is_message ? field->known->descriptor : NULL;
}

/* Whether rc_unpack leaves the field out: weights, graphs, and whatever may hold them. */
bool rc_field_is_bulky(const rc_message_type *type, uint32_t number);
/* The message without its bulky fields. An empty span gives an empty message. */
void *rc_unpack(rc_arena *scratch, const rc_decoder *decoder, const rc_message_type *type,
                rc_str span);

typedef void rc_visit_fn(void *data, const rc_message_type *type, rc_str span);

/* Checks a message and all that it holds, and visits each of them. */
void rc_visit_messages(const rc_decoder *decoder, const rc_message_type *type, rc_str span,
                       rc_visit_fn *visit, void *data);

/* Lets the system drop the file's pages from memory. */
void rc_decoder_release(rc_decoder *decoder);

/* Counts a span as read. Now and then this releases the file's pages, so that mapped weights
 * do not pile up in memory. */
static inline void rc_decoder_done_with(rc_decoder *decoder, rc_str span)
{
    enum { RELEASE_INTERVAL = 256 << 10, LONGEST_GAP = 64 << 10, JUMP = 4096 };
    if (span.length == 0)
        return;
    /* What was skipped has been mapped too. A jump counts for little, so that reading out of order
     * does not release the pages at every step. */
    size_t gap = (uintptr_t)span.bytes - (uintptr_t)decoder->position;
    decoder->position = span.bytes + span.length;
    decoder->unreleased += span.length + (gap < LONGEST_GAP ? gap : JUMP);
    if (decoder->unreleased >= RELEASE_INTERVAL)
        rc_decoder_release(decoder);
}

size_t rc_decoder_offset(const rc_decoder *decoder, rc_str span);

static inline rc_str rc_str_of_bytes(ProtobufCBinaryData bytes)
{
    return (rc_str){(const char *)bytes.data, bytes.len};
}

static inline ProtobufCBinaryData rc_bytes_of_str(rc_str text)
{
    return (ProtobufCBinaryData){text.length, (uint8_t *)text.bytes};
}

#endif
