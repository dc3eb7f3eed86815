/* The interface between librulec and the C that rulec generates. Not for hand-written code.
 *
 * A rule is a straight-line function. Where it has to choose (an operand order, an alternative, the
 * length of a run), it asks rc_choose, and if it then declines, the engine calls it again with the
 * next choices. Expressions never fail: what cannot be computed or built is an unknown term. */
#ifndef RULEC_MATCH_H
#define RULEC_MATCH_H

#include <stdbool.h>

#include "rulec.h"
#include "rulec_dim.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Changes when code generated for an earlier one would no longer work. A new function does not
 * change it, but a stage that renumbers the others does. */
#define RC_MATCH_VERSION 6

typedef struct rc_match rc_match; /* one attempt at one rule */
typedef struct rc_site rc_site;   /* a node, as one place in a pattern sees it */
/* Any value of the rule language. Never NULL. It lasts until the attempt ends. */
typedef const struct rc_term_data *rc_term;

/* ---- A compiled set of rules. An `op` below is an index into rc_rules.ops, and a `slot` is an
 * index among that operator's operands. ---- */

typedef enum rc_stage {
    RC_STAGE_UPGRADE,
    RC_STAGE_DOWNGRADE,
    RC_STAGE_CLEAN,
    RC_STAGE_RECOGNIZE,
    RC_STAGE_FOLD,
    RC_STAGE_LEGALIZE,
    RC_STAGE_LOWER,
    RC_STAGE_COUNT
} rc_stage;

typedef struct rc_pass {
    const char *name;
    const char *help;
    int parent; /* an index into rc_rules.passes, or -1 */
    rc_stage stage;
    int opset;                   /* its rules convert between this opset and the one before; or 0 */
    bool is_optional;            /* it runs only when asked for by name */
    bool writes_defaults;        /* in the nodes that its rules build */
    const char *const *families; /* of the chips that it is for, then NULL; or NULL for any */
} rc_pass;

enum {
    RC_RULE_INEXACT = 1, /* ~> */
    RC_RULE_SHARED = 2,
    RC_RULE_NOP = 4,    /* it belongs to the pass `nops` too */
    RC_RULE_LAYOUT = 8, /* it calls best_layout() */
    /* It says which values it replaces. Otherwise that is the root's first output, and the rule is
     * called only if no other is in use. */
    RC_RULE_ROOTS = 16,
    RC_RULE_PROVED = 32 /* by the table of verdicts that it was compiled with */
};

enum { RC_ONE_OF = -1, RC_NUMBER = -2, RC_ANY = -3 };
enum { RC_LARGE_RANK = 31 };

/* The operators and numbers of a pattern, as a tree in prefix order. An op's parts are what some of
 * its inputs must be, and those of RC_ONE_OF are alternatives. The root's own op is RC_ANY. */
typedef struct rc_outline {
    int op;        /* or one of the above */
    int size;      /* of the subtree that begins here */
    double number; /* for RC_NUMBER */
    /* What the guards demand of the value. A set of 0 allows any. */
    uint64_t dtypes; /* a bit for each, by its number in ONNX */
    uint32_t ranks;  /* a bit for each, and the last for all from RC_LARGE_RANK up */
    bool has_contents;
} rc_outline;

/* How far a rule's result may be off. It is 0 unless the rule says `within`. */
typedef struct rc_approximation {
    double absolute;
    double relative; /* to the largest element of the result */
} rc_approximation;

typedef struct rc_rule {
    bool (*apply)(rc_match *m, rc_site *root);
    int root; /* the op of the first root */
    int pass;
    unsigned flags;
    const char *file;
    int line;
    int builds;                /* the op of its result, or -1 if that is not simply a node */
    const rc_outline *outline; /* the rule is not run where this does not fit; may be NULL */
    int depth;                 /* of the pattern: 1 for a single node */
    const int *variant;        /* for rc_varying; may be NULL */
    rc_approximation tolerance;
} rc_rule;

typedef struct rc_parameter {
    const char *name;
    /* "tensor" or "tensors" for inputs. For attributes: "int", "ints", "axis", "axes", "float",
     * "floats", "string", "strings", "dtype" or "constant", which is a tensor. */
    const char *type;
    rc_term (*fallback)(rc_match *m); /* its default, or NULL if it is required */
} rc_parameter;

typedef struct rc_output_name {
    const char *name;
    bool is_optional;
} rc_output_name;

