/* Makes a kernel's body from a launch, and keeps what is known of it up to date. */
#include "backend/loop/loop.h"
#include "engine/match/attempt.h"

static const char loop_pass[] = "simplify_loop_bodies";

rc_value *rc_base_in(const rc_body *body, rc_value *value)
{
    while (value->producer && rc_primitive_in(body, value->producer)->unit == RC_UNIT_VIEW)
        value = rc_node_input(value->producer, 0);
    return value;
}

rc_value_demand *rc_demand_in(rc_body *body, const rc_value *value)
{
    while (body->demands.count < body->graph->model->value_count)
        RC_PUSH(body->arena, &body->demands, (rc_value_demand){0});
    return &body->demands.items[value->id];
}

/* ---- Copying ---- */

static rc_value **copy_slot(rc_map *copies, const rc_value *value)
{
    return (rc_value **)rc_map_slot(copies, (rc_str){(const char *)&value->id, sizeof value->id});
}

/* It has no contents, since the kernel's other launches have other weights. */
static rc_value *copy_value(rc_body *body, rc_map *copies, const rc_value *value)
{
    rc_value *copy = *copy_slot(copies, value) = rc_value_new(body->graph, value->name);
    copy->fact = value->fact;
    copy->fact.tensor = NULL;
    copy->fact.elements = NULL;
    const rc_value_demand *demands = body->planner->demands;
    *rc_demand_in(body, copy) = demands ? demands[value->id] : (rc_value_demand){0};
    return copy;
}

static rc_value *add_input(rc_body *body, rc_map *copies, const rc_value *value)
{
    rc_value *input = copy_value(body, copies, value);
    input->is_input = true;
    RC_PUSH(body->graph->model->arena, &body->graph->inputs, input);
    return input;
}

static void add_copy(rc_body *body, rc_map *copies, rc_node *copy, const rc_value *original)
{
    copy->name = original->producer->name;
    rc_node_set_output(copy, 0, copy_value(body, copies, original));
    rc_node_link(copy, NULL);
}

/* What is not an input of the launch, and has no copy yet, is a literal or a view. */
static rc_value *operand_for(rc_body *body, rc_map *copies, const rc_value *value)
{
    if (!value || *copy_slot(copies, value))
        return value ? *copy_slot(copies, value) : NULL;
    if (rc_is_literal(value))
        return *copy_slot(copies, value) = rc_value_new_constant(body->graph, value->fact.tensor);
    rc_value *base = *copy_slot(copies, rc_base_of(body->planner->plan, value));
    if (rc_same_type(&base->fact, &value->fact))
        return base;
    add_copy(body, copies, rc_new_view(body->rewriter, base, &value->fact), value);
    return *copy_slot(copies, value);
}

static void copy_launch(rc_body *body, const rc_launch *launch)
{
    rc_map copies = {.table.arena = body->arena};
    for (size_t i = 0; i < launch->inputs.count; i++)
        add_input(body, &copies, launch->inputs.items[i]);
    for (size_t i = 0; i < launch->nodes.count; i++) {
        const rc_node *node = launch->nodes.items[i];
        rc_node *copy = rc_node_clone(body->graph, node);
        for (size_t j = 0; j < node->input_count; j++)
            rc_node_set_input(copy, j,
                              j == 0 && body->planner->primitives[node->id].overwrites
                                  ? add_input(body, &copies, rc_node_input(node, j))
                                  : operand_for(body, &copies, rc_node_input(node, j)));
        add_copy(body, &copies, copy, node->outputs[0]);
    }
    rc_value **outputs = RC_NEW_ARRAY(body->arena, rc_value *, launch->outputs.count);
    for (size_t i = 0; i < launch->outputs.count; i++)
        outputs[i] = *copy_slot(&copies, launch->outputs.items[i]);
    rc_graph_set_outputs(body->graph, outputs, launch->outputs.count);
}

/* The scheduler puts the end of a recurrence last in a launch of its own. */
static void add_recurrence(rc_body *body, const rc_node *last)
{
    if (body->planner->primitives[last->id].role != RC_ENDS_LOOP)
        return;
    int64_t steps = rc_element_count(last->outputs[0]) / rc_element_count(rc_node_input(last, 0));
    rc_kernel_loop loop = {.size = rc_dim_of(steps), .block = 1, .is_recurrence = true};
    RC_PUSH(body->arena, &body->loops, RC_COPY(body->arena, rc_kernel_loop, &loop, 1));
}

