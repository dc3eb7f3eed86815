/* Finding the nodes of a pattern. */
#include "engine/match/attempt.h"

/* A value may have very many users, so only those near a matched one are candidates. */
enum { MAX_USES_SEARCHED = 64, MAX_CANDIDATES = 12 };

rc_site *rc_site_of(rc_match *m, rc_node *node)
{
    rc_site *site = rc_alloc_raw(m->arena, 1, sizeof *site);
    *site = (rc_site){.op = node->op, .schema = node->schema, .node = node};
    return site;
}

static rc_site *add_site(rc_match *m, rc_node *node)
{
    rc_site *site = rc_site_of(m, node);
    site->next = m->attempt->sites;
    m->attempt->sites = site;
    m->attempt->steps++;
    return site;
}

static rc_value *output_of(const rc_node *node, int output)
{
    const rc_form *form = &node->schema->outputs[output];
    return form->spelling == RC_AS_INPUT ? rc_node_output(node, form->index) : NULL;
}

static bool is_only_output_in_use(rc_match *m, const rc_value *value)
{
    const rc_node *node = value->producer;
    for (size_t i = 0; i < node->output_count; i++)
        if (node->outputs[i] != value && rc_value_is_used(node->outputs[i])) {
            m->attempt->rewriter->matcher->should_retry = true;
            return false;
        }
    return true;
}

static rc_term add_root(rc_match *m, rc_site *site, int output)
{
    rc_attempt *attempt = m->attempt;
    const rc_node *node = site->node;
    site->is_root = true;
    attempt->wants_list |= output == RC_ALL_OUTPUTS;
    if (output == RC_ALL_OUTPUTS) {
        for (size_t i = 0; i < node->output_count; i++) {
            if (node->outputs[i] && attempt->root != site &&
                rc_is_target(attempt, node->outputs[i]))
                return NULL;
            RC_PUSH(m->arena, &attempt->targets, node->outputs[i]);
        }
        return rc_none(m);
    }
    rc_value *value = output_of(node, output);
    if (!value || rc_is_target(attempt, value) ||
        (output > 0 && !attempt->wants_list && !rc_value_is_used(value)) ||
        (output == 0 && !attempt->wants_list && !is_only_output_in_use(m, value)))
        return NULL;
    RC_PUSH(m->arena, &attempt->targets, value);
    return rc_term_of_value(m, value);
}

rc_term rc_root(rc_match *m, rc_site *site, int output)
{
    rc_term root = add_root(m, site, output);
    if (!root)
        rc_decline(m, "no other output is in use");
    return root;
}

bool rc_take_root(rc_attempt *attempt)
{
    rc_site *root = attempt->root;
    rc_value *value = root->node->output_count == 1 ? output_of(root->node, 0) : NULL;
    if (!value)
        return rc_root(&attempt->match, root, 0);
    root->is_root = true;
    attempt->targets.items[attempt->targets.count++] = value;
    return true;
}

rc_term rc_listed_root(rc_match *m, rc_site *site, int output)
{
    m->attempt->wants_list = true;
    site->goes_whole = output == 0;
    return add_root(m, site, output);
}

rc_term rc_roots(rc_match *m)
{
    const rc_values *targets = &m->attempt->targets;
    rc_term *items = RC_NEW_ARRAY(m->arena, rc_term, targets->count);
    for (size_t i = 0; i < targets->count; i++)
        items[i] = rc_term_of_value(m, targets->items[i]);
    return rc_term_of_items(m, items, targets->count);
}

static rc_value *graph_value(rc_term term)
{
    return term->kind == RC_TERM_VALUE && !rc_as_draft(term->value) ? term->value : NULL;
}

bool rc_add_roots(rc_match *m, rc_term values)
{
    rc_attempt *attempt = m->attempt;
    attempt->has_looked_down = true;
    for (size_t i = 0; values->kind == RC_TERM_LIST && i < values->list.count; i++) {
        rc_value *value = graph_value(values->list.items[i]);
        if (!value || !value->producer || !value->producer->op || value->graph != attempt->graph)
            return false;
        if (rc_is_target(attempt, value))
            continue;
        add_site(m, value->producer)->is_root = true;
        RC_PUSH(m->arena, &attempt->targets, value);
    }
    return values->kind == RC_TERM_LIST;
}

static rc_node *producer_of_all(rc_term list)
{
    if (list->kind != RC_TERM_LIST || !list->list.count)
        return NULL;
    const rc_value *first = graph_value(list->list.items[0]);
    rc_node *node = first ? first->producer : NULL;
    if (!node || node->output_count != list->list.count)
        return NULL;
    for (size_t i = 0; i < node->output_count; i++)
        if (!node->outputs[i] || graph_value(list->list.items[i]) != node->outputs[i])
            return NULL;
    return node;
}

static rc_node *producer_of(rc_term term, int output)
{
    if (output == RC_ALL_OUTPUTS)
        return producer_of_all(term);
    const rc_value *value = graph_value(term);
    return value ? value->producer : NULL;
}

