/* Making a counterexample easier to read. */
#include <math.h>

#include "checker/search/generator.h"

static size_t number_cost(double number)
{
    if (number == 1 || (number == 0 && !signbit(number)))
        return 0;
    if (number != round(number))
        return number * 4 == round(number * 4) || isnan(number) ? 3 : 5;
    return fabs(number) > 9 ? 4 : number < 0 ? 2 : 1;
}

/* An empty tensor is short, but makes a puzzling example where another would do. */
static size_t leaf_cost(rc_arena *scratch, const rc_case_value *leaf)
{
    const rc_tensor *tensor = leaf->fact.tensor;
    size_t cost = 8 * (size_t)tensor->rank + 6 * (size_t)tensor->count + (tensor->count ? 0 : 60);
    if (leaf->is_free)
        cost += tensor->dtype == RC_F32                              ? 0
                : tensor->dtype == RC_I32 || tensor->dtype == RC_I64 ? 12
                                                                     : 16;
    cost += leaf->is_free == leaf->is_constant ? 10 : 0;
    for (int i = 0; i < tensor->rank; i++)
        cost += (size_t)tensor->dims[i] + (leaf->veils[i] == RC_SHOWN ? 0 : 20);
    const double *numbers =
        rc_dtype_is_arithmetic(tensor->dtype) ? rc_tensor_reals(scratch, tensor) : NULL;
    for (int64_t i = 0; numbers && i < tensor->count; i++)
        cost += number_cost(numbers[i]);
    return cost + (leaf->hides_rank ? 60 : 0);
}

size_t rc_sketch_cost(rc_arena *scratch, const rc_sketch *sketch)
{
    size_t cost = 100 * sketch->outputs.count;
    for (size_t i = 0; i < sketch->steps.count; i++)
        cost += 200 + 20 * sketch->steps.items[i]->links.count + sketch->steps.items[i]->wants_all;
    /* A leaf that is shared without need would suggest that the sharing matters. */
    for (size_t i = 0; i < sketch->leaves.count; i++) {
        const rc_case_value *leaf = sketch->leaves.items[i];
        cost += (leaf_cost(scratch, leaf) + (leaf->use_count > 1)) * leaf->use_count;
    }
    return cost;
}

static bool drop_output(rc_studio *studio, rc_sketch *sketch)
{
    rc_data *outputs = &sketch->outputs;
    if (outputs->count < 2)
        return false;
    size_t index = rc_below(studio->random, outputs->count--);
    memmove(outputs->items + index, outputs->items + index + 1,
            (outputs->count - index) * sizeof(rc_case_value *));
    return true;
}

static bool drop_step(rc_studio *studio, rc_sketch *sketch)
{
    rc_case_node *step = sketch->steps.items[rc_below(studio->random, sketch->steps.count)];
    if (!step->links.count)
        return false;
    rc_link *link = &step->links.items[rc_below(studio->random, step->links.count)];
    if (!link->datum->step || !link->datum->fact.tensor)
        return false;
    link->datum = rc_leaf_new(studio->arena, link->datum->fact.tensor);
    link->datum->is_free = rc_operand_is_free(step->op, link->operand);
    link->datum->is_constant = !link->datum->is_free;
    return true;
}

static bool unshare(rc_studio *studio, rc_sketch *sketch)
{
    rc_case_node *step = sketch->steps.items[rc_below(studio->random, sketch->steps.count)];
    rc_link *link =
        step->links.count ? &step->links.items[rc_below(studio->random, step->links.count)] : NULL;
    if (!link || link->datum->step || link->datum->use_count < 2)
        return false;
    link->datum = RC_COPY(studio->arena, rc_case_value, link->datum, 1);
    return true;
}

static bool unveil(rc_studio *studio, rc_sketch *sketch)
{
    const rc_case_value *chosen =
        rc_one_in(studio->random, 2) ? rc_pick_leaf(studio, sketch) : NULL;
    for (size_t i = 0; i < sketch->leaves.count; i++) {
        rc_case_value *leaf = sketch->leaves.items[i];
        if (!chosen || leaf == chosen) {
            leaf->hides_rank = false;
            memset(leaf->veils, 0, sizeof leaf->veils);
        }
    }
    return true;
}

static bool use_f32(rc_studio *studio, rc_sketch *sketch)
{
    return rc_retype_all(studio, sketch, rc_pick_leaf(studio, sketch)->fact.dtype,
                         rc_one_in(studio->random, 4) ? RC_I32 : RC_F32);
}

static bool shorten(rc_studio *studio, rc_sketch *sketch)
{
    const rc_tensor *tensor = rc_pick_leaf(studio, sketch)->fact.tensor;
    int64_t size = tensor->rank ? tensor->dims[rc_below(studio->random, (size_t)tensor->rank)] : 1;
    return rc_resize_all(studio, sketch, size, rc_between(studio->random, 1, size - 1));
}

static bool round_numbers(rc_studio *studio, rc_sketch *sketch)
{
    rc_case_value *leaf = rc_pick_leaf(studio, sketch);
    int64_t count = leaf->fact.tensor->count;
    int64_t chosen = rc_one_in(studio->random, 4) ? -1 : rc_between(studio->random, 0, count - 1);
    bool has_changed = false;
    if (!leaf->is_free && !leaf->fact.rank && !rc_dtype_is_float(leaf->fact.dtype))
        return false;
    for (int64_t i = 0; i < count; i++)
        if (i == chosen || chosen < 0)
            has_changed |=
                rc_set_element(studio, leaf, i, (double)rc_between(studio->random, -1, 2));
    return has_changed;
}

/* Any other mutation may happen to simplify too. */
rc_sketch *rc_simplify(rc_studio *studio, const rc_sketch *sketch)
{
    static bool (*const changes[])(rc_studio *, rc_sketch *) = {
        drop_output, drop_step, unshare,       unveil,       use_f32,
        shorten,     shorten,   round_numbers, round_numbers};
    rc_sketch *copy = rc_sketch_copy(studio->arena, sketch, false);
    if (!sketch->leaves.count || rc_one_in(studio->random, 2) ||
        !RC_PICK(studio->random, changes)(studio, copy))
        return rc_mutate(studio, sketch);
    return rc_settle(studio, copy, true, NULL) ? copy : NULL;
}
