/* Reading tensors of any size in bounded memory. */
#include <math.h>

#include "model/tensor/recipe.h"

enum {
    RELEASE_EVERY = 4 * RC_CHUNK, /* elements; a release is a system call */
    WORTH_RELEASING = 16 << 10,   /* bytes */
    LARGE_FILE = 16 << 20,        /* bytes */
    FIRST_CHUNK = 64,             /* elements compared before a whole chunk is computed */
    HASHED = 1024                 /* elements */
};

/* Reads a range in order, a chunk at a time, and releases the file pages that it has passed. */
typedef struct rc_stream {
    const unsigned char *elements; /* the current chunk, unpacked */
    size_t count;
    int64_t done; /* elements of the range before this chunk */

    const rc_tensor *tensor;
    int64_t first, total, released;
    rc_workspace workspace;
} rc_stream;

/* Reading even a small tensor can map a huge page, and a large file has many of those. */
static bool is_worth_releasing(const rc_tensor *tensor)
{
    return tensor->file &&
           (rc_tensor_size(tensor) >= WORTH_RELEASING || tensor->file->size >= LARGE_FILE);
}

/* Whether the elements can simply be used where they are, as those of most small tensors can. */
static bool is_at_hand(const rc_tensor *tensor)
{
    return rc_is_in_memory(tensor) && tensor->bytes && !is_worth_releasing(tensor);
}

static const void *element_at(const rc_tensor *tensor, int64_t index)
{
    return (const char *)tensor->bytes + (size_t)index * rc_width(tensor->dtype);
}

/* Releases the file pages that only elements [from, to) needed. */
static void release(const rc_tensor *tensor, int64_t from, int64_t to)
{
    const rc_recipe *recipe = tensor->recipe;
    if (from >= to)
        return;
    if (is_worth_releasing(tensor)) {
        size_t bits = (size_t)rc_dtype_bits(tensor->dtype);
        rc_file_release_soon(tensor->file, (const char *)tensor->bytes + (size_t)from * bits / 8,
                             (size_t)(to - from) * bits / 8);
    }
    if (!recipe || !recipe->reads_files)
        return;
    for (size_t i = 0; i < recipe->operand_count; i++)
        release(recipe->operands[i], recipe->kind->consumed(recipe, i, from),
                recipe->kind->consumed(recipe, i, to));
}

static void stream_open(rc_stream *stream, rc_arena *scratch, const rc_tensor *tensor,
                        int64_t first, int64_t count)
{
    stream->count = 0;
    stream->done = 0;
    stream->tensor = tensor;
    stream->first = stream->released = first;
    stream->total = count;
    rc_workspace_open(&stream->workspace, scratch);
}

static bool advance(rc_stream *stream, size_t limit)
{
    stream->done += (int64_t)stream->count;
    int64_t position = stream->first + stream->done;
    if (position - stream->released >= RELEASE_EVERY) {
        release(stream->tensor, stream->released, position);
        stream->released = position;
    }
    stream->workspace.used = 0;
    stream->count = rc_min_count(limit, stream->total - stream->done);
    return stream->count > 0;
}

/* Moves to the next chunk, of at most `limit` elements. False at the end. */
static bool stream_next(rc_stream *stream, size_t limit)
{
    if (!advance(stream, limit))
        return false;
    stream->elements = rc_get_elements(&stream->workspace, stream->tensor,
                                       stream->first + stream->done, stream->count);
    return true;
}

/* The same, but it puts the chunk in the caller's array, which has room for the whole range. */
static bool stream_next_into(rc_stream *stream, unsigned char *range)
{
    if (!advance(stream, RC_CHUNK))
        return false;
    unsigned char *chunk = range + (size_t)stream->done * rc_width(stream->tensor->dtype);
    rc_copy_elements(&stream->workspace, stream->tensor, stream->first + stream->done,
                     stream->count, chunk);
    stream->elements = chunk;
    return true;
}

/* The kernel maps more pages than were touched, so the whole tensor is released. That happens only
 * at its ends, so that a caller who reads it in pieces does not pay for each. */
static void stream_close(rc_stream *stream)
{
    if (stream->first == 0 || stream->first + stream->total == stream->tensor->count)
        release(stream->tensor, 0, stream->tensor->count);
    rc_workspace_close(&stream->workspace);
}

