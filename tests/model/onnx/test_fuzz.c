/* A short, seeded run of what the fuzzers do at length, and all that they have ever found. */
#include <glob.h>
#include <stdlib.h>

#include "base/file.h"
#include "base/text.h"
#include "tests/model/onnx/mutate.h"
#include "tests/model/onnx/round_trip.h"
#include "tests/model/onnx/trial.h"
#include "tests/support/support.h"

typedef RC_VECTOR(rc_str) models;

static models models_in(const char *folder)
{
    glob_t found;
    const char *pattern = rc_format(test_arena, "%s/%s/*.onnx", getenv("top_srcdir"), folder);
    ck_assert_int_eq(glob(pattern, 0, NULL, &found), 0);
    models all = {0};
    for (size_t i = 0; i < found.gl_pathc; i++) {
        const rc_file *file = rc_file_open(test_arena, found.gl_pathv[i]);
        RC_PUSH(test_arena, &all, (rc_str){(const char *)file->bytes, file->size});
    }
    globfree(&found);
    return all;
}

START_TEST(a_model_cut_short_is_refused_wherever_the_cut_falls)
{
    models examples = models_in("examples/models");
    for (size_t i = 0; i < examples.count; i++) {
        rc_str whole = examples.items[i];
        ck_assert(try_model(whole.bytes, whole.length));
        for (size_t length = 0; length < whole.length; length++)
            ck_assert_msg(!try_model(whole.bytes, length), "%zu of %zu", length, whole.length);
    }
}

START_TEST(mutated_examples_are_handled_or_refused)
{
    enum { MUTANTS = 150, GENERATIONS = 3 };
    models examples = models_in("examples/models");
    size_t read = 0;
    for (uint64_t seed = 0; seed < MUTANTS * examples.count; seed++) {
        rc_str model = examples.items[seed % examples.count];
        for (uint64_t generation = 0; generation <= seed % GENERATIONS; generation++)
            model = mutate_model(test_arena, model, seed * GENERATIONS + generation);
        bool is_model = try_model(model.bytes, model.length);
        ck_assert(try_round_trip(model.bytes, model.length) == is_model);
        read += is_model;
    }
    ck_assert_uint_gt(read, MUTANTS * examples.count / 10);
    ck_assert_uint_lt(read, MUTANTS * examples.count);
}

START_TEST(earlier_findings_are_handled)
{
    models findings = models_in("tests/model/onnx/findings");
    for (size_t i = 0; i < findings.count; i++)
        ck_assert(try_model(findings.items[i].bytes, findings.items[i].length) &&
                  try_round_trip(findings.items[i].bytes, findings.items[i].length));
}

void add_tests(Suite *suite)
{
    TCase *tests = test_case(suite, "fuzz");
    tcase_add_test(tests, a_model_cut_short_is_refused_wherever_the_cut_falls);
    tcase_add_test(tests, mutated_examples_are_handled_or_refused);
    tcase_add_test(tests, earlier_findings_are_handled);
}
