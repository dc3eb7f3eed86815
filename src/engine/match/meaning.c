/* The meanings of declared operators, which give their nodes inference and evaluation. */
#include "engine/match/attempt.h"

typedef struct drafted_meaning {
    rc_value **outputs; /* NULL if the meaning does not apply; an item is NULL for `none` */
    const char *problem;
} drafted_meaning;

static drafted_meaning draft_meaning(rc_match *m, rc_node *node)
{
    const rc_declared_op *declared = rc_as_declared(node->op);
    rc_attempt *attempt =
        rc_side_attempt(m->attempt->rewriter, m->arena, declared->set, node->graph);
    rc_match *inner = &attempt->match;
    int64_t opset = attempt->rewriter->meaning_opset;
    rc_attempt_set_opset(inner, opset ? opset : RC_NEWEST_OPSET);
    attempt->is_in_meaning = attempt->allows_illegal = true;
    rc_term whole = declared->declaration->meaning(inner, rc_site_of(inner, node));

    rc_value **outputs = RC_NEW_ARRAY(m->arena, rc_value *, node->output_count);
    for (size_t i = 0; i < node->output_count; i++) {
        rc_term term = node->op->output_count > 1 ? rc_item(inner, whole, i) : whole;
        if (!node->outputs[i] ||
            (term->kind == RC_TERM_NONE && !node->schema->outputs[i].is_required))
            continue;
        if (!(outputs[i] = rc_value_of_term(inner, term, RC_NO_DTYPE)))
            return (drafted_meaning){NULL, attempt->refusal ? attempt->refusal->message
                                                            : "it needs a fact that is unknown"};
    }
    return (drafted_meaning){outputs, NULL};
}

const char *rc_give_meaning(rc_rewriter *rewriter, rc_node *node)
{
    if (!rc_as_declared(node->op)->declaration->meaning)
        return NULL;
    rc_match *m = rc_begin_attempt(rewriter, NULL, node->graph);
    /* A node that breaks the requirements may mean something else. */
    const rc_refusal *refusal = rc_run_requirements(rewriter, m->arena, node, NULL)->refusal;
    if (refusal)
        return refusal->message;
    drafted_meaning meaning = draft_meaning(m, node);
    if (!meaning.outputs)
        return rc_format(m->arena, "its meaning does not apply, because %s", meaning.problem);
    for (size_t i = 0; i < node->output_count; i++)
        if (node->outputs[i] && !meaning.outputs[i])
            return rc_format(m->arena, "its output %s has no meaning", node->op->outputs[i].name);
    rc_commit_meaning(m, node, node, meaning.outputs);
    return NULL;
}

const char *rc_give_valid_meaning(rc_rewriter *rewriter, rc_node *node, int64_t opset)
{
    rewriter->meaning_opset = opset;
    const char *problem = rc_give_meaning(rewriter, node);
    rewriter->meaning_opset = 0;
    return problem;
}

static bool mean_the_same(rc_match *m, const rc_node *node, rc_value *const *a, rc_value *const *b)
{
    for (size_t i = 0; b && i < node->output_count; i++)
        if (!rc_is_same_value(m, a[i], b[i]))
            return false;
    return b;
}

/* An absent operand of the matched node reads as its default, such as zeros for a Conv's bias. The
 * new node goes without it too, if that means the same. */
static void omit_idle_inputs(rc_match *m, const rc_site *site, rc_draft_node *draft)
{
    rc_node *node = &draft->node;
    for (int i = node->op->operand_count; i-- > 0;) {
        const rc_form *form = &node->schema->operands[i];
        if (form->spelling != RC_AS_INPUT || form->is_required || !site->given[i] ||
            site->given[i]->kind == RC_TERM_VALUE || node->op->operands[i].is_variadic)
            continue;
        rc_value *input = node->inputs[form->index].value;
        node->inputs[form->index].value = NULL;
        rc_value **without = draft_meaning(m, node).outputs;
        if (mean_the_same(m, node, draft->meaning, without))
            draft->meaning = without;
        else
            node->inputs[form->index].value = input;
    }
    while (node->input_count && !node->inputs[node->input_count - 1].value)
        node->input_count--;
}

static void infer_outputs(rc_node *node, rc_value *const *meaning)
{
    rc_model *model = node->graph->model;
    for (size_t i = 0; i < node->output_count; i++) {
        if (!meaning[i]) {
            node->outputs[i] = NULL;
            continue;
        }
        rc_fact fact = meaning[i]->fact;
        fact.tensor = NULL;
        rc_fact_learn(model->arena, model->symbols, &node->outputs[i]->fact, &fact);
    }
    while (!node->outputs[node->output_count - 1])
        node->output_count--;
}

bool rc_admit_declared(rc_match *m, const rc_site *site, rc_draft_node *draft)
{
    rc_node *node = &draft->node;
    drafted_meaning meaning = {0};
    if (rc_as_declared(node->op)->declaration->meaning)
        meaning = draft_meaning(m, node);
    draft->meaning = meaning.outputs;
    if (draft->meaning && node->op->domain && m->attempt->rule)
        omit_idle_inputs(m, site, draft);
    if (draft->meaning)
        infer_outputs(node, draft->meaning);
    if (m->attempt->allows_illegal)
        return true;

    const rc_refusal *refusal =
        rc_run_requirements(m->attempt->rewriter, m->arena, node, NULL)->refusal;
    if (refusal)
        return rc_refuse_with(m, refusal);
    if (meaning.problem)
        return rc_refuse(m, "the meaning of %s does not apply, because %s", node->op->name,
                         meaning.problem);
    return rc_some_tile_fits(m, node);
}