void rc_tensor_read(rc_arena *scratch, const rc_tensor *tensor, int64_t first, int64_t count,
                    void *bytes)
{
    if (is_at_hand(tensor) && count > 0) {
        memcpy(bytes, element_at(tensor, first), (size_t)count * rc_width(tensor->dtype));
        return;
    }
    rc_stream stream;
    stream_open(&stream, scratch, tensor, first, count);
    if (rc_is_packed(tensor->dtype))
        while (stream_next(&stream, RC_CHUNK))
            rc_pack_elements(tensor->dtype, stream.elements, stream.done, stream.count, bytes);
    else
        while (stream_next_into(&stream, bytes))
            continue;
    stream_close(&stream);
}

static void require_numbers(rc_arena *scratch, const rc_tensor *tensor)
{
    if (!rc_dtype_is_arithmetic(tensor->dtype))
        rc_fail(rc_arena_context(scratch), RC_ERROR_UNSUPPORTED,
                "cannot compute with elements of ONNX type %d", (int)tensor->dtype);
}

void rc_tensor_read_reals(rc_arena *scratch, const rc_tensor *tensor, int64_t first, int64_t count,
                          double *numbers)
{
    require_numbers(scratch, tensor);
    if (is_at_hand(tensor)) {
        rc_load_reals(tensor->dtype, element_at(tensor, first), (size_t)count, numbers);
        return;
    }
    rc_stream stream;
    stream_open(&stream, scratch, tensor, first, count);
    while (stream_next(&stream, RC_CHUNK))
        rc_load_reals(tensor->dtype, stream.elements, stream.count, numbers + stream.done);
    stream_close(&stream);
}

void rc_tensor_read_ints(rc_arena *scratch, const rc_tensor *tensor, int64_t first, int64_t count,
                         int64_t *numbers)
{
    require_numbers(scratch, tensor);
    if (is_at_hand(tensor)) {
        rc_load_ints(tensor->dtype, element_at(tensor, first), (size_t)count, numbers);
        return;
    }
    rc_stream stream;
    stream_open(&stream, scratch, tensor, first, count);
    while (stream_next(&stream, RC_CHUNK))
        rc_load_ints(tensor->dtype, stream.elements, stream.count, numbers + stream.done);
    stream_close(&stream);
}

static void write_derived(rc_arena *scratch, const rc_tensor *tensor, rc_sink *sink)
{
    rc_stream stream;
    stream_open(&stream, scratch, tensor, 0, tensor->count);
    while (stream_next(&stream, RC_CHUNK)) {
        size_t size = (stream.count * (size_t)rc_dtype_bits(tensor->dtype) + 7) / 8;
        if (rc_is_packed(tensor->dtype)) {
            void *packed = rc_workspace_take(&stream.workspace, size);
            rc_pack_elements(tensor->dtype, stream.elements, 0, stream.count, packed);
            rc_sink_write(sink, packed, size);
        } else {
            rc_sink_write(sink, stream.elements, size);
        }
    }
    stream_close(&stream);
}

void rc_tensor_write(rc_arena *scratch, const rc_tensor *tensor, rc_sink *sink)
{
    size_t size = (size_t)rc_tensor_size(tensor);
    if (size == 0)
        return;
    if (tensor->recipe)
        write_derived(scratch, tensor, sink);
    else if (tensor->file)
        rc_sink_copy(sink, tensor->file, tensor->bytes, size);
    else
        rc_sink_write(sink, tensor->bytes, size);
}

static bool same_elements(rc_dtype dtype, const void *a, const void *b, size_t count)
{
    if (dtype != RC_STRING)
        return memcmp(a, b, count * rc_width(dtype)) == 0;
    for (size_t i = 0; i < count; i++)
        if (!rc_str_equal(((const rc_str *)a)[i], ((const rc_str *)b)[i]))
            return false;
    return true;
}

bool rc_tensor_identical(rc_arena *scratch, const rc_tensor *a, const rc_tensor *b)
{
    if (a == b)
        return true;
    if (a->dtype != b->dtype || !rc_tensor_has_shape(a, b->rank, b->dims))
        return false;
    if (a->bytes == b->bytes && a->recipe == b->recipe)
        return true;
    if (rc_width(a->dtype) == 0)
        return false;
    if (is_at_hand(a) && is_at_hand(b))
        return same_elements(a->dtype, a->bytes, b->bytes, (size_t)a->count);
    rc_stream left, right;
    stream_open(&left, scratch, a, 0, a->count);
    stream_open(&right, scratch, b, 0, b->count);
    bool is_same = true;
    for (size_t limit = FIRST_CHUNK;
         is_same && stream_next(&left, limit) && stream_next(&right, limit); limit = RC_CHUNK)
        is_same = same_elements(a->dtype, left.elements, right.elements, left.count);
    stream_close(&left);
    stream_close(&right);
    return is_same;
}

