/* A model does not say which sizes and values it accepts, so they are found by hill climbing. A
 * move changes some sizes or fills of a trial, and is kept if the model then gets further. Most
 * moves are refuted by a dry run, which reads no weights. */
#include "api/verify/search.h"

#include <math.h>
#include <stdlib.h>
#include <sys/param.h>

#include "api/verify/cone.h"
#include "model/ops/call.h"

enum {
    WANTED_RUNS = 2,
    MAX_WORK = 1 << 29, /* for each of the two phases; see rc_model_run.work */
    FREE_MOVES = 8,     /* that a climb may try even if no work is left */
    RANDOM_MOVES = 48,  /* for conditions that no single move satisfies */
    MAX_SIZE = 1 << 20, /* of a dimension that we choose */
    SMALL_SIZE = 16,
    OTHER_STAND_IN = 100 /* for an undefined value, to see whether it reaches an output */
};

/* From worst to best. */
typedef enum grade {
    OUT_OF_BOUNDS, /* not worth running */
    FAILS_DRY_RUN,
    FAILS,
    DEGENERATE, /* it runs, but its outputs are all empty, hold a NaN, or are undefined */
    GOOD
} grade;

typedef struct attempt {
    rc_trial trial; /* in run.arena, like the attempt itself */
    rc_model_run run;
    grade grade;
    bool enters_goal;
    bool is_undefined;
} attempt;

typedef struct search {
    const rc_input_space *space;
    rc_arena *arena;
    RC_VECTOR(attempt *) found;
    /* The climb in progress: */
    const rc_graph *goal; /* the graph to enter */
    attempt *best;
    int64_t work_left;
    uint64_t moves;
    bool is_last_resort; /* so a size of 0 is allowed even if it empties every output */
} search;

typedef RC_VECTOR(int64_t) size_list;
typedef RC_VECTOR(rc_fill) fill_list;
typedef RC_VECTOR(const rc_graph *) graph_list;

/* ---- Grading a trial ---- */

static size_t output_count(const search *s)
{
    return s->space->model->graph->results->input_count;
}

static int64_t count_nans(rc_arena *parent, const rc_tensor *tensor)
{
    if (!tensor || !rc_dtype_is_float(tensor->dtype))
        return 0;
    rc_arena *arena = rc_arena_new(parent);
    const double *numbers = rc_tensor_reals(arena, tensor);
    int64_t count = 0;
    for (int64_t i = 0; i < tensor->count; i++)
        count += isnan(numbers[i]) != 0;
    rc_arena_free(arena);
    return count;
}

static bool has_only_empty_outputs(const search *s, const rc_model_run *run)
{
    for (size_t i = 0; i < output_count(s); i++)
        if (rc_fact_count(&run->outputs[i]) != 0)
            return false;
    return true;
}

/* An undefined value was discarded if another stand-in gives the same outputs. */
static bool has_undefined_outputs(const search *s, const rc_model_run *run)
{
    if (!run->leniency.has_stood_in)
        return false;
    const rc_model *model = s->space->model;
    rc_model_run other = {rc_arena_new(s->arena), run->feed, .leniency.stand_in = OTHER_STAND_IN};
    rc_run_model(&other, model);
    bool differs = other.outcome != RC_EVALUATED;
    for (size_t i = 0; i < output_count(s) && !differs; i++)
        differs =
            rc_result_difference(other.arena, model->symbols, &run->outputs[i], &other.outputs[i],
                                 (rc_tolerance){.strictness = RC_SAME_NUMBERS});
    rc_arena_free(other.arena);
    return differs;
}

/* A dry run skips a node whose condition it cannot compute, and enters none of its subgraphs. */
static bool may_enter(const rc_model_run *dry_run, const rc_graph *graph)
{
    if (rc_run_entered(dry_run, graph) || !graph->owner)
        return true;
    if (!dry_run->has_run[graph->owner->id])
        return may_enter(dry_run, graph->owner->graph);
    const rc_graph *sibling;
    for (size_t i = 0; (sibling = rc_node_subgraph(graph->owner, i)); i++)
        if (rc_run_entered(dry_run, sibling))
            return false;
    return true;
}

static bool has_evaluator(const rc_node *node)
{
    const rc_behavior *behavior = node->op ? rc_behavior_of(node->op) : NULL;
    return node->op && (node->has_subgraphs || (behavior && behavior->evaluate));
}

