/* The declarations of chips, operators and defaults. */
#include "codegen/matcher/emit.h"

static const char *name_for(rc_c_emitter *e, const char *owner, const char *part)
{
    return rc_global_name(e, rc_format(e->arena, "%s_%s", owner, part));
}

static void emit_export(rc_c_emitter *e, const rc_clause *let)
{
    const char *value = rc_emit_expression(e, let->value);
    rc_emit_assignment(
        e, let->variable,
        rc_format(e->arena, "rc_export(m, %s, %s)", rc_c_string(e, let->variable->name), value));
}

static void end_function(rc_c_emitter *e)
{
    rc_emit_line(e, "}");
    rc_emit_blank(e);
}

const char *rc_emit_chip(rc_c_emitter *e, const rc_chip_def *chip)
{
    const char *name = name_for(e, chip->name, "chip");
    rc_emit_quote(e, chip->place, "");
    rc_emit_function(e, "static void %s(rc_match *m)", name);
    for (size_t i = 0; i < chip->fields.count; i++)
        emit_export(e, &chip->fields.items[i]);
    if (!chip->fields.count)
        rc_emit_line(e, "(void)m;");
    end_function(e);
    return name;
}

/* Declares the variable as that operand of `node`, if the function reads it. Says if it does. */
static bool read_operand(rc_c_emitter *e, const rc_variable *variable, const rc_operator *op,
                         int operand)
{
    if (rc_is_read(e, variable))
        rc_emit_assignment(
            e, variable,
            rc_format(e->arena, "rc_operand_at(m, node, %s)", rc_slot_constant(e, op, operand)));
    return rc_is_read(e, variable);
}

/* The same for all the operands of a declared op, and for `out`. */
static bool read_operands(rc_c_emitter *e, const rc_operator *op)
{
    bool uses_node = rc_is_read(e, op->def->out);
    if (uses_node)
        rc_emit_assignment(e, op->def->out, "rc_out(m, node)");
    for (int i = 0; i < op->operand_count; i++)
        uses_node |= read_operand(e, op->def->parameters[i].variable, op, i);
    return uses_node;
}

static void return_value(rc_c_emitter *e, bool uses_node, const rc_expr *value)
{
    if (!uses_node)
        rc_emit_line(e, "(void)node;");
    rc_emit_line(e, "return %s;", rc_emit_expression(e, value));
    end_function(e);
}

static const char *emit_meaning(rc_c_emitter *e, const rc_operator *op)
{
    const rc_meaning_def *formula = rc_formula_for(e->program, op);
    if (!op->def->meaning && !formula)
        return "NULL";
    const char *name = name_for(e, op->name, "meaning");
    rc_emit_function(e, "static rc_term %s(rc_match *m, rc_site *node)", name);
    if (!op->def->meaning) {
        rc_emit_formula(e, formula);
        end_function(e);
        return name;
    }
    rc_note_reads(e, op->def->meaning);
    return_value(e, read_operands(e, op), op->def->meaning);
    return name;
}

static void emit_requirement(rc_c_emitter *e, rc_place place, const rc_expr *condition,
                             const rc_expr *message)
{
    const char *truth =
        rc_emit_temporary(e, RC_C_TRUTH, "truth", rc_emit_as(e, condition, RC_C_TRUTH));
    rc_c_branch failure = rc_c_branch_of(e, message, RC_C_TERM);
    failure.value =
        rc_format(e->arena, "rc_unmet(m, %s, %s, %s, %s, %d)", truth, rc_c_quote(e, place),
                  failure.value, rc_c_string(e, place.source->name), rc_place_line(place));
    rc_emit_branch(e, rc_format(e->arena, "if (%s != RC_TRUE)", truth), NULL, failure);
}

static const char *emit_shared_requirement(rc_c_emitter *e, const rc_expr *both)
{
    emit_requirement(e, both->place, both->items[0], both->items[1]);
    return "true";
}

/* A requirement that the op has from a def, as others may have too. */
static void emit_used_requirement(rc_c_emitter *e, const rc_clause *require)
{
    rc_place place = require->place;
    rc_expr *items[] = {RC_COPY(e->arena, rc_expr, require->value, 1),
                        RC_COPY(e->arena, rc_expr, require->message, 1)};
    /* The place is part of the message, so the name keeps equal ones from other places apart. */
    rc_expr both = {RC_EXPR_LIST, .place = place, .items = items, .count = 2,
                    .name = rc_format(e->arena, "%zu:%u", place.source->index, place.begin)};
    const char *call = rc_c_shared_call(
        e, &both, (rc_c_function){"require", "bool", place, emit_shared_requirement});
    rc_emit_unless(e, rc_format(e->arena, "!%s", call), "return false;");
}

static bool is_within(rc_place inner, rc_place outer)
{
    return inner.source == outer.source && inner.begin >= outer.begin && inner.end <= outer.end;
}

