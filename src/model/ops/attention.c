/* Attention, and rotary position embeddings. */
#include "model/ops/numeric.h"

enum { BATCH, HEADS, TOKENS, WIDTH };

static rc_dim per_head(rc_call *call, rc_dim hidden, rc_dim heads)
{
    if (!rc_require(call, heads.constant > 0))
        return RC_DIM_UNKNOWN;
    rc_call_unify(call, rc_dim_mod(call->symbols, hidden, heads), rc_dim_of(0));
    return rc_dim_floor_div(call->symbols, hidden, heads);
}

/* An operand's batch, heads, tokens and width. In a 3-D operand the heads are side by side. */
static rc_dim *head_dims(rc_call *call, const rc_fact *fact, int rank, const char *heads)
{
    if (rank == 4)
        return RC_COPY(call->arena, rc_dim, rc_call_dims(call, fact, 4), 4);
    const rc_dim *flat = rc_call_dims(call, fact, 3);
    rc_dim count = rc_dim_of(rc_call_int(call, heads, 0));
    const rc_dim dims[] = {flat[0], count, flat[1], per_head(call, flat[2], count)};
    return RC_COPY(call->arena, rc_dim, dims, 4);
}

static const rc_tensor *split_heads(const rc_call *call, const rc_tensor *x, const char *heads)
{
    if (x->rank == 4)
        return x;
    int64_t count = rc_call_int(call, heads, 0);
    x = rc_tensor_reshape(call->arena, x,
                          RC_SIZES(x->dims[0], x->dims[1], count, x->dims[2] / count));
    return rc_tensor_swap(call->arena, x, HEADS, TOKENS);
}

static void return_heads(rc_call *call, const rc_tensor *y)
{
    rc_call_return(call, 0,
                   call->outputs[0].rank == 3 ? rc_tensor_swap(call->arena, y, HEADS, TOKENS) : y);
}

/* The dims of the keys or the values, with the cached ones before them. */
static const rc_dim *cache_dims(rc_call *call, size_t input, const char *past)
{
    rc_dim *dims = head_dims(call, call->inputs[input], call->inputs[0]->rank, "kv_num_heads");
    if (!rc_call_has(call, past))
        return dims;
    const rc_dim *cached = rc_call_dims(call, rc_call_input(call, past), 4);
    for (int i = 0; i < 4; i++)
        dims[i] = i == TOKENS ? rc_dim_add(call->symbols, cached[i], dims[i])
                              : rc_call_unify(call, dims[i], cached[i]);
    return dims;
}

static void infer_attention(rc_call *call)
{
    int rank = call->inputs[0]->rank;
    if (rank == RC_NO_RANK || !rc_require(call, rank == 3 || rank == 4))
        return;
    const rc_dim *q = head_dims(call, call->inputs[0], rank, "q_num_heads");
    const rc_dim *k = cache_dims(call, 1, "past_key"), *v = cache_dims(call, 2, "past_value");
    rc_call_expect(call, &(rc_fact){.rank = 4, .dims = k},
                   RC_DIMS(q[BATCH], v[HEADS], v[TOKENS], q[WIDTH]));
    rc_call_unify(call, q[BATCH], v[BATCH]);
    rc_call_expect(call, rc_call_input(call, "nonpad_kv_seqlen"), RC_DIMS(q[BATCH]));
    if (rank == 4)
        rc_call_set_shape(call, 0, RC_DIMS(q[BATCH], q[HEADS], q[TOKENS], v[WIDTH]));
    else
        rc_call_set_shape(
            call, 0, RC_DIMS(q[BATCH], q[TOKENS], rc_dim_mul(call->symbols, q[HEADS], v[WIDTH])));
    rc_call_set_shape(call, 1, 4, k);
    rc_call_set_shape(call, 2, 4, v);
    rc_call_set_shape(call, 3, RC_DIMS(q[BATCH], q[HEADS], q[TOKENS], k[TOKENS]));
}

static const rc_tensor *with_cache(const rc_call *call, size_t input, const char *past)
{
    const rc_tensor *parts[] = {rc_call_tensor(call, past),
                                split_heads(call, call->inputs[input]->tensor, "kv_num_heads")};
    if (!parts[0])
        return parts[1];
    return rc_tensor_concat(call->arena, RC_COPY(call->arena, const rc_tensor *, parts, 2), 2,
                            TOKENS);
}

