#include "api/verify/shadows.h"

typedef struct inspector {
    rc_arena *arena;
    const rc_rule_entry **rules; /* by the id of a shadow's node */
    const char *problem;
} inspector;

static void inspect(void *data, const rc_node *node, uint64_t turn, const rc_fact **inputs)
{
    (void)turn;
    inspector *in = data;
    const rc_rule_entry *rule = in->rules[node->id];
    if (!rule || in->problem)
        return;
    rc_arena *scratch = rc_arena_new(in->arena);
    rc_approximation allowed = rule->rule->tolerance;
    double slack =
        allowed.absolute + allowed.relative * rc_largest_magnitude(scratch, inputs[0]->tensor);
    const char *difference =
        rc_result_difference(scratch, node->graph->model->symbols, inputs[0], inputs[1],
                             (rc_tolerance){RC_WITHIN_ROUNDING, .slack = slack});
    if (difference)
        in->problem = rc_format(in->arena, "%s is off by more than its tolerance, %g here: '%s' %s",
                                rc_rule_describe(scratch, rule), slack,
                                rc_printable(scratch, node->inputs[0].value->name), difference);
    rc_arena_free(scratch);
}

const char *rc_check_shadows(rc_arena *arena, const rc_rewriter *rewriter, const rc_map *feed)
{
    const rc_model *model = rewriter->model;
    inspector in = {arena, RC_NEW_ARRAY(arena, const rc_rule_entry *, model->node_count), NULL};
    for (size_t i = 0; i < rewriter->shadows.count; i++)
        in.rules[rewriter->shadows.items[i].node->id] = rewriter->shadows.items[i].rule;
    rc_leniency leniency = {0};
    rc_evaluation evaluation = {.inputs = rc_inputs_from(arena, model->graph, feed),
                                .leniency = &leniency,
                                .watch = inspect,
                                .watcher = &in};
    rc_evaluate(arena, model->graph, &evaluation);
    return in.problem;
}
