/* report.html. It has no scripts and loads nothing. */
#include "codegen/pypto/emitter.h"

static const char *const style[] = {
#include "codegen/pypto/report.css.inc"
};

static void add_escaped(rc_text *text, const char *plain)
{
    for (; *plain; plain++)
        rc_text_printf(text, strchr("&<>\"'", *plain) ? "&#%d;" : "%c", *plain);
}

static void add_name_cell(rc_text *text, rc_str name)
{
    rc_text_printf(text, "<td><code>");
    add_escaped(text, rc_printable(text->arena, name));
    rc_text_printf(text, "</code>");
}

static void add_extents_cell(rc_text *text, rc_extents extents)
{
    rc_text_printf(text, "<td class=number>");
    rc_add_extents(text, extents, " &times; ");
}

static void add_memory(rc_text *text, const rc_memory *memory, int64_t bytes)
{
    if (!bytes)
        return;
    intmax_t percent = (bytes * 100 + memory->capacity - 1) / memory->capacity;
    rc_text_printf(text, "<span class=memory title=\"%jd of %jd bytes\">", (intmax_t)bytes,
                   (intmax_t)memory->capacity);
    add_escaped(text, memory->name);
    rc_text_printf(text, " <span class=bar><i style=\"width:%jd%%\"></i></span> %jd%%</span>",
                   percent, percent);
}

static void add_port(rc_text *text, const char *direction, const rc_value *value, int64_t bound)
{
    rc_text_printf(text, "<tr><td>%s", direction);
    add_name_cell(text, value->name);
    rc_text_printf(text, "<td>%s", value->fact.dtype ? rc_dtype_name(value->fact.dtype) : "");
    rc_add_shape(text, &value->fact, "?");
    rc_text_printf(text, "<td>");
    if (bound)
        rc_text_printf(text, "must stay within &plusmn;%jd", (intmax_t)bound);
    rc_text_printf(text, "</tr>\n");
}

static void add_ports(const rc_plan *plan, rc_text *text)
{
    const rc_graph *graph = plan->model->graph;
    rc_text_printf(text, "<h2>Inputs and outputs</h2>\n<table>\n");
    for (size_t i = 0; i < plan->padding->own_input_count; i++)
        add_port(text, "input", graph->inputs.items[i], plan->input_bounds[i]);
    for (size_t i = 0; i < graph->results->input_count; i++)
        add_port(text, "output", graph->results->inputs[i].value, 0);
    rc_text_printf(text, "</table>\n");
}

static void add_host_nodes(const rc_plan *plan, rc_text *text)
{
    if (!plan->host_nodes.count)
        return;
    rc_text_printf(text,
                   "<h2>Left on the host</h2>\n<table>\n<tr><th>Node<th>Operator<th>Why</tr>\n");
    for (size_t i = 0; i < plan->host_nodes.count; i++) {
        const rc_host_node *host_node = &plan->host_nodes.items[i];
        rc_text_printf(text, "<tr>");
        add_name_cell(text, host_node->node->name);
        add_name_cell(text, host_node->node->label->type);
        rc_text_printf(text, "<td>");
        add_escaped(text, host_node->details);
        rc_text_printf(text, "</tr>\n");
    }
    rc_text_printf(text, "</table>\n");
}

static void add_count_cell(rc_text *text, double count)
{
    const char *prefix = " kMGTPE";
    for (; count >= 1e4 && prefix[1]; prefix++)
        count /= 1e3;
    rc_text_printf(text, "<td class=number>%.0f&thinsp;%c", count, *prefix);
}

static const char cost_headings[] = "<th>Multiply-adds<th>Bytes moved<th>Cycles";

static void add_cost_cells(rc_text *text, rc_cost cost)
{
    add_count_cell(text, cost.multiply_adds);
    add_count_cell(text, cost.bytes);
    add_count_cell(text, cost.cycles);
}

static void add_kernel_list(const rc_pypto_emitter *emitter, rc_text *text)
{
    const rc_plan *plan = emitter->plan;
    rc_text_printf(text,
                   "<h2>Kernels</h2>\n<p>The costs are rulec's estimates for one launch, at the "
                   "largest sizes.</p>\n<table>\n<tr><th>Kernel<th>Launches%s"
                   "<th>It begins here because<th>Fullest buffers</tr>\n",
                   cost_headings);
    for (size_t i = 0; i < plan->kernels.count; i++) {
        const rc_kernel *kernel = plan->kernels.items[i];
        rc_text_printf(text, "<tr><td><a href=\"#k%zu\"><code>%s</code></a><td>%zu", i,
                       emitter->kernel_names[i], kernel->launch_count);
        add_cost_cells(text, kernel->cost);
        rc_text_printf(text, "<td>%s<td>", rc_launch_of(plan, kernel)->why);
        for (size_t j = 0; j < plan->target.memories.count; j++)
            add_memory(text, &plan->target.memories.items[j], rc_peak_bytes(kernel, j));
        rc_text_printf(text, "</tr>\n");
    }
    rc_text_printf(text, "</table>\n");
}

