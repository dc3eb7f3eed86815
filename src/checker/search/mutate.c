/* Small changes to a sketch. Where a rule fires, its mistakes are usually one change away. */
#include <math.h>

#include "checker/search/generator.h"

typedef struct change {
    rc_studio *studio;
    rc_arena *arena;
    rc_random *random;
    rc_sketch *sketch;
    rc_case_value *leaf; /* a random one; repairs leave it alone */
    rc_case_node *step;  /* a random one */
} change;

rc_case_value *rc_pick_leaf(rc_studio *studio, const rc_sketch *sketch)
{
    return sketch->leaves.count
               ? sketch->leaves.items[rc_below(studio->random, sketch->leaves.count)]
               : NULL;
}

bool rc_set_element(rc_studio *studio, rc_case_value *leaf, int64_t index, double number)
{
    const rc_tensor *old = leaf->fact.tensor;
    if (index >= old->count || !rc_dtype_is_arithmetic(old->dtype))
        return false;
    if (rc_dtype_is_float(old->dtype)) {
        double *numbers = rc_tensor_reals(studio->arena, old);
        numbers[index] = number;
        rc_leaf_fill(
            studio->arena, leaf,
            rc_tensor_from_reals(studio->arena, old->dtype, old->rank, old->dims, numbers));
        return true;
    }
    int64_t *numbers = rc_tensor_ints(studio->arena, old);
    numbers[index] = fabs(number) < 0x1p63 ? (int64_t)number : number < 0 ? -INT64_MAX : INT64_MAX;
    if (!rc_dtype_holds(old->dtype, numbers[index]))
        return false;
    rc_leaf_fill(studio->arena, leaf,
                 rc_tensor_from_ints(studio->arena, old->dtype, old->rank, old->dims, numbers));
    return true;
}

/* Sometimes the lists that spell out a shape change too. */
bool rc_resize_all(rc_studio *studio, rc_sketch *sketch, int64_t from, int64_t to)
{
    bool has_changed = false, changes_lists = rc_one_in(studio->random, 2);
    for (size_t i = 0; i < sketch->leaves.count && from != to; i++) {
        rc_case_value *leaf = sketch->leaves.items[i];
        const rc_tensor *tensor = leaf->fact.tensor;
        if (leaf->is_free || rc_dtype_is_float(tensor->dtype)) {
            rc_case_shape box = rc_box_of(tensor);
            bool has_it = false;
            for (int axis = 0; axis < box.rank; axis++)
                if (box.dims[axis] == from) {
                    box.dims[axis] = to;
                    has_it = true;
                }
            has_changed |= has_it && rc_leaf_convert(studio->arena, leaf, tensor->dtype, box);
        } else if (changes_lists && tensor->rank == 1 && leaf->fact.elements) {
            for (int64_t j = 0; j < tensor->count; j++)
                if (rc_dim_is(leaf->fact.elements[j], from))
                    rc_set_element(studio, leaf, j, (double)to);
        }
    }
    return has_changed;
}

bool rc_retype_all(rc_studio *studio, rc_sketch *sketch, rc_dtype from, rc_dtype to)
{
    bool has_changed = false;
    for (size_t i = 0; i < sketch->leaves.count && from != to; i++) {
        rc_case_value *leaf = sketch->leaves.items[i];
        if (leaf->fact.dtype == from && leaf->is_free)
            has_changed |= rc_leaf_convert(studio->arena, leaf, to, rc_box_of(leaf->fact.tensor));
    }
    return has_changed;
}

/* ---- Operands ---- */

static rc_link *pick_link(const change *c)
{
    return c->step->links.count ? &c->step->links.items[rc_below(c->random, c->step->links.count)]
                                : NULL;
}

/* In place, so that whatever else uses the leaf goes on sharing it. */
static bool redraw_operand(change *c)
{
    rc_link *link = pick_link(c);
    if (!link || link->datum->step)
        return false;
    rc_case_node others = *c->step;
    others.links.items = RC_COPY(c->arena, rc_link, others.links.items, others.links.count);
    rc_step_unlink(&others, (size_t)(link - c->step->links.items));
    rc_case_value *fresh = rc_draw_operand(c->studio, &others, link->operand, NULL);
    if (!fresh || fresh->step)
        return false;
    fresh->is_constant = link->datum->is_constant;
    if (rc_one_in(c->random, 4))
        link->datum = fresh;
    else
        *link->datum = *fresh;
    c->leaf = link->datum;
    return true;
}

static bool add_operand(change *c)
{
    const rc_op *op = c->step->op;
    int operand = op->operand_count ? (int)rc_below(c->random, (size_t)op->operand_count) : -1;
    if (operand < 0 || (rc_step_operand(c->step, operand) && !op->operands[operand].is_variadic))
        return false;
    c->leaf = rc_draw_operand(c->studio, c->step, operand, NULL);
    rc_step_link(c->arena, c->step, operand, c->leaf);
    return c->leaf;
}

