/* Converting between cases and test models, and evaluating a case's nodes. */
#include "checker/search/case.h"
#include "checker/search/ill_defined.h"

typedef rc_term term_maker(void *user, rc_case_value *value);

static rc_term contents_of(rc_match *m, const rc_case_value *value)
{
    return value->fact.tensor ? rc_term_contents(m, rc_term_of_tensor(m, value->fact.tensor))
                              : rc_unknown(m);
}

/* The list of the new node's outputs, or an unknown term. `input_term` gives its inputs. */
static rc_term build_node(rc_test_model *tm, const rc_case_node *node, term_maker *input_term,
                          void *user)
{
    rc_match *m = tm->m;
    const rc_op *op = node->op;
    const rc_schema *schema = rc_schema_at(op, tm->platform.opset);
    rc_argument *arguments = RC_NEW_ARRAY(m->arena, rc_argument, (size_t)op->operand_count);
    rc_term *terms = RC_NEW_ARRAY(m->arena, rc_term, node->links.count + 1);
    size_t count = 0;
    for (int operand = 0; schema && operand < op->operand_count; operand++) {
        size_t length = 0;
        for (size_t i = 0; i < node->links.count; i++) {
            rc_link link = node->links.items[i];
            if (link.operand != operand)
                continue;
            bool is_input = schema->operands[operand].spelling == RC_AS_INPUT;
            link.value->is_constant |= !is_input;
            terms[length++] = is_input ? input_term(user, link.value) : contents_of(m, link.value);
        }
        if (length)
            arguments[count++] = (rc_argument){
                operand, op->operands[operand].is_variadic ? rc_list(m, terms, length) : terms[0]};
        terms += length;
    }
    rc_term built =
        rc_build_op(m, op, node->has_all_outputs ? RC_ALL_OUTPUTS : 0, arguments, count);
    return built->kind == RC_TERM_VALUE ? rc_list(m, &built, 1) : built;
}

/* ---- One node, on known values ---- */

static rc_term known_value(void *scratch, rc_case_value *value)
{
    rc_test_model *tm = scratch;
    if (!value->fact.tensor && !value->fact.sequence)
        return rc_unknown(tm->m);
    rc_value *known = rc_value_new(tm->model->graph, (rc_str){0});
    known->fact = value->fact;
    return rc_term_of_value(tm->m, known);
}

/* Random operators and declared operators can be evaluated only as part of a graph. */
static rc_outcome evaluate_in_graph(rc_arena *arena, rc_match *m, rc_term outputs, rc_fact *results)
{
    rc_value *values[RC_CASE_MAX_OUTPUTS];
    for (size_t i = 0; i < outputs->list.count; i++)
        values[i] = rc_commit_term(m, outputs->list.items[i], RC_NO_DTYPE);
    rc_node *node = values[0]->producer;
    rc_graph *graph = rc_graph_new(node->graph->model, NULL);
    for (size_t i = 0; i < node->input_count; i++)
        if (node->inputs[i].value)
            node->inputs[i].value->initializer = node->inputs[i].value->fact.tensor;
    rc_node_unlink(node);
    node->graph = graph;
    rc_node_link(node, NULL);
    rc_graph_set_outputs(graph, values, outputs->list.count);

    rc_evaluation evaluation = {0};
    rc_outcome outcome = rc_evaluate(arena, graph, &evaluation);
    memcpy(results, evaluation.outputs, outputs->list.count * sizeof *results);
    return outcome;
}

static bool is_too_large(const rc_fact *fact)
{
    for (int i = 0; i < fact->rank; i++)
        if (rc_dim_is_constant(fact->dims[i]) && fact->dims[i].constant > RC_CASE_MAX_ELEMENTS)
            return true;
    return fact->rank > RC_CASE_MAX_RANK || rc_fact_count(fact) > RC_CASE_MAX_ELEMENTS;
}

