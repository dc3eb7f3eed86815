/* Divides a kernel's steps into stages, and estimates what each costs at the largest sizes.
 *
 * A matmul's operands and result pass through the device's memory, so each matmul begins a stage,
 * and so does what reads it. Steps that wait for equally many stages run side by side. */
#include <math.h>

#include "backend/loop/loop.h"

typedef struct stage_totals {
    rc_kernel_stage stage;
    double tasks, work; /* the work is in cycles, without those for starting */
    double turns;       /* how often the stage comes round, in a recurrence; the above is for one */
    int64_t cores;
} stage_totals;

typedef struct stage_finder {
    const rc_planner *planner;
    rc_arena *scratch;
    size_t *depths;       /* by node id: the stages that it waits for */
    bool *is_stored;      /* by value id: its bytes have been counted as written */
    stage_totals *totals; /* by depth, and then for the vector unit and for the cube */
} stage_finder;

static const rc_primitive *primitive_of(const stage_finder *f, const rc_node *node)
{
    return &f->planner->primitives[node->id];
}

static bool does_work(const rc_primitive *primitive)
{
    return primitive->unit != RC_UNIT_VIEW && primitive->role == RC_COMPUTES && !primitive->is_lazy;
}

/* The value that this one is a view or a part of, or is collected from. */
static const rc_value *source_of(const stage_finder *f, const rc_value *value)
{
    while (value->producer && !does_work(primitive_of(f, value->producer)))
        value = rc_node_input(value->producer, 0);
    return value;
}

static size_t depth_of(const stage_finder *f, const rc_node *node)
{
    size_t depth = 0;
    for (size_t i = 0; i < node->input_count; i++) {
        const rc_value *operand = rc_node_input(node, i);
        const rc_node *producer = operand ? source_of(f, operand)->producer : NULL;
        if (!producer)
            continue;
        size_t ready = f->depths[producer->id] + (primitive_of(f, node)->unit == RC_UNIT_CUBE ||
                                                  primitive_of(f, producer)->unit == RC_UNIT_CUBE);
        depth = ready > depth ? ready : depth;
    }
    return depth;
}

static stage_totals *totals_of(const stage_finder *f, const rc_node *node)
{
    return &f->totals[2 * f->depths[node->id] + (primitive_of(f, node)->unit == RC_UNIT_CUBE)];
}

static double bytes_of(const rc_value *value)
{
    return (double)rc_element_count(value) * rc_dtype_bits(value->fact.dtype) / 8;
}

static void count_store(const stage_finder *f, const rc_value *value)
{
    if (!value->producer || f->is_stored[value->id] || primitive_of(f, value->producer)->overwrites)
        return;
    f->is_stored[value->id] = true;
    totals_of(f, value->producer)->stage.cost.bytes +=
        bytes_of(value) * rc_iterations(primitive_of(f, value->producer)->loop);
}

static void count_step(const stage_finder *f, const rc_step *step)
{
    rc_rewriter *rewriter = f->planner->rewriter;
    const rc_primitive *primitive = primitive_of(f, step->node);
    stage_totals *totals = totals_of(f, step->node);
    double runs = rc_iterations(primitive->loop), loaded = 0;
    double turns = primitive->loop && primitive->loop->is_recurrence ? runs : 1;
    double tasks = runs / turns * (double)step->tile_count;
    totals->turns = fmax(totals->turns, turns);
    rc_check_primitive(rewriter, step->node, step->tile.lengths, step->tile.rank);
    int64_t cycles = rc_exported_int(f->scratch, rewriter, "cycles", 0);
    for (size_t i = 0; i < step->node->input_count; i++) {
        const rc_value *operand = rc_node_input(step->node, i);
        if (!operand || rc_is_literal(operand))
            continue;
        const rc_value *source = source_of(f, operand);
        if (source->producer && totals_of(f, source->producer) == totals)
            continue;
        count_store(f, source);
        loaded += bytes_of(operand);
        cycles += rc_exported_int(f->scratch, rewriter, "load", 0);
    }
    totals->stage.cost.bytes +=
        runs * (double)rc_exported_int(f->scratch, rewriter, "loaded_bytes", (int64_t)loaded);
    totals->stage.cost.multiply_adds +=
        runs * (double)rc_exported_int(f->scratch, rewriter, "multiply_adds", 0);
    totals->work += tasks * (double)cycles;
    /* Vector steps that share a tile are one task. */
    totals->tasks = step->unit == RC_UNIT_CUBE ? totals->tasks + tasks : fmax(totals->tasks, tasks);
    totals->cores = rc_cores_for(f->scratch, &f->planner->plan->target, primitive);
    totals->stage.unit = step->unit;
    RC_PUSH(f->planner->arena, &totals->stage.nodes, step->node);
}

static double cycles_of(const rc_target *target, const stage_totals *totals)
{
    return totals->tasks * (double)target->dispatch_cycles +
           ceil(totals->tasks / (double)totals->cores) *
               ((double)target->start_cycles + totals->work / totals->tasks);
}

void rc_find_stages(const rc_planner *planner, rc_kernel *kernel)
{
    rc_arena *scratch = rc_arena_new(planner->arena);
    size_t count = 2 * kernel->steps.count;
    stage_finder f = {planner, scratch, RC_NEW_ARRAY(scratch, size_t, kernel->model->node_count),
                      RC_NEW_ARRAY(scratch, bool, kernel->model->value_count),
                      RC_NEW_ARRAY(scratch, stage_totals, count)};
    for (size_t i = 0; i < kernel->steps.count; i++) {
        const rc_step *step = &kernel->steps.items[i];
        f.depths[step->node->id] = depth_of(&f, step->node);
        if (does_work(primitive_of(&f, step->node)))
            count_step(&f, step);
    }
    for (size_t i = 0; i < planner->graph->results->input_count; i++)
        count_store(&f, source_of(&f, rc_node_input(planner->graph->results, i)));

    rc_cost *whole = &kernel->cost;
    double start = 0;
    for (size_t i = 0; i < count; i++) {
        rc_kernel_stage *stage = &f.totals[i].stage;
        start = i % 2 ? start : whole->cycles;
        if (!stage->nodes.count)
            continue;
        stage->start = start;
        stage->cost.cycles = f.totals[i].turns * cycles_of(&planner->plan->target, &f.totals[i]);
        *whole = (rc_cost){whole->multiply_adds + stage->cost.multiply_adds,
                           whole->bytes + stage->cost.bytes,
                           fmax(whole->cycles, start + stage->cost.cycles)};
        RC_PUSH(planner->arena, &kernel->stages, *stage);
    }
    rc_arena_free(scratch);
}
