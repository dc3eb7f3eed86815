/* Turning a doubt into a graph, and trying the compiled rule on it. */
#ifndef RC_CHECKER_PROVE_REPLAY_H
#define RC_CHECKER_PROVE_REPLAY_H

#include "checker/harness.h"
#include "checker/prove/symbolic.h"

/* The report of a counterexample that the evaluator has confirmed, or NULL. The case has ended as
 * SYM_DOUBTED, and `rule` is the index of its rule. */
const char *sym_replay(sym_case *c, rc_harness *harness, size_t rule);

#endif
