/* Reading NumPy's .npy files. */
#ifndef RC_API_VERIFY_NPY_H
#define RC_API_VERIFY_NPY_H

#include "model/tensor/tensor.h"

/* Reads an array of bools, integers or floats, in either byte order and either layout. Fails with
 * RC_ERROR_INPUT, naming the cause, on any other file. */
const rc_tensor *rc_npy_read(rc_arena *arena, const char *path);

#endif
