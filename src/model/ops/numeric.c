#include "model/ops/numeric.h"

#include <stdlib.h>

const rc_dim *rc_call_dims(rc_call *call, const rc_fact *fact, int rank)
{
    if (fact && fact->rank != RC_NO_RANK && rc_require(call, fact->rank == rank))
        return fact->dims;
    return rc_unknown_dims(call->arena, rank);
}

void rc_call_expect(rc_call *call, const rc_fact *fact, int rank, const rc_dim *dims)
{
    const rc_dim *given = rc_call_dims(call, fact, rank);
    for (int i = 0; i < rank; i++)
        rc_call_unify(call, given[i], dims[i]);
}

void rc_call_expect_broadcast(rc_call *call, const rc_fact *fact, const rc_fact *target)
{
    if (!fact || target->rank == RC_NO_RANK || !rc_require(call, fact->rank <= target->rank))
        return;
    for (int i = 0; i < fact->rank; i++)
        if (rc_dim_equal(call->symbols, fact->dims[i], rc_dim_of(1)) == RC_FALSE)
            rc_call_unify(call, fact->dims[i], target->dims[target->rank - fact->rank + i]);
}

rc_dim *rc_call_set_shape(rc_call *call, size_t output, int rank, const rc_dim *dims)
{
    return rc_call_shape_like(call, output, &(rc_fact){.rank = rank, .dims = dims});
}

rc_dim rc_call_scalar(rc_call *call, const char *operand, rc_dim fallback)
{
    rc_int_list list = rc_call_ints(call, operand);
    if (list.is_absent)
        return fallback;
    return list.count >= 0 && rc_require(call, list.count == 1) ? list.dims[0] : RC_DIM_UNKNOWN;
}

rc_dtype rc_call_dtype(const rc_call *call, const char *operand, rc_dtype fallback)
{
    int64_t number = rc_call_int(call, operand, 0);
    return number == 0 ? fallback : number > 0 && number < 64 ? (rc_dtype)number : RC_NO_DTYPE;
}

/* Whether f64 computes an integer result exactly. No sum of products of the inputs' elements
 * exceeds the product of each input's summed magnitudes. */
static bool is_exact_in_f64(const rc_call *call)
{
    double bound = 1;
    for (size_t i = 0; i < call->input_count; i++) {
        const rc_tensor *tensor = call->inputs[i] ? call->inputs[i]->tensor : NULL;
        if (tensor && rc_dtype_is_integer(tensor->dtype) && rc_dtype_bits(tensor->dtype) > 16)
            bound *=
                fmax(rc_sum_of_magnitudes(rc_tensor_reals(call->arena, tensor), tensor->count), 1);
    }
    return bound < 0x1p53;
}

/* A derived input may be too large to hold. A stored one is in memory already. */
static bool has_readable_inputs(const rc_call *call)
{
    for (size_t i = 0; i < call->input_count; i++) {
        const rc_tensor *tensor = call->inputs[i] ? call->inputs[i]->tensor : NULL;
        if (call->inputs[i] && (!tensor || !rc_dtype_is_arithmetic(tensor->dtype) ||
                                (!tensor->bytes && tensor->count > RC_MAX_WORKING_COUNT)))
            return false;
    }
    return true;
}

bool rc_call_begin(rc_call *call)
{
    bool is_empty = true, is_supported = has_readable_inputs(call);
    for (size_t i = 0; i < call->output_count; i++) {
        int64_t count = rc_fact_count(&call->outputs[i]);
        is_empty &= count == 0;
        is_supported &= count >= 0 && count <= RC_MAX_WORKING_COUNT &&
                        rc_dtype_is_arithmetic(call->outputs[i].dtype);
    }
    if (!is_supported || !is_exact_in_f64(call)) {
        rc_unsupported(call);
        return false;
    }
    for (size_t i = 0; is_empty && i < call->output_count; i++)
        rc_call_return_reals(call, i, rc_call_zeros(call, i));
    return !is_empty;
}

bool rc_call_has_no_nan(rc_call *call)
{
    const rc_tensor *x = call->inputs[0]->tensor;
    bool is_allowed = call->leniency && call->leniency->allows_nan;
    if (!is_allowed && rc_dtype_is_float(x->dtype) && rc_some_element(call, &rc_is_nan, x, 0, 0))
        rc_unsupported(call);
    return call->outcome == RC_EVALUATED;
}

