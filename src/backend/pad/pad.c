/* Takes a graph through padding, a node at a time. */
#include "backend/pad/padder.h"
#include "backend/plan/planner.h"
#include "model/ops/infer.h"

enum { MAX_RANK = 32 }; /* which rc_axes has room for */

bool rc_dim_is_bounded(const rc_symbols *symbols, rc_dim dim)
{
    if (rc_dim_is_constant(dim))
        return true;
    return !rc_dim_is_unknown(dim) && !rc_dim_is_anonymous(symbols, dim) &&
           rc_dim_range(symbols, dim).high < INT64_MAX;
}

static bool are_bounded(const rc_padder *p, const rc_dim *dims, int64_t count)
{
    for (int64_t i = 0; i < count; i++)
        if (!rc_dim_is_bounded(p->symbols, dims[i]))
            return false;
    return true;
}

bool rc_is_padded(const rc_symbols *symbols, const rc_fact *fact)
{
    for (int axis = 0; axis < fact->rank; axis++)
        if (!rc_dim_is_constant(fact->dims[axis]) && rc_dim_is_bounded(symbols, fact->dims[axis]))
            return true;
    return false;
}

int64_t rc_capacity(const rc_padder *p, rc_dim dim)
{
    return rc_dim_range(p->symbols, dim).high;
}

const int64_t *rc_capacities(const rc_padder *p, const rc_padded *x)
{
    int64_t *capacities = RC_NEW_ARRAY(p->scratch, int64_t, (size_t)x->rank);
    for (int axis = 0; axis < x->rank; axis++)
        capacities[axis] = rc_capacity(p, x->dims[axis]);
    return capacities;
}

rc_axes rc_free_axes(const rc_padded *x, rc_axes axes)
{
    rc_axes found = 0;
    for (int axis = 0; axis < x->rank; axis++)
        found |= rc_dim_is_constant(x->dims[axis]) ? 0 : RC_AXIS(axis);
    return found & axes;
}

/* ---- What a node demands of sizes ---- */

void rc_refuse_size(const rc_padder *p, rc_dim dim)
{
    const rc_bounded_size *size = p->padding->sizes.items;
    for (size_t i = p->padding->sizes.count; i-- > 0;) {
        rc_dim symbol = p->padding->sizes.items[i].symbol;
        if (!rc_dim_same(dim, rc_dim_substitute(p->symbols, dim, symbol, rc_dim_of(1))))
            size = &p->padding->sizes.items[i];
    }
    rc_text option = {.arena = p->scratch};
    rc_text_add(&option, rc_dim_name(p->symbols, size->symbol));
    const char *name = rc_printable(p->scratch, rc_text_str(&option));
    rc_text_printf(&option, "=N");
    rc_fail(p->graph->model->context, RC_ERROR_UNSUPPORTED,
            "cannot leave '%s' free: %s (%s) needs it fixed; give --dim %s", name,
            rc_node_describe(p->scratch, p->node), rc_printable(p->scratch, p->node->label->type),
            rc_shell_word(p->scratch, rc_text_str(&option)));
}

void rc_require_fixed(const rc_padder *p, const rc_padded *x, rc_axes axes)
{
    rc_axes found = rc_free_axes(x, axes);
    if (found)
        rc_refuse_size(p, x->dims[__builtin_ctzll(found)]);
}

/* Later axes are blamed first, since few operators mind a free batch. */
void rc_refuse_node(const rc_padder *p)
{
    for (int axis = MAX_RANK; axis-- > 0;)
        for (size_t i = 0; i < p->node->input_count; i++)
            rc_require_fixed(p, &p->operands[i], RC_AXIS(axis));
    rc_require_fixed(p, &p->out, RC_ALL_AXES);
    rc_refuse_size(p, p->padding->sizes.items[0].symbol);
}

void rc_require_size(rc_padder *p, rc_dim size, rc_dim wanted, bool may_be_one)
{
    if (rc_dim_equal(p->symbols, size, wanted) != RC_TRUE)
        RC_PUSH(p->arena, &p->padding->conditions,
                (rc_size_condition){p->node->name, size, wanted, may_be_one});
}

/* ---- Operands ---- */

