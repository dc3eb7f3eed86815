/* Hiding shapes that rewrites have revealed, where a runtime could trip over them as it loads.
 *
 * The inference of a runtime, and of ONNX's checker, is wrong about a few operators, and sees
 * through others that ours does not. There it may find a fault that we cannot remove, such as a
 * false declaration or a branch that cannot run. A computed shape hid that fault in the original.
 */
#include "engine/passes/hide.h"

#include "model/ops/signature.h"

/* ---- What a runtime can see ---- */

static bool is_constant(const rc_value *value)
{
    return value->initializer || rc_node_is(value->producer, RC_OP_Constant);
}

/* The first of the inputs whose contents decide the shape of the node's result. */
static size_t first_shaping_input(const rc_node *node)
{
    switch (node->op ? node->op->id : RC_OP_COUNT) {
    case RC_OP_ConstantOfShape:
    case RC_OP_If:
    case RC_OP_Range:
        return 0;
    case RC_OP_Expand:
    case RC_OP_Pad:
    case RC_OP_Reshape:
    case RC_OP_Resize:
    case RC_OP_Slice:
    case RC_OP_Split:
    case RC_OP_Squeeze:
    case RC_OP_Tile:
    case RC_OP_Unsqueeze:
    case RC_OP_Upsample:
        return 1;
    default:
        return SIZE_MAX;
    }
}

static bool computes_shape(const rc_node *node)
{
    for (size_t i = first_shaping_input(node); i < node->input_count; i++)
        if (node->inputs[i].value && !is_constant(node->inputs[i].value))
            return true;
    return rc_node_is(node, RC_OP_If);
}

static uint8_t input_bit(size_t index)
{
    return (uint8_t)(1U << (index < 7 ? index : 7));
}

static bool mark_inputs(rc_hidden *hidden, const rc_node *node)
{
    for (size_t i = 0; i < node->input_count; i++)
        if (node->inputs[i].value && hidden->values[node->inputs[i].value->id])
            hidden->inputs[node->id] |= input_bit(i);
    return hidden->inputs[node->id];
}

/* Returns whether any of the graph's results is hidden. */
static bool mark_graph(rc_hidden *hidden, const rc_graph *graph, bool has_hidden_inputs)
{
    for (size_t i = 0; i < graph->inputs.count; i++)
        hidden->values[graph->inputs.items[i]->id] = has_hidden_inputs;
    RC_EACH_NODE (node, graph) {
        bool reads_hidden = mark_inputs(hidden, node);
        bool is_hidden = computes_shape(node) || (reads_hidden && !rc_node_is(node, RC_OP_Reshape));
        RC_EACH_SUBGRAPH (subgraph, node)
            is_hidden |= mark_graph(hidden, subgraph, reads_hidden);
        for (size_t i = 0; is_hidden && i < node->output_count; i++)
            if (node->outputs[i])
                hidden->values[node->outputs[i]->id] = true;
    }
    return mark_inputs(hidden, graph->results);
}

static bool is_pool(const rc_node *node)
{
    return rc_node_is(node, RC_OP_AveragePool) || rc_node_is(node, RC_OP_LpPool) ||
           rc_node_is(node, RC_OP_MaxPool);
}

/* A quick test, which most models fail. */
static bool may_need_hiding(const rc_graph *graph)
{
    RC_EACH_NODE (node, graph)
        if (node->has_subgraphs || !node->op || is_pool(node) || rc_node_is(node, RC_OP_Optional))
            return true;
    return false;
}

rc_hidden rc_find_hidden(rc_arena *arena, const rc_model *model, bool has_hidden_inputs)
{
    if (!may_need_hiding(model->graph))
        return (rc_hidden){0};
    rc_hidden hidden = {RC_NEW_ARRAY(arena, bool, model->value_count),
                        RC_NEW_ARRAY(arena, uint8_t, model->node_count), model->node_count};
    mark_graph(&hidden, model->graph, has_hidden_inputs);
    return hidden;
}

/* ---- Hiding ---- */

