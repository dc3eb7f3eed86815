/* A stable topological sort: a depth-first search, on a stack of its own, that leaves each node
 * where it is unless an earlier one needs it. */
#include "model/graph/graph.h"

typedef enum mark { UNSEEN, OPEN, PLACED } mark;

typedef struct frame {
    rc_node *node;
    size_t first_need, next_need; /* its own needs are the last in the sorter's list */
} frame;

typedef struct sorter {
    rc_arena *arena;
    unsigned char *marks; /* by node id */
    RC_VECTOR(frame) stack;
    rc_nodes needs; /* what the nodes on the stack, or their subgraphs, read in their own graph */
    uint32_t next_order;
} sorter;

/* Lists the unplaced nodes of `graph` that the node or its subgraphs read. */
static void add_needs(sorter *sorter, const rc_graph *graph, const rc_node *node)
{
    for (size_t i = 0; i < node->input_count; i++) {
        rc_node *needed = node->inputs[i].value ? node->inputs[i].value->producer : NULL;
        if (needed && needed->graph == graph && sorter->marks[needed->id] != PLACED)
            RC_PUSH(sorter->arena, &sorter->needs, needed);
    }
    RC_EACH_SUBGRAPH (subgraph, node) {
        RC_EACH_NODE (inner, subgraph)
            add_needs(sorter, graph, inner);
        add_needs(sorter, graph, subgraph->results);
    }
}

/* The next unplaced node that the one on top of the stack depends on, or NULL. */
static rc_node *next_needed(const sorter *sorter)
{
    frame *top = &sorter->stack.items[sorter->stack.count - 1];
    while (top->next_need < sorter->needs.count) {
        rc_node *needed = sorter->needs.items[top->next_need++];
        if (sorter->marks[needed->id] != PLACED)
            return needed;
    }
    return NULL;
}

static void move_before(rc_node *node, rc_node *place)
{
    rc_graph *graph = node->graph;
    node->previous->next = node->next;
    *(node->next ? &node->next->previous : &graph->last) = node->previous;
    node->previous = place->previous;
    node->next = place;
    *(place->previous ? &place->previous->next : &graph->first) = node;
    place->previous = node;
}

static void open_node(sorter *sorter, rc_node *node)
{
    if (sorter->marks[node->id] == OPEN)
        rc_fail(node->graph->model->context, RC_ERROR_INPUT,
                "the graph has a cycle: %s depends on its own output",
                rc_node_describe(sorter->arena, node));
    sorter->marks[node->id] = OPEN;
    RC_PUSH(sorter->arena, &sorter->stack, (frame){node, sorter->needs.count, sorter->needs.count});
    add_needs(sorter, node->graph, node);
}

static void sort(sorter *sorter, rc_graph *graph);

static void place(sorter *sorter, rc_node *node)
{
    sorter->marks[node->id] = PLACED;
    RC_EACH_SUBGRAPH (subgraph, node)
        sort(sorter, subgraph);
    node->order = sorter->next_order++;
}

/* Every node before `first` is placed already. The stack may hold nodes of outer graphs. */
static void place_with_needs(sorter *sorter, rc_node *first)
{
    size_t outer_count = sorter->stack.count;
    open_node(sorter, first);
    while (sorter->stack.count > outer_count) {
        rc_node *needed = next_needed(sorter);
        if (needed) {
            open_node(sorter, needed);
            continue;
        }
        frame ready = sorter->stack.items[--sorter->stack.count];
        sorter->needs.count = ready.first_need;
        if (ready.node != first)
            move_before(ready.node, first);
        place(sorter, ready.node);
    }
}

static bool has_placed_inputs(const sorter *sorter, const rc_node *node)
{
    for (size_t i = 0; i < node->input_count; i++) {
        const rc_value *input = node->inputs[i].value;
        if (input && input->producer && sorter->marks[input->producer->id] != PLACED)
            return false;
    }
    return !node->has_subgraphs;
}

static void sort(sorter *sorter, rc_graph *graph)
{
    RC_EACH_NODE (node, graph) {
        if (has_placed_inputs(sorter, node))
            place(sorter, node);
        else
            place_with_needs(sorter, node);
    }
}

void rc_graph_sort(rc_graph *graph)
{
    sorter sorter = {.arena = rc_arena_new(graph->model->arena)};
    sorter.marks = rc_alloc(sorter.arena, graph->model->node_count, 1);
    sort(&sorter, graph);
    rc_arena_free(sorter.arena);
}

void rc_model_sort(rc_model *model)
{
    rc_graph_sort(model->graph);
}
