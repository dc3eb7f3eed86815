/* Writes kernels.py, with a PyPTO function for each kernel. */
#include "codegen/pypto/emitter.h"

enum { LONGEST_NESTED = 56 };

typedef struct symbol_text {
    rc_dim symbol;
    const char *text;
} symbol_text;

typedef struct kernel_writer {
    const rc_pypto_emitter *emitter;
    const rc_kernel *kernel;
    rc_text *text;
    rc_arena *arena;
    rc_variables *variables;
    rc_python *expressions; /* by value id */
    RC_VECTOR(symbol_text) symbols;
    int depth;                /* of indentation */
    rc_extents vector_tile;   /* the current one */
    const rc_step *cube_tile; /* the step that set the current one */
    rc_str source;            /* what the last comment named */
} kernel_writer;

static bool are_equal(rc_extents a, rc_extents b)
{
    return a.rank == b.rank && (!a.rank || !memcmp(a.lengths, b.lengths, a.rank * sizeof(int64_t)));
}

/* Returns the text, for the rest of the line. */
static rc_text *new_line(const kernel_writer *w)
{
    rc_text_printf(w->text, "%*s", 4 * w->depth, "");
    return w->text;
}

static void add_summary(const kernel_writer *w, const rc_launch *launch)
{
    const rc_target *target = &w->emitter->plan->target;
    rc_names names = rc_source_names(w->arena, &launch->nodes);
    size_t launches = w->kernel->launch_count;
    rc_text_printf(w->text, "\n\n# %zu operator%s, from ", names.count,
                   names.count == 1 ? "" : "s");
    rc_add_comment_text(w->text, names.items[0]);
    if (names.count > 1) {
        rc_text_printf(w->text, "\n# to ");
        rc_add_comment_text(w->text, names.items[names.count - 1]);
    }
    rc_text_printf(w->text, ".\n# A kernel begins here because %s.\n", launch->why);
    if (launches > 1)
        rc_text_printf(w->text, "# It is launched %zu times; the names are those of the first.\n",
                       launches);
    rc_text_printf(w->text, "# Bytes that its largest tiles take:");
    for (size_t i = 0, listed = 0; i < target->memories.count; i++)
        if (rc_peak_bytes(w->kernel, i))
            rc_text_printf(w->text, "%s %s %jd", listed++ ? "," : "",
                           target->memories.items[i].name, (intmax_t)rc_peak_bytes(w->kernel, i));
    rc_text_printf(w->text, ".\n");
}

/* ---- Tiles ---- */

static void set_cube_tile(kernel_writer *w, const rc_step *step)
{
    if (w->cube_tile && are_equal(w->cube_tile->tile, step->tile) &&
        are_equal(w->cube_tile->staged, step->staged))
        return;
    w->cube_tile = step;
    rc_extents staged = step->staged.rank == step->tile.rank ? step->staged : step->tile;
    rc_text_printf(new_line(w), "pypto.set_cube_tile_shapes(");
    for (size_t i = 0; i < step->tile.rank; i++)
        rc_text_printf(w->text, "%s[%jd, %jd]", i ? ", " : "", (intmax_t)step->tile.lengths[i],
                       (intmax_t)staged.lengths[i]);
    rc_text_printf(w->text, ")\n");
}

static void set_vector_tile(kernel_writer *w, rc_extents tile)
{
    if (!tile.rank || are_equal(w->vector_tile, tile))
        return;
    w->vector_tile = tile;
    rc_text_printf(new_line(w), "pypto.set_vec_tile_shapes(");
    rc_add_extents(w->text, tile, ", ");
    rc_text_printf(w->text, ")\n");
}

static void forget_tiles(kernel_writer *w)
{
    w->vector_tile = (rc_extents){0};
    w->cube_tile = NULL;
}

/* Writes what comes before a step: the name of its module or node, and its tiles. */
static void begin_step(kernel_writer *w, const rc_step *step)
{
    rc_str module = rc_module_of(step->node->name);
    rc_str source = module.length ? module : step->node->name;
    if (step->unit != RC_UNIT_VIEW && !rc_str_equal(w->source, source)) {
        w->source = source;
        rc_text_printf(new_line(w), "# ");
        rc_add_comment_text(w->text, source);
        rc_text_printf(w->text, "\n");
    }
    if (step->unit == RC_UNIT_CUBE)
        set_cube_tile(w, step);
    if (step->unit != RC_UNIT_CUBE || step->node->outputs[0]->fact.rank > 2)
        set_vector_tile(w, step->unit == RC_UNIT_VECTOR ? step->tile : step->vector_tile);
}

/* ---- Dims ---- */

static rc_python spell_dim(const kernel_writer *w, rc_dim dim);

static const char *spell_within(const kernel_writer *w, rc_dim dim, rc_binding_power needed)
{
    rc_python inner = spell_dim(w, dim);
    return inner.power >= needed ? inner.text : rc_format(w->arena, "(%s)", inner.text);
}