/* `second` may be NULL, and so may `place`, which stands for the end of the graph. */
static rc_value *add_node(rc_graph *graph, rc_node *place, const char *type, rc_value *first,
                          rc_value *second)
{
    rc_node *node = rc_node_new(graph, second ? 2 : 1, 1);
    rc_node_set_label(node, (rc_label){.type = rc_str_of(type)});
    rc_node_set_input(node, 0, first);
    if (second)
        rc_node_set_input(node, 1, second);
    rc_node_set_output(node, 0, rc_value_new(graph, (rc_str){0}));
    rc_resolve(node, &graph->model->opsets);
    rc_node_link(node, place);
    return node->outputs[0];
}

/* A Reshape to its own shape. ONNX Runtime follows sizes through a Shape, but not an Abs. */
static rc_value *add_hidden_copy(rc_graph *graph, rc_node *place, rc_value *value)
{
    rc_value *shape = add_node(graph, place, "Shape", value, NULL);
    rc_value *copy =
        add_node(graph, place, "Reshape", value, add_node(graph, place, "Abs", shape, NULL));
    copy->fact.dtype = value->fact.dtype;
    graph->model->is_rewritten = true;
    return copy;
}

void rc_hide_input(rc_node *node, size_t index)
{
    rc_node *place = rc_node_is_results(node) ? NULL : node;
    rc_node_set_input(node, index, add_hidden_copy(node->graph, place, rc_node_input(node, index)));
}

/* Hides it from all its users. It keeps its name, by which a foreign subgraph may read it. */
static void hide_result(rc_value *value)
{
    rc_node *producer = value->producer;
    rc_value *plain = rc_value_new(value->graph, (rc_str){0});
    plain->fact = value->fact;
    rc_node_set_output(producer, value->index, plain);
    rc_node_set_output(add_hidden_copy(value->graph, producer->next, plain)->producer, 0, value);
}

static bool can_hide(const rc_value *value)
{
    return value && value->fact.rank > 0 && value->fact.dtype &&
           (value->fact.dtype <= RC_U64 || value->fact.dtype == RC_BF16);
}

/* ---- Where it is needed ---- */

/* ONNX's inference counts a window that starts in the padding, and runtimes do not. */
static bool has_disputed_size(const rc_node *pool)
{
    const rc_fact *x = &pool->inputs[0].value->fact, *y = &pool->outputs[0]->fact;
    for (int i = 2; i < x->rank && x->rank == y->rank; i++)
        if (rc_dim_is_constant(x->dims[i]) && !rc_dim_is_constant(y->dims[i]))
            return true;
    return false;
}

/* ONNX Runtime joins an empty part to others of any size, but its inference refuses to. */
static bool has_misfit_part(const rc_node *concat)
{
    const rc_fact *y = &concat->outputs[0]->fact;
    const rc_attribute *axis = rc_node_attribute(concat, "axis");
    if (!axis || !axis->count || y->rank < 2)
        return false;
    for (int i = 0; i < y->rank; i++) {
        rc_dim seen = RC_DIM_UNKNOWN;
        for (size_t k = 0; k < concat->input_count && (axis->ints[0] - i) % y->rank; k++) {
            const rc_fact *part = &concat->inputs[k].value->fact;
            if (part->rank != y->rank || !rc_dim_is_constant(part->dims[i]))
                continue;
            if (rc_dim_is_constant(seen) && seen.constant != part->dims[i].constant)
                return true;
            seen = part->dims[i];
        }
    }
    return false;
}

static bool is_uninferred(const rc_node *node)
{
    return !node->op || (rc_node_output(node, 0) && node->outputs[0]->fact.rank == RC_NO_RANK);
}

/* Whether a runtime could draw a false or a fatal conclusion from the shapes of the inputs. Only
 * ONNX's checker minds a false declaration, and it does not know ONNX Runtime's own operators. */
