/* Running a rule on symbols in place of numbers.
 *
 *   sym         what an expression gives: a scalar term, a list, or an array of symbolic shape
 *   sym_type    a dtype, as the set that it may still be
 *   sym_site    a node, matched or built, with its operands
 *   sym_frame   the variables of a rule, a meaning or a default, and how to read its expressions
 *   sym_case    one run. It fixes what is structure (ranks, axes, alternatives) by sym_choose, and
 *               the prover runs it again until every sequence of choices has been made.
 *
 * Soundness rests on two habits. A case may stand for more graphs than the rule can match, but
 * never for fewer: an expression is SYM_UNKNOWN only where the engine's is sure to be. And whatever
 * is not modelled calls sym_give_up. */
#ifndef RC_CHECKER_PROVE_SYMBOLIC_H
#define RC_CHECKER_PROVE_SYMBOLIC_H

#include "checker/prove/solver.h"
#include "checker/random.h"
#include "compiler/syntax/ast.h"

enum { SYM_MAX_LIST = 64 };

typedef struct sym sym;
typedef struct sym_case sym_case;
typedef struct sym_frame sym_frame;
typedef struct sym_site sym_site;
typedef RC_VECTOR(sym *) sym_list;

typedef struct sym_type {
    struct sym_type *parent; /* as in union-find */
    rc_dtype_set set;
    bool is_opaque; /* its elements have been read as SMT_OPAQUE */
    int64_t number;
} sym_type;

/* An index into a reshaped axis remembers its digits, so that the next Reshape need not divide. */
typedef struct sym_digit {
    smt value, radix;
    /* If it was found by division: the number that was divided, and its place among the parts. */
    const struct sym_digits *whole;
    size_t part, part_count;
} sym_digit;

typedef struct sym_digits {
    sym_digit *items;
    size_t count, capacity;
} sym_digits;

/* A variable that runs over [0, radix). A Reshape may part it into two, which then replace it. */
typedef struct sym_counter {
    smt value, radix;
    struct sym_counter *high, *low;
} sym_counter;

typedef enum sym_kind {
    SYM_UNKNOWN,
    SYM_NONE,
    SYM_SCALAR, /* term, and perhaps digits */
    SYM_STRING, /* term, a number that stands for the text */
    SYM_DTYPE,  /* type */
    SYM_CHIP,   /* frame */
    SYM_BUNDLE, /* site, for `...rest` */
    SYM_LIST,   /* items */
    SYM_ARRAY,  /* dims and element */
    SYM_INDICES /* dims; only a comprehension takes it */
} sym_kind;

/* The value matters only if the index is in bounds. */
typedef smt sym_element(sym_case *c, sym *array, sym *const *index);

struct sym {
    sym_kind kind;
    smt term;
    const sym_digits *digits;
    sym_type *type; /* of an array, unless a rule computed it */
    sym **items;    /* of a list; for an array, what `element` works on */
    size_t count;
    smt *dims;
    size_t rank;

    sym_element *element;
    sym_frame *frame;
    const rc_expr *expr;
    int64_t detail;

    bool is_value;     /* of the graph, so that it keeps its dtype wherever it goes */
    bool is_sequence;  /* a list that is one value of the graph */
    bool is_default;   /* a schema's, which a rule always knows */
    bool is_inspected; /* the rule looks at its contents */
    bool hides_rank;   /* from the rule */
    sym_site *site;    /* that makes it */
    size_t output;
    sym *run_time_value; /* of an operand whose contents the rule cannot see */
};

typedef struct sym_binding {
    const rc_variable *variable;
    sym *value;
    struct sym_binding *next;
} sym_binding;

struct sym_frame {
    sym_frame *parent;
    sym_binding *bindings;
    const rc_clauses *clauses; /* whose lets are computed when they are needed */
    sym_site *site;            /* whose operands the variables name, by `node` if there is one */
    const rc_expr *node;
    smt opset;

