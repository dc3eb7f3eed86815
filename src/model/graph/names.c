/* Naming values. Rewrites make values without names, which get unique ones here at the end. */
#include "model/graph/graph.h"

typedef struct namer {
    rc_arena *arena, *scratch;
    rc_map visible;   /* by name, the values in scope that have a namesake */
    rc_nodes owners;  /* a stack of the nodes whose subgraphs are still to be named */
    rc_values shared; /* a stack of the values in `visible` */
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
    rc_value_rename(value, rc_str_copy(model->wire_arena, rc_text_str(&name)));
    rc_arena_clear(scratch);
}

static void enter(namer *namer, rc_value *value)
{
    if (!value->name.length)
        give_fresh_name(namer->scratch, value);
    if (!value->has_namesake)
        return;
    void **slot = rc_map_slot(&namer->visible, value->name);
    if (!*slot) {
        *slot = value;
        RC_PUSH(namer->arena, &namer->shared, value);
    } else if (*slot != value && !rc_graph_is_foreign(value->graph)) {
        give_fresh_name(namer->scratch, value);
    }
}

static void name_graph(namer *namer, const rc_graph *graph)
{
    size_t outer_owners = namer->owners.count, outer_shared = namer->shared.count;
    for (size_t i = 0; i < graph->inputs.count; i++)
        enter(namer, graph->inputs.items[i]);
    for (size_t i = 0; i < graph->initializers.count; i++)
        if (graph->initializers.items[i]->is_initializer)
            enter(namer, graph->initializers.items[i]);
    RC_EACH_NODE (node, graph) {
        for (size_t i = 0; i < node->output_count; i++)
            if (node->outputs[i])
                enter(namer, node->outputs[i]);
        if (node->has_subgraphs)
            RC_PUSH(namer->arena, &namer->owners, node);
    }
    for (size_t i = outer_owners; i < namer->owners.count; i++)
        RC_EACH_SUBGRAPH (subgraph, namer->owners.items[i])
            name_graph(namer, subgraph);
    namer->owners.count = outer_owners;
    while (namer->shared.count > outer_shared)
        *rc_map_slot(&namer->visible, namer->shared.items[--namer->shared.count]->name) = NULL;
}

void rc_graph_name_values(rc_graph *graph)
{
    rc_arena *arena = rc_arena_new(graph->model->arena);
    name_graph(&(namer){arena, rc_arena_new(arena), .visible.table.arena = arena}, graph);
    rc_arena_free(arena);
}

void rc_model_name_values(rc_model *model)
{
    rc_graph_name_values(model->graph);
}
