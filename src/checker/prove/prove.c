#include "checker/prove/prove.h"

#include "checker/prove/loosen.h"
#include "checker/prove/replay.h"
#include "checker/search/check.h"

enum {
    STEPS_PER_TERM = 2,
    STEPS_PER_CASE = 50,
    SPARE_STEPS = 20000000,   /* at most, for a rank that a proof does not need */
    DOUBTED_STEPS = 10000000, /* at most, to look for a counterexample */
    GROWTH = 6,               /* roughly how much more a rank costs than the one below */
    MAX_REPLAYS = 3,          /* for each rank */
    MAX_SHARES = 2,           /* a rule gets a budget for each variant, up to this many */
    LONGEST_RUN = 3,
    SIGNED_RANK = 2,
    /* For the cases that are drawn from beyond the bounds of a proof: */
    LONGEST_DRAWN_RUN = 7,
    CASES_PER_DRAW = 6,
    LEAST_DRAWN_STEPS = 600000,
    MOST_DRAWN_STEPS = 4000000
};

typedef struct prover {
    rc_arena *arena, *case_arena;
    const rc_proof_settings *settings;
    sym_search search;
    size_t rule, first, end; /* the variant at hand, among those of the rule */
    bool drops_context;
    uint64_t steps, budget;
    size_t replays;
    bool applies, may_apply, is_doubted;
    const char *obstacle, *report;
} prover;

static uint64_t spent(const prover *p)
{
    return p->steps + p->search.solver->spent;
}

/* ---- One case ---- */

static void run_clause(sym_case *c, sym_frame *frame, const rc_clause *clause)
{
    if (clause->kind == RC_CLAUSE_IF) {
        sym_assume_guard(c, frame, clause->value);
        return;
    }
    sym *value = sym_contents(c, frame, clause->value);
    if (clause->kind == RC_CLAUSE_FOR) {
        value = sym_as_list(c, value);
        size_t chosen = sym_choose(c, value->count);
        value = value->items[chosen];
    }
    sym_match(c, frame, value, clause->pattern);
}

static void choose_opsets(sym_case *c, const rc_pass_def *pass)
{
    smt_store *s = c->s;
    bool raises = pass->stage == RC_STAGE_UPGRADE;
    c->opset = pass->opset ? smt_int(s, pass->opset - raises) : smt_size(s);
    c->build_opset = pass->opset                     ? smt_int(s, pass->opset - !raises)
                     : pass->stage == RC_STAGE_LOWER ? smt_int(s, RC_NEWEST_OPSET)
                                                     : c->opset;
    sym_assume(c, smt_le(s, smt_int(s, RC_OLDEST_OPSET), c->opset));
    sym_assume(c, smt_le(s, c->opset, smt_int(s, RC_NEWEST_OPSET)));
}

static _Noreturn void run_case(sym_case *c)
{
    const rc_rule_def *rule = c->search->rule;
    choose_opsets(c, rule->pass);
    sym_frame *frame = RC_NEW(c->arena, sym_frame);
    *frame = (sym_frame){.clauses = &rule->clauses, .opset = c->opset, .is_rule = true};
    /* The names that these clauses bind do not show that they come from a cast(). */
    for (size_t i = 0; i < rule->clauses.count; i++)
        if (rule->clauses.items[i].pattern)
            frame->rounding =
                sym_frame_after_casts(c, frame, rule->clauses.items[i].value)->rounding;
    sym *out = sym_generate(c, frame, rule->pattern, NULL, 0);
    if (c->highest_rank < c->search->max_rank) /* the round before had this case */
        sym_end(c, SYM_DECLINES, NULL);
    sym_bind(c, frame, rule->out, c->out = out);
    for (size_t i = 0; i < rule->clauses.count; i++)
        if (rule->clauses.items[i].kind != RC_CLAUSE_LET && !c->is_matched[i])
            run_clause(c, frame, &rule->clauses.items[i]);

    smt_propagate(c->s);
    sym *result = sym_evaluate(c, frame, rule->result);
    if (result->run_time_value)
        sym_give_up(c, "axes as a result are not modelled");
    if (sym_has_unknown(result))
        sym_end(c, SYM_DECLINES, NULL);
    sym_prove_owed(c);
    if (out->is_sequence != result->is_sequence || (out->is_sequence && !out->count))
        sym_give_up(c,
                    "the dtype of an empty sequence, or a sequence for a tensor, is not modelled");
    if (out->kind == SYM_LIST && (result->kind != SYM_LIST || result->count != out->count))
        sym_give_up(c, "the roots and the results may differ in number");
    if (out->kind != SYM_LIST)
        sym_prove_same(c, out, result);
    for (size_t i = 0; out->kind == SYM_LIST && i < out->count; i++)
        if (out->items[i]->kind != SYM_NONE && result->items[i]->kind != SYM_NONE)
            sym_prove_same(c, out->items[i], result->items[i]);
    sym_prove_no_new_faults(c, result);
    sym_end(c, SYM_HOLDS, NULL);
}

