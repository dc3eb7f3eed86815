#include "checker/print.h"

#include <inttypes.h>

#include "model/graph/print.h"

enum { MAX_SHOWN_ELEMENTS = 48 };

/* ---- Tensors ---- */

const char *rc_feed_source(rc_arena *arena, const rc_graph *graph, const rc_tensor *const *inputs)
{
    rc_text text = {.arena = arena};
    for (size_t i = 0; i < graph->inputs.count; i++) {
        const rc_value *input = graph->inputs.items[i];
        const rc_tensor *tensor = inputs[i];
        bool shows_elements = tensor->count && tensor->count <= MAX_SHOWN_ELEMENTS;
        if (!shows_elements && rc_fact_count(&input->fact) >= 0)
            continue;
        rc_text_printf(&text, "%s%s = ", text.length ? ", " : "", rc_printable(arena, input->name));
        rc_fact fact = rc_fact_of_tensor(arena, tensor);
        if (shows_elements)
            rc_tensor_print(tensor, &text);
        else
            rc_fact_print(graph->model->symbols, &fact, &text);
    }
    return text.length ? rc_format(arena, "with %s, ", rc_text_string(&text)) : "";
}

/* ---- Graphs ---- */

typedef struct test_printer {
    rc_arena *arena;
    bool declares;
    size_t *uses;             /* by node id */
    const char **node_names;  /* of those that have a `let` */
    const char **value_names; /* of the leaves that have been declared */
    size_t constant_count;
    rc_nodes shared; /* operands before their users */
} test_printer;

static void count_uses(test_printer *p, const rc_value *value)
{
    const rc_node *node = value ? value->producer : NULL;
    if (!node || p->uses[node->id]++)
        return;
    for (size_t i = 0; i < node->input_count; i++)
        count_uses(p, rc_node_input(node, i));
    RC_PUSH(p->arena, &p->shared, value->producer);
}

static void print_attribute(rc_text *text, const rc_attribute *attribute, rc_operand_type type)
{
    if (attribute->type == RC_ATTRIBUTE_TENSOR) {
        rc_text_printf(text, "cast(");
        rc_tensor_print(attribute->tensors[0], text);
        rc_text_printf(text, ", %s)", rc_dtype_name(attribute->tensors[0]->dtype));
    } else if (type == RC_OPERAND_DTYPE && rc_dtype_name((rc_dtype)attribute->ints[0])) {
        rc_text_printf(text, "%s", rc_dtype_name((rc_dtype)attribute->ints[0]));
    } else {
        rc_attribute_print(attribute, text);
    }
}

static const rc_form *input_form(const rc_node *node, size_t index)
{
    return &node->schema->operands[rc_schema_input(node->op, node->schema, index)];
}

/* Whether bare numbers in that place would get the constant's dtype and shape. */
static bool can_be_bare(const rc_tensor *tensor, const rc_node *user, size_t index)
{
    if (!tensor->count && tensor->rank > 1)
        return false;
    if (!user)
        return true;
    const rc_form *form = input_form(user, index);
    for (size_t i = 0; i < user->input_count; i++) {
        const rc_value *other = rc_node_input(user, i);
        if (other && !other->initializer &&
            input_form(user, i)->type_variable == form->type_variable)
            return other->fact.dtype == tensor->dtype;
    }
    return tensor->dtype == RC_I64 ||
           (tensor->count && (tensor->dtype == RC_F32 || tensor->dtype == RC_BOOL));
}

static void print_leaf(test_printer *p, rc_text *text, const rc_value *value, const rc_node *user,
                       size_t index)
{
    const rc_tensor *tensor = value->initializer;
    const char **name = &p->value_names[value->id];
    if (*name || (!tensor && !p->declares)) {
        rc_text_printf(text, "%s", *name ? *name : rc_printable(p->arena, value->name));
    } else if (tensor && can_be_bare(tensor, user, index)) {
        rc_tensor_print(tensor, text);
    } else {
        *name = tensor ? rc_format(p->arena, "k%zu", ++p->constant_count)
                       : rc_printable(p->arena, value->name);
        rc_text_printf(text, "%s: ", *name);
        rc_fact_print_declared(value->graph->model->symbols, &value->fact, text);
        if (tensor) {
            rc_text_printf(text, " = ");
            rc_tensor_print(tensor, text);
        }
    }
}

