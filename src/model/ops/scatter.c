/* Operators that write updates into a copy of a tensor. */
#include <math.h>

#include "model/ops/move.h"

/* Run i of `updates`, `length` elements long, goes to data's elements from offsets[i] on. */
typedef struct scattering {
    const rc_tensor *data, *updates;
    const int64_t *offsets;
    int64_t length;
} scattering;

static int64_t target_of(const scattering *scatter, int64_t update)
{
    return scatter->offsets[update / scatter->length] + update % scatter->length;
}

static void overwrite(rc_call *call, const scattering *scatter)
{
    int64_t count = scatter->data->count;
    int64_t *sources = RC_NEW_ARRAY(call->arena, int64_t, count);
    for (int64_t i = 0; i < count; i++)
        sources[i] = i;
    for (int64_t i = 0; i < scatter->updates->count; i++) {
        int64_t *source = &sources[target_of(scatter, i)];
        /* Which of two writes to one place wins is not defined. In ONNX Runtime the later does. */
        if (!rc_require(call, *source < count || call->leniency))
            return;
        *source = count + i;
    }
    const rc_tensor *both = rc_tensor_append(call->arena, scatter->data, scatter->updates);
    rc_call_return_reshaped(call, rc_tensor_pick(call->arena, both, sources, count, 1));
}

typedef enum reduction { NONE, ADD, MUL, MAX, MIN, MEAN } reduction;

static const rc_tensor *reduce_reals(rc_arena *arena, const scattering *scatter, reduction kind)
{
    const rc_tensor *data = scatter->data;
    double *result = rc_tensor_reals(arena, data);
    const double *updates = rc_tensor_reals(arena, scatter->updates);
    for (int64_t i = 0; i < scatter->updates->count; i++) {
        double *to = &result[target_of(scatter, i)], a = *to, b = updates[i];
        /* Runtimes disagree on whether a NaN wins. */
        if (kind >= MAX && (isnan(a) || isnan(b)))
            return NULL;
        const double results[] = {a + b, a * b, a < b ? b : a, b < a ? b : a};
        *to = rc_dtype_round(data->dtype, results[kind - ADD]);
    }
    return rc_tensor_from_reals(arena, data->dtype, data->rank, data->dims, result);
}

static const rc_tensor *reduce_ints(rc_arena *arena, const scattering *scatter, reduction kind)
{
    const rc_tensor *data = scatter->data;
    int64_t *result = rc_tensor_ints(arena, data);
    const int64_t *updates = rc_tensor_ints(arena, scatter->updates);
    for (int64_t i = 0; i < scatter->updates->count; i++) {
        int64_t *to = &result[target_of(scatter, i)];
        uint64_t a = (uint64_t)*to, b = (uint64_t)updates[i];
        bool is_less = data->dtype == RC_U64 ? a < b : *to < updates[i];
        const uint64_t results[] = {data->dtype == RC_BOOL ? a | b : a + b, a * b, is_less ? b : a,
                                    is_less ? a : b};
        *to = (int64_t)results[kind - ADD];
    }
    return rc_tensor_from_ints(arena, data->dtype, data->rank, data->dims, result);
}

static void apply_updates(rc_call *call, const scattering *scatter)
{
    static const char *const names[] = {"none", "add", "mul", "max", "min", "mean"};
    reduction kind = (reduction)rc_call_choice(call, "reduction", names, RC_COUNT(names));
    rc_dtype dtype = scatter->data->dtype;
    if (kind == NONE)
        overwrite(call, scatter);
    else if (kind == MEAN) /* it came with opset 29, and no runtime has it to compare with */
        rc_unsupported(call);
    else if (!call->is_on_indices && rc_dtype_is_arithmetic(dtype))
        call->outputs[0].tensor = rc_dtype_is_float(dtype)
                                      ? reduce_reals(call->arena, scatter, kind)
                                      : reduce_ints(call->arena, scatter, kind);
}

/* Whether `count` dims of each, from the given axes on, are equal. */
static bool dims_match(const rc_tensor *a, int a_axis, const rc_tensor *b, int b_axis, int count)
{
    return count <= 0 || memcmp(a->dims + a_axis, b->dims + b_axis, count * sizeof *a->dims) == 0;
}

