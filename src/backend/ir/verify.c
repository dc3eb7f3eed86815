/* Checks the invariants that ir.h lists. */
#include "backend/ir/ir.h"
#include "model/graph/print.h"

typedef enum value_state { UNDEFINED, VISIBLE, WRITABLE, WRITTEN, OUT_OF_SCOPE } value_state;

/* A size, or the index of a loop around the statement, with the most that it can be. */
typedef struct symbol_bound {
    rc_dim symbol;
    int64_t most;
} symbol_bound;

typedef struct kernel_verifier {
    rc_arena *arena;
    rc_symbols *symbols;
    value_state *states; /* by value id */
    RC_VECTOR(symbol_bound) bounds;
    const char *problem;
} kernel_verifier;

static void require(kernel_verifier *v, bool holds, const rc_value *value, const char *problem)
{
    if (!holds && !v->problem)
        v->problem = rc_format(v->arena, "'%s' %s", rc_value_label(v->arena, value), problem);
}

static void define(kernel_verifier *v, const rc_value *value, value_state state)
{
    require(v, v->states[value->id] == UNDEFINED, value, "is defined twice");
    v->states[value->id] = state;
}

static void use(kernel_verifier *v, const rc_value *value)
{
    if (value && !rc_is_literal(value))
        require(v, v->states[value->id] == VISIBLE || v->states[value->id] == WRITTEN, value,
                "is used where it has no value");
}

/* A dim in the last iterations at the largest sizes. It is no number if it has a foreign symbol. */
static rc_dim at_the_end(const kernel_verifier *v, rc_dim dim)
{
    for (size_t i = 0; i < v->bounds.count; i++)
        dim = rc_dim_substitute(v->symbols, dim, v->bounds.items[i].symbol,
                                rc_dim_of(v->bounds.items[i].most));
    return dim;
}

/* Offsets only grow with the indices, so the last iterations reach furthest. */
static void verify_box(kernel_verifier *v, const rc_ir_statement *statement)
{
    const rc_box *box = &statement->box;
    const rc_fact *whole = &box->buffer->fact, *part = &statement->value->fact;
    require(v, whole->dtype == part->dtype && whole->rank == part->rank, statement->value,
            "differs from its buffer in dtype or rank");
    for (int axis = 0; axis < whole->rank && !v->problem; axis++) {
        rc_dim end = at_the_end(v, rc_dim_add(v->symbols, box->offsets[axis], box->valid[axis]));
        require(v, rc_dim_is_constant(end), statement->value, "uses an index outside its loop");
        require(v,
                rc_dim_range(v->symbols, box->offsets[axis]).low >= 0 &&
                    end.constant <= whole->dims[axis].constant,
                statement->value, "reaches outside its buffer");
        require(v, rc_dim_range(v->symbols, box->valid[axis]).high <= part->dims[axis].constant,
                statement->value, "has a valid part that is larger than itself");
    }
}

static void verify_block(kernel_verifier *v, const rc_ir_block *block);

static void verify_loop(kernel_verifier *v, const rc_ir_statement *loop)
{
    rc_dim count = at_the_end(v, loop->count);
    if (!rc_dim_is_constant(loop->is_unrolled ? loop->count : count) && !v->problem)
        v->problem = "the count of a loop is not known when it begins";
    RC_PUSH(v->arena, &v->bounds, (symbol_bound){loop->index, count.constant - 1});
    verify_block(v, &loop->body);
    v->bounds.count--;
}

static void verify_statement(kernel_verifier *v, const rc_ir_statement *statement)
{
    const rc_value *buffer = statement->box.buffer;
    switch (statement->kind) {
    case RC_FOR:
        verify_loop(v, statement);
        break;
    case RC_ALLOCATE:
        define(v, statement->value, WRITABLE);
        break;
    case RC_VIEW:
        use(v, buffer);
        verify_box(v, statement);
        define(v, statement->value, VISIBLE);
        break;
    case RC_OP:
        for (size_t i = 0; i < statement->step->node->input_count; i++)
            use(v, rc_node_input(statement->step->node, i));
        define(v, statement->value, VISIBLE);
        break;
    case RC_STORE:
        use(v, statement->value);
        verify_box(v, statement);
        require(v, v->states[buffer->id] == WRITABLE || v->states[buffer->id] == WRITTEN, buffer,
                "is stored to, but is no output and no allocated buffer");
        v->states[buffer->id] = WRITTEN;
        break;
    case RC_CARRY:
        use(v, statement->value);
        use(v, buffer);
        verify_box(v, statement);
        break;
    }
}

static void verify_block(kernel_verifier *v, const rc_ir_block *block)
{
    for (size_t i = 0; i < block->count; i++)
        verify_statement(v, &block->items[i]);
    for (size_t i = 0; i < block->count; i++)
        if (block->items[i].kind != RC_FOR && block->items[i].kind != RC_STORE &&
            block->items[i].kind != RC_CARRY)
            v->states[block->items[i].value->id] = OUT_OF_SCOPE;
}

const char *rc_kernel_verify(rc_arena *arena, const rc_kernel *kernel)
{
    kernel_verifier v = {arena, kernel->model->symbols,
                         .states = RC_NEW_ARRAY(arena, value_state, kernel->model->value_count)};
    for (size_t i = 0; i < kernel->parameters.count; i++) {
        const rc_ir_parameter *parameter = &kernel->parameters.items[i];
        define(&v, parameter->kind == RC_UPDATE ? parameter->old : parameter->value,
               parameter->kind == RC_OUTPUT ? WRITABLE : VISIBLE);
        if (parameter->kind == RC_SIZE)
            RC_PUSH(
                arena, &v.bounds,
                (symbol_bound){parameter->symbol, rc_dim_range(v.symbols, parameter->symbol).high});
    }
    verify_block(&v, &kernel->body);
    for (size_t i = 0; i < kernel->parameters.count; i++) {
        const rc_value *value = kernel->parameters.items[i].value;
        require(&v, v.states[value->id] != WRITABLE && v.states[value->id] != UNDEFINED, value,
                "is never written");
    }
    return v.problem;
}
