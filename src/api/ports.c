#include "api/ports.h"

static const char *printable(const rc_model *model, rc_str name)
{
    return rc_printable(model->context->call, name);
}

static _Noreturn void fail_unknown(const rc_model *model, const char *kind, rc_suggestion guess)
{
    rc_arena *scratch = model->context->call;
    rc_fail(model->context, RC_ERROR_ARGUMENT, "the model has no %s '%s'%s", kind,
            printable(model, guess.word),
            guess.best ? rc_format(scratch, "; did you mean '%s'?", guess.best) : "");
}

/* ---- Freezing ---- */

static bool is_overridable(const rc_value *input)
{
    return input->initializer && !input->fact.tensor;
}

size_t rc_count_overridable(const rc_model *model)
{
    size_t count = 0;
    for (size_t i = 0; i < model->graph->inputs.count; i++)
        count += is_overridable(model->graph->inputs.items[i]);
    return count;
}

static void freeze_inputs(rc_model *model)
{
    rc_values *inputs = &model->graph->inputs;
    size_t kept = 0;
    for (size_t i = 0; i < inputs->count; i++) {
        rc_value *input = inputs->items[i];
        if (is_overridable(input)) {
            input->is_input = false;
            input->fact = rc_fact_of_tensor(model->arena, input->initializer);
        } else {
            inputs->items[kept++] = input;
        }
    }
    inputs->count = kept;
}

/* ---- Sizes ---- */

static rc_dim *editable_dims(rc_model *model, rc_value *input)
{
    rc_dim *dims = RC_COPY(model->arena, rc_dim, input->fact.dims, (size_t)input->fact.rank);
    input->fact.dims = dims;
    return dims;
}

static bool bind_symbol(rc_model *model, rc_dim symbol, int64_t size)
{
    bool is_found = false;
    for (size_t i = 0; i < model->graph->inputs.count; i++) {
        rc_value *input = model->graph->inputs.items[i];
        for (int axis = 0; axis < input->fact.rank; axis++) {
            if (rc_dim_same(input->fact.dims[axis], symbol)) {
                editable_dims(model, input)[axis] = rc_dim_of(size);
                is_found = true;
            }
        }
    }
    return is_found;
}

static _Noreturn void fail_unknown_dim(const rc_model *model, rc_str name)
{
    rc_suggestion guess = {.word = name};
    for (size_t i = 0; i < model->graph->inputs.count; i++) {
        const rc_fact *fact = &model->graph->inputs.items[i]->fact;
        for (int axis = 0; axis < fact->rank; axis++) {
            rc_str candidate = rc_dim_name(model->symbols, fact->dims[axis]);
            if (candidate.length)
                rc_suggest(&guess, printable(model, candidate));
        }
    }
    fail_unknown(model, "input dimension", guess);
}

static void bind_dims(rc_model *model, const rc_sizes_list *dims)
{
    rc_map bound = {.table.arena = model->context->call};
    for (size_t i = dims->count; i-- > 0;) { /* the last word on a name counts */
        rc_named_sizes *dim = &dims->items[i];
        void **seen = rc_map_slot(&bound, dim->name);
        rc_dim symbol = rc_dim_named(model->symbols, dim->name);
        if (!*seen && !bind_symbol(model, symbol, dim->sizes.items[0]))
            fail_unknown_dim(model, dim->name);
        *seen = dim;
    }
}

static rc_value *value_named(const rc_values *values, rc_str name)
{
    for (size_t i = 0; i < values->count; i++)
        if (rc_str_equal(values->items[i]->name, name))
            return values->items[i];
    return NULL;
}

static rc_value *require_value(const rc_model *model, const rc_values *values, const char *kind,
                               rc_str name)
{
    rc_value *value = value_named(values, name);
    if (value)
        return value;
    rc_suggestion guess = {.word = name};
    for (size_t i = 0; i < values->count; i++)
        rc_suggest(&guess, printable(model, values->items[i]->name));
    fail_unknown(model, kind, guess);
}

