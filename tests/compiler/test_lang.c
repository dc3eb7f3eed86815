#include <stdlib.h>

#include "base/file.h"
#include "codegen/matcher/emit.h"
#include "compiler/compile.h"
#include "tests/compiler/fuzz_rules.h"
#include "tests/support/support.h"

static const char *messages; /* of the last compilation */

static const rc_program *compile_as(rc_arena *arena, const char *path, rc_str text)
{
    rc_diagnostics diagnostics = {.arena = arena};
    const rc_program *program = rc_compile_text(arena, path, text, &diagnostics);
    rc_text printed = {.arena = arena};
    rc_diagnostics_print(&diagnostics, &printed);
    messages = rc_text_string(&printed);
    return program;
}

static const rc_program *compile(const char *text)
{
    const rc_program *program = compile_as(test_arena, "some.rule", rc_str_of(text));
    ck_assert_str_eq(messages, "");
    return program;
}

static void assert_refused(const char *text, const char *message)
{
    ck_assert_ptr_null(compile_as(test_arena, "some.rule", rc_str_of(text)));
    ck_assert_msg(strstr(messages, message), "'%.500s' lacks '%s'", messages, message);
    ck_assert_uint_lt(strlen(messages), 1000);
}

static const char *emit(rc_arena *arena, const rc_program *program)
{
    rc_c_emitter *emitter = rc_emitter_new(arena, program);
    rc_emit_rules(emitter, "rules");
    return rc_c_source(emitter).bytes;
}

static const char *read_fixture(const char *name)
{
    const char *top = getenv("top_srcdir");
    ck_assert_msg(top, "run this through make check");
    const rc_file *file =
        rc_file_open(test_arena, rc_format(test_arena, "%s/tests/compiler/%s", top, name));
    return rc_str_copy(test_arena, (rc_str){(const char *)file->bytes, file->size}).bytes;
}

static const char *repeat(const char *piece, size_t count)
{
    rc_text text = {.arena = test_arena};
    while (count--)
        rc_text_add(&text, rc_str_of(piece));
    return rc_text_string(&text);
}

static const char *replace(const char *text, const char *old, const char *new)
{
    rc_text result = {.arena = test_arena};
    for (const char *found; (found = strstr(text, old)); text = found + strlen(old))
        rc_text_printf(&result, "%.*s%s", (int)(found - text), text, new);
    return rc_format(test_arena, "%s%s", rc_text_string(&result), text);
}

/* ---- Messages ---- */

START_TEST(each_typical_mistake_has_its_exact_message)
{
    int count = 0;
    for (const char *title = strstr(read_fixture("mistakes.txt"), "\n== "); title; count++) {
        const char *source = strchr(title + 1, '\n') + 1;
        const char *divider = strstr(source, "\n--\n") + 1, *wanted = divider + strlen("--\n");
        const char *next = strstr(wanted, "\n== ");
        rc_str expected = {wanted, next ? (size_t)(next - wanted) : strlen(wanted)};
        const rc_program *program =
            compile_as(test_arena, "mistake.rule", (rc_str){source, (size_t)(divider - source)});
        ck_assert_msg(expected.length && rc_str_is(expected, messages), "%.*sgave:\n%s",
                      (int)(source - title), title, messages);
        ck_assert(!program == !!strstr(messages, ": error: "));
        title = next;
    }
    ck_assert_int_ge(count, 100);
}

START_TEST(the_caret_allows_for_tabs_and_wide_bytes)
{
    assert_refused("\tnop Pad(x, _, mode = \"\xc3\xa9\") if y;",
                   "some.rule:1:31: error: 'y' is not defined\n"
                   "    1 |     nop Pad(x, _, mode = \"\xc3\xa9\") if y;\n"
                   "      |                                  ^ ");
}

START_TEST(control_characters_do_not_reach_the_terminal)
{
    assert_refused("nop \x1b[2J;", "unexpected '\\x1b'\n    1 | nop \\x1b[2J;");
}

START_TEST(errors_stop_at_a_hundred)
{
    compile_as(test_arena, "some.rule", rc_str_of(repeat("nop Relux(x);\n", 500)));
    ck_assert_ptr_nonnull(strstr(messages, "some.rule:100:5"));
    ck_assert_ptr_null(strstr(messages, "some.rule:101:5"));
    ck_assert_ptr_nonnull(strstr(messages, "stopped after 100 errors"));
}

