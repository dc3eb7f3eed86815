/* Hash tables. They cannot be iterated, so no output can depend on hash order. */
#ifndef RC_BASE_TABLE_H
#define RC_BASE_TABLE_H

#include "base/str.h"

typedef struct rc_table_slot {
    uint64_t hash;
    void *item; /* NULL if the slot is free */
} rc_table_slot;

/* A set of items that carry their own keys, with open addressing and linear probing. Start with
 * {.arena = ...}. */
typedef struct rc_table {
    rc_arena *arena;
    rc_arena *storage; /* holds the slots if they are many, so that growing can free them */
    rc_table_slot *slots;
    size_t count;
    size_t capacity;
} rc_table;

typedef bool rc_table_equal_fn(const void *item, const void *key);

/* For a table in which the hash alone is the key. */
static inline bool rc_any_item(const void *item, const void *key)
{
    (void)item, (void)key;
    return true;
}

static inline size_t rc_table_first_slot(const rc_table *table, uint64_t hash)
{
    return (size_t)(hash ^ hash >> 32) & (table->capacity - 1);
}

/* Starts to fetch what a search for the hash will read. */
static inline void rc_table_prefetch(const rc_table *table, uint64_t hash)
{
    if (table->slots)
        __builtin_prefetch(&table->slots[rc_table_first_slot(table, hash)]);
}

/* The slot of an equal item, or else a free one. Searches are inlined, and `equal` with them. */
__attribute__((always_inline)) static inline rc_table_slot *
rc_table_probe(const rc_table *table, uint64_t hash, rc_table_equal_fn *equal, const void *key)
{
    for (size_t i = rc_table_first_slot(table, hash);; i = (i + 1) & (table->capacity - 1)) {
        rc_table_slot *slot = &table->slots[i];
        if (!slot->item || (slot->hash == hash && equal(slot->item, key)))
            return slot;
    }
}

static inline void *rc_table_find(const rc_table *table, uint64_t hash, rc_table_equal_fn *equal,
                                  const void *key)
{
    return table->count ? rc_table_probe(table, hash, equal, key)->item : NULL;
}

static inline bool rc_table_is_full(const rc_table *table)
{
    return 4 * table->count >= 3 * table->capacity;
}

void rc_table_grow(rc_table *table);

/* The address of an equal item's pointer, or else of a NULL one that the caller must set at once.
 * It is valid until the table next changes. */
static inline void **rc_table_place(rc_table *table, uint64_t hash, rc_table_equal_fn *equal,
                                    const void *key)
{
    if (rc_table_is_full(table))
        rc_table_grow(table);
    rc_table_slot *slot = rc_table_probe(table, hash, equal, key);
    slot->hash = hash;
    table->count += !slot->item;
    return &slot->item;
}

/* Does not look for an equal item first. */
void rc_table_add(rc_table *table, uint64_t hash, void *item);
/* Removes the item with that address, if it is there. */
void rc_table_remove(rc_table *table, uint64_t hash, const void *item);

/* A map from borrowed names to pointers. Start with {.table.arena = ...}. */
typedef struct rc_map {
    rc_table table;
} rc_map;

void *rc_map_get(const rc_map *map, rc_str name);
/* Returns the address of the name's pointer, adding a NULL one if needed. It never moves. */
void **rc_map_slot(rc_map *map, rc_str name);

#endif
