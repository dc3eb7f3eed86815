#include <stdlib.h>

#include "base/file.h"
#include "rulec_match.h"
#include "tests/api/fixture.h"

#define OPTIONS(...) ((const char *const[]){__VA_ARGS__, NULL})

static rc_model *load(const char *example)
{
    rc_model *model;
    ASSERT_OK(rc_model_load(test_context, example_path(example), &model));
    return model;
}

static rc_optimizer *optimizer_with(const char *const *options)
{
    rc_optimizer *optimizer;
    ASSERT_OK(new_optimizer(test_context, options, &optimizer));
    return optimizer;
}

static rc_model *optimized(const char *example, const char *const *options)
{
    rc_model *model = load(example);
    ASSERT_OK(rc_model_optimize(model, optimizer_with(options)));
    return model;
}

static rc_str saved(rc_model *model, rc_output output)
{
    const void *bytes;
    size_t size;
    ASSERT_OK(rc_model_save_buffer(model, output, &bytes, &size));
    return rc_str_copy(test_arena, (rc_str){bytes, size});
}

static rc_str contents_of(const char *path)
{
    const rc_file *file = rc_file_open(test_arena, path);
    return (rc_str){(const char *)file->bytes, file->size};
}

static void assert_refused(rc_status status, rc_status wanted, const char *text)
{
    const char *message = rc_context_message(test_context);
    ck_assert_int_eq(status, wanted);
    ck_assert_msg(strstr(message, text), "'%s' lacks '%s'", message, text);
}

/* ---- Optimizers ---- */

static const struct {
    const char *name, *value, *message;
} wrong_options[] = {
    {"exakt", NULL, "did you mean --exact?"},
    {"exact", "1", "takes no value"},
    {"passes", NULL, "takes PASS,..."},
    {"output", "x", "not of the library"},
    {"passes", "eliminate_nop_pat", "eliminate_nop_pad"},
    {"dim", "batch", "takes NAME=N, not 'batch'"},
    {"dim", "batch=-1", "takes NAME=N"},
    {"dim", "batch=1x2", "takes NAME=N"},
    {"shape", "x=1x", "takes INPUT=1x128"},
    {"opset", "6", "from 7 to"},
    {"growth-limit", "9999999999G", "takes BYTES"},
    {"stop-after", "", "takes N"},
};

START_TEST(a_wrong_option_is_refused_and_changes_nothing)
{
    rc_optimizer *optimizer = optimizer_with(NULL);
    assert_refused(rc_optimizer_set(optimizer, wrong_options[_i].name, wrong_options[_i].value),
                   RC_ERROR_ARGUMENT, wrong_options[_i].message);
    rc_model *model = load("two_pads_opset10");
    ASSERT_OK(rc_model_optimize(model, optimizer));
    ck_assert_uint_eq(rc_model_statistics(model)->nodes_after, 2);
}

static bool is_enabled(const rc_optimizer *optimizer, const char *name)
{
    const rc_pass_info *pass;
    for (size_t i = 0; (pass = rc_optimizer_pass(optimizer, i)); i++)
        if (strcmp(pass->name, name) == 0)
            return pass->is_enabled;
    ck_abort_msg("%s is not listed", name);
    return false;
}

START_TEST(skipping_wins_in_either_order)
{
    const char *pass = "eliminate_nop_pad";
    ck_assert(is_enabled(optimizer_with(NULL), pass));
    ck_assert(!is_enabled(optimizer_with(OPTIONS("passes", "none")), pass));
    ck_assert(!is_enabled(optimizer_with(OPTIONS("passes", pass, "skip", pass)), pass));
    ck_assert(!is_enabled(optimizer_with(OPTIONS("skip", pass, "passes", pass)), pass));
}

START_TEST(rules_of_another_version_are_refused)
{
    rc_rules future = *rc_stock_rules();
    future.version = RC_MATCH_VERSION + 1;
    const rc_rules *set = &future;
    rc_optimizer *optimizer;
    ck_assert_int_ne(rc_optimizer_new(test_context, &set, 1, &optimizer), RC_OK);
    ck_assert_ptr_nonnull(strstr(rc_context_message(test_context), "version"));
    ck_assert_ptr_null(optimizer);
}

START_TEST(without_rules_only_the_engine_s_passes_run)
{
    rc_optimizer *optimizer;
    ASSERT_OK(rc_optimizer_new(test_context, NULL, 0, &optimizer));
    rc_model *model = load("two_pads_opset10");
    ASSERT_OK(rc_model_optimize(model, optimizer));
    ck_assert_uint_eq(rc_model_statistics(model)->nodes_after, 3);
}

START_TEST(an_optimizer_serves_many_models_and_need_not_outlive_them)
{
    rc_optimizer *optimizer = optimizer_with(NULL);
    rc_model *models[] = {load("decoder_layer"), load("decoder_layer")};
    for (size_t i = 0; i < RC_COUNT(models); i++)
        ASSERT_OK(rc_model_optimize(models[i], optimizer));
    rc_optimizer_free(optimizer);
    ck_assert(rc_str_equal(saved(models[0], RC_OUTPUT_ONNX), saved(models[1], RC_OUTPUT_ONNX)));
}

