#include "model/ops/memo.h"

#include "model/ops/equal.h"

enum {
    MOST_ENTRIES = 1024,
    RECENT_ENTRIES = 512,
    MOST_VALUES = 16 /* inputs and outputs of one node */
};

struct rc_memo {
    rc_table entries;
    uint64_t narrowings; /* of the symbols, when the entries were made */
    /* Alike nodes mostly share their attributes and their inputs' dims, so the addresses of those
     * find an entry sooner than a hash of their contents does. */
    const struct entry *recent[RECENT_ENTRIES];
};

/* It borrows from a linked node and its values, whose parts last as long as the model. */
typedef struct entry {
    const rc_schema *schema;
    bool is_in_main_graph; /* where inference may narrow ranges too */
    uint32_t input_count, output_count, attribute_count;
    const rc_attribute *attributes;
    rc_fact facts[]; /* of the inputs, and then of the outputs */
} entry;

static bool is_in_main_graph(const rc_node *node)
{
    return node->graph == node->graph->model->graph;
}

/* The tensor, where it says something that the rest of the fact does not. */
static const rc_tensor *telling_tensor(const rc_fact *fact)
{
    return fact->elements || rc_is_weight(fact) ? NULL : fact->tensor;
}

__attribute__((always_inline)) static inline bool same_knowledge(const rc_fact *a, const rc_fact *b)
{
    if (a->dtype != b->dtype || a->rank != b->rank || a->format != b->format || b->sequence ||
        (a->dims != b->dims && !rc_dims_same(a->dims, b->dims, a->rank)))
        return false;
    if (a->elements != b->elements &&
        !(a->elements && b->elements && rc_dims_same(a->elements, b->elements, rc_fact_count(a))))
        return false;
    return a->tensor == b->tensor ||
           (a->tensor && b->tensor && telling_tensor(a) == telling_tensor(b));
}

bool rc_same_knowledge(const rc_fact *a, const rc_fact *b)
{
    return !a->sequence && same_knowledge(a, b);
}

static inline bool same_attribute(const rc_node *node, const rc_attribute *a, const rc_attribute *b)
{
    if (a->type != b->type || a->count != b->count || b->reference.length ||
        a->name.length != b->name.length ||
        (a->name.bytes != b->name.bytes && !rc_str_equal(a->name, b->name)))
        return false;
    return a->ints == b->ints || (rc_item_type_of(a) != RC_ATTRIBUTE_TENSOR &&
                                  rc_same_attribute(node->graph->model->arena, a, b));
}

__attribute__((always_inline)) static inline bool is_for_node(const entry *known,
                                                              const rc_node *node)
{
    if (known->schema != node->schema || known->is_in_main_graph != is_in_main_graph(node) ||
        known->input_count != node->input_count || known->output_count != node->output_count ||
        known->attribute_count != node->attribute_count)
        return false;
    for (size_t i = 0; i < node->attribute_count; i++)
        if (!same_attribute(node, &known->attributes[i], &node->attributes[i]))
            return false;
    for (size_t i = 0; i < node->input_count; i++)
        if (!same_knowledge(&known->facts[i], &node->inputs[i].value->fact))
            return false;
    return true;
}

static bool is_equal(const void *item, const void *node)
{
    return is_for_node(item, node);
}

/* Cheaper than rc_hash_word, which only finishes the hash. */
static uint64_t mix(uint64_t hash, uint64_t word)
{
    return (hash + word) * 0x9e3779b97f4a7c15U;
}

static uint64_t mix_attribute(uint64_t hash, const rc_attribute *attribute)
{
    switch (attribute->type) {
    case RC_ATTRIBUTE_INT:
    case RC_ATTRIBUTE_INTS:
        for (size_t i = 0; i < attribute->count; i++)
            hash = mix(hash, (uint64_t)attribute->ints[i]);
        return hash;
    case RC_ATTRIBUTE_FLOAT:
    case RC_ATTRIBUTE_FLOATS:
        return rc_hash_bytes(hash, attribute->floats, attribute->count * sizeof(float));
    case RC_ATTRIBUTE_TENSOR:
        return mix(hash, (uintptr_t)attribute->tensors);
    default:
        return hash;
    }
}

static uint64_t mix_fact(uint64_t hash, const rc_fact *fact)
{
    uint64_t count = 1;
    for (int i = 0; i < fact->rank; i++) {
        hash = mix(hash, (uint64_t)fact->dims[i].constant + ((uint64_t)fact->dims[i].terms << 20));
        count *= (uint64_t)fact->dims[i].constant;
    }
    if (!fact->elements)
        return mix(hash, fact->dtype + (uintptr_t)telling_tensor(fact));
    for (uint64_t i = 0; i < count; i++)
        hash = mix(hash, (uint64_t)fact->elements[i].constant +
                             ((uint64_t)fact->elements[i].terms << 20));
    return mix(hash, fact->dtype);
}

