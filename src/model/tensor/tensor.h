/* Constant tensors.
 *
 * An rc_tensor is either stored, in memory or still in its file, or derived. A derived tensor is
 * lazy: its rc_recipe is a view, a concatenation or an elementwise function of other tensors
 * (derive.h), and its elements are computed a block at a time when they are read.
 *
 * Invariants: a tensor never changes once it is filled, so tensors are shared freely. It borrows
 * its bytes and its operands, which must outlive it. No product of its dims overflows. */
#ifndef RC_MODEL_TENSOR_TENSOR_H
#define RC_MODEL_TENSOR_TENSOR_H

#include "base/file.h"
#include "model/tensor/dtype.h"

typedef struct rc_recipe rc_recipe;

typedef struct rc_tensor {
    rc_dtype dtype;
    int rank;
    const int64_t *dims;
    int64_t count; /* of elements */
    /* As in raw_data: little-endian, packed, and perhaps unaligned. For RC_STRING, an array of
     * rc_str. NULL if the tensor is derived. */
    const void *bytes;
    const rc_file *file;            /* the file that `bytes` lies in, if any */
    const rc_recipe *recipe;        /* NULL if the tensor is stored */
    const struct rc_stored *origin; /* private to onnx/; NULL unless it was read from a file */
} rc_tensor;

/* False if a dim is negative or the count overflows. */
bool rc_count_elements(int rank, const int64_t *dims, int64_t *count);
/* Bytes that the elements take in raw_data, or UINT64_MAX if that overflows. */
uint64_t rc_tensor_size(const rc_tensor *tensor);
bool rc_tensor_has_shape(const rc_tensor *tensor, int rank, const int64_t *dims);

/* A zeroed tensor, for the caller to fill through `*bytes`. */
const rc_tensor *rc_tensor_new(rc_arena *arena, rc_dtype dtype, int rank, const int64_t *dims,
                               void **bytes);
/* These round or wrap each number into the dtype. */
const rc_tensor *rc_tensor_from_reals(rc_arena *arena, rc_dtype dtype, int rank,
                                      const int64_t *dims, const double *numbers);
const rc_tensor *rc_tensor_from_ints(rc_arena *arena, rc_dtype dtype, int rank, const int64_t *dims,
                                     const int64_t *numbers);

/* These read elements [first, first + count): as stored, or converted from an arithmetic dtype.
 * `scratch` is the parent of any working memory, which is freed before they return. */
void rc_tensor_read(rc_arena *scratch, const rc_tensor *tensor, int64_t first, int64_t count,
                    void *bytes);
void rc_tensor_read_reals(rc_arena *scratch, const rc_tensor *tensor, int64_t first, int64_t count,
                          double *numbers);
void rc_tensor_read_ints(rc_arena *scratch, const rc_tensor *tensor, int64_t first, int64_t count,
                         int64_t *numbers);
/* All the elements, in a new array. */
double *rc_tensor_reals(rc_arena *arena, const rc_tensor *tensor);
int64_t *rc_tensor_ints(rc_arena *arena, const rc_tensor *tensor);

/* A stored, aligned copy that refers to nothing outside `arena`, the text of strings aside. */
const rc_tensor *rc_tensor_store(rc_arena *arena, const rc_tensor *tensor);
/* The tensor, computed now if it is derived and small. That pays if it will be read again. */
const rc_tensor *rc_tensor_store_if_small(rc_arena *arena, const rc_tensor *tensor);
/* A copy that outlives `scratch`, the arena that the tensor was made in. A small tensor is stored.
 * A large derived one stays derived, and only the parts of it that lie in `scratch` are copied. */
const rc_tensor *rc_tensor_keep(rc_arena *arena, const rc_arena *scratch, const rc_tensor *tensor);

/* Writes raw_data's bytes, in bounded memory. */
void rc_tensor_write(rc_arena *scratch, const rc_tensor *tensor, rc_sink *sink);

/* Whether they have the same dtype, shape and bits. It stops at the first difference. */
bool rc_tensor_identical(rc_arena *scratch, const rc_tensor *a, const rc_tensor *b);
/* A hash that is equal for identical tensors. It reads a bounded number of elements. */
uint64_t rc_tensor_hash(rc_arena *scratch, const rc_tensor *tensor);

#endif