/* A product for each head of `a`, several of which share a head of `b`. */
static double *multiply_heads(rc_arena *arena, const rc_tensor *a, const rc_tensor *b)
{
    int64_t heads = a->dims[BATCH] * a->dims[HEADS], shared = a->dims[HEADS] / b->dims[HEADS];
    int64_t m = a->dims[2], k = a->dims[3], n = b->dims[3];
    double *left = rc_tensor_reals(arena, a), *right = rc_tensor_reals(arena, b);
    double *sums = RC_NEW_ARRAY(arena, double, (size_t)(heads * m * n));
    for (int64_t i = 0; i < heads; i++)
        rc_multiply_add((rc_matrix){sums + i * m * n, m, n, n},
                        (rc_matrix){left + i * m * k, m, k, k},
                        (rc_matrix){right + i / shared * k * n, k, n, n});
    return sums;
}

/* The additive mask, broadcast to a row for each query. A row may be shorter than the keys. */
static rc_matrix read_mask(rc_call *call, const int64_t *scores)
{
    const rc_tensor *mask = rc_call_tensor(call, "attn_mask");
    if (!mask)
        return (rc_matrix){0};
    int64_t length = mask->rank ? mask->dims[mask->rank - 1] : scores[3];
    mask = rc_tensor_expand(call->arena, mask, RC_SIZES(scores[0], scores[1], scores[2], length));
    if (!rc_require(call, mask && length <= scores[3]))
        return (rc_matrix){0};
    double *numbers = rc_tensor_reals(call->arena, mask);
    for (int64_t i = 0; mask->dtype == RC_BOOL && i < mask->count; i++)
        numbers[i] = numbers[i] != 0 ? 0 : -INFINITY;
    return (rc_matrix){numbers, scores[0] * scores[1] * scores[2], length, length};
}

/* Adds the mask, and hides the keys that a query may not see. */
static void add_bias(rc_call *call, double *scores, const int64_t *dims)
{
    rc_matrix mask = read_mask(call, dims);
    const rc_tensor *past = rc_call_tensor(call, "past_key");
    const double *valid = rc_call_reals(call, "nonpad_kv_seqlen");
    int64_t left = rc_call_int(call, "left_window_size", -1);
    int64_t right =
        rc_call_int(call, "is_causal", 0) ? 0 : rc_call_int(call, "right_window_size", -1);
    for (int64_t row = 0; row < dims[0] * dims[1] * dims[2]; row++, scores += dims[3]) {
        int64_t item = row / dims[2] / dims[1], end = valid ? (int64_t)valid[item] : dims[3];
        int64_t place = row % dims[2] + (past ? past->dims[TOKENS] : valid ? end - dims[2] : 0);
        end = mask.numbers ? MIN(end, mask.columns) : end;
        for (int64_t j = 0; j < dims[3]; j++) {
            if (j >= end || (left >= 0 && place - j > left) || (right >= 0 && j - place > right))
                scores[j] = -INFINITY;
            else if (mask.numbers)
                scores[j] += mask.numbers[row * mask.stride + j];
        }
    }
}

/* As Softmax, except that a query that sees nothing gives zeros. */
static void softmax_or_zeros(double *scores, int64_t count)
{
    double largest = rc_largest(scores, count), shift = largest == -INFINITY ? 0 : largest;
    for (int64_t j = 0; j < count; j++)
        scores[j] = exp(scores[j] - shift);
    double sum = rc_sum(scores, count);
    for (int64_t j = 0; j < count && sum != 0; j++)
        scores[j] /= sum;
}

/* The fourth output is a copy of the scores at one of four stages. */
static void output_scores(rc_call *call, const rc_tensor *scores, int64_t stage)
{
    if (call->output_count > 3 && rc_call_int(call, "qk_matmul_output_mode", 0) == stage)
        rc_call_return(call, 3, rc_tensor_store(call->arena, scores));
}

static const rc_tensor *score(rc_call *call, const rc_tensor *q, const rc_tensor *k)
{
    double *numbers = multiply_heads(call->arena, q, rc_tensor_swap(call->arena, k, TOKENS, WIDTH));
    const rc_tensor *scores = rc_tensor_wrap(
        call->arena, numbers, RC_SIZES(q->dims[0], q->dims[1], q->dims[2], k->dims[TOKENS]));
    double scale = rc_call_float(call, "scale", 1 / sqrt((double)q->dims[WIDTH]));
    double cap = rc_call_float(call, "softcap", 0);
    for (int64_t i = 0; i < scores->count; i++)
        numbers[i] *= scale;
    output_scores(call, scores, 0);
    for (int64_t i = 0; cap > 0 && i < scores->count; i++)
        numbers[i] = cap * tanh(numbers[i] / cap);
    output_scores(call, scores, 1);
    add_bias(call, numbers, scores->dims);
    output_scores(call, scores, 2);
    for (int64_t i = 0; i < scores->count; i += k->dims[TOKENS])
        softmax_or_zeros(numbers + i, k->dims[TOKENS]);
    output_scores(call, scores, 3);
    return scores;
}

