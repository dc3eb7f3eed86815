/* Making the most general graph that a pattern matches. */
#include "checker/prove/symbolic.h"

/* ---- Hints. A meaning's conditions say what is worth trying for an operand. ---- */

static bool is_use_of(const rc_expr *expr, const char *name, const rc_variable *variable)
{
    return (expr->kind == RC_EXPR_FUNCTION || expr->kind == RC_EXPR_FIELD) &&
           strcmp(expr->name, name) == 0 && rc_expr_is_variable(expr->items[0], variable);
}

static bool is_operation(const rc_expr *expr, rc_operation operation)
{
    return expr->kind == RC_EXPR_OPERATION && expr->operation == operation;
}

/* E, if the meaning has the condition `name(operand) == E` or `operand.name == E`, perhaps after
 * `operand == none or`. */
static sym *hint(sym_case *c, sym_site *site, int operand, const char *name)
{
    const rc_meaning_def *meaning = site->meaning;
    const rc_variable *variable =
        meaning ? sym_name_of(sym_argument(meaning->node, operand)) : NULL;
    for (size_t i = 0; variable && i < meaning->clauses.count; i++) {
        const rc_expr *condition = meaning->clauses.items[i].value;
        const rc_expr *first =
            is_operation(condition, RC_OPERATION_OR) ? condition->items[0] : NULL;
        if (first && is_operation(first, RC_OPERATION_EQ) &&
            rc_expr_is_variable(first->items[0], variable) && first->items[1]->kind == RC_EXPR_NONE)
            condition = condition->items[1];
        if (meaning->clauses.items[i].kind != RC_CLAUSE_IF ||
            !is_operation(condition, RC_OPERATION_EQ) ||
            !is_use_of(condition->items[0], name, variable))
            continue;
        /* The condition may name a `let`, which has not been computed yet. */
        sym_frame *frame = sym_frame_in(c, site->frame);
        frame->clauses = &meaning->clauses;
        return sym_evaluate(c, frame, condition->items[1]);
    }
    return NULL;
}

static bool holds_sizes(const sym_site *site, int operand)
{
    return site->op->onnx &&
           (site->op->onnx->id == RC_OP_Reshape
                ? !sym_is_observed(site, operand)
                : rc_str_is_among(rc_str_of(site->op->name), "ConstantOfShape Expand Split Tile"));
}

static size_t choose_length(sym_case *c, sym_site *site, int operand, const rc_expr *pattern,
                            size_t most)
{
    bool is_written_out = pattern && pattern->kind == RC_EXPR_LIST;
    for (size_t i = 0; is_written_out && i < pattern->count; i++)
        is_written_out = pattern->items[i]->kind != RC_EXPR_SPLICE;
    if (is_written_out)
        return pattern->count;
    sym *length = hint(c, site, operand, "len");
    if (!length)
        return sym_choose(c, most + 1);
    int64_t count = sym_decide_int(c, sym_integer(c, length), 0, (int64_t)most);
    if (count < 0)
        sym_end(c, SYM_DECLINES, NULL);
    if (count > SYM_MAX_LIST)
        sym_give_up(c, "a list of %jd items is not modelled", (intmax_t)count);
    return (size_t)count;
}

/* ---- Unknown ranks. A rule sees a negative axis only if it cannot see the rank. ---- */

static bool is_made_by(const sym *value, const char *operators)
{
    return value->site && value->site->pattern && value->site->op->onnx &&
           rc_str_is_among(rc_str_of(value->site->op->name), operators);
}

bool sym_hides_rank(const sym *value)
{
    /* Inference finds no rank for these unless it has that of their first input. */
    if (!is_made_by(value, "Concat Exp Gather LogSoftmax Slice Softmax Split Squeeze Unsqueeze"))
        return value->hides_rank;
    const sym *first = value->site->values[0];
    bool hides = first->kind == SYM_LIST || sym_hides_rank(first);
    for (size_t i = 0; first->kind == SYM_LIST && i < first->count; i++)
        hides &= sym_hides_rank(first->items[i]);
    return hides || value->hides_rank;
}