static void set_shape(rc_model *model, rc_value *input, const rc_named_sizes *shape)
{
    rc_dim *dims = RC_NEW_ARRAY(model->arena, rc_dim, shape->sizes.count);
    for (size_t axis = 0; axis < shape->sizes.count; axis++)
        dims[axis] = rc_dim_of(shape->sizes.items[axis]);
    rc_fact wanted = {.dtype = input->fact.dtype, .rank = (int)shape->sizes.count, .dims = dims};

    /* The rest of the graph may rely on a size that the model states. */
    if (input->fact.dtype == RC_NO_DTYPE ||
        rc_facts_conflict(model->symbols, &input->fact, &wanted)) {
        rc_text text = {.arena = model->context->call};
        rc_fact_print(model->symbols, &input->fact, &text);
        rc_text_printf(&text, ", so it cannot be ");
        rc_fact_print(model->symbols, &wanted, &text);
        rc_fail(model->context, RC_ERROR_ARGUMENT, "input '%s' is %s",
                printable(model, input->name), printable(model, rc_text_str(&text)));
    }
    if (!input->fact.tensor)
        input->fact = wanted;
}

/* A name that a shape gives a size to has that size in the inputs that were given no shape. */
static void bind_shapes(rc_model *model, const rc_sizes_list *shapes)
{
    rc_fact *declared = RC_NEW_ARRAY(model->context->call, rc_fact, shapes->count);
    for (size_t i = 0; i < shapes->count; i++) {
        rc_value *input =
            require_value(model, &model->graph->inputs, "input", shapes->items[i].name);
        declared[i] = input->fact;
        set_shape(model, input, &shapes->items[i]);
    }
    for (size_t i = 0; i < shapes->count; i++)
        for (int axis = 0; axis < declared[i].rank; axis++)
            if (!rc_dim_is_constant(declared[i].dims[axis]))
                bind_symbol(model, declared[i].dims[axis], shapes->items[i].sizes.items[axis]);
}

/* ---- Outputs ---- */

static rc_values values_of(rc_arena *arena, const rc_graph *graph)
{
    rc_values values = {0};
    for (size_t i = 0; i < graph->inputs.count; i++)
        RC_PUSH(arena, &values, graph->inputs.items[i]);
    for (size_t i = 0; i < graph->initializers.count; i++)
        if (graph->initializers.items[i]->is_initializer)
            RC_PUSH(arena, &values, graph->initializers.items[i]);
    RC_EACH_NODE (node, graph)
        for (size_t i = 0; i < node->output_count; i++)
            if (node->outputs[i])
                RC_PUSH(arena, &values, node->outputs[i]);
    return values;
}

/* Each of the lists is a name, or else names with commas between them. */
static rc_values listed_values(const rc_model *model, const rc_names *lists)
{
    rc_arena *scratch = model->context->call;
    rc_values all = values_of(scratch, model->graph);
    rc_values listed = {0};
    for (size_t i = 0; i < lists->count; i++) {
        rc_str list = lists->items[i];
        char separator = value_named(&all, list) ? '\0' : ',';
        while (list.bytes) {
            rc_value *value = require_value(model, &all, "value", rc_next_item(&list, separator));
            if (!value_named(&listed, value->name))
                RC_PUSH(scratch, &listed, value);
        }
    }
    return listed;
}

static bool is_needed(const rc_value *value)
{
    return value && (value->use_count || value->is_kept || value->is_input);
}

/* Unlike the passes, this also removes operators that we do not know, since the user asked. */
static void cut(rc_graph *graph, const rc_values *outputs)
{
    rc_graph_set_outputs(graph, outputs->items, outputs->count);
    for (rc_node *node = graph->last, *previous; node; node = previous) {
        previous = node->previous;
        size_t unneeded = 0;
        while (unneeded < node->output_count && !is_needed(node->outputs[unneeded]))
            unneeded++;
        if (unneeded == node->output_count)
            rc_node_unlink(node);
    }
    for (size_t i = 0; i < graph->initializers.count; i++)
        if (!is_needed(graph->initializers.items[i]))
            graph->initializers.items[i]->is_initializer = false;
}

void rc_warn_of_untyped_outputs(const rc_model *model)
{
    for (size_t i = 0; i < model->graph->results->input_count; i++) {
        const rc_value *output = rc_node_input(model->graph->results, i);
        if (output->fact.dtype == RC_NO_DTYPE)
            rc_log(model->context, RC_LOG_WARNING,
                   "output '%s' is not known to be a tensor, so it may be written without a type",
                   printable(model, output->name));
    }
}

void rc_edit_ports(rc_model *model, const rc_options *options)
{
    if (options->freeze_inputs)
        freeze_inputs(model);
    bind_dims(model, &options->dims);
    bind_shapes(model, &options->shapes);

    if (options->kept.count) {
        rc_values kept = listed_values(model, &options->kept);
        for (size_t i = 0; i < kept.count; i++)
            kept.items[i]->is_kept = true;
    }
    if (options->outputs.count) {
        rc_values outputs = listed_values(model, &options->outputs);
        cut(model->graph, &outputs);
    }
}
