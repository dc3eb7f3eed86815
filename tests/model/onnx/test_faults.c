/* Stops a run at each of its steps in turn, and looks at what is left on the disk. */
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tests/model/onnx/encode.h"
#include "tests/support/support.h"

typedef enum fault { NO_MEMORY, FULL_DISK, KILL } fault;

static fault armed;
static long steps_left = -1; /* before the fault; negative for none */
static bool has_struck;
static long live_blocks;
static char calls[32]; /* 's' for each fsync and 'r' for each rename, as far as they fit */

/* Memory is refused once, which shows a failure that is ignored. A disk stays full. */
static bool strikes(fault kind)
{
    if (kind != armed || steps_left < 0 || steps_left-- > 0)
        return false;
    if (kind == KILL)
        raise(SIGKILL);
    steps_left = kind == FULL_DISK ? 0 : -1;
    errno = ENOSPC;
    return has_struck = true;
}

static void record(const char *function)
{
    size_t count = strlen(calls);
    bool is_sync = strcmp(function, "fsync") == 0;
    if (count + 1 < sizeof calls && (is_sync || strcmp(function, "rename") == 0))
        calls[count] = is_sync ? 's' : 'r';
}

static void *allocate(void *user, void *block, size_t size)
{
    (void)user;
    if (size == 0) {
        live_blocks -= block != NULL;
        free(block);
        return NULL;
    }
    if (strikes(NO_MEMORY))
        return NULL;
    live_blocks += block == NULL;
    return realloc(block, size);
}