    bool is_rule;    /* some facts may be hidden from it */
    bool is_formula; /* in a `meaning`, where numbers compute as elements do */
    bool is_given;   /* what must hold for its nodes to run is assumed, and not owed */
    bool is_default;
    const char *operator; /* if not NULL, rounding is particular to the operator of this name */
    smt rounding;         /* if not NULL, it stands for the cast()s in a comparison */
};

struct sym_site {
    const rc_operator *op;
    const rc_meaning_def *meaning; /* NULL if an `op` declaration has it */
    const rc_schema *schema;       /* a version whose operands share dtypes as this node's do */
    sym_frame *caller, *frame;
    const rc_expr *pattern; /* NULL if it is built */
    sym **seen, **values;   /* by operand: as the rule sees it, and normalized */
    bool *is_absent;
    uint64_t computing; /* a bit for each operand that is being worked out */
    sym_type **types;   /* by the first operand of each type variable */
    size_t depth;       /* of the meanings that it lies in */
    size_t part_rank;   /* of a Concat's inputs, once one is chosen */
};

/* `flag` is true if every element of `array` is. */
typedef struct sym_universal {
    smt flag;
    sym *array;
    uint64_t inputs; /* a bit for each that it reads, hashed */
} sym_universal;

/* What `is` finds in an item of a run, which was made from that pattern or as any other value. */
typedef struct sym_item {
    const rc_expr *pattern;
    const sym *value;
    sym_binding *bindings;
    bool matches;
} sym_item;

/* A matched Reshape whose sizes took some working out. */
typedef struct sym_reshaping {
    const sym *array;
    smt *spelled, *dims, allows_zero;
    size_t rank;
} sym_reshaping;

/* The rule has asked whether an element or an attribute is a NaN or infinite. */
typedef struct sym_question {
    smt source, is_not_finite;
} sym_question;

typedef struct sym_choice {
    size_t taken, count;
} sym_choice;

typedef enum sym_ending {
    SYM_HOLDS = 1,
    SYM_DECLINES, /* no graph of this case matches */
    SYM_DOUBTED,  /* a goal was not proved */
    SYM_UNMODELLED,
    SYM_NEEDS_DTYPES /* elements are computed with, so the rule needs a case for each dtype */
} sym_ending;

/* What lasts from one case to the next. */
typedef struct sym_search {
    rc_arena *arena;
    const rc_program *program;
    const rc_rule_def *rule;
    smt_solver *solver;
    /* If every input is known, there is no solver, and this decides in place of making cases. */
    bool (*judge)(sym_case *c, smt condition);
    size_t max_rank;
    size_t longest_run; /* of inputs or outputs; one less if a list has several runs */
    size_t signed_rank; /* up to which a list of axes is also tried with negative ones */
    rc_random *random;  /* if not NULL, it makes each new choice */
    /* Each of these makes more cases, and is turned on only by a case that fails without it. */
    bool is_detailed, splits_dtypes, heeds_limits, splits_broadcasts;
    bool has_zeros; /* attributes that can only be 0 were found, so each case looks for them */
    RC_VECTOR(sym_choice) choices;
    size_t old_choices; /* the case before made these too */

    /* What the verdict has to mention. */
    size_t max_run;
    bool has_signed_lists, has_assumption;
    const rc_op *redefined; /* one of ONNX's operators, whose meaning is the user's */
} sym_search;

struct sym_case {
    rc_arena *arena;
    sym_search *search;
    smt_store *s;
    bool is_exact;
    smt opset, build_opset;
    size_t choice_count, highest_rank, type_count;
    size_t scope_depth;   /* of facts that will be forgotten, such as the range of a sum */
    size_t piece_depth;   /* of goals that were split in two */
    size_t element_depth; /* of calls of sym_at */
    size_t aside_depth;   /* of expressions whose new nodes may not end up in the result */
    bool tries_harder, has_sequences, is_instantiating, has_ideal_guards;
    bool is_abstract;   /* it computed with elements of no one dtype, and so knew little of them */
    bool is_rough;      /* it took the first branch of a roughly() */
    bool skips_limit;   /* a requirement was left out, to save cases */
    bool has_broadcast; /* the rule broadcast sizes that may or may not be 1 */
    bool is_ahead;      /* an operand is being made for a name that the engine binds elsewhere */

