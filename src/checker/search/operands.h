/* Advice on one operand, given the others that its step has so far. Private to operand.c and the
 * tables that it reads. */
#ifndef RC_CHECKER_SEARCH_OPERANDS_H
#define RC_CHECKER_SEARCH_OPERANDS_H

#include "checker/search/generator.h"

typedef struct rc_question {
    rc_studio *studio;
    rc_arena *arena;
    rc_random *random;
    const rc_case_node *step;
    rc_op_id op;
    int operand;
    const rc_wanted_type *wish; /* may be NULL */
    rc_dtype dtype;             /* that the answer should have */
    rc_case_shape x;            /* the shape of the first operand, or else a made-up one */
} rc_question;

/* One of the two functions is set. */
typedef struct rc_advice {
    const char *ops;                              /* names between spaces; NULL for any operator */
    const char *operands;                         /* likewise */
    rc_case_shape (*shape)(const rc_question *q); /* if any contents would do */
    const rc_tensor *(*contents)(const rc_question *q); /* NULL to leave the operand out */
} rc_advice;

/* The first entry that applies is used. Each table ends with an empty one. */
extern const rc_advice rc_layout_advice[], rc_numeric_advice[];

/* NULL if the step has no such operand yet. */
const rc_tensor *rc_sibling(const rc_question *q, const char *name);
/* An element of it, or `fallback`. */
int64_t rc_sibling_int(const rc_question *q, const char *name, int64_t index, int64_t fallback);
int64_t rc_sibling_count(const rc_question *q, const char *name, int64_t fallback);
/* Axes count from the end when negative. One that is out of range has length 1. */
int64_t rc_length_along(rc_case_shape box, int64_t axis);
int64_t rc_draw_divisor(const rc_question *q, int64_t number);
/* A shape that broadcasts with `box`. */
rc_case_shape rc_draw_alike(const rc_question *q, rc_case_shape box);

const rc_tensor *rc_answer_int(const rc_question *q, int64_t number);
const rc_tensor *rc_answer_ints(const rc_question *q, const int64_t *numbers, int64_t count);
const rc_tensor *rc_answer_real(const rc_question *q, double number);
/* One of the words between spaces. */
const rc_tensor *rc_answer_word(const rc_question *q, const char *words);

#endif
