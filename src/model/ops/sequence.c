/* Sequences and optional values. A sequence's items carry their tensors when it is evaluated, so
 * inference does most of that work too. */
#include "model/ops/move.h"

/* Each insertion copies the items' facts, so inference gives up on longer sequences. */
enum { MAX_INFERRED_ITEMS = 1024 };

static rc_fact *new_sequence(rc_call *call, size_t count)
{
    rc_fact *items = RC_NEW_ARRAY(call->arena, rc_fact, count);
    call->outputs[0] = RC_NO_FACT;
    call->outputs[0].sequence =
        RC_COPY(call->arena, rc_sequence, (&(rc_sequence){count, items}), 1);
    return items;
}

static void done_by_inference(rc_call *call)
{
    (void)call;
}

static void infer_sequence_empty(rc_call *call)
{
    new_sequence(call, 0);
}

static void infer_sequence_construct(rc_call *call)
{
    rc_fact *items = new_sequence(call, call->input_count);
    for (size_t i = 0; i < call->input_count; i++)
        items[i] = *call->inputs[i];
}

/* The operand `position`, in [0, limit). False if it is unknown or invalid. */
static bool position_in(rc_call *call, size_t limit, size_t *position)
{
    rc_int_list given = rc_call_ints(call, "position");
    if (!given.numbers || !rc_require(call, given.is_absent || given.count == 1))
        return false;
    int64_t index = given.is_absent ? (int64_t)limit - 1 : given.numbers[0];
    if (index < 0)
        index += (int64_t)call->inputs[0]->sequence->count;
    *position = (size_t)index;
    return rc_require(call, index >= 0 && *position < limit);
}

static void evaluate_sequence_insert(rc_call *call)
{
    const rc_sequence *old = call->inputs[0]->sequence;
    size_t at;
    if (!old || call->outputs[0].sequence || !position_in(call, old->count + 1, &at))
        return;
    rc_fact *items = new_sequence(call, old->count + 1);
    for (size_t i = 0; i < old->count; i++)
        items[i + (i >= at)] = old->items[i];
    items[at] = *call->inputs[1];
}

static void infer_sequence_insert(rc_call *call)
{
    const rc_sequence *old = call->inputs[0]->sequence;
    if (old && old->count < MAX_INFERRED_ITEMS)
        evaluate_sequence_insert(call);
}

static void infer_sequence_erase(rc_call *call)
{
    const rc_sequence *old = call->inputs[0]->sequence;
    size_t at;
    if (!old || !position_in(call, old->count, &at))
        return;
    rc_fact *items = new_sequence(call, old->count - 1);
    for (size_t i = 0; i + 1 < old->count; i++)
        items[i] = old->items[i + (i >= at)];
}

/* Gives the output what all the items have in common. */
static void infer_any_item(rc_call *call, const rc_sequence *sequence)
{
    const rc_fact *first = &sequence->items[0];
    call->outputs[0].dtype = first->dtype;
    for (size_t k = 0; k < sequence->count; k++)
        if (sequence->items[k].rank != first->rank || first->rank == RC_NO_RANK)
            return;
    rc_dim *dims = rc_call_shape_like(call, 0, first);
    for (size_t k = 1; k < sequence->count; k++)
        for (int i = 0; i < first->rank; i++)
            if (!rc_dim_same(dims[i], sequence->items[k].dims[i]))
                dims[i] = RC_DIM_UNKNOWN;
}

static void infer_sequence_at(rc_call *call)
{
    const rc_sequence *sequence = call->inputs[0]->sequence;
    size_t at;
    if (!sequence)
        call->outputs[0].dtype = call->inputs[0]->dtype;
    else if (position_in(call, sequence->count, &at))
        call->outputs[0] = sequence->items[at];
    else if (sequence->count > 0)
        infer_any_item(call, sequence);
}

static void return_scalar(rc_call *call, rc_dtype dtype, int64_t number)
{
    call->outputs[0] =
        rc_fact_of_tensor(call->arena, rc_tensor_from_ints(call->arena, dtype, 0, NULL, &number));
}

