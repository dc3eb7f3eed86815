/* Reading files, and writing them so that a failure leaves the old file as it was. */
#ifndef RC_BASE_FILE_H
#define RC_BASE_FILE_H

#include "base/path.h"

/* Fails with "cannot ACTION 'PATH'", and the reason that errno gives. */
_Noreturn void rc_fail_on_path(rc_arena *arena, const char *action, const char *path);

/* ---- Reading ---- */

typedef struct rc_file {
    rc_context *context;
    const char *path;
    rc_file_id id;
    const unsigned char *bytes; /* mapped, or read into memory if the file is small or a pipe */
    size_t size;
    bool is_mapped;
    int descriptor; /* or -1; kept open so that a sink can copy without touching the mapping */
} rc_file;

/* The file stays open until the arena is freed. "-" is standard input. */
const rc_file *rc_file_open(rc_arena *arena, const char *path);
/* Maps these bytes in one step, which is faster than a fault for each page. False if it cannot. */
bool rc_file_prefetch(const rc_file *file, const void *bytes, size_t size);
/* Lets the system drop these mapped bytes from memory. They can still be read. */
void rc_file_release(const rc_file *file, const void *bytes, size_t size);
/* The same, except that a few bytes stay until others, further off, are released in this way. Small
 * tensors are often read in a row, and each would cost a system call and a page fault. */
void rc_file_release_soon(const rc_file *file, const void *bytes, size_t size);
/* Whether the path leads to the file that was opened, or to one that has since replaced it. */
bool rc_file_is_at(rc_arena *arena, const rc_file *file, const char *path);

/* ---- Folders ---- */

typedef RC_VECTOR(const char *) rc_listing;

/* The paths of a folder's entries, in no order. Empty if the folder cannot be read. */
rc_listing rc_list_folder(rc_arena *arena, const char *folder);
/* Makes a hidden folder in `parent`, or returns NULL and sets errno. Freeing the arena removes the
 * folder and its files, unless it has been renamed. */
const char *rc_temporary_folder(rc_arena *arena, const char *parent, mode_t mode);

/* ---- Writing ---- */

/* A buffered output. A file takes its name only when the sink is committed, and nothing remains if
 * the arena is freed first. It keeps the permissions of the file that it replaces. A symbolic link
 * is replaced, not followed. */
typedef struct rc_sink rc_sink;

/* Takes the next bytes, or fails with rc_fail. */
typedef void rc_sink_fn(void *user, const void *bytes, size_t size);

/* "-" is standard output. */
rc_sink *rc_sink_open(rc_arena *arena, const char *path);
/* A sink that hands its bytes to a function. It too must be committed. */
rc_sink *rc_sink_new(rc_arena *arena, rc_sink_fn *take, void *user);
/* Gives a new file the permissions of the one at `original`, if there is one. */
void rc_sink_inherit(rc_sink *sink, const char *original);
/* Makes the commit wait for the disk, so that a loss of power leaves the old file or the new. */
void rc_sink_make_durable(rc_sink *sink);
/* Says how many bytes will be written in all, so that the file system can find room at once. */
void rc_sink_expect(rc_sink *sink, uint64_t size);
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
