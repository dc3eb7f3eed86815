/* Hash tables. They cannot be iterated, so no output can depend on hash order. */
#ifndef RC_BASE_TABLE_H
#define RC_BASE_TABLE_H

#include "base/str.h"

/* A set of items that carry their own keys. Start with {.arena = ...}. */
typedef struct rc_table {
    rc_arena *arena;
    rc_arena *storage; /* holds only the slots, so that growing can free the old ones */
    struct rc_table_slot *slots;
    size_t count;
    size_t capacity;
} rc_table;

typedef bool rc_table_equal_fn(const void *item, const void *key);

void *rc_table_find(const rc_table *table, uint64_t hash, rc_table_equal_fn *equal,
                    const void *key);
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
