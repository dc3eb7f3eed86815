#include <sys/param.h>

#include "base/str.h"

static uint64_t word_at(const unsigned char *bytes)
{
    uint64_t word;
    memcpy(&word, bytes, sizeof word);
    return word;
}

static uint64_t hash_pair(uint64_t hash, uint64_t first, uint64_t second)
{
#ifdef __SIZEOF_INT128__
    /* The high half of a product depends on every bit of both factors. */
    __uint128_t product = (__uint128_t)(hash ^ first) * (second ^ 0x9e3779b97f4a7c15U);
    return (uint64_t)product ^ (uint64_t)(product >> 64);
#else
    return rc_hash_word(rc_hash_word(hash, first), second);
#endif
}

/* For tables only: it differs between machines. */
uint64_t rc_hash_bytes(uint64_t seed, const void *bytes, size_t length)
{
    const unsigned char *next = bytes;
    uint64_t hash = (seed + length + 1) * 0xc2b2ae3d27d4eb4fU;
    if (length < 8) {
        uint64_t word = 0;
        for (size_t i = 0; i < length; i++)
            word = word << 8 | next[i];
        return hash_pair(hash, word, 0);
    }
    if (length <= 16)
        return hash_pair(hash, word_at(next), word_at(next + length - 8));
    /* The last pair may overlap the one before. */
    const unsigned char *last = next + length - 16;
    do {
        hash = hash_pair(hash, word_at(next), word_at(next + 8));
        next += 16;
    } while (next < last);
    return hash_pair(hash, word_at(last), word_at(last + 8));
}

enum { LONGEST_WORD = 64 };

static int lowercase(char letter)
{
    return letter >= 'A' && letter <= 'Z' ? letter - 'A' + 'a' : letter;
}

/* Insertions, deletions, changes and swaps of neighbours, ignoring case. */
static size_t edit_distance(rc_str a, rc_str b)
{
    size_t rows[3][LONGEST_WORD + 1] = {{0}};
    for (size_t i = 0; i <= a.length; i++) {
        size_t *row = rows[i % 3];
        const size_t *above = rows[(i + 2) % 3];
        const size_t *two_above = rows[(i + 1) % 3];
        for (size_t j = 0; j <= b.length; j++) {
            if (i == 0 || j == 0) {
                row[j] = i + j;
                continue;
            }
            bool differ = lowercase(a.bytes[i - 1]) != lowercase(b.bytes[j - 1]);
            row[j] = MIN(above[j - 1] + differ, MIN(above[j], row[j - 1]) + 1);
            if (i > 1 && j > 1 && a.bytes[i - 1] == b.bytes[j - 2] &&
                a.bytes[i - 2] == b.bytes[j - 1])
                row[j] = MIN(row[j], two_above[j - 2] + 1);
        }
    }
    return rows[a.length % 3][b.length];
}

void rc_suggest(rc_suggestion *suggestion, const char *candidate)
{
    rc_str word = suggestion->word;
    rc_str other = rc_str_of(candidate);
    if (word.length > LONGEST_WORD || other.length > LONGEST_WORD)
        return;
    size_t shared = 0;
    while (shared < MIN(word.length, other.length) &&
           lowercase(word.bytes[shared]) == lowercase(other.bytes[shared]))
        shared++;

    /* A common stem, as in "padding" and "pads", counts as close too. */
    size_t shorter = MIN(word.length, other.length), allowed = (word.length + 1) / 3;
    bool has_stem = shared >= 3 && 4 * shared >= 3 * shorter;
    if (!has_stem && MAX(word.length, other.length) - shorter > allowed)
        return;
    size_t distance = edit_distance(word, other);
    if ((has_stem || distance <= allowed) &&
        (!suggestion->best || distance < suggestion->distance)) {
        suggestion->best = candidate;
        suggestion->distance = distance;
    }
}

bool rc_str_is_among(rc_str word, const char *words)
{
    for (size_t length; *words; words += length + (words[length] == ' ')) {
        length = strcspn(words, " ");
        if (rc_str_equal(word, (rc_str){words, length}))
            return true;
    }
    return false;
}
