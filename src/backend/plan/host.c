/* Makes the nodes that stay on the host into models of their own. */
#include "backend/plan/planner.h"

enum { FIRST_IR_WITH_CONSTANTS = 4 };

int64_t rc_host_opset(const rc_node *node)
{
    int64_t opset = rc_opset_version(&node->graph->model->opsets, (rc_str){0});
    bool is_standard = node->op && node->op->id < RC_OP_COUNT;
    if (!is_standard || node->schema == rc_op_schema(node->op, opset))
        return opset;
    /* A lowering rule built the node, at the newest opset, as one part of another. */
    return node->schema->since < RC_RUNTIME_OPSET ? node->schema->since : RC_RUNTIME_OPSET;
}

static rc_opsets opsets_for(rc_arena *arena, const rc_node *node)
{
    const rc_opsets *all = &node->graph->model->opsets;
    rc_opsets opsets = {0};
    for (size_t i = 0; i < all->count; i++) {
        rc_opset opset = all->items[i];
        if (opset.domain.length)
            RC_PUSH(arena, &opsets, opset);
    }
    if (rc_host_opset(node))
        RC_PUSH(arena, &opsets, (rc_opset){.version = rc_host_opset(node)});
    return opsets;
}

/* The host model's copy of a value, which has the same name. */
static rc_value *copy_of(rc_map *copies, rc_graph *graph, const rc_value *value)
{
    void **slot = rc_map_slot(copies, value->name);
    if (!*slot) {
        rc_value *copy = value->fact.tensor ? rc_value_new_constant(graph, value->fact.tensor)
                                            : rc_value_new(graph, (rc_str){0});
        copy->name = value->name;
        copy->fact = value->fact;
        *slot = copy;
    }
    return *slot;
}

/* Subgraphs are shared, not copied: they refer to outer values by name, and copies keep names. */
static void copy_node(rc_map *copies, rc_graph *graph, const rc_node *node)
{
    rc_values reads = rc_node_reads(graph->model->arena, node);
    for (size_t i = 0; i < reads.count; i++)
        copy_of(copies, graph, reads.items[i])->is_kept = true;

    rc_node *copy = rc_node_clone(graph, node);
    for (size_t i = 0; i < node->input_count; i++)
        if (node->inputs[i].value)
            rc_node_set_input(copy, i, copy_of(copies, graph, node->inputs[i].value));
    for (size_t i = 0; i < node->output_count; i++)
        if (node->outputs[i])
            rc_node_set_output(copy, i, copy_of(copies, graph, node->outputs[i]));
    rc_node_link(copy, NULL);
    copy->has_subgraphs = node->has_subgraphs;
}

/* The dtype that a standard operator's signature demands of an input, given its other inputs. */
static rc_dtype dtype_demanded(const rc_use *use)
{
    const rc_node *node = use->node;
    if (!node->op || rc_as_declared(node->op))
        return RC_NO_DTYPE;
    const rc_form *forms = node->schema->operands;
    const rc_form *own =
        &forms[rc_schema_input(node->op, node->schema, (size_t)(use - node->inputs))];
    for (size_t i = 0; i < node->input_count && !own->is_mixed; i++) {
        const rc_value *other = node->inputs[i].value;
        if (other && other->fact.dtype &&
            forms[rc_schema_input(node->op, node->schema, i)].type_variable == own->type_variable)
            return other->fact.dtype;
    }
    return RC_NO_DTYPE;
}

/* ONNX Runtime loads no model whose input lacks a type, as an unknown operator's result may. */
static void give_type(rc_value *input, const rc_value *original)
{
    RC_EACH_USE (use, original)
        if (!input->fact.dtype && !input->fact.sequence && !rc_node_is_results(use->node))
            input->fact.dtype = dtype_demanded(use);
    if (!input->fact.dtype && !input->fact.sequence && !original->is_input)
        rc_fail(input->graph->model->context, RC_ERROR_UNSUPPORTED,
                "'%s' passes from one part on the host to another, but its type is unknown; "
                "declare it in the model's value_info",
                rc_printable(input->graph->model->arena, input->name));
}

rc_model *rc_host_model(rc_arena *arena, const rc_plan *plan, const rc_launch *launch)
{
    rc_model *host = rc_model_new(arena);
    rc_graph *graph = host->graph;
    int64_t ir_version = plan->model->ir_version;
    host->ir_version = ir_version < FIRST_IR_WITH_CONSTANTS ? FIRST_IR_WITH_CONSTANTS : ir_version;
    host->opsets = opsets_for(host->arena, launch->nodes.items[0]);
    host->symbols = plan->model->symbols;
    host->functions = plan->model->functions;
    /* Shared subgraphs are written from the original file, and use the original's value ids. */
    host->wire = plan->model->wire;
    host->value_count = plan->model->value_count;
    graph->name = rc_str_of("host");

    rc_map copies = {.table.arena = host->arena};
    for (size_t i = 0; i < launch->inputs.count; i++) {
        rc_value *input = copy_of(&copies, graph, launch->inputs.items[i]);
        give_type(input, launch->inputs.items[i]);
        input->is_input = true;
        RC_PUSH(host->arena, &graph->inputs, input);
    }
    for (size_t i = 0; i < launch->nodes.count; i++)
        copy_node(&copies, graph, launch->nodes.items[i]);
    rc_value **outputs = RC_NEW_ARRAY(host->arena, rc_value *, launch->outputs.count);
    for (size_t i = 0; i < launch->outputs.count; i++)
        outputs[i] = copy_of(&copies, graph, launch->outputs.items[i]);
    rc_graph_set_outputs(graph, outputs, launch->outputs.count);
    return host;
}
