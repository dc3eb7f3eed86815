/* The plan of an output file. Protobuf puts each message's length before it, so the whole file is
 * laid out before the first byte is written. Tensors and long spans of the input are not copied
 * into the plan: each is recorded as a hole, which is filled as the file is written. */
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
    rc_str pending; /* input bytes not yet added, so that adjacent spans become one hole */
    uint64_t size;  /* of the file so far, with its holes and `pending` */
} rc_output_plan;

/* Where an unfinished message began. */
typedef struct rc_mark {
    uint32_t number;
    size_t position, hole_count;
    uint64_t size;
} rc_mark;

/* These add fields to the current message. "Copy" takes a span of the input, and "pack" encodes. */
void rc_output_copy(rc_output_plan *plan, rc_str fields);
void rc_output_copy_field(rc_output_plan *plan, uint32_t number, rc_str contents);
void rc_output_pack(rc_output_plan *plan, const ProtobufCMessage *fields);
void rc_output_pack_field(rc_output_plan *plan, uint32_t number, const ProtobufCMessage *contents);
void rc_output_int(rc_output_plan *plan, uint32_t number, int64_t value);
void rc_output_text(rc_output_plan *plan, uint32_t number, rc_str text);

/* All that is added between these two becomes the contents of one field. */
rc_mark rc_output_begin(rc_output_plan *plan, uint32_t number);
void rc_output_end(rc_output_plan *plan, rc_mark mark);

void rc_output_tensor(rc_output_plan *plan, const rc_tensor *tensor);
/* Adds zeros up to a multiple of `alignment`. */
void rc_output_align(rc_output_plan *plan, size_t alignment);

void rc_output_write(rc_output_plan *plan, rc_sink *sink);

#endif
