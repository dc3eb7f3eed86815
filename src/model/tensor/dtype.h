/* Element types, numbered as in ONNX's TensorProto. Other numbers pass through untouched. */
#ifndef RC_MODEL_TENSOR_DTYPE_H
#define RC_MODEL_TENSOR_DTYPE_H

#include "base/str.h"

typedef enum rc_dtype {
    RC_NO_DTYPE = 0, /* unknown, or not a tensor */
    RC_F32 = 1,
    RC_U8,
    RC_I8,
    RC_U16,
    RC_I16,
    RC_I32,
    RC_I64,
    RC_STRING,
    RC_BOOL,
    RC_F16,
    RC_F64,
    RC_U32,
    RC_U64,
    RC_C64,
    RC_C128,
    RC_BF16,
    RC_F8E4M3,
    RC_F8E4M3UZ,
    RC_F8E5M2,
    RC_F8E5M2UZ,
    RC_U4,
    RC_I4,
    RC_F4E2M1,
    RC_F8E8M0,
    RC_U2,
    RC_I2,
    RC_F6E2M3,
    RC_F6E3M2,
    RC_HF8 = 63 /* Ascend's HiFloat8, which ONNX lacks */
} rc_dtype;

typedef uint64_t rc_dtype_set; /* bit n stands for dtype n */

static inline bool rc_dtype_in(rc_dtype dtype, rc_dtype_set set)
{
    return (unsigned)dtype < 64 && (set >> dtype & 1);
}

/* As rules spell it: "f32", "f8e4m3". NULL for a number that we do not know. */
const char *rc_dtype_name(rc_dtype dtype);
/* RC_NO_DTYPE if there is none of that name. */
rc_dtype rc_dtype_named(rc_str name);

extern const uint8_t rc_dtype_sizes[RC_HF8 + 1]; /* in bits */

/* 0 for strings and for numbers that we do not know. */
static inline int rc_dtype_bits(rc_dtype dtype)
{
    return (unsigned)dtype <= RC_HF8 ? rc_dtype_sizes[dtype] : 0;
}

#define RC_DTYPE_BIT(name) ((rc_dtype_set)1 << RC_##name)
#define RC_SIGNED_DTYPES                                                          \
    (RC_DTYPE_BIT(I2) | RC_DTYPE_BIT(I4) | RC_DTYPE_BIT(I8) | RC_DTYPE_BIT(I16) | \
     RC_DTYPE_BIT(I32) | RC_DTYPE_BIT(I64))
#define RC_UNSIGNED_DTYPES                                                        \
    (RC_DTYPE_BIT(U2) | RC_DTYPE_BIT(U4) | RC_DTYPE_BIT(U8) | RC_DTYPE_BIT(U16) | \
     RC_DTYPE_BIT(U32) | RC_DTYPE_BIT(U64))
#define RC_ONNX_FLOAT_DTYPES                                                                     \
    (RC_DTYPE_BIT(F4E2M1) | RC_DTYPE_BIT(F6E2M3) | RC_DTYPE_BIT(F6E3M2) | RC_DTYPE_BIT(F8E4M3) | \
     RC_DTYPE_BIT(F8E4M3UZ) | RC_DTYPE_BIT(F8E5M2) | RC_DTYPE_BIT(F8E5M2UZ) |                    \
     RC_DTYPE_BIT(F8E8M0) | RC_DTYPE_BIT(F16) | RC_DTYPE_BIT(BF16) | RC_DTYPE_BIT(F32) |         \
     RC_DTYPE_BIT(F64))

static inline bool rc_dtype_is_float(rc_dtype dtype)
{
    return rc_dtype_in(dtype, RC_ONNX_FLOAT_DTYPES | RC_DTYPE_BIT(HF8));
}

/* False for bool. */
static inline bool rc_dtype_is_integer(rc_dtype dtype)
{
    return rc_dtype_in(dtype, RC_SIGNED_DTYPES | RC_UNSIGNED_DTYPES);
}

/* Whether tensors of this type can be computed with, and not only moved. */
static inline bool rc_dtype_is_arithmetic(rc_dtype dtype)
{
    return rc_dtype_in(dtype, RC_DTYPE_BIT(BOOL) | RC_SIGNED_DTYPES | RC_UNSIGNED_DTYPES |
                                  RC_ONNX_FLOAT_DTYPES);
}

bool rc_dtype_is_signed(rc_dtype dtype);

/* The largest finite value of a float type. */
double rc_dtype_largest(rc_dtype dtype);
/* The nearest value of a float type, ties to even. Overflow gives an infinity, even if the type has
 * none. */
double rc_dtype_round(rc_dtype dtype, double number);
/* Whether an integer type, or bool, has this value. */
bool rc_dtype_holds(rc_dtype dtype, int64_t number);

#endif
