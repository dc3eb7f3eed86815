/* Chooses tiles. The primitives' declarations say which are legal and what one costs a core.
 *
 * Small tiles pay for dispatching many tasks, and large ones leave cores idle. The search
 * grows a tile from the smallest, each time along the axis that saves most work, and then tries the
 * neighbors of the fastest one that it passed. */
#include <math.h>

#include "backend/loop/loop.h"
#include "backend/plan/groups.h"

enum {
    MAX_AXES = 8,
    LONG_CHAIN = 12,
    WAITS_PER_DISPATCH = 5, /* telling that many tasks that another is done costs one dispatch */
    COPY_STARTS = 4         /* the cost of a copy before a matmul, as a number of task starts */
};

typedef struct candidate {
    int64_t tile[MAX_AXES];
    double work; /* of all its tasks, in cycles */
    double time; /* with the tasks spread over the cores; infinite if the tile is not legal */
} candidate;

typedef struct tile_search {
    const rc_planner *planner;
    rc_arena *scratch;
    const rc_group *group;
    int64_t grain[MAX_AXES];
    int64_t width;     /* of the tile, if it has to be that; or 0 */
    rc_map *estimates; /* candidates by their tiles, since the search meets many twice */
} tile_search;

static int64_t count_tiles(rc_extents cuts, const int64_t *tile)
{
    int64_t count = 1;
    for (size_t i = 0; i < cuts.rank; i++)
        count *= rc_ceil_div(cuts.lengths[i], tile[i]);
    return count;
}

static int64_t count_overlaps(int64_t length, int64_t other)
{
    return rc_ceil_div(length, other) + (length % other && other % length);
}

/* How many of the matmul's tiles each of the group's waits for. */
static int64_t count_waits(const rc_group *group, const int64_t *tile)
{
    const rc_step *matmul = group->matmul;
    if (!matmul || matmul->tile.rank != 3)
        return 0;
    const int64_t *sides = &tile[group->domain.rank - 2], *made = matmul->tile.lengths;
    return count_overlaps(sides[0], made[0]) * count_overlaps(sides[1], made[2]);
}

/* A long chain keeps a tile more alive than its steps declare. This reads the last one checked. */
static bool would_spill(const tile_search *s)
{
    const rc_target *target = &s->planner->plan->target;
    for (size_t i = 0; i < target->memories.count && s->group->steps.count >= LONG_CHAIN; i++) {
        const rc_memory *memory = &target->memories.items[i];
        if (4 * rc_exported_int(s->scratch, s->planner->rewriter, memory->name, 0) >
            3 * memory->capacity)
            return true;
    }
    return false;
}

/* The wheel misreads a tile that one window enters from the tile before, and another begins in. */
static bool crosses_a_seam(const rc_group *group, size_t axis, int64_t length)
{
    return length < group->domain.lengths[axis] && group->seams[axis] % length;
}

/* The shortest length of a tile, from `least` on, that crosses no seam. */
static int64_t between_seams(const tile_search *s, size_t axis, int64_t least)
{
    if (!crosses_a_seam(s->group, axis, least))
        return least;
    int64_t seam = s->group->seams[axis], grain = s->grain[axis];
    for (int64_t parts = seam % grain ? 0 : seam / least; parts > 0; parts--)
        if (seam % (parts * grain) == 0)
            return seam / parts;
    return rc_ceil_div(s->group->domain.lengths[axis], grain) * grain;
}

static void estimate(const tile_search *s, candidate *c)
{
    rc_rewriter *rewriter = s->planner->rewriter;
    const rc_target *target = &s->planner->plan->target;
    const rc_group *group = s->group;
    int64_t tasks = count_tiles(group->domain, c->tile), cycles = target->start_cycles;
    c->work = c->time = INFINITY;
    if (s->width && c->tile[2] != s->width)
        return;
    rc_arena_clear(s->scratch);
    for (size_t i = 0; i < group->work.count; i++) {
        const rc_work *work = &group->work.items[i];
        if (rc_check_primitive(rewriter, work->node, c->tile, group->domain.rank))
            return;
        int64_t load = rc_exported_int(s->scratch, rewriter, "load", 0);
        cycles += work->count * rc_exported_int(s->scratch, rewriter, "cycles", 0) +
                  work->loads * load +
                  work->stores * rc_exported_int(s->scratch, rewriter, "store", load);
        if (work->feeds_cube && !rc_exported_int(s->scratch, rewriter, "cube_can_read", 1))
            cycles += COPY_STARTS * target->start_cycles;
        if (would_spill(s))
            cycles += work->count * load;
        tasks = rc_exported_int(s->scratch, rewriter, "tasks", tasks);
    }
    const rc_primitive *first = &s->planner->primitives[group->steps.items[0]->node->id];
    tasks *= rc_unrolled_copies(first->loop);
    int64_t waves = rc_ceil_div(tasks, rc_cores_for(s->scratch, target, first));
    c->work = (double)tasks * (double)cycles;
    double dispatches =
        (double)tasks * (1 + (double)count_waits(group, c->tile) / WAITS_PER_DISPATCH);
    c->time = dispatches * (double)target->dispatch_cycles + (double)waves * (double)cycles;
}

