#include "model/ops/compare.h"
#include "model/graph/print.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

static double relative_error_of(rc_dtype dtype, rc_strictness strictness)
{
    if (strictness <= RC_SAME_NUMBERS)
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

double rc_typical_magnitude(rc_arena *arena, const double *numbers, int64_t count)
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

static bool agree(double a, double b, rc_strictness strictness, double margin)
{
    if (!isfinite(a) || !isfinite(b))
        return strictness == RC_SAME_REALS ? !isfinite(a) && !isfinite(b)
                                           : a == b || (isnan(a) && isnan(b));
    return fabs(a - b) <= margin && (strictness != RC_SAME_BITS || !signbit(a) == !signbit(b));
}

static const char *element_difference(rc_arena *arena, const rc_tensor *wanted,
                                      const rc_tensor *found, int64_t index)
{
    rc_text text = {.arena = arena};
    rc_text_printf(&text, "has ");
    rc_element_print(found, index, &text);
    rc_text_printf(&text, " at element %" PRId64 ", not ", index);
    rc_element_print(wanted, index, &text);
    return rc_text_string(&text);
}

static const char *real_difference(rc_arena *arena, const rc_tensor *wanted, const rc_tensor *found,
                                   rc_tolerance tolerance)
{
    const double *a = rc_tensor_reals(arena, wanted);
    const double *b = rc_tensor_reals(arena, found);
    double relative = tolerance.relative > 0
                          ? tolerance.relative
                          : relative_error_of(wanted->dtype, tolerance.strictness);
    double typical = rc_typical_magnitude(arena, a, wanted->count);
    for (int64_t i = 0; i < wanted->count; i++) {
        /* Summed first, two huge magnitudes would overflow. */
        if (!agree(a[i], b[i], tolerance.strictness,
                   relative * fabs(a[i]) + relative * typical + tolerance.slack))
            return element_difference(arena, wanted, found, i);
    }
    return NULL;
}

static const char *integer_difference(rc_arena *arena, const rc_tensor *wanted,
                                      const rc_tensor *found, double slack)
{
    const int64_t *a = rc_tensor_ints(arena, wanted);
    const int64_t *b = rc_tensor_ints(arena, found);
    for (int64_t i = 0; i < wanted->count; i++)
        if (fabsl((long double)a[i] - (long double)b[i]) > slack)
            return element_difference(arena, wanted, found, i);
    return NULL;
}

static bool have_one_type(const rc_tensor *a, const rc_tensor *b)
{
    return a->dtype == b->dtype && rc_tensor_has_shape(a, b->rank, b->dims);
}

static const char *tensor_difference(rc_arena *arena, const rc_symbols *symbols,
                                     const rc_tensor *wanted, const rc_tensor *found,
                                     rc_tolerance tolerance)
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
    if (!rc_dtype_is_arithmetic(wanted->dtype))
        return "has other values";
    return rc_dtype_is_float(wanted->dtype)
               ? real_difference(arena, wanted, found, tolerance)
               : integer_difference(arena, wanted, found, tolerance.slack);
}

const char *rc_result_difference(rc_arena *arena, const rc_symbols *symbols, const rc_fact *wanted,
                                 const rc_fact *found, rc_tolerance tolerance)
{
    if (!wanted->tensor != !found->tensor || !wanted->sequence != !found->sequence)
        return "is another kind of value";
    if (wanted->tensor)
        return tensor_difference(arena, symbols, wanted->tensor, found->tensor, tolerance);
    if (!wanted->sequence)
        return NULL; /* an empty optional */

    size_t count = wanted->sequence->count;
    if (found->sequence->count != count)
        return rc_format(arena, "has %zu items, not %zu", found->sequence->count, count);
    for (size_t i = 0; i < count; i++) {
        const char *difference = rc_result_difference(arena, symbols, &wanted->sequence->items[i],
                                                      &found->sequence->items[i], tolerance);
        if (difference)
            return rc_format(arena, "has an item %zu that %s", i, difference);
    }
    return NULL;
}

double rc_result_distance(rc_arena *arena, const rc_fact *a, const rc_fact *b)
{
    if (!a->tensor || !b->tensor || !have_one_type(a->tensor, b->tensor) ||
        !rc_dtype_is_arithmetic(a->tensor->dtype))
        return 0;
    const double *x = rc_tensor_reals(arena, a->tensor), *y = rc_tensor_reals(arena, b->tensor);
    double distance = 0;
    for (int64_t i = 0; i < a->tensor->count; i++)
        if (isfinite(x[i] - y[i]))
            distance = fmax(distance, fabs(x[i] - y[i]));
    return distance;
}

double rc_largest_magnitude(rc_arena *arena, const rc_tensor *tensor)
{
    if (!tensor || !rc_dtype_is_arithmetic(tensor->dtype))
        return 0;
    const double *numbers = rc_tensor_reals(arena, tensor);
    double largest = 0;
    for (int64_t i = 0; i < tensor->count; i++)
        if (isfinite(numbers[i]))
            largest = fmax(largest, fabs(numbers[i]));
    return largest;
}
