/* Between sketches and graphs. */
#include "checker/search/case.h"
#include "checker/search/ill_defined.h"

typedef rc_term term_maker(void *user, rc_case_value *datum);

static rc_term contents_of(rc_match *m, const rc_case_value *datum)
{
    return datum->fact.tensor ? rc_term_contents(m, rc_term_of_tensor(m, datum->fact.tensor))
                              : rc_unknown(m);
}

/* The list of the new node's outputs, or an unknown term. `input_term` gives its inputs. */
static rc_term build_step(rc_specimen *specimen, const rc_case_node *step, term_maker *input_term,
                          void *user)
{
    rc_match *m = specimen->m;
    const rc_op *op = step->op;
    const rc_schema *schema = rc_schema_at(op, specimen->platform.opset);
    rc_argument *arguments = RC_NEW_ARRAY(m->arena, rc_argument, (size_t)op->operand_count);
    rc_term *terms = RC_NEW_ARRAY(m->arena, rc_term, step->links.count + 1);
    size_t count = 0;
    for (int operand = 0; schema && operand < op->operand_count; operand++) {
        size_t length = 0;
        for (size_t i = 0; i < step->links.count; i++) {
            rc_link link = step->links.items[i];
            if (link.operand != operand)
                continue;
            bool is_input = schema->operands[operand].spelling == RC_AS_INPUT;
            link.datum->is_constant |= !is_input;
            terms[length++] = is_input ? input_term(user, link.datum) : contents_of(m, link.datum);
        }
        if (length)
            arguments[count++] = (rc_argument){
                op->operands[operand].name,
                op->operands[operand].is_variadic ? rc_list(m, terms, length) : terms[0]};
        terms += length;
    }
    rc_term built = rc_build_op(m, op, step->wants_all ? RC_ALL_OUTPUTS : 0, arguments, count);
    return built->kind == RC_TERM_VALUE ? rc_list(m, &built, 1) : built;
}

/* ---- One step, on known values ---- */

static rc_term known_value(void *bench, rc_case_value *datum)
{
    rc_specimen *specimen = bench;
    if (!datum->fact.tensor && !datum->fact.sequence)
        return rc_unknown(specimen->m);
    rc_value *value = rc_value_new(specimen->model->graph, (rc_str){0});
    value->fact = datum->fact;
    return rc_term_of_value(specimen->m, value);
}

