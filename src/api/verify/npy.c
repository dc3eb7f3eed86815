/* The file is a magic string, a version, the length of a header, the header, and the elements. The
 * header is a Python literal: {'descr': '<f4', 'fortran_order': False, 'shape': (2, 3), } */
#include "api/verify/npy.h"

#include <stdlib.h>

#include "base/text.h"
#include "model/tensor/derive.h"

enum { MAX_RANK = 64 }; /* as in NumPy */

typedef struct npy {
    rc_arena *arena;
    const rc_file *file;
    const char *header; /* terminated */
    size_t data_offset;
} npy;

static _Noreturn void refuse(const npy *npy, const char *cause)
{
    rc_fail(rc_arena_context(npy->arena), RC_ERROR_INPUT, "cannot read '%s': %s",
            rc_printable(npy->arena, rc_str_of(npy->file->path)), cause);
}

static void read_header(npy *npy)
{
    enum { VERSION_OFFSET = 6, LENGTH_OFFSET = 8, LONGEST_PREFIX = 12 };
    const unsigned char *bytes = npy->file->bytes;
    size_t size = npy->file->size;
    if (size >= 2 && memcmp(bytes, "PK", 2) == 0)
        refuse(npy, "it is a .npz archive; save each array with numpy.save");
    if (size < LONGEST_PREFIX || memcmp(bytes, "\x93NUMPY", VERSION_OFFSET) != 0)
        refuse(npy, "it is not a .npy file, as numpy.save writes");
    size_t start = LENGTH_OFFSET + (bytes[VERSION_OFFSET] == 1 ? 2 : 4), length = 0;
    for (size_t i = start; i-- > LENGTH_OFFSET;)
        length = length << 8 | bytes[i];
    if (length > size - start)
        refuse(npy, "it is truncated");
    npy->header = rc_str_copy(npy->arena, (rc_str){(const char *)bytes + start, length}).bytes;
    npy->data_offset = start + length;
}

/* The text that follows the key, its colon, and any opening quote or parenthesis. */
static const char *value_of(const npy *npy, const char *key)
{
    const char *found = strstr(npy->header, key);
    if (!found)
        refuse(npy, rc_format(npy->arena, "its header has no '%s'", key));
    found += strlen(key);
    return found + strspn(found, "'\": (");
}

static rc_dtype read_dtype(const npy *npy)
{
    const char *code = value_of(npy, "descr");
    code += strspn(code, "<>|=");
    long width = *code ? strtol(code + 1, NULL, 10) : 0;
    rc_dtype dtype = *code == 'b' && width == 1 ? RC_BOOL : RC_NO_DTYPE;
    if (width > 0 && width <= 8 && strchr("fiu", *code))
        dtype = rc_dtype_named(rc_str_of(rc_format(npy->arena, "%c%ld", *code, 8 * width)));
    if (dtype == RC_NO_DTYPE)
        refuse(npy, "its elements are not bools, integers or floats of up to 64 bits");
    return dtype;
}

static int read_shape(const npy *npy, int64_t *dims)
{
    int rank = 0;
    for (const char *next = value_of(npy, "shape"); *next != ')'; next += strspn(next, "L, ")) {
        size_t length = strspn(next, "0123456789");
        if (rank == MAX_RANK || !rc_parse_int((rc_str){next, length}, &dims[rank++]))
            refuse(npy, "its shape is malformed");
        next += length;
    }
    return rank;
}

const rc_tensor *rc_npy_read(rc_arena *arena, const char *path)
{
    npy npy = {.arena = arena, .file = rc_file_open(arena, path)};
    read_header(&npy);
    rc_dtype dtype = read_dtype(&npy);
    int64_t dims[MAX_RANK], stored_dims[MAX_RANK], perm[MAX_RANK], count;
    int rank = read_shape(&npy, dims);
    size_t width = (size_t)rc_dtype_bits(dtype) / 8;
    if (!rc_count_elements(rank, dims, &count) ||
        (uint64_t)count > (npy.file->size - npy.data_offset) / width)
        refuse(&npy, "it is truncated");

    bool is_column_major = *value_of(&npy, "fortran_order") == 'T';
    for (int i = 0; i < rank; i++) {
        perm[i] = is_column_major ? rank - 1 - i : i;
        stored_dims[i] = dims[perm[i]];
    }
    void *bytes;
    const rc_tensor *stored = rc_tensor_new(arena, dtype, rank, stored_dims, &bytes);
    size_t flip = *value_of(&npy, "descr") == '>' ? width - 1 : 0; /* reverses each element */
    for (size_t i = 0; i < (size_t)count * width; i++)
        ((unsigned char *)bytes)[i] = npy.file->bytes[npy.data_offset + (i ^ flip)];
    return rc_tensor_transpose(arena, stored, perm);
}
