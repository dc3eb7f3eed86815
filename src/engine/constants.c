/* Initializers: adding them within the growth limit, and keeping one of each. */
#include "engine/rewriter.h"

enum {
    OVERHEAD = 96, /* of an initializer in the file: its name, dims and dtype, and some to spare */
    FREE_COST = 256, /* growth that is always allowed: about the size of a node */
    MAX_LOOKALIKES = 8
};

int64_t rc_constant_cost(const rc_tensor *tensor)
{
    /* Sums of costs must not overflow. */
    const uint64_t ceiling = (uint64_t)1 << 46;
    uint64_t size = tensor->dtype == RC_STRING ? (uint64_t)tensor->count * sizeof(rc_str)
                                               : rc_tensor_size(tensor);
    return (int64_t)(size < ceiling ? size : ceiling) + OVERHEAD;
}

int64_t rc_input_credit(const rc_use *use)
{
    const rc_value *value = use->value;
    bool goes_too = value && value->fact.tensor && value->use_count == 1 && !value->is_kept;
    return goes_too ? rc_constant_cost(value->fact.tensor) : 0;
}

bool rc_can_grow(const rc_rewriter *rewriter, int64_t cost, int64_t credit)
{
    int64_t total = rewriter->growth + cost - credit;
    return cost - credit <= FREE_COST || total <= 0 ||
           (uint64_t)total <= rewriter->settings.growth_limit;
}

int64_t rc_first_ir_version_with(rc_dtype dtype)
{
    static const uint8_t versions[] = {
        [RC_BF16] = 4, [RC_F8E4M3] = 9,  [RC_F8E4M3UZ] = 9, [RC_F8E5M2] = 9,  [RC_F8E5M2UZ] = 9,
        [RC_I4] = 10,  [RC_U4] = 10,     [RC_F4E2M1] = 11,  [RC_F8E8M0] = 12, [RC_I2] = 13,
        [RC_U2] = 13,  [RC_F6E2M3] = 14, [RC_F6E3M2] = 14};
    return (unsigned)dtype < RC_COUNT(versions) ? versions[dtype] : 0;
}

/* ONNX Runtime will not load such a model, even if the division is in a branch that never runs. */
static bool would_divide_by_zero(rc_arena *scratch, const rc_value *value,
                                 const rc_tensor *contents)
{
    if (!rc_dtype_is_integer(contents->dtype) || value->fact.tensor)
        return false;
    bool is_divisor = false;
    RC_EACH_USE (use, value)
        is_divisor |= (rc_node_is(use->node, RC_OP_Div) || rc_node_is(use->node, RC_OP_Mod)) &&
                      use == &use->node->inputs[1];
    rc_match m = {.arena = scratch, .symbols = value->graph->model->symbols};
    return is_divisor &&
           rc_term_truth(&m, rc_fn_all(&m, rc_term_of_tensor(&m, contents))) != RC_TRUE;
}

const char *rc_constant_obstacle(const rc_rewriter *rewriter, const rc_value *value,
                                 const rc_tensor *contents)
{
    if (!rc_leaves_onnx(rewriter->settings.chip) &&
        rc_first_ir_version_with(contents->dtype) > rewriter->model->ir_version)
        return "the model's IR version has no constants of that dtype";
    if (would_divide_by_zero(rewriter->scratch, value, contents))
        return "an integer would be divided by a constant zero";
    return NULL;
}

typedef struct constant_key {
    rc_arena *scratch;
    const rc_graph *graph;
    const rc_tensor *tensor;
    int *lookalikes;
} constant_key;

static bool is_wanted(const void *item, const void *key)
{
    const rc_value *value = item;
    const constant_key *search = key;
    if (value->graph == search->graph &&
        rc_tensor_identical(search->scratch, value->initializer, search->tensor))
        return true;
    ++*search->lookalikes;
    return false;
}

/* Finds a live initializer with the same bits. The hash reads only a part of a large tensor, so
 * many may collide. `*may_list` is cleared once too many do, to keep lookups fast. */
