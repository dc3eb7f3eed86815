/* Changing the opset of a model and of its local functions, one opset at a time.
 *
 * Each node's schema says which version it has reached, so the nodes of one graph may start from
 * different opsets, as those of an inlined function do. */
#include "engine/passes/opset.h"

#include <sys/param.h>

#include "engine/passes/inline.h"
#include "engine/passes/passes.h"
#include "model/ops/infer.h"

enum { OLDEST_TARGET = 11, FIRST_IR_WITH_FUNCTIONS = 8 };

/* The first opset of each IR version, from 4 on. */
static const int64_t first_opsets[] = {9, 10, 11, 12, 15, 19, 21, 23, 24, 25, 28};

typedef struct conversion {
    rc_rewriter *rewriter;
    rc_arena *arena;
    int64_t target;
    int step; /* 1 or -1 */
    /* By node id: ONNX Runtime could not run the node that this one comes from, so nothing is lost
     * if it cannot run this one. */
    RC_VECTOR(bool) was_unsupported;
} conversion;

static const char *describe_failure(const conversion *c, const rc_node *node, int64_t opset,
                                    const char *reason)
{
    return rc_format(c->arena, "cannot %s %s to opset %d: %s", c->step > 0 ? "raise" : "lower",
                     rc_node_describe(c->arena, node), (int)opset, reason);
}

/* Gives the nodes that were made since the last call their entry. */
static void note_new_nodes(conversion *c, bool was_unsupported)
{
    while (c->was_unsupported.count < c->rewriter->model->node_count)
        RC_PUSH(c->arena, &c->was_unsupported, was_unsupported);
}

/* Exporters also use an operator before its first opset, or after its last. */
static void resolve_outside_its_opsets(rc_node *node, int64_t opset)
{
    const rc_op *op =
        node->op || node->label->domain.length ? NULL : rc_op_named(node->label->type);
    if (!op || rc_op_schema(op, opset))
        return;
    const rc_schema *first = op->schemas, *last = &op->schemas[op->schema_count - 1];
    if (opset < first->since)
        rc_resolve_at(node, first->since);
    else if (last->is_deprecated)
        rc_resolve_at(node, last->since - 1);
}

/* Resolves and infers all that can be, since the rules need the facts. */
static void understand(conversion *c, rc_graph *graph, int64_t opset)
{
    rc_rewriter *rewriter = c->rewriter;
    rc_nodes nodes = rc_graph_all_nodes(c->arena, graph);
    rc_infer_graph(rewriter->scratch, graph);
    bool has_learnt = false;
    for (size_t i = 0; i < nodes.count; i++) {
        rc_node *node = nodes.items[i];
        if (!node->op) {
            rc_resolve_declared(rewriter, node);
            resolve_outside_its_opsets(node, opset);
            has_learnt |= node->op != NULL;
        }
        if (has_learnt)
            rc_infer(rewriter->scratch, node);
        rc_arena_clear(rewriter->scratch);
    }
    if (has_learnt)
        rc_infer_graph(rewriter->scratch, graph);
    note_new_nodes(c, false);
    for (size_t i = 0; i < nodes.count && opset <= RC_RUNTIME_OPSET; i++)
        c->was_unsupported.items[nodes.items[i]->id] |= !rc_runtime_can_run(nodes.items[i], opset);
}

/* The opset that the first step has to start from, since nodes may be of others than the graph's.
 */
static int64_t starting_opset(const conversion *c, const rc_graph *graph, int64_t opset)
{
    rc_nodes nodes = rc_graph_all_nodes(c->arena, graph);
    for (size_t i = 0; i < nodes.count; i++) {
        const rc_node *node = nodes.items[i];
        if (!node->op || rc_as_declared(node->op))
            continue;
        if (c->step < 0)
            opset = MAX(opset, node->schema->since);
        while (c->step > 0 && opset > node->schema->since &&
               rc_op_schema(node->op, opset) != node->schema)
            opset--;
    }
    return opset;
}

static const char *take_step(conversion *c, rc_arena *arena, rc_graph *graph)
{
    rc_rewriter *rewriter = c->rewriter;
    rc_nodes nodes = rc_graph_all_nodes(arena, graph);
    for (size_t i = 0; i < nodes.count; i++) {
        rc_node *node = nodes.items[i];
        const char *reason = rc_convert_node(rewriter, node);
        if (reason)
            return describe_failure(c, node, rewriter->build_opset, reason);
        note_new_nodes(c, c->was_unsupported.items[node->id]);
        rc_arena_clear(rewriter->scratch);
    }
    return NULL;
}

