/* A small model for one opset and chip, with the rewriters that build it and run rules on it. */
#ifndef RC_CHECKER_TEST_MODEL_H
#define RC_CHECKER_TEST_MODEL_H

#include "checker/harness.h"

typedef struct rc_platform {
    int64_t opset;
    const rc_chip *chip; /* or NULL */
} rc_platform;

typedef struct rc_test_model {
    rc_harness *harness;
    rc_platform platform;
    rc_model *model;
    rc_rewriter *builder;
    rc_rewriter *rewriter; /* of the last rc_test_model_rewrite */
    rc_match *m;           /* for building nodes, legal or not, and for computing */
} rc_test_model;

/* "at opset 13 on atlas_a2" */
const char *rc_platform_name(rc_arena *arena, rc_platform platform);

/* An empty test model. Free it by freeing model->arena. */
rc_test_model *rc_test_model_new(rc_arena *arena, rc_harness *harness, rc_platform platform);
/* The name is copied. */
rc_value *rc_test_model_input(rc_test_model *tm, const char *name, const rc_fact *fact);
void rc_test_model_set_outputs(rc_test_model *tm, const rc_values *outputs);
rc_values rc_test_model_outputs(rc_arena *arena, const rc_test_model *tm);

/* As rc_op_schema, for declared operators too. */
const rc_schema *rc_schema_at(const rc_op *op, int64_t opset);
/* The opsets of the graphs that a pass, which may be NULL, can be given. */
rc_range rc_opsets_for(const rc_pass_def *pass);
/* The opset that its rules build for, given that of the graph. */
int64_t rc_built_opset(const rc_pass_def *pass, rc_platform platform);
/* Strict, and for the model's chip. */
rc_rewrite_settings rc_test_model_settings(const rc_test_model *tm);

/* The requirement that a declared operator does not meet with that tile, or if that is NULL, with
 * any. NULL if it is legal. */
const rc_refusal *rc_test_model_refusal(const rc_test_model *tm, rc_node *node, const int64_t *tile,
                                        size_t rank);

typedef struct rc_failure {
    rc_status status; /* RC_OK if there was none */
    const char *message;
} rc_failure;

/* Why the rule of that index declines the last node that has its root's operator, or NULL. */
const char *rc_test_model_explain(rc_arena *arena, const rc_test_model *tm, size_t rule);
/* Runs the stage of `pass`. Rules see the outputs as values with a user, whose names do not matter.
 * After a failure the test model cannot be used again. */
rc_failure rc_test_model_rewrite(rc_test_model *tm, const rc_pass_def *pass,
                                 const rc_rewrite_settings *settings);

#endif
