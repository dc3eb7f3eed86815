#include "model/tensor/recipe.h"

enum {
    TINY = 64,       /* a result of so few elements is cheaper to store than to derive */
    MAX_DEPTH = 16,  /* bounds recursion, and the chunks in memory at once */
    MAX_RECIPES = 64 /* bounds the work of a read, which doubles with each x * x */
};

void rc_workspace_open(rc_workspace *workspace, rc_arena *parent)
{
    workspace->parent = parent;
    workspace->arena = NULL;
    workspace->bytes = workspace->initial;
    workspace->used = 0;
    workspace->capacity = sizeof workspace->initial;
}

void rc_workspace_close(rc_workspace *workspace)
{
    if (workspace->arena)
        rc_arena_free(workspace->arena);
}

void *rc_workspace_take(rc_workspace *workspace, size_t size)
{
    size_t start = workspace->used;
    workspace->used += (size + 15) & ~(size_t)15;
    if (workspace->used > workspace->capacity) {
        /* Earlier allocations stay in the old block, and offsets go on in the new one. */
        if (!workspace->arena)
            workspace->arena = rc_arena_new(workspace->parent);
        workspace->capacity = 2 * workspace->used;
        workspace->bytes = rc_alloc_raw(workspace->arena, workspace->capacity, 1);
    }
    return workspace->bytes + start;
}

void rc_copy_elements(rc_workspace *workspace, const rc_tensor *tensor, int64_t first, size_t count,
                      void *elements)
{
    if (count == 0)
        return;
    if (tensor->recipe) {
        size_t used = workspace->used;
        tensor->recipe->kind->compute(workspace, tensor->recipe, first, count, elements);
        workspace->used = used;
    } else if (rc_is_packed(tensor->dtype)) {
        rc_unpack_elements(tensor->dtype, tensor->bytes, first, count, elements);
    } else {
        size_t width = rc_width(tensor->dtype);
        memcpy(elements, (const char *)tensor->bytes + (size_t)first * width, count * width);
    }
}

const unsigned char *rc_get_elements(rc_workspace *workspace, const rc_tensor *tensor,
                                     int64_t first, size_t count)
{
    size_t width = rc_width(tensor->dtype);
    if (rc_is_in_memory(tensor))
        return (const unsigned char *)tensor->bytes + (size_t)first * width;
    const rc_recipe *recipe = tensor->recipe;
    const unsigned char *stored =
        recipe && recipe->kind->locate ? recipe->kind->locate(recipe, first, count) : NULL;
    if (stored)
        return stored;
    unsigned char *elements = rc_workspace_take(workspace, count * width);
    rc_copy_elements(workspace, tensor, first, count, elements);
    return elements;
}

/* Stores the operands that would take the recipe past the limits. Storing the result instead could
 * take far more memory, since it may be a broadcast. */
static void copy_operands(rc_arena *arena, rc_recipe *recipe)
{
    const rc_tensor **operands = RC_NEW_ARRAY(arena, const rc_tensor *, recipe->operand_count);
    recipe->depth = recipe->recipe_count = 1;
    for (size_t i = 0; i < recipe->operand_count; i++) {
        const rc_tensor *operand = recipe->operands[i];
        const rc_recipe *inner = operand->recipe;
        if (inner && (inner->depth >= MAX_DEPTH ||
                      recipe->recipe_count + inner->recipe_count > MAX_RECIPES)) {
            bool is_repeat =
                i > 0 && operand == recipe->operands[i - 1] && !operands[i - 1]->recipe;
            operand = is_repeat ? operands[i - 1] : rc_tensor_store(arena, operand);
        } else if (inner) {
            recipe->depth = inner->depth < recipe->depth ? recipe->depth : inner->depth + 1;
            recipe->recipe_count += inner->recipe_count;
            recipe->reads_files |= inner->reads_files;
        }
        recipe->reads_files |= operand->file != NULL;
        operands[i] = operand;
    }
    recipe->operands = operands;
}

const rc_tensor *rc_derive(rc_arena *arena, rc_dtype dtype, int rank, const int64_t *dims,
                           rc_recipe recipe)
{
    int64_t count;
    if (!rc_count_elements(rank, dims, &count) || rc_width(dtype) == 0)
        return NULL;
    if (count <= TINY) {
        rc_tensor result = {dtype, rank, dims, count, .recipe = &recipe};
        return rc_tensor_store(arena, &result);
    }
    copy_operands(arena, &recipe);
    rc_tensor *result = rc_tensor_header(arena, dtype, rank, dims);
    result->recipe = RC_COPY(arena, rc_recipe, &recipe, 1);
    return result;
}