/* A random operator draws, and a declared one has its meaning, only as part of a graph. */
static rc_outcome evaluate_in_graph(rc_arena *arena, rc_match *m, rc_term outputs, rc_fact *results)
{
    rc_value *values[RC_SKETCH_OUTPUTS];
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

static rc_outcome evaluate_draft(rc_arena *arena, const rc_node *node, rc_fact *results)
{
    const rc_fact **inputs = RC_NEW_ARRAY(arena, const rc_fact *, node->input_count);
    for (size_t i = 0; i < node->input_count; i++)
        inputs[i] = node->inputs[i].value ? &node->inputs[i].value->fact : NULL;
    return rc_evaluate_node(arena, node, inputs, results);
}

static bool is_too_large(const rc_fact *fact)
{
    for (int i = 0; i < fact->rank; i++)
        if (rc_dim_is_constant(fact->dims[i]) && fact->dims[i].constant > RC_SKETCH_ELEMENTS)
            return true;
    return fact->rank > RC_SKETCH_RANK || rc_fact_count(fact) > RC_SKETCH_ELEMENTS;
}

rc_outcome rc_step_evaluate(rc_arena *arena, rc_specimen *bench, rc_case_node *step)
{
    rc_match *m = bench->m;
    rc_term outputs = build_step(bench, step, known_value, bench);
    if (outputs->kind != RC_TERM_LIST || !outputs->list.count ||
        outputs->list.items[0]->kind != RC_TERM_VALUE)
        return RC_INVALID;
    rc_node *node = outputs->list.items[0]->value->producer;
    bool is_declared = rc_rulebook_declaration(bench->harness->book, step->op);
    if (node->output_count > RC_SKETCH_OUTPUTS || is_too_large(&node->outputs[0]->fact) ||
        rc_is_ill_defined(m, node) || rc_runtime_objection(m, node) ||
        (is_declared && rc_check_primitive(bench->builder, node, NULL, 0)))
        return RC_INVALID;

    rc_fact results[RC_SKETCH_OUTPUTS];
    rc_outcome outcome = is_declared || rc_node_is_random(node)
                             ? evaluate_in_graph(arena, m, outputs, results)
                             : evaluate_draft(arena, node, results);
    step->output_count = outputs->list.count;
    for (size_t i = 0; i < RC_SKETCH_OUTPUTS && outcome == RC_EVALUATED; i++) {
        if (i < step->output_count && is_too_large(&results[i]))
            return RC_INVALID;
        if (i < step->output_count)
            rc_step_output(arena, step, i)->fact = rc_fact_store(arena, &results[i]);
        else if (step->outputs[i])
            step->outputs[i]->fact = RC_NO_FACT;
    }
    return outcome;
}

/* ---- The whole sketch, with its veils ---- */

typedef struct realizer {
    rc_arena *arena;
    rc_specimen *specimen;
    rc_term *leaves, *steps; /* by number */
    rc_data *inputs;
    RC_VECTOR(int64_t) named_sizes;
} realizer;

static rc_dim symbol_for(realizer *r, int64_t size)
{
    static const char *const names[] = {"N", "M", "K", "L", "P", "Q"};
    size_t i = 0;
    while (i < r->named_sizes.count && r->named_sizes.items[i] != size)
        i++;
    if (i == r->named_sizes.count)
        RC_PUSH(r->arena, &r->named_sizes, size);
    return i < RC_COUNT(names) ? rc_dim_named(r->specimen->model->symbols, rc_str_of(names[i]))
                               : RC_DIM_UNKNOWN;
}

static rc_value *make_input(realizer *r, rc_case_value *leaf)
{
    static const char *const names[] = {"x", "y", "z", "u", "v", "w"};
    const rc_tensor *tensor = leaf->fact.tensor;
    rc_dim dims[RC_SKETCH_RANK];
    for (int i = 0; i < tensor->rank && !leaf->hides_rank; i++)
        dims[i] = leaf->veils[i] == RC_SHOWN   ? rc_dim_of(tensor->dims[i])
                  : leaf->veils[i] == RC_NAMED ? symbol_for(r, tensor->dims[i])
                                               : RC_DIM_UNKNOWN;
    size_t index = r->inputs->count;
    RC_PUSH(r->arena, r->inputs, leaf);
    return rc_specimen_input(
        r->specimen, index < RC_COUNT(names) ? names[index] : rc_format(r->arena, "x%zu", index),
        &(rc_fact){tensor->dtype, leaf->hides_rank ? RC_NO_RANK : tensor->rank, dims,
                   .tensor = NULL});
}

static rc_term veiled_value(void *user, rc_case_value *datum)
{
    realizer *r = user;
    rc_match *m = r->specimen->m;
    if (datum->step)
        return rc_item(m, r->steps[datum->step->number], datum->output);
    rc_term *term = &r->leaves[datum->number];
    if (!*term)
        *term = rc_term_of_value(
            m, datum->is_constant
                   ? rc_value_new_constant(r->specimen->model->graph, datum->fact.tensor)
                   : make_input(r, datum));
    return *term;
}

rc_specimen *rc_realize(rc_arena *arena, rc_harness *harness, const rc_sketch *sketch,
                        rc_data *inputs)
{
    realizer r = {.arena = arena,
                  .specimen = rc_specimen_new(arena, harness, sketch->platform),
                  .leaves = RC_NEW_ARRAY(arena, rc_term, sketch->leaves.count),
                  .steps = RC_NEW_ARRAY(arena, rc_term, sketch->steps.count),
                  .inputs = inputs};
    *inputs = (rc_data){0};
    for (size_t i = 0; i < sketch->steps.count; i++)
        r.steps[i] = build_step(r.specimen, sketch->steps.items[i], veiled_value, &r);
    rc_values outputs = {0};
    for (size_t i = 0; i < sketch->outputs.count; i++) {
        rc_term output = veiled_value(&r, sketch->outputs.items[i]);
        if (output->kind != RC_TERM_VALUE)
            return NULL;
        RC_PUSH(arena, &outputs, rc_commit_term(r.specimen->m, output, RC_NO_DTYPE));
    }
    rc_specimen_set_outputs(r.specimen, &outputs);
    return r.specimen;
}

/* ---- From a graph ---- */

static rc_case_value *leaf_of_input(rc_arena *arena, const rc_value *input, const rc_tensor *tensor)
{
    const rc_symbols *symbols = input->graph->model->symbols;
    rc_case_value *leaf = rc_leaf_new(arena, tensor);
    leaf->is_constant = false;
    leaf->hides_rank = input->fact.rank == RC_NO_RANK;
    for (int i = 0; i < input->fact.rank; i++)
        if (!rc_dim_is_constant(input->fact.dims[i]))
            leaf->veils[i] =
                rc_dim_is_anonymous(symbols, input->fact.dims[i]) ? RC_UNNAMED : RC_NAMED;
    return leaf;
}

static bool add_step(rc_arena *arena, rc_match *m, const rc_node *node, rc_case_value **data)
{
    rc_case_node *step = rc_step_new(arena, node->op);
    for (int i = 0; i < node->op->operand_count; i++) {
        rc_spelled spelled = rc_node_operand(node, i);
        for (size_t j = 0; j < spelled.input_count; j++)
            rc_step_link(arena, step, i, data[spelled.inputs[j].value->id]);
        if (!spelled.attribute)
            continue;
        rc_term term = rc_term_of_attribute(m, spelled.attribute);
        const rc_tensor *tensor = rc_term_to_tensor(m, term, rc_term_natural_dtype(m, term));
        if (!tensor || !rc_fits_a_sketch(tensor))
            return false;
        rc_step_link(arena, step, i, rc_leaf_new(arena, tensor));
    }
    int parts = rc_op_operand(node->op, "num_outputs");
    if (parts >= 0 && step->links.count && !rc_step_operand(step, parts) &&
        !rc_step_operand(step, 1))
        rc_step_link(arena, step, parts,
                     rc_leaf_new(arena, rc_tensor_from_ints(arena, RC_I64, 0, NULL,
                                                            &(int64_t){node->output_count})));
    step->wants_all |= node->output_count > 1;
    for (size_t i = 0; i < node->output_count && i < RC_SKETCH_OUTPUTS; i++)
        if (node->outputs[i])
            data[node->outputs[i]->id] = rc_step_output(arena, step, i);
    return node->output_count <= RC_SKETCH_OUTPUTS;
}

rc_sketch *rc_sketch_of(rc_arena *arena, const rc_specimen *specimen, const rc_tensor *const *feed)
{
    const rc_graph *graph = specimen->model->graph;
    rc_case_value **data = RC_NEW_ARRAY(arena, rc_case_value *, specimen->model->value_count);
    for (size_t i = 0; i < graph->inputs.count; i++) {
        if (!rc_fits_a_sketch(feed[i]))
            return NULL;
        data[graph->inputs.items[i]->id] = leaf_of_input(arena, graph->inputs.items[i], feed[i]);
    }
    for (size_t i = 0; i < graph->initializers.count; i++) {
        const rc_value *constant = graph->initializers.items[i];
        if (!rc_fits_a_sketch(constant->initializer))
            return NULL;
        data[constant->id] = rc_leaf_new(arena, constant->initializer);
    }
    RC_EACH_NODE (node, graph)
        if (!add_step(arena, specimen->m, node, data))
            return NULL;

    rc_sketch *sketch = rc_sketch_new(arena, specimen->platform);
    for (size_t i = 0; i < graph->results->input_count; i++)
        RC_PUSH(arena, &sketch->outputs, data[rc_node_input(graph->results, i)->id]);
    rc_sketch_list(sketch);
    return sketch;
}
