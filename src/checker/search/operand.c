/* Drawing one operand: by the advice for it if there is any, and else by its type. */
#include "checker/search/operands.h"

/* ---- For the advice ---- */

static const rc_tensor *tensor_of(const rc_case_value *datum)
{
    const rc_sequence *sequence = datum ? datum->fact.sequence : NULL;
    if (sequence)
        return sequence->count ? sequence->items[0].tensor : NULL;
    return datum ? datum->fact.tensor : NULL;
}

const rc_tensor *rc_sibling(const rc_question *q, const char *name)
{
    return tensor_of(rc_step_operand(q->step, rc_op_operand(q->step->op, name)));
}

int64_t rc_sibling_int(const rc_question *q, const char *name, int64_t index, int64_t fallback)
{
    const rc_tensor *tensor = rc_sibling(q, name);
    if (tensor && index < tensor->count && rc_dtype_is_arithmetic(tensor->dtype))
        rc_tensor_read_ints(q->arena, tensor, index, 1, &fallback);
    return fallback;
}

int64_t rc_sibling_count(const rc_question *q, const char *name, int64_t fallback)
{
    const rc_tensor *tensor = rc_sibling(q, name);
    return tensor && tensor->count <= 2 * RC_SKETCH_RANK ? tensor->count : fallback;
}

int64_t rc_length_along(rc_case_shape box, int64_t axis)
{
    return axis < -box.rank || axis >= box.rank ? 1 : box.dims[axis < 0 ? axis + box.rank : axis];
}

int64_t rc_draw_divisor(const rc_question *q, int64_t number)
{
    int64_t divisor = rc_between(q->random, 1, number);
    while (number % divisor)
        divisor++;
    return divisor;
}

rc_case_shape rc_draw_alike(const rc_question *q, rc_case_shape box)
{
    enum { SAME, SAME_AGAIN, SCALAR, ONES, SUFFIX, SOME_ONES, ONE_AXIS, WIDER, STYLES };
    rc_random *random = q->random;
    size_t style = rc_below(random, STYLES), kept = rc_below(random, (size_t)box.rank + 1);
    for (int i = 0; i < box.rank; i++) {
        if (style == ONES || (style == SOME_ONES && rc_one_in(random, 2)) ||
            (style == ONE_AXIS && i != (int)kept))
            box.dims[i] = 1;
        else if (style == WIDER && box.dims[i] == 1)
            box.dims[i] = rc_draw_size(q->studio);
    }
    if ((style == ONES || style == WIDER) && rc_one_in(random, 3))
        return rc_box_splice(box, 0, 0, &(int64_t){style == ONES ? 1 : rc_draw_size(q->studio)}, 1);
    bool is_cut = style == SUFFIX || (style >= ONES && rc_one_in(random, 2));
    return rc_box_splice(box, 0, style == SCALAR ? box.rank : is_cut ? (int)kept : 0, NULL, 0);
}

const rc_tensor *rc_answer_int(const rc_question *q, int64_t number)
{
    return rc_tensor_from_ints(q->arena, q->dtype, 0, NULL, &number);
}

const rc_tensor *rc_answer_ints(const rc_question *q, const int64_t *numbers, int64_t count)
{
    return rc_tensor_from_ints(q->arena, q->dtype, 1, &count, numbers);
}

const rc_tensor *rc_answer_real(const rc_question *q, double number)
{
    return rc_tensor_from_reals(q->arena, q->dtype, 0, NULL, &number);
}

const rc_tensor *rc_answer_word(const rc_question *q, const char *words)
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

static int64_t either_sign(const rc_question *q, int64_t axis, int64_t range)
{
    return rc_one_in(q->random, 3) ? axis - range : axis;
}

static const rc_tensor *any_axis(const rc_question *q)
{
    int64_t range = q->x.rank + (q->op == RC_OP_OneHot || rc_sibling_int(q, "new_axis", 0, 0));
    if (q->op == RC_OP_Flatten && rc_one_in(q->random, (size_t)range + 1))
        return rc_answer_int(q, range);
    int64_t axis = rc_one_in(q->random, 4) ? range - 1 : rc_between(q->random, 0, range - 1);
    return rc_answer_int(q, either_sign(q, axis, range));
}

