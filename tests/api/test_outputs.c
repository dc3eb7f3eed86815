/* No output replaces a file that is needed, in whichever order a program saves them. */
#include <stdio.h>
#include <unistd.h>

#include "base/file.h"
#include "tests/api/fixture.h"

static rc_model *model;
static rc_optimizer *optimizer;

static void load(const char *path)
{
    ASSERT_OK(rc_model_load(test_context, path, &model));
}

/* Loads "in" in a new current folder. Its one weight is large enough to go to "in.data". */
static void set_the_scene(void)
{
    /* y = Add(x, w), all f32[256], then the 1,024 bytes of w. */
    static const char head[] =
        "\x08\x0a\x42\x02\x10\x15\x3a\xc2\x08"
        "\x0a\x0e\x0a\x01x\x0a\x01w\x12\x01y\x22\x03"
        "Add"
        "\x5a\x10\x0a\x01x\x12\x0b\x0a\x09\x08\x01\x12\x05\x0a\x03\x08\x80\x02"
        "\x62\x10\x0a\x01y\x12\x0b\x0a\x09\x08\x01\x12\x05\x0a\x03\x08\x80\x02"
        "\x2a\x8b\x08\x08\x80\x02\x10\x01\x42\x01w\x4a\x80\x08";
    rc_text bytes = {.arena = test_arena};
    rc_text_add(&bytes, (rc_str){head, sizeof head - 1});
    for (int i = 0; i < 256; i++)
        rc_text_add(&bytes, (rc_str){(const char *)&(float){(float)i}, sizeof(float)});

    ck_assert_int_eq(chdir(temporary_folder()), 0);
    ASSERT_OK(new_optimizer(test_context, NULL, &optimizer));
    ASSERT_OK(rc_model_load_buffer(test_context, bytes.bytes, bytes.length, NULL, &model));
    ASSERT_OK(rc_model_save(model, RC_OUTPUT_ONNX_EXTERNAL, "in"));
    load("in");
}

static void assert_refused(rc_output output, const char *path)
{
    rc_file_id before = rc_path_id(path);
    ck_assert_msg(rc_model_save(model, output, path) == RC_ERROR_ARGUMENT, "wrote '%s'", path);
    ck_assert(rc_file_id_equal(before, rc_path_id(path)));
}

static void assert_spared(const char *path)
{
    const char *elsewhere = temporary_folder();
    const char *soft = rc_path_join(test_arena, elsewhere, "soft");
    const char *hard = rc_path_join(test_arena, elsewhere, "hard");
    ck_assert(symlink(rc_path_resolve(test_arena, path), soft) == 0 && link(path, hard) == 0);
    for (rc_output output = RC_OUTPUT_TEXT; output <= RC_OUTPUT_DEPFILE; output++) {
        assert_refused(output, path);
        assert_refused(output, soft);
        assert_refused(output, hard);
    }
}

START_TEST(a_report_spares_the_models_and_their_data)
{
    set_the_scene();
    ASSERT_OK(rc_model_save(model, RC_OUTPUT_ONNX, "first"));
    ASSERT_OK(rc_model_save(model, RC_OUTPUT_ONNX, "out"));
    const char *const paths[] = {"in", "in.data", "first", "out", "out.data"};
    for (size_t i = 0; i < RC_COUNT(paths); i++)
        assert_spared(paths[i]);
    assert_refused(RC_OUTPUT_REPORT, "first.data");
    assert_refused(RC_OUTPUT_ONNX, "out.data");
}

START_TEST(a_model_spares_a_report_that_came_first)
{
    set_the_scene();
    ASSERT_OK(rc_model_save(model, RC_OUTPUT_REPORT, "report"));
    ASSERT_OK(rc_model_save(model, RC_OUTPUT_REPORT, "report"));
    assert_refused(RC_OUTPUT_ONNX, "report");

    ASSERT_OK(rc_model_save(model, RC_OUTPUT_REPORT, "out.data"));
    rc_file_id report = rc_path_id("out.data");
    ASSERT_OK(rc_model_save(model, RC_OUTPUT_ONNX, "out"));
    ck_assert(rc_file_id_equal(report, rc_path_id("out.data")));
    load("out");
}

START_TEST(the_input_is_known_after_a_change_of_folder)
{
    set_the_scene();
    const char *data = rc_path_resolve(test_arena, "in.data");
    ck_assert(unlink("in") == 0 && chdir(temporary_folder()) == 0);
    assert_refused(RC_OUTPUT_ONNX, data);
}

START_TEST(a_report_spares_the_lowered_folder)
{
    set_the_scene();
    ASSERT_OK(rc_model_lower(model, optimizer, "atlas_a2", "kernels"));
    ASSERT_OK(rc_model_save(model, RC_OUTPUT_REPORT, "kernels/report.json"));
    rc_listing files = rc_list_folder(test_arena, "kernels");
    ck_assert_uint_ge(files.count, 8);
    for (size_t i = 0; i < files.count; i++)
        if (strcmp(files.items[i], "kernels/report.json") != 0)
            assert_spared(files.items[i]);
}

START_TEST(lowering_spares_its_input_and_an_earlier_report)
{
    set_the_scene();
    ck_assert_int_eq(mkdir("taken", 0777), 0);
    ASSERT_OK(rc_model_save(model, RC_OUTPUT_REPORT, "taken/manifest.json"));
    ck_assert_int_eq(rc_model_lower(model, optimizer, "atlas_a2", "taken"), RC_ERROR_IO);

    ASSERT_OK(rc_model_save(model, RC_OUTPUT_ONNX_SINGLE, "single"));
    ASSERT_OK(rc_model_lower(model, optimizer, "atlas_a2", "kernels"));
    ck_assert_int_eq(rename("single", "kernels/model.py"), 0);
    load("kernels/model.py");
    ck_assert_int_eq(rc_model_lower(model, optimizer, "atlas_a2", "kernels"), RC_ERROR_ARGUMENT);
    load("kernels/model.py");
}

void add_tests(Suite *suite)
{
    TCase *tests = test_case(suite, "outputs");
    tcase_add_test(tests, a_report_spares_the_models_and_their_data);
    tcase_add_test(tests, a_model_spares_a_report_that_came_first);
    tcase_add_test(tests, the_input_is_known_after_a_change_of_folder);
    tcase_add_test(tests, a_report_spares_the_lowered_folder);
    tcase_add_test(tests, lowering_spares_its_input_and_an_earlier_report);
}
