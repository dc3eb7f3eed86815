#include "model/graph/graph.h"

rc_model *rc_model_new(rc_arena *parent)
{
    rc_arena *arena = rc_arena_new(parent);
    rc_model *model = RC_NEW(arena, rc_model);
    model->context = rc_arena_context(arena);
    model->arena = model->names.arena = arena;
    model->node_arena = rc_arena_new(arena);
    model->value_arena = rc_arena_new(arena);
    model->wire_arena = rc_arena_new(arena);
    model->is_checked = RC_HAS_ADDRESS_SANITIZER;
    model->symbols = rc_symbols_new(arena);
    model->graph = rc_graph_new(model, NULL);
    return model;
}

int64_t rc_opset_version(const rc_opsets *opsets, rc_str domain)
{
    for (size_t i = opsets->count; i-- > 0;)
        if (rc_str_equal(opsets->items[i].domain, domain))
            return opsets->items[i].version;
    return 0;
}

rc_function *rc_model_function(const rc_model *model, const rc_node *call)
{
    for (size_t i = 0; i < model->functions.count; i++) {
        rc_function *function = &model->functions.items[i];
        if (!function->is_removed && rc_str_equal(function->name, call->label->type) &&
            rc_str_equal(function->domain, call->label->domain) &&
            rc_str_equal(function->overload, call->label->overload))
            return function;
    }
    return NULL;
}

const rc_attribute *rc_function_attribute(const rc_function *function, const rc_node *call,
                                          rc_str reference)
{
    for (size_t i = 0; i < call->attribute_count; i++)
        if (rc_str_equal(call->attributes[i].name, reference))
            return &call->attributes[i];
    for (size_t i = 0; i < function->defaults.count; i++)
        if (rc_str_equal(function->defaults.items[i].name, reference))
            return &function->defaults.items[i];
    return NULL;
}

rc_graph *rc_graph_new(rc_model *model, rc_node *owner)
{
    rc_graph *graph = RC_NEW(model->arena, rc_graph);
    graph->model = model;
    graph->owner = owner;
    model->graph_count++;
    if (owner)
        owner->has_subgraphs = true;
    rc_graph_set_outputs(graph, NULL, 0);
    return graph;
}

void rc_graph_set_outputs(rc_graph *graph, rc_value *const *values, size_t count)
{
    rc_node *old = graph->results;
    rc_node *results = graph->results = rc_node_new(graph, count, 0);
    results->is_linked = true;
    results->order = UINT32_MAX;
    for (size_t i = 0; i < count; i++)
        rc_node_set_input(results, i, values[i]);
    results->is_edited = false;
    for (size_t i = 0; old && i < old->input_count; i++) {
        rc_node_set_input(old, i, NULL);
        results->is_edited = true;
    }
}

bool rc_graph_contains(const rc_graph *outer, const rc_graph *inner)
{
    while (inner != outer && inner->owner)
        inner = inner->owner->graph;
    return inner == outer;
}

bool rc_name_may_be_taken(const rc_model *model, rc_str name)
{
    return rc_table_find(&model->names, rc_name_hash(name), rc_any_item, NULL);
}

static void remember_name(rc_value *value)
{
    rc_table *names = &value->graph->model->names;
    void **place = rc_table_place(names, rc_name_hash(value->name), rc_any_item, NULL);
    rc_value *other = *place;
    if (other)
        other->has_namesake = value->has_namesake = true;
    *place = value;
}

/* Copying a struct of this size is several times as fast as the way that compilers zero one. */
static const rc_value blank_value = {.fact.rank = RC_NO_RANK};
static const rc_label no_label;
static const rc_node blank_node = {.label = &no_label};

rc_value *rc_value_new(rc_graph *graph, rc_str name)
{
    rc_value *value = rc_alloc_raw(graph->model->value_arena, 1, sizeof *value);
    memcpy(value, &blank_value, sizeof *value);
    value->name = name;
    value->graph = graph;
    value->id = graph->model->value_count++;
    if (name.length)
        remember_name(value);
    return value;
}

