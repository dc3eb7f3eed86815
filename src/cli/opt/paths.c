#include "cli/opt/paths.h"

#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

typedef struct place {
    char folder[PATH_MAX];
    const char *name;
} place;

static place place_of(const char *path)
{
    const char *slash = strrchr(path, '/');
    place place = {.name = slash ? slash + 1 : path};
    snprintf(place.folder, sizeof place.folder, "%.*s.", (int)(place.name - path), path);
    return place;
}

static bool is_same_entry(const char *a, const char *b, mode_t kind)
{
    struct stat x, y;
    return stat(a, &x) == 0 && stat(b, &y) == 0 && (x.st_mode & S_IFMT) == kind &&
           x.st_dev == y.st_dev && x.st_ino == y.st_ino;
}

bool rc_is_standard_stream(const char *path)
{
    return path && strcmp(path, "-") == 0;
}

bool rc_is_same_file(const char *a, const char *b)
{
    if (!a || !b || rc_is_standard_stream(a) || rc_is_standard_stream(b))
        return false;
    if (access(a, F_OK) == 0)
        return is_same_entry(a, b, S_IFREG);
    place x = place_of(a), y = place_of(b);
    return strcmp(x.name, y.name) == 0 && is_same_entry(x.folder, y.folder, S_IFDIR);
}

bool rc_may_be_data_of(const char *path, const char *model)
{
    if (!path || !model)
        return false;
    place x = place_of(path), y = place_of(model);
    size_t length = strlen(y.name);
    if (strncmp(x.name, y.name, length) != 0 || x.name[length] != '.')
        return false;
    const char *rest = x.name + length + 1;
    size_t digits = strspn(rest, "0123456789");
    return strcmp(rest + digits, digits ? ".data" : "data") == 0 &&
           is_same_entry(x.folder, y.folder, S_IFDIR);
}

bool rc_is_inside(const char *path, const char *folder)
{
    size_t length = strlen(folder);
    return length && strncmp(path, folder, length) == 0 &&
           (path[length] == '/' || path[length - 1] == '/');
}

bool rc_can_write(const char *path)
{
    struct stat found;
    if (rc_is_standard_stream(path))
        return true;
    if (stat(path, &found) == 0 && !S_ISREG(found.st_mode)) {
        errno = EISDIR;
        return !S_ISDIR(found.st_mode) && access(path, W_OK) == 0;
    }
    place place = place_of(path);
    return access(place.folder, W_OK) == 0;
}