/* A tile length that cuts an axis into about `parts` parts. A somewhat larger length is preferred
 * if it divides the axis, since such tiles line up with those of neighboring steps and wait less.
 */
static int64_t part_length(int64_t whole, int64_t parts, int64_t grain)
{
    enum { MAX_TRIES = 64 };
    int64_t least = rc_ceil_div(rc_ceil_div(whole, parts), grain) * grain;
    for (int64_t fewer = whole / least, tried = 0; 3 * fewer >= 2 * parts && tried < MAX_TRIES;
         fewer--, tried++)
        if (whole % (fewer * grain) == 0)
            return whole / fewer;
    return least;
}

static candidate with_parts(const tile_search *s, candidate c, size_t axis, int64_t parts)
{
    c.tile[axis] =
        between_seams(s, axis, part_length(s->group->domain.lengths[axis], parts, s->grain[axis]));
    candidate *known = rc_map_get(s->estimates, (rc_str){(const char *)c.tile, sizeof c.tile});
    if (!known) {
        known = RC_COPY(s->estimates->table.arena, candidate, &c, 1);
        estimate(s, known);
        *rc_map_slot(s->estimates, (rc_str){(const char *)known->tile, sizeof c.tile}) = known;
    }
    return *known;
}

static int64_t parts_of(const tile_search *s, const candidate *c, size_t axis)
{
    return rc_ceil_div(s->group->domain.lengths[axis], c->tile[axis]);
}

static candidate grow(const tile_search *s, candidate current)
{
    for (candidate best = current;;) {
        candidate next = {.work = INFINITY};
        double most_saved = -INFINITY;
        for (size_t axis = 0; axis < s->group->domain.rank; axis++) {
            int64_t parts = parts_of(s, &current, axis);
            if (parts == 1)
                continue;
            /* The saving is per doubling of the tile, since an odd count cannot be halved. */
            candidate grown = with_parts(s, current, axis, rc_ceil_div(parts, 2));
            double saved = log(current.work / grown.work) /
                           log((double)parts / (double)parts_of(s, &grown, axis));
            if (isfinite(grown.work) && saved >= most_saved) {
                most_saved = saved;
                next = grown;
            }
        }
        if (isinf(next.work))
            return best;
        current = next;
        if (current.time <= best.time)
            best = current;
    }
}

static candidate refine(const tile_search *s, candidate best)
{
    for (double before = INFINITY; best.time < before;) {
        before = best.time;
        for (size_t axis = 0; axis < s->group->domain.rank; axis++) {
            int64_t parts = parts_of(s, &best, axis), step = rc_ceil_div(parts, 4);
            const int64_t tries[] = {parts + step, parts - step, parts + 2 * step, parts * 2,
                                     parts / 2};
            for (size_t i = 0; i < RC_COUNT(tries); i++) {
                candidate other = tries[i] > 0 ? with_parts(s, best, axis, tries[i]) : best;
                if (other.time < best.time)
                    best = other;
            }
        }
    }
    return best;
}

/* PyPTO makes one task of a matmul's tile and the matmuls that read only from it. That saves a
 * stage if the tile is one head wide, and would put several heads on one core if it were wider. */
static void fit_to_heads(tile_search *s, candidate *smallest)
{
    candidate fitted = *smallest;
    fitted.tile[2] = s->group->head_width;
    if (!fitted.tile[2] || s->group->domain.rank != 3)
        return;
    estimate(s, &fitted);
    if (isfinite(fitted.time)) {
        s->width = s->grain[2] = fitted.tile[2];
        *smallest = fitted;
    }
}

static rc_extents best_tile(const rc_planner *planner, rc_arena *scratch, const rc_group *group)
{
    size_t rank = group->domain.rank;
    if (rank > MAX_AXES)
        rc_fail(planner->plan->model->context, RC_ERROR_UNSUPPORTED, "a tile has at most %d axes",
                MAX_AXES);
    tile_search s = {planner, rc_arena_new(scratch), group,
                     .estimates = &(rc_map){.table.arena = scratch}};
    candidate smallest = {0};
    for (size_t i = 0; i < group->work.count; i++) {
        const int64_t *grain = planner->primitives[group->work.items[i].node->id].grain;
        for (size_t axis = 0; axis < rank; axis++)
            if (grain[axis] > s.grain[axis])
                s.grain[axis] = grain[axis];
    }
    for (size_t axis = 0; axis < rank; axis++)
        smallest.tile[axis] = between_seams(&s, axis, s.grain[axis]);
    estimate(&s, &smallest);
    fit_to_heads(&s, &smallest);
    candidate best = refine(&s, grow(&s, smallest));
    /* Growing can run out of room before it finds that an axis is best left whole. Estimates see
     * only how well a tile lines up with a matmul's, so without one only a clear gain counts. */
    for (size_t axis = 0; axis < rank; axis++) {
        candidate start = parts_of(&s, &best, axis) > 1 ? with_parts(&s, smallest, axis, 1) : best;
        candidate other = isfinite(start.time) ? refine(&s, grow(&s, start)) : best;
        if (other.time < best.time / (group->matmul ? 1 : 2))
            best = other;
    }
    return (rc_extents){RC_COPY(planner->arena, int64_t, best.tile, rank), rank};
}

