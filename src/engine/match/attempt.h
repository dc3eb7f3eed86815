/* The inside of an attempt, which match.h describes. */
#ifndef RC_ENGINE_MATCH_ATTEMPT_H
#define RC_ENGINE_MATCH_ATTEMPT_H

#include "engine/match/match.h"

/* The room that a vector starts with, in place, so that most attempts allocate none. */
enum { RC_FEW = 8 };

/* A site is one matched node of a pattern, or the operands of a node that is about to be built. */
struct rc_site {
    const rc_op *op;
    const rc_schema *schema;
    rc_node *node;      /* NULL for a node that is being built */
    rc_term *given;     /* the operands of a node being built; NULL for one left out */
    uint64_t mentioned; /* a bit for each operand that the rule has named */
    uint64_t computing; /* a bit for each operand whose default is being computed */
    bool is_swapped;    /* the two inputs of a commutative operator */
    bool is_root;
    bool goes_whole; /* the rule must replace every output of this root that is in use */
    bool survives;   /* of a main site: the node stays in the graph after the rewrite */
    rc_site *next;   /* the site that was matched before this one */
};

typedef struct rc_binding {
    const char *name;
    rc_term term;
} rc_binding;

typedef RC_VECTOR(rc_binding) rc_bindings;

/* A dry run of a rule, which collects the reasons why it declines. The graph does not change. */
typedef struct rc_inquiry {
    rc_arena *arena;
    const char *reason; /* of the attempt that got furthest */
    size_t steps;
    rc_refusals refusals; /* distinct */
} rc_inquiry;

typedef struct rc_choice {
    size_t taken, count;
} rc_choice;

/* The choices of the last try. The next try counts on from them, like an odometer. */
typedef struct rc_odometer {
    rc_arena *arena;
    RC_VECTOR(rc_choice) choices;
    size_t made; /* in this try */
} rc_odometer;

typedef struct rc_attempt {
    rc_match match;
    rc_rewriter *rewriter;
    const rc_rule_set *set;
    const rc_rule_entry *rule; /* NULL outside a rule */
    rc_graph *graph;
    int64_t opset, build_opset;
    rc_term tile; /* or NULL */
    rc_inquiry *inquiry;

    rc_site *sites, *root;
    rc_values targets;            /* the values to replace; NULL for an omitted output */
    struct rc_match_index *index; /* private to matched.c */
    rc_odometer *odometer;        /* NULL where there are no choices */
    size_t steps;                 /* parts of the pattern and guards that have held so far */
    rc_bindings bindings;         /* a rule's variables during an inquiry, or else exports */
    const rc_refusal *refusal;
    rc_str assumption; /* what assume() took on trust, if anything */

    bool wants_list : 1;      /* the rule has several roots, so its result is a list */
    bool has_looked_down : 1; /* it matched a node that is not upstream of the root */
    bool is_drafting : 1;     /* its clauses hold, and what it builds now is for the result */
    bool is_in_meaning : 1;
    bool is_verbatim : 1; /* operands are written out even at their defaults, as a test has them */
    bool allows_illegal : 1;
    bool has_wrong_types : 1; /* it ended in rc_types_hold */
} rc_attempt;

static inline bool rc_writes_defaults(const rc_attempt *attempt)
{
    return attempt->rule && attempt->rule->writes_defaults;
}

/* The state of matching that is kept from one attempt to the next. */
typedef struct rc_matcher {
    rc_attempt attempt;
    rc_odometer odometer;
    rc_value *first_targets[RC_FEW];
    const rc_label *labels[RC_OP_COUNT]; /* that new nodes share */
    bool should_retry;
    bool fails_on_types; /* the last rule did, with every set of choices */
    /* With `prefers_order`, a rule with several roots does not fire if another root with the same
     * operator comes earlier in the graph. It sets `earliest_root` to that node instead. */
    bool prefers_order;
    rc_node *earliest_root;
    /* The root's variadic inputs, which would otherwise be listed again for each choice. */
    rc_arena *run_arena;
    rc_term run;

    rc_arena *check_arena;
    const rc_attempt *checked; /* by rc_check_primitive */
    rc_refusal last_unmet;
    rc_text last_message;
    const rc_attempt *chip; /* has the fields of the target chip, once they have been read */
} rc_matcher;

