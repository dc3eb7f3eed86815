#include "checker/search/check.h"

#include "checker/print.h"
#include "checker/search/search.h"
#include "compiler/syntax/syntax.h"

enum { CASES_PER_EFFORT = 100, MAX_SHARES = 4 };

/* A rule's variants are much alike, so the effort is divided among them, by MAX_SHARES at most. */
static rc_search_settings search_settings(const rc_check_settings *settings, size_t variants)
{
    return (rc_search_settings){.seed = settings->seed,
                                .budget = settings->effort * CASES_PER_EFFORT /
                                          (variants < MAX_SHARES ? variants : MAX_SHARES)};
}

static void add_opset_filter(rc_text *text, const rc_pass_def *pass, rc_range opsets)
{
    rc_range all = rc_opsets_for(pass);
    if (opsets.low > all.low)
        rc_text_printf(text, " if opset >= %d", (int)opsets.low);
    if (opsets.high < all.high)
        rc_text_printf(text, " if opset < %d", (int)opsets.high + 1);
}

void rc_report_counterexample(rc_text *text, const rc_rule_def *rule, const rc_verdict *verdict,
                              rc_range opsets)
{
    rc_arena *arena = text->arena;
    bool is_of_values = verdict->finding == RC_CHANGES_VALUE;
    rc_text_printf(text, "%s", rc_report_start(text->arena, rule->place, "error", rule->variant));
    rc_values graph = rc_test_model_outputs(arena, verdict->original);
    rc_text_printf(text, "%s\n    test %s",
                   is_of_values ? "this rule changes what a graph computes" : verdict->reason,
                   rc_graph_source(arena, &graph, true));
    add_opset_filter(text, rule->pass, opsets);
    rc_text_printf(text, " stays;\n");
    if (!is_of_values)
        return;

    rc_values result = rc_test_model_outputs(arena, verdict->rewritten);
    const char *feed = rc_feed_source(arena, verdict->original->model->graph, verdict->feed);
    rc_text_printf(text, "  %s, it becomes %s\n  %s%s\n",
                   rc_platform_name(arena, verdict->original->platform),
                   rc_graph_source(arena, &result, false), feed, verdict->reason);
}

static const char *nearest_miss(rc_arena *arena, const rc_search_result *found)
{
    if (found->fired || !found->verdict.reason)
        return "";
    rc_values graph = rc_test_model_outputs(arena, found->verdict.rewritten);
    return rc_format(arena, "  it came nearest on %s\n  where %s\n",
                     rc_graph_source(arena, &graph, true), found->verdict.reason);
}

static void report_unchecked(rc_text *text, const rc_rule_def *rule, const rc_search_result *found,
                             const char *miss, bool fails)
{
    rc_text_printf(
        text, "%s",
        rc_report_start(text->arena, rule->place, fails ? "error" : "warning", rule->variant));
    if (!fails)
        rc_text_printf(text, "this rule never fired with %s at its root\n", rule->root->name);
    else if (found->unsupported)
        rc_text_printf(text, "this rule is unchecked: %s cannot be evaluated\n",
                       found->unsupported);
    else
        rc_text_printf(
            text,
            "this rule is unchecked: it never fired\n%s"
            "  if it can, give it a test where it does, and the search will start there\n",
            miss);
}

rc_check_result rc_check_rule(rc_arena *arena, rc_harness *harness, size_t rule,
                              const rc_check_settings *settings)
{
    const rc_rule_def *const *variants = harness->program->rules.items + rule;
    size_t count = rc_end_of_variants(harness->program, rule) - rule;
    rc_search_settings search = search_settings(settings, count);
    search.shrinks = true;
    rc_search_result *found = RC_NEW_ARRAY(arena, rc_search_result, count);
    const char **misses = RC_NEW_ARRAY(arena, const char *, count);
    rc_check_result result = {0};
    rc_text text = {.arena = arena};
    for (size_t i = 0; i < count; i++) {
        rc_arena *own = rc_arena_new(arena);
        found[i] = rc_search(own, harness, rule + i, &search);
        result.compared += found[i].compared;
        if (found[i].counterexample) {
            rc_report_counterexample(&text, variants[i], &found[i].verdict, found[i].opsets);
            return (rc_check_result){RC_REFUTED, rc_text_string(&text), result.compared,
                                     found[i].verdict.original->model};
        }
        misses[i] = nearest_miss(arena, &found[i]);
        if (found[i].unsupported)
            found[i].unsupported = rc_format(arena, "%s", found[i].unsupported);
        rc_arena_free(own);
    }

    /* A `for` may well make some variants that no valid graph matches. */
    for (size_t i = 0; i < count; i++) {
        bool fails = !found[i].compared && (!result.compared || found[i].unsupported);
        if (!found[i].compared && result.status == RC_PASSED)
            report_unchecked(&text, variants[i], &found[i], misses[i], fails);
        if (fails)
            result.status = RC_UNCHECKED;
    }
    result.report = text.length ? rc_text_string(&text) : "";
    return result;
}

