/* The functions of the rule language, and those that only meanings have. */
#include "checker/prove/symbolic.h"

typedef struct call {
    sym_case *c;
    sym_frame *frame;
    const rc_expr *expr;
    sym *args[4];
    int detail;
} call;

static sym *map(const call *f, int function, sym *a, sym *b)
{
    return sym_map(f->c, f->frame, function, (sym *[]){a, b}, b ? 2 : 1);
}

static sym *pointwise(call *f)
{
    return map(f, f->detail, f->args[0], f->expr->count > 1 ? f->args[1] : NULL);
}

static sym *all_or_any(call *f)
{
    if (!f->detail)
        return sym_all(f->c, f->args[0]);
    return map(f, RC_OPERATION_NOT, sym_all(f->c, map(f, RC_OPERATION_NOT, f->args[0], NULL)),
               NULL);
}

static bool may_overflow(const rc_expr *expr)
{
    return expr->kind == RC_EXPR_FUNCTION ||
           (expr->kind == RC_EXPR_OPERATION && expr->operation >= RC_OPERATION_ADD &&
            expr->operation <= RC_OPERATION_NEG);
}

/* Any fact may be hidden from a rule, so either answer may come. */
static sym *known(call *f)
{
    smt_store *s = f->c->s;
    if (sym_is_built(f->args[0]))
        sym_give_up(f->c, "whether a new node can be built is not modelled");
    bool is_unknown = sym_has_unknown(f->args[0]);
    const rc_expr *asked = f->expr->items[0];
    if (is_unknown || f->args[0]->is_default || f->frame->is_default ||
        (!asked->needs && !sym_depends_on(f->frame, asked, may_overflow)))
        return sym_scalar(f->c, smt_bool(s, !is_unknown));
    return sym_scalar(f->c, sym_is_known(f->c, f->frame, asked));
}

/* The engine may ask for any layout. */
static sym *best_layout(call *f)
{
    sym_case *c = f->c;
    size_t rank = sym_as_array(c, f->args[0])->rank;
    if (sym_hides_rank(f->args[0]))
        return sym_unknown(c);
    void **layout = rc_map_slot(&c->answers, rc_str_of(rc_format(c->arena, "layout %zu", rank)));
    if (!*layout)
        *layout = sym_list_of_terms(c, sym_choose_distinct(c, rank, rank, false), rank);
    return *layout;
}

static sym *assume(call *f)
{
    f->c->search->has_assumption = true;
    return f->args[0]->kind == SYM_UNKNOWN
               ? sym_scalar(f->c, smt_variable(f->c->s, SMT_BOOL, RC_NO_DTYPE))
               : f->args[0];
}

/* ---- Lists ---- */

static sym *length(call *f)
{
    sym *a = f->args[0];
    if (a->kind == SYM_LIST)
        return sym_int(f->c, (int64_t)a->count);
    return a->rank && !(f->frame->is_rule && sym_hides_rank(a)) ? sym_scalar(f->c, a->dims[0])
                                                                : sym_unknown(f->c);
}

static smt range_element(sym_case *c, sym *range, sym *const *index)
{
    return smt_add(c->s, range->items[0]->term, smt_mul(c->s, range->term, index[0]->term));
}

static sym *range(call *f)
{
    sym_case *c = f->c;
    smt_store *s = c->s;
    bool has_start = f->args[1]->kind != SYM_NONE;
    smt zero = smt_int(s, 0), start = has_start ? sym_integer(c, f->args[0]) : zero;
    smt end = sym_integer(c, f->args[has_start]);
    smt step = f->args[2]->kind == SYM_NONE ? smt_int(s, 1) : sym_integer(c, f->args[2]);
    if (sym_decide(c, smt_equals(s, step, 0)))
        return sym_unknown(c);
    smt count = smt_sub(
        s, zero, sym_compute(c, f->frame, SYM_FLOORDIV, (smt[]){smt_sub(s, start, end), step}, 2));
    count = smt_is(step, 1) ? smt_sub(s, end, start) : count;
    count = smt_simplify(s, sym_compute(c, f->frame, SYM_MAX, (smt[]){count, zero}, 2));
    if (count->kind == SMT_CONSTANT && count->integer <= SYM_MAX_LIST) {
        smt items[SYM_MAX_LIST];
        for (int64_t i = 0; i < count->integer; i++)
            items[i] = smt_add(s, start, smt_mul(s, step, smt_int(s, i)));
        return sym_list_of_terms(c, items, (size_t)count->integer);
    }
    sym *array =
        sym_array(c, range_element, sym_scalar(c, start), RC_COPY(c->arena, smt, &count, 1), 1);
    array->term = step;
    return array;
}

