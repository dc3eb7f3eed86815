/* Computing with single numbers: as a rule does, in i64 and f64, or as an operator does, in the
 * dtype of its elements. Under `~>` every float is a real. */
#include <math.h>

#include "checker/prove/symbolic.h"

static const char *const function_names[] = {
    [RC_OPERATION_EQ] = "equal", [RC_OPERATION_LT] = "less", [RC_OPERATION_LE] = "at most",
    [RC_OPERATION_ADD] = "add",  [RC_OPERATION_SUB] = "sub", [RC_OPERATION_MUL] = "mul",
    [RC_OPERATION_DIV] = "div",  [RC_OPERATION_MOD] = "mod", [RC_OPERATION_NEG] = "neg",
    [SYM_MAX] = "max",           [SYM_MIN] = "min",          [SYM_ABS] = "abs",
    [SYM_SQRT] = "sqrt",         [SYM_EXP] = "exp",          [SYM_LOG] = "log",
    [SYM_ROUND] = "round",       [SYM_FLOOR] = "floor",      [SYM_CEIL] = "ceil",
    [SYM_FLOORDIV] = "floordiv", [SYM_WHOLE] = "whole"};

/* Its name marks it, since a comparison rounds a literal to the dtype that it meets. */
smt sym_literal(sym_case *c, double number)
{
    if (!c->is_exact && isfinite(number))
        return smt_real(c->s, SMT_REAL, number);
    return smt_intern(c->s, (struct smt_term){SMT_CONSTANT, SMT_F64, "literal", .real = number});
}

/* ---- Conversions ---- */

static smt extend(sym_case *c, smt bits, rc_dtype dtype)
{
    int width = rc_dtype_bits(dtype);
    if (width == 64)
        return bits;
    smt spare = smt_intern(c->s, (struct smt_term){SMT_CONSTANT, SMT_BITS, .integer = 64 - width});
    return smt_builtin(c->s, SMT_BITS, rc_dtype_is_signed(dtype) ? "bvashr" : "bvlshr",
                       smt_builtin(c->s, SMT_BITS, "bvshl", bits, spare), spare);
}

/* Solvers stall on int2bv, so the way to bits and back is a pair of uninterpreted functions. */
smt sym_bits(sym_case *c, smt integer)
{
    smt *args = integer->args;
    if (integer->kind == SMT_CONSTANT)
        return smt_intern(c->s,
                          (struct smt_term){SMT_CONSTANT, SMT_BITS, .integer = integer->integer});
    if (integer->kind == SMT_WRAP)
        return extend(c, sym_bits(c, args[0]), integer->dtype);
    if (integer->kind == SMT_ITE) {
        smt first = sym_bits(c, args[1]);
        return smt_ite(c->s, args[0], first, sym_bits(c, args[2]));
    }
    smt bits = smt_is_named(integer, "from bits") ? args[0]
                                                  : smt_call(c->s, SMT_BITS, "bits", &integer, 1);
    return integer->dtype ? extend(c, bits, integer->dtype) : bits;
}

smt sym_truth(sym_case *c, smt term)
{
    if (term->sort == SMT_BOOL)
        return term;
    if (term->sort == SMT_REAL)
        return sym_real_truth(c, term);
    return sym_compute(c, &(sym_frame){0}, RC_OPERATION_NE, (smt[]){term, smt_int(c->s, 0)}, 2);
}

static smt integer_to_float(sym_case *c, smt integer, rc_dtype from, smt_sort format)
{
    static const char *const formats[] = {"5 11", "8 8", "8 24", "11 53"};
    if (integer->kind == SMT_CONSTANT && fabs((double)integer->integer) < 0x1p53)
        return smt_real(c->s, format, (double)integer->integer);
    /* The bits of a computed number do not say whether it is signed. */
    if (!from && !integer->dtype && !integer->is_size && integer->kind != SMT_CONSTANT)
        return smt_call(c->s, format, "to float", &integer, 1);
    bool is_unsigned = from ? from == RC_U64 : integer->dtype == RC_U64 || integer->is_size;
    const char *name = rc_format(c->arena, "(_ to_fp%s %s) RNE", is_unsigned ? "_unsigned" : "",
                                 formats[format - SMT_F16]);
    return smt_builtin(c->s, format, name, sym_bits(c, integer), NULL);
}

