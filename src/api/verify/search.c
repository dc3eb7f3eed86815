/* A model does not say which sizes and values it accepts, so they are found by trying. */
#include "api/verify/climb.h"

enum {
    MAX_WORK = 1 << 29, /* for each of the two phases; see rc_model_run.work */
    MAX_SHARES = 8      /* a subgraph gets at least one such share of the work that is left */
};

typedef RC_VECTOR(const rc_graph *) graph_list;

/* ---- The first phase: inputs that the model accepts ---- */

typedef struct starting_point {
    int64_t batch, length; /* for a size that is first met on axis 0, and on a later axis */
    int64_t step;          /* between the lengths, so that confusing two of them shows */
    bool has_ones;         /* in every integer input, which may hold a shape */
} starting_point;

static const starting_point starting_points[] = {
    {2, 5, 2, false},   {1, 4, 0, false}, {1, 1, 0, false}, {1, 32, 0, false},
    {1, 224, 0, false}, {1, 1, 0, true},  {1, 0, 0, false}};

static bool is_named_mask(rc_str name)
{
    return memmem(name.bytes, name.length, "mask", strlen("mask")) != NULL;
}

static rc_graded_trial *starting_attempt(rc_search *s, size_t index)
{
    const rc_input_space *space = s->space;
    starting_point point = starting_points[index];
    rc_trial trial = {RC_NEW_ARRAY(s->arena, int64_t, space->sizes.count),
                      RC_NEW_ARRAY(s->arena, rc_fill, space->input_count), index};
    for (size_t i = 0, named = 0; i < space->sizes.count; i++) {
        const rc_free_size *size = &space->sizes.items[i];
        int64_t steps = size->axis && size->name.length ? (int64_t)(named++ % 4) : 0;
        trial.sizes[i] = size->axis ? point.length + steps * point.step : point.batch;
    }
    for (size_t i = 0; i < space->input_count; i++)
        if (point.has_ones && !rc_dtype_is_float(space->facts[i].dtype))
            trial.fills[i] = (rc_fill){RC_FILL_RANGE, 1, 1};
        else if (is_named_mask(space->model->graph->inputs.items[i]->name))
            trial.fills[i].kind = RC_FILL_MASK;
    rc_graded_trial *a = rc_graded_trial_new(s, &trial);
    a->grade = rc_grade_trial(s, a);
    return a;
}

static _Noreturn void fail_without_inputs(const rc_search *s, const rc_graded_trial *furthest)
{
    rc_context *context = s->space->model->context;
    const rc_node *node = furthest->run.stopped_at;
    if (furthest->run.outcome == RC_UNSUPPORTED)
        rc_fail_to_evaluate(context, node);
    rc_fail(
        context, RC_ERROR_UNSUPPORTED,
        "cannot verify: found no inputs that the model accepts%s\n"
        "  give sizes with --verify-dim or --verify-shape, or arrays with --verify-input",
        node ? rc_format(s->arena, "; the best run stopped at %s", rc_node_describe(s->arena, node))
             : "");
}

static void find_accepted_inputs(rc_search *s)
{
    size_t wanted = 1;
    for (size_t i = 0; i < s->space->input_count; i++)
        wanted = s->space->is_free[i] ? RC_WANTED_RUNS : wanted;
    const rc_graded_trial *furthest = NULL;
    s->goal = s->space->model->graph;
    for (size_t i = 0; i < RC_COUNT(starting_points) && s->found.count < wanted; i++) {
        s->work_left = MAX_WORK >> (i + 1);
        s->is_last_resort = starting_points[i].length == 0 && s->found.count == 0;
        if (!rc_climb(s, starting_attempt(s, i)) &&
            (!furthest || rc_is_better_trial(s->best, furthest)))
            furthest = s->best;
        /* Sizes that suit the model are the likeliest to suit it with other values too. */
        if (s->found.count == 1 && wanted > 1 && i > 0) {
            rc_graded_trial *again = rc_graded_trial_new(s, &s->found.items[0]->trial);
            again->trial.seed += RC_COUNT(starting_points);
            again->grade = rc_grade_trial(s, again);
            rc_climb(s, again);
        }
    }
    if (s->found.count == 0)
        fail_without_inputs(s, furthest);
}

