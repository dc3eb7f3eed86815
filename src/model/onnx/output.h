/* A file about to be written. Each message is preceded by its length, so all must be laid out
 * before the first byte goes out. Long stretches of the input and tensors stay holes until then. */
#ifndef RC_MODEL_ONNX_OUTPUT_H
#define RC_MODEL_ONNX_OUTPUT_H

#include "base/text.h"
#include "model/onnx/wire.h"
#include "model/tensor/tensor.h"

typedef struct rc_hole {
    size_t position;         /* in the plan's bytes */
    const rc_tensor *tensor; /* or NULL, for `span` */
    rc_str span;
} rc_hole;

/* Start with {.input = ..., .bytes.arena = ...}. */
typedef struct rc_output_plan {
    const rc_file *input;
    rc_text bytes;
    RC_VECTOR(rc_hole) holes;
    rc_str pending; /* the last stretch of the input, which the next may continue */
    uint64_t size;
} rc_output_plan;

/* Where an unfinished message began. */
typedef struct rc_mark {
    uint32_t number;
    size_t position, hole_count;
    uint64_t size;
} rc_mark;

/* These add fields to the message under way. */
void rc_output_copy(rc_output_plan *plan, rc_str fields); /* of the input */
void rc_output_pack(rc_output_plan *plan, const ProtobufCMessage *fields);
void rc_output_copy_field(rc_output_plan *plan, uint32_t number,
                          rc_str contents); /* of the input */
void rc_output_pack_field(rc_output_plan *plan, uint32_t number, const ProtobufCMessage *contents);

/* All that is added between these two becomes the contents of one field. */
rc_mark rc_output_begin(rc_output_plan *plan, uint32_t number);
void rc_output_end(rc_output_plan *plan, rc_mark mark);

void rc_output_tensor(rc_output_plan *plan, const rc_tensor *tensor);
/* Adds zeros up to a multiple of `alignment`. */
void rc_output_align(rc_output_plan *plan, size_t alignment);

void rc_output_write(rc_output_plan *plan, rc_sink *sink);

#endif
