/* Three-valued logic (true, false and unknown), and the functions all, any, where and known. */
#include "engine/term/array.h"

static rc_term and_scalars(rc_match *m, const rc_pointwise *operation, const rc_term *scalars)
{
    (void)operation;
    return rc_term_of_truth(
        m, rc_truth_and(rc_term_truth(m, scalars[0]), rc_term_truth(m, scalars[1])));
}

static rc_term not_scalar(rc_match *m, const rc_pointwise *operation, const rc_term *scalars)
{
    (void)operation;
    return rc_term_of_truth(m, rc_truth_not(rc_term_truth(m, scalars[0])));
}

static rc_term choose_scalar(rc_match *m, const rc_pointwise *operation, const rc_term *scalars)
{
    (void)operation;
    rc_truth truth = rc_term_truth(m, scalars[0]);
    return truth == RC_MAYBE ? rc_unknown(m) : scalars[truth == RC_TRUE ? 1 : 2];
}

RC_REAL_KERNEL2(and_reals, x != 0 && y != 0)
RC_INT_KERNEL2(and_ints, x != 0 && y != 0)
RC_REAL_KERNEL(not_reals, x == 0)
RC_INT_KERNEL(not_ints, x == 0)
RC_REAL_FUNCTION(map_where, 3, x != 0 ? y : z);
static const rc_elementwise map_and = {.reals = and_reals, .ints = and_ints};
static const rc_elementwise map_not = {.reals = not_reals, .ints = not_ints};

rc_term rc_and(rc_match *m, rc_term a, rc_term b)
{
    static const rc_pointwise both = {and_scalars, 2, &map_and, .gives = RC_BOOL};
    return rc_apply(m, &both, (rc_term[]){a, b});
}

rc_term rc_not(rc_match *m, rc_term a)
{
    static const rc_pointwise opposite = {not_scalar, 1, &map_not, .gives = RC_BOOL};
    return rc_apply(m, &opposite, &a);
}

rc_term rc_or(rc_match *m, rc_term a, rc_term b)
{
    return rc_not(m, rc_and(m, rc_not(m, a), rc_not(m, b)));
}

bool rc_may_be(rc_match *m, rc_term condition, bool truth)
{
    condition = rc_term_contents(m, condition);
    return condition->kind != RC_TERM_BOOL || condition->truth == truth;
}

rc_term rc_fn_where(rc_match *m, rc_term condition, rc_term a, rc_term b)
{
    static const rc_pointwise choice = {choose_scalar, 3, .blocks = &map_where};
    rc_term operands[] = {rc_term_contents(m, condition), a, b};
    /* A scalar condition picks a whole branch, which may be a graph value. */
    if (rc_term_is_scalar(operands[0]))
        return choose_scalar(m, &choice, operands);
    return rc_apply(m, &choice, operands);
}

static rc_truth every_element_is(rc_match *m, const rc_tensor *tensor, bool wanted)
{
    const rc_tensor *misfits = wanted ? rc_tensor_map(m->arena, &map_not, RC_BOOL, &tensor, 1, NULL)
                                      : rc_tensor_cast(m->arena, tensor, RC_BOOL);
    if (!misfits)
        return RC_MAYBE;
    return rc_tensor_any(m->arena, misfits) ? RC_FALSE : RC_TRUE;
}

static rc_truth every_item_is(rc_match *m, rc_term a, bool wanted)
{
    a = rc_term_contents(m, a);
    if (a->kind == RC_TERM_TENSOR)
        return every_element_is(m, a->tensor, wanted);
    if (a->kind != RC_TERM_LIST)
        return wanted ? rc_term_truth(m, a) : rc_truth_not(rc_term_truth(m, a));
    rc_truth truth = RC_TRUE;
    for (size_t i = 0; i < a->list.count && truth != RC_FALSE; i++)
        truth = rc_truth_and(truth, every_item_is(m, a->list.items[i], wanted));
    return truth;
}

rc_truth rc_all(rc_match *m, rc_term a)
{
    return every_item_is(m, a, true);
}

rc_truth rc_any(rc_match *m, rc_term a)
{
    return rc_truth_not(every_item_is(m, a, false));
}

static bool is_known(rc_match *m, rc_term a)
{
    switch (a->kind) {
    case RC_TERM_UNKNOWN:
        return false;
    case RC_TERM_INT:
        return rc_dim_is_constant(a->integer);
    case RC_TERM_VALUE:
        return a->value->fact.tensor || is_known(m, rc_term_contents(m, a));
    case RC_TERM_LIST:
        for (size_t i = 0; i < a->list.count; i++)
            if (!is_known(m, a->list.items[i]))
                return false;
        return true;
    default:
        return true;
    }
}

rc_truth rc_known(rc_match *m, rc_term a)
{
    return is_known(m, a) ? RC_TRUE : RC_FALSE;
}

rc_term rc_fn_all(rc_match *m, rc_term a)
{
    return rc_term_of_truth(m, rc_all(m, a));
}

rc_term rc_fn_any(rc_match *m, rc_term a)
{
    return rc_term_of_truth(m, rc_any(m, a));
}

rc_term rc_fn_known(rc_match *m, rc_term a)
{
    return rc_term_of_truth(m, rc_known(m, a));
}