static void infer_sequence_length(rc_call *call)
{
    rc_call_shape(call, 0, 0);
    if (call->inputs[0]->sequence)
        return_scalar(call, RC_I64, (int64_t)call->inputs[0]->sequence->count);
}

/* The lengths of SplitToSequence's parts. The count is -1 if it is unknown or above `limit`. */
static rc_int_list part_lengths(rc_call *call, rc_dim size, int64_t limit)
{
    const rc_fact *split = rc_call_input(call, "split");
    rc_int_list given = rc_call_ints(call, "split"), unknown = {.count = -1};
    if (split && split->rank == 1) {
        rc_dim total = rc_dim_of(0);
        for (int64_t i = 0; i < given.count; i++) {
            rc_call_needs_at_least(call, given.dims[i], 0);
            total = rc_dim_add(call->symbols, total, given.dims[i]);
        }
        if (given.count > 0)
            rc_call_unify(call, total, size);
        return given.count > 0 && given.count <= limit ? given : unknown;
    }
    if (!rc_dim_is_constant(size) || (split && (split->rank != 0 || !given.numbers)))
        return unknown;
    int64_t each = split ? given.numbers[0] : 1;
    if (!rc_require(call, each > 0))
        return unknown;
    int64_t count = rc_dim_ceil_div(call->symbols, size, each).constant;
    if (count > limit)
        return unknown;
    rc_dim *lengths = RC_NEW_ARRAY(call->arena, rc_dim, count);
    for (int64_t i = 0; i < count; i++)
        lengths[i] = rc_dim_of(i + 1 < count ? each : size.constant - i * each);
    return (rc_int_list){.count = count, .dims = lengths};
}

static void split_to_sequence(rc_call *call, const rc_tensor *tensor)
{
    const rc_fact *input = call->inputs[0];
    int axis;
    if (input->rank == RC_NO_RANK ||
        !rc_call_axis(call, rc_call_int(call, "axis", 0), input->rank, &axis))
        return;
    bool keeps_axis = rc_call_int(call, "keepdims", 1);
    const rc_fact *split = rc_call_input(call, "split");
    /* The standard ignores keepdims if there is a split, but ONNX Runtime heeds it for a scalar. */
    if (split && split->rank != 1 && !keeps_axis)
        return;
    rc_int_list lengths =
        part_lengths(call, input->dims[axis], tensor ? INT64_MAX : MAX_INFERRED_ITEMS);
    if (lengths.count < 0 || call->outcome != RC_EVALUATED)
        return;

    rc_fact *items = new_sequence(call, lengths.count);
    for (int64_t k = 0, start = 0; k < lengths.count; k++) {
        rc_dim *dims = RC_NEW_ARRAY(call->arena, rc_dim, input->rank);
        rc_fact *item = &items[k];
        *item = (rc_fact){.dtype = input->dtype, .dims = dims};
        for (int i = 0; i < input->rank; i++)
            if (i != axis || keeps_axis || split)
                dims[item->rank++] = i == axis ? lengths.dims[k] : input->dims[i];
        if (!tensor)
            continue;
        const rc_tensor *part =
            rc_tensor_take(call->arena, tensor, axis, start, lengths.dims[k].constant, 1);
        part = rc_tensor_reshape(call->arena, part, item->rank, rc_fact_shape(call->arena, item));
        if (!part) {
            rc_unsupported(call);
            return;
        }
        *item = rc_fact_of_tensor(call->arena, part);
        start += lengths.dims[k].constant;
    }
}

static void infer_split_to_sequence(rc_call *call)
{
    split_to_sequence(call, NULL);
}

static void evaluate_split_to_sequence(rc_call *call)
{
    split_to_sequence(call, call->inputs[0]->tensor);
}

