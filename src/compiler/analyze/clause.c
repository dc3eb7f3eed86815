/* The clauses that rules, tests and ops have in common. */
#include "compiler/analyze/statement.h"

void rc_analyze_guards(rc_analyzer *a, rc_phrase condition, rc_clauses *clauses)
{
    const rc_syntax *syntax = condition.syntax;
    if (syntax->kind == RC_SYNTAX_OPERATION && syntax->operation == RC_OPERATION_AND) {
        rc_analyze_guards(a, rc_part(condition, 0), clauses);
        rc_analyze_guards(a, rc_part(condition, 1), clauses);
        return;
    }
    rc_clause guard = {RC_CLAUSE_IF, syntax->place, .value = rc_analyze_condition(a, condition, 0)};
    guard.definition = rc_expand(a, condition).syntax->place;
    RC_PUSH(a->arena, clauses, guard);
}

rc_place rc_clause_place(const rc_syntax *clause)
{
    const rc_syntax *first = clause->parts.items[0], *second = clause->parts.items[1];
    bool is_in_order = first->place.begin < second->place.begin;
    return (rc_place){clause->place.source, (is_in_order ? first : second)->place.begin,
                      clause->place.end};
}

bool rc_takes_first_outputs(rc_analyzer *a, const rc_expr *value, const rc_syntax *binder)
{
    if (value->kind != RC_EXPR_LIST || value->count != 1 || value->items[0]->kind != RC_EXPR_SPLICE)
        return false;
    const rc_expr *node = rc_expr_body(value->items[0]->items[0]);
    if (node->kind != RC_EXPR_NODE || node->op->outputs[node->op->output_count - 1].is_variadic)
        return false;
    int count = node->op->output_count;
    if (binder->parts.count > (size_t)count)
        rc_complain(a, binder->place, "%s has %d output%s, not %zu", node->op->name, count,
                    count == 1 ? "" : "s", binder->parts.count)
            ->hint = node->op->def ? "name more after its operands, as in -> (y, z)" : NULL;
    return true;
}

/* So that the list is computed once, and a node in it is built once. */
static const rc_expr *name_list(rc_analyzer *a, const rc_expr *list, rc_place place, unsigned needs,
                                rc_clauses *clauses)
{
    const rc_variable *variable = rc_variable_new(a, "[list]", list->place, list->type, needs);
    RC_PUSH(a->arena, clauses, (rc_clause){RC_CLAUSE_LET, place, list, .variable = variable});
    return rc_expr_of_variable(a, variable, list->place);
}

void rc_analyze_let(rc_analyzer *a, rc_phrase let, rc_name_scope *scope, unsigned mode,
                    rc_clauses *clauses)
{
    const rc_syntax *binder = let.syntax->parts.items[1];
    const rc_expr *whole = rc_analyze_expression(a, rc_part(let, 0), mode);
    /* In a test, a condition that reads a `let` is an assertion, never a filter. */
    unsigned needs = whole->needs | (a->test ? RC_NEEDS_GRAPH : 0);
    bool is_list = binder->kind == RC_SYNTAX_LIST;
    if (is_list && rc_expr_node_count(whole)) {
        rc_takes_first_outputs(a, whole, binder);
        whole = name_list(a, whole, rc_clause_place(let.syntax), needs, clauses);
    }
    for (size_t i = 0; i < (is_list ? binder->parts.count : 1); i++) {
        const rc_expr *value = is_list ? rc_expr_item(a, whole, i) : whole;
        if (is_list && strcmp(binder->parts.items[i]->name, "_") == 0)
            continue;
        rc_name *name = rc_declare_variable(a, scope, is_list ? binder->parts.items[i] : binder,
                                            value->type, needs);
        rc_clause clause = {RC_CLAUSE_LET, rc_clause_place(let.syntax), value,
                            .variable = name->variable};
        RC_PUSH(a->arena, clauses, clause);
    }
}

bool rc_has_room(rc_analyzer *a, size_t count, const char *what)
{
    if (count < RC_MAX_RULES)
        return true;
    rc_complain(a, a->statement->place,
                "there are more than %d %s after expansion, which is the limit", RC_MAX_RULES,
                what);
    a->has_given_up = true;
    return false;
}
