/* Protobuf by hand, for models that no library would write. */
#ifndef RC_TESTS_ONNX_ENCODE_H
#define RC_TESTS_ONNX_ENCODE_H

#include "base/text.h"
#include "model/onnx/wire.h"

static inline void add_varint(rc_text *text, uint64_t number)
{
    do {
        char byte = (char)((number & 0x7f) | (number >= 0x80 ? 0x80 : 0));
        rc_text_add(text, (rc_str){&byte, 1});
    } while (number >>= 7);
}

static inline void add_field(rc_text *text, uint32_t number, ProtobufCWireType encoding,
                             rc_str contents)
{
    add_varint(text, (uint64_t)number << 3 | encoding);
    if (encoding == PROTOBUF_C_WIRE_TYPE_LENGTH_PREFIXED)
        add_varint(text, contents.length);
    rc_text_add(text, contents);
}

#endif
