#include "model/ops/signature.h"
#include "tests/support/support.h"

static rc_value *add_input(rc_graph *graph, const char *name)
{
    rc_value *value = rc_value_new(graph, rc_str_of(name));
    value->is_input = true;
    RC_PUSH(graph->model->arena, &graph->inputs, value);
    return value;
}

/* A node at the end of the graph. It is named after its output, and `input` may be NULL. */
static rc_node *add_node(rc_graph *graph, const char *name, rc_value *input)
{
    rc_node *node = rc_node_new(graph, 1, 1);
    node->name = rc_str_of(name);
    rc_node_set_label(node, (rc_label){.type = rc_str_of("Neg")});
    rc_node_set_input(node, 0, input);
    rc_node_set_output(node, 0, rc_value_new(graph, node->name));
    rc_node_link(node, NULL);
    return node;
}

static rc_graph *add_subgraph(rc_node *owner)
{
    rc_arena *arena = owner->graph->model->arena;
    rc_graph *graph = rc_graph_new(owner->graph->model, owner);
    owner->op = &rc_ops[RC_OP_Loop];
    owner->attribute_count = 1;
    owner->attributes = RC_NEW(arena, rc_attribute);
    *owner->attributes = (rc_attribute){
        .type = RC_ATTRIBUTE_GRAPH, .count = 1, .graphs = RC_COPY(arena, rc_graph *, &graph, 1)};
    return graph;
}

static const char *node_names(const rc_graph *graph)
{
    rc_text names = {.arena = test_arena};
    RC_EACH_NODE (node, graph)
        rc_text_add(&names, node->name);
    return rc_text_string(&names);
}

START_TEST(uses_follow_edits)
{
    rc_graph *graph = rc_model_new(test_arena)->graph;
    rc_value *x = add_input(graph, "x"), *y = add_input(graph, "y");
    rc_node *a = add_node(graph, "a", x), *b = add_node(graph, "b", x);
    rc_graph_set_outputs(graph, &x, 1);
    ck_assert_uint_eq(x->use_count, 3);
    ck_assert(rc_value_is_output(x));

    rc_node_set_input(a, 0, y);
    rc_graph_set_outputs(graph, b->outputs, 1);
    ck_assert(!rc_value_is_output(x));
    ck_assert_ptr_eq(x->uses->node, b);
    ck_assert(a->is_edited && !b->is_edited);

    rc_node_unlink(a);
    ck_assert_ptr_null(y->uses);
    ck_assert_str_eq(node_names(graph), "b");
}

START_TEST(removing_an_owner_releases_what_its_subgraph_used)
{
    rc_graph *graph = rc_model_new(test_arena)->graph;
    rc_value *x = add_input(graph, "x");
    rc_node *owner = add_node(graph, "owner", NULL);
    rc_graph *branch = add_subgraph(owner);
    add_node(branch, "inner", x);
    rc_graph_set_outputs(branch, &x, 1);
    ck_assert_uint_eq(x->use_count, 2);
    rc_node_unlink(owner);
    ck_assert_uint_eq(x->use_count, 0);
}

START_TEST(sorting_moves_only_what_it_must_and_counts_captures)
{
    rc_model *model = rc_model_new(test_arena);
    rc_value *x = add_input(model->graph, "x");
    add_node(model->graph, "a", x);
    rc_node *owner = add_node(model->graph, "b", NULL);
    add_node(model->graph, "c", x);
    rc_node *captured = add_node(model->graph, "d", x);
    rc_node *inner = add_node(add_subgraph(owner), "i", captured->outputs[0]);
    rc_model_sort(model);
    ck_assert_str_eq(node_names(model->graph), "adbc");
    ck_assert(captured->order < inner->order && inner->order < owner->order);
}

START_TEST(a_long_reversed_chain_is_sorted_without_recursion)
{
    rc_model *model = rc_model_new(test_arena);
    rc_node *last = add_node(model->graph, "", NULL), *user = last;
    for (int i = 0; i < 200000; i++) {
        rc_node *node = add_node(model->graph, "", NULL);
        rc_node_set_input(user, 0, node->outputs[0]);
        user = node;
    }
    rc_model_sort(model);
    ck_assert_ptr_eq(model->graph->first, user);
    ck_assert_ptr_eq(model->graph->last, last);
}

static void sort_model(void *model)
{
    rc_model_sort(model);
}

START_TEST(a_cycle_is_refused)
{
    rc_model *model = rc_model_new(test_arena);
    rc_node *a = add_node(model->graph, "a", NULL);
    rc_node_set_input(a, 0, add_node(model->graph, "b", a->outputs[0])->outputs[0]);
    assert_fails(sort_model, model, RC_ERROR_INPUT, "node 'a' depends on its own output");
}

START_TEST(names_are_unique_wherever_both_are_in_scope)
{
    rc_model *model = rc_model_new(test_arena);
    rc_value *x = add_input(model->graph, "x");
    rc_value *hiding = add_node(add_subgraph(add_node(model->graph, "p", x)), "x", x)->outputs[0];
    rc_value *left = add_node(add_subgraph(add_node(model->graph, "q", x)), "t", x)->outputs[0];
    rc_value *right = add_node(add_subgraph(add_node(model->graph, "r", x)), "t", x)->outputs[0];
    rc_value *unnamed = add_node(model->graph, "", x)->outputs[0];
    rc_model_name_values(model);
    ck_assert(rc_str_is(x->name, "x") && !rc_str_is(hiding->name, "x"));
    ck_assert(rc_str_is(left->name, "t") && rc_str_is(right->name, "t"));
    ck_assert_uint_gt(unnamed->name.length, 0);
}

START_TEST(unknown_dimensions_equal_only_themselves)
{
    rc_model *model = rc_model_new(test_arena);
    const rc_dim vague[] = {RC_DIM_UNKNOWN, RC_DIM_UNKNOWN},
                 firm[] = {RC_DIM_UNKNOWN, rc_dim_of(3)};
    rc_fact fact = RC_NO_FACT, news = {.dtype = RC_F32, .rank = 2, .dims = vague};
    ck_assert(rc_fact_learn(model->arena, model->symbols, &fact, &news));
    rc_dim first = fact.dims[0];
    ck_assert_int_eq(rc_dim_equal(model->symbols, first, first), RC_TRUE);
    ck_assert_int_eq(rc_dim_equal(model->symbols, first, fact.dims[1]), RC_MAYBE);
    ck_assert(!rc_fact_learn(model->arena, model->symbols, &fact, &news));

    news.dims = firm;
    ck_assert(rc_fact_learn(model->arena, model->symbols, &fact, &news));
    ck_assert(rc_dim_same(fact.dims[0], first) && rc_dim_is(fact.dims[1], 3));
}

void add_tests(Suite *suite)
{
    TCase *tests = test_case(suite, "graph");
    tcase_add_test(tests, uses_follow_edits);
    tcase_add_test(tests, removing_an_owner_releases_what_its_subgraph_used);
    tcase_add_test(tests, sorting_moves_only_what_it_must_and_counts_captures);
    tcase_add_test(tests, a_long_reversed_chain_is_sorted_without_recursion);
    tcase_add_test(tests, a_cycle_is_refused);
    tcase_add_test(tests, names_are_unique_wherever_both_are_in_scope);
    tcase_add_test(tests, unknown_dimensions_equal_only_themselves);
}