/* The integer that a float was made from, if it is that very number. Otherwise NULL. */
static smt exact_integer(sym_case *c, smt number)
{
    static const int precisions[] = {11, 8, 24, 53};
    if (number->kind != SMT_BUILTIN || strncmp(number->name, "(_ to_fp", 8) != 0)
        return NULL;
    smt bits = number->args[0];
    while (bits->kind == SMT_BUILTIN)
        bits = bits->args[0];
    smt integer = smt_is_named(bits, "bits") ? bits->args[0] : NULL;
    if (!integer || sym_bits(c, integer) != number->args[0])
        return NULL;
    int64_t limit = (int64_t)1 << precisions[number->sort - SMT_F16];
    smt is_above =
        smt_le(c->s, smt_int(c->s, strstr(number->name, "unsigned") ? 0 : -limit), integer);
    return sym_entails(c, smt_and(c->s, is_above, smt_le(c->s, integer, smt_int(c->s, limit))))
               ? integer
               : NULL;
}

/* To a sort of numbers that is no narrower in kind. */
static smt promote(sym_case *c, smt term, smt_sort sort)
{
    smt_store *s = c->s;
    if (term->sort == sort)
        return term;
    if (term->kind == SMT_ITE) {
        smt first = promote(c, term->args[1], sort);
        return smt_ite(s, term->args[0], first, promote(c, term->args[2], sort));
    }
    if (term->sort == SMT_BOOL) {
        smt one = promote(c, smt_int(s, 1), sort);
        return smt_ite(s, term, one, promote(c, smt_int(s, 0), sort));
    }
    if (term->sort == SMT_INT)
        return sort == SMT_REAL ? smt_builtin(s, sort, "to_real", term, NULL)
                                : integer_to_float(c, term, RC_NO_DTYPE, sort);
    if (sort == SMT_REAL || term->sort == SMT_REAL)
        sym_give_up(c, "inf and nan are not real numbers");
    smt integer = exact_integer(c, term);
    return integer ? integer_to_float(c, integer, RC_I64, sort) : smt_convert(s, term, sort);
}

smt sym_type_number(sym_case *c, sym_type *type)
{
    type = sym_root(type);
    bool is_single = !(type->set & (type->set - 1));
    return smt_int(c->s, is_single ? __builtin_ctzll(type->set) : type->number);
}

/* The integer that a real is by its construction. Otherwise NULL. */
static smt as_integer(smt_store *s, smt x)
{
    if (x->kind == SMT_CONSTANT)
        return fabs(x->real) < 0x1p53 && x->real == floor(x->real) ? smt_int(s, (int64_t)x->real)
                                                                   : NULL;
    if (smt_is_named(x, "to_real"))
        return x->args[0];
    size_t first = x->kind == SMT_ITE;
    if (!first && !smt_is_named(x, "+") && !smt_is_named(x, "*"))
        return NULL;
    smt a = as_integer(s, x->args[first]), b = a ? as_integer(s, x->args[first + 1]) : NULL;
    if (!b || !first)
        return b ? (smt_is_named(x, "+") ? smt_add : smt_mul)(s, a, b) : NULL;
    /* The solver does much better if the condition is about integers too. */
    smt condition = x->args[0];
    if (condition->kind == SMT_LE && condition->args[0]->sort == SMT_REAL) {
        smt low = as_integer(s, condition->args[0]), high = as_integer(s, condition->args[1]);
        condition = low && high ? smt_le(s, low, high) : condition;
    }
    return smt_ite(s, condition, a, b);
}

static smt real_floor(sym_case *c, smt x)
{
    smt integer = as_integer(c->s, x);
    return integer ? integer : smt_builtin(c->s, SMT_INT, "to_int", x, NULL);
}

static smt negate(sym_case *c, smt x)
{
    return smt_sub(c->s, promote(c, smt_int(c->s, 0), x->sort), x);
}

