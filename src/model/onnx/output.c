#include "model/onnx/output.h"

enum {
    SMALLEST_HOLE = 512, /* below this, a system call costs more than the copy */
    LONGEST_PREFIX = 15,
    PROGRESS_STEP = 64 << 20
};

/* Makes room at the end of the bytes. */
static inline char *extend(rc_output_plan *plan, size_t length)
{
    rc_text *bytes = &plan->bytes;
    if (bytes->length + length >= bytes->capacity)
        bytes->bytes =
            rc_reserve(bytes->arena, bytes->bytes, &bytes->capacity, bytes->length + length + 1, 1);
    bytes->length += length;
    return bytes->bytes + bytes->length - length;
}

static void add_hole(rc_output_plan *plan, const rc_tensor *tensor, rc_str span)
{
    RC_PUSH(plan->bytes.arena, &plan->holes, (rc_hole){plan->bytes.length, tensor, span});
}

static void flush_pending(rc_output_plan *plan)
{
    if (plan->pending.length >= SMALLEST_HOLE)
        add_hole(plan, NULL, plan->pending);
    else if (plan->pending.length > 0)
        memcpy(extend(plan, plan->pending.length), plan->pending.bytes, plan->pending.length);
    plan->pending = (rc_str){0};
}

/* Room for new bytes, which the caller fills. */
static inline char *add(rc_output_plan *plan, size_t length)
{
    if (plan->pending.length)
        flush_pending(plan);
    plan->size += length;
    return extend(plan, length);
}

static inline size_t encode_varint(char *bytes, uint64_t number)
{
    size_t length = 0;
    for (; number >= 0x80; number >>= 7)
        bytes[length++] = (char)(number | 0x80);
    bytes[length++] = (char)number;
    return length;
}

static inline size_t encode_prefix(char prefix[LONGEST_PREFIX], uint32_t number, uint64_t size)
{
    size_t length =
        encode_varint(prefix, (uint64_t)number << 3 | PROTOBUF_C_WIRE_TYPE_LENGTH_PREFIXED);
    return length + encode_varint(prefix + length, size);
}

void rc_output_copy(rc_output_plan *plan, rc_str fields)
{
    if (plan->pending.length > 0 && plan->pending.bytes + plan->pending.length == fields.bytes) {
        plan->pending.length += fields.length;
    } else {
        flush_pending(plan);
        plan->pending = fields;
    }
    plan->size += fields.length;
}

void rc_output_copy_field(rc_output_plan *plan, uint32_t number, rc_str contents)
{
    char prefix[LONGEST_PREFIX];
    size_t length = encode_prefix(prefix, number, contents.length);
    /* If the input has the same tag and length, copying them lets adjacent fields merge. */
    bool has_room = (size_t)((const unsigned char *)contents.bytes - plan->input->bytes) >= length;
    if (has_room && memcmp(contents.bytes - length, prefix, length) == 0)
        rc_output_copy(plan, (rc_str){contents.bytes - length, length});
    else
        memcpy(add(plan, length), prefix, length);
    rc_output_copy(plan, contents);
}

void rc_output_pack(rc_output_plan *plan, const ProtobufCMessage *fields)
{
    protobuf_c_message_pack(fields,
                            (uint8_t *)add(plan, protobuf_c_message_get_packed_size(fields)));
}

void rc_output_pack_field(rc_output_plan *plan, uint32_t number, const ProtobufCMessage *contents)
{
    rc_mark mark = rc_output_begin(plan, number);
    rc_output_pack(plan, contents);
    rc_output_end(plan, mark);
}

void rc_output_int(rc_output_plan *plan, uint32_t number, int64_t value)
{
    char field[LONGEST_PREFIX];
    size_t length = encode_varint(field, (uint64_t)number << 3 | PROTOBUF_C_WIRE_TYPE_VARINT);
    length += encode_varint(field + length, (uint64_t)value);
    memcpy(add(plan, length), field, length);
}

void rc_output_text(rc_output_plan *plan, uint32_t number, rc_str text)
{
    char *room = add(plan, LONGEST_PREFIX + text.length);
    size_t length = encode_prefix(room, number, text.length);
    if (text.length)
        memcpy(room + length, text.bytes, text.length);
    plan->bytes.length -= LONGEST_PREFIX - length;
    plan->size -= LONGEST_PREFIX - length;
}

rc_mark rc_output_begin(rc_output_plan *plan, uint32_t number)
{
    flush_pending(plan);
    return (rc_mark){number, plan->bytes.length, plan->holes.count, plan->size};
}

void rc_output_end(rc_output_plan *plan, rc_mark mark)
{
    char prefix[LONGEST_PREFIX];
    size_t length = encode_prefix(prefix, mark.number, plan->size - mark.size);
    char *end = add(plan, length);
    char *start = plan->bytes.bytes + mark.position;
    memmove(start + length, start, (size_t)(end - start));
    memcpy(start, prefix, length);
    for (size_t i = mark.hole_count; i < plan->holes.count; i++)
        plan->holes.items[i].position += length;
}

void rc_output_tensor(rc_output_plan *plan, const rc_tensor *tensor)
{
    uint64_t size = rc_tensor_size(tensor);
    if (size == 0)
        return;
    flush_pending(plan);
    add_hole(plan, tensor, (rc_str){0});
    plan->size += size;
}

void rc_output_align(rc_output_plan *plan, size_t alignment)
{
    size_t length = (size_t)(-plan->size % alignment);
    memset(add(plan, length), 0, length);
}

static void write_span(const rc_output_plan *plan, rc_str span, rc_sink *sink)
{
    for (size_t done = 0; done < span.length; done += PROGRESS_STEP) {
        size_t left = span.length - done;
        rc_sink_copy(sink, plan->input, span.bytes + done,
                     left < PROGRESS_STEP ? left : PROGRESS_STEP);
        rc_progress(rc_arena_context(plan->bytes.arena), "writing", rc_sink_size(sink), plan->size);
    }
}

void rc_output_write(rc_output_plan *plan, rc_sink *sink)
{
    rc_arena *arena = plan->bytes.arena;
    const char *end = add(plan, 0);
    const char *next = plan->bytes.bytes;
    rc_sink_expect(sink, plan->size);
    rc_file_release(plan->input, plan->input->bytes, plan->input->size);
    for (size_t i = 0; i < plan->holes.count; i++) {
        const rc_hole *hole = &plan->holes.items[i];
        const char *stop = plan->bytes.bytes + hole->position;
        rc_sink_write(sink, next, (size_t)(stop - next));
        next = stop;
        if (hole->tensor) {
            rc_tensor_write(arena, hole->tensor, sink);
            rc_progress(rc_arena_context(arena), "writing", rc_sink_size(sink), plan->size);
        } else {
            write_span(plan, hole->span, sink);
        }
    }
    rc_sink_write(sink, next, (size_t)(end - next));
}