static bool drop_operand(change *c)
{
    rc_link *link = pick_link(c);
    if (!link || link->datum->step || link == c->step->links.items)
        return false;
    rc_step_unlink(c->step, (size_t)(link - c->step->links.items));
    return true;
}

static bool share_leaf(change *c)
{
    rc_link *link = pick_link(c);
    if (!link || link->datum->step || link->datum == c->leaf ||
        link->datum->fact.dtype != c->leaf->fact.dtype ||
        link->datum->is_free != c->leaf->is_free ||
        (!c->leaf->is_free && link->datum->fact.rank != c->leaf->fact.rank))
        return false;
    link->datum = c->leaf;
    return true;
}

static bool swap_operands(change *c)
{
    rc_link *a = pick_link(c), *b = pick_link(c);
    if (a == b || a->datum->fact.dtype != b->datum->fact.dtype ||
        c->step->op->operands[a->operand].type != c->step->op->operands[b->operand].type)
        return false;
    rc_case_value *first = a->datum;
    a->datum = b->datum;
    b->datum = first;
    return true;
}

/* ---- Contents and types ---- */

static bool refill(change *c)
{
    const rc_tensor *old = c->leaf->fact.tensor;
    if (!c->leaf->is_free || !c->leaf->is_constant)
        return false;
    rc_leaf_fill(
        c->arena, c->leaf,
        rc_draw_tensor(c->arena, c->random, RC_ANY_FLAVOR, old->dtype, old->rank, old->dims));
    return true;
}

static bool nudge(change *c)
{
    const rc_tensor *old = c->leaf->fact.tensor;
    if (!old->count || !rc_dtype_is_arithmetic(old->dtype) ||
        (c->leaf->is_free && !c->leaf->is_constant))
        return false;
    int64_t index = (int64_t)rc_below(c->random, (size_t)old->count);
    double number = rc_tensor_reals(c->arena, old)[index];
    /* A lone integer is likely to be a flag, for which ONNX defines only 0 and 1. */
    if (!c->leaf->is_free && old->rank == 0 && !rc_dtype_is_float(old->dtype))
        return (number == 0 || number == 1) && rc_set_element(c->studio, c->leaf, 0, 1 - number);
    double slight = c->leaf->is_free ? rc_draw_notable(c->random, old->dtype) / 2 : 1;
    const double numbers[] = {number + 1, number - 1, number + slight, number - slight, -number, 0,
                              1,          -1,         2 * number};
    return rc_set_element(c->studio, c->leaf, index, RC_PICK(c->random, numbers));
}

static bool resize(change *c)
{
    rc_case_shape box = rc_box_of(c->leaf->fact.tensor);
    if (!box.rank || !c->leaf->is_free)
        return false;
    int64_t *size = &box.dims[rc_below(c->random, (size_t)box.rank)];
    int64_t to = rc_one_in(c->random, 3) ? 1 : rc_between(c->random, 0, 5);
    if (rc_one_in(c->random, 2)) {
        c->leaf = NULL;
        return rc_resize_all(c->studio, c->sketch, *size, to);
    }
    *size = to;
    return rc_leaf_convert(c->arena, c->leaf, c->leaf->fact.dtype, box);
}

/* One axis becomes longer than a number in the graph, such as the far end of a Slice. */
static bool stretch(change *c)
{
    const rc_fact *numbers = &rc_pick_leaf(c->studio, c->sketch)->fact;
    rc_case_shape box = rc_box_of(c->leaf->fact.tensor);
    if (!c->leaf->is_free || !box.rank || !numbers->elements || !numbers->tensor->count)
        return false;
    int64_t length =
        numbers->elements[rc_below(c->random, (size_t)numbers->tensor->count)].constant;
    if (length < 2 || length >= RC_SKETCH_ELEMENTS)
        return false;
    for (int i = 0; i < box.rank && length > 8; i++)
        box.dims[i] = 1;
    box.dims[rc_below(c->random, (size_t)box.rank)] = length + 1;
    return rc_leaf_convert(c->arena, c->leaf, c->leaf->fact.dtype, box);
}

/* Adds or removes an axis: in one leaf, or in all of its rank. */
static bool change_rank(change *c)
{
    int rank = c->leaf->fact.rank, adds = !rank || rc_one_in(c->random, 2);
    int axis = rc_one_in(c->random, 2) ? 0 : (int)rc_between(c->random, 0, rank - !adds);
    int64_t size = rc_one_in(c->random, 2) ? 1 : rc_draw_size(c->studio);
    bool is_for_all = rc_one_in(c->random, 3), has_changed = false;
    for (size_t i = 0; i < c->sketch->leaves.count && rank < 5 + !adds; i++) {
        rc_case_value *leaf = c->sketch->leaves.items[i];
        if (leaf->is_free && (leaf == c->leaf || (is_for_all && leaf->fact.rank == rank)))
            has_changed |= rc_leaf_convert(
                c->arena, leaf, leaf->fact.dtype,
                rc_box_splice(rc_box_of(leaf->fact.tensor), axis, !adds, &size, adds));
    }
    return has_changed;
}