static void hide_rank(sym *value)
{
    value->hides_rank = value->kind == SYM_ARRAY;
    for (size_t i = 0; value->kind == SYM_LIST && i < value->count; i++)
        hide_rank(value->items[i]);
    /* A perm tells the rank, so the rule has read the default, which it does not know. */
    if (is_made_by(value, "Transpose") && value->site->seen[1]->kind == SYM_LIST)
        *value->site->seen[1] =
            (sym){.kind = SYM_UNKNOWN, .run_time_value = value->site->values[1]};
    /* And for these, it finds one whenever it has that. */
    if (is_made_by(value, "Cast Concat Exp LogSoftmax Neg Pad Relu Slice Softmax Split Transpose"))
        hide_rank(value->site->values[0]);
}

/* Counts some of the axes from the end, in a way that the engine does not normalize. */
static sym *perhaps_negate(sym_case *c, sym_site *site, int operand, smt *axes, size_t count)
{
    bool is_list = site->op->operands[operand].type == RC_OPERAND_AXES;
    size_t range = sym_axis_range(c, site, operand, count), negated = 0;
    bool is_observed = sym_is_observed(site, operand) && !sym_needs_rank(site->op);
    c->search->has_signed_lists |= is_observed && count > 1 && range > c->search->signed_rank;
    if (is_observed && (count == 1 || range <= c->search->signed_rank))
        negated = sym_choose(c, (size_t)1 << count);
    for (size_t i = 0; i < count; i++)
        if (negated >> i & 1)
            axes[i] = smt_int(c->s, axes[i]->integer - (int64_t)range);
    for (size_t i = 1; site->op->operands[operand].is_unordered && i < count; i++) {
        for (size_t j = i; j && axes[j - 1]->integer > axes[j]->integer; j--) {
            smt earlier = axes[j - 1];
            axes[j - 1] = axes[j];
            axes[j] = earlier;
        }
    }
    sym *value = is_list ? sym_list_of_terms(c, axes, count) : sym_scalar(c, axes[0]);
    if (!negated)
        return value;
    if (!rc_is_ever_input(site->op, operand) || sym_choose(c, 2) == 0) {
        if (!c->is_ahead)
            hide_rank(sym_operand(c, site, 0));
        return value;
    }
    sym **unknowns = RC_NEW_ARRAY(c->arena, sym *, count);
    for (size_t i = 0; i < count; i++)
        unknowns[i] = sym_unknown(c);
    sym *hidden = is_list ? sym_list_of(c, unknowns, count) : unknowns[0];
    hidden->run_time_value = value;
    return hidden;
}

/* ---- Any value that an operand may have ---- */

smt *sym_choose_distinct(sym_case *c, size_t count, size_t range, bool is_ascending)
{
    smt *items = RC_NEW_ARRAY(c->arena, smt, count + 1);
    uint64_t taken = 0;
    for (size_t i = 0, least = 0; i < count; i++) {
        size_t skipped = sym_choose(c, count > range  ? 0
                                       : is_ascending ? range - (count - i) - least + 1
                                                      : range - i);
        size_t item = least;
        while (taken >> item & 1 || skipped--)
            item++;
        taken |= (uint64_t)1 << item;
        least = is_ascending ? item + 1 : 0;
        items[i] = smt_int(c->s, (int64_t)item);
    }
    return items;
}

