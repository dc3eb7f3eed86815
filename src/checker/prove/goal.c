/* The goals of a case: the result runs, has the original's dtype and shape, and has its element at
 * an arbitrary index. No query has a quantifier. */
#include "checker/prove/symbolic.h"

enum { MAX_PERMUTED = 4 }; /* the variables of a sum are tried in every order, up to this many */

void sym_instantiate(sym_case *c, const sym_universal *universal, sym *const *index)
{
    smt_store *s = c->s;
    smt premise = universal->flag;
    for (size_t i = 0; i < universal->array->rank; i++) {
        smt inside = smt_below(s, index[i]->term, universal->array->dims[i]);
        premise = sym_entails(c, inside) ? premise : smt_and(s, premise, inside);
    }
    smt_assume(s, smt_implies(s, premise, sym_truth(c, sym_at(c, universal->array, index))));
}

void sym_instantiate_at_reads(sym_case *c, smt term)
{
    smt_list reads = {0};
    if (c->universals.count)
        smt_collect(c->s, term, SMT_READ, &reads);
    for (size_t i = 0; i < reads.count; i++) {
        smt read = reads.items[i];
        for (size_t j = 0; j < c->universals.count; j++) {
            const sym_universal *universal = &c->universals.items[j];
            if (universal->array->rank == read->count &&
                universal->inputs >> read->integer % 64 & 1)
                sym_instantiate(c, universal, sym_list_of_terms(c, read->args, read->count)->items);
        }
    }
}

static bool follows(sym_case *c, smt claim, smt_context context)
{
    return smt_check(c->search->solver, c->s, smt_not(c->s, claim), context) == SMT_UNSAT;
}

/* What holds of every index also bounds the ends of an axis, which a shape may depend on. */
static void instantiate_at_corners(sym_case *c)
{
    for (size_t i = 0; i < 2 * c->universals.count; i++) {
        const sym_universal *universal = &c->universals.items[i / 2];
        const sym *array = universal->array;
        sym **index = RC_NEW_ARRAY(c->arena, sym *, array->rank);
        for (size_t j = 0; j < array->rank; j++)
            index[j] = i % 2 ? sym_scalar(c, smt_sub(c->s, array->dims[j], smt_int(c->s, 1)))
                             : sym_int(c, 0);
        sym_instantiate(c, universal, index);
    }
}

/* Conjuncts are asked one by one, since each comes up again in other cases. */
static void prove(sym_case *c, smt claim, const char *otherwise)
{
    claim = smt_simplify(c->s, claim);
    if (claim->kind == SMT_AND) {
        prove(c, claim->args[0], otherwise);
        prove(c, claim->args[1], otherwise);
        return;
    }
    sym_instantiate_at_reads(c, claim);
    c->doubt = claim;
    if (!follows(c, claim, SMT_NEARBY)) {
        instantiate_at_corners(c);
        for (size_t i = 0, count = c->s->facts.count; i < count; i++)
            sym_instantiate_at_reads(c, c->s->facts.items[i]);
    }
    if (!follows(c, claim, SMT_NEARBY))
        sym_end(c, SYM_DOUBTED, otherwise);
    smt_assume(c->s, claim);
}

void sym_prove_owed(sym_case *c)
{
    for (size_t i = 0; i < c->owed.count; i++)
        prove(c, c->owed.items[i], "the result may not run");
    c->owed.count = 0;
}

/* ---- Faults: dividing an integer by zero, and casting a float that the integer cannot hold ----
 */

static bool is_among(const sym *value, const char *operators)
{
    return value->site->op->onnx && rc_str_is_among(rc_str_of(value->site->op->name), operators);
}

static bool may_fault(sym_case *c, const sym *value)
{
    if (!is_among(value, "Cast CastLike Div"))
        return false;
    sym_type *from = value->site->values[0]->type;
    return (is_among(value, "Div") || sym_root(from) != sym_root(value->type)) &&
           sym_decide_in(c, value->type, sym_dtypes_where(rc_dtype_is_integer)) &&
           (is_among(value, "Div") || sym_decide_in(c, from, sym_dtypes_where(rc_dtype_is_float)));
}

/* A fault gives an unknown element, so one that reaches the result has been compared already. This
 * is about those that do not, because a later node drops them or the result is empty. */