/* Toward zero. Out of range, ONNX does not say what comes out. */
static smt float_to_integer(sym_case *c, smt x, rc_dtype dtype)
{
    smt_store *s = c->s;
    smt which = smt_int(s, dtype), whole, fits;
    if (x->sort == SMT_REAL) {
        smt is_negative = smt_lt(s, x, smt_real(s, SMT_REAL, 0)), down = real_floor(c, x);
        whole = as_integer(s, x)
                    ? down
                    : smt_ite(s, is_negative, negate(c, real_floor(c, negate(c, x))), down);
        fits = smt_fits(s, whole, dtype);
        return smt_ite(
            s, fits, whole,
            smt_wrap(s, smt_call(s, SMT_INT, "overflow", (smt[]){whole, which}, 2), dtype));
    }
    if ((whole = exact_integer(c, x)) && sym_entails(c, smt_fits(s, whole, dtype)))
        return whole;
    bool is_signed = rc_dtype_is_signed(dtype);
    double limit = ldexp(1, rc_dtype_bits(dtype) - is_signed);
    x = smt_convert(s, x, SMT_F64);
    fits = smt_builtin(s, SMT_BOOL, "fp.lt", x, smt_real(s, SMT_F64, limit));
    fits = smt_and(
        s, fits,
        smt_builtin(s, SMT_BOOL, "fp.leq", smt_real(s, SMT_F64, is_signed ? -limit : 0), x));
    whole = smt_builtin(s, SMT_BITS, is_signed ? "(_ fp.to_sbv 64) RTZ" : "(_ fp.to_ubv 64) RTZ", x,
                        NULL);
    smt bits = smt_ite(s, fits, whole, smt_call(s, SMT_BITS, "overflow", (smt[]){x, which}, 2));
    return smt_intern(s,
                      (struct smt_term){SMT_CALL, SMT_INT, "from bits", .dtype = dtype, &bits, 1});
}

/* The number that an element of a narrow float is. */
static smt as_real(sym_case *c, smt element)
{
    c->is_abstract = true;
    return smt_call(c->s, SMT_REAL, "value", &element, 1);
}

smt sym_store_as(sym_case *c, smt term, sym_type *type)
{
    smt_sort sort = sym_sort(c, type);
    if (term->sort == sort)
        return term;
    if (term->kind == SMT_ITE) {
        smt first = sym_store_as(c, term->args[1], type);
        return smt_ite(c->s, term->args[0], first, sym_store_as(c, term->args[2], type));
    }
    if (sort == SMT_OPAQUE || term->sort == SMT_OPAQUE) {
        if (term->kind != SMT_CONSTANT)
            c->is_abstract = true;
        if (term->sort != SMT_INT && smt_is(term, 0) && !signbit(term->real))
            term = smt_int(c->s, 0);
        return smt_call(c->s, sort, "store", (smt[]){term, sym_type_number(c, type)}, 2);
    }
    if (sort == SMT_BOOL)
        return sym_truth(c, term);
    if (sort != SMT_INT || term->sort == SMT_BOOL)
        return promote(c, term, sort);
    if (term->kind == SMT_CONSTANT && fabs(term->real) < 0x1p53)
        return smt_int(c->s, (int64_t)term->real);
    return term->sort == SMT_REAL ? real_floor(c, term)
                                  : float_to_integer(c, term, sym_decide_dtype(c, type));
}

static bool holds_all_of(rc_dtype to, rc_dtype from)
{
    bool is_signed = rc_dtype_is_signed(to), was_signed = rc_dtype_is_signed(from);
    return to == from || (is_signed >= was_signed && rc_dtype_bits(to) > rc_dtype_bits(from));
}

