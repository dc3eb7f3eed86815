#include "base/arena.h"

#include <stdalign.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <unistd.h>

/* AddressSanitizer sees an overrun within a block only if we tell it what is in use. */
#if RC_HAS_ADDRESS_SANITIZER
#include <sanitizer/asan_interface.h>
enum { GAP = 8 }; /* poisoned bytes between allocations */
#else
#define ASAN_POISON_MEMORY_REGION(address, size) ((void)0)
#define ASAN_UNPOISON_MEMORY_REGION(address, size) ((void)0)
enum { GAP = 0 };
#endif

enum {
    FIRST_BLOCK = 768, /* comes with the arena, so that a short-lived one costs one malloc */
    LARGE = 16 << 10,  /* from this size on, an allocation has a block to itself */
    USUAL_BLOCK = 120 << 10,
    HUGE_ARENA = 4 << 20,
    LARGEST_BLOCK = 32 << 20
};

typedef struct block {
    struct block *next, *previous;
    size_t size;
    alignas(max_align_t) char bytes[];
} block;

typedef struct deferred {
    struct deferred *next;
    void (*cleanup)(void *data);
    void *data;
} deferred;

struct rc_arena {
    rc_arena_space space;
    rc_context *context;
    block *blocks;
    block *current; /* NULL while allocations come from `first` */
    size_t filled;  /* bytes in the blocks that were current before it */
    deferred *deferred;
    rc_arena *parent, *children, *next, *previous;
    alignas(RC_ALIGNMENT) char first[FIRST_BLOCK];
};

static _Noreturn void out_of_memory(rc_context *context)
{
    rc_fail(context, RC_ERROR_MEMORY, "out of memory");
}

static void release(rc_context *context, void *memory)
{
    context->allocate(context->allocate_user, memory, 0);
}

static void allocate_from(rc_arena *arena, char *bytes, size_t size)
{
    arena->space.free = bytes;
    arena->space.end = bytes + size;
    ASAN_POISON_MEMORY_REGION(bytes, size);
}

rc_arena *rc_arena_new_root(rc_context *context)
{
    rc_arena *arena = context->allocate(context->allocate_user, NULL, sizeof *arena);
    if (arena) {
        memset(arena, 0, offsetof(rc_arena, first));
        arena->context = context;
        allocate_from(arena, arena->first, FIRST_BLOCK);
        arena->space.start = arena->first;
    }
    return arena;
}

rc_arena *rc_arena_new(rc_arena *parent)
{
    rc_arena *arena = rc_arena_new_root(parent->context);
    if (!arena)
        out_of_memory(parent->context);
    arena->parent = parent;
    arena->next = parent->children;
    if (arena->next)
        arena->next->previous = arena;
    parent->children = arena;
    parent->space.start = NULL;
    return arena;
}

void rc_arena_clear_slowly(rc_arena *arena)
{
    while (arena->children)
        rc_arena_free(arena->children);
    for (; arena->deferred; arena->deferred = arena->deferred->next)
        arena->deferred->cleanup(arena->deferred->data);

    block *kept = arena->current;
    for (block *each = arena->blocks, *next; each; each = next) {
        next = each->next;
        if (each != kept)
            release(arena->context, each);
    }
    arena->blocks = kept;
    arena->filled = 0;
    if (kept) {
        kept->next = kept->previous = NULL;
        allocate_from(arena, kept->bytes, kept->size);
    } else {
        allocate_from(arena, arena->first, FIRST_BLOCK);
    }
    arena->space.start = arena->space.free;
}

void rc_arena_free(rc_arena *arena)
{
    if (!arena)
        return;
    arena->current = NULL;
    rc_arena_clear_slowly(arena);
    if (arena->next)
        arena->next->previous = arena->previous;
    if (arena->previous)
        arena->previous->next = arena->next;
    else if (arena->parent)
        arena->parent->children = arena->next;
    release(arena->context, arena);
}

rc_context *rc_arena_context(const rc_arena *arena)
{
    return arena->context;
}

bool rc_arena_holds(const rc_arena *arena, const void *address)
{
    uintptr_t place = (uintptr_t)address;
    for (const block *each = arena->blocks; each; each = each->next)
        if (place - (uintptr_t)each->bytes < each->size)
            return true;
    return place - (uintptr_t)arena->first < FIRST_BLOCK;
}