rc_outcome rc_case_node_evaluate(rc_arena *arena, rc_test_model *scratch, rc_case_node *node)
{
    rc_match *m = scratch->m;
    rc_term outputs = build_node(scratch, node, known_value, scratch);
    if (outputs->kind != RC_TERM_LIST || !outputs->list.count ||
        outputs->list.items[0]->kind != RC_TERM_VALUE)
        return RC_INVALID;
    rc_node *built = outputs->list.items[0]->value->producer;
    bool is_declared = rc_as_declared(node->op);
    if (built->output_count > RC_CASE_MAX_OUTPUTS || is_too_large(&built->outputs[0]->fact) ||
        rc_is_ill_defined(m, built) || rc_runtime_refusal(m, built) ||
        (is_declared && rc_check_primitive(scratch->builder, built, NULL, 0)))
        return RC_INVALID;

    rc_fact results[RC_CASE_MAX_OUTPUTS];
    rc_outcome outcome =
        is_declared || rc_node_is_random(built)
            ? evaluate_in_graph(arena, m, outputs, results)
            : rc_evaluate_node(arena, built, rc_input_facts(arena, built), results);
    node->output_count = outputs->list.count;
    for (size_t i = 0; i < RC_CASE_MAX_OUTPUTS && outcome == RC_EVALUATED; i++) {
        if (i < node->output_count && is_too_large(&results[i]))
            return RC_INVALID;
        if (i < node->output_count)
            rc_case_output(arena, node, i)->fact = rc_fact_store(arena, &results[i]);
        else if (node->outputs[i])
            node->outputs[i]->fact = RC_NO_FACT;
    }
    return outcome;
}

/* ---- From a case to a model, hiding what the rule may not see ---- */

typedef struct model_builder {
    rc_arena *arena;
    rc_test_model *tm;
    rc_term *leaves, *nodes; /* by number */
    rc_case_values *inputs;
    RC_VECTOR(int64_t) named_sizes;
} model_builder;

static rc_dim symbol_for(model_builder *b, int64_t size)
{
    static const char *const names[] = {"N", "M", "K", "L", "P", "Q"};
    size_t i = 0;
    while (i < b->named_sizes.count && b->named_sizes.items[i] != size)
        i++;
    if (i == b->named_sizes.count)
        RC_PUSH(b->arena, &b->named_sizes, size);
    return i < RC_COUNT(names) ? rc_dim_named(b->tm->model->symbols, rc_str_of(names[i]))
                               : RC_DIM_UNKNOWN;
}

static rc_value *make_input(model_builder *b, rc_case_value *leaf)
{
    static const char *const names[] = {"x", "y", "z", "u", "v", "w"};
    const rc_tensor *tensor = leaf->fact.tensor;
    rc_dim dims[RC_CASE_MAX_RANK];
    for (int i = 0; i < tensor->rank && !leaf->hides_rank; i++)
        dims[i] = leaf->visibility[i] == RC_SHOWN   ? rc_dim_of(tensor->dims[i])
                  : leaf->visibility[i] == RC_NAMED ? symbol_for(b, tensor->dims[i])
                                                    : RC_DIM_UNKNOWN;
    size_t index = b->inputs->count;
    RC_PUSH(b->arena, b->inputs, leaf);
    return rc_test_model_input(
        b->tm, index < RC_COUNT(names) ? names[index] : rc_format(b->arena, "x%zu", index),
        &(rc_fact){tensor->dtype, leaf->hides_rank ? RC_NO_RANK : tensor->rank, dims,
                   .tensor = NULL});
}

static rc_term visible_value(void *user, rc_case_value *value)
{
    model_builder *b = user;
    rc_match *m = b->tm->m;
    if (value->producer)
        return rc_item(m, b->nodes[value->producer->number], value->output);
    rc_term *term = &b->leaves[value->number];
    if (!*term)
        *term = rc_term_of_value(
            m, value->is_constant ? rc_value_new_constant(b->tm->model->graph, value->fact.tensor)
                                  : make_input(b, value));
    return *term;
}

