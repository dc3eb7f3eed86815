/* Rejecting a rule without running it. A rule's outline lists the operators and numbers in its
 * pattern, and the dtypes, ranks and contents that its guards demand. Most attempts would fail on
 * one of those, and the outline shows that at a fraction of the cost. In case of doubt, the rule is
 * run. */
#include <math.h>

#include "engine/match/attempt.h"

enum { MAX_INPUTS_SEARCHED = 8 };

/* Visits the direct children of an outline. */
#define EACH_PART(part, outline)                                                     \
    for (const rc_outline *part = (outline) + 1; part < (outline) + (outline)->size; \
         part += part->size)

typedef enum reading { NO_NUMBER, ANY_NUMBER, THAT_NUMBER } reading;

/* Numbers that match are equal as floats, unless a narrower dtype has rounded one of them. */
static inline reading read_number(rc_arena *scratch, const rc_fact *fact, float *number)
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

static uint32_t bit_of_rank(int rank)
{
    return rank < 0 ? 0 : (uint32_t)1 << (rank < RC_LARGE_RANK ? rank : RC_LARGE_RANK);
}

static inline bool meets_demands(const rc_outline *outline, const rc_fact *fact)
{
    return (!outline->has_contents || fact->tensor || fact->elements) &&
           (!outline->dtypes || rc_dtype_in(fact->dtype, outline->dtypes)) &&
           (!outline->ranks || bit_of_rank(fact->rank) & outline->ranks);
}

static bool node_fits(rc_arena *scratch, const rc_rule_set *set, const rc_outline *outline,
                      const rc_node *node);
static bool fits_leaf_or_choice(rc_arena *scratch, const rc_rule_set *set,
                                const rc_outline *outline, const rc_value *value);

static inline bool value_fits(rc_arena *scratch, const rc_rule_set *set, const rc_outline *outline,
                              const rc_value *value)
{
    if (outline->op < 0)
        return meets_demands(outline, &value->fact) &&
               (outline->op == RC_ANY || fits_leaf_or_choice(scratch, set, outline, value));
    return value->producer && value->producer->op == set->ops[outline->op] &&
           meets_demands(outline, &value->fact) &&
           (outline->size == 1 || node_fits(scratch, set, outline, value->producer));
}

