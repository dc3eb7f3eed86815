/* Operands of the operators that move elements. Most are drawn to change nothing, or to seem not
 * to, since those are what rules look for. */
#include "checker/search/operands.h"

enum { LONGEST_LIST = 2 * RC_CASE_MAX_RANK };

/* ---- The data ---- */

static rc_case_shape of_rank(const rc_operand_query *q, int64_t rank)
{
    return q->x.rank == rank || rank > RC_CASE_MAX_RANK
               ? q->x
               : rc_draw_shape(q->gen, (int)rank, (int)rank);
}

static rc_case_shape with_axes(const rc_operand_query *q)
{
    return q->x.rank ? q->x : rc_draw_shape(q->gen, 1, 4);
}

static rc_case_shape with_two_axes(const rc_operand_query *q)
{
    return q->x.rank >= 2 ? q->x : rc_draw_shape(q->gen, 2, 4);
}

static rc_case_shape permuted_data(const rc_operand_query *q)
{
    return of_rank(q, rc_sibling_count(q, "perm", rc_sibling_count(q, "repeats", q->x.rank)));
}

static rc_case_shape padded_data(const rc_operand_query *q)
{
    return rc_sibling(q, "pads") && !rc_sibling(q, "axes")
               ? of_rank(q, rc_sibling_count(q, "pads", 0) / 2)
               : with_axes(q);
}

static rc_case_shape reshaped_data(const rc_operand_query *q)
{
    rc_case_shape shape = {.rank = (int)rc_sibling_count(q, "shape", -1)};
    if (shape.rank < 0 || shape.rank > RC_CASE_MAX_RANK || rc_one_in(q->random, 4))
        return q->x;
    for (int i = 0; i < shape.rank; i++) {
        int64_t size = rc_sibling_int(q, "shape", i, 0);
        shape.dims[i] = size > 0 ? size : rc_draw_size(q->gen);
    }
    if (rc_one_in(q->random, 2) && shape.rank >= 2 && rc_shape_count(shape) <= RC_CASE_MAX_ELEMENTS)
        return rc_shape_splice(shape, shape.rank - 2, 2,
                               &(int64_t){rc_length_along(shape, -1) * rc_length_along(shape, -2)},
                               1);
    return shape;
}

static rc_case_shape squeezable(const rc_operand_query *q)
{
    rc_case_shape shape = q->x;
    for (int64_t i = rc_sibling_count(q, "axes", rc_between(q->random, 1, 2)), j = 0; j < i; j++) {
        int64_t axis = rc_sibling_int(q, "axes", j, rc_between(q->random, 0, shape.rank));
        if (axis >= -shape.rank - 1 && axis <= shape.rank)
            shape = rc_shape_splice(shape, (int)(axis < 0 ? axis + shape.rank + 1 : axis), 0,
                                    &(int64_t){1}, 1);
    }
    return shape;
}

static rc_case_shape blocks(const rc_operand_query *q)
{
    rc_case_shape shape = {4, {0}};
    for (int i = 0; i < shape.rank; i++)
        shape.dims[i] = rc_between(q->random, 1, 2) *
                        (q->op == RC_OP_DepthToSpace ? (i == 1 ? 4 : 1) : (i > 1 ? 2 : 1));
    return shape;
}

static rc_case_shape joined(const rc_operand_query *q)
{
    rc_case_shape shape = with_axes(q);
    int64_t axis = rc_sibling_int(q, "axis", 0, shape.rank);
    if (axis >= -shape.rank && axis < shape.rank && rc_one_in(q->random, 2))
        shape.dims[axis < 0 ? axis + shape.rank : axis] =
            rc_one_in(q->random, 6) ? 0 : rc_draw_size(q->gen);
    return shape;
}

static rc_case_shape same(const rc_operand_query *q)
{
    return q->x;
}

static rc_case_shape scalar(const rc_operand_query *q)
{
    (void)q;
    return (rc_case_shape){0};
}

/* ---- Shapes ---- */

static const rc_tensor *permutation(const rc_operand_query *q)
{
    int rank = q->x.rank;
    int64_t *perm = rc_permutation(q->arena, q->random, (size_t)rank);
    size_t style = rc_below(q->random, 6);
    if (style < 3 && rank >= 2) {
        int64_t a = style == 1 ? rank - 1 : perm[0], b = style == 1 ? rank - 2
                                                         : style    ? perm[1]
                                                                    : a;
        for (int i = 0; i < rank; i++)
            perm[i] = i == a ? b : i == b ? a : i;
    }
    return rc_ints_operand(q, perm, rank);
}

