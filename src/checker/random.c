#include "checker/random.h"

#include <math.h>

#include "model/tensor/convert.h"

size_t rc_below(rc_random *random, size_t count)
{
    return rc_random_next(&random->state) % count;
}

int64_t rc_between(rc_random *random, int64_t low, int64_t high)
{
    return high <= low ? low : low + (int64_t)rc_below(random, (size_t)(high - low + 1));
}

double rc_random_real(rc_random *random)
{
    return (double)(rc_random_next(&random->state) >> 11) * 0x1p-52 - 1;
}

int64_t *rc_permutation(rc_arena *arena, rc_random *random, size_t count)
{
    int64_t *numbers = RC_NEW_ARRAY(arena, int64_t, count);
    for (size_t i = 0; i < count; i++) {
        size_t place = rc_below(random, i + 1);
        numbers[i] = numbers[place];
        numbers[place] = (int64_t)i;
    }
    return numbers;
}

void rc_note_number(rc_random *random, double number)
{
    enum { LARGEST_MODERATE = 30000 }; /* f16 holds twice that */
    if (random->is_moderate && !(fabs(number) <= LARGEST_MODERATE))
        return;
    for (size_t i = 0; i < random->notable_count; i++)
        if (random->notable[i] == number)
            return;
    bool is_full = random->notable_count == RC_MAX_NOTABLE;
    size_t place = is_full ? rc_below(random, RC_MAX_NOTABLE) : random->notable_count++;
    random->notable[place] = number;
}

static double sign(rc_random *random)
{
    return rc_one_in(random, 2) ? 1 : -1;
}

/* The gap between 1 and the next float. */
static double epsilon_of(rc_dtype dtype)
{
    return ldexp(1, -rc_float_format_of(dtype)->fraction_bits);
}

double rc_near(rc_random *random, rc_dtype dtype, double number)
{
    if (rc_one_in(random, 2))
        return number;
    if (!rc_dtype_is_float(dtype) || rc_one_in(random, 4))
        return number + sign(random);
    if (rc_one_in(random, 2))
        return number ? number * (rc_one_in(random, 2) ? 0.5 : 2) : sign(random) / 4;
    return random->is_moderate ? number + sign(random) / 16
                               : number * (1 + sign(random) * epsilon_of(dtype));
}

double rc_draw_notable(rc_random *random, rc_dtype dtype)
{
    if (!random->notable_count)
        return (double)rc_between(random, -2, 2);
    return rc_near(random, dtype, random->notable[rc_below(random, random->notable_count)]);
}

/* ---- Elements ---- */

typedef struct draw {
    rc_random *random;
    rc_dtype dtype;
    rc_distribution distribution;
    int64_t count;
    const int64_t *order; /* a permutation of the elements */
    int64_t offset;
} draw;

static double small_integer(const draw *d)
{
    return (double)rc_between(d->random, -2, 2);
}

static double extreme_real(const draw *d)
{
    const rc_float_format *format = rc_float_format_of(d->dtype);
    double tiny = ldexp(1, 1 - format->bias), epsilon = epsilon_of(d->dtype);
    const double magnitudes[] = {
        0,   0,   0,   INFINITY,    INFINITY, NAN,   NAN,  format->largest, 1,           1,
        0.5, 2.5, 100, 1 + epsilon, 200,      70000, tiny, tiny * epsilon,  1 / epsilon, 1e-10};
    double number = sign(d->random);
    number *= RC_PICK(d->random, magnitudes);
    return isnan(number) ? NAN : number;
}

/* Compilers take a call's arguments in different orders, so each draw has its own statement. */
static double rough_number(rc_random *random)
{
    int exponent = (int)rc_between(random, -3, 8);
    return ldexp(rc_random_real(random), exponent);
}

static double draw_real(const draw *d, int64_t index)
{
    static const double units[] = {0, 0, 0, 1, 1, 1, -1, 2, 0.5, -0.0};
    rc_random *random = d->random;
    switch (d->distribution) {
    case RC_TIED:
        return small_integer(d) / (d->offset % 2 ? 2 : 1);
    case RC_POSITIVE:
    case RC_NEGATIVE:
        return (double)rc_between(random, 1, 32) / (d->distribution == RC_POSITIVE ? 8 : -8);
    case RC_UNIFORM:
        return RC_PICK(random, units);
    case RC_NOTABLE:
        return rc_draw_notable(random, d->dtype);
    case RC_ROUGH:
        if (random->is_moderate)
            return (double)rc_between(random, -160, 160) / 16;
        return rough_number(random);
    case RC_EXTREME:
        return random->is_moderate ? small_integer(d) * 1.5 : extreme_real(d);
    default: /* within about 4 of zero */
        return ldexp((double)(d->order[index] + d->offset) + 0.5, 2 - ilogb((double)d->count + 4));
    }
}

