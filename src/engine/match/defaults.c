/* What an absent operand reads as. ONNX gives many of these in prose alone. */
#include "engine/match/attempt.h"

static bool is(const char *name, const char *wanted)
{
    return strcmp(name, wanted) == 0;
}

static bool holds(rc_match *m, rc_term a, rc_relation relation, rc_term b)
{
    return rc_term_truth(m, rc_compare(m, a, relation, b)) == RC_TRUE;
}

static rc_term data_of(rc_match *m, const rc_site *site)
{
    return rc_read_operand(m, site, site->op->operands[0].name);
}

static rc_term range_to(rc_match *m, rc_term end)
{
    return rc_fn_range(m, end, rc_none(m), rc_none(m));
}

static rc_term every_axis(rc_match *m, const rc_site *site)
{
    return range_to(m, rc_rank(m, data_of(m, site)));
}

bool rc_op_is_reduction(const rc_op *op)
{
    return op->id >= RC_OP_ReduceL1 && op->id <= RC_OP_ReduceSumSquare;
}

static rc_term weight_shape(rc_match *m, const rc_site *site)
{
    return rc_shape(m, rc_read_operand(m, site, rc_op_operand(site->op, "W") < 0 ? "w" : "W"));
}

static rc_term spatial_rank(rc_match *m, const rc_site *site)
{
    rc_term count = rc_fn_len(m, rc_read_operand(m, site, "kernel_shape"));
    return count->kind == RC_TERM_INT ? count
                                      : rc_sub(m, rc_rank(m, data_of(m, site)), rc_int(m, 2));
}

static rc_term window_pads(rc_match *m, const rc_site *site)
{
    rc_term mode = rc_read_operand(m, site, "auto_pad");
    bool is_computed = holds(m, mode, RC_EQ, rc_string(m, "SAME_UPPER")) ||
                       holds(m, mode, RC_EQ, rc_string(m, "SAME_LOWER")) ||
                       rc_read_operand(m, site, "output_shape")->kind != RC_TERM_NONE;
    return is_computed ? rc_none(m)
                       : rc_fn_zeros(m, rc_mul(m, spatial_rank(m, site), rc_int(m, 2)));
}

static rc_term window_default(rc_match *m, const rc_site *site, const char *name)
{
    if (is(name, "strides") || is(name, "dilations"))
        return rc_fn_ones(m, spatial_rank(m, site));
    if (is(name, "output_padding"))
        return rc_fn_zeros(m, spatial_rank(m, site));
    if (is(name, "pads"))
        return window_pads(m, site);
    if (is(name, "kernel_shape"))
        return rc_slice(m, weight_shape(m, site), rc_int(m, 2), rc_none(m));
    if (!is(name, "B"))
        return NULL;
    if (site->op->id != RC_OP_ConvTranspose)
        return rc_fn_zeros(m, rc_item(m, weight_shape(m, site), 0));
    return rc_fn_zeros(
        m, rc_mul(m, rc_item(m, weight_shape(m, site), 1), rc_read_operand(m, site, "group")));
}

static rc_term unit_axes(rc_match *m, const rc_site *site)
{
    rc_term shape = rc_shape(m, data_of(m, site)), axis;
    rc_collector *axes = rc_collect(m, every_axis(m, site));
    while (rc_collect_next(m, axes, &axis))
        if (rc_collect_if(m, axes, rc_compare(m, rc_index(m, shape, axis), RC_EQ, rc_int(m, 1))))
            rc_collect_add(m, axes, axis);
    return rc_collected(m, axes);
}

static rc_term split_count(rc_match *m, const rc_site *site)
{
    if (site->node)
        return rc_int(m, site->node->output_count);
    rc_term sizes = rc_given_operand(m, site, rc_op_operand(site->op, "split"));
    return sizes ? rc_fn_len(m, sizes) : rc_int(m, 1);
}

/* Equal parts, of which the last may be shorter. */
static rc_term even_split(rc_match *m, const rc_site *site)
{
    rc_term length = rc_index(m, rc_shape(m, data_of(m, site)), rc_read_operand(m, site, "axis"));
    rc_term count = rc_read_operand(m, site, "num_outputs");
    rc_term part = rc_div(m, rc_fn_align(m, length, count), count);
    rc_term most = rc_mul(m, rc_fn_ones(m, rc_sub(m, count, rc_int(m, 1))), part);
    rc_term last = rc_sub(m, length, rc_fn_sum(m, most));
    return rc_join(m, (rc_term[]){most, rc_list(m, &last, 1)}, 2);
}

