/* Bounds on dims, and the comparisons that follow from them. */
#include "model/dim/polynomial.h"

/* How many atoms a bound may replace by their operands. */
enum { MAX_EXPANSIONS = 4 };

static int64_t min_bound(int64_t a, int64_t b)
{
    return a < b ? a : b;
}

static int64_t max_bound(int64_t a, int64_t b)
{
    return a > b ? a : b;
}

static bool is_infinite(int64_t bound)
{
    return bound == INT64_MIN || bound == INT64_MAX;
}

static int64_t multiply_bounds(int64_t a, int64_t b)
{
    int64_t product = 0;
    if (a != 0 && b != 0 &&
        (is_infinite(a) || is_infinite(b) || __builtin_mul_overflow(a, b, &product)))
        return (a < 0) == (b < 0) ? INT64_MAX : INT64_MIN;
    return product;
}

static rc_range multiply_ranges(rc_range a, rc_range b)
{
    int64_t p = multiply_bounds(a.low, b.low), q = multiply_bounds(a.low, b.high);
    int64_t r = multiply_bounds(a.high, b.low), s = multiply_bounds(a.high, b.high);
    return (rc_range){min_bound(min_bound(p, q), min_bound(r, s)),
                      max_bound(max_bound(p, q), max_bound(r, s))};
}

static rc_range factors_range(const rc_symbols *symbols, const rc_monomial *monomial)
{
    rc_range range = {1, 1};
    for (uint32_t k = 0; k < monomial->degree; k++) {
        rc_range factor = symbols->atoms.items[monomial->atoms[k]]->range;
        range = k == 0 ? factor : multiply_ranges(range, factor);
    }
    return range;
}

/* Interval arithmetic: bounds each monomial separately. */
static int64_t interval_lower_bound(const rc_symbols *symbols, const rc_polynomial *polynomial)
{
    int64_t total = 0;
    for (uint32_t i = 0; i < polynomial->count; i++) {
        int64_t coefficient = polynomial->monomials[i].coefficient, low;
        rc_range range = factors_range(symbols, &polynomial->monomials[i]);
        int64_t extreme = coefficient > 0 ? range.low : range.high;
        if (is_infinite(extreme) || __builtin_mul_overflow(coefficient, extreme, &low) ||
            __builtin_add_overflow(total, low, &total))
            return INT64_MIN;
    }
    return total;
}

/* A polynomial split into factor * atom and the rest. The factor has its coefficient's sign. */
typedef struct split {
    const rc_polynomial *polynomial;
    uint32_t monomial;
    rc_monomial factor;
    const rc_atom *atom;
} split;

static bool has_bounding_operands(const rc_atom *atom)
{
    return atom->kind >= RC_ATOM_MIN ||
           (atom->kind == RC_ATOM_FLOOR_DIV && rc_dim_is_constant(atom->right));
}

/* Picks the newest atom, because its operands may contain the others. */
static split split_off_atom(const rc_symbols *symbols, const rc_polynomial *polynomial)
{
    split best = {.polynomial = polynomial};
    for (uint32_t i = 0; i < polynomial->count; i++) {
        const rc_monomial *monomial = &polynomial->monomials[i];
        for (uint32_t k = 0; k < monomial->degree; k++) {
            const rc_atom *atom = symbols->atoms.items[monomial->atoms[k]];
            if (!has_bounding_operands(atom) || (best.atom && best.atom->id >= atom->id))
                continue;
            rc_monomial factor = rc_monomial_without(monomial, k);
            if (factors_range(symbols, &factor).low >= 0)
                best = (split){polynomial, i, factor, atom};
        }
    }
    return best;
}

static int64_t lower_bound(const rc_symbols *symbols, const rc_polynomial *polynomial, int depth);

/* The bound when the atom is replaced by numerator / denominator. */
static int64_t lower_bound_with(const rc_symbols *symbols, const split *split, rc_dim numerator,
                                int64_t denominator, int depth)
{
    rc_polynomial scaled = {0};
    rc_monomial scale = rc_monomial_of(denominator);
    for (uint32_t i = 0; i < split->polynomial->count; i++)
        if (i != split->monomial)
            rc_polynomial_add_product(&scaled, &scale, &split->polynomial->monomials[i]);
    rc_polynomial_add_dim(symbols, &scaled, split->factor, numerator);
    int64_t low = lower_bound(symbols, &scaled, depth - 1);
    return low == INT64_MIN ? low : -rc_floor_divide(-low, denominator);
}

/* A bound from a factor that every monomial has, to see for example that 2*N*N - N is not negative
 * once N is known to be positive. */
