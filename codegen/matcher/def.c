/* Defs as C functions. The analyzer has put the arguments into the body, so they are taken out
 * again and computed by the caller. */
#include "codegen/matcher/emit.h"
#include "compiler/syntax/syntax.h"

enum { SMALLEST_FUNCTION = 10 }; /* in trees, of which an argument is one */

static bool is_argument(const rc_expr *body, const rc_expr *part)
{
    return part != body && part->scope && part->scope < body->def_scope;
}

/* Counts no further than is needed. */
static int size_within(const rc_expr *body, const rc_expr *part, int size)
{
    if (is_argument(body, part))
        return size + 1;
    size += part->kind == RC_EXPR_COMPREHENSION ? SMALLEST_FUNCTION : 1;
    for (size_t i = 0; i < part->count && size < SMALLEST_FUNCTION; i++)
        size = size_within(body, part->items[i], size);
    return size;
}

bool rc_has_function(rc_c_emitter *e, const rc_expr *expr)
{
    return expr->def && !e->outer_sizes && size_within(expr, expr, 0) >= SMALLEST_FUNCTION &&
           !rc_is_surely(e, expr);
}

typedef struct def_call {
    rc_c_emitter *emitter;
    const rc_expr *body;
    rc_map parameters; /* by the key of their argument */
} def_call;

/* A new variable, whose "name" in the caller is the argument's C. */
static rc_variable *new_parameter(rc_c_emitter *e, const rc_expr *argument)
{
    rc_c_type type = rc_c_type_of(e, argument);
    const char *value = rc_emit_part(e, argument, type);
    e->variables = rc_reserve(e->arena, e->variables, &e->variable_capacity, e->variable_count + 1,
                              sizeof *e->variables);
    e->variables[e->variable_count] = (rc_local){.name = value, .type = type};
    rc_variable parameter = {.name = rc_word_at(e, argument), .index = e->variable_count++};
    return RC_COPY(e->arena, rc_variable, &parameter, 1);
}

static const rc_variable *parameter_for(def_call *call, const rc_expr *argument)
{
    rc_c_emitter *e = call->emitter;
    if (rc_expr_node_count(argument)) /* each mention builds nodes of its own */
        return new_parameter(e, argument);
    void **known = rc_map_slot(&call->parameters, rc_key_of(e, argument));
    return *known ? *known : (*known = new_parameter(e, argument));
}

static bool may_skip_item(const rc_expr *expr, size_t index)
{
    return index > 0 &&
           (expr->kind == RC_EXPR_COMPREHENSION || rc_is_call_of(expr, "where") ||
            rc_is_operation(expr, RC_OPERATION_AND) || rc_is_operation(expr, RC_OPERATION_OR));
}

/* A copy with parameters for arguments. A costly one that the body may not need stays in it. */
static rc_expr *with_parameters(def_call *call, rc_expr *part, bool may_be_skipped)
{
    rc_arena *arena = call->emitter->arena;
    if (is_argument(call->body, part) && !(may_be_skipped && rc_is_costly(part)))
        return RC_COPY(arena, rc_expr,
                       (&(rc_expr){RC_EXPR_VARIABLE, part->type, part->place, .scope = part->scope,
                                   .variable = parameter_for(call, part)}),
                       1);
    if (!part->count || is_argument(call->body, part))
        return part;
    rc_expr *copy = RC_COPY(arena, rc_expr, part, 1);
    copy->items = RC_NEW_ARRAY(arena, rc_expr *, part->count);
    for (size_t i = 0; i < part->count; i++)
        copy->items[i] =
            with_parameters(call, part->items[i], may_be_skipped || may_skip_item(part, i));
    return copy;
}

static const char *emit_body(rc_c_emitter *e, const rc_expr *body)
{
    return rc_emit_inline(e, body, rc_c_type_of(e, body));
}

const char *rc_emit_def_call(rc_c_emitter *e, const rc_expr *body)
{
    rc_c_function function = {body->def->name->name, rc_c_type_name(rc_c_type_of(e, body)),
                              body->def->place, emit_body};
    /* A pattern in the body may bind a variable that an argument reads. */
    if (rc_expr_has(body, RC_EXPR_IS, NULL))
        return rc_c_shared_call(e, body, function);
    rc_expr *own = RC_COPY(e->arena, rc_expr, body, 1);
    def_call call = {e, own, {.table.arena = e->arena}};
    return rc_c_shared_call(e, with_parameters(&call, own, false), function);
}
