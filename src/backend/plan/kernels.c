/* Works out what each launch reads and writes, and gives launches that do the same one kernel. */
#include "backend/loop/loop.h"

typedef struct builder {
    rc_planner *planner;
    /* By value id. A launch is counted from 1, so that 0 is none. */
    size_t *made_in, *seen_in;
    size_t *number;  /* its position among the values of the launch in seen_in */
    bool *is_shared; /* another launch reads it, or the caller does */
    rc_map kernels;  /* by description */
} builder;

/* A launch, while its nodes are being added. */
typedef struct draft {
    size_t launch, value_count;
    rc_values inputs, outputs;
    rc_text description; /* equal for two launches only if one kernel can serve both */
} draft;

static void find_shared_values(builder *b, rc_arena *scratch)
{
    const rc_plan *plan = b->planner->plan;
    for (size_t i = 0; i < plan->launches.count; i++) {
        const rc_nodes *nodes = &plan->launches.items[i].nodes;
        for (size_t j = 0; j < nodes->count; j++) {
            const rc_node *node = nodes->items[j];
            rc_values reads = rc_node_reads(scratch, node);
            for (size_t k = 0; k < reads.count; k++) {
                uint32_t id = rc_base_of(plan, reads.items[k])->id;
                b->is_shared[id] |= b->made_in[id] != i + 1;
            }
            for (size_t k = 0; k < node->output_count; k++)
                if (node->outputs[k])
                    b->made_in[node->outputs[k]->id] = i + 1;
        }
    }
    const rc_node *results = plan->model->graph->results;
    for (size_t i = 0; i < results->input_count; i++)
        b->is_shared[rc_base_of(plan, results->inputs[i].value)->id] = true;
}

static void describe_number(draft *d, size_t number)
{
    rc_text_add(&d->description, (rc_str){(const char *)&number, sizeof number});
}

static void see(builder *b, draft *d, const rc_value *value)
{
    b->seen_in[value->id] = d->launch;
    b->number[value->id] = ++d->value_count;
}

static void read_literal(draft *d, const rc_value *value)
{
    double number;
    rc_tensor_read_reals(d->description.arena, value->fact.tensor, 0, 1, &number);
    describe_number(d, 0);
    rc_text_add(&d->description, (rc_str){(const char *)&number, sizeof number});
}

/* The caller reshapes a value from another launch, so each view of one is an input. */
static void read_value(builder *b, draft *d, rc_value *value)
{
    rc_arena *arena = b->planner->arena;
    const rc_value *base = rc_base_of(b->planner->plan, value);
    if (b->seen_in[value->id] != d->launch) {
        see(b, d, value);
        if (b->made_in[base->id] == d->launch)
            describe_number(d, SIZE_MAX - b->number[base->id]);
        else
            RC_PUSH(arena, &d->inputs, value);
    }
    describe_number(d, b->number[value->id]);
}

static void describe_demand(draft *d, const rc_value_demand *demand)
{
    describe_number(d, demand->count);
    for (size_t i = 0; i < demand->count; i++) {
        rc_limit limit = demand->limits[i];
        const int64_t numbers[] = {limit.cut.stride, limit.cut.count, limit.size.constant,
                                   limit.size.terms};
        rc_text_add(&d->description, (rc_str){(const char *)numbers, sizeof numbers});
    }
}

static void make_values(builder *b, draft *d, const rc_node *node)
{
    for (size_t i = 0; i < node->output_count; i++) {
        rc_value *result = node->outputs[i];
        if (!result)
            continue;
        see(b, d, result);
        b->made_in[result->id] = d->launch; /* a recomputed value is made in several */
        if (b->planner->demands)
            describe_demand(d, &b->planner->demands[result->id]);
        describe_number(d, b->is_shared[result->id]);
        if (b->is_shared[result->id])
            RC_PUSH(b->planner->arena, &d->outputs, result);
    }
}

static void add_step(builder *b, draft *d, const rc_node *node)
{
    const rc_primitive *primitive = &b->planner->primitives[node->id];
    describe_number(d, primitive->first_alike->id);
    describe_number(d, (uintptr_t)primitive->override);
    /* What a step overwrites is passed as its output. */
    for (size_t i = primitive->overwrites; i < node->input_count; i++) {
        rc_value *operand = rc_node_input(node, i);
        if (operand && rc_is_literal(operand))
            read_literal(d, operand);
        else if (operand)
            read_value(b, d, operand);
    }
    make_values(b, d, node);
}

/* The host keeps its constants in its own model. */
static void add_host_node(builder *b, draft *d, const rc_node *node)
{
    rc_values reads = rc_node_reads(d->description.arena, node);
    for (size_t i = 0; i < reads.count; i++)
        if (!reads.items[i]->fact.tensor)
            read_value(b, d, reads.items[i]);
    make_values(b, d, node);
}

static rc_kernel *kernel_for(builder *b, const draft *d)
{
    rc_arena *arena = b->planner->arena;
    rc_kernel *kernel = rc_map_get(&b->kernels, rc_text_str(&d->description));
    if (!kernel) {
        kernel = RC_NEW(arena, rc_kernel);
        kernel->index = b->planner->plan->kernels.count;
        kernel->first_launch = d->launch - 1;
        RC_PUSH(arena, &b->planner->plan->kernels, kernel);
        rc_str key = rc_str_copy(b->kernels.table.arena, rc_text_str(&d->description));
        *rc_map_slot(&b->kernels, key) = kernel;
    }
    kernel->launch_count++;
    return kernel;
}

void rc_make_kernels(rc_planner *planner)
{
    rc_plan *plan = planner->plan;
    rc_arena *scratch = rc_arena_new(planner->arena), *per_item = rc_arena_new(scratch);
    size_t values = plan->model->value_count;
    builder b = {.planner = planner,
                 .made_in = RC_NEW_ARRAY(scratch, size_t, values),
                 .seen_in = RC_NEW_ARRAY(scratch, size_t, values),
                 .number = RC_NEW_ARRAY(scratch, size_t, values),
                 .is_shared = RC_NEW_ARRAY(scratch, bool, values),
                 .kernels.table.arena = scratch};
    find_shared_values(&b, per_item);
    for (size_t i = 0; i < plan->launches.count; i++) {
        rc_launch *launch = &plan->launches.items[i];
        bool is_host = planner->primitives[launch->nodes.items[0]->id].unit == RC_UNIT_HOST;
        rc_arena_clear(per_item);
        draft d = {.launch = i + 1, .description.arena = per_item};
        for (size_t j = 0; j < launch->nodes.count; j++)
            if (is_host)
                add_host_node(&b, &d, launch->nodes.items[j]);
            else
                add_step(&b, &d, launch->nodes.items[j]);
        launch->inputs = d.inputs;
        launch->outputs = d.outputs;
        launch->kernel = is_host ? NULL : kernel_for(&b, &d);
    }
    rc_arena_free(scratch);
}
