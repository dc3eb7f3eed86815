/* Building a case in the shape of a rule's pattern, from the leaves up. Each node is evaluated as
 * it is made, so that the operands of the next can suit it. */
#include "checker/search/generator.h"

enum { TRIES = 5, BUDGET = 120, LIST_TRIES = 8 };

/* What a variable stands for: one value, a run of them, or none for an absent operand. */
typedef struct bound_variable {
    const rc_variable *variable;
    rc_case_values values;
} bound_variable;

typedef struct generated_node {
    const rc_expr *pattern;
    rc_case_node *node;
} generated_node;

typedef struct pattern_walk {
    rc_generator *gen;
    rc_arena *arena;
    const rc_rule_def *rule;
    RC_VECTOR(bound_variable) bindings;
    RC_VECTOR(generated_node) nodes;
    size_t budget; /* of nodes, since each try at one generates its producers again */
} pattern_walk;

/* An operand that is being filled. */
typedef struct slot {
    rc_case_node *node;
    int operand;
    const rc_wanted_type *wanted; /* for the node */
} slot;

/* ---- Variables ---- */

static const rc_case_values *bound(const pattern_walk *w, const rc_variable *variable)
{
    for (size_t i = 0; i < w->bindings.count; i++)
        if (w->bindings.items[i].variable == variable)
            return &w->bindings.items[i].values;
    return NULL;
}

static bool names_a_variable(const rc_expr *pattern)
{
    return pattern->kind == RC_EXPR_BINDING || pattern->kind == RC_EXPR_VARIABLE;
}

static bool is_computed(const rc_expr *pattern)
{
    return !pattern->is_pattern && pattern->kind != RC_EXPR_VARIABLE;
}

/* The pattern that an `if v is ...`, or with `kind` a `for ... in v`, asks of the variable. */
static const rc_expr *later_pattern(const pattern_walk *w, const rc_variable *variable,
                                    rc_clause_kind kind)
{
    for (size_t i = 0; i < w->rule->clauses.count; i++) {
        const rc_clause *clause = &w->rule->clauses.items[i];
        if (!rc_expr_is_variable(clause->value, variable))
            continue;
        const rc_expr *found = clause->kind == kind ? clause->pattern
                               : clause->kind == RC_CLAUSE_LET
                                   ? later_pattern(w, clause->variable, kind)
                                   : NULL;
        if (found)
            return found;
    }
    return NULL;
}

static bool export_variable(const rc_expr *expr, void *walk)
{
    const pattern_walk *w = walk;
    if (expr->kind != RC_EXPR_VARIABLE)
        return false;
    rc_match *m = w->gen->scratch->m;
    const rc_case_values *found = bound(w, expr->variable);
    const rc_tensor *tensor = found && found->count == 1 ? found->items[0]->fact.tensor : NULL;
    w->gen->harness->variables[expr->variable->index] =
        tensor ? rc_term_of_tensor(m, tensor) : rc_unknown(m);
    return false;
}

static rc_term compute(pattern_walk *w, const rc_expr *expr)
{
    rc_expr_find(expr, export_variable, w);
    return rc_compute(w->gen->harness, w->gen->scratch->m, expr);
}

/* ---- Operands. Each function appends to `values`, and is false if this try has failed. ---- */

static bool generate_node(pattern_walk *w, const rc_expr *pattern, const rc_wanted_type *wanted,
                          rc_case_values *values);
static bool generate_value(pattern_walk *w, slot at, const rc_expr *pattern,
                           rc_case_values *values);

static rc_case_value *draw(const pattern_walk *w, slot at)
{
    return rc_draw_operand(w->gen, at.node, at.operand, at.wanted);
}

static bool generate_anything(const pattern_walk *w, slot at, rc_case_values *values)
{
    const rc_schema *schema = rc_generator_schema(w->gen, at.node->op);
    bool may_go =
        !schema->operands[at.operand].is_required && !at.node->op->operands[at.operand].is_variadic;
    rc_case_value *leaf = may_go && rc_one_in(w->gen->random, 4) ? NULL : draw(w, at);
    if (leaf)
        RC_PUSH(w->arena, values, leaf);
    return true;
}

