/* Recognizing the nodes of a model whose operators the rules declare. */
#include "engine/match/attempt.h"

static bool has_declared_attribute(const rc_op *op, const rc_attribute *attribute)
{
    for (int i = 0; i < op->operand_count; i++) {
        const rc_attribute *declared = op->schemas->operands[i].attribute;
        if (declared && rc_str_equal(declared->name, attribute->name))
            return declared->type == attribute->type;
    }
    return false;
}

static bool fits_declaration(const rc_node *node)
{
    const rc_op *op = node->op;
    if (node->output_count != 1 || !node->outputs[0] ||
        (node->input_count && rc_schema_input(op, node->schema, node->input_count - 1) < 0))
        return false;
    for (size_t i = 0; i < node->attribute_count; i++)
        if (!has_declared_attribute(op, &node->attributes[i]))
            return false;
    for (int i = 0; i < op->operand_count; i++) {
        rc_spelled spelled = rc_node_operand(node, i);
        if (node->schema->operands[i].is_required && !spelled.inputs && !spelled.attribute)
            return false;
    }
    return true;
}

/* The version of an operator that ONNX has withdrawn is the last opset that has it. */
static bool is_declared_for(const rc_op *op, int64_t version)
{
    return *op->domain ? version == op->schemas->since
                       : version >= RC_OLDEST_OPSET && version <= op->schemas->since;
}

void rc_resolve_declared(rc_rewriter *rewriter, rc_node *node)
{
    const rc_rulebook *book = rewriter->book;
    const rc_model *model = rewriter->model;
    for (size_t i = 0; i < book->declared.count && !node->op; i++) {
        const rc_op *op = &book->declared.items[i]->op;
        if (!op->domain || !rc_str_is(node->type, op->name) ||
            !rc_str_is(node->domain, op->domain) || rc_model_function(model, node) ||
            !is_declared_for(op, rc_opset_version(&model->opsets, node->domain)))
            continue;
        node->op = op;
        node->schema = op->schemas;
        if (fits_declaration(node) && rc_give_meaning(rewriter, node))
            return;
        node->op = NULL;
        node->schema = NULL;
    }
}