static rc_python spell_sum(const kernel_writer *w, rc_dim left, rc_dim right)
{
    const char *a = spell_dim(w, left).text, *b = spell_dim(w, right).text;
    bool swaps = *a == '-' && *b != '-';
    const char *first = swaps ? b : a, *second = swaps ? a : b;
    return (rc_python){*second == '-' ? rc_format(w->arena, "%s - %s", first, second + 1)
                                      : rc_format(w->arena, "%s + %s", first, second),
                       RC_BINDS_SUM};
}

static rc_python spell_dim(const kernel_writer *w, rc_dim dim)
{
    for (size_t i = 0; i < w->symbols.count; i++)
        if (rc_dim_same(w->symbols.items[i].symbol, dim))
            return (rc_python){w->symbols.items[i].text, RC_BINDS_ATOM};
    rc_dim operands[2];
    const char *operation = rc_dim_operation(w->kernel->model->symbols, dim, operands);
    if (!operation)
        return (rc_python){rc_format(w->arena, "%jd", (intmax_t)dim.constant), RC_BINDS_ATOM};
    if (strcmp(operation, "add") == 0)
        return spell_sum(w, operands[0], operands[1]);
    if (strcmp(operation, "min") == 0)
        return (rc_python){rc_format(w->arena, "pypto.min(%s, %s)", spell_dim(w, operands[0]).text,
                                     spell_dim(w, operands[1]).text),
                           RC_BINDS_ATOM};
    return (rc_python){rc_format(w->arena, "%s %s %s",
                                 spell_within(w, operands[0], RC_BINDS_PRODUCT),
                                 strcmp(operation, "mul") == 0 ? "*" : "//",
                                 spell_within(w, operands[1], RC_BINDS_ATOM)),
                       RC_BINDS_PRODUCT};
}

static const char *spell_dims(const kernel_writer *w, const rc_dim *dims, int rank)
{
    rc_text list = {.arena = w->arena};
    for (int axis = 0; axis < rank; axis++)
        rc_text_printf(&list, "%s%s", axis ? ", " : "", spell_dim(w, dims[axis]).text);
    return rc_format(w->arena, "[%s]", rank ? rc_text_string(&list) : "");
}

/* ---- Statements ---- */

static const char *expression_of(const kernel_writer *w, const rc_value *value)
{
    return w->expressions[value->id].text;
}

static void assign(kernel_writer *w, const rc_ir_block *block, const rc_ir_statement *statement,
                   const char *expression)
{
    const char *name = rc_name_result(w->variables, block, statement);
    rc_text_printf(new_line(w), "%s = %s\n", name, expression);
    if (statement->step && statement->step->copy_tile.rank) {
        set_vector_tile(w, statement->step->copy_tile);
        rc_text_printf(new_line(w), "%s = pypto.clone(%s)\n", name, name);
    }
    w->expressions[statement->value->id] = (rc_python){name, RC_BINDS_ATOM};
}

/* Whether the expression can be nested in that of the next statement, which is its only user. */
static bool can_nest(const rc_ir_block *block, const rc_ir_statement *statement,
                     rc_python expression)
{
    if (statement + 1 == block->items + block->count || statement[1].kind != RC_OP)
        return false;
    const rc_step *step = statement->step, *next = statement[1].step;
    return statement->value->use_count == 1 && statement->value->uses->node == next->node &&
           rc_str_equal(step->node->name, next->node->name) && step->unit == RC_UNIT_VECTOR &&
           next->unit == RC_UNIT_VECTOR && !step->copy_tile.rank &&
           are_equal(step->tile, next->tile) && strlen(expression.text) <= LONGEST_NESTED;
}

static void add_primitive(kernel_writer *w, const rc_ir_block *block,
                          const rc_ir_statement *statement)
{
    rc_node *node = statement->step->node;
    rc_python *operands = RC_NEW_ARRAY(w->arena, rc_python, node->input_count);
    for (size_t i = 0; i < node->input_count; i++)
        if (rc_node_input(node, i))
            operands[i] = w->expressions[rc_node_input(node, i)->id];
    rc_python expression = rc_pypto_call(w->arena, w->kernel, node, operands);
    bool updates_a_parameter = expression_of(w, statement->value);
    if (!updates_a_parameter && can_nest(block, statement, expression)) {
        w->expressions[statement->value->id] = expression;
        return;
    }
    begin_step(w, statement->step);
    if (updates_a_parameter)
        rc_text_printf(new_line(w), "%s\n", expression.text);
    else
        assign(w, block, statement, expression.text);
}

static void add_view(kernel_writer *w, const rc_ir_block *block, const rc_ir_statement *view)
{
    const rc_fact *fact = &view->value->fact;
    const char *valid = rc_has_edge(view) ? rc_format(w->arena, ", valid_shape=%s",
                                                      spell_dims(w, view->box.valid, fact->rank))
                                          : "";
    begin_step(w, view->step);
    assign(w, block, view,
           rc_format(w->arena, "pypto.view(%s, %s, %s%s)", expression_of(w, view->box.buffer),
                     spell_dims(w, fact->dims, fact->rank),
                     spell_dims(w, view->box.offsets, fact->rank), valid));
}

