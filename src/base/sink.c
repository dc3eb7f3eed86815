#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/text.h"

/* A file is written in whole, aligned blocks, which lets the kernel cache it in large pages. */
enum {
    BLOCK = 256 << 10,
    MAPPED_STEP = 4 * BLOCK, /* this much of an input is in memory at once */
    KERNEL_STEP = 32 * BLOCK,
    KERNEL_ALIGNMENT = 64 << 10
};

struct rc_sink {
    rc_arena *arena;
    rc_sink_fn *take;
    void *user;
    uint64_t flushed;
    size_t buffered;
    unsigned char *buffer;

    const char *path;
    int descriptor;
    bool replaces; /* the commit renames the file to `path`; false for a stream */
    bool is_durable;
    bool cannot_copy;      /* copy_file_range has failed, so it is not tried again */
    const char *temporary; /* the file's name until the commit; NULL while it has none */
};

static _Noreturn void fail_to_write(const rc_sink *sink)
{
    rc_fail_on_path(sink->arena, "write", sink->path);
}

static void write_descriptor(void *user, const void *bytes, size_t size)
{
    const rc_sink *sink = user;
    for (size_t done = 0; done < size;) {
        ssize_t count = write(sink->descriptor, (const char *)bytes + done, size - done);
        if (count >= 0)
            done += (size_t)count;
        else if (errno != EINTR)
            fail_to_write(sink);
    }
}

static void abandon(void *data)
{
    rc_sink *sink = data;
    if (sink->descriptor >= 0)
        close(sink->descriptor);
    if (sink->temporary)
        unlink(sink->temporary);
}

static const char *descriptor_path(const rc_sink *sink)
{
    return rc_format(sink->arena, "/proc/self/fd/%d", sink->descriptor);
}

/* A file without a name leaves nothing behind, even after a kill. */
static bool open_nameless(rc_sink *sink)
{
#ifdef O_TMPFILE
    const char *folder = rc_path_folder(sink->arena, sink->path);
    sink->descriptor = open(folder, O_TMPFILE | O_WRONLY | O_CLOEXEC, 0666);
    if (sink->descriptor < 0)
        return false;
    if (access(descriptor_path(sink), F_OK) == 0)
        return true;
    close(sink->descriptor);
#endif
    sink->descriptor = -1;
    return false;
}

static bool link_nameless(rc_sink *sink, const char *name)
{
    return linkat(AT_FDCWD, descriptor_path(sink), AT_FDCWD, name, AT_SYMLINK_FOLLOW) == 0;
}

static bool create_named(rc_sink *sink, const char *name)
{
    sink->descriptor = open(name, O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC, 0666);
    return sink->descriptor >= 0;
}

static void claim_temporary(rc_sink *sink, bool (*claim)(rc_sink *sink, const char *name))
{
    const char *folder = rc_path_folder(sink->arena, sink->path);
    for (unsigned attempt = 0; !sink->temporary; attempt++) {
        const char *name =
            rc_format(sink->arena, "%s/.rulec-%ld-%u.tmp", folder, (long)getpid(), attempt);
        if (claim(sink, name))
            sink->temporary = name;
        else if (errno != EEXIST)
            fail_to_write(sink);
    }
}

/* Failures are ignored: some file systems have no modes, and only root can give a file away. */
static void inherit(int descriptor, const char *original)
{
    struct stat old, fresh;
    if (stat(original, &old) != 0 || !S_ISREG(old.st_mode) || fstat(descriptor, &fresh) != 0)
        return;
    bool has_group = fchown(descriptor, old.st_uid, old.st_gid) == 0 ||
                     fchown(descriptor, (uid_t)-1, old.st_gid) == 0;
    mode_t mode = old.st_mode & 0777;
    /* Another group must not gain what only the old group was allowed. */
    if (!has_group)
        mode &= ~(mode_t)S_IRWXG | (mode & S_IRWXO) << 3;
    /* A program must run, even if it replaces a file that did not. */
    if ((fresh.st_mode & S_IXUSR) && !(mode & S_IXUSR))
        mode |= (mode & 0444) >> 2;
    (void)fchmod(descriptor, mode);
}

