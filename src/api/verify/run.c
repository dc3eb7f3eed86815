#include "api/verify/run.h"

#include "api/history.h"
#include "api/render/render.h"
#include "backend/plan/plan.h"
#include "model/tensor/derive.h"

enum {
    NODE_WORK = 256, /* the fixed cost of a node, as a number of elements */
    MAX_LISTED = 8   /* integers of one input that count among `last_sizes` */
};

/* Two computations that each err by the noise may be twice that apart, and the largest error of a
 * tensor varies as much again. */
static const double noise_factor = 4;
static const double largest_small_slack = 0.2; /* of a tensor's typical magnitude */

double rc_noise_slack(rc_arena *arena, const rc_fact *value, const rc_fact *precise,
                      bool only_if_small)
{
    const rc_tensor *tensor = value->tensor;
    if (!precise || !tensor || !rc_dtype_is_float(tensor->dtype))
        return 0;
    rc_fact wide = rc_fact_of_tensor(arena, rc_tensor_cast(arena, tensor, RC_F64));
    double slack = noise_factor * rc_result_distance(arena, &wide, precise);
    double typical = rc_typical_magnitude(arena, rc_tensor_reals(arena, tensor), tensor->count);
    return only_if_small && slack > largest_small_slack * typical ? 0 : slack;
}

/* Floor and Cast are not listed, although they jump too: they compute sizes and indices, which no
 * rewrite may move. */
static bool quantizes_or_ranks(const rc_node *node)
{
    switch (node->op ? node->op->id : RC_OP_COUNT) {
    case RC_OP_ArgMax:
    case RC_OP_ArgMin:
    case RC_OP_DynamicQuantizeLinear:
    case RC_OP_NonMaxSuppression:
    case RC_OP_QuantizeLinear:
    case RC_OP_TopK:
        return true;
    default:
        return false;
    }
}

/* A node is recognized after rewriting by its type and the name of its first output. */
static void match_original(rc_model_run *run, const rc_node *node, uint64_t iteration, size_t index,
                           const rc_fact **input)
{
    const rc_value *output = rc_node_output(node, 0);
    if (!output || !*input || !(*input)->tensor || !rc_dtype_is_float((*input)->dtype))
        return;
    rc_text key = {.arena = run->arena};
    rc_text_printf(&key, "%s %ju %zu ", node->op->name, (uintmax_t)iteration, index);
    rc_text_add(&key, output->name);
    if (!run->original) {
        rc_fact copy = rc_fact_store(run->arena, *input);
        *rc_map_slot(&run->ranked_inputs, rc_text_str(&key)) =
            RC_COPY(run->arena, rc_fact, &copy, 1);
        return;
    }
    const rc_fact *before = rc_map_get(&run->original->ranked_inputs, rc_text_str(&key));
    rc_arena *scratch = rc_arena_new(run->arena);
    rc_tolerance tolerance = run->tolerance;
    if (before && run->precise)
        tolerance.slack = rc_noise_slack(
            scratch, before, rc_map_get(&run->precise->ranked_inputs, rc_text_str(&key)), true);
    if (before &&
        !rc_result_difference(scratch, node->graph->model->symbols, before, *input, tolerance))
        *input = before;
    rc_arena_free(scratch);
}

static void note_input(rc_model_run *run, const rc_fact *input)
{
    int64_t count = rc_fact_count(input);
    run->work += run->is_dry_run || count < 0 ? 0 : (uint64_t)count;
    for (int axis = 0; axis < input->rank; axis++)
        RC_PUSH(run->arena, &run->last_sizes, input->dims[axis].constant);
    for (int64_t i = 0; input->elements && i < count && i < MAX_LISTED; i++)
        RC_PUSH(run->arena, &run->last_sizes, input->elements[i].constant);
}

static void watch(void *data, const rc_node *node, uint64_t iteration, const rc_fact **inputs)
{
    rc_model_run *run = data;
    run->has_run[node->id] = true;
    if (rc_node_is_results(node))
        return;
    run->steps++;
    run->work += NODE_WORK;
    run->last_sizes.count = 0;
    for (size_t i = 0; i < node->input_count; i++) {
        if (inputs[i])
            note_input(run, inputs[i]);
        if (!run->is_dry_run && quantizes_or_ranks(node))
            match_original(run, node, iteration, i, &inputs[i]);
    }
}

const rc_tensor **rc_inputs_from(rc_arena *arena, const rc_graph *graph, const rc_map *feed)
{
    const rc_tensor **inputs = RC_NEW_ARRAY(arena, const rc_tensor *, graph->inputs.count);
    for (size_t i = 0; i < graph->inputs.count; i++)
        inputs[i] = rc_map_get(feed, graph->inputs.items[i]->name);
    return inputs;
}

void rc_run_model(rc_model_run *run, const rc_model *model)
{
    const rc_graph *graph = model->graph;
    run->has_run = RC_NEW_ARRAY(run->arena, bool, model->node_count);
    run->ranked_inputs.table.arena = run->arena;
    const rc_plan *plan = model->history ? model->history->plan : NULL;
    plan = plan && plan->model == model ? plan : NULL; /* a rerun's copy shares the history */
    const rc_padding *padding = plan ? plan->padding : NULL;
    bool is_padded = padding && padding->sizes.count;
    run->leniency.allows_nan = plan != NULL;
    const rc_tensor **inputs = rc_inputs_from(run->arena, graph, &run->feed);
    rc_evaluation evaluation = {.inputs =
                                    is_padded ? rc_pad_inputs(run->arena, padding, inputs) : inputs,
                                .in_f64 = run->in_f64,
                                .is_dry_run = run->is_dry_run,
                                .leniency = &run->leniency,
                                .watch = watch,
                                .watcher = run};
    run->outcome = plan ? rc_plan_evaluate(run->arena, plan, &evaluation)
                        : rc_evaluate(run->arena, graph, &evaluation);
    run->leniency.has_stood_in &= !plan; /* padding may be cast; the outputs still count */
    if (is_padded && run->outcome == RC_EVALUATED)
        rc_crop_outputs(run->arena, padding, inputs, evaluation.outputs);
    run->outputs = evaluation.outputs;
    run->stopped_at = evaluation.stopped_at;
}

void rc_fail_to_evaluate(rc_context *context, const rc_node *node)
{
    rc_arena *scratch = context->call;
    rc_fail(context, RC_ERROR_UNSUPPORTED, "cannot verify: the evaluator cannot run %s (%s)%s",
            rc_operator_name(scratch, node), rc_node_describe(scratch, node),
            node->op || node->label->domain.length ? "" : " as this opset has it");
}
