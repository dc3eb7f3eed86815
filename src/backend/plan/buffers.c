/* Assigns buffers to the kernels' outputs, and reuses each after its value's last reader. */
#include "backend/plan/planner.h"

enum { NOT_READ = 0 };

typedef RC_VECTOR(size_t) indices;

typedef struct placement {
    rc_planner *planner;
    rc_arena *scratch;
    size_t *last_read;   /* by value id: a launch, counted from 1 */
    rc_map free_buffers; /* from a dtype and a size to the indices of buffers that are free */
} placement;

static void note_read(placement *p, const rc_value *value, size_t launch)
{
    rc_plan *plan = p->planner->plan;
    rc_value *base = rc_base_of(plan, value);
    if (base->initializer && p->last_read[base->id] == NOT_READ)
        RC_PUSH(p->planner->arena, &plan->weights, base);
    p->last_read[base->id] = launch;
}

static indices *free_list_for(placement *p, const rc_value *value)
{
    int64_t key[] = {value->fact.dtype, rc_fact_count(&value->fact)};
    void **slot =
        rc_map_slot(&p->free_buffers, rc_str_copy(p->scratch, (rc_str){(char *)key, sizeof key}));
    if (!*slot)
        *slot = RC_NEW(p->scratch, indices);
    return *slot;
}

static void acquire(placement *p, const rc_value *value)
{
    rc_plan *plan = p->planner->plan;
    if (rc_overwritten(plan, value)) {
        note_read(p, rc_overwritten(plan, value), SIZE_MAX);
        return;
    }
    indices *free_buffers = free_list_for(p, value);
    if (!free_buffers->count) {
        RC_PUSH(p->scratch, free_buffers, plan->buffers.count);
        RC_PUSH(p->planner->arena, &plan->buffers, (rc_buffer){value});
    }
    plan->buffer_of[value->id] = free_buffers->items[--free_buffers->count];
}

static void release_if_done(placement *p, const rc_value *value, size_t launch)
{
    const rc_plan *plan = p->planner->plan;
    const rc_value *base = rc_base_of(plan, value);
    if (p->last_read[base->id] != launch || !base->producer || !rc_is_primitive(base->producer) ||
        rc_overwritten(plan, base))
        return;
    p->last_read[base->id] = NOT_READ;
    indices *free_buffers = free_list_for(p, base);
    RC_PUSH(p->scratch, free_buffers, plan->buffer_of[base->id]);
}

void rc_place_values(rc_planner *planner)
{
    rc_plan *plan = planner->plan;
    rc_arena *scratch = rc_arena_new(planner->arena);
    placement p = {planner,
                   scratch,
                   RC_NEW_ARRAY(scratch, size_t, plan->model->value_count),
                   {.table.arena = scratch}};
    plan->buffer_of = RC_NEW_ARRAY(planner->arena, size_t, plan->model->value_count);

    for (size_t i = 0; i < plan->launches.count; i++)
        for (size_t j = 0; j < plan->launches.items[i].inputs.count; j++)
            note_read(&p, plan->launches.items[i].inputs.items[j], i + 1);
    const rc_node *results = plan->model->graph->results;
    for (size_t i = 0; i < results->input_count; i++)
        note_read(&p, results->inputs[i].value, SIZE_MAX);

    /* A kernel never writes where it reads, since its tiles run in any order. */
    for (size_t i = 0; i < plan->launches.count; i++) {
        const rc_launch *launch = &plan->launches.items[i];
        for (size_t j = 0; j < launch->outputs.count && launch->kernel; j++)
            acquire(&p, launch->outputs.items[j]);
        for (size_t j = 0; j < launch->inputs.count; j++)
            release_if_done(&p, launch->inputs.items[j], i + 1);
    }
    rc_arena_free(scratch);
}
