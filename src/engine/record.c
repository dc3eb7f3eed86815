/* Counting and tracing rewrites, and stopping rules that loop. */
#include "engine/rewriter.h"

/* Past the budget, rules run for this much longer, to see which of them keep firing. */
enum { GRACE = 1000 };

const char *rc_last_rewrite(rc_arena *arena, const rc_rewriter *rewriter)
{
    if (!rewriter->last.pass)
        return NULL;
    const char *rule = rewriter->last.rule ? rc_rule_describe(arena, rewriter->last.rule)
                                           : rewriter->last.pass->name;
    rc_value output = {.name = rewriter->last.output};
    if (!rewriter->last.label)
        return rc_format(arena, "%s on '%s'", rule, rc_printable(arena, output.name));
    rc_node node = {.name = rewriter->last.name,
                    .label = rewriter->last.label,
                    .outputs = &(rc_value *){&output},
                    .output_count = 1};
    return rc_format(arena, "%s on %s", rule, rc_node_describe(arena, &node));
}

bool rc_is_explained(const rc_rewriter *rewriter, const rc_node *node)
{
    rc_str name = rewriter->settings.explain;
    if (!name.length)
        return false;
    for (size_t i = 0; i < node->output_count; i++)
        if (node->outputs[i] && rc_str_equal(node->outputs[i]->name, name))
            return true;
    return rc_str_equal(node->name, name);
}

static void record(rc_rewriter *rewriter, rc_pass_entry *pass, const rc_rule_entry *rule,
                   const rc_node *node, const rc_value *value)
{
    rewriter->model->is_rewritten = true;
    pass->rewrites++;
    if (!rule)
        rewriter->book->engine_rewrites++;
    else if (rule->rule->flags & RC_RULE_PROVED)
        rewriter->book->proved_rewrites++;
    else
        rewriter->book->unproved_rewrites++;
    rewriter->rewrites++;
    rewriter->last = (rc_rewrite_record){.pass = pass,
                                         .rule = rule,
                                         .name = node ? node->name : (rc_str){0},
                                         .label = node ? node->label : NULL,
                                         .output = value ? value->name : (rc_str){0}};
    rc_context *context = rewriter->model->context;
    if (rewriter->settings.trace)
        rc_log(context, RC_LOG_TRACE, "%ju: %s", (uintmax_t)rewriter->rewrites,
               rc_last_rewrite(rewriter->scratch, rewriter));
    if (rewriter->settings.explain.length && node && rc_is_explained(rewriter, node))
        rc_log(context, RC_LOG_NOTE, "fired: %s", rc_last_rewrite(rewriter->scratch, rewriter));
}

static _Noreturn void report_loop(rc_rewriter *rewriter)
{
    rc_text rules = {.arena = rewriter->scratch};
    for (size_t i = 0; i < rewriter->book->rules.count; i++) {
        const rc_rule_entry *entry = &rewriter->book->rules.items[i];
        if (rewriter->is_looping[i])
            rc_text_printf(&rules, "%s%s", rules.length ? ", " : "",
                           rc_rule_describe(rewriter->scratch, entry));
    }
    rc_fail(rewriter->model->context, RC_ERROR_LIMIT,
            "the limit of %ju rewrites for this graph was passed; these rules loop: %s",
            (uintmax_t)rewriter->rule_budget, rc_text_string(&rules));
}

static bool is_first_warning(rc_rewriter *rewriter, const rc_rule_entry *rule)
{
    void **slot = rc_map_slot(&rewriter->warned, rc_str_of(rule->pass->name));
    bool is_first = !*slot;
    *slot = rule->pass;
    return is_first;
}

/* --exact does not turn off the ~> rules of lowering, which cannot do without them. */
static void warn_if_inexact(rc_rewriter *rewriter, const rc_rule_entry *rule, const rc_node *node)
{
    if (rewriter->settings.exact && rewriter->goal == RC_GOAL_LOWER &&
        rule->rule->flags & RC_RULE_INEXACT && is_first_warning(rewriter, rule))
        rc_log(rewriter->model->context, RC_LOG_WARNING,
               "despite --exact, lowering needs %s, which may change bits; first on %s",
               rc_rule_describe(rewriter->scratch, rule),
               rc_node_describe(rewriter->scratch, node));
}

void rc_record_assumption(rc_rewriter *rewriter, const rc_rule_entry *rule, rc_str assumption)
{
    if (!rewriter->settings.any_runtime && is_first_warning(rewriter, rule))
        rc_log(rewriter->model->context, RC_LOG_WARNING,
               "the result runs only if %s; --skip %s avoids that",
               rc_printable(rewriter->scratch, assumption), rule->pass->name);
}

void rc_record_rule(rc_rewriter *rewriter, const rc_rule_entry *rule, const rc_node *node)
{
    record(rewriter, rule->pass, rule, node, rc_node_output(node, 0));
    warn_if_inexact(rewriter, rule, node);
    if (++rewriter->rule_rewrites <= rewriter->rule_budget)
        return;
    if (!rewriter->is_looping)
        rewriter->is_looping = RC_NEW_ARRAY(rewriter->arena, bool, rewriter->book->rules.count);
    rewriter->is_looping[rule - rewriter->book->rules.items] = true;
    if (rewriter->rule_rewrites > rewriter->rule_budget + GRACE)
        report_loop(rewriter);
}

void rc_record_on_node(rc_rewriter *rewriter, rc_engine_pass pass, const rc_node *node)
{
    record(rewriter, rewriter->book->passes.items[pass], NULL, node, rc_node_output(node, 0));
}

void rc_record_on_value(rc_rewriter *rewriter, rc_engine_pass pass, const rc_value *value)
{
    record(rewriter, rewriter->book->passes.items[pass], NULL, NULL, value);
}
