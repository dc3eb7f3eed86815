#include <math.h>

#include "base/text.h"
#include "model/tensor/arithmetic.h"
#include "model/tensor/recipe.h"
#include "tests/support/support.h"

enum { MAX_RANK = 4 };

/* A tensor, and what its elements should be, worked out one by one. */
typedef struct sample {
    const rc_tensor *tensor;
    int64_t *expected;
} sample;

static uint64_t random_state;

static int64_t below(int64_t limit)
{
    random_state = random_state * 6364136223846793005U + 1442695040888963407U;
    return (int64_t)((random_state >> 24) % (uint64_t)limit);
}

/* Each of these holds the numbers 0 to 3, and they differ in width. */
static rc_dtype random_dtype(void)
{
    static const rc_dtype dtypes[] = {RC_U2,  RC_I4,  RC_F6E2M3, RC_U8,
                                      RC_F16, RC_F32, RC_F32,    RC_I64};
    return dtypes[below(RC_COUNT(dtypes))];
}

static sample sample_of(rc_arena *arena, const rc_tensor *tensor)
{
    ck_assert_ptr_nonnull(tensor);
    return (sample){tensor, RC_NEW_ARRAY(arena, int64_t, (size_t)tensor->count)};
}

static sample random_leaf(rc_arena *arena, rc_dtype dtype, int rank, const int64_t *dims)
{
    int64_t count;
    rc_count_elements(rank, dims, &count);
    int64_t *numbers = RC_NEW_ARRAY(arena, int64_t, (size_t)count);
    for (int64_t i = 0; i < count; i++)
        numbers[i] = below(4);
    return (sample){rc_tensor_from_ints(arena, dtype, rank, dims, numbers), numbers};
}

static void strides_of(const rc_tensor *tensor, int64_t *strides)
{
    for (int64_t i = tensor->rank - 1, stride = 1; i >= 0; stride *= tensor->dims[i--])
        strides[i] = stride;
}

static int64_t place_of(const rc_tensor *tensor, const int64_t *strides, int64_t index)
{
    int64_t place = 0;
    for (int i = tensor->rank - 1; i >= 0; index /= tensor->dims[i--])
        place += index % tensor->dims[i] * strides[i];
    return place;
}

/* Swaps two axes, and may slice, reverse or repeat along one. */
static sample random_view(rc_arena *arena, sample source)
{
    int rank = source.tensor->rank;
    int64_t dims[MAX_RANK], strides[MAX_RANK], offset = 0, a = below(rank), b = below(rank);
    memcpy(dims, source.tensor->dims, (size_t)rank * sizeof *dims);
    strides_of(source.tensor, strides);
    int64_t size = dims[a], stride = strides[a], step = 1 + below(2) * below(20);
    dims[a] = dims[b], strides[a] = strides[b];
    dims[b] = size, strides[b] = stride;
    switch (below(6)) {
    case 0:
        offset = size / 3 * stride;
        dims[b] = (size - size / 3 + step - 1) / step, strides[b] *= step;
        break;
    case 1:
        offset = (size - 1) * stride;
        dims[b] = (size + step - 1) / step, strides[b] *= -step;
        break;
    case 2:
        strides[b] = 0;
        break;
    default:
        break;
    }
    sample result =
        sample_of(arena, rc_tensor_view(arena, source.tensor, rank, dims, strides, offset));
    for (int64_t i = 0; i < result.tensor->count; i++)
        result.expected[i] = source.expected[offset + place_of(result.tensor, strides, i)];
    return result;
}

static sample random_concat(rc_arena *arena, sample source)
{
    const rc_tensor *first = source.tensor;
    int axis = (int)below(first->rank);
    int64_t *dims = RC_COPY(arena, int64_t, first->dims, (size_t)first->rank), outer;
    dims[axis] = below(3);
    sample parts[] = {source, random_leaf(arena, first->dtype, first->rank, dims), source};
    size_t count = first->count > 10000 ? 2 : 3;
    sample result = sample_of(
        arena,
        rc_tensor_concat(arena, (const rc_tensor *[]){first, parts[1].tensor, first}, count, axis));
    rc_count_elements(axis, dims, &outer);
    for (int64_t row = 0, next = 0; row < outer; row++)
        for (size_t k = 0; k < count; k++)
            for (int64_t run = parts[k].tensor->count / outer, i = 0; i < run; i++)
                result.expected[next++] = parts[k].expected[row * run + i];
    return result;
}