    bool *is_matched; /* by clause: an `is` that was made along with the pattern */
    sym_list inputs;
    sym_list built; /* the first output of each new node, after those that it reads */
    RC_VECTOR(sym_universal) universals;
    RC_VECTOR(sym_counter *) counters; /* whose ranges are among the facts */
    RC_VECTOR(sym_item) items;
    RC_VECTOR(sym_question) questions;
    smt_list ideals; /* each says that a comparison in the rule agrees with that of the reals */
    RC_VECTOR(sym_reshaping) reshapings;
    RC_VECTOR(const char *) strings;
    rc_map answers; /* of known() and best_layout(), by what was asked */
    smt_list owed;  /* for the result to run */
    sym *out, *chip;
    smt doubt; /* the goal that was not proved */
    smt sides[2];

    jmp_buf *exit;
    const char *reason;
    const char *ignored; /* why a guard was left out, if one was */
};

/* ---- case.c ---- */

_Noreturn void sym_end(sym_case *c, sym_ending ending, const char *reason);
_Noreturn void sym_give_up(sym_case *c, const char *format, ...) RC_PRINTF(2);
size_t sym_choose(sym_case *c, size_t count);
/* Moves on to the next sequence of choices. False after the last. */
bool sym_advance(sym_search *search, size_t made);
void sym_assume(sym_case *c, smt fact);
bool sym_follows(sym_case *c, smt claim);
/* The same, but it may miss what is not linear, unless the case `tries_harder`. */
bool sym_entails(sym_case *c, smt claim);
/* Makes a case for each answer that is possible. */
bool sym_decide(sym_case *c, smt condition);
int64_t sym_decide_int(sym_case *c, smt number, int64_t low, int64_t high);
/* A condition under which a node runs. */
void sym_require(sym_case *c, const sym_frame *frame, smt condition);
void sym_note_rank(sym_case *c, size_t rank);

/* ---- type.c ---- */

sym_type *sym_type_new(sym_case *c, rc_dtype_set set);
sym_type *sym_type_of(sym_case *c, rc_dtype dtype);
sym_type *sym_root(sym_type *type);
rc_dtype_set sym_all_dtypes(void);
rc_dtype_set sym_dtypes_where(bool (*test)(rc_dtype dtype));
/* These two decline if it cannot be. */
void sym_narrow(sym_case *c, sym_type *type, rc_dtype_set set);
void sym_unify(sym_case *c, sym_type *a, sym_type *b);
bool sym_decide_in(sym_case *c, sym_type *type, rc_dtype_set set);
bool sym_decide_same(sym_case *c, sym_type *a, sym_type *b);
rc_dtype sym_decide_dtype(sym_case *c, sym_type *type);
smt_sort sym_sort(sym_case *c, sym_type *type);

/* ---- scalar.c ---- */

/* It goes on from rc_operation. */
typedef enum sym_function {
    SYM_MAX = RC_OPERATION_SLICE + 1,
    SYM_MIN,
    SYM_ABS,
    SYM_SQRT,
    SYM_EXP,
    SYM_LOG,
    SYM_ROUND,
    SYM_FLOOR,
    SYM_CEIL,
    SYM_FLOORDIV,
    SYM_WHOLE,
    SYM_WHERE,
    SYM_IDENTICAL, /* as bits, with one NaN */
    SYM_AS_COMPUTED,
    SYM_OPAQUE /* its first argument is the name */
} sym_function;

