#include "model/tensor/recipe.h"

enum { SMALL = 4096 }; /* a tensor of up to this many bytes is stored, not derived at each read */

bool rc_count_elements(int rank, const int64_t *dims, int64_t *count)
{
    bool is_empty = false, overflows = false;
    int64_t product = 1;
    for (int i = 0; i < rank; i++) {
        if (dims[i] < 0)
            return false;
        is_empty |= dims[i] == 0;
        /* Zeros are skipped, so that no product of a subset of the dims can overflow either. */
        overflows |= dims[i] > 0 && __builtin_mul_overflow(product, dims[i], &product);
    }
    *count = is_empty ? 0 : product;
    return rank >= 0 && !overflows;
}

uint64_t rc_tensor_size(const rc_tensor *tensor)
{
    uint64_t bits;
    if (__builtin_mul_overflow(tensor->count, rc_dtype_bits(tensor->dtype), &bits))
        return UINT64_MAX;
    return bits / 8 + (bits % 8 != 0);
}

bool rc_tensor_has_shape(const rc_tensor *tensor, int rank, const int64_t *dims)
{
    if (tensor->rank != rank)
        return false;
    for (int i = 0; i < rank; i++)
        if (tensor->dims[i] != dims[i])
            return false;
    return true;
}

rc_tensor *rc_tensor_header(rc_arena *arena, rc_dtype dtype, int rank, const int64_t *dims)
{
    int64_t count;
    if (!rc_count_elements(rank, dims, &count))
        return NULL;
    rc_tensor *tensor = rc_alloc_raw(arena, 1, sizeof *tensor + (size_t)rank * sizeof *dims);
    int64_t *copy = (int64_t *)(tensor + 1);
    for (int i = 0; i < rank; i++)
        copy[i] = dims[i];
    *tensor = (rc_tensor){.dtype = dtype, .rank = rank, .dims = copy, .count = count};
    return tensor;
}

static size_t size_in_memory(const rc_tensor *tensor)
{
    uint64_t size = rc_tensor_size(tensor);
    if (tensor->dtype == RC_STRING && __builtin_mul_overflow(tensor->count, sizeof(rc_str), &size))
        return SIZE_MAX;
    return size < SIZE_MAX ? (size_t)size : SIZE_MAX;
}

static rc_tensor *new_unfilled(rc_arena *arena, rc_dtype dtype, int rank, const int64_t *dims,
                               void **bytes)
{
    rc_tensor *tensor = rc_tensor_header(arena, dtype, rank, dims);
    if (!tensor)
        rc_fail(rc_arena_context(arena), RC_ERROR_LIMIT,
                "a tensor would have a negative size, or 2^63 elements or more");
    size_t size = size_in_memory(tensor);
    tensor->bytes = *bytes = rc_alloc_raw(arena, size ? size : 1, 1);
    return tensor;
}

const rc_tensor *rc_tensor_new(rc_arena *arena, rc_dtype dtype, int rank, const int64_t *dims,
                               void **bytes)
{
    const rc_tensor *tensor = new_unfilled(arena, dtype, rank, dims, bytes);
    memset(*bytes, 0, size_in_memory(tensor));
    return tensor;
}

/* Takes `reals` if there are any, or else `ints`. */
static const rc_tensor *from_numbers(rc_arena *arena, rc_dtype dtype, int rank, const int64_t *dims,
                                     const double *reals, const int64_t *ints)
{
    if (!rc_dtype_is_arithmetic(dtype))
        rc_fail(rc_arena_context(arena), RC_ERROR_UNSUPPORTED,
                "cannot make numbers of ONNX type %d", (int)dtype);
    void *bytes;
    const rc_tensor *tensor = new_unfilled(arena, dtype, rank, dims, &bytes);
    size_t count = (size_t)tensor->count;
    void *elements = rc_is_packed(dtype) ? rc_alloc_raw(arena, count, 1) : bytes;
    if (reals)
        rc_store_reals(dtype, reals, count, elements);
    else
        rc_store_ints(dtype, ints, false, count, elements);
    if (rc_is_packed(dtype))
        rc_pack_elements(dtype, elements, 0, count, bytes);
    return tensor;
}

