/* Replacing the nodes of declared operators by their meanings, so that they can be lowered. */
#include "engine/passes/passes.h"
#include "model/ops/infer.h"

bool rc_has_meaning(const rc_node *node)
{
    return node->meaning && node->op->domain;
}

static bool is_sized(const rc_value *value)
{
    for (int axis = 0; value && axis < value->fact.rank; axis++)
        if (rc_dim_is_anonymous(value->graph->model->symbols, value->fact.dims[axis]))
            return false;
    return !value || value->fact.rank != RC_NO_RANK;
}

bool rc_reads_sized(const rc_node *node)
{
    for (size_t i = 0; i < node->input_count; i++)
        if (!is_sized(node->inputs[i].value))
            return false;
    return true;
}

typedef struct expansion {
    rc_rewriter *rewriter;
    rc_node *node;
    rc_map copies; /* of the meaning's values, by their ids */
} expansion;

static void **slot_of(expansion *e, const rc_value *value)
{
    return rc_map_slot(&e->copies, (rc_str){(const char *)&value->id, sizeof value->id});
}

static rc_value *copy_of(expansion *e, const rc_value *value)
{
    if (value && value->initializer)
        return rc_add_constant(e->rewriter, e->node->graph, e->rewriter->scratch,
                               value->initializer);
    return value ? *slot_of(e, value) : NULL;
}

/* Optional outputs that the meaning does not use are left out. */
static rc_node *copy_node(expansion *e, const rc_node *part)
{
    rc_node *copy = rc_node_clone(e->node->graph, part);
    copy->name = e->node->name;
    copy->meaning = part->meaning;
    for (size_t i = 0; i < part->input_count; i++)
        rc_node_set_input(copy, i, copy_of(e, part->inputs[i].value));
    for (size_t i = 0; i < part->output_count; i++) {
        const rc_value *output = part->outputs[i];
        const rc_form *form = &part->schema->outputs[rc_schema_output(part->op, part->schema, i)];
        if (output && (output->uses || form->is_required || part->op->outputs->is_variadic))
            rc_node_set_output(copy, i,
                               *slot_of(e, output) = rc_value_new(copy->graph, (rc_str){0}));
    }
    while (!copy->outputs[copy->output_count - 1])
        copy->output_count--;
    rc_node_link(copy, e->node);
    rc_infer(e->rewriter->scratch, copy);
    return copy;
}

/* Adds the nodes of the meaning, unless a size in it depends on data. Parts of it would then run on
 * the host, where the operator's own kernel is better. */
static bool copy_meaning(expansion *e)
{
    rc_nodes copies = {0};
    bool are_sized = true;
    RC_EACH_NODE (part, e->node->meaning) {
        rc_node *copy = copy_node(e, part);
        RC_PUSH(e->rewriter->scratch, &copies, copy);
        are_sized &= rc_reads_sized(copy) && is_sized(copy->outputs[0]);
    }
    while (!are_sized && copies.count)
        rc_remove_if_dead(e->rewriter, copies.items[--copies.count]);
    return are_sized;
}

static bool expand(rc_rewriter *rewriter, rc_node *node)
{
    const rc_graph *meaning = node->meaning;
    expansion e = {rewriter, node, {.table.arena = rewriter->scratch}};
    for (size_t i = 0; i < meaning->inputs.count; i++)
        *slot_of(&e, meaning->inputs.items[i]) = rc_node_input(node, i);
    if (!copy_meaning(&e))
        return false;
    for (size_t i = 0; i < node->output_count; i++) {
        rc_value *output = node->outputs[i];
        if (!rc_value_is_used(output))
            continue;
        const rc_value *result = rc_node_input(meaning->results, i);
        rc_redirect(rewriter, output, copy_of(&e, result));
        /* An output of the graph takes its copy's place, which a later result may share. */
        if (output->producer != node)
            *slot_of(&e, result) = output;
    }
    rc_remove_if_dead(rewriter, node);
    return true;
}

bool rc_expand_meanings(rc_rewriter *rewriter)
{
    rc_arena *arena = rc_arena_new(rewriter->arena);
    rc_nodes nodes = {0};
    RC_EACH_NODE (node, rewriter->model->graph)
        if (rc_has_meaning(node))
            RC_PUSH(arena, &nodes, node);
    bool has_expanded = false;
    for (size_t i = 0; i < nodes.count; i++) {
        has_expanded |= expand(rewriter, nodes.items[i]);
        rc_arena_clear(rewriter->scratch);
    }
    rc_arena_free(arena);
    return has_expanded;
}
