/* Whether one pattern matches everything that another does. It answers false when in doubt. */
#ifndef RC_COMPILER_LINT_SUBSUMES_H
#define RC_COMPILER_LINT_SUBSUMES_H

#include "compiler/syntax/ast.h"

typedef struct rc_subsumption {
    /* By variable of the general pattern: the part of the specific one that it stands for. */
    const rc_expr **substitution;
    size_t steps_left; /* so that thousands of similar rules do not take minutes */
    bool swaps_first;  /* which order of commutative operands to take, where both fit */
    bool is_ambiguous; /* the substitution holds for only one of the specific pattern's alternatives
                        */
} rc_subsumption;

rc_subsumption rc_subsumption_new(rc_arena *arena, const rc_program *program);
/* `specific` may also be a result, which is then read as the graph that it builds. */
bool rc_subsumes(rc_subsumption *state, const rc_expr *general, const rc_expr *specific);
/* After rc_subsumes: whether two expressions, one from each side, compute the same. */
bool rc_computes_same(rc_subsumption *state, const rc_expr *general, const rc_expr *specific);

#endif
