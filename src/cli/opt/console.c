#include "cli/opt/console.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

enum { MAX_ROWS = 12 };

static double seconds_since(double start)
{
    struct timespec now;
    timespec_get(&now, TIME_UTC);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9 - start;
}

static void erase_progress(rc_console *console)
{
    if (console->is_progress_shown)
        fputs("\r\033[K", stderr);
    console->is_progress_shown = false;
}

static int show_progress(void *user, const char *task, uint64_t done, uint64_t total)
{
    rc_console *console = user;
    double elapsed = seconds_since(console->start);
    if (elapsed < 1 || elapsed - console->last_drawn < 0.1)
        return 0;
    erase_progress(console);
    if (total)
        fprintf(stderr, "%s: %.0f%%, %.0f s", task, 100 * (double)done / (double)total, elapsed);
    else
        fprintf(stderr, "%s: %" PRIu64 ", %.0f s", task, done, elapsed);
    console->last_drawn = elapsed;
    console->is_progress_shown = true;
    return 0;
}

/* Messages about reading a file already begin with its path. */
static void say(rc_console *console, const char *kind, const char *message)
{
    size_t length = strlen(console->subject);
    if (strncmp(message, console->subject, length) == 0 && strncmp(message + length, ": ", 2) == 0)
        message += length + 2;
    erase_progress(console);
    fprintf(stderr, "%s: %s: %s\n", console->subject, kind, message);
}

static void show_log(void *user, rc_log_level level, const char *message)
{
    static const char *const kinds[] = {
        [RC_LOG_WARNING] = "warning", [RC_LOG_NOTE] = "note", [RC_LOG_TRACE] = "trace"};
    if (level == RC_LOG_DUMP)
        fputs(message, stdout);
    else
        say(user, kinds[level], message);
}

void rc_console_attach(rc_console *console, rc_context *context, const char *subject, bool quiet)
{
    *console = (rc_console){.subject = subject, .start = seconds_since(0)};
    rc_context_set_log(context, show_log, console);
    if (!quiet && isatty(STDERR_FILENO))
        rc_context_set_progress(context, show_progress, console);
}

void rc_console_error(rc_console *console, const char *message)
{
    say(console, "error", message);
}

static void print_sizes(uint64_t before, uint64_t after)
{
    static const char *const units[] = {"bytes", "kB", "MB", "GB"};
    int unit = 0;
    double scale = 1;
    for (; unit < 3 && (double)(before > after ? before : after) >= 1000 * scale; unit++)
        scale *= 1000;
    fprintf(stderr, ", %.*f -> %.*f %s", unit > 0, (double)before / scale, unit > 0,
            (double)after / scale, units[unit]);
}

static uint64_t change_of(const rc_operator_count *count)
{
    return count->before > count->after ? count->before - count->after
                                        : count->after - count->before;
}

/* Fills `rows` with the operators whose counts changed most. Returns how many changed at all. */
static size_t choose_rows(const rc_statistics *statistics, const rc_operator_count **rows)
{
    size_t changed = 0;
    for (size_t i = 0; i < statistics->operator_count; i++) {
        const rc_operator_count *count = statistics->operators[i];
        if (change_of(count) == 0)
            continue;
        size_t place = changed < MAX_ROWS ? changed : MAX_ROWS;
        for (; place > 0 && change_of(rows[place - 1]) < change_of(count); place--)
            rows[place] = rows[place - 1];
        rows[place] = count;
        changed++;
    }
    return changed;
}

static void print_rows(const rc_statistics *statistics)
{
    const rc_operator_count *rows[MAX_ROWS + 1];
    size_t changed = choose_rows(statistics, rows);
    size_t shown = changed < MAX_ROWS ? changed : MAX_ROWS;
    int width = 0;
    for (size_t i = 0; i < shown; i++)
        if ((int)strlen(rows[i]->name) > width)
            width = (int)strlen(rows[i]->name);
    for (size_t i = 0; i < shown; i++)
        fprintf(stderr, "  %-*s %6" PRIu64 " -> %" PRIu64 "\n", width, rows[i]->name,
                rows[i]->before, rows[i]->after);
    if (changed > shown)
        fprintf(stderr, "  and %zu more; --report has them all\n", changed - shown);
}

void rc_console_summarize(rc_console *console, const char *output, const rc_statistics *statistics)
{
    erase_progress(console);
    fprintf(stderr, "%s%s%s    %" PRIu64 " -> %" PRIu64 " nodes", console->subject,
            output ? " -> " : "", output ? output : "", statistics->nodes_before,
            statistics->nodes_after);
    if (statistics->bytes_after)
        print_sizes(statistics->bytes_before, statistics->bytes_after);
    if (statistics->program)
        fprintf(stderr, ", %s", statistics->program);

    double elapsed = seconds_since(console->start);
    if (elapsed < 1)
        fprintf(stderr, ", %.0f ms\n", elapsed * 1000);
    else
        fprintf(stderr, ", %.1f s\n", elapsed);
    print_rows(statistics);
}

void rc_console_count_proved(const rc_statistics *statistics)
{
    fprintf(stderr,
            "  rewrites: %" PRIu64 " by proved rules, %" PRIu64 " by other rules, %" PRIu64
            " by built-in passes\n",
            statistics->proved_rewrites, statistics->unproved_rewrites,
            statistics->built_in_rewrites);
}
