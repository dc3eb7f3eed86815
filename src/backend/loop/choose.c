/* Decides which loops a kernel gets. A loop has one of three purposes:
 *
 *   - It ends at a true size, so that a small run does not pay for the bounds.
 *   - It takes a batched matmul a matrix at a time. Each is then a window of its operand, and the
 *     transposes around attention's heads disappear.
 *   - It takes a large intermediate tensor a block at a time, so that the whole never exists. */
#include "backend/loop/loop.h"

enum {
    /* A smaller block would leave the cores waiting for the next one. */
    LEAST_ROWS = 128,
    LEAST_ELEMENTS = 1 << 14,
    MOST_ROWS = 1024,
    WANTED_BLOCKS = 8,
    SMALLEST_MATRIX = 32, /* narrower windows are slower to load than to transpose */
    MOST_COPIES = 64,     /* of an unrolled body, since PyPTO compiles each */
    BLOCKS_PER_LARGE = 4, /* a block of a large tensor is that much below the limit */
    ROW_GRAIN = 16
};

/* Grows the region of a loop around the node, and says whether that loop pays. */
typedef bool proposal(rc_arena *arena, const rc_body *body, rc_node *seed, rc_region *region);

static int64_t length_of(const rc_value *value, int axis)
{
    return value->fact.dims[axis < 0 ? axis + value->fact.rank : axis].constant;
}

static const rc_target *target_of(const rc_body *body)
{
    return &body->planner->plan->target;
}

/* The most elements, and the most rows, that one slice of a member has. */
typedef struct slice_size {
    int64_t elements, rows;
} slice_size;

static slice_size largest_slice(const rc_body *body, const rc_region *region)
{
    slice_size most = {1, 1};
    RC_EACH_NODE (node, body->graph) {
        if (!rc_is_member(region, node))
            continue;
        int64_t elements = rc_element_count(node->outputs[0]) / region->cuts[node->id].count;
        int64_t rows = elements / length_of(node->outputs[0], -1);
        most.elements = elements > most.elements ? elements : most.elements;
        most.rows = rows > most.rows ? rows : most.rows;
    }
    return most;
}

/* The rows of a block: as many as wanted, unless that would make it large. */
static int64_t fitting_rows(const rc_body *body, const rc_region *region, int64_t wanted)
{
    int64_t room =
        target_of(body)->large_tensor / BLOCKS_PER_LARGE / largest_slice(body, region).elements;
    return wanted <= room ? wanted : room > ROW_GRAIN ? room - room % ROW_GRAIN : ROW_GRAIN;
}

/* ---- True sizes ---- */

/* The limit on the value's outermost slices. One that may be 0 is not worth an empty loop. */
static const rc_limit *outer_limit(const rc_body *body, const rc_value *value)
{
    const rc_value_demand *demand = &body->demands.items[value->id];
    for (size_t i = 0; i < demand->count; i++) {
        const rc_limit *limit = &demand->limits[i];
        if (limit->cut.stride * limit->cut.count == rc_element_count(value) &&
            rc_dim_range(value->graph->model->symbols, limit->size).low > 0)
            return limit;
    }
    return NULL;
}

/* Whether some limit is on enough of the rows of the value's matrices for a loop to pay. */
static bool has_long_rows(const rc_body *body, const rc_value *value)
{
    const rc_value_demand *demand = &body->demands.items[value->id];
    for (size_t i = 0; i < demand->count; i++) {
        rc_limit limit = demand->limits[i];
        if (!rc_dim_is_constant(limit.size) && limit.cut.stride == length_of(value, -1) &&
            limit.cut.count >= 2 * LEAST_ROWS)
            return true;
    }
    return false;
}

static bool by_items(rc_arena *arena, const rc_body *body, rc_node *seed, rc_region *region)
{
    const rc_value *result = seed->outputs[0];
    const rc_limit *limit = outer_limit(body, result);
    if (!limit || rc_primitive_in(body, seed)->loop ||
        (rc_dim_is_constant(limit->size) && !has_long_rows(body, result)))
        return false;
    region->loop = (rc_kernel_loop){.size = limit->size, .block = 1};
    if (!rc_grow_region(arena, body, region, seed, limit->cut))
        return false;
    slice_size slice = largest_slice(body, region);
    return slice.rows >= LEAST_ROWS && slice.elements >= LEAST_ELEMENTS;
}

