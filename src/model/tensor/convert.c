#include "model/tensor/convert.h"

#include <math.h>
#include <sys/param.h>

enum { BATCH = 64 }; /* elements at a time, where a conversion takes two steps */

void rc_unpack_elements(rc_dtype dtype, const void *packed, int64_t first, size_t count,
                        void *elements)
{
    const unsigned char *from = packed;
    unsigned char *to = elements;
    unsigned bits = (unsigned)rc_dtype_bits(dtype);
    uint64_t position = (uint64_t)first * bits;
    for (size_t i = 0; i < count; i++, position += bits) {
        unsigned window = from[position / 8];
        if (position % 8 + bits > 8)
            window |= (unsigned)from[position / 8 + 1] << 8;
        to[i] = (unsigned char)(window >> position % 8 & ((1U << bits) - 1));
    }
}

void rc_pack_elements(rc_dtype dtype, const void *elements, int64_t first, size_t count,
                      void *packed)
{
    const unsigned char *from = elements;
    unsigned char *to = packed;
    unsigned bits = (unsigned)rc_dtype_bits(dtype);
    uint64_t position = (uint64_t)first * bits;
    for (size_t i = 0; i < count; i++, position += bits) {
        unsigned window = (from[i] & ((1U << bits) - 1)) << position % 8;
        to[position / 8] = (unsigned char)(position % 8 ? to[position / 8] | window : window);
        if (position % 8 + bits > 8)
            to[position / 8 + 1] = (unsigned char)(window >> 8);
    }
}

static int64_t truncate_real(double number, bool is_unsigned)
{
    if (number >= 0x1p63 && is_unsigned)
        return (int64_t)(number < 0x1p64 ? (uint64_t)number : UINT64_MAX);
    if (fabs(number) < 0x1p63)
        return (int64_t)number;
    return isnan(number) ? 0 : number > 0 ? INT64_MAX : INT64_MIN;
}

/* Rounds to odd, so that rounding the result to a narrower float is as good as rounding once. */
static double widen_for_rounding(int64_t number, bool is_unsigned)
{
    bool is_negative = !is_unsigned && number < 0;
    uint64_t magnitude = is_negative ? -(uint64_t)number : (uint64_t)number;
    if (magnitude >> 53 && magnitude & 0x7ff)
        magnitude = (magnitude & ~(uint64_t)0x7ff) | 0x800;
    return is_negative ? -(double)magnitude : (double)magnitude;
}

/* What loading doubles and loading int64_t have in common. */
#define LOAD_NARROW_INTEGERS                   \
    case RC_BOOL:                              \
        RC_LOAD_EACH(uint8_t, x != 0)          \
        break;                                 \
    case RC_I2:                                \
        RC_LOAD_EACH(uint8_t, (x ^ 2) - 2)     \
        break;                                 \
    case RC_I4:                                \
        RC_LOAD_EACH(uint8_t, (x ^ 8) - 8)     \
        break;                                 \
    case RC_I8:                                \
        RC_LOAD_EACH(uint8_t, (x ^ 128) - 128) \
        break;                                 \
    case RC_I16:                               \
        RC_LOAD_EACH(int16_t, x)               \
        break;                                 \
    case RC_I32:                               \
        RC_LOAD_EACH(int32_t, x)               \
        break;                                 \
    case RC_U2:                                \
    case RC_U4:                                \
    case RC_U8:                                \
        RC_LOAD_EACH(uint8_t, x)               \
        break;                                 \
    case RC_U16:                               \
        RC_LOAD_EACH(uint16_t, x)              \
        break;                                 \
    case RC_U32:                               \
        RC_LOAD_EACH(uint32_t, x)              \
        break

void rc_load_reals(rc_dtype dtype, const void *elements, size_t count, double *restrict numbers)
{
    switch (dtype) {
        LOAD_NARROW_INTEGERS;
    case RC_I64:
        RC_LOAD_EACH(int64_t, (double)x)
        break;
    case RC_U64:
        RC_LOAD_EACH(uint64_t, (double)x)
        break;
    case RC_F32:
        RC_LOAD_EACH(float, x)
        break;
    case RC_F64:
        RC_LOAD_EACH(double, x)
        break;
    default:
        rc_load_minifloats(dtype, elements, count, numbers);
    }
}