static void print_value(test_printer *p, rc_text *text, const rc_value *value, const rc_node *user,
                        size_t index);

/* Leading tensors go by position, and the rest by name. */
static void print_node(test_printer *p, rc_text *text, const rc_node *node)
{
    const rc_op *op = node->op;
    const char *separator = "";
    bool is_positional = true;
    rc_text_printf(text, "%s(", op->name);
    for (int i = 0; i < op->operand_count; i++) {
        rc_spelled spelled = rc_node_operand(node, i);
        is_positional &= spelled.inputs && (i == 0 || op->operands[i].type == RC_OPERAND_TENSOR);
        if (!spelled.inputs && !spelled.attribute)
            continue;
        if (!is_positional)
            rc_text_printf(text, "%s%s = ", separator, op->operands[i].name);
        if (spelled.attribute)
            print_attribute(text, spelled.attribute, op->operands[i].type);
        for (size_t j = 0; j < spelled.input_count; j++, separator = ", ") {
            rc_text_printf(text, "%s", is_positional ? separator : "");
            print_value(p, text, spelled.inputs[j].value, node,
                        (size_t)(&spelled.inputs[j] - node->inputs));
        }
        separator = ", ";
    }
    if (op->id == RC_OP_Split && !rc_node_input(node, 1) && !rc_node_attribute(node, "split") &&
        !rc_node_attribute(node, "num_outputs"))
        rc_text_printf(text, ", num_outputs = %" PRIu32, node->output_count);
    rc_text_printf(text, ")");
}

static bool is_listed(const test_printer *p, const rc_node *node)
{
    return node->output_count > 1 && (node->op->outputs->is_variadic || p->uses[node->id] > 1);
}

static void print_value(test_printer *p, rc_text *text, const rc_value *value, const rc_node *user,
                        size_t index)
{
    const rc_node *node = value->producer;
    if (!node) {
        print_leaf(p, text, value, user, index);
    } else if (p->node_names[node->id]) {
        rc_text_printf(text, "%s", p->node_names[node->id]);
        if (is_listed(p, node))
            rc_text_printf(text, "[%" PRIu32 "]", value->index);
    } else {
        print_node(p, text, node);
        if (value->index)
            rc_text_printf(
                text, ".%s",
                node->op->outputs[rc_schema_output(node->op, node->schema, value->index)].name);
    }
}

const char *rc_graph_source(rc_arena *arena, const rc_values *outputs, bool declares)
{
    const rc_model *model = outputs->items[0]->graph->model;
    test_printer p = {.arena = arena,
                      .declares = declares,
                      .uses = RC_NEW_ARRAY(arena, size_t, model->node_count),
                      .node_names = RC_NEW_ARRAY(arena, const char *, model->node_count),
                      .value_names = RC_NEW_ARRAY(arena, const char *, model->value_count)};
    for (size_t i = 0; i < outputs->count; i++)
        count_uses(&p, outputs->items[i]);
    for (size_t i = 0, named = 0; i < p.shared.count; i++) {
        const rc_node *node = p.shared.items[i];
        if (p.uses[node->id] > 1 || is_listed(&p, node))
            p.node_names[node->id] = rc_format(arena, "t%zu", ++named);
    }

    rc_text text = {.arena = arena};
    for (size_t i = 0; i < outputs->count; i++) {
        rc_text_printf(&text, "%s", i ? ", " : outputs->count > 1 ? "[" : "");
        print_value(&p, &text, outputs->items[i], NULL, 0);
    }
    rc_text_printf(&text, "%s", outputs->count > 1 ? "]" : "");
    for (size_t i = 0; i < p.shared.count; i++) {
        const rc_node *node = p.shared.items[i];
        if (!p.node_names[node->id])
            continue;
        rc_text_printf(&text, " let %s = %s", p.node_names[node->id],
                       is_listed(&p, node) ? "[*" : "");
        print_node(&p, &text, node);
        rc_text_printf(&text, "%s", is_listed(&p, node) ? "]" : "");
    }
    return rc_text_string(&text);
}
