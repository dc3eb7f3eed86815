/* Patterns as straight-line code that returns at the first mismatch. Backtracking is the engine's:
 * it calls the function again, and rc_choose then answers otherwise. */
#include "codegen/matcher/emit.h"

/* What a pattern is matched against. If that is a whole operand, `operand` has the arguments that
 * name it, because only the engine can compare axes that count from different ends. */
typedef struct subject {
    const char *value;
    const char *operand;
    bool has_axes;
    rc_place place; /* to quote when it does not match */
} subject;

static void match(rc_c_emitter *e, const rc_expr *pattern, subject found);

static void decline_if(rc_c_emitter *e, const char *failure, const char *literal)
{
    rc_emit_unless(e, failure,
                   e->is_in_comprehension
                       ? "continue;"
                       : rc_format(e->arena, "return rc_decline(m, %s);", literal));
}

static void decline_if_null(rc_c_emitter *e, const char *pointer, const char *literal)
{
    decline_if(e, rc_format(e->arena, "!%s", pointer), literal);
}

static void match_value(rc_c_emitter *e, subject found, const char *wanted)
{
    const char *failure =
        found.operand ? rc_format(e->arena, "!rc_operand_is(m, %s, %s)", found.operand, wanted)
                      : rc_format(e->arena, "!rc_item_is(m, %s, %s)", found.value, wanted);
    decline_if(e, failure, rc_c_quote(e, found.place));
}

/* ---- Nodes ---- */

static void match_operands(rc_c_emitter *e, const rc_expr *node, const char *site)
{
    const rc_operator *op = node->op;
    if (op->onnx && op->onnx->is_commutative)
        rc_emit_line(e, "rc_commute(m, %s);", site);
    for (size_t i = 0; i < node->count; i++) {
        const rc_expr *argument = node->items[i], *pattern = argument->items[0];
        subject found = {.place = argument->place};
        if (argument->operand < 0) {
            found.value = rc_format(e->arena, "rc_others(m, %s)", site);
            if (pattern->kind != RC_EXPR_WILDCARD)
                match(e, pattern, found);
            return;
        }
        found.operand = rc_format(e->arena, "%s, %s", site, rc_c_string(e, argument->name));
        found.value = rc_format(e->arena, "rc_operand_of(m, %s)", found.operand);
        found.has_axes = op->operands[argument->operand].type == RC_OPERAND_AXES;
        match(e, pattern, found);
    }
    if (node->count < (size_t)op->operand_count)
        decline_if(e, rc_format(e->arena, "!rc_others_are_default(m, %s)", site),
                   rc_format(e->arena, "\"%s's other operands have their defaults\"", op->name));
}

static void match_node(rc_c_emitter *e, const rc_expr *node, subject found)
{
    const char *site = rc_local_name(e, node->op->name);
    rc_emit_line(e, "rc_site *%s = rc_producer(m, %s, %s, %s);", site, found.value,
                 rc_operator_constant(e, node->op), rc_output_constant(e, node));
    decline_if_null(e, site, rc_c_quote(e, found.place));
    match_operands(e, node, site);
}

/* ---- Lists ---- */

/* A position in a list, as a C variable plus a number. */
typedef struct position {
    const char *base;
    ptrdiff_t offset;
} position;

static const char *spell(rc_c_emitter *e, position at)
{
    if (!at.base)
        return rc_format(e->arena, "%td", at.offset);
    if (!at.offset)
        return at.base;
    return rc_format(e->arena, "%s %c %td", at.base, at.offset < 0 ? '-' : '+',
                     at.offset < 0 ? -at.offset : at.offset);
}

static const char *distance(rc_c_emitter *e, position from, position to)
{
    const char *base = from.base ? rc_format(e->arena, "%s - %s", to.base, from.base) : to.base;
    return spell(e, (position){base, to.offset - from.offset});
}

/* `latest` is the last place where the run may end. Returns where it does. */
static position match_run(rc_c_emitter *e, const rc_expr *splice, const char *list, position start,
                          position latest, bool is_last)
{
    position end = latest;
    if (!is_last) {
        end = (position){rc_local_name(e, "end"), 0};
        const char *choices = distance(e, start, (position){latest.base, latest.offset + 1});
        bool is_first = !start.base && !start.offset;
        rc_emit_line(e, "size_t %s = %s%src_choose(m, %s);", end.base,
                     is_first ? "" : spell(e, start), is_first ? "" : " + ", choices);
    }
    const char *run = rc_format(e->arena, "rc_run(m, %s, %s, %s)", list, spell(e, start),
                                distance(e, start, end));
    match(e, splice->items[0], (subject){run, .place = splice->place});
    return end;
}

