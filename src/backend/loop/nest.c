/* Finds the loop that each node is in, and an order that keeps each loop's nodes together. */
#include "backend/loop/loop.h"

const rc_kernel_loop *rc_loop_toward(const rc_kernel_loop *outer, const rc_kernel_loop *loop)
{
    while (loop && loop->parent != outer)
        loop = loop->parent;
    return loop;
}

int64_t rc_unrolled_copies(const rc_kernel_loop *loop)
{
    int64_t copies = 1;
    for (; loop; loop = loop->parent)
        copies *= loop->is_unrolled ? loop->size.constant : 1;
    return copies;
}

static const rc_kernel_loop *scope_of(const rc_body *body, const rc_value *value)
{
    const rc_primitive *producer =
        value && value->producer ? rc_primitive_in(body, value->producer) : NULL;
    if (producer && producer->role == RC_HOLDS_STATE)
        return body->loops.items[0];
    return !producer                        ? NULL
           : producer->role == RC_ENDS_LOOP ? producer->loop->parent
                                            : producer->loop;
}

static const rc_kernel_loop *deepest_needed(const rc_body *body, const rc_node *node)
{
    rc_loop_role role = rc_primitive_in(body, node)->role;
    if (role == RC_BEGINS_LOOP || role == RC_ENDS_LOOP) {
        const rc_attribute *number = rc_node_attribute(node, "loop"); /* a recurrence has none */
        return body->loops.items[number ? number->ints[0] : 0];
    }
    const rc_kernel_loop *loop = NULL;
    for (size_t i = 0; i < node->input_count; i++) {
        const rc_kernel_loop *scope = scope_of(body, rc_node_input(node, i));
        loop = rc_loop_toward(loop, scope) ? scope : loop;
    }
    return loop;
}

/* A large mask goes into the loop of its users, where a further loop can make it in blocks. */
static void sink_if_cheap(const rc_body *body, const bool *is_cheap, const rc_node *node)
{
    rc_primitive *primitive = rc_primitive_in(body, node);
    const rc_value *result = node->outputs[0];
    if (!is_cheap[node->id] || !rc_is_large(&body->planner->plan->target, result))
        return;
    const rc_kernel_loop *loop = NULL;
    RC_EACH_USE (use, result) {
        const rc_primitive *user =
            rc_node_is_results(use->node) ? NULL : rc_primitive_in(body, use->node);
        if (!user || !user->loop || user->role != RC_COMPUTES || (loop && loop != user->loop))
            return;
        loop = user->loop;
    }
    if (loop && loop->block == 1)
        primitive->loop = loop;
}

typedef struct arrangement {
    rc_body *body;
    bool *is_placed; /* by node id */
} arrangement;

static bool is_within(const rc_body *body, const rc_node *node, const rc_kernel_loop *loop)
{
    const rc_kernel_loop *own = rc_primitive_in(body, node)->loop;
    return own == loop || rc_loop_toward(loop, own);
}

/* Whether all that the node reads from outside `loop` is placed; with no loop, all that it reads.
 */
static bool has_operands(const arrangement *a, const rc_node *node, const rc_kernel_loop *loop)
{
    for (size_t i = 0; i < node->input_count; i++) {
        const rc_node *producer = node->inputs[i].value ? node->inputs[i].value->producer : NULL;
        if (producer && !a->is_placed[producer->id] &&
            !(loop && is_within(a->body, producer, loop)))
            return false;
    }
    return true;
}

static bool can_begin(const arrangement *a, const rc_kernel_loop *loop)
{
    RC_EACH_NODE (node, a->body->graph)
        if (is_within(a->body, node, loop) && !has_operands(a, node, loop))
            return false;
    return true;
}

static void place_block(const arrangement *a, const rc_kernel_loop *loop)
{
    rc_body *body = a->body;
    for (size_t before = SIZE_MAX; before != body->order.count;) {
        before = body->order.count;
        const rc_kernel_loop *waiting = NULL;
        RC_EACH_NODE (node, body->graph) {
            if (a->is_placed[node->id] || !is_within(body, node, loop))
                continue;
            const rc_kernel_loop *inner = rc_loop_toward(loop, rc_primitive_in(body, node)->loop);
            if (!inner && has_operands(a, node, NULL)) {
                a->is_placed[node->id] = true;
                RC_PUSH(body->arena, &body->order, node);
            } else if (inner && inner != waiting && can_begin(a, waiting = inner)) {
                place_block(a, inner);
            }
        }
    }
}

void rc_nest(rc_body *body)
{
    rc_arena *scratch = rc_arena_new(body->arena);
    RC_EACH_NODE (node, body->graph)
        rc_primitive_in(body, node)->loop = deepest_needed(body, node);
    const bool *is_cheap =
        rc_find_cheap(scratch, &body->planner->plan->target, body->graph, body->primitives.items);
    for (const rc_node *node = body->graph->last; node; node = node->previous)
        sink_if_cheap(body, is_cheap, node);
    body->order.count = 0;
    place_block(&(arrangement){body, RC_NEW_ARRAY(scratch, bool, body->graph->model->node_count)},
                NULL);
    rc_arena_free(scratch);
}

double rc_iterations(const rc_kernel_loop *loop)
{
    return loop ? (double)loop->most_iterations * rc_iterations(loop->parent) : 1;
}
