/* What the parts of the writer share. Each function adds to the plan, as the field `number` of the
 * current message. */
#ifndef RC_MODEL_ONNX_WRITER_H
#define RC_MODEL_ONNX_WRITER_H

#include "model/onnx/output.h"
#include "model/onnx/source.h"

/* Whether options such as --dim have changed the inputs' shapes from what the file declares. */
typedef enum rc_binding {
    RC_UNBOUND,
    RC_NARROWED,  /* what was declared still holds, and more is known */
    RC_OVERRIDDEN /* a declared size has changed, so no declared size can be trusted */
} rc_binding;

typedef struct rc_writer {
    rc_model *model;
    rc_onnx_source *source;
    rc_decoder *decoder;
    rc_arena *arena;   /* lasts as long as the plans */
    rc_arena *scratch; /* holds the message last unpacked */
    rc_output_plan plan;
    bool encodes_afresh;
    rc_binding binding;
    bool *is_listed; /* by value id: it is among the inputs written so far */

    const char *data_location; /* NULL if the weights go inside */
    rc_output_plan data;
    rc_table placed; /* the offsets in `data` of the tensors written so far */
} rc_writer;

/* Unpacks a message to be changed and packed again, and frees the one before. */
static inline void *rc_unpack_to_edit(rc_writer *writer, const rc_message_type *type, rc_str span)
{
    rc_arena_clear(writer->scratch);
    return rc_unpack(writer->scratch, writer->decoder, type, span);
}

/* Sets an optional string field. An absent one stays absent if the text is empty. */
static inline void rc_set_text(protobuf_c_boolean *is_present, ProtobufCBinaryData *field,
                               rc_str text)
{
    *is_present = *is_present || text.length > 0;
    *field = rc_bytes_of_str(text);
}

/* Fills the plans of a writer that has only its model, arena, encodes_afresh and data_location. */
void rc_lay_out_model(rc_writer *writer);

void rc_write_graph(rc_writer *writer, uint32_t number, const rc_graph *graph);
/* Whether the graph can be written by copying its span of the input. */
bool rc_graph_is_unchanged(rc_writer *writer, const rc_graph *graph);

void rc_write_node(rc_writer *writer, uint32_t number, const rc_node *node);
bool rc_node_is_unchanged(rc_writer *writer, const rc_node *node);

/* Copies a field of the input, except that its weights may move into or out of the data file. */
void rc_pass_through(rc_writer *writer, const rc_field *field);
void rc_pass_message_through(rc_writer *writer, uint32_t number, const rc_message_type *type,
                             rc_str span);
/* `name` is NULL to leave it as it is. */
void rc_write_tensor(rc_writer *writer, uint32_t number, const rc_tensor *tensor,
                     const rc_str *name);
void rc_write_initializer(rc_writer *writer, const rc_value *value);

rc_binding rc_find_binding(rc_writer *writer);
/* An input or an output. `declaration` is empty if it has none to start from. */
void rc_write_port(rc_writer *writer, uint32_t number, const rc_value *value, rc_str declaration);
bool rc_port_is_stale(rc_writer *writer, const rc_port *port);
/* Writes nothing if the value had none, or if its facts contradict it. */
void rc_write_value_info(rc_writer *writer, const rc_value *value);
bool rc_value_info_is_stale(rc_writer *writer, const rc_value *value);

#endif
