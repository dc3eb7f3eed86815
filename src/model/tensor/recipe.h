/* How derived tensors are made and read. Private to tensor/. */
#ifndef RC_MODEL_TENSOR_RECIPE_H
#define RC_MODEL_TENSOR_RECIPE_H

#include "model/tensor/convert.h"
#include "model/tensor/derive.h"

/* The most elements that a stream computes at once. A transposition reads a band of its operand
 * for each chunk, so a chunk should hold dozens of rows. */
enum { RC_CHUNK = 1 << 18 };

/* Working memory, used as a stack. Small reads fit in `initial`, and allocate nothing. */
typedef struct rc_workspace {
    rc_arena *parent;
    rc_arena *arena; /* NULL until `initial` is outgrown */
    unsigned char *bytes;
    size_t used, capacity;
    _Alignas(16) unsigned char initial[768];
} rc_workspace;

void rc_workspace_open(rc_workspace *workspace, rc_arena *parent);
void rc_workspace_close(rc_workspace *workspace);
/* The memory is valid until the caller restores `used` to its earlier value. */
void *rc_workspace_take(rc_workspace *workspace, size_t size);

typedef struct rc_recipe_kind {
    /* Computes elements [first, first + count), unpacked. The count is not 0. */
    void (*compute)(rc_workspace *workspace, const rc_recipe *recipe, int64_t first, size_t count,
                    unsigned char *elements);
    /* How many leading elements of an operand are no longer needed, once the result has been read
     * up to `position`. Their pages can then be released. */
    int64_t (*consumed)(const rc_recipe *recipe, size_t operand, int64_t position);
    /* The address of a range of the result that is already in memory, or NULL. Optional. */
    const unsigned char *(*locate)(const rc_recipe *recipe, int64_t first, size_t count);
} rc_recipe_kind;

/* A recipe works on flat, row-major positions, so tensors of different shapes can share one. */
struct rc_recipe {
    const rc_recipe_kind *kind;
    const rc_tensor *const *operands;
    size_t operand_count;
    const void *details; /* private to the kind, and with no pointers into an arena */
    size_t details_size;
    int depth, recipe_count; /* the longest chain of recipes under this one, and their number */
    bool reads_files;
};

/* Copies the dims and the list of operands. NULL if the dims are not a shape. */
const rc_tensor *rc_derive(rc_arena *arena, rc_dtype dtype, int rank, const int64_t *dims,
                           rc_recipe recipe);
/* A tensor that has neither bytes nor a recipe yet. NULL if the dims are not a shape. */
rc_tensor *rc_tensor_header(rc_arena *arena, rc_dtype dtype, int rank, const int64_t *dims);

/* Unpacked elements of any tensor. The first copies them to `elements`. The second returns them
 * where they are stored if it can, and otherwise computes them in the workspace. */
void rc_copy_elements(rc_workspace *workspace, const rc_tensor *tensor, int64_t first, size_t count,
                      void *elements);
const unsigned char *rc_get_elements(rc_workspace *workspace, const rc_tensor *tensor,
                                     int64_t first, size_t count);

/* If the tensor is another one times a number that cannot make it overflow, that other one, which
 * is finite exactly where this is. Otherwise NULL. */
const rc_tensor *rc_unscaled(rc_arena *scratch, const rc_tensor *tensor);

/* Whether the unpacked elements are in memory, so that reading them computes nothing. */
static inline bool rc_is_in_memory(const rc_tensor *tensor)
{
    return !tensor->recipe && !rc_is_packed(tensor->dtype);
}

static inline size_t rc_min_count(size_t limit, int64_t count)
{
    return (uint64_t)count < limit ? (size_t)count : limit;
}

#endif