static uint64_t hash_contents(const rc_node *node)
{
    uint64_t hash = node->op->id;
    for (size_t i = 0; i < node->attribute_count; i++)
        hash = mix_attribute(hash, &node->attributes[i]);
    for (size_t i = 0; i < node->input_count; i++)
        hash = mix_fact(hash, &node->inputs[i].value->fact);
    return rc_hash_word(0, hash);
}

/* False for a node that is never remembered. */
static bool hash_addresses(const rc_node *node, uint64_t *result)
{
    if (!node->op || node->op->id >= RC_OP_COUNT || node->has_subgraphs || node->meaning ||
        node->input_count + node->output_count > MOST_VALUES)
        return false;
    for (size_t i = 0; i < node->output_count; i++)
        if (!node->outputs[i])
            return false;
    uint64_t hash = mix(node->op->id, node->attribute_count ? (uintptr_t)node->attributes : 0);
    for (size_t i = 0; i < node->input_count; i++) {
        const rc_value *input = node->inputs[i].value;
        if (!input || input->fact.sequence)
            return false;
        if (!input->is_initializer || input->fact.elements) /* each weight has dims of its own */
            hash = mix(hash, (uintptr_t)input->fact.dims + (uintptr_t)input->fact.elements);
    }
    *result = hash;
    return true;
}

static void forget_all(struct rc_memo *memo, const rc_model *model)
{
    rc_arena *arena = memo->entries.arena;
    rc_arena_clear(arena);
    *memo = (struct rc_memo){{.arena = arena}, .narrowings = rc_symbols_narrowings(model->symbols)};
}

__attribute__((noinline)) static const entry *search(const struct rc_memo *memo, rc_memo_key *key)
{
    key->hash = hash_contents(key->node);
    return rc_table_find(&memo->entries, key->hash, is_equal, key->node);
}

const rc_fact *rc_memo_recall(const rc_node *node, rc_memo_key *key)
{
    uint64_t addresses;
    key->node = hash_addresses(node, &addresses) ? node : NULL;
    if (!key->node)
        return NULL;
    rc_model *model = node->graph->model;
    if (!model->memo)
        model->memo = RC_COPY(model->arena, struct rc_memo,
                              &(struct rc_memo){.entries.arena = rc_arena_new(model->arena)}, 1);
    struct rc_memo *memo = model->memo;
    if (memo->narrowings != rc_symbols_narrowings(model->symbols) ||
        memo->entries.count == MOST_ENTRIES)
        forget_all(memo, model);
    const entry **recent = &memo->recent[(addresses >> 32) % RECENT_ENTRIES];
    if (!*recent || !is_for_node(*recent, node))
        *recent = search(memo, key);
    return *recent ? &(*recent)->facts[(*recent)->input_count] : NULL;
}

/* An unknown dim has become a fresh symbol, which is the output's own and cannot be shared. */
static bool has_only_learned(const rc_node *node, const rc_fact *inferred)
{
    for (size_t i = 0; i < node->output_count; i++) {
        const rc_fact *fact = &node->outputs[i]->fact;
        if (fact->rank == RC_NO_RANK || fact->tensor != inferred[i].tensor ||
            !rc_same_knowledge(fact, &inferred[i]))
            return false;
    }
    return true;
}

/* If inferring the node has narrowed a range, the next recall forgets this entry with the rest. */
void rc_memo_remember(const rc_memo_key *key, const rc_fact *inferred)
{
    const rc_node *node = key->node;
    if (!node || !node->is_linked || !has_only_learned(node, inferred))
        return;
    rc_table *entries = &node->graph->model->memo->entries;
    size_t count = node->input_count + node->output_count;
    entry *made = rc_alloc_raw(entries->arena, 1, sizeof *made + count * sizeof(rc_fact));
    *made = (entry){node->schema,
                    is_in_main_graph(node),
                    node->input_count,
                    node->output_count,
                    node->attribute_count,
                    RC_COPY(entries->arena, rc_attribute, node->attributes, node->attribute_count)};
    for (size_t i = 0; i < node->input_count; i++)
        made->facts[i] = node->inputs[i].value->fact;
    for (size_t i = 0; i < node->output_count; i++)
        made->facts[node->input_count + i] = node->outputs[i]->fact;
    rc_table_add(entries, key->hash, made);
}
