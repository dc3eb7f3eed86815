#include "checker/search/case.h"

/* ---- Shapes ---- */

rc_case_shape rc_box_of(const rc_tensor *tensor)
{
    return rc_box_splice((rc_case_shape){0}, 0, 0, tensor->dims, tensor->rank);
}

int64_t rc_box_count(rc_case_shape box)
{
    int64_t count;
    return rc_count_elements(box.rank, box.dims, &count) ? count : INT64_MAX;
}

rc_case_shape rc_box_splice(rc_case_shape box, int first, int count, const int64_t *dims,
                            int dim_count)
{
    if (first < 0 || count < 0 || first + count > box.rank ||
        box.rank - count + dim_count > RC_SKETCH_RANK)
        return box;
    rc_case_shape result = box;
    result.rank = first;
    for (int i = 0; i < dim_count; i++)
        result.dims[result.rank++] = dims[i];
    for (int i = first + count; i < box.rank; i++)
        result.dims[result.rank++] = box.dims[i];
    return result;
}

bool rc_fits_a_sketch(const rc_tensor *tensor)
{
    for (int i = 0; i < tensor->rank; i++)
        if (tensor->dims[i] < 0 || tensor->dims[i] > RC_SKETCH_ELEMENTS)
            return false;
    return tensor->rank <= RC_SKETCH_RANK && tensor->count <= RC_SKETCH_ELEMENTS;
}

/* ---- Leaves and steps ---- */

rc_case_value *rc_leaf_new(rc_arena *arena, const rc_tensor *tensor)
{
    rc_case_value *leaf = RC_NEW(arena, rc_case_value);
    leaf->is_constant = true;
    rc_leaf_fill(arena, leaf, tensor);
    return leaf;
}

void rc_leaf_fill(rc_arena *arena, rc_case_value *leaf, const rc_tensor *tensor)
{
    leaf->fact = rc_fact_of_tensor(arena, tensor);
}

bool rc_leaf_convert(rc_arena *arena, rc_case_value *leaf, rc_dtype dtype, rc_case_shape box)
{
    const rc_tensor *old = leaf->fact.tensor;
    int64_t count = rc_box_count(box);
    if (!rc_dtype_is_arithmetic(old->dtype) || !rc_dtype_is_arithmetic(dtype) ||
        !rc_fits_a_sketch(&(rc_tensor){.rank = box.rank, .dims = box.dims, .count = count}))
        return false;

    const double *reals = rc_tensor_reals(arena, old);
    const int64_t *ints = rc_tensor_ints(arena, old);
    double *new_reals = RC_NEW_ARRAY(arena, double, (size_t)count);
    int64_t *new_ints = RC_NEW_ARRAY(arena, int64_t, (size_t)count);
    for (int64_t i = 0; i < count; i++) {
        new_reals[i] = old->count ? reals[i % old->count] : 1;
        new_ints[i] = old->count ? ints[i % old->count] : 1;
        /* Wrapping would make a tame number large. */
        if (dtype != old->dtype && new_ints[i] < 0 && !rc_dtype_is_signed(dtype))
            new_ints[i] = ~new_ints[i];
    }
    rc_leaf_fill(arena, leaf,
                 rc_dtype_is_float(dtype)
                     ? rc_tensor_from_reals(arena, dtype, box.rank, box.dims, new_reals)
                     : rc_tensor_from_ints(arena, dtype, box.rank, box.dims, new_ints));
    return true;
}

rc_case_node *rc_step_new(rc_arena *arena, const rc_op *op)
{
    rc_case_node *step = RC_NEW(arena, rc_case_node);
    step->op = op;
    step->wants_all = op->outputs->is_variadic;
    return step;
}

rc_case_value *rc_step_output(rc_arena *arena, rc_case_node *step, size_t index)
{
    if (!step->outputs[index])
        step->outputs[index] =
            RC_COPY(arena, rc_case_value,
                    (&(rc_case_value){.fact = RC_NO_FACT, .step = step, .output = index}), 1);
    return step->outputs[index];
}

