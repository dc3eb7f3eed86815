/* Divides the nodes into launches.
 *
 * A kernel is as large as it may be, since what stays within one need not pass through the device's
 * memory or wait for a launch. So each node goes into the earliest phase that it can, and a phase
 * is cut only between repeated layers and where it grows too large to compile quickly. */
#include <stdlib.h>

#include "backend/plan/planner.h"

enum {
    /* Past either of these, the next matmul starts a new kernel. */
    SOFT_STEP_LIMIT = 400,
    SOFT_WEIGHT_LIMIT = 20 << 20,
    MAX_STEPS = 1000
};

/* A node and its phase. Even phases run on the chip, and odd ones on the host. */
typedef struct placed {
    rc_node *node;
    size_t phase;
    uint32_t turn; /* within the phase: its own order, or that of the reader that it waits for */
    bool is_in_recurrence;
} placed;

static void add_outer_reads(rc_arena *arena, const rc_node *user, const rc_graph *outer,
                            rc_values *reads)
{
    for (size_t i = 0; i < user->input_count; i++)
        if (user->inputs[i].value && user->inputs[i].value->graph == outer)
            RC_PUSH(arena, reads, user->inputs[i].value);
}

rc_values rc_node_reads(rc_arena *arena, const rc_node *node)
{
    rc_values reads = {0};
    add_outer_reads(arena, node, node->graph, &reads);
    const rc_graph *subgraph;
    for (size_t i = 0; (subgraph = rc_node_subgraph(node, i)); i++) {
        add_outer_reads(arena, subgraph->results, node->graph, &reads);
        rc_nodes inner = rc_graph_all_nodes(arena, subgraph);
        for (size_t j = 0; j < inner.count; j++) {
            add_outer_reads(arena, inner.items[j], node->graph, &reads);
            const rc_graph *nested;
            for (size_t k = 0; (nested = rc_node_subgraph(inner.items[j], k)); k++)
                add_outer_reads(arena, nested->results, node->graph, &reads);
        }
    }
    return reads;
}

static rc_unit unit_of(const rc_planner *planner, const rc_node *node)
{
    return planner->primitives[node->id].unit;
}

static bool must_be_stored(const rc_planner *planner, const rc_node *node, const rc_value *read)
{
    rc_extents stored = planner->primitives[node->id].stored;
    for (size_t i = 0; i < stored.rank; i++)
        if (rc_node_input(node, (size_t)stored.lengths[i]) == read)
            return true;
    return false;
}

static bool is_view_of_stored(const rc_planner *planner, const rc_value *value)
{
    for (; value != rc_base_of(planner->plan, value); value = rc_node_input(value->producer, 0))
        if (must_be_stored(planner, value->producer, rc_node_input(value->producer, 0)))
            return true;
    return false;
}

/* Whether what the node reads has to come from an earlier launch. */
static bool waits_for(const rc_planner *planner, const rc_node *node, const rc_value *read)
{
    const rc_value *base = rc_base_of(planner->plan, read);
    /* The host cannot run a view, so a view between two host nodes ends a launch. */
    return must_be_stored(planner, node, read) || rc_overwritten(planner->plan, base) ||
           is_view_of_stored(planner, read) ||
           (base != read && unit_of(planner, node) == RC_UNIT_HOST);
}

static size_t earliest_phase(const rc_planner *planner, rc_arena *scratch, const size_t *phases,
                             const rc_node *node)
{
    size_t phase = 0;
    rc_values reads = rc_node_reads(scratch, node);
    for (size_t i = 0; i < reads.count; i++) {
        const rc_value *base = rc_base_of(planner->plan, reads.items[i]);
        bool waits = waits_for(planner, node, reads.items[i]);
        size_t ready = base->producer ? phases[base->producer->id] + waits : 0;
        phase = ready > phase ? ready : phase;
    }
    return phase + (phase % 2 != (unit_of(planner, node) == RC_UNIT_HOST));
}

