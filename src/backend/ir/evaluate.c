/* Runs a kernel, loops and all, by the ONNX meanings of its primitives. */
#include "backend/ir/ir.h"
#include "model/tensor/derive.h"

typedef struct kernel_slot {
    const rc_tensor *tensor;
    char *bytes;        /* of a buffer that stores write to */
    rc_arena *arena;    /* of a primitive's result, which is freed after its last use */
    uint32_t uses_left; /* a use in a deeper loop is never counted off */
    const rc_ir_block *block;
} kernel_slot;

typedef struct symbol_value {
    rc_dim symbol;
    int64_t number;
} symbol_value;

typedef struct kernel_run {
    rc_arena *arena;
    rc_symbols *symbols;
    rc_evaluation *evaluation;
    kernel_slot *slots; /* by value id */
    RC_VECTOR(symbol_value) bindings;
} kernel_run;

static int64_t number_of(const kernel_run *run, rc_dim dim)
{
    for (size_t i = 0; i < run->bindings.count; i++)
        dim = rc_dim_substitute(run->symbols, dim, run->bindings.items[i].symbol,
                                rc_dim_of(run->bindings.items[i].number));
    return dim.constant;
}

static const rc_tensor *shaped_as(rc_arena *arena, const rc_tensor *tensor, const rc_value *value)
{
    return rc_tensor_reshape(arena, tensor, value->fact.rank, rc_fact_shape(arena, &value->fact));
}

/* Floats begin as NaNs, so that a result which depends on an unwritten element shows it. */
static void allocate(kernel_run *run, rc_arena *arena, const rc_value *value)
{
    rc_dtype dtype = value->fact.dtype;
    bool is_float = rc_dtype_is_float(dtype);
    if (is_float && run->evaluation->in_f64 && rc_dtype_is_arithmetic(dtype))
        dtype = RC_F64;
    void *bytes;
    const rc_tensor *tensor =
        rc_tensor_new(arena, dtype, value->fact.rank, rc_fact_shape(arena, &value->fact), &bytes);
    memset(bytes, is_float ? 0xFF : 0, rc_tensor_size(tensor));
    run->slots[value->id] = (kernel_slot){tensor, .bytes = bytes};
}

/* Copies the valid part of a view out of its buffer, or that of a store into it, row by row. */
static void copy_box(const kernel_run *run, rc_arena *arena, const rc_ir_statement *statement)
{
    const kernel_slot *whole = &run->slots[statement->box.buffer->id];
    const kernel_slot *part = &run->slots[statement->value->id];
    bool is_store = statement->kind == RC_STORE;
    const kernel_slot *to = is_store ? whole : part;
    const rc_tensor *from = (is_store ? part : whole)->tensor;
    if (from->dtype != to->tensor->dtype) /* a float that is computed in f64 */
        from = rc_tensor_cast(arena, from, to->tensor->dtype);

    int rank = from->rank;
    const int64_t *whole_strides = rc_strides_of(arena, rank, whole->tensor->dims);
    const int64_t *part_strides = rc_strides_of(arena, rank, part->tensor->dims);
    int64_t *valid = RC_NEW_ARRAY(arena, int64_t, (size_t)rank), corner = 0, rows = 1;
    for (int axis = 0; axis < rank; axis++) {
        valid[axis] = number_of(run, statement->box.valid[axis]);
        corner += number_of(run, statement->box.offsets[axis]) * whole_strides[axis];
        rows *= axis + 1 < rank ? valid[axis] : 1;
    }
    for (int64_t row = 0; row < rows; row++) {
        int64_t in_whole = corner, in_part = 0, rest = row;
        for (int axis = rank - 1; axis-- > 0; rest /= valid[axis]) {
            in_whole += rest % valid[axis] * whole_strides[axis];
            in_part += rest % valid[axis] * part_strides[axis];
        }
        rc_tensor_read(arena, from, is_store ? in_part : in_whole, rank ? valid[rank - 1] : 1,
                       to->bytes +
                           (is_store ? in_whole : in_part) * rc_dtype_bits(from->dtype) / 8);
    }
}

