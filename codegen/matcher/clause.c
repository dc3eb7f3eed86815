/* The clauses of a rule: each guard as early as it can be, and each `let` as late. */
#include <stdlib.h>

#include "codegen/matcher/emit.h"

/* ---- Their order ---- */

typedef struct turn {
    rc_c_emitter *emitter;
    const rc_clause *clause;
    size_t due; /* the index of the clause that it comes before, or its own */
} turn;

static bool note_reader(const rc_expr *expr, void *data)
{
    const turn *reader = data;
    rc_local *local =
        expr->kind == RC_EXPR_VARIABLE ? &reader->emitter->variables[expr->variable->index] : NULL;
    if (local && reader->due < local->first_reader)
        local->first_reader = reader->due;
    return false;
}

static int compare_turns(const void *left, const void *right)
{
    const turn *a = left, *b = right;
    if (a->due != b->due)
        return a->due < b->due ? -1 : 1;
    return (a->clause > b->clause) - (a->clause < b->clause);
}

static bool note_binding(const rc_expr *expr, void *emitter)
{
    if (expr->kind == RC_EXPR_BINDING)
        ((rc_c_emitter *)emitter)->variables[expr->variable->index].is_of_pattern = true;
    return false;
}

static void note_root_inputs(rc_c_emitter *e, const rc_expr *root)
{
    for (size_t i = 0; i < root->count && root->items[i]->operand >= 0; i++) {
        const rc_expr *pattern = root->items[i]->items[0];
        int operand = root->items[i]->operand;
        if (pattern->kind == RC_EXPR_BINDING && !root->op->operands[operand].is_variadic)
            e->variables[pattern->variable->index].is_root_input =
                rc_is_always_an_input(root->op->onnx, operand);
    }
}

rc_agenda rc_agenda_of(rc_c_emitter *e, const rc_rule_def *rule)
{
    const rc_clause *clauses = rule->clauses.items;
    size_t count = rule->clauses.count;
    rc_expr_find(rule->pattern, note_binding, e);
    if (!rc_chooses_roots(rule))
        note_root_inputs(e, rule->pattern);
    for (size_t i = 0; i < count; i++)
        if (clauses[i].kind == RC_CLAUSE_LET)
            e->variables[clauses[i].variable->index].first_reader = count;

    turn *turns = RC_NEW_ARRAY(e->arena, turn, count);
    for (size_t i = count; i-- > 0;) {
        bool is_let = clauses[i].kind == RC_CLAUSE_LET;
        turns[i] = (turn){e, &clauses[i],
                          is_let ? e->variables[clauses[i].variable->index].first_reader : i};
        rc_expr_find(clauses[i].value, note_reader, &turns[i]);
        rc_expr_find(clauses[i].pattern, note_reader, &turns[i]);
    }
    qsort(turns, count, sizeof *turns, compare_turns);
    rc_agenda agenda = {RC_NEW_ARRAY(e->arena, const rc_clause *, count), count, 0};
    for (size_t i = 0; i < count; i++)
        agenda.clauses[i] = turns[i].clause;
    return agenda;
}

/* ---- Their C ---- */

static void emit_let(rc_c_emitter *e, const rc_clause *let)
{
    static const char *const binders[] = {
        [RC_C_TERM] = "rc_bind", [RC_C_TRUTH] = "rc_bind_truth", [RC_C_DIM] = "rc_bind_dim"};
    const rc_variable *variable = let->variable;
    e->variables[variable->index].is_of_root_types = rc_reads_only_root_types(e, let->value);
    rc_c_type type = rc_c_type_of(e, let->value);
    const char *value = rc_format(e->arena, "%s(m, %s, %s)", binders[type],
                                  rc_c_string(e, variable->name), rc_emit_as(e, let->value, type));
    if (rc_is_read(e, variable))
        rc_emit_line(e, "%s %s = %s;", rc_c_type_name(type), rc_name_variable(e, variable, type),
                     value);
    else
        rc_emit_line(e, "%s;", value);
}

static void emit_guard(rc_c_emitter *e, const rc_clause *guard)
{
    const char *test = rc_reads_only_root_types(e, guard->value) ? "rc_types_hold" : "rc_holds";
    const char *truth = rc_emit_as(e, guard->value, RC_C_TRUTH);
    rc_emit_unless(e,
                   rc_format(e->arena, "!%s(m, %s, %s)", test, truth, rc_c_quote(e, guard->place)),
                   "return false;");
}

static void emit_clauses(rc_c_emitter *e, rc_agenda *agenda, size_t end)
{
    for (; agenda->next < end; agenda->next++) {
        const rc_clause *clause = agenda->clauses[agenda->next];
        if (clause->pattern)
            rc_emit_match(e, clause);
        else
            (clause->kind == RC_CLAUSE_LET ? emit_let : emit_guard)(e, clause);
    }
}

/* What the pattern has matched so far. */
typedef struct progress {
    const rc_c_emitter *emitter;
    const rc_variable *out;
    size_t root_count;
} progress;

static bool is_variable(const rc_expr *expr, const rc_variable *variable)
{
    return expr->kind == RC_EXPR_VARIABLE && expr->variable == variable;
}

