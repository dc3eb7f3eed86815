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

/* Whether it is an operand that has no name in the C yet. */
static bool is_unread_operand(subject found)
{
    return found.operand && strchr(found.value, '(');
}

static const char *mismatch(rc_c_emitter *e, const char *literal)
{
    return e->is_in_comprehension ? "continue;"
                                  : rc_format(e->arena, "return rc_decline(m, %s);", literal);
}

static void decline_if(rc_c_emitter *e, const char *failure, const char *literal)
{
    rc_emit_unless(e, failure, mismatch(e, literal));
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

static bool has_rest(const rc_expr *node)
{
    return node->count && node->items[node->count - 1]->operand < 0;
}

static bool expects_defaults(const rc_expr *node)
{
    return !has_rest(node) && node->count < (size_t)node->op->operand_count;
}

static bool is_commutative(const rc_expr *node)
{
    return node->op->onnx && node->op->onnx->is_commutative;
}

static void match_operands(rc_c_emitter *e, const rc_expr *node, const char *site)
{
    const rc_operator *op = node->op;
    const rc_expr *rest = has_rest(node) ? node->items[node->count - 1] : NULL;
    bool binds_rest = rest && rest->items[0]->kind != RC_EXPR_WILDCARD;
    if (is_commutative(node))
        rc_emit_line(e, "rc_commute(m, %s);", site);
    for (size_t i = 0; i < node->count - (rest != NULL); i++) {
        const rc_expr *argument = node->items[i], *pattern = argument->items[0];
        subject found = {.place = argument->place};
        found.operand =
            rc_format(e->arena, "%s, %s", site, rc_slot_constant(e, op, argument->operand));
        found.value = rc_format(e->arena, "rc_operand_at(m, %s)", found.operand);
        found.has_axes = op->operands[argument->operand].type == RC_OPERAND_AXES;
        if (pattern->kind != RC_EXPR_WILDCARD || binds_rest || expects_defaults(node))
            match(e, pattern, found);
    }
    if (binds_rest)
        match(e, rest->items[0],
              (subject){rc_format(e->arena, "rc_others(m, %s)", site), .place = rest->place});
    if (expects_defaults(node))
        rc_emit_unless(e, rc_format(e->arena, "!rc_others_are_default(m, %s)", site),
                       e->is_in_comprehension
                           ? "continue;"
                           : rc_format(e->arena, "return rc_decline_others(m, %s);", site));
}

/* Alternatives that differ only in their operator, or else one pattern of any kind. */
typedef RC_VECTOR(const rc_expr *) group;

static const char *producer_of(rc_c_emitter *e, const group *nodes, subject found)
{
    const rc_expr *first = nodes->items[0];
    const char *value = found.value;
    if (nodes->count == 1 && first->output == 0 && is_unread_operand(found))
        return rc_format(e->arena, "rc_producer_at(m, %s, %s)", found.operand,
                         rc_operator_constant(e, first->op));
    if (nodes->count == 1)
        return rc_format(e->arena, "rc_producer(m, %s, %s, %s)", value,
                         rc_operator_constant(e, first->op), rc_output_constant(e, first));
    rc_text ops = {.arena = e->arena};
    for (size_t i = 0; i < nodes->count; i++)
        rc_text_printf(&ops, "%s%s", i ? ", " : "", rc_operator_constant(e, nodes->items[i]->op));
    return rc_format(e->arena, "rc_producer_among(m, %s, (const int[]){%s}, %zu, %s)", value,
                     ops.bytes, nodes->count, rc_output_constant(e, first));
}

static void match_nodes(rc_c_emitter *e, const group *nodes, subject found)
{
    const rc_expr *node = nodes->items[0];
    const char *site = rc_local_name(e, nodes->count == 1 ? rc_word_at(e, node) : "producer");
    rc_emit_line(e, "rc_site *%s = %s;", site, producer_of(e, nodes, found));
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
    match_value(e, found, rc_c_list(e, wanted.bytes));
}

static void match_list(rc_c_emitter *e, const rc_expr *list, subject found)
{
    size_t runs = 0, computed = 0;
    for (size_t i = 0; i < list->count; i++) {
        runs += list->items[i]->kind == RC_EXPR_SPLICE;
        computed += !list->items[i]->is_pattern;
    }
    size_t singles = list->count - runs;
    const char *items = found.value = rc_emit_temporary(e, RC_C_TERM, "items", found.value);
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
static const char *choose(rc_c_emitter *e, size_t count)
{
    const char *choice = rc_local_name(e, "choice");
    rc_emit_line(e, "size_t %s = rc_choose(m, %zu);", choice, count);
    return choice;
}

static void begin_alternative(rc_c_emitter *e, const char *choice, size_t index, size_t count)
{
    if (index + 1 == count)
        rc_emit_line(e, "} else {");
    else
        rc_emit_line(e, "%sif (%s == %zu) {", index ? "} else " : "", choice, index);
}

static bool have_like_operands(rc_c_emitter *e, const rc_expr *a, const rc_expr *b)
{
    if (a->output != b->output || a->count != b->count || is_commutative(a) != is_commutative(b) ||
        expects_defaults(a) != expects_defaults(b))
        return false;
    for (size_t i = 0; i < a->count; i++) {
        int operand = a->items[i]->operand;
        if (!rc_are_alike(e, a->items[i], b->items[i]) ||
            (operand >= 0 && a->op->operands[operand].type != b->op->operands[operand].type))
            return false;
    }
    return true;
}

typedef struct sorted_alternatives {
    RC_VECTOR(group) groups;
    rc_map operators;
    bool overlaps; /* a value may fit several groups, so the engine has to try each */
} sorted_alternatives;

static void add_alternative(rc_c_emitter *e, sorted_alternatives *g, const rc_expr *pattern)
{
    if (pattern->kind == RC_EXPR_ALTERNATIVES) {
        for (size_t i = 0; i < pattern->count; i++)
            add_alternative(e, g, pattern->items[i]);
        return;
    }
    void **seen = pattern->kind == RC_EXPR_NODE
                      ? rc_map_slot(&g->operators, rc_str_of(pattern->op->name))
                      : NULL;
    const rc_expr *last = g->groups.count ? g->groups.items[g->groups.count - 1].items[0] : NULL;
    bool is_new_node = seen && !*seen;
    if (!is_new_node || !last || last->kind != RC_EXPR_NODE ||
        !have_like_operands(e, last, pattern))
        RC_PUSH(e->arena, &g->groups, (group){0});
    RC_PUSH(e->arena, &g->groups.items[g->groups.count - 1], pattern);
    g->overlaps |= !is_new_node;
    if (seen)
        *seen = g;
}

/* The producer's operator picks the alternative. */
static void match_by_operator(rc_c_emitter *e, const sorted_alternatives *g, subject found)
{
    if (!is_unread_operand(found))
        found.value = rc_emit_temporary(e, RC_C_TERM, "value", found.value);
    const char *site = rc_local_name(e, "producer");
    rc_emit_line(e, "rc_site *%s;", site);
    for (size_t i = 0; i < g->groups.count; i++) {
        const group *nodes = &g->groups.items[i];
        rc_emit_line(e, "%sif ((%s = %s)) {", i ? "} else " : "", site,
                     producer_of(e, nodes, found));
        match_operands(e, nodes->items[0], site);
    }
    rc_emit_line(e, "} else {");
    rc_emit_line(e, "%s", mismatch(e, rc_c_quote(e, found.place)));
    rc_emit_line(e, "}");
}

static void match_alternatives(rc_c_emitter *e, const rc_expr *alternatives, subject found)
{
    sorted_alternatives g = {.operators.table.arena = e->arena};
    add_alternative(e, &g, alternatives);
    if (g.groups.count == 1) {
        match_nodes(e, g.groups.items, found);
        return;
    }
    rc_expr_find(alternatives, declare_bound, e);
    if (!g.overlaps) {
        match_by_operator(e, &g, found);
        return;
    }
    const char *choice = choose(e, g.groups.count);
    for (size_t i = 0; i < g.groups.count; i++) {
        const group *each = &g.groups.items[i];
        begin_alternative(e, choice, i, g.groups.count);
        if (each->count == 1)
            match(e, each->items[0], found);
        else
            match_nodes(e, each, found);
    }
    rc_emit_line(e, "}");
}

/* The value, noted under the variable's name for --explain. */
static const char *bound(rc_c_emitter *e, const rc_variable *variable, subject found)
{
    const char *name = rc_c_string(e, variable->name);
    if (e->is_in_comprehension) /* whose names end with it */
        return found.value;
    if (is_unread_operand(found))
        return rc_format(e->arena, "rc_bind_operand(m, %s, %s)", name, found.operand);
    return rc_format(e->arena, "rc_bind(m, %s, %s)", name, found.value);
}

static void match_binding(rc_c_emitter *e, const rc_expr *binding, subject found)
{
    const rc_variable *variable = binding->variable;
    bool is_read = rc_is_read(e, variable);
    if (binding->count && !is_read && !is_unread_operand(found))
        found.value = rc_emit_temporary(e, RC_C_TERM, "value", found.value);
    if (is_read || !e->is_in_comprehension || !binding->count)
        rc_emit_assignment(e, variable, bound(e, variable, found));
    if (binding->count && is_read)
        found.value = rc_variable_name(e, variable);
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
        match_nodes(e, &(group){&pattern, 1, 1}, found);
    else if (pattern->kind == RC_EXPR_LIST)
        match_list(e, pattern, found);
    else if (pattern->kind == RC_EXPR_ALTERNATIVES)
        match_alternatives(e, pattern, found);
    else if (is_unread_operand(found)) /* so it need not have its default */
        rc_emit_line(e, "rc_mention(%s);", found.operand);
    else /* The C may declare names that only this wildcard uses. */
        rc_emit_line(e, "(void)%s;", found.value);
}

void rc_emit_match(rc_c_emitter *e, const rc_clause *clause)
{
    const char *value =
        rc_emit_temporary(e, RC_C_TERM, "value", rc_emit_expression(e, clause->value));
    if (clause->kind == RC_CLAUSE_FOR) {
        const char *length = rc_local_name(e, "length");
        rc_emit_line(e, "size_t %s;", length);
        decline_if(e, rc_format(e->arena, "!rc_length(m, %s, &%s) || !%s", value, length, length),
                   rc_c_quote(e, clause->place));
        value = rc_emit_temporary(
            e, RC_C_TERM, "item",
            rc_format(e->arena, "rc_item(m, %s, rc_choose(m, %s))", value, length));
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

/* The variable among whose users find_root seeks a node that is not matched yet, or NULL. */
static const rc_variable *shared_input(const rc_expr *root)
{
    if (!root->is_pattern || root->kind != RC_EXPR_NODE)
        return NULL;
    const rc_expr *node = root, *anchor;
    while ((anchor = rc_root_anchor(root, node))->kind != RC_EXPR_VARIABLE)
        node = anchor;
    return rc_binds_nothing(node) ? NULL : anchor->variable;
}

/* Most values have one user, and counting is cheaper than any guard. */
static void count_users(rc_c_emitter *e, const rc_expr *list)
{
    const rc_variable *input = shared_input(list->items[1]);
    size_t count = 1;
    for (size_t i = 1; input && i < list->count; i++)
        count += shared_input(list->items[i]) == input;
    if (input)
        rc_emit_unless(
            e, rc_format(e->arena, "!rc_has_uses(m, %s, %zu)", rc_variable_name(e, input), count),
            "return false;");
}

/* With an agenda, a guard is tested before the next root is chosen, if it can be. */
static void match_root_list(rc_c_emitter *e, const rc_expr *list, const rc_variable *out,
                            rc_agenda *agenda)
{
    size_t sure_roots = 0; /* a splice may add none, and a name one that is there already */
    for (size_t i = 0; i < list->count; i++) {
        if (i == 1)
            count_users(e, list);
        if (i && agenda)
            rc_emit_ready_guards(e, agenda, out, sure_roots);
        bool is_spliced = list->items[i]->kind == RC_EXPR_SPLICE;
        const rc_expr *root = is_spliced ? list->items[i]->items[0] : list->items[i];
        if (!root->is_pattern) {
            const char *values = rc_emit_expression(e, root);
            decline_if_null(e,
                            rc_format(e->arena, "rc_add_roots(m, %s)",
                                      is_spliced ? values : rc_c_list(e, values)),
                            rc_c_quote(e, root->place));
            continue;
        }
        const char *site = i ? find_root(e, root, root) : "root";
        decline_if_null(
            e, rc_format(e->arena, "rc_listed_root(m, %s, %s)", site, rc_output_constant(e, root)),
            rc_c_quote(e, root->place));
        match_operands(e, root, site);
        sure_roots += !is_spliced;
    }
    if (rc_is_read(e, out))
        rc_emit_assignment(e, out, "rc_roots(m)");
}

static void match_root(rc_c_emitter *e, const rc_expr *root, const rc_variable *out,
                       rc_agenda *agenda)
{
    if (root->kind == RC_EXPR_LIST) {
        match_root_list(e, root, out, agenda);
        return;
    }
    const char *output = rc_format(e->arena, "rc_root(m, root, %s)", rc_output_constant(e, root));
    if (rc_is_read(e, out)) {
        rc_emit_assignment(e, out, output);
        output = rc_variable_name(e, out);
    }
    rc_emit_unless(e, rc_format(e->arena, "!%s", output), "return false;");
    match_operands(e, root, "root");
}

bool rc_chooses_roots(const rc_rule_def *rule)
{
    return rule->pattern->kind != RC_EXPR_NODE || rule->pattern->output != 0;
}

void rc_emit_root_pattern(rc_c_emitter *e, const rc_rule_def *rule, rc_agenda *agenda)
{
    const rc_expr *pattern = rule->pattern;
    if (!rc_chooses_roots(rule)) {
        if (rc_is_read(e, rule->out))
            rc_emit_assignment(e, rule->out, "rc_out(m, root)");
        match_operands(e, pattern, "root");
        if (!strstr(rc_text_string(&e->text), "root"))
            rc_emit_line(e, "(void)root;");
        return;
    }
    if (pattern->kind != RC_EXPR_ALTERNATIVES) {
        match_root(e, pattern, rule->out, agenda);
        return;
    }
    rc_emit_declaration(e, rule->out);
    rc_expr_find(pattern, declare_bound, e);
    const char *choice = choose(e, pattern->count);
    for (size_t i = 0; i < pattern->count; i++) {
        begin_alternative(e, choice, i, pattern->count);
        match_root(e, pattern->items[i], rule->out, NULL);
    }
    rc_emit_line(e, "}");
}