/* In `axes = [a, -1]`, the -1 is compared within the whole operand. */
static void match_axes(rc_c_emitter *e, const rc_expr *list, subject found)
{
    rc_text wanted = {.arena = e->arena};
    for (size_t i = 0; i < list->count; i++) {
        const rc_expr *item = list->items[i];
        const char *value = rc_format(e->arena, "rc_item(m, %s, %zu)", found.value, i);
        if (item->is_pattern)
            match(e, item, (subject){value, .place = found.place});
        else
            value = rc_emit_expression(e, item);
        rc_text_printf(&wanted, "%s%s", i ? ", " : "", value);
    }
    match_value(e, found, rc_c_list(e, wanted.bytes, list->count));
}

static void match_list(rc_c_emitter *e, const rc_expr *list, subject found)
{
    size_t runs = 0, computed = 0;
    for (size_t i = 0; i < list->count; i++) {
        runs += list->items[i]->kind == RC_EXPR_SPLICE;
        computed += !list->items[i]->is_pattern;
    }
    size_t singles = list->count - runs;
    const char *items = found.value = rc_emit_temporary(e, "items", found.value);
    const char *length = rc_local_name(e, "length");
    rc_emit_line(e, "size_t %s;", length);
    const char *failure = rc_format(e->arena, "!rc_length(m, %s, &%s)", items, length);
    if (singles || !runs)
        failure =
            rc_format(e->arena, "%s || %s %s %zu", failure, length, runs ? "<" : "!=", singles);
    decline_if(e, failure, rc_c_quote(e, found.place));
    if (found.has_axes && computed && !runs) {
        match_axes(e, list, found);
        return;
    }

    position at = {0};
    for (size_t i = 0; i < list->count; i++) {
        const rc_expr *item = list->items[i];
        if (item->kind == RC_EXPR_SPLICE) {
            at =
                match_run(e, item, items, at, (position){length, -(ptrdiff_t)singles}, --runs == 0);
            continue;
        }
        const char *value = rc_format(e->arena, "rc_item(m, %s, %s)", items, spell(e, at));
        match(e, item, (subject){value, .place = item->place});
        at.offset++;
        singles--;
    }
}

/* ---- Alternatives and names ---- */

static bool declare_bound(const rc_expr *pattern, void *emitter)
{
    if (pattern->kind == RC_EXPR_BINDING)
        rc_emit_declaration(emitter, pattern->variable);
    return false;
}

/* Returns the name of the choice, for begin_alternative. */
static const char *choose(rc_c_emitter *e, const rc_expr *alternatives)
{
    rc_expr_find(alternatives, declare_bound, e);
    const char *choice = rc_local_name(e, "choice");
    rc_emit_line(e, "size_t %s = rc_choose(m, %zu);", choice, alternatives->count);
    return choice;
}

static void begin_alternative(rc_c_emitter *e, const char *choice, size_t index, size_t count)
{
    if (index + 1 == count)
        rc_emit_line(e, "} else {");
    else
        rc_emit_line(e, "%sif (%s == %zu) {", index ? "} else " : "", choice, index);
}

static void match_alternatives(rc_c_emitter *e, const rc_expr *alternatives, subject found)
{
    const char *choice = choose(e, alternatives);
    for (size_t i = 0; i < alternatives->count; i++) {
        begin_alternative(e, choice, i, alternatives->count);
        match(e, alternatives->items[i], found);
    }
    rc_emit_line(e, "}");
}

static void match_binding(rc_c_emitter *e, const rc_expr *binding, subject found)
{
    const rc_variable *variable = binding->variable;
    if (binding->count)
        found.value = rc_emit_temporary(e, "value", found.value);
    rc_emit_assignment(e, variable, rc_c_binding(e, variable, found.value));
    if (binding->count)
        match(e, binding->items[0], found);
}