static sym *sort(call *f)
{
    sym_case *c = f->c;
    sym *list = sym_as_list(c, f->args[0]);
    if (sym_has_unknown(list))
        return sym_unknown(c);
    size_t count;
    smt *keys = sym_integers(c, list, &count);
    sym **order = RC_NEW_ARRAY(c->arena, sym *, count + 1);
    for (size_t i = 0; i < count; i++) {
        size_t place = i;
        for (; place && sym_decide(c, smt_lt(c->s, keys[i], keys[order[place - 1]->term->integer]));
             place--)
            order[place] = order[place - 1];
        order[place] = sym_int(c, (int64_t)i);
    }
    sym *positions = sym_list_of(c, order, count);
    return f->detail ? positions : sym_index(c, f->frame, list, positions);
}

static sym *swap(call *f)
{
    sym_case *c = f->c;
    sym *list = sym_as_list(c, f->args[0]);
    int64_t count = (int64_t)list->count, places[2];
    for (size_t i = 0; i < 2; i++) {
        if (list->kind != SYM_LIST || f->args[i + 1]->kind == SYM_UNKNOWN)
            return sym_unknown(c);
        places[i] = sym_decide_int(c, sym_integer(c, f->args[i + 1]), -count, count - 1);
        places[i] += places[i] < 0 ? count : 0;
        if (places[i] < 0 || places[i] >= count)
            return sym_unknown(c);
    }
    sym **items = RC_COPY(c->arena, sym *, list->items, list->count);
    items[places[0]] = list->items[places[1]];
    items[places[1]] = list->items[places[0]];
    return sym_list_of(c, items, list->count);
}

static void assume_bound(sym_case *c, sym *array, sym *bound, bool is_upper)
{
    sym *sides[] = {is_upper ? array : bound, is_upper ? bound : array};
    sym *are_ordered = sym_map(c, RC_NEW(c->arena, sym_frame), RC_OPERATION_LE, sides, 2);
    sym_assume(c, sym_all(c, are_ordered)->term);
}

static sym *reduce(call *f)
{
    sym_case *c = f->c;
    sym *a = f->args[0];
    if (f->expr->count > 1 && f->args[1]->kind != SYM_NONE)
        return pointwise(f);
    if (sym_has_unknown(a) || a->kind == SYM_NONE)
        return sym_unknown(c);
    if (a->kind == SYM_ARRAY && f->frame->is_formula)
        return sym_scalar(c, sym_fold(c, f->frame, f->expr->name, f->detail, a));
    if (a->rank) { /* some number, of which little more is known */
        sym **index = RC_NEW_ARRAY(c->arena, sym *, a->rank);
        for (size_t i = 0; i < a->rank; i++)
            index[i] = sym_int(c, 0);
        smt_sort sort = sym_at(c, a, index)->sort;
        sort = sort == SMT_BOOL ? SMT_INT : smt_is_float(sort) ? SMT_F64 : sort;
        sym *total = sym_scalar(c, smt_variable(c->s, sort, RC_NO_DTYPE));
        if (f->detail >= SYM_MAX && a->is_value && sort <= SMT_REAL && !c->element_depth)
            assume_bound(c, a, total, f->detail == SYM_MAX);
        return total;
    }
    if (a->kind != SYM_LIST)
        return sym_scalar(c, sym_term(c, a));
    if (!a->count)
        return f->detail >= SYM_MAX ? sym_unknown(c) : sym_int(c, f->detail == RC_OPERATION_MUL);
    sym *total = NULL;
    for (size_t i = 0; i < a->count; i++) {
        call inner = *f;
        inner.args[0] = a->items[i];
        sym *item = a->items[i]->kind == SYM_SCALAR ? a->items[i] : reduce(&inner);
        if (item->kind == SYM_UNKNOWN)
            sym_give_up(c, "a reduction of empty lists is not modelled");
        total = total ? map(f, f->detail, total, item) : item;
    }
    return total;
}

