/* What happens to the whole model before the first rule is tried. */
#include "engine/match/match.h"
#include "engine/passes/passes.h"

enum { BASE_BUDGET = 10000 };

/* A foreign subgraph reads outer values by name, so those have to stay as they are. */
static void keep_outer_inputs(const rc_node *node)
{
    for (size_t i = 0; i < node->input_count; i++) {
        rc_value *input = node->inputs[i].value;
        if (input && !rc_graph_is_foreign(input->graph))
            input->is_kept = true;
    }
}

/* Also lists the nodes as rc_graph_all_nodes would, which saves a walk. */
static void mark_values(rc_rewriter *rewriter, const rc_graph *graph, bool is_foreign,
                        rc_arena *arena, rc_nodes *nodes)
{
    RC_EACH_NODE (node, graph) {
        if (is_foreign)
            keep_outer_inputs(node);
        if (!rc_node_is(node, RC_OP_Constant)) {
            rc_mark_rounded_inputs(rewriter->scratch, node);
            rc_arena_clear(rewriter->scratch);
        }
        RC_EACH_SUBGRAPH (subgraph, node)
            mark_values(rewriter, subgraph, is_foreign || !node->op, arena, nodes);
        RC_PUSH(arena, nodes, node);
    }
    if (is_foreign)
        keep_outer_inputs(graph->results);
}

/* Returns the size of the nodes, as a number of edges. */
static uint64_t remove_unused(rc_rewriter *rewriter, rc_nodes nodes)
{
    uint64_t size = 0;
    for (size_t i = nodes.count; i-- > 0;) {
        rc_node *node = nodes.items[i];
        size += 1 + node->input_count;
        if (rc_graph_is_foreign(node->graph))
            continue;
        if (rc_engine_pass_runs(rewriter, RC_PASS_DEAD_NODES) && rc_may_rewrite(rewriter) &&
            rc_node_is_dead(node)) {
            rc_record_on_node(rewriter, RC_PASS_DEAD_NODES, node);
            rc_remove_if_dead(rewriter, node);
        }
        if (node->is_linked && node->op)
            RC_EACH_SUBGRAPH (subgraph, node)
                rc_sweep_constants(rewriter, subgraph);
    }
    return size;
}

void rc_begin_run(rc_rewriter *rewriter, rc_stage stage)
{
    rc_enter_stage(rewriter, stage);
    rc_arena *arena = rc_arena_new(rewriter->arena);
    rc_nodes nodes = {0};
    nodes.items =
        rc_reserve(arena, NULL, &nodes.capacity, rewriter->model->node_count, sizeof(rc_node *));
    mark_values(rewriter, rewriter->model->graph, false, arena, &nodes);
    uint64_t size = remove_unused(rewriter, nodes);
    rc_arena_free(arena);
    rc_sweep_constants(rewriter, rewriter->model->graph);
    rewriter->rule_budget = rewriter->rule_rewrites + BASE_BUDGET;
    for (; stage < RC_STAGE_COUNT && rc_stages[stage].goal == rewriter->goal; stage++)
        rewriter->rule_budget += (uint64_t)rc_stages[stage].budget * size;
}