static bool generate_literal(pattern_walk *w, slot at, const rc_expr *expr, rc_case_values *values)
{
    rc_match *m = w->gen->scratch->m;
    rc_term term = compute(w, expr);
    if (term->kind == RC_TERM_NONE)
        return true;
    if (term->kind == RC_TERM_UNKNOWN)
        return generate_anything(w, at, values);
    if (term->kind == RC_TERM_DTYPE)
        term = rc_int(m, term->element_type);
    rc_dtype dtype = rc_operand_dtype(w->gen, at.node, at.operand, at.wanted);
    const rc_tensor *tensor = dtype ? rc_term_to_tensor(m, term, dtype) : NULL;
    if (!tensor || !rc_fits_a_case(tensor))
        return false;
    rc_case_value *leaf = rc_leaf_new(w->arena, rc_tensor_store(w->arena, tensor));
    leaf->is_free = rc_operand_is_free(at.node->op, at.operand);
    RC_PUSH(w->arena, values, leaf);
    return true;
}

static void match_element(pattern_walk *w, rc_case_value *leaf, int64_t index,
                          const rc_expr *pattern)
{
    double number;
    if (names_a_variable(pattern) && !bound(w, pattern->variable)) {
        const rc_tensor *tensor = leaf->fact.tensor;
        int64_t element;
        rc_tensor_read_ints(w->arena, tensor, index, 1, &element);
        bound_variable item = {.variable = pattern->variable};
        RC_PUSH(w->arena, &item.values, rc_leaf_of_int(w->arena, tensor->dtype, element));
        RC_PUSH(w->arena, &w->bindings, item);
    } else if (names_a_variable(pattern)) {
        const rc_case_values *found = bound(w, pattern->variable);
        rc_match *m = w->gen->scratch->m;
        if (found->count && found->items[0]->fact.tensor &&
            rc_term_real(m, rc_term_of_tensor(m, found->items[0]->fact.tensor), &number))
            rc_set_element(w->gen, leaf, index, number);
    } else if (is_computed(pattern) &&
               rc_term_real(w->gen->scratch->m, compute(w, pattern), &number)) {
        rc_set_element(w->gen, leaf, index, number);
    }
}

/* For `starts = [a]`. */
static bool generate_list(pattern_walk *w, slot at, const rc_expr *list, rc_case_values *values)
{
    size_t fixed = 0;
    while (fixed < list->count && list->items[fixed]->kind != RC_EXPR_SPLICE)
        fixed++;
    rc_case_value *leaf = NULL;
    for (int i = 0; i < LIST_TRIES && (!leaf || leaf->fact.tensor->count != (int64_t)fixed); i++) {
        leaf = draw(w, at);
        if (!leaf || leaf->producer)
            return false;
        if (fixed < list->count && leaf->fact.tensor->count >= (int64_t)fixed)
            break;
    }
    int64_t length = leaf->fact.tensor->count;
    if (fixed == list->count || length < (int64_t)fixed)
        length = (int64_t)fixed;
    if (!rc_leaf_reshape(w->arena, leaf, (rc_case_shape){1, {length}}))
        return false;
    leaf->is_constant = true;
    for (size_t i = 0; i < fixed; i++)
        match_element(w, leaf, (int64_t)i, list->items[i]);
    RC_PUSH(w->arena, values, leaf);
    return true;
}

/* The producer is asked for the type of a leaf that would suit this operand. */
static bool generate_producer(pattern_walk *w, slot at, const rc_expr *pattern,
                              rc_case_values *values)
{
    const rc_case_value *leaf = draw(w, at);
    if (!leaf || !leaf->fact.tensor)
        return generate_node(w, pattern, NULL, values);
    return generate_node(
        w, pattern, &(rc_wanted_type){leaf->fact.dtype, rc_shape_of(leaf->fact.tensor)}, values);
}

