#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/text.h"

enum { BUFFER_SIZE = 128 * 1024, COPY_STEP = 8 * 1024 * 1024 };

struct rc_sink {
    rc_arena *arena;
    rc_sink_fn *take;
    void *user;
    uint64_t flushed;
    size_t buffered;
    unsigned char *buffer;

    const char *path;
    int descriptor;
    bool replaces;         /* `path`, when it is committed */
    bool cannot_copy;      /* the kernel has declined to copy for us */
    const char *temporary; /* the file's name so far, if it has one */
};

static _Noreturn void fail_to_write(const rc_sink *sink)
{
    int error = errno;
    rc_fail(rc_arena_context(sink->arena), RC_ERROR_IO, "cannot write '%s': %s",
            rc_printable(sink->arena, rc_str_of(sink->path)), strerror(error));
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

static void open_replacement(rc_sink *sink)
{
    struct stat old;
    bool exists = stat(sink->path, &old) == 0;
    if (exists && S_ISDIR(old.st_mode)) {
        errno = EISDIR;
        fail_to_write(sink);
    }
    sink->replaces = true;
    if (!open_nameless(sink))
        claim_temporary(sink, create_named);
    /* Some file systems have no modes, which is no reason to fail. */
    if (exists)
        (void)fchmod(sink->descriptor, old.st_mode & 0777);
}

rc_sink *rc_sink_new(rc_arena *arena, rc_sink_fn *take, void *user)
{
    rc_sink *sink = RC_NEW(arena, rc_sink);
    *sink = (rc_sink){.arena = arena, .take = take, .user = user, .descriptor = -1};
    sink->buffer = rc_alloc_raw(arena, BUFFER_SIZE, 1);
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

void rc_sink_write(rc_sink *sink, const void *bytes, size_t size)
{
    if (size > BUFFER_SIZE - sink->buffered)
        rc_sink_flush(sink);
    if (size >= BUFFER_SIZE) {
        sink->take(sink->user, bytes, size);
        sink->flushed += size;
    } else if (size > 0) {
        memcpy(sink->buffer + sink->buffered, bytes, size);
        sink->buffered += size;
    }
}

/* Each of these moves some of the bytes and says how many. An error counts as none: the last
 * resort, an ordinary write, will meet it again and report it. */

static size_t copy_in_kernel(rc_sink *sink, const rc_file *file, off_t offset, size_t size)
{
#ifdef __linux__
    if (size < BUFFER_SIZE || sink->descriptor < 0 || sink->cannot_copy)
        return 0;
    rc_sink_flush(sink);
    ssize_t count = copy_file_range(file->descriptor, &offset, sink->descriptor, NULL, size, 0);
    if (count > 0) {
        sink->flushed += (size_t)count;
        return (size_t)count;
    }
#endif
    sink->cannot_copy = true;
    return 0;
}

static size_t copy_to_buffer(rc_sink *sink, const rc_file *file, off_t offset, size_t size)
{
    if (sink->buffered == BUFFER_SIZE)
        rc_sink_flush(sink);
    size_t room = BUFFER_SIZE - sink->buffered;
    ssize_t count =
        pread(file->descriptor, sink->buffer + sink->buffered, size < room ? size : room, offset);
    if (count <= 0)
        return 0;
    sink->buffered += (size_t)count;
    return (size_t)count;
}

void rc_sink_copy(rc_sink *sink, const rc_file *file, const void *bytes, size_t size)
{
    const unsigned char *next = bytes;
    while (size > 0) {
        size_t step = size < COPY_STEP ? size : COPY_STEP;
        size_t done = 0;
        if (file && file->descriptor >= 0) {
            done = copy_in_kernel(sink, file, next - file->bytes, step);
            if (done == 0)
                done = copy_to_buffer(sink, file, next - file->bytes, step);
        }
        if (done == 0) {
            rc_sink_write(sink, next, step);
            rc_file_release(file, next, step);
            done = step;
        }
        next += done;
        size -= done;
    }
}

void rc_sink_commit(rc_sink *sink)
{
    rc_sink_flush(sink);
    if (sink->descriptor < 0)
        return;
    if (sink->replaces && !sink->temporary)
        claim_temporary(sink, link_nameless);
    /* A network file system may report a full disk only now. */
    int closed = close(sink->descriptor);
    sink->descriptor = -1;
    if (closed != 0 || (sink->replaces && rename(sink->temporary, sink->path) != 0))
        fail_to_write(sink);
    sink->temporary = NULL;
}

void rc_file_write(rc_arena *arena, const char *path, rc_str contents)
{
    rc_sink *sink = rc_sink_open(arena, path);
    rc_sink_write(sink, contents.bytes, contents.length);
    rc_sink_commit(sink);
}