rc_value *rc_value_new_constant(rc_graph *graph, const rc_tensor *tensor)
{
    rc_value *value = rc_value_new(graph, (rc_str){0});
    rc_value_make_constant(value, tensor);
    return value;
}

void rc_value_make_constant(rc_value *value, const rc_tensor *tensor)
{
    rc_arena *arena = value->graph->model->arena;
    if (value->producer)
        rc_node_set_output(value->producer, value->index, NULL);
    value->producer = NULL;
    value->initializer = tensor;
    if (value->fact.tensor != tensor)
        value->fact = rc_fact_of_tensor(arena, tensor);
    if (!value->is_initializer)
        RC_PUSH(arena, &value->graph->initializers, value);
    value->is_initializer = true;
}

void rc_value_rename(rc_value *value, rc_str name)
{
    value->name = name;
    value->is_renamed = true;
    if (name.length)
        remember_name(value);
}

/* The first use's `previous` is the last use. Graph outputs go first, which makes
 * rc_value_is_output cheap. Other uses go last, which keeps them in the order of the file. */
static inline void add_use(rc_use *use)
{
    rc_value *value = use->value;
    rc_use *head = value->uses;
    value->use_count++;
    use->next = NULL;
    if (!head) {
        value->uses = use->previous = use;
        return;
    }
    use->previous = head->previous;
    head->previous = use;
    if (rc_node_is_results(use->node)) {
        use->next = head;
        value->uses = use;
    } else {
        use->previous->next = use;
    }
}

static inline void remove_use(rc_use *use)
{
    rc_value *value = use->value;
    value->use_count--;
    (use->next ? use->next : value->uses)->previous = use->previous;
    if (use == value->uses)
        value->uses = use->next;
    else
        use->previous->next = use->next;
}

rc_node *rc_node_new(rc_graph *graph, size_t input_count, size_t output_count)
{
    rc_node *node = rc_alloc_raw(graph->model->node_arena, 1, sizeof *node);
    rc_use *inputs = rc_alloc_raw(graph->model->arena, 1,
                                  input_count * sizeof(rc_use) + output_count * sizeof(rc_value *));
    memcpy(node, &blank_node, sizeof *node);
    node->inputs = inputs;
    node->outputs = (rc_value **)(inputs + input_count);
    node->input_count = (uint32_t)input_count;
    node->output_count = (uint32_t)output_count;
    node->id = graph->model->node_count++;
    node->graph = graph;
    for (size_t i = 0; i < input_count; i++)
        inputs[i] = (rc_use){.node = node};
    if (output_count == 1)
        node->outputs[0] = NULL;
    else
        memset((void *)node->outputs, 0, output_count * sizeof(rc_value *));
    return node;
}

rc_node *rc_node_clone(rc_graph *graph, const rc_node *original)
{
    rc_node *node = rc_node_new(graph, original->input_count, original->output_count);
    node->op = original->op;
    node->schema = original->schema;
    node->name = original->name;
    node->label = original->label;
    node->attributes = original->attributes;
    node->attribute_count = original->attribute_count;
    return node;
}

void rc_node_set_label(rc_node *node, rc_label label)
{
    rc_label *copy = rc_alloc_raw(node->graph->model->arena, 1, sizeof *copy);
    *copy = label;
    node->label = copy;
}

void rc_node_set_input(rc_node *node, size_t index, rc_value *value)
{
    rc_use *use = &node->inputs[index];
    if (!node->is_linked) {
        use->value = value;
        return;
    }
    if (use->value)
        remove_use(use);
    use->value = value;
    if (value)
        add_use(use);
    node->is_edited = true;
}

