/* A rule's guards, and what the rule can see of the graph. */
#include "checker/prove/symbolic.h"

static bool is_operation(const rc_expr *expr, rc_operation operation)
{
    return expr->kind == RC_EXPR_OPERATION && expr->operation == operation;
}

/* What a variable stands for: a value, or else a `let` and its frame. All NULL if it is unbound. */
typedef struct referent {
    const sym *value;
    const rc_expr *let;
    sym_frame *frame;
} referent;

static referent referent_of(sym_frame *frame, const rc_variable *variable)
{
    for (; frame; frame = frame->parent) {
        for (size_t i = 0; frame->clauses && i < frame->clauses->count; i++) {
            const rc_clause *let = &frame->clauses->items[i];
            if (let->kind == RC_CLAUSE_LET && let->variable == variable)
                return (referent){NULL, let->value, frame};
        }
        for (const sym_binding *binding = frame->bindings; binding; binding = binding->next)
            if (binding->variable == variable)
                return (referent){.value = binding->value};
        int operand = !frame->parent && frame->site ? sym_operand_named_by(frame, variable) : -1;
        if (operand >= 0)
            return (referent){.value = frame->site->values[operand]};
    }
    return (referent){0};
}

bool sym_depends_on(sym_frame *frame, const rc_expr *expr, bool (*test)(const rc_expr *expr))
{
    referent named =
        expr->kind == RC_EXPR_VARIABLE ? referent_of(frame, expr->variable) : (referent){0};
    if (named.let)
        return sym_depends_on(named.frame, named.let, test);
    for (size_t i = 0; i < expr->count; i++)
        if (sym_depends_on(frame, expr->items[i], test))
            return true;
    return test(expr);
}

/* ---- What is known ---- */

/* Spells out an expression, with each value that it names by its address. */
static void describe(sym_frame *frame, const rc_expr *expr, rc_text *text)
{
    referent named =
        expr->kind == RC_EXPR_VARIABLE ? referent_of(frame, expr->variable) : (referent){0};
    if (named.let) {
        describe(named.frame, named.let, text);
        return;
    }
    uintptr_t words[] = {expr->kind,
                         expr->is_elementwise,
                         expr->count,
                         expr->name ? strlen(expr->name) : 0,
                         named.value                       ? (uintptr_t)named.value
                         : expr->kind == RC_EXPR_OPERATION ? expr->operation
                                                           : (uintptr_t)expr->integer,
                         expr->kind == RC_EXPR_VARIABLE && !named.value ? (uintptr_t)frame : 0};
    rc_text_add(text, (rc_str){(const char *)words, sizeof words});
    rc_text_add(text, rc_str_of(expr->name ? expr->name : ""));
    for (size_t i = 0; i < expr->count; i++)
        describe(frame, expr->items[i], text);
}

smt sym_is_known(sym_case *c, sym_frame *frame, const rc_expr *expr)
{
    rc_text text = {.arena = c->arena};
    describe(frame, expr, &text);
    void **answer = rc_map_slot(&c->answers, rc_text_str(&text));
    if (!*answer)
        *answer = smt_variable(c->s, SMT_BOOL, RC_NO_DTYPE);
    return *answer;
}

static bool leads_to(const rc_expr *guard, const rc_expr *part)
{
    guard = rc_expr_body(guard);
    if (guard == part)
        return true;
    if (is_operation(guard, RC_OPERATION_AND) || is_operation(guard, RC_OPERATION_OR))
        return leads_to(guard->items[0], part) || leads_to(guard->items[1], part);
    const rc_expr *list = guard->kind == RC_EXPR_FUNCTION && strcmp(guard->name, "all") == 0
                              ? guard->items[0]
                              : guard;
    return list != guard && list->kind == RC_EXPR_COMPREHENSION && leads_to(list->items[1], part);
}

