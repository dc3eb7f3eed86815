/* Floats of 16 bits or fewer. One coder serves every format, without branches, so that compilers
 * vectorize it. */
#include <math.h>

#include "model/tensor/convert.h"

typedef union single {
    float number;
    int32_t bits;
} single;

typedef union wide {
    double number;
    uint64_t bits;
} wide;

/* The constants of one format. Its bit patterns omit the sign, unless that marks a NaN. */
typedef struct coder {
    int fraction_bits, bias, sign_shift;
    int32_t last_finite, infinity, nan; /* `infinity` is what overflow gives */
    bool has_infinity, has_minus_zero;
    double smallest_normal, beyond_largest;
    float smallest;
} coder;

static double power_of_two(int exponent)
{
    return (wide){.bits = (uint64_t)(exponent + 1023) << 52}.number;
}

/* Rounds by adding a power of two whose last bit is worth one step of the format. The hardware
 * rounds the sum, and the number of steps is left in its low bits. */
static inline int32_t encode_magnitude(const coder *coder, double magnitude)
{
    magnitude = magnitude < coder->beyond_largest ? magnitude : coder->beyond_largest;
    wide binade = {magnitude > coder->smallest_normal ? magnitude : coder->smallest_normal};
    uint64_t exponent = binade.bits >> 52;
    wide large = {.bits = (exponent + 52 - (uint64_t)coder->fraction_bits) << 52};
    uint64_t steps = (wide){magnitude + large.number}.bits - large.bits;
    return (int32_t)(((exponent - (uint64_t)(1024 - coder->bias)) << coder->fraction_bits) + steps);
}

static coder coder_of(rc_dtype dtype)
{
    const rc_float_format *format = rc_float_format_of(dtype);
    coder coder = {
        .fraction_bits = format->fraction_bits,
        .bias = format->bias,
        .sign_shift = rc_dtype_bits(dtype) - 1,
        .has_infinity = format->specials == RC_AS_IN_IEEE,
        .has_minus_zero = format->specials != RC_NAN_IS_MINUS_ZERO,
        .smallest_normal = power_of_two(1 - format->bias),
        .beyond_largest = 2 * format->largest,
        .smallest = (float)power_of_two(1 - format->bias - format->fraction_bits),
    };
    coder.last_finite = encode_magnitude(&coder, format->largest);
    coder.infinity = coder.last_finite + (format->specials != RC_ALL_FINITE);
    coder.nan = coder.infinity;
    if (coder.has_infinity)
        coder.nan |= 1 << (format->fraction_bits - 1);
    return coder;
}

static inline int32_t encode(const coder *coder, double number)
{
    int32_t code = encode_magnitude(coder, fabs(number));
    code = code > coder->last_finite ? coder->infinity : code;
    single narrowed = {(float)number};
    int32_t sign = (narrowed.bits < 0) & ((code != 0) | coder->has_minus_zero);
    return isnan(narrowed.number) ? coder->nan : code | sign << coder->sign_shift;
}

static inline float decode(const coder *coder, int32_t code)
{
    int32_t sign = code >> coder->sign_shift;
    int32_t magnitude = code & ((1 << coder->sign_shift) - 1);
    single normal = {.bits =
                         (magnitude << (23 - coder->fraction_bits)) + ((127 - coder->bias) << 23)};
    float number =
        magnitude >> coder->fraction_bits ? normal.number : (float)magnitude * coder->smallest;
    number = magnitude > coder->last_finite ? NAN : number;
    number = ((magnitude == coder->infinity) & coder->has_infinity) ? INFINITY : number;
    number = ((code == coder->nan) & !coder->has_minus_zero) ? NAN : number;
    return sign ? -number : number;
}

/* f8e8m0 is a bare exponent: no sign, no zero and no subnormals. Ties round up. */
static uint8_t encode_exponent(double number)
{
    double rounded = rc_dtype_round(RC_F8E8M0, number);
    return rounded > 0 && isfinite(rounded) ? (uint8_t)(ilogb(rounded) + 127) : 0xff;
}

void rc_load_minifloats(rc_dtype dtype, const void *elements, size_t count,
                        double *restrict numbers)
{
    if (dtype == RC_F8E8M0) {
        RC_LOAD_EACH(uint8_t, x == 0xff ? NAN : power_of_two(x - 127))
    } else if (dtype == RC_BF16) {
        RC_LOAD_EACH(uint16_t, (single){.bits = (int32_t)((uint32_t)x << 16)}.number)
    } else if (dtype == RC_F16) {
        const coder coder = coder_of(dtype);
        RC_LOAD_EACH(uint16_t, decode(&coder, x))
    } else {
        const coder coder = coder_of(dtype);
        RC_LOAD_EACH(uint8_t, decode(&coder, x))
    }
}

void rc_store_minifloats(rc_dtype dtype, const double *numbers, size_t count,
                         void *restrict elements)
{
    const coder coder = coder_of(dtype);
    if (dtype == RC_F8E8M0) {
        RC_STORE_EACH(uint8_t, encode_exponent(x))
    } else if (rc_dtype_bits(dtype) == 16) {
        RC_STORE_EACH(uint16_t, encode(&coder, x))
    } else {
        RC_STORE_EACH(uint8_t, encode(&coder, x))
    }
}