/* ---- Models ---- */

static int add_to_text(void *text, const void *bytes, size_t size)
{
    rc_text_add(text, (rc_str){bytes, size});
    return 0;
}

START_TEST(every_way_in_and_out_gives_the_same_bytes)
{
    rc_model *from_path = optimized("decoder_layer", NULL);
    rc_str wanted = saved(from_path, RC_OUTPUT_ONNX);

    rc_str input = contents_of(example_path("decoder_layer"));
    rc_model *model;
    ASSERT_OK(rc_model_load_buffer(test_context, input.bytes, input.length, NULL, &model));
    ASSERT_OK(rc_model_optimize(model, optimizer_with(NULL)));
    rc_text streamed = {.arena = test_arena};
    ASSERT_OK(rc_model_save_stream(model, RC_OUTPUT_ONNX, add_to_text, &streamed));
    ck_assert(rc_str_equal(rc_text_str(&streamed), wanted));

    const char *path = rc_format(test_arena, "%s/out.onnx", temporary_folder());
    ASSERT_OK(rc_model_save(model, RC_OUTPUT_ONNX, path));
    ck_assert(rc_str_equal(contents_of(path), wanted));
    ck_assert_uint_eq(rc_model_statistics(model)->bytes_before, input.length);
    ck_assert_uint_eq(rc_model_statistics(model)->bytes_after, wanted.length);
}

START_TEST(a_model_can_be_optimized_in_steps)
{
    rc_model *model = optimized("two_pads_opset10", OPTIONS("passes", "none"));
    ASSERT_OK(rc_model_optimize(model, optimizer_with(OPTIONS("passes", "eliminate_nop_pad"))));
    const rc_statistics *statistics = rc_model_statistics(model);
    ck_assert_uint_eq(statistics->nodes_before, 3);
    ck_assert_uint_eq(statistics->nodes_after, 2);
    ck_assert_uint_eq(statistics->operator_count, 2);
    ck_assert_str_eq(statistics->operators[1]->name, "Pad");
    ck_assert_uint_eq(statistics->operators[1]->before, 2);
    ck_assert_uint_eq(statistics->operators[1]->after, 1);
    ck_assert_uint_eq(statistics->pass_count, 1);
    ck_assert_str_eq(statistics->passes[0]->name, "eliminate_nop_pad");
    ck_assert_uint_eq(statistics->passes[0]->rewrites, 1);
}

START_TEST(the_graph_can_be_walked)
{
    rc_model *model = optimized("three_pads_opset18", OPTIONS("passes", "eliminate_nop_pad"));
    const rc_graph_info *graph;
    ASSERT_OK(rc_model_describe(model, &graph));
    ck_assert_uint_eq(graph->node_count, 3);

    const rc_node_info *pad = graph->nodes[0];
    const rc_node_info *concat = graph->nodes[2];
    ck_assert_str_eq(concat->type, "Concat");
    ck_assert_ptr_eq(concat->inputs[0], pad->outputs[0]);
    ck_assert_ptr_eq(concat->inputs[1], graph->inputs[0]);
    ck_assert_ptr_eq(concat->outputs[0], graph->outputs[0]);
    ck_assert_str_eq(concat->attributes[0]->name, "axis");
    ck_assert_int_eq(concat->attributes[0]->ints[0], 1);
    ck_assert_int_eq(pad->outputs[0]->dims[1], 4);
    ck_assert_int_eq(graph->outputs[0]->dims[1], -1);

    int64_t pads[4];
    ck_assert_uint_eq(pad->inputs[1]->data_size, sizeof pads);
    ASSERT_OK(rc_model_read_data(model, pad->inputs[1], pads));
    ck_assert_mem_eq(pads, ((int64_t[]){0, 1, 0, 1}), sizeof pads);
    assert_refused(rc_model_read_data(model, graph->inputs[0], pads), RC_ERROR_ARGUMENT,
                   "'X' has no data");
}

START_TEST(a_failed_load_gives_no_model)
{
    rc_model *model;
    assert_refused(rc_model_load(test_context, example_path("absent"), &model), RC_ERROR_IO,
                   "No such file");
    ck_assert_ptr_null(model);
    assert_refused(rc_model_load_buffer(test_context, NULL, 0, NULL, &model), RC_ERROR_INPUT,
                   "empty");
    ck_assert_ptr_null(model);
}

START_TEST(a_model_that_failed_midway_cannot_be_saved)
{
    rc_model *model = load("decoder_layer");
    assert_refused(rc_model_optimize(model, optimizer_with(OPTIONS("dim", "bach=1"))),
                   RC_ERROR_ARGUMENT, "did you mean 'batch'?");
    const void *bytes;
    size_t size;
    assert_refused(rc_model_save_buffer(model, RC_OUTPUT_ONNX, &bytes, &size), RC_ERROR_ARGUMENT,
                   "load it again");
}