static const rc_tensor *any_axes(const rc_question *q)
{
    rc_random *random = q->random;
    int64_t count = rc_one_in(random, 2) ? 1 : rc_between(random, !rc_one_in(random, 4), 3);
    count = rc_sibling_count(q, "starts", rc_sibling_count(q, "pads", 2 * count) / 2);
    int64_t range = q->x.rank + (q->op == RC_OP_Unsqueeze ? count : 0), found = 0;
    int64_t *axes = rc_permutation(q->arena, random, (size_t)range);
    bool are_trailing = rc_one_in(random, 4) && count <= range;
    for (int64_t i = 0; i < range && found < count; i++) {
        int64_t axis = are_trailing && i < count ? range - count + i : axes[i];
        if (q->op != RC_OP_Squeeze || q->x.dims[axis] == 1)
            axes[found++] = either_sign(q, axis, range);
    }
    return rc_answer_ints(q, axes, found);
}

static const rc_tensor *any_float(const rc_question *q)
{
    static const double numbers[] = {0, 1, 1, 0.5, 2, -1, -0.5, 0.25, 1.5, 0.1, 3};
    if (rc_one_in(q->random, 4))
        return rc_draw_tensor(q->arena, q->random, RC_NOTABLE, q->dtype, 0, NULL);
    return rc_answer_real(q, RC_PICK(q->random, numbers));
}

static const rc_tensor *any_dtype(const rc_question *q)
{
    const rc_schema *schema = rc_schema_at(q->step->op, q->studio->bench->platform.opset);
    if (q->wish && rc_one_in(q->random, 2))
        return rc_answer_int(q, q->wish->dtype);
    if (rc_one_in(q->random, 3))
        return rc_answer_int(q, q->studio->usual_dtype);
    return rc_answer_int(q,
                         rc_draw_dtype(q->studio, schema->dtypes[schema->outputs->type_variable]));
}