static smt lane_element(sym_case *c, sym *lane, sym *const *index)
{
    sym *source = lane->items[0], **whole = RC_COPY(c->arena, sym *, lane->items + 1, source->rank);
    for (size_t i = 0; i < source->rank; i++)
        whole[i] = whole[i] ? whole[i] : *index++;
    return sym_at(c, source, whole);
}

/* `detail` has a bit for each axis that is summed. */
static smt summed_element(sym_case *c, sym *array, sym *const *index)
{
    sym *source = array->items[0];
    sym *lane = sym_array(c, lane_element, NULL, RC_NEW_ARRAY(c->arena, smt, source->rank), 0);
    lane->items = RC_NEW_ARRAY(c->arena, sym *, source->rank + 1);
    lane->items[0] = source;
    for (size_t i = 0; i < source->rank; i++) {
        if (array->detail >> i & 1)
            lane->dims[lane->rank++] = source->dims[i];
        else
            lane->items[i + 1] = *index++;
    }
    return sym_fold(c, array->frame, "sum", RC_OPERATION_ADD, lane);
}

static sym *sum_along(call *f)
{
    sym_case *c = f->c;
    sym *source = sym_as_array(c, f->args[0]);
    sym *result =
        sym_array(c, summed_element, source, RC_NEW_ARRAY(c->arena, smt, source->rank + 1), 0);
    result->frame = f->frame;
    size_t count;
    smt *axes = sym_integers(c, f->args[1], &count);
    int64_t rank = (int64_t)source->rank;
    for (size_t i = 0; i < count; i++) {
        int64_t axis = sym_decide_int(c, axes[i], -rank, rank - 1);
        axis += axis < 0 ? rank : 0;
        if (axis < 0 || axis >= rank || axis > 62 || result->detail >> axis & 1)
            sym_give_up(c, "a sum along an axis that is not there is not modelled");
        result->detail |= (int64_t)1 << axis;
    }
    for (size_t i = 0; i < source->rank; i++)
        if (!(result->detail >> i & 1))
            result->dims[result->rank++] = source->dims[i];
    return result;
}

static sym *align(call *f)
{
    sym *last = map(f, RC_OPERATION_ADD, f->args[0],
                    map(f, RC_OPERATION_SUB, f->args[1], sym_int(f->c, 1)));
    return map(f, RC_OPERATION_MUL, map(f, SYM_FLOORDIV, last, f->args[1]), f->args[1]);
}

/* ---- Shapes ---- */

static sym *indices_of(sym_case *c, sym *shape)
{
    sym *indices = sym_new(c, (sym){.kind = SYM_INDICES});
    indices->dims = sym_integers(c, shape, &indices->rank);
    return indices;
}

static sym *indices(call *f)
{
    return indices_of(f->c, f->args[0]);
}

/* The engine takes it on trust that a symbolic size broadcasts. Where it does not, the answer is
 * the other size if that is a number, as a constant's is, and otherwise means nothing. */
static smt *broadcast_on_trust(sym_case *c, const sym *a, const sym *b, size_t rank,
                               bool is_of_constant)
{
    smt_store *s = c->s;
    smt *dims = RC_NEW_ARRAY(c->arena, smt, rank + 1), one = smt_int(s, 1);
    for (size_t i = 1; i <= rank; i++) {
        smt x = i <= a->rank ? a->dims[a->rank - i] : one;
        smt y = i <= b->rank ? b->dims[b->rank - i] : one;
        smt is_same = smt_same(s, x, y), fits = smt_or(s, is_same, smt_same(s, y, one));
        smt kept = is_of_constant ? x : smt_ite(s, fits, x, smt_size(s));
        dims[rank - i] = smt_simplify(s, smt_ite(s, smt_same(s, x, one), y, kept));
    }
    return dims;
}

