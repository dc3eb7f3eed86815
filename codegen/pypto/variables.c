/* Names a kernel's variables as a person would: after their part in attention or their
 * primitive's `noun`, and a weight after its module. A value that takes the place of a dead one
 * keeps its name. */
#include "codegen/pypto/emitter.h"

typedef struct variable {
    const char *name;
    const rc_value *value;    /* the one that it holds now */
    const rc_ir_block *block; /* where it may be assigned again; NULL if nowhere */
} variable;

struct rc_variables {
    rc_scope scope;
    const rc_launch *launch;
    const rc_plan *plan;
    const rc_kernel *kernel;
    rc_map by_stem; /* to vectors of variables */
    /* By value id. */
    size_t *reads_left;
    variable **holders;
    const char **roles;
    const rc_step **makers;
    const rc_node **scores; /* the product of two activations that it is computed from */
    bool *is_weight;        /* or is a view of one */
};

typedef RC_VECTOR(variable *) variable_list;

static void count_reads(size_t *reads, const rc_ir_statement *statement, size_t change)
{
    if (statement->kind == RC_VIEW)
        reads[statement->box.buffer->id] += change;
    if (statement->kind == RC_STORE || statement->kind == RC_CARRY)
        reads[statement->value->id] += change;
    for (size_t i = 0; statement->kind == RC_OP && i < statement->step->node->input_count; i++)
        if (rc_node_input(statement->step->node, i))
            reads[rc_node_input(statement->step->node, i)->id] += change;
}

static void count_all_reads(size_t *reads, const rc_ir_block *block)
{
    for (size_t i = 0; i < block->count; i++) {
        count_reads(reads, &block->items[i], 1);
        count_all_reads(reads, &block->items[i].body);
    }
}

void rc_count_off_reads(rc_variables *v, const rc_ir_statement *statement)
{
    count_reads(v->reads_left, statement, (size_t)-1);
}

/* ---- Roles ---- */

static void give_role(const rc_variables *v, const rc_value *value, const char *role)
{
    for (; value && !v->roles[value->id]; value = rc_node_input(value->producer, 0)) {
        v->roles[value->id] = role;
        if (!value->producer || v->makers[value->id]->unit != RC_UNIT_VIEW)
            return;
    }
}

/* Attention is a product of two activations whose result reaches a second such product. */
static void find_roles(const rc_variables *v, const rc_step *step)
{
    const rc_node *node = step->node;
    const rc_value *result = node->outputs[0], *left = rc_node_input(node, 0);
    v->makers[result->id] = step;
    if (step->unit != RC_UNIT_CUBE || !left || !rc_node_input(node, 1)) {
        v->is_weight[result->id] = node->input_count > 0;
        for (size_t i = 0; i < node->input_count; i++) {
            const rc_value *input = rc_node_input(node, i);
            if (input && v->scores[input->id])
                v->scores[result->id] = v->scores[input->id];
            v->is_weight[result->id] &= !input || rc_is_literal(input) || v->is_weight[input->id];
        }
        return;
    }
    const rc_value *right = rc_node_input(node, 1);
    const rc_node *first = v->scores[left->id];
    if (v->is_weight[left->id] || v->is_weight[right->id])
        return;
    v->scores[result->id] = first ? NULL : node;
    if (!first)
        return;
    give_role(v, rc_node_input(first, 0), "queries");
    give_role(v, rc_node_input(first, 1), "keys");
    give_role(v, first->outputs[0], "scores");
    give_role(v, left, "shares");
    give_role(v, right, "values");
    give_role(v, result, "context");
}

static const rc_value *argument_of(const rc_variables *v, const rc_ir_parameter *parameter)
{
    const rc_values *all = rc_is_written(parameter) ? &v->launch->outputs : &v->launch->inputs;
    return rc_base_of(v->plan, all->items[parameter->argument]);
}

