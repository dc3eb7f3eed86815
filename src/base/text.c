#include "base/text.h"

#include <locale.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

/* Makes room for `extra` more bytes and a NUL, and returns the end of the text. */
static char *room(rc_text *text, size_t extra)
{
    size_t wanted = text->length + extra + 1;
    text->bytes = rc_reserve(text->arena, text->bytes, &text->capacity, wanted, 1);
    return text->bytes + text->length;
}

void rc_text_add(rc_text *text, rc_str piece)
{
    char *end = room(text, piece.length);
    if (piece.length)
        memcpy(end, piece.bytes, piece.length);
    end[piece.length] = '\0';
    text->length += piece.length;
}

void rc_text_count(rc_text *text, uint64_t number)
{
    char digits[20], *end = digits + sizeof digits, *first = end;
    do
        *--first = (char)('0' + number % 10);
    while (number /= 10);
    rc_text_add(text, (rc_str){first, (size_t)(end - first)});
}

void rc_text_vprintf(rc_text *text, const char *format, va_list arguments)
{
    enum { LIKELY_LENGTH = 63 };
    size_t length = LIKELY_LENGTH;
    do {
        char *end = room(text, length);
        va_list copy;
        va_copy(copy, arguments);
        int needed = vsnprintf(end, text->capacity - text->length, format, copy);
        va_end(copy);
        if (needed < 0)
            rc_fail(rc_arena_context(text->arena), RC_ERROR_LIMIT, "a text is too long");
        length = (size_t)needed;
    } while (text->length + length >= text->capacity);
    text->length += length;
}

void rc_text_printf(rc_text *text, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    rc_text_vprintf(text, format, arguments);
    va_end(arguments);
}

const char *rc_text_string(const rc_text *text)
{
    return text->bytes ? text->bytes : "";
}

const char *rc_format(rc_arena *arena, const char *format, ...)
{
    rc_text text = {.arena = arena};
    va_list arguments;
    va_start(arguments, format);
    rc_text_vprintf(&text, format, arguments);
    va_end(arguments);
    return text.bytes;
}

/* The host may have set a locale with a decimal comma. This affects the calling thread alone. */
static locale_t enter_c_locale(rc_arena *arena)
{
    locale_t plain = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    if (!plain)
        rc_fail(rc_arena_context(arena), RC_ERROR_MEMORY, "out of memory");
    return uselocale(plain);
}

static void leave_c_locale(locale_t outer)
{
    freelocale(uselocale(outer));
}

void rc_text_real(rc_text *text, double number, bool single)
{
    if (!isfinite(number)) {
        rc_text_add(text, rc_str_of(isnan(number) ? "nan" : number < 0 ? "-inf" : "inf"));
        return;
    }
    enum { MOST_DIGITS = 17 };
    char digits[32];
    locale_t outer = enter_c_locale(text->arena);
    for (int precision = 1; precision <= MOST_DIGITS; precision++) {
        (void)snprintf(digits, sizeof digits, "%.*g", precision, number);
        bool reads_back =
            single ? strtof(digits, NULL) == (float)number : strtod(digits, NULL) == number;
        bool needless_exponent = strstr(digits, "e+") && fabs(number) < 1e9;
        if (reads_back && !needless_exponent)
            break;
    }
    leave_c_locale(outer);
    rc_text_printf(text, "%s%s", digits, strpbrk(digits, ".e") ? "" : ".0");
}

/* Reads one code point and returns its length, or 0 if the bytes are not UTF-8. */
static size_t decode_utf8(const unsigned char *bytes, size_t available, uint32_t *point)
{
    static const uint32_t smallest[] = {0, 0, 0x80, 0x800, 0x10000};
    *point = bytes[0];
    if (bytes[0] < 0x80)
        return 1;
    size_t length = bytes[0] >= 0xf0 ? 4 : bytes[0] >= 0xe0 ? 3 : 2;
    if (bytes[0] < 0xc0 || bytes[0] > 0xf4 || length > available)
        return 0;
    *point &= 0x7fU >> length;
    for (size_t i = 1; i < length; i++) {
        if ((bytes[i] & 0xc0) != 0x80)
            return 0;
        *point = *point << 6 | (bytes[i] & 0x3fU);
    }
    bool is_surrogate = *point >= 0xd800 && *point <= 0xdfff;
    return *point < smallest[length] || *point > 0x10ffff || is_surrogate ? 0 : length;
}

void rc_text_json(rc_text *text, rc_str string)
{
    const unsigned char *bytes = (const unsigned char *)string.bytes;
    rc_text_add(text, rc_str_of("\""));
    for (size_t i = 0, length; i < string.length; i += length) {
        uint32_t point;
        length = decode_utf8(bytes + i, string.length - i, &point);
        if (!length) {
            point = 0xdc00U + bytes[i];
            length = 1;
        }
        if (point == '"' || point == '\\')
            rc_text_printf(text, "\\%c", (char)point);
        else if (point >= ' ' && point <= '~')
            rc_text_add(text, (rc_str){string.bytes + i, 1});
        else if (point <= 0xffff)
            rc_text_printf(text, "\\u%04x", point);
        else
            rc_text_printf(text, "\\u%04x\\u%04x", 0xd7c0 + (point >> 10),
                           0xdc00 + (point & 0x3ff));
    }
    rc_text_add(text, rc_str_of("\""));
}

const char *rc_printable(rc_arena *arena, rc_str name)
{
    const unsigned char *bytes = (const unsigned char *)name.bytes;
    rc_text text = {.arena = arena};
    for (size_t i = 0, length; i < name.length; i += length) {
        uint32_t point;
        length = decode_utf8(bytes + i, name.length - i, &point);
        if (length && point >= ' ' && (point < 0x7f || point > 0x9f)) {
            rc_text_add(&text, (rc_str){name.bytes + i, length});
        } else {
            rc_text_printf(&text, "\\x%02x", bytes[i]);
            length = 1;
        }
    }
    return rc_text_string(&text);
}

const char *rc_shell_word(rc_arena *arena, rc_str word)
{
    static const char plain[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
                                "0123456789_@%+=:,./-";
    const char *printable = rc_printable(arena, word);
    if (*printable && !printable[strspn(printable, plain)])
        return printable;
    rc_text text = {.arena = arena};
    rc_text_add(&text, rc_str_of("'"));
    for (const char *c = printable; *c; c++)
        rc_text_add(&text, *c == '\'' ? rc_str_of("'\\''") : (rc_str){c, 1});
    rc_text_add(&text, rc_str_of("'"));
    return rc_text_string(&text);
}

bool rc_parse_int(rc_str digits, int64_t *number)
{
    bool is_negative = digits.length && digits.bytes[0] == '-';
    if (digits.length == is_negative)
        return false;
    int64_t total = 0;
    for (size_t i = is_negative; i < digits.length; i++) {
        int digit = digits.bytes[i] - '0';
        if (digit < 0 || digit > 9 || __builtin_mul_overflow(total, 10, &total) ||
            __builtin_add_overflow(total, is_negative ? -digit : digit, &total))
            return false;
    }
    *number = total;
    return true;
}

bool rc_parse_real(rc_arena *arena, rc_str digits, double *number)
{
    const char *terminated = rc_str_copy(arena, digits).bytes;
    if (!digits.length || strspn(terminated, "0123456789+-.eE") != digits.length)
        return false;
    char *end;
    locale_t outer = enter_c_locale(arena);
    *number = strtod(terminated, &end);
    leave_c_locale(outer);
    return !*end && isfinite(*number);
}
