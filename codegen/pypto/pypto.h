/* Writing a tile program as a folder of PyPTO kernels. */
#ifndef RC_CODEGEN_PYPTO_H
#define RC_CODEGEN_PYPTO_H

#include "tile/lower.h"

/* The folder appears whole or not at all. An existing one is replaced only if it is empty or is an
 * earlier output, and files in it that are not ours are kept. */
void rc_pypto_write(rc_arena *arena, const rc_plan *plan, const char *folder);

#endif
