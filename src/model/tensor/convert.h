/* Converting elements to and from the doubles and int64_t that rulec computes in. Private to
 * tensor/.
 *
 * Inside this folder elements are unpacked: one of under 8 bits takes a whole byte. Like stored
 * elements, they may be unaligned. */
#ifndef RC_MODEL_TENSOR_CONVERT_H
#define RC_MODEL_TENSOR_CONVERT_H

#include "model/tensor/dtype.h"

typedef struct rc_float_format {
    int fraction_bits;
    int bias;
    double largest;
    enum { RC_AS_IN_IEEE, RC_NAN_IS_ALL_ONES, RC_NAN_IS_MINUS_ZERO, RC_ALL_FINITE } specials;
} rc_float_format;

const rc_float_format *rc_float_format_of(rc_dtype dtype);

/* Bytes in an unpacked element. 0 for a dtype that we do not know. */
static inline size_t rc_width(rc_dtype dtype)
{
    return dtype == RC_STRING ? sizeof(rc_str) : ((size_t)rc_dtype_bits(dtype) + 7) / 8;
}

static inline bool rc_is_packed(rc_dtype dtype)
{
    return rc_dtype_bits(dtype) % 8 != 0;
}

/* `first` counts elements in the packed bytes. Packing appends, and zeroes the last byte's rest. */
void rc_unpack_elements(rc_dtype dtype, const void *packed, int64_t first, size_t count,
                        void *elements);
void rc_pack_elements(rc_dtype dtype, const void *elements, int64_t first, size_t count,
                      void *packed);

/* For every arithmetic dtype. A u64 goes into an int64_t by its bits. A float that no integer can
 * stand for gives the nearest one of 64 bits, or 0 if it is a NaN. */
void rc_load_reals(rc_dtype dtype, const void *elements, size_t count, double *numbers);
void rc_load_ints(rc_dtype dtype, const void *elements, size_t count, int64_t *numbers);
void rc_store_reals(rc_dtype dtype, const double *numbers, size_t count, void *elements);
void rc_store_ints(rc_dtype dtype, const int64_t *numbers, bool is_unsigned, size_t count,
                   void *elements);

/* The same for the floats that C lacks, which have 16 bits or fewer. */
void rc_load_minifloats(rc_dtype dtype, const void *elements, size_t count, double *numbers);
void rc_store_minifloats(rc_dtype dtype, const double *numbers, size_t count, void *elements);

/* The body of a function with `elements`, `numbers` and `count`: converts each `x` of one array to
 * an item of the other. */
#define RC_LOAD_EACH(type, conversion)                               \
    for (size_t i = 0; i < count; i++) {                             \
        type x;                                                      \
        memcpy(&x, (const char *)elements + i * sizeof x, sizeof x); \
        numbers[i] = (conversion);                                   \
    }

#define RC_STORE_EACH(type, conversion)                                          \
    for (size_t i = 0; i < count; i++) {                                         \
        __typeof__(*numbers) x = numbers[i];                                     \
        type element = (type)(conversion);                                       \
        memcpy((char *)elements + i * sizeof element, &element, sizeof element); \
    }

#endif