smt sym_cast(sym_case *c, smt term, sym_type *from, sym_type *to, smt modes)
{
    smt_sort sort = sym_sort(c, to);
    if (sort == SMT_OPAQUE || term->sort == SMT_OPAQUE) {
        /* Saturation may change an infinity of these two, even on the way to the same dtype. */
        rc_dtype_set saturating = (rc_dtype_set)1 << RC_F8E5M2 | (rc_dtype_set)1 << RC_F8E8M0;
        if (!modes && term->sort != SMT_OPAQUE && smt_is(term, 0))
            return sym_store_as(c, term, to);
        if (smt_is_named(term, "store") && smt_is(term->args[0], 1)) /* each dtype holds a 1 */
            return sym_store_as(c, term->args[0], to);
        if (sort == SMT_REAL)
            return as_real(c, term);
        if (from && sym_root(from) == sym_root(to) && !(sym_root(to)->set & saturating))
            return term;
        c->is_abstract = true;
        smt args[] = {term, from ? sym_type_number(c, from) : smt_int(c->s, 0),
                      sym_type_number(c, to),
                      modes && sort == SMT_OPAQUE ? modes : smt_bool(c->s, false)};
        return smt_call(c->s, sort, "cast", args, RC_COUNT(args));
    }
    if (sort == SMT_INT && term->sort != SMT_BOOL) {
        rc_dtype dtype = sym_decide_dtype(c, to);
        bool fits = term->sort == SMT_INT && from && holds_all_of(dtype, sym_decide_dtype(c, from));
        /* Runtimes differ on whether a Cast to less than a byte rounds, and on whether it wraps. */
        if (!fits && rc_dtype_bits(dtype) < 8 && (from || term->sort != SMT_INT))
            term = smt_call(c->s, SMT_INT, "narrow", (smt[]){term, smt_int(c->s, dtype)}, 2);
        else if (term->sort != SMT_INT)
            return float_to_integer(c, term, dtype);
        return fits ? term : smt_wrap(c->s, term, dtype);
    }
    if (term->sort == SMT_INT && smt_is_float(sort) && from && term->kind != SMT_ITE)
        return integer_to_float(c, term, sym_decide_dtype(c, from), sort);
    return sym_store_as(c, term, to);
}

/* ---- Arithmetic, by sort ---- */

/* These two round down, as Python does. SMT-LIB's leave a remainder that is never negative. */
static smt floor_divide(sym_case *c, smt a, smt b)
{
    smt_store *s = c->s;
    smt is_negative = smt_lt(s, b, smt_int(s, 0)), plain = smt_builtin(s, SMT_INT, "div", a, b);
    if (smt_is(is_negative, false))
        return plain;
    smt minus_a = negate(c, a);
    return smt_ite(s, is_negative, smt_builtin(s, SMT_INT, "div", minus_a, negate(c, b)), plain);
}

static smt divide_down(sym_case *c, smt a, smt b, bool wants_remainder)
{
    smt_store *s = c->s;
    smt exact = sym_divide_exactly(c, a, b, wants_remainder);
    if (exact)
        return exact;
    if (wants_remainder && c->tries_harder && !c->is_instantiating)
        sym_instantiate_at_reads(c, a);
    if (wants_remainder && c->tries_harder &&
        sym_entails(c, smt_below(s, smt_add(s, a, b), smt_mul(s, smt_int(s, 3), b)))) {
        smt lowered = smt_ite(s, smt_le(s, b, a), smt_sub(s, a, b), a);
        return smt_ite(s, smt_le(s, smt_int(s, 0), a), lowered, smt_add(s, a, b));
    }
    if (b->is_size || sym_entails(c, smt_le(s, smt_int(s, 0), b)))
        return smt_builtin(s, SMT_INT, wants_remainder ? "mod" : "div", a, b);
    return wants_remainder ? smt_sub(s, a, smt_mul(s, b, floor_divide(c, a, b)))
                           : floor_divide(c, a, b);
}

static smt divide_integers(sym_case *c, const sym_frame *frame, smt a, smt b)
{
    smt_store *s = c->s;
    smt down = smt_builtin(s, SMT_INT, "div", a, b);
    smt exact = smt_cancel(s, a, b);
    if (exact && sym_entails(c, smt_not(s, smt_equals(s, b, 0))))
        return exact;
    if (frame->is_formula) { /* toward zero */
        smt is_negative = smt_lt(s, a, smt_int(s, 0));
        return smt_ite(s, is_negative, negate(c, smt_builtin(s, SMT_INT, "div", negate(c, a), b)),
                       down);
    }
    smt is_exact = smt_equals(s, smt_builtin(s, SMT_INT, "mod", a, b), 0);
    return smt_ite(s, is_exact, down, smt_call(s, SMT_INT, "inexact", (smt[]){a, b}, 2));
}