static sym *any_axes(sym_case *c, sym_site *site, int operand, const rc_expr *pattern)
{
    const rc_operand *named = &site->op->operands[operand];
    size_t rank = sym_axis_range(c, site, operand, 0);
    if (sym_may_ignore_axis(site) && sym_choose(c, 2) == 1) {
        smt axis = smt_variable(c->s, SMT_INT, RC_I64);
        smt place = smt_add(c->s, axis, smt_int(c->s, (int64_t)rank));
        sym_assume(c, smt_not(c->s, smt_below(c->s, place, smt_int(c->s, 2 * (int64_t)rank))));
        return sym_scalar(c, axis);
    }
    size_t count = named->type == RC_OPERAND_AXIS
                       ? 1
                       : choose_length(c, site, operand, pattern,
                                       named->names_new_axes ? c->search->max_rank - rank : rank);
    bool may_be_rank =
        named->type == RC_OPERAND_AXIS && (site->op->def || site->op->onnx->id == RC_OP_Flatten);
    smt *axes = sym_choose_distinct(c, count, sym_axis_range(c, site, operand, count) + may_be_rank,
                                    named->is_unordered);
    return perhaps_negate(c, site, operand, axes, count);
}

static sym *any_integers(sym_case *c, sym_site *site, int operand, const rc_expr *pattern)
{
    sym *sorted = hint(c, site, operand, "sort");
    if (sorted && sorted->kind == SYM_LIST && sorted->count <= c->search->max_rank) {
        smt *order = sym_choose_distinct(c, sorted->count, sorted->count, false);
        return sym_index(c, site->frame, sorted, sym_list_of_terms(c, order, sorted->count));
    }
    /* Pads come in two for each axis, and so may any list that a user's operator takes. */
    size_t each = site->op->def || strcmp(site->op->operands[operand].name, "pads") == 0 ? 2 : 1;
    size_t count = choose_length(c, site, operand, pattern, each * c->search->max_rank);
    if (site->op->def)
        sym_note_rank(c, (count + 1) / 2);
    smt *items = RC_NEW_ARRAY(c->arena, smt, count + 1);
    for (size_t i = 0; i < count; i++)
        items[i] =
            holds_sizes(site, operand) ? smt_size(c->s) : smt_variable(c->s, SMT_INT, RC_I64);
    return sym_list_of_terms(c, items, count);
}

static bool is_ever_attribute(const rc_op *op, int operand)
{
    for (int i = 0; op && i < op->schema_count; i++)
        if (op->schemas[i].operands[operand].spelling == RC_AS_ATTRIBUTE)
            return true;
    return false;
}

static bool is_concat(const sym_site *site)
{
    return site->op->onnx && site->op->onnx->id == RC_OP_Concat;
}

static sym *any_tensor(sym_case *c, sym_site *site, int operand)
{
    const rc_operand *named = &site->op->operands[operand];
    sym *shape = hint(c, site, operand, "shape"), *known_rank = hint(c, site, operand, "rank");
    size_t rank = named->is_list_of_one;
    if (shape && sym_has_unknown(shape))
        shape = NULL;
    smt *dims = shape ? sym_integers(c, shape, &rank) : NULL;
    if (known_rank && !shape)
        rank =
            (size_t)sym_decide_int(c, sym_integer(c, known_rank), 0, (int64_t)c->search->max_rank);
    else if (is_concat(site) && site->part_rank)
        rank = site->part_rank;
    else if (!shape && !named->is_scalar && !named->is_list_of_one)
        rank = sym_choose(c, c->search->max_rank + 1);
    sym_note_rank(c, rank);
    if (is_concat(site) && !(site->part_rank = rank))
        sym_end(c, SYM_DECLINES, NULL);
    dims = dims ? dims : RC_NEW_ARRAY(c->arena, smt, rank + 1);
    for (size_t i = 0; i < rank && !shape; i++)
        dims[i] = named->is_list_of_one ? smt_int(c->s, 1) : smt_size(c->s);
    bool is_alone = site->op->def && named->is_variadic;
    sym *input = sym_input(
        c, is_alone ? sym_type_new(c, sym_all_dtypes()) : sym_operand_type(c, site, operand), dims,
        rank);
    /* As an attribute it is a number, which takes the dtype of any place that it goes to. */
    input->is_value = site->op->onnx ? !is_ever_attribute(site->op->onnx, operand)
                                     : site->op->def->parameters[operand].is_input;
    return input;
}

