#include "compiler/syntax/source.h"

static bool starts_with(rc_str text, const char *prefix)
{
    size_t length = strlen(prefix);
    return text.length >= length && memcmp(text.bytes, prefix, length) == 0;
}

static void refuse_unless_text(rc_arena *arena, const char *path, rc_str bytes)
{
    rc_context *context = rc_arena_context(arena);
    path = rc_printable(arena, rc_str_of(path));
    if (bytes.length > RC_MAX_SOURCE_BYTES)
        rc_fail(context, RC_ERROR_LIMIT, "'%s' is larger than %d MiB, the limit for a rule file",
                path, RC_MAX_SOURCE_BYTES >> 20);
    if (starts_with(bytes, "\xff\xfe") || starts_with(bytes, "\xfe\xff"))
        rc_fail(context, RC_ERROR_INPUT, "'%s' is in UTF-16; save it as UTF-8", path);
    if (bytes.length && memchr(bytes.bytes, '\0', bytes.length))
        rc_fail(context, RC_ERROR_INPUT, "'%s' is not a rule file: it has binary data", path);
}

rc_source *rc_source_of_text(rc_arena *arena, const char *path, rc_str bytes)
{
    static const char byte_order_mark[] = "\xef\xbb\xbf";
    refuse_unless_text(arena, path, bytes);
    rc_source *source = RC_NEW(arena, rc_source);
    source->path = source->name = path;
    RC_PUSH(arena, &source->line_starts, 0);

    char *text = rc_alloc(arena, bytes.length + 1, 1);
    uint32_t length = 0;
    size_t start = starts_with(bytes, byte_order_mark) ? strlen(byte_order_mark) : 0;
    for (size_t i = start; i < bytes.length; i++) {
        char byte = bytes.bytes[i];
        if (byte == '\r' && i + 1 < bytes.length && bytes.bytes[i + 1] == '\n')
            continue;
        text[length++] = byte == '\r' ? '\n' : byte;
        if (text[length - 1] == '\n')
            RC_PUSH(arena, &source->line_starts, length);
    }
    source->text = (rc_str){text, length};
    return source;
}

rc_str rc_source_line(const rc_source *source, int line)
{
    const uint32_t *starts = source->line_starts.items;
    size_t end = (size_t)line < source->line_starts.count ? starts[line] - 1 : source->text.length;
    return (rc_str){source->text.bytes + starts[line - 1], end - starts[line - 1]};
}

int rc_place_line(rc_place place)
{
    size_t low = 1, high = place.source->line_starts.count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (place.source->line_starts.items[middle] <= place.begin)
            low = middle + 1;
        else
            high = middle;
    }
    return (int)low;
}

static bool is_blank(char letter)
{
    return letter == ' ' || letter == '\t' || letter == '\f' || letter == '\v';
}

/* The length of the string that begins here. An expression in its braces may hold other strings. */
static size_t string_length(const char *start, const char *end)
{
    const char *next = start + 1;
    bool is_text = true;
    for (int open = 0; next < end && (is_text || open); next++) {
        if (is_text && *next == '\\' && next + 1 < end) {
            next++;
        } else if (*next == '"' || *next == (is_text ? '{' : '}')) {
            open += (*next == '{') - (*next == '}');
            is_text = !is_text;
        }
    }
    return (size_t)(next - start);
}

static size_t word_length(const char *start, const char *end)
{
    const char *next = start;
    while (next < end && !is_blank(*next) && *next != '\n' && *next != '"' && *next != '#')
        next++;
    return (size_t)(next - start);
}

const char *rc_place_quote(rc_arena *arena, rc_place place, const char *line_break)
{
    rc_text quote = {.arena = arena};
    const char *next = place.source->text.bytes + place.begin;
    const char *end = place.source->text.bytes + place.end;
    const char *gap = "";
    while (next < end) {
        size_t length = 1;
        if (*next == '#') {
            length = strcspn(next, "\n");
        } else if (*next == '\n') {
            gap = line_break;
        } else if (is_blank(*next)) {
            gap = *gap ? gap : " ";
        } else {
            length = *next == '"' ? string_length(next, end) : word_length(next, end);
            rc_text_add(&quote, rc_str_of(gap));
            rc_text_add(&quote, (rc_str){next, length});
            gap = "";
        }
        next += length;
    }
    return rc_text_string(&quote);
}

const char *rc_place_excerpt(rc_arena *arena, rc_place place)
{
    enum { LONGEST = 200, MOST_READ = 4096 };
    bool is_cut = place.end - place.begin > MOST_READ;
    if (is_cut)
        place.end = place.begin + MOST_READ;
    const char *quote = rc_place_quote(arena, place, " ");
    return is_cut || strlen(quote) > LONGEST ? rc_format(arena, "%.*s...", LONGEST, quote) : quote;
}

static rc_str without_indent(rc_str line)
{
    while (line.length && is_blank(line.bytes[0]))
        line = (rc_str){line.bytes + 1, line.length - 1};
    return line;
}

static void add_words(rc_text *text, rc_str line)
{
    while ((line = without_indent(line)).length) {
        size_t length = strcspn(line.bytes, " \t\f\v\n");
        rc_text_add(text, rc_str_of(text->length ? " " : ""));
        rc_text_add(text, (rc_str){line.bytes, length});
        line = (rc_str){line.bytes + length, line.length - length};
    }
}

const char *rc_place_comment(rc_arena *arena, rc_place place)
{
    const rc_source *source = place.source;
    int line = rc_place_line(place);
    if (without_indent(rc_source_line(source, line)).bytes != source->text.bytes + place.begin)
        return "";

    int first = line;
    while (first > 1 && starts_with(without_indent(rc_source_line(source, first - 1)), "#"))
        first--;
    rc_text comment = {.arena = arena};
    for (int i = first; i < line; i++) {
        rc_str text = without_indent(rc_source_line(source, i));
        size_t marks = strspn(text.bytes, "#");
        add_words(&comment, (rc_str){text.bytes + marks, text.length - marks});
    }
    return rc_text_string(&comment);
}
