/* The state of a run, and the edits that rules and the engine's passes make with it.
 *
 * The worklist holds the nodes that are still to be visited. Every edit touches the nodes whose
 * inputs it changed, so that they are visited again, and keeps rc_node.order true. A rewrite is
 * recorded just before its first edit. A value is pinned if it has to survive under its name. */
#ifndef RC_ENGINE_REWRITER_H
#define RC_ENGINE_REWRITER_H

#include "engine/rulebook.h"
#include "engine/term/term.h"

typedef struct rc_rewriter rc_rewriter;

typedef struct rc_rewrite_settings {
    bool exact;       /* no ~> rules, except to lower */
    bool only_proved; /* no rules without RC_RULE_PROVED, in any stage */
    bool any_runtime; /* new nodes need no kernel in ONNX Runtime */
    bool may_assume;  /* assume() holds where it is unknown */
    bool self_check;  /* verify the graph after each rewrite */
    bool shadows;     /* an approximation is built beside what it would replace; see rc_shadow */
    bool fixes_sizes; /* options have narrowed the shapes of the inputs */
    bool trace;       /* log each rewrite */
    bool strict;      /* fail, and not just decline, if a rule would change a value's type */
    uint64_t growth_limit; /* the bytes that folding may add */
    uint64_t stop_after;   /* this many rewrites */
    rc_str explain; /* log why each rule declined the node, or the maker of the value, so named */
    unsigned print_after; /* a bit for each stage, and for the two points below */
    /* If either is set, no other rule runs, and none of the engine's passes. */
    const rc_rule *only;
    const char *only_pass;
    rc_observer *observer; /* may be NULL */
    /* Names that each node is also tried with, so that a search can meet guards on them. */
    const char *const *trial_names;
    size_t trial_name_count;
    const rc_chip *chip;
    /* Says whether some tile fits a primitive about to be built. If none does, the reason is the
     * last requirement that rc_check_primitive found unmet. May be NULL. */
    bool (*has_tile)(rc_rewriter *rewriter, rc_node *node, void *user);
    void *has_tile_user;
} rc_rewrite_settings;

static inline bool rc_lacks_proof(const rc_rewrite_settings *settings, const rc_rule_entry *rule)
{
    return settings->only_proved && rule->pass && !(rule->rule->flags & RC_RULE_PROVED);
}

enum { RC_AFTER_LOAD = RC_STAGE_COUNT, RC_AFTER_PLAN };

#define RC_DEFAULT_REWRITE_SETTINGS \
    ((rc_rewrite_settings){.growth_limit = 1 << 20, .stop_after = UINT64_MAX})

enum { RC_UNTOUCHED = UINT8_MAX };

/* What the rewriter keeps about a node, by its id. */
typedef struct rc_node_state {
    uint32_t origin; /* 1 + the id of the operator that a binding stage made it from, or 0 */
    /* How far upstream the nearest change lies: 0 for the node itself. A rule needs another try
     * only if its pattern is deeper than that. */
    uint8_t distance;
    bool is_waiting : 1; /* in one of the worklist's lists */
    bool is_unswept : 1; /* the rules of the current stage have yet to see it */
    bool is_listed : 1;  /* an equal node may be merged with it */
    bool is_shadow : 1;
    bool is_marked : 1; /* during a search */
} rc_node_state;

/* A rule that declined for a reason that a later rewrite may remove, such as a second user. */
typedef struct rc_retry {
    rc_node *node;
    const rc_rule_entry *rule;
} rc_retry;

typedef RC_VECTOR(rc_retry) rc_retries;

/* The quickest test of a rule. Each input of a node sets bits for what it is. The node can fit only
 * a rule with which it shares a maker or a number, and also a fact. */
typedef struct rc_traits {
    uint64_t makers, numbers; /* hashed */
    uint64_t facts;           /* dtypes, ranks, and whether the contents are known */
} rc_traits;

#define RC_ALL_TRAITS ((rc_traits){UINT64_MAX, UINT64_MAX, UINT64_MAX})

static inline bool rc_traits_meet(rc_traits a, rc_traits b)
{
    return (a.makers & b.makers || a.numbers & b.numbers) && a.facts & b.facts;
}

/* A rule in force. What rules it out is copied here, so skipping it touches no other memory. */
typedef struct rc_candidate {
    rc_traits traits;
    const rc_rule_entry *rule;
    int depth;
    rc_stage stage;
    uint64_t wrong_types; /* those on which its guards have failed; see rc_bit_of_types */
} rc_candidate;