static sym *broadcast(call *f)
{
    sym_case *c = f->c;
    /* The engine may know the result though an item is unknown. */
    if (sym_has_unknown(f->args[0]) || sym_has_unknown(f->args[1]))
        sym_give_up(c, "broadcast() of a shape that is partly unknown is not modelled");
    size_t rank;
    sym *first = indices_of(c, f->args[0]);
    sym *second = indices_of(c, f->args[1]);
    smt *dims = sym_broadcast(c, f->frame, first, second, &rank);
    if (!dims && f->frame->is_rule)
        dims = broadcast_on_trust(c, first, second, rank, false);
    return dims ? sym_list_of_terms(c, dims, rank) : sym_unknown(c);
}

static smt expanded_element(sym_case *c, sym *array, sym *const *index)
{
    return sym_at_broadcast(c, array->items[0], array, index);
}

static sym *expand_to(call *f, sym *a, sym *shape)
{
    sym_case *c = f->c;
    sym *array = sym_as_array(c, a), *wanted = indices_of(c, shape);
    smt is_shape = smt_bool(c->s, true);
    for (size_t i = 0; i < wanted->rank; i++)
        is_shape = smt_and(c->s, is_shape, smt_le(c->s, smt_int(c->s, 0), wanted->dims[i]));
    if (f->frame->is_formula)
        sym_require(c, f->frame, is_shape);
    else if (!sym_decide(c, is_shape))
        return sym_unknown(c);
    sym *result = sym_array(c, expanded_element, array, NULL, 0);
    result->type = array->type;
    result->dims = sym_broadcast(c, f->frame, array, wanted, &result->rank);
    if (!result->dims && f->frame->is_rule)
        result->dims = broadcast_on_trust(c, array, wanted, result->rank, true);
    if (!result->dims)
        return sym_unknown(c);
    if (a->kind != SYM_SCALAR || result->rank != 1 || result->dims[0]->kind != SMT_CONSTANT ||
        (uint64_t)result->dims[0]->integer > SYM_MAX_LIST)
        return result;
    sym_list items = {0};
    for (int64_t i = 0; i < result->dims[0]->integer; i++)
        RC_PUSH(c->arena, &items, a);
    return sym_list_of(c, items.items, items.count);
}

static sym *expand(call *f)
{
    return expand_to(f, f->args[0], f->args[1]);
}

static sym *filled(call *f)
{
    return expand_to(f, sym_int(f->c, f->detail), f->args[0]);
}

static sym *reshape(call *f)
{
    return sym_reshape_as_spelled(f->c, f->frame, sym_as_array(f->c, f->args[0]), f->args[1],
                                  smt_bool(f->c->s, true));
}

static smt transposed_element(sym_case *c, sym *array, sym *const *index)
{
    sym **moved = RC_NEW_ARRAY(c->arena, sym *, array->rank + 1);
    for (size_t i = 0; i < array->rank; i++)
        moved[array->items[1]->items[i]->term->integer] = index[i];
    return sym_at(c, array->items[0], moved);
}

static sym *transpose(call *f)
{
    sym_case *c = f->c;
    sym *array = sym_as_array(c, f->args[0]);
    size_t count;
    smt *perm = sym_integers(c, f->args[1], &count), *dims = RC_NEW_ARRAY(c->arena, smt, count + 1);
    int64_t rank = (int64_t)array->rank;
    uint64_t seen = 0;
    for (size_t i = 0; i < count; i++) {
        int64_t axis = sym_decide_int(c, perm[i], -rank, rank - 1);
        axis += axis < 0 ? rank : 0;
        if (axis < 0 || axis >= rank || axis >= 64 || seen >> axis & 1)
            return sym_unknown(c);
        seen |= (uint64_t)1 << axis;
        perm[i] = smt_int(c->s, axis);
        dims[i] = array->dims[axis];
    }
    if (count != array->rank)
        return sym_unknown(c);
    sym *result = sym_array(c, transposed_element, array, dims, count);
    result->items =
        RC_COPY(c->arena, sym *, ((sym *[]){array, sym_list_of_terms(c, perm, count)}), 2);
    result->type = array->type;
    return result;
}