/* An `op` declaration. */
typedef struct rc_declaration {
    const char *domain; /* NULL for a tile primitive */
    const char *family; /* of a primitive, since two families may use one name */
    int version;        /* of the domain, to import */
    const rc_parameter *parameters;
    int parameter_count;
    const rc_output_name *outputs;
    int output_count;
    rc_term (*meaning)(rc_match *m, rc_site *node); /* a list for several outputs; may be NULL */
    /* Exports each `let` and tests each `require`: first those that do not depend on the tile,
     * then, if rc_has_tile, the others. May be NULL. */
    bool (*check)(rc_match *m, rc_site *node);
    const char *file;
    int line;
} rc_declaration;

typedef struct rc_op_name {
    const char *name;
    int operand_count;                 /* a new operand may renumber the slots */
    const rc_declaration *declaration; /* NULL for an ONNX operator */
} rc_op_name;

typedef struct rc_chip {
    const char *name;
    void (*describe)(rc_match *m); /* exports each field */
    const char *family;
    const char *emit;   /* the name of its back end */
    const char *domain; /* of its primitives, in ONNX */
    int min_opset;      /* older models are raised to it if they can be */
    bool runs_onnx;     /* it runs every standard operator */
} rc_chip;

/* A `default` declaration: what an absent operand of an ONNX operator reads as. */
typedef struct rc_default {
    const char *op, *operand;
    rc_term (*compute)(rc_match *m, rc_site *node);
} rc_default;

struct rc_rules {
    int version; /* RC_MATCH_VERSION; always the first field */
    const rc_op_name *ops;
    int op_count;
    const rc_pass *passes;
    int pass_count;
    const rc_rule *rules;
    int rule_count;
    const rc_chip *chips;
    int chip_count;
    bool is_stock; /* it comes with librulec, so it builds only what ONNX Runtime can run */
    const rc_default *defaults;
    int default_count;
};

/* ---- Patterns ---- */

enum { RC_ALL_OUTPUTS = -1 };

/* A number below `count`, which must be positive: 0 first. */
RC_API size_t rc_choose(rc_match *m, size_t count);
/* Notes the clause that did not hold, for --explain. Always false. */
RC_API bool rc_decline(rc_match *m, const char *clause);
/* The same after rc_others_are_default. */
RC_API bool rc_decline_others(rc_match *m, const rc_site *site);
/* An op, a slot or an integer in which the variants of a rule differ, so that they can share a
 * function. */
RC_API int rc_varying(rc_match *m, size_t index);

/* Makes that output of a root one of the values to replace, and returns it; for RC_ALL_OUTPUTS,
 * the list of them. NULL if the node lacks the output or has another in use, which it notes as
 * rc_decline does. */
RC_API rc_term rc_root(rc_match *m, rc_site *site, int output);
/* The same for a root in a list, whose other outputs may be roots too. It notes nothing. */
RC_API rc_term rc_listed_root(rc_match *m, rc_site *site, int output);
/* Adds the values of a list to those to replace. False unless nodes of the graph make them all. */
RC_API bool rc_add_roots(rc_match *m, rc_term values);
/* The list of the values to replace. */
RC_API rc_term rc_roots(rc_match *m);
/* Chooses another root among the users of `value`. NULL if there is none. */
RC_API rc_site *rc_choose_user(rc_match *m, rc_term value, int op, bool may_be_matched);
/* False if the value has too few uses for all of a rule's roots. */
RC_API bool rc_has_uses(rc_match *m, rc_term value, size_t count);
/* The node of which `value` is that output, if it is an `op`. For output 0, no other may be in use.
 * For RC_ALL_OUTPUTS, `value` is a list of exactly its outputs. Otherwise NULL. */
RC_API rc_site *rc_producer(rc_match *m, rc_term value, int op, int output);
/* The same for an operand, and its producer's first output. */
RC_API rc_site *rc_producer_at(rc_match *m, rc_site *site, int slot, int op);
RC_API rc_site *rc_producer_among(rc_match *m, rc_term value, const int *ops, size_t count,
                                  int output);
/* Chooses an order for the two inputs of a commutative node. Call it before reading them. */
RC_API void rc_commute(rc_match *m, rc_site *site);

/* The operand in either spelling, its default, or none. A variadic operand is a list. Axes are
 * normalized. Reading an operand counts as mentioning it. */
RC_API rc_term rc_operand_at(rc_match *m, rc_site *site, int slot);
RC_API void rc_mention(rc_site *site, int slot);
/* rc_matches on the operand, with `wanted` normalized too if it holds axes. */
RC_API bool rc_operand_is(rc_match *m, rc_site *site, int slot, rc_term wanted);
/* Whether `found` matches a literal or a repeated variable: the same graph value, or equal known
 * contents, with a literal rounded to the dtype that it meets. */
