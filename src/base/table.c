#include "base/table.h"

/* Open addressing with linear probing, at most half full. */
typedef struct rc_table_slot {
    uint64_t hash;
    void *item; /* NULL if the slot is free */
} slot;

static size_t first_slot(const rc_table *table, uint64_t hash)
{
    return (size_t)(hash ^ hash >> 32) & (table->capacity - 1);
}

static size_t next_slot(const rc_table *table, size_t index)
{
    return (index + 1) & (table->capacity - 1);
}

void *rc_table_find(const rc_table *table, uint64_t hash, rc_table_equal_fn *equal, const void *key)
{
    if (!table->count)
        return NULL;
    for (size_t i = first_slot(table, hash); table->slots[i].item; i = next_slot(table, i))
        if (table->slots[i].hash == hash && equal(table->slots[i].item, key))
            return table->slots[i].item;
    return NULL;
}

static void insert(rc_table *table, slot entry)
{
    size_t i = first_slot(table, entry.hash);
    while (table->slots[i].item)
        i = next_slot(table, i);
    table->slots[i] = entry;
}

static void grow(rc_table *table)
{
    rc_table old = *table;
    size_t capacity = old.capacity ? (old.capacity < 4096 ? 4 : 2) * old.capacity : 16;
    table->storage = rc_arena_new(table->arena);
    table->slots = RC_NEW_ARRAY(table->storage, slot, capacity);
    table->capacity = capacity;
    for (size_t i = 0; i < old.capacity; i++)
        if (old.slots[i].item)
            insert(table, old.slots[i]);
    rc_arena_free(old.storage);
}

void rc_table_add(rc_table *table, uint64_t hash, void *item)
{
    if (2 * table->count >= table->capacity)
        grow(table);
    insert(table, (slot){hash, item});
    table->count++;
}

void rc_table_remove(rc_table *table, uint64_t hash, const void *item)
{
    if (!table->count)
        return;
    size_t hole = first_slot(table, hash);
    for (; table->slots[hole].item != item; hole = next_slot(table, hole))
        if (!table->slots[hole].item)
            return;

    /* Backward-shift deletion: move up each later entry whose probe would stop at the hole. */
    size_t mask = table->capacity - 1;
    for (size_t i = next_slot(table, hole); table->slots[i].item; i = next_slot(table, i)) {
        if (((i - first_slot(table, table->slots[i].hash)) & mask) >= ((i - hole) & mask)) {
            table->slots[hole] = table->slots[i];
            hole = i;
        }
    }
    table->slots[hole].item = NULL;
    table->count--;
}

typedef struct map_entry {
    rc_str name;
    void *pointer;
} map_entry;

static bool has_name(const void *entry, const void *name)
{
    return rc_str_equal(((const map_entry *)entry)->name, *(const rc_str *)name);
}

void *rc_map_get(const rc_map *map, rc_str name)
{
    uint64_t hash = rc_hash_bytes(0, name.bytes, name.length);
    const map_entry *entry = rc_table_find(&map->table, hash, has_name, &name);
    return entry ? entry->pointer : NULL;
}

void **rc_map_slot(rc_map *map, rc_str name)
{
    uint64_t hash = rc_hash_bytes(0, name.bytes, name.length);
    map_entry *entry = rc_table_find(&map->table, hash, has_name, &name);
    if (!entry) {
        entry = RC_NEW(map->table.arena, map_entry);
        entry->name = name;
        rc_table_add(&map->table, hash, entry);
    }
    return &entry->pointer;
}