static bool run_trial(search *s, attempt *a, bool is_dry_run)
{
    const rc_model *model = s->space->model;
    rc_progress(model->context, "verifying", MIN(s->found.count, WANTED_RUNS), 2UL * WANTED_RUNS);
    a->run = (rc_model_run){.arena = a->run.arena, .is_dry_run = is_dry_run};
    if (!rc_trial_feed(a->run.arena, s->space, &a->trial, is_dry_run, &a->run.feed))
        return false;
    rc_run_model(&a->run, model);
    s->work_left -= (int64_t)a->run.work;
    a->enters_goal = rc_run_entered(&a->run, s->goal);
    if (a->run.outcome == RC_UNSUPPORTED && !has_evaluator(a->run.stopped_at))
        rc_fail_to_evaluate(model->context, a->run.stopped_at);
    return true;
}

static grade grade_of(search *s, attempt *a)
{
    bool has_zero = false;
    for (size_t i = 0; i < s->space->sizes.count; i++)
        has_zero |= a->trial.sizes[i] == 0;
    if (!run_trial(s, a, true) || !may_enter(&a->run, s->goal))
        return OUT_OF_BOUNDS;
    /* An empty tensor gets past most nodes, so that alone is no progress. */
    if (has_zero && (a->run.outcome != RC_EVALUATED ||
                     (!s->is_last_resort && has_only_empty_outputs(s, &a->run))))
        return OUT_OF_BOUNDS;
    if (a->run.outcome != RC_EVALUATED)
        return FAILS_DRY_RUN;
    if (!run_trial(s, a, false) || a->run.outcome != RC_EVALUATED)
        return FAILS;

    a->is_undefined = has_undefined_outputs(s, &a->run);
    bool is_degenerate = a->is_undefined || has_only_empty_outputs(s, &a->run);
    for (size_t i = 0; i < output_count(s); i++)
        is_degenerate |= count_nans(s->arena, a->run.outputs[i].tensor) > 0;
    return is_degenerate ? DEGENERATE : GOOD;
}

static bool is_better(const attempt *a, const attempt *best)
{
    if (a->grade == OUT_OF_BOUNDS || !a->enters_goal)
        return false;
    if (!best->enters_goal || a->grade != best->grade)
        return !best->enters_goal || a->grade > best->grade;
    return a->grade < DEGENERATE && a->run.steps > best->run.steps;
}

/* ---- Moves ---- */

/* An attempt at a copy of the trial, to be edited and then graded. */
static attempt *attempt_new(const search *s, const rc_trial *trial)
{
    rc_arena *arena = rc_arena_new(s->arena);
    attempt *a = RC_NEW(arena, attempt);
    a->run.arena = arena;
    a->trial =
        (rc_trial){RC_COPY(arena, int64_t, trial->sizes, s->space->sizes.count),
                   RC_COPY(arena, rc_fill, trial->fills, s->space->input_count), trial->seed};
    return a;
}

/* Keeps the attempt as the best, or frees it. Returns whether it was kept. */
static bool try_move(search *s, attempt *a, bool has_changed)
{
    if (has_changed && (s->work_left > 0 || s->moves < FREE_MOVES)) {
        s->moves++;
        a->grade = grade_of(s, a);
    }
    bool is_kept = is_better(a, s->best);
    rc_arena_free(is_kept ? s->best->run.arena : a->run.arena);
    s->best = is_kept ? a : s->best;
    return is_kept;
}

/* The sizes that one move changes together. */
typedef enum size_group {
    ONE_SIZE,
    SAME_NAME,
    SAME_PLACE,
    SIDES_OF_NCHW,
    SIDES_OF_NHWC,
    BATCH_OR_REST,
    GROUP_COUNT
} size_group;

static bool in_group(size_group group, const rc_free_size *a, const rc_free_size *b)
{
    switch (group) {
    case SAME_NAME:
        return a->name.length && rc_str_equal(a->name, b->name);
    case SAME_PLACE:
        return a->rank == b->rank && a->axis == b->axis;
    case SIDES_OF_NCHW:
        return a->rank > 3 && b->rank == a->rank && a->axis > 1 && b->axis > 1;
    case SIDES_OF_NHWC:
        return a->rank == 4 && b->rank == 4 && a->axis % 3 != 0 && b->axis % 3 != 0;
    case BATCH_OR_REST:
        return (a->axis == 0) == (b->axis == 0);
    default:
        return a == b;
    }
}