static bool generate_variable(pattern_walk *w, slot at, const rc_expr *pattern,
                              rc_case_values *values)
{
    const rc_case_values *found = bound(w, pattern->variable);
    bound_variable fresh = {.variable = pattern->variable};
    if (!found) {
        const rc_expr *inner =
            pattern->count ? pattern->items[0] : later_pattern(w, pattern->variable, RC_CLAUSE_IS);
        if (!(inner ? generate_value(w, at, inner, &fresh.values)
                    : generate_anything(w, at, &fresh.values)))
            return false;
        RC_PUSH(w->arena, &w->bindings, fresh);
        found = &fresh.values;
    }
    for (size_t i = 0; i < found->count; i++)
        RC_PUSH(w->arena, values, found->items[i]);
    return true;
}

static bool generate_value(pattern_walk *w, slot at, const rc_expr *pattern, rc_case_values *values)
{
    if (names_a_variable(pattern))
        return generate_variable(w, at, pattern, values);
    if (is_computed(pattern))
        return generate_literal(w, at, pattern, values);
    switch (pattern->kind) {
    case RC_EXPR_ALTERNATIVES:
        return generate_value(w, at, pattern->items[rc_below(w->gen->random, pattern->count)],
                              values);
    case RC_EXPR_NODE:
        return generate_producer(w, at, pattern, values);
    case RC_EXPR_LIST:
        return generate_list(w, at, pattern, values);
    default:
        return generate_anything(w, at, values);
    }
}

static bool link_value(pattern_walk *w, slot at, const rc_expr *pattern, rc_case_values *values)
{
    size_t first = values->count;
    if (!generate_value(w, at, pattern, values))
        return false;
    for (size_t i = first; i < values->count; i++)
        rc_link_add(w->arena, at.node, at.operand, values->items[i]);
    return true;
}

/* ---- Nodes ---- */

typedef struct node_plan {
    rc_case_node *node;
    const rc_wanted_type *wanted;
    const rc_expr **patterns; /* by operand; NULL for one that is not mentioned */
    bool *is_filled;
    size_t optional_odds; /* out of 4: how many of the operands under `...` are given */
} node_plan;

static bool fill_operand(pattern_walk *w, node_plan *p, int operand);

/* Later items suit the first better once the axis is known. */
static bool link_item(pattern_walk *w, node_plan *p, int operand, const rc_expr *pattern,
                      rc_case_values *values)
{
    if (!link_value(w, (slot){p->node, operand, p->wanted}, pattern, values))
        return false;
    int axis = rc_op_operand(p->node->op, "axis");
    return axis < 0 || !rc_case_operand(p->node, operand) || fill_operand(w, p, axis);
}

static bool link_run(pattern_walk *w, node_plan *p, int operand, const rc_expr *run, bool is_alone)
{
    static const rc_expr wildcard = {.kind = RC_EXPR_WILDCARD, .is_pattern = true};
    bound_variable fresh = {.variable = names_a_variable(run) ? run->variable : NULL};
    if (run->kind == RC_EXPR_NODE || (fresh.variable && bound(w, fresh.variable)))
        return link_item(w, p, operand, run, &fresh.values);

    rc_random *random = w->gen->random;
    const rc_expr *wanted = fresh.variable ? later_pattern(w, fresh.variable, RC_CLAUSE_FOR) : NULL;
    size_t length = rc_below(random, 3) + (is_alone || wanted);
    size_t special = wanted ? rc_below(random, length) : length;
    for (size_t i = 0; i < length; i++)
        if (!link_item(w, p, operand, i == special ? wanted : &wildcard, &fresh.values))
            return false;
    RC_PUSH(w->arena, &w->bindings, fresh);
    return true;
}

