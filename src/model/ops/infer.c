#include "model/ops/apply.h"

/* The facts of the node's outputs given those of its inputs, or NULL if nothing follows. */
static rc_fact *infer_outputs(rc_arena *arena, const rc_node *node, const rc_fact *const *inputs,
                              rc_outcome *outcome)
{
    rc_call call = rc_call_new(arena, node, inputs);
    const rc_graph *meaning = node->meaning;
    *outcome = meaning || rc_call_infer(&call) ? RC_EVALUATED : call.outcome;
    if (*outcome == RC_INVALID && !rc_call_fails_at_run_time(&call))
        *outcome = RC_UNSUPPORTED;
    if (!meaning)
        return *outcome == RC_EVALUATED ? call.outputs : NULL;

    rc_fact *given = RC_NEW_ARRAY(arena, rc_fact, meaning->inputs.count);
    for (size_t i = 0; i < meaning->inputs.count; i++)
        given[i] = i < node->input_count && inputs[i] ? *inputs[i] : RC_NO_FACT;
    const rc_fact *results = rc_infer_assuming(arena, meaning, given);
    for (size_t i = 0; i < node->output_count && i < meaning->results->input_count; i++)
        call.outputs[i] = results[i];
    return call.outputs;
}

typedef struct assumption {
    const rc_value *value;
    const rc_fact *fact;
} assumption;

static bool is_for_value(const void *item, const void *value)
{
    return ((const assumption *)item)->value == value;
}

static void assume(rc_table *table, const rc_value *value, const rc_fact *fact)
{
    if (value)
        rc_table_add(table, rc_hash_word(0, value->id),
                     RC_COPY(table->arena, assumption, (&(assumption){value, fact}), 1));
}

/* `table` may be NULL. */
static const rc_fact **input_facts(rc_arena *arena, const rc_table *table, const rc_node *node)
{
    const rc_fact **facts = rc_alloc_raw(arena, node->input_count, sizeof *facts);
    for (size_t i = 0; i < node->input_count; i++) {
        const rc_value *value = node->inputs[i].value;
        const assumption *found =
            table && value ? rc_table_find(table, rc_hash_word(0, value->id), is_for_value, value)
                           : NULL;
        facts[i] = found ? found->fact : value ? &value->fact : NULL;
    }
    return facts;
}

const rc_fact *rc_infer_assuming(rc_arena *arena, const rc_graph *graph, const rc_fact *inputs)
{
    rc_table table = {.arena = arena};
    for (size_t i = 0; i < graph->inputs.count; i++)
        assume(&table, graph->inputs.items[i], &inputs[i]);
    RC_EACH_NODE (node, graph) {
        rc_outcome outcome;
        const rc_fact *outputs =
            infer_outputs(arena, node, input_facts(arena, &table, node), &outcome);
        for (size_t i = 0; outputs && i < node->output_count; i++)
            assume(&table, node->outputs[i], &outputs[i]);
    }

    const rc_fact **found = input_facts(arena, &table, graph->results);
    rc_fact *results = RC_NEW_ARRAY(arena, rc_fact, graph->results->input_count);
    for (size_t i = 0; i < graph->results->input_count; i++)
        results[i] = found[i] ? *found[i] : RC_NO_FACT;
    return results;
}

bool rc_infer(rc_arena *scratch, rc_node *node)
{
    bool is_constant = rc_node_is(node, RC_OP_Constant);
    if (!node->op || (is_constant && rc_node_output(node, 0) && node->outputs[0]->fact.tensor))
        return false;
    rc_model *model = node->graph->model;
    rc_outcome outcome;
    rc_fact *outputs = infer_outputs(scratch, node, input_facts(scratch, NULL, node), &outcome);
    if (outcome == RC_INVALID && node->is_linked && !node->graph->invalid_node)
        node->graph->invalid_node = node;
    bool has_changed = false;
    for (size_t i = 0; outputs && i < node->output_count; i++) {
        rc_fact *inferred = &outputs[i];
        if (!node->outputs[i])
            continue;
        if (!is_constant)
            inferred->tensor = NULL;
        else if (inferred->tensor && rc_arena_holds(scratch, inferred->tensor))
            inferred->tensor = rc_tensor_store(model->arena, inferred->tensor);
        has_changed |=
            rc_fact_learn(model->arena, model->symbols, &node->outputs[i]->fact, inferred);
    }
    return has_changed;
}

static void infer_nodes(rc_arena *scratch, rc_graph *graph)
{
    RC_EACH_NODE (node, graph) {
        if (node->has_subgraphs && node->op) {
            rc_infer_body_inputs(scratch, node);
            rc_graph *subgraph;
            for (size_t i = 0; (subgraph = rc_node_subgraph(node, i)); i++)
                infer_nodes(scratch, subgraph);
        }
        rc_infer(scratch, node);
        rc_arena_clear(scratch);
    }
}

void rc_infer_graph(rc_arena *scratch, rc_graph *graph)
{
    rc_arena *own = rc_arena_new(scratch);
    infer_nodes(own, graph);
    rc_arena_free(own);
}
