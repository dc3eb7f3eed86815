/* Reads the fields of a chip and the `let`s of a primitive, for the planner. */
#include "backend/plan/planner.h"

enum { LARGE_TENSOR = 1 << 26, SMALLEST_LARGE_TENSOR = 64 }; /* for the field of that name */

/* A `let` that the planner reads is a plain number or list, so an empty match can convert it. */
static rc_match reader(rc_arena *arena)
{
    return (rc_match){.arena = arena};
}

static bool is_string(rc_term term, const char *text)
{
    return term->kind == RC_TERM_STRING && rc_str_is(term->string, text);
}

static int64_t chip_number(rc_match *m, const char *field)
{
    rc_term chip = rc_current_chip(m);
    int64_t number;
    if (!rc_term_int(m, rc_field(m, chip, field), &number) || number <= 0)
        rc_fail(rc_arena_context(m->arena), RC_ERROR_INPUT,
                "chip %s needs a positive integer field '%s'", chip->chip->name, field);
    return number;
}

static const char *string_or(rc_arena *arena, rc_term term, const char *fallback)
{
    return term->kind == RC_TERM_STRING ? rc_str_copy(arena, term->string).bytes : fallback;
}

rc_target rc_target_of(rc_arena *arena, rc_rewriter *rewriter, rc_graph *graph)
{
    rc_match *m = rc_begin_attempt(rewriter, NULL, graph);
    rc_term chip = rc_current_chip(m), memories = rc_field(m, chip, "memories");
    rc_target target = {
        .name = chip->chip->name,
        .title = string_or(arena, rc_field(m, chip, "name"), chip->chip->name),
        .dispatch_cycles = chip_number(m, "dispatch_cycles"),
        .start_cycles = chip_number(m, "start_cycles"),
    };
    if (!rc_term_int(m, rc_field(m, chip, "large_tensor"), &target.large_tensor))
        target.large_tensor = LARGE_TENSOR;
    if (target.large_tensor < SMALLEST_LARGE_TENSOR)
        rc_fail(rc_arena_context(arena), RC_ERROR_INPUT,
                "the field 'large_tensor' of chip %s must be at least %d", target.name,
                SMALLEST_LARGE_TENSOR);
    rc_term units = rc_field(m, chip, "units");
    size_t count = 0;
    if (!rc_length(m, units, &count) || !count)
        units = rc_list(m, (rc_term[]){rc_string(m, "vector"), rc_string(m, "cube")}, count = 2);
    for (size_t i = 0; i < count; i++) {
        const char *name = string_or(arena, rc_item(m, units, i), "units");
        RC_PUSH(arena, &target.units,
                (rc_cores){name, chip_number(m, rc_format(arena, "%s_cores", name))});
    }
    count = 0;
    rc_length(m, memories, &count);
    for (size_t i = 0; i < count; i++) {
        const char *name = string_or(arena, rc_item(m, memories, i), "memories");
        RC_PUSH(arena, &target.memories, (rc_memory){name, chip_number(m, name)});
    }
    return target;
}

int64_t rc_cores_for(rc_arena *arena, const rc_target *target, const rc_primitive *primitive)
{
    for (size_t i = 0; i < target->units.count; i++)
        if (!primitive->unit_name || strcmp(primitive->unit_name, target->units.items[i].name) == 0)
            return target->units.items[i].count;
    rc_fail(rc_arena_context(arena), RC_ERROR_INPUT,
            "a primitive runs on the unit '%s', which is not among the `units` of chip %s",
            rc_printable(arena, rc_str_of(primitive->unit_name)), target->name);
}

bool rc_is_primitive(const rc_node *node)
{
    return node->op && !node->op->domain;
}

int64_t rc_exported_int(rc_arena *arena, rc_rewriter *rewriter, const char *name, int64_t fallback)
{
    rc_match m = reader(arena);
    int64_t number;
    return rc_term_int(&m, rc_exported(rewriter, name), &number) ? number : fallback;
}

rc_extents rc_exported_extents(rc_arena *arena, rc_rewriter *rewriter, const char *name)
{
    rc_match m = reader(arena);
    const int64_t *numbers;
    size_t count;
    if (!rc_term_ints(&m, rc_exported(rewriter, name), &numbers, &count))
        return (rc_extents){0};
    return (rc_extents){RC_COPY(arena, int64_t, numbers, count), count};
}

static bool are_positive(rc_extents extents)
{
    for (size_t i = 0; i < extents.rank; i++)
        if (extents.lengths[i] <= 0)
            return false;
    return extents.rank > 0;
}

static rc_loop_role role_of(rc_rewriter *rewriter)
{
    rc_term border = rc_exported(rewriter, "loop_border");
    return is_string(border, "begin")   ? RC_BEGINS_LOOP
           : is_string(border, "state") ? RC_HOLDS_STATE
           : is_string(border, "end")   ? RC_ENDS_LOOP
                                        : RC_COMPUTES;
}

