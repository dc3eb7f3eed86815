/* The fields that need the engine: those of chips, of nodes, and of declared operators. */
#include "engine/match/attempt.h"

rc_term rc_current_chip(rc_match *m)
{
    const rc_chip *chip = m->attempt->rewriter->settings.chip;
    return chip ? RC_TERM(m, RC_TERM_CHIP, .chip = chip) : rc_none(m);
}

rc_term rc_chip_named(rc_match *m, const char *name)
{
    return RC_TERM(m, RC_TERM_CHIP,
                   .chip = rc_rulebook_chip_named(m->attempt->rewriter->book, rc_str_of(name)));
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

static rc_term name_of(rc_match *m, const rc_value *value)
{
    const rc_rewrite_settings *settings = &m->attempt->rewriter->settings;
    size_t choice = rc_choose(m, 1 + settings->trial_name_count);
    if (choice)
        return rc_string(m, settings->trial_names[choice - 1]);
    const rc_node *node = value->producer;
    return rc_term_of_string(m, node && node->name.length ? node->name : value->name);
}

/* Either list may be very long, so this searches the shorter. */
static bool is_first_use_in_node(const rc_use *use)
{
    if (use->value->use_count < use->node->input_count) {
        RC_EACH_USE (other, use->value)
            if (other->node == use->node && other < use)
                return false;
        return true;
    }
    const rc_use *first = use->node->inputs;
    while (first->value != use->value)
        first++;
    return first == use;
}

/* Lists each user by its first output. A use as a graph output is listed as `none`. */
static rc_term users_of(rc_match *m, const rc_value *value)
{
    m->attempt->rewriter->matcher->should_retry = true;
    rc_term *users = RC_NEW_ARRAY(m->arena, rc_term, value->use_count + 1);
    size_t count = 0;
    if (value->is_kept && !rc_value_is_output(value))
        users[count++] = rc_none(m);
    RC_EACH_USE (use, value)
        if (is_first_use_in_node(use))
            users[count++] = rc_term_of_value(m, rc_node_output(use->node, 0));
    return rc_term_of_items(m, users, count);
}

static rc_term node_field(rc_match *m, const rc_value *value, const char *name)
{
    if (strcmp(name, "op_type") == 0)
        return rc_term_of_string(m, value->producer ? value->producer->label->type : rc_str_of(""));
    if (strcmp(name, "name") == 0)
        return name_of(m, value);
    return strcmp(name, "users") == 0 ? users_of(m, value) : rc_unknown(m);
}

rc_term rc_field(rc_match *m, rc_term a, const char *name)
{
    if (a->kind == RC_TERM_CHIP)
        return rc_exported_by(m, fields_of_chip(m, a->chip), name);
    if (a->kind != RC_TERM_VALUE)
        return rc_unknown(m);
    rc_node *node = a->value->producer;
    rc_term let = rc_unknown(m);
    if (node && node->op && rc_as_declared(node->op))
        let = rc_exported_by(
            m, rc_run_requirements(m->attempt->rewriter, m->arena, node, m->attempt->tile), name);
    return let->kind == RC_TERM_UNKNOWN ? node_field(m, a->value, name) : let;
}
