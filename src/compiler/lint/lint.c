/* Mistakes that involve several rules: one that shadows another, and rules that form a loop. */
#include "compiler/analyze/statement.h"
#include "compiler/lint/subsumes.h"

typedef RC_VECTOR(size_t) rule_numbers;

/* The numbers of the rules for each operator, in order. */
static const rule_numbers *rules_by_root(rc_arena *arena, const rc_program *program)
{
    rule_numbers *lists = RC_NEW_ARRAY(arena, rule_numbers, program->operators.count);
    for (size_t i = 0; i < program->rules.count; i++)
        RC_PUSH(arena, &lists[program->rules.items[i]->root->index], i);
    return lists;
}

/* ---- Hidden rules ---- */

static bool implies(rc_analyzer *a, rc_subsumption *state, const rc_clauses *clauses,
                    const rc_clause *wanted)
{
    for (size_t i = 0; i < clauses->count; i++) {
        const rc_clause *clause = &clauses->items[i];
        if (clause->kind != wanted->kind || !rc_computes_same(state, wanted->value, clause->value))
            continue;
        if (wanted->variable)
            state->substitution[wanted->variable->index] =
                rc_expr_of_variable(a, clause->variable, clause->place);
        if (!wanted->pattern || rc_subsumes(state, wanted->pattern, clause->pattern))
            return true;
    }
    return false;
}

/* Whether `first` gets as far as its result wherever `second` would. */
static bool comes_first(rc_analyzer *a, rc_subsumption *state, const rc_rule_def *first,
                        const rc_rule_def *second)
{
    bool is_off_if_exact = first->flags & ~second->flags & RC_RULE_INEXACT;
    state->is_ambiguous = false;
    if (first->pass != second->pass || is_off_if_exact ||
        !rc_subsumes(state, first->pattern, second->pattern))
        return false;
    const rc_expr out = {.kind = RC_EXPR_VARIABLE, .variable = second->out};
    state->substitution[first->out->index] = &out;
    bool is_implied = true;
    for (size_t i = 0; i < first->clauses.count && is_implied; i++)
        is_implied = implies(a, state, &second->clauses, &first->clauses.items[i]);
    state->substitution[first->out->index] = NULL;
    return is_implied;
}

static bool gives_matched_tensor(const rc_rule_def *rule)
{
    const rc_expr *result = rule->result;
    return result->kind == RC_EXPR_VARIABLE && result->type == RC_TYPE_TENSOR &&
           rc_expr_has(rule->pattern, RC_EXPR_BINDING, result->variable);
}

/* A later rule is a sensible fallback if the result needs a constant, a recent opset or a chip. */
static bool may_be_refused(const rc_expr *expr, void *unused)
{
    (void)unused;
    if (expr->kind == RC_EXPR_NODE)
        return !expr->op->onnx || !rc_op_schema(expr->op->onnx, RC_OLDEST_OPSET);
    return expr->needs && expr->kind >= RC_EXPR_COMPREHENSION && expr->kind <= RC_EXPR_FIELD;
}

static bool report_if_hidden(rc_analyzer *a, rc_subsumption *state, const rc_rule_def *first,
                             const rc_rule_def *second)
{
    /* The copies that a `for` list makes of one rule may overlap harmlessly. */
    if (rc_is_same_place(first->place, second->place))
        return false;
    state->swaps_first = false;
    if (!comes_first(a, state, first, second)) {
        state->swaps_first = true;
        if (!first->clauses.count || !comes_first(a, state, first, second))
            return false;
    }
    bool is_as_permissive = !(second->flags & ~first->flags & RC_RULE_SHARED);
    bool is_mandatory = !rc_stage_is_optional(first->pass->stage);
    rc_diagnostic *report = NULL;
    if (gives_matched_tensor(first) ||
        (is_as_permissive && rc_computes_same(state, first->result, second->result)))
        report = rc_error_at(a->diagnostics, second->place, "this rule can never fire");
    else if (is_as_permissive && !is_mandatory &&
             !rc_expr_find(first->result, may_be_refused, NULL))
        report = rc_warn_at(a->diagnostics, RC_WARN_HIDDEN_RULE, second->place,
                            "this rule is tried only where an earlier one cannot build its result");
    if (report)
        rc_add_note(report, first->place, "this one comes first, and matches all that it does");
    return report;
}

