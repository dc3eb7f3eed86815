#include "checker/test/test.h"

#include "checker/compare_values.h"
#include "checker/feed.h"
#include "checker/print.h"
#include "checker/search/example.h"
#include "checker/test/compare_graphs.h"

enum { FEEDS = 3, FEED_TRIES = 12, MAX_FED_ELEMENTS = 1 << 16 };

/* The state of one test, which runs on each platform in turn. */
typedef struct tester {
    rc_observer observer;
    rc_arena *arena; /* cleared for each platform */
    rc_harness *harness;
    const rc_test_def *test;
    rc_random random;
    bool *tried, *fired; /* by rule */
    bool has_compared;

    rc_test_model *original, *rewritten;
    bool has_fired, is_exact;
    rc_approximation tolerance; /* of all the rewrites together */
    const char *obstacle;       /* why the platform cannot express the test, or NULL */
} tester;

static void note_attempt(rc_observer *observer, const rc_rule *rule, size_t steps, bool has_fired)
{
    (void)steps;
    tester *t = (tester *)observer;
    if (!rule->line)
        return; /* the engine's built-in rule, which converts a node to a newer opset */
    size_t index = (size_t)(rule - t->harness->rules->rules);
    t->tried[index] = true;
    t->fired[index] |= has_fired;
    t->has_fired |= has_fired;
    t->is_exact &= !has_fired || !(rule->flags & RC_RULE_INEXACT);
    t->tolerance.absolute += has_fired * rule->tolerance.absolute;
    t->tolerance.relative += has_fired * rule->tolerance.relative;
}

static const char *source_of(const tester *t, const rc_test_model *tm)
{
    rc_values outputs = rc_test_model_outputs(t->arena, tm);
    return rc_graph_source(t->arena, &outputs, false);
}

static const char *contrast(const tester *t, const char *problem, const char *expected)
{
    return rc_format(t->arena, "%s\n    expected: %s\n    actual:   %s", problem, expected,
                     source_of(t, t->rewritten));
}

/* ---- The parts of a run. Each returns what is wrong, or NULL. ---- */

static const char *compare_values(tester *t)
{
    static const rc_distribution distributions[] = {RC_DISTINCT, RC_EXTREME, RC_ANY_DISTRIBUTION};
    t->random.is_moderate = !t->is_exact;
    for (size_t tries = 0, compared = 0; tries < FEED_TRIES && compared < FEEDS; tries++) {
        const rc_tensor **feed =
            rc_draw_feed(t->arena, &t->random, distributions[tries % RC_COUNT(distributions)],
                         t->original, t->test, MAX_FED_ELEMENTS);
        if (!feed)
            continue;
        rc_value_comparison comparison = rc_compare_values(
            t->arena, t->original->model, t->rewritten->model, t->is_exact, t->tolerance, feed);
        if (comparison.agreement == RC_DIFFERS) {
            const char *given = rc_feed_source(t->arena, t->original->model->graph, feed);
            return rc_format(t->arena,
                             "the rewrite changes what the graph computes\n    before: %s\n"
                             "    after:  %s\n    %s%s",
                             source_of(t, t->original), source_of(t, t->rewritten), given,
                             comparison.reason);
        }
        compared += comparison.agreement == RC_AGREES;
        t->has_compared |= comparison.agreement == RC_AGREES;
    }
    return NULL;
}

static void add_refusal(rc_text *refusals, const rc_refusal *refusal)
{
    if (refusal)
        rc_text_printf(refusals, "%s%s", refusals->length ? "; " : "", refusal->message);
}

/* Collects the requirements that primitives fail. The test's tile applies to the graph's outputs.
 */
static void check_primitives(const tester *t, rc_text *refusals)
{
    const rc_test_model *tm = t->rewritten;
    rc_match *m = tm->m;
    const int64_t *tile = NULL;
    size_t rank = 0;
    if (t->test->tile && !rc_term_ints(m, rc_compute(t->harness, m, t->test->tile), &tile, &rank))
        add_refusal(refusals, &(rc_refusal){.message = "the tile is not a list of numbers"});
    RC_EACH_NODE (node, tm->model->graph)
        if (rc_as_declared(node->op))
            add_refusal(refusals,
                        rc_test_model_refusal(
                            tm, node, rc_value_is_output(node->outputs[0]) ? tile : NULL, rank));
}

static void explain_unlowered(const tester *t, rc_text *refusals)
{
    const rc_pass_def *pass = t->test->pass;
    if (!pass || pass->stage != RC_STAGE_LOWER)
        return;
    RC_EACH_NODE (node, t->rewritten->model->graph) {
        if (rc_as_declared(node->op))
            continue;
        rc_refusals reasons = rc_why_not_lowered(t->arena, t->rewritten->rewriter, node);
        for (size_t i = 0; i < reasons.count; i++)
            add_refusal(refusals, &reasons.items[i]);
    }
}

