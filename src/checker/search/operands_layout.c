/* Advice for the operators that move elements. It leans towards operands that change nothing, or
 * only seem to, since those are what rules look for. */
#include "checker/search/operands.h"

enum { LONGEST_LIST = 2 * RC_SKETCH_RANK };

/* ---- The data ---- */

static rc_case_shape of_rank(const rc_question *q, int64_t rank)
{
    return q->x.rank == rank || rank > RC_SKETCH_RANK
               ? q->x
               : rc_draw_box(q->studio, (int)rank, (int)rank);
}

static rc_case_shape with_axes(const rc_question *q)
{
    return q->x.rank ? q->x : rc_draw_box(q->studio, 1, 4);
}

static rc_case_shape matrices(const rc_question *q)
{
    return q->x.rank >= 2 ? q->x : rc_draw_box(q->studio, 2, 4);
}

static rc_case_shape permuted_data(const rc_question *q)
{
    return of_rank(q, rc_sibling_count(q, "perm", rc_sibling_count(q, "repeats", q->x.rank)));
}

static rc_case_shape padded_data(const rc_question *q)
{
    return rc_sibling(q, "pads") && !rc_sibling(q, "axes")
               ? of_rank(q, rc_sibling_count(q, "pads", 0) / 2)
               : with_axes(q);
}

static rc_case_shape reshaped_data(const rc_question *q)
{
    rc_case_shape box = {.rank = (int)rc_sibling_count(q, "shape", -1)};
    if (box.rank < 0 || box.rank > RC_SKETCH_RANK || rc_one_in(q->random, 4))
        return q->x;
    for (int i = 0; i < box.rank; i++) {
        int64_t size = rc_sibling_int(q, "shape", i, 0);
        box.dims[i] = size > 0 ? size : rc_draw_size(q->studio);
    }
    if (rc_one_in(q->random, 2) && box.rank >= 2 && rc_box_count(box) <= RC_SKETCH_ELEMENTS)
        return rc_box_splice(box, box.rank - 2, 2,
                             &(int64_t){rc_length_along(box, -1) * rc_length_along(box, -2)}, 1);
    return box;
}

static rc_case_shape squeezable(const rc_question *q)
{
    rc_case_shape box = q->x;
    for (int64_t i = rc_sibling_count(q, "axes", rc_between(q->random, 1, 2)), j = 0; j < i; j++) {
        int64_t axis = rc_sibling_int(q, "axes", j, rc_between(q->random, 0, box.rank));
        if (axis >= -box.rank - 1 && axis <= box.rank)
            box = rc_box_splice(box, (int)(axis < 0 ? axis + box.rank + 1 : axis), 0, &(int64_t){1},
                                1);
    }
    return box;
}

static rc_case_shape blocks(const rc_question *q)
{
    rc_case_shape box = {4, {0}};
    for (int i = 0; i < box.rank; i++)
        box.dims[i] = rc_between(q->random, 1, 2) *
                      (q->op == RC_OP_DepthToSpace ? (i == 1 ? 4 : 1) : (i > 1 ? 2 : 1));
    return box;
}

static rc_case_shape joined(const rc_question *q)
{
    rc_case_shape box = with_axes(q);
    int64_t axis = rc_sibling_int(q, "axis", 0, box.rank);
    if (axis >= -box.rank && axis < box.rank && rc_one_in(q->random, 2))
        box.dims[axis < 0 ? axis + box.rank : axis] =
            rc_one_in(q->random, 6) ? 0 : rc_draw_size(q->studio);
    return box;
}

static rc_case_shape same(const rc_question *q)
{
    return q->x;
}

static rc_case_shape scalar(const rc_question *q)
{
    (void)q;
    return (rc_case_shape){0};
}

/* ---- Shapes ---- */

static const rc_tensor *permutation(const rc_question *q)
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
    return rc_answer_ints(q, perm, rank);
}

/* Keeps some leading and trailing dimensions, and deals the others out anew. */
static rc_case_shape regrouped(const rc_question *q)
{
    int first = (int)rc_between(q->random, 0, q->x.rank) * rc_one_in(q->random, 2);
    int count = q->x.rank - first - (first < q->x.rank && rc_one_in(q->random, 3));
    int64_t left = rc_box_count(rc_box_splice((rc_case_shape){0}, 0, 0, q->x.dims + first, count));
    rc_case_shape middle = {.rank = (int)rc_between(q->random, left != 1, 3)};
    for (int i = 0; i < middle.rank; i++) {
        middle.dims[i] = i == middle.rank - 1 ? left
                         : left               ? rc_draw_divisor(q, left)
                                              : rc_draw_size(q->studio);
        left /= left ? middle.dims[i] : 1;
    }
    return rc_box_splice(q->x, first, count, middle.dims, middle.rank);
}