static inline rc_site *add_producer(rc_match *m, rc_node *node, const rc_value *value, int op,
                                    int output)
{
    if (!node || node->op != m->attempt->set->ops[op] || node->stays_on_host)
        return NULL;
    if (output != RC_ALL_OUTPUTS &&
        (output_of(node, output) != value || (output == 0 && !is_only_output_in_use(m, value))))
        return NULL;
    return add_site(m, node);
}

rc_site *rc_producer(rc_match *m, rc_term term, int op, int output)
{
    return add_producer(m, producer_of(term, output), graph_value(term), op, output);
}

rc_site *rc_producer_at(rc_match *m, rc_site *site, int slot, int op)
{
    const rc_value *input =
        site->op->operands[slot].type == RC_OPERAND_TENSOR ? rc_usual_input(site, slot) : NULL;
    if (!input)
        return rc_producer(m, rc_operand_at(m, site, slot), op, 0);
    site->mentioned |= (uint64_t)1 << slot;
    return add_producer(m, input->producer, input, op, 0);
}

rc_site *rc_producer_among(rc_match *m, rc_term term, const int *ops, size_t count, int output)
{
    const rc_node *node = producer_of(term, output);
    for (size_t i = 0; node && i < count; i++)
        if (node->op == m->attempt->set->ops[ops[i]])
            return rc_producer(m, term, ops[i], output);
    return NULL;
}

static const rc_use *use_in(const rc_node *node, const rc_value *value)
{
    for (size_t i = 0; i < node->input_count && i < MAX_USES_SEARCHED; i++)
        if (node->inputs[i].value == value)
            return &node->inputs[i];
    return NULL;
}

static const rc_use *first_use_to_search(const rc_attempt *attempt, const rc_value *value)
{
    const rc_use *use = use_in(attempt->root->node, value);
    for (const rc_site *site = attempt->sites; site && !use && value->use_count > MAX_CANDIDATES;
         site = site->next)
        use = use_in(site->node, value);
    return use ? use : value->uses;
}

static bool may_be_root(rc_attempt *attempt, const rc_node *node, int op)
{
    return node->op == attempt->set->ops[op] && node->graph == attempt->graph &&
           !node->stays_on_host && !rc_main_site(attempt, node);
}

/* In a backward sweep over many users, those after a use are mostly what the rule has made. So the
 * nearest one before it is tried first. NULL if that does not apply. */
static rc_node *unswept_user(rc_attempt *attempt, const rc_use *use, int op)
{
    const rc_rewriter *rewriter = attempt->rewriter;
    if (use->value->use_count <= MAX_CANDIDATES || !rewriter->matcher->prefers_order ||
        !rc_stages[rewriter->stage].sweeps_backwards)
        return NULL;
    for (size_t i = 0; i < MAX_CANDIDATES; i++, use = use->previous)
        if (may_be_root(attempt, use->node, op))
            return use->node;
    return NULL;
}

bool rc_has_uses(rc_match *m, rc_term term, size_t count)
{
    const rc_value *value = graph_value(term);
    /* Whoever is looking for faults in the rule should hear which root is missing. */
    if (m->observer || m->attempt->inquiry || (value && value->use_count >= count))
        return true;
    m->attempt->rewriter->matcher->should_retry = true;
    return false;
}

rc_site *rc_choose_user(rc_match *m, rc_term term, int op, bool may_be_matched)
{
    rc_attempt *attempt = m->attempt;
    const rc_value *value = graph_value(term);
    if (!value || !attempt->rule)
        return NULL;
    attempt->has_looked_down = attempt->rewriter->matcher->should_retry = true;

    rc_node *candidates[MAX_CANDIDATES + 1];
    size_t count = 0;
    /* If the choice is settled, those after it do not matter. With only one, there is none. */
    size_t settled = rc_next_choice(attempt);
    size_t enough = settled < MAX_CANDIDATES - 1 ? settled + 2 : MAX_CANDIDATES;
    for (const rc_site *site = attempt->sites; may_be_matched && site && count < MAX_CANDIDATES;
         site = site->next)
        if (site->op == attempt->set->ops[op] && site->node->graph == attempt->graph &&
            use_in(site->node, value))
            candidates[count++] = site->node;
    const rc_use *use = first_use_to_search(attempt, value);
    rc_node *unswept = use ? unswept_user(attempt, use, op) : NULL;
    if (unswept) {
        candidates[count++] = unswept;
        enough++;
    }
    for (size_t i = 0; i < value->use_count && i < MAX_USES_SEARCHED && count < enough; i++) {
        if (may_be_root(attempt, use->node, op))
            candidates[count++] = use->node;
        use = use->next ? use->next : value->uses;
    }
    return count ? add_site(m, candidates[rc_choose(m, count)]) : NULL;
}

void rc_commute(rc_match *m, rc_site *site)
{
    if (rc_node_input(site->node, 0) != rc_node_input(site->node, 1))
        site->is_swapped = rc_choose(m, 2);
}

rc_term rc_out(rc_match *m, rc_site *site)
{
    return rc_term_of_value(m, rc_node_output(site->node, 0));
}
