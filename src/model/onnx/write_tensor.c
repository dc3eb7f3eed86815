/* Writing tensors, inside the model or in its data file. */
#include <inttypes.h>

#include "model/onnx/writer.h"

enum {
    DATA_ALIGNMENT = 4096, /* so that a runtime can map each tensor */
    SMALLEST_EXTERNAL = 1024,
    /* Shape inference cannot read external data, so what may be a list of sizes stays inside. */
    SMALLEST_EXTERNAL_LIST = 64 * 1024
};

typedef struct stored_span {
    const void *bytes;
    uint64_t size, offset;
} stored_span;

static bool goes_to_data_file(const rc_writer *writer, const rc_tensor *tensor)
{
    if (!writer->data_location || tensor->dtype == RC_STRING)
        return false;
    bool is_list = tensor->dtype == RC_I64 && tensor->rank == 1;
    return rc_tensor_size(tensor) >= (is_list ? SMALLEST_EXTERNAL_LIST : SMALLEST_EXTERNAL);
}

static bool has_same_bytes(const void *item, const void *key)
{
    const stored_span *a = item, *b = key;
    return a->bytes == b->bytes && a->size == b->size;
}

/* Tied weights, which share their bytes in the input, share them in the output. */
static uint64_t place_in_data_file(rc_writer *writer, const rc_tensor *tensor)
{
    stored_span place = {tensor->bytes, rc_tensor_size(tensor), 0};
    uint64_t hash = rc_hash_word(place.size, (uintptr_t)place.bytes);
    const stored_span *earlier = rc_table_find(&writer->placed, hash, has_same_bytes, &place);
    if (earlier)
        return earlier->offset;
    rc_output_align(&writer->data, DATA_ALIGNMENT);
    place.offset = writer->data.size;
    rc_output_tensor(&writer->data, tensor);
    if (tensor->bytes)
        rc_table_add(&writer->placed, hash, RC_COPY(writer->arena, stored_span, &place, 1));
    return place.offset;
}

static Rc__Entry *new_entry(rc_arena *arena, const char *key, const char *value)
{
    Rc__Entry entry = RC__ENTRY__INIT;
    rc_set_text(&entry.has_key, &entry.key, rc_str_of(key));
    rc_set_text(&entry.has_value, &entry.value, rc_str_of(value));
    return RC_COPY(arena, Rc__Entry, &entry, 1);
}

static void write_external(rc_writer *writer, Rc__Tensor *message, const rc_tensor *tensor)
{
    rc_arena *scratch = writer->scratch;
    uint64_t offset = place_in_data_file(writer, tensor);
    Rc__Entry *entries[] = {
        new_entry(scratch, "location", writer->data_location),
        new_entry(scratch, "offset", rc_format(scratch, "%" PRIu64, offset)),
        new_entry(scratch, "length", rc_format(scratch, "%" PRIu64, rc_tensor_size(tensor)))};
    message->n_external_data = RC_COUNT(entries);
    message->external_data = RC_COPY(scratch, Rc__Entry *, entries, RC_COUNT(entries));
    message->has_data_location = true;
    message->data_location = RC_DATA_IS_EXTERNAL;
    rc_output_pack(&writer->plan, &message->base);
}

static void write_embedded(rc_writer *writer, Rc__Tensor *message, const rc_tensor *tensor)
{
    message->n_external_data = 0;
    message->has_data_location = false;
    if (tensor->dtype == RC_STRING) {
        const rc_str *strings = rc_tensor_store(writer->scratch, tensor)->bytes;
        message->n_string_data = (size_t)tensor->count;
        message->string_data =
            RC_NEW_ARRAY(writer->scratch, ProtobufCBinaryData, message->n_string_data);
        for (size_t i = 0; i < message->n_string_data; i++)
            message->string_data[i] = rc_bytes_of_str(strings[i]);
        rc_output_pack(&writer->plan, &message->base);
        return;
    }
    rc_output_pack(&writer->plan, &message->base);
    rc_mark mark = rc_output_begin(&writer->plan, RC_DATA_RAW);
    rc_output_tensor(&writer->plan, tensor);
    rc_output_end(&writer->plan, mark);
}

static void write_stored(rc_writer *writer, uint32_t number, const rc_stored *stored,
                         const rc_str *name, bool may_be_external)
{
    const rc_message_type *type = &rc__tensor__descriptor;
    bool is_external = may_be_external && goes_to_data_file(writer, &stored->tensor);
    bool moves = is_external || stored->is_external;
    if (!moves && !name && !writer->encodes_afresh) {
        rc_output_copy_field(&writer->plan, number, stored->span);
        return;
    }
    Rc__Tensor *message = rc_unpack_to_edit(writer, type, stored->span);
    if (name)
        rc_set_text(&message->has_name, &message->name, *name);
    rc_mark mark = rc_output_begin(&writer->plan, number);
    if (is_external) {
        write_external(writer, message, &stored->tensor);
    } else if (moves) {
        write_embedded(writer, message, &stored->tensor);
    } else {
        rc_output_pack(&writer->plan, &message->base);
        RC_EACH_FIELD (field, writer->decoder, type, stored->span)
            if (rc_field_is_bulky(type, field.number))
                rc_output_copy(&writer->plan, field.whole);
    }
    rc_output_end(&writer->plan, mark);
}