void sym_prove_no_new_faults(sym_case *c)
{
    smt_store *s = c->s;
    const sym *out = c->out;
    smt is_compared = out->kind == SYM_LIST
                          ? smt_bool(s, false)
                          : smt_not(s, smt_equals(s, smt_product(s, out->dims, out->rank), 0));
    for (size_t i = c->built.count; i-- > 0;) {
        sym *value = c->built.items[i];
        if (may_fault(c, value)) {
            smt is_safe = smt_equals(s, smt_product(s, value->dims, value->rank), 0);
            sym *divisor = is_among(value, "Div") ? value->site->values[1] : NULL;
            if (divisor && !divisor->rank)
                is_safe = smt_or(s, is_safe, sym_truth(c, sym_term(c, divisor)));
            prove(c, smt_or(s, is_compared, is_safe),
                  "the result may divide by zero or overflow a Cast");
        }
        if (!is_among(
                value,
                "Cast CastLike Expand Flatten Identity Reshape Squeeze Tile Transpose Unsqueeze") &&
            !(value->site->op->def && !value->site->meaning))
            is_compared = smt_bool(s, false);
    }
}

/* ---- Elements ---- */

static bool are_equal(sym_case *c, smt a, smt b, bool is_whole_element);

static bool are_same_read(sym_case *c, smt a, smt b)
{
    bool is_same = a->integer == b->integer;
    for (size_t i = 0; is_same && i < a->count; i++)
        is_same = sym_entails(c, smt_same(c->s, a->args[i], b->args[i]));
    return is_same;
}

/* The body of a fold on new variables. Its variable `i` becomes variables[order[i]]. */
static smt renamed_body(sym_case *c, smt fold, const smt *variables, const size_t *order)
{
    size_t count = fold->count / 2;
    smt *from = RC_NEW_ARRAY(c->arena, smt, count + 1),
        *to = RC_NEW_ARRAY(c->arena, smt, count + 1);
    for (size_t i = 0; i < count; i++) {
        from[i] = fold->args[1 + 2 * i];
        to[i] = variables[order ? order[i] : i];
    }
    return smt_substitute(c->s, fold->args[0], from, to, count);
}

static smt *assume_range(sym_case *c, smt fold)
{
    smt *variables = RC_NEW_ARRAY(c->arena, smt, fold->count);
    for (size_t i = 0; i < fold->count / 2; i++) {
        variables[i] = smt_bound_variable(c->s);
        smt_assume(c->s, smt_lt(c->s, variables[i], fold->args[2 + 2 * i]));
    }
    return variables;
}

static bool have_same_bodies(sym_case *c, smt a, smt b, const size_t *order)
{
    smt_mark mark = smt_remember(c->s);
    c->scope_depth++;
    smt *variables = assume_range(c, a);
    smt x = renamed_body(c, a, variables, NULL), y = renamed_body(c, b, variables, order);
    bool is_same;
    if (smt_is_named(a, "argmax") && x->sort == SMT_REAL && y->sort == SMT_REAL) {
        /* Only the order of the elements matters. */
        variables = assume_range(c, a);
        x = smt_le(c->s, x, renamed_body(c, a, variables, NULL));
        y = smt_le(c->s, y, renamed_body(c, b, variables, order));
    }
    is_same = x->sort == y->sort && are_equal(c, x, y, false);
    c->scope_depth--;
    smt_forget(c->s, mark);
    return is_same;
}

/* Pairs the variables of `b`, from `first` on, with those of `a` that have the same length. */
static bool pair_variables(sym_case *c, smt a, smt b, size_t *order, size_t first)
{
    size_t count = a->count / 2;
    if (first == count)
        return have_same_bodies(c, a, b, order);
    bool may_permute =
        count <= MAX_PERMUTED && rc_str_is_among(rc_str_of(a->name), "sum prod max min");
    for (size_t i = first; i < (may_permute ? count : first + 1); i++) {
        size_t partner = order[i];
        order[i] = order[first];
        order[first] = partner;
        if (sym_entails(c, smt_same(c->s, a->args[2 + 2 * partner], b->args[2 + 2 * first])) &&
            pair_variables(c, a, b, order, first + 1))
            return true;
        order[first] = order[i];
        order[i] = partner;
    }
    return false;
}

