/* A checked program: defs and `for` lists are expanded, names resolved and arguments matched to
 * operands. Patterns, guards and results share one kind of tree. */
#ifndef RC_COMPILER_SYNTAX_AST_H
#define RC_COMPILER_SYNTAX_AST_H

#include "compiler/syntax/source.h"
#include "model/ops/signature.h"
#include "model/stage.h"
#include "rulec_match.h"

typedef struct rc_expr rc_expr;
typedef struct rc_operator rc_operator;

/* A list has the type of its items, as in numpy. */
typedef enum rc_expr_type {
    RC_TYPE_ANY,
    RC_TYPE_TENSOR, /* a value of the graph */
    RC_TYPE_RUN,    /* of variadic inputs or outputs */
    RC_TYPE_NUMBER,
    RC_TYPE_TRUTH,
    RC_TYPE_STRING,
    RC_TYPE_DTYPE,
    RC_TYPE_CHIP,
    RC_TYPE_BUNDLE
} rc_expr_type;

/* What an expression depends on, directly or through a `let`. */
enum {
    RC_NEEDS_GRAPH = 1,  /* a pattern's variable, a parameter, a test's input or a node */
    RC_NEEDS_TARGET = 2, /* `opset` or `chip` */
    RC_NEEDS_OUT = 4,
    RC_NEEDS_TILE = 8
};

typedef struct rc_variable {
    const char *name; /* not unique: each use of a def has variables of its own */
    size_t index;     /* below rc_program.variable_count */
    rc_place place;
    rc_expr_type type;
    unsigned needs;
} rc_variable;

typedef enum rc_operation {
    RC_OPERATION_EQ, /* the six comparisons are in the order of rc_relation */
    RC_OPERATION_NE,
    RC_OPERATION_LT,
    RC_OPERATION_LE,
    RC_OPERATION_GT,
    RC_OPERATION_GE,
    RC_OPERATION_IN, /* `a not in b` is `not (a in b)` */
    RC_OPERATION_AND,
    RC_OPERATION_OR,
    RC_OPERATION_NOT,
    RC_OPERATION_ADD,
    RC_OPERATION_SUB,
    RC_OPERATION_MUL,
    RC_OPERATION_DIV,
    RC_OPERATION_MOD,
    RC_OPERATION_NEG,   /* never of a literal, which is negative itself */
    RC_OPERATION_INDEX, /* a[i] */
    RC_OPERATION_SLICE  /* a[start:end], with none for an omitted bound */
} rc_operation;

typedef enum rc_expr_kind {
    RC_EXPR_INVALID, /* only in a program with errors */

    RC_EXPR_NONE,
    RC_EXPR_BOOL,   /* integer */
    RC_EXPR_INT,    /* integer */
    RC_EXPR_REAL,   /* real */
    RC_EXPR_STRING, /* name */
    RC_EXPR_DTYPE,  /* integer */
    RC_EXPR_CHIP,   /* name */
    RC_EXPR_OPSET,
    RC_EXPR_CURRENT_CHIP,
    RC_EXPR_TILE,

    RC_EXPR_VARIABLE,      /* variable; in a pattern, one that is bound already */
    RC_EXPR_LIST,          /* items */
    RC_EXPR_SPLICE,        /* *items[0], in a list */
    RC_EXPR_COMPREHENSION, /* [items[1] for variable in items[0] if items[2] if items[3] ...] */
    RC_EXPR_INTERPOLATION, /* items are the pieces of a string */
    RC_EXPR_FUNCTION,      /* name(items), with none for an omitted argument */
    RC_EXPR_OPERATION,     /* operation, on items */
    RC_EXPR_FIELD,         /* items[0].name */
    RC_EXPR_LET, /* items[1], where variable is items[0], as for an argument that a def repeats */
    RC_EXPR_IS,  /* items[0] is the pattern items[1], as a condition of a comprehension */

    /* op and output, which is RC_ALL_OUTPUTS only under a splice. The items are arguments, in the
     * order written. It is matched if is_pattern, and built if not. */
    RC_EXPR_NODE,
    /* items[0] is for the operand `name`, op->operands[operand]; a list, if that is variadic.
     * For `...`, the name is NULL, the operand -1, and items[0] a wildcard, a binding or a
     * variable. */
    RC_EXPR_ARGUMENT,

    RC_EXPR_WILDCARD,    /* `_`; as a dimension in a test, an unknown one */
    RC_EXPR_BINDING,     /* of variable; if count is 1, the value must match items[0] too */
    RC_EXPR_ALTERNATIVES /* items, which bind the same rc_variables */
} rc_expr_kind;