/* Most new tensors are a few numbers, which protobuf-c is slow to encode. */
static void write_new_embedded(rc_output_plan *plan, uint32_t number, const rc_tensor *tensor,
                               const rc_str *name)
{
    rc_mark whole = rc_output_begin(plan, number);
    for (int i = 0; i < tensor->rank; i++)
        rc_output_int(plan, RC_TENSOR_DIM, tensor->dims[i]);
    rc_output_int(plan, RC_TENSOR_DTYPE, tensor->dtype);
    if (name && name->length)
        rc_output_text(plan, RC_TENSOR_NAME, *name);
    rc_mark data = rc_output_begin(plan, RC_DATA_RAW);
    rc_output_tensor(plan, tensor);
    rc_output_end(plan, data);
    rc_output_end(plan, whole);
}

void rc_write_tensor(rc_writer *writer, uint32_t number, const rc_tensor *tensor,
                     const rc_str *name)
{
    const rc_stored *stored = rc_source_find(writer->source, tensor);
    if (stored) {
        write_stored(writer, number, stored, name, true);
        rc_decoder_done_with(writer->decoder, stored->span);
        return;
    }
    if (rc_dtype_of_number(tensor->dtype) == RC_NO_DTYPE)
        rc_fail(writer->model->context, RC_ERROR_UNSUPPORTED, "ONNX has no tensors of %s",
                rc_dtype_name(tensor->dtype));
    if (tensor->dtype != RC_STRING && !goes_to_data_file(writer, tensor)) {
        write_new_embedded(&writer->plan, number, tensor, name);
        return;
    }
    Rc__Tensor *message = rc_unpack_to_edit(writer, &rc__tensor__descriptor, (rc_str){0});
    message->n_dims = (size_t)tensor->rank;
    message->dims = (int64_t *)tensor->dims;
    message->has_data_type = true;
    message->data_type = (int32_t)tensor->dtype;
    if (name)
        rc_set_text(&message->has_name, &message->name, *name);
    rc_mark mark = rc_output_begin(&writer->plan, number);
    if (goes_to_data_file(writer, tensor))
        write_external(writer, message, tensor);
    else
        write_embedded(writer, message, tensor);
    rc_output_end(&writer->plan, mark);
}

static void write_span(rc_writer *writer, uint32_t number, rc_str span, const rc_str *name,
                       bool may_be_external)
{
    const Rc__Tensor *message = rc_unpack_to_edit(writer, &rc__tensor__descriptor, span);
    const rc_stored *stored = rc_read_tensor(writer->arena, writer->source, message, span);
    write_stored(writer, number, stored, name, may_be_external);
}

/* onnx.load does not look for external data in a sparse tensor, so it stays inside. */
static void write_sparse(rc_writer *writer, uint32_t number, rc_str span, const rc_str *name)
{
    rc_mark mark = rc_output_begin(&writer->plan, number);
    RC_EACH_FIELD (field, writer->decoder, &rc__sparse_tensor__descriptor, span) {
        if (rc_field_message(&field))
            write_span(writer, field.number, field.contents,
                       field.number == RC_SPARSE_VALUES ? name : NULL, false);
        else
            rc_output_copy(&writer->plan, field.whole);
    }
    rc_output_end(&writer->plan, mark);
}

void rc_write_initializer(rc_writer *writer, const rc_value *value)
{
    const struct rc_value_wire *wire = value->wire;
    bool has_its_name =
        wire && wire->initializer.bytes && wire->tensor == value->initializer && !value->is_renamed;
    const rc_str *name = has_its_name ? NULL : &value->name;
    if (value->initializer)
        rc_write_tensor(writer, RC_GRAPH_INITIALIZER, value->initializer, name);
    else if (wire && wire->is_sparse)
        write_sparse(writer, RC_GRAPH_SPARSE_INITIALIZER, wire->initializer, name);
    else if (wire)
        write_span(writer, RC_GRAPH_INITIALIZER, wire->initializer, name, true);
}

static bool may_hold_tensors(const rc_message_type *type)
{
    return type == &rc__node__descriptor || type == &rc__attribute__descriptor ||
           type == &rc__graph__descriptor || type == &rc__function__descriptor ||
           type == &rc__training__descriptor;
}

void rc_pass_message_through(rc_writer *writer, uint32_t number, const rc_message_type *type,
                             rc_str span)
{
    bool weights_move = writer->data_location || writer->source->data_files.count > 0;
    if (weights_move && type == &rc__tensor__descriptor) {
        write_span(writer, number, span, NULL, true);
    } else if (weights_move && type == &rc__sparse_tensor__descriptor) {
        write_sparse(writer, number, span, NULL);
    } else if (weights_move && may_hold_tensors(type)) {
        rc_mark mark = rc_output_begin(&writer->plan, number);
        RC_EACH_FIELD (field, writer->decoder, type, span)
            rc_pass_through(writer, &field);
        rc_output_end(&writer->plan, mark);
    } else {
        rc_output_copy_field(&writer->plan, number, span);
    }
    rc_decoder_done_with(writer->decoder, span);
}

void rc_pass_through(rc_writer *writer, const rc_field *field)
{
    if (rc_field_message(field))
        rc_pass_message_through(writer, field->number, rc_field_message(field), field->contents);
    else
        rc_output_copy(&writer->plan, field->whole);
}
