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
