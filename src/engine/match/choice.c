/* Backtracking. A pattern has no loops of its own: when it fails, it is run again from the start,
 * and rc_choose then gives the next set of answers. */
#include "engine/match/attempt.h"

enum { MAX_TRIES_AN_ITEM = 1024 };

size_t rc_choose(rc_match *m, size_t count)
{
    rc_odometer *odometer = m->attempt->odometer;
    if (!odometer || count < 2)
        return 0;
    if (odometer->made == odometer->choices.count)
        RC_PUSH(odometer->arena, &odometer->choices, (rc_choice){0, count});
    return odometer->choices.items[odometer->made++].taken;
}

size_t rc_next_choice(const rc_attempt *attempt)
{
    const rc_odometer *odometer = attempt->odometer;
    return odometer && odometer->made < odometer->choices.count
               ? odometer->choices.items[odometer->made].taken
               : SIZE_MAX;
}

bool rc_advance(rc_odometer *odometer)
{
    odometer->made = 0;
    for (; odometer->choices.count; odometer->choices.count--) {
        rc_choice *last = &odometer->choices.items[odometer->choices.count - 1];
        if (++last->taken < last->count)
            return true;
    }
    return false;
}

struct rc_tries {
    rc_odometer odometer;
    size_t count;
    /* The attempt, as it was before. */
    rc_odometer *outer;
    rc_site *sites;
    size_t steps, bindings;
};

rc_tries *rc_begin_tries(rc_match *m)
{
    rc_attempt *attempt = m->attempt;
    rc_tries *tries = RC_NEW(m->arena, rc_tries);
    *tries =
        (rc_tries){{.arena = m->arena},    0, attempt->odometer, attempt->sites, attempt->steps,
                   attempt->bindings.count};
    return tries;
}

static void restore(rc_attempt *attempt, const rc_tries *tries)
{
    attempt->odometer = tries->outer;
    attempt->steps = tries->steps;
    attempt->bindings.count = tries->bindings;
}

bool rc_next_try(rc_match *m, rc_tries *tries)
{
    restore(m->attempt, tries);
    m->attempt->sites = tries->sites;
    if (tries->count++ && (tries->count > MAX_TRIES_AN_ITEM || !rc_advance(&tries->odometer)))
        return false;
    m->attempt->odometer = &tries->odometer;
    return true;
}

/* The nodes matched for an item stay matched only if the item is a root, and so is replaced. */
void rc_end_tries(rc_match *m, rc_tries *tries, rc_term item)
{
    restore(m->attempt, tries);
    if (item->kind != RC_TERM_VALUE || !rc_is_target(m->attempt, item->value))
        m->attempt->sites = tries->sites;
}
