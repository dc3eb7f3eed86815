/* This folder implements rulec.h. Each public function wraps its work in rc_protect.
 *
 *   rc_optimizer  Rule sets and parsed options. Running it does not change it (options.h).
 *   rc_job        One run of an optimizer on one model (job.h).
 *   rc_history    Where a model came from, and what has been done to it.
 *
 * Every model that a user holds has a history; the copies made inside the library have none. A
 * model is marked `is_broken` while it is being rewritten, so after a failure later calls refuse
 * it. */
#ifndef RC_API_HISTORY_H
#define RC_API_HISTORY_H

#include "backend/select/select.h"
#include "base/path.h"

typedef struct rc_history {
    const char *path; /* NULL if the model was read from `bytes` */
    rc_str bytes;
    const char *data_folder;
    const char *output_path;    /* the path that it was last saved to as ONNX, or lowered to */
    const struct rc_plan *plan; /* once the model is lowered to kernels */
    bool is_optimized;          /* if so, the model no longer matches its source */
    RC_VECTOR(rc_file_id) renderings; /* the reports, drawings and depfiles saved of it */

    rc_statistics statistics;
    RC_VECTOR(rc_operator_count *) operators;
    RC_VECTOR(rc_pass_count *) passes;
    rc_partitions partitions; /* none unless it was lowered to ONNX */

    rc_arena *buffer;      /* of rc_model_save_buffer */
    rc_arena *description; /* of rc_model_describe */
} rc_history;

/* Reads the original model again, into a new child of `parent`. The copy has no history. */
rc_model *rc_history_read(rc_arena *parent, const rc_history *history);
/* The model as it was loaded, without a second round of warnings. It lasts as long as the
 * model. Fails, naming the option that needs the copy, if the model has been optimized since. */
rc_model *rc_history_copy(const rc_model *model, const char *option);

/* Counts the nodes as they are now, as the statistics' `after`. */
void rc_history_count_nodes(rc_model *model);
void rc_history_add_rewrites(rc_model *model, const rc_rulebook *book);

/* A monotonic clock, for measuring how long something takes. */
double rc_seconds(void);

/* Fails with RC_ERROR_ARGUMENT if an earlier call failed and left the model half rewritten. */
void rc_require_intact(const rc_model *model);
/* The same, and also if the model has been lowered. */
void rc_require_onnx(const rc_model *model);

#endif