/* Matching and building depend on which nodes have been matched, and not only on variables. */
static bool can_compute(const progress *so_far, const rc_expr *expr, bool *reads_out)
{
    const rc_c_emitter *e = so_far->emitter;
    if (rc_is_operation(expr, RC_OPERATION_INDEX) && is_variable(expr->items[0], so_far->out)) {
        *reads_out = true;
        return expr->items[1]->kind == RC_EXPR_INT &&
               (uint64_t)expr->items[1]->integer < so_far->root_count;
    }
    if (expr->kind == RC_EXPR_VARIABLE)
        return expr->variable != so_far->out &&
               (!e->variables[expr->variable->index].is_of_pattern ||
                rc_is_declared(e, expr->variable));
    for (size_t i = 0; i < expr->count; i++)
        if (expr->items[i] && !can_compute(so_far, expr->items[i], reads_out))
            return false;
    return expr->kind != RC_EXPR_IS && expr->kind != RC_EXPR_NODE;
}

void rc_emit_ready_guards(rc_c_emitter *e, rc_agenda *agenda, const rc_variable *out,
                          size_t root_count)
{
    size_t end = agenda->next;
    bool reads_out = false, needs_out = false;
    for (size_t i = agenda->next; i < agenda->count; i++) {
        const rc_clause *clause = agenda->clauses[i];
        if (clause->pattern ||
            !can_compute(&(progress){e, out, root_count}, clause->value, &reads_out))
            break;
        if (clause->kind == RC_CLAUSE_IF) {
            end = i + 1;
            needs_out = reads_out;
        }
    }
    if (needs_out)
        rc_emit_assignment(e, out, "rc_roots(m)");
    emit_clauses(e, agenda, end);
}

static bool has_root_list(const rc_expr *pattern)
{
    for (size_t i = 0; pattern->kind == RC_EXPR_ALTERNATIVES && i < pattern->count; i++)
        if (pattern->items[i]->kind == RC_EXPR_LIST)
            return true;
    return pattern->kind == RC_EXPR_LIST;
}

/* The variables through which the result can use values of the graph. */
typedef struct sources {
    rc_c_emitter *emitter;
    rc_map seen;
    rc_text names;
} sources;

/* False if the tree can also reach other values, by a pattern or a field. */
static bool add_sources(sources *s, const rc_expr *expr)
{
    rc_c_emitter *e = s->emitter;
    if (expr->kind == RC_EXPR_IS)
        return false;
    if (expr->kind == RC_EXPR_FIELD)
        return expr->items[0]->type == RC_TYPE_CHIP ||
               rc_str_is_among(rc_str_of(expr->name), "shape rank size dtype bytes format");
    if (expr->kind == RC_EXPR_VARIABLE && rc_is_declared(e, expr->variable) &&
        rc_c_type_of(e, expr) == RC_C_TERM) {
        const char *name = rc_variable_name(e, expr->variable);
        void **seen = rc_map_slot(&s->seen, rc_str_of(name));
        if (!*seen)
            rc_text_printf(&s->names, ", %s", name);
        *seen = s;
    }
    for (size_t i = 0; i < expr->count; i++)
        if (!add_sources(s, expr->items[i]))
            return false;
    return true;
}

/* Arithmetic in a result may read every weight, so it is worth asking first if the rule can pay. */
static bool may_read_weights(const rc_expr *expr, void *unused)
{
    (void)unused;
    return expr->kind == RC_EXPR_FUNCTION ||
           (expr->kind == RC_EXPR_OPERATION && expr->operation >= RC_OPERATION_ADD &&
            expr->operation <= RC_OPERATION_NEG);
}

static void emit_question_of_profit(rc_c_emitter *e, const rc_agenda *agenda,
                                    const rc_rule_def *rule)
{
    size_t matched = rc_expr_node_count(rule->pattern);
    for (size_t i = 0; i < agenda->next; i++)
        matched +=
            agenda->clauses[i]->pattern ? rc_expr_node_count(agenda->clauses[i]->pattern) : 0;
    if (matched < 2 || rule->flags & RC_RULE_SHARED ||
        rc_expr_body(rule->result)->kind != RC_EXPR_NODE)
        return;
    sources s = {e, {.table.arena = e->arena}, {.arena = e->arena}};
    bool is_costly = rc_expr_find(rule->result, may_read_weights, NULL);
    bool is_clear = add_sources(&s, rule->result);
    for (size_t i = agenda->next; i < agenda->count; i++) {
        is_costly |= rc_expr_find(agenda->clauses[i]->value, may_read_weights, NULL) != NULL;
        is_clear &= add_sources(&s, agenda->clauses[i]->value);
    }
    if (is_costly && is_clear && s.names.length)
        rc_emit_unless(e, rc_format(e->arena, "!rc_may_pay(m, RC_ITEMS(rc_term%s))", s.names.bytes),
                       "return false;");
}

void rc_emit_remainder(rc_c_emitter *e, rc_agenda *agenda, const rc_rule_def *rule)
{
    size_t end = agenda->count;
    while (end > agenda->next && agenda->clauses[end - 1]->kind == RC_CLAUSE_LET)
        end--;
    emit_clauses(e, agenda, end);
    if (has_root_list(rule->pattern))
        rc_emit_unless(e, "!rc_may_replace(m)", "return false;");
    else
        emit_question_of_profit(e, agenda, rule);
    emit_clauses(e, agenda, agenda->count);
    rc_emit_line(e, "return rc_replace(m, %s);", rc_emit_expression(e, rule->result));
}