/* Why the step cannot have the tile, with a new line before each reason; or NULL. */
static const char *tile_problem(const rc_planner *planner, const rc_group *group,
                                const rc_step *step, rc_extents tile)
{
    const rc_refusal *refusal =
        rc_check_primitive(planner->rewriter, step->node, tile.lengths, tile.rank);
    rc_text text = {.arena = planner->arena};
    if (refusal)
        rc_text_printf(&text, "\n  %s", rc_refusal_text(planner->arena, refusal));
    for (size_t axis = 0; axis < tile.rank && tile.rank == group->domain.rank; axis++)
        if (refusal ? group->seams[axis] : crosses_a_seam(group, axis, tile.lengths[axis]))
            rc_text_printf(&text,
                           "\n  several windows read the result, so a tile must divide %jd on "
                           "axis %zu, or span it",
                           (intmax_t)group->seams[axis], axis);
    return text.length ? rc_text_string(&text) : NULL;
}

static void apply_tile(const rc_planner *planner, const rc_group *group, rc_step *step,
                       rc_extents tile)
{
    rc_arena *arena = planner->arena;
    rc_rewriter *rewriter = planner->rewriter;
    const rc_target *target = &planner->plan->target;
    const char *problem = tile_problem(planner, group, step, tile);
    if (problem)
        rc_fail(planner->plan->model->context, RC_ERROR_INPUT, "%s %s on %s%s",
                step->is_overridden ? "--tile gives a tile that is not legal for" : "no tile fits",
                rc_node_describe(arena, step->node), target->name, problem);
    int64_t *bytes = RC_NEW_ARRAY(arena, int64_t, target->memories.count);
    for (size_t i = 0; i < target->memories.count; i++)
        bytes[i] = rc_exported_int(arena, rewriter, target->memories.items[i].name, 0);
    step->tile = tile;
    step->bytes = bytes;
    step->staged = rc_exported_extents(arena, rewriter, "staged");
    step->vector_tile = rc_exported_extents(arena, rewriter, "vector_tile");
    if (step->unit == RC_UNIT_VECTOR)
        step->copy_tile = rc_copy_tile(planner, step);
    step->tile_count =
        rc_exported_int(arena, rewriter, "tasks", count_tiles(step->cuts, tile.lengths));
}

/* If PyPTO has to copy a view's operand, it uses the tile that the operand was made in. */
static void tile_view(const rc_planner *planner, rc_step *view)
{
    const rc_primitive *source = rc_producer_in_kernel(planner, rc_node_input(view->node, 0));
    if (!source)
        return;
    const rc_step *producer = source->step;
    view->vector_tile = producer->unit == RC_UNIT_VECTOR ? producer->tile : producer->vector_tile;
    view->copy_tile = rc_view_copy_tile(planner, view, producer);
}

void rc_choose_tiles(rc_planner *planner, rc_kernel *kernel)
{
    rc_arena *scratch = rc_arena_new(planner->arena);
    for (size_t i = 0; i < kernel->steps.count; i++)
        planner->primitives[kernel->steps.items[i].node->id].step = &kernel->steps.items[i];
    rc_find_readers(planner, kernel);
    rc_groups groups = rc_group_steps(scratch, planner, kernel);
    for (size_t i = 0; i < groups.count; i++) {
        const rc_group *group = groups.items[i];
        const rc_tile_override *override =
            planner->primitives[group->steps.items[0]->node->id].override;
        rc_extents tile = override ? (rc_extents){override->tile, override->rank}
                                   : best_tile(planner, scratch, group);
        for (size_t j = 0; j < group->steps.count; j++)
            apply_tile(planner, group, group->steps.items[j], tile);
    }
    for (size_t i = 0; i < kernel->steps.count; i++)
        if (kernel->steps.items[i].unit == RC_UNIT_VIEW)
            tile_view(planner, &kernel->steps.items[i]);
    for (size_t i = 0; i < kernel->steps.count; i++)
        planner->primitives[kernel->steps.items[i].node->id].step = NULL;
    rc_arena_free(scratch);
}
