/* What the public interface keeps beside a model: where it came from, and what was done to it. */
#ifndef RC_API_HISTORY_H
#define RC_API_HISTORY_H

#include "base/path.h"
#include "engine/rewrite.h"

typedef struct rc_history {
    const char *path; /* NULL if the model was read from `bytes` */
    rc_str bytes;
    const char *data_folder;
    const char *product; /* the path that it was last saved to as ONNX, or lowered to */
    bool is_optimized;   /* so reading it again would not give the same model */
    RC_VECTOR(rc_file_id) renderings; /* the reports, drawings and depfiles saved of it */

    rc_statistics statistics;
    RC_VECTOR(rc_operator_count *) operators;
    RC_VECTOR(rc_pass_count *) passes;

    rc_arena *buffer;      /* of rc_model_save_buffer */
    rc_arena *description; /* of rc_model_describe */
} rc_history;

/* The model as it was loaded, in a new child of `parent`. The copy has no history. */
rc_model *rc_history_read(rc_arena *parent, const rc_history *history);

/* Counts the nodes as they are now, as the statistics' `after`. */
void rc_history_count_nodes(rc_model *model);
void rc_history_add_rewrites(rc_model *model, const rc_rulebook *book);

/* For differences only. */
double rc_seconds(void);

/* Fail with RC_ERROR_ARGUMENT if an earlier call failed midway, or, the second, lowered it. */
void rc_require_whole(const rc_model *model);
void rc_require_onnx(const rc_model *model);

#endif
