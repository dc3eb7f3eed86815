/* Choosing the next node to visit. A stage sweeps the graph once in topological order, so most of
 * the nodes that a rewrite affects are still waiting, and need no extra visit. */
#include "engine/rewriter.h"

void rc_add_states(rc_rewriter *rewriter)
{
    rc_worklist *list = &rewriter->worklist;
    size_t count = rewriter->model->node_count;
    /* Rewrites will add nodes, and room that is never used costs nothing. */
    size_t room = list->states.items ? count : count + count / 2;
    list->states.items = rc_reserve(rewriter->arena, list->states.items, &list->states.capacity,
                                    room, sizeof(rc_node_state));
    for (size_t i = list->states.count; i < count; i++)
        list->states.items[i] = (rc_node_state){.distance = RC_UNTOUCHED};
    list->states.count = count;
}

/* A node with subgraphs comes twice: first to infer their inputs, and again after their nodes. */
static void list_graph(rc_rewriter *rewriter, const rc_graph *graph, int distance)
{
    rc_nodes *sweep = &rewriter->worklist.sweep;
    RC_EACH_NODE (node, graph) {
        rc_node_state *state = rc_state_of(rewriter, node);
        state->distance = (uint8_t)distance;
        state->is_waiting = state->is_unswept = true;
        RC_PUSH(rewriter->arena, sweep, node);
        RC_EACH_SUBGRAPH (subgraph, node)
            list_graph(rewriter, subgraph, distance);
        if (node->has_subgraphs)
            RC_PUSH(rewriter->arena, sweep, node);
    }
}

void rc_begin_sweep(rc_rewriter *rewriter, int distance)
{
    rc_worklist *list = &rewriter->worklist;
    list->fresh.count = list->sweep.count = list->touched.count = 0;
    list->next_in_sweep = list->next_touched = 0;
    list_graph(rewriter, rewriter->model->graph, distance);

    rc_node **nodes = list->sweep.items;
    for (size_t i = 0, j = list->sweep.count;
         rc_stages[rewriter->stage].sweeps_backwards && i + 1 < j;) {
        rc_node *first = nodes[i];
        nodes[i++] = nodes[--j];
        nodes[j] = first;
    }
}

inline void rc_touch(rc_rewriter *rewriter, rc_node *node, int distance)
{
    if (rc_node_is_results(node)) {
        node = distance == 0 ? node->graph->owner : NULL;
        if (!node)
            return;
    }
    rc_node_state *state = rc_state_of(rewriter, node);
    if (distance < state->distance)
        state->distance = (uint8_t)distance;
    if (!state->is_waiting)
        RC_PUSH(rewriter->arena, &rewriter->worklist.touched, node);
    state->is_waiting = true;
}

__attribute__((noinline)) static void touch_from(rc_rewriter *rewriter, const rc_use *use,
                                                 int distance)
{
    for (; use; use = use->next)
        rc_touch(rewriter, use->node, distance);
}

/* In a sweep the users are nearly always waiting already, so that is tested without a call. */
void rc_touch_users(rc_rewriter *rewriter, const rc_value *value, int distance)
{
    const rc_worklist *list = &rewriter->worklist;
    RC_EACH_USE (use, value) {
        uint32_t id = use->node->id;
        if (id >= list->states.count || !list->states.items[id].is_waiting ||
            distance < list->states.items[id].distance) {
            touch_from(rewriter, use, distance);
            return;
        }
    }
}

void rc_touch_fresh(rc_rewriter *rewriter, rc_node *const *nodes, size_t count)
{
    while (count--) {
        rc_node_state *state = rc_state_of(rewriter, nodes[count]);
        state->distance = 0;
        state->is_waiting = true;
        RC_PUSH(rewriter->arena, &rewriter->worklist.fresh, nodes[count]);
    }
}

/* Takes the next node, and starts to fetch what the coming visits will read: a node, then its
 * lists, then its inputs. Each step reads what the one before has fetched, so it is for a nearer
 * node. */
static inline rc_node *take_next(const rc_nodes *nodes, size_t *position)
{
    enum { INPUTS = 2, LISTS = 4, NODE = 6 };
    rc_node *const *next = nodes->items + (*position)++;
    if (*position + NODE > nodes->count)
        return *next;
    __builtin_prefetch(next[NODE]);
    __builtin_prefetch(&next[NODE]->graph);
    __builtin_prefetch(next[LISTS]->inputs);
    for (size_t i = 0; i < 2 && i < next[INPUTS]->input_count; i++)
        if (next[INPUTS]->inputs[i].value)
            __builtin_prefetch(&next[INPUTS]->inputs[i].value->fact);
    return *next;
}

rc_node *rc_next_node(rc_rewriter *rewriter)
{
    rc_worklist *list = &rewriter->worklist;
    if (list->fresh.count)
        return list->fresh.items[--list->fresh.count];
    if (list->next_in_sweep < list->sweep.count)
        return take_next(&list->sweep, &list->next_in_sweep);
    if (list->next_touched < list->touched.count)
        return take_next(&list->touched, &list->next_touched);
    list->touched.count = list->next_touched = 0;
    return NULL;
}