static const char *check_failure(const tester *t, const char *failure)
{
    rc_term wanted = rc_compute(t->harness, t->rewritten->m, t->test->expected);
    const char *text = rc_str_copy(t->arena, wanted->string).bytes;
    if (failure[0] && strstr(failure, text))
        return NULL;
    if (!failure[0])
        return rc_format(t->arena, "it does not fail\n    actual: %s", source_of(t, t->rewritten));
    return rc_format(t->arena, "it fails for another reason\n    expected: %s\n    actual:   %s",
                     text, failure);
}

static const char *check_assertions(const tester *t)
{
    rc_match *m = t->rewritten->m;
    rc_values outputs = rc_test_model_outputs(t->arena, t->rewritten);
    rc_term *items = RC_NEW_ARRAY(t->arena, rc_term, outputs.count);
    for (size_t i = 0; i < outputs.count; i++)
        items[i] = rc_term_of_value(m, outputs.items[i]);
    t->harness->variables[t->test->out->index] =
        outputs.count == 1 ? items[0] : rc_term_of_items(m, items, outputs.count);
    if (t->test->tile)
        rc_attempt_set_tile(m, rc_compute(t->harness, m, t->test->tile));

    const rc_clause *unmet = rc_run_clauses(t->harness, m, &t->test->assertions);
    return unmet
               ? rc_format(t->arena, "`%s` does not hold\n    actual: %s",
                           rc_place_quote(t->arena, unmet->place, " "), source_of(t, t->rewritten))
               : NULL;
}

/* A line for each rule of the pass that has a node to start from. */
static const char *explain_rules(const tester *t)
{
    const rc_program *program = t->harness->program;
    rc_text text = {.arena = t->arena};
    for (size_t i = 0; t->test->pass && i < program->rules.count; i++) {
        const rc_rule_def *rule = program->rules.items[i];
        const char *reason = rc_pass_contains(t->test->pass, rule->pass)
                                 ? rc_test_model_explain(t->arena, t->rewritten, i)
                                 : NULL;
        if (reason)
            rc_text_printf(&text, "\n  %s: %s", rc_place_name(t->arena, rule->place), reason);
    }
    return text.length ? rc_text_string(&text)
                       : "\n  no rule of the pass begins with one of its operators";
}

static const char *check_graph(tester *t)
{
    if (t->test->outcome == RC_TEST_STAYS)
        return t->has_fired ? contrast(t, "the graph does not stay", source_of(t, t->original))
                            : NULL;
    rc_values expected = {0}, actual = rc_test_model_outputs(t->arena, t->rewritten);
    t->obstacle = rc_build_expectation(t->rewritten, t->test, &expected);
    if (t->obstacle || rc_same_graphs(t->rewritten->m, &expected, &actual, t->has_fired))
        return NULL;
    const char *source = rc_graph_source(t->arena, &expected, false);
    if (t->has_fired)
        return contrast(t, "the graph becomes another", source);
    return rc_format(t->arena, "%s%s", contrast(t, "no rule fires", source), explain_rules(t));
}

static const char *check_stage_failure(const tester *t, rc_failure failure)
{
    if (t->test->outcome == RC_TEST_FAILS)
        return check_failure(t, failure.message);
    /* Where no rule converts a node, changing the opset fails. */
    bool stays = t->test->outcome == RC_TEST_STAYS && failure.status == RC_ERROR_UNSUPPORTED;
    return stays && !t->has_fired ? NULL : failure.message;
}

static const char *run(tester *t)
{
    const rc_test_def *test = t->test;
    t->has_fired = false;
    t->is_exact = true;
    t->tolerance = (rc_approximation){0};
    if (test->pass) {
        rc_rewrite_settings settings = rc_test_model_settings(t->rewritten);
        settings.only_pass = test->pass->name;
        settings.observer = &t->observer;
        rc_failure failure = rc_test_model_rewrite(t->rewritten, test->pass, &settings);
        if (failure.status != RC_OK)
            return check_stage_failure(t, failure);
    }
    const char *problem = t->has_fired ? compare_values(t) : NULL;
    if (problem || (problem = check_assertions(t)))
        return problem;

    rc_text refusals = {.arena = t->arena};
    check_primitives(t, &refusals);
    if (test->outcome == RC_TEST_FAILS) {
        explain_unlowered(t, &refusals);
        return check_failure(t, refusals.length ? rc_text_string(&refusals) : "");
    }
    return refusals.length
               ? rc_format(t->arena, "the graph is not legal: %s", rc_text_string(&refusals))
               : check_graph(t);
}

/* ---- All the runs of a test ---- */

static bool mentions_chip(const rc_expr *expr, void *unused)
{
    (void)unused;
    return expr->kind == RC_EXPR_CURRENT_CHIP ||
           (expr->kind == RC_EXPR_NODE && expr->op->def && !expr->op->def->domain);
}

