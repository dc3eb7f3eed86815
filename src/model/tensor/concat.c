/* Tensors joined along an axis. Flattened, the result is a matrix with a run of each part in every
 * row. The recipe's details are the column where each part starts, and then the row length. */
#include "model/tensor/recipe.h"

enum { MOST_SPLICED = 4096 }; /* parts; or a long chain of joins would take quadratic time */

static size_t part_at(const rc_recipe *recipe, int64_t column)
{
    const int64_t *starts = recipe->details;
    size_t low = 0, high = recipe->operand_count;
    while (high - low > 1) {
        size_t middle = low + (high - low) / 2;
        if (starts[middle] <= column)
            low = middle;
        else
            high = middle;
    }
    return low;
}

/* Reads all of a part's runs at once, because a transposed part is fast only in wide bands. */
static void compute_rows(rc_workspace *workspace, const rc_recipe *recipe, int64_t first_row,
                         size_t rows, unsigned char *elements)
{
    const int64_t *starts = recipe->details;
    size_t width = rc_width(recipe->operands[0]->dtype), used = workspace->used;
    size_t row_size = (size_t)starts[recipe->operand_count] * width;
    for (size_t i = 0; i < recipe->operand_count; i++) {
        size_t run = (size_t)(starts[i + 1] - starts[i]);
        const unsigned char *from =
            rc_get_elements(workspace, recipe->operands[i], first_row * (int64_t)run, rows * run);
        unsigned char *to = elements + (size_t)starts[i] * width;
        for (size_t row = 0; row < rows; row++)
            memcpy(to + row * row_size, from + row * run * width, run * width);
        workspace->used = used;
    }
}

static void compute_concat(rc_workspace *workspace, const rc_recipe *recipe, int64_t first,
                           size_t count, unsigned char *elements)
{
    const int64_t *starts = recipe->details;
    int64_t length = starts[recipe->operand_count];
    while (count > 0) {
        int64_t row = first / length, column = first % length;
        size_t done, rows = (size_t)((int64_t)count / length);
        if (column == 0 && rows > 1) {
            compute_rows(workspace, recipe, row, rows, elements);
            done = rows * (size_t)length;
        } else {
            size_t part = part_at(recipe, column);
            int64_t run = starts[part + 1] - starts[part];
            done = rc_min_count(count, starts[part + 1] - column);
            rc_copy_elements(workspace, recipe->operands[part], row * run + column - starts[part],
                             done, elements);
        }
        first += (int64_t)done;
        count -= done;
        elements += done * rc_width(recipe->operands[0]->dtype);
    }
}

static int64_t concat_consumed(const rc_recipe *recipe, size_t part, int64_t position)
{
    const int64_t *starts = recipe->details;
    int64_t length = starts[recipe->operand_count], run = starts[part + 1] - starts[part];
    int64_t into_run = position % length - starts[part];
    return position / length * run + (into_run < 0 ? 0 : into_run < run ? into_run : run);
}

static const rc_recipe_kind concat_kind = {compute_concat, concat_consumed, NULL};

static bool fits(const rc_tensor *part, const rc_tensor *first, int axis)
{
    if (!part || part->dtype != first->dtype || part->rank != first->rank)
        return false;
    for (int i = 0; i < part->rank; i++)
        if (i != axis && part->dims[i] != first->dims[i])
            return false;
    return true;
}

typedef struct part_list {
    RC_VECTOR(const rc_tensor *) parts;
    RC_VECTOR(int64_t) starts;
} part_list;

static void add_run(rc_arena *arena, part_list *list, const rc_tensor *part, int64_t run)
{
    int64_t end = list->starts.items[list->parts.count] + run;
    RC_PUSH(arena, &list->parts, part);
    RC_PUSH(arena, &list->starts, end);
}

/* A part that was itself joined along these rows gives its own parts, so that they are copied once
 * and not at each level. */
static void add_part(rc_arena *arena, part_list *list, const rc_tensor *part, int64_t run)
{
    const rc_recipe *inner = part->recipe;
    const int64_t *starts = inner && inner->kind == &concat_kind ? inner->details : NULL;
    if (!starts || starts[inner->operand_count] != run || inner->recipe_count > 1 ||
        inner->operands[0]->dtype != part->dtype ||
        list->parts.count + inner->operand_count > MOST_SPLICED) {
        add_run(arena, list, part, run);
        return;
    }
    for (size_t i = 0; i < inner->operand_count; i++)
        add_run(arena, list, inner->operands[i], starts[i + 1] - starts[i]);
}

const rc_tensor *rc_tensor_concat(rc_arena *arena, const rc_tensor *const *parts, size_t count,
                                  int axis)
{
    if (count == 0 || !parts[0] || axis < 0 || axis >= parts[0]->rank)
        return NULL;
    int rank = parts[0]->rank;
    int64_t *dims = RC_COPY(arena, int64_t, parts[0]->dims, (size_t)rank);
    dims[axis] = 0;
    for (size_t i = 0; i < count; i++)
        if (!fits(parts[i], parts[0], axis) ||
            __builtin_add_overflow(dims[axis], parts[i]->dims[axis], &dims[axis]))
            return NULL;
    int64_t inner, total;
    if (!rc_count_elements(rank, dims, &total) ||
        !rc_count_elements(rank - axis - 1, dims + axis + 1, &inner))
        return NULL;

    part_list list = {0};
    RC_PUSH(arena, &list.starts, 0);
    for (size_t i = 0; i < count; i++) {
        if (parts[i]->count == total && total > 0)
            return parts[i];
        if (parts[i]->count > 0)
            add_part(arena, &list, parts[i], parts[i]->dims[axis] * inner);
    }
    return rc_derive(arena, parts[0]->dtype, rank, dims,
                     (rc_recipe){&concat_kind, list.parts.items, list.parts.count,
                                 .details = list.starts.items,
                                 .details_size = list.starts.count * sizeof(int64_t)});
}
