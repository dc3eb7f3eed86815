/* Rules: their roots, clauses and results. */
#include "compiler/analyze/statement.h"

typedef RC_VECTOR(rc_expr *) roots;

/* ---- Roots ---- */

static const rc_expr *unspliced(const rc_expr *item)
{
    return item->kind == RC_EXPR_SPLICE ? item->items[0] : item;
}

static bool is_node(rc_analyzer *a, const rc_expr *root)
{
    if (root->kind != RC_EXPR_NODE && root->kind != RC_EXPR_INVALID)
        rc_complain(a, root->place, "a rule must begin with a node")->hint =
            "write an operator and its operands, such as Relu(x)";
    return root->kind == RC_EXPR_NODE;
}

static bool is_root_list(rc_analyzer *a, const rc_expr *list)
{
    if (list->count == 1 && list->items[0]->kind != RC_EXPR_SPLICE) {
        rc_complain(a, list->place, "a single root needs no list")->hint = "remove the brackets";
        return false;
    }
    for (size_t i = 0; i < list->count; i++) {
        const rc_expr *root = unspliced(list->items[i]);
        if (root->kind == RC_EXPR_ALTERNATIVES) {
            rc_complain(a, root->place, "a root in a list cannot have alternatives")->hint =
                "put '|' between whole lists, or use 'for'";
            return false;
        }
        if (i > 0 && !root->is_pattern && root->needs & RC_NEEDS_GRAPH)
            continue; /* values that the roots before it lead to */
        if (!is_node(a, root))
            return false;
        if (i > 0 && !rc_root_anchor(root, root)) {
            rc_complain(a, root->place, "this root shares no input with those before it")->hint =
                "repeat one of their variables";
            return false;
        }
    }
    return true;
}

/* Flattens the alternatives at the top of a pattern. False if one cannot be a root. */
static bool gather_roots(rc_analyzer *a, const rc_expr *whole, rc_expr *pattern, roots *found)
{
    const rc_variable *name = pattern->kind == RC_EXPR_BINDING ? pattern->variable : NULL;
    if (name && pattern->count && !rc_expr_has(whole, RC_EXPR_VARIABLE, name))
        return gather_roots(a, whole, pattern->items[0], found);
    if (pattern->kind != RC_EXPR_ALTERNATIVES) {
        RC_PUSH(a->arena, found, pattern);
        return pattern->kind == RC_EXPR_LIST && pattern->count ? is_root_list(a, pattern)
                                                               : is_node(a, pattern);
    }
    for (size_t i = 0; i < pattern->count; i++)
        if (!gather_roots(a, whole, pattern->items[i], found))
            return false;
    return true;
}

static const rc_operator *first_operator(const rc_expr *root)
{
    return (root->kind == RC_EXPR_LIST ? unspliced(root->items[0]) : root)->op;
}

/* ---- Nops ---- */

/* Where the pattern of the first operand written is kept. NULL if there is no such thing. */
static rc_expr **first_operand(const rc_expr *root)
{
    if (root->kind != RC_EXPR_NODE || !root->count || root->items[0]->operand < 0)
        return NULL;
    rc_expr **operand = &root->items[0]->items[0];
    if (root->op->operands[root->items[0]->operand].is_variadic)
        operand = (*operand)->count ? &(*operand)->items[0] : NULL;
    return operand && (*operand)->type == RC_TYPE_TENSOR && (*operand)->is_pattern ? operand : NULL;
}

static bool is_first_operand(const roots *all, const rc_variable *variable)
{
    for (size_t i = 0; i < all->count; i++) {
        rc_expr **operand = first_operand(all->items[i]);
        if (!operand || !rc_expr_is_variable(*operand, variable))
            return false;
    }
    return true;
}

static const rc_expr *nop_result(rc_analyzer *a, const roots *all, size_t first_local)
{
    for (size_t i = 0; i < all->count; i++) {
        if (!first_operand(all->items[i])) {
            rc_complain(
                a, all->items[i]->place,
                "a nop gives way to its first operand, which must be a tensor that it matches")
                ->hint = "write that operand first, as in nop Mul(x, 1)";
            return rc_expr_invalid(a, all->items[i]->place);
        }
    }
    const rc_expr *first = *first_operand(all->items[0]);
    if (first->kind == RC_EXPR_BINDING && is_first_operand(all, first->variable)) {
        for (size_t i = first_local; i < a->locals.count; i++)
            a->locals.items[i]->is_used |= a->locals.items[i]->variable == first->variable;
        return rc_expr_of_variable(a, first->variable, first->place);
    }

    const rc_variable *kept =
        rc_variable_new(a, "kept", first->place, RC_TYPE_TENSOR, RC_NEEDS_GRAPH);
    for (size_t i = 0; i < all->count; i++) {
        rc_expr **operand = first_operand(all->items[i]);
        *operand = rc_expr_around(a, RC_EXPR_BINDING, *operand);
        (*operand)->variable = kept;
    }
    return rc_expr_of_variable(a, kept, first->place);
}

