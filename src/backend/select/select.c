#include "backend/select/select.h"

#include "backend/lower/unlowered.h"

bool rc_is_instruction(const rc_chip *chip, const rc_node *node)
{
    /* A runtime has its own kernels for the operators of its domain. */
    return node->op && (!node->op->domain || (!chip->runs_onnx && rc_as_declared(node->op) &&
                                              strcmp(node->op->domain, chip->domain) == 0));
}

static void report_unlowered(rc_rewriter *rewriter, bool host_fallback)
{
    rc_nodes left = {0};
    RC_EACH_NODE (node, rewriter->model->graph)
        if (!rc_is_instruction(rewriter->settings.chip, node) && !rc_node_is(node, RC_OP_Constant))
            RC_PUSH(rewriter->arena, &left, node);
    rc_report_unlowered(rewriter->arena, rewriter, &left, host_fallback);
}

rc_partitions rc_select(rc_rewriter *rewriter, bool host_fallback)
{
    rc_model *model = rewriter->model;
    const rc_chip *chip = rewriter->settings.chip;
    rc_partitions partitions = {0};
    rewriter->settings.stop_after = UINT64_MAX; /* it is for the optimizations */
    if (!chip->runs_onnx)
        rc_keep_control_flow_on_host(rewriter->arena, model->graph);
    rc_rewrite_to_primitives(rewriter);
    if (!chip->runs_onnx)
        report_unlowered(rewriter, host_fallback);

    rc_nodes all = rc_graph_all_nodes(rewriter->arena, model->graph);
    for (size_t i = 0; i < all.count; i++)
        all.items[i]->stays_on_host = false;
    rc_write_meanings_as_functions(rewriter);
    if (!chip->runs_onnx)
        partitions = rc_partition_graph(model->arena, chip, model->graph);
    return partitions;
}
