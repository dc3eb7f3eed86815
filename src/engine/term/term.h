/* The values of the rule language, as generated matchers compute with them.
 *
 *   rc_term       A pointer to one value: a number, a list, a tensor, a value of the graph, ...
 *   rc_match      What an expression needs of the running rule: an arena and the model's symbols.
 *   rc_array      A flat, row-major view of a number, a nested list or a tensor (array.h).
 *   rc_pointwise  A function that is applied to each element, with broadcasting (array.h).
 *
 * Invariants:
 *   - A term never changes once it is made, so terms and their items are shared freely.
 *   - A term is static or lives in the match's arena, so it lasts only until the attempt ends.
 *   - No function fails on a bad operand. Whatever cannot be computed is the unknown term, which
 *     never counts as true.
 *   - Arithmetic is done in i64 or f64. A result is rounded once, when it becomes a constant. */
#ifndef RC_ENGINE_TERM_TERM_H
#define RC_ENGINE_TERM_TERM_H

#include "model/graph/graph.h"
#include "rulec_match.h"

typedef enum rc_term_kind {
    RC_TERM_UNKNOWN,
    RC_TERM_NONE,
    RC_TERM_BOOL,
    RC_TERM_INT, /* perhaps symbolic, never RC_DIM_UNKNOWN */
    RC_TERM_REAL,
    RC_TERM_STRING,
    RC_TERM_DTYPE,
    RC_TERM_LIST,   /* of known length; an item may be unknown */
    RC_TERM_TENSOR, /* a constant that is not in the graph, perhaps derived */
    RC_TERM_VALUE,  /* in the graph, or built by this attempt */
    RC_TERM_BUNDLE, /* ...rest */
    RC_TERM_GRAPH,  /* a subgraph, which can only be passed on */
    RC_TERM_CHIP
} rc_term_kind;

struct rc_term_data {
    rc_term_kind kind;
    /* The dtype that a number, or a list of them, was read from or cast to. RC_NO_DTYPE for
     * literals and for the results of arithmetic, which take the dtype of the operand that they
     * become. */
    rc_dtype dtype;
    bool is_literal; /* a real written in a rule; comparisons round it to the other dtype */
    bool is_code;    /* a string written in a rule, which an emitter need not quote */
    /* Of a value that a formula has drafted; see match/formula.c. */
    bool is_element, is_untyped;
    union {
        bool truth;
        rc_dim integer;
        double real;
        struct {
            rc_str string;
            rc_term pieces; /* the list that it was interpolated from, or NULL */
        };
        rc_dtype element_type;
        struct {
            const rc_term *items;
            size_t count;
        } list;
        const rc_tensor *tensor;
        rc_value *value;
        const struct rc_bundle {
            const rc_argument *arguments;
            size_t count;
            const rc_op *op;     /* whose slots the arguments have */
            const rc_site *site; /* the matched node that has these operands */
        } * bundle;
        rc_graph *graph;
        const rc_chip *chip;
    };
};

/* Watches rules at work, for the tools that test them. */
typedef struct rc_observer {
    /* After each attempt. `steps` counts the nodes, operands and guards that matched. */
    void (*attempted)(struct rc_observer *self, const rc_rule *rule, size_t steps, bool has_fired);
    /* For each comparison that a rule makes. May be NULL. */
    void (*compared)(struct rc_observer *self, rc_match *m, rc_term a, rc_term b);
    /* Called for each guard. Returns true to skip the guard as if it held. May be NULL. */
    bool (*waives)(struct rc_observer *self);
} rc_observer;

/* The part of an attempt that expressions use. The rest is in match/attempt.h. */
struct rc_match {
    rc_arena *arena; /* cleared after each attempt */
    rc_symbols *symbols;
    struct rc_attempt *attempt;
    rc_observer *observer; /* or NULL */
};

/* A new term from its kind and its other fields: RC_TERM(m, RC_TERM_REAL, .real = 0.5). It is
 * built in place, since copying a struct that was just written stalls the processor. */
#define RC_TERM(m, ...)                                                                \
    ({                                                                                 \
        struct rc_term_data *new_term = rc_alloc_raw((m)->arena, 1, sizeof *new_term); \
        *new_term = (struct rc_term_data){.kind = __VA_ARGS__};                        \
        (rc_term) new_term;                                                            \
    })

/* None if the value is NULL. */
static inline rc_term rc_term_of_value(rc_match *m, rc_value *value)
{
    return value ? RC_TERM(m, RC_TERM_VALUE, .value = value) : rc_none(m);
}

rc_term rc_term_of_dims(rc_match *m, const rc_dim *dims, size_t count);
rc_term rc_term_of_string(rc_match *m, rc_str string); /* borrows it */
rc_term rc_term_of_tensor(rc_match *m, const rc_tensor *tensor);
/* A list that borrows its items. */
rc_term rc_term_of_items(rc_match *m, const rc_term *items, size_t count);
/* Unknown for a reference to a function's attribute, and for a type that rulec does not read. */
rc_term rc_term_of_attribute(rc_match *m, const rc_attribute *attribute);

/* rc_term_contents, for a graph value or a tensor. */
rc_term rc_read_contents(rc_match *m, rc_term term);

/* What a graph value or a tensor holds: a number at rank 0, a list at rank 1 if it is short, else a
 * tensor. Symbolic elements give numbers and nested lists. Other terms come back as they are. */
static inline rc_term rc_term_contents(rc_match *m, rc_term term)
{
    bool is_stored = term->kind == RC_TERM_VALUE || term->kind == RC_TERM_TENSOR;
    return is_stored ? rc_read_contents(m, term) : term;
}

/* A scalar as an integer; unknown unless it is an int or a bool. */
static inline rc_dim rc_scalar_dim(rc_term scalar)
{
    if (scalar->kind == RC_TERM_INT)
        return scalar->integer;
    return scalar->kind == RC_TERM_BOOL ? rc_dim_of(scalar->truth) : RC_DIM_UNKNOWN;
}

/* These are false unless the contents are of that kind, and constant. A bool counts as an int. */
static inline bool rc_term_int(rc_match *m, rc_term term, int64_t *number)
{
    rc_dim dim = rc_scalar_dim(rc_term_contents(m, term));
    *number = dim.constant;
    return rc_dim_is_constant(dim);
}

bool rc_term_real(rc_match *m, rc_term term, double *number);
bool rc_term_ints(rc_match *m, rc_term term, const int64_t **numbers, size_t *count);

/* The term's own dtype. A term without one gets bool, i64 or f32, according to its numbers. */
rc_dtype rc_term_natural_dtype(rc_match *m, rc_term term);
/* The contents, rounded once into `dtype`, in the attempt's arena and perhaps derived. NULL if they
 * are not constant or not rectangular, if an integer dtype cannot hold them exactly, or if
 * arithmetic or rounding turned finite numbers into an infinity or a NaN. */
const rc_tensor *rc_term_to_tensor(rc_match *m, rc_term term, rc_dtype dtype);

/* In the syntax of rules, shortened if it is long. */
void rc_term_print(rc_match *m, rc_term term, rc_text *text);

#endif