rc_body rc_body_of(rc_arena *arena, const rc_planner *planner, const rc_launch *launch)
{
    const rc_rewriter *outer = planner->rewriter;
    rc_model *model = rc_model_new(planner->arena);
    model->symbols = outer->model->symbols;
    model->opsets = outer->model->opsets;
    model->ir_version = outer->model->ir_version;
    rc_rewrite_settings settings = outer->settings;
    settings.explain = (rc_str){0};
    settings.print_after = 0;
    settings.fixes_sizes = false;
    rc_body body = {arena, planner, model->graph,
                    .rewriter = rc_rewriter_new(model->arena, model, outer->book, &settings)};
    copy_launch(&body, launch);
    add_recurrence(&body, launch->nodes.items[launch->nodes.count - 1]);
    rc_refresh(&body);
    return body;
}

/* ---- Keeping up to date ---- */

static bool describe(rc_body *body, rc_node *node)
{
    if (!rc_is_primitive(node) ||
        !rc_has_some_tile(body->rewriter, node, body->rewriter->settings.has_tile_user))
        return false;
    rc_primitive *primitive = rc_primitive_in(body, node);
    *primitive = rc_primitive_of(body->graph->model->arena, body->rewriter, node);
    primitive->first_alike = node;
    if (!node->meaning && primitive->unit != RC_UNIT_VIEW)
        rc_give_meaning(body->rewriter, node);
    return true;
}

bool rc_refresh(rc_body *body)
{
    rc_graph_sort(body->graph);
    while (body->primitives.count < body->graph->model->node_count)
        RC_PUSH(body->arena, &body->primitives, (rc_primitive){0});
    RC_EACH_NODE (node, body->graph)
        if (!rc_primitive_in(body, node)->first_alike && !describe(body, node))
            return false;
    rc_nest(body);
    return true;
}

/* A rule may have given a value more users. That cannot happen to the result of a loop, which is
 * never merged with another, so the demands are found again from those. */
static void find_demands_again(rc_body *body)
{
    rc_value_demand *demands =
        RC_NEW_ARRAY(body->arena, rc_value_demand, body->graph->model->value_count);
    const rc_node *results = body->graph->results;
    for (size_t i = 0; i < results->input_count; i++)
        rc_add_use(&demands[rc_node_input(results, i)->id],
                   rc_demand_in(body, rc_node_input(results, i)));
    for (size_t i = body->order.count; i-- > 0;) {
        const rc_node *node = body->order.items[i];
        const rc_primitive *primitive = rc_primitive_in(body, node);
        if (primitive->role == RC_ENDS_LOOP)
            demands[node->outputs[0]->id] = primitive->loop->block == 1
                                                ? *rc_demand_in(body, node->outputs[0])
                                                : (rc_value_demand){0};
        rc_demand_inputs(demands, primitive, node);
    }
    body->demands.items = demands;
    body->demands.count = body->demands.capacity = body->graph->model->value_count;
}

/* Whether the operand is an input of the kernel, or a loop's block of one that is read in place. */
static bool is_stored(const rc_body *body, const rc_node *user, rc_value *operand)
{
    const rc_node *source = operand->producer;
    if (source && rc_primitive_in(body, source)->role == RC_BEGINS_LOOP &&
        rc_primitive_in(body, user)->unit != RC_UNIT_VIEW)
        operand = rc_node_input(source, 0);
    return !rc_base_in(body, operand)->producer;
}

/* A kernel has no place for a new weight, and each output needs memory of its own. */
static bool can_be_a_kernel(const rc_body *body)
{
    RC_EACH_NODE (node, body->graph)
        for (size_t i = 0; i < node->input_count; i++) {
            rc_value *input = rc_node_input(node, i);
            if (input && ((input->is_initializer && !rc_is_literal(input)) ||
                          (rc_lists(rc_primitive_in(body, node)->stored, (int64_t)i) &&
                           !is_stored(body, node, input))))
                return false;
        }
    bool *is_output = RC_NEW_ARRAY(body->arena, bool, body->graph->model->value_count);
    for (size_t i = 0; i < body->graph->results->input_count; i++) {
        const rc_value *base = rc_base_in(body, rc_node_input(body->graph->results, i));
        if (!base->producer || is_output[base->id])
            return false;
        is_output[base->id] = true;
    }
    return true;
}

bool rc_simplify(rc_body *body)
{
    rc_enable_pass(body->rewriter->book, loop_pass, true);
    rc_rewrite_to_primitives(body->rewriter);
    rc_enable_pass(body->rewriter->book, loop_pass, false);
    body->primitives.count = 0;
    if (!rc_refresh(body) || !can_be_a_kernel(body))
        return false;
    find_demands_again(body);
    return true;
}