void rc_sink_inherit(rc_sink *sink, const char *original)
{
    if (sink->replaces)
        inherit(sink->descriptor, original);
}

void rc_file_inherit(const char *path, const char *original)
{
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return;
    inherit(descriptor, original);
    close(descriptor);
}

void rc_sink_make_durable(rc_sink *sink)
{
    sink->is_durable = sink->replaces;
}

static void open_replacement(rc_sink *sink)
{
    struct stat old;
    if (stat(sink->path, &old) == 0 && S_ISDIR(old.st_mode)) {
        errno = EISDIR;
        fail_to_write(sink);
    }
    sink->replaces = true;
    if (!open_nameless(sink))
        claim_temporary(sink, create_named);
    inherit(sink->descriptor, sink->path);
}

rc_sink *rc_sink_new(rc_arena *arena, rc_sink_fn *take, void *user)
{
    rc_sink *sink = RC_NEW(arena, rc_sink);
    *sink = (rc_sink){.arena = arena, .take = take, .user = user, .descriptor = -1};
    sink->buffer = rc_alloc_raw(arena, BLOCK, 1);
    return sink;
}

rc_sink *rc_sink_open(rc_arena *arena, const char *path)
{
    rc_sink *sink = rc_sink_new(arena, write_descriptor, NULL);
    sink->user = sink;
    sink->path = rc_str_copy(arena, rc_str_of(path)).bytes;
    rc_arena_defer(arena, abandon, sink);

    if (strcmp(path, "-") == 0)
        sink->descriptor = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0);
    else if (rc_path_is_stream(path))
        sink->descriptor = open(path, O_WRONLY | O_APPEND | O_CLOEXEC);
    else
        open_replacement(sink);
    if (sink->descriptor < 0)
        fail_to_write(sink);
    return sink;
}

void rc_sink_expect(rc_sink *sink, uint64_t size)
{
#ifdef __linux__
    /* It is only advice: if there is no room, a write will say so. */
    if (sink->replaces && size >= BLOCK && size <= INT64_MAX)
        (void)fallocate(sink->descriptor, FALLOC_FL_KEEP_SIZE, 0, (off_t)size);
#endif
}

uint64_t rc_sink_size(const rc_sink *sink)
{
    return sink->flushed + sink->buffered;
}

void rc_sink_flush(rc_sink *sink)
{
    if (sink->buffered > 0)
        sink->take(sink->user, sink->buffer, sink->buffered);
    sink->flushed += sink->buffered;
    sink->buffered = 0;
}

/* The bytes up to the end of the current block. */
static size_t room_of(const rc_sink *sink)
{
    return BLOCK - (size_t)(rc_sink_size(sink) % BLOCK);
}

static size_t note_buffered(rc_sink *sink, size_t size)
{
    sink->buffered += size;
    if (room_of(sink) == BLOCK)
        rc_sink_flush(sink);
    return size;
}

/* Writes either whole blocks, or what fits in the current one. Returns how many bytes. */
static size_t write_some(rc_sink *sink, const void *bytes, size_t size)
{
    size_t room = room_of(sink);
    if (room < BLOCK || size < BLOCK) {
        memcpy(sink->buffer + sink->buffered, bytes, MIN(size, room));
        return note_buffered(sink, MIN(size, room));
    }
    size -= size % BLOCK;
    sink->take(sink->user, bytes, size);
    sink->flushed += size;
    return size;
}

void rc_sink_write(rc_sink *sink, const void *bytes, size_t size)
{
    for (size_t done = 0; done < size;)
        done += write_some(sink, (const char *)bytes + done, size - done);
}

/* The next three functions copy some of the bytes and return how many. They return 0 if they do not
 * apply, and on an error, which the ordinary write that follows will meet again and report. */