static const char *const innocent[] = {
    /* A guard, an operand, a pass or exactness keeps the second rule in use. */
    "nop Relu(x) if x.dtype == u8; nop Relu(x) if x.dtype == u16;",
    "nop Softmax(x, axis = 0); nop Softmax(x, axis = 1);",
    "nop Softmax(x); nop Softmax(x, ...);",
    "nop Add(x, x); nop Add(x, _);",
    "nop Sub(x, c) if all(c == 0); Sub(c, x) if all(c == 0) -> Neg(x);",
    "nop Max(x, _); nop Max(x, *_);",
    "nop F(x) | Identity(x) for F in [Max, Min];",
    "pass a { nop Identity(x); } pass b { nop Identity(x); }",
    "Add(x, 0) ~> x; Add(x, 0) if x.dtype == i32 -> x;",
    "Neg(Abs(x)) -> Sign(x); shared Neg(Abs(x)) -> Sign(x);",
    /* The first needs a recent opset, or constants. */
    "Erf(x) -> Gelu(x); Erf(x) -> Tanh(x);",
    "Sub(x, c) -> Add(x, -c); Sub(x, c) -> Add(x, Neg(c));",
    /* These come to an end. */
    "Relu(Relu(x)) -> Relu(x);",
    "Add(c, x) if known(c) and not known(x) -> Add(x, c);",
    "pass up(stage = upgrade, opset = 13) { Softmax(x) -> Softmax(x); }",
    /* These are not unused. */
    "def for_others = 1;",
    "Where(_condition, x, x) -> x;",
};

START_TEST(sound_rules_get_no_warning)
{
    ck_assert_ptr_nonnull(compile(innocent[_i]));
}

/* ---- The program ---- */

START_TEST(for_and_root_alternatives_make_a_rule_each)
{
    const rc_program *program = compile(
        "F(x) | Identity(x) | F(Neg(x)) for [F, n] in [[Abs, 1], [Sign, 2]] if x.rank == n -> x;");
    const char *const roots[] = {"Abs", "Identity", "Sign", "Identity"};
    ck_assert_uint_eq(program->rules.count, RC_COUNT(roots));
    for (size_t i = 0; i < RC_COUNT(roots); i++)
        ck_assert_str_eq(program->rules.items[i]->root->name, roots[i]);
    ck_assert_int_eq(program->rules.items[0]->pattern->kind, RC_EXPR_ALTERNATIVES);
    ck_assert_str_eq(program->rules.items[2]->variant, "F = Sign, n = 2");
}

START_TEST(a_rule_is_a_nop_if_it_gives_its_first_operand)
{
    const rc_program *program = compile("nop Identity(x); Add(x, 0) ~> x; Neg(Neg(x)) -> x;"
                                        "Where(true, x, _) -> x; Concat(x, ...) -> x;"
                                        "pass low(stage = lower) { nop Dropout(x); }");
    const unsigned flags[] = {RC_RULE_NOP, RC_RULE_NOP | RC_RULE_INEXACT, 0, 0, RC_RULE_NOP, 0};
    ck_assert_uint_eq(program->rules.count, RC_COUNT(flags));
    for (size_t i = 0; i < RC_COUNT(flags); i++)
        ck_assert_uint_eq(program->rules.items[i]->flags, flags[i]);
    ck_assert_str_eq(program->rules.items[0]->pass->name, "some");
}

START_TEST(passes_nest_reopen_and_inherit)
{
    const rc_program *program = compile("# Not this.\n\n# Two\n#   lines.\n"
                                        "pass outer(optional = true) { pass inner {} }\n"
                                        "pass outer(stage = fold) {}\n"
                                        "# Later.\npass inner {}");
    ck_assert_uint_eq(program->passes.count, 2);
    const rc_pass_def *outer = program->passes.items[0], *inner = program->passes.items[1];
    ck_assert_str_eq(outer->help, "Two lines.");
    ck_assert_str_eq(inner->help, "Later.");
    ck_assert(inner->parent == outer && inner->is_optional && inner->stage == RC_STAGE_FOLD);
}

START_TEST(depth_follows_is_clauses)
{
    const char *code =
        emit(test_arena, compile("Add(Neg(a), b) if a is Abs(Relu(_)) if b is Abs(_) -> b;"));
    ck_assert_ptr_nonnull(strstr(code, ", outline, 4}"));
}

START_TEST(the_clauses_of_a_test_are_sorted_by_use)
{
    const rc_program *program = compile("test Add(t, y: NZ(hf8[N, _, 2 * N])) let t = Neg(x: f32)"
                                        "  if opset > 9 and out.rank == 3 stays;");
    const rc_test_def *test = program->tests.items[0];
    ck_assert(test->filters.count == 1 && test->lets.count == 1 && test->assertions.count == 1);
    ck_assert(test->symbols.count == 1 && test->inputs.count == 2 && !test->pass);
    ck_assert(test->inputs.items[0].dtype == RC_HF8 && !test->inputs.items[1].shape);
    ck_assert_str_eq(test->inputs.items[0].format, "NZ");
}

