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

/* While a file is read, model->names holds the innermost definition so far of each name. */

static bool has_name(const void *value, const void *name)
{
    return rc_str_equal(((const rc_value *)value)->name, *(const rc_str *)name);
}

static inline rc_value *latest_definition(const rc_model *model, rc_str name)
{
    return rc_table_find(&model->names, rc_name_hash(name), has_name, &name);
}

static void **place_of(rc_model *model, rc_str name)
{
    return rc_table_place(&model->names, rc_name_hash(name), has_name, &name);
}

rc_value *rc_look_up(const rc_graph *graph, rc_str name)
{
    rc_value *value = latest_definition(graph->model, name);
    return value && (value->graph == graph || rc_graph_contains(value->graph, graph)) ? value
                                                                                      : NULL;
}

rc_value *rc_define(rc_reader *reader, rc_graph *graph, rc_str name, rc_str span)
{
    rc_model *model = reader->model;
    if (name.length == 0)
        rc_fail(model->context, RC_ERROR_INPUT, "the input or initializer at byte %zu has no name",
                rc_decoder_offset(reader->decoder, span));
    rc_value *value = rc_value_new(graph, (rc_str){0});
    value->name = rc_str_copy(model->arena, name);
    void **place = place_of(model, name);
    rc_value *old = *place;
    *place = value;
    if (old && old->graph == graph)
        rc_fail(model->context, RC_ERROR_INPUT, "'%s' is defined a second time at byte %zu",
                rc_printable(reader->work, name), rc_decoder_offset(reader->decoder, span));
    if (old)
        RC_PUSH(reader->work, &reader->shadowed, old);
    return value;
}

void rc_leave_scope(rc_reader *reader, size_t shadowed_count)
{
    while (reader->shadowed.count > shadowed_count) {
        rc_value *value = reader->shadowed.items[--reader->shadowed.count];
        *place_of(reader->model, value->name) = value;
    }
}

void rc_keep_name(rc_reader *reader, rc_graph *graph, rc_str name)
{
    rc_value *value = rc_look_up(graph, name);
    if (value) {
        value->is_kept = true;
    } else if (name.length > 0) {
        /* A value in the dummy graph reserves the name, and is in no real graph's scope. */
        if (!reader->reserved_names)
            reader->reserved_names = rc_graph_new(reader->model, NULL);
        if (!latest_definition(reader->model, name))
            rc_define(reader, reader->reserved_names, name, name);
    }
}
