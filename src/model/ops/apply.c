#include "model/ops/apply.h"

#define RC_FAMILY(name) extern const rc_family rc_##name##_family;
#include "model/ops/families.def"
#undef RC_FAMILY

static const rc_behavior *const families[] = {
#define RC_FAMILY(name) rc_##name##_family,
#include "model/ops/families.def"
#undef RC_FAMILY
};

const rc_behavior *rc_behavior_of(const rc_op *op)
{
    for (size_t i = 0; op->id < RC_OP_COUNT && i < RC_COUNT(families); i++)
        if (families[i][op->id].infer || families[i][op->id].evaluate)
            return &families[i][op->id];
    return NULL;
}

rc_call rc_call_new(rc_arena *arena, const rc_node *node, const rc_fact *const *inputs)
{
    size_t room = node->output_count + (node->op ? node->op->output_count : 0);
    rc_fact *outputs = rc_alloc_raw(arena, room, sizeof *outputs);
    for (size_t i = 0; i < room; i++)
        outputs[i] = RC_NO_FACT;
    return (rc_call){
        .arena = arena,
        .symbols = node->graph->model->symbols,
        .node = node,
        .version = node->schema ? node->schema->since : 0,
        .inputs = inputs,
        .input_count = node->input_count,
        .outputs = outputs,
        .output_count = node->output_count,
    };
}

/* NULL for an input that only another version has. */
static const rc_form *input_form(const rc_node *node, size_t index)
{
    int operand = rc_schema_input(node->op, node->schema, index);
    return operand < 0 ? NULL : &node->schema->operands[operand];
}

static bool is_understood(const rc_node *node)
{
    for (size_t i = 0; i < node->attribute_count; i++)
        if (node->attributes[i].reference.length)
            return false;
    return node->op && node->schema && node->op->id < RC_OP_COUNT;
}

static bool has_required_operands(const rc_node *node)
{
    for (int i = 0; i < node->op->operand_count; i++) {
        const rc_form *form = &node->schema->operands[i];
        if (!form->is_required ||
            (form->spelling == RC_AS_INPUT && !node->op->operands[i].is_variadic &&
             rc_node_input(node, form->index)))
            continue;
        rc_spelled spelled = rc_node_operand(node, i);
        if (!spelled.input_count && !spelled.attribute)
            return false;
        for (size_t k = 0; k < spelled.input_count; k++)
            if (!spelled.inputs[k].value)
                return false;
    }
    return true;
}

static bool admits(const rc_call *call, rc_dtype_set allowed, const rc_fact *fact)
{
    if (fact->sequence)
        return allowed & RC_NOT_A_TENSOR;
    /* The dtype of a value without a rank may be that of a sequence's items. */
    if (fact->dtype == RC_NO_DTYPE || (fact->rank == RC_NO_RANK && allowed & RC_NOT_A_TENSOR))
        return true;
    return rc_dtype_in(fact->dtype, allowed) ||
           (call->in_f64 && fact->dtype == RC_F64 && rc_dtype_in(RC_F32, allowed));
}

static bool bind_dtypes(const rc_call *call, rc_dtype *bound)
{
    for (size_t i = 0; i < call->input_count; i++) {
        const rc_fact *fact = call->inputs[i];
        const rc_form *form = fact ? input_form(call->node, i) : NULL;
        if (!form)
            continue;
        if (!admits(call, call->node->schema->dtypes[form->type_variable], fact))
            return false;
        if (form->is_mixed || fact->dtype == RC_NO_DTYPE)
            continue;
        if (bound[form->type_variable] && bound[form->type_variable] != fact->dtype)
            return false;
        bound[form->type_variable] = fact->dtype;
    }
    return true;
}

static rc_dtype only_dtype(rc_dtype_set set)
{
    return set && !(set & (set - 1)) ? (rc_dtype)__builtin_ctzll(set) : RC_NO_DTYPE;
}

static void tie_output_dtypes(rc_call *call, const rc_dtype *bound)
{
    const rc_op *op = call->node->op;
    const rc_schema *schema = call->node->schema;
    for (int i = 0; i < op->output_count; i++) {
        const rc_form *form = &schema->outputs[i];
        if (form->spelling != RC_AS_INPUT)
            continue;
        rc_dtype dtype = bound[form->type_variable];
        if (dtype == RC_NO_DTYPE)
            dtype = only_dtype(schema->dtypes[form->type_variable]);
        size_t end = op->outputs[i].is_variadic ? call->output_count : form->index + 1U;
        for (size_t k = form->index; k < end; k++)
            call->outputs[k].dtype = dtype;
    }
}

