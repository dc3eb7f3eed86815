/* An SMT solver that runs as a child process, and the questions that it is asked. */
#ifndef RC_CHECKER_PROVE_SOLVER_H
#define RC_CHECKER_PROVE_SOLVER_H

#include "checker/prove/smt.h"

typedef enum smt_answer { SMT_UNSAT, SMT_SAT, SMT_UNKNOWN } smt_answer;

/* The facts that a query carries. Leaving some out can turn unsat into sat, but not the reverse,
 * and makes the same query come up in many cases. */
typedef enum smt_context {
    SMT_ALONE,   /* none, with each element that is read as a variable */
    SMT_SURFACE, /* the same, with those that are connected to the goal */
    SMT_ALGEBRA, /* the same, as polynomials over the reals, which the solver can always decide */
    SMT_LINEAR,  /* those connected to it, as far as they are linear and about integers */
    SMT_NEARBY,  /* those connected to it */
    SMT_WHOLE
} smt_context;

typedef struct smt_value {
    int64_t integer; /* of a truth, an integer or bits */
    double real;
} smt_value;

typedef struct smt_solver {
    rc_arena *arena;
    const char *program;
    const char *log_prefix; /* if not NULL, each query is kept in a file whose path begins so */
    rc_map answers;         /* by the text of the query */
    size_t query_count;
    uint64_t query_budget; /* which no one query may pass; 0 for no such limit */
    uint64_t spent;        /* in units of z3's rlimit, which do not depend on the machine */
    int process, socket;
    bool is_hasty;  /* it gives up where it would try again with a fresh solver */
    bool is_scoped; /* whether the last query lies in a `push` */
} smt_solver;

/* ---- solver.c ---- */

/* The process starts with the first query, and ends with the arena. */
smt_solver *smt_solver_new(rc_arena *arena, const char *program, const char *log_prefix);
/* `is_hard` skips the incremental solver, which is quick to start but weak on floats. If the answer
 * is sat, `values` gets those of the constants v0, v1 and so on. */
smt_answer smt_solve(smt_solver *solver, rc_arena *scratch, rc_str query, bool is_hard,
                     smt_value *values, size_t value_count);

/* The answer that the same query had before, or NULL. */
const smt_answer *smt_recall(const smt_solver *solver, rc_str query);
smt_answer smt_keep_answer(smt_solver *solver, rc_str query, smt_answer answer);

/* ---- witness.c ---- */

/* Whether small integers were found that make all the claims true. `terms` has their parts, by
 * label. If it `is_loose`, what is not integer arithmetic may take any value. */
bool smt_find_witness(smt_solver *solver, rc_arena *scratch, const smt_list *terms,
                      const smt_list *claims, bool is_loose);

/* ---- query.c ---- */

/* Whether the condition can hold together with the facts. */
smt_answer smt_check(smt_solver *solver, smt_store *s, smt condition, smt_context context);
/* The same, with all the facts and a value for each of the `wanted` terms. */
smt_answer smt_find_model(smt_solver *solver, smt_store *s, const smt_list *wanted,
                          smt_value *values);

#endif
