/* A Scan of opset 8 runs once for each item of a batch, and later ones have no batch axis. So it
 * becomes an outer Scan over the batch, whose body is the Scan of one item. Rules cannot say this,
 * because they build no subgraphs. */
#include "engine/passes/opset.h"

static rc_value *item_of(rc_graph *graph, const rc_value *batch)
{
    rc_value *item = rc_value_new(graph, (rc_str){0});
    item->fact.dtype = batch ? batch->fact.dtype : RC_NO_DTYPE;
    return item;
}

static rc_node *scan_of_one_item(const rc_node *old, rc_graph *graph)
{
    rc_arena *arena = graph->model->arena;
    rc_node *scan = rc_node_new(graph, old->input_count - 1, old->output_count);
    for (size_t i = 0; i < scan->input_count; i++) {
        rc_value *input = item_of(graph, rc_node_input(old, i + 1));
        input->is_input = true;
        RC_PUSH(arena, &graph->inputs, input);
        rc_node_set_input(scan, i, input);
    }
    for (size_t i = 0; i < scan->output_count; i++)
        rc_node_set_output(scan, i, item_of(graph, old->outputs[i]));
    scan->attributes = RC_COPY(arena, rc_attribute, old->attributes, old->attribute_count);
    scan->attribute_count = old->attribute_count;
    for (size_t i = 0; i < scan->attribute_count; i++)
        if (rc_str_is(scan->attributes[i].name, "directions"))
            scan->attributes[i].name = rc_str_of("scan_input_directions");
    rc_node_subgraph(old, 0)->owner = scan;
    scan->has_subgraphs = true;
    return scan;
}

static void link_scan(rc_rewriter *rewriter, rc_node *scan, rc_node *place)
{
    rc_node_set_label(scan, (rc_label){.type = rc_str_of("Scan")});
    rc_resolve_at(scan, rewriter->build_opset);
    rc_node_link(scan, place);
}

const char *rc_upgrade_batched_scan(rc_rewriter *rewriter, rc_node *node)
{
    if (rc_node_input(node, 0))
        return "later opsets have no sequence_lens";
    if (!rc_node_subgraph(node, 0))
        return "its body is unknown";
    rc_arena *arena = rewriter->model->arena;
    rc_node *outer = rc_node_new(node->graph, node->input_count - 1, node->output_count);
    rc_graph *body = rc_graph_new(rewriter->model, outer);
    rc_node *inner = scan_of_one_item(node, body);
    link_scan(rewriter, inner, NULL);
    rc_graph_set_outputs(body, inner->outputs, inner->output_count);

    int64_t count = outer->input_count;
    rc_attribute attributes[] = {
        {rc_str_of("body"), RC_ATTRIBUTE_GRAPH, 1, .graphs = RC_COPY(arena, rc_graph *, &body, 1)},
        {rc_str_of("num_scan_inputs"), RC_ATTRIBUTE_INT, 1,
         .ints = RC_COPY(arena, int64_t, &count, 1)}};
    outer->attributes = RC_COPY(arena, rc_attribute, attributes, RC_COUNT(attributes));
    outer->attribute_count = RC_COUNT(attributes);
    outer->name = node->name;
    for (size_t i = 0; i < outer->input_count; i++)
        rc_node_set_input(outer, i, rc_node_input(node, i + 1));
    for (size_t i = 0; i < outer->output_count; i++) {
        rc_value *output = node->outputs[i];
        rc_node_set_output(node, i, NULL);
        rc_node_set_output(outer, i, output);
    }
    link_scan(rewriter, outer, node);

    /* The inner Scan has taken the body over, so unlinking must leave it alone. */
    node->attribute_count = 0;
    node->has_subgraphs = false;
    rc_node_unlink(node);
    return NULL;
}
