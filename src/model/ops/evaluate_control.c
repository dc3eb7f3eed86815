/* Running If, Loop, Scan and SequenceMap. */
#include "model/ops/control.h"
#include "model/ops/evaluator.h"
#include "model/ops/move.h"

typedef RC_VECTOR(rc_fact) fact_list;

/* The state of a running loop. */
typedef struct loop_state {
    rc_loop loop;
    int64_t iterations;     /* the most iterations that it may run */
    const rc_fact **inputs; /* of the body, for the next iteration */
    rc_arena *arena;        /* holds the last iteration's results */
    fact_list *collected;
} loop_state;

static void run_if(rc_evaluator *evaluator, rc_call *call)
{
    rc_truth condition = rc_fact_truth(call->inputs[0]);
    const rc_graph *branch = rc_if_branch(call->node, condition == RC_TRUE);
    if (rc_require(call, branch && condition != RC_MAYBE))
        call->outcome = rc_run_graph(evaluator, call->arena, branch, NULL, call->outputs);
}

/* A Loop's count or condition, with the rank that its body declares. */
static const rc_fact *counter(rc_arena *arena, const rc_value *port, rc_dtype dtype, int64_t number)
{
    return rc_constant_fact(arena, rc_tensor_from_ints(arena, dtype, port->fact.rank == 1,
                                                       (const int64_t[]){1}, &number));
}

/* The length of a scanned input, and its axis. */
static int64_t scanned_length(rc_call *call, const rc_loop *loop, size_t index, int *axis)
{
    const rc_fact *whole = call->inputs[loop->carried + index];
    if (rc_node_is(call->node, RC_OP_SequenceMap))
        return whole->sequence ? (int64_t)whole->sequence->count : -1;
    bool is_valid = rc_require(call, whole->tensor) &&
                    rc_call_axis(call, rc_loop_setting(loop->input_axes, index), whole->rank, axis);
    return is_valid ? whole->tensor->dims[*axis] : -1;
}

static int64_t count_iterations(rc_call *call, const rc_loop *loop)
{
    if (rc_node_is(call->node, RC_OP_Loop)) {
        rc_int_list limit = rc_call_ints(call, "M");
        rc_truth starts = call->inputs[1] ? rc_fact_truth(call->inputs[1]) : RC_TRUE;
        if (!rc_require(call, starts != RC_MAYBE && (limit.is_absent || limit.count == 1) &&
                                  limit.numbers))
            return 0;
        return starts == RC_FALSE ? 0 : limit.is_absent ? INT64_MAX : limit.numbers[0];
    }
    int axis;
    int64_t iterations = scanned_length(call, loop, 0, &axis);
    for (size_t i = 0; i < loop->scanned; i++) {
        int64_t length = scanned_length(call, loop, i, &axis);
        rc_require(call, iterations >= 0 && (length == iterations || length < 0));
    }
    return iterations;
}

static const rc_fact *slice_of(rc_call *call, rc_arena *arena, const rc_loop *loop, size_t index,
                               int64_t iteration)
{
    const rc_fact *fact = call->inputs[loop->carried + index];
    if (rc_node_is(call->node, RC_OP_SequenceMap))
        return fact->sequence ? &fact->sequence->items[iteration] : fact;

    const rc_tensor *whole = fact->tensor;
    int axis = 0;
    int64_t length = scanned_length(call, loop, index, &axis);
    if (rc_loop_setting(loop->input_directions, index))
        iteration = length - 1 - iteration;
    int64_t *dims = RC_NEW_ARRAY(arena, int64_t, whole->rank);
    for (int i = 0; i + 1 < whole->rank; i++)
        dims[i] = whole->dims[i + (i >= axis)];
    const rc_tensor *slice = rc_tensor_reshape(
        arena, rc_tensor_take(arena, whole, axis, iteration, 1, 1), whole->rank - 1, dims);
    if (!slice)
        rc_unsupported(call);
    return slice ? rc_constant_fact(arena, slice) : NULL;
}

