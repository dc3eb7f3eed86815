#include "checker/compare_values.h"

#include <math.h>

#include "model/ops/compare.h"
#include "model/tensor/convert.h"

enum {
    SHAKES = 24,
    SAFETY_FACTOR = 8, /* a shake is random, so it falls short of the worst case */
    GRID = 64          /* a multiple of 1/64 is unlikely to have been rounded */
};

static const double f64_noise = 1e-11;

typedef struct trial {
    rc_arena *arena;
    const rc_tensor *const *inputs;
    bool is_exact;
} trial;

static rc_outcome evaluate(const trial *t, const rc_model *model, rc_evaluation *evaluation)
{
    *evaluation = (rc_evaluation){.inputs = t->inputs, .in_f64 = !t->is_exact};
    return rc_evaluate(t->arena, model->graph, evaluation);
}

/* ---- What the rounding of constants explains ----
 *
 * No one tolerance suits both a sum that cancels and an epsilon that matters. So the constants are
 * shaken by about their rounding error, to see how far that moves the results. */

typedef struct shaker {
    rc_arena *arena;
    rc_random random;
    bool spares_round_numbers;
    double coarsest; /* the largest relative error so far */
} shaker;

static double shake_number(shaker *s, rc_dtype dtype, double number)
{
    if (!isfinite(number) || (s->spares_round_numbers && number * GRID == round(number * GRID)))
        return number;
    const rc_float_format *format = rc_float_format_of(dtype);
    double epsilon = ldexp(1, -format->fraction_bits);
    s->coarsest = fmax(s->coarsest, epsilon);
    return number +
           rc_random_real(&s->random) * epsilon * fmax(fabs(number), ldexp(1, 1 - format->bias));
}

static const rc_tensor *shake_tensor(shaker *s, const rc_tensor *tensor)
{
    if (!tensor || !rc_dtype_is_float(tensor->dtype) || !rc_dtype_is_arithmetic(tensor->dtype) ||
        rc_one_in(&s->random, 2))
        return tensor;
    double *numbers = rc_tensor_reals(s->arena, tensor);
    for (int64_t i = 0; i < tensor->count; i++)
        numbers[i] = shake_number(s, tensor->dtype, numbers[i]);
    return rc_tensor_from_reals(s->arena, RC_F64, tensor->rank, tensor->dims, numbers);
}

static rc_attribute *shake_attributes(shaker *s, const rc_node *node)
{
    rc_attribute *copies = RC_COPY(s->arena, rc_attribute, node->attributes, node->attribute_count);
    for (size_t i = 0; i < node->attribute_count; i++) {
        if (copies[i].type != RC_ATTRIBUTE_FLOAT)
            continue;
        float shaken = (float)shake_number(s, RC_F32, copies[i].floats[0]);
        copies[i].floats = RC_COPY(s->arena, float, &shaken, 1);
    }
    return copies;
}

static rc_outcome evaluate_shaken(const trial *t, shaker *s, rc_model *model,
                                  rc_evaluation *evaluation)
{
    const rc_values *constants = &model->graph->initializers;
    rc_nodes nodes = rc_graph_all_nodes(t->arena, model->graph);
    const rc_tensor **tensors = RC_NEW_ARRAY(t->arena, const rc_tensor *, constants->count);
    rc_attribute **attributes = RC_NEW_ARRAY(t->arena, rc_attribute *, nodes.count);
    for (size_t i = 0; i < constants->count; i++) {
        tensors[i] = constants->items[i]->initializer;
        constants->items[i]->initializer = shake_tensor(s, tensors[i]);
    }
    for (size_t i = 0; i < nodes.count; i++) {
        attributes[i] = nodes.items[i]->attributes;
        nodes.items[i]->attributes = shake_attributes(s, nodes.items[i]);
    }
    rc_outcome outcome = evaluate(t, model, evaluation);
    for (size_t i = 0; i < constants->count; i++)
        constants->items[i]->initializer = tensors[i];
    for (size_t i = 0; i < nodes.count; i++)
        nodes.items[i]->attributes = attributes[i];
    return outcome;
}

/* A round number such as the 0.5 in Floor(x + 0.5) may be the result of rounding too, but it gets
 * no credit for a jump: a rule that breaks a tie differently is wrong. */
static double wobble(const trial *t, rc_model *model, size_t output, const rc_fact *steady)
{
    shaker s = {.arena = t->arena};
    double widest = 0;
    for (int i = 0; i < SHAKES; i++) {
        s.spares_round_numbers = i % 2;
        rc_evaluation shaken;
        if (evaluate_shaken(t, &s, model, &shaken) != RC_EVALUATED)
            continue;
        double distance = rc_result_distance(t->arena, steady, &shaken.outputs[output]);
        bool is_jump = distance > sqrt(s.coarsest) &&
                       rc_result_difference(t->arena, model->symbols, steady,
                                            &shaken.outputs[output], RC_WITHIN_F16_ROUNDING, 0.25);
        if (s.spares_round_numbers || !is_jump)
            widest = fmax(widest, distance);
    }
    return widest;
}

/* ---- The comparison ---- */

static const char *operator_at(rc_arena *arena, const rc_evaluation *evaluation)
{
    return rc_printable(arena, evaluation->stopped_at->type);
}

rc_judgment rc_judge(rc_arena *arena, rc_model *original, rc_model *rewritten, bool is_exact,
                     const rc_tensor *const *inputs)
{
    trial t = {arena, inputs, is_exact};
    rc_evaluation before, after;
    rc_outcome outcome = evaluate(&t, original, &before);
    if (outcome != RC_EVALUATED)
        return (rc_judgment){outcome == RC_INVALID ? RC_INPUTS_INVALID : RC_CANNOT_EVALUATE,
                             operator_at(arena, &before)};
    outcome = evaluate(&t, rewritten, &after);
    if (outcome == RC_UNSUPPORTED)
        return (rc_judgment){RC_CANNOT_EVALUATE, operator_at(arena, &after)};
    if (outcome == RC_INVALID)
        return (rc_judgment){RC_DIFFERS, rc_format(arena, "the %s in the result fails to run",
                                                   operator_at(arena, &after))};

    size_t count = original->graph->results->input_count;
    for (size_t i = 0; i < count; i++) {
        const rc_fact *wanted = &before.outputs[i], *found = &after.outputs[i];
        const char *difference =
            rc_result_difference(arena, original->symbols, wanted, found,
                                 is_exact ? RC_SAME_BITS : RC_SAME_REALS, is_exact ? 0 : f64_noise);
        if (difference && !is_exact) {
            double slack = wobble(&t, original, i, wanted) + wobble(&t, rewritten, i, found);
            difference = rc_result_difference(arena, original->symbols, wanted, found,
                                              RC_SAME_REALS, f64_noise + SAFETY_FACTOR * slack);
        }
        if (difference)
            return (rc_judgment){RC_DIFFERS, count > 1
                                                 ? rc_format(arena, "result %zu %s", i, difference)
                                                 : rc_format(arena, "the result %s", difference)};
    }
    return (rc_judgment){RC_AGREES, NULL};
}
