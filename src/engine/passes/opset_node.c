/* Converting one node to the next opset, or the one before. If that step has rules for the
 * operator, its meaning has changed and one of them has to fire. Any other change is one of
 * spelling. */
#include "engine/passes/opset.h"

#include <sys/param.h>

/* The experimental operators, which ONNX withdrew in opset 10 without a successor of that name. */
static const char experimental[] = "Affine ConstantFill Crop DynamicSlice GRUUnit GivenTensorFill "
                                   "ImageScaler ParametricSoftplus Scale ScaledTanh";
enum { FIRST_OPSET_WITHOUT_EXPERIMENTS = 10 };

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
    return true;
}

/* The number of outputs, without those at the end that nothing uses and the schema lacks. */
static size_t outputs_to_keep(const rc_node *node, const rc_schema *schema)
{
    size_t count = node->output_count;
    while (rc_schema_output(node->op, schema, count - 1) < 0 &&
           !rc_value_is_used(node->outputs[count - 1]))
        count--;
    return count;
}

/* The rule `*F(...rest) -> *F(...rest)`, for every F. */
static bool respell(rc_match *m, rc_site *root)
{
    const rc_node *node = root->node;
    rc_root(m, root, RC_ALL_OUTPUTS);
    rc_argument arguments[] = {
        {RC_OTHERS, rc_others(m, root)},
        {rc_op_operand(root->op, "num_outputs"), rc_int(m, node->output_count)}};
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

/* Replaces a withdrawn operator by the meaning that the rules declare for it. */
static bool expand(rc_match *m, rc_site *root)
{
    return rc_root(m, root, 0) &&
           rc_replace(m, rc_as_declared(root->op)->declaration->meaning(m, root));
}

static const char *convert_by(rc_rewriter *rewriter, rc_node *node,
                              const rc_rule_entry *const *rules, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (!rc_lacks_proof(&rewriter->settings, rules[i]) &&
            rc_try_rule(rewriter, rules[i], node, NULL))
            return NULL;
    rc_inquiry inquiry = {.arena = rewriter->scratch};
    for (size_t i = 0; i < count; i++)
        if (rc_try_rule(rewriter, rules[i], node, &inquiry))
            return rc_format(rewriter->scratch, "it needs %s, which is not proved",
                             rc_rule_describe(rewriter->scratch, rules[i]));
    if (rewriter->settings.explain.length && inquiry.reason)
        return inquiry.reason;
    return inquiry.refusals.count
               ? inquiry.refusals.items[0].message
               : rc_format(rewriter->scratch, "no rule converts a %s with these operands",
                           node->op->name);
}

static const char *convert_by_function(rc_rewriter *rewriter, rc_node *node,
                                       bool apply(rc_match *, rc_site *), const rc_rule_set *set)
{
    const rc_rule_entry *entry = &(rc_rule_entry){
        .rule = &(rc_rule){.apply = apply, .flags = RC_RULE_ROOTS, .file = "built in"}, .set = set};
    return convert_by(rewriter, node, &entry, 1);
}

static const char *change_spelling(rc_rewriter *rewriter, rc_node *node, const rc_schema *schema)
{
    size_t count = outputs_to_keep(node, schema);
    int last = rc_schema_output(node->op, node->schema, count - 1);
    if (rc_schema_output(node->op, schema, count - 1) < 0)
        return rc_format(rewriter->scratch, "its output %s is in use, and that opset lacks it",
                         node->op->outputs[last].name);
    if (count == node->output_count && is_valid_as_it_is(rewriter, node, schema)) {
        node->schema = schema;
        return NULL;
    }
    node->is_edited = true;
    node->output_count = (uint32_t)count;
    return convert_by_function(rewriter, node, respell, NULL);
}

typedef RC_VECTOR(const rc_rule_entry *) step_rules;

static step_rules rules_of_step(rc_rewriter *rewriter, const rc_node *node)
{
    step_rules rules = {0};
    const rc_rule_list *all = &rewriter->rules[node->op->id];
    for (size_t i = 0; i < all->count; i++)
        if (all->items[i].rule->opset == MAX(rewriter->opset, rewriter->build_opset))
            RC_PUSH(rewriter->scratch, &rules, all->items[i].rule);
    return rules;
}

static const char *raise_standard(rc_rewriter *rewriter, rc_node *node)
{
    const rc_schema *schema = rc_op_schema(node->op, rewriter->build_opset);
    if (node->schema->since >= rewriter->build_opset)
        return NULL;
    step_rules rules = rules_of_step(rewriter, node);

    /* If the version is the same, rules only work around a runtime, and none has to fire. */
    if (schema == node->schema) {
        if (rules.count)
            convert_by(rewriter, node, rules.items, rules.count);
        return NULL;
    }
    if (rc_remove_if_dead(rewriter, node))
        return NULL;
    if (rules.count)
        return convert_by(rewriter, node, rules.items, rules.count);
    if (!schema)
        return "ONNX withdrew the operator there";
    if (rc_node_is(node, RC_OP_Scan) && node->schema == node->op->schemas)
        return rc_upgrade_batched_scan(rewriter, node);
    return change_spelling(rewriter, node, schema);
}

static const char *raise_withdrawn(rc_rewriter *rewriter, rc_node *node)
{
    if (!rc_is_withdrawn(node->op) || rewriter->build_opset <= node->schema->since ||
        rc_remove_if_dead(rewriter, node))
        return NULL;
    return node->meaning
               ? convert_by_function(rewriter, node, expand, rc_as_declared(node->op)->set)
               : "ONNX withdrew the operator there";
}

static const char *lower(rc_rewriter *rewriter, rc_node *node)
{
    step_rules rules = rules_of_step(rewriter, node);
    bool changes = rc_as_declared(node->op) ? rules.count : node->schema->since == rewriter->opset;
    if (!changes || rc_remove_if_dead(rewriter, node))
        return NULL;
    if (rules.count)
        return convert_by(rewriter, node, rules.items, rules.count);
    const rc_schema *schema = rc_op_schema(node->op, rewriter->build_opset);
    return schema ? change_spelling(rewriter, node, schema)
                  : rc_format(rewriter->scratch, "that opset has no %s, and no rule spells it out",
                              node->op->name);
}

/* A node that we do not understand can stay only as long as its operator does not change. */
static const char *check_unknown(const rc_rewriter *rewriter, const rc_node *node)
{
    const rc_op *op = rc_op_named(node->label->type);
    if (rc_model_function(rewriter->model, node))
        return NULL;
    if (op && rc_op_schema(op, rewriter->opset) != rc_op_schema(op, rewriter->build_opset))
        return "the operator changes there, and the node is not valid as it is";
    if (rewriter->build_opset == FIRST_OPSET_WITHOUT_EXPERIMENTS &&
        rc_str_is_among(node->label->type, experimental))
        return "ONNX withdrew the operator there, and no equivalent is known for its operands";
    return NULL;
}

const char *rc_convert_node(rc_rewriter *rewriter, rc_node *node)
{
    if (!node->is_linked || node->label->domain.length)
        return NULL;
    if (!node->op)
        return check_unknown(rewriter, node);
    if (rewriter->build_opset < rewriter->opset)
        return lower(rewriter, node);
    return rc_as_declared(node->op) ? raise_withdrawn(rewriter, node)
                                    : raise_standard(rewriter, node);
}

const char *rc_dtype_obstacle(rc_arena *arena, const rc_node *node)
{
    const rc_schema *schema = node->schema;
    rc_dtype by_variable[UINT8_MAX + 1] = {0};
    for (size_t i = 0; i < node->input_count + node->output_count; i++) {
        bool is_input = i < node->input_count;
        size_t index = is_input ? i : i - node->input_count;
        const rc_value *value = is_input ? node->inputs[index].value : node->outputs[index];
        int place = (is_input ? rc_schema_input : rc_schema_output)(node->op, schema, index);
        if (!value || place < 0)
            continue;
        const rc_form *form = &(is_input ? schema->operands : schema->outputs)[place];
        rc_dtype dtype = value->fact.sequence ? RC_NO_DTYPE : value->fact.dtype;
        bool is_known = dtype || value->fact.sequence;
        rc_dtype *shared = &by_variable[form->type_variable];
        if (!*shared || form->is_mixed)
            *shared = dtype;
        if (is_known && (dtype != *shared || !(schema->dtypes[form->type_variable] >> dtype & 1)))
            return rc_format(arena, "its %s cannot be %s there",
                             (is_input ? node->op->operands : node->op->outputs)[place].name,
                             dtype ? rc_dtype_name(dtype) : "a sequence");
    }
    return NULL;
}