static bool needs_tile(const rc_clause *clause)
{
    return (clause->value->needs | (clause->message ? clause->message->needs : 0)) & RC_NEEDS_TILE;
}

static void emit_clauses(rc_c_emitter *e, const rc_op_def *def, bool with_tile)
{
    const rc_clauses *clauses = &def->clauses;
    bool is_first = true;
    for (size_t i = 0; i < clauses->count; i++) {
        const rc_clause *clause = &clauses->items[i];
        if (needs_tile(clause) != with_tile)
            continue;
        if (with_tile && is_first)
            rc_emit_unless(e, "!rc_has_tile(m)", "return true;");
        is_first = false;
        if (clause->kind == RC_CLAUSE_LET)
            emit_export(e, clause);
        else if (is_within(clause->place, def->place))
            emit_requirement(e, clause->place, clause->value, clause->message);
        else
            emit_used_requirement(e, clause);
    }
}

static const char *emit_check(rc_c_emitter *e, const rc_operator *op)
{
    const rc_clauses *clauses = &op->def->clauses;
    if (!clauses->count)
        return "NULL";
    const char *name = name_for(e, op->name, "check");
    rc_emit_function(e, "static bool %s(rc_match *m, rc_site *node)", name);
    rc_note_clause_reads(e, clauses);
    if (!read_operands(e, op))
        rc_emit_line(e, "(void)node;");
    emit_clauses(e, op->def, false);
    emit_clauses(e, op->def, true);
    rc_emit_line(e, "return true;");
    end_function(e);
    return name;
}

static const char *emit_fallback(rc_c_emitter *e, const rc_operator *op, const rc_expr *value)
{
    if (!value)
        return "NULL";
    const char *name = name_for(e, op->name, "default");
    rc_emit_function(e, "static rc_term %s(rc_match *m)", name);
    rc_note_reads(e, value);
    rc_emit_line(e, "return %s;", rc_emit_expression(e, value));
    end_function(e);
    return name;
}

static const char *emit_parameters(rc_c_emitter *e, const rc_operator *op)
{
    if (!op->operand_count)
        return "NULL";
    rc_text rows = {.arena = e->arena};
    for (int i = 0; i < op->operand_count; i++) {
        const rc_parameter_def *parameter = &op->def->parameters[i];
        rc_text_printf(&rows, "%s{%s, %s, %s}", i ? ", " : "", rc_c_string(e, op->operands[i].name),
                       rc_c_string(e, parameter->type), emit_fallback(e, op, parameter->fallback));
    }
    const char *name = name_for(e, op->name, "parameters");
    rc_emit_line(e, "static const rc_parameter %s[] = {%s};", name, rows.bytes);
    return name;
}

static const char *emit_outputs(rc_c_emitter *e, const rc_operator *op)
{
    rc_text rows = {.arena = e->arena};
    for (int i = 0; i < op->output_count; i++)
        rc_text_printf(&rows, "%s{%s, %s}", i ? ", " : "", rc_c_string(e, op->outputs[i].name),
                       op->def->is_output_optional[i] ? "true" : "false");
    return rc_format(e->arena, "(const rc_output_name[]){%s}", rows.bytes);
}

const char *rc_emit_op(rc_c_emitter *e, const rc_operator *op)
{
    const rc_op_def *def = op->def;
    rc_emit_quote(e, def->place, "");
    const char *meaning = emit_meaning(e, op), *check = emit_check(e, op);
    const char *parameters = emit_parameters(e, op), *name = name_for(e, op->name, "declaration");
    rc_emit_line(e,
                 "static const rc_declaration %s = {.domain = %s, .family = %s, .version = %d, "
                 ".parameters = %s, "
                 ".parameter_count = %d, .outputs = %s, .output_count = %d, "
                 ".meaning = %s, .check = %s, .file = %s, .line = %d};",
                 name, rc_c_string(e, def->domain), rc_c_string(e, def->family), def->version,
                 parameters, op->operand_count, emit_outputs(e, op), op->output_count, meaning,
                 check, rc_c_string(e, def->place.source->name), rc_place_line(def->place));
    rc_emit_blank(e);
    return name;
}

const char *rc_emit_default(rc_c_emitter *e, const rc_default_def *def)
{
    const rc_operator *op = def->node->op;
    const char *name = name_for(e, op->name, op->operands[def->operand].name);
    rc_emit_quote(e, def->place, "");
    rc_emit_function(e, "static rc_term %s(rc_match *m, rc_site *node)", name);
    rc_note_reads(e, def->value);
    bool uses_node = false;
    for (size_t i = 0; i < def->node->count; i++) {
        const rc_expr *argument = def->node->items[i], *binding = argument->items[0];
        uses_node |= binding->kind == RC_EXPR_BINDING &&
                     read_operand(e, binding->variable, op, argument->operand);
    }
    return_value(e, uses_node, def->value);
    return name;
}