/* One element that still raises the rank of whatever it meets. */
static bool outrank(change *c)
{
    rc_case_shape box = {0};
    int rank = c->step->outputs[0]->fact.rank + 1;
    while (box.rank < rank && box.rank < RC_SKETCH_RANK)
        box.dims[box.rank++] = 1;
    return c->leaf->is_free && c->leaf->fact.tensor->count == 1 &&
           rc_leaf_convert(c->arena, c->leaf, c->leaf->fact.dtype, box);
}

static bool retype(change *c)
{
    return rc_retype_all(c->studio, c->sketch, c->leaf->fact.dtype,
                         rc_draw_dtype(c->studio, UINT64_MAX));
}

static bool change_platform(change *c)
{
    c->sketch->platform = rc_draw_platform(c->studio);
    c->leaf = NULL;
    return true;
}

/* ---- What the rule is shown ---- */

static bool toggle_constant(change *c)
{
    c->leaf->is_constant = !c->leaf->is_constant;
    return true;
}

static void veil_size(rc_sketch *sketch, int64_t size, rc_dim_visibility veil)
{
    for (size_t i = 0; i < sketch->leaves.count; i++) {
        rc_case_value *leaf = sketch->leaves.items[i];
        for (int axis = 0; axis < leaf->fact.rank; axis++)
            if (leaf->fact.tensor->dims[axis] == size)
                leaf->veils[axis] = veil;
    }
}

static bool veil(change *c)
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
        (rc_dim_visibility)((leaf->veils[axis] + 1 + rc_one_in(c->random, 3)) % 3);
    if (rc_one_in(c->random, 2))
        veil_size(c->sketch, leaf->fact.tensor->dims[axis], chosen);
    leaf->veils[axis] = chosen;
    return true;
}

/* A list of sizes becomes the Shape of an input, so that the rule may know some of them. */
static bool compute_list(change *c)
{
    rc_link *link = pick_link(c);
    const rc_fact *list = link && !link->datum->step ? &link->datum->fact : NULL;
    if (!list || list->dtype != RC_I64 || list->rank != 1 || list->tensor->count > RC_SKETCH_RANK)
        return false;
    rc_case_shape box = rc_box_splice(
        (rc_case_shape){0}, 0, 0, rc_tensor_ints(c->arena, list->tensor), (int)list->tensor->count);
    rc_case_value *source = rc_leaf_new(c->arena, list->tensor);
    if (!box.rank || !rc_leaf_convert(c->arena, source, RC_F32, box))
        return false;
    source->is_constant = false;
    source->is_free = true;
    size_t axis = rc_below(c->random, (size_t)box.rank);
    source->veils[axis] = RC_NAMED;
    if (rc_one_in(c->random, 2))
        veil_size(c->sketch, box.dims[axis], RC_NAMED);

    rc_case_node *shape = rc_step_new(c->arena, &rc_ops[RC_OP_Shape]);
    rc_step_link(c->arena, shape, 0, source);
    link->datum = rc_step_output(c->arena, shape, 0);
    return true;
}

static bool add_user(change *c)
{
    rc_case_value *output = c->step->outputs[rc_below(c->random, c->step->output_count)];
    for (size_t i = 0; i < c->sketch->outputs.count; i++)
        if (c->sketch->outputs.items[i] == output)
            return false;
    RC_PUSH(c->arena, &c->sketch->outputs, output);
    return true;
}

rc_sketch *rc_mutate(rc_studio *studio, const rc_sketch *sketch)
{
    enum { TRIES = 16 };
    static bool (*const changes[])(change *) = {
        redraw_operand, redraw_operand, redraw_operand, redraw_operand,  add_operand,
        add_operand,    add_operand,    drop_operand,   share_leaf,      swap_operands,
        refill,         refill,         nudge,          nudge,           nudge,
        resize,         resize,         resize,         change_rank,     change_rank,
        stretch,        outrank,        retype,         change_platform, toggle_constant,
        veil,           veil,           veil,           compute_list,    add_user};
    change c = {studio, studio->arena, studio->random, rc_sketch_copy(studio->arena, sketch, false),
                NULL,   NULL};
    rc_studio_move(studio, sketch->platform);
    for (int i = 0; i < TRIES && sketch->leaves.count && sketch->steps.count; i++) {
        c.leaf = rc_pick_leaf(studio, c.sketch);
        c.step = c.sketch->steps.items[rc_below(c.random, sketch->steps.count)];
        if (RC_PICK(c.random, changes)(&c))
            return rc_settle(studio, c.sketch, true, c.leaf) ? c.sketch : NULL;
    }
    return NULL;
}
