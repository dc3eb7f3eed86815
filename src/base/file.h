/* Reading files in place, and writing them so that a failure or a kill leaves the old one whole. */
#ifndef RC_BASE_FILE_H
#define RC_BASE_FILE_H

#include "base/path.h"

typedef struct rc_file {
    const char *path;
    rc_file_id id;
    const unsigned char *bytes; /* mapped, or read into memory if the file is small or a pipe */
    size_t size;
    bool is_mapped;
    int descriptor; /* -1 unless the bytes are mapped and descriptors are plentiful */
} rc_file;

/* Open as long as the arena lives. "-" is standard input. */
const rc_file *rc_file_open(rc_arena *arena, const char *path);
/* Lets the system take back pages that were read. They stay readable. */
void rc_file_release(const rc_file *file, const void *bytes, size_t size);
/* Whether the path leads to the file that was opened, or to one that has since replaced it. */
bool rc_file_is_at(rc_arena *arena, const rc_file *file, const char *path);

typedef RC_VECTOR(const char *) rc_listing;

/* The paths of a folder's entries, in no order. Empty if the folder cannot be read. */
rc_listing rc_list_folder(rc_arena *arena, const char *folder);

/* A buffered output, kept under a temporary name until it is committed. If the arena is freed
 * first, nothing remains. "-" is standard output. A symbolic link is replaced, not followed.
 * A file that is replaced keeps its permissions. */
typedef struct rc_sink rc_sink;

/* Takes the next bytes, or fails with rc_fail. */
typedef void rc_sink_fn(void *user, const void *bytes, size_t size);

rc_sink *rc_sink_open(rc_arena *arena, const char *path);
/* A sink that hands its bytes to a function. It too must be committed. */
rc_sink *rc_sink_new(rc_arena *arena, rc_sink_fn *take, void *user);
/* Gives a new file the permissions of the one at `original`, if there is one. */
void rc_sink_inherit(rc_sink *sink, const char *original);
/* Makes the commit wait for the disk, so that a loss of power leaves the old file or the new. */
void rc_sink_make_durable(rc_sink *sink);
void rc_sink_write(rc_sink *sink, const void *bytes, size_t size);
/* Writes bytes that lie in `file`, without bringing them into this process where possible. */
void rc_sink_copy(rc_sink *sink, const rc_file *file, const void *bytes, size_t size);
/* The bytes written so far. */
uint64_t rc_sink_size(const rc_sink *sink);
/* Writes out what is buffered. Flush several outputs before committing any, so that a full disk
 * stops them all. */
void rc_sink_flush(rc_sink *sink);
void rc_sink_commit(rc_sink *sink);

/* For a file that is about to be renamed over `original`: gives it that file's permissions. */
void rc_file_inherit(const char *path, const char *original);
/* Opens, writes and commits. */
void rc_file_write(rc_arena *arena, const char *path, rc_str contents);

#endif