const rc_tensor *rc_tensor_from_reals(rc_arena *arena, rc_dtype dtype, int rank,
                                      const int64_t *dims, const double *numbers)
{
    return from_numbers(arena, dtype, rank, dims, numbers, NULL);
}

const rc_tensor *rc_tensor_from_ints(rc_arena *arena, rc_dtype dtype, int rank, const int64_t *dims,
                                     const int64_t *numbers)
{
    return from_numbers(arena, dtype, rank, dims, NULL, numbers);
}

double *rc_tensor_reals(rc_arena *arena, const rc_tensor *tensor)
{
    double *numbers = rc_alloc_raw(arena, (size_t)tensor->count, sizeof *numbers);
    rc_tensor_read_reals(arena, tensor, 0, tensor->count, numbers);
    return numbers;
}

int64_t *rc_tensor_ints(rc_arena *arena, const rc_tensor *tensor)
{
    int64_t *numbers = rc_alloc_raw(arena, (size_t)tensor->count, sizeof *numbers);
    rc_tensor_read_ints(arena, tensor, 0, tensor->count, numbers);
    return numbers;
}

const rc_tensor *rc_tensor_store(rc_arena *arena, const rc_tensor *tensor)
{
    void *bytes;
    const rc_tensor *copy = new_unfilled(arena, tensor->dtype, tensor->rank, tensor->dims, &bytes);
    rc_tensor_read(arena, tensor, 0, tensor->count, bytes);
    return copy;
}

static bool is_small(const rc_tensor *tensor)
{
    return rc_width(tensor->dtype) > 0 && size_in_memory(tensor) <= SMALL;
}

const rc_tensor *rc_tensor_store_if_small(rc_arena *arena, const rc_tensor *tensor)
{
    return tensor->recipe && is_small(tensor) ? rc_tensor_store(arena, tensor) : tensor;
}

static const rc_tensor *store_with_text(rc_arena *arena, const rc_arena *scratch,
                                        const rc_tensor *tensor)
{
    const rc_tensor *copy = rc_tensor_store(arena, tensor);
    rc_str *texts = (rc_str *)copy->bytes;
    for (int64_t i = 0; copy->dtype == RC_STRING && i < copy->count; i++)
        if (rc_arena_holds(scratch, texts[i].bytes))
            texts[i] = rc_str_copy(arena, texts[i]);
    return copy;
}

static const rc_recipe *keep_recipe(rc_arena *arena, const rc_arena *scratch,
                                    const rc_recipe *recipe)
{
    if (!rc_arena_holds(scratch, recipe))
        return recipe;
    const rc_tensor **operands = RC_NEW_ARRAY(arena, const rc_tensor *, recipe->operand_count);
    for (size_t i = 0; i < recipe->operand_count; i++) {
        const rc_tensor *operand = recipe->operands[i];
        bool is_kept = rc_is_in_memory(operand) && !operand->file &&
                       rc_arena_holds(arena, operand) && rc_arena_holds(arena, operand->bytes);
        operands[i] = is_kept ? operand : rc_tensor_keep(arena, scratch, operand);
    }
    rc_recipe *copy = RC_COPY(arena, rc_recipe, recipe, 1);
    copy->operands = operands;
    copy->details = rc_copy(arena, recipe->details, 1, recipe->details_size);
    return copy;
}

const rc_tensor *rc_tensor_keep(rc_arena *arena, const rc_arena *scratch, const rc_tensor *tensor)
{
    if (is_small(tensor) || (!tensor->recipe && rc_arena_holds(scratch, tensor->bytes)))
        return store_with_text(arena, scratch, tensor);
    rc_tensor *copy = rc_tensor_header(arena, tensor->dtype, tensor->rank, tensor->dims);
    copy->bytes = tensor->bytes;
    copy->file = tensor->file;
    copy->recipe = tensor->recipe ? keep_recipe(arena, scratch, tensor->recipe) : NULL;
    return copy;
}
