#include "model/ops/signature.h"

static int compare_name(rc_str name, const char *other)
{
    if (name.bytes[0] != other[0])
        return (unsigned char)name.bytes[0] - (unsigned char)other[0];
    size_t i = 0;
    while (i < name.length && other[i] && name.bytes[i] == other[i])
        i++;
    return (i < name.length ? (unsigned char)name.bytes[i] + 1 : 0) -
           (other[i] ? (unsigned char)other[i] + 1 : 0);
}

const rc_op *rc_op_named(rc_str name)
{
    size_t low = 0, high = name.length ? RC_OP_COUNT : 0;
    while (low < high) {
        size_t middle = (low + high) / 2;
        int order = compare_name(name, rc_ops[middle].name);
        if (order == 0)
            return &rc_ops[middle];
        if (order < 0)
            high = middle;
        else
            low = middle + 1;
    }
    return NULL;
}

const rc_schema *rc_op_schema(const rc_op *op, int64_t opset)
{
    if (op->id < RC_OP_COUNT && (opset < RC_OLDEST_OPSET || opset > RC_NEWEST_OPSET))
        return NULL;
    for (int i = op->schema_count - 1; i >= 0; i--)
        if (op->schemas[i].since <= opset)
            return op->schemas[i].is_deprecated ? NULL : &op->schemas[i];
    return NULL;
}

/* Faster than strcmp: the names are short, and the linker gives most equal ones one address. */
static bool is_named(const char *own, const char *name)
{
    if (own == name)
        return true;
    for (; *own == *name; own++, name++)
        if (!*own)
            return true;
    return false;
}

int rc_op_operand(const rc_op *op, const char *name)
{
    for (int i = 0; i < op->operand_count; i++) {
        const rc_operand *operand = &op->operands[i];
        if (is_named(operand->name, name) ||
            (operand->old_name && is_named(operand->old_name, name)))
            return i;
    }
    return -1;
}

static const rc_parameter_type parameter_types[] = {
    {"tensor", RC_OPERAND_TENSOR, 0},
    {"tensors", RC_OPERAND_TENSOR, 0},
    {"int", RC_OPERAND_INT, RC_ATTRIBUTE_INT},
    {"ints", RC_OPERAND_INTS, RC_ATTRIBUTE_INTS},
    {"axis", RC_OPERAND_AXIS, RC_ATTRIBUTE_INT},
    {"axes", RC_OPERAND_AXES, RC_ATTRIBUTE_INTS},
    {"float", RC_OPERAND_FLOAT, RC_ATTRIBUTE_FLOAT},
    {"floats", RC_OPERAND_FLOATS, RC_ATTRIBUTE_FLOATS},
    {"string", RC_OPERAND_STRING, RC_ATTRIBUTE_STRING},
    {"strings", RC_OPERAND_STRINGS, RC_ATTRIBUTE_STRINGS},
    {"constant", RC_OPERAND_TENSOR, RC_ATTRIBUTE_TENSOR},
    {"dtype", RC_OPERAND_DTYPE, RC_ATTRIBUTE_INT},
};

const rc_parameter_type *rc_parameter_type_named(const char *name, rc_suggestion *suggestion)
{
    for (size_t i = 0; i < RC_COUNT(parameter_types); i++) {
        if (strcmp(parameter_types[i].name, name) == 0)
            return &parameter_types[i];
        if (suggestion)
            rc_suggest(suggestion, parameter_types[i].name);
    }
    return NULL;
}

/* Which of `count` forms covers a position, or -1. */
static int find_position(const rc_operand *operands, const rc_form *forms, int count, size_t index)
{
    for (int i = 0; i < count; i++)
        if (forms[i].spelling == RC_AS_INPUT &&
            (forms[i].index == index || (operands[i].is_variadic && forms[i].index < index)))
            return i;
    return -1;
}

int rc_schema_input(const rc_op *op, const rc_schema *schema, size_t index)
{
    return find_position(op->operands, schema->operands, op->operand_count, index);
}