/* Keeps some leading and trailing dimensions, and factors the product of the others in another way.
 */
static rc_case_shape regrouped(const rc_operand_query *q)
{
    int first = (int)rc_between(q->random, 0, q->x.rank);
    first *= rc_one_in(q->random, 2);
    int count = q->x.rank - first - (first < q->x.rank && rc_one_in(q->random, 3));
    int64_t left = rc_shape_count(rc_shape_of_dims(q->x.dims + first, count));
    rc_case_shape middle = {.rank = (int)rc_between(q->random, left != 1, 3)};
    for (int i = 0; i < middle.rank; i++) {
        middle.dims[i] = i == middle.rank - 1 ? left
                         : left               ? rc_draw_divisor(q, left)
                                              : rc_draw_size(q->gen);
        left /= left ? middle.dims[i] : 1;
    }
    return rc_shape_splice(q->x, first, count, middle.dims, middle.rank);
}

static const rc_tensor *new_shape(const rc_operand_query *q)
{
    rc_case_shape shape = rc_one_in(q->random, 5) ? q->x : regrouped(q);
    if (q->wanted && rc_shape_count(q->wanted->shape) == rc_shape_count(q->x) &&
        rc_one_in(q->random, 2))
        shape = q->wanted->shape;
    bool copies =
        q->op == RC_OP_Reshape && !rc_sibling_int(q, "allowzero", 0, 0) && rc_one_in(q->random, 2);
    for (int i = 0; copies && i < shape.rank && i < q->x.rank; i++)
        if (shape.dims[i] == q->x.dims[i] && !rc_one_in(q->random, 3))
            shape.dims[i] = 0;
    if (q->op == RC_OP_Reshape && shape.rank && rc_one_in(q->random, 3))
        shape.dims[rc_below(q->random, (size_t)shape.rank)] = -1;
    return rc_ints_operand(q, shape.dims, shape.rank);
}

static const rc_tensor *wider_shape(const rc_operand_query *q)
{
    rc_case_shape shape = q->x;
    for (int i = 0; i < shape.rank; i++)
        if (shape.dims[i] == 1 && rc_one_in(q->random, 2))
            shape.dims[i] = rc_draw_size(q->gen);
    shape = rc_draw_alike(q, shape);
    return rc_ints_operand(q, shape.dims, shape.rank);
}

static const rc_tensor *repeats(const rc_operand_query *q)
{
    rc_case_shape shape = q->x;
    for (int i = 0; i < shape.rank; i++)
        shape.dims[i] =
            rc_one_in(q->random, 3) ? rc_between(q->random, !q->gen->allows_empty, 3) : 1;
    return rc_ints_operand(q, shape.dims, shape.rank);
}

static const rc_tensor *shape_bound(const rc_operand_query *q)
{
    return rc_int_operand(q, rc_between(q->random, -q->x.rank - 1, q->x.rank + 1));
}

static const rc_tensor *one_value(const rc_operand_query *q)
{
    return rc_draw_tensor(q->arena, q->random, RC_ANY_DISTRIBUTION, q->dtype, 1, &(int64_t){1});
}

/* ---- Pad, Slice and Split ---- */

static const rc_tensor *pads(const rc_operand_query *q)
{
    enum { NONE, SHIFT, SIGNED, GROWING, SPATIAL, SPATIAL_AGAIN, STYLES };
    size_t style = rc_below(q->random, STYLES);
    int64_t count = rc_sibling_count(q, "axes", q->x.rank), numbers[2 * LONGEST_LIST] = {0};
    int64_t low = style == SIGNED || style == SHIFT || rc_one_in(q->random, 8) ? -1 : 0;
    for (int64_t i = style >= SPATIAL && count > 2 ? 2 : 0; i < count && style != NONE; i++) {
        if (rc_one_in(q->random, 3))
            continue;
        numbers[i] = rc_between(q->random, low, style == SHIFT ? 1 : 2);
        numbers[count + i] = style == SHIFT ? -numbers[i] : rc_between(q->random, low, 2);
    }
    return rc_ints_operand(q, numbers, 2 * count);
}

static const rc_tensor *pad_mode(const rc_operand_query *q)
{
    bool has_wrap = q->gen->opset >= 19;
    return rc_word_operand(q, has_wrap ? "constant edge reflect wrap" : "constant edge reflect");
}