/* For a number, or for alternatives. */
static bool fits_leaf_or_choice(rc_arena *scratch, const rc_rule_set *set,
                                const rc_outline *outline, const rc_value *value)
{
    if (outline->op == RC_NUMBER) {
        float number;
        reading found = read_number(scratch, &value->fact, &number);
        return found == ANY_NUMBER || (found == THAT_NUMBER && number == (float)outline->number);
    }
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

/* ---- Traits ---- */

/* In rc_traits.facts, the ranks have the low half. Rare dtypes share a bit. */
enum { FIRST_DTYPE_BIT = 32, RARE_DTYPE = 29, CONTENTS_BIT = 62 };

/* Every node has it as a maker and as a fact, so that it fits a rule that asks for nothing. */
#define COMMON_TRAIT ((uint64_t)1 << 63)

static uint64_t trait_of_op(const rc_op *op)
{
    return (uint64_t)1 << (unsigned)op->id % 63; /* the last bit is COMMON_TRAIT */
}

static uint64_t trait_of_number(float number)
{
    uint32_t bits;
    memcpy(&bits, &(float){fabsf(number)}, sizeof bits);
    return (uint64_t)1 << (rc_hash_word(0, bits) >> 58);
}

static uint64_t trait_of_dtype(rc_dtype dtype)
{
    return (uint64_t)1 << (FIRST_DTYPE_BIT + ((unsigned)dtype < RARE_DTYPE ? dtype : RARE_DTYPE));
}

rc_traits rc_node_traits(rc_arena *scratch, const rc_node *node)
{
    if (node->input_count > MAX_INPUTS_SEARCHED)
        return RC_ALL_TRAITS;
    rc_traits traits = {.makers = COMMON_TRAIT, .facts = COMMON_TRAIT};
    for (size_t i = 0; i < node->input_count; i++) {
        const rc_value *value = node->inputs[i].value;
        if (!value)
            continue;
        const rc_fact *fact = &value->fact;
        traits.facts |= bit_of_rank(fact->rank) | trait_of_dtype(fact->dtype);
        if (value->producer && value->producer->op)
            traits.makers |= trait_of_op(value->producer->op);
        if (!fact->tensor && !fact->elements)
            continue;
        traits.facts |= (uint64_t)1 << CONTENTS_BIT;
        float number;
        reading found = read_number(scratch, fact, &number);
        if (found != NO_NUMBER)
            traits.numbers |= found == ANY_NUMBER ? UINT64_MAX : trait_of_number(number);
    }
    return traits;
}

static void add_sources(const rc_rule_set *set, const rc_outline *outline, rc_traits *traits)
{
    if (outline->op == RC_ANY)
        traits->makers = UINT64_MAX;
    else if (outline->op == RC_NUMBER)
        traits->numbers |= trait_of_number((float)outline->number);
    else if (outline->op != RC_ONE_OF)
        traits->makers |= trait_of_op(set->ops[outline->op]);
    else
        EACH_PART (part, outline)
            add_sources(set, part, traits);
}

/* A word can stand for only one of a node's parts. Patterns tend to end with the rarer one. */
static void add_sources_of_root(const rc_rule_set *set, const rc_outline *root, rc_traits *traits)
{
    rc_traits chosen = {.makers = UINT64_MAX};
    EACH_PART (part, root) {
        rc_traits own = {0};
        add_sources(set, part, &own);
        if (own.makers != UINT64_MAX)
            chosen = own;
    }
    traits->makers |= chosen.makers;
    traits->numbers |= chosen.numbers;
}

/* One bit in common is enough for a word, so it can stand for only one demand. */
static uint64_t facts_of(const rc_outline *outline)
{
    if (outline->ranks)
        return outline->ranks;
    uint64_t facts = 0;
    for (uint64_t dtypes = outline->dtypes; dtypes; dtypes &= dtypes - 1)
        facts |= trait_of_dtype((rc_dtype)__builtin_ctzll(dtypes));
    return facts ? facts : outline->has_contents ? (uint64_t)1 << CONTENTS_BIT : UINT64_MAX;
}

rc_traits rc_rule_traits(const rc_rule_entry *rule)
{
    const rc_outline *outline = rule->rule->outline;
    if (!outline)
        return RC_ALL_TRAITS;
    rc_traits traits = {.facts = UINT64_MAX};
    if (outline->op == RC_ONE_OF) {
        EACH_PART (root, outline)
            add_sources_of_root(rule->set, root, &traits);
        return traits;
    }
    add_sources_of_root(rule->set, outline, &traits);
    EACH_PART (part, outline)
        if (traits.facts == UINT64_MAX)
            traits.facts = facts_of(part);
    return traits;
}

/* ---- Types on which a guard has failed ---- */

/* A model repeats its layers, so each operator meets only a few sets of input types. */
typedef struct rc_recent_types {
    uint64_t hashes[64];
    size_t count; /* ever added; each new one takes the place of the oldest */
} rc_recent_types;

/* A guard may also read the opset and the chip, but those outlast a list of rules. */
static uint64_t hash_types(const rc_rewriter *rewriter, const rc_node *node)
{
    uint64_t hash = rc_hash_word(0, (uintptr_t)node->schema);
    hash = rc_hash_word(hash, rc_symbols_narrowings(rewriter->model->symbols));
    for (size_t i = 0; i < node->input_count; i++) {
        const rc_fact *fact = node->inputs[i].value ? &node->inputs[i].value->fact : &RC_NO_FACT;
        hash = rc_hash_word(hash, (uintptr_t)fact->sequence);
        hash = rc_hash_word(hash, (uint64_t)fact->dtype << 32 | (uint32_t)fact->rank);
        for (int k = 0; k < fact->rank; k++)
            hash = rc_hash_word(rc_hash_word(hash, fact->dims[k].terms),
                                (uint64_t)fact->dims[k].constant);
    }
    return hash;
}

uint64_t rc_bit_of_types(rc_rewriter *rewriter, rc_rule_list *rules, const rc_node *node)
{
    if (!rules->recent_types)
        rules->recent_types = RC_NEW(rewriter->arena, rc_recent_types);
    rc_recent_types *recent = rules->recent_types;
    uint64_t hash = hash_types(rewriter, node);
    for (size_t i = 0; i < recent->count && i < RC_COUNT(recent->hashes); i++)
        if (recent->hashes[i] == hash)
            return (uint64_t)1 << i;
    size_t place = recent->count++ % RC_COUNT(recent->hashes);
    recent->hashes[place] = hash;
    for (size_t i = 0; i < rules->count; i++)
        rules->items[i].wrong_types &= ~((uint64_t)1 << place);
    return (uint64_t)1 << place;
}
