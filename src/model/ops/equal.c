#include "model/ops/equal.h"

#include <math.h>

bool rc_same_attribute(rc_arena *scratch, const rc_attribute *a, const rc_attribute *b)
{
    if (a->type != b->type || a->count != b->count)
        return false;
    rc_attribute_type type = rc_item_type_of(a);
    for (size_t i = 0; i < a->count; i++) {
        bool is_same = false;
        if (type == RC_ATTRIBUTE_INT)
            is_same = a->ints[i] == b->ints[i];
        else if (type == RC_ATTRIBUTE_FLOAT)
            is_same =
                a->floats[i] == b->floats[i] && !signbit(a->floats[i]) == !signbit(b->floats[i]);
        else if (type == RC_ATTRIBUTE_STRING)
            is_same = rc_str_equal(a->strings[i], b->strings[i]);
        else if (type == RC_ATTRIBUTE_GRAPH)
            is_same = a->graphs[i] == b->graphs[i];
        else if (type == RC_ATTRIBUTE_TENSOR && a->tensors[i] && b->tensors[i])
            is_same = rc_tensor_identical(scratch, a->tensors[i], b->tensors[i]);
        if (!is_same)
            return false;
    }
    return a->type <= RC_ATTRIBUTE_STRINGS;
}

static bool is_at_default(rc_arena *scratch, const rc_node *node, const rc_attribute *attribute)
{
    for (int i = 0; i < node->op->operand_count; i++) {
        const rc_attribute *known = node->schema->operands[i].attribute;
        if (known && known->count && rc_str_equal(known->name, attribute->name))
            return rc_same_attribute(scratch, known, attribute);
    }
    return false;
}

static bool covers_attributes(rc_arena *scratch, const rc_node *a, const rc_node *b)
{
    for (size_t i = 0; i < a->attribute_count; i++) {
        const rc_attribute *own = &a->attributes[i], *other = NULL;
        for (size_t j = 0; j < b->attribute_count && !other; j++)
            if (rc_str_equal(b->attributes[j].name, own->name))
                other = &b->attributes[j];
        if (other ? !rc_same_attribute(scratch, own, other) : !is_at_default(scratch, a, own))
            return false;
    }
    return true;
}

bool rc_same_operation(rc_arena *scratch, const rc_node *a, const rc_node *b)
{
    return a->op == b->op && a->schema == b->schema && covers_attributes(scratch, a, b) &&
           covers_attributes(scratch, b, a);
}

static uint64_t hash_attribute(rc_arena *scratch, const rc_attribute *attribute)
{
    uint64_t hash = rc_hash_bytes(0, attribute->name.bytes, attribute->name.length);
    switch (attribute->count ? rc_item_type_of(attribute) : 0) {
    case RC_ATTRIBUTE_INT:
        return rc_hash_bytes(hash, attribute->ints, attribute->count * sizeof(int64_t));
    case RC_ATTRIBUTE_FLOAT:
        return rc_hash_bytes(hash, attribute->floats, attribute->count * sizeof(float));
    case RC_ATTRIBUTE_STRING:
        return rc_hash_bytes(hash, attribute->strings->bytes, attribute->strings->length);
    case RC_ATTRIBUTE_TENSOR:
        return attribute->tensors[0] ? rc_tensor_hash(scratch, attribute->tensors[0]) : hash;
    default:
        return hash;
    }
}

/* A sum does not depend on the order of the attributes. */
uint64_t rc_operation_hash(rc_arena *scratch, const rc_node *node)
{
    uint64_t hash = node->op->id + 1;
    for (size_t i = 0; i < node->attribute_count; i++)
        if (!is_at_default(scratch, node, &node->attributes[i]))
            hash += hash_attribute(scratch, &node->attributes[i]);
    return hash;
}

static bool same_type(const rc_value *a, const rc_value *b)
{
    return a && b ? rc_same_type(&a->fact, &b->fact) : a == b;
}

static bool is_alike(const void *item, const void *key)
{
    const rc_node *a = item, *b = key;
    bool is_same = a->input_count == b->input_count && same_type(a->outputs[0], b->outputs[0]);
    for (size_t i = 0; is_same && i < a->input_count; i++)
        is_same = same_type(a->inputs[i].value, b->inputs[i].value);
    return is_same && rc_same_operation(a->graph->model->context->call, a, b);
}

const rc_node *rc_first_alike(rc_table *seen, rc_node *node)
{
    uint64_t hash = rc_operation_hash(seen->arena, node);
    for (size_t i = 0; i < node->input_count; i++)
        if (node->inputs[i].value)
            hash = rc_hash_word(hash, (uint64_t)rc_fact_count(&node->inputs[i].value->fact));
    const rc_node *first = rc_table_find(seen, hash, is_alike, node);
    if (!first)
        rc_table_add(seen, hash, node);
    return first ? first : node;
}