smt sym_compute(sym_case *c, const sym_frame *frame, int function, smt *args, size_t count);
smt sym_literal(sym_case *c, double number);
smt sym_truth(sym_case *c, smt term);
/* A computed number as an element of that type, which is taken to hold it. */
smt sym_store_as(sym_case *c, smt term, sym_type *type);
/* As ONNX's Cast. `from` is NULL for a computed number, and `modes` may be. */
smt sym_cast(sym_case *c, smt term, sym_type *from, sym_type *to, smt modes);
/* A number that stands for the dtype. */
smt sym_type_number(sym_case *c, sym_type *type);
smt sym_bits(sym_case *c, smt integer);
/* Where a term over the reals divides by zero, or leaves the domain of a function such as log. */
smt sym_undefined(sym_case *c, smt term, bool only_where_it_spreads);

/* ---- comparison.c ---- */

/* Whether the engine computes in IEEE arithmetic what the frame has as reals. */
bool sym_hides_rounding(const sym_case *c, const sym_frame *frame);
/* Over the reals a cast() leaves no trace in a term, though a rule can see it round. So this gives
 * a frame with `rounding` set if the expression has one, and otherwise the frame itself. */
sym_frame *sym_frame_after_casts(sym_case *c, sym_frame *frame, const rc_expr *expr);
/* The contents of an operand that is made a truth or an integer, where the least rounding shows.
 * Each real that a rule may have rounded gives way to an unknown one, by sym_as_computed. */
sym *sym_decisive_contents(sym_case *c, sym_frame *frame, const rc_expr *expr);
smt sym_as_computed(sym_case *c, const sym_frame *frame, smt term);
/* In these two, `function` is ==, < or <=. `plain` is its answer for the reals themselves. */
smt sym_compare_reals(sym_case *c, const sym_frame *frame, int function, smt a, smt b, smt plain);
smt sym_compare_with_infinity(sym_case *c, const sym_frame *frame, int function, smt a, smt b);
smt sym_real_truth(sym_case *c, smt real);
/* Where the rule would find that a read or a variable is a NaN or infinite, if it asks. */
smt sym_is_not_finite(sym_case *c, smt source);
/* Assumes that the rule meets no NaN, and rounds nothing. False if that makes no difference. */
bool sym_idealize_guards(sym_case *c);
/* The term for whether a read or a variable is no NaN, if the case has it. Otherwise NULL. */
smt sym_asks_if_number(sym_case *c, smt source);

/* ---- array.c ---- */

sym *sym_new(sym_case *c, sym value);
sym *sym_unknown(sym_case *c);
sym *sym_scalar(sym_case *c, smt term);
sym *sym_int(sym_case *c, int64_t number);
sym *sym_string(sym_case *c, rc_str text);
sym *sym_list_of(sym_case *c, sym **items, size_t count);
sym *sym_list_of_terms(sym_case *c, const smt *terms, size_t count);
/* A new input of the graph. */
sym *sym_input(sym_case *c, sym_type *type, smt *dims, size_t rank);
sym *sym_array(sym_case *c, sym_element *element, sym *operand, smt *dims, size_t rank);

sym *sym_as_array(sym_case *c, sym *value);
sym *sym_as_list(sym_case *c, sym *value);
smt sym_term(sym_case *c, sym *value);
smt sym_integer(sym_case *c, sym *value);
/* The integers of a list, or of one number. */
smt *sym_integers(sym_case *c, sym *value, size_t *count);
bool sym_has_unknown(const sym *value);
smt sym_at(sym_case *c, sym *array, sym *const *index);
smt sym_in_bounds(sym_case *c, const sym *array, sym *const *index);
sym *sym_row(sym_case *c, sym *array, smt position);
smt sym_round_opaque(sym_case *c, smt element, sym_type *type);
sym *sym_with_type(sym_case *c, sym *value, sym_type *type);

