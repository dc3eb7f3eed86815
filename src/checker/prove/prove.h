/* `rulec prove`: whether a rule is right for every size, attribute and element, up to some rank.
 *
 *   prove.c     runs a rule's cases, rank by rank, and gives the verdict
 *   symbolic.h  runs one case on symbols; operators come from their meanings, in rule files
 *   smt.h       terms and facts; solver.h asks an SMT solver about them
 *   replay.h    makes a graph from a failed goal, for the evaluator to confirm */
#ifndef RC_CHECKER_PROVE_PROVE_H
#define RC_CHECKER_PROVE_PROVE_H

#include "checker/harness.h"

enum { RC_LEAST_PROVED_RANK = 4, RC_MAX_PROVED_RANK = 6 };

typedef enum rc_proof_status {
    RC_PROOF_PROVED,
    RC_PROOF_APPROXIMATE,
    RC_PROOF_NEVER_APPLIES,
    RC_PROOF_NOT_PROVED,
    RC_PROOF_REFUTED,
    RC_PROOF_DOUBTED /* only without a harness: with one, it might be refuted */
} rc_proof_status;

typedef struct rc_proof_settings {
    const char *solver;
    const char *query_prefix; /* if not NULL, the start of the paths where queries are kept */
    size_t rank;              /* to stop at; if 0, the budget decides, from 4 to 6 */
    uint64_t effort;          /* the budget, in millions of steps */
    size_t dropped_guard;     /* to do without, counting from 1; or 0 */
    bool only_proves;         /* so it stops at the first obstacle, and refutes nothing */
    rc_harness *harness;      /* to replay counterexamples with; may be NULL */
} rc_proof_settings;

typedef struct rc_proof {
    rc_proof_status status;
    size_t rank; /* that a proof reaches */
    uint64_t steps;
    const char *text; /* the bounds of a proof, the reason for none, or a counterexample's report */
    bool is_out_of_budget;
} rc_proof;

/* `rule` is the index of its first variant. */
rc_proof rc_prove_rule(rc_arena *arena, const rc_program *program, size_t rule,
                       const rc_proof_settings *settings);

#endif
