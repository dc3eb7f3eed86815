/* Turns a body into the kernel IR.
 *
 * A window of a window becomes one view of the buffer below both, and nested Collects become one
 * store. That saves copies, and PyPTO loses the valid rows of a view that it has to merge itself.
 */
#include "backend/loop/loop.h"

/* What the dims in a loop's body are written with. */
typedef struct loop_symbols {
    rc_dim index, size;
} loop_symbols;

typedef struct statement_writer {
    const rc_body *body;
    rc_kernel *kernel;
    rc_arena *arena;
    rc_symbols *symbols;
    loop_symbols *loops; /* by index */
    /* By value id. */
    rc_box *windows;          /* of a view that is not copied */
    const rc_value **outputs; /* the parameter that the value is stored to */
    size_t loops_left;        /* that are compiled apart, and have not begun yet */
    rc_ir_block last;         /* the stores that end the kernel */
    size_t next;              /* among the kernel's steps */
} statement_writer;

static const rc_primitive *primitive_of(const statement_writer *w, const rc_node *node)
{
    return rc_primitive_in(w->body, node);
}

static bool has_role(const statement_writer *w, const rc_node *node, rc_loop_role role)
{
    return !rc_node_is_results(node) && primitive_of(w, node)->role == role;
}

static bool is_window(const statement_writer *w, const rc_node *node)
{
    return !rc_node_is_results(node) && primitive_of(w, node)->view_at.rank;
}

/* ---- Parameters ---- */

static void add_parameter(const statement_writer *w, rc_ir_parameter parameter)
{
    RC_PUSH(w->arena, &w->kernel->parameters, parameter);
}

static rc_value *new_value(const statement_writer *w, rc_fact fact)
{
    rc_value *value = rc_value_new(w->body->graph, (rc_str){0});
    value->fact = fact;
    return value;
}

/* The caller reshapes an input for nothing, so each view of one is a parameter. */
static void add_input(const statement_writer *w, const rc_value *value, size_t argument)
{
    bool is_read = false;
    RC_EACH_USE (use, value)
        if (primitive_of(w, use->node)->unit == RC_UNIT_VIEW)
            add_input(w, use->node->outputs[0], argument);
        else
            is_read |= !primitive_of(w, use->node)->overwrites || use != use->node->inputs;
    if (is_read)
        add_parameter(w, (rc_ir_parameter){RC_INPUT, value, .argument = argument});
}

static rc_dim new_symbol(const statement_writer *w, const char *name, int64_t low, int64_t high)
{
    rc_dim symbol = rc_dim_fresh_named(w->symbols, rc_str_of(name));
    rc_dim_restrict(w->symbols, symbol, (rc_range){low, high});
    return symbol;
}

static rc_dim size_symbol(const statement_writer *w, rc_dim size, size_t first, rc_sizes *sizes)
{
    if (rc_dim_is_constant(size))
        return size;
    size_t count = w->kernel->parameters.count;
    for (size_t i = 0; i < sizes->count; i++)
        if (rc_dim_same(sizes->items[i], size))
            return w->kernel->parameters.items[count - sizes->count + i].symbol;
    rc_range range = rc_dim_range(w->symbols, size);
    rc_dim symbol = new_symbol(w, rc_format(w->arena, "n%zu", sizes->count), range.low, range.high);
    rc_fact fact = {RC_I32, 1, .dims = RC_COPY(w->arena, rc_dim, &(rc_dim){.constant = 1}, 1)};
    add_parameter(w, (rc_ir_parameter){RC_SIZE, new_value(w, fact),
                                       .argument = first + sizes->count, .symbol = symbol});
    RC_PUSH(w->arena, sizes, size);
    return symbol;
}

static bool is_only_an_output(const statement_writer *w, const rc_value *value)
{
    const rc_node *user = value->uses->node;
    return value->use_count == 1 &&
           (rc_node_is_results(user) || (primitive_of(w, user)->unit == RC_UNIT_VIEW &&
                                         is_only_an_output(w, user->outputs[0])));
}

/* A window has no elements of its own to store. */
static bool can_store_parts(const statement_writer *w, const rc_node *node)
{
    for (size_t i = 0; i < node->input_count; i++) {
        const rc_value *part = rc_node_input(node, i);
        if (!part || (part->producer && is_window(w, part->producer)))
            return false;
    }
    return primitive_of(w, node)->joins_along.rank;
}

static void add_output(const statement_writer *w, const rc_value *base, size_t argument)
{
    const rc_node *node = base->producer;
    if (primitive_of(w, node)->overwrites) {
        add_parameter(
            w, (rc_ir_parameter){RC_UPDATE, base, rc_node_input(node, 0), .argument = argument});
        return;
    }
    rc_value *buffer = new_value(w, base->fact);
    buffer->name = rc_str_of(rc_format(w->arena, "out%zu", argument));
    w->outputs[base->id] = buffer;
    add_parameter(w, (rc_ir_parameter){RC_OUTPUT, buffer, .argument = argument,
                                       .may_have_gaps = has_role(w, node, RC_ENDS_LOOP) &&
                                                        w->body->planner->demands});
}

