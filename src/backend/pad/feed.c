/* Pads inputs and crops outputs, so that --verify can evaluate a padded graph. */
#include "backend/pad/pad.h"
#include "model/tensor/derive.h"

static int64_t *evaluate(rc_arena *arena, const rc_padding *padding, const rc_tensor *const *inputs,
                         const rc_dim *dims, int64_t count)
{
    int64_t *numbers = RC_NEW_ARRAY(arena, int64_t, (size_t)count);
    for (int64_t i = 0; i < count; i++) {
        rc_dim dim = dims[i];
        for (size_t k = 0; k < padding->sizes.count; k++) {
            const rc_bounded_size *size = &padding->sizes.items[k];
            if (inputs[size->input])
                dim = rc_dim_substitute(padding->graph->model->symbols, dim, size->symbol,
                                        rc_dim_of(inputs[size->input]->dims[size->axis]));
        }
        numbers[i] = dim.constant;
    }
    return numbers;
}

static const rc_tensor *pad_with_zeros(rc_arena *arena, const rc_tensor *x, const rc_fact *held)
{
    for (int axis = 0; x && axis < held->rank; axis++) {
        int64_t *dims = RC_COPY(arena, int64_t, x->dims, (size_t)x->rank);
        dims[axis] = held->dims[axis].constant - x->dims[axis];
        if (!rc_dim_is_constant(held->dims[axis]) || dims[axis] <= 0)
            continue;
        void *zeros;
        const rc_tensor *parts[] = {x, rc_tensor_new(arena, x->dtype, x->rank, dims, &zeros)};
        x = rc_tensor_concat(arena, parts, 2, axis);
    }
    return x;
}

static void require_within_bounds(rc_arena *arena, const rc_padding *padding,
                                  const rc_tensor *const *inputs)
{
    const rc_model *model = padding->graph->model;
    for (size_t i = 0; i < padding->sizes.count; i++) {
        const rc_bounded_size *size = &padding->sizes.items[i];
        rc_range bounds = rc_dim_range(model->symbols, size->symbol);
        int64_t given = inputs[size->input] ? inputs[size->input]->dims[size->axis] : bounds.low;
        if (given < bounds.low || given > bounds.high)
            rc_fail(model->context, RC_ERROR_ARGUMENT,
                    "cannot verify with '%s' at %jd, which is outside its bounds",
                    rc_printable(arena, size->name), (intmax_t)given);
    }
}

const rc_tensor **rc_pad_inputs(rc_arena *arena, const rc_padding *padding,
                                const rc_tensor *const *inputs)
{
    const rc_graph *graph = padding->graph;
    require_within_bounds(arena, padding, inputs);
    const rc_tensor **padded = RC_NEW_ARRAY(arena, const rc_tensor *, graph->inputs.count);
    for (size_t i = 0; i < padding->own_input_count; i++)
        padded[i] = pad_with_zeros(arena, inputs[i], &graph->inputs.items[i]->fact);
    for (size_t i = padding->own_input_count; i < graph->inputs.count; i++) {
        const rc_fact *fact = &padding->inputs.items[i];
        padded[i] = rc_tensor_from_ints(
            arena, fact->dtype, fact->rank, rc_fact_shape(arena, fact),
            evaluate(arena, padding, inputs, fact->elements, rc_fact_count(fact)));
    }
    return padded;
}

void rc_crop_outputs(rc_arena *arena, const rc_padding *padding, const rc_tensor *const *inputs,
                     rc_fact *outputs)
{
    for (size_t i = 0; i < padding->outputs.count; i++) {
        const rc_fact *fact = &padding->outputs.items[i];
        const rc_tensor *held = outputs[i].tensor;
        if (!held || !rc_is_padded(padding->graph->model->symbols, fact))
            continue;
        const int64_t *dims = evaluate(arena, padding, inputs, fact->dims, fact->rank);
        const int64_t *strides = rc_strides_of(arena, held->rank, held->dims);
        outputs[i] =
            rc_fact_of_tensor(arena, rc_tensor_view(arena, held, held->rank, dims, strides, 0));
    }
}
