/* Separate contexts on separate threads with small stacks. scripts/sanitize runs it under TSan. */
#include <pthread.h>

#include "base/file.h"
#include "model/graph/graph.h"
#include "tests/api/fixture.h"

enum { THREADS = 4, STACK_SIZE = 256 * 1024 };

typedef struct task {
    rc_str model;
    const char *const *options;
    const char *chip, *folder; /* NULL unless it is to be lowered */
    /* The results: */
    rc_context *context;
    rc_status status;
    rc_str text;
} task;

static void *work(void *data)
{
    task *task = data;
    rc_context *context = task->context = rc_context_new(NULL, NULL);
    rc_optimizer *optimizer;
    rc_model *model;
    const rc_graph_info *graph;
    const void *bytes = NULL;
    size_t size = 0;

    rc_status status = new_optimizer(context, task->options, &optimizer);
    if (status == RC_OK)
        status = rc_model_load_buffer(context, task->model.bytes, task->model.length, NULL, &model);
    if (status == RC_OK && task->chip)
        status = rc_model_lower(model, optimizer, task->chip, task->folder);
    if (status == RC_OK && !task->chip)
        status = rc_model_optimize(model, optimizer);
    if (status == RC_OK && !task->chip)
        status = rc_model_save_buffer(model, RC_OUTPUT_ONNX, &bytes, &size);
    status = status ? status : rc_model_describe(model, &graph);
    status = status ? status : rc_model_save_buffer(model, RC_OUTPUT_DOT, &bytes, &size);
    status = status ? status : rc_model_save_buffer(model, RC_OUTPUT_TEXT, &bytes, &size);
    task->status = status;
    task->text = (rc_str){bytes, size};
    return NULL;
}

/* Returns the resulting model as text, on which all the threads must agree. */
static const char *run_on_threads(task example)
{
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    ck_assert_int_eq(pthread_attr_setstacksize(&attributes, STACK_SIZE), 0);
    pthread_t threads[THREADS];
    task tasks[THREADS];
    for (int i = 0; i < THREADS; i++) {
        tasks[i] = example;
        tasks[i].folder = example.chip ? rc_format(test_arena, "%s/%d", example.folder, i) : NULL;
        ck_assert_int_eq(pthread_create(&threads[i], &attributes, work, &tasks[i]), 0);
    }
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    pthread_attr_destroy(&attributes);

    rc_str text = rc_str_copy(test_arena, tasks[0].text);
    for (int i = 0; i < THREADS; i++) {
        ck_assert_msg(tasks[i].status == RC_OK, "%s", rc_context_message(tasks[i].context));
        ck_assert(rc_str_equal(tasks[i].text, text));
        rc_context_free(tasks[i].context);
    }
    return text.bytes;
}

static rc_str decoder_layer(void)
{
    const rc_file *file = rc_file_open(test_arena, example_path("decoder_layer"));
    return (rc_str){(const char *)file->bytes, file->size};
}

START_TEST(threads_optimize_at_once)
{
    const char *options[] = {"verify", NULL, "opset", "23", NULL};
    const char *text = run_on_threads((task){.model = decoder_layer(), .options = options});
    ck_assert_ptr_nonnull(strstr(text, "opset 23"));
}

START_TEST(threads_lower_at_once)
{
    const char *options[] = {"verify", NULL, "shape", "x=1x4x8", NULL};
    const char *text = run_on_threads((task){.model = decoder_layer(),
                                             .options = options,
                                             .chip = "atlas_a2",
                                             .folder = temporary_folder()});
    ck_assert_ptr_null(strstr(text, "= Transpose("));
}

/* ---- A model in protobuf's wire format, with ONNX's field numbers ---- */

#define BYTES(literal) ((rc_str){literal, sizeof(literal) - 1})
#define JOIN(...) join((rc_str[]){__VA_ARGS__}, sizeof((rc_str[]){__VA_ARGS__}) / sizeof(rc_str))

static rc_str join(const rc_str *pieces, size_t count)
{
    rc_text text = {.arena = test_arena};
    for (size_t i = 0; i < count; i++)
        rc_text_add(&text, pieces[i]);
    return rc_text_str(&text);
}

static rc_str field(int number, rc_str contents)
{
    char head[8] = {(char)(number << 3 | 2)};
    size_t used = 1;
    size_t length = contents.length;
    for (; length >= 0x80; length >>= 7)
        head[used++] = (char)(length | 0x80);
    head[used++] = (char)length;
    return JOIN({head, used}, contents);
}

static rc_str scalar(rc_str name, char dtype)
{
    return JOIN(field(1, name), field(2, field(1, (rc_str){(char[]){0x08, dtype, 0x12, 0}, 4})));
}

static rc_str graph_of(const char *type, const char *input, rc_str attributes, int level)
{
    rc_str output = rc_str_of(rc_format(test_arena, "%s%d", type, level));
    rc_str node =
        JOIN(field(1, rc_str_of(input)), field(2, output), field(4, rc_str_of(type)), attributes);
    return JOIN(field(1, node), field(2, output), field(12, scalar(output, RC_F32)));
}

static rc_str branch(const char *name, rc_str graph)
{
    return field(5, JOIN(field(1, rc_str_of(name)), field(6, graph), BYTES("\xa0\x01\x05")));
}

START_TEST(the_deepest_subgraphs_fit_a_small_stack)
{
    rc_str graph = graph_of("Relu", "x", (rc_str){0}, 0);
    for (int level = 0; level < RC_MAX_GRAPH_DEPTH; level++) {
        rc_str other = graph_of("Neg", "x", (rc_str){0}, level);
        graph = graph_of("If", "c",
                         JOIN(branch("then_branch", graph), branch("else_branch", other)), level);
    }
    graph =
        JOIN(graph, field(11, scalar(BYTES("x"), RC_F32)), field(11, scalar(BYTES("c"), RC_BOOL)));
    rc_str model = JOIN(BYTES("\x08\x08"), field(7, graph), field(8, BYTES("\x10\x11")));

    const char *options[] = {"verify", NULL, "opset", "23", NULL};
    const char *text = run_on_threads((task){.model = model, .options = options});
    ck_assert_ptr_nonnull(strstr(text, "Relu(x)"));
}

void add_tests(Suite *suite)
{
    TCase *tests = test_case(suite, "threads");
    tcase_add_test(tests, threads_optimize_at_once);
    tcase_add_test(tests, threads_lower_at_once);
    tcase_add_test(tests, the_deepest_subgraphs_fit_a_small_stack);
}
