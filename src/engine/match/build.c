/* Drafting the nodes of a result. */
#include "engine/match/attempt.h"

#include "model/ops/infer.h"
#include "model/tensor/derive.h"

static rc_value *draft_value(rc_match *m)
{
    rc_draft_value *draft = RC_NEW(m->arena, rc_draft_value);
    draft->value.fact = RC_NO_FACT;
    draft->value.graph = m->attempt->graph;
    draft->value.id = (uint32_t)RC_DRAFT_ID;
    return &draft->value;
}

rc_value *rc_value_of_term(rc_match *m, rc_term term, rc_dtype dtype)
{
    if (term->kind == RC_TERM_VALUE)
        return term->value;
    if (!dtype)
        dtype = rc_term_natural_dtype(m, term);

    /* Looking for overflow reads every weight, so it waits until all else has been checked. */
    bool waits = term->kind == RC_TERM_TENSOR && term->tensor->count > RC_MAX_ELEMENTS &&
                 rc_dtype_is_arithmetic(term->tensor->dtype);
    const rc_tensor *tensor = !dtype  ? NULL
                              : waits ? rc_tensor_cast(m->arena, term->tensor, dtype)
                                      : rc_term_to_tensor(m, term, dtype);
    if (!tensor)
        return NULL;
    rc_value *value = draft_value(m);
    value->fact = rc_fact_of_tensor(m->arena, tensor);
    rc_as_draft(value)->pending = waits ? term : NULL;
    return value;
}

static bool give(rc_match *m, rc_site *site, int operand, rc_term term)
{
    if (site->mentioned >> operand & 1)
        return true;
    site->mentioned |= (uint64_t)1 << operand;
    /* Only a test may write a subgraph out, because only its nodes are committed at once. */
    if (site->op->operands[operand].type == RC_OPERAND_GRAPH && term->kind != RC_TERM_GRAPH &&
        m->attempt->is_verbatim) {
        rc_graph *graph = rc_commit_subgraph(m, term);
        term = graph ? RC_TERM(m, RC_TERM_GRAPH, .graph = graph) : rc_unknown(m);
    }
    site->given[operand] = term->kind == RC_TERM_NONE ? NULL : term;
    return term->kind != RC_TERM_UNKNOWN ||
           rc_refuse(m, "%s of %s is unknown", site->op->operands[operand].name, site->op->name);
}

/* Passes the matched node's default attributes on explicitly, because a declared operator may have
 * other defaults, or none. */
static bool give_defaults(rc_match *m, rc_site *site, const rc_site *source)
{
    bool needs_them = rc_as_declared(site->op) && site->op != source->op;
    if (!needs_them && !rc_writes_defaults(m->attempt))
        return true;
    for (int i = 0; i < source->op->operand_count; i++) {
        const rc_operand *named = &source->op->operands[i];
        int operand = rc_op_operand(site->op, named->name);
        if (operand < 0 || source->mentioned >> i & 1 || site->mentioned >> operand & 1 ||
            site->schema->operands[operand].spelling != RC_AS_ATTRIBUTE)
            continue;
        rc_term term = rc_normalize_operand(m, source, i, rc_default_operand(m, source, i));
        if ((needs_them || term->kind != RC_TERM_UNKNOWN) && !give(m, site, operand, term))
            return false;
    }
    return true;
}

static bool give_bundle(rc_match *m, rc_site *site, const struct rc_bundle *bundle)
{
    const rc_site *source = bundle->site;
    for (size_t i = 0; i < bundle->count; i++) {
        rc_argument argument = bundle->arguments[i];
        const char *name = source->op->operands[argument.slot].name;
        int operand = site->op == source->op ? argument.slot : rc_op_operand(site->op, name);
        if (operand < 0 && !rc_is_default(m, source, argument.slot, argument.term))
            return rc_refuse(m, "%s has no operand %s", site->op->name, name);
        if (operand >= 0 && !give(m, site, operand, argument.term))
            return false;
    }
    return give_defaults(m, site, source);
}

static bool give_all(rc_match *m, rc_site *site, const rc_argument *arguments, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        rc_term term = arguments[i].term;
        if (arguments[i].slot != RC_OTHERS
                ? !give(m, site, arguments[i].slot, term)
                : term->kind != RC_TERM_BUNDLE || !give_bundle(m, site, term->bundle))
            return false;
    }
    return true;
}

/* A Split needs exactly one of `split` and `num_outputs`, and old ones lack the latter. */
static bool size_split(rc_match *m, rc_site *site, size_t *output_count)
{
    int sizes = rc_op_operand(site->op, "split"), parts = rc_op_operand(site->op, "num_outputs");
    rc_term count = site->given[sizes] ? rc_fn_len(m, site->given[sizes])
                                       : rc_read_operand(m, site, "num_outputs");
    int64_t number;
    if (!rc_term_int(m, count, &number) || number < 1 || number > UINT16_MAX)
        return rc_refuse(m, "the number of Split's outputs is unknown");
    *output_count = (size_t)number;

    bool has_parts = site->schema->operands[parts].spelling != RC_NOT_IN_VERSION;
    bool is_as_matched = m->attempt->opset == m->attempt->build_opset && m->attempt->is_verbatim;
    if (!site->given[sizes] && !has_parts && number > 1) {
        rc_term even = rc_default_operand(m, site, sizes);
        if (!is_as_matched || rc_compare_all(m, even, RC_EQ, rc_item(m, even, 0)) != RC_TRUE)
            site->given[sizes] = even;
    }
    site->given[parts] = !site->given[sizes] && has_parts ? count : NULL;
    return true;
}

