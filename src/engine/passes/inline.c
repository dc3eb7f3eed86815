#include "engine/passes/inline.h"

#include "model/ops/signature.h"

/* A chain of functions that each call the next twice grows exponentially. */
enum { MAX_NEW_NODES = 1 << 22 };

typedef enum opset_check { UNCHECKED, COMPATIBLE, INCOMPATIBLE } opset_check;

typedef struct pending_call {
    rc_node *call;
    int depth; /* of calls */
} pending_call;

typedef struct inliner {
    rc_arena *arena;
    rc_model *model;
    RC_VECTOR(pending_call) calls;
    opset_check *opset_checks; /* by function */
    size_t new_nodes;
    bool keeps_versions; /* of the copied nodes, whatever the model's opset is */
    /* The call being inlined. */
    pending_call current;
    const rc_function *function;
    rc_map copies; /* by the id of a value of the body; the copy of an omitted input is NULL */
} inliner;

static rc_str key_of(const rc_value *value)
{
    return (rc_str){(const char *)&value->id, sizeof value->id};
}

/* The place that holds the value's copy, or NULL if it has not been met. */
static rc_value **find_copy(const inliner *inliner, const rc_value *value)
{
    return rc_map_get(&inliner->copies, key_of(value));
}

static void set_copy(inliner *inliner, const rc_value *original, rc_value *copy)
{
    *rc_map_slot(&inliner->copies, key_of(original)) =
        RC_COPY(inliner->copies.table.arena, rc_value *, &copy, 1);
}

/* A graph that the caller passes as an attribute uses the caller's values, which have no copies. */
static rc_value *counterpart(const inliner *inliner, rc_value *value)
{
    rc_value **copy = value ? find_copy(inliner, value) : NULL;
    return copy ? *copy : value;
}

static rc_value *copy_value(inliner *inliner, rc_graph *graph, const rc_value *original)
{
    if (find_copy(inliner, original))
        return *find_copy(inliner, original);
    rc_value *copy = rc_value_new(graph, (rc_str){0});
    copy->wire = original->wire;
    copy->fact.dtype = original->fact.dtype;
    copy->is_input = original->is_input;
    if (original->is_initializer) {
        copy->fact = original->fact;
        copy->initializer = original->initializer;
        copy->is_initializer = true;
        RC_PUSH(graph->model->arena, &graph->initializers, copy);
    }
    set_copy(inliner, original, copy);
    return copy;
}

static _Noreturn void refuse(const inliner *inliner, rc_status status, const char *reason)
{
    rc_fail(inliner->model->context, status, "cannot inline function '%s' at %s: %s",
            rc_printable(inliner->arena, inliner->function->name),
            rc_node_describe(inliner->arena, inliner->current.call), reason);
}

static rc_value *result_of(const inliner *inliner, const rc_graph *graph, size_t index)
{
    rc_value *value = counterpart(inliner, rc_node_input(graph->results, index));
    if (!value)
        refuse(inliner, RC_ERROR_INPUT, "it returns an input that the call omits");
    return value;
}

static void copy_nodes(inliner *inliner, const rc_graph *from, rc_graph *to, rc_node *place);

static rc_graph *copy_subgraph(inliner *inliner, const rc_graph *original, rc_node *owner)
{
    rc_model *model = inliner->model;
    int depth = 0;
    for (const rc_node *outer = owner; outer; outer = outer->graph->owner)
        if (++depth > RC_MAX_GRAPH_DEPTH)
            refuse(inliner, RC_ERROR_LIMIT, "subgraphs would nest deeper than the limit of 64");
    rc_graph *graph = rc_graph_new(model, owner);
    graph->name = original->name;
    graph->wire = original->wire;
    for (size_t i = 0; i < original->initializers.count; i++)
        copy_value(inliner, graph, original->initializers.items[i]);
    for (size_t i = 0; i < original->inputs.count; i++)
        RC_PUSH(model->arena, &graph->inputs,
                copy_value(inliner, graph, original->inputs.items[i]));
    copy_nodes(inliner, original, graph, NULL);

    size_t count = original->results->input_count;
    rc_value **outputs = RC_NEW_ARRAY(inliner->copies.table.arena, rc_value *, count);
    for (size_t i = 0; i < count; i++)
        outputs[i] = result_of(inliner, original, i);
    rc_graph_set_outputs(graph, outputs, count);
    return graph;
}

static void copy_held_graphs(inliner *inliner, rc_attribute *attribute, rc_node *owner)
{
    rc_graph **graphs = RC_NEW_ARRAY(inliner->model->arena, rc_graph *, attribute->count);
    for (size_t i = 0; i < attribute->count; i++)
        graphs[i] = copy_subgraph(inliner, attribute->graphs[i], owner);
    attribute->graphs = graphs;
}

