/* Naming values. Rewrites make values without names, which get unique ones here at the end. */
#include "model/graph/graph.h"

typedef struct namer {
    rc_arena *scratch;
    rc_map visible;     /* the values in scope, by name */
    bool tracks_scopes; /* names can clash only in a model with subgraphs */
} namer;

/* A new value is named after the node that makes it, or else after the first that uses it. */
static rc_str stem_of(const rc_value *value)
{
    if (value->name.length)
        return value->name;
    const rc_node *node = value->producer ? value->producer
                          : value->uses   ? value->uses->node
                                          : NULL;
    if (node && node->name.length)
        return node->name;
    return value->producer ? node->label->type : rc_str_of("constant");
}

static void give_fresh_name(rc_arena *scratch, rc_value *value)
{
    rc_model *model = value->graph->model;
    enum { LONGEST_STEM = 96 };
    rc_str stem = stem_of(value);
    if (stem.length > LONGEST_STEM)
        stem = rc_str_of("value");
    rc_text name = {.arena = scratch};
    rc_text_add(&name, stem);
    do {
        rc_text_add(&name, rc_str_of("_"));
        rc_text_count(&name, value->id);
    } while (rc_name_may_be_taken(model, rc_text_str(&name)));
    rc_value_rename(value, rc_str_copy(model->arena, rc_text_str(&name)));
    rc_arena_clear(scratch);
}

static void enter(namer *namer, rc_value *value)
{
    if (!value->name.length)
        give_fresh_name(namer->scratch, value);
    if (!namer->tracks_scopes)
        return;
    void **slot = rc_map_slot(&namer->visible, value->name);
    if (!*slot)
        *slot = value;
    else if (*slot != value && !rc_graph_is_foreign(value->graph))
        give_fresh_name(namer->scratch, value);
}

static void leave(namer *namer, rc_value *value)
{
    if (namer->tracks_scopes && rc_map_get(&namer->visible, value->name) == value)
        *rc_map_slot(&namer->visible, value->name) = NULL;
}

static void each_value(namer *namer, const rc_graph *graph, void visit(struct namer *, rc_value *))
{
    for (size_t i = 0; i < graph->inputs.count; i++)
        visit(namer, graph->inputs.items[i]);
    for (size_t i = 0; i < graph->initializers.count; i++)
        if (graph->initializers.items[i]->is_initializer)
            visit(namer, graph->initializers.items[i]);
    RC_EACH_NODE (node, graph)
        for (size_t i = 0; i < node->output_count; i++)
            if (node->outputs[i])
                visit(namer, node->outputs[i]);
}

static void name_graph(namer *namer, const rc_graph *graph)
{
    each_value(namer, graph, enter);
    if (!namer->tracks_scopes)
        return;
    RC_EACH_NODE (node, graph) {
        RC_EACH_SUBGRAPH (subgraph, node)
            name_graph(namer, subgraph);
    }
    if (graph->owner)
        each_value(namer, graph, leave);
}

void rc_graph_name_values(rc_graph *graph)
{
    rc_arena *arena = rc_arena_new(graph->model->arena);
    namer namer = {.scratch = rc_arena_new(arena), .visible.table.arena = arena};
    if (rc_may_have_subgraphs(graph->model))
        RC_EACH_NODE (node, graph)
            namer.tracks_scopes |= node->has_subgraphs;
    name_graph(&namer, graph);
    rc_arena_free(arena);
}

void rc_model_name_values(rc_model *model)
{
    rc_graph_name_values(model->graph);
}