/* An empty one reads as none, unless the rule cannot see that it is empty. */
static sym *any_filled_tensor(sym_case *c, sym_site *site, int operand)
{
    if (sym_is_observed(site, operand) && sym_choose(c, 2) == 1) {
        sym *hidden = sym_unknown(c);
        hidden->run_time_value = sym_new(c, (sym){.kind = SYM_NONE});
        return hidden;
    }
    sym *tensor = any_tensor(c, site, operand);
    sym_assume(c,
               smt_not(c->s, smt_equals(c->s, smt_product(c->s, tensor->dims, tensor->rank), 0)));
    return tensor;
}

static sym *any_run(sym_case *c, sym_site *site, int operand, size_t most)
{
    size_t count = sym_choose(c, most + 1);
    sym **items = RC_NEW_ARRAY(c->arena, sym *, count + 1);
    for (size_t i = 0; i < count; i++)
        items[i] = any_tensor(c, site, operand);
    if (!c->search->max_run || most < c->search->max_run)
        c->search->max_run = most;
    return sym_list_of(c, items, count);
}

static bool is_optional(const sym_site *site, int operand)
{
    const rc_op *op = site->op->onnx;
    for (int i = 0; op && i < op->schema_count; i++)
        if (!op->schemas[i].operands[operand].is_required)
            return true;
    return !op && site->op->def->parameters[operand].is_optional;
}

/* An absent operand needs a case of its own only if no value that is given reads the same. */
static bool may_be_absent(sym_case *c, sym_site *site, int operand)
{
    const rc_operand *named = &site->op->operands[operand];
    if (!is_optional(site, operand) || named->is_variadic)
        return false;
    if (named->type == RC_OPERAND_TENSOR)
        return true;
    bool is_formula = site->op->onnx && sym_declared_default(c, site, operand);
    return (!is_formula || strcmp(named->name, "pads") == 0) &&
           sym_default(c, site, operand)->kind == SYM_NONE;
}

static sym *any_value(sym_case *c, sym_site *site, int operand, const rc_expr *pattern)
{
    const rc_operand *named = &site->op->operands[operand];
    if (site->op->onnx && site->op->onnx->id == RC_OP_Split && named->type == RC_OPERAND_INT)
        return sym_default(c, site, operand);
    const rc_schema *version = sym_exact_version(site);
    bool is_lacking = version && version->operands[operand].spelling == RC_NOT_IN_VERSION;
    if (is_lacking && named->implied)
        return sym_string(c, rc_str_of(named->implied));
    if (is_lacking || (may_be_absent(c, site, operand) && sym_choose(c, 2) == 1)) {
        site->is_absent[operand] = true;
        return sym_default(c, site, operand);
    }
    switch (named->type) {
    case RC_OPERAND_TENSOR:
        return named->empty_means_absent ? any_filled_tensor(c, site, operand)
                                         : any_tensor(c, site, operand);
    case RC_OPERAND_AXIS:
    case RC_OPERAND_AXES:
        return named->names_axis_of_items ? sym_scalar(c, smt_variable(c->s, SMT_INT, RC_I64))
                                          : any_axes(c, site, operand, pattern);
    case RC_OPERAND_INTS:
        return any_integers(c, site, operand, pattern);
    case RC_OPERAND_INT:
        if (named->is_flag || named->is_bit) {
            smt bit = smt_size(c->s);
            sym_assume(c, smt_le(c->s, bit, smt_int(c->s, 1)));
            return sym_scalar(c, bit);
        }
        return sym_scalar(c, smt_variable(c->s, SMT_INT, RC_I64));
    case RC_OPERAND_FLOAT:
        return sym_scalar(c, smt_variable(c->s, c->is_exact ? SMT_F32 : SMT_REAL, RC_NO_DTYPE));
    case RC_OPERAND_STRING:
        return sym_new(c, (sym){.kind = SYM_STRING, smt_variable(c->s, SMT_INT, RC_NO_DTYPE)});
    case RC_OPERAND_DTYPE:
        return sym_new(c, (sym){.kind = SYM_DTYPE, .type = sym_type_new(c, sym_all_dtypes())});
    default:
        sym_give_up(c, "%s of %s is not modelled", named->name, site->op->name);
    }
}

