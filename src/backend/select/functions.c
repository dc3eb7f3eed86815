/* Writes the meanings of a chip's instructions as local functions.
 *
 * A meaning may compute with its node's attributes and shapes in ways that a function's attribute
 * references cannot express. So each node gets a body of its own, nodes with equal bodies share a
 * function, and the functions of one name are told apart as overloads. Runtimes inline a function
 * into its caller's opset, so the bodies are drafted anew at the model's. */
#include "backend/select/select.h"
#include "engine/passes/passes.h"
#include "model/ops/equal.h"

enum {
    FIRST_IR_WITH_FUNCTIONS = 8,
    FIRST_IR_WITH_OVERLOADS = 10,
    FIRST_OPSET_WITH_INT_CONSTANT = 9
};

typedef struct function_writer {
    rc_rewriter *rewriter;
    rc_model *model;
    const rc_chip *chip;
    rc_table functions; /* the first node that called each */
    rc_map overloads;   /* by name: how many there are */
    rc_nodes calls;
} function_writer;

static bool lacks_meaning(const rc_node *node)
{
    return rc_as_declared(node->op) && rc_as_declared(node->op)->declaration->meaning &&
           !node->meaning;
}

/* ---- Choosing the opset ---- */

static const char *body_problem(const function_writer *w, const rc_graph *body, int64_t opset)
{
    for (size_t i = 0; i < body->initializers.count && opset < FIRST_OPSET_WITH_INT_CONSTANT; i++)
        if (!rc_dtype_is_float(body->initializers.items[i]->fact.dtype))
            return "it has a constant that is not a float";
    const char *problem = NULL;
    for (const rc_node *node = body->first; node && !problem; node = node->next)
        if (rc_is_instruction(w->chip, node) && lacks_meaning(node))
            problem = rc_format(w->rewriter->arena, "that of %s does not apply", node->op->name);
        else if (rc_is_instruction(w->chip, node) && node->meaning)
            problem = body_problem(w, node->meaning, opset);
    return problem;
}

static const char *draft_body(const function_writer *w, rc_node *node, int64_t opset)
{
    const char *problem = rc_give_valid_meaning(w->rewriter, node, opset);
    return problem || !node->meaning ? problem : body_problem(w, node->meaning, opset);
}

/* Drafts every body at the oldest opset that can express them all, from the model's on. */
static void draft_bodies(const function_writer *w, const rc_nodes *nodes)
{
    rc_rewriter *rewriter = w->rewriter;
    int64_t opset = rewriter->opset ? rewriter->opset : RC_RUNTIME_OPSET;
    const rc_node *neediest = NULL;
    for (size_t i = 0; i < nodes->count;) {
        const char *problem = draft_body(w, nodes->items[i], opset);
        if (problem && opset >= RC_NEWEST_OPSET)
            rc_fail(w->model->context, RC_ERROR_UNSUPPORTED,
                    "%s became %s, which cannot be written as ONNX: %s",
                    rc_node_describe(rewriter->arena, nodes->items[i]), nodes->items[i]->op->name,
                    problem);
        neediest = problem ? nodes->items[i] : neediest;
        opset += problem != NULL;
        i = problem ? 0 : i + 1;
    }
    if (!rewriter->opset) {
        RC_PUSH(w->model->arena, &w->model->opsets, (rc_opset){.version = opset});
        rewriter->opset = opset;
    } else if (neediest) {
        rc_log(w->model->context, RC_LOG_NOTE, "the opset is raised to %d, for the meaning of %s",
               (int)opset, neediest->op->name);
        rc_change_opset(rewriter, opset);
    }
}

/* ---- From a meaning to a function's body ---- */

/* Each output of a function has to come from a node of its own. One that the call omits still needs
 * a value. */
