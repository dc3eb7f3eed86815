/* Running the code of declarations: an op's meaning, its requirements and a chip's fields. */
#include "engine/match/attempt.h"

static rc_term exported(rc_match *m, const rc_attempt *from, const char *name)
{
    for (size_t i = 0; from && i < from->bindings.count; i++)
        if (strcmp(from->bindings.items[i].name, name) == 0)
            return from->bindings.items[i].term;
    return rc_unknown(m);
}

rc_term rc_export(rc_match *m, const char *name, rc_term term)
{
    RC_PUSH(m->arena, &m->attempt->bindings, (rc_binding){name, term});
    return term;
}

bool rc_has_tile(rc_match *m)
{
    return m->attempt->tile;
}

rc_term rc_tile(rc_match *m)
{
    return m->attempt->tile ? m->attempt->tile : rc_unknown(m);
}

static rc_term term_of_chip(rc_match *m, const rc_chip *chip)
{
    struct rc_term_data *term = rc_term_new(m, RC_TERM_CHIP);
    term->chip = chip;
    return term;
}

rc_term rc_current_chip(rc_match *m)
{
    const rc_chip *chip = m->attempt->rewriter->settings.chip;
    return chip ? term_of_chip(m, chip) : rc_none(m);
}

rc_term rc_chip_named(rc_match *m, const char *name)
{
    return term_of_chip(m, rc_rulebook_chip_named(m->attempt->rewriter->book, rc_str_of(name)));
}

static const rc_attempt *describe_chip(rc_rewriter *rewriter, rc_arena *arena, const rc_chip *chip)
{
    rc_attempt *attempt = rc_side_attempt(rewriter, arena, NULL, rewriter->model->graph);
    chip->describe(&attempt->match);
    return attempt;
}

static const rc_attempt *fields_of_chip(rc_match *m, const rc_chip *chip)
{
    rc_rewriter *rewriter = m->attempt->rewriter;
    if (chip != rewriter->settings.chip)
        return describe_chip(rewriter, m->arena, chip);
    if (!rewriter->matcher->chip)
        rewriter->matcher->chip = describe_chip(rewriter, rewriter->arena, chip);
    return rewriter->matcher->chip;
}

/* The attempt has the op's exports, and a refusal if a requirement was not met. */
static rc_attempt *check(rc_rewriter *rewriter, rc_arena *arena, rc_node *node, rc_term tile)
{
    const rc_declared_op *declared = rc_as_declared(node->op);
    rc_attempt *attempt = rc_side_attempt(rewriter, arena, declared->set, node->graph);
    attempt->tile = tile;
    attempt->sites = rc_site_of(&attempt->match, node);
    if (!declared->declaration->check ||
        declared->declaration->check(&attempt->match, attempt->sites))
        attempt->refusal = NULL;
    else if (!attempt->refusal)
        rc_refuse(&attempt->match, "a clause of %s does not match", node->op->name);
    return attempt;
}

/* Unknown if there is no such field. A value that no node makes has empty ones. */
static rc_term node_field(rc_match *m, const rc_node *node, const char *name)
{
    if (strcmp(name, "op_type") == 0)
        return rc_term_of_string(m, node ? node->type : rc_str_of(""));
    return rc_unknown(m);
}

rc_term rc_field(rc_match *m, rc_term a, const char *name)
{
    if (a->kind == RC_TERM_CHIP)
        return exported(m, fields_of_chip(m, a->chip), name);
    if (a->kind != RC_TERM_VALUE)
        return rc_unknown(m);
    rc_node *node = a->value->producer;
    rc_term let = rc_unknown(m);
    if (node && node->op && rc_as_declared(node->op))
        let = exported(m, check(m->attempt->rewriter, m->arena, node, m->attempt->tile), name);
    return let->kind == RC_TERM_UNKNOWN ? node_field(m, node, name) : let;
}

/* The likely reason why a requirement on the node was neither true nor false. */
static void add_missing_fact(rc_match *m, const rc_node *node, rc_text *text)
{
    for (size_t i = 0; i < node->input_count; i++) {
        const rc_value *value = node->inputs[i].value;
        if (value && (!value->fact.dtype || value->fact.rank == RC_NO_RANK)) {
            rc_text_printf(text, ": the %s of an input is unknown",
                           value->fact.dtype ? "rank" : "dtype");
            return;
        }
        for (int axis = 0; value && axis < value->fact.rank; axis++) {
            rc_dim dim = value->fact.dims[axis];
            if (rc_dim_is_constant(dim))
                continue;
            if (rc_dim_is_anonymous(m->symbols, dim)) {
                rc_text_printf(text, ": a dimension is known only at run time");
                return;
            }
            rc_text_printf(text, ": dimension `");
            rc_dim_print(m->symbols, dim, text);
            rc_text_printf(text, "` has no value");
            return;
        }
    }
}

