/* The foundation: memory, errors, text and files. Nothing in this folder knows about models.
 *
 *   rc_context  All the state of one user of the library. It serves one thread at a time.
 *   rc_arena    Memory that is freed all at once. Arenas form a tree under the context (arena.h).
 *   rc_str      Borrowed bytes, which may hold NUL and need not end with one (str.h).
 *   rc_text     A string that grows in an arena (text.h).
 *   rc_table    A hash table. It cannot be iterated, so no output depends on its order (table.h).
 *   rc_sink     An output file, which appears whole or not at all (file.h).
 *
 * A failure, running out of memory included, jumps back to the nearest rc_protect. Nothing leaks on
 * the way, because all memory and every open file belongs to an arena. So no function returns an
 * error code just to pass it up, and no allocation is checked. */
#ifndef RC_BASE_CONTEXT_H
#define RC_BASE_CONTEXT_H

#include <setjmp.h>
#include <stdbool.h>

#include "rulec.h"

#define RC_PRINTF(format_index) __attribute__((format(printf, format_index, (format_index) + 1)))
#define RC_COUNT(array) (sizeof(array) / sizeof *(array))

#ifndef __has_feature
#define __has_feature(feature) 0 /* NOLINT(bugprone-reserved-identifier): GCC lacks it */
#endif
#if defined(__SANITIZE_ADDRESS__) || __has_feature(address_sanitizer)
#define RC_HAS_ADDRESS_SANITIZER 1
#else
#define RC_HAS_ADDRESS_SANITIZER 0
#endif

typedef struct rc_arena rc_arena;

struct rc_context {
    rc_allocate_fn *allocate;
    void *allocate_user;
    rc_log_fn *log;
    void *log_user;
    rc_progress_fn *progress;
    void *progress_user;

    rc_arena *arena;       /* lives as long as the context; the parent of models' arenas */
    rc_arena *call;        /* freed when the innermost rc_protect returns, however it does */
    jmp_buf *handler;      /* of the innermost rc_protect */
    const char *lingering; /* mapped bytes that rc_file_release_soon has yet to release */
    size_t lingering_size;
    rc_status status; /* of the last failure */
    char *message;    /* of the last failure, or NULL if there was no memory for it */
};

/* Runs `body`, and returns the status of the failure that ended it, if any. Calls may nest. */
rc_status rc_protect(rc_context *context, void (*body)(void *data), void *data);

/* Messages are lowercase, without a final period or an "error:" prefix. */
_Noreturn void rc_fail(rc_context *context, rc_status status, const char *format, ...) RC_PRINTF(3);
/* Passes on the failure that an inner rc_protect has just caught. */
_Noreturn void rc_fail_again(rc_context *context);

void rc_log(rc_context *context, rc_log_level level, const char *format, ...) RC_PRINTF(3);
/* Fails with RC_ERROR_CANCELLED if the caller asks to stop. */
void rc_progress(rc_context *context, const char *task, uint64_t done, uint64_t total);

#endif
