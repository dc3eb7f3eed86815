/* Expressions, apart from the calls of functions. */
#include "checker/prove/symbolic.h"

sym_frame *sym_frame_in(sym_case *c, sym_frame *parent)
{
    sym_frame *frame = RC_COPY(c->arena, sym_frame, parent, 1);
    frame->parent = parent;
    frame->bindings = NULL;
    frame->clauses = NULL;
    return frame;
}

/* As late as can be, since it may be a node that the chosen branch does not use. */
sym_frame *sym_frame_of_let(sym_case *c, sym_frame *frame, const rc_expr *let)
{
    rc_clause clause = {RC_CLAUSE_LET, .value = let->items[0], .variable = let->variable};
    rc_clauses lets = {RC_COPY(c->arena, rc_clause, &clause, 1), 1, 1};
    frame = sym_frame_in(c, frame);
    frame->clauses = RC_COPY(c->arena, rc_clauses, &lets, 1);
    return frame;
}

void sym_bind(sym_case *c, sym_frame *frame, const rc_variable *variable, sym *value)
{
    frame->bindings =
        RC_COPY(c->arena, sym_binding, (&(sym_binding){variable, value, frame->bindings}), 1);
}

int sym_operand_named_by(const sym_frame *frame, const rc_variable *variable)
{
    const rc_operator *op = frame->site->op;
    for (size_t i = 0; frame->node && i < frame->node->count; i++)
        if (sym_name_of(frame->node->items[i]->items[0]) == variable)
            return frame->node->items[i]->operand;
    for (int i = 0; !frame->node && i < op->operand_count; i++)
        if (op->def->parameters[i].variable == variable)
            return i;
    return -1;
}

sym *sym_lookup(sym_case *c, sym_frame *frame, const rc_variable *variable)
{
    for (const sym_binding *binding = frame->bindings; binding; binding = binding->next)
        if (binding->variable == variable)
            return binding->value;
    for (size_t i = 0; frame->clauses && i < frame->clauses->count; i++) {
        const rc_clause *clause = &frame->clauses->items[i];
        if (clause->kind == RC_CLAUSE_LET && clause->variable == variable) {
            sym *value = sym_evaluate(c, frame, clause->value);
            sym_bind(c, frame, variable, value);
            return value;
        }
    }
    if (frame->parent)
        return sym_lookup(c, frame->parent, variable);
    int operand = frame->site ? sym_operand_named_by(frame, variable) : -1;
    return operand < 0 ? NULL : sym_operand(c, frame->site, operand);
}

/* ---- Lists ---- */

static bool is_long(sym_case *c, const sym *run)
{
    return run->kind == SYM_ARRAY && run->rank &&
           smt_simplify(c->s, run->dims[0])->kind != SMT_CONSTANT &&
           !sym_entails(c, smt_le(c->s, run->dims[0], smt_int(c->s, (int64_t)c->search->max_rank)));
}

static sym *evaluate_list(sym_case *c, sym_frame *frame, const rc_expr *expr)
{
    sym_list items = {0}, parts = {0};
    for (size_t i = 0; i < expr->count; i++) {
        bool is_spliced = expr->items[i]->kind == RC_EXPR_SPLICE;
        sym *item = sym_evaluate(c, frame, is_spliced ? expr->items[i]->items[0] : expr->items[i]);
        if (!is_spliced) {
            RC_PUSH(c->arena, &items, item);
        } else if (is_long(c, item)) { /* then the whole is an array */
            if (items.count)
                RC_PUSH(c->arena, &parts, sym_list_of(c, items.items, items.count));
            RC_PUSH(c->arena, &parts, item);
            items = (sym_list){0};
        } else {
            sym *run = sym_as_list(c, item);
            if (run->kind != SYM_LIST || expr->count == 1)
                return run;
            for (size_t j = 0; j < run->count; j++)
                RC_PUSH(c->arena, &items, run->items[j]);
        }
    }
    sym *list = sym_list_of(c, items.items, items.count);
    if (!parts.count)
        return list;
    if (items.count)
        RC_PUSH(c->arena, &parts, list);
    /* Unlike concat(), a list may be ragged. */
    for (size_t i = 0; i < parts.count; i++)
        if (sym_as_array(c, parts.items[i])->rank != 1)
            sym_give_up(c, "a list of rows whose length depends on sizes is not modelled");
    return sym_concat(c, frame, sym_list_of(c, parts.items, parts.count), sym_int(c, 0));
}