static sym_ending ending_of(sym_case *c)
{
    jmp_buf exit;
    c->exit = &exit;
    int ending = setjmp(exit);
    if (!ending)
        run_case(c);
    c->exit = NULL;
    c->search->solver->is_hasty = false;
    return (sym_ending)ending;
}

/* A scope's facts put an index in range, so that they fail says nothing of the case as a whole. */
static bool is_impossible(sym_case *c, sym_ending ending)
{
    if (ending == SYM_UNMODELLED && c->scope_depth)
        return false;
    return smt_check(c->search->solver, c->s, smt_bool(c->s, true), SMT_WHOLE) == SMT_UNSAT;
}

static void note_obstacle(prover *p, const char *reason)
{
    const char *variant = p->search.rule->variant;
    if (p->obstacle)
        return;
    p->obstacle = rc_format(p->arena, "%s%s%s%s", *variant ? "with " : "", variant,
                            *variant ? ", " : "", reason);
    /* No proof can come now, and a counterexample is likely to come soon or never. */
    p->budget = spent(p) + (p->budget / 4 < DOUBTED_STEPS ? p->budget / 4 : DOUBTED_STEPS);
}

static void doubt(prover *p, sym_case *c)
{
    const char *reason = c->reason;
    p->is_doubted = true;
    if (p->settings->harness && c->out && !c->has_sequences && p->replays++ < MAX_REPLAYS) {
        const char *report = sym_replay(c, p->settings->harness, p->rule);
        p->report = report ? rc_format(p->arena, "%s", report) : NULL;
    }
    note_obstacle(
        p,
        c->ignored
            ? c->ignored
            : rc_format(c->arena, "%s at rank %zu%s", reason, c->search->max_rank,
                        p->settings->only_proves ? "" : ", but no counterexample was confirmed"));
}

static void note_application(prover *p, sym_case *c)
{
    smt_answer answer = smt_check(p->search.solver, c->s, smt_bool(c->s, true), SMT_WHOLE);
    p->applies = answer == SMT_SAT;
    p->may_apply |= answer == SMT_UNKNOWN;
}

static bool is_over(const prover *p)
{
    return p->report || (p->is_doubted && !p->settings->harness) ||
           (p->obstacle && p->settings->only_proves) || spent(p) > p->budget;
}

static sym_case *new_case(prover *p)
{
    sym_search *search = &p->search;
    rc_arena_clear(p->case_arena);
    sym_case *c = RC_NEW(p->case_arena, sym_case);
    *c = (sym_case){p->case_arena, search, smt_store_new(p->case_arena),
                    !(search->rule->flags & RC_RULE_INEXACT),
                    .is_matched =
                        RC_NEW_ARRAY(p->case_arena, bool, search->rule->clauses.count + 1)};
    c->answers.table.arena = c->arena;
    return c;
}

static void select_variant(prover *p, size_t index)
{
    const rc_rule_def *rule = p->search.program->rules.items[p->rule = index];
    rule = rc_without_guard(p->search.arena, rule, p->settings->dropped_guard);
    p->search.rule = p->drops_context ? rc_without_context(p->search.arena, rule) : rule;
}

/* Turns on something that may let the case through. False if there is nothing left. */
static bool look_closer(sym_search *search, const sym_case *c, sym_ending ending)
{
    bool has_failed = ending == SYM_DOUBTED || ending == SYM_UNMODELLED;
    if (!search->is_detailed && (has_failed || ending == SYM_NEEDS_DTYPES) && c->is_rough)
        return search->is_detailed = true;
    if (!search->splits_dtypes && (ending == SYM_NEEDS_DTYPES || (has_failed && c->is_abstract)))
        return search->splits_dtypes = true;
    if (!search->heeds_limits && ending == SYM_DOUBTED && c->skips_limit)
        return search->heeds_limits = true;
    if (!search->splits_broadcasts && ending == SYM_DOUBTED && c->has_broadcast)
        return search->splits_broadcasts = true;
    return false;
}

/* Runs up to `limit` cases of one variant whose highest rank is search.max_rank. False if it had to
 * stop. */
