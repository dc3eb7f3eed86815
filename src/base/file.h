/* Reading files in place, and writing them so that a failure or a kill leaves the old one whole. */
#ifndef RC_BASE_FILE_H
#define RC_BASE_FILE_H

#include "base/str.h"

typedef struct rc_file {
    const char *path;
    const unsigned char *bytes; /* mapped, or read into memory if the file cannot be */
    size_t size;
    int descriptor; /* -1 unless the bytes are mapped */
} rc_file;

/* Open as long as the arena lives. "-" is standard input. */
const rc_file *rc_file_open(rc_arena *arena, const char *path);
/* Lets the system take back pages that were read. They stay readable. */
void rc_file_release(const rc_file *file, const void *bytes, size_t size);

/* A buffered output, kept under a temporary name until it is committed. If the arena is freed
 * first, nothing remains. "-" is standard output. */
typedef struct rc_sink rc_sink;

rc_sink *rc_sink_open(rc_arena *arena, const char *path);
void rc_sink_write(rc_sink *sink, const void *bytes, size_t size);
/* Writes bytes that lie in `file`, without bringing them into this process where possible. */
void rc_sink_copy(rc_sink *sink, const rc_file *file, const void *bytes, size_t size);
void rc_sink_commit(rc_sink *sink);

/* Opens, writes and commits. */
void rc_file_write(rc_arena *arena, const char *path, rc_str contents);

#endif