/* A group is tried once, for its first member that matters, and not if it has no other. */
static bool try_size(search *s, const bool *matters, size_group group, size_t first, int64_t size)
{
    const rc_free_size *sizes = s->space->sizes.items;
    size_t members = 0;
    bool has_changed = false;
    for (size_t i = 0; i < s->space->sizes.count; i++) {
        if (!in_group(group, &sizes[first], &sizes[i]))
            continue;
        if (i < first && matters[i])
            return false;
        members++;
        has_changed |= s->best->trial.sizes[i] != size;
    }
    if (!has_changed || (members < 2 && group != ONE_SIZE))
        return false;
    attempt *a = attempt_new(s, &s->best->trial);
    for (size_t i = 0; i < s->space->sizes.count; i++)
        if (in_group(group, &sizes[first], &sizes[i]))
            a->trial.sizes[i] = size;
    return try_move(s, a, true);
}

/* Small sizes are the cheapest, but 1 and 0 test the least, so they come after the others. */
static int64_t preference(int64_t size)
{
    return size < 2 ? SMALL_SIZE + 2 - size : size <= SMALL_SIZE ? size : size + 2;
}

static int by_preference(const void *a, const void *b)
{
    return (int)(preference(*(const int64_t *)a) - preference(*(const int64_t *)b));
}

static void add_size(rc_arena *arena, size_list *list, double size)
{
    bool is_new = size >= 0 && size <= MAX_SIZE;
    for (size_t i = 0; i < list->count && is_new; i++)
        is_new = list->items[i] != (int64_t)size;
    if (is_new)
        RC_PUSH(arena, list, (int64_t)size);
}

/* The sides of images and the lengths of audio that models are usually made for. */
static const int usual_sizes[] = {18,   20,   24,   28,   30,   32,    40,    48,   56,  64,
                                  80,   96,   112,  128,  160,  192,   224,   256,  288, 320,
                                  384,  416,  448,  480,  512,  518,   576,   640,  768, 800,
                                  1024, 1536, 2048, 4096, 8192, 16000, 32768, 65536};

static size_list candidate_sizes(rc_arena *arena, const search *s, const rc_cone *cone)
{
    const attempt *best = s->best;
    size_list current = {0}, list = {0};
    for (size_t i = 0; i < s->space->sizes.count; i++)
        add_size(arena, &current, (double)best->trial.sizes[i]);
    for (size_t i = 0; i < current.count; i++)
        for (size_t k = 0; k <= i; k++)
            add_size(arena, &list, (double)(current.items[i] + current.items[k]));
    for (int size = 0; size <= (best->enters_goal ? SMALL_SIZE : 4); size++)
        add_size(arena, &list, size);
    for (size_t i = 0; i < cone->constants.count; i++)
        for (int offset = -1; offset <= 1; offset++)
            add_size(arena, &list, cone->constants.items[i] + offset);
    /* The node that failed often shows the size that it wants, perhaps after a stride. */
    for (size_t i = 0; i < best->run.last_sizes.count && best->enters_goal; i++)
        for (int stride = 1; stride <= 4; stride *= 2)
            add_size(arena, &list, (double)best->run.last_sizes.items[i] * stride);
    for (size_t i = 0; i < RC_COUNT(usual_sizes) && best->enters_goal; i++)
        add_size(arena, &list, usual_sizes[i]);
    qsort(list.items, list.count, sizeof *list.items, by_preference);
    return list;
}

static fill_list candidate_fills(rc_arena *arena, const search *s, const rc_cone *cone)
{
    static const rc_fill usual[] = {{RC_FILL_MASK, 0, 0},     {RC_FILL_RANGE, 0.0625, 1},
                                    {RC_FILL_RANGE, 1, 1},    {RC_FILL_RANGE, 0, 0},
                                    {RC_FILL_COUNTING, 0, 0}, {RC_FILL_RANGE, -2, -0.0625}};
    fill_list list = {0};
    for (size_t i = 0; i < RC_COUNT(usual); i++)
        RC_PUSH(arena, &list, usual[i]);
    if (s->best->grade == DEGENERATE && s->best->enters_goal)
        return list;
    for (size_t i = 0; i < cone->constants.count; i++) {
        double number = cone->constants.items[i], step = fmax(fabs(number) / 4, 1);
        RC_PUSH(arena, &list, (rc_fill){RC_FILL_RANGE, number, number});
        RC_PUSH(arena, &list, (rc_fill){RC_FILL_RANGE, number + step, number + 2 * step});
        RC_PUSH(arena, &list, (rc_fill){RC_FILL_RANGE, number - 2 * step, number - step});
    }
    /* An input may hold the length of another. */
    size_list lengths = {0};
    for (size_t i = 0; i < s->space->sizes.count; i++)
        add_size(arena, &lengths, (double)s->best->trial.sizes[i]);
    for (size_t i = 0; i < s->best->run.last_sizes.count && s->best->enters_goal; i++)
        add_size(arena, &lengths, (double)s->best->run.last_sizes.items[i]);
    for (size_t i = 0; i < lengths.count; i++)
        RC_PUSH(arena, &list,
                (rc_fill){RC_FILL_RANGE, (double)lengths.items[i], (double)lengths.items[i]});
    return list;
}

