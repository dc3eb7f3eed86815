/* Dtypes. One stays a set until something depends on which it is, so a rule that only moves
 * elements is proved for all of them at once. */
#include "checker/prove/symbolic.h"

#define BIT(dtype) ((rc_dtype_set)1 << (dtype))

static const rc_dtype_set floats = BIT(RC_F16) | BIT(RC_BF16) | BIT(RC_F32) | BIT(RC_F64);
static const rc_dtype_set integers = BIT(RC_I2) | BIT(RC_U2) | BIT(RC_I4) | BIT(RC_U4) |
                                     BIT(RC_I8) | BIT(RC_I16) | BIT(RC_I32) | BIT(RC_I64) |
                                     BIT(RC_U8) | BIT(RC_U16) | BIT(RC_U32) | BIT(RC_U64);

rc_dtype_set sym_all_dtypes(void)
{
    static rc_dtype_set all;
    for (int dtype = all ? 64 : 1; dtype < 64; dtype++)
        all |= rc_dtype_name((rc_dtype)dtype) ? BIT(dtype) : 0;
    return all;
}

rc_dtype_set sym_dtypes_where(bool (*test)(rc_dtype dtype))
{
    rc_dtype_set set = 0;
    for (int dtype = 1; dtype < 64; dtype++)
        set |= test((rc_dtype)dtype) ? BIT(dtype) : 0;
    return set;
}

sym_type *sym_type_new(sym_case *c, rc_dtype_set set)
{
    sym_type *type = RC_NEW(c->arena, sym_type);
    *type = (sym_type){.set = sym_all_dtypes(), .number = 64 + (int64_t)c->type_count++};
    sym_narrow(c, type, set);
    return type;
}

sym_type *sym_type_of(sym_case *c, rc_dtype dtype)
{
    return sym_type_new(c, BIT(dtype));
}

sym_type *sym_root(sym_type *type)
{
    while (type->parent)
        type = type->parent;
    return type;
}

void sym_narrow(sym_case *c, sym_type *type, rc_dtype_set set)
{
    if (!(sym_root(type)->set &= set))
        sym_end(c, SYM_DECLINES, NULL);
}

void sym_unify(sym_case *c, sym_type *a, sym_type *b)
{
    a = sym_root(a);
    b = sym_root(b);
    if (a == b)
        return;
    sym_narrow(c, a, b->set);
    if (a->is_opaque != b->is_opaque && !c->search->splits_dtypes)
        sym_end(c, SYM_NEEDS_DTYPES, NULL);
    b->parent = a;
}

bool sym_decide_in(sym_case *c, sym_type *type, rc_dtype_set set)
{
    type = sym_root(type);
    bool is_in = type->set & set && (!(type->set & ~set) || sym_choose(c, 2) == 0);
    type->set &= is_in ? set : ~set;
    return is_in;
}

static bool is_single(rc_dtype_set set)
{
    return !(set & (set - 1));
}

/* That two sets differ is not recorded, so a later question may find them the same. */
bool sym_decide_same(sym_case *c, sym_type *a, sym_type *b)
{
    a = sym_root(a);
    b = sym_root(b);
    if (a == b || !(a->set & b->set))
        return a == b;
    bool is_same = is_single(a->set)   ? sym_decide_in(c, b, a->set)
                   : is_single(b->set) ? sym_decide_in(c, a, b->set)
                                       : sym_choose(c, 2) == 0;
    if (is_same)
        sym_unify(c, a, b);
    return is_same;
}

rc_dtype sym_decide_dtype(sym_case *c, sym_type *type)
{
    type = sym_root(type);
    for (size_t skipped = sym_choose(c, (size_t)__builtin_popcountll(type->set)); skipped--;)
        type->set &= type->set - 1;
    type->set &= -type->set;
    return (rc_dtype)__builtin_ctzll(type->set);
}

static bool is_of_one_sort(const sym_case *c, rc_dtype_set set)
{
    return !(set & ~integers) || set == BIT(RC_BOOL) ||
           (!(set & ~floats) && (!c->is_exact || is_single(set)));
}

smt_sort sym_sort(sym_case *c, sym_type *type)
{
    type = sym_root(type);
    if (!c->search->splits_dtypes && (type->is_opaque || !is_of_one_sort(c, type->set))) {
        type->is_opaque = true;
        return SMT_OPAQUE;
    }
    if (sym_decide_in(c, type, floats)) {
        if (!c->is_exact)
            return SMT_REAL;
        rc_dtype dtype = sym_decide_dtype(c, type);
        return dtype == RC_F16    ? SMT_F16
               : dtype == RC_BF16 ? SMT_BF16
               : dtype == RC_F32  ? SMT_F32
                                  : SMT_F64;
    }
    if (sym_decide_in(c, type, integers))
        return SMT_INT;
    return sym_decide_in(c, type, BIT(RC_BOOL)) ? SMT_BOOL : SMT_OPAQUE;
}
