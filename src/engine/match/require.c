/* Running the clauses of a declared operator: its requirements and its `let`s. */
#include "engine/match/attempt.h"

rc_term rc_exported_by(rc_match *m, const rc_attempt *from, const char *name)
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

rc_attempt *rc_run_requirements(rc_rewriter *rewriter, rc_arena *arena, rc_node *node, rc_term tile)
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

bool rc_unmet(rc_match *m, rc_truth condition, const char *clause, rc_term message,
              const char *file, int line)
{
    rc_text text = {.arena = m->arena};
    bool is_limit = condition == RC_FALSE && message->kind == RC_TERM_STRING;
    if (is_limit) {
        rc_text_add(&text, message->string);
    } else {
        rc_text_printf(&text, "cannot prove `%s`", clause);
        add_missing_fact(m, m->attempt->sites->node, &text);
    }
    m->attempt->refusal = NULL;
    return rc_refuse_with(m, &(rc_refusal){rc_text_string(&text), file, line, is_limit, !is_limit});
}

const rc_refusal *rc_check_primitive(rc_rewriter *rewriter, rc_node *node, const int64_t *tile,
                                     size_t tile_rank)
{
    rc_matcher *matcher = rewriter->matcher;
    rc_match maker = {.arena = matcher->check_arena, .symbols = rewriter->model->symbols};
    matcher->checked = NULL;
    rc_arena_clear(maker.arena);
    matcher->checked = rc_run_requirements(rewriter, maker.arena, node,
                                           tile ? rc_term_of_ints(&maker, tile, tile_rank) : NULL);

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
    return rc_exported_by(&rewriter->matcher->attempt.match, rewriter->matcher->checked, name);
}

bool rc_some_tile_fits(rc_match *m, rc_node *node)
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
