/* Generating, mutating and shrinking cases. No code here knows any one rule. The tables of operands
 * only make valid and interesting cases likely, and the evaluator decides which are valid. */
#ifndef RC_CHECKER_SEARCH_GENERATOR_H
#define RC_CHECKER_SEARCH_GENERATOR_H

#include "checker/search/case.h"

/* Which operators the evaluator has run, so that an unchecked rule's report can name one. */
typedef struct rc_operator_log {
    const rc_op *unsupported; /* the last that it refused without ever having run it */
    bool *has_run;            /* by id */
} rc_operator_log;

/* The state for one case. Operands fit together more often if they share a dtype and a size. */
typedef struct rc_generator {
    rc_arena *arena;
    rc_random *random;
    rc_harness *harness;
    const rc_pass_def *pass;
    rc_operator_log *log;
    int64_t opset;
    rc_test_model *scratch; /* at that opset, for evaluating single nodes */

    const int64_t *landmarks; /* the numbers in the rule, at which a size may begin to matter */
    size_t landmark_count;
    rc_dtype usual_dtype;
    int64_t usual_size;
    size_t usual_size_odds; /* out of 4: how many dimensions have the usual size */
    size_t constant_odds;   /* out of 4: how many weights are constants */
    bool allows_empty;
} rc_generator;

/* The type that would suit the user of a node's result. */
typedef struct rc_wanted_type {
    rc_dtype dtype;
    rc_case_shape shape;
} rc_wanted_type;

/* ---- generator.c ---- */

rc_generator *rc_generator_new(rc_arena *arena, rc_random *random, rc_harness *harness,
                               const rc_pass_def *pass, rc_operator_log *log);
rc_platform rc_draw_platform(rc_generator *gen);
void rc_generator_set_platform(rc_generator *gen, rc_platform platform);
const rc_schema *rc_generator_schema(const rc_generator *gen, const rc_op *op);
int64_t rc_draw_size(rc_generator *gen);
rc_case_shape rc_draw_shape(rc_generator *gen, int lowest_rank, int highest_rank);
/* Prefers the common dtypes. RC_NO_DTYPE if the set is empty. */
rc_dtype rc_draw_dtype(rc_generator *gen, rc_dtype_set allowed);

/* Evaluates the node, and says whether it is valid. */
bool rc_validate_node(rc_generator *gen, rc_case_node *node);
/* The same for every node. With `repairs`, an invalid node's leaves but `kept` are redrawn. */
bool rc_validate_case(rc_generator *gen, rc_case *test_case, bool repairs,
                      const rc_case_value *kept);

/* ---- operand.c ---- */

/* A leaf that suits the operands that the node has so far, or NULL to leave it out. `wanted` may be
 * NULL. */
rc_case_value *rc_draw_operand(rc_generator *gen, const rc_case_node *node, int operand,
                               const rc_wanted_type *wanted);
/* The dtype that a number in that place would have. */
rc_dtype rc_operand_dtype(rc_generator *gen, const rc_case_node *node, int operand,
                          const rc_wanted_type *wanted);
/* Whether any contents are valid for the operand. */
bool rc_operand_is_free(const rc_op *op, int operand);

/* ---- generate.c ---- */

/* A valid case that has the shape of the rule's pattern, or NULL if this try found none. */
rc_case *rc_generate(rc_generator *gen, const rc_rule_def *rule);

/* ---- mutate.c, hint.c and shrink.c. Each gives a valid, changed copy, or NULL. ---- */

rc_case *rc_mutate(rc_generator *gen, const rc_case *test_case);

/* The two sides of a comparison that a rule made. */
typedef struct rc_hint {
    const rc_tensor *sides[2];
    bool is_of_dtypes;
} rc_hint;

/* False if the terms are not numbers, strings or dtypes. */
bool rc_hint_of(rc_arena *arena, rc_match *m, rc_term a, rc_term b, rc_hint *hint);
/* Finds a leaf, a size or an opset that equals one side, and moves it towards the other. */
rc_case *rc_follow_hint(rc_generator *gen, const rc_case *test_case, const rc_hint *hint);

rc_case *rc_shrink(rc_generator *gen, const rc_case *test_case);
/* How hard the case is to read, which shrinking minimizes. */
size_t rc_case_cost(rc_arena *scratch, const rc_case *test_case);

/* Edits that those three files share. Each is false if it changed nothing. */
bool rc_resize_all(rc_generator *gen, rc_case *test_case, int64_t from, int64_t to);
bool rc_retype_all(rc_generator *gen, rc_case *test_case, rc_dtype from, rc_dtype to);
bool rc_set_element(rc_generator *gen, rc_case_value *leaf, int64_t index, double number);
rc_case_value *rc_pick_leaf(rc_generator *gen, const rc_case *test_case);
rc_case_node *rc_pick_node(rc_generator *gen, const rc_case *test_case);
rc_link *rc_pick_link(rc_generator *gen, const rc_case_node *node);

#endif
