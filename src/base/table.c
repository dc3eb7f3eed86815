#include "base/table.h"

enum { SMALLEST_CAPACITY = 32 };

static size_t next_slot(const rc_table *table, size_t index)
{
    return (index + 1) & (table->capacity - 1);
}

static inline rc_table_slot *free_slot(const rc_table *table, uint64_t hash)
{
    size_t index = rc_table_first_slot(table, hash);
    while (table->slots[index].item)
        index = next_slot(table, index);
    return &table->slots[index];
}

void rc_table_grow(rc_table *table)
{
    rc_table old = *table, grown = old;
    grown.capacity =
        old.capacity ? (old.capacity < 16384 ? 4 : 2) * old.capacity : SMALLEST_CAPACITY;
    grown.storage = grown.capacity > 128 ? rc_arena_new(table->arena) : NULL;
    grown.slots =
        RC_NEW_ARRAY(grown.storage ? grown.storage : table->arena, rc_table_slot, grown.capacity);
    for (size_t i = 0; i < old.capacity; i++)
        if (old.slots[i].item)
            *free_slot(&grown, old.slots[i].hash) = old.slots[i];
    *table = grown;
    rc_arena_free(old.storage);
}

void rc_table_add(rc_table *table, uint64_t hash, void *item)
{
    if (rc_table_is_full(table))
        rc_table_grow(table);
    *free_slot(table, hash) = (rc_table_slot){hash, item};
    table->count++;
}

void rc_table_remove(rc_table *table, uint64_t hash, const void *item)
{
    if (!table->count)
        return;
    size_t hole = rc_table_first_slot(table, hash);
    for (; table->slots[hole].item != item; hole = next_slot(table, hole))
        if (!table->slots[hole].item)
            return;

    /* Backward-shift deletion: move up each later entry whose probe would stop at the hole. */
    size_t mask = table->capacity - 1;
    for (size_t i = next_slot(table, hole); table->slots[i].item; i = next_slot(table, i)) {
        if (((i - rc_table_first_slot(table, table->slots[i].hash)) & mask) >=
            ((i - hole) & mask)) {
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
    void **place = rc_table_place(&map->table, hash, has_name, &name);
    if (!*place) {
        map_entry *entry = RC_NEW(map->table.arena, map_entry);
        entry->name = name;
        *place = entry;
    }
    return &((map_entry *)*place)->pointer;
}
