/* Finding a tensor's elements, which stay in the file unless they have to be decoded. */
#include <inttypes.h>
#include <stdio.h>

#include "model/onnx/source.h"

/* Small tensors are copied out of the file. They are read often, and each read would map a page. */
enum { LARGEST_COPIED = 128 };

typedef struct tensor_reader {
    rc_arena *arena;
    rc_onnx_source *source;
    const Rc__Tensor *message;
    rc_str span;
    rc_tensor *tensor;
} tensor_reader;

/* All the fields of a tensor that have one number. */
typedef struct field_summary {
    size_t count;
    size_t length; /* of their contents together */
    rc_str last;
} field_summary;

void rc_fail_tensor(const rc_onnx_source *source, const Rc__Tensor *message, rc_str span,
                    const char *format, ...)
{
    char problem[512];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(problem, sizeof problem, format, arguments);
    va_end(arguments);
    rc_str name = rc_str_of_bytes(message->name);
    rc_fail(source->decoder.context, RC_ERROR_INPUT, "%s at byte %zu %s",
            name.length ? rc_format(source->arena, "tensor '%s'", rc_printable(source->arena, name))
                        : "the tensor",
            rc_decoder_offset(&source->decoder, span), problem);
}

static void check_amount(const tensor_reader *reader, uint64_t found, uint64_t needed,
                         const char *unit)
{
    if (found != needed)
        rc_fail_tensor(reader->source, reader->message, reader->span,
                       "has %" PRIu64 " %s of data, but its type and shape need %" PRIu64, found,
                       unit, needed);
}

static field_summary summarize_fields(const tensor_reader *reader, uint32_t number)
{
    field_summary found = {0};
    RC_EACH_FIELD (field, &reader->source->decoder, &rc__tensor__descriptor, reader->span)
        if (field.number == number)
            found = (field_summary){found.count + 1, found.length + field.contents.length,
                                    field.contents};
    return found;
}

static void point_into_model(const tensor_reader *reader, rc_str bytes)
{
    if (bytes.length <= LARGEST_COPIED) {
        reader->tensor->bytes = rc_str_copy(reader->arena, bytes).bytes;
    } else {
        reader->tensor->bytes = bytes.bytes;
        reader->tensor->file = reader->source->decoder.file;
    }
}

static void read_strings(const tensor_reader *reader)
{
    size_t count = summarize_fields(reader, RC_DATA_STRING).count;
    check_amount(reader, count, (uint64_t)reader->tensor->count, "strings");
    rc_str *next = RC_NEW_ARRAY(reader->arena, rc_str, count);
    reader->tensor->bytes = next;
    RC_EACH_FIELD (field, &reader->source->decoder, &rc__tensor__descriptor, reader->span)
        if (field.number == RC_DATA_STRING)
            *next++ = field.contents;
}

/* Floats and doubles have the same bytes as in raw_data, and nearly always come in one run. */
static void read_fixed(const tensor_reader *reader, uint32_t number)
{
    field_summary runs = summarize_fields(reader, number);
    check_amount(reader, runs.length, rc_tensor_size(reader->tensor), "bytes");
    if (runs.count <= 1) {
        point_into_model(reader, runs.last);
        return;
    }
    rc_text joined = {.arena = reader->arena};
    RC_EACH_FIELD (field, &reader->source->decoder, &rc__tensor__descriptor, reader->span)
        if (field.number == number)
            rc_text_add(&joined, field.contents);
    reader->tensor->bytes = rc_text_string(&joined);
}

static void store_entry(unsigned char *bytes, uint64_t index, int bits, uint64_t entry)
{
    if (bits % 8 == 0) {
        memcpy(bytes + index * (size_t)(bits / 8), &entry, (size_t)(bits / 8));
        return;
    }
    for (uint64_t bit = 0, place = index * (size_t)bits; bit < (uint64_t)bits; bit++, place++)
        bytes[place / 8] |= (unsigned char)((entry >> bit & 1) << place % 8);
}

