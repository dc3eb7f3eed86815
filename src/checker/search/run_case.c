#include "checker/search/run_case.h"

#include "checker/compare_values.h"
#include "checker/search/ill_defined.h"

/* A case has a few nodes, so no sensible rule fires this often on one. */
enum { MAX_REWRITES = 100, MAX_REWRITES_OF_A_PASS = 1000 };

typedef struct term_pair {
    rc_term a, b;
} term_pair;

typedef struct case_observer {
    rc_observer observer;
    rc_arena *arena;
    rc_verdict *verdict;
    size_t waived_guard;
    size_t firings;

    /* Of the current attempt. */
    rc_match *m;
    RC_VECTOR(term_pair) comparisons;
    size_t guards;
    size_t before_guard; /* the comparisons up to the last guard */
} case_observer;

static void note_comparison(rc_observer *observer, rc_match *m, rc_term a, rc_term b)
{
    case_observer *o = (case_observer *)observer;
    o->m = m;
    RC_PUSH(o->arena, &o->comparisons, (term_pair){a, b});
}

/* An ignored guard gives no hints, just as if it were not in the rule. */
static bool waives(rc_observer *observer)
{
    case_observer *o = (case_observer *)observer;
    bool is_waived = ++o->guards == o->waived_guard;
    if (is_waived)
        o->comparisons.count = o->before_guard;
    o->before_guard = o->comparisons.count;
    return is_waived;
}

static void note_attempt(rc_observer *observer, const rc_rule *rule, size_t steps, bool has_fired)
{
    case_observer *o = (case_observer *)observer;
    rc_verdict *verdict = o->verdict;
    if (rule->line && !o->firings && (has_fired || steps >= verdict->progress)) {
        verdict->progress = steps + 1;
        verdict->hint_count = 0;
        for (size_t i = o->comparisons.count; i-- > 0 && verdict->hint_count < RC_MAX_HINTS;) {
            term_pair made = o->comparisons.items[i];
            verdict->hint_count +=
                rc_hint_of(o->arena, o->m, made.a, made.b, &verdict->hints[verdict->hint_count]);
        }
    }
    o->firings += rule->line && has_fired;
    o->comparisons.count = o->guards = o->before_guard = 0;
}

static void note_numbers(rc_arena *arena, rc_random *random, const rc_tensor *tensor)
{
    enum { FEW = 2 };
    if (tensor->count > FEW || !rc_dtype_is_arithmetic(tensor->dtype))
        return;
    for (int64_t i = 0; i < tensor->count; i++)
        rc_note_number(random, rc_tensor_reals(arena, tensor)[i]);
}

/* Inputs near the graph's own constants find the edges of a Clip or a comparison. */
static const rc_tensor **draw_feed(rc_arena *arena, rc_random *random, const rc_case *test_case,
                                   const rc_case_values *inputs, bool is_redrawn)
{
    rc_random local = *random;
    local.state = rc_random_next(&random->state);
    local.notable_count = rc_one_in(random, 4) ? local.notable_count : 0;
    for (size_t i = 0; i < test_case->leaves.count && is_redrawn; i++) {
        const rc_case_value *leaf = test_case->leaves.items[i];
        if (leaf->is_constant && (leaf->is_free || rc_dtype_is_float(leaf->fact.dtype)))
            note_numbers(arena, &local, leaf->fact.tensor);
    }
    rc_distribution distribution = rc_one_in(random, 2)
                                       ? RC_ANY_DISTRIBUTION
                                       : (rc_distribution)rc_below(random, RC_ANY_DISTRIBUTION);
    const rc_tensor **feed = RC_NEW_ARRAY(arena, const rc_tensor *, inputs->count + 1);
    for (size_t i = 0; i < inputs->count; i++) {
        const rc_tensor *own = inputs->items[i]->fact.tensor;
        feed[i] =
            is_redrawn && inputs->items[i]->is_free
                ? rc_draw_tensor(arena, &local, distribution, own->dtype, own->rank, own->dims)
                : own;
    }
    return feed;
}