static void evaluate_attention(rc_call *call)
{
    int64_t score_count = rc_fact_count(&call->outputs[3]);
    if (!rc_call_begin(call) || score_count <= 0 || score_count > RC_MAX_WORKING_COUNT)
        return;
    const rc_tensor *q = split_heads(call, call->inputs[0]->tensor, "q_num_heads");
    const rc_tensor *k = with_cache(call, 1, "past_key"), *v = with_cache(call, 2, "past_value");
    if (!rc_require(call, k->dims[HEADS] > 0 && q->dims[HEADS] % k->dims[HEADS] == 0))
        return;
    const double *y = multiply_heads(call->arena, score(call, q, k), v);
    return_heads(call,
                 rc_tensor_wrap(call->arena, y,
                                RC_SIZES(q->dims[0], q->dims[1], q->dims[2], v->dims[WIDTH])));
    rc_call_return(call, 1, k);
    rc_call_return(call, 2, v);
}

static void infer_rotary(rc_call *call)
{
    const rc_fact *x = call->inputs[0], *positions = rc_call_input(call, "position_ids");
    rc_infer_like_input(call);
    if (x->rank == RC_NO_RANK || !rc_require(call, x->rank == 3 || x->rank == 4))
        return;
    const rc_dim *dims = head_dims(call, x, x->rank, "num_heads");
    int64_t given = rc_call_int(call, "rotary_embedding_dim", 0);
    rc_dim rotated = given ? rc_dim_of(given) : dims[WIDTH],
           half = per_head(call, rotated, rc_dim_of(2));
    rc_require(call, rc_dim_less(call->symbols, dims[WIDTH], rotated) != RC_TRUE);
    rc_call_expect(call, positions, RC_DIMS(dims[BATCH], dims[TOKENS]));
    for (size_t i = 1; i <= 2; i++) {
        if (positions)
            rc_call_expect(call, call->inputs[i],
                           RC_DIMS(rc_call_dims(call, call->inputs[1], 2)[0], half));
        else
            rc_call_expect(call, call->inputs[i], RC_DIMS(dims[BATCH], dims[TOKENS], half));
    }
}

static void evaluate_rotary(rc_call *call)
{
    if (!rc_call_begin(call))
        return;
    const rc_tensor *x = split_heads(call, call->inputs[0]->tensor, "num_heads");
    const rc_tensor *cache = call->inputs[1]->tensor;
    const double *cosines = rc_tensor_reals(call->arena, cache);
    const double *sines = rc_tensor_reals(call->arena, call->inputs[2]->tensor);
    const double *positions = rc_call_reals(call, "position_ids");
    bool is_interleaved = rc_call_int(call, "interleaved", 0);
    int64_t half = cache->dims[cache->rank - 1], tokens = x->dims[TOKENS];
    double *y = rc_tensor_reals(call->arena, x);
    for (int64_t row = 0; row < x->count / x->dims[WIDTH]; row++) {
        int64_t token = row / tokens / x->dims[HEADS] * tokens + row % tokens;
        int64_t place = positions ? (int64_t)positions[token] : token;
        if (!rc_require(call, place >= 0 && place < cache->count / half))
            return;
        for (int64_t i = 0; i < half; i++) {
            double *a = y + row * x->dims[WIDTH] + (is_interleaved ? 2 * i : i);
            double *b = a + (is_interleaved ? 1 : half);
            double cosine = cosines[place * half + i], sine = sines[place * half + i];
            double rotated = cosine * *a - sine * *b;
            *b = sine * *a + cosine * *b;
            *a = rotated;
        }
    }
    return_heads(call, rc_tensor_wrap(call->arena, y, 4, x->dims));
}

static void infer_linear_attention(rc_call *call)
{
    bool has_own_heads = rc_call_int(call, "v_num_heads", 0) > 0;
    const rc_dim *q = head_dims(call, call->inputs[0], 3, "q_num_heads");
    const rc_dim *v =
        head_dims(call, call->inputs[2], 3, has_own_heads ? "v_num_heads" : "kv_num_heads");
    rc_dim hidden = rc_dim_mul(call->symbols, has_own_heads ? v[HEADS] : q[HEADS], v[WIDTH]);
    rc_call_set_shape(call, 0, RC_DIMS(q[BATCH], q[TOKENS], hidden));
    rc_call_set_shape(call, 1, RC_DIMS(q[BATCH], v[HEADS], q[WIDTH], v[WIDTH]));
    rc_call_set_shape(call, 2, RC_DIMS(q[BATCH], q[TOKENS], v[HEADS], q[WIDTH], v[WIDTH]));
    for (size_t i = 1; i <= 2 && !rc_call_has(call, "past_state"); i++)
        call->outputs[i].dtype = call->inputs[0]->dtype;
}

