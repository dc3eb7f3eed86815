/* Memory that is freed all at once, and growable arrays in it. Allocation never returns NULL. */
#ifndef RC_BASE_ARENA_H
#define RC_BASE_ARENA_H

#include <string.h>

#include "base/context.h"

/* A child is freed with its parent, or earlier by rc_arena_free. */
rc_arena *rc_arena_new(rc_arena *parent);
/* The parent of all others, for rc_context_new. NULL when out of memory. */
rc_arena *rc_arena_new_root(rc_context *context);
void rc_arena_free(rc_arena *arena);
rc_context *rc_arena_context(const rc_arena *arena);
/* Whether the arena itself, not a child, holds that address. */
bool rc_arena_holds(const rc_arena *arena, const void *address);

/* Calls `cleanup` when the arena is cleared or freed, latest first. It must not fail. Register it
 * before acquiring the resource, since registering can run out of memory. */
void rc_arena_defer(rc_arena *arena, void (*cleanup)(void *data), void *data);

/* What is left of an arena's current block. An arena begins with this, so that the usual
 * allocation and the usual clearing can be inlined. */
typedef struct rc_arena_space {
    char *free, *end;
    char *start; /* of the block; NULL if the arena may have other blocks, children or cleanups */
} rc_arena_space;

enum { RC_ALIGNMENT = 8, RC_SMALL_ALLOCATION = 1024 };

void *rc_alloc_slowly(rc_arena *arena, size_t count, size_t size);
void rc_arena_clear_slowly(rc_arena *arena);

/* Frees the contents, children included, and keeps a block for reuse. */
static inline void rc_arena_clear(rc_arena *arena)
{
    rc_arena_space *space = (rc_arena_space *)arena;
    if (space->start && !RC_HAS_ADDRESS_SANITIZER)
        space->free = space->start;
    else
        rc_arena_clear_slowly(arena);
}

/* Aligned for any scalar, and not zeroed. Even an empty allocation has an address of its own. */
static inline void *rc_alloc_raw(rc_arena *arena, size_t count, size_t size)
{
    rc_arena_space *space = (rc_arena_space *)arena;
    size_t room = (count * size + RC_ALIGNMENT - 1) & ~(size_t)(RC_ALIGNMENT - 1);
    if (RC_HAS_ADDRESS_SANITIZER || count > RC_SMALL_ALLOCATION || size > RC_SMALL_ALLOCATION ||
        room - 1 >= RC_SMALL_ALLOCATION || room > (size_t)(space->end - space->free))
        return rc_alloc_slowly(arena, count, size);
    space->free += room;
    return space->free - room;
}

/* The same, but zeroed. */
static inline void *rc_alloc(rc_arena *arena, size_t count, size_t size)
{
    return memset(rc_alloc_raw(arena, count, size), 0, count * size);
}

void *rc_copy(rc_arena *arena, const void *items, size_t count, size_t size);

#define RC_NEW(arena, type) ((type *)rc_alloc(arena, 1, sizeof(type)))
#define RC_NEW_ARRAY(arena, type, count) ((type *)rc_alloc(arena, count, sizeof(type)))
#define RC_COPY(arena, type, items, count) ((type *)rc_copy(arena, items, count, sizeof(type)))

/* A growable array. All zeros is empty. It must always grow in the same arena. */
#define RC_VECTOR(type)  \
    struct {             \
        type *items;     \
        size_t count;    \
        size_t capacity; \
    }

/* Returns `items` with room for at least `wanted` of them. It may move them. */
void *rc_reserve(rc_arena *arena, void *items, size_t *capacity, size_t wanted, size_t size);

/* The item must not change the vector as it is evaluated. */
#define RC_PUSH(arena, vector, ...)                                                      \
    do {                                                                                 \
        if ((vector)->count == (vector)->capacity)                                       \
            (vector)->items = rc_reserve(arena, (vector)->items, &(vector)->capacity,    \
                                         (vector)->count + 1, sizeof(*(vector)->items)); \
        (vector)->items[(vector)->count] = (__VA_ARGS__);                                \
        (vector)->count++;                                                               \
    } while (0)

#endif
