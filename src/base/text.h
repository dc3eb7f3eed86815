/* Building text. Numbers are read and written the same way in every locale. */
#ifndef RC_BASE_TEXT_H
#define RC_BASE_TEXT_H

#include <stdarg.h>

#include "base/str.h"

/* Start with {.arena = ...}. */
typedef struct rc_text {
    rc_arena *arena;
    char *bytes;
    size_t length;
    size_t capacity;
} rc_text;

void rc_text_add(rc_text *text, rc_str piece);
/* In decimal, at a tenth of the cost of rc_text_printf. */
void rc_text_count(rc_text *text, uint64_t number);
void rc_text_printf(rc_text *text, const char *format, ...) RC_PRINTF(2);
void rc_text_vprintf(rc_text *text, const char *format, va_list arguments);
/* The fewest digits that read back as the same double, or float if `single`. Always has a point or
 * an exponent, apart from inf, -inf and nan. */
void rc_text_real(rc_text *text, double number, bool single);
/* A JSON string with its quotes, in ASCII. Python reads it too, though as a surrogate pair beyond
 * U+FFFF. A byte that is not UTF-8 becomes U+DC00 plus the byte, as in Python's surrogateescape. */
void rc_text_json(rc_text *text, rc_str string);
/* Terminated, and valid until the text grows. */
const char *rc_text_string(const rc_text *text);

static inline rc_str rc_text_str(const rc_text *text)
{
    return (rc_str){text->bytes, text->length};
}

const char *rc_format(rc_arena *arena, const char *format, ...) RC_PRINTF(2);
/* A name from a user's file, fit for a one-line message: control characters are escaped. */
const char *rc_printable(rc_arena *arena, rc_str name);
/* As rc_printable, for a command that a message suggests: quoted if a POSIX shell needs it. */
const char *rc_shell_word(rc_arena *arena, rc_str word);

/* These accept only a whole, well-formed decimal number that fits. */
bool rc_parse_int(rc_str digits, int64_t *number);
bool rc_parse_real(rc_arena *arena, rc_str digits, double *number);

#endif
