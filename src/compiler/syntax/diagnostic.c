#include "compiler/syntax/diagnostic.h"

#include <stdlib.h>

enum {
    MOST_LISTED = 100, /* errors, and as many warnings */
    WIDEST_LINE = 160  /* a longer one is cut down to the part around the caret */
};

const char *rc_warning_name(rc_warning warning)
{
    static const char *const names[RC_WARNING_COUNT] = {
        [RC_WARN_UNUSED_VARIABLE] = "unused-variable",
        [RC_WARN_UNUSED_DEF] = "unused-def",
        [RC_WARN_HIDDEN_RULE] = "hidden-rule",
        [RC_WARN_LOOP] = "loop",
        [RC_WARN_FIELD] = "field",
    };
    return names[warning];
}

bool rc_has_too_many_errors(const rc_diagnostics *diagnostics)
{
    return diagnostics->listed_errors >= MOST_LISTED;
}

static rc_diagnostic *report(rc_diagnostics *diagnostics, rc_warning warning, rc_place place,
                             const char *format, va_list arguments)
{
    rc_arena *arena = diagnostics->arena;
    bool is_warning = warning != RC_WARNING_COUNT;
    if (is_warning && diagnostics->is_silenced[warning])
        return &diagnostics->dropped;
    diagnostics->error_count += !is_warning || diagnostics->warnings_are_errors;
    size_t *listed = is_warning ? &diagnostics->listed_warnings : &diagnostics->listed_errors;
    if (*listed >= MOST_LISTED)
        return &diagnostics->dropped;

    /* What is in a def or under a `for` is checked many times, but reported once. */
    const char *key = rc_format(arena, "%zu:%u:%s", place.source->index, place.begin, format);
    diagnostics->seen.table.arena = arena;
    void **seen = rc_map_slot(&diagnostics->seen, rc_str_of(key));
    if (*seen)
        return &diagnostics->dropped;

    rc_text message = {.arena = arena};
    rc_text_vprintf(&message, format, arguments);
    rc_diagnostic *diagnostic = *seen = RC_NEW(arena, rc_diagnostic);
    *diagnostic = (rc_diagnostic){.place = place,
                                  .message = rc_printable(arena, rc_text_str(&message)),
                                  .warning = warning,
                                  .order = diagnostics->list.count};
    RC_PUSH(arena, &diagnostics->list, diagnostic);
    ++*listed;
    return diagnostic;
}

rc_diagnostic *rc_verror_at(rc_diagnostics *diagnostics, rc_place place, const char *format,
                            va_list arguments)
{
    return report(diagnostics, RC_WARNING_COUNT, place, format, arguments);
}

rc_diagnostic *rc_error_at(rc_diagnostics *diagnostics, rc_place place, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    rc_diagnostic *diagnostic = rc_verror_at(diagnostics, place, format, arguments);
    va_end(arguments);
    return diagnostic;
}

rc_diagnostic *rc_warn_at(rc_diagnostics *diagnostics, rc_warning warning, rc_place place,
                          const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    rc_diagnostic *diagnostic = report(diagnostics, warning, place, format, arguments);
    va_end(arguments);
    return diagnostic;
}

void rc_add_note(rc_diagnostic *diagnostic, rc_place place, const char *note)
{
    diagnostic->note = note;
    diagnostic->note_place = place;
}

const char *rc_did_you_mean(rc_arena *arena, const rc_suggestion *suggestion, const char *otherwise)
{
    return suggestion->best ? rc_format(arena, "did you mean '%s'?", suggestion->best) : otherwise;
}

/* ---- Printing ---- */

static bool continues_character(char byte)
{
    return (byte & 0xc0) == 0x80;
}

static size_t character_count(const char *bytes, size_t length)
{
    size_t count = 0;
    for (size_t i = 0; i < length; i++)
        count += !continues_character(bytes[i]);
    return count;
}