/* NULL if a rule's shapes do not broadcast. */
smt *sym_broadcast(sym_case *c, const sym_frame *frame, const sym *a, const sym *b, size_t *rank);
smt sym_at_broadcast(sym_case *c, sym *array, const sym *whole, sym *const *index);
sym *sym_map(sym_case *c, sym_frame *frame, int function, sym **operands, size_t count);
sym *sym_all(sym_case *c, sym *value);
sym *sym_equal(sym_case *c, sym_frame *frame, sym *a, sym *b);

/* ---- reshape.c ---- */

/* An arbitrary index, with its bounds assumed. */
sym **sym_any_index(sym_case *c, const sym *array);
sym *sym_reshape(sym_case *c, sym *array, smt *dims, size_t rank);
/* Makes a case for each way that sizes broadcast: those of the array, or if that is NULL, those
 * that equal a product. */
void sym_decide_broadcasts(sym_case *c, const sym *array);
/* The index of an element, had the array one axis. It has to be in bounds. */
sym *sym_flat_index(sym_case *c, const sym *array, const smt *index);
/* With -1 for what is left, and 0 to copy a size unless `allows_zero`. */
sym *sym_reshape_as_spelled(sym_case *c, const sym_frame *frame, sym *array, sym *shape,
                            smt allows_zero);
/* Assumes that the variable lies in [0, radix). */
sym_counter *sym_count(sym_case *c, smt variable, smt radix);
/* Forgets the facts since the mark and all but that many counters, whose parts stay in range. */
void sym_leave_scope(sym_case *c, smt_mark mark, size_t counters);
/* The quotient or the remainder, if it can be had without dividing. Otherwise NULL. */
smt sym_divide_exactly(sym_case *c, smt dividend, smt divisor, bool wants_remainder);

/* ---- fold.c ---- */

/* `name` is sum, prod, max or min, whose terms `function` joins; or argmax or digest, with 0. A
 * digest is a number that stands for all the elements. */
smt sym_fold(sym_case *c, const sym_frame *frame, const char *name, int function, sym *array);
smt sym_fold_length(smt fold, size_t variable);
/* With `values` in place of its variables. */
smt sym_fold_body(sym_case *c, smt fold, const smt *values);
smt sym_fold_has_terms(sym_case *c, smt fold);

/* ---- laws.c ---- */

void sym_assume_laws(sym_case *c, smt claim);

/* ---- goal.c ---- */

void sym_instantiate(sym_case *c, const sym_universal *universal, sym *const *index);
void sym_instantiate_at_reads(sym_case *c, smt term);
/* Ends the case unless `result` runs, and is the same as `original`. */
void sym_prove_same(sym_case *c, sym *original, sym *result);
void sym_prove_owed(sym_case *c);
void sym_prove_no_new_faults(sym_case *c, const sym *result);

/* ---- evaluate.c and function.c ---- */

sym_frame *sym_frame_in(sym_case *c, sym_frame *parent);
void sym_bind(sym_case *c, sym_frame *frame, const rc_variable *variable, sym *value);
/* In the frame of a meaning, a default or a declaration; -1 if the variable is no operand. */
int sym_operand_named_by(const sym_frame *frame, const rc_variable *variable);
/* NULL if nothing has bound it yet. */
sym *sym_lookup(sym_case *c, sym_frame *frame, const rc_variable *variable);
sym *sym_evaluate(sym_case *c, sym_frame *frame, const rc_expr *expr);
/* The same, where a new node in the value need not become a part of the result. */
sym *sym_evaluate_aside(sym_case *c, sym_frame *frame, const rc_expr *expr);
/* The same again, for an operand whose contents are needed. */
sym *sym_contents(sym_case *c, sym_frame *frame, const rc_expr *expr);
sym *sym_index(sym_case *c, const sym_frame *frame, sym *list, sym *index);
sym *sym_call(sym_case *c, sym_frame *frame, const rc_expr *expr);
/* As ONNX's Cast. */
sym *sym_convert(sym_case *c, sym *value, sym_type *type);
sym *sym_concat(sym_case *c, sym_frame *frame, sym *parts, sym *axis);
/* The frame for the body of an RC_EXPR_LET, whose value is computed when it is needed. */
sym_frame *sym_frame_of_let(sym_case *c, sym_frame *frame, const rc_expr *let);