/* ---- attempt.c ---- */

/* Tries the rule with every set of choices, until it fires. `inquiry` may be NULL. */
bool rc_try_rule(rc_rewriter *rewriter, const rc_rule_entry *rule, rc_node *node,
                 rc_inquiry *inquiry);
/* A separate attempt, for running a declaration's code while another attempt is under way. */
rc_attempt *rc_side_attempt(rc_rewriter *rewriter, rc_arena *arena, const rc_rule_set *set,
                            rc_graph *graph);
/* Notes why a node cannot be built or a result cannot be used. Always false. */
bool rc_refuse(rc_match *m, const char *format, ...) RC_PRINTF(2);
bool rc_refuse_with(rc_match *m, const rc_refusal *refusal);
/* As rc_decline, for a rule whose pattern and guards held. */
bool rc_decline_result(rc_match *m);

/* ---- choice.c and pattern.c ---- */

/* Moves on to the next set of choices. False if there is none. */
bool rc_advance(rc_odometer *odometer);
/* What rc_choose will answer next, if that is settled already; else SIZE_MAX. */
size_t rc_next_choice(const rc_attempt *attempt);
/* As rc_root on the first output, for an attempt that has just begun. */
bool rc_take_root(rc_attempt *attempt);

/* ---- matched.c ---- */

bool rc_is_target(rc_attempt *attempt, const rc_value *value);
/* A node may be matched several times. One site stands for it, which is a root if any is. NULL if
 * the node is not matched. */
rc_site *rc_main_site(rc_attempt *attempt, const rc_node *node);

/* ---- operand.c and defaults.c ---- */

/* The usual case: one input, in the place that the node's own version has for it. Else NULL. */
static inline rc_value *rc_usual_input(const rc_site *site, int operand)
{
    const rc_operand *named = &site->op->operands[operand];
    const rc_form *form =
        &site->schema->operands[operand < 2 ? operand ^ site->is_swapped : operand];
    if (!site->node || form->spelling != RC_AS_INPUT || named->is_variadic ||
        named->empty_means_absent)
        return NULL;
    return rc_node_input(site->node, form->index);
}

/* What the site has for an operand, or NULL if it leaves that to the default. */
rc_term rc_given_operand(rc_match *m, const rc_site *site, int operand);
/* The same, or else the default. Neither function marks the operand as mentioned. */
rc_term rc_read_operand(rc_match *m, const rc_site *site, const char *name);
/* The operand in its canonical form. For example, axes then count from the front. */
rc_term rc_normalize_operand(rc_match *m, const rc_site *site, int operand, rc_term term);
rc_term rc_default_operand(rc_match *m, const rc_site *site, int operand);
/* What a version that lacks the operand behaves as, if that is not the default; else NULL. */
rc_term rc_implied_operand(rc_match *m, const rc_site *site, int operand);
bool rc_is_default(rc_match *m, const rc_site *site, int operand, rc_term term);

/* ---- number.c ---- */

/* rc_item_is, for an input of that node. */
bool rc_input_is(rc_match *m, const rc_node *node, rc_term found, rc_term wanted);

/* ---- build.c, spell.c and commit.c ---- */

/* Drafts live in the attempt's arena, so that a rule that declines leaves nothing behind. */
enum { RC_DRAFT_ID = -1 };

typedef struct rc_draft_value {
    rc_value value;
    rc_term pending;  /* a large constant that has not been checked for overflow yet */
    rc_value *made;   /* the graph's value, once the draft is committed */
    bool is_surveyed; /* the result uses it; other optional outputs are left out */
} rc_draft_value;

typedef struct rc_draft_node {
    rc_node node;
    rc_label label;
    rc_value **meaning; /* of a declared operator: parallel to its outputs, and over its inputs */
    bool is_surveyed;
} rc_draft_node;

/* NULL for a value of the graph. */
static inline rc_draft_value *rc_as_draft(rc_value *value)
{
    return value && value->id == (uint32_t)RC_DRAFT_ID ? (rc_draft_value *)value : NULL;
}

