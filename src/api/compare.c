#include "api/compare.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

static double tolerance_of(rc_dtype dtype, rc_strictness strictness)
{
    if (strictness == RC_SAME_NUMBERS)
        return 0;
    if (dtype == RC_BF16)
        return 8e-2;
    if (dtype == RC_F16 || strictness == RC_WITHIN_F16_ROUNDING)
        return 1e-2;
    return dtype == RC_F64 ? 1e-9 : 2e-4;
}

static int ascending(const void *a, const void *b)
{
    double x = *(const double *)a;
    double y = *(const double *)b;
    return (x > y) - (x < y);
}

/* Rounding errors follow the size of a tensor's larger elements, not of each one. A percentile
 * keeps a few huge elements, such as a mask's, from hiding errors in the rest. */
static double typical_magnitude(rc_arena *arena, const double *numbers, int64_t count)
{
    double *magnitudes = RC_NEW_ARRAY(arena, double, (size_t)count);
    size_t finite = 0;
    for (int64_t i = 0; i < count; i++)
        if (isfinite(numbers[i]))
            magnitudes[finite++] = fabs(numbers[i]);
    if (finite == 0)
        return 0;
    qsort(magnitudes, finite, sizeof(double), ascending);
    return magnitudes[(finite - 1) * 9 / 10];
}

static const char *real_difference(rc_arena *arena, const rc_tensor *wanted, const rc_tensor *found,
                                   double tolerance)
{
    const double *a = rc_tensor_reals(arena, wanted);
    const double *b = rc_tensor_reals(arena, found);
    double typical = typical_magnitude(arena, a, wanted->count);
    for (int64_t i = 0; i < wanted->count; i++) {
        if (a[i] == b[i] || (isnan(a[i]) && isnan(b[i])))
            continue;
        if (isfinite(a[i]) && fabs(a[i] - b[i]) <= tolerance * (fabs(a[i]) + typical))
            continue;
        rc_text text = {.arena = arena};
        rc_text_printf(&text, "has ");
        rc_text_real(&text, b[i], wanted->dtype != RC_F64);
        rc_text_printf(&text, " at element %" PRId64 ", not ", i);
        rc_text_real(&text, a[i], wanted->dtype != RC_F64);
        return rc_text_string(&text);
    }
    return NULL;
}

static bool have_one_type(const rc_tensor *a, const rc_tensor *b)
{
    return a->dtype == b->dtype && a->rank == b->rank &&
           (a->rank == 0 || memcmp(a->dims, b->dims, (size_t)a->rank * sizeof *a->dims) == 0);
}

static const char *tensor_difference(rc_arena *arena, const rc_symbols *symbols,
                                     const rc_tensor *wanted, const rc_tensor *found,
                                     rc_strictness strictness)
{
    if (!have_one_type(wanted, found)) {
        rc_fact facts[] = {rc_fact_of_tensor(arena, found), rc_fact_of_tensor(arena, wanted)};
        rc_text text = {.arena = arena};
        for (size_t i = 0; i < RC_COUNT(facts); i++) {
            rc_text_printf(&text, i ? ", not " : "is ");
            rc_fact_print(symbols, &facts[i], &text);
        }
        return rc_text_string(&text);
    }
    if (rc_tensor_identical(arena, wanted, found))
        return NULL;
    if (!rc_dtype_is_float(wanted->dtype) || !rc_dtype_is_arithmetic(wanted->dtype))
        return "has other values";
    return real_difference(arena, wanted, found, tolerance_of(wanted->dtype, strictness));
}

const char *rc_result_difference(rc_arena *arena, const rc_symbols *symbols, const rc_fact *wanted,
                                 const rc_fact *found, rc_strictness strictness)
{
    if (!wanted->tensor != !found->tensor || !wanted->sequence != !found->sequence)
        return "is another kind of value";
    if (wanted->tensor)
        return tensor_difference(arena, symbols, wanted->tensor, found->tensor, strictness);
    if (!wanted->sequence)
        return NULL; /* an empty optional */

    size_t count = wanted->sequence->count;
    if (found->sequence->count != count)
        return rc_format(arena, "has %zu items, not %zu", found->sequence->count, count);
    for (size_t i = 0; i < count; i++) {
        const char *difference = rc_result_difference(arena, symbols, &wanted->sequence->items[i],
                                                      &found->sequence->items[i], strictness);
        if (difference)
            return rc_format(arena, "has an item %zu that %s", i, difference);
    }
    return NULL;
}
