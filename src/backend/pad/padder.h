/* The state of padding one node, and the graphs that several operators need. Private to pad/.
 *
 * Each operator has a function that makes it right on padded operands. The function either edits
 * the operands, after which the node stays, or builds `results` that take the node's place.
 * Positions are computed in f32, which is what the chips compare and divide. */
#ifndef RC_BACKEND_PAD_PADDER_H
#define RC_BACKEND_PAD_PADDER_H

#include "backend/pad/pad.h"
#include "model/ops/signature.h"

/* A tensor at its capacities, and what is known of its true part. */
typedef struct rc_padded {
    rc_value *value; /* NULL for an omitted operand */
    int rank;
    const rc_dim *dims, *elements;
    bool is_zeroed; /* all its padding is 0 */
} rc_padded;

typedef struct rc_padder {
    rc_arena *arena, *scratch;
    rc_graph *graph;
    rc_symbols *symbols;
    rc_padding *padding;
    rc_map markers; /* the values of padding->filled, by their operands and dims */

    rc_node *node;
    rc_padded *operands; /* parallel to the node's inputs */
    rc_padded out;       /* its first output, whose `is_zeroed` the function may set */
    rc_value **results;  /* parallel to its outputs */
} rc_padder;

/* A bit for each axis. */
typedef uint64_t rc_axes;

#define RC_ALL_AXES UINT64_MAX
#define RC_AXIS(axis) (UINT64_C(1) << (axis))
#define RC_AXES_FROM(axis) (RC_ALL_AXES << (axis))

typedef void rc_pad_function(rc_padder *p);

/* By rc_op_id. An operator is in at most one. */
extern rc_pad_function *const rc_computing_pads[RC_OP_COUNT],
    *const rc_moving_pads[RC_OP_COUNT], *const rc_indexing_pads[RC_OP_COUNT],
                                            *const rc_quantized_pads[RC_OP_COUNT];

/* ---- pad.c: reading the node, and what it demands of sizes ---- */

int64_t rc_capacity(const rc_padder *p, rc_dim dim);
const int64_t *rc_capacities(const rc_padder *p, const rc_padded *x);
/* Those of the axes whose sizes are not numbers. */
rc_axes rc_free_axes(const rc_padded *x, rc_axes axes);

/* These fail, naming a size that has to be fixed. */
_Noreturn void rc_refuse_size(const rc_padder *p, rc_dim dim);
_Noreturn void rc_refuse_node(const rc_padder *p);
void rc_require_fixed(const rc_padder *p, const rc_padded *x, rc_axes axes);
/* Has `run` refuse the sizes at which `size` is not `wanted`. */
void rc_require_size(rc_padder *p, rc_dim size, rc_dim wanted, bool may_be_one);

typedef struct rc_dim_list {
    const rc_dim *items;
    size_t count;
} rc_dim_list;

/* The node's integers of that name, whether they are an input or an attribute. Empty if they are
 * absent. Fails unless they follow from the sizes. */
rc_dim_list rc_operand_dims(const rc_padder *p, const char *name);
/* The first of them, which must be a number. */
int64_t rc_operand_int(const rc_padder *p, const char *name, int64_t fallback);
/* The operand "axis", as an axis of the first input. */
int rc_operand_axis(const rc_padder *p, int fallback);
/* Whether the string attribute is absent or has that value. */
bool rc_has_mode(const rc_padder *p, const char *name, const char *value);

/* ---- build.c ---- */

/* A new node of the newest opset, before the current one. `attribute` may be NULL. */
rc_value *rc_pad_build(rc_padder *p, rc_op_id op, const char *attribute, int64_t number,
                       rc_value *const *inputs, size_t count);

#define RC_NODE_WITH(p, op, attribute, number, ...)                             \
    rc_pad_build(p, RC_OP_##op, attribute, number, (rc_value *[]){__VA_ARGS__}, \
                 sizeof((rc_value *[]){__VA_ARGS__}) / sizeof(rc_value *))
#define RC_NODE(p, op, ...) RC_NODE_WITH(p, op, NULL, 0, __VA_ARGS__)

/* The current node again, with these inputs. Returns its first output. */
rc_value *rc_pad_rebuild(rc_padder *p, rc_value *const *inputs, size_t count);

rc_value *rc_pad_number(rc_padder *p, rc_dtype dtype, double number);
rc_value *rc_pad_list(rc_padder *p, const int64_t *numbers, int count);
/* The numbers from 0 to `length` - 1, along one axis of a tensor of that rank. */
rc_value *rc_pad_iota(rc_padder *p, rc_dtype dtype, int64_t length, int axis, int rank);
/* A list of sizes at run time, and one size as an f32. */
rc_value *rc_pad_sizes(rc_padder *p, rc_dtype dtype, const rc_dim *dims, size_t count);
rc_value *rc_pad_size(rc_padder *p, rc_dim dim);
rc_value *rc_pad_cast(rc_padder *p, rc_value *x, rc_dtype dtype);
rc_value *rc_pad_reshape(rc_padder *p, rc_value *x, const int64_t *dims, int rank);

/* x's elements at those positions along the axis. Positions outside it are clamped. */
rc_value *rc_pad_take(rc_padder *p, rc_value *x, int axis, rc_value *positions);
/* `length` elements from `start` on. Any beyond the axis are 0. */
rc_value *rc_pad_window(rc_padder *p, rc_value *x, int axis, int64_t start, int64_t length);
/* `length` elements along the axis, where those past the true ones repeat the last of them. */
rc_value *rc_repeat_last(rc_padder *p, const rc_padded *x, int axis, int64_t length);
/* Whether each position is a true one along the axes, of which one must be free. */
rc_value *rc_true_positions(rc_padder *p, const rc_padded *x, rc_axes axes);

/* Sets the padding along the axes to the number. */
void rc_fill_padding(rc_padder *p, rc_padded *x, rc_axes axes, double number);
/* Gives the axis the capacity of a size that it has to equal. */
void rc_match_size(rc_padder *p, rc_padded *x, int axis, rc_dim size);
/* Makes x broadcast to a shape at its capacities as it does at its true sizes. The last
 * `skipped` axes of both take no part. */
void rc_match_broadcast(rc_padder *p, rc_padded *x, const rc_padded *to, int skipped);

#endif
