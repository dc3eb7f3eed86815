/* Operands of matrix products, windows, normalizations and the like. */
#include "checker/search/operands.h"

static int64_t spatial_rank(const rc_operand_query *q)
{
    return q->x.rank > 2 ? q->x.rank - 2 : 1;
}

/* ---- Products ---- */

enum { GEMM_OF_ANY_RANK = 29 };

/* The axis of the left factor that is summed over. */
static int inner_axis(const rc_operand_query *q, rc_case_shape left)
{
    return left.rank - 1 - (left.rank > 1 && rc_sibling_int(q, "transA", 0, 0));
}

static rc_case_shape left_factor(const rc_operand_query *q)
{
    const rc_tensor *right = rc_sibling(q, "B");
    bool is_matrix = q->op == RC_OP_Gemm && q->gen->opset < GEMM_OF_ANY_RANK;
    rc_case_shape shape = q->x;
    if (right || !shape.rank || (is_matrix && shape.rank != 2) || rc_one_in(q->random, 4))
        shape =
            rc_draw_shape(q->gen, is_matrix || rc_one_in(q->random, 2) ? 2 : 1, is_matrix ? 2 : 4);
    if (right)
        shape.dims[inner_axis(q, shape)] = rc_length_along(
            rc_shape_of(right), right->rank < 2 || rc_sibling_int(q, "transB", 0, 0) ? -1 : -2);
    return shape;
}

static rc_case_shape right_factor(const rc_operand_query *q)
{
    int64_t inner = rc_length_along(q->x, inner_axis(q, q->x));
    int64_t outer = q->wanted && q->wanted->shape.rank && rc_one_in(q->random, 2)
                        ? rc_length_along(q->wanted->shape, -1)
                        : rc_draw_size(q->gen);
    rc_case_shape matrix = {2, {inner, outer}};
    if (rc_sibling_int(q, "transB", 0, 0))
        return (rc_case_shape){2, {outer, inner}};
    if (q->op == RC_OP_Gemm || rc_one_in(q->random, 2))
        return matrix;
    if (rc_one_in(q->random, 4))
        return (rc_case_shape){1, {inner}};
    rc_case_shape batch = rc_draw_alike(q, rc_shape_splice(q->x, q->x.rank - 2, 2, NULL, 0));
    return rc_shape_splice(matrix, 0, 0, batch.dims, batch.rank);
}

static rc_case_shape gemm_bias(const rc_operand_query *q)
{
    const rc_tensor *right = rc_sibling(q, "B");
    int64_t columns =
        right ? rc_length_along(rc_shape_of(right), !rc_sibling_int(q, "transB", 0, 0)) : 1;
    rc_case_shape rows = rc_shape_splice(q->x, inner_axis(q, q->x), 1, NULL, 0);
    return rc_draw_alike(q, rc_shape_splice(rows, rows.rank, 0, &columns, 1));
}

/* The next input's letters are those after as many commas as there are inputs so far. */
static rc_case_shape einsum_input(const rc_operand_query *q)
{
    const rc_tensor *tensor = rc_sibling(q, "equation");
    if (!tensor || tensor->dtype != RC_STRING || !tensor->count)
        return q->x;
    rc_str equation;
    rc_tensor_read(q->arena, tensor, 0, 1, &equation);
    int64_t sizes[128] = {0};
    const rc_link *link = q->node->links.items, *end = link + q->node->links.count;
    rc_case_shape shape = {0};
    for (size_t i = 0; i <= equation.length; i++) {
        while (link < end && link->operand != q->operand)
            link++;
        int letter = i < equation.length ? equation.bytes[i] & 127 : '-';
        if (letter == '-' || (letter == ',' && link == end))
            break;
        if (letter == ',') {
            shape.rank = 0;
            link++;
        } else if (letter >= 'A' && shape.rank < RC_CASE_MAX_RANK) {
            if (link < end && link->value->fact.tensor)
                sizes[letter] = rc_length_along(rc_shape_of(link->value->fact.tensor), shape.rank);
            if (!sizes[letter] || (link == end && rc_one_in(q->random, 12)))
                sizes[letter] = rc_draw_size(q->gen);
            shape.dims[shape.rank++] = sizes[letter];
        }
    }
    return shape;
}

/* ---- Windows ---- */