static smt formula_element(sym_case *c, sym *array, sym *const *index)
{
    sym_frame *frame = sym_frame_in(c, array->frame);
    sym **items = array->rank ? RC_COPY(c->arena, sym *, index, array->rank) : NULL;
    sym_bind(c, frame, array->expr->variable, sym_list_of(c, items, array->rank));
    return sym_term(c, sym_evaluate(c, frame, array->expr->items[1]));
}

static sym *evaluate_comprehension(sym_case *c, sym_frame *frame, const rc_expr *expr)
{
    sym *source = sym_evaluate_aside(c, frame, expr->items[0]);
    if (source->kind == SYM_INDICES) {
        if (expr->count > 2)
            sym_give_up(c, "a comprehension over indices() takes no `if`");
        sym *array = sym_array(c, formula_element, NULL, source->dims, source->rank);
        array->frame = frame;
        array->expr = expr;
        return array;
    }
    source = sym_as_list(c, source);
    frame = sym_frame_after_casts(c, frame, expr->items[0]);
    sym_list items = {0};
    for (size_t i = 0; i < source->count; i++) {
        sym_frame *inner = sym_frame_in(c, frame);
        sym_bind(c, inner, expr->variable, source->items[i]);
        bool is_kept = true;
        for (size_t j = 2; j < expr->count && is_kept; j++) {
            const rc_expr *filter = expr->items[j];
            if (filter->kind == RC_EXPR_IS) {
                is_kept = sym_match_item(c, inner, sym_evaluate(c, inner, filter->items[0]),
                                         filter->items[1]);
                continue;
            }
            sym *condition = sym_decisive_contents(c, inner, filter);
            if (condition->kind == SYM_UNKNOWN)
                return condition;
            is_kept = sym_decide(c, sym_truth(c, sym_term(c, condition)));
        }
        sym *item = is_kept ? sym_evaluate(c, inner, expr->items[1]) : NULL;
        if (item)
            RC_PUSH(c->arena, &items, item);
    }
    return source->kind == SYM_LIST ? sym_list_of(c, items.items, items.count) : source;
}

static smt from_front(sym_case *c, smt position, smt length)
{
    smt is_negative = smt_lt(c->s, position, smt_int(c->s, 0));
    return smt_simplify(c->s,
                        smt_ite(c->s, is_negative, smt_add(c->s, position, length), position));
}

static smt taken_element(sym_case *c, sym *result, sym *const *index)
{
    sym *source = result->items[0], *positions = result->items[1];
    smt position = sym_integer(c, sym_scalar(c, sym_at(c, positions, index)));
    return sym_at(c, sym_row(c, source, from_front(c, position, source->dims[0])),
                  index + positions->rank);
}

/* An index out of range would be unknown, so what this gives for one does not matter. */
static sym *take_rows(sym_case *c, sym *source, sym *positions)
{
    sym *result = sym_array(c, taken_element, NULL, NULL, positions->rank + source->rank - 1);
    result->items = RC_COPY(c->arena, sym *, ((sym *[]){source, positions}), 2);
    result->count = 2;
    result->type = source->type;
    result->dims = RC_NEW_ARRAY(c->arena, smt, result->rank + 1);
    for (size_t i = 0; i < result->rank; i++)
        result->dims[i] =
            i < positions->rank ? positions->dims[i] : source->dims[i - positions->rank + 1];
    return result;
}

