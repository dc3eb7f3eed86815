/* Finding a tensor's external data. A model must not be able to name files outside its folder. */
#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "model/onnx/sniff.h"
#include "model/onnx/source.h"

typedef struct reference {
    rc_onnx_source *source;
    const Rc__Tensor *message;
    rc_str span;
    rc_str location;
    int64_t offset;
    int64_t length; /* 0 means that it is not stated, as in ONNX Runtime */
} reference;

static _Noreturn void refuse(const reference *data, const char *problem)
{
    rc_fail_tensor(data->source, data->message, data->span, "keeps its data in '%s', which %s",
                   rc_printable(data->source->arena, data->location), problem);
}

static int64_t parse_size(const reference *data, const Rc__Entry *entry, const char *what)
{
    rc_str digits = rc_str_of_bytes(entry->value);
    int64_t number;
    if (!rc_parse_int(digits, &number) || number < 0)
        rc_fail_tensor(data->source, data->message, data->span,
                       "has the impossible external data %s '%s'", what,
                       rc_printable(data->source->arena, digits));
    return number;
}

/* `checksum` would be stale in the output, and `basepath` could lead anywhere. Both are ignored. */
static void parse_entries(reference *data)
{
    for (size_t i = 0; i < data->message->n_external_data; i++) {
        const Rc__Entry *entry = data->message->external_data[i];
        rc_str key = rc_str_of_bytes(entry->key);
        if (rc_str_is(key, "location"))
            data->location = rc_str_of_bytes(entry->value);
        else if (rc_str_is(key, "offset"))
            data->offset = parse_size(data, entry, "offset");
        else if (rc_str_is(key, "length"))
            data->length = parse_size(data, entry, "length");
    }
    if (data->location.length == 0)
        rc_fail_tensor(data->source, data->message, data->span,
                       "has external data without a location");
}

static bool climbs_out(const char *location)
{
    if (*location == '/')
        return true;
    for (int depth = 0; *location; location += strspn(location, "/")) {
        rc_str component = {location, strcspn(location, "/")};
        if (rc_str_is(component, ".."))
            depth--;
        else if (!rc_str_is(component, "."))
            depth++;
        if (depth < 0)
            return true;
        location += component.length;
    }
    return false;
}

/* NULL, with errno set, if there is no such file. */
static const char *resolve(rc_arena *scratch, const char *path)
{
    char *resolved = rc_alloc_raw(scratch, PATH_MAX, 1);
    return realpath(path, resolved);
}

static bool lies_in(const char *path, const char *folder)
{
    if (!folder)
        return false;
    size_t length = strcmp(folder, "/") == 0 ? 0 : strlen(folder);
    return strncmp(path, folder, length) == 0 && path[length] == '/';
}

/* A Hugging Face cache links both the model and its data into one folder elsewhere. */
static bool is_allowed_location(rc_arena *scratch, const rc_onnx_source *source, const char *target)
{
    if (lies_in(target, resolve(scratch, source->data_folder)))
        return true;
    const char *path = source->decoder.file->path;
    const char *model =
        source->is_borrowed || rc_path_is_stream(path) ? NULL : resolve(scratch, path);
    return model && lies_in(target, rc_path_folder(scratch, model));
}

static const rc_file *open_data(const reference *data, const char *location)
{
    rc_onnx_source *source = data->source;
    if (!source->data_folder)
        refuse(data, "cannot be found without the model's folder; read the model from its file");
    if (strlen(location) != data->location.length)
        refuse(data, "is not a possible name");
    if (climbs_out(location))
        refuse(data, "is outside the model's folder; save the model again with its data beside it");

    rc_arena *scratch = rc_arena_new(source->arena);
    const char *path = rc_format(scratch, "%s/%s", source->data_folder, location);
    const char *target = resolve(scratch, path);
    struct stat status;
    if (!target || stat(target, &status) != 0)
        refuse(data,
               rc_format(scratch,
                         "cannot be read: %s; the data file must be copied along with the model",
                         strerror(errno)));
    if (!is_allowed_location(scratch, source, target))
        refuse(data, "leads outside the model's folder; replace the link by a copy of the file");
    if (!S_ISREG(status.st_mode))
        refuse(data, "is not a regular file");

    const rc_file *file = rc_file_open(source->arena, path);
    rc_arena_free(scratch);
    if (rc_is_lfs_pointer((rc_str){(const char *)file->bytes, file->size}))
        refuse(data, "is a Git LFS pointer; fetch it with `git lfs pull`");
    return file;
}

static const rc_file *find_data(const reference *data)
{
    rc_onnx_source *source = data->source;
    const rc_file *file = rc_map_get(&source->data_by_location, data->location);
    if (file)
        return file;
    rc_str location = rc_str_copy(source->arena, data->location);
    file = open_data(data, location.bytes);
    *rc_map_slot(&source->data_by_location, location) = (void *)file;
    RC_PUSH(source->arena, &source->data_files, file);
    return file;
}

rc_str rc_external_bytes(rc_onnx_source *source, const Rc__Tensor *message, rc_str span,
                         int64_t size, const rc_file **file)
{
    reference data = {.source = source, .message = message, .span = span};
    parse_entries(&data);
    *file = find_data(&data);
    int64_t available = (int64_t)(*file)->size - data.offset;
    if (size < 0)
        size = data.length > 0 || available < 0 ? data.length : available;
    if (data.length > 0 && data.length != size)
        rc_fail_tensor(source, message, span,
                       "needs %" PRId64 " bytes, but its external data has a length of %" PRId64,
                       size, data.length);
    if (size > available)
        refuse(&data, rc_format(source->arena,
                                "is too short: it has %zu bytes, not %" PRId64
                                " from offset %" PRId64 "; copy or download it again",
                                (*file)->size, size, data.offset));
    return (rc_str){(const char *)(*file)->bytes + data.offset, (size_t)size};
}