static uint64_t inputs_of(sym_case *c, smt fold)
{
    uint64_t inputs = 0;
    for (size_t i = 0; i < c->inputs.count; i++)
        inputs |= (uint64_t)1 << c->inputs.items[i]->detail % 64;
    return fold->symbols & inputs;
}

static bool are_same_fold(sym_case *c, smt a, smt b)
{
    if (!smt_is_named(b, a->name) || a->sort != b->sort || a->count != b->count ||
        !(inputs_of(c, a) & inputs_of(c, b) || !inputs_of(c, a)))
        return false;
    size_t *order = RC_NEW_ARRAY(c->arena, size_t, a->count);
    for (size_t i = 0; i < a->count; i++)
        order[i] = i;
    return pair_variables(c, a, b, order, 0);
}

/* Rewrites both sides so that equal reads, or equal folds, are one term. */
static void merge(sym_case *c, smt *sides, smt_kind kind)
{
    smt_list parts = {0};
    for (size_t side = 0; side < 2; side++)
        smt_collect(c->s, sides[side], kind, &parts);
    smt *merged = RC_NEW_ARRAY(c->arena, smt, parts.count + 1);
    for (size_t i = 0; i < parts.count; i++) {
        merged[i] = parts.items[i];
        for (size_t j = 0; j < i && merged[i] == parts.items[i]; j++)
            if (merged[j] == parts.items[j] &&
                (kind == SMT_READ ? are_same_read : are_same_fold)(c, merged[j], merged[i]))
                merged[i] = merged[j];
    }
    for (size_t side = 0; side < 2; side++)
        sides[side] =
            smt_simplify(c->s, smt_substitute(c->s, sides[side], parts.items, merged, parts.count));
}

/* Gives the conditions on indices that the facts settle their answer, as padding has. */
static smt settle_masks(sym_case *c, smt term)
{
    smt_list choices = {0}, conditions = {0}, answers = {0};
    smt_collect(c->s, term, SMT_ITE, &choices);
    for (size_t i = 0; i < choices.count; i++) {
        smt condition = choices.items[i]->args[0];
        if (choices.items[i]->sort == SMT_INT || condition->symbols != condition->surface)
            continue;
        bool holds = sym_entails(c, condition);
        if (holds || sym_entails(c, smt_not(c->s, condition))) {
            RC_PUSH(c->arena, &conditions, condition);
            RC_PUSH(c->arena, &answers, smt_bool(c->s, holds));
        }
    }
    return smt_substitute(c->s, term, conditions.items, answers.items, conditions.count);
}

/* A positive factor that two products share does not change their order. */
static void assume_scaled_order(smt_store *s, smt a, smt b)
{
    for (size_t i = 0; smt_is_named(a, "*") && smt_is_named(b, "*") && i < 4; i++) {
        if (a->args[i / 2] != b->args[i % 2])
            continue;
        smt is_positive = smt_lt(s, smt_real(s, SMT_REAL, 0), a->args[i / 2]);
        smt before = smt_le(s, a->args[1 - i / 2], b->args[1 - i % 2]);
        smt_assume(s, smt_implies(s, is_positive, smt_same(s, before, smt_le(s, a, b))));
    }
}

/* exp and log are increasing, which the solver is told for each pair of their arguments.
 * It is also told that a product of positive numbers has a logarithm. */
static void assume_monotony(sym_case *c, smt claim)
{
    smt_store *s = c->s;
    smt_list calls = {0};
    smt_collect(s, claim, SMT_CALL, &calls);
    for (size_t i = 0; i < calls.count; i++) {
        smt x = calls.items[i]->args[0], zero = smt_real(s, SMT_REAL, 0);
        if (!smt_is_named(calls.items[i], "log") || !smt_is_named(x, "*"))
            continue;
        smt is_positive = smt_lt(s, zero, x->args[0]);
        is_positive = smt_and(s, is_positive, smt_lt(s, zero, x->args[1]));
        smt_assume(s, smt_implies(s, is_positive, smt_lt(s, zero, x)));
    }
    for (size_t i = 0; i < calls.count * calls.count; i++) {
        smt a = calls.items[i / calls.count], b = calls.items[i % calls.count];
        if (a == b || a->sort != SMT_REAL || !smt_is_named(b, a->name) ||
            !rc_str_is_among(rc_str_of(a->name), "exp log"))
            continue;
        smt zero = smt_real(s, SMT_REAL, 0), before = smt_le(s, a->args[0], b->args[0]);
        assume_scaled_order(s, a->args[0], b->args[0]);
        smt is_defined = smt_lt(s, zero, a->args[0]);
        is_defined = smt_is_named(a, "exp") ? smt_bool(s, true)
                                            : smt_and(s, is_defined, smt_lt(s, zero, b->args[0]));
        smt_assume(s, smt_implies(s, is_defined, smt_same(s, before, smt_le(s, a, b))));
    }
}