/* The item with an axis of size 1 put in. */
static const rc_fact *with_new_axis(rc_call *call, const rc_fact *item, int64_t given)
{
    int axis;
    if (item->rank == RC_NO_RANK || !rc_call_axis(call, given, item->rank + 1, &axis))
        return item;
    rc_dim *dims = RC_NEW_ARRAY(call->arena, rc_dim, item->rank + 1);
    for (int i = 0; i <= item->rank; i++)
        dims[i] = i == axis ? rc_dim_of(1) : item->dims[i - (i > axis)];
    rc_fact wider = {.rank = item->rank + 1, .dims = dims, .tensor = item->tensor};
    return RC_COPY(call->arena, rc_fact, &wider, 1);
}

static const rc_fact **parts_to_join(rc_call *call, const rc_sequence *sequence)
{
    int64_t axis = rc_call_int(call, "axis", 0);
    bool is_stack = rc_call_int(call, "new_axis", 0);
    const rc_fact **parts = RC_NEW_ARRAY(call->arena, const rc_fact *, sequence->count);
    for (size_t k = 0; k < sequence->count; k++)
        parts[k] = is_stack ? with_new_axis(call, &sequence->items[k], axis) : &sequence->items[k];
    return parts;
}

static void infer_concat_from_sequence(rc_call *call)
{
    const rc_sequence *sequence = call->inputs[0]->sequence;
    call->outputs[0].dtype = call->inputs[0]->dtype;
    if (!sequence || !rc_require(call, sequence->count > 0))
        return;
    call->outputs[0].dtype = sequence->items[0].dtype;
    rc_call_concat_shape(call, parts_to_join(call, sequence), sequence->count,
                         rc_call_int(call, "axis", 0));
}

static void evaluate_concat_from_sequence(rc_call *call)
{
    const rc_sequence *sequence = call->inputs[0]->sequence;
    if (!sequence || call->outputs[0].rank == RC_NO_RANK)
        return;
    const rc_fact **parts = parts_to_join(call, sequence);
    const rc_tensor **tensors = RC_NEW_ARRAY(call->arena, const rc_tensor *, sequence->count);
    for (size_t k = 0; k < sequence->count; k++)
        tensors[k] = rc_tensor_reshape(call->arena, parts[k]->tensor, parts[k]->rank,
                                       rc_fact_shape(call->arena, parts[k]));
    call->outputs[0].tensor = rc_tensor_concat(call->arena, tensors, sequence->count,
                                               rc_call_checked_axis(call, call->outputs[0].rank));
}

/* Only tensors and sequences have facts, so a value that has any is not an optional. */
static bool is_plain(const rc_fact *fact)
{
    return fact->sequence || fact->rank != RC_NO_RANK;
}

static void infer_optional_get_element(rc_call *call)
{
    if (is_plain(call->inputs[0]))
        call->outputs[0] = *call->inputs[0];
}

static void infer_optional_has_element(rc_call *call)
{
    const rc_fact *input = rc_call_input(call, "input");
    rc_call_shape(call, 0, 0);
    if (!input || is_plain(input))
        return_scalar(call, RC_BOOL, input != NULL);
}

const rc_family rc_sequence_family = {
    [RC_OP_ConcatFromSequence] = {infer_concat_from_sequence, evaluate_concat_from_sequence},
    [RC_OP_OptionalGetElement] = {infer_optional_get_element, done_by_inference},
    [RC_OP_OptionalHasElement] = {infer_optional_has_element, done_by_inference},
    [RC_OP_SequenceAt] = {infer_sequence_at, done_by_inference},
    [RC_OP_SequenceConstruct] = {infer_sequence_construct, done_by_inference},
    [RC_OP_SequenceEmpty] = {infer_sequence_empty, done_by_inference},
    [RC_OP_SequenceErase] = {infer_sequence_erase, done_by_inference},
    [RC_OP_SequenceInsert] = {infer_sequence_insert, evaluate_sequence_insert},
    [RC_OP_SequenceLength] = {infer_sequence_length, done_by_inference},
    [RC_OP_SplitToSequence] = {infer_split_to_sequence, evaluate_split_to_sequence},
};