/* ---- Files as people save them ---- */

START_TEST(the_way_a_file_is_saved_does_not_change_the_code)
{
    const char *clean = read_fixture("features.rule");
    const char *const variants[] = {
        replace(clean, "\n", "\r\n"),
        replace(clean, "\n", "\r"),
        replace(clean, "\n", " \t\n"),
        replace(clean, "  ", "\t"),
        replace(clean, ";\n", "; # caf\xc3\xa9, or caf\xe9 */ \"\n"),
        rc_format(test_arena, "\xef\xbb\xbf%s", clean),
        rc_format(test_arena, "%.*s", (int)strlen(clean) - 1, clean),
    };
    const char *code = emit(test_arena, compile(clean));
    for (size_t i = 0; i < RC_COUNT(variants); i++)
        ck_assert_msg(strcmp(emit(test_arena, compile(variants[i])), code) == 0, "variant %zu", i);
}

START_TEST(no_break_spaces_are_spaces)
{
    ck_assert_uint_eq(compile(replace("nop  Max(x, _);", " ", "\xc2\xa0"))->rules.count, 1);
}

static void compile_bytes(void *bytes)
{
    compile_as(test_arena, "some.rule", *(rc_str *)bytes);
}

START_TEST(what_is_not_text_is_named)
{
    assert_fails(compile_bytes, &(rc_str){"\xff\xfen\0o\0p\0", 8}, RC_ERROR_INPUT, "is in UTF-16");
    assert_fails(compile_bytes, &(rc_str){"\x08\x07\0", 3}, RC_ERROR_INPUT, "it has binary data");
}

/* ---- Limits ---- */

static const char *nested(const char *open, const char *inner, const char *close, size_t depth)
{
    return rc_format(test_arena, "%s%s%s", repeat(open, depth), inner, repeat(close, depth));
}

START_TEST(a_file_has_16_mib_at_most)
{
    char *text = rc_alloc(test_arena, RC_MAX_SOURCE_BYTES + 2, 1);
    ck_assert_ptr_nonnull(compile(memset(text, ' ', RC_MAX_SOURCE_BYTES)));
    assert_fails(compile_bytes, &(rc_str){text, RC_MAX_SOURCE_BYTES + 1}, RC_ERROR_LIMIT, "16 MiB");
}

START_TEST(nesting_ends_at_256)
{
    const char *deepest = nested("Neg(", "x", ")", RC_MAX_NESTING);
    ck_assert_ptr_nonnull(emit(test_arena, compile(rc_format(test_arena, "%s -> x;", deepest))));
    assert_refused(rc_format(test_arena, "Neg(%s) -> x;", deepest), "more than 256 deep");

    const char *const shapes[][2] = {{"(", ")"}, {"[", "]"},    {"-", ""},      {"not ", ""},
                                     {"", "+1"}, {"", ".rank"}, {"\"{", "}\""}, {"x[", "]"}};
    for (size_t i = 0; i < RC_COUNT(shapes); i++)
        for (size_t depth = RC_MAX_NESTING + 1; depth < 100000; depth *= 16)
            assert_refused(rc_format(test_arena, "def a = %s;",
                                     nested(shapes[i][0], "x", shapes[i][1], depth)),
                           "more than 256 deep");
    assert_refused(nested("pass p {", "", "}", 100000), "more than 256 deep");
}

/* Each def from g1 on is `body`, with g standing for the one before. */
static const char *chain_of_defs(const char *body, int count)
{
    rc_text text = {.arena = test_arena};
    rc_text_printf(&text, "nop Relu(x) if g%d(x) == 0; def g0(x) = x;\n", count);
    for (int i = 1; i <= count; i++)
        rc_text_printf(&text, "def g%d(x) = %s;\n", i,
                       replace(body, "g", rc_format(test_arena, "g%d", i - 1)));
    return text.bytes;
}

START_TEST(expansion_is_limited_too)
{
    assert_refused(chain_of_defs("g(x) + g(x)", 60), "expand to more than 2000000");
    assert_refused(chain_of_defs("-(-g(x))", 200), "expands to more than 256 levels");
    assert_refused(chain_of_defs("g(g(x))", 60), "expands to more than 256 levels");
    assert_refused(chain_of_defs("g(x)", 1000), "more than 256");
    assert_refused(rc_format(test_arena, "def f(%s_) = 0;", repeat("_, ", 64)),
                   "more than 64 arguments");
    assert_refused(rc_format(test_arena, "op F(%s);", repeat("_, ", 65)), "more than 64 operands");
    assert_refused("nop Relu(x) for i in range(9999999999) if i == 0;",
                   "expand to more than 2000000");
}