static void separate_outputs(rc_graph *body, int64_t opset)
{
    for (size_t i = 0; i < body->results->input_count; i++) {
        rc_value *value = rc_node_input(body->results, i);
        bool is_own = value && value->producer;
        for (size_t j = 0; j < i; j++)
            is_own &= rc_node_input(body->results, j) != value;
        if (is_own)
            continue;
        rc_node *copy = rc_node_new(body, 1, 1);
        rc_node_set_label(copy, (rc_label){.type = rc_str_of("Identity")});
        rc_node_set_input(copy, 0, value ? value : rc_node_input(body->results, 0));
        rc_node_set_output(copy, 0, rc_value_new(body, (rc_str){0}));
        rc_resolve_at(copy, opset);
        rc_node_link(copy, NULL);
        rc_node_set_input(body->results, i, copy->outputs[0]);
    }
}

/* An attribute that the meaning only passes on becomes a reference, so that more calls share it. */
static void refer_to_attributes(rc_arena *scratch, const rc_node *call, const rc_graph *body)
{
    RC_EACH_NODE (node, body)
        for (size_t i = 0; i < node->attribute_count; i++)
            for (size_t j = 0; j < call->attribute_count; j++) {
                rc_attribute *own = &node->attributes[i];
                const rc_attribute *given = &call->attributes[j];
                if (rc_str_equal(own->name, given->name) && rc_same_attribute(scratch, own, given))
                    *own = (rc_attribute){own->name, own->type, .reference = own->name};
            }
}

/* Names go by position, so equal bodies have equal names. No operand has a dot in its name. */
static void name_values(const rc_node *call, rc_graph *body)
{
    rc_arena *arena = body->model->arena;
    for (size_t i = 0; i < body->inputs.count; i++) {
        const rc_operand *operand = &call->op->operands[rc_schema_input(call->op, call->schema, i)];
        body->inputs.items[i]->name = rc_str_of(
            operand->is_variadic ? rc_format(arena, "%s.%zu", operand->name, i) : operand->name);
    }
    size_t count = 0;
    RC_EACH_NODE (node, body) {
        node->name = (rc_str){0};
        for (size_t i = 0; i < node->output_count; i++)
            if (node->outputs[i])
                node->outputs[i]->name =
                    rc_str_of(rc_format(arena, "%s.out%zu", node->op->name, count++));
    }
}

/* ---- Sharing functions ---- */

static bool same_name(const rc_value *a, const rc_value *b)
{
    return a && b ? rc_str_equal(a->name, b->name) : a == b;
}

static bool same_edges(const rc_node *a, const rc_node *b)
{
    bool is_same = a->input_count == b->input_count && a->output_count == b->output_count;
    for (size_t i = 0; is_same && i < a->input_count; i++)
        is_same = same_name(rc_node_input(a, i), rc_node_input(b, i));
    for (size_t i = 0; is_same && i < a->output_count; i++)
        is_same = same_name(a->outputs[i], b->outputs[i]);
    return is_same;
}

typedef struct call_key {
    rc_arena *scratch;
    const rc_node *call;
} call_key;

static bool calls_the_same(const void *item, const void *data)
{
    const call_key *key = data;
    const rc_node *first = item, *second = key->call;
    const rc_node *a = first->meaning->first, *b = second->meaning->first;
    while (a && b && same_edges(a, b) && rc_str_equal(a->label->overload, b->label->overload) &&
           rc_same_operation(key->scratch, a, b)) {
        a = a->next;
        b = b->next;
    }
    return !a && !b && first->op == second->op && first->input_count == second->input_count &&
           same_edges(first->meaning->results, second->meaning->results);
}

static uint64_t hash_of(rc_arena *scratch, const rc_node *call)
{
    uint64_t hash = call->op->id;
    RC_EACH_NODE (node, call->meaning)
        hash = rc_hash_bytes(rc_operation_hash(scratch, node), &hash, sizeof hash);
    return hash;
}

/* ---- Making functions ---- */

static void import(rc_model *model, rc_opsets *opsets, rc_opset opset)
{
    if (!rc_opset_version(opsets, opset.domain))
        RC_PUSH(model->arena, opsets, opset);
}