/* What the moves at one node can change, and to what. */
typedef struct choices {
    bool *size_matters, *fill_matters;
    size_list sizes;
    fill_list fills;
} choices;

static choices choices_at(rc_arena *arena, const search *s, const rc_node *node)
{
    const rc_input_space *space = s->space;
    rc_cone cone = rc_cone_of(arena, node);
    choices c = {RC_NEW_ARRAY(arena, bool, space->sizes.count),
                 RC_NEW_ARRAY(arena, bool, space->input_count), candidate_sizes(arena, s, &cone),
                 candidate_fills(arena, s, &cone)};
    for (size_t i = 0; i < space->input_count; i++) {
        c.fill_matters[i] = space->is_free[i] && cone.inputs[i] == RC_ON_CONTENTS;
        for (size_t k = 0; k < space->sizes.count && cone.inputs[i]; k++)
            c.size_matters[k] = c.size_matters[k] || rc_input_has_size(space, i, k);
    }
    return c;
}

static bool try_sizes(search *s, const choices *c)
{
    for (size_t i = 0; i < c->sizes.count; i++)
        for (size_group group = 0; group < GROUP_COUNT; group++)
            for (size_t k = 0; k < s->space->sizes.count; k++)
                if (c->size_matters[k] && try_size(s, c->size_matters, group, k, c->sizes.items[i]))
                    return true;
    return false;
}

/* Fills the inputs in [first, end) that matter and are floats, or else those that are not. */
static bool try_fill(search *s, const choices *c, size_t first, size_t end, bool floats,
                     rc_fill fill)
{
    attempt *a = attempt_new(s, &s->best->trial);
    size_t changed = 0;
    for (size_t i = first; i < end; i++) {
        if (c->fill_matters[i] && rc_dtype_is_float(s->space->facts[i].dtype) == floats) {
            a->trial.fills[i] = fill;
            changed++;
        }
    }
    /* A move of all the inputs repeats a move of one, unless it changes several. */
    return try_move(s, a, changed > (end - first > 1));
}

/* One input at a time comes first, because that leaves the others varied. */
static bool try_fills(search *s, const choices *c, bool floats)
{
    size_t count = s->space->input_count;
    for (size_t i = 0; i < c->fills.count; i++) {
        for (size_t k = count; k-- > 0;)
            if (try_fill(s, c, k, k + 1, floats, c->fills.items[i]))
                return true;
        if (count > 1 && try_fill(s, c, 0, count, floats, c->fills.items[i]))
            return true;
    }
    return false;
}

static bool try_at_random(search *s, const choices *c)
{
    for (uint64_t move = 1; move <= RANDOM_MOVES; move++) {
        attempt *a = attempt_new(s, &s->best->trial);
        uint64_t bits = a->trial.seed = rc_hash_word(a->trial.seed, move);
        bool has_changed = false;
        for (size_t i = 0; i < s->space->input_count; i++) {
            bits = rc_hash_word(bits, i + 1);
            has_changed |= c->fill_matters[i];
            if (c->fill_matters[i] && bits >> 62)
                a->trial.fills[i] = c->fills.items[bits % c->fills.count];
        }
        for (size_t i = 0; i < s->space->sizes.count; i++) {
            bits = rc_hash_word(bits, i + 1);
            has_changed |= c->size_matters[i];
            if (c->size_matters[i] && bits >> 63)
                a->trial.sizes[i] = c->sizes.items[bits % c->sizes.count];
        }
        if (try_move(s, a, has_changed))
            return true;
    }
    return false;
}

/* Makes one move that is better, if there is any. */
static bool improve(search *s)
{
    grade grade = s->best->grade;
    bool enters_goal = s->best->enters_goal;
    const rc_node *obstacle = !enters_goal          ? s->goal->owner
                              : grade == DEGENERATE ? s->space->model->graph->results
                                                    : s->best->run.stopped_at;
    if (!obstacle)
        return false;
    rc_arena *arena = rc_arena_new(s->arena);
    choices c = choices_at(arena, s, obstacle);
    bool is_improved;
    if (!enters_goal)
        is_improved = try_fills(s, &c, false) || try_sizes(s, &c) || try_fills(s, &c, true) ||
                      try_at_random(s, &c);
    else if (grade == FAILS_DRY_RUN)
        is_improved = try_sizes(s, &c) || try_fills(s, &c, false) || try_fills(s, &c, true);
    else
        is_improved = try_fills(s, &c, false) || try_fills(s, &c, true) ||
                      (grade == FAILS && try_sizes(s, &c));
    rc_arena_free(arena);
    return is_improved;
}

