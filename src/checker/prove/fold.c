/* Sums and other reductions. One is a term that the solver sees as a variable; goal.c finds those
 * that are equal. Over the reals a sum is first taken apart, so that what is linear shows. */
#include "checker/prove/symbolic.h"

enum { MAX_MONOMIALS = 32, MAX_UNROLLED = 12 };

typedef struct folding {
    sym_case *c;
    smt_list variables, lengths;
    int64_t identity; /* the dtype whose limit is the largest or least of no integers; or 0 */
} folding;

typedef RC_VECTOR(smt_list) polynomial; /* a sum of products */

static bool varies(const folding *f, smt term)
{
    return term->has_bound && smt_mentions(f->c->s, term, f->variables.items, f->variables.count);
}

static smt make_fold(const folding *f, const char *name, smt_sort sort, smt body)
{
    smt_list args = {0};
    RC_PUSH(f->c->arena, &args, body);
    for (size_t i = 0; i < f->variables.count; i++) {
        RC_PUSH(f->c->arena, &args, f->variables.items[i]);
        RC_PUSH(f->c->arena, &args, f->lengths.items[i]);
    }
    return smt_intern(f->c->s, (struct smt_term){SMT_FOLD, sort, name, f->identity,
                                                 .args = args.items, .count = args.count});
}

static smt_list joined(const folding *f, smt_list a, smt_list b)
{
    smt_list both = {0};
    for (size_t i = 0; i < a.count + b.count; i++)
        RC_PUSH(f->c->arena, &both, i < a.count ? a.items[i] : b.items[i - a.count]);
    return both;
}

static polynomial atom(const folding *f, smt term)
{
    polynomial result = {0};
    RC_PUSH(f->c->arena, &result, joined(f, (smt_list){&term, 1, 1}, (smt_list){0}));
    return result;
}

static bool is_sum(smt term)
{
    return term->kind == SMT_ADD || smt_is_named(term, "+");
}

static smt number(const folding *f, smt like, int value)
{
    return like->sort == SMT_INT ? smt_int(f->c->s, value) : smt_real(f->c->s, SMT_REAL, value);
}

/* Adds each summand to parts[1] if it varies, and otherwise to parts[0]. */
static void sort_summands(const folding *f, smt term, smt *parts)
{
    for (size_t i = 0; is_sum(term) && i < term->count; i++)
        sort_summands(f, term->args[i], parts);
    if (!is_sum(term)) {
        smt *part = &parts[varies(f, term)];
        *part = smt_add(f->c->s, *part, term);
    }
}

/* A shift of all the exponents, as in a stable Softmax, is a factor. */
static smt without_shift(const folding *f, smt power)
{
    smt zero = number(f, power, 0), parts[] = {zero, zero};
    sort_summands(f, power->args[0], parts);
    if (parts[0] == zero || parts[1] == zero)
        return power;
    smt shift = smt_call(f->c->s, SMT_REAL, "exp", &parts[0], 1);
    return smt_mul(f->c->s, shift, smt_call(f->c->s, SMT_REAL, "exp", &parts[1], 1));
}

static bool is_masked(smt term)
{
    return term->kind == SMT_ITE && smt_is(term->args[2], 0);
}

static polynomial expand(const folding *f, smt term)
{
    term = smt_is_named(term, "exp") && term->sort == SMT_REAL ? without_shift(f, term) : term;
    bool is_product = term->kind == SMT_MUL || smt_is_named(term, "*");
    if (!(is_sum(term) || is_masked(term) || is_product) || !varies(f, term))
        return atom(f, term);
    polynomial a = is_masked(term)
                       ? atom(f, smt_ite(f->c->s, term->args[0], number(f, term, 1), term->args[2]))
                       : expand(f, term->args[0]);
    for (size_t next = 1; next < (is_masked(term) ? 2 : term->count); next++) {
        polynomial b = expand(f, term->args[next]), result = {0};
        if (a.count * b.count > MAX_MONOMIALS)
            return atom(f, term);
        for (size_t i = 0; is_sum(term) && i < a.count + b.count; i++)
            RC_PUSH(f->c->arena, &result, i < a.count ? a.items[i] : b.items[i - a.count]);
        for (size_t i = 0; !is_sum(term) && i < a.count * b.count; i++)
            RC_PUSH(f->c->arena, &result, joined(f, a.items[i / b.count], b.items[i % b.count]));
        a = result;
    }
    return a;
}

