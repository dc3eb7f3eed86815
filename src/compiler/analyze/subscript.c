/* Indices and slices: a[i], a[start:end:step] and a[:, i]. */
#include "compiler/analyze/expression.h"

static rc_expr *indexed(rc_analyzer *a, rc_expr *list, rc_expr *index)
{
    bool picks_one = index->kind == RC_EXPR_INT || list->type != RC_TYPE_RUN;
    rc_expr_type type = picks_one ? rc_item_type(list->type) : RC_TYPE_ANY;
    rc_expr *expr = rc_expr_new(a, RC_EXPR_OPERATION, type, list->place, 2);
    expr->operation = RC_OPERATION_INDEX;
    expr->items[0] = list;
    expr->items[1] = index;
    return rc_expr_inherit(expr);
}

static rc_expr *integer(rc_analyzer *a, size_t number, rc_place place)
{
    rc_expr *expr = rc_expr_new(a, RC_EXPR_INT, RC_TYPE_NUMBER, place, 0);
    expr->integer = (int64_t)number;
    return expr;
}

rc_expr *rc_expr_item(rc_analyzer *a, const rc_expr *list, size_t index)
{
    return indexed(a, RC_COPY(a->arena, rc_expr, list, 1), integer(a, index, list->place));
}

static rc_expr *slice_of(rc_analyzer *a, rc_expr *list, rc_expr *start, rc_expr *end)
{
    rc_expr *expr = rc_expr_new(a, RC_EXPR_OPERATION, list->type, list->place, 3);
    expr->operation = RC_OPERATION_SLICE;
    expr->items[0] = list;
    expr->items[1] = start;
    expr->items[2] = end;
    return rc_expr_inherit(expr);
}

rc_expr *rc_expr_first_items(rc_analyzer *a, const rc_expr *list, size_t count)
{
    rc_expr *none = rc_expr_new(a, RC_EXPR_NONE, RC_TYPE_ANY, list->place, 0);
    return slice_of(a, RC_COPY(a->arena, rc_expr, list, 1), none, integer(a, count, list->place));
}

static rc_expr *along(rc_analyzer *a, const char *function, rc_expr *list, rc_expr *how,
                      size_t axis)
{
    rc_expr *expr = rc_expr_new(a, RC_EXPR_FUNCTION, list->type, list->place, 3);
    expr->name = function;
    expr->items[0] = list;
    expr->items[1] = how;
    expr->items[2] = integer(a, axis, list->place);
    return rc_expr_inherit(expr);
}

static rc_expr *sliced(rc_analyzer *a, rc_expr *list, rc_phrase slice, size_t axis, unsigned mode)
{
    size_t count = slice.syntax->parts.count;
    rc_expr *bounds = rc_expr_new(a, RC_EXPR_LIST, RC_TYPE_ANY, slice.syntax->place, count);
    for (size_t i = 0; i < count; i++) {
        bounds->items[i] = rc_analyze_expression(a, rc_part(slice, i), mode);
        rc_expect_type(a, bounds->items[i], RC_TYPE_NUMBER, "a slice");
    }
    if (axis || count == 3)
        return along(a, "slice_along", list, rc_expr_inherit(bounds), axis);
    return slice_of(a, list, bounds->items[0], bounds->items[1]);
}

rc_expr *rc_analyze_subscript(rc_analyzer *a, rc_phrase phrase, unsigned mode)
{
    rc_phrase indices = rc_part(phrase, 1);
    size_t count = indices.syntax->parts.count;
    if (!count || rc_part(indices, 0).syntax->kind != RC_SYNTAX_SLICE)
        mode &= ~(unsigned)RC_ELEMENTWISE;
    rc_expr *list = rc_analyze_expression(a, rc_part(phrase, 0), mode);
    if (list->kind == RC_EXPR_DTYPE) {
        rc_complain(a, phrase.syntax->place, "a type needs a name before it")->hint =
            "in a test, write x: f32[2, 3]";
        return rc_expr_invalid(a, phrase.syntax->place);
    }
    if (!count || count > RC_MAX_ELEMENTS) {
        rc_complain(a, phrase.syntax->place, "a subscript takes 1 to %d indices", RC_MAX_ELEMENTS);
        return rc_expr_invalid(a, phrase.syntax->place);
    }
    /* An index removes its axis, so the later ones go first. */
    for (size_t axis = count; axis-- > 0;) {
        rc_phrase written = rc_part(indices, axis);
        if (written.syntax->kind == RC_SYNTAX_SLICE) {
            list = sliced(a, list, written, axis, mode);
            continue;
        }
        rc_expr *index = rc_analyze_expression(a, written, mode);
        rc_expect_type(a, index, RC_TYPE_NUMBER, "a subscript");
        list = axis ? along(a, "take", list, index, axis) : indexed(a, list, index);
    }
    return list;
}