static bool has_negative_dim(const rc_fact *fact)
{
    for (int i = 0; i < fact->rank; i++)
        if (rc_dim_is_constant(fact->dims[i]) && fact->dims[i].constant < 0)
            return true;
    return false;
}

/* Returns the behavior, if the operator has one and accepts the operands. */
static const rc_behavior *infer_shapes(rc_call *call)
{
    if (!is_understood(call->node)) {
        rc_unsupported(call);
        return NULL;
    }
    rc_dtype bound[RC_MAX_TYPE_VARIABLES] = {0};
    if (!rc_require(call, has_required_operands(call->node) && bind_dtypes(call, bound)))
        return NULL;
    tie_output_dtypes(call, bound);

    const rc_behavior *behavior = rc_behavior_of(call->node->op);
    if (behavior && behavior->infer)
        behavior->infer(call);
    for (size_t i = 0; i < call->output_count && call->outcome == RC_EVALUATED; i++)
        rc_require(call, !has_negative_dim(&call->outputs[i]));
    return call->outcome == RC_EVALUATED ? behavior : NULL;
}

static bool lacks_elements(const rc_fact *fact)
{
    if (fact->elements || !(rc_dtype_is_integer(fact->dtype) || fact->dtype == RC_BOOL))
        return false;
    int64_t count = rc_fact_count(fact);
    return count >= 0 && count <= RC_MAX_ELEMENTS;
}

static bool is_moved(const rc_call *call, const rc_behavior *behavior, size_t input)
{
    if (behavior->moved_inputs < 0 || input < (size_t)behavior->moved_inputs)
        return true;
    const rc_form *form = input_form(call->node, input);
    return form && form->type_variable == call->node->schema->outputs[0].type_variable;
}

typedef RC_VECTOR(rc_dim) element_pool;

/* Adds the fact's elements to the pool, and returns a constant that holds their indices in it. */
static const rc_fact *indices_in_pool(rc_arena *arena, const rc_fact *fact, element_pool *pool)
{
    int64_t count = rc_fact_count(fact);
    if (count < 0 || count > RC_MAX_ELEMENTS)
        return NULL;
    int64_t indices[RC_MAX_ELEMENTS];
    for (int64_t i = 0; i < count; i++) {
        indices[i] = (int64_t)pool->count;
        RC_PUSH(arena, pool, fact->elements ? fact->elements[i] : RC_DIM_UNKNOWN);
    }
    const int64_t *shape = rc_fact_shape(arena, fact);
    return rc_constant_fact(arena, rc_tensor_from_ints(arena, RC_I64, fact->rank, shape, indices));
}

const rc_fact *rc_constant_fact(rc_arena *arena, const rc_tensor *tensor)
{
    rc_fact fact = rc_fact_of_tensor(arena, tensor);
    return RC_COPY(arena, rc_fact, &fact, 1);
}

const rc_tensor *rc_inferred_tensor(rc_arena *arena, const rc_fact *fact)
{
    if (!rc_has_inferred_contents(fact))
        return NULL;
    int64_t count = rc_fact_count(fact);
    int64_t *numbers = rc_alloc_raw(arena, count + fact->rank + 1, sizeof *numbers);
    int64_t *shape = numbers + count;
    for (int64_t i = 0; i < count; i++)
        numbers[i] = fact->elements[i].constant;
    for (int i = 0; i < fact->rank; i++)
        shape[i] = fact->dims[i].constant;
    if (fact->dtype != RC_I64 || count == 0)
        return rc_tensor_from_ints(arena, fact->dtype, fact->rank, shape, numbers);
    rc_tensor *tensor = rc_alloc_raw(arena, 1, sizeof *tensor);
    *tensor = (rc_tensor){RC_I64, fact->rank, shape, count, .bytes = numbers};
    return tensor;
}

/* The same fact with a tensor, if it has one or all its elements are numbers; otherwise NULL. */
static const rc_fact *as_constant(rc_arena *arena, const rc_fact *fact)
{
    const rc_tensor *tensor =
        fact->tensor || !fact->elements ? NULL : rc_inferred_tensor(arena, fact);
    return fact->tensor ? fact : tensor ? rc_constant_fact(arena, tensor) : NULL;
}