static rc_case_shape image(const rc_operand_query *q)
{
    int64_t rank = rc_sibling_count(q, "pads", 0) / 2;
    rank = 2 + rc_sibling_count(q, "kernel_shape", rc_sibling_count(q, "strides", rank));
    if (rank == 2 || rank > RC_CASE_MAX_RANK)
        rank = q->x.rank > 2 ? q->x.rank : rc_between(q->random, 3, 4);
    rc_case_shape shape = q->x;
    if (shape.rank != rank || rc_sibling(q, "W")) {
        shape = rc_draw_shape(q->gen, (int)rank, (int)rank);
        shape.dims[0] = rc_between(q->random, 1, 2);
        shape.dims[rank - 1] += rc_between(q->random, 0, 2);
    }
    const rc_tensor *weights = rc_sibling(q, "W");
    if (weights)
        shape.dims[1] = rc_length_along(rc_shape_of(weights), q->op != RC_OP_ConvTranspose);
    return shape;
}

static const rc_tensor *groups(const rc_operand_query *q)
{
    return rc_int_operand(q, rc_draw_divisor(q, rc_length_along(q->x, 1)));
}

static rc_case_shape filters(const rc_operand_query *q)
{
    int64_t groups = rc_sibling_int(q, "group", 0, 1), channels = rc_length_along(q->x, 1);
    int64_t each = rc_between(q->random, 1, 3);
    if (groups < 1 || groups > RC_CASE_MAX_ELEMENTS || q->x.rank < 3)
        return q->x;
    rc_case_shape shape = q->x;
    shape.dims[0] = q->op == RC_OP_ConvTranspose ? channels : each * groups;
    shape.dims[1] = q->op == RC_OP_ConvTranspose ? each : channels / groups;
    for (int i = 2; i < shape.rank; i++)
        shape.dims[i] =
            rc_sibling_int(q, "kernel_shape", i - 2,
                           rc_between(q->random, 1, shape.dims[i] < 3 ? shape.dims[i] : 3));
    return shape;
}

static rc_case_shape filter_bias(const rc_operand_query *q)
{
    const rc_tensor *weights = rc_sibling(q, q->op == RC_OP_QLinearConv ? "w" : "W");
    rc_case_shape shape = weights ? rc_shape_of(weights) : q->x;
    int64_t groups = rc_sibling_int(q, "group", 0, 1) % RC_CASE_MAX_ELEMENTS;
    return (rc_case_shape){1,
                           {q->op == RC_OP_ConvTranspose ? rc_length_along(shape, 1) * groups
                                                         : rc_length_along(shape, 0)}};
}

static const rc_tensor *per_spatial_axis(const rc_operand_query *q, int64_t times, int64_t low,
                                         int64_t high)
{
    int64_t numbers[2 * RC_CASE_MAX_RANK], count = times * spatial_rank(q);
    bool is_plain = rc_one_in(q->random, 4);
    for (int64_t i = 0; i < count; i++)
        numbers[i] = is_plain || rc_one_in(q->random, 3) ? low : rc_between(q->random, low, high);
    return rc_ints_operand(q, numbers, count);
}

static const rc_tensor *kernel(const rc_operand_query *q)
{
    const rc_tensor *weights = rc_sibling(q, "W");
    if (weights && weights->rank > 2)
        return rc_ints_operand(q, weights->dims + 2, weights->rank - 2);
    if (q->x.rank > 2 && rc_one_in(q->random, 6))
        return rc_ints_operand(q, q->x.dims + 2, q->x.rank - 2);
    return per_spatial_axis(q, 1, 1, 3);
}

static const rc_tensor *strides(const rc_operand_query *q)
{
    return per_spatial_axis(q, 1, 1, rc_between(q->random, 2, 3));
}

static const rc_tensor *window_pads(const rc_operand_query *q)
{
    const rc_tensor *mode = rc_sibling(q, "auto_pad");
    if (mode && mode->dtype == RC_STRING && !rc_str_is(*(const rc_str *)mode->bytes, "NOTSET"))
        return NULL;
    return per_spatial_axis(q, 2, 0, rc_between(q->random, 1, 2));
}

static const rc_tensor *output_padding(const rc_operand_query *q)
{
    return per_spatial_axis(q, 1, 0, 1);
}

/* ---- Resize ---- */

static const rc_tensor *scales(const rc_operand_query *q)
{
    static const double factors[] = {1, 1, 1, 2, 2, 3, 0.5, 1.5, 1.125};
    double numbers[2 * RC_CASE_MAX_RANK];
    int64_t count = rc_sibling_count(q, "axes", q->x.rank);
    for (int64_t i = 0; i < count; i++)
        numbers[i] = i + 2 < count ? 1 : RC_PICK(q->random, factors);
    return rc_sibling(q, "sizes") ? NULL
                                  : rc_tensor_from_reals(q->arena, q->dtype, 1, &count, numbers);
}

