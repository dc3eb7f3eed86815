/* A stable topological sort: a depth-first search, on a stack of its own, that leaves each node
 * where it is unless an earlier one needs it. */
#include "model/graph/graph.h"

typedef enum mark { UNSEEN, OPEN, PLACED } mark;

typedef struct frame {
    rc_node *node;
    size_t next_input;
} frame;

typedef struct sorter {
    rc_arena *arena;
    unsigned char *marks; /* by node id */
    rc_nodes *captured;   /* by node id: the producers of outer values that its subgraphs read */
    RC_VECTOR(frame) stack;
    uint32_t next_order;
} sorter;

static void note_captures(sorter *sorter, const rc_node *node)
{
    for (size_t i = 0; i < node->input_count; i++) {
        const rc_value *value = node->inputs[i].value;
        if (!value || !value->producer || value->graph == node->graph)
            continue;
        const rc_node *owner = node->graph->owner;
        while (owner && owner->graph != value->graph)
            owner = owner->graph->owner;
        if (!owner)
            continue;
        if (!sorter->captured)
            sorter->captured =
                RC_NEW_ARRAY(sorter->arena, rc_nodes, node->graph->model->node_count);
        RC_PUSH(sorter->arena, &sorter->captured[owner->id], value->producer);
    }
}

static void find_captures(sorter *sorter, const rc_node *owner)
{
    RC_EACH_SUBGRAPH (graph, owner) {
        RC_EACH_NODE (node, graph) {
            note_captures(sorter, node);
            find_captures(sorter, node);
        }
        note_captures(sorter, graph->results);
    }
}

/* The next unplaced node of the same graph that the frame's node depends on, or NULL. */
static rc_node *next_needed(const sorter *sorter, frame *frame)
{
    const rc_node *node = frame->node;
    rc_nodes captured = sorter->captured ? sorter->captured[node->id] : (rc_nodes){0};
    while (frame->next_input < node->input_count + captured.count) {
        size_t i = frame->next_input++;
        const rc_value *input = rc_node_input(node, i);
        rc_node *needed = input ? input->producer : NULL;
        if (i >= node->input_count)
            needed = captured.items[i - node->input_count];
        if (needed && needed->graph == node->graph && sorter->marks[needed->id] != PLACED)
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
    RC_PUSH(sorter->arena, &sorter->stack, (frame){node, 0});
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
        rc_node *needed = next_needed(sorter, &sorter->stack.items[sorter->stack.count - 1]);
        if (needed) {
            open_node(sorter, needed);
            continue;
        }
        rc_node *ready = sorter->stack.items[--sorter->stack.count].node;
        if (ready != first)
            move_before(ready, first);
        place(sorter, ready);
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
    if (rc_may_have_subgraphs(graph->model))
        RC_EACH_NODE (node, graph)
            find_captures(&sorter, node);
    sort(&sorter, graph);
    rc_arena_free(sorter.arena);
}

void rc_model_sort(rc_model *model)
{
    rc_graph_sort(model->graph);
}
