/* Running a whole graph. */
#include "base/random.h"
#include "model/ops/apply.h"
#include "model/ops/control.h"
#include "model/ops/evaluator.h"
#include "model/tensor/derive.h"

enum {
    SMALL_COUNT = 512,  /* a tensor with more elements gets an arena, to be freed on its own */
    MAX_RUNS = 1 << 22, /* of loop bodies, branches and functions, so that evaluation ends */
    MAX_DEPTH = 2 * RC_MAX_GRAPH_DEPTH /* of subgraphs and calls together */
};

/* Folding a loop may compute this many elements, and each node or iteration counts as some. */
enum { FOLDING_BUDGET = 1 << 22, STEP_COST = 128 };

typedef struct rc_slot {
    rc_fact fact;
    rc_arena *arena;    /* holds only this value; may be NULL */
    uint32_t uses_left; /* the arena is freed when this reaches 0 */
} rc_slot;

rc_fact rc_fact_store(rc_arena *arena, const rc_fact *fact)
{
    if (fact->tensor)
        return rc_fact_of_tensor(arena, rc_tensor_store(arena, fact->tensor));
    rc_fact copy = {.dtype = fact->dtype, .rank = fact->rank};
    if (fact->rank != RC_NO_RANK)
        copy.dims = RC_COPY(arena, rc_dim, fact->dims, (size_t)fact->rank);
    if (fact->sequence) {
        size_t count = fact->sequence->count;
        rc_fact *items = RC_NEW_ARRAY(arena, rc_fact, count);
        for (size_t i = 0; i < count; i++)
            items[i] = rc_fact_store(arena, &fact->sequence->items[i]);
        copy.sequence = RC_COPY(arena, rc_sequence, (&(rc_sequence){count, items}), 1);
    }
    return copy;
}

static const rc_tensor *widened(const rc_evaluation *evaluation, rc_arena *arena,
                                const rc_tensor *tensor)
{
    bool is_narrow = evaluation->in_f64 && tensor->dtype != RC_F64 &&
                     rc_dtype_is_float(tensor->dtype) && rc_dtype_is_arithmetic(tensor->dtype);
    return is_narrow ? rc_tensor_cast(arena, tensor, RC_F64) : tensor;
}

/* NULL if the value is omitted, or is an initializer that we cannot read, such as a sparse one. */
static const rc_fact *fact_of(const rc_evaluator *evaluator, rc_arena *arena, const rc_value *value)
{
    if (!value)
        return NULL;
    if (evaluator->slots[value->id])
        return &evaluator->slots[value->id]->fact;
    return value->initializer
               ? rc_constant_fact(arena, widened(evaluator->evaluation, arena, value->initializer))
               : NULL;
}

/* Stores a node's output. A use inside a subgraph may run many times, so it is never counted off,
 * and such a value lives until its graph ends. */
static void store_output(rc_evaluator *evaluator, rc_arena *frame, const rc_value *value,
                         rc_fact fact)
{
    rc_slot *slot = evaluator->slots[value->id] = RC_NEW(frame, rc_slot);
    if (evaluator->evaluation->is_dry_run && fact.tensor && fact.tensor->count > RC_DRY_RUN_COUNT)
        fact.tensor = NULL;
    if (fact.sequence || (fact.tensor && fact.tensor->count > SMALL_COUNT)) {
        slot->arena = rc_arena_new(frame);
        slot->uses_left = value->use_count;
    }
    slot->fact = rc_fact_store(slot->arena ? slot->arena : frame, &fact);
}

static void release_inputs(rc_evaluator *evaluator, const rc_node *node)
{
    for (size_t i = 0; i < node->input_count; i++) {
        const rc_value *value = node->inputs[i].value;
        rc_slot *slot = value && value->graph == node->graph ? evaluator->slots[value->id] : NULL;
        if (slot && slot->arena && slot->uses_left && --slot->uses_left == 0)
            rc_arena_free(slot->arena);
    }
}

/* A function's node as one call sees it: without the inputs that the caller omitted, and with the
 * caller's attributes in place of references. NULL if that node cannot be run. */
