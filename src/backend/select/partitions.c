/* Divides a graph between a chip and the host, which take turns. */
#include "backend/plan/planner.h"
#include "backend/select/select.h"

static bool is_on_chip(const rc_chip *chip, const rc_node *node)
{
    return rc_str_is(node->label->domain, chip->domain);
}

/* Gives each node the earliest turn that it can take, by id. Returns the number of turns. */
static size_t assign_turns(rc_arena *scratch, const rc_chip *chip, const rc_graph *graph,
                           bool chip_goes_first, size_t *turns)
{
    size_t count = 0;
    RC_EACH_NODE (node, graph) {
        size_t turn = 0;
        rc_values reads = rc_node_reads(scratch, node);
        for (size_t i = 0; i < reads.count; i++)
            if (reads.items[i]->producer && turns[reads.items[i]->producer->id] > turn)
                turn = turns[reads.items[i]->producer->id];
        turn += (turn % 2 == 0) != (is_on_chip(chip, node) == chip_goes_first);
        turns[node->id] = turn;
        count = turn < count ? count : turn + 1;
    }
    return count;
}

static void add_edges(rc_arena *arena, rc_arena *scratch, const rc_graph *graph,
                      rc_partition *partitions, size_t count, const size_t *turns)
{
    size_t *last_reader = RC_NEW_ARRAY(scratch, size_t, graph->model->value_count); /* plus 1 */
    for (size_t turn = 0; turn < count; turn++)
        for (size_t i = 0; i < partitions[turn].nodes.count; i++) {
            rc_values reads = rc_node_reads(scratch, partitions[turn].nodes.items[i]);
            for (size_t j = 0; j < reads.count; j++) {
                rc_value *value = reads.items[j];
                bool is_outer =
                    value->producer ? turns[value->producer->id] != turn : value->is_input;
                if (is_outer && last_reader[value->id] != turn + 1) {
                    RC_PUSH(arena, &partitions[turn].inputs, value);
                    last_reader[value->id] = turn + 1;
                }
            }
        }
    RC_EACH_NODE (node, graph)
        for (size_t i = 0; i < node->output_count; i++) {
            rc_value *value = node->outputs[i];
            if (value && (last_reader[value->id] || rc_value_is_output(value)))
                RC_PUSH(arena, &partitions[turns[node->id]].outputs, value);
        }
}

rc_partitions rc_partition_graph(rc_arena *arena, const rc_chip *chip, const rc_graph *graph)
{
    rc_arena *scratch = rc_arena_new(arena);
    size_t *turns = RC_NEW_ARRAY(scratch, size_t, graph->model->node_count);
    size_t if_host_is_first = assign_turns(scratch, chip, graph, false, turns);
    size_t count = assign_turns(scratch, chip, graph, true, turns);
    if (if_host_is_first < count)
        count = assign_turns(scratch, chip, graph, false, turns);

    rc_partitions partitions = {0};
    while (partitions.count < count)
        RC_PUSH(arena, &partitions, (rc_partition){0});
    RC_EACH_NODE (node, graph) {
        rc_partition *partition = &partitions.items[turns[node->id]];
        partition->place = is_on_chip(chip, node) ? chip->name : "host";
        RC_PUSH(arena, &partition->nodes, node);
    }
    add_edges(arena, scratch, graph, partitions.items, count, turns);
    rc_arena_free(scratch);
    return partitions;
}