/* ---- Clauses and results ---- */

/* `if value is pattern`, `let [a, b] = value` and `for pattern in value`. */
static rc_clause analyze_match(rc_analyzer *a, rc_phrase clause)
{
    bool is_loop = clause.syntax->kind == RC_SYNTAX_FOR;
    bool is_let = clause.syntax->kind == RC_SYNTAX_LET;
    const rc_expr *value = rc_analyze_expression(a, rc_part(clause, 0), is_let ? RC_MAY_BUILD : 0);
    rc_phrase pattern = rc_part(clause, 1);
    for (size_t i = 0; is_let && i < pattern.syntax->parts.count; i++) {
        const rc_syntax *name = pattern.syntax->parts.items[i];
        if (strcmp(name->name, "_") != 0)
            rc_declare_variable(a, clause.scope, name, rc_item_type(value->type), RC_NEEDS_GRAPH)
                ->is_bound = false;
    }
    if (is_let && rc_takes_first_outputs(a, value, pattern.syntax))
        value = rc_expr_first_items(a, value, pattern.syntax->parts.count);
    return (rc_clause){
        is_loop ? RC_CLAUSE_FOR : RC_CLAUSE_IS, rc_clause_place(clause.syntax), value,
        .pattern =
            rc_analyze_pattern(a, pattern, is_loop ? rc_item_type(value->type) : value->type)};
}

static void analyze_clause(rc_analyzer *a, rc_phrase clause, rc_clauses *clauses)
{
    const rc_syntax *syntax = clause.syntax;
    if (syntax->parts.count == 1) {
        rc_analyze_guards(a, rc_part(clause, 0), clauses);
    } else if (syntax->kind == RC_SYNTAX_LET && syntax->parts.items[1]->kind == RC_SYNTAX_NAME) {
        rc_analyze_let(a, clause, clause.scope, RC_MAY_BUILD, clauses);
    } else {
        rc_clause match = analyze_match(a, clause);
        RC_PUSH(a->arena, clauses, match);
    }
}

static void check_result(rc_analyzer *a, const rc_expr *root, const rc_expr *result)
{
    size_t wanted = rc_plain_length(root), given = rc_plain_length(result);
    if (root->kind != RC_EXPR_LIST) {
        if (result->type != RC_TYPE_STRING)
            rc_expect_type(a, result, RC_TYPE_TENSOR, "the result");
        if (result->kind == RC_EXPR_LIST && rc_expr_node_count(result))
            rc_complain(a, result->place, "the pattern has one root, so its result is not a list");
    } else if (result->kind == RC_EXPR_NODE) {
        rc_complain(a, result->place, "a list of roots needs a list of results")->hint =
            "write [*Op(...)] for all of a node's outputs";
    } else if (wanted && given && wanted != given) {
        rc_complain(a, result->place, "the pattern has %zu roots, but the result has %zu item%s",
                    wanted, given, given == 1 ? "" : "s");
    }
    if (result->kind == RC_EXPR_VARIABLE && result->variable->needs & RC_NEEDS_OUT &&
        strcmp(result->variable->name, "out") == 0)
        rc_complain(a, result->place,
                    "'out' is the value being replaced, so it cannot be the result");
}

static void report_unused(rc_analyzer *a, const rc_name *name)
{
    const rc_name *def = rc_find_name(a, a->global, name->text);
    if (def && def->def && !def->def->arguments && def->place.source != name->place.source) {
        rc_diagnostic *error = rc_complain(
            a, name->place, "'%s' matches anything here, and is never used", name->text);
        error->hint = "to match the def of this name, 'use' its file";
        rc_add_note(error, def->place, "the def is here");
        return;
    }
    rc_warn_at(a->diagnostics, RC_WARN_UNUSED_VARIABLE, name->place, "'%s' is never used",
               name->text)
        ->hint = name->variable->type == RC_TYPE_BUNDLE ? "pass it on, or write a bare '...'"
                                                        : "is a guard missing? If not, write '_'";
}

