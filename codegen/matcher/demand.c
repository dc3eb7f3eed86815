/* What a rule's guards demand of a value that its pattern binds. Demanding too little is always
 * safe: the engine then only runs the rule more often. */
#include "codegen/matcher/emit.h"

static const rc_demand anything = {UINT32_MAX, UINT64_MAX, false};

static rc_demand both(rc_demand a, rc_demand b)
{
    return (rc_demand){a.ranks & b.ranks, a.dtypes & b.dtypes, a.has_contents || b.has_contents};
}

static rc_demand either(rc_demand a, rc_demand b)
{
    return (rc_demand){a.ranks | b.ranks, a.dtypes | b.dtypes, a.has_contents && b.has_contents};
}

static bool is_literal(const rc_expr *expr)
{
    return expr->kind == RC_EXPR_INT || expr->kind == RC_EXPR_REAL;
}

/* Whether the tree has no contents unless the variable has. With a list as the other operand of an
 * operation that would not be so, since the list may be empty. */
static bool needs_contents(const rc_expr *expr, const rc_variable *variable)
{
    rc_expr *const *items = expr->items;
    if (expr->kind == RC_EXPR_OPERATION && expr->operation >= RC_OPERATION_ADD &&
        expr->operation <= RC_OPERATION_MOD)
        return is_literal(items[0]) ? needs_contents(items[1], variable)
                                    : is_literal(items[1]) && needs_contents(items[0], variable);
    bool is_extreme = (rc_is_call_of(expr, "max") || rc_is_call_of(expr, "min")) &&
                      items[1]->kind == RC_EXPR_NONE;
    if (is_extreme || rc_is_operation(expr, RC_OPERATION_NEG) || rc_is_call_of(expr, "abs") ||
        rc_is_call_of(expr, "reshape"))
        return needs_contents(items[0], variable);
    return rc_expr_is_variable(expr, variable);
}

/* Wholes may be equal or differ without that, by their identity or their shapes. */
static bool compares_contents(const rc_expr *expr, const rc_variable *variable)
{
    return expr->kind == RC_EXPR_OPERATION && expr->operation <= RC_OPERATION_GE &&
           (expr->is_elementwise || expr->operation > RC_OPERATION_NE) &&
           (needs_contents(expr->items[0], variable) || needs_contents(expr->items[1], variable));
}

static bool relates(int64_t a, rc_operation relation, int64_t b)
{
    const bool truths[] = {a == b, a != b, (a < b), a <= b, (a > b), a >= b};
    return truths[relation];
}

static uint32_t ranks_where(rc_operation relation, int64_t bound, bool wanted)
{
    const int64_t samples[] = {RC_LARGE_RANK, bound > RC_LARGE_RANK ? bound : INT64_MAX, INT64_MAX};
    uint32_t ranks = 0;
    for (int rank = 0; rank < RC_LARGE_RANK; rank++)
        ranks |= (uint32_t)(relates(rank, relation, bound) == wanted) << rank;
    for (size_t i = 0; i < RC_COUNT(samples); i++)
        ranks |= (uint32_t)(relates(samples[i], relation, bound) == wanted) << RC_LARGE_RANK;
    return ranks;
}

static rc_demand demand_of_comparison(const rc_expr *expr, const rc_variable *variable, bool wanted)
{
    rc_demand demand = anything;
    rc_dtype_set dtypes;
    const rc_expr *typed = rc_dtype_test(expr, &dtypes);
    const rc_expr *ranked = rc_owner_of(expr->items[0], "rank");
    if (typed && rc_expr_is_variable(typed, variable) &&
        wanted == (expr->operation != RC_OPERATION_NE))
        demand.dtypes = dtypes;
    if (ranked && rc_expr_is_variable(ranked, variable) && expr->operation != RC_OPERATION_IN &&
        expr->items[1]->kind == RC_EXPR_INT)
        demand.ranks = ranks_where(expr->operation, expr->items[1]->integer, wanted);
    demand.has_contents = compares_contents(expr, variable);
    return demand;
}

/* For the condition to be known, and to be `wanted`. */
static rc_demand demand_of(const rc_expr *expr, const rc_variable *variable, bool wanted)
{
    rc_expr *const *items = expr->items;
    rc_demand demand = anything;
    if (rc_is_call_of(expr, "known"))
        demand.has_contents = wanted && needs_contents(items[0], variable);
    if (rc_is_call_of(expr, "all") || rc_is_call_of(expr, "any"))
        demand.has_contents =
            needs_contents(items[0], variable) || compares_contents(items[0], variable);
    if (expr->kind != RC_EXPR_OPERATION || expr->operation > RC_OPERATION_NOT)
        return demand;
    if (expr->operation <= RC_OPERATION_IN)
        return demand_of_comparison(expr, variable, wanted);
    if (expr->operation == RC_OPERATION_NOT)
        return demand_of(items[0], variable, !wanted);
    return (wanted == (expr->operation == RC_OPERATION_AND) ? both : either)(
        demand_of(items[0], variable, wanted), demand_of(items[1], variable, wanted));
}

rc_demand rc_demand_on(const rc_clauses *clauses, const rc_variable *variable)
{
    rc_demand demand = anything;
    for (size_t i = 0; i < clauses->count; i++)
        if (clauses->items[i].kind == RC_CLAUSE_IF)
            demand = both(demand, demand_of(clauses->items[i].value, variable, true));
    return (rc_demand){demand.ranks == anything.ranks ? 0 : demand.ranks,
                       demand.dtypes == anything.dtypes ? 0 : demand.dtypes, demand.has_contents};
}

bool rc_reads_only_root_types(rc_c_emitter *e, const rc_expr *expr)
{
    rc_expr *const *items = expr->items;
    if (expr->kind == RC_EXPR_VARIABLE)
        return e->variables[expr->variable->index].is_of_root_types;
    if (expr->kind == RC_EXPR_FIELD && items[0]->kind == RC_EXPR_VARIABLE &&
        e->variables[items[0]->variable->index].is_root_input)
        return rc_str_is_among(rc_str_of(expr->name), "shape rank size dtype");
    if (expr->kind == RC_EXPR_IS || expr->kind == RC_EXPR_NODE ||
        rc_is_call_of(expr, "best_layout"))
        return false;
    for (size_t i = 0; i < expr->count; i++) {
        if (!rc_reads_only_root_types(e, items[i]))
            return false;
        if (i == 0 && (expr->kind == RC_EXPR_LET || expr->kind == RC_EXPR_COMPREHENSION))
            e->variables[expr->variable->index].is_of_root_types = true;
    }
    return true;
}
