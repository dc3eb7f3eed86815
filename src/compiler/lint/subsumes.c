#include "compiler/lint/subsumes.h"

#include <math.h>

enum { MOST_STEPS = 20000000 };

rc_subsumption rc_subsumption_new(rc_arena *arena, const rc_program *program)
{
    return (rc_subsumption){RC_NEW_ARRAY(arena, const rc_expr *, program->variable_count),
                            .steps_left = MOST_STEPS};
}

static bool take_step(rc_subsumption *state)
{
    return state->steps_left && state->steps_left--;
}

static bool has_same_head(const rc_expr *a, const rc_expr *b)
{
    if (a->kind != b->kind || a->count != b->count || a->is_elementwise != b->is_elementwise ||
        (a->name && (!b->name || strcmp(a->name, b->name) != 0)))
        return false;
    switch (a->kind) {
    case RC_EXPR_BOOL:
    case RC_EXPR_INT:
    case RC_EXPR_DTYPE:
        return a->integer == b->integer;
    case RC_EXPR_REAL:
        return a->real == b->real && signbit(a->real) == signbit(b->real);
    case RC_EXPR_OPERATION:
        return a->operation == b->operation;
    case RC_EXPR_NODE:
        return a->op == b->op && a->output == b->output;
    default:
        return true;
    }
}

static bool has_variable(const rc_expr *expr)
{
    return expr->kind == RC_EXPR_VARIABLE || expr->kind == RC_EXPR_BINDING ||
           expr->kind == RC_EXPR_COMPREHENSION || expr->kind == RC_EXPR_LET;
}

bool rc_computes_same(rc_subsumption *state, const rc_expr *general, const rc_expr *specific)
{
    if (!take_step(state))
        return false;
    if (general->kind == RC_EXPR_VARIABLE) {
        const rc_expr *term = state->substitution[general->variable->index];
        return term && !state->is_ambiguous && has_variable(term) &&
               rc_expr_is_variable(specific, term->variable);
    }
    if (!has_same_head(general, specific))
        return false;
    if (has_variable(general))
        state->substitution[general->variable->index] = specific;
    for (size_t i = 0; i < general->count; i++)
        if (!rc_computes_same(state, general->items[i], specific->items[i]))
            return false;
    return true;
}

/* The pattern of an operand, or of `...` for -1. NULL if the node does not mention it. */
static const rc_expr *operand_of(const rc_expr *node, int operand)
{
    for (size_t i = 0; i < node->count; i++)
        if (node->items[i]->operand == operand)
            return node->items[i]->items[0];
    return NULL;
}

static bool subsumes_operands(rc_subsumption *state, const rc_expr *general,
                              const rc_expr *specific, bool is_swapped)
{
    static const rc_expr anything = {.kind = RC_EXPR_WILDCARD, .is_pattern = true};
    bool has_same_operands = general->count == specific->count;
    for (size_t i = 0; i < specific->count; i++) {
        bool is_mentioned = operand_of(general, specific->items[i]->operand);
        if (!is_mentioned && !operand_of(general, -1))
            return false;
        has_same_operands &= is_mentioned;
    }
    for (size_t i = 0; i < general->count; i++) {
        int operand = general->items[i]->operand;
        const rc_expr *found =
            operand_of(specific, is_swapped && operand >= 0 ? 1 - operand : operand);
        if (!found || (operand < 0 && !has_same_operands))
            found = &anything;
        if (!rc_subsumes(state, general->items[i]->items[0], found))
            return false;
    }
    return true;
}

static bool subsumes_node(rc_subsumption *state, const rc_expr *general, const rc_expr *specific)
{
    if (specific->kind != RC_EXPR_NODE || general->op != specific->op ||
        general->output != specific->output)
        return false;
    bool commutes = general->op->onnx && general->op->onnx->is_commutative;
    return subsumes_operands(state, general, specific, commutes && state->swaps_first) ||
           (commutes && subsumes_operands(state, general, specific, !state->swaps_first));
}

static bool subsumes_items(rc_subsumption *state, const rc_expr *general, const rc_expr *specific)
{
    if (general->kind != specific->kind || general->count != specific->count)
        return false;
    for (size_t i = 0; i < general->count; i++) {
        bool is_run = general->items[i]->kind == RC_EXPR_SPLICE;
        if (is_run != (specific->items[i]->kind == RC_EXPR_SPLICE) ||
            !rc_subsumes(state, general->items[i], specific->items[i]))
            return false;
    }
    return true;
}

static bool subsumes_each(rc_subsumption *state, const rc_expr *general,
                          const rc_expr *alternatives)
{
    for (size_t i = 0; i < alternatives->count; i++)
        if (!rc_subsumes(state, general, alternatives->items[i]))
            return false;
    state->is_ambiguous = true;
    return true;
}

bool rc_subsumes(rc_subsumption *state, const rc_expr *general, const rc_expr *specific)
{
    if (!take_step(state))
        return false;
    if (general->kind == RC_EXPR_WILDCARD)
        return true;
    if (general->kind == RC_EXPR_BINDING) {
        state->substitution[general->variable->index] = specific;
        return !general->count || rc_subsumes(state, general->items[0], specific);
    }
    if (!general->is_pattern)
        return rc_computes_same(state, general, specific);
    if (specific->kind == RC_EXPR_BINDING && specific->count)
        return rc_subsumes(state, general, specific->items[0]);
    if (specific->kind == RC_EXPR_ALTERNATIVES)
        return subsumes_each(state, general, specific);
    if (general->kind == RC_EXPR_NODE)
        return subsumes_node(state, general, specific);
    if (general->kind == RC_EXPR_ALTERNATIVES) {
        for (size_t i = 0; i < general->count; i++)
            if (rc_subsumes(state, general->items[i], specific))
                return true;
        return false;
    }
    if (subsumes_items(state, general, specific))
        return true;
    bool is_whole_run = general->kind == RC_EXPR_LIST && specific->kind == RC_EXPR_LIST &&
                        general->count == 1 && general->items[0]->kind == RC_EXPR_SPLICE;
    return is_whole_run && rc_subsumes(state, general->items[0]->items[0], specific);
}
