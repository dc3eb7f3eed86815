/* The back end: from an optimized model to a plan (backend/plan/plan.h), which codegen/pypto
 * writes.
 *
 * rc_lower rewrites the graph in place. Afterwards each node is a primitive that is legal for the
 * chip and has a constant shape (see pad/pad.h), or an ONNX node that is left for the host. Each
 * bears the name of the model's node that it came from. rc_plan_kernels then plans that graph. */
#ifndef RC_BACKEND_LOWER_LOWER_H
#define RC_BACKEND_LOWER_LOWER_H

#include "engine/driver.h"

typedef struct rc_lowering rc_lowering;
typedef struct rc_plan rc_plan;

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

/* Rewrites a sorted, inferred model to tile primitives, in place: it can then be evaluated, but no
 * longer written as ONNX. Fails, with the --dim to add, if an input has an unbound dimension.
 * The result borrows the model, the book and the overrides. */
rc_lowering *rc_lower(rc_arena *arena, rc_model *model, rc_rulebook *book,
                      const rc_lower_settings *settings);
/* Groups the primitives into kernels, and chooses tiles and buffers. Fails, with each node's
 * reason, if some were not lowered. */
rc_plan *rc_plan_kernels(rc_lowering *lowering);

/* One line without its end: "3 kernels, 8 launches, 90.3 MB of weights". */
void rc_plan_summary(const rc_plan *plan, rc_text *text);

/* The text of --list-ops: a Markdown table of what the chip's primitives accept, then the ONNX
 * operators that have a lowering. */
void rc_list_ops(rc_arena *arena, rc_rulebook *book, const char *name, rc_text *text);

#endif
