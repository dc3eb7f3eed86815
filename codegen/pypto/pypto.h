/* Writes a tile program as a folder of PyPTO kernels, with weights, a manifest and a report. */
#ifndef RC_CODEGEN_PYPTO_H
#define RC_CODEGEN_PYPTO_H

#include "backend/lower/lower.h"

/* Nothing is put in place until every file has been written. A folder that exists keeps whatever
 * else it holds, and is refused if that would overwrite files that are not an earlier output's. */
void rc_pypto_write(rc_arena *arena, const rc_plan *plan, const char *folder);

#endif