static const rc_tensor *new_shape(const rc_question *q)
{
    rc_case_shape box = rc_one_in(q->random, 5) ? q->x : regrouped(q);
    if (q->wish && rc_box_count(q->wish->box) == rc_box_count(q->x) && rc_one_in(q->random, 2))
        box = q->wish->box;
    bool copies =
        q->op == RC_OP_Reshape && !rc_sibling_int(q, "allowzero", 0, 0) && rc_one_in(q->random, 2);
    for (int i = 0; copies && i < box.rank && i < q->x.rank; i++)
        if (box.dims[i] == q->x.dims[i] && !rc_one_in(q->random, 3))
            box.dims[i] = 0;
    if (q->op == RC_OP_Reshape && box.rank && rc_one_in(q->random, 3))
        box.dims[rc_below(q->random, (size_t)box.rank)] = -1;
    return rc_answer_ints(q, box.dims, box.rank);
}

static const rc_tensor *wider_shape(const rc_question *q)
{
    rc_case_shape box = q->x;
    for (int i = 0; i < box.rank; i++)
        if (box.dims[i] == 1 && rc_one_in(q->random, 2))
            box.dims[i] = rc_draw_size(q->studio);
    box = rc_draw_alike(q, box);
    return rc_answer_ints(q, box.dims, box.rank);
}

static const rc_tensor *repeats(const rc_question *q)
{
    rc_case_shape box = q->x;
    for (int i = 0; i < box.rank; i++)
        box.dims[i] =
            rc_one_in(q->random, 3) ? rc_between(q->random, !q->studio->allows_empty, 3) : 1;
    return rc_answer_ints(q, box.dims, box.rank);
}

static const rc_tensor *shape_bound(const rc_question *q)
{
    return rc_answer_int(q, rc_between(q->random, -q->x.rank - 1, q->x.rank + 1));
}

static const rc_tensor *one_value(const rc_question *q)
{
    return rc_draw_tensor(q->arena, q->random, RC_ANY_FLAVOR, q->dtype, 1, &(int64_t){1});
}

/* ---- Pad, Slice and Split ---- */

static const rc_tensor *pads(const rc_question *q)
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
    return rc_answer_ints(q, numbers, 2 * count);
}

static const rc_tensor *pad_mode(const rc_question *q)
{
    bool has_wrap = q->studio->bench->platform.opset >= 19;
    return rc_answer_word(q, has_wrap ? "constant edge reflect wrap" : "constant edge reflect");
}

static int64_t slice_number(const rc_question *q, int64_t i)
{
    enum { STARTS = 1, ENDS };
    rc_random *random = q->random;
    int64_t n = rc_length_along(q->x, rc_sibling_int(q, "axes", i, i));
    int64_t start = rc_sibling_int(q, "starts", i, 0), end = rc_sibling_int(q, "ends", i, n);
    int64_t any = rc_between(random, -n - 1, n + 1), step = rc_sibling_int(q, "steps", i, 0);
    if (q->operand == STARTS)
        return RC_PICK(random, ((int64_t[]){0, 0, 0, 1, -1, -1, any, any, any, INT32_MAX}));
    bool is_backwards = step ? step < 0 : (start == -1 || start >= n) && rc_one_in(random, 2);
    int64_t far = q->dtype == RC_I64 ? INT64_MAX : INT32_MAX;
    if (q->operand == ENDS)
        return rc_one_in(random, 2) ? any
               : is_backwards       ? (rc_one_in(random, 2) ? -n - 1 : -far)
                                    : (rc_one_in(random, 2) ? n : far);
    is_backwards = (start < 0 ? start + n : start) > (end < 0 ? end + n : end);
    return RC_PICK(random, ((int64_t[]){1, 1, 1, 2, 3})) *
           (is_backwards != rc_one_in(random, 8) ? -1 : 1);
}

static const rc_tensor *slice_list(const rc_question *q)
{
    int64_t count = rc_one_in(q->random, 2) ? 1 : rc_between(q->random, 1, q->x.rank);
    const char *const others[] = {"axes", "starts", "ends", "steps"};
    for (size_t i = 0; i < RC_COUNT(others); i++)
        count = rc_sibling_count(q, others[i], count);
    int64_t numbers[LONGEST_LIST];
    for (int64_t i = 0; i < count; i++)
        numbers[i] = slice_number(q, i);
    return rc_answer_ints(q, numbers, count);
}

static const rc_tensor *split_sizes(const rc_question *q)
{
    int64_t left = rc_length_along(q->x, rc_sibling_int(q, "axis", 0, 0));
    if (q->op == RC_OP_SplitToSequence && rc_one_in(q->random, 2))
        return rc_answer_int(q, rc_between(q->random, 1, left));
    int64_t sizes[3], count = rc_between(q->random, 1, RC_COUNT(sizes));
    for (int64_t i = 0; i < count; i++) {
        int64_t low = left > 0 && !rc_one_in(q->random, 8);
        sizes[i] = i == count - 1 ? left : rc_between(q->random, low, left - low);
        left -= sizes[i];
    }
    return rc_answer_ints(q, sizes, count);
}

static const rc_tensor *part_count(const rc_question *q)
{
    return rc_sibling(q, "split") ? NULL : rc_answer_int(q, rc_between(q->random, 1, 3));
}