static bool link_items(pattern_walk *w, node_plan *p, int operand, const rc_expr *list)
{
    if (list->kind != RC_EXPR_LIST)
        return link_run(w, p, operand, list, true);
    for (size_t i = 0; i < list->count; i++) {
        const rc_expr *item = list->items[i];
        if (item->kind == RC_EXPR_SPLICE
                ? !link_run(w, p, operand, item->items[0], list->count == 1)
                : !link_item(w, p, operand, item, &(rc_case_values){0}))
            return false;
    }
    return true;
}

static bool fill_operand(pattern_walk *w, node_plan *p, int operand)
{
    if (p->is_filled[operand])
        return true;
    p->is_filled[operand] = true;
    slot at = {p->node, operand, p->wanted};
    const rc_expr *pattern = p->patterns[operand];
    if (pattern && p->node->op->operands[operand].is_variadic)
        return link_items(w, p, operand, pattern);
    if (pattern)
        return link_value(w, at, pattern, &(rc_case_values){0});

    const rc_schema *schema = rc_generator_schema(w->gen, p->node->op);
    if (schema->operands[operand].is_required || rc_below(w->gen->random, 4) < p->optional_odds)
        rc_link_add(w->arena, p->node, operand, draw(w, at));
    return true;
}

typedef enum fill_order {
    GIVEN,
    EARLY_NODES,
    FIRST,
    SETTINGS,
    LISTS,
    TENSORS,
    DERIVED,
    FILL_ORDERS
} fill_order;

/* What is fixed comes first, and then the operands that others are drawn to suit. */
static fill_order fill_order_of(const pattern_walk *w, const node_plan *p, int operand,
                                bool nodes_go_first)
{
    const rc_expr *pattern = p->patterns[operand];
    rc_operand_type type = p->node->op->operands[operand].type;
    while (pattern && pattern->kind == RC_EXPR_ALTERNATIVES)
        pattern = pattern->items[0];
    if (pattern && names_a_variable(pattern) && bound(w, pattern->variable))
        return GIVEN;
    if (pattern && is_computed(pattern) && !p->node->op->operands[operand].is_variadic)
        return type == RC_OPERAND_TENSOR || pattern->needs & RC_NEEDS_GRAPH ? DERIVED : GIVEN;
    if (pattern && nodes_go_first &&
        (pattern->kind == RC_EXPR_NODE ||
         (names_a_variable(pattern) && later_pattern(w, pattern->variable, RC_CLAUSE_IS))))
        return EARLY_NODES;
    if (operand == 0)
        return FIRST;
    return type == RC_OPERAND_TENSOR ? TENSORS : type == RC_OPERAND_INTS ? LISTS : SETTINGS;
}

/* A Split has to say how many parts it makes, and gets that from its outputs in older opsets. */
static void count_parts(const pattern_walk *w, rc_case_node *node)
{
    int parts = rc_op_operand(node->op, "num_outputs");
    if (node->op->id == RC_OP_Split && !rc_case_operand(node, 1) && !rc_case_operand(node, parts))
        rc_link_add(w->arena, node, parts,
                    rc_leaf_of_int(w->arena, RC_I64, rc_between(w->gen->random, 1, 3)));
}

static rc_case_node *try_node(pattern_walk *w, const rc_expr *pattern, const rc_op *op,
                              const rc_wanted_type *wanted)
{
    rc_random *random = w->gen->random;
    node_plan p = {.node = rc_case_node_new(w->arena, op),
                   .wanted = wanted,
                   .patterns = RC_NEW_ARRAY(w->arena, const rc_expr *, (size_t)op->operand_count),
                   .is_filled = RC_NEW_ARRAY(w->arena, bool, (size_t)op->operand_count)};
    for (size_t i = 0; i < pattern->count; i++) {
        if (pattern->items[i]->operand < 0)
            p.optional_odds = rc_below(random, 4);
        else
            p.patterns[pattern->items[i]->operand] = pattern->items[i]->items[0];
    }
    bool nodes_go_first = rc_one_in(random, 2);
    for (fill_order now = GIVEN; now < FILL_ORDERS; now++)
        for (int i = 0; i < op->operand_count; i++)
            if (fill_order_of(w, &p, i, nodes_go_first) <= now && !fill_operand(w, &p, i))
                return NULL;
    count_parts(w, p.node);
    p.node->has_all_outputs |=
        pattern->output != 0 || (op->output_count > 1 && rc_one_in(random, 6));
    return rc_validate_node(w->gen, p.node) ? p.node : NULL;
}

