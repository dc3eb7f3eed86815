/* Raising the opset, one step at a time. Where a step has rules for an operator, its meaning has
 * changed and one of them has to fire. Any other change is one of spelling. */
#include "engine/match/attempt.h"
#include "engine/passes/passes.h"
#include "model/ops/infer.h"

/* The first opset of each IR version, from 4 on. */
static const int64_t first_opsets[] = {9, 10, 11, 12, 15, 19, 21, 23, 24, 25, 28};

static _Noreturn void cannot_convert(rc_rewriter *rewriter, const rc_node *node, const char *why)
{
    rc_fail(rewriter->model->context, RC_ERROR_UNSUPPORTED, "cannot raise %s to opset %d: %s",
            rc_node_describe(rewriter->scratch, node), (int)rewriter->build_opset, why);
}

static bool same_default(rc_match *m, const rc_site *old, const rc_site *new, int operand)
{
    rc_term before = rc_default_operand(m, old, operand),
            after = rc_default_operand(m, new, operand);
    return before->kind == RC_TERM_UNKNOWN || rc_matches(m, before, after);
}

static bool keeps_spelling(rc_match *m, rc_node *node, const rc_schema *schema, int operand)
{
    rc_site old = {.op = node->op, .schema = node->schema, .node = node}, new = old;
    new.schema = schema;
    const rc_form *form = &schema->operands[operand];
    rc_spelled spelled = rc_node_operand(node, operand);
    if (spelled.attribute)
        return form->attribute && rc_str_equal(form->attribute->name, spelled.attribute->name);
    if (!spelled.inputs)
        return !form->is_required && !rc_given_operand(m, &old, operand) &&
               same_default(m, &old, &new, operand);
    for (size_t i = 0; i < spelled.input_count; i++) {
        rc_dtype dtype = spelled.inputs[i].value->fact.dtype;
        if (dtype &&
            rc_dtype_in(dtype,
                        node->schema->dtypes[node->schema->operands[operand].type_variable]) &&
            !rc_dtype_in(dtype, schema->dtypes[form->type_variable]))
            return false;
    }
    return form->spelling == RC_AS_INPUT && form->index == spelled.inputs - node->inputs;
}

static bool is_valid_as_it_is(rc_rewriter *rewriter, rc_node *node, const rc_schema *schema)
{
    /* From 18 on, an even Split has to say how many outputs it has. */
    if (rc_node_is(node, RC_OP_Split) && schema->since == 18 && !rc_node_input(node, 1))
        return false;
    rc_match *m = rc_begin_attempt(rewriter, NULL, node->graph);
    for (int i = 0; i < node->op->operand_count; i++) {
        bool is_empty_run =
            node->op->operands[i].is_variadic && !rc_node_operand(node, i).input_count;
        if (!is_empty_run && !keeps_spelling(m, node, schema, i))
            return false;
    }
    return rc_schema_output(node->op, schema, node->output_count - 1) >= 0;
}

/* The rule `*F(...rest) -> *F(...rest)`, for every F. */
static bool respell(rc_match *m, rc_site *root)
{
    const rc_node *node = root->node;
    rc_root(m, root, RC_ALL_OUTPUTS);
    rc_argument arguments[] = {{NULL, rc_others(m, root)},
                               {"num_outputs", rc_int(m, node->output_count)}};
    rc_term outputs =
        rc_build_op(m, root->op, RC_ALL_OUTPUTS, arguments, root->op->id == RC_OP_Split ? 2 : 1);
    /* Which outputs a node has can be part of its meaning. */
    rc_node *draft = outputs->kind == RC_TERM_LIST ? outputs->list.items[0]->value->producer : NULL;
    if (draft && draft->output_count >= node->output_count) {
        draft->output_count = node->output_count;
        for (size_t i = 0; i < node->output_count; i++)
            draft->outputs[i] = node->outputs[i] ? draft->outputs[i] : NULL;
    }
    return rc_replace(m, rc_run(m, outputs, 0, node->output_count));
}

static void convert_by(rc_rewriter *rewriter, rc_node *node, const rc_rule_entry *const *rules,
                       size_t count)
{
    rc_inquiry inquiry = {.arena = rewriter->scratch};
    for (size_t i = 0; i < count; i++)
        if (rc_try_rule(rewriter, rules[i], node, NULL))
            return;
    for (size_t i = 0; i < count; i++)
        rc_try_rule(rewriter, rules[i], node, &inquiry);
    cannot_convert(rewriter, node, inquiry.reason ? inquiry.reason : "no rule applies");
}