static int compare_placed(const void *left, const void *right)
{
    const placed *a = left, *b = right;
    if (a->phase != b->phase)
        return a->phase < b->phase ? -1 : 1;
    if (a->turn != b->turn)
        return a->turn < b->turn ? -1 : 1;
    if (a->is_in_recurrence != b->is_in_recurrence)
        return a->is_in_recurrence ? 1 : -1;
    return (a->node->order > b->node->order) - (a->node->order < b->node->order);
}

static const rc_node *source_of(const rc_planner *planner, const rc_value *value)
{
    return value ? rc_base_of(planner->plan, value)->producer : NULL;
}

/* By node id: whether its result is that of one iteration of a recurrence. */
static bool *find_iterated(const rc_planner *planner, rc_arena *scratch)
{
    bool *is_in_loop = RC_NEW_ARRAY(scratch, bool, planner->plan->model->node_count);
    RC_EACH_NODE (node, planner->graph) {
        rc_loop_role role = planner->primitives[node->id].role;
        is_in_loop[node->id] = role == RC_BEGINS_LOOP || role == RC_HOLDS_STATE;
        for (size_t i = 0; i < node->input_count && role == RC_COMPUTES; i++) {
            const rc_node *source = source_of(planner, rc_node_input(node, i));
            is_in_loop[node->id] |= source && is_in_loop[source->id];
        }
    }
    return is_in_loop;
}

/* The nodes of a recurrence all take the turn of its end. */
static void gather_recurrences(const rc_planner *planner, rc_arena *scratch, const bool *is_in_loop,
                               placed *order, size_t count)
{
    const placed **ends = RC_NEW_ARRAY(scratch, const placed *, planner->plan->model->node_count);
    while (count--) {
        rc_node *node = order[count].node;
        bool is_end = planner->primitives[node->id].role == RC_ENDS_LOOP;
        const placed *end = is_end ? &order[count] : ends[node->id];
        if (!is_end && !is_in_loop[node->id])
            continue;
        bool is_enclosed = end && unit_of(planner, node) != RC_UNIT_HOST;
        for (size_t i = 0; i < node->input_count && is_enclosed; i++) {
            const rc_node *source = source_of(planner, rc_node_input(node, i));
            if (!source || !is_in_loop[source->id])
                continue;
            is_enclosed = (!ends[source->id] || ends[source->id] == end) &&
                          !waits_for(planner, node, rc_node_input(node, i));
            ends[source->id] = end;
        }
        if (!is_enclosed)
            rc_fail(rc_arena_context(scratch), RC_ERROR_UNSUPPORTED,
                    "cannot lower %s, since its steps do not fit the loop of one kernel",
                    rc_node_describe(scratch, node));
        order[count] = (placed){node, end->phase, end->turn, true};
    }
}

static bool makes_large(const rc_planner *planner, const rc_node *node)
{
    return planner->primitives[node->id].splits.rank &&
           rc_is_large(&planner->plan->target, node->outputs[0]);
}

/* Whether the node is computed from constants alone, of which one is a quantized weight. */
static bool widens_weight(const rc_planner *planner, const bool *widens, const rc_node *node)
{
    bool has_weight = false;
    for (size_t i = 0; i < node->input_count && unit_of(planner, node) != RC_UNIT_HOST; i++) {
        if (!node->inputs[i].value)
            continue;
        const rc_value *base = rc_base_of(planner->plan, node->inputs[i].value);
        if (!base->fact.tensor && !(base->producer && widens[base->producer->id]))
            return false;
        has_weight |= base->producer || base->fact.dtype == RC_I8 || base->fact.dtype == RC_I16;
    }
    return has_weight;
}

/* A weight is widened just before its first reader, or all would be held widened from the start. A
 * large tensor waits for its reader too, so that one loop can hold both. */
