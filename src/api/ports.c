#include "api/ports.h"

#include "api/history.h"
#include "api/sizes.h"
#include "model/ops/infer.h"

static const char *printable(const rc_model *model, rc_str name)
{
    return rc_printable(model->context->call, name);
}

_Noreturn void rc_fail_unknown_name(const rc_model *model, const char *kind, rc_suggestion guess)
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

/* ---- Looking up names ---- */

/* The value's index, or else the count. */
static size_t find_value(const rc_values *values, rc_str name)
{
    size_t i = 0;
    while (i < values->count && !rc_str_equal(values->items[i]->name, name))
        i++;
    return i;
}

static size_t require_value(const rc_model *model, const rc_values *values, const char *kind,
                            rc_str name)
{
    size_t index = find_value(values, name);
    if (index < values->count)
        return index;
    rc_suggestion guess = {.word = name};
    for (size_t i = 0; i < values->count; i++)
        rc_suggest(&guess, printable(model, values->items[i]->name));
    rc_fail_unknown_name(model, kind, guess);
}

size_t rc_require_input(const rc_model *model, rc_str name)
{
    return require_value(model, &model->graph->inputs, "input", name);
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
        char separator = find_value(&all, list) < all.count ? '\0' : ',';
        while (list.bytes) {
            rc_value *value =
                all.items[require_value(model, &all, "value", rc_next_item(&list, separator))];
            if (find_value(&listed, value->name) == listed.count)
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
static void remove_unneeded(rc_graph *graph)
{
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

/* ---- Inputs ---- */

/* The dtype and shape of a value of another copy of the model. Only plain names carry over. */
static rc_fact type_of(rc_model *model, const rc_value *twin)
{
    const rc_fact *fact = &twin->fact;
    if (!fact->dtype || fact->sequence)
        rc_fail(model->context, RC_ERROR_ARGUMENT,
                "'%s' is not known to be a tensor of some dtype, so it cannot be an input",
                printable(model, twin->name));
    rc_dim *dims = RC_NEW_ARRAY(model->arena, rc_dim, fact->rank > 0 ? (size_t)fact->rank : 0);
    for (int axis = 0; axis < fact->rank; axis++) {
        rc_str name = rc_dim_name(twin->graph->model->symbols, fact->dims[axis]);
        dims[axis] = rc_dim_is_constant(fact->dims[axis]) ? fact->dims[axis]
                     : name.length                        ? rc_dim_named(model->symbols, name)
                                                          : rc_dim_fresh_size(model->symbols);
    }
    return (rc_fact){.dtype = fact->dtype, .rank = fact->rank, .dims = dims};
}

static void make_input(rc_value *value, rc_fact type)
{
    rc_node *producer = value->producer;
    if (producer) { /* it may still be needed for its other outputs */
        rc_node_set_output(producer, value->index, rc_value_new(value->graph, (rc_str){0}));
        producer->is_edited = true;
    }
    value->producer = NULL;
    value->initializer = NULL;
    value->is_initializer = false;
    value->is_input = true;
    value->fact = type;
}

/* The types come from a copy, since inference would also learn contents that no longer hold. */
static void cut_at_inputs(rc_model *model, const rc_options *options)
{
    rc_graph *graph = model->graph;
    rc_model *copy = rc_history_copy(model, "--inputs");
    rc_set_input_sizes(copy, &(rc_options){.distinct_dims = options->distinct_dims});
    rc_infer_graph(rc_arena_new(model->context->call), copy->graph);
    rc_values listed = listed_values(model, &options->inputs);
    rc_values twins = listed_values(copy, &options->inputs), old = graph->inputs;

    graph->inputs = (rc_values){0};
    for (size_t i = 0; i < listed.count; i++) {
        if (!listed.items[i]->is_input)
            make_input(listed.items[i], type_of(model, twins.items[i]));
        RC_PUSH(model->arena, &graph->inputs, listed.items[i]);
    }
    remove_unneeded(graph);
    for (size_t i = 0; i < old.count; i++) {
        rc_value *input = old.items[i];
        if (find_value(&listed, input->name) < listed.count)
            continue;
        if (input->use_count || input->is_kept)
            RC_PUSH(model->arena, &graph->inputs, input);
        else
            input->is_input = input->is_initializer = false;
    }
    rc_model_name_values(model);
}

void rc_edit_ports(rc_model *model, const rc_options *options)
{
    if (options->freeze_inputs)
        freeze_inputs(model);

    if (options->kept.count) {
        rc_values kept = listed_values(model, &options->kept);
        for (size_t i = 0; i < kept.count; i++)
            kept.items[i]->is_kept = true;
    }
    if (options->outputs.count) {
        rc_values outputs = listed_values(model, &options->outputs);
        rc_graph_set_outputs(model->graph, outputs.items, outputs.count);
        remove_unneeded(model->graph);
    }
    if (options->inputs.count)
        cut_at_inputs(model, options);
}
