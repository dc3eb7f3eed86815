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

void rc_analyze_let(rc_analyzer *a, rc_phrase let, rc_name_scope *scope, unsigned mode,
                    rc_clauses *clauses)
{
    const rc_syntax *binder = let.syntax->parts.items[1];
    const rc_expr *whole = rc_analyze_expression(a, rc_part(let, 0), mode);
    /* In a test, a condition that reads a `let` is an assertion, never a filter. */
    unsigned needs = whole->needs | (a->test ? RC_NEEDS_GRAPH : 0);
    bool is_list = binder->kind == RC_SYNTAX_LIST;
    for (size_t i = 0; i < (is_list ? binder->parts.count : 1); i++) {
        const rc_expr *value = is_list ? rc_expr_item(a, whole, i) : whole;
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
