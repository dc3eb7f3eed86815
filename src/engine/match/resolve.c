/* Recognizing the nodes of a model whose operators the rules declare. */
#include "engine/match/attempt.h"

static const char *attribute_problem(rc_arena *arena, const rc_op *op,
                                     const rc_attribute *attribute)
{
    const char *name = rc_printable(arena, attribute->name);
    for (int i = 0; i < op->operand_count; i++) {
        const rc_attribute *declared = op->schemas->operands[i].attribute;
        if (declared && rc_str_equal(declared->name, attribute->name))
            return declared->type == attribute->type
                       ? NULL
                       : rc_format(arena, "its attribute '%s' is not of the type %s", name,
                                   rc_as_declared(op)->declaration->parameters[i].type);
    }
    return rc_format(arena, "it has the attribute '%s', which is not declared", name);
}

static const char *signature_problem(rc_arena *arena, const rc_node *node)
{
    const rc_op *op = node->op;
    int64_t version = rc_opset_version(&node->graph->model->opsets, node->label->domain);
    if (rc_is_withdrawn(op) && (version < RC_OLDEST_OPSET || version > op->schemas->since))
        return rc_format(arena, "opset %jd does not have it", (intmax_t)version);
    if (node->label->domain.length && version != op->schemas->since)
        return rc_format(arena, "the model imports version %jd of its domain, not %d",
                         (intmax_t)version, op->schemas->since);
    if (node->input_count && rc_schema_input(op, node->schema, node->input_count - 1) < 0)
        return rc_format(arena, "it has %u inputs, which is more than are declared",
                         node->input_count);
    if (node->output_count > (uint32_t)op->output_count)
        return rc_format(arena, "it has %u outputs, not %d", node->output_count, op->output_count);
    for (int i = 0; i < op->output_count; i++)
        if (node->schema->outputs[i].is_required && !rc_node_output(node, (size_t)i))
            return rc_format(arena, "it lacks the output '%s'", op->outputs[i].name);
    for (size_t i = 0; i < node->attribute_count; i++) {
        const char *problem = attribute_problem(arena, op, &node->attributes[i]);
        if (problem)
            return problem;
    }
    for (int i = 0; i < op->operand_count; i++) {
        rc_spelled spelled = rc_node_operand(node, i);
        if (node->schema->operands[i].is_required && !spelled.inputs && !spelled.attribute)
            return rc_format(arena, "it lacks the operand '%s'", op->operands[i].name);
    }
    return NULL;
}

typedef struct misfit {
    const rc_declared_op *declared; /* the first of the node's name; NULL if one fits */
    const char *problem;
} misfit;

static bool is_stock(const rc_declared_op *declared)
{
    return declared->set->rules->is_stock;
}

static misfit resolve(rc_rewriter *rewriter, rc_node *node)
{
    const rc_rulebook *book = rewriter->book;
    misfit first = {0};
    for (size_t i = 0; i < book->declared.count; i++) {
        const rc_op *op = &book->declared.items[i]->op;
        if (!op->domain || !rc_str_is(node->label->type, op->name) ||
            !rc_str_is(node->label->domain, op->domain) || rc_model_function(rewriter->model, node))
            continue;
        /* A user's declaration hides the stock one, even from a node that it does not fit. */
        if (first.declared && !is_stock(first.declared) && is_stock(book->declared.items[i]))
            continue;
        node->op = op;
        node->schema = op->schemas;
        const char *problem = signature_problem(rewriter->scratch, node);
        if (!problem && !(problem = rc_give_meaning(rewriter, node)))
            return (misfit){0};
        node->op = NULL;
        node->schema = NULL;
        const rc_declaration *declaration = book->declared.items[i]->declaration;
        if (!first.declared)
            first = (misfit){
                book->declared.items[i],
                rc_format(rewriter->scratch, "it differs from the declaration at %s:%d: %s",
                          rc_printable(rewriter->scratch, rc_str_of(declaration->file)),
                          declaration->line, problem)};
    }
    return first;
}

const char *rc_why_undeclared(rc_rewriter *rewriter, rc_node *node)
{
    return resolve(rewriter, node).problem;
}

/* Warns only if a user's declaration does not fit, since users cannot change the stock ones. */
void rc_resolve_declared(rc_rewriter *rewriter, rc_node *node)
{
    misfit found = resolve(rewriter, node);
    if (!found.declared || is_stock(found.declared))
        return;
    void **warned = rc_map_slot(&rewriter->warned, node->label->type);
    if (!*warned)
        rc_log(rewriter->model->context, RC_LOG_WARNING, "%s is left alone, because %s",
               rc_node_describe(rewriter->scratch, node), found.problem);
    *warned = node;
}
