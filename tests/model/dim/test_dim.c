#include <stdlib.h>

#include "model/dim/dim.h"
#include "tests/support/support.h"

static rc_symbols *symbols;
static rc_dim n, m;

static void make_symbols(void)
{
    symbols = rc_symbols_new(test_arena);
    n = rc_dim_named(symbols, rc_str_of("N"));
    m = rc_dim_named(symbols, rc_str_of("M"));
}

static const char *printed(rc_dim dim)
{
    rc_text text = {.arena = test_arena};
    rc_dim_print(symbols, dim, &text);
    return rc_text_string(&text);
}

#define K(number) rc_dim_of(number)
#define OP(name, a, b) rc_dim_##name(symbols, a, b)
#define ASSERT_DIM(dim, text) ck_assert_str_eq(printed(dim), text)

START_TEST(polynomials_have_one_form)
{
    ASSERT_DIM(OP(mul, OP(add, n, m), OP(sub, n, m)), "N*N - M*M");
    ASSERT_DIM(OP(sub, K(1), OP(mul, K(2), n)), "-2*N + 1");
    ck_assert(rc_dim_same(OP(mul, n, m), OP(mul, m, n)));
    ck_assert(rc_dim_is(OP(sub, OP(add, n, m), OP(add, m, n)), 0));
    ASSERT_DIM(OP(exact_div, OP(sub, OP(mul, n, n), K(1)), OP(add, n, K(1))), "N - 1");
    ASSERT_DIM(OP(exact_div, n, K(2)), "?");
}
END_TEST

START_TEST(quotients_simplify)
{
    rc_dim half = OP(floor_div, OP(add, n, K(1)), K(2));
    ASSERT_DIM(OP(floor_div, OP(add, half, K(1)), K(2)), "floor_div(N + 3, 4)");
    ASSERT_DIM(OP(floor_div, OP(add, OP(mul, n, K(6)), K(1)), K(3)), "2*N");
    ASSERT_DIM(OP(floor_div, OP(mul, n, K(4)), OP(mul, OP(mul, n, m), K(2))), "floor_div(2, M)");
    rc_dim padding = OP(mod, OP(sub, K(7), OP(mod, n, K(7))), K(7));
    ASSERT_DIM(OP(add, n, padding), "7*floor_div(N + 6, 7)");
    ck_assert_int_eq(rc_dim_range(symbols, padding).low, 0);
    ck_assert_int_eq(rc_dim_range(symbols, padding).high, 6);
}
END_TEST

START_TEST(choices_simplify)
{
    rc_dim clamped = OP(min, n, K(64)), both = OP(broadcast, n, m);
    ASSERT_DIM(OP(min, n, K(INT64_MAX)), "N");
    ASSERT_DIM(OP(max, n, K(0)), "N");
    ASSERT_DIM(OP(min, clamped, K(32)), "min(N, 32)");
    ASSERT_DIM(OP(min, clamped, n), "min(N, 64)");
    ASSERT_DIM(OP(min, OP(add, n, K(1)), K(65)), "min(N, 64) + 1");
    ASSERT_DIM(OP(broadcast, both, m), "broadcast(N, M)");
    ASSERT_DIM(OP(broadcast, m, n), "broadcast(N, M)");
    ASSERT_DIM(OP(broadcast, n, K(8)), "8");
    ASSERT_DIM(OP(broadcast, clamped, n), "N");
    ASSERT_DIM(OP(broadcast, K(2), K(3)), "?");
    ASSERT_DIM(OP(if_zero, n, OP(mul, n, m)), "N");
    ASSERT_DIM(OP(if_zero, OP(mul, n, m), n), "if_zero(N*M, N)");
    ASSERT_DIM(OP(broadcast, OP(if_zero, n, K(768)), n), "N");
}
END_TEST

START_TEST(comparisons_hold_for_every_size)
{
    ck_assert_int_eq(OP(less, n, K(0)), RC_FALSE);
    ck_assert_int_eq(OP(less, K(0), n), RC_MAYBE);
    ck_assert_int_eq(OP(less, rc_dim_fresh_integer(symbols), K(0)), RC_MAYBE);
    ck_assert_int_eq(OP(equal, n, K(-1)), RC_FALSE);
    ck_assert_int_eq(OP(equal, OP(mul, n, K(2)), K(1)), RC_FALSE);
    ck_assert_int_eq(OP(equal, RC_DIM_UNKNOWN, RC_DIM_UNKNOWN), RC_MAYBE);
    ck_assert(OP(at_most, OP(floor_div, n, K(2)), n));
    ck_assert(OP(at_most, OP(min, n, K(64)), OP(add, n, m)));
}
END_TEST

START_TEST(assumptions_reach_the_symbols)
{
    rc_dim_assume_at_least(symbols, OP(mul, n, m), 1);
    ASSERT_DIM(OP(if_zero, m, K(768)), "M");
    rc_dim_assume_at_least(symbols, OP(floor_div, OP(sub, n, K(3)), K(2)), 0);
    ck_assert_int_eq(rc_dim_range(symbols, n).low, 3);
    ck_assert_int_eq(rc_dim_range(symbols, m).low, 1);
}
END_TEST

START_TEST(symbols_have_names)
{
    rc_dim late = OP(min, n, rc_dim_fresh_size(symbols));
    ck_assert(rc_dim_is_anonymous(symbols, late));
    ck_assert(!rc_dim_is_anonymous(symbols, m));
    ck_assert(rc_str_is(rc_dim_name(symbols, m), "M"));
    ck_assert_uint_eq(rc_dim_name(symbols, OP(add, m, K(1))).length, 0);
}
END_TEST

