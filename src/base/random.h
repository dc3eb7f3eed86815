/* Seeded random numbers, which are the same on every machine. */
#ifndef RC_BASE_RANDOM_H
#define RC_BASE_RANDOM_H

#include "base/str.h"

/* The next 64 bits of a sequence. Any number will do as the first state. */
uint64_t rc_random_next(uint64_t *state);
/* A number strictly between 0 and 1 that depends only on the arguments, so any order will do. */
double rc_random_at(uint64_t seed, uint64_t index);
/* A seed of its own for each text. */
uint64_t rc_random_seed(uint64_t seed, rc_str text);

#endif