static void delay_nodes(const rc_planner *planner, rc_arena *scratch, const bool *is_in_loop,
                        placed *order, size_t count)
{
    size_t node_count = planner->plan->model->node_count;
    bool *widens = RC_NEW_ARRAY(scratch, bool, node_count);
    placed *latest = RC_NEW_ARRAY(scratch, placed, node_count);
    for (size_t i = 0; i < count; i++)
        widens[order[i].node->id] = widens_weight(planner, widens, order[i].node);
    while (count--) {
        placed *reader = &order[count];
        if (latest[reader->node->id].node)
            *reader = latest[reader->node->id];
        rc_values reads = rc_node_reads(scratch, reader->node);
        for (size_t i = 0; i < reads.count; i++) {
            rc_node *source = rc_base_of(planner->plan, reads.items[i])->producer;
            if (!source || is_in_loop[source->id] ||
                !(widens[source->id] || makes_large(planner, source)))
                continue;
            size_t phase = reader->phase - waits_for(planner, reader->node, reads.items[i]);
            placed before = {source, phase - phase % 2, reader->turn, false};
            if (!latest[source->id].node || compare_placed(&before, &latest[source->id]) < 0)
                latest[source->id] = before;
        }
    }
}

static uint64_t matrix_bytes(const rc_planner *planner, const rc_node *node)
{
    uint64_t bytes = 0;
    for (size_t i = 0; i < node->input_count && unit_of(planner, node) == RC_UNIT_CUBE; i++) {
        const rc_value *value = node->inputs[i].value;
        bytes += value && value->initializer ? rc_tensor_size(value->initializer) : 0;
    }
    return bytes;
}

static const char *phase_reason(const rc_planner *planner, const rc_node *first)
{
    const rc_plan *plan = planner->plan;
    if (!plan->launches.count)
        return "it is the first";
    if (unit_of(planner, first) == RC_UNIT_HOST)
        return "it runs on the host";
    const rc_nodes *before = &plan->launches.items[plan->launches.count - 1].nodes;
    if (unit_of(planner, before->items[0]) == RC_UNIT_HOST)
        return "it follows the host";
    if (planner->primitives[before->items[before->count - 1]->id].role == RC_ENDS_LOOP)
        return "it follows a recurrence";
    return "it has an operand that must come from the device's memory";
}

/* Why `node` cannot join the launch before it, which is of the same phase; or NULL. */
static const char *cut_reason(const rc_planner *planner, const rc_nodes *before, uint64_t bytes,
                              const rc_node *node, bool is_boundary)
{
    const rc_node *last = before->items[before->count - 1];
    if (unit_of(planner, node) == RC_UNIT_HOST)
        return rc_host_opset(node) != rc_host_opset(last) ? "it is of another opset" : NULL;
    if (planner->lowering->settings.no_fuse && !rc_str_equal(node->name, last->name))
        return "--no-fuse was given";
    if (is_boundary)
        return "a repeated layer begins or ends here";
    bool is_large = before->count >= SOFT_STEP_LIMIT || bytes >= SOFT_WEIGHT_LIMIT;
    if (before->count >= MAX_STEPS || (is_large && unit_of(planner, node) == RC_UNIT_CUBE))
        return "the kernel before it is large enough";
    return NULL;
}

/* By position: whether a launch that began there would have to store a large tensor. */
static bool *find_large_spans(const rc_planner *planner, rc_arena *scratch, rc_node *const *nodes,
                              size_t count)
{
    bool *is_inside = RC_NEW_ARRAY(scratch, bool, count);
    rc_map positions = {.table.arena = scratch};
    for (size_t i = 0; i < count; i++) {
        for (size_t j = 0; j < nodes[i]->input_count && positions.table.count; j++) {
            if (!nodes[i]->inputs[j].value)
                continue;
            const rc_value *base = rc_base_of(planner->plan, nodes[i]->inputs[j].value);
            rc_node *const *source =
                rc_map_get(&positions, (rc_str){(const char *)&base->id, sizeof base->id});
            for (size_t k = i; source && &nodes[k] > source; k--)
                is_inside[k] = true;
        }
        if (makes_large(planner, nodes[i])) {
            const uint32_t *id = &nodes[i]->outputs[0]->id;
            *rc_map_slot(&positions, (rc_str){(const char *)id, sizeof *id}) = (void *)&nodes[i];
        }
    }
    return is_inside;
}

