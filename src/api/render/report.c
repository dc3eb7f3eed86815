/* --report: the statistics as JSON. */
#include <math.h>

#include "api/history.h"
#include "api/render/render.h"
#include "backend/lower/unlowered.h"
#include "base/json.h"

enum { REPORT_VERSION = 1 };

static void add_change(rc_json *parent, const char *key, uint64_t before, uint64_t after)
{
    rc_json change = rc_json_object(parent, key, RC_JSON_INLINE);
    rc_json_int(&change, "before", (int64_t)before);
    rc_json_int(&change, "after", (int64_t)after);
    rc_json_close(&change);
}

static void add_seconds(rc_json *parent, const char *key, double seconds)
{
    rc_text_real(rc_json_item(parent, key), round(seconds * 1e6) / 1e6, false);
}

static void add_values(rc_json *parent, const char *key, const rc_values *values)
{
    rc_json names = rc_json_array(parent, key, RC_JSON_INLINE);
    for (size_t i = 0; i < values->count; i++)
        rc_json_string(&names, NULL, values->items[i]->name);
    rc_json_close(&names);
}

static void add_partitions(rc_json *report, const rc_partitions *partitions)
{
    rc_json list = rc_json_array(report, "partitions", RC_JSON_LINES);
    for (size_t i = 0; i < partitions->count; i++) {
        const rc_partition *partition = &partitions->items[i];
        rc_json item = rc_json_object(&list, NULL, RC_JSON_LINES);
        rc_json_string(&item, "on", rc_str_of(partition->place));
        rc_json nodes = rc_json_array(&item, "nodes", RC_JSON_INLINE);
        for (size_t j = 0; j < partition->nodes.count; j++)
            rc_json_string(&nodes, NULL, rc_node_label(partition->nodes.items[j]));
        rc_json_close(&nodes);
        add_values(&item, "inputs", &partition->inputs);
        add_values(&item, "outputs", &partition->outputs);
        rc_json_close(&item);
    }
    rc_json_close(&list);
}

void rc_render_report(const rc_model *model, rc_text *text)
{
    const rc_statistics *statistics = &model->history->statistics;
    rc_json report = rc_json_begin(text, RC_JSON_LINES);
    rc_json_int(&report, "version", REPORT_VERSION);
    add_change(&report, "nodes", statistics->nodes_before, statistics->nodes_after);
    add_change(&report, "bytes", statistics->bytes_before, statistics->bytes_after);
    if (statistics->program)
        rc_json_string(&report, "program", rc_str_of(statistics->program));

    rc_json operators = rc_json_object(&report, "operators", RC_JSON_LINES);
    for (size_t i = 0; i < statistics->operator_count; i++) {
        const rc_operator_count *count = statistics->operators[i];
        add_change(&operators, count->name, count->before, count->after);
    }
    rc_json_close(&operators);

    rc_json passes = rc_json_object(&report, "passes", RC_JSON_LINES);
    for (size_t i = 0; i < statistics->pass_count; i++)
        rc_json_int(&passes, statistics->passes[i]->name, (int64_t)statistics->passes[i]->rewrites);
    rc_json_close(&passes);

    rc_json rewrites = rc_json_object(&report, "rewrites", RC_JSON_INLINE);
    rc_json_int(&rewrites, "proved", (int64_t)statistics->proved_rewrites);
    rc_json_int(&rewrites, "unproved", (int64_t)statistics->unproved_rewrites);
    rc_json_int(&rewrites, "built_in", (int64_t)statistics->built_in_rewrites);
    rc_json_close(&rewrites);

    if (model->history->partitions.count)
        add_partitions(&report, &model->history->partitions);

    rc_json seconds = rc_json_object(&report, "seconds", RC_JSON_LINES);
    add_seconds(&seconds, "load", statistics->load_seconds);
    add_seconds(&seconds, "optimize", statistics->optimize_seconds);
    add_seconds(&seconds, "lower", statistics->lower_seconds);
    add_seconds(&seconds, "verify", statistics->verify_seconds);
    add_seconds(&seconds, "save", statistics->save_seconds);
    rc_json_close(&seconds);
    rc_json_close(&report);
    rc_text_printf(text, "\n");
}
