/* Checking a rule with all its variants, and reporting the result. */
#ifndef RC_CHECKER_SEARCH_CHECK_H
#define RC_CHECKER_SEARCH_CHECK_H

#include "checker/prove/meaning.h"
#include "checker/search/run_case.h"

typedef struct rc_check_settings {
    uint64_t seed;
    size_t effort; /* hundreds of graphs to try */
} rc_check_settings;

typedef enum rc_check_status { RC_PASSED, RC_REFUTED, RC_UNCHECKED } rc_check_status;

typedef struct rc_check_result {
    rc_check_status status;
    const char *report; /* whole lines; empty if there is nothing to say */
    size_t compared;    /* graphs on which it fired and was evaluated */
    rc_model *counterexample;
} rc_check_result;

/* `rule` is the index of its first variant. */
rc_check_result rc_check_rule(rc_arena *arena, rc_harness *harness, size_t rule,
                              const rc_check_settings *settings);

/* With a `test` line for the graph, which refutes the rule at those opsets. */
void rc_report_counterexample(rc_text *text, const rc_rule_def *rule, const rc_verdict *verdict,
                              rc_range opsets);

typedef struct rc_guard_tally {
    size_t needed;    /* without one of these, the search refutes its rule */
    size_t explained; /* the search does not, and a comment gives the guard's reason */
    size_t idle;      /* neither needed nor explained */
} rc_guard_tally;

/* Drops each guard of the rule in turn. Reports those that are idle, in whole lines. */
const char *rc_check_guards(rc_arena *arena, rc_harness *harness, size_t rule,
                            const rc_check_settings *settings, rc_guard_tally *tally);

/* Fails if the tables for drawing operands have a name that no operator has. */
void rc_check_operand_tables(rc_context *context);
/* Counting from 1. NULL past the last. */
const rc_clause *rc_guard_of(const rc_rule_def *rule, size_t number);
/* Whether a comment says that the guard is not there for correctness. */
bool rc_has_a_reason(const rc_clause *guard);

/* Compares the meaning of one of ONNX's operators with the evaluator. Returns a report if they
 * differ, and otherwise NULL. */
const char *rc_check_meaning(rc_arena *arena, rc_harness *harness, const rc_meaning_def *meaning,
                             const rc_check_settings *settings, rc_meaning_tally *tally);
/* The same on a model of one node, in which the initializer "expected Y" has the result Y. */
const char *rc_check_meaning_on(rc_arena *arena, rc_harness *harness, const char *path,
                                rc_meaning_tally *tally);

#endif