static smt joined_element(sym_case *c, sym *array, sym *const *index)
{
    size_t axis = (size_t)array->detail;
    sym **own = RC_COPY(c->arena, sym *, index, array->rank);
    smt *bounds = RC_NEW_ARRAY(c->arena, smt, array->count + 1), element = NULL;
    bounds[0] = smt_int(c->s, 0);
    for (size_t i = 0; i < array->count; i++)
        bounds[i + 1] = smt_add(c->s, bounds[i], array->items[i]->dims[axis]);
    for (size_t i = array->count; i-- > 0;) {
        own[axis] = array->count == 1 ? index[axis]
                                      : sym_scalar(c, smt_sub(c->s, index[axis]->term, bounds[i]));
        smt args[] = {smt_lt(c->s, index[axis]->term, bounds[i + 1]), NULL, element};
        args[1] = sym_at(c, array->items[i], own);
        element = element ? sym_compute(c, array->frame, SYM_WHERE, args, 3) : args[1];
    }
    return element;
}

static smt is_empty(sym_case *c, const smt *dims, size_t rank)
{
    return smt_equals(c->s, smt_product(c->s, dims, rank), 0);
}

/* Whether a part has the sizes of the whole, apart from that along the axis. */
static smt lines_up(sym_case *c, const sym *whole, const sym *part)
{
    smt fits = smt_bool(c->s, true);
    for (size_t i = 0; i < whole->rank; i++)
        if (i != (size_t)whole->detail)
            fits = smt_and(c->s, fits, smt_same(c->s, whole->dims[i], part->dims[i]));
    return fits;
}

/* ONNX Runtime does not look at the other sizes of an empty part. The result has those of the first
 * part that is not empty, or else of the first. */
static void skip_empty_parts(sym_case *c, const sym_frame *frame, sym *whole)
{
    size_t axis = (size_t)whole->detail, model = 0;
    while (model < whole->count &&
           sym_decide(c, is_empty(c, whole->items[model]->dims, whole->rank)))
        model++;
    for (size_t i = 0; i < whole->rank && model < whole->count; i++)
        whole->dims[i] = i == axis ? whole->dims[i] : whole->items[model]->dims[i];
    for (size_t i = 0; i < whole->count; i++) {
        smt adds_nothing = smt_or(c->s, smt_equals(c->s, whole->items[i]->dims[axis], 0),
                                  is_empty(c, whole->dims, whole->rank));
        sym_require(c, frame, smt_or(c->s, lines_up(c, whole, whole->items[i]), adds_nothing));
    }
}

sym *sym_concat(sym_case *c, sym_frame *frame, sym *parts, sym *given_axis)
{
    if (!(parts = sym_as_list(c, parts))->count)
        return sym_unknown(c);
    sym *whole = sym_array(c, joined_element, NULL, NULL, 0);
    whole->frame = frame;
    whole->items = RC_NEW_ARRAY(c->arena, sym *, whole->count = parts->count);
    for (size_t i = 0; i < parts->count; i++)
        whole->items[i] = sym_as_array(c, parts->items[i]);
    whole->type = frame->is_formula ? whole->items[0]->type : NULL;
    int64_t rank = (int64_t)(whole->rank = whole->items[0]->rank);
    int64_t axis = sym_decide_int(c, sym_integer(c, given_axis), -rank, rank - 1);
    whole->detail = axis += axis < 0 ? rank : 0;
    if (axis < 0 || axis >= rank)
        return sym_unknown(c);
    whole->dims = RC_COPY(c->arena, smt, whole->items[0]->dims, whole->rank);
    smt fits = smt_bool(c->s, true);
    for (size_t i = 1; i < parts->count; i++) {
        if (whole->items[i]->rank != whole->rank) {
            if (frame->is_formula)
                sym_require(c, frame, smt_bool(c->s, false));
            return sym_unknown(c);
        }
        whole->dims[axis] = smt_add(c->s, whole->dims[axis], whole->items[i]->dims[axis]);
        fits = smt_and(c->s, fits, lines_up(c, whole, whole->items[i]));
    }
    const rc_op *op = frame->is_formula ? frame->site->op->onnx : NULL;
    if (frame->is_formula &&
        !(op && (op->id == RC_OP_Concat || op->id == RC_OP_ConcatFromSequence)))
        sym_require(c, frame, fits);
    else if (sym_decide(c, fits))
        return whole;
    else if (!frame->is_formula)
        return sym_unknown(c);
    else
        skip_empty_parts(c, frame, whole);
    return whole;
}

