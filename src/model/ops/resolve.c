/* Deciding whether a node is one that we understand. */
#include "model/ops/signature.h"

/* From best to worst. */
typedef enum fitness { VALID, OF_ANOTHER_VERSION, MALFORMED } fitness;

static fitness worse(fitness a, fitness b)
{
    return a > b ? a : b;
}

static bool has_attribute(const rc_op *op, const rc_schema *schema, const rc_attribute *attribute)
{
    for (int i = 0; i < op->operand_count; i++) {
        const rc_attribute *known = schema->operands[i].attribute;
        if (known && rc_str_equal(known->name, attribute->name))
            return known->type == attribute->type;
    }
    return false;
}

static fitness attribute_fitness(const rc_node *node, const rc_attribute *attribute)
{
    for (const rc_attribute *earlier = node->attributes; earlier < attribute; earlier++)
        if (rc_str_equal(earlier->name, attribute->name))
            return MALFORMED;
    if (attribute->type <= RC_ATTRIBUTE_GRAPH && attribute->count != 1 &&
        !attribute->reference.length)
        return MALFORMED;
    if (has_attribute(node->op, node->schema, attribute))
        return VALID;
    for (int i = 0; i < node->op->schema_count; i++)
        if (has_attribute(node->op, &node->op->schemas[i], attribute))
            return OF_ANOTHER_VERSION;
    return MALFORMED;
}

static fitness operand_fitness(const rc_node *node, int operand)
{
    const rc_operand *named = &node->op->operands[operand];
    const rc_form *form = &node->schema->operands[operand];
    rc_spelled spelled = rc_node_operand(node, operand);
    if (!spelled.inputs && !spelled.attribute)
        return form->is_required ? MALFORMED : VALID;
    if (named->is_bit && spelled.attribute && spelled.attribute->count &&
        (uint64_t)spelled.attribute->ints[0] > 1)
        return MALFORMED;
    for (size_t i = 0; i < spelled.input_count; i++)
        if (!spelled.inputs[i].value)
            return MALFORMED;
    bool is_given_twice = spelled.inputs && node->attribute_count &&
                          (rc_node_attribute(node, named->name) ||
                           (named->old_name && rc_node_attribute(node, named->old_name)));
    return is_given_twice ? MALFORMED : VALID;
}

static fitness inputs_fitness(const rc_node *node)
{
    const rc_op *op = node->op;
    if (!node->input_count || rc_schema_input(op, node->schema, node->input_count - 1) >= 0)
        return VALID;
    int operand = rc_schema_input(op, &op->schemas[op->schema_count - 1], node->input_count - 1);
    bool is_found = operand >= 0 && rc_node_operand_index(node, operand) >= 0;
    return is_found ? OF_ANOTHER_VERSION : MALFORMED;
}

static fitness outputs_fitness(const rc_node *node)
{
    if (!node->output_count || rc_schema_output(node->op, node->schema, node->output_count - 1) < 0)
        return MALFORMED;
    for (int i = 0; i < node->op->output_count; i++) {
        const rc_form *form = &node->schema->outputs[i];
        if (form->is_required && !node->op->outputs[i].is_variadic &&
            !rc_node_output(node, form->index))
            return MALFORMED;
    }
    return VALID;
}

static fitness node_fitness(const rc_node *node)
{
    fitness result = worse(inputs_fitness(node), outputs_fitness(node));
    for (size_t i = 0; i < node->attribute_count && result != MALFORMED; i++)
        result = worse(result, attribute_fitness(node, &node->attributes[i]));
    for (int i = 0; i < node->op->operand_count && result != MALFORMED; i++)
        result = worse(result, operand_fitness(node, i));
    return result;
}

static void warn(const rc_node *node, int64_t opset, const char *consequence)
{
    rc_model *model = node->graph->model;
    rc_arena *scratch = rc_arena_new(model->arena);
    rc_log(model->context, RC_LOG_WARNING, "%s is not a valid %s in opset %d; %s",
           rc_node_describe(scratch, node), node->op->name, (int)opset, consequence);
    rc_arena_free(scratch);
}

const rc_schema *rc_op_schema_in_use(const rc_op *op, int64_t opset)
{
    bool is_early = (op->id == RC_OP_LayerNormalization || op->id == RC_OP_ThresholdedRelu) &&
                    opset >= RC_OLDEST_OPSET && opset < op->schemas->since;
    return is_early ? op->schemas : rc_op_schema(op, opset);
}

bool rc_resolve(rc_node *node, const rc_opsets *opsets)
{
    return rc_resolve_at(node, rc_opset_version(opsets, (rc_str){0}));
}

bool rc_resolve_at(rc_node *node, int64_t opset)
{
    node->op = NULL;
    node->schema = NULL;
    if (node->label->domain.length || node->label->overload.length)
        return true;
    const rc_op *op = rc_op_named(node->label->type);
    const rc_schema *schema = op ? rc_op_schema_in_use(op, opset) : NULL;
    if (!schema || rc_model_function(node->graph->model, node))
        return true;

    node->op = op;
    node->schema = schema;
    fitness found = node_fitness(node);
    if (found == OF_ANOTHER_VERSION)
        warn(node, opset, "its operands are read as in the opset that has them");
    if (found == MALFORMED) {
        warn(node, opset, "it is left as it is");
        node->op = NULL;
        node->schema = NULL;
    }
    return found == VALID;
}
