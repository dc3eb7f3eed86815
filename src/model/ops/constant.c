/* Constant, in each of its spellings. */
#include "model/ops/call.h"

static const rc_tensor *tensor_of(rc_arena *arena, const rc_attribute *attribute)
{
    int rank = attribute->type > RC_ATTRIBUTE_GRAPH;
    int64_t count = attribute->count;
    switch (rc_item_type_of(attribute)) {
    case RC_ATTRIBUTE_TENSOR:
        return attribute->tensors[0];
    case RC_ATTRIBUTE_INT:
        return rc_tensor_from_ints(arena, RC_I64, rank, &count, attribute->ints);
    case RC_ATTRIBUTE_FLOAT:
        return rc_tensor_store(
            arena, &(rc_tensor){RC_F32, rank, &count, count, .bytes = attribute->floats});
    case RC_ATTRIBUTE_STRING:
        return rc_tensor_store(
            arena, &(rc_tensor){RC_STRING, rank, &count, count, .bytes = attribute->strings});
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
