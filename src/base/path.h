/* Questions about paths, whose files need not exist yet. */
#ifndef RC_BASE_PATH_H
#define RC_BASE_PATH_H

#include <sys/stat.h>

#include "base/str.h"

/* The folder that a path lies in, which is "." if it names none, and the name in that folder. */
const char *rc_path_folder(rc_arena *arena, const char *path);
const char *rc_path_name(const char *path);
/* The path of `name` in `folder`, or `name` itself if that is absolute. */
const char *rc_path_join(rc_arena *arena, const char *folder, const char *name);
/* The absolute path without symbolic links, as it will be once its missing parts are made. */
const char *rc_path_resolve(rc_arena *arena, const char *path);

/* True of a dangling link too. */
bool rc_path_exists(const char *path);
/* Whether it is written as it goes, not replaced: "-", a device or a pipe. */
bool rc_path_is_stream(const char *path);
/* Whether a file can be made or replaced there. If not, errno says why. */
bool rc_path_is_writable(rc_arena *arena, const char *path);

/* Identifies a regular file or a folder under any of its names. It is all zeros for anything else.
 * The size and time tell a file from a later one that reuses its inode. */
typedef struct rc_file_id {
    uint64_t device, inode, size, modified;
} rc_file_id;

rc_file_id rc_file_id_of(const struct stat *status);
/* Follows symbolic links. */
rc_file_id rc_path_id(const char *path);
/* False if either is all zeros. */
bool rc_file_id_equal(rc_file_id a, rc_file_id b);

/* Whether both lead to one file or folder, through any links, or will once it is made. A device, a
 * pipe or "-" is the same as nothing. */
bool rc_is_same_file(rc_arena *arena, const char *a, const char *b);

#endif
