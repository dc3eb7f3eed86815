/* Inference through If, Loop, Scan and SequenceMap.
 *
 * A symbol made inside a body may differ between iterations, so no loop's output has one. */
#include "model/ops/control.h"

#include "model/ops/apply.h"

/* The search for a loop's invariants gives up after this many rounds. */
enum { MAX_ROUNDS = 6 };

static rc_graph *graph_attribute(const rc_node *node, const char *name)
{
    const rc_attribute *attribute = rc_node_attribute(node, name);
    bool is_graph = attribute && attribute->type == RC_ATTRIBUTE_GRAPH && attribute->count == 1;
    return is_graph ? attribute->graphs[0] : NULL;
}

static bool gives_every_input(const rc_node *node, size_t first)
{
    for (size_t i = first; i < node->input_count; i++)
        if (!node->inputs[i].value)
            return false;
    return true;
}

rc_graph *rc_if_branch(const rc_node *node, bool condition)
{
    rc_graph *branch = graph_attribute(node, condition ? "then_branch" : "else_branch");
    bool fits = branch && branch->inputs.count == 0 && gives_every_input(branch->results, 0) &&
                branch->results->input_count == node->output_count;
    return fits ? branch : NULL;
}

rc_truth rc_fact_truth(const rc_fact *fact)
{
    if (!fact->elements || rc_fact_count(fact) != 1 || !rc_dim_is_constant(fact->elements[0]))
        return RC_MAYBE;
    return fact->elements[0].constant ? RC_TRUE : RC_FALSE;
}

rc_graph *rc_known_branch(const rc_node *node)
{
    rc_truth truth =
        rc_node_is(node, RC_OP_If) ? rc_fact_truth(&node->inputs[0].value->fact) : RC_MAYBE;
    return truth == RC_MAYBE ? NULL : rc_if_branch(node, truth == RC_TRUE);
}

static bool read_setting(const rc_call *call, const char *name, size_t count, rc_int_list *list)
{
    *list = rc_call_ints(call, name);
    return list->count == 0 || list->count == (int64_t)count;
}

bool rc_loop_of(const rc_call *call, rc_loop *loop)
{
    const rc_node *node = call->node;
    *loop = (rc_loop){.body = graph_attribute(node, "body")};
    if (rc_node_is(node, RC_OP_Loop)) {
        loop->first_input = 2;
        loop->first_result = 1;
    } else if (rc_node_is(node, RC_OP_SequenceMap)) {
        loop->scanned = node->input_count;
    } else if (rc_node_is(node, RC_OP_Scan) && call->version >= 9) {
        int64_t scanned = rc_call_int(call, "num_scan_inputs", 0);
        if (scanned < 1 || scanned > node->input_count)
            return false;
        loop->scanned = (size_t)scanned;
    } else {
        return false;
    }
    if (node->input_count < loop->first_input || !gives_every_input(node, loop->first_input))
        return false;
    loop->carried = node->input_count - loop->first_input - loop->scanned;
    if (!loop->body || node->output_count < loop->carried)
        return false;
    loop->collected = node->output_count - loop->carried;
    return loop->body->inputs.count == node->input_count &&
           loop->body->results->input_count == loop->first_result + node->output_count &&
           gives_every_input(loop->body->results, 0) &&
           read_setting(call, "scan_input_axes", loop->scanned, &loop->input_axes) &&
           read_setting(call, "scan_input_directions", loop->scanned, &loop->input_directions) &&
           read_setting(call, "scan_output_axes", loop->collected, &loop->output_axes) &&
           read_setting(call, "scan_output_directions", loop->collected, &loop->output_directions);
}

static const rc_fact *result_fact(const rc_graph *graph, size_t index)
{
    return &graph->results->inputs[index].value->fact;
}

static const rc_dim *common_dims(rc_arena *arena, const rc_dim *a, const rc_dim *b, int64_t count)
{
    rc_dim *dims = RC_NEW_ARRAY(arena, rc_dim, count);
    for (int64_t i = 0; i < count; i++)
        dims[i] = rc_dim_same(a[i], b[i]) ? a[i] : RC_DIM_UNKNOWN;
    return dims;
}

/* The join of two facts: what holds of a value that may be either. Valid models give both one
 * dtype. */