/* ---- guard.c ---- */

/* Whether `test` holds of some part of the expression, or of a `let` that it reads. */
bool sym_depends_on(sym_frame *frame, const rc_expr *expr, bool (*test)(const rc_expr *expr));
/* Whether the rule can compute the expression. Equal expressions get the same answer. */
smt sym_is_known(sym_case *c, sym_frame *frame, const rc_expr *expr);
/* Whether the expression is reached from a guard through nothing but `and`, `or` and all(). */
bool sym_is_condition(const sym_case *c, const rc_expr *expr);
/* Assumes a guard or a requirement, unless it is not modelled: to assume less is safe. */
void sym_assume_if_modelled(sym_case *c, sym_frame *frame, const rc_expr *condition);
void sym_assume_guard(sym_case *c, sym_frame *frame, const rc_expr *guard);
/* Assumes the simple guards that have waited for this variable, before other choices multiply the
 * cases that they rule out. */
void sym_guard_early(sym_case *c, sym_frame *frame, const rc_variable *variable);
/* The same for the conditions of a matched node's meaning. */
void sym_require_early(sym_case *c, sym_site *site, int operand);
/* Whether a requirement of the operator cannot be met unless its first input's rank is known. */
bool sym_needs_rank(const rc_operator *op);

/* ---- node.c, pattern.c and build.c ---- */

sym_site *sym_site_new(sym_case *c, sym_frame *caller, const rc_expr *node);
sym *sym_operand(sym_case *c, sym_site *site, int operand);
sym *sym_default(sym_case *c, sym_site *site, int operand);
const rc_default_def *sym_declared_default(const sym_case *c, const sym_site *site, int operand);
/* The version that a rule's node has, if its opset is a known number. Otherwise NULL. */
const rc_schema *sym_exact_version(const sym_site *site);
/* Whether the operator may ignore its axis, which then need not be one of its input's. */
bool sym_may_ignore_axis(const sym_site *site);
/* The rank that an operand's `count` axes count within. */
size_t sym_axis_range(sym_case *c, sym_site *site, int operand, size_t count);
void sym_set_operand(sym_case *c, sym_site *site, int operand, sym *value);
sym_type *sym_operand_type(sym_case *c, sym_site *site, int operand);
/* The argument of a node for that operand, or for `...` if it is -1. NULL if there is none. */
const rc_expr *sym_argument(const rc_expr *node, int operand);
/* The variable that an argument of a meaning or a default binds, or NULL. */
const rc_variable *sym_name_of(const rc_expr *argument);
/* Applies the meaning, and gives the output that the expression asks for. */
sym *sym_run(sym_case *c, sym_site *site, int output);

/* That many different numbers below `range`. */
smt *sym_choose_distinct(sym_case *c, size_t count, size_t range, bool is_ascending);
/* The most general value that the pattern matches, with its variables bound. */
sym *sym_generate(sym_case *c, sym_frame *frame, const rc_expr *pattern, sym_site *site,
                  int operand);
void sym_generate_operand(sym_case *c, sym_site *site, int operand);
void sym_match(sym_case *c, sym_frame *frame, sym *value, const rc_expr *pattern);
/* The same for a comprehension's `is`. False if the value does not match. */
bool sym_match_item(sym_case *c, sym_frame *frame, sym *value, const rc_expr *pattern);
/* Whether the rule names the operand, or compares it. */
bool sym_is_observed(const sym_site *site, int operand);
bool sym_is_built(const sym *value);
bool sym_builds_nodes(sym_frame *frame, const rc_expr *expr);
bool sym_hides_rank(const sym *value);
sym *sym_build(sym_case *c, sym_frame *frame, const rc_expr *node);

#endif