/* Climbs from the attempt, and keeps the result if it enters the goal and runs to its end. */
static bool climb(search *s, attempt *start)
{
    s->best = start;
    s->moves = 0;
    while (improve(s))
        continue;
    bool is_found = s->best->enters_goal && s->best->grade >= DEGENERATE;
    if (is_found)
        RC_PUSH(s->arena, &s->found, s->best);
    return is_found;
}

/* ---- The first phase: inputs that the model accepts ---- */

typedef struct starting_point {
    int64_t batch, length; /* for a size that is first met on axis 0, and on a later axis */
    int64_t step;          /* between the lengths, so that confusing two of them shows */
} starting_point;

static const starting_point starting_points[] = {{2, 5, 2},  {1, 4, 0},   {1, 1, 0},
                                                 {1, 32, 0}, {1, 224, 0}, {1, 0, 0}};

static bool is_named_mask(rc_str name)
{
    return memmem(name.bytes, name.length, "mask", strlen("mask")) != NULL;
}

static attempt *starting_attempt(search *s, size_t index)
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
        if (is_named_mask(space->model->graph->inputs.items[i]->name))
            trial.fills[i].kind = RC_FILL_MASK;
    attempt *a = attempt_new(s, &trial);
    a->grade = grade_of(s, a);
    return a;
}

static _Noreturn void fail_without_inputs(const search *s, const attempt *furthest)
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

static void find_accepted_inputs(search *s)
{
    size_t wanted = 1;
    for (size_t i = 0; i < s->space->input_count; i++)
        wanted = s->space->is_free[i] ? WANTED_RUNS : wanted;
    const attempt *furthest = NULL;
    s->goal = s->space->model->graph;
    for (size_t i = 0; i < RC_COUNT(starting_points) && s->found.count < wanted; i++) {
        s->work_left = MAX_WORK >> (i + 1);
        s->is_last_resort = starting_points[i].length == 0 && s->found.count == 0;
        if (!climb(s, starting_attempt(s, i)) && (!furthest || is_better(s->best, furthest)))
            furthest = s->best;
        /* Sizes that suit the model are the likeliest to suit it with other values too. */
        if (s->found.count == 1 && wanted > 1 && i > 0) {
            attempt *again = attempt_new(s, &s->found.items[0]->trial);
            again->trial.seed += RC_COUNT(starting_points);
            again->grade = grade_of(s, again);
            climb(s, again);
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
        const rc_graph *subgraph;
        for (size_t i = 0; (subgraph = rc_node_subgraph(node, i)); i++) {
            RC_PUSH(arena, list, subgraph);
            list_subgraphs(arena, subgraph, list);
        }
    }
}

static const attempt *first_to_run(const search *s, const rc_node *node)
{
    for (size_t i = 0; i < s->found.count; i++)
        if (s->found.items[i]->run.has_run[node->id])
            return s->found.items[i];
    return NULL;
}

/* Whether some run came to the subgraph's node, but none went in. */
static bool is_passed_by(const search *s, const rc_graph *graph)
{
    return first_to_run(s, graph->owner) && !first_to_run(s, graph->results);
}

static void enter_subgraphs(search *s, const graph_list *graphs)
{
    int64_t work_left = MAX_WORK;
    for (size_t i = 0; i < graphs->count; i++) {
        if (!is_passed_by(s, graphs->items[i]))
            continue;
        int64_t waiting = 1;
        for (size_t k = i + 1; k < graphs->count && waiting < FREE_MOVES; k++)
            waiting += is_passed_by(s, graphs->items[k]);
        s->goal = graphs->items[i];
        s->work_left = work_left / waiting;
        work_left -= s->work_left;
        if (!climb(s, attempt_new(s, &first_to_run(s, s->goal->owner)->trial)))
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

static bool ever_holds_numbers(const search *s, size_t output)
{
    for (size_t i = 0; i < s->found.count; i++) {
        const rc_tensor *tensor = s->found.items[i]->run.outputs[output].tensor;
        if (!tensor || count_nans(s->arena, tensor) < tensor->count)
            return true;
    }
    return false;
}

static void list_gaps(const search *s, const graph_list *graphs, rc_samples *samples)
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
    search s = {.space = space, .arena = model->context->call};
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
