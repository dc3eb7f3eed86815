#include "checker/search/case.h"

/* ---- Shapes ---- */

int64_t rc_shape_count(rc_case_shape shape)
{
    int64_t count;
    return rc_count_elements(shape.rank, shape.dims, &count) ? count : INT64_MAX;
}

rc_case_shape rc_shape_splice(rc_case_shape shape, int first, int count, const int64_t *dims,
                              int dim_count)
{
    if (first < 0 || count < 0 || first + count > shape.rank ||
        shape.rank - count + dim_count > RC_CASE_MAX_RANK)
        return shape;
    rc_case_shape result = shape;
    result.rank = first;
    for (int i = 0; i < dim_count; i++)
        result.dims[result.rank++] = dims[i];
    for (int i = first + count; i < shape.rank; i++)
        result.dims[result.rank++] = shape.dims[i];
    return result;
}

bool rc_fits_a_case(const rc_tensor *tensor)
{
    for (int i = 0; i < tensor->rank; i++)
        if (tensor->dims[i] < 0 || tensor->dims[i] > RC_CASE_MAX_ELEMENTS)
            return false;
    return tensor->rank <= RC_CASE_MAX_RANK && tensor->count <= RC_CASE_MAX_ELEMENTS;
}

/* ---- Leaves and nodes ---- */

rc_case_value *rc_leaf_new(rc_arena *arena, const rc_tensor *tensor)
{
    rc_case_value *leaf = RC_NEW(arena, rc_case_value);
    leaf->is_constant = true;
    rc_leaf_fill(arena, leaf, tensor);
    return leaf;
}

rc_case_value *rc_leaf_of_int(rc_arena *arena, rc_dtype dtype, int64_t number)
{
    return rc_leaf_new(arena, rc_tensor_from_ints(arena, dtype, 0, NULL, &number));
}

void rc_leaf_fill(rc_arena *arena, rc_case_value *leaf, const rc_tensor *tensor)
{
    leaf->fact = rc_fact_of_tensor(arena, tensor);
}

bool rc_leaf_convert(rc_arena *arena, rc_case_value *leaf, rc_dtype dtype, rc_case_shape shape)
{
    const rc_tensor *old = leaf->fact.tensor;
    int64_t count = rc_shape_count(shape);
    if (!rc_dtype_is_arithmetic(old->dtype) || !rc_dtype_is_arithmetic(dtype) ||
        !rc_fits_a_case(&(rc_tensor){.rank = shape.rank, .dims = shape.dims, .count = count}))
        return false;

    const double *reals = rc_tensor_reals(arena, old);
    const int64_t *ints = rc_tensor_ints(arena, old);
    double *new_reals = RC_NEW_ARRAY(arena, double, (size_t)count);
    int64_t *new_ints = RC_NEW_ARRAY(arena, int64_t, (size_t)count);
    for (int64_t i = 0; i < count; i++) {
        new_reals[i] = old->count ? reals[i % old->count] : 1;
        new_ints[i] = old->count ? ints[i % old->count] : 1;
        /* Wrapping would make a small negative number large. */
        if (dtype != old->dtype && new_ints[i] < 0 && !rc_dtype_is_signed(dtype))
            new_ints[i] = ~new_ints[i];
    }
    rc_leaf_fill(arena, leaf,
                 rc_dtype_is_float(dtype)
                     ? rc_tensor_from_reals(arena, dtype, shape.rank, shape.dims, new_reals)
                     : rc_tensor_from_ints(arena, dtype, shape.rank, shape.dims, new_ints));
    return true;
}

bool rc_leaf_reshape(rc_arena *arena, rc_case_value *leaf, rc_case_shape shape)
{
    return rc_leaf_convert(arena, leaf, leaf->fact.dtype, shape);
}

rc_case_node *rc_case_node_new(rc_arena *arena, const rc_op *op)
{
    rc_case_node *node = RC_NEW(arena, rc_case_node);
    node->op = op;
    node->has_all_outputs = op->outputs->is_variadic;
    return node;
}

rc_case_value *rc_case_output(rc_arena *arena, rc_case_node *node, size_t index)
{
    if (!node->outputs[index])
        node->outputs[index] =
            RC_COPY(arena, rc_case_value,
                    (&(rc_case_value){.fact = RC_NO_FACT, .producer = node, .output = index}), 1);
    return node->outputs[index];
}

rc_case_value *rc_case_operand(const rc_case_node *node, int operand)
{
    for (size_t i = 0; i < node->links.count; i++)
        if (node->links.items[i].operand == operand)
            return node->links.items[i].value;
    return NULL;
}

