/* In IR 3 a subgraph's constants have to be Constant nodes, and before opset 9 those hold only
 * floats. Any other constant that a rewrite has left in a subgraph moves out to the main graph. */
#include "engine/passes/passes.h"

enum { LAST_IR_WITHOUT_CONSTANTS = 3, FIRST_OPSET_WITH_ANY_CONSTANT = 9 };

/* A subgraph cannot return an outer value as it is. */
static void return_copies(rc_graph *graph, const rc_value *value)
{
    for (size_t i = 0; i < graph->results->input_count; i++) {
        if (rc_node_input(graph->results, i) != value)
            continue;
        rc_node *identity = rc_node_new(graph, 1, 1);
        rc_value *copy = rc_value_new(graph, (rc_str){0});
        copy->fact = (rc_fact){value->fact.dtype, value->fact.rank, .dims = value->fact.dims};
        rc_node_set_label(identity, (rc_label){.type = rc_str_of("Identity")});
        rc_node_set_input(identity, 0, rc_node_input(graph->results, i));
        rc_node_set_output(identity, 0, copy);
        rc_resolve(identity, &graph->model->opsets);
        rc_node_link(identity, NULL);
        rc_node_set_input(graph->results, i, copy);
    }
}

static void hoist_from(rc_graph *graph)
{
    rc_model *model = graph->model;
    size_t kept = 0;
    for (size_t i = 0; i < graph->initializers.count; i++) {
        rc_value *value = graph->initializers.items[i];
        if (!value->is_initializer || value->graph != graph)
            continue;
        if (!value->fact.tensor || rc_dtype_is_float(value->fact.dtype)) {
            graph->initializers.items[kept++] = value;
            continue;
        }
        return_copies(graph, value);
        value->graph = model->graph;
        rc_value_rename(value, (rc_str){0});
        RC_PUSH(model->arena, &model->graph->initializers, value);
    }
    graph->initializers.count = kept;
}

void rc_hoist_constants(rc_rewriter *rewriter)
{
    if (rewriter->model->ir_version > LAST_IR_WITHOUT_CONSTANTS ||
        rewriter->build_opset >= FIRST_OPSET_WITH_ANY_CONSTANT)
        return;
    rc_nodes nodes = rc_graph_all_nodes(rewriter->scratch, rewriter->model->graph);
    for (size_t i = 0; i < nodes.count; i++) {
        RC_EACH_SUBGRAPH (subgraph, nodes.items[i])
            if (!rc_graph_is_foreign(subgraph))
                hoist_from(subgraph);
    }
}
