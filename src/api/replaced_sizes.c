/* Finding the node that depends on a size which --shape replaces. Two copies of the model are
 * inferred, one at the old sizes and one at the new, and compared node by node. */
#include "api/history.h"
#include "api/ports.h"
#include "api/sizes.h"
#include "model/ops/infer.h"

static rc_model *copy_with(const rc_model *model, const rc_options *options)
{
    rc_model *copy = rc_history_copy(model, "--shape that replaces a size");
    rc_edit_ports(copy, options);
    rc_set_input_sizes(copy, options);
    return copy;
}

/* Inference cannot refute a symbol, so a freed size is tried at a number. Doubling keeps it a
 * multiple of whatever the old one was. */
static void double_freed_sizes(const rc_model *old, rc_model *new)
{
    for (size_t i = 0; i < old->graph->inputs.count; i++) {
        const rc_fact *stated = &old->graph->inputs.items[i]->fact;
        rc_fact *fact = &new->graph->inputs.items[i]->fact;
        if (stated->rank <= 0)
            continue;
        rc_dim *dims = RC_COPY(new->arena, rc_dim, fact->dims, (size_t)fact->rank);
        for (int axis = 0; axis < stated->rank; axis++)
            if (rc_dim_is_constant(stated->dims[axis]) && !rc_dim_is_constant(dims[axis]))
                dims[axis] = rc_dim_mul(new->symbols, stated->dims[axis], rc_dim_of(2));
        fact->dims = dims;
    }
}

/* A Reshape to [1, -1] runs at any batch size, but no longer keeps the batch apart. */
static bool keeps_old_size(const rc_node *old, const rc_node *new)
{
    if (!(rc_node_is(old, RC_OP_Reshape) || rc_node_is(old, RC_OP_Resize)) || !old->outputs[0])
        return false;
    const rc_fact *old_in = &rc_node_input(old, 0)->fact, *old_out = &old->outputs[0]->fact;
    const rc_fact *in = &rc_node_input(new, 0)->fact, *out = &new->outputs[0]->fact;
    for (int axis = 0; axis < old_in->rank && axis < old_out->rank && axis < in->rank &&
                       axis < out->rank && rc_dim_same(old_in->dims[axis], old_out->dims[axis]);
         axis++) {
        int64_t size = old_in->dims[axis].constant;
        if (rc_dim_is(old_in->dims[axis], size) && rc_dim_is(out->dims[axis], size) &&
            rc_dim_is_constant(in->dims[axis]) && !rc_dim_is(in->dims[axis], size))
            return true;
    }
    return false;
}

void rc_check_replaced_sizes(const rc_model *model, const rc_options *options)
{
    rc_arena *scratch = model->context->call;
    rc_options unshaped = *options;
    unshaped.shapes.count = unshaped.dims.count = 0;
    rc_model *old = copy_with(model, &unshaped), *new = copy_with(model, options);
    double_freed_sizes(old, new);
    rc_infer_graph(rc_arena_new(scratch), old->graph);
    rc_infer_graph(rc_arena_new(scratch), new->graph);

    for (const rc_node *before = old->graph->first, *node = new->graph->first; node;
         before = before->next, node = node->next) {
        bool fails = node == new->graph->invalid_node && !old->graph->invalid_node;
        if (fails || keeps_old_size(before, node))
            rc_fail(model->context, RC_ERROR_ARGUMENT,
                    "--shape replaces a size that %s has built in; export the model with that "
                    "size dynamic",
                    rc_node_describe(scratch, node));
    }
}
