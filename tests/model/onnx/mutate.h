/* Changes to a model that keep it well-formed protobuf, and so reach what lies behind the reader.
 */
#ifndef RC_TESTS_ONNX_MUTATE_H
#define RC_TESTS_ONNX_MUTATE_H

#include "base/str.h"

/* Removes, adds or alters one field. Fails if the model is not well-formed protobuf. */
rc_str mutate_model(rc_arena *arena, rc_str model, uint64_t seed);

#endif
