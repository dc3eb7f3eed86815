/* The nodes that a result or a meaning builds. */
#include "checker/prove/symbolic.h"

static int operand_named(const rc_operator *op, const char *name)
{
    for (int i = 0; i < op->operand_count; i++)
        if (strcmp(op->operands[i].name, name) == 0 ||
            (op->operands[i].old_name && strcmp(op->operands[i].old_name, name) == 0))
            return i;
    return -1;
}

/* NULL if that cannot be said in one term. */
static smt is_default(sym_case *c, sym_site *site, int operand, sym *fallback)
{
    sym *value = site->values[operand];
    if (value->kind == SYM_ARRAY || fallback->kind == SYM_ARRAY)
        return NULL;
    if (value->kind == SYM_SCALAR && fallback->kind == SYM_SCALAR &&
        smt_is_float(value->term->sort))
        return NULL;
    return sym_equal(c, site->frame, value, fallback)->term;
}

static void give_bundle(sym_case *c, sym_site *site, sym_site *source, bool *is_passed)
{
    for (int i = 0; i < source->op->operand_count; i++) {
        int operand = operand_named(site->op, source->op->operands[i].name);
        if (sym_argument(source->pattern, i) || (operand >= 0 && site->seen[operand]))
            continue;
        sym_operand(c, source, i);
        if (operand >= 0 && !source->is_absent[i]) {
            site->seen[operand] = source->seen[i];
            is_passed[operand] = true;
        }
    }
}

/* An operand that was matched with its default's value may have been left out. `...rest` then
 * passes nothing, and the new node has a default of its own, which may be another. */
static void perhaps_leave_out(sym_case *c, sym_site *site, int operand, sym_site *source)
{
    const rc_operand *named = &site->op->operands[operand];
    int original = operand_named(source->op, named->name);
    bool is_formula = source->op->onnx && sym_declared_default(c, source, original);
    if (named->type == RC_OPERAND_TENSOR || (site->op == source->op && !is_formula) ||
        (site->op->def && !site->op->def->parameters[operand].is_input))
        return;
    sym *before = sym_default(c, source, original);
    if (before->kind == SYM_NONE)
        return;
    sym *after = sym_default(c, site, operand);
    smt is_alike = sym_equal(c, site->frame, before, after)->term;
    if ((is_alike && smt_is(is_alike, true)) || sym_choose(c, 2) == 0)
        return;
    bool is_axis = named->type == RC_OPERAND_AXIS;
    smt was_default = is_axis ? NULL : is_default(c, source, original, before);
    if (was_default)
        sym_assume(c, was_default);
    source->is_absent[original] = true;
    site->seen[operand] = site->values[operand] = NULL;
    site->computing &= ~((uint64_t)1 << operand);
}

/* The engine builds no node with an operand that its version lacks, unless that is the default. */
static void assume_spelled(sym_case *c, sym_site *site, int operand)
{
    const rc_schema *version = sym_exact_version(site);
    sym_operand(c, site, operand);
    if (!version || version->operands[operand].spelling != RC_NOT_IN_VERSION ||
        site->is_absent[operand] || site->op->operands[operand].implied)
        return;
    smt same = is_default(c, site, operand, sym_default(c, site, operand));
    if (same)
        sym_assume(c, same);
}

/* Building a node assumes that the engine can, which holds only if the result goes on to use it. */
bool sym_is_built(const sym *value)
{
    for (size_t i = 0; value->kind == SYM_LIST && i < value->count; i++)
        if (sym_is_built(value->items[i]))
            return true;
    return value->site && !value->site->pattern;
}

static bool is_new_node(const rc_expr *expr)
{
    return expr->kind == RC_EXPR_NODE && !expr->is_pattern;
}

bool sym_builds_nodes(sym_frame *frame, const rc_expr *expr)
{
    return sym_depends_on(frame, expr, is_new_node);
}

static bool is_graph_value(const sym *value)
{
    bool is_value = value && value->is_value;
    for (size_t i = 0; value && value->kind == SYM_LIST && i < value->count; i++)
        is_value |= value->items[i]->is_value;
    return is_value;
}

static bool cannot_be_built(const sym *value)
{
    return !value->run_time_value && sym_has_unknown(value);
}

sym *sym_build(sym_case *c, sym_frame *frame, const rc_expr *node)
{
    /* If the result can do without this node, the rule may fire although it cannot be built. */
    if (frame->is_rule && c->aside_depth && sym_choose(c, 2) == 1)
        return sym_unknown(c);
    sym_site *site = sym_site_new(c, frame, node), *source = NULL;
    int count = node->op->operand_count;
    bool *is_passed = RC_NEW_ARRAY(c->arena, bool, (size_t)count + 1);
    for (size_t i = 0; i < node->count; i++) {
        int operand = node->items[i]->operand;
        sym *value = sym_evaluate(c, frame, node->items[i]->items[0]);
        if (cannot_be_built(value))
            return sym_unknown(c);
        if (operand < 0 && (source || value->kind != SYM_BUNDLE))
            sym_give_up(c, "`%s` is not modelled", rc_place_excerpt(c->arena, node->place));
        if (operand < 0)
            give_bundle(c, site, source = value->site, is_passed);
        else if (!site->seen[operand])
            site->seen[operand] = value;
    }
    if (frame->is_rule && node->op->onnx)
        sym_assume(
            c, smt_le(c->s, smt_int(c->s, node->op->onnx->schemas[0].since), site->frame->opset));

    /* Values of the graph come first, because constants take their dtypes from them. */
    for (int i = 0; i < count; i++)
        if (is_graph_value(site->seen[i]) && node->op->operands[i].type == RC_OPERAND_TENSOR)
            sym_operand(c, site, i);
    /* Backwards, since a default may depend on a later operand, as that of `axes` does. */
    for (int i = count; i-- > 0;)
        if (is_passed[i])
            perhaps_leave_out(c, site, i, source);
    for (int i = 0; i < count; i++)
        if (site->seen[i])
            assume_spelled(c, site, i);
    return sym_run(c, site, node->output);
}