/* The linker sends the library's calls here; see local.mk. */
#define INTERCEPT(type, name, needs_room, parameters, arguments)                            \
    type real_##name parameters __asm__("__real_" #name);                                   \
    type faulty_##name parameters __asm__("__wrap_" #name);                                 \
    type faulty_##name parameters                                                           \
    {                                                                                       \
        record(#name);                                                                      \
        bool fails = strikes(KILL) || ((needs_room) && strikes(FULL_DISK));                 \
        return fails ? -1 : real_##name arguments; /* NOLINT(bugprone-macro-parentheses) */ \
    }

INTERCEPT(ssize_t, write, true, (int file, const void *bytes, size_t size), (file, bytes, size))
INTERCEPT(ssize_t, copy_file_range, true,
          (int from, void *start, int to, void *place, size_t size, unsigned flags),
          (from, start, to, place, size, flags))
INTERCEPT(int, linkat, true, (int a, const char *old, int b, const char *name, int flags),
          (a, old, b, name, flags))
INTERCEPT(int, link, true, (const char *old, const char *name), (old, name))
INTERCEPT(int, rename, true, (const char *old, const char *name), (old, name))
INTERCEPT(int, fsync, true, (int file), (file))
INTERCEPT(int, unlink, false, (const char *name), (name))

static rc_str field(uint32_t number, rc_str contents)
{
    rc_text text = {.arena = test_arena};
    add_field(&text, number, PROTOBUF_C_WIRE_TYPE_LENGTH_PREFIXED, contents);
    return rc_text_str(&text);
}

static rc_str join(const rc_str *parts, size_t count)
{
    rc_text text = {.arena = test_arena};
    for (size_t i = 0; i < count; i++)
        rc_text_add(&text, parts[i]);
    return rc_text_str(&text);
}

#define JOIN(...) join((rc_str[]){__VA_ARGS__}, RC_COUNT(((rc_str[]){__VA_ARGS__})))

enum { SIDE = 256 };

static rc_str square_weight(const char *name)
{
    float *numbers = RC_NEW_ARRAY(test_arena, float, SIDE *SIDE);
    for (int i = 0; i < SIDE * SIDE; i++)
        numbers[i] = (float)(i + *name);
    rc_str shape_and_dtype = rc_str_of("\x08\x80\2\x08\x80\2\x10\1");
    rc_str bytes = {(const char *)numbers, sizeof(float[SIDE][SIDE])};
    return field(RC_GRAPH_INITIALIZER, JOIN(shape_and_dtype, field(RC_TENSOR_NAME, rc_str_of(name)),
                                            field(RC_DATA_RAW, bytes)));
}

static rc_str square_port(uint32_t number, const char *name)
{
    rc_str side = field(1, rc_str_of("\x08\x80\2"));
    rc_str type = field(1, JOIN(rc_str_of("\x08\1"), field(2, JOIN(side, side))));
    return field(number, JOIN(field(RC_VALUE_INFO_NAME, rc_str_of(name)), field(2, type)));
}

/* Each letter is a name. */
static rc_str node(const char *output, const char *type, const char *inputs)
{
    rc_str fields = JOIN(field(RC_NODE_OUTPUT, rc_str_of(output)), field(4, rc_str_of(type)));
    for (; *inputs; inputs++)
        fields = JOIN(fields, field(RC_NODE_INPUT, (rc_str){inputs, 1}));
    return field(RC_GRAPH_NODE, fields);
}

/* One weight is copied and one derived, so the old model is wrong with the new data. */
static rc_str original_model(void)
{
    rc_str graph = JOIN(node("t", "Transpose", "w"), node("m", "MatMul", "xt"),
                        node("y", "MatMul", "mv"), square_weight("w"), square_weight("v"),
                        square_port(RC_GRAPH_INPUT, "x"), square_port(RC_GRAPH_OUTPUT, "y"));
    return JOIN(rc_str_of("\x08\x0a"), field(RC_MODEL_GRAPH, graph),
                field(RC_MODEL_OPSET, rc_str_of("\x10\x15")));
}

typedef struct scenario {
    rc_output before, after;
    const char *output; /* the input is "in" */
    bool output_exists;
    const char *chip;
} scenario;

static const scenario scenarios[] = {
    {RC_OUTPUT_ONNX_SINGLE, RC_OUTPUT_ONNX, "in", true, NULL},
    {RC_OUTPUT_ONNX_SINGLE, RC_OUTPUT_ONNX_EXTERNAL, "in", true, NULL},
    {RC_OUTPUT_ONNX_EXTERNAL, RC_OUTPUT_ONNX, "in", true, NULL},
    {RC_OUTPUT_ONNX_EXTERNAL, RC_OUTPUT_ONNX_SINGLE, "in", true, NULL},
    {RC_OUTPUT_ONNX_EXTERNAL, RC_OUTPUT_ONNX, "out", false, NULL},
    {RC_OUTPUT_ONNX_EXTERNAL, RC_OUTPUT_ONNX, "out", true, NULL},
    {RC_OUTPUT_ONNX_EXTERNAL, RC_OUTPUT_ONNX, "out", false, "atlas_a2"},
};

static rc_status run(const scenario *s)
{
    rc_context *context = rc_context_new(allocate, NULL);
    if (!context)
        return RC_ERROR_MEMORY;
    const rc_rules *rules = rc_stock_rules();
    rc_optimizer *optimizer;
    rc_model *model;
    rc_status status = rc_optimizer_new(context, &rules, 1, &optimizer);
    if (status == RC_OK)
        status = rc_model_load(context, "in", &model);
    if (status == RC_OK)
        status = s->chip ? rc_model_lower(model, optimizer, s->chip, s->output)
                         : rc_model_optimize(model, optimizer);
    if (status == RC_OK && !s->chip)
        status = rc_model_save(model, s->after, s->output);
    rc_context_free(context);
    return status;
}

static int remove_inner(const char *path, const struct stat *status, int kind, struct FTW *place)
{
    (void)status;
    (void)kind;
    return place->level > 0 ? remove(path) : 0;
}

static void empty_the_folder(void)
{
    ck_assert_int_eq(nftw(".", remove_inner, 4, FTW_DEPTH | FTW_PHYS), 0);
}

static void set_the_scene(const scenario *s, rc_model *original)
{
    empty_the_folder();
    ck_assert_int_eq(rc_model_save(original, s->before, "in"), RC_OK);
    if (s->output_exists && strcmp(s->output, "in") != 0)
        ck_assert_int_eq(rc_model_save(original, s->before, s->output), RC_OK);
}

static uint64_t hash_weights(rc_model *model, const rc_node_info *user)
{
    float *numbers = malloc(sizeof(float[SIDE][SIDE]));
    uint64_t hash = 0;
    for (size_t i = 0; i < user->input_count; i++) {
        if (user->inputs[i]->has_data) {
            ck_assert_int_eq(rc_model_read_data(model, user->inputs[i], numbers), RC_OK);
            hash = rc_hash_bytes(hash, numbers, user->inputs[i]->data_size);
        }
    }
    free(numbers);
    return hash;
}

/* Of the nodes and their weights, wherever those lie; or of a lowering's weights. 0 if absent. */
static uint64_t fingerprint(const char *path)
{
    if (access(path, F_OK) != 0)
        return 0;
    const char *weights = rc_format(test_arena, "%s/weights.safetensors", path);
    if (access(weights, F_OK) == 0) {
        const rc_file *file = rc_file_open(test_arena, weights);
        return rc_hash_bytes(0, file->bytes, file->size);
    }
    rc_model *model;
    const rc_graph_info *graph;
    ck_assert_msg(rc_model_load(test_context, path, &model) == RC_OK, "%s",
                  rc_context_message(test_context));
    ck_assert_int_eq(rc_model_describe(model, &graph), RC_OK);
    uint64_t hash = 0;
    for (size_t i = 0; i < graph->node_count; i++)
        hash = rc_hash_word(hash + 1, hash_weights(model, graph->nodes[i]));
    rc_model_free(model);
    return hash;
}

static int count_entries(const char *folder)
{
    DIR *listing = opendir(folder);
    int count = 0;
    while (readdir(listing))
        count++;
    closedir(listing);
    return count;
}

static bool is_killed_in(const scenario *s, long step)
{
    pid_t child = fork();
    if (child == 0) {
        steps_left = step;
        _exit(run(s));
    }
    int status;
    ck_assert_int_eq(waitpid(child, &status, 0), child);
    ck_assert(status == 0 || (WIFSIGNALED(status) && WTERMSIG(status) == SIGKILL));
    return status != 0;
}

typedef struct outcomes {
    uint64_t input, old, new;
} outcomes;

/* These say whether the run got as far as that step. */

static bool survives_a_kill(const scenario *s, const outcomes *expected, long step)
{
    bool was_killed = is_killed_in(s, step);
    uint64_t found = fingerprint(s->output);
    ck_assert(found == expected->new || (was_killed && found == expected->old));
    return was_killed;
}

static bool survives_an_error(const scenario *s, const outcomes *expected, long step)
{
    int files = count_entries("."), descriptors = count_entries("/proc/self/fd");
    has_struck = false;
    steps_left = step;
    rc_status status = run(s);
    steps_left = -1;

    ck_assert_int_eq(live_blocks, 0);
    ck_assert_int_eq(count_entries("/proc/self/fd"), descriptors);
    if (status != RC_OK) {
        ck_assert_int_eq(status, armed == NO_MEMORY ? RC_ERROR_MEMORY : RC_ERROR_IO);
        ck_assert_int_eq(count_entries("."), files);
    }
    ck_assert_uint_eq(fingerprint(s->output), status == RC_OK ? expected->new : expected->old);
    return has_struck;
}

static rc_model *load_original(void)
{
    rc_str bytes = original_model();
    rc_model *original;
    ck_assert_int_eq(rc_model_load_buffer(test_context, bytes.bytes, bytes.length, NULL, &original),
                     RC_OK);
    return original;
}

static void remove_the_folder(void *folder)
{
    (void)nftw(folder, remove_inner, 4, FTW_DEPTH | FTW_PHYS);
    rmdir(folder);
}

static void enter_a_new_folder(void)
{
    char *folder = (char *)rc_format(test_arena, "%s/rulec-faults-XXXXXX", P_tmpdir);
    ck_assert(mkdtemp(folder) && chdir(folder) == 0);
    rc_arena_defer(test_arena, remove_the_folder, folder);
}

static void stop_at_each_step(const scenario *s, fault kind)
{
    enter_a_new_folder();
    rc_model *original = load_original();
    set_the_scene(s, original);
    outcomes expected = {.input = fingerprint("in"), .old = fingerprint(s->output)};
    ck_assert_int_eq(run(s), RC_OK);
    expected.new = fingerprint(s->output);
    ck_assert_uint_ne(expected.new, expected.old);

    armed = kind;
    long step = 0;
    for (bool was_reached = true; was_reached; step++) {
        set_the_scene(s, original);
        was_reached = (kind == KILL ? survives_a_kill : survives_an_error)(s, &expected, step);
        if (strcmp(s->output, "in") != 0)
            ck_assert_uint_eq(fingerprint("in"), expected.input);
    }
    ck_assert_int_gt(step, 3);
}

START_TEST(any_allocation_may_fail)
{
    stop_at_each_step(&scenarios[_i], NO_MEMORY);
}

START_TEST(the_disk_may_fill_at_any_step)
{
    stop_at_each_step(&scenarios[_i], FULL_DISK);
}

START_TEST(a_kill_may_come_at_any_step)
{
    stop_at_each_step(&scenarios[_i], KILL);
}

START_TEST(only_a_run_in_place_waits_for_the_disk)
{
    /* A file is synced before its rename, and its folder afterwards. */
    static const char *const expected[] = {"srs", "srssrs", "srssrs", "srs", "rr", "rrr"};
    enter_a_new_folder();
    rc_model *original = load_original();
    for (size_t i = 0; i < RC_COUNT(expected); i++) {
        set_the_scene(&scenarios[i], original);
        memset(calls, 0, sizeof calls);
        ck_assert_int_eq(run(&scenarios[i]), RC_OK);
        ck_assert_str_eq(calls, expected[i]);
    }

    /* A model in memory may have come from the file that it replaces. */
    memset(calls, 0, sizeof calls);
    ck_assert_int_eq(rc_model_save(original, RC_OUTPUT_ONNX_SINGLE, "in"), RC_OK);
    ck_assert_str_eq(calls, "srs");
}

START_TEST(a_folder_can_be_lowered_to_again_after_a_kill)
{
    const scenario *s = &scenarios[RC_COUNT(scenarios) - 1];
    enter_a_new_folder();
    set_the_scene(s, load_original());
    ck_assert_int_eq(run(s), RC_OK);
    armed = KILL;
    for (long step = 0; is_killed_in(s, step); step++) {
        ck_assert_int_eq(run(s), RC_OK);
        ck_assert_int_eq(access("out/manifest.json", F_OK), 0);
    }
}

void add_tests(Suite *suite)
{
    TCase *tests = test_case(suite, "faults");
    tcase_add_loop_test(tests, any_allocation_may_fail, 0, RC_COUNT(scenarios));
    tcase_add_loop_test(tests, the_disk_may_fill_at_any_step, 0, RC_COUNT(scenarios));
    tcase_add_loop_test(tests, a_kill_may_come_at_any_step, 0, RC_COUNT(scenarios));
    tcase_add_test(tests, only_a_run_in_place_waits_for_the_disk);
    tcase_add_test(tests, a_folder_can_be_lowered_to_again_after_a_kill);
}
