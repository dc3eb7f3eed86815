/* Sketches come from the pattern and from the inline tests. One on which the rule declines is
 * changed for as long as that gets the rule further. Those on which it fires are kept, to be
 * changed in turn. */
#include "checker/search/search.h"

#include <math.h>

#include "checker/feed.h"
#include "checker/search/example.h"

enum {
    POOL_SIZE = 48,
    LARGEST_LEARNT = 16,
    HEAVY = 1024,      /* elements, which take as long as a whole small sketch */
    PATIENCE = 6,      /* changes in a row that get no further */
    FEEDS = 2,         /* for each sketch */
    SEED_TRIES = 6,    /* to find inputs that suit a test */
    FEW_FIRINGS = 16,  /* with fewer, the search goes on */
    MAX_STRETCH = 8,   /* for up to this many budgets */
    SHRINK_TRIES = 600 /* in a row that fail to simplify */
};

typedef RC_VECTOR(rc_sketch *) sketches;

typedef struct searcher {
    rc_arena *arena;
    rc_arena *scratch; /* for one round */
    const rc_rule_def *rule;
    rc_trial trial;
    rc_random random;
    sketches seeds, pool; /* each in an arena of its own */
    rc_operator_log log;
    size_t spent;
    rc_search_result result;
} searcher;

static rc_studio *new_studio(searcher *s)
{
    return rc_studio_new(s->scratch, &s->random, s->trial.harness, s->rule->pass, &s->log);
}

static rc_sketch *keep(const searcher *s, const rc_sketch *sketch)
{
    return rc_sketch_copy(rc_arena_new(s->arena), sketch, true);
}

static rc_sketch *pick(searcher *s, const sketches *from)
{
    return from->items[rc_below(&s->random, from->count)];
}

/* ---- Starting from the tests ---- */

static void mark_free_leaves(rc_sketch *sketch)
{
    for (size_t i = 0; i < sketch->leaves.count; i++)
        sketch->leaves.items[i]->is_free = true;
    for (size_t i = 0; i < sketch->steps.count; i++) {
        const rc_case_node *step = sketch->steps.items[i];
        for (size_t j = 0; j < step->links.count; j++)
            step->links.items[j].datum->is_free &=
                rc_operand_is_free(step->op, step->links.items[j].operand);
    }
}

static bool has_root(const searcher *s, const rc_specimen *specimen)
{
    const rc_op *root = rc_harness_op(s->trial.harness, s->rule->root);
    RC_EACH_NODE (node, specimen->model->graph)
        if (node->op == root)
            return true;
    return false;
}

static void add_seed(searcher *s, const rc_test_def *test)
{
    rc_studio *studio = new_studio(s);
    rc_platform platform = rc_draw_platform(studio);
    rc_range opsets = rc_opsets_for(s->rule->pass);
    rc_specimen *specimen = NULL;
    for (platform.opset = opsets.high; platform.opset >= opsets.low && !specimen;
         platform.opset--) {
        specimen = rc_specimen_new(s->scratch, s->trial.harness, platform);
        if (!rc_example_applies(specimen, test) || rc_build_example(specimen, test))
            specimen = NULL;
    }
    for (int i = 0; i < SEED_TRIES && specimen && has_root(s, specimen); i++) {
        const rc_tensor **feed =
            rc_draw_feed(s->scratch, &s->random, RC_DISTINCT, specimen, test, RC_SKETCH_ELEMENTS);
        rc_sketch *sketch = feed ? rc_sketch_of(s->scratch, specimen, feed) : NULL;
        if (!sketch)
            continue;
        mark_free_leaves(sketch);
        if (rc_settle(studio, sketch, i >= SEED_TRIES / 2, NULL)) {
            RC_PUSH(s->arena, &s->seeds, keep(s, sketch));
            return;
        }
    }
}

static void find_seeds(searcher *s)
{
    const rc_program *program = s->trial.harness->program;
    for (size_t i = 0; i < program->tests.count; i++) {
        if (rc_pass_contains(program->tests.items[i]->pass, s->rule->pass)) {
            add_seed(s, program->tests.items[i]);
            rc_arena_clear(s->scratch);
        }
    }
}

/* ---- The search ---- */

static bool is_empty(const rc_sketch *sketch)
{
    const rc_tensor *output = sketch->outputs.items[0]->fact.tensor;
    return output && !output->count;
}

