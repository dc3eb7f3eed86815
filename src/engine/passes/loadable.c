/* A runtime infers the shapes in every subgraph as it loads a model, and refuses the whole model if
 * one is wrong. Rewrites and fixed sizes let it infer more, so a fault that it could not see in the
 * original has to be removed or hidden again, whichever passes were chosen. */
#include "engine/passes/hide.h"
#include "engine/passes/inline.h"
#include "engine/passes/passes.h"
#include "model/ops/control.h"
#include "model/ops/infer.h"

enum { FIRST_OPSET_WHERE_BRANCHES_MAY_DIFFER = 11 };

/* A function's subgraph may fail for one call alone, so it can be removed only once inlined. */
static void inline_if_subgraph_fails(rc_rewriter *rewriter, rc_arena *arena)
{
    rc_model *model = rewriter->model;
    rc_nodes nodes = rc_graph_all_nodes(arena, model->graph);
    for (size_t i = 0; i < nodes.count; i++) {
        rc_arena_clear(rewriter->scratch);
        if (!rc_calls_failing_subgraph(rewriter->scratch, nodes.items[i]))
            continue;
        rc_log(model->context, RC_LOG_NOTE,
               "the local functions are inlined, because %s calls one with a part that cannot run",
               rc_node_describe(arena, nodes.items[i]));
        rc_inline_functions(model, false);
        rc_model_sort(model);
        rc_infer_graph(rewriter->scratch, model->graph);
        return;
    }
}

static bool has_failing_subgraph(const rc_node *node)
{
    const rc_graph *subgraph;
    for (size_t i = 0; (subgraph = rc_node_subgraph(node, i)); i++)
        if (subgraph->invalid_node)
            return true;
    return false;
}

static void hide_differing_shapes(const rc_node *node)
{
    rc_graph *yes = rc_if_branch(node, true), *no = rc_if_branch(node, false);
    for (size_t i = 0; yes && no && i < node->output_count; i++) {
        if (rc_facts_conflict(yes->model->symbols, &rc_node_input(yes->results, i)->fact,
                              &rc_node_input(no->results, i)->fact)) {
            rc_hide_input(yes->results, i);
            rc_hide_input(no->results, i);
        }
    }
}

void rc_keep_loadable(rc_rewriter *rewriter)
{
    if (!rc_may_have_subgraphs(rewriter->model))
        return;
    rc_arena *arena = rc_arena_new(rewriter->arena);
    if (rewriter->model->functions.count && rc_may_rewrite(rewriter))
        inline_if_subgraph_fails(rewriter, arena);
    rc_nodes nodes = rc_graph_all_nodes(arena, rewriter->model->graph);
    for (size_t i = 0; i < nodes.count; i++) {
        rc_node *node = nodes.items[i];
        if (!node->has_subgraphs || !node->op || !node->is_linked || node->stays_on_host ||
            rc_graph_is_foreign(node->graph))
            continue;
        rc_infer(rewriter->scratch, node);
        if (has_failing_subgraph(node) && rc_may_rewrite(rewriter))
            rc_resolve_control_flow(rewriter, node);
        if (node->is_linked && rc_node_is(node, RC_OP_If) &&
            rewriter->build_opset < FIRST_OPSET_WHERE_BRANCHES_MAY_DIFFER)
            hide_differing_shapes(node);
        rc_arena_clear(rewriter->scratch);
    }
    rc_arena_free(arena);
}