static void look_up_elements(rc_arena *arena, rc_fact *fact, const rc_tensor *indices,
                             const element_pool *pool)
{
    if (!lacks_elements(fact) || !indices || indices->count != rc_fact_count(fact))
        return;
    const int64_t *index = rc_tensor_ints(arena, indices);
    rc_dim *elements = rc_alloc_raw(arena, indices->count, sizeof *elements);
    for (int64_t i = 0; i < indices->count; i++)
        elements[i] = (uint64_t)index[i] < pool->count ? pool->items[index[i]] : RC_DIM_UNKNOWN;
    fact->elements = elements;
}

/* Propagates symbolic elements through an operator that only rearranges them: it is evaluated on
 * their indices in a pool, and the resulting indices are looked up. */
static void rearrange_elements(rc_call *call, const rc_behavior *behavior)
{
    element_pool pool = {0};
    RC_PUSH(call->arena, &pool, rc_dim_of(0)); /* what an operator pads with by default */
    const rc_fact **inputs = RC_NEW_ARRAY(call->arena, const rc_fact *, call->input_count);
    bool knows_some = false;
    for (size_t i = 0; i < call->input_count; i++) {
        const rc_fact *fact = call->inputs[i];
        if (!fact)
            continue;
        bool moved = is_moved(call, behavior, i);
        inputs[i] =
            moved ? indices_in_pool(call->arena, fact, &pool) : as_constant(call->arena, fact);
        if (!inputs[i])
            return;
        knows_some |= moved && fact->elements;
    }
    if (!knows_some)
        return;

    rc_call on_indices = rc_call_new(call->arena, call->node, inputs);
    on_indices.is_on_indices = true;
    for (size_t i = 0; i < call->output_count; i++) {
        on_indices.outputs[i].dtype = RC_I64;
        rc_call_same_shape(&on_indices, i, &call->outputs[i]);
    }
    behavior->evaluate(&on_indices);
    for (size_t i = 0; i < call->output_count && on_indices.outcome == RC_EVALUATED; i++)
        look_up_elements(call->arena, &call->outputs[i], on_indices.outputs[i].tensor, &pool);
}

bool rc_call_fails_at_run_time(const rc_call *call)
{
    /* Many kernels return early on an empty input, before they check anything. */
    for (size_t i = 0; i < call->input_count; i++)
        if (call->inputs[i] && rc_fact_count(call->inputs[i]) == 0)
            return false;
    return call->outcome == RC_INVALID && !call->is_tolerated;
}

bool rc_call_infer(rc_call *call)
{
    const rc_behavior *behavior = infer_shapes(call);
    if (behavior && behavior->moved_inputs && behavior->evaluate &&
        lacks_elements(&call->outputs[0]))
        rearrange_elements(call, behavior);
    return call->outcome == RC_EVALUATED;
}

static bool count_overflows(rc_arena *arena, const rc_fact *fact)
{
    int64_t count;
    const int64_t *shape = rc_fact_count(fact) < 0 ? rc_fact_shape(arena, fact) : NULL;
    return shape && !rc_count_elements(fact->rank, shape, &count);
}

bool rc_call_evaluate(rc_call *call)
{
    const rc_behavior *behavior = infer_shapes(call);
    for (size_t i = 0; i < call->output_count && behavior; i++)
        rc_require(call, !count_overflows(call->arena, &call->outputs[i]));
    if (call->outcome != RC_EVALUATED)
        return false;
    if (behavior && behavior->evaluate)
        behavior->evaluate(call);
    else
        rc_unsupported(call);

    for (size_t i = 0; i < call->output_count && call->outcome == RC_EVALUATED; i++) {
        rc_fact *output = &call->outputs[i];
        if (output->tensor)
            *output = rc_fact_of_tensor(call->arena, output->tensor);
        else if (!output->sequence && rc_call_wants(call, i))
            rc_unsupported(call);
    }
    return call->outcome == RC_EVALUATED;
}

rc_outcome rc_evaluate_node(rc_arena *arena, const rc_node *node, const rc_fact *const *inputs,
                            rc_fact *outputs)
{
    rc_call call = rc_call_new(arena, node, inputs);
    if (rc_call_evaluate(&call))
        memcpy(outputs, call.outputs, node->output_count * sizeof *outputs);
    return call.outcome;
}
