/* Drafting a declared operator's `meaning` as a graph, which gives it inference and evaluation.
 *
 * The formula for an element is computed for all elements at once. An index is a Range along an
 * axis of its own, arithmetic broadcasts, and at() is a Gather. The axes of an inner comprehension
 * go before those of the outer ones, so that outer values broadcast as they are.
 *
 * A drafted value `is_element` if it stands for one element, and not for an array. It `is_untyped`
 * if nothing has said what dtype it should have in the end. */
#include "engine/match/attempt.h"

static bool is_value(rc_term term)
{
    return term->kind == RC_TERM_VALUE;
}

static bool has_value(rc_term term)
{
    for (size_t i = 0; term->kind == RC_TERM_LIST && i < term->list.count; i++)
        if (has_value(term->list.items[i]))
            return true;
    return is_value(term);
}

static rc_term marked(rc_match *m, rc_term term, bool is_element, bool is_untyped)
{
    return is_value(term) ? RC_TERM(m, RC_TERM_VALUE, .is_element = is_element,
                                    .is_untyped = is_untyped, .value = term->value)
                          : term;
}

static rc_argument named(rc_op_id id, const char *name, rc_term term)
{
    return (rc_argument){rc_op_operand(&rc_ops[id], name), term};
}

/* The terms are for the operator's first operands, in order. `last` may add another. */
static rc_term node_with(rc_match *m, rc_op_id id, const rc_term *terms, size_t count,
                         rc_argument last)
{
    rc_argument arguments[4];
    bool is_element = false;
    for (size_t i = 0; i < count; i++) {
        arguments[i] = (rc_argument){(int)i, terms[i]};
        is_element |= terms[i]->is_element;
    }
    arguments[count] = last;
    if (rc_ops[id].operands->is_variadic) {
        arguments[0].term = rc_list(m, terms, count);
        arguments[count = 1] = last;
    }
    return marked(m, rc_build_op(m, &rc_ops[id], 0, arguments, count + !!last.term), is_element,
                  true);
}