void rc_arena_defer(rc_arena *arena, void (*cleanup)(void *data), void *data)
{
    deferred *entry = RC_NEW(arena, deferred);
    *entry = (deferred){arena->deferred, cleanup, data};
    arena->deferred = entry;
    arena->space.start = NULL;
}

/* Resizes a block, or adds one if `old` is NULL. */
static block *resize_block(rc_arena *arena, block *old, size_t size)
{
    rc_context *context = arena->context;
    block *resized = context->allocate(context->allocate_user, old, sizeof(block) + size);
    if (!resized)
        out_of_memory(context);
    if (!old)
        *resized = (block){.next = arena->blocks};
    resized->size = size;
    arena->space.start = NULL;
    if (resized->next)
        resized->next->previous = resized;
    if (resized->previous)
        resized->previous->next = resized;
    else
        arena->blocks = resized;
    return resized;
}

static size_t total_size(const rc_arena *arena, size_t count, size_t size)
{
    size_t total;
    if (__builtin_mul_overflow(count, size, &total) || total > PTRDIFF_MAX / 2)
        out_of_memory(arena->context);
    return total;
}

static size_t room_for(size_t total)
{
    return ((total ? total : 1) + GAP + RC_ALIGNMENT - 1) & ~(size_t)(RC_ALIGNMENT - 1);
}

static void *take(rc_arena *arena, size_t total)
{
    void *memory = arena->space.free;
    arena->space.free += room_for(total);
    ASAN_UNPOISON_MEMORY_REGION(memory, total);
    return memory;
}

/* For a block that will be filled. One system call costs less than a fault for each page. */
static void map_pages(char *bytes, size_t size)
{
#ifdef MADV_POPULATE_WRITE
    size_t offset = (uintptr_t)bytes % (size_t)sysconf(_SC_PAGESIZE);
    (void)madvise(bytes - offset, offset + size, MADV_POPULATE_WRITE);
#else
    (void)bytes, (void)size;
#endif
}

static void *take_from_new_block(rc_arena *arena, size_t count, size_t size)
{
    size_t total = total_size(arena, count, size);
    if (total >= LARGE)
        return resize_block(arena, NULL, total)->bytes;
    size_t last = arena->current ? arena->current->size : FIRST_BLOCK;
    arena->filled += last;
    /* Blocks grow fast while they are small. A huge arena gets huge ones, for the allocator to back
     * with huge pages. */
    size_t next = arena->filled < HUGE_ARENA ? MIN(4 * last + room_for(total), USUAL_BLOCK)
                                             : MIN(arena->filled, LARGEST_BLOCK);
    arena->current = resize_block(arena, NULL, next);
    if (next == USUAL_BLOCK)
        map_pages(arena->current->bytes, next);
    allocate_from(arena, arena->current->bytes, next);
    return take(arena, total);
}

void *rc_alloc_slowly(rc_arena *arena, size_t count, size_t size)
{
    size_t total;
    bool fits = !__builtin_mul_overflow(count, size, &total) && total < LARGE &&
                room_for(total) <= (size_t)(arena->space.end - arena->space.free);
    return fits ? take(arena, total) : take_from_new_block(arena, count, size);
}

void *rc_copy(rc_arena *arena, const void *items, size_t count, size_t size)
{
    void *memory = rc_alloc_raw(arena, count, size);
    return count ? memcpy(memory, items, count * size) : memory;
}

void *rc_reserve(rc_arena *arena, void *items, size_t *capacity, size_t wanted, size_t size)
{
    size_t old = *capacity;
    if (wanted <= old)
        return items;
    size_t grown = old < 2 ? 4 : 2 * old;
    if (grown < wanted)
        grown = wanted;

    void *moved;
    if (old * size >= LARGE) {
        block *own = (block *)((char *)items - offsetof(block, bytes));
        moved = resize_block(arena, own, total_size(arena, grown, size))->bytes;
    } else {
        moved = rc_alloc_raw(arena, grown, size);
        if (old)
            memcpy(moved, items, old * size);
    }
    *capacity = grown;
    return moved;
}