/* ---- The second phase: inputs that enter each subgraph ---- */

/* Each subgraph comes before those inside it. */
static void list_subgraphs(rc_arena *arena, const rc_graph *graph, graph_list *list)
{
    RC_EACH_NODE (node, graph) {
        RC_EACH_SUBGRAPH (subgraph, node) {
            RC_PUSH(arena, list, subgraph);
            list_subgraphs(arena, subgraph, list);
        }
    }
}

static const rc_graded_trial *first_to_run(const rc_search *s, const rc_node *node)
{
    for (size_t i = 0; i < s->found.count; i++)
        if (s->found.items[i]->run.has_run[node->id])
            return s->found.items[i];
    return NULL;
}

/* Whether some run came to the subgraph's node, but none went in. */
static bool is_passed_by(const rc_search *s, const rc_graph *graph)
{
    return first_to_run(s, graph->owner) && !first_to_run(s, graph->results);
}

static void enter_subgraphs(rc_search *s, const graph_list *graphs)
{
    int64_t work_left = MAX_WORK;
    for (size_t i = 0; i < graphs->count; i++) {
        if (!is_passed_by(s, graphs->items[i]))
            continue;
        int64_t waiting = 1;
        for (size_t k = i + 1; k < graphs->count && waiting < MAX_SHARES; k++)
            waiting += is_passed_by(s, graphs->items[k]);
        s->goal = graphs->items[i];
        s->work_left = work_left / waiting;
        work_left -= s->work_left;
        if (!rc_climb(s, rc_graded_trial_new(s, &first_to_run(s, s->goal->owner)->trial)))
            rc_arena_free(s->best->run.arena);
        work_left += s->work_left;
    }
}

/* ---- What was left untested ---- */

static const char *attribute_name(rc_arena *arena, const rc_graph *graph)
{
    const rc_attribute *attribute = graph->owner->attributes;
    while (attribute->type != RC_ATTRIBUTE_GRAPH || !attribute->count ||
           attribute->graphs[0] != graph)
        attribute++;
    return rc_printable(arena, attribute->name);
}

static bool ever_holds_numbers(const rc_search *s, size_t output)
{
    for (size_t i = 0; i < s->found.count; i++) {
        const rc_tensor *tensor = s->found.items[i]->run.outputs[output].tensor;
        if (!tensor || rc_count_nans(s->arena, tensor) < tensor->count)
            return true;
    }
    return false;
}

static void list_gaps(const rc_search *s, const graph_list *graphs, rc_samples *samples)
{
    rc_arena *arena = s->arena;
    for (size_t i = 0; i < graphs->count; i++)
        if (is_passed_by(s, graphs->items[i]))
            RC_PUSH(arena, &samples->gaps,
                    rc_format(arena, "the %s of %s never ran",
                              attribute_name(arena, graphs->items[i]),
                              rc_node_describe(arena, graphs->items[i]->owner)));
    const rc_node *results = s->space->model->graph->results;
    for (size_t i = 0; i < results->input_count; i++)
        if (!ever_holds_numbers(s, i))
            RC_PUSH(arena, &samples->gaps,
                    rc_format(arena, "output '%s' was always empty or NaN",
                              rc_printable(arena, rc_node_input(results, i)->name)));
    bool is_undefined = true;
    for (size_t i = 0; i < s->found.count; i++)
        is_undefined &= s->found.items[i]->is_undefined;
    if (is_undefined)
        RC_PUSH(arena, &samples->gaps, "the outputs always depended on a cast that is undefined");
}

rc_samples rc_find_samples(const rc_input_space *space)
{
    const rc_model *model = space->model;
    rc_search s = {.space = space, .arena = model->context->call};
    graph_list graphs = {0};
    list_subgraphs(s.arena, model->graph, &graphs);
    for (size_t i = 0; i < model->functions.count; i++)
        list_subgraphs(s.arena, model->functions.items[i].body, &graphs);

    find_accepted_inputs(&s);
    enter_subgraphs(&s, &graphs);
    rc_samples samples = {0};
    for (size_t i = 0; i < s.found.count; i++)
        RC_PUSH(s.arena, &samples.runs, &s.found.items[i]->run);
    list_gaps(&s, &graphs, &samples);
    return samples;
}