#define TERMS(...) RC_ITEMS(rc_term, __VA_ARGS__)
#define NODE(m, op, ...) node_with(m, RC_OP_##op, TERMS(__VA_ARGS__), (rc_argument){0})
#define NODE_WITH(m, name, term, op, ...) \
    node_with(m, RC_OP_##op, TERMS(__VA_ARGS__), named(RC_OP_##op, name, term))

static rc_term cast(rc_match *m, rc_term term, rc_dtype dtype)
{
    if (is_value(term) && term->value->fact.dtype == dtype)
        return term;
    return NODE_WITH(m, "to", rc_element_type(m, dtype), Cast, term);
}

/* A list of integers as an operand, though some are values. */
static rc_term vector(rc_match *m, rc_term list)
{
    if (list->kind != RC_TERM_LIST || !has_value(list))
        return list;
    rc_term whole = NODE(m, Reshape, list->list.items[0], RC_LIST(m, rc_int(m, 1)));
    for (size_t i = 1; i < list->list.count; i++)
        whole = NODE_WITH(m, "axis", rc_int(m, 0), Concat, whole,
                          NODE(m, Reshape, list->list.items[i], RC_LIST(m, rc_int(m, 1))));
    return whole;
}

static rc_term reshaped(rc_match *m, rc_term array, rc_term shape)
{
    return NODE_WITH(m, "allowzero", rc_int(m, 1), Reshape, array, vector(m, shape));
}

/* A size that is not a number is read when the graph runs. */
static rc_term shape_of(rc_match *m, rc_term array)
{
    rc_term shape = array->is_element ? rc_unknown(m) : rc_shape(m, array);
    size_t rank;
    if (!is_value(array) || !rc_length(m, shape, &rank))
        return shape;
    rc_term *sizes = RC_NEW_ARRAY(m->arena, rc_term, rank + 1);
    for (size_t i = 0; i < rank; i++)
        sizes[i] = rc_term_int(m, rc_item(m, shape, i), &(int64_t){0})
                       ? rc_item(m, shape, i)
                       : marked(m, NODE(m, Gather, NODE(m, Shape, array), rc_int(m, (int64_t)i)),
                                true, true);
    return rc_list(m, sizes, rank);
}

/* ---- Arithmetic ---- */

static const struct pointwise {
    const char *name;
    rc_op_id op;
    rc_term (*unary)(rc_match *m, rc_term a);
    rc_term (*binary)(rc_match *m, rc_term a, rc_term b);
} pointwise[] = {{"+", RC_OP_Add, NULL, rc_add},
                 {"-", RC_OP_Sub, NULL, rc_sub},
                 {"*", RC_OP_Mul, NULL, rc_mul},
                 {"/", RC_OP_Div, NULL, rc_div},
                 {"%", RC_OP_Mod, NULL, rc_mod},
                 {"and", RC_OP_And, NULL, rc_and},
                 {"or", RC_OP_Or, NULL, rc_or},
                 {"max", RC_OP_Max, NULL, rc_fn_max},
                 {"min", RC_OP_Min, NULL, rc_fn_min},
                 {"not", RC_OP_Not, rc_not, NULL},
                 {"neg", RC_OP_Neg, rc_neg, NULL},
                 {"abs", RC_OP_Abs, rc_fn_abs, NULL},
                 {"sqrt", RC_OP_Sqrt, rc_fn_sqrt, NULL},
                 {"exp", RC_OP_Exp, rc_fn_exp, NULL},
                 {"log", RC_OP_Log, rc_fn_log, NULL},
                 {"round", RC_OP_Round, rc_fn_round, NULL},
                 {"floor", RC_OP_Floor, rc_fn_floor, NULL},
                 {"ceil", RC_OP_Ceil, rc_fn_ceil, NULL},
                 {"==", RC_OP_Equal, NULL, NULL},
                 {"<", RC_OP_Less, NULL, NULL},
                 {"<=", RC_OP_LessOrEqual, NULL, NULL},
                 {"where", RC_OP_Where, NULL, NULL}};

/* Floats compute in the widest dtype among them, and integers in i64. */
static rc_dtype common_dtype(rc_match *m, rc_op_id op, const rc_term *terms, size_t count)
{
    rc_dtype widest = RC_NO_DTYPE;
    bool needs_float = op == RC_OP_Sqrt || op == RC_OP_Exp || op == RC_OP_Log;
    bool are_truths = op == RC_OP_Where || op == RC_OP_Equal;
    for (size_t i = 0; i < count; i++) {
        rc_dtype dtype = rc_term_natural_dtype(m, terms[i]);
        if (!dtype || !rc_dtype_is_arithmetic(dtype))
            return dtype;
        needs_float |= rc_dtype_is_float(dtype);
        are_truths &= dtype == RC_BOOL;
        if (is_value(terms[i]) && rc_dtype_is_float(dtype) &&
            (!widest || rc_dtype_bits(dtype) > rc_dtype_bits(widest)))
            widest = dtype;
    }
    if (are_truths || op == RC_OP_And || op == RC_OP_Or || op == RC_OP_Not)
        return RC_BOOL;
    return widest ? widest : needs_float ? RC_F32 : RC_I64;
}

static rc_term compute(rc_match *m, const struct pointwise *f, const rc_term *terms, size_t count)
{
    rc_term operands[3] = {terms[0]};
    size_t first = f->op == RC_OP_Where;
    rc_dtype dtype = common_dtype(m, f->op, terms + first, count - first);
    if (dtype == RC_I64 && (f->op == RC_OP_Round || f->op == RC_OP_Floor || f->op == RC_OP_Ceil))
        return terms[0];
    for (size_t i = first; i < count; i++)
        operands[i] = is_value(terms[i]) ? cast(m, terms[i], dtype)
                                         : rc_fn_cast(m, terms[i], rc_element_type(m, dtype));
    return node_with(m, f->op, operands, count, (rc_argument){0});
}

/* As the term functions do, unless there are values; lists go item by item. */
static rc_term map(rc_match *m, const struct pointwise *f, const rc_term *terms, size_t count)
{
    size_t length = 1;
    bool has_list = false, has_values = false;
    for (size_t i = 0; i < count; i++) {
        has_values |= has_value(terms[i]);
        has_list |= terms[i]->kind == RC_TERM_LIST;
        if (terms[i]->kind == RC_TERM_LIST && terms[i]->list.count != 1 && length != 1 &&
            length != terms[i]->list.count)
            return rc_unknown(m);
        if (terms[i]->kind == RC_TERM_LIST && terms[i]->list.count != 1)
            length = terms[i]->list.count;
    }
    bool has_array = false;
    for (size_t i = 0; i < count; i++)
        has_array |= is_value(terms[i]) && !terms[i]->is_element && terms[i]->value->fact.rank != 0;
    if (has_list && !has_array) {
        rc_term *items = RC_NEW_ARRAY(m->arena, rc_term, length + 1), row[3];
        for (size_t j = 0; j < length; j++) {
            for (size_t i = 0; i < count; i++)
                row[i] = terms[i]->kind != RC_TERM_LIST
                             ? terms[i]
                             : terms[i]->list.items[terms[i]->list.count > 1 ? j : 0];
            items[j] = map(m, f, row, count);
        }
        return rc_list(m, items, length);
    }
    if (f->op == RC_OP_Where && terms[0]->kind == RC_TERM_BOOL)
        return terms[terms[0]->truth ? 1 : 2];
    /* `false and` settles it, whatever follows. */
    if ((f->op == RC_OP_And || f->op == RC_OP_Or) && terms[0]->kind == RC_TERM_BOOL)
        return terms[terms[0]->truth == (f->op == RC_OP_And)];
    rc_relation relation = f->op == RC_OP_Equal ? RC_EQ : f->op == RC_OP_Less ? RC_LT : RC_LE;
    rc_term plain = has_values || f->op == RC_OP_Where ? rc_unknown(m)
                    : f->unary                         ? f->unary(m, terms[0])
                    : f->binary                        ? f->binary(m, terms[0], terms[1])
                                : rc_compare_each(m, terms[0], relation, terms[1]);
    if (plain->kind != RC_TERM_UNKNOWN)
        return plain;
    rc_term operands[3] = {0};
    for (size_t i = 0; i < count; i++)
        operands[i] = vector(m, terms[i]);
    return compute(m, f, operands, count);
}

#define APPLY(m, name, ...) rc_formula(m, name, TERMS(__VA_ARGS__))

/* ---- Arrays ---- */

static const struct fold {
    const char *name, *step;
    rc_op_id op;
    int unit;
} folds[] = {{"sum", "+", RC_OP_ReduceSum, 0},    {"prod", "*", RC_OP_ReduceProd, 1},
             {"max", "max", RC_OP_ReduceMax, -1}, {"min", "min", RC_OP_ReduceMin, -1},
             {"all", "and", RC_OP_ReduceMin, 1},  {"any", "or", RC_OP_ReduceMax, 0},
             {"argmax", NULL, RC_OP_ArgMax, -1}};

static const struct fold *fold_named(const char *name)
{
    for (size_t i = 0; i < RC_COUNT(folds); i++)
        if (strcmp(folds[i].name, name) == 0)
            return &folds[i];
    return NULL;
}

/* Along the first axes of a value. */
static rc_term reduce(rc_match *m, const struct fold *f, rc_term array, size_t axes)
{
    bool is_logic = f->name[0] == 'a' && f->step;
    if (!is_logic)
        array = cast(m, array, common_dtype(m, f->op, &array, 1));
    if (!axes || (!f->step && axes > 1))
        return f->step ? array : rc_unknown(m);
    rc_term which =
        f->step ? rc_fn_range(m, rc_int(m, (int64_t)axes), rc_none(m), rc_none(m)) : rc_int(m, 0);
    rc_argument arguments[] = {{0, array},
                               named(f->op, f->step ? "axes" : "axis", which),
                               named(f->op, "keepdims", rc_int(m, 0))};
    return marked(m, rc_build_op(m, &rc_ops[f->op], 0, arguments, RC_COUNT(arguments)), true, true);
}

static rc_term fold(rc_match *m, const struct fold *f, rc_term term)
{
    size_t count;
    if (is_value(term) && !term->is_element)
        return rc_length(m, rc_shape(m, term), &count) ? reduce(m, f, term, count) : rc_unknown(m);
    if (is_value(term) || !rc_length(m, term, &count))
        return f->step ? term : rc_unknown(m);
    if (!f->step || (!count && f->unit < 0))
        return rc_unknown(m);
    rc_term total = count               ? fold(m, f, rc_item(m, term, 0))
                    : f->name[0] == 'a' ? rc_bool(m, f->unit)
                                        : rc_int(m, f->unit);
    for (size_t i = 1; i < count; i++)
        total = APPLY(m, f->step, total, fold(m, f, rc_item(m, term, i)));
    return total;
}

/* A branch of where() that is not taken may read out of bounds, so the offset is kept in range. */
static rc_term element_at(rc_match *m, rc_term array, rc_term index)
{
    array = vector(m, array);
    rc_term shape = shape_of(m, array), offset = rc_int(m, 0), size = rc_int(m, 1);
    size_t rank, count;
    if (!rc_length(m, shape, &rank) || !rc_length(m, index, &count) || count != rank)
        return rc_unknown(m);
    for (size_t i = 0; i < rank; i++) {
        offset = APPLY(m, "+", APPLY(m, "*", offset, rc_item(m, shape, i)), rc_item(m, index, i));
        size = APPLY(m, "*", size, rc_item(m, shape, i));
    }
    rc_term flat = NODE(m, Pad, NODE(m, Reshape, array, RC_LIST(m, rc_int(m, -1))),
                        RC_LIST(m, rc_int(m, 0), rc_int(m, 1)));
    return marked(
        m, NODE(m, Gather, flat, APPLY(m, "min", APPLY(m, "max", offset, rc_int(m, 0)), size)),
        true, true);
}

static rc_term rearrange(rc_match *m, const char *name, rc_term array, rc_term how)
{
    rc_term result = name[0] == 'r'   ? reshaped(m, array, how)
                     : name[0] == 'e' ? NODE(m, Expand, array, vector(m, how))
                                      : NODE_WITH(m, "perm", how, Transpose, array);
    return array->is_element && array->value->fact.rank
               ? rc_unknown(m)
               : marked(m, result, false, !is_value(array) || array->is_untyped);
}

static rc_term concatenate(rc_match *m, rc_term parts, rc_term axis)
{
    rc_argument arguments[] = {{0, parts}, named(RC_OP_Concat, "axis", axis)};
    rc_term whole = rc_build_op(m, &rc_ops[RC_OP_Concat], 0, arguments, RC_COUNT(arguments));
    return marked(m, whole, false, is_value(whole) && rc_item(m, parts, 0)->is_untyped);
}

/* Of whole values, as a comparison is outside all() and each(). */
static rc_term are_equal(rc_match *m, rc_term a, rc_term b)
{
    bool are_lists = a->kind == RC_TERM_LIST && b->kind == RC_TERM_LIST;
    if (are_lists && a->list.count != b->list.count)
        return rc_bool(m, false);
    bool are_numbers = a->kind != RC_TERM_NONE && b->kind != RC_TERM_NONE;
    if (!are_numbers || (!has_value(a) && !has_value(b)))
        return rc_term_of_truth(m, rc_compare(m, a, RC_EQ, b));
    return APPLY(m, "all", APPLY(m, "==", a, b));
}

static rc_term call_binary(rc_match *m, rc_str name, rc_term a, rc_term b)
{
    if (rc_str_is(name, "at"))
        return element_at(m, a, b);
    if (rc_str_is(name, "equal"))
        return are_equal(m, a, b);
    if (rc_str_is(name, "floordiv"))
        return APPLY(m, "/", APPLY(m, "-", a, APPLY(m, "%", a, b)), b);
    if (rc_str_is(name, "index") && is_value(b) && b->is_element) {
        rc_term length =
            rc_item(m, a->kind == RC_TERM_LIST ? RC_LIST(m, rc_fn_len(m, a)) : shape_of(m, a), 0);
        return element_at(m, a,
                          RC_LIST(m, APPLY(m, "where", APPLY(m, "<", b, rc_int(m, 0)),
                                           APPLY(m, "+", b, length), b)));
    }
    if (rc_str_is(name, "index"))
        return rc_index(m, a, b);
    if (rc_str_is(name, "convert") && b->kind == RC_TERM_DTYPE)
        return marked(m, cast(m, vector(m, a), b->element_type), a->is_element, false);
    if (rc_str_is(name, "concat"))
        return concatenate(m, a, b);
    return rc_str_is_among(name, "reshape expand transpose") ? rearrange(m, name.bytes, a, b)
                                                             : rc_unknown(m);
}

rc_term rc_formula(rc_match *m, const char *name, const rc_term *arguments, size_t count)
{
    if (count == 1 && fold_named(name))
        return fold(m, fold_named(name), arguments[0]);
    if (count == 3 && arguments[0]->kind == RC_TERM_BOOL) /* where() picks a whole branch */
        return arguments[arguments[0]->truth ? 1 : 2];
    for (size_t i = 0; i < RC_COUNT(pointwise); i++)
        if (strcmp(pointwise[i].name, name) == 0)
            return map(m, &pointwise[i], arguments, count);
    if (count == 2)
        return call_binary(m, rc_str_of(name), arguments[0], arguments[1]);
    if (strcmp(name, "whole") == 0)
        return cast(m, APPLY(m, "round", arguments[0]), RC_I64);
    rc_term shape = shape_of(m, arguments[0]);
    return strcmp(name, "shape") == 0  ? shape
           : strcmp(name, "size") == 0 ? APPLY(m, "prod", shape)
                                       : rc_unknown(m);
}

static rc_term followed_by_ones(rc_match *m, rc_term sizes, size_t count)
{
    return rc_join(m, TERMS(sizes, rc_fn_ones(m, rc_int(m, (int64_t)count))));
}

rc_term rc_formula_index(rc_match *m, rc_term shape, rc_term outer)
{
    size_t rank, outer_rank;
    if (!rc_length(m, shape, &rank) || !rc_length(m, outer, &outer_rank))
        return rc_unknown(m);
    rc_term *index = RC_NEW_ARRAY(m->arena, rc_term, rank + 1);
    for (size_t i = 0; i < rank; i++) {
        rc_term size = rc_item(m, shape, i),
                range = NODE(m, Range, rc_int(m, 0), size, rc_int(m, 1));
        index[i] = marked(
            m, reshaped(m, range, followed_by_ones(m, RC_LIST(m, size), rank - 1 - i + outer_rank)),
            true, true);
    }
    return rc_list(m, index, rank);
}

rc_term rc_formula_array(rc_match *m, const char *fold_name, rc_term element, rc_term shape,
                         rc_term outer)
{
    size_t rank, outer_rank;
    if (!rc_length(m, shape, &rank) || !rc_length(m, outer, &outer_rank) ||
        (outer_rank && !fold_name))
        return rc_unknown(m);
    rc_term array = NODE(m, Expand, element, vector(m, followed_by_ones(m, shape, outer_rank)));
    return fold_name && is_value(array) ? reduce(m, fold_named(fold_name), array, rank)
                                        : marked(m, array, false, true);
}

static rc_term finish_output(rc_match *m, rc_term output, rc_dtype usual, rc_term is_valid)
{
    if (output->kind == RC_TERM_NONE)
        return output;
    if (!is_value(output) || output->is_untyped)
        output = cast(m, vector(m, output), usual);
    if (rc_term_truth(m, is_valid) == RC_TRUE)
        return output;
    /* An index out of range stops the evaluation. */
    rc_term stacked = NODE(m, Unsqueeze, output, RC_LIST(m, rc_int(m, 0)));
    return NODE(m, Gather, stacked, cast(m, NODE(m, Not, is_valid), RC_I64));
}

rc_term rc_formula_result(rc_match *m, rc_site *node, rc_term result, rc_term conditions)
{
    rc_term is_valid = APPLY(m, "all", conditions);
    const rc_value *first = rc_node_input(node->node, 0);
    if (!first || rc_term_truth(m, is_valid) == RC_FALSE || !rc_others_are_default(m, node))
        return rc_unknown(m);
    if (node->op->output_count == 1)
        return finish_output(m, result, first->fact.dtype, is_valid);
    rc_term *outputs = RC_NEW_ARRAY(m->arena, rc_term, node->op->output_count);
    for (int i = 0; i < node->op->output_count; i++)
        outputs[i] =
            finish_output(m, rc_index(m, result, rc_int(m, i)), first->fact.dtype, is_valid);
    return rc_list(m, outputs, (size_t)node->op->output_count);
}
