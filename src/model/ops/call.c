#include "model/ops/call.h"

/* A list that is not constant gets an unknown dim for each item, up to this length. */
enum { MAX_UNKNOWN_ITEMS = 1 << 16 };

/* An operand as the node gives it. At most one field is set. */
typedef struct given {
    const rc_fact *input;
    const rc_attribute *attribute;
} given;

static given find(const rc_call *call, int operand)
{
    if (operand < 0)
        return (given){0};
    rc_spelled spelled = rc_node_operand(call->node, operand);
    if (spelled.input_count)
        return (given){.input = call->inputs[spelled.inputs - call->node->inputs]};
    return (given){.attribute = spelled.attribute};
}

static given find_named(const rc_call *call, const char *name)
{
    return find(call, rc_op_operand(call->node->op, name));
}

static given find_or_default(const rc_call *call, const char *name)
{
    int operand = rc_op_operand(call->node->op, name);
    given found = find(call, operand);
    if (operand >= 0 && !found.input && !found.attribute) {
        const rc_attribute *known = call->node->schema->operands[operand].attribute;
        found.attribute = known && known->count ? known : NULL;
    }
    return found;
}

bool rc_call_has(const rc_call *call, const char *operand)
{
    given found = find_named(call, operand);
    return found.input || found.attribute;
}

const rc_fact *rc_call_input(const rc_call *call, const char *operand)
{
    return find_named(call, operand).input;
}

static const rc_attribute *singular(const rc_call *call, const char *name, rc_attribute_type type)
{
    const rc_attribute *attribute = find_or_default(call, name).attribute;
    return attribute && attribute->type == type && attribute->count ? attribute : NULL;
}

int64_t rc_call_int(const rc_call *call, const char *operand, int64_t fallback)
{
    const rc_attribute *attribute = singular(call, operand, RC_ATTRIBUTE_INT);
    return attribute ? attribute->ints[0] : fallback;
}

double rc_call_float(const rc_call *call, const char *operand, double fallback)
{
    const rc_attribute *attribute = singular(call, operand, RC_ATTRIBUTE_FLOAT);
    return attribute ? attribute->floats[0] : fallback;
}

rc_str rc_call_string(const rc_call *call, const char *operand, const char *fallback)
{
    const rc_attribute *attribute = singular(call, operand, RC_ATTRIBUTE_STRING);
    return attribute ? attribute->strings[0] : rc_str_of(fallback ? fallback : "");
}

int rc_call_choice(rc_call *call, const char *operand, const char *const *names, size_t count)
{
    rc_str given = rc_call_string(call, operand, names[0]);
    for (size_t i = 0; i < count; i++)
        if (rc_str_is(given, names[i]))
            return (int)i;
    rc_require(call, given.length == 0);
    return 0;
}

static rc_int_list list_of_numbers(rc_arena *arena, const int64_t *numbers, int64_t count)
{
    static const int64_t no_numbers[1];
    static const rc_dim no_dims[1];
    if (count == 0)
        return (rc_int_list){.dims = no_dims, .numbers = no_numbers};
    rc_dim *dims = rc_alloc_raw(arena, count, sizeof *dims);
    for (int64_t i = 0; i < count; i++)
        dims[i] = rc_dim_of(numbers[i]);
    return (rc_int_list){.count = count, .dims = dims, .numbers = numbers};
}

static rc_int_list list_of_dims(rc_arena *arena, const rc_dim *dims, int64_t count)
{
    rc_int_list list = {.count = count, .dims = dims};
    int64_t *numbers = rc_alloc_raw(arena, count, sizeof *numbers);
    for (int64_t i = 0; i < count; i++) {
        if (!rc_dim_is_constant(dims[i]))
            return list;
        numbers[i] = dims[i].constant;
    }
    list.numbers = numbers;
    return list;
}

rc_dim *rc_unknown_dims(rc_arena *arena, int64_t count)
{
    rc_dim *dims = rc_alloc_raw(arena, count, sizeof *dims);
    for (int64_t i = 0; i < count; i++)
        dims[i] = RC_DIM_UNKNOWN;
    return dims;
}

static rc_int_list list_of_fact(rc_arena *arena, const rc_fact *fact)
{
    int64_t count = rc_fact_count(fact);
    if (count == 0)
        return list_of_numbers(arena, NULL, 0);
    if (fact->elements)
        return list_of_dims(arena, fact->elements, count);
    if (fact->tensor && rc_dtype_is_integer(fact->dtype) && rc_dtype_is_arithmetic(fact->dtype))
        return list_of_numbers(arena, rc_tensor_ints(arena, fact->tensor), count);
    if (count < 0 || count > MAX_UNKNOWN_ITEMS)
        return (rc_int_list){.count = -1};
    return (rc_int_list){.count = count, .dims = rc_unknown_dims(arena, count)};
}

rc_int_list rc_call_ints(const rc_call *call, const char *operand)
{
    given found = find_or_default(call, operand);
    if (found.input)
        return list_of_fact(call->arena, found.input);
    if (!found.attribute) {
        rc_int_list list = list_of_numbers(call->arena, NULL, 0);
        list.is_absent = true;
        return list;
    }
    if (found.attribute->type != RC_ATTRIBUTE_INTS && found.attribute->type != RC_ATTRIBUTE_INT)
        return (rc_int_list){.count = -1};
    return list_of_numbers(call->arena, found.attribute->ints, found.attribute->count);
}

static bool real_of_fact(rc_arena *arena, const rc_fact *fact, double *number)
{
    if (rc_fact_count(fact) != 1)
        return false;
    if (fact->tensor && rc_dtype_is_arithmetic(fact->dtype))
        rc_tensor_read_reals(arena, fact->tensor, 0, 1, number);
    else if (fact->elements && rc_dim_is_constant(fact->elements[0]))
        *number = (double)fact->elements[0].constant;
    else
        return false;
    return true;
}

bool rc_call_real(const rc_call *call, const char *operand, double fallback, double *number)
{
    given found = find_named(call, operand);
    if (found.input)
        return real_of_fact(call->arena, found.input, number);
    if (!found.attribute)
        *number = fallback;
    else if (found.attribute->type == RC_ATTRIBUTE_FLOAT)
        *number = found.attribute->floats[0];
    else if (found.attribute->type == RC_ATTRIBUTE_INT)
        *number = (double)found.attribute->ints[0];
    else
        return false;
    return true;
}

bool rc_call_axis(rc_call *call, int64_t axis, int rank, int *normalized)
{
    if (!rc_require(call, axis >= -rank && axis < rank))
        return false;
    *normalized = (int)(axis < 0 ? axis + rank : axis);
    return true;
}

rc_dim *rc_call_shape(rc_call *call, size_t output, int rank)
{
    rc_dim *dims = rc_unknown_dims(call->arena, rank);
    call->outputs[output].rank = rank;
    call->outputs[output].dims = dims;
    return dims;
}

void rc_infer_like_input(rc_call *call)
{
    rc_call_same_shape(call, 0, call->inputs[0]);
}

void rc_call_same_shape(rc_call *call, size_t output, const rc_fact *fact)
{
    call->outputs[output].rank = fact->rank;
    call->outputs[output].dims = fact->dims;
}
