#ifndef RC_TESTS_ONNX_ROUND_TRIP_H
#define RC_TESTS_ONNX_ROUND_TRIP_H

#include <stdbool.h>
#include <stddef.h>

/* Reads whatever the bytes hold, and says whether they were a model. If so, it encodes each node
 * again, and aborts unless that reads back as the same model, on which inference can run. */
bool try_round_trip(const void *bytes, size_t size);

#endif
