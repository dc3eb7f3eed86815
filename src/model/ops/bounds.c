/* The bounds that several families of operators share. */
#include <math.h>

#include "model/ops/call.h"

static rc_bound_function *function_for(const rc_node *node)
{
    const rc_behavior *behavior = node->op ? rc_behavior_of(node->op) : NULL;
    return behavior && rc_node_input(node, 0) ? behavior->bounds : NULL;
}

rc_bound rc_node_bound(const rc_node *node, const rc_bound *bounds)
{
    rc_bound_function *function = function_for(node);
    return function ? function(node, bounds) : (rc_bound){INFINITY, 0};
}

bool rc_is_data_input(const rc_node *node, size_t input)
{
    if (!input || !rc_node_input(node, input) || !function_for(node))
        return rc_node_input(node, input);
    int operand = rc_schema_input(node->op, node->schema, input);
    return operand >= 0 &&
           node->schema->operands[operand].type_variable == node->schema->outputs[0].type_variable;
}

rc_bound rc_bound_max(const rc_node *node, const rc_bound *bounds)
{
    rc_bound largest = {0};
    for (size_t i = 0; i < node->input_count; i++)
        if (rc_is_data_input(node, i)) {
            rc_bound input = bounds[rc_node_input(node, i)->id];
            largest.magnitude = fmax(largest.magnitude, input.magnitude);
            largest.sources |= input.sources;
        }
    return largest;
}

rc_bound rc_bound_sum(const rc_node *node, const rc_bound *bounds)
{
    rc_bound a = bounds[rc_node_input(node, 0)->id], b = bounds[rc_node_input(node, 1)->id];
    return (rc_bound){a.magnitude + b.magnitude, a.sources | b.sources};
}

rc_bound rc_bound_product(const rc_node *node, const rc_bound *bounds)
{
    rc_bound a = bounds[rc_node_input(node, 0)->id], b = bounds[rc_node_input(node, 1)->id];
    return (rc_bound){a.magnitude * b.magnitude, a.sources | b.sources};
}

double rc_longest_axis(const rc_value *value)
{
    double longest = value->fact.rank == RC_NO_RANK ? INFINITY : 1;
    for (int axis = 0; axis < value->fact.rank; axis++) {
        rc_dim dim = value->fact.dims[axis];
        longest = fmax(longest, rc_dim_is_constant(dim) ? (double)dim.constant : INFINITY);
    }
    return longest;
}