/* ---- Views and stores ---- */

static rc_box whole_of(const statement_writer *w, const rc_value *buffer)
{
    size_t rank = (size_t)buffer->fact.rank;
    return (rc_box){buffer, RC_NEW_ARRAY(w->arena, rc_dim, rank),
                    RC_COPY(w->arena, rc_dim, buffer->fact.dims, rank)};
}

/* The box of `part` within `outer`, as the node cuts it out or puts it in. */
static rc_box inner_box(const statement_writer *w, rc_box outer, const rc_node *node,
                        const rc_value *part)
{
    const rc_primitive *primitive = primitive_of(w, node);
    rc_box box = whole_of(w, part);
    box.buffer = outer.buffer;
    for (size_t axis = 0; axis < (size_t)part->fact.rank; axis++)
        box.offsets[axis] = rc_dim_add(
            w->symbols, outer.offsets[axis],
            rc_dim_of(axis < primitive->view_at.rank ? primitive->view_at.lengths[axis] : 0));
    if (!primitive->loop)
        return box;
    const loop_symbols *loop = &w->loops[primitive->loop->index];
    if (primitive->role != RC_COMPUTES) {
        int64_t axis = rc_node_attribute(node, "axis")->ints[0];
        box.offsets[axis] = rc_dim_add(w->symbols, box.offsets[axis],
                                       rc_dim_mul(w->symbols, loop->index, part->fact.dims[axis]));
    }
    if (primitive->loop->block > 1) {
        rc_dim done = rc_dim_mul(w->symbols, loop->index, box.valid[0]);
        box.valid[0] =
            rc_dim_min(w->symbols, box.valid[0], rc_dim_sub(w->symbols, loop->size, done));
    }
    return box;
}

/* Whether an outer loop collects the Collect's result, and nothing else reads it. */
static bool is_passed_on(const statement_writer *w, const rc_value *value)
{
    return value->producer && has_role(w, value->producer, RC_ENDS_LOOP) && value->use_count == 1 &&
           has_role(w, value->uses->node, RC_ENDS_LOOP);
}

static const rc_value *outermost_result(const statement_writer *w, const rc_node *collect)
{
    const rc_value *result = collect->outputs[0];
    return is_passed_on(w, result) ? outermost_result(w, result->uses->node) : result;
}

static rc_box destination_in(const statement_writer *w, const rc_value *buffer,
                             const rc_node *collect)
{
    const rc_value *result = collect->outputs[0];
    rc_box outer = is_passed_on(w, result) ? destination_in(w, buffer, result->uses->node)
                                           : whole_of(w, buffer);
    return inner_box(w, outer, collect, rc_node_input(collect, 0));
}

/* An output cannot be read, so a result that the kernel reads too is stored twice. */
static void add_block_stores(const statement_writer *w, rc_ir_block *block, const rc_step *step)
{
    const rc_value *result = outermost_result(w, step->node);
    const rc_value *buffers[] = {w->outputs[result->id],
                                 is_only_an_output(w, result) ? NULL : result};
    for (size_t i = 0; i < RC_COUNT(buffers); i++)
        if (buffers[i])
            RC_PUSH(w->arena, block,
                    (rc_ir_statement){RC_STORE, rc_node_input(step->node, 0), step,
                                      .box = destination_in(w, buffers[i], step->node)});
}

static void add_view(const statement_writer *w, rc_ir_block *block, const rc_step *step)
{
    const rc_value *source = rc_node_input(step->node, 0), *result = step->node->outputs[0];
    rc_box outer = w->windows[source->id].buffer ? w->windows[source->id] : whole_of(w, source);
    rc_box box = inner_box(w, outer, step->node, result);
    bool is_read = step->copy_tile.rank;
    if (!is_read)
        w->windows[result->id] = box;
    RC_EACH_USE (use, result)
        is_read |= !is_window(w, use->node);
    if (is_read)
        RC_PUSH(w->arena, block, (rc_ir_statement){RC_VIEW, result, step, .box = box});
}

static void add_part_stores(const statement_writer *w, rc_ir_block *block, const rc_step *step)
{
    const rc_node *node = step->node;
    int64_t axis = primitive_of(w, node)->joins_along.lengths[0], offset = 0;
    for (size_t i = 0; i < node->input_count; i++) {
        const rc_value *part = rc_node_input(node, i);
        rc_box box = whole_of(w, part);
        box.buffer = w->outputs[node->outputs[0]->id];
        box.offsets[axis] = rc_dim_of(offset);
        offset += part->fact.dims[axis].constant;
        RC_PUSH(w->arena, block, (rc_ir_statement){RC_STORE, part, step, .box = box});
    }
}

/* ---- Blocks ---- */

