/* Finds repeated layers, so that each can be one kernel, compiled once.
 *
 * The nodes become a string of kinds, in which a stack of layers is a periodic stretch. Something
 * in a layer happens only once, so the period is among the distances between equal kinds. */
#include "backend/plan/planner.h"

enum {
    SHORTEST_LAYER = 16, /* anything shorter is better fused with its neighbors */
    PERIODS_TRIED = 64,
    MANY_REPEATS = 5
};

typedef struct layers {
    size_t first, length; /* of the periodic stretch, which may end in a part of a layer */
    size_t period;
} layers;

typedef struct layer_search {
    const rc_planner *planner;
    rc_node *const *nodes;
    size_t count;
    uint64_t *kinds;        /* by position: equal for nodes that do the same work */
    size_t *matmuls_before; /* by position: how many come earlier */
    int64_t *live_bytes;    /* by position: what a kernel boundary before it would have to store */
} layer_search;

static void measure_cuts(rc_arena *scratch, layer_search *s)
{
    const rc_plan *plan = s->planner->plan;
    size_t *last_read = RC_NEW_ARRAY(scratch, size_t, plan->model->value_count);
    for (size_t i = 0; i < s->count; i++)
        for (size_t j = 0; j < s->nodes[i]->input_count; j++)
            if (rc_node_input(s->nodes[i], j))
                last_read[rc_base_of(plan, rc_node_input(s->nodes[i], j))->id] = i;
    for (size_t i = 0; i < s->count; i++) {
        const rc_value *result = s->nodes[i]->outputs[0];
        int64_t bytes = rc_fact_count(&result->fact) * rc_dtype_bits(result->fact.dtype) / 8;
        if (last_read[result->id] > i) {
            s->live_bytes[i + 1] += bytes;
            s->live_bytes[last_read[result->id] + 1] -= bytes;
        }
    }
    for (size_t i = 1; i <= s->count; i++)
        s->live_bytes[i] += s->live_bytes[i - 1];
}

/* A histogram of the distances from each kind to the next equal one. */
static size_t *count_distances(rc_arena *scratch, const layer_search *s, size_t first, size_t end)
{
    size_t *counts = RC_NEW_ARRAY(scratch, size_t, end - first);
    rc_map latest = {.table.arena = scratch};
    for (size_t i = first; i < end; i++) {
        void **slot = rc_map_slot(&latest, (rc_str){(const char *)&s->kinds[i], sizeof(uint64_t)});
        if (*slot)
            counts[&s->kinds[i] - (const uint64_t *)*slot]++;
        *slot = &s->kinds[i];
    }
    return counts;
}

static size_t whole_length(layers found)
{
    return found.period ? found.length - found.length % found.period : 0;
}

static void try_period(const layer_search *s, size_t first, size_t end, size_t period, layers *best)
{
    size_t start = first;
    for (size_t i = first; i + period <= end; i++) {
        if (i + period < end && s->kinds[i] == s->kinds[i + period])
            continue;
        layers found = {start, i + period - start, period};
        if (found.length >= 2 * period && whole_length(found) > whole_length(*best) &&
            s->matmuls_before[start + period] > s->matmuls_before[start])
            *best = found;
        start = i + 1;
    }
}

static layers longest_repeat(rc_arena *scratch, const layer_search *s, size_t first, size_t end)
{
    size_t *counts = count_distances(scratch, s, first, end);
    layers best = {0};
    for (int tried = 0; tried < PERIODS_TRIED; tried++) {
        size_t period = 0, most = 0;
        for (size_t distance = SHORTEST_LAYER; 2 * distance <= end - first; distance++)
            if (counts[distance] > most) {
                most = counts[distance];
                period = distance;
            }
        if (!period)
            break;
        counts[period] = 0;
        try_period(s, first, end, period, &best);
    }
    return best;
}

/* A boundary among vector steps makes two stages of one. One before a matmul by a weight does not,
 * which is worth somewhat more than passing on a second tensor. */
static int64_t cost_of_boundary(const layer_search *s, size_t position)
{
    const rc_node *node = position < s->count ? s->nodes[position] : NULL;
    bool is_between_stages = node && s->planner->primitives[node->id].unit == RC_UNIT_CUBE &&
                             rc_node_input(node, 1) && rc_node_input(node, 1)->initializer;
    return s->live_bytes[position] * (is_between_stages ? 2 : 5);
}

/* A partial last layer lets the boundaries shift to where they cost least. So does giving up one
 * of many repeats, which then has a kernel of its own. */
static size_t best_start(const layer_search *s, layers found)
{
    size_t best = found.first, room = found.length % found.period;
    if (found.length >= MANY_REPEATS * found.period)
        room = found.period - 1;
    for (size_t start = best; start <= found.first + room; start++) {
        int64_t cost = cost_of_boundary(s, start + found.period);
        int64_t least = cost_of_boundary(s, best + found.period);
        if (cost < least || (cost == least && start <= found.first + found.length % found.period))
            best = start;
    }
    return best;
}

typedef struct span {
    size_t first, end;
} span;

void rc_find_layers(rc_planner *planner, rc_node *const *nodes, size_t count, bool *is_boundary)
{
    if (count < (size_t)2 * SHORTEST_LAYER)
        return;
    rc_arena *scratch = rc_arena_new(planner->arena), *per_item = rc_arena_new(scratch);
    layer_search s = {planner,
                      nodes,
                      count,
                      RC_NEW_ARRAY(scratch, uint64_t, count),
                      RC_NEW_ARRAY(scratch, size_t, count + 1),
                      RC_NEW_ARRAY(scratch, int64_t, count + 1)};
    for (size_t i = 0; i < count; i++) {
        const rc_primitive *primitive = &planner->primitives[nodes[i]->id];
        s.kinds[i] = primitive->first_alike->id;
        s.matmuls_before[i + 1] = s.matmuls_before[i] + (primitive->unit == RC_UNIT_CUBE);
    }
    measure_cuts(scratch, &s);

    RC_VECTOR(span) pending = {0};
    RC_PUSH(scratch, &pending, (span){0, count});
    while (pending.count) {
        span part = pending.items[--pending.count];
        rc_arena_clear(per_item);
        layers found = longest_repeat(per_item, &s, part.first, part.end);
        if (!found.period)
            continue;
        size_t start = best_start(&s, found);
        found.length -= start - found.first;
        size_t end = start + whole_length(found);
        for (size_t edge = start; edge <= end; edge += found.period)
            is_boundary[edge] = true;
        RC_PUSH(scratch, &pending, (span){part.first, start});
        RC_PUSH(scratch, &pending, (span){end, part.end});
    }
    rc_arena_free(scratch);
}
