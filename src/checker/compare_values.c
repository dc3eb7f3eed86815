#include "checker/compare_values.h"

#include <math.h>

#include "model/ops/compare.h"
#include "model/tensor/convert.h"

enum {
    PERTURBATIONS = 24,
    SAFETY_FACTOR = 8, /* a perturbation is random, so it falls short of the worst case */
    GRID = 64          /* a multiple of 1/64 is unlikely to have been rounded */
};

static const double f64_noise = 1e-11;

typedef struct comparer {
    rc_arena *arena;
    const rc_tensor *const *inputs;
    bool is_exact;
} comparer;

static rc_outcome evaluate(const comparer *c, const rc_model *model, rc_evaluation *evaluation)
{
    *evaluation = (rc_evaluation){.inputs = c->inputs, .in_f64 = !c->is_exact};
    return rc_evaluate(c->arena, model->graph, evaluation);
}

/* ---- What the rounding of constants explains ----
 *
 * No one tolerance suits both a sum that cancels and an epsilon that matters. So the constants are
 * perturbed by about their rounding error, to see how far that moves the results. */

typedef struct perturber {
    rc_arena *arena;
    rc_random random;
    bool spares_round_numbers;
    double share;    /* unless 0: of a tensor's largest element, in place of the rounding error */
    double coarsest; /* the largest relative error so far */
} perturber;

static double perturb_number(perturber *p, rc_dtype dtype, double number)
{
    if (!isfinite(number) || (p->spares_round_numbers && number * GRID == round(number * GRID)))
        return number;
    const rc_float_format *format = rc_float_format_of(dtype);
    double epsilon = ldexp(1, -format->fraction_bits);
    p->coarsest = fmax(p->coarsest, epsilon);
    return number +
           rc_random_real(&p->random) * epsilon * fmax(fabs(number), ldexp(1, 1 - format->bias));
}

static const rc_tensor *perturb_tensor(perturber *p, const rc_tensor *tensor)
{
    if (!tensor || !rc_dtype_is_float(tensor->dtype) || !rc_dtype_is_arithmetic(tensor->dtype) ||
        rc_one_in(&p->random, 2))
        return tensor;
    double *numbers = rc_tensor_reals(p->arena, tensor);
    double step = p->share * rc_largest_magnitude(p->arena, tensor);
    for (int64_t i = 0; i < tensor->count; i++)
        numbers[i] = p->share > 0 ? numbers[i] + step * rc_random_real(&p->random)
                                  : perturb_number(p, tensor->dtype, numbers[i]);
    return rc_tensor_from_reals(p->arena, RC_F64, tensor->rank, tensor->dims, numbers);
}

static rc_attribute *perturb_attributes(perturber *p, const rc_node *node)
{
    rc_attribute *copies = RC_COPY(p->arena, rc_attribute, node->attributes, node->attribute_count);
    for (size_t i = 0; i < node->attribute_count; i++) {
        if (copies[i].type != RC_ATTRIBUTE_FLOAT)
            continue;
        float perturbed = (float)perturb_number(p, RC_F32, copies[i].floats[0]);
        copies[i].floats = RC_COPY(p->arena, float, &perturbed, 1);
    }
    return copies;
}

static rc_outcome evaluate_perturbed(const comparer *c, perturber *p, rc_model *model,
                                     rc_evaluation *evaluation)
{
    const rc_values *constants = &model->graph->initializers;
    rc_nodes nodes = rc_graph_all_nodes(c->arena, model->graph);
    const rc_tensor **tensors = RC_NEW_ARRAY(c->arena, const rc_tensor *, constants->count);
    rc_attribute **attributes = RC_NEW_ARRAY(c->arena, rc_attribute *, nodes.count);
    for (size_t i = 0; i < constants->count; i++) {
        tensors[i] = constants->items[i]->initializer;
        constants->items[i]->initializer = perturb_tensor(p, tensors[i]);
    }
    for (size_t i = 0; i < nodes.count; i++) {
        attributes[i] = nodes.items[i]->attributes;
        nodes.items[i]->attributes = perturb_attributes(p, nodes.items[i]);
    }
    rc_outcome outcome = evaluate(c, model, evaluation);
    for (size_t i = 0; i < constants->count; i++)
        constants->items[i]->initializer = tensors[i];
    for (size_t i = 0; i < nodes.count; i++)
        nodes.items[i]->attributes = attributes[i];
    return outcome;
}