static rc_primitive read_exports(rc_arena *arena, rc_rewriter *rewriter, const rc_node *node)
{
    rc_term unit = rc_exported(rewriter, "unit");
    if (is_string(unit, "view"))
        return (rc_primitive){.unit = RC_UNIT_VIEW,
                              .stored = rc_exported_extents(arena, rewriter, "stored")};
    rc_extents grain = rc_exported_extents(arena, rewriter, "grain");
    rc_primitive primitive = {
        .unit = is_string(unit, "cube") ? RC_UNIT_CUBE : RC_UNIT_VECTOR,
        .unit_name = string_or(arena, unit, NULL),
        .cuts = rc_exported_extents(arena, rewriter, "cuts"),
        .grain = grain.lengths,
        .stored = rc_exported_extents(arena, rewriter, "stored"),
        .reorders = rc_exported_int(arena, rewriter, "reorders", 0) != 0,
        .overwrites = rc_exported_int(arena, rewriter, "overwrites", 0) != 0,
        .is_lazy = rc_exported_int(arena, rewriter, "lazy", 0) != 0,
        .splits = rc_exported_extents(arena, rewriter, "splits"),
        .sources = rc_exported_extents(arena, rewriter, "sources"),
        .view_at = rc_exported_extents(arena, rewriter, "view_at"),
        .joins_along = rc_exported_extents(arena, rewriter, "joins_along"),
        .by_matrix = rc_exported_int(arena, rewriter, "by_matrix", 0) != 0,
        .forgets_valid = rc_exported_int(arena, rewriter, "forgets_valid", 0) != 0,
        .role = role_of(rewriter),
    };
    if (!are_positive(primitive.cuts) || !are_positive(grain) || grain.rank != primitive.cuts.rank)
        rc_fail(rc_arena_context(arena), RC_ERROR_INPUT,
                "primitive %s needs `let cuts` and `let grain`, equally long and positive",
                node->op->name);
    return primitive;
}

rc_primitive rc_primitive_of(rc_arena *arena, rc_rewriter *rewriter, rc_node *node)
{
    if (rc_node_is(node, RC_OP_Identity) && node->outputs[0]->fact.rank != RC_NO_RANK)
        return (rc_primitive){.unit = RC_UNIT_VIEW};
    if (!rc_is_primitive(node))
        return (rc_primitive){.unit = RC_UNIT_HOST};
    const rc_refusal *refusal = rc_check_primitive(rewriter, node, NULL, 0);
    if (refusal)
        rc_fail(rc_arena_context(arena), RC_ERROR_UNSUPPORTED, "%s is not legal: %s",
                rc_node_describe(arena, node), rc_refusal_text(arena, refusal));
    rc_primitive primitive = read_exports(arena, rewriter, node);
    bool stands_for_input = primitive.unit == RC_UNIT_VIEW || primitive.is_lazy ||
                            primitive.overwrites || primitive.view_at.rank ||
                            primitive.role != RC_COMPUTES;
    if (stands_for_input && !rc_node_input(node, 0))
        rc_fail(rc_arena_context(arena), RC_ERROR_INPUT,
                "primitive %s views or overwrites its first input, which is absent",
                node->op->name);
    return primitive;
}

/* A size that depends on data may still be known to meet a primitive's limits. */
static bool has_fixed_shapes(const rc_node *node)
{
    for (size_t i = 0; i < node->input_count; i++)
        if (node->inputs[i].value && rc_fact_count(&node->inputs[i].value->fact) < 0)
            return false;
    return rc_fact_count(&node->outputs[0]->fact) >= 0;
}

bool rc_has_some_tile(rc_rewriter *rewriter, rc_node *node, void *user)
{
    if (!rc_is_primitive(node))
        return true;
    if (!has_fixed_shapes(node) || rc_check_primitive(rewriter, node, NULL, 0))
        return false;
    rc_arena *scratch = user;
    rc_arena_clear(scratch);
    rc_primitive primitive = read_exports(scratch, rewriter, node);
    return primitive.unit == RC_UNIT_VIEW ||
           !rc_check_primitive(rewriter, node, primitive.grain, primitive.cuts.rank);
}

const char *rc_refusal_text(rc_arena *arena, const rc_refusal *refusal)
{
    if (!refusal->file)
        return rc_format(arena, "%s", refusal->message);
    return rc_format(arena, "%s (%s:%d)", refusal->message, refusal->file, refusal->line);
}

/* Users' rules come first in the book, and may have primitives of the same names. */
rc_node *rc_new_primitive(const rc_rewriter *rewriter, const char *name, rc_value *x)
{
    const rc_op *op = NULL;
    for (size_t i = rewriter->book->declared.count; i-- > 0 && !op;) {
        const rc_op *declared = &rewriter->book->declared.items[i]->op;
        op = !declared->domain && strcmp(declared->name, name) == 0 ? declared : NULL;
    }
    if (!op)
        rc_fail(rewriter->model->context, RC_ERROR_ARGUMENT,
                "kernels need the primitive %s, which is among the stock rules", name);
    rc_node *node = rc_node_new(x->graph, 1, 1);
    node->op = op;
    node->schema = op->schemas;
    rc_node_set_label(node, (rc_label){.type = rc_str_of(op->name)});
    rc_node_set_input(node, 0, x);
    return node;
}

rc_node *rc_new_view(const rc_rewriter *rewriter, rc_value *x, const rc_fact *shape)
{
    rc_arena *arena = x->graph->model->arena;
    rc_node *node = rc_new_primitive(rewriter, "View", x);
    node->attribute_count = 1;
    node->attributes = RC_NEW(arena, rc_attribute);
    *node->attributes = (rc_attribute){rc_str_of("dims"), RC_ATTRIBUTE_INTS, (uint32_t)shape->rank,
                                       .ints = rc_fact_shape(arena, shape)};
    return node;
}

const rc_refusal *rc_check_whole(rc_rewriter *rewriter, rc_value *value)
{
    rc_node *node = rc_new_primitive(rewriter, "Whole", value);
    rc_node_set_output(node, 0, rc_value_new(value->graph, (rc_str){0}));
    return rc_check_primitive(rewriter, node, NULL, 0);
}
