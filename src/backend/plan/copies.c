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
