/* Operators that permute or repeat elements. */
#include "model/ops/move.h"

/* NULL if it is invalid. */
static const int64_t *permutation(rc_call *call, int rank)
{
    rc_int_list perm = rc_call_ints(call, "perm");
    if (!perm.is_absent) {
        const int *axes = rc_call_axes(call, &perm, rank, rank);
        for (int i = 0; axes && i < rank; i++)
            if (!rc_require(call, perm.numbers[i] >= 0))
                return NULL;
        return axes ? perm.numbers : NULL;
    }
    int64_t *reversed = RC_NEW_ARRAY(call->arena, int64_t, rank);
    for (int i = 0; i < rank; i++)
        reversed[i] = rank - 1 - i;
    return reversed;
}

static void infer_transpose(rc_call *call)
{
    const rc_fact *data = call->inputs[0];
    if (data->rank == RC_NO_RANK) {
        int64_t rank = rc_call_ints(call, "perm").count;
        if (rank > 0)
            rc_call_shape(call, 0, (int)rank);
        return;
    }
    const int64_t *perm = permutation(call, data->rank);
    rc_dim *dims = rc_call_shape(call, 0, data->rank);
    for (int i = 0; perm && i < data->rank; i++)
        dims[i] = data->dims[perm[i]];
}

static void evaluate_transpose(rc_call *call)
{
    const rc_tensor *data = call->inputs[0]->tensor;
    const int64_t *perm = permutation(call, data->rank);
    call->outputs[0].tensor = perm ? rc_tensor_transpose(call->arena, data, perm) : NULL;
}

static void infer_expand(rc_call *call)
{
    const rc_fact *input = call->inputs[0];
    rc_int_list shape = rc_call_ints(call, "shape");
    if (input->rank == RC_NO_RANK || shape.count < 0)
        return;
    int rank = shape.count > input->rank ? (int)shape.count : input->rank;
    rc_dim *dims = rc_call_shape(call, 0, rank);
    for (int back = 1; back <= rank; back++) {
        rc_dim have = back <= input->rank ? input->dims[input->rank - back] : rc_dim_of(1);
        rc_dim wanted = back <= shape.count ? shape.dims[shape.count - back] : rc_dim_of(1);
        rc_call_needs_at_least(call, wanted, 0);
        dims[rank - back] = rc_dim_broadcast(call->symbols, have, wanted);
        if (rc_dim_is_constant(have) && rc_dim_is_constant(wanted))
            rc_require(call, rc_dim_is_constant(dims[rank - back]));
    }
}

static void evaluate_expand(rc_call *call)
{
    call->outputs[0].tensor = rc_tensor_expand(call->arena, call->inputs[0]->tensor,
                                               call->outputs[0].rank, rc_call_result_shape(call));
}

static void infer_tile(rc_call *call)
{
    const rc_fact *input = call->inputs[0];
    rc_int_list repeats = rc_call_ints(call, "repeats");
    int rank = input->rank == RC_NO_RANK ? (int)repeats.count : input->rank;
    if (rank < 0 || !rc_require(call, repeats.count < 0 || repeats.count == rank))
        return;
    rc_dim *dims = rc_call_shape(call, 0, rank);
    for (int i = 0; i < input->rank && repeats.dims; i++) {
        rc_call_needs_at_least(call, repeats.dims[i], 0);
        dims[i] = rc_dim_mul(call->symbols, input->dims[i], repeats.dims[i]);
    }
}

static void evaluate_tile(rc_call *call)
{
    const rc_tensor *input = call->inputs[0]->tensor;
    const int64_t *repeats = rc_call_ints(call, "repeats").numbers;
    const int64_t *own_strides = rc_strides_of(call->arena, input->rank, input->dims);
    int64_t *dims = RC_NEW_ARRAY(call->arena, int64_t, 2 * input->rank);
    int64_t *strides = RC_NEW_ARRAY(call->arena, int64_t, 2 * input->rank);
    for (int i = 0; i < input->rank; i++) {
        dims[2 * i] = repeats[i];
        dims[2 * i + 1] = input->dims[i];
        strides[2 * i + 1] = own_strides[i];
    }
    rc_call_return_reshaped(call,
                            rc_tensor_view(call->arena, input, 2 * input->rank, dims, strides, 0));
}

static rc_dim divide_evenly(rc_call *call, rc_dim dim, rc_dim divisor)
{
    if (rc_dim_is_constant(dim) && rc_dim_is_constant(divisor))
        rc_require(call, dim.constant % divisor.constant == 0);
    return rc_dim_floor_div(call->symbols, dim, divisor);
}

static void infer_blocks(rc_call *call)
{
    const rc_fact *input = call->inputs[0];
    rc_dim *dims = rc_call_shape(call, 0, 4);
    rc_dim side = rc_dim_of(rc_call_int(call, "blocksize", 0));
    if (input->rank == RC_NO_RANK || !rc_require(call, input->rank == 4 && side.constant > 0))
        return;
    bool is_to_space = rc_node_is(call->node, RC_OP_DepthToSpace);
    dims[0] = input->dims[0];
    for (int i = 1; i < 4; i++) {
        rc_dim factor = i == 1 ? rc_dim_mul(call->symbols, side, side) : side;
        dims[i] = (i == 1) == is_to_space ? divide_evenly(call, input->dims[i], factor)
                                          : rc_dim_mul(call->symbols, input->dims[i], factor);
    }
}