RC_API bool rc_matches(rc_match *m, rc_term found, rc_term wanted);
/* rc_matches, where a number also matches a constant of one element that broadcasts as it would. */
RC_API bool rc_item_is(rc_match *m, rc_term found, rc_term wanted);
/* Whether each operand not yet mentioned has its default. */
RC_API bool rc_others_are_default(rc_match *m, rc_site *site);
/* The operands not yet mentioned, for `...rest`. */
RC_API rc_term rc_others(rc_match *m, rc_site *site);

/* A pattern in a comprehension has choices of its own. Match it while rc_next_try is true, and call
 * rc_end_tries once it has matched the item. */
typedef struct rc_tries rc_tries;
RC_API rc_tries *rc_begin_tries(rc_match *m);
RC_API bool rc_next_try(rc_match *m, rc_tries *tries);
RC_API void rc_end_tries(rc_match *m, rc_tries *tries, rc_term item);

/* For list patterns and comprehensions. False unless the term is a list of known length. */
RC_API bool rc_length(rc_match *m, rc_term list, size_t *length);
RC_API rc_term rc_item(rc_match *m, rc_term list, size_t index);
/* Items [first, first + count), in constant time. */
RC_API rc_term rc_run(rc_match *m, rc_term list, size_t first, size_t count);

/* Whether a guard is known to be true. If not, it notes the clause as rc_decline does. */
RC_API bool rc_holds(rc_match *m, rc_truth guard, const char *clause);
/* The same for a guard that reads only the dtypes and shapes of the root's inputs. Where it has
 * failed, the rule is not run again for the same types. */
RC_API bool rc_types_hold(rc_match *m, rc_truth guard, const char *clause);
/* Names a variable, so that --explain can show its value. Each returns that value. */
RC_API rc_term rc_bind(rc_match *m, const char *name, rc_term term);
RC_API rc_term rc_bind_operand(rc_match *m, const char *name, rc_site *site, int slot);
RC_API rc_truth rc_bind_truth(rc_match *m, const char *name, rc_truth truth);
RC_API rc_dim rc_bind_dim(rc_match *m, const char *name, rc_dim dim);

/* ---- Results ---- */

enum { RC_OTHERS = -1 };

typedef struct rc_argument {
    int slot;     /* or RC_OTHERS, for a bundle from rc_others */
    rc_term term; /* a list, for a variadic operand */
} rc_argument;

/* Asks what needs no result. A rule with a list of roots must, once its clauses hold. From then on,
 * rc_build refuses a node whose constants alone would pass the growth limit. */
RC_API bool rc_may_replace(rc_match *m);
/* For a rule whose clauses hold, and whose result will have a new node. False if a matched node
 * would stay, even if the result were to use every value in these terms. */
RC_API bool rc_may_pay(rc_match *m, const rc_term *terms, size_t count);
/* That output of a new node, or the list of them all. The graph does not change yet. */
RC_API rc_term rc_build(rc_match *m, int op, int output, const rc_argument *arguments,
                        size_t count);
/* Replaces the roots by `result`, a list if there are several, provided that is legal and pays. */
RC_API bool rc_replace(rc_match *m, rc_term result);

/* ---- Declarations ---- */

/* Makes a `let` of an op, or a field of a chip, readable by name. Returns the term. */
RC_API rc_term rc_export(rc_match *m, const char *name, rc_term term);
/* Reports a requirement that is not known to be true. `message` is its `else` text. Always false.
 */
RC_API bool rc_unmet(rc_match *m, rc_truth condition, const char *clause, rc_term message,
                     const char *file, int line);
RC_API bool rc_has_tile(rc_match *m);

/* The names `tile`, `opset`, `chip` and, in a declaration, `out`. */
RC_API rc_term rc_tile(rc_match *m);
RC_API rc_term rc_current_opset(rc_match *m);
RC_API rc_term rc_current_chip(rc_match *m);
RC_API rc_term rc_out(rc_match *m, rc_site *site);
RC_API rc_term rc_chip_named(rc_match *m, const char *name);

/* ---- Formulas: a `meaning`, drafted as a graph ---- */

/* A function or an operation, such as "at" or "+". */
RC_API rc_term rc_formula(rc_match *m, const char *name, const rc_term *arguments, size_t count);
/* `outer` has the sizes of the comprehensions around the call. */
RC_API rc_term rc_formula_index(rc_match *m, rc_term shape, rc_term outer);
/* The array of that element, or if `fold` is not NULL, its sum or the like. */
RC_API rc_term rc_formula_array(rc_match *m, const char *fold, rc_term element, rc_term shape,
                                rc_term outer);
