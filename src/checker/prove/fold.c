/* Sums and other reductions. One is a term that the solver sees as a variable; goal.c finds those
 * that are equal. Over the reals a sum is first taken apart, so that what is linear shows. */
#include "checker/prove/symbolic.h"

enum { MAX_MONOMIALS = 32, MAX_UNROLLED = 12 };

typedef struct folding {
    sym_case *c;
    smt_list variables, lengths;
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
    return smt_intern(
        f->c->s, (struct smt_term){SMT_FOLD, sort, name, .args = args.items, .count = args.count});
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

static polynomial expand(const folding *f, smt term)
{
    smt_store *s = f->c->s;
    bool is_sum = smt_is_named(term, "+");
    bool is_masked = term->kind == SMT_ITE && smt_is(term->args[2], 0);
    if (!(is_sum || is_masked || smt_is_named(term, "*")) || !varies(f, term))
        return atom(f, term);
    polynomial b = expand(f, term->args[1]), result = {0};
    polynomial a = is_masked
                       ? atom(f, smt_ite(s, term->args[0], smt_real(s, SMT_REAL, 1), term->args[2]))
                       : expand(f, term->args[0]);
    if (a.count * b.count > MAX_MONOMIALS)
        return atom(f, term);
    for (size_t i = 0; is_sum && i < a.count + b.count; i++)
        RC_PUSH(f->c->arena, &result, i < a.count ? a.items[i] : b.items[i - a.count]);
    for (size_t i = 0; !is_sum && i < a.count * b.count; i++)
        RC_PUSH(f->c->arena, &result, joined(f, a.items[i / b.count], b.items[i % b.count]));
    return result;
}

/* Constant factors go outside, and a lone inner sum joins this one. */
static smt sum_monomial(const folding *f, smt_list factors)
{
    smt_store *s = f->c->s;
    smt one = smt_real(s, SMT_REAL, 1), outside = one, inside = one, inner = NULL;
    size_t inner_count = 0;
    for (size_t i = 0; i < factors.count; i++)
        if (smt_is_named(factors.items[i], "sum") && varies(f, factors.items[i]) && !inner_count++)
            inner = factors.items[i];
    folding whole = {f->c, joined(f, f->variables, (smt_list){0}),
                     joined(f, f->lengths, (smt_list){0})};
    for (size_t i = 0; i < factors.count; i++) {
        smt factor = factors.items[i];
        if (!varies(f, factor)) {
            outside = smt_mul(s, outside, factor);
            continue;
        }
        for (size_t j = 1; factor == inner && inner_count == 1 && j < inner->count; j += 2) {
            RC_PUSH(f->c->arena, &whole.variables, inner->args[j]);
            RC_PUSH(f->c->arena, &whole.lengths, inner->args[j + 1]);
        }
        inside = smt_mul(s, inside, factor == inner && inner_count == 1 ? inner->args[0] : factor);
    }
    smt count = smt_builtin(s, SMT_REAL, "to_real",
                            smt_product(s, f->lengths.items, f->lengths.count), NULL);
    return smt_mul(s, outside, inside == one ? count : make_fold(&whole, "sum", SMT_REAL, inside));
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

smt sym_fold(sym_case *c, const sym_frame *frame, const char *name, int function, sym *array)
{
    smt_store *s = c->s;
    smt unrolled = function ? unroll(c, frame, function, array) : NULL;
    if (unrolled)
        return unrolled;
    folding f = {.c = c};
    sym **index = RC_NEW_ARRAY(c->arena, sym *, array->rank + 1);
    bool is_argmax = strcmp(name, "argmax") == 0;
    for (size_t i = 0; i < array->rank; i++) {
        smt length = smt_simplify(s, array->dims[i]);
        if (length->has_bound)
            sym_give_up(c, "a sum whose length varies along another is not modelled");
        bool is_single =
            !is_argmax && (smt_is(length, 1) || sym_entails(c, smt_equals(s, length, 1)));
        index[i] = sym_scalar(c, is_single ? smt_int(s, 0) : smt_bound_variable(s));
        if (!is_single) {
            RC_PUSH(c->arena, &f.variables, index[i]->term);
            RC_PUSH(c->arena, &f.lengths, length);
        }
    }

    smt_mark mark = smt_remember(s);
    c->scope_depth += f.variables.count;
    for (size_t i = 0; i < f.variables.count; i++)
        smt_assume(s, smt_lt(s, f.variables.items[i], f.lengths.items[i]));
    smt body = sym_at(c, array, index);
    c->scope_depth -= f.variables.count;
    if (f.variables.count)
        smt_forget(s, mark);

    /* Even a sum of one float may round, since it can begin at +0.0. */
    bool is_order = strcmp(name, "max") == 0 || strcmp(name, "min") == 0;
    if (!f.variables.count && (is_order || body->sort == SMT_REAL || body->sort == SMT_INT))
        return body;
    if (body->sort != SMT_REAL && body->sort != SMT_INT)
        name = rc_format(c->arena, "%s in %s", name, frame->site->op->name);
    if (strcmp(name, "sum") != 0 || body->sort != SMT_REAL)
        return make_fold(&f, name, is_argmax ? SMT_INT : body->sort, body);
    polynomial terms = expand(&f, body);
    smt total = smt_real(s, SMT_REAL, 0);
    for (size_t i = 0; i < terms.count; i++)
        total = smt_add(s, total, sum_monomial(&f, terms.items[i]));
    return total;
}
