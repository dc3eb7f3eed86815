/* Rejecting a rule without running it. A rule's outline lists the operators and numbers in its
 * pattern. Most attempts would fail on one of those, and the outline shows that at a twentieth of
 * the cost. In case of doubt, the rule is run. */
#include <math.h>

#include "engine/match/attempt.h"

enum { MAX_INPUTS_SEARCHED = 8 };

#define ALL_TRAITS UINT64_MAX

/* Visits the direct children of an outline. */
#define EACH_PART(part, outline)                                                     \
    for (const rc_outline *part = (outline) + 1; part < (outline) + (outline)->size; \
         part += part->size)

typedef enum reading { NO_NUMBER, ANY_NUMBER, THAT_NUMBER } reading;

/* Numbers that match are equal as floats, unless a narrower dtype has rounded one of them. */
static reading read_number(rc_arena *scratch, const rc_fact *fact, float *number)
{
    if (fact->tensor ? fact->tensor->count != 1 : fact->rank != 0 || !fact->elements)
        return NO_NUMBER;
    double real;
    if (fact->elements && rc_dim_is_constant(fact->elements[0]))
        real = (double)fact->elements[0].constant;
    else if (fact->tensor && (fact->dtype == RC_F32 || fact->dtype == RC_F64))
        rc_tensor_read_reals(scratch, fact->tensor, 0, 1, &real);
    else
        return ANY_NUMBER;
    *number = (float)real;
    return THAT_NUMBER;
}

static bool node_fits(rc_arena *scratch, const rc_rule_set *set, const rc_outline *outline,
                      const rc_node *node);

static bool value_fits(rc_arena *scratch, const rc_rule_set *set, const rc_outline *outline,
                       const rc_value *value)
{
    if (outline->op == RC_NUMBER) {
        float number;
        reading found = read_number(scratch, &value->fact, &number);
        return found == ANY_NUMBER || (found == THAT_NUMBER && number == (float)outline->number);
    }
    if (outline->op != RC_ONE_OF)
        return value->producer && value->producer->op == set->ops[outline->op] &&
               node_fits(scratch, set, outline, value->producer);
    EACH_PART (part, outline)
        if (value_fits(scratch, set, part, value))
            return true;
    return false;
}

/* Each part must fit some input, no matter which. */
static bool node_fits(rc_arena *scratch, const rc_rule_set *set, const rc_outline *outline,
                      const rc_node *node)
{
    EACH_PART (part, outline) {
        bool fits = node->input_count > MAX_INPUTS_SEARCHED;
        for (size_t i = 0; i < node->input_count && !fits; i++)
            fits = node->inputs[i].value && value_fits(scratch, set, part, node->inputs[i].value);
        if (!fits)
            return false;
    }
    return true;
}

bool rc_fits_outline(rc_arena *scratch, const rc_rule_entry *rule, const rc_node *node)
{
    const rc_outline *outline = rule->rule->outline;
    if (!outline || outline->op != RC_ONE_OF)
        return !outline || node_fits(scratch, rule->set, outline, node);
    EACH_PART (root, outline)
        if (node_fits(scratch, rule->set, root, node))
            return true;
    return false;
}

static uint64_t trait_of_op(const rc_op *op)
{
    return (uint64_t)1 << op->id % 64;
}

static uint64_t trait_of_number(float number)
{
    uint32_t bits;
    memcpy(&bits, &(float){fabsf(number)}, sizeof bits);
    return (uint64_t)1 << (rc_hash_word(0, bits) >> 58);
}

uint64_t rc_node_traits(rc_arena *scratch, const rc_node *node)
{
    if (node->input_count > MAX_INPUTS_SEARCHED)
        return ALL_TRAITS;
    uint64_t traits = 0;
    for (size_t i = 0; i < node->input_count; i++) {
        const rc_value *value = node->inputs[i].value;
        float number;
        reading found = value ? read_number(scratch, &value->fact, &number) : NO_NUMBER;
        if (found != NO_NUMBER)
            traits |= found == ANY_NUMBER ? ALL_TRAITS : trait_of_number(number);
        if (value && value->producer && value->producer->op)
            traits |= trait_of_op(value->producer->op);
    }
    return traits;
}

static uint64_t traits_of_part(const rc_rule_set *set, const rc_outline *outline)
{
    if (outline->op == RC_NUMBER)
        return trait_of_number((float)outline->number);
    if (outline->op != RC_ONE_OF)
        return trait_of_op(set->ops[outline->op]);
    uint64_t traits = 0;
    EACH_PART (part, outline)
        traits |= traits_of_part(set, part);
    return traits;
}

uint64_t rc_rule_traits(const rc_rule_entry *rule)
{
    const rc_outline *outline = rule->rule->outline;
    if (!outline || outline->op == RC_ONE_OF)
        return 0;
    return traits_of_part(rule->set, outline + 1);
}
