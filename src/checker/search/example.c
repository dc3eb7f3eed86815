#include "checker/search/example.h"

bool rc_example_applies(rc_test_model *tm, const rc_test_def *test)
{
    return !rc_run_clauses(tm->harness, tm->m, &test->filters);
}

static bool read_shape(rc_test_model *tm, const rc_expr *expr, rc_fact *fact)
{
    rc_match *m = tm->m;
    rc_term shape = rc_compute(tm->harness, m, expr);
    size_t rank;
    if (!rc_length(m, shape, &rank))
        return false;
    rc_dim *dims = RC_NEW_ARRAY(m->arena, rc_dim, rank);
    for (size_t i = 0; i < rank; i++) {
        rc_term size = rc_item(m, shape, i);
        dims[i] = size->kind == RC_TERM_INT ? size->integer : RC_DIM_UNKNOWN;
        if (rc_dim_is_constant(dims[i]) && dims[i].constant < 0)
            return false;
    }
    fact->rank = (int)rank;
    fact->dims = dims;
    return true;
}

/* One number fills the shape, and a flat list is laid out in it. */
static rc_value *make_constant(rc_test_model *tm, const rc_expr *expr, const rc_fact *type)
{
    rc_match *m = tm->m;
    rc_term contents = rc_compute(tm->harness, m, expr);
    const int64_t *dims = rc_fact_shape(m->arena, type);
    if (dims && rc_fact_count(type) == 0) {
        void *bytes;
        contents =
            rc_term_of_tensor(m, rc_tensor_new(m->arena, type->dtype, type->rank, dims, &bytes));
    } else if (type->rank > 0) {
        bool is_number = rc_matches(m, rc_rank(m, contents), rc_int(m, 0));
        contents = (is_number ? rc_fn_expand : rc_fn_reshape)(
            m, contents, rc_term_of_dims(m, type->dims, (size_t)type->rank));
    }
    rc_value *constant = rc_commit_term(m, contents, type->dtype);
    return constant && !rc_facts_conflict(m->symbols, &constant->fact, type) ? constant : NULL;
}

static rc_value *make_input(rc_test_model *tm, const rc_input_def *input)
{
    rc_fact type = {.dtype = input->dtype,
                    .rank = RC_NO_RANK,
                    .format = input->format ? RC_FORMAT_NZ : RC_FORMAT_ND};
    if (input->shape && !read_shape(tm, input->shape, &type))
        return NULL;
    if (!input->value)
        return rc_test_model_input(tm, input->variable->name, &type);
    rc_value *constant = make_constant(tm, input->value, &type);
    if (constant)
        constant->fact.format = type.format;
    return constant;
}

static bool has_a_value(rc_term list)
{
    for (size_t i = 0; list->kind == RC_TERM_LIST && i < list->list.count; i++)
        if (list->list.items[i]->kind == RC_TERM_VALUE)
            return true;
    return false;
}

/* So that a test can meet a guard on a node's name. */
static void name_nodes(const rc_test_model *tm, const rc_clauses *lets)
{
    for (size_t i = 0; i < lets->count; i++) {
        const rc_variable *variable = lets->items[i].variable;
        rc_term term = tm->harness->variables[variable->index];
        if (term->kind == RC_TERM_VALUE && term->value->producer)
            term->value->producer->name = rc_str_of(variable->name);
    }
}

/* A bare number takes the dtype of the value at its index in `originals`. */
static const char *build(rc_test_model *tm, const rc_test_def *test, const rc_expr *expr,
                         const rc_values *originals, rc_values *outputs)
{
    rc_match *m = tm->m;
    const rc_clause *unmet = rc_run_clauses(tm->harness, m, &test->lets);
    if (unmet)
        return rc_format(m->arena, "`%s` does not match",
                         rc_place_quote(m->arena, unmet->place, " "));

    name_nodes(tm, &test->lets);
    rc_term graph = rc_compute(tm->harness, m, expr);
    bool is_list = has_a_value(graph) || (graph->kind == RC_TERM_LIST && originals->count > 1);
    for (size_t i = 0; i < (is_list ? graph->list.count : 1); i++) {
        rc_dtype dtype = i < originals->count ? originals->items[i]->fact.dtype : RC_NO_DTYPE;
        rc_value *output = rc_commit_term(m, is_list ? graph->list.items[i] : graph, dtype);
        if (!output)
            return rc_attempt_refusal(m) ? rc_attempt_refusal(m)->message
                                         : "a part of the graph cannot be computed";
        RC_PUSH(m->arena, outputs, output);
    }
    return NULL;
}

const char *rc_build_example(rc_test_model *tm, const rc_test_def *test)
{
    rc_match *m = tm->m;
    rc_term *variables = tm->harness->variables;
    for (size_t i = 0; i < test->symbols.count; i++) {
        const rc_variable *symbol = test->symbols.items[i];
        variables[symbol->index] =
            rc_term_of_dim(m, rc_dim_named(m->symbols, rc_str_of(symbol->name)));
    }
    for (size_t i = 0; i < test->inputs.count; i++) {
        const rc_input_def *input = &test->inputs.items[i];
        rc_value *value = make_input(tm, input);
        if (!value)
            return rc_format(m->arena, "'%s' cannot have that %s", input->variable->name,
                             input->value ? "value and that type" : "shape");
        variables[input->variable->index] = rc_term_of_value(m, value);
    }

    rc_values outputs = {0};
    const char *obstacle = build(tm, test, test->graph, &(rc_values){0}, &outputs);
    if (!obstacle)
        rc_test_model_set_outputs(tm, &outputs);
    return obstacle;
}

const char *rc_build_expectation(rc_test_model *tm, const rc_test_def *test, rc_values *expected)
{
    rc_values outputs = rc_test_model_outputs(tm->m->arena, tm);
    rc_attempt_set_opset(tm->m, rc_built_opset(test->pass, tm->platform));
    return build(tm, test, test->expected, &outputs, expected);
}