static bool needs_a_chip(const rc_test_def *test)
{
    bool needs = !test->pass || test->pass->stage == RC_STAGE_LOWER || test->families ||
                 rc_expr_find(test->graph, mentions_chip, NULL);
    for (size_t i = 0; i < test->filters.count; i++)
        needs |= rc_expr_find(test->filters.items[i].value, mentions_chip, NULL) != NULL;
    return needs;
}

/* False if the test's `if`s leave the platform out. */
static bool prepare(tester *t, rc_platform platform)
{
    rc_arena_clear(t->arena);
    t->original = rc_test_model_new(t->arena, t->harness, platform);
    if (!rc_example_applies(t->original, t->test))
        return false;
    t->obstacle = rc_build_example(t->original, t->test);
    if (!t->obstacle) {
        t->rewritten = rc_test_model_new(t->arena, t->harness, platform);
        rc_build_example(t->rewritten, t->test);
    }
    return true;
}

static const char *report(rc_arena *arena, const rc_test_def *test, const char *where,
                          const char *separator, const char *problem)
{
    return rc_format(arena, "%s%s%s %s\n",
                     rc_report_start(arena, test->place, "error", test->variant), where, separator,
                     problem);
}

static void add_coverage(const tester *t, rc_tally *tally)
{
    for (size_t i = 0; i < t->harness->program->rules.count; i++) {
        tally->coverage[i].has_fired |= t->fired[i];
        tally->coverage[i].has_declined |= t->tried[i] && !t->fired[i];
    }
}

/* The newest opset goes first, since a failure there is the one that matters most. */
const char *rc_run_test(rc_arena *arena, rc_harness *harness, const rc_test_def *test,
                        rc_tally *tally)
{
    tester t = {.observer.attempted = note_attempt,
                .arena = rc_arena_new(arena),
                .harness = harness,
                .test = test,
                .tried = RC_NEW_ARRAY(arena, bool, harness->program->rules.count),
                .fired = RC_NEW_ARRAY(arena, bool, harness->program->rules.count)};
    size_t chips = needs_a_chip(test) ? rc_harness_chip_count(harness, test->families) : 0,
           runs = 0;
    rc_range opsets = rc_opsets_for(test->pass);
    const char *obstacle = NULL;
    bool has_ever_fired = false;
    for (int64_t opset = opsets.high; opset >= opsets.low; opset--) {
        for (size_t i = 0; i < (chips ? chips : 1); i++) {
            rc_platform platform = {opset,
                                    chips ? rc_harness_chip(harness, test->families, i) : NULL};
            if (!prepare(&t, platform))
                continue;
            const char *problem = t.obstacle ? NULL : run(&t);
            if (problem)
                return report(arena, test, rc_platform_name(arena, platform), ",", problem);
            if (t.obstacle && !obstacle)
                obstacle =
                    rc_format(arena, "%s, %s", rc_platform_name(arena, platform), t.obstacle);
            runs += !t.obstacle;
            has_ever_fired |= t.has_fired;
        }
    }
    tally->runs += runs;
    tally->unevaluated += has_ever_fired && !t.has_compared;
    add_coverage(&t, tally);
    return runs ? NULL
                : report(arena, test, "the test never runs", ":",
                         obstacle ? obstacle : "its conditions hold for no opset and chip");
}

/* ---- Coverage ---- */

static bool is_a_condition(const rc_expr *expr, void *root)
{
    return expr != root && expr->kind != RC_EXPR_ARGUMENT && expr->kind != RC_EXPR_WILDCARD &&
           expr->kind != RC_EXPR_BINDING && expr->kind != RC_EXPR_LIST &&
           expr->kind != RC_EXPR_SPLICE;
}

static bool has_conditions(const rc_rule_def *rule)
{
    for (size_t i = 0; i < rule->clauses.count; i++)
        if (rule->clauses.items[i].kind != RC_CLAUSE_LET)
            return true;
    const rc_expr *root = rule->pattern;
    while (root->kind != RC_EXPR_NODE && root->count == 1)
        root = root->items[0];
    return rc_expr_find(root, is_a_condition, (void *)root);
}

const char *rc_coverage_gap(rc_arena *arena, const rc_program *program, size_t rule,
                            const rc_tally *tally)
{
    rc_coverage all = {0};
    for (size_t i = rule, end = rc_end_of_variants(program, rule); i < end; i++) {
        all.has_fired |= tally->coverage[i].has_fired;
        all.has_declined |= tally->coverage[i].has_declined;
    }
    const rc_rule_def *def = program->rules.items[rule];
    if (all.has_fired && (all.has_declined || !has_conditions(def)))
        return NULL;
    return rc_format(arena, "%s: error: this rule has no test where it %s\n",
                     rc_place_name(arena, def->place), all.has_fired ? "must not fire" : "fires");
}
