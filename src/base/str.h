/* Borrowed byte strings. Names in a model may hold any byte, NUL included. */
#ifndef RC_BASE_STR_H
#define RC_BASE_STR_H

#include <string.h>

#include "base/arena.h"

typedef struct rc_str {
    const char *bytes; /* not terminated; may be NULL when the length is 0 */
    size_t length;
} rc_str;

static inline rc_str rc_str_of(const char *text)
{
    return (rc_str){text, strlen(text)};
}

static inline bool rc_str_equal(rc_str a, rc_str b)
{
    return a.length == b.length && (a.length == 0 || memcmp(a.bytes, b.bytes, a.length) == 0);
}

static inline bool rc_str_is(rc_str a, const char *text)
{
    return rc_str_equal(a, rc_str_of(text));
}

/* Whether it is one of `words`, which are separated by spaces. */
bool rc_str_is_among(rc_str word, const char *words);

/* The copy is followed by a NUL. */
static inline rc_str rc_str_copy(rc_arena *arena, rc_str text)
{
    char *bytes = rc_alloc_raw(arena, text.length + 1, 1);
    bytes[text.length] = '\0';
    return (rc_str){text.length ? memcpy(bytes, text.bytes, text.length) : bytes, text.length};
}

uint64_t rc_hash_bytes(uint64_t seed, const void *bytes, size_t length);

static inline uint64_t rc_hash_word(uint64_t seed, uint64_t word)
{
    uint64_t mixed = (seed ^ word) * 0x9e3779b97f4a7c15U;
    return mixed ^ (mixed >> 29);
}

/* Finds the candidate that a misspelt word most likely means. Start with {.word = ...}. */
typedef struct rc_suggestion {
    rc_str word;
    const char *best; /* NULL while nothing is close enough */
    size_t distance;
} rc_suggestion;

void rc_suggest(rc_suggestion *suggestion, const char *candidate);

#endif