static smt divide_reals(sym_case *c, smt a, smt b)
{
    smt one = smt_real(c->s, SMT_REAL, 1);
    if (b == one)
        return a;
    return smt_mul(c->s, a,
                   b->kind == SMT_CONSTANT && b->real != 0
                       ? smt_builtin(c->s, SMT_REAL, "/", one, b)
                       : smt_call(c->s, SMT_REAL, "inverse", &b, 1));
}

static smt compute_exactly(sym_case *c, const sym_frame *frame, int function, smt a, smt b)
{
    smt_store *s = c->s;
    bool is_integer = a->sort == SMT_INT;
    switch (function) {
    case RC_OPERATION_EQ:
        return smt_same(s, a, b);
    case RC_OPERATION_LT:
        return smt_lt(s, a, b);
    case RC_OPERATION_LE:
        return smt_le(s, a, b);
    case RC_OPERATION_ADD:
        return smt_add(s, a, b);
    case RC_OPERATION_SUB:
        return smt_sub(s, a, b);
    case RC_OPERATION_MUL:
        return smt_mul(s, a, b);
    case RC_OPERATION_DIV:
        return is_integer ? divide_integers(c, frame, a, b) : divide_reals(c, a, b);
    case RC_OPERATION_NEG:
        return negate(c, a);
    case SYM_MAX:
        return smt_ite(s, smt_le(s, b, a), a, b);
    case SYM_MIN:
        return smt_ite(s, smt_le(s, a, b), a, b);
    case SYM_ABS:
        b = compute_exactly(c, frame, SYM_MAX, a, negate(c, a));
        b->is_size |= is_integer;
        return b;
    case SYM_FLOORDIV:
    case RC_OPERATION_MOD:
        return is_integer ? divide_down(c, a, b, function == RC_OPERATION_MOD) : NULL;
    case SYM_FLOOR:
        return is_integer ? a : promote(c, real_floor(c, a), SMT_REAL);
    case SYM_CEIL:
        return is_integer ? a : promote(c, negate(c, real_floor(c, negate(c, a))), SMT_REAL);
    case SYM_ROUND:
        return is_integer ? a : promote(c, sym_compute(c, frame, SYM_WHOLE, &a, 1), SMT_REAL);
    default:
        return NULL;
    }
}

/* Runtimes differ on which of two zeros is larger, and on whether a NaN or a number wins. */
static smt extreme_float(sym_case *c, int function, smt a, smt b)
{
    smt_store *s = c->s;
    smt tie = smt_ite(s, smt_call(s, SMT_BOOL, function_names[function], (smt[]){a, b}, 2), a, b);
    tie = smt_ite(s, smt_builtin(s, SMT_BOOL, "fp.lt", b, a), function == SYM_MAX ? a : b, tie);
    return smt_ite(s, smt_builtin(s, SMT_BOOL, "fp.lt", a, b), function == SYM_MAX ? b : a, tie);
}

static smt compute_float(sym_case *c, int function, smt a, smt b)
{
    static const char *const names[SYM_OPAQUE] = {[RC_OPERATION_EQ] = "fp.eq",
                                                  [RC_OPERATION_LT] = "fp.lt",
                                                  [RC_OPERATION_LE] = "fp.leq",
                                                  [RC_OPERATION_ADD] = "fp.add",
                                                  [RC_OPERATION_SUB] = "fp.sub",
                                                  [RC_OPERATION_MUL] = "fp.mul",
                                                  [RC_OPERATION_DIV] = "fp.div",
                                                  [RC_OPERATION_NEG] = "fp.neg",
                                                  [SYM_ABS] = "fp.abs",
                                                  [SYM_SQRT] = "fp.sqrt",
                                                  [SYM_ROUND] = "fp.roundToIntegral RNE",
                                                  [SYM_FLOOR] = "fp.roundToIntegral RTN",
                                                  [SYM_CEIL] = "fp.roundToIntegral RTP"};
    if (function == SYM_MAX || function == SYM_MIN)
        return extreme_float(c, function, a, b);
    if (function == RC_OPERATION_NEG && a->kind == SMT_CONSTANT)
        return a->name ? sym_literal(c, -a->real) : smt_real(c->s, a->sort, -a->real);
    if (function == RC_OPERATION_EQ && b->kind == SMT_CONSTANT && b->real != 0 && !isnan(b->real))
        return smt_same(c->s, a, smt_real(c->s, b->sort, b->real));
    /* Subtraction is addition of the negation, and saying so spares the solver two adders. */
    if (function == RC_OPERATION_SUB)
        return compute_float(c, RC_OPERATION_ADD, a, compute_float(c, RC_OPERATION_NEG, b, NULL));

    if (function >= SYM_ROUND && function <= SYM_CEIL && smt_is_named(a, names[function]))
        return a;
    smt_sort sort = function <= RC_OPERATION_GE ? SMT_BOOL : a->sort;
    return names[function] ? smt_builtin(c->s, sort, names[function], a, b) : NULL;
}