static void load_ints_from_floats(rc_dtype dtype, const char *elements, size_t count,
                                  int64_t *numbers)
{
    double reals[BATCH];
    for (size_t done = 0; done < count; done += BATCH) {
        size_t batch = MIN(count - done, BATCH);
        rc_load_reals(dtype, elements + done * rc_width(dtype), batch, reals);
        for (size_t i = 0; i < batch; i++)
            numbers[done + i] = truncate_real(reals[i], false);
    }
}

void rc_load_ints(rc_dtype dtype, const void *elements, size_t count, int64_t *restrict numbers)
{
    switch (dtype) {
        LOAD_NARROW_INTEGERS;
    case RC_I64:
    case RC_U64:
        RC_LOAD_EACH(int64_t, x)
        break;
    default:
        load_ints_from_floats(dtype, elements, count, numbers);
    }
}

static void store_reals_as_integers(rc_dtype dtype, const double *numbers, size_t count,
                                    char *elements)
{
    int64_t ints[BATCH];
    for (size_t done = 0; done < count; done += BATCH) {
        size_t batch = MIN(count - done, BATCH);
        for (size_t i = 0; i < batch; i++)
            ints[i] = truncate_real(numbers[done + i], dtype == RC_U64);
        rc_store_ints(dtype, ints, false, batch, elements + done * rc_width(dtype));
    }
}

void rc_store_reals(rc_dtype dtype, const double *numbers, size_t count, void *restrict elements)
{
    switch (dtype) {
    case RC_BOOL:
        RC_STORE_EACH(uint8_t, x != 0)
        break;
    case RC_F32:
        RC_STORE_EACH(float, isnan((float)x) ? NAN : (float)x)
        break;
    case RC_F64:
        RC_STORE_EACH(double, isnan(x) ? NAN : x)
        break;
    default:
        if (rc_dtype_is_float(dtype))
            rc_store_minifloats(dtype, numbers, count, elements);
        else
            store_reals_as_integers(dtype, numbers, count, elements);
    }
}

static void store_ints_as_floats(rc_dtype dtype, const int64_t *numbers, bool is_unsigned,
                                 size_t count, char *elements)
{
    double reals[BATCH];
    for (size_t done = 0; done < count; done += BATCH) {
        size_t batch = MIN(count - done, BATCH);
        for (size_t i = 0; i < batch; i++)
            reals[i] = widen_for_rounding(numbers[done + i], is_unsigned);
        rc_store_reals(dtype, reals, batch, elements + done * rc_width(dtype));
    }
}

void rc_store_ints(rc_dtype dtype, const int64_t *numbers, bool is_unsigned, size_t count,
                   void *restrict elements)
{
    switch (dtype) {
    case RC_BOOL:
        RC_STORE_EACH(uint8_t, x != 0)
        break;
    case RC_I2:
    case RC_U2:
        RC_STORE_EACH(uint8_t, x & 3)
        break;
    case RC_I4:
    case RC_U4:
        RC_STORE_EACH(uint8_t, x & 15)
        break;
    case RC_I8:
    case RC_U8:
        RC_STORE_EACH(uint8_t, x)
        break;
    case RC_I16:
    case RC_U16:
        RC_STORE_EACH(uint16_t, x)
        break;
    case RC_I32:
    case RC_U32:
        RC_STORE_EACH(uint32_t, x)
        break;
    case RC_I64:
    case RC_U64:
        RC_STORE_EACH(int64_t, x)
        break;
    case RC_F64:
        RC_STORE_EACH(double, is_unsigned ? (double)(uint64_t)x : (double)x)
        break;
    default:
        store_ints_as_floats(dtype, numbers, is_unsigned, count, elements);
    }
}
