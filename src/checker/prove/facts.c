/* Assuming facts, and rewriting terms. */
#include "checker/prove/smt.h"

static smt rewrite_args(smt_store *s, smt term, smt (*rewrite)(smt_store *s, smt term))
{
    smt *args = NULL;
    for (size_t i = 0; i < term->count; i++) {
        smt arg = rewrite(s, term->args[i]);
        if (arg != term->args[i] && !args)
            args = RC_COPY(s->arena, smt, term->args, term->count);
        if (args)
            args[i] = arg;
    }
    return args ? smt_rebuild(s, term, args) : term;
}

smt smt_simplify(smt_store *s, smt term)
{
    if (term->replacement)
        return smt_simplify(s, term->replacement);
    if (!term->count)
        return term;
    if (!s->simplifying)
        s->simplifying = ++s->visit;
    if (term->visit != s->simplifying) {
        smt rebuilt = rewrite_args(s, term, smt_simplify);
        term->memo = rebuilt->replacement ? smt_simplify(s, rebuilt) : rebuilt;
        term->visit = s->simplifying;
    }
    return term->memo;
}

smt smt_restate(smt_store *s, smt fact)
{
    return rewrite_args(s, fact, fact->kind == SMT_NOT ? smt_restate : smt_simplify);
}

static smt substitute(smt_store *s, smt term)
{
    if (term->visit != s->visit) {
        term->memo = rewrite_args(s, term, substitute);
        term->visit = s->visit;
    }
    return term->memo;
}

smt smt_substitute(smt_store *s, smt term, const smt *from, const smt *to, size_t count)
{
    s->visit++;
    for (size_t i = 0; i < count; i++) {
        from[i]->visit = s->visit;
        from[i]->memo = to[i];
    }
    return substitute(s, term);
}

static bool mentions(smt_store *s, smt term, const smt *parts, size_t count)
{
    if (term->visit == s->visit)
        return false;
    term->visit = s->visit;
    for (size_t i = 0; i < count; i++)
        if (term == parts[i])
            return true;
    for (size_t i = 0; i < term->count; i++)
        if (mentions(s, term->args[i], parts, count))
            return true;
    return false;
}

bool smt_mentions(smt_store *s, smt term, const smt *parts, size_t count)
{
    s->visit++;
    return mentions(s, term, parts, count);
}

static void collect(smt_store *s, smt term, smt_kind kind, smt_list *found)
{
    if (term->visit == s->visit)
        return;
    term->visit = s->visit;
    for (size_t i = 0; i < term->count && term->kind != SMT_FOLD; i++)
        collect(s, term->args[i], kind, found);
    if (term->kind == kind)
        RC_PUSH(s->arena, found, term);
}

void smt_collect(smt_store *s, smt term, smt_kind kind, smt_list *found)
{
    s->visit++;
    for (size_t i = 0; i < found->count; i++)
        found->items[i]->visit = s->visit;
    collect(s, term, kind, found);
}

static void replace(smt_store *s, smt term, smt replacement)
{
    term->replacement = replacement;
    s->simplifying = 0;
    RC_PUSH(s->arena, &s->replaced, term);
}

void smt_define(smt_store *s, smt variable, smt value)
{
    variable->replacement = value;
    s->simplifying = 0;
}

/* Uses `a = b` to be rid of `a`, whose range then becomes a fact about `b`. */
static bool eliminate(smt_store *s, smt a, smt b)
{
    bool is_symbol = a->kind == SMT_VARIABLE || (a->kind == SMT_READ && !a->count);
    bool is_free = is_symbol && !a->has_bound && !b->has_bound && !smt_mentions(s, b, &a, 1);
    if (!(is_free ||
          ((a->kind == SMT_READ || smt_is_named(a, "value")) && b->kind == SMT_CONSTANT)))
        return false;
    replace(s, a, b);
    if (a->is_size)
        smt_assume(s, smt_le(s, smt_int(s, 0), b));
    if (a->dtype && a->dtype != RC_I64)
        smt_assume(s, smt_fits(s, b, a->dtype));
    return true;
}

/* A size is kept, since more is known of it. */
static bool eliminate_either(smt_store *s, smt a, smt b)
{
    bool swaps = a->is_size && !b->is_size;
    return eliminate(s, swaps ? b : a, swaps ? a : b) || eliminate(s, swaps ? a : b, swaps ? b : a);
}

void smt_assume(smt_store *s, smt fact)
{
    fact = smt_simplify(s, fact);
    if (fact->kind == SMT_CONSTANT) {
        s->is_contradictory |= !fact->integer;
    } else if (fact->kind == SMT_AND) {
        smt_assume(s, fact->args[0]);
        smt_assume(s, fact->args[1]);
    } else if (fact->kind != SMT_SAME || !eliminate_either(s, fact->args[0], fact->args[1])) {
        bool is_negated = fact->kind == SMT_NOT;
        smt atom = is_negated ? fact->args[0] : fact;
        replace(s, atom, smt_bool(s, !is_negated));
        RC_PUSH(s->arena, &s->facts, fact);
    }
}

void smt_propagate(smt_store *s)
{
    for (size_t i = 0, count = s->facts.count; i < count; i++) {
        smt fact = smt_restate(s, s->facts.items[i]);
        if (fact != s->facts.items[i])
            smt_assume(s, fact);
    }
}

smt_mark smt_remember(const smt_store *s)
{
    return (smt_mark){s->facts.count, s->replaced.count, s->is_contradictory};
}

void smt_forget(smt_store *s, smt_mark mark)
{
    while (s->replaced.count > mark.replaced)
        s->replaced.items[--s->replaced.count]->replacement = NULL;
    s->facts.count = mark.facts;
    s->is_contradictory = mark.is_contradictory;
    s->simplifying = 0;
}