static bool must_not_see_inputs(const rc_node *node, bool may_reach_subgraph)
{
    if (node->label->domain.length)
        return is_uninferred(node) &&
               (rc_str_is(node->label->domain, "ai.onnx.ml") ||
                (may_reach_subgraph && rc_str_is(node->label->domain, "com.microsoft")));
    if (!node->op) /* a malformed node, which the checker may read otherwise than a runtime */
        return rc_op_named(node->label->type);
    switch (node->op->id) {
    case RC_OP_Optional: /* The writer corrects the declaration of an output. */
        return node->outputs[0]->use_count > rc_value_is_output(node->outputs[0]);
    case RC_OP_SequenceConstruct:
    case RC_OP_SequenceInsert:
    case RC_OP_SplitToSequence:
        return may_reach_subgraph;
    default:
        return is_pool(node) && has_disputed_size(node);
    }
}

typedef struct hider {
    rc_rewriter *rewriter;
    const rc_hidden *before;
    rc_hidden after; /* found when it is first needed */
    uint32_t value_count;
} hider;

static bool is_revealed(hider *hider, const rc_node *node, size_t index)
{
    const rc_value *value = rc_node_input(node, index);
    if (node->id >= hider->before->node_count || !can_hide(value) ||
        !(hider->before->inputs[node->id] & input_bit(index)))
        return false;
    if (!hider->after.values) {
        rc_model *model = hider->rewriter->model;
        rc_model_sort(model);
        hider->after = rc_find_hidden(hider->rewriter->scratch, model, false);
        hider->value_count = model->value_count;
    }
    return value->id < hider->value_count && !hider->after.values[value->id];
}

/* A runtime takes the sizes of what a Loop collects from its body, even if it may have no turns. */
static void hide_collected(hider *hider, const rc_node *loop)
{
    const rc_graph *body = rc_node_subgraph(loop, 0);
    for (size_t i = loop->input_count > 2 ? loop->input_count - 2 : 0; i < loop->output_count; i++)
        if (can_hide(loop->outputs[i]) && is_revealed(hider, body->results, i + 1))
            hide_result(loop->outputs[i]);
}

static void hide_from_foreign(hider *hider, const rc_node *node)
{
    for (size_t i = 0; i < node->input_count; i++) {
        rc_value *value = node->inputs[i].value;
        if (value && value->producer && !rc_graph_is_foreign(value->graph) &&
            is_revealed(hider, node, i)) {
            hider->after.values[value->id] = true;
            hide_result(value);
        }
    }
}

static void hide_at(hider *hider, rc_node *node, bool may_reach_subgraph)
{
    if (rc_graph_is_foreign(node->graph)) {
        hide_from_foreign(hider, node);
        return;
    }
    if (may_reach_subgraph && rc_node_is(node, RC_OP_Loop))
        hide_collected(hider, node);
    /* The original would not have loaded if a runtime had seen these. */
    bool is_refused = (node->graph->owner && node->graph->invalid_node) ||
                      (rc_node_is(node, RC_OP_Concat) && has_misfit_part(node));
    if (!is_refused && !must_not_see_inputs(node, may_reach_subgraph))
        return;
    for (size_t i = 0; i < node->input_count; i++)
        if (is_refused ? can_hide(node->inputs[i].value) &&
                             (!node->inputs[i].value->initializer || rc_node_is(node, RC_OP_Concat))
                       : is_revealed(hider, node, i))
            rc_hide_input(node, i);
}

void rc_hide_revealed(rc_rewriter *rewriter, const rc_hidden *before)
{
    if (rewriter->settings.only || rewriter->settings.only_pass)
        return;
    hider hider = {.rewriter = rewriter, .before = before};
    rc_nodes nodes = rc_graph_all_nodes(rewriter->scratch, rewriter->model->graph);
    size_t owner_count = 0;
    for (size_t i = 0; i < nodes.count; i++)
        owner_count += nodes.items[i]->has_subgraphs;
    for (size_t i = 0; i < nodes.count; i++)
        if (!nodes.items[i]->stays_on_host)
            hide_at(&hider, nodes.items[i], owner_count > nodes.items[i]->has_subgraphs);
    rc_arena_clear(rewriter->scratch);
}