/* ---- Guards ---- */

const rc_clause *rc_guard_of(const rc_rule_def *rule, size_t number)
{
    for (size_t i = 0; i < rule->clauses.count; i++)
        if (rule->clauses.items[i].kind == RC_CLAUSE_IF && --number == 0)
            return &rule->clauses.items[i];
    return NULL;
}

static bool is_marked(rc_place place)
{
    static const char *const marks[] = {
        "# profit:", "# runtime:", "# rounding:", "# scale:", "# implied:"};
    rc_str text = place.source->text;
    const char *rest = text.bytes + place.end;
    const char *end = memchr(rest, '\n', text.length - place.end);
    size_t length = end ? (size_t)(end - rest) : text.length - place.end;
    for (size_t i = 0; i < RC_COUNT(marks); i++)
        if (memmem(rest, length, marks[i], strlen(marks[i])))
            return true;
    return false;
}

/* Whether the condition only combines calls of defs that are marked. */
static bool has_marked_parts(const rc_expr *condition)
{
    if (condition->def && is_marked(condition->def->place))
        return true;
    if (condition->kind == RC_EXPR_LET || condition->kind == RC_EXPR_COMPREHENSION)
        return has_marked_parts(condition->items[1]);
    bool combines =
        condition->kind == RC_EXPR_OPERATION
            ? condition->operation >= RC_OPERATION_AND && condition->operation <= RC_OPERATION_NOT
            : condition->kind == RC_EXPR_FUNCTION &&
                  rc_str_is_among(rc_str_of(condition->name), "all any");
    for (size_t i = 0; combines && i < condition->count; i++)
        combines = has_marked_parts(condition->items[i]);
    return combines;
}

bool rc_has_a_reason(const rc_clause *guard)
{
    return is_marked(guard->place) || is_marked(guard->definition) ||
           has_marked_parts(guard->value);
}

static bool is_needed(rc_arena *arena, rc_harness *harness, size_t rule, rc_search_settings search)
{
    bool is_refuted = false;
    for (size_t i = rule, end = rc_end_of_variants(harness->program, rule); i < end && !is_refuted;
         i++) {
        rc_arena *own = rc_arena_new(arena);
        is_refuted = rc_search(own, harness, i, &search).counterexample;
        rc_arena_free(own);
    }
    return is_refuted;
}

const char *rc_check_guards(rc_arena *arena, rc_harness *harness, size_t rule,
                            const rc_check_settings *settings, rc_guard_tally *tally)
{
    const rc_rule_def *def = harness->program->rules.items[rule];
    rc_search_settings search =
        search_settings(settings, rc_end_of_variants(harness->program, rule) - rule);
    rc_text text = {.arena = arena};
    const rc_clause *guard;
    for (search.waived_guard = 1; (guard = rc_guard_of(def, search.waived_guard));
         search.waived_guard++) {
        if (is_needed(arena, harness, rule, search)) {
            tally->needed++;
        } else if (rc_has_a_reason(guard)) {
            tally->explained++;
        } else {
            tally->idle++;
            rc_text_printf(&text, "%s: error: nothing goes wrong without `%s`",
                           rc_place_name(arena, guard->place),
                           rc_place_quote(arena, guard->place, " "));
            if (guard->place.source != def->place.source || guard->place.begin < def->place.begin ||
                guard->place.end > def->place.end)
                rc_text_printf(&text, ", in the rule at %s", rc_place_name(arena, def->place));
            rc_text_printf(&text, "\n");
        }
    }
    return text.length ? rc_text_string(&text) : "";
}