sym *sym_index(sym_case *c, const sym_frame *frame, sym *list, sym *index)
{
    if (index->kind == SYM_UNKNOWN || !(list->kind == SYM_LIST || list->rank))
        return sym_unknown(c);
    if (index->kind == SYM_LIST) {
        sym **items = RC_NEW_ARRAY(c->arena, sym *, index->count + 1);
        for (size_t i = 0; i < index->count; i++)
            items[i] = sym_index(c, frame, list, index->items[i]);
        return sym_list_of(c, items, index->count);
    }
    for (size_t i = 0; frame->is_rule && list->kind == SYM_LIST && i < list->count; i++)
        if (sym_is_built(list->items[i]) && list->items[i]->site != list->items[0]->site)
            sym_give_up(c, "a choice among new nodes by index is not modelled");
    if (index->rank)
        return take_rows(c, sym_as_array(c, list), index);
    int64_t count = (int64_t)list->count;
    smt length = list->kind == SYM_LIST ? smt_int(c->s, count) : list->dims[0];
    smt position = from_front(c, sym_integer(c, index), length);
    if (!frame->is_formula && !sym_decide(c, smt_below(c->s, position, length)))
        return sym_unknown(c);
    if (list->kind != SYM_LIST)
        return sym_row(c, list, position);
    if (frame->is_formula && position->kind != SMT_CONSTANT && c->element_depth)
        return sym_row(c, sym_as_array(c, list), position);
    int64_t place = sym_decide_int(c, position, 0, count - 1);
    return place >= 0 && place < count ? list->items[place] : sym_unknown(c);
}

static smt slice_bound(sym_case *c, sym_frame *frame, sym *bound, smt length, smt otherwise)
{
    if (bound->kind == SYM_NONE)
        return otherwise;
    smt position = from_front(c, sym_integer(c, bound), length);
    position = sym_compute(c, frame, SYM_MAX, (smt[]){position, smt_int(c->s, 0)}, 2);
    return sym_compute(c, frame, SYM_MIN, (smt[]){position, length}, 2);
}

static smt sliced_element(sym_case *c, sym *slice, sym *const *index)
{
    return sym_at(c, sym_row(c, slice->items[0], smt_add(c->s, slice->term, index[0]->term)),
                  index + 1);
}

static sym *slice(sym_case *c, sym_frame *frame, sym *list, sym *start, sym *end)
{
    if (start->kind == SYM_UNKNOWN || end->kind == SYM_UNKNOWN ||
        !(list->kind == SYM_LIST || list->rank))
        return sym_unknown(c);
    smt zero = smt_int(c->s, 0);
    smt length = list->kind == SYM_LIST ? smt_int(c->s, (int64_t)list->count) : list->dims[0];
    smt first = slice_bound(c, frame, start, length, zero),
        last = slice_bound(c, frame, end, length, length);
    if (list->kind == SYM_LIST) {
        int64_t from = sym_decide_int(c, first, 0, length->integer);
        int64_t to = sym_decide_int(c, last, 0, length->integer);
        return to > from ? sym_list_of(c, list->items + from, (size_t)(to - from))
                         : sym_list_of(c, NULL, 0);
    }
    sym *result = sym_array(c, sliced_element, list, RC_COPY(c->arena, smt, list->dims, list->rank),
                            list->rank);
    result->dims[0] = sym_compute(c, frame, SYM_MAX, (smt[]){smt_sub(c->s, last, first), zero}, 2);
    result->term = first;
    result->type = list->type;
    return result;
}

static bool is_list_of_nodes(sym_frame *frame, const rc_expr *expr)
{
    bool is_written_out = frame->is_rule && expr->kind == RC_EXPR_LIST;
    for (size_t i = 0; is_written_out && i < expr->count; i++)
        is_written_out = expr->items[i]->kind != RC_EXPR_SPLICE;
    return is_written_out && sym_builds_nodes(frame, expr);
}

