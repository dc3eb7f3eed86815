/* Looking up what an attempt has matched. A rule may take thousands of users as its roots, so a
 * long list gets a table. */
#include "engine/match/attempt.h"

enum { LONGEST_WALK = 32 };

typedef struct rc_match_index {
    rc_table targets, sites;
    size_t target_count;  /* targets are only ever added, so the table has the first so many */
    const rc_site *first; /* the list that `sites` was made from */
} rc_match_index;

static rc_match_index *index_of(rc_attempt *attempt)
{
    if (!attempt->index) {
        attempt->index = RC_NEW(attempt->match.arena, rc_match_index);
        attempt->index->targets.arena = attempt->match.arena;
    }
    return attempt->index;
}

static uint64_t hash_address(const void *address)
{
    return rc_hash_word(0, (uintptr_t)address);
}

static bool is_same(const void *item, const void *key)
{
    return item == key;
}

static bool is_indexed_target(rc_attempt *attempt, const rc_value *value)
{
    rc_match_index *index = index_of(attempt);
    while (index->target_count < attempt->targets.count) {
        rc_value *target = attempt->targets.items[index->target_count++];
        if (target)
            rc_table_add(&index->targets, hash_address(target), target);
    }
    return rc_table_find(&index->targets, hash_address(value), is_same, value);
}

bool rc_is_target(rc_attempt *attempt, const rc_value *value)
{
    if (attempt->targets.count > LONGEST_WALK)
        return is_indexed_target(attempt, value);
    for (size_t i = attempt->targets.count; i-- > 0;)
        if (attempt->targets.items[i] == value)
            return true;
    return false;
}

static bool has_node(const void *site, const void *node)
{
    return ((const rc_site *)site)->node == node;
}

static bool outranks(const rc_site *site, const rc_site *found)
{
    return !found || (site->is_root && !found->is_root);
}

static rc_site *indexed_site(rc_attempt *attempt, const rc_node *node)
{
    rc_match_index *index = index_of(attempt);
    if (index->first != attempt->sites) {
        index->first = attempt->sites;
        index->sites = (rc_table){.arena = attempt->match.arena};
        for (rc_site *site = attempt->sites; site; site = site->next) {
            void **place =
                rc_table_place(&index->sites, hash_address(site->node), has_node, site->node);
            if (outranks(site, *place))
                *place = site;
        }
    }
    return rc_table_find(&index->sites, hash_address(node), has_node, node);
}

rc_site *rc_main_site(rc_attempt *attempt, const rc_node *node)
{
    rc_site *found = NULL;
    size_t walked = 0;
    for (rc_site *site = attempt->sites; site; site = site->next) {
        if (++walked > LONGEST_WALK)
            return indexed_site(attempt, node);
        if (site->node == node && outranks(site, found))
            found = site;
    }
    return found;
}