static int64_t slice_number(const rc_operand_query *q, int64_t i)
{
    enum { STARTS = 1, ENDS };
    rc_random *random = q->random;
    int64_t n = rc_length_along(q->x, rc_sibling_int(q, "axes", i, i));
    int64_t start = rc_sibling_int(q, "starts", i, 0), end = rc_sibling_int(q, "ends", i, n);
    int64_t any = rc_between(random, -n - 1, n + 1), stride = rc_sibling_int(q, "steps", i, 0);
    if (q->operand == STARTS)
        return RC_PICK(random, ((int64_t[]){0, 0, 0, 1, -1, -1, any, any, any, INT32_MAX}));
    bool is_backwards = stride ? stride < 0 : (start == -1 || start >= n) && rc_one_in(random, 2);
    int64_t far = q->dtype == RC_I64 ? INT64_MAX : INT32_MAX;
    if (q->operand == ENDS)
        return rc_one_in(random, 2) ? any
               : is_backwards       ? (rc_one_in(random, 2) ? -n - 1 : -far)
                                    : (rc_one_in(random, 2) ? n : far);
    is_backwards = (start < 0 ? start + n : start) > (end < 0 ? end + n : end);
    int64_t length = RC_PICK(random, ((int64_t[]){1, 1, 1, 2, 3}));
    return is_backwards != rc_one_in(random, 8) ? -length : length;
}

static const rc_tensor *slice_list(const rc_operand_query *q)
{
    int64_t count = rc_one_in(q->random, 2) ? 1 : rc_between(q->random, 1, q->x.rank);
    const char *const others[] = {"axes", "starts", "ends", "steps"};
    for (size_t i = 0; i < RC_COUNT(others); i++)
        count = rc_sibling_count(q, others[i], count);
    int64_t numbers[LONGEST_LIST];
    for (int64_t i = 0; i < count; i++)
        numbers[i] = slice_number(q, i);
    return rc_ints_operand(q, numbers, count);
}

static const rc_tensor *split_sizes(const rc_operand_query *q)
{
    int64_t left = rc_length_along(q->x, rc_sibling_int(q, "axis", 0, 0));
    if (q->op == RC_OP_SplitToSequence && rc_one_in(q->random, 2))
        return rc_int_operand(q, rc_between(q->random, 1, left));
    int64_t sizes[3], count = rc_between(q->random, 1, RC_COUNT(sizes));
    for (int64_t i = 0; i < count; i++) {
        int64_t low = left > 0 && !rc_one_in(q->random, 8);
        sizes[i] = i == count - 1 ? left : rc_between(q->random, low, left - low);
        left -= sizes[i];
    }
    return rc_ints_operand(q, sizes, count);
}

static const rc_tensor *part_count(const rc_operand_query *q)
{
    return rc_sibling(q, "split") ? NULL : rc_int_operand(q, rc_between(q->random, 1, 3));
}

/* ---- Indices ---- */

/* Draws indices into the axes from `axis` on, `depth` at a time. */
static const rc_tensor *indices_in(const rc_operand_query *q, rc_case_shape shape, int64_t axis,
                                   int64_t depth)
{
    int64_t count = rc_shape_count(shape);
    if (count > RC_CASE_MAX_ELEMENTS)
        return NULL;
    int64_t *numbers = RC_NEW_ARRAY(q->arena, int64_t, (size_t)count + 1);
    bool counts_up = rc_one_in(q->random, 3), has_negatives = rc_one_in(q->random, 3);
    for (int64_t i = 0; i < count; i++) {
        int64_t n = rc_length_along(q->x, axis + i % depth);
        numbers[i] =
            counts_up && n ? i / depth % n : rc_between(q->random, has_negatives ? -n : 0, n - 1);
    }
    return rc_tensor_from_ints(q->arena, q->dtype, shape.rank, shape.dims, numbers);
}

static const rc_tensor *gather_indices(const rc_operand_query *q)
{
    int64_t axis = rc_sibling_int(q, "axis", 0, 0);
    rc_case_shape whole = {1, {rc_length_along(q->x, axis)}};
    rc_case_shape shape = rc_one_in(q->random, 3)
                              ? whole
                              : rc_draw_shape(q->gen, 0, (int)rc_between(q->random, 0, 2));
    return indices_in(q, shape, axis, 1);
}

static const rc_tensor *element_indices(const rc_operand_query *q)
{
    rc_case_shape shape = q->x;
    for (int i = 0; i < shape.rank; i++)
        shape.dims[i] -= shape.dims[i] > 1 && rc_one_in(q->random, 4);
    return indices_in(q, shape, rc_sibling_int(q, "axis", 0, 0), 1);
}

