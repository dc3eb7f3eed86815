/* The names in scope while a file is read. model->names has the innermost definition of each.
 *
 * In a large graph, each visit to that table waits for memory. So definitions and inputs are
 * queued, and their slots are fetched together while the reader goes on. */
#include "model/onnx/reader.h"

static bool has_name(const void *value, const void *name)
{
    return rc_str_equal(((const rc_value *)value)->name, *(const rc_str *)name);
}

static inline rc_value *find_in_scope(const rc_graph *graph, rc_str name, uint64_t hash)
{
    rc_value *value = rc_table_find(&graph->model->names, hash, has_name, &name);
    return value && (value->graph == graph || rc_graph_contains(value->graph, graph)) ? value
                                                                                      : NULL;
}

static void enter(rc_reader *reader, const rc_queued_name *queued)
{
    rc_value *value = queued->value;
    void **place = rc_table_place(&reader->model->names, queued->hash, has_name, &value->name);
    rc_value *old = *place;
    *place = value;
    if (!old)
        return;
    if (old->graph == value->graph)
        rc_fail(reader->model->context, RC_ERROR_INPUT, "'%s' is defined a second time at byte %zu",
                rc_printable(reader->work, value->name),
                rc_decoder_offset(reader->decoder, queued->span));
    old->has_namesake = value->has_namesake = true;
    RC_PUSH(reader->work, &reader->shadowed, old);
}

static inline void set_input(rc_reader *reader, rc_use *use, rc_value *value)
{
    rc_node *node = use->node;
    reader->needs_sort |= value->producer && value->producer->id >= node->id;
    rc_node_set_input(node, (size_t)(use - node->inputs), value);
    node->is_edited = false;
}

static void connect(rc_reader *reader, const rc_queued_name *queued)
{
    rc_node *node = queued->use->node;
    rc_value *value = find_in_scope(node->graph, queued->span, queued->hash);
    if (!value) {
        rc_read_label(reader, node, node->wire);
        rc_fail(reader->model->context, RC_ERROR_INPUT, "%s reads '%s', which nothing defines",
                rc_node_describe(reader->work, node), rc_printable(reader->work, queued->span));
    }
    set_input(reader, queued->use, value);
}

void rc_settle_names(rc_reader *reader)
{
    for (size_t i = 0; i < reader->queued_count; i++) {
        if (reader->queued[i].value)
            enter(reader, &reader->queued[i]);
        else
            connect(reader, &reader->queued[i]);
    }
    reader->queued_count = 0;
}

static inline void enqueue(rc_reader *reader, uint64_t hash, rc_str span, rc_value *value,
                           rc_use *use)
{
    if (reader->queued_count == RC_COUNT(reader->queued))
        rc_settle_names(reader);
    rc_table_prefetch(&reader->model->names, hash);
    reader->queued[reader->queued_count++] = (rc_queued_name){hash, span, value, use};
}

rc_value *rc_define(rc_reader *reader, rc_graph *graph, rc_str name, rc_str span)
{
    rc_model *model = reader->model;
    if (name.length == 0)
        rc_fail(model->context, RC_ERROR_INPUT, "the input or initializer at byte %zu has no name",
                rc_decoder_offset(reader->decoder, span));
    rc_value *value = rc_value_new(graph, (rc_str){0});
    value->name = rc_str_copy(model->wire_arena, name);
    enqueue(reader, rc_name_hash(name), span, value, NULL);
    return value;
}

void rc_connect_input(rc_reader *reader, rc_use *use, rc_str name)
{
    /* Most nodes read the one before them. */
    rc_value *last = use->node->previous ? rc_node_output(use->node->previous, 0) : NULL;
    if (last && rc_str_equal(last->name, name))
        set_input(reader, use, last);
    else
        enqueue(reader, rc_name_hash(name), name, NULL, use);
}

rc_value *rc_look_up(rc_reader *reader, const rc_graph *graph, rc_str name)
{
    if (reader->queued_count)
        rc_settle_names(reader);
    return find_in_scope(graph, name, rc_name_hash(name));
}

size_t rc_enter_scope(rc_reader *reader)
{
    rc_settle_names(reader);
    return reader->shadowed.count;
}

void rc_leave_scope(rc_reader *reader, size_t mark)
{
    rc_settle_names(reader);
    while (reader->shadowed.count > mark) {
        rc_value *value = reader->shadowed.items[--reader->shadowed.count];
        *rc_table_place(&reader->model->names, rc_name_hash(value->name), has_name, &value->name) =
            value;
    }
}

void rc_keep_name(rc_reader *reader, rc_graph *graph, rc_str name)
{
    rc_value *value = rc_look_up(reader, graph, name);
    if (value) {
        value->is_kept = true;
    } else if (name.length > 0 && !rc_name_may_be_taken(reader->model, name)) {
        /* A value in the dummy graph reserves the name, and is in no real graph's scope. */
        if (!reader->reserved_names)
            reader->reserved_names = rc_graph_new(reader->model, NULL);
        rc_value_new(reader->reserved_names, rc_str_copy(reader->model->wire_arena, name));
    }
}
