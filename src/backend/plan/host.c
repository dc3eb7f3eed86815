/* Makes the nodes that stay on the host into models of their own. */
#include "backend/plan/planner.h"

enum { FIRST_IR_WITH_CONSTANTS = 4 };

int64_t rc_host_opset(const rc_node *node)
{
    int64_t opset = rc_opset_version(&node->graph->model->opsets, (rc_str){0});
    bool is_standard = node->op && node->op->id < RC_OP_COUNT;
    /* A rule may have built it, at the newest opset, on the way to something that it could not. */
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

/* The piece's own version of a value, which has the same name. */
static rc_value *twin_of(rc_map *twins, rc_graph *graph, const rc_value *value)
{
    void **slot = rc_map_slot(twins, value->name);
    if (!*slot) {
        rc_value *twin = value->fact.tensor ? rc_value_new_constant(graph, value->fact.tensor)
                                            : rc_value_new(graph, (rc_str){0});
        twin->name = value->name;
        twin->fact = value->fact;
        *slot = twin;
    }
    return *slot;
}

/* Subgraphs are borrowed. They are written with the names of what they use, which is enough. */
static void copy_node(rc_map *twins, rc_graph *graph, const rc_node *node)
{
    rc_values reads = rc_node_reads(graph->model->arena, node);
    for (size_t i = 0; i < reads.count; i++)
        twin_of(twins, graph, reads.items[i])->is_kept = true;

    rc_node *copy = rc_node_clone(graph, node);
    for (size_t i = 0; i < node->input_count; i++)
        if (node->inputs[i].value)
            rc_node_set_input(copy, i, twin_of(twins, graph, node->inputs[i].value));
    for (size_t i = 0; i < node->output_count; i++)
        if (node->outputs[i])
            rc_node_set_output(copy, i, twin_of(twins, graph, node->outputs[i]));
    rc_node_link(copy, NULL);
    copy->has_subgraphs = node->has_subgraphs;
}

rc_model *rc_host_model(rc_arena *arena, const rc_plan *plan, const rc_launch *launch)
{
    rc_model *piece = rc_model_new(arena);
    rc_graph *graph = piece->graph;
    int64_t ir_version = plan->model->ir_version;
    piece->ir_version = ir_version < FIRST_IR_WITH_CONSTANTS ? FIRST_IR_WITH_CONSTANTS : ir_version;
    piece->opsets = opsets_for(piece->arena, launch->nodes.items[0]);
    piece->symbols = plan->model->symbols;
    piece->functions = plan->model->functions;
    /* Borrowed subgraphs lie in the model's file, and their values have its ids. */
    piece->wire = plan->model->wire;
    piece->value_count = plan->model->value_count;
    graph->name = rc_str_of("host");

    rc_map twins = {.table.arena = piece->arena};
    for (size_t i = 0; i < launch->inputs.count; i++) {
        rc_value *input = twin_of(&twins, graph, launch->inputs.items[i]);
        input->is_input = true;
        RC_PUSH(piece->arena, &graph->inputs, input);
    }
    for (size_t i = 0; i < launch->nodes.count; i++)
        copy_node(&twins, graph, launch->nodes.items[i]);
    rc_value **outputs = RC_NEW_ARRAY(piece->arena, rc_value *, launch->outputs.count);
    for (size_t i = 0; i < launch->outputs.count; i++)
        outputs[i] = twin_of(&twins, graph, launch->outputs.items[i]);
    rc_graph_set_outputs(graph, outputs, launch->outputs.count);
    return piece;
}