static bool run_cases(prover *p, size_t limit)
{
    sym_search *search = &p->search;
    search->choices.count = search->old_choices = 0;
    search->splits_dtypes = false;
    for (bool has_more = true; has_more && limit; limit--) {
        if (is_over(p))
            return false;
        sym_case *c = new_case(p);
        sym_ending ending = ending_of(c);
        size_t choices = c->choice_count;
        p->steps += STEPS_PER_CASE + STEPS_PER_TERM * c->s->terms.count;
        if ((ending == SYM_DOUBTED || (ending == SYM_UNMODELLED && !p->obstacle)) &&
            is_impossible(c, ending))
            ending = SYM_DECLINES;
        if (look_closer(search, c, ending)) {
            search->choices.count = search->old_choices = 0;
            continue;
        }
        if (ending == SYM_NEEDS_DTYPES)
            note_obstacle(p, "the dtypes of the two sides are not modelled");
        else if (ending == SYM_HOLDS && !p->applies)
            note_application(p, c);
        else if (ending == SYM_UNMODELLED)
            note_obstacle(p, c->reason);
        else if (ending == SYM_DOUBTED)
            doubt(p, c);
        has_more = sym_advance(search, choices);
    }
    return !p->report && !(p->is_doubted && !p->settings->harness);
}

/* ---- The verdict ---- */

static const char *bounds(const prover *p, size_t rank)
{
    const sym_search *search = &p->search;
    rc_text text = {.arena = p->arena};
    rc_text_printf(&text, "to rank %zu", rank);
    if (search->max_run)
        rc_text_printf(&text, ", runs to %zu", search->max_run);
    if (search->has_signed_lists)
        rc_text_printf(&text, ", lists of negative axes to rank %d", SIGNED_RANK);
    if (search->has_assumption)
        rc_text_printf(&text, ", where its assume() holds");
    if (search->redefined)
        rc_text_printf(&text, ", by your meaning of %s", search->redefined->name);
    return rc_text_string(&text);
}

static rc_proof verdict(const prover *p, size_t ranks_done)
{
    rc_proof proof = {RC_PROOF_NOT_PROVED, .steps = spent(p)};
    size_t needed = p->settings->rank ? p->settings->rank : RC_LEAST_PROVED_RANK;
    if (p->report) {
        proof.status = RC_PROOF_REFUTED;
        proof.text = p->report;
    } else if (p->obstacle) {
        if (p->is_doubted && !p->settings->harness && !p->settings->only_proves)
            proof.status = RC_PROOF_DOUBTED;
        proof.text = p->obstacle;
    } else if (ranks_done <= needed ||
               (!p->applies && ranks_done <= RC_MAX_PROVED_RANK && !p->settings->rank)) {
        proof.is_out_of_budget = true;
        proof.text = rc_format(p->arena, "out of budget at rank %zu", ranks_done);
    } else if (!p->applies && p->may_apply) {
        proof.text = "the solver found no graph that meets its guards";
    } else if (!p->applies) {
        proof.status = RC_PROOF_NEVER_APPLIES;
        proof.text =
            rc_format(p->arena, "no graph meets its guards, %s", bounds(p, ranks_done - 1));
    } else {
        proof.status = RC_PROOF_PROVED;
        proof.rank = ranks_done - 1;
        proof.text =
            rc_format(p->arena, "%s, %s",
                      p->search.rule->flags & RC_RULE_INEXACT ? "over the reals" : "bit for bit",
                      bounds(p, proof.rank));
    }
    return proof;
}

/* Past the rank that a proof needs, the next is tried only if it looks affordable. */
static bool is_worth_trying(const prover *p, size_t rank, uint64_t last_cost)
{
    if (p->settings->rank || rank <= RC_LEAST_PROVED_RANK || rank > RC_MAX_PROVED_RANK)
        return rank <= (p->settings->rank ? p->settings->rank : RC_LEAST_PROVED_RANK);
    /* A rule that only removes nodes is worth a rank more. */
    if (rank < RC_MAX_PROVED_RANK && p->search.rule->result->kind == RC_EXPR_VARIABLE)
        return true;
    uint64_t spare = p->budget < SPARE_STEPS ? p->budget : SPARE_STEPS;
    uint64_t share = !p->applies ? p->budget : rank == RC_MAX_PROVED_RANK ? spare / 16 : spare;
    return last_cost * GROWTH <= share;
}

/* A rule that is right to rank 4 may be wrong at 6. So cases are also drawn at random from beyond
 * the bounds of a proof, which stands unless one of them refutes the rule. */
