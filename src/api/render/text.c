/* --print: a line a node, in the manner of the rule language. */
#include "api/render/render.h"

#include <inttypes.h>

enum { FEW_ELEMENTS = 8 };

typedef struct printer {
    const rc_model *model;
    rc_text *text;
    rc_arena *scratch;
    int indent;
} printer;

const char *rc_operator_name(rc_arena *arena, const rc_node *node)
{
    const char *type = rc_printable(arena, node->type);
    return node->domain.length ? rc_format(arena, "%s.%s", rc_printable(arena, node->domain), type)
                               : type;
}

const char *rc_small_contents(rc_arena *arena, const rc_tensor *tensor)
{
    if (!tensor || tensor->count > FEW_ELEMENTS || !rc_dtype_is_arithmetic(tensor->dtype))
        return NULL;
    bool is_float = rc_dtype_is_float(tensor->dtype);
    const double *reals = is_float ? rc_tensor_reals(arena, tensor) : NULL;
    const int64_t *ints = is_float ? NULL : rc_tensor_ints(arena, tensor);

    rc_text text = {.arena = arena};
    for (int64_t i = 0; i < tensor->count; i++) {
        rc_text_add(&text, rc_str_of(i ? ", " : ""));
        if (is_float)
            rc_text_real(&text, reals[i], tensor->dtype != RC_F64);
        else if (tensor->dtype == RC_U64)
            rc_text_printf(&text, "%" PRIu64, (uint64_t)ints[i]);
        else
            rc_text_printf(&text, "%" PRId64, ints[i]);
    }
    return rc_format(arena, tensor->rank ? "[%s]" : "%s", rc_text_string(&text));
}

static void put(printer *p, const char *piece)
{
    rc_text_add(p->text, rc_str_of(piece));
}

static void begin_line(printer *p)
{
    rc_text_printf(p->text, "\n%*s", 2 * p->indent, "");
}

static void put_name(printer *p, const rc_value *value)
{
    put(p, value ? rc_printable(p->scratch, value->name) : "_");
}

static void put_type(printer *p, const rc_fact *fact)
{
    rc_text type = {.arena = p->scratch};
    rc_fact_print(p->model->symbols, fact, &type);
    put(p, rc_printable(p->scratch, rc_text_str(&type)));
}

static void put_typed(printer *p, const rc_value *value)
{
    put_name(p, value);
    if (value && (value->fact.dtype != RC_NO_DTYPE || value->fact.rank != RC_NO_RANK)) {
        put(p, ": ");
        put_type(p, &value->fact);
    }
}

static void put_contents(printer *p, const rc_tensor *tensor)
{
    const char *contents = rc_small_contents(p->scratch, tensor);
    put(p, contents ? contents : "...");
}

static void put_graph(printer *p, const rc_graph *graph);

static void put_item(printer *p, const rc_attribute *attribute, size_t index)
{
    switch (attribute->type) {
    case RC_ATTRIBUTE_FLOAT:
    case RC_ATTRIBUTE_FLOATS:
        rc_text_real(p->text, attribute->floats[index], true);
        break;
    case RC_ATTRIBUTE_INT:
    case RC_ATTRIBUTE_INTS:
        rc_text_printf(p->text, "%" PRId64, attribute->ints[index]);
        break;
    case RC_ATTRIBUTE_STRING:
    case RC_ATTRIBUTE_STRINGS:
        rc_text_json(p->text, attribute->strings[index]);
        break;
    case RC_ATTRIBUTE_TENSOR:
    case RC_ATTRIBUTE_TENSORS:
        put_contents(p, attribute->tensors[index]);
        break;
    case RC_ATTRIBUTE_GRAPH:
    case RC_ATTRIBUTE_GRAPHS:
        put(p, "graph");
        put_graph(p, attribute->graphs[index]);
        break;
    }
}

static void put_attribute(printer *p, const rc_attribute *attribute)
{
    rc_text_printf(p->text, "%s = ", rc_printable(p->scratch, attribute->name));
    if (attribute->reference.length) {
        rc_text_printf(p->text, "@%s", rc_printable(p->scratch, attribute->reference));
        return;
    }
    if (attribute->type < RC_ATTRIBUTE_FLOAT || attribute->type > RC_ATTRIBUTE_GRAPHS) {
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

static void put_inputs(printer *p, const rc_node *node)
{
    for (size_t i = 0; i < node->input_count; i++) {
        put(p, i ? ", " : "");
        put_name(p, rc_node_input(node, i));
    }
}

static void put_node(printer *p, const rc_node *node)
{
    begin_line(p);
    for (size_t i = 0; i < node->output_count; i++) {
        put(p, i ? ", " : "");
        put_typed(p, node->outputs[i]);
    }
    rc_text_printf(p->text, " = %s(", rc_operator_name(p->scratch, node));
    put_inputs(p, node);
    for (size_t i = 0; i < node->attribute_count; i++) {
        put(p, i || node->input_count ? ", " : "");
        put_attribute(p, &node->attributes[i]);
    }
    put(p, ")");
    if (node->name.length)
        rc_text_printf(p->text, "  # %s", rc_printable(p->scratch, node->name));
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
        put_node(p, node);
        rc_arena_clear(p->scratch);
    }
    begin_line(p);
    put(p, "return ");
    put_inputs(p, graph->results);
    p->indent--;
    begin_line(p);
    put(p, "}");
}

void rc_render_text(const rc_model *model, rc_text *text)
{
    printer p = {model, text, rc_arena_new(text->arena), 0};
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
