/* Small changes to a case. Where a rule fires, its mistakes are usually one change away. */
#include <math.h>

#include "checker/search/generator.h"

enum { SHORT_AXIS = 16 };

typedef struct mutation {
    rc_generator *gen;
    rc_arena *arena;
    rc_random *random;
    rc_case *test_case;
    rc_case_value *leaf; /* a random one; repairs leave it alone */
    rc_case_node *node;  /* a random one */
} mutation;

rc_case_value *rc_pick_leaf(rc_generator *gen, const rc_case *test_case)
{
    return test_case->leaves.count
               ? test_case->leaves.items[rc_below(gen->random, test_case->leaves.count)]
               : NULL;
}

rc_case_node *rc_pick_node(rc_generator *gen, const rc_case *test_case)
{
    return test_case->nodes.items[rc_below(gen->random, test_case->nodes.count)];
}

rc_link *rc_pick_link(rc_generator *gen, const rc_case_node *node)
{
    return node->links.count ? &node->links.items[rc_below(gen->random, node->links.count)] : NULL;
}

bool rc_set_element(rc_generator *gen, rc_case_value *leaf, int64_t index, double number)
{
    const rc_tensor *old = leaf->fact.tensor;
    if (index >= old->count || !rc_dtype_is_arithmetic(old->dtype))
        return false;
    if (rc_dtype_is_float(old->dtype)) {
        double *numbers = rc_tensor_reals(gen->arena, old);
        numbers[index] = number;
        rc_leaf_fill(gen->arena, leaf,
                     rc_tensor_from_reals(gen->arena, old->dtype, old->rank, old->dims, numbers));
        return true;
    }
    int64_t *numbers = rc_tensor_ints(gen->arena, old);
    numbers[index] = fabs(number) < 0x1p63 ? (int64_t)number : number < 0 ? -INT64_MAX : INT64_MAX;
    if (!rc_dtype_holds(old->dtype, numbers[index]))
        return false;
    rc_leaf_fill(gen->arena, leaf,
                 rc_tensor_from_ints(gen->arena, old->dtype, old->rank, old->dims, numbers));
    return true;
}

/* Sometimes the lists that spell out a shape change too. */
bool rc_resize_all(rc_generator *gen, rc_case *test_case, int64_t from, int64_t to)
{
    bool has_changed = false, changes_lists = rc_one_in(gen->random, 2);
    for (size_t i = 0; i < test_case->leaves.count && from != to; i++) {
        rc_case_value *leaf = test_case->leaves.items[i];
        const rc_tensor *tensor = leaf->fact.tensor;
        if (leaf->is_free || rc_dtype_is_float(tensor->dtype)) {
            rc_case_shape shape = rc_shape_of(tensor);
            bool has_it = false;
            for (int axis = 0; axis < shape.rank; axis++)
                if (shape.dims[axis] == from) {
                    shape.dims[axis] = to;
                    has_it = true;
                }
            has_changed |= has_it && rc_leaf_convert(gen->arena, leaf, tensor->dtype, shape);
        } else if (changes_lists && tensor->rank == 1 && leaf->fact.elements) {
            for (int64_t j = 0; j < tensor->count; j++)
                if (rc_dim_is(leaf->fact.elements[j], from))
                    rc_set_element(gen, leaf, j, (double)to);
        }
    }
    return has_changed;
}

bool rc_retype_all(rc_generator *gen, rc_case *test_case, rc_dtype from, rc_dtype to)
{
    bool has_changed = false;
    for (size_t i = 0; i < test_case->leaves.count && from != to; i++) {
        rc_case_value *leaf = test_case->leaves.items[i];
        if (leaf->fact.dtype == from && leaf->is_free)
            has_changed |= rc_leaf_convert(gen->arena, leaf, to, rc_shape_of(leaf->fact.tensor));
    }
    return has_changed;
}

/* ---- Operands ---- */

/* In place, so that whatever else uses the leaf goes on sharing it. */
static bool redraw_operand(mutation *c)
{
    rc_link *link = rc_pick_link(c->gen, c->node);
    if (!link || link->value->producer)
        return false;
    rc_case_node others = *c->node;
    others.links.items = RC_COPY(c->arena, rc_link, others.links.items, others.links.count);
    rc_link_remove(&others, (size_t)(link - c->node->links.items));
    rc_case_value *fresh = rc_draw_operand(c->gen, &others, link->operand, NULL);
    if (!fresh || fresh->producer)
        return false;
    fresh->is_constant = link->value->is_constant;
    if (rc_one_in(c->random, 4))
        link->value = fresh;
    else
        *link->value = *fresh;
    c->leaf = link->value;
    return true;
}

