#include "api/verify/inputs.h"

#include <math.h>

#include "api/ports.h"
#include "api/sizes.h"
#include "api/verify/npy.h"
#include "base/random.h"
#include "model/ops/infer.h"
#include "model/tensor/derive.h"

enum {
    MAX_FIXED_COUNT = 1 << 28, /* elements in an input whose shape is given */
    MAX_CHOSEN_COUNT = 1 << 24 /* and in one whose sizes we choose */
};

/* ---- The user's inputs ---- */

/* Both a name and a path may hold an equals sign, so the longest name that the model has wins. */
static size_t input_named_by(const rc_model *model, rc_str option)
{
    const rc_values *inputs = &model->graph->inputs;
    rc_str rest = option, name = rc_next_item(&rest, '=');
    for (size_t i = 0; i < inputs->count; i++) {
        rc_str each = inputs->items[i]->name;
        if (each.length > name.length && each.length < option.length &&
            option.bytes[each.length] == '=' && memcmp(each.bytes, option.bytes, each.length) == 0)
            name = each;
    }
    return rc_require_input(model, name);
}

/* NumPy makes f64 and i64 unless it is told otherwise, so an array is converted to the input's
 * dtype, provided that this changes no more than the rounding of floats. */
static const rc_tensor *read_input(rc_arena *arena, const rc_value *input, const char *path)
{
    const rc_tensor *array = rc_npy_read(arena, path);
    rc_dtype dtype = input->fact.dtype;
    const rc_tensor *converted =
        rc_dtype_is_arithmetic(dtype) ? rc_tensor_cast(arena, array, dtype) : NULL;
    if (!converted || (!rc_dtype_is_float(dtype) &&
                       !rc_tensor_identical(arena, rc_tensor_cast(arena, array, RC_F64),
                                            rc_tensor_cast(arena, converted, RC_F64))))
        rc_fail(rc_arena_context(arena), RC_ERROR_ARGUMENT,
                "'%s' holds %s values that input '%s' cannot take",
                rc_printable(arena, rc_str_of(path)), rc_dtype_name(array->dtype),
                rc_printable(arena, input->name));
    return rc_tensor_store(arena, converted);
}

static rc_fact *given_facts(rc_arena *arena, const rc_model *model,
                            const rc_verify_options *options)
{
    const rc_values *inputs = &model->graph->inputs;
    const rc_tensor **tensors = RC_NEW_ARRAY(arena, const rc_tensor *, inputs->count);
    rc_sizes_list shapes = {0};
    for (size_t i = 0; i < options->shapes.count; i++)
        RC_PUSH(arena, &shapes, options->shapes.items[i]);
    for (size_t i = 0; i < options->inputs.count; i++) {
        rc_str option = options->inputs.items[i];
        size_t index = input_named_by(model, option);
        const rc_value *input = inputs->items[index];
        tensors[index] = read_input(arena, input, option.bytes + input->name.length + 1);
        rc_named_sizes shape = {.name = input->name};
        for (int axis = 0; axis < tensors[index]->rank; axis++)
            RC_PUSH(arena, &shape.sizes, tensors[index]->dims[axis]);
        RC_PUSH(arena, &shapes, shape);
    }
    rc_fact *facts = rc_bound_input_facts(model, &options->dims, &shapes);
    for (size_t i = 0; i < inputs->count; i++)
        facts[i].tensor = tensors[i];
    return facts;
}

/* ---- What is left to choose ---- */

static void require_fillable(rc_arena *arena, const rc_value *input, const rc_fact *fact)
{
    rc_context *context = rc_arena_context(arena);
    const char *name = rc_printable(arena, input->name);
    if (!rc_dtype_is_arithmetic(fact->dtype))
        rc_fail(context, RC_ERROR_UNSUPPORTED,
                "cannot verify: input '%s' is not a tensor of numbers", name);
    if (fact->rank == RC_NO_RANK)
        rc_fail(
            context, RC_ERROR_UNSUPPORTED,
            "cannot verify: input '%s' has no shape; give it one, as in --verify-shape %s=1x128",
            name, rc_shell_word(arena, input->name));
    if (rc_fact_count(fact) > MAX_FIXED_COUNT)
        rc_fail(context, RC_ERROR_LIMIT, "cannot verify: input '%s' has more than %d elements",
                name, MAX_FIXED_COUNT);
}

/* The index of the dim among the free sizes, or else their count. */
static size_t find_size(const rc_input_space *space, rc_dim dim)
{
    size_t index = 0;
    while (index < space->sizes.count && !rc_dim_same(space->sizes.items[index].symbol, dim))
        index++;
    return index;
}