static int64_t factored_lower_bound(const rc_symbols *symbols, const rc_polynomial *polynomial,
                                    int depth)
{
    uint32_t count = polynomial->count;
    int64_t constant = 0;
    if (count > 0 && polynomial->monomials[count - 1].degree == 0)
        constant = polynomial->monomials[--count].coefficient;
    for (uint32_t k = 0; count > 1 && k < polynomial->monomials[count - 1].degree; k++) {
        const rc_atom *atom = symbols->atoms.items[polynomial->monomials[count - 1].atoms[k]];
        rc_monomial factor = {1, 1, {atom->id}}, quotient;
        rc_polynomial rest = {0};
        uint32_t i = 0;
        for (; i < count && rc_monomial_divide(&polynomial->monomials[i], &factor, &quotient); i++)
            rc_polynomial_add(&rest, &quotient);
        if (i < count || atom->range.low < 0)
            continue;
        int64_t low = lower_bound(symbols, &rest, depth - 1);
        bool is_bounded = low >= 0 && !__builtin_mul_overflow(low, atom->range.low, &low) &&
                          !__builtin_add_overflow(low, constant, &low);
        return is_bounded ? low : INT64_MIN;
    }
    return INT64_MIN;
}

/* Replaces atoms by their operands, to see for example that N - min(N, 64) is never negative. */
static int64_t lower_bound(const rc_symbols *symbols, const rc_polynomial *polynomial, int depth)
{
    if (polynomial->is_unknown)
        return INT64_MIN;
    int64_t plain = interval_lower_bound(symbols, polynomial);
    if (plain == INT64_MIN && depth > 0)
        plain = factored_lower_bound(symbols, polynomial, depth);
    split split = split_off_atom(symbols, polynomial);
    const rc_atom *atom = split.atom;
    if (depth == 0 || !atom)
        return plain;

    bool is_rising = split.factor.coefficient > 0;
    if (atom->kind == RC_ATOM_FLOOR_DIV) {
        rc_dim numerator = atom->left;
        int64_t divisor = atom->right.constant;
        if (is_rising &&
            __builtin_sub_overflow(numerator.constant, divisor - 1, &numerator.constant))
            return plain;
        return max_bound(plain, lower_bound_with(symbols, &split, numerator, divisor, depth));
    }
    int64_t left = lower_bound_with(symbols, &split, atom->left, 1, depth);
    if (atom->kind == RC_ATOM_IF_ZERO && is_rising && rc_dim_range(symbols, atom->right).low >= 0)
        return max_bound(plain, left);
    int64_t right = lower_bound_with(symbols, &split, atom->right, 1, depth);
    bool both_hold = atom->kind == (is_rising ? RC_ATOM_MAX : RC_ATOM_MIN);
    return max_bound(plain, both_hold ? max_bound(left, right) : min_bound(left, right));
}

static const rc_atom *symbol_of(const rc_symbols *symbols, rc_dim dim)
{
    const rc_atom *atom = rc_dim_atom(symbols, dim);
    return atom && atom->kind == RC_ATOM_SYMBOL ? atom : NULL;
}

/* A lower bound on a - b. */
static int64_t least_difference(const rc_symbols *symbols, rc_dim a, rc_dim b)
{
    /* Most comparisons are of one symbol with a number. */
    const rc_atom *added = rc_dim_is_constant(b) ? symbol_of(symbols, a) : NULL;
    const rc_atom *taken = rc_dim_is_constant(a) ? symbol_of(symbols, b) : NULL;
    if (added || taken) {
        int64_t extreme = added ? added->range.low : taken->range.high, low;
        bool is_unbounded = is_infinite(extreme) ||
                            __builtin_sub_overflow(a.constant, b.constant, &low) ||
                            __builtin_add_overflow(low, added ? extreme : -extreme, &low);
        return is_unbounded ? INT64_MIN : low;
    }
    rc_polynomial difference = {0};
    rc_polynomial_add_dim(symbols, &difference, rc_monomial_of(1), a);
    rc_polynomial_add_dim(symbols, &difference, rc_monomial_of(-1), b);
    return lower_bound(symbols, &difference, MAX_EXPANSIONS);
}

rc_range rc_dim_range(const rc_symbols *symbols, rc_dim dim)
{
    if (rc_dim_is_constant(dim))
        return (rc_range){dim.constant, dim.constant};
    const rc_atom *atom = symbol_of(symbols, dim);
    if (atom && dim.constant == 0)
        return atom->range;
    int64_t negated = least_difference(symbols, rc_dim_of(0), dim);
    return (rc_range){least_difference(symbols, dim, rc_dim_of(0)),
                      negated == INT64_MIN ? INT64_MAX : -negated};
}

static int64_t divide_bound(int64_t bound, int64_t divisor)
{
    return is_infinite(bound) ? bound : rc_floor_divide(bound, divisor);
}

static rc_range quotient_range(rc_range a, rc_range b)
{
    if (b.low < 0)
        return RC_ANY_INTEGER;
    int64_t least = max_bound(b.low, 1), most = max_bound(b.high, 1);
    return (rc_range){divide_bound(a.low, a.low < 0 ? least : most),
                      divide_bound(a.high, a.high < 0 ? most : least)};
}

