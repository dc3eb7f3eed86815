#include <math.h>

#include "model/tensor/derive.h"
#include "tests/support/support.h"

static const rc_dtype minifloats[] = {RC_F16,      RC_BF16,   RC_F8E4M3, RC_F8E4M3UZ, RC_F8E5M2,
                                      RC_F8E5M2UZ, RC_F6E2M3, RC_F6E3M2, RC_F4E2M1};

static double value_of(rc_dtype dtype, unsigned code)
{
    uint16_t bytes = (uint16_t)code;
    double number;
    rc_tensor_read_reals(test_arena, &(rc_tensor){dtype, .count = 1, .bytes = &bytes}, 0, 1,
                         &number);
    return number;
}

static unsigned code_in(const rc_tensor *tensor)
{
    uint16_t bytes = 0;
    rc_tensor_read(test_arena, tensor, 0, 1, &bytes);
    return bytes;
}

static unsigned code_of(rc_dtype dtype, double number)
{
    return code_in(rc_tensor_from_reals(test_arena, dtype, 0, NULL, &number));
}

static double cast_int(int64_t number, rc_dtype from, rc_dtype to)
{
    const rc_tensor *tensor = rc_tensor_from_ints(test_arena, from, 0, NULL, &number);
    return *rc_tensor_reals(test_arena, rc_tensor_cast(test_arena, tensor, to));
}

START_TEST(names_lead_back_to_their_dtypes)
{
    for (rc_dtype dtype = RC_F32; dtype <= RC_F6E3M2; dtype++)
        ck_assert_int_eq(rc_dtype_named(rc_str_of(rc_dtype_name(dtype))), dtype);
    ck_assert_ptr_null(rc_dtype_name((rc_dtype)1000));
    ck_assert_int_eq(rc_dtype_bits((rc_dtype)-1), 0);
    ck_assert_int_eq(rc_dtype_named(rc_str_of("f31")), RC_NO_DTYPE);
}

START_TEST(integer_types_hold_their_ranges)
{
    ck_assert(rc_dtype_holds(RC_I4, -8) && !rc_dtype_holds(RC_I4, -9));
    ck_assert(rc_dtype_holds(RC_I32, INT32_MAX) && !rc_dtype_holds(RC_I32, INT32_MAX + 1LL));
    ck_assert(rc_dtype_holds(RC_U8, 255) && !rc_dtype_holds(RC_U8, 256));
    ck_assert(rc_dtype_holds(RC_U64, INT64_MAX) && !rc_dtype_holds(RC_U64, -1));
    ck_assert(rc_dtype_holds(RC_I64, INT64_MIN) && !rc_dtype_holds(RC_BOOL, 2));
}

START_TEST(landmarks_have_their_published_codes)
{
    static const struct {
        rc_dtype dtype;
        unsigned code;
        double number;
    } landmarks[] = {
        {RC_F16, 0x3c00, 1},         {RC_F16, 0x0001, 0x1p-24},    {RC_F16, 0xfc00, -INFINITY},
        {RC_F16, 0x7bff, 65504},     {RC_BF16, 0x3f80, 1},         {RC_BF16, 0x0001, 0x1p-133},
        {RC_F8E4M3, 0x7e, 448},      {RC_F8E4M3, 0x01, 0x1p-9},    {RC_F8E4M3UZ, 0x7f, 240},
        {RC_F8E5M2, 0x7c, INFINITY}, {RC_F8E5M2UZ, 0x01, 0x1p-17}, {RC_F4E2M1, 0xf, -6},
        {RC_F6E2M3, 0x1f, 7.5},      {RC_F6E3M2, 0x01, 0.0625},    {RC_F8E8M0, 0x00, 0x1p-127},
        {RC_F8E8M0, 0xfe, 0x1p127},  {RC_F16, 0x7e00, NAN},        {RC_F8E4M3, 0x7f, NAN},
        {RC_F8E4M3UZ, 0x80, NAN},    {RC_F8E8M0, 0xff, NAN},
    };
    for (size_t i = 0; i < RC_COUNT(landmarks); i++) {
        double number = value_of(landmarks[i].dtype, landmarks[i].code);
        ck_assert(isnan(landmarks[i].number) ? isnan(number) : number == landmarks[i].number);
        ck_assert_uint_eq(code_of(landmarks[i].dtype, landmarks[i].number), landmarks[i].code);
    }
}

START_TEST(every_gap_rounds_to_nearest_and_ties_to_even)
{
    rc_dtype dtype = minifloats[_i];
    unsigned sign = 1U << (rc_dtype_bits(dtype) - 1), wrong = 0;
    for (unsigned code = 0; value_of(dtype, code) < rc_dtype_largest(dtype); code++) {
        double low = value_of(dtype, code), high = value_of(dtype, code + 1),
               tie = (low + high) / 2;
        unsigned even = code + code % 2;
        wrong += code_of(dtype, low) != code || code_of(dtype, -high) != ((code + 1) | sign);
        wrong += code_of(dtype, nextafter(tie, low)) != code;
        wrong += code_of(dtype, nextafter(tie, high)) != code + 1;
        wrong += code_of(dtype, tie) != even || rc_dtype_round(dtype, tie) != value_of(dtype, even);
    }
    ck_assert_uint_eq(wrong, 0);
}

START_TEST(overflow_is_infinite_unless_cast_saturates)
{
    ck_assert_uint_eq(code_of(RC_F16, 65519.9), 0x7bff);
    ck_assert_uint_eq(code_of(RC_F16, 65520), 0x7c00);
    ck_assert_uint_eq(code_of(RC_BF16, -1e300), 0xff80);
    ck_assert_uint_eq(code_of(RC_F8E4M3UZ, -1e-9), 0);
    ck_assert(isinf(rc_dtype_round(RC_F32, 1e39)));
    ck_assert(isnan(value_of(RC_F8E4M3, code_of(RC_F8E4M3, 465))));
    ck_assert(cast_int(-1000, RC_I32, RC_F8E4M3) == -448);
}

START_TEST(integers_wrap_and_round_once)
{
    ck_assert(cast_int(200, RC_I16, RC_I8) == -56);
    ck_assert(cast_int(9, RC_I16, RC_I4) == -7);
    ck_assert(cast_int(256, RC_I16, RC_BOOL) == 1);
    ck_assert(cast_int(-1, RC_U64, RC_F32) == 0x1p64);
    /* By way of a double, this would land on a tie, and then round down. */
    ck_assert(cast_int((1LL << 60) + (1LL << 36) + 1, RC_I64, RC_F32) == 0x1.000002p60);
}

void add_tests(Suite *suite)
{
    TCase *tests = test_case(suite, "dtypes");
    tcase_add_test(tests, names_lead_back_to_their_dtypes);
    tcase_add_test(tests, integer_types_hold_their_ranges);
    tcase_add_test(tests, landmarks_have_their_published_codes);
    tcase_add_loop_test(tests, every_gap_rounds_to_nearest_and_ties_to_even, 0,
                        RC_COUNT(minifloats));
    tcase_add_test(tests, overflow_is_infinite_unless_cast_saturates);
    tcase_add_test(tests, integers_wrap_and_round_once);
}
