/* Inlining a model's local functions. */
#ifndef RC_ENGINE_PASSES_INLINE_H
#define RC_ENGINE_PASSES_INLINE_H

#include "model/graph/graph.h"

/* Replaces each call by the function's body, and removes the functions that are then unused. A
 * function whose opsets give its nodes another meaning than the model's would is kept, with a
 * warning. With `keeps_versions`, ONNX's operators are inlined whatever their opset, and the caller
 * has to bring them to the model's. Fails on recursion. Leaves the model sorted and named. */
void rc_inline_functions(rc_model *model, bool keeps_versions);

#endif
