#include "model/graph/print.h"

#include <inttypes.h>

enum { FEW_ELEMENTS = 8 };

typedef struct printer {
    rc_text *text;
    rc_arena *scratch;
    int indent;
} printer;

const char *rc_operator_name(rc_arena *arena, const rc_node *node)
{
    const char *type = rc_printable(arena, node->label->type);
    return node->label->domain.length
               ? rc_format(arena, "%s.%s", rc_printable(arena, node->label->domain), type)
               : type;
}

void rc_element_print(const rc_tensor *tensor, int64_t index, rc_text *text)
{
    if (tensor->dtype == RC_STRING) {
        rc_str string;
        rc_tensor_read(text->arena, tensor, index, 1, &string);
        rc_text_json(text, string);
    } else if (!rc_dtype_is_arithmetic(tensor->dtype)) {
        rc_text_printf(text, "_");
    } else if (rc_dtype_is_float(tensor->dtype)) {
        double number;
        rc_tensor_read_reals(text->arena, tensor, index, 1, &number);
        rc_text_real(text, number, tensor->dtype != RC_F64);
    } else {
        int64_t number;
        rc_tensor_read_ints(text->arena, tensor, index, 1, &number);
        if (tensor->dtype == RC_BOOL)
            rc_text_printf(text, number ? "true" : "false");
        else if (tensor->dtype == RC_U64)
            rc_text_printf(text, "%" PRIu64, (uint64_t)number);
        else
            rc_text_printf(text, "%" PRId64, number);
    }
}

static void print_rows(rc_text *text, const rc_tensor *tensor, int axis, int64_t *next)
{
    if (axis == tensor->rank) {
        rc_element_print(tensor, (*next)++, text);
        return;
    }
    rc_text_printf(text, "[");
    for (int64_t i = 0; tensor->count && i < tensor->dims[axis]; i++) {
        rc_text_printf(text, "%s", i ? ", " : "");
        print_rows(text, tensor, axis + 1, next);
    }
    rc_text_printf(text, "]");
}

void rc_tensor_print(const rc_tensor *tensor, rc_text *text)
{
    print_rows(text, tensor, 0, &(int64_t){0});
}

const char *rc_small_contents(rc_arena *arena, const rc_tensor *tensor)
{
    if (!tensor || tensor->count > FEW_ELEMENTS || !rc_dtype_is_arithmetic(tensor->dtype))
        return NULL;
    rc_text text = {.arena = arena};
    rc_tensor_print(tensor, &text);
    return rc_text_string(&text);
}

const char *rc_value_label(rc_arena *arena, const rc_value *value)
{
    if (value && !value->name.length)
        return rc_format(arena, "%%%" PRIu32, value->id);
    return value ? rc_printable(arena, value->name) : "_";
}

const char *rc_value_type(rc_arena *arena, const rc_value *value)
{
    rc_text type = {.arena = arena};
    rc_fact_print(value->graph->model->symbols, &value->fact, &type);
    return rc_printable(arena, rc_text_str(&type));
}

static void put(printer *p, const char *piece)
{
    rc_text_add(p->text, rc_str_of(piece));
}

static void begin_line(printer *p)
{
    rc_text_printf(p->text, "\n%*s", 2 * p->indent, "");
}

static void put_typed(printer *p, const rc_value *value)
{
    put(p, rc_value_label(p->scratch, value));
    if (value && (value->fact.dtype != RC_NO_DTYPE || value->fact.rank != RC_NO_RANK))
        rc_text_printf(p->text, ": %s", rc_value_type(p->scratch, value));
}

static void put_graph(printer *p, const rc_graph *graph);

static void put_contents(printer *p, const rc_tensor *tensor)
{
    const char *contents = rc_small_contents(p->scratch, tensor);
    put(p, contents ? contents : "...");
}

static void put_item(printer *p, const rc_attribute *attribute, size_t index)
{
    switch (rc_item_type_of(attribute)) {
    case RC_ATTRIBUTE_FLOAT:
        rc_text_real(p->text, attribute->floats[index], true);
        break;
    case RC_ATTRIBUTE_INT:
        rc_text_printf(p->text, "%" PRId64, attribute->ints[index]);
        break;
    case RC_ATTRIBUTE_STRING:
        rc_text_json(p->text, attribute->strings[index]);
        break;
    case RC_ATTRIBUTE_TENSOR:
        put_contents(p, attribute->tensors[index]);
        break;
    default:
        put(p, "graph");
        put_graph(p, attribute->graphs[index]);
    }
}