static bool add_operand(mutation *c)
{
    const rc_op *op = c->node->op;
    int operand = op->operand_count ? (int)rc_below(c->random, (size_t)op->operand_count) : -1;
    if (operand < 0 || (rc_case_operand(c->node, operand) && !op->operands[operand].is_variadic))
        return false;
    c->leaf = rc_draw_operand(c->gen, c->node, operand, NULL);
    rc_link_add(c->arena, c->node, operand, c->leaf);
    return c->leaf;
}

static bool drop_operand(mutation *c)
{
    rc_link *link = rc_pick_link(c->gen, c->node);
    if (!link || link->value->producer || link == c->node->links.items)
        return false;
    rc_link_remove(c->node, (size_t)(link - c->node->links.items));
    return true;
}

static bool share_leaf(mutation *c)
{
    rc_link *link = rc_pick_link(c->gen, c->node);
    if (!link || link->value->producer || link->value == c->leaf ||
        link->value->fact.dtype != c->leaf->fact.dtype ||
        link->value->is_free != c->leaf->is_free ||
        (!c->leaf->is_free && link->value->fact.rank != c->leaf->fact.rank))
        return false;
    link->value = c->leaf;
    return true;
}

static bool swap_operands(mutation *c)
{
    rc_link *a = rc_pick_link(c->gen, c->node), *b = rc_pick_link(c->gen, c->node);
    if (a == b || a->value->fact.dtype != b->value->fact.dtype ||
        c->node->op->operands[a->operand].type != c->node->op->operands[b->operand].type)
        return false;
    rc_case_value *first = a->value;
    a->value = b->value;
    b->value = first;
    return true;
}

/* ---- Contents and types ---- */

static bool refill(mutation *c)
{
    const rc_tensor *old = c->leaf->fact.tensor;
    if (!c->leaf->is_free || !c->leaf->is_constant)
        return false;
    rc_leaf_fill(
        c->arena, c->leaf,
        rc_draw_tensor(c->arena, c->random, RC_ANY_DISTRIBUTION, old->dtype, old->rank, old->dims));
    return true;
}

static bool nudge(mutation *c)
{
    const rc_tensor *old = c->leaf->fact.tensor;
    if (!old->count || !rc_dtype_is_arithmetic(old->dtype) ||
        (c->leaf->is_free && !c->leaf->is_constant))
        return false;
    int64_t index = (int64_t)rc_below(c->random, (size_t)old->count);
    double number = rc_tensor_reals(c->arena, old)[index];
    /* A lone integer is likely to be a flag, for which ONNX defines only 0 and 1. */
    if (!c->leaf->is_free && old->rank == 0 && !rc_dtype_is_float(old->dtype))
        return (number == 0 || number == 1) && rc_set_element(c->gen, c->leaf, 0, 1 - number);
    double slight = c->leaf->is_free ? rc_draw_notable(c->random, old->dtype) / 2 : 1;
    const double numbers[] = {number + 1, number - 1, number + slight, number - slight, -number, 0,
                              1,          -1,         2 * number};
    return rc_set_element(c->gen, c->leaf, index, RC_PICK(c->random, numbers));
}

static bool resize(mutation *c)
{
    rc_case_shape shape = rc_shape_of(c->leaf->fact.tensor);
    if (!shape.rank || !c->leaf->is_free)
        return false;
    int64_t *size = &shape.dims[rc_below(c->random, (size_t)shape.rank)];
    int64_t to = rc_one_in(c->random, 3) ? 1 : rc_between(c->random, 0, 5);
    if (rc_one_in(c->random, 2)) {
        c->leaf = NULL;
        return rc_resize_all(c->gen, c->test_case, *size, to);
    }
    *size = to;
    return rc_leaf_reshape(c->arena, c->leaf, shape);
}

/* One axis becomes longer than a number in the graph, such as the far end of a Slice. */
static bool stretch(mutation *c)
{
    const rc_fact *numbers = &rc_pick_leaf(c->gen, c->test_case)->fact;
    rc_case_shape shape = rc_shape_of(c->leaf->fact.tensor);
    if (!c->leaf->is_free || !shape.rank || !numbers->elements || !numbers->tensor->count)
        return false;
    int64_t length =
        numbers->elements[rc_below(c->random, (size_t)numbers->tensor->count)].constant;
    if (length < 2 || length >= RC_CASE_MAX_ELEMENTS)
        return false;
    for (int i = 0; i < shape.rank && length > 8; i++)
        shape.dims[i] = 1;
    shape.dims[rc_below(c->random, (size_t)shape.rank)] = length + 1;
    return rc_leaf_reshape(c->arena, c->leaf, shape);
}

/* Multiplies some sizes together, such as a head and the tables of half its size, or a hidden size
 * and the weights of three gates. Sizes that are alike, by value and place, share their fate. */
