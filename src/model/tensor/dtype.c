#include "model/tensor/dtype.h"

#include <float.h>
#include <math.h>

#include "model/tensor/convert.h"

const uint8_t rc_dtype_sizes[RC_HF8 + 1] = {
    [RC_BOOL] = 8,   [RC_U2] = 2,     [RC_U4] = 4,       [RC_U8] = 8,     [RC_U16] = 16,
    [RC_U32] = 32,   [RC_U64] = 64,   [RC_I2] = 2,       [RC_I4] = 4,     [RC_I8] = 8,
    [RC_I16] = 16,   [RC_I32] = 32,   [RC_I64] = 64,     [RC_F4E2M1] = 4, [RC_F6E2M3] = 6,
    [RC_F6E3M2] = 6, [RC_F8E4M3] = 8, [RC_F8E4M3UZ] = 8, [RC_F8E5M2] = 8, [RC_F8E5M2UZ] = 8,
    [RC_F8E8M0] = 8, [RC_F16] = 16,   [RC_BF16] = 16,    [RC_F32] = 32,   [RC_F64] = 64,
    [RC_HF8] = 8,    [RC_C64] = 64,   [RC_C128] = 128};

typedef struct description {
    const char *name;
    rc_float_format format;
} description;

static const description descriptions[RC_HF8 + 1] = {
    [RC_BOOL] = {"bool", {0}},
    [RC_U2] = {"u2", {0}},
    [RC_U4] = {"u4", {0}},
    [RC_U8] = {"u8", {0}},
    [RC_U16] = {"u16", {0}},
    [RC_U32] = {"u32", {0}},
    [RC_U64] = {"u64", {0}},
    [RC_I2] = {"i2", {0}},
    [RC_I4] = {"i4", {0}},
    [RC_I8] = {"i8", {0}},
    [RC_I16] = {"i16", {0}},
    [RC_I32] = {"i32", {0}},
    [RC_I64] = {"i64", {0}},
    [RC_F4E2M1] = {"f4e2m1", {1, 1, 6, RC_ALL_FINITE}},
    [RC_F6E2M3] = {"f6e2m3", {3, 1, 7.5, RC_ALL_FINITE}},
    [RC_F6E3M2] = {"f6e3m2", {2, 3, 28, RC_ALL_FINITE}},
    [RC_F8E4M3] = {"f8e4m3", {3, 7, 448, RC_NAN_IS_ALL_ONES}},
    [RC_F8E4M3UZ] = {"f8e4m3uz", {3, 8, 240, RC_NAN_IS_MINUS_ZERO}},
    [RC_F8E5M2] = {"f8e5m2", {2, 15, 57344, RC_AS_IN_IEEE}},
    [RC_F8E5M2UZ] = {"f8e5m2uz", {2, 16, 57344, RC_NAN_IS_MINUS_ZERO}},
    [RC_F8E8M0] = {"f8e8m0", {0, 128, 0x1p127, RC_NAN_IS_ALL_ONES}},
    [RC_F16] = {"f16", {10, 15, 65504, RC_AS_IN_IEEE}},
    [RC_BF16] = {"bf16", {7, 127, 0x1.fep127, RC_AS_IN_IEEE}},
    [RC_F32] = {"f32", {23, 127, FLT_MAX, RC_AS_IN_IEEE}},
    [RC_F64] = {"f64", {52, 1023, DBL_MAX, RC_AS_IN_IEEE}},
    [RC_HF8] = {"hf8", {0}},
    [RC_C64] = {"c64", {0}},
    [RC_C128] = {"c128", {0}},
    [RC_STRING] = {"string", {0}},
};

static const description *describe(rc_dtype dtype)
{
    return &descriptions[(unsigned)dtype < RC_COUNT(descriptions) ? dtype : RC_NO_DTYPE];
}

const char *rc_dtype_name(rc_dtype dtype)
{
    return describe(dtype)->name;
}

rc_dtype rc_dtype_named(rc_str name)
{
    for (size_t i = 0; i < RC_COUNT(descriptions); i++)
        if (descriptions[i].name && rc_str_is(name, descriptions[i].name))
            return (rc_dtype)i;
    return RC_NO_DTYPE;
}

bool rc_dtype_is_signed(rc_dtype dtype)
{
    return rc_dtype_in(dtype, RC_SIGNED_DTYPES) || (rc_dtype_is_float(dtype) && dtype != RC_F8E8M0);
}

const rc_float_format *rc_float_format_of(rc_dtype dtype)
{
    return &describe(dtype)->format;
}

double rc_dtype_largest(rc_dtype dtype)
{
    return describe(dtype)->format.largest;
}

double rc_dtype_round(rc_dtype dtype, double number)
{
    if (!rc_dtype_in(dtype, RC_ONNX_FLOAT_DTYPES) || dtype == RC_F64 || !isfinite(number) ||
        number == 0)
        return number;
    const rc_float_format *format = rc_float_format_of(dtype);
    int exponent = ilogb(number) > 1 - format->bias ? ilogb(number) : 1 - format->bias;
    double step = ldexp(1, exponent - format->fraction_bits);
    double rounded = rint(number / step) * step;
    return fabs(rounded) > format->largest ? copysign(INFINITY, number) : rounded;
}

bool rc_dtype_holds(rc_dtype dtype, int64_t number)
{
    int bits = rc_dtype_bits(dtype);
    if (rc_dtype_in(dtype, RC_SIGNED_DTYPES))
        return number >> (bits - 1) == 0 || number >> (bits - 1) == -1;
    if (rc_dtype_in(dtype, RC_UNSIGNED_DTYPES))
        return number >= 0 && (bits == 64 || number >> bits == 0);
    return dtype == RC_BOOL && (number == 0 || number == 1);
}