static void find_unused(rc_analyzer *a, size_t first_local)
{
    for (size_t i = first_local; i < a->locals.count; i++) {
        const rc_name *name = a->locals.items[i];
        if (name->kind == RC_NAME_VARIABLE && !name->is_used && name->text[0] != '_')
            report_unused(a, name);
    }
}

/* The engine finds rules by the operator of their root, so there is one for each. */
static void add_rules(rc_analyzer *a, rc_rule_def rule, roots *all)
{
    while (all->count && rc_has_room(a, a->program->rules.count, "rules")) {
        rc_expr *choice = rc_expr_new(a, RC_EXPR_ALTERNATIVES, RC_TYPE_TENSOR,
                                      a->statement->head->place, all->count);
        size_t left = 0;
        choice->count = 0;
        rule.root = first_operator(all->items[0]);
        for (size_t i = 0; i < all->count; i++) {
            if (first_operator(all->items[i]) == rule.root)
                choice->items[choice->count++] = all->items[i];
            else
                all->items[left++] = all->items[i];
        }
        all->count = left;
        rule.pattern = choice->count == 1 ? choice->items[0] : rc_expr_inherit(choice);
        rc_rule_def *added = RC_COPY(a->arena, rc_rule_def, &rule, 1);
        RC_PUSH(a->arena, &a->program->rules, added);
        RC_PUSH(a->arena, &a->rules, added);
    }
}

static rc_approximation analyze_tolerance(rc_analyzer *a, const rc_statement *statement)
{
    if (!statement->tolerance)
        return (rc_approximation){0};
    const rc_expr *number = rc_analyze_number(a, statement->tolerance, false);
    double amount = number->kind == RC_EXPR_REAL ? number->real : (double)number->integer;
    if (!(statement->flags & RC_RULE_INEXACT))
        rc_complain(a, number->place, "'->' promises the same bits, so it has no tolerance")->hint =
            "write '~>'";
    return statement->is_percentage ? (rc_approximation){.relative = amount / 100}
                                    : (rc_approximation){.absolute = amount};
}

static bool calls_best_layout(const rc_expr *expr, void *unused)
{
    (void)unused;
    return expr->kind == RC_EXPR_FUNCTION && strcmp(expr->name, "best_layout") == 0;
}

static bool asks_for_layout(const rc_rule_def *rule)
{
    for (size_t i = 0; i < rule->clauses.count; i++)
        if (rc_expr_find(rule->clauses.items[i].value, calls_best_layout, NULL))
            return true;
    return rc_expr_find(rule->result, calls_best_layout, NULL);
}

void rc_analyze_rule(rc_analyzer *a, const rc_variant *variant)
{
    const rc_statement *statement = variant->task.statement;
    rc_name_scope *scope = variant->task.scope;
    size_t first_local = a->locals.count, errors = a->complaint_count;
    rc_rule_def rule = {statement->place, variant->description, variant->task.pass,
                        .flags = statement->flags, .tolerance = analyze_tolerance(a, statement)};

    rc_expr *pattern = rc_analyze_pattern(a, (rc_phrase){statement->head, scope}, RC_TYPE_TENSOR);
    roots all = {0};
    bool has_roots = errors == a->complaint_count && gather_roots(a, pattern, pattern, &all);
    bool is_list = has_roots && all.items[0]->kind == RC_EXPR_LIST;
    rule.out = rc_declare_out(a, scope, pattern->place, is_list ? RC_TYPE_RUN : RC_TYPE_TENSOR);

    rc_phrase clauses = {statement->clauses, scope};
    for (size_t i = 0; i < statement->clauses->parts.count; i++)
        if (!variant->is_expanded[i])
            analyze_clause(a, rc_part(clauses, i), &rule.clauses);

    if (statement->tail)
        rule.result = rc_analyze_expression(a, (rc_phrase){statement->tail, scope}, RC_MAY_BUILD);
    else if (has_roots)
        rule.result = nop_result(a, &all, first_local);
    if (!has_roots)
        return;
    for (size_t i = 0; i < all.count; i++)
        check_result(a, all.items[i], rule.result);
    if (errors != a->complaint_count || a->has_given_up)
        return;

    find_unused(a, first_local);
    if (!statement->tolerance && rule.result->kind == RC_EXPR_VARIABLE &&
        is_first_operand(&all, rule.result->variable))
        rule.flags |= RC_RULE_NOP;
    if (asks_for_layout(&rule))
        rule.flags |= RC_RULE_LAYOUT;
    add_rules(a, rule, &all);
}
