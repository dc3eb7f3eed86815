/* The search works like a fuzzer. Cases are generated from the rule's pattern, or seeded from
 * inline tests. A case on which the rule declines is mutated for as long as the match gets further.
 * A case on which it fires joins the corpus, to be mutated in later rounds. */
#include "checker/search/search.h"

#include <math.h>

#include "checker/feed.h"
#include "checker/search/example.h"

enum {
    CORPUS_SIZE = 48,
    LARGEST_LEARNT = 16,
    LEAST_LANDMARK = 5,
    HEAVY = 1024,      /* elements, which take as long as a whole small case */
    PATIENCE = 6,      /* changes in a row that get no further */
    FEEDS = 2,         /* for each case */
    SEED_TRIES = 6,    /* to find inputs that suit a test */
    FEW_FIRINGS = 16,  /* with fewer, the search goes on */
    MAX_STRETCH = 8,   /* for up to this many budgets */
    SHRINK_TRIES = 600 /* in a row that fail to shrink */
};

typedef RC_VECTOR(rc_case *) case_list;

typedef struct searcher {
    rc_arena *arena;
    rc_arena *scratch; /* for one round */
    const rc_rule_def *rule;
    rc_run_settings run;
    rc_random random;
    case_list seeds, corpus; /* each in an arena of its own */
    rc_operator_log log;
    RC_VECTOR(int64_t) landmarks;
    size_t landmark_limit; /* a short search cannot afford long axes */
    size_t spent;
    rc_case *nearest; /* on which the rule got furthest, while it has never fired */
    size_t nearest_progress;
    rc_search_result result;
} searcher;

static rc_generator *new_generator(searcher *s)
{
    rc_generator *gen =
        rc_generator_new(s->scratch, &s->random, s->run.harness, s->rule->pass, &s->log);
    gen->landmarks = s->landmarks.items;
    gen->landmark_count = s->landmarks.count;
    return gen;
}

static rc_case *keep(const searcher *s, const rc_case *test_case)
{
    return rc_case_copy(rc_arena_new(s->arena), test_case, true);
}

static rc_case *pick(searcher *s, const case_list *from)
{
    return from->items[rc_below(&s->random, from->count)];
}

/* ---- Starting from the tests ---- */

static void mark_free_leaves(rc_case *test_case)
{
    for (size_t i = 0; i < test_case->leaves.count; i++)
        test_case->leaves.items[i]->is_free = true;
    for (size_t i = 0; i < test_case->nodes.count; i++) {
        const rc_case_node *node = test_case->nodes.items[i];
        for (size_t j = 0; j < node->links.count; j++)
            node->links.items[j].value->is_free &=
                rc_operand_is_free(node->op, node->links.items[j].operand);
    }
}

static bool has_root(const searcher *s, const rc_test_model *tm)
{
    const rc_op *root = rc_harness_op(s->run.harness, s->rule->root);
    RC_EACH_NODE (node, tm->model->graph)
        if (node->op == root)
            return true;
    return false;
}

static void add_seed(searcher *s, const rc_test_def *test)
{
    rc_generator *gen = new_generator(s);
    rc_platform platform = rc_draw_platform(gen);
    rc_range opsets = rc_opsets_for(s->rule->pass);
    rc_test_model *tm = NULL;
    for (platform.opset = opsets.high; platform.opset >= opsets.low && !tm; platform.opset--) {
        tm = rc_test_model_new(s->scratch, s->run.harness, platform);
        if (!rc_example_applies(tm, test) || rc_build_example(tm, test))
            tm = NULL;
    }
    for (int i = 0; i < SEED_TRIES && tm && has_root(s, tm); i++) {
        const rc_tensor **feed =
            rc_draw_feed(s->scratch, &s->random, RC_DISTINCT, tm, test, RC_CASE_MAX_ELEMENTS);
        rc_case *test_case = feed ? rc_case_of_model(s->scratch, tm, feed) : NULL;
        if (!test_case)
            continue;
        mark_free_leaves(test_case);
        if (rc_validate_case(gen, test_case, i >= SEED_TRIES / 2, NULL)) {
            RC_PUSH(s->arena, &s->seeds, keep(s, test_case));
            return;
        }
    }
}