static inline uint64_t hash_elements(uint64_t hash, rc_dtype dtype, const void *elements,
                                     size_t count)
{
    if (dtype != RC_STRING)
        return rc_hash_bytes(hash, elements, count * rc_width(dtype));
    for (const rc_str *text = elements; count > 0; text++, count--)
        hash = rc_hash_bytes(hash, text->bytes, text->length);
    return hash;
}

__attribute__((noinline)) static uint64_t read_and_hash(rc_arena *scratch, uint64_t hash,
                                                        const rc_tensor *tensor, int64_t first,
                                                        size_t count)
{
    rc_workspace workspace;
    rc_workspace_open(&workspace, scratch);
    const void *run = rc_get_elements(&workspace, tensor, first, count);
    hash = hash_elements(hash, tensor->dtype, run, count);
    rc_workspace_close(&workspace);
    release(tensor, 0, tensor->count);
    return hash;
}

uint64_t rc_tensor_hash(rc_arena *scratch, const rc_tensor *tensor)
{
    uint64_t hash = rc_hash_word(0, (uint64_t)tensor->dtype);
    for (int i = 0; i < tensor->rank; i++)
        hash = rc_hash_word(hash, (uint64_t)tensor->dims[i]);
    if (tensor->count == 0 || rc_width(tensor->dtype) == 0)
        return hash;

    /* Hashing one contiguous run costs one page fault. The ends are often padding, so take the
     * middle. */
    size_t count = rc_min_count(HASHED, tensor->count);
    int64_t first = (tensor->count - (int64_t)count) / 2;
    if (is_at_hand(tensor))
        return hash_elements(hash, tensor->dtype, element_at(tensor, first), count);
    return read_and_hash(scratch, hash, tensor, first, count);
}

typedef bool chunk_test(rc_dtype dtype, const unsigned char *elements, size_t count);

static bool some_chunk(rc_arena *scratch, const rc_tensor *tensor, chunk_test *test)
{
    rc_stream stream;
    stream_open(&stream, scratch, tensor, 0, tensor->count);
    bool is_found = false;
    while (!is_found && stream_next(&stream, RC_CHUNK))
        is_found = test(tensor->dtype, stream.elements, stream.count);
    stream_close(&stream);
    return is_found;
}

static bool has_nonfinite(rc_dtype dtype, const unsigned char *elements, size_t count)
{
    int is_found = false;
    if (dtype == RC_F32) {
        for (size_t i = 0; i < count; i++)
            is_found |= !isfinite(((const rc_unaligned_float *)elements)[i]);
        return is_found;
    }
    double numbers[128];
    for (size_t done = 0; done < count; done += RC_COUNT(numbers)) {
        size_t batch = rc_min_count(RC_COUNT(numbers), (int64_t)(count - done));
        rc_load_reals(dtype, elements + done * rc_width(dtype), batch, numbers);
        for (size_t i = 0; i < batch; i++)
            is_found |= !isfinite(numbers[i]);
    }
    return is_found;
}

bool rc_tensor_is_finite(rc_arena *scratch, const rc_tensor *tensor)
{
    if (!rc_dtype_is_arithmetic(tensor->dtype))
        return false;
    if (!rc_dtype_is_float(tensor->dtype))
        return true;
    const rc_tensor *unscaled = rc_unscaled(scratch, tensor);
    return unscaled ? rc_tensor_is_finite(scratch, unscaled)
                    : !some_chunk(scratch, tensor, has_nonfinite);
}

static bool has_true(rc_dtype dtype, const unsigned char *elements, size_t count)
{
    (void)dtype;
    unsigned char any = 0;
    for (size_t i = 0; i < count; i++)
        any |= elements[i];
    return any;
}

bool rc_tensor_any(rc_arena *scratch, const rc_tensor *tensor)
{
    return some_chunk(scratch, tensor, has_true);
}
