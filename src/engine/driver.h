/* The engine rewrites a model with compiled rules and with passes of its own. Its parts, of which
 * each calls only those listed after it:
 *
 *   driver      runs each stage to a fixed point
 *   passes/     rewrites that are not patterns, such as constant folding
 *   match/      one attempt at one rule: matching, drafting the result, and replacing
 *   rewriter.h  the state of a run, the worklist, and the edits that everything above makes
 *   rulebook.h  the compiled rules and their passes
 *   term/       the values that a rule's expressions compute
 *
 * Between any two rewrites the model is valid, as rc_graph_verify checks, and computes the same. */
#ifndef RC_ENGINE_DRIVER_H
#define RC_ENGINE_DRIVER_H

#include "engine/match/match.h"

/* The rewriter lives in `arena` and borrows the model and the book. Nodes of declared operators
 * point into the book, so it has to last as long as the model. */
rc_rewriter *rc_rewriter_new(rc_arena *arena, rc_model *model, rc_rulebook *book,
                             const rc_rewrite_settings *settings);

/* Gives the nodes of declared operators their meanings, so that the model can be evaluated before
 * it is rewritten. */
void rc_resolve_declared_nodes(rc_rewriter *rewriter);

/* Each of these leaves the model sorted, inferred and named. */
/* Fails, naming the node, if one cannot be converted. */
void rc_change_opset(rc_rewriter *rewriter, int64_t opset);
/* The stages that optimize. */
void rc_rewrite(rc_rewriter *rewriter);
/* Comes before lowering to kernels. Runs the lowering rules that match a declared operator, and
 * replaces by its meaning each such node that they leave. */
void rc_expand_declared(rc_rewriter *rewriter);
/* The lower stage. Nodes that no rule could lower stay. */
void rc_rewrite_to_primitives(rc_rewriter *rewriter);

#endif