static sym *concat(call *f)
{
    return sym_concat(f->c, f->frame, f->args[0], f->args[1]);
}

/* ---- Elements ---- */

static sym *at(call *f)
{
    sym_case *c = f->c;
    sym *array = sym_as_array(c, f->args[0]), *index = f->args[1];
    if (index->kind != SYM_LIST || index->count != array->rank)
        sym_give_up(c, "at() needs an index for each axis");
    sym **items = RC_NEW_ARRAY(c->arena, sym *, index->count + 1);
    for (size_t i = 0; i < index->count; i++)
        items[i] = index->items[i]->digits ? index->items[i]
                                           : sym_scalar(c, sym_integer(c, index->items[i]));
    return sym_scalar(c, sym_at(c, array, items));
}

/* `detail` is set if an element that has the dtype already stays as it is. */
static smt cast_element(sym_case *c, sym *array, sym *const *index)
{
    smt element = sym_at(c, array->items[0], index);
    sym_type *from = array->items[0]->type;
    if (array->detail && element->sort == SMT_OPAQUE && sym_sort(c, array->type) == SMT_OPAQUE)
        return sym_round_opaque(c, element, array->type);
    return sym_cast(c, element, from, array->type, array->term);
}

sym *sym_convert(sym_case *c, sym *value, sym_type *type)
{
    sym *source = sym_as_array(c, value);
    sym *array = sym_array(c, cast_element, source, source->dims, source->rank);
    array->type = type;
    return array;
}

/* A rule's cast() is unknown where convert() would wrap, so convert() stands for both. */
static sym *convert(call *f)
{
    sym_case *c = f->c;
    if (f->args[1]->kind != SYM_DTYPE)
        return sym_unknown(c);
    sym *array = sym_convert(c, f->args[0], f->args[1]->type);
    if (f->args[2] && f->args[2]->kind == SYM_LIST && f->args[2]->count == 2) {
        smt first = sym_term(c, f->args[2]->items[0]);
        array->term =
            smt_call(c->s, SMT_INT, "modes", (smt[]){first, sym_term(c, f->args[2]->items[1])}, 2);
    }
    return array;
}

static sym *each(call *f)
{
    return f->args[0];
}

/* A shortcut in a formula is worth taking only if it takes no reasoning. */
static sym *evident(call *f)
{
    return sym_scalar(f->c, smt_bool(f->c->s, smt_is(sym_term(f->c, f->args[0]), true)));
}

/* From left to right, with broadcasting. */
static sym *combine(call *f)
{
    const char *name = f->expr->items[1]->kind == RC_EXPR_STRING ? f->expr->items[1]->name : "";
    if (f->args[0]->kind != SYM_LIST || !f->args[0]->count ||
        !rc_str_is_among(rc_str_of(name), "sum max min"))
        sym_give_up(f->c, "combine() takes a list, and \"sum\", \"max\" or \"min\"");
    int function = name[0] == 's' ? RC_OPERATION_ADD : name[1] == 'a' ? SYM_MAX : SYM_MIN;
    sym *total = f->args[0]->items[0];
    for (size_t i = 1; i < f->args[0]->count; i++)
        total = map(f, function, total, f->args[0]->items[i]);
    return total;
}

