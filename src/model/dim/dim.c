/* Symbols, the interning of atoms and sums, and printing. */
#include <inttypes.h>

#include "model/dim/polynomial.h"

rc_symbols *rc_symbols_new(rc_arena *arena)
{
    rc_symbols *symbols = RC_NEW(arena, rc_symbols);
    symbols->arena = arena;
    symbols->atom_table.arena = symbols->sum_table.arena = symbols->names.table.arena = arena;
    rc_monomial_sum *empty = RC_NEW(arena, rc_monomial_sum);
    for (int id = RC_NO_TERMS; id <= RC_UNKNOWN_TERMS; id++)
        RC_PUSH(arena, &symbols->sums, empty);
    return symbols;
}

static bool is_large(int64_t number)
{
    enum { LARGEST_SMALL = 1 << 16 };
    return number > LARGEST_SMALL || number < -LARGEST_SMALL;
}

static void add_contents(rc_contents *all, rc_contents part)
{
    all->atom_count += part.atom_count;
    all->is_anonymous |= part.is_anonymous;
    all->is_large |= part.is_large;
}

static bool sums_equal(const void *item, const void *key)
{
    const rc_monomial_sum *a = item, *b = key;
    return a->count == b->count &&
           memcmp(a->monomials, b->monomials, a->count * sizeof *a->monomials) == 0;
}

static uint32_t intern_sum(rc_symbols *symbols, const rc_monomial *monomials, uint32_t count)
{
    rc_monomial_sum key = {(uint32_t)symbols->sums.count, count, monomials, {0}};
    uint64_t hash = rc_hash_bytes(0, monomials, count * sizeof *monomials);
    const rc_monomial_sum *found = rc_table_find(&symbols->sum_table, hash, sums_equal, &key);
    if (found)
        return found->id;

    for (uint32_t i = 0; i < count; i++) {
        key.contents.is_large |= is_large(monomials[i].coefficient);
        for (uint32_t k = 0; k < monomials[i].degree; k++)
            add_contents(&key.contents, symbols->atoms.items[monomials[i].atoms[k]]->contents);
    }
    if (key.contents.atom_count > RC_MAX_ATOMS)
        return RC_UNKNOWN_TERMS;
    key.monomials = RC_COPY(symbols->arena, rc_monomial, monomials, count);
    rc_monomial_sum *sum = RC_COPY(symbols->arena, rc_monomial_sum, &key, 1);
    RC_PUSH(symbols->arena, &symbols->sums, sum);
    rc_table_add(&symbols->sum_table, hash, sum);
    return sum->id;
}

rc_dim rc_polynomial_intern(rc_symbols *symbols, const rc_polynomial *polynomial)
{
    if (polynomial->is_unknown)
        return RC_DIM_UNKNOWN;
    rc_dim dim = rc_dim_of(0);
    uint32_t count = polynomial->count;
    if (count > 0 && polynomial->monomials[count - 1].degree == 0)
        dim.constant = polynomial->monomials[--count].coefficient;
    if (count > 0)
        dim.terms = intern_sum(symbols, polynomial->monomials, count);
    return rc_dim_is_unknown(dim) ? RC_DIM_UNKNOWN : dim;
}

static rc_atom *add_atom(rc_symbols *symbols, const rc_atom *pattern)
{
    rc_atom *atom = RC_COPY(symbols->arena, rc_atom, pattern, 1);
    atom->id = (uint32_t)symbols->atoms.count;
    RC_PUSH(symbols->arena, &symbols->atoms, atom);
    atom->dim.terms = intern_sum(symbols, &(rc_monomial){1, 1, {atom->id}}, 1);
    return atom;
}

static bool atoms_equal(const void *item, const void *key)
{
    const rc_atom *a = item, *b = key;
    return a->kind == b->kind && rc_dim_same(a->left, b->left) && rc_dim_same(a->right, b->right);
}

rc_dim rc_dim_of_atom(rc_symbols *symbols, rc_atom_kind kind, rc_dim left, rc_dim right)
{
    if (rc_dim_is_unknown(left) || rc_dim_is_unknown(right))
        return RC_DIM_UNKNOWN;
    rc_atom key = {.kind = kind, .left = left, .right = right, .contents.atom_count = 1};
    uint64_t hash = rc_hash_word(kind, (uint64_t)left.terms << 32 | right.terms);
    hash = rc_hash_word(rc_hash_word(hash, (uint64_t)left.constant), (uint64_t)right.constant);
    rc_atom *atom = rc_table_find(&symbols->atom_table, hash, atoms_equal, &key);
    if (!atom) {
        add_contents(&key.contents, rc_dim_sum(symbols, left)->contents);
        add_contents(&key.contents, rc_dim_sum(symbols, right)->contents);
        key.contents.is_large |= is_large(left.constant) || is_large(right.constant);
        key.range = rc_atom_range(symbols, &key);
        atom = add_atom(symbols, &key);
        rc_table_add(&symbols->atom_table, hash, atom);
    }
    return atom->range.low == atom->range.high ? rc_dim_of(atom->range.low) : atom->dim;
}

static rc_atom *add_symbol(rc_symbols *symbols, rc_str name, int64_t low)
{
    rc_contents contents = {1, name.length == 0, low < 0};
    return add_atom(symbols,
                    &(rc_atom){.name = name, .range = {low, INT64_MAX}, .contents = contents});
}

