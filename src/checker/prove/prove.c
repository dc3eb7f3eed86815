#include "checker/prove/prove.h"

#include "checker/prove/replay.h"

enum {
    STEPS_PER_TERM = 2,
    STEPS_PER_CASE = 50,
    GROWTH = 6,      /* roughly how much more a rank costs than the one below */
    MAX_REPLAYS = 3, /* for each rank */
    MAX_SHARES = 4   /* a rule gets a budget for each variant, up to this many */
};

typedef struct prover {
    rc_arena *arena, *case_arena;
    const rc_proof_settings *settings;
    sym_search search;
    size_t rule;
    uint64_t steps, budget;
    size_t replays;
    bool applies, may_apply, is_doubted;
    const char *obstacle, *report;
} prover;

/* ---- One case ---- */

static void run_clause(sym_case *c, sym_frame *frame, const rc_clause *clause)
{
    sym *value = sym_contents(c, frame, clause->value);
    if (clause->kind == RC_CLAUSE_FOR) {
        value = sym_as_list(c, value);
        size_t chosen = sym_choose(c, value->count);
        value = value->items[chosen];
    }
    if (clause->kind != RC_CLAUSE_IF)
        sym_match(c, frame, value, clause->pattern);
    else
        sym_assume(c, value->kind == SYM_UNKNOWN ? smt_bool(c->s, false)
                                                 : sym_truth(c, sym_term(c, value)));
}

static _Noreturn void run_case(sym_case *c)
{
    const rc_rule_def *rule = c->search->rule;
    sym_frame *frame = RC_NEW(c->arena, sym_frame);
    *frame = (sym_frame){.clauses = &rule->clauses, .opset = c->opset, .is_rule = true};
    sym_assume(c, smt_le(c->s, smt_int(c->s, RC_OLDEST_OPSET), c->opset));
    sym_assume(c, smt_le(c->s, c->opset, smt_int(c->s, RC_NEWEST_OPSET)));
    sym *out = sym_generate(c, frame, rule->pattern, NULL, 0);
    if (c->highest_rank < c->search->max_rank) /* the round before had this case */
        sym_end(c, SYM_DECLINES, NULL);
    sym_bind(c, frame, rule->out, c->out = out);
    for (size_t i = 0; i < rule->clauses.count; i++)
        if (rule->clauses.items[i].kind != RC_CLAUSE_LET && !c->is_matched[i])
            run_clause(c, frame, &rule->clauses.items[i]);

    sym *result = sym_evaluate(c, frame, rule->result);
    if (result->run_time_value)
        sym_give_up(c, "axes as a result are not modelled");
    if (sym_has_unknown(result))
        sym_end(c, SYM_DECLINES, NULL);
    sym_prove_owed(c);
    if (out->kind == SYM_LIST && (result->kind != SYM_LIST || result->count != out->count))
        sym_give_up(c, "the roots and the results may differ in number");
    for (size_t i = 0; i < (out->kind == SYM_LIST ? out->count : 1); i++)
        sym_prove_same(c, out->kind == SYM_LIST ? out->items[i] : out,
                       out->kind == SYM_LIST ? result->items[i] : result);
    sym_prove_no_new_faults(c);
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
    uint64_t spent = p->steps + p->search.solver->spent;
    p->budget = spent + p->budget / 4;
}