static bool by_true_rows(rc_arena *arena, const rc_body *body, rc_node *seed, rc_region *region)
{
    const rc_value *result = seed->outputs[0];
    const rc_limit *limit = outer_limit(body, result);
    if (!limit || rc_dim_is_constant(limit->size) || result->fact.rank != 2)
        return false;
    rc_slicing rows = rc_cut_along(&result->fact, 0);
    if (rows.count < 2 * LEAST_ROWS || limit->cut.stride % rows.stride != 0)
        return false;
    rc_dim size = rc_dim_mul(result->graph->model->symbols, limit->size,
                             rc_dim_of(limit->cut.stride / rows.stride));
    region->loop = (rc_kernel_loop){.size = size, .block = LEAST_ROWS};
    if (!rc_grow_region(arena, body, region, seed, rows))
        return false;
    int64_t wanted = rc_ceil_div(rows.count, (int64_t)WANTED_BLOCKS * LEAST_ROWS) * LEAST_ROWS;
    region->loop.block = fitting_rows(body, region, wanted < MOST_ROWS ? wanted : MOST_ROWS);
    return region->loop.block * largest_slice(body, region).elements >= LEAST_ELEMENTS ||
           rc_is_large(target_of(body), result);
}

/* ---- Batches of matrices ---- */

/* Whether a member moves the axis of the slices, which costs nothing once it has a length of 1. */
static bool loses_a_swap(const rc_body *body, const rc_region *region)
{
    RC_EACH_NODE (node, body->graph) {
        const rc_primitive *primitive = rc_primitive_in(body, node);
        if (!rc_is_member(region, node) || !primitive->reorders || !rc_node_input(node, 0))
            continue;
        const rc_fact *result = &node->outputs[0]->fact;
        rc_slicing cut = region->cuts[node->id];
        int axis = rc_cut_axis(result, cut);
        if (result->dims[axis].constant == cut.count &&
            axis !=
                rc_cut_axis(&rc_node_input(node, 0)->fact, rc_input_cut(primitive, node, 0, cut)))
            return true;
    }
    return false;
}

static int64_t count_matrices(const rc_value *value)
{
    return rc_element_count(value) / (length_of(value, -2) * length_of(value, -1));
}

static bool grow_along_batch(rc_arena *arena, const rc_body *body, rc_node *seed, rc_region *region,
                             int axis)
{
    const rc_value *result = seed->outputs[0];
    rc_slicing cut = rc_cut_along(&result->fact, axis);
    int64_t copies = rc_unrolled_copies(rc_primitive_in(body, seed)->loop) * count_matrices(result);
    region->is_for_matrices = true;
    region->loop = (rc_kernel_loop){
        .size = rc_dim_of(cut.count), .block = 1, .is_unrolled = copies <= MOST_COPIES};
    return rc_grow_region(arena, body, region, seed, cut);
}

static bool by_matrices(rc_arena *arena, const rc_body *body, rc_node *seed, rc_region *region)
{
    const rc_primitive *primitive = rc_primitive_in(body, seed);
    const rc_value *result = seed->outputs[0];
    if (primitive->unit != RC_UNIT_CUBE || result->fact.rank <= 2)
        return false;
    int axis = result->fact.rank - 3;
    while (axis > 0 && length_of(result, axis) == 1)
        axis--;
    if (!grow_along_batch(arena, body, seed, region, axis))
        return false;
    if (primitive->by_matrix || rc_is_large(target_of(body), result))
        return true;
    const int64_t *sides = primitive->cuts.lengths;
    bool is_begun = primitive->loop && primitive->loop->is_unrolled;
    return region->loop.is_unrolled && sides[1] >= SMALLEST_MATRIX && sides[1] % ROW_GRAIN == 0 &&
           (is_begun || has_long_rows(body, result) || loses_a_swap(body, region));
}

bool rc_needs_loop(const rc_primitive *primitive, const rc_node *node)
{
    const rc_value *result = node->outputs[0];
    return primitive->by_matrix && result->fact.rank > 2 && count_matrices(result) > 1;
}

/* The loop that asks least of the kernel. It holds no other node, and by cutting the outermost axis
 * it leaves each row as long as it is. */
static bool by_need(rc_arena *arena, const rc_body *body, rc_node *seed, rc_region *region)
{
    if (!rc_needs_loop(rc_primitive_in(body, seed), seed))
        return false;
    int axis = 0;
    while (length_of(seed->outputs[0], axis) == 1)
        axis++;
    region->is_seed_alone = true;
    return grow_along_batch(arena, body, seed, region, axis);
}

/* ---- Large tensors ---- */