/* How far perturbing the constants moves an output. A jump from perturbing a round number, like the
 * 0.5 in Floor(x + 0.5), does not count: a rule that breaks a tie differently is wrong. */
static double sensitivity(const comparer *c, rc_model *model, size_t output,
                          const rc_fact *unperturbed)
{
    perturber p = {.arena = c->arena};
    double widest = 0;
    for (int i = 0; i < PERTURBATIONS; i++) {
        p.spares_round_numbers = i % 2;
        rc_evaluation perturbed;
        if (evaluate_perturbed(c, &p, model, &perturbed) != RC_EVALUATED)
            continue;
        double distance = rc_result_distance(c->arena, unperturbed, &perturbed.outputs[output]);
        bool is_jump =
            distance > sqrt(p.coarsest) &&
            rc_result_difference(c->arena, model->symbols, unperturbed, &perturbed.outputs[output],
                                 (rc_tolerance){RC_WITHIN_F16_ROUNDING, .slack = 0.25});
        if (p.spares_round_numbers || !is_jump)
            widest = fmax(widest, distance);
    }
    return widest;
}

/* Where terms cancel, a result is small although its error is not. Then the measure is how far the
 * result moves when the inputs and constants are off by the same share. */
static double allowance(const comparer *c, rc_model *model, size_t output, const rc_fact *wanted,
                        rc_approximation tolerance)
{
    perturber p = {.arena = c->arena, .share = tolerance.relative};
    size_t count = model->graph->inputs.count;
    const rc_tensor **inputs = RC_NEW_ARRAY(c->arena, const rc_tensor *, count);
    double widest = tolerance.relative * rc_largest_magnitude(c->arena, wanted->tensor);
    for (int i = 0; i < PERTURBATIONS && tolerance.relative > 0; i++) {
        for (size_t j = 0; j < count; j++)
            inputs[j] = perturb_tensor(&p, c->inputs[j]);
        rc_evaluation perturbed;
        if (evaluate_perturbed(&(comparer){c->arena, inputs, false}, &p, model, &perturbed) ==
            RC_EVALUATED)
            widest = fmax(widest, rc_result_distance(c->arena, wanted, &perturbed.outputs[output]));
    }
    return tolerance.absolute + widest;
}

/* ---- The comparison ---- */

static const char *operator_at(rc_arena *arena, const rc_evaluation *evaluation)
{
    return rc_printable(arena, evaluation->stopped_at->label->type);
}

rc_value_comparison rc_compare_values(rc_arena *arena, rc_model *original, rc_model *rewritten,
                                      bool is_exact, rc_approximation tolerance,
                                      const rc_tensor *const *inputs)
{
    comparer c = {arena, inputs, is_exact};
    rc_evaluation before, after;
    rc_outcome outcome = evaluate(&c, original, &before);
    if (outcome != RC_EVALUATED)
        return (rc_value_comparison){outcome == RC_INVALID ? RC_INPUTS_INVALID : RC_CANNOT_EVALUATE,
                                     operator_at(arena, &before)};
    outcome = evaluate(&c, rewritten, &after);
    if (outcome == RC_UNSUPPORTED)
        return (rc_value_comparison){RC_CANNOT_EVALUATE, operator_at(arena, &after)};
    if (outcome == RC_INVALID)
        return (rc_value_comparison){
            RC_DIFFERS,
            rc_format(arena, "the %s in the result fails to run", operator_at(arena, &after))};

    size_t count = original->graph->results->input_count;
    for (size_t i = 0; i < count; i++) {
        const rc_fact *wanted = &before.outputs[i], *found = &after.outputs[i];
        const char *difference =
            rc_result_difference(arena, original->symbols, wanted, found,
                                 (rc_tolerance){is_exact ? RC_SAME_BITS : RC_SAME_REALS,
                                                .slack = is_exact ? 0 : f64_noise});
        if (difference && !is_exact) {
            double slack =
                sensitivity(&c, original, i, wanted) + sensitivity(&c, rewritten, i, found);
            difference = rc_result_difference(
                arena, original->symbols, wanted, found,
                (rc_tolerance){RC_SAME_REALS,
                               .slack = f64_noise + SAFETY_FACTOR * slack +
                                        allowance(&c, original, i, wanted, tolerance)});
        }
        if (difference)
            return (rc_value_comparison){
                RC_DIFFERS, count > 1 ? rc_format(arena, "result %zu %s", i, difference)
                                      : rc_format(arena, "the result %s", difference)};
    }
    return (rc_value_comparison){RC_AGREES, NULL};
}
