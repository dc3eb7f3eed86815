/* Checks the invariants that graph.h states. It reads the graph, and changes nothing. */
#include "model/graph/graph.h"

typedef struct verifier {
    rc_arena *arena;
    uint32_t *reads;   /* by value id: how many inputs of linked nodes hold the value */
    uint32_t *pending; /* by node id: the uses of its outputs that have not been peeled off yet */
    const char *problem;
} verifier;

/* Keeps the first problem. Returns `holds`, so that checks which rely on it can be skipped. */
static bool of_node(verifier *v, const rc_node *node, bool holds, const char *complaint)
{
    if (!holds && !v->problem)
        v->problem = rc_format(v->arena, "%s %s",
                               rc_node_is_results(node) ? "the list of a graph's outputs"
                                                        : rc_node_describe(v->arena, node),
                               complaint);
    return holds;
}

static bool of_value(verifier *v, const rc_value *value, bool holds, const char *complaint)
{
    if (!holds && !v->problem)
        v->problem =
            rc_format(v->arena, "value '%s' %s", rc_printable(v->arena, value->name), complaint);
    return holds;
}

static bool is_defined(const rc_value *value)
{
    const rc_node *producer = value->producer;
    return producer ? producer->is_linked && rc_node_output(producer, value->index) == value
                    : value->is_input || value->is_initializer;
}

static void check_inputs(verifier *v, const rc_node *node)
{
    for (size_t i = 0; i < node->input_count; i++) {
        const rc_value *value = node->inputs[i].value;
        if (!value)
            continue;
        v->reads[value->id]++;
        of_node(v, node, node->inputs[i].node == node, "has an input that names another user");
        of_node(v, node, is_defined(value), "reads a value that nothing defines");
        of_node(v, node, rc_graph_contains(value->graph, node->graph),
                "reads a value that is out of its scope");
        of_node(v, node, !value->producer || value->producer->order <= node->order,
                "is ordered before a node that it depends on");
    }
}

static void check_nodes(verifier *v, const rc_graph *graph)
{
    const rc_node *previous = NULL;
    RC_EACH_NODE (node, graph) {
        if (!of_node(v, node, node->is_linked && node->graph == graph && node->previous == previous,
                     "is wrongly linked into its graph"))
            return;
        of_node(v, node, !graph->owner || node->order <= graph->owner->order,
                "is ordered after the node that holds its graph");
        check_inputs(v, node);
        RC_EACH_SUBGRAPH (subgraph, node)
            if (of_node(v, node, subgraph->owner == node, "has a subgraph of another node"))
                check_nodes(v, subgraph);
        previous = node;
    }
    of_node(v, graph->results, graph->last == previous, "follows a node that is not the last");
    check_inputs(v, graph->results);
}

static bool describes(const rc_fact *fact, const rc_tensor *tensor)
{
    bool agrees = fact->dtype == tensor->dtype && fact->rank == tensor->rank;
    for (int i = 0; agrees && i < fact->rank; i++)
        agrees = rc_dim_same(fact->dims[i], rc_dim_of(tensor->dims[i]));
    return agrees;
}

static void check_value(verifier *v, const rc_value *value, const rc_graph *graph)
{
    const rc_fact *fact = &value->fact;
    of_value(v, value, value->graph == graph, "names the wrong graph");
    if (of_value(v, value, fact->rank <= 0 || fact->dims, "has a rank but no dimensions"))
        of_value(v, value, !fact->tensor || describes(fact, fact->tensor),
                 "has a type that differs from its contents");
    of_value(v, value, !fact->elements || rc_fact_count(fact) >= 0, "has elements but no size");

    uint32_t count = 0;
    const rc_use *last = NULL;
    for (const rc_use *use = value->uses; use && count <= value->use_count; use = use->next) {
        of_value(v, value, use->value == value && use->node->is_linked, "lists a use that is gone");
        of_value(v, value, !last || use->previous == last, "has a broken list of uses");
        of_value(v, value,
                 !last || rc_node_is_results(last->node) || !rc_node_is_results(use->node),
                 "lists an output after another use");
        last = use;
        count++;
    }
    of_value(v, value, !last || value->uses->previous == last, "has a broken list of uses");
    of_value(v, value, count == value->use_count && count == v->reads[value->id],
             "does not list each of its uses once");
}

static void check_values(verifier *v, const rc_graph *graph)
{
    for (size_t i = 0; i < graph->inputs.count; i++)
        check_value(v, graph->inputs.items[i], graph);
    for (size_t i = 0; i < graph->initializers.count; i++)
        if (graph->initializers.items[i]->is_initializer)
            check_value(v, graph->initializers.items[i], graph);
    RC_EACH_NODE (node, graph) {
        for (size_t i = 0; i < node->output_count; i++) {
            const rc_value *output = node->outputs[i];
            if (output && of_node(v, node, output->producer == node && output->index == i,
                                  "has an output that names another producer"))
                check_value(v, output, graph);
        }
        RC_EACH_SUBGRAPH (subgraph, node)
            check_values(v, subgraph);
    }
}

/* Orders may tie, so they do not rule out a cycle. This peels off the nodes that no remaining node
 * reads, until none is left or all that are left feed a cycle. */
static void check_acyclic(verifier *v, const rc_graph *graph)
{
    rc_nodes nodes = rc_graph_all_nodes(v->arena, graph), peeled = {0};
    for (size_t i = 0; i < nodes.count; i++)
        for (size_t j = 0; j < nodes.items[i]->input_count; j++) {
            const rc_value *input = nodes.items[i]->inputs[j].value;
            if (input && input->producer)
                v->pending[input->producer->id]++;
        }
    for (size_t i = 0; i < nodes.count; i++)
        if (!v->pending[nodes.items[i]->id])
            RC_PUSH(v->arena, &peeled, nodes.items[i]);
    for (size_t i = 0; i < peeled.count; i++)
        for (size_t j = 0; j < peeled.items[i]->input_count; j++) {
            const rc_value *input = peeled.items[i]->inputs[j].value;
            if (input && input->producer && --v->pending[input->producer->id] == 0)
                RC_PUSH(v->arena, &peeled, input->producer);
        }
    for (size_t i = nodes.count; i-- > 0;)
        of_node(v, nodes.items[i], !v->pending[nodes.items[i]->id], "is in a cycle, or feeds one");
}

const char *rc_graph_verify(rc_arena *arena, const rc_graph *graph)
{
    verifier v = {.arena = arena,
                  .reads = RC_NEW_ARRAY(arena, uint32_t, graph->model->value_count),
                  .pending = RC_NEW_ARRAY(arena, uint32_t, graph->model->node_count)};
    check_nodes(&v, graph);
    if (!v.problem)
        check_values(&v, graph);
    if (!v.problem)
        check_acyclic(&v, graph);
    return v.problem;
}