/* As in `[A, B, C][:len(out)]`. The nodes that are cut off need no cases. */
static sym *slice_nodes(sym_case *c, sym_frame *frame, const rc_expr *expr)
{
    const rc_expr *list = expr->items[0];
    sym **places = RC_NEW_ARRAY(c->arena, sym *, list->count);
    for (size_t i = 0; i < list->count; i++)
        places[i] = sym_int(c, (int64_t)i);
    sym *start = sym_contents(c, frame, expr->items[1]);
    sym *kept = slice(c, frame, sym_list_of(c, places, list->count), start,
                      sym_contents(c, frame, expr->items[2]));
    for (size_t i = 0; i < kept->count; i++)
        kept->items[i] = sym_evaluate(c, frame, list->items[kept->items[i]->term->integer]);
    return kept;
}

/* ---- Operations ---- */

static sym *contains(sym_case *c, sym_frame *frame, sym *item, sym *list)
{
    if (list->kind == SYM_STRING)
        return sym_scalar(c, smt_variable(c->s, SMT_BOOL, RC_NO_DTYPE));
    if ((list = sym_as_list(c, list))->kind != SYM_LIST)
        return list;
    rc_dtype_set set = 0;
    bool are_dtypes = item->kind == SYM_DTYPE;
    for (size_t i = 0; i < list->count && are_dtypes; i++) {
        rc_dtype_set own =
            list->items[i]->kind == SYM_DTYPE ? sym_root(list->items[i]->type)->set : 3;
        are_dtypes = !(own & (own - 1));
        set |= own;
    }
    if (are_dtypes)
        return sym_scalar(c, smt_bool(c->s, sym_decide_in(c, item->type, set)));
    sym **differs = RC_NEW_ARRAY(c->arena, sym *, list->count + 1);
    for (size_t i = 0; i < list->count; i++) {
        sym *equal = sym_equal(c, frame, item, list->items[i]);
        if (equal->term && smt_is(equal->term, true))
            return equal;
        differs[i] = sym_map(c, frame, RC_OPERATION_NOT, &equal, 1);
    }
    sym *none = sym_all(c, sym_list_of(c, differs, list->count));
    return sym_map(c, frame, RC_OPERATION_NOT, &none, 1);
}

static bool is_single(const sym *value)
{
    return value->kind != SYM_LIST && !value->rank;
}

static bool reads_sizes(const rc_expr *expr, void *unused)
{
    (void)unused;
    return expr->kind == RC_EXPR_FIELD && rc_str_is_among(rc_str_of(expr->name), "shape size");
}

/* Kleene's `and` and `or`. */
static sym *connect(sym_case *c, sym_frame *frame, const rc_expr *expr)
{
    bool decisive = expr->operation == RC_OPERATION_OR;
    sym *sides[2];
    for (size_t i = 0; i < 2; i++) {
        sides[i] = sym_decisive_contents(c, frame, expr->items[i]);
        /* A comparison lets a guard pass only if it is known, as surely() may later ask. */
        const rc_expr *side = expr->items[i];
        if (decisive && frame->is_rule && sides[i]->kind == SYM_SCALAR &&
            side->kind == RC_EXPR_OPERATION && side->operation <= RC_OPERATION_IN &&
            sides[i]->term->sort == SMT_BOOL && rc_expr_find(side, reads_sizes, NULL) &&
            sym_is_condition(c, side))
            sides[i] = sym_scalar(c, smt_and(c->s, sides[i]->term, sym_is_known(c, frame, side)));
        if (i == 0 && sides[0]->kind == SYM_SCALAR && smt_is(sym_term(c, sides[0]), decisive))
            return sides[0];
    }
    for (size_t i = 0; i < 2; i++) {
        sym *other = sides[1 - i];
        if (sides[i]->kind != SYM_UNKNOWN || !is_single(other))
            continue;
        bool settles = other->kind != SYM_UNKNOWN &&
                       sym_decide(c, sym_truth(c, sym_term(c, other))) == decisive;
        return settles ? sym_scalar(c, smt_bool(c->s, decisive)) : sides[i];
    }
    return sym_map(c, frame, (int)expr->operation, sides, 2);
}