void rc_find_hidden_rules(rc_analyzer *a)
{
    const rc_rule_def *const *rules = a->program->rules.items;
    const rule_numbers *lists = rules_by_root(a->arena, a->program);
    rc_subsumption state = rc_subsumption_new(a->arena, a->program);
    for (size_t i = 0; i < a->program->rules.count && state.steps_left; i++) {
        const size_t *earlier = lists[rules[i]->root->index].items;
        while (*earlier < i && !report_if_hidden(a, &state, rules[*earlier], rules[i]))
            earlier++;
    }
}

/* ---- Loops ---- */

typedef enum progress { UNSEEN, ON_PATH, DONE } progress;

typedef struct loop_search {
    rc_analyzer *analyzer;
    rc_subsumption state;
    const rule_numbers *by_root;
    rule_numbers *followers; /* by rule: those that are sure to match a node that it builds */
    progress *states;
} loop_search;

/* A guard may end a loop, so rules with guards are left to `rulec check`. */
static bool is_unconditional(const rc_rule_def *rule)
{
    for (size_t i = 0; i < rule->clauses.count; i++)
        if (rule->clauses.items[i].kind != RC_CLAUSE_LET)
            return false;
    return !rule->pass->opset && !rule->pass->writes_defaults && !(rule->flags & RC_RULE_LAYOUT);
}

static bool keeps_freely(rc_stage stage, rc_stage earlier)
{
    return rc_stages[stage].keeps >> earlier & 1 && !rc_stages[stage].is_binding;
}

static bool share_a_chip(const rc_pass_def *a, const rc_pass_def *b)
{
    for (size_t i = 0; a->families && a->families[i]; i++)
        if (rc_has_family(b->families, a->families[i]))
            return true;
    return !a->families || !b->families;
}

static bool may_follow(const rc_rule_def *rule, const rc_rule_def *next)
{
    return is_unconditional(next) && share_a_chip(rule->pass, next->pass) &&
           (rule->pass->stage == next->pass->stage ||
            keeps_freely(rule->pass->stage, next->pass->stage) ||
            keeps_freely(next->pass->stage, rule->pass->stage));
}

static void find_followers(loop_search *search, size_t number, const rc_expr *built)
{
    const rc_rule_def *const *rules = search->analyzer->program->rules.items;
    const rule_numbers *candidates =
        built->kind == RC_EXPR_NODE ? &search->by_root[built->op->index] : NULL;
    for (size_t i = 0; candidates && i < candidates->count && search->state.steps_left; i++) {
        const rc_rule_def *next = rules[candidates->items[i]];
        search->state.is_ambiguous = false;
        if (rc_subsumes(&search->state, next->pattern, built) && may_follow(rules[number], next)) {
            RC_PUSH(search->analyzer->arena, &search->followers[number], candidates->items[i]);
            break;
        }
    }
    /* What lies under where() may not be built at all. */
    for (size_t i = 0; i < built->count && built->kind != RC_EXPR_FUNCTION; i++)
        find_followers(search, number, built->items[i]);
}

static void report_loop(rc_analyzer *a, const rc_rule_def *rule, const rc_rule_def *next)
{
    bool is_alone = rc_is_same_place(rule->place, next->place);
    rc_diagnostic *warning =
        rc_warn_at(a->diagnostics, RC_WARN_LOOP, rule->result->place,
                   is_alone ? "this rule matches its own result, so it may loop"
                            : "this result leads back to its own rule, so it may loop");
    warning->hint = "add a guard that the result does not meet";
    if (!is_alone)
        rc_add_note(warning, next->place, "this rule matches it next");
}

static void follow(loop_search *search, size_t number)
{
    const rc_rule_def *const *rules = search->analyzer->program->rules.items;
    search->states[number] = ON_PATH;
    for (size_t i = 0; i < search->followers[number].count; i++) {
        size_t next = search->followers[number].items[i];
        if (search->states[next] == ON_PATH)
            report_loop(search->analyzer, rules[number], rules[next]);
        else if (search->states[next] == UNSEEN)
            follow(search, next);
    }
    search->states[number] = DONE;
}

void rc_find_loops(rc_analyzer *a)
{
    const rc_program *program = a->program;
    size_t count = program->rules.count;
    loop_search search = {
        a, rc_subsumption_new(a->arena, program), rules_by_root(a->arena, program),
        RC_NEW_ARRAY(a->arena, rule_numbers, count), RC_NEW_ARRAY(a->arena, progress, count)};
    for (size_t i = 0; i < count; i++)
        if (is_unconditional(program->rules.items[i]))
            find_followers(&search, i, program->rules.items[i]->result);
    for (size_t i = 0; i < count; i++)
        if (search.states[i] == UNSEEN)
            follow(&search, i);
}
