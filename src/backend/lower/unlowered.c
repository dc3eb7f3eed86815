#include "backend/lower/unlowered.h"

#include "backend/plan/planner.h"
#include "model/graph/print.h"

enum { MOST_NAMES = 3, MOST_REASONS = 3 }; /* that are shown for a group of nodes */

void rc_keep_control_flow_on_host(rc_arena *arena, const rc_graph *graph)
{
    rc_nodes all = rc_graph_all_nodes(arena, graph);
    for (size_t i = 0; i < all.count; i++)
        all.items[i]->stays_on_host |= all.items[i]->has_subgraphs || all.items[i]->graph != graph;
}

rc_str rc_node_label(const rc_node *node)
{
    for (size_t i = 0; i < node->output_count && !node->name.length; i++)
        if (node->outputs[i])
            return node->outputs[i]->name;
    return node->name;
}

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

static void add_line(rc_text *text, const char *line)
{
    rc_text_printf(text, "%s%s", text->length ? "\n" : "", line);
}

static rc_host_node explain(rc_arena *arena, rc_rewriter *rewriter, rc_node *node)
{
    static const char unknown_shape[] = "the shape of its result is not known until it runs";
    rc_text summary = {.arena = arena}, details = {.arena = arena}, cause = {.arena = arena};
    if (node->stays_on_host && !node->has_subgraphs) {
        const char *reason =
            rc_format(arena, "its integers may pass %d, and the chip would compute them in f32",
                      RC_NARROW_LIMIT);
        return (rc_host_node){node, reason, reason, reason};
    }
    /* Kernels have constant sizes, so there a requirement is unproved only for want of a shape. */
    bool needs_sizes = rc_leaves_onnx(rewriter->settings.chip);
    rc_refusals refusals = rc_why_not_lowered(arena, rewriter, node);
    for (size_t i = 0; i < refusals.count; i++) {
        const rc_refusal *refusal = &refusals.items[i];
        add_line(&details, rc_refusal_text(arena, refusal));
        if (refusal->is_limit || (refusal->is_unproved && !needs_sizes))
            add_line(&summary, rc_refusal_text(arena, refusal));
        rc_text_printf(&cause, " %s:%d:%d", refusal->file ? refusal->file : "", refusal->line,
                       refusal->is_limit);
    }
    if (!refusals.count) {
        add_signature(&details, node);
        rc_text_printf(&details, "%s", node->attribute_count ? " with these attributes" : "");
    }
    bool is_unsized = needs_sizes && refusals.count && node->outputs[0] &&
                      rc_fact_count(&node->outputs[0]->fact) < 0;
    if (!summary.length) {
        add_signature(&summary, node);
        add_operands(&summary, node);
        if (is_unsized)
            add_line(&summary, unknown_shape);
    }
    return (rc_host_node){node, rc_text_string(&summary),
                          is_unsized && !refusals.items[0].file ? unknown_shape
                                                                : rc_text_string(&details),
                          rc_text_string(&cause)};
}

/* ---- Summing up ---- */

/* Nodes of one operator with one cause. */
typedef struct group {
    rc_nodes nodes;
    RC_VECTOR(const char *) reasons; /* distinct; messages may differ in the sizes that they name */
} group;

typedef RC_VECTOR(group *) groups;

static void add_reason(rc_arena *arena, group *group, const rc_host_node *host)
{
    static const char generic[] = "no rule lowers";
    bool is_new = group->reasons.count < MOST_REASONS &&
                  !(group->reasons.count && strncmp(host->summary, generic, strlen(generic)) == 0);
    for (size_t i = 0; is_new && i < group->reasons.count; i++)
        is_new = strcmp(group->reasons.items[i], host->summary) != 0;
    if (is_new)
        RC_PUSH(arena, &group->reasons, host->summary);
}