/* Constant factors go outside, masks become one, and a lone inner sum joins this one. */
static smt sum_monomial(const folding *f, smt_list factors)
{
    smt_store *s = f->c->s;
    smt one = number(f, factors.items[0], 1), outside = one, inside = one, inner = NULL;
    smt mask = smt_bool(s, true);
    size_t inner_count = 0;
    for (size_t i = 0; i < factors.count; i++)
        if (smt_is_named(factors.items[i], "sum") && varies(f, factors.items[i]) && !inner_count++)
            inner = factors.items[i];
    folding whole = {f->c, joined(f, f->variables, (smt_list){0}),
                     .lengths = joined(f, f->lengths, (smt_list){0})};
    for (size_t i = 0; i < factors.count; i++) {
        smt factor = factors.items[i];
        if (!varies(f, factor)) {
            outside = smt_mul(s, outside, factor);
            continue;
        }
        if (is_masked(factor) && factor->args[1] == one) {
            mask = smt_and(s, mask, factor->args[0]);
            continue;
        }
        for (size_t j = 1; factor == inner && inner_count == 1 && j < inner->count; j += 2) {
            RC_PUSH(f->c->arena, &whole.variables, inner->args[j]);
            RC_PUSH(f->c->arena, &whole.lengths, inner->args[j + 1]);
        }
        inside = smt_mul(s, inside, factor == inner && inner_count == 1 ? inner->args[0] : factor);
    }
    inside = smt_ite(s, mask, inside, number(f, one, 0));
    smt count = smt_product(s, f->lengths.items, f->lengths.count);
    count = one->sort == SMT_REAL ? smt_builtin(s, SMT_REAL, "to_real", count, NULL) : count;
    return smt_mul(s, outside, inside == one ? count : make_fold(&whole, "sum", one->sort, inside));
}

/* NULL unless the box is small and known, and the order of the terms does not matter. */
static smt unroll(sym_case *c, const sym_frame *frame, int function, sym *array)
{
    smt count = smt_simplify(c->s, smt_product(c->s, array->dims, array->rank)), total = NULL;
    if (count->kind != SMT_CONSTANT || count->integer < 2 || count->integer > MAX_UNROLLED)
        return NULL;
    sym **index = RC_NEW_ARRAY(c->arena, sym *, array->rank);
    for (int64_t place = 0; place < count->integer; place++) {
        int64_t rest = place;
        for (size_t axis = array->rank; axis-- > 0;) {
            int64_t length = smt_simplify(c->s, array->dims[axis])->integer;
            index[axis] = sym_int(c, rest % length);
            rest /= length;
        }
        smt term = sym_at(c, array, index);
        if (term->sort != SMT_REAL && term->sort != SMT_INT)
            return NULL;
        total = total ? sym_compute(c, frame, function, (smt[]){total, term}, 2) : term;
    }
    return total;
}

static void add_variables(folding *f, const sym_counter *counter)
{
    if (counter->high) {
        add_variables(f, counter->high);
        add_variables(f, counter->low);
        return;
    }
    RC_PUSH(f->c->arena, &f->variables, counter->value);
    RC_PUSH(f->c->arena, &f->lengths, counter->radix);
}

/* The array's element at an index of new variables, which go into `f`. */
static smt body_of(folding *f, sym *array, bool keeps_single_axes)
{
    sym_case *c = f->c;
    smt_store *s = c->s;
    sym **index = RC_NEW_ARRAY(c->arena, sym *, array->rank + 1);
    smt *lengths = RC_NEW_ARRAY(c->arena, smt, array->rank + 1);
    for (size_t i = 0; i < array->rank; i++) {
        lengths[i] = smt_simplify(s, array->dims[i]);
        if (lengths[i]->has_bound)
            sym_give_up(c, "a sum whose length varies along another is not modelled");
        if (!keeps_single_axes && sym_entails(c, smt_equals(s, lengths[i], 1)))
            index[i] = sym_int(c, 0);
    }
    smt_mark mark = smt_remember(s);
    size_t outer = c->counters.count;
    for (size_t i = 0; i < array->rank; i++)
        if (!index[i])
            index[i] = sym_scalar(c, sym_count(c, smt_bound_variable(s), lengths[i])->value);
    size_t count = c->counters.count - outer;
    c->scope_depth += count;
    smt body = sym_at(c, array, index);
    c->scope_depth -= count;
    for (size_t i = 0; i < count; i++)
        add_variables(f, c->counters.items[outer + i]);
    if (count)
        sym_leave_scope(c, mark, outer);
    return body;
}

