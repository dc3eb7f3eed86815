/* How to draw one operand, given those that its node has so far. Private to operand.c and the
 * tables that it reads. */
#ifndef RC_CHECKER_SEARCH_OPERANDS_H
#define RC_CHECKER_SEARCH_OPERANDS_H

#include "checker/search/generator.h"

typedef struct rc_operand_query {
    rc_generator *gen;
    rc_arena *arena;
    rc_random *random;
    const rc_case_node *node;
    rc_op_id op;
    int operand;
    const rc_wanted_type *wanted; /* may be NULL */
    rc_dtype dtype;               /* that the operand should have */
    rc_case_shape x;              /* the shape of the first operand, or else a random one */
} rc_operand_query;

/* Exactly one of `shape`, `contents` and `words` is set. */
typedef struct rc_operand_entry {
    const char *ops;                                   /* names separated by spaces; NULL for any */
    const char *operands;                              /* likewise */
    rc_case_shape (*shape)(const rc_operand_query *q); /* for a free operand */
    const rc_tensor *(*contents)(const rc_operand_query *q); /* NULL to leave the operand out */
    const char *words;        /* for a string, as in rc_word_operand */
    bool is_for_declared_ops; /* so no ONNX operator needs to have the operand */
} rc_operand_entry;

/* The first entry that applies is used. Each table ends with an empty one. */
extern const rc_operand_entry rc_layout_operands[], rc_numeric_operands[];

/* Another operand of the node, or NULL if it has none of that name yet. */
const rc_tensor *rc_sibling(const rc_operand_query *q, const char *name);
/* An element of it, or `fallback`. */
int64_t rc_sibling_int(const rc_operand_query *q, const char *name, int64_t index,
                       int64_t fallback);
int64_t rc_sibling_count(const rc_operand_query *q, const char *name, int64_t fallback);
/* Axes count from the end when negative. One that is out of range has length 1. */
int64_t rc_length_along(rc_case_shape shape, int64_t axis);
int64_t rc_draw_divisor(const rc_operand_query *q, int64_t number);
/* A shape that broadcasts with `shape`. */
rc_case_shape rc_draw_alike(const rc_operand_query *q, rc_case_shape shape);

const rc_tensor *rc_int_operand(const rc_operand_query *q, int64_t number);
const rc_tensor *rc_ints_operand(const rc_operand_query *q, const int64_t *numbers, int64_t count);
const rc_tensor *rc_real_operand(const rc_operand_query *q, double number);
/* One of the words, which are separated by spaces. */
const rc_tensor *rc_word_operand(const rc_operand_query *q, const char *words);

#endif
