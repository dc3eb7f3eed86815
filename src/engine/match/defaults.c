/* What an absent operand reads as: its `default` declaration, or else what the schemas say. */
#include "engine/match/attempt.h"

/* The declaration works on a copy of the site, so that the operands it reads do not count as
 * mentioned. A default that depends on itself is unknown. */
static rc_term compute(rc_match *m, const rc_site *site, int operand, const rc_default *declared)
{
    if (site->computing >> operand & 1)
        return rc_unknown(m);
    rc_site copy = *site;
    copy.computing |= (uint64_t)1 << operand;
    int64_t opset = m->attempt->opset;
    m->attempt->opset = site->schema->since;
    rc_term term = declared->compute(m, &copy);
    m->attempt->opset = opset;
    return term;
}

static rc_term count_split_outputs(rc_match *m, const rc_site *site)
{
    if (site->node)
        return rc_int(m, site->node->output_count);
    rc_term sizes = rc_given_operand(m, site, rc_op_operand(site->op, "split"));
    return sizes ? rc_fn_len(m, sizes) : rc_int(m, 1);
}

static const rc_attribute *schema_default(const rc_schema *schema, int operand)
{
    const rc_attribute *attribute = schema->operands[operand].attribute;
    return attribute && attribute->count ? attribute : NULL;
}

rc_term rc_default_operand(rc_match *m, const rc_site *site, int operand)
{
    const rc_op *op = site->op;
    if (rc_as_declared(op)) {
        const rc_parameter *parameter = &rc_as_declared(op)->declaration->parameters[operand];
        return parameter->fallback ? parameter->fallback(m) : rc_none(m);
    }
    const rc_default **declared = m->attempt->rewriter->book->defaults[op->id];
    if (declared && declared[operand])
        return compute(m, site, operand, declared[operand]);
    if (op->id == RC_OP_Split && strcmp(op->operands[operand].name, "num_outputs") == 0)
        return count_split_outputs(m, site);

    /* A version that lacks the operand, or has made it an input, takes another's default. */
    const rc_attribute *attribute = schema_default(site->schema, operand);
    bool is_borrowed = site->schema->operands[operand].spelling != RC_AS_ATTRIBUTE;
    for (int i = 0; is_borrowed && !attribute && i < op->schema_count; i++)
        attribute = schema_default(&op->schemas[i], operand);
    return attribute ? rc_term_of_attribute(m, attribute) : rc_none(m);
}
