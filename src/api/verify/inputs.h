/* The inputs that a model could be verified on, and the tensors for one choice of them. */
#ifndef RC_API_VERIFY_INPUTS_H
#define RC_API_VERIFY_INPUTS_H

#include "api/options.h"

/* A symbolic dimension, with the place where an input first has it. */
typedef struct rc_free_size {
    rc_dim symbol;
    rc_str name; /* may be empty, or shared with other symbols */
    int rank, axis;
} rc_free_size;

typedef struct rc_input_space {
    const rc_model *model;
    size_t input_count;
    rc_fact *facts; /* parallel to the inputs; `tensor` is set if the user gave the contents */
    bool *is_free;  /* parallel too: whether the contents are ours to choose */
    RC_VECTOR(rc_free_size) sizes;
} rc_input_space;

typedef enum rc_fill_kind {
    RC_FILL_SPREAD,   /* floats from -2 to 2, integers from 0 to 7, and both bools */
    RC_FILL_MASK,     /* zeros and ones, with a one at the start of each row */
    RC_FILL_COUNTING, /* 0, 1, 2 and so on along each row */
    RC_FILL_RANGE     /* from `low` to `high` */
} rc_fill_kind;

typedef struct rc_fill {
    rc_fill_kind kind;
    double low, high;
} rc_fill;

typedef struct rc_trial {
    int64_t *sizes; /* parallel to the space's sizes */
    rc_fill *fills; /* parallel to the inputs */
    uint64_t seed;
} rc_trial;

/* Reads the user's files. Fails with RC_ERROR_UNSUPPORTED if an input that is left to us is not a
 * numeric tensor of known rank. It lasts until the public call returns. */
rc_input_space rc_input_space_of(const rc_model *model, const rc_verify_options *options);
/* Whether the input's shape depends on that size. */
bool rc_input_has_size(const rc_input_space *space, size_t input, size_t size);

/* Maps the name of each input that has no default, or that the user gave, to a tensor. In a feed
 * for a dry run, large tensors are zeros that take no memory. False if the trial's sizes make an
 * input too large, or a dimension negative. */
bool rc_trial_feed(rc_arena *arena, const rc_input_space *space, const rc_trial *trial,
                   bool is_dry_run, rc_map *feed);

#endif
