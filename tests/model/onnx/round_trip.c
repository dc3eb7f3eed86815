#include "tests/model/onnx/round_trip.h"

#include <stdio.h>
#include <stdlib.h>

#include "model/graph/print.h"
#include "model/onnx/onnx.h"
#include "model/ops/infer.h"

typedef struct trip {
    rc_context *context;
    rc_str bytes;
    bool is_model, is_written;
} trip;

static void append(void *text, const void *bytes, size_t size)
{
    rc_text_add(text, (rc_str){bytes, size});
}

static rc_model *read_and_verify(rc_arena *arena, rc_str bytes)
{
    rc_model *model = rc_onnx_read_bytes(arena, bytes, NULL);
    const char *problem = rc_graph_verify(arena, model->graph);
    if (problem)
        rc_fail(model->context, RC_ERROR_INTERNAL, "%s", problem);
    model->is_checked = true;
    return model;
}

static rc_str encoded_again(rc_arena *arena, rc_model *model)
{
    rc_nodes nodes = rc_graph_all_nodes(arena, model->graph);
    for (size_t i = 0; i < nodes.count; i++)
        nodes.items[i]->is_edited = true;
    rc_text written = {.arena = arena};
    rc_sink *sink = rc_sink_new(arena, append, &written);
    rc_onnx_write_sink(model, sink);
    rc_sink_commit(sink);
    /* A copy with no room to spare, so that AddressSanitizer sees a read past its end. */
    return (rc_str){rc_copy(arena, written.bytes, written.length, 1), written.length};
}

static bool same_value(const rc_value *a, const rc_value *b)
{
    return a && b ? rc_str_equal(a->name, b->name) && a->use_count == b->use_count : a == b;
}

static bool same_node(const rc_node *a, const rc_node *b)
{
    bool is_same = a->schema == b->schema && rc_str_equal(a->name, b->name) &&
                   rc_str_equal(a->label->type, b->label->type) &&
                   rc_str_equal(a->label->domain, b->label->domain) &&
                   rc_str_equal(a->label->overload, b->label->overload) &&
                   a->input_count == b->input_count && a->output_count == b->output_count &&
                   a->attribute_count == b->attribute_count;
    for (size_t i = 0; is_same && i < a->input_count; i++)
        is_same = same_value(a->inputs[i].value, b->inputs[i].value);
    for (size_t i = 0; is_same && i < a->output_count; i++)
        is_same = same_value(a->outputs[i], b->outputs[i]);
    return is_same;
}

static bool same_attributes(rc_arena *arena, const rc_node *a, const rc_node *b)
{
    rc_text first = {.arena = arena}, second = {.arena = arena};
    for (size_t i = 0; i < a->attribute_count; i++) {
        rc_text_add(&first, a->attributes[i].name);
        rc_text_add(&second, b->attributes[i].name);
        if (rc_item_type_of(&a->attributes[i]) != RC_ATTRIBUTE_GRAPH) {
            rc_attribute_print(&a->attributes[i], &first);
            rc_attribute_print(&b->attributes[i], &second);
        }
    }
    return rc_str_equal(rc_text_str(&first), rc_text_str(&second));
}

static void require_same_nodes(rc_arena *arena, const rc_model *model, const rc_model *copy)
{
    rc_nodes a = rc_graph_all_nodes(arena, model->graph),
             b = rc_graph_all_nodes(arena, copy->graph);
    if (a.count != b.count)
        rc_fail(model->context, RC_ERROR_INTERNAL, "%zu nodes read back as %zu", a.count, b.count);
    for (size_t i = 0; i < a.count; i++)
        if (!same_node(a.items[i], b.items[i]) || !same_attributes(arena, a.items[i], b.items[i]))
            rc_fail(model->context, RC_ERROR_INTERNAL, "%s reads back as another node",
                    rc_node_describe(arena, a.items[i]));
}

static void run(void *data)
{
    trip *t = data;
    rc_arena *arena = t->context->call;
    rc_model *model = read_and_verify(arena, t->bytes);
    t->is_model = true;
    rc_str written = encoded_again(arena, model);
    t->is_written = true;
    rc_model *copy = read_and_verify(arena, written);
    require_same_nodes(arena, model, copy);
    rc_infer_graph(arena, copy->graph);
}

bool try_round_trip(const void *bytes, size_t size)
{
    trip t = {.context = rc_context_new(NULL, NULL), .bytes = {bytes, size}};
    rc_status status = rc_protect(t.context, run, &t);
    /* The types in value_info are decoded only when they are needed, which may be in writing. */
    bool is_refusal =
        !t.is_model || (!t.is_written && (status == RC_ERROR_INPUT || status == RC_ERROR_LIMIT));
    if (status == RC_ERROR_INTERNAL || (status != RC_OK && !is_refusal)) {
        fprintf(stderr, "%s\n", rc_context_message(t.context));
        abort();
    }
    rc_context_free(t.context);
    return t.is_model;
}
