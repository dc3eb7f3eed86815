#include "base/path.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/text.h"

enum { MOST_LINKS = 40 }; /* that Linux follows in one path */

const char *rc_path_name(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

const char *rc_path_folder(rc_arena *arena, const char *path)
{
    size_t length = (size_t)(rc_path_name(path) - path);
    if (length == 0)
        return ".";
    return rc_str_copy(arena, (rc_str){path, length > 1 ? length - 1 : 1}).bytes;
}

bool rc_path_is_stream(const char *path)
{
    /* These can lead to a regular file, but stand for a descriptor. */
    static const char *const aliases[] = {"/dev/stdout", "/dev/stderr", "/dev/fd/",
                                          "/proc/self/fd/"};
    for (size_t i = 0; i < RC_COUNT(aliases); i++)
        if (strncmp(path, aliases[i], strlen(aliases[i])) == 0)
            return true;
    struct stat status;
    return strcmp(path, "-") == 0 ||
           (stat(path, &status) == 0 && !S_ISREG(status.st_mode) && !S_ISDIR(status.st_mode));
}

const char *rc_path_join(rc_arena *arena, const char *folder, const char *name)
{
    if (name[0] == '/' || !folder[0] || strcmp(folder, ".") == 0)
        return name;
    return rc_format(arena, "%s%s%s", folder, folder[strlen(folder) - 1] == '/' ? "" : "/", name);
}

static const char *resolve(rc_arena *arena, const char *path, int *links_left)
{
    char *buffer = rc_alloc(arena, PATH_MAX, 1);
    if (realpath(path, buffer))
        return buffer;
    if (errno != ENOENT || strlen(path) >= PATH_MAX || strcmp(path, ".") == 0)
        return path;

    const char *folder = resolve(arena, rc_path_folder(arena, path), links_left);
    const char *name = rc_path_name(path);
    if (!name[0] || strcmp(name, ".") == 0)
        return folder;
    if (strcmp(name, "..") == 0)
        return rc_path_folder(arena, folder);
    path = rc_path_join(arena, folder, name);
    ssize_t length = readlink(path, buffer, PATH_MAX - 1);
    if (length < 0 || --*links_left < 0)
        return path;
    buffer[length] = '\0';
    return resolve(arena, rc_path_join(arena, folder, buffer), links_left);
}

const char *rc_path_resolve(rc_arena *arena, const char *path)
{
    return resolve(arena, path, &(int){MOST_LINKS});
}

bool rc_path_exists(const char *path)
{
    struct stat status;
    return lstat(path, &status) == 0;
}

bool rc_path_is_writable(rc_arena *arena, const char *path)
{
    if (rc_path_is_stream(path))
        return strcmp(path, "-") == 0 || access(path, W_OK) == 0;
    struct stat status;
    if (stat(path, &status) == 0 && S_ISDIR(status.st_mode)) {
        errno = EISDIR;
        return false;
    }
    return access(rc_format(arena, "%s/.", rc_path_folder(arena, path)), W_OK) == 0;
}

rc_file_id rc_file_id_of(const struct stat *status)
{
    if (S_ISDIR(status->st_mode))
        return (rc_file_id){.device = status->st_dev, .inode = status->st_ino};
    if (!S_ISREG(status->st_mode))
        return (rc_file_id){0};
    return (rc_file_id){status->st_dev, status->st_ino, (uint64_t)status->st_size,
                        (uint64_t)status->st_mtim.tv_sec * 1000000000 + status->st_mtim.tv_nsec};
}

rc_file_id rc_path_id(const char *path)
{
    struct stat status;
    bool is_found = strcmp(path, "-") != 0 && stat(path, &status) == 0;
    return is_found ? rc_file_id_of(&status) : (rc_file_id){0};
}

bool rc_file_id_equal(rc_file_id a, rc_file_id b)
{
    return a.inode && memcmp(&a, &b, sizeof a) == 0;
}

bool rc_is_same_file(rc_arena *arena, const char *a, const char *b)
{
    if (strcmp(a, "-") == 0 || strcmp(b, "-") == 0)
        return false;
    if (access(a, F_OK) == 0 && access(b, F_OK) == 0)
        return rc_file_id_equal(rc_path_id(a), rc_path_id(b));
    rc_arena *scratch = rc_arena_new(arena);
    bool is_same = strcmp(rc_path_resolve(scratch, a), rc_path_resolve(scratch, b)) == 0;
    rc_arena_free(scratch);
    return is_same;
}