static const rc_tensor *by_type(const rc_question *q)
{
    switch (q->step->op->operands[q->operand].type) {
    case RC_OPERAND_INT: /* ONNX's are nearly all flags */
        return rc_answer_int(q, rc_between(q->random, 0, q->op < RC_OP_COUNT ? 1 : 3));
    case RC_OPERAND_INTS: {
        rc_case_shape box =
            rc_one_in(q->random, 2) ? rc_draw_alike(q, q->x) : rc_draw_box(q->studio, 0, 4);
        return rc_answer_ints(q, box.dims, box.rank);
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

/* ---- The answer ---- */

static bool lists(const char *words, const char *word)
{
    size_t length = strlen(word);
    for (const char *found = words; words && (found = strstr(found, word)); found++)
        if ((found == words || found[-1] == ' ') && (!found[length] || found[length] == ' '))
            return true;
    return !words;
}

/* A declared operator's operands have names of their own, so it gets the advice for any. */
static const rc_advice *find_advice(const rc_op *op, int operand)
{
    const rc_advice *const tables[] = {rc_layout_advice, rc_numeric_advice};
    for (size_t i = 0; i < RC_COUNT(tables); i++)
        for (const rc_advice *advice = tables[i]; advice->operands; advice++)
            if (lists(advice->operands, op->operands[operand].name) && lists(advice->ops, op->name))
                return advice;
    return NULL;
}

bool rc_operand_is_free(const rc_op *op, int operand)
{
    const rc_advice *advice = find_advice(op, operand);
    return op->operands[operand].type == RC_OPERAND_TENSOR && (!advice || advice->shape);
}

static rc_dtype attribute_dtype(const rc_case_node *step, int operand)
{
    switch (step->op->operands[operand].type) {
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

rc_dtype rc_operand_dtype(rc_studio *studio, const rc_case_node *step, int operand,
                          const rc_wanted_type *wish)
{
    const rc_schema *schema = rc_schema_at(step->op, studio->bench->platform.opset);
    const rc_form *form = &schema->operands[operand];
    if (step->op->id == RC_OP_ConstantOfShape && form->spelling == RC_AS_ATTRIBUTE)
        return wish ? wish->dtype : studio->usual_dtype;
    if (form->spelling != RC_AS_INPUT)
        return attribute_dtype(step, operand);

    rc_dtype_set allowed = schema->dtypes[form->type_variable];
    bool is_tensor = step->op->operands[operand].type == RC_OPERAND_TENSOR;
    rc_dtype liked = is_tensor ? studio->usual_dtype : RC_I64;
    if (wish && (form->is_mixed || form->type_variable == schema->outputs->type_variable))
        liked = wish->dtype;
    for (size_t i = 0; i < step->links.count; i++) {
        rc_link link = step->links.items[i];
        const rc_form *other = &schema->operands[link.operand];
        if (other->spelling != RC_AS_INPUT || !tensor_of(link.datum))
            continue;
        if (other->type_variable == form->type_variable && !form->is_mixed)
            return tensor_of(link.datum)->dtype;
        if (link.operand == 0 && rc_operand_is_free(step->op, operand) &&
            step->op->id != RC_OP_Where)
            liked = tensor_of(link.datum)->dtype;
    }
    bool is_tied = wish && liked == wish->dtype;
    return rc_dtype_in(liked, allowed) && (is_tied || !rc_one_in(studio->random, 6))
               ? liked
               : rc_draw_dtype(studio, allowed);
}

/* The first operand; or for an operator that broadcasts, whichever came first. */
static const rc_tensor *leading_tensor(const rc_case_node *step)
{
    const rc_tensor *first = tensor_of(rc_step_operand(step, 0));
    for (size_t i = 0; i < step->links.count && !first; i++) {
        rc_link link = step->links.items[i];
        if (step->op->operands[link.operand].type == RC_OPERAND_TENSOR)
            first = tensor_of(link.datum);
    }
    return first;
}

static rc_case_value *draw_sequence(rc_studio *studio, const rc_wanted_type *wish)
{
    rc_case_node *step = rc_step_new(studio->arena, &rc_ops[RC_OP_SequenceConstruct]);
    for (size_t i = rc_below(studio->random, 3); i < 3; i++)
        rc_step_link(studio->arena, step, 0, rc_draw_operand(studio, step, 0, wish));
    return rc_settle_step(studio, step) ? step->outputs[0] : NULL;
}

rc_case_value *rc_draw_operand(rc_studio *studio, const rc_case_node *step, int operand,
                               const rc_wanted_type *wish)
{
    rc_random *random = studio->random;
    const rc_schema *schema = rc_schema_at(step->op, studio->bench->platform.opset);
    if (!schema || schema->operands[operand].spelling == RC_NOT_IN_VERSION)
        return NULL;
    const rc_tensor *first = leading_tensor(step);
    rc_question q = {studio,       studio->arena,
                     random,       step,
                     step->op->id, operand,
                     wish,         .dtype = rc_operand_dtype(studio, step, operand, wish)};
    if (!q.dtype)
        return draw_sequence(studio, wish);
    q.x = first                           ? rc_box_of(first)
          : wish && !rc_one_in(random, 8) ? wish->box
                                          : rc_draw_box(studio, 0, 5);

    const rc_advice *advice = find_advice(step->op, operand);
    bool is_free = rc_operand_is_free(step->op, operand);
    const rc_tensor *tensor = NULL;
    if (is_free) {
        rc_case_shape box = advice ? advice->shape(&q) : first ? rc_draw_alike(&q, q.x) : q.x;
        if (rc_box_count(box) <= RC_SKETCH_ELEMENTS)
            tensor =
                rc_draw_tensor(q.arena, random, rc_one_in(random, 4) ? RC_UNIFORM : RC_ANY_FLAVOR,
                               q.dtype, box.rank, box.dims);
    } else {
        tensor = advice && advice->contents ? advice->contents(&q) : by_type(&q);
    }
    if (!tensor || !rc_fits_a_sketch(tensor))
        return NULL;

    rc_case_value *leaf = rc_leaf_new(q.arena, tensor);
    leaf->is_free = is_free;
    if (!is_free)
        leaf->is_constant = !rc_one_in(random, 24);
    else if (operand == 0 && !first)
        leaf->is_constant = rc_one_in(random, 8);
    else
        leaf->is_constant = rc_below(random, 4) < studio->constancy;
    return leaf;
}