static int64_t extreme_integer(const draw *d)
{
    static const int edges[] = {7, 8, 11, 15, 16, 24, 31, 32, 53};
    rc_random *random = d->random;
    if (rc_one_in(random, 4))
        return (int64_t)small_integer(d);
    int width = rc_dtype_bits(d->dtype);
    uint64_t edge = rc_one_in(random, 2)
                        ? (uint64_t)1 << RC_PICK(random, edges)
                        : (uint64_t)1 << (width - 1) << !rc_dtype_is_signed(d->dtype);
    return (int64_t)((rc_one_in(random, 2) ? edge : -edge) + (uint64_t)rc_between(random, -1, 1));
}

static int64_t draw_integer(const draw *d, int64_t index)
{
    rc_random *random = d->random;
    bool may_be_large = !random->is_moderate || random->has_casts;
    if (d->distribution == RC_EXTREME && !random->is_moderate)
        return extreme_integer(d);
    int64_t number;
    if (d->distribution == RC_DISTINCT) {
        number = d->order[index] + (rc_dtype_is_signed(d->dtype) ? d->offset : 0);
    } else if (d->distribution == RC_ROUGH && may_be_large) {
        int64_t limit = rc_one_in(random, 2) ? 300 : 70000;
        number = rc_between(random, -limit, limit);
    } else {
        double real = draw_real(d, index);
        number = fabs(real) < 0x1p63 ? (int64_t)round(real) : real < 0 ? -INT64_MAX : INT64_MAX;
    }
    return number < 0 && !rc_dtype_is_signed(d->dtype) ? -number : number;
}

static const rc_tensor *draw_reals(rc_arena *arena, const draw *d, int rank, const int64_t *dims)
{
    double *numbers = RC_NEW_ARRAY(arena, double, (size_t)d->count);
    for (int64_t i = 0; i < d->count; i++)
        numbers[i] = i && d->distribution == RC_UNIFORM ? numbers[0] : draw_real(d, i);
    return rc_tensor_from_reals(arena, d->dtype, rank, dims, numbers);
}

static const rc_tensor *draw_integers(rc_arena *arena, const draw *d, int rank, const int64_t *dims)
{
    int64_t *numbers = RC_NEW_ARRAY(arena, int64_t, (size_t)d->count);
    for (int64_t i = 0; i < d->count; i++)
        numbers[i] = i && d->distribution == RC_UNIFORM ? numbers[0]
                     : d->dtype == RC_BOOL              ? rc_one_in(d->random, 2)
                                                        : draw_integer(d, i);
    return rc_tensor_from_ints(arena, d->dtype, rank, dims, numbers);
}

/* For the dtypes that can only be moved. */
static const rc_tensor *draw_opaque(rc_arena *arena, const draw *d, int rank, const int64_t *dims)
{
    static const char *const words[] = {"", "a", "b", "1", "2.5"};
    void *bytes;
    const rc_tensor *tensor = rc_tensor_new(arena, d->dtype, rank, dims, &bytes);
    for (int64_t i = 0; d->dtype == RC_STRING && i < d->count; i++)
        ((rc_str *)bytes)[i] = rc_str_of(RC_PICK(d->random, words));
    for (uint64_t i = 0; d->dtype != RC_STRING && i < rc_tensor_size(tensor); i++)
        ((unsigned char *)bytes)[i] = (unsigned char)rc_below(d->random, 64);
    return tensor;
}

const rc_tensor *rc_draw_tensor(rc_arena *arena, rc_random *random, rc_distribution distribution,
                                rc_dtype dtype, int rank, const int64_t *dims)
{
    draw d = {.random = random, .dtype = dtype, .distribution = distribution};
    if (distribution == RC_ANY_DISTRIBUTION)
        d.distribution = (rc_distribution)rc_below(random, RC_ANY_DISTRIBUTION);
    rc_count_elements(rank, dims, &d.count);
    d.offset = rc_between(random, -2, 1) - d.count / 2;
    if (d.distribution == RC_DISTINCT)
        d.order = rc_permutation(arena, random, (size_t)d.count);
    if (!rc_dtype_is_arithmetic(dtype))
        return draw_opaque(arena, &d, rank, dims);
    return (rc_dtype_is_float(dtype) ? draw_reals : draw_integers)(arena, &d, rank, dims);
}