START_TEST(a_mistake_that_defs_multiply_ends_the_run_early)
{
    assert_refused(replace(chain_of_defs("g(x) + g(x)", 60), "= x;", "= mistake(x);"), "'mistake'");
    ck_assert_ptr_null(strstr(messages, "limit"));
}

START_TEST(there_are_10000_rules_at_most)
{
    const char *most = "nop Relu(x) for i in range(100) for j in range(100) if x.shape == [i, j];";
    ck_assert_uint_eq(compile(most)->rules.count, RC_MAX_RULES);
    assert_refused(rc_format(test_arena, "%s nop Identity(x);", most), "more than 10000 rules");
    assert_refused("test Relu(x: f32[i]) for i in range(10001) stays;", "more than 10000 tests");
}

/* ---- Faults ---- */

typedef struct rationing {
    size_t left, live;
    const char *text;
    rc_context *context;
} rationing;

static void *ration(void *user, void *block, size_t size)
{
    rationing *r = user;
    if (!size) {
        r->live -= block != NULL;
        free(block);
        return NULL;
    }
    if (r->left-- == 0)
        return NULL;
    r->live += block == NULL;
    return realloc(block, size);
}

static void compile_and_emit(void *data)
{
    const rationing *r = data;
    const rc_program *program = compile_as(r->context->call, "some.rule", rc_str_of(r->text));
    if (program)
        emit(r->context->call, program);
}

START_TEST(any_allocation_may_fail)
{
    const char *text = read_fixture("features.rule");
    if (_i)
        text = replace(replace(text, "Neg(x)", "Negg(y)"), "stays", "stay");
    size_t allowed = 0;
    for (rc_status status = RC_ERROR_MEMORY; status != RC_OK; allowed++) {
        rationing r = {allowed, .text = text};
        r.context = rc_context_new(ration, &r);
        status = r.context ? rc_protect(r.context, compile_and_emit, &r) : RC_ERROR_MEMORY;
        ck_assert(status == RC_OK || status == RC_ERROR_MEMORY);
        rc_context_free(r.context);
        ck_assert_uint_eq(r.live, 0);
    }
    ck_assert_uint_gt(allowed, 10);
}

/* Short and seeded. The long runs are libFuzzer's. */
START_TEST(damaged_files_give_an_error_or_sound_code)
{
    const char *text = read_fixture("features.rule");
    size_t length = strlen(text);
    uint64_t random = 1;
    for (int i = 0; i < 500; i++) {
        size_t picks[3];
        for (size_t j = 0; j < RC_COUNT(picks); j++)
            picks[j] = (random = rc_hash_word(random, j + 1)) % (length - 8);
        const char *damaged =
            rc_format(test_arena, "%.*s%.*s%s", (int)picks[0], text, (int)(picks[2] % 8),
                      text + picks[1], text + picks[0] + picks[1] % 4);
        ck_assert_int_eq(LLVMFuzzerTestOneInput((const uint8_t *)damaged, strlen(damaged)), 0);
    }
}

void add_tests(Suite *suite)
{
    TCase *tests = test_case(suite, "messages");
    tcase_add_test(tests, each_typical_mistake_has_its_exact_message);
    tcase_add_test(tests, the_caret_allows_for_tabs_and_wide_bytes);
    tcase_add_test(tests, control_characters_do_not_reach_the_terminal);
    tcase_add_test(tests, errors_stop_at_a_hundred);
    tcase_add_loop_test(tests, sound_rules_get_no_warning, 0, RC_COUNT(innocent));

    tests = test_case(suite, "program");
    tcase_add_test(tests, for_and_root_alternatives_make_a_rule_each);
    tcase_add_test(tests, a_rule_is_a_nop_if_it_gives_its_first_operand);
    tcase_add_test(tests, passes_nest_reopen_and_inherit);
    tcase_add_test(tests, depth_follows_is_clauses);
    tcase_add_test(tests, the_clauses_of_a_test_are_sorted_by_use);

    tests = test_case(suite, "files");
    tcase_add_test(tests, the_way_a_file_is_saved_does_not_change_the_code);
    tcase_add_test(tests, no_break_spaces_are_spaces);
    tcase_add_test(tests, what_is_not_text_is_named);
    tcase_add_test(tests, a_file_has_16_mib_at_most);
    tcase_add_test(tests, nesting_ends_at_256);
    tcase_add_test(tests, expansion_is_limited_too);
    tcase_add_test(tests, a_mistake_that_defs_multiply_ends_the_run_early);
    tcase_add_test(tests, there_are_10000_rules_at_most);

    tests = test_case(suite, "faults");
    tcase_add_loop_test(tests, any_allocation_may_fail, 0, 2);
    tcase_add_test(tests, damaged_files_give_an_error_or_sound_code);
}
