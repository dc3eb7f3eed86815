/* Explains the nodes that no rule lowered. */
#include "model/graph/print.h"

#include "backend/plan/planner.h"

/* "no rule lowers Pad(f32[2], i64[2])" */
static void add_signature(rc_text *text, const rc_node *node)
{
    rc_text_printf(text, "no rule lowers %s(", rc_operator_name(text->arena, node));
    for (size_t i = 0; i < node->input_count; i++) {
        rc_text_printf(text, "%s", i ? ", " : "");
        if (node->inputs[i].value)
            rc_fact_print(node->graph->model->symbols, &node->inputs[i].value->fact, text);
        else
            rc_text_printf(text, "none");
    }
    rc_text_printf(text, ")");
}

/* The attributes, and the inputs such as pads and axes that a lowering needs to be constant. */
static void add_operands(rc_text *text, const rc_node *node)
{
    for (size_t i = 0; i < node->attribute_count && !node->has_subgraphs; i++) {
        rc_text_printf(text, "%s%s = ", i ? ", " : " with ",
                       rc_printable(text->arena, node->attributes[i].name));
        rc_attribute_print(&node->attributes[i], text);
    }
    for (size_t i = 0; node->op && i < node->input_count; i++) {
        int operand = rc_schema_input(node->op, node->schema, i);
        if (operand >= 0 && node->op->operands[operand].type != RC_OPERAND_TENSOR &&
            node->inputs[i].value && !node->inputs[i].value->fact.tensor)
            rc_text_printf(text, "\nits input `%s` is not a constant",
                           node->op->operands[operand].name);
    }
}

static rc_host_node explain(rc_lowering *lowering, rc_node *node)
{
    static const char unknown_shape[] = "the shape of its result is not known until it runs";
    rc_arena *arena = lowering->arena;
    rc_text summary = {.arena = arena}, details = {.arena = arena};
    if (node->stays_on_host && !node->has_subgraphs) {
        const char *reason =
            rc_format(arena, "its integers may pass %d, and the chip would compute them in f32",
                      RC_NARROW_LIMIT);
        return (rc_host_node){node, reason, reason};
    }
    rc_refusals refusals = rc_why_not_lowered(arena, lowering->rewriter, node);
    for (size_t i = 0; i < refusals.count; i++) {
        const char *line = rc_refusal_text(arena, &refusals.items[i]);
        rc_text_printf(&details, "%s%s", i ? "\n" : "", line);
        if (refusals.items[i].is_limit)
            rc_text_printf(&summary, "%s%s", summary.length ? "\n" : "", line);
    }
    if (!refusals.count) {
        add_signature(&details, node);
        rc_text_printf(&details, "%s", node->attribute_count ? " with these attributes" : "");
    }
    bool is_unsized =
        refusals.count && node->outputs[0] && rc_fact_count(&node->outputs[0]->fact) < 0;
    if (!summary.length) {
        add_signature(&summary, node);
        add_operands(&summary, node);
        rc_text_printf(&summary, "%s%s", is_unsized ? "\n" : "", is_unsized ? unknown_shape : "");
    }
    return (rc_host_node){node, rc_text_string(&summary),
                          is_unsized && !refusals.items[0].file ? unknown_shape
                                                                : rc_text_string(&details)};
}

static const char *indented(rc_arena *arena, const char *lines)
{
    rc_text text = {.arena = arena};
    for (const char *end; *lines; lines = end + (*end != '\0')) {
        end = lines + strcspn(lines, "\n");
        rc_text_printf(&text, "\n  %.*s", (int)(end - lines), lines);
    }
    return rc_text_string(&text);
}

void rc_report_host_nodes(const rc_planner *planner)
{
    rc_arena *arena = planner->arena;
    rc_plan *plan = planner->plan;
    rc_map reported = {.table.arena = arena};
    rc_text errors = {.arena = arena};
    RC_EACH_NODE (node, plan->model->graph) {
        if (planner->primitives[node->id].unit != RC_UNIT_HOST)
            continue;
        rc_host_node host = explain(planner->lowering, node);
        RC_PUSH(arena, &plan->host_nodes, host);
        /* A node that was lowered in part may have left several of its name. */
        if (rc_map_get(&reported, node->name))
            continue;
        *rc_map_slot(&reported, node->name) = node;
        const char *name = rc_node_describe(arena, node), *why = indented(arena, host.summary);
        if (planner->lowering->settings.host_fallback)
            rc_log(plan->model->context, RC_LOG_WARNING, "%s stays on the host%s", name, why);
        else
            rc_text_printf(&errors, "cannot lower %s for %s%s\n", name, plan->target.name, why);
    }
    if (errors.length)
        rc_fail(
            plan->model->context, RC_ERROR_UNSUPPORTED,
            "%s--host-fallback leaves such nodes to ONNX Runtime, and --explain %s shows why each "
            "rule declined",
            rc_text_string(&errors), rc_shell_word(arena, plan->host_nodes.items[0].node->name));
}
