#include "api/history.h"

#include <stdlib.h>
#include <time.h>

#include "api/render/render.h"
#include "model/onnx/onnx.h"

rc_model *rc_history_read(rc_arena *parent, const rc_history *history)
{
    return history->path ? rc_onnx_read(parent, history->path)
                         : rc_onnx_read_bytes(parent, history->bytes, history->data_folder);
}

static void read_copy(void *data)
{
    rc_model **model = data;
    rc_history *history = (*model)->history;
    *model = rc_history_read((*model)->arena, history);
    (*model)->history = history;
}

rc_model *rc_history_copy(const rc_model *model, const char *option)
{
    rc_context *context = model->context;
    if (model->history->is_optimized)
        rc_fail(context, RC_ERROR_ARGUMENT, "%s needs a model that has not been optimized yet",
                option);
    rc_log_fn *log = context->log;
    context->log = NULL;
    rc_model *copy = (rc_model *)model;
    rc_status status = rc_protect(context, read_copy, &copy);
    context->log = log;
    if (status != RC_OK)
        rc_fail_again(context);
    return copy;
}

typedef struct counter {
    rc_model *model;
    rc_arena *scratch;
    rc_map by_name;
    rc_operator_count *by_id[RC_OP_COUNT]; /* a cache of `by_name` for standard operators */
} counter;

static rc_operator_count *count_named(counter *counter, const rc_node *node)
{
    const char *name = rc_operator_name(counter->scratch, node);
    void **slot = rc_map_slot(&counter->by_name, rc_str_of(name));
    if (!*slot) {
        rc_arena *arena = counter->model->arena;
        rc_operator_count *count = RC_NEW(arena, rc_operator_count);
        count->name = rc_str_copy(arena, rc_str_of(name)).bytes;
        RC_PUSH(arena, &counter->model->history->operators, count);
        *slot = count;
    }
    return *slot;
}

static rc_operator_count *count_of(counter *counter, const rc_node *node)
{
    if (!node->op || node->op->id >= RC_OP_COUNT)
        return count_named(counter, node);
    if (!counter->by_id[node->op->id])
        counter->by_id[node->op->id] = count_named(counter, node);
    return counter->by_id[node->op->id];
}

static size_t count_graph(counter *counter, const rc_graph *graph)
{
    size_t total = 0;
    RC_EACH_NODE (node, graph) {
        RC_EACH_SUBGRAPH (subgraph, node)
            total += count_graph(counter, subgraph);
        count_of(counter, node)->after++;
        total++;
    }
    return total;
}

static int by_name(const void *a, const void *b)
{
    return strcmp((*(rc_operator_count *const *)a)->name, (*(rc_operator_count *const *)b)->name);
}

void rc_history_count_nodes(rc_model *model)
{
    rc_history *history = model->history;
    rc_arena *scratch = rc_arena_new(model->context->call);
    counter counter = {.model = model, .scratch = scratch, .by_name.table.arena = scratch};
    for (size_t i = 0; i < history->operators.count; i++) {
        rc_operator_count *count = history->operators.items[i];
        count->after = 0;
        *rc_map_slot(&counter.by_name, rc_str_of(count->name)) = count;
    }

    size_t total = count_graph(&counter, model->graph);
    /* A new function is only the meaning of a primitive, and no work for the chip. */
    for (size_t i = 0; i < model->functions.count; i++)
        if (!model->functions.items[i].is_removed && model->functions.items[i].wire.bytes)
            total += count_graph(&counter, model->functions.items[i].body);
    rc_arena_free(scratch);

    if (history->operators.count)
        qsort(history->operators.items, history->operators.count, sizeof(void *), by_name);
    history->statistics.nodes_after = total;
    history->statistics.operators = (const rc_operator_count *const *)history->operators.items;
    history->statistics.operator_count = history->operators.count;
}

static rc_pass_count *pass_count(rc_model *model, const char *name)
{
    rc_history *history = model->history;
    for (size_t i = 0; i < history->passes.count; i++)
        if (strcmp(history->passes.items[i]->name, name) == 0)
            return history->passes.items[i];

    rc_pass_count *count = RC_NEW(model->arena, rc_pass_count);
    count->name = rc_str_copy(model->arena, rc_str_of(name)).bytes;
    RC_PUSH(model->arena, &history->passes, count);
    history->statistics.passes = (const rc_pass_count *const *)history->passes.items;
    history->statistics.pass_count = history->passes.count;
    return count;
}

void rc_history_add_rewrites(rc_model *model, const rc_rulebook *book)
{
    rc_statistics *statistics = &model->history->statistics;
    statistics->proved_rewrites += book->proved_rewrites;
    statistics->unproved_rewrites += book->unproved_rewrites;
    statistics->built_in_rewrites += book->engine_rewrites;
    const rc_pass_entry *pass;
    for (size_t i = 0; (pass = rc_rulebook_pass(book, i)); i++)
        if (pass->rewrites)
            pass_count(model, pass->name)->rewrites += pass->rewrites;
}

double rc_seconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

void rc_require_intact(const rc_model *model)
{
    if (model->is_broken)
        rc_fail(model->context, RC_ERROR_ARGUMENT,
                "an earlier call on this model failed; load it again");
}

void rc_require_onnx(const rc_model *model)
{
    rc_require_intact(model);
    if (model->history->statistics.program)
        rc_fail(model->context, RC_ERROR_ARGUMENT,
                "this model has been lowered, so it is no longer ONNX; load it again");
}