START_TEST(an_optimizer_of_another_context_is_refused)
{
    rc_context *other = rc_context_new(NULL, NULL);
    rc_optimizer *optimizer;
    ck_assert_int_eq(new_optimizer(other, NULL, &optimizer), RC_OK);
    assert_refused(rc_model_optimize(load("two_pads_opset10"), optimizer), RC_ERROR_ARGUMENT,
                   "another context");
    rc_context_free(other);
}

/* ---- Callbacks ---- */

static int refuse_bytes(void *user, const void *bytes, size_t size)
{
    (void)user, (void)bytes, (void)size;
    return 1;
}

START_TEST(a_write_callback_can_fail)
{
    rc_model *model = load("two_pads_opset10");
    assert_refused(rc_model_save_stream(model, RC_OUTPUT_ONNX, refuse_bytes, NULL), RC_ERROR_IO,
                   "callback");
    ck_assert(
        rc_str_equal(saved(model, RC_OUTPUT_ONNX), contents_of(example_path("two_pads_opset10"))));
}

static void log_warning(void *text, rc_log_level level, const char *message)
{
    if (level == RC_LOG_WARNING)
        rc_text_printf(text, "%s\n", message);
}

START_TEST(warnings_go_to_the_log)
{
    rc_text log = {.arena = test_arena};
    rc_context_set_log(test_context, log_warning, &log);
    optimized("two_pads_as_published", NULL);
    ck_assert_ptr_nonnull(strstr(rc_text_string(&log), "not a valid Pad"));
}

static int cancel(void *user, const char *task, uint64_t done, uint64_t total)
{
    (void)user, (void)task, (void)done, (void)total;
    return 1;
}

START_TEST(the_progress_callback_can_cancel)
{
    rc_model *model = load("decoder_layer");
    rc_context_set_progress(test_context, cancel, NULL);
    assert_refused(rc_model_optimize(model, optimizer_with(NULL)), RC_ERROR_CANCELLED, "cancelled");
}

typedef struct ration {
    size_t left; /* allocations before the one that fails */
    size_t live;
} ration;

static void *allocate_rationed(void *user, void *block, size_t size)
{
    ration *ration = user;
    if (size == 0) {
        ration->live -= block != NULL;
        free(block);
        return NULL;
    }
    if (ration->left-- == 0)
        return NULL;
    ration->live += block == NULL;
    return realloc(block, size);
}

static rc_status use_everything(rc_context *context, const char *path)
{
    rc_optimizer *optimizer;
    rc_model *model;
    const rc_graph_info *graph;
    rc_status status =
        new_optimizer(context, OPTIONS("verify", NULL, "keep", "widened"), &optimizer);
    status = status ? status : rc_model_load(context, path, &model);
    status = status ? status : rc_model_optimize(model, optimizer);
    status = status ? status : rc_model_describe(model, &graph);

    const rc_output outputs[] = {RC_OUTPUT_ONNX, RC_OUTPUT_TEXT, RC_OUTPUT_DOT, RC_OUTPUT_REPORT};
    const void *bytes;
    size_t size;
    for (size_t i = 0; status == RC_OK && i < RC_COUNT(outputs); i++)
        status = rc_model_save_buffer(model, outputs[i], &bytes, &size);
    return status;
}

START_TEST(each_allocation_may_fail)
{
    const char *path = example_path("two_pads_opset10");
    size_t allowed = 0;
    for (rc_status status = RC_ERROR_MEMORY; status != RC_OK; allowed++) {
        ration ration = {.left = allowed};
        rc_context *context = rc_context_new(allocate_rationed, &ration);
        status = context ? use_everything(context, path) : RC_ERROR_MEMORY;
        ck_assert_msg(status == RC_OK || status == RC_ERROR_MEMORY, "%s",
                      rc_context_message(context));
        rc_context_free(context);
        ck_assert_uint_eq(ration.live, 0);
    }
    ck_assert_uint_gt(allowed, 10);
}

void add_tests(Suite *suite)
{
    TCase *tests = test_case(suite, "optimizers");
    tcase_add_loop_test(tests, a_wrong_option_is_refused_and_changes_nothing, 0,
                        RC_COUNT(wrong_options));
    tcase_add_test(tests, skipping_wins_in_either_order);
    tcase_add_test(tests, rules_of_another_version_are_refused);
    tcase_add_test(tests, without_rules_only_the_engine_s_passes_run);
    tcase_add_test(tests, an_optimizer_serves_many_models_and_need_not_outlive_them);

    tests = test_case(suite, "models");
    tcase_add_test(tests, every_way_in_and_out_gives_the_same_bytes);
    tcase_add_test(tests, a_model_can_be_optimized_in_steps);
    tcase_add_test(tests, the_graph_can_be_walked);
    tcase_add_test(tests, a_failed_load_gives_no_model);
    tcase_add_test(tests, a_model_that_failed_midway_cannot_be_saved);
    tcase_add_test(tests, an_optimizer_of_another_context_is_refused);

    tests = test_case(suite, "callbacks");
    tcase_add_test(tests, a_write_callback_can_fail);
    tcase_add_test(tests, warnings_go_to_the_log);
    tcase_add_test(tests, the_progress_callback_can_cancel);
    tcase_add_test(tests, each_allocation_may_fail);
}
