/* Reading and writing ONNX files. What was not changed is written back as it was read. */
#ifndef RC_MODEL_ONNX_ONNX_H
#define RC_MODEL_ONNX_ONNX_H

#include "model/graph/graph.h"

/* The model comes back sorted and resolved, with facts for its inputs and initializers alone, and
 * with dtypes from value_info for the outputs of operators that we do not know. It lives in a new
 * child of `parent`; on failure nothing is left there. "-" is standard input.
 *
 * Up to IR version 3 a file lists every initializer as an input. Those are not among a graph's
 * inputs here; the writer lists them again. */
rc_model *rc_onnx_read(rc_arena *parent, const char *path);
/* The bytes are borrowed for the model's life. External data is looked for in `data_folder`, and
 * refused if that is NULL. */
rc_model *rc_onnx_read_bytes(rc_arena *parent, rc_str bytes, const char *data_folder);

/* The files that the model was read from, then NULL: its own, if it has one, and its data files. */
const rc_file *rc_onnx_file(const rc_model *model, size_t index);
/* Whether the path leads to the model's own file, or to one of its data files. */
bool rc_onnx_is_own_file(const rc_model *model, const char *path);
bool rc_onnx_is_data_file(const rc_model *model, const char *path);
/* The bytes that it was read from, data files included. */
uint64_t rc_onnx_input_size(const rc_model *model);

typedef enum rc_weights_place {
    RC_WEIGHTS_AS_READ, /* external if the input had external data, or if they do not fit */
    RC_WEIGHTS_INSIDE,
    RC_WEIGHTS_EXTERNAL
} rc_weights_place;

typedef struct rc_write_settings {
    rc_weights_place weights;
    bool encode_afresh; /* reuse no node's bytes; for testing the encoder */
} rc_write_settings;

/* The model must be sorted and its values named. Returns the bytes written, data included.
 * "-" is standard output. Data that another model may need is never replaced; the new data then
 * takes another name.
 *
 * If the fact of an input has come to differ from its declaration, the caller has bound its shape,
 * and every declaration is brought up to date with the facts. Nodes that share a name are renamed.
 */
uint64_t rc_onnx_write(rc_model *model, const char *path, const rc_write_settings *settings);
/* Whether the path has one of the names that the data of a model at `model_path` may be given. */
bool rc_onnx_may_be_data_of(rc_arena *arena, const char *path, const char *model_path);
/* As rc_onnx_write with the weights inside, to a sink, which the caller commits. */
uint64_t rc_onnx_write_sink(rc_model *model, rc_sink *sink, const rc_write_settings *settings);

#endif
