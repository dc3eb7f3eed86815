/* Keeping each output off the files that it must not replace. */
#ifndef RC_API_DESTINATION_H
#define RC_API_DESTINATION_H

#include "api/history.h"

static inline bool rc_output_is_onnx(rc_output output)
{
    return output == RC_OUTPUT_ONNX || output == RC_OUTPUT_ONNX_SINGLE ||
           output == RC_OUTPUT_ONNX_EXTERNAL;
}

/* Why the file at `path` must not be replaced, by a model or by another kind of output; or NULL.
 * `output_path` is a model or a lowered folder that this run writes, or NULL. Knowing it finds the
 * hard links to its files from other folders. */
const char *rc_reason_to_keep(rc_arena *arena, const char *path, bool by_model,
                              const char *output_path);

/* Fails with RC_ERROR_ARGUMENT if saving there now would lose a model, its data, a file of a
 * lowered folder, or a report on this model. */
void rc_check_destination(const rc_model *model, rc_destination destination);

#endif
