#include "base/random.h"

/* SplitMix64. */
uint64_t rc_random_next(uint64_t *state)
{
    uint64_t bits = *state += 0x9e3779b97f4a7c15U;
    bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9U;
    bits = (bits ^ bits >> 27) * 0x94d049bb133111ebU;
    return bits ^ bits >> 31;
}

double rc_random_at(uint64_t seed, uint64_t index)
{
    uint64_t bits = rc_hash_word(rc_hash_word(rc_hash_word(seed, index), 1), 2);
    return ((double)(bits >> 12) + 0.5) * 0x1p-52;
}

uint64_t rc_random_seed(uint64_t seed, rc_str text)
{
    const unsigned char *bytes = (const unsigned char *)text.bytes, *next = bytes;
    size_t length = text.length;
    uint64_t hash = rc_hash_word(seed, length);
    uint64_t word;
    for (; length >= sizeof word; length -= sizeof word, next += sizeof word) {
        memcpy(&word, next, sizeof word);
        hash = rc_hash_word(hash, word);
    }
    if (next != bytes) /* the last word may overlap the one before */
        memcpy(&word, next + length - sizeof word, sizeof word);
    else
        for (word = 0; length; length--)
            word = word << 8 | *next++;
    return rc_hash_word(rc_hash_word(hash, word), 0);
}
