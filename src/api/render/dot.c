/* --dot: the graph for Graphviz. New nodes are green, and changed ones yellow. */
#include "api/render/render.h"

#include <inttypes.h>

typedef struct drawing {
    const rc_model *model;
    rc_text *text;
    rc_arena *scratch;
} drawing;

/* One line of a quoted label. Graphviz would interpret backslashes and entities in it. */
static void put_line(drawing *d, const char *line)
{
    for (; *line; line++) {
        if (*line == '&')
            rc_text_printf(d->text, "&amp;");
        else
            rc_text_printf(d->text, *line == '"' || *line == '\\' ? "\\%c" : "%c", *line);
    }
    rc_text_printf(d->text, "\\n");
}

static bool has_own_vertex(const rc_value *value)
{
    return value->producer || (value->is_input && !value->fact.tensor);
}

static void put_port(drawing *d, char kind, const rc_value *value)
{
    rc_text_printf(d->text, "  %c%" PRIu32 " [shape=oval, label=\"", kind, value->id);
    put_line(d, rc_printable(d->scratch, value->name));
    rc_text_printf(d->text, "\"];\n");
}

static void put_node(drawing *d, const rc_node *node)
{
    const char *color = node->wire.length == 0 ? "palegreen" : node->is_edited ? "khaki" : "white";
    rc_text_printf(d->text, "  n%" PRIu32 " [fillcolor=%s, label=\"", node->id, color);
    put_line(d, rc_operator_name(d->scratch, node));
    if (node->name.length)
        put_line(d, rc_printable(d->scratch, node->name));
    for (size_t i = 0; i < node->input_count; i++) {
        const rc_value *input = rc_node_input(node, i);
        if (input && !has_own_vertex(input)) {
            const char *contents = rc_small_contents(d->scratch, input->initializer);
            put_line(d, contents ? contents : rc_value_type(d->scratch, input));
        }
    }
    rc_text_printf(d->text, "\"];\n");
}

static void put_vertices(drawing *d, const rc_graph *graph)
{
    for (size_t i = 0; i < graph->inputs.count; i++)
        if (has_own_vertex(graph->inputs.items[i]))
            put_port(d, 'i', graph->inputs.items[i]);
    RC_EACH_NODE (node, graph) {
        put_node(d, node);
        const rc_graph *inner;
        for (size_t i = 0; (inner = rc_node_subgraph(node, i)); i++) {
            rc_text_printf(d->text, "  subgraph cluster_%" PRIu32 "_%zu {\n", node->id, i);
            put_vertices(d, inner);
            rc_text_printf(d->text, "  }\n");
        }
        rc_arena_clear(d->scratch);
    }
}

static void put_edge(drawing *d, const rc_value *value, char kind, uint32_t target)
{
    if (!value || !has_own_vertex(value))
        return;
    rc_text_printf(d->text, "  %c%" PRIu32 " -> %c%" PRIu32 " [label=\"",
                   value->producer ? 'n' : 'i', value->producer ? value->producer->id : value->id,
                   kind, target);
    put_line(d, rc_value_type(d->scratch, value));
    rc_text_printf(d->text, "\"];\n");
}

/* What a subgraph returns flows into the node that owns it. */
static void put_edges(drawing *d, const rc_node *node)
{
    for (size_t i = 0; i < node->input_count; i++)
        put_edge(d, rc_node_input(node, i), 'n', node->id);
    RC_EACH_SUBGRAPH (inner, node)
        for (size_t j = 0; j < inner->results->input_count; j++)
            put_edge(d, rc_node_input(inner->results, j), 'n', node->id);
    rc_arena_clear(d->scratch);
}

void rc_render_dot(const rc_model *model, rc_text *text)
{
    drawing d = {model, text, rc_arena_new(text->arena)};
    rc_text_printf(text, "digraph {\n"
                         "  node [shape=box, style=filled, fillcolor=white, fontname=sans];\n"
                         "  edge [fontname=sans, fontsize=10];\n");
    put_vertices(&d, model->graph);

    /* Edges come last, since one inside a cluster would pull both of its ends in. */
    rc_nodes nodes = rc_graph_all_nodes(text->arena, model->graph);
    for (size_t i = 0; i < nodes.count; i++)
        put_edges(&d, nodes.items[i]);
    for (size_t i = 0; i < model->graph->results->input_count; i++) {
        const rc_value *output = rc_node_input(model->graph->results, i);
        put_port(&d, 'o', output);
        put_edge(&d, output, 'o', output->id);
    }
    rc_text_printf(text, "}\n");
}
