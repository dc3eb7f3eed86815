#include "checker/prove/loosen.h"

#include "checker/search/check.h"

typedef RC_VECTOR(const rc_variable *) name_list;

typedef struct names {
    rc_arena *arena;
    name_list list;
} names;

static const rc_rule_def *without(rc_arena *arena, const rc_rule_def *rule, const bool *is_dropped)
{
    rc_rule_def *copy = RC_COPY(arena, rc_rule_def, rule, 1);
    copy->clauses = (rc_clauses){0};
    for (size_t i = 0; i < rule->clauses.count; i++)
        if (!is_dropped[i])
            RC_PUSH(arena, &copy->clauses, rule->clauses.items[i]);
    return copy;
}

const rc_rule_def *rc_without_guard(rc_arena *arena, const rc_rule_def *rule, size_t number)
{
    const rc_clause *guard = number ? rc_guard_of(rule, number) : NULL;
    if (!guard)
        return rule;
    bool *is_dropped = RC_NEW_ARRAY(arena, bool, rule->clauses.count);
    is_dropped[guard - rule->clauses.items] = true;
    return without(arena, rule, is_dropped);
}

static bool add_binding(const rc_expr *expr, void *data)
{
    names *lost = data;
    if (expr->kind == RC_EXPR_BINDING)
        RC_PUSH(lost->arena, &lost->list, expr->variable);
    return false;
}

static bool is_lost(const rc_expr *expr, void *data)
{
    const names *lost = data;
    for (size_t i = 0; i < lost->list.count; i++)
        if (rc_expr_is_variable(expr, lost->list.items[i]))
            return true;
    return false;
}

/* NULL if the result needs what that clause binds. */
static const rc_rule_def *without_match(rc_arena *arena, const rc_rule_def *rule, size_t first)
{
    names lost = {.arena = arena};
    bool *is_dropped = RC_NEW_ARRAY(arena, bool, rule->clauses.count);
    for (size_t i = first; i < rule->clauses.count; i++) {
        const rc_clause *clause = &rule->clauses.items[i];
        is_dropped[i] = i == first || rc_expr_find(clause->value, is_lost, &lost) ||
                        (clause->pattern && rc_expr_find(clause->pattern, is_lost, &lost));
        if (is_dropped[i] && clause->kind == RC_CLAUSE_LET)
            RC_PUSH(arena, &lost.list, clause->variable);
        else if (is_dropped[i] && clause->pattern)
            rc_expr_find(clause->pattern, add_binding, &lost);
    }
    return rc_expr_find(rule->result, is_lost, &lost) ? NULL : without(arena, rule, is_dropped);
}

const rc_rule_def *rc_without_context(rc_arena *arena, const rc_rule_def *rule)
{
    for (size_t i = rule->clauses.count; i-- > 0;) {
        const rc_clause *clause = &rule->clauses.items[i];
        const rc_rule_def *looser =
            clause->kind == RC_CLAUSE_IS && rc_expr_has(clause->pattern, RC_EXPR_NODE, NULL)
                ? without_match(arena, rule, i)
                : NULL;
        rule = looser ? looser : rule;
    }
    return rule;
}
