/* --report: the statistics as JSON. */
#include <inttypes.h>
#include <math.h>

#include "api/history.h"
#include "api/render/render.h"

enum { REPORT_VERSION = 1 };

static void put_key(rc_text *text, size_t index, const char *name)
{
    rc_text_printf(text, index ? ",\n    " : "\n    ");
    rc_text_json(text, rc_str_of(name));
    rc_text_printf(text, ": ");
}

static void put_change(rc_text *text, uint64_t before, uint64_t after)
{
    rc_text_printf(text, "{\"before\": %" PRIu64 ", \"after\": %" PRIu64 "}", before, after);
}

static void put_seconds(rc_text *text, const rc_statistics *statistics)
{
    const struct {
        const char *name;
        double seconds;
    } steps[] = {
        {"load", statistics->load_seconds},   {"optimize", statistics->optimize_seconds},
        {"lower", statistics->lower_seconds}, {"verify", statistics->verify_seconds},
        {"save", statistics->save_seconds},
    };
    for (size_t i = 0; i < RC_COUNT(steps); i++) {
        put_key(text, i, steps[i].name);
        rc_text_real(text, round(steps[i].seconds * 1e6) / 1e6, false);
    }
}

void rc_render_report(const rc_model *model, rc_text *text)
{
    const rc_statistics *statistics = &model->history->statistics;
    rc_text_printf(text, "{\n  \"version\": %d,\n  \"nodes\": ", REPORT_VERSION);
    put_change(text, statistics->nodes_before, statistics->nodes_after);
    rc_text_printf(text, ",\n  \"bytes\": ");
    put_change(text, statistics->bytes_before, statistics->bytes_after);
    if (statistics->program) {
        rc_text_printf(text, ",\n  \"program\": ");
        rc_text_json(text, rc_str_of(statistics->program));
    }

    rc_text_printf(text, ",\n  \"operators\": {");
    for (size_t i = 0; i < statistics->operator_count; i++) {
        put_key(text, i, statistics->operators[i]->name);
        put_change(text, statistics->operators[i]->before, statistics->operators[i]->after);
    }
    rc_text_printf(text, "\n  },\n  \"passes\": {");
    for (size_t i = 0; i < statistics->pass_count; i++) {
        put_key(text, i, statistics->passes[i]->name);
        rc_text_printf(text, "%" PRIu64, statistics->passes[i]->rewrites);
    }
    rc_text_printf(text, "\n  },\n  \"seconds\": {");
    put_seconds(text, statistics);
    rc_text_printf(text, "\n  }\n}\n");
}
