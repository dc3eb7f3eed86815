/* `default` declarations: what an absent operand of an ONNX operator reads as. */
#include "compiler/analyze/statement.h"

static void check_names_only(rc_analyzer *a, const rc_expr *node)
{
    for (size_t i = 0; i < node->count; i++) {
        const rc_expr *item = node->items[i]->items[0];
        bool is_name = item->kind == RC_EXPR_BINDING && !item->count && node->items[i]->name;
        if (!is_name && item->kind != RC_EXPR_WILDCARD && item->kind != RC_EXPR_INVALID)
            rc_complain(a, item->place, "a default can only give names to operands")->hint =
                "to tell cases apart, use where(condition, a, b)";
    }
}

void rc_analyze_default(rc_analyzer *a, const rc_variant *variant)
{
    const rc_statement *statement = variant->task.statement;
    rc_name_scope *scope = variant->task.scope;
    for (size_t i = 0; i < statement->clauses->parts.count; i++)
        if (!variant->is_expanded[i])
            rc_complain(a, statement->clauses->parts.items[i]->place,
                        "a default's only clause is a 'for' over a list that is written out");

    size_t errors = a->complaint_count;
    const rc_expr *node =
        rc_analyze_pattern(a, (rc_phrase){statement->head, scope}, RC_TYPE_TENSOR);
    if (node->kind != RC_EXPR_NODE || !node->op->onnx) {
        if (errors == a->complaint_count)
            rc_complain(a, statement->head->place, "a default is for an operator of ONNX")->hint =
                "an op gives its defaults in its own declaration";
        return;
    }
    check_names_only(a, node);
    rc_default_def def = {statement->place, node, rc_find_operand(a, node->op, statement->name),
                          rc_analyze_expression(a, (rc_phrase){statement->tail, scope}, 0)};
    if (def.operand < 0 || !rc_has_room(a, a->program->defaults.count, "defaults"))
        return;
    rc_expect_operand(a, def.value, node->op, &node->op->operands[def.operand]);
    RC_PUSH(a->arena, &a->program->defaults, def);
}