static void evaluate_scatter_elements(rc_call *call)
{
    const rc_tensor *data = call->inputs[0]->tensor, *indices = call->inputs[1]->tensor;
    const rc_tensor *updates = call->inputs[2]->tensor;
    const int64_t *offsets = rc_element_offsets(call, data, indices);
    if (offsets && rc_require(call, updates->rank == indices->rank &&
                                        dims_match(updates, 0, indices, 0, indices->rank)))
        apply_updates(call, &(scattering){data, updates, offsets, 1});
}

static void evaluate_scatter_nd(rc_call *call)
{
    const rc_tensor *data = call->inputs[0]->tensor, *indices = call->inputs[1]->tensor;
    const rc_tensor *updates = call->inputs[2]->tensor;
    int outer = indices->rank - 1;
    if (!rc_require(call, outer >= 0 && indices->dims[outer] <= data->rank))
        return;
    int depth = (int)indices->dims[outer], inner = data->rank - depth;
    if (!rc_require(call, updates->rank == outer + inner &&
                              dims_match(updates, 0, indices, 0, outer) &&
                              dims_match(updates, outer, data, depth, inner)))
        return;
    const int64_t *offsets = rc_slice_offsets(call, data, indices, 0);
    if (offsets)
        apply_updates(call,
                      &(scattering){data, updates, offsets, rc_axes_span(data, depth, data->rank)});
}

static void evaluate_tensor_scatter(rc_call *call)
{
    const rc_tensor *cache = call->inputs[0]->tensor, *update = call->inputs[1]->tensor;
    rc_int_list starts = rc_call_ints(call, "write_indices");
    int axis, rank = cache->rank;
    if (!rc_call_axis(call, rc_call_int(call, "axis", -2), rank, &axis) ||
        !rc_require(call, axis > 0 && update->rank == rank &&
                              dims_match(cache, 0, update, 0, axis) &&
                              dims_match(cache, axis + 1, update, axis + 1, rank - axis - 1) &&
                              update->dims[axis] <= cache->dims[axis] &&
                              (starts.is_absent || starts.count == cache->dims[0])))
        return;
    bool is_circular = rc_str_is(rc_call_string(call, "mode", "linear"), "circular");
    int64_t run = rc_axes_span(cache, axis + 1, rank), room = cache->dims[axis];
    int64_t count = update->count == 0 ? 0 : update->count / run, length = update->dims[axis];
    int64_t *offsets = RC_NEW_ARRAY(call->arena, int64_t, count);
    for (int64_t i = 0; i < count; i++) {
        int64_t start = starts.is_absent ? 0 : starts.numbers[i / (count / cache->dims[0])];
        if (!rc_require(call, start >= 0 && (is_circular || start <= room - length)))
            return;
        offsets[i] = (i / length * room + (start % room + i % length) % room) * run;
    }
    overwrite(call, &(scattering){cache, update, offsets, run});
}

static void infer_col2im(rc_call *call)
{
    const rc_fact *input = call->inputs[0];
    rc_int_list image = rc_call_ints(call, "image_shape"),
                block = rc_call_ints(call, "block_shape");
    if (image.count < 0)
        return;
    rc_dim *dims = rc_call_shape(call, 0, 2 + (int)image.count);
    memcpy(dims + 2, image.dims, image.count * sizeof *dims);
    if (input->rank == RC_NO_RANK || !rc_require(call, input->rank == 3))
        return;
    dims[0] = input->dims[0];
    if (block.dims && rc_require(call, block.count == image.count))
        dims[1] = rc_dim_floor_div(call->symbols, input->dims[1],
                                   rc_dim_product(call->symbols, block.dims, block.count));
}

/* How Col2Im's blocks lie along one axis of the image. */
typedef struct block_axis {
    int64_t size, block, stride, dilation, pad, places;
} block_axis;

