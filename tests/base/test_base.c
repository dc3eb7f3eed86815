#include <math.h>
#include <stdio.h>

#include "base/file.h"
#include "base/table.h"
#include "base/text.h"
#include "tests/support/support.h"

static void count_call(void *counter)
{
    ++*(int *)counter;
}

static void defer_then_fail(void *counter)
{
    rc_arena_defer(rc_arena_new(test_context->call), count_call, counter);
    rc_fail(test_context, RC_ERROR_INPUT, "bad %s", "thing");
}

START_TEST(a_failure_runs_cleanups)
{
    int cleanups = 0;
    assert_fails(defer_then_fail, &cleanups, RC_ERROR_INPUT, "bad thing");
    ck_assert_int_eq(cleanups, 1);
}

static void allocate_too_much(void *unused)
{
    (void)unused;
    volatile size_t count = SIZE_MAX / 2; /* or the compiler refuses it first */
    rc_alloc(test_arena, count, 4);
}

START_TEST(an_overflowing_size_is_out_of_memory)
{
    assert_fails(allocate_too_much, NULL, RC_ERROR_MEMORY, "out of memory");
}

START_TEST(vectors_keep_their_items_as_they_grow)
{
    RC_VECTOR(int) evens = {0}, odds = {0};
    for (int i = 0; i < 50000; i++) {
        RC_PUSH(test_arena, &evens, 2 * i);
        RC_PUSH(test_arena, &odds, 2 * i + 1);
    }
    int wrong = 0;
    for (int i = 0; i < 50000; i++)
        wrong += evens.items[i] != 2 * i || odds.items[i] != 2 * i + 1;
    ck_assert_int_eq(wrong, 0);
    ck_assert(rc_arena_holds(test_arena, &odds.items[49999]));
    ck_assert(!rc_arena_holds(rc_arena_new(test_arena), odds.items));
}

START_TEST(clearing_frees_whatever_was_added)
{
    int cleanups = 0;
    rc_arena *arena = rc_arena_new(test_arena);
    for (int round = 1; round <= 2; round++) {
        void *large = NULL;
        if (_i == 0)
            rc_arena_defer(arena, count_call, &cleanups);
        else if (_i == 1)
            rc_arena_defer(rc_arena_new(arena), count_call, &cleanups);
        else
            large = rc_alloc(arena, 1, 1 << 20);
        rc_arena_clear(arena);
        ck_assert(large ? !rc_arena_holds(arena, large) : cleanups == round);
    }
    void *first = rc_alloc(arena, 1, 8);
    rc_arena_clear(arena);
    ck_assert_ptr_eq(rc_alloc(arena, 1, 8), first);
}

static bool is_same(const void *item, const void *key)
{
    return item == key;
}

START_TEST(removing_keeps_colliding_items_findable)
{
    static char items[200];
    rc_table table = {.arena = test_arena};
    for (size_t i = 0; i < sizeof items; i++)
        rc_table_add(&table, UINT32_MAX - i % 7, &items[i]);
    for (size_t i = 0; i < sizeof items; i += 3)
        rc_table_remove(&table, UINT32_MAX - i % 7, &items[i]);
    for (size_t i = 0; i < sizeof items; i++)
        ck_assert_ptr_eq(rc_table_find(&table, UINT32_MAX - i % 7, is_same, &items[i]),
                         i % 3 ? &items[i] : NULL);
}

START_TEST(every_byte_counts_in_a_hash)
{
    char bytes[70] = {0};
    for (size_t length = 1; length <= sizeof bytes; length++) {
        uint64_t hash = rc_hash_bytes(0, bytes, length);
        bool differs = hash != rc_hash_bytes(0, bytes, length - 1);
        for (size_t i = 0; i < length; i++) {
            bytes[i] = 1;
            differs &= hash != rc_hash_bytes(0, bytes, length);
            bytes[i] = 0;
        }
        ck_assert(differs);
    }
}

START_TEST(counts_print_in_decimal)
{
    rc_text text = {.arena = test_arena};
    rc_text_count(&text, 0);
    rc_text_count(&text, UINT64_MAX);
    ck_assert_str_eq(text.bytes, "018446744073709551615");
}

START_TEST(reals_print_with_the_fewest_digits)
{
    rc_text text = {.arena = test_arena};
    const double numbers[] = {0.1, 100, -0.0, 1e-12, 1e30, -INFINITY};
    for (size_t i = 0; i < RC_COUNT(numbers); i++) {
        rc_text_real(&text, numbers[i], false);
        rc_text_add(&text, rc_str_of(" "));
    }
    rc_text_real(&text, 0.1F, true);
    ck_assert_str_eq(text.bytes, "0.1 100.0 -0.0 1e-12 1e+30 -inf 0.1");
}

START_TEST(names_stay_text)
{
    rc_str name = {"a\"\\\n\0\xc3\xa9\xff\xf0\x9f\x98\x80", 12};
    rc_text text = {.arena = test_arena};
    rc_text_json(&text, name);
    ck_assert_str_eq(text.bytes, "\"a\\\"\\\\\\u000a\\u0000\\u00e9\\udcff\\ud83d\\ude00\"");
    ck_assert_str_eq(rc_printable(test_arena, name),
                     "a\"\\\\x0a\\x00\xc3\xa9\\xff\xf0\x9f\x98\x80");
}