static void put_attribute(printer *p, const rc_attribute *attribute)
{
    if (attribute->reference.length) {
        rc_text_printf(p->text, "@%s", rc_printable(p->scratch, attribute->reference));
        return;
    }
    if (!rc_item_type_of(attribute)) {
        put(p, "...");
        return;
    }
    bool is_list = attribute->type >= RC_ATTRIBUTE_FLOATS;
    put(p, is_list ? "[" : "");
    for (size_t i = 0; i < attribute->count; i++) {
        put(p, i ? ", " : "");
        put_item(p, attribute, i);
    }
    put(p, is_list ? "]" : "");
}

void rc_attribute_print(const rc_attribute *attribute, rc_text *text)
{
    put_attribute(&(printer){.text = text, .scratch = text->arena}, attribute);
}

static void put_inputs(printer *p, const rc_node *node)
{
    for (size_t i = 0; i < node->input_count; i++) {
        put(p, i ? ", " : "");
        put(p, rc_value_label(p->scratch, rc_node_input(node, i)));
    }
}

static void put_node(printer *p, const rc_node *node)
{
    for (size_t i = 0; i < node->output_count; i++) {
        put(p, i ? ", " : "");
        put_typed(p, node->outputs[i]);
    }
    rc_text_printf(p->text, " = %s(", rc_operator_name(p->scratch, node));
    put_inputs(p, node);
    for (size_t i = 0; i < node->attribute_count; i++) {
        rc_text_printf(p->text, "%s%s = ", i || node->input_count ? ", " : "",
                       rc_printable(p->scratch, node->attributes[i].name));
        put_attribute(p, &node->attributes[i]);
    }
    put(p, ")");
}

void rc_node_print(const rc_node *node, rc_text *text)
{
    put_node(&(printer){.text = text, .scratch = text->arena}, node);
}

static void put_graph(printer *p, const rc_graph *graph)
{
    put(p, "(");
    for (size_t i = 0; i < graph->inputs.count; i++) {
        put(p, i ? ", " : "");
        put_typed(p, graph->inputs.items[i]);
    }
    put(p, ") {");
    p->indent++;
    for (size_t i = 0; i < graph->initializers.count; i++) {
        const rc_value *value = graph->initializers.items[i];
        if (!value->is_initializer)
            continue;
        begin_line(p);
        put_typed(p, value);
        put(p, " = ");
        put_contents(p, value->initializer);
    }
    RC_EACH_NODE (node, graph) {
        begin_line(p);
        put_node(p, node);
        if (node->name.length)
            rc_text_printf(p->text, "  # %s", rc_printable(p->scratch, node->name));
        rc_arena_clear(p->scratch);
    }
    begin_line(p);
    put(p, "return ");
    put_inputs(p, graph->results);
    p->indent--;
    begin_line(p);
    put(p, "}");
}

void rc_model_print(const rc_model *model, rc_text *text)
{
    printer p = {text, rc_arena_new(text->arena), 0};
    rc_text_printf(text, "# IR %" PRId64, model->ir_version);
    for (size_t i = 0; i < model->opsets.count; i++) {
        const rc_opset *opset = &model->opsets.items[i];
        rc_text_printf(text, ", %s %" PRId64,
                       opset->domain.length ? rc_printable(p.scratch, opset->domain) : "opset",
                       opset->version);
    }
    rc_text_printf(text, "\ngraph %s", rc_printable(p.scratch, model->graph->name));
    put_graph(&p, model->graph);

    for (size_t i = 0; i < model->functions.count; i++) {
        const rc_function *function = &model->functions.items[i];
        if (function->is_removed)
            continue;
        rc_text_printf(text, "\nfunction %s.%s", rc_printable(p.scratch, function->domain),
                       rc_printable(p.scratch, function->name));
        put_graph(&p, function->body);
    }
    put(&p, "\n");
}

void rc_model_dump(const rc_model *model, const char *stage)
{
    rc_text text = {.arena = rc_arena_new(model->context->call)};
    rc_model_print(model, &text);
    rc_log(model->context, RC_LOG_DUMP, "# after %s\n%s", stage, rc_text_string(&text));
    rc_arena_free(text.arena);
}
