/* Helpers for the elementwise operators. Private to ops/. */
#ifndef RC_MODEL_OPS_ELEMENTWISE_H
#define RC_MODEL_OPS_ELEMENTWISE_H

#include "model/ops/call.h"
#include "model/tensor/arithmetic.h"
#include "model/tensor/kernel.h"

/* The output has the shape that all the inputs broadcast to, or the one that they must all have. */
void rc_infer_broadcast(rc_call *call);
void rc_infer_same_shapes(rc_call *call);
/* The size that two broadcast to. Calls rc_invalid if they surely do not. */
rc_dim rc_call_broadcast(rc_call *call, rc_dim a, rc_dim b);

/* One element of the output, from one of each input. Any of them may be unknown. */
typedef rc_dim rc_element_fn(const rc_call *call, const rc_dim *operands);

/* Infers the symbolic elements of a small integer or bool output, once it has its shape. */
void rc_infer_elements(rc_call *call, rc_element_fn *element);
/* `dim` if it surely fits in the dtype, or else unknown. Sizes are assumed to fit in an i32. */
rc_dim rc_element_within(const rc_call *call, rc_dtype dtype, rc_dim dim);

/* Defines infer_NAME, which broadcasts the shapes and infers elements with NAME_element. */
#define RC_INFER_ELEMENTS(name)                  \
    static void infer_##name(rc_call *call)      \
    {                                            \
        rc_infer_broadcast(call);                \
        rc_infer_elements(call, name##_element); \
    }

/* Sets the first output to the function of all the inputs. */
void rc_evaluate_map(rc_call *call, const rc_elementwise *function, double alpha, double beta);

/* Defines evaluate_NAME, which maps a function without parameters. */
#define RC_EVALUATE_MAP(name, function)        \
    static void evaluate_##name(rc_call *call) \
    {                                          \
        rc_evaluate_map(call, function, 0, 0); \
    }

/* Whether the test holds for some element of one tensor, or of the inputs broadcast together. */
bool rc_some_element(const rc_call *call, const rc_elementwise *test, const rc_tensor *tensor,
                     double alpha, double beta);
bool rc_some_inputs(const rc_call *call, const rc_elementwise *test);

/* A bool for each float: whether it is a NaN, or beyond the range of the integer type. */
const rc_tensor *rc_out_of_range(rc_arena *arena, const rc_tensor *tensor, rc_dtype dtype);
/* As Cast to an integer type. Calls rc_invalid if a float is out of that type's range. */
const rc_tensor *rc_truncate(rc_call *call, const rc_tensor *tensor, rc_dtype dtype);
/* As Cast to a float type, which obeys the node's `saturate`. */
const rc_tensor *rc_narrow(rc_call *call, const rc_tensor *tensor, rc_dtype dtype);

extern const rc_elementwise rc_is_nan, rc_is_as_large; /* the second tests |x| >= alpha */

#endif
