/* Reading files in place, and writing them so that a failure or a kill leaves the old one whole. */
#ifndef RC_BASE_FILE_H
#define RC_BASE_FILE_H

#include "base/str.h"

typedef struct rc_file {
    const char *path;
    const unsigned char *bytes; /* mapped, or read into memory if the file is small or a pipe */
    size_t size;
    bool is_mapped;
    int descriptor; /* -1 unless the bytes are mapped and descriptors are plentiful */
} rc_file;

/* Open as long as the arena lives. "-" is standard input. */
const rc_file *rc_file_open(rc_arena *arena, const char *path);
/* Lets the system take back pages that were read. They stay readable. */
void rc_file_release(const rc_file *file, const void *bytes, size_t size);

/* The folder that a path lies in, which is "." if it names none, and the name in that folder. */
const char *rc_path_folder(rc_arena *arena, const char *path);
const char *rc_path_name(const char *path);
/* Whether it is written as it goes, not replaced: "-", a device or a pipe. */
bool rc_path_is_stream(const char *path);

/* A buffered output, kept under a temporary name until it is committed. If the arena is freed
 * first, nothing remains. "-" is standard output. A symbolic link is replaced, not followed. */
typedef struct rc_sink rc_sink;

/* Takes the next bytes, or fails with rc_fail. */
typedef void rc_sink_fn(void *user, const void *bytes, size_t size);

rc_sink *rc_sink_open(rc_arena *arena, const char *path);
/* A sink that hands its bytes to a function. It too must be committed. */
rc_sink *rc_sink_new(rc_arena *arena, rc_sink_fn *take, void *user);
void rc_sink_write(rc_sink *sink, const void *bytes, size_t size);
/* Writes bytes that lie in `file`, without bringing them into this process where possible. */
void rc_sink_copy(rc_sink *sink, const rc_file *file, const void *bytes, size_t size);
/* The bytes written so far. */
uint64_t rc_sink_size(const rc_sink *sink);
/* Writes out what is buffered. Flush several outputs before committing any, so that a full disk
 * stops them all. */
void rc_sink_flush(rc_sink *sink);
void rc_sink_commit(rc_sink *sink);

/* Opens, writes and commits. */
void rc_file_write(rc_arena *arena, const char *path, rc_str contents);

#endif