/* Gives the draft its inputs and attributes, in the forms of the site's schema. */
bool rc_spell_operands(rc_match *m, const rc_site *site, rc_node *node);
/* The term's own value, or a draft constant; of its natural dtype if `dtype` is none. */
rc_value *rc_value_of_term(rc_match *m, rc_term term, rc_dtype dtype);

/* The drafts that a result is made of, and the values of the graph that it reads. */
typedef struct rc_survey {
    rc_nodes nodes;
    RC_VECTOR(rc_draft_value *) constants;
    rc_values leaves; /* values of the graph */
} rc_survey;

void rc_survey_value(rc_match *m, rc_survey *survey, rc_value *value);
/* Reads the pending constants. False if one overflows. */
bool rc_settle_constants(rc_match *m, const rc_survey *survey);
/* Adds the drafts to the graph, before `place` or else at the end, and lists the new nodes. */
rc_value *rc_commit_value(rc_match *m, rc_value *value, rc_node *place, rc_nodes *made);
/* Sets node->meaning, where `meaning` has drafts over the inputs of `original`. */
void rc_commit_meaning(rc_match *m, rc_node *node, const rc_node *original,
                       rc_value *const *meaning);
/* A new graph, without an owner yet, that returns these drafts. NULL if one is not a node's. */
rc_graph *rc_commit_subgraph(rc_match *m, rc_term results);
/* Whether `value`, a draft or not, is computed from the same values in the same way as `old`. */
bool rc_is_same_value(rc_match *m, const rc_value *old, rc_value *value);

/* ---- replace.c and carry_out.c ---- */

typedef struct rc_replacement {
    rc_match *m;
    rc_attempt *attempt;
    rc_value **targets;
    rc_value **results; /* parallel to the targets; NULL where there is nothing to do */
    size_t count;
    rc_nodes roots;
    rc_survey survey;
} rc_replacement;

/* False, with a refusal, if a result with this draft in it would surely pass the growth limit. */
bool rc_may_afford(rc_match *m, const rc_node *draft);
void rc_carry_out(const rc_replacement *r);

/* ---- meaning.c and require.c ---- */

/* Sets the meaning of a node of a declared operator. Returns why it does not apply, or NULL. */
const char *rc_give_meaning(rc_rewriter *rewriter, rc_node *node);
/* Infers a draft of a declared operator from its meaning, and tests its requirements. */
bool rc_admit_declared(rc_match *m, const rc_site *site, rc_draft_node *draft);
/* Runs the clauses of the node's declaration. The attempt has their `let`s, and any refusal. */
rc_attempt *rc_run_requirements(rc_rewriter *rewriter, rc_arena *arena, rc_node *node,
                                rc_term tile);
/* The `let` of that name; unknown if there is none. `from` may be NULL. */
rc_term rc_exported_by(rc_match *m, const rc_attempt *from, const char *name);
/* Whether the chip has a tile for a primitive. If not, the attempt gets a refusal. */
bool rc_some_tile_fits(rc_match *m, rc_node *node);

/* ---- shadow.c ---- */

bool rc_has_shadow(rc_rewriter *rewriter, const rc_value *value);
void rc_add_shadow(rc_match *m, rc_value *value, rc_value *approximation);

/* ---- resolve.c ---- */

/* How the node differs from a declaration of its operator. NULL if there is none. */
const char *rc_why_undeclared(rc_rewriter *rewriter, rc_node *node);

/* ---- prefilter.c ---- */

/* Whether the node has the operators, the numbers and the facts that the rule needs. */
bool rc_fits_outline(rc_arena *scratch, const rc_rule_entry *rule, const rc_node *node);
rc_traits rc_node_traits(rc_arena *scratch, const rc_node *node);
rc_traits rc_rule_traits(const rc_rule_entry *rule);
/* The bit that stands for the types of the node's inputs in the `wrong_types` of these rules. */
uint64_t rc_bit_of_types(rc_rewriter *rewriter, rc_rule_list *rules, const rc_node *node);

#endif