static bool is_needless_view(const statement_writer *w, const rc_step *step)
{
    rc_value *result = step->node->outputs[0];
    return step->unit == RC_UNIT_VIEW &&
           (!rc_base_in(w->body, result)->producer || is_only_an_output(w, result));
}

/* PyPTO cannot use a value after it is made an output, and forgets one that is made so after a
 * loop. So an output is stored at once if a loop follows, and otherwise last. */
static void store_output(statement_writer *w, rc_ir_block *block, const rc_step *step)
{
    const rc_value *result = step->node->outputs[0], *output = w->outputs[result->id];
    if (output)
        RC_PUSH(w->arena, w->loops_left ? block : &w->last,
                (rc_ir_statement){RC_STORE, result, w->loops_left ? step : NULL,
                                  .box = whole_of(w, output)});
}

static void add_step(statement_writer *w, rc_ir_block *block, const rc_step *step)
{
    const rc_node *node = step->node;
    const rc_value *result = node->outputs[0];
    if (has_role(w, node, RC_ENDS_LOOP)) {
        if (!is_passed_on(w, rc_node_input(node, 0)))
            add_block_stores(w, block, step);
    } else if (can_store_parts(w, node) && w->outputs[result->id] && is_only_an_output(w, result)) {
        add_part_stores(w, block, step);
    } else if (!is_needless_view(w, step)) {
        if (is_window(w, node))
            add_view(w, block, step);
        else
            RC_PUSH(w->arena, block, (rc_ir_statement){RC_OP, result, .step = step});
        store_output(w, block, step);
    }
}

static void add_block(statement_writer *w, rc_ir_block *block, const rc_kernel_loop *loop);

static void add_loop(statement_writer *w, rc_ir_block *block, const rc_kernel_loop *loop)
{
    RC_EACH_NODE (node, w->body->graph) {
        const rc_value *result = node->outputs[0];
        if (has_role(w, node, RC_ENDS_LOOP) && primitive_of(w, node)->loop == loop &&
            !is_passed_on(w, result) && !is_only_an_output(w, result))
            RC_PUSH(w->arena, block, (rc_ir_statement){RC_ALLOCATE, .value = result});
    }
    w->loops_left -= !loop->is_unrolled;
    loop_symbols *symbols = &w->loops[loop->index];
    rc_dim count = rc_dim_ceil_div(w->symbols, symbols->size, loop->block);
    symbols->index = new_symbol(w, rc_format(w->arena, "i%zu", loop->index), 0,
                                rc_dim_range(w->symbols, count).high - 1);
    rc_ir_statement statement = {RC_FOR, .index = symbols->index, .count = count,
                                 .is_unrolled = loop->is_unrolled};
    add_block(w, &statement.body, loop);
    if (loop->is_recurrence) {
        const rc_node *end = statement.body.items[statement.body.count - 1].step->node;
        RC_PUSH(w->arena, &statement.body,
                (rc_ir_statement){RC_CARRY, rc_node_input(end, 0),
                                  .box = whole_of(w, rc_node_input(end, 1))});
    }
    RC_PUSH(w->arena, block, statement);
}

static void add_block(statement_writer *w, rc_ir_block *block, const rc_kernel_loop *loop)
{
    while (w->next < w->kernel->steps.count) {
        const rc_step *step = &w->kernel->steps.items[w->next];
        const rc_kernel_loop *own = primitive_of(w, step->node)->loop,
                             *inner = rc_loop_toward(loop, own);
        if (inner) {
            add_loop(w, block, inner);
        } else if (own == loop) {
            add_step(w, block, step);
            w->next++;
        } else {
            return;
        }
    }
}

void rc_write_statements(const rc_body *body, rc_kernel *kernel, rc_sizes *sizes)
{
    const rc_graph *graph = body->graph;
    size_t values = graph->model->value_count;
    statement_writer w = {body,
                          kernel,
                          graph->model->arena,
                          graph->model->symbols,
                          RC_NEW_ARRAY(body->arena, loop_symbols, body->loops.count),
                          RC_NEW_ARRAY(body->arena, rc_box, values),
                          .outputs = RC_NEW_ARRAY(body->arena, const rc_value *, values)};
    size_t inputs = body->planner->plan->launches.items[kernel->first_launch].inputs.count;
    for (size_t i = 0; i < inputs; i++)
        add_input(&w, graph->inputs.items[i], i);
    for (size_t i = 0; i < body->loops.count; i++) {
        w.loops[i].size = size_symbol(&w, body->loops.items[i]->size, inputs, sizes);
        w.loops_left += !body->loops.items[i]->is_unrolled;
    }
    for (size_t i = 0; i < graph->results->input_count; i++)
        add_output(&w, rc_base_in(body, rc_node_input(graph->results, i)), i);

    add_block(&w, &kernel->body, NULL);
    for (size_t i = 0; i < w.last.count; i++)
        RC_PUSH(w.arena, &kernel->body, w.last.items[i]);
}
