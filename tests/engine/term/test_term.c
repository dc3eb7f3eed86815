#include <math.h>

#include "engine/term/term.h"
#include "tests/support/support.h"

enum { LARGE = 5000 };

static rc_match *m;
static rc_model *model;

#define INT(number) rc_int(m, number)
#define REAL(number) rc_real(m, number)
#define NONE rc_none(m)
#define UNKNOWN rc_unknown(m)
#define INTS(...) rc_term_of_ints(m, (int64_t[]){__VA_ARGS__}, RC_COUNT(((int64_t[]){__VA_ARGS__})))
#define LIST(...) rc_list(m, (rc_term[]){__VA_ARGS__}, RC_COUNT(((rc_term[]){__VA_ARGS__})))
#define ASSERT_PRINTS(term, text) ck_assert_str_eq(printed(term), text)

static void begin(void)
{
    model = rc_model_new(test_arena);
    m = RC_NEW(test_arena, rc_match);
    *m = (rc_match){.arena = test_arena, .symbols = model->symbols};
}

static const char *printed(rc_term term)
{
    rc_text text = {.arena = test_arena};
    rc_term_print(m, term, &text);
    return rc_text_string(&text);
}

static rc_term symbol(const char *name)
{
    return rc_term_of_dim(m, rc_dim_named(m->symbols, rc_str_of(name)));
}

/* A value that arrives at run time. */
static rc_term input(rc_dtype dtype, rc_term shape)
{
    rc_value *value = rc_value_new(model->graph, rc_str_of("x"));
    value->fact.dtype = dtype;
    if (shape->kind == RC_TERM_LIST) {
        rc_dim *dims = RC_NEW_ARRAY(test_arena, rc_dim, shape->list.count);
        for (size_t i = 0; i < shape->list.count; i++)
            dims[i] = shape->list.items[i]->integer;
        value->fact.rank = (int)shape->list.count;
        value->fact.dims = dims;
    }
    return rc_term_of_value(m, value);
}

static rc_term constant(rc_dtype dtype, rc_term contents)
{
    const rc_tensor *tensor = rc_term_to_tensor(m, contents, dtype);
    ck_assert_ptr_nonnull(tensor);
    return rc_term_of_value(m, rc_value_new_constant(model->graph, tensor));
}

static rc_term iota(rc_dtype dtype)
{
    return constant(dtype, rc_fn_range(m, INT(LARGE), NONE, NONE));
}

static rc_term compare(rc_term a, rc_relation relation, rc_term b)
{
    return rc_term_of_truth(m, rc_compare(m, a, relation, b));
}

static rc_term equal(rc_term a, rc_term b)
{
    return compare(a, RC_EQ, b);
}

static rc_term all(rc_term a, rc_relation relation, rc_term b)
{
    rc_truth truth = rc_compare_all(m, a, relation, b);
    ck_assert(truth == rc_all(m, rc_compare_each(m, a, relation, b)));
    return rc_term_of_truth(m, truth);
}

START_TEST(logic_is_kleenes)
{
    begin();
    rc_term yes = rc_bool(m, true), no = rc_bool(m, false);
    ASSERT_PRINTS(rc_and(m, LIST(yes, no, UNKNOWN), UNKNOWN), "?");
    ASSERT_PRINTS(LIST(rc_and(m, UNKNOWN, no), rc_and(m, UNKNOWN, yes)), "[false, ?]");
    ASSERT_PRINTS(LIST(rc_or(m, UNKNOWN, no), rc_or(m, UNKNOWN, yes)), "[?, true]");
    ASSERT_PRINTS(rc_not(m, LIST(yes, no, UNKNOWN)), "[false, true, ?]");
    ASSERT_PRINTS(rc_fn_all(m, LIST(UNKNOWN, no)), "false");
    ASSERT_PRINTS(rc_fn_all(m, LIST(UNKNOWN, yes)), "?");
    ASSERT_PRINTS(rc_fn_any(m, LIST(UNKNOWN, yes)), "true");
    ASSERT_PRINTS(rc_fn_where(m, no, UNKNOWN, INTS(1, 2)), "[1, 2]");
    ASSERT_PRINTS(rc_fn_where(m, LIST(yes, no), INT(7), INTS(1, 2)), "[7, 2]");
}

START_TEST(symbols_are_not_known)
{
    begin();
    rc_term n = symbol("N");
    ASSERT_PRINTS(LIST(equal(n, n), equal(n, symbol("M")), equal(n, INT(1))), "[true, ?, ?]");
    ASSERT_PRINTS(LIST(compare(n, RC_GE, INT(0)), compare(n, RC_GT, INT(0))), "[true, ?]");
    ASSERT_PRINTS(rc_div(m, rc_mul(m, n, INT(6)), INT(3)), "2*N");
    ASSERT_PRINTS(rc_fn_known(m, LIST(INT(1), n)), "false");
    ASSERT_PRINTS(rc_fn_known(m, input(RC_F32, INTS(2))), "false");
    ASSERT_PRINTS(rc_fn_known(m, iota(RC_F32)), "true");
    ck_assert_ptr_null(rc_term_to_tensor(m, LIST(n), RC_I64));
}