/* ---- Indices ---- */

/* They index the axes from `axis` on, `depth` at a time. */
static const rc_tensor *indices_in(const rc_question *q, rc_case_shape box, int64_t axis,
                                   int64_t depth)
{
    int64_t count = rc_box_count(box);
    if (count > RC_SKETCH_ELEMENTS)
        return NULL;
    int64_t *numbers = RC_NEW_ARRAY(q->arena, int64_t, (size_t)count + 1);
    bool counts_up = rc_one_in(q->random, 3), has_negatives = rc_one_in(q->random, 3);
    for (int64_t i = 0; i < count; i++) {
        int64_t n = rc_length_along(q->x, axis + i % depth);
        numbers[i] =
            counts_up && n ? i / depth % n : rc_between(q->random, has_negatives ? -n : 0, n - 1);
    }
    return rc_tensor_from_ints(q->arena, q->dtype, box.rank, box.dims, numbers);
}

static const rc_tensor *gather_indices(const rc_question *q)
{
    int64_t axis = rc_sibling_int(q, "axis", 0, 0);
    rc_case_shape whole = {1, {rc_length_along(q->x, axis)}};
    rc_case_shape box = rc_one_in(q->random, 3)
                            ? whole
                            : rc_draw_box(q->studio, 0, (int)rc_between(q->random, 0, 2));
    return indices_in(q, box, axis, 1);
}

static const rc_tensor *element_indices(const rc_question *q)
{
    rc_case_shape box = q->x;
    for (int i = 0; i < box.rank; i++)
        box.dims[i] -= box.dims[i] > 1 && rc_one_in(q->random, 4);
    return indices_in(q, box, rc_sibling_int(q, "axis", 0, 0), 1);
}

static const rc_tensor *nd_indices(const rc_question *q)
{
    int64_t batch = rc_sibling_int(q, "batch_dims", 0, 0);
    int64_t depth = rc_one_in(q->random, 2) ? 1 : rc_between(q->random, 1, q->x.rank - batch);
    int64_t count =
        batch || rc_one_in(q->random, 2) ? rc_length_along(q->x, 0) : rc_between(q->random, 1, 2);
    return indices_in(q, (rc_case_shape){2, {count, depth}}, batch, depth);
}

static rc_case_shape updates(const rc_question *q)
{
    const rc_tensor *indices = rc_sibling(q, "indices");
    if (!indices || q->op != RC_OP_ScatterND)
        return indices ? rc_box_of(indices) : q->x;
    int64_t depth = rc_length_along(rc_box_of(indices), -1);
    return rc_box_splice(q->x, 0, (int)depth, indices->dims, indices->rank ? indices->rank - 1 : 0);
}

static const rc_tensor *scatter_reduction(const rc_question *q)
{
    bool has_more = q->studio->bench->platform.opset >= 18;
    return rc_answer_word(q, has_more ? "none add mul max min" : "none add mul");
}

static const rc_tensor *small_integer(const rc_question *q)
{
    return rc_answer_int(q, rc_between(q->random, -2, 2));
}

static const rc_tensor *small_count(const rc_question *q)
{
    return rc_answer_int(q, rc_between(q->random, 1, q->op == RC_OP_OneHot ? 4 : 2));
}

static const rc_tensor *top_count(const rc_question *q)
{
    int64_t count =
        rc_between(q->random, 1, rc_length_along(q->x, rc_sibling_int(q, "axis", 0, -1)));
    return rc_answer_ints(q, &count, 1);
}

static rc_case_shape pair(const rc_question *q)
{
    (void)q;
    return (rc_case_shape){1, {2}};
}

static rc_case_shape along_axis(const rc_question *q)
{
    return (rc_case_shape){1, {rc_length_along(q->x, rc_sibling_int(q, "axis", 0, 0))}};
}

static const rc_tensor *block_mode(const rc_question *q)
{
    return rc_answer_word(q, "DCR CRD");
}

const rc_advice rc_layout_advice[] = {
    {"Transpose Tile", "data input", .shape = permuted_data},
    {"Transpose", "perm", .contents = permutation},
    {"Tile", "repeats", .contents = repeats},
    {"Reshape", "data", .shape = reshaped_data},
    {"Reshape", "shape", .contents = new_shape},
    {NULL, "dims", .contents = new_shape},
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
    {"Range", "start limit delta", .contents = small_integer},
    {"Trilu EyeLike SequenceAt SequenceErase SequenceInsert", "k position",
     .contents = small_integer},
    {"Trilu EyeLike Det", "input X", .shape = matrices},
    {"DepthToSpace SpaceToDepth", "input", .shape = blocks},
    {"DepthToSpace SpaceToDepth", "mode", .contents = block_mode},
    {"Slice Split SplitToSequence Gather GatherElements GatherND Scatter ScatterElements ScatterND "
     "TopK ArgMax ArgMin CumSum Softmax LogSoftmax Hardmax LayerNormalization RMSNormalization",
     "data input x X", .shape = with_axes},
    {0},
};
