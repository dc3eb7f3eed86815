/* Tensors computed element by element. */
#include "model/tensor/arithmetic.h"
#include "model/tensor/kernel.h"
#include "model/tensor/recipe.h"

enum {
    BLOCK = 512, /* elements at a time, so that every buffer stays in the L1 cache */
    STRIP = 4 * BLOCK
};

/* The C type that a function computes in: double, int64_t, uint64_t or float. */
typedef enum compute_type { REALS, INTS, UNSIGNED, FLOATS } compute_type;

/* Each operand has the result's count, or just one element. */
typedef struct map {
    const rc_elementwise *function; /* NULL for a cast */
    rc_dtype dtype;
    compute_type compute_type;
    double parameters[RC_MAP_PARAMETERS];
} map;

/* An operand, and the buffer that holds a block of it in the compute type. */
typedef struct input {
    rc_dtype dtype;
    size_t width;
    const unsigned char *elements; /* NULL for a scalar, which fills the buffer once */
    void *buffer;
} input;

static void load(compute_type type, const input *input, const void *elements, size_t count)
{
    if (type == REALS)
        rc_load_reals(input->dtype, elements, count, input->buffer);
    else if (type == FLOATS)
        memcpy(input->buffer, elements, count * sizeof(float));
    else
        rc_load_ints(input->dtype, elements, count, input->buffer);
}

static input open_input(rc_workspace *workspace, compute_type type, const rc_tensor *operand,
                        size_t count)
{
    size_t block = count < BLOCK ? count : BLOCK;
    input input = {operand->dtype, rc_width(operand->dtype), NULL,
                   rc_workspace_take(workspace, block * sizeof(double))};
    if (operand->count > 1)
        return input;
    load(type, &input, rc_get_elements(workspace, operand, 0, 1), 1);
    size_t filled = type == FLOATS ? sizeof(float) : sizeof(double);
    for (size_t size = block * filled; filled < size; filled *= 2)
        memcpy((char *)input.buffer + filled, input.buffer,
               filled < size - filled ? filled : size - filled);
    return input;
}

/* `blocks` has room for a pointer to each operand's block, and `result` for one block. */
static void compute_block(const map *map, const input *inputs, size_t input_count, size_t start,
                          size_t count, void *blocks, void *result, unsigned char *elements)
{
    const double **reals = blocks;
    const int64_t **ints = blocks;
    const rc_unaligned_float **floats = blocks;
    for (size_t k = 0; k < input_count; k++) {
        const input *input = &inputs[k];
        const void *source = input->elements ? input->elements + start * input->width : NULL;
        if (map->compute_type == FLOATS) {
            floats[k] = source ? source : input->buffer;
            continue;
        }
        if (source)
            load(map->compute_type, input, source, count);
        if (map->compute_type == REALS)
            reals[k] = input->buffer;
        else
            ints[k] = input->buffer;
    }

    const rc_elementwise *function = map->function;
    if (map->compute_type == FLOATS) {
        function->floats(floats, (rc_unaligned_float *)elements, count);
    } else if (map->compute_type == REALS) {
        if (function)
            function->reals(reals, map->parameters, result, count);
        rc_store_reals(map->dtype, function ? result : reals[0], count, elements);
    } else {
        bool is_unsigned = map->compute_type == UNSIGNED;
        if (function)
            (is_unsigned && function->uints ? function->uints : function->ints)(ints, result,
                                                                                count);
        rc_store_ints(map->dtype, function ? result : ints[0], is_unsigned, count, elements);
    }
}

/* How many elements of each operand to read at once. A broadcast operand is fastest in strips that
 * stay in the cache. Other derived ones, such as transpositions, may be fast only in bulk. */
static size_t strip_length(const rc_recipe *recipe, size_t count)
{
    for (size_t k = 0; k < recipe->operand_count; k++) {
        const rc_tensor *operand = recipe->operands[k];
        const rc_recipe *inner = operand->recipe;
        if (inner && (inner->operand_count != 1 || !rc_is_in_memory(inner->operands[0]) ||
                      inner->operands[0]->count > operand->count / BLOCK))
            return count;
    }
    return STRIP;
}

static void compute_map(rc_workspace *workspace, const rc_recipe *recipe, int64_t first,
                        size_t count, unsigned char *elements)
{
    const map *map = recipe->details;
    size_t input_count = recipe->operand_count, width = rc_width(map->dtype);
    input *inputs = rc_workspace_take(workspace, input_count * sizeof *inputs);
    void *blocks = rc_workspace_take(workspace, input_count * sizeof(void *));
    void *result = rc_workspace_take(workspace, (count < BLOCK ? count : BLOCK) * sizeof(double));
    for (size_t k = 0; k < input_count; k++)
        inputs[k] = open_input(workspace, map->compute_type, recipe->operands[k], count);

    size_t strip = strip_length(recipe, count), used = workspace->used;
    for (size_t done = 0; done < count; done += strip) {
        size_t length = rc_min_count(strip, (int64_t)(count - done));
        workspace->used = used;
        for (size_t k = 0; k < input_count; k++)
            if (recipe->operands[k]->count > 1)
                inputs[k].elements =
                    rc_get_elements(workspace, recipe->operands[k], first + (int64_t)done, length);
        for (size_t start = 0; start < length; start += BLOCK)
            compute_block(map, inputs, input_count, start,
                          rc_min_count(BLOCK, (int64_t)(length - start)), blocks, result,
                          elements + (done + start) * width);
    }
}

static int64_t map_consumed(const rc_recipe *recipe, size_t operand, int64_t position)
{
    return recipe->operands[operand]->count > 1 ? position : 0;
}

