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
        cost += (size_t)tensor->dims[i] + (leaf->visibility[i] == RC_SHOWN ? 0 : 20);
    const double *numbers =
        rc_dtype_is_arithmetic(tensor->dtype) ? rc_tensor_reals(scratch, tensor) : NULL;
    for (int64_t i = 0; numbers && i < tensor->count; i++)
        cost += number_cost(numbers[i]);
    return cost + (leaf->hides_rank ? 60 : 0);
}

size_t rc_case_cost(rc_arena *scratch, const rc_case *test_case)
{
    size_t cost = 100 * test_case->outputs.count;
    for (size_t i = 0; i < test_case->nodes.count; i++)
        cost += 200 + 20 * test_case->nodes.items[i]->links.count +
                test_case->nodes.items[i]->has_all_outputs;
    /* A leaf that is shared without need would suggest that the sharing matters. */
    for (size_t i = 0; i < test_case->leaves.count; i++) {
        const rc_case_value *leaf = test_case->leaves.items[i];
        cost += (leaf_cost(scratch, leaf) + (leaf->use_count > 1)) * leaf->use_count;
    }
    return cost;
}

static bool drop_output(rc_generator *gen, rc_case *test_case)
{
    rc_case_values *outputs = &test_case->outputs;
    if (outputs->count < 2)
        return false;
    size_t index = rc_below(gen->random, outputs->count--);
    memmove(outputs->items + index, outputs->items + index + 1,
            (outputs->count - index) * sizeof(rc_case_value *));
    return true;
}

static bool drop_node(rc_generator *gen, rc_case *test_case)
{
    rc_case_node *node = rc_pick_node(gen, test_case);
    rc_link *link = rc_pick_link(gen, node);
    if (!link || !link->value->producer || !link->value->fact.tensor)
        return false;
    link->value = rc_leaf_new(gen->arena, link->value->fact.tensor);
    link->value->is_free = rc_operand_is_free(node->op, link->operand);
    link->value->is_constant = !link->value->is_free;
    return true;
}

static bool unshare(rc_generator *gen, rc_case *test_case)
{
    rc_link *link = rc_pick_link(gen, rc_pick_node(gen, test_case));
    if (!link || link->value->producer || link->value->use_count < 2)
        return false;
    link->value = RC_COPY(gen->arena, rc_case_value, link->value, 1);
    return true;
}

static bool show_dims(rc_generator *gen, rc_case *test_case)
{
    const rc_case_value *chosen = rc_one_in(gen->random, 2) ? rc_pick_leaf(gen, test_case) : NULL;
    for (size_t i = 0; i < test_case->leaves.count; i++) {
        rc_case_value *leaf = test_case->leaves.items[i];
        if (!chosen || leaf == chosen) {
            leaf->hides_rank = false;
            memset(leaf->visibility, 0, sizeof leaf->visibility);
        }
    }
    return true;
}

static bool use_f32(rc_generator *gen, rc_case *test_case)
{
    rc_dtype to = rc_one_in(gen->random, 4) ? RC_I32 : RC_F32;
    return rc_retype_all(gen, test_case, rc_pick_leaf(gen, test_case)->fact.dtype, to);
}

static bool shorten(rc_generator *gen, rc_case *test_case)
{
    const rc_tensor *tensor = rc_pick_leaf(gen, test_case)->fact.tensor;
    int64_t size = tensor->rank ? tensor->dims[rc_below(gen->random, (size_t)tensor->rank)] : 1;
    return rc_resize_all(gen, test_case, size, rc_between(gen->random, 1, size - 1));
}

static bool round_numbers(rc_generator *gen, rc_case *test_case)
{
    rc_case_value *leaf = rc_pick_leaf(gen, test_case);
    int64_t count = leaf->fact.tensor->count;
    int64_t chosen = rc_one_in(gen->random, 4) ? -1 : rc_between(gen->random, 0, count - 1);
    bool has_changed = false;
    if (!leaf->is_free && !leaf->fact.rank && !rc_dtype_is_float(leaf->fact.dtype))
        return false;
    for (int64_t i = 0; i < count; i++)
        if (i == chosen || chosen < 0)
            has_changed |= rc_set_element(gen, leaf, i, (double)rc_between(gen->random, -1, 2));
    return has_changed;
}

/* Any other mutation may happen to lower the cost too. */
rc_case *rc_shrink(rc_generator *gen, const rc_case *test_case)
{
    static bool (*const changes[])(rc_generator *, rc_case *) = {
        drop_output, drop_node, unshare,       show_dims,    use_f32,
        shorten,     shorten,   round_numbers, round_numbers};
    rc_case *copy = rc_case_copy(gen->arena, test_case, false);
    if (!test_case->leaves.count || rc_one_in(gen->random, 2) ||
        !RC_PICK(gen->random, changes)(gen, copy))
        return rc_mutate(gen, test_case);
    return rc_validate_case(gen, copy, true, NULL) ? copy : NULL;
}