static void find_seeds(searcher *s)
{
    const rc_program *program = s->run.harness->program;
    for (size_t i = 0; i < program->tests.count; i++) {
        if (rc_pass_contains(program->tests.items[i]->pass, s->rule->pass)) {
            add_seed(s, program->tests.items[i]);
            rc_arena_clear(s->scratch);
        }
    }
}

/* ---- The search ---- */

static bool is_empty(const rc_case *test_case)
{
    const rc_tensor *output = test_case->outputs.items[0]->fact.tensor;
    return output && !output->count;
}

/* Most guards hold for an empty tensor, so such cases would crowd the others out of the corpus. */
static void admit(searcher *s, const rc_case *test_case)
{
    if ((is_empty(test_case) || rc_case_element_count(test_case) > HEAVY) && s->corpus.count &&
        !rc_one_in(&s->random, 8))
        return;
    if (s->corpus.count < CORPUS_SIZE) {
        RC_PUSH(s->arena, &s->corpus, keep(s, test_case));
    } else if (rc_one_in(&s->random, 2)) {
        rc_case **place = &s->corpus.items[rc_below(&s->random, CORPUS_SIZE)];
        rc_case *old = *place;
        *place = keep(s, test_case);
        rc_arena_free(old->arena);
    }
}

static void learn_numbers(searcher *s, const rc_verdict *verdict)
{
    if (!verdict->hint_count)
        return;
    const rc_hint *hint = &verdict->hints[rc_below(&s->random, verdict->hint_count)];
    const rc_tensor *side = hint->sides[rc_below(&s->random, 2)];
    if (hint->is_of_dtypes || side->dtype != RC_F64 || side->rank)
        return;
    /* A large number is likely to be a limit on a size, and would only make an Exp overflow. */
    double number = *(const double *)side->bytes;
    if (!s->random.is_moderate || fabs(number) <= LARGEST_LEARNT)
        rc_note_number(&s->random, number);
}

static rc_verdict run_case(searcher *s, rc_case *test_case)
{
    s->random.has_casts = false;
    for (size_t i = 0; i < test_case->nodes.count; i++)
        s->random.has_casts |= test_case->nodes.items[i]->op->id == RC_OP_Cast;
    rc_verdict verdict = rc_run_case(s->scratch, &s->random, &s->run, test_case);
    learn_numbers(s, &verdict);
    return verdict;
}

/* Once the rule has fired, a short search does not go out to a limit such as 8192 samples. */
static bool is_out_of_reach(const searcher *s, const rc_hint *hint)
{
    const rc_tensor *sides[] = {hint->sides[0], hint->sides[1]};
    for (size_t i = 0; i < 2 && s->result.fired && s->landmark_limit < HEAVY; i++) {
        if (hint->is_of_dtypes || !sides[i] || sides[i]->dtype != RC_F64 || sides[i]->rank)
            continue;
        double number = *(const double *)sides[i]->bytes;
        if (number > (double)s->landmark_limit && number <= RC_CASE_MAX_ELEMENTS)
            return true;
    }
    return false;
}

/* The clause that failed made the last comparisons. */
static rc_case *vary(searcher *s, rc_generator *gen, const rc_case *test_case,
                     const rc_verdict *verdict)
{
    size_t count = verdict->hint_count;
    rc_case *varied = NULL;
    if (count && !rc_one_in(&s->random, 3)) {
        const rc_hint *hint =
            &verdict->hints[rc_below(&s->random, 1 + rc_below(&s->random, count))];
        varied = is_out_of_reach(s, hint) ? NULL : rc_follow_hint(gen, test_case, hint);
    }
    return varied ? varied : rc_mutate(gen, test_case);
}