rc_variables *rc_variables_new(rc_arena *arena, const rc_plan *plan, const rc_kernel *kernel)
{
    size_t count = kernel->model->value_count;
    rc_variables *v = RC_NEW(arena, rc_variables);
    *v = (rc_variables){rc_scope_new(arena),
                        rc_launch_of(plan, kernel),
                        plan,
                        kernel,
                        {.table.arena = arena},
                        RC_NEW_ARRAY(arena, size_t, count),
                        RC_NEW_ARRAY(arena, variable *, count),
                        RC_NEW_ARRAY(arena, const char *, count),
                        RC_NEW_ARRAY(arena, const rc_step *, count),
                        RC_NEW_ARRAY(arena, const rc_node *, count),
                        RC_NEW_ARRAY(arena, bool, count)};
    count_all_reads(v->reads_left, &kernel->body);
    const rc_values *inputs = &kernel->model->graph->inputs;
    for (size_t i = 0; i < kernel->parameters.count; i++) {
        const rc_ir_parameter *parameter = &kernel->parameters.items[i];
        if (parameter->kind == RC_INPUT)
            v->is_weight[inputs->items[parameter->argument]->id] =
                argument_of(v, parameter)->initializer;
    }
    for (size_t i = 0; i < kernel->steps.count; i++)
        find_roles(v, &kernel->steps.items[i]);
    return v;
}

/* ---- Stems ---- */

/* A `let` of the node's primitive, as an identifier; empty if it has none. */
static const char *word_of(const rc_variables *v, rc_node *node, const char *let)
{
    rc_check_primitive(v->kernel->rewriter, node, NULL, 0);
    rc_term word = rc_exported(v->kernel->rewriter, let);
    return word->kind == RC_TERM_STRING ? rc_identifier_words(v->scope.arena, word->string) : "";
}

/* The two innermost modules of the node, without those that are mere numbers or operators. Each
 * word ends in an underscore. */
static const char *module_words(const rc_variables *v, const rc_node *node)
{
    rc_arena *arena = v->scope.arena;
    const char *words = "";
    int count = 0;
    for (rc_str module = rc_module_of(node->name); module.length && count < 2;
         module = rc_module_of(module)) {
        size_t start = rc_module_of(module).length;
        start += module.bytes[start] == '/';
        rc_str part = {module.bytes + start, module.length - start};
        const char *word = rc_identifier_words(arena, part);
        if (*word && !rc_op_named(part)) {
            words = rc_format(arena, "%s_%s", word, words);
            count++;
        }
    }
    return words;
}

static const char *by_dtype(const rc_value *value)
{
    return value->fact.dtype == RC_BOOL                               ? "mask"
           : value->fact.dtype == RC_I8 || value->fact.dtype == RC_U8 ? "codes"
           : rc_dtype_is_integer(value->fact.dtype)                   ? "indices"
                                                                      : "hidden";
}

static const char *input_stem(const rc_variables *v, const rc_value *value)
{
    rc_node *user = value->uses->node;
    if (!v->is_weight[value->id])
        return v->roles[value->id] ? v->roles[value->id]
               : v->scores[user->outputs[0]->id] &&
                       v->makers[user->outputs[0]->id]->unit == RC_UNIT_VECTOR
                   ? "mask"
                   : by_dtype(value);
    const char *call = word_of(v, user, "call");
    bool is_row = value->fact.rank &&
                  value->fact.dims[value->fact.rank - 1].constant == rc_fact_count(&value->fact);
    const char *part = !rc_dtype_is_float(value->fact.dtype) && is_row ? "indices"
                       : !is_row                                       ? "weight"
                       : strcmp(call, "mul") == 0                      ? "gain"
                                                                       : "bias";
    return rc_format(v->scope.arena, "%s%s", module_words(v, user), part);
}

/* The operand, if its expression is written inside the node's own. */
static const rc_value *nested_operand(const rc_variables *v, const rc_node *node, size_t index)
{
    const rc_value *input = rc_node_input(node, index);
    bool is_nested = input && input->producer && !v->holders[input->id] &&
                     v->makers[input->id]->unit == RC_UNIT_VECTOR && input->use_count == 1 &&
                     rc_str_equal(input->producer->name, node->name);
    return is_nested && rc_fact_count(&input->fact) == rc_fact_count(&node->outputs[0]->fact)
               ? input
               : NULL;
}

