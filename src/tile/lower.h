/* From an optimized model to a planned tile program. codegen/pypto/pypto.h writes one out. */
#ifndef RC_TILE_LOWER_H
#define RC_TILE_LOWER_H

#include "rewrite/rewrite.h"

typedef struct rc_program rc_program;

/* --tile NODE=4x16x32 */
typedef struct rc_tile_override {
    rc_str node; /* the name of a node of the optimized model, or of a value that it makes */
    const int64_t *tile;
    size_t rank;
} rc_tile_override;

typedef struct rc_lower_settings {
    const char *chip;
    bool no_fuse;       /* one kernel an operator */
    bool fp16_matmuls;  /* --precision fp16 */
    bool host_fallback; /* leave what cannot be lowered to ONNX Runtime, and warn of each node */
    const rc_tile_override *overrides;
    size_t override_count;
    /* For `exact`, `trace` and `explain`. The chip and the growth limit are set for the caller. */
    rc_rewrite_settings rewrite;
} rc_lower_settings;

/* Lowers a sorted, inferred model in place, so that it can no longer be written as ONNX. The program
 * borrows the model and the book. Fails, with the --dim to add, if an input has an unbound
 * dimension, and with each node's reason if some cannot be lowered. */
rc_program *rc_lower(rc_arena *arena, rc_model *model, rc_rulebook *book,
                     const rc_lower_settings *settings);

/* One line without its end: "3 kernels, 8 launches, 90.3 MB of weights". */
void rc_program_summary(const rc_program *program, rc_text *text);

/* The text of --list-ops: a Markdown table of what the chip's primitives accept, then the ONNX
 * operators that have a lowering. */
void rc_list_ops(rc_arena *arena, rc_rulebook *book, const char *chip, rc_text *text);

#endif
