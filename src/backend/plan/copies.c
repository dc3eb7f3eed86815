/* Finds the results that have to be copied before they are used, because of how they are tiled. */
#include "backend/plan/planner.h"

void rc_find_readers(const rc_planner *planner, const rc_kernel *kernel)
{
    const rc_node *results = planner->graph->results;
    for (size_t i = 0; i < results->input_count; i++)
        rc_producer_in_kernel(planner, rc_node_input(results, i))->is_needed_whole = true;
    for (size_t i = kernel->steps.count; i-- > 0;) {
        const rc_node *node = kernel->steps.items[i].node;
        const rc_primitive *reader = &planner->primitives[node->id];
        /* A lazy step runs in the tiles of its own readers, so they are the ones that count. */
        bool is_inlined = reader->is_lazy && !reader->is_needed_whole;
        for (size_t j = 0; j < node->input_count; j++) {
            rc_primitive *producer = rc_producer_in_kernel(planner, rc_node_input(node, j));
            if (!producer)
                continue;
            producer->readers |= is_inlined ? reader->readers : 1U << reader->unit;
            producer->is_needed_whole |=
                reader->unit == RC_UNIT_VIEW || reader->role == RC_ENDS_LOOP;
        }
    }
}

rc_extents rc_copy_tile(const rc_planner *planner, const rc_step *step)
{
    const rc_primitive *primitive = &planner->primitives[step->node->id];
    if (primitive->is_lazy)
        return primitive->is_needed_whole ? step->tile : (rc_extents){0};
    rc_rewriter *rewriter = planner->rewriter;
    unsigned readers = primitive->readers;
    if (rc_exported_int(planner->arena, rewriter, "cube_can_read", 0))
        readers &= ~(1U << RC_UNIT_CUBE);
    return readers ? rc_exported_extents(planner->arena, rewriter, "copy_tile") : (rc_extents){0};
}

/* The rows of the value that a tile of its maker or of a reader holds. */
static int64_t rows_in_tile(const rc_step *step, const rc_value *value)
{
    if (step->unit == RC_UNIT_CUBE)
        return step->tile.lengths[value == rc_node_input(step->node, 0) ? 0 : 1];
    int64_t rows = 1;
    for (int axis = 0; axis + 1 < value->fact.rank && axis < (int)step->tile.rank; axis++) {
        int64_t length = value->fact.dims[axis].constant;
        rows *= step->tile.lengths[axis] < length ? step->tile.lengths[axis] : length;
    }
    return rows;
}

static int64_t row_length(const rc_value *value)
{
    return value->fact.rank ? value->fact.dims[value->fact.rank - 1].constant : 1;
}

/* Whether tiles of `rows` lie within some of the tiles that were made, but not within all. */
static bool fits_some_tiles(int64_t rows, int64_t made, int64_t total)
{
    return rows < made ? made % rows != 0
                       : rows > made && (total - 1) / rows * rows >= (total - 1) / made * made;
}

/* The wheel reshapes a value tile by tile where it can. It fails if one reader takes several tiles
 * together, and another lies within only some of those. A copy is then the only reader. */
rc_extents rc_view_copy_tile(const rc_planner *planner, const rc_step *view, const rc_step *source)
{
    const rc_value *result = view->node->outputs[0], *operand = rc_node_input(view->node, 0);
    if (source->unit != RC_UNIT_VECTOR || planner->primitives[source->node->id].reorders ||
        !rc_dtype_is_float(result->fact.dtype) || row_length(result) != row_length(operand) ||
        result->fact.rank < 2 || result->fact.rank > 4)
        return (rc_extents){0};
    int64_t made = rows_in_tile(source, operand);
    int64_t total = rc_fact_count(&result->fact) / row_length(result);
    bool is_at_risk = false;
    RC_EACH_USE (one, result)
        RC_EACH_USE (other, result) {
            if (rc_node_is_results(one->node) || rc_node_is_results(other->node))
                continue;
            const rc_step *a = planner->primitives[one->node->id].step;
            const rc_step *b = planner->primitives[other->node->id].step;
            int64_t rows = rows_in_tile(a, result), together = rows_in_tile(b, result);
            is_at_risk |= a->tile.rank && together > made && together != rows &&
                          fits_some_tiles(rows, made, total);
        }
    if (!is_at_risk)
        return (rc_extents){0};
    size_t rank = (size_t)result->fact.rank;
    int64_t *tile = RC_NEW_ARRAY(planner->arena, int64_t, rank);
    tile[rank - 1] = source->tile.lengths[source->tile.rank - 1];
    for (size_t axis = rank - 1; axis-- > 0; made /= tile[axis]) {
        int64_t length = result->fact.dims[axis].constant;
        tile[axis] = made < length ? made : length;
    }
    return (rc_extents){tile, rank};
}