static const rc_node *specialize(const rc_evaluator *evaluator, rc_arena *arena,
                                 const rc_node *node, const rc_fact *const *inputs)
{
    rc_node *copy = RC_COPY(arena, rc_node, node, 1);
    copy->inputs = RC_COPY(arena, rc_use, node->inputs, node->input_count);
    for (size_t i = 0; i < node->input_count; i++) {
        if (!inputs[i] && node->inputs[i].value && node->inputs[i].value->is_initializer)
            return NULL;
        if (!inputs[i])
            copy->inputs[i].value = NULL;
    }
    copy->attributes = RC_NEW_ARRAY(arena, rc_attribute, node->attribute_count);
    copy->attribute_count = 0;
    for (size_t i = 0; i < node->attribute_count; i++) {
        const rc_attribute *written = &node->attributes[i], *given = written;
        if (written->reference.length && evaluator->caller)
            given =
                rc_function_attribute(evaluator->function, evaluator->caller, written->reference);
        if (!given)
            continue;
        if (given != written && (given->type != written->type || given->type == RC_ATTRIBUTE_GRAPH))
            return NULL;
        copy->attributes[copy->attribute_count] = *given;
        copy->attributes[copy->attribute_count++].name = written->name;
    }
    return copy;
}

static void run_body(rc_evaluator *evaluator, rc_call *call, const rc_graph *body)
{
    size_t result_count = body->results->input_count;
    if (!rc_require(call,
                    call->input_count <= body->inputs.count && call->output_count <= result_count))
        return;
    const rc_fact **inputs = RC_NEW_ARRAY(call->arena, const rc_fact *, body->inputs.count);
    memcpy(inputs, call->inputs, call->input_count * sizeof *inputs);
    call->outputs = RC_NEW_ARRAY(call->arena, rc_fact, result_count);
    call->outcome = rc_run_graph(evaluator, call->arena, body, inputs, call->outputs);
}

static void run_function(rc_evaluator *outer, rc_call *call, const rc_function *function)
{
    rc_evaluator inner = *outer;
    inner.caller = call->node;
    inner.function = function;
    inner.seed = *call->seed;
    run_body(&inner, call, function->body);
    outer->runs = inner.runs;
}

/* When everything is computed in f64, a Cast to a float type must not round. */
static bool skips_rounding(rc_call *call)
{
    if (!call->in_f64 || !rc_node_is(call->node, RC_OP_Cast) || !call->input_count ||
        !call->inputs[0] || !call->inputs[0]->tensor ||
        !rc_dtype_is_float((rc_dtype)rc_call_int(call, "to", 0)))
        return false;
    call->outputs[0].tensor = rc_tensor_cast(call->arena, call->inputs[0]->tensor, RC_F64);
    return call->outputs[0].tensor != NULL;
}

static bool is_small_constant(const rc_fact *fact)
{
    for (size_t i = 0; fact->sequence && i < fact->sequence->count; i++)
        if (!is_small_constant(&fact->sequence->items[i]))
            return false;
    return fact->sequence || (fact->tensor && fact->tensor->count <= RC_DRY_RUN_COUNT);
}

static void dry_run_operator(rc_evaluator *evaluator, rc_call *call)
{
    const rc_node *node = call->node;
    if (rc_node_is(node, RC_OP_If) && call->inputs[0] && rc_fact_truth(call->inputs[0]) != RC_MAYBE)
        rc_run_control(evaluator, call);
    if (node->has_subgraphs)
        return;

    bool is_small = true;
    for (size_t i = 0; i < call->input_count; i++)
        is_small &= !call->inputs[i] || is_small_constant(call->inputs[i]);
    bool is_inferred = rc_call_infer(call);
    for (size_t i = 0; i < call->output_count; i++)
        is_small &= rc_fact_count(&call->outputs[i]) <= RC_DRY_RUN_COUNT;
    if (is_inferred && is_small)
        is_inferred = rc_call_evaluate(call);
    if (!is_inferred && call->outcome == RC_UNSUPPORTED)
        *call = rc_call_new(call->arena, node, call->inputs);
    for (size_t i = 0; i < call->output_count && is_inferred; i++)
        if (!call->outputs[i].tensor)
            call->outputs[i].tensor = rc_inferred_tensor(call->arena, &call->outputs[i]);
}

static void dispatch(rc_evaluator *evaluator, rc_call *call)
{
    const rc_node *node = call->node;
    const rc_function *function = node->op ? NULL : rc_model_function(node->graph->model, node);
    if (node->meaning)
        run_body(evaluator, call, node->meaning);
    else if (function)
        run_function(evaluator, call, function);
    else if (evaluator->evaluation->is_dry_run)
        dry_run_operator(evaluator, call);
    else if (node->op && node->has_subgraphs)
        rc_run_control(evaluator, call);
    else if (!skips_rounding(call))
        rc_call_evaluate(call);
}

/* Seeded by the output's name, so that a node draws the same numbers before and after rewriting. */
static uint64_t seed_of(const rc_evaluator *evaluator, const rc_node *node)
{
    const rc_value *output = rc_node_output(node, 0);
    bool may_draw = !node->op || node->op->is_random || node->op->id == RC_OP_Dropout;
    if (!output || !output->name.length || !may_draw)
        return evaluator->seed;
    return rc_random_seed(evaluator->seed, output->name);
}