/* ---- Operands of mixed sorts ---- */

static bool is_bare(smt term)
{
    return term->sort <= SMT_INT || smt_is_named(term, "literal");
}

/* A rule compares in f64, but a constant that the other side's format holds needs no widening. */
static bool meets_as_it_is(smt constant, smt other)
{
    if (constant->kind != SMT_CONSTANT || !smt_is_float(other->sort) || is_bare(other))
        return false;
    double number = constant->sort <= SMT_INT ? (double)constant->integer : constant->real;
    double rounded = rc_dtype_round(smt_float_dtype(other->sort), number);
    bool is_rounded = constant->name && rounded != 0 && isfinite(rounded);
    return is_rounded || (rounded == number && fabs(number) != 0x1p53);
}

static smt_sort common_sort(sym_case *c, const sym_frame *frame, int function, smt a, smt b)
{
    smt_sort sort = a->sort > b->sort ? a->sort : b->sort;
    if (sort <= SMT_INT && (function < SYM_SQRT || function > SYM_LOG))
        return SMT_INT;
    if (!c->is_exact)
        return SMT_REAL;
    if (frame->is_formula && is_bare(a) != is_bare(b))
        return is_bare(a) ? b->sort : a->sort;
    if (frame->is_formula && sort > SMT_INT)
        return sort;
    if (function <= RC_OPERATION_GE && (meets_as_it_is(a, b) || a->sort == b->sort))
        return b->sort;
    return function <= RC_OPERATION_GE && meets_as_it_is(b, a) ? a->sort : SMT_F64;
}

static smt choose(sym_case *c, const sym_frame *frame, smt condition, smt a, smt b)
{
    condition = smt_simplify(c->s, sym_truth(c, condition));
    if (condition->kind == SMT_CONSTANT)
        return condition->integer ? a : b;
    if (a->sort != b->sort && (a->sort == SMT_OPAQUE || b->sort == SMT_OPAQUE)) {
        c->is_abstract = true;
        return smt_call(c->s, SMT_OPAQUE, "where", (smt[]){condition, a, b}, 3);
    }
    smt_sort sort = a->sort == b->sort ? a->sort : common_sort(c, frame, SYM_WHERE, a, b);
    a = promote(c, a, sort);
    return smt_ite(c->s, condition, a, promote(c, b, sort));
}

/* The sort of an uninterpreted result is that of the first operand that has a dtype. */
static smt call(sym_case *c, const sym_frame *frame, const char *name, smt *args, size_t count)
{
    smt model = args[count - 1];
    for (size_t i = count; i-- > 0;)
        model = is_bare(args[i]) ? model : args[i];
    for (size_t i = 0; i < count; i++)
        model = args[i]->sort == SMT_OPAQUE ? args[i] : model;
    c->is_abstract |= model->sort == SMT_OPAQUE;
    if (frame->operator&& model->sort != SMT_REAL)
        name = rc_format(c->arena, "%s in %s", name, frame->operator);
    return smt_call(c->s, model->sort, name, args, count);
}

/* In f32, (k * s) / s is off by less than k / 2^22, so long as nothing overflows or underflows.
 * That takes a solver minutes to find. Gives k where it applies, and otherwise NULL. */
