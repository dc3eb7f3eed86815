/* Drawing one operand: by its entry in the tables if it has one, and else by its type. */
#include "checker/search/check.h"
#include "checker/search/operands.h"

/* ---- Helpers for the tables ---- */

static const rc_tensor *tensor_of(const rc_case_value *value)
{
    const rc_sequence *sequence = value ? value->fact.sequence : NULL;
    if (sequence)
        return sequence->count ? sequence->items[0].tensor : NULL;
    return value ? value->fact.tensor : NULL;
}

const rc_tensor *rc_sibling(const rc_operand_query *q, const char *name)
{
    return tensor_of(rc_case_operand(q->node, rc_op_operand(q->node->op, name)));
}

int64_t rc_sibling_int(const rc_operand_query *q, const char *name, int64_t index, int64_t fallback)
{
    const rc_tensor *tensor = rc_sibling(q, name);
    if (tensor && index < tensor->count && rc_dtype_is_arithmetic(tensor->dtype))
        rc_tensor_read_ints(q->arena, tensor, index, 1, &fallback);
    return fallback;
}

int64_t rc_sibling_count(const rc_operand_query *q, const char *name, int64_t fallback)
{
    const rc_tensor *tensor = rc_sibling(q, name);
    return tensor && tensor->count <= 2 * RC_CASE_MAX_RANK ? tensor->count : fallback;
}

int64_t rc_length_along(rc_case_shape shape, int64_t axis)
{
    return axis < -shape.rank || axis >= shape.rank
               ? 1
               : shape.dims[axis < 0 ? axis + shape.rank : axis];
}

int64_t rc_draw_divisor(const rc_operand_query *q, int64_t number)
{
    int64_t divisor = rc_between(q->random, 1, number);
    while (number % divisor)
        divisor++;
    return divisor;
}

rc_case_shape rc_draw_alike(const rc_operand_query *q, rc_case_shape shape)
{
    enum { SAME, SAME_AGAIN, SCALAR, ONES, SUFFIX, SOME_ONES, ONE_AXIS, WIDER, STYLES };
    rc_random *random = q->random;
    size_t style = rc_below(random, STYLES), kept = rc_below(random, (size_t)shape.rank + 1);
    for (int i = 0; i < shape.rank; i++) {
        if (style == ONES || (style == SOME_ONES && rc_one_in(random, 2)) ||
            (style == ONE_AXIS && i != (int)kept))
            shape.dims[i] = 1;
        else if (style == WIDER && shape.dims[i] == 1)
            shape.dims[i] = rc_draw_size(q->gen);
    }
    if ((style == ONES || style == WIDER) && rc_one_in(random, 3))
        return rc_shape_splice(shape, 0, 0, &(int64_t){style == ONES ? 1 : rc_draw_size(q->gen)},
                               1);
    bool is_cut = style == SUFFIX || (style >= ONES && rc_one_in(random, 2));
    return rc_shape_splice(shape, 0,
                           style == SCALAR ? shape.rank
                           : is_cut        ? (int)kept
                                           : 0,
                           NULL, 0);
}

const rc_tensor *rc_int_operand(const rc_operand_query *q, int64_t number)
{
    return rc_tensor_from_ints(q->arena, q->dtype, 0, NULL, &number);
}

const rc_tensor *rc_ints_operand(const rc_operand_query *q, const int64_t *numbers, int64_t count)
{
    return rc_tensor_from_ints(q->arena, q->dtype, 1, &count, numbers);
}

const rc_tensor *rc_real_operand(const rc_operand_query *q, double number)
{
    return rc_tensor_from_reals(q->arena, q->dtype, 0, NULL, &number);
}

const rc_tensor *rc_word_operand(const rc_operand_query *q, const char *words)
{
    void *bytes;
    const rc_tensor *tensor = rc_tensor_new(q->arena, RC_STRING, 0, NULL, &bytes);
    for (size_t seen = 1; *words; seen++) {
        size_t length = strcspn(words, " ");
        if (rc_one_in(q->random, seen))
            *(rc_str *)bytes = (rc_str){words, length};
        words += length + (words[length] != '\0');
    }
    return tensor;
}

/* ---- By type ---- */

static int64_t either_sign(const rc_operand_query *q, int64_t axis, int64_t range)
{
    return rc_one_in(q->random, 3) ? axis - range : axis;
}

static const rc_tensor *any_axis(const rc_operand_query *q)
{
    int64_t range = q->x.rank + (q->node->op->operands[q->operand].names_new_axes ||
                                 rc_sibling_int(q, "new_axis", 0, 0));
    if (q->op == RC_OP_Flatten && rc_one_in(q->random, (size_t)range + 1))
        return rc_int_operand(q, range);
    int64_t axis = rc_one_in(q->random, 4) ? range - 1 : rc_between(q->random, 0, range - 1);
    return rc_int_operand(q, either_sign(q, axis, range));
}