void rc_link_add(rc_arena *arena, rc_case_node *node, int operand, rc_case_value *value)
{
    if (value)
        RC_PUSH(arena, &node->links, (rc_link){operand, value});
}

void rc_link_remove(rc_case_node *node, size_t link)
{
    rc_link *links = node->links.items;
    memmove(links + link, links + link + 1, (--node->links.count - link) * sizeof *links);
}

/* ---- Cases ---- */

rc_case *rc_case_new(rc_arena *arena, rc_platform platform)
{
    return RC_COPY(arena, rc_case, (&(rc_case){.arena = arena, .platform = platform}), 1);
}

/* An index is valid only if the list holds this very item there, so stale ones need no clearing. */
static void list_value(rc_case *test_case, rc_case_value *value)
{
    rc_case_node *node = value->producer;
    if (!node) {
        if (value->number >= test_case->leaves.count ||
            test_case->leaves.items[value->number] != value) {
            value->number = test_case->leaves.count;
            value->use_count = 0;
            RC_PUSH(test_case->arena, &test_case->leaves, value);
        }
        value->use_count++;
    } else if (node->number >= test_case->nodes.count ||
               test_case->nodes.items[node->number] != node) {
        for (size_t i = 0; i < node->links.count; i++)
            list_value(test_case, node->links.items[i].value);
        node->number = test_case->nodes.count;
        RC_PUSH(test_case->arena, &test_case->nodes, node);
    }
}

void rc_case_update_lists(rc_case *test_case)
{
    test_case->leaves.count = test_case->nodes.count = 0;
    for (size_t i = 0; i < test_case->outputs.count; i++)
        list_value(test_case, test_case->outputs.items[i]);
}

int64_t rc_case_element_count(const rc_case *test_case)
{
    int64_t weight = 0;
    for (size_t i = 0; i < test_case->leaves.count; i++)
        weight += test_case->leaves.items[i]->fact.tensor->count;
    for (size_t i = 0; i < test_case->nodes.count; i++) {
        const rc_tensor *output = test_case->nodes.items[i]->outputs[0]->fact.tensor;
        weight += output ? output->count : 0;
    }
    return weight;
}

static rc_fact store_fact(rc_arena *arena, const rc_fact *fact)
{
    rc_fact stored = rc_fact_store(arena, fact);
    for (int64_t i = 0; stored.tensor && stored.dtype == RC_STRING && i < stored.tensor->count;
         i++) {
        rc_str *string = (rc_str *)stored.tensor->bytes + i;
        *string = rc_str_copy(arena, *string);
    }
    return stored;
}

static rc_case_value *copy_value(rc_arena *arena, const rc_case_value *value, rc_case_node *node,
                                 bool is_deep)
{
    rc_case_value *copy = RC_COPY(arena, rc_case_value, value, 1);
    copy->producer = node;
    if (is_deep)
        copy->fact = store_fact(arena, &value->fact);
    return copy;
}

static rc_case_value *counterpart(const rc_case *copy, const rc_case_value *value)
{
    return value->producer ? copy->nodes.items[value->producer->number]->outputs[value->output]
                           : copy->leaves.items[value->number];
}

rc_case *rc_case_copy(rc_arena *arena, const rc_case *test_case, bool is_deep)
{
    rc_case *copy = rc_case_new(arena, test_case->platform);
    for (size_t i = 0; i < test_case->leaves.count; i++)
        RC_PUSH(arena, &copy->leaves, copy_value(arena, test_case->leaves.items[i], NULL, is_deep));
    for (size_t i = 0; i < test_case->nodes.count; i++) {
        const rc_case_node *old = test_case->nodes.items[i];
        rc_case_node *node = RC_COPY(arena, rc_case_node, old, 1);
        memset(&node->links, 0, sizeof node->links);
        for (size_t j = 0; j < old->links.count; j++)
            rc_link_add(arena, node, old->links.items[j].operand,
                        counterpart(copy, old->links.items[j].value));
        for (size_t j = 0; j < RC_CASE_MAX_OUTPUTS; j++)
            if (old->outputs[j])
                node->outputs[j] = copy_value(arena, old->outputs[j], node, is_deep);
        RC_PUSH(arena, &copy->nodes, node);
    }
    for (size_t i = 0; i < test_case->outputs.count; i++)
        RC_PUSH(arena, &copy->outputs, counterpart(copy, test_case->outputs.items[i]));
    return copy;
}
