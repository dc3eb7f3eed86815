/* Reading and writing ONNX files.
 *
 *   span            An rc_str that points at one protobuf message in the input file.
 *   wire            The field in which a model, graph, node or value keeps its spans. It is empty
 *                   for anything that a rewrite made.
 *   rc_onnx_source  The model's wire: its file, its data files and its stored tensors (source.h).
 *   rc_output_plan  The output's bytes, with holes where the weights go (output.h).
 *
 * The input files stay open, and every span stays valid, for as long as the model lives. The writer
 * copies the span of whatever has not changed, so unknown fields survive and an untouched model
 * comes back byte for byte. Code that changes a node must therefore set its `is_edited`. */
#ifndef RC_MODEL_ONNX_ONNX_H
#define RC_MODEL_ONNX_ONNX_H

#include "model/graph/graph.h"

/* Reads a model into a new child of `parent`. "-" is standard input. A failure leaves nothing.
 *
 * The nodes are sorted and their operators looked up, but nothing is inferred: only inputs and
 * initializers have facts. The outputs of unknown operators get their dtypes from value_info.
 *
 * Up to IR version 3 a file lists every initializer as an input. The reader leaves those out of the
 * graph's inputs, and the writer lists them again. */
rc_model *rc_onnx_read(rc_arena *parent, const char *path);
/* The bytes are borrowed for the model's life. External data is looked for in `data_folder`, and
 * refused if that is NULL. */
rc_model *rc_onnx_read_bytes(rc_arena *parent, rc_str bytes, const char *data_folder);

/* The files that the model was read from, then NULL: its own, if it has one, and its data files. */
const rc_file *rc_onnx_file(const rc_model *model, size_t index);
/* Whether the path leads to the model's own file, or to one of its data files. */
bool rc_onnx_is_own_file(const rc_model *model, const char *path);
bool rc_onnx_is_data_file(const rc_model *model, const char *path);
/* Lets the system drop the pages of the model's own file from memory, until they are read again. */
void rc_onnx_release_pages(const rc_model *model);
/* The size in bytes of the model's file and its data files. */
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
 * If an input's shape was bound after reading, every declared shape is updated to match. Nodes that
 * share a name are renamed. */
uint64_t rc_onnx_write(rc_model *model, const char *path, const rc_write_settings *settings);
/* Writes the model, with its weights inside, to a sink. The caller commits the sink. */
void rc_onnx_write_sink(rc_model *model, rc_sink *sink);
/* Whether the path has one of the names that the data of a model at `model_path` may be given. */
bool rc_onnx_may_be_data_of(rc_arena *arena, const char *path, const char *model_path);

#endif