rc_dim rc_dim_named(rc_symbols *symbols, rc_str name)
{
    const rc_atom *known = rc_map_get(&symbols->names, name);
    if (known)
        return known->dim;
    rc_atom *atom = add_symbol(symbols, rc_str_copy(symbols->arena, name), 0);
    *rc_map_slot(&symbols->names, atom->name) = atom;
    return atom->dim;
}

rc_dim rc_dim_fresh_named(rc_symbols *symbols, rc_str name)
{
    return add_symbol(symbols, rc_str_copy(symbols->arena, name), 0)->dim;
}

rc_dim rc_dim_fresh_size(rc_symbols *symbols)
{
    return add_symbol(symbols, (rc_str){0}, 0)->dim;
}

rc_dim rc_dim_fresh_integer(rc_symbols *symbols)
{
    return add_symbol(symbols, (rc_str){0}, INT64_MIN)->dim;
}

const rc_atom *rc_dim_atom(const rc_symbols *symbols, rc_dim dim)
{
    const rc_monomial_sum *sum = rc_dim_sum(symbols, dim);
    if (sum->count != 1 || sum->monomials->degree != 1 || sum->monomials->coefficient != 1)
        return NULL;
    return symbols->atoms.items[sum->monomials->atoms[0]];
}

rc_str rc_dim_name(const rc_symbols *symbols, rc_dim dim)
{
    const rc_atom *atom = rc_dim_atom(symbols, dim);
    return atom && dim.constant == 0 ? atom->name : (rc_str){0};
}

bool rc_dim_is_anonymous(const rc_symbols *symbols, rc_dim dim)
{
    return rc_dim_sum(symbols, dim)->contents.is_anonymous;
}

bool rc_dim_is_small(const rc_symbols *symbols, rc_dim dim)
{
    return !rc_dim_is_unknown(dim) && !is_large(dim.constant) &&
           !rc_dim_sum(symbols, dim)->contents.is_large;
}

static const char *const functions[] = {[RC_ATOM_FLOOR_DIV] = "floor_div",
                                        [RC_ATOM_MOD] = "mod",
                                        [RC_ATOM_MIN] = "min",
                                        [RC_ATOM_MAX] = "max",
                                        [RC_ATOM_BROADCAST] = "broadcast",
                                        [RC_ATOM_IF_ZERO] = "if_zero"};

static rc_dim dim_of_monomial(rc_symbols *symbols, rc_monomial monomial)
{
    return rc_polynomial_intern(symbols, &(rc_polynomial){.count = 1, .monomials = {monomial}});
}

const char *rc_dim_operation(rc_symbols *symbols, rc_dim dim, rc_dim operands[2])
{
    const rc_monomial_sum *sum = rc_dim_sum(symbols, dim);
    if (!sum->count)
        return NULL;
    const rc_monomial *first = sum->monomials;
    if (sum->count > 1 || dim.constant) {
        operands[0] = dim_of_monomial(symbols, *first);
        operands[1] = rc_dim_sub(symbols, dim, operands[0]);
        return "add";
    }
    const rc_atom *atom = symbols->atoms.items[first->atoms[0]];
    if (first->degree > 1 || first->coefficient != 1) {
        operands[0] = dim_of_monomial(symbols, rc_monomial_without(first, 0));
        operands[1] = atom->dim;
        return "mul";
    }
    operands[0] = atom->left;
    operands[1] = atom->right;
    return functions[atom->kind];
}

static void print_atom(const rc_symbols *symbols, const rc_atom *atom, rc_text *text)
{
    if (atom->name.length > 0) {
        rc_text_add(text, atom->name);
    } else if (atom->kind == RC_ATOM_SYMBOL) {
        rc_text_printf(text, "?%" PRIu32, atom->id);
    } else {
        rc_text_printf(text, "%s(", functions[atom->kind]);
        rc_dim_print(symbols, atom->left, text);
        rc_text_printf(text, ", ");
        rc_dim_print(symbols, atom->right, text);
        rc_text_printf(text, ")");
    }
}

static void print_monomial(const rc_symbols *symbols, const rc_monomial *monomial, bool is_first,
                           rc_text *text)
{
    bool is_negative = monomial->coefficient < 0;
    uint64_t size =
        is_negative ? -(uint64_t)monomial->coefficient : (uint64_t)monomial->coefficient;
    if (is_negative || !is_first)
        rc_text_add(text, rc_str_of(is_first ? "-" : is_negative ? " - " : " + "));
    if (size != 1 || monomial->degree == 0)
        rc_text_printf(text, "%" PRIu64, size);
    for (uint32_t k = 0; k < monomial->degree; k++) {
        if (k > 0 || size != 1)
            rc_text_printf(text, "*");
        print_atom(symbols, symbols->atoms.items[monomial->atoms[k]], text);
    }
}

void rc_dim_print(const rc_symbols *symbols, rc_dim dim, rc_text *text)
{
    if (rc_dim_is_unknown(dim)) {
        rc_text_printf(text, "?");
        return;
    }
    const rc_monomial_sum *sum = rc_dim_sum(symbols, dim);
    for (uint32_t i = 0; i < sum->count; i++)
        print_monomial(symbols, &sum->monomials[i], i == 0, text);
    if (dim.constant != 0 || sum->count == 0)
        print_monomial(symbols, &(rc_monomial){.coefficient = dim.constant}, sum->count == 0, text);
}