/* The node's operand that is large and made in the kernel, if the node reduces it. */
static const rc_value *large_operand(const rc_body *body, const rc_node *node)
{
    for (size_t i = 0; i < node->input_count; i++) {
        const rc_value *base =
            node->inputs[i].value ? rc_base_in(body, node->inputs[i].value) : NULL;
        if (base && base->producer && rc_is_large(target_of(body), base) &&
            (!rc_is_large(target_of(body), node->outputs[0]) ||
             rc_element_count(node->outputs[0]) <= rc_element_count(base) / 2))
            return base;
    }
    return NULL;
}

/* It takes up to `slack` times as many parts as it needs, to find a number that divides the axis.
 */
static bool by_parts(rc_arena *arena, const rc_body *body, rc_node *seed, rc_region *region,
                     int64_t slack)
{
    const rc_value *large = large_operand(body, seed), *result = seed->outputs[0];
    if (!large)
        return false;
    int axis = 0;
    while (axis + 1 < result->fact.rank && length_of(result, axis) == 1)
        axis++;
    int64_t least =
        rc_ceil_div(rc_element_count(large), target_of(body)->large_tensor / BLOCKS_PER_LARGE);
    int64_t length = length_of(result, axis), parts = least < length ? least : length;
    while (length % parts != 0 && parts < slack * least)
        parts++;
    region->loop = (rc_kernel_loop){.size = rc_dim_of(parts), .block = 1};
    return length % parts == 0 &&
           rc_grow_region(arena, body, region, seed,
                          (rc_slicing){rc_element_count(result) / parts, parts}) &&
           rc_is_member(region, large->producer);
}

static bool by_few_parts(rc_arena *arena, const rc_body *body, rc_node *seed, rc_region *region)
{
    return by_parts(arena, body, seed, region, 4);
}

static bool by_many_parts(rc_arena *arena, const rc_body *body, rc_node *seed, rc_region *region)
{
    return by_parts(arena, body, seed, region, 1024);
}

static bool by_rows(rc_arena *arena, const rc_body *body, rc_node *seed, rc_region *region)
{
    const rc_value *large = large_operand(body, seed), *result = seed->outputs[0];
    if (!large || result->fact.rank != 2)
        return false;
    region->loop = (rc_kernel_loop){.size = result->fact.dims[0], .block = LEAST_ROWS};
    if (!rc_grow_region(arena, body, region, seed, rc_cut_along(&result->fact, 0)))
        return false;
    region->loop.block = fitting_rows(body, region, INT32_MAX);
    return region->loop.block < length_of(result, 0) && rc_is_member(region, large->producer);
}

/* ---- Applying them ---- */

/* Each node is a seed once, and so is the copy that a loop makes of it. */
static bool add_each(rc_body *body, proposal *propose)
{
    rc_arena *scratch = rc_arena_new(body->arena);
    RC_VECTOR(bool) is_tried = {0};
    for (size_t i = 0; i < body->order.count;) {
        rc_node *seed = body->order.items[i++];
        const rc_primitive *primitive = rc_primitive_in(body, seed);
        while (is_tried.count <= seed->id)
            RC_PUSH(body->arena, &is_tried, false);
        if (is_tried.items[seed->id] || !primitive->splits.rank ||
            (primitive->loop && primitive->loop->block > 1))
            continue;
        is_tried.items[seed->id] = true;
        rc_demand_in(body, seed->outputs[0]);
        rc_arena_clear(scratch);
        rc_region region = {0};
        if (!propose(scratch, body, seed, &region))
            continue;
        rc_strip(body, &region);
        if (!rc_refresh(body))
            return false;
        i = 0;
    }
    rc_arena_free(scratch);
    return true;
}

/* Rules turn the batched operations of the first round's loops into those on matrices, whose rows
 * the second round can then cut. */
bool rc_add_loops(rc_body *body)
{
    proposal *const rounds[][4] = {{by_items, by_true_rows, by_matrices},
                                   {by_true_rows, by_few_parts, by_rows, by_many_parts}};
    for (size_t round = 0; round < RC_COUNT(rounds); round++) {
        size_t before = body->loops.count;
        for (size_t i = 0; i < RC_COUNT(rounds[round]) && rounds[round][i]; i++)
            if (!add_each(body, rounds[round][i]))
                return false;
        if (body->loops.count > before && !rc_simplify(body))
            return false;
    }
    return true;
}

bool rc_add_needed_loops(rc_body *body)
{
    return add_each(body, by_need) && rc_simplify(body);
}