rc_range rc_atom_range(const rc_symbols *symbols, const rc_atom *atom)
{
    rc_range a = rc_dim_range(symbols, atom->left), b = rc_dim_range(symbols, atom->right);
    switch (atom->kind) {
    case RC_ATOM_FLOOR_DIV:
        return quotient_range(a, b);
    case RC_ATOM_MOD:
        return (rc_range){min_bound(b.low, 0), max_bound(b.high, 0)};
    case RC_ATOM_MIN:
        return (rc_range){min_bound(a.low, b.low), min_bound(a.high, b.high)};
    case RC_ATOM_MAX:
        return (rc_range){max_bound(a.low, b.low), max_bound(a.high, b.high)};
    case RC_ATOM_BROADCAST:
        return (rc_range){max_bound(min_bound(a.low, b.low), 0), max_bound(a.high, b.high)};
    case RC_ATOM_IF_ZERO:
        return (rc_range){min_bound(a.low == 0 ? 1 : a.low, b.low), max_bound(a.high, b.high)};
    case RC_ATOM_SYMBOL:
        break;
    }
    return atom->range;
}

static void assume_atom_at_least(rc_symbols *symbols, rc_atom *atom, int64_t low)
{
    if (low <= atom->range.low || low > atom->range.high)
        return;
    atom->range.low = low;
    symbols->narrowings++;
    if (atom->kind == RC_ATOM_MIN || (atom->kind == RC_ATOM_BROADCAST && low > 0)) {
        int64_t each = atom->kind == RC_ATOM_MIN ? low : 1;
        rc_dim_assume_at_least(symbols, atom->left, each);
        rc_dim_assume_at_least(symbols, atom->right, each);
    } else if (atom->kind == RC_ATOM_MAX && rc_dim_range(symbols, atom->right).high < low) {
        rc_dim_assume_at_least(symbols, atom->left, low);
    } else if (atom->kind == RC_ATOM_FLOOR_DIV && rc_dim_is_constant(atom->right)) {
        rc_dim_assume_at_least(symbols, atom->left, multiply_bounds(low, atom->right.constant));
    }
}

void rc_dim_assume_at_least(rc_symbols *symbols, rc_dim dim, int64_t low)
{
    const rc_monomial_sum *sum = rc_dim_sum(symbols, dim);
    const rc_monomial *monomial = sum->monomials;
    if (sum->count != 1 || monomial->coefficient < 0 || is_infinite(low) ||
        __builtin_sub_overflow(low, dim.constant, &low) || is_infinite(low))
        return;
    low = -rc_floor_divide(-low, monomial->coefficient);
    if (monomial->degree == 1) {
        assume_atom_at_least(symbols, symbols->atoms.items[monomial->atoms[0]], low);
        return;
    }
    for (uint32_t k = 0; k < monomial->degree && low > 0; k++) {
        rc_atom *factor = symbols->atoms.items[monomial->atoms[k]];
        if (factor->range.low == 0)
            assume_atom_at_least(symbols, factor, 1);
    }
}

void rc_dim_restrict(rc_symbols *symbols, rc_dim symbol, rc_range range)
{
    rc_atom *atom = symbols->atoms.items[rc_dim_atom(symbols, symbol)->id];
    atom->range =
        (rc_range){max_bound(atom->range.low, range.low), min_bound(atom->range.high, range.high)};
    symbols->narrowings++;
}

uint64_t rc_symbols_narrowings(const rc_symbols *symbols)
{
    return symbols->narrowings;
}

rc_truth rc_dim_less(rc_symbols *symbols, rc_dim a, rc_dim b)
{
    if (rc_dim_is_unknown(a) || rc_dim_is_unknown(b))
        return RC_MAYBE;
    if (a.terms == b.terms)
        return a.constant < b.constant ? RC_TRUE : RC_FALSE;
    if (rc_dim_is(a, INT64_MAX) || rc_dim_is(b, INT64_MIN) || least_difference(symbols, a, b) >= 0)
        return RC_FALSE;
    return least_difference(symbols, b, a) > 0 ? RC_TRUE : RC_MAYBE;
}

/* Not inlined, so that the usual cases of rc_dim_equal need no stack frame. */
__attribute__((noinline)) static rc_truth polynomials_equal(rc_symbols *symbols, rc_dim a, rc_dim b)
{
    /* 2*N is never 1. */
    int64_t step =
        rc_sum_divisor(rc_dim_sum(symbols, a), rc_sum_divisor(rc_dim_sum(symbols, b), 0));
    int64_t gap;
    if (step > 1 && !__builtin_sub_overflow(a.constant, b.constant, &gap) && gap % step != 0)
        return RC_FALSE;
    int64_t above = least_difference(symbols, a, b);
    int64_t below = above > 0 ? INT64_MIN : least_difference(symbols, b, a);
    if (above > 0 || below > 0)
        return RC_FALSE;
    return above == 0 && below == 0 ? RC_TRUE : RC_MAYBE;
}

rc_truth rc_dim_equal(rc_symbols *symbols, rc_dim a, rc_dim b)
{
    if (rc_dim_is_unknown(a) || rc_dim_is_unknown(b))
        return RC_MAYBE;
    if (a.terms == b.terms)
        return a.constant == b.constant ? RC_TRUE : RC_FALSE;
    return polynomials_equal(symbols, a, b);
}