static bool has_bits(sym_case *c, smt term)
{
    smt_list calls = {0};
    smt_collect(c->s, term, SMT_CALL, &calls);
    for (size_t i = 0; i < calls.count; i++)
        if (smt_is_named(calls.items[i], "from bits"))
            return true;
    return false;
}

static bool are_equal(sym_case *c, smt a, smt b, bool is_whole_element)
{
    smt_store *s = c->s;
    smt sides[] = {smt_simplify(s, a), smt_simplify(s, b)};
    if (sides[0] == sides[1])
        return true;
    for (size_t side = 0; side < 2; side++)
        sym_instantiate_at_reads(c, sides[side]);
    for (size_t side = 0; side < 2; side++)
        sides[side] = settle_masks(c, smt_simplify(s, sides[side]));
    if (sides[0] != sides[1])
        merge(c, sides, SMT_READ);
    if (sides[0] != sides[1])
        merge(c, sides, SMT_FOLD);
    if (sides[0] == sides[1])
        return true;

    smt claim = smt_same(s, sides[0], sides[1]), undefined = sym_undefined(c, sides[0], false);
    /* Both are elements of one dtype, so their bits decide. */
    if (is_whole_element && a->sort == SMT_INT && has_bits(c, claim)) {
        smt bits = sym_bits(c, sides[0]);
        claim = smt_same(s, bits, sym_bits(c, sides[1]));
    }
    claim = smt_and(s, claim, smt_same(s, undefined, sym_undefined(c, sides[1], false)));
    assume_monotony(c, claim);
    if (is_whole_element) {
        c->doubt = claim;
        memcpy(c->sides, sides, sizeof sides);
    }
    smt_answer answer = smt_check(c->search->solver, s, smt_not(s, claim), SMT_SURFACE);
    bool has_indices = claim->symbols != claim->surface && c->search->max_rank;
    return answer == SMT_UNSAT ||
           (answer == SMT_SAT && has_indices && follows(c, claim, SMT_NEARBY));
}

static bool have_same_elements(sym_case *c, sym *original, sym *result)
{
    sym **index = sym_any_index(c, original);
    if (c->s->is_contradictory)
        return true;
    smt before = sym_at(c, original, index), after = sym_at(c, result, index);
    if (before->sort != after->sort)
        sym_end(c, SYM_NEEDS_DTYPES, NULL);
    return are_equal(c, before, after, true);
}

void sym_prove_same(sym_case *c, sym *original, sym *result)
{
    smt_store *s = c->s;
    if (!result->is_value)
        (result = sym_with_type(c, result, original->type))->detail = true;
    c->doubt = smt_bool(s, false);
    if (!sym_decide_same(c, original->type, result->type))
        sym_end(c, SYM_DOUBTED, "the result may have another dtype");
    if (original->rank != result->rank)
        sym_end(c, SYM_DOUBTED, "the result may have another rank");
    for (size_t i = 0; i < original->rank; i++)
        prove(c, smt_same(s, original->dims[i], result->dims[i]),
              "the result may have another shape");

    /* The index is a fact for this output alone, which may be empty where another is not. */
    smt_mark mark = smt_remember(s);
    c->scope_depth++;
    bool is_same = have_same_elements(c, original, result);
    if (!is_same) {
        smt_forget(s, mark);
        c->tries_harder = true;
        is_same =
            have_same_elements(c, original, result) || follows(c, smt_bool(s, false), SMT_WHOLE);
    }
    if (!is_same)
        sym_end(c, SYM_DOUBTED, "an element of the result may differ");
    smt_forget(s, mark);
    c->scope_depth--;
    c->tries_harder = false;
}