static const rc_tensor *nd_indices(const rc_operand_query *q)
{
    int64_t batch = rc_sibling_int(q, "batch_dims", 0, 0);
    int64_t depth = rc_one_in(q->random, 2) ? 1 : rc_between(q->random, 1, q->x.rank - batch);
    int64_t count =
        batch || rc_one_in(q->random, 2) ? rc_length_along(q->x, 0) : rc_between(q->random, 1, 2);
    return indices_in(q, (rc_case_shape){2, {count, depth}}, batch, depth);
}

static rc_case_shape updates(const rc_operand_query *q)
{
    const rc_tensor *indices = rc_sibling(q, "indices");
    if (!indices || q->op != RC_OP_ScatterND)
        return indices ? rc_shape_of(indices) : q->x;
    int64_t depth = rc_length_along(rc_shape_of(indices), -1);
    return rc_shape_splice(q->x, 0, (int)depth, indices->dims,
                           indices->rank ? indices->rank - 1 : 0);
}

static const rc_tensor *scatter_reduction(const rc_operand_query *q)
{
    bool has_more = q->gen->opset >= 18;
    return rc_word_operand(q, has_more ? "none add mul max min" : "none add mul");
}

static const rc_tensor *small_integer(const rc_operand_query *q)
{
    return rc_int_operand(q, rc_between(q->random, -2, 2));
}

static const rc_tensor *small_count(const rc_operand_query *q)
{
    return rc_int_operand(
        q, rc_between(q->random, 1, q->op == RC_OP_OneHot ? 4 : 2 + (q->op == RC_OP_LRN)));
}

static const rc_tensor *top_count(const rc_operand_query *q)
{
    int64_t count =
        rc_between(q->random, 1, rc_length_along(q->x, rc_sibling_int(q, "axis", 0, -1)));
    return rc_ints_operand(q, &count, 1);
}

static rc_case_shape pair(const rc_operand_query *q)
{
    (void)q;
    return (rc_case_shape){1, {2}};
}

static rc_case_shape along_axis(const rc_operand_query *q)
{
    return (rc_case_shape){1, {rc_length_along(q->x, rc_sibling_int(q, "axis", 0, 0))}};
}

const rc_operand_entry rc_layout_operands[] = {
    {"Transpose Tile", "data input", .shape = permuted_data},
    {"Transpose", "perm", .contents = permutation},
    {"Tile", "repeats", .contents = repeats},
    {"Reshape", "data", .shape = reshaped_data},
    {"Reshape", "shape", .contents = new_shape},
    {NULL, "dims", .contents = new_shape, .is_for_declared_ops = true},
    {"Expand", "shape", .contents = wider_shape},
    {"Squeeze", "data", .shape = squeezable},
    {"Concat", "inputs", .shape = joined},
    {"SequenceConstruct SequenceInsert", "inputs tensor", .shape = same},
    {"Shape", "start end", .contents = shape_bound},
    {"ConstantOfShape", "value", .contents = one_value},
    {"Pad", "data", .shape = padded_data},
    {"Pad", "pads", .contents = pads},
    {"Pad", "mode", .contents = pad_mode},
    {"Pad Clip", "constant_value min max", .shape = scalar},
    {"Slice", "starts ends steps", .contents = slice_list},
    {NULL, "split", .contents = split_sizes},
    {"Split", "num_outputs", .contents = part_count},
    {"Gather", "indices", .contents = gather_indices},
    {"GatherElements Scatter ScatterElements", "indices", .contents = element_indices},
    {"GatherND ScatterND", "indices", .contents = nd_indices},
    {"Scatter ScatterElements ScatterND", "updates", .shape = updates},
    {"ScatterElements ScatterND", "reduction", .contents = scatter_reduction},
    {"Compress", "condition", .shape = along_axis},
    {"TopK", "K", .contents = top_count},
    {"OneHot", "values", .shape = pair},
    {NULL, "depth blocksize", .contents = small_count},
    {"LRN LpPool GlobalLpPool LpNormalization", "size p", .contents = small_count},
    {"Range", "start limit delta", .contents = small_integer},
    {"Trilu EyeLike SequenceAt SequenceErase SequenceInsert", "k position",
     .contents = small_integer},
    {"Trilu EyeLike Det BatchNormalization GroupNormalization", "input X", .shape = with_two_axes},
    {"DepthToSpace SpaceToDepth", "input", .shape = blocks},
    {"DepthToSpace SpaceToDepth", "mode", .words = "DCR CRD"},
    {"Slice Split SplitToSequence Gather GatherElements GatherND Scatter ScatterElements ScatterND "
     "TopK ArgMax ArgMin CumSum Softmax LogSoftmax Hardmax LayerNormalization RMSNormalization",
     "data input x X", .shape = with_axes},
    {0},
};