/* Some file systems share the blocks. Between offsets that disagree it is slower than a write. */
static size_t copy_in_kernel(rc_sink *sink, const rc_file *file, off_t offset, size_t size)
{
#ifdef __linux__
    if (size < BLOCK || sink->descriptor < 0 || file->descriptor < 0 || sink->cannot_copy ||
        ((uint64_t)offset - rc_sink_size(sink)) % KERNEL_ALIGNMENT != 0)
        return 0;
    rc_sink_flush(sink);
    ssize_t count = copy_file_range(file->descriptor, &offset, sink->descriptor, NULL,
                                    MIN(size, KERNEL_STEP), 0);
    if (count > 0) {
        sink->flushed += (size_t)count;
        return (size_t)count;
    }
#endif
    sink->cannot_copy = true;
    return 0;
}

/* One copy where reading would make two, but it pays only without a fault for each page. */
static size_t copy_from_mapping(rc_sink *sink, const rc_file *file, off_t offset, size_t size)
{
    const unsigned char *bytes = file->bytes + offset;
    size = MIN(size - size % BLOCK, MAPPED_STEP);
    if (size == 0 || room_of(sink) < BLOCK || !rc_file_prefetch(file, bytes, size))
        return 0;
    write_some(sink, bytes, size);
    rc_file_release(file, bytes, size);
    return size;
}

static size_t copy_to_buffer(rc_sink *sink, const rc_file *file, off_t offset, size_t size)
{
    ssize_t count = file->descriptor < 0 ? 0
                                         : pread(file->descriptor, sink->buffer + sink->buffered,
                                                 MIN(size, room_of(sink)), offset);
    return count > 0 ? note_buffered(sink, (size_t)count) : 0;
}

static size_t copy_some(rc_sink *sink, const rc_file *file, const unsigned char *bytes, size_t size)
{
    off_t offset = bytes - file->bytes;
    size_t done = copy_in_kernel(sink, file, offset, size);
    if (done == 0)
        done = copy_from_mapping(sink, file, offset, size);
    if (done == 0)
        done = copy_to_buffer(sink, file, offset, size);
    if (done == 0) {
        done = write_some(sink, bytes, MIN(size, MAPPED_STEP));
        rc_file_release(file, bytes, done);
    }
    return done;
}

void rc_sink_copy(rc_sink *sink, const rc_file *file, const void *bytes, size_t size)
{
    if (!file || !file->is_mapped) {
        rc_sink_write(sink, bytes, size);
        return;
    }
    for (size_t done = 0; done < size;)
        done += copy_some(sink, file, (const unsigned char *)bytes + done, size - done);
}

/* Makes a rename durable. Errors are ignored, because the new file is already in place. */
static void sync_folder(const char *folder)
{
    int descriptor = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (descriptor < 0)
        return;
    (void)fsync(descriptor);
    close(descriptor);
}

void rc_sink_commit(rc_sink *sink)
{
    rc_sink_flush(sink);
    if (sink->descriptor < 0)
        return;
    const char *folder = rc_path_folder(sink->arena, sink->path);
    /* EINVAL means that the file system cannot sync. */
    if (sink->is_durable && fsync(sink->descriptor) != 0 && errno != EINVAL)
        fail_to_write(sink);
    if (sink->replaces && !sink->temporary)
        claim_temporary(sink, link_nameless);
    /* A network file system may report a full disk only now. */
    int closed = close(sink->descriptor);
    sink->descriptor = -1;
    if (closed != 0 || (sink->replaces && rename(sink->temporary, sink->path) != 0))
        fail_to_write(sink);
    sink->temporary = NULL;
    if (sink->is_durable)
        sync_folder(folder);
}

void rc_file_write(rc_arena *arena, const char *path, rc_str contents)
{
    rc_sink *sink = rc_sink_open(arena, path);
    rc_sink_write(sink, contents.bytes, contents.length);
    rc_sink_commit(sink);
}
