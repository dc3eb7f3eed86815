/* Finds the results that have to be copied before they are used, because of how they are tiled. */
#include "backend/plan/planner.h"

typedef struct scope {
    const rc_planner *planner;
    const rc_kernel *kernel;
} scope;

static bool reads(const rc_step *step, const rc_value *value)
{
    for (size_t i = 0; i < step->node->input_count; i++)
        if (step->node->inputs[i].value == value)
            return true;
    return false;
}

/* Whether it leaves the kernel or is viewed, neither of which goes tile by tile. */
static bool is_taken_whole(scope s, const rc_value *value)
{
    for (size_t i = 0; i < s.kernel->outputs.count; i++)
        if (s.kernel->outputs.items[i] == value)
            return true;
    for (size_t i = 0; i < s.kernel->steps.count; i++)
        if (s.kernel->steps.items[i].unit == RC_UNIT_VIEW &&
            reads(&s.kernel->steps.items[i], value))
            return true;
    return false;
}

static bool is_lazy(scope s, const rc_step *step)
{
    return s.planner->primitives[step->node->id].is_lazy;
}

/* A lazy step reads as its own readers do. The recursion is no deeper than a kernel is long. */
static bool has_other_reader(scope s, const rc_step *maker, bool allows_cube)
{
    const rc_step *end = s.kernel->steps.items + s.kernel->steps.count;
    for (const rc_step *step = maker + 1; step < end; step++) {
        if (!reads(step, maker->node->outputs[0]) || (allows_cube && step->unit == RC_UNIT_CUBE))
            continue;
        if (!is_lazy(s, step) || is_taken_whole(s, step->node->outputs[0]) ||
            has_other_reader(s, step, allows_cube))
            return true;
    }
    return false;
}

static rc_extents copy_tile(scope s, const rc_step *step)
{
    if (is_lazy(s, step))
        return is_taken_whole(s, step->node->outputs[0]) ? step->tile : (rc_extents){0};

    rc_arena *arena = s.planner->arena;
    rc_rewriter *rewriter = s.planner->lowering->rewriter;
    rc_check_primitive(rewriter, step->node, step->tile.lengths, step->tile.rank);
    rc_extents tile = rc_exported_extents(arena, rewriter, "copy_tile");
    bool allows_cube = rc_exported_int(arena, rewriter, "cube_can_read", 0);
    return tile.rank && has_other_reader(s, step, allows_cube) ? tile : (rc_extents){0};
}

bool rc_feeds_only_the_cube(const rc_planner *planner, const rc_kernel *kernel, const rc_step *step)
{
    scope s = {planner, kernel};
    return has_other_reader(s, step, false) && !has_other_reader(s, step, true);
}

void rc_add_copies(const rc_planner *planner, rc_kernel *kernel)
{
    for (size_t i = 0; i < kernel->steps.count; i++)
        if (kernel->steps.items[i].unit == RC_UNIT_VECTOR)
            kernel->steps.items[i].copy_tile =
                copy_tile((scope){planner, kernel}, &kernel->steps.items[i]);
}