/* ---- Patterns ---- */

static const rc_expr *argument_for(const sym_site *site, int operand)
{
    const rc_expr *argument = sym_argument(site->pattern, operand);
    return argument ? argument : sym_argument(site->pattern, -1);
}

bool sym_is_observed(const sym_site *site, int operand)
{
    const rc_expr *argument = argument_for(site, operand);
    return argument && argument->kind != RC_EXPR_WILDCARD;
}

static bool has_node(const rc_expr *expr, void *unused)
{
    (void)unused;
    return expr->kind == RC_EXPR_NODE && expr->is_pattern;
}

/* A number also matches a constant such as [6], whose shape the rule could then read. */
static bool may_be_a_number(const rc_expr *pattern)
{
    for (size_t i = 0; pattern->kind == RC_EXPR_ALTERNATIVES && i < pattern->count; i++)
        if (may_be_a_number(pattern->items[i]))
            return true;
    return !pattern->is_pattern;
}

/* A value that `if v is Op(...)` goes on to match is made from that pattern at once. */
static const rc_expr *later_pattern(sym_case *c, const rc_variable *variable)
{
    const rc_clauses *clauses = &c->search->rule->clauses;
    for (size_t i = 0; i < clauses->count; i++) {
        const rc_clause *clause = &clauses->items[i];
        if (clause->kind == RC_CLAUSE_IS && !c->is_matched[i] &&
            rc_expr_is_variable(clause->value, variable) &&
            rc_expr_find(clause->pattern, has_node, NULL) && !may_be_a_number(clause->pattern)) {
            c->is_matched[i] = true;
            return clause->pattern;
        }
    }
    return NULL;
}

/* A commutative operator also matches with its inputs exchanged, but then computes the same. */
static sym *generate_node(sym_case *c, sym_frame *frame, const rc_expr *node, sym_site *user,
                          int operand)
{
    sym_site *site = sym_site_new(c, frame, node);
    /* Numbers that are left at their defaults may settle a condition early. */
    for (int i = 0; node->op->onnx && !sym_argument(node, -1) && i < node->op->operand_count; i++)
        if (!sym_argument(node, i) && node->op->operands[i].type == RC_OPERAND_INT &&
            !sym_declared_default(c, site, i) && node->op->onnx->id != RC_OP_Split)
            sym_operand(c, site, i);
    if (user && user->op->onnx && node->op->onnx && node->output == 0 &&
        user->op->operands[operand].type == RC_OPERAND_TENSOR)
        sym_unify(c, sym_operand_type(c, site, -1), sym_operand_type(c, user, operand));
    for (size_t i = 0; i < node->count; i++) {
        const rc_expr *argument = node->items[i]->items[0];
        if (node->items[i]->operand >= 0 && argument->kind != RC_EXPR_WILDCARD)
            sym_operand(c, site, node->items[i]->operand);
        else if (argument->kind == RC_EXPR_BINDING)
            sym_bind(c, frame, argument->variable,
                     sym_new(c, (sym){.kind = SYM_BUNDLE, .site = site}));
    }
    return sym_run(c, site, node->output);
}

static bool is_filter_on(const rc_expr *expr, void *run)
{
    return expr->kind == RC_EXPR_COMPREHENSION && expr->count > 2 &&
           rc_expr_is_variable(expr->items[0], run) && expr->items[2]->kind == RC_EXPR_IS &&
           rc_expr_is_variable(expr->items[2]->items[0], expr->variable) &&
           expr->items[2]->items[1]->kind == RC_EXPR_NODE;
}

