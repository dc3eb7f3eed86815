/* Writes kernels.py, with a PyPTO function for each kernel. */
#include "codegen/pypto/emitter.h"

enum { LONGEST_NESTED = 56 };

typedef struct kernel_writer {
    const rc_pypto_emitter *emitter;
    const rc_kernel *kernel;
    rc_text *text;
    rc_scope scope;
    rc_python *expressions;   /* by value id */
    rc_str prefix;            /* common to the names of the kernel's nodes */
    rc_extents vector_tile;   /* the current one */
    const rc_step *cube_tile; /* the step that set the current one */
    rc_str source;            /* the name of the last statement's node */
} kernel_writer;

static bool are_equal(rc_extents a, rc_extents b)
{
    return a.rank == b.rank && (!a.rank || !memcmp(a.lengths, b.lengths, a.rank * sizeof(int64_t)));
}

static rc_str local_name(const kernel_writer *w, rc_str name)
{
    rc_str prefix = w->prefix;
    bool has_prefix = prefix.length && name.length > prefix.length &&
                      rc_str_equal(prefix, (rc_str){name.bytes, prefix.length});
    return has_prefix ? (rc_str){name.bytes + prefix.length, name.length - prefix.length} : name;
}

static const char *name_value(kernel_writer *w, const rc_value *value, const char *suffix)
{
    const rc_value *base = rc_base_of(w->emitter->plan, value);
    rc_text name = {.arena = w->scope.arena};
    rc_text_add(&name, local_name(w, base->producer ? base->producer->name : base->name));
    rc_text_printf(&name, "%s", suffix);
    return rc_scope_name(&w->scope, rc_text_str(&name), base->initializer ? "weight" : "x");
}

static void add_parameter(kernel_writer *w, const char *name, const rc_value *value)
{
    rc_text_printf(w->text, "    %s: pypto.Tensor(", name);
    rc_add_shape(w->text, &value->fact, "");
    rc_text_printf(w->text, ", pypto.%s),\n", rc_spell_dtype(value)->pypto);
}