static bool is_training(rc_match *m, const rc_site *site)
{
    return site->op->id == RC_OP_BatchNormalization &&
           rc_term_truth(m, rc_read_operand(m, site, "training_mode")) == RC_TRUE;
}

/* The number of outputs. A node with a subgraph has one for each of the subgraph's results, except
 * for a Loop's condition. */
static size_t output_room(const rc_site *site)
{
    for (int i = 0; site->op->outputs->is_variadic && i < site->op->operand_count; i++) {
        rc_term term = site->given[i];
        size_t results =
            term && term->kind == RC_TERM_GRAPH ? term->graph->results->input_count : 0;
        if (results)
            return results - (site->op->id == RC_OP_Loop && results > 1);
    }
    return (size_t)site->op->output_count;
}

static bool draft_outputs(rc_match *m, rc_site *site, rc_node *node, int wanted)
{
    const rc_op *op = site->op;
    if (wanted != RC_ALL_OUTPUTS && site->schema->outputs[wanted].spelling != RC_AS_INPUT)
        return rc_refuse(m, "%s has no output %s in opset %d", op->name, op->outputs[wanted].name,
                         (int)m->attempt->build_opset);
    size_t room = output_room(site);
    if (op->id == RC_OP_Split && !size_split(m, site, &room))
        return false;
    node->outputs = RC_NEW_ARRAY(m->arena, rc_value *, room);
    bool needs_all = is_training(m, site), wants_all = needs_all || wanted == RC_ALL_OUTPUTS;
    for (size_t i = 0; i < room; i++) {
        int output = rc_schema_output(op, site->schema, i);
        if (output >= 0 &&
            (wants_all || output == wanted || site->schema->outputs[output].is_required)) {
            rc_node_set_output(node, i, draft_value(m));
            rc_as_draft(node->outputs[i])->is_surveyed = needs_all ||
                                                         op->outputs[output].is_variadic ||
                                                         site->schema->outputs[output].is_required;
            node->output_count = (uint32_t)i + 1;
        }
    }
    return true;
}

static const rc_schema *schema_to_build(rc_match *m, const rc_op *op)
{
    const rc_attempt *attempt = m->attempt;
    if (!rc_as_declared(op)) {
        const rc_schema *schema = rc_op_schema(op, attempt->build_opset);
        if (!schema)
            rc_refuse(m, "opset %d has no %s", (int)attempt->build_opset, op->name);
        return schema;
    }
    if (rc_is_withdrawn(op) && attempt->build_opset > op->schemas->since) {
        rc_refuse(m, "ONNX withdrew %s after opset %d", op->name, op->schemas->since);
        return NULL;
    }
    bool is_imported = op->domain && *op->domain;
    int64_t version =
        is_imported ? rc_opset_version(&attempt->graph->model->opsets, rc_str_of(op->domain)) : 0;
    if (!version || version == op->schemas->since)
        return op->schemas;
    rc_refuse(m, "%s is declared for version %d of %s, and the model imports version %d", op->name,
              op->schemas->since, op->domain, (int)version);
    return NULL;
}

static rc_term build_site(rc_match *m, rc_site *site, int output)
{
    const rc_op *op = site->op;
    rc_draft_node *draft = RC_NEW(m->arena, rc_draft_node);
    rc_node *node = &draft->node;
    node->op = op;
    node->schema = site->schema;
    node->id = (uint32_t)RC_DRAFT_ID;
    node->graph = m->attempt->graph;
    draft->label =
        (rc_label){.type = rc_str_of(op->name), .domain = rc_str_of(op->domain ? op->domain : "")};
    node->label = &draft->label;
    if (m->attempt->root)
        node->name = m->attempt->root->node->name;
    if (!draft_outputs(m, site, node, output) || !rc_spell_operands(m, site, node) ||
        !rc_may_afford(m, node))
        return rc_unknown(m);

    if (!rc_as_declared(op))
        rc_infer(m->arena, node);
    else if (!rc_admit_declared(m, site, draft))
        return rc_unknown(m);

    if (output != RC_ALL_OUTPUTS)
        return rc_term_of_value(m, node->outputs[site->schema->outputs[output].index]);
    rc_term *outputs = RC_NEW_ARRAY(m->arena, rc_term, node->output_count);
    for (size_t i = 0; i < node->output_count; i++)
        outputs[i] = rc_term_of_value(m, node->outputs[i]);
    return rc_term_of_items(m, outputs, node->output_count);
}

rc_term rc_build_op(rc_match *m, const rc_op *op, int output, const rc_argument *arguments,
                    size_t count)
{
    rc_site site = {.op = op, .schema = schema_to_build(m, op)};
    site.given = RC_NEW_ARRAY(m->arena, rc_term, op->operand_count);
    return site.schema && give_all(m, &site, arguments, count) ? build_site(m, &site, output)
                                                               : rc_unknown(m);
}

rc_term rc_build(rc_match *m, int op, int output, const rc_argument *arguments, size_t count)
{
    return rc_build_op(m, m->attempt->set->ops[op], output, arguments, count);
}