/* P, if the rule has `[... for item in run if item is P]`. */
static const rc_expr *item_pattern(sym_case *c, const rc_variable *run)
{
    const rc_clauses *clauses = &c->search->rule->clauses;
    for (size_t i = 0; i < clauses->count; i++) {
        const rc_expr *found = rc_expr_find(clauses->items[i].value, is_filter_on, (void *)run);
        if (found)
            return found->items[2]->items[1];
    }
    return NULL;
}

/* A run in which each item is made from the pattern, or stands for all that do not match it. */
static sym *matched_run(sym_case *c, sym_frame *frame, sym_site *site, int operand,
                        const rc_expr *pattern)
{
    size_t count = sym_choose(c, c->search->longest_run + 1);
    sym **items = RC_NEW_ARRAY(c->arena, sym *, count + 1);
    c->search->max_run = c->search->max_run ? c->search->max_run : c->search->longest_run;
    for (size_t i = 0; i < count; i++) {
        sym_frame *own = sym_frame_in(c, frame);
        bool matches = sym_choose(c, 2) == 0;
        items[i] =
            matches ? sym_generate(c, own, pattern, site, operand) : any_tensor(c, site, operand);
        if (is_concat(site) && items[i]->rank != items[0]->rank)
            sym_end(c, SYM_DECLINES, NULL);
        RC_PUSH(c->arena, &c->items, (sym_item){pattern, items[i], own->bindings, matches});
        /* A name that the pattern only uses is the rule's, and the same for every item. */
        for (const sym_binding *b = own->bindings; b; b = b->next)
            if (!rc_expr_has(pattern, RC_EXPR_BINDING, b->variable))
                sym_bind(c, frame, b->variable, b->value);
    }
    return sym_list_of(c, items, count);
}

bool sym_match_item(sym_case *c, sym_frame *frame, sym *value, const rc_expr *pattern)
{
    for (size_t i = 0; i < c->items.count; i++) {
        const sym_item *item = &c->items.items[i];
        if (item->value != value || item->pattern != pattern)
            continue;
        for (const sym_binding *b = item->bindings; b; b = b->next)
            sym_bind(c, frame, b->variable, b->value);
        return item->matches;
    }
    sym_give_up(c, "`is %s` is not modelled here", rc_place_excerpt(c->arena, pattern->place));
}

static sym *generate_list(sym_case *c, sym_frame *frame, const rc_expr *pattern, sym_site *site,
                          int operand)
{
    size_t run_count = 0;
    for (size_t i = 0; i < pattern->count; i++)
        run_count += pattern->items[i]->kind == RC_EXPR_SPLICE;
    sym_list items = {0};
    for (size_t i = 0; i < pattern->count; i++) {
        const rc_expr *item = pattern->items[i],
                      *run = item->kind == RC_EXPR_SPLICE ? item->items[0] : NULL;
        sym *value = NULL;
        const rc_expr *filter = run && site && run->kind == RC_EXPR_BINDING && !run->count &&
                                        !sym_lookup(c, frame, run->variable)
                                    ? item_pattern(c, run->variable)
                                    : NULL;
        if (filter)
            sym_match(c, frame, value = matched_run(c, frame, site, operand, filter), run);
        else if (run && site &&
                 (run->kind == RC_EXPR_WILDCARD || (run->kind == RC_EXPR_BINDING && !run->count &&
                                                    !sym_lookup(c, frame, run->variable))))
            sym_match(c, frame,
                      value = any_run(c, site, operand, c->search->longest_run - (run_count > 1)),
                      run);
        else
            value = sym_generate(c, frame, run ? run : item, run ? NULL : site, operand);
        if (run && value->kind != SYM_LIST)
            sym_give_up(c, "`%s` is not modelled here", rc_place_excerpt(c->arena, item->place));
        for (size_t j = 0; j < (run ? value->count : 1); j++)
            RC_PUSH(c->arena, &items, run ? value->items[j] : value);
    }
    return sym_list_of(c, items.items, items.count);
}