rc_dim_list rc_operand_dims(const rc_padder *p, const char *name)
{
    int operand = rc_op_operand(p->node->op, name);
    rc_spelled spelled = operand < 0 ? (rc_spelled){0} : rc_node_operand(p->node, operand);
    if (spelled.attribute) {
        rc_dim *dims = RC_NEW_ARRAY(p->scratch, rc_dim, spelled.attribute->count);
        for (size_t i = 0; i < spelled.attribute->count; i++)
            dims[i] = rc_dim_of(spelled.attribute->ints[i]);
        return (rc_dim_list){dims, spelled.attribute->count};
    }
    if (!spelled.inputs || !spelled.inputs->value)
        return (rc_dim_list){0};
    const rc_dim *elements = p->operands[spelled.inputs - p->node->inputs].elements;
    int64_t count = rc_fact_count(&spelled.inputs->value->fact);
    if (count && (!elements || !are_bounded(p, elements, count)))
        rc_refuse_node(p);
    return (rc_dim_list){elements, (size_t)count};
}

int64_t rc_operand_int(const rc_padder *p, const char *name, int64_t fallback)
{
    rc_dim_list list = rc_operand_dims(p, name);
    if (list.count && !rc_dim_is_constant(list.items[0]))
        rc_refuse_size(p, list.items[0]);
    return list.count ? list.items[0].constant : fallback;
}

int rc_operand_axis(const rc_padder *p, int fallback)
{
    int64_t axis = rc_operand_int(p, "axis", fallback), rank = p->operands[0].rank;
    if (axis < -rank || axis >= rank)
        rc_refuse_node(p);
    return (int)(axis < 0 ? axis + rank : axis);
}

bool rc_has_mode(const rc_padder *p, const char *name, const char *value)
{
    const rc_attribute *attribute = rc_node_attribute(p->node, name);
    return !attribute || (attribute->type == RC_ATTRIBUTE_STRING && attribute->count &&
                          rc_str_is(attribute->strings[0], value));
}

/* ---- Sizes ---- */

static bool is_listed(const rc_padding *padding, rc_dim symbol, rc_str name)
{
    for (size_t i = 0; i < padding->sizes.count; i++)
        if (rc_dim_same(padding->sizes.items[i].symbol, symbol) ||
            rc_str_equal(padding->sizes.items[i].name, name))
            return true;
    return false;
}

static void find_sizes(rc_padder *p, size_t input)
{
    const rc_fact *fact = &p->graph->inputs.items[input]->fact;
    for (int axis = 0; axis < fact->rank; axis++) {
        rc_dim dim = fact->dims[axis];
        rc_text name = {.arena = p->arena};
        rc_text_add(&name, rc_dim_name(p->symbols, dim));
        if (!name.length || !are_bounded(p, &dim, 1) || is_listed(p->padding, dim, (rc_str){0}))
            continue;
        if (rc_capacity(p, dim) > RC_NARROW_LIMIT)
            rc_fail(p->graph->model->context, RC_ERROR_UNSUPPORTED,
                    "the bound of '%s' is above %d, the most that a free size may be",
                    rc_printable(p->scratch, rc_text_str(&name)), RC_NARROW_LIMIT);
        while (is_listed(p->padding, dim, rc_text_str(&name))) /* as with --distinct-dims */
            rc_text_printf(&name, "'");
        RC_PUSH(p->arena, &p->padding->sizes,
                (rc_bounded_size){dim, rc_text_str(&name), input, axis});
    }
}

static bool follows_from_sizes(const rc_padder *p, const rc_value *value)
{
    const rc_fact *fact = &value->fact;
    return fact->elements && !fact->tensor && are_bounded(p, fact->elements, rc_fact_count(fact));
}

/* Cuts the values that follow from the sizes off from their nodes. Returns them. */
static rc_values detach_size_values(const rc_padder *p)
{
    rc_values detached = {0};
    RC_EACH_NODE (node, p->graph) {
        bool follows = true;
        for (size_t i = 0; i < node->output_count; i++)
            follows &= node->outputs[i] && follows_from_sizes(p, node->outputs[i]);
        for (size_t i = 0; i < node->output_count && follows; i++) {
            rc_value *value = node->outputs[i];
            rc_node_set_output(node, i, NULL);
            value->producer = NULL;
            value->fact.elements = NULL;
            RC_PUSH(p->arena, &detached, value);
        }
    }
    return detached;
}

