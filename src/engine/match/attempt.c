/* Running a rule with each set of choices, and noting why it declines. */
#include "engine/match/attempt.h"

/* Stops a pattern with several runs from taking forever on a node with very many inputs. */
enum { MAX_ATTEMPTS = 1 << 14, ATTEMPTS_PER_INPUT = 4 };

static void start(rc_attempt *attempt, rc_rewriter *rewriter, rc_arena *arena,
                  const rc_rule_set *set, rc_graph *graph)
{
    *attempt = (rc_attempt){
        .match = {arena, rewriter->model->symbols, attempt, NULL},
        .rewriter = rewriter,
        .set = set,
        .graph = graph,
        .opset = rewriter->opset,
        .build_opset = rewriter->build_opset,
    };
}

rc_matcher *rc_matcher_new(rc_rewriter *rewriter)
{
    rc_matcher *matcher = RC_NEW(rewriter->arena, rc_matcher);
    start(&matcher->attempt, rewriter, rc_arena_new(rewriter->arena), NULL, NULL);
    matcher->run_arena = rc_arena_new(rewriter->arena);
    matcher->check_arena = rc_arena_new(rewriter->arena);
    matcher->odometer.arena = matcher->last_message.arena = rewriter->arena;
    return matcher;
}

rc_attempt *rc_side_attempt(rc_rewriter *rewriter, rc_arena *arena, const rc_rule_set *set,
                            rc_graph *graph)
{
    rc_attempt *attempt = rc_alloc_raw(arena, 1, sizeof *attempt);
    start(attempt, rewriter, arena, set, graph);
    return attempt;
}

static rc_attempt *restart(rc_rewriter *rewriter, const rc_rule_set *set, rc_graph *graph)
{
    rc_attempt *attempt = &rewriter->matcher->attempt;
    rc_arena_clear(attempt->match.arena);
    start(attempt, rewriter, attempt->match.arena, set, graph);
    return attempt;
}

rc_match *rc_begin_attempt(rc_rewriter *rewriter, const rc_rules *rules, rc_graph *graph)
{
    const rc_rule_set *set = NULL;
    for (size_t i = 0; i < rewriter->book->set_count && !set; i++)
        if (rewriter->book->sets[i].rules == rules)
            set = &rewriter->book->sets[i];
    rc_attempt *attempt = restart(rewriter, set, graph);
    attempt->is_verbatim = true;
    return &attempt->match;
}

void rc_attempt_allow_illegal(rc_match *m)
{
    m->attempt->allows_illegal = true;
}

void rc_attempt_set_tile(rc_match *m, rc_term tile)
{
    m->attempt->tile = tile;
}

void rc_attempt_set_opset(rc_match *m, int64_t opset)
{
    m->attempt->opset = m->attempt->build_opset = opset;
}

/* While lowering, a node that a rule has built may be of a newer opset than the model. */
static int64_t opset_of(const rc_rewriter *rewriter, const rc_node *node)
{
    bool is_newer = rc_lowers_to_kernels(rewriter) && !rc_as_declared(node->op) &&
                    node->schema != rc_op_schema(node->op, rewriter->opset);
    return is_newer ? rewriter->build_opset : rewriter->opset;
}

/* Forgets what the last set of choices matched and built. */
static void rewind_attempt(rc_attempt *attempt, rc_site *root, rc_node *node)
{
    rc_matcher *matcher = attempt->rewriter->matcher;
    rc_arena_clear(attempt->match.arena);
    *root = (rc_site){.op = node->op, .schema = node->schema, .node = node};
    attempt->sites = attempt->root = root;
    attempt->targets = (rc_values){matcher->first_targets, 0, RC_FEW};
    attempt->index = NULL;
    attempt->steps = 0;
    attempt->bindings = (rc_bindings){0};
    attempt->refusal = NULL;
    attempt->assumption.length = 0;
    attempt->wants_list = attempt->has_looked_down = attempt->is_drafting = false;
    attempt->is_in_meaning = attempt->is_verbatim = attempt->allows_illegal = false;
    attempt->has_wrong_types = false;
}

bool rc_try_rule(rc_rewriter *rewriter, const rc_rule_entry *rule, rc_node *node,
                 rc_inquiry *inquiry)
{
    rc_matcher *matcher = rewriter->matcher;
    matcher->odometer.choices.count = matcher->odometer.made = 0;
    matcher->run = NULL;
    matcher->earliest_root = NULL;
    matcher->should_retry = false;
    matcher->fails_on_types = true;
    rc_attempt *attempt = &matcher->attempt;
    rc_observer *observer = attempt->match.observer = rewriter->settings.observer;
    /* These and rewind_attempt set every field, which is quicker than clearing them first. */
    attempt->set = rule->set;
    attempt->rule = rule;
    attempt->graph = node->graph;
    attempt->opset = opset_of(rewriter, node);
    attempt->build_opset = rewriter->build_opset;
    attempt->tile = NULL;
    attempt->inquiry = inquiry;
    attempt->odometer = &matcher->odometer;

    size_t attempts = MAX_ATTEMPTS + (size_t)ATTEMPTS_PER_INPUT * node->input_count;
    bool has_fired;
    do {
        rc_site root;
        rewind_attempt(attempt, &root, node);
        has_fired = (rule->rule->flags & RC_RULE_ROOTS || rc_take_root(attempt)) &&
                    rule->rule->apply(&attempt->match, &root);
        attempt->sites = attempt->root = NULL;
        matcher->fails_on_types &= attempt->has_wrong_types;
        if (observer && !inquiry)
            observer->attempted(observer, rule->rule, attempt->steps, has_fired);
    } while (!has_fired && !matcher->earliest_root && --attempts &&
             matcher->odometer.choices.count && rc_advance(&matcher->odometer));
    return has_fired;
}