static rc_case *starting_point(searcher *s, rc_generator *gen, size_t round)
{
    if (round < s->seeds.count)
        return rc_case_copy(s->scratch, s->seeds.items[round], false);
    size_t choice = rc_below(&s->random, 8);
    const case_list *source = choice == 0 ? &s->seeds : choice < 5 ? &s->corpus : NULL;
    if (!source || !source->count)
        return rc_generate(gen, s->rule);
    /* A deep copy, since the round may push its source out of the corpus. */
    rc_case *test_case = rc_mutate(gen, rc_case_copy(s->scratch, pick(s, source), true));
    return test_case && rc_one_in(&s->random, 3) ? rc_mutate(gen, test_case) : test_case;
}

static void run_round(searcher *s, size_t round)
{
    rc_generator *gen = new_generator(s);
    rc_case *test_case = starting_point(s, gen, round), *best = NULL;
    rc_verdict best_verdict = {0};
    for (int failures = 0;; test_case = vary(s, gen, best, &best_verdict)) {
        s->spent += 1 + (test_case ? (size_t)rc_case_element_count(test_case) / HEAVY * 4 : 0);
        s->run.runs_pass = s->result.compared % 16 == 0 && !s->run.waived_guard;
        rc_verdict verdict = test_case ? run_case(s, test_case) : (rc_verdict){0};
        s->result.fired += verdict.finding != RC_DECLINED;
        s->result.compared += verdict.finding >= RC_SOUND;
        if (verdict.finding == RC_NOT_COMPARED && verdict.reason)
            s->result.unsupported = rc_format(s->arena, "%s", verdict.reason);
        if (rc_refutes(verdict.finding)) {
            s->result.counterexample = keep(s, test_case);
            return;
        }
        if (!s->result.fired && verdict.progress > s->nearest_progress) {
            s->nearest = keep(s, test_case);
            s->nearest_progress = verdict.progress;
        }
        if (verdict.finding == RC_SOUND)
            admit(s, test_case);
        /* Once the rule has fired, at most one more mutation probes the edge of a guard. */
        if (best_verdict.finding != RC_DECLINED ||
            (verdict.finding != RC_DECLINED && (!verdict.hint_count || rc_one_in(&s->random, 2))))
            break;
        failures = verdict.progress > best_verdict.progress ? 0 : failures + 1;
        if (test_case &&
            (verdict.finding != RC_DECLINED || verdict.progress >= best_verdict.progress)) {
            best = test_case;
            best_verdict = verdict;
        }
        if (!best || failures == PATIENCE)
            break;
    }
}

/* ---- Presenting a counterexample ---- */

static void shrink(searcher *s)
{
    const rc_case *best = s->result.counterexample;
    size_t cost = rc_case_cost(s->scratch, best);
    s->run.feeds = 2 * FEEDS;
    for (size_t failures = 0; failures < SHRINK_TRIES; failures++) {
        rc_arena_clear(s->scratch);
        rc_case *test_case = rc_shrink(new_generator(s), best);
        if (!test_case || rc_case_cost(s->scratch, test_case) > cost ||
            !rc_refutes(run_case(s, test_case).finding))
            continue;
        size_t new_cost = rc_case_cost(s->scratch, test_case);
        if (new_cost > cost)
            continue;
        if (new_cost < cost)
            failures = 0;
        cost = new_cost;
        rc_arena *old = best->arena;
        best = keep(s, test_case);
        rc_arena_free(old);
    }
    s->result.counterexample = best;
}

static rc_verdict try_at(searcher *s, rc_arena *arena, int64_t opset)
{
    rc_case *test_case = rc_case_copy(arena, s->result.counterexample, false);
    test_case->platform.opset = opset;
    bool is_valid = opset == s->result.counterexample->platform.opset ||
                    rc_validate_case(new_generator(s), test_case, false, NULL);
    return is_valid ? rc_run_case(arena, &s->random, &s->run, test_case) : (rc_verdict){0};
}