static bool grow_together(mutation *c)
{
    int64_t factor = rc_between(c->random, 2, 3);
    uint64_t chosen = rc_below(c->random, SIZE_MAX);
    bool goes_by_value = rc_one_in(c->random, 2),
         goes_by_place = !goes_by_value || rc_one_in(c->random, 2);
    bool has_changed = false;
    for (size_t i = 0; i < c->test_case->leaves.count; i++) {
        rc_case_value *leaf = c->test_case->leaves.items[i];
        const rc_tensor *tensor = leaf->fact.tensor;
        bool is_of_sizes = !leaf->is_free && tensor->rank <= 1 && leaf->fact.elements;
        for (int64_t j = 0; is_of_sizes && j < tensor->count; j++) {
            int64_t number = leaf->fact.elements[j].constant;
            if (number > 0 && number < RC_CASE_MAX_ELEMENTS &&
                rc_hash_word(chosen + i, (uint64_t)number) >> 32 & 1)
                rc_set_element(c->gen, leaf, j, (double)(number * factor));
        }
        rc_case_shape shape = rc_shape_of(tensor);
        bool grows = false;
        for (int axis = 0; axis < shape.rank && !is_of_sizes; axis++) {
            int64_t kind = goes_by_value * shape.dims[axis] * RC_CASE_MAX_RANK +
                           goes_by_place * (shape.rank - axis);
            if (rc_hash_word(chosen, (uint64_t)kind) >> 32 & 1) {
                shape.dims[axis] *= factor;
                grows = true;
            }
        }
        has_changed |= grows && rc_leaf_convert(c->arena, leaf, tensor->dtype, shape);
        /* Repeated elements would hide a mistake in which ones are paired. */
        if (grows && leaf->is_free && !leaf->is_constant)
            rc_leaf_fill(c->arena, leaf,
                         rc_draw_tensor(c->arena, c->random, RC_DISTINCT, tensor->dtype,
                                        leaf->fact.tensor->rank, leaf->fact.tensor->dims));
    }
    c->leaf = NULL;
    return has_changed;
}

/* One size, wherever it occurs, moves to just below, at or past a number in the rule. */
static bool straddle(mutation *c)
{
    const rc_generator *gen = c->gen;
    rc_case_shape shape = rc_shape_of(c->leaf->fact.tensor);
    if (!gen->landmark_count || !c->leaf->is_free || !shape.rank)
        return false;
    int64_t number = gen->landmarks[rc_below(c->random, gen->landmark_count)];
    const int64_t sizes[] = {number - 1, number, number + 1, number + 1, 2 * number + 1};
    int64_t to = RC_PICK(c->random, sizes),
            *size = &shape.dims[rc_below(c->random, (size_t)shape.rank)];
    int64_t from = *size;
    /* The other sizes make room, so that a long axis stays cheap. */
    for (int i = 0; i < shape.rank && to > SHORT_AXIS; i++)
        if (shape.dims[i] != from && shape.dims[i] > 1)
            rc_resize_all(c->gen, c->test_case, shape.dims[i], 1);
    if (from != 1 && rc_one_in(c->random, 2)) {
        c->leaf = NULL;
        return rc_resize_all(c->gen, c->test_case, from, to);
    }
    for (int i = 0; i < shape.rank && to > SHORT_AXIS; i++)
        shape.dims[i] = 1;
    *size = to;
    return rc_leaf_reshape(c->arena, c->leaf, shape);
}

/* Adds or removes an axis: in one leaf, or in all of its rank. */
static bool change_rank(mutation *c)
{
    int rank = c->leaf->fact.rank, adds = !rank || rc_one_in(c->random, 2);
    int axis = rc_one_in(c->random, 2) ? 0 : (int)rc_between(c->random, 0, rank - !adds);
    int64_t size = rc_one_in(c->random, 2) ? 1 : rc_draw_size(c->gen);
    bool is_for_all = rc_one_in(c->random, 3), has_changed = false;
    for (size_t i = 0; i < c->test_case->leaves.count && (!adds || rank < 5); i++) {
        rc_case_value *leaf = c->test_case->leaves.items[i];
        if (leaf->is_free && (leaf == c->leaf || (is_for_all && leaf->fact.rank == rank)))
            has_changed |= rc_leaf_convert(
                c->arena, leaf, leaf->fact.dtype,
                rc_shape_splice(rc_shape_of(leaf->fact.tensor), axis, !adds, &size, adds));
    }
    return has_changed;
}

/* Gives a one-element leaf a higher rank than the node's result, which broadcasting then raises. */
static bool raise_rank(mutation *c)
{
    rc_case_shape shape = {0};
    int rank = c->node->outputs[0]->fact.rank + 1;
    while (shape.rank < rank && shape.rank < RC_CASE_MAX_RANK)
        shape.dims[shape.rank++] = 1;
    return c->leaf->is_free && c->leaf->fact.tensor->count == 1 &&
           rc_leaf_reshape(c->arena, c->leaf, shape);
}

