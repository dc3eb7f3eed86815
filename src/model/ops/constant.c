/* Constant, in each of its spellings. */
#include "model/ops/call.h"

static const rc_tensor *tensor_of(rc_arena *arena, const rc_attribute *attribute)
{
    int rank = attribute->type > RC_ATTRIBUTE_GRAPH;
    int64_t count = attribute->count;
    rc_tensor made = {.rank = rank, .dims = RC_COPY(arena, int64_t, &count, 1), .count = count};
    switch (attribute->type) {
    case RC_ATTRIBUTE_TENSOR:
        return attribute->tensors[0];
    case RC_ATTRIBUTE_INT:
    case RC_ATTRIBUTE_INTS:
        return rc_tensor_from_ints(arena, RC_I64, rank, &count, attribute->ints);
    case RC_ATTRIBUTE_FLOAT:
    case RC_ATTRIBUTE_FLOATS:
        made.dtype = RC_F32;
        made.bytes = RC_COPY(arena, float, attribute->floats, count);
        return RC_COPY(arena, rc_tensor, &made, 1);
    case RC_ATTRIBUTE_STRING:
    case RC_ATTRIBUTE_STRINGS:
        made.dtype = RC_STRING;
        made.bytes = RC_COPY(arena, rc_str, attribute->strings, count);
        return RC_COPY(arena, rc_tensor, &made, 1);
    default:
        return NULL;
    }
}

static void find_constant(rc_call *call)
{
    if (!rc_require(call, call->node->attribute_count == 1))
        return;
    const rc_tensor *tensor = tensor_of(call->arena, &call->node->attributes[0]);
    if (tensor)
        call->outputs[0] = rc_fact_of_tensor(call->arena, tensor);
}

const rc_family rc_constant_family = {
    [RC_OP_Constant] = {.infer = find_constant, .evaluate = find_constant},
};