static void remove_unused_nodes(rc_graph *graph)
{
    for (rc_node *node = graph->last, *previous; node; node = previous) {
        previous = node->previous;
        bool is_used = false;
        for (size_t i = 0; i < node->output_count; i++)
            is_used |= node->outputs[i] && node->outputs[i]->uses;
        if (!is_used)
            rc_node_unlink(node);
    }
}

/* ---- The sweep ---- */

typedef struct sweep {
    rc_padder padder;
    rc_fact *facts;  /* by value id: the true ones, from before padding */
    bool *is_zeroed; /* by value id */
} sweep;

static rc_padded padded_of(const sweep *s, rc_value *value)
{
    if (!value)
        return (rc_padded){0};
    const rc_fact *fact = &s->facts[value->id];
    return (rc_padded){value, fact->rank, fact->dims, fact->elements, s->is_zeroed[value->id]};
}

static void hold_at_capacity(const rc_padder *p, rc_value *value, const rc_fact *fact)
{
    rc_dim *dims = RC_COPY(p->graph->model->arena, rc_dim, fact->dims, (size_t)fact->rank);
    for (int axis = 0; axis < fact->rank; axis++)
        if (are_bounded(p, &dims[axis], 1))
            dims[axis] = rc_dim_of(rc_capacity(p, dims[axis]));
    value->fact = (rc_fact){.dtype = fact->dtype, .rank = fact->rank, .dims = dims};
}

static rc_pad_function *function_for(const rc_node *node)
{
    if (!node->op || node->op->id >= RC_OP_COUNT)
        return NULL;
    rc_op_id id = node->op->id;
    return rc_computing_pads[id]  ? rc_computing_pads[id]
           : rc_moving_pads[id]   ? rc_moving_pads[id]
           : rc_indexing_pads[id] ? rc_indexing_pads[id]
                                  : rc_quantized_pads[id];
}

/* Every value that the node reads or makes. */
static rc_values values_at(rc_arena *arena, const rc_node *node)
{
    rc_values values = rc_node_reads(arena, node);
    for (size_t i = 0; i < node->output_count; i++)
        if (node->outputs[i])
            RC_PUSH(arena, &values, node->outputs[i]);
    return values;
}

/* The function that pads the node. NULL if no free size reaches it. */
static rc_pad_function *choose_function(const sweep *s)
{
    const rc_padder *p = &s->padder;
    rc_values values = values_at(p->scratch, p->node);
    bool is_free = false, reads_sizes = false, has_shapes = true;
    for (size_t i = 0; i < values.count; i++) {
        const rc_value *value = values.items[i];
        const rc_fact *fact = &s->facts[value->id];
        is_free |= rc_is_padded(p->symbols, fact);
        reads_sizes |= !value->producer && !value->is_input && !value->is_initializer;
        has_shapes &= fact->dtype && fact->rank != RC_NO_RANK && fact->rank <= MAX_RANK &&
                      are_bounded(p, fact->dims, fact->rank);
    }
    rc_pad_function *function = has_shapes && p->out.value ? function_for(p->node) : NULL;
    if (is_free && !function)
        rc_refuse_node(p);
    return is_free || reads_sizes ? function : NULL;
}

/* Each result takes its output's place through a Reshape, which costs nothing. */
static void replace_node(sweep *s)
{
    rc_padder *p = &s->padder;
    for (size_t i = 0; i < p->node->output_count; i++) {
        rc_padded output = padded_of(s, p->node->outputs[i]);
        if (!output.value)
            continue;
        const int64_t *capacities = rc_capacities(p, &output);
        rc_value *view = RC_NODE_WITH(p, Reshape, "allowzero", 1, p->results[i],
                                      rc_pad_list(p, capacities, output.rank));
        output.value->fact = view->fact;
        rc_node_set_output(view->producer, 0, output.value);
    }
    rc_node_unlink(p->node);
}

static void keep_node(const rc_padder *p)
{
    for (size_t i = 0; i < p->node->input_count; i++)
        rc_node_set_input(p->node, i, p->operands[i].value);
    for (size_t i = 0; i < p->node->output_count; i++)
        if (p->node->outputs[i])
            p->node->outputs[i]->fact = RC_NO_FACT;
    rc_infer(p->scratch, p->node);
}