static smt undo_scaling(sym_case *c, smt quotient)
{
    smt_store *s = c->s;
    if (quotient->sort != SMT_F32 || !smt_is_named(quotient, "fp.div") ||
        !smt_is_named(quotient->args[0], "fp.mul"))
        return NULL;
    smt scale = quotient->args[1], *factors = quotient->args[0]->args;
    smt k = factors[0] == scale || factors[1] == scale
                ? exact_integer(c, factors[factors[0] == scale])
                : NULL;
    if (!k ||
        !sym_entails(c, smt_below(s, smt_add(s, k, smt_int(s, 1 << 20)), smt_int(s, 1 << 21))))
        return NULL;
    sym_instantiate_at_reads(c, scale);
    smt is_above = smt_builtin(s, SMT_BOOL, "fp.leq", smt_real(s, SMT_F32, 0x1p-125), scale);
    smt is_below = smt_builtin(s, SMT_BOOL, "fp.leq", scale, smt_real(s, SMT_F32, 0x1p107));
    smt is_unusual = smt_not(s, smt_and(s, is_above, is_below));
    return smt_check(c->search->solver, s, is_unusual, SMT_SURFACE) == SMT_UNSAT ? k : NULL;
}

/* The nearest integer, and the even one at a tie. Of a float's, little else is known. */
static smt nearest_integer(sym_case *c, smt number)
{
    smt integer = number->sort == SMT_REAL ? as_integer(c->s, number) : NULL;
    if (integer || number->sort == SMT_INT)
        return integer ? integer : number;
    smt choice = smt_is_named(number, "fp.div") ? number->args[0] : number;
    if (choice != number && choice->kind == SMT_ITE) {
        smt sides[2];
        for (size_t i = 0; i < 2; i++)
            sides[i] = nearest_integer(
                c, smt_builtin(c->s, number->sort, "fp.div", choice->args[i + 1], number->args[1]));
        return smt_ite(c->s, choice->args[0], sides[0], sides[1]);
    }
    c->is_abstract |= number->sort == SMT_OPAQUE;
    smt undone = undo_scaling(c, number);
    return undone ? undone : smt_call(c->s, SMT_INT, "whole", &number, 1);
}

static smt compute_logic(sym_case *c, const sym_frame *frame, int function, smt *args)
{
    smt_store *s = c->s;
    switch (function) {
    case RC_OPERATION_NE:
        return smt_not(s, sym_compute(c, frame, RC_OPERATION_EQ, args, 2));
    case RC_OPERATION_GT:
    case RC_OPERATION_GE:
        return sym_compute(c, frame,
                           function == RC_OPERATION_GT ? RC_OPERATION_LT : RC_OPERATION_LE,
                           (smt[]){args[1], args[0]}, 2);
    case RC_OPERATION_NOT:
        return smt_not(s, sym_truth(c, args[0]));
    case RC_OPERATION_AND:
    case RC_OPERATION_OR: {
        smt first = sym_truth(c, args[0]);
        return (function == RC_OPERATION_AND ? smt_and : smt_or)(s, first, sym_truth(c, args[1]));
    }
    case SYM_WHOLE:
        return nearest_integer(c, args[0]);
    case SYM_IDENTICAL:
        return args[0]->sort == args[1]->sort ? smt_same(s, args[0], args[1]) : smt_bool(s, false);
    case SYM_AS_COMPUTED:
        return sym_as_computed(c, frame, args[0]);
    case SYM_WHERE:
        return choose(c, frame, args[0], args[1], args[2]);
    default:
        return NULL;
    }
}