/* Says whether the budget covers the node. Its outputs are counted before they are computed. */
static bool pay_for(rc_evaluator *evaluator, rc_arena *scratch, const rc_node *node,
                    const rc_fact *const *inputs)
{
    rc_call call = rc_call_new(scratch, node, inputs);
    if (!node->has_subgraphs)
        rc_call_infer(&call);
    *evaluator->budget -= STEP_COST;
    for (size_t i = 0; i < call.output_count && *evaluator->budget >= 0; i++)
        if (rc_fact_count(&call.outputs[i]) > 0)
            *evaluator->budget -= rc_fact_count(&call.outputs[i]);
    return *evaluator->budget >= 0;
}

static rc_outcome run_node(rc_evaluator *evaluator, rc_arena *frame, rc_arena *scratch,
                           const rc_node *node)
{
    const rc_fact **inputs = rc_alloc_raw(scratch, node->input_count, sizeof *inputs);
    bool needs_specializing = evaluator->caller != NULL;
    for (size_t i = 0; i < node->input_count; i++) {
        inputs[i] = fact_of(evaluator, scratch, node->inputs[i].value);
        needs_specializing |= node->inputs[i].value && !inputs[i];
    }
    const rc_node *specific =
        needs_specializing ? specialize(evaluator, scratch, node, inputs) : node;
    if (!specific || (evaluator->budget && !pay_for(evaluator, scratch, specific, inputs)))
        return RC_UNSUPPORTED;

    const rc_evaluation *evaluation = evaluator->evaluation;
    if (evaluation->watch)
        evaluation->watch(evaluation->watcher, node, evaluator->seed, inputs);
    uint64_t seed = seed_of(evaluator, node);
    rc_call call = rc_call_new(scratch, specific, inputs);
    call.in_f64 = evaluation->in_f64;
    call.leniency = evaluation->leniency;
    call.seed = &seed;
    dispatch(evaluator, &call);
    if (call.outcome != RC_EVALUATED)
        return call.outcome;

    for (size_t i = 0; i < node->output_count; i++) {
        rc_fact *output = &call.outputs[i];
        if (node->outputs[i] && output->tensor)
            output->tensor = widened(evaluator->evaluation, scratch, output->tensor);
        if (node->outputs[i])
            store_output(evaluator, frame, node->outputs[i], *output);
    }
    release_inputs(evaluator, node);
    return RC_EVALUATED;
}

static rc_outcome run_nodes(rc_evaluator *evaluator, rc_arena *frame, const rc_graph *graph)
{
    rc_arena *scratch = rc_arena_new(frame);
    RC_EACH_NODE (node, graph) {
        rc_outcome outcome = run_node(evaluator, frame, scratch, node);
        if (outcome != RC_EVALUATED) {
            if (!evaluator->evaluation->stopped_at)
                evaluator->evaluation->stopped_at = node;
            return outcome;
        }
        rc_arena_clear(scratch);
    }
    return RC_EVALUATED;
}

rc_outcome rc_run_graph(rc_evaluator *evaluator, rc_arena *arena, const rc_graph *graph,
                        const rc_fact *const *inputs, rc_fact *outputs)
{
    if (evaluator->depth == MAX_DEPTH || ++evaluator->runs > MAX_RUNS)
        return RC_UNSUPPORTED;
    if (evaluator->evaluation->watch)
        evaluator->evaluation->watch(evaluator->evaluation->watcher, graph->results, 0, NULL);
    rc_arena *frame = rc_arena_new(arena);
    for (size_t i = 0; i < graph->inputs.count; i++)
        evaluator->slots[graph->inputs.items[i]->id] =
            inputs[i] ? RC_COPY(frame, rc_slot, &(rc_slot){.fact = *inputs[i]}, 1) : NULL;

    evaluator->depth++;
    rc_outcome outcome = run_nodes(evaluator, frame, graph);
    evaluator->depth--;
    for (size_t i = 0; i < graph->results->input_count && outcome == RC_EVALUATED; i++) {
        const rc_fact *result = fact_of(evaluator, frame, graph->results->inputs[i].value);
        if (result)
            outputs[i] = rc_fact_store(arena, result);
        else if (graph->results->inputs[i].value) /* a meaning may omit an output */
            outcome = RC_UNSUPPORTED;
    }
    rc_arena_free(frame);
    return outcome;
}