/* Anything is true of an empty tensor, so those would crowd out the rest. */
static void admit(searcher *s, const rc_sketch *sketch)
{
    if ((is_empty(sketch) || rc_sketch_weight(sketch) > HEAVY) && s->pool.count &&
        !rc_one_in(&s->random, 8))
        return;
    if (s->pool.count < POOL_SIZE) {
        RC_PUSH(s->arena, &s->pool, keep(s, sketch));
    } else if (rc_one_in(&s->random, 2)) {
        rc_sketch **place = &s->pool.items[rc_below(&s->random, POOL_SIZE)];
        rc_sketch *old = *place;
        *place = keep(s, sketch);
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
    /* A larger one is likely to be a limit on a size, and would only make an Exp overflow. */
    double number = *(const double *)side->bytes;
    if (!s->random.is_tame || fabs(number) <= LARGEST_LEARNT)
        rc_note_number(&s->random, number);
}

static rc_verdict try_sketch(searcher *s, rc_sketch *sketch)
{
    s->random.has_casts = false;
    for (size_t i = 0; i < sketch->steps.count; i++)
        s->random.has_casts |= sketch->steps.items[i]->op->id == RC_OP_Cast;
    rc_verdict verdict = rc_try_sketch(s->scratch, &s->random, &s->trial, sketch);
    learn_numbers(s, &verdict);
    return verdict;
}

/* The clause that failed made the last comparisons. */
static rc_sketch *vary(searcher *s, rc_studio *studio, const rc_sketch *sketch,
                       const rc_verdict *verdict)
{
    size_t count = verdict->hint_count;
    rc_sketch *varied = NULL;
    if (count && !rc_one_in(&s->random, 3))
        varied = rc_follow_hint(
            studio, sketch, &verdict->hints[rc_below(&s->random, 1 + rc_below(&s->random, count))]);
    return varied ? varied : rc_mutate(studio, sketch);
}

static rc_sketch *starting_point(searcher *s, rc_studio *studio, size_t round)
{
    if (round < s->seeds.count)
        return rc_sketch_copy(s->scratch, s->seeds.items[round], false);
    size_t choice = rc_below(&s->random, 8);
    const sketches *source = choice == 0 ? &s->seeds : choice < 5 ? &s->pool : NULL;
    if (!source || !source->count)
        return rc_invent(studio, s->rule);
    /* A deep copy, since the round may push its source out of the pool. */
    rc_sketch *sketch = rc_mutate(studio, rc_sketch_copy(s->scratch, pick(s, source), true));
    return sketch && rc_one_in(&s->random, 3) ? rc_mutate(studio, sketch) : sketch;
}

static void run_round(searcher *s, size_t round)
{
    rc_studio *studio = new_studio(s);
    rc_sketch *sketch = starting_point(s, studio, round), *best = NULL;
    rc_verdict standing = {0};
    for (int failures = 0;; sketch = vary(s, studio, best, &standing)) {
        s->spent += 1 + (sketch ? (size_t)rc_sketch_weight(sketch) / HEAVY * 4 : 0);
        s->trial.runs_pass = s->result.compared % 16 == 0 && !s->trial.waived_guard;
        rc_verdict verdict = sketch ? try_sketch(s, sketch) : (rc_verdict){0};
        s->result.fired += verdict.finding != RC_DECLINED;
        s->result.compared += verdict.finding >= RC_SOUND;
        if (verdict.finding == RC_UNJUDGED && verdict.reason)
            s->result.unsupported = rc_format(s->arena, "%s", verdict.reason);
        if (rc_refutes(verdict.finding)) {
            s->result.counterexample = keep(s, sketch);
            return;
        }
        if (verdict.finding == RC_SOUND)
            admit(s, sketch);
        /* After it has fired, one look at the edge of a guard. */
        if (standing.finding != RC_DECLINED ||
            (verdict.finding != RC_DECLINED && (!verdict.hint_count || rc_one_in(&s->random, 2))))
            break;
        failures = verdict.progress > standing.progress ? 0 : failures + 1;
        if (sketch && (verdict.finding != RC_DECLINED || verdict.progress >= standing.progress)) {
            best = sketch;
            standing = verdict;
        }
        if (!best || failures == PATIENCE)
            break;
    }
}

/* ---- After it has succeeded ---- */

static void shrink(searcher *s)
{
    const rc_sketch *best = s->result.counterexample;
    size_t cost = rc_sketch_cost(s->scratch, best);
    s->trial.feeds = 2 * FEEDS;
    for (size_t failures = 0; failures < SHRINK_TRIES; failures++) {
        rc_arena_clear(s->scratch);
        rc_sketch *sketch = rc_simplify(new_studio(s), best);
        if (!sketch || rc_sketch_cost(s->scratch, sketch) > cost ||
            !rc_refutes(try_sketch(s, sketch).finding))
            continue;
        size_t new_cost = rc_sketch_cost(s->scratch, sketch);
        if (new_cost > cost)
            continue;
        if (new_cost < cost)
            failures = 0;
        cost = new_cost;
        rc_arena *old = best->arena;
        best = keep(s, sketch);
        rc_arena_free(old);
    }
    s->result.counterexample = best;
}

static rc_verdict try_at(searcher *s, rc_arena *arena, int64_t opset)
{
    rc_sketch *sketch = rc_sketch_copy(arena, s->result.counterexample, false);
    sketch->platform.opset = opset;
    bool is_valid = opset == s->result.counterexample->platform.opset ||
                    rc_settle(new_studio(s), sketch, false, NULL);
    return is_valid ? rc_try_sketch(arena, &s->random, &s->trial, sketch) : (rc_verdict){0};
}

/* Shows it at the newest opset nearby at which it fails. */
static void describe(searcher *s)
{
    rc_range all = rc_opsets_for(s->rule->pass), *opsets = &s->result.opsets;
    int64_t shown = opsets->low = opsets->high = s->result.counterexample->platform.opset;
    s->trial.feeds = 0;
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

rc_search_result rc_search(rc_arena *arena, rc_harness *harness, size_t rule,
                           const rc_search_settings *settings)
{
    const rc_rule_def *def = harness->program->rules.items[rule];
    const char *text =
        rc_format(arena, "%s %s", rc_place_quote(arena, def->place, " "), def->variant);
    searcher s = {.arena = arena,
                  .scratch = rc_arena_new(arena),
                  .rule = def,
                  .trial = {harness, rule, settings->waived_guard, FEEDS, false},
                  .random = {.state = rc_hash_bytes(settings->seed, text, strlen(text)),
                             .is_tame = def->flags & RC_RULE_INEXACT}};
    s.log.has_run = RC_NEW_ARRAY(arena, bool, RC_OP_COUNT + harness->program->operators.count);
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
    if (s.result.counterexample && settings->shrinks) {
        shrink(&s);
        describe(&s);
    }
    return s.result;
}