static void copy_attributes(inliner *inliner, const rc_node *original, rc_node *node)
{
    node->attributes = RC_NEW_ARRAY(inliner->model->arena, rc_attribute, original->attribute_count);
    node->attribute_count = 0;
    for (size_t i = 0; i < original->attribute_count; i++) {
        const rc_attribute *written = &original->attributes[i], *given = written;
        if (written->reference.length)
            given =
                rc_function_attribute(inliner->function, inliner->current.call, written->reference);
        if (!given)
            continue;
        rc_attribute *attribute = &node->attributes[node->attribute_count++];
        *attribute = *given;
        attribute->name = written->name;
        if (rc_item_type_of(given) != RC_ATTRIBUTE_GRAPH)
            continue;
        /* A graph that was passed in may be used twice, and needs new values each time. */
        rc_map copies = inliner->copies;
        if (given != written)
            inliner->copies = (rc_map){.table.arena = copies.table.arena};
        copy_held_graphs(inliner, attribute, node);
        if (given != written)
            inliner->copies = copies;
    }
}

static rc_str name_inside(const inliner *inliner, rc_str name)
{
    rc_str caller = inliner->current.call->name;
    if (!caller.length || !name.length)
        return name;
    rc_text text = {.arena = inliner->model->arena};
    rc_text_add(&text, caller);
    rc_text_add(&text, rc_str_of("/"));
    rc_text_add(&text, name);
    return rc_text_str(&text);
}

static void note_if_call(inliner *inliner, rc_node *node, int depth)
{
    if (!node->op && rc_model_function(inliner->model, node))
        RC_PUSH(inliner->arena, &inliner->calls, (pending_call){node, depth});
}

static void resolve_copy(const inliner *inliner, const rc_node *original, rc_node *node)
{
    if (!inliner->keeps_versions)
        rc_resolve(node, &inliner->model->opsets);
    else if (original->op && original->op->id < RC_OP_COUNT)
        rc_resolve_at(node, original->schema->since > RC_OLDEST_OPSET ? original->schema->since
                                                                      : RC_OLDEST_OPSET);
    else
        rc_resolve_at(node, 0); /* unresolved, for the caller to resolve */
}

static void copy_nodes(inliner *inliner, const rc_graph *from, rc_graph *to, rc_node *place)
{
    RC_EACH_NODE (original, from) {
        if (++inliner->new_nodes > MAX_NEW_NODES)
            refuse(inliner, RC_ERROR_LIMIT, "that passes the limit of 4,194,304 inlined nodes");
        rc_node *node = rc_node_clone(to, original);
        node->name = name_inside(inliner, original->name);
        node->wire = original->wire;
        node->is_edited = true;
        for (size_t i = 0; i < node->input_count; i++)
            rc_node_set_input(node, i, counterpart(inliner, original->inputs[i].value));
        for (size_t i = 0; i < node->output_count; i++)
            if (original->outputs[i])
                rc_node_set_output(node, i, copy_value(inliner, to, original->outputs[i]));
        copy_attributes(inliner, original, node);
        resolve_copy(inliner, original, node);
        rc_node_link(node, place);
        note_if_call(inliner, node, inliner->current.depth + 1);
    }
}

static void add_identity(rc_node *call, rc_value *input, rc_value *output)
{
    enum { FIRST_WITH_EVERY_TYPE = 16 };
    rc_model *model = call->graph->model;
    if (!rc_opset_version(&model->opsets, (rc_str){0}))
        RC_PUSH(model->arena, &model->opsets, (rc_opset){.version = FIRST_WITH_EVERY_TYPE});
    rc_node *node = rc_node_new(call->graph, 1, 1);
    rc_node_set_label(node, (rc_label){.type = rc_str_of("Identity")});
    rc_node_set_input(node, 0, input);
    rc_node_set_output(node, 0, output);
    rc_resolve(node, &model->opsets);
    rc_node_link(node, call);
}

static void inline_call(inliner *inliner)
{
    rc_node *call = inliner->current.call;
    const rc_graph *body = inliner->function->body;
    if (inliner->current.depth > RC_MAX_GRAPH_DEPTH)
        refuse(inliner, RC_ERROR_LIMIT,
               "it is recursive, or calls nest deeper than the limit of 64");
    if (call->input_count > body->inputs.count || call->output_count > body->results->input_count)
        refuse(inliner, RC_ERROR_INPUT, "the call has more inputs or outputs than the function");

    for (size_t i = 0; i < body->inputs.count; i++)
        set_copy(inliner, body->inputs.items[i], rc_node_input(call, i));
    for (size_t i = 0; i < call->output_count; i++) {
        const rc_value *result = rc_node_input(body->results, i);
        if (call->outputs[i] && !find_copy(inliner, result))
            set_copy(inliner, result, call->outputs[i]);
    }
    copy_nodes(inliner, body, call->graph, call);
    for (size_t i = 0; i < call->output_count; i++)
        if (call->outputs[i] && call->outputs[i]->producer == call)
            add_identity(call, result_of(inliner, body, i), call->outputs[i]);
    rc_node_unlink(call);
}

