/* Makes the nodes that stay on the host into models of their own. */
#include "backend/plan/planner.h"

enum { FIRST_IR_WITH_CONSTANTS = 4 };

int64_t rc_host_opset(const rc_node *node)
{
    int64_t opset = rc_opset_version(&node->graph->model->opsets, (rc_str){0});
    bool is_standard = node->op && node->op->id < RC_OP_COUNT;
    /* A lowering rule may have built the node, at the newest opset, as one part of another. */
    return is_standard && node->schema != rc_op_schema(node->op, opset) ? node->schema->since
                                                                        : opset;
}

static rc_opsets opsets_for(rc_arena *arena, const rc_node *node)
{
    const rc_opsets *all = &node->graph->model->opsets;
    rc_opsets opsets = {0};
    for (size_t i = 0; i < all->count; i++) {
        rc_opset opset = all->items[i];
        opset.version = opset.domain.length ? opset.version : rc_host_opset(node);
        RC_PUSH(arena, &opsets, opset);
    }
    return opsets;
}

/* The host model's copy of a value, which has the same name. */
static rc_value *copy_of(rc_map *copies, rc_graph *graph, const rc_value *value)
{
    void **slot = rc_map_slot(copies, value->name);
    if (!*slot) {
        rc_value *copy = value->fact.tensor ? rc_value_new_constant(graph, value->fact.tensor)
                                            : rc_value_new(graph, (rc_str){0});
        copy->name = value->name;
        copy->fact = value->fact;
        *slot = copy;
    }
    return *slot;
}

/* Subgraphs are shared, not copied: they refer to outer values by name, and copies keep names. */
static void copy_node(rc_map *copies, rc_graph *graph, const rc_node *node)
{
    rc_values reads = rc_node_reads(graph->model->arena, node);
    for (size_t i = 0; i < reads.count; i++)
        copy_of(copies, graph, reads.items[i])->is_kept = true;

    rc_node *copy = rc_node_clone(graph, node);
    for (size_t i = 0; i < node->input_count; i++)
        if (node->inputs[i].value)
            rc_node_set_input(copy, i, copy_of(copies, graph, node->inputs[i].value));
    for (size_t i = 0; i < node->output_count; i++)
        if (node->outputs[i])
            rc_node_set_output(copy, i, copy_of(copies, graph, node->outputs[i]));
    rc_node_link(copy, NULL);
    copy->has_subgraphs = node->has_subgraphs;
}

rc_model *rc_host_model(rc_arena *arena, const rc_plan *plan, const rc_launch *launch)
{
    rc_model *host = rc_model_new(arena);
    rc_graph *graph = host->graph;
    int64_t ir_version = plan->model->ir_version;
    host->ir_version = ir_version < FIRST_IR_WITH_CONSTANTS ? FIRST_IR_WITH_CONSTANTS : ir_version;
    host->opsets = opsets_for(host->arena, launch->nodes.items[0]);
    host->symbols = plan->model->symbols;
    host->functions = plan->model->functions;
    /* Shared subgraphs are written from the original file, and use the original's value ids. */
    host->wire = plan->model->wire;
    host->value_count = plan->model->value_count;
    graph->name = rc_str_of("host");

    rc_map copies = {.table.arena = host->arena};
    for (size_t i = 0; i < launch->inputs.count; i++) {
        rc_value *input = copy_of(&copies, graph, launch->inputs.items[i]);
        input->is_input = true;
        RC_PUSH(host->arena, &graph->inputs, input);
    }
    for (size_t i = 0; i < launch->nodes.count; i++)
        copy_node(&copies, graph, launch->nodes.items[i]);
    rc_value **outputs = RC_NEW_ARRAY(host->arena, rc_value *, launch->outputs.count);
    for (size_t i = 0; i < launch->outputs.count; i++)
        outputs[i] = copy_of(&copies, graph, launch->outputs.items[i]);
    rc_graph_set_outputs(graph, outputs, launch->outputs.count);
    return host;
}
