#include "checker/search/run_case.h"

#include "checker/compare_values.h"
#include "checker/search/ill_defined.h"

/* A sketch has a few nodes, so no sensible rule fires this often on one. */
enum { MAX_REWRITES = 100, MAX_REWRITES_OF_A_PASS = 1000 };

typedef struct comparison {
    rc_term a, b;
} comparison;

typedef struct watcher {
    rc_observer observer;
    rc_arena *arena;
    rc_verdict *verdict;
    size_t waived_guard;
    size_t firings;

    /* Of the current attempt. */
    rc_match *m;
    RC_VECTOR(comparison) comparisons;
    size_t guards;
    size_t settled; /* the comparisons up to the last guard */
} watcher;

static void note_comparison(rc_observer *observer, rc_match *m, rc_term a, rc_term b)
{
    watcher *w = (watcher *)observer;
    w->m = m;
    RC_PUSH(w->arena, &w->comparisons, (comparison){a, b});
}

/* A guard that had really been dropped would give no hints. */
static bool waives(rc_observer *observer)
{
    watcher *w = (watcher *)observer;
    bool is_waived = ++w->guards == w->waived_guard;
    if (is_waived)
        w->comparisons.count = w->settled;
    w->settled = w->comparisons.count;
    return is_waived;
}

static void note_attempt(rc_observer *observer, const rc_rule *rule, size_t steps, bool has_fired)
{
    watcher *w = (watcher *)observer;
    rc_verdict *verdict = w->verdict;
    if (rule->line && !w->firings && (has_fired || steps >= verdict->progress)) {
        verdict->progress = steps + 1;
        verdict->hint_count = 0;
        for (size_t i = w->comparisons.count; i-- > 0 && verdict->hint_count < RC_MAX_HINTS;) {
            comparison made = w->comparisons.items[i];
            verdict->hint_count +=
                rc_hint_of(w->arena, w->m, made.a, made.b, &verdict->hints[verdict->hint_count]);
        }
    }
    w->firings += rule->line && has_fired;
    w->comparisons.count = w->guards = w->settled = 0;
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
static const rc_tensor **draw_feed(rc_arena *arena, rc_random *random, const rc_sketch *sketch,
                                   const rc_data *inputs, bool is_redrawn)
{
    rc_random local = *random;
    local.state = rc_random_bits(random);
    local.notable_count = rc_one_in(random, 4) ? local.notable_count : 0;
    for (size_t i = 0; i < sketch->leaves.count && is_redrawn; i++) {
        const rc_case_value *leaf = sketch->leaves.items[i];
        if (leaf->is_constant && (leaf->is_free || rc_dtype_is_float(leaf->fact.dtype)))
            note_numbers(arena, &local, leaf->fact.tensor);
    }
    rc_flavor flavor =
        rc_one_in(random, 2) ? RC_ANY_FLAVOR : (rc_flavor)rc_below(random, RC_ANY_FLAVOR);
    const rc_tensor **feed = RC_NEW_ARRAY(arena, const rc_tensor *, inputs->count + 1);
    for (size_t i = 0; i < inputs->count; i++) {
        const rc_tensor *own = inputs->items[i]->fact.tensor;
        feed[i] = is_redrawn && inputs->items[i]->is_free
                      ? rc_draw_tensor(arena, &local, flavor, own->dtype, own->rank, own->dims)
                      : own;
    }
    return feed;
}

static void compare(rc_arena *arena, rc_random *random, const rc_trial *trial,
                    const rc_sketch *sketch, const rc_data *inputs, rc_verdict *verdict)
{
    bool is_exact = !(trial->harness->rules->rules[trial->rule].flags & RC_RULE_INEXACT);
    verdict->finding = RC_UNJUDGED;
    for (size_t i = 0; i <= trial->feeds; i++) {
        verdict->feed = draw_feed(arena, random, sketch, inputs, i > 0);
        rc_judgment judgment = rc_judge(arena, verdict->original->model, verdict->rewritten->model,
                                        is_exact, verdict->feed);
        if (judgment.ruling == RC_AGREES)
            verdict->finding = RC_SOUND;
        if (judgment.ruling == RC_CANNOT_EVALUATE || judgment.ruling == RC_DIFFERS)
            verdict->reason = judgment.reason;
        if (judgment.ruling == RC_DIFFERS) {
            verdict->finding = RC_CHANGES_VALUE;
            for (size_t j = 0; j < inputs->count; j++)
                rc_leaf_fill(sketch->arena, inputs->items[j], verdict->feed[j]);
            return;
        }
    }
}

static bool pass_loops(rc_arena *arena, const rc_trial *trial, const rc_sketch *sketch)
{
    const rc_pass_def *pass = trial->harness->program->rules.items[trial->rule]->pass;
    rc_specimen *specimen = rc_realize(arena, trial->harness, sketch, &(rc_data){0});
    rc_rewrite_settings settings = rc_specimen_settings(specimen);
    settings.only_pass = pass->name;
    settings.stop_after = MAX_REWRITES_OF_A_PASS;
    rc_specimen_rewrite(specimen, pass, &settings);
    return rc_rewrite_count(specimen->rewriter) >= settings.stop_after;
}

static void refute(rc_verdict *verdict, rc_finding finding, const char *reason)
{
    verdict->finding = finding;
    verdict->reason = reason;
}

rc_verdict rc_try_sketch(rc_arena *arena, rc_random *random, const rc_trial *trial,
                         rc_sketch *sketch)
{
    rc_harness *harness = trial->harness;
    rc_data inputs;
    rc_verdict verdict = {.rewritten = rc_realize(arena, harness, sketch, &inputs)};
    if (!verdict.rewritten)
        return verdict;

    watcher w = {{note_attempt, note_comparison, waives},
                 arena,
                 &verdict,
                 trial->waived_guard,
                 .firings = 0};
    rc_rewrite_settings settings = rc_specimen_settings(verdict.rewritten);
    settings.only = &harness->rules->rules[trial->rule];
    settings.observer = &w.observer;
    settings.stop_after = MAX_REWRITES;
    rc_failure mishap = rc_specimen_rewrite(
        verdict.rewritten, harness->program->rules.items[trial->rule]->pass, &settings);
    if (mishap.status != RC_ERROR_MISMATCH && (mishap.status != RC_OK || !w.firings))
        return verdict;

    verdict.original = rc_realize(arena, harness, sketch, &inputs);
    if (mishap.status == RC_ERROR_MISMATCH)
        refute(&verdict, RC_CHANGES_TYPE, strstr(mishap.message, "this rule"));
    else if (w.firings >= MAX_REWRITES)
        refute(&verdict, RC_LOOPS, "this rule fires on its own result without end");
    else
        compare(arena, random, trial, sketch, &inputs, &verdict);
    RC_EACH_NODE (node, verdict.rewritten->model->graph)
        if (verdict.finding == RC_SOUND && rc_runtime_objection(verdict.rewritten->m, node))
            refute(&verdict, RC_CANNOT_RUN, rc_runtime_objection(verdict.rewritten->m, node));
    if (verdict.finding == RC_SOUND && trial->runs_pass && pass_loops(arena, trial, sketch))
        refute(&verdict, RC_LOOPS, "this rule and others of its pass undo each other without end");
    return verdict;
}