static bool keeps_meaning(const rc_model *model, const rc_function *function, const rc_node *node)
{
    int64_t outer = rc_opset_version(&model->opsets, node->label->domain);
    return !outer || outer == rc_opset_version(&function->opsets, node->label->domain) ||
           (node->op && rc_op_schema(node->op, outer) == node->schema) ||
           rc_model_function(model, node);
}

/* Whether the function's nodes would mean the same under the model's opsets. If so, this adds the
 * domains that they need to the model's imports. */
static opset_check check_opsets(inliner *inliner, const rc_function *function)
{
    rc_model *model = inliner->model;
    rc_nodes nodes = rc_graph_all_nodes(inliner->arena, function->body);
    for (size_t i = 0; i < nodes.count; i++) {
        if (keeps_meaning(model, function, nodes.items[i]) ||
            (inliner->keeps_versions && !nodes.items[i]->label->domain.length))
            continue;
        rc_log(model->context, RC_LOG_WARNING,
               "function '%s' is not inlined, because its %s is of another opset than the model's",
               rc_printable(inliner->arena, function->name),
               rc_printable(inliner->arena, nodes.items[i]->label->type));
        return INCOMPATIBLE;
    }
    for (size_t i = 0; i < nodes.count; i++) {
        rc_str domain = nodes.items[i]->label->domain;
        rc_opset opset = {domain, rc_opset_version(&function->opsets, domain)};
        if (opset.version && !rc_opset_version(&model->opsets, domain))
            RC_PUSH(model->arena, &model->opsets, opset);
    }
    return COMPATIBLE;
}

/* Marks the functions that the model still calls, and the domains that it still uses. */
static void find_used(inliner *inliner, bool *is_called, rc_map *domains)
{
    const rc_model *model = inliner->model;
    RC_VECTOR(const rc_graph *) graphs = {0};
    RC_PUSH(inliner->arena, &graphs, model->graph);
    for (size_t next = 0; next < graphs.count; next++) {
        rc_nodes nodes = rc_graph_all_nodes(inliner->arena, graphs.items[next]);
        for (size_t i = 0; i < nodes.count; i++) {
            *rc_map_slot(domains, nodes.items[i]->label->domain) = nodes.items[i];
            const rc_function *function =
                nodes.items[i]->op ? NULL : rc_model_function(model, nodes.items[i]);
            if (function && !is_called[function - model->functions.items]) {
                is_called[function - model->functions.items] = true;
                RC_PUSH(inliner->arena, &graphs, function->body);
            }
        }
    }
}

static void remove_import(rc_opsets *opsets, rc_str domain)
{
    size_t kept = 0;
    for (size_t i = 0; i < opsets->count; i++)
        if (!rc_str_equal(opsets->items[i].domain, domain))
            opsets->items[kept++] = opsets->items[i];
    opsets->count = kept ? kept : opsets->count;
}

static void remove_unused(inliner *inliner)
{
    rc_model *model = inliner->model;
    bool *is_called = RC_NEW_ARRAY(inliner->arena, bool, model->functions.count);
    rc_map domains = {.table.arena = inliner->arena};
    find_used(inliner, is_called, &domains);
    for (size_t i = 0; i < model->functions.count; i++) {
        rc_function *function = &model->functions.items[i];
        function->is_removed = !is_called[i];
        if (function->domain.length && !rc_map_get(&domains, function->domain))
            remove_import(&model->opsets, function->domain);
    }
}

void rc_inline_functions(rc_model *model, bool keeps_versions)
{
    if (model->functions.count == 0)
        return;
    rc_arena *arena = rc_arena_new(model->arena), *scratch = rc_arena_new(arena);
    inliner inliner = {.arena = arena,
                       .model = model,
                       .keeps_versions = keeps_versions,
                       .opset_checks = RC_NEW_ARRAY(arena, opset_check, model->functions.count)};
    rc_nodes nodes = rc_graph_all_nodes(arena, model->graph);
    for (size_t i = 0; i < nodes.count; i++)
        note_if_call(&inliner, nodes.items[i], 0);

    /* The latest call goes first, so that recursion soon reaches the limit. */
    while (inliner.calls.count) {
        inliner.current = inliner.calls.items[--inliner.calls.count];
        inliner.function = rc_model_function(model, inliner.current.call);
        opset_check *check = &inliner.opset_checks[inliner.function - model->functions.items];
        if (*check == UNCHECKED)
            *check = check_opsets(&inliner, inliner.function);
        rc_arena_clear(scratch);
        inliner.copies = (rc_map){.table.arena = scratch};
        if (*check == COMPATIBLE && inliner.current.call->is_linked)
            inline_call(&inliner);
    }
    remove_unused(&inliner);
    rc_arena_free(arena);
    rc_model_sort(model);
    rc_model_name_values(model);
}