rc_case_value *rc_step_operand(const rc_case_node *step, int operand)
{
    for (size_t i = 0; i < step->links.count; i++)
        if (step->links.items[i].operand == operand)
            return step->links.items[i].datum;
    return NULL;
}

void rc_step_link(rc_arena *arena, rc_case_node *step, int operand, rc_case_value *datum)
{
    if (datum)
        RC_PUSH(arena, &step->links, (rc_link){operand, datum});
}

void rc_step_unlink(rc_case_node *step, size_t link)
{
    rc_link *links = step->links.items;
    memmove(links + link, links + link + 1, (--step->links.count - link) * sizeof *links);
}

/* ---- Sketches ---- */

rc_sketch *rc_sketch_new(rc_arena *arena, rc_platform platform)
{
    return RC_COPY(arena, rc_sketch, (&(rc_sketch){.arena = arena, .platform = platform}), 1);
}

/* A number left from an earlier list does not lead back to its owner, so none need be cleared. */
static void list_datum(rc_sketch *sketch, rc_case_value *datum)
{
    rc_case_node *step = datum->step;
    if (!step) {
        if (datum->number >= sketch->leaves.count || sketch->leaves.items[datum->number] != datum) {
            datum->number = sketch->leaves.count;
            datum->use_count = 0;
            RC_PUSH(sketch->arena, &sketch->leaves, datum);
        }
        datum->use_count++;
    } else if (step->number >= sketch->steps.count || sketch->steps.items[step->number] != step) {
        for (size_t i = 0; i < step->links.count; i++)
            list_datum(sketch, step->links.items[i].datum);
        step->number = sketch->steps.count;
        RC_PUSH(sketch->arena, &sketch->steps, step);
    }
}

void rc_sketch_list(rc_sketch *sketch)
{
    sketch->leaves.count = sketch->steps.count = 0;
    for (size_t i = 0; i < sketch->outputs.count; i++)
        list_datum(sketch, sketch->outputs.items[i]);
}

int64_t rc_sketch_weight(const rc_sketch *sketch)
{
    int64_t weight = 0;
    for (size_t i = 0; i < sketch->leaves.count; i++)
        weight += sketch->leaves.items[i]->fact.tensor->count;
    for (size_t i = 0; i < sketch->steps.count; i++) {
        const rc_tensor *output = sketch->steps.items[i]->outputs[0]->fact.tensor;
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

static rc_case_value *copy_datum(rc_arena *arena, const rc_case_value *datum, rc_case_node *step,
                                 bool is_deep)
{
    rc_case_value *copy = RC_COPY(arena, rc_case_value, datum, 1);
    copy->step = step;
    if (is_deep)
        copy->fact = store_fact(arena, &datum->fact);
    return copy;
}

static rc_case_value *counterpart(const rc_sketch *copy, const rc_case_value *datum)
{
    return datum->step ? copy->steps.items[datum->step->number]->outputs[datum->output]
                       : copy->leaves.items[datum->number];
}

rc_sketch *rc_sketch_copy(rc_arena *arena, const rc_sketch *sketch, bool is_deep)
{
    rc_sketch *copy = rc_sketch_new(arena, sketch->platform);
    for (size_t i = 0; i < sketch->leaves.count; i++)
        RC_PUSH(arena, &copy->leaves, copy_datum(arena, sketch->leaves.items[i], NULL, is_deep));
    for (size_t i = 0; i < sketch->steps.count; i++) {
        const rc_case_node *old = sketch->steps.items[i];
        rc_case_node *step = RC_COPY(arena, rc_case_node, old, 1);
        memset(&step->links, 0, sizeof step->links);
        for (size_t j = 0; j < old->links.count; j++)
            rc_step_link(arena, step, old->links.items[j].operand,
                         counterpart(copy, old->links.items[j].datum));
        for (size_t j = 0; j < RC_SKETCH_OUTPUTS; j++)
            if (old->outputs[j])
                step->outputs[j] = copy_datum(arena, old->outputs[j], step, is_deep);
        RC_PUSH(arena, &copy->steps, step);
    }
    for (size_t i = 0; i < sketch->outputs.count; i++)
        RC_PUSH(arena, &copy->outputs, counterpart(copy, sketch->outputs.items[i]));
    return copy;
}
