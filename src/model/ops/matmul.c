/* Products of matrices, and determinants. */
#include "model/ops/numeric.h"

static void infer_product(rc_call *call, const rc_fact *a, const rc_fact *b)
{
    if (!rc_require(call, a->rank != 0 && b->rank != 0) || a->rank == RC_NO_RANK ||
        b->rank == RC_NO_RANK)
        return;
    int a_batch = MAX(a->rank - 2, 0), b_batch = MAX(b->rank - 2, 0), batch = MAX(a_batch, b_batch);
    rc_dim *dims = rc_call_shape(call, 0, batch + (a->rank > 1) + (b->rank > 1));
    for (int i = 1; i <= batch; i++)
        dims[batch - i] =
            rc_call_broadcast(call, i <= a_batch ? a->dims[a_batch - i] : rc_dim_of(1),
                              i <= b_batch ? b->dims[b_batch - i] : rc_dim_of(1));
    rc_call_unify(call, a->dims[a->rank - 1], b->dims[b_batch]);
    if (a->rank > 1)
        dims[batch++] = a->dims[a_batch];
    if (b->rank > 1)
        dims[batch] = b->dims[b_batch + 1];
}

/* Which of the operand's matrices is broadcast to the result's matrix at `index`. */
static int64_t matrix_at(const rc_tensor *tensor, int rank, const int64_t *dims, int64_t index)
{
    int64_t place = 0, stride = 1;
    for (int from = tensor->rank - 3, to = rank - 3; from >= 0; from--, to--) {
        place += index % tensor->dims[from] * stride;
        stride *= tensor->dims[from];
        index /= dims[to];
    }
    return place;
}

/* Adds `a` times one matrix of `b`. That may be a large weight, so it is read a band at a time. */
static void multiply_by(rc_arena *parent, rc_matrix sum, rc_matrix a, const rc_tensor *b,
                        int64_t matrix)
{
    enum { BAND_ROWS = 64 };
    rc_arena *arena = rc_arena_new(parent);
    int64_t depth = a.columns, n = sum.columns;
    double *band = rc_alloc_raw(arena, (size_t)(MIN(depth, BAND_ROWS) * n), sizeof *band);
    for (int64_t k = 0; k < depth; k += BAND_ROWS) {
        int64_t rows = MIN(depth - k, BAND_ROWS);
        rc_tensor_read_reals(arena, b, (matrix * depth + k) * n, rows * n, band);
        rc_multiply_add(sum, (rc_matrix){a.numbers + k, a.rows, rows, a.stride},
                        (rc_matrix){band, rows, n, n});
    }
    rc_arena_free(arena);
}

/* The product in f64. A vector counts as a matrix of one row or column, and the result keeps that
 * axis. */
static const rc_tensor *multiply(rc_call *call, const rc_tensor *a, const rc_tensor *b)
{
    rc_arena *arena = call->arena;
    a = a->rank == 1 ? rc_tensor_reshape(arena, a, RC_SIZES(1, a->count)) : a;
    b = b->rank == 1 ? rc_tensor_reshape(arena, b, RC_SIZES(b->count, 1)) : b;
    int rank = MAX(a->rank, b->rank);
    int64_t *dims = RC_NEW_ARRAY(arena, int64_t, (size_t)rank);
    for (int i = 0; i < rank - 2; i++)
        dims[i] = call->outputs[0].dims[i].constant;
    int64_t m = dims[rank - 2] = a->dims[a->rank - 2], n = dims[rank - 1] = b->dims[b->rank - 1];
    int64_t k = a->dims[a->rank - 1];

    double *left = rc_tensor_reals(arena, a), *sums = rc_call_zeros(call, 0);
    const rc_tensor *result = rc_tensor_wrap(arena, sums, rank, dims);
    if (b->rank == 2)
        m = result->count / n;
    for (int64_t i = 0; i < result->count / (m * n); i++)
        multiply_by(arena, (rc_matrix){sums + i * m * n, m, n, n},
                    (rc_matrix){left + matrix_at(a, rank, dims, i) * m * k, m, k, k}, b,
                    matrix_at(b, rank, dims, i));
    return result;
}

static void infer_matmul(rc_call *call)
{
    infer_product(call, call->inputs[0], call->inputs[1]);
}

static void evaluate_matmul(rc_call *call)
{
    if (rc_call_begin(call))
        rc_call_return(call, 0, multiply(call, call->inputs[0]->tensor, call->inputs[1]->tensor));
}