bool rc_unmet(rc_match *m, rc_term condition, const char *clause, rc_term message, const char *file,
              int line)
{
    rc_text text = {.arena = m->arena};
    bool is_limit = rc_term_truth(m, condition) == RC_FALSE && message->kind == RC_TERM_STRING;
    if (is_limit) {
        rc_text_add(&text, message->string);
    } else {
        rc_text_printf(&text, "cannot prove `%s`", clause);
        add_missing_fact(m, m->attempt->sites->node, &text);
    }
    m->attempt->refusal = NULL;
    return rc_refuse_with(m, &(rc_refusal){rc_text_string(&text), file, line, is_limit});
}

const rc_refusal *rc_check_primitive(rc_rewriter *rewriter, rc_node *node, const int64_t *tile,
                                     size_t tile_rank)
{
    rc_matcher *matcher = rewriter->matcher;
    rc_match maker = {.arena = matcher->check_arena, .symbols = rewriter->model->symbols};
    matcher->checked = NULL;
    rc_arena_clear(maker.arena);
    matcher->checked =
        check(rewriter, maker.arena, node, tile ? rc_term_of_ints(&maker, tile, tile_rank) : NULL);

    const rc_refusal *refusal = matcher->checked->refusal;
    if (refusal) {
        matcher->last_message.length = 0;
        rc_text_add(&matcher->last_message, rc_str_of(refusal->message));
        matcher->last_unmet = *refusal;
        matcher->last_unmet.message = rc_text_string(&matcher->last_message);
    }
    return refusal;
}

rc_term rc_exported(rc_rewriter *rewriter, const char *name)
{
    return exported(&rewriter->matcher->attempt.match, rewriter->matcher->checked, name);
}

/* A draft over the node's inputs; NULL, with a refusal, if the meaning does not apply to them. */
static rc_value *draft_meaning(rc_match *m, rc_node *node)
{
    const rc_declared_op *declared = rc_as_declared(node->op);
    rc_attempt *attempt =
        rc_side_attempt(m->attempt->rewriter, m->arena, declared->set, node->graph);
    rc_match *inner = &attempt->match;
    rc_attempt_set_opset(inner, RC_NEWEST_OPSET);
    attempt->is_in_meaning = attempt->allows_illegal = true;
    rc_term term = declared->declaration->meaning(inner, rc_site_of(inner, node));
    return rc_value_of_term(inner, term, RC_NO_DTYPE);
}

bool rc_give_meaning(rc_rewriter *rewriter, rc_node *node)
{
    const rc_declared_op *declared = rc_as_declared(node->op);
    if (!declared->declaration->meaning)
        return true;
    rc_match *m = rc_begin_attempt(rewriter, NULL, node->graph);
    rc_value *meaning = draft_meaning(m, node);
    /* A node that breaks the requirements may mean something else. */
    if (!meaning || check(rewriter, m->arena, node, NULL)->refusal)
        return false;
    rc_commit_meaning(m, node, node, meaning);
    return true;
}

static bool some_tile_fits(rc_match *m, rc_node *node)
{
    rc_rewriter *rewriter = m->attempt->rewriter;
    const rc_rewrite_settings *settings = &rewriter->settings;
    rc_refusal *last = &rewriter->matcher->last_unmet;
    last->message = NULL;
    if (node->op->domain || !settings->has_tile ||
        settings->has_tile(rewriter, node, settings->has_tile_user))
        return true;
    return last->message ? rc_refuse_with(m, last)
                         : rc_refuse(m, "no tile of %s fits the chip's buffers", node->op->name);
}

bool rc_admit_declared(rc_match *m, rc_draft_node *draft)
{
    rc_node *node = &draft->node;
    rc_model *model = node->graph->model;
    bool has_meaning = rc_as_declared(node->op)->declaration->meaning;
    draft->meaning = has_meaning ? draft_meaning(m, node) : NULL;
    if (draft->meaning) {
        rc_fact fact = draft->meaning->fact;
        fact.tensor = NULL;
        rc_fact_learn(model->arena, model->symbols, &node->outputs[0]->fact, &fact);
    }
    if (m->attempt->allows_illegal)
        return true;

    const rc_refusal *refusal = check(m->attempt->rewriter, m->arena, node, NULL)->refusal;
    if (refusal)
        return rc_refuse_with(m, refusal);
    if (has_meaning && !draft->meaning)
        return rc_refuse(m, "the meaning of %s does not apply to these operands", node->op->name);
    return some_tile_fits(m, node);
}
