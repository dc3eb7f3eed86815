/* A number in a pattern matches a constant such as [6] or [[6]], where that acts as a scalar. */
#include "engine/match/attempt.h"

/* That includes the bounds of a Clip and the value of a Pad. */
static bool broadcasts_inputs(const rc_op *op)
{
    switch (op->id) {
    case RC_OP_Add:
    case RC_OP_And:
    case RC_OP_BitShift:
    case RC_OP_BitwiseAnd:
    case RC_OP_BitwiseOr:
    case RC_OP_BitwiseXor:
    case RC_OP_Clip:
    case RC_OP_Div:
    case RC_OP_Equal:
    case RC_OP_Greater:
    case RC_OP_GreaterOrEqual:
    case RC_OP_Less:
    case RC_OP_LessOrEqual:
    case RC_OP_Max:
    case RC_OP_Mean:
    case RC_OP_Min:
    case RC_OP_Mod:
    case RC_OP_Mul:
    case RC_OP_Or:
    case RC_OP_Pad:
    case RC_OP_Pow:
    case RC_OP_PRelu:
    case RC_OP_Sub:
    case RC_OP_Sum:
    case RC_OP_Where:
    case RC_OP_Xor:
        return true;
    default:
        return false;
    }
}

static bool is_boxed_number(const rc_fact *fact)
{
    return fact->rank > 0 && fact->tensor && fact->tensor->count == 1;
}

/* Another input has to give the result its rank, and one that cannot be read as a number itself. */
static bool acts_as_scalar(const rc_node *node, const rc_value *constant)
{
    for (size_t i = 0; broadcasts_inputs(node->op) && i < node->input_count; i++) {
        const rc_value *input = node->inputs[i].value;
        if (input && input->fact.rank >= constant->fact.rank && !is_boxed_number(&input->fact))
            return true;
    }
    return false;
}

static bool matches_boxed(rc_match *m, rc_term found, rc_term wanted)
{
    return found->kind == RC_TERM_VALUE && is_boxed_number(&found->value->fact) &&
           (wanted->kind == RC_TERM_BOOL || wanted->kind == RC_TERM_INT ||
            wanted->kind == RC_TERM_REAL) &&
           rc_matches(m, rc_fn_reshape(m, found, rc_term_of_items(m, NULL, 0)), wanted);
}

bool rc_input_is(rc_match *m, const rc_node *node, rc_term found, rc_term wanted)
{
    return rc_matches(m, found, wanted) ||
           (node && matches_boxed(m, found, wanted) && acts_as_scalar(node, found->value));
}

/* The constant is a variadic input or has a name, so each matched node that reads it counts. */
bool rc_item_is(rc_match *m, rc_term found, rc_term wanted)
{
    if (rc_matches(m, found, wanted))
        return true;
    if (!matches_boxed(m, found, wanted))
        return false;
    bool is_read = false;
    for (const rc_site *site = m->attempt->sites; site; site = site->next) {
        for (size_t i = 0; site->node && i < site->node->input_count; i++) {
            if (site->node->inputs[i].value != found->value)
                continue;
            if (!acts_as_scalar(site->node, found->value))
                return false;
            is_read = true;
        }
    }
    return is_read;
}