/* Within a pattern, a tree that is not is_pattern is computed, and compared with what is found.
 * Read in order, depth first, a pattern binds each variable before it uses it. */
struct rc_expr {
    rc_expr_kind kind;
    rc_expr_type type;
    rc_place place;
    unsigned needs;
    bool is_pattern;
    bool is_elementwise; /* a comparison inside all() or any() */
    /* The def whose body this is, if a call was expanded to it. Scopes count from 1, in order of
     * creation, so a part of the body with an earlier `scope` than `def_scope` is an argument. */
    const struct rc_statement *def;
    size_t def_scope, scope; /* the latter is where it was written, or 0 */
    const char *name;
    union {
        int64_t integer;
        double real;
        const rc_variable *variable;
        rc_operation operation;
        int operand;
        struct {
            const rc_operator *op;
            int output;
        };
    };
    rc_expr **items;
    size_t count;
};

typedef enum rc_clause_kind {
    RC_CLAUSE_IF,     /* if value; `if a and b` is two clauses */
    RC_CLAUSE_IS,     /* if value is pattern, and `let [a, b] = value` */
    RC_CLAUSE_LET,    /* let variable = value */
    RC_CLAUSE_FOR,    /* for pattern in value, over a list that is only known while rewriting */
    RC_CLAUSE_REQUIRE /* require value else message */
} rc_clause_kind;

typedef struct rc_clause {
    rc_clause_kind kind;
    rc_place place; /* without the keyword */
    const rc_expr *value;
    const rc_expr *pattern;
    const rc_variable *variable;
    const rc_expr *message;
    rc_place definition; /* of a guard: the body of the def that it calls, or else its own place */
} rc_clause;

typedef RC_VECTOR(rc_clause) rc_clauses;

typedef struct rc_parameter_def {
    const rc_variable *variable;
    const char *type; /* as in rc_parameter */
    bool is_input, is_optional;
    const rc_expr *fallback; /* if it is optional */
} rc_parameter_def;

/* An `op` declaration. */
typedef struct rc_op_def {
    rc_place place;
    const char *op_type; /* its name in a model */
    const char *domain;  /* NULL for a tile primitive */
    const char *family;  /* as in rc_declaration */
    int version;
    rc_parameter_def *parameters; /* parallel to the operator's operands */
    bool *is_output_optional;
    const rc_variable *out;
    const rc_expr *meaning; /* a list for several outputs; may be NULL */
    rc_clauses clauses;     /* lets and requirements */
} rc_op_def;

/* An operator that the program mentions or declares. Either `onnx` or `def` is set. */
struct rc_operator {
    const char *name;
    size_t index; /* in rc_program.operators, and so in rc_rules.ops */
    const rc_operand *operands, *outputs;
    int operand_count, output_count;
    const rc_op *onnx;
    rc_op_def *def;
};

/* A `default` declaration; there is one for each item of its `for` lists. */
typedef struct rc_default_def {
    rc_place place;
    const rc_expr *node; /* a pattern whose operands are only names and wildcards */
    int operand;
    const rc_expr *value;
} rc_default_def;

/* A `meaning` declaration, which `rulec prove` reads; one for each item of its `for` lists. */
typedef struct rc_meaning_def {
    const rc_expr *node; /* a pattern whose operands are only names and wildcards */
    rc_clauses clauses;  /* lets, and the conditions under which the node runs */
    const rc_expr *result;
    bool is_exact;
} rc_meaning_def;

typedef struct rc_chip_def {
    const char *name;
    rc_place place;
    rc_clauses fields; /* lets */
    rc_chip traits;    /* the fields that rulec itself reads, or their defaults */
} rc_chip_def;

typedef struct rc_pass_def {
    const char *name;
    const char *help;
    rc_place place; /* of its first opening */
    size_t index;   /* in rc_program.passes, and so in rc_rules.passes */
    const struct rc_pass_def *parent;
    rc_stage stage;
    int opset;
    bool is_optional, writes_defaults;
    const char *const *families; /* as in rc_pass */
} rc_pass_def;

