/* Most questions about sizes have an answer in small numbers. A short random walk finds it in less
 * time than the solver takes to read the question. */
#include "checker/prove/solver.h"

enum { MAX_MOVES = 24, LARGEST = 1 << 20, VALUES_PER_STEP = 40 };

typedef struct random_walk {
    const smt_list *terms, *claims;
    smt_wide *values; /* by label */
    bool *is_free;
    uint64_t random;
    size_t computed;
} random_walk;

static size_t below(random_walk *w, size_t count)
{
    w->random = w->random * 6364136223846793005U + 1442695040888963407U;
    return (size_t)(w->random >> 33) % count;
}

static smt_wide value_of(const random_walk *w, smt term)
{
    return term->kind == SMT_CONSTANT ? term->integer : w->values[term->label];
}

/* False on an overflow. */
static bool compute(const random_walk *w, smt term, smt_wide *value)
{
    smt_wide a = value_of(w, term->args[0]), b = value_of(w, term->args[term->count > 1]);
    switch (term->kind) {
    case SMT_NOT:
        *value = !a;
        return true;
    case SMT_AND:
    case SMT_SAME:
    case SMT_LE:
        *value = term->kind == SMT_AND ? a && b : term->kind == SMT_SAME ? a == b : a <= b;
        return true;
    case SMT_ITE:
        *value = a ? b : value_of(w, term->args[2]);
        return true;
    case SMT_ADD:
    case SMT_MUL:
        for (size_t i = 1; i < term->count; i++)
            if (term->kind == SMT_ADD ? __builtin_add_overflow(a, value_of(w, term->args[i]), &a)
                                      : __builtin_mul_overflow(a, value_of(w, term->args[i]), &a))
                return false;
        *value = a;
        return true;
    case SMT_WRAP:
        *value = a;
        return a == (int64_t)a && rc_dtype_holds(term->dtype, (int64_t)a);
    default: {
        smt_wide rest = !b ? a : a % b < 0 ? a % b + (b < 0 ? -b : b) : a % b;
        *value = term->name[0] == 'm' ? rest : b ? (a - rest) / b : 0;
        return true;
    }
    }
}

static size_t count_failures(random_walk *w)
{
    size_t failures = 0;
    w->computed += w->terms->count;
    for (size_t i = 0; i < w->terms->count; i++)
        if (!w->is_free[i] && !compute(w, w->terms->items[i], &w->values[i]))
            return SIZE_MAX;
    for (size_t i = 0; i < w->claims->count; i++)
        failures += !value_of(w, w->claims->items[i]);
    return failures;
}

/* A symbol that may be to blame for the claim, and what it was last compared with. */
static smt blame(random_walk *w, smt term, smt_wide *aim)
{
    while (term->kind != SMT_CONSTANT && !w->is_free[term->label]) {
        size_t i = below(w, term->count);
        if (term->args[i]->kind == SMT_CONSTANT ||
            (term->kind == SMT_AND && value_of(w, term->args[i]) && !value_of(w, term)))
            i = (i + 1) % term->count;
        if (term->kind == SMT_SAME || term->kind == SMT_LE)
            *aim = value_of(w, term->args[1 - i]);
        term = term->args[i];
    }
    return term;
}

static size_t move(random_walk *w, size_t failures)
{
    size_t failed = below(w, w->claims->count);
    while (value_of(w, w->claims->items[failed]))
        failed = (failed + 1) % w->claims->count;
    smt_wide aim = 0;
    smt symbol = blame(w, w->claims->items[failed], &aim);
    if (symbol->kind == SMT_CONSTANT)
        return failures;
    smt_wide *value = &w->values[symbol->label], old = *value, best = old;
    const smt_wide tries[] = {!old, aim, aim + 1, aim - 1, old + 1, 1, 0};
    size_t fewest = SIZE_MAX;
    for (size_t i = 0; i < (symbol->sort == SMT_BOOL ? 1 : RC_COUNT(tries)) && fewest; i++) {
        *value = tries[i];
        if (*value == old || *value > LARGEST || *value < (symbol->is_size ? 0 : -LARGEST))
            continue;
        size_t count = count_failures(w);
        if (count < fewest) {
            fewest = count;
            best = *value;
        }
    }
    *value = best;
    return count_failures(w);
}

bool smt_find_witness(smt_solver *solver, rc_arena *scratch, const smt_list *terms,
                      const smt_list *claims, bool is_loose)
{
    random_walk w = {terms, claims, RC_NEW_ARRAY(scratch, smt_wide, terms->count + 1),
                     .is_free = RC_NEW_ARRAY(scratch, bool, terms->count + 1)};
    for (size_t i = 0; i < terms->count; i++) {
        smt term = terms->items[i];
        bool is_division =
            term->kind == SMT_BUILTIN && (smt_is_named(term, "div") || smt_is_named(term, "mod"));
        w.is_free[i] = term->kind <= SMT_FOLD && !is_division;
        for (size_t j = 0; j < term->count; j++)
            w.is_free[i] |= term->args[j]->sort > SMT_INT;
        if (!is_loose && w.is_free[i] && (term->count || term->sort > SMT_INT))
            return false;
        w.values[i] = term->sort == SMT_BOOL ? 1 : 2;
    }
    size_t failures = count_failures(&w);
    for (size_t i = 0; i < MAX_MOVES && failures && failures != SIZE_MAX; i++)
        failures = move(&w, failures);
    solver->spent += w.computed / VALUES_PER_STEP;
    return !failures;
}