static void convert(rc_rewriter *rewriter, rc_node *node)
{
    static const rc_rule respelling = {.apply = respell, .file = "built in"};
    const rc_schema *schema = rc_op_schema(node->op, rewriter->build_opset);
    if (schema == node->schema)
        return;

    RC_VECTOR(const rc_rule_entry *) rules = {0};
    const rc_rule_list *all = &rewriter->rules[node->op->id];
    for (size_t i = 0; i < all->count; i++)
        if (all->items[i].rule->opset == rewriter->build_opset)
            RC_PUSH(rewriter->scratch, &rules, all->items[i].rule);
    if (rules.count) {
        convert_by(rewriter, node, rules.items, rules.count);
    } else if (!schema) {
        cannot_convert(rewriter, node, "the operator is deprecated there");
    } else if (is_valid_as_it_is(rewriter, node, schema)) {
        node->schema = schema;
    } else {
        const rc_rule_entry *rule = &(rc_rule_entry){.rule = &respelling};
        convert_by(rewriter, node, &rule, 1);
    }
}

static void check_convertible(rc_rewriter *rewriter, const rc_node *node)
{
    if (node->op || node->domain.length)
        return;
    if (rc_op_named(node->type))
        cannot_convert(rewriter, node, "it is not valid in the model's own opset");
}

static void check_request(rc_rewriter *rewriter, int64_t opset)
{
    rc_model *model = rewriter->model;
    if (opset > RC_NEWEST_OPSET)
        rc_fail(model->context, RC_ERROR_ARGUMENT, "the newest opset that rulec knows is %d",
                RC_NEWEST_OPSET);
    if (opset < rewriter->opset)
        rc_fail(model->context, RC_ERROR_UNSUPPORTED,
                "the model has opset %d, and an opset can only be raised", (int)rewriter->opset);
    if (rewriter->opset < RC_OLDEST_OPSET)
        rc_fail(model->context, RC_ERROR_UNSUPPORTED,
                "the model has opset %d, and the oldest that can be raised is %d",
                (int)rewriter->opset, RC_OLDEST_OPSET);
    for (size_t i = 0; i < model->functions.count && opset > rewriter->opset; i++) {
        const rc_function *function = &model->functions.items[i];
        if (!function->is_removed && rc_opset_version(&function->opsets, (rc_str){0}))
            rc_fail(model->context, RC_ERROR_UNSUPPORTED,
                    "cannot raise the opset of the function '%s'; add --inline-functions",
                    rc_printable(rewriter->scratch, function->name));
    }
}

static void declare_opset(rc_model *model, int64_t opset)
{
    for (size_t i = 0; i < model->opsets.count; i++)
        if (!model->opsets.items[i].domain.length)
            model->opsets.items[i].version = opset;
    for (size_t i = 0; i < RC_COUNT(first_opsets) && first_opsets[i] <= opset; i++)
        if (model->ir_version < (int64_t)i + 4)
            model->ir_version = (int64_t)i + 4;
}

void rc_upgrade(rc_rewriter *rewriter, int64_t opset)
{
    rc_model *model = rewriter->model;
    if (!rewriter->opset)
        return; /* it has no operator of the default domain */
    check_request(rewriter, opset);
    rc_infer_graph(rewriter->scratch, model->graph);
    rc_begin_run(rewriter, RC_STAGE_UPGRADE);

    /* Half a conversion is no model, so none of it is held to a limit or counts towards one. */
    rc_rewrite_settings settings = rewriter->settings;
    uint64_t rewrites = rewriter->rewrites;
    rewriter->settings.growth_limit = UINT64_MAX;
    rc_arena *arena = rc_arena_new(rewriter->arena);
    for (; rewriter->opset < opset; rewriter->opset++) {
        rewriter->build_opset = rewriter->opset + 1;
        rc_nodes nodes = rc_graph_all_nodes(arena, model->graph);
        for (size_t i = 0; i < nodes.count; i++) {
            rc_node *node = nodes.items[i];
            check_convertible(rewriter, node);
            if (node->is_linked && node->op && !rc_as_declared(node->op) &&
                !rc_remove_if_dead(rewriter, node))
                convert(rewriter, node);
            rc_arena_clear(rewriter->scratch);
        }
        rc_arena_clear(arena);
        declare_opset(model, rewriter->build_opset);
    }
    rc_arena_free(arena);
    rc_model_sort(model);
    rc_model_name_values(model);
    rewriter->settings = settings;
    rewriter->rewrites = rewrites;
}
