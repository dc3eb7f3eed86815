/* Decides where each run-time check is made. rules/ascend/checks.rule declares them. */
#include "backend/plan/planner.h"

enum { CHECKED_VALUE, SAFE_VALUE, FLAG }; /* the inputs of a check */

static void replace_uses(rc_value *old, rc_value *value)
{
    while (old->uses)
        rc_node_set_input(old->uses->node, (size_t)(old->uses - old->uses->node->inputs), value);
}

static bool is_proved(const rc_lowering *lowering, const rc_check *check, const rc_value *value)
{
    /* A bound with sources holds only for some inputs. */
    if (value->id >= lowering->bound_count || lowering->bounds[value->id].sources)
        return false;
    double magnitude = lowering->bounds[value->id].magnitude;
    for (size_t i = 0; i < check->count; i++)
        if (-magnitude < (double)check->low[i] || magnitude > (double)check->high[i])
            return false;
    return true;
}

/* A flag is an output of the graph until the kernels are planned, so that it is computed. */
static void add_output(rc_arena *arena, rc_graph *graph, rc_value *value)
{
    rc_values outputs = {0};
    for (size_t i = 0; i < graph->results->input_count; i++)
        RC_PUSH(arena, &outputs, rc_node_input(graph->results, i));
    RC_PUSH(arena, &outputs, value);
    rc_graph_set_outputs(graph, outputs.items, outputs.count);
}

static void place_check(rc_lowering *lowering, rc_node *node)
{
    const rc_attribute *low = rc_node_attribute(node, "low");
    rc_check check = {.node = node->name,
                      .noun = rc_node_attribute(node, "noun")->strings[0],
                      .low = low->ints,
                      .high = rc_node_attribute(node, "high")->ints,
                      .count = low->count};
    rc_value *value = rc_node_input(node, CHECKED_VALUE);
    if (!is_proved(lowering, &check, value)) {
        check.input = rc_viewed_input(lowering, value);
        if (!check.input) {
            add_output(lowering->arena, node->graph, rc_node_input(node, FLAG));
            value = rc_node_input(node, SAFE_VALUE);
        }
        RC_PUSH(lowering->arena, &lowering->checks, check);
    }
    replace_uses(node->outputs[0], value);
}

bool rc_place_checks(rc_lowering *lowering)
{
    bool has_checks = false;
    RC_EACH_NODE (node, lowering->model->graph)
        if (rc_is_primitive(node) && strcmp(node->op->name, "Checked") == 0) {
            place_check(lowering, node);
            has_checks = true;
        }
    return has_checks;
}

void rc_detach_flags(rc_lowering *lowering)
{
    rc_graph *graph = lowering->model->graph;
    rc_values outputs = {0};
    for (size_t i = 0; i < lowering->output_count; i++)
        RC_PUSH(lowering->arena, &outputs, rc_node_input(graph->results, i));
    for (size_t i = 0, next = outputs.count; i < lowering->checks.count; i++)
        if (!lowering->checks.items[i].input)
            lowering->checks.items[i].flag = rc_node_input(graph->results, next++);
    rc_graph_set_outputs(graph, outputs.items, outputs.count);
}