smt sym_fold(sym_case *c, const sym_frame *frame, const char *name, int function, sym *array)
{
    smt_store *s = c->s;
    smt unrolled = function ? unroll(c, frame, function, array) : NULL;
    if (unrolled)
        return unrolled;
    folding f = {.c = c};
    smt body = body_of(&f, array, !function);
    bool is_exact = body->sort <= SMT_REAL;
    bool is_order = function == SYM_MAX || function == SYM_MIN;
    c->is_abstract |= body->sort == SMT_OPAQUE;

    /* Even a sum of one float may round, since it can begin at +0.0. */
    if (function && !f.variables.count && (is_order || is_exact))
        return body;
    /* The largest of some integers, as reals, is the largest of them. So too for truths. */
    bool is_truth = body->kind == SMT_ITE && smt_is(body->args[1], 1) && smt_is(body->args[2], 0);
    if (is_order && is_exact && (is_truth || smt_is_named(body, "to_real")) &&
        sym_entails(
            c, smt_not(s, smt_equals(s, smt_product(s, f.lengths.items, f.lengths.count), 0)))) {
        smt inner = make_fold(&f, name, body->args[0]->sort, body->args[0]);
        if (body->args[0]->dtype)
            smt_assume(s, smt_fits(s, inner, body->args[0]->dtype));
        return smt_rebuild(
            s, body,
            (smt[]){inner, is_truth ? body->args[1] : NULL, is_truth ? body->args[2] : NULL});
    }
    if (is_order && body->sort == SMT_INT)
        f.identity = sym_type_number(c, sym_operand_type(c, frame->site, -1))->integer;
    if (is_order && is_exact && body->kind == SMT_FOLD && smt_is_named(body, name) &&
        body->integer == f.identity) {
        for (size_t i = 1; i < body->count; i += 2) {
            RC_PUSH(c->arena, &f.variables, body->args[i]);
            RC_PUSH(c->arena, &f.lengths, body->args[i + 1]);
        }
        body = body->args[0];
    }
    if (!is_exact && strcmp(name, "digest") != 0)
        name = rc_format(c->arena, "%s in %s", name,
                         frame->is_formula ? frame->site->op->name : "a rule");
    if (function != RC_OPERATION_ADD || !is_exact || body->sort == SMT_BOOL)
        return make_fold(&f, name, function ? body->sort : SMT_INT, body);
    polynomial terms = expand(&f, body);
    smt total = number(&f, body, 0);
    for (size_t i = 0; i < terms.count; i++)
        total = smt_add(s, total, sum_monomial(&f, terms.items[i]));
    return total;
}

/* ---- The parts of a fold ---- */

smt sym_fold_length(smt fold, size_t variable)
{
    return fold->args[2 + 2 * variable];
}

smt sym_fold_body(sym_case *c, smt fold, const smt *values)
{
    smt *variables = RC_NEW_ARRAY(c->arena, smt, fold->count);
    for (size_t i = 0; i < fold->count / 2; i++)
        variables[i] = fold->args[1 + 2 * i];
    return smt_substitute(c->s, fold->args[0], variables, values, fold->count / 2);
}

smt sym_fold_has_terms(sym_case *c, smt fold)
{
    smt truth = smt_bool(c->s, true);
    for (size_t i = 0; i < fold->count / 2; i++)
        truth = smt_and(c->s, truth, smt_lt(c->s, smt_int(c->s, 0), sym_fold_length(fold, i)));
    return truth;
}