rc_test_model *rc_case_to_model(rc_arena *arena, rc_harness *harness, const rc_case *test_case,
                                rc_case_values *inputs)
{
    model_builder b = {.arena = arena,
                       .tm = rc_test_model_new(arena, harness, test_case->platform),
                       .leaves = RC_NEW_ARRAY(arena, rc_term, test_case->leaves.count),
                       .nodes = RC_NEW_ARRAY(arena, rc_term, test_case->nodes.count),
                       .inputs = inputs};
    *inputs = (rc_case_values){0};
    for (size_t i = 0; i < test_case->nodes.count; i++)
        b.nodes[i] = build_node(b.tm, test_case->nodes.items[i], visible_value, &b);
    rc_values outputs = {0};
    for (size_t i = 0; i < test_case->outputs.count; i++) {
        rc_term output = visible_value(&b, test_case->outputs.items[i]);
        if (output->kind != RC_TERM_VALUE)
            return NULL;
        RC_PUSH(arena, &outputs, rc_commit_term(b.tm->m, output, RC_NO_DTYPE));
    }
    rc_test_model_set_outputs(b.tm, &outputs);
    return b.tm;
}

/* ---- From a model to a case ---- */

static rc_case_value *leaf_of_input(rc_arena *arena, const rc_value *input, const rc_tensor *tensor)
{
    const rc_symbols *symbols = input->graph->model->symbols;
    rc_case_value *leaf = rc_leaf_new(arena, tensor);
    leaf->is_constant = false;
    leaf->hides_rank = input->fact.rank == RC_NO_RANK;
    for (int i = 0; i < input->fact.rank; i++)
        if (!rc_dim_is_constant(input->fact.dims[i]))
            leaf->visibility[i] =
                rc_dim_is_anonymous(symbols, input->fact.dims[i]) ? RC_UNNAMED : RC_NAMED;
    return leaf;
}

static bool add_node(rc_arena *arena, rc_match *m, const rc_node *built, rc_case_value **values)
{
    rc_case_node *node = rc_case_node_new(arena, built->op);
    for (int i = 0; i < built->op->operand_count; i++) {
        rc_spelled spelled = rc_node_operand(built, i);
        for (size_t j = 0; j < spelled.input_count; j++)
            rc_link_add(arena, node, i, values[spelled.inputs[j].value->id]);
        if (!spelled.attribute)
            continue;
        rc_term term = rc_term_of_attribute(m, spelled.attribute);
        const rc_tensor *tensor = rc_term_to_tensor(m, term, rc_term_natural_dtype(m, term));
        if (!tensor || !rc_fits_a_case(tensor))
            return false;
        rc_link_add(arena, node, i, rc_leaf_new(arena, tensor));
    }
    int parts = rc_op_operand(built->op, "num_outputs");
    if (parts >= 0 && node->links.count && !rc_case_operand(node, parts) &&
        !rc_case_operand(node, 1))
        rc_link_add(arena, node, parts, rc_leaf_of_int(arena, RC_I64, built->output_count));
    node->has_all_outputs |= built->output_count > 1;
    for (size_t i = 0; i < built->output_count && i < RC_CASE_MAX_OUTPUTS; i++)
        if (built->outputs[i])
            values[built->outputs[i]->id] = rc_case_output(arena, node, i);
    return built->output_count <= RC_CASE_MAX_OUTPUTS;
}

rc_case *rc_case_of_model(rc_arena *arena, const rc_test_model *tm, const rc_tensor *const *feed)
{
    const rc_graph *graph = tm->model->graph;
    rc_case_value **values = RC_NEW_ARRAY(arena, rc_case_value *, tm->model->value_count);
    for (size_t i = 0; i < graph->inputs.count; i++) {
        if (!rc_fits_a_case(feed[i]))
            return NULL;
        values[graph->inputs.items[i]->id] = leaf_of_input(arena, graph->inputs.items[i], feed[i]);
    }
    for (size_t i = 0; i < graph->initializers.count; i++) {
        const rc_value *constant = graph->initializers.items[i];
        if (!rc_fits_a_case(constant->initializer))
            return NULL;
        values[constant->id] = rc_leaf_new(arena, constant->initializer);
    }
    RC_EACH_NODE (node, graph)
        if (!add_node(arena, tm->m, node, values))
            return NULL;

    rc_case *test_case = rc_case_new(arena, tm->platform);
    for (size_t i = 0; i < graph->results->input_count; i++)
        RC_PUSH(arena, &test_case->outputs, values[rc_node_input(graph->results, i)->id]);
    rc_case_update_lists(test_case);
    return test_case;
}
