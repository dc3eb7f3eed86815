#include "base/file.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/text.h"

enum {
    SMALLEST_MAPPED = 64 * 1024,
    HUGE_PAGE = 2 << 20,
    /* A model may have a data file for each tensor, which must not use up the descriptors. */
    HIGHEST_KEPT_DESCRIPTOR = 128
};

void rc_fail_on_path(rc_arena *arena, const char *action, const char *path)
{
    int error = errno;
    rc_fail(rc_arena_context(arena), error == ENOMEM ? RC_ERROR_MEMORY : RC_ERROR_IO,
            "cannot %s '%s': %s", action, rc_printable(arena, rc_str_of(path)), strerror(error));
}

static void close_descriptor(rc_file *file)
{
    if (file->descriptor >= 0)
        close(file->descriptor);
    file->descriptor = -1;
}

static void close_file(void *data)
{
    rc_file *file = data;
    rc_context *context = file->context;
    if ((uintptr_t)context->lingering - (uintptr_t)file->bytes < file->size) {
        context->lingering = NULL;
        context->lingering_size = 0;
    }
    if (file->is_mapped)
        munmap((void *)file->bytes, file->size);
    close_descriptor(file);
}

static bool map_whole(rc_file *file, const struct stat *status)
{
    if (!S_ISREG(status->st_mode) || status->st_size < SMALLEST_MAPPED ||
        (uintmax_t)status->st_size > SIZE_MAX || lseek(file->descriptor, 0, SEEK_CUR) != 0)
        return false;
    void *bytes = mmap(NULL, (size_t)status->st_size, PROT_READ, MAP_PRIVATE, file->descriptor, 0);
    if (bytes == MAP_FAILED)
        return false;
    file->bytes = bytes;
    file->size = (size_t)status->st_size;
    file->is_mapped = true;
    return true;
}

static void read_whole(rc_arena *arena, rc_file *file, size_t expected)
{
    unsigned char *bytes = NULL;
    size_t capacity = 0;
    for (;;) {
        if (file->size == capacity)
            bytes = rc_reserve(arena, bytes, &capacity, file->size + expected + 1, 1);
        ssize_t count = read(file->descriptor, bytes + file->size, capacity - file->size);
        if (count == 0)
            break;
        if (count > 0)
            file->size += (size_t)count;
        else if (errno != EINTR)
            rc_fail_on_path(arena, "read", file->path);
    }
    file->bytes = bytes;
}

const rc_file *rc_file_open(rc_arena *arena, const char *path)
{
    rc_file *file = RC_NEW(arena, rc_file);
    file->path = rc_str_copy(arena, rc_str_of(path)).bytes;
    file->context = rc_arena_context(arena);
    file->descriptor = -1;
    rc_arena_defer(arena, close_file, file);

    file->descriptor = strcmp(path, "-") == 0 ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
                                              : open(path, O_RDONLY | O_CLOEXEC);
    struct stat status;
    if (file->descriptor < 0 || fstat(file->descriptor, &status) != 0)
        rc_fail_on_path(arena, "read", file->path);
    file->id = rc_file_id_of(&status);
    if (!map_whole(file, &status))
        read_whole(arena, file, S_ISREG(status.st_mode) ? (size_t)status.st_size : SMALLEST_MAPPED);
    if (!file->is_mapped || file->descriptor > HIGHEST_KEPT_DESCRIPTOR)
        close_descriptor(file);
    return file;
}

bool rc_file_prefetch(const rc_file *file, const void *bytes, size_t size)
{
#ifdef MADV_POPULATE_READ
    size_t lead = (uintptr_t)bytes % (size_t)sysconf(_SC_PAGESIZE);
    return file && file->is_mapped &&
           madvise((char *)bytes - lead, lead + size, MADV_POPULATE_READ) == 0;
#else
    (void)file, (void)bytes, (void)size;
    return false;
#endif
}

static void drop_pages(const void *bytes, size_t size)
{
    if (size)
        madvise((void *)bytes, size, MADV_DONTNEED);
}

/* Whole pages of the largest size, since touching one byte can map that much. */
static rc_str surroundings(const rc_file *file, const void *bytes, size_t size)
{
    size_t offset = (size_t)((const unsigned char *)bytes - file->bytes);
    size_t start = offset / HUGE_PAGE * HUGE_PAGE;
    size_t end = MIN(roundup(offset + size, HUGE_PAGE), file->size);
    return (rc_str){(const char *)file->bytes + start, end - start};
}

void rc_file_release(const rc_file *file, const void *bytes, size_t size)
{
    if (!file || !file->is_mapped || size == 0)
        return;
    rc_str pages = surroundings(file, bytes, size);
    drop_pages(pages.bytes, pages.length);
}

void rc_file_release_soon(const rc_file *file, const void *bytes, size_t size)
{
    if (!file || !file->is_mapped || size == 0)
        return;
    rc_str pages = surroundings(file, bytes, size);
    rc_context *context = file->context;
    if (pages.length > HUGE_PAGE) {
        drop_pages(pages.bytes, pages.length);
    } else if (pages.bytes != context->lingering) {
        drop_pages(context->lingering, context->lingering_size);
        context->lingering = pages.bytes;
        context->lingering_size = pages.length;
    }
}

bool rc_file_is_at(rc_arena *arena, const rc_file *file, const char *path)
{
    return rc_file_id_equal(file->id, rc_path_id(path)) || rc_is_same_file(arena, file->path, path);
}

static void close_listing(void *data)
{
    DIR **listing = data;
    if (*listing)
        closedir(*listing);
}

rc_listing rc_list_folder(rc_arena *arena, const char *folder)
{
    rc_arena *scratch = rc_arena_new(arena);
    DIR **listing = RC_NEW(scratch, DIR *);
    rc_arena_defer(scratch, close_listing, (void *)listing);
    *listing = opendir(folder);
    rc_listing paths = {0};
    for (const struct dirent *entry; *listing && (entry = readdir(*listing));)
        if (strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0)
            RC_PUSH(arena, &paths, rc_format(arena, "%s/%s", folder, entry->d_name));
    rc_arena_free(scratch);
    return paths;
}

typedef struct temporary_folder {
    const char *path;
    rc_file_id id;
} temporary_folder;

static void remove_folder(void *data)
{
    const temporary_folder *folder = data;
    /* If it was renamed, another thread may have taken its old name. */
    bool is_there = rc_file_id_equal(folder->id, rc_path_id(folder->path));
    DIR *listing = is_there ? opendir(folder->path) : NULL;
    if (!listing)
        return;
    for (const struct dirent *entry; (entry = readdir(listing));)
        unlinkat(dirfd(listing), entry->d_name, 0);
    closedir(listing);
    rmdir(folder->path);
}

const char *rc_temporary_folder(rc_arena *arena, const char *parent, mode_t mode)
{
    temporary_folder *folder = RC_NEW(arena, temporary_folder);
    folder->path = "";
    rc_arena_defer(arena, remove_folder, folder);
    for (unsigned attempt = 0; attempt == 0 || errno == EEXIST; attempt++) {
        folder->path = rc_format(arena, "%s%s/.rulec-%ld-%u", *parent == '/' ? "" : "./", parent,
                                 (long)getpid(), attempt);
        if (mkdir(folder->path, mode) == 0) {
            folder->id = rc_path_id(folder->path);
            return folder->path;
        }
    }
    return NULL;
}