/* The outputs, which can be evaluated only if the list of conditions holds. */
RC_API rc_term rc_formula_result(rc_match *m, rc_site *node, rc_term result, rc_term conditions);

/* ---- Conditions ---- */

static inline rc_truth rc_truth_not(rc_truth a)
{
    return a == RC_MAYBE ? RC_MAYBE : a == RC_TRUE ? RC_FALSE : RC_TRUE;
}

static inline rc_truth rc_truth_and(rc_truth a, rc_truth b)
{
    return a == RC_TRUE || b == RC_FALSE ? b : a;
}

static inline rc_truth rc_truth_or(rc_truth a, rc_truth b)
{
    return a == RC_FALSE || b == RC_TRUE ? b : a;
}

static inline rc_truth rc_surely(rc_truth a)
{
    return a == RC_TRUE ? RC_TRUE : RC_FALSE;
}

typedef enum rc_relation { RC_EQ, RC_NE, RC_LT, RC_LE, RC_GT, RC_GE } rc_relation;

RC_API rc_truth rc_compare(rc_match *m, rc_term a, rc_relation relation, rc_term b);
RC_API rc_truth rc_compare_dims(rc_match *m, rc_dim a, rc_relation relation, rc_dim b);
/* all(a == b), and likewise. */
RC_API rc_truth rc_compare_all(rc_match *m, rc_term a, rc_relation relation, rc_term b);
RC_API rc_truth rc_in(rc_match *m, rc_term item, rc_term list);
/* a.dtype in dtypes, which has a bit for each. */
RC_API rc_truth rc_has_dtype(rc_match *m, rc_term a, uint64_t dtypes);
/* a.shape == b.shape */
RC_API rc_truth rc_same_shape(rc_match *m, rc_term a, rc_term b);
RC_API rc_truth rc_all(rc_match *m, rc_term a);
RC_API rc_truth rc_any(rc_match *m, rc_term a);
RC_API rc_truth rc_known(rc_match *m, rc_term a);
/* A number is true unless it is 0. */
RC_API rc_truth rc_term_truth(rc_match *m, rc_term term);
RC_API rc_term rc_term_of_truth(rc_match *m, rc_truth truth);

/* ---- Integers ---- */

RC_API rc_dim rc_rank_of(rc_match *m, rc_term a);
RC_API rc_dim rc_size_of(rc_match *m, rc_term a);
RC_API rc_dim rc_len_of(rc_match *m, rc_term a);
/* a.shape[axis] */
RC_API rc_dim rc_dim_at(rc_match *m, rc_term a, rc_dim axis);
RC_API rc_dim rc_add_dims(rc_match *m, rc_dim a, rc_dim b);
RC_API rc_dim rc_sub_dims(rc_match *m, rc_dim a, rc_dim b);
RC_API rc_dim rc_mul_dims(rc_match *m, rc_dim a, rc_dim b);
RC_API rc_dim rc_div_dims(rc_match *m, rc_dim a, rc_dim b);
RC_API rc_dim rc_mod_dims(rc_match *m, rc_dim a, rc_dim b);
RC_API rc_term rc_term_of_dim(rc_match *m, rc_dim dim);

/* ---- Terms ---- */

RC_API rc_term rc_unknown(rc_match *m);
RC_API rc_term rc_none(rc_match *m);
RC_API rc_term rc_bool(rc_match *m, bool truth);
RC_API rc_term rc_int(rc_match *m, int64_t number);
RC_API rc_term rc_real(rc_match *m, double number);
RC_API rc_term rc_string(rc_match *m, const char *text);
RC_API rc_term rc_element_type(rc_match *m, int onnx_number);
RC_API rc_term rc_list(rc_match *m, const rc_term *items, size_t count);
RC_API rc_term rc_term_of_ints(rc_match *m, const int64_t *numbers, size_t count);
/* The lists one after another: `[a, *b]` is the join of `[a]` and `b`. */
RC_API rc_term rc_join(rc_match *m, const rc_term *lists, size_t count);
/* A string of the pieces as they print, for "rank {x.rank}". */
RC_API rc_term rc_interpolate(rc_match *m, const rc_term *pieces, size_t count);