void rc_node_set_output(rc_node *node, size_t index, rc_value *value)
{
    node->outputs[index] = value;
    if (node->is_linked)
        node->is_edited = true;
    if (value) {
        value->producer = node;
        value->index = (uint32_t)index;
    }
}

void rc_node_link(rc_node *node, rc_node *place)
{
    rc_graph *graph = node->graph;
    RC_ASSERT(graph->model, !node->is_linked && (!place || place->graph == graph));
    node->next = place;
    node->previous = place ? place->previous : graph->last;
    *(node->previous ? &node->previous->next : &graph->first) = node;
    *(place ? &place->previous : &graph->last) = node;
    node->order = place ? place->order : node->previous ? node->previous->order + 1 : 0;
    node->is_linked = true;
    for (size_t i = 0; i < node->input_count; i++)
        if (node->inputs[i].value)
            add_use(&node->inputs[i]);
}

static void withdraw_subgraphs(const rc_node *owner);

static inline void withdraw(rc_node *node)
{
    if (!node->is_linked)
        return;
    node->is_linked = false;
    for (size_t i = 0; i < node->input_count; i++)
        if (node->inputs[i].value)
            remove_use(&node->inputs[i]);
    if (node->has_subgraphs)
        withdraw_subgraphs(node);
}

static void withdraw_subgraphs(const rc_node *owner)
{
    RC_EACH_SUBGRAPH (subgraph, owner) {
        RC_EACH_NODE (inner, subgraph)
            withdraw(inner);
        withdraw(subgraph->results);
    }
}

void rc_node_unlink(rc_node *node)
{
    rc_graph *graph = node->graph;
    RC_ASSERT(graph->model, node->is_linked && !rc_node_is_results(node));
    *(node->previous ? &node->previous->next : &graph->first) = node->next;
    *(node->next ? &node->next->previous : &graph->last) = node->previous;
    withdraw(node);
}

const rc_attribute *rc_node_attribute(const rc_node *node, const char *name)
{
    for (size_t i = 0; i < node->attribute_count; i++) {
        rc_str own = node->attributes[i].name;
        if (own.length && own.bytes[0] == name[0] && rc_str_is(own, name))
            return &node->attributes[i];
    }
    return NULL;
}

rc_graph *rc_node_subgraph(const rc_node *node, size_t index)
{
    for (size_t i = 0; node->has_subgraphs && i < node->attribute_count; i++) {
        const rc_attribute *attribute = &node->attributes[i];
        if (attribute->type != RC_ATTRIBUTE_GRAPH && attribute->type != RC_ATTRIBUTE_GRAPHS)
            continue;
        if (index < attribute->count)
            return attribute->graphs[index];
        index -= attribute->count;
    }
    return NULL;
}

static void collect_nodes(rc_arena *arena, const rc_graph *graph, rc_nodes *nodes)
{
    RC_EACH_NODE (node, graph) {
        RC_EACH_SUBGRAPH (subgraph, node)
            collect_nodes(arena, subgraph, nodes);
        RC_PUSH(arena, nodes, node);
    }
}

rc_nodes rc_graph_all_nodes(rc_arena *arena, const rc_graph *graph)
{
    rc_nodes nodes = {0};
    if (graph == graph->model->graph)
        nodes.items =
            rc_reserve(arena, NULL, &nodes.capacity, graph->model->node_count, sizeof(rc_node *));
    collect_nodes(arena, graph, &nodes);
    return nodes;
}

const char *rc_node_describe(rc_arena *arena, const rc_node *node)
{
    if (node->name.length)
        return rc_format(arena, "node '%s'", rc_printable(arena, node->name));
    const char *type = rc_printable(arena, node->label->type);
    for (size_t i = 0; i < node->output_count; i++)
        if (node->outputs[i] && node->outputs[i]->name.length)
            return rc_format(arena, "the %s that makes '%s'", type,
                             rc_printable(arena, node->outputs[i]->name));
    return rc_format(arena, "an unnamed %s", type);
}
