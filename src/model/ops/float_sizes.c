#include "model/ops/float_sizes.h"

#include <math.h>

enum { MAX_DEPTH = 8, MAX_DENOMINATOR = 64, LARGEST = 1024 };

/* The value of a float. It is exact if the denominator is a power of two. Any other quotient has
 * been rounded, but never onto a whole number, so its floor and its ceiling are still right. */
typedef struct fraction {
    rc_dim numerator;
    int64_t denominator;
} fraction;

#define NO_FRACTION ((fraction){RC_DIM_UNKNOWN, 1})

static bool is_exact(fraction x)
{
    return x.denominator <= MAX_DENOMINATOR && (x.denominator & (x.denominator - 1)) == 0;
}

static fraction of_constant(const rc_call *call, const rc_tensor *tensor, int64_t index)
{
    double number;
    rc_tensor_read_reals(call->arena, tensor, index, 1, &number);
    for (int64_t denominator = 1; denominator <= MAX_DENOMINATOR; denominator *= 2, number *= 2)
        if (number == trunc(number) && fabs(number) <= LARGEST)
            return (fraction){rc_dim_of((int64_t)number), denominator};
    return NO_FRACTION;
}

static fraction combine(rc_symbols *symbols, rc_op_id op, fraction a, fraction b)
{
    if (!is_exact(a) || !is_exact(b))
        return NO_FRACTION;
    int64_t both = a.denominator * b.denominator;
    rc_dim left = rc_dim_mul(symbols, a.numerator, rc_dim_of(b.denominator));
    rc_dim right = rc_dim_mul(symbols, b.numerator, rc_dim_of(a.denominator));
    if (op == RC_OP_Mul)
        return (fraction){rc_dim_mul(symbols, a.numerator, b.numerator), both};
    if (op != RC_OP_Div)
        return (fraction){(op == RC_OP_Add ? rc_dim_add : rc_dim_sub)(symbols, left, right), both};
    bool divides = rc_dim_is_constant(right) && right.constant > 0 && right.constant <= LARGEST;
    return divides ? (fraction){left, right.constant} : NO_FRACTION;
}

static fraction follow(const rc_call *call, const rc_value *value, int64_t index, int depth);

static fraction follow_producer(const rc_call *call, const rc_node *node, int64_t index, int depth)
{
    rc_symbols *symbols = call->symbols;
    const rc_value *first = rc_node_input(node, 0);
    fraction x;
    switch (node->op->id) {
    case RC_OP_Cast:
        /* Rounding a quotient again could carry it over a whole number. */
        x = follow(call, first, index, depth);
        return is_exact(x) ? x : NO_FRACTION;
    case RC_OP_Identity:
    case RC_OP_Reshape:
    case RC_OP_Squeeze:
    case RC_OP_Unsqueeze:
        return follow(call, first, index, depth);
    case RC_OP_Floor:
        x = follow(call, first, index, depth);
        return (fraction){rc_dim_floor_div(symbols, x.numerator, rc_dim_of(x.denominator)), 1};
    case RC_OP_Ceil:
        x = follow(call, first, index, depth);
        return (fraction){rc_dim_ceil_div(symbols, x.numerator, x.denominator), 1};
    case RC_OP_Add:
    case RC_OP_Sub:
    case RC_OP_Mul:
    case RC_OP_Div:
        return combine(symbols, node->op->id, follow(call, first, index, depth),
                       follow(call, rc_node_input(node, 1), index, depth));
    default:
        return NO_FRACTION;
    }
}

/* Only in scalars and vectors, which broadcast without any arithmetic on the index. */
static fraction follow(const rc_call *call, const rc_value *value, int64_t index, int depth)
{
    const rc_fact *fact = value ? &value->fact : NULL;
    int64_t count = fact && fact->rank <= 1 ? rc_fact_count(fact) : -1;
    index = count == 1 ? 0 : index;
    if (index >= count || depth == MAX_DEPTH)
        return NO_FRACTION;
    fraction x = NO_FRACTION;
    if (fact->elements)
        x.numerator = fact->elements[index];
    else if (fact->dtype != RC_F32 && fact->dtype != RC_F64)
        return x;
    else if (fact->tensor)
        x = of_constant(call, fact->tensor, index);
    else if (value->producer && value->producer->op)
        x = follow_producer(call, value->producer, index, depth + 1);
    return rc_dim_is_small(call->symbols, x.numerator) ? x : NO_FRACTION;
}

rc_dim rc_float_element(rc_call *call, size_t input, int64_t index, bool truncates)
{
    call->has_read_graph = true;
    rc_symbols *symbols = call->symbols;
    fraction x = follow(call, rc_node_input(call->node, input), index, 0);
    rc_dim denominator = rc_dim_of(x.denominator);
    if (truncates && rc_dim_at_most(symbols, rc_dim_of(0), x.numerator))
        return rc_dim_floor_div(symbols, x.numerator, denominator);
    return rc_dim_exact_div(symbols, x.numerator, denominator);
}
