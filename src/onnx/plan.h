/* A file about to be written. Each message is preceded by its length, so all must be laid out
 * before the first byte goes out. Long stretches of the input and tensors stay holes until then. */
#ifndef RC_ONNX_PLAN_H
#define RC_ONNX_PLAN_H

#include "base/text.h"
#include "onnx/wire.h"
#include "tensor/tensor.h"

typedef struct rc_hole {
    size_t position;         /* in the plan's bytes */
    const rc_tensor *tensor; /* or NULL, for `span` */
    rc_str span;
} rc_hole;

/* Start with {.input = ..., .bytes.arena = ...}. */
typedef struct rc_plan {
    const rc_file *input;
    rc_text bytes;
    RC_VECTOR(rc_hole) holes;
    rc_str pending; /* the last stretch of the input, which the next may continue */
    uint64_t size;
} rc_plan;

/* Where an unfinished message began. */
typedef struct rc_mark {
    uint32_t number;
    size_t position, hole_count;
    uint64_t size;
} rc_mark;

/* These add fields to the message under way. */
void rc_plan_copy(rc_plan *plan, rc_str fields); /* of the input */
void rc_plan_pack(rc_plan *plan, const ProtobufCMessage *fields);
void rc_plan_copy_field(rc_plan *plan, uint32_t number, rc_str contents); /* of the input */
void rc_plan_pack_field(rc_plan *plan, uint32_t number, const ProtobufCMessage *contents);

/* All that is added between these two becomes the contents of one field. */
rc_mark rc_plan_begin(rc_plan *plan, uint32_t number);
void rc_plan_end(rc_plan *plan, rc_mark mark);

void rc_plan_tensor(rc_plan *plan, const rc_tensor *tensor);
/* Adds zeros up to a multiple of `alignment`. */
void rc_plan_align(rc_plan *plan, size_t alignment);

void rc_plan_write(rc_plan *plan, rc_sink *sink);

#endif
