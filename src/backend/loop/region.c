/* Grows the nodes of a loop from one of them, by following a cut to its neighbors.
 *
 * Views belong to no region, since a cut passes through them unchanged. */
#include "backend/loop/loop.h"

typedef struct grower {
    rc_arena *arena;
    const rc_body *body;
    rc_region *region;
    const rc_slicing *allowed; /* by node id; NULL while any cut is */
    rc_nodes pending;
} grower;

static rc_node *source_node(const rc_body *body, const rc_node *node, size_t input)
{
    rc_value *value = rc_node_input(node, input);
    return value ? rc_base_in(body, value)->producer : NULL;
}

static bool cuts_rows(const rc_value *value, rc_slicing cut)
{
    return value->fact.rank == 2 && rc_same_cut(cut, rc_cut_along(&value->fact, 0));
}

/* PyPTO keeps track of the valid rows only in a matrix. */
static bool works_by_rows(const rc_primitive *primitive, const rc_node *node, rc_slicing cut)
{
    for (size_t i = 0; i < node->input_count; i++) {
        rc_slicing input = rc_input_cut(primitive, node, i, cut);
        if (input.count && !cuts_rows(rc_node_input(node, i), input))
            return false;
    }
    return !primitive->forgets_valid && cuts_rows(node->outputs[0], cut);
}

/* Whether nothing needs the slices that the loop would skip. */
static bool may_skip(const grower *g, const rc_value *value, rc_slicing cut)
{
    const rc_value_demand *demand = &g->body->demands.items[value->id];
    rc_symbols *symbols = value->graph->model->symbols;
    for (size_t i = 0; i < demand->count; i++) {
        rc_limit limit = demand->limits[i];
        if (limit.cut.stride * limit.cut.count == cut.stride * cut.count &&
            limit.cut.stride % cut.stride == 0 &&
            rc_dim_same(rc_dim_mul(symbols, limit.size, rc_dim_of(limit.cut.stride / cut.stride)),
                        g->region->loop.size))
            return true;
    }
    return rc_dim_is(g->region->loop.size, cut.count);
}

static void offer(grower *g, rc_node *node, rc_slicing cut)
{
    rc_region *region = g->region;
    if (!node || !cut.count || rc_is_member(region, node) ||
        (g->allowed && !rc_same_cut(g->allowed[node->id], cut)))
        return;
    const rc_primitive *primitive = rc_primitive_in(g->body, node);
    if (primitive->loop != region->loop.parent || !rc_splits(primitive, node, cut) ||
        !may_skip(g, node->outputs[0], cut) ||
        (region->loop.block > 1 && !works_by_rows(primitive, node, cut)) ||
        (region->is_for_matrices && node->outputs[0]->fact.rank <= 2))
        return;
    region->cuts[node->id] = cut;
    RC_PUSH(g->arena, &g->pending, node);
}

static void offer_users(grower *g, const rc_value *value, rc_slicing cut)
{
    RC_EACH_USE (use, value) {
        rc_node *user = use->node;
        if (rc_node_is_results(user))
            continue;
        const rc_primitive *primitive = rc_primitive_in(g->body, user);
        if (primitive->unit == RC_UNIT_VIEW)
            offer_users(g, user->outputs[0], cut);
        else
            offer(g, user, rc_result_cut(primitive, user, (size_t)(use - user->inputs), cut));
    }
}

static void flood(grower *g, rc_node *seed, rc_slicing cut)
{
    g->region->cuts = RC_NEW_ARRAY(g->arena, rc_slicing, seed->graph->model->node_count);
    offer(g, seed, cut);
    while (g->pending.count && !g->region->is_seed_alone) {
        rc_node *node = g->pending.items[--g->pending.count];
        cut = g->region->cuts[node->id];
        for (size_t i = 0; i < node->input_count; i++)
            offer(g, source_node(g->body, node, i),
                  rc_input_cut(rc_primitive_in(g->body, node), node, i, cut));
        offer_users(g, node->outputs[0], cut);
    }
}

/* Whether each iteration of the user needs only the same iteration's result of the source. */
static bool passes_blocks(const grower *g, const rc_node *source, const rc_node *user, size_t input)
{
    const rc_region *region = g->region;
    return rc_is_member(region, source) && rc_is_member(region, user) &&
           rc_same_cut(
               rc_input_cut(rc_primitive_in(g->body, user), user, input, region->cuts[user->id]),
               region->cuts[source->id]) &&
           (region->loop.block == 1 || rc_node_input(user, input) == source->outputs[0]);
}

/* Another loop runs as a whole, so its nodes share a flag. */
static bool *flag_of(const grower *g, bool *flags, const rc_node *node)
{
    const rc_kernel_loop *inner =
        rc_loop_toward(g->region->loop.parent, rc_primitive_in(g->body, node)->loop);
    return &flags[inner ? inner->index : g->body->loops.count + node->id];
}

static bool *new_flags(const grower *g)
{
    return RC_NEW_ARRAY(g->arena, bool, g->body->loops.count + g->body->graph->model->node_count);
}

/* Drops the members that have to wait for the whole of the seed's loop. */
static void drop_later(const grower *g, const rc_node *seed)
{
    bool *follows = new_flags(g), *waits = new_flags(g);
    *flag_of(g, follows, seed) = true;
    for (size_t i = 0; i < g->body->order.count; i++) {
        const rc_node *node = g->body->order.items[i];
        for (size_t j = 0; j < node->input_count; j++) {
            const rc_node *source = source_node(g->body, node, j);
            if (!source || !*flag_of(g, follows, source))
                continue;
            *flag_of(g, follows, node) = true;
            *flag_of(g, waits, node) |= !passes_blocks(g, source, node, j);
        }
        if (*flag_of(g, waits, node))
            g->region->cuts[node->id] = (rc_slicing){0};
    }
}

/* Drops the members that have to be finished before another member begins. */
static void drop_earlier(const grower *g)
{
    bool *precedes = new_flags(g);
    for (size_t i = g->body->order.count; i-- > 0;) {
        const rc_node *node = g->body->order.items[i];
        if (*flag_of(g, precedes, node))
            g->region->cuts[node->id] = (rc_slicing){0};
        else if (!rc_is_member(g->region, node))
            continue;
        for (size_t j = 0; j < node->input_count; j++) {
            const rc_node *source = source_node(g->body, node, j);
            if (source && !passes_blocks(g, source, node, j))
                *flag_of(g, precedes, source) = true;
        }
    }
}

bool rc_grow_region(rc_arena *arena, const rc_body *body, rc_region *region, rc_node *seed,
                    rc_slicing cut)
{
    grower g = {arena, body, .region = region};
    region->loop.parent = rc_primitive_in(body, seed)->loop;
    flood(&g, seed, cut);
    if (!rc_is_member(region, seed))
        return false;
    drop_later(&g, seed);
    drop_earlier(&g);
    g.allowed = region->cuts; /* what is left may have come apart */
    flood(&g, seed, cut);
    return true;
}
