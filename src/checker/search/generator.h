/* Making and changing sketches.
 *
 * Nothing here knows a rule. What it knows of operators is only advice on which operands are likely
 * to be valid and to be interesting; the evaluator has the last word. */
#ifndef RC_CHECKER_SEARCH_GENERATOR_H
#define RC_CHECKER_SEARCH_GENERATOR_H

#include "checker/search/case.h"

/* What became of the operators that were tried. */
typedef struct rc_operator_log {
    const rc_op *unsupported; /* the last that the evaluator turned down before it ever ran */
    bool *has_run;            /* by id */
} rc_operator_log;

/* For one sketch. Its operands fit together more often if they share some habits. */
typedef struct rc_studio {
    rc_arena *arena;
    rc_random *random;
    rc_harness *harness;
    const rc_pass_def *pass;
    rc_specimen *bench;
    rc_operator_log *log;

    rc_dtype usual_dtype;
    int64_t usual_size;
    size_t conformity; /* out of 4: how many dimensions have the usual size */
    size_t constancy;  /* out of 4: how many weights are constants */
    bool allows_empty;
} rc_studio;

/* What a step's user would like its result to be. */
typedef struct rc_wanted_type {
    rc_dtype dtype;
    rc_case_shape box;
} rc_wanted_type;

/* ---- studio.c ---- */

rc_studio *rc_studio_new(rc_arena *arena, rc_random *random, rc_harness *harness,
                         const rc_pass_def *pass, rc_operator_log *log);
rc_platform rc_draw_platform(rc_studio *studio);
void rc_studio_move(rc_studio *studio, rc_platform platform);
int64_t rc_draw_size(rc_studio *studio);
rc_case_shape rc_draw_box(rc_studio *studio, int lowest_rank, int highest_rank);
/* An everyday one if the set has any. None if it is empty. */
rc_dtype rc_draw_dtype(rc_studio *studio, rc_dtype_set allowed);

bool rc_settle_step(rc_studio *studio, rc_case_node *step);
/* Evaluates each step. With `repairs`, it draws again what makes one invalid, but never `kept`. */
bool rc_settle(rc_studio *studio, rc_sketch *sketch, bool repairs, const rc_case_value *kept);

/* ---- operand.c ---- */

/* A leaf that suits the operands that the step has so far, or NULL to leave it out. `wish` may be
 * NULL. */
rc_case_value *rc_draw_operand(rc_studio *studio, const rc_case_node *step, int operand,
                               const rc_wanted_type *wish);
/* The dtype that a number in that place would have. */
rc_dtype rc_operand_dtype(rc_studio *studio, const rc_case_node *step, int operand,
                          const rc_wanted_type *wish);
/* Whether any contents would do. */
bool rc_operand_is_free(const rc_op *op, int operand);

/* ---- invent.c ---- */

/* A valid sketch that has the shape of the rule's pattern, or NULL if this try found none. */
rc_sketch *rc_invent(rc_studio *studio, const rc_rule_def *rule);

/* ---- mutate.c, hint.c and simplify.c. Each gives a valid, changed copy, or NULL. ---- */

rc_sketch *rc_mutate(rc_studio *studio, const rc_sketch *sketch);

/* The two sides of a comparison that a rule made. */
typedef struct rc_hint {
    const rc_tensor *sides[2];
    bool is_of_dtypes;
} rc_hint;

/* False if the terms are not numbers, strings or dtypes. */
bool rc_hint_of(rc_arena *arena, rc_match *m, rc_term a, rc_term b, rc_hint *hint);
/* Finds what in the sketch looks like one side, and makes it like the other. */
rc_sketch *rc_follow_hint(rc_studio *studio, const rc_sketch *sketch, const rc_hint *hint);

rc_sketch *rc_simplify(rc_studio *studio, const rc_sketch *sketch);
/* How hard it is to read. */
size_t rc_sketch_cost(rc_arena *scratch, const rc_sketch *sketch);

/* Changes that those three share. Each says whether it made one. */
bool rc_resize_all(rc_studio *studio, rc_sketch *sketch, int64_t from, int64_t to);
bool rc_retype_all(rc_studio *studio, rc_sketch *sketch, rc_dtype from, rc_dtype to);
bool rc_set_element(rc_studio *studio, rc_case_value *leaf, int64_t index, double number);
rc_case_value *rc_pick_leaf(rc_studio *studio, const rc_sketch *sketch);

#endif