static void match(rc_c_emitter *e, const rc_expr *pattern, subject found)
{
    if (!pattern->is_pattern)
        match_value(e, found, rc_emit_expression(e, pattern));
    else if (pattern->kind == RC_EXPR_BINDING)
        match_binding(e, pattern, found);
    else if (pattern->kind == RC_EXPR_NODE)
        match_node(e, pattern, found);
    else if (pattern->kind == RC_EXPR_LIST)
        match_list(e, pattern, found);
    else if (pattern->kind == RC_EXPR_ALTERNATIVES)
        match_alternatives(e, pattern, found);
    else /* The read marks the operand as mentioned, so it need not have its default. */
        rc_emit_line(e, "(void)%s;", found.value);
}

const char *rc_c_binding(rc_c_emitter *e, const rc_variable *variable, const char *value)
{
    return rc_format(e->arena, "rc_bind(m, %s, %s)", rc_c_string(e, variable->name), value);
}

void rc_emit_match(rc_c_emitter *e, const rc_clause *clause)
{
    const char *value = rc_emit_temporary(e, "value", rc_emit_expression(e, clause->value));
    if (clause->kind == RC_CLAUSE_FOR) {
        const char *length = rc_local_name(e, "length");
        rc_emit_line(e, "size_t %s;", length);
        decline_if(e, rc_format(e->arena, "!rc_length(m, %s, &%s) || !%s", value, length, length),
                   rc_c_quote(e, clause->place));
        value = rc_emit_temporary(
            e, "item", rc_format(e->arena, "rc_item(m, %s, rc_choose(m, %s))", value, length));
    }
    match(e, clause->pattern, (subject){value, .place = clause->place});
}

/* ---- Roots ---- */

/* Climbs from a variable that is bound already, through its users, to the site of `node`. */
static const char *find_root(rc_c_emitter *e, const rc_expr *root, const rc_expr *node)
{
    const rc_expr *anchor = rc_root_anchor(root, node);
    const char *value = anchor->kind == RC_EXPR_VARIABLE
                            ? rc_variable_name(e, anchor->variable)
                            : rc_format(e->arena, "rc_out(m, %s)", find_root(e, root, anchor));
    const char *site = rc_local_name(e, node == root ? "sibling" : "user");
    rc_emit_line(e, "rc_site *%s = rc_choose_user(m, %s, %s, %s);", site, value,
                 rc_operator_constant(e, node->op), rc_binds_nothing(node) ? "true" : "false");
    decline_if_null(e, site, rc_c_quote(e, node->place));
    return site;
}

static void match_root_list(rc_c_emitter *e, const rc_expr *list, const rc_variable *out)
{
    for (size_t i = 0; i < list->count; i++) {
        bool is_spliced = list->items[i]->kind == RC_EXPR_SPLICE;
        const rc_expr *root = is_spliced ? list->items[i]->items[0] : list->items[i];
        if (!root->is_pattern) {
            const char *values = rc_emit_expression(e, root);
            decline_if_null(e,
                            rc_format(e->arena, "rc_add_roots(m, %s)",
                                      is_spliced ? values : rc_c_list(e, values, 1)),
                            rc_c_quote(e, root->place));
            continue;
        }
        const char *site = i ? find_root(e, root, root) : "root";
        decline_if_null(
            e, rc_format(e->arena, "rc_listed_root(m, %s, %s)", site, rc_output_constant(e, root)),
            rc_c_quote(e, root->place));
        match_operands(e, root, site);
    }
    if (rc_is_read(e, out))
        rc_emit_assignment(e, out, "rc_roots(m)");
}

static void match_root(rc_c_emitter *e, const rc_expr *root, const rc_variable *out)
{
    if (root->kind == RC_EXPR_LIST) {
        match_root_list(e, root, out);
        return;
    }
    const char *output = rc_format(e->arena, "rc_root(m, root, %s)", rc_output_constant(e, root));
    if (rc_is_read(e, out)) {
        rc_emit_assignment(e, out, output);
        output = rc_variable_name(e, out);
    }
    decline_if_null(e, output, "\"no other output is in use\"");
    match_operands(e, root, "root");
}

void rc_emit_root_pattern(rc_c_emitter *e, const rc_rule_def *rule)
{
    const rc_expr *pattern = rule->pattern;
    if (pattern->kind != RC_EXPR_ALTERNATIVES) {
        match_root(e, pattern, rule->out);
        return;
    }
    rc_emit_declaration(e, rule->out);
    const char *choice = choose(e, pattern);
    for (size_t i = 0; i < pattern->count; i++) {
        begin_alternative(e, choice, i, pattern->count);
        match_root(e, pattern->items[i], rule->out);
    }
    rc_emit_line(e, "}");
}