static sym *opaque(call *f)
{
    size_t count = 2;
    while (count < 4 && f->args[count]->kind != SYM_NONE)
        count++;
    f->args[0] = sym_scalar(f->c, sym_term(f->c, f->args[0]));
    return sym_map(f->c, f->frame, SYM_OPAQUE, f->args, count);
}

static void add_arguments(call *f, sym *value, smt_list *arguments)
{
    sym_case *c = f->c;
    RC_PUSH(c->arena, arguments,
            smt_int(c->s, value->kind == SYM_NONE
                              ? -1
                              : (int64_t)(value->kind == SYM_LIST ? value->count : value->rank)));
    for (size_t i = 0; value->kind == SYM_LIST && i < value->count; i++)
        add_arguments(f, value->items[i], arguments);
    for (size_t i = 0; i < value->rank; i++)
        RC_PUSH(c->arena, arguments, value->dims[i]);
    if (value->kind == SYM_NONE || value->kind == SYM_LIST)
        return;
    smt term = value->kind == SYM_DTYPE ? sym_type_number(c, value->type)
               : value->rank            ? sym_fold(c, f->frame, "digest", 0, value)
                                        : sym_term(c, value);
    RC_PUSH(c->arena, arguments, term);
}

/* A number of which it is known only what it depends on. */
static sym *function_of(call *f)
{
    sym_case *c = f->c;
    smt_list arguments = {0};
    for (size_t i = 0; i < 3; i += 2)
        add_arguments(f, f->args[i], &arguments);
    if (f->args[1]->kind != SYM_DTYPE)
        return sym_unknown(c);
    smt_sort sort = sym_sort(c, f->args[1]->type);
    if (sort != SMT_REAL)
        RC_PUSH(c->arena, &arguments, sym_type_number(c, f->args[1]->type));
    return sym_scalar(c, smt_call(c->s, sort, "function", arguments.items, arguments.count));
}

static sym *unmodelled(call *f)
{
    const rc_expr *what = f->expr->items[0];
    sym_give_up(f->c, "%s is not modelled", what->kind == RC_EXPR_STRING ? what->name : "a case");
}

/* ---- where() ---- */

static bool is_costly(const rc_expr *expr, void *unused)
{
    (void)unused;
    return expr->kind == RC_EXPR_NODE ||
           (expr->kind == RC_EXPR_FUNCTION &&
            rc_str_is_among(rc_str_of(expr->name), "unmodelled indices reshape"));
}

static bool must_wait(sym_frame *frame, const rc_expr *branch)
{
    return rc_expr_find(branch, is_costly, NULL) ||
           (frame->is_rule && sym_builds_nodes(frame, branch));
}

/* One condition picks a whole branch. Two numbers can wait for the solver to choose. */
static sym *where(call *f)
{
    sym_case *c = f->c;
    rc_expr *const *items = f->expr->items;
    sym *condition = sym_decisive_contents(c, f->frame, items[0]), *a = NULL, *b = NULL;
    if (condition->kind == SYM_UNKNOWN)
        return condition;
    bool is_single = condition->kind == SYM_SCALAR ||
                     (condition->kind == SYM_ARRAY && !condition->rank && !f->frame->is_formula);
    smt truth = is_single ? smt_simplify(c->s, sym_truth(c, sym_term(c, condition))) : NULL;
    if (!truth || (truth->kind != SMT_CONSTANT && !must_wait(f->frame, items[1]) &&
                   !must_wait(f->frame, items[2]))) {
        a = sym_evaluate(c, f->frame, items[1]);
        b = sym_evaluate(c, f->frame, items[2]);
        bool are_numbers = a->kind == SYM_SCALAR && b->kind == SYM_SCALAR &&
                           (f->frame->is_formula || a->term->sort == b->term->sort);
        if (!truth || are_numbers ||
            (c->element_depth && !a->rank && !b->rank && a->kind != SYM_LIST))
            return sym_map(c, f->frame, SYM_WHERE, (sym *[]){condition, a, b}, 3);
    }
    bool is_first = sym_decide(c, truth);
    return a ? (is_first ? a : b) : sym_evaluate(c, f->frame, items[is_first ? 1 : 2]);
}