START_TEST(growth_and_overflow_give_unknown)
{
    ASSERT_DIM(OP(mul, OP(mul, n, K(INT64_MAX)), K(2)), "?");
    ASSERT_DIM(OP(floor_div, K(INT64_MIN), K(-1)), "?");
    rc_dim dim = n;
    for (int i = 0; i < 100; i++)
        dim = OP(mod, OP(mul, dim, dim), m);
    ASSERT_DIM(dim, "?");
}
END_TEST

/* An expression, with its value under each binding of N, M and a signed Z. */
enum { BINDINGS = 5 * 5 * 4, POOL = 24 };

typedef struct sample {
    rc_dim dim;
    int64_t values[BINDINGS];
    bool fails[BINDINGS]; /* a model that computed it would not have run */
} sample;

enum operation { ADD, SUB, MUL, FLOOR_DIV, MOD, MIN, MAX, BROADCAST, IF_ZERO, OPERATIONS };

static bool compute(enum operation operation, int64_t a, int64_t b, int64_t *result)
{
    int64_t remainder = b == 0 ? 0 : (a % b + b) % b;
    int64_t results[] = {a + b,         a - b,         a * b,         b ? (a - remainder) / b : 0,
                         remainder,     a < b ? a : b, a > b ? a : b, a == 1 ? b : a,
                         a == 0 ? b : a};
    *result = results[operation];
    if (operation == BROADCAST)
        return a >= 0 && b >= 0 && (a == b || a == 1 || b == 1);
    return (b != 0 || (operation != FLOOR_DIV && operation != MOD)) && llabs(*result) < 1 << 20;
}

static sample combine(enum operation operation, const sample *a, const sample *b)
{
    static rc_dim (*const functions[])(rc_symbols *, rc_dim, rc_dim) = {
        rc_dim_add, rc_dim_sub, rc_dim_mul,       rc_dim_floor_div, rc_dim_mod,
        rc_dim_min, rc_dim_max, rc_dim_broadcast, rc_dim_if_zero};
    sample result = {.dim = functions[operation](symbols, a->dim, b->dim)};
    for (int i = 0; i < BINDINGS; i++)
        result.fails[i] = a->fails[i] || b->fails[i] ||
                          !compute(operation, a->values[i], b->values[i], &result.values[i]);
    return result;
}

static bool agrees(rc_truth claim, bool truth)
{
    return claim == RC_MAYBE || (claim == RC_TRUE) == truth;
}

static void check_claims(const sample *leaves, const sample *a, const sample *b)
{
    rc_range range = rc_dim_range(symbols, a->dim);
    rc_truth less = OP(less, a->dim, b->dim), equal = OP(equal, a->dim, b->dim);
    bool implies[2];
    for (int k = 0; k < 2; k++)
        implies[k] = rc_dim_implies(symbols, a->dim, k, b->dim, k);
    for (int i = 0; i < BINDINGS; i++) {
        if (a->fails[i] || b->fails[i])
            continue;
        int64_t x = a->values[i], y = b->values[i];
        rc_dim bound = a->dim;
        for (int k = 0; k < 3; k++)
            bound = rc_dim_substitute(symbols, bound, leaves[k].dim, K(leaves[k].values[i]));
        if ((rc_dim_is_unknown(bound) || rc_dim_is(bound, x)) && range.low <= x &&
            x <= range.high && agrees(less, x < y) && agrees(equal, x == y) &&
            !((x == 0 || x == 1) && implies[x] && y != x))
            continue;
        ck_abort_msg("%s is %lld and %s is %lld under binding %d", printed(a->dim), (long long)x,
                     printed(b->dim), (long long)y, i);
    }
}

START_TEST(claims_agree_with_concrete_values)
{
    static const int64_t sizes[] = {0, 1, 2, 3, 12}, integers[] = {-5, -1, 0, 4};
    static const int64_t constants[] = {0, 1, 2, 3, 4, -1, -2, 6};
    uint64_t state = 1;
    sample *pool = RC_NEW_ARRAY(test_arena, sample, POOL);
    for (int round = 0; round < 1000; round++) {
        rc_dim leaves[] = {n, m, rc_dim_fresh_integer(symbols)};
        size_t count = 6;
        for (size_t k = 0; k < count; k++) {
            state = rc_hash_word(state, 1);
            int64_t constant = constants[state % RC_COUNT(constants)];
            pool[k] = (sample){.dim = k < 3 ? leaves[k] : K(constant)};
            for (int i = 0; i < BINDINGS; i++) {
                int64_t values[] = {sizes[i % 5], sizes[i / 5 % 5], integers[i / 25]};
                pool[k].values[i] = k < 3 ? values[k] : constant;
            }
        }
        for (; count < POOL; count++) {
            state = rc_hash_word(state, 1);
            const sample *a = &pool[(state >> 8) % count], *b = &pool[(state >> 24) % count];
            pool[count] = combine(state % OPERATIONS, a, b);
            check_claims(pool, &pool[count], &pool[(state >> 40) % count]);
        }
    }
}
END_TEST

void add_tests(Suite *suite)
{
    TCase *dims = test_case(suite, "dims");
    tcase_add_checked_fixture(dims, make_symbols, NULL);
    tcase_add_test(dims, polynomials_have_one_form);
    tcase_add_test(dims, quotients_simplify);
    tcase_add_test(dims, choices_simplify);
    tcase_add_test(dims, comparisons_hold_for_every_size);
    tcase_add_test(dims, assumptions_reach_the_symbols);
    tcase_add_test(dims, symbols_have_names);
    tcase_add_test(dims, growth_and_overflow_give_unknown);
    tcase_add_test(dims, claims_agree_with_concrete_values);
}
