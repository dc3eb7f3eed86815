#ifndef RC_TESTS_ONNX_TRIAL_H
#define RC_TESTS_ONNX_TRIAL_H

#include <stdbool.h>
#include <stddef.h>

/* Reads, optimizes, writes and lowers whatever the bytes hold, and says whether they were a model.
 * Any step may refuse, but it aborts if what was written cannot be read. */
bool try_model(const void *bytes, size_t size);

#endif
