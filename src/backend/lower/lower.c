/* Runs the lowering rules on a model whose dimensions are all fixed or bounded. */
#include "backend/plan/planner.h"

static const char half_precision_pass[] = "half_precision_matmuls";

static bool has_unnamed_dims(const rc_model *model, const rc_fact *fact)
{
    for (int axis = 0; axis < fact->rank; axis++)
        if (rc_dim_is_anonymous(model->symbols, fact->dims[axis]))
            return true;
    return fact->rank == RC_NO_RANK;
}

/* Adds " OPTION NAME=VALUE", quoted for the shell. */
static void suggest(rc_text *options, const char *option, rc_str name, const char *value)
{
    rc_text word = {.arena = options->arena};
    rc_text_add(&word, name);
    rc_text_printf(&word, "=%s", value);
    rc_text_printf(options, " %s %s", option, rc_shell_word(options->arena, rc_text_str(&word)));
}

static void suggest_shape(rc_text *options, const rc_value *input)
{
    rc_text shape = {.arena = options->arena};
    for (int axis = 0; axis < input->fact.rank; axis++) {
        rc_dim dim = input->fact.dims[axis];
        rc_text_printf(&shape, "%s", axis ? "x" : "");
        if (rc_dim_is_constant(dim))
            rc_text_printf(&shape, "%jd", (intmax_t)dim.constant);
        else
            rc_text_printf(&shape, "N");
    }
    suggest(options, "--shape", input->name, shape.length ? rc_text_string(&shape) : "NxN...");
}

static void require_bound_dims(rc_arena *arena, const rc_model *model)
{
    rc_text options = {.arena = arena};
    rc_map seen = {.table.arena = arena};
    for (size_t i = 0; i < model->graph->inputs.count; i++) {
        rc_value *input = model->graph->inputs.items[i];
        if (!input->uses || input->fact.dtype == RC_NO_DTYPE)
            continue;
        if (has_unnamed_dims(model, &input->fact)) {
            suggest_shape(&options, input);
            continue;
        }
        for (int axis = 0; axis < input->fact.rank; axis++) {
            rc_str name = rc_dim_name(model->symbols, input->fact.dims[axis]);
            if (name.length && !rc_dim_is_bounded(model->symbols, input->fact.dims[axis]) &&
                !rc_map_get(&seen, name)) {
                *rc_map_slot(&seen, name) = input;
                suggest(&options, "--dim", name, "N");
            }
        }
    }
    if (options.length)
        rc_fail(model->context, RC_ERROR_UNSUPPORTED,
                "kernels need every dimension to have a value; add%s\n"
                "  --dim NAME=LOW..HIGH leaves a named one free within those bounds",
                rc_text_string(&options));
}

/* Primitives inherit the name of the node that they come from, so each needs one. */
static void name_nodes(rc_graph *graph)
{
    RC_EACH_NODE (node, graph)
        node->name = rc_node_label(node);
}

static const rc_node *find_node(const rc_graph *graph, rc_str name)
{
    const rc_node *producer = NULL;
    RC_EACH_NODE (node, graph) {
        if (rc_str_equal(node->name, name))
            return node;
        for (size_t i = 0; i < node->output_count; i++)
            if (node->outputs[i] && rc_str_equal(node->outputs[i]->name, name))
                producer = node;
    }
    return producer;
}

static void resolve_overrides(rc_lowering *lowering)
{
    for (size_t i = 0; i < lowering->settings.override_count; i++) {
        const rc_tile_override *override = &lowering->settings.overrides[i];
        const rc_node *node = find_node(lowering->model->graph, override->node);
        if (!node)
            rc_fail(lowering->model->context, RC_ERROR_ARGUMENT,
                    "--tile names '%s', but the optimized model has no such node or value; "
                    "report.html lists those that have tiles",
                    rc_printable(lowering->arena, override->node));
        lowering->overridden[i] = node->name;
    }
}

void rc_enable_pass(rc_rulebook *book, const char *name, bool is_enabled)
{
    rc_pass_entry *pass = rc_map_get(&book->passes_by_name, rc_str_of(name));
    if (pass)
        pass->is_enabled = is_enabled;
}