/* A zero point or a scale, in a shape that broadcasts: for the whole tensor, or for each of its
 * rows or columns. NULL if it is absent or invalid. */
static const rc_tensor *broadcastable(rc_call *call, const char *operand, const rc_tensor *x,
                                      bool by_row)
{
    const rc_tensor *tensor = rc_call_tensor(call, operand);
    if (!tensor || tensor->count == 1)
        return rc_tensor_reshape(call->arena, tensor, 0, NULL);
    if (by_row && tensor->rank == 1)
        tensor = rc_tensor_on_axis(call->arena, tensor, 0, 2);
    bool fits = x->rank > 1 && rc_tensor_expand(call->arena, tensor, x->rank, x->dims) &&
                (tensor->rank == 1 || tensor->dims[tensor->rank - (by_row ? 1 : 2)] == 1);
    return rc_require(call, fits) ? tensor : NULL;
}

static const rc_tensor *multiply_shifted(rc_call *call, const rc_tensor *a, const rc_tensor *b)
{
    a = rc_tensor_apply(call->arena, &rc_map_sub, a, broadcastable(call, "a_zero_point", a, true));
    b = rc_tensor_apply(call->arena, &rc_map_sub, b, broadcastable(call, "b_zero_point", b, false));
    return multiply(call, a, b);
}

static void evaluate_matmul_integer(rc_call *call)
{
    if (rc_call_begin(call))
        rc_call_return(call, 0,
                       multiply_shifted(call, call->inputs[0]->tensor, call->inputs[1]->tensor));
}

static void infer_qlinear_matmul(rc_call *call)
{
    infer_product(call, call->inputs[0], rc_call_input(call, "b"));
}

static void evaluate_qlinear_matmul(rc_call *call)
{
    if (!rc_call_begin(call))
        return;
    const rc_tensor *a = call->inputs[0]->tensor, *b = rc_call_tensor(call, "b");
    const rc_tensor *scale =
        rc_tensor_apply(call->arena, &rc_map_mul, broadcastable(call, "a_scale", a, true),
                        broadcastable(call, "b_scale", b, false));
    rc_call_return_requantized(call, multiply_shifted(call, a, b), scale);
}

static void infer_gemm(rc_call *call)
{
    int rank = call->version < 29 ? 2 : call->inputs[0]->rank;
    const rc_dim *b = rc_call_dims(call, call->inputs[1], 2);
    if (rank == RC_NO_RANK || !rc_require(call, rank > 0) ||
        !rc_require_by_spec(call, rank == 1 || call->inputs[0]->rank != 1))
        return;
    const rc_dim *a = rc_call_dims(call, call->inputs[0], rank);
    bool swaps_a = rank > 1 && rc_call_int(call, "transA", 0),
         swaps_b = rc_call_int(call, "transB", 0);
    rc_dim *dims = rc_call_set_shape(call, 0, rank, a);
    if (swaps_a)
        dims[rank - 2] = a[rank - 1];
    dims[rank - 1] = b[!swaps_b];
    rc_call_unify(call, a[rank - 1 - swaps_a], b[swaps_b]);
    rc_call_expect_broadcast(call, rc_call_input(call, "C"), &call->outputs[0]);
}

static const rc_tensor *swapped(rc_arena *arena, const rc_tensor *tensor, bool swaps)
{
    int last = tensor->rank - 1;
    return swaps && last > 0 ? rc_tensor_swap(arena, tensor, last - 1, last) : tensor;
}

RC_REAL_FUNCTION(blend, 2, beta == 0 ? x * alpha : x * alpha + y * beta);

static void evaluate_gemm(rc_call *call)
{
    if (!rc_call_begin(call))
        return;
    rc_arena *arena = call->arena;
    const rc_tensor *c = rc_call_tensor(call, "C");
    if (!c)
        c = rc_tensor_from_reals(arena, RC_F64, 0, NULL, &(double){0});
    double factors[] = {rc_call_float(call, "alpha", 1), rc_call_float(call, "beta", 1)};
    const rc_tensor *product =
        multiply(call, swapped(arena, call->inputs[0]->tensor, rc_call_int(call, "transA", 0)),
                 swapped(arena, call->inputs[1]->tensor, rc_call_int(call, "transB", 0)));
    const rc_tensor *terms[] = {product, c};
    rc_call_return(call, 0, rc_tensor_map(arena, &blend, RC_F64, terms, 2, factors));
}