/* Imports the node's domain into the model, and returns that import. */
static rc_opset import_domain(rc_model *model, const rc_node *node)
{
    import(model, &model->opsets,
           (rc_opset){node->label->domain, node->schema->since ? node->schema->since : 1});
    return (rc_opset){node->label->domain, rc_opset_version(&model->opsets, node->label->domain)};
}

static void choose_overload(function_writer *w, rc_node *call)
{
    void **slot = rc_map_slot(&w->overloads, call->label->type);
    size_t *count = *slot = *slot ? *slot : RC_NEW(w->rewriter->arena, size_t);
    rc_label label = *call->label;
    do {
        label.overload = rc_str_of(++*count == 1 ? "" : rc_format(w->model->arena, "%zu", *count));
        rc_node_set_label(call, label);
    } while (rc_model_function(w->model, call));
}

static void add_function(function_writer *w, rc_node *call)
{
    rc_model *model = w->model;
    choose_overload(w, call);
    rc_function function = {call->label->type, call->label->domain, call->label->overload,
                            .body = call->meaning};
    RC_EACH_NODE (node, function.body)
        import(model, &function.opsets, import_domain(model, node));
    for (int i = 0; i < call->op->operand_count; i++)
        if (call->schema->operands[i].attribute)
            RC_PUSH(model->arena, &function.attribute_names, rc_str_of(call->op->operands[i].name));
    RC_PUSH(model->arena, &model->functions, function);

    int64_t ir_version =
        call->label->overload.length ? FIRST_IR_WITH_OVERLOADS : FIRST_IR_WITH_FUNCTIONS;
    if (model->ir_version < ir_version)
        model->ir_version = ir_version;
}

static void make_call(function_writer *w, rc_node *call)
{
    rc_node_set_label(
        call, (rc_label){call->label->type, rc_str_of(w->chip->domain), call->label->overload});
    call->is_edited = true;
    import_domain(w->model, call);
    RC_PUSH(w->rewriter->arena, &w->calls, call);
    rc_graph *body = call->meaning;
    if (!body)
        return;
    RC_EACH_NODE (node, body)
        if (rc_is_instruction(w->chip, node))
            make_call(w, node);
    refer_to_attributes(w->rewriter->scratch, call, body);
    rc_make_constant_nodes(body, w->rewriter->opset);
    separate_outputs(body, w->rewriter->opset);
    name_values(call, body);

    call_key key = {w->rewriter->scratch, call};
    uint64_t hash = hash_of(key.scratch, call);
    const rc_node *earlier = rc_table_find(&w->functions, hash, calls_the_same, &key);
    if (earlier) {
        call->label = earlier->label;
    } else {
        add_function(w, call);
        rc_table_add(&w->functions, hash, call);
    }
    rc_arena_clear(key.scratch);
}

void rc_write_meanings_as_functions(rc_rewriter *rewriter)
{
    rc_arena *arena = rewriter->arena;
    function_writer w = {rewriter, rewriter->model, rewriter->settings.chip,
                         .functions.arena = arena, .overloads.table.arena = arena};
    rc_nodes all = rc_graph_all_nodes(arena, w.model->graph), instructions = {0};
    for (size_t i = 0; i < all.count; i++)
        if (rc_is_instruction(w.chip, all.items[i]))
            RC_PUSH(arena, &instructions, all.items[i]);
    if (!instructions.count)
        return;
    draft_bodies(&w, &instructions);
    for (size_t i = 0; i < instructions.count; i++)
        make_call(&w, instructions.items[i]);

    /* From here on they are plain calls, so --verify evaluates the functions that are written. */
    for (size_t i = 0; i < w.calls.count; i++) {
        w.calls.items[i]->op = NULL;
        w.calls.items[i]->schema = NULL;
        w.calls.items[i]->meaning = NULL;
    }
}