/* One for each item of a `for` list, and for each operator among the alternatives at the root. */
typedef struct rc_rule_def {
    rc_place place;
    const char *variant; /* what the `for` lists gave, such as "F = Relu"; else empty */
    const rc_pass_def *pass;
    unsigned flags; /* as in rc_rule */
    const rc_operator *root;
    /* A node, a list, or alternatives of these. A list begins with a node, perhaps spliced, and its
     * later items may also be computed. */
    const rc_expr *pattern;
    const rc_variable *out;
    rc_clauses clauses;
    const rc_expr *result;
    rc_approximation tolerance;
} rc_rule_def;

/* `x: f32[N, 8]` in a test. */
typedef struct rc_input_def {
    const rc_variable *variable;
    rc_dtype dtype;
    const char *format;   /* "NZ" for `x: NZ(f32[2, 3])`; else NULL */
    const rc_expr *shape; /* a list over the test's symbols; NULL for an unknown rank */
    const rc_expr *value; /* `c: f16[2] = [1, 2]` is a constant, not an input; else NULL */
} rc_input_def;

typedef enum rc_test_outcome { RC_TEST_BECOMES, RC_TEST_STAYS, RC_TEST_FAILS } rc_test_outcome;

/* Each field may use the variables of those above it. Nothing in a test is a pattern. */
typedef struct rc_test_def {
    rc_place place;
    const char *variant;
    const rc_pass_def *pass; /* NULL outside a pass, in a file with no rules outside one */
    rc_clauses filters;      /* the `if`s on nothing but `opset` and `chip` */
    RC_VECTOR(const rc_variable *) symbols; /* the named dimensions */
    RC_VECTOR(rc_input_def) inputs;
    rc_clauses lets;      /* those that do not need `out`; they may build shared nodes */
    const rc_expr *tile;  /* from `let tile = ...`, or NULL */
    const rc_expr *graph; /* a list, if it has several outputs */
    rc_test_outcome outcome;
    const rc_expr *expected; /* the graph that it becomes, or the string that it fails with */
    const rc_variable *out;
    rc_clauses assertions;       /* the other `if`s and `let`s */
    const char *const *families; /* those of its pass, or else of its primitives; may be NULL */
} rc_test_def;

/* Passes, rules and tests come from the given files only. */
typedef struct rc_program {
    RC_VECTOR(const rc_source *) sources;
    RC_VECTOR(const rc_operator *) operators;
    RC_VECTOR(const rc_chip_def *) chips;
    RC_VECTOR(rc_default_def) defaults;
    RC_VECTOR(rc_meaning_def) meanings;
    RC_VECTOR(const rc_pass_def *) passes; /* a parent comes before its children */
    RC_VECTOR(const rc_rule_def *) rules;  /* parallel to rc_rules.rules */
    RC_VECTOR(rc_test_def *) tests;
    size_t variable_count;
} rc_program;

/* Calls `visit` on each tree within `expr`, parents first, until it returns true. Returns that
 * tree, or NULL. `expr` may be NULL. */
const rc_expr *rc_expr_find(const rc_expr *expr, bool (*visit)(const rc_expr *expr, void *data),
                            void *data);
/* Whether a tree of that kind lies within `expr`. Unless `variable` is NULL, it must be of that
 * variable too. */
bool rc_expr_has(const rc_expr *expr, rc_expr_kind kind, const rc_variable *variable);
/* The body inside any `let`s. */
const rc_expr *rc_expr_body(const rc_expr *expr);
/* The nodes in a pattern or a result, by the alternative that has fewest. */
size_t rc_expr_node_count(const rc_expr *expr);
/* Whether a pattern binds no name, and so may be a node that the rule has matched already. */
bool rc_binds_nothing(const rc_expr *pattern);
/* Whether some version of the operator has the operand as an input. */
bool rc_is_ever_input(const rc_operator *op, int operand);
/* Whether that is all the tree is: a variable, or the binding of one. */
bool rc_expr_is_variable(const rc_expr *expr, const rc_variable *variable);
/* For a root in a list that is not the first: the operand by which it can be found. That is a
 * variable that an earlier root binds, or a node within `root` that leads to one. NULL if none. */
const rc_expr *rc_root_anchor(const rc_expr *root, const rc_expr *node);

#endif
