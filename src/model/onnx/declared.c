#include "model/onnx/declared.h"

#include "model/onnx/source.h"

rc_fact rc_onnx_declared_output(rc_arena *arena, const rc_graph *graph, size_t index)
{
    if (!graph->wire || index >= graph->wire->outputs.count)
        return RC_NO_FACT;
    const Rc__TensorType *type = rc_declared_tensor(
        rc_unpack(arena, &graph->model->wire->decoder, &rc__value_info__descriptor,
                  graph->wire->outputs.items[index].span));
    if (!type || !type->shape)
        return RC_NO_FACT;
    rc_dim *dims = RC_NEW_ARRAY(arena, rc_dim, type->shape->n_dim);
    for (size_t i = 0; i < type->shape->n_dim; i++) {
        const Rc__Dimension *dim = type->shape->dim[i];
        bool is_fixed = dim->value_case == RC__DIMENSION__VALUE_DIM_VALUE && dim->dim_value >= 0;
        dims[i] = is_fixed ? rc_dim_of(dim->dim_value) : RC_DIM_UNKNOWN;
    }
    return (rc_fact){rc_dtype_of_number(type->elem_type), (int)type->shape->n_dim, .dims = dims};
}

void rc_onnx_drop_outputs(rc_graph *graph, size_t first, const bool *is_needed)
{
    if (!graph->wire || graph->wire->outputs.count != graph->results->input_count)
        return;
    rc_ports *ports = &graph->wire->outputs;
    size_t kept = first;
    for (size_t i = first; i < ports->count; i++)
        if (is_needed[i - first])
            ports->items[kept++] = ports->items[i];
    ports->count = kept;
    graph->wire->has_lost_outputs = true;
}