static sym *evaluate_operation(sym_case *c, sym_frame *frame, const rc_expr *expr)
{
    rc_operation operation = expr->operation;
    if (operation == RC_OPERATION_AND || operation == RC_OPERATION_OR)
        return connect(c, frame, expr);
    if (operation == RC_OPERATION_SLICE && is_list_of_nodes(frame, expr->items[0]))
        return slice_nodes(c, frame, expr);
    sym *operands[3] = {0};
    bool is_decisive = operation == RC_OPERATION_NOT || operation == RC_OPERATION_MOD;
    for (size_t i = 0; i < expr->count; i++)
        operands[i] =
            (is_decisive ? sym_decisive_contents : sym_contents)(c, frame, expr->items[i]);
    if (operation <= RC_OPERATION_IN)
        frame = sym_frame_after_casts(c, frame, expr);
    if (operation == RC_OPERATION_INDEX)
        return sym_index(c, frame, operands[0], operands[1]);
    if (operation == RC_OPERATION_SLICE)
        return slice(c, frame, operands[0], operands[1], operands[2]);
    if (operation == RC_OPERATION_IN)
        return contains(c, frame, operands[0], operands[1]);
    if (operation > RC_OPERATION_GE || expr->is_elementwise)
        return sym_map(c, frame, (int)operation, operands, expr->count);
    if (operation > RC_OPERATION_NE)
        return is_single(operands[0]) && is_single(operands[1])
                   ? sym_map(c, frame, (int)operation, operands, 2)
                   : sym_unknown(c);
    sym *equal = sym_equal(c, frame, operands[0], operands[1]);
    return operation == RC_OPERATION_EQ ? equal : sym_map(c, frame, RC_OPERATION_NOT, &equal, 1);
}

/* ---- Fields ---- */

static sym *chip_of(sym_case *c, size_t number)
{
    sym_frame *frame = RC_NEW(c->arena, sym_frame);
    frame->clauses = &c->search->program->chips.items[number]->fields;
    return sym_new(c, (sym){.kind = SYM_CHIP, smt_int(c->s, (int64_t)number), .frame = frame});
}

static sym *evaluate_chip(sym_case *c, const rc_expr *expr)
{
    const rc_program *program = c->search->program;
    for (size_t i = 0; expr->name && expr->kind == RC_EXPR_CHIP && i < program->chips.count; i++)
        if (strcmp(program->chips.items[i]->name, expr->name) == 0)
            return chip_of(c, i);
    if (!program->chips.count || c->search->rule->pass->stage != RC_STAGE_LOWER)
        sym_give_up(c, "`chip` is modelled only in a lowering, for the chips that are declared");
    return c->chip = c->chip ? c->chip : chip_of(c, sym_choose(c, program->chips.count));
}

static sym *shape_field(sym_case *c, const sym_frame *frame, sym *owner, const char *name)
{
    if (frame->is_rule && sym_hides_rank(owner))
        return sym_unknown(c);
    owner = sym_as_array(c, owner->run_time_value ? owner->run_time_value : owner);
    if (strcmp(name, "rank") == 0)
        return sym_int(c, (int64_t)owner->rank);
    return strcmp(name, "shape") == 0 ? sym_list_of_terms(c, owner->dims, owner->rank)
                                      : sym_scalar(c, smt_product(c->s, owner->dims, owner->rank));
}