static const rc_tensor *sizes(const rc_operand_query *q)
{
    int64_t numbers[2 * RC_CASE_MAX_RANK], count = rc_sibling_count(q, "axes", q->x.rank);
    for (int64_t i = 0; i < count; i++) {
        int64_t size = rc_length_along(q->x, rc_sibling_int(q, "axes", i, i));
        numbers[i] =
            i + 2 < count || rc_one_in(q->random, 2) ? size : rc_between(q->random, 1, 2 * size);
    }
    return rc_sibling(q, "scales") ? NULL : rc_ints_operand(q, numbers, count);
}

static const rc_tensor *region(const rc_operand_query *q)
{
    double numbers[4 * RC_CASE_MAX_RANK];
    int64_t half = rc_sibling_count(q, "axes", q->x.rank);
    for (int64_t i = 0; i < 2 * half; i++)
        numbers[i] = (i >= half) + (rc_one_in(q->random, 4) ? (i < half ? 0.25 : -0.25) : 0);
    return rc_tensor_from_reals(q->arena, q->dtype, 1, &(int64_t){2 * half}, numbers);
}

static const rc_tensor *interpolation(const rc_operand_query *q)
{
    bool has_cubic = q->gen->opset >= 11;
    return rc_word_operand(q, has_cubic ? "nearest linear cubic" : "nearest linear");
}

/* ---- Normalizations and the rest ---- */

static rc_case_shape per_channel(const rc_operand_query *q)
{
    bool is_by_group = q->op == RC_OP_GroupNormalization && q->gen->opset < 21;
    return (rc_case_shape){
        1, {is_by_group ? rc_sibling_int(q, "num_groups", 0, 1) : rc_length_along(q->x, 1)}};
}

static const rc_tensor *variances(const rc_operand_query *q)
{
    return rc_draw_tensor(q->arena, q->random, RC_POSITIVE, q->dtype, 1, per_channel(q).dims);
}

static rc_case_shape normalized_axes(const rc_operand_query *q)
{
    int64_t axis = rc_sibling_int(q, "axis", 0, -1) % RC_CASE_MAX_RANK;
    rc_case_shape shape =
        rc_shape_splice(q->x, 0, (int)(axis < 0 ? axis + q->x.rank : axis), NULL, 0);
    return rc_one_in(q->random, 4) ? rc_draw_alike(q, shape) : shape;
}

static const rc_tensor *epsilon(const rc_operand_query *q)
{
    return rc_real_operand(q, RC_PICK(q->random, ((double[]){1e-5, 1e-3, 0.25, 1})));
}

static const rc_tensor *ratio(const rc_operand_query *q)
{
    return rc_real_operand(q, RC_PICK(q->random, ((double[]){0, 0.25, 0.5, 0.75})));
}

static const rc_tensor *flag(const rc_operand_query *q)
{
    return rc_int_operand(q, rc_one_in(q->random, 2));
}

static const rc_tensor *stash_type(const rc_operand_query *q)
{
    return rc_int_operand(q, RC_F32);
}

static const rc_tensor *left_out(const rc_operand_query *q)
{
    (void)q;
    return NULL;
}

static rc_case_shape quantization_shape(const rc_operand_query *q)
{
    const rc_tensor *scale = rc_sibling(q, q->op == RC_OP_QuantizeLinear ? "y_scale" : "x_scale");
    if (scale || !rc_sibling(q, "axis"))
        return scale ? rc_shape_of(scale) : (rc_case_shape){0};
    return (rc_case_shape){1, {rc_length_along(q->x, rc_sibling_int(q, "axis", 0, 1))}};
}

static const rc_tensor *quantization_scale(const rc_operand_query *q)
{
    rc_case_shape shape = quantization_shape(q);
    return rc_draw_tensor(q->arena, q->random, RC_POSITIVE, q->dtype, shape.rank, shape.dims);
}

static rc_case_shape heads(const rc_operand_query *q)
{
    const rc_tensor *keys = rc_sibling(q, "K");
    rc_case_shape shape = keys ? rc_shape_of(keys) : q->x;
    if (shape.rank != 4)
        return rc_draw_shape(q->gen, 4, 4);
    if (q->operand && rc_one_in(q->random, 2))
        shape.dims[keys ? 3 : 2] = rc_draw_size(q->gen);
    return shape;
}