static void compare(rc_arena *arena, rc_random *random, const rc_run_settings *run,
                    const rc_case *test_case, const rc_case_values *inputs, rc_verdict *verdict)
{
    const rc_rule *rule = &run->harness->rules->rules[run->rule];
    bool is_exact = !(rule->flags & RC_RULE_INEXACT);
    verdict->finding = RC_NOT_COMPARED;
    for (size_t i = 0; i <= run->feeds; i++) {
        verdict->feed = draw_feed(arena, random, test_case, inputs, i > 0);
        rc_value_comparison comparison =
            rc_compare_values(arena, verdict->original->model, verdict->rewritten->model, is_exact,
                              rule->tolerance, verdict->feed);
        if (comparison.agreement == RC_AGREES)
            verdict->finding = RC_SOUND;
        if (comparison.agreement == RC_CANNOT_EVALUATE || comparison.agreement == RC_DIFFERS)
            verdict->reason = comparison.reason;
        if (comparison.agreement == RC_DIFFERS) {
            verdict->finding = RC_CHANGES_VALUE;
            for (size_t j = 0; j < inputs->count; j++)
                rc_leaf_fill(test_case->arena, inputs->items[j], verdict->feed[j]);
            return;
        }
    }
}

static bool pass_loops(rc_arena *arena, const rc_run_settings *run, const rc_case *test_case)
{
    const rc_pass_def *pass = run->harness->program->rules.items[run->rule]->pass;
    rc_test_model *tm = rc_case_to_model(arena, run->harness, test_case, &(rc_case_values){0});
    rc_rewrite_settings settings = rc_test_model_settings(tm);
    settings.only_pass = pass->name;
    settings.stop_after = MAX_REWRITES_OF_A_PASS;
    rc_test_model_rewrite(tm, pass, &settings);
    return tm->rewriter->rewrites >= settings.stop_after;
}

static void refute(rc_verdict *verdict, rc_finding finding, const char *reason)
{
    verdict->finding = finding;
    verdict->reason = reason;
}

rc_verdict rc_run_case(rc_arena *arena, rc_random *random, const rc_run_settings *run,
                       rc_case *test_case)
{
    rc_harness *harness = run->harness;
    rc_case_values inputs;
    rc_verdict verdict = {.rewritten = rc_case_to_model(arena, harness, test_case, &inputs)};
    if (!verdict.rewritten)
        return verdict;

    case_observer o = {{note_attempt, note_comparison, run->waived_guard ? waives : NULL},
                       arena,
                       &verdict,
                       .waived_guard = run->waived_guard};
    rc_rewrite_settings settings = rc_test_model_settings(verdict.rewritten);
    settings.only = &harness->rules->rules[run->rule];
    settings.observer = &o.observer;
    settings.stop_after = MAX_REWRITES;
    settings.trial_names = run->names.items;
    settings.trial_name_count = run->names.count;
    rc_failure failure = rc_test_model_rewrite(
        verdict.rewritten, harness->program->rules.items[run->rule]->pass, &settings);
    if (run->explains && failure.status == RC_OK)
        verdict.reason = rc_test_model_explain(arena, verdict.rewritten, run->rule);
    if (failure.status != RC_ERROR_MISMATCH && (failure.status != RC_OK || !o.firings))
        return verdict;

    verdict.original = rc_case_to_model(arena, harness, test_case, &inputs);
    if (failure.status == RC_ERROR_MISMATCH)
        refute(&verdict, RC_CHANGES_TYPE, strstr(failure.message, "this rule"));
    else if (o.firings >= MAX_REWRITES)
        refute(&verdict, RC_LOOPS, "this rule fires on its own result without end");
    else
        compare(arena, random, run, test_case, &inputs, &verdict);
    RC_EACH_NODE (node, verdict.rewritten->model->graph)
        if (verdict.finding == RC_SOUND && rc_runtime_refusal(verdict.rewritten->m, node))
            refute(&verdict, RC_CANNOT_RUN, rc_runtime_refusal(verdict.rewritten->m, node));
    if (verdict.finding == RC_SOUND && run->runs_pass && pass_loops(arena, run, test_case))
        refute(&verdict, RC_LOOPS, "this rule and others of its pass undo each other without end");
    return verdict;
}