/* A pattern that is made early, for an `is`, may use a name that the rule's pattern binds later. */
static bool is_ahead(sym_case *c, sym_frame *frame, const rc_expr *pattern)
{
    for (size_t i = 0; pattern->kind == RC_EXPR_LIST && i < pattern->count; i++)
        if (is_ahead(c, frame, pattern->items[i]))
            return true;
    return pattern->kind == RC_EXPR_VARIABLE && !sym_lookup(c, frame, pattern->variable);
}

static sym *any_value_for(sym_case *c, sym_frame *frame, const rc_expr *pattern, sym_site *site,
                          int operand)
{
    if (operand) /* it may be needed for this one, and is no part of it */
        sym_operand(c, site, 0);
    c->is_ahead = is_ahead(c, frame, pattern);
    sym *value = any_value(c, site, operand, pattern);
    c->is_ahead = false;
    return value;
}

sym *sym_generate(sym_case *c, sym_frame *frame, const rc_expr *pattern, sym_site *site,
                  int operand)
{
    bool is_name = pattern->kind == RC_EXPR_BINDING || pattern->kind == RC_EXPR_VARIABLE;
    sym *value = is_name ? sym_lookup(c, frame, pattern->variable) : NULL;
    bool has_inner = pattern->kind == RC_EXPR_BINDING && pattern->count;
    if (value && !has_inner) {
        /* If this is where the engine binds an axis, a negative one means an unknown rank here. */
        bool is_axis = site && site->op->operands[operand].type == RC_OPERAND_AXIS;
        if (pattern->kind == RC_EXPR_BINDING && is_axis && value->kind == SYM_SCALAR &&
            value->term->kind == SMT_CONSTANT && value->term->integer < 0)
            hide_rank(sym_operand(c, site, 0));
        return value;
    }
    if (is_name && !value) {
        const rc_expr *inner = has_inner ? pattern->items[0] : later_pattern(c, pattern->variable);
        value = inner  ? sym_generate(c, frame, inner, site, operand)
                : site ? any_value_for(c, frame, pattern, site, operand)
                       : NULL;
        if (value) {
            sym_bind(c, frame, pattern->variable, value);
            sym_guard_early(c, frame, pattern->variable);
        }
    } else if (is_name) {
        value = NULL;
    } else if (pattern->kind == RC_EXPR_LIST &&
               (!site || site->op->operands[operand].is_variadic)) {
        value = generate_list(c, frame, pattern, site, operand);
    } else if (pattern->kind == RC_EXPR_ALTERNATIVES) {
        value =
            sym_generate(c, frame, pattern->items[sym_choose(c, pattern->count)], site, operand);
    } else if (!pattern->is_pattern && !is_ahead(c, frame, pattern)) {
        if (sym_has_unknown(value = sym_contents(c, frame, pattern)))
            sym_end(c, SYM_DECLINES, NULL);
    } else if (pattern->kind == RC_EXPR_NODE) {
        value = generate_node(c, frame, pattern, site, operand);
    } else if (site) {
        sym_match(c, frame, value = any_value_for(c, frame, pattern, site, operand), pattern);
    }
    if (!value)
        sym_give_up(c, "`%s` is not modelled here", rc_place_excerpt(c->arena, pattern->place));
    return value;
}

/* An empty list of axes reads as the default, unless only the run tells its length. */
static void hide_empty_list(sym_case *c, const sym_site *site, int operand, sym *list)
{
    const rc_expr *argument = argument_for(site, operand);
    if (!argument || argument->kind != RC_EXPR_BINDING || !rc_is_ever_input(site->op, operand))
        sym_end(c, SYM_DECLINES, NULL);
    *list = (sym){.kind = SYM_UNKNOWN, .run_time_value = sym_list_of(c, NULL, 0)};
}