static const struct {
    const char *name;
    sym *(*function)(call *f);
    int detail;
    bool takes_unknowns;
} functions[] = {{"at", at, 0, false},
                 {"all", all_or_any, 0, false},
                 {"any", all_or_any, true, false},
                 {"known", known, 0, true},
                 {"assume", assume, 0, true},
                 {"best_layout", best_layout, 0, false},
                 {"sum_along", sum_along, 0, false},
                 {"whole", pointwise, SYM_WHOLE, false},
                 {"function_of", function_of, 0, false},
                 {"len", length, 0, false},
                 {"range", range, 0, false},
                 {"ones", filled, 1, false},
                 {"zeros", filled, 0, false},
                 {"sort", sort, 0, false},
                 {"argsort", sort, true, false},
                 {"swap", swap, 0, false},
                 {"sum", reduce, RC_OPERATION_ADD, false},
                 {"prod", reduce, RC_OPERATION_MUL, false},
                 {"max", reduce, SYM_MAX, false},
                 {"min", reduce, SYM_MIN, false},
                 {"argmax", reduce, 0, false},
                 {"abs", pointwise, SYM_ABS, false},
                 {"sqrt", pointwise, SYM_SQRT, false},
                 {"exp", pointwise, SYM_EXP, false},
                 {"log", pointwise, SYM_LOG, false},
                 {"round", pointwise, SYM_ROUND, false},
                 {"floor", pointwise, SYM_FLOOR, false},
                 {"ceil", pointwise, SYM_CEIL, false},
                 {"floordiv", pointwise, SYM_FLOORDIV, false},
                 {"align", align, 0, false},
                 {"broadcast", broadcast, 0, false},
                 {"reshape", reshape, 0, false},
                 {"expand", expand, 0, false},
                 {"transpose", transpose, 0, false},
                 {"concat", concat, 0, false},
                 {"cast", convert, 0, false},
                 {"convert", convert, 0, false},
                 {"indices", indices, 0, false},
                 {"opaque", opaque, 0, false},
                 {"each", each, 0, false},
                 {"evident", evident, 0, false},
                 {"combine", combine, 0, false},
                 {"unmodelled", unmodelled, 0, false}};

/* Whether it makes truths or integers of its arguments. */
static bool is_decisive(sym_case *c, sym_frame *frame, const rc_expr *expr)
{
    if (!sym_hides_rounding(c, frame))
        return false;
    if (strcmp(expr->name, "cast") != 0)
        return rc_str_is_among(rc_str_of(expr->name), "align all any ceil floor floordiv round");
    const sym *dtype = sym_contents(c, frame, expr->items[1]);
    return dtype->kind == SYM_DTYPE &&
           !sym_decide_in(c, dtype->type, sym_dtypes_where(rc_dtype_is_float));
}

sym *sym_call(sym_case *c, sym_frame *frame, const rc_expr *expr)
{
    call f = {c, frame, .expr = expr};
    if (strcmp(expr->name, "where") == 0)
        return where(&f);
    if (strcmp(expr->name, "over_reals") == 0)
        return sym_evaluate(c, frame, expr->items[c->is_exact]);
    if (strcmp(expr->name, "roughly") == 0) {
        c->is_rough |= !c->search->is_detailed;
        return sym_evaluate(c, frame, expr->items[c->search->is_detailed]);
    }
    for (size_t i = 0; i < RC_COUNT(functions); i++) {
        if (expr->name[0] != functions[i].name[0] || strcmp(expr->name, functions[i].name) != 0)
            continue;
        f.detail = functions[i].detail;
        bool decides = is_decisive(c, frame, expr);
        for (size_t j = 0; j < expr->count; j++) {
            f.args[j] = (decides ? sym_decisive_contents : sym_contents)(c, frame, expr->items[j]);
            if (f.args[j]->kind == SYM_UNKNOWN && !functions[i].takes_unknowns)
                return sym_unknown(c);
        }
        return functions[i].function(&f);
    }
    sym_give_up(c, "`%s` is not modelled", rc_place_excerpt(c->arena, expr->place));
}