/* Takes the maximum with a broadcast tensor, or multiplies by one of zeros and ones. */
static sample random_map(rc_arena *arena, sample source)
{
    const rc_tensor *first = source.tensor;
    int64_t dims[MAX_RANK], strides[MAX_RANK];
    for (int i = 0; i < first->rank; i++)
        dims[i] = below(2) ? first->dims[i] : 1;
    sample other = random_leaf(arena, first->dtype, first->rank, dims);
    strides_of(other.tensor, strides);
    for (int i = 0; i < first->rank; i++)
        strides[i] *= dims[i] != 1;
    bool masks = below(2);
    if (masks)
        other.tensor =
            rc_tensor_cast(arena, rc_tensor_cast(arena, other.tensor, RC_BOOL), first->dtype);
    sample result = sample_of(
        arena, rc_tensor_combine(arena, masks ? &rc_map_mul : &rc_map_max, first, other.tensor));
    for (int64_t i = 0; i < first->count; i++) {
        int64_t x = source.expected[i], y = other.expected[place_of(first, strides, i)];
        result.expected[i] = masks ? x * (y != 0) : x > y ? x : y;
    }
    return result;
}

static sample random_step(rc_arena *arena, sample source)
{
    switch (below(5)) {
    case 0:
        return (sample){rc_tensor_cast(arena, source.tensor, random_dtype()), source.expected};
    case 1:
        return random_concat(arena, source);
    case 2:
        return random_map(arena, source);
    default:
        return random_view(arena, source);
    }
}

static void assert_reads_as_expected(sample sample)
{
    const rc_tensor *tensor = sample.tensor;
    int64_t *actual = rc_tensor_ints(test_arena, tensor);
    ck_assert(memcmp(actual, sample.expected, (size_t)tensor->count * sizeof *actual) == 0);
    int64_t first = below(tensor->count), count = below(tensor->count - first + 1);
    rc_tensor_read_ints(test_arena, tensor, first, count, actual);
    ck_assert(memcmp(actual, sample.expected + first, (size_t)count * sizeof *actual) == 0);

    const rc_tensor *stored =
        rc_tensor_from_ints(test_arena, tensor->dtype, tensor->rank, tensor->dims, sample.expected);
    ck_assert(rc_tensor_identical(test_arena, tensor, stored));
    ck_assert(rc_tensor_hash(test_arena, tensor) == rc_tensor_hash(test_arena, stored));
    ck_assert_mem_eq(rc_tensor_store(test_arena, tensor)->bytes, stored->bytes,
                     rc_tensor_size(stored));
}

static void check_random_chain(int64_t largest_count, int64_t steps)
{
    rc_arena *scratch = rc_arena_new(test_arena);
    int rank = 1 + (int)below(MAX_RANK);
    int64_t dims[MAX_RANK], side = (int64_t)pow((double)largest_count, 1.0 / rank);
    for (int i = 0; i < rank; i++)
        dims[i] = side - below(largest_count > 100000 ? side / 8 : side);
    sample sample = random_leaf(scratch, random_dtype(), rank, dims);
    while (steps-- > 0)
        sample = random_step(scratch, sample);
    sample.tensor = rc_tensor_keep(test_arena, scratch, sample.tensor);
    sample.expected = RC_COPY(test_arena, int64_t, sample.expected, (size_t)sample.tensor->count);
    rc_arena_free(scratch);
    assert_reads_as_expected(sample);
    rc_arena_clear(test_arena);
}

START_TEST(random_chains_match_a_naive_model)
{
    random_state = (uint64_t)_i;
    for (int i = 0; i < 100; i++)
        check_random_chain(6000, 1 + below(i % 10 ? 6 : 40));
    check_random_chain(600000, 3);
}

static const rc_tensor *filled(rc_dtype dtype, double number, int64_t rows, int64_t columns)
{
    return rc_tensor_expand(test_arena, rc_tensor_from_reals(test_arena, dtype, 0, NULL, &number),
                            2, (int64_t[]){rows, columns});
}

static double last_of(const rc_tensor *tensor)
{
    double number;
    rc_tensor_read_reals(test_arena, tensor, tensor->count - 1, 1, &number);
    return number;
}

