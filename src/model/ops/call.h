/* The interface that each operator's inference and evaluation use. Private to ops/. */
#ifndef RC_MODEL_OPS_CALL_H
#define RC_MODEL_OPS_CALL_H

#include "model/ops/bounds.h"
#include "model/ops/infer.h"

/* One application of an operator to facts. Operands are looked up by their newest names, whether
 * this opset has them as inputs or as attributes. */
typedef struct rc_call {
    rc_arena *arena; /* for the results and for working memory */
    rc_symbols *symbols;
    const rc_node *node;
    int version;                  /* the first opset of the schema in force */
    const rc_fact *const *inputs; /* NULL for an omitted one; never NULL for a required one */
    size_t input_count;
    rc_fact *outputs; /* RC_NO_FACT at first; there is room even for omitted ones */
    size_t output_count;
    rc_outcome outcome;
    bool is_on_indices;    /* the inputs hold indices of symbolic elements; see moved_inputs */
    bool in_f64;           /* f64 stands in for every float, whatever the schema allows */
    const uint64_t *seed;  /* NULL when folding, so that random operators are not evaluated */
    rc_leniency *leniency; /* NULL unless the caller is --verify */
    bool is_tolerated;     /* if the outcome is RC_INVALID, ONNX Runtime may run the node anyway */
    /* Inference sets it if it has looked at more than the node and its input facts. Its result is
     * then not remembered for other nodes. */
    bool has_read_graph;
} rc_call;

typedef struct rc_behavior {
    /* Sets what it can of the outputs' facts. Where the schema ties an output's dtype to an
     * input's, or allows only one, that is done already. Calls rc_invalid on operands that are
     * surely wrong. */
    void (*infer)(rc_call *call);
    /* Runs after `infer` has accepted constant inputs, so shapes are checked and known.
     * Sets each output's tensor. May be NULL. */
    void (*evaluate)(rc_call *call);
    /* How many leading inputs only have their elements rearranged; -1 for all. Symbolic elements
     * are then propagated by running `evaluate` on their indices. A later input that the schema
     * ties to the output's dtype counts too, as Pad's constant_value does. */
    int moved_inputs;
    /* How large its integer results can be. Most rows of the tables leave it out. */
    rc_bound_function *bounds;
} rc_behavior;
#pragma GCC diagnostic ignored "-Wmissing-field-initializers"

/* Each family's table, indexed by rc_op_id. An operator is in at most one. */
typedef rc_behavior rc_family[RC_OP_COUNT];

/* NULL if there is neither inference nor evaluation for it. */
const rc_behavior *rc_behavior_of(const rc_op *op);

static inline void rc_invalid(rc_call *call)
{
    call->outcome = RC_INVALID;
}

static inline void rc_unsupported(rc_call *call)
{
    call->outcome = RC_UNSUPPORTED;
}

/* Calls rc_invalid unless `holds`, and returns it. */
static inline bool rc_require(rc_call *call, bool holds)
{
    if (!holds)
        rc_invalid(call);
    return holds;
}

/* As rc_require, for a rule of the specification that ONNX Runtime does not enforce. */
static inline bool rc_require_by_spec(rc_call *call, bool holds)
{
    call->is_tolerated |= !holds;
    return rc_require(call, holds);
}

/* Whether the node gives the operand. One that the operator lacks is absent, here and below. */
bool rc_call_has(const rc_call *call, const char *operand);
/* An operand that is an input; NULL if it is absent. */
const rc_fact *rc_call_input(const rc_call *call, const char *operand);

/* Operands that are always attributes. An absent one reads as the schema's default, or else as
 * `fallback`. */
int64_t rc_call_int(const rc_call *call, const char *operand, int64_t fallback);
double rc_call_float(const rc_call *call, const char *operand, double fallback);
rc_str rc_call_string(const rc_call *call, const char *operand, const char *fallback);
/* The index of a string attribute among `names`: 0 if it is absent. Any other is invalid. */
int rc_call_choice(rc_call *call, const char *operand, const char *const *names, size_t count);

/* A list of integers, from an input or an attribute. A scalar is a list of one. */
typedef struct rc_int_list {
    bool is_absent;         /* and the schema has no default; the list is then empty */
    int64_t count;          /* -1 if even that is unknown */
    const rc_dim *dims;     /* NULL if the count is unknown; an item may be symbolic or unknown */
    const int64_t *numbers; /* NULL unless every item is constant */
} rc_int_list;

rc_int_list rc_call_ints(const rc_call *call, const char *operand);
/* A scalar input or attribute, or `fallback` if it is absent. False if it is not constant. */
bool rc_call_real(const rc_call *call, const char *operand, double fallback, double *number);

/* Makes a negative axis count from the front. If it is out of range, calls rc_invalid and returns
 * false. The rank must be known. */
bool rc_call_axis(rc_call *call, int64_t axis, int rank, int *normalized);
/* As rc_fact_of_tensor, but allocated in the arena. */
const rc_fact *rc_constant_fact(rc_arena *arena, const rc_tensor *tensor);
rc_dim *rc_unknown_dims(rc_arena *arena, int64_t count);
/* Gives an output its rank, and returns its dims to fill in. They start unknown. */
rc_dim *rc_call_shape(rc_call *call, size_t output, int rank);
/* Gives an output the rank and dims of `fact`. */
void rc_call_same_shape(rc_call *call, size_t output, const rc_fact *fact);
/* The inference of an operator whose first output has the shape of its first input. */
void rc_infer_like_input(rc_call *call);

/* The dtype that the call computes in where the model says `dtype`; see `in_f64`. */
static inline rc_dtype rc_call_working_dtype(const rc_call *call, rc_dtype dtype)
{
    return call->in_f64 && rc_dtype_is_float(dtype) ? RC_F64 : dtype;
}

/* NULL if the input is omitted or past the end. */
static inline const rc_fact *rc_call_input_at(const rc_call *call, size_t index)
{
    return index < call->input_count ? call->inputs[index] : NULL;
}

/* Whether the node has that output. */
static inline bool rc_call_wants(const rc_call *call, size_t output)
{
    return rc_node_output(call->node, output) != NULL;
}

#endif
