/* Finds the caches of declared operators, which name them alike: the output `present_key` of one
 * run is the input `past_key` of the next. */
#include "backend/plan/planner.h"

/* Whether the present can be given as the past, within the bounds of the past's free sizes. */
static bool can_follow(const rc_fact *past, const rc_fact *present)
{
    if (past->dtype != present->dtype || past->rank != present->rank || past->rank == RC_NO_RANK)
        return false;
    for (int axis = 0; axis < past->rank; axis++)
        if (rc_dim_is_constant(past->dims[axis]) &&
            !rc_dim_same(past->dims[axis], present->dims[axis]))
            return false;
    return true;
}

static const rc_value *past_of(rc_arena *arena, const rc_value *present)
{
    static const char prefix[] = "present";
    const rc_node *node = present->producer;
    if (!node || !node->meaning)
        return NULL;
    const char *name = node->op->outputs[present->index].name;
    if (!name || strncmp(name, prefix, strlen(prefix)) != 0)
        return NULL;
    int operand = rc_op_operand(node->op, rc_format(arena, "past%s", name + strlen(prefix)));
    const rc_use *use = operand < 0 ? NULL : rc_node_operand(node, operand).inputs;
    const rc_value *past = use ? use->value : NULL;
    return past && past->is_input && !past->initializer && can_follow(&past->fact, &present->fact)
               ? past
               : NULL;
}

const rc_value **rc_find_pasts(rc_arena *arena, const rc_graph *graph)
{
    const rc_value **pasts = RC_NEW_ARRAY(arena, const rc_value *, graph->results->input_count);
    for (size_t i = 0; i < graph->results->input_count; i++)
        pasts[i] = past_of(arena, rc_node_input(graph->results, i));
    return pasts;
}