int rc_schema_output(const rc_op *op, const rc_schema *schema, size_t index)
{
    return find_position(op->outputs, schema->outputs, op->output_count, index);
}

int rc_node_operand_index(const rc_node *node, int operand)
{
    const rc_op *op = node->op;
    const rc_form *form = &node->schema->operands[operand];
    if (form->spelling == RC_AS_INPUT)
        return form->index < node->input_count ? form->index : -1;

    /* Inputs are only ever added, so the newest version has those that this one lacks. */
    form = &op->schemas[op->schema_count - 1].operands[operand];
    if (form->spelling != RC_AS_INPUT || form->index >= node->input_count)
        return -1;
    return rc_schema_input(op, node->schema, form->index) < 0 ? form->index : -1;
}

rc_spelled rc_node_operand(const rc_node *node, int operand)
{
    const rc_operand *named = &node->op->operands[operand];
    int index = rc_node_operand_index(node, operand);
    if (index >= 0 && named->is_variadic)
        return (rc_spelled){&node->inputs[index], node->input_count - index, NULL};
    if (index >= 0 && node->inputs[index].value)
        return (rc_spelled){&node->inputs[index], 1, NULL};

    const rc_attribute *attribute = rc_node_attribute(node, named->name);
    if (!attribute && named->old_name)
        attribute = rc_node_attribute(node, named->old_name);
    return (rc_spelled){NULL, 0, attribute};
}

static bool runtime_takes(const rc_schema *schema, int variable, rc_dtype dtype)
{
    if (!schema->runtime_dtypes)
        return true;
    rc_dtype_set dtypes = schema->runtime_dtypes[variable];
    return dtype ? rc_dtype_in(dtype, dtypes) : dtypes != 0;
}

bool rc_runtime_can_run_on(const rc_schema *schema, rc_dtype dtype)
{
    return runtime_takes(schema, 0, dtype);
}

static bool runtime_takes_value(const rc_schema *schema, const rc_form *form, const rc_value *value)
{
    return !value || runtime_takes(schema, form->type_variable, value->fact.dtype);
}

bool rc_runtime_can_run(const rc_node *node, int64_t opset)
{
    const rc_op *op = node->op;
    const rc_schema *schema = node->schema;
    if (!op || op->id >= RC_OP_COUNT)
        return true;
    for (const rc_partial_support *row = rc_partly_supported; row->since; row++)
        if (op->id == row->op && schema->since == row->since &&
            node->inputs[0].value->fact.dtype == row->dtype)
            return row->opsets >> opset & 1;
    for (size_t i = 0; i < node->input_count; i++) {
        int operand = rc_schema_input(op, schema, i);
        if (operand >= 0 &&
            !runtime_takes_value(schema, &schema->operands[operand], node->inputs[i].value))
            return false;
    }
    for (size_t i = 0; i < node->output_count; i++) {
        int output = rc_schema_output(op, schema, i);
        if (output >= 0 && !runtime_takes_value(schema, &schema->outputs[output], node->outputs[i]))
            return false;
    }
    return true;
}

static bool graph_is_random(const rc_graph *graph)
{
    RC_EACH_NODE (node, graph)
        if (rc_node_is_random(node))
            return true;
    return false;
}

static bool may_be_training(const rc_node *dropout)
{
    const rc_value *mode = rc_node_input(dropout, 2);
    return mode && !(mode->fact.elements && rc_fact_count(&mode->fact) == 1 &&
                     rc_dim_is(mode->fact.elements[0], 0));
}

bool rc_node_is_random(const rc_node *node)
{
    if (!node->op || node->op->is_random)
        return true;
    if (node->op->id == RC_OP_Dropout)
        return may_be_training(node);
    RC_EACH_SUBGRAPH (graph, node)
        if (graph_is_random(graph))
            return true;
    return node->meaning && graph_is_random(node->meaning);
}
