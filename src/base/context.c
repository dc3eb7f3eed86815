#include "base/context.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/text.h"

/* In a very large graph, page faults and misses of the TLB would take half of the time. */
static void advise_huge_pages(char *block, size_t size)
{
#ifdef MADV_HUGEPAGE
    const size_t huge_page = (size_t)2 << 20;
    if (block && size >= 2 * huge_page) {
        /* The range keeps to the block's own pages, and covers them all: realloc could not move a
         * mapping that the advice had split. */
        size_t offset = (uintptr_t)block % (size_t)sysconf(_SC_PAGESIZE);
        (void)madvise(block - offset, offset + size, MADV_HUGEPAGE);
    }
#endif
}

static void *allocate_from_libc(void *user, void *block, size_t size)
{
    (void)user;
    if (!size) {
        free(block);
        return NULL;
    }
    block = realloc(block, size);
    advise_huge_pages(block, size);
    return block;
}

rc_context *rc_context_new(rc_allocate_fn *allocate, void *user)
{
    if (!allocate)
        allocate = allocate_from_libc;
    rc_context *context = allocate(user, NULL, sizeof *context);
    if (!context)
        return NULL;
    *context = (rc_context){.allocate = allocate, .allocate_user = user};
    context->arena = rc_arena_new_root(context);
    if (!context->arena) {
        allocate(user, context, 0);
        return NULL;
    }
    return context;
}

static void set_message(rc_context *context, char *message)
{
    if (context->message)
        context->allocate(context->allocate_user, context->message, 0);
    context->message = message;
}

void rc_context_free(rc_context *context)
{
    if (!context)
        return;
    rc_arena_free(context->arena);
    set_message(context, NULL);
    context->allocate(context->allocate_user, context, 0);
}

void rc_context_set_log(rc_context *context, rc_log_fn *log, void *user)
{
    context->log = log;
    context->log_user = user;
}

void rc_context_set_progress(rc_context *context, rc_progress_fn *progress, void *user)
{
    context->progress = progress;
    context->progress_user = user;
}

const char *rc_context_message(const rc_context *context)
{
    if (context->message)
        return context->message;
    return context->status == RC_OK ? "" : "out of memory";
}

rc_status rc_protect(rc_context *context, void (*body)(void *data), void *data)
{
    jmp_buf handler;
    jmp_buf *outer_handler = context->handler;
    rc_arena *outer_call = context->call;
    context->handler = &handler;
    context->call = NULL;

    rc_status status;
    if (setjmp(handler) == 0) {
        context->call = rc_arena_new(context->arena);
        body(data);
        status = RC_OK;
    } else {
        status = context->status;
    }

    rc_arena_free(context->call);
    context->handler = outer_handler;
    context->call = outer_call;
    return status;
}

void rc_fail(rc_context *context, rc_status status, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    size_t size = (size_t)vsnprintf(NULL, 0, format, arguments) + 1;
    va_end(arguments);

    /* The old message is freed last, because the new one may quote it. */
    char *message = size ? context->allocate(context->allocate_user, NULL, size) : NULL;
    if (message) {
        va_start(arguments, format);
        (void)vsnprintf(message, size, format, arguments);
        va_end(arguments);
    }
    set_message(context, message);
    context->status = message ? status : RC_ERROR_MEMORY;
    rc_fail_again(context);
}

void rc_fail_again(rc_context *context)
{
    longjmp(*context->handler, 1);
}

void rc_log(rc_context *context, rc_log_level level, const char *format, ...)
{
    if (!context->log)
        return;
    rc_text text = {.arena = rc_arena_new(context->call)};
    va_list arguments;
    va_start(arguments, format);
    rc_text_vprintf(&text, format, arguments);
    va_end(arguments);
    context->log(context->log_user, level, rc_text_string(&text));
    rc_arena_free(text.arena);
}

void rc_progress(rc_context *context, const char *task, uint64_t done, uint64_t total)
{
    if (context->progress && context->progress(context->progress_user, task, done, total))
        rc_fail(context, RC_ERROR_CANCELLED, "cancelled");
}