static void add_step(const rc_target *target, const rc_step *step, bool is_new_node, rc_text *text)
{
    rc_text_printf(text, "<tr>");
    add_name_cell(text, is_new_node ? step->node->name : (rc_str){0});
    rc_text_printf(text, "<td>%s", step->node->op->name);
    add_extents_cell(text, step->cuts);
    add_extents_cell(text, step->tile);
    rc_text_printf(text, "%s<td class=number>%jd<td>", step->is_overridden ? " (--tile)" : "",
                   (intmax_t)step->tile_count);
    for (size_t i = 0; i < target->memories.count; i++)
        add_memory(text, &target->memories.items[i], step->bytes[i]);
    rc_text_printf(text, "</tr>\n");
}

static void add_timeline(const rc_kernel *kernel, rc_text *text)
{
    rc_text_printf(text, "<table id=k%zu>\n<tr><th>Stage<th>From<th>To%s<th>Timeline</tr>\n",
                   kernel->index, cost_headings);
    for (size_t i = 0; i < kernel->stages.count; i++) {
        const rc_kernel_stage *stage = &kernel->stages.items[i];
        const char *unit = stage->unit == RC_UNIT_CUBE ? "cube" : "vector";
        const rc_str first = stage->nodes.items[0]->name;
        const rc_str last = stage->nodes.items[stage->nodes.count - 1]->name;
        rc_text_printf(text, "<tr><td>%s", unit);
        add_name_cell(text, first);
        add_name_cell(text, rc_str_equal(first, last) ? (rc_str){0} : last);
        add_cost_cells(text, stage->cost);
        rc_text_printf(
            text, "<td class=timeline><i class=%s style=\"left:%.0f%%;width:%.0f%%\"></i></tr>\n",
            unit, 100 * stage->start / kernel->cost.cycles,
            100 * stage->cost.cycles / kernel->cost.cycles);
    }
    rc_text_printf(text, "</table>\n");
}

static void add_details(const rc_pypto_emitter *emitter, const rc_kernel *kernel, rc_text *text)
{
    rc_text_printf(text, "<details%s><summary><code>%s</code></summary>\n",
                   emitter->plan->kernels.count <= 4 ? " open" : "",
                   emitter->kernel_names[kernel->index]);
    add_timeline(kernel, text);
    rc_text_printf(text,
                   "<table>\n<tr><th>Node<th>Primitive<th>Cuts<th>Tile<th>Tiles<th>Buffers</tr>\n");
    rc_str last = {0};
    for (size_t i = 0; i < kernel->steps.count; i++) {
        const rc_step *step = &kernel->steps.items[i];
        if (step->unit == RC_UNIT_VIEW)
            continue;
        add_step(&emitter->plan->target, step, !rc_str_equal(last, step->node->name), text);
        last = step->node->name;
    }
    rc_text_printf(text, "</table></details>\n");
}

static void add_summary(const rc_plan *plan, rc_text *text)
{
    intmax_t bytes = 0;
    for (size_t i = 0; i < plan->buffers.count; i++) {
        const rc_fact *fact = &plan->buffers.items[i].first->fact;
        bytes += rc_fact_count(fact) * rc_dtype_bits(fact->dtype) / 8;
    }
    rc_text_printf(text, "<h1>Kernels for ");
    add_escaped(text, plan->target.title);
    rc_text_printf(text, "</h1>\n<p>");
    rc_plan_summary(plan, text);
    rc_text_printf(text,
                   ". Results pass between launches in %zu buffer%s, of %jd bytes in all.</p>\n",
                   plan->buffers.count, plan->buffers.count == 1 ? "" : "s", bytes);
}

void rc_emit_report(const rc_pypto_emitter *emitter, rc_text *text)
{
    const rc_plan *plan = emitter->plan;
    rc_text_printf(text,
                   "<!DOCTYPE html>\n<html lang=en>\n<meta charset=utf-8>\n"
                   "<meta name=viewport content=\"width=device-width\">\n"
                   "<title>Kernels for %s</title>\n<style>\n",
                   plan->target.name);
    for (size_t i = 0; i < RC_COUNT(style); i++)
        rc_text_printf(text, "%s\n", style[i]);
    rc_text_printf(text, "</style>\n");
    add_summary(plan, text);
    add_ports(plan, text);
    add_host_nodes(plan, text);
    add_kernel_list(emitter, text);
    rc_text_printf(text, "<h2>Stages and tiles</h2>\n");
    for (size_t i = 0; i < plan->kernels.count; i++)
        add_details(emitter, plan->kernels.items[i], text);
    rc_text_printf(text, "</html>\n");
}