static bool retype(mutation *c)
{
    return rc_retype_all(c->gen, c->test_case, c->leaf->fact.dtype,
                         rc_draw_dtype(c->gen, UINT64_MAX));
}

static bool change_platform(mutation *c)
{
    c->test_case->platform = rc_draw_platform(c->gen);
    c->leaf = NULL;
    return true;
}

/* ---- What the rule may see ---- */

static bool toggle_constant(mutation *c)
{
    c->leaf->is_constant = !c->leaf->is_constant;
    return true;
}

static void hide_size(rc_case *test_case, int64_t size, rc_dim_visibility visibility)
{
    for (size_t i = 0; i < test_case->leaves.count; i++) {
        rc_case_value *leaf = test_case->leaves.items[i];
        for (int axis = 0; axis < leaf->fact.rank; axis++)
            if (leaf->fact.tensor->dims[axis] == size)
                leaf->visibility[axis] = visibility;
    }
}

static bool hide_dims(mutation *c)
{
    rc_case_value *leaf = c->leaf;
    int rank = leaf->fact.rank;
    if (leaf->is_constant)
        return false;
    if (!rank || rc_one_in(c->random, 5)) {
        leaf->hides_rank = !leaf->hides_rank;
        return true;
    }
    size_t axis = rc_below(c->random, (size_t)rank);
    rc_dim_visibility chosen =
        (rc_dim_visibility)((leaf->visibility[axis] + 1 + rc_one_in(c->random, 3)) % 3);
    if (rc_one_in(c->random, 2))
        hide_size(c->test_case, leaf->fact.tensor->dims[axis], chosen);
    leaf->visibility[axis] = chosen;
    return true;
}

/* A list of sizes becomes the Shape of an input, so that the rule may know some of them. */
static bool compute_list(mutation *c)
{
    rc_link *link = rc_pick_link(c->gen, c->node);
    const rc_fact *list = link && !link->value->producer ? &link->value->fact : NULL;
    if (!list || list->dtype != RC_I64 || list->rank != 1 || list->tensor->count > RC_CASE_MAX_RANK)
        return false;
    rc_case_shape shape =
        rc_shape_of_dims(rc_tensor_ints(c->arena, list->tensor), (int)list->tensor->count);
    rc_case_value *source = rc_leaf_new(c->arena, list->tensor);
    if (!shape.rank || !rc_leaf_convert(c->arena, source, RC_F32, shape))
        return false;
    source->is_constant = false;
    source->is_free = true;
    size_t axis = rc_below(c->random, (size_t)shape.rank);
    source->visibility[axis] = RC_NAMED;
    if (rc_one_in(c->random, 2))
        hide_size(c->test_case, shape.dims[axis], RC_NAMED);

    rc_case_node *node = rc_case_node_new(c->arena, &rc_ops[RC_OP_Shape]);
    rc_link_add(c->arena, node, 0, source);
    link->value = rc_case_output(c->arena, node, 0);
    return true;
}

static bool add_user(mutation *c)
{
    rc_case_value *output = c->node->outputs[rc_below(c->random, c->node->output_count)];
    for (size_t i = 0; i < c->test_case->outputs.count; i++)
        if (c->test_case->outputs.items[i] == output)
            return false;
    RC_PUSH(c->arena, &c->test_case->outputs, output);
    return true;
}

rc_case *rc_mutate(rc_generator *gen, const rc_case *test_case)
{
    enum { TRIES = 16 };
    static bool (*const mutations[])(mutation *) = {
        redraw_operand, redraw_operand, redraw_operand, redraw_operand,  add_operand,
        add_operand,    add_operand,    drop_operand,   share_leaf,      swap_operands,
        refill,         refill,         nudge,          nudge,           nudge,
        resize,         resize,         resize,         change_rank,     change_rank,
        stretch,        raise_rank,     retype,         change_platform, toggle_constant,
        hide_dims,      hide_dims,      hide_dims,      compute_list,    add_user,
        grow_together,  straddle};
    mutation c = {gen, gen->arena, gen->random,
                  .test_case = rc_case_copy(gen->arena, test_case, false)};
    rc_generator_set_platform(gen, test_case->platform);
    for (int i = 0; i < TRIES && test_case->leaves.count && test_case->nodes.count; i++) {
        c.leaf = rc_pick_leaf(gen, c.test_case);
        c.node = rc_pick_node(gen, c.test_case);
        if (RC_PICK(c.random, mutations)(&c))
            return rc_validate_case(gen, c.test_case, true, c.leaf) ? c.test_case : NULL;
    }
    return NULL;
}