const rc_tensor *rc_call_tensor(const rc_call *call, const char *operand)
{
    const rc_fact *fact = rc_call_input(call, operand);
    return fact ? fact->tensor : NULL;
}

double *rc_call_reals(const rc_call *call, const char *operand)
{
    const rc_tensor *tensor = rc_call_tensor(call, operand);
    return tensor ? rc_tensor_reals(call->arena, tensor) : NULL;
}

void rc_call_return(rc_call *call, size_t output, const rc_tensor *tensor)
{
    rc_fact *fact = &call->outputs[output];
    if (output >= call->output_count || !tensor)
        return;
    tensor = rc_tensor_reshape(call->arena, tensor, fact->rank, rc_fact_shape(call->arena, fact));
    if (rc_dtype_is_integer(fact->dtype))
        fact->tensor = rc_truncate(call, tensor, fact->dtype);
    else
        fact->tensor =
            rc_tensor_cast(call->arena, tensor, rc_call_working_dtype(call, fact->dtype));
}

double *rc_call_zeros(const rc_call *call, size_t output)
{
    return RC_NEW_ARRAY(call->arena, double, (size_t)rc_fact_count(&call->outputs[output]));
}

void rc_call_return_reals(rc_call *call, size_t output, const double *numbers)
{
    int64_t count = rc_fact_count(&call->outputs[output]);
    if (count >= 0)
        rc_call_return(call, output, rc_tensor_wrap(call->arena, numbers, 1, &count));
}

const rc_tensor *rc_tensor_wrap(rc_arena *arena, const double *numbers, int rank,
                                const int64_t *dims)
{
    rc_tensor *tensor = RC_NEW(arena, rc_tensor);
    *tensor = (rc_tensor){.dtype = RC_F64,
                          .rank = rank,
                          .dims = RC_COPY(arena, int64_t, dims, (size_t)rank),
                          .bytes = numbers};
    rc_count_elements(rank, dims, &tensor->count);
    return tensor;
}

const rc_tensor *rc_tensor_apply(rc_arena *arena, const rc_elementwise *function,
                                 const rc_tensor *a, const rc_tensor *b)
{
    a = rc_tensor_cast(arena, a, RC_F64);
    return b ? rc_tensor_combine(arena, function, a, b) : a;
}

const rc_tensor *rc_tensor_on_axis(rc_arena *arena, const rc_tensor *tensor, int axis, int rank)
{
    if (!tensor)
        return NULL;
    int64_t *dims = RC_NEW_ARRAY(arena, int64_t, (size_t)(rank - axis));
    for (int i = 0; i < rank - axis; i++)
        dims[i] = i == 0 ? tensor->count : 1;
    return rc_tensor_reshape(arena, tensor, rank - axis, dims);
}

double rc_sum(const double *numbers, int64_t count)
{
    double sum = count ? numbers[0] : 0;
    for (int64_t i = 1; i < count; i++)
        sum += numbers[i];
    return sum;
}

double rc_mean(const double *numbers, int64_t count)
{
    return rc_sum(numbers, count) / (double)count;
}

double rc_largest(const double *numbers, int64_t count)
{
    double largest = -INFINITY;
    for (int64_t i = 0; i < count; i++)
        largest = numbers[i] > largest ? numbers[i] : largest;
    return largest;
}

double rc_log_sum_exp(const double *numbers, int64_t count)
{
    double largest = rc_largest(numbers, count), shift = isinf(largest) ? 0 : largest, sum = 0;
    for (int64_t i = 0; i < count; i++)
        sum += exp(numbers[i] - shift);
    return log(sum) + shift;
}

double rc_sum_of_magnitudes(const double *numbers, int64_t count)
{
    double sum = 0;
    for (int64_t i = 0; i < count; i++)
        sum += fabs(numbers[i]);
    return sum;
}

double rc_sum_of_squares(const double *numbers, int64_t count)
{
    double sum = 0;
    for (int64_t i = 0; i < count; i++)
        sum += numbers[i] * numbers[i];
    return sum;
}

static int compare_ranked(const void *left, const void *right)
{
    const rc_ranked *a = left, *b = right;
    if (a->key != b->key)
        return a->key < b->key ? -1 : 1;
    return a->index < b->index ? -1 : a->index > b->index;
}

void rc_argsort(rc_ranked *order, const double *numbers, int64_t count, double sign)
{
    for (int64_t i = 0; i < count; i++)
        order[i] = (rc_ranked){sign * numbers[i], i};
    qsort(order, (size_t)count, sizeof *order, compare_ranked);
}