/* Whether `later`, which binds no name, repeats the operands of `earlier`. */
static bool repeats(const rc_expr *later, const rc_expr *earlier)
{
    if (later->kind == RC_EXPR_VARIABLE)
        return rc_expr_is_variable(earlier, later->variable);
    bool same = later->kind == earlier->kind && later->count == earlier->count &&
                (later->kind != RC_EXPR_NODE || later->op == earlier->op);
    for (size_t i = 0; i < later->count && same; i++)
        same = repeats(later->items[i], earlier->items[i]);
    return same;
}

/* A pattern that is written twice is mostly one node, as when a root lies inside another. */
static rc_case_node *earlier_node(const pattern_walk *w, const rc_expr *pattern)
{
    for (size_t i = 0; w->rule->pattern->kind == RC_EXPR_LIST && i < w->nodes.count; i++)
        if (repeats(pattern, w->nodes.items[i].pattern) && !rc_one_in(w->gen->random, 4))
            return w->nodes.items[i].node;
    return NULL;
}

static bool generate_node(pattern_walk *w, const rc_expr *pattern, const rc_wanted_type *wanted,
                          rc_case_values *values)
{
    const rc_op *op = rc_harness_op(w->gen->harness, pattern->op);
    const rc_schema *schema = rc_generator_schema(w->gen, op);
    if (!schema)
        w->budget = 0;
    size_t binding_count = w->bindings.count, node_count = w->nodes.count;
    rc_case_node *node = rc_binds_nothing(pattern) ? earlier_node(w, pattern) : NULL;
    for (int i = 0; i < TRIES && !node && w->budget; i++) {
        w->budget--;
        w->bindings.count = binding_count;
        w->nodes.count = node_count;
        node = try_node(w, pattern, op, wanted);
    }
    if (!node)
        return false;
    RC_PUSH(w->arena, &w->nodes, (generated_node){pattern, node});
    size_t count = values->count;
    for (size_t i = 0; i < node->output_count; i++)
        if (pattern->output == RC_ALL_OUTPUTS ||
            rc_schema_output(op, schema, i) == pattern->output) {
            RC_PUSH(w->arena, values, node->outputs[i]);
            if (pattern->output != RC_ALL_OUTPUTS)
                break;
        }
    return values->count > count;
}

static bool generate_roots(pattern_walk *w, const rc_expr *pattern, rc_case_values *roots)
{
    if (pattern->kind == RC_EXPR_NODE)
        return generate_node(w, pattern, NULL, roots);
    const rc_case_values *named =
        pattern->kind == RC_EXPR_VARIABLE ? bound(w, pattern->variable) : NULL;
    for (size_t i = 0; named && i < named->count; i++)
        RC_PUSH(w->arena, roots, named->items[i]);
    if (!pattern->is_pattern)
        return true;
    if (pattern->kind == RC_EXPR_ALTERNATIVES)
        return generate_roots(w, pattern->items[rc_below(w->gen->random, pattern->count)], roots);
    for (size_t i = 0; i < pattern->count; i++)
        if (!generate_roots(w, pattern->items[i], roots))
            return false;
    return roots->count;
}

rc_case *rc_generate(rc_generator *gen, const rc_rule_def *rule)
{
    pattern_walk w = {.gen = gen, .arena = gen->arena, .rule = rule, .budget = BUDGET};
    rc_case *test_case = rc_case_new(gen->arena, rc_draw_platform(gen));
    rc_generator_set_platform(gen, test_case->platform);
    if (!generate_roots(&w, rule->pattern, &test_case->outputs))
        return NULL;
    rc_case_update_lists(test_case);
    return test_case;
}