/* Returns whether the loop goes on. */
static bool run_iteration(rc_evaluator *evaluator, rc_call *call, loop_state *state,
                          int64_t iteration)
{
    const rc_loop *loop = &state->loop;
    rc_arena *arena = rc_arena_new(call->arena);
    if (loop->first_input) {
        state->inputs[0] = counter(arena, loop->body->inputs.items[0], RC_I64, iteration);
        state->inputs[1] = counter(arena, loop->body->inputs.items[1], RC_BOOL, true);
    }
    for (size_t i = 0; i < loop->scanned; i++)
        state->inputs[loop->carried + i] = slice_of(call, arena, loop, i, iteration);
    rc_fact *results = RC_NEW_ARRAY(arena, rc_fact, loop->body->results->input_count);
    if (call->outcome == RC_EVALUATED)
        call->outcome = rc_run_graph(evaluator, arena, loop->body, state->inputs, results);
    if (call->outcome != RC_EVALUATED)
        return false;
    rc_arena_free(state->arena);
    state->arena = arena;

    const rc_fact *carried = results + loop->first_result;
    for (size_t i = 0; i < loop->carried; i++)
        state->inputs[loop->first_input + i] = &carried[i];
    for (size_t i = 0; i < loop->collected; i++)
        RC_PUSH(call->arena, &state->collected[i],
                rc_fact_store(call->arena, &carried[loop->carried + i]));

    rc_truth goes_on = loop->first_result ? rc_fact_truth(&results[0]) : RC_TRUE;
    /* Without a condition the specification ignores the body's, and runtimes obey it. */
    if (goes_on == RC_FALSE && !call->inputs[1] && iteration + 1 < state->iterations &&
        !call->leniency)
        rc_unsupported(call);
    return rc_require(call, goes_on != RC_MAYBE) && goes_on == RC_TRUE;
}

static const rc_tensor *with_axis(rc_arena *arena, const rc_tensor *tensor, int axis)
{
    int64_t *dims = RC_NEW_ARRAY(arena, int64_t, tensor->rank + 1);
    dims[axis] = 1;
    for (int i = 0; i < tensor->rank; i++)
        dims[i + (i >= axis)] = tensor->dims[i];
    return rc_tensor_reshape(arena, tensor, tensor->rank + 1, dims);
}

static const rc_tensor *stack(rc_call *call, const rc_loop *loop, size_t index, fact_list items)
{
    int axis;
    /* With no item to take a shape from, each runtime makes up its own. */
    if (items.count == 0) {
        rc_unsupported(call);
        return NULL;
    }
    int rank = items.items[0].rank;
    if (!rc_call_axis(call, rc_loop_setting(loop->output_axes, index), rank + 1, &axis))
        return NULL;
    bool is_reversed = rc_loop_setting(loop->output_directions, index);
    const rc_tensor **parts = RC_NEW_ARRAY(call->arena, const rc_tensor *, items.count);
    for (size_t i = 0; i < items.count; i++) {
        const rc_tensor *item = items.items[is_reversed ? items.count - 1 - i : i].tensor;
        if (!rc_require(call, item && item->rank == rank))
            return NULL;
        parts[i] = with_axis(call->arena, item, axis);
    }
    const rc_tensor *stacked = rc_tensor_concat(call->arena, parts, items.count, axis);
    rc_require(call, stacked);
    return stacked;
}

static void finish(rc_call *call, const loop_state *state)
{
    const rc_loop *loop = &state->loop;
    for (size_t i = 0; i < loop->carried; i++)
        call->outputs[i] = *state->inputs[loop->first_input + i];
    for (size_t i = 0; i < loop->collected; i++) {
        rc_fact *output = &call->outputs[loop->carried + i];
        fact_list items = state->collected[i];
        if (rc_node_is(call->node, RC_OP_SequenceMap))
            output->sequence =
                RC_COPY(call->arena, rc_sequence, (&(rc_sequence){items.count, items.items}), 1);
        else if (rc_call_wants(call, loop->carried + i))
            output->tensor = stack(call, loop, i, items);
    }
}

void rc_run_control(rc_evaluator *evaluator, rc_call *call)
{
    if (rc_node_is(call->node, RC_OP_If)) {
        if (rc_require(call, call->input_count == 1 && call->inputs[0]))
            run_if(evaluator, call);
        return;
    }
    loop_state state = {0};
    if (!rc_loop_of(call, &state.loop)) {
        rc_unsupported(call);
        return;
    }
    state.iterations = count_iterations(call, &state.loop);
    state.inputs = RC_COPY(call->arena, const rc_fact *, call->inputs, call->input_count);
    state.collected = RC_NEW_ARRAY(call->arena, fact_list, state.loop.collected);

    uint64_t seed = evaluator->seed;
    for (int64_t iteration = 0; iteration < state.iterations && call->outcome == RC_EVALUATED;
         iteration++) {
        evaluator->seed = rc_hash_word(seed, (uint64_t)iteration + 1);
        if (!run_iteration(evaluator, call, &state, iteration))
            break;
    }
    evaluator->seed = seed;
    if (call->outcome == RC_EVALUATED)
        finish(call, &state);
}