static sym *evaluate_field(sym_case *c, sym_frame *frame, const rc_expr *expr)
{
    sym *owner = sym_evaluate_aside(c, frame, expr->items[0]);
    rc_str name = rc_str_of(expr->name);
    if (owner->kind == SYM_UNKNOWN && !owner->run_time_value)
        return owner;
    for (size_t i = 0; owner->kind == SYM_CHIP && i < owner->frame->clauses->count; i++)
        if (rc_str_is(name, owner->frame->clauses->items[i].variable->name))
            return sym_lookup(c, owner->frame, owner->frame->clauses->items[i].variable);
    if (owner->kind == SYM_CHIP)
        return sym_unknown(c);
    if (rc_str_is_among(name, "shape rank size"))
        return owner->kind == SYM_NONE ? sym_unknown(c) : shape_field(c, frame, owner, expr->name);
    if (rc_str_is(name, "dtype") && owner->type)
        return sym_new(c, (sym){.kind = SYM_DTYPE, .type = owner->type});
    if (rc_str_is(name, "bytes") && owner->type) {
        int bits = rc_dtype_bits(sym_decide_dtype(c, owner->type));
        if (bits && bits % 8 == 0)
            return sym_scalar(c, smt_mul(c->s, smt_int(c->s, bits / 8),
                                         smt_product(c->s, owner->dims, owner->rank)));
        return sym_scalar(c, smt_size(c->s));
    }
    bool may_be_a_let = owner->site && owner->site->op->def;
    if (rc_str_is(name, "format") || (rc_str_is_among(name, "op_type name") && !may_be_a_let))
        return sym_new(c, (sym){.kind = SYM_STRING, smt_variable(c->s, SMT_INT, RC_NO_DTYPE)});
    sym_give_up(c, "`.%s` is not modelled here", expr->name);
}

sym *sym_evaluate(sym_case *c, sym_frame *frame, const rc_expr *expr)
{
    sym *value = NULL;
    switch (expr->kind) {
    case RC_EXPR_NONE:
        return sym_new(c, (sym){.kind = SYM_NONE});
    case RC_EXPR_BOOL:
        return sym_scalar(c, smt_bool(c->s, expr->integer));
    case RC_EXPR_INT:
        return sym_int(c, expr->integer);
    case RC_EXPR_REAL:
        return sym_scalar(c, sym_literal(c, expr->real));
    case RC_EXPR_STRING:
        return sym_string(c, rc_str_of(expr->name));
    case RC_EXPR_DTYPE:
        return sym_new(c,
                       (sym){.kind = SYM_DTYPE, .type = sym_type_of(c, (rc_dtype)expr->integer)});
    case RC_EXPR_CHIP:
    case RC_EXPR_CURRENT_CHIP:
        return evaluate_chip(c, expr);
    case RC_EXPR_OPSET:
        value = frame->opset ? sym_scalar(c, frame->opset) : NULL;
        break;
    case RC_EXPR_VARIABLE:
        value = sym_lookup(c, frame, expr->variable);
        break;
    case RC_EXPR_LIST:
        return evaluate_list(c, frame, expr);
    case RC_EXPR_COMPREHENSION:
        return evaluate_comprehension(c, frame, expr);
    case RC_EXPR_FUNCTION:
        return sym_call(c, frame, expr);
    case RC_EXPR_OPERATION:
        return evaluate_operation(c, frame, expr);
    case RC_EXPR_FIELD:
        return evaluate_field(c, frame, expr);
    case RC_EXPR_LET: {
        frame = sym_frame_of_let(c, frame, expr);
        if (frame->is_formula)
            sym_lookup(c, frame, expr->variable);
        return sym_evaluate(c, frame, expr->items[1]);
    }
    case RC_EXPR_NODE:
        value = expr->is_pattern ? NULL : sym_build(c, frame, expr);
        break;
    default:
        break;
    }
    if (!value)
        sym_give_up(c, "`%s` is not modelled here", rc_place_excerpt(c->arena, expr->place));
    return value;
}

sym *sym_evaluate_aside(sym_case *c, sym_frame *frame, const rc_expr *expr)
{
    c->aside_depth++;
    sym *value = sym_evaluate(c, frame, expr);
    c->aside_depth--;
    return value;
}

sym *sym_contents(sym_case *c, sym_frame *frame, const rc_expr *expr)
{
    sym *value = sym_evaluate_aside(c, frame, expr);
    value->is_inspected |= frame->is_rule;
    return value;
}
