/* Building a sketch in the shape of a rule's pattern, from the leaves up. Each step is evaluated as
 * it is made, so that the operands of the next can suit it. */
#include "checker/search/generator.h"

enum { TRIES = 5, BUDGET = 120, LIST_TRIES = 8 };

/* What a variable stands for: one datum, a run of them, or none for an absent operand. */
typedef struct binding {
    const rc_variable *variable;
    rc_data data;
} binding;

typedef struct inventor {
    rc_studio *studio;
    rc_arena *arena;
    const rc_rule_def *rule;
    RC_VECTOR(binding) bindings;
    size_t budget; /* of steps, since each try at one invents those below it anew */
} inventor;

/* An operand that is being filled. */
typedef struct slot {
    rc_case_node *step;
    int operand;
    const rc_wanted_type *wish; /* for the step */
} slot;

/* ---- Variables ---- */

static const rc_data *bound(const inventor *in, const rc_variable *variable)
{
    for (size_t i = 0; i < in->bindings.count; i++)
        if (in->bindings.items[i].variable == variable)
            return &in->bindings.items[i].data;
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
static const rc_expr *later_pattern(const inventor *in, const rc_variable *variable,
                                    rc_clause_kind kind)
{
    for (size_t i = 0; i < in->rule->clauses.count; i++) {
        const rc_clause *clause = &in->rule->clauses.items[i];
        if (!rc_expr_is_variable(clause->value, variable))
            continue;
        const rc_expr *found = clause->kind == kind ? clause->pattern
                               : clause->kind == RC_CLAUSE_LET
                                   ? later_pattern(in, clause->variable, kind)
                                   : NULL;
        if (found)
            return found;
    }
    return NULL;
}

static bool export_variable(const rc_expr *expr, void *data)
{
    const inventor *in = data;
    if (expr->kind != RC_EXPR_VARIABLE)
        return false;
    rc_match *m = in->studio->bench->m;
    const rc_data *found = bound(in, expr->variable);
    const rc_tensor *tensor = found && found->count == 1 ? found->items[0]->fact.tensor : NULL;
    in->studio->harness->variables[expr->variable->index] =
        tensor ? rc_term_of_tensor(m, tensor) : rc_unknown(m);
    return false;
}

static rc_term compute(inventor *in, const rc_expr *expr)
{
    rc_expr_find(expr, export_variable, in);
    return rc_compute(in->studio->harness, in->studio->bench->m, expr);
}

/* ---- Operands. Each function appends to `data`, and is false if this try has failed. ---- */

static bool invent_step(inventor *in, const rc_expr *node, const rc_wanted_type *wish,
                        rc_data *data);
static bool invent_value(inventor *in, slot at, const rc_expr *pattern, rc_data *data);

static rc_case_value *draw(const inventor *in, slot at)
{
    return rc_draw_operand(in->studio, at.step, at.operand, at.wish);
}

static bool invent_anything(const inventor *in, slot at, rc_data *data)
{
    const rc_schema *schema = rc_schema_at(at.step->op, in->studio->bench->platform.opset);
    bool may_go =
        !schema->operands[at.operand].is_required && !at.step->op->operands[at.operand].is_variadic;
    rc_case_value *leaf = may_go && rc_one_in(in->studio->random, 4) ? NULL : draw(in, at);
    if (leaf)
        RC_PUSH(in->arena, data, leaf);
    return true;
}

static bool invent_literal(inventor *in, slot at, const rc_expr *expr, rc_data *data)
{
    rc_match *m = in->studio->bench->m;
    rc_term term = compute(in, expr);
    if (term->kind == RC_TERM_NONE)
        return true;
    if (term->kind == RC_TERM_UNKNOWN)
        return invent_anything(in, at, data);
    if (term->kind == RC_TERM_DTYPE)
        term = rc_int(m, term->element_type);
    rc_dtype dtype = rc_operand_dtype(in->studio, at.step, at.operand, at.wish);
    const rc_tensor *tensor = dtype ? rc_term_to_tensor(m, term, dtype) : NULL;
    if (!tensor || !rc_fits_a_sketch(tensor))
        return false;
    rc_case_value *leaf = rc_leaf_new(in->arena, rc_tensor_store(in->arena, tensor));
    leaf->is_free = rc_operand_is_free(at.step->op, at.operand);
    RC_PUSH(in->arena, data, leaf);
    return true;
}

static void match_element(inventor *in, rc_case_value *leaf, int64_t index, const rc_expr *pattern)
{
    double number;
    if (names_a_variable(pattern) && !bound(in, pattern->variable)) {
        const rc_tensor *tensor = leaf->fact.tensor;
        int64_t element;
        rc_tensor_read_ints(in->arena, tensor, index, 1, &element);
        binding item = {.variable = pattern->variable};
        RC_PUSH(in->arena, &item.data,
                rc_leaf_new(in->arena,
                            rc_tensor_from_ints(in->arena, tensor->dtype, 0, NULL, &element)));
        RC_PUSH(in->arena, &in->bindings, item);
    } else if (names_a_variable(pattern)) {
        const rc_data *found = bound(in, pattern->variable);
        rc_match *m = in->studio->bench->m;
        if (found->count && found->items[0]->fact.tensor &&
            rc_term_real(m, rc_term_of_tensor(m, found->items[0]->fact.tensor), &number))
            rc_set_element(in->studio, leaf, index, number);
    } else if (is_computed(pattern) &&
               rc_term_real(in->studio->bench->m, compute(in, pattern), &number)) {
        rc_set_element(in->studio, leaf, index, number);
    }
}

/* For `starts = [a]`. */
static bool invent_list(inventor *in, slot at, const rc_expr *list, rc_data *data)
{
    size_t fixed = 0;
    while (fixed < list->count && list->items[fixed]->kind != RC_EXPR_SPLICE)
        fixed++;
    rc_case_value *leaf = NULL;
    for (int i = 0; i < LIST_TRIES && (!leaf || leaf->fact.tensor->count != (int64_t)fixed); i++) {
        leaf = draw(in, at);
        if (!leaf || leaf->step)
            return false;
        if (fixed < list->count && leaf->fact.tensor->count >= (int64_t)fixed)
            break;
    }
    int64_t length = leaf->fact.tensor->count;
    if (fixed == list->count || length < (int64_t)fixed)
        length = (int64_t)fixed;
    if (!rc_leaf_convert(in->arena, leaf, leaf->fact.dtype, (rc_case_shape){1, {length}}))
        return false;
    leaf->is_constant = true;
    for (size_t i = 0; i < fixed; i++)
        match_element(in, leaf, (int64_t)i, list->items[i]);
    RC_PUSH(in->arena, data, leaf);
    return true;
}

/* A node is asked for what a leaf in its place would have been. */
static bool invent_producer(inventor *in, slot at, const rc_expr *node, rc_data *data)
{
    const rc_case_value *model = draw(in, at);
    if (!model || !model->fact.tensor)
        return invent_step(in, node, NULL, data);
    return invent_step(in, node,
                       &(rc_wanted_type){model->fact.dtype, rc_box_of(model->fact.tensor)}, data);
}

static bool invent_variable(inventor *in, slot at, const rc_expr *pattern, rc_data *data)
{
    const rc_data *found = bound(in, pattern->variable);
    binding fresh = {.variable = pattern->variable};
    if (!found) {
        const rc_expr *inner =
            pattern->count ? pattern->items[0] : later_pattern(in, pattern->variable, RC_CLAUSE_IS);
        if (!(inner ? invent_value(in, at, inner, &fresh.data)
                    : invent_anything(in, at, &fresh.data)))
            return false;
        RC_PUSH(in->arena, &in->bindings, fresh);
        found = &fresh.data;
    }
    for (size_t i = 0; i < found->count; i++)
        RC_PUSH(in->arena, data, found->items[i]);
    return true;
}

static bool invent_value(inventor *in, slot at, const rc_expr *pattern, rc_data *data)
{
    if (names_a_variable(pattern))
        return invent_variable(in, at, pattern, data);
    if (is_computed(pattern))
        return invent_literal(in, at, pattern, data);
    switch (pattern->kind) {
    case RC_EXPR_ALTERNATIVES:
        return invent_value(in, at, pattern->items[rc_below(in->studio->random, pattern->count)],
                            data);
    case RC_EXPR_NODE:
        return invent_producer(in, at, pattern, data);
    case RC_EXPR_LIST:
        return invent_list(in, at, pattern, data);
    default:
        return invent_anything(in, at, data);
    }
}

static bool link_value(inventor *in, slot at, const rc_expr *pattern, rc_data *data)
{
    size_t first = data->count;
    if (!invent_value(in, at, pattern, data))
        return false;
    for (size_t i = first; i < data->count; i++)
        rc_step_link(in->arena, at.step, at.operand, data->items[i]);
    return true;
}

/* ---- Steps ---- */

typedef struct plan {
    rc_case_node *step;
    const rc_wanted_type *wish;
    const rc_expr **patterns; /* by operand; NULL for one that is not mentioned */
    bool *is_filled;
    size_t hostility; /* out of 4: how many of those under `...` are given */
} plan;

static bool fill_operand(inventor *in, plan *p, int operand);

/* Later items suit the first better once the axis is known. */
static bool link_item(inventor *in, plan *p, int operand, const rc_expr *pattern, rc_data *data)
{
    if (!link_value(in, (slot){p->step, operand, p->wish}, pattern, data))
        return false;
    int axis = rc_op_operand(p->step->op, "axis");
    return axis < 0 || !rc_step_operand(p->step, operand) || fill_operand(in, p, axis);
}

static bool link_run(inventor *in, plan *p, int operand, const rc_expr *run, bool is_alone)
{
    static const rc_expr wildcard = {.kind = RC_EXPR_WILDCARD, .is_pattern = true};
    binding fresh = {.variable = names_a_variable(run) ? run->variable : NULL};
    if (run->kind == RC_EXPR_NODE || (fresh.variable && bound(in, fresh.variable)))
        return link_item(in, p, operand, run, &fresh.data);

    rc_random *random = in->studio->random;
    const rc_expr *wanted =
        fresh.variable ? later_pattern(in, fresh.variable, RC_CLAUSE_FOR) : NULL;
    size_t length = rc_below(random, 3) + (is_alone || wanted);
    size_t special = wanted ? rc_below(random, length) : length;
    for (size_t i = 0; i < length; i++)
        if (!link_item(in, p, operand, i == special ? wanted : &wildcard, &fresh.data))
            return false;
    RC_PUSH(in->arena, &in->bindings, fresh);
    return true;
}

static bool link_items(inventor *in, plan *p, int operand, const rc_expr *list)
{
    if (list->kind != RC_EXPR_LIST)
        return link_run(in, p, operand, list, true);
    for (size_t i = 0; i < list->count; i++) {
        const rc_expr *item = list->items[i];
        if (item->kind == RC_EXPR_SPLICE
                ? !link_run(in, p, operand, item->items[0], list->count == 1)
                : !link_item(in, p, operand, item, &(rc_data){0}))
            return false;
    }
    return true;
}

static bool fill_operand(inventor *in, plan *p, int operand)
{
    if (p->is_filled[operand])
        return true;
    p->is_filled[operand] = true;
    slot at = {p->step, operand, p->wish};
    const rc_expr *pattern = p->patterns[operand];
    if (pattern && p->step->op->operands[operand].is_variadic)
        return link_items(in, p, operand, pattern);
    if (pattern)
        return link_value(in, at, pattern, &(rc_data){0});

    const rc_schema *schema = rc_schema_at(p->step->op, in->studio->bench->platform.opset);
    if (schema->operands[operand].is_required || rc_below(in->studio->random, 4) < p->hostility)
        rc_step_link(in->arena, p->step, operand, draw(in, at));
    return true;
}

typedef enum turn { GIVEN, EARLY_NODES, FIRST, SETTINGS, LISTS, TENSORS, DERIVED, TURNS } turn;

/* What is fixed comes first, and then what the advice for other operands depends on. */
static turn turn_of(const inventor *in, const plan *p, int operand, bool nodes_go_first)
{
    const rc_expr *pattern = p->patterns[operand];
    rc_operand_type type = p->step->op->operands[operand].type;
    while (pattern && pattern->kind == RC_EXPR_ALTERNATIVES)
        pattern = pattern->items[0];
    if (pattern && names_a_variable(pattern) && bound(in, pattern->variable))
        return GIVEN;
    if (pattern && is_computed(pattern) && !p->step->op->operands[operand].is_variadic)
        return type == RC_OPERAND_TENSOR || pattern->needs & RC_NEEDS_GRAPH ? DERIVED : GIVEN;
    if (pattern && nodes_go_first &&
        (pattern->kind == RC_EXPR_NODE ||
         (names_a_variable(pattern) && later_pattern(in, pattern->variable, RC_CLAUSE_IS))))
        return EARLY_NODES;
    if (operand == 0)
        return FIRST;
    return type == RC_OPERAND_TENSOR ? TENSORS : type == RC_OPERAND_INTS ? LISTS : SETTINGS;
}

/* A Split has to say how many parts it makes, and gets that from its outputs in older opsets. */
static void count_parts(const inventor *in, rc_case_node *step)
{
    int parts = rc_op_operand(step->op, "num_outputs");
    if (step->op->id == RC_OP_Split && !rc_step_operand(step, 1) && !rc_step_operand(step, parts))
        rc_step_link(in->arena, step, parts,
                     rc_leaf_new(in->arena, rc_tensor_from_ints(
                                                in->arena, RC_I64, 0, NULL,
                                                &(int64_t){rc_between(in->studio->random, 1, 3)})));
}

static rc_case_node *try_step(inventor *in, const rc_expr *node, const rc_op *op,
                              const rc_wanted_type *wish)
{
    rc_random *random = in->studio->random;
    plan p = {.step = rc_step_new(in->arena, op),
              .wish = wish,
              .patterns = RC_NEW_ARRAY(in->arena, const rc_expr *, (size_t)op->operand_count),
              .is_filled = RC_NEW_ARRAY(in->arena, bool, (size_t)op->operand_count)};
    for (size_t i = 0; i < node->count; i++) {
        if (node->items[i]->operand < 0)
            p.hostility = rc_below(random, 4);
        else
            p.patterns[node->items[i]->operand] = node->items[i]->items[0];
    }
    bool nodes_go_first = rc_one_in(random, 2);
    for (turn now = GIVEN; now < TURNS; now++)
        for (int i = 0; i < op->operand_count; i++)
            if (turn_of(in, &p, i, nodes_go_first) <= now && !fill_operand(in, &p, i))
                return NULL;
    count_parts(in, p.step);
    p.step->wants_all |= node->output != 0 || (op->output_count > 1 && rc_one_in(random, 6));
    return rc_settle_step(in->studio, p.step) ? p.step : NULL;
}

static bool invent_step(inventor *in, const rc_expr *node, const rc_wanted_type *wish,
                        rc_data *data)
{
    const rc_op *op = rc_harness_op(in->studio->harness, node->op);
    const rc_schema *schema = rc_schema_at(op, in->studio->bench->platform.opset);
    if (!schema)
        in->budget = 0;
    size_t binding_count = in->bindings.count;
    rc_case_node *step = NULL;
    for (int i = 0; i < TRIES && !step && in->budget; i++) {
        in->budget--;
        in->bindings.count = binding_count;
        step = try_step(in, node, op, wish);
    }
    if (!step)
        return false;
    size_t count = data->count;
    for (size_t i = 0; i < step->output_count; i++)
        if (node->output == RC_ALL_OUTPUTS || rc_schema_output(op, schema, i) == node->output) {
            RC_PUSH(in->arena, data, step->outputs[i]);
            if (node->output != RC_ALL_OUTPUTS)
                break;
        }
    return data->count > count;
}

static bool invent_roots(inventor *in, const rc_expr *pattern, rc_data *roots)
{
    if (pattern->kind == RC_EXPR_NODE)
        return invent_step(in, pattern, NULL, roots);
    if (pattern->kind == RC_EXPR_ALTERNATIVES)
        return invent_roots(in, pattern->items[rc_below(in->studio->random, pattern->count)],
                            roots);
    for (size_t i = 0; i < pattern->count; i++)
        if (!invent_roots(in, pattern->items[i], roots))
            return false;
    return roots->count;
}

rc_sketch *rc_invent(rc_studio *studio, const rc_rule_def *rule)
{
    inventor in = {.studio = studio, .arena = studio->arena, .rule = rule, .budget = BUDGET};
    rc_sketch *sketch = rc_sketch_new(studio->arena, rc_draw_platform(studio));
    rc_studio_move(studio, sketch->platform);
    if (!invent_roots(&in, rule->pattern, &sketch->outputs))
        return NULL;
    rc_sketch_list(sketch);
    return sketch;
}
