/* Follows a cut through a primitive, by the `splits` and `sources` of its declaration. */
#include "backend/loop/loop.h"

rc_slicing rc_cut_along(const rc_fact *fact, int axis)
{
    rc_slicing cut = {1, fact->dims[axis].constant};
    while (++axis < fact->rank)
        cut.stride *= fact->dims[axis].constant;
    return cut;
}

int rc_cut_axis(const rc_fact *fact, rc_slicing cut)
{
    for (int axis = 0; axis < fact->rank && cut.count > 1; axis++) {
        rc_slicing whole = rc_cut_along(fact, axis);
        if (cut.stride % whole.stride == 0 &&
            whole.stride * whole.count % (cut.stride * cut.count) == 0)
            return axis;
    }
    return -1;
}

bool rc_splits(const rc_primitive *primitive, const rc_node *node, rc_slicing cut)
{
    return rc_lists(primitive->splits, rc_cut_axis(&node->outputs[0]->fact, cut));
}

/* The input's axis that the result's axis runs along, or -1. */
static int source_of(const rc_primitive *primitive, const rc_node *node, size_t input, int axis)
{
    const rc_value *operand = rc_node_input(node, input);
    const rc_fact *result = &node->outputs[0]->fact;
    size_t item = input * (size_t)result->rank + (size_t)axis;
    int64_t source = item < primitive->sources.rank ? primitive->sources.lengths[item] : axis;
    return operand && source >= 0 && source < operand->fact.rank &&
                   rc_dim_same(operand->fact.dims[source], result->dims[axis])
               ? (int)source
               : -1;
}

static rc_slicing moved(rc_slicing cut, const rc_fact *from, int from_axis, const rc_fact *to,
                        int to_axis)
{
    int64_t steps = cut.stride / rc_cut_along(from, from_axis).stride;
    return (rc_slicing){steps * rc_cut_along(to, to_axis).stride, cut.count};
}

rc_slicing rc_input_cut(const rc_primitive *primitive, const rc_node *node, size_t input,
                        rc_slicing cut)
{
    const rc_fact *result = &node->outputs[0]->fact;
    int axis = rc_cut_axis(result, cut), source = source_of(primitive, node, input, axis);
    return source < 0 ? (rc_slicing){0}
                      : moved(cut, result, axis, &rc_node_input(node, input)->fact, source);
}

rc_slicing rc_result_cut(const rc_primitive *primitive, const rc_node *node, size_t input,
                         rc_slicing cut)
{
    const rc_fact *operand = &rc_node_input(node, input)->fact, *result = &node->outputs[0]->fact;
    int source = rc_cut_axis(operand, cut);
    for (int axis = 0; axis < result->rank && source >= 0; axis++)
        if (rc_lists(primitive->splits, axis) && source_of(primitive, node, input, axis) == source)
            return moved(cut, operand, source, result, axis);
    return (rc_slicing){0};
}