/* NULL if the schemas have the last word. */
static rc_term prose_default(rc_match *m, const rc_site *site, const char *name)
{
    if (rc_op_is_reduction(site->op) && is(name, "axes"))
        return rc_fn_where(m, rc_read_operand(m, site, "noop_with_empty_axes"), rc_list(m, NULL, 0),
                           every_axis(m, site));
    switch (site->op->id) {
    case RC_OP_AveragePool:
    case RC_OP_Conv:
    case RC_OP_ConvInteger:
    case RC_OP_ConvTranspose:
    case RC_OP_LpPool:
    case RC_OP_MaxPool:
    case RC_OP_QLinearConv:
        return window_default(m, site, name);
    case RC_OP_Clip: /* opset 6 gives the limits of f32, which is to say no bound */
        return rc_none(m);
    case RC_OP_ConstantOfShape:
        return rc_term_of_tensor(
            m, rc_tensor_from_reals(m->arena, RC_F32, 1, (int64_t[]){1}, (double[]){0}));
    case RC_OP_DFT:
        return is(name, "axis") && site->schema->since >= 20 ? rc_int(m, -2) : NULL;
    case RC_OP_Dropout:
        return is(name, "training_mode") ? rc_bool(m, false) : NULL;
    case RC_OP_Gemm:
        return is(name, "C") ? rc_int(m, 0) : NULL;
    case RC_OP_Pad:
        return is(name, "axes") ? every_axis(m, site) : NULL;
    case RC_OP_Slice: {
        if (!is(name, "axes") && !is(name, "steps"))
            return NULL;
        rc_term count = rc_fn_len(m, rc_read_operand(m, site, "starts"));
        return is(name, "axes") ? range_to(m, count) : rc_fn_ones(m, count);
    }
    case RC_OP_Split:
        return is(name, "split")         ? even_split(m, site)
               : is(name, "num_outputs") ? split_count(m, site)
                                         : NULL;
    case RC_OP_Squeeze:
        return is(name, "axes") ? unit_axes(m, site) : NULL;
    case RC_OP_Transpose:
        if (!is(name, "perm"))
            return NULL;
        return rc_fn_range(m, rc_sub(m, rc_rank(m, data_of(m, site)), rc_int(m, 1)), rc_int(m, -1),
                           rc_int(m, -1));
    case RC_OP_Trilu:
        return is(name, "k") ? rc_int(m, 0) : NULL;
    default:
        return NULL;
    }
}

static const rc_attribute *schema_default(const rc_schema *schema, int operand)
{
    const rc_attribute *attribute = schema->operands[operand].attribute;
    return attribute && attribute->count ? attribute : NULL;
}

rc_term rc_default_operand(rc_match *m, const rc_site *site, int operand)
{
    const rc_op *op = site->op;
    const rc_declared_op *declared = rc_as_declared(op);
    if (declared) {
        const rc_parameter *parameter = &declared->declaration->parameters[operand];
        return parameter->fallback ? parameter->fallback(m) : rc_none(m);
    }
    rc_term prose = prose_default(m, site, op->operands[operand].name);
    if (prose)
        return prose;

    /* A version that lacks the operand, or has made it an input, keeps to the others' default. */
    const rc_attribute *attribute = schema_default(site->schema, operand);
    bool is_borrowed = site->schema->operands[operand].spelling != RC_AS_ATTRIBUTE;
    for (int i = 0; is_borrowed && !attribute && i < op->schema_count; i++)
        attribute = schema_default(&op->schemas[i], operand);
    return attribute ? rc_term_of_attribute(m, attribute) : rc_none(m);
}

static bool has_later_outputs(const rc_node *node)
{
    for (size_t i = 1; node && i < node->output_count; i++)
        if (node->outputs[i])
            return true;
    return false;
}

rc_term rc_implied_operand(rc_match *m, const rc_site *site, int operand)
{
    const char *name = site->op->operands[operand].name;
    switch (site->op->id) {
    case RC_OP_BatchNormalization:
        return is(name, "training_mode") && has_later_outputs(site->node) ? rc_int(m, 1) : NULL;
    case RC_OP_Resize:
        return is(name, "coordinate_transformation_mode") ? rc_string(m, "asymmetric")
               : is(name, "nearest_mode")                 ? rc_string(m, "floor")
                                                          : NULL;
    case RC_OP_RoiAlign:
        return rc_string(m, "output_half_pixel");
    default:
        return NULL;
    }
}