/* An entry is one element, except that elements of 2 and 4 bits come packed into bytes. */
static void read_varints(const tensor_reader *reader, uint32_t number)
{
    rc_tensor *tensor = reader->tensor;
    const rc_decoder *decoder = &reader->source->decoder;
    int bits = rc_dtype_bits(tensor->dtype);
    uint64_t size = rc_tensor_size(tensor);
    uint64_t needed = bits <= 4 ? size : (uint64_t)tensor->count;
    if (bits <= 4)
        bits = 8;

    /* Each entry takes at least a byte, so a false shape cannot cause a huge allocation. */
    bool may_fit = needed <= summarize_fields(reader, number).length;
    unsigned char *bytes = rc_alloc(reader->arena, may_fit ? (size_t)size + 1 : 1, 1);
    uint64_t found = 0;
    RC_EACH_FIELD (field, decoder, &rc__tensor__descriptor, reader->span) {
        for (rc_str rest = field.contents; field.number == number && rest.length > 0; found++) {
            uint64_t entry = rc_next_varint(decoder, &rest);
            if (may_fit && found < needed)
                store_entry(bytes, found, bits, tensor->dtype == RC_BOOL ? entry != 0 : entry);
        }
    }
    check_amount(reader, found, needed, "entries");
    tensor->bytes = bytes;
}

static void read_typed(const tensor_reader *reader)
{
    rc_dtype dtype = reader->tensor->dtype;
    if (dtype == RC_F32 || dtype == RC_C64)
        read_fixed(reader, RC_DATA_FLOAT);
    else if (dtype == RC_F64 || dtype == RC_C128)
        read_fixed(reader, RC_DATA_DOUBLE);
    else if (dtype == RC_U32 || dtype == RC_U64)
        read_varints(reader, RC_DATA_UINT64);
    else
        read_varints(reader, dtype == RC_I64 ? RC_DATA_INT64 : RC_DATA_INT32);
}

static void read_shape(const tensor_reader *reader)
{
    /* The limit keeps the size in bits within an int64_t, even for elements of 128 bits. */
    const int64_t most_elements = INT64_MAX / 128;
    const Rc__Tensor *message = reader->message;
    rc_tensor *tensor = reader->tensor;
    tensor->rank = (int)message->n_dims;
    tensor->dims = RC_COPY(reader->arena, int64_t, message->dims, message->n_dims);
    if (!rc_count_elements(tensor->rank, tensor->dims, &tensor->count) ||
        tensor->count > most_elements)
        rc_fail_tensor(reader->source, message, reader->span,
                       "has a negative dimension, or a size that overflows");
}

static void read_elements(const tensor_reader *reader, bool is_external)
{
    rc_tensor *tensor = reader->tensor;
    if (tensor->dtype == RC_STRING) {
        if (is_external)
            rc_fail_tensor(reader->source, reader->message, reader->span,
                           "holds strings, which cannot be external data");
        read_strings(reader);
        return;
    }
    uint64_t size = rc_tensor_size(tensor);
    if (is_external) {
        tensor->bytes = rc_external_bytes(reader->source, reader->message, reader->span,
                                          (int64_t)size, &tensor->file)
                            .bytes;
        return;
    }
    /* Where a file has both forms, ONNX Runtime takes raw_data. */
    field_summary raw = summarize_fields(reader, RC_DATA_RAW);
    if (raw.count == 0) {
        read_typed(reader);
        return;
    }
    check_amount(reader, raw.last.length, size, "bytes");
    point_into_model(reader, raw.last);
}

static void read_opaque(const tensor_reader *reader, bool is_external)
{
    const rc_file *file = reader->source->decoder.file;
    rc_str bytes = is_external
                       ? rc_external_bytes(reader->source, reader->message, reader->span, -1, &file)
                       : summarize_fields(reader, RC_DATA_RAW).last;
    int64_t count = (int64_t)bytes.length;
    *reader->tensor = (rc_tensor){.dtype = RC_U8,
                                  .rank = 1,
                                  .dims = RC_COPY(reader->arena, int64_t, &count, 1),
                                  .count = count,
                                  .bytes = bytes.bytes,
                                  .file = file};
}

rc_stored *rc_read_tensor(rc_arena *arena, rc_onnx_source *source, const Rc__Tensor *message,
                          rc_str span)
{
    rc_stored *stored = RC_NEW(arena, rc_stored);
    stored->source = source;
    stored->span = span;
    stored->tensor.dtype = rc_dtype_of_number(message->data_type);
    stored->is_external = message->data_location == RC_DATA_IS_EXTERNAL;
    stored->is_opaque = stored->tensor.dtype == RC_NO_DTYPE || message->segment ||
                        message->n_dims > RC_MAX_ELEMENTS;

    tensor_reader reader = {arena, source, message, span, &stored->tensor};
    read_shape(&reader);
    if (stored->is_opaque)
        read_opaque(&reader, stored->is_external);
    else
        read_elements(&reader, stored->is_external);
    stored->tensor.origin = stored;
    return stored;
}