static void add_summary(const kernel_writer *w, const rc_launch *launch)
{
    const rc_target *target = &w->emitter->plan->target;
    rc_names names = rc_source_names(w->scope.arena, &launch->nodes);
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

static void set_cube_tile(kernel_writer *w, const rc_step *step)
{
    if (w->cube_tile && are_equal(w->cube_tile->tile, step->tile) &&
        are_equal(w->cube_tile->staged, step->staged))
        return;
    w->cube_tile = step;
    rc_extents staged = step->staged.rank == step->tile.rank ? step->staged : step->tile;
    rc_text_printf(w->text, "    pypto.set_cube_tile_shapes(");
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
    rc_text_printf(w->text, "    pypto.set_vec_tile_shapes(");
    rc_add_extents(w->text, tile, ", ");
    rc_text_printf(w->text, ")\n");
}

/* Whether the step's expression can be nested in the next step's, which is its only user. */
static bool can_nest(const kernel_writer *w, const rc_step *step, rc_python expression)
{
    const rc_value *result = step->node->outputs[0];
    const rc_step *next = step + 1;
    return next < w->kernel->steps.items + w->kernel->steps.count && result->use_count == 1 &&
           result->uses->node == next->node && rc_str_equal(step->node->name, next->node->name) &&
           step->unit == RC_UNIT_VECTOR && next->unit == RC_UNIT_VECTOR && !step->copy_tile.rank &&
           are_equal(step->tile, next->tile) && strlen(expression.text) <= LONGEST_NESTED;
}

static void add_step(kernel_writer *w, const rc_step *step)
{
    rc_arena *arena = w->scope.arena;
    const rc_node *node = step->node;
    const rc_value *result = node->outputs[0];
    rc_python *operands = RC_NEW_ARRAY(arena, rc_python, node->input_count);
    for (size_t i = 0; i < node->input_count; i++) {
        const rc_value *operand = node->inputs[i].value;
        operands[i] =
            w->expressions[step->unit == RC_UNIT_VIEW ? rc_base_of(w->emitter->plan, operand)->id
                                                      : operand->id];
    }
    bool overwrites = w->emitter->plan->overwritten[result->id];
    if (overwrites)
        operands[0] = w->expressions[result->id];
    rc_python expression = rc_pypto_call(arena, w->emitter->plan, step->node, operands);
    if (can_nest(w, step, expression)) {
        w->expressions[result->id] = expression;
        return;
    }

    if (step->unit != RC_UNIT_VIEW && !rc_str_equal(w->source, node->name)) {
        w->source = node->name;
        rc_text_printf(w->text, "    # ");
        rc_add_comment_text(w->text, node->name);
        rc_text_printf(w->text, "\n");
    }
    if (step->unit == RC_UNIT_CUBE)
        set_cube_tile(w, step);
    if (step->unit != RC_UNIT_CUBE || result->fact.rank > 2)
        set_vector_tile(w, step->unit == RC_UNIT_VECTOR ? step->tile : step->vector_tile);
    if (overwrites) {
        rc_text_printf(w->text, "    %s\n", expression.text);
        return;
    }
    const char *name = name_value(w, result, "");
    rc_text_printf(w->text, "    %s = %s\n", name, expression.text);
    if (step->copy_tile.rank) {
        set_vector_tile(w, step->copy_tile);
        rc_text_printf(w->text, "    %s = pypto.clone(%s)\n", name, name);
    }
    w->expressions[result->id] = (rc_python){name, RC_BINDS_ATOM};
}

static void add_kernel(kernel_writer *w)
{
    const rc_kernel *kernel = w->kernel;
    const rc_launch *launch = rc_launch_of(w->emitter->plan, kernel);
    w->prefix = rc_common_prefix(&launch->nodes);
    add_summary(w, launch);
    rc_text_printf(w->text, "@pypto.frontend.jit\ndef %s(\n",
                   w->emitter->kernel_names[kernel->index]);
    for (size_t i = 0; i < kernel->inputs.count; i++) {
        const rc_value *input = kernel->inputs.items[i];
        w->expressions[input->id] = (rc_python){name_value(w, input, ""), RC_BINDS_ATOM};
        add_parameter(w, w->expressions[input->id].text, input);
    }
    const char **outputs = RC_NEW_ARRAY(w->scope.arena, const char *, kernel->outputs.count);
    for (size_t i = 0; i < kernel->outputs.count; i++) {
        outputs[i] = name_value(w, kernel->outputs.items[i], " out");
        w->expressions[kernel->outputs.items[i]->id] = (rc_python){outputs[i], RC_BINDS_ATOM};
        add_parameter(w, outputs[i], kernel->outputs.items[i]);
    }
    rc_text_printf(w->text, "):\n");
    for (size_t i = 0; i < kernel->steps.count; i++)
        add_step(w, &kernel->steps.items[i]);
    /* Outputs are assigned last, because PyPTO cannot use a value after it has been assigned. */
    for (size_t i = 0; i < kernel->outputs.count; i++)
        if (!w->emitter->plan->overwritten[kernel->outputs.items[i]->id])
            rc_text_printf(w->text, "    %s[:] = %s\n", outputs[i],
                           w->expressions[kernel->outputs.items[i]->id].text);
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
    rc_arena *arena = rc_arena_new(emitter->arena), *per_item = rc_arena_new(arena);
    rc_python *expressions = RC_NEW_ARRAY(arena, rc_python, plan->model->value_count);
    rc_text_printf(text,
                   "\"\"\"Kernels for %s, written by rulec-opt. model.py launches them.\"\"\"\n\n",
                   plan->target.name);
    rc_text_printf(text, "import pypto\n");
    for (size_t i = 0; i < plan->kernels.count; i++) {
        rc_arena_clear(per_item);
        add_kernel(&(kernel_writer){.emitter = emitter,
                                    .kernel = plan->kernels.items[i],
                                    .text = text,
                                    .scope = rc_scope_new(per_item),
                                    .expressions = expressions});
    }
    rc_arena_free(arena);
}