static rc_value *find_equal(rc_rewriter *rewriter, const rc_graph *graph, const rc_tensor *tensor,
                            uint64_t *hash, bool *may_list)
{
    *may_list = rc_engine_pass_runs(rewriter, RC_PASS_DUPLICATE_CONSTANTS);
    if (!*may_list)
        return NULL;
    int lookalikes = 0;
    *hash = rc_hash_word(rc_tensor_hash(rewriter->scratch, tensor), graph->results->id);
    constant_key search = {rewriter->scratch, graph, tensor, &lookalikes};
    rc_value *equal = rc_table_find(&rewriter->constants, *hash, is_wanted, &search);
    *may_list = lookalikes < MAX_LOOKALIKES;
    if (equal && !equal->is_initializer) {
        rc_table_remove(&rewriter->constants, *hash, equal);
        return NULL;
    }
    return equal;
}

rc_value *rc_add_constant(rc_rewriter *rewriter, rc_graph *graph, const rc_arena *scratch,
                          const rc_tensor *tensor)
{
    uint64_t hash;
    bool may_list;
    tensor = rc_tensor_store_if_small(rewriter->scratch, tensor);
    rc_value *value = find_equal(rewriter, graph, tensor, &hash, &may_list);
    if (value)
        return value;
    value = rc_value_new_constant(graph, rc_tensor_keep(graph->model->arena, scratch, tensor));
    rewriter->growth += rc_constant_cost(tensor);
    if (may_list)
        rc_table_add(&rewriter->constants, hash, value);
    return value;
}

/* Inference gives equal values one array of elements, so its address is a good key. */
static rc_value **recent_constant(rc_rewriter *rewriter, const rc_fact *fact)
{
    uint64_t hash = rc_hash_word(0, (uintptr_t)fact->elements);
    return &rewriter->recent_constants[hash % RC_COUNT(rewriter->recent_constants)];
}

rc_value *rc_recall_constant(rc_rewriter *rewriter, const rc_value *value)
{
    const rc_fact *fact = &value->fact;
    rc_value *known =
        fact->elements && fact->dtype == RC_I64 ? *recent_constant(rewriter, fact) : NULL;
    bool is_equal = known && known->is_initializer && known->graph == value->graph &&
                    known->fact.elements && rc_same_type(&known->fact, fact) &&
                    rc_dims_same(known->fact.elements, fact->elements, known->initializer->count);
    return is_equal && !rc_value_is_pinned(value) &&
                   rc_engine_pass_runs(rewriter, RC_PASS_DUPLICATE_CONSTANTS)
               ? known
               : NULL;
}

void rc_replace_by_constant(rc_rewriter *rewriter, rc_value *value, const rc_arena *scratch,
                            const rc_tensor *tensor)
{
    uint64_t hash;
    bool may_list;
    if (tensor != value->fact.tensor)
        tensor = rc_tensor_store_if_small(rewriter->scratch, tensor);
    rc_value *equal = find_equal(rewriter, value->graph, tensor, &hash, &may_list);
    if (value->fact.elements && (equal || may_list))
        *recent_constant(rewriter, &value->fact) = equal ? equal : value;
    if (equal && !rc_value_is_pinned(value)) {
        rc_redirect(rewriter, value, equal);
        return;
    }
    /* A Constant's tensor only moves from its node to an initializer, so the file does not grow. */
    if (!rc_node_is(value->producer, RC_OP_Constant))
        rewriter->growth += rc_constant_cost(tensor);
    if (tensor != value->fact.tensor)
        tensor = rc_tensor_keep(rewriter->model->arena, scratch, tensor);
    RC_ASSERT(rewriter->model, !value->fact.dtype || value->fact.dtype == tensor->dtype);
    rc_value_make_constant(value, tensor);
    rc_touch_users(rewriter, value, 0);
    if (!equal && may_list)
        rc_table_add(&rewriter->constants, hash, value);
}

rc_value *rc_list_constant(rc_rewriter *rewriter, rc_value *value)
{
    uint64_t hash;
    bool may_list;
    rc_value *equal = find_equal(rewriter, value->graph, value->fact.tensor, &hash, &may_list);
    if (!equal && may_list)
        rc_table_add(&rewriter->constants, hash, value);
    return equal;
}