static const rc_tensor *any_axes(const rc_operand_query *q)
{
    rc_random *random = q->random;
    int64_t count = rc_one_in(random, 2) ? 1 : rc_between(random, !rc_one_in(random, 4), 3);
    count = rc_sibling_count(q, "starts", rc_sibling_count(q, "pads", 2 * count) / 2);
    int64_t range = q->x.rank + (q->node->op->operands[q->operand].names_new_axes ? count : 0),
            found = 0;
    int64_t *axes = rc_permutation(q->arena, random, (size_t)range);
    bool are_trailing = rc_one_in(random, 4) && count <= range;
    for (int64_t i = 0; i < range && found < count; i++) {
        int64_t axis = are_trailing && i < count ? range - count + i : axes[i];
        if (q->op != RC_OP_Squeeze || q->x.dims[axis] == 1)
            axes[found++] = either_sign(q, axis, range);
    }
    return rc_ints_operand(q, axes, found);
}

static const rc_tensor *any_float(const rc_operand_query *q)
{
    static const double numbers[] = {0, 1, 1, 0.5, 2, -1, -0.5, 0.25, 1.5, 0.1, 3};
    if (rc_one_in(q->random, 4))
        return rc_draw_tensor(q->arena, q->random, RC_NOTABLE, q->dtype, 0, NULL);
    return rc_real_operand(q, RC_PICK(q->random, numbers));
}

static const rc_tensor *any_dtype(const rc_operand_query *q)
{
    const rc_schema *schema = rc_generator_schema(q->gen, q->node->op);
    if (q->wanted && rc_one_in(q->random, 2))
        return rc_int_operand(q, q->wanted->dtype);
    if (rc_one_in(q->random, 3))
        return rc_int_operand(q, q->gen->usual_dtype);
    return rc_int_operand(q, rc_draw_dtype(q->gen, schema->dtypes[schema->outputs->type_variable]));
}

static const rc_tensor *by_type(const rc_operand_query *q)
{
    switch (q->node->op->operands[q->operand].type) {
    case RC_OPERAND_INT: /* ONNX's are nearly all flags */
        return rc_int_operand(q, rc_between(q->random, 0, q->op < RC_OP_COUNT ? 1 : 3));
    case RC_OPERAND_INTS: {
        rc_case_shape shape =
            rc_one_in(q->random, 2) ? rc_draw_alike(q, q->x) : rc_draw_shape(q->gen, 0, 4);
        return rc_ints_operand(q, shape.dims, shape.rank);
    }
    case RC_OPERAND_AXIS:
        return any_axis(q);
    case RC_OPERAND_AXES:
        return any_axes(q);
    case RC_OPERAND_FLOAT:
        return any_float(q);
    case RC_OPERAND_FLOATS:
        return rc_draw_tensor(q->arena, q->random, RC_POSITIVE, q->dtype, 1,
                              &(int64_t){rc_between(q->random, 1, 3)});
    case RC_OPERAND_DTYPE:
        return any_dtype(q);
    default:
        return NULL;
    }
}

/* ---- Choosing among the tables and the types ---- */

static bool applies_to(const rc_operand_entry *entry, const rc_op *op)
{
    return !entry->ops || rc_str_is_among(rc_str_of(op->name), entry->ops);
}

static const rc_operand_entry *const tables[] = {rc_layout_operands, rc_numeric_operands};

static bool is_known(const rc_operand_entry *entry, rc_str name)
{
    for (const rc_op *op = rc_ops; op < rc_ops + RC_OP_COUNT; op++)
        for (int i = 0; i < op->operand_count; i++)
            if (rc_str_is(name, op->operands[i].name) && applies_to(entry, op))
                return true;
    return rc_op_named(name) || entry->is_for_declared_ops;
}

static void check_names(rc_context *context, const rc_operand_entry *entry, const char *words)
{
    for (size_t length; words && *words; words += length + (words[length] == ' ')) {
        length = strcspn(words, " ");
        if (!is_known(entry, (rc_str){words, length}))
            rc_fail(context, RC_ERROR_UNSUPPORTED,
                    "the checker's tables name '%.*s', which no operator has", (int)length, words);
    }
}

void rc_check_operand_tables(rc_context *context)
{
    for (size_t i = 0; i < RC_COUNT(tables); i++) {
        for (const rc_operand_entry *entry = tables[i]; entry->operands; entry++) {
            check_names(context, entry, entry->ops);
            check_names(context, entry, entry->operands);
        }
    }
}

/* A declared operator matches only the entries that are for any operator. */
static const rc_operand_entry *find_entry(const rc_op *op, int operand)
{
    for (size_t i = 0; i < RC_COUNT(tables); i++)
        for (const rc_operand_entry *entry = tables[i]; entry->operands; entry++)
            if (rc_str_is_among(rc_str_of(op->operands[operand].name), entry->operands) &&
                applies_to(entry, op))
                return entry;
    return NULL;
}

bool rc_operand_is_free(const rc_op *op, int operand)
{
    const rc_operand_entry *entry = find_entry(op, operand);
    return op->operands[operand].type == RC_OPERAND_TENSOR && (!entry || entry->shape);
}