double rc_filter_weight(double distance, bool is_cubic, double a)
{
    double d = fabs(distance);
    if (!is_cubic)
        return fmax(1 - d, 0);
    return d <= 1  ? ((a + 2) * d - (a + 3)) * d * d + 1
           : d < 2 ? a * (((d - 5) * d + 8) * d - 4)
                   : 0;
}

double rc_sample_linear(const double *image, int rank, const int64_t *dims, const double *place)
{
    if (rank == 0)
        return *image;
    int64_t stride = 1;
    for (int i = 1; i < rank; i++)
        stride *= dims[i];
    double sum = 0;
    for (int side = 0; side < 2; side++) {
        double index = floor(*place) + side, weight = 1 - fabs(index - *place);
        if (index >= 0 && index < (double)*dims && weight > 0)
            sum += weight *
                   rc_sample_linear(image + (int64_t)index * stride, rank - 1, dims + 1, place + 1);
    }
    return sum;
}

const rc_tensor *rc_tensor_reduce(rc_arena *arena, const rc_tensor *tensor, const bool *is_reduced,
                                  rc_reducer *reducer)
{
    enum { BLOCK = 1 << 14 };
    int64_t *perm = RC_NEW_ARRAY(arena, int64_t, (size_t)tensor->rank), *next = perm;
    int64_t *dims = RC_COPY(arena, int64_t, tensor->dims, (size_t)tensor->rank), count = 0;
    for (int last = 0; last <= 1; last++)
        for (int i = 0; i < tensor->rank; i++)
            if (is_reduced[i] == last)
                *next++ = i;
    for (int i = 0; i < tensor->rank; i++)
        dims[i] = is_reduced[i] ? 1 : dims[i];
    rc_count_elements(tensor->rank, dims, &count);

    const rc_tensor *rows = rc_tensor_transpose(arena, tensor, perm);
    int64_t length = count ? tensor->count / count : 0, batch = BLOCK / (length + 1) + 1;
    double *block = rc_alloc_raw(arena, (size_t)(batch * length), sizeof *block);
    double *results = RC_NEW_ARRAY(arena, double, (size_t)count);
    for (int64_t first = 0; first < count; first += batch) {
        batch = batch < count - first ? batch : count - first;
        rc_tensor_read_reals(arena, rows, first * length, batch * length, block);
        for (int64_t i = 0; i < batch; i++)
            results[first + i] = reducer(block + i * length, length);
    }
    return rc_tensor_wrap(arena, results, tensor->rank, dims);
}

bool *rc_axes_between(rc_arena *arena, int rank, int first, int end)
{
    bool *flags = RC_NEW_ARRAY(arena, bool, (size_t)rank);
    for (int i = first; i < end; i++)
        flags[i] = true;
    return flags;
}

/* Taking four rows of b at a time saves loads and stores, and adds in the very same order. */
static void add_combination(double *restrict sum, const double *weights, rc_matrix b)
{
    int64_t k = 0;
    for (; k + 4 <= b.rows; k += 4) {
        const double *r0 = b.numbers + k * b.stride, *r1 = r0 + b.stride, *r2 = r1 + b.stride,
                     *r3 = r2 + b.stride;
        double w0 = weights[k], w1 = weights[k + 1], w2 = weights[k + 2], w3 = weights[k + 3];
        for (int64_t j = 0; j < b.columns; j++)
            sum[j] = sum[j] + w0 * r0[j] + w1 * r1[j] + w2 * r2[j] + w3 * r3[j];
    }
    for (; k < b.rows; k++)
        for (int64_t j = 0; j < b.columns; j++)
            sum[j] += weights[k] * b.numbers[k * b.stride + j];
}

void rc_multiply_add(rc_matrix sum, rc_matrix a, rc_matrix b)
{
    enum { TILE_ROWS = 16, TILE_COLUMNS = 192 }; /* of b, to stay in the nearest cache */
    for (int64_t j = 0; j < b.columns; j += TILE_COLUMNS) {
        for (int64_t k = 0; k < b.rows; k += TILE_ROWS) {
            rc_matrix tile = {b.numbers + k * b.stride + j, MIN(TILE_ROWS, b.rows - k),
                              MIN(TILE_COLUMNS, b.columns - j), b.stride};
            for (int64_t i = 0; i < a.rows; i++)
                add_combination(sum.numbers + i * sum.stride + j, a.numbers + i * a.stride + k,
                                tile);
        }
    }
}
