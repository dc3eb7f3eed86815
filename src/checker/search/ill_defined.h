/* Operands that the evaluator accepts, but that a model should not have. */
#ifndef RC_CHECKER_SEARCH_ILL_DEFINED_H
#define RC_CHECKER_SEARCH_ILL_DEFINED_H

#include "engine/driver.h"

/* ONNX does not say what the node means, so no rule is wrong for ignoring it. Its inputs are
 * constants. */
bool rc_is_ill_defined(rc_match *m, rc_node *node);
/* Why ONNX Runtime would refuse a node that ONNX allows, or NULL. No rule should build one. */
const char *rc_runtime_refusal(rc_match *m, rc_node *node);

#endif