int rc_varying(rc_match *m, size_t index)
{
    return m->attempt->rule->rule->variant[index];
}

rc_term rc_bind(rc_match *m, const char *name, rc_term term)
{
    if (m->attempt->inquiry)
        RC_PUSH(m->arena, &m->attempt->bindings, (rc_binding){name, term});
    return term;
}

rc_truth rc_bind_truth(rc_match *m, const char *name, rc_truth truth)
{
    rc_bind(m, name, rc_term_of_truth(m, truth));
    return truth;
}

rc_dim rc_bind_dim(rc_match *m, const char *name, rc_dim dim)
{
    if (m->attempt->inquiry)
        rc_bind(m, name, rc_term_of_dim(m, dim));
    return dim;
}

static void note_reason(rc_match *m, const char *format, const char *subject)
{
    rc_attempt *attempt = m->attempt;
    rc_inquiry *inquiry = attempt->inquiry;
    if (inquiry->reason && attempt->steps <= inquiry->steps)
        return;
    rc_text text = {.arena = inquiry->arena};
    rc_text_printf(&text, format, subject);
    for (size_t i = 0; i < attempt->bindings.count; i++) {
        rc_text_printf(&text, "%s%s = ", i ? ", " : "; with ", attempt->bindings.items[i].name);
        rc_term_print(m, attempt->bindings.items[i].term, &text);
    }
    inquiry->reason = rc_text_string(&text);
    inquiry->steps = attempt->steps;
}

bool rc_decline(rc_match *m, const char *clause)
{
    if (m->attempt->inquiry)
        note_reason(m, "`%s` does not match", clause);
    return false;
}

bool rc_decline_others(rc_match *m, const rc_site *site)
{
    if (m->attempt->inquiry)
        note_reason(m, "`%s's other operands have their defaults` does not match", site->op->name);
    return false;
}

bool rc_decline_result(rc_match *m)
{
    rc_attempt *attempt = m->attempt;
    attempt->steps++;
    if (attempt->inquiry)
        note_reason(m, "%s",
                    attempt->refusal ? attempt->refusal->message : "the result is unknown");
    return false;
}

bool rc_holds(rc_match *m, rc_truth guard, const char *clause)
{
    bool is_waived = m->observer && m->observer->waives && m->observer->waives(m->observer);
    rc_truth truth = is_waived ? RC_TRUE : guard;
    if (truth == RC_TRUE)
        m->attempt->steps++;
    else if (m->attempt->inquiry)
        note_reason(m, truth == RC_FALSE ? "`%s` is false" : "`%s` is unknown", clause);
    return truth == RC_TRUE;
}

bool rc_types_hold(rc_match *m, rc_truth guard, const char *clause)
{
    bool holds = rc_holds(m, guard, clause);
    m->attempt->has_wrong_types = !holds;
    return holds;
}

static void list_refusal(rc_inquiry *inquiry, rc_refusal refusal)
{
    for (size_t i = 0; i < inquiry->refusals.count; i++)
        if (strcmp(inquiry->refusals.items[i].message, refusal.message) == 0)
            return;
    refusal.message = rc_str_copy(inquiry->arena, rc_str_of(refusal.message)).bytes;
    RC_PUSH(inquiry->arena, &inquiry->refusals, refusal);
}

/* Keeps only the first refusal. Later ones follow from it, since the refused node is unknown. */
bool rc_refuse_with(rc_match *m, const rc_refusal *refusal)
{
    rc_attempt *attempt = m->attempt;
    if (attempt->refusal)
        return false;
    rc_refusal *copy = RC_COPY(m->arena, rc_refusal, refusal, 1);
    copy->message = rc_str_copy(m->arena, rc_str_of(refusal->message)).bytes;
    attempt->refusal = copy;
    if (attempt->inquiry)
        list_refusal(attempt->inquiry, *copy);
    return false;
}

bool rc_refuse(rc_match *m, const char *format, ...)
{
    if (m->attempt->rule && !m->attempt->inquiry)
        return false; /* only an inquiry reads a rule's refusals */
    rc_text text = {.arena = m->arena};
    va_list arguments;
    va_start(arguments, format);
    rc_text_vprintf(&text, format, arguments);
    va_end(arguments);
    return rc_refuse_with(m, &(rc_refusal){.message = rc_text_string(&text)});
}

const rc_refusal *rc_attempt_refusal(const rc_match *m)
{
    return m->attempt->refusal;
}

rc_term rc_current_opset(rc_match *m)
{
    return rc_int(m, m->attempt->opset);
}

rc_term rc_fn_assume(rc_match *m, rc_term condition, rc_term words)
{
    if (rc_term_truth(m, condition) != RC_MAYBE || !m->attempt->rewriter->settings.may_assume ||
        words->kind != RC_TERM_STRING)
        return condition;
    m->attempt->assumption = words->string;
    return rc_bool(m, true);
}