START_TEST(bad_arithmetic_is_unknown)
{
    begin();
    ASSERT_PRINTS(rc_div(m, INTS(6, 7, 1), INTS(3, 2, 0)), "[2, ?, ?]");
    ASSERT_PRINTS(rc_add(m, INT(INT64_MAX), INT(1)), "?");
    ASSERT_PRINTS(rc_neg(m, INT(INT64_MIN)), "?");
    ASSERT_PRINTS(LIST(rc_div(m, REAL(1), INT(0)), rc_fn_sqrt(m, INT(-1))), "[?, ?]");
    ASSERT_PRINTS(rc_mul(m, REAL(-INFINITY), INT(2)), "-inf");
    ASSERT_PRINTS(rc_add(m, INTS(1, 2), INTS(1, 2, 3)), "?");
    ASSERT_PRINTS(rc_add(m, NONE, INT(1)), "?");
    ASSERT_PRINTS(rc_mul(m, symbol("N"), REAL(0.5)), "?");
}

START_TEST(arithmetic_is_numpys)
{
    begin();
    ASSERT_PRINTS(rc_add(m, LIST(INTS(10), INTS(20)), INTS(1, 2)), "[[11, 12], [21, 22]]");
    ASSERT_PRINTS(rc_mod(m, INTS(-1, 7), INT(3)), "[2, 1]");
    ASSERT_PRINTS(rc_mod(m, REAL(-1), INT(3)), "2.0");
    ASSERT_PRINTS(rc_fn_floordiv(m, INTS(-1, 7), INT(2)), "[-1, 3]");
    ASSERT_PRINTS(rc_fn_align(m, INTS(0, 9, 16), INT(8)), "[0, 16, 16]");
    ASSERT_PRINTS(rc_fn_max(m, INTS(1, 5), INT(3)), "[3, 5]");
    ASSERT_PRINTS(rc_fn_min(m, INTS(4, -1, 5), NONE), "-1");
    ASSERT_PRINTS(rc_fn_abs(m, LIST(INT(-2), REAL(-0.5))), "[2, 0.5]");
    ASSERT_PRINTS(rc_fn_prod(m, rc_list(m, NULL, 0)), "1");
    ASSERT_PRINTS(rc_fn_cast(m, REAL(-2.7), rc_element_type(m, RC_I8)), "-2");
    ASSERT_PRINTS(rc_fn_cast(m, INT(300), rc_element_type(m, RC_I8)), "?");
}

START_TEST(comparisons_take_whole_values)
{
    begin();
    rc_term x = input(RC_F32, INTS(2));
    ASSERT_PRINTS(equal(LIST(UNKNOWN), INTS(1, 2)), "false");
    ASSERT_PRINTS(equal(LIST(UNKNOWN, INT(2)), INTS(1, 2)), "?");
    ASSERT_PRINTS(equal(INTS(1), INT(1)), "false");
    ASSERT_PRINTS(LIST(equal(x, x), equal(x, input(RC_F32, INTS(2)))), "[true, ?]");
    ASSERT_PRINTS(LIST(equal(x, INTS(1, 2, 3)), equal(x, NONE)), "[false, false]");
    ASSERT_PRINTS(LIST(equal(NONE, NONE), equal(UNKNOWN, NONE)), "[true, ?]");
    ASSERT_PRINTS(equal(rc_string(m, "a"), rc_string(m, "b")), "false");
    ASSERT_PRINTS(equal(constant(RC_I32, INTS(1, 2)), INTS(1, 2)), "true");
    ASSERT_PRINTS(compare(INTS(1), RC_LT, INTS(2)), "?");
    ck_assert(rc_in(m, INTS(1, 2), LIST(INTS(0, 2), INTS(1, 2))) == RC_TRUE);
    ck_assert(rc_in(m, INT(1), LIST(INT(0), symbol("N"))) == RC_MAYBE);
    ASSERT_PRINTS(all(x, RC_EQ, INT(0)), "?");
}