typedef struct rc_rule_list {
    rc_candidate *items;
    size_t count, capacity;
    struct rc_recent_types *recent_types; /* private to prefilter.c */
} rc_rule_list;

/* A layout to compute a node in: that of its operands once they are transposed by `perm`. */
typedef struct rc_layout {
    const int64_t *perm; /* NULL for none */
    int rank;
} rc_layout;

typedef struct rc_worklist {
    RC_VECTOR(rc_node_state) states;
    rc_nodes fresh;   /* a stack of new nodes, which go first */
    rc_nodes sweep;   /* then every node, in topological order */
    rc_nodes touched; /* then a queue of those that changed after their turn */
    size_t next_in_sweep, next_touched;
} rc_worklist;

typedef struct rc_rewrite_record {
    const rc_pass_entry *pass;
    const rc_rule_entry *rule; /* NULL for one of the engine's passes */
    const rc_label *label;     /* of the node; NULL for an initializer */
    rc_str name, output;
} rc_rewrite_record;

/* A SequenceConstruct of a value and of its approximation, which --verify watches. */
typedef struct rc_shadow {
    const rc_node *node;
    const rc_rule_entry *rule;
} rc_shadow;

struct rc_rewriter {
    rc_arena *arena;
    rc_arena *scratch; /* for one step of the engine, such as inferring a node */
    rc_model *model;
    rc_rulebook *book;
    rc_rewrite_settings settings;

    rc_stage stage;
    rc_goal goal;             /* of the stage */
    bool is_expanding;        /* within rc_expand_declared */
    unsigned engine_passes;   /* a bit for each that runs in the stage */
    int64_t opset;            /* of the nodes that were read */
    int64_t build_opset;      /* of those that are made */
    int64_t final_opset;      /* while the opset is being changed, and otherwise 0 */
    int64_t meaning_opset;    /* while a meaning is drafted to be written out, and otherwise 0 */
    rc_rule_list *rules;      /* those in force, by the id of their root */
    unsigned stages_in_force; /* a bit for each stage that has its rules among them */
    int deepest_rule;
    rc_rule_list *layout_rules; /* the stage's own, likewise; NULL if it has none */
    rc_layout layout;           /* what best_layout() gives */

    rc_worklist worklist;
    rc_retries retries;
    rc_nodes dying;
    rc_table expressions, constants, shapes; /* for finding duplicates */
    rc_value *recent_constants[256];         /* a cache of `constants`; see rc_recall_constant */
    int64_t growth;                          /* of the constants, in bytes */

    uint64_t rewrites, checked_rewrites;
    uint64_t rule_rewrites, rule_budget;
    bool *is_looping; /* by rule, once the budget is spent */
    rc_map warned;    /* what has been warned of, so that it is said once */
    rc_rewrite_record last;
    RC_VECTOR(rc_shadow) shadows;

    struct rc_matcher *matcher; /* attempt.h */
};

/* Lowering to ONNX keeps to the model's opset and to the passes that were chosen. This does not. */
static inline bool rc_lowers_to_kernels(const rc_rewriter *rewriter)
{
    const rc_chip *chip = rewriter->settings.chip;
    return rewriter->goal == RC_GOAL_LOWER && (!chip || rc_leaves_onnx(chip));
}

static inline bool rc_engine_pass_runs(const rc_rewriter *rewriter, rc_engine_pass pass)
{
    return rewriter->engine_passes >> pass & 1;
}

/* ---- record.c ---- */

/* The last rewrite: "fuse_gelu (rules/fuse/gelu.rule:12) on node 'Mul_3'". NULL before any. */
const char *rc_last_rewrite(rc_arena *arena, const rc_rewriter *rewriter);
/* Whether the `explain` setting names the node. */
bool rc_is_explained(const rc_rewriter *rewriter, const rc_node *node);
void rc_record_rule(rc_rewriter *rewriter, const rc_rule_entry *rule, const rc_node *node);
void rc_record_assumption(rc_rewriter *rewriter, const rc_rule_entry *rule, rc_str assumption);
void rc_record_on_node(rc_rewriter *rewriter, rc_engine_pass pass, const rc_node *node);
void rc_record_on_value(rc_rewriter *rewriter, rc_engine_pass pass, const rc_value *value);

static inline bool rc_may_rewrite(const rc_rewriter *rewriter)
{
    return rewriter->rewrites < rewriter->settings.stop_after;
}

/* ---- worklist.c ---- */

/* Gives each new node its state. */
void rc_add_states(rc_rewriter *rewriter);