START_TEST(misfits_give_null)
{
    const rc_tensor *wide = filled(RC_F32, 1, 2, 3), *tall = filled(RC_F32, 1, 3, 2);
    ck_assert_ptr_null(rc_tensor_combine(test_arena, &rc_map_add, wide, tall));
    ck_assert_ptr_null(rc_tensor_combine(test_arena, &rc_map_add, wide, NULL));
    ck_assert_ptr_null(rc_tensor_concat(test_arena, (const rc_tensor *[]){wide, tall}, 2, 0));
    ck_assert_ptr_null(rc_tensor_reshape(test_arena, wide, 1, (int64_t[]){5}));
    ck_assert_ptr_null(rc_tensor_transpose(test_arena, wide, (int64_t[]){1, 1}));
    ck_assert_ptr_null(rc_tensor_view(test_arena, wide, 1, (int64_t[]){2}, (int64_t[]){3}, 3));
    ck_assert_ptr_null(
        rc_tensor_view(test_arena, wide, 1, (int64_t[]){3}, (int64_t[]){INT64_MIN}, 0));
    ck_assert_ptr_null(rc_tensor_cast(test_arena, wide, RC_STRING));
    ck_assert_ptr_null(rc_tensor_bitcast(test_arena, wide, RC_I64));
    ck_assert_ptr_null(filled(RC_F32, 1, INT64_MAX, 2));
}

START_TEST(huge_tensors_are_never_computed_whole)
{
    const rc_tensor *huge = filled(RC_F32, 3, 1 << 24, 1 << 24);
    huge = rc_tensor_transpose(test_arena, rc_tensor_combine(test_arena, &rc_map_mul, huge, huge),
                               (int64_t[]){1, 0});
    ck_assert(last_of(huge) == 9);
    ck_assert(!rc_tensor_identical(test_arena, huge, filled(RC_F32, 8, 1 << 24, 1 << 24)));
}

START_TEST(long_chains_neither_overflow_the_stack_nor_blow_up)
{
    const rc_tensor *one = filled(RC_I64, 1, 1, 1), *sum = filled(RC_I64, 0, 10, 10);
    for (int i = 0; i < 100000; i++)
        sum = rc_tensor_combine(test_arena, &rc_map_add, sum, one);
    for (int i = 0; i < 200; i++)
        sum = rc_tensor_combine(test_arena, &rc_map_max, sum, sum);
    ck_assert(last_of(sum) == 100000);
}

START_TEST(keeping_copies_only_what_is_in_scratch)
{
    void *bytes;
    const rc_tensor *weights = rc_tensor_new(test_arena, RC_F32, 2, (int64_t[]){100, 200}, &bytes);
    rc_arena *scratch = rc_arena_new(test_arena);
    const rc_tensor *flat = rc_tensor_reshape(scratch, weights, 1, &weights->count);
    const rc_tensor *turned = rc_tensor_transpose(scratch, weights, (int64_t[]){1, 0});
    ck_assert_ptr_eq(rc_tensor_keep(test_arena, scratch, flat)->bytes, bytes);
    ck_assert_ptr_nonnull(rc_tensor_keep(test_arena, scratch, turned)->recipe);
}

START_TEST(joining_joined_tensors_stores_nothing)
{
    enum { ROWS = 3, WIDTH = 400, LEAVES = 256 };
    rc_arena *scratch = rc_arena_new(test_arena);
    const rc_tensor *level[LEAVES];
    for (int i = 0; i < LEAVES; i++)
        level[i] = rc_tensor_store(test_arena, filled(RC_F32, i, ROWS, WIDTH));
    const void *first_leaf = level[0]->bytes;
    for (size_t count = LEAVES; count > 1; count /= 2) {
        for (size_t i = 0; i < count / 2; i++)
            level[i] =
                rc_tensor_keep(test_arena, scratch, rc_tensor_concat(scratch, &level[2 * i], 2, 1));
        rc_arena_clear(scratch);
    }
    ck_assert_uint_eq(level[0]->recipe->operand_count, LEAVES);
    ck_assert_ptr_eq(level[0]->recipe->operands[0]->bytes, first_leaf);
    const int64_t *numbers = rc_tensor_ints(test_arena, level[0]);
    int wrong = 0;
    for (int64_t i = 0; i < level[0]->count; i++)
        wrong += numbers[i] != i / WIDTH % LEAVES;
    ck_assert_int_eq(wrong, 0);
}

START_TEST(bits_are_compared_not_values)
{
    ck_assert(
        !rc_tensor_identical(test_arena, filled(RC_F32, 0, 9, 9), filled(RC_F32, -0.0, 9, 9)));
    ck_assert(!rc_tensor_identical(test_arena, filled(RC_F32, 0, 9, 9), filled(RC_I32, 0, 9, 9)));
    ck_assert(!rc_tensor_identical(test_arena, filled(RC_F32, 0, 2, 3), filled(RC_F32, 0, 3, 2)));
}