static void look_past_bounds(prover *p, rc_proof *proof)
{
    sym_search *search = &p->search;
    rc_random random = {.state = 1};
    bool has_lists = search->max_run || search->has_signed_lists;
    uint64_t share = spent(p) < LEAST_DRAWN_STEPS ? LEAST_DRAWN_STEPS : spent(p);
    uint64_t budget = spent(p) + (share < MOST_DRAWN_STEPS ? share : MOST_DRAWN_STEPS);
    search->random = &random;
    search->signed_rank = RC_CASE_MAX_RANK;
    p->replays = 0;
    do {
        bool is_higher = !has_lists || rc_one_in(&random, 2);
        int64_t next = (int64_t)proof->rank + 1;
        search->max_rank =
            (size_t)(is_higher
                         ? rc_between(&random, next, rc_between(&random, next, RC_CASE_MAX_RANK))
                         : rc_between(&random, 1, 3));
        search->longest_run = is_higher
                                  ? LONGEST_RUN
                                  : (size_t)rc_between(&random, LONGEST_RUN + 1, LONGEST_DRAWN_RUN);
        select_variant(p, p->first + rc_below(&random, p->end - p->first));
        p->budget = budget;
        p->obstacle = NULL;
    } while (run_cases(p, CASES_PER_DRAW) && p->replays < MAX_REPLAYS);
    search->random = NULL;
    if (p->report)
        *proof = (rc_proof){RC_PROOF_REFUTED, .steps = proof->steps, .text = p->report};
    else if (p->is_doubted && !p->settings->harness)
        proof->status = p->settings->only_proves ? RC_PROOF_NOT_PROVED : RC_PROOF_DOUBTED;
}

static rc_proof prove_by_ranks(prover *p)
{
    size_t rank = 0;
    for (uint64_t cost = 0; is_worth_trying(p, rank, cost); rank++) {
        uint64_t before = spent(p), own_before = p->steps;
        bool is_complete = true, did_apply = p->applies;
        p->search.max_rank = rank;
        p->replays = 0;
        for (size_t i = p->first; i < p->end && is_complete; i++) {
            select_variant(p, i);
            is_complete = run_cases(p, SIZE_MAX);
        }
        if (!is_complete) {
            p->applies = did_apply; /* a rank that is not finished counts for nothing */
            break;
        }
        cost = spent(p) - before;
        /* The cases at least double with each rank, so it may be clear that the budget is short. */
        if (p->settings->only_proves && !p->settings->rank && rank < RC_LEAST_PROVED_RANK &&
            (p->steps - own_before) << (RC_LEAST_PROVED_RANK - rank) > p->budget)
            return verdict(p, rank + 1);
    }
    return verdict(p, rank);
}

static rc_proof try_to_prove(rc_arena *arena, const rc_program *program, size_t rule,
                             const rc_proof_settings *settings, bool drops_context)
{
    size_t end = rc_end_of_variants(program, rule);
    size_t shares = end - rule < MAX_SHARES ? end - rule : MAX_SHARES;
    rc_proof_settings own_settings = *settings;
    if (drops_context) /* a counterexample would be to another rule */
        own_settings.harness = NULL;
    const char *prefix = settings->query_prefix;
    prefix = prefix && drops_context ? rc_format(arena, "%sloose_", prefix) : prefix;
    rc_arena *own = rc_arena_new(arena);
    prover p = {arena,
                rc_arena_new(own),
                &own_settings,
                {own, program, program->rules.items[rule],
                 .solver = smt_solver_new(own, settings->solver, prefix),
                 .longest_run = LONGEST_RUN, .signed_rank = SIGNED_RANK},
                .first = rule,
                .end = end,
                .drops_context = drops_context,
                .budget = settings->effort * 1000000 * shares};
    p.search.solver->query_budget = p.budget / 2;
    rc_proof proof = prove_by_ranks(&p);
    if (proof.status == RC_PROOF_PROVED &&
        (settings->dropped_guard || (!settings->rank && !settings->only_proves)))
        look_past_bounds(&p, &proof);
    rc_arena_free(own);
    return proof;
}

rc_proof rc_prove_rule(rc_arena *arena, const rc_program *program, size_t rule,
                       const rc_proof_settings *settings)
{
    const rc_rule_def *def = program->rules.items[rule];
    if (def->tolerance.absolute > 0 || def->tolerance.relative > 0)
        return (rc_proof){RC_PROOF_APPROXIMATE,
                          .text = "it says `within`, which rulec check tests"};
    /* Nodes that a rule matches only to see that it pays would multiply the cases. */
    if (rc_without_context(arena, def) != def) {
        rc_proof proof = try_to_prove(arena, program, rule, settings, true);
        if (proof.status == RC_PROOF_PROVED || (proof.is_out_of_budget && settings->only_proves))
            return proof;
    }
    return try_to_prove(arena, program, rule, settings, false);
}
