/* Putting a result that replace.c has accepted into the graph. */
#include "engine/match/attempt.h"

/* "parent/child", terminated. */
static rc_str name_below(rc_arena *arena, rc_str parent, rc_str child)
{
    size_t length = parent.length + 1 + child.length;
    char *name = rc_alloc_raw(arena, length + 1, 1);
    memcpy(name, parent.bytes, parent.length);
    name[parent.length] = '/';
    memcpy(name + parent.length + 1, child.bytes, child.length);
    name[length] = '\0';
    return (rc_str){name, length};
}

/* The node that replaces the root keeps the root's name, and the others get names derived from it.
 * While lowering, every new node keeps that name, to show where it came from. */
static void name_nodes(const rc_replacement *r, const rc_node *root, const rc_nodes *made)
{
    rc_arena *arena = root->graph->model->arena;
    if (rc_lowers_to_kernels(r->attempt->rewriter))
        return;
    for (size_t i = 0; i < made->count; i++) {
        rc_node *node = made->items[i];
        if (r->targets[0] && node == r->targets[0]->producer) {
            if (node->op == root->op)
                node->wire = root->wire; /* for its doc string and its metadata */
            node->is_edited = true;
        } else if (root->name.length) {
            node->name = name_below(arena, root->name, rc_str_of(node->op->name));
        }
    }
}

/* Redirects the target's users to results[0]. The target may thereby replace that result as its
 * producer's output, and must then replace it in the rest of `results` too. */
static void redirect(rc_rewriter *rewriter, rc_value **results, size_t count, rc_value *target)
{
    rc_value *result = results[0];
    const rc_node *producer = result->producer;
    rc_redirect(rewriter, target, result);
    for (size_t i = 1; producer && !result->producer && i < count; i++)
        if (results[i] == result)
            results[i] = target;
}

static void note_origin(const rc_replacement *r, const rc_nodes *made)
{
    rc_rewriter *rewriter = r->attempt->rewriter;
    if (!rc_stages[rewriter->stage].is_binding)
        return;
    uint32_t origin =
        rc_stages[r->attempt->rule->stage].is_binding ? r->attempt->root->op->id + 1 : 0;
    for (const rc_site *site = r->attempt->sites; site && !origin; site = site->next)
        origin = rc_state_of(rewriter, site->node)->origin;
    for (size_t i = 0; i < made->count; i++)
        rc_state_of(rewriter, made->items[i])->origin = origin;
}

/* A root stays if another of its outputs is in use. Each output that it lost gets a new value. */
static void refill_outputs(rc_node *node, rc_value *const *before)
{
    for (size_t i = 0; node->is_linked && i < node->output_count; i++) {
        if (before[i] && !node->outputs[i]) {
            rc_node_set_output(node, i, rc_value_new(node->graph, (rc_str){0}));
            node->outputs[i]->fact = before[i]->fact;
            node->outputs[i]->fact.tensor = NULL;
        }
    }
}

/* Handles a rule with a tolerance. Returns true if its result was only added as a shadow. */
static bool approximate(const rc_replacement *r)
{
    rc_rewriter *rewriter = r->attempt->rewriter;
    rewriter->model->is_approximate |= !rewriter->settings.shadows;
    for (size_t i = 0; rewriter->settings.shadows && i < r->count; i++)
        if (r->results[i])
            rc_add_shadow(r->m, r->targets[i], r->results[i]);
    return rewriter->settings.shadows;
}

void rc_carry_out(const rc_replacement *r)
{
    rc_match *m = r->m;
    rc_rewriter *rewriter = r->attempt->rewriter;
    rc_node *root = r->attempt->root->node;
    if (r->attempt->rule->pass)
        rc_record_rule(rewriter, r->attempt->rule, root);
    if (r->attempt->assumption.length)
        rc_record_assumption(rewriter, r->attempt->rule, r->attempt->assumption);

    if (rc_is_approximate(r->attempt->rule->rule) && approximate(r))
        return;

    rc_value ***outputs = RC_NEW_ARRAY(m->arena, rc_value **, r->roots.count);
    for (size_t i = 0; i < r->roots.count; i++)
        if (r->roots.items[i]->output_count > 1)
            outputs[i] = RC_COPY(m->arena, rc_value *, r->roots.items[i]->outputs,
                                 r->roots.items[i]->output_count);

    /* A new node takes over the value that it replaces, with its name, its users and its facts. */
    for (size_t i = 0; i < r->count; i++) {
        rc_draft_value *draft = rc_as_draft(r->results[i]);
        if (draft && draft->value.producer && !draft->made)
            draft->made = r->targets[i];
    }
    rc_node *room[RC_FEW];
    rc_nodes made = {room, 0, RC_FEW};
    for (size_t i = 0; i < r->count; i++)
        if (r->results[i] && r->results[i]->producer)
            r->results[i] = rc_commit_value(m, r->results[i], root, &made);
    name_nodes(r, root, &made);
    note_origin(r, &made);
    rc_touch_fresh(rewriter, made.items, made.count);
    for (size_t i = made.count; i-- > 0;)
        rc_mark_rounded_inputs(m->arena, made.items[i]);

    for (size_t i = 0; i < r->count; i++) {
        rc_value *target = r->targets[i], *result = r->results[i];
        if (rc_as_draft(result))
            rc_replace_by_constant(rewriter, target, m->arena, result->fact.tensor);
        else if (result && result != target)
            redirect(rewriter, r->results + i, r->count - i, target);
    }
    for (size_t i = 0; r->attempt->has_looked_down && i < made.count; i++)
        rc_restore_order(rewriter, made.items[i]);
    for (size_t i = 0; i < r->roots.count; i++)
        rc_remove_if_dead(rewriter, r->roots.items[i]);
    for (size_t i = 0; i < r->roots.count; i++)
        if (outputs[i])
            refill_outputs(r->roots.items[i], outputs[i]);
}
