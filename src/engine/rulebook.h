/* A rulebook holds compiled rule sets, with their operators resolved and their passes merged by
 * name. Its rules are in the order in which they are tried. Each model gets a book of its own. */
#ifndef RC_ENGINE_RULEBOOK_H
#define RC_ENGINE_RULEBOOK_H

#include "model/ops/signature.h"
#include "model/stage.h"

enum { RC_MAX_OPERANDS = 64 }; /* a pattern has a bit for each operand that it mentions */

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
    const char *const *families;
    int opset; /* that an upgrade rule builds */
    bool writes_defaults;
    rc_truth as_nop; /* the setting of `nops`, if it was set after the rule's own pass */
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
    uint64_t proved_rewrites, unproved_rewrites, engine_rewrites;
    const rc_default **defaults[RC_OP_COUNT]; /* by operator, then by operand; NULL for none */
};

/* Earlier sets' rules are tried first. The default passes start enabled. Fails on a set that was
 * generated for another RC_MATCH_VERSION. */
rc_rulebook *rc_rulebook_new(rc_arena *arena, const rc_rules *const *sets, size_t count);
/* Adds only a set's `default` declarations. An operand keeps the first that it is given. */
void rc_rulebook_add_defaults(rc_rulebook *book, const rc_rules *rules);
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
/* Whether the chip has a lowering rule for that operator, or for any if `root` is NULL. */
bool rc_rulebook_lowers(const rc_rulebook *book, const rc_chip *chip, const rc_op *root);

/* Whether the result of lowering for the chip, which may be NULL, is no longer an ONNX model. */
static inline bool rc_leaves_onnx(const rc_chip *chip)
{
    return chip && strcmp(chip->emit, "onnx") != 0;
}

static inline bool rc_rule_is_for(const rc_rule_entry *entry, const rc_chip *chip)
{
    return rc_runs_for(entry->stage, entry->families, chip);
}

static inline bool rc_is_approximate(const rc_rule *rule)
{
    return rule->tolerance.absolute > 0 || rule->tolerance.relative > 0;
}

/* Whether asking for the pass of that name runs `pass`. */
bool rc_pass_implies(const char *name, const rc_pass_entry *pass);
bool rc_rule_is_enabled(const rc_rule_entry *entry);
/* "fuse_gelu (rules/fuse/gelu.rule:12)" */
const char *rc_rule_describe(rc_arena *arena, const rc_rule_entry *entry);

/* Gives the declaration a signature like an ONNX operator's. */
rc_declared_op *rc_declared_op_new(rc_arena *arena, const rc_op_name *name, size_t id);

/* Whether the rules declare it as an operator that ONNX had up to the opset `since`, and then
 * withdrew. A plugin in ONNX's domain has a `since` of 0. */
static inline bool rc_is_withdrawn(const rc_op *op)
{
    return op->id >= RC_OP_COUNT && op->domain && !*op->domain && op->schemas->since;
}

/* NULL for an ONNX operator. */
static inline const rc_declared_op *rc_as_declared(const rc_op *op)
{
    return op->id >= RC_OP_COUNT ? (const rc_declared_op *)op : NULL;
}

#endif