smt sym_compute(sym_case *c, const sym_frame *frame, int function, smt *args, size_t count)
{
    smt result = compute_logic(c, frame, function, args), a = args[0], b = args[count - 1];
    if (result || function == SYM_OPAQUE)
        return result ? result : call(c, frame, "opaque", args, count);
    bool is_comparison = function <= RC_OPERATION_GE;
    if (is_comparison && !c->is_exact && !frame->is_formula && a->sort == SMT_OPAQUE &&
        b->kind == SMT_CONSTANT && b->sort <= SMT_REAL)
        a = as_real(c, a);
    if (a->sort == SMT_OPAQUE || b->sort == SMT_OPAQUE) {
        /* A rule computes in f64, and an operator in the dtype, so the two must not be confused. */
        c->is_abstract = true;
        const char *name = rc_format(c->arena, "%s%s", function_names[function],
                                     frame->is_formula ? "" : " in a rule");
        return is_comparison ? smt_call(c->s, SMT_BOOL, name, args, count)
                             : call(c, frame, name, args, count);
    }
    if (function == RC_OPERATION_EQ && a->sort == SMT_BOOL && b->sort == SMT_BOOL)
        return smt_same(c->s, a, b);
    smt integer = is_comparison && smt_is(b, 0) ? exact_integer(c, a) : NULL;
    if (integer)
        return compute_exactly(c, frame, function, integer, smt_int(c->s, 0));
    if (!c->is_exact && is_comparison && (a->sort == SMT_F64) != (b->sort == SMT_F64))
        return sym_compare_with_infinity(c, frame, function, a, b);
    if (function == RC_OPERATION_NEG && a->sort == SMT_F64 && a->kind == SMT_CONSTANT)
        return compute_float(c, function, a, NULL);

    smt_sort sort = common_sort(c, frame, function, a, b);
    if (smt_is_float(sort) && frame->operator&& !is_comparison)
        return call(c, frame, function_names[function], args, count);
    a = promote(c, a, sort);
    b = count > 1 ? promote(c, b, sort) : NULL;
    result = smt_is_float(sort) ? compute_float(c, function, a, b)
                                : compute_exactly(c, frame, function, a, b);
    if (result)
        return is_comparison && sort == SMT_REAL
                   ? sym_compare_reals(c, frame, function, a, b, result)
                   : result;
    bool is_plain = sort == SMT_REAL || frame->is_formula;
    return smt_call(c->s, sort,
                    is_plain ? function_names[function]
                             : rc_format(c->arena, "%s in a rule", function_names[function]),
                    (smt[]){a, b}, count);
}

/* ---- Partial functions ---- */

static bool is_opaque_call(sym_case *c, smt term, const char *name)
{
    return smt_is_named(term, "opaque") && term->args[1]->sort == SMT_REAL &&
           term->args[0] == sym_string(c, rc_str_of(name))->term;
}

/* Where the function itself has no value, whether or not its arguments have. */
static smt leaves_domain(sym_case *c, smt term)
{
    smt_store *s = c->s;
    smt zero = smt_real(s, SMT_REAL, 0), *args = term->args;
    if (smt_is_named(term, "inverse") && args[0]->sort == SMT_REAL)
        return smt_same(s, args[0], zero);
    if (smt_is_named(term, "sqrt"))
        return smt_lt(s, args[0], zero);
    if (smt_is_named(term, "log"))
        return smt_le(s, args[0], zero);
    if (is_opaque_call(c, term, "pow") || is_opaque_call(c, term, "asin") ||
        is_opaque_call(c, term, "acos"))
        return smt_call(s, SMT_BOOL, "has no value", args, term->count);
    return smt_bool(s, false);
}

smt sym_undefined(sym_case *c, smt term, bool only_where_it_spreads)
{
    smt_store *s = c->s;
    smt *args = term->args;
    if (c->is_exact ||
        (only_where_it_spreads && (term->sort != SMT_REAL || term->kind == SMT_FOLD)))
        return smt_bool(s, false);
    if (term->kind == SMT_FOLD)
        return smt_is(sym_undefined(c, args[0], false), false)
                   ? smt_bool(s, false)
                   : smt_call(s, SMT_BOOL, "lacks a term", &term, 1);
    if (term->kind == SMT_READ || term->kind == SMT_VARIABLE)
        return only_where_it_spreads ? smt_bool(s, false) : sym_is_not_finite(c, term);
    if (term->kind == SMT_ITE && !only_where_it_spreads) {
        smt first = sym_undefined(c, args[1], false);
        return smt_ite(s, args[0], first, sym_undefined(c, args[2], false));
    }
    smt undefined = leaves_domain(c, term);
    /* An infinity vanishes in 1 / inf, but the NaN of a square root does not. */
    bool spreads =
        smt_is_named(term, "+") || smt_is_named(term, "*") ||
        (smt_is_named(term, "inverse") && smt_is_named(args[0], "sqrt") &&
         !args[0]->args[0]->has_bound && smt_is(sym_undefined(c, args[0]->args[0], false), false));
    for (size_t i = 0; i < term->count && (spreads || !only_where_it_spreads); i++)
        undefined = smt_or(s, undefined, sym_undefined(c, args[i], only_where_it_spreads));
    return undefined;
}