/* The same functions and rc_build, with the items as arguments. Each is evaluated once. */
#define RC_ITEMS(type, ...) (type[]){__VA_ARGS__}, sizeof((type[]){__VA_ARGS__}) / sizeof(type)
#define RC_LIST(m, ...) rc_list(m, RC_ITEMS(rc_term, __VA_ARGS__))
#define RC_INTS(m, ...) rc_term_of_ints(m, RC_ITEMS(int64_t, __VA_ARGS__))
#define RC_JOIN(m, ...) rc_join(m, RC_ITEMS(rc_term, __VA_ARGS__))
#define RC_INTERPOLATE(m, ...) rc_interpolate(m, RC_ITEMS(rc_term, __VA_ARGS__))
#define RC_BUILD(m, op, output, ...) rc_build(m, op, output, RC_ITEMS(rc_argument, __VA_ARGS__))

/* A comprehension. The result is unknown if `source` is, or if any condition was. */
typedef struct rc_collector rc_collector;
RC_API rc_collector *rc_collect(rc_match *m, rc_term source);
/* Sets the next item of the source, or returns false at its end. */
RC_API bool rc_collect_next(rc_collector *collector, rc_term *item);
RC_API bool rc_collect_if(rc_collector *collector, rc_truth condition);
/* At most once for each item. */
RC_API void rc_collect_add(rc_collector *collector, rc_term item);
RC_API rc_term rc_collected(rc_match *m, rc_collector *collector);
/* For all() and any(), which collect nothing: `truth`, or RC_MAYBE if the source is unknown. */
RC_API rc_truth rc_collect_start(const rc_collector *collector, rc_truth truth);

/* Element by element, as inside all() and any(). */
RC_API rc_term rc_compare_each(rc_match *m, rc_term a, rc_relation relation, rc_term b);
/* Kleene's, and element by element on lists. */
RC_API rc_term rc_and(rc_match *m, rc_term a, rc_term b);
RC_API rc_term rc_or(rc_match *m, rc_term a, rc_term b);
RC_API rc_term rc_not(rc_match *m, rc_term a);
/* False only if the condition is one truth value, and the other one. */
RC_API bool rc_may_be(rc_match *m, rc_term condition, bool truth);
RC_API rc_term rc_add(rc_match *m, rc_term a, rc_term b);
RC_API rc_term rc_sub(rc_match *m, rc_term a, rc_term b);
RC_API rc_term rc_mul(rc_match *m, rc_term a, rc_term b);
RC_API rc_term rc_div(rc_match *m, rc_term a, rc_term b);
RC_API rc_term rc_mod(rc_match *m, rc_term a, rc_term b);
RC_API rc_term rc_neg(rc_match *m, rc_term a);
/* a[index], where a list of indices gives a list; a[start:end], where an omitted bound is none. */
RC_API rc_term rc_index(rc_match *m, rc_term a, rc_term index);
RC_API rc_term rc_slice(rc_match *m, rc_term a, rc_term start, rc_term end);

/* a[:, start:end:step], with the three bounds in a list; and sum(a, axis = k) and its like. */
RC_API rc_term rc_fn_slice_along(rc_match *m, rc_term a, rc_term bounds, rc_term axis);
RC_API rc_term rc_fn_sum_along(rc_match *m, rc_term a, rc_term axes);
RC_API rc_term rc_fn_prod_along(rc_match *m, rc_term a, rc_term axes);
RC_API rc_term rc_fn_max_along(rc_match *m, rc_term a, rc_term axes);
RC_API rc_term rc_fn_min_along(rc_match *m, rc_term a, rc_term axes);

RC_API rc_term rc_shape(rc_match *m, rc_term a);
/* a.shape[index] */
RC_API rc_term rc_shape_at(rc_match *m, rc_term a, rc_term index);
RC_API rc_term rc_rank(rc_match *m, rc_term a);
RC_API rc_term rc_size(rc_match *m, rc_term a);
RC_API rc_term rc_dtype_of(rc_match *m, rc_term a);
RC_API rc_term rc_bytes(rc_match *m, rc_term dtype);
RC_API rc_term rc_format_of(rc_match *m, rc_term a);
/* Any other field: of a chip, of the node that makes the value, or a `let` of its declared op. */
RC_API rc_term rc_field(rc_match *m, rc_term a, const char *name);

/* The language's functions: sum(a) is rc_fn_sum(m, a). */
#define RC_FUNCTION1(name, types) RC_API rc_term rc_fn_##name(rc_match *, rc_term);
#define RC_FUNCTION2(name, types) RC_API rc_term rc_fn_##name(rc_match *, rc_term, rc_term);
#define RC_FUNCTION3(name, types) \
    RC_API rc_term rc_fn_##name(rc_match *, rc_term, rc_term, rc_term);
#include "rulec_functions.def"

#ifdef __cplusplus
}
#endif

#endif