static const char *check_result(const conversion *c, const rc_node *node)
{
    if (!node->op || rc_as_declared(node->op))
        return NULL;
    if (node->schema != rc_op_schema_in_use(node->op, c->target))
        return rc_format(c->arena, "this version of %s begins with opset %d", node->op->name,
                         node->schema->since);
    const char *obstacle = c->step < 0 ? rc_dtype_obstacle(c->arena, node) : NULL;
    if (obstacle)
        return obstacle;
    if (c->rewriter->settings.any_runtime || c->target > RC_RUNTIME_OPSET ||
        c->was_unsupported.items[node->id] || rc_runtime_can_run(node, c->target))
        return NULL;
    return RC_RUNTIME_NAME " has no kernel for it there; choose another opset, or add "
                           "--any-runtime if the model is for another runtime";
}

/* Returns NULL, or a message about the first node that cannot be converted. */
static const char *convert_graph(conversion *c, rc_graph *graph, int64_t opset)
{
    rc_rewriter *rewriter = c->rewriter;
    rewriter->opset = rewriter->build_opset = opset;
    understand(c, graph, opset);
    rc_arena *arena = rc_arena_new(c->arena);
    for (int64_t from = starting_opset(c, graph, opset); from != c->target; from += c->step) {
        rewriter->opset = from;
        rewriter->build_opset = from + c->step;
        const char *failure = take_step(c, arena, graph);
        if (failure)
            return failure;
        rc_arena_clear(arena);
    }
    rc_nodes nodes = rc_graph_all_nodes(arena, graph);
    for (size_t i = 0; i < nodes.count; i++) {
        const char *reason = check_result(c, nodes.items[i]);
        if (reason)
            return describe_failure(c, nodes.items[i], c->target, reason);
    }
    return NULL;
}

static void set_opset(rc_opsets *opsets, int64_t opset)
{
    for (size_t i = 0; i < opsets->count; i++)
        if (!opsets->items[i].domain.length)
            opsets->items[i].version = opset;
}

void rc_make_constant_nodes(rc_graph *body, int64_t opset)
{
    rc_arena *arena = body->model->arena;
    for (size_t i = 0; i < body->initializers.count; i++) {
        rc_value *value = body->initializers.items[i];
        if (!value->is_initializer)
            continue;
        rc_attribute attribute = {rc_str_of("value"), RC_ATTRIBUTE_TENSOR, 1,
                                  .tensors =
                                      RC_COPY(arena, const rc_tensor *, &value->initializer, 1)};
        rc_node *node = rc_node_new(body, 0, 1);
        rc_node_set_label(node, (rc_label){.type = rc_str_of("Constant")});
        node->attributes = RC_COPY(arena, rc_attribute, &attribute, 1);
        node->attribute_count = 1;
        value->is_initializer = false;
        value->initializer = NULL;
        rc_node_set_output(node, 0, value);
        rc_resolve_at(node, opset);
        rc_node_link(node, body->first);
    }
    body->initializers.count = 0;
}

static const char *raise_function(conversion *c, rc_function *function)
{
    int64_t opset = rc_opset_version(&function->opsets, (rc_str){0});
    if (function->is_removed || !opset || opset == c->target)
        return NULL;
    if (opset < RC_OLDEST_OPSET || opset > RC_NEWEST_OPSET)
        rc_fail(c->rewriter->model->context, RC_ERROR_UNSUPPORTED,
                "the function '%s' has opset %d, which rulec does not know",
                rc_printable(c->arena, function->name), (int)opset);
    if (c->step < 0 || opset > c->target)
        rc_fail(c->rewriter->model->context, RC_ERROR_UNSUPPORTED,
                "the function '%s' has opset %d, and has to be inlined to get opset %d",
                rc_printable(c->arena, function->name), (int)opset, (int)c->target);
    const char *failure = convert_graph(c, function->body, opset);
    rc_make_constant_nodes(function->body, c->target);
    rc_graph_sort(function->body);
    rc_graph_name_values(function->body);
    function->is_edited = true;
    if (!failure)
        set_opset(&function->opsets, c->target);
    return failure;
}

/* A conversion may depend on a shape or an attribute that only a call supplies. Then the functions
 * are inlined, and their nodes go on with the model's. One that imports another version of a
 * foreign domain cannot be inlined, and still has to be raised. */
static void raise_functions(conversion *c)
{
    rc_model *model = c->rewriter->model;
    for (size_t i = 0; i < model->functions.count; i++) {
        rc_function *function = &model->functions.items[i];
        const char *failure = raise_function(c, function);
        if (!failure)
            continue;
        rc_log(model->context, RC_LOG_NOTE,
               "the local functions are inlined, because '%s' cannot be raised by itself (%s)",
               rc_printable(c->arena, function->name), failure);
        rc_inline_functions(model, true);
        for (size_t k = i; k < model->functions.count; k++)
            if ((failure = raise_function(c, &model->functions.items[k])))
                rc_fail(model->context, RC_ERROR_UNSUPPORTED, "%s", failure);
        return;
    }
}

