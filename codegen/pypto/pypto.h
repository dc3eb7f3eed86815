/* Writes a tile program as a folder of PyPTO kernels, with weights, a manifest and a report. */
#ifndef RC_CODEGEN_PYPTO_H
#define RC_CODEGEN_PYPTO_H

#include "backend/lower/lower.h"

/* Fails if lowering into the folder would replace or delete a file that the model was read from, or
 * one that is not from an earlier lowering. Call it before the work. */
void rc_pypto_check_folder(const rc_model *model, const char *folder);
/* Nothing is put in place until every file has been written. A folder that exists keeps whatever
 * else it holds. */
void rc_pypto_write(rc_arena *arena, const rc_plan *plan, const char *folder);

/* Whether the path names one of the files of a lowered folder. */
bool rc_pypto_wrote(rc_arena *arena, const char *path);
/* Whether the path leads to a file that lowering into the folder has written, or may write. */
bool rc_pypto_may_write(rc_arena *arena, const char *folder, const char *path);

#endif