/* The wheel would copy any other value in one piece, which may not fit its buffer. */
static bool is_made_in_tiles(const rc_kernel *kernel, const rc_value *value)
{
    for (size_t i = 0; i < kernel->steps.count; i++)
        if (kernel->steps.items[i].node == value->producer)
            return kernel->steps.items[i].unit != RC_UNIT_VIEW;
    return false;
}

/* PyPTO itself carries the valid extents from the views to the store. */
static void add_store(kernel_writer *w, const rc_ir_statement *store)
{
    const char *value = expression_of(w, store->value),
               *buffer = expression_of(w, store->box.buffer);
    if (!store->step) {
        rc_text_printf(new_line(w), "%s[:] = %s\n", buffer, value);
        return;
    }
    begin_step(w, store->step);
    if (!is_made_in_tiles(w->kernel, store->value))
        value = rc_format(w->arena, "pypto.clone(%s)", value);
    rc_text_printf(new_line(w), "pypto.assemble(%s, %s, %s)\n", value,
                   spell_dims(w, store->box.offsets, store->value->fact.rank), buffer);
}

static void add_block(kernel_writer *w, const rc_ir_block *block);

static void add_loop(kernel_writer *w, const rc_ir_statement *loop)
{
    const char *index = rc_name_index(w->variables, loop);
    rc_text_printf(new_line(w), "for %s in %s(%s):\n", index,
                   loop->is_unrolled ? "range" : "pypto.loop", spell_dim(w, loop->count).text);
    RC_PUSH(w->arena, &w->symbols, (symbol_text){loop->index, index});
    add_block(w, &loop->body);
}

/* A loop's tiles are its own in PyPTO, and an unrolled one's come round from its end. */
static void add_block(kernel_writer *w, const rc_ir_block *block)
{
    w->depth++;
    forget_tiles(w);
    for (size_t i = 0; i < block->count; i++) {
        const rc_ir_statement *statement = &block->items[i];
        rc_count_off_reads(w->variables, statement);
        switch (statement->kind) {
        case RC_FOR:
            add_loop(w, statement);
            break;
        case RC_ALLOCATE:
            assign(
                w, block, statement,
                rc_format(w->arena, "pypto.tensor(%s, pypto.%s)",
                          spell_dims(w, statement->value->fact.dims, statement->value->fact.rank),
                          rc_spell_dtype(statement->value)->pypto));
            break;
        case RC_VIEW:
            add_view(w, block, statement);
            break;
        case RC_OP:
            add_primitive(w, block, statement);
            break;
        case RC_STORE:
        case RC_CARRY:
            add_store(w, statement);
            break;
        }
    }
    forget_tiles(w);
    w->depth--;
}

static void add_parameter(kernel_writer *w, const rc_ir_parameter *parameter)
{
    rc_python name = {rc_name_parameter(w->variables, parameter), RC_BINDS_ATOM};
    w->expressions[parameter->value->id] = name;
    if (parameter->kind == RC_UPDATE)
        w->expressions[parameter->old->id] = name;
    if (parameter->kind == RC_SIZE)
        RC_PUSH(w->arena, &w->symbols,
                (symbol_text){parameter->symbol, rc_format(w->arena, "%s[0]", name.text)});
    rc_text_printf(w->text, "    %s: pypto.Tensor(", name.text);
    rc_add_shape(w->text, &parameter->value->fact, "");
    rc_text_printf(w->text, ", pypto.%s),\n", rc_spell_dtype(parameter->value)->pypto);
}

static void add_kernel(kernel_writer *w)
{
    const rc_kernel *kernel = w->kernel;
    add_summary(w, rc_launch_of(w->emitter->plan, kernel));
    rc_text_printf(w->text, "@pypto.frontend.jit\ndef %s(\n",
                   w->emitter->kernel_names[kernel->index]);
    for (size_t i = 0; i < kernel->parameters.count; i++)
        add_parameter(w, &kernel->parameters.items[i]);
    rc_text_printf(w->text, "):\n");
    add_block(w, &kernel->body);
}

int64_t rc_peak_bytes(const rc_kernel *kernel, size_t memory)
{
    int64_t peak = 0;
    for (size_t i = 0; i < kernel->steps.count; i++) {
        const int64_t *bytes = kernel->steps.items[i].bytes;
        peak = bytes && bytes[memory] > peak ? bytes[memory] : peak;
    }
    return peak;
}

void rc_emit_kernels(const rc_pypto_emitter *emitter, rc_text *text)
{
    const rc_plan *plan = emitter->plan;
    rc_arena *arena = rc_arena_new(emitter->arena);
    rc_text_printf(text,
                   "\"\"\"Kernels for %s, written by rulec-opt. model.py launches them.\"\"\"\n\n",
                   plan->target.name);
    rc_text_printf(text, "import pypto\n");
    for (size_t i = 0; i < plan->kernels.count; i++) {
        const rc_kernel *kernel = plan->kernels.items[i];
        rc_arena_clear(arena);
        add_kernel(&(kernel_writer){
            emitter, kernel, text, arena, rc_variables_new(arena, plan, kernel),
            .expressions = RC_NEW_ARRAY(arena, rc_python, kernel->model->value_count)});
    }
    rc_arena_free(arena);
}