static rc_fact join(rc_arena *arena, const rc_fact *a, const rc_fact *b)
{
    rc_fact common = RC_NO_FACT;
    if (a->dtype == RC_NO_DTYPE || b->dtype == RC_NO_DTYPE || a->dtype == b->dtype)
        common.dtype = a->dtype != RC_NO_DTYPE ? a->dtype : b->dtype;
    if (a->rank != RC_NO_RANK && a->rank == b->rank) {
        common.rank = a->rank;
        common.dims = common_dims(arena, a->dims, b->dims, a->rank);
    }
    return common;
}

static void infer_if(rc_call *call)
{
    const rc_graph *yes = rc_if_branch(call->node, true), *no = rc_if_branch(call->node, false);
    if (!rc_require(call, yes && no))
        return;
    rc_truth condition = rc_fact_truth(call->inputs[0]);
    for (size_t i = 0; i < call->output_count; i++) {
        const rc_fact *a = result_fact(yes, i), *b = result_fact(no, i);
        rc_fact *output = &call->outputs[i];
        if (condition != RC_MAYBE) {
            *output = condition == RC_TRUE ? *a : *b;
            continue;
        }
        *output = join(call->arena, a, b);
        if (a->elements && b->elements && rc_fact_count(output) >= 0)
            output->elements =
                common_dims(call->arena, a->elements, b->elements, rc_fact_count(output));
    }
}

/* The axis that a Scan runs along in one of its inputs, or -1 if that is unknown. */
static int scanned_axis(rc_call *call, const rc_loop *loop, size_t index)
{
    int axis, rank = call->inputs[loop->carried + index]->rank;
    bool is_known = rank != RC_NO_RANK &&
                    rc_call_axis(call, rc_loop_setting(loop->input_axes, index), rank, &axis);
    return is_known ? axis : -1;
}

static rc_dim scan_iterations(rc_call *call, const rc_loop *loop)
{
    rc_dim iterations = RC_DIM_UNKNOWN;
    for (size_t i = 0; i < loop->scanned && !rc_dim_is_constant(iterations); i++) {
        int axis = scanned_axis(call, loop, i);
        if (axis >= 0)
            iterations = call->inputs[loop->carried + i]->dims[axis];
    }
    return iterations;
}

static bool never_breaks(const rc_graph *body)
{
    const rc_value *condition = rc_node_input(body->results, 0);
    if (rc_node_is(condition->producer, RC_OP_Identity))
        condition = rc_node_input(condition->producer, 0);
    return condition == body->inputs.items[1] || rc_fact_truth(result_fact(body, 0)) == RC_TRUE;
}

static rc_dim loop_iterations(const rc_call *call, const rc_loop *loop)
{
    const rc_fact *limit = call->inputs[0], *condition = call->inputs[1];
    if (!limit || !limit->elements || rc_fact_count(limit) != 1 || !never_breaks(loop->body) ||
        (condition && rc_fact_truth(condition) != RC_TRUE))
        return RC_DIM_UNKNOWN;
    return rc_dim_max(call->symbols, limit->elements[0], rc_dim_of(0));
}

static void infer_collected(rc_call *call, const rc_loop *loop, size_t index, rc_dim iterations)
{
    size_t output = loop->carried + index;
    const rc_fact *item = result_fact(loop->body, loop->first_result + output);
    call->outputs[output].dtype = item->dtype;
    int axis;
    if (item->rank == RC_NO_RANK ||
        !rc_call_axis(call, rc_loop_setting(loop->output_axes, index), item->rank + 1, &axis))
        return;
    rc_dim *dims = rc_call_shape(call, output, item->rank + 1);
    dims[axis] = iterations;
    /* A Loop with no iterations has no item to take a shape from, and runtimes make one up. */
    if (rc_node_is(call->node, RC_OP_Loop) &&
        rc_dim_less(call->symbols, rc_dim_of(0), iterations) != RC_TRUE)
        return;
    for (int i = 0; i < item->rank; i++)
        if (!rc_dim_is_anonymous(call->symbols, item->dims[i]))
            dims[i + (i >= axis)] = item->dims[i];
}