static void check_request(const rc_rewriter *rewriter, int64_t opset)
{
    rc_context *context = rewriter->model->context;
    if (opset > RC_NEWEST_OPSET)
        rc_fail(context, RC_ERROR_ARGUMENT, "the newest opset that rulec knows is %d",
                RC_NEWEST_OPSET);
    if (opset < rewriter->opset && opset < OLDEST_TARGET)
        rc_fail(context, RC_ERROR_UNSUPPORTED,
                "the model has opset %d, and the oldest that an opset can be lowered to is %d",
                (int)rewriter->opset, OLDEST_TARGET);
    if (rewriter->opset > RC_NEWEST_OPSET)
        rc_fail(context, RC_ERROR_UNSUPPORTED, "the model has opset %d, which rulec does not know",
                (int)rewriter->opset);
    if (rewriter->opset < RC_OLDEST_OPSET)
        rc_fail(context, RC_ERROR_UNSUPPORTED,
                "the model has opset %d, and the oldest that can be raised is %d",
                (int)rewriter->opset, RC_OLDEST_OPSET);
    if (opset > RC_RUNTIME_OPSET && opset > rewriter->opset && !rewriter->settings.any_runtime)
        rc_log(context, RC_LOG_WARNING, RC_RUNTIME_NAME " loads no model of an opset after %d",
               RC_RUNTIME_OPSET);
}

/* A model whose standard operators are all in functions need not import them itself. */
static void import_for_functions(rc_rewriter *rewriter, int64_t opset)
{
    rc_model *model = rewriter->model;
    for (size_t i = 0; i < model->functions.count && !rewriter->opset; i++) {
        const rc_function *function = &model->functions.items[i];
        if (function->is_removed || !rc_opset_version(&function->opsets, (rc_str){0}))
            continue;
        RC_PUSH(model->arena, &model->opsets, (rc_opset){.version = opset});
        rewriter->opset = opset;
    }
}

static int64_t ir_version_of(int64_t opset)
{
    size_t count = 0;
    while (count < RC_COUNT(first_opsets) && first_opsets[count] <= opset)
        count++;
    return (int64_t)count + 3;
}

/* Operators of other domains may still use what the IR version of the opset lacks. */
static int64_t oldest_ir_version(rc_arena *arena, const rc_model *model, int64_t opset)
{
    int64_t version = ir_version_of(opset);
    for (size_t i = 0; i < model->functions.count; i++)
        if (!model->functions.items[i].is_removed)
            version = MAX(version, FIRST_IR_WITH_FUNCTIONS);
    rc_nodes nodes = rc_graph_all_nodes(arena, model->graph);
    RC_PUSH(arena, &nodes, model->graph->results);
    for (size_t i = 0; i < nodes.count; i++)
        for (size_t k = 0; k < nodes.items[i]->input_count; k++) {
            const rc_value *value = rc_node_input(nodes.items[i], k);
            version = MAX(version, value ? rc_first_ir_version_with(value->fact.dtype) : 0);
        }
    return version;
}

void rc_convert_model(rc_rewriter *rewriter, int64_t opset)
{
    rc_model *model = rewriter->model;
    import_for_functions(rewriter, opset);
    int64_t from = rewriter->opset;
    if (!from)
        return; /* it has no operator of the default domain */
    check_request(rewriter, opset);
    if (from < opset)
        model->ir_version = MAX(model->ir_version, ir_version_of(opset));
    rc_begin_run(rewriter, opset < from ? RC_STAGE_DOWNGRADE : RC_STAGE_UPGRADE);

    /* A model cannot be left half converted, so no limit applies, and nothing counts towards one.
     */
    rc_rewrite_settings settings = rewriter->settings;
    uint64_t rewrites = rewriter->rewrites;
    rewriter->settings.growth_limit = rewriter->rule_budget = UINT64_MAX;
    rewriter->final_opset = opset;

    conversion c = {rewriter, rc_arena_new(rewriter->arena), .target = opset,
                    .step = opset < from ? -1 : 1};
    raise_functions(&c);
    const char *failure = convert_graph(&c, model->graph, from);
    if (failure)
        rc_fail(model->context, RC_ERROR_UNSUPPORTED, "%s", failure);
    if (opset < from)
        model->ir_version = MIN(model->ir_version, oldest_ir_version(c.arena, model, opset));
    rc_arena_free(c.arena);

    set_opset(&model->opsets, opset);
    rc_model_sort(model);
    rc_model_name_values(model);
    rewriter->opset = rewriter->build_opset = opset;
    rewriter->final_opset = 0;
    rewriter->settings = settings;
    rewriter->rewrites = rewrites;
}
