/* librulec: rewrites ONNX models and lowers them to tile kernels. */
#ifndef RULEC_H
#define RULEC_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#if defined(__GNUC__)
#define RC_API __attribute__((visibility("default")))
#else
#define RC_API
#endif

typedef struct rc_context rc_context;
typedef struct rc_model rc_model;
typedef struct rc_rules rc_rules;

typedef enum rc_status {
    RC_OK = 0,
    RC_ERROR_MEMORY,      /* an allocation failed */
    RC_ERROR_IO,          /* a file could not be read or written */
    RC_ERROR_INPUT,       /* a model or a rule is malformed */
    RC_ERROR_ARGUMENT,    /* the call itself is wrong, such as an unknown pass */
    RC_ERROR_LIMIT,       /* a documented limit was passed */
    RC_ERROR_UNSUPPORTED, /* valid input that cannot be converted or lowered */
    RC_ERROR_MISMATCH,    /* verification found a different result */
    RC_ERROR_CANCELLED    /* the progress callback asked to stop */
} rc_status;

typedef enum rc_log_level { RC_LOG_WARNING, RC_LOG_NOTE, RC_LOG_TRACE } rc_log_level;

/* Like realloc, but a size of 0 frees the block. */
typedef void *rc_allocate_fn(void *user, void *block, size_t size);
typedef void rc_log_fn(void *user, rc_log_level level, const char *message);
/* Returns nonzero to cancel the call in progress. */
typedef int rc_progress_fn(void *user, const char *task, uint64_t done, uint64_t total);

/* A context serves one thread at a time. `allocate` may be NULL, for the C library's allocator.
 * Returns NULL when out of memory. */
RC_API rc_context *rc_context_new(rc_allocate_fn *allocate, void *user);
/* Also frees whatever was made from the context. */
RC_API void rc_context_free(rc_context *context);
RC_API void rc_context_set_log(rc_context *context, rc_log_fn *log, void *user);
RC_API void rc_context_set_progress(rc_context *context, rc_progress_fn *progress, void *user);
/* Why the last call failed. Valid until the next call on the context. */
RC_API const char *rc_context_message(const rc_context *context);

#ifdef __cplusplus
}
#endif

#endif