void sym_generate_operand(sym_case *c, sym_site *site, int operand)
{
    const rc_expr *argument = sym_argument(site->pattern, operand),
                  *others = sym_argument(site->pattern, -1);
    if (!argument && others && others->kind == RC_EXPR_VARIABLE)
        sym_give_up(c, "a second `...rest` in a pattern is not modelled");
    sym *value = argument ? sym_generate(c, site->caller, argument, site, operand)
                 : others ? any_value(c, site, operand, NULL)
                          : sym_new(c, (sym){.kind = SYM_NONE});
    if (site->op->operands[operand].empty_means_absent && value->kind == SYM_LIST &&
        !value->count && sym_default(c, site, operand)->count &&
        !(argument && !argument->is_pattern))
        hide_empty_list(c, site, operand, value);
    site->seen[operand] = value;
    sym_set_operand(c, site, operand, value);
    sym_require_early(c, site, operand);
}

static void match_items(sym_case *c, sym_frame *frame, sym *list, const rc_expr *pattern)
{
    size_t next = 0, singles = 0, runs = 0;
    for (size_t i = 0; i < pattern->count; i++)
        *(pattern->items[i]->kind == RC_EXPR_SPLICE ? &runs : &singles) += 1;
    if (list->kind == SYM_ARRAY && list->rank && !runs)
        sym_assume(c, smt_equals(c->s, list->dims[0], (int64_t)singles));
    list = sym_as_list(c, list);
    if (list->kind != SYM_LIST || list->count < singles || (!runs && list->count > singles))
        sym_end(c, SYM_DECLINES, NULL);
    for (size_t i = 0, spare = list->count - singles; i < pattern->count; i++) {
        if (pattern->items[i]->kind != RC_EXPR_SPLICE) {
            sym_match(c, frame, list->items[next++], pattern->items[i]);
            continue;
        }
        size_t count = --runs ? sym_choose(c, spare + 1) : spare;
        sym_match(c, frame, sym_list_of(c, list->items + next, count), pattern->items[i]->items[0]);
        next += count;
        spare -= count;
    }
}

/* Patterns compare floats by their bits and not by ==, so nothing is assumed of floats. */
static bool compares_exactly(const sym *value)
{
    for (size_t i = 0; value->kind == SYM_LIST && i < value->count; i++)
        if (!compares_exactly(value->items[i]))
            return false;
    return value->kind != SYM_ARRAY &&
           !(value->kind == SYM_SCALAR && smt_is_float(value->term->sort));
}

void sym_match(sym_case *c, sym_frame *frame, sym *value, const rc_expr *pattern)
{
    bool is_name = pattern->kind == RC_EXPR_BINDING || pattern->kind == RC_EXPR_VARIABLE;
    sym *bound = is_name ? sym_lookup(c, frame, pattern->variable) : NULL;
    if (is_name && !bound) {
        sym_bind(c, frame, pattern->variable, value);
        if (pattern->count)
            sym_match(c, frame, value, pattern->items[0]);
    } else if (pattern->kind == RC_EXPR_ALTERNATIVES) {
        sym_match(c, frame, value, pattern->items[sym_choose(c, pattern->count)]);
    } else if (pattern->kind == RC_EXPR_LIST &&
               (pattern->is_pattern || is_ahead(c, frame, pattern))) {
        value->is_inspected = true;
        match_items(c, frame, value, pattern);
    } else if (!pattern->is_pattern || (bound && !pattern->count)) {
        sym *wanted = bound ? bound : sym_contents(c, frame, pattern);
        if (!compares_exactly(value) || !compares_exactly(wanted))
            return;
        sym *same = sym_equal(c, frame, value, wanted);
        sym_assume(c, same->term ? same->term : smt_bool(c->s, false));
    } else if (pattern->kind != RC_EXPR_WILDCARD) {
        sym_give_up(c, "`%s` is not modelled here", rc_place_excerpt(c->arena, pattern->place));
    }
}