static rc_outcome run_primitive(kernel_run *run, rc_arena *frame, const rc_ir_block *block,
                                const rc_ir_statement *statement)
{
    const rc_node *node = statement->step->node;
    rc_arena *arena = rc_arena_new(frame), *scratch = rc_arena_new(frame);
    const rc_tensor **inputs = RC_NEW_ARRAY(scratch, const rc_tensor *, node->input_count);
    for (size_t i = 0; i < node->input_count; i++) {
        const rc_value *input = rc_node_input(node, i);
        if (input)
            inputs[i] = rc_is_literal(input) ? input->fact.tensor : run->slots[input->id].tensor;
    }
    const rc_tensor *result = NULL;
    rc_outcome outcome = RC_UNSUPPORTED;
    if (statement->step->unit == RC_UNIT_VIEW) {
        result = shaped_as(scratch, inputs[0], statement->value);
    } else if (node->meaning) {
        rc_evaluation meaning = {inputs, .in_f64 = run->evaluation->in_f64,
                                 .leniency = run->evaluation->leniency};
        outcome = rc_evaluate(scratch, node->meaning, &meaning);
        result = outcome == RC_EVALUATED ? meaning.outputs[0].tensor : NULL;
    }
    if (!result) {
        run->evaluation->stopped_at = node;
        return outcome;
    }
    run->slots[statement->value->id] = (kernel_slot){rc_tensor_store(arena, result), NULL, arena,
                                                     statement->value->use_count, block};
    for (size_t i = 0; i < node->input_count; i++) {
        const rc_value *input = rc_node_input(node, i);
        kernel_slot *slot = input ? &run->slots[input->id] : NULL;
        if (slot && slot->block == block && --slot->uses_left == 0)
            rc_arena_free(slot->arena);
    }
    rc_arena_free(scratch);
    return RC_EVALUATED;
}

static void carry(const kernel_run *run, const rc_ir_statement *statement)
{
    kernel_slot *state = &run->slots[statement->box.buffer->id];
    rc_arena_clear(state->arena);
    state->tensor = rc_tensor_store(state->arena, run->slots[statement->value->id].tensor);
}

static rc_outcome run_block(kernel_run *run, rc_arena *frame, const rc_ir_block *block);

static rc_outcome run_loop(kernel_run *run, rc_arena *outer, const rc_ir_statement *loop)
{
    rc_arena *frame = rc_arena_new(outer);
    rc_outcome outcome = RC_EVALUATED;
    for (int64_t i = 0, count = number_of(run, loop->count); i < count && outcome == RC_EVALUATED;
         i++) {
        RC_PUSH(run->arena, &run->bindings, (symbol_value){loop->index, i});
        outcome = run_block(run, frame, &loop->body);
        run->bindings.count--;
        rc_arena_clear(frame);
    }
    return outcome;
}

static rc_outcome run_block(kernel_run *run, rc_arena *frame, const rc_ir_block *block)
{
    rc_outcome outcome = RC_EVALUATED;
    for (size_t i = 0; i < block->count && outcome == RC_EVALUATED; i++) {
        const rc_ir_statement *statement = &block->items[i];
        if (statement->kind == RC_FOR)
            outcome = run_loop(run, frame, statement);
        if (statement->kind == RC_OP)
            outcome = run_primitive(run, frame, block, statement);
        if (statement->kind == RC_ALLOCATE || statement->kind == RC_VIEW)
            allocate(run, frame, statement->value);
        if (statement->kind == RC_VIEW || statement->kind == RC_STORE)
            copy_box(run, frame, statement);
        if (statement->kind == RC_CARRY)
            carry(run, statement);
    }
    return outcome;
}

static void bind(kernel_run *run, const rc_ir_parameter *parameter, const rc_tensor *argument)
{
    const rc_value *value = parameter->kind == RC_UPDATE ? parameter->old : parameter->value;
    if (parameter->kind == RC_OUTPUT)
        allocate(run, run->arena, value);
    else
        run->slots[value->id].tensor = shaped_as(run->arena, argument, value);
    if (parameter->kind == RC_SIZE)
        RC_PUSH(run->arena, &run->bindings,
                (symbol_value){parameter->symbol, *rc_tensor_ints(run->arena, argument)});
}

rc_outcome rc_kernel_evaluate(rc_arena *arena, const rc_kernel *kernel,
                              const rc_tensor *const *inputs, const rc_tensor **outputs,
                              rc_evaluation *evaluation)
{
    rc_arena *frame = rc_arena_new(arena);
    kernel_run run = {frame, kernel->model->symbols, evaluation,
                      .slots = RC_NEW_ARRAY(frame, kernel_slot, kernel->model->value_count)};
    for (size_t i = 0; i < kernel->parameters.count; i++) {
        const rc_ir_parameter *parameter = &kernel->parameters.items[i];
        bind(&run, parameter, (rc_is_written(parameter) ? outputs : inputs)[parameter->argument]);
    }
    rc_outcome outcome = run_block(&run, frame, &kernel->body);
    for (size_t i = 0; i < kernel->parameters.count && outcome == RC_EVALUATED; i++) {
        const rc_ir_parameter *parameter = &kernel->parameters.items[i];
        if (rc_is_written(parameter))
            outputs[parameter->argument] =
                rc_tensor_store(arena, run.slots[parameter->value->id].tensor);
    }
    rc_arena_free(frame);
    return outcome;
}
