/* The common functions for rc_tensor_map. Integer results wrap around. */
#ifndef RC_MODEL_TENSOR_ARITHMETIC_H
#define RC_MODEL_TENSOR_ARITHMETIC_H

#include "model/tensor/derive.h"

extern const rc_elementwise rc_map_neg, rc_map_abs, rc_map_sqrt;
extern const rc_elementwise rc_map_add, rc_map_sub, rc_map_mul;
/* Integer division truncates, and gives 0 for a divisor of 0, which callers must check for. */
extern const rc_elementwise rc_map_div;
/* These return NaN if either operand is one. */
extern const rc_elementwise rc_map_min, rc_map_max;
extern const rc_elementwise rc_map_equal, rc_map_less, rc_map_less_equal;

/* Maps two operands to the dtype of the first. */
const rc_tensor *rc_tensor_combine(rc_arena *arena, const rc_elementwise *function,
                                   const rc_tensor *a, const rc_tensor *b);

#endif
