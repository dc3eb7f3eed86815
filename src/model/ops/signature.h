/* The signatures of operators.
 *
 * An operator has one list of operands for all its versions, under their newest names: inputs
 * first, in order, then attributes. A schema says how one version spells each of them. */
#ifndef RC_MODEL_OPS_SIGNATURE_H
#define RC_MODEL_OPS_SIGNATURE_H

#include "model/graph/graph.h"
#include "model/ops/op_ids.h" /* rc_op_id, RC_OLDEST_OPSET and RC_NEWEST_OPSET */

/* What an operand holds, whichever way it is spelled. */
typedef enum rc_operand_type {
    RC_OPERAND_TENSOR,
    RC_OPERAND_INT,
    RC_OPERAND_INTS,
    RC_OPERAND_AXIS, /* an int that counts from the end when negative */
    RC_OPERAND_AXES,
    RC_OPERAND_FLOAT,
    RC_OPERAND_FLOATS,
    RC_OPERAND_STRING,
    RC_OPERAND_STRINGS,
    RC_OPERAND_DTYPE,
    RC_OPERAND_GRAPH,
    RC_OPERAND_OTHER
} rc_operand_type;

/* The traits, from is_flag on, are listed in scripts/generate_signatures.py. */
typedef struct rc_operand {
    const char *name;
    const char *old_name; /* an alias from an earlier version, or NULL */
    rc_operand_type type;
    bool is_variadic;
    bool is_flag;        /* an int that is true unless it is 0 */
    bool is_bit;         /* an int that must be 0 or 1, since runtimes disagree about the others */
    bool is_scalar;      /* as an input, it must have rank 0 */
    bool is_list_of_one; /* one number, which a model holds in a tensor of shape [1] */
    bool is_equation;    /* of an Einsum */
    bool is_unordered;   /* axes whose order means nothing */
    bool names_new_axes; /* so they count within the output, and not the first input */
    bool names_axis_of_items; /* of a sequence, whose rank is not the input's */
    bool empty_means_absent;
    bool empty_is_ambiguous; /* runtimes disagree on whether it means all axes or none */
    bool sets_output_dtype;
    bool is_always_written; /* its default depends on shapes, and many tools do not know it */
    const char *implied;    /* what the versions that lack it do, if not the default; or NULL */
} rc_operand;

typedef enum rc_spelling { RC_NOT_IN_VERSION, RC_AS_INPUT, RC_AS_ATTRIBUTE } rc_spelling;

/* How one version spells an operand, or an output (as RC_AS_INPUT). */
typedef struct rc_form {
    rc_spelling spelling;
    bool is_required;
    uint8_t index;         /* of the input, or of the first of a variadic run */
    uint8_t type_variable; /* inputs and outputs with the same one have the same dtype */
    bool is_mixed;         /* a variadic run whose items may differ in dtype */
    /* The name and type of the attribute. Its count is 0 unless the schema gives a default. */
    const rc_attribute *attribute;
} rc_form;

/* A type that an `op` declaration can give to an operand. */
typedef struct rc_parameter_type {
    const char *name;
    rc_operand_type operand;
    rc_attribute_type attribute; /* 0 for an input */
} rc_parameter_type;

/* NULL if there is none of that name. Each name is offered to `suggestion`, unless that is NULL. */
const rc_parameter_type *rc_parameter_type_named(const char *name, rc_suggestion *suggestion);

enum {
    RC_MAX_TYPE_VARIABLES = 16,
    RC_NOT_A_TENSOR = 1 /* the bit of an rc_dtype_set that admits other values, such as sequences */
};

struct rc_schema {
    int since; /* the first opset of this version */
    bool is_deprecated;
    const rc_form *operands;    /* parallel to rc_op.operands */
    const rc_form *outputs;     /* parallel to rc_op.outputs */
    const rc_dtype_set *dtypes; /* by type variable */
    /* Those of `dtypes` that ONNX Runtime runs on a CPU. NULL for a declared operator. */
    const rc_dtype_set *runtime_dtypes;
};

struct rc_op {
    const char *name;
    const char *domain; /* empty for ONNX's own, and NULL for a tile primitive */
    rc_op_id id;        /* RC_OP_COUNT and up for operators declared in rules */
    bool is_commutative;
    bool is_pool;   /* it reduces a window that slides over its input */
    bool is_random; /* equal operands may give different results; see rc_node_is_random */
    int operand_count, output_count, schema_count;
    const rc_operand *operands;
    const rc_operand *outputs;
    const rc_schema *schemas; /* oldest first */
};

/* ONNX's default domain, by id, which is in order of name. */
__attribute__((visibility("hidden"))) extern const rc_op rc_ops[RC_OP_COUNT];

/* ONNX Runtime has no kernel for this version and dtype, and can expand the operator's function in
 * only some of the opsets that have the version. */
typedef struct rc_partial_support {
    rc_op_id op;
    int since;
    rc_dtype dtype;  /* of the first input */
    uint64_t opsets; /* a bit for each that works */
} rc_partial_support;

/* It ends with a row of zeros. */
extern const rc_partial_support rc_partly_supported[];

const rc_op *rc_op_named(rc_str name);
/* NULL if that opset lacks the operator or deprecates it, or is one that we do not know. */
const rc_schema *rc_op_schema(const rc_op *op, int64_t opset);
/* The same, but for a node that a model already has: ONNX Runtime writes and runs
 * LayerNormalization and ThresholdedRelu before their first opsets. */
const rc_schema *rc_op_schema_in_use(const rc_op *op, int64_t opset);
/* Accepts an old name too. Returns -1 if there is none. */
int rc_op_operand(const rc_op *op, const char *name);
/* The operand that a node's input at `index` belongs to, or the output; -1 if there is none. */
int rc_schema_input(const rc_op *op, const rc_schema *schema, size_t index);
int rc_schema_output(const rc_op *op, const rc_schema *schema, size_t index);

static inline bool rc_node_is(const rc_node *node, rc_op_id id)
{
    return node && node->op == &rc_ops[id];
}

/* Where a node has an operand. All NULL if it is absent. */
typedef struct rc_spelled {
    const rc_use *inputs; /* one, or a variadic run */
    size_t input_count;
    const rc_attribute *attribute;
} rc_spelled;

/* Finds either spelling, even one that belongs to another version, as hand-made models have. */
rc_spelled rc_node_operand(const rc_node *node, int operand);
/* The position among the node's inputs, even if it is omitted there; -1 if they do not reach it. */
int rc_node_operand_index(const rc_node *node, int operand);

/* Sets `op` and `schema`. They stay NULL for another domain, a local function, an opset that we do
 * not know, and a node that lacks a required operand or has one that no version has. Warns about a
 * node that is invalid for its opset, and then returns false. */
bool rc_resolve(rc_node *node, const rc_opsets *opsets);
bool rc_resolve_at(rc_node *node, int64_t opset);

/* Whether ONNX Runtime's CPU provider has a kernel for the node's version and dtypes, or expands
 * it into nodes that do. The node may be a draft. Unknown dtypes, declared operators and nodes
 * that we do not understand pass. An opset that the runtime lacks counts as its newest. */
bool rc_runtime_can_run(const rc_node *node, int64_t opset);
/* The same for one version of an operator, given the dtype of its first type variable. */
bool rc_runtime_can_run_on(const rc_schema *schema, rc_dtype dtype);

/* Whether running it twice could give two results. That covers a Dropout that may be training,
 * subgraphs that hold such nodes, and whatever we do not understand. */
bool rc_node_is_random(const rc_node *node);

#endif
