/* The verifier of the kernel IR: a right kernel, and each way of breaking it. */
#include "backend/ir/ir.h"
#include "tests/support/support.h"

/* A kernel that copies the first n of 300 rows, 128 at a time. */
typedef struct sample {
    rc_kernel kernel;
    rc_symbols *symbols;
    rc_ir_statement *loop, *view, *store;
} sample;

static rc_value *matrix(rc_model *model, const char *name, int64_t rows)
{
    const rc_dim dims[] = {rc_dim_of(rows), rc_dim_of(8)};
    rc_value *value = rc_value_new(model->graph, rc_str_of(name));
    value->fact = (rc_fact){RC_F32, 2, .dims = RC_COPY(test_arena, rc_dim, dims, 2)};
    return value;
}

static rc_dim symbol(rc_symbols *symbols, const char *name, int64_t low, int64_t high)
{
    rc_dim dim = rc_dim_fresh_named(symbols, rc_str_of(name));
    rc_dim_restrict(symbols, dim, (rc_range){low, high});
    return dim;
}

static rc_box rows_of(rc_symbols *symbols, const rc_value *buffer, rc_dim index, rc_dim size)
{
    rc_dim done = rc_dim_mul(symbols, index, rc_dim_of(128));
    const rc_dim offsets[] = {done, rc_dim_of(0)};
    const rc_dim valid[] = {rc_dim_min(symbols, rc_dim_of(128), rc_dim_sub(symbols, size, done)),
                            rc_dim_of(8)};
    return (rc_box){buffer, RC_COPY(test_arena, rc_dim, offsets, 2),
                    RC_COPY(test_arena, rc_dim, valid, 2)};
}

static sample make_sample(void)
{
    static const rc_step step = {0};
    rc_model *model = rc_model_new(test_arena);
    sample s = {.kernel.model = model, .symbols = model->symbols};
    rc_dim n = symbol(s.symbols, "n", 1, 300), i = symbol(s.symbols, "i", 0, 2);
    rc_value *x = matrix(model, "x", 300), *y = matrix(model, "y", 300);
    rc_value *rows = matrix(model, "rows", 128);
    RC_PUSH(test_arena, &s.kernel.parameters, (rc_ir_parameter){RC_INPUT, .value = x});
    RC_PUSH(test_arena, &s.kernel.parameters,
            (rc_ir_parameter){RC_SIZE, matrix(model, "size", 1), .symbol = n});
    RC_PUSH(test_arena, &s.kernel.parameters, (rc_ir_parameter){RC_OUTPUT, .value = y});

    rc_ir_statement loop = {RC_FOR, .index = i, .count = rc_dim_ceil_div(s.symbols, n, 128)};
    RC_PUSH(test_arena, &loop.body,
            (rc_ir_statement){RC_VIEW, rows, &step, .box = rows_of(s.symbols, x, i, n)});
    RC_PUSH(test_arena, &loop.body,
            (rc_ir_statement){RC_STORE, rows, &step, .box = rows_of(s.symbols, y, i, n)});
    RC_PUSH(test_arena, &s.kernel.body, loop);
    s.loop = s.kernel.body.items;
    s.view = &s.loop->body.items[0];
    s.store = &s.loop->body.items[1];
    return s;
}

static void assert_broken(const sample *s, const char *problem)
{
    ck_assert_pstr_eq(rc_kernel_verify(test_arena, &s->kernel), problem);
}

START_TEST(a_ragged_loop_is_valid)
{
    sample s = make_sample();
    ck_assert_ptr_null(rc_kernel_verify(test_arena, &s.kernel));
}

START_TEST(a_box_stays_within_its_buffer_and_its_value)
{
    sample s = make_sample();
    s.view->box.valid[0] = rc_dim_of(128);
    assert_broken(&s, "'rows' reaches outside its buffer");

    s = make_sample();
    s.store->box.offsets[1] = rc_dim_of(-1);
    assert_broken(&s, "'rows' reaches outside its buffer");

    s = make_sample();
    s.view->box.offsets[0] = rc_dim_of(0);
    s.view->box.valid[0] = rc_dim_of(129);
    assert_broken(&s, "'rows' has a valid part that is larger than itself");
}

START_TEST(a_value_is_defined_once_and_visible_in_its_block)
{
    sample s = make_sample();
    RC_PUSH(test_arena, &s.kernel.body, *s.store);
    assert_broken(&s, "'rows' is used where it has no value");

    s = make_sample();
    *s.store = *s.view;
    assert_broken(&s, "'rows' is defined twice");
}

START_TEST(only_outputs_are_written_and_all_are)
{
    sample s = make_sample();
    s.store->box.buffer = s.view->box.buffer;
    assert_broken(&s, "'x' is stored to, but is no output and no allocated buffer");

    s = make_sample();
    s.loop->body.count = 1;
    assert_broken(&s, "'y' is never written");
}

START_TEST(a_loop_knows_its_count_and_keeps_its_index)
{
    sample s = make_sample();
    s.loop->is_unrolled = true;
    assert_broken(&s, "the count of a loop is not known when it begins");

    s = make_sample();
    s.kernel.body = s.loop->body;
    assert_broken(&s, "'rows' uses an index outside its loop");
}

void add_tests(Suite *suite)
{
    TCase *tests = test_case(suite, "kernel IR");
    tcase_add_test(tests, a_ragged_loop_is_valid);
    tcase_add_test(tests, a_box_stays_within_its_buffer_and_its_value);
    tcase_add_test(tests, a_value_is_defined_once_and_visible_in_its_block);
    tcase_add_test(tests, only_outputs_are_written_and_all_are);
    tcase_add_test(tests, a_loop_knows_its_count_and_keeps_its_index);
}
