/* Remembering what inference has found. A deep model repeats its layers, so most of its nodes have
 * the operation and the input facts of an earlier one. Private to ops/.
 *
 * What is remembered depends on nothing but the node's schema and attributes, the facts of its
 * inputs and the ranges of the symbols. All of it is forgotten when a range narrows. */
#ifndef RC_MODEL_OPS_MEMO_H
#define RC_MODEL_OPS_MEMO_H

#include "model/ops/signature.h"

/* A node as the memo sees it just before it is inferred. */
typedef struct rc_memo_key {
    const rc_node *node; /* NULL if its kind is never remembered */
    uint64_t hash;
} rc_memo_key;

/* Inference does not see the contents of a weight, so weights of one shape are all alike. */
static inline bool rc_is_weight(const rc_fact *fact)
{
    return fact->tensor && fact->tensor->count > RC_MAX_ELEMENTS && rc_dtype_is_float(fact->dtype);
}

/* The facts of the node's outputs, or NULL. They have no unknown dim, and last as the model does.
 */
const rc_fact *rc_memo_recall(const rc_node *node, rc_memo_key *key);
/* For a node whose outputs have just learned `inferred`. */
void rc_memo_remember(const rc_memo_key *key, const rc_fact *inferred);
/* Whether inference could not tell the two apart. */
bool rc_same_knowledge(const rc_fact *a, const rc_fact *b);

#endif
