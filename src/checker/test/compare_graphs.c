#include "checker/test/compare_graphs.h"

#include <math.h>

#include "model/tensor/convert.h"

typedef struct graph_comparer {
    rc_match *m;
    bool commutes;
    RC_VECTOR(const rc_node *) equal; /* in pairs, so that a shared node is compared once */
} graph_comparer;

static bool close_floats(rc_arena *arena, const rc_tensor *a, const rc_tensor *b)
{
    double epsilon = ldexp(1, -rc_float_format_of(a->dtype)->fraction_bits);
    const double *x = rc_tensor_reals(arena, a), *y = rc_tensor_reals(arena, b);
    for (int64_t i = 0; i < a->count; i++)
        if (x[i] != y[i] && !(isnan(x[i]) && isnan(y[i])) &&
            !(isfinite(x[i]) && fabs(x[i] - y[i]) <= epsilon * fabs(x[i])))
            return false;
    return true;
}

static bool same_constants(rc_match *m, rc_term a, rc_term b)
{
    if (rc_matches(m, a, b))
        return true;
    rc_dtype dtype = rc_term_natural_dtype(m, a->kind == RC_TERM_VALUE ? a : b);
    bool are_values = a->kind == RC_TERM_VALUE && b->kind == RC_TERM_VALUE;
    if (are_values && b->value->fact.dtype != dtype)
        return false;
    const rc_tensor *x = rc_term_to_tensor(m, a, dtype), *y = rc_term_to_tensor(m, b, dtype);
    return x && y && rc_tensor_has_shape(x, y->rank, y->dims) &&
           (rc_dtype_is_float(dtype) && rc_dtype_is_arithmetic(dtype)
                ? close_floats(m->arena, x, y)
                : rc_tensor_identical(m->arena, x, y));
}

static bool same_nodes(graph_comparer *c, rc_node *a, rc_node *b);

static bool is_constant(rc_term term)
{
    return term->kind != RC_TERM_VALUE || term->value->initializer;
}

static bool same_terms(graph_comparer *c, rc_term a, rc_term b)
{
    if (a->kind == RC_TERM_LIST && b->kind == RC_TERM_LIST) {
        bool same = a->list.count == b->list.count;
        for (size_t i = 0; i < a->list.count && same; i++)
            same = same_terms(c, a->list.items[i], b->list.items[i]);
        return same;
    }
    if (a->kind == RC_TERM_GRAPH && b->kind == RC_TERM_GRAPH) {
        const rc_node *x = a->graph->results, *y = b->graph->results;
        bool same = x->input_count == y->input_count;
        for (size_t i = 0; i < x->input_count && same; i++)
            same = same_terms(c, rc_term_of_value(c->m, rc_node_input(x, i)),
                              rc_term_of_value(c->m, rc_node_input(y, i)));
        return same;
    }
    if (a->kind == RC_TERM_UNKNOWN || b->kind == RC_TERM_UNKNOWN)
        return a->kind == b->kind; /* a default that depends on an unknown shape */
    if (is_constant(a) || is_constant(b))
        return is_constant(a) && is_constant(b) && same_constants(c->m, a, b);
    const rc_value *x = a->value, *y = b->value;
    return x == y || (x->producer && y->producer && x->index == y->index &&
                      same_nodes(c, x->producer, y->producer));
}

/* Reading an operand gives the numbers of a computed list, but here the computation counts too. */
static rc_term operand_of(rc_match *m, rc_node *node, int operand)
{
    rc_spelled spelled = rc_node_operand(node, operand);
    if (spelled.inputs && !node->op->operands[operand].is_variadic &&
        !spelled.inputs->value->initializer)
        return rc_term_of_value(m, spelled.inputs->value);
    return rc_operand_at(m, rc_site_of(m, node), operand);
}

static bool same_operands(graph_comparer *c, rc_node *a, rc_node *b, bool is_swapped)
{
    for (int i = 0; i < a->op->operand_count; i++)
        if (!same_terms(c, operand_of(c->m, a, i), operand_of(c->m, b, i < 2 ? i ^ is_swapped : i)))
            return false;
    return true;
}

static bool same_nodes(graph_comparer *c, rc_node *a, rc_node *b)
{
    for (size_t i = 0; i < c->equal.count; i += 2)
        if (c->equal.items[i] == a && c->equal.items[i + 1] == b)
            return true;
    if (a->op != b->op || !(same_operands(c, a, b, false) ||
                            (c->commutes && a->op->is_commutative && same_operands(c, a, b, true))))
        return false;
    RC_PUSH(c->m->arena, &c->equal, a);
    RC_PUSH(c->m->arena, &c->equal, b);
    return true;
}

bool rc_same_graphs(rc_match *m, const rc_values *a, const rc_values *b, bool commutes)
{
    graph_comparer c = {.m = m, .commutes = commutes};
    bool same = a->count == b->count;
    for (size_t i = 0; i < a->count && same; i++)
        same = same_terms(&c, rc_term_of_value(m, a->items[i]), rc_term_of_value(m, b->items[i]));
    return same;
}
