/* Rule files, and places in them. */
#ifndef RC_COMPILER_SYNTAX_SOURCE_H
#define RC_COMPILER_SYNTAX_SOURCE_H

#include "base/text.h"

enum {
    RC_MAX_SOURCE_BYTES = 16 << 20,
    RC_MAX_NESTING = 256,
    RC_MAX_PARAMETERS = 64,    /* of an op or a def */
    RC_MAX_MEANING_DEPTH = 16, /* of ops whose meanings use one another */
    RC_MAX_RULES = 10000,      /* after expansion; tests have the same limit */
    RC_MAX_PHRASES = 2000000   /* names, literals and operations, as written and after expansion */
};

typedef struct rc_source {
    const char *path; /* as it was opened, for messages and depfiles */
    const char *name; /* never absolute, for generated code */
    rc_str text;      /* without a byte order mark, and with \n ending lines */
    size_t index;     /* among the files of a compilation */
    bool is_given;    /* false if it is only `use`d */
    bool is_prelude;  /* nothing asked for it, so its defs stay its own */
    RC_VECTOR(const struct rc_source *) used;
    RC_VECTOR(uint32_t) line_starts;
} rc_source;

typedef struct rc_place {
    const rc_source *source;
    uint32_t begin, end; /* offsets into its text */
} rc_place;

/* Copies the bytes. Fails if there are too many, or if they are not text. */
rc_source *rc_source_of_text(rc_arena *arena, const char *path, rc_str bytes);
/* Lines count from 1. The text has no line end. */
rc_str rc_source_line(const rc_source *source, int line);

static inline bool rc_is_same_place(rc_place a, rc_place b)
{
    return a.source == b.source && a.begin == b.begin;
}

int rc_place_line(rc_place place);
/* What is written there, without comments and with its spacing normalized. Where it goes on to
 * another line, it has `line_break`. */
const char *rc_place_quote(rc_arena *arena, rc_place place, const char *line_break);
/* The same on one line, and cut short if it is long. */
const char *rc_place_excerpt(rc_arena *arena, rc_place place);
/* The comment that ends on the line above, joined into one line. Empty if there is none. */
const char *rc_place_comment(rc_arena *arena, rc_place place);

#endif
