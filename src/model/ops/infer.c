#include "model/ops/apply.h"
#include "model/ops/memo.h"

typedef struct verdict {
    rc_outcome outcome;
    bool has_read_graph; /* see rc_call */
} verdict;

/* The facts of the node's outputs given those of its inputs, or NULL if nothing follows. */
static rc_fact *infer_outputs(rc_arena *arena, const rc_node *node, const rc_fact *const *inputs,
                              verdict *verdict)
{
    rc_call call = rc_call_new(arena, node, inputs);
    const rc_graph *meaning = node->meaning;
    rc_outcome outcome = meaning || rc_call_infer(&call) ? RC_EVALUATED : call.outcome;
    if (outcome == RC_INVALID && !rc_call_fails_at_run_time(&call))
        outcome = RC_UNSUPPORTED;
    *verdict = (struct verdict){outcome, call.has_read_graph};
    if (!meaning)
        return outcome == RC_EVALUATED ? call.outputs : NULL;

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

const rc_fact **rc_input_facts(rc_arena *arena, const rc_node *node)
{
    return input_facts(arena, NULL, node);
}

const rc_fact **rc_constant_inputs(rc_arena *arena, const rc_node *node,
                                   rc_contents_fn *contents_of, void *user)
{
    const rc_fact **inputs = RC_NEW_ARRAY(arena, const rc_fact *, node->input_count);
    for (size_t i = 0; i < node->input_count; i++) {
        if (!node->inputs[i].value)
            continue;
        const rc_tensor *tensor = contents_of(user, node->inputs[i].value);
        if (!tensor)
            return NULL;
        inputs[i] = rc_constant_fact(arena, tensor);
    }
    return inputs;
}

const rc_fact *rc_infer_assuming(rc_arena *arena, const rc_graph *graph, const rc_fact *inputs)
{
    rc_table table = {.arena = arena};
    for (size_t i = 0; i < graph->inputs.count; i++)
        assume(&table, graph->inputs.items[i], &inputs[i]);
    RC_EACH_NODE (node, graph) {
        const rc_fact *outputs =
            infer_outputs(arena, node, input_facts(arena, &table, node), &(verdict){0});
        for (size_t i = 0; outputs && i < node->output_count; i++)
            assume(&table, node->outputs[i], &outputs[i]);
    }

    const rc_fact **found = input_facts(arena, &table, graph->results);
    rc_fact *results = RC_NEW_ARRAY(arena, rc_fact, graph->results->input_count);
    for (size_t i = 0; i < graph->results->input_count; i++)
        results[i] = found[i] ? *found[i] : RC_NO_FACT;
    return results;
}

/* ---- Calls of local functions ---- */

/* Functions may nest so that one call stands for very many nodes. No more than these are read. */
enum { MAX_NODES_IN_CALL = 4096, MAX_CALL_DEPTH = 16 };

typedef struct call_walk {
    rc_arena *arena;
    int nodes_read;
    int call_depth, subgraph_depth;
    bool always_fails, has_failing_subgraph;
} call_walk;

static rc_fact *infer_call(call_walk *walk, const rc_node *call, const rc_fact *const *inputs);

static void infer_body(call_walk *walk, rc_table *table, const rc_graph *graph)
{
    RC_EACH_NODE (node, graph) {
        if (++walk->nodes_read > MAX_NODES_IN_CALL)
            return;
        const rc_graph *subgraph;
        walk->subgraph_depth++;
        for (size_t i = 0; node->op && (subgraph = rc_node_subgraph(node, i)); i++)
            infer_body(walk, table, subgraph);
        walk->subgraph_depth--;

        const rc_fact **inputs = input_facts(walk->arena, table, node);
        verdict verdict = {RC_EVALUATED};
        const rc_fact *outputs = node->op ? infer_outputs(walk->arena, node, inputs, &verdict)
                                          : infer_call(walk, node, inputs);
        if (verdict.outcome == RC_INVALID)
            *(walk->subgraph_depth ? &walk->has_failing_subgraph : &walk->always_fails) = true;
        for (size_t i = 0; outputs && i < node->output_count; i++)
            assume(table, node->outputs[i], &outputs[i]);
    }
}

/* A symbol of a function's body may differ between calls, so none may leave it. */
static rc_fact without_symbols(rc_arena *arena, const rc_fact *fact)
{
    rc_dim *dims = RC_NEW_ARRAY(arena, rc_dim, fact->rank == RC_NO_RANK ? 0 : fact->rank);
    for (int i = 0; i < fact->rank; i++)
        dims[i] = rc_dim_is_constant(fact->dims[i]) ? fact->dims[i] : RC_DIM_UNKNOWN;
    return (rc_fact){fact->dtype, fact->rank, .dims = dims};
}

/* The facts of the outputs, or NULL unless the node calls a local function with every input. */
static rc_fact *infer_call(call_walk *walk, const rc_node *call, const rc_fact *const *inputs)
{
    const rc_function *function = rc_model_function(call->graph->model, call);
    const rc_graph *body = function ? function->body : NULL;
    if (!body || walk->call_depth == MAX_CALL_DEPTH || body->inputs.count != call->input_count ||
        body->results->input_count < call->output_count)
        return NULL;
    rc_table table = {.arena = walk->arena};
    for (size_t i = 0; i < call->input_count; i++) {
        if (!inputs[i])
            return NULL;
        assume(&table, body->inputs.items[i], inputs[i]);
    }
    walk->call_depth++;
    infer_body(walk, &table, body);
    walk->call_depth--;

    const rc_fact **results = input_facts(walk->arena, &table, body->results);
    rc_fact *outputs = RC_NEW_ARRAY(walk->arena, rc_fact, call->output_count);
    for (size_t i = 0; i < call->output_count; i++)
        outputs[i] = results[i] ? without_symbols(walk->arena, results[i]) : RC_NO_FACT;
    return outputs;
}

bool rc_calls_failing_subgraph(rc_arena *scratch, const rc_node *node)
{
    call_walk walk = {scratch};
    return !node->op && infer_call(&walk, node, input_facts(scratch, NULL, node)) &&
           walk.has_failing_subgraph;
}

/* ---- Recording what is inferred ---- */

static const rc_fact **facts_without_weights(rc_arena *arena, const rc_node *node)
{
    const rc_fact **facts = input_facts(arena, NULL, node);
    for (size_t i = 0; i < node->input_count; i++) {
        if (facts[i] && rc_is_weight(facts[i])) {
            rc_fact *type = RC_COPY(arena, rc_fact, facts[i], 1);
            type->tensor = NULL;
            facts[i] = type;
        }
    }
    return facts;
}

__attribute__((noinline)) static bool infer_afresh(rc_arena *scratch, rc_node *node,
                                                   const rc_memo_key *key)
{
    rc_model *model = node->graph->model;
    bool is_constant = rc_node_is(node, RC_OP_Constant);
    const rc_fact **inputs =
        key->node ? facts_without_weights(scratch, node) : input_facts(scratch, NULL, node);
    verdict verdict = {RC_EVALUATED};
    call_walk walk = {scratch};
    rc_fact *outputs =
        node->op ? infer_outputs(scratch, node, inputs, &verdict) : infer_call(&walk, node, inputs);
    bool fails = verdict.outcome == RC_INVALID || walk.always_fails;
    if (fails && node->is_linked && !node->graph->invalid_node)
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
    if (outputs && !verdict.has_read_graph)
        rc_memo_remember(key, outputs);
    return has_changed;
}

static bool is_inferred_again(rc_arena *scratch, const rc_node *node, const rc_fact *remembered)
{
    const rc_fact *outputs =
        infer_outputs(scratch, node, facts_without_weights(scratch, node), &(verdict){0});
    for (size_t i = 0; outputs && i < node->output_count; i++) {
        rc_fact type = outputs[i];
        type.tensor = remembered[i].tensor;
        if (!rc_same_knowledge(&remembered[i], &type))
            return false;
    }
    return outputs;
}

static bool is_blank(const rc_fact *fact)
{
    return fact->rank == RC_NO_RANK && !fact->dtype && !fact->sequence && !fact->format;
}

bool rc_infer(rc_arena *scratch, rc_node *node)
{
    if (rc_node_is(node, RC_OP_Constant) && rc_node_output(node, 0) &&
        node->outputs[0]->fact.tensor)
        return false;
    rc_memo_key key;
    const rc_fact *remembered = rc_memo_recall(node, &key);
    if (!remembered)
        return infer_afresh(scratch, node, &key);

    rc_model *model = node->graph->model;
    RC_ASSERT(model, is_inferred_again(scratch, node, remembered));
    bool has_changed = false;
    for (size_t i = 0; i < node->output_count; i++) {
        rc_fact *fact = &node->outputs[i]->fact;
        if (is_blank(fact)) {
            *fact = remembered[i];
            has_changed = true;
        } else {
            has_changed |= rc_fact_learn(model->arena, model->symbols, fact, &remembered[i]);
        }
    }
    return has_changed;
}

static void infer_nodes(rc_arena *scratch, rc_graph *graph)
{
    RC_EACH_NODE (node, graph) {
        if (node->has_subgraphs && node->op) {
            rc_infer_body_inputs(scratch, node);
            RC_EACH_SUBGRAPH (subgraph, node)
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
