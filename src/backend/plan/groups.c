/* Finds the steps of a kernel that should share a tile.
 *
 * PyPTO runs neighboring vector operations as one task, with their data staying in the core, only
 * if their tiles line up. So those that feed each other, and whose shapes agree up to broadcasting,
 * are tiled as a group. */
#include "backend/plan/groups.h"
#include "backend/loop/loop.h"

typedef struct grouping {
    const rc_planner *planner;
    rc_arena *arena;
    rc_kernel *kernel;
    size_t *leaders;   /* by step: its parent in a union-find forest */
    int64_t **domains; /* by leader */
} grouping;

static size_t leader_of(const grouping *g, size_t step)
{
    while (g->leaders[step] != step)
        step = g->leaders[step] = g->leaders[g->leaders[step]];
    return step;
}

/* SIZE_MAX if the node is NULL or is not a step of the kernel. */
static size_t index_of(const grouping *g, const rc_node *node)
{
    const rc_step *step = node ? g->planner->primitives[node->id].step : NULL;
    return step ? (size_t)(step - g->kernel->steps.items) : SIZE_MAX;
}

static bool can_share(const rc_step *step)
{
    return step->unit == RC_UNIT_VECTOR && !step->is_overridden;
}

static void merge_if_compatible(const grouping *g, size_t producer, size_t user)
{
    const rc_step *from = &g->kernel->steps.items[producer], *to = &g->kernel->steps.items[user];
    const rc_primitive *primitives = g->planner->primitives;
    if (!can_share(from) || !can_share(to) || from->cuts.rank != to->cuts.rank ||
        primitives[from->node->id].reorders ||
        primitives[from->node->id].loop != primitives[to->node->id].loop)
        return;
    size_t a = leader_of(g, producer), b = leader_of(g, user);
    int64_t *kept = g->domains[a];
    const int64_t *other = g->domains[b];
    for (size_t i = 0; i < to->cuts.rank; i++)
        if (kept[i] != other[i] && kept[i] != 1 && other[i] != 1)
            return;
    for (size_t i = 0; i < to->cuts.rank; i++)
        kept[i] = kept[i] == 1 ? other[i] : kept[i];
    g->leaders[b] = a;
}

static void join_steps(grouping *g)
{
    for (size_t i = 0; i < g->kernel->steps.count; i++) {
        rc_step *step = &g->kernel->steps.items[i];
        g->leaders[i] = i;
        g->domains[i] = RC_COPY(g->arena, int64_t, step->cuts.lengths, step->cuts.rank);
        for (size_t j = 0; j < step->node->input_count; j++) {
            const rc_value *operand = rc_node_input(step->node, j);
            size_t producer = index_of(g, operand ? operand->producer : NULL);
            if (producer != SIZE_MAX)
                merge_if_compatible(g, producer, i);
        }
    }
}

static bool is_in_group(const grouping *g, const rc_node *node, size_t leader)
{
    size_t index = index_of(g, node);
    return index != SIZE_MAX && leader_of(g, index) == leader;
}

static bool is_used_outside(const grouping *g, const rc_value *value, size_t leader)
{
    RC_EACH_USE (use, value)
        if (!is_in_group(g, use->node, leader))
            return true;
    return false;
}

static rc_work *work_like(const grouping *g, rc_group *group, rc_node *node)
{
    const rc_primitive *primitives = g->planner->primitives;
    for (size_t i = 0; i < group->work.count; i++)
        if (primitives[group->work.items[i].node->id].first_alike ==
            primitives[node->id].first_alike)
            return &group->work.items[i];
    RC_PUSH(g->arena, &group->work, (rc_work){.node = node});
    return &group->work.items[group->work.count - 1];
}

/* An operand that is broadcast costs next to nothing to load. */
static void count_work(const grouping *g, rc_group *group, const rc_step *step, size_t leader)
{
    rc_node *node = step->node;
    rc_work *work = work_like(g, group, node);
    work->count++;
    work->feeds_cube |= g->planner->primitives[node->id].readers == 1U << RC_UNIT_CUBE;
    work->stores += is_used_outside(g, node->outputs[0], leader);
    for (size_t i = 0; i < node->input_count; i++) {
        const rc_value *operand = node->inputs[i].value;
        work->loads += operand && !is_in_group(g, operand->producer, leader) &&
                       rc_fact_count(&operand->fact) >= rc_fact_count(&node->outputs[0]->fact);
    }
}

