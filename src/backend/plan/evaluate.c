/* Runs a plan as its folder would, for --verify: launch by launch, with buffers used again. */
#include "backend/plan/plan.h"
#include "model/tensor/derive.h"

typedef struct plan_run {
    rc_arena *arena;
    const rc_plan *plan;
    rc_evaluation *evaluation;
    const rc_fact **facts;     /* by value id: of the model's inputs and the host's results */
    rc_arena **arenas;         /* by buffer */
    const rc_tensor **buffers; /* their contents */
} plan_run;

/* NULL for an input that was omitted. */
static const rc_fact *read_value(const plan_run *run, rc_arena *arena, const rc_value *value)
{
    const rc_plan *plan = run->plan;
    const rc_value *base = rc_base_of(plan, value);
    base = rc_overwritten(plan, base) ? rc_overwritten(plan, base) : base;
    const rc_fact *held = run->facts[base->id];
    if (held && base == value)
        return held;
    const rc_tensor *tensor = held             ? held->tensor
                              : base->producer ? run->buffers[plan->buffer_of[base->id]]
                                               : base->initializer;
    if (tensor && rc_fact_count(&value->fact) >= 0)
        tensor =
            rc_tensor_reshape(arena, tensor, value->fact.rank, rc_fact_shape(arena, &value->fact));
    rc_fact fact = tensor ? rc_fact_of_tensor(arena, tensor) : RC_NO_FACT;
    return tensor ? RC_COPY(arena, rc_fact, &fact, 1) : NULL;
}

static void hold(const plan_run *run, const rc_value *value, rc_fact fact)
{
    fact = rc_fact_store(run->arena, &fact);
    run->facts[value->id] = RC_COPY(run->arena, rc_fact, &fact, 1);
}

static void write_value(const plan_run *run, rc_arena *scratch, const rc_value *value,
                        const rc_tensor *tensor)
{
    const rc_value *input = rc_overwritten(run->plan, value);
    if (input) {
        hold(run, input, rc_fact_of_tensor(scratch, tensor));
        return;
    }
    size_t buffer = run->plan->buffer_of[value->id];
    rc_arena_clear(run->arenas[buffer]);
    run->buffers[buffer] = rc_tensor_store(run->arenas[buffer], tensor);
}

static rc_outcome run_launch(const plan_run *run, rc_arena *scratch, const rc_launch *launch)
{
    const rc_fact **facts = RC_NEW_ARRAY(scratch, const rc_fact *, launch->inputs.count);
    const rc_tensor **inputs = RC_NEW_ARRAY(scratch, const rc_tensor *, launch->inputs.count);
    for (size_t i = 0; i < launch->inputs.count; i++) {
        if (!(facts[i] = read_value(run, scratch, launch->inputs.items[i])))
            return RC_UNSUPPORTED;
        inputs[i] = facts[i]->tensor;
    }
    if (!launch->kernel) {
        rc_outcome outcome = rc_evaluate_part(scratch, &launch->nodes, &launch->inputs, facts,
                                              &launch->outputs, run->evaluation);
        for (size_t i = 0; i < launch->outputs.count && outcome == RC_EVALUATED; i++)
            hold(run, launch->outputs.items[i], run->evaluation->outputs[i]);
        return outcome;
    }
    const rc_tensor **outputs = RC_NEW_ARRAY(scratch, const rc_tensor *, launch->outputs.count);
    for (size_t i = 0; i < launch->outputs.count; i++)
        if (rc_overwritten(run->plan, launch->outputs.items[i]))
            outputs[i] = read_value(run, scratch, launch->outputs.items[i])->tensor;
    rc_outcome outcome =
        rc_kernel_evaluate(scratch, launch->kernel, inputs, outputs, run->evaluation);
    for (size_t i = 0; i < launch->outputs.count && outcome == RC_EVALUATED; i++)
        write_value(run, scratch, launch->outputs.items[i], outputs[i]);
    return outcome;
}

rc_outcome rc_plan_evaluate(rc_arena *arena, const rc_plan *plan, rc_evaluation *evaluation)
{
    const rc_graph *graph = plan->model->graph;
    rc_arena *frame = rc_arena_new(arena), *scratch = rc_arena_new(frame);
    plan_run run = {frame,
                    plan,
                    evaluation,
                    RC_NEW_ARRAY(frame, const rc_fact *, plan->model->value_count),
                    RC_NEW_ARRAY(frame, rc_arena *, plan->buffers.count),
                    RC_NEW_ARRAY(frame, const rc_tensor *, plan->buffers.count)};
    for (size_t i = 0; i < plan->buffers.count; i++)
        run.arenas[i] = rc_arena_new(frame);
    for (size_t i = 0; i < graph->inputs.count; i++)
        if (evaluation->inputs[i])
            hold(&run, graph->inputs.items[i], rc_fact_of_tensor(scratch, evaluation->inputs[i]));

    evaluation->stopped_at = NULL;
    rc_outcome outcome = RC_EVALUATED;
    for (size_t i = 0; i < plan->launches.count && outcome == RC_EVALUATED; i++) {
        outcome = run_launch(&run, scratch, &plan->launches.items[i]);
        rc_arena_clear(scratch);
    }
    evaluation->outputs = RC_NEW_ARRAY(arena, rc_fact, graph->results->input_count);
    for (size_t i = 0; i < graph->results->input_count && outcome == RC_EVALUATED; i++) {
        const rc_fact *output = read_value(&run, scratch, rc_node_input(graph->results, i));
        if (output)
            evaluation->outputs[i] = rc_fact_store(arena, rc_widened(scratch, evaluation, output));
        else
            outcome = RC_UNSUPPORTED;
    }
    if (outcome != RC_EVALUATED && !evaluation->stopped_at)
        evaluation->stopped_at = graph->results;
    rc_arena_free(frame);
    return outcome;
}