static void infer_loop(rc_call *call)
{
    rc_loop loop;
    if (!rc_loop_of(call, &loop))
        return;
    for (size_t i = 0; i < loop.carried; i++)
        call->outputs[i] = join(call->arena, call->inputs[loop.first_input + i],
                                result_fact(loop.body, loop.first_result + i));
    /* A Scan always enters its body, since ONNX Runtime refuses to scan no items. */
    rc_require(call, !rc_node_is(call->node, RC_OP_Scan) || !loop.body->invalid_node);
    rc_dim iterations = loop.scanned ? scan_iterations(call, &loop) : loop_iterations(call, &loop);
    for (size_t i = 0; i < loop.collected; i++)
        infer_collected(call, &loop, i, iterations);
}

static rc_fact slice_type(rc_call *call, const rc_loop *loop, size_t index)
{
    const rc_fact *whole = call->inputs[loop->carried + index];
    rc_fact slice = {.dtype = whole->dtype, .rank = RC_NO_RANK};
    int axis = scanned_axis(call, loop, index);
    if (axis < 0)
        return slice;
    rc_dim *dims = RC_NEW_ARRAY(call->arena, rc_dim, whole->rank);
    for (int i = 0; i + 1 < whole->rank; i++)
        dims[i] = whole->dims[i + (i >= axis)];
    slice.rank = whole->rank - 1;
    slice.dims = dims;
    return slice;
}

static bool knows_less(const rc_fact *weaker, const rc_fact *fact)
{
    for (int i = 0; i < weaker->rank; i++)
        if (rc_dim_is_unknown(weaker->dims[i]) && !rc_dim_is_unknown(fact->dims[i]))
            return true;
    return weaker->rank != fact->rank;
}

/* Weakens the carried values' facts until an iteration that starts with them ends with them. */
static void find_invariants(rc_arena *arena, const rc_loop *loop, rc_fact *inputs)
{
    rc_fact *carried = inputs + loop->first_input;
    for (int round = 0; round < MAX_ROUNDS; round++) {
        const rc_fact *after = rc_infer_assuming(arena, loop->body, inputs) + loop->first_result;
        bool holds = true;
        for (size_t i = 0; i < loop->carried; i++) {
            rc_fact common = join(arena, &carried[i], &after[i]);
            holds &= !knows_less(&common, &carried[i]);
            carried[i] = common;
        }
        if (holds)
            return;
    }
    for (size_t i = 0; i < loop->carried; i++)
        carried[i] = (rc_fact){.dtype = carried[i].dtype, .rank = RC_NO_RANK};
}

bool rc_infer_body_inputs(rc_arena *scratch, rc_node *node)
{
    if (!rc_node_is(node, RC_OP_Loop) && !rc_node_is(node, RC_OP_Scan))
        return false;
    const rc_fact **given = rc_input_facts(scratch, node);
    rc_call call = rc_call_new(scratch, node, given);
    rc_loop loop;
    if (!rc_loop_of(&call, &loop))
        return false;

    rc_value **ports = loop.body->inputs.items;
    rc_fact *inputs = RC_NEW_ARRAY(scratch, rc_fact, node->input_count);
    /* The count and the condition are scalars or lists of one, as the body declares them. */
    for (size_t i = 0; i < loop.first_input; i++) {
        inputs[i] = ports[i]->fact;
        inputs[i].dtype = i == 0 ? RC_I64 : RC_BOOL;
    }
    for (size_t i = loop.first_input; i < loop.first_input + loop.carried; i++)
        inputs[i] = join(scratch, given[i], given[i]);
    for (size_t i = 0; i < loop.scanned; i++)
        inputs[loop.carried + i] = slice_type(&call, &loop, i);
    if (loop.carried)
        find_invariants(scratch, &loop, inputs);

    rc_model *model = node->graph->model;
    bool has_changed = false;
    for (size_t i = 0; i < node->input_count; i++)
        has_changed |= rc_fact_learn(model->arena, model->symbols, &ports[i]->fact, &inputs[i]);
    return has_changed;
}

const rc_family rc_control_family = {
    [RC_OP_If] = {.infer = infer_if},
    [RC_OP_Loop] = {.infer = infer_loop},
    [RC_OP_Scan] = {.infer = infer_loop},
};
