/* The inside of a rulebook. Private to rewrite/. */
#ifndef RC_ENGINE_RULEBOOK_H
#define RC_ENGINE_RULEBOOK_H

#include "engine/rewrite.h"

/* The passes that are not patterns. They come first in a book. */
typedef enum rc_engine_pass {
    RC_PASS_DEAD_NODES,
    RC_PASS_UNUSED_CONSTANTS,
    RC_PASS_DUPLICATE_CONSTANTS,
    RC_PASS_EXTRACT_CONSTANTS,
    RC_PASS_FOLD,
    RC_PASS_KNOWN_BRANCHES,
    RC_PASS_COMMON_NODES,
    RC_PASS_SHARE_SHAPES,
    RC_PASS_NOPS
} rc_engine_pass;

typedef struct rc_rule_set {
    const rc_rules *rules;
    const rc_op **ops; /* parallel to rules->ops */
} rc_rule_set;

typedef struct rc_rule_entry {
    const rc_rule *rule;
    const rc_rule_set *set;
    const rc_op *root;
    rc_pass_entry *pass;
    rc_stage stage;
    int opset;       /* that an upgrade rule builds */
    rc_truth as_nop; /* what `nops` was set to, if that came after its own pass was */
} rc_rule_entry;

typedef struct rc_declared_op {
    rc_op op;
    const rc_declaration *declaration;
    const rc_rule_set *set; /* whose op numbers the declaration uses */
} rc_declared_op;

struct rc_rulebook {
    rc_arena *arena;
    rc_rule_set *sets;
    size_t set_count;
    RC_VECTOR(rc_pass_entry *) passes;
    rc_map passes_by_name;
    RC_VECTOR(rc_rule_entry) rules;
    RC_VECTOR(const rc_declared_op *) declared;
    rc_map declared_by_name;
    RC_VECTOR(const rc_chip *) chips;
};

/* Whether its passes are optimizations, which a user can turn off. */
static inline bool rc_stage_is_optional(rc_stage stage)
{
    return stage != RC_STAGE_UPGRADE && stage != RC_STAGE_LOWER;
}

/* Whether asking for the pass of that name runs `pass`. */
bool rc_pass_implies(const char *name, const rc_pass_entry *pass);
bool rc_rule_is_enabled(const rc_rule_entry *entry);
/* "fuse_gelu (rules/fuse/gelu.rule:12)" */
const char *rc_rule_describe(rc_arena *arena, const rc_rule_entry *entry);

/* ---- outline.c ---- */

bool rc_fits_outline(rc_arena *scratch, const rc_rule_entry *rule, const rc_node *node);
/* A quicker test still: a node that fits has one of the rule's traits, unless the rule has none.
 * Each operator or number among a node's inputs sets one bit. */
uint64_t rc_node_traits(rc_arena *scratch, const rc_node *node);
uint64_t rc_rule_traits(const rc_rule_entry *rule);

/* ---- declare.c ---- */

/* Gives the declaration a signature like an ONNX operator's. */
rc_declared_op *rc_declared_op_new(rc_arena *arena, const rc_op_name *name, size_t id);

/* NULL for an ONNX operator. */
static inline const rc_declared_op *rc_as_declared(const rc_op *op)
{
    return op->id >= RC_OP_COUNT ? (const rc_declared_op *)op : NULL;
}

#endif