/* The capacity of a result need not follow from those of the operands, as that of N - M shows. */
static void require_capacities(const sweep *s, rc_value *value)
{
    const rc_padder *p = &s->padder;
    rc_padded output = padded_of(s, value);
    const int64_t *shape = rc_fact_shape(p->scratch, &value->fact);
    if (value->fact.rank != output.rank || rc_fact_count(&value->fact) < 0)
        rc_refuse_node(p);
    for (int axis = 0; axis < output.rank; axis++)
        if (shape[axis] != rc_capacity(p, output.dims[axis]))
            rc_refuse_node(p);
}

static void pad_node(sweep *s, rc_node *node)
{
    rc_padder *p = &s->padder;
    rc_arena_clear(p->scratch);
    p->node = node;
    p->out = padded_of(s, rc_node_output(node, 0));
    p->results = RC_NEW_ARRAY(p->scratch, rc_value *, node->output_count);
    p->operands = RC_NEW_ARRAY(p->scratch, rc_padded, node->input_count);
    for (size_t i = 0; i < node->input_count; i++)
        p->operands[i] = padded_of(s, node->inputs[i].value);
    rc_pad_function *function = choose_function(s);
    if (!function)
        return;

    function(p);
    if (p->results[0])
        replace_node(s);
    else
        keep_node(p);
    s->is_zeroed[p->out.value->id] = p->out.is_zeroed;
    for (size_t i = 0; i < node->output_count; i++)
        if (node->outputs[i])
            require_capacities(s, node->outputs[i]);
}

static void pad_graph(sweep *s)
{
    rc_padder *p = &s->padder;
    rc_graph *graph = p->graph;
    for (size_t i = 0; i < graph->initializers.count; i++)
        s->facts[graph->initializers.items[i]->id] = graph->initializers.items[i]->fact;
    RC_EACH_NODE (node, graph)
        for (size_t i = 0; i < node->output_count; i++)
            if (node->outputs[i])
                s->facts[node->outputs[i]->id] = node->outputs[i]->fact;
    for (size_t i = 0; i < graph->inputs.count; i++) {
        rc_value *input = graph->inputs.items[i];
        s->facts[input->id] = input->fact;
        s->is_zeroed[input->id] = true;
        if (rc_is_padded(p->symbols, &input->fact))
            hold_at_capacity(p, input, &s->facts[input->id]);
    }

    rc_values size_values = detach_size_values(p);
    remove_unused_nodes(graph);
    for (rc_node *node = graph->first, *next; node; node = next) {
        next = node->next;
        pad_node(s, node);
    }
    remove_unused_nodes(graph);
    for (size_t i = 0; i < size_values.count; i++) {
        rc_value *value = size_values.items[i];
        if (!value->uses)
            continue;
        value->is_input = true;
        RC_PUSH(graph->model->arena, &graph->inputs, value);
        RC_PUSH(p->arena, &p->padding->inputs, s->facts[value->id]);
    }
}

rc_padding *rc_pad_model(rc_arena *arena, rc_model *model)
{
    rc_graph *graph = model->graph;
    rc_padding *padding = RC_NEW(arena, rc_padding);
    rc_arena *scratch = rc_arena_new(arena);
    sweep s = {.padder = {arena, rc_arena_new(scratch), graph, model->symbols, padding,
                          .markers.table.arena = scratch}};
    padding->size_inputs.table.arena = arena;
    padding->graph = graph;
    padding->own_input_count = graph->inputs.count;
    for (size_t i = 0; i < graph->inputs.count; i++) {
        RC_PUSH(arena, &padding->inputs, graph->inputs.items[i]->fact);
        find_sizes(&s.padder, i);
    }
    for (size_t i = 0; i < graph->results->input_count; i++)
        RC_PUSH(arena, &padding->outputs, rc_node_input(graph->results, i)->fact);

    if (padding->sizes.count) {
        s.facts = RC_NEW_ARRAY(scratch, rc_fact, model->value_count);
        s.is_zeroed = RC_NEW_ARRAY(scratch, bool, model->value_count);
        pad_graph(&s);
        rc_model_sort(model);
        rc_model_name_values(model);
    }
    rc_arena_free(scratch);
    return padding;
}
