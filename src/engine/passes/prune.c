/* Removing the outputs of an If or a Loop that nothing uses, with all that only they need. */
#include "engine/passes/passes.h"
#include "model/onnx/declared.h"
#include "model/ops/apply.h"
#include "model/ops/control.h"

/* A Loop's inputs and its body's begin with the count and the condition, and the body's results
 * with the condition. */
enum { FIRST_INPUT = 2, FIRST_RESULT = 1 };

typedef struct search {
    rc_arena *arena;
    const rc_graph *body;
    rc_values stack;
    rc_map seen;
} search;

static void need(search *s, rc_value *value)
{
    if (!value || value->graph != s->body)
        return;
    void **slot = rc_map_slot(&s->seen, (rc_str){(const char *)&value->id, sizeof value->id});
    if (!*slot)
        RC_PUSH(s->arena, &s->stack, value);
    *slot = value;
}

static void need_inputs(search *s, const rc_node *node)
{
    for (size_t i = 0; i < node->input_count; i++)
        need(s, node->inputs[i].value);
    const rc_graph *subgraph;
    for (size_t i = 0; (subgraph = rc_node_subgraph(node, i)); i++) {
        RC_EACH_NODE (inner, subgraph)
            need_inputs(s, inner);
        need_inputs(s, subgraph->results);
    }
}

/* Whether it would outlast the results that it leads to. */
static bool stays_anyway(const rc_node *node)
{
    for (size_t i = 0; i < node->output_count; i++)
        if (node->outputs[i] && node->outputs[i]->is_kept)
            return true;
    return !node->op || rc_node_is_dead(node);
}

/* A carried value is needed too if a later iteration reads it for a result that is. */
static void find_needed_carried(rc_arena *arena, const rc_graph *body, size_t output_count,
                                bool *is_needed)
{
    search s = {arena, body, .seen.table.arena = arena};
    need(&s, rc_node_input(body->results, 0));
    for (size_t i = 0; i < output_count; i++) {
        is_needed[i] |=
            FIRST_INPUT + i < body->inputs.count && body->inputs.items[FIRST_INPUT + i]->is_kept;
        if (is_needed[i])
            need(&s, rc_node_input(body->results, FIRST_RESULT + i));
    }
    RC_EACH_NODE (node, body)
        if (stays_anyway(node))
            need_inputs(&s, node);
    while (s.stack.count) {
        const rc_value *value = s.stack.items[--s.stack.count];
        if (value->producer)
            need_inputs(&s, value->producer);
        for (size_t i = 0; value->is_input && FIRST_INPUT + i < body->inputs.count; i++) {
            if (body->inputs.items[FIRST_INPUT + i] == value) {
                is_needed[i] = true;
                need(&s, rc_node_input(body->results, FIRST_RESULT + i));
            }
        }
    }
}

/* Removes those inputs from `first` on that are not needed, and adds them to `dropped`. */
static void drop_inputs(rc_arena *arena, rc_node *node, size_t first, const bool *is_needed,
                        rc_values *dropped)
{
    size_t kept = first;
    for (size_t i = first; i < node->input_count; i++) {
        rc_value *value = node->inputs[i].value;
        rc_node_set_input(node, i, NULL);
        if (is_needed[i - first])
            rc_node_set_input(node, kept++, value);
        else
            RC_PUSH(arena, dropped, value);
    }
    node->input_count = (uint32_t)kept;
}

static void drop_outputs(rc_node *node, const bool *is_needed)
{
    size_t kept = 0;
    for (size_t i = 0; i < node->output_count; i++) {
        rc_value *value = node->outputs[i];
        rc_node_set_output(node, i, NULL);
        if (is_needed[i])
            rc_node_set_output(node, kept++, value);
        else if (value)
            value->producer = NULL;
    }
    node->output_count = (uint32_t)kept;
}

static void drop_body_inputs(rc_graph *body, const bool *is_needed)
{
    size_t kept = FIRST_INPUT;
    for (size_t i = FIRST_INPUT; i < body->inputs.count; i++)
        if (is_needed[i - FIRST_INPUT])
            body->inputs.items[kept++] = body->inputs.items[i];
    body->inputs.count = kept;
}

static bool is_prunable_loop(rc_arena *arena, const rc_node *node)
{
    rc_call call = rc_call_new(arena, node, NULL);
    rc_loop loop;
    return rc_node_is(node, RC_OP_Loop) && rc_loop_of(&call, &loop);
}

static bool needs_all(const bool *is_needed, size_t count)
{
    return !memchr(is_needed, false, count);
}

bool rc_prune_outputs(rc_rewriter *rewriter, rc_node *node)
{
    enum { LOOPS_NEED_NOT_CARRY = 11 };
    if (!node->has_subgraphs || rc_node_is_dead(node))
        return false;
    rc_arena *arena = rewriter->scratch;
    bool is_loop = is_prunable_loop(arena, node);
    if (!is_loop && !(rc_if_branch(node, true) && rc_if_branch(node, false)))
        return false;
    bool *is_needed = RC_NEW_ARRAY(arena, bool, node->output_count);
    for (size_t i = 0; i < node->output_count; i++)
        is_needed[i] = rc_value_is_used(node->outputs[i]);
    is_needed[0] |= is_loop && rewriter->opset < LOOPS_NEED_NOT_CARRY;
    if (is_loop && !needs_all(is_needed, node->output_count))
        find_needed_carried(arena, rc_node_subgraph(node, 0), node->output_count, is_needed);
    if (needs_all(is_needed, node->output_count))
        return false;

    rc_record_on_node(rewriter, RC_PASS_DEAD_NODES, node);
    rc_values dropped = {0};
    rc_graph *graph;
    for (size_t i = 0; (graph = rc_node_subgraph(node, i)); i++) {
        size_t first = is_loop ? FIRST_RESULT : 0;
        rc_onnx_drop_outputs(graph, first, is_needed);
        drop_inputs(arena, graph->results, first, is_needed, &dropped);
    }
    if (is_loop) {
        drop_body_inputs(rc_node_subgraph(node, 0), is_needed);
        drop_inputs(arena, node, FIRST_INPUT, is_needed, &dropped);
    }
    drop_outputs(node, is_needed);
    for (size_t i = 0; i < dropped.count; i++)
        rc_remove_if_unused(rewriter, dropped.items[i]);
    return false;
}