/* Finds the range of opsets at which the counterexample holds, and reruns it at the newest. */
static void describe(searcher *s)
{
    rc_range all = rc_opsets_for(s->rule->pass), *opsets = &s->result.opsets;
    int64_t shown = opsets->low = opsets->high = s->result.counterexample->platform.opset;
    s->run.feeds = 0;
    while (opsets->low > all.low && try_at(s, s->scratch, opsets->low - 1).finding != RC_SOUND)
        opsets->low--;
    for (; opsets->high < all.high; opsets->high++) {
        rc_finding finding = try_at(s, s->scratch, opsets->high + 1).finding;
        if (finding == RC_SOUND)
            break;
        shown = rc_refutes(finding) ? opsets->high + 1 : shown;
    }
    s->result.verdict = try_at(s, s->arena, shown);
}

static bool reads_a_name(const rc_expr *expr, void *unused)
{
    (void)unused;
    return expr->kind == RC_EXPR_FIELD && strcmp(expr->name, "name") == 0 &&
           expr->items[0]->type != RC_TYPE_CHIP;
}

static bool note_string(const rc_expr *expr, void *data)
{
    searcher *s = data;
    if (expr->kind == RC_EXPR_STRING)
        RC_PUSH(s->arena, &s->run.names, expr->name);
    return false;
}

/* Smaller numbers are met anyway. A small real may be a tolerance on one over a size. */
static bool note_landmark(const rc_expr *expr, void *data)
{
    searcher *s = data;
    double number = fabs(expr->kind == RC_EXPR_INT    ? (double)expr->integer
                         : expr->kind == RC_EXPR_REAL ? expr->real
                                                      : 0);
    number = number > 0 && number < 1 ? 1 / number : number;
    if (number >= LEAST_LANDMARK && number < (double)s->landmark_limit)
        RC_PUSH(s->arena, &s->landmarks, (int64_t)number);
    return false;
}

rc_search_result rc_search(rc_arena *arena, rc_harness *harness, size_t rule,
                           const rc_search_settings *settings)
{
    const rc_rule_def *def = harness->program->rules.items[rule];
    const char *text =
        rc_format(arena, "%s %s", rc_place_quote(arena, def->place, " "), def->variant);
    searcher s = {.arena = arena,
                  .scratch = rc_arena_new(arena),
                  .rule = def,
                  .run = {harness, rule, settings->waived_guard, .feeds = FEEDS},
                  .random = {.state = rc_random_seed(settings->seed, rc_str_of(text)),
                             .is_moderate = def->flags & RC_RULE_INEXACT}};
    s.log.has_run = RC_NEW_ARRAY(arena, bool, RC_OP_COUNT + harness->program->operators.count);
    for (size_t i = 0; i < def->clauses.count; i++)
        if (rc_expr_find(def->clauses.items[i].value, reads_a_name, NULL))
            rc_expr_find(def->clauses.items[i].value, note_string, &s);
    s.landmark_limit =
        settings->budget / 4 < RC_CASE_MAX_ELEMENTS ? settings->budget / 4 : RC_CASE_MAX_ELEMENTS;
    rc_expr_find(def->pattern, note_landmark, &s);
    for (size_t i = 0; i < def->clauses.count; i++)
        rc_expr_find(def->clauses.items[i].value, note_landmark, &s);
    rc_expr_find(def->result, note_landmark, &s);
    find_seeds(&s);
    for (size_t round = 0; !s.result.counterexample; round++) {
        size_t stretch = s.result.compared < FEW_FIRINGS ? MAX_STRETCH : 1;
        if (s.spent >= stretch * settings->budget && round >= s.seeds.count)
            break;
        rc_arena_clear(s.scratch);
        run_round(&s, round);
    }
    if (s.log.unsupported && !s.log.has_run[s.log.unsupported->id])
        s.result.unsupported = s.log.unsupported->name;
    if (!s.result.fired && s.nearest) {
        s.run.explains = true;
        s.result.verdict = rc_run_case(arena, &s.random, &s.run, s.nearest);
    }
    if (s.result.counterexample && settings->shrinks) {
        shrink(&s);
        describe(&s);
    }
    return s.result;
}
