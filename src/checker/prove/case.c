/* Choosing among cases, and asking what holds in one. */
#include <stdarg.h>

#include "checker/prove/symbolic.h"

void sym_end(sym_case *c, sym_ending ending, const char *reason)
{
    c->reason = reason;
    longjmp(*c->exit, (int)ending);
}

void sym_give_up(sym_case *c, const char *format, ...)
{
    rc_text reason = {.arena = c->arena};
    va_list arguments;
    va_start(arguments, format);
    rc_text_vprintf(&reason, format, arguments);
    va_end(arguments);
    sym_end(c, SYM_UNMODELLED, rc_text_string(&reason));
}

/* The last choice is the highest rank or the longest run, and the first leaves an axis in place. */
static size_t draw_choice(rc_random *random, size_t count)
{
    size_t choices[] = {0, count - 1, rc_below(random, count)};
    return RC_PICK(random, choices);
}

size_t sym_choose(sym_case *c, size_t count)
{
    sym_search *search = c->search;
    if (!count)
        sym_end(c, SYM_DECLINES, NULL);
    if (count == 1)
        return 0;
    if (c->choice_count == search->choices.count) {
        size_t taken = search->random ? draw_choice(search->random, count) : 0;
        RC_PUSH(search->arena, &search->choices, (sym_choice){taken, count});
    }
    return search->choices.items[c->choice_count++].taken;
}

bool sym_advance(sym_search *search, size_t made)
{
    sym_choice *choices = search->choices.items;
    while (made && ++choices[made - 1].taken == choices[made - 1].count)
        made--;
    search->choices.count = made;
    search->old_choices = made ? made - 1 : 0;
    return made;
}

/* A size that another divides is a product, and as one it can be taken apart. */
static void assume_multiples(sym_case *c, smt fact)
{
    for (size_t i = 0; fact->kind == SMT_AND && i < 2; i++)
        assume_multiples(c, fact->args[i]);
    if (fact->kind != SMT_SAME || !smt_is(fact->args[1], 0) || !smt_is_named(fact->args[0], "mod"))
        return;
    smt size = smt_simplify(c->s, fact->args[0]->args[0]), divisor = fact->args[0]->args[1];
    if (size->is_size && !size->has_bound && !divisor->has_bound &&
        sym_entails(c, smt_lt(c->s, smt_int(c->s, 0), divisor))) {
        if (!divisor->is_size)
            smt_assume(c->s, smt_same(c->s, divisor, smt_size(c->s)));
        smt_assume(c->s, smt_same(c->s, size, smt_mul(c->s, divisor, smt_size(c->s))));
    }
}

void sym_assume(sym_case *c, smt fact)
{
    fact = smt_simplify(c->s, fact);
    smt_assume(c->s, fact);
    assume_multiples(c, fact);
    if (c->s->is_contradictory && !c->scope_depth)
        sym_end(c, SYM_DECLINES, NULL);
}

bool sym_follows(sym_case *c, smt claim)
{
    return smt_check(c->search->solver, c->s, smt_not(c->s, claim), SMT_NEARBY) == SMT_UNSAT;
}

bool sym_entails(sym_case *c, smt claim)
{
    return c->tries_harder
               ? sym_follows(c, claim)
               : smt_check(c->search->solver, c->s, smt_not(c->s, claim), SMT_LINEAR) == SMT_UNSAT;
}

bool sym_decide(sym_case *c, smt condition)
{
    condition = smt_simplify(c->s, condition);
    if (condition->kind == SMT_CONSTANT)
        return condition->integer;
    if (c->search->judge)
        return c->search->judge(c, condition);
    if (condition->has_bound)
        sym_give_up(c, "a choice that varies along a sum is not modelled");
    bool answer = sym_choose(c, 2) == 0;
    smt fact = answer ? condition : smt_not(c->s, condition);
    /* A scope assumes that an index is in range, and the range may be empty. */
    bool is_new = c->choice_count > c->search->old_choices && !c->scope_depth;
    if (is_new && smt_check(c->search->solver, c->s, fact, SMT_LINEAR) == SMT_UNSAT)
        sym_end(c, SYM_DECLINES, NULL);
    sym_assume(c, fact);
    return answer;
}

int64_t sym_decide_int(sym_case *c, smt number, int64_t low, int64_t high)
{
    number = smt_simplify(c->s, number);
    if (number->kind == SMT_CONSTANT)
        return number->integer;
    for (int64_t value = low; value <= high; value++)
        if (sym_decide(c, smt_equals(c->s, number, value)))
            return value;
    sym_give_up(c, "a list whose length or order depends on sizes is not modelled");
}

void sym_require(sym_case *c, const sym_frame *frame, smt condition)
{
    condition = smt_simplify(c->s, condition);
    if (smt_is(condition, true))
        return;
    if (c->element_depth)
        sym_give_up(c, "a condition inside an element's formula is not modelled");
    if (frame->is_given) {
        sym_assume(c, condition);
        return;
    }
    RC_PUSH(c->arena, &c->owed, condition);
    if (smt_is(condition, false))
        sym_prove_owed(c);
}

void sym_note_rank(sym_case *c, size_t rank)
{
    if (rank > c->search->max_rank)
        sym_end(c, SYM_DECLINES, NULL);
    if (rank > c->highest_rank)
        c->highest_rank = rank;
}