START_TEST(only_literals_are_rounded_in_guards)
{
    begin();
    rc_term tenth = constant(RC_F32, REAL(0.1));
    ASSERT_PRINTS(equal(tenth, REAL(0.1)), "true");
    ASSERT_PRINTS(equal(tenth, rc_div(m, REAL(1), INT(10))), "false");
    ASSERT_PRINTS(equal(constant(RC_F16, INT(0)), REAL(1e-10)), "false");
    ASSERT_PRINTS(all(constant(RC_F32, rc_fn_expand(m, REAL(0.1), INT(LARGE))), RC_EQ, REAL(0.1)),
                  "true");
}

START_TEST(patterns_compare_bits)
{
    begin();
    rc_term root = rc_fn_sqrt(m, INT(2));
    ck_assert(rc_matches(m, constant(RC_F16, root), root));
    ck_assert(!rc_matches(m, constant(RC_I32, INT(1)), root));
    ck_assert(rc_matches(m, constant(RC_F32, INT(0)), INT(0)));
    ck_assert(!rc_matches(m, constant(RC_F32, REAL(-0.0)), INT(0)));
    ck_assert(!rc_matches(m, constant(RC_F32, INTS(1)), INT(1)));
    ck_assert(!rc_matches(m, constant(RC_F16, REAL(INFINITY)), REAL(1e9)));
    ck_assert(!rc_matches(m, constant(RC_F32, INT(1)), constant(RC_F64, INT(1))));
    ck_assert(rc_matches(m, constant(RC_I64, LIST(INTS(1), INTS(2))), LIST(INTS(1), INTS(2))));
    ck_assert(rc_matches(m, iota(RC_F32), iota(RC_F32)));
    ck_assert(!rc_matches(m, iota(RC_F32), rc_add(m, iota(RC_F32), INT(1))));
    ck_assert(!rc_matches(m, input(RC_F32, INTS(2)), input(RC_F32, INTS(2))));
    ck_assert(!rc_matches(m, UNKNOWN, UNKNOWN));
}

START_TEST(lists_are_pythons)
{
    begin();
    rc_term list = INTS(10, 30, 20);
    ASSERT_PRINTS(rc_index(m, list, INTS(-1, 0, 3)), "[20, 10, ?]");
    ASSERT_PRINTS(rc_slice(m, list, INT(-2), INT(INT64_MAX)), "[30, 20]");
    ASSERT_PRINTS(rc_slice(m, list, INT(2), INT(INT64_MIN)), "[]");
    ASSERT_PRINTS(rc_fn_range(m, INT(5), INT(0), INT(-2)), "[5, 3, 1]");
    ASSERT_PRINTS(rc_fn_range(m, INT(INT64_MIN), INT(INT64_MAX), NONE), "?");
    ASSERT_PRINTS(LIST(rc_fn_sort(m, list), rc_fn_argsort(m, list)), "[[10, 20, 30], [0, 2, 1]]");
    ASSERT_PRINTS(rc_fn_swap(m, list, INT(0), INT(-1)), "[20, 30, 10]");
    ASSERT_PRINTS(LIST(rc_fn_ones(m, INT(2)), rc_fn_zeros(m, INT(0))), "[[1, 1], []]");
    ASSERT_PRINTS(rc_join(m, (rc_term[]){INTS(1), constant(RC_I64, list)}, 2), "[1, 10, 30, 20]");
}

START_TEST(runs_keep_their_values)
{
    begin();
    rc_term c = constant(RC_I64, INTS(1, 2)), x = input(RC_F32, INTS(3));
    rc_term run = rc_join(m, (rc_term[]){LIST(c), LIST(x)}, 2);
    ck_assert_ptr_eq(rc_item(m, run, 0), c);
    ck_assert_ptr_eq(rc_index(m, rc_run(m, run, 1, 1), INT(0)), x);
    ASSERT_PRINTS(LIST(rc_fn_len(m, run), rc_fn_len(m, x)), "[2, 3]");
    ASSERT_PRINTS(rc_join(m, &x, 1), "[?, ?, ?]");
}

START_TEST(a_comprehension_needs_its_conditions)
{
    begin();
    rc_term sources[] = {INTS(1, 2, 3), LIST(INT(2), symbol("N")), UNKNOWN};
    const char *results[] = {"[2, 3]", "?", "?"};
    rc_collector *collector = rc_collect(m, sources[_i]);
    for (rc_term item; rc_collect_next(collector, &item);)
        if (rc_collect_if(collector, rc_compare(m, item, RC_GT, INT(1))))
            rc_collect_add(collector, item);
    ASSERT_PRINTS(rc_collected(m, collector), results[_i]);
}

