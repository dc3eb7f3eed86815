/* Rules that match more than a given one, so that a proof of them is a proof of it. */
#ifndef RC_CHECKER_PROVE_LOOSEN_H
#define RC_CHECKER_PROVE_LOOSEN_H

#include "compiler/syntax/ast.h"

/* `number` counts from 1. The rule itself if it has no such guard. */
const rc_rule_def *rc_without_guard(rc_arena *arena, const rc_rule_def *rule, size_t number);
/* Without each `if v is Op(...)` whose names the result does not need, and without the clauses that
 * read those names. The rule itself if it has no such clause. */
const rc_rule_def *rc_without_context(rc_arena *arena, const rc_rule_def *rule);

#endif
