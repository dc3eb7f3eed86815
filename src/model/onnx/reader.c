#include "model/onnx/reader.h"

void *rc_read_message(rc_reader *reader, const rc_message_type *type, rc_str span)
{
    rc_arena_clear(reader->scratch);
    return rc_unpack(reader->scratch, reader->decoder, type, span);
}

rc_str rc_intern(rc_reader *reader, rc_str word)
{
    if (word.length == 0)
        return (rc_str){0};
    const char *known = rc_map_get(&reader->words, word);
    if (known)
        return (rc_str){known, word.length};
    word = rc_str_copy(reader->model->arena, word);
    *rc_map_slot(&reader->words, word) = (void *)word.bytes;
    return word;
}

static void check_tensor(void *data, const rc_message_type *type, rc_str span)
{
    rc_reader *reader = data;
    if (type != &rc__tensor__descriptor)
        return;
    const Rc__Tensor *message = rc_read_message(reader, type, span);
    rc_read_tensor(reader->scratch, reader->source, message, span);
}

void rc_check_opaque(rc_reader *reader, const rc_message_type *type, rc_str span)
{
    rc_visit_messages(reader->decoder, type, span, check_tensor, reader);
}

void rc_read_once(const rc_reader *reader, const rc_field *field, bool *seen)
{
    if (*seen && field->known->label != PROTOBUF_C_LABEL_REPEATED)
        rc_fail(reader->model->context, RC_ERROR_INPUT,
                "not a valid ONNX model: the field '%s' comes a second time at byte %zu",
                field->known->name, rc_decoder_offset(reader->decoder, field->whole));
    *seen = true;
}