/* Only planning shows whether a loop avoids such a tensor, and then it is too late for the host. */
static void keep_huge_tensors_on_host(const rc_lowering *lowering)
{
    RC_EACH_NODE (node, lowering->model->graph)
        for (size_t i = 0; i < node->input_count + node->output_count; i++) {
            rc_value *value = i < node->input_count ? node->inputs[i].value
                                                    : node->outputs[i - node->input_count];
            node->stays_on_host |= value && rc_is_large(&lowering->target, value) &&
                                   rc_check_whole(lowering->rewriter, value);
        }
}

const rc_value *rc_viewed_input(rc_lowering *lowering, const rc_value *value)
{
    rc_arena *arena = lowering->arena;
    while (value->producer &&
           rc_primitive_of(arena, lowering->rewriter, value->producer).unit == RC_UNIT_VIEW)
        value = rc_node_input(value->producer, 0);
    return value->is_input ? value : NULL;
}

/* Puts an Identity, which lowers to a copy, before the view that makes `output`. */
static void copy_before(rc_value *output)
{
    rc_node *view = output->producer, *copy = rc_node_new(output->graph, 1, 1);
    rc_value *source = rc_node_input(view, 0), *copied = rc_value_new(output->graph, (rc_str){0});
    copied->fact = source->fact;
    copy->name = view->name;
    rc_node_set_label(copy, (rc_label){.type = rc_str_of("Identity")});
    copy->op = &rc_ops[RC_OP_Identity];
    copy->schema = rc_op_schema(copy->op, RC_NEWEST_OPSET);
    rc_node_set_input(copy, 0, source);
    rc_node_set_output(copy, 0, copied);
    rc_node_link(copy, view);
    rc_node_set_input(view, 0, copied);
}

/* An output must not share its memory with the caller's input. */
static bool copy_aliased_outputs(rc_lowering *lowering)
{
    const rc_node *results = lowering->model->graph->results;
    bool has_copied = false;
    for (size_t i = 0; i < results->input_count; i++) {
        rc_value *output = rc_node_input(results, i);
        if (output->producer && rc_viewed_input(lowering, output)) {
            copy_before(output);
            has_copied = true;
        }
    }
    return has_copied;
}

rc_lowering *rc_lower(rc_arena *arena, rc_model *model, rc_rulebook *book,
                      const rc_lower_settings *settings)
{
    rc_rewrite_settings rewrite = settings->rewrite;
    rewrite.chip = rc_rulebook_chip_named(book, rc_str_of(settings->chip));
    rewrite.growth_limit = UINT64_MAX;
    rewrite.has_tile = rc_has_some_tile;
    rewrite.has_tile_user = rc_arena_new(arena);
    require_bound_dims(arena, model);
    name_nodes(model->graph);
    const rc_value **pasts = rc_find_pasts(arena, model->graph);
    rc_keep_control_flow_on_host(arena, model->graph);
    rc_expand_declared(rc_rewriter_new(arena, model, book, &rewrite));
    rc_padding *padding = rc_pad_model(arena, model);

    rc_lowering *lowering = RC_NEW(arena, rc_lowering);
    *lowering = (rc_lowering){.arena = arena,
                              .model = model,
                              .padding = padding,
                              .pasts = pasts,
                              .book = book,
                              .rewriter = rc_rewriter_new(arena, model, book, &rewrite),
                              .settings = *settings,
                              .output_count = model->graph->results->input_count,
                              .overridden = RC_NEW_ARRAY(arena, rc_str, settings->override_count)};
    lowering->target = rc_target_of(arena, lowering->rewriter, model->graph);
    resolve_overrides(lowering);
    rc_enable_pass(book, half_precision_pass, settings->fp16_matmuls);
    rc_bound_integers(lowering);
    for (size_t i = 0; i < padding->filled.count; i++)
        padding->filled.items[i].value->producer->stays_on_host = true;
    if (settings->host_fallback)
        keep_huge_tensors_on_host(lowering);
    rc_keep_control_flow_on_host(arena, model->graph);

    rc_rewrite_to_primitives(lowering->rewriter);
    bool has_changed = rc_place_checks(lowering);
    has_changed |= copy_aliased_outputs(lowering);
    for (; has_changed; has_changed = rc_place_checks(lowering))
        rc_rewrite_to_primitives(lowering->rewriter);
    name_nodes(model->graph);
    return lowering;
}