static void add_phase(rc_planner *planner, rc_arena *scratch, rc_node *const *nodes, size_t count)
{
    rc_plan *plan = planner->plan;
    bool *is_boundary = RC_NEW_ARRAY(scratch, bool, count + 1);
    if (unit_of(planner, nodes[0]) != RC_UNIT_HOST && !planner->lowering->settings.no_fuse)
        rc_find_layers(planner, nodes, count, is_boundary);

    const bool *is_inside = find_large_spans(planner, scratch, nodes, count);
    rc_launch *launch = NULL;
    uint64_t bytes = 0;
    for (size_t i = 0; i < count; i++) {
        const char *why = launch
                              ? cut_reason(planner, &launch->nodes, bytes, nodes[i], is_boundary[i])
                              : phase_reason(planner, nodes[i]);
        if (!launch || (why && (!is_inside[i] || launch->nodes.count >= 2 * MAX_STEPS))) {
            RC_PUSH(planner->arena, &plan->launches, (rc_launch){.why = why});
            launch = &plan->launches.items[plan->launches.count - 1];
            bytes = 0;
        }
        RC_PUSH(planner->arena, &launch->nodes, nodes[i]);
        bytes += matrix_bytes(planner, nodes[i]);
    }
}

static bool may_share_launch(const placed *a, const placed *b)
{
    return a->phase == b->phase && a->is_in_recurrence == b->is_in_recurrence &&
           (!a->is_in_recurrence || a->turn == b->turn);
}

static void add_recurrence(const rc_planner *planner, rc_node *const *nodes, size_t count)
{
    rc_launch launch = {.why = "a recurrence is a kernel of its own"};
    for (size_t i = 0; i < count; i++)
        RC_PUSH(planner->arena, &launch.nodes, nodes[i]);
    RC_PUSH(planner->arena, &planner->plan->launches, launch);
}

void rc_schedule(rc_planner *planner)
{
    const rc_model *model = planner->plan->model;
    rc_arena *scratch = rc_arena_new(planner->arena);
    size_t *phases = RC_NEW_ARRAY(scratch, size_t, model->node_count), count = 0;
    placed *order = RC_NEW_ARRAY(scratch, placed, model->node_count);
    RC_EACH_NODE (node, model->graph)
        if (unit_of(planner, node) != RC_UNIT_VIEW) {
            phases[node->id] = earliest_phase(planner, scratch, phases, node);
            order[count++] = (placed){node, phases[node->id], node->order, false};
        }
    const bool *is_in_loop = find_iterated(planner, scratch);
    gather_recurrences(planner, scratch, is_in_loop, order, count);
    delay_nodes(planner, scratch, is_in_loop, order, count);
    size_t kept = 0;
    for (size_t i = 0; i < count; i++)
        if (!planner->primitives[order[i].node->id].is_recomputed)
            order[kept++] = order[i];
    qsort(order, count = kept, sizeof *order, compare_placed);

    rc_node **nodes = RC_NEW_ARRAY(scratch, rc_node *, count);
    for (size_t first = 0, end = 0; first < count; first = end) {
        for (; end < count && may_share_launch(&order[end], &order[first]); end++)
            nodes[end] = order[end].node;
        if (order[first].is_in_recurrence)
            add_recurrence(planner, nodes + first, end - first);
        else
            add_phase(planner, scratch, nodes + first, end - first);
    }
    rc_arena_free(scratch);
}
