/* Running rules and the engine's own passes over a model. */
#ifndef RC_ENGINE_REWRITE_H
#define RC_ENGINE_REWRITE_H

#include "engine/term/term.h"
#include "model/ops/signature.h"

/* Compiled rule sets, with their operators resolved and their passes merged by name. */
typedef struct rc_rulebook rc_rulebook;

typedef struct rc_pass_entry {
    const char *name;
    const char *help;
    struct rc_pass_entry *parent;
    rc_stage stage;
    bool is_optional;
    bool is_enabled;
    uint64_t rewrites; /* how often it has fired */
} rc_pass_entry;

/* Earlier sets' rules are tried first. The default passes start enabled. Fails on a set that was
 * generated for another RC_MATCH_VERSION. */
rc_rulebook *rc_rulebook_new(rc_arena *arena, const rc_rules *const *sets, size_t count);
/* The engine's passes, `nops`, then those of the rules; NULL past the end. */
rc_pass_entry *rc_rulebook_pass(const rc_rulebook *book, size_t index);
/* Passes of the upgrade and lower stages stay as they are: they run whenever their stage does. */
void rc_rulebook_disable_all(rc_rulebook *book);
/* Covers the passes inside it too. Fails, with a suggestion, if there is none of that name. */
void rc_rulebook_enable(rc_rulebook *book, rc_str name, bool enabled);
/* NULL past the end. */
const rc_chip *rc_rulebook_chip(const rc_rulebook *book, size_t index);
/* Fails, listing the chips, if there is none of that name. */
const rc_chip *rc_rulebook_chip_named(const rc_rulebook *book, rc_str name);
/* Operators declared in rules have the ids from RC_OP_COUNT up. NULL past the end. */
const rc_op *rc_rulebook_op(const rc_rulebook *book, size_t id);
bool rc_rulebook_has_rules(const rc_rulebook *book, rc_stage stage, const rc_op *root);
/* NULL for an ONNX operator. */
const rc_declaration *rc_rulebook_declaration(const rc_rulebook *book, const rc_op *op);

typedef struct rc_rewriter rc_rewriter;

typedef struct rc_rewrite_settings {
    bool exact;            /* no ~> rules, except to lower */
    bool any_runtime;      /* new nodes need no kernel in ONNX Runtime */
    bool may_assume;       /* assume() holds where it is unknown */
    bool trace;            /* log each rewrite */
    bool strict;           /* fail, and not just decline, if a rule would change a value's type */
    uint64_t growth_limit; /* the bytes that folding may add */
    uint64_t stop_after;   /* this many rewrites */
    rc_str explain; /* log why each rule declined the node, or the maker of the value, so named */
    /* If either is set, no other rule runs, and none of the engine's passes. */
    const rc_rule *only;
    const char *only_pass;
    rc_observer *observer; /* may be NULL */
    const rc_chip *chip;
    /* Says whether some tile fits a primitive about to be built. If none does, the reason is the
     * last requirement that rc_check_primitive found unmet. May be NULL. */
    bool (*has_tile)(rc_rewriter *rewriter, rc_node *node, void *user);
    void *has_tile_user;
} rc_rewrite_settings;

#define RC_DEFAULT_REWRITE_SETTINGS \
    ((rc_rewrite_settings){.growth_limit = 1 << 20, .stop_after = UINT64_MAX})

/* It lives in `arena`, and borrows the model and the book, which a lowered model goes on needing.
 */
rc_rewriter *rc_rewriter_new(rc_arena *arena, rc_model *model, rc_rulebook *book,
                             const rc_rewrite_settings *settings);

/* Fails if the `explain` setting names no node of the model. */
void rc_check_explained(rc_rewriter *rewriter);

/* Each of these three leaves the model sorted, inferred and named. */
/* Fails, naming the node, if one cannot be converted. */
void rc_raise_opset(rc_rewriter *rewriter, int64_t opset);
/* The clean, recognize and fold stages, each to a fixed point. */
void rc_rewrite(rc_rewriter *rewriter);
/* The lower stage. Nodes that no rule could lower stay. */
void rc_rewrite_to_primitives(rc_rewriter *rewriter);

uint64_t rc_rewrite_count(const rc_rewriter *rewriter);
/* The last rewrite: "fuse_gelu (rules/fuse/gelu.rule:12) on node 'Mul_3'". NULL before any. */
const char *rc_last_rewrite(rc_arena *arena, const rc_rewriter *rewriter);

/* A requirement that was not met, or another reason why a node could not be built. */
typedef struct rc_refusal {
    const char *message;
    const char *file; /* NULL if it is not a requirement */
    int line;
} rc_refusal;

typedef RC_VECTOR(rc_refusal) rc_refusals;

/* The distinct refusals that stop the lowering rules for a node. It changes nothing. */
rc_refusals rc_why_not_lowered(rc_arena *arena, rc_rewriter *rewriter, rc_node *node);

/* Tests a declared op's requirements. With a NULL tile it skips those that depend on one. Returns
 * NULL if all are met. The refusal, and the `let`s that rc_exported reads, last until the next
 * check or attempt. */
const rc_refusal *rc_check_primitive(rc_rewriter *rewriter, rc_node *node, const int64_t *tile,
                                     size_t tile_rank);
/* A `let` of the op checked last; unknown if it has none of that name. */
rc_term rc_exported(rc_rewriter *rewriter, const char *name);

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
/* A site for reading any node's operands, with rc_operand_of. */
rc_site *rc_site_of(rc_match *m, rc_node *node);

#endif