bool sym_is_condition(const sym_case *c, const rc_expr *expr)
{
    const rc_clauses *clauses = &c->search->rule->clauses;
    for (size_t i = 0; i < clauses->count; i++)
        if (clauses->items[i].kind == RC_CLAUSE_IF && leads_to(clauses->items[i].value, expr))
            return true;
    return false;
}

/* ---- Assuming them ---- */

/* The comprehension in `all([... for ...])`, if it has no `if`. Otherwise NULL. */
static const rc_expr *conjuncts_of(const rc_expr *guard)
{
    const rc_expr *list = guard->kind == RC_EXPR_FUNCTION && strcmp(guard->name, "all") == 0
                              ? guard->items[0]
                              : guard;
    return list != guard && list->kind == RC_EXPR_COMPREHENSION && list->count == 2 ? list : NULL;
}

/* Item by item, so that the first that fails ends the case. */
static void assume_each(sym_case *c, sym_frame *frame, const rc_expr *list)
{
    sym *source = sym_as_list(c, sym_evaluate_aside(c, frame, list->items[0]));
    if (source->kind != SYM_LIST)
        sym_end(c, SYM_DECLINES, NULL);
    frame = sym_frame_after_casts(c, frame, list->items[0]);
    for (size_t i = 0; i < source->count; i++) {
        sym_frame *inner = sym_frame_in(c, frame);
        sym_bind(c, inner, list->variable, source->items[i]);
        sym *truth = sym_all(c, sym_decisive_contents(c, inner, list->items[1]));
        sym_assume(c, truth->term ? truth->term : smt_bool(c->s, false));
    }
}

static void assume_condition(sym_case *c, sym_frame *frame, const rc_expr *condition)
{
    if (frame->is_rule && conjuncts_of(condition)) {
        assume_each(c, frame, conjuncts_of(condition));
        return;
    }
    sym *value = sym_decisive_contents(c, frame, condition);
    if (value->kind == SYM_UNKNOWN && !frame->is_formula)
        sym_end(c, SYM_DECLINES, NULL);
    if (value->kind != SYM_UNKNOWN)
        sym_assume(c, sym_truth(c, sym_term(c, value)));
}

void sym_assume_if_modelled(sym_case *c, sym_frame *frame, const rc_expr *condition)
{
    jmp_buf exit, *outer = c->exit;
    size_t elements = c->element_depth, scopes = c->scope_depth, asides = c->aside_depth;
    c->exit = &exit;
    int ending = setjmp(exit);
    if (!ending)
        assume_condition(c, frame, condition);
    c->exit = outer;
    /* A scope that was left midway has facts that are not true outside it. */
    if (ending && (ending != SYM_UNMODELLED || c->scope_depth != scopes))
        sym_end(c, (sym_ending)ending, c->reason);
    if (ending && frame->is_rule && !c->ignored)
        c->ignored = c->reason;
    c->element_depth = elements;
    c->aside_depth = asides;
}

/* Each condition of an `and` is a fact for those after it. */
void sym_assume_guard(sym_case *c, sym_frame *frame, const rc_expr *guard)
{
    if (guard->kind == RC_EXPR_LET) {
        sym_assume_guard(c, sym_frame_of_let(c, frame, guard), guard->items[1]);
    } else if (is_operation(guard, RC_OPERATION_AND)) {
        sym_assume_guard(c, frame, guard->items[0]);
        sym_assume_guard(c, frame, guard->items[1]);
    } else {
        sym_assume_if_modelled(c, frame, guard);
        if (guard->kind == RC_EXPR_OPERATION && guard->operation <= RC_OPERATION_IN)
            sym_assume(c, sym_is_known(c, frame, guard));
    }
}

/* Whether it is about structure alone, with all its variables bound. What it computes now is what
 * the engine would, or else the engine would not know. */