/* Valid until the state of a newer node is asked for. */
static inline rc_node_state *rc_state_of(rc_rewriter *rewriter, const rc_node *node)
{
    if (node->id >= rewriter->worklist.states.count)
        rc_add_states(rewriter);
    return &rewriter->worklist.states.items[node->id];
}

/* Lists every node, with `distance` as what has changed about each. */
void rc_begin_sweep(rc_rewriter *rewriter, int distance);
void rc_touch(rc_rewriter *rewriter, rc_node *node, int distance);
void rc_touch_users(rc_rewriter *rewriter, const rc_value *value, int distance);
/* For nodes that were just linked, in topological order. */
void rc_touch_fresh(rc_rewriter *rewriter, rc_node *const *nodes, size_t count);
/* NULL when there is no more to do. */
rc_node *rc_next_node(rc_rewriter *rewriter);

/* ---- edit.c ---- */

static inline bool rc_value_is_used(const rc_value *value)
{
    return value && (value->uses || value->is_kept);
}

static inline bool rc_node_is_dead(const rc_node *node)
{
    for (size_t i = 0; i < node->output_count; i++)
        if (rc_value_is_used(node->outputs[i]))
            return false;
    /* An operator that we do not know may have effects. */
    return node->is_linked && (node->op || rc_model_function(node->graph->model, node));
}

/* Whether the value must survive under its name. */
static inline bool rc_value_is_pinned(const rc_value *value)
{
    return value->is_kept || rc_value_is_output(value);
}

/* Whether rc_redirect is possible, and would change something. */
bool rc_can_redirect(const rc_rewriter *rewriter, const rc_value *old, const rc_value *equal);
/* Makes the users of `old` use `equal`, which must not depend on it. A pinned value survives: it
 * takes the place of `equal` at its producer, or comes from an Identity. */
void rc_redirect(rc_rewriter *rewriter, rc_value *old, rc_value *equal);
/* Removes the node if it is dead, along with all that only it used. Returns whether it did. */
bool rc_remove_if_dead(rc_rewriter *rewriter, rc_node *node);
/* The same for the node or the initializer that a value comes from. */
void rc_remove_if_unused(rc_rewriter *rewriter, rc_value *value);
void rc_remove_constant(rc_rewriter *rewriter, rc_value *value);

/* ---- order.c ---- */

/* Whether one of the values may depend on one of the nodes, which are in one graph. */
bool rc_may_depend(rc_rewriter *rewriter, const rc_values *values, const rc_nodes *nodes);
/* Raises the order of a node to that of its inputs, and then of all that depends on it. */
void rc_restore_order(rc_rewriter *rewriter, rc_node *node);

/* ---- rounding.c ---- */

/* Whether the node rounds or compares floats, as a Floor does. */
bool rc_rounds_inputs(rc_arena *scratch, const rc_node *node);
/* Sets is_rounded_later on the value, and on all that it is computed from. */
void rc_mark_rounded(rc_arena *scratch, rc_value *value);
/* Marks the inputs that the node rounds, or that reach a marked output. */
void rc_mark_rounded_inputs(rc_arena *scratch, const rc_node *node);

/* ---- constants.c ---- */

/* What a constant adds to the file. */
int64_t rc_constant_cost(const rc_tensor *tensor);
/* The bytes that the file would lose with this input, if its node were removed. */
int64_t rc_input_credit(const rc_use *use);
bool rc_can_grow(const rc_rewriter *rewriter, int64_t cost, int64_t credit);
int64_t rc_first_ir_version_with(rc_dtype dtype);
/* Why the model would be invalid or would not load if `value` had these contents, or NULL. */
const char *rc_constant_obstacle(const rc_rewriter *rewriter, const rc_value *value,
                                 const rc_tensor *contents);
/* These copy what they need of the tensor out of `scratch`. */
rc_value *rc_add_constant(rc_rewriter *rewriter, rc_graph *graph, const rc_arena *scratch,
                          const rc_tensor *tensor);
void rc_replace_by_constant(rc_rewriter *rewriter, rc_value *value, const rc_arena *scratch,
                            const rc_tensor *tensor);
/* The initializer that rc_replace_by_constant would redirect the value to, if a look at its fact
 * shows that. NULL says nothing. */
rc_value *rc_recall_constant(rc_rewriter *rewriter, const rc_value *value);
/* Returns a listed initializer with the same bits. Otherwise lists this one, and returns NULL. */
rc_value *rc_list_constant(rc_rewriter *rewriter, rc_value *value);

#endif