rc_outcome rc_evaluate(rc_arena *arena, const rc_graph *graph, rc_evaluation *evaluation)
{
    rc_evaluator evaluator = {
        .evaluation = evaluation,
        .slots = RC_NEW_ARRAY(arena, rc_slot *, graph->model->value_count),
        .seed = evaluation->seed,
    };
    const rc_fact **inputs = RC_NEW_ARRAY(arena, const rc_fact *, graph->inputs.count);
    for (size_t i = 0; i < graph->inputs.count; i++)
        if (evaluation->inputs && evaluation->inputs[i])
            inputs[i] = rc_constant_fact(arena, widened(evaluation, arena, evaluation->inputs[i]));

    evaluation->stopped_at = NULL;
    evaluation->outputs = RC_NEW_ARRAY(arena, rc_fact, graph->results->input_count);
    rc_outcome outcome = rc_run_graph(&evaluator, arena, graph, inputs, evaluation->outputs);
    if (outcome != RC_EVALUATED && !evaluation->stopped_at)
        evaluation->stopped_at = graph->results;
    return outcome;
}

const rc_fact *rc_widened(rc_arena *arena, const rc_evaluation *evaluation, const rc_fact *fact)
{
    return fact->tensor ? rc_constant_fact(arena, widened(evaluation, arena, fact->tensor)) : fact;
}

rc_outcome rc_evaluate_part(rc_arena *arena, const rc_nodes *nodes, const rc_values *inputs,
                            const rc_fact *const *facts, const rc_values *outputs,
                            rc_evaluation *evaluation)
{
    rc_evaluator evaluator = {
        .evaluation = evaluation,
        .slots = RC_NEW_ARRAY(arena, rc_slot *, nodes->items[0]->graph->model->value_count),
        .seed = evaluation->seed,
    };
    for (size_t i = 0; i < inputs->count; i++)
        evaluator.slots[inputs->items[i]->id] = RC_COPY(
            arena, rc_slot, &(rc_slot){.fact = *rc_widened(arena, evaluation, facts[i])}, 1);
    rc_arena *scratch = rc_arena_new(arena);
    for (size_t i = 0; i < nodes->count; i++, rc_arena_clear(scratch)) {
        rc_outcome outcome = run_node(&evaluator, arena, scratch, nodes->items[i]);
        if (outcome != RC_EVALUATED) {
            if (!evaluation->stopped_at)
                evaluation->stopped_at = nodes->items[i];
            return outcome;
        }
    }
    evaluation->outputs = RC_NEW_ARRAY(arena, rc_fact, outputs->count);
    for (size_t i = 0; i < outputs->count; i++)
        evaluation->outputs[i] = evaluator.slots[outputs->items[i]->id]->fact;
    return RC_EVALUATED;
}

static bool is_available(const rc_value *value, const bool *is_computed)
{
    return !value || is_computed[value->id] || (value->initializer && value->fact.tensor);
}

/* Whether each node of the subgraphs is an ONNX operator that reads only constants and the values
 * before it. Rewriting may have left the nodes out of order. */
static bool is_self_contained(const rc_node *node, bool *is_computed)
{
    for (size_t i = 0; i < node->input_count; i++)
        if (!is_available(node->inputs[i].value, is_computed))
            return false;
    const rc_graph *graph;
    for (size_t i = 0; (graph = rc_node_subgraph(node, i)); i++) {
        for (size_t k = 0; k < graph->inputs.count; k++)
            is_computed[graph->inputs.items[k]->id] = true;
        RC_EACH_NODE (inner, graph)
            if (!inner->op || inner->op->id >= RC_OP_COUNT || rc_node_is_random(inner) ||
                !is_self_contained(inner, is_computed))
                return false;
        if (!is_self_contained(graph->results, is_computed))
            return false;
    }
    for (size_t i = 0; i < node->output_count; i++)
        if (node->outputs[i])
            is_computed[node->outputs[i]->id] = true;
    return true;
}

rc_outcome rc_evaluate_loop(rc_arena *arena, const rc_node *node, const rc_fact *const *inputs,
                            rc_fact *outputs)
{
    size_t value_count = node->graph->model->value_count;
    if (!is_self_contained(node, RC_NEW_ARRAY(arena, bool, value_count)))
        return RC_UNSUPPORTED;
    rc_evaluator evaluator = {.evaluation = &(rc_evaluation){0},
                              .slots = RC_NEW_ARRAY(arena, rc_slot *, value_count),
                              .runs = MAX_RUNS - FOLDING_BUDGET / STEP_COST,
                              .budget = &(int64_t){FOLDING_BUDGET}};
    rc_call call = rc_call_new(arena, node, inputs);
    rc_run_control(&evaluator, &call);
    memcpy(outputs, call.outputs, node->output_count * sizeof *outputs);
    return call.outcome;
}