START_TEST(shell_words_are_quoted_only_if_they_need_it)
{
    const char *const cases[][2] = {
        {"x=1,3,224", "x=1,3,224"}, {"", "''"},       {"a + b=N", "'a + b=N'"}, {"$(x)", "'$(x)'"},
        {"it's", "'it'\\''s'"},     {"~a*", "'~a*'"}, {"a\nb", "'a\\x0ab'"},
    };
    for (size_t i = 0; i < RC_COUNT(cases); i++)
        ck_assert_str_eq(rc_shell_word(test_arena, rc_str_of(cases[i][0])), cases[i][1]);
}

START_TEST(integers_parse_up_to_their_limits)
{
    int64_t number;
    ck_assert(rc_parse_int(rc_str_of("-9223372036854775808"), &number) && number == INT64_MIN);
    ck_assert(!rc_parse_int(rc_str_of("9223372036854775808"), &number));
    ck_assert(!rc_parse_int(rc_str_of("-"), &number));
    ck_assert(!rc_parse_int(rc_str_of("1x"), &number));
}

static const char *suggestion_for(const char *word)
{
    rc_suggestion suggestion = {.word = rc_str_of(word)};
    const char *candidates[] = {"data", "pads", "mode", "Transpose"};
    for (size_t i = 0; i < RC_COUNT(candidates); i++)
        rc_suggest(&suggestion, candidates[i]);
    return suggestion.best;
}

START_TEST(suggestions_are_close)
{
    ck_assert_pstr_eq(suggestion_for("padding"), "pads");
    ck_assert_pstr_eq(suggestion_for("trnaspose"), "Transpose");
    ck_assert_pstr_eq(suggestion_for("stride"), NULL);
}

/* The lengths lie around a block, and the offsets agree and disagree with those of the output. */
START_TEST(a_sink_copies_any_span_to_any_place)
{
    enum { KIB = 1024, WORDS = 512 * KIB };
    const int lengths[] = {0, 1, 256 * KIB - 1, 256 * KIB, 256 * KIB + 1, 1400 * KIB};
    const char *folder = rc_temporary_folder(test_arena, P_tmpdir, 0700);
    const char *in = rc_path_join(test_arena, folder, "in"),
               *out = rc_path_join(test_arena, folder, "out");
    uint32_t *words = RC_NEW_ARRAY(test_arena, uint32_t, WORDS);
    for (uint32_t i = 0; i < WORDS; i++)
        words[i] = i;
    rc_file_write(test_arena, in, (rc_str){(const char *)words, WORDS * sizeof *words});
    const rc_file *file = rc_file_open(test_arena, in);

    rc_sink *sink = rc_sink_open(test_arena, out);
    rc_sink_expect(sink, (uint64_t)32 * KIB * KIB);
    rc_text expected = {.arena = test_arena};
    for (size_t i = 0; i < 3 * RC_COUNT(lengths); i++) {
        size_t offset = expected.length % ((size_t)64 * KIB) + i % 3;
        rc_str span = {(const char *)file->bytes + offset, (size_t)lengths[i / 3]};
        if (i % 3 == 2)
            rc_sink_write(sink, span.bytes, span.length);
        else
            rc_sink_copy(sink, file, span.bytes, span.length);
        rc_text_add(&expected, span);
    }
    rc_sink_commit(sink);
    const rc_file *written = rc_file_open(test_arena, out);
    ck_assert(rc_str_equal((rc_str){(const char *)written->bytes, written->size},
                           rc_text_str(&expected)));
}

START_TEST(a_closed_file_has_nothing_left_to_release)
{
    enum { SIZE = 1 << 20 };
    const char *path =
        rc_path_join(test_arena, rc_temporary_folder(test_arena, P_tmpdir, 0700), "in");
    rc_file_write(test_arena, path, (rc_str){rc_alloc(test_arena, SIZE, 1), SIZE});
    rc_arena *arena = rc_arena_new(test_arena);
    const rc_file *file = rc_file_open(arena, path);
    rc_file_release_soon(file, file->bytes, 1);
    ck_assert_uint_eq(test_context->lingering_size, SIZE);
    /* Its addresses may go to the heap next, where releasing them would lose data. */
    rc_arena_free(arena);
    ck_assert_uint_eq(test_context->lingering_size, 0);
}

void add_tests(Suite *suite)
{
    TCase *tests = test_case(suite, "base");
    tcase_add_test(tests, a_failure_runs_cleanups);
    tcase_add_test(tests, an_overflowing_size_is_out_of_memory);
    tcase_add_test(tests, vectors_keep_their_items_as_they_grow);
    tcase_add_test(tests, removing_keeps_colliding_items_findable);
    tcase_add_loop_test(tests, clearing_frees_whatever_was_added, 0, 3);
    tcase_add_test(tests, every_byte_counts_in_a_hash);
    tcase_add_test(tests, counts_print_in_decimal);
    tcase_add_test(tests, reals_print_with_the_fewest_digits);
    tcase_add_test(tests, names_stay_text);
    tcase_add_test(tests, shell_words_are_quoted_only_if_they_need_it);
    tcase_add_test(tests, integers_parse_up_to_their_limits);
    tcase_add_test(tests, suggestions_are_close);
    tcase_add_test(tests, a_sink_copies_any_span_to_any_place);
    tcase_add_test(tests, a_closed_file_has_nothing_left_to_release);
}