static rc_dtype attribute_dtype(const rc_case_node *node, int operand)
{
    switch (node->op->operands[operand].type) {
    case RC_OPERAND_TENSOR:
    case RC_OPERAND_FLOAT:
    case RC_OPERAND_FLOATS:
        return RC_F32;
    case RC_OPERAND_STRING:
    case RC_OPERAND_STRINGS:
        return RC_STRING;
    default:
        return RC_I64;
    }
}

rc_dtype rc_operand_dtype(rc_generator *gen, const rc_case_node *node, int operand,
                          const rc_wanted_type *wanted)
{
    const rc_schema *schema = rc_generator_schema(gen, node->op);
    const rc_form *form = &schema->operands[operand];
    if (node->op->id == RC_OP_ConstantOfShape && form->spelling == RC_AS_ATTRIBUTE)
        return wanted ? wanted->dtype : gen->usual_dtype;
    if (form->spelling != RC_AS_INPUT)
        return attribute_dtype(node, operand);

    rc_dtype_set allowed = schema->dtypes[form->type_variable];
    bool is_tensor = node->op->operands[operand].type == RC_OPERAND_TENSOR;
    rc_dtype liked = is_tensor ? gen->usual_dtype : RC_I64;
    if (wanted && (form->is_mixed || form->type_variable == schema->outputs->type_variable))
        liked = wanted->dtype;
    for (size_t i = 0; i < node->links.count; i++) {
        rc_link link = node->links.items[i];
        const rc_form *other = &schema->operands[link.operand];
        if (other->spelling != RC_AS_INPUT || !tensor_of(link.value))
            continue;
        if (other->type_variable == form->type_variable && !form->is_mixed)
            return tensor_of(link.value)->dtype;
        if (link.operand == 0 && rc_operand_is_free(node->op, operand) &&
            node->op->id != RC_OP_Where)
            liked = tensor_of(link.value)->dtype;
    }
    bool is_tied = wanted && liked == wanted->dtype;
    return rc_dtype_in(liked, allowed) && (is_tied || !rc_one_in(gen->random, 6))
               ? liked
               : rc_draw_dtype(gen, allowed);
}

/* The first operand; or for an operator that broadcasts, whichever came first. */
static const rc_tensor *leading_tensor(const rc_case_node *node)
{
    const rc_tensor *first = tensor_of(rc_case_operand(node, 0));
    for (size_t i = 0; i < node->links.count && !first; i++) {
        rc_link link = node->links.items[i];
        if (node->op->operands[link.operand].type == RC_OPERAND_TENSOR)
            first = tensor_of(link.value);
    }
    return first;
}

static rc_case_value *draw_sequence(rc_generator *gen, const rc_wanted_type *wanted)
{
    rc_case_node *node = rc_case_node_new(gen->arena, &rc_ops[RC_OP_SequenceConstruct]);
    for (size_t i = rc_below(gen->random, 3); i < 3; i++)
        rc_link_add(gen->arena, node, 0, rc_draw_operand(gen, node, 0, wanted));
    return rc_validate_node(gen, node) ? node->outputs[0] : NULL;
}

rc_case_value *rc_draw_operand(rc_generator *gen, const rc_case_node *node, int operand,
                               const rc_wanted_type *wanted)
{
    rc_random *random = gen->random;
    const rc_schema *schema = rc_generator_schema(gen, node->op);
    if (!schema || schema->operands[operand].spelling == RC_NOT_IN_VERSION)
        return NULL;
    const rc_tensor *first = leading_tensor(node);
    rc_operand_query q = {gen, gen->arena, random, node, node->op->id, operand, .wanted = wanted};
    q.dtype = rc_operand_dtype(gen, node, operand, wanted);
    if (!q.dtype)
        return draw_sequence(gen, wanted);
    q.x = first                             ? rc_shape_of(first)
          : wanted && !rc_one_in(random, 8) ? wanted->shape
                                            : rc_draw_shape(gen, 0, 5);

    const rc_operand_entry *entry = find_entry(node->op, operand);
    bool is_free = rc_operand_is_free(node->op, operand);
    const rc_tensor *tensor = NULL;
    if (is_free) {
        rc_case_shape shape = entry ? entry->shape(&q) : first ? rc_draw_alike(&q, q.x) : q.x;
        if (rc_shape_count(shape) <= RC_CASE_MAX_ELEMENTS)
            tensor = rc_draw_tensor(q.arena, random,
                                    rc_one_in(random, 4) ? RC_UNIFORM : RC_ANY_DISTRIBUTION,
                                    q.dtype, shape.rank, shape.dims);
    } else {
        tensor = !entry || entry->shape ? by_type(&q)
                 : entry->words         ? rc_word_operand(&q, entry->words)
                                        : entry->contents(&q);
    }
    if (!tensor || !rc_fits_a_case(tensor))
        return NULL;

    rc_case_value *leaf = rc_leaf_new(q.arena, tensor);
    leaf->is_free = is_free;
    if (!is_free)
        leaf->is_constant = !rc_one_in(random, 24);
    else if (operand == 0 && !first)
        leaf->is_constant = rc_one_in(random, 8);
    else
        leaf->is_constant = rc_below(random, 4) < gen->constant_odds;
    return leaf;
}
