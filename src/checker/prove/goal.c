/* The goals of a case: the result runs, has the original's dtype and shape, and has its element at
 * an arbitrary index. No query has a quantifier. */
#include "checker/prove/symbolic.h"

enum { MAX_CASE_DEPTH = 2, MAX_PIECE_DEPTH = 3 };
enum { MAX_PERMUTED = 6 }; /* the variables of a sum are tried in every order, up to this many */

void sym_instantiate(sym_case *c, const sym_universal *universal, sym *const *index)
{
    smt_store *s = c->s;
    smt premise = universal->flag;
    for (size_t i = 0; i < universal->array->rank; i++) {
        smt inside = smt_below(s, index[i]->term, universal->array->dims[i]);
        premise = sym_entails(c, inside) ? premise : smt_and(s, premise, inside);
    }
    bool was_instantiating = c->is_instantiating;
    c->is_instantiating = true;
    smt_assume(s, smt_implies(s, premise, sym_truth(c, sym_at(c, universal->array, index))));
    c->is_instantiating = was_instantiating;
}

/* A rule may have flattened the input to look at it. */
static void instantiate_flat(sym_case *c, const sym_universal *universal, smt read)
{
    sym **index = sym_list_of_terms(c, read->args, read->count)->items;
    for (size_t i = 0; i < c->inputs.count; i++) {
        const sym *input = c->inputs.items[i];
        if (input->detail == read->integer && sym_entails(c, sym_in_bounds(c, input, index)))
            sym_instantiate(c, universal, (sym *[]){sym_flat_index(c, input, read->args)});
    }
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
            else if (universal->array->rank == 1 && read->count > 1 && c->tries_harder &&
                     universal->inputs >> read->integer % 64 & 1)
                instantiate_flat(c, universal, read);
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
        if (!c->search->judge || !c->search->judge(c, c->owed.items[i]))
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
    if (!is_among(value, "Cast CastLike Div Mod"))
        return false;
    sym_type *from = value->site->values[0]->type;
    return (is_among(value, "Div Mod") || sym_root(from) != sym_root(value->type)) &&
           sym_decide_in(c, value->type, sym_dtypes_where(rc_dtype_is_integer)) &&
           (is_among(value, "Div Mod") ||
            sym_decide_in(c, from, sym_dtypes_where(rc_dtype_is_float)));
}

/* A fault gives an unknown element, so one that reaches the result has been compared already. This
 * is about those that do not, because a later node drops them or the result is empty. */
