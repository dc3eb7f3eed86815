/* Errors and warnings about rule files. They are gathered, so that one run reports them all. */
#ifndef RC_COMPILER_SYNTAX_DIAGNOSTIC_H
#define RC_COMPILER_SYNTAX_DIAGNOSTIC_H

#include "base/table.h"
#include "compiler/syntax/source.h"

typedef enum rc_warning {
    RC_WARN_UNUSED_VARIABLE,
    RC_WARN_UNUSED_DEF,
    RC_WARN_HIDDEN_RULE,
    RC_WARN_LOOP,
    RC_WARN_FIELD,
    RC_WARNING_COUNT
} rc_warning;

typedef struct rc_diagnostic {
    rc_place place;
    const char *message;
    const char *hint; /* how to fix it, shown beside the caret; may be NULL */
    const char *note; /* about another place; may be NULL */
    rc_place note_place;
    rc_warning warning; /* RC_WARNING_COUNT for an error */
    size_t order;
} rc_diagnostic;

/* Start with {.arena = ...}. */
typedef struct rc_diagnostics {
    rc_arena *arena;
    bool is_silenced[RC_WARNING_COUNT];
    bool warnings_are_errors;
    size_t error_count; /* repeats included */
    size_t listed_errors, listed_warnings;
    RC_VECTOR(rc_diagnostic *) list;
    rc_map seen;
    rc_diagnostic dropped; /* stands in for one that will not be shown */
} rc_diagnostics;

/* The caller may add a hint or a note to the result. */
rc_diagnostic *rc_error_at(rc_diagnostics *diagnostics, rc_place place, const char *format, ...)
    RC_PRINTF(3);
rc_diagnostic *rc_warn_at(rc_diagnostics *diagnostics, rc_warning warning, rc_place place,
                          const char *format, ...) RC_PRINTF(4);
rc_diagnostic *rc_verror_at(rc_diagnostics *diagnostics, rc_place place, const char *format,
                            va_list arguments);
/* Whether more errors would not be shown, so that looking for them is no use. */
bool rc_has_too_many_errors(const rc_diagnostics *diagnostics);
void rc_add_note(rc_diagnostic *diagnostic, rc_place place, const char *note);
/* "did you mean 'pads'?", or `otherwise` if nothing was close. */
const char *rc_did_you_mean(rc_arena *arena, const rc_suggestion *suggestion,
                            const char *otherwise);

/* As in -Wno-unused-def. */
const char *rc_warning_name(rc_warning warning);
/* In the order of the files and their lines, each with its source line and a caret. */
void rc_diagnostics_print(rc_diagnostics *diagnostics, rc_text *text);

#endif