START_TEST(every_nan_is_the_same_one)
{
    static const rc_dtype dtypes[] = {RC_F16, RC_F32, RC_F64};
    for (size_t i = 0; i < RC_COUNT(dtypes); i++) {
        const rc_tensor *zero = filled(dtypes[i], 0, 30, 30);
        const rc_tensor *quotient = rc_tensor_combine(test_arena, &rc_map_div, zero, zero);
        ck_assert(isnan(last_of(quotient)) && !signbit(last_of(quotient)));
        ck_assert(rc_tensor_is_finite(test_arena, zero) &&
                  !rc_tensor_is_finite(test_arena, quotient));
    }
}

/* As a rule computes it: in f64, with one rounding at the end. */
static const rc_tensor *scaled(const rc_elementwise *function, const rc_tensor *tensor,
                               double factor, rc_dtype dtype)
{
    const rc_tensor *operands[] = {tensor, filled(RC_F64, factor, 1, 1)};
    const rc_tensor *exact = rc_tensor_map(test_arena, function, RC_F64, operands, 2, NULL);
    const rc_tensor *rounded = rc_tensor_cast(test_arena, exact, dtype);
    ck_assert(
        rc_tensor_identical(test_arena, rounded,
                            rc_tensor_cast(test_arena, rc_tensor_store(test_arena, exact), dtype)));
    return rounded;
}

START_TEST(scaling_is_finite_unless_it_overflows_or_passes_an_infinity_on)
{
    static const struct {
        const rc_elementwise *function;
        double element, factor;
        rc_dtype dtype;
        bool is_finite;
    } cases[] = {
        {&rc_map_mul, 3e38, -0.1, RC_F32, true},     {&rc_map_mul, 3e38, -2, RC_F32, false},
        {&rc_map_div, 3e38, 3, RC_F32, true},        {&rc_map_div, 3e38, 0.5, RC_F32, false},
        {&rc_map_mul, 1e6, 0.5, RC_F16, false},      {&rc_map_mul, 1, 1.1, RC_F16, true},
        {&rc_map_mul, INFINITY, 0.5, RC_F32, false}, {&rc_map_mul, -INFINITY, 0, RC_F16, false},
        {&rc_map_mul, 1, NAN, RC_F32, false},        {&rc_map_add, 3e38, 1e38, RC_F32, false},
    };
    for (size_t i = 0; i < RC_COUNT(cases); i++) {
        const rc_tensor *result =
            scaled(cases[i].function, filled(RC_F32, cases[i].element, 30, 30), cases[i].factor,
                   cases[i].dtype);
        ck_assert_msg(rc_tensor_is_finite(test_arena, result) == cases[i].is_finite, "case %zu", i);
    }
}

static void append(void *text, const void *bytes, size_t size)
{
    rc_text_add(text, (rc_str){bytes, size});
}

START_TEST(writing_packs_across_chunks)
{
    sample leaf = random_leaf(test_arena, RC_F6E3M2, 2, (int64_t[]){601, 499});
    const rc_tensor *turned = rc_tensor_transpose(test_arena, leaf.tensor, (int64_t[]){1, 0});
    rc_text written = {.arena = test_arena};
    rc_sink *sink = rc_sink_new(test_arena, append, &written);
    rc_tensor_write(test_arena, turned, sink);
    rc_sink_commit(sink);
    ck_assert_uint_eq(written.length, (601 * 499 * 6 + 7) / 8);
    ck_assert(memcmp(written.bytes, rc_tensor_store(test_arena, turned)->bytes, written.length) ==
              0);
}

void add_tests(Suite *suite)
{
    TCase *tests = test_case(suite, "derived tensors");
    tcase_add_loop_test(tests, random_chains_match_a_naive_model, 0, 16);
    tcase_add_test(tests, misfits_give_null);
    tcase_add_test(tests, huge_tensors_are_never_computed_whole);
    tcase_add_test(tests, long_chains_neither_overflow_the_stack_nor_blow_up);
    tcase_add_test(tests, keeping_copies_only_what_is_in_scratch);
    tcase_add_test(tests, joining_joined_tensors_stores_nothing);
    tcase_add_test(tests, bits_are_compared_not_values);
    tcase_add_test(tests, every_nan_is_the_same_one);
    tcase_add_test(tests, scaling_is_finite_unless_it_overflows_or_passes_an_infinity_on);
    tcase_add_test(tests, writing_packs_across_chunks);
}
