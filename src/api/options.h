/* An optimizer's options, as parsed. */
#ifndef RC_API_OPTIONS_H
#define RC_API_OPTIONS_H

#include "backend/lower/lower.h"

typedef RC_VECTOR(rc_str) rc_names;

enum { RC_FREE_SIZE = -1 };

/* NAME=2x3x4 */
typedef struct rc_named_sizes {
    rc_str name;
    RC_VECTOR(int64_t) sizes; /* RC_FREE_SIZE where a shape gives no number */
    rc_names labels;          /* of a shape's free sizes, by axis; empty where there is none */
} rc_named_sizes;

typedef RC_VECTOR(rc_named_sizes) rc_sizes_list;

typedef struct rc_verify_options {
    bool is_on;
    rc_names inputs; /* each is INPUT=FILE, where both may hold an equals sign */
    rc_sizes_list dims, shapes;
    bool has_tolerance;
    double tolerance;
} rc_verify_options;

typedef struct rc_options {
    bool only_listed;          /* the default passes are off */
    rc_names enabled, skipped; /* each item is a list with commas */

    rc_sizes_list dims, shapes; /* a dim with two sizes is free between them */
    rc_names constants;         /* each is INPUT=VALUE */
    bool distinct_dims;
    rc_names inputs, outputs, kept;
    bool freeze_inputs;
    bool inline_functions;
    int64_t opset; /* 0 leaves it */
    rc_verify_options verify;
    rc_rewrite_settings rewrite;

    bool no_fuse, fp16, host_fallback;
    RC_VECTOR(rc_tile_override) tiles;
} rc_options;

struct rc_optimizer {
    rc_context *context;
    rc_arena *arena;
    const rc_rules *const *sets;
    size_t set_count;
    rc_options options;
    rc_rulebook *book;        /* for names alone: each model gets its own */
    RC_VECTOR(bool) defaults; /* parallel to the book's passes */
    RC_VECTOR(rc_pass_info) passes;
};

/* Fails with RC_ERROR_ARGUMENT if the name or the value is wrong. */
void rc_options_set(rc_optimizer *optimizer, const char *name, const char *value);
/* Turns the book's passes on and off, from their defaults. */
void rc_options_select(const rc_options *options, rc_rulebook *book);

/* Takes what comes before the first separator, or everything, off the front of `list`. The list's
 * bytes are NULL once its last item is taken. */
rc_str rc_next_item(rc_str *list, char separator);

#endif