rc_input_space rc_input_space_of(const rc_model *model, const rc_verify_options *options)
{
    rc_arena *arena = model->context->call;
    const rc_values *inputs = &model->graph->inputs;
    rc_input_space space = {.model = model,
                            .input_count = inputs->count,
                            .facts = given_facts(arena, model, options),
                            .is_free = RC_NEW_ARRAY(arena, bool, inputs->count)};
    for (size_t i = 0; i < inputs->count; i++) {
        const rc_fact *fact = &space.facts[i];
        space.is_free[i] = !fact->tensor && !inputs->items[i]->is_initializer;
        if (space.is_free[i])
            require_fillable(arena, inputs->items[i], fact);
        for (int axis = 0; axis < fact->rank; axis++) {
            rc_dim dim = fact->dims[axis];
            rc_str name = rc_dim_name(model->symbols, dim);
            if ((name.length || rc_dim_is_anonymous(model->symbols, dim)) &&
                find_size(&space, dim) == space.sizes.count)
                RC_PUSH(arena, &space.sizes, (rc_free_size){dim, name, fact->rank, axis});
        }
    }
    return space;
}

bool rc_input_has_size(const rc_input_space *space, size_t input, size_t size)
{
    const rc_fact *fact = &space->facts[input];
    for (int axis = 0; axis < fact->rank; axis++)
        if (!rc_dim_same(fact->dims[axis],
                         rc_dim_substitute(space->model->symbols, fact->dims[axis],
                                           space->sizes.items[size].symbol, rc_dim_of(0))))
            return true;
    return false;
}

/* ---- Making tensors ---- */

/* The trial's choice, within any bounds that --dim gave. */
static int64_t chosen_size(const rc_input_space *space, const rc_trial *trial, size_t index)
{
    rc_range bounds = rc_dim_range(space->model->symbols, space->sizes.items[index].symbol);
    int64_t size = trial->sizes[index];
    if (bounds.high == INT64_MAX)
        return size;
    return size < bounds.low ? bounds.low : size > bounds.high ? bounds.high : size;
}

static int64_t size_in(const rc_input_space *space, const rc_trial *trial, rc_dim dim)
{
    size_t index = rc_dim_is_constant(dim) ? space->sizes.count : find_size(space, dim);
    if (index < space->sizes.count)
        return chosen_size(space, trial, index);
    for (size_t i = 0; i < space->sizes.count && !rc_dim_is_constant(dim); i++)
        dim = rc_dim_substitute(space->model->symbols, dim, space->sizes.items[i].symbol,
                                rc_dim_of(chosen_size(space, trial, i)));
    return rc_dim_is_constant(dim) ? dim.constant : -1;
}

/* `unit` is a random number from 0 up to 1. */
static double element(rc_fill fill, rc_dtype dtype, int64_t column, double unit)
{
    bool is_float = rc_dtype_is_float(dtype);
    switch (fill.kind) {
    case RC_FILL_SPREAD:
        return is_float ? 4 * unit - 2 : floor(unit * (dtype == RC_BOOL ? 2 : 8));
    case RC_FILL_MASK:
        return column == 0 || unit < 0.75;
    case RC_FILL_COUNTING:
        return (double)column;
    case RC_FILL_RANGE:
        break;
    }
    double number = fill.low + unit * (fill.high - fill.low);
    return is_float ? number : round(number);
}

static const rc_tensor *filled(rc_arena *arena, const rc_tensor *like, rc_fill fill, uint64_t seed)
{
    rc_arena *scratch = rc_arena_new(arena);
    double *numbers = rc_alloc_raw(scratch, (size_t)like->count, sizeof *numbers);
    for (int64_t i = 0; i < like->count; i++) {
        int64_t column = like->rank ? i % like->dims[like->rank - 1] : 0;
        numbers[i] = element(fill, like->dtype, column, rc_random_at(seed, (uint64_t)i));
    }
    const rc_tensor *tensor =
        rc_tensor_from_reals(arena, like->dtype, like->rank, like->dims, numbers);
    rc_arena_free(scratch);
    return tensor;
}

static const rc_tensor *trial_tensor(rc_arena *arena, const rc_input_space *space,
                                     const rc_trial *trial, size_t input, bool is_dry_run)
{
    const rc_fact *fact = &space->facts[input];
    int64_t *dims = RC_NEW_ARRAY(arena, int64_t, (size_t)fact->rank), count;
    for (int axis = 0; axis < fact->rank; axis++)
        dims[axis] = size_in(space, trial, fact->dims[axis]);
    if (!rc_count_elements(fact->rank, dims, &count) ||
        (count > MAX_CHOSEN_COUNT && rc_fact_count(fact) < 0))
        return NULL;
    const rc_tensor *zero = rc_tensor_from_ints(arena, fact->dtype, 0, NULL, (int64_t[]){0});
    const rc_tensor *zeros = rc_tensor_expand(arena, zero, fact->rank, dims);
    if (is_dry_run && count > RC_DRY_RUN_COUNT)
        return zeros;
    return filled(arena, zeros, trial->fills[input],
                  rc_hash_word(rc_hash_word(1, trial->seed), input));
}

bool rc_trial_feed(rc_arena *arena, const rc_input_space *space, const rc_trial *trial,
                   bool is_dry_run, rc_map *feed)
{
    *feed = (rc_map){.table.arena = arena};
    for (size_t i = 0; i < space->input_count; i++) {
        const rc_tensor *tensor = space->facts[i].tensor;
        if (space->is_free[i] && !(tensor = trial_tensor(arena, space, trial, i, is_dry_run)))
            return false;
        *rc_map_slot(feed, space->model->graph->inputs.items[i]->name) = (void *)tensor;
    }
    return true;
}