static void evaluate_blocks(rc_call *call)
{
    const rc_tensor *input = call->inputs[0]->tensor;
    const int64_t *output = rc_call_result_shape(call);
    rc_str mode = rc_call_string(call, "mode", "DCR");
    bool is_depth_first = rc_str_is(mode, "DCR");
    if (!output || !rc_require(call, is_depth_first || rc_str_is(mode, "CRD")))
        return;

    /* Both layouts as six axes. The spatial one is [N, C, H, row, W, column], and `order` says
     * which of those each axis of the deep one is. */
    static const int64_t orders[2][6] = {{0, 1, 3, 5, 2, 4}, {0, 3, 5, 1, 2, 4}};
    const int64_t *order = orders[is_depth_first];
    bool is_to_space = rc_node_is(call->node, RC_OP_DepthToSpace);
    const int64_t *wide = is_to_space ? output : input->dims;
    int64_t side = rc_call_int(call, "blocksize", 0);
    int64_t spatial[] = {wide[0], wide[1], wide[2] / side, side, wide[3] / side, side};
    int64_t deep[6], inverse[6];
    for (int i = 0; i < 6; i++) {
        deep[i] = spatial[order[i]];
        inverse[order[i]] = i;
    }
    const rc_tensor *split = rc_tensor_reshape(call->arena, input, 6, is_to_space ? deep : spatial);
    rc_call_return_reshaped(call,
                            rc_tensor_transpose(call->arena, split, is_to_space ? inverse : order));
}

static void evaluate_reverse_sequence(rc_call *call)
{
    const rc_tensor *input = call->inputs[0]->tensor;
    rc_int_list lengths = rc_call_ints(call, "sequence_lens");
    int64_t batch = rc_call_int(call, "batch_axis", 1), time = rc_call_int(call, "time_axis", 0);
    if (!rc_require(call, input->rank >= 2 && (batch == 0 || batch == 1) && time == 1 - batch &&
                              lengths.count == input->dims[batch]))
        return;
    int64_t run = rc_axes_span(input, 2, input->rank), width = input->dims[1];
    int64_t count = input->count == 0 ? 0 : input->count / run;
    int64_t *offsets = RC_NEW_ARRAY(call->arena, int64_t, count);
    for (int64_t i = 0; i < count; i++) {
        int64_t at[] = {i / width, i % width}, length = lengths.numbers[at[batch]];
        if (!rc_require(call, length >= 0 && length <= input->dims[time]))
            return;
        if (at[time] < length)
            at[time] = length - 1 - at[time];
        offsets[i] = (at[0] * width + at[1]) * run;
    }
    rc_call_return_reshaped(call, rc_tensor_pick(call->arena, input, offsets, count, run));
}

static void evaluate_trilu(rc_call *call)
{
    const rc_tensor *input = call->inputs[0]->tensor;
    rc_int_list k = rc_call_ints(call, "k");
    if (!rc_require(call, input->rank >= 2 && (k.is_absent || k.count == 1)))
        return;
    bool is_upper = rc_call_int(call, "upper", 1);
    int64_t diagonal = k.is_absent ? 0 : k.numbers[0];
    int64_t rows = input->dims[input->rank - 2], columns = input->dims[input->rank - 1];
    int64_t *offsets = RC_NEW_ARRAY(call->arena, int64_t, input->count);
    for (int64_t i = 0; i < input->count; i++) {
        int64_t above = i % columns - i / columns % rows;
        offsets[i] = (is_upper ? above >= diagonal : above <= diagonal) ? i : input->count;
    }
    const rc_tensor *source =
        rc_tensor_append(call->arena, input, rc_tensor_zero(call->arena, input->dtype));
    rc_call_return_reshaped(call, rc_tensor_pick(call->arena, source, offsets, input->count, 1));
}

const rc_family rc_layout_family = {
    [RC_OP_DepthToSpace] = {infer_blocks, evaluate_blocks, 1, rc_bound_max},
    [RC_OP_Expand] = {infer_expand, evaluate_expand, 1, rc_bound_max},
    [RC_OP_ReverseSequence] = {rc_infer_like_input, evaluate_reverse_sequence, 1, rc_bound_max},
    [RC_OP_SpaceToDepth] = {infer_blocks, evaluate_blocks, 1, rc_bound_max},
    [RC_OP_Tile] = {infer_tile, evaluate_tile, 1, rc_bound_max},
    [RC_OP_Transpose] = {infer_transpose, evaluate_transpose, 1, rc_bound_max},
    [RC_OP_Trilu] = {rc_infer_like_input, evaluate_trilu, 1, rc_bound_max},
};
