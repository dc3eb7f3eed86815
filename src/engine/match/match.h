/* Running compiled rules and declarations. This is what the rest of rulec may ask of match/.
 *
 * An attempt (rc_attempt, in attempt.h) is one call of a rule's function at one node. It holds a
 * site for each node that the pattern has matched, and drafts of the nodes and constants of the
 * result. Drafts live in the attempt's arena, and the graph does not change until rc_replace has
 * accepted all of them, so a rule that declines leaves nothing behind. */
#ifndef RC_ENGINE_MATCH_MATCH_H
#define RC_ENGINE_MATCH_MATCH_H

#include "engine/rewriter.h"

struct rc_matcher *rc_matcher_new(rc_rewriter *rewriter);

/* ---- Choosing rules and trying them ---- */

/* Puts the stage's rules in force, with those that it keeps. Says whether it has any of its own. */
bool rc_enter_stage(rc_rewriter *rewriter, rc_stage stage);
/* Tries the rules that are due at the node, in order, and says whether one fired. */
bool rc_run_rules(rc_rewriter *rewriter, rc_node *node, const rc_node_state *state);
/* Tries one rule. If it declines for a reason that may pass, it joins the rewriter's retries. */
bool rc_run_rule(rc_rewriter *rewriter, const rc_rule_entry *rule, rc_node *node);
/* Whether a layout rule could compute the node in that layout, and doing so. */
bool rc_can_turn(rc_rewriter *rewriter, rc_node *node, rc_layout layout);
void rc_turn(rc_rewriter *rewriter, rc_node *node, rc_layout layout);
/* Recognizes a node of another domain as an operator that the rules declare. */
void rc_resolve_declared(rc_rewriter *rewriter, rc_node *node);

/* ---- Asking why a rule does not fire ---- */

/* Fails if the `explain` setting names no node of the model. */
void rc_check_explained(rc_rewriter *rewriter);
/* The clause or the limit that stops the rule at the node. It changes nothing. */
const char *rc_why_not(rc_rewriter *rewriter, rc_arena *arena, const rc_rule_entry *rule,
                       rc_node *node);
/* Logs why each rule with that goal declines the node that the `explain` setting names. */
void rc_explain(rc_rewriter *rewriter, rc_goal goal);

/* A requirement that was not met, or another reason why a node could not be built. */
typedef struct rc_refusal {
    const char *message;
    const char *file; /* NULL if it is not a requirement */
    int line;
    bool is_limit;    /* the message is a requirement's own, written for the model's user */
    bool is_unproved; /* it is a requirement that is neither true nor false */
} rc_refusal;

typedef RC_VECTOR(rc_refusal) rc_refusals;

/* The distinct refusals that stop the lowering rules for a node. It changes nothing. */
rc_refusals rc_why_not_lowered(rc_arena *arena, rc_rewriter *rewriter, rc_node *node);

/* ---- Requirements of declared operators ---- */

/* Tests a declared op's requirements. With a NULL tile it skips those that depend on one. Returns
 * NULL if all are met. The refusal, and the `let`s that rc_exported reads, last until the next
 * check or attempt. */
const rc_refusal *rc_check_primitive(rc_rewriter *rewriter, rc_node *node, const int64_t *tile,
                                     size_t tile_rank);
/* A `let` of the op checked last; unknown if it has none of that name. */
rc_term rc_exported(rc_rewriter *rewriter, const char *name);

/* Drafts the node's `meaning` again, as valid ONNX of that opset. Returns NULL, or why it cannot,
 * which lasts until the next attempt. */
const char *rc_give_valid_meaning(rc_rewriter *rewriter, rc_node *node, int64_t opset);

/* ---- Building nodes outside a rule ---- */

/* For computing with terms and building nodes outside a rule, as inline tests do. `rules` gives
 * meaning to the `op` numbers, and may be NULL if none is used. It ends the attempt before. */
rc_match *rc_begin_attempt(rc_rewriter *rewriter, const rc_rules *rules, rc_graph *graph);
/* Appends the nodes that the term needs to the graph. Returns its value, which for a number or a
 * list is a new constant of `dtype` (or of its natural one), or NULL if it is unknown. */
rc_value *rc_commit_term(rc_match *m, rc_term term, rc_dtype dtype);
/* Why one of the attempt's rc_builds first gave an unknown term, or NULL. */
const rc_refusal *rc_attempt_refusal(const rc_match *m);
/* Makes rc_build skip requirements, so that a test can hold an illegal primitive. */
void rc_attempt_allow_illegal(rc_match *m);
/* Sets what `tile` is, for the `let`s that rc_field reads. */
void rc_attempt_set_tile(rc_match *m, rc_term tile);
/* Builds for that opset, and not the model's. */
void rc_attempt_set_opset(rc_match *m, int64_t opset);
/* rc_build, for any operator. Outside a rule, operands are written out even at their defaults. */
rc_term rc_build_op(rc_match *m, const rc_op *op, int output, const rc_argument *arguments,
                    size_t count);
/* A site for reading any node's operands. */
rc_site *rc_site_of(rc_match *m, rc_node *node);
/* rc_operand_at, by name. Unknown if the operator has no such operand. */
rc_term rc_operand_of(rc_match *m, rc_site *site, const char *name);

#endif
