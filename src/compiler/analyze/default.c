/* The declarations that add to an operator: what an absent operand reads as, and its meaning. */
#include "compiler/analyze/statement.h"

static void check_names_only(rc_analyzer *a, const rc_expr *node, const char *what)
{
    for (size_t i = 0; i < node->count; i++) {
        const rc_expr *item = node->items[i]->items[0];
        if (item->kind == RC_EXPR_LIST && item->count == 1 &&
            item->items[0]->kind == RC_EXPR_SPLICE)
            item = item->items[0]->items[0];
        bool is_name = item->kind == RC_EXPR_BINDING && !item->count && node->items[i]->name;
        if (!is_name && item->kind != RC_EXPR_WILDCARD && item->kind != RC_EXPR_INVALID)
            rc_complain(a, item->place, "a %s can only give names to operands", what)->hint =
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
    check_names_only(a, node, "default");
    rc_default_def def = {statement->place, node, rc_find_operand(a, node->op, statement->name),
                          rc_analyze_expression(a, (rc_phrase){statement->tail, scope}, 0)};
    if (def.operand < 0 || !rc_has_room(a, a->program->defaults.count, "defaults"))
        return;
    rc_expect_operand(a, def.value, node->op, &node->op->operands[def.operand]);
    RC_PUSH(a->arena, &a->program->defaults, def);
}

void rc_analyze_meaning(rc_analyzer *a, const rc_variant *variant)
{
    const rc_statement *statement = variant->task.statement;
    rc_name_scope *scope = variant->task.scope;
    size_t errors = a->complaint_count;
    rc_meaning_def def = {
        rc_analyze_pattern(a, (rc_phrase){statement->head, scope}, RC_TYPE_TENSOR),
        .is_exact = !(statement->flags & RC_RULE_INEXACT)};
    if (def.node->kind != RC_EXPR_NODE || (def.node->op->def && !def.node->op->def->domain)) {
        if (errors == a->complaint_count)
            rc_complain(a, statement->head->place, "a meaning is for an operator of a model");
        return;
    }
    check_names_only(a, def.node, "meaning");
    for (size_t i = 0; i < statement->clauses->parts.count; i++) {
        rc_phrase clause = rc_part((rc_phrase){statement->clauses, scope}, i);
        if (variant->is_expanded[i])
            continue;
        if (clause.syntax->parts.count == 1)
            rc_analyze_guards(a, rc_part(clause, 0), &def.clauses);
        else if (clause.syntax->kind == RC_SYNTAX_LET)
            rc_analyze_let(a, clause, scope, RC_MAY_BUILD, &def.clauses);
        else
            rc_complain(
                a, clause.syntax->place,
                "a meaning has only 'if', 'let', and 'for' over a list that is written out");
    }
    def.result = rc_analyze_expression(a, (rc_phrase){statement->tail, scope}, RC_MAY_BUILD);
    if (rc_has_room(a, a->program->meanings.count, "meanings"))
        RC_PUSH(a->arena, &a->program->meanings, def);
}
