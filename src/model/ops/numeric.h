/* Helpers for the operators that combine many numbers into each result. Private to ops/.
 *
 * They compute in f64, in a fixed order, and round once at the end. */
#ifndef RC_MODEL_OPS_NUMERIC_H
#define RC_MODEL_OPS_NUMERIC_H

#include <sys/param.h>

#include "model/ops/elementwise.h"
#include "model/ops/move.h"

/* The most elements that we hold in one working array. */
enum { RC_MAX_WORKING_COUNT = 1 << 27 };

/* The dims of an operand that must have this rank. They are unknown if it is absent, if its rank is
 * unknown, or if it has another, which is invalid. */
const rc_dim *rc_call_dims(rc_call *call, const rc_fact *fact, int rank);
/* Calls rc_invalid if an operand, which may be absent, surely has another shape. */
void rc_call_expect(rc_call *call, const rc_fact *fact, int rank, const rc_dim *dims);
/* The same, for an operand that only has to broadcast to the shape of `target`. */
void rc_call_expect_broadcast(rc_call *call, const rc_fact *fact, const rc_fact *target);
/* Gives an output a copy of these dims, and returns the copy to edit. */
rc_dim *rc_call_set_shape(rc_call *call, size_t output, int rank, const rc_dim *dims);
/* An integer operand that has one element, in either spelling. */
rc_dim rc_call_scalar(rc_call *call, const char *operand, rc_dim fallback);
/* What a dtype attribute says, or `fallback` where it is absent or 0. */
rc_dtype rc_call_dtype(const rc_call *call, const char *operand, rc_dtype fallback);

/* These expand to two arguments: a rank, and an array of that many dims or numbers. */
#define RC_DIMS(...) (int)RC_COUNT(((rc_dim[]){__VA_ARGS__})), ((rc_dim[]){__VA_ARGS__})
#define RC_SIZES(...) (int)RC_COUNT(((int64_t[]){__VA_ARGS__})), ((int64_t[]){__VA_ARGS__})

/* The rest are for evaluation. */

/* Each evaluation starts with this. It returns false if the outputs are empty, and then sets them.
 * It also does if they are unsupported: of unknown shape, too large, or integers that f64 would
 * round. */
bool rc_call_begin(rc_call *call);
/* Calls rc_unsupported and returns false if the first input holds a NaN, which runtimes order
 * differently. */
bool rc_call_has_no_nan(rc_call *call);
/* The tensor of an input, or its elements. NULL if it is absent. */
const rc_tensor *rc_call_tensor(const rc_call *call, const char *operand);
double *rc_call_reals(const rc_call *call, const char *operand);
/* Sets an output to the tensor's elements, in the shape and dtype that were inferred. */
void rc_call_return(rc_call *call, size_t output, const rc_tensor *tensor);
/* Zeros for an output's elements, which the caller fills and hands to rc_call_return_reals. */
double *rc_call_zeros(const rc_call *call, size_t output);
void rc_call_return_reals(rc_call *call, size_t output, const double *numbers);

/* An f64 tensor that borrows the numbers. */
const rc_tensor *rc_tensor_wrap(rc_arena *arena, const double *numbers, int rank,
                                const int64_t *dims);
/* Applies a function to two broadcast operands, in f64. If `b` is NULL, it returns `a` as f64. */
const rc_tensor *rc_tensor_apply(rc_arena *arena, const rc_elementwise *function,
                                 const rc_tensor *a, const rc_tensor *b);
/* The elements in a shape that broadcasts along one axis of a tensor of that rank. */
const rc_tensor *rc_tensor_on_axis(rc_arena *arena, const rc_tensor *tensor, int axis, int rank);

typedef double rc_reducer(const double *numbers, int64_t count);
rc_reducer rc_sum, rc_mean, rc_largest, rc_log_sum_exp, rc_sum_of_magnitudes, rc_sum_of_squares;

typedef struct rc_ranked {
    double key; /* a number times the sign */
    int64_t index;
} rc_ranked;

/* Sorts the numbers into `order`: rising for a sign of 1, falling for -1, and ties by index. */
void rc_argsort(rc_ranked *order, const double *numbers, int64_t count, double sign);
/* The weight of an element at that distance, in linear or cubic interpolation (coefficient a). */
double rc_filter_weight(double distance, bool is_cubic, double a);
/* Linear interpolation on every axis, at a place in elements. The image is zero outside. */
double rc_sample_linear(const double *image, int rank, const int64_t *dims, const double *place);

/* An f64 tensor of the same rank, in which each reduced axis has size 1. */
const rc_tensor *rc_tensor_reduce(rc_arena *arena, const rc_tensor *tensor, const bool *is_reduced,
                                  rc_reducer *reducer);
/* Flags for rc_tensor_reduce, set for the axes [first, end). */
bool *rc_axes_between(rc_arena *arena, int rank, int first, int end);

/* A matrix, or a part of one, whose rows lie `stride` numbers apart. */
typedef struct rc_matrix {
    double *numbers;
    int64_t rows, columns, stride;
} rc_matrix;

/* Adds a times b to `sum`. */
void rc_multiply_add(rc_matrix sum, rc_matrix a, rc_matrix b);
/* The result of a QLinear operator, from integer sums and the product of its inputs' scales. */
void rc_call_return_requantized(rc_call *call, const rc_tensor *sums, const rc_tensor *scale);

#endif