/* Adds part of a source line, and returns the columns that it takes. */
static size_t show(rc_text *text, const char *begin, const char *end)
{
    rc_text spaced = {.arena = text->arena};
    for (const char *next = begin; next < end; next++)
        rc_text_add(&spaced, *next == '\t' ? rc_str_of("    ") : (rc_str){next, 1});
    rc_str shown = rc_str_of(rc_printable(text->arena, rc_text_str(&spaced)));
    rc_text_add(text, shown);
    return character_count(shown.bytes, shown.length);
}

/* `distance` bytes on from `start`, or `limit` if that is nearer. It never splits a character. */
static const char *reach(const char *start, ptrdiff_t distance, const char *limit)
{
    if (distance < 0 ? start - limit <= -distance : limit - start <= distance)
        return limit;
    const char *end = start + distance;
    while (end != limit && continues_character(*end))
        end += distance < 0 ? -1 : 1;
    return end;
}

static void print_place(rc_text *text, rc_place place, const char *severity, const char *message,
                        const char *hint)
{
    int number = rc_place_line(place);
    rc_str line = rc_source_line(place.source, number);
    const char *caret = place.source->text.bytes + place.begin;
    const char *line_end = line.bytes + line.length;
    rc_text_printf(
        text, "%s:%d:%zu: %s: %s\n", rc_printable(text->arena, rc_str_of(place.source->path)),
        number, character_count(line.bytes, (size_t)(caret - line.bytes)) + 1, severity, message);

    bool is_whole = line.length <= WIDEST_LINE;
    const char *first = is_whole ? line.bytes : reach(caret, -WIDEST_LINE / 4, line.bytes);
    const char *last = is_whole ? line_end : reach(caret, WIDEST_LINE / 4, line_end);
    const char *marked_end = reach(caret, place.end - place.begin, last);
    const char *cut = first > line.bytes ? "..." : "";
    rc_text_printf(text, "%5d | %s", number, cut);
    size_t indent = strlen(cut) + show(text, first, caret);
    size_t width = show(text, caret, marked_end);
    show(text, marked_end, last);

    int margin = (int)strlen(rc_format(text->arena, "%5d", number));
    rc_text_printf(text, "%s\n%*s | %*s^", last < line_end ? "..." : "", margin, "", (int)indent,
                   "");
    for (size_t i = 1; i < width; i++)
        rc_text_add(text, rc_str_of("~"));
    rc_text_printf(text, "%s%s\n", hint ? " " : "", hint ? hint : "");
}

static int compare_places(const void *left, const void *right)
{
    const rc_diagnostic *a = *(rc_diagnostic *const *)left, *b = *(rc_diagnostic *const *)right;
    if (a->place.source != b->place.source)
        return a->place.source->index < b->place.source->index ? -1 : 1;
    if (a->place.begin != b->place.begin)
        return a->place.begin < b->place.begin ? -1 : 1;
    return a->order < b->order ? -1 : 1;
}

void rc_diagnostics_print(rc_diagnostics *diagnostics, rc_text *text)
{
    if (diagnostics->list.count)
        qsort(diagnostics->list.items, diagnostics->list.count, sizeof(rc_diagnostic *),
              compare_places);
    for (size_t i = 0; i < diagnostics->list.count; i++) {
        const rc_diagnostic *diagnostic = diagnostics->list.items[i];
        bool is_named = diagnostic->warning != RC_WARNING_COUNT;
        const char *message = diagnostic->message;
        if (is_named)
            message =
                rc_format(text->arena, "%s [-W%s]", message, rc_warning_name(diagnostic->warning));
        print_place(text, diagnostic->place,
                    is_named && !diagnostics->warnings_are_errors ? "warning" : "error", message,
                    diagnostic->hint);
        if (diagnostic->note)
            print_place(text, diagnostic->note_place, "note", diagnostic->note, NULL);
    }
    if (rc_has_too_many_errors(diagnostics))
        rc_text_printf(text, "stopped after %d errors\n", MOST_LISTED);
    else if (diagnostics->listed_warnings >= MOST_LISTED)
        rc_text_printf(text, "only the first %d warnings are shown\n", MOST_LISTED);
}