static groups group_nodes(rc_arena *arena, const rc_host_nodes *hosts)
{
    groups found = {0};
    rc_map by_cause = {.table.arena = arena}, seen = {.table.arena = arena};
    for (size_t i = 0; i < hosts->count; i++) {
        const rc_host_node *host = &hosts->items[i];
        /* A node that was lowered in part may have left several of its name. */
        void **is_seen = rc_map_slot(&seen, rc_node_label(host->node));
        if (*is_seen)
            continue;
        *is_seen = host->node;
        const char *key =
            rc_format(arena, "%s%s", rc_operator_name(arena, host->node), host->cause);
        void **slot = rc_map_slot(&by_cause, rc_str_of(key));
        if (!*slot) {
            *slot = RC_NEW(arena, group);
            RC_PUSH(arena, &found, *slot);
        }
        group *own = *slot;
        RC_PUSH(arena, &own->nodes, host->node);
        add_reason(arena, own, host);
    }
    return found;
}

static void add_indented(rc_text *text, const char *lines, int indent)
{
    for (const char *end; *lines; lines = end + (*end != '\0')) {
        end = lines + strcspn(lines, "\n");
        rc_text_printf(text, "\n%*s%.*s", indent, "", (int)(end - lines), lines);
    }
}

static void add_reasons(rc_text *text, const group *group, int indent)
{
    for (size_t i = 0; i < group->reasons.count; i++)
        add_indented(text, group->reasons.items[i], indent);
}

/* "24 Add nodes: 'a', 'b', 'c' and 21 more", with `verb` before the colon. */
static void add_heading(rc_text *text, const group *group, const char *verb)
{
    size_t count = group->nodes.count;
    rc_text_printf(text, "%zu %s node%s%s:", count,
                   rc_operator_name(text->arena, group->nodes.items[0]), count == 1 ? "" : "s",
                   verb);
    for (size_t i = 0; i < count && i < MOST_NAMES; i++)
        rc_text_printf(text, "%s '%s'", i ? "," : "",
                       rc_printable(text->arena, rc_node_label(group->nodes.items[i])));
    if (count > MOST_NAMES)
        rc_text_printf(text, " and %zu more", count - MOST_NAMES);
}

static void warn(rc_arena *arena, const group *group)
{
    rc_text text = {.arena = arena};
    if (group->nodes.count == 1)
        rc_text_printf(&text, "%s stays on the host",
                       rc_node_describe(arena, group->nodes.items[0]));
    else
        add_heading(&text, group, " stay on the host");
    add_reasons(&text, group, 2);
    rc_log(rc_arena_context(arena), RC_LOG_WARNING, "%s", rc_text_string(&text));
}

static _Noreturn void fail(rc_arena *arena, const groups *all, const char *chip)
{
    const rc_node *first = all->items[0]->nodes.items[0];
    size_t count = 0;
    for (size_t i = 0; i < all->count; i++)
        count += all->items[i]->nodes.count;
    rc_text text = {.arena = arena};
    rc_text_printf(
        &text, "cannot lower %s for %s",
        count == 1 ? rc_node_describe(arena, first) : rc_format(arena, "%zu nodes", count), chip);
    for (size_t i = 0; i < all->count; i++) {
        if (count > 1) {
            rc_text_printf(&text, "\n  ");
            add_heading(&text, all->items[i], "");
        }
        add_reasons(&text, all->items[i], count > 1 ? 4 : 2);
    }
    rc_fail(
        rc_arena_context(arena), RC_ERROR_UNSUPPORTED,
        "%s\n--host-fallback leaves such nodes to ONNX Runtime, and --explain %s shows why each "
        "rule declined",
        rc_text_string(&text), rc_shell_word(arena, rc_node_label(first)));
}

rc_host_nodes rc_report_unlowered(rc_arena *arena, rc_rewriter *rewriter, const rc_nodes *nodes,
                                  bool host_fallback)
{
    rc_host_nodes hosts = {0};
    for (size_t i = 0; i < nodes->count; i++)
        RC_PUSH(arena, &hosts, explain(arena, rewriter, nodes->items[i]));
    groups all = group_nodes(arena, &hosts);
    if (all.count && !host_fallback)
        fail(arena, &all, rewriter->settings.chip->name);
    for (size_t i = 0; i < all.count; i++)
        warn(arena, all.items[i]);
    return hosts;
}