static bool is_ready(sym_frame *frame, const rc_expr *expr, const rc_variable *variable,
                     bool *uses_it)
{
    if (expr->kind == RC_EXPR_VARIABLE) {
        referent named = referent_of(frame, expr->variable);
        *uses_it |= expr->variable == variable;
        return named.let
                   ? named.frame->parent && is_ready(named.frame, named.let, variable, uses_it)
                   : named.value != NULL;
    }
    bool is_simple = expr->kind == RC_EXPR_FUNCTION
                         ? rc_str_is_among(rc_str_of(expr->name), "range len sort argsort")
                     : expr->kind == RC_EXPR_FIELD
                         ? rc_str_is_among(rc_str_of(expr->name), "rank dtype size")
                         : expr->kind <= RC_EXPR_DTYPE || expr->kind == RC_EXPR_LIST ||
                               expr->kind == RC_EXPR_OPERATION;
    for (size_t i = 0; i < expr->count && is_simple; i++)
        is_simple = is_ready(frame, expr->items[i], variable, uses_it);
    return is_simple;
}

static void guard_early(sym_case *c, sym_frame *frame, const rc_expr *guard,
                        const rc_variable *variable)
{
    bool uses_it = false;
    if (guard->kind == RC_EXPR_LET) {
        guard_early(c, sym_frame_of_let(c, frame, guard), guard->items[1], variable);
    } else if (is_operation(guard, RC_OPERATION_AND)) {
        guard_early(c, frame, guard->items[0], variable);
        guard_early(c, frame, guard->items[1], variable);
    } else if (is_ready(frame, guard, variable, &uses_it) && uses_it) {
        sym_assume_if_modelled(c, frame, guard);
    }
}

void sym_guard_early(sym_case *c, sym_frame *frame, const rc_variable *variable)
{
    const rc_clauses *clauses = &c->search->rule->clauses;
    for (size_t i = 0; i < clauses->count; i++)
        if (clauses->items[i].kind == RC_CLAUSE_IF)
            guard_early(c, frame, clauses->items[i].value, variable);
}

static bool is_unmodelled(const rc_expr *expr, void *unused)
{
    (void)unused;
    return expr->kind == RC_EXPR_FUNCTION && strcmp(expr->name, "unmodelled") == 0;
}

/* A condition that follows unmodelled() is not true of the nodes that it leaves out. */
void sym_require_early(sym_case *c, sym_site *site, int operand)
{
    const rc_meaning_def *meaning = site->meaning;
    if (!meaning || meaning->node->count != (size_t)site->op->operand_count)
        return;
    const rc_variable *variable = sym_name_of(sym_argument(meaning->node, operand));
    for (size_t i = 0; variable && i < meaning->clauses.count; i++) {
        const rc_clause *clause = &meaning->clauses.items[i];
        if (rc_expr_find(clause->value, is_unmodelled, NULL))
            return;
        if (clause->kind == RC_CLAUSE_IF)
            guard_early(c, site->frame, clause->value, variable);
    }
}

static bool compares_rank(const rc_expr *condition, const rc_variable *variable)
{
    condition = rc_expr_body(condition);
    if (is_operation(condition, RC_OPERATION_AND))
        return compares_rank(condition->items[0], variable) ||
               compares_rank(condition->items[1], variable);
    const rc_expr *side =
        condition->kind == RC_EXPR_OPERATION && condition->operation <= RC_OPERATION_GE
            ? condition->items[0]
            : condition;
    return side != condition && side->kind == RC_EXPR_FIELD && strcmp(side->name, "rank") == 0 &&
           rc_expr_is_variable(side->items[0], variable);
}

bool sym_needs_rank(const rc_operator *op)
{
    for (size_t i = 0; op->def && i < op->def->clauses.count; i++) {
        const rc_clause *clause = &op->def->clauses.items[i];
        if (clause->kind == RC_CLAUSE_REQUIRE && !(clause->value->needs & RC_NEEDS_TILE) &&
            compares_rank(clause->value, op->def->parameters[0].variable))
            return true;
    }
    return false;
}