static const rc_recipe_kind map_kind = {compute_map, map_consumed, NULL};

/* False if the function cannot take these dtypes. */
static bool choose_compute_type(map *map, const rc_tensor *const *operands, size_t count)
{
    bool has_float = false, has_u64 = false, is_all_f32 = map->dtype == RC_F32;
    for (size_t k = 0; k < count; k++) {
        if (!operands[k] || !rc_dtype_is_arithmetic(operands[k]->dtype))
            return false;
        has_float |= rc_dtype_is_float(operands[k]->dtype);
        has_u64 |= operands[k]->dtype == RC_U64;
        is_all_f32 &= operands[k]->dtype == RC_F32;
    }
    const rc_elementwise *function = map->function;
    if (!has_float && (!function || function->ints)) {
        map->compute_type = has_u64 ? UNSIGNED : INTS;
        return true;
    }
    map->compute_type = is_all_f32 && function && function->floats ? FLOATS : REALS;
    return !function || (function->reals && (has_float || rc_dtype_is_float(map->dtype)));
}

/* The shape that the operands broadcast to, if they do. */
static int64_t *broadcast_dims(rc_arena *arena, const rc_tensor *const *operands, size_t count,
                               int *rank)
{
    *rank = 0;
    for (size_t k = 0; k < count; k++)
        *rank = operands[k]->rank > *rank ? operands[k]->rank : *rank;
    int64_t *dims = RC_NEW_ARRAY(arena, int64_t, (size_t)*rank);
    for (int i = 0; i < *rank; i++)
        dims[i] = 1;
    for (size_t k = 0; k < count; k++)
        for (int i = 0; i < operands[k]->rank; i++)
            if (operands[k]->dims[i] != 1)
                dims[*rank - operands[k]->rank + i] = operands[k]->dims[i];
    return dims;
}

const rc_tensor *rc_tensor_map(rc_arena *arena, const rc_elementwise *function, rc_dtype dtype,
                               const rc_tensor *const *operands, size_t count,
                               const double parameters[RC_MAP_PARAMETERS])
{
    map *map = RC_NEW(arena, struct map);
    map->function = function;
    map->dtype = dtype;
    if (parameters)
        memcpy(map->parameters, parameters, sizeof map->parameters);
    if (!rc_dtype_is_arithmetic(dtype) || !choose_compute_type(map, operands, count))
        return NULL;

    int rank;
    const int64_t *dims = broadcast_dims(arena, operands, count, &rank);
    const rc_tensor **expanded = RC_NEW_ARRAY(arena, const rc_tensor *, count);
    for (size_t k = 0; k < count; k++) {
        expanded[k] = operands[k]->count == 1 ? operands[k]
                                              : rc_tensor_expand(arena, operands[k], rank, dims);
        if (!expanded[k])
            return NULL;
    }
    return rc_derive(
        arena, dtype, rank, dims,
        (rc_recipe){&map_kind, expanded, count, .details = map, .details_size = sizeof *map});
}

/* NULL unless the tensor is the result of a function of reals. */
static const map *real_map_of(const rc_tensor *tensor)
{
    const rc_recipe *recipe = tensor->recipe;
    const map *map = recipe && recipe->kind == &map_kind ? recipe->details : NULL;
    return map && map->function && map->compute_type == REALS && map->dtype == tensor->dtype ? map
                                                                                             : NULL;
}

const rc_tensor *rc_unscaled(rc_arena *scratch, const rc_tensor *tensor)
{
    const map *map = real_map_of(tensor);
    if (!map || (map->function != &rc_map_mul && map->function != &rc_map_div))
        return NULL;
    const rc_tensor *scaled = tensor->recipe->operands[0], *factor = tensor->recipe->operands[1];
    if (factor->count != 1 || (scaled->dtype != tensor->dtype && tensor->dtype != RC_F64))
        return NULL;
    double number;
    rc_tensor_read_reals(scratch, factor, 0, 1, &number);
    bool shrinks = map->function == &rc_map_mul ? fabs(number) <= 1 : fabs(number) >= 1;
    return shrinks ? scaled : NULL;
}

/* Rules compute in f64 and round at the end. This rounds each block as it is computed. */
static const rc_tensor *with_result_dtype(rc_arena *arena, const rc_tensor *tensor, rc_dtype dtype)
{
    map *map = RC_COPY(arena, struct map, tensor->recipe->details, 1);
    map->dtype = dtype;
    rc_recipe *recipe = RC_COPY(arena, rc_recipe, tensor->recipe, 1);
    recipe->details = map;
    rc_tensor *result = rc_tensor_header(arena, dtype, tensor->rank, tensor->dims);
    result->recipe = recipe;
    return result;
}

RC_REAL_FUNCTION(saturate, 1, x > alpha ? alpha : x < -alpha ? -alpha : x);

const rc_tensor *rc_tensor_cast(rc_arena *arena, const rc_tensor *tensor, rc_dtype dtype)
{
    if (!tensor || tensor->dtype == dtype)
        return tensor;
    bool saturates = rc_dtype_is_float(dtype) && rc_dtype_bits(dtype) < 16;
    if (tensor->dtype == RC_F64 && rc_dtype_is_arithmetic(dtype) && !saturates &&
        real_map_of(tensor))
        return with_result_dtype(arena, tensor, dtype);
    return rc_tensor_map(arena, saturates ? &saturate : NULL, dtype, &tensor, 1,
                         (double[RC_MAP_PARAMETERS]){rc_dtype_largest(dtype)});
}