static void infer_grouped_matmul(rc_call *call)
{
    const rc_dim *x = rc_call_dims(call, call->inputs[0], 2);
    const rc_dim *weights = rc_call_dims(call, call->inputs[1], 3);
    const rc_dim *groups = rc_call_dims(call, call->inputs[2], 2);
    rc_call_set_shape(call, 0,
                      RC_DIMS(rc_call_unify(call, x[0], groups[0]), groups[1],
                              weights[rc_call_int(call, "transB", 0) ? 1 : 2]));
}

static void evaluate_grouped_matmul(rc_call *call)
{
    rc_arena *arena = call->arena;
    const rc_tensor *x = call->inputs[0]->tensor, *indices = call->inputs[2]->tensor;
    const rc_tensor *w = swapped(arena, call->inputs[1]->tensor, rc_call_int(call, "transB", 0));
    const rc_tensor *bias = rc_call_tensor(call, "bias");
    int64_t depth = w->dims[1], n = w->dims[2];
    if (!rc_require(call, x->dims[1] == depth &&
                              (!bias || rc_tensor_has_shape(bias, RC_SIZES(w->dims[0], n)))) ||
        !rc_call_begin(call))
        return;
    const int64_t *groups = rc_tensor_ints(arena, indices);
    double *rows = rc_tensor_reals(arena, x), *y = rc_call_zeros(call, 0);
    for (int64_t i = 0; i < indices->count; i++) {
        if (!rc_require(call, groups[i] >= 0 && groups[i] < w->dims[0]))
            return;
        if (bias)
            rc_tensor_read_reals(arena, bias, groups[i] * n, n, y + i * n);
        multiply_by(arena, (rc_matrix){y + i * n, 1, n, n},
                    (rc_matrix){rows + i / indices->dims[1] * depth, 1, depth, depth}, w,
                    groups[i]);
    }
    rc_call_return_reals(call, 0, y);
}

static void infer_det(rc_call *call)
{
    const rc_fact *x = call->inputs[0];
    if (x->rank == RC_NO_RANK || !rc_require(call, x->rank >= 2))
        return;
    rc_call_unify(call, x->dims[x->rank - 1], x->dims[x->rank - 2]);
    rc_call_set_shape(call, 0, x->rank - 2, x->dims);
}

/* Gaussian elimination with partial pivoting, which overwrites the matrix. */
static double determinant(double *matrix, int64_t n)
{
    double product = 1;
    for (int64_t k = 0; k < n && product != 0; k++) {
        double *top = matrix + k * n, *pivot = top;
        for (double *row = top; row < matrix + n * n; row += n)
            pivot = fabs(row[k]) > fabs(pivot[k]) ? row : pivot;
        product *= pivot == top ? pivot[k] : -pivot[k];
        for (int64_t j = k; j < n; j++) {
            double held = top[j];
            top[j] = pivot[j];
            pivot[j] = held;
        }
        for (double *row = top + n; row < matrix + n * n; row += n)
            for (int64_t j = k + 1; j < n; j++)
                row[j] -= row[k] / top[k] * top[j];
    }
    return product;
}

static void evaluate_det(rc_call *call)
{
    if (!rc_call_begin(call))
        return;
    const rc_tensor *x = call->inputs[0]->tensor;
    int64_t n = x->dims[x->rank - 1];
    double *matrices = rc_tensor_reals(call->arena, x), *y = rc_call_zeros(call, 0);
    for (int64_t i = 0; i < rc_fact_count(&call->outputs[0]); i++)
        y[i] = determinant(matrices + i * n * n, n);
    rc_call_return_reals(call, 0, y);
}

const rc_family rc_matmul_family = {
    [RC_OP_Det] = {infer_det, evaluate_det},
    [RC_OP_Gemm] = {infer_gemm, evaluate_gemm},
    [RC_OP_GroupedMatMul] = {infer_grouped_matmul, evaluate_grouped_matmul},
    [RC_OP_MatMul] = {infer_matmul, evaluate_matmul},
    [RC_OP_MatMulInteger] = {infer_matmul, evaluate_matmul_integer},
    [RC_OP_QLinearMatMul] = {infer_qlinear_matmul, evaluate_qlinear_matmul},
};
