/* Sizes that an exporter passes through floats, as in ceil(height / 2.0). Private to ops/. */
#ifndef RC_MODEL_OPS_FLOAT_SIZES_H
#define RC_MODEL_OPS_FLOAT_SIZES_H

#include "model/ops/call.h"

/* An element of a small float input, from the nodes that compute it. It is unknown unless it is a
 * whole number or `truncates` is set. Sizes are taken to be below 2^24, where f32 is exact. */
rc_dim rc_float_element(rc_call *call, size_t input, int64_t index, bool truncates);

#endif