static void doubt(prover *p, sym_case *c)
{
    const char *reason = c->reason;
    p->is_doubted = true;
    if (p->settings->harness && c->out && p->replays++ < MAX_REPLAYS) {
        const char *report = sym_replay(c, p->settings->harness, p->rule);
        p->report = report ? rc_format(p->arena, "%s", report) : NULL;
    }
    note_obstacle(
        p, rc_format(c->arena, "%s at rank %zu%s", reason, c->search->max_rank,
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
           (p->obstacle && p->settings->only_proves) ||
           p->steps + p->search.solver->spent > p->budget;
}

/* Runs the cases of one variant whose highest rank is search.max_rank. False if it had to stop. */
static bool run_cases(prover *p)
{
    sym_search *search = &p->search;
    search->choices.count = search->old_choices = 0;
    search->splits_dtypes = false;
    for (bool has_more = true; has_more;) {
        if (is_over(p))
            return false;
        rc_arena_clear(p->case_arena);
        sym_case *c = RC_NEW(p->case_arena, sym_case);
        *c = (sym_case){p->case_arena, search, smt_store_new(p->case_arena),
                        !(search->rule->flags & RC_RULE_INEXACT),
                        .is_matched =
                            RC_NEW_ARRAY(p->case_arena, bool, search->rule->clauses.count + 1)};
        c->opset = smt_size(c->s);
        sym_ending ending = ending_of(c);
        size_t choices = c->choice_count;
        p->steps += STEPS_PER_CASE + STEPS_PER_TERM * c->s->terms.count;
        if (ending == SYM_NEEDS_DTYPES && !search->splits_dtypes) {
            search->splits_dtypes = true;
            search->choices.count = search->old_choices = 0;
            continue;
        }
        if (ending == SYM_NEEDS_DTYPES)
            note_obstacle(p, "the dtypes of the two sides are not modelled");
        else if (ending == SYM_HOLDS && !p->applies)
            note_application(p, c);
        else if (ending == SYM_UNMODELLED && !p->obstacle && !is_impossible(c, ending))
            note_obstacle(p, c->reason);
        else if (ending == SYM_DOUBTED && !is_impossible(c, ending))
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
        rc_text_printf(&text, ", lists of negative axes to rank %d", SYM_MAX_SIGNED_RANK);
    if (search->has_assumption)
        rc_text_printf(&text, ", where its assume() holds");
    return rc_text_string(&text);
}

static rc_proof verdict(const prover *p, size_t ranks_done)
{
    uint64_t steps = p->steps + p->search.solver->spent;
    size_t needed = p->settings->rank ? p->settings->rank : RC_LEAST_PROVED_RANK;
    if (p->report)
        return (rc_proof){RC_PROOF_REFUTED, 0, steps, p->report};
    if (p->obstacle)
        return (rc_proof){p->is_doubted && !p->settings->harness && !p->settings->only_proves
                              ? RC_PROOF_DOUBTED
                              : RC_PROOF_NOT_PROVED,
                          0, steps, p->obstacle};
    if (ranks_done <= needed ||
        (!p->applies && ranks_done <= RC_MAX_PROVED_RANK && !p->settings->rank))
        return (rc_proof){RC_PROOF_NOT_PROVED, 0, steps,
                          rc_format(p->arena, "out of budget at rank %zu", ranks_done)};
    if (!p->applies && p->may_apply)
        return (rc_proof){RC_PROOF_NOT_PROVED, 0, steps,
                          "the solver found no graph that meets its guards"};
    const char *limits = bounds(p, ranks_done - 1);
    if (!p->applies)
        return (rc_proof){RC_PROOF_NEVER_APPLIES, 0, steps,
                          rc_format(p->arena, "no graph meets its guards, %s", limits)};
    bool is_exact = !(p->search.rule->flags & RC_RULE_INEXACT);
    return (rc_proof){
        RC_PROOF_PROVED, ranks_done - 1, steps,
        rc_format(p->arena, "%s, %s", is_exact ? "bit for bit" : "over the reals", limits)};
}

/* Past the rank that a proof needs, the next is tried only if it looks affordable. */
static bool is_worth_trying(const prover *p, size_t rank, uint64_t last_cost)
{
    if (p->settings->rank)
        return rank <= p->settings->rank;
    uint64_t share = rank == RC_MAX_PROVED_RANK && p->applies ? p->budget / 16 : p->budget;
    return rank <= RC_LEAST_PROVED_RANK ||
           (rank <= RC_MAX_PROVED_RANK && last_cost * GROWTH <= share);
}

rc_proof rc_prove_rule(rc_arena *arena, const rc_program *program, size_t rule,
                       const rc_proof_settings *settings)
{
    const rc_rule_def *def = program->rules.items[rule];
    if (def->tolerance.absolute > 0 || def->tolerance.relative > 0)
        return (rc_proof){RC_PROOF_APPROXIMATE,
                          .text = "it says `within`, which rulec check tests"};
    if (def->pass->stage == RC_STAGE_UPGRADE)
        return (rc_proof){RC_PROOF_NOT_PROVED,
                          .text = "the changes from one opset to the next are not modelled"};

    size_t end = rc_end_of_variants(program, rule), rank = 0;
    rc_arena *own = rc_arena_new(arena);
    prover p = {arena,
                rc_arena_new(own),
                settings,
                {own, program, def,
                 .solver = smt_solver_new(own, settings->solver, settings->query_prefix)},
                .budget = settings->effort * 1000000 *
                          (end - rule < MAX_SHARES ? end - rule : MAX_SHARES)};
    p.search.solver->query_budget = p.budget / 2;
    for (uint64_t cost = 0; is_worth_trying(&p, rank, cost); rank++) {
        uint64_t before = p.steps + p.search.solver->spent;
        bool is_complete = true;
        p.search.max_rank = rank;
        p.replays = 0;
        for (p.rule = rule; p.rule < end && is_complete; p.rule++) {
            p.search.rule = program->rules.items[p.rule];
            is_complete = run_cases(&p);
        }
        if (!is_complete)
            break;
        cost = p.steps + p.search.solver->spent - before;
    }
    rc_proof proof = verdict(&p, rank);
    rc_arena_free(own);
    return proof;
}