/* An operand of LinearAttention as [batch, token, head, width], where the heads and the width are
 * broadcast to those given. NULL if it is absent or does not fit. */
static double *per_token(const rc_call *call, const char *operand, int64_t heads, int64_t width)
{
    const rc_tensor *x = rc_call_tensor(call, operand);
    const int64_t *q = call->inputs[0]->tensor->dims;
    if (!x || x->rank != 3 || x->dims[0] != q[0] || x->dims[1] != q[1])
        return NULL;
    int64_t given = x->dims[2] == 1 ? 1 : heads;
    x = rc_tensor_reshape(call->arena, x, RC_SIZES(q[0], q[1], given, x->dims[2] / given));
    x = rc_tensor_expand(call->arena, x, RC_SIZES(q[0], q[1], heads, width));
    return x ? rc_tensor_reals(call->arena, x) : NULL;
}

/* Takes one token into one head's state. `decay` and `beta` may be NULL. */
static void update_state(rc_matrix state, const double *key, const double *value,
                         const double *decay, const double *beta)
{
    for (int64_t j = 0; j < state.columns; j++) {
        double *column = state.numbers + j, recalled = 0;
        for (int64_t i = 0; i < state.rows; i++) {
            column[i * state.stride] *= decay ? exp(decay[i]) : 1;
            recalled += column[i * state.stride] * key[i];
        }
        double update = beta ? *beta * (value[j] - recalled) : value[j];
        for (int64_t i = 0; i < state.rows; i++)
            column[i * state.stride] += key[i] * update;
    }
}

static void evaluate_linear_attention(rc_call *call)
{
    static const char *const rules[] = {"gated_delta", "gated", "delta", "linear"};
    int rule = rc_call_choice(call, "update_rule", rules, RC_COUNT(rules));
    if (!rc_call_begin(call))
        return;
    const int64_t *dims = rc_fact_shape(call->arena, &call->outputs[1]);
    int64_t tokens = call->inputs[0]->tensor->dims[1], heads = dims[1], depth = dims[2],
            width = dims[3];
    int64_t queries = rc_call_int(call, "q_num_heads", 0),
            keys = rc_call_int(call, "kv_num_heads", 0);
    int64_t results = MAX(queries, heads), size = depth * width;
    const rc_tensor *past = rc_call_tensor(call, "past_state");
    if (!rc_require(call, size > 0 && keys > 0 && heads % keys == 0 && results % heads == 0 &&
                              results % queries == 0 &&
                              results * width == call->outputs[0].dims[2].constant &&
                              (!past || rc_tensor_has_shape(past, 4, dims))))
        return;
    bool decays = rule < 2, corrects = rule % 2 == 0;
    double *q = per_token(call, "query", queries, depth);
    const double *k = per_token(call, "key", keys, depth),
                 *v = per_token(call, "value", heads, width);
    const double *decay = decays ? per_token(call, "decay", heads, depth) : NULL;
    const double *beta = corrects ? per_token(call, "beta", heads, 1) : NULL;
    if (!rc_require(call, q && k && v && decays == (decay != NULL) && corrects == (beta != NULL)))
        return;

    double *states = past ? rc_tensor_reals(call->arena, past) : rc_call_zeros(call, 1);
    double *y = rc_call_zeros(call, 0),
           *history = call->output_count > 2 ? rc_call_zeros(call, 2) : NULL;
    for (int64_t i = 0; i < dims[0] * tokens * heads; i++) {
        rc_matrix state = {states + (i / heads / tokens * heads + i % heads) * size, depth, width,
                           width};
        update_state(state, k + i / (heads / keys) * depth, v + i * width,
                     decay ? decay + i * depth : NULL, beta ? beta + i : NULL);
        if (history)
            memcpy(history + i * size, state.numbers, (size_t)size * sizeof *history);
        for (int64_t out = i * (results / heads); out < (i + 1) * (results / heads); out++)
            rc_multiply_add((rc_matrix){y + out * width, 1, width, 0},
                            (rc_matrix){q + out / (results / queries) * depth, 1, depth, 0}, state);
    }
    double scale = rc_call_float(call, "scale", 0);
    for (int64_t i = 0; i < rc_fact_count(&call->outputs[0]); i++)
        y[i] *= scale != 0 ? scale : 1 / sqrt((double)depth);
    rc_call_return_reals(call, 0, y);
    rc_call_return_reals(call, 1, states);
    rc_call_return_reals(call, 2, history);
}

const rc_family rc_attention_family = {
    [RC_OP_Attention] = {infer_attention, evaluate_attention},
    [RC_OP_LinearAttention] = {infer_linear_attention, evaluate_linear_attention},
    [RC_OP_RotaryEmbedding] = {infer_rotary, evaluate_rotary},
};