/* NULL unless they account for just the input's rows and columns. */
static const block_axis *block_axes(rc_call *call, const int64_t *shape, int rank)
{
    rc_int_list blocks = rc_call_ints(call, "block_shape"), pads = rc_call_ints(call, "pads");
    rc_int_list strides = rc_call_ints(call, "strides"),
                dilations = rc_call_ints(call, "dilations");
    if ((!strides.is_absent && strides.count != rank) ||
        (!pads.is_absent && pads.count != 2 * rank) ||
        (!dilations.is_absent && dilations.count != rank))
        return NULL;
    block_axis *axes = RC_NEW_ARRAY(call->arena, block_axis, rank);
    double rows = (double)shape[1], columns = 1;
    for (int k = 0; k < rank; k++) {
        block_axis axis = {shape[2 + k],
                           blocks.numbers[k],
                           strides.is_absent ? 1 : strides.numbers[k],
                           dilations.is_absent ? 1 : dilations.numbers[k],
                           pads.is_absent ? 0 : pads.numbers[k],
                           0};
        int64_t after = pads.is_absent ? 0 : pads.numbers[rank + k];
        uint64_t all = axis.size | axis.block | axis.stride | axis.dilation | axis.pad | after;
        if (all > INT32_MAX || axis.block == 0 || axis.stride == 0 || axis.dilation == 0)
            return NULL;
        int64_t slack = axis.size + axis.pad + after - axis.dilation * (axis.block - 1) - 1;
        axis.places = slack < 0 ? 0 : slack / axis.stride + 1;
        rows *= (double)axis.block;
        columns *= (double)axis.places;
        axes[k] = axis;
    }
    const int64_t *input = call->inputs[0]->tensor->dims;
    return rows == (double)input[1] && columns == (double)input[2] ? axes : NULL;
}

static void evaluate_col2im(rc_call *call)
{
    const rc_tensor *input = call->inputs[0]->tensor;
    const int64_t *shape = rc_call_result_shape(call);
    int rank = call->outputs[0].rank - 2;
    const block_axis *axes = shape ? block_axes(call, shape, rank) : NULL;
    if (!rc_require(call, axes) || !rc_dtype_is_float(input->dtype))
        return;
    const double *columns = rc_tensor_reals(call->arena, input);
    double *image = RC_NEW_ARRAY(call->arena, double, rc_fact_count(&call->outputs[0]));
    for (int64_t i = 0; i < input->count; i++) {
        int64_t place = i % input->dims[2], row = i / input->dims[2], offset = 0, stride = 1;
        bool is_inside = true;
        for (int k = rank - 1; k >= 0; k--) {
            const block_axis *axis = &axes[k];
            int64_t at = place % axis->places * axis->stride + row % axis->block * axis->dilation;
            is_inside &= at >= axis->pad && at - axis->pad < axis->size;
            offset += is_inside ? (at - axis->pad) * stride : 0;
            stride *= axis->size;
            place /= axis->places;
            row /= axis->block;
        }
        if (is_inside)
            image[row * stride + offset] += columns[i];
    }
    call->outputs[0].tensor =
        rc_tensor_from_reals(call->arena, input->dtype, rank + 2, shape, image);
}

static rc_bound bound_scatter(const rc_node *node, const rc_bound *bounds)
{
    const rc_attribute *reduction = rc_node_attribute(node, "reduction");
    rc_str name =
        reduction && reduction->type == RC_ATTRIBUTE_STRING ? reduction->strings[0] : (rc_str){0};
    const rc_value *indices = rc_node_input(node, 1);
    int64_t count = indices ? rc_fact_count(&indices->fact) : -1;
    rc_bound bound = rc_bound_max(node, bounds);
    if (rc_str_is(name, "add") || rc_str_is(name, "mul"))
        bound.magnitude =
            rc_str_is(name, "add") && count >= 0 ? bound.magnitude * (double)(count + 1) : INFINITY;
    return bound;
}

const rc_family rc_scatter_family = {
    [RC_OP_Col2Im] = {infer_col2im, evaluate_col2im},
    [RC_OP_Scatter] = {rc_infer_like_input, evaluate_scatter_elements, 1, bound_scatter},
    [RC_OP_ScatterElements] = {rc_infer_like_input, evaluate_scatter_elements, 1, bound_scatter},
    [RC_OP_ScatterND] = {rc_infer_like_input, evaluate_scatter_nd, 1, bound_scatter},
    [RC_OP_TensorScatter] = {rc_infer_like_input, evaluate_tensor_scatter},
};