void sym_prove_no_new_faults(sym_case *c, const sym *result)
{
    smt_store *s = c->s;
    const sym *out = c->out;
    smt is_compared = out->kind == SYM_LIST
                          ? smt_bool(s, false)
                          : smt_not(s, smt_equals(s, smt_product(s, out->dims, out->rank), 0));
    for (size_t i = c->built.count; i-- > 0;) {
        sym *value = c->built.items[i];
        bool is_root = false;
        for (size_t j = 0; out->kind == SYM_LIST && j < out->count; j++)
            is_root |= result->items[j] == value && out->items[j]->kind != SYM_NONE;
        if (!is_root && may_fault(c, value)) {
            smt is_safe = smt_equals(s, smt_product(s, value->dims, value->rank), 0);
            sym *divisor = is_among(value, "Div Mod") ? value->site->values[1] : NULL;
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

/* Two folds, of which `a` has no fewer variables. Each of those of `b` is to be a run of them. */
typedef struct pairing {
    smt a, b;
    size_t *first, *end; /* of the run, for each variable of `b` */
    bool may_permute, runs_back;
} pairing;

/* The two bodies, at one place within the range. */
static void any_terms(sym_case *c, const pairing *p, smt *terms)
{
    smt_store *s = c->s;
    smt *own = RC_NEW_ARRAY(c->arena, smt, p->a->count),
        *runs = RC_NEW_ARRAY(c->arena, smt, p->b->count);
    for (size_t i = 0; i < p->a->count / 2; i++) {
        own[i] = smt_bound_variable(s);
        smt_assume(s, smt_lt(s, own[i], sym_fold_length(p->a, i)));
    }
    for (size_t j = 0; j < p->b->count / 2; j++) {
        runs[j] = smt_int(s, 0);
        for (size_t i = p->first[j]; i < p->end[j]; i++)
            runs[j] = smt_add(s, smt_mul(s, runs[j], sym_fold_length(p->a, i)), own[i]);
        if (p->runs_back)
            runs[j] = smt_sub(s, smt_add(s, sym_fold_length(p->b, j), smt_int(s, -1)), runs[j]);
        smt_assume(s, smt_lt(s, runs[j], sym_fold_length(p->b, j)));
    }
    terms[0] = sym_fold_body(c, p->a, own);
    terms[1] = sym_fold_body(c, p->b, runs);
}

static bool have_same_bodies(sym_case *c, const pairing *p)
{
    smt_mark mark = smt_remember(c->s);
    c->scope_depth++;
    smt terms[2], others[2];
    any_terms(c, p, terms);
    if (strncmp(p->a->name, "argmax", strlen("argmax")) == 0 && terms[0]->sort < SMT_BITS) {
        /* Only the order of the elements matters. */
        any_terms(c, p, others);
        for (size_t side = 0; side < 2; side++)
            terms[side] = sym_compute(c, &(sym_frame){0}, RC_OPERATION_LE,
                                      (smt[]){terms[side], others[side]}, 2);
    }
    bool is_same = terms[0]->sort == terms[1]->sort && are_equal(c, terms[0], terms[1], false);
    c->scope_depth--;
    smt_forget(c->s, mark);
    return is_same;
}

/* Finds a run for each variable of `b` from `next` on. `taken` has a bit for each of `a`'s. */
static bool pair_variables(sym_case *c, pairing *p, size_t next, uint64_t taken)
{
    size_t count = p->a->count / 2, left = count - (size_t)__builtin_popcountll(taken);
    if (next == p->b->count / 2)
        return !left && have_same_bodies(c, p);
    size_t longest = left - (p->b->count / 2 - next - 1);
    for (size_t first = 0; first < count; first++) {
        smt length = smt_int(c->s, 1);
        uint64_t run = 0;
        for (size_t i = first; i < count && i - first < longest && !(taken >> i & 1); i++) {
            length = smt_mul(c->s, length, sym_fold_length(p->a, i));
            run |= (uint64_t)1 << i;
            p->first[next] = first;
            p->end[next] = i + 1;
            if (sym_entails(c, smt_same(c->s, length, sym_fold_length(p->b, next))) &&
                pair_variables(c, p, next + 1, taken | run))
                return true;
        }
        if (run && !p->may_permute)
            break;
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
    if (a->count < b->count)
        return are_same_fold(c, b, a);
    if (!smt_is_named(b, a->name) || a->sort != b->sort || a->count > 64 ||
        !(inputs_of(c, a) & inputs_of(c, b) || !inputs_of(c, a)))
        return false;
    if (a->integer != b->integer && !sym_entails(c, sym_fold_has_terms(c, a)))
        return false;
    pairing p = {a,
                 b,
                 RC_NEW_ARRAY(c->arena, size_t, b->count),
                 RC_NEW_ARRAY(c->arena, size_t, b->count),
                 a->count / 2 <= MAX_PERMUTED &&
                     rc_str_is_among(rc_str_of(a->name), "sum prod max min"),
                 false};
    if (pair_variables(c, &p, 0, 0))
        return true;
    p.runs_back = p.may_permute && a->count / 2 == 1 && c->tries_harder;
    return p.runs_back && pair_variables(c, &p, 0, 0);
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

static bool is_simple_sum(smt fold)
{
    return smt_is_named(fold, "sum") && fold->count == 3;
}

/* Whether the terms of `part` are those of `whole` from the offset on. */
static bool continues(sym_case *c, smt whole, smt offset, smt part)
{
    smt_store *s = c->s;
    smt length = sym_fold_length(part, 0);
    if (part == whole || part->sort != whole->sort || !is_simple_sum(part) ||
        !sym_entails(c, smt_and(s, smt_le(s, smt_int(s, 0), length),
                                smt_le(s, smt_add(s, offset, length), sym_fold_length(whole, 0)))))
        return false;
    smt_mark mark = smt_remember(s);
    c->scope_depth++;
    smt own = smt_bound_variable(s), shifted = smt_add(s, own, offset);
    smt_assume(s, smt_lt(s, own, length));
    smt term = sym_fold_body(c, part, &own);
    bool is_same = are_equal(c, term, sym_fold_body(c, whole, &shifted), false);
    c->scope_depth--;
    smt_forget(s, mark);
    return is_same;
}

/* The total of some other sums that cover this one, end to end. NULL if none do. */
static smt in_parts(sym_case *c, smt whole, const smt_list *sums)
{
    smt offset = smt_int(c->s, 0), total = NULL;
    bool *is_used = RC_NEW_ARRAY(c->arena, bool, sums->count);
    for (size_t i = 0; i < sums->count; i++) {
        if (is_used[i] || !continues(c, whole, offset, sums->items[i]))
            continue;
        is_used[i] = true;
        total = total ? smt_add(c->s, total, sums->items[i]) : sums->items[i];
        offset = smt_add(c->s, offset, sym_fold_length(sums->items[i], 0));
        if (sym_entails(c, smt_same(c->s, offset, sym_fold_length(whole, 0))))
            return total;
        i = SIZE_MAX; /* the next part may be one that was passed over */
    }
    return NULL;
}

/* Puts the other side's parts for a sum. False if no sum has such parts. */
static bool split_sum(sym_case *c, smt *sides)
{
    smt_list sums[2] = {0};
    for (size_t side = 0; side < 2; side++)
        smt_collect(c->s, sides[side], SMT_FOLD, &sums[side]);
    for (size_t side = 0; side < 2; side++) {
        for (size_t i = 0; sums[side].count < sums[!side].count && i < sums[side].count; i++) {
            smt whole = sums[side].items[i];
            smt parts = is_simple_sum(whole) ? in_parts(c, whole, &sums[!side]) : NULL;
            if (parts && !smt_mentions(c->s, sides[!side], &whole, 1)) {
                sides[side] = smt_substitute(c->s, sides[side], &whole, &parts, 1);
                return true;
            }
        }
    }
    return false;
}

/* A choice between elements that is the same for all the terms of a sum, or NULL. */
static smt steady_choice(sym_case *c, const smt *sides)
{
    smt_list sums = {0}, choices = {0};
    for (size_t side = 0; side < 2; side++)
        smt_collect(c->s, sides[side], SMT_FOLD, &sums);
    for (size_t i = 0; i < sums.count; i++)
        smt_collect(c->s, sums.items[i]->args[0], SMT_ITE, &choices);
    for (size_t i = choices.count; i-- > 0;)
        if (choices.items[i]->symbols != choices.items[i]->surface &&
            !choices.items[i]->args[0]->has_bound)
            return choices.items[i]->args[0];
    return NULL;
}

/* The last resorts, for sums that are cut up or joined. */
static bool are_equal_in_pieces(sym_case *c, smt *sides)
{
    if (c->piece_depth == MAX_PIECE_DEPTH)
        return false;
    c->piece_depth++;
    smt condition = steady_choice(c, sides);
    bool is_same = condition || (split_sum(c, sides) && are_equal(c, sides[0], sides[1], false));
    for (int truth = 0; condition && truth < 2 && is_same; truth++) {
        smt_mark mark = smt_remember(c->s);
        smt_assume(c->s, truth ? condition : smt_not(c->s, condition));
        is_same = are_equal(c, sides[0], sides[1], false);
        smt_forget(c->s, mark);
    }
    c->piece_depth--;
    return is_same;
}

/* Rewrites the conditions on indices, as padding has, that the facts settle or make the same. */
static void settle_masks(sym_case *c, smt *sides)
{
    smt_store *s = c->s;
    smt_list choices = {0}, conditions = {0}, answers = {0};
    for (size_t side = 0; side < 2; side++)
        smt_collect(s, sides[side], SMT_ITE, &choices);
    for (size_t i = 0; i < choices.count; i++) {
        smt condition = choices.items[i]->args[0], answer = condition;
        if ((choices.items[i]->sort == SMT_INT && !c->tries_harder) ||
            condition->symbols != condition->surface)
            continue;
        if (sym_entails(c, condition))
            answer = smt_bool(s, true);
        else if (sym_entails(c, smt_not(s, condition)))
            answer = smt_bool(s, false);
        for (size_t j = 0; j < answers.count && answer == condition; j++)
            if (answers.items[j]->symbols & condition->symbols && condition->has_bound &&
                sym_entails(c, smt_same(s, answers.items[j], condition)))
                answer = answers.items[j];
        RC_PUSH(c->arena, &conditions, condition);
        RC_PUSH(c->arena, &answers, answer);
    }
    for (size_t side = 0; side < 2; side++)
        sides[side] =
            smt_substitute(s, sides[side], conditions.items, answers.items, conditions.count);
}

/* Drops the wraps of integers that fit. */
static smt settle_wraps(sym_case *c, smt term)
{
    smt_list wraps = {0}, plain = {0};
    smt_collect(c->s, term, SMT_WRAP, &wraps);
    for (size_t i = 0; i < wraps.count; i++) {
        smt wrap = wraps.items[i];
        bool fits = sym_entails(c, smt_fits(c->s, wrap->args[0], wrap->dtype));
        RC_PUSH(c->arena, &plain, fits ? wrap->args[0] : wrap);
    }
    return smt_substitute(c->s, term, wraps.items, plain.items, wraps.count);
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

/* Floats are slow to solve for, and often alike within each part of a Concat. */
static bool are_alike_by_cases(sym_case *c, const smt *sides, size_t depth)
{
    smt_store *s = c->s;
    smt parts[] = {smt_simplify(s, sides[0]), smt_simplify(s, sides[1])};
    if (!s->is_contradictory && parts[0] != parts[1])
        settle_masks(c, parts);
    if (!s->is_contradictory && parts[0] != parts[1])
        merge(c, parts, SMT_READ);
    if (s->is_contradictory || parts[0] == parts[1])
        return true;
    smt_list choices = {0};
    smt condition = NULL;
    smt_collect(s, smt_same(s, parts[0], parts[1]), SMT_ITE, &choices);
    for (size_t i = 0; i < choices.count; i++)
        if (choices.items[i]->sort != SMT_INT &&
            choices.items[i]->args[0]->symbols == choices.items[i]->args[0]->surface)
            condition = choices.items[i]->args[0];
    bool is_alike = condition && depth < MAX_CASE_DEPTH;
    for (int truth = 0; truth < 2 && is_alike; truth++) {
        smt_mark mark = smt_remember(s);
        smt_assume(s, truth ? condition : smt_not(s, condition));
        is_alike = are_alike_by_cases(c, parts, depth + 1);
        smt_forget(s, mark);
    }
    return is_alike;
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
        sides[side] = smt_simplify(s, c->tries_harder ? settle_wraps(c, sides[side]) : sides[side]);
    if (sides[0] != sides[1])
        settle_masks(c, sides);
    if (sides[0] != sides[1])
        merge(c, sides, SMT_READ);
    if (sides[0] != sides[1])
        merge(c, sides, SMT_FOLD);
    if (sides[0] == sides[1] || (smt_is_float(a->sort) && are_alike_by_cases(c, sides, 0)))
        return true;
    if (c->is_rough && is_whole_element) /* the details are quicker to try than the solver */
        sym_end(c, SYM_NEEDS_DTYPES, NULL);

    smt claim = smt_same(s, sides[0], sides[1]), undefined = sym_undefined(c, sides[0], false);
    /* Both are elements of one dtype, so their bits decide. */
    if (is_whole_element && a->sort == SMT_INT && has_bits(c, claim)) {
        smt bits = sym_bits(c, sides[0]);
        claim = smt_same(s, bits, sym_bits(c, sides[1]));
    }
    claim = smt_and(s, claim, smt_same(s, undefined, sym_undefined(c, sides[1], false)));
    if (a->sort == SMT_REAL && follows(c, claim, SMT_ALONE))
        return true;
    sym_assume_laws(c, claim);
    if (is_whole_element) {
        c->doubt = claim;
        memcpy(c->sides, sides, sizeof sides);
    }
    smt_answer answer = smt_check(c->search->solver, s, smt_not(s, claim), SMT_SURFACE);
    if (answer != SMT_UNSAT && c->tries_harder && sides[0]->sort == SMT_REAL &&
        smt_check(c->search->solver, s, smt_not(s, claim), SMT_ALGEBRA) == SMT_UNSAT)
        return true;
    bool has_indices = claim->symbols != claim->surface && c->search->max_rank;
    return answer == SMT_UNSAT ||
           (answer == SMT_SAT && has_indices && follows(c, claim, SMT_NEARBY)) ||
           (c->tries_harder && (is_whole_element || c->piece_depth) &&
            are_equal_in_pieces(c, sides));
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

/* Attributes that the guards leave no choice but 0, as with pads that add up to nothing. */
static void assume_zeros(sym_case *c)
{
    smt_list variables = {0};
    for (size_t i = 0; i < c->s->facts.count; i++)
        smt_collect(c->s, smt_restate(c->s, c->s->facts.items[i]), SMT_VARIABLE, &variables);
    for (size_t i = 0; i < variables.count; i++) {
        smt variable = variables.items[i];
        if (variable->dtype == RC_I64 && sym_entails(c, smt_equals(c->s, variable, 0))) {
            smt_assume(c->s, smt_equals(c->s, variable, 0));
            c->search->has_zeros = true;
        }
    }
}

void sym_prove_same(sym_case *c, sym *original, sym *result)
{
    smt_store *s = c->s;
    if (original->is_sequence || result->is_sequence)
        sym_give_up(c, "a sequence among several roots is not modelled");
    if (result->kind == SYM_NONE)
        sym_end(c, SYM_DECLINES, NULL);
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
    if (c->search->has_zeros)
        assume_zeros(c);
    smt_mark mark = smt_remember(s);
    c->scope_depth++;
    c->search->solver->is_hasty = true;
    bool is_same = have_same_elements(c, original, result);
    c->search->solver->is_hasty = false;
    if (!is_same) {
        sym_leave_scope(c, mark, 0);
        if (c->is_abstract && !c->search->splits_dtypes)
            sym_end(c, SYM_NEEDS_DTYPES, NULL);
        assume_zeros(c);
        c->tries_harder = true;
        sym_decide_broadcasts(c, original);
        is_same =
            have_same_elements(c, original, result) || follows(c, smt_bool(s, false), SMT_WHOLE);
    }
    if (!is_same)
        sym_end(c, SYM_DOUBTED, "an element of the result may differ");
    sym_leave_scope(c, mark, 0);
    c->scope_depth--;
    c->tries_harder = false;
}