static const char *result_stem(const rc_variables *v, const rc_value *value)
{
    const rc_step *step = v->makers[value->id];
    const char *noun = word_of(v, step->node, "noun");
    const rc_value *operand = rc_node_input(step->node, 0);
    if (v->roles[value->id] || *noun)
        return v->roles[value->id] ? v->roles[value->id] : noun;
    if (step->unit == RC_UNIT_CUBE)
        return "hidden";
    if (nested_operand(v, step->node, 0))
        return result_stem(v, operand);
    if (operand && v->roles[operand->id])
        return v->roles[operand->id];
    if (v->is_weight[value->id])
        return "weight";
    if (operand == rc_node_input(step->node, 1) && !strcmp(word_of(v, step->node, "call"), "mul"))
        return "squares";
    bool is_term = operand && operand->producer && rc_dtype_is_float(value->fact.dtype) &&
                   step->unit == RC_UNIT_VECTOR;
    return is_term ? "term" : by_dtype(value);
}

/* ---- Variables ---- */

static bool is_free(const rc_variables *v, const variable *held, const rc_ir_block *block)
{
    return held && held->block == block && !v->reads_left[held->value->id];
}

static const char *assign(const rc_variables *v, variable *holder, const rc_value *value)
{
    holder->value = value;
    v->holders[value->id] = holder;
    return holder->name;
}

const char *rc_name_parameter(rc_variables *v, const rc_ir_parameter *parameter)
{
    const rc_value *argument = argument_of(v, parameter), *value = parameter->value;
    if (parameter->kind == RC_SIZE)
        return rc_scope_name(&v->scope, rc_str_of("size"), "");
    if (parameter->kind == RC_UPDATE)
        return rc_scope_name(&v->scope, rc_str_of("cache"), "");
    if (parameter->kind == RC_OUTPUT)
        return rc_scope_name(&v->scope, rc_str_of("out"), "");
    bool is_the_callers = argument->is_input && v->kernel->launch_count == 1;
    return rc_scope_name(&v->scope, is_the_callers ? argument->name : (rc_str){0},
                         input_stem(v, value));
}

const char *rc_name_index(rc_variables *v, const rc_ir_statement *loop)
{
    bool carries = loop->body.count && loop->body.items[loop->body.count - 1].kind == RC_CARRY;
    return rc_scope_name(&v->scope,
                         rc_str_of(loop->is_unrolled ? "head"
                                   : carries         ? "t"
                                                     : "block"),
                         "");
}

/* The variable of an operand that has just died, if the result is more of the same thing. */
static variable *inherited(const rc_variables *v, const rc_ir_block *block, const rc_value *value)
{
    const rc_step *step = v->makers[value->id];
    if (step->unit == RC_UNIT_CUBE || v->roles[value->id] || *word_of(v, step->node, "noun"))
        return NULL;
    for (size_t i = 0; i < step->node->input_count; i++) {
        const rc_value *input = rc_node_input(step->node, i);
        if (!input || rc_fact_count(&input->fact) != rc_fact_count(&value->fact))
            continue;
        variable *holder =
            nested_operand(v, step->node, i) ? inherited(v, block, input) : v->holders[input->id];
        if (is_free(v, holder, block))
            return holder;
    }
    return NULL;
}

const char *rc_name_result(rc_variables *v, const rc_ir_block *block,
                           const rc_ir_statement *statement)
{
    const rc_value *value = statement->value;
    variable *holder = statement->kind == RC_OP ? inherited(v, block, value) : NULL;
    if (holder)
        return assign(v, holder, value);
    const char *stem = result_stem(v, value);
    void **slot = rc_map_slot(&v->by_stem, rc_str_of(stem));
    variable_list *list = *slot = *slot ? *slot : RC_NEW(v->scope.arena, variable_list);
    for (size_t i = 0; i < list->count && statement->kind != RC_ALLOCATE; i++)
        if (is_free(v, list->items[i], block))
            return assign(v, list->items[i], value);
    holder = RC_NEW(v->scope.arena, variable);
    *holder = (variable){rc_scope_name(&v->scope, (rc_str){0}, stem), .block = block};
    RC_PUSH(v->scope.arena, list, holder);
    return assign(v, holder, value);
}
