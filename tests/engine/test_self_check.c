/* The linker sends the engine's calls of three edits here, where a test can make one faulty. */
#include "model/graph/graph.h"
#include "tests/api/fixture.h"

typedef enum fault { NO_FAULT, STALE_USE, NO_PRODUCER, STILL_LISTED, WRONG_ORDER } fault;

static const char *const complaints[] = {[STALE_USE] = "use",
                                         [NO_PRODUCER] = "nothing defines",
                                         [STILL_LISTED] = "wrongly linked",
                                         [WRONG_ORDER] = "is ordered before"};
static fault planted;

static bool strikes(fault kind)
{
    bool is_due = planted == kind;
    if (is_due)
        planted = NO_FAULT;
    return is_due;
}

/* NOLINTBEGIN(bugprone-reserved-identifier): the linker chooses these names */
void __real_rc_node_set_input(rc_node *node, size_t index, rc_value *value);
void __real_rc_node_set_output(rc_node *node, size_t index, rc_value *value);
void __real_rc_node_unlink(rc_node *node);

void __wrap_rc_node_set_input(rc_node *node, size_t index, rc_value *value)
{
    if (node->is_linked && strikes(STALE_USE))
        node->inputs[index].value = value;
    else
        __real_rc_node_set_input(node, index, value);
}

void __wrap_rc_node_set_output(rc_node *node, size_t index, rc_value *value)
{
    __real_rc_node_set_output(node, index, value);
    if (value && value->uses && strikes(NO_PRODUCER))
        value->producer = NULL;
}

void __wrap_rc_node_unlink(rc_node *node)
{
    if (strikes(WRONG_ORDER))
        node->graph->last->order = 0;
    if (strikes(STILL_LISTED))
        node->is_linked = false;
    else
        __real_rc_node_unlink(node);
}
/* NOLINTEND(bugprone-reserved-identifier) */

static rc_status optimize_with(fault kind)
{
    rc_optimizer *optimizer;
    rc_model *model;
    ASSERT_OK(new_optimizer(test_context, (const char *[]){NULL}, &optimizer));
    ASSERT_OK(rc_optimizer_set(optimizer, "self-check", NULL));
    ASSERT_OK(rc_model_load(test_context, example_path("decoder_layer"), &model));
    planted = kind;
    return rc_model_optimize(model, optimizer);
}

START_TEST(sound_edits_pass)
{
    ASSERT_OK(optimize_with(NO_FAULT));
}

START_TEST(a_faulty_edit_is_caught_and_its_rewrite_named)
{
    ck_assert_int_eq(optimize_with((fault)_i), RC_ERROR_INTERNAL);
    const char *message = rc_context_message(test_context);
    ck_assert_msg(strstr(message, "internal error after ") && strstr(message, complaints[_i]), "%s",
                  message);
}

static void link_twice(void *model)
{
    rc_node *node = rc_node_new(((rc_model *)model)->graph, 0, 0);
    rc_node_link(node, NULL);
    rc_node_link(node, NULL);
}

START_TEST(an_assertion_names_its_function)
{
    rc_model *model = rc_model_new(test_arena);
    model->is_checked = true;
    assert_fails(link_twice, model, RC_ERROR_INTERNAL, "fails in rc_node_link");
}

START_TEST(a_cycle_of_equal_orders_is_caught)
{
    rc_graph *graph = rc_model_new(test_arena)->graph;
    rc_node *node = rc_node_new(graph, 1, 1);
    rc_node_set_output(node, 0, rc_value_new(graph, rc_str_of("v")));
    rc_node_link(node, NULL);
    ck_assert_ptr_null(rc_graph_verify(test_arena, graph));
    rc_node_set_input(node, 0, node->outputs[0]);
    ck_assert_ptr_nonnull(strstr(rc_graph_verify(test_arena, graph), "cycle"));
}

void add_tests(Suite *suite)
{
    TCase *tests = test_case(suite, "self_check");
    tcase_add_test(tests, sound_edits_pass);
    tcase_add_loop_test(tests, a_faulty_edit_is_caught_and_its_rewrite_named, STALE_USE,
                        WRONG_ORDER + 1);
    tcase_add_test(tests, an_assertion_names_its_function);
    tcase_add_test(tests, a_cycle_of_equal_orders_is_caught);
}
