#include "api/verify/feed.h"

enum { MAX_ELEMENTS = 1 << 28 };

typedef struct binding {
    rc_dim symbol;
    int64_t size;
} binding;

typedef struct feeder {
    rc_arena *arena;
    const rc_feed_style *style;
    RC_VECTOR(binding) bindings;
    int64_t next_length;
    uint64_t drawn;
} feeder;

/* Uniform in [0, 1). */
static double draw(feeder *feeder)
{
    uint64_t bits = rc_hash_word(rc_hash_word(rc_hash_word(0, ++feeder->drawn), 1), 2);
    return (double)(bits >> 11) * 0x1p-53;
}

/* Dimensions without a name cannot be told to agree, so they all get the plain size. */
static int64_t size_of(feeder *feeder, const rc_symbols *symbols, rc_dim dim, int axis)
{
    if (rc_dim_is_constant(dim))
        return dim.constant;
    if (rc_dim_name(symbols, dim).length == 0)
        return axis ? feeder->style->length : feeder->style->batch;
    for (size_t i = 0; i < feeder->bindings.count; i++)
        if (rc_dim_same(feeder->bindings.items[i].symbol, dim))
            return feeder->bindings.items[i].size;

    int64_t size = axis ? feeder->next_length : feeder->style->batch;
    feeder->next_length += axis ? feeder->style->step : 0;
    RC_PUSH(feeder->arena, &feeder->bindings, (binding){dim, size});
    return size;
}

static double number(feeder *feeder, rc_dtype dtype, int64_t index)
{
    const rc_feed_style *style = feeder->style;
    if (rc_dtype_is_float(dtype))
        return style->is_positive ? 0.25 + draw(feeder) : 4 * draw(feeder) - 2;
    if (dtype == RC_BOOL)
        return (draw(feeder) < 0.5) != style->is_positive;
    /* An attention mask should not hide everything. */
    if (index == 0)
        return 1;
    return (double)(style->lowest + (int64_t)(draw(feeder) * (double)style->levels));
}

static const rc_tensor *tensor_for(feeder *feeder, const rc_model *model, const rc_value *input)
{
    const rc_fact *fact = &input->fact;
    const char *name = rc_printable(feeder->arena, input->name);
    if (!rc_dtype_is_arithmetic(fact->dtype) && fact->dtype != RC_BOOL)
        rc_fail(model->context, RC_ERROR_UNSUPPORTED,
                "cannot verify: input '%s' is not a tensor of numbers", name);
    if (fact->rank == RC_NO_RANK)
        rc_fail(model->context, RC_ERROR_UNSUPPORTED,
                "cannot verify: input '%s' has no shape; give it one with --shape", name);

    int64_t *dims = RC_NEW_ARRAY(feeder->arena, int64_t, (size_t)fact->rank);
    for (int axis = 0; axis < fact->rank; axis++)
        dims[axis] = size_of(feeder, model->symbols, fact->dims[axis], axis);
    int64_t count;
    if (!rc_count_elements(fact->rank, dims, &count) || count > MAX_ELEMENTS)
        rc_fail(model->context, RC_ERROR_LIMIT,
                "cannot verify: input '%s' has more than %d elements", name, MAX_ELEMENTS);

    rc_arena *scratch = rc_arena_new(feeder->arena);
    double *numbers = rc_alloc_raw(scratch, (size_t)count, sizeof(double));
    for (int64_t i = 0; i < count; i++)
        numbers[i] = number(feeder, fact->dtype, i);
    const rc_tensor *tensor =
        rc_tensor_from_reals(feeder->arena, fact->dtype, fact->rank, dims, numbers);
    rc_arena_free(scratch);
    return tensor;
}

rc_map rc_feed_new(rc_arena *arena, const rc_model *model, const rc_feed_style *style)
{
    feeder feeder = {.arena = arena, .style = style, .next_length = style->length};
    rc_map feed = {.table.arena = arena};
    for (size_t i = 0; i < model->graph->inputs.count; i++) {
        const rc_value *input = model->graph->inputs.items[i];
        if (!input->is_initializer)
            *rc_map_slot(&feed, input->name) = (void *)tensor_for(&feeder, model, input);
    }
    return feed;
}
