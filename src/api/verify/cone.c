#include "api/verify/cone.h"

#include <math.h>

#include "model/ops/infer.h"

enum { MAX_CONSTANTS = 6, MAX_CONSTANT_COUNT = 4 };

/* A breadth-first walk. A value is queued again when its dependence grows, so at most twice. */
typedef struct cone_walk {
    rc_arena *arena;
    rc_dependence *marks; /* by value id */
    RC_VECTOR(const rc_value *) queue;
    rc_cone cone;
} cone_walk;

static void visit(cone_walk *w, const rc_value *value, rc_dependence dependence)
{
    if (!value || w->marks[value->id] >= dependence)
        return;
    w->marks[value->id] = dependence;
    RC_PUSH(w->arena, &w->queue, value);
}

static void visit_inputs(cone_walk *w, const rc_node *node, rc_dependence dependence)
{
    for (size_t i = 0; i < node->input_count; i++) {
        const rc_value *input = node->inputs[i].value;
        /* A shape may come from the contents of a later input, as in Reshape and Slice. */
        bool may_give_shape = i > 0 || rc_node_is(node, RC_OP_ConstantOfShape) ||
                              rc_node_is(node, RC_OP_NonZero) || rc_node_is(node, RC_OP_Range);
        bool reads_shape = rc_node_is(node, RC_OP_Shape) || rc_node_is(node, RC_OP_Size);
        visit(w, input, reads_shape ? RC_ON_SHAPE : may_give_shape ? RC_ON_CONTENTS : dependence);
    }
}

static void note_constant(cone_walk *w, const rc_tensor *tensor)
{
    if (!tensor || tensor->count > MAX_CONSTANT_COUNT || !rc_dtype_is_arithmetic(tensor->dtype))
        return;
    const double *numbers = rc_tensor_reals(w->arena, tensor);
    for (int64_t i = 0; i < tensor->count; i++) {
        bool is_new = isfinite(numbers[i]) && w->cone.constants.count < MAX_CONSTANTS;
        for (size_t k = 0; k < w->cone.constants.count; k++)
            is_new &= w->cone.constants.items[k] != numbers[i];
        if (is_new)
            RC_PUSH(w->arena, &w->cone.constants, numbers[i]);
    }
}

static void visit_sources(cone_walk *w, const rc_value *value)
{
    const rc_node *producer = value->producer;
    const rc_graph *graph = value->graph, *main_graph = graph->model->graph;
    rc_fact constant;
    note_constant(w, value->initializer);
    if (rc_node_is(producer, RC_OP_Constant)) {
        if (rc_evaluate_node(w->arena, producer, NULL, &constant) == RC_EVALUATED)
            note_constant(w, constant.tensor);
    } else if (producer) {
        visit_inputs(w, producer, producer->has_subgraphs ? RC_ON_CONTENTS : w->marks[value->id]);
        RC_EACH_SUBGRAPH (subgraph, producer)
            visit_inputs(w, subgraph->results, RC_ON_CONTENTS);
    } else if (value->is_input && graph->owner) {
        visit_inputs(w, graph->owner, RC_ON_CONTENTS);
    } else if (value->is_input &&
               graph != main_graph) { /* a function may be called with anything */
        visit_inputs(w, main_graph->results, RC_ON_CONTENTS);
    }
}

rc_cone rc_cone_of(rc_arena *arena, const rc_node *node)
{
    const rc_model *model = node->graph->model;
    const rc_values *inputs = &model->graph->inputs;
    cone_walk w = {.arena = arena, .marks = RC_NEW_ARRAY(arena, rc_dependence, model->value_count)};
    visit_inputs(&w, node, RC_ON_CONTENTS);
    for (size_t i = 0; i < w.queue.count; i++)
        visit_sources(&w, w.queue.items[i]);

    w.cone.inputs = RC_NEW_ARRAY(arena, rc_dependence, inputs->count);
    for (size_t i = 0; i < inputs->count; i++)
        w.cone.inputs[i] = w.marks[inputs->items[i]->id];
    return w.cone;
}