START_TEST(symbols_move_with_their_elements)
{
    begin();
    rc_term flat = LIST(symbol("N"), INT(1), INT(2), INT(3));
    rc_term square = rc_fn_reshape(m, flat, INTS(-1, 2));
    ASSERT_PRINTS(rc_fn_transpose(m, square, INTS(1, 0)), "[[N, 2], [1, 3]]");
    ASSERT_PRINTS(rc_fn_concat(m, LIST(square, LIST(INTS(8), INTS(9))), INT(-1)),
                  "[[N, 1, 8], [2, 3, 9]]");
    ASSERT_PRINTS(rc_fn_reshape(m, flat, INTS(-1, 3)), "?");
    ASSERT_PRINTS(rc_fn_transpose(m, square, INTS(0, 0)), "?");
}

START_TEST(fields_read_facts)
{
    begin();
    rc_term x = input(RC_F16, LIST(symbol("N"), INT(4)));
    ASSERT_PRINTS(LIST(rc_shape(m, x), rc_rank(m, x), rc_size(m, x)), "[[N, 4], 2, 4*N]");
    ASSERT_PRINTS(LIST(rc_bytes(m, rc_dtype_of(m, x)), rc_format_of(m, x)), "[2, \"ND\"]");
    ASSERT_PRINTS(rc_shape(m, input(RC_F32, UNKNOWN)), "?");
    ASSERT_PRINTS(LIST(rc_rank(m, REAL(1)), rc_shape(m, LIST(INTS(1, 2)))), "[0, [1, 2]]");
    ASSERT_PRINTS(rc_shape(m, LIST(INTS(1, 2), INTS(1))), "?");
    ASSERT_PRINTS(rc_fn_broadcast(m, INTS(3, 1, 1), rc_shape(m, x)), "[3, N, 4]");
    ASSERT_PRINTS(rc_interpolate(m, (rc_term[]){rc_string(m, "a "), rc_dtype_of(m, x)}, 2),
                  "\"a f16\"");
}

START_TEST(large_arithmetic_is_lazy_and_rounded_once)
{
    begin();
    rc_term w = iota(RC_F32);
    rc_term result = rc_sub(m, rc_add(m, w, REAL(1e9)), REAL(1e9));
    const rc_tensor *tensor = rc_term_to_tensor(m, result, RC_F32);
    ck_assert_ptr_nonnull(tensor->recipe);
    ck_assert(rc_tensor_identical(test_arena, tensor, w->value->fact.tensor));
    ASSERT_PRINTS(LIST(rc_index(m, result, INT(-1)), rc_fn_sum(m, w)), "[4999.0, 12497500.0]");
    ASSERT_PRINTS(LIST(all(w, RC_GE, INT(0)), all(w, RC_LT, INT(LARGE - 1))), "[true, false]");
    ASSERT_PRINTS(rc_shape(m, rc_fn_concat(m, LIST(w, INTS(1), w), INT(0))), "[10001]");
}

START_TEST(overflow_stops_a_tensor)
{
    begin();
    ck_assert_ptr_null(rc_term_to_tensor(m, rc_mul(m, iota(RC_F32), INT(100)), RC_F16));
    ck_assert_ptr_null(rc_term_to_tensor(m, rc_div(m, INT(1), iota(RC_F32)), RC_F32));
    ck_assert_ptr_null(rc_term_to_tensor(m, iota(RC_I32), RC_I8));
    ck_assert_ptr_null(rc_term_to_tensor(m, REAL(1e9), RC_F16));
    ck_assert_ptr_null(rc_term_to_tensor(m, REAL(0.5), RC_I64));
    ck_assert_ptr_nonnull(rc_term_to_tensor(m, REAL(-INFINITY), RC_F16));
    ASSERT_PRINTS(rc_div(m, iota(RC_I64), INT(2)), "?");
    ASSERT_PRINTS(rc_mul(m, iota(RC_I64), INT(INT64_MAX / 100)), "?");
    ASSERT_PRINTS(rc_fn_max(m, rc_mul(m, iota(RC_I32), INT(3)), NONE), "14997");
}

void add_tests(Suite *suite)
{
    TCase *tests = test_case(suite, "term");
    tcase_add_test(tests, logic_is_kleenes);
    tcase_add_test(tests, symbols_are_not_known);
    tcase_add_test(tests, bad_arithmetic_is_unknown);
    tcase_add_test(tests, arithmetic_is_numpys);
    tcase_add_test(tests, comparisons_take_whole_values);
    tcase_add_test(tests, only_literals_are_rounded_in_guards);
    tcase_add_test(tests, patterns_compare_bits);
    tcase_add_test(tests, lists_are_pythons);
    tcase_add_test(tests, runs_keep_their_values);
    tcase_add_loop_test(tests, a_comprehension_needs_its_conditions, 0, 3);
    tcase_add_test(tests, symbols_move_with_their_elements);
    tcase_add_test(tests, fields_read_facts);
    tcase_add_test(tests, large_arithmetic_is_lazy_and_rounded_once);
    tcase_add_test(tests, overflow_stops_a_tensor);
}
