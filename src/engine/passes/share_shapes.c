/* Values computed from shapes are equal if their symbolic elements are, however they were
 * computed. Exporters work out the same dimension anew for each use; this keeps the first. */
#include "engine/passes/passes.h"

static uint64_t hash_elements(const rc_graph *graph, const rc_fact *fact)
{
    uint64_t hash =
        rc_hash_word(rc_hash_word(fact->dtype, (uint64_t)fact->rank), graph->results->id);
    for (int64_t i = rc_fact_count(fact); i-- > 0;)
        hash = rc_hash_word(rc_hash_word(hash, fact->elements[i].terms),
                            (uint64_t)fact->elements[i].constant);
    return hash;
}

typedef struct shape_key {
    const rc_graph *graph;
    const rc_fact *fact;
} shape_key;

static bool is_equal(const void *item, const void *key)
{
    const rc_value *value = item;
    const rc_fact *a = &value->fact, *b = ((const shape_key *)key)->fact;
    return value->graph == ((const shape_key *)key)->graph && a->elements && rc_same_type(a, b) &&
           rc_dims_same(a->elements, b->elements, rc_fact_count(a));
}

static rc_value *find_in(rc_rewriter *rewriter, const rc_graph *graph, const rc_fact *fact,
                         uint64_t hash)
{
    rc_value *found = rc_table_find(&rewriter->shapes, hash, is_equal, &(shape_key){graph, fact});
    if (!found || (found->producer && found->producer->is_linked))
        return found;
    rc_table_remove(&rewriter->shapes, hash, found);
    return NULL;
}

static bool share(rc_rewriter *rewriter, rc_value *later, rc_value *earlier)
{
    rc_node *node = later->producer;
    if (rc_value_is_pinned(later) || !later->uses || node->output_count != 1 ||
        earlier->producer->order >= node->order)
        return false;
    rc_record_on_node(rewriter, RC_PASS_SHARE_SHAPES, node);
    rc_redirect(rewriter, later, earlier);
    return rc_remove_if_dead(rewriter, node);
}

bool rc_share_shape(rc_rewriter *rewriter, rc_node *node)
{
    /* A lowered index has the same elements before and after its check, which must not be lost. */
    if (rewriter->stage == RC_STAGE_LOWER)
        return false;
    rc_value *value = node->outputs[0];
    if (!value || !value->fact.elements || value->fact.tensor || rc_fact_count(&value->fact) < 0)
        return false;
    for (const rc_node *owner = node->graph->owner; owner; owner = owner->graph->owner) {
        rc_value *outer = find_in(rewriter, owner->graph, &value->fact,
                                  hash_elements(owner->graph, &value->fact));
        if (outer && share(rewriter, value, outer))
            return true;
    }
    uint64_t hash = hash_elements(node->graph, &value->fact);
    rc_value *equal = find_in(rewriter, node->graph, &value->fact, hash);
    if (equal && (equal == value || share(rewriter, value, equal)))
        return equal != value;
    if (equal && share(rewriter, equal, value)) {
        rc_table_remove(&rewriter->shapes, hash, equal);
        equal = NULL;
    }
    if (!equal)
        rc_table_add(&rewriter->shapes, hash, value);
    return false;
}