static const rc_step *matmul_before(const grouping *g, const rc_step *step)
{
    if (step->unit != RC_UNIT_VECTOR || g->planner->primitives[step->node->id].is_lazy)
        return NULL;
    for (size_t i = 0; i < step->node->input_count; i++) {
        const rc_value *operand = rc_node_input(step->node, i);
        const rc_primitive *source = rc_producer_in_kernel(g->planner, operand);
        if (source && source->unit == RC_UNIT_CUBE && (size_t)operand->fact.rank == step->cuts.rank)
            return source->step;
    }
    return NULL;
}

static int64_t head_width(const grouping *g, const rc_value *value, bool is_window)
{
    enum { MOST_ROWS = 256 };
    int64_t width = 0;
    for (const rc_use *use = value->uses; use && !width; use = use->next) {
        if (rc_node_is_results(use->node))
            continue;
        const rc_primitive *user = &g->planner->primitives[use->node->id];
        if (user->is_lazy)
            width = head_width(g, use->node->outputs[0], true);
        else if (is_window && user->unit == RC_UNIT_CUBE && rc_unrolled_copies(user->loop) > 1 &&
                 value->fact.rank == 2 && value->fact.dims[0].constant <= MOST_ROWS)
            width = value->fact.dims[1].constant;
    }
    return width;
}

static int64_t common_divisor(int64_t a, int64_t b)
{
    return b ? common_divisor(b, a % b) : a;
}

static rc_extents window_offsets(const grouping *g, const rc_node *user)
{
    return rc_node_is_results(user) ? (rc_extents){0} : g->planner->primitives[user->id].view_at;
}

/* A single window may lie anywhere. */
static void add_seams(const grouping *g, rc_group *group, const rc_value *result)
{
    int64_t windows = 0;
    RC_EACH_USE (use, result)
        if (window_offsets(g, use->node).rank == group->domain.rank) {
            const rc_primitive *window = &g->planner->primitives[use->node->id];
            windows += window->role == RC_BEGINS_LOOP && window->loop->is_unrolled
                           ? 2
                           : window->role == RC_COMPUTES;
        }
    RC_EACH_USE (use, result) {
        rc_extents offsets = window_offsets(g, use->node);
        for (size_t i = 0; windows > 1 && offsets.rank == group->domain.rank && i < offsets.rank;
             i++) {
            int64_t start = offsets.lengths[i],
                    end = start + use->node->outputs[0]->fact.dims[i].constant;
            group->seams[i] = common_divisor(common_divisor(group->seams[i], start),
                                             end % result->fact.dims[i].constant);
        }
    }
}

rc_groups rc_group_steps(rc_arena *arena, const rc_planner *planner, rc_kernel *kernel)
{
    size_t count = kernel->steps.count;
    grouping g = {planner, arena, kernel, RC_NEW_ARRAY(arena, size_t, count),
                  RC_NEW_ARRAY(arena, int64_t *, count)};
    join_steps(&g);

    rc_groups groups = {0};
    rc_group *by_leader = RC_NEW_ARRAY(arena, rc_group, count);
    for (size_t i = 0; i < count; i++) {
        rc_step *step = &kernel->steps.items[i];
        if (step->unit == RC_UNIT_VIEW)
            continue;
        size_t leader = leader_of(&g, i);
        rc_group *group = &by_leader[leader];
        if (!group->steps.count) {
            group->domain = (rc_extents){g.domains[leader], step->cuts.rank};
            group->seams = RC_NEW_ARRAY(arena, int64_t, step->cuts.rank);
            RC_PUSH(arena, &groups, group);
        }
        RC_PUSH(arena, &group->steps, step);
        count_work(&g, group, step, leader);
        if (!group->matmul)
            group->matmul = matmul_before(&g, step);
        if (step->unit == RC_UNIT_CUBE)
            group->head_width = head_width(&g, step->node->outputs[0], false);
        else if (!planner->primitives[step->node->id].reorders &&
                 !planner->primitives[step->node->id].is_lazy)
            add_seams(&g, group, step->node->outputs[0]);
    }
    return groups;
}