static rc_case_shape attention_mask(const rc_operand_query *q)
{
    const rc_tensor *keys = rc_sibling(q, "K");
    int64_t length = keys ? rc_length_along(rc_shape_of(keys), -2) : 1;
    rc_case_shape shape = rc_shape_splice(q->x, q->x.rank - 1, 1, &length, 1);
    return rc_shape_splice(shape, 0, (int)rc_between(q->random, 0, 2), NULL, 0);
}

static rc_case_shape paired_heads(const rc_operand_query *q)
{
    rc_case_shape shape = q->x.rank == 4 ? q->x : rc_draw_shape(q->gen, 4, 4);
    shape.dims[3] += shape.dims[3] % 2;
    return shape;
}

static rc_case_shape angles(const rc_operand_query *q)
{
    const int64_t dims[] = {rc_length_along(q->x, 0), rc_length_along(q->x, -2),
                            rc_length_along(q->x, -1) / 2};
    return rc_shape_of_dims(dims, RC_COUNT(dims));
}

#define PRODUCTS "MatMul Gemm MatMulInteger QLinearMatMul"
#define CONVOLUTIONS "Conv ConvTranspose ConvInteger QLinearConv"
#define POOLS "AveragePool MaxPool LpPool GlobalAveragePool GlobalMaxPool GlobalLpPool"
#define CHANNEL_NORMS "BatchNormalization InstanceNormalization GroupNormalization"

const rc_operand_entry rc_numeric_operands[] = {
    {PRODUCTS, "A a", .shape = left_factor},
    {PRODUCTS, "B b", .shape = right_factor},
    {"Gemm", "C", .shape = gemm_bias},
    {"Einsum", "Inputs", .shape = einsum_input},
    {"Einsum", "equation",
     .words = "ab->ba ab->a a->a ab,bc->ac ab,cb->ac ab,ab->ab a,a-> abc,acd->abd"},
    {CONVOLUTIONS " " POOLS " InstanceNormalization LRN Resize Upsample", "X x input",
     .shape = image},
    {CONVOLUTIONS, "W w", .shape = filters},
    {CONVOLUTIONS, "B", .shape = filter_bias},
    {NULL, "group num_groups", .contents = groups},
    {NULL, "kernel_shape", .contents = kernel},
    {NULL, "strides dilations", .contents = strides},
    {NULL, "pads", .contents = window_pads},
    {NULL, "output_padding", .contents = output_padding},
    {NULL, "auto_pad", .words = "NOTSET NOTSET VALID SAME_UPPER SAME_LOWER"},
    {"Resize Upsample", "scales", .contents = scales},
    {"Resize", "sizes", .contents = sizes},
    {"Resize", "roi", .contents = region},
    {"Resize Upsample", "mode", .contents = interpolation},
    {"Resize", "coordinate_transformation_mode",
     .words = "half_pixel asymmetric align_corners pytorch_half_pixel "
              "tf_crop_and_resize half_pixel_symmetric tf_half_pixel_for_nn"},
    {"Resize", "nearest_mode", .words = "round_prefer_floor round_prefer_ceil floor ceil"},
    {CHANNEL_NORMS, "scale B bias input_mean", .shape = per_channel},
    {CHANNEL_NORMS, "input_var", .contents = variances},
    {"LayerNormalization RMSNormalization", "Scale scale B", .shape = normalized_axes},
    {NULL, "epsilon", .contents = epsilon},
    {NULL, "stash_type softmax_precision", .contents = stash_type},
    {"Dropout", "ratio", .contents = ratio},
    {"Dropout", "training_mode", .contents = flag},
    {NULL, "x_scale y_scale w_scale a_scale b_scale", .contents = quantization_scale},
    {NULL, "x_zero_point y_zero_point w_zero_point a_zero_point b_zero_point",
     .shape = quantization_shape},
    {"Attention", "Q K V", .shape = heads},
    {"Attention", "attn_mask", .shape = attention_mask},
    {"Attention", "past_key past_value nonpad_kv_seqlen q_num_heads kv_num_heads",
     .contents = left_out},
    {"RotaryEmbedding", "X", .shape = paired_heads},
    {"RotaryEmbedding", "cos_cache sin_cache", .shape = angles},
    {"RotaryEmbedding", "position_ids num_heads rotary_embedding_dim", .contents = left_out},
    {NULL, "approximate", .words = "none tanh"},
    {"BitShift", "direction", .words = "LEFT RIGHT"},
    {0},
};
